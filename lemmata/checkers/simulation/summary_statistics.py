"""Bounded scalar summaries of random matrices, fitted to a pilot sample.

Any summary gives a valid test. These are chosen for power, and each is continuous in the draw even where
a matrix is singular, so that rounding error in the draw stays small in the summary.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from lemmata.evaluation.number_systems import batched_linalg
from lemmata.evaluation.number_systems.batched_linalg import Array

# A standardised value u is squashed to u / (_KNEE + |u|), which keeps detail far into the tails.
_KNEE = np.float32(2)
_HUGE = 1e100
_RIDGE = 1e-7
_MOST_ENTRIES = 100
_MOST_PRODUCTS = 6


class Summaries:
    """Call it with stacks of draws for an array (summaries, draws) in [-1, 1]. The entries come first."""

    def __init__(self, pilot: Sequence[Array], labels: Sequence[str]) -> None:
        pilot = [np.clip(value, -_HUGE, _HUGE) for value in pilot]
        flat = _flattened(pilot)
        names = [
            label if value[..., 0].size == 1 else f"entry ({i}, {j}) of {label}"
            for value, label in zip(pilot, labels, strict=True)
            for i, j in np.ndindex(value.shape[:2])
        ]
        self._kept = _distinct(flat)
        self._centre, self._spread = _standard(flat[self._kept], 1e-300)
        self._shown = _spaced(len(self._kept), _MOST_ENTRIES)
        self.entries = len(self._shown)
        self._names = [names[row] for row in self._kept]
        self._grams = [
            (index, _Gram(value, label))
            for index, (value, label) in enumerate(zip(pilot, labels, strict=True))
            if min(value.shape[:2]) > 1
        ]
        standard = self._standardised(flat[self._kept])
        self._whitening = _whitening(standard)
        derived, rows = zip(*self._derived(pilot, flat[self._kept], standard), strict=True)
        self._derived_centre, self._derived_spread = _standard(np.array(rows, float), 1e-3)
        self.names = [self._names[row] for row in self._shown] + list(derived)

    def __call__(self, values: Sequence[Array]) -> Any:
        values = [np.clip(value, -_HUGE, _HUGE) for value in values]
        flat = _flattened(values)
        flat = flat if len(self._kept) == len(flat) else flat[self._kept]
        standard = self._standardised(flat)
        result = np.empty((len(self.names), flat.shape[1]), np.float32)
        result[: self.entries] = standard[self._shown]
        derived = zip(self._derived(values, flat, standard), self._derived_centre, strict=True)
        for row, ((_, value), centre) in zip(result[self.entries :], derived, strict=True):
            np.subtract(value, centre.item(), out=row, casting="same_kind")
        result[self.entries :] /= self._derived_spread.astype(np.float32)
        result /= _KNEE + abs(result)
        return result

    def unsquashed(self, row: int, squashed: Array) -> Array:
        """The values, in its own units, at which a summary is `squashed`."""
        centre = np.concatenate([self._centre[self._shown], self._derived_centre])[row]
        spread = np.concatenate([self._spread[self._shown], self._derived_spread])[row]
        return centre + spread * _KNEE * squashed / (1 - abs(squashed))

    def _standardised(self, flat: Array) -> Any:
        standard = flat - self._centre
        with np.errstate(over="ignore"):
            standard /= self._spread
        return np.clip(standard, -1e12, 1e12, out=standard).astype(np.float32)

    def _derived(self, values: Sequence[Array], flat: Array, standard: Any) -> Iterator[tuple[str, Any]]:
        count = len(standard)
        for row in _spaced(count, 2):
            yield f"log |{self._names[row]}|", np.log(abs(flat[row]) + 1e-10 * self._spread[row])
        if count == 1:
            return
        white, bounded = self._whitening @ standard, np.clip(standard, -3, 3)
        squares = np.einsum("kn,kn->n", white, white) + np.float32(1e-3)
        yield "the log Mahalanobis distance", np.log(squares) / 2
        yield "the sum of the entries", standard.sum(axis=0)
        yield "the first principal component", white[-1]
        yield "the last principal component", white[0]
        yield "the share of the largest component", abs(white).max(axis=0) / np.sqrt(squares)
        yield "the product of the entries' signs", np.clip(8 * standard, -1, 1).prod(axis=0)
        groups = [*combinations(_spaced(count, 4), 2), *combinations(_spaced(count, 4), 3)]
        for group in (groups[at] for at in _spaced(len(groups), _MOST_PRODUCTS)):
            yield " times ".join(self._names[row] for row in group), bounded[list(group)].prod(axis=0)
        for index, gram in self._grams:
            yield from gram(values[index])


class _Gram:
    """Summaries of a semidefinite matrix; or, for any other, of its smaller Gram matrix about the median."""

    def __init__(self, pilot: Array, label: str) -> None:
        self._square = pilot.shape[0] == pilot.shape[1]
        self._own = is_definite(pilot)
        self._label = label if self._own else f"the Gram matrix of {label}"
        self._centre = np.median(pilot, axis=2, keepdims=True)
        gram = self._gram(pilot)
        typical = np.median(abs(batched_linalg.get_diagonal(gram)), axis=1)
        self._unit = 1 / np.sqrt(typical + 1e-12 * typical.max() + 1e-200)
        gram = gram * np.outer(self._unit, self._unit)[..., None]
        mean = (gram / (abs(gram).max(axis=(0, 1)) + 1)).mean(axis=2)
        self._precision = np.linalg.pinv(mean, rtol=1e-6, hermitian=True).ravel()

    def __call__(self, value: Array) -> Iterator[tuple[str, Any]]:
        with np.errstate(all="ignore"):
            gram = self._gram(value) * np.outer(self._unit, self._unit)[..., None]
            batched_linalg.get_diagonal(gram)[:] = diagonal = (
                abs(batched_linalg.get_diagonal(gram)) * (1 + _RIDGE) + 1e-12
            )
            pivots = np.fmax(
                batched_linalg.get_diagonal(batched_linalg.cholesky(gram)) ** 2, _RIDGE * diagonal
            )
            logs = np.log(pivots)
            trace = abs(self._precision @ gram.reshape(-1, gram.shape[2])) + 1e-12
            found = {
                "the log determinant": logs.sum(axis=0),
                "the log trace": np.log(trace),
                "the first log pivot": logs[0],
                "the last log pivot": logs[-1],
                "the log sphericity": logs.mean(axis=0) - np.log(trace),
                "the last multiple correlation": pivots[-1] / diagonal[-1],
                "the first correlation": gram[1, 0] / np.sqrt(diagonal[0]) / np.sqrt(diagonal[1]),
            }
            if self._square and not self._own and len(value) <= 4:
                sign, logdet = batched_linalg.signed_logdet(
                    value / (abs(value).max(axis=1, keepdims=True) + 1e-200)
                )
                found["the signed root"] = sign * np.exp(logdet)
        return ((f"{name} of {self._label}", np.clip(row, -1e12, 1e12)) for name, row in found.items())

    def _gram(self, value: Array) -> Array:
        if self._own:
            return value
        centred = value - self._centre
        return batched_linalg.gram(centred if len(value) <= value.shape[1] else centred.swapaxes(0, 1))


def is_definite(pilot: Array) -> bool:
    """Whether the draws are semidefinite, up to rounding."""
    if len(pilot) != pilot.shape[1] or not batched_linalg.is_symmetric(pilot).all():
        return False
    values = batched_linalg.eigenvalues(pilot[..., :: max(1, pilot.shape[2] // 64)])
    return bool((values[0] >= -1e-8 * abs(values[-1])).all())


def _flattened(values: Sequence[Array]) -> Array:
    rows = [value.reshape(-1, value.shape[2]) for value in values]
    return rows[0] if len(rows) == 1 else np.concatenate(rows)


def _distinct(flat: Array) -> list[int]:
    """The rows that do not repeat an earlier one, as half of a symmetric matrix does. Constants all stay."""
    with np.errstate(all="ignore"):
        prints = np.round(np.log(abs(flat)), 5) * 4 + np.sign(flat)
    first: dict[Any, int] = {}
    for index, row in enumerate(prints):
        first.setdefault(index if (row == row[0]).all() else row.tobytes(), index)
    return list(first.values())


def _standard(rows: Array, floor: float) -> tuple[Array, Array]:
    """A centre and a spread for each row, which are about the mean and the deviation of a normal one."""
    low, centre, high = np.quantile(rows, [0.1, 0.5, 0.9], axis=1, keepdims=True)
    least = np.maximum(1e-10 * abs(centre), floor)
    spread = np.where(
        high - low > least, (high - low) / 2.563, abs(rows - centre).mean(axis=1, keepdims=True)
    )
    return centre, np.maximum(spread, least)


def _whitening(standard: Any) -> Any:
    """Shrinking whole draws, and not single entries, keeps a linear constraint between the entries."""
    lengths = np.linalg.norm(standard.astype(float), axis=0)
    shrunk = standard / np.maximum(1, lengths / (np.quantile(lengths, 0.8) + 1))
    values, vectors = np.linalg.eigh(shrunk @ shrunk.T / shrunk.shape[1])
    return (vectors / np.sqrt(np.maximum(values, 1e-5))).T.astype(np.float32)


def _spaced(count: int, most: int) -> list[int]:
    return list(range(count)) if count <= most else [k * (count - 1) // (most - 1) for k in range(most)]
