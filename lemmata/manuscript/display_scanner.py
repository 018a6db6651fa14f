"""Finds the displays and the lemmata comments among a manuscript's prose."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.display_candidates import DisplayCandidate, is_unknown_delimiter
from lemmata.manuscript.errors import ManuscriptError
from lemmata.manuscript.macros import MAX_EXPANSION, Stream
from lemmata.manuscript.tokenizer import Token, joined, tokens

_VERBATIM = {"verbatim", "Verbatim", "lstlisting", "minted", "comment", "filecontents", "alltt"}
#: Environments whose signs are code or drawing options.
_PROGRAMS = {
    "tikzpicture",
    "pgfpicture",
    "picture",
    "pspicture",
    "algorithm",
    "algorithmic",
    "thebibliography",
}
_INLINE_CLOSERS = {"$": "$", r"\(": r"\)", r"\begin{math}": r"\end{math}"}
_BLOCK_START = re.compile(
    r"(\n[ \t]*\n|\\begin\{center\}|\\(centerline|(resize|scale)box(\{[^{}]*\})+)\{)\s*\Z"
)
_ONLY_FORMULA = re.compile(
    r"(\$[^$]+\$|\\\(((?!\\\)).)+\\\))[.,]?([ \t]*\n[ \t]*\n|\s*(\Z|\\end\{center\}|\}))", re.DOTALL
)
_INLINE_ROWS = re.compile(r"(\$|\\\()\s*(\\displaystyle\s*)?\\begin\{(aligned|alignedat|gathered|split)\}")
#: The comments that speak of the rows or displays that follow them.
MARKS = ("%skip", "%given", "%off", "%on")


@dataclass(frozen=True)
class Display:
    #: With the \begin and \end of its environment, if it has one.
    tokens: list[Token]
    #: Whether no word stands between it and the display before.
    adjoins: bool
    #: Why it is not read, if it only looks like a display.
    unread_reason: str = ""


def contents(stream: Stream) -> Iterator[Token | Display]:
    """Each comment and display in turn. A declaration inside a display comes before that display."""
    return _Scanner(stream).scan_document()


class _Scanner:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        #: The token that opened the inline formula that is being passed over.
        self._inline: Token | None = None
        self._candidate: DisplayCandidate | None = None
        #: The token that ends the preamble or the program that is being passed over.
        self._program_end = ""
        self._last_closer: Token | None = None

    def scan_document(self) -> Iterator[Token | Display]:
        stream = self.stream
        while start := stream.next(prose=self._candidate is None):
            token, name = start, ""
            if start.text in (r"\begin", r"\end"):
                name = joined(stream.argument(start))
                token = start._replace(text=f"{start.text}{{{name}}}")
            is_main_file = len(stream.sources) == 1 and not token.source.is_markdown
            if token.text == r"\end{document}" and is_main_file and not stream.macros.is_conditional:
                break
            closer = self._get_display_closer(token, name)
            if self._candidate and (closer or not self._extend_candidate(self._candidate, token)):
                yield from self._close_candidate()
            if closer:
                found, last = _display(stream, start, closer)
                yield from filter(_is_declaration, found)
                adjoins = _adjoins(self._last_closer, token)
                yield Display([each for each in found if not _is_declaration(each)], adjoins)
                self._inline, self._last_closer = None, last
            elif token.text.startswith("%"):
                if token.text.startswith("%macros "):
                    _read_macros(stream, token.text.removeprefix("%macros "), token, ".tex")
                yield token
            else:
                self._track_mode(token, name)
        yield from self._close_candidate()

    def _get_display_closer(self, token: Token, environment: str) -> str:
        """The closing token or the environment's name, if `token` opens a display."""
        if self._inline and _has_blank_line(self._inline, token):
            self._inline = None  # A currency sign opened it.
        if token.text == r"\[" or (token.text == "$$" and not _joins_inline(token, bool(self._inline))):
            return token.text.replace("[", "]")
        if token.text.startswith("\\") and token.text[1:] in v.DISPLAYS:
            # \equation ... \endequation, unless the command is only an argument, as of \patchcmd.
            text, closer = token.source.text, r"\end" + token.text[1:]
            is_expanded = not text.startswith(token.text, token.offset)
            return closer if is_expanded or (not self._program_end and closer in text) else ""
        is_prose = not (self._inline or self._program_end)
        if token.text in ("$", r"\(") and is_prose and _is_displayed(token):
            return _INLINE_CLOSERS[token.text]
        name = environment.rstrip("*") if token.text.startswith(r"\begin") else ""
        is_bare_layout = name in v.INNER_LAYOUTS - {"subequations"} and is_prose and not self._candidate
        return environment if name in v.DISPLAYS or is_bare_layout else ""

    def _track_mode(self, token: Token, environment: str) -> None:
        """Follows a token of prose into and out of inline formulas, code and candidate displays."""
        text, name = token.text, environment.rstrip("*") if token.text.startswith(r"\begin") else ""
        if text == self._program_end:
            self._program_end = ""
        elif name in _VERBATIM:
            if not self.stream.sources[-1].skip_past(rf"\end{{{environment}}}"):
                raise token.error(f"this {environment} environment does not end")
        elif text in (r"\usepackage", r"\RequirePackage"):
            _read_packages(self.stream, token)
        elif text == r"\documentclass":
            _read_class(self.stream, token)
            self._program_end = r"\begin{document}"
        elif name in _PROGRAMS:
            self._program_end = self._program_end or rf"\end{{{environment}}}"
        elif self._inline:
            self._inline = None if text == _INLINE_CLOSERS[self._inline.text] else self._inline
        elif text in _INLINE_CLOSERS:
            self._inline = token
        elif not (self._candidate or self._program_end or text.startswith(r"\end")):
            self._candidate = DisplayCandidate(token) if is_unknown_delimiter(text) else None

    def _extend_candidate(self, candidate: DisplayCandidate, token: Token) -> bool:
        environment = token.text.removeprefix(r"\begin{").rstrip("*}")
        if token.text.startswith("%") or environment in _VERBATIM | _PROGRAMS:
            return False
        return (candidate.is_in_text or token.text not in _INLINE_CLOSERS) and candidate.add_token(token)

    def _close_candidate(self) -> Iterator[Display]:
        candidate, self._candidate = self._candidate, None
        if candidate and (formula := candidate.get_formula()):
            reason = (
                f"{candidate.opener.text.strip()} seems to open a display, but its definition is not known; "
                "a macros comment can name a file that defines it"
            )
            yield Display(formula, adjoins=False, unread_reason=reason)


