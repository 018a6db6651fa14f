"""Linear algebra on a stack of matrices, an array of shape (rows, cols, draws).

Small matrices are worked on entry by entry, across all the draws at once, which is several times quicker
than a call of LAPACK for each. Larger ones go to LAPACK, and lie in memory one matrix after another.
A draw at which a result does not exist holds NaN.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
#: The largest size that is worked on entry by entry.
MAX_ENTRYWISE_SIZE = 12
#: What is this small, relative to its neighbours, is taken for rounding error.
TOLERANCE = 1e-12
_SYMMETRY_TOLERANCE = 1e-8


def move_draws_first(a: Array) -> Array:
    """The same stack with the draws first, as NumPy's own functions expect it."""
    return a.transpose(2, 0, 1)


def move_draws_last(a: Array) -> Array:
    return a.transpose(1, 2, 0)


def get_diagonal(a: Array) -> Array:
    return np.einsum("iin->in", a)


def multiply(a: Array, b: Array) -> Array:
    if a.shape[1] == 1:
        return a * b
    if a.shape[0] * a.shape[1] * b.shape[1] > MAX_ENTRYWISE_SIZE**3 or min(a.shape[2], b.shape[2]) == 1:
        if a.shape[2] == 1 and b.strides[2] == b.itemsize:
            return np.matmul(a[..., 0], b.swapaxes(0, 1)).swapaxes(0, 1)
        if b.shape[2] == 1 and a.strides[2] == a.itemsize:
            return np.matmul(b[..., 0].T, a)
        return move_draws_last(np.matmul(_arrange_for_blas(a), _arrange_for_blas(b)))
    return np.einsum("ikn,kjn->ijn", a, b)


def gram(a: Array) -> Array:
    """a a', exactly symmetric."""
    size = a.shape[0]
    if size > MAX_ENTRYWISE_SIZE or a.shape[2] == 1:
        stack = _arrange_for_blas(a)
        return move_draws_last(np.matmul(stack, stack.swapaxes(1, 2)))
    lower = is_lower(a)
    result = np.empty((size, size, a.shape[2]))
    for i in range(size):
        used = i + 1 if lower else None
        result[i, i:] = np.einsum("kn,jkn->jn", a[i, :used], a[i:, :used])
        result[i + 1 :, i] = result[i, i + 1 :]
    return result


def is_lower(a: Array) -> bool:
    """Whether every draw is square and lower triangular."""
    size = a.shape[0]
    if size != a.shape[1] or size > 1 and a[0, -1, 0]:
        return False
    return not any(a[i, i + 1 :].any() for i in range(size - 1))


def is_symmetric(a: Array) -> NDArray[np.bool_]:
    """For each draw."""
    return abs(a - a.swapaxes(0, 1)).max(axis=(0, 1)) <= _SYMMETRY_TOLERANCE * abs(a).max(axis=(0, 1))


def invert_lower(a: Array) -> Array:
    size = a.shape[0]
    if size > MAX_ENTRYWISE_SIZE:
        from scipy.linalg.lapack import dtrtri

        stack = move_draws_first(a).copy()
        for matrix in stack:
            if dtrtri(matrix.T, lower=False, overwrite_c=True)[1]:
                matrix.fill(np.nan)
        return move_draws_last(stack)
    result = np.zeros(a.shape)
    for i in range(size):
        result[i, i] = 1 / a[i, i]
        if i:
            result[i, :i] = np.einsum("kn,kjn->jn", a[i, :i], result[:i, :i]) * -result[i, i]
    return result


def invert(a: Array) -> Array:
    if is_lower(a):
        return invert_lower(a)
    if not _is_suitable_for_elimination(a):
        return _invert_with_pivoting(a)
    result, definite = a.copy(), np.ones(a.shape[2], bool)
    for k in range(a.shape[0]):
        definite &= result[k, k] > 0
        reciprocal, column = 1 / result[k, k], result[:, k].copy()
        column[k], result[:, k], result[k, k] = 0, 0, 1
        result[k] *= reciprocal
        result -= column[:, None] * result[k]
    if not definite.all():
        result[..., ~definite] = _invert_with_pivoting(a[..., ~definite])
    return result


