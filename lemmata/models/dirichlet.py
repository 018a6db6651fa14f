"""Binary sequences under Dirichlet-process priors: Fang (1995), chapter 3; Fang & Dawid (1993).

The law of a sequence is θ ~ D(α) in group 1 and φ ~ D(β) in group 2. The first n digits cut the sequences
into 2^n cells, whose probabilities are Dirichlet, with the masses that α or β gives them.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sympy import Eq, Piecewise, gamma, log

import lemmata as lm

# ---------------------------------------------------------------- the prior


def Beta(a: Any, b: Any) -> Any:
    return lm.MatrixBeta(nu1=2 * a, nu2=2 * b, scale=1)


def uniform(name: str) -> Any:
    return lm.random(name, Beta(1, 1))


def dirichlet(name: str, masses: Sequence[Any]) -> list[Any]:
    """The probabilities of some cells, by breaking a stick."""
    cells: list[Any] = []
    left = 1
    for i, mass in enumerate(masses[:-1]):
        share = lm.random(f"V^{{{name}}}_{i + 1}", Beta(mass, sum(masses[i + 1 :])))
        cells.append(left * share)
        left *= 1 - share
    return [lm.define(f"{name}_{i + 1}", cell) for i, cell in enumerate([*cells, left])]


def chosen(u: Any, chances: Sequence[Any], values: Sequence[Any]) -> Any:
    """The value of the cell in which the uniform u falls. The last cell takes whatever chance is left."""
    edges = accumulate(chances[: len(values) - 1])
    return Piecewise(
        *((value, u < edge) for value, edge in zip(values, edges, strict=False)),
        (values[-1], True),
        evaluate=False,
    )


def cell(mass: Any, total: Any) -> Any:
    """The law of a cell's probability."""
    return Beta(mass, total - mass)


def observed_cell(mass: Any, total: Any) -> Any:
    """The law of a cell's probability, given that an observation fell in it."""
    return Beta(mass + 1, total - mass)


def observed_density(y: Any, mass: Any, total: Any) -> Any:
    """One cell's term of (2.4), the density at y of the probability of the observation's own cell."""
    # This is 1 / B(mass, total - mass), written so that it is 0 where the cell has all the mass.
    constant = (total - mass) * gamma(total) / (gamma(mass) * gamma(total - mass + 1))
    return constant * y**mass * (1 - y) ** (total - mass - 1)


def predictive(mass: Any, total: Any, repeats: Any, cases: Any) -> Any:
    """The chance that a new case falls in a cell, when `repeats` training cases fell there (section 5)."""
    return (mass + repeats) / (total + cases)


# ---------------------------------------------------------------- the classifier

n, N_1, N_2 = lm.dims("n N_1 N_2")
#: The total masses of α and β.
A, B = lm.scalar("A", above=0), lm.scalar("B", above=0)
#: Under α / A the digits are independent, and digit k is 1 with chance a[k]; likewise under β / B.
a, b = lm.matrix("a", n, 1), lm.matrix("b", n, 1)
#: The training cases of the two groups, one in each row, and the new case. All their entries are 0 or 1.
Z, W, x = lm.matrix("Z", N_1, n), lm.matrix("W", N_2, n), lm.matrix("x", n, 1)
#: The prior probability of group 1.
pi_1 = lm.scalar(r"\pi_1", above=0)


def bernoulli(digits: Any, chances: Any) -> Any:
    """The probability of a column of digits, if they are independent."""
    ones = lm.ones(digits.shape[0], 1)
    return lm.det(lm.diag(digits) * lm.diag(chances) + lm.diag(ones - digits) * lm.diag(ones - chances))


def repeats(cases: Any, digits: Any, name: str) -> Any:
    """How many rows equal the column of digits. It has no value if a count shows that they are not binary."""
    count, length = cases.shape
    across, down = lm.ones(length, 1), lm.ones(count, 1)
    distances = cases * (across - 2 * digits) + down * (across.T * digits)
    excess = lm.trace(cases * cases.T) - down.T * cases * across + digits.T * (digits - across)
    return Piecewise(
        (count - lm.rank(lm.diag(distances)), Eq(lm.define(rf"\text{{non-binary}}({name})", excess), 0))
    )


#: The log of the probability of x in each group, given its training cases.
log_predictive_1 = lm.define(r"\ell_1", log(predictive(A * bernoulli(x, a), A, repeats(Z, x, "Z, x"), N_1)))
log_predictive_2 = lm.define(r"\ell_2", log(predictive(B * bernoulli(x, b), B, repeats(W, x, "W, x"), N_2)))
#: The log of the likelihood ratio Γ'_n, and of the odds, in favour of group 1.
log_ratio = lm.define(r"\log\Gamma'_n", log_predictive_1 - log_predictive_2)
log_odds = lm.define(r"\text{log odds}", log(pi_1 / (1 - pi_1)) + log_ratio)
