"""Matrix polynomials in standard random matrices, at one point.

Every random symbol is written in terms of independent `Source`s, each unchanged in law by rotations: a source
is O f(λ) V', with O and V uniform. A term of a `Polynomial` is a number, times a `monomial` in scalar symbols
(traces, determinants and lone eigenvalues), times a `word` of constants and functions of the sources.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any

import sympy
from flint import arb, arb_mat
from sympy import Expr, S, Symbol

from lemmata.distributions.eigenvalue_density import EigenvalueDensity
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.moments.constant_pool import Constant, Constants, Multiple
from lemmata.quadrature.integrand import ambient
from lemmata.quadrature.pfaffian import EIGENVALUE
from lemmata.quadrature.rational_functions import basis, noise

#: The function that is 1 at the infinite eigenvalues, and 0 at the others.
INFINITE = Symbol("∞")
_MOST_TERMS, _LARGEST_DENSE = 20_000, 210


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    #: What to call its eigenvalues in a message.
    label: str
    #: One size for a symmetric matrix, and two for a rectangular one. Each has its own rotation.
    sizes: tuple[int, ...]
    spectrum: EigenvalueDensity
    #: For a normal source whose mean is not 0, that mean.
    centre: Polynomial | None = None

    @property
    def is_normal(self) -> bool:
        return len(self.sizes) == 2 and bool(self.spectrum.rate)

    @property
    def is_signed(self) -> bool:
        """Whether it is one number of either sign. Its variable is then that number, and not its square."""
        return self.sizes == (1, 1)

    @property
    def variable(self) -> Symbol:
        """The eigenvalue, if there is only one."""
        return Symbol(self.name, **{"real" if self.is_signed else "positive": True})


@dataclass(frozen=True, eq=False)
class Spectral:
    """O f(λ) V' over the eigenvalues that vary, where `sides` say which rotations O and V are."""

    index: int
    source: Source
    sides: tuple[int, int]
    function: Expr

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.sizes[self.sides[0]], self.source.sizes[self.sides[1]]


Word = tuple[Constant | Spectral, ...]
Term = tuple[arb, Expr, Word]


@dataclass(frozen=True)
class Invariant:
    """The sum, or the product, of a function over the eigenvalues of a source; or its only eigenvalue."""

    source: Source
    kind: str
    function: Expr


@dataclass(eq=False)
class Polynomial:
    algebra: Algebra
    shape: tuple[int, int]
    terms: dict[tuple[Expr, Word], arb] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Term]:
        return ((number, monomial, word) for (monomial, word), number in self.terms.items())

    def extend(self, terms: Iterable[Term]) -> Polynomial:
        """Adds terms in place, and drops those that cancel."""
        small = noise()
        for number, monomial, word in terms:
            total = self.terms.get((monomial, word), 0) + number
            if abs(total) > small * abs(number):
                self.terms[monomial, word] = total
            else:
                self.terms.pop((monomial, word), None)
        if len(self.terms) > _MOST_TERMS:
            raise UnsupportedError(f"has more than {_MOST_TERMS:,} terms")
        return self

    def __add__(self, other: Polynomial) -> Polynomial:
        return self.algebra.total(self.shape, (self, other))

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other * -1

    def __mul__(self, other: Any) -> Polynomial:
        """The matrix product, where a 1×1 factor that does not fit is a scalar."""
        algebra = self.algebra
        if not isinstance(other, Polynomial):
            return algebra.of(self.shape, ((number * other, m, w) for number, m, w in self))
        if len(self.terms) * len(other.terms) > 10 * _MOST_TERMS:
            raise UnsupportedError(f"has more than {_MOST_TERMS:,} terms")
        shape = other.shape if self.shape == (1, 1) else self.shape
        shape = (self.shape[0], other.shape[1]) if self.shape[1] == other.shape[0] else shape
        return algebra.of(
            shape,
            (
                (a * b * c * d, monomial, word)
                for a, first, left in self
                for b, second, right in other
                for c, third, word in algebra.reduced(left + right)
                for d, monomial in algebra.times(first, second, third)
            ),
        )

    @property
    def T(self) -> Polynomial:
        flipped = ((number, monomial, *self.algebra.transposed(word)) for number, monomial, word in self)
        terms = ((a * b, monomial, word) for a, monomial, b, word in flipped)
        return self.algebra.of(self.shape[::-1], terms)

    def trace(self) -> Polynomial:
        algebra = self.algebra
        return algebra.of(
            (1, 1),
            (
                (a * b * c, monomial, ())
                for a, first, word in self
                for b, second, _ in algebra.traced(word, self.shape[0])
                for c, monomial in algebra.times(first, second)
            ),
        )

    @property
    def is_constant(self) -> bool:
        return all(monomial == 1 and _is_constant(word) for _, monomial, word in self)

    def dense(self) -> arb_mat:
        """The value of a constant polynomial."""
        require_dense(max(self.shape))
        unit, terms = arb_mat(self.algebra.number_system.build_identity(self.shape[0])), list[Any](self)
        parts = ((word[0].value if word else unit) * number for number, _, word in terms)
        return sum(parts, arb_mat(*self.shape))


