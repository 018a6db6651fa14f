"""The samplers against SciPy's; and the simulation's memory, false alarms and power.

Run it with `OMP_NUM_THREADS=1 python benchmarks/simulation.py`. Times are processor time.
"""

import time
import tracemalloc
from functools import partial
from statistics import median

import numpy as np
from scipy import stats
from sympy import Max, Piecewise, pi, sqrt

import lemmata as lm
from lemmata.checkers import simulation
from lemmata.checkers.simulation.mean_test import Means
from lemmata.checkers.simulation.sequential import Effort
from lemmata.checkers.simulation.sign_flip_statistics import same_law
from lemmata.distributions.sampler import draw_batch
from lemmata.distributions.variates import create_generator
from lemmata.language.claims import Goal

n, p = lm.dims("n p")
delta = lm.scalar(r"\delta", above=0)
S, M = lm.matrix("S", n, n, "positive definite"), lm.matrix("M", n, p)
x, y = (lm.random(name, lm.Normal(mean=0, rowcov=1, colcov=1)) for name in "xy")
RUNS, LEVEL, SEEDS = 200, 0.5, 5


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def table(*rows):
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def speed(size, draws):
    root = np.random.default_rng(0).normal(size=(size, size))
    scale, options = root @ root.T + np.eye(size), {"size": draws, "random_state": np.random.default_rng(0)}
    for law, theirs in [
        (lm.Wishart(nu=n + 2.5, scale=S), partial(stats.wishart.rvs, size + 2.5, scale)),
        (lm.InverseWishart(delta=6.5, scale=S), partial(stats.invwishart.rvs, size + 5.5, scale)),
        (lm.MatrixT(delta=6.5, rowscale=S, colscale=S), partial(stats.matrix_t.rvs, None, scale, scale, 6.5)),
    ]:
        calls = partial(lm.sample, law, {S: scale}, draws, 0), partial(theirs, **options)
        ours, peer = np.min([[seconds(call) for call in calls] for _ in range(3)], axis=0)
        yield f"{draws / ours:,.0f} ({peer / ours:.1f}×)"


def pairs_of(degrees, seed, rows=2, cols=3):
    law, rng = lm.MatrixT(delta=degrees, rowscale=lm.eye(rows), colscale=lm.eye(cols)), create_generator(seed)
    pair = [lm.random(name, law) for name in "XY"]
    return lambda count: draw_batch(pair, {}, rng, count).evaluate_all(pair)


def peak(pairs):
    tracemalloc.start()
    same_law(pairs_of(3, 0), 1e-9, pairs)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{most / 1e6:.1f} MB"


def alarms(run):
    statuses = [run(seed).status for seed in range(RUNS)]
    return f"{statuses.count('rejected')} of {RUNS}"


def power(statement):
    start = time.process_time()
    verdicts = [simulation.check(Goal(statement, seed=seed)) for seed in range(SEEDS)]
    refuted = sum(verdict.status == "refuted" for verdict in verdicts)
    draws = median(verdict.evidence["draws"] for verdict in verdicts)
    return f"{refuted} of {SEEDS}", f"{draws:,}", f"{(time.process_time() - start) / SEEDS:.2f}"


def main():
    table(
        ["draws a second (against SciPy)", "Wishart", "inverse Wishart", "matrix t"],
        *([f"size {size}", *speed(size, draws)] for size, draws in ((3, 40_000), (10, 10_000), (50, 1000))),
    )
    table(["pairs", "peak memory"], *([f"{pairs:,}", peak(pairs)] for pairs in (100_000, 1_000_000)))

    mean = Means(lm.equal(lm.E(Max(x, y)), 1 / sqrt(pi)), {})
    table(
        [f"true claim, at a nominal level of {LEVEL}", "false alarms"],
        ["matrix t, δ = 3", alarms(lambda seed: same_law(pairs_of(3, seed), LEVEL, 1024))],
        ["matrix t, δ = 0.1", alarms(lambda seed: same_law(pairs_of(0.1, seed), LEVEL, 1024))],
        ["E max(x, y)", alarms(lambda seed: mean.run({}, seed, LEVEL, Effort(16_384, 16_384)))],
    )

    U = lm.random("U", lm.MatrixT(delta=delta, rowscale=S, colscale=lm.eye(p)))
    Z = lm.random("Z", lm.Normal(mean=M, rowcov=S, colcov=lm.eye(p)))
    W = lm.random("W", lm.Wishart(nu=p, scale=S))
    claims = {
        "none: UU' is F": lm.distributed(U * U.T, lm.MatrixF(nu=p, delta=delta, scale=S)),
        "one degree of freedom too many": lm.distributed(U * U.T, lm.MatrixF(nu=p, delta=delta + 1, scale=S)),
        "a scale 2% off": lm.distributed(U * U.T, lm.MatrixF(nu=p, delta=delta, scale=1.02 * S)),
        "a mean with the wrong sign": lm.distributed(-Z, Z.distribution),
        "a normal doubled beyond 3.5": lm.distributed(Piecewise((x, abs(x) < 3.5), (2 * x, True)), y),
        "a correlation of 0.04": lm.independent(x + 0.04 * y, y),
        "E(W) 2% off": lm.equal(lm.E(W), 1.02 * p * S),
    }
    table(
        ["error, at a level of 1e-9", "refuted", "median draws", "seconds"],
        *([name, *power(statement)] for name, statement in claims.items()),
    )


if __name__ == "__main__":
    main()
