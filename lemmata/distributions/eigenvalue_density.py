"""The joint density of the eigenvalues of each law at identity scale, up to a constant.

It is always ∏ w(λ_i) ∏ |λ_i − λ_j|, for a weight w. Degrees of freedom are SymPy rationals.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy
from sympy import Expr, Rational, S


@dataclass(frozen=True)
class EigenvalueDensity:
    """`count` eigenvalues with the weight λ^(power − 1) (1 + λ)^−decay e^(−rate λ). Any others are fixed."""

    count: int
    power: Rational
    decay: Rational = S.Zero
    rate: Rational = S.Zero
    #: How many of the fixed eigenvalues are infinite. The rest are 0.
    infinite: int = 0

    def weight(self, x: Expr) -> Expr:
        return x ** (self.power - 1) * (1 + x) ** -self.decay * sympy.exp(-self.rate * x)


def get_wishart_density(size: int, nu: Rational) -> EigenvalueDensity:
    """Also that of ZZ' for a standard normal Z with `size` rows and `nu` columns."""
    size, nu = _reduce_to_full_rank(size, nu)
    return EigenvalueDensity(size, (nu - size + 1) / 2, rate=S.Half)


def get_matrix_f_density(size: int, nu: Rational, delta: Rational) -> EigenvalueDensity:
    """Also that of TT' for a standard matrix t with `size` rows and `nu` columns."""
    size, nu = _reduce_to_full_rank(size, nu)
    return EigenvalueDensity(size, (nu - size + 1) / 2, decay=(nu + delta + size - 1) / 2)


def get_beta_odds_density(size: int, nu1: Rational, nu2: Rational) -> EigenvalueDensity:
    """That of B (I − B)^-1 for a matrix beta B. An eigenvalue 1 of B is an infinite one here."""
    rank, nu = _reduce_to_full_rank(size, nu2)
    return replace(get_matrix_f_density(rank, nu1 + nu2 - nu, nu - rank + 1), infinite=size - rank)


def build_noncentral_weight(x: Expr, nu: Rational, centrality: Rational) -> Expr:
    return get_wishart_density(1, nu).weight(x) * (
        sympy.hyper([], [nu / 2], centrality * x / 4) if centrality else 1
    )


def _reduce_to_full_rank(size: int, nu: Rational) -> tuple[int, Rational]:
    """ZZ' and Z'Z have the same eigenvalues but for zeros, so the smaller of them will do."""
    return (int(nu), Rational(size)) if nu.is_Integer and nu < size else (size, Rational(nu))
