"""One side of a step as a syntax tree."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer as LarkLexer

from lemmata.language.errors import MAX_NODES
from lemmata.manuscript.atoms import Atom
from lemmata.manuscript.brackets import require_matched_brackets
from lemmata.manuscript.errors import Mistake, Unread
from lemmata.manuscript.lexer import Lexer
from lemmata.manuscript.scope import Opaque, Scope

_GRAMMAR = r"""
    sum: _signs? _term (_signs _term)*
    _signs: PLUS | MINUS | PLUS MINUS
    _term: kron
    ?kron: product (_KRON product)*
    ?product: run ((DOT | SLASH) run)*
    run: (FUNCTION | factor)+
    ?factor: primary
        | factor TRANSPOSE -> transposed
        | factor _PINV -> pinv
        | factor _POWER group -> power
        | factor _SLICE range _COMMA range _CLOSE -> slice
    range: sum (_COLON sum)?
    ?primary: group
        | NAME -> name
        | NUMBER -> number
        | CONSTANT -> constant
        | SPECIAL _OPEN (sum (_COMMA sum)?)? _CLOSE -> special
        | CALL _OPEN sum (_COMMA sum)* _CLOSE -> call
        | _FRAC group group -> fraction
        | ROOT group -> root
        | _BAR sum _END_BAR -> bars
        | _NORM sum END_NORM -> norm
        | _NORM sum _END_WEIGHTED group -> weighted
        | _ANGLE sum _COMMA sum _END_ANGLE -> inner
        | _BLOCKS row (_ROW row)* _CLOSE -> blocks
    row: sum (_COMMA sum)*
    group: _OPEN sum _CLOSE
    %declare PLUS MINUS DOT SLASH FUNCTION TRANSPOSE NAME NUMBER CONSTANT SPECIAL CALL END_NORM
    %declare _KRON _PINV _POWER _SLICE _COMMA _COLON _OPEN _CLOSE _FRAC ROOT _BAR _END_BAR _NORM
    %declare _END_WEIGHTED _ANGLE _END_ANGLE _BLOCKS _ROW
"""


@dataclass(frozen=True)
class Parsed:
    tree: Any
    #: The names that it mentions, and those of them that the scope lacks.
    names: frozenset[str]
    unknown: tuple[str, ...]


def parse(found: Sequence[Atom], scope: Scope) -> Parsed:
    """Raises `Unread` for notation that we do not read."""
    if not found:
        raise Unread("one side is missing")
    require_matched_brackets(found)
    lexer = Lexer(scope)
    lexer.read(found)
    if len(lexer.tokens) > MAX_NODES:
        raise Mistake(f"a statement may have {MAX_NODES:,} nodes at most")
    parser = _parser().parse_interactive("")
    try:
        for token in lexer.tokens:
            parser.feed_token(token)
        tree = parser.feed_token(Token("$END", ""))
    except UnexpectedToken as error:
        raise Unread(f"{error.token or 'the end of a side'} is not expected where it stands") from None
    return Parsed(
        tree, frozenset(lexer.names), tuple(name for name in lexer.names if name not in scope.names)
    )


def parse_known(found: Sequence[Atom], scope: Scope) -> Parsed:
    """Also raises `Mistake` for an undeclared name."""
    parsed = parse(found, scope)
    if parsed.unknown:
        names, near = ", ".join(parsed.unknown[:5]), _nearest(parsed.unknown[0], scope)
        advice = f"did you mean {near}?" if near else "a comment can declare or define a name"
        raise Mistake(f"{names} {'are' if parsed.unknown[1:] else 'is'} not declared; {advice}")
    for name in sorted(parsed.names):
        if isinstance(meaning := scope.names[name], Opaque):
            raise Unread(f"{name} {meaning.why}; declare it, or define it with a let comment")
    return parsed


def lookalike(name: str, scope: Scope) -> str:
    """A known name that differs from this one in its font or its punctuation only."""
    return next((key for key in scope.names if key != name and _plain(key) == _plain(name)), "")


def find_misspelt_names(name: str, scope: Scope) -> list[tuple[str, bool]]:
    """The known names that differ from `name` only in font or case, each with whether its case differs."""
    return [
        (key, _strip_fonts(key) != _strip_fonts(name))
        for key in scope.names
        if key != name and _strip_fonts(key).lower() == _strip_fonts(name).lower()
    ]


@lru_cache(maxsize=20_000)
def _strip_fonts(name: str) -> str:
    return re.sub(
        r"\\math[a-z]+|\\boldsymbol|(?<=\\)var|[{}, ]", "", re.sub(r"([_^])\{([^{}]*)\}", r"\1<\2>", name)
    )


def _nearest(name: str, scope: Scope) -> str:
    """The known name that is most like this one, among those with the same letter."""
    kin = [key for key in scope.names if _letter(key) == _letter(name)]
    return lookalike(name, scope) or next(iter(get_close_matches(name, kin, 1, 0.1)), "")


@lru_cache(maxsize=20_000)
def _plain(name: str) -> str:
    return re.sub(r"\\math[a-z]+|\\boldsymbol|\\var|[{}\\.,]", "", name)


def _letter(name: str) -> list[str]:
    return re.findall(r"[a-zA-Z]+", re.split("[_^(]", name)[0])[-1:]


@cache
def _parser() -> Lark:
    class Fed(LarkLexer):
        """The parser is fed its tokens, so this only keeps lark from building a lexer."""

        def __init__(self, configuration: Any) -> None: ...
        def lex(self, text: Any) -> Any: ...  # type: ignore[override]

    return Lark(_GRAMMAR, start="sum", parser="lalr", lexer=Fed)
