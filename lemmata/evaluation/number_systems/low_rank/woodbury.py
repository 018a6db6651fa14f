"""Inverses, determinants, roots and spectra of a diagonal plus low rank, through one small matrix.

Each function raises `Unstructured` where that form does not suffice.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy.linalg

from lemmata.evaluation.errors import SingularityError, UndefinedValueError
from lemmata.evaluation.number_systems.low_rank import dense_linalg
from lemmata.evaluation.number_systems.low_rank.matrix import (
    LowRank,
    NotLowRankError,
    Terms,
    build_diagonal,
    build_from_factors,
    get_sparse_diagonal,
    require_diagonal,
)
from lemmata.evaluation.number_systems.protocol import NodeValue

#: The most entries of a diagonal that are moved into the factors to make the rest constant.
MAX_EXCEPTIONS = 100
#: How far the factors may outweigh the diagonal before an inverse takes the slower, accurate way.
MAX_STIFFNESS = 1e6

# ---------------------------------------------------------------- any diagonal: Woodbury's identity


def inverse(a: LowRank) -> LowRank:
    entries, left, right, capacitance = _build_capacitance(a)
    if not capacitance.size:
        return build_diagonal(1 / entries)
    # These are the eigenvalues of diagonal⁻¹ a, apart from those that are 1.
    sizes = np.abs(np.linalg.eigvals(capacitance))
    dense_linalg.require_conditioned(sizes.max(initial=1) / max(sizes.min(), dense_linalg.EPSILON))
    return _Inverse(entries, left, right, np.linalg.inv(capacitance), sizes.max())


class _Inverse(LowRank):
    """The inverse of D + L R', where `core` is that of I + R'D⁻¹L, and L R' outweighs D by `stiffness`.

    It stores L and R themselves, and forms its own factors only on demand. On the span of L, Woodbury's two
    terms cancel to 1 / stiffness of their size. That is where ridge regression with a small penalty uses
    them, so a stiff inverse takes that part of a product as D⁻¹ L core instead.
    """

    def __init__(
        self, entries: np.ndarray, left: np.ndarray, right: np.ndarray, core: np.ndarray, stiffness: float
    ) -> None:
        super().__init__(build_diagonal(1 / entries).base, ((left, right),))
        self._entries, self._core, self._stiffness = entries[:, None], core, stiffness

    @property
    def terms(self) -> Terms:
        dense_linalg.require_conditioned(self._stiffness)
        ((left, right),) = self.stored
        scaled = left @ -self._core
        scaled /= self._entries
        return ((scaled, right / self._entries),)

    @cached_property
    def T(self) -> LowRank:
        ((left, right),) = self.stored
        return _Inverse(self._entries[:, 0], right, left, self._core.T, self._stiffness)

    def __matmul__(self, other: LowRank | np.ndarray) -> NodeValue:
        if not isinstance(other, np.ndarray):
            return super().__matmul__(other)
        ((left, right),) = self.stored
        stiff = self._stiffness > MAX_STIFFNESS
        along, rest = self._split_columns(other) if stiff else (0.0, other.copy())
        inexact = rest.any(axis=0) & stiff
        rest /= self._entries
        result = left @ (self._core @ (along - right.T @ rest))
        result /= self._entries
        result += rest
        if inexact.any():
            del rest
            cancellation = (
                _compute_column_norms(other / self._entries)[inexact] / _compute_column_norms(result)[inexact]
            )
            dense_linalg.require_conditioned(float(cancellation.max()))
        return result

    def _split_columns(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """c and r with columns = L c + r, where a column of r that is mere rounding error is made 0."""
        ((left, _),) = self.stored
        along, rest = np.zeros((left.shape[1], columns.shape[1])), columns.copy()
        for _ in range(3):
            step = self._gram_inverse @ (left.T @ rest)
            along += step
            rest -= left @ step
        rest[
            :,
            _compute_column_norms(rest)
            <= 4 * dense_linalg.EPSILON * _compute_column_norms(left) @ np.abs(along),
        ] = 0
        return along, rest

    @cached_property
    def _gram_inverse(self) -> np.ndarray:
        ((left, _),) = self.stored
        lengths = np.where(left.any(axis=0), _compute_column_norms(left), 1)
        units = np.outer(lengths, lengths)
        return dense_linalg.pinv(left.T @ left / units, dense_linalg.get_rank_tolerance(units.shape)) / units


def _compute_column_norms(columns: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


def slogdet(a: LowRank) -> tuple[float, float]:
    try:
        entries, _, _, capacitance = _build_capacitance(a)
    except SingularityError:
        return 0.0, -np.inf
    sign, logarithm = np.linalg.slogdet(capacitance)
    return sign * np.prod(np.sign(entries)), logarithm + np.log(np.abs(entries)).sum()


def compute_eigenvalue_signs(a: LowRank) -> np.ndarray:
    """For a symmetric matrix: numbers with the signs of its eigenvalues, each sign at least once."""
    if not a.width:
        return np.sign(get_sparse_diagonal(a))
    if not a.base.nnz:
        return eigenvalues(a)
    try:
        entries, _, _, capacitance = _build_capacitance(a)
    except SingularityError:
        return eigenvalues(a)
    return np.append(np.linalg.eigvals(capacitance).real, 1) if entries.min() > 0 else eigenvalues(a)


def _build_capacitance(a: LowRank) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """d, L, R and I + R'(L/d), for a = diag(d) + L R'."""
    a = _regularize_diagonal(a)
    entries, (left, right) = get_sparse_diagonal(a), a.merge_terms()
    return entries, left, right, np.eye(a.width) + right.T @ (left / entries[:, None])


def _regularize_diagonal(a: LowRank) -> LowRank:
    """The same matrix, with the few diagonal entries that are too small to divide by made ordinary."""
    entries = get_sparse_diagonal(a)
    weights = np.sqrt(_compute_row_squares(a) * _compute_row_squares(a.T))
    if np.sum(entries == 0) > a.width or np.any((entries == 0) & (weights == 0)):
        raise SingularityError("does not exist")
    leverage = np.divide(weights, np.abs(entries), out=np.full(len(entries), np.inf), where=entries != 0)
    ordinary = max(1.0, np.sort(leverage)[::-1][a.width]) if a.width < len(entries) else 1.0
    return _replace_diagonal(a, np.where(leverage > 1000 * ordinary, weights / ordinary, entries))


def _compute_row_squares(a: LowRank) -> np.ndarray:
    return sum((np.einsum("ij,ij->i", left, left) for left, _ in a.terms), np.zeros(a.shape[0]))


def _replace_diagonal(a: LowRank, entries: np.ndarray) -> LowRank:
    """The same matrix, with this sparse part and the difference in its factors."""
    difference = get_sparse_diagonal(a) - entries
    changed = np.flatnonzero(difference)
    units = np.zeros((len(entries), len(changed)))
    units[changed, np.arange(len(changed))] = 1
    return LowRank(build_diagonal(entries).base, a.terms) + build_from_factors(
        units * difference[changed], units
    )


# ---------------------------------------------------------------- a constant diagonal: one small core


def root(a: LowRank) -> LowRank:
    if not a.width:
        dense_linalg.require_semidefinite(get_sparse_diagonal(a))
        return build_diagonal(np.sqrt(get_sparse_diagonal(a)))
    level, basis, core = _reduce_matrix(a)
    dense_linalg.require_semidefinite(level)
    return _expand_matrix(level**0.5, basis, dense_linalg.root(core, level))


def cholesky(a: LowRank) -> LowRank:
    if require_diagonal(a).min() <= 0:
        raise UndefinedValueError("does not exist: the matrix is not positive definite")
    return root(a)


def eigenvalues(a: LowRank) -> np.ndarray:
    """Each at least once."""
    if not a.width:
        return get_sparse_diagonal(a)
    level, basis, core = _reduce_matrix(a)
    return np.append(dense_linalg.eigenvalues(core, abs(level)), [level] * (len(core) < len(basis)))


def rank(a: LowRank) -> int:
    tolerance = dense_linalg.get_rank_tolerance(a.shape)
    if not a.base.count_nonzero():
        return a.width and dense_linalg.count_above(scipy.linalg.svdvals(_factor_two_sided(a)[1]), tolerance)
    if not a.width:
        return int(np.count_nonzero(get_sparse_diagonal(a)))
    return a.shape[0] - _find_null_spaces(a)[0].shape[1]


def pinv(a: LowRank) -> LowRank:
    tolerance = dense_linalg.get_rank_tolerance(a.shape)
    if not a.base.count_nonzero() and not a.width:
        return a.T
    if not a.base.count_nonzero():
        left, core, right = _factor_two_sided(a)
        return build_from_factors(right @ dense_linalg.pinv(core, tolerance), left)
    entries = get_sparse_diagonal(a)
    if not a.width:
        return build_diagonal(np.divide(1, entries, out=np.zeros(len(entries)), where=entries != 0))
    if np.ptp(entries) == 0:
        level, basis, core = _reduce_matrix(a)
        return _expand_matrix(1 / level, basis, dense_linalg.pinv(core, tolerance, abs(level)))
    # Joining the two null spaces makes the matrix invertible, and changes its inverse only there.
    (left, right), size = _find_null_spaces(a), np.median(np.abs(entries))
    return inverse(a + build_from_factors(left * size, right)) + build_from_factors(right / -size, left)


def _find_null_spaces(a: LowRank) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal bases of the vectors that a' and a send to zero."""
    try:
        entries, left, right, _ = _build_capacitance(a)
    except SingularityError:
        raise NotLowRankError from None
    _, basis, core = _reduce_matrix(
        build_diagonal(np.ones(len(entries))) + build_from_factors(left / entries[:, None], right)
    )
    before, values, after = np.linalg.svd(core)
    kept = dense_linalg.count_above(values, dense_linalg.get_rank_tolerance(a.shape), 1)
    return np.linalg.qr(basis @ before[:, kept:] / entries[:, None])[0], basis @ after[kept:].T


