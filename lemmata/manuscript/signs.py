"""Recognises relation signs: those typed as several atoms, annotated ones, and those that are hidden."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import OVER, QUAD, REMARK, WORD, Atom, spelled

_PAIRS = {
    **{":=": ":=", "=:": "=:", "<=": r"\le", ">=": r"\ge", r"\not=": r"\ne", "!=": r"\ne", "==": "="},
    **{"=>": r"\implies", r"\le>": r"\iff", "<<": r"\ll", ">>": r"\gg", "->": r"\to"},
}
_PLAIN_ARROWS = {r"\to", r"\longrightarrow", r"\leftrightarrow", r"\longleftrightarrow"}
_BY_DEFINITION = re.compile(r"(by )?(def|df|dfn|defn|definition)")
_SIGN_IN_TEXT = re.compile(r"[=<>≤≥]|\\[lgn]eq?\b|^(is )?(equals|(not )?equal to|(less|greater) than)")


def merge_signs(row: Sequence[Atom]) -> list[Atom]:
    """Makes one atom of each sign that is typed as several."""
    merged: list[Atom] = []
    for atom in row:
        if atom.text == OVER and len(inner := merge_signs(atom.parts[1])) == 1:
            if inner[0].text in v.RELATIONS or inner[0].text in v.CONNECTIVES:
                atom = _read_annotation(inner[0], atom.parts[0])
        elif atom.text in v.CHECKED and not atom.is_bare:
            atom = _read_annotation(atom, [*atom.sub, *(each for sup in atom.sups for each in sup)])
        elif atom.text in (r"\equiv", r"\doteq"):
            atom = Atom("=", atom.token, word=v.MAY_DEFINE)
        if atom.text == "=" and [each.text for each in merged[-2:]] == [":", "&"]:
            merged[-2:] = merged[-1], merged[-2]
        if merged and (both := _PAIRS.get(merged[-1].text + atom.text)):
            merged[-1] = Atom(both, merged[-1].token)
        elif merged and merged[-1].text == r"\not":
            merged[-1] = Atom(r"\nleq", atom.token, word=r"\not" + atom.text)
        else:
            merged.append(atom)
    return merged


def _read_annotation(sign: Atom, annotation: list[Atom]) -> Atom:
    """A sign with something written over or under it."""
    text = spelled(annotation, ("upright", r"\mathcal", r"\mathscr", r"\mathsf")).strip("(). ")
    if sign.text == "=" and text.lower() in (r"\delta", r"\triangle", r"\vartriangle"):
        return Atom(r"\triangleq", sign.token)
    if sign.text == "=" and _BY_DEFINITION.fullmatch(text.lower()):
        return Atom("=", sign.token, word=v.MAY_DEFINE)
    is_reference = annotation[:1] and spelled(annotation, ("upright",)).startswith("(")
    weakens = re.fullmatch(r"[^0-9ab*]|law|dist\w*|set|a\.[se]|.*(approx|\\to\b).*", text)
    if sign.text in v.CHECKED and weakens and not is_reference:
        return Atom(r"\approx", sign.token, word=f"{sign.text} marked {text}")
    note = annotation if has_relation(merge_signs(annotation)) else []
    return Atom(sign.text, sign.token, word=sign.word, note=note)


def read_connectives(row: list[Atom]) -> list[Atom]:
    r"""Replaces \to and \wedge where they stand between relations, and so are no limit or minimum."""
    texts = [atom.text for atom in row]
    indices = [index for index, text in enumerate(texts) if text in v.RELATIONS - _PLAIN_ARROWS]
    has_logic = any(
        text in v.CONNECTIVES or atom.word in v.CONDITIONS for text, atom in zip(texts, row, strict=True)
    )
    read = list(row)
    for index, atom in enumerate(row[: max(indices, default=0)]):
        is_between = indices[0] < index
        is_spaced = is_between and texts[index - 1] == texts[index + 1] == QUAD
        # "Sx = y \to x = z" joins two equations, but "a = b \to 0 = c" goes to a limit.
        joins_equations = is_between and [texts[each] for each in indices] == ["=", "="]
        is_limit = not joins_equations or r"\infty" in texts or texts[index + 1].isdigit()
        if atom.text in _PLAIN_ARROWS and (is_spaced or index == 0 or not is_limit):
            read[index] = Atom(r"\iff" if "left" in atom.text else r"\implies", atom.token)
        elif atom.text in (r"\wedge", r"\vee") and is_between and (is_spaced or has_logic):
            read[index] = Atom(r"\land" if atom.text == r"\wedge" else r"\lor", atom.token)
    return read


def has_relation(found: Sequence[Atom]) -> bool:
    return any(atom.text in v.RELATIONS for atom in found)


def hides_sign(atom: Atom) -> bool:
    """Whether an atom is a sign, or has one in its text or its arguments. Scripts do not count."""
    if atom.text in (WORD, REMARK):
        return bool(_SIGN_IN_TEXT.search(atom.word))
    return atom.text in v.RELATIONS or any(
        hides_sign(each) for part in atom.parts for each in merge_signs(part)
    )


def may_be_sign(atom: Atom) -> bool:
    """Whether this is a command or a mathematical character that no table lists."""
    if atom.text.startswith("\\"):
        return atom.text[1:2].isalpha() and atom.text not in v.KNOWN_COMMANDS
    return atom.text == OVER or (
        len(atom.text) == 1 and not atom.text.isascii() and unicodedata.category(atom.text) in ("Sm", "So")
    )
