"""The macros in force. A definition ends with the group that it was made in, as in TeX."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from lemmata.manuscript.tokenizer import Token

_OPENERS = {"{": "}", r"\bgroup": "}", r"\begingroup": r"\endgroup"}
_CLOSERS = {"}": "}", r"\egroup": "}", r"\endgroup": r"\endgroup", r"\fi": r"\fi", r"\else": r"\fi"}
_CONDITIONAL = re.compile(r"\\if(?!f$)\w*$")
_BEFORE_AN_ARGUMENT = re.compile(r"(\\[a-zA-Z]+\*?|[}\]])\s*(%.*\s*)*\Z")


@dataclass(frozen=True)
class Macro:
    #: None for a macro that computes, or that may have either of two meanings. We follow neither.
    body: list[Token] | None
    #: The tokens that must follow the name, then those that end each argument.
    delimiters: tuple[tuple[str, ...], ...] = ((),)
    #: The first argument's value if it is optional and is left out.
    default: list[Token] | None = None
    starred: bool = False

    @property
    def spelling(self) -> list[str]:
        return [token.text for token in self.body or ()]


@dataclass
class _Group:
    closer: str
    #: False for a branch of a condition or a command's argument, whose definitions may or may not last.
    is_certain: bool
    #: What each name that was defined inside meant before.
    before: dict[str, Macro | None] = field(default_factory=dict)


def opens_conditional(token: Token) -> bool:
    r"""Whether a \fi closes this command. None closes one that takes arguments, as \ifthenelse does."""
    if not _CONDITIONAL.match(token.text):
        return False
    following = token.source.text[token.offset : token.offset + 60].removeprefix(token.text)
    return token.text in (r"\iftrue", r"\iffalse") or not following.lstrip().startswith("{")


class Macros(dict[str, Macro]):
    def __init__(self) -> None:
        #: Meanings that we supply, and that the author's own replace without doubt.
        self.supplied: dict[str, Macro] = {}
        self._groups: list[_Group] = []
        self._open: dict[str, int] = {}

    @property
    def is_conditional(self) -> bool:
        """Whether the innermost group is one that TeX may leave out."""
        return bool(self._groups) and not self._groups[-1].is_certain

    def define(self, name: str, macro: Macro, lasting: bool = False) -> None:
        if self._groups and not lasting:
            self._groups[-1].before.setdefault(name, self.get(name))
        self[name] = macro

    def see(self, token: Token) -> None:
        """Follows the groups that braces and conditions make."""
        if token.text in _CLOSERS:
            self.leave(_CLOSERS[token.text])
        if token.text in _OPENERS:
            preceding = token.source.text[max(0, token.offset - 80) : token.offset]
            is_argument = token.text == "{" and _BEFORE_AN_ARGUMENT.search(preceding)
            self.enter(_OPENERS[token.text], not is_argument)
        elif token.text == r"\else" or opens_conditional(token):
            self.enter(r"\fi", False)

    def enter(self, closer: str, is_certain: bool = True) -> None:
        self._groups.append(_Group(closer, is_certain))
        self._open[closer] = self._open.get(closer, 0) + 1

    def leave(self, closer: str) -> None:
        """Also leaves any group inside this one that was not closed."""
        while self._open.get(closer):
            group = self._groups.pop()
            self._open[group.closer] -= 1
            for name, before in group.before.items():
                self._settle(name, before, group.is_certain)
            if group.closer == closer:
                return

    def drop_groups(self) -> None:
        """Keeps the definitions of groups that only seem open, because a preamble computes their ends."""
        self._groups.clear()
        self._open.clear()

    def _settle(self, name: str, before: Macro | None, is_certain: bool) -> None:
        inside = self.pop(name, None)
        if before:
            self[name] = before
        if inside and not is_certain:
            agree = before is self.supplied.get(name) or not before or before.spelling == inside.spelling
            self.define(name, inside if agree else Macro(None))
