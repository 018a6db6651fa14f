"""Changes of variables that turn a function of several numbers into a sum of products of functions of one.

Two normals become two orthogonal combinations of them. Two chi-squares, or squares of normals, become their
sum and their ratio. In each case the new pair is independent.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import permutations
from typing import Any

import sympy
from sympy import Expr, S

from lemmata.distributions.eigenvalue_density import EigenvalueDensity
from lemmata.evaluation.errors import UnsupportedError
from lemmata.language.node import walk_tree
from lemmata.moments.polynomial import Algebra, Source
from lemmata.quadrature.rational_functions import basis

#: The old variables in terms of the new. Several such are equally likely.
Change = list[dict[Expr, Expr]]
_MOST_CHANGES = 10


@lru_cache(maxsize=64)
def separated(
    algebra: Algebra, monomial: Expr, sources: tuple[Source, ...], depth: int = 0
) -> list[tuple[Expr, Expr]]:
    """Pairs of a number and a product in which no factor has two sources, one of them among `sources`."""
    factors = [factor for factor in sympy.Mul.make_args(monomial) if not any(algebra.atoms(factor))]
    joint = [
        f
        for f in factors
        if len(found := algebra.sources(f)) > 1 and any(is_among(s, sources) for s in found)
    ]
    if not joint:
        return [(S.One, monomial)]
    inner = next(
        (part for part in walk_tree(joint[0]) if part.is_Add and len(algebra.sources(part)) > 1), joint[0]
    )
    lone = [s for s in algebra.sources(inner) if is_among(s, sources) and s.spectrum.count == 1]
    pairs = list(permutations([s for s in lone if not s.spectrum.decay and not s.centre], 2))
    if not pairs or depth == _MOST_CHANGES:
        raise UnsupportedError("is a function of several random numbers that does not separate")
    first, second = max(pairs, key=lambda pair: (pair[0].is_signed, pair[1].is_signed))
    both = {first.variable, second.variable}
    others = [f for f in factors if f.free_symbols & both and f != joint[0] and not f.is_polynomial(*both)]
    a, b = (inner.as_coefficients_dict().get(source.variable) for source in (first, second))
    linear = bool(
        second.is_signed and a and b and (inner.free_symbols != both or not _differ(others, inner, both))
    )
    change = _rotation(algebra, first, second, b / a) if linear else _polar(algebra, first, second)
    terms = [pair for values in change for pair in basis(_changed(monomial, values, linear))]
    return [
        (c * d / len(change), m) for c, term in terms for d, m in separated(algebra, term, sources, depth + 1)
    ]


def is_among(source: Source, sources: tuple[Source, ...]) -> bool:
    """Whether it is one of them, or was made from them by a change of variables."""
    return source in sources or source.name.startswith("*")


def _differ(factors: list[Expr], form: Expr, both: set[Expr]) -> bool:
    """Whether some factor depends on the two variables otherwise than through this linear form."""
    (x, y), unit = sorted(both, key=str), sympy.Dummy()
    along = {x: x + unit * form.diff(y), y: y - unit * form.diff(x)}
    return any(unit in _changed(factor, along, True).free_symbols for factor in factors)


def _variable(
    algebra: Algebra, old: tuple[Source, Source], signed: bool, spectrum: EigenvalueDensity
) -> Expr:
    label = " and ".join(dict.fromkeys(source.label for source in old))
    return algebra.variable(Source(f"*{len(algebra.meanings)}", label, (1, 1) if signed else (1,), spectrum))


def _rotation(algebra: Algebra, first: Source, second: Source, slope: Expr) -> Change:
    """To x + slope × y, and what is independent of it."""
    vx, vy = (1 / (2 * source.spectrum.rate) for source in (first, second))
    v = vx + slope**2 * vy
    along, across = (
        _variable(algebra, (first, second), True, EigenvalueDensity(1, S.Half, rate=1 / (2 * s)))
        for s in (v, vx * vy * v)
    )
    return [
        {
            first.variable: (vx * along + slope * across) / v,
            second.variable: (slope * vy * along - across) / v,
        }
    ]


def _polar(algebra: Algebra, first: Source, second: Source) -> Change:
    """To the sum of the squares and the ratio, which has a sign if the first has."""
    one, two = first.spectrum, second.spectrum
    total = _variable(
        algebra, (first, second), False, EigenvalueDensity(1, one.power + two.power, rate=S.Half)
    )
    odds = _variable(
        algebra,
        (first, second),
        first.is_signed,
        EigenvalueDensity(1, one.power, decay=one.power + two.power),
    )
    share = total / (1 + (odds**2 if first.is_signed else odds)) / 2
    x = odds * (sympy.sqrt(share / one.rate) if first.is_signed else share / one.rate)
    if not second.is_signed:
        return [{first.variable: x, second.variable: share / two.rate}]
    return [
        {first.variable: sign * x, second.variable: sign * sympy.sqrt(share / two.rate)} for sign in (1, -1)
    ]


def _changed(expr: Any, values: dict[Expr, Expr], linear: bool) -> Any:
    """In the new variables, with the sums inside functions and powers in a form that shows what separates."""
    if not expr.args or not expr.free_symbols & {*values}:
        return values.get(expr, expr)
    first, *others = (_changed(arg, values, linear) for arg in expr.args)
    if expr.is_Mul or expr.is_Add or expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return expr.func(first, *others)
    first = sympy.expand(first) if linear else sympy.factor(sympy.expand(first))
    if isinstance(expr, sympy.exp):
        return sympy.Mul(*map(sympy.exp, sympy.Add.make_args(sympy.expand(first))))
    if isinstance(expr, sympy.Heaviside):
        signed = (factor for factor in sympy.Mul.make_args(first) if first.is_Add or not factor.is_positive)
        return sympy.Heaviside(sympy.Mul(*signed), *others, evaluate=not first.is_Add)
    return sympy.expand_log(expr.func(first, *others))
