"""No condition that an author wrote is lost before the check, and `assumes` lists those that remain."""

import pytest
import sympy
from sympy import Rational, S, Sum

import lemmata as lm

n, p = lm.dims("n p")
x, y, a = lm.scalar("x"), lm.scalar("y"), lm.scalar("a", above=0)
k = sympy.Symbol("k", integer=True)
z = lm.random("z", lm.Normal(mean=0, rowcov=1, colcov=1))
A, X, P = lm.matrix("A", n, n), lm.matrix("X", n, p), lm.matrix("P", n, n, "positive definite")
centring = lm.eye(n) - lm.ones(n, n) / n
root = lm.define("r", lm.sqrt(z))


def declare_normal(variance):
    return lm.random("v", lm.Normal(mean=0, rowcov=variance, colcov=1))


UNDEFINED = {
    "root squared": (lm.equal(lm.sqrt(x) * lm.sqrt(x), x), []),
    "SymPy's root squared": (lm.equal(sympy.sqrt(x) ** 2, x), []),
    "root of a determinant": (lm.equal(sympy.sqrt(lm.det(A)) * sympy.sqrt(lm.det(A)), lm.det(A)), []),
    "logarithm less itself": (lm.equal(sympy.log(x) - sympy.log(x) + x, x), []),
    "exponential of a logarithm": (lm.equal(lm.exp(lm.log(x)), x), []),
    "SymPy's exponential of our logarithm": (lm.equal(sympy.exp(lm.log(x)), x), []),
    "zero times a root": (lm.equal(S.Zero * sympy.sqrt(x) + x, x), []),
    "singular Gram matrix": (lm.equal(lm.det(X * X.T) / lm.det(X * X.T), 1), [n > p]),
    "centring matrix": (lm.equal(lm.trace(centring**-1) - lm.trace(centring**-1) + n, n), []),
    "difference of equal sizes": (lm.equal((n - p) / (n - p), 1), [sympy.Eq(n, p)]),
    "infinite variance": (lm.equal(sympy.sqrt(lm.Var(1 / z)) / sympy.sqrt(lm.Var(1 / z)), 1), []),
    "root in a mean": (lm.equal(lm.E(sympy.sqrt(z) ** 2), 0), []),
    "defined root in a mean": (lm.equal(lm.E(root**2), 0), []),
    "root in an integral": (lm.equal(sympy.Integral(lm.sqrt(x) ** 2, (x, -1, 1)), 0), []),
}


@pytest.mark.parametrize("name", UNDEFINED)
def test_cancelled_condition_is_still_checked(name):
    statement, given = UNDEFINED[name]
    assert not lm.check(statement, given=given).passed


@pytest.mark.parametrize(
    ("statement", "given", "expected"),
    [
        (lm.equal(x / x, 1), [], (r"x \neq 0",)),
        (lm.equal(1 / (1 / (x + y)), x + y), [], (r"x + y \neq 0",)),
        (lm.equal(lm.trace(A**-1) - lm.trace(A**-1), 0), [], (r"A \text{ is invertible}",)),
        (lm.equal(x / x, 1), [x > 1], ()),
        (lm.equal(lm.sqrt(x) ** 2, x), [x >= 0], ()),
        (lm.equal(lm.exp(lm.log(a)), a), [], ()),
        (lm.equal(lm.det(P) / lm.det(P), 1), [], ()),
        (lm.equal(a * (a + 1) / a, a + 1), [], ()),
    ],
    ids=str,
)
def test_proof_assumes_what_cancelled(statement, given, expected):
    verdict = lm.check(statement, given=given)
    assert (verdict.status, verdict.assumes) == ("proved", expected)


def test_case_keeps_the_condition_that_it_cancels():
    verdict = lm.check(lm.equal(x / y, 1), cases={"equal": {x: y}})
    assert verdict.passed and verdict.assumes == (r"y \neq 0",)


def test_optimum_keeps_the_condition_that_it_cancels():
    verdict = lm.check(lm.minimises((x / y - 1) ** 2, over=x, at=y, value=0))
    assert verdict.passed and verdict.assumes == (r"y \neq 0",)
    assert not lm.check(lm.minimises((x * y) ** 2 / x**2, over=x, at=y - y, value=y**2)).passed


