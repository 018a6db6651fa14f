"""SymPy's matrix expressions, converted on request."""

from __future__ import annotations

from functools import reduce

import sympy
from sympy import Basic, Expr, Tuple
from sympy.core.symbol import Str
from sympy.matrices import expressions as plain

from lemmata.language import matrices as m
from lemmata.language.errors import StatementError
from lemmata.language.node import Node
from lemmata.language.scalars import Dim, convert_float


def from_sympy(expr: Basic | sympy.MatrixBase) -> m.Matrix | Expr:
    """Converts `expr`, a SymPy matrix expression or a scalar made from some, as SymPy left it.

    SymPy rewrites these as they are built, and not always correctly: (G G')^-1 G G' is already the identity.
    """
    return m.wrap_scalar(m.to_expression(_convert(sympy.sympify(expr, strict=True))))


def _convert(expr: Basic | sympy.MatrixBase) -> Basic:
    match expr:
        case sympy.MatrixBase() | plain.BlockMatrix():
            rows = (expr if isinstance(expr, sympy.MatrixBase) else expr.blocks).tolist()
            return m.BlockMatrix(*(Tuple(*map(_convert_matrix, row)) for row in rows))
        case plain.MatrixExpr():
            return _convert_expression(expr)
        case plain.Trace() | plain.Determinant():
            return (m.Trace if isinstance(expr, plain.Trace) else m.Det)(_convert_matrix(expr.arg))
        case plain.matexpr.MatrixElement():
            return m.select_block(_convert_matrix(expr.parent), expr.indices)
    return expr if isinstance(expr, Node) or not expr.args else expr.func(*map(_convert, expr.args))


def _convert_matrix(expr: Basic) -> m.Matrix:
    return m.as_matrix(_convert(expr))


def _convert_expression(expr: plain.MatrixExpr) -> Basic:
    shape = [s.xreplace({x: Dim(x.name) for x in s.free_symbols}) for s in map(sympy.sympify, expr.shape)]
    match expr:
        case plain.MatrixSymbol():
            return m.MatrixSymbol(Str(expr.name), *shape, Tuple())
        case plain.Identity():
            return m.Identity(shape[0])
        case plain.ZeroMatrix():
            return m.Zeros(*shape)
        case plain.OneMatrix():
            return m.Ones(*shape)
        case plain.MatAdd() | plain.MatMul():
            return reduce(m.add if isinstance(expr, plain.MatAdd) else m.multiply, map(_convert, expr.args))
        case plain.Transpose():
            return m.Transpose(_convert_matrix(expr.arg))
        case plain.MatPow():
            return m.MatrixPower(_convert_matrix(expr.base), convert_float(expr.exp))
    raise StatementError(f"from_sympy does not support {type(expr).__name__}; use lemmata's own functions")
