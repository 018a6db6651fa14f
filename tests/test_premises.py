"""A premise counts only if another certificate discharges it."""

import json

import pytest

import lemmata as lm
from lemmata import kernel, prover
from lemmata.api.check import check_claim
from lemmata.cli import main
from lemmata.kernel import certificates
from lemmata.language.claims import build_claim
from lemmata.language.verdicts import Certificate

n, p = lm.dims("n p")
A, B, t = lm.matrix("A", n, n), lm.matrix("B", n, n), lm.scalar("t")
COMMUTE, SQUARES = lm.equal(A * B, B * A), lm.equal((A + B) * (A - B), A * A - B * B)
WITNESS = {"n": 1, "A": [[2]], "B": [[3]], "t": 5, "p": 1, "U": [[1]]}


def create_certificate(statement, given=(), facts=()):
    steps = prover.prove(statement, given, facts)
    return Certificate(statement, tuple(given), tuple(facts), WITNESS, steps)


def get_statuses(*all_certificates):
    outcomes = kernel.verify_all(
        all_certificates, lambda condition, given: prover.prove(condition, given, ())
    )
    return [str(outcome) if isinstance(outcome, kernel.Rejected) else outcome.status for outcome in outcomes]


def test_one_certificate_assumes_its_premises():
    verdict = kernel.verify(create_certificate(COMMUTE, facts=[COMMUTE]))
    assert "assumes: the unproved premise A B = B A" in str(verdict)


def test_a_premise_is_not_discharged_by_itself_by_a_copy_or_by_a_cycle():
    circular = create_certificate(COMMUTE, facts=[COMMUTE])
    cycle = create_certificate(COMMUTE, facts=[SQUARES]), create_certificate(SQUARES, facts=[COMMUTE])
    statuses = get_statuses(circular, circular, *cycle)
    assert all("is not discharged" in status for status in statuses) and "A B = B A" in statuses[0]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([lm.equal(A, B), t > 1], "proved"),
        ([lm.equal(A, 2 * B), t > 2], "proved"),
        ([lm.equal(A, B), t > -1], "hypothesis t > 0"),
        ([t > 1], "hypothesis A B = B A"),
    ],
)
def test_the_hypotheses_of_a_premise_have_to_follow(given, expected):
    witness = WITNESS | {"A": [[0]], "B": [[0]]}
    steps = prover.prove(COMMUTE, given, [SQUARES])
    dependent = Certificate(COMMUTE, tuple(given), (SQUARES,), witness, steps)
    statuses = get_statuses(dependent, create_certificate(SQUARES, given=[COMMUTE, t > 0]))
    assert expected in statuses[0] and statuses[1] == "proved"


def test_a_rejected_certificate_discharges_nothing():
    forged = Certificate(COMMUTE, (), (), WITNESS, {"longest": 6, "steps": [["meet", 0]]})
    assert "is not discharged" in get_statuses(forged, create_certificate(SQUARES, facts=[COMMUTE]))[1]


def test_a_declaration_is_not_inherited_through_a_premise():
    U = lm.matrix("U", n, p, "full column rank")
    bound = lm.at_most(p, n)
    lemma = create_certificate(bound, given=[lm.equal(U, U), n >= p])
    assert "declares U" in get_statuses(lemma, create_certificate(bound, facts=[bound]))[1]


def test_the_constraint_of_an_optimum_does_not_discharge_a_premise():
    x = lm.scalar("x")
    optimum, premise = lm.minimises(x**2, over=x, at=0, value=0), lm.at_most(1, t)
    given, witness = (x >= 0, x <= t - 1), {"x": 0, "t": 5}
    lemma = Certificate(premise, given, (), witness, prover.prove(premise, given, ()))
    dependent = Certificate(optimum, given, (premise,), witness, prover.prove(optimum, given, [premise]))
    statuses = get_statuses(lemma, dependent)
    assert statuses[0] == "proved" and "is not shown to follow" in statuses[1]


def test_assumptions_are_inherited_along_a_chain():
    premise = lm.equal(A * B, B * A)
    lemma = create_certificate(lm.equal(A**-1 * A, lm.eye(n)))
    dependent = create_certificate(SQUARES, given=[premise], facts=[lemma.statement])
    verdict, inverse = kernel.verify_all([dependent, lemma])
    assert verdict.assumes == inverse.assumes != ()


def test_the_command_names_an_undischarged_premise(tmp_path, capsys):
    (certificate,) = check_claim(
        build_claim("c", lm.equal(A, A), given=[n < 2]), facts=[lm.equal(A.T, A)]
    ).certificates
    (tmp_path / "c.json").write_text(json.dumps(certificates.dump(certificate)))
    assert main(["verify", str(tmp_path)]) == 1
    output = capsys.readouterr().out
    assert "the premise A' = A is not discharged" in output and "proved" not in output


def test_a_report_holds_the_certificates_of_its_premises(project):
    lemmas = """
        t = lm.scalar("t", above=0)
        commute, squares = lm.equal(A * B, B * A), lm.equal((A + B) * (A - B), A * A - B * B)
        recurrence = lm.equal(sympy.gamma(t + 1), t * sympy.gamma(t))
    """
    project.write("identities/shared.py", lemmas)
    claims = """
        lm.claim("first", squares, given=[commute])
        lm.claim("second", lm.equal(-(A + B) * (A - B), B * B - A * A), given=[commute], uses="first")
        lm.claim("gamma", recurrence)
    """
    project.write("identities/lemmas.py", claims, header="from shared import *\n")
    claims = """
        lm.claim("plain", squares, given=[lm.equal(A, 2 * B)], uses="second")
        lm.claim("cases", squares, given=[commute], uses="second", cases={"two": {n: 2}})
        lm.claim("weak", lm.equal(2 * sympy.gamma(t + 1), 2 * t * sympy.gamma(t)), uses="gamma")
    """
    project.write("paper.py", claims, header="from identities.shared import *\n")
    results = project.results("report", "paper.py", "--out", "out")
    statuses = {id: (result["status"], result["assumes"]) for id, result in results.items()}
    assert statuses == {"plain": ("proved", []), "cases": ("proved", []), "weak": ("computed", [])}
    code, output = project.run("lemmata", "verify", "out/certificates")
    assert code == 0 and "6 verified, 0 rejected" in output and "premise" not in output


def test_no_command_fails_on_an_ascii_console(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    project.write("Σ.py", 'S = lm.matrix("Σ", n, n)\nlm.claim("Σ", lm.equal(S.T.T, S))')
    project.write("paper.tex", r"\[ Σ^\top = Σ \]", header="")
    code, output = project.run("lemmata", "report", "Σ.py", "--out", "Σ")
    assert code == 0 and "proved     \\u03a3\n" in output
    code, output = project.run("lemmata", "verify", "Σ/certificates")
    assert code == 0 and "\\u03a3" in output and "1 verified" in output
    assert project.run("lemmata", "init", "paper.tex")[0] == 0
