"""The number system for a user's data: one matrix of floats at a time, never dense where it need not be.

A matrix is a NumPy array or a `LowRank`, whichever is smaller. Scalars are FLINT's, whose range is unlimited,
so the determinants and densities of 100,000 variables neither overflow nor underflow on the way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
from flint import arb, fmpq
from sympy import Basic

from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.evaluator import EvaluationHook, EvaluationRule, Evaluator, Point
from lemmata.evaluation.number_systems.low_rank import dense_linalg, matrix, woodbury
from lemmata.evaluation.number_systems.low_rank.matrix import LowRank, NotLowRankError
from lemmata.evaluation.number_systems.low_rank.rounding import CancellationHook
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, ScalarValue
from lemmata.evaluation.number_systems.protocol import NodeValue

FloatMatrix: TypeAlias = np.ndarray | LowRank
CacheEntry: TypeAlias = tuple[Evaluator, Basic]
#: A matrix with no more entries than this is always an array.
MAX_DENSE_ENTRIES = 256**2
#: The most entries that are stored for one matrix, unless the data themselves are larger.
MAX_STORED_ENTRIES = 5000**2


class LowRankSystem(MultiprecisionSystem):
    def __init__(
        self, max_stored_entries: int = MAX_STORED_ENTRIES, max_dense_entries: int = MAX_DENSE_ENTRIES
    ) -> None:
        super().__init__(digits=30)
        self.tolerance = fmpq(1, 10**14)
        self.max_stored_entries, self.max_dense_entries = max_stored_entries, max_dense_entries

    def convert_value(self, value: NodeValue) -> FloatMatrix:
        return self._normalize_storage(value)

    def to_array(self, a: FloatMatrix) -> np.ndarray:
        if isinstance(a, np.ndarray):
            return a
        self._require_storage(*a.shape)
        return a.toarray()

    def _require_storage(self, rows: int, cols: int) -> None:
        if rows * cols > self.max_stored_entries:
            raise UnsupportedError(
                f"needs a dense {rows:,} x {cols:,} matrix, which takes {rows * cols * 8e-9:.3g} GB"
            )

    def _normalize_storage(self, a: FloatMatrix) -> FloatMatrix:
        """The smaller of the two forms."""
        if not isinstance(a, LowRank):
            return a
        rows, cols = a.shape
        if rows * cols <= max(self.max_dense_entries, (rows + cols) * (a.width + 1)):
            return self.to_array(a)
        self._require_storage(max(rows, cols), a.width)
        return a

    def _apply_operation(
        self,
        a: FloatMatrix,
        low_rank_rule: Callable[[LowRank], NodeValue],
        dense_rule: Callable[[np.ndarray], NodeValue],
    ) -> NodeValue:
        if isinstance(a, LowRank):
            with suppress(NotLowRankError):
                return self._normalize_storage(low_rank_rule(a))
        return dense_rule(self.to_array(a))

    # ---------------------------------------------------------------- building matrices

    def build_identity(self, size: int) -> FloatMatrix:
        self._require_storage(size, 1)
        return self._normalize_storage(matrix.build_diagonal(np.ones(size)))

    def build_filled(self, rows: int, cols: int, value: int) -> FloatMatrix:
        self._require_storage(max(rows, cols), 1)
        ones = matrix.build_from_factors(np.ones((rows, 1)), np.ones((cols, 1)))
        return self._normalize_storage(ones if value else matrix.build_zeros(rows, cols))

    def build_matrix(self, entries: Sequence[Sequence[ScalarValue]]) -> FloatMatrix:
        return np.array([[to_float(entry) for entry in row] for row in entries])

    def build_blocks(self, rows: Sequence[Sequence[FloatMatrix]]) -> FloatMatrix:
        if any(isinstance(block, LowRank) for row in rows for block in row):
            return self._normalize_storage(matrix.build_blocks(rows))
        return np.block([list(row) for row in rows])

    def slice_matrix(self, a: FloatMatrix, top: int, bottom: int, left: int, right: int) -> FloatMatrix:
        return self._normalize_storage(a[top:bottom, left:right])

    def kron(self, a: FloatMatrix, b: FloatMatrix) -> FloatMatrix:
        rows, cols = a.shape[0] * b.shape[0], a.shape[1] * b.shape[1]
        with suppress(NotLowRankError):
            self._require_storage(rows, 1)
            return self.diag(np.kron(matrix.require_diagonal(a), matrix.require_diagonal(b))[:, None])
        self._require_storage(rows, cols)
        return np.kron(self.to_array(a), self.to_array(b))

    def vec(self, a: FloatMatrix) -> FloatMatrix:
        return self.to_array(a).T.reshape(-1, 1)

    def diag(self, a: FloatMatrix) -> FloatMatrix:
        return self._normalize_storage(matrix.build_diagonal(self.to_array(a)[:, 0]))

    # ---------------------------------------------------------------- linear algebra

    def scale_matrix(self, factor: ScalarValue, a: FloatMatrix) -> FloatMatrix:
        return a * to_float(factor)

    def multiply_matrices(self, factors: Sequence[FloatMatrix]) -> FloatMatrix:
        """The pair with the smallest product goes first, so a vector at either end keeps all thin."""
        chain = list(factors)
        while len(chain) > 1:
            i = min(range(len(chain) - 1), key=lambda i: chain[i].shape[0] * chain[i + 1].shape[1])
            a, b = chain[i : i + 2]
            product = (
                matrix.build_from_factors(a, b.T)
                if isinstance(a, np.ndarray) and isinstance(b, np.ndarray)
                else a @ b
            )
            chain[i : i + 2] = [self._normalize_storage(product)]
        return chain[0]

    def transpose(self, a: FloatMatrix) -> FloatMatrix:
        return a.T

    def get_entry(self, a: FloatMatrix) -> ScalarValue:
        return _to_scalar(self.to_array(a)[0, 0])

    def trace(self, a: FloatMatrix) -> ScalarValue:
        return _to_scalar(a.trace())

    def det(self, a: FloatMatrix) -> ScalarValue:
        sign, logarithm = self._apply_operation(a, woodbury.slogdet, np.linalg.slogdet)
        return _to_scalar(logarithm).exp().mid() * int(sign) if sign else fmpq(0)

    def logdet(self, a: FloatMatrix) -> ScalarValue:
        # The determinant of a singular matrix is rounding error, whose logarithm would pass for a number.
        self.inverse(a)
        return super().logdet(a)

    def inverse(self, a: FloatMatrix) -> FloatMatrix:
        return self._apply_operation(a, woodbury.inverse, dense_linalg.inverse)

    def rank(self, a: FloatMatrix) -> fmpq:
        tolerance = dense_linalg.get_rank_tolerance(a.shape)
        return fmpq(
            int(self._apply_operation(a, woodbury.rank, lambda a: np.linalg.matrix_rank(a, rtol=tolerance)))
        )

    def pinv(self, a: FloatMatrix) -> FloatMatrix:
        return self._apply_operation(
            a, woodbury.pinv, lambda a: dense_linalg.pinv(a, dense_linalg.get_rank_tolerance(a.shape))
        )

    def root(self, a: FloatMatrix) -> FloatMatrix:
        return self._apply_operation(a, woodbury.root, dense_linalg.root)

    def cholesky(self, a: FloatMatrix) -> FloatMatrix:
        return self._apply_operation(a, woodbury.cholesky, dense_linalg.cholesky)

    def factor_semidefinite(self, a: FloatMatrix) -> FloatMatrix:
        return self.root(a)

    def eigenvalues(self, a: FloatMatrix) -> list[ScalarValue]:
        """The least and the greatest."""
        values = self._apply_operation(a, woodbury.eigenvalues, dense_linalg.eigenvalues)
        return [_to_scalar(values.min()), _to_scalar(values.max())]

    def has_property(self, a: LowRank, name: str) -> bool:
        """Whether the matrix has a declared property. Equations are tested on a few fixed random vectors."""
        test_vectors = np.random.default_rng(0).standard_normal((a.shape[1], 3))
        if name == "diagonal":
            return dense_linalg.is_close(
                a @ test_vectors, (a @ np.ones((len(test_vectors), 1))) * test_vectors
            )
        if name in ("orthogonal", "orthonormal columns"):
            return dense_linalg.is_close(a.T @ (a @ test_vectors), test_vectors)
        if name in ("invertible", "full row rank", "full column rank"):
            return bool(self.rank(a) == min(a.shape))
        symmetric = dense_linalg.is_close(a @ test_vectors, a.T @ test_vectors)
        if name == "symmetric" or not symmetric:
            return symmetric
        signs = self._apply_operation(a, woodbury.compute_eigenvalue_signs, dense_linalg.eigenvalues)
        rounding = 1000 * dense_linalg.EPSILON * np.abs(signs).max()
        return bool(signs.min() > rounding if name == "positive definite" else signs.min() >= -rounding)

    def call_procedure(
        self, procedure: Callable[..., object], inputs: Sequence[FloatMatrix], shape: tuple[int, int]
    ) -> FloatMatrix:
        plain = [to_float(a) if isinstance(a, fmpq | arb) else self.to_array(a) for a in inputs]
        result = np.asarray(procedure(*(np.asarray(a)[None] for a in plain)), dtype=float)
        if result.size != shape[0] * shape[1] or not np.isfinite(result).all():
            raise UnsupportedError(f"was not computed as {shape[0]} x {shape[1]} finite numbers")
        return result.reshape(shape)


class MemoryLimitHook(EvaluationHook):
    """Evicts the least recently used large arrays from the cache, once they outgrow the system's limit."""

    def __init__(self) -> None:
        #: By identity, in order of last use: each large array's size, and the cache entries that hold it.
        self._large_arrays: dict[int, tuple[int, set[CacheEntry]]] = {}

    def compute_value(self, rule: EvaluationRule, evaluator: Evaluator, expr: Basic) -> NodeValue:
        with np.errstate(over="ignore", invalid="ignore"):
            value = rule(evaluator, expr)
            for array in _list_arrays(value):
                _require_finite(array.sum())
        return value

    def record_use(self, evaluator: Evaluator, expr: Basic, value: NodeValue) -> None:
        system, entry = evaluator.number_system, (evaluator, expr)
        if not (sizes := _find_large_arrays(value, system)):
            return
        inputs = {key for other in evaluator.point.values() for key in _find_large_arrays(other, system)}
        for key in (key for key in sizes if key not in inputs):
            self._large_arrays[key] = sizes[key], self._large_arrays.pop(key, (0, set()))[1] | {entry}
        while sum(size for size, _ in self._large_arrays.values()) > system.max_stored_entries:
            evicted = next(
                (entries for _, entries in self._large_arrays.values() if entry not in entries), None
            )
            if evicted is None:
                return
            for owner, node in evicted:
                owner.cache.pop(node, None)
            remaining = (
                (key, size, entries - evicted) for key, (size, entries) in self._large_arrays.items()
            )
            self._large_arrays = {key: (size, entries) for key, size, entries in remaining if entries}


