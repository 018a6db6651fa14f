"""Finds an equation among the hypotheses whose solutions the generated points may not represent.

Points are rational, and are found by solving linear equations or by taking matrices from known families. A
statement could fail on any solution that neither method reaches.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from itertools import islice

import sympy
from flint import fmpq, fmpq_mat
from sympy import Basic, Expr

from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.generation import first_look
from lemmata.generation.domain import Space, meets
from lemmata.generation.matrix_generator import Maker
from lemmata.language import matrices as m
from lemmata.language.node import find_nodes, get_symbols, walk_tree
from lemmata.language.nodes import (
    Cholesky,
    Diag,
    EigMax,
    EigMin,
    ExternalCall,
    FunctionMatrix,
    Kron,
    Rank,
    Vec,
)
from lemmata.language.scalars import Dim
from lemmata.language.statements import Equal
from lemmata.language.substitution import expand_definitions

_REDUNDANCY_POINTS = 8
_LINEAR = (
    m.MatrixSum,
    sympy.Add,
    m.Transpose,
    m.Trace,
    m.Entry,
    m.Slice,
    m.BlockMatrix,
    sympy.Tuple,
    Vec,
    Diag,
)
_MULTILINEAR = (m.MatrixProduct, m.ScalarMultiple, sympy.Mul, Kron)
_RATIONAL_FUNCTIONS = (sympy.Abs, sympy.floor, sympy.ceiling, sympy.Mod, sympy.sign, sympy.Piecewise)
#: Each vanishes on one family that `Maker` generates, and nowhere else.
_FAMILY_RESIDUALS: list[Callable[[fmpq_mat], fmpq_mat]] = [
    lambda a: a * a - a,
    lambda a: a.transpose() * a - a,
    lambda a: a * a.transpose() - a,
    lambda a: a * a - a**0,
    lambda a: a.transpose() * a - (a.transpose() * a) ** 0,
    lambda a: a * a.transpose() - (a * a.transpose()) ** 0,
    lambda a: a * a,
    lambda a: a * a.transpose() - a.transpose() * a,
]


def find_unsolved_equation(space: Space) -> Basic | None:
    movable = {*space.scalars, *space.letters, *space.drawn} - set(space.pinned)
    gaps: list[Expr] = []
    for equation in find_nodes((sympy.Eq, Equal), *space.given):
        unknowns = get_symbols(equation) & movable
        if not unknowns:
            continue
        if find_nodes(m.FreeMatrix, equation):
            is_solved = _is_matrix_equation_solved(equation, unknowns - set(space.drawn))
        else:
            gaps.append(m.to_expression(equation.args[0]) - m.to_expression(equation.args[1]))
            is_solved = _has_rational_solutions(gaps, movable, space.relations)
        if not is_solved and not _is_redundant(space, equation):
            return equation
    return None


def _is_redundant(space: Space, equation: Basic) -> bool:
    """Whether it holds at the points that are generated without it, as after a case has been substituted."""
    relaxed = copy(space)
    relaxed.relations = [relation for relation in space.relations if not relation.has(equation)]
    relaxed.hypotheses = [hypothesis for hypothesis in space.hypotheses if not hypothesis.has(equation)]
    candidates = list(islice(first_look(relaxed, seed=0), _REDUNDANCY_POINTS))
    return bool(candidates) and all(meets(equation, point) for point in candidates)


def _has_rational_solutions(gaps: Sequence[Expr], unknowns: set[Basic], relations: Sequence[Basic]) -> bool:
    """Whether rational points are dense among the common zeros of `gaps`. It eliminates the unknowns."""
    if not gaps or not unknowns & get_symbols(sympy.Tuple(*gaps)):
        return True
    if not _is_rational(gaps[0]):
        return False
    if find_nodes(_RATIONAL_FUNCTIONS, gaps[0]):
        arguments = [arg for function in find_nodes(_RATIONAL_FUNCTIONS, gaps[0]) for arg in function.args]
        opaque = dict.fromkeys(find_nodes(_RATIONAL_FUNCTIONS, gaps[0]), sympy.S.One)
        pieces = [gaps[0].xreplace(opaque), *(arg for arg in arguments if isinstance(arg, Expr))]
        is_piecewise_linear = all(_compute_degree(piece, unknowns) <= 1 for piece in pieces)
        return is_piecewise_linear and _has_rational_solutions(gaps[1:], unknowns, relations)
    for factor in sympy.Mul.make_args(sympy.factor(sympy.numer(sympy.together(gaps[0])))):
        factor = factor.as_base_exp()[0]
        present = sorted(get_symbols(factor) & unknowns, key=str)
        if linear := [x for x in present if sympy.degree(factor, x) == 1]:
            slope, intercept = sympy.Poly(factor, linear[0]).all_coeffs()
            remaining = [gap.xreplace({linear[0]: -intercept / slope}) for gap in gaps[1:]]
        elif present and _may_have_admissible_root(factor, relations):
            return False
        else:
            remaining = [] if present else list(gaps[1:])
        if not _has_rational_solutions(remaining, unknowns, relations):
            return False
    return True


def _may_have_admissible_root(factor: Expr, relations: Sequence[Basic]) -> bool:
    """For an irreducible polynomial that is linear in no unknown."""
    if len(factor.free_symbols) > 1:
        return True
    (unknown,) = factor.free_symbols
    bounds = [r for r in relations if get_symbols(r) == {unknown} and not r.has(sympy.Eq)]
    roots = sympy.Poly(factor, unknown).real_roots()
    return any(all(bound.xreplace({unknown: x}) is not sympy.false for bound in bounds) for x in roots)


def _is_matrix_equation_solved(equation: Basic, unknowns: frozenset[Basic]) -> bool:
    sides = [m.to_expression(expand_definitions(side)) for side in equation.args]
    for side, other in (sides, sides[::-1]):
        # Matrices of every rank are generated.
        if isinstance(side, Rank) or isinstance(side, m.Det) and other == 0:
            return True
    if not _is_rational(sympy.Tuple(*sides)):
        return False
    solvable = (x for x in unknowns if not any("ortho" in name for name in getattr(x, "properties", ())))
    if any(_compute_degree(sympy.Tuple(*sides), {x}) == 1 for x in solvable):
        return True
    frames = [x for x in unknowns if "orthonormal columns" in getattr(x, "properties", ())]
    if len(frames) == len(unknowns) > 1:
        return all(_compute_degree(sympy.Tuple(*sides), {x}) == 1 for x in frames)
    return len(unknowns) == 1 and _defines_family(equation, *unknowns)


def _defines_family(equation: Basic, letter: Basic) -> bool:
    """Compares the two sides' difference with each family's residual, at one generic matrix."""
    point = {size: fmpq(3) for size in get_symbols(equation) if isinstance(size, Dim)}
    with suppress(EvaluationError):
        value = Maker(
            random.Random(0), *Evaluator(MultiprecisionSystem(), point).get_shape(letter), span=1000
        ).generate_generic()
        left, right = Evaluator(MultiprecisionSystem(), {**point, letter: value}).evaluate_all(
            [*map(m.as_matrix, equation.args)]
        )
        for residual in _FAMILY_RESIDUALS:
            with suppress(ValueError):  # FLINT's error for shapes that do not fit.
                if residual(value) in (left - right, right - left):
                    return True
    return False


def _is_rational(expr: Basic) -> bool:
    """Whether it is rational at every rational point."""

    def is_irrational(node: Basic) -> bool:
        if isinstance(node, m.MatrixPower | sympy.Pow):
            return not node.args[1].is_integer
        if isinstance(node, sympy.Function):
            return not isinstance(node, _RATIONAL_FUNCTIONS)
        return isinstance(node, Cholesky | EigMax | EigMin | ExternalCall | sympy.NumberSymbol)

    return not any(map(is_irrational, walk_tree(expr)))


def _compute_degree(expr: Basic, unknowns: set[Basic]) -> float:
    """An upper bound on its degree as a polynomial in the unknowns' entries."""
    if expr in unknowns:
        return 1
    if unknowns.isdisjoint(get_symbols(expr)):
        return 0
    degrees = [_compute_degree(arg, unknowns) for arg in expr.args]
    if isinstance(expr, (*_LINEAR, FunctionMatrix, sympy.Sum)):
        return max(degrees)
    if isinstance(expr, _MULTILINEAR):
        return sum(degrees)
    if isinstance(expr, m.MatrixPower | sympy.Pow) and expr.args[1].is_Integer and expr.args[1] > 0:
        return degrees[0] * int(expr.args[1])
    return math.inf
