"""Sizes, scalar symbols and exact literals. All scalar algebra is SymPy's own."""

from __future__ import annotations

from decimal import Decimal
from typing import TypeAlias, TypeVar

import sympy
from sympy import Expr, Rational, Symbol

from lemmata.language.errors import MAX_FLOAT_DIGITS, StatementError

Size: TypeAlias = Expr | int
ValueT = TypeVar("ValueT")


def convert_float(value: ValueT) -> ValueT | Rational:
    """A float as the decimal that was typed; anything else unchanged."""
    if not isinstance(value, float | sympy.Float):
        return value
    decimal = Decimal(repr(float(value)) if isinstance(value, float) or value._prec <= 53 else str(value))
    if not decimal.is_finite():
        raise StatementError(f"{value} is not a finite number; a limit takes sympy.oo")
    if len("".join(map(str, decimal.as_tuple().digits)).rstrip("0")) > MAX_FLOAT_DIGITS:
        raise StatementError(
            f"the float {decimal} has more than {MAX_FLOAT_DIGITS} digits, so it was probably rounded; "
            "write an exact number, such as sympy.Rational(1, 3)"
        )
    return Rational(*decimal.as_integer_ratio())


class Variable(Symbol):
    """A symbol whose name is LaTeX."""

    def _latex(self, printer: object, **settings: object) -> str:
        return str(self.name)


class Dim(Variable):
    """An integer from 1 up."""

    def __new__(cls, name: str) -> Dim:
        return Symbol.__xnew__(cls, validate_name(name), integer=True, positive=True)

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        return (self.name,), {}


class Scalar(Variable):
    """A real number, strictly greater than `above` (which is -oo if there is no bound)."""

    above: Expr

    def __new__(cls, name: str, above: Expr = -sympy.oo) -> Scalar:
        sign = {"positive": True} if above.is_nonnegative else {}
        self = Symbol.__xnew__(cls, validate_name(name), real=True, **sign)
        self.above = above
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str, Expr], dict[str, object]]:
        return (self.name, self.above), {}

    def _hashable_content(self) -> tuple[object, ...]:
        return (*super()._hashable_content(), self.above)

    @property
    def free_symbols(self) -> set[sympy.Basic]:
        return {self} | self.above.free_symbols


def validate_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise StatementError(f"a name is a piece of LaTeX in a string, not {name!r}")
    return name


def to_size(value: Size) -> Expr:
    """A number of rows or columns, in the one form that lets sizes be compared with ==."""
    result = to_index(value)
    if result.is_nonpositive:
        raise StatementError(f"a size is at least 1, not {value}")
    return result


def to_index(value: Size) -> Expr:
    """An integer expression, in the one form that lets it be compared with ==."""
    result = None if isinstance(value, str | bool | float) else sympy.sympify(value)
    if not isinstance(result, Expr) or result.is_integer is False or result.has(Scalar):
        raise StatementError(f"a size or index is a whole number or is made of lm.dims, not {value!r}")
    return result if result.is_Atom else sympy.expand(result)
