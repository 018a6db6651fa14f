"""Exact points that meet a problem's hypotheses."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import cycle, islice, zip_longest

from flint import fmpq
from sympy import Basic

from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.generation import choice_sequences, shrinking
from lemmata.generation.domain import Space
from lemmata.generation.point_builder import LONGEST_SIDE, build
from lemmata.generation.scalar_solver import Range, scalars_of_note, sizes_of_note
from lemmata.generation.support import perturb_value
from lemmata.generation.thresholds import thresholds
from lemmata.language.claims import Goal
from lemmata.language.node import find_nodes
from lemmata.language.nodes import Pinv, Rank
from lemmata.language.probability import RandomVariable

_RETRIES, _SWEEP, _ALIGNED_COUNT, _COPY_COUNT, _PERTURBATION_COUNT = 4, 60, 120, 6, 4
#: Between the ordinary scalars and the extreme ones. An exponential is often computable only up to these.
_SCALAR_MAGNITUDES = [fmpq(k, 30) for k in (951, -951, 341, -341, 1, 1411, 9511, 951_001)]
_LARGE_SIZES = (3163, 10**5 + 3, 10**8 + 7, 10**12)
#: After this many recipes in a row lead nowhere, the hypotheses are taken to be out of reach.
_PATIENCE = 40
_MAY_BE_SINGULAR = {"symmetric", "positive semidefinite", "diagonal"}


def generate(
    problem: Goal,
    count: int,
    largest: int = 8,
    extreme: bool = True,
    drawn: Iterable[RandomVariable] | None = None,
    wide: bool = False,
) -> list[Point]:
    """Up to `count` points from Hypothesis, in an order that covers most with the first few.

    Each gives a value to every size, scalar and matrix, and to the random symbols in `drawn` (by default,
    those that a chain does not average away). With `wide`, a size that no matrix needs may be 10**12.
    """
    return list(
        islice(stream(Space(problem, drawn), count, problem.seed, Range(largest, extreme, wide)), count)
    )


def stream(space: Space, count: int, seed: int, reach: Range) -> Iterator[Point]:
    """Distinct points, built as they are asked for, from a few more recipes than `count`."""
    drawn = choice_sequences.generated(len(space.symbols), count, seed)
    return _built(
        space, ((choice_sequences.regime_at(k), recipe) for k, recipe in enumerate(drawn)), seed, reach
    )


def first_look(space: Space, seed: int) -> Iterator[Point]:
    """A few points, mostly at unequal sizes, without the cost of loading Hypothesis."""
    rng, regimes = (
        random.Random(seed),
        [choice_sequences.ORDINARY, choice_sequences.ORDINARY, choice_sequences.SINGULAR],
    )
    plan = (
        (regime, choice_sequences.improvised(len(space.symbols), rng))
        for regime in islice(cycle(regimes), 24)
    )
    return _built(space, plan, seed, Range())


def sweep(space: Space, formula: Basic, seed: int) -> Iterator[Point]:
    """For each symbol in turn, points at the values that a literal singles out and at large ones."""
    rng, reach, has_rank = random.Random(seed), Range(), bool(find_nodes((Rank, Pinv), formula, *space.given))
    noted = [[(size, fmpq(k)) for k in (33, *sizes_of_note(size, space, reach))] for size in space.sizes]
    noted += [[(scalar, value) for value in scalars_of_note(space)] for scalar in space.scalars]
    fairly = (pair for layer in zip_longest(*noted) for pair in layer if pair and pair[0] not in space.pinned)
    for symbol, value in islice(fairly, _SWEEP):
        narrowed = _narrowed(space, {symbol: value})
        # Bounds on a size are tightest at the identity, and usually sharp there.
        regimes = (
            [choice_sequences.PLAIN] * 2
            + [choice_sequences.ORDINARY] * (value <= 16)
            + [choice_sequences.SHIFT] * has_rank
            if symbol in space.sizes
            else [choice_sequences.ORDINARY]
        )
        for turn, regime in enumerate(regimes):
            recipe = choice_sequences.improvised(len(space.symbols), rng)
            if turn == 0 and regime is choice_sequences.PLAIN:
                recipe = choice_sequences.Recipe([0] * len(space.symbols), 0)
            if (point := build(narrowed, regime, recipe, reach)) is not None:
                yield point
    scalars = ({scalar: value} for value in _SCALAR_MAGNITUDES for scalar in space.scalars)
    yield from _ordinary(space, islice(scalars, _SWEEP), seed, reach)
    yield from generate_large_sizes(
        space, [s for s in space.sizes if s not in space.counting], _LARGE_SIZES, seed
    )
    if has_rank:
        plan = (
            (choice_sequences.ALIGNED, choice_sequences.improvised(len(space.symbols), rng))
            for _ in range(_ALIGNED_COUNT)
        )
        for index, aligned in enumerate(_built(space, plan, seed, reach)):
            yield aligned
            if index % 3 == 0 and (replicated := _replicate_point(space, aligned)) is not None:
                yield replicated


def _replicate_point(space: Space, point: Point) -> Point | None:
    """The direct sum of copies of the point, which multiplies every gap between ranks."""
    if space.drawn or space.pinned or any(len(point[x].entries()) > 36 for x in space.letters):
        return None
    number_system = MultiprecisionSystem()
    larger = {**point, **{size: point[size] * _COPY_COUNT for size in space.sizes}}
    for letter in space.letters:
        larger[letter] = value = number_system.kron(number_system.build_identity(_COPY_COUNT), point[letter])
        if Evaluator(number_system, larger).get_shape(letter) != (value.nrows(), value.ncols()):
            return None
    return larger if space.admits(larger) else None


def generate_large_sizes(
    space: Space, sizes: Sequence[Basic], values: Sequence[int], seed: int
) -> Iterator[Point]:
    """Ordinary points with each of `sizes` at each of `values`, and with all of them near it together."""
    pins = [{size: fmpq(value)} for value in values for size in sizes]
    for ordered in (sizes, sizes[::-1]) if len(sizes) > 1 else ():
        pins += [{size: fmpq(value + k) for k, size in enumerate(ordered)} for value in values]
    # A hypothesis such as m >= n may carry a size that counts terms along.
    others = space.counting.intersection(space.sizes) - set(sizes)
    points = _ordinary(space, pins, seed, Range())
    return (point for point in points if all(point[size] <= LONGEST_SIDE for size in others))


def perturb_draws(space: Space, point: Point, seed: int) -> Iterator[Point]:
    """Points that differ slightly from this one in the random symbols, and in no special way."""
    rng, movable = random.Random(seed), [symbol for symbol in space.drawn if symbol not in space.pinned]
    for _ in range(_PERTURBATION_COUNT if movable else 0):
        moved = dict(point)
        with suppress(EvaluationError):
            for symbol in movable:
                moved[symbol] = perturb_value(symbol, Evaluator(MultiprecisionSystem(), dict(moved)), rng)
            if space.admits(moved):
                yield moved


def past_thresholds(space: Space, formula: Basic, seed: int, reach: Range) -> Iterator[Point]:
    """Ordinary points, but for one symbol that lies past a threshold of the formula. Most have none."""
    pins = ({symbol: value} for symbol, value in thresholds(space, formula, reach.largest))
    return _ordinary(space, pins, seed, reach)


def strained(space: Space, point: Point, seed: int) -> Iterator[Point]:
    """Points with this one's sizes and scalars, but for a size that is 1 or scalars that are far off."""
    number_system = {symbol: point[symbol] for symbol in (*space.sizes, *space.scalars)}
    changes = [{size: fmpq(1)} for size in space.sizes]
    groups = [space.scalars] * (len(space.scalars) > 1) + [[scalar] for scalar in space.scalars]
    changes += [{s: point[s] * k for s in group} for group in groups for k in (fmpq(1, 100), fmpq(100))]
    return _ordinary(space, (number_system | change for change in changes), seed, Range())