def _has_blank_line(start: Token, end: Token) -> bool:
    blank_line = re.compile(r"\n[ \t]*\n")
    return start.source is end.source and bool(blank_line.search(start.source.text, start.offset, end.offset))


def _is_displayed(token: Token) -> bool:
    """Whether the inline formula that opens here has rows, or is a paragraph or centred line of its own."""
    text, offset = token.source.text, token.offset
    is_alone = _BLOCK_START.search(text[max(offset - 80, 0) : offset]) and _ONLY_FORMULA.match(text, offset)
    return bool(is_alone or _INLINE_ROWS.match(text, offset))


def _joins_inline(token: Token, inline: bool) -> bool:
    """Whether these two dollar signs end one inline formula and start the next."""
    return (
        inline and not token.spaced and not token.source.text[token.offset + 2 : token.offset + 3].isspace()
    )


def _adjoins(last: Token | None, token: Token) -> bool:
    if last is None or last.source is not token.source:
        return False
    return not re.search(
        r"\w", re.sub(r"\\\w+(\{[\w*]*\})?", "", token.source.text[last.offset : token.offset])
    )


def _is_declaration(token: Token) -> bool:
    return token.text.startswith("%") and token.text not in MARKS


def _display(stream: Stream, start: Token, end: str) -> tuple[list[Token], Token]:
    """The tokens up to `end`, which is a closing token or an environment's name, and the last of them."""
    found = []
    if start.text == r"\begin":
        found = [start, *tokens(f"{{{end}}}", start)]
    depth = 0
    while (token := stream.next()) and len(found) <= MAX_EXPANSION:
        # Inside \text, "$a$$b$" is two inline formulas. No environment's name is a closing token.
        if token.text == end and start.text != r"\begin" and (depth <= 0 or "$" not in end):
            return found, token
        depth += (token.text == "{") - (token.text == "}")
        found.append(token)
        if token.text == r"\end":
            name = stream.argument(token)
            found += [token._replace(text="{"), *name, token._replace(text="}")]
            if joined(name) == end:
                return found, token
    raise start.error("this display does not end" + (f" within {MAX_EXPANSION:,} tokens" if token else ""))


def _read_packages(stream: Stream, command: Token) -> None:
    stream.optional(command)
    for name in joined(stream.argument(command)).split(","):
        if (
            (path := stream.find(name, ".sty"))
            and path.suffix == ".sty"
            and path not in stream.preamble_paths
        ):
            _read_macros(stream, name, command, ".sty")


def _read_class(stream: Stream, command: Token) -> None:
    """Takes the abbreviations from a class beside the paper. Its layout code is TeX that we cannot follow."""
    stream.optional(command)
    name = joined(stream.argument(command))
    if (path := stream.find(name, ".cls")) and path.suffix == ".cls":
        before = dict(stream.macros)
        with suppress(ManuscriptError):
            _read_macros(stream, name, command, ".cls")
        for key, macro in list(stream.macros.items()):
            if macro.body is None or key in v.KNOWN_COMMANDS or not re.match(r"\\[a-zA-Z]", key):
                del stream.macros[key]
        stream.macros.update(before | stream.macros)


def _read_macros(stream: Stream, name: str, caller: Token, suffix: str) -> None:
    """Takes the definitions from a file's preamble, and nothing else."""
    source = stream.open(name, caller, suffix)
    outer, stream.sources = stream.sources[:-1], [source]
    stream.preamble_paths.add(source.path)
    try:
        while token := stream.next(prose=True):
            if token.text == r"\begin" and joined(stream.argument(token)) == "document":
                break
            if token.text in (r"\usepackage", r"\RequirePackage"):
                _read_packages(stream, token)
    finally:
        stream.sources = outer
