"""Determinants, taken apart by the product rule and Sylvester's identity."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement

from lemmata.kernel import rules
from lemmata.kernel.coefficients import Coefficient
from lemmata.kernel.polynomials import Poly, product
from lemmata.prover.equation_tactics import EFFORT, Hints

#: How many times the determinants that come from taking one apart are themselves taken apart.
DEPTH = 3


class Determinants:
    def __init__(self, hints: Hints) -> None:
        self.hints, self.structure, self.theory = hints, hints.structure, hints.theory
        self.completion, self.derive = hints.completion, hints.derive
        self._depths: dict[Poly, int] = {}
        self._depth = 0
        #: For each order of blocks and each normal form, the one matrix that is eliminated.
        self._eliminated: dict[tuple[str, Poly], Poly] = {}

    def relate(self) -> None:
        for a, _ in self.structure.applications("det"):
            self._depths.setdefault(a, 0)
        for self._depth in range(DEPTH):
            for a in [a for a, depth in self._depths.items() if depth == self._depth]:
                self._take_apart(a)
        written = [a for a, depth in self._depths.items() if depth == 0]
        normal = {self.completion.reduced(a): a for a in written}
        pairs = [*combinations_with_replacement(written[:8], 2)]
        pairs += [
            (a, b)
            for a in written[:4]
            for b, depth in self._depths.items()
            if depth == 1 and len(a.terms) == 1
        ]
        for a, b in pairs:
            if a.rows == b.rows and len(a.terms) * len(b.terms) <= 36:
                for left, right in dict.fromkeys([(a, b), (b, a), (a, b.T), (a.T, b)]):
                    whole = self.completion.reduced(left * right)
                    if whole in normal or not any(whole.terms):
                        self._product(left, right, normal.get(whole, whole))

    def _wanted(self, a: Poly) -> None:
        if a.rows and any(a.terms) and a.T not in self._depths:
            self._depths.setdefault(a, self._depth + 1)

    def _product(self, a: Poly, b: Poly, whole: Poly, effort: int = 0) -> bool:
        if self.hints.once("det", a, b, whole, self.completion.version) and (
            gap := self.completion.vanishes(a * b - whole, effort)
        ):
            for rank in filter(None, map(self.structure.rank, (a, b))):
                self.derive(rules.det_sign, rank)  # The equation can then be solved for the newer atom.
            self.completion.add(self.derive(rules.det_product, a, b, whole, gap))
            return True
        return False

    def _equal(self, a: Poly, b: Poly, effort: int = 0) -> None:
        if a != b:
            self._product(Poly.identity(a.rows), b, a, effort)

    def _sylvester(self, left: Poly, right: Poly) -> Poly:
        """The other side's matrix, in normal form."""
        self.completion.add(self.derive(rules.sylvester, left, right))
        other = Poly.identity(right.rows) + right * left
        simple = self.completion.reduced(other)
        self._equal(other, simple)
        return simple

    def _take_apart(self, a: Poly) -> None:
        structure, unit = self.structure, Poly.identity(a.rows)
        simple = self.completion.reduced(a)
        self._equal(a, simple)
        if len(simple.terms) < len(a.terms) or len(simple.terms) == 1:
            self._wanted(simple)
        for flipped in (a, a.T):
            if term := structure.meaning(flipped):
                inner = term.args[0]
                if term.function == "name":
                    self._equal(flipped, inner)
                elif term.function == "root":
                    self._product(flipped, flipped, inner)
                elif term.function == "inverse":
                    self._product(inner, flipped, unit)
                if term.function in ("name", "root", "inverse"):
                    self._depths.setdefault(inner, self._depth)
                    return self._take_apart(inner)
        if (parts := structure.split(a)) and self._factors(a, parts[0], [x.poly for x in parts[1]]):
            return
        for letters in list(structure.covers(a.rows))[:2]:
            if len(letters) <= 4 and all(self.theory.selectors[letter].length == 0 for letter in letters):
                self.completion.add(self.derive(rules.leibniz, a, letters))
                return self.hints.entries()
            for order in (letters, letters[::-1]) if len(a.terms) > 1 or self._depth == 0 else ():
                if self._eliminated.setdefault((order, simple), a) == a:
                    self._blocks(a, order)
        if len(a.terms) > 1:
            for pivot, inverse in list(self._pivots(a)):
                self._update(a, pivot, inverse)

    def _factors(self, a: Poly, c: Coefficient, factors: list[Poly]) -> bool:
        """Splits a product wherever it is square."""
        pieces, run = [] if c == 1 else [Poly.identity(a.rows).scaled(c)], []
        for factor in factors:
            run.append(factor)
            if factor.cols == a.rows:
                pieces, run = [*pieces, product(run)], []
        if len(pieces) < 2:
            return False
        whole = pieces[0]
        for k, piece in enumerate(pieces[1:], 2):
            before, whole = whole, a if k == len(pieces) else whole * piece
            self._product(before, piece, whole)
        for piece in pieces:
            if any(piece.terms) and piece not in self._depths:
                self._depths[piece] = self._depth
                self._take_apart(piece)
        return True

    def _pivots(self, a: Poly) -> Iterator[tuple[Poly, Poly]]:
        """Invertible matrices that may differ from this one by a single product."""
        parts = self.structure.summands(a)
        known = [poly for poly, _ in self.structure.applications("inverse")] + [
            b for b, d in self._depths.items() if d == 0
        ]
        for pivot in dict.fromkeys([*parts, *(a - part for part in parts), *known, Poly.identity(a.rows)]):
            if (
                pivot.rows == a.rows
                and pivot != a
                and self._difference(a, pivot)
                and (inverse := self.structure.inverse(pivot))
            ):
                yield pivot, inverse

    def _difference(self, a: Poly, pivot: Poly) -> list[Poly]:
        """The factors of the difference, if it is a product or a single matrix."""
        rest = a - pivot
        for form in (rest, self.completion.reduced(rest)):
            if parts := self.structure.split(form):
                factors = [x.poly for x in parts[1]]
                return [factors[0].scaled(parts[0]), *factors[1:]] if factors else [form]
            if len(form.terms) == 1 or form in self.structure.nodes:
                return [form]
        return []

    def _update(self, a: Poly, pivot: Poly, inverse: Poly) -> None:
        """det(A + U V) = det A det(I + A^-1 U V), and then each rotation of the product."""
        factors = self._difference(a, pivot)
        if any(inverse.terms):
            factors = [inverse, *factors]
        elif factors:
            factors[0] = inverse * factors[0]
        if factors and self._product(pivot, whole := Poly.identity(a.rows) + product(factors), a, EFFORT):
            self._wanted(pivot)
            self._equal(whole, self.completion.reduced(whole))
            for k in range(1, len(factors)):
                other = self._sylvester(product(factors[:k]), product(factors[k:]))
                if sum(map(len, other.terms)) < sum(map(len, whole.terms)):
                    self._wanted(other)

    def _blocks(self, a: Poly, letters: str) -> None:
        """Eliminates one row and column of blocks at a time."""
        reduced, unit = self.completion.reduced, Poly.identity(a.rows)
        selectors = [self.structure.word(letter) for letter in letters]
        for k, e in enumerate(selectors):
            others = unit - e * e.T
            pivot = reduced(e.T * a * e)
            below, beside = reduced(others * a * e), reduced(e.T * a * others)
            rest = e * e.T + others * a * others
            diagonal = unit + e * (pivot - Poly.identity(e.cols)) * e.T
            inverse = self._inverse(pivot) if below.terms and beside.terms else None
            if inverse:
                rest -= below * inverse * beside
                shears = (below * inverse, e.T), (e, inverse * beside)
                chain = [unit + product(shears[0]), rest, diagonal, unit + product(shears[1])]
            elif below.terms and beside.terms or k == 0 and len(pivot.terms) == 1 and len(a.terms) == 1:
                return
            else:
                shears = (below, e.T), (e, beside)
                chain = (
                    [rest, unit + e * beside, diagonal]
                    if beside.terms
                    else [diagonal, unit + below * e.T, rest]
                )
            for shear in shears:
                self._sylvester(*shear)
            self._wanted(self._sylvester(e, (pivot - Poly.identity(e.cols)) * e.T))
            whole = chain[0]
            for piece in chain[1:-1]:
                before, whole = whole, reduced(whole * piece)
                self._product(before, piece, whole)
            self._product(whole, chain[-1], a, EFFORT)
            a = reduced(rest)
            self._equal(rest, a)

    def _inverse(self, a: Poly) -> Poly | None:
        same = (
            z
            for b, z in self.structure.applications("inverse")
            if b.rows == a.rows and self.completion.vanishes(a - b)
        )
        return next(same, None) or self.structure.inverse(a)
