"""Fang (1995), chapter 4: the laws of the data and of the sample statistics of two normal groups."""

from sympy import S, sqrt

import lemmata as lm
from lemmata.models.discrimination import Gamma, Q, Sigma, alpha, delta, hierarchy, mu, n, n_1, n_2, p

X, U, scatter, d_bar = hierarchy.X, hierarchy.U, hierarchy.S, hierarchy.d_bar
I, parameters = lm.eye(n), [mu, Sigma]


def computed(name, statement, **more):
    lm.claim(f"fang1995:{name}", statement, require="computed", **more)


def chi_square(degrees):
    return lm.Wishart(nu=degrees, scale=1)


def noncentral(shift):
    """A chi-square on p degrees of freedom with this noncentrality."""
    z = lm.random("z", lm.Normal(mean=0, rowcov=lm.eye(p), colcov=1))
    return z.T * z + 2 * sqrt(shift) * z[0] + shift


computed("eq-4.6", lm.distributed(hierarchy.Y, lm.MatrixT(delta=delta, rowscale=hierarchy.G, colscale=Q)))

# (4.11)
free = lm.matrix("U", n, p)
lm.claim(
    "fang1995:eq-4.11/identity",
    lm.equal(free * (lm.eye(p) + free.T * free) ** -1 * free.T, I - (I + free * free.T) ** -1),
)
computed(
    "eq-4.11",
    lm.distributed(U * (lm.eye(p) + U.T * U) ** -1 * U.T, lm.MatrixBeta(nu1=p, nu2=delta + n - 1, scale=I)),
)
rows = lm.dims("n")
B = lm.random("B", lm.MatrixBeta(nu1=p, nu2=delta + rows - 1, scale=lm.eye(rows)))
lm.claim("fang1995:eq-4.11/limit", lm.converges(B, lm.eye(rows), along={p: S.Infinity}))

# Section 4.6: the sample statistics, given the parameters
kappa, difference = lm.define(r"\kappa", 1 / n_1 + 1 / n_2), mu.T * alpha
computed(
    "eq-4.36", lm.distributed(d_bar, lm.Normal(mean=difference, rowcov=Sigma, colcov=kappa), on=parameters)
)
lm.claim("fang1995:eq-4.36/kappa", lm.equal(alpha.T * (Gamma.T * Gamma) ** -1 * alpha, kappa))
computed("eq-4.38", lm.distributed(scatter, lm.Wishart(nu=n - 2, scale=Sigma), on=parameters))
computed("eq-4.38/independent", lm.independent(scatter, hierarchy.means, on=parameters))

phi = lm.define(r"\phi^{**}", difference.T * Sigma**-1 * difference)
distance = d_bar.T * Sigma**-1 * d_bar
Z_star = lm.define("Z^*", d_bar.T * scatter**-1 * d_bar)
denominator, enough = lm.random("w", chi_square(n - p - 1)), [n - 2 >= p]
for name, statement, given in [
    ("", lm.distributed(Z_star, kappa * noncentral(phi / kappa) / denominator, on=parameters), enough),
    ("/numerator", lm.distributed(distance / kappa, noncentral(phi / kappa), on=parameters), []),
    ("/denominator", lm.distributed(distance / Z_star, chi_square(n - p - 1), on=parameters), enough),
    ("/independent", lm.independent(distance / Z_star, distance, on=parameters), enough),
]:
    lm.claim(f"fang1995:sec-4.6-z-star-law{name}", statement, given=given)

# The same distance, given the data
spread, d = alpha.T * hierarchy.Hs * alpha, hierarchy.d
computed(
    "sec-4.6-posterior-chi-square/normal",
    lm.distributed(
        (spread * Sigma) ** -S.Half * difference,
        lm.Normal(mean=(spread * Sigma) ** -S.Half * d, rowcov=lm.eye(p), colcov=1),
        on=[X, Sigma],
    ),
)
lm.claim(
    "fang1995:sec-4.6-posterior-chi-square",
    lm.distributed(phi / spread, noncentral(d.T * Sigma**-1 * d / spread), on=[X, Sigma]),
)
computed(
    "sec-4.6-posterior-chi-square/precision",
    lm.distributed(Sigma**-1, lm.Wishart(nu=hierarchy.deltas + p - 1, scale=hierarchy.Qs**-1), on=X),
)
