"""The functions with which an author declares symbols and builds formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy
from sympy import Expr, S, Symbol, Tuple
from sympy.core.symbol import Str

from lemmata.language import matrices as m
from lemmata.language import nodes
from lemmata.language.matrices import Expression, Matrix, Operand, as_matrix, as_scalar, wrap_scalar
from lemmata.language.node import find_nodes, get_symbols
from lemmata.language.scalar_operators import install_operators
from lemmata.language.scalars import Dim, Scalar, Size, to_size, validate_name

install_operators()


def dims(names: str) -> Any:
    """Declares sizes, each an integer from 1 up.

    `names` is a string such as "n p". Several names give a tuple, and one name gives the size itself.
    """
    sizes = tuple(map(Dim, validate_name(names).replace(",", " ").split()))
    return sizes[0] if len(sizes) == 1 else sizes


def scalar(name: str, above: Operand | None = None) -> Scalar:
    """Declares a real number. `name` is LaTeX, and `above` is a strict lower bound."""
    return Scalar(name) if above is None else Scalar(name, as_scalar(above, "above"))


def matrix(name: str, rows: Size, cols: Size, *properties: str) -> Expression:
    """Declares any real `rows` × `cols` matrix that has the `properties`. `name` is LaTeX.

    The properties are "symmetric", "positive definite", "positive semidefinite", "invertible", "orthogonal",
    "orthonormal columns", "diagonal", "full row rank" and "full column rank".
    """
    names = Tuple(*map(Str, sorted(set(map(str, properties)))))
    return wrap_scalar(m.MatrixSymbol(Str(validate_name(name)), to_size(rows), to_size(cols), names))


def define(
    name: str,
    expr: Operand,
    compute: Callable[..., object] | None = None,
    inputs: Sequence[Operand] | None = None,
) -> Expression:
    """Gives `expr` the LaTeX name `name`. With `compute`, its value is `compute(*inputs)`.

    `inputs` are expressions, by default the symbols of `expr` in the order of their names. Each arrives as a
    NumPy array with a leading axis of draws: (draws,) for a scalar and (draws, rows, cols) for a matrix,
    where `draws` is 1 for an input that does not vary. The result has the same form. The arrays hold floats
    in a simulation, and mpmath numbers where 50 digits are required.
    """
    label, value = Str(validate_name(name)), as_matrix(expr)
    if compute is None:
        return wrap_scalar(nodes.Definition(label, value))
    if inputs is None:
        inputs = sorted(get_symbols(value), key=lambda symbol: symbol.name)
    return wrap_scalar(
        nodes.ExternalCall(label, value, nodes.Procedure(compute), Tuple(*map(as_matrix, inputs)))
    )


def eye(n: Size) -> Matrix:
    """The `n` × `n` identity matrix."""
    return m.Identity(to_size(n))


def zeros(rows: Size, cols: Size) -> Matrix:
    """The `rows` × `cols` matrix of zeros."""
    return m.Zeros(to_size(rows), to_size(cols))


def ones(rows: Size, cols: Size) -> Expression:
    """The `rows` × `cols` matrix of ones."""
    return wrap_scalar(m.Ones(to_size(rows), to_size(cols)))


def blocks(rows: Sequence[Sequence[Operand]]) -> Expression:
    """A partitioned matrix from `rows` of blocks. A 0 takes the shape that its neighbours imply."""
    grid = [[as_matrix(block) for block in row] for row in rows]

    def resize_zero(block: Matrix, i: int, j: int) -> Matrix:
        if not m.is_zero(block):
            return block
        height = next((other.rows for other in grid[i] if not m.is_zero(other)), S.One)
        width = next((row[j].cols for row in grid if j < len(row) and not m.is_zero(row[j])), S.One)
        return m.Zeros(height, width)

    resized = (
        Tuple(*(resize_zero(block, i, j) for j, block in enumerate(row))) for i, row in enumerate(grid)
    )
    return wrap_scalar(m.BlockMatrix(*resized))


def table(entry: Callable[[Expr, Expr], Operand], rows: Size, cols: Size) -> Expression:
    """The `rows` × `cols` matrix whose entry (i, j), counted from 0, is the formula `entry(i, j)`."""
    sample = entry(*sympy.symbols("i j", cls=sympy.Dummy, integer=True, nonnegative=True))
    # Nested tables need distinct indices.
    level = len(find_nodes(nodes.FunctionMatrix, as_scalar(sample, "an entry")))
    i, j = (Symbol(f"{letter}_{{{level}}}", integer=True, nonnegative=True) for letter in "ij")
    return wrap_scalar(
        nodes.FunctionMatrix(to_size(rows), to_size(cols), i, j, as_scalar(entry(i, j), "an entry"))
    )


def sqrt(x: Operand) -> Expr:
    """The square root of the scalar `x`. It exists where x >= 0, even if it cancels from a formula."""
    return m.power(as_scalar(x, "the argument of sqrt"), S.Half)


def log(x: Operand) -> Expr:
    """The natural logarithm of the scalar `x`. It exists where x > 0, even if it cancels from a formula."""
    return wrap_scalar(m.apply_guarded(sympy.log, [as_scalar(x, "the argument of log")]))


def exp(x: Operand) -> Expr:
    """The exponential of the scalar `x`. Unlike `sympy.exp`, it keeps the domain of a logarithm in `x`."""
    return wrap_scalar(m.apply_guarded(sympy.exp, [as_scalar(x, "the argument of exp")]))


def trace(a: Operand) -> Expr:
    """The trace of the square matrix `a`."""
    return wrap_scalar(m.Trace(as_matrix(a)))


def det(a: Operand) -> Expr:
    """The determinant of the square matrix `a`."""
    return wrap_scalar(m.Det(as_matrix(a)))


def rank(a: Operand) -> Expr:
    """The rank of the matrix `a`."""
    return wrap_scalar(nodes.Rank(as_matrix(a)))


def eigmax(a: Operand) -> Expr:
    """The largest eigenvalue of `a`. It exists where all the eigenvalues are real."""
    return wrap_scalar(nodes.EigMax(as_matrix(a)))


def eigmin(a: Operand) -> Expr:
    """The smallest eigenvalue of `a`. It exists where all the eigenvalues are real."""
    return wrap_scalar(nodes.EigMin(as_matrix(a)))


def pinv(a: Operand) -> Expression:
    """The Moore–Penrose inverse of `a`."""
    return wrap_scalar(nodes.Pinv(as_matrix(a)))


def kron(a: Operand, b: Operand) -> Expression:
    """The Kronecker product of `a` and `b`."""
    return wrap_scalar(nodes.Kron(as_matrix(a), as_matrix(b)))


def vec(a: Operand) -> Expression:
    """The columns of `a`, stacked."""
    return wrap_scalar(nodes.Vec(as_matrix(a)))


def diag(column: Operand) -> Expression:
    """The diagonal matrix with the entries of `column`."""
    return wrap_scalar(nodes.Diag(as_matrix(column)))


def cholesky(a: Operand) -> Expression:
    """The lower triangular L with a positive diagonal and L L' = `a`. It exists where `a` is definite."""
    return wrap_scalar(nodes.Cholesky(as_matrix(a)))
