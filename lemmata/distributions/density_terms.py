"""The terms of which the log densities are built."""

from __future__ import annotations

import sympy
from sympy import Expr, S, log, pi

from lemmata.language.matrices import Det, Matrix, MatrixPower, MatrixSum, ScalarMultiple, Slice

_INDEX = sympy.Symbol("k_{\\Gamma}", integer=True, nonnegative=True)


def inverse(a: Matrix) -> Matrix:
    return MatrixPower(a, S.NegativeOne)


def subtract_matrices(a: Matrix, b: Matrix) -> Matrix:
    return MatrixSum(a, ScalarMultiple(S.NegativeOne, b))


def logdet(a: Matrix) -> Expr:
    return log(Det(a))


def log_multigamma(a: Expr, size: Expr) -> Expr:
    return size * (size - 1) * log(pi) / 4 + sympy.Sum(sympy.loggamma(a - _INDEX / 2), (_INDEX, 0, size - 1))


def log_gram_volume(gram: Matrix, rows: Expr, singular: bool = False) -> Expr:
    """Wishart's Jacobian: the log density of Z'Z at `gram`, if Z has this many rows and density 1."""
    rank = rows if singular else gram.rows
    corner = Slice(gram, S.Zero, rank, S.Zero, rank) if singular else gram
    return (rows * rank * log(pi) + (rows - gram.rows - 1) * logdet(corner)) / 2 - log_multigamma(
        rows / 2, rank
    )


def build_log_t_density(gram: Matrix, rows: Expr, delta: Expr, scale: Matrix) -> Expr:
    """The log density of a matrix t with the identity for its row scale, from its Gram matrix."""
    p = scale.rows
    prior, posterior = (delta + p - 1) / 2, (delta + rows + p - 1) / 2
    constant = log_multigamma(posterior, p) - log_multigamma(prior, p) - rows * p * log(pi) / 2
    return constant + prior * logdet(scale) - posterior * logdet(MatrixSum(scale, gram))
