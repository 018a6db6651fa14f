"""Fang (1995), sections 6.1 to 6.3 and 6.5: posterior means and risks under the non-conjugate prior.

The source finds a mean given the data (Y, X_q) in two steps: given the split Y = η + α as well, where all is
conjugate, and then averaged over α. A claim that is conditional on `split` checks the first step. The second
is checked under (6.7) and under the split of the risk. Both have the scope "proof step".
"""

import lemmata as lm
from lemmata.models import regression
from lemmata.models.nonconjugate import (
    Q_00,
    X0,
    Y0,
    Estimators,
    Gamma,
    K,
    Phi,
    Q_p0,
    Q_pp,
    Sigma,
    Sigma_00,
    Sigma_p0,
    Sigma_pp,
    X,
    X_q,
    Y,
    alpha,
    beta,
    error,
    eta,
    finite,
    k,
    k_nu,
    limit,
    nu,
    posterior,
    q,
)
from lemmata.models.regression import n, p, quadratic

data, split = [Y, X_q], [eta, alpha, X_q]
# By Lemma 6.3, seeing X0 too does not change the second step.
seen = [X0, *split]
nested = {"given": [*finite, p <= q], "require": "computed"}
wide = {"given": [*finite, n < p, p <= q], "require": "computed"}
first_step = {**nested, "scope": "proof step"}
#: The estimators if α were known.
known = Estimators(X, Y, (Q_00, Q_p0, Q_pp), alpha, lm.zeros(n, n), r"\alpha")
#: Any function of the data.
b = lm.matrix("b", p, 1)

# What the second step averages is quadratic in α, so any law with the posterior's two moments will do.
mean, variance = lm.matrix(r"\mu_q", n, 1), lm.matrix("V_q", n, n, "positive semidefinite")
stand_in = lm.random(r"\alpha", lm.Normal(mean=mean, rowcov=variance, colcov=1))
any_data = regression.X, regression.Y, (regression.Q_00, regression.Q_p0, regression.Q_pp)
each, averaged = (
    Estimators(*any_data, stand_in, lm.zeros(n, n), r"\alpha"),
    Estimators(*any_data, mean, variance),
)
second_step = {"given": finite, "require": "computed", "scope": "proof step"}

# Lemma 6.1
lm.claim("fang1995:eq-6.5", lm.equal(lm.E(lm.blocks([[Y0, X0.T]]), on=split), 0), **first_step)
lm.claim("fang1995:eq-6.6", lm.equal(lm.E(Y0**2, on=split), lm.E(Sigma_00 + Phi, on=split)), **first_step)
lm.erratum(
    "fang1995:eq-6.7/given-split",
    printed=lm.equal(lm.E(Sigma_00 + Phi, on=split), known.Qs_00),
    given=[p <= q],
    needs=finite,
    scope="proof step",
    require="computed",
    why="Lemma 6.1 is stated for all positive δ and ν, but its means exist only if δ + n > 2 and ν + n > 2. "
    "That matters only with a single training case, and the chapter's conclusions survive.",
)
lm.claim("fang1995:eq-6.7/averaged", lm.equal(lm.E(each.Qs), averaged.Qs), **second_step)
lm.claim(
    "fang1995:eq-6.9",
    lm.equal(
        lm.E(X0 * Y0, on=split), lm.E(Sigma_p0, on=split), known.Qs_p0, (Q_p0 + X.T * Y - X.T * alpha) / k
    ),
    **first_step,
)
lm.claim(
    "fang1995:eq-6.12", lm.equal(lm.E(X0 * X0.T, on=data), posterior.Qs_pp, lm.E(Sigma_pp, on=data)), **nested
)

# Section 6.2
lm.claim("fang1995:eq-6.15", lm.equal(lm.E(Y0, on=seen), X0.T * lm.E(beta, on=seen)), **first_step)
lm.claim("fang1995:eq-6.18", lm.equal(lm.E(Y0, on=seen), X0.T * known.Qs_pp**-1 * known.Qs_p0), **first_step)
lm.claim(
    "fang1995:eq-6.19",
    lm.equal(lm.Var(Y0, on=seen), lm.E(Y0**2, on=seen) - (X0.T * lm.E(beta, on=seen)) ** 2),
    **first_step,
)
lm.claim("fang1995:eq-6.20", lm.equal(lm.E((Y0 - X0.T * b) ** 2, on=split), known.risk(b)), **first_step)

