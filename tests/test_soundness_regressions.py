"""Statements that a careless checker gets wrong, each with its model-labelled answer."""

from itertools import permutations
from math import prod

import pytest
from sympy import Rational, S, sqrt
from sympy.combinatorics import Permutation

import lemmata as lm

n, p = lm.dims("n p")
I, X, M = lm.eye(n), lm.matrix("X", n, p), lm.matrix("M", n, p)
A, B = lm.matrix("A", n, n), lm.matrix("B", n, n)
P, Q = (lm.matrix(name, n, n, "positive definite") for name in "PQ")
H = lm.matrix("H", n, n, "symmetric")
t, x, k = lm.scalar("t", above=-1), lm.scalar("x", above=0), lm.scalar("k", above=0)
tiny = Rational(1, 10**60)
four = [lm.matrix(f"A_{i}", n, n) for i in range(4)]
alternating = sum(
    Permutation(order).signature() * prod(four[i] for i in order) for order in permutations(range(4))
)
commute = [lm.equal(A * B, B * A)]


def declare_normal(mean=0, rowcov=I):
    return lm.Normal(mean=mean, rowcov=rowcov, colcov=lm.eye(p))


def declare_matrix_t(delta):
    return lm.random("U", lm.MatrixT(delta=delta, rowscale=I, colscale=lm.eye(p)))


Z, U, W = lm.random("Z", declare_normal()), declare_matrix_t(k), lm.random("W", lm.Wishart(nu=k, scale=I))
mean = lm.E(lm.trace(W**-1))

PROVED, HOLDS, REFUTED, FAILS = (
    {"proved"},
    {"proved", "computed", "simulated"},
    {"refuted"},
    {"refuted", "undecided"},
)
TRAPS = {
    "true at sizes 1 and 2": (REFUTED, lm.equal(alternating, 0), []),
    "true up to size 12": (REFUTED, lm.at_most(lm.trace(P) ** 2, 12 * lm.trace(P * P)), []),
    "false only at zero": (REFUTED, lm.equal((t * P) * lm.pinv(t * P), I), [t >= 0]),
    "no integer in between": (FAILS, lm.equal((X * X.T).T, X * X.T), [p > n, p < n + 1]),
    "inverses force square": (FAILS, lm.equal(X.T * (X * X.T) ** -1 * X, (X.T * X) ** -1 * X.T * X), []),
    "commuting binomial": (PROVED, lm.equal((A + B) ** 2, A * A + 2 * A * B + B * B), commute),
    "commuting with the transpose": (REFUTED, lm.equal(A * B.T, B.T * A), commute),
    "root of a square": (REFUTED, lm.equal((H * H) ** S.Half, H), []),
    "root of an indefinite matrix": (FAILS, lm.at_most(0, H**S.Half * (H**S.Half).T), []),
    "pinv in reverse order": (REFUTED, lm.equal(lm.pinv(A * B), lm.pinv(B) * lm.pinv(A)), []),
    "squaring is not monotone": (REFUTED, lm.at_most(P * P, Q * Q), [lm.at_most(P, Q)]),
    "short decimals": (HOLDS, lm.equal(0.1 * A + 0.2 * A, 0.3 * A), []),
    "root off by 1e-60": (REFUTED, lm.equal((P + tiny * Q) ** S.Half, P**S.Half), []),
    "sixty digits cancel": (
        HOLDS,
        lm.equal((sqrt(x + tiny) - sqrt(x)) / tiny, 1 / (sqrt(x + tiny) + sqrt(x))),
        [],
    ),
    "Cauchy mean": (FAILS, lm.equal(lm.E(declare_matrix_t(1)), 0), []),
    "divergence behind a denominator": (
        FAILS,
        lm.equal(lm.E(lm.trace((U * U.T) ** -1)), n * (k + n - 1) / (p - n - 1)),
        [p > n],
    ),
    "infinity minus infinity": (FAILS, lm.equal((mean + 1) - mean, 1), [k > n]),
    "one copy used twice": (REFUTED, lm.distributed(Z + Z, declare_normal(rowcov=2 * I)), []),
    "mean with the wrong sign": (REFUTED, lm.distributed(Z - M, declare_normal(mean=M)), []),
    "Dawid's delta": (HOLDS, lm.distributed(W**-1, lm.InverseWishart(delta=k - n + 1, scale=I)), [k > n - 1]),
    "a constant is independent": (
        HOLDS,
        lm.independent(lm.trace(Z.T * (Z * Z.T) ** -1 * Z), Z * Z.T),
        [p >= n],
    ),
}


@pytest.mark.parametrize("name", TRAPS)
def test_statement_has_the_expected_status(name):
    allowed, statement, given = TRAPS[name]
    verdict = lm.check(statement, given=given)
    assert verdict.status in allowed, verdict
    if verdict.status == "refuted":
        assert lm.check(statement, given=given, at=verdict.counterexample).status == "refuted"


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: lm.check(lm.equal(lm.det(X * X.T) * lm.det(X.T * X), 0), given=[n != p]),
        lambda: lm.equal(A.T, lm.matrix("A", n, n, "symmetric")),
        lambda: lm.equal((1 / 3) * (A + A + A), A),
    ],
    ids=["Python's inequality", "one name with two properties", "Python's one third"],
)
def test_ill_formed_statement_is_an_error(mistake):
    with pytest.raises(lm.StatementError):
        mistake()


def test_a_defined_scale_does_not_make_another_random_symbol():
    first, second = (
        lm.random(name, lm.MatrixT(delta=9, rowscale=1, colscale=lm.define("s", 2 * x))) for name in "uv"
    )
    assert not lm.check(lm.equal(lm.E(first, on=first + second), first)).passed
    assert lm.check(lm.equal(lm.E(first, on=first + second), (first + second) / 2)).passed
