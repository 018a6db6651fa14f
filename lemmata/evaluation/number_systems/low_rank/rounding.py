"""Detects float results that are rounding error, so that none is divided by or returned without a warning.

Cancellation is cheap to see, and often harmless. Only an expression that contains one is evaluated again, on
data that differ in their last bits: the digits that change are rounding error.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import sympy
from flint import arb, fmpq
from sympy import Basic

from lemmata.evaluation.errors import EvaluationError, SingularityError
from lemmata.evaluation.evaluator import EvaluationHook, EvaluationRule, Evaluator
from lemmata.evaluation.number_systems.low_rank import dense_linalg
from lemmata.evaluation.number_systems.low_rank.matrix import LowRank
from lemmata.evaluation.number_systems.protocol import NodeValue
from lemmata.language.matrices import ONE_BY_ONE, MatrixPower, MatrixProduct, MatrixSum
from lemmata.language.node import walk_tree
from lemmata.language.nodes import Pinv, Rank

Value: TypeAlias = np.ndarray | LowRank | arb | fmpq

#: A result has cancelled if its norm is below this fraction of what its operands' norms suggest. Matrices
#: have the lower limits, since a regularised inverse shrinks vectors and residuals as a matter of course.
SCALAR_CANCELLATION, SUM_CANCELLATION, PRODUCT_CANCELLATION = 1e-4, 1e-6, 1e-8
#: Relative errors past which a result comes with a warning, and a divisor is refused.
WARNING_ERROR, MAX_DIVISOR_ERROR = 1e-6, 1e-2
#: The data are scaled, and not perturbed entry by entry, so that they keep their symmetry and their rank.
SCALE_FACTORS = (1 + 3 * dense_linalg.EPSILON, 1 - 5 * dense_linalg.EPSILON, 1 + 7 * dense_linalg.EPSILON)


class CancellationHook(EvaluationHook):
    """Estimates the error of what follows a cancellation, and refuses to divide by it."""

    def __init__(self) -> None:
        self._cancellations: set[Basic] = set()

    def compute_value(self, rule: EvaluationRule, evaluator: Evaluator, expr: Basic) -> Value:
        if (
            _is_discontinuous_at_zero(expr)
            and self._estimate_error(evaluator, expr.args[0]) > MAX_DIVISOR_ERROR
        ):
            raise SingularityError("cancels to 0, or to within rounding error of it", expr.args[0])
        value = rule(evaluator, expr)
        if _has_cancelled(expr, value, [evaluator.cache[arg] for arg in expr.args if arg in evaluator.cache]):
            self._cancellations.add(expr)
        return value

    def warn_if_inaccurate(self, evaluator: Evaluator, expr: Basic) -> None:
        with evaluator.number_system.activate_precision():
            error = self._estimate_error(evaluator, expr)
        if error > WARNING_ERROR:
            warnings.warn(
                f"terms cancel in {str(expr)[:80]}, so about {16 + math.log10(error):.0f} of 16 "
                "digits may be lost; pass digits= for more",
                RuntimeWarning,
                stacklevel=2,
            )

    def _estimate_error(self, evaluator: Evaluator, expr: Basic) -> float:
        """The relative error."""
        value = evaluator.get_value(expr)
        if not self._cancellations or self._cancellations.isdisjoint(walk_tree(expr)):
            return 0.0
        differences, hooks = [0.0], [hook for hook in evaluator.hooks if hook is not self]
        for factor in SCALE_FACTORS:
            point = {
                s: v * factor if isinstance(v, np.ndarray | LowRank) else v
                for s, v in evaluator.point.items()
            }
            perturbed = Evaluator(evaluator.number_system, point, evaluator.integrator, hooks)
            # Scaled data can miss an exact condition, which says nothing about rounding.
            with suppress(EvaluationError), warnings.catch_warnings(action="ignore"):
                differences.append(_estimate_norm(_project_value(perturbed(expr)) - _project_value(value)))
        difference = max(differences)
        return difference and difference / max(difference, _estimate_norm(value))


def _has_cancelled(expr: Basic, value: Value, operands: Sequence[NodeValue]) -> bool:
    if isinstance(expr, sympy.Add):
        norms = list(map(_estimate_norm, operands))
        is_exact = all(norm.is_integer() and norm < 2**53 for norm in norms)
        return not is_exact and _estimate_norm(value) < SCALAR_CANCELLATION * max(norms)
    if isinstance(expr, MatrixSum):
        threshold = SUM_CANCELLATION * max(map(_estimate_norm, operands), default=0)
    elif isinstance(expr, MatrixProduct) and 1 in expr.shape:
        fraction = SCALAR_CANCELLATION if expr.shape == ONE_BY_ONE else PRODUCT_CANCELLATION
        inner_sizes = math.prod(operand.shape[0] for operand in operands[1:])
        threshold = fraction * math.prod(map(_estimate_norm, operands)) / inner_sizes**0.5
    else:
        return False
    return 0 < _estimate_norm(value) < threshold


def _is_discontinuous_at_zero(expr: Basic) -> bool:
    if isinstance(expr, MatrixPower | sympy.Pow):
        return bool(expr.args[1].is_negative)
    return isinstance(expr, sympy.log | Pinv | Rank)


def _project_value(value: Value) -> np.ndarray | arb | fmpq:
    """For a large matrix, its product with a fixed random vector, which has about its Frobenius norm."""
    if isinstance(value, LowRank):
        return value @ np.random.default_rng(0).standard_normal((value.shape[1], 1))
    return value


def _estimate_norm(value: Value) -> float:
    value = _project_value(value)
    return float(np.linalg.norm(value)) if isinstance(value, np.ndarray) else abs(float(arb(value)))
