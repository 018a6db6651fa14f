"""Rational functions of the real numbers x0, x1, ..., called atoms. A constant is a plain `fmpq`."""

from __future__ import annotations

import re
from functools import cache, cached_property, lru_cache
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from lemmata.kernel.errors import Rejected, require

#: An `fmpq` or a `Ratio`.
Coefficient: TypeAlias = Any
ZERO, ONE = fmpq(0), fmpq(1)
MAX_ATOMS, MAX_TERMS = 512, 3000

_ATOM = re.compile(r"x(\d+)")
_NUMBER = r"\d+(?:/0*[1-9]\d*)?"
_FACTOR = rf"(?:{_NUMBER}|x\d{{1,3}}(?:\^\d{{1,3}})?)"
_POLYNOMIAL = re.compile(rf"-?{_FACTOR}(?:(?:\*| [-+] ){_FACTOR})*")
_CONSTANT = re.compile(rf"-?{_NUMBER}")


class Ratio:
    """A quotient of polynomials that is not constant, in lowest terms and with a monic denominator."""

    def __init__(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        require(len(top) + len(bottom) <= MAX_TERMS, "a coefficient is too long")
        self.top, self.bottom = top, bottom

    @cached_property
    def text(self) -> str:
        return str(self.top) if self.bottom.is_one() else f"({self.top})/({self.bottom})"

    def __repr__(self) -> str:
        return self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and self.text == other.text

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __add__(self, other: Coefficient) -> Coefficient:
        if not isinstance(other, Ratio):
            return Ratio(self.top + self.bottom * other, self.bottom)
        a, b, c, d = together(self.top, self.bottom, other.top, other.bottom)
        return quotient(a + c, b) if b == d else quotient(a * d + c * b, b * d)

    def __mul__(self, other: Coefficient) -> Coefficient:
        if not isinstance(other, Ratio):
            return Ratio(self.top * other, self.bottom) if other else ZERO
        a, b, c, d = together(self.top, self.bottom, other.top, other.bottom)
        return quotient(a * c, b * d)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Coefficient) -> Coefficient:
        return self + -other

    def __rsub__(self, other: Coefficient) -> Coefficient:
        return -self + other

    def __truediv__(self, other: Coefficient) -> Coefficient:
        return self * (ONE / other)

    def __rtruediv__(self, other: Coefficient) -> Coefficient:
        lead = self.top.leading_coefficient()
        return Ratio(self.bottom / lead, self.top / lead) * other

    def __pow__(self, exponent: int) -> Coefficient:
        result = ONE
        for _ in range(abs(exponent)):
            result = result * self
        return result if exponent >= 0 else ONE / result


def quotient(top: fmpq_mpoly, bottom: fmpq_mpoly | None = None) -> Coefficient:
    if top.is_zero():
        return ZERO
    if bottom is None:
        bottom = top.context().constant(1)
    elif not bottom.is_one():
        top, bottom = together(top, bottom)
        common = top.gcd(bottom) * bottom.leading_coefficient()
        top, bottom = top / common, bottom / common
    return top.leading_coefficient() if bottom.is_one() and top.is_constant() else Ratio(top, bottom)


def together(*polynomials: fmpq_mpoly) -> list[fmpq_mpoly]:
    """The polynomials in one ring."""
    ring = max((p.context() for p in polynomials), key=fmpq_mpoly_ctx.nvars)
    return [p if p.context() is ring else _polynomial(str(p), ring.nvars() - 1) for p in polynomials]


def atom(number: int) -> Ratio:
    return quotient(_ring(number).gen(number))


def atoms(value: Coefficient) -> list[int]:
    return sorted(set(map(int, _ATOM.findall(str(value)))))


def numerator(value: Coefficient) -> Coefficient:
    return quotient(value.top) if isinstance(value, Ratio) else value


def denominator(value: Coefficient) -> Coefficient:
    return quotient(value.bottom) if isinstance(value, Ratio) else ONE


@lru_cache(maxsize=8192)
def factors(polynomial: Coefficient) -> tuple[tuple[Ratio, int], ...]:
    """The monic irreducible factors, with their multiplicities."""
    if not isinstance(polynomial, Ratio):
        return ()
    top = polynomial.top
    if top.total_degree() == 1:
        return ((polynomial / top.leading_coefficient(), 1),)
    # Factoring slows with each variable of the ring, used or not.
    small = fmpq_mpoly_ctx.get([f"x{number}" for number in atoms(polynomial)], "lex")
    _, found = fmpq_mpoly(polynomial.text, small).factor()
    return tuple(sorted(((parse(str(p / p.leading_coefficient())), int(k)) for p, k in found), key=str))


@lru_cache(maxsize=8192)
def parse(text: str) -> Coefficient:
    """The inverse of `str`."""
    if _CONSTANT.fullmatch(text):
        return fmpq(text)
    parts = text[1:-1].split(")/(") if text.startswith("(") and text.endswith(")") else [text]
    if len(parts) > 2 or not all(map(_POLYNOMIAL.fullmatch, parts)):
        raise Rejected(f"{text[:40]!r} is not a coefficient")
    polynomials = [_polynomial(part, max(atoms(text), default=0)) for part in parts]
    require(all(polynomials[1:]), "a coefficient divides by zero")
    return quotient(*polynomials)


@cache
def _ring(number: int) -> fmpq_mpoly_ctx:
    """A ring that holds this atom. Rings double in size, since small ones are quicker."""
    require(number < MAX_ATOMS, f"a proof may have {MAX_ATOMS} atoms at most")
    return fmpq_mpoly_ctx.get(("x", max(8, 1 << number.bit_length())), "lex")


@lru_cache(maxsize=8192)
def _polynomial(text: str, number: int) -> fmpq_mpoly:
    """Going through text is FLINT's quickest way from one ring to another."""
    return fmpq_mpoly(text, _ring(number))
