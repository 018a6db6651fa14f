"""Cuts a display into formulas, and each formula into its sides and the signs between them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import QUAD, REMARK, ROW, WORD, Atom, descend, spelled
from lemmata.manuscript.pieces import EQUATION_NUMBER, Piece, split_pieces
from lemmata.manuscript.rows import PUNCTUATION, Marks, Row, assign_rows
from lemmata.manuscript.signs import hides_sign, may_be_sign

_ITEM_NUMBER = re.compile(EQUATION_NUMBER.pattern + "|[a-h]")


@dataclass(eq=False)
class Side:
    atoms: list[Atom] = field(default_factory=list)
    label: str = ""


@dataclass(eq=False)
class Sign:
    atom: Atom
    row: Row

    @property
    def relation(self) -> str:
        """What it says of its sides, if it defines nothing."""
        return "=" if self.atom.text in v.DEFINING else self.atom.text


@dataclass(eq=False)
class Formula:
    """Its first side is empty if it goes on from the display before."""

    sides: list[Side] = field(default_factory=lambda: [Side()])
    signs: list[Sign] = field(default_factory=list)
    #: The words, arrows and punctuation before it. Words that end a row get a formula with no atoms.
    words: list[str] = field(default_factory=list)
    #: Whether a wide space or a new column stands before it.
    is_spaced: bool = False
    #: The formula before it on its row, and the first sign on the row of that formula's last sign.
    previous: Formula | None = None
    since: Sign | None = None
    #: Whether it stands in a remark beside another formula.
    aside: bool = False
    #: Whether its first row starts with an ampersand.
    indented: bool = False

    @property
    def atoms(self) -> list[Atom]:
        return [atom for side in self.sides for atom in side.atoms]

    def get_last_row_sign(self) -> Sign | None:
        """The first sign on the row of its last sign."""
        return next((sign for sign in self.signs if sign.row is self.signs[-1].row), None)

    @property
    def links(self) -> list[tuple[Side, Sign, Side]]:
        return list(zip(self.sides, self.signs, self.sides[1:], strict=False))


def formulas(found: Sequence[Atom], marks: Marks) -> list[Formula]:
    return _build_formulas(dict(assign_rows(found, marks)))


def _build_formulas(rows: dict[Atom, Row]) -> list[Formula]:
    joined = _joined(split_pieces(rows))
    return [*joined, *_collect_hidden_signs(joined, rows), *_collect_notes(rows)]


def _collect_hidden_signs(joined: list[Formula], rows: dict[Atom, Row]) -> Iterator[Formula]:
    """An unread formula for each sign that is neither a step nor in the side of one."""
    in_formulas = {atom for formula in joined for atom in formula.atoms}
    runs = [(formula.atoms, formula.words) for formula in joined if not formula.signs]
    # The converse of an equivalence has no sign either, if its first half is in words.
    runs += [
        (each.previous.atoms, each.words)
        for each in joined
        if each.signs and "iff" in each.words and each.previous and not each.previous.signs
    ]
    runs += [([atom], []) for atom in rows if atom.text in (WORD, REMARK) and atom not in in_formulas]
    for run, words in runs:
        if sign := next(filter(hides_sign, run), None):
            reason = "a sign inside brackets, text or an environment is not read"
        elif sign := next(filter(may_be_sign, _get_infix_atoms(run)), None):
            reason = f"{spelled([sign])} may be a sign, and is not read"
        elif not v.ARROWS.isdisjoint(words):
            sign, reason = (run or [*rows])[-1], "one side of this arrow has no sign, and is not checked"
        else:
            continue
        row = rows.get(sign) or next(reversed(rows.values()))
        row = row if row.is_excluded else Row("unread", row.label, reason)
        yield Formula([Side(run), Side()], [Sign(Atom("", sign.token), row)], aside=True)


def _get_infix_atoms(run: list[Atom]) -> Iterator[Atom]:
    """The atoms that have an operand on each side."""
    for before, atom, after in zip(run, run[1:], run[2:], strict=False):
        if before.text not in (*v.OPERATORS, *v.BRACKETS, ",") and after.text not in v.CLOSING:
            yield atom


def _collect_notes(rows: dict[Atom, Row]) -> Iterator[Formula]:
    """The relations written over signs and under braces. Each is a reason that the author gives."""
    for outer, row in rows.items():
        for note in (atom.note for atom in descend([outer]) if atom.note):
            own_row = Row(row.mark * (row.mark != "given"), "", row.reason)
            for formula in _joined(split_pieces({atom: own_row for atom, _ in assign_rows(note, Marks())})):
                yield Formula(formula.sides, formula.signs, ["since"], aside=True)


# ---------------------------------------------------------------- formulas


def _joined(pieces: list[Piece]) -> list[Formula]:
    found: list[Formula] = []
    #: The formula whose sign stands in each column, and the one that the last piece went to.
    columns: dict[int, Formula] = {}
    current: Formula | None = None
    for index, piece in enumerate(pieces):
        main = next((formula for formula in reversed(found) if _is_main(formula)), None)
        above = (columns.get(piece.column) or main) if {ROW, "&"} & set(piece.gap) else current
        if current and not current.signs and (not current.aside or ROW not in piece.gap):
            above = current
        if current and _is_unfinished(current) and "." not in piece.gap and not piece.has_arrow:
            pass
        elif above and (0 in piece.signs or _goes_on(above, pieces, index)):
            current = above
            is_operand = piece.atoms[0].text not in v.OPERATORS
            if 0 not in piece.signs and ROW not in piece.gap and (is_operand or piece.gap == [","]):
                # Nothing says how the two runs are joined, so the side must not be read as a product.
                current.sides[-1].atoms.append(
                    Atom("," if PUNCTUATION & set(piece.gap) else QUAD, piece.atoms[0].token)
                )
        else:
            previous = found[-1] if index and pieces[index - 1].has_trailing_words else current
            current = _start_formula(piece.words, None if ROW in piece.gap else previous)
            current.is_spaced, current.indented = bool({QUAD, "&"} & set(piece.gap)), piece.column > 0
            found.append(current)
            if ROW in piece.gap and not current.aside:
                columns.clear()
        if 0 in piece.signs and "&" in piece.gap and not current.aside:
            columns[piece.column] = current
        _extend(current, piece)
        if piece.has_trailing_words:
            found.append(_start_formula(piece.trailing_words, current))
            found[-1].aside = True
    return found


def _start_formula(words: list[str], previous: Formula | None) -> Formula:
    if not v.CONSEQUENCES.isdisjoint(words) or not v.ARROWS.isdisjoint(words):
        is_aside = False
    elif previous is None:
        is_aside = not (v.CONDITIONS | v.QUALIFIERS).isdisjoint(words) and words[-1] not in ",:"
    else:
        is_aside = not {*PUNCTUATION, ":"}.issuperset(words)
    since = previous.get_last_row_sign() if previous else None
    return Formula(words=words, previous=previous, since=since, aside=is_aside)


def _is_main(formula: Formula) -> bool:
    """Whether a row that starts with a sign may go on from it. One does not go on from ", a > 0"."""
    is_appended = formula.previous and not formula.previous.aside and PUNCTUATION.issuperset(formula.words)
    is_constraint = formula.signs and all(sign.relation != "=" for sign in formula.signs)
    return not (formula.aside or (is_appended and is_constraint))


def _is_unfinished(formula: Formula) -> bool:
    last = formula.sides[-1].atoms
    return last[-1].text in v.OPERATORS if last else bool(formula.signs)


def _goes_on(formula: Formula, pieces: list[Piece], index: int) -> bool:
    """Whether a piece that starts with no sign belongs to the formula's last side."""
    piece, after = pieces[index], pieces[index + 1] if index + 1 < len(pieces) else None
    first, new_row = piece.atoms[0].text, ROW in piece.gap
    if first in v.OPERATORS - {"-"} or first in v.CLOSING:
        return True
    if piece.has_arrow or (piece.has_words and not new_row):
        return False
    leads = after is not None and 0 in after.signs
    has_sign = bool(piece.signs) or (leads and after is not None and ROW not in after.gap)
    stopped = bool(PUNCTUATION & set(piece.gap))
    if first == "-" and not has_sign and not stopped and (piece.column or not leads or not formula.signs):
        return not (leads and formula.signs and formula.indented and QUAD not in piece.gap)
    if piece.has_words:
        return False
    if formula.aside and not formula.signs:  # A list of names goes on, as in "for a, b > 0".
        return stopped and not new_row and _starts_with_name(piece)
    next_words = piece.trailing_words or (after.words if after else [])
    is_subject = _starts_with_name(piece) and not v.PREDICATES.isdisjoint(next_words[:1])
    if (
        formula.signs
        and not new_row
        and (is_subject or (stopped and _starts_constrained_list(pieces, index)))
    ):
        return False
    if stopped and first == "-" and not (has_sign or leads):
        return True
    if stopped:
        return not new_row and not (has_sign and formula.signs)
    if not formula.signs:
        before = formula.sides[0].atoms
        is_number = before[-1].text == ")" and _ITEM_NUMBER.fullmatch(
            spelled(before, ("upright",)).strip("()")
        )
        return not (has_sign and (before[-1].text == ":" or is_number))
    if has_sign:
        return first == "-" and new_row and piece.column > 0 and not formula.indented
    if not new_row:
        return not (after and REMARK in after.gap[:1])
    heads = (formula.indented and QUAD not in piece.gap) if piece.column else after and after.column > 0
    return not (leads and heads)


def _starts_with_name(piece: Piece) -> bool:
    return min(piece.signs, default=len(piece.atoms)) == 1 and piece.atoms[0].is_letter


def _starts_constrained_list(pieces: list[Piece], index: int) -> bool:
    """Whether names and commas lead from here to a sign, as in "a, b > 0"."""
    for piece in pieces[index : index + 20]:
        if not _starts_with_name(piece) or (piece is not pieces[index] and piece.gap != [","]):
            return False
        if piece.signs:
            return True
    return False


def _extend(formula: Formula, piece: Piece) -> None:
    for index, atom in enumerate(piece.atoms):
        side = formula.sides[-1]
        if index == 0 and atom.text in ("+", r"\times", r"\cdot") and spelled(side.atoms[-1:]) == atom.text:
            continue  # The operator that ends a row is often written again on the next.
        if index not in piece.signs:
            side.atoms.append(atom)
            side.label = side.label or piece.row.label
        elif side.atoms or not formula.signs or formula.signs[-1].atom.text != atom.text:
            formula.signs.append(Sign(atom, piece.row))
            formula.sides.append(Side(label=piece.row.label))


def last_line(side: Side) -> int:
    return max(atom.token.line for atom in descend(side.atoms[-1:]))
