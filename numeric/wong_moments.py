"""Wong & Clarke (2004): the weights, and the mean and variance of Δ at the true coefficients."""

from sympy import Min, Rational, exp, log

import lemmata as lm
from lemmata.models.weights import (
    A,
    D,
    Delta,
    H,
    J,
    Model,
    S,
    U,
    V,
    Y,
    alpha_j,
    alpha_k,
    c,
    extra,
    j,
    k,
    log_ratio,
    posterior_weights,
    prescribed,
    prior_j,
    prior_k,
    shared,
    sigma,
    squared_norm,
)

half = Rational(1, 2)
I = lm.eye(J)
prior = [prior_j, prior_k]
k_is_true = [extra.beta.T * extra.beta > 0]

# ---------------------------------------------------------------- (2)

m_j, m_k = (lm.define(f"m_{model.label}", exp(model.log_marginal(S))) for model in (j, k))

lm.claim(
    "wong2004:eq-2", lm.equal(alpha_k, prior_k * m_k / (prior_j * m_j + prior_k * m_k)), require="computed"
)
lm.claim("wong2004:eq-2/odds", lm.equal(alpha_k / alpha_j, prior_k / prior_j * m_k / m_j), require="computed")
lm.claim("wong2004:eq-2/total", lm.equal(alpha_j + alpha_k, 1), require="computed")

# Only the σ-field of S matters: c drops out, and so does an invertible factor of U.
T = lm.matrix("T", J, J, "invertible")
restated = [Model("{j'}", shared, U=U * T, c=0 * Y), Model("{k'}", shared, extra, U=U * T, c=0 * Y)]

lm.claim(
    "wong2004:eq-2/invariance",
    lm.equal(posterior_weights(restated, (U * T).T * Y, prior)[1], alpha_k),
    require="computed",
)

# Bayes' rule is calibrated: over models and data from the prior, the mean weight is the prior weight.
SCALAR = prescribed({shared: [[1]], extra: [[1]]})
UNIT = SCALAR | {sigma: 1, j.Gamma: 1, extra.Gamma: 2, j.b: 0, extra.b: 1, c: 0}


def mean_weight(model):
    drawn = lm.random(f"S_{model.label}", lm.Normal(mean=model.mu, rowcov=model.Sigma, colcov=1))
    return lm.E(lm.define(rf"\alpha_k(S_{model.label})", posterior_weights([j, k], drawn, prior)[1]))


lm.claim(
    "wong2004:eq-2/calibration",
    lm.equal(prior_j * mean_weight(j) + prior_k * mean_weight(k), prior_k),
    cases={"one outcome": UNIT | {prior_j: 0.25, prior_k: 0.75}},
    require="computed",
)

# ---------------------------------------------------------------- the mean: (14), (17), (18) and (21)


def printed_distances(mu_o, Sigma):
    return squared_norm(mu_o - j.mu, j.Sigma**-1 * Sigma * j.Sigma**-1) - squared_norm(
        mu_o - k.mu, k.Sigma**-1 * Sigma * k.Sigma**-1
    )


def distances(mu_o):
    return j.distance(mu_o) - k.distance(mu_o)


def mean(true):
    return lm.E(Delta(true.S_true))


# The statistic as the paper treats it: with the true mean, but the covariance of a marginal law.
S_widened = lm.random("S", lm.Normal(mean=k.mu_o, rowcov=j.Sigma, colcov=1))

lm.erratum(
    "wong2004:eq-14",
    printed=lm.equal(mean(k), lm.trace(A * k.Sigma) + printed_distances(k.mu_o, k.Sigma)),
    corrected=lm.equal(mean(k), lm.trace(A * V) + distances(k.mu_o)),
    why="At fixed coefficients the covariance of S is σ²U'U, not Σ_i, and the two norms have the weights "
    "Σ_j^-1 and Σ_k^-1. The slips carry into (17), (18) and (21). Theorem 2.1 survives.",
    require="computed",
)
lm.erratum(
    "wong2004:eq-14/weights",
    printed=lm.equal(lm.E(Delta(S_widened)), lm.trace(A * j.Sigma) + printed_distances(k.mu_o, j.Sigma)),
    corrected=lm.equal(lm.E(Delta(S_widened)), lm.trace(A * j.Sigma) + distances(k.mu_o)),
    why="Even if S is given the covariance Σ_i, as in the paper, the mean of a quadratic form weights μ_o − "
    "μ by Σ^-1 alone. Theorem 2.1 survives.",
    require="computed",
)

