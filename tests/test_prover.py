"""What the prover reaches, what it must never prove, and the side conditions that it finds."""

import runpy
from pathlib import Path

import pytest
import sympy

import lemmata as lm
from lemmata import prover
from lemmata.checkers import proof
from lemmata.kernel.verifier import Replay
from lemmata.language.claims import Goal
from lemmata.language.statement_constructors import parse_hypotheses
from lemmata.language.verdicts import Certificate
from lemmata.prover.search import ATTEMPTS

textbook = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "textbook.py"))
stated, CASES = textbook["stated"], textbook["CASES"]
#: True, and so far only computed.
BEYOND = {"mean of inverses"}
BRIEFLY = ((6, 6000),)


def proved(statement, given=(), attempts=ATTEMPTS):
    """The assumptions of a proof that the kernel accepts, with no help from any witness; or None."""
    given, assumed = parse_hypotheses(given), []
    for link in statement.split_links():
        steps = prover.prove(link, given, (), attempts)
        if steps is None:
            return None
        assumed += Replay(Certificate(link, given, (), {}, steps)).reader.assumes
    return assumed


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.name not in BEYOND], ids=lambda case: case.name
)
def test_a_textbook_result_is_proved_and_its_near_miss_is_not(case):
    assert proved(*stated(case.true, case.given)) is not None
    assert case.false is None or proved(*stated(case.false, case.given), BRIEFLY) is None


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ("equal((a*P)*pinv(a*P), I)", "a >= 0"),
        ("equal(A, 0)", "equal(a*A, 0)"),
        ("equal(root(S*S), S)", ""),
        ("equal(root(S)*root(S), S)", ""),
        ("equal(sqrt(a)**2 + sqrt(a*a + 1), a + sqrt(a*a + 1) + log(a) - log(2*a) + log(2))", ""),
        ("equal(log(det(A*B)), log(det(A)) + log(det(B)))", ""),
        ("equal(eigmax(A)*(I + A), eigmax(A)*A + eigmax(A)*I)", ""),
        ("equal(cholesky(K)*cholesky(K).T, K)", ""),
        ("equal(X.T*inv(X*X.T)*X, J)", ""),
        ("equal(pinv(A*B), pinv(B)*pinv(A))", ""),
        ("equal(A*B.T, B.T*A)", "equal(A*B, B*A)"),
        ("equal(tr(A*B*C), tr(C*B*A))", ""),
        ("at_most(P*P, Q*Q)", "at_most(P, Q)"),
        ("at_most(A, A + I)", ""),
        ("less(0, x.T*P*x)", ""),
        ("less(0, X.T*X)", "n > p"),
        ("minimises(x.T*x, over=x, at=0*u, subject_to=equal(u.T*x, 1))", ""),
        ("minimises(s*s, over=s, at=0)", ""),
        ("minimises(tr(P*P), over=P, at=0*Q)", ""),
    ],
)
def test_what_is_false_or_may_not_exist_is_not_proved(text, given):
    assert proved(*stated(text, given), ((6, 30_000),)) is None


@pytest.mark.parametrize(
    ("text", "given", "at"),
    [
        ("less(0, a)", "gamma(a) > 0", {"a": "-3/2"}),
        ("less(0, a)", "a**(n - 1) < 100", {"a": -1, "n": 2}),
        ("less(0, a)", "a**-n > 0", {"a": -1, "n": 2}),
        ("less(0, a)", "a**s < 2", {"a": 0, "s": 1}),
        ("equal(A, A.T)", "eigmax(A) > 0", {"A": [[1, 1], [0, 1]], "n": 2}),
    ],
)
def test_a_hypothesis_does_not_narrow_a_functions_domain(text, given, at):
    assert lm.check(*stated(text, given), at=at).status == "refuted"
    assert proved(*stated(text, given), BRIEFLY) is None


def test_a_hypothesis_within_the_known_domain_is_used():
    assert proved(*stated("less(gamma(s), 3)", "gamma(s) < 2")) == []
    assert proved(*stated("less(eigmax(S), 2)", "eigmax(S) <= 1")) == []
    assert proved(*stated("less(0, a)", "log(a) < 1")) == []


