"""Limits in probability, rates and limits of numbers, judged draw by draw.

A claim of this kind fails as soon as it fails on an event of positive probability. So one draw can refute it,
to as many digits as we like, and a few dozen draws show that it fails on no large event.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import mpmath
import sympy

from lemmata.checkers.limits import oscillation, sample_paths
from lemmata.checkers.limits.critical_points import CriticalPoint, CriticalPointSearch
from lemmata.checkers.limits.growth_classification import Trend, climbs, is_decelerating, trend
from lemmata.checkers.limits.sample_paths import Draw, Formula, Paths, Reading, may_change_later
from lemmata.checkers.limits.sequences import OUTPOSTS, Sequence
from lemmata.evaluation.comparison import DIGITS, format_value
from lemmata.evaluation.errors import EvaluationError, SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Integrator, Point
from lemmata.evaluation.number_systems.multiprecision import get_magnitude, to_mpf
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.language.matrices import as_matrix, unwrap_scalar
from lemmata.language.verdicts import Verdict

#: The work for one claim, in the units of `Formula.work`, and how it is shared out.
BUDGET = 30_000
POINTS, DRAWS = (3, 12), (4, 32)
#: The fewest and the most evaluations in a search for critical points.
_EVALUATIONS = 12, 300
#: How small a gap has to become: without and with draws, for plain formulas and for costly ones.
_TOLERANCES = {(False, False): 10.0**-DIGITS, (True, False): 1e-20, (False, True): 1e-20, (True, True): 1e-5}
#: What has to do if the index cannot be taken further.
_LAST_TOLERANCE = 1e-5
_DOWN = (Trend.ZERO, Trend.FALLING, Trend.CREEPING, Trend.SINKING)


@dataclass(frozen=True)
class Goal:
    """What a draw's size is, and which trends of it bear the claim out or refute it."""

    name: str
    measure: Callable[[Any, Any], Any]
    holds: tuple[Trend, ...]
    fails: tuple[Trend, ...]

    @property
    def is_lower_bound(self) -> bool:
        """Whether the size has to stay away from 0."""
        return Trend.ZERO in self.fails


VANISHES = Goal("the gap to the limit", sample_paths.gap, _DOWN[:3], (Trend.LEVEL, Trend.RISING))
BOUNDED = Goal(
    "the ratio to the rate", sample_paths.ratio, (*_DOWN, Trend.LEVEL, Trend.SETTLING), (Trend.RISING,)
)
SHARP = Goal(
    "the ratio to the rate", sample_paths.ratio, (Trend.LEVEL, Trend.SETTLING), (*_DOWN, Trend.RISING)
)
TIGHT = replace(BOUNDED, name="the largest entry")
DIVERGES = Goal("the value", sample_paths.signed, (Trend.RISING,), (*_DOWN, Trend.LEVEL))


@dataclass
class Trail:
    """The readings of one draw, by the power of ten of their index."""

    draw: Draw
    readings: dict[int, Reading] = field(default_factory=dict)
    trend: Trend = Trend.UNCLEAR
    #: None while it is open.
    holds: bool | None = None
    error: EvaluationError | None = None

    @property
    def top(self) -> int:
        return max(self.readings)


def check(sequence: Sequence, goal: Goal | None = None, integrate: Integrator | None = None) -> Verdict:
    """Without a goal, the target is a limit, perhaps an infinite one. Raises `OutOfReach` to refuse."""
    target = sequence.target if goal is None else as_matrix(sequence.target)
    if goal is None and sequence.diverges:
        goal, target = DIVERGES, as_matrix(sympy.sign(unwrap_scalar(target)))
    with mpmath.workdps(40):
        return Pursuit(Formula(sequence, target, integrate), goal or VANISHES).verdict()