beta_if_j = lm.blocks([[j.beta], [lm.zeros(extra.p, 1)]])
misfit_j = squared_norm(j.beta - j.b, j.Gamma**-1)

lm.erratum(
    "wong2004:eq-17",
    printed=lm.equal(mean(j), lm.trace(I - j.Sigma**-1 * k.Sigma) + printed_distances(j.mu_o, j.Sigma)),
    corrected=lm.equal(mean(j), lm.trace(A * V) + distances(j.mu_o)),
    why="(17) inherits the covariance and the last weight of (14). The true mean is bounded too, which is "
    "all that the proof needs.",
    require="computed",
)
lm.erratum(
    "wong2004:eq-17/trace",
    printed=lm.equal(lm.trace(A * j.Sigma), lm.trace(I - j.Sigma**-1 * k.Sigma)),
    corrected=lm.equal(lm.trace(A * j.Sigma), lm.trace(I - k.Sigma**-1 * j.Sigma)),
    why="The subscripts of the trace are exchanged, which makes it −tr H and unbounded. The next sentence "
    "of the paper has them right, so this is a misprint, perhaps of the text that we read.",
    require="computed",
)
lm.claim(
    "wong2004:eq-17/bounded",
    lm.at_most(-squared_norm(beta_if_j - k.b, k.Gamma**-1), mean(j), extra.p + misfit_j),
    require="computed",
)

lm.claim("wong2004:eq-18/trace", lm.equal(lm.trace(A * k.Sigma), lm.trace(H)), require="computed")
lm.erratum(
    "wong2004:eq-18",
    printed=lm.equal(mean(k), lm.trace(H) + printed_distances(k.mu_o, k.Sigma)),
    corrected=lm.equal(mean(k), lm.trace(A * V) + distances(k.mu_o)),
    given=k_is_true,
    why="(18) inherits the slips of (14), and so is of order λ² where the true mean is of order λ, for λ an "
    "eigenvalue of G'G. Both are bounded when G'G is, so the proof of necessity survives.",
    require="computed",
)

evidence = lm.E(lm.define(r"{-2 \log M}", -2 * log_ratio(j, k, k.S_true)))

lm.claim("wong2004:eq-21/logarithm", lm.at_most(log(lm.det(I + H)), lm.trace(H)), require="computed")
lm.erratum(
    "wong2004:eq-21",
    printed=lm.at_most(printed_distances(k.mu_o, k.Sigma), evidence),
    corrected=lm.at_most(distances(k.mu_o) - log(D), evidence),
    given=k_is_true,
    why="The bound rests on (18), and can exceed the true mean by a factor of order λ. The corrected bound "
    "still diverges under (5) and (6), so Theorem 2.1(ii) survives with a repaired proof.",
    require="computed",
)


def chance_near(start):
    return lm.P(Delta(k.S_true) < start + Rational(1, 100)) - lm.P(Delta(k.S_true) < start)


# −2 log M is Δ less a constant. Of three equal intervals, a unimodal law never gives the middle one least.
outer, middle = Min(chance_near(0), chance_near(1)), chance_near(Rational(1, 20))
lm.erratum(
    "wong2004:app-never-discredited-ii/unimodal",
    printed=lm.at_most(outer, middle),
    corrected=lm.less(middle, outer),
    cases={"one outcome": UNIT | {extra.Gamma: 1, extra.b: 0, j.beta: 1, extra.beta: 2}},
    why="The closing remark takes the density of −2 log M to be unimodal. With one added predictor it is "
    "that of a noncentral chi-square on one degree, which has a pole at its end and may have a second mode.",
    require="computed",
)

# ---------------------------------------------------------------- the variance


def variance(true):
    return lm.Var(Delta(true.S_true))


def by_parts(S):
    quadratic, linear = squared_norm(S - j.mu, A), 2 * (S - k.mu).T * k.Sigma**-1 * (j.mu - k.mu)
    return 2 * (lm.Var(quadratic) + lm.Var(linear))


