"""Sends an author's arithmetic on SymPy scalars through our own operators.

`a + 1` and `sympy.exp(a)` are SymPy's objects. Its operators would round a float into them and cancel their
guards before a statement sees either, and it has no hook that runs first. So the operators of `Expr` are
wrapped. They differ only where an operand holds one of our symbols and the caller is an author.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, wraps
from types import FrameType

from sympy import Expr, MatrixExpr

from lemmata.language import matrices as m
from lemmata.language.node import Node
from lemmata.language.scalars import Variable

_OPERATIONS: dict[str, Callable[[m.Operand, m.Operand], Expr]] = {
    "add": m.add,
    "sub": m.subtract,
    "mul": m.multiply,
    "truediv": m.divide,
    "pow": m.power,
}
#: An operator of a SymPy number reaches that of `Expr` through these modules.
_FORWARDING_MODULES = ("sympy.core.numbers", "sympy.core.decorators")


def install_operators() -> None:
    for name, operation in _OPERATIONS.items():
        for method, order in ((f"__{name}__", 1), (f"__r{name}__", -1)):
            setattr(Expr, method, _wrap_operator(getattr(Expr, method), operation, order))


def _wrap_operator(
    original: Callable[..., Expr], operation: Callable[[m.Operand, m.Operand], Expr], order: int
) -> Callable[..., Expr]:
    @wraps(original)
    def apply_operator(self: Expr, other: object, *modulus: object) -> Expr:
        if modulus or not _is_called_by_author(sys._getframe(1)) or not _are_our_scalars(self, other):
            return original(self, other, *modulus)
        result = operation(*(self, other)[::order])
        return result if result.value.has(Node) else result.value

    return apply_operator


def _is_called_by_author(frame: FrameType) -> bool:
    while (module := frame.f_globals.get("__name__")) in _FORWARDING_MODULES and frame.f_back:
        frame = frame.f_back
    return _is_author_module(module)


@cache
def _is_author_module(module: str | None) -> bool:
    """The algorithms of SymPy and of the checkers need its plain algebra. The models are authors' code."""
    package, _, remainder = str(module).partition(".")
    return package not in ("sympy", "lemmata") or remainder.startswith("models")


def _are_our_scalars(*operands: object) -> bool:
    exprs = [operand for operand in operands if not isinstance(operand, int | float)]
    return all(isinstance(x, Expr) and not isinstance(x, MatrixExpr) for x in exprs) and any(
        isinstance(x, Expr) and x.has(Variable, Node) for x in exprs
    )