def least(space: Space, count: int, seed: int) -> Iterator[Point]:
    """Points at the least sizes that the hypotheses allow, with scalars on both sides of 1."""
    rng, regime = random.Random(seed), choice_sequences.Regime("least", "spread", "generic")
    plan = ((regime, choice_sequences.improvised(len(space.symbols), rng)) for _ in range(count))
    return _built(space, plan, seed, Range())


def low_rank(space: Space, seed: int) -> Iterator[Point]:
    """A point at which each matrix that may have a low rank has one."""
    if any(letter.properties <= _MAY_BE_SINGULAR and 1 not in letter.shape for letter in space.letters):
        # The first choice of a singular matrix is a low rank, and sizes from 3 leave it more than 0.
        recipe = choice_sequences.Recipe([int(symbol not in space.letters) for symbol in space.symbols], seed)
        if point := build(space, choice_sequences.Regime("unequal", "ordinary", "singular"), recipe, Range()):
            yield point


def shrink(problem: Goal, point: Point, fails: Callable[[Point], bool], budget: int = 200) -> Point:
    """A simpler point at which `fails` still holds, found in at most `budget` calls of it."""
    if not problem.shrink:
        return point
    space = Space(problem, [symbol for symbol in point if isinstance(symbol, RandomVariable)])
    return shrinking.shrink(space, point, fails, budget, problem.seed)


def _ordinary(space: Space, pins: Iterable[Point], seed: int, reach: Range) -> Iterator[Point]:
    rng = random.Random(seed)
    for values in pins:
        recipe = choice_sequences.improvised(len(space.symbols), rng)
        if point := build(_narrowed(space, values), choice_sequences.ORDINARY, recipe, reach):
            yield point


def _narrowed(space: Space, values: Point) -> Space:
    narrowed = copy(space)
    narrowed.pinned = {**values, **space.pinned}
    return narrowed


def _built(
    space: Space,
    plan: Iterable[tuple[choice_sequences.Regime, choice_sequences.Recipe]],
    seed: int,
    reach: Range,
) -> Iterator[Point]:
    rng, seen, misses = random.Random(f"retry {seed}"), [], 0
    for regime, recipe in plan:
        for _ in range(_RETRIES):
            point = build(space, regime, recipe, reach)
            if point is not None:
                break
            if (misses := misses + 1) > _PATIENCE:
                return
            recipe = choice_sequences.improvised(len(space.symbols), rng)
        if point is not None and point not in seen:
            misses = 0
            seen.append(point)
            yield point
        if len(space.pinned) == len(space.symbols):
            return
