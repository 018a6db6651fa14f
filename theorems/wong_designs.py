"""Wong & Clarke (2004): what particular statistics show. The example, Figure 1, and sections 1 and 3."""

from sympy import floor, oo, pi

import lemmata as lm
from lemmata.models.weights import (
    IID,
    J,
    U,
    Y,
    c,
    extra,
    first,
    information,
    innovations,
    j,
    k,
    n,
    posterior_weights,
    recent,
    shared,
    sigma,
    whitener,
)

along = {n: oo}
iid = {"independent normal predictors": IID}
full = extra.Z.T * j.Psi**-1 * extra.Z
m = lm.dims("m")
unit = lm.eye(extra.p) / sigma**2

# ---------------------------------------------------------------- predictuals

past, now = j.Z[: n - 1, :], j.Z[n - 1, :]
precision = j.Gamma**-1 + past.T * past / sigma**2
prediction = now * precision**-1 * (j.Gamma**-1 * j.b + past.T * Y[: n - 1] / sigma**2)

# The paper does not give U. These are the errors of the smaller model's posterior predictive mean.
lm.claim(
    "wong2004:example-full-data/predictual",
    lm.equal(recent(1).T * (Y - j.nu) / whitener[n - 1, n - 1], Y[n - 1] - prediction),
    given=[n > 1],
)
lm.claim("wong2004:example-full-data", lm.equal(information(recent(n)), full))
lm.claim("wong2004:example-full-data/monotone", lm.at_most(information(first(m)), full), given=[m <= n])
lm.claim("wong2004:example-full-data/linear", lm.converges(full / n, unit, along), cases=iid)

# ---------------------------------------------------------------- Figure 1


def window(count):
    return full - information(first(n - count))


lm.claim(
    "wong2004:fig-1",
    lm.equal(information(recent(m)), innovations[n - m :, :].T * innovations[n - m :, :], window(m)),
    given=[m < n],
)
lm.claim("wong2004:fig-1/half", lm.converges(window(floor(n / 2)) / n, unit / 2, along), cases=iid)
lm.claim("wong2004:fig-1/quarter", lm.converges(window(floor(n / 4)) / n, unit / 4, along), cases=iid)
# So G'G stays near 5/σ², with the law of χ²(5)/σ².
lm.claim(
    "wong2004:fig-1/five",
    lm.converges(window(5) - extra.Z[n - 5 :, :].T * extra.Z[n - 5 :, :] / sigma**2, 0, along),
    cases=iid,
)


def early_signal(time, length):
    """A sequence whose added predictor is 0 but for one time, at which the shared one is 0."""
    spike = lm.eye(length)[:, time - 1]
    return {n: length, shared.p: 1, extra.p: 1, extra.Z: spike, shared.Z: lm.ones(length, 1) - spike}


# A window forgets: G'G falls when the last time in `m` leaves it, as from n - 1 to n in each of these cases.
lm.claim(
    "wong2004:fig-1/not-monotone",
    lm.less(window(m), information(first(n - 1)) - information(first(n - 1 - m))),
    cases={
        "n/2": early_signal(3, 5) | {m: 2},
        "n/4": early_signal(5, 6) | {m: 1},
        "5": early_signal(2, 7) | {m: 5},
    },
)

# ---------------------------------------------------------------- a fraction of the data

alpha_j = lm.define(r"\alpha_j", posterior_weights([j, k], j.S_true)[0])
# The rows are exchangeable, so the first third is as good as a third chosen at random.
third = {J: floor(n / 3), U: first(floor(n / 3)), c: 0}
dying = {shared.p: 1, extra.p: 1, shared.Z: lm.ones(n, 1), extra.Z: lm.eye(n)[:, 0]}

lm.erratum(
    "wong2004:sec-1-random-fraction",
    printed=lm.converges(alpha_j, 1, along),
    corrected=lm.iff(lm.converges(alpha_j, 1, along), lm.converges(lm.eigmax(information(U)), oo, along)),
    cases={"independent normal predictors": IID | third, "a predictor that dies out": dying | third},
    why="A fixed fraction of the data is said, as a generality, to assure consistency. It needs a condition "
    "on the design, which the paper presupposes later: if a predictor dies out, even the full data do not "
    "suffice.",
)
lm.claim(
    "wong2004:sec-1-random-fraction/linear",
    lm.converges(information(U) / n, unit / 3, along),
    cases={"independent normal predictors": IID | third},
)
lm.claim(
    "wong2004:sec-1-random-fraction/harmonic",
    lm.less(full, unit * pi**2 / 6),
    cases={"z_t = 1/t": {extra.p: 1, extra.Z: lm.table(lambda t, _: 1 / (t + 1), n, 1)}},
)

# ---------------------------------------------------------------- does (6) depend on U?

one, none = lm.ones(m, 1), lm.zeros(m, 1)
three_groups = {
    n: 3 * m,
    shared.p: 1,
    extra.p: 2,
    shared.Z: lm.blocks([[one], [none], [none]]),
    extra.Z: lm.blocks([[none, none], [one, none], [none, one]]),
}


def spread(U):
    return lm.eigmax(information(U)) / lm.eigmin(information(U))


lm.claim(
    "wong2004:sec-3-conjecture-condition-6/full-data",
    lm.equal(spread(lm.eye(n)), 1),
    cases={"three groups": three_groups},
)
lm.erratum(
    "wong2004:sec-3-conjecture-condition-6",
    printed=lm.order(spread(first(2 * m + 1)), 1, {m: oo}),
    corrected=lm.equal(spread(first(2 * m + 1)), m),
    cases={"three groups, and one case of the last": three_groups},
    why="The authors suspect that (6) holds whenever U has rank enough, if it holds for the full data. With "
    "three groups of m cases it does so, but a U that keeps one case of the last group makes the ratio m.",
)
