"""Standard variates in doubles, for many draws at once."""

from __future__ import annotations

import numpy as np

from lemmata.evaluation.number_systems import batched_linalg
from lemmata.evaluation.number_systems.batched_linalg import Array

# Below these degrees of freedom a chi variate can underflow, so it is drawn as a logarithm.
_MIN_DIRECT_DEGREES = 0.5


def create_generator(*seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(list(seed)))


class Variates:
    """The standard variates of `count` draws."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self.rng, self.count = rng, count

    def draw_normal(self, rows: int, cols: int) -> Array:
        if min(rows, cols) > batched_linalg.MAX_ENTRYWISE_SIZE:
            return batched_linalg.move_draws_last(self.rng.standard_normal((self.count, rows, cols)))
        return self.rng.standard_normal((rows, cols, self.count))

    def draw_log_chi(self, degrees: Array) -> Array:
        half = degrees / 2
        boosted = np.log(2 * self.rng.standard_gamma(half + 1, self.count))
        return (boosted - self.rng.standard_exponential(self.count) / half) / 2

    def draw_chi(self, degrees: Array) -> Array:
        if np.any((degrees > 0) & (degrees < _MIN_DIRECT_DEGREES)):
            return np.exp(self.draw_log_chi(degrees))
        if np.size(degrees) == 1 and degrees == 1:
            return abs(self.rng.standard_normal(self.count))
        return np.sqrt(2 * self.rng.standard_gamma(degrees / 2, self.count))

    def draw_triangle(self, size: int, first: Array, step: int) -> Array:
        """Normal below the diagonal, chi on `first + step * j` degrees on it. A column with none is 0."""
        if (
            size > batched_linalg.MAX_ENTRYWISE_SIZE
            and np.size(first) == 1
            and min(first, first + step * (size - 1)) >= 1
        ):
            return self._draw_large_triangle(first + step * np.arange(size))
        result = np.zeros((size, size, self.count))
        for i in range(1, size):
            self.rng.standard_normal(out=result[i, :i])
        for j in range(size):
            degrees = np.maximum(first + step * j, 0.0)
            result[j, j] = self.draw_chi(degrees)
            if not degrees.all():
                result[j:, j] *= degrees > 0
        return result

    def _draw_large_triangle(self, degrees: Array) -> Array:
        """The same, laid out for LAPACK and with few calls."""
        size = len(degrees)
        stack = np.zeros((self.count, size, size))
        below = self.rng.standard_normal((self.count, size * (size - 1) // 2))
        for i in range(1, size):
            stack[:, i, :i] = below[:, i * (i - 1) // 2 : i * (i + 1) // 2]
        result = batched_linalg.move_draws_last(stack)
        batched_linalg.get_diagonal(result)[:] = np.sqrt(
            self.rng.chisquare(degrees[:, None], (size, self.count))
        )
        return result
