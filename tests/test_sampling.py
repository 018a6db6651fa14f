"""The batched system against multiprecision, and the samplers against SciPy and second constructions."""

import numpy as np
import pytest
import sympy
from flint import fmpq, fmpq_mat
from scipy import stats

import lemmata as lm
from lemmata.distributions.recorded_variates import RecordingVariates
from lemmata.distributions.sampler import Sampler
from lemmata.distributions.variates import create_generator
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.batched import BatchedSystem, to_floats
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.language.matrices import as_matrix

n, p = lm.dims("n p")
A, X = lm.matrix("A", n, n), lm.matrix("X", n, p)
S, K = lm.matrix("S", n, n, "positive definite"), lm.matrix("K", n, n, "positive semidefinite")
C = lm.matrix("C", p, p, "positive definite")
delta = lm.scalar(r"\delta", above=0)
G = X * X.T + lm.eye(n)
DRAWS = 4000


def generate_definite(size, seed=0):
    root = np.random.default_rng(seed).normal(size=(size, size))
    return root @ root.T + np.eye(size)


def assert_same_distribution(actual, expected):
    """Kolmogorov and Smirnov's test on entries, random projections and the Gram determinant."""
    directions = np.random.default_rng(1).normal(size=(actual[0].size, 3))

    def compute_summaries(draws):
        flat = draws.reshape(len(draws), -1)
        return [flat[:, 0], flat[:, -1], *(flat @ directions).T, np.linalg.slogdet(draws @ draws.mT)[1]]

    assert (
        min(
            stats.ks_2samp(*pair).pvalue
            for pair in zip(*map(compute_summaries, (actual, expected)), strict=True)
        )
        > 1e-4
    )


@pytest.mark.parametrize("size", [1, 2, 4, 14])
def test_batched_system_agrees_with_multiprecision(size):
    formulas = [
        *(
            A**-1,
            G**-1,
            (X * X.T - 30 * lm.eye(n)) ** -1,
            G**0.5,
            G**-1.5,
            lm.cholesky(G),
            lm.cholesky(G) ** -1,
        ),
        *(lm.det(A), lm.det(G), sympy.log(lm.det(G)), lm.trace(A * G), lm.eigmax(G), lm.eigmin(A + A.T)),
        *(lm.pinv(X), lm.pinv(X.T * X), lm.rank(X.T * X), S * X, X.T * S, X.T * A * S * X, lm.vec(X)),
        *(lm.kron(X, X[:1, :]), lm.diag(X[:, 0]), lm.blocks([[A, X], [X.T, lm.eye(p)]])),
        lm.table(lambda i, j: X[i, 0] ** j, n, 2),
        sympy.Piecewise((sympy.erf(X[0, 0]), (A[0, 0] > 0) & ~(X[0, 0] > 2)), (sympy.Max(A[0, 0], -1), True)),
    ]
    rng = np.random.default_rng(size)
    a, x = 2 * rng.integers(-9, 9, (size, size, 3)) + 1, 2 * rng.integers(-4, 4, (size, size + 1, 3)) + 1
    fixed = {n: fmpq(size), p: fmpq(size + 1), S: fmpq_mat((np.eye(size, dtype=int) + 1).tolist())}
    batched = Evaluator(BatchedSystem(), {**fixed, A: 1.0 * a, X: 1.0 * x})
    precise = Evaluator(
        MultiprecisionSystem(40), {**fixed, A: fmpq_mat(a[..., 2].tolist()), X: fmpq_mat(x[..., 2].tolist())}
    )
    for formula in map(as_matrix, formulas):
        assert batched(formula)[..., 2] == pytest.approx(to_floats(precise(formula)), rel=1e-7, abs=1e-9)


