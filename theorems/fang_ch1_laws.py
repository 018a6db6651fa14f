"""Fang (1995), section 1.3: the matrix laws, their mixtures and their images."""

from sympy import S, beta, exp, gamma, pi, sqrt

import lemmata as lm

n, p, k, l = lm.dims("n p k l")
delta, nu = lm.scalar(r"\delta", above=0), lm.scalar(r"\nu", above=0)
nu_1, nu_2 = lm.scalar(r"\nu_1", above=0), lm.scalar(r"\nu_2", above=0)
I_n, I_p = lm.eye(n), lm.eye(p)
Sigma = lm.matrix(r"\Sigma", p, p, "positive definite")
K = lm.matrix("K", p, p, "positive semidefinite")


def computed(name, statement, **more):
    lm.claim(f"fang1995:{name}", statement, require="computed", **more)


# The matrix normal. Its covariance is that of the stacked rows.
M, A, B = lm.matrix("M", n, p), lm.matrix("A", n, k), lm.matrix("B", l, p)
Z = lm.random("Z", lm.Normal(mean=0, rowcov=lm.eye(k), colcov=lm.eye(l)))
computed(
    "sec-1.3-matrix-normal", lm.distributed(M + A * Z * B, lm.Normal(mean=M, rowcov=A * A.T, colcov=B.T * B))
)
Lambda = lm.matrix(r"\Lambda", n, n, "positive definite")
Y = lm.random("Y", lm.Normal(mean=M, rowcov=Lambda, colcov=Sigma))
computed(
    "sec-1.3-matrix-normal/stacked",
    lm.distributed(lm.vec(Y.T), lm.Normal(mean=lm.vec(M.T), rowcov=lm.kron(Lambda, Sigma), colcov=1)),
)

# The Wishart
rows = lm.random("Z", lm.Normal(mean=0, rowcov=I_n, colcov=K))
computed("sec-1.3-wishart", lm.distributed(rows.T * rows, lm.Wishart(nu=n, scale=K)))
x = lm.random("x", lm.Wishart(nu=nu, scale=1))
computed(
    "sec-1.3-wishart/chi-square",
    lm.equal(lm.density(x), x ** (nu / 2 - 1) * exp(-x / 2) / (2 ** (nu / 2) * gamma(nu / 2))),
)

# A leading block has the same degrees of freedom.
for name, law, require in [
    ("inverse-wishart", lambda scale: lm.InverseWishart(delta=delta, scale=scale), "computed"),
    ("wishart", lambda scale: lm.Wishart(nu=nu, scale=scale), "computed"),
    ("f", lambda scale: lm.MatrixF(nu=nu, delta=delta, scale=scale), "computed"),
    ("beta", lambda scale: lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=scale), "simulated"),
]:
    lm.claim(
        f"fang1995:sec-1.3-marginal-consistency/{name}",
        lm.distributed(lm.random("S", law(Sigma))[:k, :k], law(Sigma[:k, :k])),
        given=[k <= p],
        require=require,
    )
T = lm.random("T", lm.MatrixT(delta=delta, rowscale=Lambda, colscale=Sigma))
computed(
    "sec-1.3-marginal-consistency/t",
    lm.distributed(T[:l, :k], lm.MatrixT(delta=delta, rowscale=Lambda[:l, :l], colscale=Sigma[:k, :k])),
    given=[l <= n, k <= p],
)

# The matrix t and the matrix F are mixtures in two ways each.
standard_t = lm.MatrixT(delta=delta, rowscale=I_n, colscale=I_p)
standard_f = lm.MatrixF(nu=nu, delta=delta, scale=I_p)
Phi = lm.random(r"\Phi", lm.InverseWishart(delta=delta, scale=I_p))
Phi_n = lm.random(r"\Lambda", lm.InverseWishart(delta=delta, scale=I_n))
Psi = lm.random(r"\Lambda", lm.Wishart(nu=nu, scale=I_p))
for name, mixture, law, given in [
    ("t-mixtures/columns", lm.Normal(mean=0, rowcov=I_n, colcov=Phi), standard_t, []),
    ("t-mixtures/rows", lm.Normal(mean=0, rowcov=Phi_n, colcov=I_p), standard_t, []),
    ("f-mixtures/wishart", lm.Wishart(nu=nu, scale=Phi), standard_f, []),
    ("f-mixtures/inverse-wishart", lm.InverseWishart(delta=delta, scale=Psi), standard_f, [nu > p - 1]),
]:
    computed(f"sec-1.3-{name}", lm.distributed(lm.random("U", mixture), law), given=given)
lm.claim(
    "fang1995:sec-1.3-f-mixtures/singular",
    lm.distributed(
        lm.random(
            "U", lm.InverseWishart(delta=delta, scale=lm.random(r"\Lambda", lm.Wishart(nu=n, scale=I_p)))
        ),
        lm.MatrixF(nu=n, delta=delta, scale=I_p),
    ),
    given=[n < p],
)

# With one column they are the textbook's laws: the multivariate t, Fisher's F and the beta.
t = sqrt(delta) * lm.random("T", lm.MatrixT(delta=delta, rowscale=I_n, colscale=1))
t_constant = gamma((delta + n) / 2) / (gamma(delta / 2) * (delta * pi) ** (n / 2))
computed(
    "sec-1.3-scalar-cases/t",
    lm.equal(lm.density(t), t_constant * (1 + t.T * t / delta) ** (-(delta + n) / 2)),
)
f = delta / nu * lm.random("U", lm.MatrixF(nu=nu, delta=delta, scale=1))
f_kernel = (nu / delta) ** (nu / 2) * f ** (nu / 2 - 1) * (1 + nu * f / delta) ** (-(nu + delta) / 2)
computed("sec-1.3-scalar-cases/f", lm.equal(lm.density(f), f_kernel / beta(nu / 2, delta / 2)))
v = lm.random("V", lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=1))
computed(
    "sec-1.3-scalar-cases/beta",
    lm.equal(lm.density(v), v ** (nu_1 / 2 - 1) * (1 - v) ** (nu_2 / 2 - 1) / beta(nu_1 / 2, nu_2 / 2)),
)

