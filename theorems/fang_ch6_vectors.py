"""Fang (1995), Lemma 6.5: a sequence of random vectors and its coordinates.

The criteria are checked on vectors in which one coordinate is h on an event of probability about 1 / j.
"""

from sympy import Piecewise, Rational, Sum, Symbol, oo, sqrt

import lemmata as lm

j, m = lm.dims("j m")
h = lm.scalar("h")
z = lm.random("z", lm.Normal(mean=0, rowcov=1, colcov=1))
rare = Piecewise((1, z**2 < 1 / j**2), (0, True))
heights = {"low": {h: j ** Rational(1, 4)}, "just too high": {h: sqrt(j)}, "high": {h: j}}
coordinates, limits = [z + z**2 / j, h * rare], [z, 0]
X_j, X = (lm.blocks([[entry] for entry in column]) for column in (coordinates, limits))

lm.claim(
    "fang1995:lemma-6.5a/criterion",
    lm.iff(
        lm.converges(X_j, X, along={j: oo}, mode="L2"),
        lm.converges(
            lm.blocks([[lm.E((a - b) ** 2)] for a, b in zip(coordinates, limits, strict=True)]),
            0,
            along={j: oo},
        ),
    ),
    cases=heights,
)
# These sequences are uniformly integrable just if their means over the spike's event vanish.
lm.claim(
    "fang1995:lemma-6.5b/criterion",
    lm.iff(
        lm.converges(lm.E(X_j.T * X_j * rare), 0, along={j: oo}),
        lm.converges(lm.blocks([[lm.E(a**2 * rare)] for a in coordinates]), 0, along={j: oo}),
    ),
    cases=heights,
)

# The proof's two displays are means of these, which hold for any vector.
x, i, index = lm.matrix("x", m, 1), lm.dims("i"), Symbol("l", integer=True)
lm.claim(
    "fang1995:lemma-6.5a/sum",
    lm.equal(x.T * x, Sum(x[index, 0] ** 2, (index, 0, m - 1))),
    scope="proof step",
)
lm.claim(
    "fang1995:lemma-6.5b/bound", lm.at_most(x[i - 1, 0] ** 2, x.T * x), given=[i <= m], scope="proof step"
)
