"""Wong & Clarke (2004), sections 2 and 3: the matrices that govern the weights."""

from sympy import Rational, exp

import lemmata as lm
from lemmata.models.weights import G, NonNested, S, U, extra, j, k, n, shared

half = Rational(1, 2)

# ---------------------------------------------------------------- a prior that is not diagonal

p = lm.dims("p")
Z, beta = lm.matrix("Z", n, p), lm.matrix(r"\beta", p, 1)
Gamma = lm.matrix(r"\Gamma", p, p, "positive definite")

lm.claim(
    "wong2004:sec-2-diagonal-wlog/mean",
    lm.equal((Z * Gamma**half) * (Gamma**-half * beta), Z * beta),
    require="proved",
)
lm.claim(
    "wong2004:sec-2-diagonal-wlog/prior",
    lm.equal(Gamma**-half * Gamma * Gamma**-half, lm.eye(p)),
    require="proved",
)
lm.claim(
    "wong2004:sec-2-diagonal-wlog/covariance",
    lm.equal((Z * Gamma**half) * (Z * Gamma**half).T, Z * Gamma * Z.T),
    require="proved",
)

# Every definite prior has this form, where C regresses the added coefficients on the shared ones.
C = lm.matrix("C", shared.p, extra.p)
correlated = lm.define(
    r"\Gamma",
    lm.blocks([[j.Gamma, j.Gamma * C], [C.T * j.Gamma, extra.Gamma + C.T * j.Gamma * C]]),
)
Z_star = lm.define("Z^*_j", (k.Z * correlated**half)[:, : shared.p])

lm.erratum(
    "wong2004:sec-2-diagonal-wlog",
    printed=lm.equal(Z_star * Z_star.T, j.Z * j.Gamma * j.Z.T),
    needs=lm.equal(C, 0),
    why="The paper takes Γ diagonal without loss of generality, by passing to ZΓ^½. That keeps the full "
    "model but mixes the columns, so it changes the sub-models. The results stand if the coefficients that "
    "a model adds are a priori independent of the others.",
    require="proved",
)

# ---------------------------------------------------------------- (4), (7) and (8)

non = NonNested
for label, gain, base, added in [
    ("", G, j, extra),
    ("/eq-7", non.G_star, non.c, non.only_k),
    ("/eq-8", non.G_dagger, non.k, non.only_j),
]:
    lm.claim(
        f"wong2004:eq-4{label}",
        lm.equal(gain, (U.T * base.Psi * U) ** -half * U.T * added.Z),
        require="proved",
    )

lm.claim("wong2004:eq-4/covariance", lm.equal(j.Sigma, U.T * j.Psi * U), require="proved")
lm.claim(
    "wong2004:eq-4/gram",
    lm.equal(G.T * G, extra.Z.T * U * (U.T * j.Psi * U) ** -1 * U.T * extra.Z),
    require="proved",
)

# ---------------------------------------------------------------- (12)


def ratio(top, bottom):
    name = rf"M_{{{top.label}{bottom.label}}}"
    return lm.define(name, exp(top.log_marginal(S)) / exp(bottom.log_marginal(S)))


def growth(added, gain):
    return lm.det(lm.eye(added.p) + added.Gamma * gain.T * gain)


lm.claim(
    "wong2004:eq-12",
    lm.equal(ratio(non.k, non.j), ratio(non.k, non.f) * ratio(non.f, non.j)),
    require="proved",
)
lm.claim(
    "wong2004:eq-12/first-factor",
    lm.equal(lm.det(non.f.Sigma) / lm.det(non.k.Sigma), growth(non.only_j, non.G_dagger)),
    require="proved",
)
lm.erratum(
    "wong2004:eq-12/second-factor",
    printed=lm.equal(lm.det(non.f.Sigma) / lm.det(non.j.Sigma), growth(non.only_k, non.G_star)),
    corrected=lm.equal(lm.det(non.f.Sigma) / lm.det(non.j.Sigma), growth(non.only_k, non.G_beyond_j)),
    why="The form shown as printed is not in the paper, but the proof of Corollary 2.1 implies it: the proof "
    "applies Theorem 2.1 to the factors of (12) with G_* and G_† for G, and G_† belongs to the first. For j "
    "within f the theorem's G is built on Σ_j, and (7) builds it on Σ_c. The corollary does not survive as "
    "worded.",
    scope="proof step",
    require="proved",
)

# ---------------------------------------------------------------- section 3

whitened = lm.define("Z", j.Psi**-half * extra.Z)
W = lm.define("W", j.Psi**half * U)
P = lm.define("P", W * (W.T * W) ** -1 * W.T)

lm.claim("wong2004:sec-3-projection", lm.equal(G.T * G, whitened.T * P * whitened), require="proved")
lm.claim("wong2004:sec-3-projection/idempotent", lm.equal(P * P, P), require="proved")
lm.claim(
    "wong2004:sec-3-projection/full-data",
    lm.equal(whitened.T * whitened, extra.Z.T * j.Psi**-1 * extra.Z),
    require="proved",
)
lm.claim("wong2004:sec-3-projection/bound", lm.at_most(G.T * G, whitened.T * whitened), require="proved")