class Pursuit:
    def __init__(self, formula: Formula, goal: Goal) -> None:
        self.formula, self.goal, self.sequence = formula, goal, formula.sequence
        self.tolerance = _TOLERANCES[formula.is_random, formula.is_costly]
        readings = BUDGET // (formula.work + 20) // (1 if goal.measure is sample_paths.gap else 3)
        self._points = _clamped(readings // 24, *POINTS)
        self._draws = _clamped(readings // self._points - 4, *DRAWS) if formula.is_random else 1
        self._draws //= 1 + (formula.is_random and formula.is_costly)

    def verdict(self) -> Verdict:
        held: list[tuple[Paths, list[Trail]]] = []
        open_trail: tuple[Paths, Trail] | None = None
        singular = None
        for number, point in enumerate(self.sequence.points(self._points)):
            at = Paths(self.formula, point, self.goal.measure)
            trails = list(self._trails(at, with_subsequences=number < 2 or not open_trail))
            if trails[-1].holds is False:
                return self._refutation(at, trails[-1])
            trail = next((trail for trail in trails if not trail.holds), None)
            if trail is None:
                held.append((at, trails))
            elif isinstance(trail.error, SingularityError):
                singular = trail.error
            else:
                open_trail = open_trail or (at, trail)
                if not trail.readings:
                    break
        if held and (trail := self._extend_trail(held[0][0], held[0][1][0])).holds is False:
            return self._refutation(held[0][0], trail)
        critical_points = self._find_critical_points(held[0][0], held[0][1][0].top) if held else []
        for point in (*self.sequence.outposts(), *(each.point for each in critical_points)):
            with suppress(UnsupportedError):
                at = Paths(self.formula, point, self.goal.measure)
                if (trail := self._follow(at, Draw(), at.read)).holds is False:
                    return self._refutation(at, trail)
        if root := next((each.point for each in critical_points if each.is_inexact), None):
            reason = f"the leading coefficient of {self.goal.name} has a zero or a pole that no fraction hits"
            return Verdict("undecided", f"{reason}; exclude it in `given`{self.sequence.where(root)}")
        if open_trail:
            return Verdict("undecided", self._finding(*open_trail) + self.sequence.where(open_trail[0].point))
        if not held:
            return Verdict(
                "undecided", f"at every point tried, {singular}" if singular else self.sequence.VACUOUS
            )
        nonzero = [self.sequence.expr] * self.goal.is_lower_bound
        nonzero += [as_matrix(self.sequence.target)] * (self.goal.measure is sample_paths.ratio)
        for at, trails in held:
            oscillation.require_negligible(at, trails[0].top, map(unwrap_scalar, nonzero))
        return self._success(held)

    def _find_critical_points(self, at: Paths, rung: int) -> list[CriticalPoint]:
        """The coefficient of a sharp rate often has a zero, so that search gets the most work."""
        affordable = BUDGET // (self.formula.work + 20)
        limit = _clamped(affordable, *_EVALUATIONS) if self.goal is SHARP else min(affordable // 6, 100)
        if limit < _EVALUATIONS[0]:
            return []
        search = CriticalPointSearch(at, rung, limit, seeks_zeros=self.goal.is_lower_bound)
        found = list(search.generate_points())
        distinct = [each for k, each in enumerate(found) if each not in found[:k]]
        return sorted(distinct, key=lambda each: not each.is_inexact)[: 2 * OUTPOSTS]

    # ---------------------------------------------------------------- following draws

    def _trails(self, at: Paths, with_subsequences: bool) -> Iterator[Trail]:
        """The subsequences and then the draws at one point, up to the first that refutes the claim."""
        first = self._follow(at, Draw(), at.read)
        if first.holds is None and isinstance(first.error, UnsupportedError) and len(first.readings) == 3:
            # Only three rungs were in reach, and the lowest may have been too early to show the trend.
            at.is_raised = True
            first = self._follow(at, Draw(), at.read)
        yield first
        # An erratic sequence may have a smooth subsequence that refutes it.
        if first.holds is False or not first.readings or not (first.holds or at.subsequences.aperiodic):
            return
        others = at.subsequences.list_others(first.top) if with_subsequences else []
        draws = [Draw(0, subsequence) for subsequence in others]
        draws += [Draw(number, widened=number % 2 == 1) for number in range(1, self._draws)]
        is_open = not first.holds
        for draw in draws:
            if is_open and (draw.subsequence is None or draw.subsequence.scatter_seed):
                return
            trail = self._hurried(at, draw, first.top) or self._follow(at, draw, at.read)
            if not isinstance(trail.error, SingularityError):
                yield trail
                is_open |= not trail.holds
                if trail.holds is False:
                    return

    def _extend_trail(self, at: Paths, trail: Trail) -> Trail:
        """A gap that has passed may level off below the tolerance, so one draw is read two rungs higher."""
        if (
            self.goal.measure is not sample_paths.gap
            or self.formula.is_costly
            or trail.trend is not Trend.FALLING
        ):
            return trail
        last = min(4 * trail.top, at.ladder()[-1])
        with suppress(EvaluationError):
            if at.read(trail.draw, last).size > trail.readings[trail.top].size ** (0.75 * last / trail.top):
                return self._follow(at, trail.draw, at.read, exhaustive=True)
        return trail

    def _hurried(self, at: Paths, draw: Draw, top: int) -> Trail | None:
        """A trail that holds, from the digits and the index that were enough for the first draw."""
        if self.goal.measure is sample_paths.gap:
            with suppress(EvaluationError):
                reading = at.glance(draw, top)
                if self._is_small(reading, self.tolerance):
                    return Trail(draw, {top: reading}, Trend.FALLING, True)
        trail = self._follow(at, draw, at.glance, top)
        return trail if trail.holds else None

    def _follow(
        self,
        at: Paths,
        draw: Draw,
        read: Callable[[Draw, int], Reading],
        top: float = inf,
        exhaustive: bool = False,
    ) -> Trail:
        """Climbs to `top`, or until the trend fails at two rungs running, or holds unless `exhaustive`."""
        trail, faults, failed = Trail(draw), 0, False
        for rung in (ladder := [rung for rung in at.ladder() if rung <= top]):
            try:
                trail.readings[rung] = read(draw, rung)
            except UnsupportedError as error:
                trail.error = error
                break
            except EvaluationError as error:
                trail, faults, failed = Trail(draw, error=error), faults + 1, False
                hopeless = faults > 1 and (isinstance(error, SingularityError) or self.formula.is_costly)
                if hopeless or rung == ladder[-1]:
                    return replace(trail, holds=False if isinstance(error, UndefinedValueError) else None)
                continue
            trail.error, faults = None, 0
            self._judge(trail, last=False)
            if trail.holds and not exhaustive or trail.holds is False and failed:
                return trail
            failed = trail.holds is False
        if top < inf or not trail.readings:
            return replace(trail, holds=None)
        self._judge(trail, last=True)
        # Without a period the sizes are erratic, and one rung may show any trend by chance.
        return replace(trail, holds=None) if at.subsequences.aperiodic and trail.holds is False else trail

    def _judge(self, trail: Trail, last: bool) -> None:
        readings = list(trail.readings.values())
        values = [reading.size for reading in readings]
        # abs would round them, and lose the tiny change that tells a slow sequence from a level one.
        sizes = [mpmath.fneg(value, exact=True) if value < 0 else value for value in values]
        latest, noise = readings[-1], max(reading.error for reading in readings[-2:])
        trail.trend = trend(sizes, noise, last)
        # A procedure is too slow to take every draw far, so a pass is asked for less.
        if self.tolerance >= _LAST_TOLERANCE and trail.top >= 12 and trail.trend is Trend.UNCLEAR:
            rough = trend(sizes, noise, True)
            trail.trend = rough if rough in self.goal.holds else trail.trend
        # Quadrature gives 0 for what cancels to within its error, so only what was small may become 0.
        sudden = self.formula.is_costly and [0, *filter(None, sizes)][-1] > _LAST_TOLERANCE
        if trail.trend is Trend.ZERO and sudden:
            trail.trend = Trend.UNCLEAR
        holds, fails = trail.trend in self.goal.holds, trail.trend in self.goal.fails
        if self.goal is DIVERGES:
            if climbs(values):
                trail.trend, holds, fails = Trend.RISING, True, False
            elif holds and min(values[-3:]) < 0:
                holds, fails = False, max(values[-3:]) < 0
        elif self.goal.measure is sample_paths.gap and holds:
            is_lenient = last and (self.formula.is_costly or not is_decelerating(sizes))
            small = self._is_small(latest, _LAST_TOLERANCE if is_lenient else self.tolerance)
            holds = small and trail.trend is not Trend.CREEPING or last and trail.trend is Trend.CREEPING
        if may_change_later(readings):
            trail.trend, holds, fails = Trend.WAITING, False, False
        # An index below the reciprocal of a tiny variate is not yet large for that draw.
        trail.holds = True if holds else False if fails and trail.top >= 2 * latest.depth else None

    def _is_small(self, reading: Reading, tolerance: float) -> bool:
        return bool(reading.size <= tolerance * min(1, to_mpf(get_magnitude(reading.target)) or 1))

    # ---------------------------------------------------------------- verdicts

    def _finding(self, at: Paths, trail: Trail) -> str:
        if not trail.readings or trail.error and len(trail.readings) < 3:
            return f"at large {self.formula.index}, {trail.error}"
        sizes = ", ".join(
            f"{_short(trail.readings[rung].size)} at {at.format_index(trail.draw, rung)}"
            for rung in list(trail.readings)[-3:]
        )
        draw = "in one draw, " if self.formula.is_random else ""
        heading = (
            "has the wrong sign"
            if trail.holds is False and trail.trend in self.goal.holds
            else trail.trend.value
        )
        slowly = ", too slowly to tell its limit" if trail.holds is None and trail.trend in _DOWN else ""
        return f"{draw}{self.goal.name} {heading} as {self.formula.index} grows{slowly}: it is {sizes}"

    def _refutation(self, at: Paths, trail: Trail) -> Verdict:
        found = {}
        is_tiny = bool(trail.readings) and abs(trail.readings[trail.top].size) < self.tolerance

        def fails(point: Point) -> bool:
            other = Paths(self.formula, point, self.goal.measure)
            again = self._follow(other, trail.draw, other.read, exhaustive=is_tiny)
            if again.holds is False:
                found["latest"] = other, again
            return again.holds is False

        self.sequence.shrink(at.point, fails, min(20, BUDGET // (10 * self.formula.work + 200)))
        at, trail = found.get("latest", (at, trail))
        evidence: dict[str, Any] = {}
        if trail.readings:
            latest = trail.readings[trail.top]
            right = (
                str(unwrap_scalar(self.sequence.target))
                if self.goal is DIVERGES
                else format_value(latest.target)
            )
            evidence = {"left": format_value(latest.value), "right": right, "plot": self._plot(at, [trail])}
        return Verdict(
            "refuted", self._finding(at, trail), counterexample=serialize_point(at.point), evidence=evidence
        )

    def _success(self, held: list[tuple[Paths, list[Trail]]]) -> Verdict:
        trails = [trail for _, each in held for trail in each]
        draws, top = sum(not trail.draw.subsequence for trail in trails), min(trail.top for trail in trails)
        points = f"{len(held)} point{'s' * (len(held) > 1)}"
        evidence = {
            "points": len(held),
            "index": f"1e{top}",
            "plot": self._plot(held[0][0], [trail for trail in held[0][1] if not trail.draw.subsequence][:2]),
        }
        if self.goal.measure is sample_paths.gap:
            worst = mpmath.nstr(max(max(trail.readings[trail.top].size for trail in trails), 1e-60), 1)
            found, missed = f"falls to {worst} or less", f"a limit that is off by more than {worst}"
        elif self.goal is DIVERGES:
            found, missed = "grows without bound", "a value that levels off or turns back by then"
        else:
            level = all(trail.trend not in _DOWN for trail in trails)
            found, missed = "levels off" if level else "levels off or falls", "a rate that is off by a power"
            evidence["sharp"] = level
        reached = f"{self.goal.name} {found} as {self.formula.index} goes to 1e{top} or beyond"
        if not self.formula.is_random:
            reason = f"{reached}, at {points}; {missed} would have shown"
            return Verdict("computed", reason, evidence={**evidence, "detectable": missed})
        alpha = self.sequence.problem.alpha
        detectable = f"{missed}, on {1 - 0.01 ** (1 / draws):.0%} of draws or more"
        surrogate = f"a draw that far out defies the limit with probability under {alpha / draws:.0e}"
        reason = (
            f"in each of {draws} draws at {points}, {reached}; it would have caught {detectable}, "
            f"with false alarms under {alpha:.2g} if {surrogate}"
        )
        found_too = {"draws": draws, "false_alarm": alpha, "detectable": detectable, "surrogate": surrogate}
        return Verdict("simulated", reason, evidence={**evidence, **found_too})

    def _plot(self, at: Paths, trails: list[Trail]) -> dict[str, Any]:
        series = []
        for trail in trails if self.formula.work < BUDGET // 30 else trails[:1]:
            readings = dict(trail.readings)
            for rung in () if self.formula.is_costly else (2, 6, 12, 24):
                with suppress(EvaluationError):
                    readings[rung] = readings.get(rung) or at.glance(trail.draw, rung)
            sizes = {rung: abs(readings[rung].size) for rung in sorted(readings) if rung < 300}
            sizes = {rung: size for rung, size in sizes.items() if 1e-300 < size < 1e300}
            label = f"draw {trail.draw.number + 1}" if self.formula.is_random else self.goal.name
            x, y = (
                [float(f"1e{rung}") for rung in sizes],
                [float(f"{float(size):.4g}") for size in sizes.values()],
            )
            series += [{"label": label, "x": x, "y": y, "style": "line"}] * bool(x)
        axes = {"x_label": str(self.formula.index), "y_label": self.goal.name, "log_x": True, "log_y": True}
        return {"title": self.goal.name.capitalize(), **axes, "series": series}


def _short(size: Any) -> str:
    if size and abs(power := mpmath.log10(abs(size))) > 10**6:
        return f"{'-' * (size < 0)}10^({mpmath.nstr(power, 4)})"
    return str(mpmath.nstr(size, 4))


def _clamped(value: int, low: int, high: int) -> int:
    return max(low, min(high, value))
