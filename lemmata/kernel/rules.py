"""Every rule of inference that a certificate may use. docs/kernel.md gives the reason for each.

A rule takes the theory and its arguments, and returns a new fact or rejects. The rules of the last group
return nothing: they add letters, with the facts that define them.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations, permutations
from math import prod
from typing import Any, TypeAlias, TypeVar

from lemmata.kernel.coefficients import ONE, ZERO, Coefficient
from lemmata.kernel.context import Fact, Kind, Selector, Term, Theory
from lemmata.kernel.errors import require
from lemmata.kernel.polynomials import Poly, collected, total

#: Terms coefficient · word · fact · word.
Combination: TypeAlias = list[tuple[Coefficient, str, Fact, str]]
Rule = TypeVar("Rule", bound=Callable[..., Any])
RULES: dict[str, Callable[..., Any]] = {}
RULE_TAGS: dict[Callable[..., Any], str] = {}


def register_rule(serial_tag: str) -> Callable[[Rule], Rule]:
    """The tag is stored in certificates, so it never changes."""

    def register(function: Rule) -> Rule:
        RULES[serial_tag], RULE_TAGS[function] = function, serial_tag
        return function

    return register


def _need(kind: Kind, *facts: Fact) -> None:
    for fact in facts:
        require(fact.kind.implies(kind), f"a premise has to say that its matrix {kind.value}")
        require(kind is not Kind.SEMIDEFINITE or fact.poly.rows == fact.poly.cols, "a premise is not square")


def _same(fact: Fact, poly: Poly, kind: Kind = Kind.ZERO) -> None:
    require(fact.shows(poly, kind), "a premise is not the one that the rule needs")


def _weakest(*facts: Fact) -> Kind:
    _need(Kind.SEMIDEFINITE, *facts)
    return Kind.DEFINITE if all(fact.kind is Kind.DEFINITE for fact in facts) else Kind.SEMIDEFINITE


def _zero(value: Coefficient) -> Fact:
    return Fact(Poly.scalar(value), Kind.ZERO)


# ---------------------------------------------------------------- equations


@register_rule("combine")
def combine(theory: Theory, rows: int, cols: int, terms: Combination) -> Fact:
    """A sum of multiples of zero is zero. A scalar zero may stand anywhere in a word."""
    require(max(rows, cols) < len(theory.sizes), "there is no such size")
    pairs = []
    for coefficient, left, fact, right in terms:
        _need(Kind.ZERO, fact)
        middle = theory.end(rows, left)
        if not fact.poly.is_scalar:
            require(middle == fact.poly.rows, "a word does not fit its fact")
            middle = fact.poly.cols
        require(theory.end(middle, right) == cols, "the terms of a sum differ in shape")
        pairs += [(left + word + right, coefficient * c) for word, c in fact.poly.terms.items()]
    return Fact(Poly(rows, cols, collected(pairs)), Kind.ZERO)


@register_rule("transpose")
def transpose(theory: Theory, a: Fact) -> Fact:
    """A = 0 gives A' = 0."""
    _need(Kind.ZERO, a)
    return Fact(a.poly.T, Kind.ZERO)


@register_rule("rewrite")
def rewrite(theory: Theory, a: Fact, zero: Fact) -> Fact:
    """What holds of A holds of A + 0."""
    _need(Kind.ZERO, zero)
    return Fact(a.poly + zero.poly, a.kind)


@register_rule("entry")
def entry(theory: Theory, a: Poly) -> Fact:
    """A 1 x 1 matrix is its entry."""
    return Fact(a - Poly.scalar(theory.entry(a)), Kind.ZERO)


@register_rule("congruent")
def congruent(theory: Theory, first: Term, second: Term, gaps: list[Fact]) -> Fact:
    """A function has equal values at equal arguments."""
    require(first.function == second.function, "the functions differ")
    require(first in theory.terms and second in theory.terms, "there is no such term")
    for a, b, gap in zip(first.args, second.args, gaps, strict=True):
        _same(gap, a - b)
    return Fact(theory.terms[first] - theory.terms[second], Kind.ZERO)


@register_rule("accept")
def accept(theory: Theory, offer: int, premises: list[Fact]) -> Fact:
    """What the statement's own symbols and functions give on conditions, once those are shown."""
    wanted, conclusion = theory.offers[offer]
    for fact, needed in zip(premises, wanted, strict=True):
        _same(fact, needed.poly, needed.kind)
    return conclusion


# ---------------------------------------------------------------- order


