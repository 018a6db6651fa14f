import os

import pytest
import sympy

import lemmata as lm
from lemmata import runner as running
from lemmata.audit import audit
from lemmata.cache import Store
from lemmata.checkers import dispatch
from lemmata.language.claim_collector import collect_claims
from lemmata.mutation import mutants
from lemmata.registry import Library
from lemmata.runner import Runner

n, p = lm.dims("n p")
A, B, t = lm.matrix("A", n, n), lm.matrix("B", n, n), lm.scalar("t", above=0)
TRUE, FALSE = lm.equal((A * B).T, B.T * A.T), lm.equal((A * B).T, A.T * B.T)
COMPUTED = lm.equal(sympy.gamma(t + 1), t * sympy.gamma(t))


def last_result(state, **options):
    """The result for the last claim that `state` makes."""
    with collect_claims() as made:
        state()
    library = Library()
    library.add(made, None)
    return Runner(library, **options).result(made[-1])


def test_require_fails_what_is_weaker():
    result = last_result(lambda: lm.claim("c", COMPUTED, require="proved"))
    assert (result.verdict.status, result.passed) == ("computed", False)


def test_a_chain_has_its_weakest_link_and_names_it():
    verdict = lm.check(lm.equal((A * B).T, B.T * A.T, A.T * B.T))
    assert (verdict.status, verdict.evidence["link"]) == ("refuted", "B' A' = A' B'")


def test_uses_inherits_status_and_assumptions():
    def state():
        lm.claim("weak", COMPUTED)
        lm.claim("inverse", lm.equal(A * A**-1, lm.eye(n)))
        lm.claim("c", TRUE, uses=["weak", "inverse"])

    verdict = last_result(state).verdict
    assert verdict.status == "computed"
    assert len(verdict.assumes) == 1


@pytest.mark.parametrize(
    ("state", "status", "words"),
    [
        (lambda: lm.claim("c", TRUE, uses="nowhere"), "error", "no claim has that id"),
        (lambda: [lm.claim("a", TRUE, uses="c"), lm.claim("c", TRUE, uses="a")], "error", "c -> a -> c"),
        (
            lambda: [lm.claim("a", TRUE, given=[n > 3]), lm.claim("c", TRUE, given=[n > 2], uses="a")],
            "error",
            "n > 3",
        ),
        (
            lambda: [lm.claim("a", TRUE, given=[n > 3]), lm.claim("c", TRUE, given=[n > 4], uses="a")],
            "proved",
            "",
        ),
        (lambda: [lm.claim("a", FALSE), lm.claim("c", TRUE, uses="a")], "undecided", "it uses a"),
        (
            lambda: [lm.claim("a", FALSE, cases={"one": {n: 1}}), lm.claim("c", FALSE, uses="a")],
            "refuted",
            "",
        ),
    ],
)
def test_uses(state, status, words):
    verdict = last_result(state).verdict
    assert verdict.status == status
    assert words in verdict.reason


@pytest.mark.parametrize(
    ("fields", "passed"),
    [
        ({"printed": FALSE, "corrected": TRUE}, True),
        ({"printed": FALSE, "needs": [lm.equal(A * B, B * A)]}, True),
        ({"printed": TRUE, "corrected": TRUE}, False),
        ({"printed": FALSE, "corrected": FALSE}, False),
        ({"printed": FALSE, "needs": [n < 1]}, False),
    ],
)
def test_an_erratum_is_refuted_as_printed_and_holds_as_corrected(fields, passed):
    assert last_result(lambda: lm.erratum("e", why="", **fields)).passed == passed


def test_a_criterion_needs_cases_on_both_sides():
    symmetric, commutes = lm.equal(A, A.T), lm.equal(A * A.T, A.T * A)
    both, neither, normal = {A: B + B.T}, {A: B}, {A: B - B.T}

    def status(*cases):
        return lm.check(lm.iff(symmetric, commutes), given=[n > 1], cases=dict(enumerate(cases)))

    assert (status(both, neither).status, status(both, neither).scope) == ("computed", "instances")
    assert status(both, both).status == "undecided"
    assert status(both, neither, normal).status == "refuted"


def test_an_exception_or_a_time_out_is_undecided(monkeypatch, caplog):
    def broken(values):
        raise KeyError("lost")

    def endless(values):
        while True:
            pass

    monkeypatch.setattr(dispatch, "TIME_LIMIT", 0.3)
    for procedure, words in (broken, "KeyError"), (endless, "time limit"):
        verdict = lm.check(lm.equal(lm.define("f", t, compute=procedure), t))
        assert verdict.status == "undecided" and words in verdict.reason
    assert "KeyError: 'lost'" in caplog.text
    caplog.clear()


@pytest.fixture
def checked(tmp_path, monkeypatch):
    """Runs claims through one store. Gives the last one's status, and the ids that were really checked."""
    judged, judge = [], running.check_claim
    monkeypatch.setattr(
        running, "check_claim", lambda claim, *rest: judged.append(claim.id) or judge(claim, *rest)
    )

    def run(state, seed=0):
        judged.clear()
        return last_result(state, seed=seed, memory=Store(tmp_path / "store")).verdict.status, list(judged)

    return run


