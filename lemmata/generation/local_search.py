"""Walks a point downhill. An inequality that fails only in a narrow valley escapes generated points."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any

from flint import fmpq, fmpq_mat
from sympy import Basic

from lemmata.evaluation.evaluator import Point
from lemmata.generation.domain import Space
from lemmata.generation.support import has_full_support
from lemmata.language.matrices import SYMMETRIC_PROPERTIES, MatrixSymbol
from lemmata.language.probability import RandomVariable
from lemmata.language.scalars import Scalar

#: A symbol's new value, from its old one and the length of the step.
Move = Callable[[Any, fmpq], Any]
_LEAPS, _LONGEST_STEP = (fmpq(1, 32), fmpq(32), fmpq(-2)), 2**40


def descend(
    space: Space, point: Point, height: Callable[[Point], Any], steps: int, rng: random.Random
) -> tuple[Point, float]:
    """The lowest point in `steps` tries and its height, stopping below 0. `height` may give None."""
    movable = [symbol for symbol in space.symbols if symbol not in (*space.sizes, *space.pinned)]
    lowest, lengths = height(point), dict.fromkeys(movable, fmpq(1, 2))

    def lower(symbol: Basic, value: Any) -> bool:
        nonlocal point, lowest, steps
        moved, steps = {**point, symbol: value}, steps - 1
        there = height(moved) if space.admits(moved) and has_full_support(space.drawn, moved) else None
        if is_lower := there is not None and there < lowest:
            point, lowest = moved, there
        return is_lower

    if not has_full_support(space.drawn, point):
        return point, lowest
    # A bound is usually tightest where most of its terms vanish, so leaps come first.
    for symbol in movable:
        leaps = _LEAPS if isinstance(symbol, Scalar) and not symbol.is_positive else _LEAPS[:2]
        for factor in leaps:
            if lowest < 0 or steps <= 0 or lower(symbol, point[symbol] * factor):
                break
    while movable and steps > 0 and lowest >= 0:
        symbol = rng.choice(movable)
        move, improved = _move(symbol, point[symbol], rng), False
        for sign in (1, -1):
            step = sign * lengths[symbol]
            # A step that helps is repeated at twice the length, which reaches far values quickly.
            while steps > 0 and lowest >= 0 and abs(step) < _LONGEST_STEP:
                if not lower(symbol, move(point[symbol], step)):
                    break
                step, improved = 2 * step, True
            if improved:
                break
        if not improved:
            lengths[symbol] = lengths[symbol] / 2 if lengths[symbol] > fmpq(1, 2**12) else fmpq(1)
    return point, lowest


def _move(symbol: Basic, value: Any, rng: random.Random) -> Move:
    # Scaling is the one move that keeps a random symbol's value definite.
    if rng.random() < 0.25 or isinstance(symbol, RandomVariable):
        return lambda value, step: value * (1 + step) if step > 0 else value / (1 - step)
    if not isinstance(symbol, MatrixSymbol):
        return lambda value, step: value + step
    i, j = rng.randrange(value.nrows()), rng.randrange(value.ncols())
    direction = fmpq_mat(value.nrows(), value.ncols())
    j = i if "diagonal" in symbol.properties else j
    direction[i, j] = 1
    if symbol.properties & SYMMETRIC_PROPERTIES:
        direction[j, i] = 1
    return lambda value, step: value + direction * step