def create_float_evaluator(system: LowRankSystem, point: Point) -> Callable[[Basic], NodeValue]:
    """A function that evaluates expressions within the memory limit, and warns where they lose digits."""
    cancellation = CancellationHook()
    evaluator = Evaluator(system, point, hooks=(cancellation, MemoryLimitHook()))

    def evaluate_expression(expr: Basic) -> NodeValue:
        value = evaluator(expr)
        cancellation.warn_if_inaccurate(evaluator, expr)
        return value

    return evaluate_expression


def _find_large_arrays(value: NodeValue, system: LowRankSystem) -> dict[int, int]:
    """The large arrays whose memory the value uses, by identity, with their sizes."""
    arrays = (a.base if isinstance(a.base, np.ndarray) else a for a in _list_arrays(value))
    return {id(array): array.size for array in arrays if array.size > system.max_dense_entries}


def _list_arrays(value: NodeValue) -> list[np.ndarray]:
    if isinstance(value, LowRank):
        return [value.base.data, *(factor for term in value.stored for factor in term)]
    return [value] if isinstance(value, np.ndarray) else []


def to_float(scalar: ScalarValue) -> float:
    return _require_finite(float(arb(scalar)))


def _to_scalar(value: float) -> arb:
    return arb(_require_finite(value))


def _require_finite(value: float) -> float:
    if not np.isfinite(value):
        raise UnsupportedError("is too large for a float")
    return float(value)
