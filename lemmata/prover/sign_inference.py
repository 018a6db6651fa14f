"""Signs of scalars, and sums of known semidefinite matrices with non-negative scalar weights."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

from lemmata.kernel import rules
from lemmata.kernel.coefficients import (
    ONE,
    ZERO,
    Coefficient,
    Ratio,
    atom,
    atoms,
    denominator,
    factors,
    numerator,
)
from lemmata.kernel.context import Fact, Kind, Term
from lemmata.kernel.polynomials import Poly
from lemmata.prover.completion import Completion
from lemmata.prover.scalar_simplifier import powers
from lemmata.prover.simplex import Vector, mixture

#: The numbers of its atoms in order, each as often as it is a factor.
Monomial = tuple[int, ...]
#: Tries to show that an irreducible polynomial is not negative, or (if told so) is positive.
Tactic = Callable[[Ratio, bool], Fact | None]
MAX_COLUMNS, MAX_PRODUCTS = 600, 12


class Signs:
    def __init__(self, completion: Completion) -> None:
        self.completion, self.ledger, self.scalars = completion, completion.ledger, completion.scalars
        self.derive = self.ledger.derive
        self.scalars.separate = lambda factor: self.show(factor, True) or self.show(-factor, True)
        self._known: list[Fact] = []
        self._state: tuple[int, int] | None = None
        #: The known facts about polynomials, by polynomial.
        self._basis: dict[Coefficient, Fact] = {}
        self._answers: dict[tuple[Coefficient, bool], Fact | None] = {}

    def add(self, fact: Fact) -> None:
        self._known.append(fact)

    def best(self, value: Coefficient) -> Fact | None:
        return self.show(value, True) or self.show(value, False)

    def show(self, value: Coefficient, strict: bool, tactic: Tactic | None = None) -> Fact | None:
        """The fact that the value is positive, or not negative. The tactic is for the factors that resist."""
        simple = self.scalars.simplify(value)[0]
        if isinstance(simple, Ratio):
            self._refresh()
            fact = self._by_factors(simple, strict, tactic)
        elif simple > 0:
            fact = self.ledger.identity(0, simple)
        else:
            fact = None if strict or simple else self.square(ZERO)
        if fact and self.scalars.simplify(value)[0] == fact.poly.value:
            return self.scalars.restored(fact, value)
        return fact and self.completion.restate(fact, Poly.scalar(value)) if tactic else None

    def square(self, value: Coefficient) -> Fact:
        one, w = self.ledger.identity(0), Poly.scalar(value)
        if self.scalars.is_unit(value, ask=False):
            return self.derive(rules.strict_sandwich, [one], [w], [Poly.scalar(ONE / value)], one)
        return self.derive(rules.sandwich, one, w)

    def reciprocal(self, positive: Fact) -> Fact:
        return self.derive(rules.scale, positive, self.square(ONE / positive.poly.value))

    def product(self, facts: Iterable[Fact], constant: Coefficient = ONE) -> Fact:
        result = None if constant == 1 else self.ledger.identity(0, constant)
        for fact in facts:
            result = self.derive(rules.scale, result, fact) if result else fact
        return result or self.ledger.identity(0)

    def sharpened(self, fact: Fact) -> Fact:
        """A scalar that is not negative and not zero is positive."""
        value = fact.poly.value
        if fact.kind is Kind.DEFINITE or not self.scalars.is_unit(value, ask=False):
            return fact
        nonzero = self.derive(
            rules.right_factor, self.ledger.identity(0), Poly.scalar(ONE / value), fact.poly
        )
        return self.derive(rules.definite, fact, nonzero)

    # ---------------------------------------------------------------- what is known

    def _refresh(self) -> None:
        state = len(self._known), self.scalars.version
        if state == self._state:
            return
        start = self._state[0] if self._state and self._state[1] == state[1] else 0
        self._state, self._answers, self._basis = state, {}, self._basis if start else {}
        self._known[start:] = facts = [self.scalars.simplified(fact) for fact in self._known[start:]]
        for fact in sorted(facts, key=lambda fact: len(str(fact.poly.value))):
            if isinstance(fact.poly.value, Ratio):
                self._learn(self.sharpened(fact))
        self._answers = {}

    def _learn(self, fact: Fact) -> None:
        """Clears the denominator, and the factors that are plainly positive."""
        value = fact.poly.value
        tops = factors(numerator(value))
        for factor, k in [*factors(denominator(value)), *((f, -k) for f, k in tops if len(tops) > 1)]:
            signed = self._evident(factor, True) or self._evident(-factor, True)
            if signed is None and k > 0:
                signed, k = self.square(factor), (k + 1) // 2
            if signed:
                fact = self.product([*[signed if k > 0 else self.reciprocal(signed)] * abs(k), fact])
        value = fact.poly.value
        if isinstance(value, Ratio):
            fact = self.product([fact], ONE / abs(value.top.leading_coefficient()))
            if fact.poly.value not in self._basis or fact.kind is Kind.DEFINITE:
                self._basis[fact.poly.value] = fact
            if fact.kind is not Kind.DEFINITE and (opposite := self._basis.get(-fact.poly.value)):
                self.completion.add(self.derive(rules.squeeze, fact, opposite))
            self._bound(fact)

    def _bound(self, fact: Fact) -> None:
        """x - c >= 0 with c > 0 gives x > 0."""
        parts = monomials(fact.poly.value)
        if len(parts) == 2 and parts.get((), 0) < 0 and len(max(parts)) == 1 and parts[max(parts)] > 0:
            shifted = self.derive(rules.add, [fact, self.ledger.identity(0, -parts[()])])
            self._basis[shifted.poly.value] = shifted

    # ---------------------------------------------------------------- tactics

    def _by_factors(self, value: Ratio, strict: bool, tactic: Tactic | None) -> Fact | None:
        tops, bottoms = factors(numerator(value)), factors(denominator(value))
        rest: Coefficient = value
        facts, hard = [], []
        for factor, k in [*tops, *((factor, -k) for factor, k in bottoms)]:
            found = [self.square(factor ** (abs(k) // 2 * (1 if k > 0 else -1)))] if abs(k) > 1 else []
            if strict and found and found[0].kind is not Kind.DEFINITE:
                if not self.scalars.is_unit(factor):
                    return None
                found = [self.square(factor ** (k // 2))]
            if k % 2:
                sharp = strict or k < 0
                signed = self._evident(factor, sharp) or self._evident(-factor, sharp)
                signed = signed or self._polynomial(factor, sharp) or self._polynomial(-factor, sharp)
                if signed:
                    found.append(signed if k > 0 else self.reciprocal(signed))
                else:
                    hard.append(factor)
                    found += [self.square(ONE / factor)] if k < 0 else []
            facts += found
            for fact in found:
                rest = rest / fact.poly.value
        if not hard:
            return self.product(facts, rest) if rest > 0 else None
        last = self._polynomial(rest, strict) if len(hard) > 1 else None
        last = last or tactic and self._sharply(tactic, rest, strict)
        if not last and tactic and len(hard) > 1:
            # The denominator's sign may be the hard part.
            signed = self._sharply(tactic, hard[-1], True) or self._sharply(tactic, -hard[-1], True)
            other = signed and self.show(rest / signed.poly.value, strict, tactic)
            last = other and signed and self.product([signed, other])
        return self.product([*facts, last]) if last else None

    def _sharply(self, tactic: Tactic, value: Ratio, strict: bool) -> Fact | None:
        fact = tactic(value, strict and not self.scalars.is_unit(value, ask=False))
        return fact and self.sharpened(fact)

    def _polynomial(self, value: Ratio, strict: bool) -> Fact | None:
        if (value, strict) not in self._answers:
            self._answers[value, strict] = None
            self._answers[value, strict] = self._evident(value, strict) or self._sharply(
                self._linear, value, strict
            )
        return self._answers.get((value, strict))

    def _evident(self, value: Ratio, strict: bool) -> Fact | None:
        """A known fact, or a sum of monomials that are not negative."""
        if (fact := self._basis.get(value)) and (
            not strict or (fact := self.sharpened(fact)).kind is Kind.DEFINITE
        ):
            return fact
        parts = monomials(value)
        if not all(c > 0 and self._is_signed(monomial) for monomial, c in parts.items()):
            return None
        fact = self.sharpened(self.derive(rules.add, [self._monomial(*part) for part in parts.items()]))
        return fact if not strict or fact.kind is Kind.DEFINITE else None

    def _is_signed(self, monomial: Monomial) -> bool:
        return all(monomial.count(number) % 2 == 0 or atom(number) in self._basis for number in monomial)

    def _monomial(self, monomial: Monomial, constant: Coefficient = ONE) -> Fact:
        facts = []
        for number in sorted(set(monomial)):
            times, x = monomial.count(number), atom(number)
            facts += (
                [self.sharpened(self._basis[x])] * times
                if x in self._basis
                else [self.square(x)] * (times // 2)
            )
        return self.product(facts, constant)

    def related(self, value: Coefficient) -> list[Fact]:
        """The known facts that share atoms with the value, or with other such facts."""
        self._refresh()
        reach, found = set(atoms(value)), {}
        for _ in range(4):
            for polynomial, fact in self._basis.items():
                used = {number for monomial in monomials(polynomial) for number in monomial}
                if polynomial not in found and used & reach:
                    found[polynomial] = fact
                    reach |= used
        return list(found.values())

    def _linear(self, value: Ratio, strict: bool) -> Fact | None:
        return self.cone(Poly.scalar(value), [self.ledger.identity(0), *self.related(value)], strict)

    def nonlinear(self, value: Ratio, strict: bool, deeper: Tactic) -> Fact | None:
        """Products of known facts; squares of binomials; completing a square."""
        known = [fact for fact in self.related(value) if len(monomials(fact.poly.value)) > 1][:MAX_PRODUCTS]
        columns = [self.ledger.identity(0), *self.related(value)]
        columns += map(self.product, combinations_with_replacement(known, 2))
        return self.cone(
            Poly.scalar(value), columns + self._binomial_squares(value), strict
        ) or self._completed(value, strict, deeper)

    def _binomial_squares(self, value: Ratio) -> list[Fact]:
        """m (u ± v)^2, for each two terms m u^2 and m v^2 of the value."""
        found = []
        for first, second in combinations_with_replacement(
            [m for m, c in monomials(value).items() if c > 0][:12], 2
        ):
            u, v = _without(first, second), _without(second, first)
            if (
                u != v
                and u[::2] == u[1::2]
                and v[::2] == v[1::2]
                and self._is_signed(common := _without(first, u))
            ):
                a, b, weight = _value(u[::2]), _value(v[::2]), self._monomial(common)
                found += [self.product([weight, self.square(a + sign * b)]) for sign in (1, -1)]
        return found

    def _completed(self, value: Ratio, strict: bool, deeper: Tactic) -> Fact | None:
        for number in atoms(value):
            parts = powers(value, number)
            if len(parts) == 3 and parts[1] and (lead := self.show(parts[2], True)):
                square = self.product([lead, self.square(atom(number) + parts[1] / (2 * parts[2]))])
                rest = self.show(value - square.poly.value, strict, deeper)
                return rest and self.derive(rules.add, [square, rest])
        return None

    def squared(self, value: Ratio, strict: bool, deeper: Tactic) -> Fact | None:
        """r - s >= 0 from r^2 - s^2 >= 0, where r holds the positive terms in which a root is left."""
        legend = self.ledger.theory.legend
        roots = [
            k for k in atoms(value) if isinstance(term := legend[f"x{k}"], Term) and term.function == "root"
        ]
        rooted = [m for m in monomials(value) if any(m.count(k) % 2 for k in roots)]
        positive = [m for m, c in monomials(value).items() if c > 0 and self._is_signed(m)]
        chosen = [m for m in positive if m in rooted] or positive
        if not rooted or not chosen:
            return None
        r = self.derive(rules.add, [self._monomial(m, monomials(value)[m]) for m in chosen])
        s = r.poly.value - value
        gap = r.poly.value**2 - s**2
        simple = self.scalars.simplify(gap)[0]
        # Its factors are r - s and r + s, so factoring would lead back here.
        squares = self.show(simple, strict) or isinstance(simple, Ratio) and deeper(simple, strict)
        squares = squares and self.completion.restate(squares, Poly.scalar(gap))
        return self.derive(rules.roots_increase, r, Poly.scalar(s), squares) if squares else None

    # ---------------------------------------------------------------- sums of known matrices

    def cone(self, goal: Poly, columns: Sequence[Fact], strict: bool) -> Fact | None:
        """The goal as a sum of the columns, each times a monomial that is not negative."""
        self._refresh()
        if not goal.is_scalar and (fact := self._proportional(goal, columns, strict)):
            return fact
        clearing = self._clearing(goal)
        target = _vector(goal.scaled(clearing.poly.value))
        options: list[tuple[Fact, Fact, Monomial]] = []
        vectors: list[Vector] = []
        for column in columns:
            cleared = self._clearing(column.poly)
            vector = _vector(column.poly.scaled(cleared.poly.value))
            self.ledger.budget.spend(len(vector) * (1 + len(target) // 4))
            for monomial in (
                self._multipliers(vector, target) if vector and len(options) < MAX_COLUMNS else []
            ):
                options.append((column, cleared, monomial))
                vectors.append({(w, tuple(sorted(m + monomial))): c for (w, m), c in vector.items()})
        if strict:
            # t goal = the sum, where the definite columns have weight 1 in all.
            for (column, _, monomial), vector in zip(options, vectors, strict=True):
                if column.kind is Kind.DEFINITE and self.scalars.is_unit(_value(monomial), ask=False):
                    vector["definite"] = ONE
            vectors.append({key: -c for key, c in target.items()})
        weights = mixture({"definite": ONE} if strict else target, vectors, self.ledger.budget)
        scale = weights.pop(len(options), None) if strict and weights else ONE
        if not weights or not scale:
            return None
        parts = [
            self.product([self._monomial(options[j][2], w / scale), options[j][1], options[j][0]])
            for j, w in weights.items()
        ]
        total = self.derive(rules.add, parts)
        return total if clearing.poly.value == 1 else self.product([self.reciprocal(clearing), total])

    def _proportional(self, goal: Poly, columns: Sequence[Fact], strict: bool) -> Fact | None:
        word = next(iter(goal.terms))
        for column in columns:
            if column.poly.terms.keys() == goal.terms.keys() and (not strict or column.kind is Kind.DEFINITE):
                ratio = goal.terms[word] / column.poly.terms[word]
                fits = column.poly.scaled(ratio) == goal and self.scalars.is_unit(denominator(ratio))
                if fits and (factor := self.show(ratio, strict)):
                    return self.derive(rules.scale, factor, column)
        return None

    def _clearing(self, poly: Poly) -> Fact:
        """A positive multiple of all the denominators."""
        needed: dict[Ratio, int] = {}
        for c in poly.terms.values():
            for factor, k in factors(denominator(c)):
                needed[factor] = max(k, needed.get(factor, 0))
        facts = []
        for factor, k in needed.items():
            signed = k % 2 and (self._polynomial(factor, True) or self._polynomial(-factor, True))
            facts += [signed] * k if signed else [self.square(factor)] * ((k + 1) // 2)
        return self.product(facts)

    def _multipliers(self, vector: Vector, target: Vector) -> list[Monomial]:
        found: dict[Monomial, None] = {(): None}
        for word, small in vector:
            for other, large in target:
                if word == other and len(large) > len(small) and not _without(small, large):
                    found[_without(large, small)] = None
        return [monomial for monomial in found if self._is_signed(monomial)]


@lru_cache(maxsize=8192)
def monomials(polynomial: Coefficient) -> dict[Monomial, Coefficient]:
    if not isinstance(polynomial, Ratio):
        return {(): polynomial} if polynomial else {}
    used = atoms(polynomial)
    return {tuple(k for k in used for _ in range(degrees[k])): c for degrees, c in polynomial.top.terms()}


def _vector(poly: Poly) -> Vector:
    return {
        (word, m): c for word, coefficient in poly.terms.items() for m, c in monomials(coefficient).items()
    }


def _without(monomial: Monomial, divisor: Monomial) -> Monomial:
    rest = list(monomial)
    for number in divisor:
        if number in rest:
            rest.remove(number)
    return tuple(rest)


def _value(monomial: Monomial) -> Coefficient:
    result = ONE
    for number in monomial:
        result = result * atom(number)
    return result
