"""Fang (1995), chapter 6: laws and independences under the non-conjugate prior."""

import lemmata as lm
from lemmata.models.nonconjugate import (
    Q_00,
    X0,
    Y0,
    Estimators,
    Gamma,
    K,
    Lambda,
    Nested,
    Omega,
    Phi,
    Q,
    Q_p0,
    Q_pp,
    Sigma,
    Sigma_00,
    X,
    X_q,
    Y,
    alpha,
    alpha_0,
    beta,
    eta,
    finite,
    k,
    new,
    nu,
    q,
    slope,
    training,
    unexplained,
)
from lemmata.models.regression import delta, n, p

data, nested = [Y, X_q], [p <= q]

lm.claim(
    "fang1995:eq-6.2",
    lm.distributed(Y0, lm.Normal(mean=X0.T * beta, rowcov=1, colcov=Gamma + Phi), on=[X0, Sigma, Phi]),
    given=nested,
    require="computed",
)

Z_1, Z_2 = lm.blocks([[new], [training]]), lm.blocks([[alpha_0], [alpha]])
lm.claim(
    "fang1995:eq-6.4/signal",
    lm.distributed(Z_1, lm.MatrixT(delta=delta, rowscale=lm.eye(n + 1), colscale=Q)),
    require="computed",
)
lm.claim(
    "fang1995:eq-6.4/error",
    lm.distributed(Z_2, lm.MatrixT(delta=nu, rowscale=lm.eye(n + 1), colscale=K)),
    require="computed",
)
lm.claim("fang1995:eq-6.4/independent", lm.independent(Z_1, Z_2), require="computed")

X0_q, Sigma_qq = new[:, 1:], Sigma[1:, 1:]
beta_q = Sigma_qq**-1 * Sigma[1:, 0]
Gamma_q = Sigma_00 - Sigma[0, 1:] * beta_q
lm.claim(
    "fang1995:lemma-6.2",
    lm.independent([X0_q, Sigma_qq], [beta_q, Gamma_q, Phi], on=data),
    require="computed",
)
lm.claim("fang1995:lemma-6.3", lm.independent(X0_q, eta, on=data), require="computed")

# Theorem 6.3. Given the data, the posterior moments of α are constants, and the laws hold whatever they are.
# As in the source, the first is conditional on η and α. It involves only their sum, so it holds given Y.
mean, variance = lm.matrix(r"\mu", n, 1), lm.matrix("V", n, n, "positive semidefinite")
fit = Estimators(X, Y, (Q_00, Q_p0, Q_pp), mean, variance)
lm.claim(
    "fang1995:eq-6.45",
    lm.distributed(
        X0.T * (fit.beta_L - fit.beta_B),
        lm.MatrixT(delta=delta + n, rowscale=1, colscale=k * fit.R),
        on=[eta, alpha, X_q],
    ),
    given=[*finite, n < p, *nested],
)
lm.claim(
    "fang1995:eq-6.46/law",
    lm.distributed(
        slope * mean,
        lm.MatrixT(delta=delta + n, rowscale=1, colscale=mean.T * mean),
        on=[unexplained, Omega[1:, 1:]],
    ),
    require="computed",
)

# The limits are taken in a model that draws Ω in place of Σ. It gives (η, X) the law (6.4).
whitened = Nested(q)
lm.claim(
    "fang1995:sec-6.1-posterior/whitened",
    lm.distributed(
        lm.blocks([[whitened.Y - alpha, whitened.X_q]]),
        lm.MatrixT(
            delta=delta,
            rowscale=lm.eye(n),
            colscale=lm.blocks([[Lambda(0), whitened.Q_q0.T], [whitened.Q_q0, lm.eye(q)]]),
        ),
    ),
    given=nested,
)
