"""How often true limits pass and near misses are refuted, over several seeds, and what a check costs."""

import time
from collections import Counter

from sympy import Rational, exp, log, oo, sqrt

import lemmata as lm

SEEDS = 10
n, p = lm.dims("n p")
delta, a = lm.scalar(r"\delta", above=0), lm.scalar("a", above=0)
far = {p: oo}
U = lm.random("U", lm.MatrixT(delta=delta, rowscale=lm.eye(n), colscale=lm.eye(p)))
x = lm.random("x", lm.Normal(mean=0, rowcov=a * lm.eye(p), colcov=1))
hat, total = U * (lm.eye(p) + U.T * U) ** -1 * U.T, lm.ones(1, p) * x / sqrt(p)

# Each row is a claim, an error, and the claim as a function of whether it has that error.
ROWS = [
    ("(1 + a/p)^p → e^a", "0.1% off", lambda e: lm.converges((1 + a / p) ** p, exp(a) * (1 + e / 1000), far)),
    ("U(I + U'U)⁻¹U' → I", "0.1% off", lambda e: lm.converges(hat, (1 + e / 1000) * lm.eye(n), far)),
    ("its gap is O(1/p)", "p^-1.01", lambda e: lm.order(lm.eye(n) - hat, p ** (-1 - e / 100), far)),
    ("its gap is O(1/p)", "1/(p log p)", lambda e: lm.order(lm.eye(n) - hat, 1 / (p * log(p) ** e), far)),
    (
        "1'x/√p → N(0, a)",
        "scale 2% off",
        lambda e: lm.converges(total, lm.Normal(mean=0, rowcov=a * (1 + e / 50) ** 2, colcov=1), far),
    ),
    (
        "UU'/p → IW(δ; I)",
        "δ + 1",
        lambda e: lm.converges(U * U.T / p, lm.InverseWishart(delta=delta + e, scale=lm.eye(n)), far),
    ),
]


def tried(statement, status):
    start = time.process_time()
    found = Counter(lm.check(statement, seed=seed).status for seed in range(SEEDS))
    return f"{sum(found[each] for each in status)} of {SEEDS}", (time.process_time() - start) / SEEDS


if __name__ == "__main__":
    lm.check(ROWS[1][2](Rational(1)))
    print("| claim | passed | CPU s | error | refuted | CPU s |\n|---|---|---|---|---|---|")
    for claim, error, statement in ROWS:
        passed, cost = tried(statement(Rational(0)), ["computed", "simulated"])
        refuted, other_cost = tried(statement(Rational(1)), ["refuted"])
        print(f"| {claim} | {passed} | {cost:.2f} | {error} | {refuted} | {other_cost:.2f} |")
