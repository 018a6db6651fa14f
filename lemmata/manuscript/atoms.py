"""A formula as it is printed: a list of atoms with their scripts, without braces, spacing and colour."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from lemmata.language.errors import MAX_DEPTH
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.tokenizer import Token, joined

#: The kinds of atom that are not one printed symbol.
WORD, ENVIRONMENT, LABEL, MARK, OVER = "word", "environment", r"\label", "%", r"\overset"
#: Words that are known to stand between formulas, and not in one.
REMARK = "remark"
ROW, QUAD, PRIME = "\\\\", r"\quad", r"\prime"

_NOTE_SIGNS = {*v.RELATIONS, r"\equiv", r"\doteq"}
#: A condition typed in text mode, as in \text{if a > 0}: words, and then none.
_TEXT_CONDITION = re.compile(
    r"(\(?(?:if|for|when|where|with)(?: all)?) (?!.*(?<![\\a-z])[a-z]{2})(?=.*[=<>\\])"
)


@dataclass(eq=False, slots=True)
class Atom:
    #: The symbol in its one usual spelling, or one of the kinds above.
    text: str
    token: Token
    font: str = ""
    accents: tuple[str, ...] = ()
    #: The text of a word, or the name of an environment, a label or a mark.
    word: str = ""
    #: The arguments of a fraction or a root, or the body of an environment.
    parts: tuple[list[Atom], ...] = ()
    sub: list[Atom] = field(default_factory=list)
    sups: list[list[Atom]] = field(default_factory=list)
    #: "left" or "right", where the author says which way a bar faces.
    facing: str = ""
    #: A relation that is written over or under it, as in \underbrace{A - A}_{= 0}, with both its sides.
    note: list[Atom] = field(default_factory=list)

    @property
    def is_letter(self) -> bool:
        return self.text in v.LETTERS

    @property
    def is_bare(self) -> bool:
        return not (self.sub or self.sups or self.accents)


def atoms(tokens: Sequence[Token]) -> list[Atom]:
    return _Reader(tokens).until(None, "", 0)


def descend(found: Sequence[Atom]) -> Iterator[Atom]:
    """These atoms and all that they hold."""
    for atom in found:
        yield atom
        for inner in (*atom.parts, atom.sub, *atom.sups):
            yield from descend(inner)


def closing(found: Sequence[Atom], start: int) -> int | None:
    """Where the bracket that opens at `start` closes."""
    depth = 0
    for index in range(start, len(found)):
        depth += (found[index].text in v.BRACKETS) - (found[index].text in v.CLOSING)
        if depth <= 0:
            return index if index > start else None
    return None


def split(found: Sequence[Atom], separator: str, nested: bool = False) -> list[list[Atom]]:
    """The runs between separators. Those inside brackets count only if `nested`."""
    runs: list[list[Atom]] = [[]]
    depth = 0
    for atom in found:
        depth += (atom.text in v.BRACKETS) - (atom.text in v.CLOSING)
        if atom.text == separator and (nested or depth <= 0):
            runs.append([])
        else:
            runs[-1].append(atom)
    return runs


def spelled(found: Sequence[Atom], ignored: Sequence[str] = ()) -> str:
    """LaTeX that is the same for all the ways to type these atoms, apart from the `ignored` fonts."""
    text = ""
    for atom in found:
        part = stem(atom, ignored) + superscripts(atom, atom.sups)
        text += " " + part if part[:1].isalpha() and re.search(r"\\[a-zA-Z]+$", text[-20:]) else part
    return text


def stem(atom: Atom, ignored: Sequence[str] = ()) -> str:
    """An atom without its superscripts."""
    if atom.text == ENVIRONMENT:
        name = "matrix" if atom.word in v.WITH_COLUMNS else atom.word
        return rf"\begin{{{name}}}{spelled(atom.parts[0], ignored)}\end{{{name}}}"
    text, font = (atom.word, "upright") if atom.text == WORD else (atom.text, atom.font)
    if font and font not in ignored:
        command = {"upright": r"\mathrm", "bold": r"\mathbf" if len(text) == 1 else r"\boldsymbol"}.get(
            font, font
        )
        text = f"{command}{{{text}}}"
    text += f"[{atom.word}]" if atom.text == r"\sqrt" and atom.word else ""
    text += "".join(f"{{{spelled(part, ignored)}}}" for part in atom.parts)
    for accent in atom.accents:
        text = f"{accent}{{{text}}}"
    return f"{text}_{{{_script(atom, atom.sub)}}}" if atom.sub else text


def superscripts(base: Atom, sups: Sequence[Sequence[Atom]]) -> str:
    return "{}".join(f"^{{{_script(base, sup)}}}" for sup in sups)


def _script(base: Atom, found: Sequence[Atom]) -> str:
    return spelled(found, ("upright", r"\mathsf", base.font))


class _Reader:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.rest = list(reversed(tokens))

    def until(self, end: str | None, font: str, depth: int) -> list[Atom]:
        found: list[Atom] = []
        numerator, thin = None, 0
        while self.rest:
            token = self.rest.pop()
            if token.text == end:
                break
            thin = thin + 1 if token.text in v.SPACES else 0
            if token.text in v.FONT_SWITCHES:
                font = v.FONT_SWITCHES[token.text]
            elif token.text == r"\buildrel":
                parts = self.until(r"\over", font, depth + 1), self._argument(font, depth)
                found.append(Atom(OVER, token, parts=parts))
            elif token.text == r"\over":
                numerator = Atom(r"\frac", token, parts=(found,))
                found = []
            elif token.text in ("_", "^", "'", "′", "’"):
                self._attach(found, token, depth)
            elif thin == 3 or (
                thin > (token.text == r"\,")  # One thin space is a product's.
                and found
                and found[-1].text not in (WORD, r"\Gamma")
                and self._at_remark()
            ):
                found.append(Atom(QUAD, token))
            else:
                new = self._one(token, font, depth + 1)
                if token.text in v.TEXTS and new[-1:] and new[-1].text == ")" and new[-1].token is token:
                    # With nothing to close, the bracket is part of a title such as "Step 1)".
                    new = (
                        new
                        if sum((atom.text == "(") - (atom.text == ")") for atom in found) > 0
                        else new[:-1]
                    )
                found += new
        found = _with_words(found) if font == "upright" else found
        if numerator:
            numerator.parts += (found,)
        return [numerator] if numerator else found

    def _at_remark(self) -> bool:
        """Whether a typed equation number or a condition in brackets comes next."""
        return bool(re.match(r"\((\d+(\.\d+)*|[^()|]+([<>=]|\\[lgn]e|\\in)[^()|]+)\)", self._ahead()))

    def _ahead(self) -> str:
        return "".join(token.text for token in self.rest[:-40:-1])

    def _attach(self, found: list[Atom], token: Token, depth: int) -> None:
        value = self._argument("", depth + 1) if token.text in "_^" else [Atom(PRIME, token)]
        if value and not found:
            found.append(Atom(token.text, token))
        if value and token.text == "_":
            found[-1].sub += [Atom("_", token), *value] if found[-1].sub else value
        elif value:
            found[-1].sups.append(value)
            if spelled(value[:-1]) + value[-1].text in ("-1", "T", r"\top"):  # A^{T^{-1}} means (A^T)^{-1}.
                found[-1].sups += value[-1].sups
                value[-1].sups = []

    def _argument(self, font: str, depth: int) -> list[Atom]:
        return self._one(self.rest.pop(), font, depth + 1) if self.rest else []

    def _group(self) -> list[Token]:
        """The next argument's tokens."""
        found: list[Token] = []
        depth = 0
        while self.rest and (depth or not found):
            found.append(token := self.rest.pop())
            depth += (token.text == "{") - (token.text == "}")
        return found[1:-1] if len(found) > 1 else found

    def _raw(self) -> str:
        return joined(self._group()).strip()

    def _take(self, text: str) -> bool:
        taken = bool(self.rest) and self.rest[-1].text == text
        if taken:
            self.rest.pop()
        return taken

    def _option(self, pattern: str = ".*") -> str:
        """Takes an argument in square brackets, if it matches."""
        found = re.match(r"\[([^]]*)\]", self._ahead())
        if not found or not re.fullmatch(pattern, found[1]):
            return ""
        while self.rest and self.rest.pop().text not in ("]", r"\]"):
            pass
        return found[1]

    def _one(self, token: Token, font: str, depth: int) -> list[Atom]:
        if depth > 2 * MAX_DEPTH:
            raise token.error(f"a formula may be nested {MAX_DEPTH} deep at most")
        text = v.SYNONYMS.get(token.text) or _from_unicode(token.text)
        if text == "{":
            return self.until("}", font, depth)
        if text in v.SPACES or text in v.INVISIBLE:
            return []
        if text.startswith("%"):
            return [Atom(MARK, token, word=text[1:])]
        if len(text) == 1 and text != ROW:
            return [Atom(text, token, font if text.isalnum() else "")]
        if text in v.LETTERS:
            # \mathbf leaves small Greek letters as they are.
            return [Atom(text, token, "" if font == "upright" else font)]
        return self._command(text, token, font, depth)

    def _command(self, text: str, token: Token, font: str, depth: int) -> list[Atom]:
        if text in v.FONTS:
            self._take("*")
            inner = self._argument(v.FONTS[text], depth)
            for atom in inner:
                if text == r"\mathbf" and atom.text in v.SMALL_GREEK:
                    atom.font = font
                elif font == "bold" and atom.font != font and (atom.is_letter or atom.text.isdigit()):
                    atom.font = font if atom.font in ("", "upright") else rf"\boldsymbol{atom.font}"
            return inner
        if text in v.TEXTS or text in v.BOXES:
            for _ in range(v.BOXES.get(text, 0)):
                self._raw()
            return _text(self._group(), token, "bold" if text == r"\textbf" else font, depth)
        if text in v.ACCENTS:
            inner = self._argument(font, depth)
            if text in (r"\vec", r"\underline") and spelled(inner, ("bold",)) in ("0", "1"):
                return [replace(inner[0], font="bold")]
            if len(inner) != 1 or not inner[0].is_letter or any(map(_operates, inner[0].sups)):
                return [Atom(text, token, parts=(inner,))]
            inner[0].accents += (text,)
            return inner
        if text == r"\tag":
            return self._read_tag(token, depth)
        if text in v.WRAPPERS:
            return self._wrapped(text, token, font, depth)
        if text in v.SIZES:
            if self._take("."):
                return []
            inner = self._argument("", depth)
            for atom in inner:
                atom.facing = v.SIZES[text] or atom.facing
                atom.text = {"<": r"\langle", ">": r"\rangle"}.get(atom.text, atom.text)
            return inner
        if text in v.BARS:
            return [Atom(v.BARS[text][0], token, facing=v.BARS[text][1])]
        match text:
            case r"\frac" | r"\overset" | r"\underset":
                parts = self._argument(font, depth), self._argument(font, depth)
                return [Atom(text if text == r"\frac" else OVER, token, parts=parts)]
            case r"\sqrt":
                return [Atom(text, token, word=self._option(), parts=(self._argument(font, depth),))]
            case r"\begin":
                return [self._environment(token, font, depth)]
            case r"\eqalign" | r"\displaylines":
                return [Atom(ENVIRONMENT, token, word="aligned", parts=(self._argument(font, depth),))]
            case r"\label":
                return [Atom(LABEL, token, word=self._raw())]
            case r"\intertext":
                self._raw()
                return [Atom(ROW, token)]
            case _ if text in v.EXTENSIBLE_SIGNS:
                self._option()
                sign = Atom(v.EXTENSIBLE_SIGNS[text], token)
                return [Atom(OVER, token, parts=(self._argument(font, depth), [sign]))]
            case r"\hspace":
                self._take("*")
                return [] if self._raw().startswith("-") else [Atom(QUAD, token)]
            case r"\eqno":
                while self.rest and self.rest[-1].text != r"\end":
                    self.rest.pop()
                return []
            case r"\eqref" | r"\ref" | r"\cref" | r"\cite":
                return [Atom(WORD, token, word=f"({self._raw()})")]
            case "\\\\":
                self._take("*")
                self._option(r"-?[\d.]*(pt|em|ex|mm|cm|in|\\(jot|[a-z]*(skip|amount|height|sep)))")
        if text[1:] in v.OPERATOR_WORDS:
            return [Atom(WORD, token, word=text[1:])]
        return [Atom(text, token)]

    def _read_tag(self, token: Token, depth: int) -> list[Atom]:
        """An equation's tag is dropped, unless it states a condition."""
        self._take("*")
        tokens = self._group()
        has_relation = any(v.SYNONYMS.get(each.text, each.text) in v.RELATIONS for each in tokens)
        if not (has_relation and any(each.text == "$" for each in tokens)):
            return []
        return [Atom(QUAD, token), *_text(tokens, token, "", depth)]

    def _wrapped(self, text: str, token: Token, font: str, depth: int) -> list[Atom]:
        dropped, kept = v.WRAPPERS[text]
        self._take("*")
        if text in v.WITH_OPTION:
            self._option()
        for _ in range(dropped):
            self._raw()
        inner = self._argument(font, depth) if kept else []
        if (
            text == r"\mathrel"
            and inner
            and all(atom.is_letter or atom.text in (WORD, "*") for atom in inner)
        ):
            return [Atom(r"\approx", token, word=rf"\mathrel{{{spelled(inner)}}}")]
        while text.endswith(("brace", "bracket")) and self._take("_" if "under" in text else "^"):
            _attach_note(inner, self._argument("", depth))
        return inner

    def _environment(self, token: Token, font: str, depth: int) -> Atom:
        written = self._raw()
        name = written.rstrip("*")
        if name in v.WITH_OPTION or written.endswith("matrix*"):
            self._option("[tbclr]")
        for _ in range(3 * (name == "IEEEeqnarraybox")):
            self._option()
        if name in v.DISPLAYS:
            self._option("[a-z]{3,}=.*")
        self._option(r"[clr]+\|[clr|]+")
        if name in v.WITH_COLUMNS:
            self._raw()
        left = self._argument(font, depth) if name.endswith("numcases") else []
        if name.endswith("numcases") or written.endswith("cases*"):
            self._box_text_column()
        body = self.until(r"\end", font, depth)
        self._raw()
        if name.endswith("numcases"):
            name, body = "equation", [*left, Atom(ENVIRONMENT, token, word="cases", parts=(body,))]
        return Atom(ENVIRONMENT, token, word=name, parts=(body,))

    def _box_text_column(self) -> None:
        r"""Puts \text around each cell of the column that numcases sets in text mode."""
        boxed: list[Token] = []
        depth, is_in_box = 0, False
        while self.rest and depth >= 0:
            token = self.rest.pop()
            if is_in_box and depth == 0 and token.text in (ROW, r"\end", LABEL):
                boxed.append(token._replace(text="}"))
                is_in_box = False
            boxed.append(token)
            depth += (token.text in ("{", r"\begin")) - (token.text in ("}", r"\end"))
            following = v.SYNONYMS.get(self.rest[-1].text, self.rest[-1].text) if self.rest else "="
            if token.text == "&" and depth == 0 and not is_in_box and following not in v.RELATIONS:
                boxed += [token._replace(text=r"\text"), token._replace(text="{")]
                is_in_box = True
        self.rest += reversed(boxed)


