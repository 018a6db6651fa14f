"""Fang (1995), section 1.4: matrix algebra."""

from sympy import S

import lemmata as lm

m, p, q = lm.dims("m p q")
I_p, I_q, half = lm.eye(p), lm.eye(q), S.Half

# Lemma 1.6, which supposes that the inverses exist.
A, F, B = lm.matrix("A", p, p), lm.matrix("F", p, p), lm.matrix("B", q, q)
C, D = lm.matrix("C", p, q), lm.matrix("D", q, p)
core = (B + B * D * A**-1 * C * B) ** -1

lm.claim(
    "fang1995:eq-1.1",
    lm.equal((A + C * B * D) ** -1, A**-1 - A**-1 * C * B * core * B * D * A**-1),
    require="proved",
)
lm.claim(
    "fang1995:eq-1.2", lm.equal(B * D * (A + C * B * D) ** -1, B * core * B * D * A**-1), require="proved"
)
lm.claim(
    "fang1995:eq-1.3",
    lm.equal((A + F) ** -1, A**-1 - A**-1 * F * (I_p + A**-1 * F) ** -1 * A**-1),
    require="proved",
)
lm.claim(
    "fang1995:eq-1.4",
    lm.equal((I_p + F) ** -1, I_p - F * (I_p + F) ** -1, I_p - (I_p + F) ** -1 * F),
    require="proved",
)
lm.claim(
    "fang1995:eq-1.5",
    lm.equal((I_p + D.T * D) ** -1, I_p - D.T * (I_q + D * D.T) ** -1 * D),
    require="proved",
)
lm.claim("fang1995:eq-1.6", lm.equal(D * (I_p + D.T * D) ** -1, (I_q + D * D.T) ** -1 * D), require="proved")

# Square roots
A, root = lm.matrix("A", m, m, "positive definite"), lm.matrix("B", m, m, "invertible")

lm.claim("fang1995:sec-1.4-inverse-root", lm.equal((A**-half).T * A**-half, A**-1), require="proved")
lm.erratum(
    "fang1995:sec-1.4-inverse-root/any-root",
    printed=lm.equal((root**-1).T * root**-1, A**-1),
    corrected=lm.equal(root**-1 * (root**-1).T, A**-1),
    given=[lm.equal(root.T * root, A)],
    why="Any B with B'B = A is admitted as a root, but the identity as printed needs the symmetric one. "
    "This is an ambiguity only: the symmetric root is the one that the later chapters use.",
    require="proved",
)

# Lemma 1.7
A, B = (lm.matrix(name, m, m, "positive semidefinite") for name in "AB")

lm.claim(
    "fang1995:lemma-1.7",
    lm.equal((A * B) ** half, A**half * B**half, B**half * A**half),
    given=[lm.equal(A * B, B * A)],
    require="proved",
)
