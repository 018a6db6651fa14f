"""Wong & Clarke (2004), appendix: the algebra in the proof of Theorem 2.1."""

from sympy import Rational, exp, log, pi, sqrt

import lemmata as lm
from lemmata.models.weights import A, D, Delta, G, H, J, S, U, extra, j, k, shared, squared_norm, terms_of_22

half = Rational(1, 2)
I = lm.eye(J)

# ---------------------------------------------------------------- (13)

r, s = lm.dims("r s")
B = lm.matrix("B", r, s)
bound, prior = lm.matrix("A", r, r, "positive definite"), lm.matrix("D", s, s, "positive definite")
shrunk = B * (prior**-1 + B.T * bound**-1 * B) ** -1 * B.T

lm.claim("wong2004:eq-13", lm.at_most(shrunk, bound), require="proved")
lm.claim(
    "wong2004:eq-13/gap",
    lm.equal(bound - shrunk, bound * (bound + B * prior * B.T) ** -1 * bound),
    require="proved",
)

# ---------------------------------------------------------------- the ratio of the marginal densities

m_j, m_k = (
    lm.define(f"m_{m.label}", (2 * pi) ** (-J / 2) * lm.det(m.Sigma) ** -half * exp(-m.distance(S) / 2))
    for m in (j, k)
)

lm.claim("wong2004:app-log-ratio", lm.equal(-2 * log(m_j / m_k), Delta(S) - log(D)), require="proved")
lm.claim("wong2004:app-log-ratio/marginal", lm.equal(log(m_k), k.log_marginal(S)), require="proved")
lm.claim(
    "wong2004:app-log-ratio/determinant",
    lm.equal(D, lm.det(j.Sigma**-half * k.Sigma * j.Sigma**-half)),
    require="proved",
)
lm.claim(
    "wong2004:app-log-ratio/expansion",
    lm.equal(
        Delta(S),
        squared_norm(S - j.mu, A)
        - 2 * (S - j.mu).T * k.Sigma**-1 * (j.mu - k.mu)
        - squared_norm(j.mu - k.mu, k.Sigma**-1),
    ),
    require="proved",
)

# ---------------------------------------------------------------- Lemmas 3.1 and 3.2
# Each bound is free of n, U and Z. The text that we read has Σ for Σ^-1 in these norms.

b_padded = lm.define("b_j^0", lm.blocks([[j.b], [lm.zeros(extra.p, 1)]]))

for label, means, coefficients in [
    ("", k.mu_o - k.mu, k.beta - k.b),
    ("/truth-to-j", k.mu_o - j.mu, k.beta - b_padded),
    ("/j-to-k", j.mu - k.mu, b_padded - k.b),
]:
    lm.claim(
        f"wong2004:lemma-3.1{label}",
        lm.at_most(squared_norm(means, k.Sigma**-1), squared_norm(coefficients, k.Gamma**-1)),
        require="proved",
    )
lm.claim(
    "wong2004:lemma-3.1/matrices",
    lm.at_most(k.Z.T * U * k.Sigma**-1 * U.T * k.Z, k.Gamma**-1),
    require="proved",
)

seen_j = j.Z.T * U * j.Sigma**-1 * U.T * j.Z

lm.claim(
    "wong2004:lemma-3.2",
    lm.at_most(squared_norm(j.mu_o - j.mu, j.Sigma**-1), squared_norm(j.beta - j.b, j.Gamma**-1)),
    require="proved",
)
lm.claim(
    "wong2004:lemma-3.2/coefficients",
    lm.equal(squared_norm(j.mu_o - j.mu, j.Sigma**-1), squared_norm(j.beta - j.b, seen_j)),
    require="proved",
)

# ---------------------------------------------------------------- model j true

lm.claim(
    "wong2004:eq-16",
    lm.equal(k.Sigma, j.Sigma + U.T * extra.Z * extra.Gamma * extra.Z.T * U),
    require="proved",
)

lm.claim(
    "wong2004:app-determinant",
    lm.equal(D, lm.det(I + H), lm.det(lm.eye(extra.p) + extra.Gamma * G.T * G)),
    require="proved",
)
lm.claim("wong2004:app-determinant/at-least-1", lm.at_most(1, D), require="proved")
lm.claim("wong2004:app-determinant/rank", lm.at_most(lm.rank(H), extra.p), require="proved")

seen_extra = extra.Z.T * U * k.Sigma**-1 * U.T * extra.Z

lm.claim(
    "wong2004:app-trace-bound", lm.at_most(0, lm.trace(I - k.Sigma**-1 * j.Sigma), extra.p), require="proved"
)
lm.claim(
    "wong2004:app-trace-bound/steps",
    lm.equal(
        lm.trace(I - k.Sigma**-1 * j.Sigma),
        lm.trace(k.Sigma**-1 * U.T * extra.Z * extra.Gamma * extra.Z.T * U),
        lm.trace(extra.Gamma**half * seen_extra * extra.Gamma**half),
    ),
    require="proved",
)
lm.claim(
    "wong2004:app-trace-bound/weight",
    lm.at_most(k.Sigma**-1 * j.Sigma * k.Sigma**-1, k.Sigma**-1),
    require="proved",
)

