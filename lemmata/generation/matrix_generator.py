"""Kinds of exact matrix. Generic ones find most errors, and the rest hide where a matrix is special."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any

from flint import fmpq, fmpq_mat

from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem

_numbers = MultiprecisionSystem()


class Maker:
    """Makes rows × cols matrices whose random entries lie between -span and span."""

    def __init__(self, rng: random.Random, rows: int, cols: int, span: int = 9) -> None:
        self.rng, self.rows, self.cols, self.span = rng, rows, cols, span

    def resize(self, rows: int, cols: int) -> Maker:
        return Maker(self.rng, rows, cols, self.span)

    def filled(self, entry: Callable[[int, int], Any]) -> fmpq_mat:
        return fmpq_mat(
            self.rows, self.cols, [entry(i, j) for i in range(self.rows) for j in range(self.cols)]
        )

    def number(self) -> int:
        return self.rng.randint(1, self.span) * self.rng.choice((1, -1))

    def generate_generic(self) -> fmpq_mat:
        return self.filled(lambda i, j: self.number())

    def generate_whole(self) -> fmpq_mat:
        return self.filled(lambda i, j: self.rng.choice((0, 1, 1, -1, 2)))

    def generate_sparse(self) -> fmpq_mat:
        return self.filled(lambda i, j: self.rng.choice((0, 0, 1)))

    def generate_positive(self) -> fmpq_mat:
        return self.filled(lambda i, j: abs(self.number()))

    def generate_zero(self) -> fmpq_mat:
        return self.filled(lambda i, j: 0)

    def generate_unit(self) -> fmpq_mat:
        return self.filled(lambda i, j: int(i == j))

    def generate_ones(self) -> fmpq_mat:
        return self.filled(lambda i, j: 1)

    def generate_diagonal(self) -> fmpq_mat:
        return self.filled(lambda i, j: self.number() if i == j else 0)

    def generate_graded(self) -> fmpq_mat:
        return (
            self.filled(lambda i, j: fmpq(10) ** self.rng.randint(-3, 3) if i == j else 0)
            * self.resize(self.cols, self.cols).generate_rotation()
        )

    def generate_triangular(self) -> fmpq_mat:
        return self.filled(lambda i, j: self.number() if i >= j else 0)

    def generate_rescaled(self) -> fmpq_mat:
        return self.generate_generic() * fmpq(10) ** self.rng.choice((-6, -3, -2, -1, 2, 6))

    def generate_near_unit(self) -> fmpq_mat:
        return self.generate_unit() + self.generate_generic() / self.rng.choice((50, 1000))

    def generate_low_rank(self) -> fmpq_mat:
        rank = self.rng.randint(1, max(1, min(self.rows, self.cols) - 1))
        return (
            Maker(self.rng, self.rows, rank, 3).generate_generic()
            * Maker(self.rng, rank, self.cols, 3).generate_generic()
        )

    def generate_repeated(self) -> fmpq_mat:
        """A multiple of the identity plus rank one, which many matrices commute with."""
        return (
            self.generate_unit() * self.number()
            + self.resize(self.rows, 1).generate_whole() * self.resize(1, self.cols).generate_whole()
        )

    def generate_permutation(self) -> fmpq_mat:
        order = self.rng.sample(range(max(self.rows, self.cols)), max(self.rows, self.cols))
        return self.filled(lambda i, j: self.rng.choice((1, 1, -1)) if order[j] == i else 0)

    def generate_partial_permutation(self) -> fmpq_mat:
        """Its null space and its range are spanned by axes, and so line up with those of its like."""
        return self.generate_permutation() * self.resize(self.cols, self.cols).filled(
            lambda i, j: int(i == j and self.rng.random() < 0.6)
        )

    def generate_shift(self) -> fmpq_mat:
        """One Jordan chain, as long as the size allows."""
        return self.filled(lambda i, j: int(j == i + 1))

    def generate_rotation(self) -> fmpq_mat:
        """Orthonormal rows or columns, by Cayley's transform."""
        size = max(self.rows, self.cols)
        square = Maker(self.rng, size, size, min(self.span, 3))
        return _numbers.slice_matrix(
            cayley(square.generate_skew()) * square.generate_permutation(), 0, self.rows, 0, self.cols
        )

    # The rest are square.

    def generate_symmetric(self) -> fmpq_mat:
        half = self.generate_triangular()
        return half + half.transpose()

    def generate_skew(self) -> fmpq_mat:
        half = self.generate_triangular()
        return half - half.transpose()

    def generate_definite(self) -> fmpq_mat:
        factor = Maker(self.rng, self.rows, self.rows + 1, min(self.span, 3)).generate_generic()
        return factor * factor.transpose() + self.generate_unit()

    def generate_negative(self) -> fmpq_mat:
        return -self.generate_definite()

    def generate_projector(self) -> fmpq_mat:
        spanning = self.generate_low_rank()
        return spanning * _numbers.pinv(spanning)

    def generate_reflection(self) -> fmpq_mat:
        return self.generate_unit() - 2 * self.generate_projector()

    def generate_normal(self) -> fmpq_mat:
        return self.generate_skew() + self.generate_unit() * self.number()

    def generate_idempotent(self) -> fmpq_mat:
        return self._similar(lambda i, j: int(i == j and (i == 0 or i > 1 and self.rng.random() < 0.5)))

    def generate_involution(self) -> fmpq_mat:
        return self.generate_unit() - 2 * self.generate_idempotent()

    def generate_nilpotent(self) -> fmpq_mat:
        return self._similar(lambda i, j: int(j == i + 1 and (i == 0 or self.rng.random() < 0.3)))

    def generate_few_eigenvalues(self) -> fmpq_mat:
        values = self.rng.sample(range(-2, 4), 2)
        return self._similar(lambda i, j: values[i % 2] if i == j else 0)

    def _similar(self, entry: Callable[[int, int], int]) -> fmpq_mat:
        lower, upper = (
            self.filled(lambda i, j: self.rng.randint(-1, 1) if i > j else int(i == j)) for _ in "LU"
        )
        basis = lower * upper.transpose()
        return basis * self.filled(entry) * basis.inv()

    def kinds(self, family: str) -> list[str]:
        return [kind for kind in KINDS[family] if self.rows == self.cols or kind not in _SQUARE]

    def of_kind(self, family: str, choice: int) -> fmpq_mat:
        kinds = self.kinds(family)
        return getattr(self, f"generate_{kinds[choice % len(kinds)]}")()

    def with_properties(self, seed: fmpq_mat, properties: frozenset[str]) -> fmpq_mat:
        """A matrix made from `seed` that is likely to have the properties."""
        definite = "positive definite" in properties or {"positive semidefinite", "invertible"} <= properties
        positive = definite or "positive semidefinite" in properties
        if properties & {"orthogonal", "orthonormal columns"}:
            if positive or "diagonal" in properties:
                return self.filled(lambda i, j: (1 if positive else self.rng.choice((1, -1))) * (i == j))
            if "symmetric" in properties:
                return self.generate_reflection() * self.rng.choice((1, -1))
            return self.generate_rotation() if self.span > 2 else self.generate_permutation()
        if "diagonal" in properties:
            seed = self.filled(lambda i, j: seed[i, j] if i == j else 0)
        if positive:
            ridge = self.rng.choice((fmpq(1), fmpq(1), fmpq(1, 7))) if self.span > 2 else 1
            return seed * seed.transpose() + self.generate_unit() * ridge * int(definite)
        if "symmetric" in properties:
            if 0 < seed.rank() < self.rows:
                return seed * self.generate_diagonal() * seed.transpose()
            return self.filled(lambda i, j: seed[max(i, j), min(i, j)])
        return seed


