"""Tells the results of a display from its conditions, and finds its implications."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import spelled
from lemmata.manuscript.conditions import has_only_known_words, has_property
from lemmata.manuscript.display_splitter import Formula, Sign
from lemmata.manuscript.formula_kinds import (
    bounds_index,
    collect_symbols,
    is_constraint,
    is_definition,
    is_index_range,
    is_limit,
    lists_declared_names,
    restates_definition,
)
from lemmata.manuscript.rows import PUNCTUATION
from lemmata.manuscript.scope import Scope

_MAX_LOOKAHEAD = 50
_SUBJECT_TO = {"subject", "s.t."}
#: The words that end a condition.
_TERMINATORS = v.REASONS | v.CONSEQUENCES | v.ARROWS | {"("}


@dataclass(eq=False)
class Condition:
    #: Its words and formulas, in order.
    items: list[str | Formula]
    #: The results that it restricts.
    targets: list[Formula]
    #: The first sign that it covers: one on a later row says nothing of the rows above.
    since: Sign | None = None

    @property
    def formulas(self) -> list[Formula]:
        return [item for item in self.items if isinstance(item, Formula)]


@dataclass(eq=False)
class Candidate:
    """A formula that may be a condition or a result. It is a condition if its targets need it."""

    formula: Formula
    targets: list[Formula]
    since: Sign | None
    #: Whether it is set apart as a result is, so that it has to hold if the targets do not need it.
    is_separate: bool


@dataclass(eq=False)
class Implication:
    #: Empty if the premises are in the display before.
    premises: list[Formula]
    conclusions: list[Formula]
    is_equivalence: bool


@dataclass
class Clauses:
    conditions: list[Condition] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    implications: list[Implication] = field(default_factory=list)
    #: The results that an arrow at the start of the next display would take as its premises.
    last_results: list[Formula] = field(default_factory=list)

    def get_conditions(self, target: Formula) -> list[Condition]:
        return [condition for condition in self.conditions if target in condition.targets]


def parse_clauses(formulas: list[Formula], scope: Scope) -> Clauses:
    rows: list[list[Formula]] = []
    for formula in formulas:
        if rows and formula.previous is rows[-1][-1]:
            rows[-1].append(formula)
        else:
            rows.append([formula])
    parser = _Parser(scope)
    for row in rows:
        parser.parse_row(row)
    return parser.clauses


class _Parser:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.clauses = scope, Clauses()
        #: The results of the present row so far, and the conditions that stand before them.
        self._results: list[Formula] = []
        self._leading: list[Condition] = []
        #: The condition that the next formula may continue, and the implication that it may conclude.
        self._open: Condition | None = None
        self._implication: Implication | None = None
        self._since: Sign | None = None
        self._has_candidate = False

    def parse_row(self, row: list[Formula]) -> None:
        """`row` lacks its first formula if that started on an earlier row."""
        self._results = [row[0].previous] if row[0].previous else []
        self._open, self._implication, self._since = None, None, row[0].since
        self._has_candidate = False
        self._leading = [each for each in self._leading if not each.targets]
        if not self._results and not v.QUALIFIERS.isdisjoint(row[0].words):
            self._resume_results()
        for index, formula in enumerate(row):
            if formula.previous in self._results:
                self._since = formula.since
            self._parse_formula(formula, row[index + 1 : index + _MAX_LOOKAHEAD])

    def _parse_formula(self, formula: Formula, rest: list[Formula]) -> None:
        is_given = any(sign.row.mark == "given" for sign in formula.signs)
        if not v.ARROWS.isdisjoint(formula.words):
            self._start_implication(formula)
        elif not formula.signs and not formula.atoms:
            self._add_words(formula)
        elif self._open and self._continues_condition(self._open, formula, rest):
            self._open.items += [*formula.words, formula]
        elif self._opens_condition(formula, rest):
            self._start_condition(formula, rest)
        elif is_given or not self._results or not self._qualify_results(formula, rest):
            self._add_result(formula)

    # ---------------------------------------------------------------- results

    def _add_result(self, formula: Formula) -> None:
        self._close_condition(formula)
        if not self._results and _is_verbal_condition(formula.words):
            self._leading.append(self._add_condition([*formula.words], []))
        for condition in self._leading:
            condition.targets.append(formula)
        if formula.aside and not (v.REASONS | v.QUALIFIERS | {"("}).isdisjoint(formula.words):
            return
        if not self._results:
            self.clauses.last_results = []
        self._append_result(formula)

    def _append_result(self, formula: Formula) -> None:
        self._results.append(formula)
        self.clauses.last_results.append(formula)
        if self._implication:
            self._implication.conclusions.append(formula)

    def _resume_results(self) -> None:
        """Lets a row that has no result of its own speak of the results above it."""
        self._results = list(self.clauses.last_results)
        self._since = self._results[-1].get_last_row_sign() if self._results else None

    def _start_implication(self, formula: Formula) -> None:
        premises, before = self.clauses.last_results, self._implication
        if (
            before
            and len(premises) > 1
            and premises[-1].is_spaced
            and PUNCTUATION.issuperset(premises[-1].words)
        ):
            premises = [before.conclusions.pop()]  # A second implication on the row.
        self._close_condition(formula)
        self._implication = Implication(premises, [formula], is_equivalence="iff" in formula.words)
        self.clauses.implications.append(self._implication)
        self._results, self.clauses.last_results = [formula], [formula]
        for condition in self._leading:
            condition.targets.append(formula)

    # ---------------------------------------------------------------- conditions

    def _opens_condition(self, formula: Formula, rest: list[Formula]) -> bool:
        words = formula.words
        start = max((index for index, word in enumerate(words) if word in v.CONDITIONS), default=None)
        if start is None or not {",", ":", "then", "otherwise", "else"}.isdisjoint(words[start:]):
            return False
        if not (self._results or self.clauses.last_results or rest):
            return False
        if not formula.signs or self._is_constraint(formula) or is_index_range(formula, self.scope):
            return True
        sets_name = any(lists_declared_names(side, self.scope) for side in formula.sides)
        is_leading = not self._results and any(each.signs for each in rest)
        # After "for" or "given", a general equation may as well be a result.
        is_certain = (
            not (v.CASE_WORDS | _SUBJECT_TO).isdisjoint(words)
            or is_leading
            or (sets_name and bool(self._results))
        )
        return is_certain and has_only_known_words(words[start:])

    def _start_condition(self, formula: Formula, rest: list[Formula]) -> None:
        """A condition restricts the results before it, unless it starts a row that has results."""
        self._close_condition(formula)
        start = next(index for index, word in enumerate(formula.words) if word in v.CONDITIONS)
        items: list[str | Formula] = [*formula.words[start:], formula]
        leads_on = any(each.signs and self._may_be_result(each) for each in rest)
        starts_sentence = not self._results or ("then" in _get_words_after(rest) and "if" in formula.words)
        if starts_sentence and (leads_on or not self.clauses.last_results):
            if self._results:
                self._results, self._leading = [], []
            self._open = self._add_condition(items, [])
            self._leading.append(self._open)
            return
        if not self._results:
            self._resume_results()
        self._open = self._restrict_results(items, formula)

    def _restrict_results(self, items: list[str | Formula], formula: Formula) -> Condition:
        """A bound on a symbol covers the whole row and chain. Any other condition covers the last result."""
        is_bound = self._is_constraint(formula) or not formula.signs
        targets = self._results[-1:]
        for earlier in reversed(self._results[:-1]):
            if self.clauses.get_conditions(earlier) or not (is_bound or "and" in targets[0].words):
                break
            targets.insert(0, earlier)
        signs = targets[-1].signs
        is_last_row = self._since is not None and any(sign.row is self._since.row for sign in signs[-1:])
        covers_chain = is_bound and is_last_row and v.CASE_WORDS.isdisjoint(formula.words)
        return self._add_condition(items, targets, None if covers_chain else self._since)

    def _add_condition(
        self, items: list[str | Formula], targets: list[Formula], since: Sign | None = None
    ) -> Condition:
        self.clauses.conditions.append(Condition(items, targets, since))
        return self.clauses.conditions[-1]

    def _continues_condition(self, condition: Condition, formula: Formula, rest: list[Formula]) -> bool:
        """Whether a formula after a condition is surely part of it."""
        words = set(formula.words)
        if not words.isdisjoint(_TERMINATORS - {"("} | {":"}) or is_definition(formula, self.scope):
            return False
        if not condition.targets:  # The result is still to come.
            is_joined = "then" in _get_words_after(rest) or not words.isdisjoint({"and", "or"})
            has_result = any(each.signs for each in rest)
            return has_result and (is_joined or not formula.signs or self._is_constraint(formula))
        if _has_own_condition(rest) and PUNCTUATION.issuperset(words):
            return False
        is_optimisation = not _SUBJECT_TO.isdisjoint(condition.items) and any(
            re.search("min|max", spelled(each.atoms)) for each in condition.targets
        )
        has_no_relation = not formula.signs or is_index_range(formula, self.scope)
        is_repeated = not words.isdisjoint(v.CONDITIONS | {"or"})
        is_bound = self._is_constraint(formula) and (not formula.is_spaced or self._is_related(formula))
        return is_optimisation or has_no_relation or is_repeated or is_bound

    def _close_condition(self, formula: Formula) -> None:
        """The words before `formula` may finish the open condition, as "is symmetric" does."""
        condition, self._open, self._has_candidate = self._open, None, False
        if condition and not condition.formulas[-1].signs:
            condition.items += _cut_at_terminator(formula.words)

    def _add_words(self, formula: Formula) -> None:
        words = _cut_at_terminator(formula.words)
        if self._open and (
            not self._open.formulas[-1].signs or not {"and", "or", "is"}.isdisjoint(words[:1])
        ):
            self._open.items += words
        elif _is_verbal_condition(formula.words) and self._results:
            self._add_condition([*formula.words], self._results[-1:], self._since)
        elif self._results and not self._results[-1].signs:
            self._append_result(formula)

    def _qualify_results(self, formula: Formula, rest: list[Formula]) -> bool:
        """Takes a formula that no "if" introduces as a condition or a candidate, if it may be one."""
        words, scope, main = set(formula.words), self.scope, self._results[-1]
        is_qualifier = not words.isdisjoint(v.QUALIFIERS) or (
            not words.isdisjoint(v.CONDITIONS) and has_only_known_words(formula.words)
        )
        is_bare = {*PUNCTUATION, "(", ":"} >= words
        if (
            main.signs
            and (is_bare or "as" in words)
            and is_limit(formula, scope)
            and self._is_related(formula)
        ):
            self._close_condition(formula)
            self._restrict_results([formula], formula)
            return True
        follows_condition = bool(self._open or self._has_candidate) and {*PUNCTUATION, "and"} >= words
        if (
            not (is_qualifier or is_bare or follows_condition)
            or not main.signs
            or is_definition(formula, scope)
        ):
            return False
        is_premise = not v.ARROWS.isdisjoint(_get_words_after(rest)) and not follows_condition
        if not is_qualifier and (is_premise or _has_own_condition(rest)):
            return False
        is_related = self._is_related(formula)
        has_words = not formula.signs and (is_qualifier or (bool(rest) and has_property(rest[0].words)))
        is_bound = (is_related or is_qualifier) and self._is_constraint(formula)
        if is_bound or bounds_index(formula, main, scope) or has_words:
            self._close_condition(formula)
            self._open = self._restrict_results([*formula.words, formula], formula)
            return True
        if not self._may_be_condition(formula, is_qualifier, follows_condition) or restates_definition(
            formula, scope
        ):
            return False
        is_attached = is_qualifier or "(" in words or (follows_condition and not formula.is_spaced)
        targets = self._open.targets if self._open else [main]
        self.clauses.candidates.append(
            Candidate(formula, targets, self._since, not (is_related and is_attached))
        )
        if self._open and not self._open.formulas[-1].signs:
            self._open.items += _cut_at_terminator(formula.words)
        self._has_candidate = True
        return True

    def _may_be_condition(self, formula: Formula, is_qualifier: bool, follows_condition: bool) -> bool:
        if not formula.signs:
            return False
        if is_qualifier or self._is_constraint(formula):
            return True
        name_count = sum(lists_declared_names(side, self.scope) for side in formula.sides)
        if all(sign.relation in v.CONSTRAINT_SIGNS for sign in formula.signs):
            # Of two inequalities side by side, neither may excuse the other.
            main = self._results[-1]
            is_simpler = name_count == 2 and not all(
                lists_declared_names(side, self.scope) for side in main.sides
            )
            return follows_condition or "(" in formula.words or main.signs[-1].relation == "=" or is_simpler
        if follows_condition:
            return name_count > 0 or "and" in formula.words or not formula.is_spaced
        return name_count > 0 and "(" in formula.words

    def _is_related(self, formula: Formula) -> bool:
        """Whether the results of the row depend on each of its symbols."""
        known = collect_symbols([atom for each in self._results for atom in each.atoms], self.scope)
        return collect_symbols(formula.atoms, self.scope) <= known

    def _is_constraint(self, formula: Formula) -> bool:
        return is_constraint(formula, self.scope)

    def _may_be_result(self, formula: Formula) -> bool:
        is_joined = not {"and", "or"}.isdisjoint(formula.words) and "then" not in formula.words
        return not is_joined and not (self._is_constraint(formula) and "then" not in formula.words)


def _get_words_after(rest: list[Formula]) -> list[str]:
    return [word for formula in rest for word in formula.words]


def _has_own_condition(rest: list[Formula]) -> bool:
    """Whether a condition follows, as one does the second result of "R if C, S if D"."""
    words = set(rest[0].words) if rest else set()
    if words == {"("} and all(sign.relation != "=" for sign in rest[0].signs):
        return bool(rest[0].signs)
    return (
        not words.isdisjoint(v.CASE_WORDS | {"for"})
        and words.isdisjoint({"and", "or"})
        and (words.isdisjoint({"all", "any"}) or bool(rest[0].signs))
    )


def _cut_at_terminator(words: list[str]) -> list[str]:
    return words[: next((index for index, word in enumerate(words) if word in _TERMINATORS), len(words))]


def _is_verbal_condition(words: list[str]) -> bool:
    """Whether words with no formula restrict a result: "otherwise" does, and "for the same reason" not."""
    if has_only_known_words(words) and not has_property(words):
        return False
    is_restrictive = has_property(words) or not {"some", "large", "small"}.isdisjoint(words)
    return not v.CASE_WORDS.isdisjoint(words) or (is_restrictive and not v.CONDITIONS.isdisjoint(words))
