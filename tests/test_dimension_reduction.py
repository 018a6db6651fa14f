"""The reduction of growing matrices, against the dense formula on the same data."""

import numpy as np
import pytest
import sympy
from flint import fmpq
from scipy import stats

import lemmata as lm
from lemmata.distributions.common_random_numbers import (
    CommonRandomNumbers,
    ReducedSampler,
    restate_growing_squares,
)
from lemmata.distributions.sampler import draw_batch
from lemmata.distributions.variates import create_generator
from lemmata.evaluation.dimension_reduction import DimensionReduction, create_reduced_evaluator, get_layout
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.batched import BatchedSystem
from lemmata.language.matrices import as_matrix

p = lm.dims("p")
I, ones, first = lm.eye(p), lm.ones(p, 1), lm.eye(p)[:, 0]
X = lm.random("X", lm.Normal(mean=0, rowcov=lm.eye(2), colcov=I))
y = lm.random("y", lm.Normal(mean=0, rowcov=I, colcov=1))
Y = lm.random("Y", lm.Normal(mean=0, rowcov=1, colcov=lm.eye(3 * p)))
A = 2 * I + X.T * X + ones * ones.T / 3
twice = lm.blocks([[A, I + y * first.T], [3 * I, -I]])


def rotate_samples(dense, evaluator):
    """Dense draws in the axes of the evaluator's layout, found by Gram and Schmidt's method."""
    layout, segments, vectors = get_layout(evaluator), {}, {}
    for symbol, value in dense.items():
        rows, dimension = (value.T, symbol.rows) if symbol is y else (value, symbol.cols)
        index_blocks = layout.get_blocks(dimension)
        submatrices = np.split(
            rows, np.cumsum([index_block.length for index_block in index_blocks])[:-1], axis=1
        )
        segments[symbol] = list(zip(index_blocks, submatrices, strict=True))
        for index_block, submatrix in segments[symbol]:
            vectors.setdefault(index_block, [np.ones(index_block.length)] * index_block.has_ones_axis).extend(
                submatrix
            )

    def compute_axes(index_block):
        if not index_block.is_reduced:
            return np.eye(index_block.length)
        q, r = np.linalg.qr(np.array(vectors[index_block]).T)
        return np.hstack([q * np.sign(np.diag(r)), np.zeros((index_block.length, 1))])

    rows = {
        s: np.hstack([submatrix @ compute_axes(index_block) for index_block, submatrix in each])
        for s, each in segments.items()
    }
    return {symbol: value.T if symbol is y else value for symbol, value in rows.items()}


@pytest.mark.parametrize("size", [3, 41])
@pytest.mark.parametrize(
    "expr",
    [
        X * A**-1 * y + X * first,
        ones.T * A**sympy.S.Half * y,
        lm.trace(A**-2),
        lm.det(A / 2),
        sympy.log(lm.det(A)),
        lm.det(twice / 2),
        sympy.log(lm.det(lm.blocks([[-A, 0], [0, -I]]))),
        lm.trace(twice**-1),
        lm.rank(I - X.T * lm.pinv(X.T)),
        lm.rank(lm.blocks([[I, I], [I, I + y * y.T]])),
        lm.eigmin(A) + lm.eigmax(-X.T * X),
        Y[:, :p] * A * Y[:, 2 * p :].T + Y * lm.ones(3 * p, 1),
        X[:, 2:] * A[2:, : p - 1] * y[: p - 1] + X[:, p - 1],
    ],
    ids=str,
)
def test_the_reduced_formula_has_the_dense_value(expr, size):
    expr, rng = as_matrix(expr), create_generator(size)
    reduction, at = DimensionReduction([expr], p), {p: fmpq(size)}
    dense = {
        s: rng.standard_normal(Evaluator(BatchedSystem(), at).get_shape(s))
        for s in reduction.random_variables
    }
    evaluator = create_reduced_evaluator(reduction, BatchedSystem(), at)
    reduced = evaluator.bind_values(rotate_samples(dense, evaluator))(expr)
    assert reduced == pytest.approx(Evaluator(BatchedSystem(), {**at, **dense})(expr), rel=1e-9, abs=1e-300)


def test_stored_size_does_not_grow():
    reduction = DimensionReduction([as_matrix(X * A**-1 * y)], p)
    stored_shapes = [
        create_reduced_evaluator(reduction, BatchedSystem(), {p: fmpq(10) ** k}).get_shape(A)
        for k in (2, 12, 100)
    ]
    assert stored_shapes == [(5, 5)] * 3


Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=3, scale=I + ones * ones.T))
mu = lm.random(r"\mu", lm.Normal(mean=ones.T, rowcov=2, colcov=Sigma))
new = lm.random("x", lm.Normal(mean=mu.T, rowcov=3 * Sigma, colcov=1))
T = lm.random("T", lm.MatrixT(delta=2, rowscale=A, colscale=lm.blocks([[2, 1], [1, 1]])))
F = lm.random("F", lm.MatrixF(nu=2, delta=3, scale=A))


@pytest.mark.parametrize(
    "expr",
    [
        lm.det(X * X.T) / (y.T * y),
        (X * A**-1 * T)[1, 0],
        lm.trace(T.T * T) + T[0, 1],
        mu * new / (new.T * new) + new[0] / 9,
        y.T * F * ones / lm.trace(F),
    ],
    ids=str,
)
def test_reduced_samples_have_the_dense_distribution(expr):
    expr, at, count = as_matrix(expr), {p: fmpq(12)}, 20_000
    restated = restate_growing_squares(expr, p)
    evaluator = create_reduced_evaluator(DimensionReduction([restated], p), BatchedSystem(), at)
    assert evaluator.get_shape(I)[0] < 12
    reduced = ReducedSampler(evaluator, CommonRandomNumbers(evaluator.number_system, [1], count)).draw_all()(
        restated
    )
    dense = draw_batch([expr], at, create_generator(2), count)(expr)
    assert stats.ks_2samp(reduced.ravel(), dense.ravel()).pvalue > 1e-4


@pytest.mark.parametrize("degrees", [0.1, 3, 501, 1e12])
def test_chi_variates_have_their_distribution(degrees):
    draws = CommonRandomNumbers(BatchedSystem(), [0], 100_000).draw_chi(np.float64(degrees))
    assert stats.kstest(draws**2, stats.chi2(degrees).cdf).pvalue > 1e-4
