"""A file as TeX tokens that know where they came from. pylatexenc cuts the tokens."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from lemmata.manuscript.errors import ManuscriptError
from lemmata.manuscript.markdown import DIRECTIVE, translate_markdown

#: In lower case; a file's suffix may be in any.
SUFFIXES = (".tex", ".md", ".qmd", ".rmd")
MAX_BYTES = 10_000_000

_TEX_MARKUP = re.compile(r"[\\$%{}]")
_MARKDOWN_MARKUP = re.compile(r"[\\$]|%(?=\s*lemmata\s*:)")
#: Arguments in which `%` and `$` are ordinary characters: of code, and then of addresses.
_VERBATIM_ARGUMENT = re.compile(
    r"""\\(?:[vV]erb|lstinline|mintinline(?:\[[^]\n]*\])?\{\w+\})\*?(?:\[[^]\n]*\])?
            (?:\{[^{}\n]*\}|(?P<code>[^\w\s{}\\])[^\n]{0,1000}?(?P=code))
      | \\(?:url|path)(?P<address>[|!+"])[^\n]{0,1000}?(?P=address)
      | (?P<braced>\\(?:url|href|nolinkurl|path|doi|hyperbaseurl)\s*(?:\[[^]\n]*\])?
            \{(?:[^{}\n]|\{[^{}\n]*\})+\})""",
    re.VERBOSE,
)


class Token(NamedTuple):
    """A character, a command with its backslash, or "%" and the text of a lemmata comment."""

    text: str
    source: Source
    offset: int
    #: Whether white space comes before it.
    spaced: bool = False
    #: Whether it keeps its built-in meaning, whatever the author has defined since.
    builtin: bool = False

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.offset)

    def follows_blank_line(self) -> bool:
        return bool(
            re.search(r"\n[ \t]*\n[ \t]*\Z", self.source.text[max(self.offset - 200, 0) : self.offset])
        )

    def error(self, message: str) -> ManuscriptError:
        return ManuscriptError(f"{self.source.path}:{self.line}: {message}")


class Source:
    """One file, and how far it has been read."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.written = path, text
        self.is_markdown = markdown = path.suffix.lower() in (*SUFFIXES[1:], ".markdown")
        self.text = translate_markdown(text) if markdown else _VERBATIM_ARGUMENT.sub(_mask_verbatim, text)
        #: Whether its inputs are looked up in its own directory first, as after \import.
        self.is_imported = False
        self._markup = _MARKDOWN_MARKUP if markdown else _TEX_MARKUP
        self._walker = LatexWalker(self.text, latex_context=LatexContextDb())
        self._offset = 0
        self._end = len(self.text)
        #: Tokens to be read before the rest of the file, last first.
        self.waiting: list[Token] = []

    @classmethod
    def load(cls, path: Path) -> Source:
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ManuscriptError(f"{path}:1: a manuscript may have {MAX_BYTES // 10**6} MB at most")
            # A byte of another encoding does no harm in prose, and in a formula it is not read.
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise ManuscriptError(f"{path}:1: cannot read the file: {error.strerror}") from None
        if "\0" in text:
            raise ManuscriptError(f"{path}:1: this is not UTF-8 text; save the file as UTF-8")
        return cls(path, text)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def lines(self) -> list[str]:
        return self.written.split("\n")

    def token(self) -> Token | None:
        if self.waiting:
            return self.waiting.pop()
        while self._offset < self._end:
            try:
                found = self._walker.get_token(
                    self._offset, environments=False, parsing_state=self._walker.default_parsing_state
                )
            except LatexWalkerEndOfStream:
                return None
            if found.pos >= self._end:
                return None
            self._offset = found.pos + found.len
            if found.tok == "comment":
                if ours := DIRECTIVE.match(found.arg):
                    return Token("%" + ours[1].strip(), self, found.pos)
                if self.is_markdown and (delimiter := re.search(r"\$\$|(?<!\\)\\[][]", found.arg)):
                    # Markdown finds the delimiters before TeX sees a comment.
                    self._offset = found.pos + 1 + delimiter.start()
            elif found.tok == "macro" or not found.arg.isspace():
                text = "\\" + (found.arg.strip() or " ") if found.tok == "macro" else found.arg
                return Token(text, self, found.pos, self.text[found.pos - 1 : found.pos].isspace())
        return None

    def skip_prose(self) -> None:
        """Moves on to the next command, comment, brace or dollar sign."""
        if not self.waiting:
            found = self._markup.search(self.text, self._offset)
            self._offset = found.start() if found else len(self.text)

    def skip_past(self, text: str) -> bool:
        """Returns False if the rest of the file does not contain `text`."""
        index = self.text.find(text, self._offset)
        self._offset = index + len(text) if index >= 0 else len(self.text)
        return index >= 0

    def truncate_after(self, token: Token) -> None:
        """Ends the file with the line of `token`."""
        self._end = [*self.line_starts, len(self.text)][token.line]


def tokens(text: str, place: Token) -> list[Token]:
    """The tokens of a piece of TeX, as though they stood at `place`."""
    found = iter(Source(Path(), text).token, None)
    return [Token(token.text, place.source, place.offset, token.spaced) for token in found]


def joined(found: list[Token]) -> str:
    return "".join(" " * token.spaced + token.text for token in found)


def _mask_verbatim(match: re.Match[str]) -> str:
    return re.sub(r"(?<!\\)[%$]", " ", match[0]) if match["braced"] else " " * len(match[0])
