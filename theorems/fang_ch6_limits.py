"""Fang (1995), chapter 6: the limits as the numbers of variables grow.

Each is checked with Q_00.j = Λ∞ + G / (j + 1), for Λ∞ positive and for Λ∞ = 0. No quadrature reaches the mean
of a posterior mean, so limits in L1 and L2, like the almost sure ones, are tested in probability only, and
their scope says so. A limit of means with finite q is stated as the limit in L1 from which it follows.
"""

from sympy import oo

import lemmata as lm
from lemmata.models.nonconjugate import (
    K,
    Lambda,
    Lambda_inf,
    Nested,
    S_inf,
    Z,
    alpha,
    finite,
    k,
    k_nu,
    limit,
    mu,
    nu,
    q,
    regimes,
)
from lemmata.models.regression import delta, n, p


def limit_claim(id, expr, to, mode, given, index=p, cases=regimes):
    statement = lm.converges(expr, to, along={index: oo}, mode=mode)
    scope = "consequence" if mode else "as stated"
    lm.claim(f"fang1995:{id}", statement, given=[delta + n > 2, *given], cases=cases, scope=scope)


proper, zero = [delta > 2, nu > 2], {"Λ∞ = 0": {Lambda_inf: 0}}

# ---------------------------------------------------------------- q grows, and p is fixed

model = Nested(q)
at_q, at_infinity, mu_q = model.at_q, model.at_infinity, model.error.mean
bayes = [lm.blocks([[fit.beta_B], [fit.R_B]]) for fit in (at_q, at_infinity)]
least_squares = [lm.blocks([[fit.beta_L], [fit.R_L]]) for fit in (at_q, at_infinity)]

limit_claim("lemma-6.1-limit", at_q.Qs, at_infinity.Qs, "almost surely", proper, q)
limit_claim("eq-6.25", *bayes, "almost surely", proper, q)
limit_claim("eq-6.28", *least_squares, "almost surely", [nu + n > 2, p > n], q)

# Lemma 6.4. If the variables explain all of η, the error is known in the end.
in_probability = {"cases": regimes, "scope": "consequence"}
lm.claim(
    "fang1995:lemma-6.4a/limit", lm.converges(mu_q, mu, {q: oo}, "almost surely"), [nu > 1], **in_probability
)
lm.claim("fang1995:lemma-6.4a/known", lm.equal(mu, alpha), [nu > 1], cases=zero, require="computed")
lm.claim("fang1995:eq-6.32", lm.converges(mu_q, mu, {q: oo}, "L2"), [nu > 2], **in_probability)
for id in ("fang1995:eq-6.33", "fang1995:eq-6.34/limit"):
    lm.claim(id, lm.converges(mu_q.T * mu_q, S_inf, {q: oo}, "L1"), [nu > 2], **in_probability)
lm.claim("fang1995:eq-6.34/finite", lm.at_most(lm.E(S_inf), n * K / (nu - 2)), given=[nu > 2])

# ---------------------------------------------------------------- p grows, and q is infinite

model = Nested(p)
fit = model.at_infinity
e, R = fit.residual, fit.R

least_risk = (Lambda_inf + lm.trace(limit.variance)) / k + limit.Phi_mean
limit_claim("sec-6.3-no-determinism/limit", fit.R_B, least_risk, None, proper)
lm.claim(
    "fang1995:sec-6.3-no-determinism/positive",
    lm.at_most(K / k_nu, least_risk),
    given=finite,
    cases=regimes,
    require="computed",
)

# Theorem 6.1
limit_claim("thm-6.1a", e, mu, None, [nu > 1])
limit_claim("thm-6.1b/residual", e, mu, "L2", [nu > 2])
limit_claim("thm-6.1b/square", e.T * e, S_inf, "L1", [nu > 2])

# Theorem 6.2. The source prints ν > 2 after (6.40), and (6.39) needs it too.
limit_claim("eq-6.39/limit", R, S_inf / k, "L1", [nu > 2])
lm.claim(
    "fang1995:eq-6.42",
    lm.converges((model.X * fit.Qs_pp**-1 * model.X.T) ** -1, lm.eye(n) / k, along={p: oo}),
    given=[delta + n > 2],
)
limit_claim("eq-6.44", R, S_inf / k, None, [nu > 1])

# The proofs of the limits in L1 rest on (6.43), which is false. This closes the gap. By (6.38), (δ + n - 2) R
# is e'e + e'W^-1 e, and e is the posterior mean of α + J_1. By Jensen's inequality the second term has a mean
# that is at most the one below, for every q. J_1 has the law (5.28).
U = lm.random("U", lm.MatrixT(delta=delta, rowscale=lm.eye(n), colscale=lm.eye(p)))
W = lm.define("W", U * U.T)
J_1 = lm.random("J_1", lm.MatrixT(delta=delta + p, rowscale=(lm.eye(n) + W) ** -1, colscale=Lambda(p)))
from_J_1 = Lambda(p) * (delta + 2 * n) / ((delta + p - 2) * (delta + n + p - 1))
excess = n * (delta + n - 1) / (p - n - 1) * (K / (nu - 2) + from_J_1)
repair = {"given": [nu > 2, p > n + 1], "scope": "proof step", "require": "computed"}
lm.claim("fang1995:eq-6.39/excess", lm.equal(lm.E((alpha + J_1).T * W**-1 * (alpha + J_1)), excess), **repair)
lm.claim("fang1995:eq-6.39/excess-vanishes", lm.converges(excess, 0, along={p: oo}), **repair)

# The limits of means in Theorem 6.1 (b) and (6.40). If Λ∞ = 0 then μ is α, so e is α + J_1 and S∞ is α'α.
square = n * K / (nu - 2) + Lambda(p) * n * (delta + n - 1) / ((delta + p - 2) * (delta + n + p - 1))
known = {"given": [delta + n > 2, nu > 2, p > n + 1], "cases": zero, "require": "computed"}
lm.claim("fang1995:thm-6.1b/mean-square", lm.equal(lm.E((alpha + J_1).T * (alpha + J_1)), square), **known)
lm.claim("fang1995:thm-6.1b/mean", lm.converges(square, lm.E(alpha.T * alpha), along={p: oo}), **known)
lm.claim(
    "fang1995:eq-6.40", lm.converges((square + excess) / k, lm.E(alpha.T * alpha) / k, along={p: oo}), **known
)

# Theorem 6.3. The source's proof gives a limit in law only. The limit in probability holds, and is Z.
limit_claim("eq-6.46/limit", model.X0.T * (fit.beta_L - fit.beta_B), Z, None, [nu > 1])

# ---------------------------------------------------------------- p and q grow together

model = Nested(q)
fit = model.at_q
e, R = fit.residual, fit.R


paths = {f"{name}, q = {size}": {**values, q: size} for name, values in regimes.items() for size in (p, p**2)}


limit_claim("eq-6.47", e, mu, None, [nu > 1], cases=paths)
limit_claim("eq-6.48", e, mu, "L2", [nu > 2], cases=paths)
limit_claim("eq-6.49", e.T * e, S_inf, "L1", [nu > 2], cases=paths)
limit_claim("eq-6.50", e.T * e, S_inf, "L1", [nu > 2], cases=paths)
limit_claim("eq-6.51", R, S_inf / k, None, [nu > 1], cases=paths)
limit_claim("eq-6.52", R, S_inf / k, "L1", [nu > 2], cases=paths)
limit_claim("eq-6.53", R, S_inf / k, "L1", [nu > 2], cases=paths)
limit_claim("eq-6.54", model.X0.T * (fit.beta_L - fit.beta_B), Z, None, [nu > 1], cases=paths)