# Proposition 6.3. The posterior mean of Φ is an integral of its own, which does not go through α.
Phi_mean, Gamma_mean, R_B, R_L = error.Phi_mean, posterior.Gamma_mean, posterior.R_B, posterior.R_L
Sigma_mean_00p = (Q_00 + posterior.eta_square) / k - posterior.Qs_p0.T * posterior.Qs_pp**-1 * posterior.Qs_p0

lm.claim(
    "fang1995:eq-6.29/given-split",
    lm.equal(
        lm.E((Y0 - X0.T * known.beta_B) ** 2, on=seen),
        X0.T * lm.Var(beta, on=seen) * X0 + lm.E(Gamma + Phi, on=seen),
    ),
    **first_step,
)
lm.claim(
    "fang1995:eq-6.29/bound",
    lm.at_most(Phi_mean, X0.T * posterior.beta_variance * X0 + Gamma_mean + Phi_mean),
    **nested,
)
lm.claim("fang1995:eq-6.30/split", lm.equal(R_B, Sigma_mean_00p + Phi_mean), **nested)
lm.claim("fang1995:eq-6.30/bounds", lm.at_most(Phi_mean, R_B, R_L), **wide)
for name, given in (("finite", error), ("infinite", limit)):
    through_alpha = (K + given.mean.T * given.mean + lm.trace(given.variance)) / k_nu
    for part, statement in (
        ("mean", lm.equal(given.Phi_mean, through_alpha)),
        ("bound", lm.at_most(K / k_nu, given.Phi_mean)),
    ):
        lm.claim(f"fang1995:eq-6.31/{name}-q-{part}", statement, given=[nu + n > 2], require="computed")

# The mean of the martingale E(1 / Φ | data) is the prior mean.
lm.claim("fang1995:sec-6.3-jensen/prior", lm.equal(lm.E(1 / Phi), nu / K), require="computed")
lm.claim(
    "fang1995:sec-6.3-jensen/posterior",
    lm.at_most(1 / Phi_mean, error.precision),
    given=[nu > 2],
    require="computed",
)

# Section 6.5: the residual sum of squares, at fixed parameters
residuals = lm.eye(n) - X * (X.T * X) ** -1 * X.T
J = [eta.T * residuals * eta, 2 * eta.T * residuals * alpha, alpha.T * residuals * alpha]
S_00p = Y.T * Y - Y.T * X * (X.T * X) ** -1 * X.T * Y
narrow, parameters = {"given": [p <= n, p <= q], "require": "computed"}, [Sigma, Phi]

lm.claim("fang1995:sec-6.5-mean-x-star/split", lm.equal(S_00p, J[0] + J[1] + J[2]), **narrow)
lm.claim(
    "fang1995:sec-6.5-mean-x-star/terms",
    lm.equal(lm.E(lm.blocks([J]), on=parameters), (n - p) * lm.blocks([[Gamma, 0, Phi]])),
    **narrow,
)
lm.claim(
    "fang1995:sec-6.5-mean-x-star/total",
    lm.equal(lm.E(S_00p / n, on=parameters), (n - p) * (Phi + Gamma) / n),
    **narrow,
)

# Section 6.5: the Bayes estimates of the risk. Y+ has b = β^B(q), and Y* has b = β^L(q).
phi_b = Phi + quadratic(b, Sigma_00, Sigma_p0, Sigma_pp)
lm.claim("fang1995:sec-6.5-y-plus-y-star", lm.equal(lm.E(phi_b, on=split), known.risk(b)), **first_step)
lm.claim(
    "fang1995:sec-6.5-risk-split/given-split",
    lm.equal(
        lm.blocks([[lm.E(Gamma, on=seen), 0], [0, lm.Var(beta, on=seen)]]),
        lm.blocks([[known.Gamma_mean, 0], [0, known.beta_variance]]),
    ),
    **first_step,
)
lm.claim(
    "fang1995:sec-6.5-risk-split/averaged",
    lm.equal(
        lm.blocks([[lm.E(each.Gamma_mean), 0], [0, lm.E(each.beta_variance) + lm.Var(each.beta_B)]]),
        lm.blocks([[averaged.Gamma_mean, 0], [0, averaged.beta_variance]]),
    ),
    **second_step,
)
lm.claim(
    "fang1995:sec-6.5-risk-split/total",
    lm.equal(R_B, lm.trace(posterior.beta_variance * posterior.Qs_pp) + Gamma_mean + Phi_mean),
    **nested,
)
lm.claim("fang1995:sec-6.5-risk-split/bound", lm.at_most(Gamma_mean, Sigma_mean_00p), **nested)
lm.claim("fang1995:sec-6.5-ordering", lm.at_most(K / k_nu, Gamma_mean + Phi_mean, R_B, R_L), **wide)
