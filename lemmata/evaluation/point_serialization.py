"""Exact points as JSON, keyed by name, and back."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from flint import fmpq, fmpq_mat
from sympy import Basic

from lemmata.evaluation.evaluator import Point
from lemmata.language.errors import StatementError
from lemmata.language.matrices import Matrix
from lemmata.language.scalars import Dim
from lemmata.language.verdicts import Values

SerializedValue: TypeAlias = "int | str | list[list[SerializedValue]]"


def serialize_point(point: Point) -> dict[str, SerializedValue]:
    """Sizes first, then scalars, then matrices."""
    order = sorted(point, key=lambda s: (isinstance(s, Matrix), not isinstance(s, Dim), s.name))
    return {symbol.name: _serialize_value(point[symbol]) for symbol in order}


def deserialize_point(values: Values, symbols: Iterable[Basic]) -> dict[Basic, fmpq | fmpq_mat]:
    """The values of those symbols that have one."""
    return {
        symbol: _deserialize_value(symbol, values[symbol.name]) for symbol in symbols if symbol.name in values
    }


def _serialize_value(value: fmpq | fmpq_mat) -> SerializedValue:
    if isinstance(value, fmpq_mat):
        return [[_serialize_value(entry) for entry in row] for row in value.tolist()]
    return int(value.p) if value.q == 1 else str(value)


def _deserialize_value(symbol: Basic, value: object) -> fmpq | fmpq_mat:
    try:
        if not isinstance(symbol, Matrix):
            return _parse_number(value)
        rows = value.tolist() if hasattr(value, "tolist") else value
        return fmpq_mat(
            [
                [_parse_number(entry) for entry in row]
                for row in (rows if isinstance(rows, list) else [[rows]])
            ]
        )
    except (TypeError, ValueError, ZeroDivisionError):
        expected_form = "a list of rows of numbers" if isinstance(symbol, Matrix) else "a number"
        raise StatementError(f"the value of {symbol.name} is {expected_form}, not {value!r}") from None


def _parse_number(value: object) -> fmpq:
    if "e" in str(value) and not isinstance(value, float):
        raise ValueError(value)  # An exponent lets a short string ask for an enormous number.
    return fmpq(*Fraction(str(value)).as_integer_ratio())
