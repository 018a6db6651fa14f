"""Dawid & Fang (1992): the predictive densities, and the likelihood's factors. Their K is Q here."""

from sympy import exp, gamma, pi, sqrt

import lemmata as lm
from lemmata.models.discrimination import (
    Gamma,
    H,
    Q,
    Sigma,
    delta,
    h_1,
    h_2,
    hierarchy,
    m_1,
    m_2,
    mu,
    n,
    n_1,
    n_2,
    p,
)


def computed(name, statement):
    lm.claim(f"dawid1992:{name}", statement, require="computed")


# A new case from each group
X = hierarchy.X
cases = [lm.random("X^0", lm.Normal(mean=mu[i, :].T, rowcov=Sigma, colcov=1)) for i in range(2)]
kappa = pi ** (p / 2) * gamma(delta / 2) / gamma((delta + p) / 2)
for i, x, m_i, h_i, n_i, rows in [
    (1, cases[0], m_1, h_1, n_1, X[:n_1, :]),
    (2, cases[1], m_2, h_2, n_2, X[n_1:, :]),
]:
    k_i = 1 + 1 / h_i
    kernel = (k_i + (x - m_i).T * Q**-1 * (x - m_i)) ** (-(delta + p) / 2)
    computed(
        f"eq-4.2/group-{i}", lm.equal(lm.density(x), k_i ** (delta / 2) * kernel / (kappa * sqrt(lm.det(Q))))
    )
    mean = (rows.T * lm.ones(n_i, 1) + h_i * m_i) / (h_i + n_i)
    predictive = lm.MatrixT(delta=delta + n, rowscale=hierarchy.Qs, colscale=1 + 1 / (h_i + n_i))
    computed(f"eq-5.12/group-{i}", lm.distributed(x - mean, predictive, on=X))
computed(
    "eq-4.2/law", lm.distributed(cases[0] - m_1, lm.MatrixT(delta=delta, rowscale=Q, colscale=1 + 1 / h_1))
)

# (5.11), from the blocks of I + ΓHΓ' for the new case and the training cases
Q_nn, Q_0n = hierarchy.G, H[0, :] * Gamma.T
Q_00n = lm.define("Q_{00.n}", 1 + H[0, 0] - Q_0n * Q_nn**-1 * Q_0n.T)
centre = m_1.T + Q_0n * Q_nn**-1 * hierarchy.Y
computed(
    "eq-5.12/5.11",
    lm.distributed(
        cases[0].T - centre, lm.MatrixT(delta=delta + n, rowscale=Q_00n, colscale=hierarchy.Qs), on=X
    ),
)
lm.claim("dawid1992:eq-5.12/k", lm.equal(Q_00n, hierarchy.ks_1))

# (5.6): p variables for the new case, from group 1, and k more for the training cases
k = lm.dims("k")
mu_q, Sigma_q = lm.matrix(r"\mu", 2, p + k), lm.matrix(r"\Sigma", p + k, p + k, "positive definite")
mu_p, Sigma_p = mu_q[:, :p], Sigma_q[:p, :p]
beta = lm.define(r"\beta", Sigma_p**-1 * Sigma_q[:p, p:])
intercept = lm.define(r"\alpha", mu_q[:, p:] - mu_p * beta)
rest = lm.define(r"\Sigma_{++.p}", Sigma_q[p:, p:] - Sigma_q[p:, :p] * beta)
training = lm.random("X", lm.Normal(mean=Gamma * mu_q, rowcov=lm.eye(n), colcov=Sigma_q))
new = lm.random("X^0", lm.Normal(mean=mu_q[0, :], rowcov=1, colcov=Sigma_q))[:, :p]
first, further = training[:, :p], training[:, p:]


def normal_density(error, covariance):
    rows, cols = error.shape
    return exp(-lm.trace(error * covariance**-1 * error.T) / 2) / ((2 * pi) ** cols * lm.det(covariance)) ** (
        rows / 2
    )


computed(
    "eq-5.6",
    lm.equal(
        lm.density([new, first, further]),
        normal_density(lm.blocks([[new - mu_p[0, :]], [first - Gamma * mu_p]]), Sigma_p)
        * normal_density(further - Gamma * intercept - first * beta, rest),
    ),
)
