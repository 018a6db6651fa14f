"""Lays out a plot from a result's evidence, for a template to draw as SVG."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Any

WIDTH, HEIGHT = 340, 210
LEFT, RIGHT, TOP, BOTTOM = 58, WIDTH - 16, 10, HEIGHT - 38
Pair = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """Maps values, or their logarithms to base ten, from [low, high] to [start, end] on the page."""

    low: float
    high: float
    start: float
    end: float
    log: bool

    @classmethod
    def around(cls, values: list[float], start: float, end: float, log: bool) -> Axis:
        low, high = min(values), max(values)
        size = max(abs(low), abs(high), log)
        # Values that differ only by rounding are drawn as the constant that they are.
        margin = (high - low) / 25 if high - low > max(size * 1e-9, 1e-300) else max(size / 10, size < 1e-290)
        return cls(low - margin, high + margin, start, end, log)

    def place(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * (value - self.low) / (self.high - self.low), 1)

    def ticks(self) -> list[tuple[float, str]]:
        if not self.log:
            return [(self.place(value), _label(value)) for value in _round_numbers(self.low, self.high)]
        if self.high - self.low >= 2:
            powers = [power for power in _round_numbers(self.low, self.high) if power.is_integer()]
            return [(self.place(power), _power_label(int(power))) for power in powers]
        decades = range(math.floor(self.low), math.ceil(self.high))
        values = [lead * 10.0**power for power in decades for lead in (1, 2, 5)]
        values = [value for value in values if self.low <= math.log10(value) <= self.high]
        values = values if len(values) > 1 else _round_numbers(10**self.low, 10**self.high)
        return [(self.place(math.log10(value)), _label(value)) for value in values]


def layout(plot: Any) -> dict[str, Any] | None:
    """The plot in page coordinates; None if it is not a plot, or has no point that can be drawn."""
    try:
        log_x, log_y = bool(plot.get("log_x")), bool(plot.get("log_y"))
        series = [
            [(_scaled(x, log_x), _scaled(y, log_y)) for x, y in zip(each["x"], each["y"], strict=True)]
            for each in plot["series"]
        ]
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    drawn = [pair for pairs in series for pair in pairs if _is_drawn(pair)]
    if not drawn:
        return None
    across = Axis.around([x for x, _ in drawn], LEFT, RIGHT, log_x)
    up = Axis.around([y for _, y in drawn], BOTTOM, TOP, log_y)
    return {
        **{key: plot.get(key) or "" for key in ("title", "x_label", "y_label")},
        "x_ticks": across.ticks(),
        "y_ticks": up.ticks(),
        "left_out": sum(map(len, series)) - len(drawn),
        "series": [
            {"label": each.get("label") or "", **_marks(pairs, each.get("style") == "points", across, up)}
            for each, pairs in zip(plot["series"], series, strict=True)
        ],
    }


def _marks(pairs: list[Pair], as_points: bool, across: Axis, up: Axis) -> dict[str, Any]:
    """Paths for a series. A line breaks at a value that cannot be drawn, and a lone value is a dot."""
    runs = [
        [f"{across.place(x)},{up.place(y)}" for x, y in run]
        for is_drawn, run in groupby(pairs, _is_drawn)
        if is_drawn
    ]
    return {
        "as_points": as_points,
        "line": "".join("M" + " ".join(run) for run in runs if len(run) > 1 and not as_points),
        "dots": "".join(f"M{point}h0" for run in runs if len(run) == 1 or as_points for point in run),
    }


def _scaled(value: Any, log: bool) -> float:
    if not isinstance(value, int | float) or not abs(value) < 1e290 or (log and value < 1e-290):
        return math.nan
    return math.log10(value) if log else value


def _is_drawn(pair: Pair) -> bool:
    return not any(map(math.isnan, pair))


def _round_numbers(low: float, high: float) -> list[float]:
    """Two to six multiples of 1, 2 or 5 times a power of ten."""
    unit = 10.0 ** math.floor(math.log10((high - low) / 5.5))
    step = next(unit * lead for lead in (1, 2, 5, 10, 20) if (high - low) / (unit * lead) <= 5.5)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _label(value: float) -> str:
    plain = value == 0 or 1e-3 <= abs(value) < 1e5
    digits, _, power = f"{value:.11e}".partition("e")
    shown = f"{value:.12g}" if plain else f"{float(digits):.12g}e{int(power)}"
    return shown.replace("-", "−")


def _power_label(power: int) -> str:
    if -2 <= power <= 3:
        return _label(10.0**power)
    return "10" + str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
