"""The symbols of a problem, and all that a point has to meet."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import sympy
from sympy import Basic, Rational

from lemmata.distributions import MatrixT, Normal
from lemmata.evaluation.comparison import check_condition
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.evaluation.point_serialization import deserialize_point
from lemmata.language import preconditions
from lemmata.language.claims import Goal
from lemmata.language.distributions import Distribution
from lemmata.language.errors import StatementError
from lemmata.language.matrices import Matrix, MatrixSymbol, unwrap_scalar
from lemmata.language.node import Node, find_nodes, get_symbols, walk_tree
from lemmata.language.probability import RandomVariable, find_observed_variables, find_random_variables
from lemmata.language.scalars import Dim, Scalar
from lemmata.language.statement_constructors import as_statement
from lemmata.language.statements import AtMost, Chain, Equal, Less, Optimum
from lemmata.language.substitution import expand_definitions

_RELATIONS = {Equal: sympy.Eq, AtMost: sympy.Le, Less: sympy.Lt}


class Space:
    def __init__(self, problem: Goal, drawn: Iterable[RandomVariable] | None = None) -> None:
        parts = (problem.statement, *problem.given)
        if drawn is None:
            drawn = find_observed_variables(*parts) if isinstance(problem.statement, Chain | Optimum) else ()
        self.drawn = find_random_variables(*drawn)
        nodes = list(walk_tree(*parts))
        free = [node for node in nodes if node in problem.symbols]
        self.sizes = sorted((node for node in free if isinstance(node, Dim)), key=lambda size: size.name)
        self.scalars = [node for node in free if isinstance(node, Scalar)]
        self.letters = [node for node in free if isinstance(node, MatrixSymbol)]
        self.symbols = [*self.sizes, *self.scalars, *self.letters, *self.drawn]
        self.pinned = deserialize_point(problem.pinned, self.symbols)

        self.given = [_normal(hypothesis) for hypothesis in problem.given]
        stated = [
            *self.given,
            *preconditions.list_declared_relations(*parts),
            *preconditions.list_presuppositions(*parts),
        ]
        valued = set(self.symbols)
        # A slice inside a sum is about the sum's index, which no point gives a value to.
        stated = [each for each in stated if each in self.given or get_symbols(each) <= problem.symbols]
        #: Hypotheses on sizes and scalars alone, and the rest.
        self.relations = [each for each in stated if _is_scalar(each)]
        self.hypotheses = [each for each in stated if not _is_scalar(each)]
        #: That the scale of each law is semidefinite, where that is not plain.
        self.scales = [
            c for c in preconditions.list_scale_conditions(*parts) if c.symbols <= valued - {*self.drawn}
        ]

        literals = (abs(x) for x in nodes if isinstance(x, Rational))
        self.literals = sorted({*literals, *(abs(x) for x in find_nodes(Rational, *self.relations))})
        shaped = [node for node in nodes if isinstance(node, Matrix)]
        series = [
            bound for node in nodes if isinstance(node, sympy.Sum | sympy.Product) for bound in node.limits
        ]
        #: The sizes that count rows or columns, and with them those that count terms.
        self.shape_sizes = _sizes_in(length for node in shaped for length in node.shape)
        self.counting = self.shape_sizes | _sizes_in(series)
        square = [law for law in find_nodes(Distribution, *parts) if not isinstance(law, Normal | MatrixT)]
        #: The sizes that no method can avoid writing out.
        self.dense = _sizes_in(
            length for node in (*self.letters, *self.drawn, *square) for length in node.shape
        )

    def admits(self, point: Point) -> bool:
        """Whether the point meets every declaration and hypothesis. Drawn symbols are taken as they are."""
        return (
            all(meets(relation, point) for relation in self.relations)
            and all(fits(letter, point) for letter in self.letters)
            and all(meets(hypothesis, point) for hypothesis in self.hypotheses)
            and all(meets(scale, point, unknown=True) for scale in self.scales)
        )

    def require_pinned_shapes(self, point: Point) -> None:
        for symbol, value in self.pinned.items():
            if isinstance(symbol, Dim) and (value.q != 1 or value < 1):
                raise StatementError(f"the size {symbol.name} is a whole number from 1 up, not {value}")
            if isinstance(symbol, Matrix) and set(self.sizes) & symbol.symbols <= set(self.pinned):
                wanted = Evaluator(MultiprecisionSystem(), point).get_shape(symbol)
                if (value.nrows(), value.ncols()) != wanted:
                    raise StatementError(f"the value of {symbol.name} should be {wanted[0]} x {wanted[1]}")


def meets(condition: Basic, point: Point, unknown: bool = False) -> bool:
    try:
        return check_condition(condition, point)
    except UnsupportedError:
        return unknown
    except EvaluationError:
        return False


def fits(letter: MatrixSymbol, point: Point) -> bool:
    """Whether the letter's value has its declared properties."""
    return all(meets(condition, point) for condition in _properties(letter))


@lru_cache(maxsize=1024)
def _properties(letter: MatrixSymbol) -> list[Basic]:
    return preconditions.list_property_conditions(letter, letter)


def _normal(hypothesis: Basic) -> Basic:
    """A hypothesis on sizes and scalars as a relation, and one on matrices as a link where it can be."""
    if isinstance(hypothesis, Chain):
        if hypothesis.args[0].shape != (1, 1):
            return hypothesis
        sides = [unwrap_scalar(expand_definitions(side)) for side in hypothesis.args]
        return _RELATIONS[type(hypothesis)](*sides) if all(map(_is_scalar, sides)) else hypothesis
    if _is_scalar(plain := expand_definitions(hypothesis)):
        return plain
    return as_statement(hypothesis) if hypothesis.is_Relational and hypothesis.rel_op != "!=" else hypothesis


def _is_scalar(expr: Basic) -> bool:
    return not any(isinstance(node, Node) for node in walk_tree(expr, stop=Node))


def _sizes_in(exprs: Iterable[Basic]) -> set[Basic]:
    return {symbol for expr in set(exprs) for symbol in get_symbols(expr)}
