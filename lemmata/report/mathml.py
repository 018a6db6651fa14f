"""LaTeX as MathML that is safe to put in a page, and that wraps.

latex2mathml copies text and attributes from its input, so only its tree is used: the markup is written
here, from a list of harmless elements and attributes. What it cannot read in full is shown as text.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

_TOKENS = {"mi", "mn", "mo", "mtext"}
_GROUPS = {"mrow", "mstyle", "mpadded", "mspace", "msqrt", "mtable", "mtr", "mtd"}
_ARITY = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2)
_ARITY |= {"msubsup": 3, "munderover": 3}
_ATTRIBUTES = {"accent", "displaystyle", "form", "linethickness", "lspace", "mathvariant", "movablelimits"}
_ATTRIBUTES |= {"rspace", "stretchy", "width"}
_SETTING = re.compile(r"[a-z]+|-?\d(\.\d+)?(em)?")
#: A comment would lose the rest of the formula, and a macro may expand without end.
_UNSAFE = re.compile(r"%|\\(def|let|(re)?new(command|environment)|DeclareMathOperator)(?![a-zA-Z])")
#: Browsers ignore mathvariant, so styled letters are written as Unicode's own, found by these names.
_ALPHABETS = {
    "bold": "BOLD",
    "bold-italic": "BOLD ITALIC",
    "double-struck": "DOUBLE-STRUCK",
    "fraktur": "FRAKTUR",
    "monospace": "MONOSPACE",
    "sans-serif": "SANS-SERIF",
    "script": "SCRIPT",
}
_SIGNS = set("=<>≤≥≠∼→⇔⟺⟂⊥∣+−")
_SPACES = {"⊤": "0", "/": "0", ":": "0.2em"}
_FUNCTIONS = {"exp", "ln", "log", "sin", "cos", "tan"}
#: The characters in a piece that a phone can show, roughly.
_PIECE = 18


class _Unreadable(Exception):
    pass


def typeset(latex: str, fallback: str = "") -> Markup:
    """The formula as a run of <math> elements, between which a line may break; or else as text."""
    try:
        return _typeset(latex)
    except Exception:  # The converter's errors have no common root, and include IndexError and StopIteration.
        return Markup('<code class="untypeset">{}</code>').format(fallback or latex)


@lru_cache(maxsize=4096)
def _typeset(latex: str) -> Markup:
    bare = re.sub(r"\\[^a-zA-Z]", " ", latex)
    if _UNSAFE.search(bare) or not _balanced(bare):
        raise _Unreadable
    (row,) = convert_to_element(latex)
    _tidy(row)
    return Markup("<wbr>".join(map(_term_markup, _terms(row))))


def _balanced(latex: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", latex):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0


def _tidy(element: Element, variant: str = "") -> None:
    """Checks the converter's tree, and rewrites it for what browsers implement."""
    variant = element.attrib.pop("mathvariant", variant)
    _tidy_text(element, variant)
    for child in element:
        _tidy(child, variant)
    _group_matrices(element)
    if element.tag not in _TOKENS | _GROUPS and len(element) != _ARITY.get(element.tag):
        raise _Unreadable
    for before, part in pairwise(element):
        if part.text == "−" and before.tag == "mo" and before.text in {"(", "[", ",", ";", *_SIGNS}:
            part.set("form", "prefix")
    # Brackets grow only around what is tall: browsers enlarge them for a mere subscript.
    if _is_bracketed(element) and not _holds(element, "mfrac", "mtable", "munder", "mover", "munderover"):
        _fix_brackets(element)


def _tidy_text(element: Element, variant: str) -> None:
    text = re.sub(r"&#x([0-9A-Fa-f]+);", lambda match: chr(int(match[1], 16)), element.text or "")
    if element.tag != "mtext" and re.match(r"\\.", text):
        raise _Unreadable  # An unknown command.
    if element.tag == "mi" and (text in (":", ";", "′", "~") or text in _FUNCTIONS):
        element.tag, text = "mo", text.replace("~", "∼")
    if element.tag == "mo" and text == "∞":
        element.tag = "mi"
    element.text = "".join(_styled(character, variant) for character in text)
    if element.tag == "mi" and (variant == "normal" or re.fullmatch("[Α-Ω]", element.text)):
        element.set("mathvariant", "normal")
    if element.tag == "mo" and text.isalpha():
        element.attrib.update(lspace="0.1em", rspace="0.1em")
    elif element.tag == "mo" and text in _SPACES:
        element.attrib.update(lspace=_SPACES[text], rspace=_SPACES[text])


def _fix_brackets(group: Element) -> None:
    for bracket in (group[0], group[-1]):
        bracket.set("stretchy", "false")


def _group_matrices(row: Element) -> None:
    """The converter leaves a matrix and its two brackets loose, even as the base of a power."""
    for index in reversed(range(len(row) - 2)):
        three = row[index : index + 3]
        if [part.tag for part in three] == ["mo", "mtable", "mo"] and three[0].text in set("([{|‖"):
            group = Element("mrow")
            group.extend(three)
            row[index : index + 3] = [group]


def _styled(character: str, variant: str) -> str:
    if variant not in _ALPHABETS:
        return character
    name = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    for prefix in ("MATHEMATICAL ", ""):  # A few, such as the real numbers' R, are older than the rest.
        try:
            return unicodedata.lookup(f"{prefix}{_ALPHABETS[variant]} {name}")
        except KeyError:
            continue
    return character


def _is_bracketed(element: Element) -> bool:
    return len(element) > 1 and element[0].get("fence") == element[-1].get("fence") == "true"


def _holds(element: Element, *tags: str) -> bool:
    return any(part.tag in tags for part in element.iter())


def _length(element: Element) -> int:
    return len("".join(element.itertext()))


def _opened(row: Element) -> Iterator[Element]:
    """A row's parts, with long bracketed groups opened up so that a line can break inside them."""
    for part in row:
        if _is_bracketed(part) and _length(part) > 2 * _PIECE and not _holds(part, "mtable"):
            _fix_brackets(part)
            yield from _opened(part)
        else:
            yield part


def _terms(row: Element) -> list[list[list[Element]]]:
    """Cuts a row before each relation or sum into terms, and a long term between its factors into pieces."""
    terms: list[list[list[Element]]] = [[[]]]
    for part in _opened(row):
        piece = terms[-1][-1]
        length = sum(map(_length, piece))
        if piece and (piece[-1].tag != "mo" or piece[-1].text in (")", "]", ",", ";")):
            if part.tag == "mo" and part.text in _SIGNS:
                part.set("form", "infix")
                terms.append([[]])
            # A coefficient stays with what it multiplies, or a line would seem to end in "≤ 8".
            elif part.tag != "mo" and length > _PIECE / 3 and length + _length(part) > _PIECE:
                terms[-1].append([])
        terms[-1][-1].append(part)
    return terms


def _term_markup(term: list[list[Element]]) -> str:
    pieces = [f'<math displaystyle="true">{"".join(map(_markup, piece))}</math>' for piece in term]
    return pieces[0] if len(pieces) == 1 else f'<span class="term">{"<wbr>".join(pieces)}</span>'


def _markup(element: Element) -> str:
    settings = "".join(
        f' {name}="{value}"'
        for name, value in element.items()
        if name in _ATTRIBUTES and _SETTING.fullmatch(value)
    )
    inside = str(escape(element.text or "")) + "".join(map(_markup, element))
    return f"<{element.tag}{settings}>{inside}</{element.tag}>"