def test_cancelled_denominator_does_not_stop_an_integral():
    assert lm.check(lm.equal(sympy.Integral(x**3 / x, (x, 0, a)), a**3 / 3)).status == "computed"


@pytest.mark.parametrize("term", [a, a + 1, sympy.exp(a), sympy.log(a) + 1, sympy.sqrt(lm.det(P))], ids=str)
def test_short_float_is_exact_wherever_it_stands(term):
    assert lm.check(lm.equal(term * 1e-20 + term, term)).status == "refuted"
    assert lm.check(lm.equal(term + 1e-20, term)).status == "refuted"
    assert lm.check(lm.equal(0.1 * (3 * term + 1), Rational(3, 10) * term + Rational(1, 10))).passed


def test_sympy_algebra_is_unchanged():
    plain = sympy.Symbol("t")
    assert (plain / plain, type((plain + 1) * 0.5).__name__, (plain * 0.5).args[0].is_Float) == (
        1,
        "Add",
        True,
    )
    assert sympy.integrate(x**2 / (x + 1), (x, 0, 1)) == sympy.log(2) - S.Half
    assert sympy.cancel((x**2 - 1) / (x - 1)) == x + 1


def test_scalar_exponent_may_be_large():
    assert lm.check(lm.less(a**70 / 2**99, a**70 / 2**98)).passed
    assert lm.check(lm.equal((a + 1) ** 99, (a + 1) ** 98 * a)).status == "refuted"


@pytest.mark.parametrize(
    ("statement", "given", "expected"),
    [
        (lm.equal(lm.Var(declare_normal(x)), sympy.Abs(x)), [], (r"x \geq 0",)),
        (lm.equal(lm.Var(declare_normal(x)), x), [x > 1], ()),
        (lm.at_most(0, lm.random("W", lm.Wishart(nu=2, scale=x))), [], (r"x \geq 0",)),
        (lm.at_most(0, lm.random("W", lm.Wishart(nu=2, scale=X.T * X))), [], ()),
        (lm.equal(lm.E(declare_normal(A + A.T)), 0), [], (r"A + A^{\top} \text{ is positive semidefinite}",)),
        (lm.equal(lm.E(declare_normal(A)), 0), [lm.at_most(0, A)], ()),
    ],
    ids=str,
)
def test_scale_that_restricts_a_symbol_is_listed(statement, given, expected):
    verdict = lm.check(statement, given=given)
    assert verdict.passed and verdict.assumes == expected, verdict


@pytest.mark.parametrize("scale", [A, A * P, lm.blocks([[2, 1], [0, 2]])], ids=str)
def test_asymmetric_scale_is_an_error(scale):
    with pytest.raises(lm.StatementError, match="the scale .* is not symmetric"):
        lm.check(lm.equal(lm.E(declare_normal(scale)), 0))


@pytest.mark.parametrize("value", [sympy.oo, float("inf"), -sympy.oo])
def test_infinite_parameter_is_an_error(value):
    with pytest.raises(lm.StatementError, match="nu=.* is not finite"):
        lm.Wishart(nu=value, scale=1)
    with pytest.raises(lm.StatementError, match="rowcov=.* is not finite"):
        lm.Normal(mean=0, rowcov=value, colcov=1)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (lm.equal(Sum(1 / (k * (k + 1)), (k, 1, n)), n / (n + 1)), ()),
        (lm.equal(Sum(A[k, k], (k, 0, n - 1)), lm.trace(A)), ()),
        (lm.equal(lm.table(lambda i, j: 1 / (i + j + 1) * A[j, i], n, n)[0, 0], A[0, 0]), ()),
        (lm.equal(sympy.Integral(1 / x, (x, 1, a)), sympy.log(a)), ()),
        (
            lm.equal(Sum(1 / (x + k) - 1 / (x + k + 1), (k, 1, n)), 1 / (x + 1) - 1 / (x + n + 1)),
            (
                r"x + 1 \neq 0",
                r"n + x + 1 \neq 0",
                r"x + k \neq 0 \text{ for } 1 \le k \le n",
                r"x + k + 1 \neq 0 \text{ for } 1 \le k \le n",
            ),
        ),
    ],
    ids=str,
)
def test_assumptions_have_no_free_index(statement, expected):
    verdict = lm.check(statement)
    assert verdict.passed and set(verdict.assumes) == set(expected), verdict
