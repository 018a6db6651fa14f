"""Wong & Clarke (2004): posterior weights of normal linear models, given an affine statistic of the data.

Under each model, Y ~ N(Zβ, σ²I) and β ~ N(b, Γ). Only S = U'(Y + c) is seen. The module's own `j` is nested
in its `k`; `NonNested` holds the four models of Corollary 2.1. To weigh other models, declare their
`Predictors`, make a `Model` of each set, and pass these to `posterior_weights`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import sympy

import lemmata as lm

HALF = sympy.S.Half

n, J = lm.dims("n J")
sigma = lm.scalar(r"\sigma", above=0)
U = lm.matrix("U", n, J, "full column rank")
c = lm.matrix("c", n, 1)
Y = lm.matrix("Y", n, 1)


def squared_norm(x: Any, weight: Any) -> Any:
    return x.T * weight * x


class Predictors:
    """Columns of the design, with the prior of their coefficients and the true values `beta`.

    `style` makes each name from its letter. Different groups are independent a priori.
    """

    def __init__(self, style: str) -> None:
        self.p = lm.dims(style % "p")
        self.Z = lm.matrix(style % "Z", n, self.p)
        self.b = lm.matrix(style % "b", self.p, 1)
        self.Gamma = lm.matrix(style % r"\Gamma", self.p, self.p, "positive definite")
        self.beta = lm.matrix(style % r"\beta", self.p, 1)


class Model:
    """The model that holds these groups of predictors, with the moments (1) and (3) of U'(Y + c)."""

    def __init__(self, label: str, *groups: Predictors, U: Any = U, c: Any = c) -> None:
        self.label, self.U, self.c = label, U, c
        self.Z = self._joined("Z", [[group.Z for group in groups]])
        self.b = self._joined("b", [[group.b] for group in groups])
        self.beta = self._joined(r"\beta", [[group.beta] for group in groups])
        self.Gamma = self._joined(r"\Gamma", [[g.Gamma if g is h else 0 for h in groups] for g in groups])
        self.nu = self._named(r"\nu", self.Z * self.b)
        self.Psi = self._named(r"\Psi", sigma**2 * lm.eye(n) + self.Z * self.Gamma * self.Z.T)
        self.mu = self._named(r"\mu", U.T * self.Z * self.b + U.T * c)
        self.Sigma = self._named(r"\Sigma", sigma**2 * U.T * U + U.T * self.Z * self.Gamma * self.Z.T * U)
        #: The mean of S if this model is the true one.
        self.mu_o = lm.define(r"\mu_o", U.T * self.Z * self.beta + U.T * c)

    @cached_property
    def S_true(self) -> Any:
        """The statistic, drawn at the true coefficients, if this model is the true one."""
        return lm.define("S_n", self.statistic(lm.random("Y_o", self._likelihood(self.beta))))

    @cached_property
    def Y_mixed(self) -> Any:
        """The outcomes, drawn at coefficients from the prior."""
        prior = lm.Normal(mean=self.b, rowcov=self.Gamma, colcov=1)
        return lm.random(f"Y_{self.label}", self._likelihood(lm.random(rf"\theta_{self.label}", prior)))

    def statistic(self, outcomes: Any) -> Any:
        return self.U.T * (outcomes + self.c)

    def distance(self, S: Any) -> Any:
        return squared_norm(S - self.mu, self.Sigma**-1)

    def log_marginal(self, S: Any) -> Any:
        """The logarithm of the density of S, after mixing over the prior."""
        return -(self.U.cols * sympy.log(2 * sympy.pi) + sympy.log(lm.det(self.Sigma)) + self.distance(S)) / 2

    def G(self, added: Predictors, name: str = "G") -> Any:
        """(4): what S shows of the added predictors, beyond this model."""
        return lm.define(name, self.Sigma**-HALF * self.U.T * added.Z)

    def _likelihood(self, coefficients: Any) -> Any:
        return lm.Normal(mean=self.Z * coefficients, rowcov=sigma**2 * lm.eye(n), colcov=1)

    def _named(self, letter: str, expr: Any) -> Any:
        return lm.define(f"{letter}_{self.label}", expr)

    def _joined(self, letter: str, grid: list[list[Any]]) -> Any:
        return grid[0][0] if len(grid) == len(grid[0]) == 1 else self._named(letter, lm.blocks(grid))


