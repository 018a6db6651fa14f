"""Verifies certificates together, so that each premise is the statement of another one."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import sympy
from sympy import Basic
from sympy.core.relational import Relational

from lemmata.kernel.errors import Rejected
from lemmata.kernel.verifier import Replay, is_premise, verify
from lemmata.language.node import get_symbols
from lemmata.language.preconditions import list_presuppositions
from lemmata.language.printing import format_text, latex
from lemmata.language.statements import Chain, Optimum
from lemmata.language.verdicts import Certificate, Verdict

#: Searches for the proof of a condition from hypotheses. It is untrusted: the kernel replays its result.
ProofSearch = Callable[[Basic, Sequence[Basic]], Mapping[str, object] | None]


def verify_all(
    certificates: Sequence[Certificate], search_proof: ProofSearch = lambda condition, given: None
) -> list[Verdict | Rejected]:
    """For each certificate, its verdict with every premise discharged, or the reason for rejecting it."""
    outcomes: dict[int, Verdict | Rejected] = {}
    verdicts: dict[int, Verdict] = {}
    dependents: dict[Basic, list[int]] = defaultdict(list)
    #: For each certificate, its undischarged premises, each with the reason.
    pending: dict[int, dict[Basic, str]] = {}
    for index, certificate in enumerate(certificates):
        try:
            verdict = verify(certificate)
        except Rejected as error:
            outcomes[index] = error
            continue
        verdicts[index] = replace(verdict, assumes=tuple(c for c in verdict.assumes if not is_premise(c)))
        pending[index] = dict.fromkeys(certificate.facts, "no verified certificate proves it")
        for premise in pending[index]:
            dependents[premise].append(index)

    # A certificate discharges a premise only after its own are discharged, which excludes every cycle.
    ready = deque(index for index in pending if not pending[index])
    while ready:
        source = ready.popleft()
        outcomes[source], premise = verdicts[source], certificates[source].statement
        for index in dependents[premise]:
            if premise not in pending[index]:
                continue
            if mismatch := _find_mismatch(certificates[source], certificates[index], search_proof):
                pending[index][premise] = mismatch
                continue
            assumes = dict.fromkeys((*verdicts[index].assumes, *verdicts[source].assumes))
            verdicts[index] = replace(verdicts[index], assumes=tuple(assumes))
            del pending[index][premise]
            if not pending[index]:
                ready.append(index)

    for index in pending.keys() - outcomes.keys():
        reasons = (
            f"the premise {format_text(p)} is not discharged: {why}" for p, why in pending[index].items()
        )
        outcomes[index] = Rejected("; ".join(reasons))
    return [outcomes[index] for index in range(len(certificates))]


def _find_mismatch(source: Certificate, dependent: Certificate, search_proof: ProofSearch) -> str | None:
    """Why the statement of `source` may not hold under the hypotheses of `dependent`, if it may not."""
    # A declaration is a hypothesis too: an n x p matrix of full column rank gives n >= p.
    if extra_symbols := _get_symbols(source) - _get_symbols(dependent):
        names = ", ".join(sorted(map(format_text, extra_symbols)))
        return f"its certificate declares {names}, which this one does not"
    given = dependent.given
    if isinstance(dependent.statement, Optimum) and dependent.statement.over not in get_symbols(
        source.statement
    ):
        # The kernel supposes such a premise before it shows that the constraints on `over` can be met.
        given = tuple(part for part in given if dependent.statement.over not in get_symbols(part))
    for hypothesis in source.given:
        if not is_implied(hypothesis, given, search_proof):
            printed = format_text(hypothesis)
            return f"its certificate's hypothesis {printed} is not shown to follow from this one's"
    return None


def _get_symbols(certificate: Certificate) -> frozenset[Basic]:
    return frozenset().union(*map(get_symbols, (certificate.statement, *certificate.given)))


def is_implied(condition: Basic, given: tuple[Basic, ...], search_proof: ProofSearch) -> bool:
    """Whether the kernel accepts that `given` implies the condition. False may mean only "not shown"."""
    if condition is sympy.true or condition in given:
        return True
    if isinstance(condition, sympy.And | sympy.Or):
        combine = all if isinstance(condition, sympy.And) else any
        return combine(is_implied(operand, given, search_proof) for operand in condition.args)
    if isinstance(condition, sympy.Ne):
        lhs, rhs = condition.args
        return is_implied((lhs < rhs) | (rhs < lhs), given, search_proof)
    if not isinstance(condition, Relational | Chain) or not (steps := search_proof(condition, given)):
        return False
    try:
        assumes = Replay(Certificate(condition, given, (), {}, steps)).reader.assumes
    except Rejected:
        return False
    return set(assumes) <= set(map(latex, list_presuppositions(*given)))
