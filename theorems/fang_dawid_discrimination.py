"""Fang & Dawid (1993), and chapter 3 of Fang (1995): when binary sequences are told apart perfectly.

The theorems are about all measures. They are checked on measures that spread a continuous part evenly over
the N = 2^n cells and have a few atoms, and on products of Bernoulli laws.
"""

from sympy import Eq, Max, Piecewise, Product, Rational, S, Sum, Symbol, gamma, log, oo, sign, sqrt

import lemmata as lm
from lemmata.models import dirichlet as model
from lemmata.models.dirichlet import A, B, Beta, bernoulli, cell, chosen, dirichlet, n, observed_cell, uniform

N = lm.dims("N")
refined = {N: oo}
i = Symbol("i", integer=True, positive=True)
y, c = lm.scalar("y", above=0), lm.scalar("c", above=0)
u, v = uniform("u"), uniform("v")
#: The scopes of an almost sure limit here, which is tested in probability only.
IN_PROBABILITY = ["instances", "consequence"]


def column(*entries):
    return lm.blocks([[entry] for entry in entries])


def drawn(name, law, masses, total):
    """The probability of a cell of each kind."""
    return [lm.random(f"{name}_{j + 1}", law(mass, total)) for j, mass in enumerate(masses)]


def indicator(event):
    return Piecewise((1, event), (0, True), evaluate=False)


# ---------------------------------------------------------------- Brown's limit (thesis, section 1.1)

# With N cells of mass c, p_N is the chance that the observation's cell is likelier in its own group than
# in the other. So p_N tends to 1 just when the indicator of that event does, in probability.
first, second = (lm.random(name, cell(c, N * c)) for name in (r"\theta", r"\phi"))
correct = lm.random(r"\theta^*", observed_cell(c, N * c)) > second
p_N = lm.define("p_N", N * lm.E(Max(first, second)) / 2)
lm.claim("fang1995:sec-1.1-brown-limit/chance", lm.equal(p_N, lm.P(correct)), given=[N > 1])
lm.claim(
    "fang1995:sec-1.1-brown-limit/flat",
    lm.equal(p_N, 1 - N / (4 * N - 2)),
    given=[N > 1],
    cases={"unit masses": {c: 1}},
)
lm.erratum(
    "fang1995:sec-1.1-brown-limit",
    printed=lm.converges(indicator(correct), 1, along=refined),
    corrected=lm.converges(indicator(correct), 1, along={N: oo, c: A / N}),
    why="Equal parameters are not enough: if they are all 1, p_n tends to 3/4. They must also tend to 0, as "
    "they do under the uniform refinement that chapter 3 names. Nothing later rests on this paraphrase.",
    scope="instances",
)

# ---------------------------------------------------------------- section 2

a, b, z = lm.scalar("a", above=0), lm.scalar("b", above=0), lm.scalar("z")


def summed(term):
    """Over an array with one entry z + a / 3N, N - 1 more of a / 3N, and N^2 of 2a / 3N^2."""
    return term(z + a / (3 * N)) + (N - 1) * term(a / (3 * N)) + N**2 * term(2 * a / (3 * N**2))


sums = column(summed(lambda x: 1 / gamma(x)), summed(lambda x: gamma(b) / (gamma(x) * gamma(b - x))))
lm.claim(
    "fang1993:lemma-2",
    lm.iff(lm.converges(sums, column(a + z, a + z), along=refined), lm.equal(z, 0)),
    given=[b >= a + z],
    cases={"the largest entry vanishes": {z: 0}, "one entry stays": {z: S.Half}},
    require="computed",
)

# A product of Bernoulli laws with mass A, and an atom of mass m at the sequence of zeros.
q, m = lm.scalar("q", above=0), lm.scalar("m")
largest = Max(A * Max(q, 1 - q) ** n, m + A * (1 - q) ** n)
ones = lm.dims("s")  # The number of ones in a cell.
lm.claim(
    "fang1993:eq-2.2/other-cells",
    lm.at_most(A * q**ones * (1 - q) ** (n - ones), A * Max(q, 1 - q) ** n),
    given=[q < 1, ones <= n],
    scope="instances",
)
lm.claim(
    "fang1993:eq-2.2",
    lm.iff(lm.converges(largest, 0, along={n: oo}), lm.equal(m, 0)),
    given=[q < 1],
    cases={"no atom": {m: 0}, "an atom": {m: c}},
    require="computed",
)
lm.claim(
    "fang1993:eq-2.2/atom",
    lm.converges(largest, m, along={n: oo}),
    given=[q < 1, m >= 0],
    require="computed",
    scope="instances",
)

