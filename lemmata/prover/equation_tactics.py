"""Equations that completion cannot find by itself. Each hint adds those that it can justify."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE, factors, numerator
from lemmata.kernel.context import Fact, Kind, Term
from lemmata.kernel.polynomials import Poly
from lemmata.language.matrices import Trace
from lemmata.prover.property_inference import Structure

EFFORT = 1500


class Hints:
    def __init__(self, structure: Structure) -> None:
        self.structure, self.theory, self.signs = structure, structure.theory, structure.signs
        self.completion, self.ledger, self.derive = structure.completion, structure.ledger, structure.derive
        self._done: set[object] = set()

    def once(self, *key: object) -> bool:
        """Whether this is the first time."""
        new = key not in self._done
        self._done.add(key)
        return new

    def _is_zero(self, poly: Poly) -> bool:
        return not self.completion.reduced(poly).terms

    # ---------------------------------------------------------------- blocks

    def selectors(self) -> None:
        """How the ranges of one size lie to each other."""
        theory, show = self.theory, self.signs.show
        while theory.selectors and self.once("selectors", theory.letters):
            for (first, s), (second, t) in permutations(list(theory.selectors.items()), 2):
                if s.whole == t.whole and self.once("ranges", first, second):
                    stop, other_stop = (x.start + theory.sizes[x.length] for x in (s, t))
                    if gap := show(t.start - stop, False):
                        self.completion.add(self.derive(rules.apart, first, second, gap))
                    elif (before := show(t.start - s.start, False)) and (
                        after := show(stop - other_stop, False)
                    ):
                        self.ledger.define(rules.within, first, second, before, after)
            for letter, s in list(theory.selectors.items()):
                if Term("ones", (Poly.identity(s.whole),)) in theory.terms and self.once("ones", letter):
                    self.ledger.define(rules.select_ones, letter)
                for letters in self.structure.covers(s.whole):
                    if self.once("cover", letters):
                        self.completion.add(self.derive(rules.cover, letters))
            self.structure.absorb()

    # ---------------------------------------------------------------- traces and other functions

    def traces(self) -> None:
        """A trace may be rewritten at any rotation of its word."""
        self.entries()
        while self.has_traces() and self.once("traces", self.theory.atoms, self.completion.version):
            self.completion.settle()
            for a, _ in self.structure.applications("tr"):
                if len(a.terms) == 1:
                    self._rotate(next(iter(a.terms)))
            self.entries()

    def has_traces(self) -> bool:
        return any(a.rows for a, _ in self.structure.applications("tr"))

    def traced_rules(self) -> None:
        """The trace of a short rule, whose rotations may meet other rules."""
        for rule in list(self.completion.rules.values())[:30] if self.has_traces() else []:
            poly = rule.fact.poly
            if poly.rows == poly.cols != 0 and len(rule.lead) <= 4 and len(poly.terms) <= 3:
                self.completion.add(self.derive(rules.trace, rule.fact))

    def entries(self) -> None:
        for a, _ in self.structure.applications("tr"):
            if a.rows == 0 and self.once("entry", a):
                self.completion.add(self.derive(rules.entry, a))

    def _rotate(self, word: str) -> None:
        for rule, rest in self.completion.around(word):
            if self.once("rotation", rule.lead, rest):
                size = rule.fact.poly.rows
                zero = self.derive(rules.combine, size, size, [(ONE, "", rule.fact, rest)])
                self.completion.add(self.derive(rules.trace, zero))

    def congruences(self) -> None:
        """Two uses of one function are equal if their arguments are."""
        groups = defaultdict(list)
        for term in list(self.theory.terms):
            if term.function not in ("tr", "columns", "ones", "inverse", "name"):
                groups[term.function, *map(self.completion.reduced, term.args)].append(term)
        for first, *others in groups.values():
            for second in others:
                gaps = [self.completion.vanishes(a - b) for a, b in zip(first.args, second.args, strict=True)]
                if all(gaps) and self.once("congruent", first, second):
                    self.completion.add(self.derive(rules.congruent, first, second, gaps))

    # ---------------------------------------------------------------- inverses

    def cleared(self, poly: Poly, depth: int) -> Fact | None:
        """The goal is zero if it is so after multiplying away an inverse that starts one of its words."""
        rest = self.completion.reduced(poly)
        if not rest.terms or not depth or len(rest.terms) > 60:
            return self.completion.vanishes(poly)
        for a, z in self.structure.applications("inverse")[::-1]:
            starts = a.rows == rest.rows and any(word[:1] in z.terms for word in rest.terms)
            if starts and len(a.terms) > 1 and (zero := self.cleared(a * rest, depth - 1)):
                unit = Poly.identity(a.rows)
                gap = self.ledger.multiple(-unit, self.structure.zeros[z * a - unit], rest)
                whole = self.ledger.multiple(z, zero, Poly.identity(rest.cols))
                return self.completion.restate(self.derive(rules.rewrite, whole, gap), poly)
        return None

    def one_sided(self) -> None:
        """A square matrix with a left inverse has a right one, as have the factors of an invertible one."""
        structure = self.structure
        for poly, fact in list(structure.zeros.items()):
            if poly.rows == poly.cols != 0 and "" in poly.terms and self.once("one-sided", poly):
                whole = Poly(poly.rows, poly.cols, {w: c for w, c in poly.terms.items() if w})
                if whole.terms and structure.signs.scalars.is_unit(c := -poly.terms[""]):
                    unit = structure.rank(Poly.identity(poly.rows).scaled(c))
                    if unit:
                        structure.injective.setdefault(whole, self.derive(rules.rewrite, unit, fact))

    def inverses(self) -> None:
        """Gives a letter to the inverses that are known to exist and that nobody wrote."""
        structure = self.structure
        structure.refresh()
        for letter in [letter for letter in self.theory.shapes if letter not in self.theory.selectors]:
            a = structure.word(letter)
            if a.rows == a.cols:
                meaning = structure.meaning(a) or structure.meaning(a.T)
                if (not meaning or meaning.function not in ("pinv", "name")) and not structure.inverse(a):
                    structure.inverse(a.T)
            elif a.cols and structure.rank(a) and not self._is_zero(a.T * a - Poly.identity(a.cols)):
                structure.inverse(a.T * a)

    def hidden_inverses(self) -> None:
        """The same for the sums that are known to be invertible."""
        for poly in list(self.structure.nodes):
            if (
                poly.rows == poly.cols != 0
                and len(poly.terms) > 1
                and len(self.completion.reduced(poly).terms) > 1
            ):
                self.structure.inverse(poly)

    # ---------------------------------------------------------------- real matrices

    def cancel(self, core: Fact, w: Poly, effort: int = 0) -> Fact | None:
        """W'PW = 0 gives W = 0 for a definite P, and P W = 0 for a semidefinite one."""
        if not self.completion.vanishes(w.T * core.poly * w, effort):
            return None
        unit = core.poly == Poly.identity(w.rows)
        root = core.poly if unit else self.structure.root(core)
        square = self.completion.vanishes(w.T * root * root * w, EFFORT)
        zero = square and self.derive(rules.real, square, root * w)
        if zero and not unit and core.kind is Kind.DEFINITE and (inverse := self.structure.inverse(root)):
            zero = (
                self.completion.restate(self.ledger.multiple(inverse, zero, Poly.identity(w.cols)), w, EFFORT)
                or zero
            )
        if zero:
            self.completion.add(zero)
        return zero

    def null_spaces(self) -> None:
        """What a sum of terms W'PW sends to zero, each P W does."""
        structure = self.structure
        for a, letter in structure.applications("pinv"):
            if a.rows == a.cols != 0 and structure.sign(a) and self.once("null", a):
                null = Poly.identity(a.rows) - letter * a
                for part in (parts := structure.sandwiches(a)[:1]):
                    self.cancel(part.core, part.outer * null, EFFORT)
                if not parts and len(structure.summands(a)) > 1:
                    self._split_sum(a, null)
        reader = structure.reader
        for node, value in list(reader.values.items()):
            if value.is_scalar and (isinstance(node, Trace) or node in reader.named) and self._is_zero(value):
                self._traceless(reader.named.get(node) or reader.values[node.args[0]])
        for poly in list(structure.zeros):
            for side in (poly, -poly):
                for part in structure.sandwiches(side)[:1] if side.rows == side.cols else []:
                    if part.factors and self.once("null part", side):
                        self.cancel(part.core, part.outer)

    def _traceless(self, poly: Poly) -> None:
        """A semidefinite matrix with no trace is zero."""
        fact = self.structure.sign(poly) if self.once("traceless", poly) else None
        if fact and (negated := self.completion.restate(self.derive(rules.trace_bound, fact), -poly)):
            self.completion.add(self.structure.learn(self.derive(rules.squeeze, fact, negated)))

    def scalar_roots(self) -> None:
        """r r = s s gives r = s, for r, s >= 0."""
        for equation in list(self.signs.scalars.unsolved):
            found = factors(numerator(equation.poly.value))
            if len(found) == 2:
                halves = [(found[0][0] + sign * found[1][0]) / 2 for sign in (1, -1)]
                r, s = (self.signs.best(half) or self.signs.best(-half) for half in halves)
                self._pass(r, s, Poly.identity(0))

    def _split_sum(self, a: Poly, null: Poly) -> None:
        parts = self.structure.all_signs(self.structure.summands(a))
        for k, part in enumerate(parts):
            others = self.derive(rules.sandwich, self.derive(rules.add, parts[:k] + parts[k + 1 :]), null)
            own = self.derive(rules.sandwich, part, null)
            if negated := self.completion.restate(others, -own.poly, EFFORT):
                self.completion.add(self.derive(rules.squeeze, own, negated))
                for inner in self.structure.sandwiches(part.poly)[:1]:
                    self.cancel(inner.core, inner.outer * null, EFFORT)

    def real(self, rest: Poly) -> None:
        """The goal, or a rule less its first letter, may be zero because its square is."""
        candidates = [rest, rest.T] if len(rest.terms) <= 8 and not rest.is_scalar else []
        for rule in list(self.completion.rules.values())[:40]:
            poly, first = rule.fact.poly, rule.lead[0]
            if (
                len(poly.terms) <= 4
                and len(rule.lead) > 1
                and all(word.startswith(first) for word in poly.terms)
            ):
                candidates.append(
                    Poly(self.theory.shapes[first][1], poly.cols, {w[1:]: c for w, c in poly.terms.items()})
                )
        for w in candidates:
            if not self._is_zero(w):
                self.cancel(self.ledger.identity(w.rows), w)

    # ---------------------------------------------------------------- roots

    def roots(self, rest: Poly) -> None:
        """A root passes through whatever its square does, and is the only semidefinite one."""
        structure = self.structure
        roots = [(a, r) for a, r in structure.applications("root") if a.rows]
        between = [*map(structure.word, self.theory.shapes), *structure.nodes] if roots else []
        between += [e * e.T for e in map(structure.word, self.theory.selectors)]
        between = [w for w in dict.fromkeys([*between, *(w.T for w in between)]) if 0 < len(w.terms) <= 3]
        for g, r in roots:
            for h, s in roots:
                for w in between:
                    if (w.rows, w.cols) == (g.rows, h.rows) and self._is_zero(g * w - w * h):
                        self._pass(self.structure.sign(r), self.structure.sign(s), w)
            unit = Poly.identity(g.rows)
            for other in self._rivals(r, rest, between):
                if self._is_zero(other * other - g) and not self._is_zero(other - r):
                    self._pass(
                        structure.sign(r), structure.sign(other) or self.commuting_product(other), unit
                    )

    def _rivals(self, root: Poly, rest: Poly, between: list[Poly]) -> Iterator[Poly]:
        ((letter, _),) = root.terms.items()
        if letter in rest.terms and self.signs.scalars.is_unit(rest.terms[letter]):
            yield root - rest.scaled(ONE / rest.terms[letter])
        for poly in dict.fromkeys([*between, *self.structure.nodes]):
            if poly.rows == poly.cols == root.rows and len(poly.terms) <= 8:
                yield poly

    def _pass(self, r: Fact | None, s: Fact | None, w: Poly) -> None:
        if r and s and not self._is_zero(r.poly * w - w * s.poly):
            squares = self.completion.vanishes(r.poly * r.poly * w - w * s.poly * s.poly, EFFORT)
            if squares:
                self.completion.add(self.derive(rules.roots_commute, r, s, w, squares))

    def commuting_product(self, poly: Poly) -> Fact | None:
        """A product of semidefinite matrices that commute is semidefinite: A B = A^(1/2) B A^(1/2)."""
        structure, parts = self.structure, self.structure.split(poly)
        facts = structure.all_signs(factor.poly for factor in parts[1]) if parts else []
        weight = self.signs.best(parts[0]) if parts else None
        if not facts or not weight or poly.rows == 0:
            return None
        if not all(
            self.completion.vanishes(a.poly * b.poly - b.poly * a.poly, EFFORT)
            for a, b in combinations(facts, 2)
        ):
            return None
        result = facts.pop()
        for fact in reversed(facts):
            root = structure.root(fact)
            self._pass(structure.sign(root), structure.sign(root), result.poly)
            around = structure.around(result, root, structure.rank(root))
            if not (longer := self.completion.restate(around, fact.poly * result.poly, EFFORT)):
                return None
            result = longer
        found = structure.plus_zero(self.derive(rules.scale, weight, result), poly)
        return found and structure.learn(found)