@register_rule("positive")
def positive(theory: Theory, size: int, constant: Coefficient) -> Fact:
    """A positive number times I is definite."""
    require(size < len(theory.sizes) and isinstance(constant, type(ONE)) and constant > 0, "not positive")
    return Fact(Poly.identity(size).scaled(constant), Kind.DEFINITE)


@register_rule("add")
def add(theory: Theory, facts: list[Fact]) -> Fact:
    """A sum of semidefinite matrices is semidefinite, and definite if one of them is."""
    _need(Kind.SEMIDEFINITE, *facts)
    strict = any(fact.kind is Kind.DEFINITE for fact in facts)
    return Fact(total(fact.poly for fact in facts), Kind.DEFINITE if strict else Kind.SEMIDEFINITE)


@register_rule("scale")
def scale(theory: Theory, c: Fact, p: Fact) -> Fact:
    """c >= 0 and P >= 0 give c P >= 0, strictly if both are strict."""
    return Fact(p.poly.scaled(c.poly.value), _weakest(c, p))


@register_rule("sandwich")
def sandwich(theory: Theory, p: Fact, w: Poly) -> Fact:
    """P >= 0 gives W'PW >= 0."""
    _need(Kind.SEMIDEFINITE, p)
    return Fact(w.T * p.poly * w, Kind.SEMIDEFINITE)


@register_rule("strict_sandwich")
def strict_sandwich(theory: Theory, ps: list[Fact], ws: list[Poly], lefts: list[Poly], rank: Fact) -> Fact:
    """If each P > 0, and the sum of the L W has full column rank, then the sum of the W'PW is definite."""
    _need(Kind.DEFINITE, *ps)
    _same(rank, total(left * w for left, w in zip(lefts, ws, strict=True)), Kind.INJECTIVE)
    return Fact(total(w.T * p.poly * w for p, w in zip(ps, ws, strict=True)), Kind.DEFINITE)


@register_rule("right_factor")
def right_factor(theory: Theory, whole: Fact, left: Poly, w: Poly) -> Fact:
    """If L W has full column rank, so has W."""
    _same(whole, left * w, Kind.INJECTIVE)
    return Fact(w, Kind.INJECTIVE)


@register_rule("definite")
def definite(theory: Theory, p: Fact, injective: Fact) -> Fact:
    """A semidefinite matrix of full rank is definite."""
    _need(Kind.SEMIDEFINITE, p)
    _same(injective, p.poly, Kind.INJECTIVE)
    return Fact(p.poly, Kind.DEFINITE)


@register_rule("symmetric")
def symmetric(theory: Theory, p: Fact) -> Fact:
    """P >= 0 gives P = P'."""
    _need(Kind.SEMIDEFINITE, p)
    return Fact(p.poly - p.poly.T, Kind.ZERO)


@register_rule("squeeze")
def squeeze(theory: Theory, p: Fact, negated: Fact) -> Fact:
    """P >= 0 and -P >= 0 give P = 0."""
    _need(Kind.SEMIDEFINITE, p)
    _same(negated, -p.poly, Kind.SEMIDEFINITE)
    return Fact(p.poly, Kind.ZERO)


@register_rule("real")
def real(theory: Theory, square: Fact, w: Poly) -> Fact:
    """W'W = 0 gives W = 0."""
    _same(square, w.T * w)
    return Fact(w, Kind.ZERO)


@register_rule("roots_commute")
def roots_commute(theory: Theory, r: Fact, s: Fact, w: Poly, squares: Fact) -> Fact:
    """For R, S >= 0, R R W = W S S gives R W = W S. With W = I, a root is unique."""
    _need(Kind.SEMIDEFINITE, r, s)
    _same(squares, r.poly * r.poly * w - w * s.poly * s.poly)
    return Fact(r.poly * w - w * s.poly, Kind.ZERO)


@register_rule("roots_increase")
def roots_increase(theory: Theory, r: Fact, s: Poly, squares: Fact) -> Fact:
    """For R >= 0 and a symmetric S, S S <= R R gives S <= R, and likewise strictly."""
    _need(Kind.SEMIDEFINITE, r)
    require(s == s.T, "the matrix is not symmetric")
    _same(squares, r.poly * r.poly - s * s, Kind.SEMIDEFINITE)
    return Fact(r.poly - s, _weakest(squares))


# ---------------------------------------------------------------- traces


@register_rule("trace")
def trace(theory: Theory, a: Fact) -> Fact:
    """The trace of a zero, semidefinite or definite matrix is zero, non-negative or positive."""
    _need(Kind.SEMIDEFINITE, a)
    return Fact(Poly.scalar(theory.trace(a.poly)), a.kind)


