"""Fang (1995), chapter 5: the laws of the data, the estimators and their errors under a conjugate prior."""

from sympy import S

import lemmata as lm
from lemmata.models.regression import Gamma, Lambda, Q, Q_pp, Sigma, beta, delta, hierarchy, n, p

X, Y, X0, Y0, U, W = hierarchy.X, hierarchy.Y, hierarchy.X0, hierarchy.Y0, hierarchy.U, hierarchy.W
beta_B, beta_L, R_B, R_L, R = hierarchy.beta_B, hierarchy.beta_L, hierarchy.R_B, hierarchy.R_L, hierarchy.R
b_0, Qs, Qs_pp = hierarchy.b_0, hierarchy.Qs, hierarchy.Qs_pp
training, I, half = [Y, X], lm.eye(n), S.Half


def computed(name, statement, **more):
    lm.claim(f"fang1995:{name}", statement, require="computed", **more)


def T(degrees, rowscale, colscale):
    return lm.MatrixT(delta=degrees, rowscale=rowscale, colscale=colscale)


# The introduction, after Dawid (1988): r responses, and m cases to forecast.
m, r = lm.dims("m r")
Q_all = lm.matrix("Q", r + p, r + p, "positive definite")
Z = lm.random("Z", T(delta, lm.eye(m + n), Q_all))
X_f0, X_fp = lm.define("X_{f0}", Z[:m, :r]), lm.define("X_{fp}", Z[:m, r:])
X_t0, X_tp = lm.define("X_{t0}", Z[m:, :r]), lm.define("X_{tp}", Z[m:, r:])
body, side = Q_all[r:, r:] + X_tp.T * X_tp, Q_all[r:, :r] + X_tp.T * X_t0
A = lm.define("A", X_fp * body**-1 * side)
# The thesis gives the laws of L and M, but not their formulas.
L = lm.define("L", lm.eye(m) + X_fp * body**-1 * X_fp.T)
M = lm.define("M", Q_all[:r, :r] + X_t0.T * X_t0 - side.T * body**-1 * side)
Lambda_p = lm.define(r"\Lambda_p", Q_all[:r, :r] - Q_all[:r, r:] * Q_all[r:, r:] ** -1 * Q_all[r:, :r])
computed("sec-5.1-predictive-law", lm.distributed(X_f0 - A, T(delta + n + p, L, M), on=[X_fp, X_t0, X_tp]))
computed("sec-5.1-law-l", lm.distributed(L - lm.eye(m), lm.MatrixF(nu=p, delta=delta + n, scale=lm.eye(m))))
computed("sec-5.1-law-m", lm.distributed(M - Lambda_p, lm.MatrixF(nu=n, delta=delta + p, scale=Lambda_p)))

# (5.1) and (5.2) as a regression
computed(
    "sec-5.1-regression-form",
    lm.distributed(Y0, lm.Normal(mean=X0.T * beta, rowcov=1, colcov=Gamma), on=[X0, Sigma]),
)
k = lm.dims("k")
wider = lm.matrix(r"\Sigma", 1 + p + k, 1 + p + k, "positive definite")


def residual_variance(count):
    used = slice(1, 1 + count)
    return wider[0, 0] - wider[0, used] * wider[used, used] ** -1 * wider[used, 0]


lm.claim(
    "fang1995:sec-5.1-regression-form/monotone", lm.at_most(residual_variance(p + k), residual_variance(p))
)
computed(
    "sec-5.1-prior-beta-gamma/gamma", lm.distributed(Gamma, lm.InverseWishart(delta=delta + p, scale=Lambda))
)
computed(
    "sec-5.1-prior-beta-gamma/beta",
    lm.distributed(beta, lm.Normal(mean=b_0, rowcov=Q_pp**-1, colcov=Gamma), on=Gamma),
)
everything = lm.blocks([[hierarchy.new], [hierarchy.training]])
computed("eq-5.3", lm.distributed(everything, T(delta, lm.eye(n + 1), Q)))
computed("eq-5.3/U", lm.distributed(U, T(delta, I, lm.eye(p))))