class Algebra:
    """The tables behind the polynomials of one integral."""

    def __init__(self, number_system: MultiprecisionSystem) -> None:
        self.number_system, self.constants = number_system, Constants(number_system)
        #: What each symbol in a monomial stands for. A word stands for its trace.
        self.meanings: dict[Symbol, Invariant | Word] = {}
        #: Where a root, a logarithm or a reciprocal has no value, as steps. It may since have cancelled.
        self.undefined: list[Polynomial] = []
        self._symbols: dict[Invariant | Word, Symbol] = {}
        self._atoms: dict[Any, Spectral] = {}
        self.times, self.reduced, self.traced = cache(self._times), cache(self._reduced), cache(self._traced)
        self.spectral, self._merged = cache(self._spectral), cache(self._merge)

    def of(self, shape: tuple[int, int], terms: Iterable[Term] = ()) -> Polynomial:
        return Polynomial(self, shape).extend(terms)

    def identity(self, size: int = 1) -> Polynomial:
        return self.word((size, size), ())

    def word(self, shape: tuple[int, int], word: Word) -> Polynomial:
        return self.of(shape, self.reduced(word))

    def scalar(self, expr: Expr) -> Polynomial:
        return self.of((1, 1), ((number, monomial, ()) for number, monomial in self.times(expr)))

    def number(self, value: Any) -> Polynomial:
        return self.identity() * arb(value)

    def constant(self, value: Any, among: Any = 0) -> Polynomial:
        return self.of((value.nrows(), value.ncols()), _terms(self.constants.multiple(value, among)))

    def total(self, shape: tuple[int, int], parts: Iterable[Polynomial]) -> Polynomial:
        return self.of(shape, (term for part in parts for term in part))

    def gathered(self, polynomial: Polynomial) -> Polynomial:
        """With its constant terms added up."""
        fixed = [term for term in polynomial if term[1] == 1 and _is_constant(term[2])]
        if len(fixed) < 2:
            return polynomial
        among = sum(abs(number) for number, _, _ in fixed)
        rest = (term for term in polynomial if term[1] != 1 or not _is_constant(term[2]))
        return self.constant(self.of(polynomial.shape, fixed).dense(), among).extend(rest)

    def symbol(self, meaning: Invariant | Word, positive: bool = False) -> Symbol:
        if meaning not in self._symbols:
            named = Symbol(f"s{len(self._symbols):04}", **{"positive" if positive else "real": True})
            if isinstance(meaning, Invariant) and meaning.kind == "eigenvalue":
                named = meaning.source.variable
            self._symbols[meaning], self.meanings[named] = named, meaning
        return self._symbols[meaning]

    def variable(self, source: Source) -> Symbol:
        return self.symbol(Invariant(source, "eigenvalue", EIGENVALUE))

    def symbols(self, monomial: Expr) -> list[Symbol]:
        return sorted(monomial.free_symbols, key=lambda symbol: symbol.name)

    def atoms(self, monomial: Expr, word: Word = ()) -> Iterator[Spectral]:
        """The functions of sources in a term, other than those in invariants."""
        words = [word, *(self.meanings[symbol] for symbol in self.symbols(monomial))]
        return (a for each in words if isinstance(each, tuple) for a in each if isinstance(a, Spectral))

    def sources(self, monomial: Expr, word: Word = ()) -> list[Source]:
        meanings = (self.meanings[symbol] for symbol in self.symbols(monomial))
        holders: Any = (*self.atoms(monomial, word), *(m for m in meanings if isinstance(m, Invariant)))
        return list(dict.fromkeys(holder.source for holder in holders))

    def atom(self, source: Source, sides: tuple[int, int], function: Expr) -> Spectral:
        key = source, sides, function
        return self._atoms.setdefault(key, Spectral(-1 - len(self._atoms), *key))

    def standard(self, source: Source) -> Polynomial:
        """A rectangular source itself."""
        if source.is_signed:
            return self.scalar(self.variable(source))
        return self.spectral(source, (0, 1), sympy.sqrt(EIGENVALUE))

    def _spectral(self, source: Source, sides: tuple[int, int], function: Expr) -> Polynomial:
        shape, spectrum = (source.sizes[sides[0]], source.sizes[sides[1]]), source.spectrum
        rank = spectrum.infinite if function == INFINITE else spectrum.count

        def atom(f: Expr) -> Word:
            whole = f in (1, INFINITE) and sides[0] == sides[1] and rank == shape[0]
            return () if whole else (self.atom(source, sides, f),)

        if not rank:
            return self.of(shape)
        if function == INFINITE:
            return self.of(shape, [(arb(1), S.One, atom(function))])
        if rank == 1:
            # A function of the only eigenvalue is a scalar, and what is left is a direction.
            scalar = self.scalar(function.xreplace({EIGENVALUE: self.variable(source)}))
            return self.of(shape, ((number, monomial, atom(S.One)) for number, monomial, _ in scalar))
        return self.of(shape, ((number, S.One, atom(f)) for number, f in self.times(function)))

    def _times(self, *factors: Expr) -> list[tuple[arb, Expr]]:
        return [(arb(ambient()(number)), monomial) for number, monomial in basis(sympy.Mul(*factors))]

    def transposed(self, word: Word) -> tuple[arb, Word]:
        number, flipped = arb(1), []
        for atom in reversed(word):
            if isinstance(atom, Spectral):
                flipped.append(self.atom(atom.source, atom.sides[::-1], atom.function))
            else:
                factor, constant = self.constants.transpose(atom)
                number *= factor
                flipped.append(constant)
        return number, tuple(flipped)

    def _pair(self, left: Constant | Spectral, right: Constant | Spectral) -> list[Term] | None:
        """The product of two neighbours, if it is simpler than the two."""
        if isinstance(left, Constant) or isinstance(right, Constant):
            both = isinstance(left, Constant) and isinstance(right, Constant)
            return _terms(self.constants.product(left, right)) if both else None
        if left.source is not right.source or left.sides[1] != right.sides[0]:
            return None
        functions = {left.function, right.function}
        if INFINITE in functions:
            return [(arb(1), S.One, (left,))] if len(functions) == 1 else []
        return [*self.spectral(left.source, (left.sides[0], right.sides[1]), left.function * right.function)]

    def _merge(self, word: Word) -> list[Term]:
        for i in range(len(word) - 1):
            if (pair := self._pair(word[i], word[i + 1])) is not None:
                return [
                    (a * b, first * second, merged)
                    for a, first, middle in pair
                    for b, second, merged in self._merged(word[:i] + middle + word[i + 2 :])
                ]
        return [(arb(1), S.One, word)]

    def _apart(self, word: Word) -> Word:
        """With the projector on a random vector written as u u', which shows the word narrow there."""
        parts: list[Any] = []
        for atom in word:
            if isinstance(atom, Spectral) and 1 in atom.source.sizes and atom.sides[0] == atom.sides[1]:
                sides = atom.sides[0], 1 - atom.sides[0]
                parts += [self.atom(atom.source, sides, S.One), self.atom(atom.source, sides[::-1], S.One)]
            else:
                parts.append(atom)
        return tuple(parts)

    def _reduced(self, word: Word) -> list[Term]:
        """With neighbours merged, and each stretch that is 1×1 taken out as a scalar."""
        found = []
        for a, first, merged in self._merged(word):
            narrow = _narrows(apart := self._apart(merged))
            if len(narrow) < 2:
                found.append((a, first, merged))
                continue
            i, j = narrow[:2]
            for b, second, _ in self.traced(apart[i:j], 1):
                found += [
                    (a * b * c, first * second * m, w) for c, m, w in self.reduced(apart[:i] + apart[j:])
                ]
        return [(a * b, monomial, w) for a, m, w in found for b, monomial in self.times(m)]

    def _traced(self, word: Word, size: int) -> Polynomial:
        if not word:
            return self.number(size)
        for i in range(len(word)) if len(word) > 1 else ():
            if self._pair(word[i - 1], word[i]) is not None:
                turned = word[i - 1 :] + word[: i - 1]
                return self.of((turned[0].shape[0],) * 2, self._merged(turned)).trace()
        apart = self._apart(word)
        narrow = [i for i in _narrows(apart) if i < len(apart)]
        if len(narrow) > 1:
            i, j = narrow[:2]
            return self.traced(apart[i:j], 1) * self.traced(apart[j:] + apart[:i], 1)
        first = word[0]
        if len(word) == 1 and isinstance(first, Constant):
            trace = first.value.trace().mid()
            return self.number(trace if abs(trace) > noise() else 0)
        if len(word) == 1 and isinstance(first, Spectral) and first.sides[0] == first.sides[1]:
            spectrum = first.source.spectrum
            if first.function in (1, INFINITE):
                return self.number(spectrum.count if first.function == 1 else spectrum.infinite)
            invariant = Invariant(first.source, "trace", first.function)
            return self.scalar(self.symbol(invariant, bool(first.function.is_positive)))
        forms = [
            (n, w[i:] + w[:i]) for n, w in ((arb(1), word), self.transposed(word)) for i in range(len(w))
        ]
        number, least = min(forms, key=lambda form: [atom.index for atom in form[1]])
        return self.scalar(self.symbol(least)) * number


def require_dense(length: int) -> None:
    if length > _LARGEST_DENSE:
        raise UnsupportedError(f"has more than {_LARGEST_DENSE} rows or columns")


def product(factors: Iterable[Polynomial]) -> Polynomial:
    return reduce(Polynomial.__mul__, factors)


def _terms(multiple: Multiple) -> list[Term]:
    number, constant = multiple
    return [] if number.is_zero() else [(number, S.One, (constant,) if constant else ())]


def _is_constant(word: Word) -> bool:
    return all(isinstance(atom, Constant) for atom in word)


def _narrows(word: Word) -> list[int]:
    """The places, ends included, at which a word is one wide."""
    widths = [*(atom.shape[0] for atom in word), *(atom.shape[1] for atom in word[-1:])]
    return [i for i, width in enumerate(widths) if width == 1]
