"""Atoms as the grammar's tokens. What a letter is, and where its name ends, depends on the scope."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lark import Token

from lemmata.language.errors import MAX_LITERAL_DIGITS
from lemmata.language.matrices import Matrix
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import ENVIRONMENT, PRIME, QUAD, ROW, WORD, Atom, closing, spelled, split, stem
from lemmata.manuscript.errors import Mistake, Unread
from lemmata.manuscript.names import (
    Name,
    Scripts,
    is_name,
    is_operation,
    name_at,
    part_name,
    without_transposes,
)
from lemmata.manuscript.scope import CALL, Scope

_TERMINALS = {
    **{"+": "PLUS", "-": "MINUS", "/": "SLASH", r"\otimes": "_KRON", ",": "_COMMA"},
    **dict.fromkeys((r"\cdot", r"\times", "*"), "DOT"),
}
_BEFORE_OPERAND = {*_TERMINALS.values(), "FUNCTION", "_OPEN", "_BAR", "_NORM", "_ANGLE"}
_TYPED_WORDS = re.compile(r"(trace|Trace|tr|Tr|det|log|ln|exp|diag|vec|rank|[Vv]ar|[Cc]ov)(?=[(\[|]|\\\{)")
_SPECTRUM = {r"\lambda_{max}": "eigmax", r"\lambda_{min}": "eigmin", r"\Gamma": "gamma"}


class Lexer:
    """Gathers `tokens`, and the `names` among them, known or not."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.tokens: list[Token] = []
        self.names: dict[str, None] = {}

    def emit(self, kind: str, text: str) -> None:
        self.tokens.append(Token(kind, text))

    def group(self, found: Sequence[Atom]) -> None:
        self.emit("_OPEN", "{")
        self.read(found)
        self.emit("_CLOSE", "}")

    def read(self, found: Sequence[Atom]) -> None:
        opened: list[str] = []
        index = 0
        while index < len(found):
            atom = found[index]
            if is_name(atom):
                index += self._named(found, index)
            elif (part := part_name(found[index : index + 60])) and part.key in self.scope.names:
                self._name(part)
                index += part.length
            elif atom.text.isascii() and (atom.text.isdigit() or atom.text == "."):
                index += self._number(found, index)
            elif atom.text in ("|", r"\|"):
                index += self._bar(found, index, opened)
            else:
                self._symbol(atom, opened)
                index += 1
        if opened:
            raise Unread(f"a {opened[-1]} is not closed")

    def _symbol(self, atom: Atom, opened: list[str]) -> None:
        text = atom.text
        if text in _TERMINALS and atom.is_bare:
            return self.emit(_TERMINALS[text], text)
        if text in v.BRACKETS and atom.is_bare:
            opened.append(text)
            return self.emit("_ANGLE" if text == r"\langle" else "_OPEN", text)
        if text in v.CLOSING:
            if not opened or v.BRACKETS.get(opened.pop()) != text:
                raise Unread(f"a {text} closes no bracket of its kind")
            self.emit("_END_ANGLE" if text == r"\rangle" else "_CLOSE", text)
        elif text == r"\frac" or (text == r"\sqrt" and re.fullmatch("[2-9]?", atom.word)):
            self.emit(*(("_FRAC", text) if text == r"\frac" else ("ROOT", atom.word or "2")))
            for part in atom.parts:
                self.group(part)
        elif text == ENVIRONMENT and atom.word in v.MATRICES:
            self._blocks(atom)
        elif text == QUAD:
            raise Unread("a wide space stands between two terms, with no sign to say how they are joined")
        else:
            raise Unread(
                f"{f'the {atom.word} environment' if text == ENVIRONMENT else text.strip()} is not read"
            )
        if atom.sub and text in ("]", ")"):
            self._slice(atom.sub)
        elif atom.sub and (text, spelled(atom.sub, ("upright",))) != (r"\rangle", "F"):
            raise Unread(f"the subscript on {text} is not read")
        self._scripts(atom.sups)

    def _blocks(self, atom: Atom) -> None:
        bars = atom.word == "vmatrix"
        self.tokens += [Token("_BAR", "|")] * bars + [Token("_BLOCKS", atom.word)]
        for row in filter(None, split(atom.parts[0], ROW, nested=True)):
            for cell in split([each for each in row if each.text != QUAD], "&", nested=True):
                if not cell:
                    raise Unread("an empty block is not read; write 0")
                self.read(cell[:-1] if cell[-1].text == "," else cell)
                self.emit("_COMMA", "&")
            self.tokens[-1] = Token("_ROW", ROW)
        self.tokens[-1:] = [Token("_CLOSE", r"\end"), *[Token("_END_BAR", "|")] * bars]

    def _slice(self, sub: list[Atom]) -> None:
        if re.fullmatch(r"\d\d", text := spelled(sub)):
            raise Unread(
                f"the subscript {text} on a bracket may mean an entry or a block; "
                f"write {text[0]},{text[1]} for the entry, or define the block with let"
            )
        ranges = split(sub, ",") if len(sub) != 2 else [sub[:1], sub[1:]]
        start = len(self.names)
        self.emit("_SLICE", "a subscript")
        for part in ranges:
            for bound in split(part, ":"):
                self.read(bound)
                self.emit("_COLON", ":")
            self.tokens[-1] = Token("_COMMA", ",")
        self.tokens[-1] = Token("_CLOSE", "a subscript")
        if len(ranges) != 2 or not all(name in self.scope.names for name in list(self.names)[start:]):
            raise Unread(f"the subscript {text} on a bracket is not read; let can define the whole as a name")

    def _bar(self, found: Sequence[Atom], index: int, opened: list[str]) -> int:
        """A bar closes the last one if it can. Two together are a norm's, unless the first closes."""
        atom = found[index]
        may_close = atom.facing != "left" and index > 0 and self.tokens[-1].type not in _BEFORE_OPERAND
        doubled = _is_doubled(found, index) and not (may_close and opened[-1:] == ["|"])
        text, last = (r"\|", found[index + 1]) if doubled else (atom.text, atom)
        if may_close and opened[-1:] == [text]:
            opened.pop()
            self._close_bar(text, last)
        elif atom.facing == "right" or not last.is_bare:
            raise Unread(f"a {text} closes nothing")
        else:
            opened.append(text)
            self.emit("_BAR" if text == "|" else "_NORM", text)
        return 1 + doubled

    def _close_bar(self, text: str, atom: Atom) -> None:
        kind = spelled(atom.sub, ("upright", r"\mathsf", r"\mathcal"))
        if text == "|" and kind:
            raise Unread("a bar with a subscript is not read")
        if kind in ("", "2", "F", "Fro", "fro"):
            self.emit("_END_BAR" if text == "|" else "END_NORM", kind[:1].upper() or text)
        elif is_name(atom.sub[0]) and isinstance(
            self.scope.value(name_at(atom.sub, 0, self.scope).key), Matrix
        ):
            self.emit("_END_WEIGHTED", text)
            self.group(atom.sub)
        else:
            raise Unread(f"the norm with the subscript {kind} is not read")
        self._scripts(atom.sups)

    def _number(self, found: Sequence[Atom], index: int) -> int:
        end = index + 1
        while end < len(found) and found[end - 1].is_bare and re.fullmatch("[0-9.]", found[end].text):
            if found[end].font != found[index].font or found[end].sub or found[end].font == "bold":
                break
            end += 1
        digits, last = "".join(atom.text for atom in found[index:end]), found[end - 1]
        if digits in ("0", "1") and (last.sub or last.font == "bold"):
            self._special("zeros" if digits == "0" else "ones", last.sub)
        elif (
            last.sub
            or last.font == r"\mathbb"
            or (self.tokens and self.tokens[-1].type == "NUMBER")
            or not re.fullmatch(r"\d*\.?\d+", digits)
        ):
            raise Unread(f"{spelled(found[index:end])} is not read")
        elif len(digits) > MAX_LITERAL_DIGITS:
            raise Mistake(f"a number may have {MAX_LITERAL_DIGITS} digits at most")
        else:
            self.emit("NUMBER", digits)
        self._scripts(last.sups)
        return end - index

    def _special(self, kind: str, sub: list[Atom]) -> None:
        self.emit("SPECIAL", kind)
        if len(sub) > 2 and sub[0].text == "(" and closing(sub, 0) == len(sub) - 1:
            sub = sub[1:-1]
        self.group([Atom(",", atom.token) if atom.text == r"\times" else atom for atom in sub])

    def _named(self, found: Sequence[Atom], index: int) -> int:
        atom, name = found[index], name_at(found, index, self.scope)
        ahead = found[index + name.length : index + name.length + 1]
        applied = bool(ahead) and ahead[0].text in ("(", "[", r"\{") and not name.rest
        typed = _TYPED_WORDS.match(
            "".join(each.text + "_" * bool(each.sub) for each in found[index : index + 6])
        )
        if typed and not all(stem(each) in self.scope.names for each in found[index : index + typed.end()]):
            self._function(typed[0], found[index + len(typed[0]) - 1])
            return len(typed[0])
        if self._is_typed_identity(found[index : index + 2]):
            self._special("identity", found[index + 1].sub)
            self._scripts(found[index + 1].sups)
            return 2
        if applied and (name.key in self.scope.names or atom.text == "I") and not name.key.endswith(CALL):
            self._refuse_application(name, found[index + name.length : index + 200])
        if name.key.endswith(CALL):
            self.names[name.key] = None
            self.emit("CALL", name.key)
        elif name.key in self.scope.names:
            self._name(name)
        elif not self._built_in(atom, name, applied):
            if atom.text == WORD:
                self._function(atom.word, atom)
            elif applied or self._is_operator(atom, ahead):
                raise _applied(name.key)
            elif atom.parts:
                raise Unread(f"{name.key} is not read; declare it as a name, or define it with let")
            else:
                self._name(name)
        return name.length

    def _is_typed_identity(self, pair: Sequence[Atom]) -> bool:
        """Whether these are the two letters of Id, and no name that the author has declared."""
        if [atom.text for atom in pair] != ["I", "d"] or pair[1].token.spaced or not pair[0].is_bare:
            return False
        return {"d", stem(pair[0]), stem(pair[1]), spelled(pair)}.isdisjoint(self.scope.names)

    def _name(self, name: Name) -> None:
        self.names[name.key] = None
        self.emit("NAME", name.key)
        self._scripts(name.rest)

    def _function(self, word: str, atom: Atom) -> None:
        if word.lower() not in v.FUNCTIONS or not atom.is_bare:
            raise Unread(f"{stem(atom) if atom.sub else word} is not read")
        self.emit("FUNCTION", v.FUNCTIONS[word.lower()])

    def _built_in(self, atom: Atom, name: Name, applied: bool) -> bool:
        """Reads what an undeclared letter means by custom, if anything."""
        if atom.accents:
            return False
        if (
            (atom.text == "I" or atom.word in ("Id", "id"))
            and atom.font != r"\mathcal"
            and all(is_operation(sup) or spelled(sup) == "+" for sup in atom.sups)
        ):
            twice = len(atom.sub) == 2 and atom.sub[0].is_letter and len({*map(stem, atom.sub)}) == 1
            self._special("identity", atom.sub[twice:])
        elif (
            atom.text == "O"
            and atom.font != r"\mathcal"
            and not applied
            and all(map(is_operation, atom.sups))
        ):
            self._special("zeros", atom.sub)
        elif applied and name.key in _SPECTRUM:
            self.emit("FUNCTION", _SPECTRUM[name.key])
        elif stem(atom, ("upright",)) == r"\pi" or (
            stem(atom, ("upright",)) == "e" and atom.sups and _is_exponent(atom.sups[0])
        ):
            self.emit("CONSTANT", atom.text)
        else:
            return False
        self._scripts(atom.sups)
        return True

    def _is_operator(self, atom: Atom, ahead: Sequence[Atom]) -> bool:
        """Whether an undeclared letter is an expectation, a set or a differential, and so no typo."""
        if atom.font == r"\mathbb" or (atom.font == "upright" and atom.text in "EPVd"):
            return True
        if atom.text == "d" and ahead and self.tokens[-2:-1] == [r"\frac"]:
            return True
        return atom.text == "E" and bool(ahead) and ahead[0].text in (r"\|", "|", WORD, r"\frac")

    def _refuse_application(self, name: Name, after: Sequence[Atom]) -> None:
        """Nobody brackets one letter in a product, so f(x) and A(t) may well be values of functions."""
        end = closing(after, 0) or 0
        inner = after[1:end]
        if len(split(inner, ",") + split(inner, ";")) > 2 or len(split(inner, "|")) % 2 == 0:
            raise _applied(name.key)
        if len(inner) == 1 and is_name(inner[0]) and after[end].is_bare:
            argument = name_at(inner, 0, self.scope)
            values = self.scope.value(name.key), self.scope.value(argument.key)
            if not argument.rest and not all(isinstance(value, Matrix) for value in values):
                whole = name.key + spelled(after[:3])
                raise Unread(
                    f"{whole} may be a product or a function's value; declare it, or define it with let"
                )

    def _scripts(self, sups: Scripts) -> None:
        for sup in sups:
            text = spelled(sup, ("upright", r"\mathsf"))
            inner, transposes = without_transposes(sup)
            is_scalar = "T" in self.scope.names and not isinstance(self.scope.value("T"), Matrix)
            if text == "t" and (sup[0].font or "t" not in self.scope.names):
                inner, transposes = [], 1
            elif not is_operation(sup) or (is_scalar and "T" in text and text not in ("T", "-T")):
                inner, transposes = sup, 0
            if text == "+":
                self.emit("_PINV", text)
            elif text in ("*", r"\star", r"\dagger", "-") or (text == "H" and text not in self.scope.names):
                raise Unread(f"the superscript {text} has several meanings")
            elif transposes and is_scalar and spelled(sup) in ("T", "-T"):
                self.emit("TRANSPOSE", text)  # It may be a power; that depends on what it stands on.
                continue
            elif inner:
                self.emit("_POWER", "^")
                self.group([*inner, Atom("1", inner[0].token)] if spelled(inner) == "-" else inner)
            mark = v.LETTER_T if any(atom.text == "T" and not atom.font for atom in sup) else r"\top"
            self.tokens += [Token("TRANSPOSE", "'" if text == PRIME else mark)] * transposes


def _applied(name: str) -> Unread:
    return Unread(f"{name} is applied to arguments, and is not a function that a let comment defines")


def _is_exponent(sup: list[Atom]) -> bool:
    return (
        spelled(sup) not in ("*", "-", "+")
        and sup[0].text != "("
        and not (is_operation(sup) and without_transposes(sup)[1])
    )


def _is_doubled(found: Sequence[Atom], index: int) -> bool:
    """Whether two bars stand together here."""
    first, *rest = found[index : index + 2]
    if not (rest and first.text == rest[0].text == "|" and first.is_bare and first.facing == rest[0].facing):
        return False
    if first.facing != "left":
        return first.facing == "right" or not rest[0].token.spaced
    depth = 1
    for at in range(index + 1, len(found) - 1):
        depth += (found[at].text == "|") * {"left": 1, "right": -1}.get(found[at].facing, 0)
        if depth == 1:
            return found[at].is_bare and found[at + 1].text == "|"
    return False
