"""The parts of a statement that a simulation takes as given, and does not look into."""

from __future__ import annotations

import sympy
from sympy import Basic, Tuple
from sympy.core.symbol import Str

from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.intervals import evaluate_accurately
from lemmata.language.claims import Goal
from lemmata.language.matrices import Matrix, MatrixSymbol
from lemmata.language.node import find_nodes, get_symbols, replace_nodes, walk_tree
from lemmata.language.nodes import ExternalCall
from lemmata.language.probability import Density, ProbabilityOperator, find_random_variables
from lemmata.language.scalars import Scalar
from lemmata.language.statements import Chain
from lemmata.language.substitution import drop_call_values
from lemmata.moments import integrator


class Opaque:
    """In `statement`, a procedure depends on its inputs alone, and a constant integral is a new symbol."""

    def __init__(self, problem: Goal) -> None:
        #: What each procedure stands for, by name.
        self.meanings = {part.name: part.args[1] for part in find_nodes(ExternalCall, problem.statement)}
        statement = drop_call_values(problem.statement)
        # The outermost averages of a chain are what is simulated.
        roots = [statement]
        if isinstance(statement, Chain):
            roots = [
                part.args[0]
                for part in walk_tree(statement, stop=ProbabilityOperator)
                if isinstance(part, ProbabilityOperator)
            ]
        means = [
            part
            for part in find_nodes(ProbabilityOperator, *roots)
            if not part.args[1] and not isinstance(part, Density)
        ]
        calculus = [
            part for part in walk_tree(statement) if _is_calculus(part) and not find_random_variables(part)
        ]
        self._symbols = {
            part: _symbol(part) for part in (*means, *calculus) if get_symbols(part) <= problem.symbols
        }
        self.statement = replace_nodes(statement, self._symbols)
        self._integrate = integrator(problem.facts)

    def extended(self, point: Point) -> Point:
        """The point, with a value for each new symbol."""
        parts = list(self._symbols)
        values = evaluate_accurately(
            lambda number_system: Evaluator(number_system, point, self._integrate), parts, 40
        )
        return {**point, **dict(zip(self._symbols.values(), values, strict=True))}


def _is_calculus(expr: Basic) -> bool:
    endless = isinstance(expr, sympy.Sum | sympy.Product) and Tuple(*expr.limits).has(sympy.oo, -sympy.oo)
    return endless or isinstance(expr, sympy.Integral)


def _symbol(expr: Basic) -> Basic:
    return (
        MatrixSymbol(Str(str(expr)), *expr.shape, Tuple()) if isinstance(expr, Matrix) else Scalar(str(expr))
    )
