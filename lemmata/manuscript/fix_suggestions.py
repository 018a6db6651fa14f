"""One small change that would make a failed step hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from lark import Token, Tree

from lemmata.evaluation.comparison import compare_sides
from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.point_serialization import deserialize_point
from lemmata.language.claims import build_claim
from lemmata.language.matrices import MatrixSymbol, unwrap_scalar
from lemmata.language.printing import format_text
from lemmata.language.scalars import Variable
from lemmata.language.statements import AtMost, Chain, Equal
from lemmata.language.verdicts import Values
from lemmata.manuscript.assumptions import Judge
from lemmata.manuscript.atoms import descend
from lemmata.manuscript.display_splitter import Side
from lemmata.manuscript.errors import Fault
from lemmata.manuscript.grammar import parse_known
from lemmata.manuscript.scope import Scope
from lemmata.manuscript.statement_builder import Reading, as_faults, paired, statement
from lemmata.mutation import Mutant, mutants

#: How many changes of each sort are tried, and how many of those that may hold are checked in full.
MAX_TRIED, MAX_JUDGED = 300, 8
_KINDS = {
    "sign": "a sign",
    "constant": "a constant",
    "transpose": "a transpose",
    "inverse": "an inverse",
    "order": "the order of factors",
    "direction": "the inequality's direction or strictness",
}


def likely_fix(
    wrong: Chain, counterexample: Values, more: Iterable[Mutant], scope: Scope, judge: Judge
) -> list[str]:
    """Lines to show for a refuted statement. A change must not fail at the counterexample."""
    point = deserialize_point(counterexample, wrong.symbols)
    turned = [] if isinstance(wrong, Equal) else [AtMost(*wrong.args), type(wrong)(*reversed(wrong.args))]
    directions = [Mutant("direction", "", other) for other in turned if other is not wrong]

    # A small counterexample is often singular, so that a missing inverse has no value there.
    undefined: list[Mutant] = []

    def holds_there(change: Mutant) -> bool:
        try:
            return isinstance(change.statement, Chain) and compare_sides(change.statement, point).holds
        except EvaluationError:
            undefined.append(change)
            return False

    changes = chain(directions, islice(mutants(wrong), MAX_TRIED), more)
    for candidates in (filter(holds_there, changes), undefined):
        if lines := first_that_holds(candidates, scope, judge):
            return lines
    for side in wrong.args if isinstance(wrong, Equal) else ():
        if isinstance(side, MatrixSymbol) or isinstance(unwrap_scalar(side), Variable):
            return [f"if this defines {side}, write := or do not declare it; if it is assumed, mark it given"]
    return []


def first_that_holds(changes: Iterable[Mutant], scope: Scope, judge: Judge) -> list[str]:
    for change in islice(changes, MAX_JUDGED):
        claim = build_claim("fix", change.statement, scope.hypotheses(change.statement))
        if judge(replace(claim, shrink=False)).passed:
            what = ": ".join(filter(None, (_KINDS.get(change.kind, change.kind), change.description)))
            return [f"likely fix: {what}", f"which gives: {format_text(change.statement)}"]
    return []


def rewritings(left: Side, sign: str, right: Side, scope: Scope) -> Iterator[Mutant]:
    """Changes to the syntax, which still has the brackets, and exists even where the shapes do not fit."""
    if sum(1 for _ in descend([*left.atoms, *right.atoms])) > 2 * MAX_TRIED:
        return
    try:
        with as_faults():
            sides = [Reading(parse_known(side.atoms, scope), None) for side in (left, right)]
    except Fault:
        return
    for index in (1, 0):
        parsed = sides[index].parsed
        for kind, tree in islice(_changed(parsed.tree), MAX_TRIED // 2):
            changed = [*sides[:index], Reading(replace(parsed, tree=tree), None), *sides[index + 1 :]]
            with suppress(Fault), as_faults():
                values = paired(changed, scope)[0][0]
                yield Mutant(kind, "", statement(values[0], sign, values[1]))


def _changed(root: Tree) -> Iterator[tuple[str, Tree]]:
    """The tree with one factor transposed or not, one bracket inverted, or two neighbours exchanged."""
    for node in root.iter_subtrees_topdown():
        options: list[tuple[str, Tree]] = []
        if node.data == "transposed":
            options.append(("transpose", node.children[0]))
        elif node.data == "run":
            items = node.children
            for k, item in enumerate(items):
                if isinstance(item, Tree) and item.data in ("name", "group"):
                    scripted = [("transpose", Tree("transposed", [item, Token("TRANSPOSE", r"\top")]))]
                    if item.data == "group":
                        scripted.append(("inverse", Tree("power", [item, Tree("number", ["-1"])])))
                    options += [
                        (kind, Tree("run", [*items[:k], new, *items[k + 1 :]])) for kind, new in scripted
                    ]
                if k:
                    options.append(
                        ("order", Tree("run", [*items[: k - 1], item, items[k - 1], *items[k + 1 :]]))
                    )
        yield from ((kind, _replaced(root, node, new)) for kind, new in options)


def _replaced(tree: Tree, old: Tree, new: Tree) -> Tree:
    if tree is old:
        return new
    return Tree(
        tree.data, [_replaced(part, old, new) if isinstance(part, Tree) else part for part in tree.children]
    )
