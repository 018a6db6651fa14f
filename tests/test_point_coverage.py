"""The generated points reach the places where false statements fail."""

import pytest
import sympy
from sympy import Eq, Rational, Sum, log

import lemmata as lm

n, p = lm.dims("n p")
x, y = lm.scalar("x"), lm.scalar("y")
k = sympy.Symbol("k", integer=True)
I, A, B, C = lm.eye(n), *(lm.matrix(name, n, n) for name in "ABC")
H, K = (lm.matrix(name, n, n, "symmetric") for name in "HK")
u, v = lm.matrix("u", n, 1), lm.matrix("v", n, 1)
W = lm.random("W", lm.Wishart(nu=n, scale=I))
harmonic = Sum(1 / k, (k, 1, n))
rank = lm.rank

FALSE = {
    "rank of a product": lm.equal(rank(A * B), rank(B * A)),
    "rank of a longer product": lm.equal(rank(A * B * C), rank(C * B * A)),
    "rank of a sandwich": lm.equal(rank(H * K * H), rank(H * K)),
    "a gap between ranks that grows": lm.at_most(rank(A * B * A), rank(B * A * B) + 3),
    "ranks of powers": lm.equal(rank(A**8), rank(A**9)),
    "ranks of powers without a literal": lm.equal(
        rank(A**3 * A**3 * A**3 * A**3), rank(A**3 * A**3 * A**3 * A**3 * A)
    ),
    "logarithm of a size": lm.at_most(log(n), 8),
    "iterated logarithm of a size": lm.at_most(log(log(n + 2)), 3),
    "two large sizes": lm.at_most(sympy.Min(log(n), log(p)), 8),
    "harmonic sum": lm.at_most(harmonic, 11),
    "largest eigenvalue of a Wishart matrix": lm.at_most(lm.E(lm.eigmax(W)), 3 * n),
}
TRUE = {
    "Sylvester's rank inequality": lm.at_most(rank(A) + rank(B) - n, rank(A * B)),
    "logarithm of a size": lm.at_most(log(n), n - 1),
    "harmonic sum": lm.at_most(harmonic, 1 + log(n)),
    "largest eigenvalue of a Wishart matrix": lm.at_most(lm.E(lm.eigmax(W)), 4 * n),
}


@pytest.mark.parametrize("name", FALSE)
def test_false_statement_is_refuted(name):
    verdict = lm.check(FALSE[name])
    assert verdict.status == "refuted", verdict


@pytest.mark.parametrize("name", TRUE)
def test_true_statement_passes(name):
    verdict = lm.check(TRUE[name])
    assert verdict.passed, verdict


@pytest.mark.parametrize(
    ("statement", "hypotheses"),
    [
        (lm.at_most(0, x**4 - x**2), [Eq(4 * x**3 - 2 * x, 0)]),
        (lm.at_most(x + y, Rational(141, 100)), [Eq(x**2 + y**2, 1)]),
        (lm.equal(sympy.sin(x), x), [Eq(x * y, 2 * x), Eq(y, x**2)]),
        (lm.equal(sympy.cos(x), 1), [Eq(sympy.sin(x), 0)]),
        (lm.equal(A**2, I), [lm.equal(A**10, I), n <= 4]),
    ],
    ids=str,
)
def test_solutions_that_are_not_generated_prevent_a_pass(statement, hypotheses):
    assert not lm.check(statement, given=hypotheses).passed


@pytest.mark.parametrize(
    ("statement", "hypotheses"),
    [
        (lm.equal(sympy.cos(x), sympy.cos(2)), [Eq(x**2, 4)]),
        (lm.at_most(sympy.sin(x) ** 2, 1), [Eq(sympy.sin(x) ** 2 + sympy.cos(x) ** 2, 1)]),
        (lm.equal(sympy.sin(x), 0), [Eq(x**3 - 2 * x, 0), x < 1, x > -1]),
        (lm.equal(sympy.sin(x), sympy.sin(1) * sympy.cos(y) - sympy.cos(1) * sympy.sin(y)), [Eq(x + y, 1)]),
        (lm.equal(rank(lm.kron(A, A)), lm.trace(A) ** 2), [lm.equal(A * A, A)]),
        (lm.equal(lm.kron(u.T, u.T) * lm.kron(u, u), 1), [lm.equal(u.T * u, 1)]),
        (lm.equal(lm.kron(u.T, v.T) * lm.kron(v, v), 0), [lm.equal(u.T * v, 0)]),
    ],
    ids=str,
)
def test_solutions_that_are_generated_allow_a_pass(statement, hypotheses):
    verdict = lm.check(statement, given=hypotheses)
    assert verdict.passed, verdict


def test_repeated_point_counts_once():
    assert lm.check(lm.at_most(log(n), sympy.sin(n) + 2), given=[n <= 3]).evidence["points"] == 3
