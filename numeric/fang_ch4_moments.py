"""Fang (1995), chapter 4: posterior performance, and the bias of the sample discriminant."""

import lemmata as lm
from lemmata.models.discrimination import (
    Gamma,
    Sigma,
    TwoGroups,
    alpha,
    delta,
    h_1,
    h_2,
    hierarchy,
    mu,
    n,
    n_1,
    n_2,
    p,
    performance,
)

a = lm.matrix("a", p, 1)
X, H_star = hierarchy.X, 1 / (n_1 + h_1) + 1 / (n_2 + h_2)

lm.claim(
    "fang1995:prop-4.1",
    lm.equal(
        lm.E(performance(a, mu.T * alpha, Sigma), on=X),
        hierarchy.expected_performance(a),
        H_star + hierarchy.deltas * performance(a, hierarchy.ms_1 - hierarchy.ms_2, hierarchy.Qs),
    ),
    require="computed",
)

m = lm.dims("n")
U = lm.random("U", lm.MatrixT(delta=delta, rowscale=lm.eye(m), colscale=lm.eye(p)))
lm.claim(
    "fang1995:eq-4.10",
    lm.equal(lm.E((lm.eye(m) + U * U.T) ** -1), (delta + m - 1) / (delta + m + p - 1) * lm.eye(m)),
    require="computed",
)

lm.claim(
    "fang1995:sec-4.6-mean-y-star-star",
    lm.equal(
        lm.E(alpha.T * mu * Sigma**-1 * mu.T * alpha, on=X),
        p * H_star + (hierarchy.deltas + p - 1) * hierarchy.gamma_B,
    ),
    require="computed",
)

# Section 4.6 takes its other means at fixed parameters.
means, covariance = lm.matrix(r"\mu", 2, p), lm.matrix(r"\Sigma", p, p, "positive definite")
sample = TwoGroups(lm.random("X", lm.Normal(mean=Gamma * means, rowcov=lm.eye(n), colcov=covariance)))
kappa = lm.define(r"\kappa", 1 / n_1 + 1 / n_2)
phi_a = lm.define(r"\phi_a", performance(a, means.T * alpha, covariance))
phi_best = lm.define(r"\phi^{**}", alpha.T * means * covariance**-1 * means.T * alpha)
Z_a = lm.define("Z_a", performance(a, sample.d_bar, sample.S))
Z_star = lm.define("Z^*", sample.d_bar.T * sample.S**-1 * sample.d_bar)
X_a, X_star = lm.define("X_a", (n - 4) * Z_a - kappa), lm.define("X^*", (n - 4) * Z_star - kappa)


def omission(name, printed, needs, condition):
    lm.erratum(
        f"fang1995:sec-4.6-mean-{name}",
        printed=printed,
        given=[n - 2 >= p],
        needs=[needs],
        why=f"The section supposes only n − 2 ≥ p, but this mean is finite only for {condition}. "
        "Where it is finite the formula is right.",
        require="computed",
    )


omission("z-a", lm.equal(lm.E(Z_a), (phi_a + kappa) / (n - 4)), n > 4, "n > 4")
lm.claim("fang1995:sec-4.6-mean-z-a/unbiased", lm.equal(lm.E(X_a), phi_a), [n > 4], require="computed")
omission("z-star", lm.equal(lm.E(Z_star), (kappa * p + phi_best) / (n - p - 3)), n > p + 3, "n > p + 3")
omission(
    "x-star",
    lm.equal(lm.E(X_star), ((n - 4) * phi_best + kappa * (p - 1) * (n - 3)) / (n - p - 3)),
    n > p + 3,
    "n > p + 3",
)
lm.claim(
    "fang1995:sec-4.6-mean-x-star/biased",
    lm.less(phi_best, lm.E(X_star)),
    [n > p + 3, p > 1],
    require="computed",
)
