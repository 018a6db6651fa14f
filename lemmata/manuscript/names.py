"""Where a name ends and the operations on it begin: Q^{*-1} is the inverse of Q^*."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_letters

from lemmata.language.matrices import Matrix
from lemmata.manuscript.atoms import PRIME, WORD, Atom, closing, spelled, stem, superscripts
from lemmata.manuscript.command_tables import ACCENTS, USUAL_SCALARS
from lemmata.manuscript.scope import CALL, Scope, Value

Scripts = list[list[Atom]]
_LONGEST_WORD = 6
_NUMBER = re.compile(r"-?(\d+([./]\d+)?|\\frac\{-?\d+\}\{\d+\})")


@dataclass(frozen=True)
class Name:
    key: str
    #: The superscripts that are no part of it.
    rest: Scripts
    #: How many atoms it takes: more than one for names such as SSE and K(X, X).
    length: int = 1


def is_name(atom: Atom) -> bool:
    return atom.is_letter or atom.text == WORD or atom.text in ACCENTS


def part_name(found: Sequence[Atom]) -> Name | None:
    """A bracket with a subscript that starts here, such as (Ay)_1 or [A^{-1}]_{22}, as a name."""
    end = closing(found, 0) if found and found[0].text in ("(", "[") else None
    if end is None or not found[end].sub:
        return None
    return Name(f"({spelled(found[1:end])})_{{{spelled(found[end].sub)}}}", found[end].sups, end + 1)


def whole_name(found: Sequence[Atom], scope: Scope) -> str | None:
    """The key under which these atoms are declared, if they can be one name."""
    if part := part_name(found):
        return part.key if part.length == len(found) and not part.rest else None
    if not found or not is_name(found[0]) or "\ufffd" in spelled(found):
        return None
    applied = len(found) > 2 and found[1].text in "([" and closing(found, 1) == len(found) - 1
    is_word = _word_length(found, 0) == len(found) and not all(atom.text in scope.names for atom in found)
    return spelled(found) if len(found) == 1 or applied or is_word else None


def _word_length(found: Sequence[Atom], index: int) -> int:
    """How many plain letters stand together from here on, as those of SSE do."""
    if found[index].text in (r"\Delta", r"\delta") and found[index].is_bare:  # An increment, if declared so.
        return 1 + any(atom.is_letter for atom in found[index + 1 : index + 2])
    length = 0
    for atom in found[index : index + _LONGEST_WORD]:
        if not (atom.text in ascii_letters and not atom.font) or (length and atom.token.spaced):
            break
        length += 1
        if not atom.is_bare:
            break
    return length


def name_at(found: Sequence[Atom], index: int, scope: Scope) -> Name:
    """The longest known name that starts here; failing that, the new name that is most likely meant."""
    atom = found[index]
    ends = [closing(found[index : index + 40], 1), *range(_word_length(found, index) - 1, 0, -1)]
    for end in filter(None, ends):
        last = found[index + end]
        for name in _prefixes(spelled([*found[index : index + end], replace(last, sups=[])]), last):
            if name.key in scope.names:
                return Name(name.key, name.rest, end + 1)
    applied = index + 1 < len(found) and found[index + 1].text in "(["
    candidates = list(_prefixes(stem(atom), atom))
    for name in candidates:
        if applied and not name.rest and name.key + CALL in scope.names:
            return Name(name.key + CALL, [])
        if name.key in scope.names and all(_applies(sup, name.key, scope) for sup in name.rest):
            return name
    return next(name for name in reversed(candidates) if all(_is_power(atom, sup) for sup in name.rest))


def collect_names(found: Sequence[Atom], scope: Scope) -> set[str]:
    """The names among these atoms, known or not. The script of a known name holds no other name."""
    names, index = set(), 0
    while index < len(found):
        atom = found[index]
        inner, length = [*atom.parts, atom.sub, *atom.sups], 1
        if is_name(atom):
            name = name_at(found, index, scope)
            names.add(name.key)
            inner, length = (name.rest, name.length) if name.key in scope.names else (inner, length)
        names.update(*(collect_names(part, scope) for part in inner))
        index += length
    return names


def is_transpose(atom: Atom) -> bool:
    return atom.is_bare and (atom.text in (PRIME, r"\top", "T") or (atom.text == WORD and atom.word == "tr"))


def without_transposes(sup: list[Atom]) -> tuple[list[Atom], int]:
    """The rest of a superscript, and how many transposes stand at its ends."""
    inner = list(sup)
    while inner and is_transpose(inner[-1]):
        inner.pop()
    while inner and is_transpose(inner[0]) and (len(inner) == 1 or inner[1].text == "-"):
        inner.pop(0)
    return inner, len(sup) - len(inner)


def is_operation(sup: list[Atom]) -> bool:
    """Whether a superscript is a transpose or a numerical power, and so unlikely to be part of a name."""
    inner, transposes = without_transposes(sup)
    text = spelled(inner, ("upright",))
    return (
        text in ("", "-")
        if transposes and not text[1:]
        else text not in "01" and bool(_NUMBER.fullmatch(text))
    )


def _is_power(base: Atom, sup: list[Atom]) -> bool:
    """On an unknown letter: an operation, or a sum or quotient on what is usually a scalar."""
    is_formula = sup[0].text != "(" and any(atom.text in ("+", "-", "/", r"\frac") for atom in sup[:-1])
    return is_operation(sup) or (is_formula and base.text in USUAL_SCALARS and not base.font)


def _prefixes(start: str, atom: Atom) -> Iterator[Name]:
    """Each way to cut the superscripts in two, the longest name first."""
    for count in range(len(atom.sups), 0, -1):
        (*earlier, last), later = atom.sups[:count], atom.sups[count:]
        yield Name(start + superscripts(atom, [*earlier, last]), later)
        for cut in range(min(len(last) - 1, 20), 0, -1):
            if _may_cut(last[cut - 1], last[cut:]):
                yield Name(start + superscripts(atom, [*earlier, last[:cut]]), [last[cut:], *later])
    yield Name(start, atom.sups)


def _may_cut(before: Atom, rest: list[Atom]) -> bool:
    """P^{-1} is no power of P^-, and x^{k-1} is no inverse of x^k."""
    if before.text in ("*", r"\star", ")", PRIME) or (before.text in "+-" and rest[0].text == "-"):
        return is_operation(rest)
    return all(map(is_transpose, rest))


def _applies(sup: list[Atom], name: str, scope: Scope) -> bool:
    """Whether the superscript can be an operation on this name."""
    text, base = spelled(sup), scope.value(name)
    if text == "+" and isinstance(base, Matrix):  # Beside P^-, and on a vector, it marks an update.
        return base.cols != 1 and name + "^{-}" not in scope.names
    if isinstance(base, Matrix) and text in ("0", "1"):
        return base.rows == base.cols
    if is_operation(sup) or (isinstance(base, Matrix) and text in ("t", r"\dagger", "H")):
        return True
    if text in ("*", r"\star", "+", "-") or (sup[0].text == "(" and closing(sup, 0) == len(sup) - 1):
        return False
    letters = [stem(atom) for atom in sup if atom.text != "T"]
    if isinstance(base, Matrix) and base.rows != base.cols:
        return False
    return not all(map(is_name, sup)) or all(isinstance(scope.names.get(key), Value) for key in letters)