F = lm.random("U", standard_f)
computed(
    "sec-1.3-f-inverse",
    lm.distributed(F**-1, lm.MatrixF(nu=delta + p - 1, delta=nu - p + 1, scale=I_p)),
    given=[nu > p - 1],
)

# The matrix beta. A draw is singular unless both degrees of freedom are above p - 1.
standard_beta = lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=I_p)
regular, singular = [nu_1 > p - 1, nu_2 > p - 1], [nu_1 + nu_2 > p - 1, (nu_1 <= p - 1) | (nu_2 <= p - 1)]
S_1, S_2 = (
    lm.random("S_1", lm.Wishart(nu=nu_1, scale=Sigma)),
    lm.random("S_2", lm.Wishart(nu=nu_2, scale=Sigma)),
)
total = lm.define("S", S_1 + S_2)
D = lm.define("D", lm.cholesky(total))
share = D**-1 * S_1 * (D**-1).T
computed(
    "sec-1.3-beta-from-wishart/conditional",
    lm.distributed(S_1, lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=total), on=total),
    given=regular,
)
# The source allows any root D of S. These are the triangular one and the symmetric one.
for name, statement in [
    ("triangular", lm.distributed(share, standard_beta)),
    ("symmetric", lm.distributed(total**-S.Half * S_1 * total**-S.Half, standard_beta)),
    ("independent", lm.independent(share, total)),
]:
    computed(f"sec-1.3-beta-from-wishart/{name}", statement, given=regular, scope="instances")
lm.claim(
    "fang1995:sec-1.3-beta-from-wishart/singular",
    lm.distributed(share, standard_beta),
    given=singular,
    scope="instances",
)
computed(
    "sec-1.3-f-to-beta", lm.distributed((I_p + F) ** -1, lm.MatrixBeta(nu1=delta + p - 1, nu2=nu, scale=I_p))
)
reflection = lm.distributed(I_p - lm.random("V", standard_beta), lm.MatrixBeta(nu1=nu_2, nu2=nu_1, scale=I_p))
computed("sec-1.3-beta-reflection", reflection, given=regular)
lm.claim("fang1995:sec-1.3-beta-reflection/singular", reflection, given=singular)

# The standard laws are spherical or rotatable, so a scaled law does not depend on the roots of its scales.
U = lm.random("U", standard_t)
left, right = lm.matrix("A", l, n), lm.matrix("B", p, k)
computed(
    "sec-1.3-scale-modified/t",
    lm.distributed(
        left * U * right, lm.MatrixT(delta=delta, rowscale=left * left.T, colscale=right.T * right)
    ),
)
root = lm.matrix("B", p, p, "invertible")
for name, law, given in [
    ("wishart", lambda scale: lm.Wishart(nu=nu, scale=scale), []),
    ("inverse-wishart", lambda scale: lm.InverseWishart(delta=delta, scale=scale), []),
    ("f", lambda scale: lm.MatrixF(nu=nu, delta=delta, scale=scale), []),
    ("beta", lambda scale: lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=scale), regular),
]:
    scaled = root.T * lm.random("S", law(I_p)) * root
    computed(f"sec-1.3-scale-modified/{name}", lm.distributed(scaled, law(root.T * root)), given=given)

# A p × p matrix B between 0 and I has B² ≤ B. If its blocks are beta, its first diagonal entry gives this.
V = lm.random("V", lm.MatrixBeta(nu1=nu_1, nu2=nu_2, scale=lm.eye(2)))
lm.erratum(
    "fang1995:sec-1.3-scale-modified/infinite-beta",
    printed=lm.at_most(lm.E(V[0, 0] ** 2) + (p - 1) * lm.E(V[0, 1] ** 2), lm.E(V[0, 0])),
    needs=[p <= nu_1 + nu_2],
    given=[nu_1 > 1, nu_2 > 1],
    scope="consequence",
    why="The matrix beta is listed among the laws that extend to infinite arrays. The form shown as printed "
    "is not in the thesis, but that listing implies it for every p: it is the mean of B² ≤ B for the leading "
    "p × p block. It allows no array with more than ν1 + ν2 rows. No later result needs an infinite one.",
)

# Lemma 1.5
W = U * U.T
computed("lemma-1.5a", lm.distributed(W, lm.MatrixF(nu=p, delta=delta, scale=I_n)))
computed("lemma-1.5b", lm.distributed((I_n + W) ** -1, lm.MatrixBeta(nu1=delta + n - 1, nu2=p, scale=I_n)))
computed(
    "lemma-1.5c",
    lm.distributed(W**-1, lm.MatrixF(nu=delta + n - 1, delta=p - n + 1, scale=I_n)),
    given=[p >= n],
)
computed("lemma-1.5d", lm.distributed(U.T * U, lm.MatrixF(nu=n, delta=delta, scale=I_p)))
computed(
    "lemma-1.5e", lm.distributed((I_p + U.T * U) ** -1, lm.MatrixBeta(nu1=delta + p - 1, nu2=n, scale=I_p))
)