def test_nan_affects_its_own_sample_and_survives_a_condition():
    draws = np.stack([np.eye(2), -np.eye(2), np.ones((2, 2))], axis=2)
    evaluator = Evaluator(BatchedSystem(), {n: 2, A: draws})

    def find_nan_samples(formula):
        return (~np.isfinite(evaluator(as_matrix(formula)))).any(axis=(0, 1)).tolist()

    assert find_nan_samples(A**0.5) == [False, True, False]
    assert find_nan_samples(A**-1) == [False, False, True]
    assert find_nan_samples(sympy.Piecewise((1, sympy.log(A[0, 0]) > 0), (0, True))) == [False, True, False]


@pytest.mark.parametrize("size", [3, 14])
def test_samplers_agree_with_scipy(size):
    scale, other, mean = generate_definite(size), generate_definite(size + 1, 1), np.ones((size, size + 1))
    options = {"size": DRAWS, "random_state": np.random.default_rng(2)}
    for distribution, expected in [
        (lm.Wishart(nu=n + 0.5, scale=S), stats.wishart.rvs(size + 0.5, scale, **options)),
        (lm.InverseWishart(delta=2.5, scale=S), stats.invwishart.rvs(size + 1.5, scale, **options)),
        (lm.Normal(mean=X, rowcov=S, colcov=C), stats.matrix_normal.rvs(mean, scale, other, **options)),
    ]:
        assert_same_distribution(
            lm.sample(distribution, {S: scale, C: other, X: mean}, DRAWS, seed=3), expected
        )


def test_mixtures_agree_with_their_definitions():
    scale, other, rng = generate_definite(2), generate_definite(3, 1), np.random.default_rng(4)
    values = {S: scale, C: other}

    def list_factors(delta, scale):
        return np.linalg.cholesky(stats.invwishart.rvs(delta + len(scale) - 1, scale, DRAWS, rng))

    t = np.linalg.cholesky(scale) @ rng.normal(size=(DRAWS, 2, 3)) @ list_factors(1.5, other).mT
    assert_same_distribution(lm.sample(lm.MatrixT(delta=1.5, rowscale=S, colscale=C), values, DRAWS, 5), t)
    assert_same_distribution(lm.sample(lm.MatrixT(delta=1.5, rowscale=C, colscale=S), values, DRAWS, 5).mT, t)
    half = list_factors(2.5, scale) @ rng.normal(size=(DRAWS, 2, 4))
    assert_same_distribution(
        lm.sample(lm.MatrixF(nu=4, delta=2.5, scale=S), values, DRAWS, 6), half @ half.mT
    )
    # Rows of a random orthogonal matrix, cut short.
    half = np.linalg.cholesky(scale) @ np.linalg.qr(rng.normal(size=(DRAWS, 4, 2)))[0].mT[..., :3]
    assert_same_distribution(
        lm.sample(lm.MatrixBeta(nu1=3, nu2=1, scale=S), values, DRAWS, 7), half @ half.mT
    )


def test_singular_distributions_have_their_rank_and_mean():
    scale = np.array([[0.0, 0, 0], [0, 1, 2], [0, 2, 4]])
    draws = lm.sample(lm.Wishart(nu=5, scale=K), {K: scale}, 20_000, seed=0)
    assert set(np.linalg.matrix_rank(draws)) == {1}
    assert draws.mean(axis=0) == pytest.approx(5 * scale, rel=0.02)
    assert set(np.linalg.matrix_rank(lm.sample(lm.Wishart(nu=2, scale=lm.eye(4)), seed=0))) == {2}


def test_few_degrees_of_freedom_give_no_nan():
    scales = {"scale": lm.eye(3)}
    for distribution in lm.InverseWishart(delta=0.1, **scales), lm.MatrixF(nu=5, delta=0.1, **scales):
        assert np.isfinite(lm.sample(distribution, draws=50_000, seed=0)).all()
    tiny = lm.sample(lm.MatrixBeta(nu1=1e-9, nu2=3e-9, scale=1), draws=20_000, seed=0)
    assert tiny.mean() == pytest.approx(0.25, abs=0.015)


