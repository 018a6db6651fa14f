"""lemmata.tex and lemmata.bib. Only ids and verdicts go into them, so no formula can break a paper."""

from __future__ import annotations

import re
from collections import defaultdict

from jinja2 import Environment, PackageLoader, StrictUndefined
from pylatexenc.latexencode import unicode_to_latex

from lemmata import __version__
from lemmata.report.results_format import UNCHECKED, Document, Result, counted, falls_short

_NAMED = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
#: What pylatexenc writes that any LaTeX can set in a typewriter font, with no package.
_PORTABLE = re.compile(
    r"""\\[`'^"~=uvrc]\{?([A-Za-z]|\\i)\}?|\\(ss|ae|AE|oe|OE|o|O|aa|AA|i)|\\ensuremath\{\\[A-Za-z]+\}"""
)
_GREEK = set("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ")


def table(document: Document, results: list[Result]) -> str:
    # TeX drops and adds spaces as it reads, so an id is known by its other characters.
    citations = defaultdict(list)
    for result in results:
        citations[_key(result["id"].replace(" ", ""))].append(_citation(result))
    rows = [
        (result["id"], _status(result), _scope(result), "; ".join(_remarks(result))) for result in results
    ]
    return _render("lemmata.tex", document, citations=citations, rows=rows)


def bibliography(document: Document) -> str:
    return _render("lemmata.bib", document)


def _render(template: str, document: Document, **values: object) -> str:
    environment = Environment(
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        loader=PackageLoader("lemmata.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        verbatim=_verbatim, words=lambda text: re.sub(r"[^\w .;,()+-]|_", " ", str(text))
    )
    version = (document.get("versions") or {}).get("lemmata", __version__)
    return environment.get_template(template).render(version=version, seed=document.get("seed"), **values)


def _status(result: Result) -> str:
    return result["status"] + (", but fails" if falls_short(result) else "")


def _scope(result: Result) -> str:
    return "not checked" if result["status"] in UNCHECKED else ", ".join(result["scopes"])


def _remarks(result: Result) -> list[str]:
    """What else a citation has to say, if it is not to claim more than was shown."""
    remarks = ["corrected form"] if result["printed"] else []
    return remarks + ([counted(len(result["assumes"]), "assumption")] if result["assumes"] else [])


def _citation(result: Result) -> str:
    return f"{_status(result)} ({'; '.join([_scope(result), *_remarks(result)])})"


def _key(id: str) -> str:
    """The id as an author may write it anywhere in LaTeX."""
    escaped = (_NAMED.get(c) or ("\\" + c if c in "_%&#${}" else c) for c in id if c.isprintable())
    return "".join(escaped)


def _verbatim(text: str) -> str:
    """For a typewriter font, with a break allowed after each mark and within a very long word."""
    return r"\allowbreak{}".join(
        "".join(map(_character, part)) for part in re.findall(r"[^\W_]{1,16}[\W_]?|[\W_]", text)
    )


def _character(character: str) -> str:
    if character.isascii() and character.isprintable():
        return character if character.isalnum() or character in ".:/-" else _mark(character)
    latex = unicode_to_latex(character, replacement_latex_protection="none", unknown_char_warning=False)
    if _PORTABLE.fullmatch(latex) and (character in _GREEK or "ensuremath" not in latex):
        return f"{{{latex}}}"
    if re.fullmatch(r"\\[lL]|\\[.H]\{?[A-Za-z]\}?", latex):  # The typewriter font has other signs here.
        return rf"\textnormal{{{latex}}}"
    return f"<U+{ord(character):04X}>"


def _mark(character: str) -> str:
    return r"\ " if character == " " else rf"\symbol{{{ord(character)}}}"
