"""A manuscript as its comments and, between them, the formulas of its displays."""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import ROW, Atom, atoms
from lemmata.manuscript.display_scanner import MARKS, Display, contents
from lemmata.manuscript.display_splitter import Formula, formulas
from lemmata.manuscript.macros import Stream
from lemmata.manuscript.rows import Marks, edges
from lemmata.manuscript.tokenizer import Token


def passages(stream: Stream, started: bool = False) -> Iterator[Token | list[Formula]]:
    """Displays are checked from the first comment on. One that goes on in the next is joined to it."""
    marks = Marks(has_started=started)
    held: list[Atom] = []
    last, mark = "", None

    def released() -> Iterator[list[Formula]]:
        if held:
            yield formulas(held, marks)
            if marks.waiting:
                raise marks.waiting.token.error(f"no row with a sign follows this {marks.waiting.word}")
            held.clear()
            marks.display = marks.unread_reason = ""

    for item in contents(stream):
        if isinstance(item, Display):
            found = atoms(item.tokens)
            first, final = edges(found)
            if not first:
                continue
            goes_on = first in v.OPERATORS - {"-"} or last in v.OPERATORS | v.RELATIONS
            if first in ("+", r"\times", r"\cdot") and last and not (held or mark or marks.off):
                raise found[0].token.error("this display goes on from the last; move the comment above both")
            if not (goes_on or (first == "-" and item.adjoins)) or item.unread_reason or marks.unread_reason:
                yield from released()
            marks.has_started |= any(token.text in MARKS for token in item.tokens)
            marks.unread_reason = item.unread_reason
            if mark:
                marks.display, mark = mark.text[1:], None
            held += [*found, Atom(ROW, found[0].token)]
            last = final * marks.has_started
            continue
        yield from released()
        marks.has_started = True
        if item.text in ("%off", "%on"):
            marks.off = item.text == "%off"
        elif item.text in MARKS:
            mark = item
        else:
            yield item
    yield from released()
    if mark:
        raise mark.error(f"no display follows this {mark.text[1:]}")
