"""Numbers that stay exact for as long as they can, and are then rounded to a chosen number of digits.

A scalar is FLINT's `fmpq` or `arb`, and a matrix its `fmpq_mat` or `arb_mat`. Only the midpoint of an `arb`
counts here, so a verdict needs other evidence of its accuracy. `IntervalSystem` keeps the radii.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import reduce
from typing import NoReturn, TypeAlias

import mpmath
import sympy
from flint import acb, acb_mat, arb, arb_mat, fmpq, fmpq_mat

from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.precision import use_precision
from lemmata.evaluation.special_functions import BALL_FUNCTIONS, INTEGER_FUNCTIONS

ScalarValue: TypeAlias = fmpq | arb
MatrixValue: TypeAlias = fmpq_mat | arb_mat
Value: TypeAlias = ScalarValue | MatrixValue

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_MATRIX_TYPES, _BALL_TYPES = (fmpq_mat, arb_mat), (arb, arb_mat)
_MAX_EXACT_EXPONENT, _MAX_BITS = 4096, 200_000
#: The largest argument at which SymPy is asked for an exact value.
_MAX_EXACT_ARGUMENT = 1000
_MAX_ENTRIES, _MAX_KRON_ENTRIES = 1_000_000, 40_000


def is_exact(value: Value) -> bool:
    return not isinstance(value, _BALL_TYPES)


def to_mpf(value: Value) -> mpmath.mpf:
    """A scalar as an mpmath number, at mpmath's current precision."""
    return mpmath.mpf(value.mid()) if isinstance(value, arb) else mpmath.mpf(int(value.p)) / int(value.q)


def to_sympy(value: fmpq) -> sympy.Rational:
    return sympy.Rational(int(value.p), int(value.q))


def get_magnitude(value: Value) -> ScalarValue:
    """The largest absolute entry."""
    value = _get_midpoint(value)
    return max(map(abs, value.entries())) if isinstance(value, _MATRIX_TYPES) else abs(value)


def build_flint_matrix(rows: Sequence[Sequence[ScalarValue]]) -> MatrixValue:
    return (fmpq_mat if all(is_exact(entry) for row in rows for entry in row) else arb_mat)(rows)


def compute_definiteness(a: fmpq_mat) -> int:
    """The sign of the least eigenvalue of an exact symmetric matrix, by Descartes' rule."""
    coefficients = (-a.numer_denom()[0]).charpoly().coeffs()
    return -1 if min(coefficients) < 0 else int(coefficients[0] > 0)


def is_semidefinite(a: fmpq_mat, strictly: bool = False) -> bool:
    return compute_definiteness(a) >= int(strictly)


