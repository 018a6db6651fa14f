"""Makes a draw again from the same variates, in doubles or with any number of digits."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from flint import arb, arb_mat

from lemmata.distributions.variates import Variates
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.protocol import NodeValue


class RecordingVariates(Variates):
    """Variates that can be handed out again: all of them as they were, or one draw as precise numbers."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        super().__init__(rng, count)
        self._records: list[tuple[Array, dict[int, Array]]] = []
        self._logs: list[Array | None] | None = None

    def draw_normal(self, rows: int, cols: int) -> Array:
        self._records.append((super().draw_normal(rows, cols), {}))
        return self._records[-1][0]

    def draw_log_chi(self, degrees: NodeValue) -> Array:
        logs = super().draw_log_chi(degrees)
        if self._logs is None:
            self._records.append((logs, {}))
        else:
            self._logs[-1] = logs
        return logs

    def draw_chi(self, degrees: NodeValue) -> Array:
        assert self._logs is not None
        self._logs.append(None)
        return super().draw_chi(degrees)

    def draw_triangle(self, size: int, first: NodeValue, step: int) -> Array:
        self._logs = []
        value = super().draw_triangle(size, first, step)
        # A diagonal entry may have underflowed, but its logarithm has not.
        self._records.append((value, {j: logs for j, logs in enumerate(self._logs) if logs is not None}))
        self._logs = None
        return value

    def replay_all(self) -> ReplayVariates:
        return ReplayVariates(value for value, _ in self._records)

    def replay_draw(self, draw: int) -> ReplayVariates:
        def convert_record(value: Array, logs: dict[int, Array]) -> NodeValue:
            if value.ndim == 1:
                return arb(max(value[draw], -1e300))
            matrix = arb_mat(value[..., draw].tolist())
            for j, each in logs.items():
                matrix[j, j] = arb(max(each[draw], -1e9)).exp().mid()
            return matrix

        return ReplayVariates(convert_record(*records) for records in self._records)

    def count_decades(self, draw: int) -> int:
        """How far below 1 the chi variates of a draw lie, all told. Its condition numbers grow with this."""
        logs = [each[draw] for _, diagonal in self._records for each in diagonal.values()]
        logs += [value[draw] for value, _ in self._records if value.ndim == 1]
        return int(sum(min(-log, 1e6) for log in logs if -np.inf < log < 0) / math.log(10))


class ReplayVariates:
    def __init__(self, records: Iterator[NodeValue]) -> None:
        self._records = records

    def draw_normal(self, *args: object, **keywords: object) -> NodeValue:
        return next(self._records)

    draw_log_chi = draw_triangle = draw_normal
