"""Whether a polynomial is absolutely integrable.

It is if every term is. If some are not, the mean is reported not to exist only when they are seen not to
cancel: one eigenvalue is sent to the end in question, with all else at a generic value, and their sum still
diverges.
"""

from __future__ import annotations

import random
from contextlib import suppress
from functools import cache, partial
from math import prod
from typing import Any

import sympy
from flint import arb, arb_mat, fmpq, fmpq_mat
from sympy import Expr

from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.moments.integral_factors import Part, divergent_end, parts
from lemmata.moments.polynomial import INFINITE, Invariant, Polynomial, Source, Spectral, Term, Word
from lemmata.quadrature import double_exponential
from lemmata.quadrature.integrand import Integrand, ambient
from lemmata.quadrature.pfaffian import EIGENVALUE
from lemmata.quadrature.rational_functions import noise

_LARGEST_SIZE = 60


def integrable(polynomial: Polynomial, sources: tuple[Source, ...]) -> Polynomial:
    """The polynomial, without divergent terms that add up to 0. Raises if any others diverge."""
    faults = _faults(polynomial, sources)
    if faults:
        polynomial = _without_zeros(polynomial)
        faults = _faults(polynomial, sources)
    for term, source, part, end in faults:
        alone = len(faults) == 1 and not _atoms(polynomial, term)
        whole = source in sources and part.spectrum == source.spectrum
        if alone or whole and _shows(polynomial, source, part, end):
            raise UndefinedValueError(
                f"does not exist: the integral diverges as {_described(source, part, end)}"
            )
    if faults:
        raise double_exponential.Doubtful("has terms that are not integrable, and may cancel")
    return polynomial


def _faults(
    polynomial: Polynomial, sources: tuple[Source, ...]
) -> list[tuple[Term, Source, Part, double_exponential.End]]:
    found = []
    for term in polynomial:
        atoms = [atom for atom in _atoms(polynomial, term) if atom.source in sources]
        for _, _, pairs in parts(polynomial.algebra, term[1], sources, atoms):
            ends = ((source, part, divergent_end(part)) for source, part in pairs if not part.divides)
            found += [(term, source, part, end) for source, part, end in ends if end]
    return found


def _without_zeros(polynomial: Polynomial) -> Polynomial:
    """Terms with the same invariants may cancel by an identity, such as tr AW = 0 for a skew A."""
    algebra, groups = polynomial.algebra, dict[Expr, Polynomial]()
    for number, monomial, word in polynomial:
        turning = sympy.Mul(*(f for f in sympy.Mul.make_args(monomial) if any(algebra.atoms(f))))
        groups.setdefault(monomial / turning, algebra.of(polynomial.shape)).extend([(number, turning, word)])
    kept = algebra.of(polynomial.shape)
    for invariants, group in groups.items():
        with suppress(UnsupportedError):
            if all(_Sample(group, None, None, seed).at(arb(0)).contains(0) for seed in range(2)):
                continue
        kept.extend((number, turning * invariants, word) for number, turning, word in group)
    return kept


def _atoms(polynomial: Polynomial, term: Term) -> list[Spectral]:
    """With each as often as it is a factor."""
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(term[1]))
    found = [atom for base, k in powers for atom in polynomial.algebra.atoms(base) for _ in range(int(k))]
    return [*polynomial.algebra.atoms(sympy.S.One, term[2]), *found]


def _described(source: Source, part: Part, end: double_exponential.End) -> str:
    if part.signed:
        return f"a standardised part of {source.label} goes to {end}"
    what = "a squared singular value" if len(source.sizes) == 2 else "an eigenvalue"
    return f"{what} of {source.label} goes to {end}"


def _shows(polynomial: Polynomial, source: Source, part: Part, end: double_exponential.End) -> bool:
    density = end.approach(Integrand(part.weight(), part.integrand().x))

    def weighted(sample: _Sample, t: arb) -> arb:
        return density(t) * sample.at(t)

    for seed in range(3):
        with suppress(UnsupportedError):
            if double_exponential.diverges(
                partial(weighted, _Sample(polynomial, source, end, seed)), end.way
            ):
                return True
    return False


