"""Discrimination between two normal populations: Fang (1995), chapters 2 and 4; Dawid & Fang (1992).

The rows of X are normal with means Γμ and covariance Σ, and (μ, Σ) is normal-inverse-Wishart (m, H; δ, Q).
The names are those of chapter 4. Dawid & Fang write K for Q, and Q_nn for G.
"""

from __future__ import annotations

from typing import Any

from sympy import S, log, sqrt

import lemmata as lm

n_1, n_2, p = lm.dims("n_1 n_2 p")
n = n_1 + n_2
delta = lm.scalar(r"\delta", above=0)
h_1, h_2 = lm.scalar("h_1", above=0), lm.scalar("h_2", above=0)
Q = lm.matrix("Q", p, p, "positive definite")
m_1, m_2 = lm.matrix("m_1", p, 1), lm.matrix("m_2", p, 1)

# (4.3), (4.5), and the contrast between the two groups
Gamma = lm.define(r"\Gamma", lm.blocks([[lm.ones(n_1, 1), 0], [0, lm.ones(n_2, 1)]]))
H = lm.define("H", lm.blocks([[1 / h_1, 0], [0, 1 / h_2]]))
m = lm.define("m", lm.blocks([[m_1.T], [m_2.T]]))
alpha = lm.define(r"\alpha", lm.blocks([[1], [-1]]))
#: (4.20)
c = lm.define("c", n_1 / (h_1 * (n_1 + h_1)) + n_2 / (h_2 * (n_2 + h_2)))
#: The prior's own distance between the groups.
gamma = lm.define(r"\gamma_p", (m_1 - m_2).T * Q**-1 * (m_1 - m_2))


def performance(a: Any, difference: Any, spread: Any) -> Any:
    """The squared difference of the means of a'X over its variance, as in (4.1)."""
    return (a.T * difference) ** 2 / (a.T * spread * a)


def null_projector(matrix: Any) -> Any:
    return lm.eye(matrix.shape[1]) - lm.pinv(matrix) * matrix


def log_likelihood_ratio(
    x: Any, degrees: Any, scale: Any, first: tuple[Any, Any], second: tuple[Any, Any]
) -> Any:
    """The log of f(x | group 2) / f(x | group 1), where x - m_i is T(degrees; scale, k_i) in group i.

    Each group is a pair (m_i, k_i). This is Dawid & Fang's (4.3).
    """
    (m_1, k_1), (m_2, k_2) = first, second
    S_1, S_2 = ((x - mean).T * scale**-1 * (x - mean) for mean in (m_1, m_2))
    return degrees / 2 * log(k_2 / k_1) - (degrees + p) / 2 * log((k_2 + S_2) / (k_1 + S_1))


