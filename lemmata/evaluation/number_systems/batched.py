"""Doubles, for many draws at once.

A matrix is an array of shape (rows, cols, draws) and a scalar one of shape (draws,). What does not vary has
one draw, or is a NumPy float. Nothing is raised for a value that does not exist: its draw holds NaN.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import reduce

import numpy as np
import sympy
from flint import arb_mat, fmpq_mat

from lemmata.evaluation.double_functions import apply_to_doubles
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.number_systems import batched_linalg
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.multiprecision import RELATIONS
from lemmata.evaluation.number_systems.protocol import NodeValue

_MAX_ENTRIES = 100_000_000


def to_floats(value: NodeValue) -> NodeValue:
    """An exact or precise value as a NumPy float or a 2-D array."""
    if isinstance(value, fmpq_mat | arb_mat):
        return np.array([*map(to_floats, value.entries())]).reshape(value.nrows(), value.ncols())
    try:
        return np.float64(float(value))
    except OverflowError:
        return np.float64(np.inf if value > 0 else -np.inf)


class BatchedSystem:
    def activate_precision(self) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")

    def convert_value(self, value: NodeValue) -> NodeValue:
        """Takes a number, an exact or 2-D matrix, or a value of this system."""
        if not isinstance(value, np.ndarray):
            value = to_floats(value)
        return value[..., None] if value.ndim == 2 else value

    # ---------------------------------------------------------------- scalars

    def convert_constant(self, number: sympy.Expr) -> Array:
        return to_floats(number)

    def add(self, terms: Sequence[Array]) -> Array:
        return reduce(operator.add, terms)

    def power(self, base: Array, exponent: Array) -> Array:
        return base ** (float(exponent) if np.ndim(exponent) == 0 else exponent)

    def apply_function(self, function: type, args: Sequence[Array]) -> Array:
        return apply_to_doubles(function, args)

    def test_relation(self, op: str, left: Array, right: Array) -> MaskedBoolean | bool:
        """A bool if nothing varies. Otherwise a `MaskedBoolean`, which remembers where a side was NaN."""
        is_tie = (left == right) | (abs(left - right) < batched_linalg.TOLERANCE * abs(left))
        gap = np.where(is_tie, 0.0, left - right)
        holds, unknown = RELATIONS[op](gap, 0), np.isnan(gap)
        return bool(holds) if gap.size == 1 and not unknown else MaskedBoolean(holds, unknown)

    def select_branches(self, conditions: Sequence[MaskedBoolean | bool], choices: Sequence[Array]) -> Array:
        result = np.asarray(np.nan)
        for condition, choice in zip(reversed(conditions), reversed(choices), strict=True):
            masked = MaskedBoolean.from_value(condition)
            result = np.where(masked.unknown, np.nan, np.where(masked.holds, choice, result))
        return result

    # ---------------------------------------------------------------- building matrices

    def build_identity(self, size: int) -> Array:
        result = self.build_filled(size, size, 0)
        batched_linalg.get_diagonal(result)[:] = 1
        return result

    def build_filled(self, rows: int, cols: int, value: int) -> Array:
        if rows * cols > _MAX_ENTRIES:
            raise UnsupportedError(f"has more than {_MAX_ENTRIES:,} entries")
        return np.full((rows, cols, 1), float(value))

    def build_matrix(self, entries: Sequence[Sequence[Array]]) -> Array:
        return self.build_blocks([[np.reshape(entry, (1, 1, -1)) for entry in row] for row in entries])

    def build_blocks(self, rows: Sequence[Sequence[Array]]) -> Array:
        draws = max(block.shape[2] for row in rows for block in row)
        full = ([np.broadcast_to(block, (*block.shape[:2], draws)) for block in row] for row in rows)
        return np.concatenate([np.concatenate(row, axis=1) for row in full])

    def slice_matrix(self, a: Array, top: int, bottom: int, left: int, right: int) -> Array:
        return a[top:bottom, left:right]

    def kron(self, a: Array, b: Array) -> Array:
        return (a[:, None, :, None] * b[None, :, None]).reshape(len(a) * len(b), a.shape[1] * b.shape[1], -1)

    def vec(self, a: Array) -> Array:
        return a.swapaxes(0, 1).reshape(-1, 1, a.shape[2])

    def diag(self, a: Array) -> Array:
        return self.build_identity(len(a)) * a

    # ---------------------------------------------------------------- linear algebra

    def scale_matrix(self, factor: Array, a: Array) -> Array:
        return factor * a

    def multiply_matrices(self, factors: Sequence[Array]) -> Array:
        """Takes the cheapest pair of neighbours first, so that constants meet before they meet the draws."""
        chain = [factor for factor in factors if not _is_identity(factor)] or [factors[0]]
        while len(chain) > 1:
            pairs = zip(chain, chain[1:], strict=False)
            costs = [len(a) * len(b) * b.shape[1] * max(a.shape[2], b.shape[2]) for a, b in pairs]
            index = costs.index(min(costs))
            chain[index : index + 2] = [batched_linalg.multiply(*chain[index : index + 2])]
        return chain[0]

    def gram(self, a: Array) -> Array:
        return batched_linalg.gram(a)

    def transpose(self, a: Array) -> Array:
        return a.swapaxes(0, 1)

    def get_entry(self, a: Array) -> Array:
        return a[0, 0]

    def trace(self, a: Array) -> Array:
        return batched_linalg.get_diagonal(a).sum(axis=0)

    def det(self, a: Array) -> Array:
        if len(a) <= 2:
            return a[0, 0] if len(a) == 1 else a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0]
        sign, logdet = batched_linalg.signed_logdet(a)
        return sign * np.exp(logdet)

    def logdet(self, a: Array) -> Array:
        sign, logdet = batched_linalg.signed_logdet(a)
        return np.where(sign < 0, np.nan, logdet)

    def inverse(self, a: Array) -> Array:
        return batched_linalg.invert(a)

    def invert_lower(self, a: Array) -> Array:
        return batched_linalg.invert_lower(a)

    def rank(self, a: Array) -> Array:
        return 1.0 * batched_linalg.apply_lapack(
            lambda stack: np.linalg.matrix_rank(stack, rtol=batched_linalg.TOLERANCE), a
        )

    def pinv(self, a: Array) -> Array:
        return batched_linalg.apply_lapack(
            lambda stack: np.linalg.pinv(stack, rtol=batched_linalg.TOLERANCE), a
        )

    def root(self, a: Array) -> Array:
        return batched_linalg.root(a)

    def cholesky(self, a: Array) -> Array:
        return np.where(batched_linalg.is_symmetric(a), batched_linalg.cholesky(a), np.nan)

    def factor_semidefinite(self, a: Array) -> Array:
        """A square F with F F' = a, for a semidefinite matrix: Cholesky's wherever rounding allows."""
        if _is_identity(a):
            return a
        result = batched_linalg.cholesky(a, singular=True)
        failed = ~(np.isfinite(result).all(axis=(0, 1)) & batched_linalg.is_symmetric(a))
        if failed.any():
            result[..., failed] = batched_linalg.root(a[..., failed])
        return result

    def eigmax(self, a: Array) -> Array:
        return batched_linalg.eigenvalues(a)[-1]

    def eigmin(self, a: Array) -> Array:
        return batched_linalg.eigenvalues(a)[0]

    def call_procedure(
        self, procedure: Callable[..., object], inputs: Sequence[Array], shape: tuple[int, int]
    ) -> Array:
        arrays = [batched_linalg.move_draws_first(a) if np.ndim(a) == 3 else np.atleast_1d(a) for a in inputs]
        return batched_linalg.move_draws_last(np.asarray(procedure(*arrays), dtype=float).reshape(-1, *shape))


class MaskedBoolean:
    """A condition at each draw. Where it is unknown so is what it selects, and a NaN is not lost."""

    def __init__(self, holds: NodeValue, unknown: NodeValue) -> None:
        self.holds, self.unknown = holds, unknown

    @classmethod
    def from_value(cls, value: MaskedBoolean | bool) -> MaskedBoolean:
        return value if isinstance(value, MaskedBoolean) else cls(value, False)

    def _combine(
        self, operation: Callable[[NodeValue, NodeValue], NodeValue], other: MaskedBoolean | bool
    ) -> MaskedBoolean:
        other = MaskedBoolean.from_value(other)
        return MaskedBoolean(operation(self.holds, other.holds), self.unknown | other.unknown)

    def __and__(self, other: MaskedBoolean | bool) -> MaskedBoolean:
        return self._combine(operator.and_, other)

    def __or__(self, other: MaskedBoolean | bool) -> MaskedBoolean:
        return self._combine(operator.or_, other)

    def __xor__(self, other: MaskedBoolean | bool) -> MaskedBoolean:
        return self._combine(operator.xor, other)

    __rand__, __ror__ = __and__, __or__


def _is_identity(a: Array) -> bool:
    size = len(a)
    return (
        a.shape == (size, size, 1)
        and np.count_nonzero(a) == size
        and bool((batched_linalg.get_diagonal(a) == 1).all())
    )
