"""Tests a link that holds expectations, variances or probabilities.

Without a bound on its tails, a sample says nothing about a mean (Bahadur and Savage, 1956). So each
integrand is clipped, at a height where `Tails` limits the part of the mean that is cut off, and the clipped
mean gets Maurer and Pontil's (2009) empirical Bernstein interval, which holds at every sample size. Only
these intervals refute. The usual standard error decides nothing but suspicion, which blocks a pass.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy import Basic, S, Tuple

from lemmata.analysis.measurability import is_function_of, redrawn
from lemmata.analysis.moment_bounds import INF, Tails
from lemmata.checkers.simulation.interval_comparison import Reading, Sides, beside_averages
from lemmata.checkers.simulation.sequential import POWER, Effort, Outcome, suspicious_above
from lemmata.checkers.simulation.summary_statistics import Summaries
from lemmata.checkers.simulation.validated_sampler import TOLERANCE, cost, tested
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.evaluator import Point
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.language import matrices as m
from lemmata.language.node import find_nodes, walk_tree
from lemmata.language.nodes import Vec
from lemmata.language.probability import (
    Expectation,
    Probability,
    ProbabilityOperator,
    Variance,
    find_observed_variables,
)
from lemmata.language.statements import Chain, Less
from lemmata.language.substitution import expand_definitions

_ORDERS = (1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 12, 24)
# With fewer moments than this, a standard error is no guide.
_ORDER_FOR_SUSPICION = 2.5
#: A test has useful power if it would catch an error of this share of the sides.
USEFUL = 0.1
_BATCHES = 64
_WORK, _FEWEST_DRAWS, _MOST_DRAWS = 30_000_000, 200_000, 2_000_000
_JUMPS = (
    sympy.Piecewise,
    sympy.Max,
    sympy.Min,
    sympy.Abs,
    sympy.floor,
    sympy.ceiling,
    sympy.sign,
    sympy.Heaviside,
)


class Means:
    """The link, with each average as the mean of an integrand. Raises `OutOfReach` if it cannot be put so."""

    noun = "draws"

    def __init__(self, link: Chain, meanings: Mapping[str, m.Matrix]) -> None:
        self.tails = partial(Tails, meanings=meanings)
        averages = find_nodes(ProbabilityOperator, link)
        outer = [
            part
            for part in walk_tree(link, stop=ProbabilityOperator)
            if isinstance(part, ProbabilityOperator)
        ]
        integrands = [_integrand(average) for average in outer]
        #: If not empty, the link is tested against bounded functions of these.
        self.on: Sequence[m.Matrix] = ()
        if None in integrands or len(outer) < len(averages):
            self.on = averages[-1].args[1]
            link = _unconditional(link, self.on)
            outer, integrands = list(link.args), [side.args[0] for side in link.args]
        self.link, self.averages, self.integrands = link, outer, integrands
        self.drawn = find_observed_variables(link)

    def obstacle(self, point: Point) -> str | None:
        tails = self.tails(point)
        for average, integrand in zip(self.averages, self.integrands, strict=True):
            if tails.bound_norm(integrand, 1) == INF:
                return f"no sample can show that {average} exists, and its formula does not show it"
        return None

    def drawback(self, point: Point) -> float:
        tails = self.tails(point)
        return sum(tails.bound_norm(each, k) == INF for each in self.integrands for k in _ORDERS[:8])

    def run(self, point: Point, seed: int, alpha: float, effort: Effort) -> Outcome:
        exprs = [*self.integrands, *self.on]
        full = min(_MOST_DRAWS, _WORK // ((10 + cost(exprs, point)) * (3 if self.on else 1)))
        tally = partial(_Sums, self, point, max(full, _FEWEST_DRAWS))
        return tested(exprs, point, seed, tally, alpha, effort)


def _integrand(average: ProbabilityOperator) -> Any:
    """A matrix whose mean over its own random symbols, with those behind `on` held fixed, is the average."""
    if not isinstance(average, Expectation | Variance | Probability):
        raise UnsupportedError("is not a mean", average)
    copies = [redrawn([_averaged(average)], average.args[1], mark) for mark in ("'", "''")]
    if copies[0] is None or copies[1] is None or find_nodes(ProbabilityOperator, average.args[0]):
        return None
    if not isinstance(average, Variance):
        return copies[0][0]
    gap = Vec(m.MatrixSum(copies[0][0], m.ScalarMultiple(S.NegativeOne, copies[1][0])))
    return m.ScalarMultiple(S.Half, m.MatrixProduct(gap, m.Transpose(gap)))


def _averaged(average: ProbabilityOperator) -> m.Matrix:
    if isinstance(average, Probability):
        return m.as_matrix(sympy.Piecewise((1, average.args[0]), (0, True)))
    return average.args[0]


def _unconditional(link: Chain, on: Tuple) -> Chain:
    """The link between the plain means of its sides, which follows from it times any function of `on`."""

    def opened(expr: Basic, given: Sequence[m.Matrix]) -> Basic:
        """A formula with the same mean given `given`: the tower rule, wherever an average enters linearly."""
        inner = [arg for arg in expr.args if find_nodes(ProbabilityOperator, arg)]
        if isinstance(expr, Expectation | Probability) and all(
            is_function_of(x, expr.args[1]) for x in given
        ):
            return opened(_averaged(expr), expr.args[1])
        if not inner and not isinstance(expr, ProbabilityOperator):
            return expr
        factors = isinstance(expr, m.MatrixProduct | m.ScalarMultiple | sympy.Mul) and len(inner) == 1
        if factors and all(
            is_function_of(arg, _conditions(inner[0])) for arg in expr.args if arg not in inner
        ):
            return expr.func(*(opened(arg, given) for arg in expr.args))
        if isinstance(
            expr, m.MatrixSum | sympy.Add | m.Entry | m.Trace | m.Transpose | m.Slice | m.BlockMatrix | Tuple
        ):
            return expr.func(*(opened(arg, given) for arg in expr.args))
        raise UnsupportedError("is not linear in means that can be simulated", expr)

    sides = [expand_definitions(side) for side in link.args]
    outer = [
        part for part in walk_tree(*sides, stop=ProbabilityOperator) if isinstance(part, ProbabilityOperator)
    ]
    if not all(is_function_of(x, on) for average in outer for x in average.args[1]) or not all(
        is_function_of(part, on) for part in beside_averages(sides)
    ):
        raise UnsupportedError("depends on more than it is conditioned on", link)
    return type(link)(*(Expectation(opened(side, on), Tuple()) for side in sides))


def _conditions(expr: Basic) -> list[m.Matrix]:
    """What all the averages in the expression are conditioned on."""
    averages = find_nodes(ProbabilityOperator, expr)
    return [x for x in averages[0].args[1] if all(is_function_of(x, other.args[1]) for other in averages)]


class _Sums:
    """For each entry and each weight: the sum in each batch, and the clipped sum and sum of squares."""

    def __init__(self, means: Means, point: Point, full: int, pilot: list[Array]) -> None:
        self._means, self._sides = means, Sides(means.link, means.averages, point)
        values, context = pilot[: len(means.integrands)], pilot[len(means.integrands) :]
        self._context = Summaries(context, [""] * len(context)) if context else None
        self._shapes = [value.shape[:2] for value in values]
        tails = means.tails(point)
        self._reliable = all(tails.bound_norm(each, _ORDER_FOR_SUSPICION) < INF for each in means.integrands)
        clips = [_clip(partial(tails.bound_norm, each), full) for each in means.integrands]
        # A typical size, which the bound supplies if the pilot shows nothing but zeros.
        typical = [float(np.quantile(abs(value).max(axis=(0, 1)), 0.9)) for value in values]
        least = [1e-9 * tails.bound_norm(each, 1) + 1e-200 for each in means.integrands]
        units = np.maximum(typical, least)
        repeats = [math.prod(shape) for shape in self._shapes]
        self._height, self._cut, self._unit = np.repeat(np.c_[clips, units], repeats, axis=0).T[..., None]
        self.draws, self.step = 0, _BATCHES * max(32, 2000 // (4 + sum(repeats)))
        self.full = full
        self._batches: Any = 0.0
        self._clipped: Any = 0.0

    def view(self, values: Sequence[Array]) -> Any:
        count = len(self._shapes)
        flat = np.concatenate([value.reshape(-1, value.shape[2]) for value in values[:count]])
        flat = np.clip(flat, -1e100 * self._unit, 1e100 * self._unit) / self._unit
        return np.concatenate([flat, self._context(values[count:])[:8]]) if self._context else flat

    def add(self, viewed: Any) -> None:
        values, beside = viewed[: len(self._unit)] * self._unit, viewed[len(self._unit) :]
        cells = [(row > 0.01, row <= 0.01, row > 0.3, row < -0.3, abs(row) < 0.2) for row in beside]
        weights = np.array([np.ones(viewed.shape[1]), *(cell for each in cells for cell in each)]).T
        self._batches += values.reshape(len(values), _BATCHES, -1).swapaxes(0, 1) @ weights.reshape(
            _BATCHES, -1, weights.shape[1]
        )
        clipped = np.clip(values, -self._height, self._height)
        self._clipped += np.array([clipped @ weights, clipped**2 @ weights])
        self.draws += viewed.shape[1]

    def outcome(self, alpha: float, lenience: float) -> Outcome:
        count, log = self.draws, math.log(4 * self._clipped[0].size / alpha)
        centre, squares = self._clipped / count
        variance = np.maximum(squares - centre**2, 1e-15 * squares) * count / (count - 1)
        rounding = TOLERANCE / 10 * self._unit
        radius = np.sqrt(2 * variance * log / count) + 14 * self._height * log / (3 * (count - 1))
        radius += self._cut + rounding
        # A mean of values that were all alike is still uncertain by about one draw's worth.
        grain = (self._height / count + rounding)[:, 0]
        batches = self._batches.T * _BATCHES / count
        readings = [self._sides.read(*each, grain) for each in zip(centre.T, radius.T, batches, strict=True)]
        whole, worst = readings[0], max(readings, key=lambda reading: (reading.rejected, reading.z))
        suspicious = self._reliable and worst.z > suspicious_above(centre.size) + lenience
        # Sides that change sign show their size only in the halves of the condition's range.
        established, size = (
            whole.certain and not self._context,
            max(whole.size, sum(r.size for r in readings[1:3])),
        )
        calm = "passed" if established or self._is_useful(whole, size) else "weak"
        where = "" if worst is whole else " on part of the range of the condition"
        margin = min(whole.margin + POWER * whole.error, 1e300)
        detectable = f"an error of {margin:.2g}" + " on average" * bool(self._context)
        detectable += "" if self._sides.has_zero else f" in sides of size {size:.3g}"
        return Outcome(
            "rejected" if worst.rejected else "open" if suspicious else calm,
            count,
            finding=f"{worst.fault} by {worst.gap:.3g}{where} (z = {worst.z:.1f}), "
            f"and chance could explain {worst.margin:.2g}",
            detectable="any breach of the inequality there" if established else detectable,
            evidence={"left": worst.left, "right": worst.right, "margin": float(f"{margin:.3g}")},
            established=established,
        )

    def _is_useful(self, whole: Reading, size: float) -> bool:
        # An event that never happened may only be rare.
        unseen = whole.error == 0 and any(
            isinstance(part, _JUMPS) for part in walk_tree(*self._means.integrands)
        )
        size = max(size, whole.error * math.sqrt(self.draws) * self._sides.has_zero)
        strict = isinstance(self._means.link, Less)
        return self._reliable and not unseen and not strict and whole.margin <= USEFUL * size


def _clip(norm: Callable[[float], float], count: int) -> tuple[float, float]:
    """A height, and the most that clipping there takes from the mean, which make the interval shortest."""
    price = 120 / count
    choices = [(norm(INF), 0.0), (norm(1), norm(1))]
    for k in _ORDERS[1:]:
        # (x - t)+ <= (1 - 1/k)^(k - 1) x^k / (k t^(k - 1)), for every x.
        ratio = (1 - 1 / k) * price ** (-1 / k)
        choices.append((ratio * norm(k), norm(k) * ((1 - 1 / k) / ratio) ** (k - 1) / k))
    return min(choices, key=lambda choice: price * choice[0] + choice[1])
