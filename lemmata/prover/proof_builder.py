"""Facts with their derivations. Only the derivations that a proof turns out to need become steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE, Coefficient, Ratio, denominator, factors, numerator
from lemmata.kernel.context import Fact, Kind, Term, Theory
from lemmata.kernel.polynomials import Poly
from lemmata.kernel.rules import RULE_TAGS, Combination


class Exhausted(Exception):
    """The search has used its budget."""


class Budget:
    """Counts work, in about the time that one term takes to rewrite, so that a run repeats exactly."""

    def __init__(self, limit: int) -> None:
        self.spent, self.limit = 0, limit

    def spend(self, amount: int) -> None:
        self.spent += amount
        if self.spent > self.limit:
            raise Exhausted


class Ledger:
    def __init__(self, theory: Theory, budget: Budget) -> None:
        self.theory, self.budget = theory, budget
        self.steps: list[list[Any]] = []
        #: For each irreducible polynomial known not to be zero, a fact about a multiple of it that says so.
        self.units: dict[Ratio, Fact] = {}
        #: The facts that the kernel added by itself.
        self.stated: set[Fact] = set()
        self._numbers: dict[Fact, int] = {}
        self._sources: dict[Fact, tuple[str, tuple[Any, ...]]] = {}
        self._news: list[Fact] = []
        self._identities: dict[tuple[int, Coefficient], Fact] = {}
        self._facts = self._terms = 0

    # ---------------------------------------------------------------- deriving

    def derive(self, rule: Callable[..., Fact], *args: Any) -> Fact:
        before = self.theory.atoms
        fact = rule(self.theory, *args)
        # Each new atom slows all later arithmetic.
        self.budget.spend(8 + 2 * weight(fact.poly) + 8 * self.theory.atoms * (self.theory.atoms - before))
        self._sources[fact] = RULE_TAGS[rule], args
        if fact.kind.implies(Kind.INJECTIVE):
            self._note_unit(fact)
        return fact

    def combination(self, poly: Poly, terms: Combination) -> Fact:
        """The fact that `combine` would give, for a caller that already has the sum."""
        fact = Fact(poly, Kind.ZERO)
        self._sources[fact] = "combine", (poly.rows, poly.cols, terms)
        return fact

    def multiple(self, left: Poly, zero: Fact, right: Poly) -> Fact:
        terms = [(a * b, u, zero, v) for u, a in left.terms.items() for v, b in right.terms.items()]
        return self.derive(rules.combine, left.rows, right.cols, terms)

    def scaled(self, factor: Coefficient, zero: Fact) -> Fact:
        return self.combination(zero.poly.scaled(factor), [(factor, "", zero, "")])

    def identity(self, size: int, constant: Coefficient = ONE) -> Fact:
        if (size, constant) not in self._identities:
            self._identities[size, constant] = self.derive(rules.positive, size, constant)
        return self._identities[size, constant]

    def define(self, rule: Callable[..., None], *args: Any) -> None:
        """Applies a rule that adds letters. The kernel numbers them as they come, so it is a step at once."""
        self._write(RULE_TAGS[rule], args)
        rule(self.theory, *args)
        self.resume()

    def nonzero(self, factor: Ratio) -> Fact:
        whole = self.units[factor]
        if whole.poly.value == factor:
            return whole
        return self.derive(
            rules.right_factor, whole, Poly.scalar(whole.poly.value / factor), Poly.scalar(factor)
        )

    def _note_unit(self, fact: Fact) -> None:
        if fact.poly.is_scalar:
            for factor, _ in factors(numerator(fact.poly.value)):
                self.units.setdefault(factor, fact)

    # ---------------------------------------------------------------- keeping step with the kernel

    def resume(self) -> None:
        """Takes note of what the kernel has added to the theory by itself."""
        for fact in self.theory.facts[self._facts :]:
            self._numbers[fact] = self._facts
            self._facts += 1
            self._news.append(fact)
            self.stated.add(fact)
            if fact.kind.implies(Kind.INJECTIVE):
                self._note_unit(fact)
        self._terms = len(self.theory.terms)

    def news(self) -> list[Fact]:
        """The kernel's own facts since the last call."""
        news, self._news = self._news, []
        return news

    def answer(self, fact: Fact | None) -> None:
        self._write(*(("assume", ()) if fact is None else ("meet", (fact,))))

    def _write(self, name: str, args: tuple[Any, ...]) -> None:
        for term in list(islice(self.theory.terms, self._terms, None)):
            self._step("mention", (term,))
        self._terms = len(self.theory.terms)
        self._step(name, args)

    def _step(self, name: str, args: tuple[Any, ...]) -> None:
        """Writes the step, after all that it rests on."""
        stack: list[tuple[Fact | None, Iterator[Fact]]] = [(None, self._needs(args))]
        while stack:
            fact, needs = stack[-1]
            need = next((need for need in needs if need not in self._numbers), None)
            if need is not None:
                stack.append((need, self._needs(self._sources[need][1])))
                continue
            stack.pop()
            rule, arguments = (name, args) if fact is None else self._sources[fact]
            self.steps.append([rule, *map(self._json, arguments)])
            if fact is not None:
                self.theory.note(fact.poly, fact.kind)
                self._numbers[fact] = self._facts
                self._facts += 1

    def _needs(self, arg: Any) -> Iterator[Fact]:
        if isinstance(arg, Fact):
            yield arg
        elif isinstance(arg, Ratio):
            yield from (self.units[f] for f, _ in factors(denominator(arg)) if f not in self.theory.units)
        elif isinstance(arg, Poly | list | tuple):
            for part in arg.terms.values() if isinstance(arg, Poly) else arg:
                if not isinstance(part, str | int | type(ONE)):
                    yield from self._needs(part)

    def _json(self, arg: Any) -> Any:
        if isinstance(arg, str | int):
            return arg
        if isinstance(arg, Fact):
            return self._numbers[arg]
        if isinstance(arg, Poly):
            return [arg.rows, arg.cols, {word: str(c) for word, c in arg.terms.items()}]
        return [*map(self._json, arg)] if isinstance(arg, list | tuple | Term) else str(arg)


def weight(poly: Poly) -> int:
    """About the work of one pass over the terms."""
    return sum(map(cost, poly.terms.values()))


def cost(coefficient: Coefficient) -> int:
    if not isinstance(coefficient, Ratio):
        return 1
    top, bottom = coefficient.top, coefficient.bottom
    return (5 + len(top) // 2 + 10 * (len(bottom) - bottom.is_one())) * (1 + top.context().nvars() // 64)
