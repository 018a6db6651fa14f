"""What simulation passes, refutes and leaves undecided, when it is asked directly."""

import json

import numpy as np
import pytest
from sympy import Max, Piecewise, Rational, erf, exp, log, pi, sign, sin, sqrt, tan

import lemmata as lm
from lemmata.analysis.moment_bounds import INF, Tails
from lemmata.checkers import simulation
from lemmata.checkers.simulation.sign_flip_statistics import same_law
from lemmata.evaluation.errors import UnsupportedError
from lemmata.language.claims import Goal
from lemmata.language.matrices import as_matrix
from lemmata.language.statement_constructors import parse_hypotheses

n, p = lm.dims("n p")
delta, nu = lm.scalar(r"\delta", above=0), lm.scalar(r"\nu", above=0)
I, D, E = lm.eye, lm.distributed, lm.E
M, S = lm.matrix("M", n, p), lm.matrix("S", n, n, "positive definite")


def normal(mean=0, rowcov=1, colcov=1):
    return lm.Normal(mean=mean, rowcov=rowcov, colcov=colcov)


def student(delta, rows=1, cols=1):
    return lm.random("T", lm.MatrixT(delta=delta, rowscale=I(rows), colscale=I(cols)))


def gram(delta, rows=n, cols=p):
    return student(delta, rows, cols) * student(delta, rows, cols).T


def simulated(statement, given=(), **options):
    return simulation.check(Goal(statement, parse_hypotheses(given), **options))


x, y, z = (lm.random(name, normal()) for name in "xyz")
Z = lm.random("Z", normal(0, I(n), I(p)))
W = lm.random("W", lm.Wishart(nu=nu, scale=S))
Phi = lm.random(r"\Phi", lm.InverseWishart(delta=delta, scale=S))
X = lm.random("X", normal(0, Phi, I(p)))
near, far = lm.random("a", normal(x)), lm.random("b", normal(x))
G = lm.random("G", lm.Wishart(nu=3 + x**2, scale=1))
Q = lm.random("Q", normal(0, I(2), I(2)))
rotation = Q * (Q.T * Q) ** -0.5
half = lm.define("h", E(x, on=x + y), compute=lambda total: total / 2, inputs=[x + y])

