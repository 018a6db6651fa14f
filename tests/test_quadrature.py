"""Integrals, series and eigenvalue means against values that are known in closed form."""

import pytest
import sympy
from flint import arb, ctx
from sympy import Abs, Integral, Piecewise, Product, Rational, S, Sum, exp, gamma, log, oo, pi, sqrt

from lemmata.distributions import eigenvalue_density
from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.moments import integrator
from lemmata.quadrature.pfaffian import EIGENVALUE, by_parts
from lemmata.quadrature.sinc import by_quadrature

x, k = sympy.Symbol("x"), sympy.Symbol("k", integer=True)
small, large = Rational(1, 100), S(10**6)


def value(expr):
    return Evaluator(MultiprecisionSystem(60), {}, integrator())(expr)


@pytest.mark.parametrize(
    ("expr", "known"),
    [
        (
            Integral(x ** (small - 1) * (1 - x) ** (small - 1), (x, 0, 1)),
            gamma(small) ** 2 / gamma(2 * small),
        ),
        (Integral(x**large * exp(-x), (x, 0, oo)), gamma(large + 1, evaluate=False)),
        (Integral(exp(-(x**2)) / 10**80, (x, -oo, oo)), sqrt(pi) / 10**80),
        (Integral(exp(-Abs(x)) + exp(-((x - large) ** 2)), (x, -oo, oo)), 2 + sqrt(pi)),
        (
            Integral((1 + exp(-((x - large) ** 2))) * Piecewise((1, x < 2 * large), (0, True)), (x, 0, oo)),
            2 * large + sqrt(pi),
        ),
        (Integral(Abs(x**2 - 2), (x, 2, 0)), (4 - 8 * sqrt(2)) / 3),
        (Integral(x ** (-1 - 1 / large), (x, 1, oo)), large),
        (Integral(log(x) ** 2, (x, 0, 1)), S(2)),
        (Integral(exp(-x - exp(-x)), (x, -oo, oo)), S.One),
        (Integral(sympy.cos(x) * exp(-x), (x, 0, oo)), S.Half),
        (Sum(k ** Rational(-3, 2), (k, 1, oo)), sympy.zeta(Rational(3, 2))),
        (Sum(1 / k, (k, 1, 10**12)), sympy.polygamma(0, 10**12 + 1, evaluate=False) + S.EulerGamma),
        (Sum((-1) ** k / (k + 1), (k, 0, oo)), log(2)),
        (Sum(k / 3**k, (k, 0, oo)), Rational(3, 4)),
        (Sum(1 / (1 + k**2), (k, -oo, oo)), pi / sympy.tanh(pi)),
        (Product(1 - 1 / k**2, (k, 2, oo)), S.Half),
    ],
    ids=str,
)
def test_known_values(expr, known):
    with ctx.workprec(300):
        assert abs(value(expr) / value(known) - 1) < 1e-56


def test_a_narrow_dip_is_not_stepped_over():
    # The area of 1 - tanh u² is √(2π) times the alternating zeta function at 1/2.
    known = value(sqrt(2 * pi) * (1 - sqrt(2)) * sympy.zeta(S.Half) * exp(-3) / large)
    area = 1 - value(Integral(exp(-x) * sympy.tanh(large**2 * (x - 3) ** 2), (x, 0, oo)))
    assert abs(area / known - 1) < 1e-7


@pytest.mark.parametrize(
    ("expr", "end"),
    [
        (Integral(x / (1 + x**2), (x, -oo, oo)), "minus infinity"),
        (Integral(exp(-x) / x, (x, 0, oo)), "goes to 0"),
        (Integral(1 / (x - 1), (x, 0, 2)), "goes to 1"),
        (Integral(1 / (x**2 - 2), (x, 0, 2)), "goes to 1.41421"),
        (Sum(1 / k, (k, 1, oo)), "infinity"),
        (Sum((-1) ** k, (k, 0, oo)), "infinity"),
    ],
    ids=str,
)
def test_divergence_names_its_end(expr, end):
    with pytest.raises(UndefinedValueError, match=end):
        value(expr)


@pytest.mark.parametrize(
    "expr",
    [
        Integral(1 / (x * log(x)), (x, 2, oo)),
        Integral(sympy.floor(x), (x, 0, 3)),
        Integral(sympy.sin(x) / x, (x, 0, oo)),
        Sum(sympy.sin(k) / k, (k, 1, oo)),
    ],
    ids=str,
)
def test_what_cannot_be_told_is_declined(expr):
    with pytest.raises(UnsupportedError):
        value(expr)


@pytest.mark.parametrize(
    "spectrum",
    [
        eigenvalue_density.get_wishart_density(2, Rational(15, 2)),
        eigenvalue_density.get_wishart_density(5, S(10**12)),
        eigenvalue_density.get_matrix_f_density(3, S(9), Rational(13, 2)),
        eigenvalue_density.get_beta_odds_density(4, Rational(19, 2), S(12)),
    ],
)
def test_integration_by_parts_agrees_with_quadrature(spectrum):
    traces = (EIGENVALUE, EIGENVALUE**-2)
    with ctx.workprec(400):
        exact = by_parts(spectrum, EIGENVALUE, traces)
        assert abs(by_quadrature(spectrum, EIGENVALUE, (traces,), 56)[0] / arb(exact) - 1) < 1e-55
