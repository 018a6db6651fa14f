"""Gives a name the meaning of an expression, in a display or in a let comment."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from lark import Token, Tree
from sympy import S, Symbol

from lemmata.language.constructors import define
from lemmata.language.matrices import Matrix, Zeros, as_matrix, describe_matrix, to_expression
from lemmata.language.node import Node, get_symbols
from lemmata.language.nodes import Definition
from lemmata.language.scalars import Dim
from lemmata.language.substitution import as_symbol
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import PRIME, WORD, Atom, spelled, split
from lemmata.manuscript.dimension_inference import Sizes
from lemmata.manuscript.display_splitter import Side, Sign
from lemmata.manuscript.errors import Fault, Mistake
from lemmata.manuscript.expression_builder import Builder
from lemmata.manuscript.grammar import find_misspelt_names, parse, parse_known
from lemmata.manuscript.names import collect_names, is_transpose, name_at, part_name, whole_name
from lemmata.manuscript.scope import CALL, Meaning, Scope, Template, Value, put
from lemmata.manuscript.statement_builder import Reading, as_faults, paired, read, reading

_SQUARE = "^{2}"


@dataclass(frozen=True)
class Target:
    """What a definition gives a meaning to."""

    name: str
    parameters: tuple[str, ...] = ()
    #: Whether it is the name's inverse that is written.
    inverted: bool = False


def new_name(side: Side, scope: Scope) -> Target | None:
    """The side as a lone name that has no meaning yet."""
    if len(side.atoms) != 1 or not (whole := whole_name(side.atoms, scope)):
        return None
    name = name_at(side.atoms, 0, scope)
    if not scope.is_new(name.key) or (name.rest and whole != name.key + _SQUARE):
        return None
    if side.atoms[0].text in v.ACCENTS:  # \hat{\sigma^2} is a name, but \overline{A + B} may be an operation.
        return Target(whole) if len(side.atoms[0].parts[0]) == 1 else None
    if side.atoms[0].text == WORD:
        # "const" is no name, however it is typed.
        return (
            None
            if side.atoms[0].word.lower().startswith(("const", *v.FUNCTIONS)) or _is_readable(side, scope)
            else Target(whole)
        )
    try:
        return Target(whole) if name.key in parse(side.atoms, scope).names else None
    except Fault:
        return None


def target(side: Side, scope: Scope) -> Target | None:
    """The side as a name or a function, new or not, where the author has said that this is a definition."""
    found = side.atoms
    if not (whole := whole_name(found, scope)) or _applies_built_in(found, scope):
        return None
    if len(found) > 1 and (found[1].is_letter or part_name(found)):
        return Target(whole)
    if len(found) > 1:
        parameters = tuple(whole_name(each, scope) or "" for each in split(found[2:-1], ","))
        is_function = all(parameters) and found[-1].is_bare and len(set(parameters)) == len(parameters)
        is_function = is_function and whole not in scope.names
        return Target(spelled(found[:1]) + CALL, parameters) if is_function else Target(whole)
    name = name_at(found, 0, scope)
    rest = [spelled(sup) for sup in name.rest]
    if rest == ["-1"] and (scope.is_new(name.key) or isinstance(scope.value(name.key), Matrix)):
        return Target(name.key, inverted=True)
    is_operated = name.rest and (rest == ["2"] or all(map(is_transpose, name.rest[0])) and rest != [PRIME])
    return None if is_operated and name.key in scope.names else Target(whole)


def _is_readable(side: Side, scope: Scope) -> bool:
    return not isinstance(reading(side, scope), Fault)


def _applies_built_in(found: list[Atom], scope: Scope) -> bool:
    r"""Whether these atoms are a function that we know, as tr, \det(A) and \lambda_{max}(A) are."""
    head = spelled(list(takewhile(lambda atom: atom.text not in v.BRACKETS, found)), ("upright",))
    is_function = head.lower() in v.FUNCTIONS.keys() - {"diag", "vec", "chol"} and (
        found[0].text == WORD or head not in scope.names and len(found) > len(head)
    )
    return is_function or (
        head in (r"\lambda_{max}", r"\lambda_{min}") and len(found) > 1 and head not in scope.names
    )


def find_definition(left: Side, sign: Sign, right: Side, scope: Scope) -> tuple[Target, Side] | None:
    """What a step defines, and as what. Only a defining sign gives a known name a new meaning."""
    text = sign.atom.text
    if text == r"\leftarrow" and target(left, scope):
        text = ":="
    if text != "=" and text not in v.DEFINING:
        return None
    name, value = (right, left) if text == "=:" else (left, right)
    if what := new_name(name, scope):
        return what, value
    what = target(name, scope)
    # A(x + y) is a product, although it could be declared as a name.
    if what and len(name.atoms) > 3 and not what.parameters and what.name not in scope.names:
        what = None if _is_readable(name, scope) else what
    if what and text in (":=", "=:"):
        return what, value
    if other := new_name(value, scope):
        # As a result, \mathcal{I} is more likely the identity than a new name.
        return None if text == "=" and other.name in (r"\mathcal{I}", r"\mathcal{O}") else (other, name)
    is_new = what and scope.is_new(what.name) and not _is_readable(name, scope)
    if what and (text != "=" or (sign.atom.word == v.MAY_DEFINE and is_new)):
        return what, value
    # The name on the far side of the sign is defined only if it has no formula yet.
    other = target(value, scope) if text != "=" else None
    if other and other.name not in collect_names(name.atoms, scope):
        old = scope.names.get(other.name)
        if isinstance(old, Value):
            is_free = text == r"\triangleq" and not old.line and not isinstance(old.expr, Dim)
        else:
            is_free = not _is_readable(value, scope)
        return (other, name) if is_free else None
    return None


def find_typo(name: str, before: Scope, after: Scope) -> str:
    """The known name that a new name is likely a slip for. P may stand beside p if one is a matrix."""
    for known, differs_in_case in find_misspelt_names(name, before):
        if not differs_in_case or _get_kind(before.names[known]) == _get_kind(after.names[name]) != "":
            return known
    return ""


def _get_kind(meaning: Meaning) -> str:
    if not isinstance(meaning, Value):
        return "matrix" if isinstance(meaning, Template) else ""
    if not isinstance(meaning.expr, Matrix):
        return "scalar"
    return "vector" if S.One in meaning.expr.shape else "matrix"


def defined(what: Target, side: Side, scope: Scope, line: int) -> Scope:
    """The scope with this definition. Raises a `Fault` if the side cannot be read."""
    with as_faults():
        if what.parameters:
            inner = scope
            for name in what.parameters:
                inner = inner if scope.value(name) is not None else inner.binding(name, Value())
            parsed = parse_known(side.atoms, inner)
            uses = parsed.names - set(what.parameters)
            return scope.binding(what.name, Template(uses, what.parameters, parsed.tree, scope))
        found, old = read(side, scope), scope.names.get(what.name)
        uses = found.parsed.names
        if what.inverted:
            tree = Tree("power", [found.parsed.tree, Tree("number", [Token("NUMBER", "-1")])])
            value = (
                None if found.value is None else Builder(scope, Sizes()).raised(found.value, S.NegativeOne)
            )
            found = Reading(replace(found.parsed, tree=tree), value)
        value = found.value
        if isinstance(old, Value) and not old.line:
            scope, value = _assigned(what.name, old.expr, found, scope)
        elif isinstance(old, Value) and isinstance(named := as_matrix(old.expr), Definition):
            # What was written with the old meaning keeps it.
            scope = scope.replacing(what.name, named, named.args[1])
            value = value if value is None else put(value, named, named.args[1])
        if value is None or value is S.Zero:
            return scope.binding(what.name, Template(uses, (), found.parsed.tree, scope))
        return with_root(scope, what.name, Value(uses, _named(what.name, value), line))


def with_root(scope: Scope, name: str, meaning: Value) -> Scope:
    r"""Binds a name. Where that is a scalar such as \sigma^2, \sigma is its root."""
    scope = scope.binding(name, meaning)
    base = name.removesuffix(_SQUARE)
    old: Meaning | None = scope.names.get(base)
    if base == name or isinstance(meaning.expr, Matrix) or (old and name not in old.uses):
        return scope
    return scope.binding(base, Value(frozenset([name]), meaning.expr**S.Half, meaning.line or -1))


def _named(name: str, value: Any) -> Any:
    """A size stays a plain one, and P := P - K H P has to keep the letter P for the old value."""
    names = {symbol.name: symbol for symbol in get_symbols(value)}
    is_size = (
        not isinstance(value, Node) and value.is_integer and all(isinstance(s, Dim) for s in names.values())
    )
    return value if is_size or name in names else to_expression(define(name, value))


def _assigned(name: str, declared: Any, found: Reading, scope: Scope) -> tuple[Scope, Any]:
    """A name that was declared first, so that earlier definitions and hypotheses may speak of it."""
    try:
        value = paired([Reading(found.parsed, declared), found], scope)[0][0][1]
    except Mistake:
        raise Mistake(
            f"this does not have the shape of the declared {describe_matrix(as_matrix(declared))}"
        ) from None
    symbol = as_symbol(declared)
    if value is S.Zero and isinstance(declared, Matrix):
        value = Zeros(*declared.shape)
    if symbol in get_symbols(value):
        return scope, value
    new = _named(name, value)
    if isinstance(symbol, Dim) and isinstance(new, Node):
        raise Mistake(f"{name} is a size, so it has to be made of other sizes")
    return scope.replacing(name, symbol, new if isinstance(symbol, Symbol) else as_matrix(new)), value
