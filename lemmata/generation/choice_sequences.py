"""The choices behind a point, as Hypothesis draws them, and the regimes in which they are read."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

CHOICE_BITS, ENTROPY_BITS = 6, 12
_WARM_UP = 12


@dataclass(frozen=True)
class Recipe:
    #: For each symbol, which of its candidate sizes, values or kinds of matrix it takes.
    choices: Sequence[int]
    #: Seeds the entries of the matrices.
    entropy: int


@dataclass(frozen=True)
class Regime:
    #: "unequal", "least", "large", "literal", "small" or "any".
    sizes: str
    #: "ordinary", "spread", "boundary", "extreme", "special", "whole" or "any".
    scalars: str
    #: "generic", "singular", "aligned", "shift", "plain", "whole" or "any".
    matrices: str


ORDINARY = Regime("unequal", "ordinary", "generic")
BOUNDARY = Regime("least", "boundary", "generic")
SINGULAR = Regime("unequal", "special", "singular")
PLAIN = Regime("unequal", "ordinary", "plain")
ALIGNED = Regime("small", "whole", "aligned")
SHIFT = Regime("unequal", "ordinary", "shift")
FIRST = (
    ORDINARY,
    BOUNDARY,
    Regime("large", "extreme", "generic"),
    Regime("literal", "ordinary", "singular"),
    Regime("unequal", "boundary", "generic"),
)
LATER = (
    Regime("small", "special", "any"),
    Regime("any", "any", "generic"),
    Regime("small", "any", "singular"),
    Regime("literal", "any", "plain"),
    Regime("small", "whole", "whole"),
    Regime("any", "any", "any"),
    ORDINARY,
    Regime("small", "any", "any"),
)


def regime_at(position: int) -> Regime:
    return FIRST[position] if position < len(FIRST) else LATER[(position - len(FIRST)) % len(LATER)]


def improvised(symbols: int, rng: random.Random) -> Recipe:
    """A recipe without the cost of loading Hypothesis, for a first look, a retry or shrinking."""
    return Recipe([rng.getrandbits(CHOICE_BITS) for _ in range(symbols)], rng.getrandbits(32))


def generated(symbols: int, count: int, seed: int) -> list[Recipe]:
    """At least `count` recipes. Claims with about as many symbols share one run of Hypothesis."""
    drawn = _drawn(4 * math.ceil(symbols / 4), 16 * (count // 16 + 1), seed)
    recipes = [Recipe(recipe.choices[:symbols], recipe.entropy) for recipe in drawn]
    # Hypothesis copies one choice over others. Costly checkers take only the first few points, so those with
    # the most variety go first.
    return sorted(recipes, key=lambda recipe: -len(set(recipe.choices)))


@cache
def _drawn(symbols: int, count: int, seed: int) -> list[Recipe]:
    # Hypothesis refuses to run inside an author's own @given test, which it looks for in the current thread.
    with ThreadPoolExecutor(max_workers=1) as executor:
        return executor.submit(_run_hypothesis, symbols, count, seed).result()


def _run_hypothesis(symbols: int, count: int, seed: int) -> list[Recipe]:
    import hypothesis
    from hypothesis import strategies as st

    def integers(bits: int) -> st.SearchStrategy[int]:
        # st.integers also draws the constants of whatever modules are loaded, so runs would not repeat.
        return st.tuples(*[st.booleans()] * bits).map(
            lambda digits: sum(d << k for k, d in enumerate(digits))
        )

    recipes: list[Recipe] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count + _WARM_UP,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.tuples(*[integers(CHOICE_BITS)] * symbols), integers(ENTROPY_BITS))
    def collect(choices: tuple[int, ...], entropy: int) -> None:
        recipes.append(Recipe(choices, entropy))

    collect()
    # Hypothesis starts with examples that are mostly zeros.
    return recipes[_WARM_UP:]
