"""What the kernel accepts and rejects, and the certificate as a file."""

import copy
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import sympy

import lemmata as lm
from lemmata import kernel, prover
from lemmata.kernel import Rejected, certificates
from lemmata.kernel.coefficients import parse
from lemmata.kernel.verifier import Replay
from lemmata.language.verdicts import Certificate

n, p = lm.dims("n p")
A, B = lm.matrix("A", n, n), lm.matrix("B", n, n)
U, V, C = lm.matrix("U", n, p), lm.matrix("V", p, n), lm.matrix("C", p, p)
P, x, y = lm.matrix("P", n, n, "positive definite"), lm.matrix("x", n, 1), lm.matrix("y", n, 1)
s, t, I, half = lm.scalar("s", above=0), lm.scalar("t"), lm.eye(n), sympy.S.Half
SAMPLE = Path(__file__).parent / "samples" / "certificate-1.json"


def woodbury(sign=1):
    return lm.equal(
        (A + U * C * V) ** -1, A**-1 - A**-1 * U * (C**-1 + sign * V * A**-1 * U) ** -1 * V * A**-1
    )


STATEMENTS = {
    "woodbury": woodbury(),
    "ridge": lm.equal((U.T * U + s * lm.eye(p)) ** -1 * U.T, U.T * (U * U.T + s * I) ** -1),
    "rank one": lm.equal((A + x * y.T) ** -1 * x, A**-1 * x / (1 + y.T * A**-1 * x)),
    "root": lm.equal((P**-1) ** half, P**-half),
    "order": lm.at_most(U.T * (P + U * U.T) ** -1 * U, lm.eye(p)),
}


def certificate_of(statement, given=()):
    verdict = lm.check(statement, given)
    assert verdict.status == "proved"
    return verdict.certificates[0]


@pytest.fixture(scope="module", params=STATEMENTS)
def certificate(request):
    return certificate_of(STATEMENTS[request.param])


def with_steps(certificate, steps):
    return replace(certificate, steps={**certificate.steps, "steps": steps})


def test_a_certificate_survives_a_file(certificate):
    loaded = certificates.load(json.loads(json.dumps(certificates.dump(certificate))))
    assert loaded.statement is certificate.statement
    assert kernel.verify(loaded).status == "proved"


def test_a_changed_coefficient_is_rejected(certificate):
    steps, changes = certificate.steps["steps"], 0
    for k, step in enumerate(steps):
        for j in range(len(step[3]) if step[0] == "combine" else 0):
            for factor in ("-1", f"{10**30 + 1}/{10**30}"):
                altered = copy.deepcopy(steps)
                altered[k][3][j][0] = str(parse(step[3][j][0]) * parse(factor))
                if Replay(certificate).theory.facts[step[3][j][2]].poly.terms:
                    changes += 1
                    with pytest.raises(Rejected):
                        kernel.verify(with_steps(certificate, altered))
    assert changes >= 2


def test_a_missing_or_extra_step_is_rejected(certificate):
    steps = certificate.steps["steps"]
    for altered in (
        steps[:-1],
        [*steps, ["assume"]],
        [*steps[:-1], ["assume"]],
        [*steps[:-1], ["meet", 0]],
        [],
    ):
        with pytest.raises(Rejected):
            kernel.verify(with_steps(certificate, altered))


def test_combinations_expand_the_same_in_sympy(certificate):
    replay = Replay(certificate)

    def number(text):
        return sympy.sympify(str(text).replace("^", "**"))

    def word(letters):
        return sympy.Mul(*(sympy.Symbol(letter, commutative=False) for letter in letters))

    def expression(fact):
        return sympy.Add(*(number(c) * word(letters) for letters, c in fact.poly.terms.items()))

    facts, checked = replay.theory.facts, 0
    for step, added in zip(replay.steps, replay.added, strict=True):
        if step[0] == "combine":
            parts = [number(c) * word(u) * expression(facts[k]) * word(v) for c, u, k, v in step[3]]
            gap = {}
            for term in sympy.Add.make_args(sympy.expand(sympy.Add(*parts) - expression(facts[added[0]]))):
                scalars, matrices = term.args_cnc()
                gap[tuple(matrices)] = gap.get(tuple(matrices), 0) + sympy.Mul(*scalars)
            assert all(sympy.cancel(c) == 0 for c in gap.values())
            checked += 1
    assert checked


def test_a_good_certificate_proves_nothing_else():
    good = certificate_of(woodbury())
    for other in (woodbury(-1), lm.equal(*woodbury().args[::-1]), lm.equal(A**-1 * A, I)):
        with pytest.raises(Rejected):
            Replay(replace(good, statement=other))


