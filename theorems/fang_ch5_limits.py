"""Fang (1995), chapter 5: the Bayes and least-squares estimators as the number of variables grows.

The prior has Q_pp = κI and Q_p0 along the first variable, and Q_00.p falls to Λ_∞.
"""

from sympy import oo, sqrt

import lemmata as lm
from lemmata.models.regression import Lambda, Q_p0, Q_pp, delta, n, p
from lemmata.models.regression import hierarchy as model

kappa, slope = lm.scalar(r"\kappa", above=0), lm.scalar("b")
Lambda_inf = lm.scalar(r"\Lambda_\infty", above=0)
along = {p: oo, Q_pp: kappa * lm.eye(p), Q_p0: slope * lm.eye(p)[:, 0], Lambda: Lambda_inf + 1 / p}
DETERMINISTIC = {"Λ_∞ = 0": {Lambda_inf: 0}}
EITHER = DETERMINISTIC | {"Λ_∞ > 0": {}}

# ---------------------------------------------------------------- 5.1 Forecasting m cases of r responses

m, r = lm.dims("m r")
B, Lambda_p = lm.matrix("B", r, r), lm.matrix(r"\Lambda_p", r, r, "positive definite")
C = lm.matrix("C", r, r, "positive definite")
cross = lm.define("Q_{p0}", lm.eye(p)[:, :r] * B)
joint = lm.blocks([[Lambda_p + cross.T * Q_pp**-1 * cross, cross.T], [cross, Q_pp]])
Z = lm.random("Z", lm.MatrixT(delta=delta, rowscale=lm.eye(m + n), colscale=joint))
X_f0, X_fp, X_t0, X_tp = Z[:m, :r], Z[:m, r:], Z[m:, :r], Z[m:, r:]
A = lm.define("A", X_fp * (Q_pp + X_tp.T * X_tp) ** -1 * (cross + X_tp.T * X_t0))
lm.claim(
    "fang1995:sec-5.1-perfect-prediction",
    lm.converges(X_f0 - A, 0, along={p: oo, Q_pp: kappa * lm.eye(p), Lambda_p: C / p}),
    scope="instances",
)

# ---------------------------------------------------------------- 5.2 and 5.3 Risks and predictive errors

for proposition, beta, risk in (("5.3", model.beta_B, model.R_B), ("5.6", model.beta_L, model.R_L)):
    lm.claim(f"fang1995:prop-{proposition}c", lm.converges(risk, Lambda_inf, along), cases=EITHER)
    lm.claim(
        f"fang1995:prop-{proposition}d",
        lm.converges(
            model.Y0 - model.X0.T * beta, lm.MatrixT(delta=delta + n, rowscale=1, colscale=Lambda_inf), along
        ),
        cases=EITHER,
    )

# The risk is defined only if the predictive error has a variance.
HAS_VARIANCE = [delta + n > 2]
lm.claim(
    "fang1995:sec-5.2-l2-prediction",
    lm.converges(model.Y0 - model.X0.T * model.beta_B, 0, along, mode="L2"),
    given=HAS_VARIANCE,
    uses=["fang1995:prop-5.3a", "fang1995:prop-5.3b"],
    cases=DETERMINISTIC,
)
# The predictive error, by the two laws of Proposition 5.3.
excess = lm.random("F", lm.MatrixF(nu=n, delta=delta + p, scale=Lambda))
error = lm.random("e", lm.MatrixT(delta=delta + n, rowscale=1, colscale=Lambda + excess))
lm.claim(
    "fang1995:sec-5.2-l2-prediction/mean-square",
    lm.equal(lm.E(error**2), Lambda * (1 + n / (delta + p - 2)) / (delta + n - 2)),
    given=[*HAS_VARIANCE, delta + p > 2],
    require="computed",
)

# ---------------------------------------------------------------- 5.4 Comparison

lm.claim(
    "fang1995:eq-5.27",
    lm.converges(model.X0.T * model.beta_L - model.X0.T * model.beta_B, 0, along, mode="L2"),
    given=[*HAS_VARIANCE, p > n],
    uses=["fang1995:eq-5.26", "fang1995:eq-5.24"],
    cases=EITHER,
)
# R and the difference of the predictors, by the laws (5.24) and (5.26).
T = lm.random("T", lm.MatrixT(delta=delta + p, rowscale=lm.eye(n), colscale=Lambda))
F = lm.random("F", lm.MatrixF(nu=delta + n - 1, delta=p - n + 1, scale=lm.eye(n)))
R = lm.define("R", T.T * F * T)
disagreement = sqrt(R) * lm.random("t", lm.MatrixT(delta=delta + n, rowscale=1, colscale=1))
lm.claim(
    "fang1995:eq-5.27/mean-square",
    lm.equal(lm.E(disagreement**2), lm.E(R) / (delta + n - 2)),
    given=[*HAS_VARIANCE, p > n + 1],
    require="computed",
)

lm.claim(
    "fang1995:eq-5.31",
    lm.converges(model.Y - model.X * model.beta_B, 0, along, mode="L2"),
    uses=["fang1995:eq-5.28", "fang1995:eq-5.29"],
    cases=EITHER,
)

# ---------------------------------------------------------------- 5.5 The Bayes estimates of the least risks

estimates = lm.blocks(
    [[lm.define("Y^+", model.R_B / (delta + n - 2)), lm.define("Y^*", model.R_L / (delta + n - 2))]]
)
lm.claim(
    "fang1995:sec-5.5-limits",
    lm.converges(estimates, Lambda_inf / (delta + n - 2) * lm.ones(1, 2), along),
    given=HAS_VARIANCE,
    cases=EITHER,
)
