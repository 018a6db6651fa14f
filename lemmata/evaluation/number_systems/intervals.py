"""Interval arithmetic: numbers that are exact, or FLINT balls that enclose the true value.

No enclosure can show that a value is 0, which a floor, a rank or a denominator needs to know. Such a *tie* is
accepted only at a precision well beyond every term that a sum or a function may have absorbed. Otherwise
`InsufficientPrecisionError` asks the schedule for more digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

import sympy
from flint import acb_mat, arb, arb_mat, fmpq, fmpq_mat
from sympy import Basic

from lemmata.evaluation.errors import (
    EvaluationError,
    InsufficientPrecisionError,
    SingularityError,
    UndefinedValueError,
)
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import (
    MatrixValue,
    MultiprecisionSystem,
    ScalarValue,
    Value,
    get_magnitude,
    is_exact,
)
from lemmata.evaluation.precision import DEFAULT_SCHEDULE, QUADRATURE_SCHEDULE, PrecisionSchedule
from lemmata.evaluation.special_functions import SATURATION_EXPONENTS
from lemmata.language.node import find_nodes, get_symbols, walk_tree
from lemmata.language.probability import ProbabilityOperator

#: The number of digits to which a tie, or a comparison that passes, is established.
DIGITS = 50
_MAX_SPAN = 10**9
# Integrals are computed with twice the digits asked for, so they need a smaller margin.
_ESTIMATE_MARGIN = 15


class IntervalSystem(MultiprecisionSystem):
    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        #: Whether some radius is an error estimate, as from quadrature, and not a bound.
        self.is_estimate = False
        self._span = 0.0
        self._unmeasured_sums: list[Sequence[Value]] = []

    def round_value(self, value: Value) -> Value:
        return value

    def adopt_estimate(self, value: Value) -> Value:
        self.is_estimate = True
        return self.to_ball(value) * arb(1, arb(10) ** -self.digits)

    # ---------------------------------------------------------------- ties

    def get_span(self) -> int:
        """How many decimal digits the smallest absorbed term may lie below the value that absorbed it."""
        while self._unmeasured_sums:
            sizes = [size for term in self._unmeasured_sums.pop() if (size := get_lower_magnitude(term)) > 0]
            if logs := [_estimate_log10(size) for size in sizes]:
                self._span = max(self._span, max(logs) - min(logs))
        return math.ceil(self._span)

    def record_span(self, digits: float) -> None:
        self._span = max(self._span, min(digits, _MAX_SPAN))

    def get_required_digits(self) -> int:
        return self.get_span() + _ESTIMATE_MARGIN if self.is_estimate else 2 * self.get_span() + DIGITS

    def request_more_digits(self) -> NoReturn:
        raise InsufficientPrecisionError(self.digits, self.get_required_digits())

    def require_tie(self, difference: Value, reference: ScalarValue = 1) -> None:
        """Raises unless `difference`, which encloses 0, may be taken for 0 beside `reference`."""
        radius = get_radius(difference)
        if radius != 0 and not (
            self.digits >= self.get_required_digits() and radius * 10**DIGITS <= reference
        ):
            self.request_more_digits()

    def get_sign(self, value: ScalarValue, reference: ScalarValue = 1) -> int:
        sign = int(value > 0) - int(value < 0)
        if sign == 0:
            self.require_tie(value, max(get_lower_magnitude(reference), 1))
        return sign

    # ---------------------------------------------------------------- scalars

    def add(self, terms: Sequence[Value]) -> Value:
        self._unmeasured_sums.append(terms)
        return super().add(terms)

    def power(self, base: ScalarValue, exponent: ScalarValue) -> ScalarValue:
        if is_exact(exponent) and exponent.q == 1 and exponent > 0 and not is_exact(base):
            return base**exponent.p
        if not (is_exact(exponent) and exponent.q <= 2):
            self._record_small_arguments([exponent])
        return super().power(base, exponent)

    def apply_function(self, function: type, args: Sequence[ScalarValue]) -> ScalarValue:
        if function in (sympy.Max, sympy.Min) and not all(map(is_exact, args)):
            return self._get_extremum(arb.max if function is sympy.Max else arb.min, args)
        self._record_small_arguments(args)
        if function in SATURATION_EXPONENTS:
            exponent = SATURATION_EXPONENTS[function](*(arb(arg).mid() for arg in args)).mid()
            self.record_span(float(exponent) / math.log(10) if exponent < _MAX_SPAN else _MAX_SPAN)
        return super().apply_function(function, args)

    def _get_extremum(self, select: Callable[[arb, arb], arb], args: Sequence[ScalarValue]) -> arb:
        result = arb(args[0])
        for arg in args[1:]:
            result = select(result, arb(arg))
        return result

    def _record_small_arguments(self, args: Sequence[ScalarValue]) -> None:
        """A function's value near 0 absorbs the powers of its argument, as exp(x) does x."""
        self._unmeasured_sums += [(fmpq(1), arg) for arg in args if abs(arg) < 1]

    def _refuse_value(self) -> NoReturn:
        self.request_more_digits()

    # ---------------------------------------------------------------- linear algebra

    def solve(self, a: MatrixValue, b: MatrixValue) -> MatrixValue:
        try:
            return arb_mat(a).solve(arb_mat(b), algorithm="precond")
        except ZeroDivisionError:
            self.request_more_digits()

    def inverse(self, a: MatrixValue) -> MatrixValue:
        if is_exact(a):
            return super().inverse(a)
        try:
            return self.solve(a, self.build_identity(a.nrows()))
        except InsufficientPrecisionError:
            if self.rank(a) < a.nrows():
                raise SingularityError("does not exist") from None
            raise

    def _is_negligible(self, remainder: arb_mat, pivot: arb, reference: ScalarValue) -> bool:
        if pivot != 0:
            return False
        if not encloses_zero(remainder):
            self.request_more_digits()
        self.require_tie(remainder, reference if reference > get_radius(remainder) else 1)
        return True

    def _root_definite(self, a: arb_mat) -> arb_mat:
        """For definite A and X, the distance from X to the root of A is at most |A - X X| |X^-1|."""
        self.factor_cholesky(a)
        approximate = super()._root_definite(a)
        approximate = ((approximate + approximate.transpose()) / 2).mid()
        try:
            self.factor_cholesky(approximate)
        except UndefinedValueError:
            self.request_more_digits()
        inverse = self.solve(approximate, self.build_identity(a.nrows()))
        return widen_matrix(approximate, _bound_norm(a - approximate * approximate) * _bound_norm(inverse))

    def _require_semidefinite(self, a: MatrixValue) -> None:
        """A rounded matrix is only tested for symmetry here. Its Cholesky factorisation tests the rest."""
        if is_exact(a):
            super()._require_semidefinite(a)
        elif not a.overlaps(a.transpose()):
            raise UndefinedValueError("does not exist: the matrix is not symmetric")
        elif not get_radius(a) * 10**DIGITS <= max(get_lower_magnitude(a), 1):
            self.request_more_digits()

    def _compute_eigenvalues(self, a: arb_mat) -> list[arb]:
        if not a.overlaps(a.transpose()):
            try:
                roots = acb_mat(a).eig(multiple=True)
            except ValueError:
                self.request_more_digits()
            if any(root.imag != 0 for root in roots):
                raise UndefinedValueError("does not exist: an eigenvalue is not real")
            for root in roots:
                self.require_tie(root.imag, get_magnitude(a))
            return [root.real for root in roots]
        # By Weyl's inequality, with a wide margin on the backward error of the QR algorithm.
        centre = ((a + a.transpose()) / 2).mid()
        radius = _bound_norm(a - centre) + _bound_norm(centre) * arb(10) ** (-9 * self.digits // 10)
        return [arb(root.real.mid(), radius) for root in acb_mat(centre).eig(algorithm="approx")]

    def eigenvalues(self, a: MatrixValue) -> list[ScalarValue]:
        if not arb(get_radius(a)).is_finite():
            self.request_more_digits()
        values = super().eigenvalues(a)
        if all(map(is_exact, values)):
            return values
        # Enclosures that overlap may be in the wrong order.
        return [self._get_extremum(arb.min, values), *values[1:-1], self._get_extremum(arb.max, values)]


def _list_entries(value: Value) -> list[ScalarValue]:
    return list(value.entries()) if isinstance(value, fmpq_mat | arb_mat) else [value]


def get_radius(value: Value) -> ScalarValue:
    """The largest radius of an entry."""
    if is_exact(value):
        return fmpq(0)
    return max(x.rad() if x.is_finite() else arb.pos_inf() for x in _list_entries(value))


def get_lower_magnitude(value: Value) -> ScalarValue:
    """A lower bound on the largest absolute entry, which is 0 if every entry encloses 0."""
    if is_exact(value):
        return get_magnitude(value)
    return max(x.abs_lower() if x.is_finite() else arb(0) for x in _list_entries(value))


def encloses_zero(value: Value) -> bool:
    return not any(entry != 0 for entry in _list_entries(value))


def widen_matrix(matrix: MatrixValue, radius: ScalarValue) -> arb_mat:
    error = arb(0, arb(radius).abs_upper())
    return arb_mat(matrix.nrows(), matrix.ncols(), [entry + error for entry in matrix.entries()])


def _bound_norm(matrix: arb_mat) -> arb:
    return sum((entry.abs_upper() ** 2 for entry in matrix.entries()), arb(0)).sqrt().abs_upper()


def _estimate_log10(size: ScalarValue) -> float:
    if is_exact(size):
        bits = size.p.bit_length() - size.q.bit_length()
    else:
        mantissa, exponent = size.mid().man_exp()
        bits = max(-_MAX_SPAN, min(mantissa.bit_length() + exponent, _MAX_SPAN))
    return int(bits) * math.log10(2)


def get_safe_digits(exprs: Sequence[Basic], point: Point) -> int:
    """The precision at which midpoints keep 50 digits of the scalars in `exprs` that the point determines.

    Methods that compute with midpoints need it, since they cannot see a loss of digits.
    """
    number_system = IntervalSystem(DIGITS)
    evaluator = Evaluator(number_system, point)
    for node in walk_tree(*exprs):
        if (
            isinstance(node, sympy.Expr)
            and get_symbols(node) <= point.keys()
            and not find_nodes(ProbabilityOperator, node)
        ):
            with suppress(EvaluationError), number_system.activate_precision():
                number_system.add([fmpq(1), evaluator(node)])
    if (digits := number_system.get_required_digits()) > DEFAULT_SCHEDULE.max_digits:
        raise InsufficientPrecisionError(DEFAULT_SCHEDULE.max_digits, digits)
    return digits


def evaluate_accurately(
    build_evaluator: Callable[[IntervalSystem], Evaluator], exprs: Sequence[Basic], digits: int
) -> list[Value]:
    """Values that are exact, or right to `digits` digits of their largest entry."""
    previous: list[Value] = []

    def attempt(working_digits: int) -> list[Value]:
        number_system = IntervalSystem(working_digits)
        values = build_evaluator(number_system).evaluate_all(exprs)
        with number_system.activate_precision():
            errors = [get_radius(value) for value in values]
            if number_system.is_estimate:
                changes = [get_magnitude(new - old) for new, old in zip(values, previous, strict=False)]
                previous[:] = values
                if not changes or working_digits > digits + 2 * QUADRATURE_SCHEDULE.max_digits:
                    raise InsufficientPrecisionError(working_digits, _MAX_SPAN if changes else 0)
                errors = [error + change for error, change in zip(errors, changes, strict=True)]
            return [_accept_value(number_system, *pair, digits) for pair in zip(values, errors, strict=True)]

    return PrecisionSchedule(digits + 10, 4 * digits + DEFAULT_SCHEDULE.max_digits, 1.5).run(attempt)


def _accept_value(number_system: IntervalSystem, value: Value, error: ScalarValue, digits: int) -> Value:
    if error * 10**digits <= get_magnitude(value):
        return value
    if not get_magnitude(value) <= error:
        number_system.request_more_digits()
    number_system.require_tie(arb(0, error))
    return value * 0