class MultiprecisionSystem:
    def __init__(self, digits: int = 60) -> None:
        self.digits = digits
        #: Whether anything so far was rounded.
        self.is_rounded = False
        #: What is this small, relative to its neighbours, is taken for rounding error.
        self.tolerance = fmpq(1, 10 ** (digits * 3 // 4))

    def activate_precision(self) -> AbstractContextManager[None]:
        return use_precision(self.digits * 10 // 3 + 16)

    def convert_value(self, value: Value) -> Value:
        self.is_rounded |= not is_exact(value)
        return value

    def round_value(self, value: Value) -> Value:
        """What this system keeps of a ball."""
        return _get_midpoint(value)

    def to_ball(self, value: Value) -> Value:
        """An exact value or an mpmath number, rounded."""
        self.is_rounded = True
        return self.round_value(arb_mat(value) if isinstance(value, _MATRIX_TYPES) else arb(value))

    def adopt_estimate(self, value: Value) -> Value:
        """Takes the result of a numerical method that was asked for `digits` digits."""
        # Rounding is what makes two precisions differ, and so shows how many digits survive later sums.
        return (self.to_ball(value) * 1).mid()

    # ---------------------------------------------------------------- scalars

    def convert_constant(self, number: sympy.Expr) -> ScalarValue:
        if number.is_Rational:
            return fmpq(int(number.p), int(number.q))
        if not number.is_finite:
            raise UnsupportedError("is not finite")
        if not (value := number.evalf(self.digits + 10)).is_Float:
            raise UnsupportedError("is not a real number")
        return self.to_ball(arb(mpmath.mpf(value._mpf_)) * arb(1, arb(10) ** -(self.digits + 3)))

    def add(self, terms: Sequence[Value]) -> Value:
        return reduce(operator.add, terms)

    def get_sign(self, value: ScalarValue, reference: ScalarValue = 0) -> int:
        """-1, 0 or 1, where `value` is what is left of terms as large as `reference`."""
        if not is_exact(value) and abs(value := value.mid()) <= self.tolerance * get_magnitude(reference):
            return 0
        return int(value > 0) - int(value < 0)

    def power(self, base: ScalarValue, exponent: ScalarValue) -> ScalarValue:
        base, exponent = self.round_value(base), self.round_value(exponent)
        if not base > 0:
            exponent = self._snap_to_integer(exponent)
        is_integer = is_exact(exponent) and exponent.q == 1
        sign = self.get_sign(base, int(not is_integer and base < 0))
        if sign < 0 and not is_integer:
            raise UndefinedValueError("is not real: its base is negative")
        if sign == 0:
            if exponent < 0:
                raise SingularityError("divides by zero")
            return fmpq(int(exponent == 0))
        if is_exact(base) and is_exact(exponent) and abs(exponent.p) <= _MAX_EXACT_EXPONENT:
            root = base if is_integer else fmpq(base.p.root(2), base.q.root(2))
            if (is_integer or exponent.q == 2 and root**2 == base) and (
                root.height_bits() * abs(exponent.p) <= _MAX_BITS
            ):
                return root ** int(exponent.p)
        return self.round_value(self.to_ball(base) ** (exponent.p if is_integer else exponent))

    def apply_function(self, function: type, args: Sequence[ScalarValue]) -> ScalarValue:
        args = [self.round_value(arg) for arg in args]
        match function, args:
            case sympy.Abs, [x]:
                return abs(x)
            case sympy.Max | sympy.Min, _:
                return max(args) if function is sympy.Max else min(args)
            case sympy.sign, [x]:
                return fmpq(self.get_sign(x))
            case sympy.Heaviside, [x, at_zero]:
                return (fmpq(0), at_zero, fmpq(1))[self.get_sign(x) + 1]
            case sympy.KroneckerDelta, [x, y]:
                return fmpq(int(self.test_relation("==", x, y)))
            case sympy.floor, [x]:
                return self._round_down(x)
            case sympy.ceiling, [x]:
                return -self._round_down(-x)
            case sympy.frac, [x]:
                return x - self._round_down(x)
            case sympy.Mod, [x, y]:
                return x - y * self._round_down(x * self.power(y, fmpq(-1)))
        return self._apply_special_function(function, args)

    def test_relation(self, op: str, left: ScalarValue, right: ScalarValue) -> bool:
        return bool(RELATIONS[op](self.get_sign(self.add([left, -right]), left), 0))

    def select_branches(self, conditions: Sequence[bool], choices: Sequence[ScalarValue]) -> ScalarValue:
        return choices[conditions.index(True)]

    def _snap_to_integer(self, value: ScalarValue) -> ScalarValue:
        """The nearest integer if `value` is tied with it, and otherwise `value`."""
        if is_exact(value) or not abs(value) * self.tolerance < 1:
            return value
        nearest = fmpq((value.mid() + 0.5).mid().floor().unique_fmpz())
        return value if self.get_sign(value - nearest, nearest) else nearest

    def _round_down(self, value: ScalarValue) -> ScalarValue:
        if is_exact(value := self._snap_to_integer(value)):
            return fmpq(value.floor())
        floor = self.round_value(value.floor())
        return fmpq(floor.unique_fmpz()) if abs(value) * self.tolerance < 1 and floor.is_exact() else floor

    def _apply_special_function(self, function: type, args: Sequence[ScalarValue]) -> ScalarValue:
        if function in INTEGER_FUNCTIONS and (known := self._evaluate_exactly(function, args, 1)) is not None:
            return known
        if function not in BALL_FUNCTIONS:
            raise UnsupportedError(
                f"is unsupported: {function.__name__} has no evaluation rule at these arguments"
            )
        value = BALL_FUNCTIONS[function](*map(acb, args))
        if value.is_finite() and value.imag.is_zero():
            is_modest = value.is_exact() and (value.is_zero() or 1e-30 < abs(value) < 1e30)
            return value.real.fmpq() if is_modest and all(map(is_exact, args)) else self.to_ball(value.real)
        if value.is_finite() and value.imag != 0:
            raise UndefinedValueError("is not real")
        # The arguments may be at a pole or a branch point, all of which are integers.
        snapped = [self._snap_to_integer(arg) for arg in args]
        if sum(map(is_exact, snapped)) > sum(map(is_exact, args)):
            return self._apply_special_function(function, snapped)
        if value.is_finite() and self.get_sign(value.imag, value.real) == 0:
            return self.to_ball(value.real)
        if (known := self._evaluate_exactly(function, args, _MAX_EXACT_ARGUMENT)) is not None:
            return known
        self._refuse_value()

    def _evaluate_exactly(
        self, function: type, args: Sequence[ScalarValue], max_denominator: int
    ) -> fmpq | None:
        """SymPy's value at small fractions, if it is rational. Raises `Singular` if it is infinite."""
        if all(is_exact(x) and x.q <= max_denominator and abs(x) <= _MAX_EXACT_ARGUMENT for x in args):
            with suppress(ValueError, TypeError):
                if (known := function(*map(to_sympy, args))).is_Rational:
                    return self.convert_constant(known)
                if known.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan):
                    raise SingularityError("is at a pole")
        return None

    def _refuse_value(self) -> NoReturn:
        raise UnsupportedError(f"has no finite enclosure at {self.digits} digits")

    # ---------------------------------------------------------------- building matrices

    def build_identity(self, size: int) -> fmpq_mat:
        result = self.build_filled(size, size, 0)
        for i in range(size):
            result[i, i] = 1
        return result

    def build_filled(self, rows: int, cols: int, value: int) -> fmpq_mat:
        if rows * cols > _MAX_ENTRIES:
            raise UnsupportedError(f"has more than {_MAX_ENTRIES:,} entries")
        return fmpq_mat(rows, cols, [value] * (rows * cols)) if value else fmpq_mat(rows, cols)

    def build_matrix(self, entries: Sequence[Sequence[ScalarValue]]) -> MatrixValue:
        return build_flint_matrix(entries)

    def build_blocks(self, rows: Sequence[Sequence[MatrixValue]]) -> MatrixValue:
        lines = (zip(*(block.tolist() for block in row), strict=True) for row in rows)
        return build_flint_matrix([sum(parts, []) for line in lines for parts in line])

    def slice_matrix(self, a: MatrixValue, top: int, bottom: int, left: int, right: int) -> MatrixValue:
        return type(a)([[a[i, j] for j in range(left, right)] for i in range(top, bottom)])

    def kron(self, a: MatrixValue, b: MatrixValue) -> MatrixValue:
        if a.nrows() * a.ncols() * b.nrows() * b.ncols() > _MAX_KRON_ENTRIES:
            raise UnsupportedError(f"has more than {_MAX_KRON_ENTRIES:,} entries")
        return self.build_blocks([[self.scale_matrix(entry, b) for entry in row] for row in a.tolist()])

    def vec(self, a: MatrixValue) -> MatrixValue:
        return type(a)(a.nrows() * a.ncols(), 1, a.transpose().entries())

    def diag(self, a: MatrixValue) -> MatrixValue:
        return type(a)([[entry * (i == j) for j in range(a.nrows())] for i, entry in enumerate(a.entries())])

    # ---------------------------------------------------------------- linear algebra

    def scale_matrix(self, factor: ScalarValue, a: MatrixValue) -> MatrixValue:
        return (a if is_exact(factor) else arb_mat(a)) * factor

    def multiply_matrices(self, factors: Sequence[MatrixValue]) -> MatrixValue:
        # One entry of each factor is enough to see the growth that nested powers bring.
        if sum(a[0, 0].height_bits() for a in factors if isinstance(a, fmpq_mat)) > _MAX_BITS:
            raise UnsupportedError(f"has entries of more than {_MAX_BITS:,} bits")
        return reduce(operator.mul, factors)

    def transpose(self, a: MatrixValue) -> MatrixValue:
        return a.transpose()

    def gram(self, a: MatrixValue) -> MatrixValue:
        return self.multiply_matrices([a, self.transpose(a)])

    def invert_lower(self, a: MatrixValue) -> MatrixValue:
        return self.inverse(a)

    def get_entry(self, a: MatrixValue) -> ScalarValue:
        return a[0, 0]

    def trace(self, a: MatrixValue) -> ScalarValue:
        return sum((a[i, i] for i in range(a.nrows())), fmpq(0))

    def det(self, a: MatrixValue) -> ScalarValue:
        return self.round_value(self.round_value(a).det())

    def logdet(self, a: MatrixValue) -> ScalarValue:
        return self.apply_function(sympy.log, [self.det(a)])

    def solve(self, a: MatrixValue, b: MatrixValue) -> MatrixValue:
        return arb_mat(a).mid().solve(arb_mat(b).mid(), algorithm="approx").mid()

    def inverse(self, a: MatrixValue) -> MatrixValue:
        try:
            if is_exact(a):
                return a.inv()
            result = self.solve(a, self.build_identity(a.nrows()))
        except ZeroDivisionError:
            raise SingularityError("does not exist") from None
        if not get_magnitude(a) * get_magnitude(result) * self.tolerance < 1:
            raise SingularityError("does not exist")
        return result

    def rank(self, a: MatrixValue) -> fmpq:
        return fmpq(len(self.find_pivots(a)[0]))

    def pinv(self, a: MatrixValue) -> MatrixValue:
        rows, cols = self.find_pivots(a)
        if not rows:
            return fmpq_mat(a.ncols(), a.nrows())
        entries = a.tolist()
        row_basis = type(a)([entries[i] for i in rows]).transpose()
        column_basis = type(a)([[row[j] for row in entries] for j in cols])
        inner_matrix = column_basis * a * row_basis
        return row_basis * (
            inner_matrix.solve(column_basis)
            if is_exact(inner_matrix)
            else self.solve(inner_matrix, column_basis)
        )

    def root(self, a: MatrixValue) -> MatrixValue:
        """From the root of the matrix with its null space filled in."""
        self._require_semidefinite(a)
        if a.nrows() == 1:
            return build_flint_matrix([[self.power(a[0, 0], fmpq(1, 2))]])
        identity = self.build_identity(a.nrows())
        if is_exact(a) and a * a == a:
            return a
        if (rank := self.rank(a)) == 0:
            return identity * 0
        null, size = identity * 0 if rank == a.nrows() else identity - a * self.pinv(a), get_magnitude(a)
        root = self._root_definite(self.to_ball(self.scale_matrix(1 / size, a) + null))
        return self.round_value((root - null) * arb(size).sqrt())

    def _root_definite(self, a: arb_mat) -> arb_mat:
        """Denman and Beavers' iteration."""
        eye = arb_mat(self.build_identity(a.nrows()))
        root, inverse = a.mid(), eye
        for _ in range(200):
            factor = (abs(root.det() * inverse.det()).mid() ** fmpq(-1, 2 * a.nrows())).mid()
            previous, root, inverse = root, (root * factor).mid(), (inverse * factor).mid()
            try:
                root, inverse = (
                    ((root + inverse.solve(eye, algorithm="approx")) / 2).mid(),
                    ((inverse + root.solve(eye, algorithm="approx")) / 2).mid(),
                )
            except ZeroDivisionError:
                break
            # Convergence is quadratic, so a step this small leaves an error below the precision.
            if get_magnitude(root - previous) < self.tolerance * get_magnitude(root):
                return root
        self._refuse_value()

    def cholesky(self, a: MatrixValue) -> MatrixValue:
        self._require_semidefinite(a)
        if self.rank(a) < a.nrows():
            raise UndefinedValueError("does not exist: the matrix is singular")
        return self.factor_cholesky(a)

    def factor_semidefinite(self, a: MatrixValue) -> MatrixValue:
        return self.factor_cholesky(a, allow_singular=True)

    def factor_cholesky(self, a: MatrixValue, allow_singular: bool = False) -> MatrixValue:
        """From the lower triangle. With `allow_singular`, a zero pivot leaves a zero column."""
        size, entries = a.nrows(), a.tolist()
        lower = [[fmpq(0)] * size for _ in range(size)]
        for j in range(size):
            column = [entries[i][j] - sum(map(operator.mul, lower[i][:j], lower[j])) for i in range(j, size)]
            if self.get_sign(column[0], entries[j][j] if allow_singular else 0) > 0:
                reciprocal = self.power(column[0], fmpq(-1, 2))
                for i, entry in enumerate(column, j):
                    lower[i][j] = self.round_value(entry * reciprocal)
            elif allow_singular:
                self._require_semidefinite(a)
            else:
                raise UndefinedValueError("does not exist: the matrix is not positive semidefinite")
        return build_flint_matrix(lower)

    def eigmax(self, a: MatrixValue) -> ScalarValue:
        return self.eigenvalues(a)[-1]

    def eigmin(self, a: MatrixValue) -> ScalarValue:
        return self.eigenvalues(a)[0]

    def eigenvalues(self, a: MatrixValue) -> list[ScalarValue]:
        """In increasing order. They all have to be real."""
        if a.nrows() == 1:
            return [self.round_value(a[0, 0])]
        if not is_exact(a):
            return sorted(map(self.to_ball, self._compute_eigenvalues(a)), key=_get_midpoint)
        # Factoring first keeps rational eigenvalues exact, and repeated ones accurate.
        values = []
        for factor, multiplicity in a.charpoly().factor()[1]:
            if factor.degree() == 1:
                values += [-factor[0] / factor[1]] * multiplicity
                continue
            roots = [root for root, _ in factor.complex_roots()]
            if not all(root.imag.is_zero() for root in roots):
                raise UndefinedValueError("does not exist: an eigenvalue is not real")
            values += [self.to_ball(root.real) for root in roots] * multiplicity
        return sorted(values, key=_get_midpoint)

    def _compute_eigenvalues(self, a: arb_mat) -> list[arb]:
        roots = acb_mat(a.mid()).eig(algorithm="approx")
        if any(root.imag.mid() ** 2 > self.tolerance * get_magnitude(a) ** 2 for root in roots):
            raise UndefinedValueError("does not exist: an eigenvalue is not real")
        return [root.real for root in roots]

    def _require_semidefinite(self, a: MatrixValue) -> None:
        slack = fmpq(0) if is_exact(a) else self.tolerance * get_magnitude(a)
        if get_magnitude(a - a.transpose()) > slack:
            raise UndefinedValueError("does not exist: the matrix is not symmetric")
        if not (is_semidefinite(a) if is_exact(a) else self.eigmin(a) >= -slack):
            raise UndefinedValueError("does not exist: the matrix is not positive semidefinite")

    def find_pivots(self, a: MatrixValue) -> tuple[list[int], list[int]]:
        """As many independent rows and independent columns as the rank."""
        if is_exact(a):
            return _find_pivot_columns(a.transpose()), _find_pivot_columns(a)
        remainder, reference = self.round_value(a), get_magnitude(a)
        rows: list[int] = []
        cols: list[int] = []
        while len(rows) < min(a.nrows(), a.ncols()):
            sizes = [entry.abs_lower() for entry in remainder.entries()]
            i, j = divmod(max(range(len(sizes)), key=sizes.__getitem__), a.ncols())
            if self._is_negligible(remainder, remainder[i, j], reference):
                break
            rows.append(i)
            cols.append(j)
            column_basis, row_basis = (
                self.slice_matrix(remainder, 0, a.nrows(), j, j + 1),
                self.slice_matrix(remainder, i, i + 1, 0, a.ncols()),
            )
            remainder = self.round_value(remainder - column_basis * row_basis / remainder[i, j])
        return rows, cols

    def _is_negligible(self, remainder: arb_mat, pivot: arb, reference: ScalarValue) -> bool:
        """Whether what elimination has left of a matrix is 0. `pivot` is its largest entry."""
        return not abs(pivot) > self.tolerance * reference

    def call_procedure(
        self, procedure: Callable[..., object], inputs: Sequence[Value], shape: tuple[int, int]
    ) -> MatrixValue:
        import numpy as np

        nested_lists = [a.tolist() if isinstance(a, fmpq_mat | arb_mat) else a for a in inputs]
        arrays = [np.frompyfunc(to_mpf, 1, 1)(np.array([a], dtype=object)) for a in nested_lists]
        try:
            result = np.asarray(procedure(*arrays), dtype=object)
        except (TypeError, AttributeError) as error:
            raise UnsupportedError(f"could not be computed in mpmath numbers: {error}") from None
        if not all(isinstance(x, mpmath.mpf | int) and mpmath.isfinite(x) for x in result.flat):
            raise UnsupportedError("was not computed in finite mpmath numbers")
        return self.adopt_estimate(arb_mat(*shape, [arb(x) for x in result.reshape(shape).flat]))


def _get_midpoint(value: Value) -> Value:
    return value if is_exact(value) else value.mid()


def _find_pivot_columns(a: fmpq_mat) -> list[int]:
    reduced, rank = a.rref()
    return [next(j for j, entry in enumerate(row) if entry != 0) for row in reduced.tolist()[:rank]]
