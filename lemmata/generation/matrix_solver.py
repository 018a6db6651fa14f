"""Changes a point until it meets hypotheses about matrices, which random matrices almost never do."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

from flint import fmpq, fmpq_mat
from sympy import Basic

from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, is_exact
from lemmata.generation.domain import Space, fits, meets
from lemmata.generation.matrix_generator import Maker, is_plain
from lemmata.language.matrices import SYMMETRIC_PROPERTIES, MatrixSymbol
from lemmata.language.node import get_symbols
from lemmata.language.statements import Chain, Equal, Less

_LARGEST_SYSTEM = 150


def repair(space: Space, point: dict[Basic, Any], rng: random.Random, span: int) -> bool:
    """Takes the hypotheses in turn, and changes the point to meet each without breaking the earlier ones."""
    kept: list[Basic] = list(space.relations)
    waiting = [
        hypothesis for hypothesis in space.hypotheses if get_symbols(hypothesis).isdisjoint(space.drawn)
    ]
    for hypothesis in [*space.scales, *sorted(waiting, key=lambda hypothesis: len(get_symbols(hypothesis)))]:
        if not meets(hypothesis, point, unknown=hypothesis in space.scales):
            fallback = None
            for change in _changes(space, [hypothesis, *kept], point, rng, span):
                moved = point | change
                affected = (each for each in (hypothesis, *kept) if not get_symbols(each).isdisjoint(change))
                letters = [symbol for symbol in change if isinstance(symbol, MatrixSymbol)]
                if all(meets(each, moved) for each in affected) and all(
                    fits(each, moved) for each in letters
                ):
                    # Zero and diagonal matrices meet much and test little: a last resort.
                    if not any(is_plain(s, moved[s]) and not is_plain(s, point[s]) for s in letters):
                        break
                    fallback = fallback or change
            else:
                if (change := fallback or {}) == {}:
                    return False
            point |= change
        kept.append(hypothesis)
    return True


def _changes(
    space: Space, hypotheses: list[Basic], point: Point, rng: random.Random, span: int
) -> Iterator[dict[Basic, Any]]:
    """New values that may meet the first of the hypotheses, the likeliest first."""
    movable = [s for s in (*space.letters, *space.scalars) if s not in space.pinned]
    named = [s for s in rng.sample(movable, len(movable)) if s in get_symbols(hypotheses[0])]
    # A side that is one symbol can simply be set, and a symbol in fewer hypotheses is freer.
    named.sort(
        key=lambda s: (s not in hypotheses[0].args, sum(s in get_symbols(each) for each in hypotheses))
    )
    yield from _orthogonal_to_each_other(named, point, rng, span)
    for candidates in (_solved, _redrawn):
        for symbol in named:
            involved = [each for each in hypotheses if symbol in get_symbols(each)]
            value, is_matrix = point[symbol], isinstance(symbol, MatrixSymbol)
            maker = Maker(rng, value.nrows(), value.ncols(), span) if is_matrix else Maker(rng, 1, 1, span)
            with suppress(EvaluationError):
                for value in candidates(symbol, involved, point, maker):
                    yield {symbol: value if is_matrix else value[0, 0]}
        if not isinstance(hypotheses[0], Equal):
            # Scaling everything keeps the order between matrices, and moves them past a fixed bound.
            letters = [s for s in movable if isinstance(s, MatrixSymbol)]
            yield from (
                {s: point[s] * fmpq(4) ** k for s in letters} for k in (-1, 1, -2, -3, 3, -4, -6, 6, -12)
            )


def _orthogonal_to_each_other(
    named: Sequence[Basic], point: Point, rng: random.Random, span: int
) -> Iterator[dict[Basic, Any]]:
    """Matrices with orthonormal columns, all cut from one rotation."""
    frames = [s for s in named if isinstance(s, MatrixSymbol) and "orthonormal columns" in s.properties]
    edges = [0, *accumulate(point[s].ncols() for s in frames)]
    heights = {point[s].nrows() for s in frames}
    if len(frames) > 1 and len(heights) == 1 and (rows := heights.pop()) >= edges[-1]:
        whole = Maker(rng, rows, edges[-1], span).generate_rotation()
        yield {
            s: MultiprecisionSystem().slice_matrix(whole, 0, rows, *ends)
            for s, ends in zip(frames, pairwise(edges), strict=True)
        }


def _solved(symbol: Basic, involved: Sequence[Basic], point: Point, maker: Maker) -> Iterator[fmpq_mat]:
    """Solutions of the equations that are linear in the symbol. A new inequality is one, given a slack."""
    links = [
        link
        for link in involved
        if isinstance(link, Equal) or link is involved[0] and isinstance(link, Chain)
    ]
    evaluator, is_matrix = Evaluator(MultiprecisionSystem(), point), isinstance(symbol, MatrixSymbol)
    slacks = {link: _slack(link, maker.resize(*evaluator.get_shape(link.args[0]))) for link in links}

    def residual(value: fmpq_mat) -> fmpq_mat:
        moved = evaluator.bind_values({symbol: value if is_matrix else value[0, 0]})
        gaps = [moved(link.args[1]) - moved(link.args[0]) - slacks[link] for link in links]
        if not all(map(is_exact, gaps)):
            raise EvaluationError("is not rational")
        return fmpq_mat([[entry for gap in gaps for entry in gap.entries()]])

    if is_matrix and symbol in involved[0].args and involved[0] in slacks:
        left, right = involved[0].args
        slack = slacks[involved[0]]
        if is_exact(value := evaluator(left) + slack if symbol is right else evaluator(right) - slack):
            yield value
    if not links or maker.rows * maker.cols > _LARGEST_SYSTEM:
        return
    start, step = point[symbol] if is_matrix else fmpq_mat([[point[symbol]]]), maker.generate_generic()
    here = residual(start)
    if residual(start + 2 * step) - 2 * residual(start + step) + here != 0 * here:
        return
    ray = here - residual(0 * start) if "positive definite" in getattr(symbol, "properties", ()) else 0 * here
    if (length := (ray * ray.transpose())[0, 0]) != 0:
        yield start * (1 - (ray * here.transpose())[0, 0] / length)
    basis = _basis(maker, getattr(symbol, "properties", frozenset()))
    slopes = fmpq_mat([(residual(start + direction) - here).entries() for direction in basis]).transpose()
    reduced, rank = evaluator.number_system.build_blocks([[slopes, -here.transpose()]]).rref()
    pivots = {next(j for j, x in enumerate(row) if x != 0): row[-1] for row in reduced.tolist()[:rank]}
    if len(basis) not in pivots:
        yield sum((basis[j] * amount for j, amount in pivots.items()), start)
        # The nearest solution is the likeliest to stay definite. Off-diagonal pairs count twice.
        weights = evaluator.number_system.diag(fmpq_mat([[1 / sum(b.entries())] for b in basis]))
        amounts = (
            weights * slopes.transpose() * evaluator.number_system.pinv(slopes * weights * slopes.transpose())
        )
        yield sum((b * x for b, x in zip(basis, (amounts * -here.transpose()).entries(), strict=True)), start)


def _redrawn(symbol: Basic, involved: Sequence[Basic], point: Point, maker: Maker) -> Iterator[fmpq_mat]:
    """Matrices of every kind, and relatives of the other matrices in the hypotheses, in random order."""
    number_system, properties = (
        MultiprecisionSystem(),
        symbol.properties if isinstance(symbol, MatrixSymbol) else frozenset[str](),
    )
    others = [
        point[s]
        for s in point
        if isinstance(s, MatrixSymbol) and s != symbol and s in get_symbols(involved[0])
    ]
    relatives = [
        relative
        for other in others
        for inverse in [number_system.pinv(other)]
        for relative in (
            inverse,
            inverse.transpose(),
            other.transpose(),
            other * inverse,
            inverse * other,
            other,
        )
        if (relative.nrows(), relative.ncols()) == (maker.rows, maker.cols)
    ]
    kinds = maker.kinds("any")
    maker.rng.shuffle(kinds)
    yield from relatives[:1]
    for kind in kinds:
        seed = getattr(maker, f"generate_{kind}")()
        yield seed
        yield maker.with_properties(seed, properties) * fmpq(10) ** maker.rng.choice((0, 0, -1, -3, 2, 4))
        if relatives:
            yield relatives.pop()


def _slack(link: Basic, maker: Maker) -> fmpq_mat:
    if isinstance(link, Equal):
        return maker.generate_zero()
    seed = maker.of_kind(maker.rng.choice(("generic", "singular", "any")), maker.rng.randrange(64))
    wanted = "positive definite" if isinstance(link, Less) else "positive semidefinite"
    return maker.with_properties(seed, frozenset({wanted})) / maker.rng.choice(
        (1, 1, 100) if maker.span > 2 else (1,)
    )


def _basis(maker: Maker, properties: frozenset[str]) -> list[fmpq_mat]:
    cells = [(i, j) for i in range(maker.rows) for j in range(maker.cols)]
    if "diagonal" in properties:
        groups = [{(i, j)} for i, j in cells if i == j]
    elif properties & SYMMETRIC_PROPERTIES:
        groups = [{(i, j), (j, i)} for i, j in cells if i <= j]
    else:
        groups = [{cell} for cell in cells]
    return [fmpq_mat(maker.rows, maker.cols, [int(cell in group) for cell in cells]) for group in groups]