def log_ratio(first: Model, second: Model, S: Any) -> Any:
    """The logarithm of the Bayes factor for the first model against the second."""
    return first.log_marginal(S) - second.log_marginal(S)


def posterior_weights(models: Sequence[Model], S: Any, prior: Sequence[Any] | None = None) -> list[Any]:
    """(2), for equal prior weights unless others are given. They need not sum to 1."""
    pairs = list(zip(models, [1] * len(models) if prior is None else prior, strict=True))
    # The marginal densities themselves underflow, so only their ratios are formed.
    return [
        own / sum(a if other is model else a * sympy.exp(log_ratio(other, model, S)) for other, a in pairs)
        for model, own in pairs
    ]


# ---------------------------------------------------------------- two nested models

shared, extra = Predictors("%s_j"), Predictors(r"\tilde{%s}")
j, k = Model("j", shared), Model("k", shared, extra)
S = lm.define("S_n", j.statistic(Y))
prior_j, prior_k = (lm.scalar(rf"\alpha_{{{label},o}}", above=0) for label in "jk")
alpha_j, alpha_k = map(
    lm.define, (r"\alpha_j", r"\alpha_k"), posterior_weights([j, k], S, [prior_j, prior_k])
)

G = j.G(extra)
H = lm.define("H", G * extra.Gamma * G.T)
A = lm.define("A", j.Sigma**-1 - k.Sigma**-1)
D = lm.define("D", lm.det(k.Sigma) / lm.det(j.Sigma))
#: The covariance of S at fixed coefficients, whichever model is true.
V = lm.define("V", sigma**2 * U.T * U)


def Delta(S: Any) -> Any:
    return lm.define(r"\Delta", j.distance(S) - k.distance(S))


def terms_of_22(centred: Any) -> tuple[Any, Any, Any]:
    """The three terms of (22), each with a plus sign, where `centred` stands for β_o* − b_j."""
    return (
        squared_norm(centred, j.Z.T * U * j.Sigma**-HALF * H * j.Sigma**-HALF * U.T * j.Z),
        squared_norm(extra.beta, G.T * G * extra.Gamma * G.T * G),
        2 * centred.T * j.Z.T * U * j.Sigma**-1 * U.T * extra.Z * extra.Gamma * G.T * G * extra.beta,
    )


class NonNested:
    """The models of Corollary 2.1: `j` and `k`, the part `c` that they share, and their union `f`."""

    common, only_j, only_k = Predictors("%s_c"), Predictors(r"\tilde{%s}_j"), Predictors(r"\tilde{%s}_k")
    c, f = Model("c", common), Model("f", common, only_j, only_k)
    j, k = Model("j", common, only_j), Model("k", common, only_k)
    G_star, G_dagger = c.G(only_k, "G_*"), k.G(only_j, r"G_\dagger")
    #: The G of Theorem 2.1 for j nested in f. The paper has G_* in its place.
    G_beyond_j = j.G(only_k, r"G_\ddagger")


# ---------------------------------------------------------------- sequences of designs

#: The sample size, where it only scales a prescribed U'Z.
N = lm.dims("N")


def prescribed(columns: Mapping[Predictors, Sequence[Sequence[Any]]]) -> dict[Any, Any]:
    """The case in which U'U = I and each group has these columns in U'Z.

    S depends on U and Z through U'U and U'Z alone, so J rows stand for a sample of any size.
    """
    case: dict[Any, Any] = {}
    for group, listed in columns.items():
        rows = len(listed[0])
        case |= {n: rows, J: rows, U: lm.eye(rows), group.p: len(listed)}
        case[group.Z] = lm.blocks(list(zip(*listed, strict=True)))
    return case


