"""The verdict on a whole statement: its links, its cases, and the two sides of a criterion."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy
from sympy import Basic
from sympy.core.relational import Relational

from lemmata.checkers.dispatch import decide
from lemmata.language.claims import Claim, Goal, build_claim
from lemmata.language.errors import StatementError
from lemmata.language.statement_constructors import Hypotheses, Substitution
from lemmata.language.statements import Chain, Iff, Statement
from lemmata.language.substitution import as_symbol, substitute
from lemmata.language.verdicts import Values, Verdict, combine_verdicts

#: The most that the chance of refuting a true claim may be.
FALSE_ALARM = 1e-9


def check(
    statement: Statement | Relational | Claim,
    given: Hypotheses = (),
    at: Mapping[Any, object] | None = None,
    cases: Mapping[str, Substitution] | None = None,
    seed: int = 0,
    scope: str | Sequence[str] = "as stated",
) -> Verdict:
    """Checks `statement` now. `given`, `cases` and `scope` are as in `claim`.

    `at` fixes values, by symbol or by name, as a counterexample prints them. `seed` selects the points.
    """
    claim = (
        statement
        if isinstance(statement, Claim)
        else build_claim("check", statement, given, cases=cases, scope=scope)
    )
    pinned = {
        key if isinstance(key, str) else as_symbol(key).name: value for key, value in (at or {}).items()
    }
    names = {symbol.name for _, case in _list_case_goals(claim, (), seed, {}) for symbol in case.symbols}
    if unknown := sorted(set(pinned) - names):
        raise StatementError(
            f"`at` names {', '.join(unknown)}, but the symbols are {', '.join(sorted(names))}"
        )
    verdict = check_claim(claim, seed=seed, pinned=pinned)
    return verdict.add_scopes("instances") if pinned and verdict.passed else verdict


def check_claim(
    claim: Claim, facts: Sequence[Statement] = (), seed: int = 0, pinned: Values | None = None
) -> Verdict:
    """The verdict on the claim's statement, which may take `facts` as known."""
    cases = _list_case_goals(claim, facts, seed, pinned or {})
    if isinstance(claim.statement, Iff):
        verdict = _check_criterion(cases)
    else:
        verdict = _combine_checks([(label, partial(_check_chain, case)) for label, case in cases], "case")
    scopes = (*claim.scopes, "instances") if claim.cases else claim.scopes
    return verdict.add_scopes(*scopes) if verdict.passed else verdict


def _list_case_goals(
    claim: Claim, facts: Sequence[Statement], seed: int, pinned: Values
) -> list[tuple[str, Goal]]:
    substitutions = claim.cases or {"": {}}

    def substitute_all(exprs: Sequence[Basic], values: Mapping[Basic, Basic]) -> tuple[Basic, ...]:
        changed = (substitute(expr, values) if values else expr for expr in exprs)
        return tuple(expr for expr in changed if expr is not sympy.true)

    return [
        (
            label,
            Goal(
                substitute_all([claim.statement], values)[0],
                given=substitute_all(claim.given, values),
                facts=substitute_all(facts, values),
                seed=seed,
                pinned=pinned,
                alpha=FALSE_ALARM / len(substitutions),
                shrink=claim.shrink,
                accepts_consequence="consequence" in claim.scopes,
            ),
        )
        for label, values in substitutions.items()
    ]


def _check_chain(chain_goal: Goal) -> Verdict:
    links = chain_goal.statement.split_links()

    def decide_link(link: Statement) -> Verdict:
        goal = replace(chain_goal, statement=link, alpha=chain_goal.alpha / len(links))
        # A fact about other symbols has no value at this link's points.
        facts = (
            fact for fact in chain_goal.facts if not isinstance(fact, Chain) or fact.symbols <= goal.symbols
        )
        return decide(replace(goal, facts=tuple(facts)))

    return _combine_checks([(link, partial(decide_link, link)) for link in links], "link")


