"""Expressions as JSON and back. Reading builds nodes from the registered classes, and runs nothing."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import NoReturn, TypeAlias

import sympy
from sympy import Basic, Rational, S, Symbol
from sympy.core.symbol import Str

from lemmata.language.errors import MAX_NODES, StatementError
from lemmata.language.matrices import require_small_exponent
from lemmata.language.node import NODE_TYPES, Node, walk_tree
from lemmata.language.nodes import Procedure
from lemmata.language.scalars import Dim, Scalar

#: A serial tag and its arguments.
Row: TypeAlias = list[str | int]
_CONSTANTS = {
    type(value).__name__: value
    for value in (
        *(S.Pi, S.Exp1, S.EulerGamma, S.Catalan, S.GoldenRatio),
        *(S.Infinity, S.NegativeInfinity, S.true, S.false),
    )
}


def to_rows(*exprs: Basic) -> tuple[list[Row], list[int]]:
    """A table of the distinct nodes, and the row of each expression.

    A row is a tag and its arguments: strings for a leaf, and the indices of earlier rows otherwise.
    """
    row_indices: dict[Basic, int] = {}
    rows: list[Row] = []
    for node in walk_tree(*exprs):
        row_indices[node] = len(rows)
        if isinstance(node, Rational):
            rows.append(["Number", str(node)])
        elif isinstance(node, Scalar):
            rows.append(["Scalar", node.name, row_indices[node.above]])
        elif isinstance(node, Dim | Str | Procedure):
            rows.append([type(node).__name__, node.name])
        elif isinstance(node, Symbol):
            rows.append(
                ["Index", node.name, *sorted(fact for fact, holds in node.assumptions0.items() if holds)]
            )
        else:
            tag = node.serial_tag if isinstance(node, Node) else f"sympy.{type(node).__name__}"
            rows.append([tag, *(row_indices[arg] for arg in node.args)])
    return rows, [row_indices[expr] for expr in exprs]


def from_rows(rows: list[Row]) -> list[Basic]:
    """The expression in each row of a table from `to_rows`."""
    if len(rows) > MAX_NODES:
        raise StatementError(f"a statement may have {MAX_NODES:,} nodes at most")
    nodes: list[Basic] = []
    for tag, *args in rows:
        nodes.append(
            _build_node(str(tag), [nodes[arg] if isinstance(arg, int) else str(arg) for arg in args])
        )
    return nodes


def compute_digest(*exprs: Basic, extra: object = None) -> str:
    """A fingerprint of content that is the same in every process."""
    return hashlib.sha256(json.dumps([to_rows(*exprs), extra], sort_keys=True).encode()).hexdigest()


def _build_node(tag: str, args: list[Basic | str]) -> Basic:
    match tag, args:
        case "Number", [str(number)]:
            return Rational(*map(int, number.split("/")))
        case "Str", [str(name)]:
            return Str(name)
        case "Dim", [str(name)]:
            return Dim(name)
        case "Scalar", [str(name), Basic() as above]:
            return Scalar(name, above)
        case "Index", [str(name), *facts]:
            return Symbol(name, **dict.fromkeys(facts, True))
        case "Procedure", [str(name)]:
            return Procedure(_make_placeholder(name))
    constructor = NODE_TYPES[tag].from_args if tag in NODE_TYPES else _get_sympy_constructors().get(tag)
    # SymPy would parse, and so run, a string that reached one of its constructors.
    if constructor is None or not all(isinstance(arg, Basic) for arg in args):
        raise StatementError(f"{tag!r} with these arguments is not a kind of expression")
    if tag == "sympy.Pow":
        require_small_exponent(args[1])
    return constructor(*args)


def _make_placeholder(name: str) -> Callable[..., NoReturn]:
    def refuse_call(*inputs: object) -> NoReturn:
        raise StatementError(f"the procedure {name} is not stored with the statement")

    refuse_call.__module__, _, refuse_call.__qualname__ = name.rpartition(".")
    return refuse_call


@cache
def _get_sympy_constructors() -> dict[str, Callable[..., Basic]]:
    def list_classes(module: ModuleType, bases: type | tuple[type, ...]) -> list[type]:
        return [
            value for value in vars(module).values() if isinstance(value, type) and issubclass(value, bases)
        ]

    algebra = (
        sympy.Add,
        sympy.Mul,
        sympy.Pow,
        sympy.Max,
        sympy.Min,
        sympy.Sum,
        sympy.Product,
        sympy.Integral,
    )
    logic = (sympy.Rel, sympy.And, sympy.Or, sympy.Not, sympy.Tuple)
    classes = [*list_classes(sympy, (*algebra, *logic)), *list_classes(sympy.functions, sympy.Function)]
    classes += [sympy.functions.elementary.piecewise.ExprCondPair, sympy.Mod]
    return {
        **{f"sympy.{each.__name__}": each for each in classes},
        **{f"sympy.{name}": (lambda value=value: value) for name, value in _CONSTANTS.items()},
    }
