"""The declarations that a manuscript lacks, with the shapes that its formulas imply."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from lark import Token as Leaf
from lark import Tree
from sympy import Expr, S

from lemmata.language.constructors import matrix, scalar
from lemmata.language.printing import latex
from lemmata.language.scalars import Dim
from lemmata.language.statement_constructors import equal
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.atoms import spelled
from lemmata.manuscript.definitions import new_name
from lemmata.manuscript.dimension_inference import Sizes, stand_ins
from lemmata.manuscript.directives import obeyed
from lemmata.manuscript.display_splitter import Formula, Side
from lemmata.manuscript.errors import Fault, ManuscriptError
from lemmata.manuscript.expression_builder import Builder
from lemmata.manuscript.grammar import Parsed, parse
from lemmata.manuscript.macros import Stream
from lemmata.manuscript.scope import Scope
from lemmata.manuscript.segments import passages
from lemmata.manuscript.statement_builder import as_faults
from lemmata.manuscript.tokenizer import Token

_TO_ADD = "Add what the prose says: symmetric, positive definite, positive; a let for what it defines."
_KINDS = ("scalar", "column", "matrix")
#: How many formulas are built in all while other kinds are tried for the names.
_BUDGET = 2000

#: The sides that have to have one shape, and their scope.
Group = tuple[Sequence[Parsed], Scope]


@dataclass
class _Survey:
    groups: list[Group] = field(default_factory=list)
    #: Each undeclared name, with "size" or one of _KINDS.
    kinds: dict[str, str] = field(default_factory=dict)
    #: The names that a display defines before they are used, and the formulas of those defined too late.
    defined: set[str] = field(default_factory=set)
    late: dict[str, tuple[str, frozenset[str]]] = field(default_factory=dict)
    scope: Scope = field(default_factory=Scope)


def declarations(path: Path) -> str:
    """Comments to paste before the first display. No formula shows a property, so the author adds those."""
    stream = Stream(Path(path))
    survey = _surveyed(stream)
    sizes, misfits = _best_fit(survey)
    lets = {} if misfits else _lets(survey)
    shapes = _shapes(survey, sizes, survey.defined | set(lets))
    lines = [f"lemmata: {', '.join(names)} : {shape}" for shape, names in shapes.items()]
    lines += [f"lemmata: let {name} = {formula}" for name, formula in lets.items()]
    lines.append(_TO_ADD if lines else "Every name in the displays that were read is declared or defined.")
    if misfits:
        lines.append(f"No shapes were found that fit {len(misfits)} of the steps.")
    return "\n".join(f"<!-- {line} -->" if stream.sources[0].is_markdown else f"% {line}" for line in lines)


def _surveyed(stream: Stream) -> _Survey:
    survey = _Survey()
    last: list[Parsed] = []
    for passage in passages(stream, started=True):
        if isinstance(passage, Token):
            with suppress(ManuscriptError):  # A let may rest on a declaration that is still to be written.
                survey.scope = obeyed(passage, survey.scope, stream)
            continue
        used_before = set(survey.kinds)
        for formula in passage:
            if formula.signs and formula.signs[0].row.mark != "skip":
                last = _survey_formula(survey, formula, [] if formula.sides[0].atoms else last, used_before)
    trees = [side.tree for sides, _ in survey.groups for side in sides]
    for tree in (node for root in trees for node in root.iter_subtrees()):
        if tree.data == "special":
            survey.kinds |= {name: "size" for name in _names(tree) if name in survey.kinds}
        elif tree.data == "power":
            survey.kinds |= {
                name: "scalar" for name in _names(tree.children[1]) if survey.kinds.get(name) in _KINDS
            }
        elif tree.data == "transposed" and survey.kinds.get(name := _lone(tree.children[0])) == "scalar":
            survey.kinds[name] = "column"
    return survey


def _survey_formula(survey: _Survey, formula: Formula, last: list[Parsed], used: set[str]) -> list[Parsed]:
    """Notes a formula's names, and the sides that have one shape. Gives its last side that is read."""
    parsed = [_parsed(side, survey.scope) for side in formula.sides]
    signs = ["=", *(sign.atom.text for sign in formula.signs)]
    values = [(side, each) for side, each in zip(formula.sides[1:], parsed[1:], strict=True) if each]
    head = (
        parsed[0].unknown[0]
        if parsed[0] and parsed[0].unknown and new_name(formula.sides[0], survey.scope)
        else ""
    )
    if head and values and signs[1] in ("=", *v.DEFINING) and head not in values[0][1].names:
        if head not in used:
            survey.defined.add(head)
        elif head not in survey.defined:
            survey.late.setdefault(head, (spelled(values[0][0].atoms), values[0][1].names))
    for sign, side in zip(signs, parsed, strict=True):
        last = last if sign in v.CHECKED | v.DEFINING else []
        if side:
            survey.kinds |= {name: _usual_kind(name) for name in side.unknown if name not in survey.kinds}
            survey.groups.append(([*last, side], survey.scope))
            last = [side]
    return last


def _parsed(side: Side, scope: Scope) -> Parsed | None:
    with suppress(Fault), as_faults():
        return parse(side.atoms, scope)
    return None


