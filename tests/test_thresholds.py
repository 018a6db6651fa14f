"""A statement that fails only past a threshold is refuted, also by the methods that afford few points."""

import pytest
from sympy import Max, Min, Piecewise, Rational, oo, pi, prod, sqrt

import lemmata as lm

n, p = lm.dims("n p")
a = lm.scalar("a", above=0)
STANDARD, FAR = lm.Normal(mean=0, rowcov=1, colcov=1), {p: oo}
x, y = lm.random("x", STANDARD), lm.random("y", STANDARD)
u, v = (lm.random(name, lm.Normal(mean=0, rowcov=lm.eye(k), colcov=1)) for name, k in (("u", p), ("v", n)))

STATEMENTS = {
    "identity": lambda one: lm.equal(one * sqrt(2), sqrt(2)),
    "moment": lambda one: lm.equal(one * lm.E(Max(v[0], y)), 1 / sqrt(pi)),
    "density": lambda one: lm.distributed(one * v[0], STANDARD),
    "simulation": lambda one: lm.distributed(one * Max(v[0], y) ** 2, x**2),
    "limit": lambda one: lm.converges(one * u.T * u / p, 1, FAR),
    "limit in law": lambda one: lm.converges(one * lm.ones(1, p) * u / sqrt(p), STANDARD, FAR, "law"),
}
NEARLY_ONE = [
    Min(a, 100) / a,
    Max(a, Rational(1, 100)) / a,
    Piecewise((2, (a > 100) & (a < 101)), (1, True)),
    Min(n, 12) / n,
]


@pytest.mark.parametrize("method", STATEMENTS)
def test_a_factor_that_is_always_one(method):
    assert lm.check(STATEMENTS[method](Min(a, 100) * Max(a, 100) / (100 * a)))


@pytest.mark.parametrize("one", NEARLY_ONE, ids=str)
@pytest.mark.parametrize("method", STATEMENTS)
def test_a_factor_that_is_one_at_modest_values(method, one):
    assert lm.check(STATEMENTS[method](one)).status == "refuted"


@pytest.mark.parametrize(
    "expr",
    [
        p ** (a / 1000 - 5),
        p ** (Rational(1, 100) - a),
        p ** (n / 3 - 4),
        (a / 100) ** p,
        prod(n - k for k in range(1, 7)) + 1 / p,
    ],
    ids=str,
)
def test_a_sequence_that_vanishes_at_modest_values(expr):
    assert lm.check(lm.converges(expr, 0, FAR)).status == "refuted"


@pytest.mark.parametrize("expr", [p ** (-a / 1000 - 5), Min(a, 100) * x / p], ids=str)
def test_a_true_limit_survives_its_thresholds(expr):
    assert lm.check(lm.converges(expr, 0, FAR))


def test_an_inequality_of_means_that_fails_only_in_a_valley():
    s, t = lm.scalar("s"), lm.scalar("t")
    first, second = lm.Var(s * x), lm.Var(t * x)
    assert lm.check(lm.at_most(lm.Var((s + t) * x), 2 * first + 2 * second)).status == "computed"
    assert lm.check(lm.at_most(lm.Var((s + t) * x), 2 * first + 1.99 * second)).status == "refuted"


def test_a_simulated_inequality_is_strained():
    largest = lm.E(Max(a * x, y, x + y) ** 2)
    assert lm.check(lm.at_most(largest, 3 + a**2)).status == "simulated"
    assert lm.check(lm.at_most(largest, 3 * a**2)).status == "refuted"


def test_a_simulated_law_is_tried_at_a_singular_matrix():
    K = lm.matrix("K", n, n, "positive semidefinite")
    assert not lm.check(lm.distributed(Max(x, y) ** 2 * lm.rank(K) / n, x**2))


@pytest.mark.parametrize("seed", range(6))
def test_a_mean_is_tried_at_both_signs(seed):
    s = lm.scalar("s")
    assert not lm.check(lm.equal(lm.E(abs(s * x)), s * sqrt(2 / pi)), seed=seed)
    assert not lm.check(lm.at_most(0, lm.E(Max(x + s, y + s))), seed=seed)


def test_an_inequality_of_means_beside_a_pole():
    assert lm.check(lm.at_most(0, lm.E(x**2) / (a - 3) + 20)).status == "refuted"


def test_markovs_inequality_is_sharp():
    b, t = lm.scalar("b", above=0), lm.scalar("t", above=0)
    share = lm.random("B", lm.MatrixBeta(nu1=a, nu2=b, scale=1))
    assert lm.check(lm.at_most(2 * lm.P(share > t), a / (t * (a + b)))).status == "refuted"