# k further variables, seen in the training cases alone
longer = lm.random("Z", T(delta, lm.eye(1 + n), lm.matrix("Q", 1 + p + k, 1 + p + k, "positive definite")))
new, kept, further = longer[0, : 1 + p], longer[1:, : 1 + p], longer[1:, 1 + p :]
computed("sec-5.1-extra-columns", lm.independent(new, further, on=kept))
computed(
    "sec-5.1-extra-columns/response", lm.independent(longer[0, 0], further, on=[kept, longer[0, 1 : 1 + p]])
)

# Lemma 5.1
computed("lemma-5.1a", lm.distributed(hierarchy.new, T(delta + n, 1, Qs), on=training))
computed("lemma-5.1b", lm.distributed(X0.T, T(delta + n, 1, Qs_pp), on=training))
computed("lemma-5.1c", lm.distributed(X0.T, T(delta + n, 1, Qs_pp), on=X))
computed("lemma-5.1d", lm.distributed(lm.blocks([[Y, X]]), T(delta, I, Q)))
computed("lemma-5.1e", lm.distributed(hierarchy.r, T(delta + p, I + W, Lambda), on=X))
computed("lemma-5.1f", lm.distributed(X, T(delta, I, Q_pp)))

# Propositions 5.2 and 5.3: the Bayes estimator
V = lm.define("V", Q_pp**-half * U.T * (I + U * U.T) ** -1 * U * Q_pp**-half)
computed("prop-5.2", lm.distributed(beta_B - b_0, T(delta + p, V, Lambda), on=U))
computed("prop-5.2-law-v", lm.distributed(V, lm.MatrixBeta(nu1=n, nu2=delta + p - 1, scale=Q_pp**-1)))
free = lm.matrix("U", n, p)
lm.claim(
    "fang1995:prop-5.2-law-v/identity",
    lm.equal(free.T * (I + free * free.T) ** -1 * free, lm.eye(p) - (lm.eye(p) + free.T * free) ** -1),
)
computed("prop-5.3a", lm.distributed(Y0 - X0.T * beta_B, T(delta + n, 1, R_B), on=training))
computed("prop-5.3b", lm.distributed(R_B - Lambda, lm.MatrixF(nu=n, delta=delta + p, scale=Lambda)))

# Propositions 5.5 and 5.6: least squares
wide = [p > n]
spread = lm.define("A", Q_pp**-half * U.T * W**-1 * (I + W) * W**-1 * U * Q_pp**-half)
computed("prop-5.5", lm.distributed(beta_L - b_0, T(delta + p, spread, Lambda), on=U), given=wide)
computed("prop-5.6a", lm.distributed(Y0 - X0.T * beta_L, T(delta + n, 1, R_L), on=training), given=wide)
lm.claim(
    "fang1995:prop-5.6b",
    lm.distributed(R_L - Lambda, lm.MatrixF(nu=n, delta=p - n + 1, scale=Lambda)),
    given=wide,
)

# Theorem 5.1. Its proof finds T and F in the data: T has one law whatever U is, and so is independent of F.
t_law, f_law = T(delta + p, I, Lambda), lm.MatrixF(nu=delta + n - 1, delta=p - n + 1, scale=I)
t, F = lm.random("T", t_law), lm.random("F", f_law)
lm.claim("fang1995:eq-5.24", lm.distributed(R, t.T * F * t), given=wide)
whitened = lm.define("T", (I + W) ** -half * hierarchy.r)
computed("eq-5.24/T", lm.distributed(whitened, t_law, on=U))
computed("eq-5.24/F", lm.distributed(W**-1, f_law), given=wide)

# Theorems 5.2 and 5.3
computed(
    "eq-5.26", lm.distributed(X0.T * beta_L - X0.T * beta_B, T(delta + n, 1, R), on=training), given=wide
)
computed("eq-5.28", lm.distributed(Y - X * beta_B, T(delta + p, (I + U * U.T) ** -1, Lambda), on=U))
computed("eq-5.29", lm.distributed((I + U * U.T) ** -1, lm.MatrixBeta(nu1=delta + n - 1, nu2=p, scale=I)))
