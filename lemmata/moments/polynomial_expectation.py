"""The mean of a polynomial over some of its sources."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from flint import arb
from sympy import Expr, Rational

from lemmata.distributions import eigenvalue_density
from lemmata.evaluation.errors import UnsupportedError
from lemmata.moments.integrability import integrable
from lemmata.moments.integral_factors import Part, divergent_end, exact_mean, lone_mean, parts
from lemmata.moments.polynomial import Polynomial, Source
from lemmata.moments.weingarten import rotated_out
from lemmata.quadrature.sinc import by_quadrature


@dataclass(frozen=True)
class Averaging:
    digits: int
    #: Whether an integral that integration by parts gives exactly is spared its quadrature.
    exactly: bool
    tally: Counter[str]

    def __call__(self, polynomial: Polynomial, held: tuple[Source, ...] = ()) -> Polynomial:
        """The mean given the `held` sources. Raises `Nonexistent` unless it is absolutely integrable."""
        algebra = polynomial.algebra
        found = (source for _, monomial, word in polynomial for source in algebra.sources(monomial, word))
        # Taking the normals first leaves the factors of their scales side by side, where they merge.
        sources = tuple(
            sorted(
                {source for source in found if source not in held}, key=lambda s: (not s.is_normal, s.name)
            )
        )
        polynomial = integrable(polynomial, sources)
        for source in sources:
            polynomial = rotated_out(polynomial, source, self._radial)
        monomials = dict.fromkeys(monomial for _, monomial, _ in polynomial)
        terms = {monomial: parts(algebra, monomial, sources, []) for monomial in monomials}
        means = self._means([part for each in terms.values() for _, _, pairs in each for _, part in pairs])
        values = {monomial: algebra.of((1, 1)) for monomial in monomials}
        for monomial, each in terms.items():
            for number, rest, pairs in each:
                value = algebra.scalar(number * rest)
                for _, part in pairs:
                    value *= 1 / means[part] if part.divides else means[part]
                values[monomial].extend(value)
        return algebra.of(
            polynomial.shape, ((a * b, m, w) for a, k, w in polynomial for b, m, _ in values[k])
        )

    def _radial(self, function: Expr, nu: Rational, centrality: Rational) -> arb:
        if function == 1:
            return arb(1)
        part = Part(eigenvalue_density.get_wishart_density(1, nu), function, centrality=centrality)
        return self._means([part])[part]

    def _means(self, wanted: list[Part]) -> dict[Part, arb]:
        means: dict[Part, arb] = {}
        batches: dict[Part, list[Part]] = {}
        for part in dict.fromkeys(wanted):
            if divergent_end(part):
                raise UnsupportedError("exists, but has terms that do not")
            exact = exact_mean(part) if self.exactly else None
            self.tally["quadrature" if exact is None else "by parts"] += 1
            if exact is not None:
                means[part] = arb(exact)
            elif part.spectrum.count == 1:
                means[part] = lone_mean(part, self.digits)
            else:
                batches.setdefault(Part(part.spectrum, part.factor), []).append(part)
        for common, batch in batches.items():
            values = by_quadrature(
                common.spectrum, common.factor, tuple(p.traces for p in batch), self.digits
            )
            means.update(zip(batch, values, strict=True))
        return means
