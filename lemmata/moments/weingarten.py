"""Averages over the rotations of a source, which leaves functions of its eigenvalues.

Each function of the source in a term has two indices, its legs. A mean that no rotation changes is a
combination of the ways to pair the legs off. The coefficients follow from taking traces (Weingarten's
calculus), or for a polynomial in a normal source from integration by parts (Wick's rule).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product as choices
from math import prod
from typing import Any

import sympy
from flint import arb, fmpq_mat
from sympy import Expr, Rational, S

from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.moments.polynomial import (
    INFINITE,
    Algebra,
    Invariant,
    Polynomial,
    Source,
    Spectral,
    Word,
    product,
)
from lemmata.quadrature.pfaffian import EIGENVALUE
from lemmata.quadrature.rational_functions import rational

#: Each leg's partner. The legs of the k-th function are 2k and 2k + 1.
Pairing = dict[int, int]
#: From a leg: the leg that is reached, and the number and word that are passed on the way.
Edges = dict[int, tuple[int, Any, Word]]
#: The mean of a function of a chi-square, given its degrees of freedom and centrality.
Radial = Callable[[Expr, Rational, Rational], arb]

_START, _END, _MOST_PAIRINGS = -1, -2, 1000


def rotated_out(polynomial: Polynomial, source: Source, radial: Radial) -> Polynomial:
    """The mean given the eigenvalues of the source. A normal source may be averaged out altogether."""
    algebra, total = polynomial.algebra, polynomial.algebra.of(polynomial.shape)
    for number, monomial, word in polynomial:
        if source not in algebra.sources(monomial, word):
            total.extend([(number, monomial, word)])
            continue
        rest, loops = _opened(algebra, monomial, source)
        term = _Term(algebra, source, polynomial.shape, word, loops, rest)
        mean = (
            term.wick(radial) if source.is_normal and (source.centre or source.spectrum.count > 1) else None
        )
        if mean is None and source.centre:
            raise UnsupportedError("is not a function that quadrature reaches")
        total.extend((mean or term.weingarten()) * number)
    return total


def _opened(algebra: Algebra, monomial: Expr, source: Source) -> tuple[Expr, list[Word]]:
    """The monomial without the traces that the rotations of the source change, and the words in those."""
    rest, loops = [], list[Any]()
    for factor in sympy.Mul.make_args(monomial):
        base, exponent = factor.as_base_exp()
        if base.is_Symbol and any(atom.source is source for atom in algebra.atoms(base)):
            loops += [algebra.meanings[base]] * int(exponent)
        else:
            rest.append(factor)
    return sympy.Mul(*rest), loops


class _Term:
    def __init__(
        self, algebra: Algebra, source: Source, shape: Any, word: Word, loops: list[Word], rest: Expr
    ) -> None:
        self.algebra, self.source, self.shape, self.rest = algebra, source, shape, rest
        self.word, self.loops, self.atoms = word, loops, list[Spectral]()
        self.edges: Edges = {}
        for k, each in enumerate((word, *loops)):
            cuts = [i for i, atom in enumerate(each) if isinstance(atom, Spectral) and atom.source is source]
            legs = [2 * (len(self.atoms) + i) for i in range(len(cuts))]
            self.atoms += [atom for atom in each if isinstance(atom, Spectral) and atom.source is source]
            between = [each[i + 1 : j] for i, j in zip([-1, *cuts], [*cuts, len(each)], strict=True)]
            stretches = list(zip([_START, *(leg + 1 for leg in legs)], [*legs, _END], between, strict=True))
            if k:
                stretches = [*stretches[1:-1], (legs[-1] + 1, legs[0], between[-1] + between[0])]
            for start, stop, stretch in stretches:
                self.edges |= _both_ways(algebra, start, stop, 1, stretch)

    def _contracted(self, links: Edges) -> Polynomial:
        algebra = self.algebra
        main, *others = _cycles(self.edges, {**links, _END: (_START, 1, ()), _START: (_END, 1, ())})
        traces = (algebra.word((self._size(leg),) * 2, word).trace() * n for leg, n, word in others)
        return product([algebra.identity(), *traces]) * (algebra.word(self.shape, main[2]) * main[1])

    def _size(self, leg: int) -> int:
        return self.atoms[leg // 2].shape[leg % 2]

    def weingarten(self) -> Polynomial:
        algebra, source = self.algebra, self.source
        kinds = dict.fromkeys(atom.function for atom in self.atoms)
        labels = tuple((list(kinds).index(atom.function), *atom.sides) for atom in self.atoms)
        classes, weights = _weingarten(
            labels, source.sizes, source.spectrum.count == 1 and INFINITE not in kinds
        )
        own: Edges = {}
        for k, atom in enumerate(self.atoms):
            own |= _both_ways(algebra, 2 * k, 2 * k + 1, 1, (atom,))
        cycles = (_cycles(own, _links(members[0])) for members in classes)
        traces = [
            product([algebra.identity(), *(algebra.traced(w, 0) for _, _, w in each)]) for each in cycles
        ]
        total = algebra.of(self.shape)
        for members, row in zip(classes, weights, strict=True):
            weight = algebra.total((1, 1), (trace * arb(x) for trace, x in zip(traces, row, strict=True)))
            paired = algebra.total(self.shape, (self._contracted(_links(pairing)) for pairing in members))
            total.extend(weight * algebra.scalar(self.rest) * paired)
        return total

    def wick(self, radial: Radial) -> Polynomial | None:
        """For a polynomial in a normal source times a function of its squared length; None for all else.

        With k factors of which j pairs are matched and the others take the mean, the function is averaged
        over 2 (k − j) more degrees of freedom.
        """
        if (plain := self._plain()) is None:
            return None
        (term, function), algebra, centre = plain, self.algebra, self.source.centre
        count, total = len(term.atoms), algebra.of(self.shape)
        centrality = rational((centre.T * centre).trace().dense()[0, 0]) if centre else S.Zero
        _require_few(prod(range(count - 1, 0, -2)) * (2**count if centre else count % 2 == 0))
        for matched in _matchings(list(range(count)), partial=bool(centre)):
            links: Edges = {}
            for k, atom in enumerate(term.atoms):
                if k in matched:
                    flip = atom.sides != term.atoms[matched[k]].sides
                    links |= {2 * k + i: (2 * matched[k] + (i ^ flip), 1, ()) for i in (0, 1)}
                elif centre:
                    ((number, _, word),) = centre if atom.sides == (0, 1) else centre.T
                    links |= _both_ways(algebra, 2 * k, 2 * k + 1, number, word)
            nu = Rational(prod(self.source.sizes) + 2 * count - len(matched))
            total.extend(term._contracted(links) * radial(function, nu, centrality))
        return total * algebra.scalar(term.rest)

    def _plain(self) -> tuple[_Term, Expr] | None:
        """The term with each power written out in Z and Z', and the function of the squared length."""
        algebra, source, lone = self.algebra, self.source, self.source.spectrum.count == 1
        length = (
            algebra.variable(source) if lone else algebra.symbol(Invariant(source, "trace", EIGENVALUE), True)
        )
        rest, function, loops = S.One, S.One, list(self.loops)
        for factor in sympy.Mul.make_args(self.rest):
            base, exponent = factor.as_base_exp()
            meaning: Any = algebra.meanings.get(base)
            if factor.free_symbols == {length}:
                function *= factor.xreplace({length: EIGENVALUE})
            elif source not in algebra.sources(factor):
                rest *= factor
            elif meaning and meaning.kind == "trace" and exponent.is_Integer and exponent > 0:
                loops += [(algebra.atom(source, (0, 0), meaning.function),)] * int(exponent)
            else:
                return None
        words: list[Word] = []
        for word in (self.word, *loops):
            words.append(())
            for atom in word:
                if isinstance(atom, Spectral) and atom.source is source:
                    base, exponent = atom.function.as_base_exp()
                    times = (
                        S(2 - (atom.sides[0] != atom.sides[1]))
                        if lone
                        else 2 * exponent * int(base == EIGENVALUE)
                    )
                    if not (times.is_Integer and times > 0 and (times + sum(atom.sides)) % 2 == 0):
                        return None
                    function *= EIGENVALUE ** (-times / 2) if lone else 1
                    starts = ((atom.sides[0] + k) % 2 for k in range(times))
                    words[-1] += tuple(algebra.atom(source, (s, 1 - s), S.One) for s in starts)
                else:
                    words[-1] += (atom,)
        return _Term(algebra, source, self.shape, words[0], words[1:], rest), function


