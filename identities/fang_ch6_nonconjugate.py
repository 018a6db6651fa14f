"""Fang (1995), chapter 6: the estimators under a non-conjugate prior.

The algebra holds whatever the posterior mean and variance of the error α are, so here they are free.
"""

import lemmata as lm
from lemmata.models.nonconjugate import Estimators, finite, k
from lemmata.models.regression import Q_00, Q_p0, Q_pp, X, Y, n, p, quadratic

mean = lm.matrix(r"\bar\alpha_q", n, 1)
variance = lm.matrix("V_q", n, n, "positive semidefinite")
fit = Estimators(X, Y, (Q_00, Q_p0, Q_pp), mean, variance)
Qs_pp, Qs_p0, Qs_00p, W, b_0, e = fit.Qs_pp, fit.Qs_p0, fit.Qs_00p, fit.W, fit.b_0, fit.residual
beta_B, beta_L, R, risk = fit.beta_B, fit.beta_L, fit.R, fit.risk
I, S, M = lm.eye(n), Q_pp + X.T * X, X * Qs_pp**-1 * X.T
b, X0, alpha = lm.matrix("b", p, 1), lm.matrix("X^0", p, 1), lm.matrix(r"\alpha", n, 1)
eta = lm.define(r"\eta", Y - alpha)
#: Chapter 5's Bayes estimator, had η been seen.
beta_eta = lm.define(r"E(\beta \mid \eta, X)", S**-1 * (Q_p0 + X.T * eta))
fits = lm.equal(X * b, Y)
always, wide = {"given": finite, "require": "proved"}, {"given": [*finite, p > n], "require": "proved"}

lm.claim(
    "fang1995:eq-6.17",
    lm.equal(
        X0.T * (b_0 + Q_pp**-1 * X.T * (I + W) ** -1 * (fit.eta - X * b_0)),
        X0.T * S**-1 * (Q_p0 + X.T * fit.eta),
        X0.T * Qs_pp**-1 * Qs_p0,
    ),
    **always,
)

# Proposition 6.1
lm.claim("fang1995:eq-6.22/optimum", lm.minimises(risk(b), over=b, at=Qs_pp**-1 * Qs_p0), **always)
lm.claim("fang1995:eq-6.22/form", lm.equal(beta_B, S**-1 * (Q_p0 + X.T * fit.eta)), **always)
lm.claim("fang1995:eq-6.23", lm.equal(beta_B, beta_eta + S**-1 * X.T * (alpha - mean)), **always)
lm.claim("fang1995:eq-6.24", lm.minimises(risk(b), over=b, at=beta_B, value=Qs_00p), **always)

# Proposition 6.2
lm.claim("fang1995:eq-6.26/optimum", lm.minimises(risk(b), over=b, at=beta_L, subject_to=fits), **wide)
# The source does not remark that this is (5.15), whatever q, K and ν are.
lm.claim("fang1995:eq-6.26/free-of-q", lm.equal(beta_L, b_0 + Q_pp**-1 * X.T * W**-1 * (Y - X * b_0)), **wide)
lm.claim(
    "fang1995:eq-6.27",
    lm.minimises(risk(b), over=b, at=beta_L, value=Qs_00p + e.T * M**-1 * e, subject_to=fits),
    **wide,
)

# The proof of Theorem 6.1
H = X * S**-1 * X.T
lm.claim(
    "fang1995:eq-6.36",
    lm.equal(
        e,
        (eta - X * beta_eta) + (I - H) * alpha + H * mean,
        (I + W) ** -1 * (eta - X * b_0) + (I + W) ** -1 * alpha + W * (I + W) ** -1 * mean,
    ),
    **always,
)

# Theorem 6.2
lm.claim("fang1995:eq-6.37", lm.equal(R, (beta_L - beta_B).T * Qs_pp * (beta_L - beta_B)), **wide)
lm.claim("fang1995:eq-6.38", lm.equal(R, e.T * M**-1 * e, e.T * (I + W**-1) * e / k), **wide)
lm.claim("fang1995:eq-6.41", lm.equal(risk(b), (b - beta_B).T * Qs_pp * (b - beta_B) + Qs_00p), **always)
lm.erratum(
    "fang1995:eq-6.43",
    printed=lm.at_most(M**-1, I / k),
    corrected=lm.less(I / k, M**-1),
    why="The inequality is reversed: the left side is (I + W^-1)/(δ + n - 2), which is the greater. The "
    "proofs of (6.39), (6.40), (6.52) and (6.53) rest on it, but those limits survive, by a bound on the "
    "term in W^-1.",
    **wide,
)
lm.erratum(
    "fang1995:eq-6.43/risk-bound",
    printed=lm.at_most(R, e.T * e),
    corrected=lm.at_most(e.T * e / k, R),
    uses="fang1995:eq-6.38",
    why="The proof of (6.52) draws R(p, q) ≤ ‖Y - Xβ^B(q)‖² from (6.43). The squared residual bounds R(p, q) "
    "from below only, once it is divided by δ + n - 2. The limit (6.52) survives.",
    **wide,
)

# Section 6.5: the best predictor if Σ and Φ were known
Phi, Sigma_00 = lm.scalar(r"\Phi", above=0), lm.scalar(r"\Sigma_{00}", above=0)
Sigma_p0, Sigma_pp = lm.matrix(r"\Sigma_{p0}", p, 1), lm.matrix(r"\Sigma_{pp}", p, p, "positive definite")
lm.claim(
    "fang1995:sec-6.5-oracle",
    lm.minimises(
        Phi + quadratic(b, Sigma_00, Sigma_p0, Sigma_pp),
        over=b,
        at=Sigma_pp**-1 * Sigma_p0,
        value=Phi + Sigma_00 - Sigma_p0.T * Sigma_pp**-1 * Sigma_p0,
    ),
    require="proved",
)
