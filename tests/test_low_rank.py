"""The diagonal-plus-low-rank arithmetic, compared with exact arithmetic on the same small matrices."""

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from sympy import S, log

import lemmata as lm
from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.low_rank.matrix import LowRank
from lemmata.evaluation.number_systems.low_rank.system import LowRankSystem, create_float_evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.language.matrices import as_matrix

P = 40
A, B, d, v = lm.matrix("A", 2, P), lm.matrix("B", 2, P), lm.matrix("d", P, 1), lm.matrix("v", P, 1)
I, D = lm.eye(P), lm.diag(d)
hat = A.T * (A * A.T) ** -1 * A
bordered = lm.blocks([[100, v.T], [v, D + A.T * A]])
flat_prior = lm.blocks([[0, 0], [0, D[1:, 1:]]])

STRUCTURED = {
    "sum": 2 * D - A.T * B + B.T * B,
    "product": (D + A.T * B) * (I - B.T * B).T * (A.T * A),
    "power": (D + A.T * B) ** 3,
    "inverse": (D + A.T * B) ** -1,
    "inverse of an inverse": ((D + A.T * A) ** -1 + B.T * B) ** -1,
    "inverse with a negative diagonal": (A.T * B - D) ** -2,
    "inverse with a zero on the diagonal": (flat_prior + A.T * A) ** -1,
    "inverse with a tiny entry": (flat_prior + I[:, 0] * I[0, :] / 10**13 + A.T * A) ** -1,
    "stiff inverse": (D / 10**7 + A.T * B) ** -1,
    "stiff inverse on its own span": (D / 10**15 + A.T * B) ** -1 * A.T / 3,
    "stiff inverse from the left": B * (D / 10**15 + A.T * B) ** -1,
    "stiff inverse off its span": (D / 10**15 + A.T * B) ** -1 * v,
    "inverse of blocks": bordered**-1,
    "inverse of a saddle": lm.blocks([[0, v.T], [v, D]]) ** -1,
    "schur complement": bordered[1:, 1:] - bordered[1:, 0] * bordered[0, 1:] / bordered[0, 0],
    "shifted slice": (D + A.T * B)[3:, :30],
    "product of slices": (D + A.T * B)[3:, :].T * D[3:, :],
    "root of a diagonal": D**-S.Half,
    "root": (3 * I + A.T * A) ** S.Half,
    "root of low rank": (A.T * A) ** S.Half,
    "root of a projector": (I - hat) ** S.Half,
    "root of blocks": lm.blocks([[200, v.T], [v, 2 * I]]) ** -S.Half,
    "pinv of low rank": lm.pinv(A.T * B + A.T * A),
    "pinv of a rectangle": lm.pinv((A.T * B)[:30, :]),
    "pinv of a projector": lm.pinv(2 * (I - hat)),
    "pinv of a diagonal": lm.pinv(flat_prior),
    "pinv with any diagonal": lm.pinv((I - hat) * (D + B.T * A)),
    "cholesky": lm.cholesky(D),
    "kron": lm.kron(D[:2, :2], D),
    "log det": log(lm.det(D + A.T * A)),
    "det": lm.det(A.T * B - D[:, :]),
    "det of blocks": lm.det(bordered),
    "det of low rank": lm.det(A.T * A),
    "trace": lm.trace((D + A.T * B) ** -1 * D),
    "rank": lm.rank(A.T * B) + 100 * lm.rank((I - hat) * D),
    "eigenvalues": lm.eigmax(A.T * A) + lm.eigmin(2 * I - B.T * B) + lm.eigmin(I + A.T * A) + lm.eigmax(D),
}


def generate_integers():
    rng = np.random.default_rng(0)
    return {s: rng.integers(1 if s == d else -4, 5, size=tuple(map(int, s.shape))) for s in (A, B, d, v)}


def evaluate_low_rank(expr, largest=P * P - 1):
    """By default there is no room for a dense P x P matrix."""
    point = {symbol: array.astype(float) for symbol, array in generate_integers().items()}
    return create_float_evaluator(LowRankSystem(largest, max_dense_entries=16), point)(as_matrix(expr))


def assert_matches_exact(expr, value, tolerance=1e-10):
    point = {symbol: fmpq_mat(array.tolist()) for symbol, array in generate_integers().items()}
    exact = np.array(
        [
            [float(x) for x in row]
            for row in Evaluator(MultiprecisionSystem(30), point)(as_matrix(expr)).tolist()
        ]
    )
    actual = value.toarray() if isinstance(value, LowRank) else value
    np.testing.assert_allclose(actual, exact, rtol=0, atol=tolerance * np.abs(exact).max())


@pytest.mark.parametrize("name", STRUCTURED)
def test_agrees_with_exact_arithmetic_and_is_never_dense(name):
    assert_matches_exact(STRUCTURED[name], evaluate_low_rank(STRUCTURED[name]))


def test_what_has_no_structure_is_dense_if_it_fits_and_refused_if_not():
    assert_matches_exact(lm.cholesky(D + A.T * A), evaluate_low_rank(lm.cholesky(D + A.T * A), largest=P * P))
    with pytest.raises(UnsupportedError, match="dense 40 x 40"):
        evaluate_low_rank(lm.cholesky(D + A.T * A))


@pytest.mark.parametrize("expr", [(A.T * A) ** -1, (I - hat) ** -1, flat_prior**-1, ((I - hat) * D) ** -1])
def test_a_singular_matrix_has_no_inverse(expr):
    with pytest.raises(SingularityError):
        evaluate_low_rank(expr)


@pytest.mark.parametrize("base", [-D, I - A.T * A, I + A.T * B, A.T * A - I])
def test_a_root_needs_a_semidefinite_matrix(base):
    with pytest.raises(UndefinedValueError):
        evaluate_low_rank(base**S.Half)


def test_scalars_pass_beyond_the_range_of_floats_and_back():
    p = lm.dims("p")
    ratio = as_matrix(lm.det(3 * lm.eye(p)) / lm.det(3 * lm.eye(p - 1)))
    assert create_float_evaluator(LowRankSystem(), {p: fmpq(10_000)})(ratio) == pytest.approx(3)


def test_cancellation_that_cannot_be_avoided_comes_with_a_warning():
    stiff = (D / 10**10 + A.T * A) ** -1
    for expr in (stiff * (A[0, :].T + v / 10**12), stiff - I):
        with pytest.warns(RuntimeWarning, match="digits may be lost"):
            evaluate_low_rank(expr)


def test_a_repeated_factor_costs_no_more_than_the_condition_number():
    expr = (D / 10**6 + A.T * A + 2 * A.T * A) ** -1 * A.T
    assert_matches_exact(expr, evaluate_low_rank(expr), tolerance=1e9 * np.finfo(float).eps)
