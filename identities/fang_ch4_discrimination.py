"""Fang (1995), chapter 4: the Bayes and least-squares discriminants.

What does not depend on there being two groups is stated for any design, prior and contrast.
"""

import sympy
from sympy import sqrt

import lemmata as lm
from lemmata.models import discrimination as model
from lemmata.models.discrimination import N, Q, h_1, h_2, n_1, n_2, null_projector, p, performance, r
from lemmata.models.discrimination import data as two
from lemmata.models.discrimination import general as g

X, Gamma, m, H, alpha, G, Y, U, S = g.X, g.Gamma, g.m, g.H, g.alpha, g.G, g.Y, g.U, g.S
Hs, ms, Qs, P_1, P_L, P_0, d = g.Hs, g.ms, g.Qs, g.P_1, g.P_L, g.P_0, g.d
gamma_B, gamma_L, Delta, a_B, a_L = g.gamma_B, g.gamma_L, g.Delta, g.a_B, g.a_L
I_n, I_p, half = lm.eye(N), lm.eye(p), sympy.S.Half
a = lm.matrix("a", p, 1)

# Lemma 4.1, its proof
b = Gamma.T * X + H**-1 * m
lm.claim("fang1995:lemma-4.1-completed-square/mean", lm.equal(ms, Hs * b), require="proved")
lm.claim(
    "fang1995:lemma-4.1-completed-square/scale",
    lm.equal(Qs - Q, X.T * X + m.T * H**-1 * m - b.T * Hs * b),
    require="proved",
)

# Section 4.3, for two groups
groups = (two.X[:n_1, :], n_1, h_1, model.m_1), (two.X[n_1:, :], n_2, h_2, model.m_2)
means = [rows.T * lm.ones(size, 1) / size for rows, size, _, _ in groups]
within = [rows.T * (lm.eye(size) - lm.ones(size, size) / size) * rows for rows, size, _, _ in groups]
shrunk = [(size * mean + h * m_i) / (size + h) for mean, (_, size, h, m_i) in zip(means, groups, strict=True)]
between = [
    (mean - m_i) * (mean - m_i).T / (1 / size + 1 / h)
    for mean, (_, size, h, m_i) in zip(means, groups, strict=True)
]

lm.claim(
    "fang1995:sec-4.3-sample-statistics/means",
    lm.equal(
        lm.blocks([[means[0].T], [means[1].T]]),
        two.means,
        (two.Gamma.T * two.Gamma) ** -1 * two.Gamma.T * two.Y + two.m,
    ),
    require="proved",
)
lm.claim(
    "fang1995:sec-4.3-sample-statistics/squares",
    lm.equal(two.Y.T * two.P_1 * two.Y, two.S, sum(within)),
    require="proved",
)
lm.claim(
    "fang1995:sec-4.3-two-group-posterior/H",
    lm.equal(two.Hs, lm.blocks([[1 / (n_1 + h_1), 0], [0, 1 / (n_2 + h_2)]])),
    require="proved",
)
lm.claim(
    "fang1995:sec-4.3-two-group-posterior/m",
    lm.equal(two.ms, lm.blocks([[shrunk[0].T], [shrunk[1].T]])),
    require="proved",
)
lm.claim(
    "fang1995:sec-4.3-two-group-posterior/Q", lm.equal(two.Qs, Q + two.S + sum(between)), require="proved"
)

# Corollary 4.1
lm.claim(
    "fang1995:cor-4.1",
    lm.maximises(g.expected_performance(a), over=a, at=a_B, value=g.best_B),
    require="proved",
)

# Section 4.4.2. If S is singular, the part of the difference in its null space makes Z_a infinite.
lm.claim(
    "fang1995:sec-4.4-fisher-optimum",
    lm.maximises(performance(a, g.d_bar, S), over=a, at=S**-1 * g.d_bar, value=g.d_bar.T * S**-1 * g.d_bar),
    given=[p <= N - r],
    require="proved",
)
unseen = lm.define("a", null_projector(S) * g.d_bar)
lm.claim(
    "fang1995:sec-4.4-fisher-optimum/unbounded",
    lm.equal(lm.blocks([[unseen.T * S * unseen, unseen.T * g.d_bar]]), lm.blocks([[0, unseen.T * unseen]])),
    given=[p > N - r],
    scope="consequence",
    require="proved",
)

