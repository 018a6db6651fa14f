"""Large matrices of floats, kept as a sparse part plus a product of two thin factors.

The sparse part starts as a diagonal; slices and blocks may shift it. Sums, products, transposes, slices and
blocks keep the form.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from lemmata.evaluation.number_systems.protocol import NodeValue

Terms = tuple[tuple[np.ndarray, np.ndarray], ...]


class NotLowRankError(Exception):
    """The result is not a diagonal plus low rank."""


class LowRank:
    """`base`, plus left @ right.T for each pair in `terms`. A sum shares its terms' memory."""

    # NumPy then leaves `array + self` and `array @ self` to this class.
    __array_ufunc__ = None

    def __init__(self, base: sparse.csr_array, terms: Terms = ()) -> None:
        self.base, self.stored = base, terms

    @property
    def terms(self) -> Terms:
        return self.stored

    @property
    def shape(self) -> tuple[int, int]:
        return self.base.shape

    @property
    def width(self) -> int:
        return sum(left.shape[1] for left, _ in self.stored)

    @property
    def T(self) -> LowRank:
        return LowRank(self.base.T.tocsr(), tuple((right, left) for left, right in self.terms))

    def merge_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """The terms as one."""
        if not self.terms:
            return np.empty((self.shape[0], 0)), np.empty((self.shape[1], 0))
        lefts, rights = zip(*self.terms, strict=True)
        return self.terms[0] if len(self.terms) == 1 else (np.hstack(lefts), np.hstack(rights))

    def toarray(self) -> np.ndarray:
        (left, right), base = self.merge_terms(), self.base.tocoo()
        result = left @ right.T
        result[base.row, base.col] += base.data
        return result

    def trace(self) -> float:
        return self.base.trace() + sum(np.einsum("ij,ij->", *term) for term in self.terms)

    def __getitem__(self, key: tuple[slice, slice]) -> LowRank:
        return LowRank(self.base[key], tuple((left[key[0]], right[key[1]]) for left, right in self.terms))

    def __mul__(self, factor: float) -> LowRank:
        return LowRank(self.base * factor, tuple((left * factor, right) for left, right in self.terms))

    def __add__(self, other: LowRank | np.ndarray) -> NodeValue:
        if isinstance(other, LowRank):
            return LowRank(self.base + other.base, self.terms + other.terms)
        result = self.toarray()
        result += other
        return result

    __radd__ = __add__

    def __matmul__(self, other: LowRank | np.ndarray) -> NodeValue:
        if isinstance(other, np.ndarray):
            result = self.base @ other
            for left, right in self.terms:
                result += left @ (right.T @ other)
            return result
        if not self.base.nnz:
            return LowRank(
                self.base @ other.base, tuple((left, other.T @ right) for left, right in self.terms)
            )
        terms = [(self @ left, right) for left, right in other.terms]
        if other.base.nnz:
            terms += [(left, other.base.T @ right) for left, right in self.terms]
        return LowRank(self.base @ other.base, tuple(terms))

    def __rmatmul__(self, other: np.ndarray) -> np.ndarray:
        return (self.T @ other.T).T


def build_from_factors(left: np.ndarray, right: np.ndarray) -> LowRank:
    """left @ right.T"""
    return LowRank(sparse.csr_array((len(left), len(right))), ((left, right),) if left.size else ())


def build_zeros(rows: int, cols: int) -> LowRank:
    return LowRank(sparse.csr_array((rows, cols)))


def build_diagonal(entries: np.ndarray) -> LowRank:
    return LowRank(sparse.diags_array(entries, format="csr"))


def build_blocks(rows: Sequence[Sequence[LowRank | np.ndarray]]) -> LowRank:
    grid = [[_as_low_rank(block) for block in row] for row in rows]
    base = sparse.block_array([[block.base for block in row] for row in grid], format="csr")
    tops = np.cumsum([0, *(row[0].shape[0] for row in grid)])
    starts = np.cumsum([0, *(block.shape[1] for block in grid[0])])

    def pad_factor(factor: np.ndarray, before: int, length: int) -> np.ndarray:
        return np.pad(factor, ((before, length - before - len(factor)), (0, 0)))

    terms = tuple(
        (pad_factor(left, tops[i], tops[-1]), pad_factor(right, starts[j], starts[-1]))
        for i, row in enumerate(grid)
        for j, block in enumerate(row)
        for left, right in block.terms
    )
    return LowRank(base, terms)


def _as_low_rank(a: LowRank | np.ndarray) -> LowRank:
    if isinstance(a, LowRank):
        return a
    rows, cols = a.shape
    if not a.any():
        return build_zeros(rows, cols)
    if rows == cols and np.count_nonzero(a) == np.count_nonzero(a.diagonal()):
        return build_diagonal(a.diagonal())
    return build_from_factors(a, np.eye(cols)) if cols <= rows else build_from_factors(np.eye(rows), a.T)


def get_sparse_diagonal(a: LowRank) -> np.ndarray:
    """The sparse part, which has to be a square diagonal."""
    entries = a.base.diagonal()
    if a.shape[0] != a.shape[1] or a.base.count_nonzero() != np.count_nonzero(entries):
        raise NotLowRankError
    return entries


def require_diagonal(a: LowRank | np.ndarray) -> np.ndarray:
    """The entries of a matrix, in either form, that has to be diagonal."""
    a = _as_low_rank(a)
    if a.width:
        raise NotLowRankError
    return get_sparse_diagonal(a)
