"""Gives the steps of a display the assumptions that its conditions and arrows state."""

from __future__ import annotations

from dataclasses import replace

from lemmata.language.verdicts import Verdict
from lemmata.manuscript.assumptions import Assumption, conjoin
from lemmata.manuscript.atoms import spelled
from lemmata.manuscript.clauses import Candidate, Clauses, Condition, Implication
from lemmata.manuscript.conditions import has_property, read_condition, read_link
from lemmata.manuscript.display_splitter import Formula, Sign
from lemmata.manuscript.formula_kinds import is_constraint, restates_definition
from lemmata.manuscript.scope import Scope
from lemmata.manuscript.steps import Premise, Step

_ASSUMED = Verdict("definition", "taken as a hypothesis")
#: Relations that can be assumed, although they are not checked.
_ASSUMED_ONLY = (r"\ne", r"\in")


class ContextBuilder:
    """Remembers the last results, since an arrow may start the next display."""

    def __init__(self) -> None:
        self._steps: dict[Formula, list[Step]] = {}
        self._last_results: list[Formula] = []
        #: For each conclusion, the first premise of its chain of arrows that is read.
        self._conclusions: dict[Formula, Assumption | None] = {}

    def attach_contexts(self, clauses: Clauses, steps: dict[Formula, list[Step]], scope: Scope) -> None:
        """Also adds to `steps` those of the conditions. `scope` is the one after the display."""
        self._steps = {formula: self._steps[formula] for formula in self._last_results} | steps
        for condition in clauses.conditions:
            steps |= self._attach_condition(condition, scope)
        for candidate in clauses.candidates:
            self._attach_candidate(candidate)
        for implication in clauses.implications:
            self._attach_implication(
                replace(implication, premises=implication.premises or self._last_results)
            )
        self._last_results = [formula for formula in clauses.last_results if formula in self._steps]

    def _get_steps(self, formulas: list[Formula], since: Sign | None = None) -> list[Step]:
        """The steps of `formulas`, without those before `since` in its own formula."""
        found = []
        for formula in formulas:
            start = next((index for index, sign in enumerate(formula.signs) if sign is since), 0)
            found += self._steps.get(formula, [])[start:]
        return found

    def _attach_condition(self, condition: Condition, scope: Scope) -> dict[Formula, list[Step]]:
        targets = self._get_steps(condition.targets, condition.since)
        scope = targets[-1].scope if targets else scope
        assumption = read_condition(condition.items, scope)
        for step in targets:
            _add_conditions(step, assumption)
        verdict = _get_condition_verdict(assumption)
        if not condition.targets:
            verdict = Verdict("unread", "no result was found for this condition")
        return {
            formula: [
                Step(
                    left,
                    sign,
                    right,
                    scope,
                    verdict=sign.row.build_verdict() if sign.row.is_excluded else verdict,
                )
                for left, sign, right in formula.links
            ]
            for formula in condition.formulas
        }

    def _attach_candidate(self, candidate: Candidate) -> None:
        own_steps, targets = (
            self._steps[candidate.formula],
            self._get_steps(candidate.targets, candidate.since),
        )
        assumption = conjoin(map(_read_step, own_steps))
        for step in targets:
            step.context = replace(
                step.context, premises=(*step.context.premises, (candidate.formula, assumption))
            )
        for step in own_steps:
            step.premise = Premise(candidate.formula, targets, candidate.is_separate)
            if step.sign.relation in _ASSUMED_ONLY and not (assumption.unread or step.sign.row.mark):
                step.verdict = _ASSUMED

    def _attach_implication(self, implication: Implication) -> None:
        premises, conclusions = implication.premises, self._get_steps(implication.conclusions)
        premise_steps = self._get_steps(premises)
        if not conclusions + premise_steps:
            return
        scope = (conclusions or premise_steps)[0].scope
        parts = self._read_formulas(premises, scope)
        is_derived = any(formula in self._conclusions for formula in premises)
        first = next(filter(None, map(self._conclusions.get, premises)), None)
        if any("or" in formula.words for formula in implication.conclusions[1:]):
            parts.append((implication.conclusions[0], Assumption.from_unread('"or" joins its conclusions')))
        # A condition on either side of an equivalence is one on both.
        sharing = premise_steps[-1:] + conclusions[-1:] * implication.is_equivalence
        shared = conjoin(step.context.conditions for step in sharing)
        for step in conclusions:
            _add_conditions(step, shared)
            step.context = replace(
                step.context, premises=(*step.context.premises, *parts), first_premise=first
            )
        whole = conjoin(assumption for _, assumption in parts)
        self._conclusions |= dict.fromkeys(
            implication.conclusions, first or (None if whole.unread else whole)
        )
        if implication.is_equivalence:
            converse = conjoin(
                assumption for _, assumption in self._read_formulas(implication.conclusions, scope)
            )
            if any("or" in formula.words for formula in premises[1:]):
                converse &= Assumption.from_unread('"or" joins its conclusions')
            for step in (step for formula in premises for step in self._get_premise_steps(formula)):
                _add_conditions(step, shared)
                step.context = replace(step.context, converse=converse)
        elif not is_derived:
            self._assume_premises(premises, conclusions, whole, scope)

    def _assume_premises(
        self, premises: list[Formula], conclusions: list[Step], whole: Assumption, scope: Scope
    ) -> None:
        """The first formulas of a chain of arrows need not be identities."""
        for formula, following in zip(premises, [*premises[1:], None], strict=False):
            is_separate = bool(following and following.is_spaced and "and" not in following.words)
            is_condition = _is_worded(premises) or is_constraint(formula, scope)
            for step in self._get_premise_steps(formula):
                is_unchecked_relation = step.sign.relation in _ASSUMED_ONLY and not whole.unread
                if step.sign.row.mark or (step.verdict is not None and step.verdict.status != "unread"):
                    continue
                if is_condition or is_unchecked_relation:
                    step.verdict = _get_condition_verdict(whole)
                else:
                    step.premise = Premise(formula, conclusions, is_separate, is_stated=not is_separate)

    def _get_premise_steps(self, formula: Formula) -> list[Step]:
        """The steps that may be assumed. A longer chain of equations is a derivation, unless it ends in 0."""
        steps = self._steps.get(formula, [])
        if len(steps) == 1 and restates_definition(formula, steps[0].scope):
            return []
        if len(steps) == 1 or all(step.sign.relation != "=" for step in steps):
            return steps
        return steps[-1:] if spelled(formula.sides[-1].atoms, ("bold",)) == "0" else []

    def _read_formulas(self, formulas: list[Formula], scope: Scope) -> list[tuple[Formula, Assumption]]:
        """What each formula on one side of an arrow says."""
        if formulas and not (formulas[0].signs or formulas[0].atoms):
            return [(formulas[0], Assumption.from_unread("one side of its arrow is in words"))]
        if _is_worded(formulas):
            items: list[str | Formula] = []
            for formula in formulas:
                items += [*formula.words, formula] if items else [formula]
            return [(formulas[0], read_condition(items, scope))]
        return [
            (formula, conjoin(map(_read_step, self._get_premise_steps(formula) or self._steps[formula][-1:])))
            for formula in formulas
            if formula.signs
        ]


def _is_worded(formulas: list[Formula]) -> bool:
    return any("or" in formula.words or has_property(formula.words) for formula in formulas[1:])


def _add_conditions(step: Step, assumption: Assumption) -> None:
    step.context = replace(step.context, conditions=step.context.conditions & assumption)


def _read_step(step: Step) -> Assumption:
    if step.verdict is not None and step.verdict.status == "definition":  # It is in the scope already.
        return Assumption()
    return read_link(step.left, step.sign.relation, step.right, step.scope)


def _get_condition_verdict(assumption: Assumption) -> Verdict:
    if assumption.unread:
        return Verdict("unread", f"this condition is not read: {assumption.unread[0].reason}")
    return _ASSUMED