def _reduce_matrix(a: LowRank) -> tuple[float, np.ndarray, np.ndarray]:
    """A number, orthonormal columns and a core: a is the core on their span, and the number off it."""
    entries = get_sparse_diagonal(a)
    level = float(np.median(entries))
    if np.sum(entries != level) > MAX_EXCEPTIONS:
        raise NotLowRankError
    a = _replace_diagonal(a, np.full(len(entries), level))
    basis = _find_orthonormal_basis([factor for term in a.terms for factor in term])
    return level, basis, level * np.eye(basis.shape[1]) + _project_matrix(basis, a, basis)


def _expand_matrix(level: float, basis: np.ndarray, core: np.ndarray) -> LowRank:
    outside = build_diagonal(np.full(len(basis), level))
    return outside + build_from_factors(basis @ (core - level * np.eye(len(core))), basis)


def _factor_two_sided(a: LowRank) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Orthonormal columns on each side of a small core, for a matrix with no sparse part."""
    left, right = map(_find_orthonormal_basis, zip(*a.terms, strict=True))
    return left, _project_matrix(left, a, right), right


def _project_matrix(before: np.ndarray, a: LowRank, after: np.ndarray) -> NodeValue:
    return sum((before.T @ left) @ (right.T @ after) for left, right in a.terms)


def _find_orthonormal_basis(factors: Sequence[np.ndarray]) -> np.ndarray:
    """Orthonormal columns that span those of the factors, whatever their lengths."""
    stacked = np.empty((len(factors[0]), sum(factor.shape[1] for factor in factors)), order="F")
    np.concatenate(factors, axis=1, out=stacked)
    lengths = _compute_column_norms(stacked)
    stacked /= np.where(lengths > 0, lengths, 1)
    orthonormal, triangle = scipy.linalg.qr(stacked, mode="economic", overwrite_a=True, check_finite=False)
    directions, values, _ = np.linalg.svd(triangle, full_matrices=False)
    return orthonormal @ directions[:, : dense_linalg.count_above(values, 100 * dense_linalg.EPSILON)]
