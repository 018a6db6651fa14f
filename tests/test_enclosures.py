"""A comparison refutes and passes only on the evidence of its enclosures."""

import random
from concurrent.futures import ThreadPoolExecutor

import flint
import hypothesis
import mpmath
import pytest
import sympy
from hypothesis import strategies as st
from sympy import Rational, S, cos, cosh, erf, erfc, exp, floor, gamma, log, pi, sin, sinh, sqrt, tanh

import lemmata as lm

n = lm.dims("n")
x, a, b = lm.scalar("x"), lm.scalar("a", above=0), lm.scalar("b", above=0)
z, w = (lm.random(name, lm.Normal(mean=0, rowcov=1, colcov=1)) for name in "zw")
g = lm.random("g", lm.Normal(mean=0, rowcov=lm.eye(n), colcov=1))
K, P = lm.matrix("K", n, n, "positive semidefinite"), lm.matrix("P", n, n, "positive definite")
one = cosh(a) ** 2 - sinh(a) ** 2
cdf = (1 + erf(a / sqrt(2))) / 2

TRUE = {
    "hyperbolic identity": lm.equal(cosh(x) ** 2 - sinh(x) ** 2, 1),
    "complementary error function": lm.equal(1 - erf(x), erfc(x)),
    "derivative of tanh": lm.equal(1 - tanh(x) ** 2, 1 / cosh(x) ** 2),
    "normal tail": lm.equal(lm.P(z > a), 1 - cdf),
    "tail bound": lm.at_most(1 - erf(a), exp(-(a**2))),
    "strict tail bound": lm.less(0, 1 - erf(a)),
    "double exponential": lm.at_most(n, 2 ** (2**n)),
    "Gumbel distribution function": lm.at_most(exp(-exp(-x)), 1),
    "floor at an integer": lm.equal(floor(log(2**n, 2)), n),
    "ceiling at an integer": lm.equal(sympy.ceiling(log(3**n, 3)), n),
    "floor just below an integer": lm.equal(floor(erf(a + 20)), 0),
    "median of a symmetric beta": lm.equal(sympy.betainc_regularized(a, a, 0, S.Half), S.Half),
    "rank of a root": lm.equal(lm.rank(exp(a) * K**S.Half), lm.rank(K)),
    "cancellation in an integrand": lm.equal(lm.E(z**2 * cosh(a) ** 2 - z**2 * sinh(a) ** 2), 1),
    "cancellation in a scale": lm.distributed(z, lm.Normal(mean=0, rowcov=one, colcov=1)),
    "cancellation in a simulation": lm.equal(lm.E(sympy.Max(z, w, z * w) * (one - 1) + z), 0),
    "order statistics differ": lm.less(sympy.Min(z, w), sympy.Max(z, w)),
    "a sign is not 0": lm.equal(sympy.sign(z - w) ** 2, 1),
}
FALSE = {
    "tail bound with a wrong rate": lm.at_most(1 - erf(a), exp(-(a**2) * Rational(101, 100))),
    "floor just below an integer": lm.equal(floor(erf(a + 20)), 1),
    "floor at an integer": lm.equal(floor(log(2**n, 2)), n - 1),
    "Mills ratio beyond 1000": lm.at_most(1 - cdf, exp(-(a**2) / 2) / sqrt(2 * pi) / (a + Rational(1, 1000))),
    "an absorbed term": lm.equal(1 + exp(-a - 600), 1),
    "an absorbed term against 0": lm.equal(1 - erf(a + 25), 0),
    "unregularised beta": lm.equal(sympy.betainc(a, a, 0, S.Half), S.Half),
    "a failure of positive probability": lm.less(sympy.Min(z, w), sympy.Max(z, 0 * w)),
    "a tie of positive probability": lm.less(sympy.Min(z, 0), sympy.Min(z, 0) + sympy.Max(w, 0)),
    "a singular Wishart matrix": lm.less(0, lm.det(lm.random("W", lm.Wishart(nu=1, scale=lm.eye(n + 1))))),
}


@pytest.mark.parametrize("name", TRUE)
def test_true_statement_passes(name):
    verdict = lm.check(TRUE[name])
    assert verdict.passed, verdict


@pytest.mark.parametrize("name", FALSE)
def test_false_statement_is_refuted(name):
    verdict = lm.check(FALSE[name])
    assert verdict.status == "refuted", verdict


@pytest.mark.parametrize("seed", range(4))
def test_sample_variance_is_positive(seed):
    centring = lm.eye(n) - lm.ones(n, n) / n
    assert lm.check(lm.less(0, g.T * centring * g), given=[n > 1], seed=seed).passed