TRUE = {
    "a law": D(gram(delta), lm.MatrixF(nu=p, delta=delta, scale=I(n))),
    "a singular law": D(
        Q[:1, :].T * Q[:1, :] / lm.trace(Q[:1, :].T * Q[:1, :]), rotation[:, 0] * rotation[:, 0].T
    ),
    "a posterior": D(Phi, lm.InverseWishart(delta=delta + p, scale=S + X * X.T), on=X),
    "random degrees": D(G, lm.Wishart(nu=3 + x**2, scale=1), on=x),
    "two expressions": D(x * y, (x**2 - y**2) / 2),
    "a constant mean inside a law": D(x**2 - E(y**2), z**2 - 1),
    "independence": lm.independent(x + y, x - y),
    "a constant up to rounding": lm.independent(lm.trace(Q.T * (Q * Q.T) ** -1 * Q), Q * Q.T),
    "conditional independence": lm.independent(near, far, on=x),
    "a mean": lm.equal(E(Max(x, y)), 1 / sqrt(pi)),
    "a variance": lm.equal(lm.Var(Max(x, y)), 1 - 1 / pi),
    "a heavy-tailed mean": lm.equal(E(abs(student(5))), 4 / (3 * pi)),
    "a bounded ratio": lm.equal(E(rotation[0, 0] ** 2), 0.5),
    "a conditional probability": lm.equal(lm.P(x > y, on=x), (1 + erf(x / sqrt(2))) / 2),
    "a conditional mean": lm.equal(E(x, on=x + y), (x + y) / 2),
    "two conditions": lm.equal(E(x, on=[x + y, x + z]), (x + y) / 3 + (x + z) / 3),
    "a procedure": lm.equal(E(x, on=x + y), half),
    "the tower rule": lm.equal(E(E(x**2, on=x + y)), 1),
    "an inequality": lm.less(E(abs(x)) ** 2, E(x**2)),
}
FALSE = {
    "a degree too many": D(gram(delta), lm.MatrixF(nu=p, delta=delta + 1, scale=I(n))),
    "a scale 2% off": D(gram(delta), lm.MatrixF(nu=p, delta=delta, scale=1.02 * I(n))),
    "a scalar scale 2% off": D(x, normal(0, 1.02)),
    "a mean with the wrong sign": D(Z - M, normal(M, I(n), I(p))),
    "one copy used twice": D(Z + Z, normal(0, 2 * I(n), I(p))),
    "very heavy tails": D(gram(0.1, 3, 5), lm.MatrixF(nu=50, delta=0.1, scale=I(3))),
    "only the tails": D(Piecewise((x, abs(x) < 3.5), (2 * x, True)), normal()),
    "only three-way dependence": D(lm.blocks([[x, y, sign(x * y) * abs(z)]]), normal(0, 1, I(3))),
    "only the orientation": D(rotation, lm.blocks([[lm.det(rotation), 0], [0, 1]]) * rotation),
    "the prior for the posterior": D(Phi, lm.InverseWishart(delta=delta, scale=S), on=X),
    "equal margins, unequal conditionals": D(x, y, on=x),
    "an error under cancellation": D(lm.trace((1e20 * I(2) + x * I(2)) - 1e20 * I(2)), normal(0, 8)),
    "a law that does not exist": D(Q * Q.T, lm.Wishart(nu=2, scale=-I(2))),
    "a logarithm that does not exist": D(log(x), x),
    "uncorrelated but dependent": lm.independent(x * y, x),
    "dependence that oscillates": lm.independent(x, sin(5 * x)),
    "a common cause": lm.independent(near, far),
    "dependence whose sign is the condition's": lm.independent(x, sign(x * y) * abs(z), on=y),
    "a matrix mean 2% off": lm.equal(E(W), 1.02 * nu * S),
    "a probability 1% off": lm.equal(lm.P(x > y), 0.505),
    "a wrong variance": lm.equal(lm.Var(Max(x, y)), 1),
    "right only on average": lm.equal(E(x, on=x + y), 0),
    "Jensen reversed": lm.at_most(E(lm.eigmax(W)), lm.eigmax(nu * S)),
}
UNDECIDED = {
    "a Cauchy mean": lm.equal(E(student(1)), 0),
    "a trace of Cauchy": lm.equal(E(x + 1e-30 * student(1)), 0),
    "a ratio of normals": lm.equal(E(x / y), 0),
    "a pole far in the tail": lm.equal(E(1 / (x + 10)), 0.10103),
    "a periodic pole": lm.equal(E(tan(x)), 0),
    "an exponential that outgrows the density": lm.equal(E(sign(x) * exp(x**2 / 2)), 0),
    "infinity minus infinity": lm.equal((E(x**-2) + 1) - E(x**-2), 1),
    "a mean that fails near a boundary": lm.equal(E(student(delta)), 0),
    "a mean with no variance": lm.equal(E(student(1.5)), 0),
    "an event too rare to see": lm.equal(lm.P(x > 6), 0),
    "a strict inequality between equals": lm.less(E(Max(x, y)), 1 / sqrt(pi)),
    "a law that is not a function of the condition": D(G, lm.Wishart(nu=3 + x**2, scale=1)),
    "a common effect": lm.independent(x, y, on=x + y),
    "a spread below the last digit": D(1 + 1e-20 * x, normal(1, 4e-40)),
    "an inverse that never exists": D((Q[:1, :].T * Q[:1, :]) ** -1, (Q[1:, :].T * Q[1:, :]) ** -1),
}


