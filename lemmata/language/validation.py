"""Checks a finished expression against the limits of the language, and for names with two meanings."""

from __future__ import annotations

from typing import TypeVar

import sympy
from sympy import Basic, Symbol

from lemmata.language.errors import MAX_LITERAL_DIGITS, StatementError
from lemmata.language.matrices import Matrix, MatrixSymbol, NamedMatrix, require_small_exponent
from lemmata.language.node import get_symbols, require_node_limit, walk_tree
from lemmata.language.probability import RandomVariable
from lemmata.language.scalars import Dim, Scalar, Variable
from lemmata.language.substitution import substitute

ExprT = TypeVar("ExprT", bound=Basic)


def finalize_expression(expr: ExprT) -> ExprT:
    """Converts plain SymPy symbols to ours, and refuses what is ambiguous or past a limit."""
    if plain := [symbol for symbol in get_symbols(expr) if not isinstance(symbol, Variable | Matrix)]:
        expr = substitute(expr, {symbol: _convert_symbol(symbol) for symbol in plain})
    validate_expressions(expr)
    return expr


def validate_expressions(*exprs: Basic) -> None:
    declarations: dict[str, Basic] = {}
    require_node_limit(*exprs)
    for node in walk_tree(*exprs):
        if isinstance(node, NamedMatrix | Variable) and declarations.setdefault(node.name, node) != node:
            raise StatementError(
                f"the name {node.name} has two declarations: "
                f"{format_declaration(declarations[node.name])}, and {format_declaration(node)}"
            )
        if node is sympy.nan or node is sympy.zoo or node is sympy.I:
            raise StatementError(f"a scalar came to {node}: it divides by zero or is not real")
        if isinstance(node, sympy.Rational) and max(abs(node.p), node.q) > 10**MAX_LITERAL_DIGITS:
            raise StatementError(f"a number may have {MAX_LITERAL_DIGITS} digits at most")
        if isinstance(node, sympy.Pow):
            require_small_exponent(node.exp)
        if isinstance(node, sympy.core.function.AppliedUndef):
            raise StatementError(f"the function {node.func} has no definition")


def format_declaration(symbol: Variable | NamedMatrix) -> str:
    """What a name stands for, in words. Certificates store this text, so it never changes."""
    if isinstance(symbol, Dim):
        return "a size"
    if isinstance(symbol, Scalar):
        return "a scalar" + (f" above {symbol.above}" if symbol.above != -sympy.oo else "")
    if isinstance(symbol, MatrixSymbol):
        return ", ".join([f"{symbol.rows} x {symbol.cols}", *sorted(symbol.properties)])
    return str(symbol.distribution if isinstance(symbol, RandomVariable) else symbol.value)


def _convert_symbol(symbol: Symbol) -> Variable:
    for candidate in (Dim(symbol.name), Scalar(symbol.name, sympy.S.Zero), Scalar(symbol.name)):
        if candidate.assumptions0 == symbol.assumptions0:
            return candidate
    if symbol.assumptions0 == {"commutative": True}:
        return Scalar(symbol.name)
    raise StatementError(f"declare {symbol} with lm.dims or lm.scalar, and put its conditions in `given`")
