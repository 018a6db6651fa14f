"""A test that two random matrices have one law, given a context that they share.

Under that claim a pair (x, y) is as likely as (y, x), so d = s(x) - s(y) is symmetric for any summary s.
Given the unordered pairs, sum(d) is then a sum of fixed numbers with independent signs, and Hoeffding's
inequality gives P(|sum d| > z sqrt(sum d^2)) <= 2 exp(-z^2 / 2), at every sample size and with no moment
assumption. The level is shared among all the summaries and all the looks.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from lemmata.checkers.simulation.sequential import (
    FIRST_LOOK,
    PILOT,
    POWER,
    Outcome,
    sequentially,
    suspicious_above,
)
from lemmata.checkers.simulation.summary_statistics import Summaries, is_definite
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.number_systems.batched_linalg import Array

#: A full test is sized to catch a covariance, or the scale of a definite matrix, that is off by this share.
SCALE_ERROR = 0.02
_BINS = 49
_ROWS_TO_CROSS = 48
_NUMBERS_AT_ONCE = 150_000
_RANKS = np.array([NormalDist().inv_cdf((k + 0.5) / 2000) for k in range(2000)])


def same_law(draw: Callable[[int], Sequence[Array]], alpha: float, pairs: int) -> Outcome:
    """`draw(count)` gives new stacks [x, y, *context], where x and y are independent given the context.

    Raises `OutOfReach` at a NaN. Rounding error is the caller's to rule out.
    """

    def checked(count: int) -> list[Array]:
        values = [np.broadcast_to(value, (*value.shape[:2], count)) for value in draw(count)]
        if any(np.isnan(value).any() for value in values):
            raise UnsupportedError("a draw is NaN")
        return values

    return sequentially(lambda count, view: view(checked(count)), Pairs(checked(PILOT), pairs, pairs), alpha)


class Pairs:
    """The sums from which every statistic follows. Their size does not grow with the sample."""

    def __init__(
        self,
        pilot: Sequence[Array],
        fewest: int,
        most: int,
        label: str = "the draw",
        beside: Sequence[str] = (),
    ) -> None:
        x, y, *context = pilot
        pooled = [np.concatenate([x, y], axis=2)]
        self._main = Summaries(pooled, [label])
        self._context = Summaries(context, beside or ["the context"] * len(context)) if context else None
        count, entries, squashed = len(self._main.names), self._main.entries, self._main(pooled)
        self._within = _Scores(squashed[:entries], self._main.names) if entries > 1 else None
        self._across = None
        if self._context:
            self._across = (
                _Scores(squashed, self._main.names),
                _Scores(self._context(context), self._context.names),
            )
        self.draws, self.step = 0, max(2 * FIRST_LOOK, _NUMBERS_AT_ONCE // (count + 4))
        self._has_scale = fewest < most
        self._sensitivity = _sensitivity(self._main, pooled[0], squashed)
        needed = ((suspicious_above(6 * count) + POWER) / (SCALE_ERROR * self._sensitivity)) ** 2
        self.full = int(min(most, max(fewest, needed)))
        # The joint histogram of s(x) and s(y) gives sum(d) and sum(d^2) for every function of s.
        self._counts = np.zeros((count, _BINS, _BINS))
        self._sums: dict[str, Any] = {"within": 0.0, "across": 0.0}

    def view(self, values: Sequence[Array]) -> Any:
        x, y, *context = values
        return np.concatenate(
            [self._main([x]), self._main([y]), *([self._context(context)] if self._context else [])]
        )

    def add(self, squashed: Any) -> None:
        count = len(self._counts)
        x, y, context = np.split(squashed, [count, 2 * count])
        bins = ((squashed[: 2 * count] + 1) * np.float32(_BINS / 2 - 1e-4)).astype(np.int16)
        for counts, cells in zip(self._counts, bins[:count] * np.int16(_BINS) + bins[count:], strict=True):
            counts += np.bincount(cells, minlength=_BINS**2).reshape(_BINS, _BINS)
        if self._within:
            a, b = self._within(x), self._within(y)
            both, first, second = a * b, a * a, b * b
            squares = first @ first.T + second @ second.T
            # The excess covers the rounding of these single-precision sums.
            self._sums["within"] += np.array([a @ a.T - b @ b.T, 1.001 * squares - 2 * both @ both.T], float)
        if self._across:
            d, g = self._across[0](x) - self._across[0](y), self._across[1](context)
            self._sums["across"] += np.array([d @ g.T, (d * d) @ (g * g).T], float)
        self.draws += squashed.shape[1]

    def outcome(self, alpha: float, lenience: float) -> Outcome:
        groups = list(self._statistics())
        threshold = math.sqrt(2 * math.log(2 * sum(z.size for z, _, _ in groups) / alpha))
        levels = [suspicious_above(z.size) + lenience for z, _, _ in groups]
        calm = all(z.max() <= level for (z, _, _), level in zip(groups, levels, strict=True))
        z, rows, cols = max(groups, key=lambda group: group[0].max())
        row, col = np.unravel_index(z.argmax(), z.shape)
        status = "rejected" if z.max() > threshold else "passed" if calm else "open"
        summary = f"the product of {rows[row]} and {cols[col]}" if cols else rows[row]
        shift = (max(levels) + POWER) * math.sqrt(2 / self.draws)
        scale = (levels[0] + POWER) / math.sqrt(self.draws) / self._sensitivity
        return Outcome(
            status,
            self.draws,
            finding=f"{summary} differs by z = {z.max():.1f}, and {threshold:.1f} rejects",
            detectable=f"a scale {100 * scale:.2g}% off, " * (scale < 0.5 and self._has_scale)
            + f"a shift of {shift:.2g} standard deviations in a summary, or a correlation of {shift:.2g}",
            evidence={
                "z": round(float(z.max()), 2),
                "threshold": round(threshold, 2),
                "shift": float(f"{shift:.3g}"),
                "plot": self._plot(int(row) if status != "passed" and not cols else 0),
            },
        )

    def _statistics(self) -> Iterator[tuple[Array, list[str], list[str]]]:
        """Each group of |z|, with the names of its rows and, for products, of its columns."""
        counts = self._counts
        surplus, links = counts.sum(axis=2) - counts.sum(axis=1), counts + counts.swapaxes(1, 2)
        pooled = links.sum(axis=2)
        laplacian = pooled[:, :, None] * np.eye(_BINS) - links
        # Scores may depend on the pooled sample, which the signs do not change.
        rank = (pooled.cumsum(axis=1) - pooled / 2) / (2 * self.draws)
        normal = _RANKS[(rank * (len(_RANKS) - 1)).round().astype(int)]
        smooth = np.stack([normal, normal**2, *(np.cos(k * np.pi * rank) for k in (1, 2, 3, 4))], axis=2)
        order, far = np.arange(_BINS), abs(np.arange(_BINS) - _BINS // 2)
        sets = (
            np.hstack([order[:, None] == order, order[:, None] < order, far[:, None] > np.unique(far)]) * 1.0
        )
        for scores in (smooth, sets):
            total, squares = (surplus[:, None] @ scores)[:, 0], (scores * (laplacian @ scores)).sum(axis=1)
            yield _ratio(total, squares), self._main.names, []
        if self._within:
            yield _ratio(*self._sums["within"]), self._within.names, self._within.names
        if self._across:
            yield _ratio(*self._sums["across"]), self._across[0].names, self._across[1].names

    def _plot(self, row: int) -> dict[str, Any]:
        edges = self._main.unsquashed(row, np.linspace(-1, 1, _BINS + 1)[1:-1])
        drawn, law = (self._counts[row].sum(axis=axis).cumsum()[:-1] / self.draws for axis in (1, 0))
        seen = (np.maximum(drawn, law) > 0.002) & (np.minimum(drawn, law) < 0.998)
        seen = seen if seen.sum() > 1 else np.ones_like(seen)
        series = [
            {"label": label, "x": edges[seen].tolist(), "y": below[seen].round(5).tolist(), "style": style}
            for label, below, style in (("claimed law", law, "line"), ("draws", drawn, "points"))
        ]
        axes = {"x_label": self._main.names[row], "y_label": "distribution function"}
        return {"title": "Law against draws", **axes, "log_x": False, "log_y": False, "series": series}


class _Scores:
    """Centred Chebyshev polynomials of the first summaries: two of each, and more where there are few."""

    def __init__(self, pilot: Any, names: Sequence[str]) -> None:
        self._rows = len(pilot)
        self._degree = min(8, max(2, _ROWS_TO_CROSS // self._rows))
        self.names = list(names[: self._rows]) * self._degree
        self._means: Any = 0
        self._means = self(pilot).mean(axis=1, keepdims=True)

    def __call__(self, squashed: Any) -> Any:
        result = np.empty((self._degree, self._rows, squashed.shape[1]), np.float32)
        result[0] = np.clip(np.float32(1.4) * squashed[: self._rows], -1, 1)
        twice = 2 * result[0]
        for k in range(1, self._degree):
            np.multiply(twice, result[k - 1], out=result[k])
            result[k] -= result[k - 2] if k > 1 else 1
        flat = result.reshape(-1, squashed.shape[1])
        flat -= self._means
        return flat


def _sensitivity(summaries: Summaries, pilot: Array, squashed: Any) -> float:
    """The largest z that one pair gains from a relative error in the scale, per unit of that error."""
    step = 0.1
    if is_definite(pilot):
        larger = pilot * (1 + step)
    else:
        centre = np.median(pilot, axis=2, keepdims=True)
        larger = centre + (pilot - centre) * math.sqrt(1 + step)
    before, after = (np.concatenate([each, each**2]) for each in (squashed, summaries([larger])))
    gains = abs((after - before).mean(axis=1)) / (before.std(axis=1) + 0.01)
    return float(gains.max()) / math.log(1 + step) / math.sqrt(2) + 1e-9


def _ratio(total: Array, squares: Array) -> Array:
    # The extra 1 only makes the test more cautious, and keeps a summary that hardly varies from rejecting.
    return abs(total) / np.sqrt(np.maximum(squares, 0) + 1)
