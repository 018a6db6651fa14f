"""Many draws of a sequence at once in doubles, any of which can be made again far out in precise numbers."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import Any

import mpmath
import numpy as np
from flint import fmpq
from sympy import S

from lemmata.checkers.limits.perturbed_system import Far
from lemmata.checkers.limits.sample_paths import Draw, Formula, Paths, may_change_later
from lemmata.checkers.limits.sequences import Sequence
from lemmata.checkers.simulation.sequential import Exhausted
from lemmata.distributions.common_random_numbers import CommonRandomNumbers, ReducedSampler
from lemmata.evaluation.dimension_reduction import create_reduced_evaluator
from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator, Integrator, Point
from lemmata.evaluation.number_systems.batched import BatchedSystem, to_floats
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.multiprecision import get_magnitude, to_mpf
from lemmata.language import matrices as m
from lemmata.language.node import find_nodes
from lemmata.language.nodes import Definition, ExternalCall, Pinv, Rank
from lemmata.language.probability import RandomVariable

#: The most work, in the units of `Formula.work`, that may go on making draws again in precise numbers.
_PRECISE_BUDGET = 6_000_000


class Batches:
    """Draws of one expression at one point, as arrays of shape (rows, cols, draws)."""

    def __init__(
        self, sequence: Sequence, expr: m.Matrix, point: Point, integrate: Integrator | None
    ) -> None:
        self.formula = Formula(replace(sequence, expr=expr), m.as_matrix(S.One), integrate)
        self.paths = Paths(self.formula, point, lambda value, _: get_magnitude(value))
        self._evaluators: dict[Any, Evaluator] = {}
        self._budget = _PRECISE_BUDGET
        self.top = self.paths.ladder()[0]

    def doubles(self, batch: Draw, power: int) -> Array:
        """All the draws of a batch. A draw that doubles cannot make is NaN."""
        try:
            index = self.paths.get_index(batch, power)
        except EvaluationError:
            return np.full(
                (*self.evaluator(fmpq(10) ** 12).get_shape(self.formula.sides[0]), batch.count), np.nan
            )
        evaluator = self.evaluator(index)
        variates = CommonRandomNumbers(evaluator.number_system, (*self.paths.seed, batch.number), batch.count)
        try:
            value = ReducedSampler(evaluator, variates).draw_all()(self.formula.sides[0])
        except EvaluationError:
            value = np.nan
        return np.array(np.broadcast_to(value, (*evaluator.get_shape(self.formula.sides[0]), batch.count)))

    def precise(self, batch: Draw, places: Any) -> Array:
        """These draws of a batch, where they have settled."""
        self._budget -= len(places) * (self.formula.work + batch.count // 20)
        if self._budget < 0:
            raise Exhausted("doubles cannot make the draws, and there are too many to make precisely")
        return np.stack([to_floats(self._far(replace(batch, place=int(place)))) for place in places], axis=2)

    def _far(self, draw: Draw) -> Any:
        try:
            return self.paths.glance(draw, self.top).value
        except EvaluationError:
            return self.paths.read(draw, self.top).value

    def mended(self, batch: Draw, values: Array, doubtful: Any = False) -> Array:
        if len(places := np.flatnonzero(np.isnan(values).any(axis=(0, 1)) | doubtful)):
            values[..., places] = self.precise(batch, places)
        return values

    def settles(self, draw: Draw) -> bool:
        """Whether the draw comes to rest as a power of the index does. `top` is then far enough for it."""
        readings, moves = [], []
        for rung in self.paths.ladder():
            if not self.paths.subsequences.exists(draw.subsequence or self.paths.subsequences.default, rung):
                continue
            readings.append(self.paths.read(draw, rung))
            values = [reading.value for reading in readings]
            with Far(rung + 30).activate_precision():
                size = to_mpf(get_magnitude(values[-1]))
                moves += [
                    to_mpf(get_magnitude(values[-1] - before)) / (size + 1e-30) for before in values[-2:-1]
                ]
            if len(values) > 2 and not may_change_later(readings):
                rests = moves[-1] <= max(min(1e-9, moves[-2] / 1000), mpmath.mpf(10) ** -rung)
                if rests or size < 1e-20 * min(1, to_mpf(get_magnitude(values[-3]))):
                    self.top = max(self.top, rung)
                    return True
        return False

    def evaluator(self, index: Any) -> Evaluator:
        if index not in self._evaluators:
            at = {**self.paths.point, self.formula.index: index}
            self._evaluators[index] = create_reduced_evaluator(self.formula.reduction, BatchedSystem(), at)
        return self._evaluators[index]

    def operations(self) -> int:
        """Roughly what one draw in doubles costs."""
        evaluator, total = self.evaluator(fmpq(10) ** 12), 0
        for part in self.formula.reduction.nodes:
            if not find_nodes(RandomVariable, part) or isinstance(
                part, Definition | m.Transpose | m.Slice | m.Entry
            ):
                continue
            rows, cols = evaluator.get_shape(part) if isinstance(part, m.Matrix) else (1, 1)
            total += rows * cols * (30 + rows if isinstance(part, RandomVariable) else 1) + 3
            if isinstance(part, m.MatrixProduct):
                shapes = [evaluator.get_shape(factor) for factor in part.args]
                total += sum(min(rows, cols) * a[1] * max(a[0], b[1]) for a, b in pairwise(shapes))
            elif isinstance(part, m.MatrixPower | m.SquareMatrixFunction | Pinv | Rank) and not isinstance(
                part, m.Trace
            ):
                size = max(evaluator.get_shape(part.args[0]))
                plain = isinstance(part, m.Det) or isinstance(part, m.MatrixPower) and part.args[1].q == 1
                total += 2 * size**3 if plain else 300 * size**2
            elif isinstance(part, ExternalCall):
                total += 20_000
        return total
