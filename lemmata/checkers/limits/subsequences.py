"""Which indices to try near each power of ten, where a formula steps or oscillates.

A limit holds only if it holds along every subsequence. If the formula has a short period, its residue classes
are all that have to be tried. Otherwise the indices on both sides of each step are, with some scattered ones.
No index depends on a draw, since a limit in probability may fail along indices that do.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, cycle, product

import mpmath
from flint import fmpq
from sympy import Basic, Expr

from lemmata.checkers.limits import phases
from lemmata.checkers.limits.perturbed_system import Far
from lemmata.checkers.limits.sequences import Sequence
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import is_exact, to_mpf
from lemmata.language.scalars import Dim

#: The longest period of which every residue is tried.
MAX_PERIOD = 120
_CONSECUTIVE_COUNT, _SCATTERED_COUNT = 8, 24
#: Scattered indices lie within this fraction of a power of ten.
_SCATTER_WIDTH = fmpq(1, 1000)
_PRIME = 2**61 - 1


@dataclass(frozen=True)
class Subsequence:
    """A rule that picks one index near each power of ten."""

    offset: int = 0
    #: If given, `offset` counts from the first index at which this phase passes a whole number.
    phase: Expr | None = None
    #: If not 0, the index is scattered, and this seeds it.
    scatter_seed: int = 0


class Subsequences:
    """The subsequences of a sequence at one point. `lowest_rung` is past every constant of the formula."""

    def __init__(self, sequence: Sequence, point: Point, lowest_rung: int) -> None:
        self._sequence, self._point, self._index = sequence, point, sequence.index
        self._lowest_rung = max(lowest_rung, 12)
        self._roots = sequence.expr, sequence.target, *sequence.hypotheses
        self.get_index = cache(self._compute_index)
        self._find_step = cache(self._search_step)
        periods = {node: self._find_period(phase) for node, phase in sequence.phases.items()}
        self._period = math.lcm(*filter(None, periods.values()))
        if self._period > MAX_PERIOD:
            self._period, periods = 1, {node: 1 if period == 1 else None for node, period in periods.items()}
        self._period *= 1 + (isinstance(self._index, Dim) and sequence.may_alternate)
        #: Each subexpression that steps or oscillates without a short period, with its phase.
        self.aperiodic = {node: phase for node, phase in sequence.phases.items() if periods[node] is None}

    @cached_property
    def default(self) -> Subsequence:
        """Not a power of ten if there is no period: its product with a variate, a double, is whole."""
        shifted = Subsequence(self._period)
        return shifted if self.aperiodic and self.exists(shifted, self._lowest_rung) else Subsequence()

    def list_others(self, rung: int) -> list[Subsequence]:
        """The subsequences besides the default that have an index near 10**rung, one for each index."""
        found = {self.get_index(self.default, rung): self.default}
        for subsequence in self._generate_all():
            if self.exists(subsequence, rung):
                found.setdefault(self.get_index(subsequence, rung), subsequence)
        return list(found.values())[1:]

    def find_exact_arguments(self, index: fmpq, rung: int) -> dict[Basic, fmpq]:
        """The arguments of step functions that are whole at `index`, such as the cube root of a cube.

        No precision tells on which side of the step they lie.
        """
        found: dict[Basic, fmpq] = {}
        for node, phase in self.aperiodic.items():
            if isinstance(node, phases.STEP_FUNCTIONS) and not self._is_rational(phase):
                with suppress(EvaluationError), mpmath.workdps(30 * rung):
                    value = self._evaluate(phase, index, 3 * rung)
                    if _measure_distance(value) * 10 ** (18 * rung) < 1:
                        found[phase] = fmpq(int(mpmath.nint(value)))
        return found

    def _generate_all(self) -> Iterator[Subsequence]:
        if not self.aperiodic:
            yield from map(Subsequence, range(self._period))
            return
        yield from map(Subsequence, range(1, max(self._period, _CONSECUTIVE_COUNT) + 1))
        for node, phase in self.aperiodic.items():
            for shifted in phases.list_shifted_phases(node, phase, self._roots):
                yield from (Subsequence(offset, shifted) for offset in (-1, 0, 1))
        yield from (Subsequence(scatter_seed=seed) for seed in range(1, _SCATTERED_COUNT + 1))

    def exists(self, subsequence: Subsequence, rung: int) -> bool:
        try:
            self.get_index(subsequence, rung)
        except EvaluationError:
            return False
        return True

    def _compute_index(self, subsequence: Subsequence, rung: int) -> fmpq:
        """Raises a plain `NoValue` if the subsequence has no index near 10**rung."""
        if subsequence.scatter_seed:
            index = self._scatter_index(subsequence.scatter_seed, rung)
        elif subsequence.phase is None:
            # The residue is the same at every rung, so that each subsequence is smooth.
            index = fmpq(10**rung + (10**12 - 10**rung) % self._period + subsequence.offset)
        elif step := self._find_step(subsequence.phase, rung):
            index = step + subsequence.offset * self._get_spacing(rung)
        else:
            raise EvaluationError(f"passes no whole number near {self._index} = 1e{rung}", subsequence.phase)
        if self._sequence.phases and not self._sequence.admits(self._point, rung, index - 10**rung):
            raise EvaluationError(f"the hypotheses do not hold near {self._index} = 1e{rung}")
        return index

    def _get_spacing(self, rung: int) -> fmpq:
        """The distance between the indices on the two sides of a step."""
        return fmpq(1) if isinstance(self._index, Dim) else fmpq(1, 10**rung)

    def _scatter_index(self, seed: int, rung: int) -> fmpq:
        """Its leading digits are the same at every rung, and its last ones are as good as random."""
        spacing, fraction = self._get_spacing(rung), fmpq(random.Random(seed).randrange(_PRIME), _PRIME)
        return 10**rung + spacing * int(fraction * _SCATTER_WIDTH * 10**rung / spacing)

    def _find_period(self, phase: Expr) -> int | None:
        """The least shift of the index that leaves the fractional part of `phase` as it is, in the limit."""
        rung = 8 * self._lowest_rung
        start = self._scatter_index(1, rung)
        # It has no factor up to MAX_PERIOD, so period * multiple is a multiple of no other short period.
        multiple = next(k for k in count(int(start)) if math.gcd(k, math.factorial(MAX_PERIOD)) == 1)
        evaluate = cache(lambda shift: self._evaluate(phase, start + shift, rung))

        def is_period(period: int) -> bool:
            pairs = product(range(3), (period * multiple, 2 * period * multiple))
            changes = (evaluate(offset + shift) - evaluate(offset) for offset, shift in pairs)
            return all(_measure_distance(change) * 10 ** (rung // 4) < 1 for change in changes)

        with suppress(EvaluationError), mpmath.workdps(10 * rung):
            if isinstance(self._index, Dim):
                return next(filter(is_period, range(1, MAX_PERIOD + 1)), None)
            return 1 if abs(evaluate(multiple) - evaluate(0)) * 10 ** (rung // 4) < 1 else None
        return None

    def _search_step(self, phase: Expr, rung: int) -> fmpq | None:
        """The first index past 10**rung at which `phase` reaches a whole number, if it is near that rung."""
        spacing = self._get_spacing(rung)
        with suppress(EvaluationError), mpmath.workdps(10 * rung):
            evaluate = cache(lambda position: self._evaluate(phase, position * spacing, rung))
            low = int(10**rung / spacing) + 1
            direction = 1 if evaluate(2 * low) >= evaluate(low) else -1
            target = mpmath.floor(direction * evaluate(low)) + 1

            def measure_excess(position: int) -> mpmath.mpf:
                return direction * evaluate(position) - target

            for factor in sorted({2, 10, 1000, 10 ** (rung // 2)}):
                if factor**2 <= 10**rung and measure_excess(factor * low) >= 0:
                    return spacing * _find_sign_change(measure_excess, low, factor * low)
        return None

    def _is_rational(self, phase: Expr) -> bool:
        """Whether `phase` is computed exactly at a generic index."""
        index = self._scatter_index(1, self._lowest_rung)
        with suppress(EvaluationError):
            return is_exact(Evaluator(Far(30), {**self._point, self._index: index})(phase))
        return False

    def _evaluate(self, phase: Expr, index: fmpq, rung: int) -> mpmath.mpf:
        """With 6 * rung digits or more after the point."""
        number_system = Far(10 * rung)
        with number_system.activate_precision():
            value = to_mpf(Evaluator(number_system, {**self._point, self._index: index})(phase))
        if abs(value) > 10 ** (4 * rung):
            raise UnsupportedError("is too large for its fractional part to be computed", phase)
        return value


def _measure_distance(value: mpmath.mpf) -> mpmath.mpf:
    """From the nearest whole number."""
    return abs(value - mpmath.nint(value))


def _find_sign_change(function: Callable[[int], mpmath.mpf], low: int, high: int) -> int:
    """An integer k with function(k - 1) < 0 <= function(k). Secant steps alternate with bisection."""
    for use_secant in cycle((True, False)):
        if high - low == 1:
            break
        weight = function(low) / (function(low) - function(high)) if use_secant else mpmath.mpf(0.5)
        middle = min(max(low + int(weight * (high - low)), low + 1), high - 1)
        low, high = (middle, high) if function(middle) < 0 else (low, middle)
    return high
