"""Linear algebra on one matrix of floats, which says where a result does not exist or is in doubt."""

from __future__ import annotations

import warnings

import numpy as np

from lemmata.evaluation.errors import SingularityError, UndefinedValueError

EPSILON = float(np.finfo(float).eps)
#: A relative departure from symmetry or from a sign that rounding can explain.
TOLERANCE = 1e-9
#: Condition numbers past which an inverse comes with a warning, and is refused.
WARNING_CONDITION_NUMBER, MAX_CONDITION_NUMBER = 1e10, 1e14


def get_rank_tolerance(shape: tuple[int, ...]) -> float:
    """The relative size below which a singular value is taken for rounding error."""
    return max(*shape, 1000) * EPSILON


def require_conditioned(condition: float) -> None:
    if not condition < MAX_CONDITION_NUMBER:
        raise SingularityError("does not exist, or is too near to singular for floats")
    if condition > WARNING_CONDITION_NUMBER:
        warnings.warn(
            f"a matrix with condition number {condition:.0e} was inverted, "
            f"so about {np.log10(condition):.0f} of 16 digits may be lost",
            RuntimeWarning,
            stacklevel=2,
        )


def inverse(a: np.ndarray) -> np.ndarray:
    """Rows and columns are balanced first, so that their units do not count as ill conditioning."""
    rows, cols = np.ones((len(a), 1)), np.ones((1, len(a)))
    if not (a.any(axis=0).all() and a.any(axis=1).all()):
        raise SingularityError("does not exist")
    for _ in range(8):
        sizes = np.abs(a / rows / cols)
        rows = rows * np.sqrt(sizes.max(axis=1, keepdims=True))
        cols = cols * np.sqrt(sizes.max(axis=0, keepdims=True))
    rows, cols = (np.exp2(np.round(np.log2(scales))) for scales in (rows, cols))
    balanced = a / rows / cols
    try:
        result = np.linalg.inv(balanced)
    except np.linalg.LinAlgError:
        raise SingularityError("does not exist") from None
    require_conditioned(float(np.linalg.norm(balanced, 1) * np.linalg.norm(result, 1)))
    return result / cols.T / rows.T


def pinv(a: np.ndarray, tolerance: float, scale: float = 0.0) -> np.ndarray:
    """Singular values count if they pass `tolerance`, relative to the largest or to `scale`."""
    left, values, right = np.linalg.svd(a, full_matrices=False)
    rank = count_above(values, tolerance, scale)
    return right[:rank].T @ (left[:, :rank] / values[:rank]).T


def count_above(values: np.ndarray, tolerance: float, scale: float = 0.0) -> int:
    return int(np.sum(values > tolerance * values.max(initial=scale)))


def is_close(a: np.ndarray, b: np.ndarray, scale: float = 0.0) -> bool:
    return bool(np.abs(a - b).max(initial=0) <= TOLERANCE * np.abs(b).max(initial=scale))


def root(a: np.ndarray, scale: float = 0.0) -> np.ndarray:
    _require_symmetric(a, scale)
    values, vectors = np.linalg.eigh(a)
    largest = np.abs(values).max(initial=scale)
    require_semidefinite(values, TOLERANCE * largest)
    # The root of a rounding error would be large enough to pass for rank.
    values[values < max(len(a), 16) * EPSILON * largest] = 0
    return (vectors * np.sqrt(values)) @ vectors.T


def require_semidefinite(eigenvalues: np.ndarray | float, slack: float = 0.0) -> None:
    if np.any(np.less(eigenvalues, -slack)):
        raise UndefinedValueError("does not exist: the matrix is not positive semidefinite")


def cholesky(a: np.ndarray) -> np.ndarray:
    _require_symmetric(a)
    try:
        return np.linalg.cholesky(a)
    except np.linalg.LinAlgError:
        raise UndefinedValueError("does not exist: the matrix is not positive definite") from None


def eigenvalues(a: np.ndarray, scale: float = 0.0) -> np.ndarray:
    """They all have to be real."""
    values = np.linalg.eigvalsh(a) if is_close(a, a.T, scale) else np.linalg.eigvals(a)
    # Rounding splits a repeated eigenvalue by as much as the root of the precision.
    if np.abs(values.imag).max(initial=0) > 10 * EPSILON**0.5 * np.abs(a).max(initial=0):
        raise UndefinedValueError("does not exist: an eigenvalue is not real")
    return values.real


def _require_symmetric(a: np.ndarray, scale: float = 0.0) -> None:
    if not is_close(a, a.T, scale):
        raise UndefinedValueError("does not exist: the matrix is not symmetric")
