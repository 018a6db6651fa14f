"""Laws and independences by densities: each true statement is computed, and its wrong twin is refuted."""

import pytest
import sympy
from sympy import Rational, S, sqrt

import lemmata as lm
from lemmata.checkers import densities
from lemmata.language.claims import Goal
from lemmata.language.statement_constructors import parse_hypotheses

distributed, independent, eye = lm.distributed, lm.independent, lm.eye
n, p = lm.dims("n p")
delta, nu = lm.scalar(r"\delta", above=0), lm.scalar(r"\nu", above=0)
C, M, a = lm.matrix("C", p, p, "positive definite"), lm.matrix("M", n, p), lm.matrix("a", p, 1)


def N(mean, rowcov, colcov):
    return lm.Normal(mean=mean, rowcov=rowcov, colcov=colcov)


def W(degrees, scale):
    return lm.Wishart(nu=degrees, scale=scale)


def IW(degrees, scale):
    return lm.InverseWishart(delta=degrees, scale=scale)


def T(degrees, rowscale, colscale):
    return lm.MatrixT(delta=degrees, rowscale=rowscale, colscale=colscale)


def F(first, second, scale):
    return lm.MatrixF(nu=first, delta=second, scale=scale)


def B(first, second, scale):
    return lm.MatrixBeta(nu1=first, nu2=second, scale=scale)


x, y, z = lm.random("x", N(0, 1, 1)), lm.random("y", N(0, 1, 1)), lm.random("z", N(0, eye(n), 1))
Z, V = lm.random("Z", N(0, eye(n), eye(p))), lm.random("V", N(0, eye(n), C))
Sigma = lm.random(r"\Sigma", IW(delta, C))
X, U = lm.random("X", N(0, eye(n), Sigma)), lm.random("U", T(delta, eye(n), eye(p)))
S_1, S_2 = lm.random("S_1", W(nu, C)), lm.random("S_2", W(delta, C))
c_1, c_2, uniform = lm.random("c_1", W(nu, 1)), lm.random("c_2", W(delta, 1)), lm.random("u", B(2, 2, 1))
mean = lm.ones(1, n) * z / n
squares = (z - lm.ones(n, 1) * mean).T * (z - lm.ones(n, 1) * mean)
regular = [nu > p - 1, delta > p - 1]

#: Each statement is true for k = 0 and false for k = 1.
TWINS = {
    "one draw used twice": (lambda k: distributed(Z + Z, N(0, (4 - 2 * k) * eye(n), eye(p))), []),
    "the sign of a mean": (lambda k: distributed(Z - M, N((2 * k - 1) * M, eye(n), eye(p))), []),
    "a sum of normals": (lambda k: distributed(Z + V, N(0, eye(n), (1 + k) * eye(p) + C)), []),
    "a singular normal": (
        lambda k: distributed(lm.blocks([[x], [x]]), N(0, lm.ones(2, 2) + k * eye(2), 1)),
        [],
    ),
    "an error of 1e-60": (lambda k: distributed(z, N(0, (1 + Rational(k, 10**60)) * eye(n), 1)), []),
    "Dawid's delta": (lambda k: distributed(S_1**-1, IW(nu if k else nu - p + 1, C**-1)), [nu > p - 1]),
    "a sum of Wisharts": (lambda k: distributed(S_1 + S_2, W(nu + delta + k, C)), regular),
    "a form in a Wishart": (lambda k: distributed(a.T * S_1 * a, W(nu + k, a.T * C * a)), []),
    "Hotelling's ratio": (
        lambda k: distributed(a.T * C**-1 * a / (a.T * (V.T * V) ** -1 * a), W(n - p + 1 + k, 1)),
        [n >= p],
    ),
    "a Gram matrix, singular or not": (lambda k: distributed(U * U.T, F(p, delta + k, eye(n))), []),
    "a sum of two squares": (lambda k: distributed(x**2 + y**2, W(2 + k, 1)), []),
    "the sample variance": (lambda k: distributed(squares, W(n - 1 + k, 1)), []),
    "Student's t": (lambda k: distributed(x / sqrt(c_1), T(nu + k, 1, 1)), []),
    "Fisher's F": (lambda k: distributed(c_1 / c_2, F(nu, delta + k, 1)), []),
    "a share of a sum": (lambda k: distributed(c_1 / (c_1 + c_2), B(nu + k, delta, 1)), []),
    "a random root": (lambda k: distributed(Z * Sigma**S.Half, T(delta + k, eye(n), C)), []),
    "a posterior": (lambda k: distributed(Sigma, IW(delta + n + k, C + X.T * X), on=X), []),
    "a sufficient statistic": (
        lambda k: distributed(Sigma, IW(delta + n + k, C + X.T * X), on=X.T * X),
        [n >= p],
    ),
    "given a sum": (lambda k: distributed(x, N((x + y) / 2, Rational(1 + k, 2), 1), on=x + y), []),
    "a random parameter": (lambda k: distributed(X, N(0, eye(n), Sigma), on=[] if k else Sigma), []),
    "two expressions": (lambda k: distributed(X, U * (C if k else C**S.Half)), []),
    "a flat density, shifted": (lambda k: distributed(1 - uniform + Rational(k, 10**20), B(2, 2, 1)), []),
    "two flat densities": (lambda k: distributed(1 - uniform + Rational(k, 10**20), uniform), []),
    "true up to size twelve": (lambda k: distributed(z.T * z, W(sympy.Min(n, 12) if k else n, 1)), []),
    "a parameter that changes far out": (
        lambda k: distributed(y, N(0, 1 + k * sympy.Heaviside(-x - 50), 1), on=x),
        [],
    ),
    "true at full rank": (
        lambda k: distributed(lm.pinv(M) * M * Z.T, N(0, eye(p) if k else lm.pinv(M) * M, eye(n))),
        [n >= p],
    ),
    "mean and variance": (lambda k: independent(z.T * z if k else squares, mean), []),
    "rows of a matrix t": (lambda k: independent(X[0, :], X[1, :], on=[] if k else Sigma), [n > 1]),
    "a common effect": (lambda k: independent(x, y, on=[x + y] * k), []),
    "Lukacs": (lambda k: independent(c_1 / (c_1 + c_2), c_1 + (1 - k) * c_2), []),
    "a sign that turns far out": (
        lambda k: independent(y + k * sqrt(x**2 + 100 * x + 2500) / (x + 50), x),
        [],
    ),
    "a constant": (
        lambda k: independent(lm.trace(Z.T * (Z * Z.T) ** -1 * Z) + k * Z[0, 0], Z),
        [p >= n],
    ),
}


