"""What the form of an expression shows: definite plus semidefinite is definite, and so on."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE
from lemmata.kernel.context import Fact, Kind, Term
from lemmata.kernel.polynomials import Poly, product, total
from lemmata.language import matrices as m
from lemmata.prover.syntax_index import Factor, Forms


class Sandwich(NamedTuple):
    """W'PW, where W is the product of the factors."""

    core: Fact
    factors: list[Factor]

    @property
    def outer(self) -> Poly:
        return product([Poly.identity(self.core.poly.rows), *(factor.poly for factor in self.factors)])


class Structure(Forms):
    # ---------------------------------------------------------------- signs

    def sandwiches(self, poly: Poly) -> list[Sandwich]:
        """The ways to see the polynomial as W'PW with W not I, from the smallest P."""
        if not (parts := self.split(poly)):
            return []
        c, inner = parts
        outer: list[Factor] = []
        size, layers = poly.rows, []
        while True:
            layers.append((c, size, inner, outer))
            if len(inner) < 2 or inner[0].poly.T not in (inner[-1].poly, -inner[-1].poly):
                break
            c = c if inner[-1].poly == inner[0].poly.T else -c
            size, inner, outer = inner[-1].poly.rows, inner[1:-1], [inner[-1], *outer]
        found = []
        for c, size, inner, outer in reversed(layers):
            middle = product([Poly.identity(size), *(x.poly for x in inner)])
            weight = (outer or c != 1 or len(inner) < 2) and self.signs.best(c)
            if weight and (core := self.sign(middle) if inner else self.ledger.identity(size)):
                found.append(Sandwich(core if c == 1 else self.derive(rules.scale, weight, core), outer))
        return found

    def sign(self, poly: Poly) -> Fact | None:
        """The fact that the polynomial is definite or else semidefinite, if its form shows that."""
        if poly.is_scalar:
            return self.signs.best(poly.value)
        known = self.semidefinite.get(poly)
        if poly.rows != poly.cols or known and known.kind is Kind.DEFINITE or poly in self.examined:
            return known
        self.examined[poly] = None
        if not self.semidefinite and poly != poly.T:
            return None
        self.ledger.budget.spend(10)
        fact = self._sign(poly)
        fact = fact if fact and (not known or fact.kind is Kind.DEFINITE) else known
        if fact and fact.kind is not Kind.DEFINITE and poly in self.injective:
            fact = self.derive(rules.definite, fact, self.injective[poly])
        return fact and self.learn(fact)

    def _sign(self, poly: Poly) -> Fact | None:
        if not poly.terms:
            return self.derive(rules.sandwich, self.ledger.identity(poly.rows), poly)
        if term := self.meaning(poly):
            return self._defined_sign(poly, term)
        if poly != poly.T and (flipped := self.semidefinite.get(poly.T)):
            gap = self.ledger.scaled(-ONE, self.derive(rules.symmetric, flipped))
            return self.derive(rules.rewrite, flipped, gap)
        fact: Fact | None = None
        if views := self.sandwiches(poly):
            fact = self.sandwich(*views[0])
        elif isinstance(node := self.nodes.get(poly), m.BlockMatrix):
            down, across = self.partition(node)
            grid = [[self.reader.values[block] for block in row] for row in node.args]
            backwards = [row[::-1] for row in grid[::-1]]
            if down == across:
                fact = self._eliminate(down, grid) or self._eliminate(down[::-1], backwards)
        elif len(parts := self.summands(poly)) > 1 and (facts := self.all_signs(parts)):
            fact = self.derive(rules.add, facts)
        return fact and self.plus_zero(fact, poly)

    def all_signs(self, polys: Iterable[Poly]) -> list[Fact]:
        """The sign of each, or nothing if one has none."""
        facts = []
        for poly in polys:
            if not (fact := self.sign(poly)):
                return []
            facts.append(fact)
        return facts

    def _defined_sign(self, letter: Poly, term: Term) -> Fact | None:
        a = term.args[0]
        inner = self.sign(a) if term.function in ("name", "inverse", "root", "pinv") else None
        if inner is None:
            return None
        if term.function == "name":
            return self.plus_zero(inner, letter)
        if term.function == "root":
            square = inner.kind is Kind.DEFINITE and self.plus_zero(inner, letter * letter)
            rank = square and self.derive(rules.right_factor, square, letter, letter)
            return self.derive(rules.definite, self.semidefinite[letter], rank) if rank else None
        if a != a.T:
            self.completion.add(self.derive(rules.symmetric, inner))
        around = self.derive(rules.sandwich, inner, letter)
        if term.function == "pinv":
            return self.completion.restate(around, letter, effort=2000)
        unit = Poly.identity(a.rows)
        gap = self.ledger.multiple(-letter.T, self.zeros[a * letter - unit], unit)
        fact = self.completion.restate(self.derive(rules.rewrite, around, gap), letter, effort=2000)
        rank = self.rank(letter)
        return self.derive(rules.definite, fact, rank) if fact and rank else fact

    def sandwich(self, core: Fact, factors: list[Factor]) -> Fact:
        for factor in factors:
            core = self.around(
                core, factor.poly, self.rank(factor.poly) if core.kind is Kind.DEFINITE else None
            )
        return core

    def around(self, core: Fact, w: Poly, rank: Fact | None) -> Fact:
        if rank and core.kind is Kind.DEFINITE:
            return self.derive(rules.strict_sandwich, [core], [w], [Poly.identity(w.rows)], rank)
        return self.derive(rules.sandwich, core, w)

    def partition(self, node: m.BlockMatrix) -> tuple[list[Poly], list[Poly]]:
        """The selectors of the rows of blocks, and of the columns."""
        value = self.written(node)
        return (
            self.reader.partition(value.rows, [row[0].rows for row in node.args]),
            self.reader.partition(value.cols, [block.cols for block in node.args[0]]),
        )

    def blockwise(self, poly: Poly) -> Fact | None:
        """The sign of any matrix whose size is partitioned."""
        runs = list(islice(self.covers(poly.rows), 2)) if poly.rows else []
        for letters in runs + [run[::-1] for run in runs]:
            selectors = [self.word(letter) for letter in letters]
            grid = [[self.completion.reduced(e.T * poly * f) for f in selectors] for e in selectors]
            fact = self._eliminate(selectors, grid)
            if fact := fact and self.completion.restate(fact, poly, effort=1000):
                return self.learn(fact)
        return None

    def _alike(self, poly: Poly) -> Fact | None:
        """The sign of a polynomial that is a known one in another form."""
        known = [fact for other, fact in self.semidefinite.items() if other.rows == poly.rows]
        if poly.is_scalar or not known:
            return None
        self.completion.complete(effort=1500)
        simple = self.completion.reduced(poly)
        fact = next((fact for fact in known[:12] if self.completion.reduced(fact.poly) == simple), None)
        return fact and self.completion.restate(fact, poly)

    def _eliminate(self, down: list[Poly], grid: list[list[Poly]]) -> Fact | None:
        """By elimination: a block matrix is as definite as its first block and that block's complement."""
        cores, outers = [], []
        for k, selector in enumerate(down):
            pivot, row = grid[k][k], selector.T
            core = self.sign(pivot) or self.sign(self.completion.reduced(pivot))
            core = self.plus_zero(core, pivot) if core else self._alike(pivot) if k else None
            later = [j for j in range(k + 1, len(down)) if grid[k][j].terms]
            inverse = self.inverse(pivot) if core and later else pivot
            if not core or not inverse:
                return None
            for j in later:
                row += inverse * grid[k][j] * down[j].T
                for i in range(k + 1, len(down)):
                    grid[i][j] -= grid[i][k] * inverse * grid[k][j]
            cores.append(core)
            outers.append(row)
        if all(core.kind is Kind.DEFINITE for core in cores):
            # The sum of selector · outer is I plus a nilpotent matrix, so a finite series inverts it.
            unit = Poly.identity(down[0].rows)
            upper = total(selector * row for selector, row in zip(down, outers, strict=True))
            nilpotent, series = self.completion.reduced(unit - upper), unit
            for _ in down[1:]:
                series = self.completion.reduced(unit + nilpotent * series)
            if rank := self.completion.restate(self.ledger.identity(unit.rows), series * upper, effort=1000):
                return self.derive(rules.strict_sandwich, cores, outers, [series * s for s in down], rank)
        return self.derive(
            rules.add, [self.derive(rules.sandwich, *pair) for pair in zip(cores, outers, strict=True)]
        )

    # ---------------------------------------------------------------- ranks and inverses

    def existing_inverse(self, poly: Poly) -> Poly | None:
        terms = self.theory.terms
        if (term := self.meaning(poly)) and term.function == "inverse":
            return term.args[0]
        if (term := self.meaning(poly.T)) and term.function == "inverse":
            return term.args[0].T
        if not any(poly.terms):
            c = poly.terms.get("")
            return Poly.identity(poly.rows).scaled(ONE / c) if self.signs.scalars.is_unit(c) else None
        flipped = terms.get(Term("inverse", (poly.T,)))
        return terms.get(Term("inverse", (poly,))) or flipped and flipped.T

    def inverse(self, poly: Poly) -> Poly | None:
        """The inverse, which gets a letter if it has none."""
        if poly.rows == poly.cols == 0:
            poly = Poly.scalar(self.theory.entry(poly))
        if poly.rows == poly.cols and not self.existing_inverse(poly) and (rank := self.rank(poly)):
            self.ledger.define(rules.invert, rank)
            self.absorb()
        return self.existing_inverse(poly)

    def root(self, fact: Fact) -> Poly:
        if Term("root", (fact.poly,)) not in self.theory.terms:
            self.ledger.define(rules.root, fact)
            self.absorb()
        return self.theory.root(fact.poly)

    def absorb(self) -> None:
        """Takes in the facts that the kernel has added."""
        for fact in self.ledger.news():
            self.learn(fact)
            if fact.kind is Kind.ZERO:
                self.completion.add(fact)
            elif fact.kind is not Kind.INJECTIVE and fact.poly != fact.poly.T:
                self.completion.add(self.derive(rules.symmetric, fact))

    def rank(self, poly: Poly) -> Fact | None:
        """The fact that the polynomial has full column rank, if its form shows that."""
        if poly not in self.injective and poly not in self._ranked and poly.terms:
            self._ranked.add(poly)
            if fact := self._rank(poly):
                self.injective[poly] = fact
        return self.injective.get(poly)

    def left_inverted(self, left: Poly, poly: Poly, effort: int = 0) -> Fact | None:
        unit = self.ledger.identity(poly.cols)
        whole = (
            self.plus_zero(unit, left * poly)
            if not effort
            else self.completion.restate(unit, left * poly, effort)
        )
        return whole and self.derive(rules.right_factor, whole, left, poly)

    def _rank(self, poly: Poly) -> Fact | None:
        square = poly.rows == poly.cols
        if square and (inverse := self.existing_inverse(poly)):
            return self.left_inverted(inverse, poly)
        if square and (fact := self.sign(poly)) and fact.kind is Kind.DEFINITE:
            return fact
        if square and poly.T in self.injective and (inverse := self.inverse(poly.T)):
            return self.left_inverted(inverse.T, poly)
        for flipped in (poly, poly.T) if square else ():
            det = self.theory.terms.get(Term("det", (flipped,)))
            if (
                det
                and self.signs.scalars.is_unit(det.value, ask=False)
                and self.theory.det(poly) == det.value
            ):
                unit = self.ledger.identity(0)
                nonzero = self.derive(rules.right_factor, unit, Poly.scalar(ONE / det.value), det)
                return self.derive(rules.det_nonzero, poly, nonzero)
        for flipped in (poly, poly.T):
            term = self.meaning(flipped)
            if term and term.function == "name":
                inner = self.rank(term.args[0] if flipped is poly else term.args[0].T)
                return inner and self.plus_zero(inner, poly)
        if (parts := self.split(poly)) and self.signs.scalars.is_unit(parts[0]):
            ranks = [self.rank(factor.poly) for factor in parts[1]]
            if all(ranks):
                gram = self.sandwich(self.ledger.identity(poly.rows), parts[1])
                whole = product([Poly.identity(poly.rows), *(factor.poly for factor in parts[1])])
                left = whole.T.scaled(ONE / parts[0])
                fact = self.plus_zero(gram, left * poly)
                return fact and self.derive(rules.right_factor, fact, left, poly)
        return self._by_gram(poly)

    def _by_gram(self, poly: Poly) -> Fact | None:
        """W has full column rank if W'W is definite, or some L W is known to have it."""
        if len(poly.terms) > 4:
            return None
        gram = poly.T * poly
        if gram - Poly.identity(poly.cols) in self.zeros:
            return self.left_inverted(poly.T, poly)
        for whole, fact in (
            [*self.injective.items(), *self.semidefinite.items()] if len(poly.terms) == 1 else []
        ):
            ((word, c),) = poly.terms.items()
            if (
                c == 1
                and word
                and fact.kind.implies(Kind.INJECTIVE)
                and all(w.endswith(word) for w in whole.terms)
            ):
                left = Poly(whole.rows, poly.rows, {w[: -len(word)]: k for w, k in whole.terms.items()})
                return self.derive(rules.right_factor, fact, left, poly)
        if poly.cols == 0 or isinstance(self.nodes.get(poly), m.BlockMatrix):
            simple = self.completion.reduced(gram)
            sign = self.sign(simple) or self.blockwise(simple)
            if sign and sign.kind is Kind.DEFINITE and (square := self.completion.restate(sign, gram)):
                return self.derive(rules.right_factor, square, poly.T, poly)
        return None
