"""Finds the parts of a product whose norm is at most 1, though their factors are unbounded."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy
from sympy import Basic, S

from lemmata.language.matrices import MatrixPower, MatrixProduct, MatrixSum, Transpose
from lemmata.language.nodes import Definition, Pinv


def without_contractions(product: Basic, is_semidefinite: Callable[[Basic], bool]) -> list[Basic]:
    """The factors, less runs such as (X X')^(-1/2) X, X' (I + X X')^-1 X and a / (a + b)."""
    factors = _factors(product)
    for factor in list(factors):
        for run in _runs(factor, is_semidefinite):
            if isinstance(product, MatrixProduct):
                starts = [at for at in range(len(factors)) if factors[at : at + len(run)] == run]
                for at in starts[:1]:
                    factors[at : at + len(run)] = [S.One]
            elif set(run) <= set(factors):
                factors = [each for each in factors if each not in run]
    return factors


def _runs(factor: Basic, is_semidefinite: Callable[[Basic], bool]) -> Iterator[list[Basic]]:
    """The contractions that this inverse could be the middle of."""
    if isinstance(factor, Pinv):
        yield [*_factors(factor.args[0]), factor]
        yield [factor, *_factors(factor.args[0])]
    if not isinstance(factor, MatrixPower | sympy.Pow) or not factor.args[1].is_negative:
        return
    base, power = _named(factor.args[0]), -factor.args[1]
    terms = base.args if isinstance(base, MatrixSum | sympy.Add) else [base]
    for term in terms if all(map(is_semidefinite, terms)) else ():
        if isinstance(factor, sympy.Pow):
            for numerator in (term**power, (term**power).replace(sympy.Abs, lambda x: x)):
                yield [factor, *sympy.Mul.make_args(numerator)]
            continue
        parts = _factors(term)
        left, right = parts[: len(parts) // 2], parts[len(parts) // 2 :]
        if power == S.Half:
            yield [factor, *parts, factor]
        if right == [_transposed(each) for each in reversed(left)]:
            yield from {1: [[*right, factor, *left]], S.Half: [[factor, *left], [*right, factor]]}.get(
                power, []
            )


def _factors(expr: Basic) -> list[Basic]:
    """A product written out in full, with each transpose on a single factor."""
    expr = _named(expr)
    if isinstance(expr, Transpose):
        return [_transposed(each) for each in reversed(_factors(expr.args[0]))]
    if isinstance(expr, MatrixProduct):
        return [each for arg in expr.args for each in _factors(arg)]
    return list(expr.args) if isinstance(expr, sympy.Mul) else [expr]


def _transposed(expr: Basic) -> Basic:
    # A root is symmetric wherever it exists.
    if isinstance(expr, MatrixPower) and expr.args[1].q == 2:
        return expr
    return expr.args[0] if isinstance(expr, Transpose) else Transpose(expr)


def _named(expr: Basic) -> Basic:
    return _named(expr.args[1]) if isinstance(expr, Definition) else expr
