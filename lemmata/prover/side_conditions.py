"""Side conditions: what a statement assumes, and what its hypotheses imply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

import sympy
from sympy import Basic

from lemmata.kernel.coefficients import Coefficient
from lemmata.kernel.context import Kind
from lemmata.kernel.errors import Rejected
from lemmata.kernel.expression_translator import invertible, semidefinite
from lemmata.kernel.polynomials import Poly
from lemmata.kernel.premises import is_implied
from lemmata.kernel.statement_translator import Reader
from lemmata.language import matrices as m
from lemmata.language.errors import StatementError
from lemmata.language.node import get_symbols, walk_tree
from lemmata.language.nodes import FunctionMatrix
from lemmata.language.preconditions import list_presuppositions, list_scale_conditions
from lemmata.language.printing import latex
from lemmata.language.scalars import Dim, Variable
from lemmata.language.substitution import substitute
from lemmata.prover.proof_builder import Exhausted
from lemmata.prover.search import Search, prove

LONGEST, LIMIT = 6, 100_000
_SERIES = (sympy.Sum, sympy.Product)
#: An index with its first and last values.
IndexRange = Sequence[sympy.Expr]


class _Outside(Rejected):
    """A function's argument may be where it has a value, but not one of which the kernel knows."""


class Lenient(Reader):
    """Takes every root and expectation to exist. Whether they do is for the checker at hand to find out."""

    def unknown(self, node: Basic) -> Poly:
        rows, cols = map(self.size, node.shape) if isinstance(node, m.Matrix) else (0, 0)
        return self.theory.new_letter(type(node).__name__, rows, cols)

    def demand(
        self, poly: Poly, kind: Kind, about: Basic | None, assumption: Callable[[], str] | None = None
    ) -> None:
        if assumption:
            super().demand(poly, kind, about, assumption)
        else:
            self.theory.note(poly, kind)

    def _presuppose(self, relation: Basic) -> None:
        """A relation about a bound index means nothing without the index's range."""
        if all(isinstance(symbol, Variable | m.Matrix) for symbol in get_symbols(relation)):
            super()._presuppose(relation)

    def _confine(self, poly: Poly, kind: Kind, about: Basic | None) -> None:
        if not self._is_shown(poly, kind, about):
            raise _Outside
        self.theory.note(poly, kind)

    def _scalar(self, expr: Basic) -> Coefficient:
        try:
            return super()._scalar(expr)
        except _Outside:
            if (divisor := _divisor(expr)) is not None:
                self._nonzero(divisor)
            value = self.unknown(expr)
            if isinstance(expr, sympy.gamma):
                self.theory.note(value, Kind.INJECTIVE)
            return value.value


def assumptions(statement: Basic, given: Sequence[Basic]) -> tuple[str, ...]:
    """In LaTeX, each inverse, denominator, scale and presupposed relation that `given` does not guarantee."""
    free = get_symbols(sympy.Tuple(statement, *given))
    divisions = [
        node for node in walk_tree(statement) if _divisor(node) is not None and get_symbols(node) <= free
    ]
    relations = [
        r for r in list_presuppositions(statement, *given) if r not in given and get_symbols(r) <= free
    ]
    scales = [c for c in list_scale_conditions(statement, *given) if c not in given]
    indexed = list(_list_indexed_assumptions(statement, given, ()))
    if not (divisions or relations or scales):
        return tuple(dict.fromkeys(indexed))
    reader = Search(LONGEST, LIMIT, reader=Lenient).reader
    # What could not be looked into is listed.
    unsettled = [*map(latex, relations), *(invertible(_divisor(node)) for node in divisions)]
    unsettled += [semidefinite(condition.args[1]) for condition in scales]
    with suppress(Rejected, Exhausted):
        reader.prepare([statement], given, given)
        del unsettled[: len(relations)]
        for node in divisions:
            (reader.matrix if isinstance(node, m.Matrix) else reader.scalar)(node)
            del unsettled[0]
        for condition in scales:
            reader.presuppose_scale(condition.args[1])
            del unsettled[0]
    return tuple(dict.fromkeys([*reader.assumes, *unsettled, *indexed]))


def _list_indexed_assumptions(
    expr: Basic, given: Sequence[Basic], ranges: Sequence[IndexRange]
) -> Iterator[str]:
    """The conditions on the terms of sums, products and tables, each with the ranges of its indices.

    An integrand has none: whether its integral exists is checked.
    """
    nodes = list(walk_tree(expr, stop=(*_SERIES, FunctionMatrix, sympy.Integral)))
    conditions = {relation: latex(relation) for relation in list_presuppositions(expr)} if ranges else {}
    for divisor in filter(lambda divisor: divisor is not None, map(_divisor, nodes if ranges else ())):
        value = m.Det(divisor) if isinstance(divisor, m.Matrix) else divisor
        conditions[sympy.Ne(value, 0, evaluate=False)] = invertible(divisor)
    indices = {index for index, _, _ in ranges}
    for condition, wording in conditions.items():
        bound = get_symbols(condition) - get_symbols(expr)
        if not bound and get_symbols(condition) & indices and not _holds_in_ranges(condition, given, ranges):
            bounds = (r" \le ".join(map(latex, (low, index, high))) for index, low, high in ranges)
            yield wording + r" \text{ for } " + ", ".join(bounds)
    for node in nodes:
        if isinstance(node, _SERIES):
            yield from _list_indexed_assumptions(node.function, given, (*ranges, *node.limits[::-1]))
        elif isinstance(node, FunctionMatrix):
            inner = [
                (index, sympy.S.Zero, n - 1) for index, n in zip(node.args[2:4], node.shape, strict=True)
            ]
            yield from _list_indexed_assumptions(node.args[4], given, (*ranges, *inner))


def _holds_in_ranges(condition: Basic, given: Sequence[Basic], ranges: Sequence[IndexRange]) -> bool:
    values: dict[Basic, Basic] = {}
    bounds = []
    for depth, (index, low, high) in enumerate(ranges):
        if low.is_infinite:
            return False
        values[index] = substitute(low, values) + Dim(f"index {depth}") - 1
        bounds += [] if high.is_infinite else [values[index] <= substitute(high, values)]
    with suppress(StatementError):
        return implies([*given, *bounds], substitute(condition, values))
    return False


def _divisor(node: Basic) -> Basic | None:
    """What the node divides by, unless that is plainly not zero."""
    if isinstance(node, m.MatrixPower):
        return node.args[0] if node.args[1] < 0 else None
    if isinstance(node, sympy.log) or isinstance(node, sympy.Pow) and node.exp.is_negative:
        return None if node.args[0].is_nonzero else node.args[0]
    return None


def implies(given: Sequence[Basic], condition: Basic) -> bool:
    """Whether the hypotheses and the declarations give the condition. False may mean only "not shown"."""
    return is_implied(condition, tuple(given), search_implication)


def search_implication(condition: Basic, given: Sequence[Basic]) -> Mapping[str, object] | None:
    """The steps of a short proof, if there is one."""
    return prove(condition, given, (), attempts=((LONGEST, LIMIT),))
