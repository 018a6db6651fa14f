"""Fang (1995), chapter 5: posterior losses, and how far least squares is from the Bayes estimator."""

from sympy import oo

import lemmata as lm
from lemmata.models.regression import Gamma, Lambda, Sigma, beta, delta, hierarchy, n, p, quadratic

X, Y, beta_B, beta_L = hierarchy.X, hierarchy.Y, hierarchy.beta_B, hierarchy.beta_L
training, b = [Y, X], lm.matrix("b", p, 1)


def computed(name, statement, *given):
    lm.claim(f"fang1995:{name}", statement, given, require="computed")


loss = lm.E((hierarchy.Y0 - hierarchy.X0.T * b) ** 2, on=training)
computed("eq-5.6", lm.equal((delta + n - 2) * loss, hierarchy.risk(b)), n > 2 - delta)
computed("eq-5.7", lm.equal(lm.E(beta, on=training), beta_B), n > 2 - delta)

# Theorem 5.1
mean_R = n * (delta + n - 1) / ((p - n - 1) * (delta + p - 2)) * Lambda
lm.erratum(
    "fang1995:eq-5.25",
    printed=lm.equal(lm.E(hierarchy.R), mean_R),
    given=[n > 2 - delta, p > n],
    needs=[p > n + 1],
    why="Theorem 5.1 supposes p > n, but at p = n + 1 the mean of R is infinite and the formula divides by "
    "zero. The limit for large p stands.",
    require="computed",
)
# Q_00.p falls as p grows, so its first value bounds it.
lm.claim("fang1995:eq-5.25/limit", lm.converges(mean_R, 0, along={p: oo}))

# Theorem 5.3
residual = Y - X * beta_B
lm.erratum(
    "fang1995:eq-5.30",
    printed=lm.equal(
        lm.E(residual.T * residual), Lambda * n * (delta + n - 1) / ((delta + p - 2) * (delta + n + p - 1))
    ),
    given=[n > 2 - delta],
    needs=[delta + p > 2],
    why="The mean square is infinite unless δ + p > 2, which the theorem does not suppose. That fails only "
    "for p = 1 and δ ≤ 1, so the limit for large p stands.",
    require="computed",
)

# Section 5.5, at a fixed covariance
covariance = lm.matrix(r"\Sigma", p + 1, p + 1, "positive definite")
rows = lm.random("Z", lm.Normal(mean=0, rowcov=lm.eye(n), colcov=covariance))


def schur(M):
    return M[0, 0] - M[0, 1:] * M[1:, 1:] ** -1 * M[1:, 0]


least, best = lm.define("S_{00.p}", schur(rows.T * rows)), lm.define(r"\phi^{**}", schur(covariance))
lm.claim("fang1995:sec-5.5-mean-x-star/law", lm.distributed(least, lm.Wishart(nu=n - p, scale=best)), [p < n])
computed("sec-5.5-mean-x-star", lm.equal(lm.E(least / n), (n - p) / n * best), p <= n)
computed("sec-5.5-mean-x-star/biased", lm.less(lm.E(least / n), best), p <= n)

# Section 5.5, a posteriori
lm.claim(
    "fang1995:sec-5.5-y-double-star/law",
    lm.distributed(Gamma, lm.InverseWishart(delta=delta + n + p, scale=hierarchy.Qs_00p), on=training),
)
computed("sec-5.5-y-double-star", lm.equal(lm.E(Gamma, on=training), hierarchy.R_B / (delta + n + p - 2)))
for name, estimate, given in (("any", b, ()), ("bayes", beta_B, ()), ("least-squares", beta_L, [p > n])):
    error = quadratic(estimate, Sigma[0, 0], Sigma[1:, 0], Sigma[1:, 1:])
    statement = lm.equal(lm.E(error, on=training), hierarchy.risk(estimate) / (delta + n - 2))
    computed(f"sec-5.5-y-plus-y-star/{name}", statement, n > 2 - delta, *given)
