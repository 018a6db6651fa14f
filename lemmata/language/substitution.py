"""Replaces symbols and defined names by expressions."""

from __future__ import annotations

from collections.abc import Mapping

from sympy import Basic, Symbol

from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    Entry,
    FreeMatrix,
    Matrix,
    Operand,
    Zeros,
    apply_guarded,
    as_matrix,
    as_scalar,
    describe_matrix,
    is_zero,
    to_expression,
    unwrap_scalar,
)
from lemmata.language.node import apply_plainly, find_nodes, rewrite_tree
from lemmata.language.nodes import Definition, ExternalCall
from lemmata.language.scalars import Dim, Scalar, to_size


def as_symbol(value: Operand) -> Symbol | FreeMatrix:
    """The size, scalar or matrix symbol that an author means by `value`."""
    value = to_expression(value)
    symbol = value if isinstance(value, Symbol) else as_matrix(value)
    if not isinstance(symbol, Symbol | FreeMatrix):
        raise StatementError(f"expected a symbol, not {value}")
    return symbol


def build_substitution(values: Mapping[Basic, Operand]) -> dict[Basic, Basic]:
    """An author's {symbol: expression}, with each expression in the form of its symbol."""
    pairs = ((as_symbol(key), value) for key, value in values.items())
    return {s: as_scalar(v, s.name) if isinstance(s, Symbol) else as_matrix(v) for s, v in pairs}


def substitute(expr: Basic, values: Mapping[Basic, Basic], keep_guards: bool = True) -> Basic:
    """Replaces symbols all at once, also in shapes, bounds and parameters, and sizes in the values too."""
    sizes = {key: value for key, value in values.items() if isinstance(key, Dim)}
    values = {key: _fit_shape(key, x, sizes) if isinstance(key, Matrix) else x for key, x in values.items()}

    def substitute_bound(node: Basic) -> Basic:
        if isinstance(node, Scalar) and node.above.free_symbols:
            return Scalar(node.name, substitute(node.above, values))
        return node

    return rewrite_tree(expr, substitute_bound, values, apply_guarded if keep_guards else apply_plainly)


def _fit_shape(symbol: Matrix, value: Matrix, sizes: Mapping[Basic, Basic]) -> Matrix:
    expected = tuple(to_size(length.xreplace(sizes)) for length in symbol.shape)
    if value.shape != expected and sizes:
        value = substitute(value, sizes)
    if value.shape != expected and is_zero(value):
        value = Zeros(*expected)
    if value.shape != expected:
        raise StatementError(f"cannot put {describe_matrix(value)} for {describe_matrix(symbol)}")
    return value


def expand_definitions(expr: Basic) -> Basic:
    """Replaces each defined name by its value, except in the parameters that identify a random symbol."""

    def expand_node(node: Basic) -> Basic:
        if isinstance(node, Definition):
            return node.value
        return unwrap_scalar(node.matrix) if isinstance(node, Entry) else node

    fixed = {symbol: symbol for symbol in find_nodes(FreeMatrix, expr)}
    return rewrite_tree(expr, expand_node, fixed, apply_guarded)


def drop_call_values(expr: Basic) -> Basic:
    """Makes each external call depend on its inputs alone, whatever integral it stands for."""

    def drop_value(node: Basic) -> Basic:
        if isinstance(node, ExternalCall):
            return ExternalCall(node.label, Zeros(*node.shape), node.procedure, node.inputs)
        return node

    return rewrite_tree(expr, drop_value)
