"""Inequalities that hold wherever their matrices exist, derived for the matrices at hand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from lemmata.kernel import rules
from lemmata.kernel.coefficients import Coefficient, denominator
from lemmata.kernel.context import Fact, Kind
from lemmata.kernel.polynomials import Poly, product, transposed
from lemmata.prover.equation_tactics import EFFORT, Hints
from lemmata.prover.sign_inference import Tactic


class Lemmas:
    def __init__(self, hints: Hints) -> None:
        self.hints, self.structure, self.theory, self.signs = (
            hints,
            hints.structure,
            hints.theory,
            hints.signs,
        )
        self.completion, self.ledger, self.derive = hints.completion, hints.ledger, hints.derive
        self._lemmas: dict[Poly, Fact] = {}

    def keep(self, fact: Fact | None) -> None:
        if fact and fact.poly.terms and (fact.poly not in self._lemmas or fact.kind is Kind.DEFINITE):
            self._lemmas[fact.poly] = fact

    def gather(self, thorough: bool) -> None:
        structure = self.structure
        for poly in [*map(structure.word, self.theory.shapes), *structure.nodes]:
            if poly.rows == poly.cols != 0:
                structure.sign(poly)
        inverses = [
            (a, z) for a, z in structure.applications("inverse", "pinv") if a.rows and structure.sign(a)
        ]
        for a, inverse in inverses:
            if self.hints.once("complements", a):
                self._complements(a, inverse)
        for fact in [fact for fact in structure.semidefinite.values() if fact in self.ledger.stated]:
            if len(fact.poly.terms) > 1 or len(structure.spelled(fact.poly).terms) > 1:
                self._blocks(fact)
        self._recognise()
        if not thorough:
            return
        for lead, rule in list(self.completion.rules.items()):
            if len(lead) > 2 and lead == transposed(lead) and all(len(word) <= 1 for word, _ in rule.tail):
                structure.sign(structure.word(lead))
        for (a, _), (b, _) in permutations(inverses[-8:], 2):
            y, z = structure.existing_inverse(a), structure.existing_inverse(b)
            if a.rows == b.rows and y and z and y - z not in self._lemmas and (gap := self._gap(b, a)):
                self.reverse(gap, a, b, y, z)
        for a, z in structure.applications("pinv"):
            for projector in (a * z, z * a):
                for part in (projector, Poly.identity(projector.rows) - projector):
                    square = self.derive(rules.sandwich, self.ledger.identity(part.rows), part)
                    self.keep(self.completion.restate(square, part))

    def _blocks(self, fact: Fact) -> None:
        """The blocks on the diagonal of a semidefinite matrix are semidefinite, as are their complements."""
        structure, reduced = self.structure, self.completion.reduced
        for letters in structure.covers(fact.poly.rows) if self.hints.once("blocks", fact.poly) else []:
            for e, f in permutations(map(structure.word, letters), 2):
                block = structure.learn(
                    self.completion.simplified(structure.around(fact, f, structure.rank(f)))
                )
                self.keep(block)
                outers = [
                    e - f * z * reduced(f.T * fact.poly * e) for z in [structure.inverse(block.poly)] if z
                ]
                for outer in outers:
                    whole = structure.around(fact, outer, structure.left_inverted(e.T, outer))
                    self.keep(self.completion.simplified(whole))

    def rank_one(self, u: Poly, k: Fact) -> None:
        """K u u'K <= (u'Ku) K, and u u' <= (u'Ku) K^-1."""
        structure = self.structure
        root = structure.root(k) if any(k.poly.terms) else Poly.identity(u.rows)
        outer = self.derive(rules.sandwich, self.ledger.identity(0), u.T * root)
        bound = self.derive(rules.trace_bound, outer)
        for w in filter(None, (root, structure.inverse(root))):
            self.keep(self.completion.simplified(self.derive(rules.sandwich, bound, w)))

    def _recognise(self) -> None:
        """Finds the expressions that are lemmas in another form, so that what is built on them has a sign."""
        structure, reduced = self.structure, self.completion.reduced
        sizes = {
            poly.rows for poly in self._lemmas if self.hints.once("recognise", poly, len(structure.nodes))
        }
        unsigned = [
            poly
            for poly in structure.examined
            if poly.rows in sizes - {0} and poly not in structure.semidefinite
        ]
        recent = [fact for poly, fact in self._lemmas.items() if unsigned and poly.rows in sizes][-12:]
        known = {reduced(fact.poly): fact for fact in recent}
        for poly in unsigned[-24:]:
            if (fact := known.get(reduced(poly))) and (fact := self.completion.restate(fact, poly)):
                structure.learn(fact)
                self.completion.add(self.derive(rules.symmetric, fact))
                structure.refresh()

    def _complements(self, a: Poly, z: Poly) -> None:
        """If Z inverts W'PW + S, then P - P W Z W' P is semidefinite, and so is P^-1 - W Z W'."""
        structure = self.structure
        a = structure.spelled(a)
        parts = structure.summands(a)
        splits = [(a, None)] + [
            (x, y) for part in parts[:6] if len(parts) > 1 for x, y in ((part, a - part), (a - part, part))
        ]
        for own, other in dict.fromkeys(splits):
            rest = structure.sign(other) if other else None
            views = [(part.core, part.outer) for part in structure.sandwiches(own) if part.factors]
            views += [(whole, Poly.identity(a.rows))] if rest and (whole := structure.sign(own)) else []
            for core, w in views if rest or other is None else []:
                self._complement(core, w, z, rest)

    def _complement(self, core: Fact, w: Poly, z: Poly, rest: Fact | None) -> None:
        p, unit = core.poly, Poly.identity(w.rows)
        if len(p.terms) * len(w.terms) ** 2 > 20:
            return
        v = z * w.T * p
        pairs = [(core, unit - w * v), *([(rest, v)] if rest else [])]
        if rest and core.kind is rest.kind is Kind.DEFINITE:
            cores, outers = map(list, zip(*pairs, strict=True))
            fact = self.derive(rules.strict_sandwich, cores, outers, [unit, w], self.ledger.identity(w.rows))
        else:
            fact = self.derive(rules.add, [self.derive(rules.sandwich, *pair) for pair in pairs])
        if not (found := self.completion.restate(fact, p - p * w * v, EFFORT)):
            return
        self.keep(found)
        if (
            inverse := self.structure.existing_inverse(p)
            or sum(map(len, p.terms)) == 1
            and self.structure.inverse(p)
        ):
            around = self.structure.around(found, inverse, self.structure.rank(inverse))
            self.keep(bound := self.completion.restate(around, inverse - w * z * w.T, EFFORT))
            for letter, selector in self.theory.selectors.items() if bound else []:
                if selector.whole == w.rows and selector.length:
                    self.keep(
                        self.completion.simplified(
                            self.derive(rules.sandwich, bound, self.structure.word(letter))
                        )
                    )
        for letters in self.structure.covers(w.rows) if not rest and core.kind is Kind.DEFINITE else []:
            for e in map(self.structure.word, letters):
                outer = (unit - w * v) * e
                if rank := self.structure.left_inverted(e.T, outer):
                    self.keep(
                        self.completion.restate(
                            self.structure.around(core, outer, rank), e.T * found.poly * e, EFFORT
                        )
                    )

    def reverse(self, gap: Fact, a: Poly, b: Poly, y: Poly, z: Poly) -> None:
        """0 < A <= B gives Z <= Y, where Y inverts A and Z inverts B."""
        structure = self.structure
        if weight := structure.sign(y):
            parts = [
                structure.around(gap, z, structure.rank(z)),
                self.derive(rules.sandwich, weight, (b - a) * z),
            ]
            self.keep(self.completion.restate(self.derive(rules.add, parts), y - z, EFFORT))

    def cores(self) -> dict[int, list[Fact]]:
        """By size, all that is known to be semidefinite, starting with I."""
        cores: dict[int, list[Fact]] = defaultdict(list)
        for size in range(len(self.theory.sizes)):
            cores[size].append(self.ledger.identity(size))
        for fact in {**self.structure.semidefinite, **self._lemmas}.values():
            if any(fact.poly.terms):
                cores[fact.poly.rows].append(fact)
        return cores

    # ---------------------------------------------------------------- scalars

    def ranks(self) -> Iterator[Fact]:
        """Each rotation of A^+ A is idempotent, so its trace, the rank, lies between 0 and its size."""
        for a, z in self.structure.applications("pinv"):
            factors = self.structure.chain(a)
            for k in range(len(factors) + 1):
                e = product([*factors[k:], z, *factors[:k]])
                for part in (e, Poly.identity(e.rows) - e) if len(e.terms) <= 8 else ():
                    if gap := self.completion.vanishes(part * part - part):
                        yield self.derive(rules.trace_idempotent, part, gap)

    def determinants(self, written: list[Poly]) -> Iterator[Fact]:
        """A determinant grows with its matrix."""
        structure = self.structure
        written = [a for a, _ in structure.applications("det") if a in written and structure.sign(a)]
        for a in written:
            for b in dict.fromkeys(
                [
                    *written,
                    *(structure.summands(structure.spelled(a)) if len(written) == 1 else []),
                    Poly.identity(a.rows),
                ]
            ):
                if b.rows == a.rows and b != a and (low := structure.sign(b)) and (gap := self._gap(a, b)):
                    yield self.derive(rules.det_superadditive, low, gap)
                    yield self.derive(rules.det_sign, gap)
                    yield self.derive(rules.det_sign, low)

    def _gap(self, a: Poly, b: Poly) -> Fact | None:
        """The fact that A - B is semidefinite, if that is known in some form."""
        structure, reduced = self.structure, self.completion.reduced
        simple = reduced(a - b)
        forms = dict.fromkeys(
            [a - b, structure.spelled(a) - structure.spelled(b), structure.spelled(a) - b, simple]
        )
        fact = next(filter(None, (self._lemmas.get(form) or structure.sign(form) for form in forms)), None)
        known = (
            f
            for f in list(structure.semidefinite.values())
            if f.poly.rows == a.rows and len(f.poly.terms) == 1
        )
        fact = fact or next((f for f in known if reduced(f.poly) == simple), None)
        return fact and self.completion.restate(fact, a - b)

    def logarithms(
        self, written: list[Poly], goal: Coefficient, tactic: Tactic, quotients: bool
    ) -> Iterator[Fact]:
        """The logarithm increases, and lies below its tangents."""
        structure, signs = self.structure, self.signs
        numbers = [a for a, _ in structure.applications("log") if a in written]
        numbers += [value for _, value in structure.applications("power") if value in written]
        positive = [fact for a in dict.fromkeys(numbers[:6]) if (fact := signs.show(a.value, True))]
        yield from (self.derive(rules.log_det_bound, fact) for fact in positive)
        for a, b in permutations([self.ledger.identity(0), *positive], 2):
            difference = a.poly.value - b.poly.value
            logs = signs.scalars.simplify(self.theory.log(a.poly.value) - self.theory.log(b.poly.value))[0]
            wanted = (
                logs and signs.scalars.is_unit(denominator(goal / logs)) and signs.show(goal / logs, True)
            )
            if gap := signs.best(difference) or wanted and signs.show(difference, False, tactic):
                yield self.derive(rules.log_increases, a, b, gap)
            if quotients:
                yield self.derive(rules.log_det_bound, signs.product([a, signs.reciprocal(b)]))
        signed = [structure.sign(a) for a, _ in structure.applications("det") if a in written]
        definite = [fact for fact in signed if fact and fact.kind is Kind.DEFINITE]
        yield from (self.derive(rules.log_det_bound, fact) for fact in definite)
        for a, b in permutations(definite, 2):
            if a.poly.rows == b.poly.rows and (w := structure.inverse(structure.root(b))):
                structure.refresh()
                if (whitened := structure.around(a, w, structure.rank(w))).kind is Kind.DEFINITE:
                    yield self.derive(rules.log_det_bound, structure.learn(whitened))
