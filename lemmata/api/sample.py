"""`lm.sample`: draws of an expression, for people who want the numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sympy import Tuple

from lemmata.api.input_binding import InputBinding, Inputs
from lemmata.distributions.sampler import draw_batch, list_unsampled_variables
from lemmata.distributions.variates import create_generator
from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems import batched_linalg
from lemmata.evaluation.number_systems.batched import BatchedSystem
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.precision import DOUBLE_BITS, use_precision
from lemmata.language.distributions import Distribution
from lemmata.language.errors import StatementError
from lemmata.language.matrices import ONE_BY_ONE, Matrix, Operand, as_matrix
from lemmata.language.node import get_symbols, walk_tree
from lemmata.language.probability import RandomVariable, random
from lemmata.language.validation import finalize_expression

# Draws are made this many entries at a time, so that the work stays in the processor's cache;
# but large matrices come in somewhat larger batches, since each batch has a fixed cost.
_BATCH_ENTRIES, _MIN_BATCH_SIZE = 100_000, 100


def sample(
    expr: Operand | Distribution | Sequence[Operand | Distribution],
    values: Inputs | None = None,
    draws: int = 1000,
    seed: int | np.random.Generator | None = None,
) -> Any:
    """An array of `draws` draws: (draws,) for a scalar, and (draws, rows, cols) for a matrix.

    `expr` is an expression or a distribution; a list of them gives a list of arrays, drawn jointly. `values`
    is as in `evaluate`, and a random symbol that is given a value is held at it. `seed` is an integer or a
    NumPy generator.
    """
    if not isinstance(draws, Integral) or isinstance(draws, bool) or draws < 1:
        raise StatementError(f"draws is a whole number from 1 up, not {draws!r}")
    items = expr if isinstance(expr, list | tuple) else [expr]
    operands = [random(f"({item})", item) if isinstance(item, Distribution) else item for item in items]
    try:
        with use_precision(DOUBLE_BITS):
            binding = InputBinding(
                finalize_expression(Tuple(*map(as_matrix, operands))), values, is_sampled=True
            )
            system, point = binding.build_float_point()
            point = {s: system.to_array(x) if isinstance(s, Matrix) else x for s, x in point.items()}
        results = _draw_in_batches(binding.exprs, point, _parse_seed(seed), int(draws))
    except EvaluationError as error:
        raise StatementError(f"cannot sample: {error}") from None
    results = [
        x[:, 0, 0] if e.shape == ONE_BY_ONE else x for e, x in zip(binding.exprs, results, strict=True)
    ]
    return results if items is expr else results[0]


def _parse_seed(seed: object) -> np.random.Generator:
    if isinstance(seed, np.random.Generator):
        return seed
    if seed is None:
        return np.random.Generator(np.random.SFC64())
    if not isinstance(seed, Integral) or seed < 0:
        raise StatementError(f"seed is a whole number from 0 up or a NumPy generator, not {seed!r}")
    return create_generator(int(seed))


def _draw_in_batches(
    exprs: Sequence[Matrix], point: Point, rng: np.random.Generator, draws: int
) -> list[Array]:
    shape = Evaluator(BatchedSystem(), point).get_shape
    largest = max(math.prod(shape(node)) for node in (*exprs, *list_unsampled_variables(exprs, point)))
    batch_size = max(_BATCH_ENTRIES // largest, min(_MIN_BATCH_SIZE, 10 * _BATCH_ENTRIES // largest), 1)
    results: list[Array] = [np.empty((draws, *shape(expr))) for expr in exprs]
    for start in range(0, draws, batch_size):
        evaluator = draw_batch(exprs, point, rng, min(batch_size, draws - start))
        for expr, result in zip(exprs, results, strict=True):
            value = evaluator(expr)
            if not np.isfinite(value).all():
                raise StatementError(_describe_failure(expr, evaluator))
            result[start : start + batch_size] = batched_linalg.move_draws_first(value)
    return results


def _describe_failure(expr: Matrix, evaluator: Evaluator) -> str:
    """Names the innermost matrix with a draw that is not finite."""
    nodes = (
        node
        for node in walk_tree(expr)
        if isinstance(node, Matrix) and get_symbols(node) <= get_symbols(expr)
    )
    node = next(node for node in nodes if not np.isfinite(evaluator(node)).all())
    cause = "its scale is not semidefinite" if isinstance(node, RandomVariable) else "it does not exist there"
    return f"cannot sample: a draw of {node} is not finite; {cause}, or it is beyond the range of doubles"
