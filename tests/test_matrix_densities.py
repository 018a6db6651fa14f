"""The six log densities, against SciPy and against constructions that do not use them."""

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from scipy import integrate, stats

import lemmata as lm
from lemmata.distributions.densities import evaluate_log_density, is_nonnegative
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem

ROW = np.array([[3.0, 1], [1, 2]])
COL = np.array([[4.0, 1, -1], [1, 3, 0.5], [-1, 0.5, 2]])
RECTANGLE = np.array([[0.5, -1, 2], [1.5, 0.25, -0.75]])
SQUARE = np.array([[1.0, 0.25, 0], [0.25, 0.75, -0.125], [0, -0.125, 0.5]])


def to_exact(value):
    if np.ndim(value):
        return fmpq_mat([[to_exact(entry) for entry in row] for row in value])
    return fmpq(*float(value).as_integer_ratio())


def compute_log_density(distribution_type, at, *parameters):
    return float(
        evaluate_log_density(
            distribution_type, [to_exact(each) for each in parameters], to_exact(at), MultiprecisionSystem(30)
        )
    )


def test_normal():
    mean = RECTANGLE[::-1]
    expected = stats.matrix_normal(mean, ROW, COL).logpdf(RECTANGLE)
    assert compute_log_density(lm.Normal, RECTANGLE, mean, ROW, COL) == pytest.approx(expected, rel=1e-12)


def test_wishart():
    assert compute_log_density(lm.Wishart, SQUARE, 2.5, COL) == pytest.approx(
        stats.wishart(2.5, COL).logpdf(SQUARE), rel=1e-12
    )


def test_inverse_wishart():
    expected = stats.invwishart(1.5 + 2, COL).logpdf(SQUARE)
    assert compute_log_density(lm.InverseWishart, SQUARE, 1.5, COL) == pytest.approx(expected, rel=1e-12)


def test_matrix_t_is_prior_times_likelihood_over_posterior():
    posterior = stats.invwishart(3.5 + 2, COL + RECTANGLE.T @ np.linalg.inv(ROW) @ RECTANGLE)
    joint = stats.invwishart(3.5, COL).logpdf(SQUARE) + stats.matrix_normal(None, ROW, SQUARE).logpdf(
        RECTANGLE
    )
    assert compute_log_density(lm.MatrixT, RECTANGLE, 1.5, ROW, COL) == pytest.approx(
        joint - posterior.logpdf(SQUARE)
    )


def test_one_row_of_a_matrix_t_is_a_multivariate_t():
    expected = stats.multivariate_t(shape=2 * COL / 1.5, df=1.5).logpdf(RECTANGLE[0])
    assert compute_log_density(lm.MatrixT, RECTANGLE[:1], 1.5, [[2]], COL) == pytest.approx(
        expected, rel=1e-12
    )


def test_matrix_f_is_prior_times_likelihood_over_posterior():
    phi = SQUARE @ SQUARE
    joint = stats.invwishart(3.5, COL).logpdf(phi) + stats.wishart(4.25, phi).logpdf(SQUARE)
    marginal = joint - stats.invwishart(3.5 + 4.25, COL + SQUARE).logpdf(phi)
    assert compute_log_density(lm.MatrixF, SQUARE, 4.25, 1.5, COL) == pytest.approx(marginal, rel=1e-10)


def test_matrix_beta_is_one_wishart_given_the_sum_of_two():
    first, second, both = (stats.wishart(nu, np.eye(3)) for nu in (2.5, 4.25, 6.75))
    expected = first.logpdf(SQUARE) + second.logpdf(COL - SQUARE) - both.logpdf(COL)
    assert compute_log_density(lm.MatrixBeta, SQUARE, 2.5, 4.25, COL) == pytest.approx(expected, rel=1e-12)


def test_scalar_cases():
    assert compute_log_density(lm.MatrixBeta, [[0.25]], 3, 0.5, [[1]]) == pytest.approx(
        stats.beta(1.5, 0.25).logpdf(0.25)
    )
    assert compute_log_density(lm.MatrixF, [[2]], 3, 0.5, [[1]]) == pytest.approx(
        stats.betaprime(1.5, 0.25).logpdf(2)
    )


def test_a_wishart_of_rank_one_by_a_change_of_variables():
    # The first row of z z' comes from z and from -z, with Jacobian 2 |z_0|^3.
    z = RECTANGLE[1]
    expected = stats.multivariate_normal(cov=COL).logpdf(z) - 3 * np.log(z[0])
    assert compute_log_density(lm.Wishart, np.outer(z, z), 1, COL) == pytest.approx(expected, rel=1e-12)


def test_a_singular_beta_has_the_right_margin():
    def compute_density(b, a=0.25):
        return np.exp(compute_log_density(lm.MatrixBeta, [[a, b], [b, b * b / a]], 1, 7, np.eye(2)))

    reach = np.sqrt(0.25 * 0.75)
    assert integrate.quad(compute_density, -reach, reach)[0] == pytest.approx(stats.beta(0.5, 3.5).pdf(0.25))


@pytest.mark.parametrize("rounded", [False, True])
def test_semidefiniteness(rounded):
    number_system = MultiprecisionSystem(40)
    cases = [(COL, True), (RECTANGLE.T @ RECTANGLE, True), (0 * COL, True), (SQUARE - COL / 4, False)]
    with number_system.activate_precision():
        for matrix, expected in [*cases, (COL @ SQUARE, False)]:
            value = number_system.to_ball(to_exact(matrix)) if rounded else to_exact(matrix)
            assert is_nonnegative(value, number_system) is expected
