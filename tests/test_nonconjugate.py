"""Chapter 6's posterior integral, against routes that share nothing with it."""

import tracemalloc

import mpmath
import numpy as np
import pytest
from scipy import stats
from sympy import oo

import lemmata as lm
from lemmata.models import nonconjugate as m
from lemmata.models import scale_mixture

MEANS = [
    scale_mixture.error_mean,
    scale_mixture.error_variance,
    scale_mixture.noise_mean,
    scale_mixture.noise_precision,
]
A = np.array([[1.5, -0.5], [-0.5, 0.75]])


def doubles(*inputs):
    return [np.array([each], dtype=float) for each in inputs]


def precise(*inputs):
    return [np.frompyfunc(mpmath.mpf, 1, 1)(each) for each in doubles(*inputs)]


@pytest.mark.parametrize("spread", [1 / 4, 0])
@pytest.mark.parametrize("r", [[[1.5], [-1.0]], [[7.0], [2.0]]])
def test_the_means_are_those_of_bayes_theorem_on_the_plane(r, spread):
    nu, K = 3.5, 2
    u = np.linspace(-9, 9, 721)
    alpha = np.stack(np.meshgrid(np.sinh(u), np.sinh(u)), axis=-1).reshape(-1, 2)
    e = stats.multivariate_t(shape=A, df=1 / spread) if spread else stats.multivariate_normal(cov=A)
    weights = stats.multivariate_t(shape=K / nu * np.eye(2), df=nu).pdf(alpha) * e.pdf(np.ravel(r) - alpha)
    weights *= np.outer(np.cosh(u), np.cosh(u)).ravel()
    weights /= weights.sum()
    scatter = K + (alpha**2).sum(axis=1)
    expected = (
        weights @ alpha,
        np.cov(alpha.T, aweights=weights, bias=True),
        weights @ scatter / nu,
        weights @ ((nu + 2) / scatter),
    )
    for procedure, value in zip(MEANS, expected, strict=True):
        np.testing.assert_allclose(procedure(*doubles(r, A, spread, nu, K)).squeeze(), value, rtol=1e-11)


@pytest.mark.parametrize("degrees", [2.0**-10, 4, 256, 2**20])
@pytest.mark.parametrize("size", [0.5, 300])
def test_two_terms_with_one_law_share_the_sum_equally(degrees, size):
    # For a large sum the posterior has two peaks, far apart and equally high.
    r = size * np.array([[1.0], [-2.0], [0.5]])
    inputs = r, np.eye(3), 1 / degrees, degrees, degrees
    np.testing.assert_allclose(scale_mixture.error_mean(*doubles(*inputs))[0], r / 2, rtol=1e-8)
    with mpmath.workdps(60):
        assert abs(scale_mixture.error_mean(*precise(*inputs))[0] / r - 0.5).max() < 1e-58


@pytest.mark.parametrize("seed", range(12))
def test_the_integral_has_the_working_precision_at_any_scale(seed):
    rng, n = np.random.default_rng(seed), 2 + seed % 3
    size, spread, a, nu, K = 10 ** rng.uniform(-6, 6, 5)
    root = rng.standard_normal((n, n))
    inputs = (
        size**0.5 * rng.standard_normal((n, 1)),
        spread * (root @ root.T + np.eye(n)),
        (seed % 4 > 0) / (1 + a),
        nu,
        K,
    )
    for procedure in MEANS:
        with mpmath.workdps(60):
            coarse = procedure(*precise(*inputs))
        with mpmath.workdps(90):
            fine = procedure(*precise(*inputs))
            assert abs(coarse - fine).max() < 1e-58 * abs(fine).max()
            assert abs(procedure(*doubles(*inputs)) - fine).max() < 1e-8 * abs(fine).max()


def test_a_batch_agrees_with_its_draws_and_a_bad_draw_spoils_no_other():
    rng = np.random.default_rng(0)
    r, scales = rng.standard_cauchy((300, 2, 1)), rng.lognormal(0, 3, (300, 1, 1)) * A
    r[1], scales[2] = np.nan, np.inf
    for procedure in MEANS:
        batch = procedure(r, scales, *doubles(0.2, 3, 2))
        assert np.isnan(batch[1:3]).all()
        for k in [0, *range(3, 300, 11)]:
            single = procedure(*doubles(r[k], scales[k], 0.2, 3, 2))[0]
            assert abs(batch[k] - single).max() < 1e-6 * abs(single).max()


@pytest.mark.parametrize("nu", [0.5, 1])
def test_a_mean_that_does_not_exist_gets_no_number(nu):
    assert np.isnan(scale_mixture.noise_mean(*doubles(1, 1, 0.2, nu, 2))).all()
    assert mpmath.isnan(scale_mixture.noise_mean(*precise(1, 1, 0.2, nu, 2))[0])


