"""Fang (1995), sections 6.3 and 6.4: means over the prior and the data together."""

from sympy import Abs, S, gamma, pi, sqrt

import lemmata as lm
from lemmata.models.nonconjugate import (
    Q_00,
    Y0,
    Gamma,
    K,
    Omega,
    Phi,
    Q_p0,
    Q_pp,
    S_inf,
    Y,
    alpha,
    alpha_0,
    beta,
    eta,
    k,
    new,
    nu,
    posterior,
    slope,
    unexplained,
)
from lemmata.models.regression import delta, n, p

proper = {"given": [delta > 2, nu > 2], "require": "computed"}

# The proof of Proposition 6.3
b_0 = posterior.b_0
Lambda_p = Q_00 - Q_p0.T * b_0

lm.erratum(
    "fang1995:prop-6.3-prior-moments/response",
    printed=lm.equal(lm.E(Abs(alpha_0) + Abs(new[0, 0])), K / (nu - 2) + Q_00 / (delta - 2)),
    corrected=lm.equal(lm.E(Y0**2), K / (nu - 2) + Q_00 / (delta - 2)),
    why="The proof gives second moments where it names E(|α0| + |η0|), and prints Σ_00 for Q_00. The value "
    "is E(Y0²). Only its finiteness is used, so Proposition 6.3 survives.",
    **proper,
)
lm.claim(
    "fang1995:prop-6.3-prior-moments/coefficients",
    lm.equal(lm.E(beta * beta.T), Q_pp**-1 * Lambda_p / (delta + p - 2) + b_0 * b_0.T),
    **proper,
)
lm.claim(
    "fang1995:prop-6.3-prior-moments/residual", lm.equal(lm.E(Gamma), Lambda_p / (delta + p - 2)), **proper
)
lm.claim("fang1995:prop-6.3-prior-moments/noise", lm.equal(lm.E(Phi), K / (nu - 2)), **proper)

# The proof of Lemma 6.4
r = lm.scalar("r")
moment = lm.E(Abs(alpha_0) ** r)

lm.claim(
    "fang1995:lemma-6.4-alpha-moments/value",
    lm.equal(moment, K ** (r / 2) * gamma((r + 1) / 2) * gamma((nu - r) / 2) / (sqrt(pi) * gamma(nu / 2))),
    given=[r > -1, r < nu],
    require="computed",
)
# A statement about a mean fails where the mean does not exist.
lm.claim(
    "fang1995:lemma-6.4-alpha-moments/range",
    lm.iff(lm.less(0, moment), lm.less(-1, r, nu)),
    cases={"r = -1": {r: -1}, "r = -1/2": {r: -S.Half}, "r = ν/2": {r: nu / 2}, "r = ν": {r: nu}},
    require="computed",
)
lm.claim(
    "fang1995:lemma-6.4-alpha-moments/law",
    lm.distributed(alpha.T * alpha, lm.MatrixF(nu=n, delta=nu, scale=K)),
    require="computed",
)
lm.claim(
    "fang1995:lemma-6.4-alpha-moments/mean",
    lm.equal(lm.E(alpha.T * alpha), n * K / (nu - 2)),
    given=[nu > 2],
    require="computed",
)

# Theorem 6.1 (c). S∞ - ‖E(η | Y, X)‖² is 2 Y'μ - Y'Y, and the tower rule puts α for μ in its mean.
lm.claim(
    "fang1995:thm-6.1c/core",
    lm.equal(lm.E(2 * Y.T * alpha - Y.T * Y), n * (K / (nu - 2) - Q_00 / (delta - 2))),
    scope="proof step",
    **proper,
)
lm.erratum(
    "fang1995:thm-6.1c/proof",
    printed=lm.equal(lm.E(eta.T * eta), Q_00 / (delta - 2)),
    corrected=lm.equal(lm.E(eta.T * eta), n * Q_00 / (delta - 2)),
    why="The last line of the proof drops a factor n, which may be a slip of the machine-read text. The "
    "theorem has the factor, and is right.",
    **proper,
)

# The variance of Z = slope μ: given the data, which make μ a constant, and then where Λ∞ = 0 makes it α.
mean = lm.matrix(r"\mu", n, 1)
lm.claim(
    "fang1995:sec-6.4-var-z/given-data",
    lm.equal(lm.E((slope * mean) ** 2, on=[unexplained, Omega[1:, 1:]]), mean.T * mean / k),
    given=[delta + n > 2],
    scope="proof step",
    require="computed",
)
lm.claim(
    "fang1995:sec-6.4-var-z/known-error",
    lm.equal(lm.Var(slope * alpha), lm.E(alpha.T * alpha) / k),
    scope="instances",
    **proper,
)
# The source asks for K / (ν - 2) > Q_00 / (δ - 2). That suffices, but S∞ > 0 almost surely without it.
lm.claim(
    "fang1995:sec-6.4-var-z/positive",
    lm.less(0, S_inf),
    given=[lm.less(0, unexplained.T * unexplained)],
    require="computed",
)
