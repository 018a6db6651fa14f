"""Dawid & Fang (1992): laws and independences under the normal-inverse-Wishart prior. Their K is Q here."""

from sympy import oo, sqrt

import lemmata as lm
from lemmata.models import discrimination
from lemmata.models.discrimination import (
    H,
    Q,
    Sigma,
    alpha,
    delta,
    gamma,
    h_1,
    h_2,
    m,
    m_1,
    m_2,
    mu,
    n_1,
    n_2,
    p,
)


def computed(name, statement, **more):
    lm.claim(f"dawid1992:{name}", statement, require="computed", **more)


def normal(mean, rowcov, colcov):
    return lm.Normal(mean=mean, rowcov=rowcov, colcov=colcov)


# Section 3: the three parts of the distance between the groups
s, apart = lm.define("s", 1 / h_1 + 1 / h_2), m_1 - m_2


def parts(difference, covariance):
    error = difference - apart
    return [
        error.T * covariance**-1 * error,
        2 * apart.T * covariance**-1 * error,
        apart.T * covariance**-1 * apart,
    ]


d, C = lm.matrix("d", p, 1), lm.matrix(r"\Sigma", p, p, "positive definite")
lm.claim("dawid1992:sec-3-lambda-parts/sum", lm.equal(d.T * C**-1 * d, sum(parts(d, C))))
a_1, a_2, a_3 = (lm.define(rf"\alpha_{i}", a) for i, a in enumerate(parts(mu.T * alpha, Sigma), start=1))
computed("sec-3-lambda-parts/first", lm.distributed(a_1, lm.Wishart(nu=p, scale=s)))
computed("sec-3-lambda-parts/second", lm.distributed(a_2, normal(0, 4 * s * a_3, 1), on=Sigma))
computed("sec-3-lambda-parts/third", lm.distributed(a_3, lm.Wishart(nu=delta + p - 1, scale=gamma)))

# (4.4): a case from group 1, built from a chi-square and standard normals
k_1 = lm.define("k_1", 1 + 1 / h_1)
case = lm.random("X", normal(mu[0, :].T, Sigma, 1))
Lambda = lm.define(r"\Lambda", 1 / lm.random(r"\chi^2", lm.Wishart(nu=delta, scale=1)))
Z = lm.random("Z", normal(0, lm.eye(p), 1))
synthetic = m_1 + sqrt(k_1 * Lambda) * lm.cholesky(Q) * Z
computed("eq-4.4", lm.distributed(case, synthetic))
S_1 = lm.define("S_1", k_1 * Lambda * Z.T * Z)
lm.claim("dawid1992:eq-4.4/distance", lm.equal((synthetic - m_1).T * Q**-1 * (synthetic - m_1), S_1))
lm.claim(
    "dawid1992:eq-4.4/limit",
    lm.converges(S_1 / p, k_1 * Lambda, along={p: oo}, mode="almost surely"),
    scope="consequence",
)

# Lemma 1: p variables, and k more
a, k = lm.dims("a k")
K = lm.matrix("K", p + k, p + k, "positive definite")
Sigma_q = lm.random(r"\Sigma", lm.InverseWishart(delta=delta, scale=K))
Sigma_p = lm.define(r"\Sigma_p", Sigma_q[:p, :p])
beta = lm.define(r"\beta", Sigma_p**-1 * Sigma_q[:p, p:])
rest = lm.define(r"\Sigma_{++.p}", Sigma_q[p:, p:] - Sigma_q[p:, :p] * beta)


def split(means):
    """The means of the first p variables, and the intercepts of the regression of the others on them."""
    return lm.define(r"\mu_p", means[:, :p]), lm.define(r"\alpha", means[:, p:] - means[:, :p] * beta)


mu_p, intercept = split(
    lm.random(r"\mu", normal(lm.matrix("M", a, p + k), lm.matrix("H", a, a, "positive definite"), Sigma_q))
)
computed("lemma-1", lm.independent([intercept, beta, rest], [mu_p, Sigma_p]))
computed("lemma-1/5.1", lm.independent(mu_p, [beta, rest], on=Sigma_p))
computed("lemma-1/5.2", lm.independent(Sigma_p, [beta, rest]))
computed("lemma-1/5.3", lm.independent([mu_p, Sigma_p], [beta, rest]))
computed("lemma-1/5.4", lm.independent(intercept, [mu_p, Sigma_p], on=[beta, rest]))

# Proposition 1. The groups are known for the training cases, and the new case's group is all that its mean
# shows. So the odds on its group ignore the further variables if its density in each group does.
mu_q = lm.random(r"\mu", normal(lm.matrix("m", 2, p + k), H, Sigma_q))
training = lm.random("X", normal(discrimination.Gamma * mu_q, lm.eye(n_1 + n_2), Sigma_q))
first, further = training[:, :p], training[:, p:]
new = [lm.random(f"X^0_{i + 1}", normal(mu_q[i, :], 1, Sigma_q))[:, :p] for i in range(2)]
for i, case in enumerate(new, start=1):
    computed(f"prop-1/group-{i}", lm.independent(case, further, on=first))
computed("prop-1/5.5", lm.independent([mu_q[:, :p], Sigma_p], further, on=[new[0], first]))

# (5.7) to (5.10): the new case, from group 1, above the training cases
Gamma = lm.define(r"\Gamma", lm.blocks([[lm.ones(n_1 + 1, 1), 0], [0, lm.ones(n_2, 1)]]))
I = lm.eye(n_1 + n_2 + 1)
cases = lm.random("X", normal(Gamma * mu, I, Sigma))
Q_1, Q_2 = (lm.eye(size) + lm.ones(size, size) / h for size, h in ((n_1 + 1, h_1), (n_2, h_2)))
diagonal = lm.blocks([[Q_1, 0], [0, Q_2]])
computed("eq-5.8", lm.distributed(cases - Gamma * m, lm.MatrixT(delta=delta, rowscale=diagonal, colscale=Q)))
lm.claim("dawid1992:eq-5.8/blocks", lm.equal(I + Gamma * H * Gamma.T, diagonal))
