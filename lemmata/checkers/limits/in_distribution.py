"""Limits in law, by a two-sample test of many draws in doubles against draws of the limit.

Doubles reach only a moderate index. So a few draws are first followed in precise numbers until they settle,
and the test runs at the index where the same draws in doubles come nearest to where they settled.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count as counter
from typing import Any

import mpmath
import numpy as np
from flint import fmpq
from sympy import S
from sympy.core.symbol import Str

from lemmata.checkers.limits import in_probability, oscillation
from lemmata.checkers.limits.batch_sampler import Batches
from lemmata.checkers.limits.sample_paths import Draw
from lemmata.checkers.limits.sequences import Sequence
from lemmata.checkers.limits.subsequences import Subsequence
from lemmata.checkers.simulation.sequential import FIRST_LOOK, PILOT, Effort, View, sequentially
from lemmata.checkers.simulation.sign_flip_statistics import Pairs
from lemmata.checkers.simulation.summary_statistics import Summaries
from lemmata.distributions.variates import create_generator
from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Integrator, Point
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.language import constructors as f
from lemmata.language import matrices as m
from lemmata.language.distributions import Distribution
from lemmata.language.node import get_symbols
from lemmata.language.probability import RandomVariable, find_observed_variables
from lemmata.language.verdicts import Verdict, combine_verdicts

#: Arithmetic operations for one claim; and the work, in the units of `Formula.work`, for mending draws.
BUDGET, _MENDING = 5e8, 20_000
#: The fewest and the most pairs for a point that has the whole budget.
PAIRS = 8192, 600_000
#: The powers of ten at which doubles are tried.
_INDICES = (9, 7, 12, 5, 24, 100)
_SPOTS, _BLUR = 4, 0.03
#: A draw is spoilt if a summary moves by this much between neighbouring powers of ten.
_SPOILT = 0.01
#: How many ways of behaving the neighbours of an index may show.
_MAX_WAYS = 4


def check(sequence: Sequence, integrate: Integrator | None = None) -> Verdict:
    target = sequence.target
    if sequence.index in get_symbols(target):
        raise UnsupportedError(f"a limit in law cannot depend on {sequence.index}")
    if isinstance(target, Distribution):
        target = RandomVariable(Str("the limit"), target)
    elif not find_observed_variables(target):
        return in_probability.check(sequence, integrate=integrate)
    # Convergence in probability implies it, and is checked to many more digits.
    coupled = set(find_observed_variables(target)) <= set(find_observed_variables(sequence.expr))
    if coupled and (verdict := in_probability.check(sequence, integrate=integrate)).passed:
        return verdict
    # Small sizes are cheap and show a wrong degree of freedom best, so the first point gets most draws.
    points = sequence.points(3, largest=3)
    points += [point for point in sequence.points(1) if point not in points]
    shares = [0.7 if len(points) > 1 else 1] + [0.1] * (len(points) - 1)
    outposts = sequence.outposts(largest=3)
    plan = [*zip(points, shares, strict=True), *((point, 0.01) for point in outposts)]
    whole = max(1, sum(share for _, share in plan))
    verdicts: list[Verdict] = []
    obstacle = sequence.VACUOUS
    with mpmath.workdps(40):
        for point, share in plan:
            try:
                found = list(_Trial(sequence, target, point, integrate, share / whole).verdicts())
            except UndefinedValueError as error:
                return Verdict(
                    "refuted", f"at large {sequence.index}, {error}", counterexample=serialize_point(point)
                )
            except SingularityError as error:
                obstacle = f"at every point tried, {error}"
            except UnsupportedError:
                if point in points:
                    raise
            else:
                if found[-1].status == "refuted":
                    return found[-1]
                verdicts += found if point in points else []
    return _together(verdicts, sequence) if verdicts else Verdict("undecided", obstacle)


def _together(verdicts: list[Verdict], sequence: Sequence) -> Verdict:
    tested = [verdict for verdict in verdicts if "pairs" in verdict.evidence]
    if not tested or not all(verdicts):
        return combine_verdicts(verdicts)
    best, alpha = max(tested, key=lambda verdict: verdict.evidence["pairs"]), sequence.problem.alpha
    pairs = [verdict.evidence["pairs"] for verdict in tested]
    reason = (
        f"{len(tested)} sign-flip test{'s' * (len(tested) > 1)} of {sum(pairs):,} pairs in all passed; "
        f"the largest, {best.evidence['surrogate']}, would have caught {best.evidence['detectable']}, "
        f"with false alarms under {alpha:.2g}"
    )
    return Verdict("simulated", reason, evidence={**best.evidence, "false_alarm": alpha, "pairs": sum(pairs)})


@dataclass(frozen=True)
class _Plan:
    """An index for doubles, how far sound draws there lie from their limits, and the share spoilt."""

    power: int | None
    distance: float
    spoilt: float
    work: int

    @property
    def unbiased(self) -> float:
        """More pairs would show what the draws have still to move, or spoilt ones that look sound."""
        return min(0.05 / self.distance**2, 1000 / self.spoilt if self.power and self.spoilt else math.inf)

    @property
    def quick(self) -> float:
        """The same, if spoilt draws are left as they are."""
        return min(self.unbiased, 10 / (self.spoilt + 1e-9))

    @property
    def most(self) -> int:
        mendable = _MENDING / (self.spoilt * self.work + 1e-9)
        return int(min(self.unbiased, max(self.quick, mendable, FIRST_LOOK)))


class _Trial:
    """The tests at one point, which has a share of the budget and of the false alarms."""

    def __init__(
        self, sequence: Sequence, target: m.Matrix, point: Point, integrate: Integrator | None, share: float
    ) -> None:
        self.sequence, self.target, self.point, self.integrate = sequence, target, point, integrate
        self.alpha = sequence.problem.alpha * share / (_MAX_WAYS + 1)
        self.x, self.y = (Batches(sequence, side, point, integrate) for side in (sequence.expr, target))
        entries = math.prod(self.y.evaluator(fmpq(10) ** 12).get_shape(target))
        affordable = BUDGET / (self.x.operations() + self.y.operations() + 250 * entries)
        self.pairs = max(FIRST_LOOK, int(share * min(max(affordable, PAIRS[0]), PAIRS[1])))
        self._batches, self._rng = counter(1), create_generator(*sequence.seed(point))

    def verdicts(self) -> Iterator[Verdict]:
        pilot = self._limits(Draw(next(self._batches), count=PILOT))
        self.fixed: Any = np.isclose(pilot, pilot[..., :1], rtol=1e-12, atol=0).all(axis=2)
        if self.fixed.any():
            yield self._fixed_entries()
            if self.fixed.all():
                return
        low, high = np.quantile(np.clip(pilot, -1e300, 1e300), [0.1, 0.9], axis=2, keepdims=True)
        self._spread = np.where(high > low, high - low, np.ptp(pilot, axis=2, keepdims=True))
        self.summaries = Summaries([self._blurred(pilot, self._noise(pilot))], ["the draw"])
        ways: list[Array] = []
        for subsequence in self._generate_subsequences():
            batch = Draw(0, subsequence, count=PILOT)
            if ways and any(self._apart(self.x.precise(batch, [0]), way).max() < 1e-5 for way in ways):
                continue
            if not self.x.settles(batch) or len(ways) == _MAX_WAYS:
                yield self._restless()
                return
            ways.append(self.x.precise(batch, [0]))
            yield (verdict := self._tested(batch))
            if not verdict.passed:
                return
        oscillation.require_negligible(self.x.paths, self.x.top)

    def _generate_subsequences(self) -> Iterator[Subsequence | None]:
        """The others are listed at the rung where the default one has settled."""
        yield None
        yield from self.x.paths.subsequences.list_others(self.x.top)

    def _limits(self, batch: Draw) -> Array:
        return self.y.mended(batch, self.y.doubles(batch, 12))

    def _fixed_entries(self) -> Verdict:
        """Where the limit is a constant, a limit in law is one in probability."""

        def picked(matrix: m.Matrix) -> m.Matrix:
            places = np.argwhere(self.fixed).tolist()
            return matrix if self.fixed.all() else m.as_matrix(f.blocks([[matrix[i, j] for i, j in places]]))

        problem = replace(self.sequence.problem, pinned=serialize_point(self.point), alpha=self.alpha)
        here = replace(
            self.sequence, problem=problem, expr=picked(self.sequence.expr), target=picked(self.target)
        )
        return in_probability.check(here, integrate=self.integrate)

    def _restless(self) -> Verdict:
        """A sequence that is not even bounded in probability has no limit in law."""
        bounded = in_probability.check(
            replace(self.sequence, target=S.One), in_probability.TIGHT, self.integrate
        )
        if bounded.status == "refuted":
            return bounded
        where = self.sequence.where(self.point)
        return Verdict("undecided", f"the draws settle too slowly to test their law, or not at all{where}")

    def _tested(self, spots: Draw) -> Verdict:
        plan = self._best_plan(spots)
        power, distance = plan.power, plan.distance
        for careful in (False, True) if plan.quick >= min(self.pairs, plan.most) else (True,):
            source, pairs = (
                partial(self._pairs, spots.subsequence, power, careful),
                min(self.pairs, plan.most),
            )
            tally = Pairs(source(PILOT, list), pairs // 4, pairs)
            outcome = sequentially(source, tally, self.alpha, Effort(limit=plan.unbiased))
            if outcome.status == "passed":
                break
        index, far = self.sequence.index, self.x.paths.format_index(spots, self.x.top)
        surrogate = f"at {index} = {far}"
        if power is not None:
            surrogate = (
                f"at {index} = 1e{power}, where draws lay within {distance:.0e} of their place at {far}"
            )
        evidence = {**outcome.evidence, "false_alarm": self.alpha, "surrogate": surrogate}
        if outcome.status == "passed":
            return Verdict(
                "simulated", evidence={**evidence, "pairs": outcome.draws, "detectable": outcome.detectable}
            )
        reason = f"{surrogate}, {outcome.finding}"
        if outcome.status == "rejected":
            reason += f"; the chance of a false alarm is under {self.alpha:.0e}"
            return Verdict("refuted", reason, counterexample=serialize_point(self.point), evidence=evidence)
        return Verdict("undecided", f"{reason}, which settles nothing{self.sequence.where(self.point)}")

    def _best_plan(self, spots: Draw) -> _Plan:
        """The index that allows most pairs, or precise numbers throughout if none allows enough."""
        settled = cache(lambda place: self.x.precise(spots, [place]))
        plans = []
        for power in _INDICES:
            values = self.x.doubles(spots, power)
            beside = self._apart(values, self.x.doubles(spots, power - 1))
            sound = np.flatnonzero(beside <= _SPOILT)
            if len(sound) > PILOT // 2:
                far = np.concatenate([*map(settled, sound[:_SPOTS].tolist())], axis=2)
                distance = max(
                    self._apart(values[..., sound[:_SPOTS]], far).mean(), beside[sound].mean() / 3, 1e-7
                )
                plans.append(_Plan(power, float(distance), 1 - len(sound) / PILOT, self.x.formula.work))
                if plans[-1].quick >= 4 * self.pairs:
                    break
        best = max(plans, key=lambda plan: (plan.most, -plan.spoilt), default=None)
        return best if best and best.unbiased >= 2 * FIRST_LOOK else _Plan(None, 1e-9, 1, self.x.formula.work)

    def _pairs(
        self, subsequence: Subsequence | None, power: int | None, careful: bool, count: int, view: View
    ) -> Any:
        """Only careful draws may refute: each that a neighbouring index does not bear out is made again."""
        xs, ys = [], []
        for start in range(0, count, step := 64 if power is None else 1024 if careful else 8192):
            batch = Draw(next(self._batches), subsequence, count=min(step, count - start))
            if power is None:
                xs.append(self.x.precise(batch, range(batch.count)))
            else:
                values = self.x.doubles(batch, power)
                doubtful = careful and self._apart(values, self.x.doubles(batch, power - 1)) > _SPOILT
                xs.append(self.x.mended(batch, values, doubtful))
            ys.append(self._limits(Draw(next(self._batches), count=batch.count)))
        x, y = (np.concatenate(side, axis=2) for side in (xs, ys))
        pair = [self._blurred(side, self._noise(side)) for side in (x, y)]
        return view(pair)

    def _apart(self, first: Array, second: Array) -> Array:
        """For each draw, the largest difference in a summary, which lies between -1 and 1; 2 if it is far."""
        missing = np.isnan(first).any(axis=(0, 1)) | np.isnan(second).any(axis=(0, 1))
        noise = self._noise(first)
        a, b = (self.summaries([np.nan_to_num(self._blurred(side, noise))]) for side in (first, second))
        # Far in the tails every summary is flat, and two spoilt values may well both be there.
        with np.errstate(invalid="ignore"):
            strays = abs(first - second) > _SPOILT * (abs(first) + 10 * self._spread)
        return np.where(missing | strays[~self.fixed].any(axis=0), 2, abs(a - b).max(axis=0))

    def _blurred(self, values: Array, noise: Array) -> Array:
        """Without the constant entries, and with a little noise that both sides get alike.

        A limit may lie on a surface, as a symmetric one does, that the sequence only comes near.
        """
        blur = _BLUR * np.minimum(abs(values), self._spread) * noise
        return np.where(self.fixed[..., None], 0.0, values + blur)

    def _noise(self, like: Array) -> Any:
        return self._rng.random(like.shape, np.float32) - 0.5
