"""Buchberger's completion for matrices that do not commute.

Each equation becomes a rule that rewrites its largest word. Where the largest words of two rules overlap, the
two ways to rewrite the overlap give a new equation. Short overlaps go first. This need not end, so a caller
says how much effort to spend, and a failure means only that no proof was found.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from itertools import count

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE, Coefficient, Ratio, denominator
from lemmata.kernel.context import Fact
from lemmata.kernel.polynomials import PLAIN, SYMMETRIC, TRANSPOSED, Poly, collected, transposed
from lemmata.kernel.rules import Combination
from lemmata.prover.proof_builder import Ledger, cost, weight
from lemmata.prover.scalar_simplifier import Scalars

_RANKS = {ord(letter): 2 * k + 1 for letters in (PLAIN, SYMMETRIC) for k, letter in enumerate(letters)}
_RANKS |= {ord(letter): 2 * k + 2 for k, letter in enumerate(TRANSPOSED)}
MAX_WEAK = 24


class Order(dict[str, int]):
    """Words by length and then by their letters, later ones being larger. The largest has the least key."""

    def __missing__(self, word: str) -> int:
        key = self[word] = -int.from_bytes(word.translate(_RANKS).encode("utf-16-be"))
        return key


@dataclass(frozen=True, eq=False, slots=True)
class Rule:
    """head · lead = tail, as the fact says. The head is 1, unless it may be zero: then the rule is weak."""

    head: Coefficient
    lead: str
    tail: list[tuple[str, Coefficient]]
    fact: Fact
    cost: int


class Completion:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.theory, self.budget = ledger, ledger.theory, ledger.budget
        self.scalars = Scalars(ledger)
        self.rules: dict[str, Rule] = {}
        self.weak: list[Rule] = []
        #: Rises with each new rule.
        self.version = 0
        self._order = Order()
        self._waiting: list[Fact] = []
        self._overlaps: list[tuple[int, int, Rule, Rule, int]] = []
        self._starts: defaultdict[str, list[Rule]] = defaultdict(list)
        self._ends: defaultdict[str, list[Rule]] = defaultdict(list)
        self._serial = count()
        self._seen: set[Poly] = set()

    # ---------------------------------------------------------------- what callers use

    def add(self, fact: Fact) -> bool:
        """Takes an equation and its transpose, and says whether it is new."""
        if not fact.poly.terms or fact.poly in self._seen:
            return False
        self._seen.add(fact.poly)
        self._waiting.append(fact)
        flipped = fact.poly.T
        if flipped not in self._seen:
            self._seen.add(flipped)
            self._waiting.append(self.ledger.derive(rules.transpose, fact))
        return True

    def normal(self, poly: Poly) -> tuple[Poly, Combination]:
        """What is left of the polynomial after rewriting, and the combination that was taken from it."""
        steps: Combination = []
        while True:
            self.settle()
            poly = self._reduce(poly, steps)
            if not self._meet_scalars(poly):
                return poly, steps

    def reduced(self, poly: Poly) -> Poly:
        return self.normal(poly)[0]

    def vanishes(self, poly: Poly, effort: int = 0) -> Fact | None:
        """The fact that the polynomial is zero, if completion shows that within the effort."""
        if not poly.terms:
            return self.ledger.combination(poly, [])
        stop = self.budget.spent + effort
        rest, steps = self.normal(poly)
        while rest.terms and self.budget.spent < stop and self._overlaps:
            version, scalars, weak = self.version, self.scalars.version, len(self.weak)
            self._resolve()
            if (
                self.version > version
                and any(lead in word for lead in self._newest(version) for word in rest.terms)
                or ((scalars, weak) != (self.scalars.version, len(self.weak)))
            ):
                rest, more = self.normal(rest)
                steps += more
        return None if rest.terms else self.ledger.combination(poly, steps)

    def restate(self, fact: Fact, poly: Poly, effort: int = 0) -> Fact | None:
        """The same fact about an equal polynomial."""
        if fact.poly == poly:
            return fact
        gap = self.vanishes(poly - fact.poly, effort)
        return gap and self.ledger.derive(rules.rewrite, fact, gap)

    def simplified(self, fact: Fact) -> Fact:
        """The same fact about the normal form."""
        rest, steps = self.normal(fact.poly)
        gap = self.ledger.combination(rest - fact.poly, _negated(steps))
        return self.ledger.derive(rules.rewrite, fact, gap) if steps else fact

    def around(self, word: str) -> list[tuple[Rule, str]]:
        """Each rule that applies to some rotation of the word or its transpose, with the rest of the word."""
        self.budget.spend(2 + len(self.rules) // 10)
        found = {}
        for ring in (word * 2, transposed(word) * 2):
            for lead in self.rules:
                if lead in ring and len(lead) <= len(word) and lead not in found:
                    start = ring.find(lead)
                    found[lead] = self.rules[lead], ring[start + len(lead) : start + len(word)]
        return list(found.values())

    def complete(self, effort: int) -> None:
        stop = self.budget.spent + effort
        self.settle()
        while self._overlaps and self.budget.spent < stop:
            self._resolve()

    @property
    def finished(self) -> bool:
        return not self._overlaps and not self._waiting

    def settle(self) -> None:
        while self._waiting:
            self._insert(self._waiting.pop(0))

    # ---------------------------------------------------------------- rewriting

    def _reduce(self, poly: Poly, steps: Combination) -> Poly:
        order, known = self._order, self.rules
        terms, rest, work, scan = dict(poly.terms), {}, 2, 1 + len(known) // 20
        heap = [(order[word], word) for word in terms]
        heapify(heap)
        while heap:
            word = heappop(heap)[1]
            c = terms.pop(word)
            if not c:
                continue
            work += scan
            for lead in known:
                if lead in word:
                    rule: Rule | None = known[lead]
                    break
            else:
                if type(c) is Ratio:
                    c, trail = self.scalars.simplify(c)
                    steps += [(multiplier, word, equation, "") for multiplier, equation in trail]
                    work += 3
                rule = self._weak_rule(word, c) if c and self.weak else None
                c = c / rule.head if rule else c
            if rule is None:
                if c:
                    rest[word] = c
                continue
            work += rule.cost + (len(rule.tail) * cost(c) if type(c) is Ratio else 0)
            left, _, right = word.partition(rule.lead)
            steps.append((c, left, rule.fact, right))
            for middle, factor in rule.tail:
                new = left + middle + right
                if new in terms:
                    terms[new] += c * factor
                else:
                    terms[new] = c * factor
                    heappush(heap, (order[new], new))
            if work > 1000:
                self.budget.spend(work)
                work = 0
        self.budget.spend(work)
        return Poly(poly.rows, poly.cols, rest)

    def _weak_rule(self, word: str, c: Coefficient) -> Rule | None:
        for rule in self.weak:
            if rule.lead in word:
                self.budget.spend(cost(c) + cost(rule.head))
                if self.scalars.is_unit(denominator(c / rule.head), ask=False):
                    return rule
        return None

    def _meet_scalars(self, poly: Poly) -> bool:
        """Gives an atom to each 1 x 1 product within a longer word, and says whether that is news."""
        for word in poly.terms:
            for piece in self._closed(word):
                if piece != word:
                    self.add(self.ledger.derive(rules.entry, Poly(0, 0, {piece: ONE})))
        return bool(self._waiting)

    def _closed(self, word: str) -> Iterator[str]:
        shapes, start = self.theory.shapes, None
        for k, letter in enumerate(word):
            rows, cols = shapes[letter]
            if rows == 0:
                start = k
            elif cols == 0 and start is not None:
                yield word[start : k + 1]

    # ---------------------------------------------------------------- new rules

    def _newest(self, version: int) -> list[str]:
        return list(self.rules)[version - self.version :]

    def _alive(self, rule: Rule) -> bool:
        return self.rules.get(rule.lead) is rule or rule in self.weak

    def _resolve(self) -> None:
        _, _, first, second, shared = heappop(self._overlaps)
        if not (self._alive(first) and self._alive(second)):
            return
        left, right = first.lead[:-shared], second.lead[shared:]
        inside = (first.lead + right)[1:-1]
        self.budget.spend(2 + len(self.rules) // 20)
        if any(lead in inside for lead in self.rules):
            return  # Two shorter overlaps cover this one.
        pairs = [(left + w, c * first.head) for w, c in second.tail]
        pairs += [(w + right, -c * second.head) for w, c in first.tail]
        poly = Poly(first.fact.poly.rows, second.fact.poly.cols, collected(pairs))
        source = [(second.head, "", first.fact, right), (-first.head, left, second.fact, "")]
        self.budget.spend(first.cost + second.cost)
        self._insert(self.ledger.combination(poly, source))
        self.settle()

    def _insert(self, fact: Fact) -> None:
        steps: Combination = []
        rest = self._reduce(fact.poly, steps)
        if not rest.terms:
            return
        if steps:
            fact = self.ledger.combination(rest, [(ONE, "", fact, ""), *_negated(steps)])
        lead, head = next(iter(rest.terms.items()))
        if not lead:
            self.scalars.add(self.ledger.derive(rules.trace, fact) if rest.rows else fact)
            return self._retry_weak("")
        if rest.rows == rest.cols == 0:
            self._meet_scalars(rest)
        if head != 1 and self.scalars.is_unit(head):
            fact, head = self.ledger.scaled(ONE / head, fact), ONE
        rule = Rule(
            head, lead, [(w, -c) for w, c in fact.poly.terms.items() if w != lead], fact, weight(fact.poly)
        )
        self.budget.spend(rule.cost + 10)
        if head == 1:
            self._waiting += [self.rules.pop(other).fact for other in list(self.rules) if lead in other]
            self._retry_weak(lead)
            self.rules[lead] = rule
            self.version += 1
        elif len(self.weak) < MAX_WEAK:
            self.weak.append(rule)
        self._pair(rule)

    def _retry_weak(self, lead: str) -> None:
        self._waiting += [rule.fact for rule in self.weak if lead in rule.lead]
        self.weak = [rule for rule in self.weak if lead not in rule.lead]

    def _pair(self, rule: Rule) -> None:
        lead = rule.lead
        for shared in range(1, len(lead)):
            self._starts[lead[:shared]].append(rule)
            pairs = [(other, rule) for other in self._ends[lead[:shared]]]
            pairs += [(rule, other) for other in self._starts[lead[-shared:]]]
            self._ends[lead[-shared:]].append(rule)
            self.budget.spend(1 + len(pairs))
            for first, second in pairs:
                if first.head == 1 or second.head == 1:
                    delay = 2 * sum(r.fact.poly.rows == r.fact.poly.cols == 0 for r in (first, second))
                    length = len(first.lead) + len(second.lead) - shared + delay
                    heappush(self._overlaps, (length, next(self._serial), first, second, shared))


def _negated(steps: Combination) -> Combination:
    return [(-c, left, fact, right) for c, left, fact, right in steps]
