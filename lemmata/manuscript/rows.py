"""Flattens a display into rows, and says what the comments make of each row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lemmata.language.verdicts import Verdict
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import ENVIRONMENT, LABEL, MARK, QUAD, REMARK, ROW, WORD, Atom, split
from lemmata.manuscript.signs import has_relation, merge_signs, read_connectives

BLANKS = {ROW, "&", QUAD}
PUNCTUATION = {",", ";", "."}


@dataclass(eq=False)
class Row:
    #: "skip", "given", "unread" or nothing.
    mark: str
    label: str
    #: Why it is skipped or unread.
    reason: str = ""

    @property
    def is_excluded(self) -> bool:
        return self.mark in ("skip", "unread")

    def build_verdict(self) -> Verdict:
        """The verdict of each sign on a row that is excluded."""
        return Verdict("skipped" if self.mark == "skip" else "unread", self.reason)


@dataclass
class Marks:
    """What the comments say of the rows to come."""

    has_started: bool = True
    off: bool = False
    display: str = ""
    #: A comment that waits for its row.
    waiting: Atom | None = None
    unread_reason: str = ""

    def build_row(self, mark: str, label: str) -> Row:
        if not self.has_started:
            return Row("skip", label, "it is above the first comment")
        if self.off or mark == "skip":
            return Row("skip", label, "a comment leaves it out")
        return Row("unread" if self.unread_reason else mark, label, self.unread_reason)


def edges(found: Sequence[Atom]) -> tuple[str, str]:
    """The first and the last symbol of a display."""
    shown = [atom.text for row, _ in _rows(found, "") for atom in row if atom.text not in (*BLANKS, MARK)]
    return (shown[0], shown[-1]) if shown else ("", "")


def assign_rows(found: Sequence[Atom], marks: Marks) -> Iterator[tuple[Atom, Row]]:
    """Each atom of a display with its row. A ROW atom ends each row."""

    def note(comment: Atom) -> None:
        if comment.word in ("off", "on"):
            marks.off = comment.word == "off"
        else:
            marks.waiting = comment

    for atoms, label in _rows(found, ""):
        first = next((i for i, atom in enumerate(atoms) if atom.text not in (*BLANKS, MARK)), len(atoms))
        for atom in atoms[:first]:
            if atom.text == MARK:
                note(atom)
        row = marks.build_row(marks.display, label)
        if marks.waiting and has_relation(atoms):
            row, marks.waiting = marks.build_row(marks.waiting.word, label), None
        for index, atom in enumerate(atoms):
            if atom.text != MARK:
                yield atom, row
            elif index > first:
                note(atom)
        if atoms:
            yield Atom(ROW, atoms[-1].token), row


def _rows(found: Sequence[Atom], label: str) -> Iterator[tuple[list[Atom], str]]:
    """Each row with its label, with the environments that only arrange rows opened."""
    for row in split(found, ROW, nested=True):
        own = next((atom.word for atom in row if atom.text == LABEL), label)
        row = _open_systems(read_connectives(merge_signs([atom for atom in row if atom.text != LABEL])))
        current: list[Atom] = []
        for atom in row:
            if atom.text == ENVIRONMENT and atom.word in v.DISPLAYS | v.INNER_LAYOUTS and atom.is_bare:
                for number, (inner, name) in enumerate(_rows(atom.parts[0], own)):
                    if number:
                        yield current, own
                    current, own = ([] if number else current) + inner, name
            else:
                current.append(atom)
        yield current, own


def _open_systems(row: list[Atom]) -> list[Atom]:
    """Turns each environment that lists equations into plain rows, without the braces around it."""
    shown = [atom for atom in row if atom.text not in (*BLANKS, MARK)]
    for index, atom in enumerate(shown):
        if atom.text != ENVIRONMENT or not _lists_equations(atom):
            continue
        before, after = shown[max(index - 2, 0) : index][::-1], shown[index + 1 : index + 3]
        braces = [near.pop(0) for near in (before, after) if near and near[0].text in (r"\{", r"\}")]
        neighbours = [*before[:1], *after[:1]]
        if all(each.text in (*PUNCTUATION, *v.CONNECTIVES, ":", WORD, REMARK) for each in neighbours):
            body = atom.parts[0]
            if any(v.CONNECTIVES.get(each.text) in v.ARROWS for each in neighbours) and (
                braces or atom.word in v.CASES
            ):
                body = _join_equations(body)
            system = Atom(ENVIRONMENT, atom.token, word="aligned", parts=(body,))
            row = [system if each is atom else each for each in row if each not in braces]
    return row


def _lists_equations(environment: Atom) -> bool:
    body = merge_signs(environment.parts[0])
    if environment.word not in v.CASES:
        return has_relation(body)
    # The signs of a piecewise value are all in its second column.
    cells = [split(row, "&", nested=True) for row in split(body, ROW, nested=True)]
    return any(
        has_relation(first + [atom for cell in rest[:1] for atom in cell[:1]]) for first, *rest in cells
    )


def _join_equations(body: list[Atom]) -> list[Atom]:
    """A braced system beside an arrow is one premise or conclusion, so its rows are joined by "and"."""
    joined: list[Atom] = []
    for row in split(body, ROW, nested=True):
        atoms = [atom for atom in row if atom.text != "&"]
        if joined and atoms and atoms[0].text not in v.RELATIONS | v.OPERATORS - {"-"}:
            joined.append(Atom(REMARK, atoms[0].token, word="and"))
        joined += atoms
    return joined