# θ*, the probability of the observation's own cell, is drawn below as (2.4) says: first the cell, by its
# mass, and then its probability. That is alike in law to drawing the probabilities and then the cell.
masses = [lm.scalar(f"a_{j}", above=0) for j in (1, 2, 3, 4)]
total, theta = sum(masses), dirichlet(r"\theta", masses)
by_mass = chosen(v, [mass / total for mass in masses], drawn(r"\theta^*", observed_cell, masses, total))
lm.claim(
    "fang1993:eq-2.5/size-biased",
    lm.distributed(chosen(u, theta, theta), by_mass),
    # Large masses make the cells alike, and would hide a wrong weight.
    cases={"any masses": {}, "small ones": dict(zip(masses, (0.05, 0.1, 0.3, 1.2), strict=True))},
)

# Half of the cells share a third of the mass, and half the rest.
uneven = [2 * A / (3 * N), 4 * A / (3 * N)]
theta_star = chosen(u, [Rational(1, 3)], drawn(r"\theta^*", observed_cell, uneven, A))
lm.claim("fang1993:eq-2.5", lm.converges(theta_star, Beta(1, A), along=refined), scope="instances")
lm.claim(
    "fang1993:eq-2.5/density",
    lm.converges(
        sum(N / 2 * model.observed_density(y, mass, A) for mass in uneven),
        A * (1 - y) ** (A - 1),
        along=refined,
    ),
    given=[y < 1],
    require="computed",
    scope="instances",
)

# β is even. In group 2 the observation falls in either half of the cells with equal chance.
Lambda_1 = theta_star / lm.random(r"\phi", cell(B / N, B))
Lambda_2 = chosen(u, [S.Half], drawn(r"\theta", cell, uneven, A)) / lm.random(
    r"\phi^*", observed_cell(B / N, B)
)
lm.claim("fang1993:thm-1", lm.converges(Lambda_1, oo, refined, "almost surely"), scope=IN_PROBABILITY)
lm.claim("fang1993:thm-1/group-2", lm.converges(Lambda_2, 0, refined, "almost surely"), scope=IN_PROBABILITY)

# Three cells, of which α gives no mass to the last. Λ_0 is 1.
a_1, a_2, b_1, b_2, b_3 = (lm.scalar(name, above=0) for name in ("a_1", "a_2", "b_1", "b_2", "b_3"))
mean_reciprocal = sum(
    mass / (a_1 + a_2) * lm.E(phi / lm.random(rf"\theta^*_{j}", observed_cell(mass, a_1 + a_2)))
    for j, mass, phi in zip((1, 2), (a_1, a_2), dirichlet(r"\phi", [b_1, b_2, b_3]), strict=False)
)
lm.erratum(
    "fang1993:thm-1/martingale",
    printed=lm.equal(mean_reciprocal, 1),
    corrected=lm.equal(mean_reciprocal, 1 - b_3 / (b_1 + b_2 + b_3)),
    why="The proof calls 1 / Λ_n a martingale in group 1. Its mean falls wherever β has mass in a cell and "
    "α has none, so in general it is a supermartingale. That converges too, and the theorem stands.",
    scope="instances",
)

# ---------------------------------------------------------------- section 3

# α has continuous mass λ and an atom m at ξ. β has continuous mass μ, an atom k at ξ and an atom l at η.
lam, mu, k, l = (lm.scalar(name) for name in (r"\lambda", r"\mu", "k", "l"))
alpha, beta = [m + lam / N, lam / N, lam / N], [k + mu / N, l + mu / N, mu / N]
size_alpha, size_beta = lam + m, mu + k + l
continuous = [lam > 0, mu > 0]


def under_alpha(values):
    """The value at the cell of ξ, at that of η or at any other, where an observation from group 1 falls."""
    return chosen(u, [mass / size_alpha for mass in alpha], values)


def under_beta(values):
    return chosen(v, [mass / size_beta for mass in beta], values)


