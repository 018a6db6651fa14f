"""The result for a claim: with the claims that it uses, an erratum's printed form, and the store."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from sympy import Basic

from lemmata import cache
from lemmata.api.check import check_claim
from lemmata.checkers.proof import implies
from lemmata.kernel import is_premise
from lemmata.language.claims import Claim
from lemmata.language.errors import StatementError
from lemmata.language.matrices import MatrixSymbol
from lemmata.language.node import walk_tree
from lemmata.language.nodes import Definition, ExternalCall
from lemmata.language.printing import format_text, latex
from lemmata.language.probability import RandomVariable
from lemmata.language.scalars import Scalar
from lemmata.language.statements import Chain, Statement
from lemmata.language.verdicts import PASSING_STATUSES, Certificate, Values, Verdict, combine_verdicts
from lemmata.registry import Library, LibraryError
from lemmata.results import Result


class Runner:
    def __init__(
        self, library: Library | None = None, seed: int = 0, memory: cache.Store | None = None
    ) -> None:
        self.library, self.seed, self.memory = library or Library(), seed, memory
        self._results: dict[Claim, Result] = {}

    def result(self, claim: Claim) -> Result:
        if claim in self._results:
            return self._results[claim]
        try:
            # Dependencies come first, so that no recursion follows a chain of `uses`.
            for each in (*self._sort_dependencies(claim, exclude=self._results), claim):
                self._results[each] = self._erratum(each, each.printed) if each.printed else self._plain(each)
        except (LibraryError, StatementError) as error:
            return _described(claim, Verdict("error", str(error)))
        return self._results[claim]

    def get_certificates(self, claim: Claim, reported: Container[Claim]) -> tuple[Certificate, ...]:
        """The certificates of a claim that passes, and those for their premises that `reported` lack."""
        verdict = self.result(claim).verdict
        if verdict.status != "proved" or not any(each.facts for each in verdict.certificates):
            # A premise that was only computed has no certificate to discharge it.
            return tuple(each for each in verdict.certificates if not each.facts)
        certificates = verdict.certificates
        for used in self._sort_dependencies(claim, exclude=() if claim.cases else reported):
            if not used.cases:
                # In a case, the premise is the used statement with that case's values substituted.
                instance = self.verdict(replace(used, cases=claim.cases))
                certificates += instance.certificates
        return certificates

    def _sort_dependencies(self, claim: Claim, exclude: Container[Claim]) -> list[Claim]:
        """The claims that `claim` uses, directly or not, each after those that it uses."""
        ordered: dict[Claim, None] = {}
        stack = {claim: iter(claim.uses)}
        while stack:
            current = next(reversed(stack))
            if (id := next(stack[current], None)) is None:
                ordered[stack.popitem()[0]] = None
            elif (used := self._find_claim(id)) in stack:
                ids = [each.id for each in stack]
                cycle = [*ids[list(stack).index(used) :], used.id]
                raise LibraryError(f"the claims use each other in a cycle: {' -> '.join(cycle)}")
            elif used not in ordered and used not in exclude:
                stack[used] = iter(used.uses)
        return list(ordered)[:-1]

    def _find_claim(self, id: str) -> Claim:
        if (claim := self.library.find(id)) is None:
            raise LibraryError(f"it uses {id!r}, and no claim has that id")
        return claim

    def verdict(self, claim: Claim, pinned: Values | None = None, lenient: bool = False) -> Verdict:
        """With `lenient`, a used claim whose hypotheses are not met is left out, and is no error."""
        facts: list[Statement] = []
        inherited: list[Verdict] = []
        failed = ""
        for id in claim.uses:
            used = self._find_claim(id)
            verdict = self.result(used).verdict
            unmet = [hypothesis for hypothesis in used.given if not self._follows(hypothesis, claim.given)]
            if unmet and not lenient:
                raise LibraryError(
                    f"it uses {id}, whose hypothesis {format_text(unmet[0])} does not follow from its own"
                )
            if not verdict.passed:
                failed = f"it uses {id}, which is {verdict.status}"
            elif not unmet:
                # What was checked in cases only is no fact about the general symbols.
                facts += [] if used.cases else used.statement.split_links()
                # A chain of `uses` keeps the reason at its start, and does not nest every step.
                cause = re.sub(r"^it uses .*?, which is \w+: ", "", verdict.reason)
                reason = f"it uses {id}, which is {verdict.status}: {cause}"
                inherited.append(replace(verdict, reason=reason, certificates=()))
        verdict = self._remembered(claim, facts, pinned)
        if failed and verdict.passed:
            return Verdict("undecided", failed)
        # The verdicts of the used claims discharge the premises.
        assumes = tuple(condition for condition in verdict.assumes if not is_premise(condition))
        return combine_verdicts([replace(verdict, assumes=assumes), *inherited])

    def _plain(self, claim: Claim) -> Result:
        result = _described(claim, self.verdict(claim))
        if result.passed and PASSING_STATUSES.index(result.verdict.status) > PASSING_STATUSES.index(
            claim.require
        ):
            return replace(result, passed=False, notes=(f'that is weaker than require="{claim.require}"',))
        return result

    def _erratum(self, claim: Claim, printed: Claim) -> Result:
        result, wrong, fault = self._plain(claim), self.verdict(printed, lenient=True), ""
        if wrong.status != "refuted":
            fault = (
                f"an erratum's printed form has to be refuted, and this one is {wrong.status}: {wrong.reason}"
            )
        elif result.passed and printed.statement is not claim.statement:
            there = self._at_counterexample(claim, wrong)
            if there.status == "undecided":
                # Shrinking favours special points, at which the corrected form may have no value.
                generic = self.verdict(replace(printed, shrink=False), lenient=True)
                if (retried := self._at_counterexample(claim, generic)).passed:
                    wrong, there = generic, retried
            # Added hypotheses may rightly exclude the counterexample.
            if not there.passed and (there.status == "refuted" or printed.given == claim.given):
                fault = f"at the printed form's counterexample, the corrected form is {there}"
        result = replace(result, printed=_described(printed, wrong), why=claim.why)
        return replace(result, passed=False, notes=(*result.notes, fault)) if fault else result

    def _at_counterexample(self, claim: Claim, wrong: Verdict) -> Verdict:
        if (label := wrong.evidence.get("case", "")) in claim.cases:
            claim = replace(claim, cases={label: claim.cases[label]})
        return self.verdict(claim, pinned=wrong.counterexample)

    def _remembered(self, claim: Claim, facts: Sequence[Statement], pinned: Values | None) -> Verdict:
        key = cache.key(claim, facts, self.seed, pinned) if self.memory else None
        if self.memory and key and (verdict := self.memory.get(key)) is not None:
            return verdict
        with self.library.enter_import_scope(claim):
            verdict = check_claim(claim, facts, self.seed, pinned)
        if self.memory and key:
            self.memory.put(key, verdict)
        return verdict

    def _follows(self, hypothesis: Basic, given: tuple[Basic, ...]) -> bool:
        if hypothesis in given:
            return True
        if isinstance(hypothesis, Chain):
            verdict = self._remembered(Claim("", hypothesis, given), (), None)
            return verdict.status == "proved" and not verdict.assumes
        return implies(given, hypothesis)


def _described(claim: Claim, verdict: Verdict) -> Result:
    meanings = ((node, _meaning(node)) for node in walk_tree(claim.statement, *claim.given))
    hypotheses = f", given {', '.join(map(format_text, claim.given))}" if claim.given else ""
    if claim.cases:
        cases = {
            label: ", ".join(f"{format_text(s)} = {format_text(v)}" for s, v in case.items())
            for label, case in claim.cases.items()
        }
        verdict = replace(verdict, evidence={**verdict.evidence, "substitutions": cases})
    return Result(
        claim.id,
        claim.file,
        claim.line,
        verdict,
        verdict.passed,
        statement=latex(claim.statement),
        text=format_text(claim.statement) + hypotheses,
        given=tuple(map(latex, claim.given)),
        uses=claim.uses,
        symbols=tuple((node.name, meaning) for node, meaning in meanings if meaning),
    )


def _meaning(node: Basic) -> str:
    """What follows a name in a list of symbols, in LaTeX."""
    match node:
        case MatrixSymbol():
            words = "".join(rf",\ \text{{{name}}}" for name in sorted(node.properties))
            return rf"{latex(node.rows)} \times {latex(node.cols)}{words}"
        case RandomVariable():
            return rf"\sim {latex(node.distribution)}"
        case Definition() | ExternalCall():
            return f"= {latex(node.args[1])}"
        case Scalar():
            return f"> {latex(node.above)}" if node.above.is_finite is not False else r"\text{real}"
    return ""
