"""Means of products of traces and determinants, over the eigenvalues, by de Bruijn's Pfaffian.

For a weight w, the integral of ∏ w(λ_i) ∏ |λ_i − λ_j| is the Pfaffian of the skew matrix of the double
integrals ⟨φ_i, φ_j⟩ = ∬ φ_i(x) φ_j(y) sign(y − x), where the φ_i are w times a basis of the polynomials.
Multiplying w by ∏ (1 + t_k f_k) and differentiating in each t_k gives the mean of ∏ tr f_k.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from math import prod
from typing import Any

import sympy
from flint import fmpq, fmpq_mat, fmpq_poly
from sympy import Expr

from lemmata.distributions.eigenvalue_density import EigenvalueDensity
from lemmata.evaluation.number_systems.multiprecision import build_flint_matrix, is_exact
from lemmata.quadrature.rational_functions import Ratio, fraction, irreducibles, ratio

#: The variable in which a function of an eigenvalue is written.
EIGENVALUE = sympy.Symbol("λ", positive=True)
#: The functions whose traces are multiplied.
Traces = tuple[Expr, ...]


class Pfaffian(ABC):
    """The algebra, given a way to do the integrals. A tuple of functions stands for ∏ t_k's coefficient."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.skew, self.inverse, self.mean = cache(self._skew), cache(self._inverse), cache(self._mean)

    @abstractmethod
    def pairs(self, left: Traces, right: Traces) -> Any:
        """The matrix of ⟨φ_i ∏ left, φ_j ∏ right⟩."""

    @abstractmethod
    def border(self, traces: Traces) -> list[Any]:
        """The integrals of φ_i ∏ traces, which make an odd size even."""

    def _skew(self, traces: Traces) -> Any:
        first, *others = (self.pairs(left, right) for left, right in _splits(traces))
        skew = sum(others, first)
        if self.count % 2 == 0:
            return skew
        border = self.border(traces)
        rows = [[*row, x] for row, x in zip(skew.tolist(), border, strict=True)]
        return build_flint_matrix([*rows, [*(-x for x in border), 0]])

    def _inverse(self, traces: Traces) -> Any:
        if not traces:
            skew = self.skew(())
            return skew.inv() if is_exact(skew) else skew.solve(skew**0, algorithm="approx").mid()
        first, *others = (self.skew(left) * self.inverse(right) for left, right in _splits(traces) if left)
        return -self.inverse(()) * sum(others, first)

    def _mean(self, traces: Traces) -> Any:
        """From d Pf = Pf × ½ tr(A^-1 dA), in the first t."""
        total = fmpq(not traces)
        for chosen, others in _splits(traces[1:]) if traces else ():
            for a, b in _splits(chosen):
                step = self.inverse(b) * self.skew((traces[0], *a))
                total += sum(step[i, i] for i in range(step.nrows())) / 2 * self.mean(others)
        return total


@lru_cache(maxsize=4096)
def by_parts(spectrum: EigenvalueDensity, factor: Expr, traces: Traces) -> fmpq | None:
    """The mean of ∏ tr f × det factor, exactly, if integration by parts reduces every integral to one.

    It does for rational functions whose only poles are the weight's own. The mean is known to exist.
    """
    parts = {f: found for f in (factor, *traces) if (found := ratio(f, EIGENVALUE))}
    if len(parts) < len({factor, *traces}):
        return None
    common = prod(parts[f][1] for f in (factor, *traces))
    poles = {tuple(pole.coeffs()): times for pole, times in irreducibles(common)}
    power = fraction(spectrum.power) - poles.pop((0, 1), 0)
    decay = fraction(spectrum.decay) + (0 if spectrum.rate else poles.pop((1, 1), 0))
    if poles:
        return None
    degree = spectrum.count + sum(max(part.degree() for part in parts[f]) for f in (factor, *traces))
    try:
        moments = _monomials(power, decay, fraction(spectrum.rate), degree)
        plain, tilted = (
            _ByParts(spectrum.count, moments, common * top // bottom, parts)
            for top, bottom in ((1, 1), parts[factor])
        )
        square = tilted.skew(()).det() / plain.skew(()).det()
        return tilted.mean(traces) * fmpq(square.p.isqrt(), square.q.isqrt())
    except ZeroDivisionError:
        return None


class _ByParts(Pfaffian):
    """The weight is that of the `monomials` times the polynomial `base`."""

    def __init__(self, count: int, monomials: Any, base: fmpq_poly, parts: dict[Expr, Ratio]) -> None:
        super().__init__(count)
        (self.doubles, self.singles), self.base, self.parts = monomials, base, parts

    def _rows(self, traces: Traces) -> fmpq_mat:
        first = self.base * prod(self.parts[f][0] for f in traces) // prod(self.parts[f][1] for f in traces)
        rows = (first.left_shift(i) for i in range(self.count))
        return fmpq_mat([[row[k] for k in range(self.doubles.nrows())] for row in rows])

    def pairs(self, left: Traces, right: Traces) -> fmpq_mat:
        return self._rows(left) * self.doubles * self._rows(right).transpose()

    def border(self, traces: Traces) -> list[fmpq]:
        return list((self._rows(traces) * self.singles).entries())


def _monomials(power: fmpq, decay: fmpq, rate: fmpq, size: int) -> tuple[fmpq_mat, fmpq_mat]:
    """The ⟨λ^k w, λ^l w⟩ and the integrals of λ^k w, each up to a factor that no mean depends on.

    With σ = λ or λ (1 + λ), the derivative of λ^k σ w is w times (k + power) λ^k + lead λ^(k+1). Its integral
    is 0, and its pairing with any v is twice the single integral of λ^k σ w v.
    """

    def singles(power: fmpq, decay: fmpq, rate: fmpq, count: int) -> list[fmpq]:
        found = [fmpq(1)]
        for k in range(count - 1):
            found.append(found[k] * (k + power) / (rate or decay - power - k - 1))
        return found

    squared = singles(2 * power, 2 * decay - 1, 2 * rate, 2 * size - 2)

    def column(first: fmpq, j: int) -> list[fmpq]:
        found = [first]
        for k in range(size - 1):
            found.append(((k + power) * found[k] - 2 * squared[k + j]) / (rate or decay - power - k - 1))
        return found

    doubles = fmpq_mat([column(-first, j) for j, first in enumerate(column(fmpq(0), 0))]).transpose()
    return doubles, fmpq_mat(size, 1, singles(power, decay, rate, size))


def _splits(traces: Traces) -> Iterator[tuple[Traces, Traces]]:
    for sides in product((0, 1), repeat=len(traces)):
        left, right = (tuple(f for f, s in zip(traces, sides, strict=True) if s == k) for k in (0, 1))
        yield left, right
