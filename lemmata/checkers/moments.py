"""Compares the sides of a link that has expectations, integrals or series, at generated points."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy

from lemmata import generation
from lemmata.checkers.point_evaluation import Survey
from lemmata.evaluation.comparison import compare_sides
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.generation import boundary_values
from lemmata.language.claims import Goal
from lemmata.language.node import find_nodes
from lemmata.language.scalars import Dim
from lemmata.language.statements import AtMost, Chain, Less
from lemmata.language.verdicts import Verdict
from lemmata.moments import Integration, integrator
from lemmata.quadrature.double_exponential import Doubtful

#: How many points are generated: more if no integral needs quadrature. The boundary is among the first five.
FEW_POINTS, MANY_POINTS = 6, 11
#: How many of them have every size above 1, if some point is out of reach.
FULL_POINTS = 3
_SHRINKING = 20
#: An inequality is also tried at these sizes, and at these numbers of terms in a sum.
_LARGE_SIZES, _TERM_COUNTS = (16,), (3163, 10**12)
_SERIES = (sympy.Sum, sympy.Product)
#: The length of the descent on an inequality, without and with quadrature.
_STEPS, _COSTLY_STEPS = 120, 24


def check(problem: Goal) -> Verdict | None:
    integrate = integrator(problem.facts)
    for count in (FEW_POINTS, MANY_POINTS):
        survey = Survey(problem, integrate, _SHRINKING)
        if (refutation := survey.thorough(count)) is not None:
            return refutation
        if not survey.held or integrate.is_costly and len(survey.held) >= count:
            break
    if survey.held and (refutation := _try_corners(survey, integrate)) is not None:
        return refutation
    steps = _COSTLY_STEPS if integrate.is_costly else _STEPS
    if survey.held and (refutation := survey.attack(steps)) is not None:
        return refutation
    if doubt := next((error for _, error in survey.unreached if isinstance(error, Doubtful)), None):
        return Verdict("undecided", f"at one of the points tried, {doubt}")
    full = [point for point, _ in survey.held if all(point[s] > 1 for s in point if isinstance(s, Dim))]
    verdict = None if survey.unreached and len(full) < FULL_POINTS else survey.verdict()
    if verdict is None or not verdict.passed:
        return verdict
    if integrate.tally["by parts"] and isinstance(problem.statement, Chain):
        # Integration by parts is exact and quick; quadrature of the same density is a second opinion on it.
        with suppress(UnsupportedError):
            if not compare_sides(
                problem.statement, survey.held[0][0], integrator(problem.facts, False)
            ).holds:
                return Verdict("undecided", "quadrature and integration by parts disagree")
    return replace(verdict, evidence={**verdict.evidence, "integrals": dict(sorted(integrate.tally.items()))})


def refute_by_long_sums(problem: Goal) -> Verdict | None:
    """Tries sums and products with too many terms to add up, where the integrator can compute them."""
    survey = Survey(problem, integrator(()), _SHRINKING)
    space = survey.space
    is_nested = any(
        find_nodes(_SERIES, x.function) or x.limits[1:] for x in find_nodes(_SERIES, problem.statement)
    )
    sizes = [size for size in space.sizes if size in space.counting - space.shape_sizes and not is_nested]
    return survey.try_points(generation.generate_large_sizes(space, sizes, _TERM_COUNTS, problem.seed))


def _try_corners(survey: Survey, integrate: Integration) -> Verdict | None:
    """Adds the corners to the survey, and returns a refutation if there is one."""
    problem, space, tried = survey.problem, survey.space, [point for point, _ in survey.held]
    plan = [(values, 1) for values in boundary_values.past_poles(problem.statement, space, tried)]
    plan += [(values, 1) for values in boundary_values.heaviest_tails(problem.statement, space, tried)]
    plan += [(values, 1) for values in boundary_values.other_cases(problem.statement, space, tried)]
    plan += (low_rank := [(serialize_point(point), 1) for point in generation.low_rank(space, problem.seed)])
    plan += [(values, 1) for values in boundary_values.wide(problem.statement, space)]
    plan += [(values, 1) for values in boundary_values.past_thresholds(problem.statement, space)]
    if isinstance(problem.statement, AtMost | Less):
        plan += [(values, 1) for values in boundary_values.beside_poles(problem.statement, space)]
        sizes = () if integrate.is_costly else _LARGE_SIZES
        plan += [
            (serialize_point(x), 1)
            for x in generation.generate_large_sizes(space, space.sizes, sizes, problem.seed)
        ]
    # The second point of each is on the boundary.
    plan += [] if integrate.is_costly else [(values, 2) for values in boundary_values.narrow(space)]
    for values, count in plan:
        corner = Survey(replace(problem, pinned={**problem.pinned, **values}), integrate, _SHRINKING)
        if (refutation := corner.thorough(count)) is not None:
            return refutation
        known = [point for point, _ in survey.held]
        survey.held += [each for each in corner.held if each[0] not in known]
        # The verdict's ranges show which sizes and scalars were reached, but not which ranks.
        counts = (values, count) in low_rank
        survey.unreached += [each for each in corner.unreached if counts or isinstance(each[1], Doubtful)]
    return None
