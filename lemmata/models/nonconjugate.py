"""Regression with a non-conjugate prior: Fang (1995), chapter 6.

The response is Y = η + α. Each (η, X') is a case of chapter 5's model, and the error α is normal with an
inverse Wishart variance Φ of its own. Training cases have q variables, and the predictor uses the first p.
"""

from __future__ import annotations

from typing import Any

from sympy import sqrt

import lemmata as lm
from lemmata.models import scale_mixture
from lemmata.models.regression import delta, interpolating, n, p, quadratic

q = lm.dims("q")
nu, K = lm.scalar(r"\nu", above=0), lm.scalar("K", above=0)
#: Lemma 6.1 divides by these. The source leaves it unsaid that they are positive.
k, k_nu = delta + n - 2, nu + n - 2
finite = [delta + n > 2, nu + n > 2]


class Estimators:
    """The estimators and their risks, from the posterior mean and variance of α.

    `scale` is (Q_00, Q_p0, Q_pp), and `label` is the q that the names carry.
    """

    def __init__(
        self, X: Any, Y: Any, scale: tuple[Any, Any, Any], mean: Any, variance: Any, label: str = "q"
    ):
        Q_00, Q_p0, Q_pp = scale
        self.W = lm.define("W_p", X * Q_pp**-1 * X.T)
        self.b_0 = lm.define("b_0", Q_pp**-1 * Q_p0)
        #: The posterior means of η, η'η and α'α.
        self.eta = lm.define(rf"\bar\eta_{{{label}}}", Y - mean)
        self.eta_square = self.eta.T * self.eta + lm.trace(variance)
        alpha_square = mean.T * mean + lm.trace(variance)
        # (6.7), (6.9) and (6.12)
        self.Qs_00 = lm.define(
            f"Q^*_{{00}}({label})", (Q_00 + self.eta_square) / k + (K + alpha_square) / k_nu
        )
        self.Qs_p0 = lm.define(f"Q^*_{{p0}}({label})", (Q_p0 + X.T * self.eta) / k)
        self.Qs_pp = lm.define("Q^*_{pp}", (Q_pp + X.T * X) / k)
        self.Qs = lm.define(
            f"Q^*({label})", lm.blocks([[self.Qs_00, self.Qs_p0.T], [self.Qs_p0, self.Qs_pp]])
        )
        self.Qs_00p = lm.define(
            f"Q^*_{{00.p}}({label})", self.Qs_00 - self.Qs_p0.T * self.Qs_pp**-1 * self.Qs_p0
        )
        #: The Bayes estimator (6.21), and the least-squares estimator of least risk (6.26), for p > n.
        self.beta_B = lm.define(rf"\beta^B({label})", self.Qs_pp**-1 * self.Qs_p0)
        self.beta_L = lm.define(rf"\beta^L({label})", interpolating(X, Y, self.beta_B, self.Qs_pp))
        self.residual = lm.define(f"e({label})", Y - X * self.beta_B)
        self.R_B = lm.define(rf"R(\beta^B({label}))", self.risk(self.beta_B))
        self.R_L = lm.define(rf"R(\beta^L({label}))", self.risk(self.beta_L))
        #: Theorem 6.2
        self.R = lm.define(f"R(p, {label})", self.R_L - self.R_B)
        # Given η, the posterior of (β, Γ) is chapter 5's. These are its moments, averaged over η.
        S, r, shrink = Q_pp + X.T * X, self.eta - X * self.b_0, (lm.eye(n) + self.W) ** -1
        scatter = Q_00 - Q_p0.T * self.b_0 + r.T * shrink * r + lm.trace(shrink * variance)
        self.Gamma_mean = lm.define(rf"\bar\Gamma_p({label})", scatter / (k + p))
        self.beta_variance = lm.define(
            rf"V_\beta({label})", self.Gamma_mean * S**-1 + S**-1 * X.T * variance * X * S**-1
        )

    def risk(self, b: Any) -> Any:
        """R(b) of (6.20): the posterior expected squared error of the predictor X0' b."""
        return quadratic(b, self.Qs_00, self.Qs_p0, self.Qs_pp)


class Error:
    """The posterior of α and Φ given `on`, which says that r = α + e with e ~ N(0, g A).

    Here g = a / χ²_a, and `spread` is 1 / a. No formula gives these means, so each is a computed integral.
    """

    def __init__(self, on: list[Any], r: Any, A: Any, spread: Any, label: str) -> None:
        def integral(name: str, meaning: Any, procedure: Any) -> Any:
            return lm.define(f"{name}_{{{label}}}", meaning, compute=procedure, inputs=[r, A, spread, nu, K])

        self.on = on
        self.mean: Any = integral(r"\mu", lm.E(alpha, on), scale_mixture.error_mean)
        self.variance: Any = integral("V", lm.Var(alpha, on), scale_mixture.error_variance)
        self.Phi_mean = integral(r"\bar\Phi", lm.E(Phi, on), scale_mixture.noise_mean)
        self.precision = integral(r"\pi", lm.E(1 / Phi, on), scale_mixture.noise_precision)


def error_given(Y: Any, X_q: Any, Lambda_q: Any, Q_q0: Any, Q_qq: Any) -> Error:
    """The posterior given (Y, X_q). By Lemma 5.1, η given X_q is a t vector on δ + q degrees of freedom."""
    a, W_q = delta + X_q.shape[1], X_q * Q_qq**-1 * X_q.T
    return Error([Y, X_q], Y - X_q * Q_qq**-1 * Q_q0, Lambda_q * (lm.eye(n) + W_q) / a, 1 / a, "q")


