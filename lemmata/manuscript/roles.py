"""What the words around a formula say about it, which decides what its signs may define and assume."""

from __future__ import annotations

from dataclasses import dataclass, replace

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.assumptions import Assumption
from lemmata.manuscript.atoms import spelled
from lemmata.manuscript.clauses import Clauses
from lemmata.manuscript.conditions import read_condition
from lemmata.manuscript.display_splitter import Formula
from lemmata.manuscript.scope import Scope


@dataclass(frozen=True)
class Role:
    #: The text of its conditions, if they restrict any symbol.
    conditions: str = ""
    #: Whether it is one case or one alternative, or follows from a premise, and so does not always hold.
    is_conditional: bool = False
    #: Whether it is the conclusion of a premise that is marked given, and so is checked in spite of its mark.
    follows_given: bool = False
    is_reason: bool = False


def assign_roles(formulas: list[Formula], clauses: Clauses, scope: Scope) -> dict[Formula, Role]:
    roles = {}
    for formula in formulas:
        is_reason = formula.aside and not v.REASONS.isdisjoint(formula.words)
        roles[formula] = Role(is_conditional="or" in formula.words, is_reason=is_reason)
        if "or" in formula.words and formula.previous:
            roles[formula.previous] = replace(roles[formula.previous], is_conditional=True)
    for condition in clauses.conditions:
        if read_condition(condition.items, scope) != Assumption():
            text = " ".join(map(_spell_formula, condition.formulas)) or "otherwise"
            for target in condition.targets:
                roles[target] = replace(
                    roles[target], conditions=roles[target].conditions + text, is_conditional=True
                )
    for implication in clauses.implications:
        is_given = any(sign.row.mark == "given" for each in implication.premises for sign in each.signs)
        for formula in implication.conclusions:
            is_marked = any(sign.row.mark == "given" for sign in formula.signs)
            is_conditional = roles[formula].is_conditional or not (is_given or is_marked)
            roles[formula] = replace(roles[formula], is_conditional=is_conditional, follows_given=is_given)
    return roles


def _spell_formula(formula: Formula) -> str:
    return spelled(formula.atoms) + "".join(sign.relation for sign in formula.signs)
