"""The comments that declare, define, assume and forget."""

from __future__ import annotations

import re
from difflib import get_close_matches

import sympy
from sympy import Expr, S

from lemmata.language.constructors import matrix, scalar
from lemmata.language.errors import StatementError
from lemmata.language.matrices import PROPERTIES, to_expression
from lemmata.language.scalars import Dim, to_size
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import Atom, atoms, spelled, split
from lemmata.manuscript.definitions import defined, target, with_root
from lemmata.manuscript.dimension_inference import Sizes
from lemmata.manuscript.display_splitter import Formula, formulas
from lemmata.manuscript.errors import Fault, Mistake
from lemmata.manuscript.expression_builder import Builder
from lemmata.manuscript.grammar import parse
from lemmata.manuscript.macros import Stream
from lemmata.manuscript.names import whole_name
from lemmata.manuscript.rows import PUNCTUATION, Marks
from lemmata.manuscript.scope import CALL, Scope, Value
from lemmata.manuscript.statement_builder import as_faults, hypothesis
from lemmata.manuscript.tokenizer import Token

MAX_COMMENT = 20_000
_KEYWORDS = ("let", "given", "forget", "macros", "skip", "off", "on")
_SIGNS = {"nonnegative": sympy.Ge, "negative": sympy.Lt, "nonpositive": sympy.Le, "nonzero": sympy.Ne}


def obeyed(comment: Token, scope: Scope, stream: Stream) -> Scope:
    """The scope after this comment."""
    try:
        with as_faults():
            return _Comment(comment, stream).obeyed(scope)
    except (Fault, StatementError) as error:
        raise comment.error(f"in the comment {comment.text[1:81]!r}: {error}") from None


class _Comment:
    def __init__(self, place: Token, stream: Stream) -> None:
        self.place, self.stream = place, stream

    def obeyed(self, scope: Scope) -> Scope:
        text = self.place.text[1:]
        if len(text) > MAX_COMMENT:
            raise Mistake(f"a comment may have {MAX_COMMENT:,} characters at most")
        word, rest = re.fullmatch(r"([a-zA-Z]*)\s*(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
        if word == "macros" and rest:
            return scope
        if word in ("let", "given", "forget") and rest:
            return getattr(self, word)(rest, scope)
        names, colon, kind = text.rpartition(":")
        if not colon or word in _KEYWORDS:
            near = get_close_matches(word, _KEYWORDS, 1)
            raise Mistake(
                f"it is not a declaration such as 'A : n x p', nor one of {', '.join(_KEYWORDS)}"
                + (f"; did you mean {near[0]}?" if near and near[0] != word else "")
            )
        return self.declare(self._names(names, scope), kind, scope)

    def let(self, text: str, scope: Scope) -> Scope:
        for formula in self._formulas(text):
            is_equation = [sign.atom.text for sign in formula.signs] in (["="], [":="], [r"\triangleq"])
            what = target(formula.sides[0], scope) if is_equation else None
            if what is None:
                raise Mistake(
                    "let takes a name or a function such as R(b), then = and an expression; "
                    "a built-in function such as tr cannot be redefined"
                )
            scope = defined(what, formula.sides[1], scope, self.place.line)
        return scope

    def given(self, text: str, scope: Scope) -> Scope:
        for formula in self._formulas(text):
            if not formula.signs:
                raise Mistake("given takes a relation, such as p > n")
            if words := [word for word in formula.words if word not in {*PUNCTUATION, "and"}]:
                raise Mistake(f'given takes relations that all hold, and "{words[0]}" is not read among them')
            for left, sign, right in zip(formula.sides, formula.signs, formula.sides[1:], strict=False):
                scope = scope.assuming(*hypothesis(left, sign.atom.text, right, scope))
        return scope

    def forget(self, text: str, scope: Scope) -> Scope:
        for name in self._names(text, scope):
            head = name.partition("(")[0]
            scope = scope.forgetting(
                name if name in scope.names or head + CALL not in scope.names else head + CALL
            )
        return scope

    def declare(self, names: list[str], text: str, scope: Scope) -> Scope:
        kind, *words = (part.strip() for part in _outside_braces(text.rstrip(". ")))
        words = list(map(v.normalize_property, words))
        shape: list[Expr] = []
        if kind in ("size", "scalar", "positive scalar"):
            words += kind.split()[:-1]
            allowed = ["positive", *_SIGNS, "real"] if kind != "size" else []
        else:
            written = re.split(r"\s+x\s+|\\times\b|×|(?<=^[\w])x(?=\w$)|(?<=\d)x(?=\d)", kind)
            if len(written) != 2:
                raise Mistake(f"expected a shape such as 'n x p', or 'scalar' or 'size', not {kind!r}")
            allowed = list(PROPERTIES)
            for part in written:
                length, scope = self._size(part, scope)
                shape.append(length)
        if unknown := [word for word in words if word not in allowed]:
            raise Mistake(f"unknown property {unknown[0]!r}; choose from {', '.join(allowed) or 'none'}")
        for name in names:
            if any(Dim(name) in length.free_symbols for length in shape):
                raise Mistake(f"{name} cannot be its own size")
            if shape:
                value = to_expression(matrix(name, *shape, *words))
            else:
                value = Dim(name) if kind == "size" else scalar(name, S.Zero if "positive" in words else None)
            scope = with_root(scope.forgetting(name), name, Value(expr=value))
            for word in words:
                if word in _SIGNS:
                    scope = scope.assuming(_SIGNS[word](value, 0, evaluate=False), [name])
        return scope

    def _size(self, text: str, scope: Scope) -> tuple[Expr, Scope]:
        """A number of rows or columns, and the scope with each new name in it declared a size."""
        found = self._atoms(text)
        for atom in found:
            if atom.is_letter and scope.is_new(
                name := spelled([Atom(atom.text, atom.token, atom.font, atom.accents, sub=atom.sub)])
            ):
                scope = scope.binding(name, Value(expr=Dim(name)))
        parsed = parse(found, scope)
        for name in parsed.unknown:
            scope = scope.binding(name, Value(expr=Dim(name)))
        return to_size(Builder(scope, Sizes()).size(parsed.tree)), scope

    def _atoms(self, text: str) -> list[Atom]:
        return atoms(self.stream.expand(text.replace("$", ""), self.place))

    def _formulas(self, text: str) -> list[Formula]:
        return [each for each in formulas(self._atoms(text), Marks()) if each.atoms or each.signs]

    def _names(self, text: str, scope: Scope) -> list[str]:
        names = []
        for found in split(self._atoms(text), ","):
            if not (name := whole_name(found, scope)) or found[0].word.lower() in v.OPERATOR_WORDS:
                raise Mistake(f"{spelled(found)!r} is not one name; put commas between names")
            names.append(name)
        if len(set(names)) < len(names):
            raise Mistake("two of its names print alike")
        return names


def _outside_braces(text: str) -> list[str]:
    return re.split(r",(?![^{}]*\})", text)
