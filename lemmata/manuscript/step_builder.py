"""Goes through a manuscript, keeps track of its names, and makes a step of each sign."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lemmata.language.verdicts import Verdict
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import descend, spelled
from lemmata.manuscript.brackets import require_matched_brackets
from lemmata.manuscript.clauses import parse_clauses
from lemmata.manuscript.contexts import ContextBuilder
from lemmata.manuscript.definitions import Target, defined, find_definition, find_typo, new_name
from lemmata.manuscript.directives import obeyed
from lemmata.manuscript.display_splitter import Formula, Side, Sign
from lemmata.manuscript.errors import Fault, Mistake, Unread
from lemmata.manuscript.formula_kinds import is_real_space
from lemmata.manuscript.grammar import lookalike
from lemmata.manuscript.macros import Stream
from lemmata.manuscript.names import collect_names, is_name, name_at
from lemmata.manuscript.roles import Role, assign_roles
from lemmata.manuscript.scope import Meaning, Opaque, Scope, Value
from lemmata.manuscript.segments import passages
from lemmata.manuscript.statement_builder import hypothesis, reading
from lemmata.manuscript.steps import Step
from lemmata.manuscript.tokenizer import Token

_EQUALS = {"=", *v.DEFINING}
#: How many sides before a step may suggest the size of an I in it.
_NEARBY_SIDE_COUNT = 3


@dataclass
class _Chain:
    last: Side
    step: Step | None = None
    #: Whether each sign so far says that the sides are equal.
    equal: bool = True
    #: A name in it that still waits for a side that can be read.
    waiting: Target | None = None
    #: Whether its next step starts from a label, in place of its last side.
    labelled: bool = False


def read(path: Path) -> list[Step]:
    """The steps of a manuscript, in order. Nothing is checked yet."""
    stream, reader = Stream(Path(path)), _Reader()
    for passage in passages(stream):
        if isinstance(passage, Token):
            reader.scope, reader.contexts = obeyed(passage, reader.scope, stream), ContextBuilder()
        else:
            reader.display(passage)
    _name(reader.steps)
    return reader.steps


class _Reader:
    def __init__(self) -> None:
        self.scope = Scope()
        self.steps: list[Step] = []
        self.contexts = ContextBuilder()
        self._chain: _Chain | None = None
        #: The chains whose first side is not read, by that side and their conditions.
        self._labels: dict[tuple[str, str], _Chain] = {}
        #: The definitions that were made under a condition, with the text of that condition.
        self._cases: dict[str, tuple[Meaning, str]] = {}

    def display(self, formulas: list[Formula]) -> None:
        clauses = parse_clauses(formulas, self.scope)
        in_conditions = {formula for condition in clauses.conditions for formula in condition.formulas}
        results = [each for each in formulas if each not in in_conditions and (each.signs or each.atoms)]
        roles = assign_roles(formulas, clauses, self.scope)
        made: dict[Formula, list[Step]] = {}
        chains: dict[Formula, _Chain] = {}
        heads: dict[str, _Chain] = {}
        for formula in _in_order(results, self.scope):
            role = roles[formula]
            chains[formula] = chain = self._start(formula, role, heads)
            made[formula] = [self._link(chain, sign, right, role) for _, sign, right in formula.links]
        self.contexts.attach_contexts(clauses, made, self.scope)
        steps = (step for formula in formulas for step in made.get(formula, ()))
        self.steps += [
            step for step in steps if not (step.sign.relation == r"\in" and is_real_space(step.right))
        ]
        candidates = {candidate.formula for candidate in clauses.candidates}
        main = (each for each in reversed(results) if not each.aside and each not in candidates)
        self._chain = chains.get(next(main, Formula()), self._chain)

    def _start(self, formula: Formula, role: Role, heads: dict[str, _Chain]) -> _Chain:
        """The chain that a formula goes on with, or a new one. `heads` are those of its own display."""
        head, key = formula.sides[0], spelled(formula.sides[0].atoms)
        if not head.atoms and self._chain:
            return self._chain
        if not formula.signs or formula.signs[0].row.is_excluded:
            return _Chain(head)
        sign = formula.signs[0].atom.text
        label = self._labels.get((key, role.conditions)) or self._labels.get((key, ""))
        if label and sign in v.CHECKED and self._is_label(head, label):
            chain = replace(label, labelled=True)
        else:
            same = heads.get(key)
            heads[key] = chain = _Chain(head, same.step if same and same.equal else None)
        if sign in _EQUALS and (role.conditions or not role.is_conditional):
            self._labels[key, role.conditions] = chain
        return chain

    def _is_label(self, head: Side, chain: _Chain) -> bool:
        """Whether a side that is not read stands for the last side of the chain that it started before."""
        if not (chain.equal and chain.step) or chain.step.sign.row.is_excluded:
            return False
        before = chain.step.scope
        for name in collect_names([*head.atoms, *chain.last.atoms], before):
            if not before.is_new(name) and self.scope.names.get(name) is not before.names[name]:
                return False
        unread = [isinstance(reading(side, self.scope), Unread) for side in (head, chain.last)]
        return unread == [True, False] and not new_name(head, self.scope)

    def _link(self, chain: _Chain, sign: Sign, right: Side, role: Role) -> Step:
        scope, verdict = self.scope, self._unchecked(chain, chain.last, sign, right, role)
        step = Step(chain.last, sign, right, scope, chain.step, verdict, chain.labelled)
        if (before := chain.step) and before.right is step.left and not chain.labelled:
            # A chain that goes on in another display keeps its assumptions.
            step.context = replace(before.context, converse=None)
            step.nearby_sides = [before.left, *before.nearby_sides][:_NEARBY_SIDE_COUNT]
            before.nearby_sides.append(right)
        chain.last, chain.step, chain.labelled = right, step, False
        chain.equal = chain.equal and sign.atom.text in _EQUALS
        return step

    def _unchecked(self, chain: _Chain, left: Side, sign: Sign, right: Side, role: Role) -> Verdict | None:
        """What a step is, if it is not one to check. Its definition or hypothesis enters the scope."""
        waiting, chain.waiting = chain.waiting, None
        if sign.row.is_excluded:
            return sign.row.build_verdict()
        if self._drop_piecewise_name(left, sign, role):
            return Verdict("unread", f"{spelled(left.atoms)} is defined by cases")
        found = find_definition(left, sign, right, self.scope)
        if not found and waiting and sign.relation == "=" and self.scope.is_new(waiting.name):
            found = waiting, right
        if found:
            verdict = self._define(chain, *found, sign, right.atoms[0].token.line if right.atoms else 0)
            if role.conditions and verdict.status == "definition":
                self._cases[found[0].name] = self.scope.names[found[0].name], role.conditions
            return _excuse_reason(verdict, role)
        if sign.row.mark == "given" and not role.follows_given:
            if role.is_conditional:
                return Verdict("unread", "a hypothesis that holds only in some cases is not read")
            return self._assumed(left, sign, right)
        if sign.relation not in v.CHECKED:
            try:
                require_matched_brackets(right.atoms)
                require_matched_brackets([] if chain.step else left.atoms)
            except Mistake as mistake:
                return Verdict("error", str(mistake))
            return Verdict("unread", f"{sign.atom.word or sign.relation} is not a relation that is checked")
        for side in (left, right) * role.is_reason:
            if isinstance(fault := reading(side, self.scope), Mistake):
                return _excuse_reason(Verdict("error", str(fault)), role)
        earlier = chain.step.verdict if chain.step and chain.step.right is left else None
        if earlier is not None and isinstance(fault := reading(left, self.scope), Mistake):
            # The step before has failed for this already, or the author has left that side out.
            own = reading(right, self.scope)
            is_new = isinstance(own, Mistake) and str(own) != str(fault)
            return None if is_new else Verdict("unread", f"its left side was not read: {fault}")
        return None

    def _drop_piecewise_name(self, left: Side, sign: Sign, role: Role) -> bool:
        """Forgets the first formula of a name that now gets a second one, under another condition."""
        name = spelled(left.atoms)
        meaning, conditions = self._cases.get(name, (None, ""))
        is_other_case = sign.relation == "=" and role.conditions not in ("", conditions)
        if not (meaning and is_other_case and self.scope.names.get(name) is meaning):
            return False
        piecewise = Opaque(why="is defined by cases")
        self.scope = self.scope.forgetting(name).binding(name, piecewise)
        self._cases[name] = piecewise, ""
        return True

    def _define(self, chain: _Chain, what: Target, side: Side, sign: Sign, line: int) -> Verdict:
        old = self.scope.names.get(what.name)
        try:
            scope = defined(what, side, self.scope, line)
        except Fault as fault:
            why = f"is defined at line {line}, which " + (
                "has an error" if isinstance(fault, Mistake) else "is not read"
            )
            if not (isinstance(old, Value) and not old.line):
                self.scope = self.scope.binding(what.name, Opaque(why=why))
                chain.waiting = what
            blamed = chain.step is not None and chain.step.right is side
            return Verdict("unread" if blamed else fault.status, str(fault))
        is_plain = sign.atom.text == "=" and self.scope.is_new(what.name)
        if is_plain and (known := find_typo(what.name, self.scope, scope)):
            why = f"is defined at line {line}, which has an error"
            self.scope = self.scope.binding(what.name, Opaque(why=why))
            return Verdict("error", f"{what.name} is new; did you mean {known}? If not, define it with :=")
        near = "" if old else lookalike(what.name, self.scope)
        self.scope = scope
        reason = f"defines {what.name}"
        if isinstance(old, Value) and old.line > 0:
            reason += f" again, in place of line {old.line}"
        return Verdict("definition", reason + (f", a new name that looks like {near}" if near else ""))

    def _assumed(self, left: Side, sign: Sign, right: Side) -> Verdict:
        try:
            self.scope = self.scope.assuming(*hypothesis(left, sign.relation, right, self.scope))
        except Fault as fault:
            return Verdict(fault.status, str(fault))
        return Verdict("definition", "taken as a hypothesis")


def _excuse_reason(verdict: Verdict, role: Role) -> Verdict:
    """A reason may quote a lemma in that lemma's own letters."""
    is_excused = role.is_reason and verdict.status == "error" and "not declared" in verdict.reason
    return Verdict("unread", f"this reason is not read: {verdict.reason}") if is_excused else verdict