IDENTITIES = [
    (sin(2 * x), 2 * sin(x) * cos(x)),
    (tanh(x / 2), sinh(x) / (1 + cosh(x))),
    (sympy.asinh(x), log(x + sqrt(x**2 + 1))),
    (sympy.atan(a) + sympy.atan(1 / a), pi / 2),
    (erfc(-x), 2 - erfc(x)),
    (gamma(2 * a), 2 ** (2 * a - 1) * gamma(a) * gamma(a + S.Half) / sqrt(pi)),
    (sympy.polygamma(0, a + 1), sympy.polygamma(0, a) + 1 / a),
    (sympy.beta(a + 1, b), sympy.beta(a, b) * a / (a + b)),
    (sympy.uppergamma(a + 1, b), a * sympy.uppergamma(a, b) + b**a * exp(-b)),
    (sympy.besseli(S.Half, a), sqrt(2 / (pi * a)) * sinh(a)),
    (sympy.LambertW(a) * exp(sympy.LambertW(a)), a),
    (sympy.zeta(3, a), sympy.zeta(3, a + 1) + 1 / a**3),
]
#: Each is the identity function, written so that rounding destroys it somewhere.
DISGUISES = [
    lambda y, t: y * (cosh(t) ** 2 - sinh(t) ** 2),
    lambda y, t: y * (1 - erf(t)) / erfc(t),
    lambda y, t: y * (1 - tanh(t) ** 2) * cosh(t) ** 2,
    lambda y, t: y + exp(t**2) * (sin(t) ** 2 + cos(t) ** 2 - 1),
    lambda y, t: y * (exp(exp(-(t**2))) - 1) / (2 * exp(exp(-(t**2)) / 2) * sinh(exp(-(t**2)) / 2)),
    lambda y, t: y * (sqrt(exp(2 * t) + 1) - exp(t)) * (sqrt(exp(2 * t) + 1) + exp(t)),
]


@pytest.mark.parametrize("seed", range(2 * len(IDENTITIES)))
def test_badly_cancelling_identity_passes_and_its_twin_is_refuted(seed):
    rng, (left, right) = random.Random(seed), IDENTITIES[seed % len(IDENTITIES)]
    left, right = (rng.choice(DISGUISES)(side, rng.choice([x, a, 3 * a + 1])) for side in (left, right))
    verdict = lm.check(lm.equal(left, right), seed=seed)
    assert verdict.passed, verdict
    assert lm.check(lm.equal(left, right * (1 + Rational(1, 10**30))), seed=seed).status == "refuted"


def test_point_beyond_every_precision_is_not_computed():
    statement = lm.equal(exp(exp(-x)) - 1, 2 * exp(exp(-x) / 2) * sinh(exp(-x) / 2))
    verdict = lm.check(statement)
    assert verdict.evidence["not computed"] > 0 and "could not be computed" in verdict.reason
    assert lm.check(statement, at={x: 10**6}).status == "undecided"


def test_verdict_says_when_its_error_is_estimated():
    assert "estimated" in lm.check(lm.equal(lm.E(abs(z)), sqrt(2 / pi))).reason
    assert "estimated" not in lm.check(TRUE["hyperbolic identity"]).reason


def test_evaluate_gives_accurate_digits_or_refuses():
    with mpmath.workdps(40):
        assert abs(lm.evaluate(1 - erf(x), {x: 30}, digits=30) / mpmath.erfc(30) - 1) < 1e-29
    assert lm.evaluate(P**S.Half * P**S.Half - P, {P: [[2, 1], [1, 3]]}, digits=30) == mpmath.zeros(2)
    with pytest.raises(lm.StatementError, match="cannot be computed accurately"):
        lm.evaluate(1 - erf(x), {x: 10**6}, digits=30)


def test_threads_agree_and_leave_the_precision_unchanged():
    names = ["hyperbolic identity", "normal tail", "floor at an integer", "rank of a root"]
    statements = [*(TRUE[name] for name in names), FALSE["an absorbed term"]] * 2
    expected = [str(lm.check(statement)) for statement in statements[:5]] * 2
    with mpmath.workdps(7), flint.ctx.workprec(33):
        with ThreadPoolExecutor(4) as executor:
            assert [str(verdict) for verdict in executor.map(lm.check, statements)] == expected
        assert (mpmath.mp.dps, flint.ctx.prec) == (7, 33)


@hypothesis.settings(max_examples=2, deadline=None, derandomize=True, database=None)
@hypothesis.given(st.integers(1000, 2000))
def test_check_runs_inside_a_hypothesis_test(seed):
    assert lm.check(lm.equal(sin(2 * x), 2 * sin(x) * cos(x)), seed=seed).status == "computed"


@pytest.mark.parametrize(
    ("sequence", "limit"),
    [
        ((1 - erf(n)) * exp(n**2) * n, 1 / sqrt(pi)),
        (cosh(n) ** 2 - sinh(n) ** 2, 1),
        ((1 - tanh(n)) * exp(2 * n), 2),
        (floor(log(2**n, 2)) - n, 0),
    ],
    ids=str,
)
def test_cancellation_refutes_no_limit(sequence, limit):
    assert lm.check(lm.converges(sequence, limit, along={n: sympy.oo})).status != "refuted"