# ---------------------------------------------------------------- model k true: (19)

c = lm.define("c_H", 1 + lm.eigmax(H))
weight = j.Sigma**-1 * k.Sigma * j.Sigma**-1
on_outcomes = U * j.Sigma**-1 * U.T


def norm(x, weight):
    return sqrt(squared_norm(x, weight))


lm.claim(
    "wong2004:eq-19/whitened", lm.equal(weight, j.Sigma**-half * (I + H) * j.Sigma**-half), require="proved"
)
lm.claim("wong2004:eq-19/weight", lm.at_most(weight, c * j.Sigma**-1), require="proved")
lm.claim(
    "wong2004:eq-19/outcomes",
    lm.equal(
        squared_norm(k.mu_o - j.mu, j.Sigma**-1),
        squared_norm(j.Z * (j.beta - j.b) + extra.Z * extra.beta, on_outcomes),
    ),
    require="proved",
)
lm.claim(
    "wong2004:eq-19/coefficients",
    lm.equal(squared_norm(extra.Z * extra.beta, on_outcomes), squared_norm(extra.beta, G.T * G)),
    require="proved",
)
lm.claim(
    "wong2004:eq-19",
    lm.at_most(
        norm(k.mu_o - j.mu, weight),
        c * norm(k.mu_o - j.mu, j.Sigma**-1),
        c * norm(j.beta - j.b, seen_j) + c * norm(extra.beta, G.T * G),
        c * norm(j.beta - j.b, j.Gamma**-1) + c * norm(extra.beta, G.T * G),
    ),
    require="computed",
)

# ---------------------------------------------------------------- (22)

excess = j.Sigma**-1 * U.T * extra.Z * extra.Gamma * extra.Z.T * U * j.Sigma**-1
expanded = squared_norm(k.mu_o - j.mu, excess)
first_term, second_term, cross_term = terms_of_22(j.beta)
printed = lm.equal(expanded, first_term + second_term - cross_term)
corrected = lm.equal(expanded, sum(terms_of_22(j.beta - j.b)))

lm.claim("wong2004:eq-22/weight", lm.equal(weight, j.Sigma**-1 + excess), require="proved")
lm.claim(
    "wong2004:eq-22/lower-bound", lm.at_most(expanded, squared_norm(k.mu_o - j.mu, weight)), require="proved"
)
lm.erratum(
    "wong2004:eq-22",
    printed=printed,
    corrected=corrected,
    why="The expansion has β_o* where μ_o − μ_j gives β_o* − b_j, and a minus sign on the cross term. "
    "Neither slip changes the orders of the three terms.",
    require="proved",
)
# Each slip is one on its own: the other is hidden, or mended.
lm.erratum(
    "wong2004:eq-22/sign",
    printed=printed,
    corrected=corrected,
    given=lm.equal(shared.b, 0),
    why="Even with a prior mean of zero, the cross term of (22) needs a plus sign. Only its size is used.",
    require="proved",
)
lm.erratum(
    "wong2004:eq-22/centre",
    printed=lm.equal(expanded, first_term + second_term + cross_term),
    corrected=corrected,
    why="Even with a plus sign on the cross term, (22) needs β_o* − b_j for β_o*. Both are constants, so "
    "the terms' orders are the same.",
    require="proved",
)

# ---------------------------------------------------------------- bounds on the terms of (22) and (20)

largest = lm.eigmax(G.T * G)

lm.claim(
    "wong2004:app-term-bounds/second",
    lm.at_most(
        lm.eigmin(extra.Gamma) * lm.eigmin((G.T * G) ** 2) * extra.beta.T * extra.beta,
        lm.eigmin(extra.Gamma) * squared_norm(extra.beta, (G.T * G) ** 2),
        second_term,
    ),
    require="proved",
)
lm.claim(
    "wong2004:app-term-bounds/first",
    lm.at_most(
        first_term,
        lm.eigmax(H) * squared_norm(j.beta, seen_j),
        largest * lm.eigmax(extra.Gamma) * squared_norm(j.beta, j.Gamma**-1),
    ),
    require="computed",
)
lm.claim(
    "wong2004:app-term-bounds/trace",
    lm.at_most(
        lm.trace(H**2),
        lm.trace(H) ** 2,
        (lm.eigmax(extra.Gamma) * lm.trace(G.T * G)) ** 2,
        (lm.eigmax(extra.Gamma) * extra.p * largest) ** 2,
    ),
    require="proved",
)
