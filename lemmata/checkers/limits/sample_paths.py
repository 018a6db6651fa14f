"""Follows a sequence, or each of a few draws of it, to large indices with as many digits as it needs."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import mpmath
import sympy
from flint import fmpq
from sympy.core.relational import Relational

from lemmata.checkers.limits.growth_classification import approaches_step, nears_a_change_of_sign
from lemmata.checkers.limits.perturbed_system import Far, PerturbationHook
from lemmata.checkers.limits.sequences import Sequence
from lemmata.checkers.limits.subsequences import Subsequence, Subsequences
from lemmata.distributions.common_random_numbers import (
    CommonRandomNumbers,
    ReducedSampler,
    restate_growing_squares,
)
from lemmata.evaluation.dimension_reduction import DimensionReduction, create_reduced_evaluator
from lemmata.evaluation.errors import (
    EvaluationError,
    InsufficientPrecisionError,
    SingularityError,
    UndefinedValueError,
    UnsupportedError,
)
from lemmata.evaluation.evaluator import Evaluator, Integrator, Point
from lemmata.evaluation.number_systems.multiprecision import get_magnitude, to_mpf
from lemmata.evaluation.precision import PrecisionSchedule
from lemmata.language import matrices as m
from lemmata.language.distributions import Distribution
from lemmata.language.node import find_nodes, get_symbols
from lemmata.language.nodes import Cholesky, EigMax, EigMin, ExternalCall, Pinv, Rank
from lemmata.language.probability import ProbabilityOperator

#: Functions that, far out, depend on little but the sign of their argument.
_STEPPED = (sympy.sign, sympy.Heaviside, sympy.Abs, sympy.exp, sympy.tanh, sympy.atan, sympy.erf, sympy.erfc)
#: The work of computing a node, in units of about ten microseconds.
_WORK = {Pinv: 200, Rank: 100, EigMax: 400, EigMin: 400, Cholesky: 400, ExternalCall: 5000}
_ROOT_WORK, _MATRIX_WORK, _DRAW_WORK, _INTEGRAL_WORK = 600, 8, 80, 10_000
_ATTEMPTS = 3


@dataclass(frozen=True)
class Draw:
    number: int = 0
    #: Which index is taken at each rung, if not that of the default subsequence.
    subsequence: Subsequence | None = None
    widened: bool = False
    #: Its place in a batch of `count` draws.
    place: int = 0
    count: int = 1
    #: Which of its chi-squared variates is made tiny, and by how many powers of ten.
    crushed: tuple[int, int] | None = None


@dataclass(frozen=True)
class Reading:
    """A draw at one index. `size` is what should vanish, stay bounded or grow."""

    size: Any
    value: Any
    target: Any
    #: About the relative error of the size.
    error: Any
    #: How many powers of ten the most extreme variate is from 1.
    depth: float
    #: The degrees of freedom of each chi-squared variate that has few.
    degrees: tuple[float, ...]
    #: The value of each of the formula's switches, or None.
    switches: tuple[Any, ...]
    #: Likewise for each phase that has no short period.
    phases: tuple[mpmath.mpf | None, ...]


class Formula:
    """The two sides of a sequence, ready to be evaluated at any index."""

    def __init__(self, sequence: Sequence, target: m.Matrix, integrate: Integrator | None = None) -> None:
        self.sequence, self.index, self.integrate = sequence, sequence.index, integrate
        self.target = target
        self.sides = restate_growing_squares(sympy.Tuple(sequence.expr, target), self.index)
        self.reduction = DimensionReduction(self.sides, self.index)
        if not self.reduction.growing_matrices.isdisjoint(self.sides):
            raise UnsupportedError(
                f"the shape grows with {self.index}; state the limit of a norm or of a fixed block"
            )
        self.averages = [part for part in self.reduction.nodes if isinstance(part, ProbabilityOperator)]
        #: What changes the formula's ways if it changes sign.
        self.switches = [*dict.fromkeys(x for part in self.reduction.nodes for x in self._switches(part))]
        self.is_random = bool(self.reduction.random_variables)
        self.work = sum(map(self._work, self.reduction.nodes))
        #: Whether it holds an integral or a procedure, whose cost rises steeply with the digits.
        self.is_costly = any(self._work(part) >= _WORK[ExternalCall] for part in self.reduction.nodes)

    def _switches(self, part: sympy.Basic) -> list[sympy.Basic]:
        if isinstance(part, Relational | sympy.Max | sympy.Min):
            found = [a - b for a, b in combinations(part.args, 2)]
        elif isinstance(part, sympy.Pow) and self.index in get_symbols(part.exp):
            found = [part.base - 1, part.exp]
        else:
            found = list(part.args) if isinstance(part, _STEPPED) else []
        factors = (factor for each in found for factor in sympy.Mul.make_args(each))
        return [x for x in factors if isinstance(x, sympy.Add) and self.index in get_symbols(x)]

    def _work(self, part: sympy.Basic) -> int:
        if isinstance(part, ProbabilityOperator | sympy.Integral):
            return _INTEGRAL_WORK
        if isinstance(part, sympy.Sum | sympy.Product) and self.index in get_symbols(part):
            return _INTEGRAL_WORK
        if isinstance(part, m.MatrixPower) and part.args[1].q == 2:
            return _ROOT_WORK
        if part in self.reduction.random_variables:
            return _DRAW_WORK
        return _WORK.get(type(part), _MATRIX_WORK if isinstance(part, m.Matrix) else 1)


@dataclass
class Paths:
    """The draws of a formula at one point."""

    formula: Formula
    point: Point
    #: From the walker at a draw, the size of the reading.
    measure: Any
    #: For each rung, the digits that last proved to be enough.
    digits: dict[int, int] = field(default_factory=dict)
    #: Whether the ladder starts a third higher than usual.
    is_raised: bool = False
    _evaluators: dict[tuple[Any, int], Evaluator] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.seed = self.formula.sequence.seed(self.point)
        self.height = self.formula.sequence.height(self.point)

    @cached_property
    def subsequences(self) -> Subsequences:
        return Subsequences(self.formula.sequence, self.point, self.ladder()[0])

    def get_index(self, draw: Draw, rung: int) -> fmpq:
        return self.subsequences.get_index(draw.subsequence or self.subsequences.default, rung)

    def format_index(self, draw: Draw, rung: int) -> str:
        offset = self.get_index(draw, rung) - 10**rung
        shown = offset if offset.q == 1 and offset < 10**6 else mpmath.nstr(to_mpf(offset), 4)
        return f"1e{rung}" + f" + {shown}" * (offset != 0)

    def ladder(self) -> list[int]:
        """The powers of ten to try, which start well past every constant of the formula."""
        formula = self.formula
        lowest, highest = (3, 96) if formula.is_costly else (12, 384 if formula.is_random else 768)
        # An integrator would write out a side of a million, but it knows when to refuse a longer one.
        if any(
            formula.reduction.is_growing(side)
            for x in find_nodes(m.Matrix, *formula.averages)
            for side in x.shape
        ):
            lowest = 8
        rungs = [(lowest + lowest // 3 * self.is_raised) * 2**k for k in range(12)]
        start = next((k for k, rung in enumerate(rungs) if rung > self.height), None)
        if start is None or rungs[start] > highest:
            raise UnsupportedError(
                f"a constant has {self.height} digits, and the index cannot be taken so far past it"
            )
        return [rung for rung in rungs[start:] if rung <= max(highest, 8 * rungs[start])]

    def evaluate(self, exprs: Iterable[sympy.Basic], draw: Draw, rung: int) -> list[mpmath.mpf | None]:
        """The value of each scalar and the largest entry of each matrix, at a rung that has been read."""
        evaluator = self._create_walker(draw, rung, 2 * self.digits[rung])[0]
        return [_if_any(evaluator, expr) for expr in exprs]

    def glance(self, draw: Draw, rung: int) -> Reading:
        """A reading with the digits that were enough for an earlier draw."""
        return self._read(draw, rung, self.digits[rung]) if rung in self.digits else self.read(draw, rung)

    def read(self, draw: Draw, rung: int) -> Reading:
        """A reading that two precisions agree on. What shrinks as the digits grow is rounding, so it is 0."""
        costly = self.formula.is_costly
        initial = self.digits.get(rung, max(54, rung + 42) if costly else 3 * rung + 30)
        schedule = PrecisionSchedule.from_attempts(initial, _ATTEMPTS, 1.5 if costly else 2)
        return schedule.run(
            partial(self._compare_precisions, draw, rung), retry_on=(SingularityError, UndefinedValueError)
        )

    def _compare_precisions(self, draw: Draw, rung: int, low: int) -> Reading:
        high = low + 12 if self.formula.is_costly else 2 * low
        second = self._read(draw, rung, high)
        with suppress(SingularityError, UndefinedValueError):
            first = self._read(draw, rung, low)
            if abs(first.size - second.size) <= abs(second.size) * 1e-20:
                self.digits[rung] = low
                change = abs((first.size - second.size) / second.size) if second.size else 0
                return replace(second, error=self._error(high - 6, change * mpmath.mpf(10) ** low))
            if abs(second.size) <= min(abs(first.size) * mpmath.mpf(10) ** ((low - high) // 2), 1e-60):
                self.digits[rung] = low
                return replace(second, size=mpmath.mpf(0))
        raise InsufficientPrecisionError(high)

    def _error(self, digits: int, lost: Any = 0) -> Any:
        """An integral or a procedure may be good to fewer digits than it is asked for."""
        return (1 + lost) * mpmath.mpf(10) ** -digits + 1e-35 * self.formula.is_costly

    def _read(self, draw: Draw, rung: int, digits: int) -> Reading:
        evaluator, depth, degrees = self._create_walker(draw, rung, digits)
        with evaluator.number_system.activate_precision():
            value, target = evaluator.evaluate_all(self.formula.sides)
            size = to_mpf(self.measure(value, target))
            switches = tuple(_if_any(evaluator, switch) for switch in self.formula.switches)
            phases = tuple(_if_any(evaluator, phase) for phase in self.subsequences.aperiodic.values())
        if not mpmath.isfinite(size):
            raise UnsupportedError("is not a finite number")
        return Reading(size, value, target, self._error(digits // 2), depth, degrees, switches, phases)

    def _create_walker(
        self, draw: Draw, rung: int, digits: int
    ) -> tuple[Evaluator, float, tuple[float, ...]]:
        """The walker at a draw, with the `depth` and the `degrees` of its variates."""
        formula, index = self.formula, self.get_index(draw, rung)
        if (index, digits) not in self._evaluators:
            exact = self.subsequences.find_exact_arguments(index, rung)
            if exact and formula.averages:
                raise UnsupportedError(
                    "is exactly on a step, where no mean of it is computed", next(iter(exact))
                )
            at = {**self.point, **exact, formula.index: index}
            self._evaluators[index, digits] = create_reduced_evaluator(
                formula.reduction, Far(digits), at, formula.integrate, hooks=[PerturbationHook()]
            )
        evaluator = self._evaluators[index, digits]
        if not formula.is_random:
            return evaluator, 0.0, ()
        with evaluator.number_system.activate_precision():
            seed = (*self.seed, draw.number)
            variates = CommonRandomNumbers(
                evaluator.number_system, seed, draw.count, draw.place, draw.widened, draw.crushed
            )
            return self._drawn(ReducedSampler(evaluator, variates)), variates.depth, tuple(variates.degrees)

    def _drawn(self, sampler: ReducedSampler) -> Any:
        try:
            return sampler.draw_all()
        except UndefinedValueError as error:
            # The law of a random symbol is presupposed to exist, but a claimed one is not.
            if isinstance(error.expr, Distribution) and error.expr is not self.formula.sequence.target:
                raise SingularityError(error.reason, error.expr) from None
            raise


def _if_any(evaluator: Evaluator, expr: sympy.Basic) -> Any:
    with suppress(EvaluationError):
        return to_mpf(get_magnitude(evaluator(expr)) if isinstance(expr, m.Matrix) else evaluator(expr))


def may_change_later(readings: Collection[Reading]) -> bool:
    """Whether a switch is on its way to a change of sign, or a phase to a step, beyond these readings."""
    switches = zip(*(reading.switches for reading in readings), strict=True)
    phases = zip(*(reading.phases for reading in readings), strict=True)
    return any(map(nears_a_change_of_sign, switches)) or any(map(approaches_step, phases))


def gap(value: Any, target: Any) -> Any:
    return get_magnitude(value - target)


def ratio(value: Any, rate: Any) -> Any:
    if get_magnitude(rate) == 0:
        raise SingularityError("the rate is 0")
    return get_magnitude(value) / get_magnitude(rate)


def signed(value: Any, sign: Any) -> Any:
    return (value * sign)[0, 0]
