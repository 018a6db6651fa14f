"""Conditional laws and densities at one point, against SciPy and against formulas worked by hand."""

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from scipy import stats

import lemmata as lm
from lemmata.conditioning import conjugacy
from lemmata.conditioning.joint_density import density
from lemmata.conditioning.posterior import conditioned
from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.language.matrices import as_matrix
from lemmata.language.probability import RandomVariable, as_matrix_tuple, find_random_variables

Q = lm.matrix("Q", 3, 3, "positive definite")
Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=2.5, scale=Q))
mu = lm.random(r"\mu", lm.Normal(mean=0, rowcov=2, colcov=Sigma))
X = lm.random("X", lm.Normal(mean=lm.ones(2, 1) * mu, rowcov=lm.eye(2), colcov=Sigma))
Phi = lm.random(r"\Phi", lm.InverseWishart(delta=3, scale=1))
noise = lm.random("e", lm.Normal(mean=0, rowcov=lm.eye(2), colcov=Phi))
POINT = {
    Q: fmpq_mat([[4, 1, -1], [1, 3, 0], [-1, 0, 2]]),
    Sigma: fmpq_mat([[2, 1, 0], [1, 2, 0], [0, 0, 1]]),
    mu: fmpq_mat([[1, 0, -1]]),
    X: fmpq_mat([[1, -2, 3], [2, 1, -1]]) / 2,
    as_matrix(Phi): fmpq_mat([[2]]),
    noise: fmpq_mat([[1], [-3]]),
}


def floats(value):
    return np.array([[float(entry) for entry in row] for row in value.tolist()])


q, x = floats(POINT[Q]), floats(POINT[X])
G = np.eye(2) + 2 * np.ones((2, 2))


def given(exprs, on):
    return conditioned(
        as_matrix_tuple(exprs), as_matrix_tuple(on), Evaluator(MultiprecisionSystem(54), POINT)
    )


def value(of, on=()):
    return density(as_matrix(lm.density(of, on=on)), Evaluator(MultiprecisionSystem(54), POINT))[0, 0]


@pytest.mark.parametrize("on", [X, [X[:, 0], X[:, 1:]], [X[1, :], X[0, :]], X * Q**-1], ids=str)
def test_the_posterior_of_a_covariance_is_one_inverse_wishart(on):
    (posterior,), walker = given(Sigma, on)
    assert isinstance(posterior, RandomVariable) and isinstance(posterior.distribution, lm.InverseWishart)
    assert walker(posterior.distribution.delta) == fmpq(9, 2)
    assert floats(walker(posterior.distribution.scale)) == pytest.approx(q + x.T @ np.linalg.inv(G) @ x)


def test_the_posterior_of_a_mean_keeps_its_random_covariance():
    (mean, covariance), walker = given([mu, Sigma], X)
    assert mean.distribution.colcov is covariance
    assert floats(walker(mean.distribution.mean)) == pytest.approx(x.sum(axis=0, keepdims=True) / 2.5)
    assert floats(walker(mean.distribution.rowcov)) == pytest.approx(1 / 2.5)


def test_what_is_given_becomes_a_constant():
    (seen,), walker = given(X[:, 1:].T * X[:, 1:], X[:, 1:])
    assert not find_random_variables(seen)
    assert floats(walker(seen)) == pytest.approx(x[:, 1:].T @ x[:, 1:])


def test_two_independent_data_sets():
    (first, second), walker = given([Sigma, Phi], [X, noise])
    assert (walker(first.distribution.delta), walker(second.distribution.delta)) == (fmpq(9, 2), 5)
    assert float(walker(second.distribution.scale)[0, 0]) == pytest.approx(11)


def test_a_posterior_that_is_not_conjugate_is_declined():
    with pytest.raises(UnsupportedError):
        given(Phi, X[:, 0] + noise)


def test_a_wrong_guess_at_a_posterior_is_not_confirmed(monkeypatch):
    recognised = conjugacy._recognised
    monkeypatch.setattr(conjugacy, "_recognised", lambda *args: recognised(*args) + 1)
    with pytest.raises(UnsupportedError):
        given(Sigma, X)


def test_a_wrong_guess_at_a_split_is_not_confirmed(monkeypatch):
    partitioned = conjugacy._partitioned

    def doubled(*args):
        corner, slope, rest = partitioned(*args)
        return corner, slope, as_matrix(2 * rest)

    monkeypatch.setattr(conjugacy, "_partitioned", doubled)
    with pytest.raises(UnsupportedError):
        given(Sigma, X[:, 1:])


def test_a_marginal_density():
    theirs = stats.multivariate_t(shape=3 * q[1:, 1:] / 2.5, df=2.5).pdf(x[0, 1:])
    assert float(value(X[0, 1:])) == pytest.approx(theirs, rel=1e-12)


def test_a_joint_density():
    sigma = floats(POINT[Sigma])
    theirs = stats.invwishart(4.5, q).pdf(sigma) * stats.matrix_normal(None, G, sigma).pdf(x)
    assert float(value([X, Sigma])) == pytest.approx(theirs, rel=1e-12)


def test_a_conditional_density_is_a_ratio_to_50_digits():
    with MultiprecisionSystem(54).activate_precision():
        assert abs(value(X[:, 0], on=X[:, 1:]) * value(X[:, 1:]) / value(X) - 1) < 1e-50


def test_the_density_of_an_image():
    theirs = stats.wishart(4.5, np.linalg.inv(q)).pdf(np.linalg.inv(floats(POINT[Sigma])))
    assert float(value(Sigma**-1)) == pytest.approx(theirs, rel=1e-12)


@pytest.mark.parametrize("of", [[X, X[0, :]], X.T * lm.ones(2, 2)], ids=str)
def test_a_singular_law_has_no_density(of):
    with pytest.raises(UndefinedValueError):
        value(of)
