"""Every rule of the kernel, applied to random arguments and held against evaluation.

The arithmetic is exact, but for roots, logarithms and powers, which have 60 digits.
"""

import random
import re
from functools import reduce
from math import prod
from operator import mul
from pathlib import Path

import pytest
import sympy
from flint import fmpq, fmpq_mat

from lemmata.evaluation.number_systems.multiprecision import (
    MultiprecisionSystem,
    get_magnitude,
    is_exact,
    is_semidefinite,
)
from lemmata.kernel import Rejected, rules
from lemmata.kernel.coefficients import Ratio
from lemmata.kernel.context import Fact, Kind, Term, Theory
from lemmata.kernel.errors import require
from lemmata.kernel.polynomials import Poly, transposed
from lemmata.kernel.verifier import SIGNATURES

NUMBERS = MultiprecisionSystem(60)
TINY = fmpq(1, 10**25)
WORLDS, ACCEPTED = 3, 8


class World:
    """A theory with a value for every letter, and a pool of polynomials with special properties."""

    def __init__(self, seed):
        self.random, self.theory, self.values = random.Random(seed), Theory(), {}
        theory, n, p = self.theory, 3, self.random.choice([1, 2, 4])
        theory.sizes += [fmpq(n), fmpq(p), fmpq(2)]
        X, A, B, u, v = (self.letter(*shape) for shape in [(1, 2), (1, 1), (1, 1), (1, 0), (1, 0)])
        S = self.letter(1, 1, symmetric=True)
        unit, null = Poly.identity(1), Poly.identity(1) - u * theory.pinv(u)
        gram, projector = A.T * A, X * theory.pinv(X)
        self.selectors = [
            next(iter(theory.selector(whole, fmpq(start), length).terms))
            for whole, start, length in [
                (1, 0, 0),
                (1, 1, 0),
                (1, 2, 0),
                (1, 0, 3),
                (1, 1, 3),
                (3, 0, 0),
                (3, 1, 0),
            ]
        ]
        self.pool = [
            X,
            X.T,
            A,
            B,
            A * B,
            u,
            v,
            S,
            S * S,
            -S * S,
            unit,
            unit - unit,
            gram,
            gram + unit,
            X * X.T,
        ]
        self.pool += [projector, null, null * u, u * u.T, u.T * v, u.T * u, X.T * X, self.letter(3, 3)]
        self.pool += [Poly.scalar(fmpq(k, 2)) for k in (-3, 0, 1, 2, 5)] + [
            self.letter(0, 0) for _ in range(2)
        ]
        self.terms = [
            Term("det", (a,)) for a in (projector, projector * projector, projector.T * projector, A, B)
        ]
        for term in self.terms:
            theory.number(term.function, *term.args)
        theory.offers += [
            ([Fact(a, Kind.INJECTIVE)], Fact(a.T * a, Kind.DEFINITE)) for a in (X, X.T, u, u.T, null)
        ]
        self.facts = [Fact(poly, kind) for poly in self.pool for kind in Kind if self.holds(poly, kind)]

    def letter(self, rows, cols, symmetric=False):
        height, width = (int(self.theory.sizes[size]) for size in (rows, cols))
        value = fmpq_mat(
            height, width, [self.random.choice([-3, -2, -1, 1, 2, 3]) for _ in range(height * width)]
        )
        poly = self.theory.new_letter("", rows, cols, symmetric)
        self.values[next(reversed(self.theory.legend))] = value + value.transpose() if symmetric else value
        return poly

    def symbol(self, key):
        if key not in self.theory.legend:
            return self.symbol(transposed(key)).transpose()
        if key not in self.values:
            function, args = self.theory.legend[key]
            a, *more = map(self.value, args)
            self.values[key] = {
                "tr": lambda: NUMBERS.build_matrix([[NUMBERS.trace(a)]]),
                "det": lambda: NUMBERS.build_matrix([[NUMBERS.det(a)]]),
                "log": lambda: NUMBERS.build_matrix([[NUMBERS.apply_function(sympy.log, [a[0, 0]])]]),
                "power": lambda: NUMBERS.build_matrix([[NUMBERS.power(a[0, 0], more[0][0, 0])]]),
                "name": lambda: a,
                "inverse": lambda: NUMBERS.inverse(a),
                "root": lambda: NUMBERS.root(a),
                "pinv": lambda: NUMBERS.pinv(a),
                "ones": lambda: NUMBERS.build_filled(a.nrows(), 1, 1),
                "columns": lambda: NUMBERS.slice_matrix(
                    a, 0, a.nrows(), k := int(more[0][0, 0]), k + more[1].nrows()
                ),
            }[function]()
        return self.values[key]

    def number(self, c):
        if not isinstance(c, Ratio):
            return c
        top, bottom = (
            sum(
                k * prod(self.symbol(f"x{i}")[0, 0] ** int(e) for i, e in enumerate(powers) if e)
                for powers, k in part.terms()
            )
            for part in (c.top, c.bottom)
        )
        return top / bottom

    def value(self, poly):
        rows, cols = (int(self.theory.sizes[size]) for size in (poly.rows, poly.cols))
        total = fmpq_mat(rows, cols)
        for word, c in poly.terms.items():
            total = total + NUMBERS.scale_matrix(
                self.number(c), reduce(mul, map(self.symbol, word), NUMBERS.build_identity(rows))
            )
        return total

    def holds(self, poly, kind):
        with NUMBERS.activate_precision():
            a = self.value(poly)
            slack = 0 if is_exact(a) else TINY
            if kind is Kind.ZERO:
                return get_magnitude(a) <= slack
            if kind is Kind.INJECTIVE:
                return get_magnitude(a) > slack and NUMBERS.rank(a) == a.ncols()
            if a.nrows() != a.ncols() or get_magnitude(a - a.transpose()) > slack:
                return False
            if is_exact(a):
                return is_semidefinite(a, strictly=kind is Kind.DEFINITE)
            return NUMBERS.eigmin(a) > (slack if kind is Kind.DEFINITE else -slack)

    def supply(self, fact, poly, kind=Kind.ZERO):
        """A premise that has to match is supplied if it is true, so that random arguments get through."""
        require(
            self.holds(poly, fact.kind if fact.kind is Kind.DEFINITE and fact.kind.implies(kind) else kind),
            "",
        )

    def argument(self, annotation, count):
        choose = self.random.choice
        match annotation:
            case "Poly":
                return choose(self.pool)
            case "Fact":
                return choose(self.facts)
            case "int":
                return self.random.randrange(4)
            case "Coefficient":
                return fmpq(self.random.randint(-4, 4), self.random.randint(1, 3))
            case "Term":
                return choose(self.terms)
            case "str":
                return "".join(choose(self.selectors) for _ in range(choose([1, 1, 1, 2, 2, 3])))
            case "Combination":
                zeros = [fact for fact in self.facts if fact.poly.terms]
                words = ["", "", *self.theory.shapes][:12]
                return [(self.argument("Coefficient", 1), choose(words), choose(zeros), choose(words))]
        return [self.argument(annotation[5:-1], 1) for _ in range(count)]

    def arguments(self, name):
        count, choose = self.random.choice([1, 1, 2]), self.random.choice
        args = [self.argument(annotation, count) for annotation in SIGNATURES[name]]
        if name == "log_increases" and all(
            a.poly.is_scalar and self.holds(a.poly, Kind.DEFINITE) for a in args[:2]
        ):
            logs = [Poly.scalar(self.theory.log(a.poly.value)) for a in args[:2]]
            gap = choose([args[0].poly - args[1].poly, logs[0] - logs[1]])
            args[2] = Fact(gap, choose([kind for kind in Kind if self.holds(gap, kind)]))
        if name == "leibniz" and choose([True, False]):
            # Random selectors hardly ever cover a size.
            args[1] = "".join(choose([self.selectors[:3], self.selectors[5:]]))
        if name == "combine":
            c, left, _, right = args[2][0]
            zero = choose([fact for fact in self.facts if fact.kind is Kind.ZERO and fact.poly.terms])
            args[2] = [(c, left, choose([zero, zero, choose(self.facts)]), right)]
        return args