own_1 = under_alpha(drawn(r"\theta^*", observed_cell, alpha, size_alpha))
other_1 = under_alpha(drawn(r"\phi", cell, beta, size_beta))
own_2 = under_beta(drawn(r"\phi^*", observed_cell, beta, size_beta))
other_2 = under_beta(drawn(r"\theta", cell, alpha, size_alpha))
atoms = {
    "no atoms": {m: 0, k: 0, l: 0},
    "distinct atoms": {m: a, k: 0, l: b},
    "a shared atom": {m: a, k: b, l: 0},
}
lm.claim(
    "fang1993:thm-3",
    lm.iff(
        lm.converges(column(other_1 / own_1, other_2 / own_2), 0, refined, "almost surely"),
        lm.equal(m * k, 0),
    ),
    given=continuous,
    cases=atoms,
    scope=IN_PROBABILITY,
)
# The largest mass that β gives a cell other than that of its largest atom.
beyond = Max(*beta[1:])
lm.erratum(
    "fang1993:thm-3/remaining-cells",
    printed=lm.converges(beyond, 0, along=refined),
    corrected=lm.converges(beyond, l, along=refined),
    given=[mu > 0, l >= 0],
    why="Outside the cells of the M largest atoms of β, the largest mass tends to the next atom's, not to 0. "
    "The bound (3.13) that the proof needs still follows from (3.11).",
    scope="instances",
)

lm.claim(
    "fang1993:eq-3.20",
    lm.converges(lm.random(r"\theta", cell(alpha[0], size_alpha)), Beta(m, lam), along=refined),
    given=[lam > 0, m > 0],
    scope="instances",
)
Psi_1 = lm.random(r"\Psi_1", Beta(m, lam))
lm.claim(
    "fang1993:eq-3.20/eq-3.19", lm.at_most(lm.P(Psi_1 > y), m / (size_alpha * y)), given=[lam > 0, m > 0]
)
# With k = 1, this c_3 makes the probability in (3.18) c_1 / 4.
c_1 = m / (2 * size_alpha)
c_3 = 1 - (1 - c_1 / 4) ** (1 / mu)
lm.claim(
    "fang1993:eq-3.20/eq-3.18",
    lm.equal(lm.P(lm.random(r"\Psi_2", Beta(1, mu)) < c_3), c_1 / 4),
    given=[*continuous, m > 0],
    scope="instances",
)
odds = lm.define(r"\Lambda_n", own_1 / other_1)
lm.claim(
    "fang1993:eq-3.20/bound",
    lm.at_most(lm.P(odds > 4 / (c_1 * c_3)), 1 - c_1),
    given=[*continuous, m > 0],
    cases={"after twenty digits": {N: 2**20, k: 1, l: 0}},
)

# ---------------------------------------------------------------- section 4

seen = [chosen(u, theta, [int(j == at) for j in range(4)]) for at in (0, 2)]
lm.claim(
    "fang1993:sec-4-training-data/posterior",
    lm.distributed(theta[2], cell(masses[2] + seen[1], total + 1), on=seen),
    scope="instances",
)

# The classifier's formula, against Bayes's theorem for sequences of two digits.
chances = Rational(1, 3), Rational(4, 5)
cells = [(0, 0), (0, 1), (1, 0), (1, 1)]
base = [(chances[0] if x else 1 - chances[0]) * (chances[1] if w else 1 - chances[1]) for x, w in cells]
prior = dict(zip(cells, dirichlet(r"\theta", [A * each for each in base]), strict=True))
training = [(0, 1), (1, 1), (0, 1)]
likelihood = prior[0, 1] ** 2 * prior[1, 1]
new = lm.scalar("x_1"), lm.scalar("x_2")
at_new = sum(indicator(Eq(new[0], x) & Eq(new[1], w)) * prior[x, w] for x, w in cells)
design = {n: 2, model.N_1: 3, model.Z: lm.blocks(training), model.a: column(*chances)}
lm.claim(
    "fang1993:sec-4-training-data/predictive",
    lm.equal(model.log_predictive_1, log(lm.E(at_new * likelihood) / lm.E(likelihood))),
    cases={f"x = {x}": {**design, model.x: column(*x), **dict(zip(new, x, strict=True))} for x in cells},
    require="computed",
)

