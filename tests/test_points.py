import pytest
import sympy
from flint import fmpq

import lemmata as lm
from lemmata import generation
from lemmata.evaluation.comparison import check_condition
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.language.claims import Goal
from lemmata.language.matrices import PROPERTIES
from lemmata.language.statement_constructors import parse_hypotheses

n, p = lm.dims("n p")
A, B, X, G = lm.matrix("A", n, n), lm.matrix("B", n, n), lm.matrix("X", n, p), lm.matrix("G", p, n)
P, Q = (lm.matrix(name, n, n, "positive definite") for name in "PQ")
v, I = lm.matrix("v", n, 1), lm.eye(n)
s, t = lm.scalar("s"), lm.scalar("t", above=0)


def generated(expr, given=(), count=24, **options):
    return generation.generate(Goal(lm.equal(expr, expr), parse_hypotheses(given), **options), count)


def is_diagonal(matrix):
    return all(x == 0 for i, row in enumerate(matrix.tolist()) for j, x in enumerate(row) if i != j)


@pytest.mark.parametrize(
    "given",
    [
        [lm.equal(A * B, B * A)],
        [lm.equal(P * Q, Q * P)],
        [lm.equal(A * A, A)],
        [lm.equal(A * A, A), lm.equal(A.T, A), lm.equal(A * X, X)],
        [lm.equal(A * A, I)],
        [lm.equal(A * A, 0)],
        [lm.equal(A * B, 0)],
        [lm.equal(A * A.T, A.T * A)],
        [lm.equal(A * A.T, P)],
        [lm.equal(X.T * X, lm.eye(p))],
        [
            lm.equal(X * G * X, X),
            lm.equal(G * X * G, G),
            lm.equal((X * G).T, X * G),
            lm.equal((G * X).T, G * X),
        ],
        [lm.equal(A * v, s * v), lm.equal(v.T * v, 1)],
        [lm.at_most(P, Q, I)],
        [lm.less(A * A.T, I)],
        [t > lm.eigmax(P)],
        [lm.equal(lm.trace(P), 1)],
    ],
    ids=str,
)
def test_hard_hypotheses_have_witnesses_that_are_not_diagonal(given):
    problem = Goal(sympy.Tuple(), parse_hypotheses(given))
    found = generation.generate(problem, 24)
    assert all(check_condition(hypothesis, point) for point in found for hypothesis in problem.given)
    letters = problem.symbols - {n, p, s, t}
    assert sum(not any(is_diagonal(point[letter]) for letter in letters) for point in found) >= 3


@pytest.mark.parametrize("name", PROPERTIES)
def test_each_property_is_met(name):
    M = lm.matrix("M", n, n, name)
    meaning = {
        "symmetric": lambda m: m == m.T,
        "positive definite": lambda m: m == m.T and m.is_positive_definite,
        "positive semidefinite": lambda m: m == m.T and all(c >= 0 for c in (-m).charpoly().coeffs()),
        "diagonal": lambda m: m.is_diagonal(),
    }.get(name, lambda m: m.T * m == sympy.eye(m.rows) if "ortho" in name else m.det() != 0)
    values = [sympy.Matrix(serialize_point(point)["M"]) for point in generated(M, [n <= 4])]
    assert len(values) > 8
    assert all(map(meaning, values))


def test_points_cover_the_corners():
    found = generated(s * t * X, [p >= n, s >= 2], count=100)
    sizes = {(int(point[n]), int(point[p])) for point in found}
    assert (1, 1) in sizes and any(8 <= b != a for a, b in sizes)
    assert any(point[s] == 2 for point in found)
    assert min(point[t] for point in found) <= fmpq(1, 10**6) and max(point[t] for point in found) >= 10**6
    assert any(0 < point[X].rank() < point[n] for point in found)


@pytest.mark.parametrize("seed", range(5))
def test_the_first_points_have_unequal_hyperparameters(seed):
    scalars = [lm.scalar(name, above=0) for name in "abcd"]
    found = generated(sum(scalars) * n, count=3, seed=seed)
    assert [len({point[scalar] for scalar in scalars}) for point in found] == [4, 4, 4]


def test_narrow_and_exact_relations_are_met():
    given = [t > 1000, t < 1000.5, sympy.Eq(s + t, 1), p > 3 * n + 20]
    found = generated(s * t * n * p, given, count=8)
    assert len(found) == 8
    assert all(1000 < point[t] < fmpq(2001, 2) and point[s] + point[t] == 1 for point in found)


def test_runs_repeat_and_seeds_explore():
    first, again, other = (generated(t * X, seed=seed) for seed in (0, 0, 1))
    assert first == again != other


def test_a_counterexample_is_small_whole_and_can_be_rerun():
    wrong = lm.equal((I + X * X.T) ** -1, I + X * (lm.eye(p) + X.T * X) ** -1 * X.T)
    verdict = lm.check(wrong)
    assert verdict.counterexample == {"n": 1, "p": 1, "X": [[1]]}
    assert eval(f"lm.check(wrong, {str(verdict).splitlines()[1].partition(': ')[2]})").status == "refuted"
    assert lm.check(wrong, at={n: 1, p: 1, X: [[0]]}).scope == "instances"


def test_values_that_break_a_hypothesis_show_nothing():
    assert lm.check(lm.equal(P, -P), at={n: 1, P: [[0]]}).status == "undecided"


