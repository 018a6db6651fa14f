"""Values past those at which a formula may change its ways, for methods whose few points are all modest."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from math import prod

import sympy
from flint import fmpq
from sympy import Basic, Rational
from sympy.core.relational import Relational

from lemmata.generation.domain import Space
from lemmata.language.matrices import MatrixPower
from lemmata.language.node import find_nodes, get_symbols, walk_tree
from lemmata.language.nodes import Cholesky, EigMax, EigMin, Pinv, Rank

#: Modest points lie on both sides of any threshold that literals up to this can set.
_MODEST = 3
#: The longest side of a matrix that is drawn.
_LONGEST = 41
_BENDS = (sympy.Function, sympy.Max, sympy.Min, Relational, Cholesky, EigMax, EigMin, Pinv, Rank)


def thresholds(space: Space, formula: Basic, largest: int) -> list[tuple[Basic, fmpq]]:
    """Symbols with a value for each, taking turns. Sizes up to `largest` are tried anyway."""
    found: dict[Basic, list[fmpq]] = {symbol: [] for symbol in (*space.sizes, *space.scalars)}
    for size in space.sizes:
        found[size] += [fmpq(k + 1) for k in _heights(formula)]
    for bend in filter(_is_bend, walk_tree(formula)):
        if (height := prod(_heights(bend))) > _MODEST:
            for symbol in get_symbols(bend) & found.keys():
                is_size = symbol in space.sizes
                found[symbol] += [fmpq(2 * height)] if is_size else _scalars(bend, height)
    for size in space.sizes:
        capped = (min(k, fmpq(_LONGEST)) if size in space.counting else k for k in found[size])
        found[size] = [k for k in capped if k > largest]
    turns = zip_longest(*([(s, x) for x in dict.fromkeys(found[s])] for s in found if s not in space.pinned))
    return [pair for turn in turns for pair in turn if pair]


def _is_bend(part: Basic) -> bool:
    return (
        not part.args[1].is_Integer if isinstance(part, MatrixPower | sympy.Pow) else isinstance(part, _BENDS)
    )


def _heights(expr: Basic) -> list[int]:
    """Halves are everywhere, and move no threshold far."""
    return sorted({max(abs(x.p), x.q) for x in find_nodes(Rational, expr)} - {1, 2}, reverse=True)


def _scalars(bend: Basic, height: int) -> Iterator[fmpq]:
    yield from (fmpq(2 * height), fmpq(-2 * height), fmpq(1, 2 * height))
    yield from (fmpq(x.p, x.q) + fmpq(1, 2) for x in find_nodes(Rational, bend) if abs(x) > _MODEST)
    yield fmpq(max(10**6, height**2))