def _in_order(formulas: list[Formula], scope: Scope) -> list[Formula]:
    """The formulas of a display, each after those that define its new names."""
    definers = {
        what.name: formula
        for formula in reversed(formulas if len(formulas) > 1 else [])
        if formula.signs and formula.signs[0].atom.text in _EQUALS
        for side in formula.sides[: 1 if formula.signs[0].atom.text == "=" else 2]
        if (what := new_name(side, scope))
    }
    expected = replace(scope, names={**scope.names, **dict.fromkeys(definers, Opaque())})

    def needs(formula: Formula) -> Iterator[Formula]:
        atoms = (atom for side in formula.sides for atom in descend(side.atoms) if definers and is_name(atom))
        return filter(None, (definers.get(name_at([atom], 0, expected).key) for atom in atoms))

    ordered, seen = [], set()
    for first in formulas:
        path = [] if first in seen else [(first, needs(first))]
        seen.add(first)
        while path:
            if needed := next((other for other in path[-1][1] if other not in seen), None):
                seen.add(needed)
                path.append((needed, needs(needed)))
            else:
                ordered.append(path.pop()[0])
    return ordered


def _name(steps: list[Step]) -> None:
    """A label goes to the first step under it that is checked; the others are numbered after it."""
    seen: Counter[str] = Counter()
    taken: set[str] = set()
    for step in sorted(steps, key=lambda step: step.verdict is not None):
        label = "".join(filter(str.isprintable, step.sign.row.label or step.right.label))
        base = step.id = label or f"{Path(step.file).name}:{step.line}"
        while step.id in taken:
            seen[base] += 1
            step.id = f"{base}/{seen[base] + 1}"
        taken.add(step.id)