@pytest.mark.parametrize("name", TRUE)
def test_true_statements_pass_and_say_what_they_would_have_caught(name):
    verdict = simulated(TRUE[name])
    assert verdict.status == "simulated", verdict
    assert verdict.evidence["false_alarm"] <= 1e-9 and "1e-09" in verdict.reason
    assert verdict.evidence["detectable"] in verdict.reason
    json.dumps(verdict.evidence, allow_nan=False)


@pytest.mark.parametrize("name", FALSE)
def test_false_statements_are_refuted(name):
    verdict = simulated(FALSE[name])
    assert verdict.status == "refuted", verdict


@pytest.mark.parametrize("name", UNDECIDED)
def test_what_no_sample_can_show_is_undecided(name):
    verdict = simulated(UNDECIDED[name])
    assert verdict.status == "undecided", verdict


def test_rounding_does_not_refute_a_true_law():
    # In doubles, a quarter of these inverses have no correct digit.
    verdict = simulated(D(gram(0.1, 2, 3) ** -1, lm.MatrixF(nu=1.1, delta=2, scale=I(2))))
    assert verdict.status == "simulated", verdict


def test_a_refutation_repeats_and_recurs_at_its_counterexample():
    statement = FALSE["a degree too many"]
    verdict = simulated(statement)
    assert verdict == simulated(statement)
    assert simulated(statement, pinned=verdict.counterexample).status == "refuted"
    law, draws = verdict.evidence["plot"]["series"]
    assert max(abs(a - b) for a, b in zip(law["y"], draws["y"], strict=True)) > 0.1


def test_false_alarms_stay_under_a_level_large_enough_to_see():
    rng = np.random.default_rng(0)
    outcomes = [same_law(lambda count: rng.standard_cauchy((2, 1, 1, count)), 0.2, 1024) for _ in range(100)]
    assert sum(outcome.status != "passed" for outcome in outcomes) <= 20


def test_nan_is_never_a_pass():
    with pytest.raises(UnsupportedError):
        same_law(lambda count: np.full((2, 1, 1, count), np.nan), 1e-9, 1024)


def test_bounds_on_moments_are_above_the_moments():
    V = lm.random("V", lm.Wishart(nu=14, scale=I(2) + lm.ones(2, 2)))
    B = lm.random("B", lm.MatrixBeta(nu1=12, nu2=1, scale=V))
    T, Y = student(9, 2, 14), lm.random("Y", normal(lm.ones(2, 14), V, I(14)))
    formulas = [V, V**-1, B**-1, T, (T * T.T) ** -1, (Y * Y.T) ** -0.5 * V, log(lm.det(V)), V[0, 0] / V[1, 1]]
    formulas += [exp(x), x**2 / (x**2 + y**2), Y.T * (I(2) + Y * Y.T) ** -1 * Y, 1 / (x**2 + Rational(1, 9))]
    for formula in formulas:
        draws = lm.sample(formula, draws=2000, seed=0)
        sizes = abs(draws) if draws.ndim == 1 else np.linalg.norm(draws, 2, axis=(1, 2))
        for k in (1, 2, 3):
            assert 0.97 * (sizes**k).mean() ** (1 / k) <= Tails({}).bound_norm(as_matrix(formula), k) < INF


@pytest.mark.parametrize(
    ("formula", "order"),
    [
        (student(3, 2, 2), 3),
        (gram(6, 2, 3), 3),
        (gram(1, 2, 7) ** -1, 3),
        (lm.random("V", lm.Wishart(nu=5, scale=I(2))) ** -1, 2),
        (1 / lm.random("B", lm.MatrixBeta(nu1=4, nu2=1, scale=1)), 2),
        (1 / x, 1),
    ],
)
def test_bounds_end_where_the_moments_do(formula, order):
    assert (
        Tails({}).bound_norm(as_matrix(formula), order - 0.01)
        < INF
        == Tails({}).bound_norm(as_matrix(formula), order)
    )
