"""Fang (1995), section 4.5: the Bayes and the mixed discriminant as the number of variables grows.

The prior is Q = κI, with means that differ in one variable by enough to give each γ_p in turn.
"""

from sympy import S, oo, sqrt

import lemmata as lm
from lemmata.models.discrimination import H, Q, Sigma, alpha, c, gamma, m, m_1, m_2, mu, n, p, performance
from lemmata.models.discrimination import hierarchy as model

kappa, shift, distance = lm.scalar(r"\kappa", above=0), lm.scalar("s"), lm.scalar("g")
gamma_inf = lm.scalar(r"\gamma_\infty", above=0)
first = lm.eye(p)[:, 0]
along = {p: oo, Q: kappa * lm.eye(p), m_1: (shift + sqrt(kappa * distance)) * first, m_2: shift * first}

ZERO = {"m_1 = m_2": {distance: 0, gamma_inf: 0}}
BOUNDED = {"γ_p bounded": {distance: gamma_inf * (1 - 1 / p)}}
GROWING = {"γ_p = √p": {distance: sqrt(p)}}
FAST = {"γ_p = p³": {distance: p**3}}
POSITIVE, FINITE, INFINITE = BOUNDED | FAST, ZERO | BOUNDED, GROWING | FAST
ANY = FINITE | FAST

Y, G, Qs, P_1, P_L = model.Y, model.G, model.Qs, model.P_1, model.P_L
contrast = m.T * alpha

# ---------------------------------------------------------------- Lemma 4.4, whose rates are all sharp
# Only sharpness needs n > 2: with one case in each group, P_1 and P_L* are 0.

lm.claim("fang1995:lemma-4.4a", lm.converges(Y * Qs**-1 * Y.T, G, along), cases=BOUNDED)
lm.claim(
    "fang1995:lemma-4.4b",
    lm.order(G**-S.Half * Y * Qs**-1 * contrast / sqrt(gamma), 1 / p, along, sharp=True),
    cases=POSITIVE,
)
lm.claim(
    "fang1995:lemma-4.4c", lm.converges(contrast.T * Qs**-1 * contrast / gamma, 1, along), cases=POSITIVE
)
lm.claim("fang1995:lemma-4.4d", lm.converges(Y * P_L * Y.T, P_1, along), cases=BOUNDED)

mixed = Y * P_L * contrast / sqrt(gamma)
lm.claim(
    "fang1995:lemma-4.4e/rate", lm.order(P_1 * mixed, 1 / p, along, sharp=True), given=[n > 2], cases=BOUNDED
)
lm.claim("fang1995:lemma-4.4e/remainder", lm.converges(p * (mixed - P_1 * mixed), 0, along), cases=BOUNDED)
lm.claim(
    "fang1995:lemma-4.4f",
    lm.order(contrast.T * P_L * contrast / gamma, p**-2, along, sharp=True),
    given=[n > 2],
    cases=POSITIVE,
)
lm.erratum(
    "fang1995:lemma-4.4b/gamma-positive",
    printed=lm.less(0, gamma),
    needs=[lm.less(0, (m_1 - m_2).T * (m_1 - m_2))],
    why="The form shown as printed is not in the thesis, but parts (b), (c), (e) and (f) of Lemma 4.4 imply "
    "it, since they divide by γ_p. That is 0 if the two prior means agree, so they need m_1 ≠ m_2. The "
    "theorems that follow hold without it.",
    scope="consequence",
)

lm.claim(
    "fang1995:eq-4.17",
    lm.converges(P_1 * lm.pinv(P_1 * Y * Qs**-1 * Y.T * P_1) * P_1, P_1, along),
    cases=BOUNDED,
)

# ---------------------------------------------------------------- 4.5.1 Posterior performance

ratio = model.best_L / model.best_B
lm.claim("fang1995:thm-4.1", lm.converges(ratio, 1, along), cases=ANY)
lm.claim("fang1995:eq-4.21", lm.converges(model.gamma_B / gamma, 1, along), cases=INFINITE)
lm.claim("fang1995:eq-4.22", lm.converges(model.Delta / gamma, 0, along), cases=POSITIVE)
lm.claim(
    "fang1995:eq-4.23",
    lm.converges(lm.blocks([[model.Delta, model.gamma_L]]) / model.gamma_B, lm.blocks([[0, 1]]), along),
    cases=ANY,
)

# The remark's two rates: o_P(1 / γ_p) below p², and O_P(p^-2) otherwise. The second is sharp in both.
SLOWER, LEVEL = {"γ_p = p^(3/2)": {distance: p ** (3 * S.Half)}}, {"γ_p = p²": {distance: p**2}}
lm.claim(
    "fang1995:sec-4.5-rate-remark/slow", lm.converges(gamma * (1 - ratio), 0, along), cases=BOUNDED | SLOWER
)
lm.claim(
    "fang1995:sec-4.5-rate-remark/fast",
    lm.order(1 - ratio, p**-2, along, sharp=True),
    given=[n > 2],
    cases=BOUNDED | FAST,
)
lm.claim(
    "fang1995:sec-4.5-rate-remark/gap",
    lm.iff(lm.converges(model.best_B - model.best_L, 0, along), lm.converges(gamma / p**2, 0, along)),
    given=[n > 2],
    cases=SLOWER | LEVEL,
)

# ---------------------------------------------------------------- 4.5.2 Discriminant functions

# The two groups are mirror images, so the regimes are shared out between them.
for part, group, sign, k, finite, unbounded in (
    ("a", 0, 1, model.ks_1, FINITE, GROWING),
    ("b", 1, -1, model.ks_2, BOUNDED, FAST),
):
    new = lm.random("X^0", lm.Normal(mean=mu[group, :].T, rowcov=Sigma, colcov=1))
    W_B, W_L = model.W(model.a_B, new), model.W(model.a_L, new)
    T = lm.random("T", lm.MatrixT(delta=model.deltas, rowscale=1, colscale=k))
    lm.claim(f"fang1995:thm-4.2{part}/infinite", lm.converges(W_B, sign, along), cases=unbounded)
    # Part (b) prints P over its arrow where part (a) has L. The limit is given only by its law.
    lm.claim(
        f"fang1995:thm-4.2{part}/finite",
        lm.converges(W_B, sign + 2 * T / sqrt(c + gamma_inf), along, mode="law"),
        cases=finite,
    )
    lm.claim(
        f"fang1995:thm-4.2c/group-{group + 1}", lm.converges(W_B - W_L, 0, along), cases=finite | unbounded
    )

a_B, a_L = model.a_B, model.a_L
lm.claim(
    "fang1995:sec-4.5-angle",
    lm.converges(
        lm.blocks([[a_B.T * Qs * a_L, (a_B - a_L).T * Qs * (a_B - a_L)]]), lm.blocks([[1, 0]]), along
    ),
    cases=ANY,
)

for part, a in (("a", a_B), ("b", a_L)):
    separation = (a.T * model.d_bar) ** 2
    limit = (alpha.T * H * alpha + gamma_inf) ** 2 / (c + gamma_inf)
    lm.claim(f"fang1995:thm-4.3{part}/finite", lm.converges(separation, limit, along), cases=FINITE)
    lm.claim(f"fang1995:thm-4.3{part}/infinite", lm.converges(separation, oo, along), cases=GROWING)

lm.claim("fang1995:thm-4.4", lm.converges(a_B.T * model.S * a_B, 0, along), cases=ANY)
lm.claim(
    "fang1995:thm-4.4/criterion",
    lm.converges(performance(a_B, model.d_bar, model.S), oo, along),
    given=[n > 2],
    cases=BOUNDED,
)
