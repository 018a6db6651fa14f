"""Whether an optimum holds at one point, against the point's own value of the variable and values nearby."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import sympy
from sympy import Basic, Rational

from lemmata.evaluation.comparison import Comparison, check_condition, compare_sides
from lemmata.evaluation.errors import SingularityError
from lemmata.evaluation.evaluator import Integrator, Point
from lemmata.language.claims import Goal
from lemmata.language.constructors import eye, table
from lemmata.language.matrices import Matrix, as_matrix, unwrap_scalar
from lemmata.language.preconditions import list_property_conditions
from lemmata.language.statements import AtMost, Equal, Minimises, Optimum
from lemmata.language.substitution import substitute

_STEPS = (Rational(1, 10), Rational(-1, 1000), Rational(1, 10**20), Rational(-1, 10**20))


def with_constraints(problem: Goal) -> Goal:
    """The problem whose points are feasible."""
    return replace(problem, given=(*problem.given, *problem.statement.constraints))


def compare_optimum(optimum: Optimum, point: Point, integrate: Integrator | None = None) -> Comparison:
    """A comparison that holds is `thorough` if a feasible value near the optimum was among the rivals."""
    feasible, objective = _at(optimum, optimum.at)
    attained = compare_sides(Equal(objective, optimum.value), point, integrate)
    if broken := [condition for condition in feasible if not check_condition(condition, point, integrate)]:
        return Comparison(
            False, None, None, attained.exact, f"the optimum is not feasible: {broken[0]} fails"
        )
    if not attained.holds:
        return replace(attained, fault="the objective at the optimum is not the stated value")
    near = False
    for wording, rival in _rivals(optimum):
        feasible, objective = _at(optimum, rival)
        sides = (optimum.value, objective) if isinstance(optimum, Minimises) else (objective, optimum.value)
        with suppress(SingularityError):
            if all(check_condition(condition, point, integrate) for condition in feasible):
                comparison = compare_sides(AtMost(*sides), point, integrate)
                if not comparison.holds:
                    return replace(comparison, fault=f"{wording} does better than the optimum")
                near |= rival is not as_matrix(optimum.over) and comparison.left != comparison.right
    return replace(attained, thorough=near)


@lru_cache(maxsize=256)
def _at(optimum: Optimum, value: Matrix) -> tuple[list[Basic], Matrix]:
    """What makes `value` feasible, and the objective there."""
    values = {optimum.over: unwrap_scalar(value) if isinstance(optimum.over, sympy.Symbol) else value}
    constraints = [substitute(constraint, values) for constraint in optimum.constraints]
    return [*list_property_conditions(optimum.over, value), *constraints], substitute(
        optimum.objective, values
    )


@lru_cache(maxsize=16)
def _rivals(optimum: Optimum) -> list[tuple[str, Matrix]]:
    over, at = as_matrix(optimum.over), optimum.at
    rivals = [(f"this {over}", over)]
    rivals += [
        (f"a step of {step} from it towards this {over}", as_matrix(at + step * (over - at)))
        for step in _STEPS
    ]
    if at.rows != 1 and (optimum.constraints or "ortho" in "".join(getattr(over, "properties", ()))):
        rivals += [("a small rotation of it", rotated) for rotated in _rotations(over, at)]
    return rivals


def _rotations(over: Matrix, at: Matrix) -> Iterator[Matrix]:
    """These keep a constraint such as x'x = 1, which no straight step does."""
    spread = table(lambda i, j: 1 / (1 + i + 2 * j), *at.shape)
    skew = over * spread.T - spread * over.T
    for step in _STEPS[1:]:
        yield as_matrix((eye(at.rows) - step * skew) ** -1 * (eye(at.rows) + step * skew) * at)
