"""The corners of a problem's hypotheses in which a formula for a mean is most likely to be wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from flint import fmpq
from sympy import Basic, Expr

from lemmata.distributions.backend import DistributionBackend
from lemmata.evaluation.evaluator import Point
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.generation.domain import Space, meets
from lemmata.generation.scalar_solver import Range, scalars_of_note
from lemmata.generation.thresholds import thresholds
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import Ones
from lemmata.language.node import Node, find_nodes, get_symbols
from lemmata.language.nodes import FunctionMatrix
from lemmata.language.probability import ProbabilityOperator
from lemmata.language.scalars import Dim
from lemmata.language.verdicts import Values

#: A size that no matrix has to be written out in is also tried at this.
WIDE = 10**12
_SIZES = [fmpq(k) for k in (3, 2, 1, 4, 5, 6, 8)]
_SCALARS = [fmpq(k, 2) for k in (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 0, -2)]
_STEPS, _THRESHOLDS, _LONGEST = 1500, 8, 20
_FEW_DEGREES = (1, 2, 4, 8)


def wide(statement: Basic, space: Space) -> Iterator[Values]:
    """Each size that can be enormous, with the sizes that depend on it."""
    lengths = (
        length
        for matrix in find_nodes((ProbabilityOperator, Ones, FunctionMatrix), statement)
        for length in matrix.shape
    )
    written_out = {*space.dense, *(size for length in lengths for size in length.free_symbols)}
    return _with_size(space, [size for size in space.sizes if size not in written_out], WIDE)


def narrow(space: Space) -> Iterator[Values]:
    """Each size at 1, while the others are not."""
    return _with_size(space, space.sizes if len(space.sizes) > 1 else [], 1)


def past_poles(statement: Basic, space: Space, tried: Sequence[Point]) -> Iterator[Values]:
    """The untried side of each pole, since a formula usually has one where its mean stops existing."""
    for pole in _poles(statement):
        for side in (pole <= 0, pole >= 0) if _is_of_numbers(pole, space) else ():
            if _is_untried(tried, side) and (
                found := _search([side, *space.relations], {**space.pinned}, get_symbols(pole))
            ):
                yield serialize_point(found)


def beside_poles(statement: Basic, space: Space) -> Iterator[Values]:
    """Just either side of each pole that the hypotheses allow, where one side of an inequality runs away."""
    for pole in (pole for pole in _poles(statement) if _is_of_numbers(pole, space)):
        movable = [s for s in space.scalars if s in get_symbols(pole) and s not in space.pinned]
        if movable and (
            at := _search([sympy.Eq(pole, 0), *space.relations], {**space.pinned}, get_symbols(pole))
        ):
            yield from (serialize_point({**at, movable[0]: at[movable[0]] + fmpq(k, 1000)}) for k in (1, -1))


def heaviest_tails(statement: Basic, space: Space, tried: Sequence[Point]) -> Iterator[Values]:
    """Each law with as few degrees of freedom as any sizes allow, since a mean of 0 has no pole to show."""
    for law in find_nodes(Distribution, statement):
        for spare in law.list_tail_indices() if isinstance(law, DistributionBackend) else ():
            for side in (spare <= most for most in _FEW_DEGREES if _is_of_numbers(spare, space)):
                if any(meets(side, point) for point in tried):
                    break
                if found := _search([side, *space.relations], {**space.pinned}, get_symbols(spare), space):
                    yield serialize_point(found)
                    break


def other_cases(statement: Basic, space: Space, tried: Sequence[Point]) -> Iterator[Values]:
    """The untried side of each condition in a piecewise formula, and each scalar's untried sign."""
    conditions = [pair.cond for part in find_nodes(sympy.Piecewise, statement) for pair in part.args]
    sides = [side for each in conditions if _is_of_numbers(each, space) for side in (each, ~each)]
    sides += [side for scalar in space.scalars for side in (2 * scalar + 1 < 0, 2 * scalar > 1)]
    for side in (side for side in sides if _is_untried(tried, side)):
        if found := _search([side, *space.relations], {**space.pinned}, get_symbols(side), space):
            yield serialize_point(found)


def past_thresholds(statement: Basic, space: Space) -> Iterator[Values]:
    """Each symbol past the values at which a literal may make the formula change its ways."""
    found = thresholds(space, statement, Range().largest)[:_THRESHOLDS]
    return (serialize_point({symbol: value}) for symbol, value in found)


def _is_of_numbers(expr: Basic, space: Space) -> bool:
    """Whether it varies, and with sizes and scalars alone."""
    return bool(get_symbols(expr)) and get_symbols(expr) <= {*space.sizes, *space.scalars}


def _is_untried(tried: Sequence[Point], side: Basic) -> bool:
    return side is not sympy.false and not any(meets(side, point) for point in tried)


def _with_size(space: Space, sizes: Sequence[Dim], value: int) -> Iterator[Values]:
    for size in sizes:
        start = {**space.pinned, size: fmpq(value)}
        if size not in space.pinned and (found := _search(space.relations, start, frozenset({size}))):
            yield serialize_point({symbol: x for symbol, x in found.items() if isinstance(symbol, Dim)})


def _poles(statement: Basic) -> list[Expr]:
    """The sums of sizes and scalars that it divides by, or takes a gamma function of."""
    parts = [part.base for part in find_nodes(sympy.Pow, statement) if part.exp.is_negative]
    parts += [part.args[-1] for part in find_nodes((sympy.gamma, sympy.loggamma, sympy.polygamma), statement)]
    factors = (factor.as_base_exp()[0] for part in parts for factor in sympy.Mul.make_args(part))
    return [factor for factor in dict.fromkeys(factors) if factor.is_Add and not find_nodes(Node, factor)]


def _search(
    relations: Sequence[Basic], start: dict[Basic, Any], wanted: frozenset[Basic], near: Space | None = None
) -> Point | None:
    """Small values that meet the relations, for the wanted symbols and for those that are tied to them.

    After the small values come those that the literals of `near` single out.
    """
    sizes = (
        [fmpq(int(x) + step) for x in near.literals for step in (0, 1) if 1 < x < _LONGEST] if near else []
    )
    sizes = [*dict.fromkeys([*_SIZES, *sizes])]
    scalars = [*dict.fromkeys([*_SCALARS, *(scalars_of_note(near) if near else ())])]
    order = sorted(wanted, key=str)
    for symbol in order:
        tied = {
            other
            for relation in relations
            if symbol in get_symbols(relation)
            for other in get_symbols(relation)
        }
        order += sorted(tied - {*order}, key=str)
    due = {
        symbol: [r for r in relations if symbol in get_symbols(r) and get_symbols(r) <= {*order[: i + 1]}]
        for i, symbol in enumerate(order)
    }
    steps = iter(range(_STEPS))

    def extended(point: dict[Basic, Any]) -> Point | None:
        if len(point) == len(order):
            return point
        symbol = order[len(point)]
        values = [start[symbol]] if symbol in start else sizes if isinstance(symbol, Dim) else scalars
        for value, _ in zip(values, steps, strict=False):
            longer = {**point, symbol: value}
            if all(meets(relation, longer) for relation in due[symbol]) and (found := extended(longer)):
                return found
        return None

    return extended({})