def signed_logdet(a: Array) -> tuple[Array, Array]:
    """The sign of the determinant, and the logarithm of its absolute value."""
    sign, logdet = np.ones(a.shape[2]), np.full(a.shape[2], np.nan)
    if _is_suitable_for_elimination(a):
        logdet = 2 * np.log(get_diagonal(cholesky(a))).sum(axis=0)
    failed = ~np.isfinite(logdet)
    sign[failed], logdet[failed] = np.linalg.slogdet(move_draws_first(a[..., failed]))
    return sign, logdet


def cholesky(a: Array, singular: bool = False) -> Array:
    """From the lower triangle. If `singular`, a pivot that is only rounding error leaves a zero column."""
    if a.shape[0] > MAX_ENTRYWISE_SIZE:
        with suppress(np.linalg.LinAlgError):
            result = move_draws_last(np.linalg.cholesky(move_draws_first(a)))
            if not singular or (get_diagonal(result) ** 2 > TOLERANCE * get_diagonal(a)).all():
                return result
    result = np.zeros(a.shape)
    for j in range(a.shape[0]):
        column = a[j:, j] - np.einsum("ikn,kn->in", result[j:, :j], result[j, :j]) if j else a[:, 0]
        result[j:, j] = column / np.sqrt(column[0])
        if singular and (empty := abs(column[0]) <= TOLERANCE * a[j, j]).any():
            tolerance = _SYMMETRY_TOLERANCE * np.sqrt(get_diagonal(a)[j:] * a[j, j])
            result[j:, j, empty & (abs(column) <= tolerance).all(axis=0)] = 0
    return result


def root(a: Array) -> Array:
    """The symmetric semidefinite root."""
    if a.shape[0] == 1:
        return np.sqrt(a)
    if a.shape[0] == 2 and (det := a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0]).min() > 0:
        # By the Cayley-Hamilton theorem.
        shift = np.sqrt(det)
        result = (a + np.eye(2)[..., None] * shift) / np.sqrt(a[0, 0] + a[1, 1] + 2 * shift)
        return np.where(is_symmetric(a), result, np.nan)

    def compute_roots(stack: Array) -> Array:
        values, vectors = np.linalg.eigh(stack)
        top = abs(values).max(axis=1, keepdims=True)
        values[(values > -_SYMMETRY_TOLERANCE * top) & (values < 1e-15 * top)] = 0
        return (vectors * np.sqrt(values)[:, None]) @ vectors.swapaxes(1, 2)

    return np.where(is_symmetric(a), apply_lapack(compute_roots, a), np.nan)


def eigenvalues(a: Array) -> Array:
    """In increasing order, of shape (size, draws). They all have to be real."""
    if a.shape[0] == 1:
        return a[0]
    if not is_symmetric(a).all():
        values = apply_lapack(np.linalg.eigvals, a)
        real = (abs(values.imag) <= np.sqrt(TOLERANCE) * abs(values).max(axis=0)).all(axis=0)
        return np.where(real, np.sort(values.real, axis=0), np.nan)
    if a.shape[0] > 2:
        return apply_lapack(np.linalg.eigvalsh, a)
    middle, radius = (a[0, 0] + a[1, 1]) / 2, np.hypot((a[0, 0] - a[1, 1]) / 2, a[1, 0])
    return np.array([middle - radius, middle + radius])


def apply_lapack(function: Callable[..., np.ndarray], a: Array) -> Array:
    """Applies a function of NumPy's, which would stop at the first draw that is not finite."""
    finite = np.isfinite(a).all(axis=(0, 1))
    if finite.all():
        return np.moveaxis(function(move_draws_first(a)), 0, -1)
    return np.where(finite, apply_lapack(function, np.where(finite, a, 0)), np.nan)


def _is_suitable_for_elimination(a: Array) -> bool:
    """Elimination needs no pivoting on a definite matrix, and its pivots tell whether a symmetric one is."""
    return a.shape[0] <= MAX_ENTRYWISE_SIZE and a.shape[2] > 1 and bool(is_symmetric(a).all())


def _invert_with_pivoting(a: Array) -> Array:
    try:
        return move_draws_last(np.linalg.inv(move_draws_first(a)))
    except np.linalg.LinAlgError:
        regular = np.isfinite(np.linalg.slogdet(move_draws_first(a))[1])
        placeholder = np.where(regular, a, np.eye(a.shape[0])[..., None])
        return np.where(regular, move_draws_last(np.linalg.inv(move_draws_first(placeholder))), np.nan)


def _arrange_for_blas(a: Array) -> Array:
    return move_draws_first(a) if a.itemsize in a.strides[:2] else np.ascontiguousarray(move_draws_first(a))