# The prior (6.3). Its scale is given by Q_qq, Q_q0 and the Schur complement Λ_q = Q_00.q, which vary freely.
Lambda_q = lm.scalar("Q_{00.q}", above=0)
Q_qq, Q_q0 = lm.matrix("Q_{qq}", q, q, "positive definite"), lm.matrix("Q_{q0}", q, 1)
Q_00 = lm.define("Q_{00}", Lambda_q + Q_q0.T * Q_qq**-1 * Q_q0)
Q_pp, Q_p0 = lm.define("Q_{pp}", Q_qq[:p, :p]), lm.define("Q_{p0}", Q_q0[:p, :])
Q = lm.define("Q", lm.blocks([[Q_00, Q_q0.T], [Q_q0, Q_qq]]))
Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=delta, scale=Q))
Phi = lm.random(r"\Phi", lm.InverseWishart(delta=nu, scale=K))
#: The regression of η on the first p variables, and its residual variance (6.2).
Sigma_00, Sigma_p0, Sigma_pp = Sigma[0, 0], Sigma[1 : p + 1, 0], Sigma[1 : p + 1, 1 : p + 1]
beta = lm.define(r"\beta_p", Sigma_pp**-1 * Sigma_p0)
Gamma = lm.define(r"\Gamma_p", Sigma_00 - Sigma_p0.T * beta)

# The sampling model (6.1): n training cases and one new case. For a user's own data, give X_q and Y values.
training = lm.random("Z^n", lm.Normal(mean=0, rowcov=lm.eye(n), colcov=Sigma))
new = lm.random("Z^0", lm.Normal(mean=0, rowcov=1, colcov=Sigma))
alpha = lm.random(r"\alpha", lm.Normal(mean=0, rowcov=lm.eye(n), colcov=Phi))
alpha_0 = lm.random(r"\alpha_0", lm.Normal(mean=0, rowcov=1, colcov=Phi))
eta, X_q = lm.define(r"\eta", training[:, 0]), lm.define("X_q", training[:, 1:])
X, Y = lm.define("X_p", X_q[:, :p]), lm.define("Y", eta + alpha)
X0, Y0 = lm.define("X^0_p", new[:, 1 : p + 1].T), lm.define("Y^0", new[0, 0] + alpha_0)

error = error_given(Y, X_q, Lambda_q, Q_q0, Q_qq)
posterior = Estimators(X, Y, (Q_00, Q_p0, Q_pp), error.mean, error.variance)

# Infinitely many variables. Whitening them in turn changes no prediction and makes Q_qq = I. The columns of X
# are then independent N(0, Ω), where Ω = lim X X' / q, and Q matters only through the sequence Λ_j = Q_00.j.
Lambda_inf, explained = lm.scalar(r"\Lambda_\infty", above=0), lm.scalar("G", above=0)
regimes = {"Λ∞ > 0": {}, "Λ∞ = 0": {Lambda_inf: 0}}
#: Row 0 is the new case.
Omega = lm.random(r"\Omega", lm.InverseWishart(delta=delta, scale=lm.eye(n + 1)))
#: The directions of what the variables past q add to η, and of what no variable does.
later, never = (lm.random(name, lm.Normal(mean=0, rowcov=Omega, colcov=1)) for name in "uv")
unexplained = lm.define(r"r_\infty", sqrt(Lambda_inf) * never[1:, :] + alpha)
#: The posterior given Y and all the variables. Those reveal Ω, and the part of η that they explain.
limit = Error([unexplained, Omega], unexplained, Lambda_inf * Omega[1:, 1:], 0, r"\infty")
mu = limit.mean
S_inf = lm.define(r"S_\infty", mu.T * mu)
#: The regression of the new case on the training cases, across the variables.
slope = Omega[0, 1:] * Omega[1:, 1:] ** -1
#: The limit of the difference between the two predictors. The source gives only its law (6.46).
Z = lm.define("Z", slope * mu)


def Lambda(j: Any) -> Any:
    """One sequence Q_00.j. It starts at Q_00 = Λ∞ + G."""
    return Lambda_inf + explained / (j + 1)


class Nested:
    """The first q of these variables, with the estimators `at_q` and `at_infinity` on the first p."""

    def __init__(self, q: Any) -> None:
        columns = lm.random("U", lm.Normal(mean=0, rowcov=Omega, colcov=lm.eye(q)))
        # Rotating the first p variables, and the next q - p, puts each group's part of Q_q0 on one axis.
        first, last = lm.eye(q)[:, 0], lm.eye(q)[:, q - 1 :]
        self.Q_q0 = lm.define(
            "Q_{q0}", sqrt(Lambda(0) - Lambda(p)) * first + sqrt(Lambda(p) - Lambda(q)) * last
        )
        self.X_q = lm.define("X_q", columns[1:, :])
        self.X, self.X0 = lm.define("X_p", self.X_q[:, :p]), lm.define("X^0_p", columns[0, :p].T)
        self.Y = lm.define(
            "Y", self.X_q * self.Q_q0 + sqrt(Lambda(q) - Lambda_inf) * later[1:, :] + unexplained
        )
        self.error = error = error_given(self.Y, self.X_q, Lambda(q), self.Q_q0, lm.eye(q))
        scale = Lambda(0), self.Q_q0[:p, :], lm.eye(p)
        self.at_q = Estimators(self.X, self.Y, scale, error.mean, error.variance)
        self.at_infinity = Estimators(self.X, self.Y, scale, limit.mean, limit.variance, r"\infty")
