"""What a proof has so far: its sizes, letters and atoms, and the facts known about them.

Fix any real values of the statement's symbols that meet its hypotheses and assumptions. Then every size,
letter and atom stands for a value, no denominator in a fact is zero, and every fact is true. Each method
here, and each rule, keeps it so.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from lemmata.kernel.coefficients import ONE, ZERO, Coefficient, Ratio, atom, denominator, factors, numerator
from lemmata.kernel.errors import Rejected, require
from lemmata.kernel.polynomials import MAX_LETTERS, PLAIN, SYMMETRIC, TRANSPOSED, Poly, Size, transposed


class Kind(Enum):
    """What a fact says of its polynomial. Definite and semidefinite matrices are symmetric."""

    ZERO = "= 0"
    SEMIDEFINITE = ">= 0"
    DEFINITE = "> 0"
    INJECTIVE = "has full column rank"

    def implies(self, other: Kind) -> bool:
        if other is self or self is Kind.DEFINITE:
            return other is self or other is not Kind.ZERO
        return self is Kind.ZERO and other is Kind.SEMIDEFINITE


@dataclass(frozen=True, eq=False, slots=True)
class Fact:
    poly: Poly
    kind: Kind

    def shows(self, poly: Poly, kind: Kind) -> bool:
        return self.kind.implies(kind) and self.poly == poly

    def __repr__(self) -> str:
        return f"{self.poly} {self.kind.value}"


class Term(NamedTuple):
    """A function applied to arguments, which one letter or atom stands for."""

    function: str
    args: tuple[Poly, ...]


class Selector(NamedTuple):
    """The columns of I(whole) from `start`, of which there are `length`."""

    whole: Size
    start: Coefficient
    length: Size


class Theory:
    def __init__(self) -> None:
        #: Each size is a whole number from 1 up.
        self.sizes: list[Coefficient] = [ONE]
        self.shapes: dict[str, tuple[Size, Size]] = {}
        #: What each letter and each atom stands for, for a reader.
        self.legend: dict[str, str | Term] = {}
        self.letters = self.atoms = 0
        self.terms: dict[Term, Poly] = {}
        self.selectors: dict[str, Selector] = {}
        self.facts: list[Fact] = []
        #: Premises, and the fact that the statement's declarations give once they are shown.
        self.offers: list[tuple[list[Fact], Fact]] = []
        #: The irreducible polynomials known not to be zero. Only their products may be denominators.
        self.units: set[Ratio] = set()

    def note(self, poly: Poly, kind: Kind = Kind.ZERO) -> Fact:
        self.facts.append(Fact(poly, kind))
        if kind.implies(Kind.INJECTIVE) and poly.is_scalar:
            self.units.update(factor for factor, _ in factors(numerator(poly.value)))
        return self.facts[-1]

    def may_divide(self, coefficient: Coefficient) -> bool:
        return all(factor in self.units for factor, _ in factors(denominator(coefficient)))

    # ---------------------------------------------------------------- letters and atoms

    def new_atom(self, meaning: str | Term) -> Ratio:
        self.legend[f"x{self.atoms}"] = meaning
        self.atoms += 1
        return atom(self.atoms - 1)

    def new_letter(self, meaning: str | Term, rows: Size, cols: Size, symmetric: bool = False) -> Poly:
        require(self.letters < MAX_LETTERS, f"a proof may have {MAX_LETTERS} letters at most")
        if rows == cols == 0:
            return Poly.scalar(self.new_atom(meaning))
        letter, flipped = (
            (SYMMETRIC[self.letters],) * 2 if symmetric else (PLAIN[self.letters], TRANSPOSED[self.letters])
        )
        self.letters += 1
        self.legend[letter], self.shapes[flipped], self.shapes[letter] = meaning, (cols, rows), (rows, cols)
        return Poly(rows, cols, {letter: ONE})

    def end(self, start: Size, word: str) -> Size:
        """The columns of a word with `start` rows, whose letters must fit."""
        for letter in word:
            shape = self.shapes.get(letter)
            if shape is None or shape[0] != start:
                raise Rejected(f"the word {word[:40]!r} does not fit")
            start = shape[1]
        return start

    def apply(self, function: str, args: tuple[Poly, ...], rows: Size, cols: Size, symmetric: bool) -> Poly:
        term = Term(function, args)
        if term not in self.terms:
            self.terms[term] = self.new_letter(term, rows, cols, symmetric)
        return self.terms[term]

    def number(self, function: str, *args: Poly) -> Coefficient:
        """A scalar function's value. Outside its domain it is some fixed number, of which no rule speaks."""
        return self.apply(function, args, 0, 0, True).value

    # ---------------------------------------------------------------- scalars made from matrices

    def entry(self, a: Poly) -> Coefficient:
        require(a.rows == a.cols == 0, "only a 1 x 1 matrix is a scalar")
        words = {min(word, transposed(word)) for word in a.terms if word}
        if len(words) <= 1:
            return self.trace(a)
        return self.number("tr", a.T if Term("tr", (a.T,)) in self.terms else a)

    def trace(self, a: Poly) -> Coefficient:
        require(a.rows == a.cols, "a trace needs a square matrix")
        return sum((c * self._word_trace(word, a.rows) for word, c in a.terms.items()), ZERO)

    def _word_trace(self, word: str, size: Size) -> Coefficient:
        return self.number("tr", self.necklace(word)) if word else self.sizes[size]

    def necklace(self, word: str) -> Poly:
        """One word for all its rotations and their transposes, which share a trace. It is 1 x 1 if any is."""
        turns = [w[k:] + w[:k] for w in (word, transposed(word)) for k in range(len(word))]
        size, word = min((self.shapes[turn[0]][0], turn) for turn in turns)
        return Poly(size, size, {word: ONE})

    def det(self, a: Poly) -> Coefficient:
        require(a.rows == a.cols, "a determinant needs a square matrix")
        if a.rows == 0:
            return self.entry(a)
        if not any(a.terms):
            return self.power(a.terms[""], self.sizes[a.rows]) if a.terms else ZERO
        return self.number("det", a.T if Term("det", (a.T,)) in self.terms else a)

    def power(self, base: Coefficient, exponent: Coefficient) -> Coefficient:
        """It has its usual value if the base is positive or the exponent is a whole number from 1 up."""
        if base == 1 or not isinstance(exponent, Ratio) and exponent.q == 1 and 0 <= exponent <= 64:
            return ONE if base == 1 else base ** int(exponent)
        return self.number("power", Poly.scalar(base), Poly.scalar(exponent))

    def log(self, value: Coefficient) -> Coefficient:
        return ZERO if value == 1 else self.number("log", Poly.scalar(value))

    # ---------------------------------------------------------------- matrices defined by equations

    def _defined(self, function: str, a: Poly, rows: Size, cols: Size) -> tuple[Poly, bool]:
        """The letter for a function that commutes with transposition, and whether it is new."""
        if Term(function, (a,)) in self.terms:
            return self.terms[Term(function, (a,))], False
        flipped = a.T
        if Term(function, (flipped,)) in self.terms:
            return self.terms[Term(function, (flipped,))].T, False
        return self.apply(function, (a,), rows, cols, a == flipped or function == "root"), True

    def name(self, a: Poly) -> Poly:
        letter, new = self._defined("name", a, a.rows, a.cols)
        if new:
            self.note(a - letter)
        return letter

    def inverse(self, a: Poly) -> Poly:
        """The caller has established that `a` is square and invertible."""
        if not any(a.terms):
            require(a.terms, "zero has no inverse")
            self.note(Poly.scalar(a.terms[""]), Kind.INJECTIVE)
            return Poly.identity(a.rows).scaled(ONE / a.terms[""])
        letter, new = self._defined("inverse", a, a.rows, a.rows)
        if new:
            self.note(a * letter - Poly.identity(a.rows))
            self.note(letter * a - Poly.identity(a.rows))
        return letter

    def root(self, a: Poly) -> Poly:
        """The caller has established that `a` is semidefinite."""
        letter, new = self._defined("root", a, a.rows, a.rows)
        if new:
            self.note(letter * letter - a)
            self.note(letter, Kind.SEMIDEFINITE)
        return letter

    def pinv(self, a: Poly) -> Poly:
        letter, new = self._defined("pinv", a, a.cols, a.rows)
        if new:
            left, right = letter * a, a * letter
            for relation in (a * left - a, left * letter - letter, left - left.T, right - right.T):
                self.note(relation)
        return letter

    def ones(self, size: Size) -> Poly:
        """A column of ones."""
        if size == 0:
            return Poly.identity(0)
        new = Term("ones", (Poly.identity(size),)) not in self.terms
        column = self.apply("ones", (Poly.identity(size),), size, 0, False)
        if new:
            self.note(column.T * column - Poly.scalar(self.sizes[size]))
        return column

    def selector(self, whole: Size, start: Coefficient, length: Size) -> Poly:
        """The caller has established that the range lies within the whole."""
        if whole in (length, 0):
            require(length == whole, "a range does not fit")
            return Poly.identity(whole)
        args = (Poly.identity(whole), Poly.scalar(start), Poly.identity(length))
        columns = self.apply("columns", args, whole, length, False)
        (letter,) = columns.terms
        if letter not in self.selectors:
            self.selectors[letter] = Selector(whole, start, length)
            self.note(columns.T * columns - Poly.identity(length))
        return columns
