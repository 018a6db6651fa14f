"""What can be said of a limit in mean, when the mean itself is out of reach, from the tails of the gap."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import mpmath
import numpy as np
from sympy import Basic

from lemmata.analysis.moment_bounds import INF, Tails
from lemmata.checkers.limits.perturbed_system import Far
from lemmata.checkers.limits.sample_paths import Draw, Formula, Paths, Reading, gap, may_change_later
from lemmata.evaluation.dimension_reduction import create_reduced_evaluator
from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Point
from lemmata.evaluation.number_systems.batched import to_floats
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.language.node import get_symbols
from lemmata.language.verdicts import Verdict

#: A bounded moment of an order this much higher makes the one that is wanted uniformly integrable.
_MARGIN = 1 / 64
#: The powers of ten at which the bound is found. It is computed in doubles, which do not reach further.
_RUNGS = (5, 8, 11)
_SMALL_RUNG = 2


def is_uniformly_integrable(formula: Formula, power: int, points: int) -> bool:
    """Whether the form of each side bounds a slightly higher moment of it, at `points` points or more."""
    for point in (*formula.sequence.find_heavy_tailed_points(), *formula.sequence.points(points)):
        paths = Paths(formula, point, gap)
        if paths.height >= _RUNGS[0] or paths.subsequences.aperiodic:
            return False
        if formula.switches and may_change_later([paths.read(Draw(), rung) for rung in (*_RUNGS, 14)]):
            return False
        for draw in (Draw(0, each) for each in (None, *paths.subsequences.list_others(_RUNGS[-1]))):
            tails = [_WideTails(formula, {**point, formula.index: paths.get_index(draw, k)}) for k in _RUNGS]
            low, middle, high = (
                sum(each.bound_norm(side, power + _MARGIN) for side in formula.sides) for each in tails
            )
            if not high <= 1.002 * middle <= 1.02 * low < INF:
                return False
    return True


class _WideTails(Tails):
    """Sizes are the true ones. A growing constant is reduced, which keeps its extreme singular values."""

    def __init__(self, formula: Formula, point: Point) -> None:
        super().__init__(point)
        self._reduced = create_reduced_evaluator(formula.reduction, Far(60), point)

    def _value(self, expr: Basic) -> Any:
        constant = get_symbols(expr) <= self._reduced.point.keys()
        return np.atleast_2d(to_floats(self._reduced(expr))) if constant else None


def heavy_tail(formula: Formula, power: int) -> Verdict | None:
    """Looks for a chi-squared variate near whose zero the gap grows too fast to have a mean.

    With the others held, a gap like g^-a has a k-th moment only if 2 a k is below the degrees of g.
    """
    sequence = formula.sequence
    # The exponent a seldom depends on the point, so the points with the fewest degrees decide.
    for point in sequence.find_heavy_tailed_points() or sequence.points(1):
        paths = Paths(formula, point, gap)
        low, high = paths.ladder()[:2]
        # The growth may stop where g passes a function of the index, which shows first at a small index.
        probes = ((low, low, paths.glance), (high, high, paths.read), (_SMALL_RUNG, high, paths.read))
        with suppress(EvaluationError):
            variates = paths.glance(Draw(), low).degrees
            for position, degrees in enumerate(variates):
                variate = degrees, variates[:position].count(degrees)
                exponents = (_measure_growth(paths, variate, *probe) for probe in probes)
                if all(2 * power * exponent > degrees - 1e-9 for exponent in exponents):
                    reason = (
                        f"the mean {'squared' if power == 2 else 'absolute'} gap is infinite at "
                        f"{formula.index} = 1e{low} and 1e{high}: it diverges as a chi-squared variate "
                        f"on {degrees:.6g} degrees goes to 0"
                    )
                    return Verdict("refuted", reason, counterexample=serialize_point(point))
    return None


def _measure_growth(
    paths: Paths, variate: tuple[float, int], rung: int, depth: int, read: Callable[[Draw, int], Reading]
) -> mpmath.mpf:
    """The power of 1 / g with which the gap grows, where g is far smaller than 10**-depth.

    `variate` gives the degrees of g, and how many variates with those degrees are drawn before it.
    """
    degrees, occurrence = variate
    positions = [k for k, each in enumerate(paths.glance(Draw(), rung).degrees) if each == degrees]
    if occurrence >= len(positions):
        return mpmath.mpf(0)
    depths = 6 * depth, 8 * depth
    paths.digits[rung] = 3 * depths[1]
    before, after = (read(Draw(crushed=(positions[occurrence], each)), rung).size for each in depths)
    return mpmath.log10(after / before) / (depths[1] - depths[0]) if before and after else mpmath.mpf(0)
