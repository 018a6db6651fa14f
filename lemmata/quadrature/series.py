"""SymPy's integrals, and its sums and products that are infinite or too long to add up."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from math import prod
from typing import Any

import sympy
from flint import arb, fmpq, fmpq_poly
from sympy import Expr, S

from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.language.node import find_nodes, get_symbols
from lemmata.language.substitution import expand_definitions, substitute
from lemmata.quadrature import double_exponential
from lemmata.quadrature.integrand import Integrand
from lemmata.quadrature.rational_functions import fraction

_MOST_TERMS = 20_000


def integral(node: sympy.Integral, evaluator: Evaluator, digits: int) -> arb:
    if len(node.limits) != 1 or len(node.limits[0]) != 3:
        raise UnsupportedError("is not a definite integral in one variable")
    x, *limits = node.limits[0]
    low, high = (_bound(limit, evaluator) for limit in limits)
    if low == high:
        return arb(0)
    # What is known of the variable's sign elsewhere need not hold over this range.
    plain = sympy.Symbol(x.name, real=True)
    integrand = Integrand(substitute(expand_definitions(node.function), {x: plain}), plain, evaluator)
    return (
        double_exponential.integral(integrand, low, high, digits)
        if low < high
        else -double_exponential.integral(integrand, high, low, digits)
    )


def _bound(limit: Expr, evaluator: Evaluator) -> Any:
    return (
        (double_exponential.INFINITY if limit > 0 else -double_exponential.INFINITY)
        if limit.is_infinite
        else fraction(evaluator(limit))
    )


def series(node: sympy.Sum | sympy.Product, evaluator: Evaluator, digits: int) -> arb:
    """The first terms one by one, and the rest as an integral with Gregory's corrections at its ends."""
    *inner, (k, first, last) = node.limits
    term, adds = (
        expand_definitions(node.func(node.function, *inner) if inner else node.function),
        isinstance(node, sympy.Sum),
    )

    def combined(*parts: Expr) -> arb:
        values = [
            arb(evaluator(part)) if not part.has(S.Infinity) else series(part, evaluator, digits)
            for part in parts
        ]
        return sum(values, arb(0)) if adds else prod(values, start=arb(1))

    if first is S.NegativeInfinity:
        mirrored = substitute(term, {k: -k})
        halves = [(term, (k, 1, last))] if last is S.Infinity else []
        return combined(
            *(node.func(*half) for half in [*halves, (mirrored, (k, 0 if halves else -last, S.Infinity))])
        )
    start, stop = (
        evaluator.evaluate_integer(first),
        double_exponential.INFINITY if last is S.Infinity else evaluator.evaluate_integer(last),
    )
    x = sympy.Symbol(k.name, positive=True)
    signed = [
        p
        for p in find_nodes(sympy.Pow, term)
        if k in get_symbols(p.exp) - get_symbols(p.base) and evaluator(p.base) < 0
    ]
    if signed and last is S.Infinity:
        return series(_paired(node, term, signed, start, evaluator), evaluator, digits)
    smooth = substitute(term, {k: x}).replace(
        sympy.binomial, lambda a, b: sympy.binomial(a, b).rewrite(sympy.gamma)
    )
    integrand = Integrand(smooth if adds else sympy.log(smooth), x, evaluator)
    if signed or find_nodes((sympy.sin, sympy.cos), smooth):
        raise UnsupportedError("has terms that oscillate")
    cut = (
        max(start, 0, *(int(fraction(kink).ceil()) for kink in integrand.kinks() if kink < stop)) + 8 * digits
    )
    if cut - start > _MOST_TERMS:
        raise UnsupportedError(f"is not smooth past its first {_MOST_TERMS:,} terms")
    if stop is double_exponential.INFINITY and double_exponential.divergent_end(integrand, fmpq(cut), stop):
        if not adds:
            raise UnsupportedError("goes to 0 or to infinity")
        raise UndefinedValueError(f"does not exist: it diverges as {k} goes to infinity")
    head = combined(node.func(term, (k, start, cut - 1)))
    values = integrand.shifted()
    edges = [(cut, 1)] if stop is double_exponential.INFINITY else [(cut, 1), (stop, -1)]
    tail = double_exponential.integral(
        integrand, fmpq(cut), stop if stop is double_exponential.INFINITY else fmpq(stop), digits
    )
    tail += sum(_gregory([values(arb(edge + way * j)) for j in range(2 * digits)]) for edge, way in edges)
    total = head + tail if adds else head * tail.exp()
    if not total.rad() < (abs(head) + abs(total)) * arb(10) ** (4 - digits):
        raise UnsupportedError("has terms that vary too fast to be summed as an integral")
    return total


def _paired(node: Any, term: Expr, signed: list[Any], start: int, evaluator: Evaluator) -> Any:
    """An alternating series with its terms taken two at a time, which is right if they die away."""
    k, j = node.limits[-1][0], sympy.Symbol("j'", integer=True, nonnegative=True)
    term = term.xreplace({p: S.NegativeOne**p.exp * abs(p.base) ** p.exp for p in signed})
    pair = [substitute(term, {k: start + 2 * j + i}) for i in (0, 1)]
    pair = [
        x.xreplace(
            {
                p: S.NegativeOne ** p.exp.subs(j, 0)
                for p in find_nodes(sympy.Pow, x)
                if p.base == -1 and p.exp.diff(j).is_even
            }
        )
        for x in pair
    ]
    adds = isinstance(node, sympy.Sum)
    if any(p.base == -1 and j in get_symbols(p) for p in find_nodes(sympy.Pow, *pair)):
        raise UnsupportedError("has terms that oscillate")
    size = Integrand(pair[0] if adds else pair[0] - 1, j, evaluator).shifted()
    if double_exponential.diverges(lambda t: size(t.exp()), 1):
        raise UndefinedValueError(f"does not exist: it diverges as {k} goes to infinity")
    return node.func(pair[0] + pair[1] if adds else pair[0] * pair[1], (j, 0, S.Infinity))


@cache
def _coefficients(count: int) -> list[fmpq]:
    """Those of x / log(1 + x), after the first, by reversing a long division."""
    divisor = fmpq_poly([fmpq((-1) ** j, j + 1) for j in range(count, -1, -1)])
    return list((fmpq_poly([1]).left_shift(2 * count) // divisor).coeffs()[-2::-1])


def _gregory(values: list[arb]) -> arb:
    """The sum less the integral, at the end from which `values` run: a series in their differences."""
    total, best = arb(0), arb(0, double_exponential.INFINITY)
    recent: list[arb] = []
    for coefficient in _coefficients(len(values)):
        total += coefficient * values[0]
        recent = [*recent[-2:], abs(coefficient * values[0])]
        if len(recent) == 3 and (error := sum(recent, total.rad()).abs_upper()) < best.rad():
            best = arb(total.mid(), error)
        values = [b - a for a, b in pairwise(values)]
    return best
