"""Dawid & Fang (1992): the algebra of the odds, and of the distance between the groups.

The model has the names of the thesis: its Q is the paper's K, and its G the paper's Q_nn.
"""

from sympy import S, exp, gamma, pi, sqrt

import lemmata as lm
from lemmata.models.discrimination import (
    Q,
    c,
    delta,
    h_1,
    h_2,
    log_likelihood_ratio,
    m_1,
    m_2,
    n_1,
    n_2,
    p,
    x,
)
from lemmata.models.discrimination import data as two
from lemmata.models.discrimination import general as g

half = S.Half


def distance(v, scale):
    return v.T * scale**-1 * v


# Section 2: known parameters
mu_1, mu_2 = lm.matrix(r"\mu_1", p, 1), lm.matrix(r"\mu_2", p, 1)
Sigma = lm.matrix(r"\Sigma", p, p, "positive definite")
S_1, S_2 = lm.define("S_1", distance(x - mu_1, Sigma)), lm.define("S_2", distance(x - mu_2, Sigma))
f_1, f_2 = (
    lm.define(f"f_{i}", (2 * pi) ** (-p / 2) * lm.det(Sigma) ** -half * exp(-S_i / 2))
    for i, S_i in ((1, S_1), (2, S_2))
)
Z, a = Sigma**-half * (x - mu_1), Sigma**-half * (mu_1 - mu_2)

lm.claim("dawid1992:eq-2.2", lm.equal(f_2 / f_1, exp(-(S_2 - S_1) / 2)), require="proved")
lm.claim("dawid1992:eq-2.2/difference", lm.equal(S_2 - S_1, 2 * a.T * Z + a.T * a), require="proved")

# λ_p, γ_p and γ_p*(X) are each such a distance, and more variables add rows to v and a border to A.
k = lm.dims("k")
v, A = lm.matrix("v", p + k, 1), lm.matrix("A", p + k, p + k, "positive definite")
lm.claim(
    "dawid1992:sec-2-monotone-distance",
    lm.at_most(distance(v[:p, :], A[:p, :p]), distance(v, A)),
    require="proved",
)

# Section 4: unknown parameters, with the densities (4.2)
k_1, k_2 = lm.scalar("k_1", above=1), lm.scalar("k_2", above=1)
S_1, S_2 = lm.define("S_1", distance(x - m_1, Q)), lm.define("S_2", distance(x - m_2, Q))
kappa = pi ** (p / 2) * gamma(delta / 2) / gamma((delta + p) / 2)
f_1, f_2 = (
    lm.define(f"f_{i}", k_i ** (delta / 2) * lm.det(Q) ** -half * (k_i + S_i) ** (-(delta + p) / 2) / kappa)
    for i, k_i, S_i in ((1, k_1, S_1), (2, k_2, S_2))
)
lm.claim(
    "dawid1992:eq-4.3",
    lm.equal(f_2 / f_1, exp(log_likelihood_ratio(x, delta, Q, (m_1, k_1), (m_2, k_2)))),
    require="proved",
)

D = lm.matrix("D", p, p, "invertible")
T, A = lm.define("T", D**-1 * (x - m_1) / sqrt(k_1)), lm.define("A", D**-1 * (m_1 - m_2) / sqrt(k_1))
ratio, cross = (k_2 + S_2) / (k_1 + S_1), 2 * A.T * T + A.T * A
# (4.5) without its approximation, which is among the limits
lm.claim(
    "dawid1992:eq-4.5",
    lm.equal(
        ratio,
        (k_2 + k_1 * (T + A).T * (T + A)) / (k_1 * (1 + T.T * T)),
        1 + (k_2 - k_1 + k_1 * cross) / (k_1 * (1 + T.T * T)),
    ),
    given=[lm.equal(D * D.T, Q)],
    require="proved",
)

# Section 5.2, for any design and contrast: C is Γ H* α
U, C, w = g.U, g.Gamma * g.Hs * g.alpha, Q**-half * g.m.T * g.alpha
inner = (lm.eye(p) + U.T * U) ** -1
J_1 = lm.define("J_1", C.T * g.G**half * U * inner * U.T * g.G**half * C)
J_2 = lm.define("J_2", 2 * w.T * inner * U.T * g.G**half * C)
J_3 = lm.define("J_3", w.T * inner * w)
C_two = lm.define("C", lm.blocks([[lm.ones(n_1, 1) / (h_1 + n_1)], [-lm.ones(n_2, 1) / (h_2 + n_2)]]))

lm.claim("dawid1992:eq-5.15", lm.equal(g.gamma_B, J_1 + J_2 + J_3), require="proved")
lm.claim("dawid1992:eq-5.15/C", lm.equal(C_two, two.Gamma * two.Hs * two.alpha), require="proved")
lm.claim("dawid1992:eq-5.15/constant", lm.equal(C_two.T * two.G * C_two, c), require="proved")
lm.claim("dawid1992:eq-5.16/J1", lm.at_most(J_1, C.T * g.G * C), require="proved")
lm.claim("dawid1992:eq-5.16/J3", lm.at_most(J_3, distance(g.m.T * g.alpha, Q)), require="proved")
lm.claim(
    "dawid1992:eq-5.16",
    lm.at_most((sqrt(J_3) - sqrt(J_1)) ** 2, g.gamma_B, (sqrt(J_3) + sqrt(J_1)) ** 2),
    require="proved",
)