def test_a_hypothesis_cannot_be_dropped():
    good = certificate_of(lm.equal((A + B) * (A - B), A * A - B * B), [lm.equal(A * B, B * A)])
    with pytest.raises(Rejected):
        kernel.verify(replace(good, given=()))


@pytest.mark.parametrize(
    ("witness", "fault"),
    [
        ({"n": 1, "P": [[-1]]}, "lacks a property"),
        ({"n": 2, "P": [[1]]}, "wrong shape"),
        ({"n": "1/2", "P": [[1]]}, "not whole"),
        ({"n": 1}, "no value"),
        ({"n": 1, "P": "x"}, "malformed"),
        ({"n": 1, "P": [[1]]}, "does not exist"),
        ({"n": 3, "P": [[2, 0, 0], [0, 2, 0], [0, 0, 2]]}, "hypothesis"),
    ],
)
def test_a_witness_is_checked(witness, fault):
    good = certificate_of(lm.equal((P - I) ** -1 * P, P * (P - I) ** -1), [n < 3])
    with pytest.raises(Rejected, match=fault):
        kernel.verify(replace(good, witness=witness))


def test_a_step_may_not_divide_by_what_may_be_zero():
    # Facts 0 and 1 say that n >= 1 and that t A = 0, and x1 is t.
    steps = [["combine", 1, 1, [["(1)/(x1)", "", 1, ""]]], ["meet", 2]]
    forged = Certificate(lm.equal(A, 0), (lm.equal(t * A, 0),), (), {}, {"longest": 6, "steps": steps})
    with pytest.raises(Rejected, match="may be zero"):
        Replay(forged)


@pytest.mark.parametrize("step", [["assume"], ["meet", 0]])
def test_a_root_cannot_be_assumed_to_exist(step):
    S = lm.matrix("S", n, n, "symmetric")
    forged = Certificate(lm.equal(S**half * S**half, S), (), (), {}, {"longest": 6, "steps": [step]})
    with pytest.raises(Rejected, match=">= 0"):
        Replay(forged)


@pytest.mark.parametrize(
    "step",
    [
        ["combine", 1, 1, [["1", "B", 1, ""]]],
        ["combine", 1, 1, [["x9", "", 1, ""]]],
        ["combine", 1, 1, [["(1)/(0)", "", 1, ""]]],
        ["combine", 1, 1, [["__import__('os')", "", 1, ""]]],
        ["combine", 1, 1, [["1", "", -1, ""]]],
        ["combine", 1, 1, [["1", "", 0, ""]]],
        ["positive", 1, "-1"],
        ["mention", ["root", [[1, 1, {"A": "1"}]]]],
        ["name", [1, 2, {"A": "1"}]],
        ["trust me"],
        ["add", []],
        [],
        None,
    ],
)
def test_a_malformed_step_is_rejected_there(step):
    good = certificate_of(woodbury())
    with pytest.raises(Rejected, match="step [01]"):
        kernel.verify(with_steps(good, [step, *good.steps["steps"]]))


def test_no_sign_in_a_file_can_change():
    text = json.dumps(certificates.dump(certificate_of(woodbury())))
    places = [match.start() for match in re.finditer("[-+]", text)]
    assert len(places) > 30
    for k in places:
        with pytest.raises(ValueError):  # noqa: PT011 (some changes leave no JSON)
            certificates.load(json.loads(text[:k] + {"-": " ", "+": "-"}[text[k]] + text[k + 1 :]))


def test_the_text_has_to_be_the_statement():
    data = certificates.dump(certificate_of(woodbury()))
    data["statement"] = data["statement"].replace("+", "-", 1)
    data["sha256"] = certificates._checksum(data)
    with pytest.raises(Rejected, match="not what the expressions say"):
        certificates.load(data)


@pytest.mark.parametrize("data", [None, [], {}, {"format": 2}, {"format": 1}, {"format": 1, "sha256": ""}])
def test_damaged_data_is_rejected(data):
    with pytest.raises(Rejected):
        certificates.load(data)


def test_the_kept_sample_verifies_without_the_prover():
    code = (
        "import json, sys; from lemmata import kernel;"
        "print(kernel.verify(kernel.certificates.load(json.load(open(sys.argv[1])))).status);"
        "print('lemmata.prover' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, SAMPLE], text=True).split() == [
        "proved",
        "False",
    ]


def test_a_search_repeats_exactly():
    assert prover.prove(STATEMENTS["order"], (), ()) == prover.prove(STATEMENTS["order"], (), ())


def test_stored_certificates_verify_in_a_new_process(project):
    """They depend on the order of terms, and on node types that nothing else has imported yet."""
    samples = sorted(map(str, (Path(__file__).parent / "samples").glob("certificate-*.json")))
    exit_code, output = project.run("lemmata", "verify", *samples)
    assert exit_code == 0 and f"{len(samples)} verified" in output, output
