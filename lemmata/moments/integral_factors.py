"""A product of invariants as a product of independent parts, each of them one integral."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import sympy
from flint import arb, ctx, fmpq
from sympy import Expr, Rational, S, Symbol

from lemmata.distributions import eigenvalue_density
from lemmata.distributions.eigenvalue_density import EigenvalueDensity
from lemmata.evaluation.errors import UnsupportedError
from lemmata.moments.polynomial import INFINITE, Algebra, Invariant, Source, Spectral
from lemmata.moments.variable_separation import is_among, separated
from lemmata.quadrature import double_exponential
from lemmata.quadrature.integrand import Integrand
from lemmata.quadrature.pfaffian import EIGENVALUE, Traces, by_parts
from lemmata.quadrature.rational_functions import fraction

SIGNED = Symbol("x", real=True)
_MOST_EIGENVALUES = 50
_UNREACHED = "is not a function that quadrature reaches"


@dataclass(frozen=True)
class Part:
    """∏ tr f × det factor over a spectrum. If `signed`, the factor is of ±√λ; and λ may be noncentral."""

    spectrum: EigenvalueDensity
    factor: Expr
    traces: Traces = ()
    signed: bool = False
    centrality: Rational = S.Zero
    #: Whether the mean divides, rather than multiplies.
    divides: bool = False

    @property
    def low(self) -> Any:
        return -double_exponential.INFINITY if self.signed else fmpq(0)

    def weight(self) -> Expr:
        """The density of one eigenvalue, up to a constant, or a bound on it that is reached at the ends."""
        if self.signed:
            return self.spectrum.weight(EIGENVALUE).xreplace({EIGENVALUE: SIGNED**2}) * abs(SIGNED)
        if self.centrality:
            return eigenvalue_density.build_noncentral_weight(
                EIGENVALUE, 2 * self.spectrum.power, self.centrality
            )
        return self.spectrum.weight(EIGENVALUE) * (1 + EIGENVALUE) ** (self.spectrum.count - 1)

    def integrand(self) -> Integrand:
        bounds = sympy.Mul(*(1 + (f if f.is_positive else sympy.sqrt(1 + f**2)) for f in self.traces))
        return Integrand(self.weight() * self.factor * bounds, SIGNED if self.signed else EIGENVALUE)


@lru_cache(maxsize=4096)
def divergent_end(part: Part) -> double_exponential.End | None:
    """Of several eigenvalues, one alone at an end does the most harm, so one integral decides."""
    if part.spectrum.count > 1 and any(x > 0 for x in part.integrand().kinks()):
        raise UnsupportedError("has a kink or a pole in a function of several eigenvalues")
    return double_exponential.divergent_end(part.integrand(), part.low, double_exponential.INFINITY)


def exact_mean(part: Part) -> fmpq | None:
    """The mean, if integration by parts gives it."""
    if part.centrality:
        return None
    factor = part.factor
    if part.signed:
        root = sympy.sqrt(EIGENVALUE)
        factor = (factor.xreplace({SIGNED: root}) + factor.xreplace({SIGNED: -root})) / 2
    if part.spectrum.count == 1 and not part.traces:
        return by_parts(part.spectrum, S.One, (factor,)) if factor else fmpq(0)
    return by_parts(part.spectrum, factor, part.traces)


@lru_cache(maxsize=4096)
def lone_mean(part: Part, digits: int) -> arb:
    """The mean of a function of one variable, by quadrature."""
    with ctx.workprec(int(3.33 * digits) + 230):
        # Term by term, the series in a noncentral density multiplies the central mass by e^(centrality / 2).
        central = _mass(replace(part, factor=S.One, centrality=S.Zero), digits)
        return _mass(part, digits) / central / arb(fraction(part.centrality / 2)).exp()


@lru_cache(maxsize=4096)
def _mass(part: Part, digits: int) -> arb:
    return double_exponential.integral(part.integrand(), part.low, double_exponential.INFINITY, digits)


def parts(
    algebra: Algebra, monomial: Expr, sources: tuple[Source, ...], atoms: list[Spectral]
) -> list[tuple[Expr, Expr, list[tuple[Source, Part]]]]:
    """A sum of terms: a number, what is left of other sources, and the parts that are of these.

    Any `atoms` are bounded by traces, which serves to show that a mean exists.
    """
    if any(
        not source.spectrum.power for source in sources if source in algebra.sources(monomial, tuple(atoms))
    ):
        raise UnsupportedError(_UNREACHED)
    found = []
    for number, product in separated(algebra, monomial, sources):
        rest, factors = S.One, {atom.source: S.One for atom in atoms}
        for factor in sympy.Mul.make_args(product):
            involved = algebra.sources(factor)
            if any(algebra.atoms(factor)) or not any(is_among(s, sources) for s in involved):
                rest *= factor
            elif len(involved) > 1:
                raise UnsupportedError(_UNREACHED)
            else:
                factors[involved[0]] = factors.get(involved[0], S.One) * factor
        bounded = [a for a in atoms if a.function not in (1, INFINITE)]
        pairs = [
            (source, part)
            for source, factor in factors.items()
            for part in _of_source(
                algebra, source, factor, [a.function for a in bounded if a.source is source]
            )
        ]
        found.append((number, rest, pairs))
    return found


def _of_source(algebra: Algebra, source: Source, monomial: Expr, traces: list[Expr]) -> list[Part]:
    spectrum = source.spectrum
    if monomial == 1 and not traces:
        return []
    if spectrum.count > _MOST_EIGENVALUES:
        raise UnsupportedError(f"has more than {_MOST_EIGENVALUES} eigenvalues to integrate over")
    if spectrum.count == 1:
        x = SIGNED if source.is_signed else EIGENVALUE
        return [Part(spectrum, monomial.xreplace({source.variable: x}), signed=source.is_signed)]
    product, radial = S.One, S.One
    for factor in sympy.Mul.make_args(monomial) if monomial != 1 else ():
        base, exponent = factor.as_base_exp()
        multiple, argument = exponent.as_coeff_Mul()
        meaning: Any = algebra.meanings.get(argument if base is S.Exp1 else base)
        kind = meaning.kind if meaning and (base is S.Exp1 or exponent.is_Rational) else None
        if base is S.Exp1 and kind == "trace":
            product *= sympy.exp(multiple * meaning.function)
        elif base is not S.Exp1 and kind == "determinant":
            product *= meaning.function**exponent
        elif kind == "trace" and exponent.is_Integer and 0 < exponent <= 6:
            traces = traces + [meaning.function] * int(exponent)
        elif [algebra.meanings[s] for s in factor.free_symbols] == [Invariant(source, "trace", EIGENVALUE)]:
            radial *= factor.xreplace(dict.fromkeys(factor.free_symbols, EIGENVALUE))
        else:
            raise UnsupportedError(_UNREACHED)
    shape = Part(spectrum, product, tuple(sorted(traces, key=sympy.default_sort_key)))
    if radial == 1:
        return [shape]
    # The trace of a Wishart is independent of all that does not change with its scale.
    powers = [f.as_base_exp() if f != 1 else (EIGENVALUE, S.Zero) for f in (product, *traces)]
    if spectrum.decay or any(base != EIGENVALUE for base, _ in powers):
        raise UnsupportedError(_UNREACHED)
    degree = spectrum.count * powers[0][1] + sum(exponent for _, exponent in powers[1:])
    length = eigenvalue_density.get_wishart_density(
        1, spectrum.count * (2 * spectrum.power + spectrum.count - 1)
    )
    return [shape, Part(length, radial * EIGENVALUE**degree), Part(length, EIGENVALUE**degree, divides=True)]
