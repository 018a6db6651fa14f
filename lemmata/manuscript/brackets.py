"""Finds a bracket that has no partner."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import ENVIRONMENT, Atom, descend, split
from lemmata.manuscript.errors import Mistake

#: ]0, 1] and [0, 1[, in a run of atoms joined by spaces.
_REVERSED_INTERVAL = re.compile(r"(^|\\in |\\times )\] [^][]* , [^][]* [][]|\[ [^][]* , [^][]* \[$")


def require_matched_brackets(side: Sequence[Atom]) -> None:
    """Raises `Mistake`, also for a side that is not read for some other reason."""
    _check_bars(side)
    _check_run(side)
    for atom in descend(side):
        for inner in (*atom.parts, atom.sub, *atom.sups):
            _check_run(inner)


def _check_run(found: Sequence[Atom]) -> None:
    if _REVERSED_INTERVAL.search(" ".join(atom.text for atom in found)):
        return
    opened: list[int] = []
    for index, atom in enumerate(found):
        if atom.text not in v.BRACKETS and atom.text not in v.CLOSING or _is_one_sided(found, index):
            continue
        if atom.text in v.BRACKETS:
            opened.append(index)
        elif not opened:
            raise Mistake(f"a {atom.text} closes no bracket")
        elif v.BRACKETS[(start := found[opened[-1]]).text] == atom.text or _is_interval(
            found[opened[-1] : index + 1]
        ):
            opened.pop()
        else:
            raise Mistake(f"a {start.text} is closed by {atom.text}")
    if opened:
        raise Mistake(f"a {found[opened[-1]].text} is not closed")


def _check_bars(found: Sequence[Atom]) -> None:
    """A lone bar may mean "given" or "evaluated at", but not where it starts a side."""
    texts = [atom.text for atom in found]
    if texts[1:] and texts[0] in ("|", r"\|") and r"\rangle" not in texts and texts.count(texts[0]) == 1:
        raise Mistake(f"a {texts[0]} is not closed")


def _is_one_sided(found: Sequence[Atom], index: int) -> bool:
    r"""Whether this is the brace of a piecewise value, or the one bracket of \langle a |."""
    texts = [atom.text for atom in found[max(index - 60, 0) : index + 60]]
    text = found[index].text
    if text in (r"\langle", r"\rangle"):
        return "|" in texts and texts.count(r"\langle") != texts.count(r"\rangle")
    if text in (r"\{", r"\}"):
        neighbour = index + (1 if text == r"\{" else -1)
        is_beside_rows = 0 <= neighbour < len(found) and found[neighbour].text == ENVIRONMENT
        return is_beside_rows and texts.count(r"\{") != texts.count(r"\}")
    return False


def _is_interval(found: Sequence[Atom]) -> bool:
    return found[0].text + found[-1].text in ("[)", "(]") and len(split(found[1:-1], ",")) == 2
