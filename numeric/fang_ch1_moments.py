"""Fang (1995), chapter 1: selection bias, and the moments of the matrix laws."""

from sympy import Max, Piecewise

import lemmata as lm

# Section 1.2 is about any family of estimators. Here there are two, and they are normal.
phi_1, phi_2, bias = lm.scalar(r"\phi_1"), lm.scalar(r"\phi_2"), lm.scalar("b")
v = lm.scalar("v", above=0)


def normal(name, mean, variance):
    return lm.random(name, lm.Normal(mean=mean, rowcov=variance, colcov=1))


def at_larger(first, second, scores):
    return Piecewise((first, scores[0] >= scores[1]), (second, True))


estimates = normal("X_1", phi_1 + bias, 1), normal("X_2", phi_2 + bias, v)
best, selected = (
    lm.define(r"\phi^{**}", Max(phi_1, phi_2)),
    lm.define(r"\phi^*", at_larger(phi_1, phi_2, estimates)),
)
lm.erratum(
    "fang1995:sec-1.2-selection-bias",
    printed=lm.at_most(best, lm.E(Max(*estimates))),
    needs=[bias >= 0],
    why="The inequality is stated for any estimators, but it needs them to be unbiased or biased upwards. "
    "The later chapters apply it to unbiased ones, so nothing that follows is affected.",
    require="computed",
    scope="instances",
)
lm.claim("fang1995:sec-1.2-selection-bias/selected", lm.at_most(selected, best), scope="instances")

# With a proper prior. The variances differ, so that the data and the posterior may select differently.
means = normal(r"\phi_1", 0, 1), normal(r"\phi_2", 0, v)
data = normal("X_1", means[0], 1), normal("X_2", means[1], 1)
posterior = lm.define("Y_1", data[0] / 2), lm.define("Y_2", data[1] * v / (1 + v))
for name, scores in (("selected", data), ("best-posterior", posterior)):
    estimate, target = at_larger(*posterior, scores), at_larger(*means, scores)
    for suffix, statement in (
        ("-estimate", lm.equal(lm.E(target, on=data), estimate)),
        ("", lm.equal(lm.E(estimate), lm.E(target))),
    ):
        lm.claim(
            f"fang1995:sec-1.2-bayes-unbiased/{name}{suffix}",
            statement,
            require="computed",
            scope="instances",
        )
lm.claim(
    "fang1995:sec-1.2-bayes-unbiased/best",
    lm.equal(lm.E(lm.E(Max(*means), on=data) - Max(*means)), 0),
    require="computed",
    scope="instances",
)

# Lemma 1.1
n, p = lm.dims("n p")
nu, nu_1, nu_2, delta = (lm.scalar(name, above=0) for name in (r"\nu", r"\nu_1", r"\nu_2", r"\delta"))
Sigma, I = lm.matrix(r"\Sigma", p, p, "positive semidefinite"), lm.eye(p)
Psi = lm.random(r"\Psi", lm.Wishart(nu=nu, scale=Sigma))
Phi = lm.random(r"\Phi", lm.InverseWishart(delta=delta, scale=Sigma))
F = lm.random("F", lm.MatrixF(nu=nu, delta=delta, scale=Sigma))
B = lm.random("B", lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=I))
lm.claim("fang1995:lemma-1.1a", lm.equal(lm.E(Psi), nu * Sigma), require="computed")
lm.claim("fang1995:lemma-1.1b", lm.equal(lm.E(Phi), Sigma / (delta - 2)), [delta > 2], require="computed")
lm.claim("fang1995:lemma-1.1c", lm.equal(lm.E(F), nu / (delta - 2) * Sigma), [delta > 2], require="computed")
lm.claim("fang1995:lemma-1.1d", lm.equal(lm.E(B), nu_1 / (nu_1 + nu_2) * I), require="computed")

# Lemma 1.2
K, G = lm.matrix("K", n, n, "positive definite"), lm.matrix("G", p, p, "positive definite")
T = lm.random("T", lm.MatrixT(delta=delta, rowscale=K, colscale=G))
lm.claim("fang1995:lemma-1.2a/mean", lm.equal(lm.E(T), 0), [delta > 2], require="computed")
lm.claim(
    "fang1995:lemma-1.2a/variance",
    lm.equal(lm.Var(lm.vec(T)), lm.kron(G, K) / (delta - 2)),
    given=[delta > 2],
    require="computed",
)
T = lm.random("T", lm.MatrixT(delta=delta, rowscale=K, colscale=I))
lm.erratum(
    "fang1995:lemma-1.2b",
    printed=lm.equal(lm.E(T.T * T), I * lm.trace(K / (delta - 2))),
    needs=[delta > 2],
    why="The lemma supposes only δ > 0 and does not repeat δ > 2 for this formula, which needs it: "
    "the mean is infinite otherwise. Its proof does have the condition.",
    require="computed",
)
