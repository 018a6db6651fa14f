"""de Bruijn's double integrals by sinc quadrature, for any smooth functions of the eigenvalues.

There is one grid, in log λ. Each inner integral is a convolution, done as one product of big integers.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache, lru_cache
from math import sqrt
from typing import Any

import sympy
from flint import arb, arb_mat, ctx, fmpz_mat, fmpz_poly
from sympy import Expr, S

from lemmata.distributions.eigenvalue_density import EigenvalueDensity
from lemmata.evaluation.errors import UnsupportedError
from lemmata.quadrature.integrand import Integrand
from lemmata.quadrature.pfaffian import EIGENVALUE, Pfaffian, Traces
from lemmata.quadrature.rational_functions import fraction

_STRETCH, _REFINEMENT, _ATTEMPTS, _MOST_NODES = 6, 1.2, 9, 12_000


def by_quadrature(
    spectrum: EigenvalueDensity, factor: Expr, wanted: tuple[Traces, ...], digits: int
) -> list[arb]:
    """For each of `wanted`, the mean of ∏ tr f × det factor. The factor is positive, and the means exist."""
    tilted, rest = _tilted(spectrum, factor)
    ratio = 1 if factor == 1 else _integrals(tilted, rest, wanted, digits)[0] / _normaliser(spectrum, digits)
    return [mean * ratio for mean in _integrals(tilted, rest, wanted, digits)[1:]]


def _normaliser(spectrum: EigenvalueDensity, digits: int) -> arb:
    return _integrals(spectrum, S.One, (), digits)[0]


def _tilted(spectrum: EigenvalueDensity, factor: Expr) -> tuple[EigenvalueDensity, Expr]:
    """Moves into the weight what is of its own form, so that the grid follows the mass."""
    rest = S.One
    for part in sympy.Mul.make_args(factor):
        base, exponent = part.as_base_exp()
        if base == EIGENVALUE and exponent.is_Rational:
            spectrum = replace(spectrum, power=spectrum.power + exponent)
        elif base == 1 + EIGENVALUE and exponent.is_Rational and spectrum.decay:
            spectrum = replace(spectrum, decay=spectrum.decay - exponent)
        elif base is S.Exp1 and (exponent / EIGENVALUE).is_Rational and spectrum.rate:
            spectrum = replace(spectrum, rate=spectrum.rate - exponent / EIGENVALUE)
        else:
            rest *= part
    return spectrum, rest


@lru_cache(maxsize=512)
def _integrals(
    spectrum: EigenvalueDensity, factor: Expr, wanted: tuple[Traces, ...], digits: int
) -> list[arb]:
    """The total mass, then each mean, from the first grid that agrees with the one before."""
    with ctx.workprec(int(3.33 * digits) + 110):
        grid = _Grid(spectrum, factor, wanted, digits)
        # The error is about exp(−π d / step), for a strip of half-width d in which the weight is bounded.
        strip = min(1.0 if spectrum.rate else 2.0, 0.25 * sqrt(digits)) / grid.spread
        step, before = min(3.1 * strip / (2.3 * digits), 0.95 / sqrt(digits)), None
        for _ in range(_ATTEMPTS):
            found = _Level(grid, step).integrals(wanted)
            # A mean is measured against itself, unless it is made of terms that cancel.
            sizes = [
                abs(x) + (k > 0 and not all(f.is_positive for f in wanted[k - 1]))
                for k, x in enumerate(found)
            ]
            errors = [size * grid.tolerance for size in sizes]
            if before and all(
                abs(a - b).mid() < e * 10**6 for a, b, e in zip(found, before, errors, strict=True)
            ):
                return [arb(x.mid(), error) for x, error in zip(found, errors, strict=True)]
            step, before = step / _REFINEMENT, found
    raise UnsupportedError("did not converge under quadrature")


class _Grid:
    """The nodes log λ = log centre + spread × stretch × sinh(u / stretch), and how far out they matter."""

    def __init__(
        self, spectrum: EigenvalueDensity, factor: Expr, wanted: tuple[Traces, ...], digits: int
    ) -> None:
        self.count, self.tolerance = spectrum.count, arb(10) ** -digits
        self.power, self.decay, self.rate = (
            arb(fraction(x)) for x in (spectrum.power, spectrum.decay, spectrum.rate)
        )
        left = max(1.0, float(spectrum.power) + (self.count - 1) / 2)
        right = max(1.0, float(spectrum.decay - spectrum.power) - (self.count - 1) / 2)
        self.centre = arb(left / (float(spectrum.rate) or right))
        self.spread = min(1.0, sqrt(1 / left + (0 if spectrum.rate else 1 / right)))
        self.offset, self.width = self.centre.log(), arb(self.spread) * _STRETCH
        self.factor = None if factor == 1 else Integrand(factor, EIGENVALUE).shifted()
        distinct = dict.fromkeys(f for traces in wanted for f in traces)
        self.functions = {f: Integrand(f, EIGENVALUE).shifted() for f in distinct}
        self.peak = arb(1)
        self.peak = self.node(arb(0))[2].mid()
        self.reach = [self._reach(way, wanted) for way in (-1, 1)]

    def node(self, u: arb) -> tuple[arb, arb, arb]:
        """λ; the variable whose powers are the basis, which is bounded and centred; and φ_0 du."""
        sinh, cosh = (u / _STRETCH).sinh_cosh()
        t = self.offset + sinh * self.width
        x = t.exp()
        exponent = self.power * t - self.rate * x - (self.decay * x.log1p() if self.decay != 0 else 0)
        weight = exponent.exp() * (x + self.centre) ** (self.count - 1) * cosh / self.peak
        weight = weight * self.factor(x) if self.factor else weight
        return x, (x - self.centre) / (x + self.centre) / self.spread, weight

    def _reach(self, way: int, wanted: tuple[Traces, ...]) -> float:
        tops = [arb(0)] * (len(wanted) + 1)
        for k in range(2000):
            x, centred, weight = self.node(arb(way * k) / 4)
            weight *= (1 + abs(centred)) ** (self.count - 1)
            bounds = {f: 1 + abs(function(x)) for f, function in self.functions.items()}
            sizes = [_product(weight, [bounds[f] for f in traces]) for traces in ((), *wanted)]
            tops = [top.max(size.mid()) for top, size in zip(tops, sizes, strict=True)]
            if all(size < top * self.tolerance / 10**4 for top, size in zip(tops, sizes, strict=True)):
                return k / 4
        raise UnsupportedError("has a tail that decays too slowly")


class _Level(Pfaffian):
    """The quadrature at one step. Vectors over the grid are integers with one binary scale."""

    def __init__(self, grid: _Grid, step: float) -> None:
        super().__init__(grid.count)
        self.grid, self.step, self.bits = grid, arb(step), ctx.prec - 30
        steps = range(-int(grid.reach[0] / step) - 1, int(grid.reach[1] / step) + 2)
        if len(steps) > _MOST_NODES:
            raise UnsupportedError(f"needs more than {_MOST_NODES:,} nodes")
        places, centred, self.weights = zip(*(grid.node(k * self.step) for k in steps), strict=True)
        self.values = {f: [function(x) for x in places] for f, function in grid.functions.items()}
        self.centred = _integers(centred, arb(2) ** self.bits)
        self.rows, self.sums = cache(self._rows), cache(self._sums)

    def integrals(self, wanted: tuple[Traces, ...]) -> list[arb]:
        n, grid = self.grid.count, self.grid
        # The change from the powers of λ to our basis, and from u to log λ.
        basis = (2 * grid.centre / grid.spread) ** (n * (n - 1) // 2) / (
            self.step * grid.peak * grid.spread
        ) ** n
        return [abs(self.skew(()).det()).sqrt() / basis, *(arb(self.mean(traces)) for traces in wanted)]

    def _rows(self, traces: Traces) -> tuple[list[list[int]], arb]:
        """The φ_i times these functions, and their scale."""
        first = list(self.weights)
        for f in traces:
            first = [a * b for a, b in zip(first, self.values[f], strict=True)]
        scale = max(abs(x.mid()) for x in first) / arb(2) ** self.bits
        if not scale > 0:
            raise UnsupportedError("could not be evaluated over its whole range")
        rows = [_integers(first, 1 / scale)]
        for _ in range(self.grid.count - 1):
            rows.append([a * b >> self.bits for a, b in zip(rows[-1], self.centred, strict=True)])
        return rows, scale

    def _sums(self, traces: Traces) -> tuple[fmpz_mat, arb]:
        """For each row, its integral to the right of each node less its integral to the left."""
        (rows, scale), length = self.rows(traces), len(self.weights)
        half = [_sine_integral(k, self.bits) for k in range(1, length)]
        kernel = fmpz_poly([*half[::-1], 0, *(-x for x in half)])
        sums = [(fmpz_poly(row) * kernel).right_shift(length - 1).truncate(length).coeffs() for row in rows]
        padded = fmpz_mat([row + [0] * (length - len(row)) for row in sums])
        return padded.transpose(), scale / arb(2) ** self.bits

    def pairs(self, left: Traces, right: Traces) -> arb_mat:
        # One of a pair and its mirror image is enough, and the shorter side has fewer convolutions to do.
        if (len(left), *map(str, left)) < (len(right), *map(str, right)):
            return -self.pairs(right, left).transpose()
        (rows, a), (sums, b) = self.rows(left), self.sums(right)
        return (arb_mat(fmpz_mat(rows) * sums) * (a * b)).mid()

    def border(self, traces: Traces) -> list[arb]:
        rows, scale = self.rows(traces)
        return [sum(row) * scale for row in rows]


def _product(first: arb, others: list[arb]) -> arb:
    for other in others:
        first *= other
    return first


def _integers(values: Any, scale: arb) -> list[int]:
    # FLINT will not write out an integer part from a ball with an enormous exponent.
    return [int(y.mid().floor().unique_fmpz()) if abs(y := x * scale) > 1 else 0 for x in values]


@cache
def _sine_integral(k: int, bits: int) -> int:
    with ctx.workprec(bits + 20):
        return _integers([2 * (arb.pi() * k).si() / arb.pi()], arb(2) ** bits)[0]