def check(statement, given=(), **more):
    return densities.check(Goal(statement, parse_hypotheses(list(given)), **more))


@pytest.mark.parametrize("name", TWINS)
def test_the_true_twin_is_computed_and_the_false_one_refuted(name):
    statement, given = TWINS[name]
    assert check(statement(0), given).status == "computed"
    wrong = check(statement(1), given)
    assert wrong.status == "refuted"
    assert check(statement(1), given, pinned=wrong.counterexample, seed=1).status == "refuted"


@pytest.mark.parametrize(
    "statement",
    [
        distributed(sympy.Abs(x), N(0, 1, 1)),
        distributed(sympy.Max(x, -10), N(0, 1, 1)),
        distributed((lm.blocks([[x, 0], [0, x]]) ** 2) ** S.Half * lm.ones(2, 1), N(0, lm.ones(2, 2), 1)),
        distributed(x * y, N(0, 1, 1)),
        distributed((Z + M).T * (Z + M), W(n, eye(p))),
        distributed(x, N(0, 1, 1), on=sympy.Abs(x)),
        distributed(x + sympy.exp(-((x - 30) ** 2)), N(0, 1, 1)),
        distributed(x + 1 / (1 + 2 ** ((x - 30) ** 2)), N(0, 1, 1)),
        independent(x + sympy.exp(-((y - 30) ** 2)), y),
        independent(x, y, on=x * y),
        independent(x, y, on=x**2 + y**2),
        independent(sympy.Max(x, y - 100), y),
        independent(y * (1 - sqrt(x**2 + 100 * x + 2500) / (x + 50)), y),
    ],
    ids=str,
)
def test_a_false_statement_that_is_out_of_reach_is_not_passed(statement):
    assert not check(statement)


@pytest.mark.parametrize("law", [N(0, -eye(n), -eye(p)), T(delta - 1, eye(n), eye(p))], ids=str)
def test_a_claimed_law_that_does_not_exist_refutes(law):
    assert "does not exist" in check(distributed(U, law), [delta < 1]).reason


def test_inverses_that_force_sizes_to_be_equal_do_not_pass():
    assert not check(
        distributed((Z * Z.T) ** -1 * Z * Z.T * Z * (Z.T * Z) ** -1 * Z.T * Z, N(0, eye(n), eye(p)))
    )