def _both_ways(algebra: Algebra, start: int, stop: int, number: Any, word: Word) -> Edges:
    factor, flipped = algebra.transposed(word)
    return {start: (stop, number, word), stop: (start, number * factor, flipped)}


def _links(pairing: Pairing) -> Edges:
    return {leg: (partner, 1, ()) for leg, partner in pairing.items()}


def _cycles(first: Edges, second: Edges) -> Iterator[tuple[int, Any, Word]]:
    """The closed walks that take the two kinds of edge in turn: each one's first leg, number and word."""
    seen: set[int] = set()
    for start in first:
        leg, number, word = start, 1, Word()
        while leg not in seen:
            for edges in (first, second):
                seen.add(leg)
                leg, factor, passed = edges[leg]
                number, word = number * factor, word + passed
            if leg == start:
                yield start, number, word


def _matchings(items: Sequence[int], partial: bool = False) -> Iterator[Pairing]:
    if not items:
        yield {}
        return
    first, *others = items
    if partial:
        yield from _matchings(others, partial)
    for other in others:
        for rest in _matchings([item for item in others if item != other], partial):
            yield {first: other, other: first, **rest}


def _require_few(count: int) -> None:
    if count > _MOST_PAIRINGS:
        raise UnsupportedError("is of too high a degree in one random symbol")


