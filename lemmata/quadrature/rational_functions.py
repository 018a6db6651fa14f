"""Rounded numbers as fractions, and rational functions of one variable, with FLINT's polynomials."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from flint import arb, ctx, fmpq, fmpq_poly
from sympy import Expr, S

from lemmata.evaluation.number_systems.multiprecision import to_sympy

#: A numerator and a denominator.
Ratio = tuple[fmpq_poly, fmpq_poly]
_ONE, _X = fmpq_poly([1]), fmpq_poly([0, 1])
_LARGEST_DEGREE = 24


def noise() -> arb:
    """What is this small, relative to its neighbours, is rounding error at the present precision."""
    return arb(2) ** (-3 * ctx.prec // 4)


def fraction(value: Any) -> fmpq:
    """The simplest fraction that a number equals but for noise; an irrational is met well within noise."""
    if isinstance(value, sympy.Rational):
        return fmpq(int(value.p), int(value.q))
    if not isinstance(value, arb):
        return fmpq(value)
    mantissa, exponent = map(int, value.mid().man_exp())
    exact, largest = mantissa * Fraction(2) ** exponent, 1 << 7 * ctx.prec // 16
    near = exact.limit_denominator(largest) if abs(exact) >= 1 or not exact else None
    near = 1 / (1 / exact).limit_denominator(largest) if near is None else near
    return fmpq(near.numerator, near.denominator)


def rational(value: Any) -> sympy.Rational:
    return to_sympy(fraction(value))


def ratio(expr: Expr, x: Expr, constant: Callable[[Expr], Any] | None = None) -> Ratio | None:
    """`expr` as a rational function of x, if it is one of modest degree. `constant` values the rest."""
    if expr == x:
        return _X, _ONE
    if expr.is_Rational:
        return _ONE * fraction(expr), _ONE
    if x not in expr.free_symbols:
        return (_ONE * fraction(constant(expr)), _ONE) if constant else None
    if expr.is_Pow:
        base, exponent = ratio(expr.base, x, constant), ratio(expr.exp, x, constant)
        if base is None or exponent is None or max(part.degree() for part in exponent) > 0:
            return None
        times = exponent[0][0]
        if times.q != 1 or abs(times) > _LARGEST_DEGREE or times < 0 and not base[0]:
            return None
        top, bottom = base if times >= 0 else base[::-1]
        return top ** abs(int(times)), bottom ** abs(int(times))
    if not (expr.is_Add or expr.is_Mul):
        return None
    top, bottom = _ONE * int(expr.is_Mul), _ONE
    for arg in expr.args:
        if (part := ratio(arg, x, constant)) is None:
            return None
        top, bottom = top * part[0] if expr.is_Mul else top * part[1] + part[0] * bottom, bottom * part[1]
    common = top.gcd(bottom)
    return top // common, bottom // common


def written(polynomial: fmpq_poly, x: Expr) -> Expr:
    return sympy.Add(*(to_sympy(c) * x**k for k, c in enumerate(polynomial.coeffs())))


def irreducibles(polynomial: fmpq_poly) -> list[tuple[fmpq_poly, int]]:
    """The monic irreducible factors, with their multiplicities."""
    return [(factor / factor[factor.degree()], times) for factor, times in polynomial.factor()[1]]


@lru_cache(maxsize=4096)
def factored(expr: Expr) -> tuple[fmpq, Expr] | None:
    """A sum in one variable as a number and a product of powers, if its terms differ by rational factors."""
    if len(expr.free_symbols) != 1:
        return None
    (x,) = expr.free_symbols
    first = sympy.Add.make_args(expr)[0].as_coeff_Mul()[1]
    relative = ratio(sympy.Add(*(term / first for term in sympy.Add.make_args(expr))), x)
    if relative is None or not relative[0]:
        return None
    top, bottom = relative
    powers = [written(f, x) ** (sign * k) for sign, p in ((1, top), (-1, bottom)) for f, k in irreducibles(p)]
    return top[top.degree()] / bottom[bottom.degree()], sympy.Mul(first, *powers)


@lru_cache(maxsize=65536)
def basis(expr: Expr) -> tuple[tuple[Expr, Expr], ...]:
    """`expr` as pairs of a number and a product, with sums multiplied out and fractions made partial.

    So functions that are equal have the same terms, and what should cancel does.
    """
    if expr.is_Add:
        return tuple(pair for term in expr.args for pair in basis(term))
    number, product = expr.as_independent(*expr.free_symbols, as_Add=False)
    powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(product)]
    for base, exponent in powers:
        if base.is_Add and exponent.is_Rational and (terms := _opened(product, base, exponent, powers)):
            return tuple((number * c, rest) for term in terms for c, rest in basis(term))
    return ((number, product),) if number else ()


def _opened(product: Expr, base: Expr, exponent: Expr, powers: list[tuple[Expr, Expr]]) -> list[Expr]:
    """The terms of a product that has a power of a sum in it; none if it is as simple as it gets."""
    if 1 <= exponent <= _LARGEST_DEGREE:
        rest = sympy.Mul(*(b ** (e - 1 if b == base else e) for b, e in powers))
        return [rest * term for term in base.args]
    x = min(base.free_symbols, key=str)
    if not -_LARGEST_DEGREE <= exponent < 0 or (inner := ratio(base, x)) is None or inner[1].degree():
        return []
    top, bottom, rest = _ONE, _ONE, S.One
    for b, e in powers:
        whole = int(sympy.floor(e)) if e.is_Rational and abs(e) <= _LARGEST_DEGREE else 0
        part = ratio(b, x) if whole else None
        if part is None or part[1].degree():
            rest *= b**e
        else:
            polynomial = (part[0] / part[1][0]) ** abs(whole)
            top, bottom = (top * polynomial, bottom) if whole > 0 else (top, bottom * polynomial)
            rest *= b ** (e - whole)
    factors = irreducibles(bottom)
    if len(factors) == 1 and top.degree() < factors[0][0].degree():
        return []
    terms = [*sympy.Add.make_args(written(top // bottom, x))]
    for factor, times in factors:
        numerator = top * (bottom // factor**times).xgcd(factor**times)[1] % factor**times
        for k in range(times, 0, -1):
            numerator, digit = divmod(numerator, factor)
            terms += [term * written(factor, x) ** -k for term in sympy.Add.make_args(written(digit, x))]
    return [rest * term for term in terms]