def test_the_posterior_is_the_prior_weighted_by_the_likelihood():
    Q, X, y = (
        np.array([[3.0, 1, 1], [1, 2, 0.5], [1, 0.5, 2]]),
        np.array([[1, 0], [0.5, -1]]),
        np.array([1.5, -1]),
    )
    rng, draws = np.random.default_rng(0), 200_000
    # Dawid's δ = 5 is 7 degrees of freedom at this size.
    rows = rng.multivariate_normal(np.zeros(3), np.linalg.inv(Q), (draws, 7))
    Sigma, Phi = np.linalg.inv(rows.transpose(0, 2, 1) @ rows), 2 / rng.chisquare(4, draws)
    observed, cases = Sigma.copy(), np.c_[y, X]
    observed[:, 0, 0] += Phi
    weights = np.exp(-np.einsum("ij,djk,ik->d", cases, np.linalg.inv(observed), cases) / 2) / np.linalg.det(
        observed
    )
    beta = Sigma[:, 0, 1] / Sigma[:, 1, 1]

    def mean(values):
        return np.average(values, axis=0, weights=weights)

    values = {
        m.X_q: X,
        m.Y: y,
        m.p: 1,
        m.Q_qq: Q[1:, 1:],
        m.Q_q0: Q[1:, 0],
        m.Lambda_q: 1 / np.linalg.inv(Q)[0, 0],
    }
    fit = m.posterior
    for expr, expected in [
        (fit.Qs, mean(observed[:, :2, :2])),
        (m.error.Phi_mean, mean(Phi)),
        (fit.beta_B, mean(beta)),
        (fit.beta_variance, mean(beta**2) - mean(beta) ** 2),
        (fit.Gamma_mean, mean(Sigma[:, 0, 0] - Sigma[:, 0, 1] * beta)),
    ]:
        np.testing.assert_allclose(
            lm.evaluate(expr, values | {m.delta: 5, m.nu: 4, m.K: 2}), expected, rtol=0.015
        )


def assert_mean(sample, expected):
    """Within five standard errors, each of them under 1% of the value."""
    error = sample.std() / len(sample) ** 0.5
    assert abs(sample.mean() - expected) < 5 * error < 0.05 * abs(expected)


def test_the_risks_are_the_mean_squared_errors_on_new_cases():
    values = {m.n: 2, m.p: 3, m.Q_qq: np.eye(4) + 0.3, m.Q_q0: np.array([1, 0, -0.5, 1]), m.Lambda_q: 0.5}
    fit = m.posterior
    given_X0 = m.X0.T * fit.beta_variance * m.X0 + fit.Gamma_mean + m.error.Phi_mean
    bayes, least_squares = ((m.Y0 - m.X0.T * b) ** 2 for b in (fit.beta_B, fit.beta_L))
    ratios = [bayes / fit.R_B, bayes / given_X0, least_squares / fit.R_L]
    for ratio in lm.sample(ratios, values | {m.delta: 5, m.nu: 4, m.K: 2}, draws=50_000, seed=0):
        assert_mean(ratio, 1)


def test_the_limit_has_the_means_of_theorem_6_1_and_6_3():
    model = m.Nested(m.p)
    values = {m.n: 3, m.p: 1, m.delta: 9, m.nu: 12, m.K: 2, m.Lambda_inf: 1, m.explained: 4}
    exprs = [m.S_inf - model.at_infinity.eta.T * model.at_infinity.eta, m.Z**2 / m.S_inf]
    difference, ratio = lm.sample(exprs, values, draws=50_000, seed=0)
    assert_mean(difference, 3 * (2 / 10 - 5 / 7))
    assert_mean(ratio, 1 / 10)


@pytest.mark.parametrize("wrong", [0 * m.alpha, m.alpha, m.unexplained])
def test_the_residual_tends_to_nothing_but_the_posterior_mean_of_the_error(wrong):
    statement = lm.converges(m.Nested(m.p).at_q.residual, wrong, along={m.p: oo})
    assert lm.check(statement, given=[m.nu > 1, m.delta > 2]).status == "refuted"


def test_a_hundred_thousand_variables_fit_in_memory():
    rng, n, q = np.random.default_rng(0), 100, 100_000
    X, y, diagonal = rng.standard_normal((n, q)), rng.standard_normal(n), rng.uniform(0.5, 2, q)
    values = {
        m.X_q: X,
        m.Y: y,
        m.p: q,
        m.Q_qq: diagonal,
        m.Q_q0: 0,
        m.Lambda_q: 1,
        m.delta: 3,
        m.nu: 5,
        m.K: 3,
    }
    fit = m.posterior
    tracemalloc.start()
    try:
        error, Phi, bayes, least_squares, R_B, R_L = lm.evaluate(
            [m.error.mean, m.error.Phi_mean, fit.beta_B, fit.beta_L, fit.R_B, fit.R_L], values
        )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak + X.nbytes < 8e8
    W = X / diagonal @ X.T
    np.testing.assert_allclose(bayes, X.T @ np.linalg.solve(np.eye(n) + W, y - error) / diagonal, atol=1e-12)
    np.testing.assert_allclose(X @ least_squares, y, atol=1e-8)
    e = y - X @ bayes
    assert pytest.approx(e @ (e + np.linalg.solve(W, e)) / (3 + n - 2), rel=1e-6) == R_L - R_B
    assert 3 / (5 + n - 2) < Phi < R_B