@pytest.mark.parametrize(
    ("status", "statement"),
    [
        ("computed", lm.equal(lm.trace(lm.kron(A, X * X.T)), lm.trace(A) * lm.trace(X.T * X))),
        ("computed", lm.at_most(lm.eigmin(P) * I, P, lm.eigmax(P) * I)),
        (
            "computed",
            lm.equal(
                sympy.gamma(2 * t), 4**t * sympy.gamma(t) * sympy.gamma(t + 0.5) / sympy.sqrt(4 * sympy.pi)
            ),
        ),
        (
            "computed",
            lm.maximises(
                v.T * lm.diag(lm.table(lambda i, j: n - i, n, 1)) * v,
                over=v,
                at=I[:, 0],
                subject_to=lm.equal(v.T * v, 1),
            ),
        ),
        ("refuted", lm.less(P, lm.eigmax(P) * I)),
        ("refuted", lm.at_most(A, A + I)),
        ("refuted", lm.equal(sympy.Piecewise((0, sympy.Eq(s, -17)), (t, True)), t)),
        ("refuted", lm.at_most(lm.trace(P) ** 2, 100 * lm.trace(P * P))),
        ("refuted", lm.at_most(sympy.log(lm.trace(lm.eye(n))), 3)),
        ("refuted", lm.equal(sympy.log(s**2), 2 * sympy.log(s))),
        ("refuted", lm.equal(sympy.tanh(100 + t), 1)),
        ("refuted", lm.minimises(v.T * v - 2 * v.T * lm.ones(n, 1), over=v, at=1.000001 * lm.ones(n, 1))),
        ("refuted", lm.minimises(lm.trace(P * P), over=P, at=0)),
        ("undecided", lm.equal((v * v.T) ** -1, I / (v.T * v))),
        ("refuted", lm.less(sympy.log(t), t - 1)),
        ("refuted", lm.at_most(0, s**2 - 7 * s + 12.24)),
        ("refuted", lm.at_most(0.01, (s * t - 3) ** 2 + (s - t - 1) ** 2)),
        ("refuted", lm.at_most(sympy.log(t), 20)),
        ("refuted", lm.at_most(lm.eigmax(P), 10**15 * lm.eigmin(P))),
        ("refuted", lm.equal(lm.trace(A**0.5) - lm.trace(A**0.5), 0)),
        ("computed", lm.less(sympy.erf(t), 1)),
        ("undecided", lm.less(sympy.sin(t + sympy.sqrt(2)) ** 2 + sympy.cos(t + sympy.sqrt(2)) ** 2, 1)),
        ("undecided", lm.equal((A - A) ** -1, A)),
    ],
    ids=str,
)
def test_verdicts_from_points(status, statement):
    verdict = lm.check(statement)
    assert verdict.status == status or (status, verdict.status) == ("computed", "proved"), verdict


def test_a_size_that_counts_nothing_does_not_drag_a_matrix_up():
    for seed in range(4):
        assert max(point[n] for point in generated(P, [p <= n], count=8, seed=seed)) <= 32


def test_an_optimum_over_any_real_number():
    objective = (s - t) ** 2 + 1
    assert lm.check(lm.minimises(objective, over=s, at=t, value=1)).status == "proved"
    assert lm.check(lm.minimises(objective, over=s, at=2 * t)).status == "refuted"


def test_a_rounded_singular_determinant_is_a_pole_of_its_logarithm():
    K, log = lm.matrix("K", n, n, "positive semidefinite"), sympy.log
    assert lm.check(lm.equal(log(lm.det(K * P**0.5)), log(lm.det(K)) + log(lm.det(P)) / 2))
    for column in ([1, 2, 3], [2, -1, 5], [1, 1, 7], [3, 4, 1]):
        at = {n: 3, K: [[a * b for a in column] for b in column], P: [[2, 1, 0], [1, 3, 1], [0, 1, 5]]}
        assert lm.check(lm.at_most(log(lm.det(P**0.5 * K * P**0.5)), 0), at=at).status == "undecided"


def test_two_frames_that_are_orthogonal_to_each_other():
    U, V = (lm.matrix(name, n + p, k, "orthonormal columns") for name, k in (("U", n), ("V", p)))
    found = generated(U * U.T + V * V.T, [lm.equal(U.T * V, 0)])
    assert len(found) >= 20 and sum(not is_diagonal(point[U]) for point in found) >= 15


def test_a_size_that_is_given_as_one():
    assert lm.check(lm.equal(A * B, B * A), given=[sympy.Eq(n, 1)])


def test_a_literal_size_past_the_limit_is_named_as_the_cause():
    huge = lm.matrix("M", 99999, 99999)
    assert "use a size symbol" in lm.check(lm.equal(huge, 2 * huge)).reason


def test_entries_that_grow_without_bound_are_given_up():
    squared = A
    for _ in range(45):
        squared = squared * squared + squared
    assert not lm.check(lm.equal(squared, A))
    with pytest.raises(lm.StatementError, match="exponent"):
        (A**64) ** 64


def test_a_term_that_every_precision_drops_refutes_nothing():
    tiny = sympy.exp(-(10**6) * t)
    assert lm.check(lm.at_most(0.5, sympy.log(1 + tiny) / tiny), at={t: 1}).status == "undecided"
    assert lm.check(lm.equal(sympy.Min(t, 10**5) + sympy.exp(-t), t + sympy.exp(-t))).status == "refuted"
