"""Expressions, read into a theory as polynomials.

Reading goes from the inside out, and stops at each thing that needs showing. So nothing is known of a root
until it has been shown to exist, and nothing of an inverse until it has been shown or assumed to.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import add, mul

import sympy
from flint import fmpq
from sympy import Basic, Expr, S

from lemmata.kernel.coefficients import ONE, ZERO, Coefficient
from lemmata.kernel.context import Fact, Kind, Term, Theory
from lemmata.kernel.errors import Rejected, require
from lemmata.kernel.polynomials import Poly, Size, product, total
from lemmata.language import matrices as m
from lemmata.language import probability as r
from lemmata.language.distributions import Distribution
from lemmata.language.guards import TOTAL_FUNCTIONS
from lemmata.language.nodes import Cholesky, Definition, Diag, EigMax, EigMin, Kron, Pinv, Rank, Vec
from lemmata.language.printing import latex
from lemmata.language.scalars import Dim, Scalar

#: Functions that have a real value at positive arguments.
ON_POSITIVES = (sympy.gamma, sympy.loggamma, sympy.digamma, sympy.beta)
#: A matrix whose words have more letters than this, for each term allowed, gets a letter of its own.
LETTERS_PER_TERM = 10


@dataclass(frozen=True)
class Demand:
    """Something that a proof has to show at this point."""

    poly: Poly
    kind: Kind
    #: The expression whose value the polynomial is, if there is one.
    about: Basic | None = None
    #: Whether the verdict may list it as an assumption instead.
    assumable: bool = False


#: Meets a demand with a fact, or returns None to have it assumed.
Oracle = Callable[[Demand], Fact | None]


class Expressions:
    def __init__(self, oracle: Oracle, longest: int) -> None:
        """A matrix of more than `longest` terms gets a letter of its own."""
        self.theory, self.oracle, self.longest = Theory(), oracle, longest
        self.values: dict[Basic, Poly] = {}
        #: The written-out values of those expressions that got a letter.
        self.named: dict[Basic, Poly] = {}
        self.assumes: list[str] = []
        self._sizes: dict[Basic, Size] = {S.One: 0}
        self._diagonals: list[Poly] = []
        self._settled: set[tuple[Poly, Kind]] = set()
        #: While a hypothesis is read, what it needs in order to exist is part of what it says.
        self._supposing = False
        #: A hypothesis about random symbols may have probability 0, and then "almost surely" says nothing.
        self._conditioned = False

    def demand(
        self, poly: Poly, kind: Kind, about: Basic | None, assumption: Callable[[], str] | None = None
    ) -> None:
        if (poly, kind) in self._settled:
            return
        if not self._supposing:
            fact = self.oracle(Demand(poly, kind, about, assumption is not None))
            if fact is None and assumption:
                self.assumes.append(assumption())
            elif fact is None or not fact.shows(poly, kind):
                raise Rejected(f"it is not shown that {str(poly)[:200]} {kind.value}")
        self._settled.add((poly, kind))
        self.theory.note(poly, kind)

    def _confine(self, poly: Poly, kind: Kind, about: Basic | None) -> None:
        """Demands the part of a function's domain on which the kernel knows it.

        The function has values elsewhere too, so a hypothesis that holds it does not give this. Unless it is
        shown, the hypothesis cannot be read.
        """
        if self._supposing and (poly, kind) not in self._settled:
            require(self._is_shown(poly, kind, about), "an argument may be outside the known domain")
        self.demand(poly, kind, about)

    def _is_shown(self, poly: Poly, kind: Kind, about: Basic | None) -> bool:
        """Asks for something that the proof may decline to show."""
        fact = self.oracle(Demand(poly, kind, about, assumable=True))
        return fact is not None and fact.shows(poly, kind)

    def _symmetric(self, a: Poly) -> None:
        if a != a.T:
            self._confine(a - a.T, Kind.ZERO, None)

    # ---------------------------------------------------------------- matrices

    def size(self, length: Expr) -> Size:
        size = self._sizes.get(length)
        if size is None:
            require(length.is_integer, "a size may not be whole")
            self.theory.sizes.append(self.scalar(length))
            size = self._sizes[length] = len(self.theory.sizes) - 1
        return size

    def matrix(self, node: m.Matrix) -> Poly:
        if node not in self.values:
            value = self._matrix(node, self.size(node.rows), self.size(node.cols))
            if value.rows == value.cols == 0:
                value = self._entry(node, value)
            elif len(value.terms) > self.longest or (
                sum(map(len, value.terms)) > LETTERS_PER_TERM * self.longest
            ):
                self.named[node], value = value, self.theory.name(value)
            self.values[node] = value
        return self.values[node]

    def _entry(self, node: m.Matrix, value: Poly) -> Poly:
        if not value.is_scalar:
            self.named[node] = value
        return Poly.scalar(self.theory.entry(value))

    def _matrix(self, node: m.Matrix, rows: Size, cols: Size) -> Poly:
        theory, args = self.theory, node.args
        match node:
            case m.MatrixProduct():
                return product([self.matrix(factor) for factor in args])
            case m.MatrixSum():
                return total(map(self.matrix, args))
            case m.ScalarMultiple():
                return self.matrix(args[1]).scaled(self.scalar(args[0]))
            case m.Transpose():
                return self.matrix(args[0]).T
            case m.MatrixSymbol():
                return self._letter(node, rows, cols)
            case m.MatrixPower():
                return self._power(*args)
            case Definition():
                return self.matrix(args[1])
            case m.Identity():
                return Poly.identity(rows)
            case m.Zeros():
                return Poly(rows, cols, {})
            case m.Ones():
                return theory.ones(rows) * theory.ones(cols).T
            case m.Slice():
                whole = self.matrix(args[0])
                kept = theory.selector(whole.rows, self.scalar(args[1]), rows)
                part = kept.T * whole * theory.selector(whole.cols, self.scalar(args[3]), cols)
                if (
                    isinstance(source := _source(node), r.RandomVariable)
                    and "scale" not in source.distribution.field_names
                ):
                    self._full_rank(part, source.distribution)
                return part
            case m.BlockMatrix():
                down = self.partition(rows, [row[0].rows for row in args])
                across = self.partition(cols, [block.cols for block in args[0]])
                placed = (
                    down[i] * self.matrix(block) * across[j].T
                    for i, row in enumerate(args)
                    for j, block in enumerate(row)
                )
                return total(placed)
            case Pinv():
                return theory.pinv(self.matrix(args[0]))
            case Cholesky():
                a = self.matrix(args[0])
                self.demand(a, Kind.DEFINITE, args[0])
                lower = theory.apply("cholesky", (a,), rows, cols, False)
                theory.note(lower * lower.T - a)
                theory.note(Poly.scalar(theory.det(lower)), Kind.DEFINITE)
                return lower
            case Diag():
                diagonal = theory.apply("diag", (self.matrix(args[0]),), rows, cols, True)
                theory.note(diagonal * theory.ones(rows) - self.matrix(args[0]))
                return self._diagonal(diagonal)
            case Kron() | Vec():
                return theory.apply(node.serial_tag.lower(), tuple(map(self.matrix, args)), rows, cols, False)
            case r.RandomVariable():
                return self._random(node, rows, cols)
        return self.unknown(node)

    def unknown(self, node: Basic) -> Poly:
        raise Rejected(f"no rule says that this {type(node).__name__} exists")

    def partition(self, whole: Size, lengths: list[Expr]) -> list[Poly]:
        sizes = [self.size(length) for length in lengths]
        starts = accumulate((self.theory.sizes[size] for size in sizes), initial=ZERO)
        return [self.theory.selector(whole, start, size) for size, start in zip(sizes, starts, strict=False)]

    def _power(self, base: m.Matrix, exponent: sympy.Rational) -> Poly:
        a = self.matrix(base)
        if exponent is S.Half:
            self.demand(a, Kind.SEMIDEFINITE, base)
            return self.theory.root(a)
        if exponent.q == 2:
            return self.matrix(m.MatrixPower(m.MatrixPower(base, S.Half), 2 * exponent))
        if exponent is S.NegativeOne:
            self.demand(a, Kind.INJECTIVE, base, lambda: invertible(base))
            return self.theory.inverse(a)
        a = a if exponent >= 0 else self.matrix(m.MatrixPower(base, S.NegativeOne))
        return product([Poly.identity(a.rows), *[a] * abs(exponent.p)])

    # ---------------------------------------------------------------- declarations

    def _letter(self, node: m.MatrixSymbol, rows: Size, cols: Size) -> Poly:
        symmetric = node.properties & {"symmetric", "positive definite", "positive semidefinite", "diagonal"}
        letter = self.theory.new_letter(node.name, rows, cols, bool(symmetric))
        for fact in self._properties(letter, node.properties):
            if fact.poly.terms:
                self.theory.note(fact.poly, fact.kind)
        return self._diagonal(letter) if "diagonal" in node.properties else letter

    @staticmethod
    def _properties(a: Poly, properties: frozenset[str]) -> list[Fact]:
        meanings = {
            "symmetric": lambda: Fact(a - a.T, Kind.ZERO),
            "diagonal": lambda: Fact(a - a.T, Kind.ZERO),
            "positive definite": lambda: Fact(a, Kind.DEFINITE),
            "positive semidefinite": lambda: Fact(a, Kind.SEMIDEFINITE),
            "invertible": lambda: Fact(a, Kind.INJECTIVE),
            "full column rank": lambda: Fact(a, Kind.INJECTIVE),
            "full row rank": lambda: Fact(a.T, Kind.INJECTIVE),
            "orthogonal": lambda: Fact(a.T * a - Poly.identity(a.cols), Kind.ZERO),
            "orthonormal columns": lambda: Fact(a.T * a - Poly.identity(a.cols), Kind.ZERO),
        }
        return [meanings[name]() for name in sorted(properties)]

    def _diagonal(self, a: Poly) -> Poly:
        for other in self._diagonals:
            if other.rows == a.rows:
                self.theory.note(a * other - other * a)
        self._diagonals.append(a)
        return a

    def _random(self, node: r.RandomVariable, rows: Size, cols: Size) -> Poly:
        """A letter, with what its law gives almost surely."""
        law = node.distribution
        given = {p: self.matrix(m.as_matrix(getattr(law, p))) for p in law.field_names}
        letter = self.theory.new_letter(node.name, rows, cols, symmetric="scale" in given)
        if "scale" not in given:
            self._full_rank(letter, law)
            return letter
        self.theory.note(letter, Kind.SEMIDEFINITE)
        spare = [given[p] - Poly.scalar(self.theory.sizes[rows] - 1) for p in ("nu", "nu1") if p in given]
        self._almost_surely(
            [Fact(a, Kind.DEFINITE) for a in (given["scale"], *spare)], Fact(letter, Kind.DEFINITE)
        )
        return letter

    def _full_rank(self, a: Poly, law: Distribution) -> None:
        """A normal or t matrix with definite scales has a density, as has any part of it."""
        names = [p for p in law.field_names if p.startswith(("row", "col"))]
        scales = [Fact(self.matrix(getattr(law, p)), Kind.DEFINITE) for p in names]
        for tall in (a, a.T):
            spare = Poly.scalar(self.theory.sizes[tall.rows] - self.theory.sizes[tall.cols])
            self._almost_surely([*scales, Fact(spare, Kind.SEMIDEFINITE)], Fact(tall, Kind.INJECTIVE))

    def _almost_surely(self, premises: list[Fact], conclusion: Fact) -> None:
        if not self._conditioned:
            self.theory.offers.append((premises, conclusion))

    # ---------------------------------------------------------------- scalars

    def scalar(self, expr: Basic) -> Coefficient:
        if expr.is_Rational:
            return fmpq(int(expr.p), int(expr.q))
        if expr not in self.values:
            self.values[expr] = Poly.scalar(self._scalar(expr))
        return self.values[expr].value

    def _scalar(self, expr: Basic) -> Coefficient:
        theory, args = self.theory, expr.args
        match expr:
            case Dim():
                return self._bounded(theory.new_atom(expr.name), ONE, Kind.SEMIDEFINITE)
            case Scalar():
                if expr.above == -sympy.oo:
                    return theory.new_atom(expr.name)
                bound = self.scalar(expr.above)
                return self._bounded(theory.new_atom(expr.name), bound, Kind.DEFINITE)
            case sympy.Add() | sympy.Mul():
                return reduce(add if expr.is_Add else mul, map(self.scalar, args))
            case sympy.Pow():
                return self._scalar_power(*args)
            case sympy.exp():
                return theory.power(self.scalar(S.Exp1), self.scalar(args[0]))
            case sympy.log():
                self.demand(Poly.scalar(self.scalar(args[0])), Kind.SEMIDEFINITE, args[0])
                return theory.log(self._positive(args[0], pole=True))
            case m.Entry():
                return self.matrix(args[0]).value
            case m.GuardedValue():
                for guard in args[1:]:
                    self.matrix(m.as_matrix(guard))
                return self.scalar(args[0])
            case m.Trace():
                return theory.trace(self.matrix(args[0]))
            case m.Det():
                return theory.det(self.matrix(args[0]))
            case Rank():
                return theory.trace(theory.pinv(self.matrix(args[0])) * self.matrix(args[0]))
            case EigMax() | EigMin():
                return self._eigenvalue(expr, self.matrix(args[0]))
            case sympy.Abs():
                return self._absolute(self.scalar(args[0]))
            case sympy.Max() | sympy.Min():
                sign = 1 if isinstance(expr, sympy.Max) else -1
                return reduce(lambda a, b: (a + b + sign * self._absolute(a - b)) / 2, map(self.scalar, args))
            case sympy.NumberSymbol():
                return self._constant(expr)
        if type(expr) in TOTAL_FUNCTIONS + ON_POSITIVES:
            values = map(self.scalar if type(expr) in TOTAL_FUNCTIONS else self._positive, args)
            value = theory.number(type(expr).__name__, *map(Poly.scalar, values))
            return (
                self._bounded(value, ZERO, Kind.DEFINITE)
                if type(expr) in (sympy.gamma, sympy.beta)
                else value
            )
        return self.unknown(expr).value

    def _bounded(self, value: Coefficient, bound: Coefficient, kind: Kind) -> Coefficient:
        self.theory.note(Poly.scalar(value - bound), kind)
        return value

    def _constant(self, constant: Expr) -> Coefficient:
        value, floor = self.theory.new_atom(str(constant)), fmpq(int(constant.evalf(20) * 1000), 1000)
        self.theory.note(Poly.scalar(floor + fmpq(1, 1000) - value), Kind.DEFINITE)
        if constant is S.Exp1:
            self.theory.note(Poly.scalar(self.theory.log(value) - 1))
        return self._bounded(value, floor, Kind.DEFINITE)

    def _absolute(self, value: Coefficient) -> Coefficient:
        return self.theory.root(Poly.scalar(value * value)).value

    def _nonzero(self, expr: Expr) -> Coefficient:
        value = self.scalar(expr)
        require(value, "the statement divides by zero")
        self.demand(Poly.scalar(value), Kind.INJECTIVE, expr, lambda: invertible(expr))
        return value

    def _positive(self, expr: Expr, pole: bool = False) -> Coefficient:
        """At a pole, zero may be assumed away like a denominator."""
        value = Poly.scalar(self.scalar(expr))
        self._confine(value, Kind.SEMIDEFINITE if pole else Kind.DEFINITE, expr)
        if pole:
            self._nonzero(expr)
            self.theory.note(value, Kind.DEFINITE)
        return value.value

    def _scalar_power(self, base: Expr, exponent: Expr) -> Coefficient:
        if exponent.is_Integer:
            m.require_small_exponent(exponent)
            return (self.scalar(base) if exponent >= 0 else self._nonzero(base)) ** int(exponent)
        if exponent.is_Rational and exponent.q == 2:
            m.require_small_exponent(exponent)
            value = Poly.scalar(self.scalar(base))
            self.demand(value, Kind.SEMIDEFINITE, base)
            root = self.theory.root(value)
            if exponent < 0:
                self._nonzero(base)
                self.theory.note(root, Kind.DEFINITE)
            return root.value ** int(exponent.p)
        whole = exponent.is_integer and exponent.is_positive
        value = self.scalar(base) if whole else self._positive(base, pole=bool(exponent.is_negative))
        return self.theory.power(value, self.scalar(exponent))

    def _eigenvalue(self, node: Basic, a: Poly) -> Coefficient:
        self._symmetric(a)
        largest = isinstance(node, EigMax)
        value = self.theory.number("eigmax" if largest else "eigmin", a)
        gap = Poly.identity(a.rows).scaled(value) - a
        self.theory.note(gap if largest else -gap, Kind.SEMIDEFINITE)
        vector = self.theory.new_letter(Term("eigenvector", (a, Poly.scalar(value))), a.rows, 0)
        self.theory.note(vector.T * vector - Poly.scalar(ONE))
        self.theory.note(gap * vector)
        return value


def invertible(expr: Basic) -> str:
    """The assumption, in LaTeX."""
    expr = expr.args[0] if isinstance(expr, m.MatrixPower) and expr.args[1] == S.Half else expr
    return latex(expr) + (
        r" \text{ is invertible}" if isinstance(expr, m.Matrix) and expr.rows != 1 else r" \neq 0"
    )


def semidefinite(scale: m.Matrix) -> str:
    """The assumption, in LaTeX."""
    return latex(scale) + (r" \geq 0" if scale.rows == 1 else r" \text{ is positive semidefinite}")


def _source(node: m.Matrix) -> m.Matrix:
    """The matrix from which this one takes its entries."""
    while isinstance(node, m.Slice | m.Transpose | Definition):
        node = node.args[isinstance(node, Definition)]
    return node
