"""Regression with a conjugate prior: Fang (1995), chapter 5.

Each case (Y, X') is normal with covariance Σ, and Σ is inverse Wishart with scale Q. A positive definite Q is
given by Q_pp, Q_p0 and the Schur complement Λ = Q_00.p, which vary freely.
"""

from __future__ import annotations

from typing import Any

from sympy import S

import lemmata as lm

n, p = lm.dims("n p")
delta = lm.scalar(r"\delta", above=0)
Lambda = lm.scalar(r"Q_{00.p}", above=0)
Q_pp = lm.matrix("Q_{pp}", p, p, "positive definite")
Q_p0 = lm.matrix("Q_{p0}", p, 1)
Q_00 = lm.define("Q_{00}", Lambda + Q_p0.T * Q_pp**-1 * Q_p0)
Q = lm.define("Q", lm.blocks([[Q_00, Q_p0.T], [Q_p0, Q_pp]]))


def quadratic(b: Any, corner: Any, side: Any, body: Any) -> Any:
    """(1, -b') M (1, -b')' for M = [[corner, side'], [side, body]]."""
    return corner - 2 * side.T * b + b.T * body * b


def interpolating(X: Any, Y: Any, start: Any, metric: Any) -> Any:
    """The solution of X b = Y that is nearest to `start` in the norm b' metric b."""
    return start + metric**-1 * X.T * (X * metric**-1 * X.T) ** -1 * (Y - X * start)


class Regression:
    """The estimators and their risks, from n training cases: responses Y (n × 1) and variables X (n × p)."""

    def __init__(self, X: Any, Y: Any) -> None:
        self.X, self.Y = X, Y
        # (5.4)
        self.Qs_00 = lm.define("Q^*_{00}", Q_00 + Y.T * Y)
        self.Qs_p0 = lm.define("Q^*_{p0}", Q_p0 + X.T * Y)
        self.Qs_pp = lm.define("Q^*_{pp}", Q_pp + X.T * X)
        self.Qs = lm.define("Q^*", lm.blocks([[self.Qs_00, self.Qs_p0.T], [self.Qs_p0, self.Qs_pp]]))
        self.Qs_00p = lm.define("Q^*_{00.p}", self.Qs_00 - self.Qs_p0.T * self.Qs_pp**-1 * self.Qs_p0)
        # (5.5), and W = U U' without a root
        self.U = lm.define("U", X * Q_pp**-S.Half)
        self.W = lm.define("W", X * Q_pp**-1 * X.T)
        #: The prior mean of the coefficients, and the residual from it.
        self.b_0 = lm.define("b_0", Q_pp**-1 * Q_p0)
        self.r = lm.define("r", Y - X * self.b_0)
        #: The Bayes estimator (5.8), and the least-squares estimator of least risk (5.14), for p > n.
        self.beta_B = lm.define(r"\beta^B", self.Qs_pp**-1 * self.Qs_p0)
        self.beta_L = lm.define(r"\beta^L", interpolating(X, Y, self.beta_B, self.Qs_pp))
        self.R_B = lm.define(r"R(\beta^B)", self.risk(self.beta_B))
        self.R_L = lm.define(r"R(\beta^L)", self.risk(self.beta_L))
        #: Theorem 5.1
        self.R = lm.define("R", self.R_L - self.R_B)

    def risk(self, b: Any) -> Any:
        """R(b) of (5.6): δ + n - 2 times the posterior expected squared error of the predictor X0' b."""
        return quadratic(b, self.Qs_00, self.Qs_p0, self.Qs_pp)


class Sampled(Regression):
    """The same, on random rows (Y, X') of training cases and one new case (Y0, X0')."""

    def __init__(self, training: Any, new: Any) -> None:
        super().__init__(lm.define("X", training[:, 1:]), lm.define("Y", training[:, 0]))
        self.training, self.new = training, new
        self.Y0, self.X0 = lm.define("Y^0", new[0, 0]), lm.define("X^0", new[:, 1:].T)


#: Any data: for identities, and for a user's own arrays.
X, Y = lm.matrix("X", n, p), lm.matrix("Y", n, 1)
data = Regression(X, Y)

#: Data from the sampling model (5.1) and the prior (5.2).
Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=delta, scale=Q))
hierarchy = Sampled(
    lm.random("Z^n", lm.Normal(mean=0, rowcov=lm.eye(n), colcov=Sigma)),
    lm.random("Z^0", lm.Normal(mean=0, rowcov=1, colcov=Sigma)),
)
#: The regression of Y on X that Σ implies, and its residual variance.
beta = lm.define(r"\beta", Sigma[1:, 1:] ** -1 * Sigma[1:, 0])
Gamma = lm.define(r"\Gamma", Sigma[0, 0] - Sigma[0, 1:] * beta)

#: Data from (5.3), with Σ integrated out. Row 0 is the new case.
Z = lm.random("Z", lm.MatrixT(delta=delta, rowscale=lm.eye(n + 1), colscale=Q))
marginal = Sampled(Z[1:, :], Z[0, :])
