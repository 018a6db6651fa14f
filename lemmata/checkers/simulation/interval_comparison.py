"""What a link comes to when each of its averages is known only to lie in an interval."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from flint import arb, arb_mat
from sympy import Basic

from lemmata.evaluation.errors import InsufficientPrecisionError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.batched import BatchedSystem, to_floats
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.intervals import IntervalSystem, evaluate_accurately
from lemmata.language.matrices import Matrix
from lemmata.language.node import find_nodes, get_symbols
from lemmata.language.probability import ProbabilityOperator
from lemmata.language.statements import Chain, Equal

_DIGITS = 40


@dataclass(frozen=True)
class Reading:
    """The part of a link that looks worst."""

    fault: str
    gap: float
    #: How far the truth may lie from the estimate, and the estimate's standard error, at their largest.
    margin: float
    error: float
    z: float
    rejected: bool
    #: Whether an inequality holds throughout the intervals.
    certain: bool
    size: float
    left: str
    right: str


def beside_averages(exprs: Sequence[Basic]) -> list[Basic]:
    """The largest parts that hold no average."""
    split = [expr for expr in exprs if find_nodes(ProbabilityOperator, expr)]
    inner = (
        part
        for expr in split
        if not isinstance(expr, ProbabilityOperator)
        for part in beside_averages(expr.args)
    )
    return [*(expr for expr in exprs if expr not in split), *inner]


class Sides:
    """The entries of all the averages come as one vector, row by row."""

    def __init__(self, link: Chain, averages: Sequence[ProbabilityOperator], point: Point) -> None:
        self._link, self._averages = link, averages
        self._shapes = [Evaluator(BatchedSystem(), point).get_shape(average) for average in averages]
        parts = [part for part in beside_averages(link.args) if isinstance(part, Matrix | sympy.Expr)]
        parts = [part for part in parts if get_symbols(part) <= point.keys()]
        values = evaluate_accurately(lambda number_system: Evaluator(number_system, point), parts, _DIGITS)
        self._point = {**point, **dict(zip(parts, values, strict=True))}
        self.has_zero = any(not to_floats(self._point[side]).any() for side in link.args if side in parts)

    def read(self, centre: Array, radius: Array, batches: Array, grain: Array) -> Reading:
        """`batches` has a column of means for each batch of draws; `grain` is a least standard error."""
        mean = batches.mean(axis=1, keepdims=True)
        # Each of these columns lies about one standard error from the mean.
        near = self._at(np.hstack([mean, mean + (batches - mean) / math.sqrt(batches.shape[1] - 1)]))
        (middle, reach), (_, least) = self._enclosed(centre, radius), self._enclosed(mean[:, 0], grain)
        found = []
        for fault, weights, signed in self._contrasts(near[..., 0]):
            estimates, margin = np.tensordot(weights, near, 3), (abs(weights) * reach).sum()
            gap, sure = (x if signed else abs(x) for x in (estimates[0], (weights * middle).sum()))
            error = float((estimates[1:] - estimates[0]).std())
            z = gap / (error + (abs(weights) * least).sum() + 1e-300)
            found.append(
                (bool(sure > margin), float(np.nan_to_num(z)), float(margin), error, float(gap), fault)
            )
        rejected, z, margin, _, gap, fault = max(found)
        room = middle[1] - middle[0]
        certain = not isinstance(self._link, Equal) and (
            np.linalg.eigvalsh(room + room.T)[0] / 2 > np.linalg.norm(np.minimum(reach.sum(axis=0), 1e100), 2)
        )
        return Reading(
            fault,
            gap,
            margin if rejected else max(each[2] for each in found),
            max(each[3] for each in found),
            z,
            rejected,
            bool(certain),
            float(abs(near[..., 0]).max()),
            *map(_shown, near[..., 0]),
        )

    def _contrasts(self, sides: Array) -> Iterator[tuple[str, Array, bool]]:
        """Weights on both sides' entries, whose sum is 0 if the link holds; or, if signed, at most 0."""
        for index in np.ndindex(sides.shape):
            weights, (side, i, j) = np.zeros(sides.shape), index
            if isinstance(self._link, Equal) and side:
                weights[:, i, j] = 1, -1
                yield "the sides differ" + f" in entry ({i}, {j})" * (sides.size > 2), weights, False
            elif not isinstance(self._link, Equal) and i < j:
                weights[side, [i, j], [j, i]] = 1, -1
                yield f"the {('left', 'right')[side]} side is not symmetric", weights, False
        if not isinstance(self._link, Equal):
            gap = sides[1] - sides[0]
            worst = np.linalg.eigh(gap + gap.T)[1][:, 0]
            yield (
                "the left side is the greater",
                np.array([1, -1])[:, None, None] * np.outer(worst, worst),
                True,
            )

    def _at(self, columns: Array) -> Array:
        evaluator = Evaluator(BatchedSystem(), self._point | self._split(columns))
        sides = [
            np.broadcast_to(s, (*s.shape[:2], columns.shape[1]))
            for s in evaluator.evaluate_all(self._link.args)
        ]
        if not np.isfinite(sides).all():
            raise UnsupportedError("has no value at the estimated means", self._link)
        return np.array(sides)

    def _enclosed(self, centre: Array, radius: Array) -> tuple[Array, Array]:
        """The middle and the radius of an interval for each entry of each side."""
        balls = np.array([arb(c, r) for c, r in zip(centre.tolist(), radius.tolist(), strict=True)], object)
        values = {average: arb_mat(part[..., 0].tolist()) for average, part in self._split(balls).items()}
        evaluator = Evaluator(IntervalSystem(_DIGITS), self._point | values)
        try:
            sides = [_parts(arb_mat(side)) for side in evaluator.evaluate_all(self._link.args)]
        except InsufficientPrecisionError:
            sides = [np.full((2, *evaluator.get_shape(side)), np.nan) for side in self._link.args]
        middle, reach = np.array(sides).swapaxes(0, 1)
        known = np.isfinite(middle + reach)
        return np.where(known, middle, 0), np.where(known, reach + 1e-14 * abs(middle), 1e300)

    def _split(self, columns: Any) -> dict[Basic, Any]:
        parts = np.split(columns, np.cumsum([math.prod(shape) for shape in self._shapes])[:-1])
        shaped = (part.reshape(*shape, -1) for part, shape in zip(parts, self._shapes, strict=True))
        return dict(zip(self._averages, shaped, strict=True))


def _parts(a: arb_mat) -> Array:
    parts = [[float(entry.mid()), float(entry.rad())] for entry in a.entries()]
    return np.array(parts).T.reshape(2, a.nrows(), a.ncols())


def _shown(side: Array) -> str:
    rows = [[float(f"{entry:.5g}") for entry in row] for row in side]
    return str(rows[0][0] if side.size == 1 else rows)