def _attach_note(braced: list[Atom], annotation: list[Atom]) -> None:
    """Keeps an annotation that has a sign. If it starts with the sign, `braced` is its left side."""
    if not braced or not any(atom.text in _NOTE_SIGNS for atom in annotation):
        return
    side = [replace(atom, sub=list(atom.sub), sups=list(atom.sups), note=[]) for atom in braced]
    starts, ends = (atom.text in (*_NOTE_SIGNS, ":") for atom in (annotation[0], annotation[-1]))
    braced[0].note = [
        *side * starts,
        *annotation,
        *side * (ends and not starts),
        Atom(ROW, side[0].token),
    ] + (braced[0].note)


def _operates(sup: list[Atom]) -> bool:
    return sup[0].text.isdigit() or sup[-1].text in ("1", "T", PRIME, r"\top")


def _text(found: list[Token], token: Token, font: str, depth: int) -> list[Atom]:
    """A box of text: a word, some prose, or a formula again, as in \\mbox{\\boldmath $x$}."""
    found = [each._replace(text="$") if each.text in (r"\(", r"\)") else each for each in found]
    texts = [each.text for each in found]
    start = texts.index("$") if "$" in texts else len(texts)
    if {r"\boldmath", r"\bf", r"\textbf", r"\bfseries"} & set(texts[:start]):
        font = "bold"
    shown = [each for each in found if each.text not in v.TEXT_STYLES]
    if texts.count("$") == 2 and shown[0].text == shown[-1].text == "$":
        return _Reader(found[start + 1 :]).until("$", "bold" if font == "bold" else "", depth)
    word = _spell_text(shown)
    if "$" not in texts and (condition := _TEXT_CONDITION.match(word)):
        length = len(condition[1].replace(" ", ""))
        end = len(shown) - word.startswith("(")
        dollar = token._replace(text="$")
        return _open_text([*shown[:length], dollar, *shown[length:end], dollar, *shown[end:]], token, depth)
    words = re.findall(r"[a-z]+", word.lower())
    is_condition = not (v.CONDITIONS | v.QUALIFIERS | v.ARROWS).isdisjoint(words[:1])
    is_statement = any(v.SYNONYMS.get(text, text) in v.RELATIONS for text in texts) or v.PREDICATES & {*words}
    if "$" in texts and (is_condition or is_statement) and not v.TERMS.match(word):
        return _open_text(found, token, depth)
    if word in v.CHECKED:
        return [Atom(word, token)]
    font = "bold" if font == "bold" else "upright"
    if re.fullmatch("[a-zA-Z0-9]|-[1T]|[.,;]" + "|[a-zA-Z]{1,3}" * (font == "bold"), word):
        return [Atom(letter, token, font if letter.isalnum() else "") for letter in word]
    # A bracket whose partner is outside the box becomes an atom, so that the two can be matched.
    if word.startswith("(") and ")" not in word:
        return [Atom(QUAD, token), Atom("(", token), *_build_word(word[1:], token)]
    if word.rstrip(".,;").endswith(")") and "(" not in word:
        return [*_build_word(word.rstrip(".,;")[:-1], token), Atom(")", token)]
    return _build_word(word, token)


