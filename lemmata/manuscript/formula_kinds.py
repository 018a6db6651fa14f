"""Syntactic tests that tell a bound, an index range or a definition from a result."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sympy import Basic

from lemmata.language.matrices import Matrix
from lemmata.language.node import get_symbols
from lemmata.language.scalars import Dim
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import Atom, descend, spelled, split
from lemmata.manuscript.definitions import new_name
from lemmata.manuscript.display_splitter import Formula, Side
from lemmata.manuscript.names import collect_names, is_name, name_at
from lemmata.manuscript.scope import Scope, Value

_REAL_SPACE = re.compile(r"(\\math(bb|bf|rm)\{[RC]\}|\\Re|\\R)(\^\{(?![+*-]+\}|[<>\\]).*\})?")


def is_real_space(side: Side) -> bool:
    r"""Whether this is a set such as \mathbb{R}^{n \times p}, which states a shape and nothing else."""
    return len(side.atoms) == 1 and bool(_REAL_SPACE.fullmatch(spelled(side.atoms)))


def collect_symbols(found: Sequence[Atom], scope: Scope) -> frozenset[Basic]:
    """The symbols that these atoms depend on, even if they cannot be read as an expression."""
    names = collect_names(found, scope)
    names |= {used for name in names if name in scope.names for used in scope.names[name].uses}
    values = (scope.value(name) for name in names)
    return frozenset().union(*(get_symbols(value) for value in values if value is not None))


def is_index_range(formula: Formula, scope: Scope) -> bool:
    """Whether it is about an undeclared letter, as in "for i = 1, ..., n", and so restricts no symbol."""
    return any(
        all(len(part) == 1 and _is_index(part[0], scope) for part in split(side.atoms, ","))
        for side in formula.sides[:2]
    )


def _is_index(atom: Atom, scope: Scope) -> bool:
    key = name_at([atom], 0, scope).key if atom.is_letter else ""
    return bool(re.fullmatch(r"[a-z]|\\ell", key)) and scope.is_new(key)


def is_constraint(formula: Formula, scope: Scope) -> bool:
    """Whether it only bounds declared symbols, as 0 < a < 1, n > p and A \\succ 0 do."""
    if not formula.signs or any(sign.relation not in v.CONSTRAINT_SIGNS for sign in formula.signs):
        return False
    subjects = [side for side in formula.sides if lists_declared_names(side, scope)]
    # The other sides have numbers, sizes and sets only.
    others = (collect_names(side.atoms, scope) for side in formula.sides if side not in subjects)
    values = (scope.value(name) for names in others for name in names if name in scope.names)
    is_repeated = len({spelled(side.atoms) for side in formula.sides}) < len(formula.sides)
    # An order between two matrices is as likely to be a result.
    compares_matrices = len(subjects) > 1 and any(
        isinstance(scope.value(spelled(side.atoms)), Matrix) for side in subjects
    )
    return (
        bool(subjects)
        and not (is_repeated or compares_matrices)
        and all(isinstance(value, Dim) for value in values)
    )


def lists_declared_names(side: Side, scope: Scope) -> bool:
    found = side.atoms
    if len(found) == 3 and found[0].text == found[2].text == "|" and found[2].is_bare:
        found = found[1:2]
    return all(_is_declared(part, scope) for part in split(found, ","))


def _is_declared(found: list[Atom], scope: Scope) -> bool:
    if not found or not is_name(found[0]):
        return False
    name = name_at(found, 0, scope)
    meaning = scope.names.get(name.key)
    return name.length == len(found) and not name.rest and isinstance(meaning, Value) and meaning.line <= 0


def bounds_index(formula: Formula, result: Formula, scope: Scope) -> bool:
    """Whether `formula` bounds an undeclared letter in the scripts of `result`, as in "x_t = 0, t > 0"."""
    scripts = [each for atom in descend(result.atoms) for part in (atom.sub, *atom.sups) for each in part]
    letters = {atom.text for atom in formula.atoms if _is_index(atom, scope)}
    is_range = is_index_range(formula, scope) and all(sign.relation != "=" for sign in formula.signs)
    return is_range and any(atom.text in letters for atom in scripts)


def is_limit(formula: Formula, scope: Scope) -> bool:
    r"""Whether it sends a declared symbol to a limit, as n \to \infty does."""
    return [sign.relation for sign in formula.signs] == [r"\to"] and lists_declared_names(
        formula.sides[0], scope
    )


def is_definition(formula: Formula, scope: Scope) -> bool:
    if not formula.signs or formula.signs[0].relation != "=":
        return False
    is_list = len(split(formula.sides[1].atoms, ",")) > 1  # i = 1, ..., n
    return not is_list and (formula.signs[0].atom.text != "=" or bool(new_name(formula.sides[0], scope)))


def restates_definition(formula: Formula, scope: Scope) -> bool:
    """Whether it gives a formula for a name that has one. That is a reminder, and no condition."""
    meaning = scope.names.get(spelled(formula.sides[0].atoms))
    is_defined = isinstance(meaning, Value) and meaning.line > 0
    return (
        is_defined
        and formula.signs[0].relation == "="
        and bool(collect_symbols(formula.sides[1].atoms, scope))
    )
