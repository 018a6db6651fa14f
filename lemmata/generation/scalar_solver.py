"""Sizes and scalars that meet the relations between them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import sympy
from flint import fmpq
from sympy import Basic
from sympy.core.relational import Relational

from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, is_exact
from lemmata.generation.choice_sequences import Regime
from lemmata.generation.domain import Space, meets
from lemmata.language.node import find_nodes, get_symbols
from lemmata.language.scalars import Dim

#: No matrix is written out with more rows than this, unless a hypothesis asks for it.
LARGEST_LITERAL_SIZE = 200
_STEPS, _DRAGGED = 1000, 32
_OFFSETS = {
    "ordinary": [fmpq(k, d) for k in (7, 17, 11, 23, 13, 29, 19, 31) for d in (5, 4, 6)],
    "extreme": [fmpq(10) ** k * fmpq(7, 6) ** (k < 6) for k in (6, -6, 3, -3, 6, -6, 2, -2)],
    "spread": [fmpq(k, 20) for k in (13, 3, 170, 9, 17, 47, 1, 15)],
    "whole": [fmpq(k) for k in (1, 2, 1, 3)],
}


@dataclass(frozen=True)
class Range:
    """How far generated numbers go."""

    largest: int = 8
    extreme: bool = True
    wide: bool = False


def assign(space: Space, regime: Regime, choices: dict[Basic, int], reach: Range) -> dict[Basic, Any] | None:
    """Each symbol takes its first candidate that leaves the later ones a value; None if that search fails."""
    # Turning the order lets each size in turn be the one that the others make room for.
    sizes = _turned(space.sizes, sum(choices.values())) if regime.sizes != "least" else space.sizes
    # The most constrained scalar goes first, and an equation then gives the others their values.
    order = [*sizes, *sorted(space.scalars, key=lambda s: -sum(s in get_symbols(r) for r in space.relations))]
    due: dict[Basic | None, list[Basic]] = {}
    for relation in space.relations:
        due.setdefault(max(get_symbols(relation), key=order.index, default=None), []).append(relation)
    point: dict[Basic, Any] = {}
    steps = iter(range(_STEPS))

    def extend(position: int) -> bool:
        if position == len(order):
            return True
        symbol = order[position]
        relations = due.get(symbol, [])
        if symbol in space.pinned:
            candidates: Any = [space.pinned[symbol]]
        elif isinstance(symbol, Dim):
            candidates = map(
                fmpq, _sizes(symbol, space, regime.sizes, choices[symbol], point, relations, reach)
            )
        else:
            candidates = scalars(symbol, space, regime.scalars, choices[symbol], point, relations, reach)
        dead_ends = 0
        for value, _ in zip(candidates, steps, strict=False):
            point[symbol] = value
            if all(meets(relation, point) for relation in relations):
                if extend(position + 1):
                    return True
                if (dead_ends := dead_ends + 1) > (12 if position == 0 or isinstance(symbol, Dim) else 4):
                    break
        point.pop(symbol, None)
        return False

    return point if all(meets(relation, {}) for relation in due.get(None, [])) and extend(0) else None


def _sizes(
    size: Dim, space: Space, kind: str, choice: int, point: Point, relations: Sequence[Basic], reach: Range
) -> Iterator[int]:
    free = size not in space.counting or reach.wide and size not in space.dense
    usual = list(range(1, reach.largest + 1))
    if kind == "unequal":
        pool = list(range(2, max(min(5, reach.largest), len(space.sizes) + 1) + 1))
        taken = [point[other] for other in space.sizes if other in point]
        first = [k for k in [*_turned(pool, choice), *range(pool[-1] + 1, pool[-1] + 9)] if k not in taken]
    elif kind == "large":
        first = (
            _turned([10**6, 10**12, 1001] if reach.wide else [1001, 101], choice)
            if free and reach.extreme
            else []
        )
        first += [reach.largest - len(point) % 3]
    elif kind == "literal":
        past = [k for k in sizes_of_note(size, space, reach) if k - 1 in space.literals]
        first = past[-1:] if past and (not point or choice % 2) else _turned(usual, choice)
    else:
        first = _turned(usual[:4] if kind == "small" else usual, choice) if kind != "least" else []
    edges = [int(edge.floor()) + step for edge in _edges(size, relations, point) for step in (0, 1, -1, 2)]
    if kind != "least":
        edges = [edge + 1 + choice % 3 for edge in edges[1::4]] + edges
    forced = [int(x) + 1 for x in space.literals if x > reach.largest]
    later = (
        chain(usual, sorted(edges), range(1, 17)) if kind == "least" else chain(edges, usual, range(1, 17))
    )
    # A huge size that counts nothing must not drag a matrix's side up with it, as p <= q would.
    longest = _DRAGGED if kind == "large" and not free else math.inf
    return (k for k in dict.fromkeys(chain(first, later, forced)) if 1 <= k <= longest or k in forced)


def sizes_of_note(size: Dim, space: Space, reach: Range) -> list[int]:
    """The sizes, past the usual ones, at which a literal may make a statement change."""
    free = size not in space.counting or reach.wide and size not in space.dense
    ceiling = 10**12 if free else LARGEST_LITERAL_SIZE if reach.largest >= 8 else reach.largest
    whole = {int(part) for x in space.literals for part in (x, x.q, x.p, x**2)}
    return sorted({k + step for k in whole for step in (0, 1) if reach.largest < k + step <= ceiling})


def scalars_of_note(space: Space) -> list[fmpq]:
    """The values at which a literal may make a statement change."""
    return _around(tuple(space.literals))


@lru_cache(maxsize=64)
def _around(number_system: tuple[sympy.Rational, ...]) -> list[fmpq]:
    literals = [fmpq(int(x.p), int(x.q)) for x in (*number_system, sympy.S.One) if x]
    signed = [sign * value for x in literals for value in (x, 1 / x) for sign in (1, -1)]
    return list(dict.fromkeys([fmpq(0), *signed, *(x + fmpq(1, 2) for x in signed)]))


def scalars(
    symbol: Basic,
    space: Space,
    kind: str,
    choice: int,
    point: Point,
    relations: Sequence[Basic],
    reach: Range,
) -> Iterator[fmpq]:
    """Candidates, the most wanted first. They are placed from the edges of what the relations allow."""
    if kind == "any":
        kind, choice = ("ordinary", "boundary", "extreme", "special", "ordinary")[choice % 5], choice // 5
    if kind == "extreme" and not reach.extreme:
        kind = "ordinary"
    edges = _edges(symbol, relations, point) or [fmpq(0)]
    if kind == "boundary":
        least = fmpq(1, 10**6 if choice % 2 else 1000) if reach.extreme else fmpq(1, 4)
        offsets = [least * fmpq(k, 4) for k in (0, 4, 5, 6, 7, 9, 11, 13)]
    else:
        offsets = _turned(_OFFSETS.get(kind, []), choice)[: 2 + len(space.scalars)]
    special = [*scalars_of_note(space), *edges, fmpq(3, 5)]
    special += [point[size] + step for size in space.sizes for step in (0, -1, 1)]
    if kind == "special":
        yield from _turned(special, choice if choice % 4 else 0)
    if kind == "whole":
        yield from _turned([fmpq(1), fmpq(2), fmpq(0), fmpq(-1), fmpq(3)], choice)
        edges = [fmpq(edge.floor()) for edge in edges] + edges
    # A relation that waits for a later scalar, as a + b <= 1 waits for b, says where to leave room for it.
    later = {other: fmpq(0) for other in space.scalars if other not in point}
    waiting = [r for r in space.relations if symbol in get_symbols(r) and r not in relations]
    if kind != "boundary":
        for room in _edges(symbol, waiting, {**later, **point}):
            yield from (edges[0] + (room - edges[0]) / (2 + offset) for offset in offsets[:1] if choice % 4)
    signs = _turned([1, -1], choice % 3 == 2)
    # Equal hyperparameters hide errors, so a value that another scalar has is passed over.
    taken = [point[other] for other in space.scalars if other in point and other != symbol]
    for offset in offsets:
        stepped = (edge + sign * offset for edge in _turned(edges, choice) for sign in signs)
        yield from (value for value in stepped if value not in taken or offset == 0)
        # Between two near edges, a step from either would overshoot.
        yield from (a + (b - a) * offset / (1 + offset) for a, b in pairwise(sorted(edges)))
    yield from (
        edge + sign * step for step in (fmpq(1), fmpq(1, 7), fmpq(0)) for edge in edges for sign in signs
    )
    yield from special


def _edges(symbol: Basic, relations: Sequence[Basic], point: Point) -> list[fmpq]:
    """The values of the symbol at which a relation changes, given the values chosen so far."""
    evaluator, edges = (
        Evaluator(MultiprecisionSystem(20), {s: value for s, value in point.items() if s != symbol}),
        [],
    )
    for root in chain.from_iterable(_roots(relation, symbol) for relation in relations):
        with suppress(EvaluationError):
            value = evaluator(root)
            edges.append(
                value if is_exact(value) else fmpq(*Fraction(f"{float(value):.9g}").as_integer_ratio())
            )
    return list(dict.fromkeys(edges))


@lru_cache(maxsize=4096)
def _roots(relation: Basic, symbol: Basic) -> list[Basic]:
    roots: list[Basic] = []
    for atom in find_nodes(Relational, relation):
        gap, unknown = atom.lhs - atom.rhs, sympy.Dummy(real=True)
        rest, term = gap.as_independent(symbol, as_Add=True)
        slope, linear = term.as_independent(symbol, as_Add=False)
        if linear == symbol:
            roots.append(-rest / slope)
        elif term != 0 and not gap.has(sympy.floor, sympy.Mod) and sympy.count_ops(gap) < 12:
            with suppress(NotImplementedError):
                roots += sympy.solve(
                    gap.xreplace({symbol: unknown}), unknown, simplify=False, cubics=False, quartics=False
                )
    return roots


def _turned(items: Sequence[Any], by: int) -> list[Any]:
    by %= len(items) or 1
    return [*items[by:], *items[:by]]
