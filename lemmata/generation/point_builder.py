"""A point from a recipe."""

from __future__ import annotations

import random
from contextlib import suppress
from typing import Any

from sympy import Basic

from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.generation.choice_sequences import Recipe, Regime
from lemmata.generation.domain import Space, fits, meets
from lemmata.generation.matrix_generator import Maker
from lemmata.generation.matrix_solver import repair
from lemmata.generation.scalar_solver import LARGEST_LITERAL_SIZE, Range, assign
from lemmata.generation.support import generate_support_value
from lemmata.language.matrices import Matrix

#: Past this many rows, exact arithmetic on generic entries is too slow to be worth a point.
_LARGEST_GENERIC = 20
LONGEST_SIDE = 2 * LARGEST_LITERAL_SIZE


def build(space: Space, regime: Regime, recipe: Recipe, reach: Range) -> dict[Basic, Any] | None:
    """A point that meets every hypothesis, or None if this recipe does not lead to one."""
    choices = dict(zip(space.symbols, recipe.choices, strict=True))
    point = assign(space, regime, choices, reach)
    if point is None:
        return None
    space.require_pinned_shapes(point)
    rng, span = random.Random(recipe.entropy), 2 if regime.matrices == "whole" else 9
    with suppress(EvaluationError):
        shapes = {
            s: Evaluator(MultiprecisionSystem(), point).get_shape(s)
            for s in space.symbols
            if isinstance(s, Matrix)
        }
        longest = max(map(max, shapes.values()), default=0)
        pinned = {s: (v.nrows(), v.ncols()) for s, v in space.pinned.items() if s in shapes}
        if longest > LONGEST_SIDE or any(shapes[s] != shape for s, shape in pinned.items()):
            return None
        point |= space.pinned
        for letter in space.letters:
            maker = Maker(rng, *shapes[letter], span)
            family = "plain" if longest > _LARGEST_GENERIC and regime.sizes == "literal" else regime.matrices
            if letter not in space.pinned:
                _draw(letter, point, maker, family, choices[letter])
        if repair(space, point, rng, span):
            for _ in range(8):
                for symbol in space.drawn:
                    if symbol not in space.pinned:
                        point[symbol] = generate_support_value(
                            symbol, Evaluator(MultiprecisionSystem(), point), rng, 9
                        )
                if not space.drawn or all(meets(hypothesis, point) for hypothesis in space.hypotheses):
                    return point if space.admits(point) else None
    return None


def _draw(letter: Any, point: dict[Basic, Any], maker: Maker, family: str, choice: int) -> None:
    point[letter] = seed = maker.of_kind(family, choice)
    for _ in range(4):
        if fits(letter, point):
            return
        point[letter] = maker.with_properties(seed, letter.properties)
        seed = maker.generate_generic() if maker.rows <= _LARGEST_GENERIC else maker.generate_unit()
