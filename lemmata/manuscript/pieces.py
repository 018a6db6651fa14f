"""Cuts the rows of a display at their gaps: wide spaces, punctuation, remarks and arrows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import QUAD, REMARK, ROW, WORD, Atom, closing, spelled
from lemmata.manuscript.rows import BLANKS, PUNCTUATION, Row
from lemmata.manuscript.signs import has_relation

_JOINING_WORDS = {"if", "when", "for", "where", "with", "then", "provided"}
EQUATION_NUMBER = re.compile(r"([A-Z]\.)?\d+([.-]\d+)*[a-z]?|\*+|\\star|\\dagger|[iv]+")


@dataclass
class Piece:
    """A run of atoms with no gap in it, and what the gap before it holds."""

    #: Blanks, punctuation and REMARK.
    gap: list[str]
    words: list[str]
    row: Row
    column: int
    atoms: list[Atom] = field(default_factory=list)
    #: Which of the atoms are signs between sides.
    signs: set[int] = field(default_factory=set)
    #: The words after it that end its row or come before an arrow.
    trailing_words: list[str] = field(default_factory=list)

    @property
    def has_words(self) -> bool:
        return not PUNCTUATION.issuperset(self.words)

    @property
    def has_trailing_words(self) -> bool:
        return not PUNCTUATION.issuperset(self.trailing_words)

    @property
    def has_arrow(self) -> bool:
        return not v.ARROWS.isdisjoint(self.words)


def split_pieces(rows: dict[Atom, Row]) -> list[Piece]:
    found = _without_notes(list(rows))
    nested = _nested(found)
    pieces: list[Piece] = []
    gap, words, column = [ROW], list[str](), 0
    for index, atom in enumerate(found):
        column = 0 if atom.text == ROW else column + (atom.text == "&")
        if index in nested:
            if atom.text not in BLANKS or _parts_entries(found, index):
                pieces[-1].atoms.append(atom)
        elif kind := _gap(found, index) or _get_clause_gap(atom, pieces, bool(gap)):
            if pieces and ROW not in gap and v.CONNECTIVES.get(atom.text) in v.ARROWS:
                pieces[-1].trailing_words += words
                words = []
            gap.append(kind)
            words += _words(atom) if kind == REMARK else [kind] * (kind in PUNCTUATION)
            if kind == ROW and not _leads_on(words) and pieces:
                pieces[-1].trailing_words += words
                words = []
            elif kind == ROW and words and pieces and ROW not in gap[:-1] and words[-1] in _JOINING_WORDS:
                gap.pop()  # The sentence goes on in the next row.
        else:
            if gap:
                pieces.append(Piece(gap, words, rows[atom], column))
            if atom.text in v.RELATIONS:
                pieces[-1].signs.add(len(pieces[-1].atoms))
            pieces[-1].atoms.append(atom)
            gap, words = [], []
    if pieces:
        pieces[-1].trailing_words += words
    return pieces


def _leads_on(words: list[str]) -> bool:
    """Whether the words that end a row belong to the formula on the next."""
    return bool(words) and words[-1] in (*_JOINING_WORDS, *v.ARROWS, ":")


def _get_clause_gap(atom: Atom, pieces: list[Piece], is_in_gap: bool) -> str:
    """REMARK for what is a gap only in a condition: a colon after it, or the words after its subject."""
    if not pieces or is_in_gap:
        return ""
    is_predicate = atom.text == WORD and not pieces[-1].signs and _get_first_word(atom) in v.PREDICATES
    on_row = takewhile(lambda piece: piece.row is pieces[-1].row, reversed(pieces))
    is_colon = atom.text == ":" and any(piece.signs or piece.has_words for piece in on_row)
    return REMARK if is_predicate or is_colon else ""


def _nested(found: list[Atom]) -> set[int]:
    """The places between two brackets that match. A sign that is aligned is never one of them."""
    inside: set[int] = set()
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for index, atom in enumerate(found):
        if atom.text in v.BRACKETS:
            opened.append(index)
        elif atom.text in v.CLOSING and opened:
            spans.append((opened.pop(), index))
        elif atom.text in v.RELATIONS and {ROW, "&"} & {
            each.text for each in _get_blanks_before(found, index)
        }:
            opened.clear()
    for start, end in reversed(spans):
        if end not in inside:
            inside.update(range(start + 1, end + 1))
    return inside


def _get_blanks_before(found: list[Atom], index: int) -> Iterator[Atom]:
    while index and found[index - 1].text in BLANKS:
        index -= 1
        yield found[index]


def _parts_entries(found: list[Atom], index: int) -> bool:
    """Whether this is the wide space of [A \\quad B], which is no product."""
    near = {found[index - 1].text, found[index + 1].text}
    return (
        found[index].text == QUAD
        and near.isdisjoint({ROW, "&", *v.OPERATORS})
        and found[index - 1].text != QUAD
    )


def _neighbour(found: list[Atom], index: int, step: int) -> str:
    """The next symbol in this direction on the same row."""
    index += step
    while 0 <= index < len(found) and found[index].text in ("&", QUAD):
        index += step
    return found[index].text if 0 <= index < len(found) else ROW


def _gap(found: list[Atom], index: int) -> str:
    """What kind of gap this atom is, if it is one."""
    atom, after = found[index], found[index + 1].text if index + 1 < len(found) else ROW
    if atom.text in (*BLANKS, REMARK) or (
        atom.text in PUNCTUATION and not (atom.text == "." and after.isdigit())
    ):
        return atom.text
    if atom.text in v.CONNECTIVES:
        return REMARK
    if not _is_prose(atom) or _neighbour(found, index, -1) in v.OPERATORS | v.RELATIONS:
        return ""
    ends_in_condition = not v.CASE_WORDS.union(["for"]).isdisjoint(_words(atom)[-1:])
    if _get_first_word(atom) in v.CONJUNCTIONS or ends_in_condition or atom.word.endswith(":"):
        return REMARK
    if _neighbour(found, index, 1) in v.RELATIONS and _neighbour(found, index, -1) == ROW:
        return ""
    apart, ends = (text in BLANKS | PUNCTUATION for text in (found[index - 1].text, after))
    # Words between two terms may join them, and then the side is not read.
    if _is_one_word(atom):
        is_alone = _neighbour(found, index, -1) == _neighbour(found, index, 1) == ROW
        is_applied = _neighbour(found, index, 1) in v.BRACKETS
        return REMARK if apart and ends and not (is_alone or is_applied) else ""
    return REMARK if apart or (ends and atom.word.startswith(("(", "[", *PUNCTUATION))) else ""


def _words(atom: Atom) -> list[str]:
    """The words and punctuation of a remark, in lower case."""
    text = v.CONNECTIVES.get(atom.text, ":" if atom.text == ":" else atom.word.lower())
    for phrase, word in v.PHRASES.items():
        text = re.sub(rf"\b({phrase})(?!\w)", word, text)
    return re.findall(r"s\.t\.|i\.e\.|cf\.|[\w-]+|[(,;:=<>]", text)


def _get_first_word(atom: Atom) -> str:
    return next((word for word in _words(atom) if word not in "(,;"), "")


def _is_one_word(atom: Atom) -> bool:
    return bool(re.fullmatch(r"[\w-]+", atom.word))


def _without_notes(found: list[Atom]) -> list[Atom]:
    """Drops typed equation numbers, and opens the brackets around remarks."""
    kept: list[Atom] = []
    index = 0
    while index < len(found):
        atom = found[index]
        apart = bool(kept) and kept[-1].text in ("&", QUAD, *PUNCTUATION)
        worded = index + 1 < len(found) and _get_first_word(found[index + 1]) in v.CONJUNCTIONS
        end = (
            closing(found[index : index + 200], 0) if atom.text in ("(", "[") and (apart or worded) else None
        )
        before = _neighbour(found, index, -1) if end else ""
        if end and before not in v.OPERATORS | v.RELATIONS and found[index + end].is_bare:
            inner, last = (
                found[index + 1 : index + end],
                _neighbour(found, index + end, 1) in {ROW, *PUNCTUATION},
            )
            numbered = EQUATION_NUMBER.fullmatch(spelled(inner, ("upright",)))
            if last and (numbered or (before != ROW and has_relation(inner)) or _has_prose(inner)):
                kept += [Atom(REMARK, atom.token, word="("), *([] if numbered else inner)]
                index += end + 1
                continue
        kept.append(atom)
        index += 1
    return kept


def _is_prose(atom: Atom) -> bool:
    if atom.text == WORD:
        return atom.word.lower() not in v.FUNCTIONS and not v.TERMS.match(atom.word)
    return atom.text == REMARK or atom.text in v.CONNECTIVES


def _has_prose(found: list[Atom]) -> bool:
    """Whether there are words that are neither a term nor, as in var(x), a function."""
    for index, atom in enumerate(found):
        before, after = _neighbour(found, index, -1), _neighbour(found, index, 1)
        is_applied = (
            _is_one_word(atom) and after in v.BRACKETS and _get_first_word(atom) not in v.CONJUNCTIONS
        )
        if _is_prose(atom) and not is_applied and v.OPERATORS.isdisjoint((before, after)):
            return True
    return False
