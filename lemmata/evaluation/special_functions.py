"""The SymPy functions that can be evaluated. Any other is unsupported.

Each takes complex balls in SymPy's argument order and has SymPy's branch cuts, so a value that is not real
is recognised as such. The tests compare each with SymPy's `evalf`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy
from flint import acb, arb

BallFunction = Callable[..., acb]
#: FLINT sums a series with about this many terms, and takes seconds beyond it.
_MAX_BETA_PARAMETER = 5000


def _reverse(method: BallFunction) -> BallFunction:
    """FLINT takes the variable before the parameters, and SymPy after them."""
    return lambda *args: method(args[-1], *args[:-1])


def _on_reciprocal(method: BallFunction) -> BallFunction:
    return lambda x: method(1 / x)


def _on_reals(method: Callable[..., arb]) -> BallFunction:
    return lambda *args: acb(method(*(arg.real for arg in args)))


def _enclose_binomial(top: acb, bottom: acb) -> acb:
    return (top - bottom + 1).rising(bottom) * (bottom + 1).rgamma()


def _enclose_incomplete_beta(a: acb, b: acb, low: acb, high: acb, regularized: int = 0) -> acb:
    if abs(a) + abs(b) > _MAX_BETA_PARAMETER:
        return acb(arb.nan())
    return high.beta_lower(a, b, regularized) - low.beta_lower(a, b, regularized)


def _enclose_harmonic(count: acb, order: acb | None = None) -> acb:
    if order is None or order == 1:
        return (count + 1).digamma() + arb.const_euler()
    return order.zeta() - order.zeta(count + 1)


def _enclose_multigamma(x: acb, size: acb) -> acb:
    if not (size.real.is_integer() and size.real > 0):
        return acb(arb.nan())
    # Barnes' G turns each of the two interleaved products of gamma functions into a quotient.
    halves = ((x, ((size.real + 1) / 2).floor()), (x - 0.5, (size.real / 2).floor()))
    logs = ((top + 1).log_barnes_g() - (top + 1 - count).log_barnes_g() for top, count in halves if count)
    value = (sum(logs, size * (size - 1) / 4 * acb.pi().log())).exp()
    return acb(value.real)


def _enclose_hermite_prob(degree: acb, x: acb) -> acb:
    root = acb(2).sqrt()
    return (x / root).hermite_h(degree) / root**degree


_SAME_NAME = """exp log sin cos tan cot sec csc sinc asin acos atan sinh cosh tanh coth sech csch asinh acosh
atanh gamma digamma erf erfc erfi li zeta elliptic_k arg"""

BALL_FUNCTIONS: dict[type, BallFunction] = {
    **{getattr(sympy, name): getattr(acb, name) for name in _SAME_NAME.split()},
    sympy.re: lambda x: x,
    sympy.conjugate: lambda x: x,
    sympy.im: lambda x: acb(0),
    sympy.acot: lambda x: acb.pi() / 2 if x.is_zero() else (1 / x).atan(),
    sympy.asec: _on_reciprocal(acb.acos),
    sympy.acsc: _on_reciprocal(acb.asin),
    sympy.acoth: _on_reciprocal(acb.atanh),
    sympy.asech: _on_reciprocal(acb.acosh),
    sympy.acsch: _on_reciprocal(acb.asinh),
    sympy.atan2: _on_reals(arb.atan2),
    sympy.LambertW: lambda x, branch=0: x.lambertw(acb(branch).unique_fmpz()),
    sympy.loggamma: acb.lgamma,
    sympy.trigamma: lambda x: x.polygamma(1),
    sympy.polygamma: _reverse(acb.polygamma),
    sympy.multigamma: _enclose_multigamma,
    sympy.factorial: lambda x: (x + 1).gamma(),
    sympy.binomial: _enclose_binomial,
    sympy.RisingFactorial: acb.rising,
    sympy.FallingFactorial: lambda x, count: (x - count + 1).rising(count),
    sympy.catalan: lambda x: _enclose_binomial(2 * x, x) / (x + 1),
    sympy.harmonic: _enclose_harmonic,
    sympy.beta: lambda *args: args[0].gamma() * args[-1].gamma() * (args[0] + args[-1]).rgamma(),
    sympy.betainc: _enclose_incomplete_beta,
    sympy.betainc_regularized: partial(_enclose_incomplete_beta, regularized=1),
    sympy.lowergamma: _reverse(acb.gamma_lower),
    sympy.uppergamma: _reverse(acb.gamma_upper),
    sympy.erf2: lambda low, high: high.erf() - low.erf(),
    sympy.erfinv: _on_reals(arb.erfinv),
    sympy.erfcinv: _on_reals(arb.erfcinv),
    sympy.Ei: acb.ei,
    sympy.expint: _reverse(acb.expint),
    sympy.Si: acb.si,
    sympy.Ci: acb.ci,
    sympy.Shi: acb.shi,
    sympy.Chi: acb.chi,
    sympy.fresnels: acb.fresnel_s,
    sympy.fresnelc: acb.fresnel_c,
    sympy.polylog: _reverse(acb.polylog),
    sympy.besselj: _reverse(acb.bessel_j),
    sympy.bessely: _reverse(acb.bessel_y),
    sympy.besseli: _reverse(acb.bessel_i),
    sympy.besselk: _reverse(acb.bessel_k),
    sympy.airyai: acb.airy_ai,
    sympy.airybi: acb.airy_bi,
    sympy.elliptic_e: lambda *args: args[0].elliptic_e() if len(args) == 1 else acb.elliptic_e_inc(*args),
    sympy.legendre: _reverse(acb.legendre_p),
    sympy.chebyshevt: _reverse(acb.chebyshev_t),
    sympy.chebyshevu: _reverse(acb.chebyshev_u),
    sympy.hermite: _reverse(acb.hermite_h),
    sympy.hermite_prob: _enclose_hermite_prob,
    sympy.laguerre: _reverse(acb.laguerre_l),
    sympy.assoc_laguerre: _reverse(acb.laguerre_l),
    sympy.gegenbauer: _reverse(acb.gegenbauer_c),
    sympy.jacobi: _reverse(acb.jacobi_p),
}

#: SymPy computes these exactly at integers. Those that are not in BALL_FUNCTIONS have no other values here.
INTEGER_FUNCTIONS = frozenset(
    (
        *(sympy.factorial, sympy.factorial2, sympy.subfactorial, sympy.gamma, sympy.binomial),
        *(sympy.RisingFactorial, sympy.FallingFactorial, sympy.harmonic, sympy.catalan),
        *(sympy.fibonacci, sympy.lucas, sympy.bernoulli, sympy.euler, sympy.bell, sympy.LeviCivita),
    )
)


def _measure_last_argument(*args: arb) -> arb:
    return 2 * abs(args[-1])


def _measure_all_arguments(*args: arb) -> arb:
    total = sum(map(abs, args), arb(1))
    return total * (1 + sum((abs(abs(arg).log()) for arg in args if arg != 0), arb(0)))


#: A function that approaches a simpler one exponentially, as erf does 1, hides a small term in its value.
#: Each entry bounds the natural logarithm of the value's ratio to that term.
SATURATION_EXPONENTS: dict[type, Callable[..., arb]] = {
    **dict.fromkeys((sympy.erf, sympy.erfc, sympy.erf2), lambda *args: sum((x * x for x in args), arb(0))),
    **dict.fromkeys(
        (sympy.sinh, sympy.cosh, sympy.tanh, sympy.coth, sympy.sech, sympy.csch, sympy.Shi, sympy.Chi),
        _measure_last_argument,
    ),
    **dict.fromkeys((sympy.besseli, sympy.zeta), _measure_last_argument),
    **dict.fromkeys(
        (sympy.lowergamma, sympy.uppergamma, sympy.betainc, sympy.betainc_regularized, sympy.polylog),
        _measure_all_arguments,
    ),
}
