"""Fang & Dawid (1993), and chapter 3 of Fang (1995): densities and chances under a Dirichlet process."""

from sympy import Integral, Rational, S, oo

import lemmata as lm
from lemmata.models.dirichlet import (
    N_1,
    N_2,
    A,
    B,
    cell,
    dirichlet,
    observed_cell,
    observed_density,
    predictive,
)

k, N = lm.dims("k N")  # N is the number of cells, which is 2^n after n digits.
y, t = lm.scalar("y", above=0), lm.scalar("t", above=0)
masses = a_1, a_2, a_3 = [lm.scalar(f"a_{i}", above=0) for i in (1, 2, 3)]
total, theta = sum(masses), dirichlet(r"\theta", masses)

# ---------------------------------------------------------------- section 2

b_1, b_2 = lm.scalar("b_1", above=0), lm.scalar("b_2", above=0)
lower, higher = lm.random("Z_1", cell(b_1, B)), lm.random("Z_2", cell(b_2, B))
lm.claim(
    "fang1993:lemma-1",
    lm.at_most(lm.P(higher <= t), lm.P(lower <= t)),
    given=[b_1 < b_2, b_2 < B],
    require="computed",
)

# The observation falls in cell i with chance θ_i, so the left side gives the moments of θ*.
# These are those of a mixture, whose parts have the terms of (2.4) for densities. With k = 1 the mass is 1.
parts = [lm.random(rf"\theta^*_{i + 1}", observed_cell(mass, total)) for i, mass in enumerate(masses)]
lm.claim(
    "fang1993:eq-2.4/mixture",
    lm.equal(
        lm.E(sum(each**k for each in theta)),
        sum(mass / total * lm.E(part ** (k - 1)) for mass, part in zip(masses, parts, strict=True)),
    ),
    given=[k <= 6],
    require="computed",
    scope="instances",
)
lm.claim(
    "fang1993:eq-2.4",
    lm.equal(a_1 / total * lm.density(parts[0]), observed_density(parts[0], a_1, total)),
    require="computed",
    scope="instances",
)

# ---------------------------------------------------------------- section 3

# α has a continuous part, spread evenly over the N cells, and two atoms.
lam, m_1, m_2 = lm.scalar(r"\lambda"), lm.scalar("m_1", above=0), lm.scalar("m_2", above=0)


def limit_density(*atoms):
    """(3.1)."""
    whole = lam + sum(atoms)
    return lam * (1 - y) ** (whole - 1) + sum(observed_density(y, atom, whole) for atom in atoms)


whole = lam + m_1 + m_2
lm.claim(
    "fang1993:thm-2",
    lm.converges(
        (N - 2) * observed_density(y, lam / N, whole)
        + sum(observed_density(y, atom + lam / N, whole) for atom in (m_1, m_2)),
        limit_density(m_1, m_2),
        along={N: oo},
    ),
    given=[lam > 0, y < 1],
    require="computed",
    scope="instances",
)
lm.claim(
    "fang1993:thm-2/mass",
    lm.equal(Integral(limit_density(m_1, m_2), (y, 0, 1)), 1),
    cases={
        "mixed": {lam: 1, m_1: Rational(3, 4), m_2: Rational(1, 4)},
        "discrete": {lam: 0, m_1: 2, m_2: Rational(2, 3)},
    },
    require="computed",
)
lm.erratum(
    "fang1993:thm-2/lone-atom",
    printed=lm.equal(Integral(limit_density(m_1), (y, 0, 1)), 1),
    given=[lam >= 0],
    needs=[lam > 0],
    why="The limit is said to be non-degenerate for every α. If α is a single atom, the observation's cell "
    "has probability 1 and (3.1) is 0 throughout. The theorem holds for every other α.",
    require="computed",
    scope="instances",
)

# The first two cells hold the M = 2 largest atoms of β.
elsewhere = lm.E(1 - theta[0] - theta[1])
lm.erratum(
    "fang1993:eq-3.15",
    printed=lm.equal(elsewhere, 1 - (a_1 + a_2)),
    corrected=lm.equal(elsewhere, 1 - (a_1 + a_2) / total),
    why="The masses have to be divided by the total mass of α, as they are in (3.22), and the bound d in "
    "(3.12) scaled to match. Theorem 3 is unaffected.",
    require="computed",
    scope="instances",
)

# The chance of B, and those of A given B and given its complement.
of_B, c_0 = lm.scalar("p_B", above=0), lm.scalar("c_0", above=0)
inside, outside = lm.scalar("p_{A|B}"), lm.scalar(r"p_{A|\bar B}")
lm.claim(
    "fang1993:eq-3.17",
    lm.less(abs(inside - (inside * of_B + outside * (1 - of_B))), 2 * c_0),
    given=[inside >= 0, inside <= 1, outside >= 0, outside <= 1, of_B <= 1, c_0 < S.Half, of_B > 1 - c_0],
    require="computed",
)

# ---------------------------------------------------------------- section 5

# α and β are equivalent: each is spread evenly, but for a share w on one atom. The ratio diverges just when
# the new case repeats a training case of its own group, and none of the other's, away from that atom.
w = lm.scalar("w")
own = lm.random(r"\theta^*", observed_cell((1 - w) * A / N, A))
other = lm.random(r"\phi^*", cell((1 - w) * B / N, B))
diverges = (N - 1) / N * (1 - w) * lm.E(1 - (1 - own) ** N_1) * lm.E((1 - other) ** N_2)
lm.erratum(
    "fang1993:sec-5-training-probability",
    printed=lm.converges(diverges, N_1 / (A + N_1), along={N: oo}),
    corrected=lm.converges(diverges, (1 - w) * N_1 / (A + N_1), along={N: oo}),
    given=[w >= 0, w < 1],
    why="The probability is right for measures with no atoms. Equivalent measures share any atom that "
    "they have, so it must be multiplied by the continuous share of α, and more training does not then "
    "make discrimination perfect. The paper's own example has no atoms.",
    require="computed",
    scope="instances",
)
r = lm.scalar("r")
lm.claim(
    "fang1993:sec-5-training-probability/repeat",
    lm.iff(
        lm.converges(predictive(A / N, A, r, N_1) / predictive(B / N, B, 0, N_2), oo, along={N: oo}),
        lm.less(0, r),
    ),
    cases={"repeats no training case": {r: 0}, "repeats one": {r: 1}, "repeats them all": {r: N_1}},
    require="computed",
)
