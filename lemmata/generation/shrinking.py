"""A simpler point at which a statement still fails."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from flint import fmpq, fmpq_mat
from sympy import Basic

from lemmata.evaluation.evaluator import Point
from lemmata.generation.choice_sequences import Regime, improvised
from lemmata.generation.domain import Space
from lemmata.generation.point_builder import build
from lemmata.generation.scalar_solver import Range

# Small whole numbers first. Some hypotheses, and some errors, need others.
_SMALL = (*[Regime("any", "whole", "whole")] * 3, Regime("any", "ordinary", "generic"))


def shrink(space: Space, point: Point, fails: Callable[[Point], bool], budget: int, seed: int) -> Point:
    """First looks for a failure among small points, then simplifies the best one a number at a time."""
    tried: list[Point] = [point]

    def still_fails(candidate: Point) -> bool:
        if len(tried) > budget or candidate in tried:
            return False
        tried.append(candidate)
        return fails(candidate)

    rng, longest = random.Random(seed), max((int(point[size]) for size in space.sizes), default=1)
    tries = max(2, min(16, budget // 8))
    for largest, turn in product(range(1, min(longest, 6) + 1), range(1, tries + 1)):
        regime = _SMALL[(turn * len(_SMALL) - 1) // tries]
        candidate = build(space, regime, improvised(len(space.symbols), rng), Range(largest))
        if candidate and _cost(space, candidate) < _cost(space, point) and still_fails(candidate):
            point = candidate
            break
    while len(tried) <= budget:
        simpler = (c for c in _neighbours(space, point) if space.admits(c) and still_fails(c))
        if (neighbour := next(simpler, None)) is None:
            break
        point = neighbour
    return point


def _cost(space: Space, point: Point) -> tuple[int, int]:
    return sum(int(point[size]) for size in space.sizes), sum(len(str(value)) for value in point.values())


def _neighbours(space: Space, point: Point) -> Iterator[Point]:
    # A drawn symbol's support depends on its parameters, so those stay as they are.
    fixed = {*space.pinned, *(s for symbol in space.drawn for s in symbol.symbols)}
    for size in space.sizes:
        for value in (fmpq(int(point[size]) // 2), point[size] - 1):
            if size not in fixed and value >= 1 and (cut := _resized(space, point, size, value)):
                yield cut
    for symbol in space.scalars:
        if symbol not in fixed:
            yield from ({**point, symbol: value} for value in _simpler(point[symbol]))
    for letter in space.letters:
        if letter not in fixed:
            yield from ({**point, letter: value} for value in _simpler_matrices(point[letter]))


def _resized(space: Space, point: Point, size: Basic, value: fmpq) -> dict[Basic, Any] | None:
    """The point with a smaller size, and the leading block of each matrix."""
    cut = {**point, size: value}
    sizes = {each: int(cut[each]) for each in space.sizes}
    for letter in space.letters:
        rows, cols = (int(length.xreplace(sizes)) for length in letter.shape)
        if not (0 < rows <= point[letter].nrows() and 0 < cols <= point[letter].ncols()):
            return None
        cut[letter] = fmpq_mat([row[:cols] for row in point[letter].tolist()[:rows]])
    return cut


def _simpler(value: fmpq) -> list[fmpq]:
    def complexity(x: fmpq) -> tuple[int, int, bool]:
        return int(x.q), abs(int(x.p)), x < 0

    near = [0, 1, 2, -1, value.floor(), value.ceil(), (value / 2).ceil(), fmpq((value * 2).round(), 2)]
    return [x for x in dict.fromkeys(map(fmpq, near)) if complexity(x) < complexity(value)]


def _simpler_matrices(matrix: fmpq_mat) -> Iterator[fmpq_mat]:
    if len(matrix.entries()) > 36:
        return
    symmetric = matrix.nrows() == matrix.ncols() and matrix == matrix.transpose()
    for i, row in enumerate(matrix.tolist()):
        for j, entry in enumerate(row[: i + 1] if symmetric else row):
            for value in _simpler(entry):
                changed = fmpq_mat(matrix)
                changed[i, j] = value
                if symmetric:
                    changed[j, i] = value
                yield changed
