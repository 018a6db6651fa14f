"""Answers the kernel's demands one by one, and keeps the steps that did it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sympy import Basic

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE
from lemmata.kernel.context import Fact, Kind, Term
from lemmata.kernel.errors import Rejected
from lemmata.kernel.expression_translator import Demand
from lemmata.kernel.polynomials import MAX_TERMS, Poly
from lemmata.kernel.statement_translator import Reader
from lemmata.language import matrices as m
from lemmata.language.statements import Optimum, Statement
from lemmata.prover.completion import Completion
from lemmata.prover.determinants import Determinants
from lemmata.prover.equation_tactics import EFFORT, Hints
from lemmata.prover.logarithms import Logarithms
from lemmata.prover.proof_builder import Budget, Exhausted, Ledger
from lemmata.prover.property_inference import Structure
from lemmata.prover.sign_inference import Signs
from lemmata.prover.sum_of_squares import BRIEF, STAGES, Squares

#: For each attempt, the most terms that a matrix has before it gets a letter, and the budget.
ATTEMPTS = ((6, 30_000), (1, 250_000), (6, 200_000), (40, 60_000))
#: What completion may spend between rounds of hints.
ROUNDS = (3_000, 3_000, 10_000, 30_000, 100_000)
#: The scalar functions whose sign follows from their argument's.
SIGNED = ("det", "power", "root", "eigmax", "eigmin")


def prove(
    statement: Statement,
    given: Sequence[Basic],
    facts: Sequence[Basic],
    attempts: Sequence[tuple[int, int]] = ATTEMPTS,
) -> dict[str, Any] | None:
    """The steps of a certificate, if any are found."""
    # Limits under which the statement would be read just as in an attempt that has already failed.
    settled: list[range] = []
    for longest, limit in attempts:
        if any(longest in alike for alike in settled):
            continue
        search = Search(longest, limit, statement)
        try:
            search.reader.read(statement, given, facts)
        except Exhausted:
            if limit > ATTEMPTS[0][1]:
                settled.append(range(longest, longest + 1))
        except Rejected:
            lengths = [len(poly.terms) for poly in search.structure.nodes if poly.rows or poly.cols]
            below = max((k for k in lengths if k <= longest), default=0)
            settled.append(range(below, min((k for k in lengths if k > longest), default=MAX_TERMS)))
        else:
            return {"longest": longest, "steps": search.ledger.steps}
    return None


class Search:
    def __init__(
        self, longest: int, limit: int, statement: Basic | None = None, reader: type[Reader] = Reader
    ) -> None:
        self.statement, self.budget = statement, Budget(limit)
        self.reader = reader(self.answer, longest)
        self.theory = self.reader.theory
        self.ledger = Ledger(self.theory, self.budget)
        self.derive = self.ledger.derive
        self.completion = Completion(self.ledger)
        self.signs = Signs(self.completion)
        self.structure = Structure(self.reader, self.signs)
        self.hints = Hints(self.structure)
        self.determinants, self.logarithms = Determinants(self.hints), Logarithms(self.hints)
        self.squares = Squares(self.hints, self._relate)
        self._signed: set[object] = set()

    def answer(self, demand: Demand) -> Fact | None:
        self.ledger.resume()
        self.structure.absorb()
        self.structure.refresh()
        self.hints.selectors()
        self.hints.entries()
        self._accept_offers()
        self._sign_atoms()
        if demand.kind is Kind.ZERO:
            fact = self._zero(demand.poly) if not demand.assumable else self.completion.vanishes(demand.poly)
        else:
            fact = self._plainly(demand) or (self._optionally if demand.assumable else self._thoroughly)(
                demand
            )
        if fact is None and not demand.assumable:
            raise Rejected("no proof was found")
        self.ledger.answer(fact)
        return fact

    # ---------------------------------------------------------------- what is plain

    def _accept_offers(self) -> None:
        for number, (wanted, _) in enumerate(self.theory.offers):
            if ("offer", number) not in self._signed:
                premises = [self._plainly(Demand(fact.poly, fact.kind)) for fact in wanted]
                if all(premises):
                    self._signed.add(("offer", number))
                    self.structure.learn(self.derive(rules.accept, number, premises))
                    self.structure.refresh()

    def _sign_atoms(self) -> None:
        """Looks for the sign of each entry, trace and scalar function that is not known to be positive."""
        reader = self.reader
        for node, value in list(reader.values.items()):
            if value.is_scalar and node not in self._signed:
                if node in reader.named:
                    self._keep_sign(node, self._entry_sign(reader.named[node]))
                elif isinstance(node, m.Trace) and (fact := self.structure.sign(reader.values[node.args[0]])):
                    self._keep_sign(node, self.derive(rules.trace, fact))
        for term, value in list(self.theory.terms.items()):
            if value.is_scalar and term.function in SIGNED and term not in self._signed:
                self._keep_sign(term, self._function_sign(term, value))

    def _keep_sign(self, key: object, fact: Fact | None) -> None:
        if fact and self.hints.once("sign", fact.poly, fact.kind):
            self.structure.learn(fact)
        if fact and fact.kind is Kind.DEFINITE:
            self._signed.add(key)

    def _entry_sign(self, a: Poly) -> Fact | None:
        fact = self.structure.sign(a)
        return fact and self.derive(
            rules.rewrite, fact, self.ledger.scaled(-ONE, self.derive(rules.entry, a))
        )

    def _function_sign(self, term: Term, value: Poly) -> Fact | None:
        structure, a = self.structure, term.args[0]
        fact = structure.sign(a)
        if term.function == "det" and (rank := structure.rank(a)):
            self.derive(rules.det_sign, rank)
        if fact is None:
            return None
        if term.function == "det":
            return self.signs.sharpened(self.derive(rules.det_sign, fact))
        if term.function.startswith("eig"):
            for letter in self.theory.shapes:
                if self.theory.legend.get(letter) == Term("eigenvector", (a, value)):
                    form = structure.around(fact, vector := structure.word(letter), structure.rank(vector))
                    return self.completion.restate(form, value, EFFORT)
            return None
        if fact.kind is not Kind.DEFINITE:
            return None
        if term.function == "power":
            return self.derive(rules.power_positive, fact, term.args[1].value)
        if square := structure.plus_zero(fact, value * value):
            self.derive(rules.right_factor, square, value, value)
        return self.signs.show(value.value, True)

    def _plainly(self, demand: Demand) -> Fact | None:
        poly, structure = demand.poly, self.structure
        if demand.kind is not Kind.INJECTIVE:
            fact = structure.sign(poly)
            return fact if fact and fact.kind.implies(demand.kind) else None
        if not poly.is_scalar:
            return structure.rank(poly)
        for value in dict.fromkeys([poly.value, self.signs.scalars.simplify(poly.value)[0]]):
            if self.signs.scalars.is_unit(value):
                fact = structure.left_inverted(Poly.scalar(1 / value), Poly.scalar(value))
                return fact and self.completion.restate(fact, poly)
        return None

    # ---------------------------------------------------------------- equations

    def _relate(self, determinants: bool = True) -> None:
        self.hints.entries()
        self.hints.traces()
        self.hints.congruences()
        if determinants and self.structure.applications("det"):
            self.determinants.relate()
            self.hints.entries()
            self.structure.refresh()
        self._sign_atoms()
        self.hints.scalar_roots()
        self.logarithms.relate()
        self.hints.congruences()

    def _hint(self, poly: Poly, level: int, determinants: bool = True) -> None:
        hints = self.hints
        self.structure.refresh()
        hints.one_sided()
        hints.null_spaces()
        self._relate(determinants)
        if level >= 1 or self.completion.finished:
            hints.inverses()
            hints.roots(self.completion.reduced(poly))
            hints.real(self.completion.reduced(poly))
        if level >= 2:
            hints.traced_rules()
            hints.traces()
        if level >= 3:
            hints.hidden_inverses()

    def _zero(self, poly: Poly) -> Fact | None:
        for level, effort in enumerate(ROUNDS):
            if fact := self.completion.vanishes(poly, effort):
                return fact
            self._hint(poly, level)
            if fact := self.hints.cleared(poly, depth=min(level + 1, 2)):
                return fact
        return self.completion.vanishes(poly, EFFORT)

    # ---------------------------------------------------------------- inequalities

    def _optionally(self, demand: Demand) -> Fact | None:
        """A brief search for definiteness, where something is known to be semidefinite."""
        poly, structure = demand.poly, self.structure
        if demand.kind is not Kind.INJECTIVE or not structure.semidefinite or structure.sign(poly):
            return None
        if len(poly.terms) == 1 and not poly.is_scalar and not structure.meaning(poly):
            return None
        self.squares.lemmas.gather(thorough=False)
        self._sign_atoms()
        fact = self._plainly(demand)
        if fact is None and poly == poly.T:
            fact = self.squares.show(poly, True, BRIEF, demand.about)
        return fact and structure.learn(fact)

    def _thoroughly(self, demand: Demand) -> Fact | None:
        poly, strict = demand.poly, demand.kind is not Kind.SEMIDEFINITE
        if isinstance(self.statement, Optimum) and (over := self.reader.values.get(self.statement.over)):
            distance = over - self.reader.values[self.statement.at]
            self.squares.favourites = [distance, distance.T, over, self.reader.values[self.statement.at]]
        for stage in range(STAGES):
            self.completion.complete(ROUNDS[stage])
            self._hint(poly, stage, determinants=stage > 0)
            self.completion.complete(ROUNDS[stage])
            fact = (
                self._plainly(demand) or self.hints.commuting_product(poly) or self.structure.blockwise(poly)
            )
            if not (fact and fact.kind.implies(demand.kind)):
                fact = self.squares.show(poly, strict, stage, demand.about)
            if fact:
                return fact
        return None