def _build_word(text: str, token: Token) -> list[Atom]:
    return [Atom(WORD, token, word=text.strip())] if text.strip() else []


def _spell_text(found: Sequence[Token]) -> str:
    shown = (each for each in found if each.text not in v.TEXT_STYLES)
    return "".join(" " if each.text in v.SPACES else " " * each.spaced + each.text for each in shown).strip()


def _open_text(found: list[Token], token: Token, depth: int) -> list[Atom]:
    r"""The words and the formulas of a box such as \text{if $a > 0$}."""
    parts: list[list[Token]] = [[]]
    for each in found:
        if each.text == "$":
            parts.append([])
        else:
            parts[-1].append(each)
    return [
        atom
        for index, part in enumerate(parts)
        for atom in (
            _Reader(part).until(None, "", depth)
            if index % 2
            else [Atom(REMARK, token, word=_spell_text(part))] * bool(index < len(parts) - 1 or part)
        )
    ]


def _with_words(found: list[Atom]) -> list[Atom]:
    """Joins each run of upright letters."""
    runs: list[list[Atom]] = []
    for upright, run in groupby(found, lambda atom: atom.font == "upright" and atom.text.isalpha()):
        runs.append([])
        for atom in run:
            if runs[-1] and not (upright and runs[-1][-1].is_bare and not atom.accents and atom.text != WORD):
                runs.append([])
            runs[-1].append(atom)
    return [
        run[0]
        if len(run) == 1
        else Atom(WORD, run[0].token, word="".join(a.text for a in run), sub=run[-1].sub, sups=run[-1].sups)
        for run in runs
    ]


def _from_unicode(text: str) -> str:
    name = "" if text.isascii() or len(text) > 1 else unicodedata.name(text, "")
    if found := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = found[2].lower().replace("lamda", "lambda")
        return "\\" + (letter if found[1] == "SMALL" else letter.title())
    return text
