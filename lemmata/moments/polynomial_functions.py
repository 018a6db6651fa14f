"""Inverses, roots, determinants and scalar functions of polynomials, where they are polynomials again."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy
from flint import arb
from sympy import Expr, Rational, S

from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.moments.constant_pool import Constant, gram_factor
from lemmata.moments.polynomial import (
    INFINITE,
    Algebra,
    Invariant,
    Polynomial,
    Source,
    Spectral,
    Word,
    product,
)
from lemmata.quadrature.pfaffian import EIGENVALUE
from lemmata.quadrature.rational_functions import factored, fraction, rational


class Stuck(UnsupportedError):
    """An operation has no form here. It may have one if a source in `polynomial` is written another way."""

    def __init__(self, polynomial: Polynomial, adds: bool = False) -> None:
        super().__init__("is not a function that quadrature reaches")
        self.polynomial = polynomial
        #: Whether the operation is exp, for which a sum of functions of single sources will do.
        self.adds = adds


# ---------------------------------------------------------------- scalars


def formula(scalar: Polynomial, monic: bool = False) -> Expr:
    """As a SymPy expression in invariants; if `monic`, up to a positive factor."""
    if any(any(scalar.algebra.atoms(monomial)) for _, monomial, _ in scalar):
        raise Stuck(scalar)
    unit = _unit(scalar) if monic else 1
    return sympy.Add(*(rational(number / unit) * monomial for number, monomial, _ in scalar))


def _unit(scalar: Polynomial) -> arb:
    terms = sorted(scalar, key=lambda term: term[1].sort_key())
    return abs(terms[-1][0]) if terms else arb(1)


def _factors(scalar: Polynomial) -> tuple[arb, Expr, Expr]:
    """A positive number, a product of positive factors, and the rest."""
    number, expr = _unit(scalar), formula(scalar, monic=True)
    if expr.is_Add and (split := factored(expr)):
        number, expr = number * abs(split[0]), split[1] * (1 if split[0] > 0 else -1)
    elif expr.is_Add:
        expr = sympy.factor_terms(expr, clear=False, fraction=False)
    lead, expr = expr.as_coeff_Mul()
    factors = sympy.Mul.make_args(expr)
    positive = [factor for factor in factors if factor.as_base_exp()[0].is_positive]
    rest = sympy.Mul(sympy.sign(lead), *(factor for factor in factors if factor not in positive))
    return number * abs(fraction(lead)), sympy.Mul(*positive), rest


def _require_nonnegative(algebra: Algebra, expr: Expr) -> None:
    if expr == -1:
        raise UndefinedValueError("is not real: it takes a root or a logarithm of a negative number")
    if not expr.is_nonnegative:
        algebra.undefined.append(step(algebra.scalar(-expr), 0))


def _require_nonzero(algebra: Algebra, expr: Expr) -> None:
    """What is analytic is 0 with probability 0. What has a step or a kink may be 0 on a whole stretch."""
    for base, _ in (factor.as_base_exp() for factor in sympy.Mul.make_args(expr)):
        inner = base.args[0] if isinstance(base, sympy.Abs) else base
        if any(not isinstance(part, sympy.exp | sympy.log) for part in inner.atoms(sympy.Function)):
            value = algebra.scalar(inner)
            algebra.undefined.append(step(value, 1) * step(value * -1, 1))


def power(scalar: Polynomial, exponent: Rational) -> Polynomial:
    algebra = scalar.algebra
    if exponent.is_Integer and exponent >= 0 and (len(scalar.terms) != 1 or exponent <= 2):
        return product([algebra.identity(), *[scalar] * int(exponent)])
    if scalar.is_constant:
        return algebra.number(algebra.number_system.power(scalar.dense()[0, 0], fraction(exponent)))
    if exponent.is_Integer and exponent > 0:
        ((number, monomial, _),) = scalar
        return algebra.scalar(monomial**exponent) * number ** int(exponent)
    number, positive, rest = _factors(scalar)
    if not exponent.is_Integer:
        _require_nonnegative(algebra, rest)
    if exponent < 0:
        _require_nonzero(algebra, rest)
    powers = [factor**exponent for factor in (*sympy.Mul.make_args(positive), rest)]
    return algebra.scalar(sympy.Mul(*powers)) * number ** fraction(exponent)


def logarithm(scalar: Polynomial) -> Polynomial:
    algebra = scalar.algebra
    if scalar.is_constant:
        return algebra.number(algebra.number_system.apply_function(sympy.log, [scalar.dense()[0, 0]]))
    number, positive, rest = _factors(scalar)
    _require_nonnegative(algebra, rest)
    total = algebra.number(number.log()) + algebra.scalar(sympy.log(rest))
    for base, exponent in (factor.as_base_exp() for factor in sympy.Mul.make_args(positive)):
        meaning = algebra.meanings.get(base)
        if isinstance(meaning, Invariant) and meaning.kind == "determinant":
            logs = algebra.spectral(meaning.source, (0, 0), sympy.log(meaning.function)).trace()
            total += logs * algebra.scalar(exponent)
        else:
            total += algebra.scalar(exponent * sympy.log(base))
    return total


def exponential(scalar: Polynomial) -> Polynomial:
    constant = scalar.terms.get((S.One, ()), arb(0))
    try:
        rest = formula(scalar - scalar.algebra.number(constant))
    except Stuck:
        raise Stuck(scalar, adds=True) from None
    return scalar.algebra.scalar(sympy.Mul(*map(sympy.exp, sympy.Add.make_args(rest)))) * constant.exp()


def absolute(scalar: Polynomial) -> Polynomial:
    if not scalar.terms:
        return scalar
    number, positive, rest = _factors(scalar)
    return scalar.algebra.scalar(positive * sympy.Mul(*map(sympy.Abs, sympy.Mul.make_args(rest)))) * number


def step(scalar: Polynomial, at_zero: int) -> Polynomial:
    """1 where the scalar is positive, and 0 where it is negative."""
    rest = _factors(scalar)[2] if scalar.terms else S.Zero
    return scalar.algebra.scalar(sympy.Heaviside(rest, at_zero, evaluate=not rest.is_Add))


# ---------------------------------------------------------------- matrices


@dataclass(frozen=True)
class _Function:
    """`left` f(source) `right`, where the outer two are invertible and f has these values."""

    left: Polynomial
    right: Polynomial
    source: Source
    side: int
    varying: Expr
    #: Each fixed eigenvalue that there is, as its projector, its multiplicity and the value of f.
    fixed: list[tuple[Polynomial, int, Rational]]

    def mapped(self, function: Callable[[Polynomial], Polynomial]) -> Polynomial:
        """The matrix function(f(source)), without the outer factors."""
        algebra = self.left.algebra
        total = algebra.total(
            self.left.shape, (p * function(algebra.number(fraction(v))) for p, _, v in self.fixed)
        )
        for number, monomial, _ in function(self._scalar()) if self.source.spectrum.count else ():
            inner = monomial.xreplace({algebra.variable(self.source): EIGENVALUE})
            total += algebra.spectral(self.source, (self.side,) * 2, inner) * number
        return total

    def determinant(self) -> Polynomial:
        algebra, count = self.left.algebra, self.source.spectrum.count
        total = product(
            [algebra.identity(), *(algebra.number(arb(fraction(v)) ** k) for _, k, v in self.fixed)]
        )
        if count < 2 or not self.varying or not total.terms:
            return total * self._scalar() if count else total
        number, positive, rest = _factors(self._scalar())
        if not rest.is_number:
            raise UnsupportedError("is the determinant of a matrix that is not definite")
        for base, exponent in (
            factor.as_base_exp() for factor in sympy.Mul.make_args(positive) if factor != 1
        ):
            function = base.xreplace({algebra.variable(self.source): EIGENVALUE})
            total *= algebra.scalar(
                algebra.symbol(Invariant(self.source, "determinant", function), True) ** exponent
            )
        return total * (number * int(rest)) ** count

    def _scalar(self) -> Polynomial:
        algebra = self.left.algebra
        return algebra.scalar(self.varying.xreplace({EIGENVALUE: algebra.variable(self.source)}))


def _function(matrix: Polynomial) -> _Function:
    """Reads a square matrix as a function of one source, between two invertible factors."""
    algebra, size = matrix.algebra, matrix.shape[0]
    for _, monomial, word in matrix:
        for i, atom in enumerate(word):
            square = all(each.shape == (size, size) for each in word)
            if square and isinstance(atom, Spectral) and atom.sides[0] == atom.sides[1]:
                outer = monomial.as_independent(atom.source.variable, as_Add=False)[0]
                left = algebra.word(matrix.shape, word[:i]) * algebra.scalar(outer)
                right = algebra.word(matrix.shape, word[i + 1 :])
                try:
                    core = algebra.gathered(inverse(left) * matrix * inverse(right))
                except SingularityError:
                    continue
                if values := _values(core, atom.source, atom.sides[0]):
                    return _Function(left, right, atom.source, atom.sides[0], *values)
    raise Stuck(matrix)


def _values(core: Polynomial, source: Source, side: int) -> Any:
    algebra, spectrum = core.algebra, source.spectrum
    varying, at_zero, at_infinity = S.Zero, S.Zero, S.Zero
    for number, monomial, word in core:
        value = rational(number) * monomial.xreplace({source.variable: EIGENVALUE})
        own = all(isinstance(a, Spectral) and a.source is source and a.sides == (side, side) for a in word)
        if not own or value.free_symbols - {EIGENVALUE}:
            return None
        function = next((atom.function for atom in word if isinstance(atom, Spectral)), None)
        varying += 0 if function == INFINITE else value * (1 if function is None else function)
        at_zero += value if function is None else 0
        at_infinity += value if function in (None, INFINITE) else 0
    infinite, inside = (algebra.spectral(source, (side, side), f) for f in (INFINITE, S.One))
    zeros = core.shape[0] - spectrum.count - spectrum.infinite
    fixed = [
        (algebra.identity(core.shape[0]) - inside - infinite, zeros, at_zero),
        (infinite, spectrum.infinite, at_infinity),
    ]
    fixed = [each for each in fixed if each[1]]
    return (varying, fixed) if all(value.is_Rational for _, _, value in fixed) else None


def _common_scalar(matrix: Polynomial) -> tuple[Polynomial, Word] | None:
    """The scalar and the word, if every term has the same word and its factors are square."""
    words = {word for _, _, word in matrix}
    if len(words) != 1 or any(atom.shape != matrix.shape for word in words for atom in word):
        return None
    return matrix.algebra.of((1, 1), ((number, monomial, ()) for number, monomial, _ in matrix)), words.pop()


def _is_narrow(matrix: Polynomial) -> bool:
    """Whether its rank is certainly below its size."""
    widths = (
        min((min(atom.shape) for atom in word), default=matrix.shape[0]) for word in {w for _, _, w in matrix}
    )
    return sum(widths) < matrix.shape[0]


def inverse(matrix: Polynomial) -> Polynomial:
    algebra = matrix.algebra
    if _is_narrow(matrix):
        raise SingularityError("does not exist")
    if common := _common_scalar(matrix):
        total = algebra.identity(matrix.shape[0]) * power(common[0], S.NegativeOne)
        for atom in common[1]:
            if isinstance(atom, Constant):
                number, constant = algebra.constants.inverse(atom)
                total = algebra.word(matrix.shape, (constant,)) * total * number
            elif atom.source.spectrum.count < matrix.shape[0] or atom.function == INFINITE:
                raise SingularityError("does not exist")
            else:
                total = algebra.spectral(atom.source, atom.sides[::-1], 1 / atom.function) * total
        return total
    if matrix.is_constant:
        return algebra.constant(algebra.number_system.inverse(matrix.dense()))
    form = _function(matrix)
    return inverse(form.right) * form.mapped(lambda value: power(value, S.NegativeOne)) * inverse(form.left)


def determinant(matrix: Polynomial) -> Polynomial:
    algebra, size = matrix.algebra, matrix.shape[0]
    if size == 1 or _is_narrow(matrix):
        return matrix if size == 1 else algebra.of((1, 1))
    common = _common_scalar(matrix)
    if matrix.is_constant and not (common and not common[1]):
        value = matrix.dense()
        return algebra.number(
            algebra.number_system.det(value) if algebra.number_system.rank(value) == size else 0
        )
    if common and (len(common[1]) != 1 or isinstance(common[1][0], Constant)):
        factors = (determinant(algebra.word(matrix.shape, (atom,))) for atom in common[1])
        return product([power(common[0], sympy.Integer(size)), *factors])
    form = _function(matrix)
    return determinant(form.left) * form.determinant() * determinant(form.right)


def root(matrix: Polynomial) -> Polynomial:
    """The symmetric root."""
    algebra, size = matrix.algebra, matrix.shape[0]
    common = _common_scalar(matrix)
    if common and not common[1]:
        return algebra.identity(size) * power(common[0], S.Half)
    if not matrix.terms:
        return matrix
    if matrix.is_constant:
        return algebra.constant(algebra.number_system.root(matrix.dense()))
    if common and all(isinstance(atom, Constant) for atom in common[1]):
        sign = 1 if algebra.word(matrix.shape, common[1]).dense().trace() > 0 else -1
        return root(algebra.word(matrix.shape, common[1]) * sign) * power(common[0] * sign, S.Half)
    form, scale = _similar(matrix)
    if (form.right.T - form.left * _ratio(form.right.T, form.left)).terms:
        raise Stuck(matrix)
    return (
        form.left
        * form.mapped(lambda value: power(value * _sign(scale), S.Half))
        * inverse(form.left)
        * power(absolute(scale), S.Half)
    )


def pseudoinverse(matrix: Polynomial) -> Polynomial:
    if matrix.is_constant:
        return matrix.algebra.constant(matrix.algebra.number_system.pinv(matrix.dense()))
    gram = matrix.T * matrix if matrix.shape[0] >= matrix.shape[1] else matrix * matrix.T
    try:
        inverted = inverse(matrix) if matrix.shape[0] == matrix.shape[1] else None
        inverted = inverted or (
            inverse(gram) * matrix.T if gram.shape[0] == matrix.shape[1] else matrix.T * inverse(gram)
        )
    except SingularityError:
        if found := _pseudoinverse_of_factors(matrix):
            return found
        form, scale = _similar(gram)
        core = form.mapped(lambda value: power(value, S.NegativeOne) if value.terms else value)
        gram = form.left * core * inverse(form.left) * power(scale, S.NegativeOne)
        return gram * matrix.T if gram.shape[0] == matrix.shape[1] else matrix.T * gram
    return inverted


def _pseudoinverse_of_factors(matrix: Polynomial) -> Polynomial | None:
    """For a multiple of a constant; or for L M R, where the constants L and R lose nothing of a square M."""
    algebra, (word, *others) = matrix.algebra, {word for _, _, word in matrix}
    if others or not word or not (isinstance(word[0], Constant) and isinstance(word[-1], Constant)):
        return None
    scalar = algebra.of((1, 1), ((number, monomial, ()) for number, monomial, _ in matrix))
    left, right = (algebra.word(atom.shape, (atom,)) for atom in (word[0], word[-1]))
    if len(word) == 1:
        return pseudoinverse(left) * power(scalar, S.NegativeOne)
    size = left.shape[1]
    if size != right.shape[0] or any(
        algebra.number_system.rank(side.dense()) != size for side in (left, right)
    ):
        return None
    with suppress(SingularityError):
        middle = inverse(algebra.word((size, size), word[1:-1]) * scalar)
        return pseudoinverse(right) * middle * pseudoinverse(left)
    return None


def _similar(matrix: Polynomial) -> tuple[_Function, Polynomial]:
    """The matrix as a scalar times P f(source) P^-1."""
    form = _function(matrix)
    scale = _common_scalar(form.right * form.left)
    if not scale or scale[1]:
        raise Stuck(matrix)
    return form, scale[0]


def factor(scale: Polynomial) -> Polynomial:
    """Some F with F F' = scale, which may have any number of columns."""
    algebra, size = scale.algebra, scale.shape[0]
    if scale.is_constant and any(word for _, _, word in scale):
        return algebra.constant(gram_factor(scale.dense()))
    if scale.is_constant or size == 1 and not any(any(algebra.atoms(m)) for _, m, _ in scale):
        return root(scale)
    if (common := _common_scalar(scale)) and all(isinstance(atom, Constant) for atom in common[1]):
        return root(scale)
    if len(scale.terms) == 1 and (half := _half(scale)):
        return half
    form = _function(scale)
    rest = _common_scalar(inverse(form.left) * form.right.T)
    if not rest or rest[1]:
        raise Stuck(scale)
    return (
        form.left
        * form.mapped(lambda value: power(value * _sign(rest[0]), S.Half))
        * power(absolute(rest[0]), S.Half)
    )


def _sign(scalar: Polynomial) -> int:
    return 1 if next(iter(scalar))[0] > 0 else -1


def _half(scale: Polynomial) -> Polynomial | None:
    """For one term that reads the same backwards, its first half."""
    algebra, ((_, _, word),) = scale.algebra, scale
    middle = len(word) // 2
    half = algebra.word((scale.shape[0], word[middle].shape[0]), word[:middle]) if word else None
    if half is None or len(word) % 2 and word[middle].shape[0] != word[middle].shape[1]:
        return None
    if len(word) % 2:
        centre = algebra.word(word[middle].shape, word[middle : middle + 1])
        half *= root(centre * (-1 if centre.is_constant and centre.dense().trace() < 0 else 1))
    square = half * half.T
    if [w for _, _, w in square] != [word]:
        return None
    return half * power(_ratio(scale, square), S.Half)


def _ratio(top: Polynomial, bottom: Polynomial) -> Polynomial:
    """The quotient of the scalars in two single terms."""
    (a, first, _), (b, second, _) = next(iter(top)), next(iter(bottom))
    return top.algebra.scalar(first / second) * (a / b)
