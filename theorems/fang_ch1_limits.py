"""Fang (1995), section 1.3: limits of the matrix distributions."""

from sympy import oo, sqrt

import lemmata as lm

n, p, r = lm.dims("n p r")
nu, delta = lm.scalar(r"\nu", above=0), lm.scalar(r"\delta", above=0)
nu_1, nu_2 = lm.scalar(r"\nu_1", above=0), lm.scalar(r"\nu_2", above=0)
Sigma, G, K, A, M = (lm.matrix(name, p, p, "positive semidefinite") for name in (r"\Sigma", *"GKAM"))
L = lm.matrix("L", n, n, "positive semidefinite")

Psi = lm.random(r"\Psi", lm.Wishart(nu=nu, scale=Sigma))
lm.claim("fang1995:lemma-1.3a", lm.converges(Psi / nu, Sigma, along={nu: oo}))

Phi = lm.random(r"\Phi", lm.InverseWishart(delta=delta, scale=G))
lm.claim("fang1995:lemma-1.3b", lm.converges(delta * Phi, G, along={delta: oo}))

# One sequence with M / δ → A, for each A and K.
T = lm.random("T", lm.MatrixT(delta=delta, rowscale=L, colscale=M))
lm.claim(
    "fang1995:lemma-1.3c",
    lm.converges(T, lm.Normal(mean=0, rowcov=L, colcov=A), along={delta: oo, M: delta * A + sqrt(delta) * K}),
    scope="instances",
)

F = lm.random("F", lm.MatrixF(nu=nu, delta=delta, scale=K))
lm.claim("fang1995:lemma-1.3d/large-delta", lm.converges(F, 0, along={delta: oo}))
lm.claim(
    "fang1995:lemma-1.3d/large-nu",
    lm.converges(F / nu, lm.InverseWishart(delta=delta, scale=K), along={nu: oo}),
)

B = lm.random("B", lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=lm.eye(p)))
lm.claim("fang1995:lemma-1.3e/large-nu1", lm.converges(B, lm.eye(p), along={nu_1: oo}))
lm.claim("fang1995:lemma-1.3e/large-nu2", lm.converges(B, 0, along={nu_2: oo}))

# Lemma 1.4, for the normal family. A_p = A + E / p tends to a random A, and Z_p = A_p Y_p, where Y_p is the
# p-th block of n rows in one long normal matrix. If Z_p converged in probability, Z_p - Z_2p would tend to 0.
A_limit, E = (lm.random(name, lm.Normal(mean=lm.eye(n), rowcov=lm.eye(n), colcov=lm.eye(n))) for name in "AE")
Y = lm.random("Y", lm.Normal(mean=0, rowcov=lm.eye(2 * n * p), colcov=lm.eye(r)))
Z_p, Z_2p = ((A_limit + E / k) * Y[n * (k - 1) : n * k, :] for k in (p, 2 * p))
lm.erratum(
    "fang1995:lemma-1.4",
    printed=lm.converges(Z_p - Z_2p, 0, along={p: oo}),
    corrected=lm.converges(
        Z_p, lm.Normal(mean=0, rowcov=A_limit * A_limit.T, colcov=lm.eye(r)), along={p: oo}
    ),
    why="The lemma says that Z_p converges in probability, but its hypotheses fix only the law of each Z_p, "
    "and independent draws meet them. It converges in law, which is all that chapter 5 uses. Theorem 6.3 "
    "and (6.54) use more, and hold for another reason.",
    scope="instances",
)
