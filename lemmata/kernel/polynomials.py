"""Polynomials in matrices. A word is a string, with one character for each matrix in a product."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import add, mul
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from lemmata.kernel.coefficients import ONE, ZERO, Coefficient
from lemmata.kernel.errors import require

MAX_LETTERS, MAX_TERMS = 400, 20_000
#: The letters for general matrices, their transposes, and the letters for symmetric matrices.
PLAIN = ascii_uppercase + "".join(chr(0x100 + 2 * k) for k in range(MAX_LETTERS - 26))
TRANSPOSED = ascii_lowercase + "".join(chr(0x101 + 2 * k) for k in range(MAX_LETTERS - 26))
SYMMETRIC = "".join(chr(0x430 + k) for k in range(MAX_LETTERS))
_FLIP = str.maketrans(PLAIN + TRANSPOSED, TRANSPOSED + PLAIN)

Terms = dict[str, Coefficient]
#: The number of a size in its theory. Size 0 is the literal 1.
Size = int


def transposed(word: str) -> str:
    return word[::-1].translate(_FLIP)


def collected(pairs: Iterable[tuple[str, Coefficient]]) -> Terms:
    terms: Terms = {}
    for word, coefficient in pairs:
        terms[word] = terms[word] + coefficient if word in terms else coefficient
    return {word: coefficient for word, coefficient in terms.items() if coefficient}


class Poly:
    """A sum of words of one shape, with non-zero coefficients. The empty word is the identity."""

    __slots__ = ("cols", "rows", "terms")

    def __init__(self, rows: Size, cols: Size, terms: Terms) -> None:
        self.rows, self.cols, self.terms = rows, cols, terms

    @staticmethod
    def identity(size: Size) -> Poly:
        return Poly(size, size, {"": ONE})

    @staticmethod
    def scalar(value: Coefficient) -> Poly:
        return Poly(0, 0, {"": value} if value else {})

    @property
    def is_scalar(self) -> bool:
        return self.rows == self.cols == 0 and not any(self.terms)

    @property
    def value(self) -> Coefficient:
        require(self.is_scalar, "a scalar is needed")
        return self.terms.get("", ZERO)

    @property
    def T(self) -> Poly:
        return Poly(self.cols, self.rows, {transposed(word): c for word, c in self.terms.items()})

    def __add__(self, other: Poly) -> Poly:
        require((self.rows, self.cols) == (other.rows, other.cols), "the terms of a sum differ in shape")
        return Poly(self.rows, self.cols, collected([*self.terms.items(), *other.terms.items()]))

    def __neg__(self) -> Poly:
        return self.scaled(-ONE)

    def __sub__(self, other: Poly) -> Poly:
        return self + -other

    def __mul__(self, other: Poly) -> Poly:
        require(self.cols == other.rows, "the factors of a product do not fit")
        require(len(self.terms) * len(other.terms) <= MAX_TERMS, "a product is too long")
        pairs = [(u + v, a * b) for u, a in self.terms.items() for v, b in other.terms.items()]
        return Poly(self.rows, other.cols, collected(pairs))

    def scaled(self, factor: Coefficient) -> Poly:
        return Poly(self.rows, self.cols, {w: c * factor for w, c in self.terms.items()} if factor else {})

    def __eq__(self, other: Any) -> bool:
        return bool(self.rows == other.rows and self.cols == other.cols and self.terms == other.terms)

    def __hash__(self) -> int:
        return hash((self.rows, self.cols, frozenset(self.terms)))

    def __repr__(self) -> str:
        terms = (word if c == 1 and word else f"({c}){word}" for word, c in self.terms.items())
        return " + ".join(terms) or "0"


def total(polys: Iterable[Poly]) -> Poly:
    return reduce(add, polys)


def product(polys: Iterable[Poly]) -> Poly:
    return reduce(mul, polys)