def test_an_expectation_is_never_a_letter():
    n = lm.dims("n")
    mean = lm.E(lm.random("W", lm.Wishart(nu=n, scale=lm.eye(n))) ** -1)
    assert proved(lm.equal(mean + mean, 2 * mean)) is None


def test_a_hypothesis_of_probability_zero_is_no_contradiction():
    z, a = lm.random("z", lm.Normal(mean=0, rowcov=1, colcov=1)), lm.scalar("a")
    assert proved(lm.equal(lm.pinv(z) * z, 1)) == []
    assert proved(lm.equal(lm.pinv(z) * z * a, a), [lm.equal(z, 0)]) is None


def test_eight_kalman_updates_assume_nothing():
    assert proved(textbook["kalman_updates"](8)) == []


@pytest.mark.parametrize(
    ("text", "given", "assumed"),
    [
        ("inv(P + K) + inv(I + X*G*X.T) + inv(O) + inv(root(P))", "", []),
        ("inv(F.T*inv(P)*F) + inv(X.T*X + s*J)", "", []),
        ("inv(X.T*X)", "", [r"X^{\top} X \text{ is invertible}"]),
        ("inv(A) + inv(A.T) + inv(A*P)", "", [r"A \text{ is invertible}"]),
        ("inv(P - Q)", "less(Q, P)", []),
        ("inv(P - P*X*inv(G + X.T*P*X)*X.T*P)", "", []),
        ("A/(1 + form(x, P)) + A/(n - p)", "n > p", []),
        ("A/(s + n - 2)", "", [r"n + s - 2 \neq 0"]),
        ("A/(s + n - 2)", "n > 1", []),
        ("A[:p, :p]", "", [r"p \leq n"]),
        ("A[:p, :p]", "p < n", []),
        ("log(det(K))", "", [r"\det\left(K\right) \neq 0"]),
    ],
)
def test_only_what_is_not_guaranteed_is_assumed(text, given, assumed):
    statement, given = stated(f"equal(w := {text}, w)", given)
    assert list(proof.assumptions(Goal(statement, parse_hypotheses(given)))) == assumed
    assert proved(statement, given) == assumed


def test_a_function_does_not_narrow_its_argument_among_the_assumptions():
    for text in ("A/(1 + a**(n - 1))", "A/(1 + gamma(a))", "inv(I + a*K)/gamma(a)"):
        assert len(proof.assumptions(Goal(stated(f"equal({text}, A)")[0]))) == 1


def test_a_random_matrix_has_full_rank_almost_surely():
    n, p = lm.dims("n p")
    U = lm.random("U", lm.MatrixT(delta=3, rowscale=lm.eye(n), colscale=lm.eye(p)))
    statement = lm.equal(lm.E(lm.trace((U * U.T) ** -1)), n * (n + 2) / (p - n - 1))
    assert proof.assumptions(Goal(statement, (p > n + 1,))) == ()
    assert len(proof.assumptions(Goal(statement))) == 2


@pytest.mark.parametrize(
    ("given", "condition", "follows"),
    [
        ("p > n + 1", "p > n", True),
        ("p > n", "p >= n + 1", True),
        ("p > n", "p > n + 1", False),
        ("s > n", "s >= n + 1", False),
        ("n > 1", "s + n > 2", True),
        ("", "s + n > 2", False),
        ("p > n, n > q", "p > 2", True),
        ("p > n", "Ne(p, n)", True),
        ("Eq(p, n), n > 2", "(p > 2) | (a > 0)", True),
        ("s > t", "s**2 > t**2", True),
        ("a > -t", "a**2 > t**2", False),
        ("", "1/a**2 > 0", False),
        ("at_most(P, Q)", "at_most(P, 2*Q)", True),
    ],
)
def test_implies(given, condition, follows):
    names = textbook["vocabulary"]() | {"Ne": sympy.Ne, "Eq": sympy.Eq}
    assert proof.implies(parse_hypotheses(eval(f"[{given}]", names)), eval(condition, names)) is follows
