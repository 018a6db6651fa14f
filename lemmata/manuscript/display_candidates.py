r"""Finds formulas whose delimiters come from a class or package that we cannot see, as in \be ... \ee."""

from __future__ import annotations

import re

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.tokenizer import Token, joined

_PROSE_WORD = re.compile(
    r"([A-Za-z][a-z]{3,}|[Tt]he|[Ww]e|and|for|[Ii][fnst]|are|o[fnr]|to|a[st]|b[ey]|so)[,.:;]?"
)
_KEY = re.compile(r"[a-z]{3,}\Z")
_MAX_TOKEN_COUNT = 5_000
#: The tokens whose argument may hold words although it is part of a formula.
_TEXT_HOLDERS = {*v.TEXTS, *v.FONTS, "_", "^", r"\label", r"\tag", r"\intertext"}


class DisplayCandidate:
    """The tokens that follow an unknown command or environment, up to the first word of prose."""

    def __init__(self, opener: Token) -> None:
        self.opener = opener
        self.tokens: list[Token] = []
        self._depth = 0
        #: The depth of the outermost open group that may hold words, or 0.
        self._text_depth = 0
        self._word, self._word_count = "", 0
        self._is_closed = False

    @property
    def is_in_text(self) -> bool:
        return self._text_depth > 0

    def add_token(self, token: Token) -> bool:
        """Returns False, without adding `token`, if the formula cannot go on."""
        previous = self.tokens[-1] if self.tokens else self.opener
        if token.spaced and _PROSE_WORD.fullmatch(self._word) and self._word.lower() not in v.FUNCTIONS:
            self._word_count += not _is_sign(token)
            # A formula may go on through "for all", but a sentence has words before any sign.
            if self._word_count > 2 * any(map(_is_sign, self.tokens)):
                return False
        if self._is_closed or len(self.tokens) > _MAX_TOKEN_COUNT or self._is_assignment(token):
            return False
        if self.opener.text.startswith(r"\begin"):
            self._is_closed = token.text.strip() == self.opener.text.strip().replace("begin", "end", 1)
        elif token.spaced and token.follows_blank_line():
            return False
        if token.text == "{":
            self._depth += 1
            self._text_depth = self._text_depth or self._depth * (previous.text in _TEXT_HOLDERS)
        elif token.text == "}":
            if not self._depth:
                return False
            self._text_depth *= self._text_depth != self._depth
            self._depth -= 1
        is_letter = re.fullmatch("[A-Za-z,.:;]", token.text) and not self.is_in_text
        self._word = self._word * (not token.spaced) + token.text if is_letter else ""
        self.tokens.append(token)
        return True

    def _is_assignment(self, token: Token) -> bool:
        return [each.text for each in self.tokens[:2]] == ["="] and not token.text.isalpha()

    def get_formula(self) -> list[Token]:
        """The tokens, if they have a sign and either a closing delimiter or notation of math mode only."""
        indices = [
            index
            for index, token in enumerate(self.tokens[:-1])
            if index and _is_sign(token) and not self._is_option(index)
        ]
        if not indices:
            return []
        is_argument = self.tokens[0].text in ("{", "[", "*")
        has_closer = any(
            is_unknown_delimiter(token.text)
            or token.text.startswith(r"\end")
            or (is_argument and token.text == "}")
            for token in self.tokens[indices[0] :]
        )
        is_math = any(token.text in ("^", "_", r"\frac", *v.SMALL_GREEK) for token in self.tokens)
        if not (has_closer or is_math):
            return []
        body, tail = self.tokens[: indices[-1]], self.tokens[indices[-1] :]
        body += [token for token in tail if not is_unknown_delimiter(token.text)]
        return [token for token in body if not token.text.startswith((r"\begin", r"\end"))]

    def _is_option(self, index: int) -> bool:
        """Whether the sign at `index` is that of `key=value`."""
        before = joined(self.tokens[max(index - 3, 0) : index])
        texts = [token.text for token in self.tokens[max(index - 200, 0) : index]]
        is_in_argument = texts.count("{") > texts.count("}") or texts.count("[") > texts.count("]")
        return is_in_argument and self.tokens[index].text == "=" and bool(_KEY.fullmatch(before.strip()))


def is_unknown_delimiter(text: str) -> bool:
    """Whether a command that no table lists could open or close a display."""
    return (
        bool(re.match(r"\\[a-zA-Z]", text)) and text not in v.KNOWN_COMMANDS and not text.startswith(r"\if")
    )


def _is_sign(token: Token) -> bool:
    return v.SYNONYMS.get(token.text, token.text) in v.RELATIONS
