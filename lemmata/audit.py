"""Shows that a check can fail: changes its statement in small ways, and sees which changes are refuted."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from lemmata.language.claims import Claim
from lemmata.language.errors import StatementError
from lemmata.language.node import find_nodes
from lemmata.language.printing import format_text
from lemmata.language.probability import ProbabilityOperator
from lemmata.language.statement_constructors import equal
from lemmata.language.verdicts import Verdict, combine_verdicts
from lemmata.mutation import Mutant, mutants
from lemmata.runner import Runner


@dataclass
class Findings:
    killed: int = 0
    #: Changes that pass without a proof: each is true, or the check is too weak to see it.
    survivors: list[str] = field(default_factory=list)
    #: Changes that are proved, or whose new part is proved equal to the old.
    equivalent: list[str] = field(default_factory=list)
    #: Hypotheses without which the claim is still proved, assuming no more.
    unneeded: list[str] = field(default_factory=list)
    #: Changes that fail without being refuted.
    undecided: list[str] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        return self.killed > 0

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.killed} mutants were refuted and {len(self.survivors)} survived"


def audit(claim: Claim, runner: Runner) -> Findings:
    """For a claim that passes. An erratum is audited in its corrected form."""
    assumed = set(runner.result(claim).verdict.assumes)
    findings, claim = Findings(), replace(claim, printed=None, shrink=False)

    def record(description: str, verdict: Verdict, if_proved: list[str]) -> None:
        if verdict.status == "refuted":
            findings.killed += 1
        else:
            listed = if_proved if verdict.status == "proved" else findings.survivors
            (listed if verdict.passed else findings.undecided).append(description)

    for mutant in mutants(claim.statement):
        verdict = _unchanged(claim, mutant, runner)
        if verdict.status != "proved" or not assumed >= set(verdict.assumes):
            verdict = _judged(claim, mutant, runner)
        record(f"{mutant.kind}: {mutant.description}", verdict, findings.equivalent)
    for hypothesis in claim.given:
        fewer = tuple(other for other in claim.given if other != hypothesis)
        verdict = runner.verdict(replace(claim, given=fewer), lenient=True)
        if verdict.passed and not assumed >= set(verdict.assumes):
            # It was needed for an inverse, which is now assumed in its place: nothing was really dropped.
            continue
        record(f"hypothesis: {format_text(hypothesis)}", verdict, findings.unneeded)
    return findings


def _unchanged(claim: Claim, mutant: Mutant, runner: Runner) -> Verdict:
    """Whether the new part equals the old, as a symmetric matrix's transpose does. That is cheap to prove."""
    if mutant.kind in ("transpose", "order") and not find_nodes(ProbabilityOperator, *mutant.parts):
        with suppress(StatementError):
            return runner.verdict(Claim("", equal(*mutant.parts), claim.given, shrink=False))
    return Verdict("undecided")


def _judged(claim: Claim, mutant: Mutant, runner: Runner) -> Verdict:
    """Checks only the links that the change touched."""
    verdicts: list[Verdict] = []
    for link in mutant.statement.split_links():
        if link not in claim.statement.split_links() and all(
            verdict.status != "refuted" for verdict in verdicts
        ):
            try:
                verdicts.append(runner.verdict(replace(claim, statement=link)))
            except StatementError as error:
                verdicts.append(Verdict("undecided", str(error)))
    return combine_verdicts(verdicts or [Verdict("undecided")])
