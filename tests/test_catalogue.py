"""The catalogue's shape. Its claims are tests of their own."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import pytest

import lemmata as lm
from lemmata.checkers.limits.sequences import Sequence
from lemmata.models.weights import extra
from lemmata.registry import Library, catalogue

FILES = [path for folder in catalogue() for path in sorted(folder.glob("*.py"))]


@pytest.fixture(scope="module")
def claims():
    library = Library()
    return [claim for path in FILES for claim in library.load(path)]


def test_no_result_has_dropped_out(claims):
    rows = Path(__file__).with_name("catalogue_rows.txt").read_text().splitlines()
    stated = {f"{Path(claim.file).parent.name} {claim.id.partition('/')[0]}" for claim in claims}
    assert len(rows) >= 298
    assert [row for row in rows if row not in stated] == []


def test_the_errata_page_names_every_erratum_once_and_only_real_claims(claims):
    page = (Path(__file__).parent.parent / "docs/errata.md").read_text(encoding="utf-8")
    entries, others = (re.findall(r"`(\w+:[^`]+)`", part) for part in page.split("\n## Gaps in proofs\n"))
    assert sorted(entries) == sorted(claim.id for claim in claims if claim.printed)
    assert set(others) <= {claim.id for claim in claims if not claim.printed}


def test_a_claim_on_consistency_omits_only_designs_that_break_its_hypotheses(claims):
    claims = [claim for claim in claims if claim.cases and Path(claim.file).name == "wong_consistency.py"]
    designs = {label: case for claim in claims for label, case in claim.cases.items()}
    reasons = {
        (claim.id, label): lm.check(replace(claim, cases={label: case})).reason
        for claim in claims
        for label, case in designs.items()
        # Nested and non-nested designs give values to different symbols.
        if label not in claim.cases and (extra.Z in case) == (extra.Z in next(iter(claim.cases.values())))
    }
    assert len(reasons) > 40
    assert {key: reason for key, reason in reasons.items() if reason != Sequence.VACUOUS} == {}


@pytest.mark.parametrize(
    "id",
    [
        "fang1995:lemma-4.2/rank",
        "fang1995:lemma-4.4b/gamma-positive",
        "fang1995:lemma-4.4-projector",
        "fang1995:sec-1.3-scale-modified/infinite-beta",
        "wong2004:eq-12/second-factor",
        "wong2004:cor-2.1-necessity",
        "wong2004:cor-2.2",
        "wong2004:sec-1-conjecture-exponential-rate",
    ],
)
def test_an_erratum_says_that_its_printed_form_is_only_implied(claims, id):
    [why] = [claim.why for claim in claims if claim.id == id]
    assert re.search(r"form shown as printed .*impl(y|ies)", why)
    page = (Path(__file__).parent.parent / "docs/errata.md").read_text(encoding="utf-8")
    [entry] = [entry for entry in re.split(r"\n\n|\n- ", page) if f"`{id}`" in entry]
    assert "Implied form:" in " ".join(entry.split())


def test_only_limits_in_chapter_6_have_the_scope_consequence(claims):
    chapter = [claim for claim in claims if "_ch6_" in claim.file]
    weakened = [claim for claim in chapter if "consequence" in claim.scopes]
    assert weakened and all(claim.statement.mode in ("L1", "L2", "almost surely") for claim in weakened)
    steps = {claim.id for claim in chapter if "proof step" in claim.scopes}
    assert {f"fang1995:eq-6.{number}" for number in (5, 6, 9, 15, 18, 19, 20)} <= steps


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_file_is_written_as_a_user_would_write_it(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert [name for name in modules if not re.fullmatch(r"sympy|lemmata(\.models.*)?", name)] == []
    assert not any(isinstance(node, ast.Assert) for node in nodes)


def test_a_second_execution_makes_the_same_claims(claims):
    library = Library()
    library.add(claims, None)
    assert [claim for path in FILES for claim in library.load(path)] == claims
