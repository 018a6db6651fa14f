"""Equations between atoms, used to simplify coefficients."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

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
    quotient,
    together,
)
from lemmata.kernel.context import Fact
from lemmata.kernel.polynomials import Poly
from lemmata.prover.proof_builder import Exhausted, Ledger, cost

#: Multipliers of scalar equations.
Trail = list[tuple[Coefficient, Fact]]


class Scalars:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        #: Asked to show that an irreducible polynomial is not zero.
        self.separate: Callable[[Ratio], object] = lambda factor: None
        #: Rises with each new equation.
        self.version = 0
        self._solved: dict[int, Fact] = {}
        self.unsolved: list[Fact] = []
        self._simplified: dict[Ratio, tuple[Coefficient, Trail]] = {}
        self._refreshed = (0, 0)

    def simplify(self, value: Coefficient) -> tuple[Coefficient, Trail]:
        """The value less the sum of the trail."""
        if not self.version or not isinstance(value, Ratio):
            return value, []
        if value not in self._simplified:
            simple, trail = value, []
            while step := self._step(simple):
                self.ledger.budget.spend(8 * cost(simple))
                trail.append(step)
                simple = simple - step[0] * step[1].poly.value
            self._simplified[value] = simple, trail
        return self._simplified[value]

    def simplified(self, fact: Fact) -> Fact:
        """The same scalar fact, about the simplified value."""
        simple, trail = self.simplify(fact.poly.value)
        return (
            self.ledger.derive(rules.rewrite, fact, self._gap(simple - fact.poly.value, trail, -ONE))
            if trail
            else fact
        )

    def restored(self, fact: Fact, value: Coefficient) -> Fact:
        """A fact about the simplified value, as one about the value."""
        simple, trail = self.simplify(value)
        return (
            self.ledger.derive(rules.rewrite, fact, self._gap(value - simple, trail, ONE)) if trail else fact
        )

    def _gap(self, value: Coefficient, trail: Trail, sign: Coefficient) -> Fact:
        return self.ledger.combination(Poly.scalar(value), [(sign * c, "", fact, "") for c, fact in trail])

    def _step(self, value: Coefficient) -> tuple[Coefficient, Fact] | None:
        if not isinstance(value, Ratio):
            return None
        for number in reversed(_atoms(value)):
            if number in self._solved:
                return self._substitution(value, number), self._solved[number]
        for fact in self.unsolved:
            top, divisor = together(value.top, fact.poly.value.top)
            if multiplier := top // divisor:
                return quotient(multiplier, value.bottom), fact
        return None

    def _substitution(self, value: Ratio, number: int) -> Coefficient:
        """The multiple of the atom's equation that removes it, once the new denominator is known."""
        fact = self._solved[number]
        solution = atom(number) - fact.poly.value
        for factor, _ in factors(denominator(value)):
            if number in _atoms(factor):
                changed = _substituted(factor, number, solution)
                if not changed:
                    raise Exhausted  # The assumptions contradict each other.
                gap = self.ledger.scaled((changed - factor) / fact.poly.value, fact)
                self.ledger.derive(rules.rewrite, self.ledger.nonzero(factor), gap)
        top, bottom = (_substituted(part(value), number, solution) for part in (numerator, denominator))
        return (value - top / bottom) / fact.poly.value

    def is_unit(self, value: Coefficient, ask: bool = True) -> bool:
        """Whether the value is known not to be zero."""
        return bool(value) and all(self._is_unit(factor, ask) for factor, _ in factors(numerator(value)))

    def _is_unit(self, factor: Ratio, ask: bool) -> bool:
        units = self.ledger.units
        if factor not in units and self.version and self._refreshed != (self.version, len(units)):
            self.ledger.budget.spend(3 * len(units))
            for unit in list(units):
                if self.simplify(unit)[1]:
                    self.simplified(self.ledger.nonzero(unit))
            self._refreshed = self.version, len(units)
        if factor not in units and ask:
            self.separate(factor)
        return factor in units

    def add(self, fact: Fact) -> None:
        """Takes a scalar equation. One that is linear in an atom is solved for it."""
        pending = [fact]
        while pending:
            fact = self.simplified(pending.pop())
            if fact.poly.terms and (fact := self._essential(fact)):
                pending += self.unsolved if self._solve(fact) else self._divide_by(fact)
                self.unsolved = [other for other in self.unsolved if other not in pending]
                self._simplified = {}
                self.version += 1

    def _essential(self, fact: Fact) -> Fact:
        """The equation without its factors that are not zero, and without repeated factors."""
        value = fact.poly.value
        found = factors(numerator(value))
        kept = [(factor, k) for factor, k in found if not self._is_unit(factor, len(found) > 1)]
        if not kept:
            raise Exhausted  # The assumptions contradict each other.
        core, times = ONE, 1 << (max(k for _, k in kept) - 1).bit_length()
        for factor, _ in kept:
            core = core * factor
        fact = self.ledger.scaled(core**times / value, fact)
        while times := times // 2:
            fact = self.ledger.derive(rules.real, fact, Poly.scalar(core**times))
        return fact

    def _solve(self, fact: Fact) -> bool:
        value = fact.poly.value
        parts = [(number, powers(value, number)) for number in reversed(_atoms(value))]
        slopes = [(number, found[1]) for number, found in parts if len(found) == 2]
        for ask in (False, True):
            for number, slope in slopes:
                if self.is_unit(slope, ask):
                    self._solved[number] = self.ledger.scaled(ONE / slope, fact)
                    return True
        return False

    def _divide_by(self, fact: Fact) -> list[Fact]:
        """Keeps the equation as a divisor, and returns the older ones that it divides into."""
        pairs = ((other, together(other.poly.value.top, fact.poly.value.top)) for other in self.unsolved)
        stale = [other for other, (top, divisor) in pairs if top // divisor]
        self.unsolved.append(fact)
        return stale


_atoms = lru_cache(maxsize=8192)(atoms)


def powers(polynomial: Coefficient, number: int) -> list[Coefficient]:
    """The coefficients of the powers of one atom, from the lowest."""
    if not isinstance(polynomial, Ratio):
        return [polynomial]
    rest, variable = together(polynomial.top, atom(number).top)
    found = []
    while rest:
        rest, lowest = divmod(rest, variable)
        found.append(quotient(lowest))
    return found


def _substituted(polynomial: Coefficient, number: int, value: Coefficient) -> Coefficient:
    result = ZERO
    for coefficient in reversed(powers(polynomial, number)):
        result = result * value + coefficient
    return result
