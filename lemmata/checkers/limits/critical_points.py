"""Searches the other symbols for values at which a formula changes its order of magnitude.

At a large index, the size of a draw is about its leading coefficient times a power of the index. Where that
coefficient has a zero, a sharp rate or an infinite limit may fail; where it has a pole, any limit may.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product, zip_longest
from math import prod

import mpmath
from flint import fmpq, fmpq_mat
from sympy import Basic

from lemmata.checkers.limits.sample_paths import Draw, Paths, signed
from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Point
from lemmata.evaluation.number_systems.multiprecision import to_mpf
from lemmata.language.node import get_symbols

#: The squared size has to change by this factor at a zero or a pole.
_CRITICAL_RATIO = 10**12
#: No power of the index has a logarithm this large.
_MAX_LOGARITHM = 10**6
_MAX_ITERATIONS, _MAX_COMBINATIONS = 12, 200
#: Iterates are rounded to the last of these denominators. A root is tried with each of the others.
_DENOMINATORS = (1, 10, 100, 10**4, 10**6, 10**12)
_STARTS = [
    fmpq(*pair) for pair in ((9, 10), (31, 3), (1, 11), (-9, 10), (10, 3), (-31, 3), (301, 3), (1, 101))
]
#: The largest value that is tried for a size that counts rows or terms.
_MAX_COUNT = 12


@dataclass(frozen=True)
class CriticalPoint:
    point: Point
    #: Whether `point` only approximates a root that every draw shares, so that a pass there shows nothing.
    is_inexact: bool = False


@dataclass(frozen=True)
class _Line:
    """The points at which `symbol` is `intercept + t * direction`. The search starts at t = `start`."""

    point: Point
    symbol: Basic
    start: fmpq
    intercept: fmpq | fmpq_mat = field(default_factory=fmpq)
    direction: fmpq | fmpq_mat = field(default_factory=lambda: fmpq(1))

    def get_point(self, t: fmpq) -> Point:
        return {**self.point, self.symbol: self.intercept + t * self.direction}


class CriticalPointSearch:
    """Starts from the point of `paths`, and evaluates its first draw at most `evaluation_limit` times."""

    def __init__(self, paths: Paths, rung: int, evaluation_limit: int, seeks_zeros: bool) -> None:
        self._paths, self._rung, self._remaining = paths, rung, evaluation_limit
        self._seeks_zeros, self._sequence = seeks_zeros, paths.formula.sequence
        self._space = space = self._sequence.space
        # A size that is the side of a letter cannot change alone.
        fixed = {
            *space.pinned,
            *(size for letter in space.letters for size in get_symbols(letter) - {letter}),
        }
        self._symbols = [s for s in (*space.scalars, *space.sizes, *space.letters) if s not in fixed]

        logarithm = mpmath.log(abs(paths.glance(Draw(), rung).size) or 1)
        #: 1 or -1 if the size is exponentially large or small, so that the coefficient is in its logarithm.
        self._exponent_sign = int(mpmath.sign(logarithm)) if abs(logarithm) > _MAX_LOGARITHM else 0

    def generate_points(self) -> Iterator[CriticalPoint]:
        origin = self._paths.point
        if not self._symbols or not (baseline := self._measure(origin)):
            return
        for start, varied in self._generate_starts(origin):
            if self._remaining <= 0:
                return
            if not self._sequence.is_admissible(start) or (size := self._measure(start)) is None:
                continue
            if self._is_critical(size / baseline):
                yield CriticalPoint(start)
            for symbol in varied if size else ():
                for line in () if symbol in self._space.counting else _list_lines(start, symbol):
                    yield from self._refine(line, size)

    def _generate_starts(self, origin: Point) -> Iterator[tuple[Point, Iterable[Basic]]]:
        """Points, each with the symbols to vary from there. The likeliest come first."""
        yield origin, self._symbols
        choices = [[origin[symbol], *self._list_special_values(symbol)] for symbol in self._symbols]
        rng = random.Random(self._sequence.problem.seed)
        sampled = (tuple(map(rng.choice, choices)) for _ in range(_MAX_COMBINATIONS))
        combinations = product(*choices) if prod(map(len, choices)) <= _MAX_COMBINATIONS else sampled
        special = (({**origin, **dict(zip(self._symbols, each, strict=True))}, ()) for each in combinations)
        scalars = [symbol for symbol in self._symbols if symbol in self._space.scalars]
        distant = (({**origin, symbol: value}, [symbol]) for value, symbol in product(_STARTS, scalars))
        yield from (start for pair in zip_longest(special, distant) for start in pair if start)

    def _list_special_values(self, symbol: Basic) -> list[fmpq | fmpq_mat]:
        if isinstance(value := self._paths.point[symbol], fmpq_mat):
            shape = range(value.nrows()), range(value.ncols())
            return [0 * value, fmpq_mat([[int(i == j) for j in shape[1]] for i in shape[0]])]
        literals = list(dict.fromkeys([fmpq(1), *(fmpq(x.p, x.q) for x in self._space.literals if x)]))
        if symbol in self._space.scalars:
            return [fmpq(0), *literals, *(-x for x in literals)]
        return [x for x in literals if x.q == 1 and (x <= _MAX_COUNT or symbol not in self._space.counting)]

    def _refine(self, line: _Line, start_size: mpmath.mpf) -> Iterator[CriticalPoint]:
        """Schröder's iteration, which converges fast to a zero or a pole of any order."""
        is_integer = line.symbol in self._space.sizes
        t, size, step = line.start, start_size, abs(line.start) or fmpq(1)
        for _ in range(_MAX_ITERATIONS):
            spacing = fmpq(1) if is_integer else abs(step) / 1000
            if self._remaining <= 0 or is_integer and t == 1:
                return
            before, after = (self._measure(line.get_point(t + k * spacing)) for k in (-1, 1))
            if before is None or after is None:
                return
            slope, curvature = (after - before) / 2, after + before - 2 * size
            numerator, denominator = to_mpf(spacing) * size * slope, slope**2 - size * curvature
            if abs(numerator) >= 1000 * (1 + abs(to_mpf(t))) * abs(denominator):
                return
            step = _round(to_mpf(t) - numerator / denominator, 1 if is_integer else _DENOMINATORS[-1]) - t
            point = line.get_point(t := t + step)
            if is_integer and t < 1 or not self._sequence.is_admissible(point):
                return
            if (latest := self._measure(point)) is None:
                return
            size, has_converged = latest, not latest or abs(step) * 10**9 <= abs(t)
            if self._is_critical(size / start_size) and (has_converged or t.q <= _DENOMINATORS[2]):
                yield from self._round_root(line, t, is_zero=size < start_size)
                return
            if has_converged:
                return

    def _round_root(self, line: _Line, root: fmpq, is_zero: bool) -> Iterator[CriticalPoint]:
        """Terms of lower order displace a root, so the simple fractions near it are tried."""
        rounded = [line.get_point(_round(to_mpf(root), limit)) for limit in _DENOMINATORS[:-1]]
        yield from (CriticalPoint(point) for point in rounded if self._sequence.is_admissible(point))
        point = line.get_point(root)

        def exceeds(other: Point, factor: int, draw: Draw, rung: int) -> bool:
            """Whether the size at `point` is more extreme than that at `other` by `factor`."""
            there, here = (self._measure(each, draw, rung) for each in (point, other))
            if there is None or here is None:
                return False
            return bool(there * factor < here if is_zero else there > here * factor)

        # A constant that cancels log(p) at one index makes a zero that moves with the index.
        persistence = _CRITICAL_RATIO if self._paths.measure is signed else 100
        if (
            all(exceeds(each, 1, Draw(), self._rung) for each in rounded)
            and exceeds(line.point, _CRITICAL_RATIO, Draw(1), self._rung)
            and exceeds(self._paths.point, persistence, Draw(), 2 * self._rung)
            # A pole that is there at a small index too is a division by 0, which the statement assumes away.
            and (is_zero or not exceeds(line.point, _CRITICAL_RATIO, Draw(), 1))
        ):
            yield CriticalPoint(point, is_inexact=True)

    def _is_critical(self, ratio: mpmath.mpf) -> bool:
        return bool(ratio > _CRITICAL_RATIO or self._seeks_zeros and ratio * _CRITICAL_RATIO < 1)

    def _measure(self, point: Point, draw: Draw | None = None, rung: int | None = None) -> mpmath.mpf | None:
        """The squared size of a draw, from the same variates at every point."""
        self._remaining -= 1
        with suppress(EvaluationError):
            paths = Paths(self._paths.formula, point, self._paths.measure, dict(self._paths.digits))
            paths.seed = self._paths.seed
            size = abs(paths.glance(draw or Draw(), rung or self._rung).size)
            return (
                (1 + mpmath.log(size) ** 2) ** self._exponent_sign
                if self._exponent_sign and size
                else size**2
            )
        return None


def _list_lines(point: Point, symbol: Basic) -> list[_Line]:
    """A matrix is scaled, or varied in its first entry. Either keeps it symmetric or diagonal."""
    if not isinstance(value := point[symbol], fmpq_mat):
        return [_Line(point, symbol, value)]
    unit = 0 * value
    unit[0, 0] = 1
    return [
        _Line(point, symbol, value[0, 0], value - value[0, 0] * unit, unit),
        _Line(point, symbol, fmpq(1), 0 * value, value),
    ]


def _round(number: mpmath.mpf, max_denominator: int) -> fmpq:
    fraction = Fraction(int(mpmath.nint(number * 10**30)), 10**30).limit_denominator(max_denominator)
    return fmpq(*fraction.as_integer_ratio())