def _combine_checks(checks: Sequence[tuple[object, Callable[[], Verdict]]], noun: str) -> Verdict:
    """The weakest verdict of labelled checks, stopping at the first that is refuted."""
    verdicts = []
    for label, run in checks:
        verdict = run()
        if len(checks) > 1 or noun == "case" and label:
            verdict = verdict if verdict.passed else _add_evidence(verdict, **{noun: str(label)})
        verdicts.append(verdict)
        if verdict.status == "refuted":
            return verdict
    if len(checks) == 1:
        return verdicts[0]
    summary = [
        _summarize_verdict(label, verdict) for (label, _), verdict in zip(checks, verdicts, strict=True)
    ]
    return _add_evidence(combine_verdicts(verdicts), **{f"{noun}s": summary})


def _check_criterion(cases: Sequence[tuple[str, Goal]]) -> Verdict:
    """In each case both sides hold, or both fail at the same points; and each of these happens."""
    verdicts, undecided, summary, outcomes = [], [], [], set()
    for label, case in cases:
        sides = [replace(case, statement=side, alpha=case.alpha / 4) for side in case.statement.args]
        # A counterexample is agreement only if the sides disagree, so only then is it worth shrinking.
        pair = _check_both_sides(*(replace(side, shrink=False) for side in sides))
        if case.shrink and _disagree(*pair) and _disagree(*(shrunk := _check_both_sides(*sides))):
            pair = shrunk
        left, right = pair
        if "undecided" in (left.status, right.status):
            undecided.append(_add_evidence(left if left.status == "undecided" else right, case=label))
            continue
        if _disagree(left, right):
            holding, failing = ("left", "right") if left.passed else ("right", "left")
            passed, refuted = pair if left.passed else pair[::-1]
            if not passed.scopes:
                reason = (
                    f"the {holding} side of the criterion holds and the {failing} fails: {refuted.reason}"
                )
                return _add_evidence(replace(refuted, reason=reason), case=label)
            # A side that passed only in a weaker form may be false too.
            reason = f"the {failing} side of the criterion fails, and the {holding} was not checked in full"
            undecided.append(_add_evidence(Verdict("undecided", f"{reason}: {passed.reason}"), case=label))
            continue
        outcomes.add(left.passed)
        tested = any(v.status == "simulated" or "false_alarm" in v.evidence for v in pair)
        agreement = Verdict(
            "simulated" if tested else "computed", "both sides " + ("hold" if left.passed else "fail")
        )
        verdicts += [*(verdict for verdict in pair if verdict.passed), agreement]
        summary.append(
            _summarize_verdict(
                label, replace(agreement, reason=f"{agreement.reason}: {left.reason}; {right.reason}")
            )
        )
    if undecided:
        return undecided[0]
    if len(outcomes) < 2 and not cases[0][1].pinned:
        return Verdict(
            "undecided", f"both sides {'hold' if outcomes.pop() else 'fail'} in every case; add one where not"
        )
    verdict = combine_verdicts(verdicts)
    reason = f"the two sides hold together or fail together in each of {len(cases)} cases"
    if "detectable" in verdict.evidence:
        reason += f"; where they hold, {verdict.reason}"
    return _add_evidence(replace(verdict, reason=reason, certificates=()), cases=summary)


def _disagree(left: Verdict, right: Verdict) -> bool:
    return left.passed != right.passed and "refuted" in (left.status, right.status)


def _check_both_sides(left: Goal, right: Goal) -> tuple[Verdict, Verdict]:
    """The verdict on each side. Where one side has a counterexample, the other is tried there."""
    sides, verdicts = (left, right), [_check_chain(left), _check_chain(right)]
    for this, other in ((0, 1), (1, 0)):
        verdict, point = verdicts[this], verdicts[other].counterexample
        if not point or left.pinned or verdict.status == "undecided" or verdict.counterexample == point:
            continue
        retried = _check_chain(replace(sides[this], pinned=point))
        if retried.status == "refuted" and verdict.passed:
            retried = Verdict("undecided", f"both sides fail at={dict(point)!r}; make that a case of its own")
        if retried.status != "refuted":
            verdicts[this] = retried
            break
    return verdicts[0], verdicts[1]


def _add_evidence(verdict: Verdict, **evidence: object) -> Verdict:
    return replace(verdict, evidence={**verdict.evidence, **evidence})


def _summarize_verdict(label: object, verdict: Verdict) -> dict[str, str]:
    return {"label": str(label), "status": verdict.status, "reason": verdict.reason}
