"""Fang (1995), chapter 5: the Bayes and least-squares estimators under a conjugate prior."""

from sympy import S

import lemmata as lm
from lemmata.models.regression import Q_00, Lambda, Q_p0, Q_pp, X, Y, data, delta, n, p, quadratic

Qs_pp, Qs_00p, U, W, b_0, r = data.Qs_pp, data.Qs_00p, data.U, data.W, data.b_0, data.r
beta_B, beta_L, R_B, R_L, R, risk = data.beta_B, data.beta_L, data.R_B, data.R_L, data.R, data.risk
I, half = lm.eye(n), S.Half
b = lm.matrix("b", p, 1)
r_U = Y - U * Q_pp**-half * Q_p0
e = Y - X * beta_B

# Proposition 5.1
lm.claim("fang1995:eq-5.8", lm.minimises(risk(b), over=b, at=Qs_pp**-1 * data.Qs_p0), require="proved")
lm.claim("fang1995:eq-5.9", lm.equal(beta_B, b_0 + Q_pp**-1 * X.T * (I + W) ** -1 * r), require="proved")
lm.claim(
    "fang1995:eq-5.10",
    lm.equal(beta_B, b_0 + Q_pp**-half * U.T * (I + U * U.T) ** -1 * r_U),
    require="proved",
)
lm.claim("fang1995:eq-5.11", lm.minimises(risk(b), over=b, at=beta_B, value=Qs_00p), require="proved")
lm.claim("fang1995:eq-5.12", lm.equal(Qs_00p, Lambda + r_U.T * (I + U * U.T) ** -1 * r_U), require="proved")
lm.claim(
    "fang1995:eq-5.13", lm.equal(risk(b), (b - beta_B).T * Qs_pp * (b - beta_B) + Qs_00p), require="proved"
)

root = lm.matrix("B", p, p, "invertible")
V = lm.define("U", X * root**-1)
lm.erratum(
    "fang1995:eq-5.10/any-root",
    printed=lm.equal(beta_B, b_0 + root**-1 * V.T * (I + V * V.T) ** -1 * (Y - V * root**-1 * Q_p0)),
    corrected=lm.equal(beta_B, b_0 + root**-1 * V.T * (I + V * V.T) ** -1 * (Y - V * (root**-1).T * Q_p0)),
    given=[lm.equal(root.T * root, Q_pp)],
    why="Section 1.4 admits any B with B'B = Q_pp as the root, but the forms in U need the symmetric one, "
    "or else a transpose in the residual. With the symmetric root they all stand.",
    require="proved",
)

# Proposition 5.4
wide, fits = [p > n], lm.equal(X * b, Y)
M = X * Qs_pp**-1 * X.T

lm.claim(
    "fang1995:eq-5.14",
    lm.minimises(risk(b), over=b, at=beta_L, subject_to=fits),
    given=wide,
    require="proved",
)
lm.claim("fang1995:eq-5.15", lm.equal(beta_L, b_0 + Q_pp**-1 * X.T * W**-1 * r), given=wide, require="proved")
lm.claim(
    "fang1995:eq-5.16",
    lm.equal(beta_L, b_0 + Q_pp**-half * U.T * (U * U.T) ** -1 * r_U),
    given=wide,
    require="proved",
)
lm.claim(
    "fang1995:eq-5.17",
    lm.minimises(risk(b), over=b, at=beta_L, value=Qs_00p + e.T * M**-1 * e, subject_to=fits),
    given=wide,
    require="proved",
)
lm.claim("fang1995:eq-5.18", lm.equal(R_L, Lambda + r.T * W**-1 * r), given=wide, require="proved")
lm.claim(
    "fang1995:eq-5.19", lm.equal(R_L, Lambda + r_U.T * (U * U.T) ** -1 * r_U), given=wide, require="proved"
)
lm.claim("fang1995:prop-5.4-gain-identities/hat", lm.equal(M, I - (I + W) ** -1), require="proved")
lm.claim(
    "fang1995:prop-5.4-gain-identities/bayes",
    lm.equal(Qs_pp**-1 * X.T, Q_pp**-1 * X.T * (I + W) ** -1),
    require="proved",
)
lm.claim(
    "fang1995:prop-5.4-gain-identities/constrained",
    lm.equal(Qs_pp**-1 * X.T * M**-1, Q_pp**-1 * X.T * W**-1),
    given=wide,
    require="proved",
)
lm.claim(
    "fang1995:eq-5.21", lm.equal(risk(b), quadratic(b, Q_00, Q_p0, Q_pp)), given=[fits], require="proved"
)

# Theorem 5.1
lm.claim(
    "fang1995:eq-5.22",
    lm.equal(R, (beta_L - beta_B).T * Qs_pp * (beta_L - beta_B)),
    given=wide,
    require="proved",
)
lm.claim(
    "fang1995:eq-5.23",
    lm.equal(R, r_U.T * ((U * U.T) ** -1 - (I + U * U.T) ** -1) * r_U),
    given=wide,
    require="proved",
)

# Its proof, for any positive definite U U'
A = lm.matrix("W", n, n, "positive definite")
lm.claim(
    "fang1995:thm-5.1-root-identities/quotient",
    lm.equal((I + A) ** half * A**-half, (A**-1 * (I + A)) ** half, (A**-1 + I) ** half),
    require="proved",
)
lm.claim(
    "fang1995:thm-5.1-root-identities/F",
    lm.equal((I + A) ** half * (A**-1 - (I + A) ** -1) * (I + A) ** half, A**-1),
    require="proved",
)
lm.claim(
    "fang1995:thm-5.1-root-identities/V", lm.equal(A**-half * (I + A) * A**-half, I + A**-1), require="proved"
)

# Theorem 5.3
lm.claim(
    "fang1995:thm-5.3-residual", lm.equal(e, (I + W) ** -1 * r, (I + U * U.T) ** -1 * r_U), require="proved"
)

# Section 5.5: the best predictor if Σ were known, and in the sample
Sigma_00, Sigma_p0 = lm.scalar(r"\Sigma_{00}", above=0), lm.matrix(r"\Sigma_{p0}", p, 1)
Sigma_pp = lm.matrix(r"\Sigma_{pp}", p, p, "positive definite")
mean_square = (Y - X * b).T * (Y - X * b) / n

lm.claim(
    "fang1995:sec-5.5-oracle/population",
    lm.minimises(
        quadratic(b, Sigma_00, Sigma_p0, Sigma_pp),
        over=b,
        at=Sigma_pp**-1 * Sigma_p0,
        value=Sigma_00 - Sigma_p0.T * Sigma_pp**-1 * Sigma_p0,
    ),
    require="proved",
)
lm.claim(
    "fang1995:sec-5.5-oracle/sample",
    lm.minimises(
        mean_square,
        over=b,
        at=(X.T * X) ** -1 * X.T * Y,
        value=(Y.T * Y - Y.T * X * (X.T * X) ** -1 * X.T * Y) / n,
    ),
    given=[p <= n],
    require="proved",
)
lm.claim(
    "fang1995:sec-5.5-oracle/wide",
    lm.minimises(mean_square, over=b, at=beta_L, value=0),
    given=wide,
    require="proved",
)

# The source's "almost surely" is r ≠ 0.
lm.claim(
    "fang1995:sec-5.5-ordering",
    lm.less(0, R_B / (delta + n + p - 2), R_B / (delta + n - 2), R_L / (delta + n - 2)),
    given=[*wide, delta + n > 2, lm.less(0, r.T * r)],
    uses="fang1995:eq-5.23",
    require="proved",
)