@register_rule("trace_product")
def trace_product(theory: Theory, p: Fact, q: Fact) -> Fact:
    """P, Q >= 0 give tr(P Q) >= 0, strictly if both are strict. Deriving it would cost a root."""
    return Fact(Poly.scalar(theory.trace(p.poly * q.poly)), _weakest(p, q))


@register_rule("trace_idempotent")
def trace_idempotent(theory: Theory, e: Poly, gap: Fact) -> Fact:
    """E E = E gives tr E >= 0."""
    _same(gap, e * e - e)
    return Fact(Poly.scalar(theory.trace(e)), Kind.SEMIDEFINITE)


@register_rule("trace_bound")
def trace_bound(theory: Theory, p: Fact) -> Fact:
    """P >= 0 gives P <= tr(P) I."""
    _need(Kind.SEMIDEFINITE, p)
    return Fact(Poly.identity(p.poly.rows).scaled(theory.trace(p.poly)) - p.poly, Kind.SEMIDEFINITE)


@register_rule("cauchy_schwarz")
def cauchy_schwarz(theory: Theory, p: Fact, u: Poly, v: Poly) -> Fact:
    """P >= 0 gives tr(U'PV)^2 <= tr(U'PU) tr(V'PV)."""
    _need(Kind.SEMIDEFINITE, p)
    measure = theory.entry if u.cols == 0 else theory.trace
    uu, uv, vv = (measure(a.T * p.poly * b) for a, b in ((u, u), (u, v), (v, v)))
    return Fact(Poly.scalar(uu * vv - uv * uv), Kind.SEMIDEFINITE)


# ---------------------------------------------------------------- determinants


@register_rule("det_product")
def det_product(theory: Theory, a: Poly, b: Poly, c: Poly, gap: Fact) -> Fact:
    """A B = C gives det A det B = det C, for square matrices."""
    _same(gap, a * b - c)
    return _zero(theory.det(a) * theory.det(b) - theory.det(c))


@register_rule("sylvester")
def sylvester(theory: Theory, a: Poly, b: Poly) -> Fact:
    """det(I + A B) = det(I + B A)."""
    return _zero(theory.det(Poly.identity(a.rows) + a * b) - theory.det(Poly.identity(b.rows) + b * a))


@register_rule("det_sign")
def det_sign(theory: Theory, a: Fact) -> Fact:
    """The determinant of a semidefinite, definite or invertible matrix is >= 0, > 0 or not 0."""
    return Fact(Poly.scalar(theory.det(a.poly)), a.kind)


@register_rule("det_nonzero")
def det_nonzero(theory: Theory, a: Poly, det: Fact) -> Fact:
    """A matrix whose determinant is not 0 is invertible."""
    _same(det, Poly.scalar(theory.det(a)), Kind.INJECTIVE)
    return Fact(a, Kind.INJECTIVE)


@register_rule("det_superadditive")
def det_superadditive(theory: Theory, p: Fact, q: Fact) -> Fact:
    """P, Q >= 0 give det(P + Q) >= det P + det Q."""
    _need(Kind.SEMIDEFINITE, p, q)
    gap = theory.det(p.poly + q.poly) - theory.det(p.poly) - theory.det(q.poly)
    return Fact(Poly.scalar(gap), Kind.SEMIDEFINITE)


# ---------------------------------------------------------------- logarithms and powers


@register_rule("log_product")
def log_product(theory: Theory, a: Fact, b: Fact) -> Fact:
    """a, b > 0 give log(a b) = log a + log b."""
    _need(Kind.DEFINITE, a, b)
    x, y = a.poly.value, b.poly.value
    return _zero(theory.log(x * y) - theory.log(x) - theory.log(y))


@register_rule("power_positive")
def power_positive(theory: Theory, base: Fact, exponent: Coefficient) -> Fact:
    """b > 0 gives b^y > 0."""
    _need(Kind.DEFINITE, base)
    return Fact(Poly.scalar(theory.power(base.poly.value, exponent)), Kind.DEFINITE)


@register_rule("log_power")
def log_power(theory: Theory, base: Fact, exponent: Coefficient) -> Fact:
    """b > 0 gives log(b^y) = y log b."""
    _need(Kind.DEFINITE, base)
    b = base.poly.value
    return _zero(theory.log(theory.power(b, exponent)) - exponent * theory.log(b))


@register_rule("log_increases")
def log_increases(theory: Theory, a: Fact, b: Fact, gap: Fact) -> Fact:
    """For a, b > 0, the numbers a - b and log a - log b have the same sign."""
    _need(Kind.DEFINITE, a, b)
    x, y = a.poly.value, b.poly.value
    plain, logs = Poly.scalar(x - y), Poly.scalar(theory.log(x) - theory.log(y))
    require(gap.poly in (plain, logs), "a premise is not the one that the rule needs")
    return Fact(logs if gap.poly == plain else plain, gap.kind)