ROOT, SLOW = sympy.sqrt(N), N ** sympy.Rational(1, 4)
#: λ_max(G'G) diverges, and (6) holds.
BALANCED = {
    "one added predictor": prescribed({shared: [[ROOT, 0]], extra: [[0, ROOT]]}),
    "one that nearly repeats another": prescribed({shared: [[ROOT, 0]], extra: [[ROOT, SLOW]]}),
    "two added predictors": prescribed({shared: [[ROOT, 0, 0]], extra: [[ROOT, ROOT, 0], [0, ROOT, ROOT]]}),
}
#: λ_max(G'G) diverges, and (6) fails.
UNEVEN = {"two rates": prescribed({shared: [[ROOT, 0, 0]], extra: [[0, ROOT, 0], [0, 0, SLOW]]})}
#: Likewise, and the true coefficients cancel in S.
HIDDEN = {
    "effects that cancel": prescribed({shared: [[ROOT, 0]], extra: [[0, ROOT], [0, ROOT]]})
    | {extra.beta: lm.blocks([[1], [-1]])}
}
#: G'G stays bounded.
BOUNDED = {
    "a predictor that dies out": prescribed({shared: [[ROOT, 0]], extra: [[0, 1]]}),
    "a predictor that repeats another": prescribed({shared: [[ROOT, 0]], extra: [[ROOT, 1]]}),
}

# ---------------------------------------------------------------- predictuals and Figure 1

#: Row t of this, times Y − ν_j, is the error of model j's prediction of Y_t, over its standard deviation.
whitener = lm.define("L^{-1}", lm.cholesky(j.Psi) ** -1)
#: Entry t, squared, is what the predictual at time t adds to G'G.
innovations = lm.define("u", whitener * extra.Z)


def recent(count: Any) -> Any:
    """The U whose statistic is the last `count` predictuals of model j, standardised."""
    return whitener[n - count :, :].T


def first(count: Any) -> Any:
    """The U whose statistic is the first `count` outcomes."""
    return lm.eye(n)[:, :count]


def information(U: Any) -> Any:
    """G'G for the statistic that this U gives."""
    return extra.Z.T * U * (U.T * j.Psi * U) ** -1 * U.T * extra.Z


#: The paper gives no design. This one has an intercept and standard normal predictors.
_x, _z = (lm.random(name, lm.Normal(mean=0, rowcov=lm.eye(n), colcov=1)) for name in "xz")
IID = {shared.p: 2, extra.p: 1, shared.Z: lm.blocks([[lm.ones(n, 1), _x]]), extra.Z: _z}

WINDOWS: dict[str, Callable[[int], int]] = {
    "(a) Full data": lambda t: t,
    "(b) The most recent n/2 predictuals": lambda t: t // 2,
    "(c) The most recent n/4 predictuals": lambda t: t // 4,
    "(d) The most recent 5 predictuals": lambda t: min(t, 5),
}


def curves(values: Mapping[Any, Any]) -> dict[str, list[float]]:
    """G'G at each time from 1 to n, for each row of Figure 1, on a design with one added predictor."""
    totals = [0.0, *accumulate(float(u) ** 2 for u in lm.evaluate(innovations, values).ravel())]
    return {
        title: [totals[t] - totals[t - window(t)] for t in range(1, len(totals))]
        for title, window in WINDOWS.items()
    }


def figure_1(seed: int = 0) -> list[dict[str, Any]]:
    """The four rows of Figure 1, as plots of three sequences from the design `IID`, with σ = 1 and Γ = I."""
    length, step = 300, 5
    designs = zip(*lm.sample([IID[shared.Z], IID[extra.Z]], {n: length}, draws=3, seed=seed), strict=True)
    sequences = [curves({shared.Z: Z, extra.Z: z, shared.Gamma: lm.eye(2), sigma: 1}) for Z, z in designs]
    times = list(range(step, length + 1, step))
    return [
        {
            "title": title,
            "x_label": "n",
            "y_label": "G'G",
            "log_x": False,
            "log_y": False,
            "series": [
                {"label": f"sequence {i}", "x": times, "y": rows[title][step - 1 :: step], "style": "line"}
                for i, rows in enumerate(sequences, 1)
            ],
        }
        for title in WINDOWS
    ]
