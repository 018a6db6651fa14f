"""Polynomials as they were written: their factors and terms, and the facts known about each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Basic, S

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE, ZERO, Coefficient
from lemmata.kernel.context import Fact, Kind, Term
from lemmata.kernel.polynomials import Poly, product
from lemmata.kernel.statement_translator import Reader
from lemmata.language import matrices as m
from lemmata.language.nodes import Definition
from lemmata.prover.sign_inference import Signs


class Factor(NamedTuple):
    """A factor of a product, with the expression of which it is the value or the transposed value."""

    poly: Poly
    node: m.Matrix | None


class Forms:
    def __init__(self, reader: Reader, signs: Signs) -> None:
        self.reader, self.theory, self.signs = reader, reader.theory, signs
        self.completion, self.ledger, self.derive = signs.completion, signs.ledger, signs.ledger.derive
        self.zeros: dict[Poly, Fact] = {}
        self.semidefinite: dict[Poly, Fact] = {}
        self.injective: dict[Poly, Fact] = {}
        #: An expression for each polynomial that is the value of one.
        self.nodes: dict[Poly, m.Matrix] = {}
        #: The polynomials whose sign has been looked for since the last refresh.
        self.examined: dict[Poly, None] = {}
        self._ranked: set[Poly] = set()
        self._indexed = 0

    def learn(self, fact: Fact) -> Fact:
        poly = fact.poly
        if fact.kind is Kind.ZERO:
            self.zeros[poly] = fact
        elif poly.is_scalar:
            if fact.kind is not Kind.INJECTIVE:
                self.signs.add(fact)
        elif fact.kind is Kind.INJECTIVE:
            self.injective.setdefault(poly, fact)
        elif poly not in self.semidefinite or fact.kind is Kind.DEFINITE:
            self.semidefinite[poly] = fact
        return fact

    def refresh(self) -> None:
        """Looks again, at the expressions read since and at those that showed nothing before."""
        self.examined, self._ranked = {}, set()
        for node in list(self.reader.values)[self._indexed :]:
            if isinstance(node, m.Matrix):
                self.nodes.setdefault(self.written(node), node)
        self._indexed = len(self.reader.values)

    def written(self, node: Basic) -> Poly:
        return self.reader.named.get(node) or self.reader.values[node]

    def meaning(self, poly: Poly) -> Term | None:
        """What the polynomial stands for, if it is one defined letter."""
        if len(poly.terms) == 1 and ONE in poly.terms.values():
            term = self.theory.legend.get(next(iter(poly.terms)))
            return term if isinstance(term, Term) else None
        return None

    def spelled(self, poly: Poly) -> Poly:
        """What a letter is the name of; any other polynomial as it is."""
        term = self.meaning(poly)
        return term.args[0] if term and term.function == "name" else poly

    def applications(self, *functions: str) -> list[tuple[Poly, Poly]]:
        """The first argument and the value of each use of these functions."""
        return [
            (term.args[0], value) for term, value in self.theory.terms.items() if term.function in functions
        ]

    def covers(self, size: int, position: Coefficient = ZERO, letters: str = "") -> Iterator[str]:
        """The runs of selectors that make up a whole size."""
        if position == self.theory.sizes[size]:
            yield letters
        for letter, s in list(self.theory.selectors.items()):
            if s.whole == size and s.start == position:
                yield from self.covers(size, position + self.theory.sizes[s.length], letters + letter)

    def plus_zero(self, fact: Fact, poly: Poly) -> Fact | None:
        """The same fact about an equal polynomial."""
        gap = poly - fact.poly
        for sign, known in ((ONE, self.zeros.get(gap)), (-ONE, self.zeros.get(-gap))):
            if known:
                return self.derive(rules.rewrite, fact, self.ledger.scaled(sign, known))
        return self.completion.restate(fact, poly)

    # ---------------------------------------------------------------- products

    def factors(self, node: m.Matrix, top: bool = True) -> tuple[Coefficient, list[Factor]]:
        """The expression as a scalar times a product."""
        values, args = self.reader.values, node.args
        if top or node not in self.reader.named:
            match node:
                case m.MatrixProduct():
                    parts = [self.factors(arg, False) for arg in args]
                    return product([Poly.scalar(c) for c, _ in parts]).value, [
                        x for _, xs in parts for x in xs
                    ]
                case m.ScalarMultiple():
                    c, found = self.factors(args[1], False)
                    return c * self.reader.scalar(args[0]), found
                case m.Transpose():
                    c, found = self.factors(args[0], False)
                    return c, [Factor(x.poly.T, x.node) for x in reversed(found)]
                case Definition():
                    return self.factors(args[1], False)
                case m.Identity():
                    return ONE, []
                case m.MatrixPower() if args[1] is not S.NegativeOne and args[1] is not S.Half:
                    base = m.MatrixPower(args[0], S.Half) if args[1].q == 2 else args[0]
                    base = m.MatrixPower(base, S.NegativeOne) if args[1] < 0 else base
                    return ONE, [Factor(values[base], base)] * abs(args[1].p)
                case m.Slice() if top or not (
                    values[node] in self.injective or values[node].T in self.injective
                ):
                    whole = values[args[0]]
                    down, across = (
                        self.theory.selector(size, self.reader.scalar(start), self.reader.size(length))
                        for size, start, length in (
                            (whole.rows, args[1], node.rows),
                            (whole.cols, args[3], node.cols),
                        )
                    )
                    c, found = self.factors(args[0], False)
                    return c, [
                        x for x in (Factor(down.T, None), *found, Factor(across, None)) if any(x.poly.terms)
                    ]
        kept_whole = isinstance(node, m.Slice) and node not in self.reader.named
        return not kept_whole and self.letters(values[node]) or (ONE, [Factor(values[node], node)])

    def letters(self, poly: Poly) -> tuple[Coefficient, list[Factor]] | None:
        if len(poly.terms) != 1:
            return None
        ((word, c),) = poly.terms.items()
        return c, [Factor(self.word(letter), None) for letter in word]

    def word(self, word: str) -> Poly:
        return Poly(self.theory.shapes[word[0]][0], self.theory.shapes[word[-1]][1], {word: ONE})

    def split(self, poly: Poly) -> tuple[Coefficient, list[Factor]] | None:
        """The polynomial as a scalar times a product, if it is known as more than itself."""
        node = self.nodes.get(poly)
        if node and (len(poly.terms) > 1 or self.theory.offers and self.theory.selectors):
            c, found = self.factors(node)
        else:
            c, found = self.letters(poly) or (ONE, [Factor(poly, None)])
        return None if c == 1 and len(found) == 1 and found[0].poly == poly else (c, found)

    def chain(self, poly: Poly) -> list[Poly]:
        """The matrix factors of the polynomial."""
        if parts := self.split(poly):
            return [x.poly for x in parts[1]]
        parts = self.split(poly.T)
        return [x.poly.T for x in reversed(parts[1])] if parts else [poly]

    def summands(self, poly: Poly) -> list[Poly]:
        node = self.nodes.get(poly)
        if isinstance(node, m.MatrixSum):
            return [self.reader.values[term] for term in node.args]
        return [Poly(poly.rows, poly.cols, {word: c}) for word, c in poly.terms.items()]