def bound(mu_o, Sigma, factor, trace=None):
    return 4 * (
        (lm.trace((A * Sigma) ** 2) if trace is None else trace)
        + 2 * squared_norm(mu_o - j.mu, A * Sigma * A)
        + factor * squared_norm(j.mu - k.mu, k.Sigma**-1 * Sigma * k.Sigma**-1)
    )


# The printed bounds have slack, and fail only where the two parts of Δ pull together.
TIGHT_J = SCALAR | {sigma: 1, j.Gamma: Rational(1, 4), extra.Gamma: 1, j.b: 0, extra.b: 6, j.beta: 4}
TIGHT_K = SCALAR | {sigma: 1, j.Gamma: 0.1, extra.Gamma: 0.1, j.b: 0, extra.b: 12, j.beta: 131, extra.beta: 1}

lm.claim("wong2004:app-variance-bound/parts", lm.at_most(variance(k), by_parts(k.S_true)), require="computed")
lm.erratum(
    "wong2004:app-variance-bound",
    printed=lm.equal(by_parts(S_widened), bound(k.mu_o, j.Sigma, 1)),
    corrected=lm.equal(by_parts(S_widened), bound(k.mu_o, j.Sigma, 2)),
    why="Even if S is given the covariance Σ_i, as in the paper, the last term needs a factor 2. With it "
    "the bound also holds at the true covariance. Only boundedness is used, and that survives.",
    require="computed",
)
lm.claim(
    "wong2004:app-variance-bound/corrected",
    lm.at_most(variance(k), bound(k.mu_o, V, 2)),
    require="computed",
)

lm.erratum(
    "wong2004:app-variance-j",
    printed=lm.at_most(variance(j), bound(j.mu_o, j.Sigma, 1, lm.trace((I - j.Sigma**-1 * k.Sigma) ** 2))),
    corrected=lm.at_most(variance(j), bound(j.mu_o, j.Sigma, 2, lm.trace((I - k.Sigma**-1 * j.Sigma) ** 2))),
    cases={"any design": {}, "a tight one": TIGHT_J},
    why="The last term needs a factor 2, and the trace has its subscripts exchanged as in (17). The "
    "variance is bounded all the same.",
    require="computed",
)
lm.erratum(
    "wong2004:app-variance-j/weight",
    printed=lm.equal(A * j.Sigma * A, j.Sigma**-half * (I - (I + H) ** -1) * j.Sigma**-half),
    corrected=lm.equal(A * j.Sigma * A, j.Sigma**-half * (I - (I + H) ** -1) ** 2 * j.Sigma**-half),
    why="A square is missing, perhaps only from the text that we read. The bound by Σ_j^-1 holds either way.",
    require="computed",
)
lm.claim("wong2004:app-variance-j/weight-bound", lm.at_most(A * j.Sigma * A, j.Sigma**-1), require="computed")
lm.claim(
    "wong2004:app-variance-j/bounded",
    lm.at_most(variance(j), 4 * (extra.p + 2 * misfit_j + 2 * squared_norm(extra.b, extra.Gamma**-1))),
    require="computed",
)

wide_weight = j.Sigma**-1 * k.Sigma * j.Sigma**-1

lm.claim("wong2004:eq-20/trace", lm.equal(lm.trace((A * k.Sigma) ** 2), lm.trace(H**2)), require="computed")
lm.claim("wong2004:eq-20/weight", lm.at_most(A * k.Sigma * A, wide_weight), require="computed")
lm.erratum(
    "wong2004:eq-20/first-line",
    printed=lm.at_most(variance(k), bound(k.mu_o, k.Sigma, 1, lm.trace(H**2))),
    corrected=lm.at_most(variance(k), bound(k.mu_o, k.Sigma, 2, lm.trace(H**2))),
    cases={"any design": {}, "a tight one": TIGHT_K},
    why="The last term needs a factor 2. The second line of (20) has enough slack to hold as printed.",
    require="computed",
)
lm.claim(
    "wong2004:eq-20",
    lm.at_most(
        variance(k), 4 * (lm.trace(H**2) + 2 * squared_norm(k.mu_o - j.mu, wide_weight) + k.distance(j.mu))
    ),
    require="computed",
)