class Discriminants:
    """The posterior and the two discriminants, from data X. The design, prior and contrast may be any."""

    def __init__(self, X: Any, Gamma: Any = Gamma, m: Any = m, H: Any = H, alpha: Any = alpha) -> None:
        self.X, self.Gamma, self.m, self.H, self.alpha = X, Gamma, m, H, alpha
        I = lm.eye(X.shape[0])
        # (4.7) and Lemma 4.1
        self.G = lm.define("G", I + Gamma * H * Gamma.T)
        self.Y = Y = lm.define("Y", X - Gamma * m)
        self.Hs = lm.define("H^*", (Gamma.T * Gamma + H**-1) ** -1)
        self.ms = lm.define("m^*", self.Hs * Gamma.T * Y + m)
        self.deltas = lm.define(r"\delta^*", delta + X.shape[0])
        self.Qs = Qs = lm.define("Q^*", Q + Y.T * self.G**-1 * Y)
        #: The group means, the projector on what they leave, and the within-group sums of squares.
        self.means = lm.define(r"\bar{X}", (Gamma.T * Gamma) ** -1 * Gamma.T * X)
        self.P_1 = P_1 = lm.define("P_1", I - Gamma * (Gamma.T * Gamma) ** -1 * Gamma.T)
        self.S = lm.define("S", X.T * P_1 * X)
        #: The difference between the groups' posterior means, and between their sample means.
        self.d = d = lm.define("d", self.ms.T * alpha)
        self.d_bar = lm.define(r"\bar{d}", self.means.T * alpha)
        self.U = lm.define("U", self.G**-S.Half * Y * Q**-S.Half)
        # (4.16), which needs no root of a p × p matrix; the catalogue ties it to Lemma 4.3's definition
        self.P_L = lm.define(
            "P_L^*", Qs**-1 * Y.T * P_1 * lm.pinv(P_1 * Y * Qs**-1 * Y.T * P_1) * P_1 * Y * Qs**-1
        )
        self.P_0 = lm.define("P_0^*", Qs**-1 - self.P_L)
        # Corollaries 4.1 and 4.2
        self.gamma_B = lm.define(r"\gamma_p(X)", d.T * Qs**-1 * d)
        self.gamma_L = lm.define(r"\gamma_p^L(X)", d.T * self.P_0 * d)
        self.Delta = lm.define(r"\Delta_p", self.gamma_B - self.gamma_L)
        self.a_B = lm.define("a^B", Qs**-1 * d / sqrt(self.gamma_B))
        self.a_L = lm.define("a^L", self.P_0 * d / sqrt(self.gamma_L))
        self.best_B = lm.define("Y^+", alpha.T * self.Hs * alpha + self.deltas * self.gamma_B)
        self.best_L = lm.define("Y^*", alpha.T * self.Hs * alpha + self.deltas * self.gamma_L)

    def expected_performance(self, a: Any) -> Any:
        """E(φ_a | X), by Proposition 4.1."""
        return self.alpha.T * self.Hs * self.alpha + self.deltas * performance(a, self.d, self.Qs)


class TwoGroups(Discriminants):
    """The same for n_1 rows of group 1 above n_2 of group 2, and what classifies a new case x (p × 1)."""

    def __init__(self, X: Any) -> None:
        super().__init__(X)
        self.ms_1, self.ms_2 = lm.define("m_1^*", self.ms[0, :].T), lm.define("m_2^*", self.ms[1, :].T)
        self.ks_1, self.ks_2 = (
            lm.define("k_1^*", 1 + 1 / (n_1 + h_1)),
            lm.define("k_2^*", 1 + 1 / (n_2 + h_2)),
        )

    def W(self, a: Any, x: Any) -> Any:
        """The discriminant function (4.24), which is positive for group 1."""
        return 2 * a.T * (x - (self.ms_1 + self.ms_2) / 2) / sqrt(self.gamma_B)

    def log_odds(self, x: Any, prior_odds: Any = 1) -> Any:
        """The log of the predictive odds (2.5) on group 2."""
        groups = (self.ms_1, self.ks_1), (self.ms_2, self.ks_2)
        return log(prior_odds) + log_likelihood_ratio(x, self.deltas, self.Qs, *groups)


#: Any data and any new case: for identities, and for a user's own arrays.
X, x = lm.matrix("X", n, p), lm.matrix("x", p, 1)
data = TwoGroups(X)

#: Data from the sampling model (4.2) and the prior (4.4).
Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=delta, scale=Q))
mu = lm.random(r"\mu", lm.Normal(mean=m, rowcov=H, colcov=Sigma))
hierarchy = TwoGroups(lm.random("X", lm.Normal(mean=Gamma * mu, rowcov=lm.eye(n), colcov=Sigma)))

#: Any number of groups, with any design of full rank, prior and contrast. Two groups are a special case.
N, r = lm.dims("n r")
general = Discriminants(
    lm.matrix("X", N, p),
    Gamma=lm.matrix(r"\Gamma", N, r, "full column rank"),
    m=lm.matrix("m", r, p),
    H=lm.matrix("H", r, r, "positive definite"),
    alpha=lm.matrix(r"\alpha", r, 1),
)
