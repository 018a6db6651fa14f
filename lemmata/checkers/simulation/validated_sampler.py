"""Joint draws of some expressions at one point, with rounding error kept out of any verdict.

Draws are made in doubles. To find those that rounding has spoilt, each is made a second time with every
intermediate value shaken in its last bits. Where the two differ in what a test looks at, or a value is not
finite, that draw is made again from the same variates with as many digits as it needs.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import sympy
from sympy import Basic

from lemmata.checkers.simulation.sequential import (
    FULL,
    PILOT,
    Effort,
    Exhausted,
    Outcome,
    Tally,
    View,
    sequentially,
)
from lemmata.distributions.recorded_variates import RecordingVariates
from lemmata.distributions.sampler import Sampler, list_unsampled_variables
from lemmata.distributions.variates import create_generator
from lemmata.evaluation.errors import EvaluationError, SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import EvaluationHook, EvaluationRule, Evaluator, Point
from lemmata.evaluation.number_systems.batched import BatchedSystem, to_floats
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.intervals import get_safe_digits
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.evaluation.precision import PrecisionSchedule
from lemmata.language.matrices import BlockMatrix, Entry, Matrix, MatrixPower, MatrixSum, Slice, Transpose
from lemmata.language.node import find_nodes, get_symbols, walk_tree
from lemmata.language.nodes import Definition, ExternalCall, Vec

#: A change this small in a view, on shaking, is harmless. The values of a view are of order 1.
TOLERANCE = 1e-4
_DIGITS, _MOST_DIGITS = 80, 3000
# Far more than one rounding, or the two evaluations would too often cancel to the same wrong number.
_SHAKE = 1 + 128 * np.finfo(float).eps * create_generator(0).uniform(-1, 1, 1 << 14)
_ONLY_MOVES = (BlockMatrix, Definition, Entry, Slice, Transpose, Vec)
_LOST, _LARGEST = 1e-2, 1e300
_CAREFUL_AT_FIRST = 1024
_PRECISE_PILOT = 6
_MOST_REDONE = 4500
_MOST_ENTRIES, _VARIATE_COST, _PROCEDURE_COST = 20_000, 8, 200


def tested(
    exprs: Sequence[Matrix],
    point: Point,
    seed: int,
    tally: Callable[[list[Array]], Tally],
    alpha: float,
    effort: Effort,
) -> Outcome:
    """Runs the test that `tally` sets up from a pilot. It rejects only on draws that were all checked."""
    most = _MOST_REDONE // (1 if effort is FULL else 100 if find_nodes(ExternalCall, *exprs) else 4)
    for careful in (False, True):
        draws = Draws(exprs, point, seed, careful, most)
        outcome = sequentially(draws, tally(draws.pilot), alpha, effort)
        if outcome.status not in ("rejected", "open") or not draws.unchecked:
            break
    return outcome


def cost(exprs: Sequence[Matrix], point: Point) -> int:
    """The number of entries that one draw works on, as a measure of its cost that does not vary."""
    parts = [
        part
        for part in walk_tree(*exprs)
        if isinstance(part, Matrix) and list_unsampled_variables([part], point)
    ]
    sizes = [entries(part, point) for part in parts if get_symbols(sympy.Tuple(*part.shape)) <= point.keys()]
    if max(sizes, default=0) > _MOST_ENTRIES:
        raise UnsupportedError(f"a draw has more than {_MOST_ENTRIES:,} entries")
    procedures = sum(isinstance(part, ExternalCall) for part in parts)
    return (
        sum(sizes)
        + _VARIATE_COST * len(list_unsampled_variables(exprs, point))
        + _PROCEDURE_COST * procedures
    )


def entries(matrix: Matrix, point: Point) -> int:
    return math.prod(Evaluator(BatchedSystem(), point).get_shape(matrix))


class Draws:
    """A source of draws. Unless it is `careful`, it stops checking them once the first ones prove sound."""

    def __init__(self, exprs: Sequence[Matrix], point: Point, seed: int, careful: bool, most: int) -> None:
        self._exprs, self._point, self._rng = exprs, point, create_generator(seed)
        self._careful, self._most, self._trusting = careful, most, True
        # A user's procedure may take seconds for one precise draw.
        self._spot_checks = not find_nodes(ExternalCall, *exprs)
        self._bases: dict[int, Evaluator] = {}
        self._digits = max(_DIGITS, get_safe_digits(exprs, point))
        self._floats = {part: to_floats(value) for part, value in self._constants()}
        self._steady: list[tuple[int, Any, Array, Array]] = []
        self._checked = self._redone = 0
        self.unchecked = 0
        self.pilot = self._pilot()

    def __call__(self, count: int, view: View) -> Any:
        sound = self._checked >= _CAREFUL_AT_FIRST and self._redone <= self._checked // 500
        trail = None if sound and not self._careful else _Trail(shaken=False)
        variates = RecordingVariates(self._rng, count)
        values = self._rounded(variates, count, trail)
        redone = ~_finite(values) | (not self._trusting)
        self._redo(values, variates, redone)
        seen = view(values)
        if trail is None:
            self.unchecked += count
            return seen
        self._checked += count
        return self._mended(values, variates, trail, redone, view, seen) if self._trusting else seen

    def _mended(
        self,
        values: list[Array],
        variates: RecordingVariates,
        trail: _Trail,
        redone: Any,
        view: View,
        seen: Any,
    ) -> Any:
        twin_trail = _Trail(shaken=True)
        twins = self._rounded(variates.replay_all(), variates.count, twin_trail)
        finite = _finite(twins)
        shaken = view([np.where(finite, twin, value) for twin, value in zip(twins, values, strict=True)])
        doubtful = ~finite | trail.spoilt(twin_trail) | (abs(shaken - seen).max(axis=0) > TOLERANCE)
        self._redo(values, variates, doubtful & ~redone)
        # Shaking misses a wrong rank or an underflow, so the most unusual draw is checked as well.
        unusual = np.arange(variates.count) == np.where(doubtful, 0, (seen**2).sum(axis=0)).argmax()
        unusual &= self._spot_checks
        with suppress(UnsupportedError):
            self._redo(values, variates, unusual & ~doubtful, counted=False)
        changed = doubtful | unusual
        if not changed.any():
            return seen
        before, seen[:, changed] = (
            seen[:, unusual & ~doubtful],
            view([value[..., changed] for value in values]),
        )
        if (abs(seen[:, unusual & ~doubtful] - before) > 100 * TOLERANCE).any():
            self._careful, self._trusting = True, False
            self._redo(values, variates, ~doubtful)
            return view(values)
        return seen

    def _pilot(self) -> list[Array]:
        variates = RecordingVariates(self._rng, PILOT)
        values = self._rounded(variates, PILOT)
        # One precise draw shows whether an inverse or a root fails to exist, which doubles cannot.
        if self._spot_checks:
            with suppress(UnsupportedError):
                self._precise(variates, 0)
        twins = self._rounded(variates.replay_all(), PILOT, _Trail(shaken=True))
        sound = _finite(values) & _finite(twins)
        precise: list[list[Any]] = []
        for index, (value, twin) in enumerate(zip(values, twins, strict=True) if sound.any() else ()):
            error = np.median(abs(value - twin)[..., sound], axis=2)
            low, high = np.quantile(value[..., sound], [0.25, 0.75], axis=2)
            if (suspect := (error > 0) & (high - low < 1e3 * error)).any():
                precise = precise or [self._precise(variates, draw) for draw in range(_PRECISE_PILOT)]
                self._find_steady(index, suspect, error, [draw[index] for draw in precise])
        self._redo(values, variates, ~_finite(values))
        return self._snapped(values)

    def _find_steady(self, index: int, suspect: Any, error: Array, precise: Sequence[Any]) -> None:
        """Notes the entries that vary only by rounding, so that they can be given their constant values."""
        with MultiprecisionSystem(_DIGITS).activate_precision():
            variation = np.max([abs(to_floats(value - precise[0])) for value in precise], axis=0)
        constant = to_floats(precise[0])
        steady = suspect & (variation <= 1e-30 * error)
        if (suspect & ~steady & (variation < 1e-13 * abs(constant))).any():
            raise UnsupportedError("varies by less than doubles can show", self._exprs[index])
        constant[abs(constant) <= 1e-30 * error] = 0
        self._steady.append((index, steady, constant[steady][:, None], 3e5 * error[steady][:, None]))

    def _snapped(self, values: list[Array]) -> list[Array]:
        for index, steady, constant, room in self._steady:
            entries = values[index][steady]
            values[index][steady] = np.where(abs(entries - constant) <= room, constant, entries)
        return values

    def _constants(self) -> Iterator[tuple[Basic, Any]]:
        """What does not vary is computed precisely, and rounded once."""
        yield from self._point.items()
        for part in walk_tree(*self._exprs):
            if (
                isinstance(part, Matrix | sympy.Expr)
                and part.args
                and get_symbols(part) <= self._point.keys()
            ):
                with suppress(EvaluationError):
                    yield part, self._base(self._digits)(part)

    def _base(self, digits: int) -> Evaluator:
        return self._bases.setdefault(digits, Evaluator(MultiprecisionSystem(digits), self._point))

    def _rounded(self, variates: Any, count: int, trail: _Trail | None = None) -> list[Array]:
        start = Evaluator(BatchedSystem(), self._floats, hooks=[trail] if trail else ())
        evaluator = Sampler(start, variates).draw_variables(*self._exprs)
        values = evaluator.evaluate_all(self._exprs)
        return self._snapped([np.array(np.broadcast_to(v, (*v.shape[:2], count)), order="C") for v in values])

    def _precise(self, variates: RecordingVariates, draw: int) -> list[Any]:
        digits = self._digits + _DIGITS * (variates.count_decades(draw) // 8)

        def attempt(digits: int) -> list[Any]:
            return (
                Sampler(self._base(digits), variates.replay_draw(draw))
                .draw_variables(*self._exprs)
                .evaluate_all(self._exprs)
            )

        schedule = PrecisionSchedule(min(digits, _MOST_DIGITS), min(4 * digits, _MOST_DIGITS), 4)
        try:
            return schedule.run(attempt, retry_on=(SingularityError, UndefinedValueError))
        except (SingularityError, UndefinedValueError) as error:
            if 4 * digits > _MOST_DIGITS:
                raise UnsupportedError(f"needs more than {_MOST_DIGITS} digits", error.expr) from None
            raise

    def _redo(
        self, values: list[Array], variates: RecordingVariates, which: Any, counted: bool = True
    ) -> None:
        draws = np.flatnonzero(which)
        self._redone += counted * len(draws)
        if self._redone > self._most:
            self._precise(variates, int(draws[0]))
            raise Exhausted("doubles are too coarse for too many of the draws")
        for draw in draws:
            for value, precise in zip(values, self._precise(variates, int(draw)), strict=True):
                value[..., draw] = np.clip(to_floats(precise), -_LARGEST, _LARGEST)
        self._snapped(values)


class _Trail(EvaluationHook):
    """Keeps each varying value that an evaluator computes, shaken or not."""

    def __init__(self, shaken: bool) -> None:
        self.shaken = shaken
        self.steps: list[tuple[Basic, Array]] = []

    def spoilt(self, twin: _Trail) -> Any:
        """The draws at which a step lost its digits. A later step can hide that, as 1 / x does."""
        found: Any = False
        for (expr, value), (_, other) in zip(self.steps, twin.steps, strict=True):
            axes = tuple(range(value.ndim - 1))
            with np.errstate(all="ignore"):
                lost = abs(value - other).max(axis=axes) > _LOST * abs(value).max(axis=axes)
            # A sum or product that has no digits in most draws is 0, and harms nothing.
            if lost.mean() < 0.9 or isinstance(expr, MatrixPower | sympy.Pow) and expr.args[1].is_negative:
                found |= lost
        return found

    def compute_value(self, rule: EvaluationRule, evaluator: Evaluator, expr: Basic) -> Any:
        value, trail = rule(evaluator, expr), self
        if not isinstance(value, np.ndarray) or value.size == 1 or value.shape[-1] == 1:
            return value
        if isinstance(expr, _ONLY_MOVES):
            return value
        # A count is exact, but a sum may be whole only because a small term was lost.
        if trail.shaken and (isinstance(expr, MatrixSum | sympy.Add) or (value[..., :8] % 1).any()):
            value = value * np.resize(_SHAKE[997 * len(trail.steps) % 8192 :], value.shape)
        trail.steps.append((expr, value))
        return value


def _finite(values: Sequence[Array]) -> Any:
    return np.logical_and.reduce([np.isfinite(value).all(axis=(0, 1)) for value in values])
