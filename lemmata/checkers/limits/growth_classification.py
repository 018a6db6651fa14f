"""Where a sequence is heading, from its values at indices that are each the square of the one before.

On such a ladder, the steps of the logarithm double for a power of the index, stay the same for a power of its
logarithm, and die away if the sequence has a limit other than 0. A slow sequence is told from a level one by
how its steps change, never by their size.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from itertools import pairwise
from typing import Any

import mpmath

#: Ratios of steps that agree this well follow one law.
_STEADY = 1e-9
_ROUNDING = 1e-25
#: Over a smaller step of the logarithm, any smooth function of log(p) looks like a power of p.
_PLAIN_STEP = 4


class Trend(Enum):
    ZERO = "is 0"
    #: Falls as a power of the index, or faster.
    FALLING = "falls as a power"
    #: Falls to 0 by a law that holds to nine digits, such as 1 / log(p).
    CREEPING = "falls steadily"
    #: Falls, more and more nearly by such a law.
    SINKING = "keeps falling"
    LEVEL = "stays level"
    #: Moves by steps that shrink as a geometric series.
    SETTLING = "slowly levels off"
    RISING = "grows without bound"
    WAITING = "depends on a sign or a step that may yet change"
    UNCLEAR = "shows no clear trend"


def trend(sizes: Sequence[Any], noise: Any, last: bool) -> Trend:
    """`noise` bounds the relative error of the sizes. If no further one can be had, `last` asks for less."""
    if len(sizes) < 3:
        return Trend.UNCLEAR
    if sizes[-1] == sizes[-2] == 0:
        return Trend.ZERO
    while 0 in sizes:
        sizes = sizes[1:]
    steps = [_log_ratio(before, after) for before, after in pairwise(sizes)]
    if len(steps) < 2:
        return Trend.UNCLEAR
    before, step = map(abs, steps[-2:])
    if step <= noise or step <= (min(1e-3, before / 50) if last else min(_STEADY, before / 1000)):
        return Trend.LEVEL
    ratios, falling = _ratios(steps), steps[-1] < 0
    if step > _PLAIN_STEP and _is_power(ratios, last and (falling or len(ratios) == 1)):
        return Trend.FALLING if falling else Trend.RISING
    # A multiple of log(p) plus a constant shows its law in the values, not in their logarithms.
    laws = ratios, _ratios(_steps([1 / size for size in sizes] if falling else sizes))
    if any(map(_is_steady, laws)):
        return Trend.CREEPING if falling else Trend.RISING
    if any(_nears(law, 1.2, mpmath.inf) for law in laws):
        return Trend.SINKING if falling else Trend.RISING
    return Trend.SETTLING if _nears(ratios, 0, 0.75) else Trend.UNCLEAR


def climbs(values: Sequence[Any]) -> bool:
    """Whether values of either sign go up without bound, as a logarithm of the index does."""
    ratios = _ratios(_steps(values))
    return (_is_steady(ratios) or _nears(ratios, 1.2, mpmath.inf)) and values[-1] > values[-2]


def nears_a_change_of_sign(values: Sequence[Any]) -> bool:
    """Whether the values head for 0 slowly, by steps that may well carry them past it."""
    if len(values) < 3 or None in values[-3:]:
        return False
    (before, step), latest = _steps(values[-3:]), values[-1]
    if step * latest >= 0 or step * before <= 0 or (ratio := step / before) < 0.3:
        return False
    # Three values cannot tell a geometric series from one whose ratio is still rising.
    return bool(len(values) == 3 or ratio > 0.75 or abs(step) * ratio / (1 - ratio) > 1.01 * abs(latest))


def approaches_step(phases: Sequence[mpmath.mpf | None]) -> bool:
    """Whether a phase heads for a whole number too slowly for the ladder to cross many of them."""
    values = [phase for phase in phases if phase is not None]
    if len(values) < 3 or abs(values[-1] - values[-2]) >= 2:
        return False
    step = mpmath.floor(values[-1]) + 1 if values[-1] > values[-2] else mpmath.ceil(values[-1]) - 1
    return nears_a_change_of_sign([value - step for value in values])


def is_decelerating(sizes: Sequence[mpmath.mpf]) -> bool:
    """Whether the sizes lag ever further behind a power law, as they do before they level off or turn."""
    return 0 not in sizes and _lags_power(_ratios([_log_ratio(*pair) for pair in pairwise(sizes)]))


def _lags_power(ratios: Sequence[mpmath.mpf]) -> bool:
    return len(ratios) > 1 and 2 - ratios[-1] > max(abs(2 - ratios[-2]), _ROUNDING)


def _steps(values: Sequence[Any]) -> list[Any]:
    return [after - before for before, after in pairwise(values)]


def _log_ratio(before: Any, after: Any) -> Any:
    change = (after - before) / before
    return mpmath.log1p(change) if abs(change) < 0.5 else mpmath.log(after / before)


def _ratios(steps: Sequence[Any]) -> list[Any]:
    """Of each step to the one before, since the steps last changed direction."""
    ratios: list[Any] = []
    for before, step in pairwise(steps):
        ratios = [*ratios, step / before] if step * before > 0 else []
    return ratios


def _is_power(ratios: Sequence[Any], roughly: bool) -> bool:
    if not ratios:
        return False
    faster = len(ratios) > 1 and ratios[-1] >= ratios[-2] > 2.1 or ratios[-1] > 100
    return (
        (abs(ratios[-1] - 2) <= 1e-6 and not _lags_power(ratios))
        or faster
        or roughly
        and ratios[-1] > 1.9
        or _nears(ratios, 1.5, mpmath.inf)
    )


def _is_steady(ratios: Sequence[Any]) -> bool:
    return _nears(ratios, 1 - 10 * _STEADY, mpmath.inf) and abs(ratios[-1] - ratios[-2]) <= _STEADY


def _nears(ratios: Sequence[Any], low: Any, high: Any) -> bool:
    """Whether the ratios settle between two bounds. Ratios that drift ever faster announce another law."""
    if len(ratios) < 3:
        return False
    before, drift = abs(ratios[-2] - ratios[-3]), abs(ratios[-1] - ratios[-2])
    return (
        drift <= max(0.75 * before, _ROUNDING)
        and low < ratios[-1] - 3 * drift
        and ratios[-1] + 3 * drift < high
    )
