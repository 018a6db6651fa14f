"""Time and peak memory of each model on n = 100 cases of p = 100,000 variables, through lm.evaluate.

Each row runs in a process of its own, so its peak memory includes Python, the libraries and the data (80 MB).
"""

import resource
import subprocess
import sys
import time

import numpy as np

import lemmata as lm

N, P = 100, 100_000


def regression(X, y, rng):
    from lemmata.models import regression as m

    values = {m.X: X, m.Y: y, m.Q_pp: rng.uniform(0.5, 2, P), m.Q_p0: 0, m.Lambda: 1}
    return [m.data.beta_B, m.data.beta_L, m.data.R_B, m.data.R_L], values


def discrimination(X, y, rng):
    from lemmata.models import discrimination as m

    values = {m.X: X, m.x: rng.standard_normal(P), m.n_1: 60, m.Q: rng.uniform(0.5, 2, P)}
    values |= {m.m_1: 0, m.m_2: 0, m.h_1: 1, m.h_2: 1, m.delta: 3}
    return [m.data.a_B, m.data.a_L, m.data.best_B, m.data.best_L, m.data.log_odds(m.x)], values


def dirichlet(X, y, rng):
    from lemmata.models import dirichlet as m

    np.greater(X, 0, out=X)
    values = {m.Z: X[:60], m.W: X[60:], m.x: X[0], m.a: np.full(P, 0.5), m.b: np.full(P, 0.5)}
    return [m.log_odds], values | {m.A: 1, m.B: 1, m.pi_1: 0.5}


def nonconjugate(X, y, rng):
    from lemmata.models import nonconjugate as m

    values = {m.X_q: X, m.Y: y, m.p: P // 2, m.Q_qq: rng.uniform(0.5, 2, P), m.Q_q0: 0, m.Lambda_q: 1}
    fit = m.posterior
    return [fit.beta_B, fit.beta_L, fit.R_B, fit.R_L], values | {m.delta: 3, m.nu: 3, m.K: 1}


def weights(X, y, rng):
    from lemmata.models import weights as m

    values = {m.shared.Z: X[:, :10], m.extra.Z: X[:, 10:], m.Y: y, m.U: lm.eye(m.n), m.c: 0, m.sigma: 1}
    values |= {m.shared.Gamma: lm.eye(m.shared.p), m.extra.Gamma: rng.uniform(0.5, 2, P - 10) / P}
    values |= {m.shared.b: 0, m.extra.b: 0, m.prior_j: 0.5, m.prior_k: 0.5}
    return [m.alpha_j, m.alpha_k, lm.eigmax(m.G.T * m.G)], values


ROWS = {
    "regression: both estimators and their risks": regression,
    "discrimination: both discriminants, their performance, the predictive odds": discrimination,
    "Dirichlet-process classifier: the predictive odds": dirichlet,
    "non-conjugate regression on half the variables: both estimators and their risks": nonconjugate,
    "model weights, and the largest eigenvalue of G'G": weights,
}


def measure(title):
    rng = np.random.default_rng(0)
    exprs, values = ROWS[title](rng.standard_normal((N, P)), rng.standard_normal(N), rng)
    evaluate = lm.evaluate
    start = time.process_time()
    evaluate(exprs, values)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"| {title} | {seconds:.1f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1])
    else:
        print("| model | CPU seconds | peak MB |\n|---|---|---|", flush=True)
        for title in ROWS:
            subprocess.run([sys.executable, __file__, title], check=True)