# Lemma 4.2
xi, A, B = (
    lm.matrix(r"\xi", p, 1),
    lm.matrix("A", p, p, "positive definite"),
    lm.matrix("S", p, p, "symmetric"),
)
P = lm.define("P", A**-half * null_projector(A**-half * B * A**-half) * A**-half)

lm.claim(
    "fang1995:lemma-4.2",
    lm.maximises(
        performance(a, xi, A), over=a, at=P * xi, value=xi.T * P * xi, subject_to=lm.equal(B * a, 0)
    ),
    require="proved",
)
lm.erratum(
    "fang1995:lemma-4.2/rank",
    printed=lm.less(0, lm.trace(P * A)),
    needs=[lm.rank(B) < p],
    why="The form shown as printed is not in the thesis, but the lemma implies it: its maximiser Pξ exists "
    "only if P is not 0. The lemma allows S to have full rank, and then only a = 0 is feasible, P is 0 and "
    "the ratio is 0/0. It is used only with a singular S, so nothing else changes.",
    scope="consequence",
)

# Corollary 4.2, and the normalisation that follows it
lm.claim(
    "fang1995:cor-4.2",
    lm.maximises(g.expected_performance(a), over=a, at=a_L, value=g.best_L, subject_to=lm.equal(S * a, 0)),
    given=[p > N - r],
    require="proved",
)
lm.claim(
    "fang1995:sec-4.4-normalisation",
    lm.equal(a_B.T * Qs * a_B, 1, a_L.T * Qs * a_L),
    given=[p > N - r],
    require="proved",
)
for name, direction in ("bayes", two.a_B), ("least-squares", two.a_L):
    lm.claim(
        f"fang1995:sec-4.4-normalisation/sign-{name}",
        lm.less(two.W(direction, two.ms_2), 0, two.W(direction, two.ms_1)),
        given=[p > n_1 + n_2 - 2],
        require="proved",
    )

# Lemma 4.3, with the projectors as it defines them; and (4.16), which is how the model writes them
whitened = lm.define("S_0", Qs**-half * S * Qs**-half)
on_range = lm.define(r"\tilde{P}_L^*", Qs**-half * whitened * lm.pinv(whitened) * Qs**-half)
on_null = lm.define(r"\tilde{P}_0^*", Qs**-half * null_projector(whitened) * Qs**-half)

lm.claim("fang1995:lemma-4.3/sum", lm.equal(on_range + on_null, Qs**-1), require="proved")
lm.claim("fang1995:lemma-4.3/null", lm.equal(on_null * Qs * on_null, on_null), require="proved")
lm.claim("fang1995:lemma-4.3/cross", lm.equal(on_null * Qs * on_range, 0), require="proved")
lm.claim("fang1995:lemma-4.3/range", lm.equal(on_range * Qs * on_range, on_range), require="proved")

T = P_1 * G**half * U
lm.claim(
    "fang1995:eq-4.16",
    lm.equal(
        on_range,
        P_L,
        Qs**-1 * Q**half * T.T * lm.pinv(T * (I_p + U.T * U) ** -1 * T.T) * T * Q**half * Qs**-1,
    ),
    require="proved",
)

# Lemma 4.4, its proof
lm.erratum(
    "fang1995:lemma-4.4-projector",
    printed=lm.equal(lm.trace(P_1), lm.trace(null_projector(Gamma))),
    corrected=lm.equal(P_1, null_projector(Gamma.T)),
    why="The thesis prints P_1 = P(N(Γ)), whose sides differ in shape. The form shown as printed is one that "
    "this implies: their traces are equal. The null space has to be that of Γ'. The formula beside it is "
    "right, and the prime may have been lost from the machine-read text.",
    require="proved",
)
lm.claim("fang1995:lemma-4.4-projector/rank", lm.equal(lm.trace(P_1), N - r), require="proved")
lm.claim("fang1995:lemma-4.4-projector/G", lm.equal(G * P_1, P_1, G * P_1 * G), require="proved")
lm.claim("fang1995:eq-4.14", lm.equal(Qs, Q**half * (I_p + U.T * U) * Q**half), require="proved")
lm.claim(
    "fang1995:eq-4.14/gram",
    lm.equal(Y * Qs**-1 * Y.T, G**half * U * (I_p + U.T * U) ** -1 * U.T * G**half),
    require="proved",
)
lm.claim(
    "fang1995:eq-4.14/S", lm.equal(S, Q**half * U.T * G**half * P_1 * G**half * U * Q**half), require="proved"
)
lm.claim(
    "fang1995:eq-4.15",
    lm.equal(
        G**-half * Y * Qs**-1 * m.T * alpha,
        U * (I_p + U.T * U) ** -1 * Q**-half * m.T * alpha,
        (I_n + U * U.T) ** -1 * U * Q**-half * m.T * alpha,
    ),
    require="proved",
)


