"""lm.evaluate, as a user with their own arrays meets it."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import scipy.sparse
import scipy.stats
import sympy

import lemmata as lm

n, p = lm.dims("n p")
X, y = lm.matrix("X", n, p), lm.matrix("y", n, 1)
Q = lm.matrix("Q", p, p, "positive definite")
lam = lm.scalar(r"\lambda", above=0)
gram = lm.define("W", X.T * X)
ridge = (Q + gram) ** -1 * X.T * y

rng = np.random.default_rng(0)
DESIGN, RESPONSE = rng.standard_normal((4, 3)), rng.standard_normal(4)
GOOD = {X: DESIGN, y: RESPONSE, Q: 2 * np.eye(3)}
RIDGE = np.linalg.solve(2 * np.eye(3) + DESIGN.T @ DESIGN, DESIGN.T @ RESPONSE)


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize(
    "prior",
    [
        {Q: [[2, 0, 0], [0, 2, 0], [0, 0, 2]]},
        {Q: np.full(3, 2.0)},
        {"Q": [2, 2, 2]},
        {Q: 2 * lm.eye(p)},
        {Q: 2 * lm.eye(3)},
        {Q: lam * lm.eye(p), "lambda": 2},
        {Q: lam * lm.eye(p), lam: p - 1},
        {Q: lm.diag(lm.matrix("d", p, 1)), "d": [2, 2, 2]},
        {Q: 2 * scipy.sparse.eye_array(3)},
        {Q: 2 * sympy.eye(3)},
        {Q: 2 * mpmath.eye(3)},
    ],
)
def test_every_way_to_give_a_prior(prior, digits):
    result = lm.evaluate(ridge, {"X": DESIGN, y: RESPONSE, **prior}, digits=digits)
    np.testing.assert_allclose(list(map(float, result)), RIDGE)


def test_the_form_of_a_result():
    scalar, column, matrix = lm.evaluate([y.T * y, ridge, gram], GOOD)
    assert type(scalar) is np.float64 and scalar == pytest.approx(RESPONSE @ RESPONSE)
    assert (column.shape, matrix.shape) == ((3,), (3, 3))
    assert lm.evaluate(ridge, GOOD | {y: RESPONSE[:, None]}).shape == (3, 1)
    assert not np.shares_memory(lm.evaluate(X, GOOD), DESIGN)


def test_an_array_gives_its_sizes_to_a_formula_that_lacks_it():
    assert lm.evaluate(n / p, {X: DESIGN}) == pytest.approx(4 / 3)


def test_a_defined_name_or_a_random_symbol_takes_a_value():
    assert (
        lm.evaluate(lm.trace(gram), {gram: np.eye(5)}) == lm.evaluate(lm.trace(gram), {"W": np.ones(5)}) == 5
    )
    W = lm.random("W", lm.Wishart(nu=lam, scale=Q))
    assert lm.evaluate(lm.det(W), {W: [[2, 1], [1, 2]]}) == pytest.approx(3)


def test_a_list_shares_its_work():
    calls = []
    slow = lm.define("s", 2 * y, compute=lambda y: calls.append(1) or 2 * y, inputs=[y])
    total, twice = lm.evaluate([lm.ones(1, n) * slow, slow + slow], {y: [1, 2]})
    assert (total, list(twice), calls) == (6, [4, 8], [1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({y: RESPONSE[:3]}, "y is n x 1, which is 4 x 1 here, but its value is 3 x 1"),
        ({X: DESIGN[0]}, r"X is n x p, but its value has shape \(3,\)"),
        ({Q: np.ones(4)}, "Q is p x p, which is 3 x 3 here"),
        ({Q: lm.eye(n)}, "Q is p x p, which is 3 x 3 here"),
        ({y: [1, np.nan, 2, 3]}, "y is not finite"),
        ({X: DESIGN * np.inf}, "X is not finite"),
        ({X: np.ma.masked_less(DESIGN, 0)}, "X is not finite"),
        ({Q: lam * lm.eye(p), lam: sympy.I}, "lambda is not finite and real"),
        ({Q: lam * lm.eye(p), lam: 10**400}, "value of .lambda"),
        ({y: list("abcd")}, "value of y"),
        ({y: RESPONSE * 1j}, "value of y"),
        ({Q: [1, -1, 1]}, 'Q is declared "positive definite"'),
        ({Q: np.triu(np.ones((3, 3)))}, 'Q is declared "positive definite"'),
        ({Q: 0}, 'Q is declared "positive definite"'),
        ({Q: lam * lm.eye(p), lam: -1}, r"lambda|Q is declared"),
        ({Q: lam * lm.eye(p)}, r"no value was given for \\lambda"),
        ({Q: 2 * Q}, "Q depends on itself"),
        ({"Q": np.eye(3)}, "Q is given two values"),
        ({n: 5}, "which is 5 x"),
    ],
)
def test_bad_data_is_named(change, message):
    with pytest.raises(lm.StatementError, match=message):
        lm.evaluate(ridge, GOOD | change)


def test_what_is_missing_is_named():
    with pytest.raises(lm.StatementError, match="no value was given for Q, y"):
        lm.evaluate(ridge, {X: DESIGN})


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        ((X * X.T) ** -1, "does not exist"),
        ((-gram) ** sympy.S.Half, "not positive semidefinite"),
        (sympy.log(-y.T * y), "not real"),
        (sympy.exp(1000 * y.T * y), "too large for a float"),
        (10**190 * (10**190 * X), "too large for a float"),
        (lm.pinv(10**190 * (10**190 * X)), "too large for a float"),
        (sympy.log(lm.det(X * X.T)), "does not exist"),
        (1 / (p - 3), "divides by zero"),
    ],
)
def test_a_value_that_does_not_exist_is_an_error(expr, message):
    with pytest.raises(lm.StatementError, match=message):
        lm.evaluate(expr, GOOD)


def test_an_ill_conditioned_inverse_warns_but_units_do_not():
    with pytest.warns(RuntimeWarning, match="condition number"):
        lm.evaluate(Q**-1, {Q: [[1, 1], [1, 1 + 1e-12]]})
    np.testing.assert_allclose(lm.evaluate(Q**-1, {Q: [[1e20, 1], [1, 2e-20]]}), [[2e-20, -1], [-1, 1e20]])


def test_digits():
    with mpmath.workdps(70):
        root = lm.evaluate(Q**sympy.S.Half, {Q: [[2, 1], [1, 2]]}, digits=60)
        assert abs(root[0, 0] - (mpmath.sqrt(3) + 1) / 2) < 1e-59
        for tenth in (0.1, "0.1", Fraction(1, 10), sympy.Rational(1, 10), mpmath.mpf(1) / 10):
            assert (
                abs(lm.evaluate(sympy.exp(lam), {lam: tenth}, digits=60) - mpmath.e ** mpmath.mpf("0.1"))
                < 1e-59
            )
        # The first two precisions lose all of this to cancellation.
        tiny = lm.evaluate(sympy.exp(lam) - 1, {lam: Fraction(1, 10**60)}, digits=20)
        assert abs(tiny * 10**60 - 1) < 1e-19
    assert lm.evaluate(lm.trace((Q**sympy.S.Half) ** 2 - Q), {Q: [[2, 1], [1, 3]]}, digits=20) == 0
    with pytest.raises(lm.StatementError, match="digits is a whole number"):
        lm.evaluate(lam, {lam: 1}, digits=0)


def test_a_moment_is_integrated():
    W = lm.random("W", lm.Wishart(nu=lam, scale=Q))
    values = {lam: 7.5, Q: [[2, 1], [1, 2]]}
    np.testing.assert_allclose(lm.evaluate(lm.E(W), values), 7.5 * np.array(values[Q]))
    with mpmath.workdps(60):
        assert abs(lm.evaluate(lm.E(lm.trace(W**-1)), values, digits=50) - mpmath.mpf(8) / 27) < 1e-49
    with pytest.raises(lm.StatementError, match="W is averaged over"):
        lm.evaluate(lm.E(W), values | {W: np.eye(2)})


def test_a_posterior_mean_and_a_density_need_only_the_data():
    Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=lam, scale=Q))
    Z = lm.random("Z", lm.Normal(mean=0, rowcov=lm.eye(n), colcov=Sigma))
    mean, density = lm.evaluate([lm.E(Sigma, on=Z), lm.density(Z)], {Z: DESIGN[:1], Q: [1, 2, 3], lam: 5})
    np.testing.assert_allclose(mean, (np.diag([1, 2, 3]) + DESIGN[:1].T @ DESIGN[:1]) / 4)
    assert density == pytest.approx(
        scipy.stats.multivariate_t(shape=np.diag([1, 2, 3]) / 5, df=5).pdf(DESIGN[0])
    )


def test_a_large_whole_number_stays_exact():
    assert lm.evaluate(p - 10**20, {p: 10**20 + 1}) == 1


WIDE = {X: np.ones((2, 100_000)), y: [1, 2], Q: np.linspace(1, 2, 100_000)}


@pytest.mark.parametrize("expr", [Q + gram, lm.trace((Q + gram) ** sympy.S.Half)])
def test_what_would_be_too_large_is_refused(expr):
    with pytest.raises(lm.StatementError, match="needs a dense 100,000 x 100,000 matrix, which takes 80 GB"):
        lm.evaluate(expr, WIDE)
    with pytest.raises(lm.StatementError, match="too large for digits="):
        lm.evaluate(expr, WIDE, digits=20)


def test_a_large_prior_of_low_rank_is_checked_without_being_dense():
    ones = lm.ones(p, p)
    assert lm.evaluate(lm.trace(Q**-1), {p: 100_000, Q: lm.eye(p) + ones}) == pytest.approx(
        99_999.00001, abs=1e-7
    )
    for broken in (lm.eye(p) - ones, ones, lm.eye(p) - ones / p, lm.eye(p) + lm.ones(p, 1) * lm.eye(p)[0, :]):
        with pytest.raises(lm.StatementError, match='Q is declared "positive definite"'):
            lm.evaluate(lm.trace(Q), {p: 100_000, Q: broken})