def test_a_symbol_is_one_draw_and_parameters_may_be_random():
    c = lm.random("c", lm.Wishart(nu=3, scale=1))
    x = lm.random("x", lm.Normal(mean=0, rowcov=c, colcov=1))
    g = lm.random("g", lm.Wishart(nu=c, scale=1))
    cs, xs, gaps, gs = lm.sample([c, x, x + x - 2 * x + lm.trace(x) - x, g], draws=DRAWS, seed=0)
    assert xs.shape == (DRAWS,) and not gaps.any()
    assert stats.kstest(xs / np.sqrt(cs), "norm").pvalue > 1e-3
    assert stats.kstest(stats.chi2.cdf(gs, cs), "uniform").pvalue > 1e-3
    assert lm.sample(x, {c: 100}, DRAWS, seed=0).std() == pytest.approx(10, rel=0.05)


def test_names_are_keys_and_seeds_repeat():
    distribution = lm.InverseWishart(delta=delta, scale=S)
    first = lm.sample(distribution, {delta: 3, S: np.eye(2)}, 5, seed=1)
    assert first.shape == (5, 2, 2)
    assert (first == lm.sample(distribution, {"delta": 3, "S": [[1, 0], [0, 1]]}, 5, seed=1)).all()
    assert (first != lm.sample(distribution, {delta: 3, S: np.eye(2)}, 5, seed=2)).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({S: np.eye(2)}, r"no value was given for \\delta"),
        ({S: np.eye(2), delta: -1}, "needs"),
        ({S: np.eye(2), delta: 1, n: 3}, "3 x 3 here, but its value is 2 x 2"),
        ({S: np.ones((2, 3)), delta: 1}, "2 x 3"),
        ({S: -np.eye(2), delta: 1}, "positive definite"),
        ({S: [[np.nan]], delta: 1}, "not finite"),
        ({S: np.eye(2), delta: "many"}, "a number"),
        ({S: np.eye(2), delta: 1, n: 2.5}, "whole number"),
    ],
)
def test_bad_values_get_a_clear_error(values, message):
    with pytest.raises(lm.StatementError, match=message):
        lm.sample(lm.InverseWishart(delta=delta, scale=S), values)


def test_what_cannot_be_drawn_gets_a_clear_error():
    x = lm.random("x", lm.Normal(mean=0, rowcov=1, colcov=1))
    for call, message in [
        (lambda: lm.sample(sympy.log(x), seed=0), "not finite"),
        (lambda: lm.sample(lm.Wishart(nu=3, scale=A), {A: -np.eye(2)}), "not semidefinite"),
        (lambda: lm.sample(lm.Wishart(nu=1.5, scale=lm.eye(3))), "needs|out of range"),
        (lambda: lm.sample(x, draws=0), "draws is"),
        (lambda: lm.sample(x, seed=-1), "seed is"),
    ]:
        with pytest.raises(lm.StatementError, match=message):
            call()


def test_sample_can_be_replayed_with_more_digits():
    Phi = lm.random(r"\Phi", lm.InverseWishart(delta=0.4, scale=lm.eye(2) + lm.ones(2, 2)))
    distributions = (
        lm.MatrixT(delta=2, rowscale=Phi, colscale=lm.ones(3, 3)),
        lm.MatrixBeta(nu1=1, nu2=2.5, scale=Phi),
    )
    exprs = [as_matrix(lm.random(f"Y_{i}", distribution)) for i, distribution in enumerate(distributions)]
    variates = RecordingVariates(create_generator(0), 8)
    doubles = Sampler(Evaluator(BatchedSystem(), {}), variates).draw_variables(*exprs).evaluate_all(exprs)
    precise = (
        Sampler(Evaluator(MultiprecisionSystem(80), {}), variates.replay_draw(5))
        .draw_variables(*exprs)
        .evaluate_all(exprs)
    )
    for rounded, value in zip(doubles, precise, strict=True):
        assert rounded[..., 5] == pytest.approx(to_floats(value), rel=1e-9)
