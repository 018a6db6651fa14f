"""One sign of a display, and its result."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial

from sympy import Expr

from lemmata.language.claims import build_claim
from lemmata.language.statements import Chain
from lemmata.language.verdicts import Verdict
from lemmata.manuscript.assumptions import Context, Judge
from lemmata.manuscript.atoms import spelled
from lemmata.manuscript.display_splitter import Formula, Side, Sign, last_line
from lemmata.manuscript.errors import Fault, Mistake, Unread
from lemmata.manuscript.fix_suggestions import first_that_holds, likely_fix, rewritings
from lemmata.manuscript.scope import Scope
from lemmata.manuscript.size_hints import find_size_conflict
from lemmata.manuscript.statement_builder import Carried, as_faults, carried, paired, read, reading, statement
from lemmata.results import Result

_FAILED = ("refuted", "error", "undecided")
#: How many earlier mistakes in a chain are remembered, beside the first.
_MAX_ANCHORS = 3


@dataclass(frozen=True)
class _Anchor:
    """An earlier side to compare with, and the sign that the chain puts between it and the present side."""

    side: Side
    sign: str


@dataclass(frozen=True)
class _Outcome:
    result: Result
    statement: Chain | None = None
    #: What the next step needs: the sizes of this right side's I and 0, and the last good sides.
    sizes: Carried = ()
    anchors: tuple[_Anchor, ...] = ()
    #: The sizes of the left side, for a next row that repeats it.
    left_sizes: Carried = ()

    @property
    def status(self) -> str:
        return self.result.verdict.status


@dataclass(frozen=True)
class Premise:
    """Marks a step that other steps may assume, so that it need not be an identity."""

    formula: Formula
    dependents: list[Step]
    #: Whether it is set apart as a result is, so that it has to hold if no dependent needs it.
    is_separate: bool
    #: Whether an arrow says that it is assumed.
    is_stated: bool = False


@dataclass(eq=False)
class Step:
    left: Side
    sign: Sign
    right: Side
    scope: Scope
    #: The step before it in its chain.
    previous: Step | None = None
    #: For a step that is not to be checked, what it is.
    verdict: Verdict | None = None
    #: Whether the left side as written is not read, so that `left` is what it was last said to equal.
    labelled: bool = False
    id: str = ""
    context: Context = Context()
    premise: Premise | None = None
    #: The other sides of its chain that are near it.
    nearby_sides: list[Side] = field(default_factory=list)
    _outcome: _Outcome | None = None
    _compared: dict[tuple[Side, str, tuple[tuple[Expr, Expr], ...]], _Outcome] = field(default_factory=dict)

    def __post_init__(self) -> None:
        start = (self.right.atoms or [self.sign.atom])[0].token
        self.file, self.line = str(start.source.path), start.line

    def run(self, judge: Judge) -> Result:
        self._compared.clear()
        outcome = self._settled(judge)
        result = outcome.result
        verdict = self._get_premise_verdict(judge) if outcome.status in ("refuted", "undecided") else None
        if verdict is not None:
            return self._unchecked(verdict).result
        if outcome.status not in _FAILED:
            return result
        judge = partial(self.context.check_claim, scope=self.scope, judge=judge)
        notes = [*self._as_written(), *result.notes]
        changes = rewritings(self.left, self.sign.relation, self.right, self.scope)
        if outcome.statement is not None:
            notes.append(f"as read: {result.statement}")
            if point := result.verdict.counterexample:
                notes += likely_fix(outcome.statement, point, changes, self.scope, judge)
        elif self.verdict is None:
            notes += first_that_holds(changes, self.scope, judge)
        return replace(result, notes=tuple(notes))

    def _get_premise_verdict(self, judge: Judge) -> Verdict | None:
        """What a step that is no identity is, if other steps may assume it."""
        if not (premise := self.premise):
            return None
        statuses = set()
        for step in premise.dependents:
            context = step.context.remove_premise(premise.formula)
            outcome = replace(step, context=context, _outcome=None, _compared={})._settled(judge)
            statuses.add("passed" if outcome.result.passed else outcome.status)
        if not statuses.isdisjoint(_FAILED) or (premise.is_stated and statuses != {"passed"}):
            return Verdict("definition", "it is no identity, and is taken as a hypothesis")
        if premise.is_separate:
            return None
        return Verdict(
            "unread", "it is no identity, and no step needs it as a hypothesis; mark it given if it is one"
        )

    def _settled(self, judge: Judge) -> _Outcome:
        """The earlier steps of the chain are run only if they can matter, and then from the first on."""
        if self.verdict is not None:
            return self._unchecked(self.verdict)
        left = reading(self.left, self.scope)
        is_sized = not isinstance(left, Fault) and left.value is not None
        if is_sized and (outcome := self._against(self.left, self.sign.relation, judge)).result.passed:
            return outcome
        chain = [self]
        while (earlier := chain[-1].previous) and earlier._outcome is None:
            chain.append(earlier)
        for step in reversed(chain):
            step._outcome = outcome = step._after(step.previous._outcome if step.previous else None, judge)
        return outcome

    def _after(self, before: _Outcome | None, judge: Judge) -> _Outcome:
        """The outcome in the light of the steps before, so that one mistake blames one line."""
        sign, earlier = self.sign.relation, before.anchors if before else ()
        if self.verdict is not None:
            return replace(
                self._unchecked(self.verdict), anchors=earlier * (self.verdict.status == "definition")
            )
        anchors = [replace(anchor, sign=both) for anchor in earlier if (both := _composed(anchor.sign, sign))]
        repeats = self.previous is not None and self.previous.right is not self.left
        if repeats and self.previous:
            # The left side is written again, so the side to fall back on is the wrong one on the row above.
            is_same = spelled(self.previous.right.atoms) == spelled(self.right.atoms)
            anchors = [_Anchor(self.previous.right, sign)] if anchors and not is_same else []
        sizes = () if not before else before.left_sizes if repeats else before.sizes
        outcome = self._against(self.left, sign, judge, sizes)
        if outcome.result.passed:
            return replace(outcome, anchors=() if repeats else tuple(anchors))
        left, right = reading(self.left, self.scope), reading(self.right, self.scope)
        is_blamed = (
            before is not None and isinstance(left, Mistake) and outcome.result.verdict.reason == str(left)
        )
        if is_blamed and not isinstance(right, Mistake):
            outcome = self._unchecked(Verdict("unread", f"its left side was not read: {left}"))
        for index, anchor in reversed(list(enumerate(anchors))):
            if not any(isinstance(reading(side, self.scope), Fault) for side in (anchor.side, self.right)):
                other = self._against(anchor.side, anchor.sign, judge)
                if other.result.passed:
                    return replace(other, anchors=tuple(anchors[: index + repeats]))
                if is_blamed and outcome.status == "unread":
                    outcome = other
        if outcome.status in _FAILED:
            anchors.append(_Anchor(self.left, sign))
        if isinstance(right, Unread):
            anchors = []
        return replace(outcome, anchors=tuple(anchors[:1] + anchors[1:][-_MAX_ANCHORS:]))

    def _against(self, left: Side, sign: str, judge: Judge, sizes: Carried = ()) -> _Outcome:
        if (left, sign, sizes) not in self._compared:
            try:
                self._compared[left, sign, sizes] = self._judged(left, sign, judge, sizes)
            except Fault as fault:
                return self._unchecked(Verdict(fault.status, str(fault)))
        return self._compared[left, sign, sizes]

    def _judged(self, left: Side, sign: str, judge: Judge, known: Carried) -> _Outcome:
        for side in (self.right, left):
            if isinstance(fault := reading(side, self.scope), Mistake):
                raise fault
        outcomes = []
        for values, sizes in paired(
            [read(left, self.scope), read(self.right, self.scope)], self.scope, known
        ):
            with as_faults():
                made = statement(values[0], sign, values[1])
                claim = replace(
                    build_claim(self.id, made, self.scope.hypotheses(made)), file=self.file, line=self.line
                )
                result = self.context.check_claim(claim, self.scope, judge)
            remarks = [f"taking the size of {of} as {size}" for of, size in sizes.chosen.values()]
            if self.labelled:
                remarks.append("its own left side is not read")
            if left is not self.left or self.labelled:
                remarks.append(f"compared with the side at line {left.atoms[0].token.line}")
            reason = "; ".join([result.verdict.reason, *dict.fromkeys(remarks)])
            result = replace(result, verdict=replace(result.verdict, reason=reason))
            if not result.passed:
                outcomes.append(_Outcome(result, made))
                continue
            outcome = _Outcome(result, made, carried(sizes, "right"), left_sizes=carried(sizes, "left"))
            if not (conflict := find_size_conflict(sizes, left, self.right, self.nearby_sides, self.scope)):
                return outcome
            outcomes.insert(0, replace(outcome, result=self._unchecked(Verdict("unread", conflict)).result))
        return next((each for each in outcomes if each.status != "refuted"), outcomes[0])

    def _unchecked(self, verdict: Verdict) -> _Outcome:
        written = f"{spelled(self.left.atoms)} {self.sign.atom.text} {spelled(self.right.atoms)}".strip()
        shown = written if len(written) < 2000 else ""
        return _Outcome(Result(self.id, self.file, self.line, verdict, False, statement=shown))

    def _as_written(self) -> list[str]:
        shown: dict[tuple[object, int], str] = {}
        for side in (self.left, self.right):
            if side.atoms:
                first = side.atoms[0].token
                lines = first.source.lines[first.line - 1 : last_line(side)][:12]
                shown |= {(first.source, number): text for number, text in enumerate(lines, first.line)}
        return ["as written:", *(f"{number:6} | {text.strip()[:300]}" for (_, number), text in shown.items())]


def _composed(first: str, second: str) -> str:
    """The sign between a and c, where a `first` b `second` c; empty if there is none."""
    signs = {first, second} - {"="}
    for weak, strict in ((r"\le", "<"), (r"\ge", ">")):
        if signs and signs <= {weak, strict}:
            return strict if strict in signs else weak
    return "" if signs else "="