@pytest.mark.parametrize("name", rules.RULES)
def test_a_rule_gives_only_true_facts(name, monkeypatch):
    accepted = 0
    for seed in range(WORLDS):
        here = World(seed)
        monkeypatch.setattr(rules, "_same", here.supply)
        enough = accepted + 15
        for _ in range(3000):
            before = len(here.theory.facts)
            try:
                result = rules.RULES[name](here.theory, *here.arguments(name))
            except (Rejected, ValueError, IndexError):
                continue
            for fact in [result] if result else here.theory.facts[before:]:
                assert here.holds(fact.poly, fact.kind), fact
            accepted += 1
            if accepted == enough:
                break
    assert accepted >= ACCEPTED


def test_the_definitions_of_letters_are_true():
    here = World(0)
    assert len(here.theory.facts) > 10
    assert all(here.holds(fact.poly, fact.kind) for fact in here.theory.facts)


def test_a_premise_has_to_be_the_right_one():
    here = World(0)
    a, b = here.pool[2:4]
    with pytest.raises(Rejected, match="not the one"):
        rules.real(here.theory, Fact(a.T * a, Kind.ZERO), b)
    with pytest.raises(Rejected, match="not the one"):
        rules.real(here.theory, Fact(a.T * a, Kind.SEMIDEFINITE), a)


def test_the_docs_list_every_rule_and_no_other():
    page = (Path(__file__).parents[1] / "docs" / "kernel.md").read_text()
    table = page.split("## The rules")[1].split("\n## ")[0]
    assert sorted(re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)) == sorted(rules.RULES)