@lru_cache(maxsize=1024)
def _weingarten(
    labels: tuple[tuple[int, int, int], ...], sizes: tuple[int, ...], alike: bool
) -> tuple[list[list[Pairing]], list[list[Any]]]:
    """The pairings, in classes with one coefficient, and the matrix that gives those from one trace a class.

    A label is a function's kind and its two sides. If `alike`, all the functions are of one direction.
    """
    sides = [side for _, *pair in labels for side in pair]
    legs = [[leg for leg, side in enumerate(sides) if side == k] for k in range(len(sizes))]
    if any(len(each) % 2 for each in legs):
        return [], []
    _require_few(
        prod(prod(range(len(each) - 1, 0, -2)) for each, n in zip(legs, sizes, strict=True) if n > 1)
    )
    ways = [
        [*_matchings(each)] if n > 1 else [next(_matchings(each))]
        for each, n in zip(legs, sizes, strict=True)
    ]
    own: Any = {
        leg: (leg ^ 1, 1, ((labels[leg // 2][0], side, sides[leg ^ 1]),)) for leg, side in enumerate(sides)
    }
    classes: dict[Any, list[Pairing]] = {}
    for parts in choices(*ways):
        pairing = {leg: partner for part in parts for leg, partner in part.items()}
        signature = sorted(_bracelet(word) for _, _, word in _cycles(own, _links(pairing)))
        classes.setdefault(alike or tuple(signature), []).append(pairing)

    def overlap(first: Pairing, second: Pairing) -> int:
        return prod(sizes[sides[leg]] for leg, _, _ in _cycles(_links(first), _links(second)))

    groups = list(classes.values())
    gram = fmpq_mat(
        [[sum(overlap(row[0], pairing) for pairing in group) for group in groups] for row in groups]
    )
    return groups, MultiprecisionSystem().pinv(gram).tolist()


def _bracelet(beads: Any) -> Any:
    mirrored = tuple((kind, right, left) for kind, left, right in reversed(beads))
    return min(each[i:] + each[:i] for each in (beads, mirrored) for i in range(len(beads)))