@register_rule("log_det_bound")
def log_det_bound(theory: Theory, p: Fact) -> Fact:
    """P > 0 gives log det P <= tr(P - I). For a scalar, log x <= x - 1."""
    _need(Kind.DEFINITE, p)
    gap = theory.trace(p.poly - Poly.identity(p.poly.rows)) - theory.log(theory.det(p.poly))
    return Fact(Poly.scalar(gap), Kind.SEMIDEFINITE)


# ---------------------------------------------------------------- blocks


def _range(theory: Theory, letter: str) -> tuple[Poly, Selector, Coefficient]:
    """A selector as a matrix and as a range, and where the range stops."""
    require(letter in theory.selectors, "the letter is not a selector")
    s = theory.selectors[letter]
    return Poly(s.whole, s.length, {letter: ONE}), s, s.start + theory.sizes[s.length]


@register_rule("apart")
def apart(theory: Theory, first: str, second: str, gap: Fact) -> Fact:
    """S'T = 0, if T's columns start where S's have stopped, or later."""
    (s, _, stop), (t, later, _) = _range(theory, first), _range(theory, second)
    _same(gap, Poly.scalar(later.start - stop), Kind.SEMIDEFINITE)
    return Fact(s.T * t, Kind.ZERO)


@register_rule("cover")
def cover(theory: Theory, letters: str) -> Fact:
    """The sum of S S' is I, over ranges that follow each other from the first column to the last."""
    whole, position = _range(theory, letters[0])[1].whole, ZERO
    gap = -Poly.identity(whole)
    for letter in letters:
        s, columns, stop = _range(theory, letter)
        require(columns.start == position, "the ranges do not follow each other")
        gap, position = gap + s * s.T, stop
    require(position == theory.sizes[whole], "the ranges do not reach the end")
    return Fact(gap, Kind.ZERO)


@register_rule("leibniz")
def leibniz(theory: Theory, a: Poly, letters: str) -> Fact:
    """The determinant from the entries, for a size that is covered by up to four single columns."""
    cover(theory, letters)
    columns = [_range(theory, letter)[0] for letter in letters]
    require(len(columns) <= 4, "the matrix is too large")
    entries = [[theory.entry(e.T * a * f) for f in columns] for e in columns]
    value = ZERO
    for order in permutations(range(len(columns))):
        sign = (-ONE) ** sum(i > j for i, j in combinations(order, 2))
        value += prod((row[j] for row, j in zip(entries, order, strict=True)), start=sign)
    return _zero(theory.det(a) - value)


# ---------------------------------------------------------------- new letters and atoms


@register_rule("within")
def within(theory: Theory, outer: str, inner: str, before: Fact, after: Fact) -> None:
    """If T's range lies within S's, then T is S times a selector."""
    (s, big, big_stop), (t, small, small_stop) = _range(theory, outer), _range(theory, inner)
    _same(before, Poly.scalar(small.start - big.start), Kind.SEMIDEFINITE)
    _same(after, Poly.scalar(big_stop - small_stop), Kind.SEMIDEFINITE)
    theory.note(s * theory.selector(big.length, small.start - big.start, small.length) - t)


@register_rule("select_ones")
def select_ones(theory: Theory, letter: str) -> None:
    """A part of a column of ones is a column of ones."""
    s = _range(theory, letter)[0]
    theory.note(s.T * theory.ones(s.rows) - theory.ones(s.cols))


@register_rule("invert")
def invert(theory: Theory, a: Fact) -> None:
    """A square matrix of full column rank has an inverse."""
    _need(Kind.INJECTIVE, a)
    require(a.poly.rows == a.poly.cols, "an inverse needs a square matrix")
    theory.inverse(a.poly)


@register_rule("root")
def root(theory: Theory, p: Fact) -> None:
    """A semidefinite matrix has a semidefinite root."""
    _need(Kind.SEMIDEFINITE, p)
    theory.root(p.poly)


@register_rule("name")
def name(theory: Theory, a: Poly) -> None:
    """Any matrix may be given a letter."""
    theory.name(a)


@register_rule("mention")
def mention(theory: Theory, term: Term) -> None:
    """Any trace, determinant, logarithm or power may be given an atom."""
    require(term.function in ("tr", "det", "log", "power"), "the function is not defined everywhere")
    require(len(term.args) == 1 + (term.function == "power"), "the function takes other arguments")
    require(all(a.rows == a.cols for a in term.args), "the function needs a square matrix")
    theory.number(term.function, *term.args)