class _Sample:
    """The polynomial on one ray, in balls that are wide enough for what cancels to be seen to."""

    def __init__(self, polynomial: Polynomial, source: Any, end: Any, seed: int) -> None:
        self.polynomial, self.algebra, self.source, self.end = polynomial, polynomial.algebra, source, end
        self.draw, self.blur = random.Random(seed), arb(1, noise())
        self.rotation, self.generic = cache(self._rotation), cache(self._generic)
        self.left, self.right = (
            self._random(*shape) for shape in ((1, polynomial.shape[0]), (polynomial.shape[1], 1))
        )

    def at(self, t: arb) -> arb:
        self.step, total = t.exp(), arb(0)
        for number, monomial, word in self.polynomial:
            value = (self.left * self._word(word) * self.right if word else self.left * self.right)[0, 0]
            total += prod(map(self._factor, sympy.Mul.make_args(monomial)), start=value * number * self.blur)
        return total

    def _random(self, rows: int, cols: int) -> fmpq_mat:
        if max(rows, cols) > _LARGEST_SIZE:
            raise UnsupportedError("has terms that are not integrable, and may cancel")
        return fmpq_mat(rows, cols, [fmpq(self.draw.randrange(1, 2**30), 2**29) for _ in range(rows * cols)])

    def _rotation(self, source: Source, side: int) -> arb_mat:
        """By Cayley's transform."""
        square = arb_mat(self._random(source.sizes[side], source.sizes[side]))
        skew = square - square.transpose()
        return (skew**0 + skew).solve(skew**0 - skew)

    def _generic(self, source: Source) -> list[arb]:
        return [arb(x) for x in self._random(1, source.spectrum.count).entries()]

    def _values(self, source: Source, function: Expr) -> list[arb]:
        eigenvalues = self.generic(source)
        eigenvalues = [self.step, *eigenvalues[1:]] if source is self.source else eigenvalues
        return list(map(Integrand(function, EIGENVALUE).shifted(), eigenvalues))

    def _word(self, word: Word) -> arb_mat:
        first, *others = (self._atom(a) if isinstance(a, Spectral) else a.value * self.blur for a in word)
        return prod(others, start=first)

    def _atom(self, atom: Spectral) -> arb_mat:
        source, (left, right) = atom.source, (self.rotation(atom.source, side) for side in atom.sides)
        fixed = [0] * source.spectrum.count + [1] * source.spectrum.infinite
        middle = arb_mat(*atom.shape)
        for i, value in enumerate(
            fixed if atom.function == INFINITE else self._values(source, atom.function)
        ):
            middle[i, i] = value
        return left * middle * right.transpose()

    def _symbol(self, symbol: Any) -> arb:
        meaning = self.algebra.meanings[symbol]
        if not isinstance(meaning, Invariant):
            return self._word(meaning).trace()
        values = self._values(meaning.source, meaning.function)
        return (sum if meaning.kind == "trace" else prod)(values)

    def _factor(self, factor: Expr) -> arb:
        symbols = self.algebra.symbols(factor)
        if not symbols:
            return arb(1)
        # One symbol stays a ball, and a lone eigenvalue is measured exactly from the end that it approaches.
        moving = [s for s in symbols if self.source in self.algebra.sources(s)] or symbols[:1]
        if len(moving) > 1:
            raise UnsupportedError("has terms that are not integrable, and may cancel")
        evaluator = ambient().bind_values({s: self._symbol(s) for s in symbols if s != moving[0]})
        integrand = Integrand(factor, moving[0], evaluator)
        if self.source and moving[0] == self.source.variable:
            return integrand.shifted(self.end.origin, self.end.direction)(self.step)
        return integrand.shifted()(self._symbol(moving[0]))
