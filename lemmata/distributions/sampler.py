"""Joint draws of random symbols.

Each construction is written once for any number system, so that a draw in doubles can be made again from the
same variates with more digits.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import sympy
from sympy import Basic

from lemmata.distributions.backend import VariateSource, get_backend
from lemmata.distributions.variates import Variates
from lemmata.evaluation.errors import EvaluationError, UndefinedValueError
from lemmata.evaluation.evaluator import Evaluator, NodeValue, Point
from lemmata.evaluation.number_systems.batched import BatchedSystem, MaskedBoolean
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import Identity, Matrix, ScalarMultiple
from lemmata.language.node import walk_tree
from lemmata.language.nodes import Definition
from lemmata.language.probability import ProbabilityOperator, RandomVariable


def draw_batch(exprs: Sequence[Basic], point: Point, rng: np.random.Generator, count: int) -> Evaluator:
    """A batched evaluator at `point`, with `count` joint draws of each random symbol that it lacks."""
    return Sampler(Evaluator(BatchedSystem(), point), Variates(rng, count)).draw_variables(*exprs)


def list_unsampled_variables(exprs: Sequence[Basic], point: Point) -> list[RandomVariable]:
    """The random symbols that the expressions need and the point lacks, each after its ancestors."""
    variables: dict[RandomVariable, None] = {}
    for node in walk_tree(*exprs, stop=(RandomVariable, ProbabilityOperator)):
        if isinstance(node, RandomVariable) and node not in point and node not in variables:
            ancestors = list_unsampled_variables([node.distribution], {**point, **variables})
            variables |= dict.fromkeys([*ancestors, node])
    return list(variables)


class Sampler:
    """Gives values to random symbols, by the rules of their distributions."""

    def __init__(self, evaluator: Evaluator, variates: VariateSource) -> None:
        self.evaluator, self.number_system, self.variates = evaluator, evaluator.number_system, variates
        self._factors: dict[Basic, NodeValue] = {}

    def draw_variables(self, *exprs: Basic) -> Evaluator:
        """The evaluator at a point that also has the random symbols of these expressions."""
        with self.number_system.activate_precision():
            for variable in list_unsampled_variables(exprs, self.evaluator.point):
                try:
                    self._require_constraints(variable.distribution)
                    self.evaluator = self.evaluator.bind_values({variable: self._draw_variable(variable)})
                except EvaluationError as error:
                    error.expr = variable.distribution if error.expr is None else error.expr
                    raise
        return self.evaluator

    def factor_scale(self, scale: Matrix) -> list[NodeValue]:
        if isinstance(scale, Identity):
            return []
        if scale not in self._factors:
            self._factors[scale] = self._compute_factor(scale)
        return [self._factors[scale]]

    def build_gram(self, variable: RandomVariable, factors: Sequence[NodeValue]) -> NodeValue:
        self._factors[variable] = self.number_system.multiply_matrices(factors)
        return self.number_system.gram(self._factors[variable])

    def _draw_variable(self, variable: RandomVariable) -> NodeValue:
        return get_backend(variable.distribution).draw_samples(self, variable)

    def _require_constraints(self, distribution: Distribution) -> None:
        for constraint in distribution.constraints:
            if not np.all(MaskedBoolean.from_value(self.evaluator(constraint)).holds):
                detail = f": it needs {constraint}" if constraint.free_symbols else ""
                raise UndefinedValueError(f"does not exist, since a parameter is out of range{detail}")

    def _compute_factor(self, scale: Matrix) -> NodeValue:
        if isinstance(scale, Definition) and not isinstance(scale.value, Identity):
            return self.factor_scale(scale.value)[0]
        if isinstance(scale, ScalarMultiple) and scale.matrix in self._factors:
            root = self.evaluator(sympy.sqrt(scale.scalar))
            return self.number_system.scale_matrix(root, self._factors[scale.matrix])
        return self.number_system.factor_semidefinite(self.evaluator(scale))
