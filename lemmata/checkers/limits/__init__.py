"""Limits and rates, checked on the author's own formula at very large values of the index."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from sympy import S

from lemmata.checkers.limits import in_distribution, in_mean, in_probability, uniform_integrability
from lemmata.checkers.limits.sample_paths import Formula
from lemmata.checkers.limits.sequences import Sequence, generate_marginals, sequences
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Integrator
from lemmata.language.claims import Goal
from lemmata.language.matrices import as_matrix
from lemmata.language.probability import find_observed_variables
from lemmata.language.statements import Order
from lemmata.language.substitution import substitute
from lemmata.language.verdicts import Verdict, combine_verdicts
from lemmata.moments import integrator


def check(problem: Goal) -> Verdict:
    try:
        ways = list(sequences(problem))
        return _check(ways[0]) if len(ways) == 1 else _joint(ways)
    except EvaluationError as error:
        return Verdict("undecided", str(error))


def _joint(ways: list[Sequence]) -> Verdict:
    """Several symbols go to infinity together, along each path that the hypotheses allow."""
    verdicts, tried = [], []
    for way in ways:
        verdict = _check(replace(way, problem=replace(way.problem, alpha=way.problem.alpha / len(ways))))
        if verdict.reason != way.VACUOUS:
            if not verdict.passed:
                return replace(verdict, reason=f"along {way.path}, {verdict.reason}")
            verdicts.append(verdict)
            tried.append(f"({way.path})")
    if not verdicts:
        return Verdict("undecided", Sequence.VACUOUS)
    if reason := _find_unbounded_marginal(ways[0].problem):
        return Verdict("undecided", reason)
    verdict = combine_verdicts(verdicts)
    bound = {"false_alarm": ways[0].problem.alpha} if "false_alarm" in verdict.evidence else {}
    reason = f"holds along {', '.join(tried)}; on one of these, {verdict.reason}"
    return replace(verdict.add_scopes("instances"), reason=reason, evidence={**verdict.evidence, **bound})


def _find_unbounded_marginal(problem: Goal) -> str | None:
    """Why a joint limit may fail along paths that no power reaches, as log(p) / q does along p = exp(q)."""
    for sequence in generate_marginals(replace(problem, shrink=False)):
        expr = sequence.expr**-1 if sequence.diverges else sequence.expr
        rate = sequence.target if isinstance(problem.statement, Order) else S.One
        with suppress(UnsupportedError):
            verdict = in_probability.check(
                replace(sequence, expr=as_matrix(expr), target=rate), in_probability.BOUNDED
            )
            if verdict.status == "refuted":
                return f"it is unbounded as {sequence.index} alone grows; tie the symbols together in `along`"
    return None


def _check(sequence: Sequence) -> Verdict:
    integrate = integrator([substitute(fact, sequence.along) for fact in sequence.problem.facts])
    statement: Any = sequence.problem.statement
    if isinstance(statement, Order):
        return in_probability.check(
            sequence, in_probability.SHARP if statement.sharp else in_probability.BOUNDED, integrate
        )
    if statement.mode == "law":
        return in_distribution.check(sequence, integrate)
    if statement.mode == "probability" or not find_observed_variables(sequence.expr, sequence.target):
        return in_probability.check(sequence, integrate=integrate)
    try:
        weaker = in_probability.check(sequence, integrate=integrate)
    except UnsupportedError as error:
        weaker = Verdict("undecided", str(error))
    if weaker.status == "refuted":
        return weaker
    power = None if sequence.diverges else {"L1": 1, "L2": 2}.get(statement.mode)
    if power and (verdict := _in_mean(sequence, power, weaker, integrate)) is not None:
        return verdict
    if not weaker.passed:
        return weaker
    mode = "almost surely" if statement.mode == "almost surely" else f"in {statement.mode}"
    shown = f"shown in probability, not {mode}"
    if not sequence.problem.accepts_consequence:
        advice = 'write mode="probability", or accept that with scope="consequence" in lm.claim'
        return Verdict("undecided", f"{shown}; {advice}")
    return replace(weaker.add_scopes("consequence"), reason=f"{shown}: {weaker.reason}")


def _in_mean(
    sequence: Sequence, power: int, in_probability: Verdict, integrate: Integrator
) -> Verdict | None:
    if (verdict := in_mean.check(sequence, power, integrate)) is not None or not in_probability.passed:
        return verdict
    formula = Formula(sequence, sequence.target, integrate)
    points = in_probability.evidence["points"]
    if not formula.is_costly and uniform_integrability.is_uniformly_integrable(formula, power, points):
        reason = f"a higher moment stays bounded, and it converges in probability: {in_probability.reason}"
        return replace(in_probability, reason=reason)
    return uniform_integrability.heavy_tail(formula, power)
