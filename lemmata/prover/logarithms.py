"""Logarithms of products, and products of powers."""

from __future__ import annotations

from math import lcm

from flint import fmpq, fmpq_mat

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE, ZERO, Coefficient, Ratio, denominator, factors, numerator
from lemmata.kernel.context import Fact
from lemmata.kernel.polynomials import Poly
from lemmata.prover.equation_tactics import Hints
from lemmata.prover.sign_inference import monomials

#: Primes up to this many bits are split off a constant. A relation may have powers up to MAX_POWER.
PRIME_BITS, MAX_POWER = 16, 16


class Logarithms:
    def __init__(self, hints: Hints) -> None:
        self.hints, self.structure, self.theory, self.signs = (
            hints,
            hints.structure,
            hints.theory,
            hints.signs,
        )
        self.completion, self.derive = hints.completion, hints.derive

    def relate(self) -> None:
        powers = []
        for term in [term for term in self.theory.terms if term.function == "power"]:
            if base := self.signs.show(term.args[0].value, True):
                self.completion.add(self.derive(rules.log_power, base, term.args[1].value))
                powers.append(self.derive(rules.power_positive, base, term.args[1].value))
        for a, _ in self.structure.applications("log"):
            self._expand(a.value)
        if powers:
            self._multiply(powers)

    def _expand(self, value: Coefficient) -> None:
        """Writes a logarithm as a sum of the logarithms of the factors."""
        self.completion.settle()
        simple = self.signs.scalars.simplify(value)[0]
        whole = self.signs.show(value, True)
        if not whole or not self.hints.once("log", value, simple):
            return
        parts, rest = [], simple
        for factor, k in [*factors(numerator(simple)), *((f, -k) for f, k in factors(denominator(simple)))]:
            signed = self.signs.show(factor, True) or self.signs.show(-factor, True)
            if not signed and k % 2 == 0:
                signed, k = self.signs.show(factor * factor, True), k // 2
            if signed:
                parts.append((signed, k))
                rest = rest / signed.poly.value**k
        if not isinstance(rest, Ratio):
            for number, sign in ((rest.p, 1), (rest.q, -1)):
                parts += [
                    (self.hints.ledger.identity(0, fmpq(p)), sign * int(k))
                    for p, k in number.factor_smooth(PRIME_BITS)
                ]
        else:
            parts.append((self.signs.product([whole, self.signs.reciprocal(self._product(parts))]), 1))
        same = self._product(parts)
        if same.poly != whole.poly and (gap := self.completion.vanishes(whole.poly - same.poly)):
            self.completion.add(self.derive(rules.log_increases, whole, same, gap))

    def _product(self, parts: list[tuple[Fact, int]]) -> Fact:
        """The product of powers of positive numbers, whose logarithm becomes known as a sum."""
        result = self.hints.ledger.identity(0)
        for fact, k in parts:
            for _ in range(abs(k)):
                before, result = (
                    result,
                    self.signs.product([result, fact if k > 0 else self.signs.reciprocal(fact)]),
                )
                self.completion.add(self.derive(rules.log_product, before if k > 0 else result, fact))
        return result

    def _multiply(self, powers: list[Fact]) -> None:
        """Each whole-number relation between logarithms is a relation between products."""
        self.completion.settle()
        simplify, listed = self.signs.scalars.simplify, [fact.poly for fact in powers]
        plain = [
            a
            for a, log in self.structure.applications("log")
            if a not in listed and simplify(log.value)[0] == log.value
        ]
        numbers = [fact for a in plain if (fact := self.signs.show(a.value, True))] + powers
        logs = [simplify(self.theory.log(fact.poly.value))[0] for fact in numbers]
        common = ONE
        for log in logs:
            common = common * denominator(log * common)
        vectors = [monomials(log * common) for log in logs]
        keys = list(dict.fromkeys(key for vector in vectors for key in vector))
        reduced, rank = fmpq_mat(
            len(keys), len(logs), [v.get(key, ZERO) for key in keys for v in vectors]
        ).rref()
        pivots = [next(j for j, x in enumerate(row) if x) for row in reduced.tolist()[:rank]]
        for j in [j for j in range(len(logs)) if j not in pivots]:
            times = lcm(*(int(reduced[i, j].q) for i in range(rank)))
            parts = [(numbers[k], int(reduced[i, j] * times)) for i, k in enumerate(pivots) if reduced[i, j]]
            if max([times, *(abs(k) for _, k in parts)]) <= MAX_POWER and self.hints.once(
                "powers", numbers[j].poly, *(f.poly for f, _ in parts)
            ):
                a, b = self._product([(numbers[j], times)]), self._product(parts)
                gap = Poly.scalar(self.theory.log(a.poly.value) - self.theory.log(b.poly.value))
                if a.poly != b.poly and (zero := self.completion.vanishes(gap)):
                    self.completion.add(self.derive(rules.log_increases, a, b, zero))
