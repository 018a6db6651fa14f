"""Reads a user's numbers and arrays as floats, and checks them against the declarations."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import sympy
from sympy import Basic

from lemmata.evaluation.evaluator import Point
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.low_rank.matrix import LowRank, NotLowRankError, require_diagonal
from lemmata.evaluation.number_systems.low_rank.system import LowRankSystem
from lemmata.evaluation.number_systems.protocol import NodeValue
from lemmata.language.errors import StatementError
from lemmata.language.matrices import Matrix, MatrixSymbol
from lemmata.language.node import get_symbols
from lemmata.language.preconditions import list_declared_relations, list_presuppositions
from lemmata.language.probability import RandomVariable
from lemmata.language.scalars import Dim

#: A number, a formula, or whatever NumPy can read as an array.
InputValue: TypeAlias = Any
_TOLERANCE = 1e-8


def require_fit(expr: Basic, point: Point) -> None:
    """Checks the point's shapes, properties and scalars against the declarations in `expr`."""
    matrices = {symbol: value for symbol, value in point.items() if isinstance(symbol, Matrix)}
    scalars = {s: sympy.sympify(value) for s, value in point.items() if not isinstance(s, Matrix)}
    for symbol, value in matrices.items():
        expected = [length.xreplace(scalars) for length in symbol.shape]
        if any(w.is_number and w != actual for w, actual in zip(expected, _get_shape(value), strict=True)):
            sizes = symbol.rows.free_symbols | symbol.cols.free_symbols
            sharing = [s.name for s in matrices if s != symbol and sizes & sympy.Tuple(*s.shape).free_symbols]
            raise StatementError(
                f"{symbol.name} is {symbol.rows} x {symbol.cols}, "
                f"which is {expected[0]} x {expected[1]} here, "
                + "but its value is {} x {}".format(*_get_shape(value))
                + (f" (it shares a size with {', '.join(sharing)})" if sharing else "")
            )
        for name in sorted(symbol.properties) if isinstance(symbol, MatrixSymbol) else ():
            if not _has_property(value, name):
                raise StatementError(f'{symbol.name} is declared "{name}", but its value is not')
    for relation in (*list_declared_relations(expr), *list_presuppositions(expr)):
        if _is_violated(relation, scalars):
            used = sorted(f"{s.name} = {point[s]}" for s in relation.free_symbols if s in point)
            raise StatementError(f"the expression needs {relation}, but {' and '.join(used)}")


def require_values(needed: frozenset[Basic] | set[Basic], point: Point) -> None:
    if missing := sorted(symbol.name for symbol in needed if symbol not in point):
        raise StatementError(f"no value was given for {', '.join(missing)}")


def read_value(symbol: Basic, value: InputValue) -> NodeValue:
    expected_form = "an array" if isinstance(symbol, Matrix) else "a number"
    try:
        array = np.asarray(float(Fraction(value)) if isinstance(value, str) else value)
        if array.dtype.kind == "c" or value is None:
            raise TypeError
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, ZeroDivisionError):
        raise StatementError(
            f"the value of {symbol.name} is {expected_form} and real, not {value!r:.60}"
        ) from None
    if not np.isfinite(array).all():
        raise StatementError(f"the value of {symbol.name} is not finite: it holds NaN or infinity")
    if isinstance(symbol, Matrix):
        return _reshape_matrix(symbol, array)
    if array.size != 1:
        raise StatementError(f"the value of {symbol.name} is a number, not an array of shape {array.shape}")
    number = array.item()
    if isinstance(symbol, Dim) and (number < 1 or not number.is_integer()):
        raise StatementError(f"the size {symbol.name} is a whole number from 1 up, not {value!r}")
    return int(number) if isinstance(symbol, Dim) else number


def _reshape_matrix(symbol: MatrixSymbol | RandomVariable, array: Array) -> Array:
    if array.ndim == 1 and "diagonal" in getattr(symbol, "properties", ()) and array.size:
        return array
    if array.ndim == 0 or array.ndim == 1 and 1 in symbol.shape:
        array = array.reshape((-1, 1) if symbol.cols == 1 else (1, -1))
    if array.ndim != 2 or not array.size:
        raise StatementError(
            f"{symbol.name} is {symbol.rows} x {symbol.cols}, but its value has shape {array.shape}"
        )
    return array


def _get_shape(array: Array) -> tuple[int, int]:
    return array.shape[0], array.shape[-1]


def infer_sizes(point: dict[Basic, NodeValue]) -> None:
    """Adds to the point the sizes that its matrices imply."""
    matrices = {symbol: value for symbol, value in point.items() if isinstance(symbol, Matrix)}
    equations = [
        pair for s, value in matrices.items() for pair in zip(s.shape, _get_shape(value), strict=True)
    ]
    for _ in equations:
        for length, actual in equations:
            remainder = length.xreplace(
                {s: sympy.Integer(point[s]) for s in length.free_symbols if s in point}
            )
            if len(remainder.free_symbols) == 1:
                (size,) = remainder.free_symbols
                roots = [actual] if remainder == size else sympy.solve(remainder - actual, size)
                if not roots:
                    raise StatementError(f"an array has length {actual}, which {remainder} cannot be")
                point[size] = int(roots[0])


def _is_violated(relation: Basic, scalars: Mapping[Basic, Basic]) -> bool:
    exact = {symbol: sympy.Rational(value) for symbol, value in scalars.items()}
    return get_symbols(relation) <= exact.keys() and relation.xreplace(exact) is sympy.false


def _has_property(a: Array | LowRank, name: str) -> bool:
    if isinstance(a, LowRank):
        try:
            return _has_property(require_diagonal(a), name)
        except NotLowRankError:
            return LowRankSystem().has_property(a, name)
    if a.ndim == 1:
        tests: dict[str, NodeValue] = {
            "positive definite": a > 0,
            "positive semidefinite": a >= 0,
            "symmetric": True,
        }
        tests |= dict.fromkeys(("orthogonal", "orthonormal columns"), abs(abs(a) - 1) <= _TOLERANCE)
        return name == "diagonal" or bool(np.all(tests.get(name, a != 0)))
    if name == "diagonal":
        return np.count_nonzero(a) == np.count_nonzero(np.diagonal(a))
    if name in ("orthogonal", "orthonormal columns"):
        return bool(abs(a.T @ a - np.eye(a.shape[1])).max() <= _TOLERANCE)
    if name in ("invertible", "full row rank", "full column rank"):
        return bool(np.linalg.matrix_rank(a) == min(a.shape))
    tolerance = _TOLERANCE * abs(a).max()
    if abs(a - a.T).max() > tolerance:
        return False
    if name == "symmetric" or name == "positive semidefinite" and not tolerance:
        return True
    try:
        np.linalg.cholesky(a if name == "positive definite" else a + tolerance * np.eye(len(a)))
    except np.linalg.LinAlgError:
        return False
    return True
