"""Fang (1995), chapter 6: the computed posterior means are what their names say.

The source never evaluates them. These claims tie the integral in `lemmata.models.scale_mixture` to its
definition, by routes that share nothing with it.
"""

from sympy import Integral, Symbol, exp, gamma, oo, pi, sqrt

import lemmata as lm
from lemmata.models.nonconjugate import (
    K,
    Lambda_inf,
    Lambda_q,
    Omega,
    Q_q0,
    Q_qq,
    X_q,
    Y,
    alpha,
    error,
    eta,
    limit,
    nu,
    q,
    unexplained,
)
from lemmata.models.regression import delta, n

centre, scale = X_q * Q_qq**-1 * Q_q0, Lambda_q * (lm.eye(n) + X_q * Q_qq**-1 * X_q.T)


def t_density(v, degrees, scale):
    constant = gamma((degrees + n) / 2) / gamma(degrees / 2) / sqrt(pi**n * lm.det(scale))
    return constant * (1 + v.T * scale**-1 * v) ** (-(degrees + n) / 2)


# By Bayes' theorem, the posterior density of α is proportional to this, at η = Y - α.
lm.claim(
    "fang1995:sec-6.1-posterior/density",
    lm.equal(
        lm.density([alpha, eta], on=X_q),
        t_density(alpha, nu, K * lm.eye(n)) * t_density(eta - centre, delta + q, scale),
    ),
    require="computed",
)

# With one training case it can be integrated as it stands. Given α = x, Φ is (K + x²) / χ² on ν + 1 degrees.
x = Symbol("x", real=True)
likelihoods = {
    "finite": (error, (1 + ((Y - centre)[0, 0] - x) ** 2 / scale[0, 0]) ** (-(delta + q + 1) / 2)),
    "infinite": (limit, exp(-((unexplained[0, 0] - x) ** 2) / (2 * Lambda_inf * Omega[1, 1]))),
}
for name, (given, likelihood) in likelihoods.items():
    weight, mean = (1 + x**2 / K) ** (-(nu + 1) / 2) * likelihood, given.mean[0, 0]
    total, *moments = (Integral(f * weight, (x, -oo, oo)) for f in (1, x, x**2, (nu + 1) / (K + x**2)))
    lm.claim(
        f"fang1995:sec-6.1-posterior/{name}-q-by-quadrature",
        lm.equal(
            lm.blocks([[mean, given.variance[0, 0] + mean**2, given.precision]]), lm.blocks([moments]) / total
        ),
        cases={"one case": {n: 1}},
        require="computed",
    )
    # With more, the computed mean leaves an error that no function of the data predicts. A wrong mean would
    # show best where α and η vary about as much.
    lm.claim(
        f"fang1995:sec-6.1-posterior/{name}-q-by-simulation",
        lm.equal(lm.E(alpha, on=given.on), given.mean),
        cases={"two cases": {n: 2, nu: 9, K: 9 * {"finite": Lambda_q, "infinite": Lambda_inf}[name]}},
    )