def _lets(survey: _Survey) -> dict[str, str]:
    """A let for each name that is used before its definition, if that needs no other display."""
    lets: dict[str, str] = {}
    waiting = survey.defined | set(survey.late)
    while ready := {
        name: text for name, (text, uses) in survey.late.items() if name in waiting and not uses & waiting
    }:
        lets |= ready
        waiting -= set(ready)
    return lets


def _names(tree: Tree) -> list[str]:
    return [str(node.children[0]) for node in tree.find_data("name")]


def _lone(tree: Tree) -> str:
    while tree.data in ("sum", "run") and len(tree.children) == 1 and isinstance(tree.children[0], Tree):
        tree = tree.children[0]
    return str(tree.children[0]) if tree.data == "name" else ""


def _usual_kind(name: str) -> str:
    letters = re.findall(r"[a-zA-Z]+", head := re.split("[_^]", name)[0])
    if (head in v.USUAL_SCALARS and (len(head) > 1 or "_" not in name)) or head.startswith(r"\mathrm"):
        return "scalar"
    return "column" if letters and letters[-1].islower() else "matrix"


class _Guessing(Builder):
    kinds: dict[str, str]

    def name(self, key: Leaf) -> Any:
        name = str(key)
        if name in self.scope.names:
            return super().name(key)
        if self.kinds[name] in ("size", "scalar"):
            return Dim(name) if self.kinds[name] == "size" else scalar(name)
        return matrix(name, *_shape(name, self.kinds[name], self.sizes))


def _shape(name: str, kind: str, sizes: Sizes) -> tuple[Expr, Expr]:
    return sizes.unknown(f"{name}.rows", name), sizes.unknown(
        f"{name}.cols", name
    ) if kind == "matrix" else S.One


def _fit(groups: Sequence[Group], kinds: dict[str, str]) -> tuple[Sizes, list[Group]]:
    """The sizes that the formulas imply, and the formulas that fit none."""

    def build(number: int, group: Group, sizes: Sizes) -> None:
        builder = _Guessing(group[1], sizes, f"~{number}")
        builder.kinds = kinds
        values = [builder(side.tree) for side in group[0]]
        builder.fit(values[0], values[-1])
        equal(values[0], values[-1])

    sizes, misfits = Sizes(), []
    for number, group in enumerate(groups):
        known = sizes.known
        try:
            with as_faults():
                sizes.settle(partial(build, number, group))
            sizes.known = {key: size for key, size in sizes.known.items() if "~" not in key.name}
        except Fault as fault:
            sizes.known = known
            misfits += [group] * (fault.status == "error")
    return sizes, misfits


def _best_fit(survey: _Survey) -> tuple[Sizes, list[Group]]:
    """Starts from what such letters usually are, and changes one at a time while that makes more fit."""

    def cost(sizes: Sizes, misfits: list[Group], kinds: dict[str, str]) -> int:
        """A matrix that fits only by having one row or column counts against its kind too."""
        shapes = [
            _shape(name, kind, sizes)[: _KINDS.index(kind)] for name, kind in kinds.items() if kind in _KINDS
        ]
        return 3 * len(misfits) + sum(shape.count(S.One) for shape in shapes)

    best = _fit(survey.groups, survey.kinds)
    suspects = Counter(name for sides, _ in best[1] for side in sides for name in side.unknown)
    trials = [(name, kind) for name, _ in suspects.most_common() for kind in _KINDS]
    for name, kind in trials[: _BUDGET // max(len(survey.groups), 1)]:
        if best[1] and survey.kinds[name] not in (kind, "size"):
            kinds = {**survey.kinds, name: kind}
            if cost(*(other := _fit(survey.groups, kinds)), kinds) < cost(*best, survey.kinds):
                best, survey.kinds = other, kinds
    return best


def _shapes(survey: _Survey, sizes: Sizes, defined: set[str]) -> dict[str, list[str]]:
    """The names of each shape, with a free letter for each size that has none."""
    letters = _free_letters({*survey.kinds, *survey.scope.names})
    named: dict[Expr, Expr] = {}
    shapes: dict[str, list[str]] = {}
    for name, kind in survey.kinds.items():
        if name in defined or name in survey.scope.names:
            continue
        if kind in _KINDS[1:]:
            lengths = _shape(name, kind, sizes)
            for stand_in in (each for length in lengths for each in stand_ins(length) if each not in named):
                named[stand_in] = Dim(next(letters))
            kind = " x ".join(
                next(letters) if length.is_nonpositive else latex(length.xreplace(named))
                for length in lengths
            )
        shapes.setdefault("scalar" if kind == "1 x 1" else kind, []).append(name)
    in_shapes = {latex(symbol) for length in sizes.known.values() for symbol in length.free_symbols}
    lone = [name for name in shapes.pop("size", []) if name not in in_shapes]
    return {"size": lone, **shapes} if lone else shapes


def _free_letters(taken: set[str]) -> Iterator[str]:
    yield from (letter for letter in "npmkqrd" if letter not in taken)
    yield from (name for number in count(1) if (name := f"n_{{{number}}}") not in taken)
