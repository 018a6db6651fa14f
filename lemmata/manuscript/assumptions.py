"""What a step may assume beside the comments: the conditions on its row, and the premises of its arrows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

from sympy import Basic

from lemmata.language.claims import Claim, build_claim
from lemmata.language.node import get_symbols
from lemmata.language.verdicts import Verdict, combine_verdicts
from lemmata.manuscript.display_splitter import Formula
from lemmata.manuscript.scope import Scope
from lemmata.results import Result

Judge = Callable[[Claim], Result]
MAX_CASE_COUNT = 32


@dataclass(frozen=True)
class UnreadCondition:
    reason: str
    #: The symbols that it mentions. If there are none, it may restrict any symbol.
    symbols: frozenset[Basic] = frozenset()

    def restricts(self, claim: Claim) -> bool:
        return not self.symbols or any(
            self.symbols & get_symbols(each) for each in (claim.statement, *claim.given)
        )


@dataclass(frozen=True)
class Assumption:
    """A disjunction of cases, each a conjunction of hypotheses. The default assumes nothing."""

    cases: tuple[tuple[Basic, ...], ...] = ((),)
    unread: tuple[UnreadCondition, ...] = ()

    @classmethod
    def from_unread(cls, reason: str, mentioned: Iterable[Basic] = ()) -> Assumption:
        return cls(unread=(UnreadCondition(reason, frozenset(mentioned)),))

    def __and__(self, other: Assumption) -> Assumption:
        if self == other:
            return self
        cases = tuple(tuple(dict.fromkeys(a + b)) for a, b in product(self.cases, other.cases))
        return _build_assumption(cases, self.unread + other.unread)

    def __or__(self, other: Assumption) -> Assumption:
        return _build_assumption(self.cases + other.cases, self.unread + other.unread)

    def check_claim(self, claim: Claim, scope: Scope, judge: Judge) -> Result:
        """A claim has to hold in each case. A counterexample that an unread condition may exclude is none."""
        results = []
        for case in self.cases:
            given = scope.hypotheses(claim.statement, case)
            tried = (
                replace(claim, given=build_claim(claim.id, claim.statement, given).given) if case else claim
            )
            results.append(judge(tried))
            if not results[-1].passed and (unread := [each for each in self.unread if each.restricts(tried)]):
                reason = f"it may rest on a condition that is not read: {unread[0].reason}"
                return replace(results[-1], verdict=Verdict("unread", reason))
        verdict = combine_verdicts([result.verdict for result in results])
        if not verdict.passed or len(results) == 1:
            return next((result for result in results if result.verdict is verdict), results[0])
        given_text = r" \lor ".join(f"({', '.join(result.given)})" for result in results)
        verdict = replace(verdict, reason=f"{verdict.reason}; in each of {len(results)} cases")
        return replace(results[0], verdict=verdict, given=(given_text,))


def _build_assumption(
    cases: tuple[tuple[Basic, ...], ...], unread: tuple[UnreadCondition, ...]
) -> Assumption:
    if len(cases := tuple(dict.fromkeys(cases))) > MAX_CASE_COUNT:
        return Assumption.from_unread(f"it has more than {MAX_CASE_COUNT} cases")
    return Assumption(cases, tuple(dict.fromkeys(unread)))


def conjoin(assumptions: Iterable[Assumption]) -> Assumption:
    return reduce(Assumption.__and__, assumptions, Assumption())


@dataclass(frozen=True)
class Context:
    conditions: Assumption = Assumption()
    #: What is assumed only if the step fails without it, with the formula that states each part.
    premises: tuple[tuple[Formula, Assumption], ...] = ()
    #: In P => Q => R, what P says. R may rest on it, and is not blamed for a mistake in Q.
    first_premise: Assumption | None = None
    #: In P <=> Q, what Q says. P has to follow from it.
    converse: Assumption | None = None

    def remove_premise(self, formula: Formula) -> Context:
        return replace(self, premises=tuple(pair for pair in self.premises if pair[0] is not formula))

    def check_claim(self, claim: Claim, scope: Scope, judge: Judge) -> Result:
        attempts = [self.conditions, self.conditions & conjoin(each for _, each in self.premises)]
        if self.first_premise:
            attempts.append(self.conditions & self.first_premise)
        if not self.converse:
            return _check_attempts(attempts, claim, scope, judge)
        backward = _check_attempts([self.conditions, self.conditions & self.converse], claim, scope, judge)
        if not backward.passed:
            reason = f"{backward.verdict.reason}; checked as a consequence of the formula after it"
            backward = replace(backward, verdict=replace(backward.verdict, reason=reason))
        forward = _check_attempts(attempts, claim, scope, judge) if self.premises else backward
        return max(forward, backward, key=lambda result: _SEVERITIES.index(result.verdict.status))


_SEVERITIES = ("proved", "computed", "simulated", "unread", "undecided", "refuted", "error")


def _check_attempts(attempts: list[Assumption], claim: Claim, scope: Scope, judge: Judge) -> Result:
    """The result under the first assumption that suffices, or else under the last."""
    for assumption in dict.fromkeys(attempts):
        if (result := assumption.check_claim(claim, scope, judge)).passed:
            break
    return result
