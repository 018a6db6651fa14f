"""Two sides and the sign between them, as a statement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr

from lemmata.language import statements
from lemmata.language.constructors import trace
from lemmata.language.errors import MAX_DEPTH, StatementError
from lemmata.language.matrices import Matrix, add, as_matrix, multiply
from lemmata.language.node import Node, get_symbols, walk_tree
from lemmata.language.scalars import Dim
from lemmata.language.statement_constructors import at_most, equal, less
from lemmata.language.validation import validate_expressions
from lemmata.manuscript.dimension_inference import Sizes, readings
from lemmata.manuscript.display_splitter import Side
from lemmata.manuscript.errors import Fault, Mistake, Unread
from lemmata.manuscript.expression_builder import Builder
from lemmata.manuscript.grammar import Parsed, parse_known
from lemmata.manuscript.scope import Scope

_RELATIONS = {
    "=": sympy.Eq,
    r"\le": sympy.Le,
    "<": sympy.Lt,
    r"\ge": sympy.Ge,
    ">": sympy.Gt,
    r"\ne": sympy.Ne,
}
#: Stand-ins for sizes, with their values.
Carried = tuple[tuple[Expr, Expr], ...]


@dataclass(frozen=True)
class Reading:
    """A side on its own. Its value is None if it holds a size that only the other side can fix."""

    parsed: Parsed
    value: Any


@contextmanager
def as_faults() -> Iterator[None]:
    try:
        yield
    except StatementError as error:
        raise Mistake(str(error)) from None
    except RecursionError:
        raise Mistake(f"an expression may be nested {MAX_DEPTH} deep at most") from None


@lru_cache(maxsize=256)
def reading(side: Side, scope: Scope) -> Reading | Fault:
    try:
        with as_faults():
            parsed, sizes = parse_known(side.atoms, scope), Sizes()
            value = sizes.settle(lambda sizes: Builder(scope, sizes)(parsed.tree))
            if not sizes.open:
                validate_expressions(value)
            return Reading(parsed, None if sizes.open else value)
    except Fault as fault:
        return fault


def read(side: Side, scope: Scope) -> Reading:
    if isinstance(found := reading(side, scope), Fault):
        raise found
    return found


def paired(sides: Sequence[Reading], scope: Scope, known: Carried = ()) -> list[tuple[Any, Sizes]]:
    """The values of both sides, for each way to size their I and 0."""

    def build(sizes: Sizes) -> list[Any]:
        builders = Builder(scope, sizes, "left"), Builder(scope, sizes, "right")
        values = [
            builder(side.parsed.tree) if side.value is None else side.value
            for builder, side in zip(builders, sides, strict=True)
        ]
        builders[0].fit(*values)
        equal(*values)
        return values

    def choices() -> list[Expr]:
        names = sorted(name for side in sides for name in side.parsed.names)
        return _sizes(names, scope) or _sizes(list(scope.names), scope)[:4] or [Dim("n")]

    with as_faults():
        return readings(build, choices, dict(known))


def carried(sizes: Sizes, side: str) -> Carried:
    """The sizes in the "left" or "right" side, which stay the same when it is the next step's left side."""
    own = [(key.name, size) for key, size in sizes.known.items() if side in key.name]
    return tuple((Dim(name.replace(side, "left")), size) for name, size in own)


def statement(left: Any, sign: str, right: Any) -> statements.Chain:
    if sign == "=":
        return equal(left, right)
    if any(isinstance(side, Matrix) and side.rows != side.cols for side in (left, right)):
        raise Unread("an order between vectors, or matrices that are not square, is not read")
    with as_faults():
        order = at_most if sign in (r"\le", r"\ge") else less
        return order(left, right) if sign in (r"\le", "<") else order(right, left)


def hypothesis(left: Side, sign: str, right: Side, scope: Scope) -> tuple[Basic, frozenset[str]]:
    """A relation to be taken as given, and the names in it."""
    if sign not in _RELATIONS:
        raise Unread(f"{sign} is not read in a hypothesis")
    sides = read(left, scope), read(right, scope)
    (values, _), *others = paired(sides, scope)
    names = sides[0].parsed.names | sides[1].parsed.names
    if others:
        raise Unread("nothing fixes the size of its I or 0; give it a subscript")
    plain = not any(isinstance(part, Node) for part in walk_tree(*values, stop=Node))
    if not any(map(get_symbols, values)):
        raise Mistake("this hypothesis is about no symbol")
    if sign == r"\ne" and any(isinstance(value, Matrix) for value in values):
        with as_faults():
            difference = as_matrix(add(values[0], multiply(-1, values[1])))
            return less(0, trace(multiply(difference.T, difference))), names
    if plain or sign == r"\ne":
        return _RELATIONS[sign](*values, evaluate=False), names
    return statement(values[0], sign, values[1]), names


def _sizes(names: Sequence[str], scope: Scope) -> list[Expr]:
    values = [value for name in names if (value := scope.value(name)) is not None]
    found = [length for value in values for length in (value.shape if isinstance(value, Matrix) else [value])]
    found += [symbol for value in values for symbol in sorted(get_symbols(value), key=str)]
    return [size for size in dict.fromkeys(found) if isinstance(size, Expr) and size.is_integer and size != 1]
