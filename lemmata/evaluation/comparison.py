"""Whether one link of a chain holds at one point: exactly, or to 50 digits and more."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import mpmath
import sympy
from flint import arb, arb_mat, fmpq, fmpq_mat

from lemmata.evaluation.errors import (
    EvaluationError,
    InsufficientPrecisionError,
    StrictTieError,
    UndefinedValueError,
)
from lemmata.evaluation.evaluator import Evaluator, Integrator, Point
from lemmata.evaluation.number_systems.intervals import (
    DIGITS,
    IntervalSystem,
    encloses_zero,
    get_lower_magnitude,
    get_radius,
    get_safe_digits,
    widen_matrix,
)
from lemmata.evaluation.number_systems.multiprecision import (
    MatrixValue,
    MultiprecisionSystem,
    Value,
    compute_definiteness,
    get_magnitude,
    is_exact,
    to_mpf,
)
from lemmata.evaluation.precision import DEFAULT_SCHEDULE, QUADRATURE_SCHEDULE, PrecisionSchedule
from lemmata.evaluation.tail_rewriting import rewrite_tails
from lemmata.language.node import find_nodes, walk_tree
from lemmata.language.nodes import ExternalCall
from lemmata.language.probability import ProbabilityOperator
from lemmata.language.statements import Chain, Equal, Less


@dataclass(frozen=True)
class Comparison:
    holds: bool
    left: MatrixValue | None
    right: MatrixValue | None
    exact: bool
    #: What is wrong, if it does not hold.
    fault: str = ""
    #: False if the point left a part of the statement untried.
    thorough: bool = True
    #: Whether the accuracy rests on an error estimate, and not on a bound.
    is_estimate: bool = False


def compare_sides(link: Chain, point: Point, integrate: Integrator | None = None) -> Comparison:
    """Raises `NoValue` if a side has no value, or if no precision decides the link."""
    try:
        return _LinkComparator(link, point, integrate, needs_tie=False).run()
    except InsufficientPrecisionError:
        for rewritten in rewrite_tails(link):
            with suppress(InsufficientPrecisionError):
                return _LinkComparator(rewritten, point, integrate, needs_tie=False).run()
        raise


def check_condition(condition: sympy.Basic, point: Point, integrate: Integrator | None = None) -> bool:
    """Whether a hypothesis, which is a link or a SymPy relation, holds at the point."""
    if isinstance(condition, Chain):
        return _LinkComparator(condition, point, integrate, needs_tie=True).run().holds
    schedule = _select_schedule(condition, integrate is not None)[0]
    return schedule.run(lambda digits: bool(Evaluator(IntervalSystem(digits), point, integrate)(condition)))


class _LinkComparator:
    """A link fails only if its enclosures exclude it, and holds only if they show it or are tight.

    With `needs_tie`, tight is not enough: a hypothesis that fails in its last digits is not met.
    """

    def __init__(self, link: Chain, point: Point, integrate: Integrator | None, needs_tie: bool) -> None:
        self._link, self._point, self._integrate, self._needs_tie = link, point, integrate, needs_tie
        self._schedule, self._tolerance = _select_schedule(link, integrate is not None)
        self._previous_sides: list[MatrixValue] = []

    def run(self) -> Comparison:
        return self._schedule.run(self._compare_at)

    def _compare_at(self, digits: int) -> Comparison:
        number_system = IntervalSystem(digits)
        with number_system.activate_precision():
            try:
                left, right = Evaluator(number_system, self._point, self._integrate).evaluate_all(
                    self._link.sides
                )
            except UndefinedValueError:
                self._require_accurate_integrands(number_system)
                raise
            if is_exact(left) and is_exact(right):
                fault = self._find_fault(number_system, left, right)
            elif number_system.is_estimate:
                fault = self._find_estimated_fault(number_system, left, right)
            else:
                fault = self._find_fault(number_system, arb_mat(left), arb_mat(right))
        exact = is_exact(left) and is_exact(right) and not number_system.is_rounded
        return Comparison(not fault, left, right, exact, fault, is_estimate=number_system.is_estimate)

    def _find_estimated_fault(
        self, number_system: IntervalSystem, left: MatrixValue, right: MatrixValue
    ) -> str:
        """An estimate may be wrong, so a fault has to exceed its change from the previous precision."""
        previous, self._previous_sides = self._previous_sides, [left, right]
        sides = [arb_mat(left), arb_mat(right)]
        if previous:
            sides = [
                widen_matrix(new, get_magnitude(new - old)) for new, old in zip(sides, previous, strict=True)
            ]
        fault = self._find_fault(
            number_system, *(widen_matrix(x, get_magnitude(x) * self._tolerance / 10) for x in sides)
        )
        if fault:
            self._require_accurate_integrands(number_system)
            if not previous:
                number_system.request_more_digits()
        return fault

    def _require_accurate_integrands(self, number_system: IntervalSystem) -> None:
        """Integration takes its constants as midpoints, which are no evidence without their digits."""
        if self._integrate is not None:
            integrals = find_nodes(
                (ProbabilityOperator, sympy.Integral, sympy.Sum, sympy.Product), self._link
            )
            # The integrator computes its constants with twice the digits that it is asked for.
            if (digits := get_safe_digits(integrals, self._point) // 2) > number_system.digits:
                raise InsufficientPrecisionError(number_system.digits, digits)

    def _find_fault(self, number_system: IntervalSystem, left: MatrixValue, right: MatrixValue) -> str:
        def is_zero(difference: Value) -> bool:
            if is_exact(difference):
                return not difference
            if not encloses_zero(difference):
                return False
            self._require_tight(number_system, difference, max(map(get_lower_magnitude, (left, right))))
            return True

        if isinstance(self._link, Equal):
            return "" if is_zero(left - right) else "the sides differ"
        is_scalar = left.nrows() == 1
        for name, side in () if is_scalar else (("left", left), ("right", right)):
            if not is_zero(side - side.transpose()):
                return f"the {name} side is not symmetric"
        gap = (right - left + (right - left).transpose()) / 2
        least = fmpq(compute_definiteness(gap)) if is_exact(gap) else number_system.eigmin(gap)
        if not is_zero(least):
            wording = (
                "the left side is the greater" if is_scalar else "right - left is not positive semidefinite"
            )
            return "" if least > 0 else wording
        if not isinstance(self._link, Less):
            return ""
        if get_radius(least) == 0:
            return "the sides are equal" if is_scalar else "right - left is singular"
        number_system.require_tie(least, arb.pos_inf())
        raise StrictTieError(f"is strict, and its sides meet to {DIGITS} digits", self._link)

    def _require_tight(self, number_system: IntervalSystem, difference: Value, scale: Value) -> None:
        """Digits are counted from `scale`. If the sides vanish too, they have to be tied with 0."""
        if not get_radius(difference) <= self._tolerance * (scale if scale > 0 else 1):
            number_system.request_more_digits()
        # A term that a sum has absorbed may be the very error, so it is computed if that is affordable.
        is_affordable = (
            not number_system.is_estimate and number_system.get_required_digits() <= self._schedule.max_digits
        )
        if self._needs_tie or is_affordable or not scale > 0:
            number_system.require_tie(difference, arb.pos_inf())


@lru_cache(maxsize=4096)
def _select_schedule(condition: sympy.Basic, integrates: bool) -> tuple[PrecisionSchedule, fmpq]:
    """The schedule and the relative tolerance, both extended by the digits of the longest literal."""
    literal = max((len(str(max(abs(x.p), x.q))) for x in find_nodes(sympy.Rational, condition)), default=0)
    schedule = QUADRATURE_SCHEDULE if integrates or find_nodes(ExternalCall, condition) else DEFAULT_SCHEDULE
    return schedule.add_digits(literal), fmpq(1, 10 ** (DIGITS + literal))


def estimate_slack(
    link: Chain, point: Point, relative: bool, integrate: Integrator | None = None
) -> float | None:
    """Roughly by how much an inequality holds; None where it has no value."""
    # Quadrature needs 30 digits to find its way, but a procedure is quicker with fewer.
    nodes = list(walk_tree(link, stop=ExternalCall)) if integrate else []
    only_procedures = nodes and not any(
        isinstance(node, ProbabilityOperator | sympy.Integral) for node in nodes
    )
    number_system = MultiprecisionSystem(16 if only_procedures else 30)
    with suppress(EvaluationError), number_system.activate_precision():
        left, right = Evaluator(number_system, point, integrate).evaluate_all(link.sides)
        gap, size = number_system.eigmin(arb_mat(right - left)), get_magnitude(left) + get_magnitude(right)
        if abs(gap) <= number_system.tolerance * size:
            return 0.0
        return float(to_mpf(gap / size if relative else gap))
    return None


def format_value(value: Value, digits: int = 15) -> str:
    """A value for a person to read."""
    if isinstance(value, fmpq_mat | arb_mat):
        rows = [[format_value(entry, digits) for entry in row] for row in value.tolist()]
        return rows[0][0] if len(value.entries()) == 1 else str(rows).replace("'", "")
    if is_exact(value) and len(str(value)) <= digits + 10:
        return str(value)
    with mpmath.workdps(digits + 10):
        return str(mpmath.nstr(to_mpf(value), digits))