def is_plain(letter: Any, value: fmpq_mat) -> bool:
    """Whether a letter's value is diagonal, or zero where it has to be diagonal."""
    if "diagonal" in letter.properties or letter.shape == (1, 1):
        return not any(value.entries())
    return not any(x for i, row in enumerate(value.tolist()) for j, x in enumerate(row) if i != j)


def cayley(skew: fmpq_mat) -> fmpq_mat:
    unit = _numbers.build_identity(skew.nrows())
    return (unit - skew).solve(unit + skew)


_SQUARE = (
    *("symmetric", "skew", "definite", "negative", "projector", "reflection", "normal"),
    *("idempotent", "involution", "nilpotent", "few_eigenvalues"),
)
KINDS = {
    "generic": ["generic"],
    "whole": ["whole"],
    "plain": ["unit", "ones", "unit", "diagonal"],
    "aligned": ["partial_permutation", "sparse", "partial_permutation", "shift", "whole", "low_rank"],
    "shift": ["shift"],
    "singular": ["low_rank", "sparse", "low_rank", "generic", "nilpotent", "projector", "repeated"],
    "any": [
        *(
            "generic",
            "low_rank",
            "zero",
            "unit",
            "ones",
            "diagonal",
            "graded",
            "triangular",
            "rescaled",
            "whole",
        ),
        *("near_unit", "repeated", "permutation", "rotation", "sparse", "positive", "rescaled", *_SQUARE),
    ],
}
