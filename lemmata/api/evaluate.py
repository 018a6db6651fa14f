"""`lm.evaluate`: the value of a formula on a user's own arrays."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy import Basic

from lemmata.api.input_binding import InputBinding, Inputs
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.intervals import evaluate_accurately
from lemmata.evaluation.number_systems.low_rank.system import create_float_evaluator
from lemmata.evaluation.number_systems.multiprecision import to_mpf
from lemmata.evaluation.number_systems.protocol import NodeValue
from lemmata.evaluation.precision import DOUBLE_BITS, use_precision
from lemmata.language.errors import StatementError
from lemmata.language.matrices import ONE_BY_ONE, Matrix, Operand
from lemmata.language.node import find_nodes, get_symbols, walk_tree
from lemmata.language.probability import ProbabilityOperator, as_matrix_tuple
from lemmata.language.validation import finalize_expression

MAX_DIGITS = 10_000
_FLOAT_DIGITS = 17
_MAX_PRECISE_ENTRIES = 1_000_000


def evaluate(
    expr: Operand | Sequence[Operand], values: Inputs | None = None, digits: int | None = None
) -> Any:
    """The value of `expr`, or a list of values for a list of expressions, which share their work.

    `values` is keyed by symbols, defined names, or the names of either. A value is a number, an array, a 1-D
    array for the diagonal of a square matrix, or a formula such as `2 * lm.eye(p)`. Sizes are inferred from
    the arrays. A scalar comes back as a NumPy float and a matrix as a 2-D array, but a column is 1-D if the
    columns among the data were. With `digits`, they are an `mpmath.mpf` and an `mpmath.matrix`.
    """
    if digits is not None and (
        not isinstance(digits, Integral) or isinstance(digits, bool) or not 1 <= digits <= MAX_DIGITS
    ):
        raise StatementError(f"digits is a whole number from 1 to {MAX_DIGITS:,}, not {digits!r}")
    exprs = [finalize_expression(matrix) for matrix in as_matrix_tuple(expr)]
    try:
        with use_precision(DOUBLE_BITS):
            binding = InputBinding(exprs, values)
            results = (
                _evaluate_in_floats(binding) if digits is None else _evaluate_in_digits(binding, int(digits))
            )
    except EvaluationError as error:
        subject = "it" if error.expr is None else _abbreviate_expression(error.expr)
        raise StatementError(f"cannot evaluate: {subject} {error.reason}") from None
    return results if isinstance(expr, list | tuple) else results[0]


def _evaluate_in_floats(binding: InputBinding) -> list[NodeValue]:
    system, point = binding.build_float_point()
    evaluate_floats = create_float_evaluator(system, point)
    integrals = [expr for expr in binding.exprs if _needs_integration(expr)]
    integrated = dict(
        zip(integrals, _compute_accurate_values(binding, integrals, _FLOAT_DIGITS), strict=True)
    )

    def compute_result(expr: Matrix) -> NodeValue:
        try:
            value = (
                system.build_matrix(integrated[expr].tolist())
                if expr in integrated
                else evaluate_floats(expr)
            )
            # A copy, since the value may be the user's own array or a view of a large one.
            array = np.array(system.to_array(value))
        except EvaluationError as error:
            error.expr = expr if error.expr is None else error.expr
            raise
        if expr.shape == ONE_BY_ONE:
            return array[0, 0]
        return array[:, 0] if binding.has_flat_columns and expr.cols == 1 else array

    return list(map(compute_result, binding.exprs))


def _evaluate_in_digits(binding: InputBinding, digits: int) -> list[NodeValue]:
    values = _compute_accurate_values(binding, binding.exprs, digits)
    with mpmath.workdps(digits):
        matrices = [mpmath.matrix([list(map(to_mpf, row)) for row in value.tolist()]) for value in values]
    return [
        x[0, 0] if expr.shape == ONE_BY_ONE else x for expr, x in zip(binding.exprs, matrices, strict=True)
    ]


def _compute_accurate_values(binding: InputBinding, exprs: Sequence[Matrix], digits: int) -> list[NodeValue]:
    if not exprs:
        return []
    _require_entry_limit(binding, exprs)
    integrate = None
    if any(map(_needs_integration, exprs)):
        from lemmata.moments import Integration

        integrate = Integration(())
    return evaluate_accurately(
        lambda system: binding.build_precise_evaluator(system, integrate), exprs, digits
    )


def _require_entry_limit(binding: InputBinding, exprs: Sequence[Matrix]) -> None:
    evaluator = Evaluator(*binding.build_float_point())
    for node in walk_tree(*exprs, stop=ProbabilityOperator):
        if isinstance(node, Matrix) and get_symbols(sympy.Tuple(*node.shape)) <= evaluator.point.keys():
            rows, cols = evaluator.get_shape(node)
            if rows * cols > _MAX_PRECISE_ENTRIES:
                raise UnsupportedError(
                    f"is {rows:,} x {cols:,}, too large for digits= or for an integral", node
                )


def _needs_integration(expr: Basic) -> bool:
    limits = (limit for series in find_nodes((sympy.Sum, sympy.Product), expr) for limit in series.limits)
    return bool(find_nodes((ProbabilityOperator, sympy.Integral), expr)) or any(
        end.is_infinite for ends in limits for end in ends
    )


def _abbreviate_expression(expr: Basic) -> str:
    text = str(expr)
    return text if len(text) <= 80 else text[:77] + "..."
