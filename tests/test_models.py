"""The models on data, held against scikit-learn and SciPy."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
from scipy import special, stats
from sklearn.linear_model import Ridge

import lemmata as lm
from lemmata.models import dirichlet, discrimination, nonconjugate, regression, weights


def cases(n, p, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, p)), rng.standard_normal(n), rng


def assert_close(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("p", [5, 40, 20_000])
def test_the_bayes_estimator_is_ridge_regression(p):
    m, (X, y, _) = regression, cases(20, p)
    values = {m.X: X, m.Y: y, m.Q_pp: 2.5 * lm.eye(m.p), m.Q_p0: 0, m.Lambda: 3}
    beta, risk = lm.evaluate([m.data.beta_B, m.data.R_B], values)
    ridge = Ridge(alpha=2.5, fit_intercept=False).fit(X, y).coef_
    assert_close(beta, ridge)
    assert risk == pytest.approx(3 + np.sum((y - X @ ridge) ** 2) + 2.5 * ridge @ ridge)


@pytest.mark.parametrize("p", [40, 20_000])
def test_the_least_squares_estimator_has_the_least_norm_about_the_prior_mean(p):
    m, (X, y, rng) = regression, cases(20, p)
    q, centre = rng.uniform(0.1, 10, p), rng.standard_normal(p) / p
    values = {m.X: X, m.Y: y, m.Q_pp: q, m.Q_p0: q * centre, m.Lambda: 3}
    beta, risk = lm.evaluate([m.data.beta_L, m.data.R_L], values)
    step = scipy.linalg.lstsq(X / np.sqrt(q), y - X @ centre)[0]
    assert_close(beta, centre + step / np.sqrt(q))
    assert risk == pytest.approx(3 + step @ step)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("shift", "scale", "penalty"), [(0, 1, 1e-10), (128, 70, 1), (1000, 1000, 1)])
def test_a_small_penalty_or_large_data_cost_no_digits(shift, scale, penalty):
    m, (X, y, _) = regression, cases(20, 20_000)
    X = shift + scale * X
    beta = lm.evaluate(m.data.beta_B, {m.X: X, m.Y: y, m.Q_pp: np.full(20_000, penalty), m.Q_p0: 0})
    assert_close(beta, Ridge(alpha=penalty, fit_intercept=False).fit(X, y).coef_, 1e-11)


def test_least_squares_needs_more_variables_than_cases():
    m, (X, y, _) = regression, cases(20, 5)
    with pytest.raises(lm.StatementError, match="does not exist"):
        lm.evaluate(m.data.beta_L, {m.X: X, m.Y: y, m.Q_pp: lm.eye(m.p), m.Q_p0: 0})


def test_memory_grows_with_the_data_and_not_with_p_squared():
    m, (X, y, _) = regression, cases(10, 100_000)
    tracemalloc.start()
    lm.evaluate([m.data.R_B, m.data.R_L], {m.X: X, m.Y: y, m.Q_pp: lm.eye(m.p), m.Q_p0: 0, m.Lambda: 1})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * X.nbytes


def two_groups(p):
    m, (X, _, rng) = discrimination, cases(12, p)
    X[:7] += 0.5
    values = {m.X: X, m.n_1: 7, m.Q: rng.uniform(0.5, 2, p), m.h_1: 0.5, m.h_2: 2, m.delta: 3}
    return values | {s: rng.standard_normal(p) for s in (m.m_1, m.m_2, m.x)}


@pytest.mark.parametrize("p", [4, 300])
def test_the_predictive_odds_are_a_ratio_of_t_densities(p):
    m, values = discrimination, two_groups(p)
    scale, groups = np.diag(values[m.Q]), []
    for rows, prior, h in [(values[m.X][:7], values[m.m_1], 0.5), (values[m.X][7:], values[m.m_2], 2)]:
        count, mean = len(rows), rows.mean(axis=0)
        scale += (rows - mean).T @ (rows - mean) + count * h / (count + h) * np.outer(
            mean - prior, mean - prior
        )
        groups.append(((h * prior + count * mean) / (h + count), 1 + 1 / (h + count)))
    first, second = (
        stats.multivariate_t(mean, k * scale / 15, df=15).logpdf(values[m.x]) for mean, k in groups
    )
    odds, direction = lm.evaluate([m.data.log_odds(m.x), m.data.a_B], values)
    assert odds == pytest.approx(second - first)
    fisher = np.linalg.solve(scale, groups[0][0] - groups[1][0])
    assert_close(direction, fisher / np.sqrt(fisher @ scale @ fisher))


def test_the_sample_discriminant_is_constant_within_each_group():
    m, values = discrimination, two_groups(20_000)
    scores = values[m.X] @ lm.evaluate(m.data.a_L, values)
    assert max(np.ptp(scores[:7]), np.ptp(scores[7:])) < 1e-8 * abs(scores[0] - scores[7])


def create_discrimination_values(X):
    m = discrimination
    prior = {m.Q: lm.eye(m.p), m.m_1: 0, m.m_2: 0, m.h_1: 0.01, m.h_2: 0.01, m.delta: 3}
    return prior | {m.X: X, m.n_1: len(X) // 2}


SINGULAR_DESIGNS = {
    "n > p": lambda rng: rng.standard_normal((40, 5)),
    "n = p + 2": lambda rng: rng.standard_normal((12, 10)),
    "p = 1": lambda rng: rng.standard_normal((12, 1)),
    "large p": lambda rng: rng.standard_normal((320, 300)),
    "large mean": lambda rng: rng.standard_normal((40, 5)) + 1e4,
    "repeated column": lambda rng: rng.standard_normal((40, 5))[:, [0, 0, 1, 2, 3, 4]],
    "low rank": lambda rng: rng.standard_normal((40, 5)) @ rng.standard_normal((5, 500)),
}


@pytest.mark.parametrize("design", SINGULAR_DESIGNS)
def test_the_sample_discriminant_is_refused_where_it_does_not_exist(design):
    for seed in range(4):
        values = create_discrimination_values(SINGULAR_DESIGNS[design](np.random.default_rng(seed)))
        with pytest.raises(lm.StatementError, match="gamma_p"):
            lm.evaluate(discrimination.data.a_L, values)
        assert np.isfinite(lm.evaluate(discrimination.data.a_B, values)).all()


@pytest.mark.filterwarnings("error")
def test_the_sample_discriminant_exists_with_one_case_more_than_variables():
    X, _, _ = cases(12, 11)
    scores = X @ lm.evaluate(discrimination.data.a_L, create_discrimination_values(X))
    assert max(np.ptp(scores[:6]), np.ptp(scores[6:])) < 1e-8 * abs(scores[0] - scores[6])


def test_the_bayes_discriminant_is_refused_for_groups_with_equal_means():
    X, _, _ = cases(10, 50)
    with pytest.raises(lm.StatementError, match="cancels to 0"):
        lm.evaluate(discrimination.data.a_B, create_discrimination_values(np.vstack([X, X[::-1]])))


@pytest.mark.parametrize("scale", [1e6, 1e8])
def test_a_risk_that_cancellation_has_ruined_comes_with_a_warning(scale):
    m, (X, y, _) = regression, cases(20, 500)
    values = {m.X: scale * X, m.Y: scale * y, m.Q_pp: lm.eye(m.p), m.Q_p0: 0, m.Lambda: 1}
    with pytest.warns(RuntimeWarning, match="terms cancel"):
        lm.evaluate(m.data.R_L, values)


@pytest.mark.parametrize("operation", [lm.rank, lm.pinv, lambda residual: residual**-1])
def test_rounding_error_has_no_rank_or_inverse(operation):
    A = lm.matrix("A", regression.n, regression.n)
    with pytest.raises(lm.StatementError, match="cancels to 0"):
        lm.evaluate(operation(A * A**-1 * A - A), {A: cases(6, 6)[0]})


@pytest.mark.filterwarnings("error")
def test_a_small_difference_that_is_not_rounding_error_is_inverted():
    A, B = (lm.matrix(name, regression.n, regression.n) for name in "AB")
    X, _, _ = cases(6, 6)
    assert_close(lm.evaluate((B - A) ** -1, {A: X, B: X + 1e-7 * np.eye(6)}), 1e7 * np.eye(6), 1e-6)


def test_the_dirichlet_classifier_counts_repeats_and_falls_back_on_the_prior():
    m, rng = dirichlet, np.random.default_rng(0)
    Z, W, a, b = (
        rng.integers(0, 2, (6, 2000)),
        rng.integers(0, 2, (4, 2000)),
        *rng.uniform(0.2, 0.8, (2, 2000)),
    )
    Z[1] = Z[0]
    for x, repeats in [(Z[0], 2), (1 - Z[0], 0)]:
        first = special.logsumexp([stats.bernoulli(a).logpmf(x).sum(), 0], b=[3, repeats]) - np.log(3 + 6)
        second = stats.bernoulli(b).logpmf(x).sum() + np.log(5 / (5 + 4))
        values = {m.Z: Z, m.W: W, m.x: x, m.a: a, m.b: b, m.A: 3, m.B: 5, m.pi_1: 0.2}
        assert lm.evaluate(m.log_odds, values) == pytest.approx(np.log(0.25) + first - second)


def test_the_nonconjugate_estimator_is_ridge_regression_on_the_response_less_its_error():
    m, (X, y, _) = nonconjugate, cases(8, 5000)
    values = {m.X_q: X, m.Y: y, m.p: 3000, m.Q_qq: 2 * lm.eye(m.q), m.Q_q0: 0, m.Lambda_q: 1}
    error, beta = lm.evaluate([m.error.mean, m.posterior.beta_B], values | {m.delta: 3, m.nu: 4, m.K: 2})
    assert 0 < error @ y < y @ y
    assert_close(beta, Ridge(alpha=2, fit_intercept=False).fit(X[:, :3000], y - error).coef_)


@pytest.mark.parametrize("added", [2, 5000])
def test_the_weights_are_bayes_rule_on_normal_densities(added):
    m, (Z, y, rng) = weights, cases(15, 3 + added)
    U, c = rng.standard_normal((15, 6)), rng.standard_normal(15)
    b, variances = rng.standard_normal(3 + added) / added, rng.uniform(0.5, 2, 3 + added) / added
    values = {m.Y: y, m.U: U, m.c: c, m.sigma: 1.5, m.prior_j: 0.3, m.prior_k: 0.7}
    for group, part in [(m.shared, slice(3)), (m.extra, slice(3, None))]:
        values |= {group.Z: Z[:, part], group.b: b[part], group.Gamma: variances[part]}
    scores = [
        stats.multivariate_normal(
            U.T @ (Z[:, :p] @ b[:p] + c),
            U.T @ (2.25 * np.eye(15) + Z[:, :p] * variances[:p] @ Z[:, :p].T) @ U,
        ).logpdf(U.T @ (y + c))
        for p in (3, 3 + added)
    ]
    assert_close(lm.evaluate([m.alpha_j, m.alpha_k], values), special.softmax(np.log([0.3, 0.7]) + scores))


def test_the_weights_survive_densities_that_underflow():
    m, (Z, noise, _) = weights, cases(5000, 2)
    values = {m.Y: Z @ [1, 30] + noise, m.U: lm.eye(m.n), m.c: 0, m.sigma: 1, m.prior_j: 1, m.prior_k: 1}
    for group, column in [(m.shared, 0), (m.extra, 1)]:
        values |= {group.Z: Z[:, [column]], group.b: 0, group.Gamma: 1}
    assert lm.evaluate([m.alpha_j, m.alpha_k], values) == [0, 1]


def test_the_curves_of_figure_1_are_g_squared_for_each_window():
    m, (Z, _, _) = weights, cases(30, 3)
    values = {m.shared.Z: Z[:, :2], m.extra.Z: Z[:, 2:], m.shared.Gamma: [1, 2], m.sigma: 1.5}
    earlier = values | {m.shared.Z: Z[:22, :2], m.extra.Z: Z[:22, 2:]}
    expected = lm.evaluate([m.information(m.recent(count)) for count in (22, 11, 5, 5)], earlier)
    assert_close([curve[21] for curve in m.curves(values).values()], np.ravel(expected))


def test_figure_1_has_the_slopes_that_the_paper_describes():
    figures = [weights.figure_1(seed) for seed in range(4)]
    rows = [np.array([series["y"] for figure in figures for series in figure[i]["series"]]) for i in range(4)]
    times = figures[0][0]["series"][0]["x"]
    assert [np.polyfit(times, row.mean(axis=0), 1)[0] for row in rows] == pytest.approx(
        [1, 0.5, 0.25, 0], abs=0.08
    )
    assert [bool((np.diff(row) >= 0).all()) for row in rows] == [True, False, False, False]
    assert rows[3].mean() == pytest.approx(5, abs=0.5)
    assert weights.figure_1(0) == figures[0] != figures[1]