# Training gives a new common atom only if a case falls on an atom of the other group, or on one of its cases.
# These are the chances of that for one case from each group.
collision = sum(times * x * w for times, x, w in zip((1, 1, N - 2), alpha, beta, strict=True))
on_an_atom = (sign(k) * alpha[0] + sign(l) * alpha[1]) / size_alpha + sign(m) * beta[0] / size_beta
lm.claim(
    "fang1993:sec-4-training-data",
    lm.iff(
        lm.converges(on_an_atom + collision / (size_alpha * size_beta), 0, along=refined), lm.equal(m * k, 0)
    ),
    given=continuous,
    cases=atoms,
)

# ---------------------------------------------------------------- section 5

marginals = [(x / size_alpha, w / size_beta) for x, w in zip(alpha, beta, strict=True)]
# 1 / (1 + Γ) in group 1 and Γ / (1 + Γ) in group 2, since Γ itself may be 0 or infinite.
errors = column(
    under_alpha([w / (x + w) for x, w in marginals]), under_beta([x / (x + w) for x, w in marginals])
)
lm.claim(
    "fang1993:thm-4a",
    lm.iff(lm.converges(errors, 0, refined, "almost surely"), lm.equal(lam * mu + m * k, 0)),
    given=[mu > 0],
    cases={
        "an atom against the rest": {lam: 0, m: a, k: 0, l: b},
        "distinct atoms, with continuous parts": {lam: c, m: a, k: 0, l: b},
        "a shared atom": {lam: 0, m: a, k: b, l: 0},
    },
    scope=IN_PROBABILITY,
)
logs = [log(x / w) for x, w in marginals]
lm.claim(
    "fang1993:thm-4b",
    lm.iff(
        lm.order(column(under_alpha(logs), under_beta(logs)), 1, along=refined),
        lm.equal(column(sign(m), 0), column(sign(k), sign(l))),
    ),
    given=continuous,
    cases={**atoms, "an atom of β alone": {m: 0, k: 0, l: b}},
)
lm.claim(
    "fang1993:thm-4b/one-sided",
    lm.converges(
        under_alpha([indicator(x > sqrt(N) * w) for x, w in marginals]),
        indicator(u < m / size_alpha),
        refined,
    ),
    given=continuous,
    cases={"an atom of α alone": {m: a, k: 0, l: 0}},
)

# Digit i is 1 with chance 1/2 under α and 1/2 + d_i under β. The mean of 1 / sqrt(Γ_n) in group 1 is the
# product of the digits' affinities. By Kakutani's theorem, singularity means that the d_i^2 sum to oo.
power = lm.scalar("r")
d = 1 / (4 * i**power)
affinity = Product((sqrt(1 + 2 * d) + sqrt(1 - 2 * d)) / 2, (i, 1, n))
tilted = column(*(S.Half + d.subs(i, j) for j in (1, 2)))
lm.claim(
    "fang1993:thm-4a/affinity",
    lm.equal(sum(sqrt(bernoulli(column(*x), tilted) / 4) for x in cells), affinity),
    given=[power >= 0],
    cases={"two digits": {n: 2}},
)
lm.claim(
    "fang1993:thm-4a/bernoulli",
    lm.iff(lm.converges(affinity, 0, along={n: oo}), lm.converges(Sum(d**2, (i, 1, n)), oo, along={n: oo})),
    cases={"d = 1/4": {power: 0}, "d = 1 / 4i": {power: 1}},
)

# ---------------------------------------------------------------- section 6

# A joint Dirichlet law on the group and one digit: the cells are (1, 0), (2, 0), (1, 1) and (2, 1).
psi = dirichlet(r"\psi", [a_1, b_1, a_2, b_2])
pi_1 = lm.define(r"\pi_1", psi[0] + psi[2])
parts = [lm.define(r"\theta", psi[0] / pi_1), lm.define(r"\phi", psi[1] / (psi[1] + psi[3])), pi_1]
laws = Beta(a_1, a_2), Beta(b_1, b_2), Beta(a_1 + a_2, b_1 + b_2)
lm.claim(
    "fang1993:sec-6-joint-dirichlet",
    lm.distributed(column(*parts), column(*(lm.random(f"Y_{j + 1}", law) for j, law in enumerate(laws)))),
    scope="instances",
)
share = lm.random(r"\pi_1", observed_cell(A, A + B))
lm.claim(
    "fang1993:sec-6-joint-dirichlet/odds",
    lm.converges(share / (1 - share) * Lambda_1, oo, refined, "almost surely"),
    scope=IN_PROBABILITY,
)
