"""The size that the rest of a step and its chain suggest for an I or a 1 whose size no shape fixes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Expr

from lemmata.language.matrices import Matrix
from lemmata.language.scalars import Dim
from lemmata.manuscript.dimension_inference import Sizes, stand_ins
from lemmata.manuscript.display_splitter import Side
from lemmata.manuscript.errors import Fault
from lemmata.manuscript.expression_builder import Builder
from lemmata.manuscript.scope import Scope
from lemmata.manuscript.statement_builder import as_faults, read


@dataclass(frozen=True)
class _Hints:
    """The sizes that one side shows."""

    #: Of each I without a subscript that the shapes fix.
    identities: frozenset[Expr] = frozenset()
    #: Of the arguments of its traces and determinants, or else of all its matrices.
    matrices: frozenset[Expr] = frozenset()
    #: The sizes that it has as numbers.
    scalars: frozenset[Expr] = frozenset()
    #: Whether an I or a 1 stands in one of several terms.
    is_sum: bool = False


def find_size_conflict(sizes: Sizes, left: Side, right: Side, chain: Sequence[Side], scope: Scope) -> str:
    """Says which chosen size differs from those suggested, if one does. `chain` has the nearby sides."""
    chosen = [(key.name, of, size) for key, (of, size) in sizes.chosen.items() if of != "0"]
    if not chosen:
        return ""
    hints = {"left": _collect_hints(left, scope), "right": _collect_hints(right, scope)}
    nearby = [_collect_hints(side, scope) for side in chain]
    for name, of, size in chosen:
        own, other = (hints[key] for key in (("left", "right") if "left" in name else ("right", "left")))
        if (suggested := _suggest_sizes(own, other, nearby)) and size not in suggested:
            return (
                f"it holds if {of} has size {size}, but the formulas around it suggest "
                f"{' or '.join(sorted(map(str, suggested)))}; give {of} a subscript"
            )
    return ""


def _suggest_sizes(own: _Hints, other: _Hints, nearby: list[_Hints]) -> frozenset[Expr]:
    """The nearest evidence wins: another bare I, then the other terms of the sum, then the other sides."""
    if identities := own.identities.union(other.identities, *(each.identities for each in nearby)):
        return identities | (other.matrices if own.is_sum else frozenset())
    if own.matrices:
        return own.matrices if own.is_sum else own.matrices | other.matrices
    return other.matrices and other.matrices.union(other.scalars, *(each.scalars for each in nearby))


def _collect_hints(side: Side, scope: Scope) -> _Hints:
    builders: list[Builder] = []

    def build(sizes: Sizes) -> object:
        builders.append(Builder(scope, sizes))
        return builders[-1](parsed.tree)

    try:
        parsed = read(side, scope).parsed
        with as_faults():
            Sizes().settle(build)
    except Fault:
        return _Hints()
    values = [scope.value(name) for name in parsed.names]
    lengths = [length for value in values if isinstance(value, Matrix) for length in value.shape]
    return _Hints(
        _filter_known(builders[-1].identity_sizes),
        _filter_known(builders[-1].argument_sizes) or _filter_known(lengths),
        frozenset(value for value in values if isinstance(value, Dim)),
        is_sum=any(
            len(tree.children) > 2 and any(tree.find_data("special")) for tree in parsed.tree.find_data("sum")
        ),
    )


def _filter_known(lengths: Sequence[Expr]) -> frozenset[Expr]:
    return frozenset(length for length in lengths if length != 1 and not stand_ins(length))