def test_only_a_changed_claim_is_checked_again(checked):
    def state(inner=A * B, given=(), letter=A):
        M = lm.define("M", inner)
        lm.claim("other", TRUE)
        lm.claim("c", lm.equal(M.T, B.T * letter.T), given=given, uses="other")

    assert checked(state) == ("proved", ["other", "c"])
    assert checked(state) == ("proved", [])
    assert checked(state, seed=1) == ("proved", ["other", "c"])
    assert checked(lambda: state(inner=B * A)) == ("refuted", ["c"])
    assert checked(lambda: state(inner=B * A, given=[n < 2]))[1] == ["c"]
    assert checked(state) == ("proved", [])


def test_a_changed_declaration_changes_the_verdict(checked):
    def state(*properties):
        lm.claim("c", lm.equal(lm.matrix("A", n, n, *properties), lm.matrix("A", n, n, *properties).T))

    assert checked(lambda: state("symmetric"))[0] == "proved"
    assert checked(state)[0] == "refuted"


def test_a_used_claim_that_breaks_is_seen_through_a_warm_store(checked):
    assert checked(lambda: [lm.claim("a", TRUE), lm.claim("c", TRUE, uses="a")])[0] == "proved"
    assert checked(lambda: [lm.claim("a", FALSE), lm.claim("c", TRUE, uses="a")])[0] == "undecided"


def test_a_changed_workbench_checks_again(checked, monkeypatch):
    checked(lambda: lm.claim("c", TRUE))
    monkeypatch.setattr("lemmata.cache._workbench", lambda: "another")
    assert checked(lambda: lm.claim("c", TRUE))[1] == ["c"]


def test_undecided_and_outside_procedures_are_never_remembered(checked):
    for _ in range(2):
        assert checked(lambda: lm.claim("c", TRUE, given=[n < 1])) == ("undecided", ["c"])
    for factor, status in (1, "computed"), (2, "refuted"):
        backed = lm.define("f", t, compute=lambda values, factor=factor: factor * values)
        assert checked(lambda backed=backed: lm.claim("c", lm.equal(backed, t))) == (status, ["c"])


@pytest.mark.parametrize(
    "damage", [lambda text: "", lambda text: text[:-9], lambda text: text.replace("refuted", "proved")]
)
def test_a_damaged_store_is_not_believed(checked, tmp_path, damage):
    checked(lambda: lm.claim("c", FALSE))
    for file in (tmp_path / "store").iterdir():
        file.write_text(damage(file.read_text()))
    assert checked(lambda: lm.claim("c", FALSE)) == ("refuted", ["c"])


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), PermissionError(13, "Read-only")])
def test_a_store_that_cannot_be_written_changes_no_verdict(checked, tmp_path, monkeypatch, error):
    def refuse(*arguments):
        raise error

    monkeypatch.setattr(os, "replace", refuse)
    assert checked(lambda: lm.claim("c", TRUE)) == checked(lambda: lm.claim("c", TRUE)) == ("proved", ["c"])
    assert [file.name for file in (tmp_path / "store").iterdir()] == [".gitignore"]


def test_the_audit_sorts_mutants_and_hypotheses():
    statement = lm.equal((A + B) ** 2, A * A + 2 * A * B + B * B)
    findings = audit(lm.claim("c", statement, given=[lm.equal(A * B, B * A), n > 1]), Runner())
    assert findings.killed > 15 and findings.survivors == []
    assert findings.unneeded == ["hypothesis: n > 1"]
    assert any(each.startswith("order") for each in findings.equivalent)


def test_the_audit_can_fail_an_independence():
    centre = lm.random("m", lm.Normal(mean=0, rowcov=1, colcov=1))
    x, y = (lm.random(name, lm.Normal(mean=centre, rowcov=1, colcov=1)) for name in "xy")
    findings = audit(lm.claim("c", lm.independent(x, y, on=centre)), Runner())
    assert (findings.killed, findings.survivors) == (4, [])


def test_a_harmless_transpose_is_equivalent_though_the_claim_is_not_proved():
    gram = lm.define("G", A * A.T)
    statement = lm.equal(lm.trace(lm.kron(gram, B)), lm.trace(gram) * lm.trace(B))
    assert "transpose: G becomes G'" in audit(lm.claim("c", statement), Runner()).equivalent


def test_a_mutant_keeps_a_scalar_a_scalar():
    v = lm.matrix("v", n, 1)
    statement = lm.equal(v.T * v + 1, 1 + lm.trace(v * v.T))
    assert "v' v becomes v v'" not in [mutant.description for mutant in mutants(statement)]


@pytest.mark.parametrize(
    ("first", "status"),
    [
        (lambda: lm.claim("0", TRUE), "proved"),
        (lambda: lm.claim("0", COMPUTED), "computed"),
        (lambda: lm.claim("0", FALSE), "undecided"),
        (lambda: lm.claim("0", TRUE, uses="1500"), "error"),
    ],
)
def test_a_long_chain_of_uses(first, status, tmp_path):
    def state():
        first()
        for index in range(1500):
            lm.claim(str(index + 1), TRUE, uses=str(index))

    verdict = last_result(state, memory=Store(tmp_path)).verdict
    assert (verdict.status, verdict.assumes) == (status, ())
    assert status == "error" or len(verdict.reason) < 300