def parts(K, weight):
    """The three terms of α'(H*Γ'Y + m) K (weight Γ'Y + m)'α."""
    return (
        alpha.T * Hs * Gamma.T * Y * K * Y.T * Gamma * weight * alpha,
        alpha.T * (Hs + weight) * Gamma.T * Y * K * m.T * alpha,
        alpha.T * m * K * m.T * alpha,
    )


# Theorem 4.1, its proof
Z_1, Z_2, Z_3 = parts(P_L, Hs)
lm.claim("fang1995:sec-4.5-decompositions/J", lm.equal(gamma_B, sum(parts(Qs**-1, Hs))), require="proved")
lm.claim(
    "fang1995:sec-4.5-decompositions/Z", lm.equal(Delta, d.T * P_L * d, Z_1 + Z_2 + Z_3), require="proved"
)
lm.claim("fang1995:sec-4.5-decompositions/cross", lm.at_most(-Z_1 - Z_3, Z_2, Z_1 + Z_3), require="proved")
lm.claim(
    "fang1995:sec-4.5-decompositions/ratio",
    lm.equal(g.best_L / g.best_B, 1 - g.deltas * Delta / g.best_B),
    require="proved",
)
lm.claim(
    "fang1995:sec-4.5-h-star-identity",
    lm.equal(Hs * Gamma.T * G * Gamma * Hs, H * Gamma.T * Gamma * Hs, H - Hs),
    require="proved",
)
lm.claim(
    "fang1995:sec-4.5-h-star-identity/c",
    lm.equal(two.alpha.T * (two.H - two.Hs) * two.alpha, model.c),
    require="proved",
)
lm.claim(
    "fang1995:sec-4.5-h-star-identity/H",
    lm.equal(Hs * Gamma.T * G * Gamma * (Gamma.T * Gamma) ** -1, H),
    require="proved",
)

# Theorem 4.2, its proof
shortfall = 1 - sqrt(gamma_B) / sqrt(gamma_L)
lm.claim(
    "fang1995:eq-4.26",
    lm.equal(Qs**-1 / sqrt(gamma_B) - P_0 / sqrt(gamma_L), (P_L + P_0 * shortfall) / sqrt(gamma_B)),
    require="proved",
)
lm.claim(
    "fang1995:eq-4.27",
    lm.equal((a_B - a_L).T * d, (Delta + gamma_L * shortfall) / sqrt(gamma_B)),
    require="proved",
)
lm.claim(
    "fang1995:eq-4.28",
    lm.equal((a_B - a_L).T * Qs * (a_B - a_L), Delta / gamma_B + gamma_L / gamma_B * shortfall**2),
    require="proved",
)

# Theorem 4.3, its proof
J, Z = (sum(parts(K, (Gamma.T * Gamma) ** -1)) for K in (Qs**-1, P_L))
lm.claim("fang1995:eq-4.32", lm.equal(a_B.T * g.d_bar, J / sqrt(gamma_B)), require="proved")
lm.claim("fang1995:eq-4.35", lm.equal(a_L.T * g.d_bar, (J - Z) / sqrt(gamma_L)), require="proved")

# Section 4.6
Sigma = lm.matrix(r"\Sigma", p, p, "positive definite")
gap = lm.matrix(r"\mu_1", p, 1) - lm.matrix(r"\mu_2", p, 1)
lm.claim(
    "fang1995:sec-4.6-phi-star-star",
    lm.maximises(performance(a, gap, Sigma), over=a, at=Sigma**-1 * gap, value=gap.T * Sigma**-1 * gap),
    require="proved",
)
oracle = lm.define("Y^{**}", p * alpha.T * Hs * alpha + (g.deltas + p - 1) * gamma_B)
lm.claim(
    "fang1995:sec-4.6-ordering/oracle",
    lm.less(g.best_B, oracle),
    given=[p > 1, lm.less(0, alpha.T * alpha)],
    require="proved",
)
lm.claim("fang1995:sec-4.6-ordering/restricted", lm.at_most(g.best_L, g.best_B), require="proved")
