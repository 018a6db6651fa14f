"""The log densities of the matrix distributions at given values, to many digits.

A rectangular matrix has its density over all its entries, and a symmetric one over its upper triangle.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

import sympy
from flint import fmpq
from sympy import Basic, Expr, S, Tuple
from sympy.core.symbol import Str

from lemmata.distributions.families import RectangularDistribution, SemidefiniteDistribution
from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import (
    MatrixValue,
    MultiprecisionSystem,
    ScalarValue,
    Value,
    get_magnitude,
    is_exact,
    is_semidefinite,
)
from lemmata.language.distributions import Distribution, ParameterSpec, ParameterType
from lemmata.language.matrices import Det, Matrix, MatrixSymbol, Trace
from lemmata.language.node import NODE_TYPES, walk_tree
from lemmata.language.scalars import Dim, Scalar


def evaluate_log_density(
    distribution_type: type[Distribution],
    parameters: Sequence[Value],
    value: MatrixValue,
    number_system: MultiprecisionSystem,
) -> ScalarValue:
    """Nothing here checks that `value` is in the support."""
    singular_parameter = find_singular_parameter(distribution_type, parameters, value.nrows())
    constant, kernel, symbols = _build_template(distribution_type.serial_tag, singular_parameter)
    point = dict(zip(symbols, (fmpq(value.nrows()), fmpq(value.ncols()), value, *parameters), strict=True))
    scalars = tuple((symbol, x) for symbol, x in point.items() if not isinstance(symbol, Matrix))
    evaluate = _evaluate_constant if all(is_exact(x) for _, x in scalars) else _evaluate_constant.__wrapped__
    with number_system.activate_precision():
        return evaluate(constant, scalars, number_system.digits) + Evaluator(number_system, point)(kernel)


@lru_cache(maxsize=256)
def _evaluate_constant(expr: Expr, values: tuple[tuple[Basic, ScalarValue], ...], digits: int) -> ScalarValue:
    return Evaluator(MultiprecisionSystem(digits), dict(values))(expr)


def find_singular_parameter(
    distribution_type: type[Distribution], parameters: Sequence[Value], size: int
) -> str:
    """The name of the degrees of freedom that make the distribution singular, if any do."""
    values = dict(zip(distribution_type.field_names, parameters, strict=True))
    names = (
        distribution_type.rank_parameters if issubclass(distribution_type, SemidefiniteDistribution) else ()
    )
    singular = {name: values[name] for name in names if not values[name] > size - 1}
    if len(singular) > 1 or not all(is_exact(x) and x.q == 1 and x > 0 for x in singular.values()):
        raise UnsupportedError(f"has no density with {singular} at size {size}")
    return next(iter(singular), "")


def is_nonnegative(a: MatrixValue, number_system: MultiprecisionSystem) -> bool:
    """Whether a matrix is symmetric and semidefinite, but for rounding."""
    if is_exact(a):
        return a == a.transpose() and is_semidefinite(a)
    tolerance = number_system.tolerance * get_magnitude(a)
    if tolerance == 0 or get_magnitude(a - a.transpose()) > tolerance:
        return bool(tolerance == 0)
    with suppress(UndefinedValueError):
        number_system.factor_cholesky(
            a + number_system.scale_matrix(tolerance, number_system.build_identity(a.nrows()))
        )
        return True
    return False


@cache
def _build_template(serial_tag: str, singular_parameter: str) -> tuple[Expr, Expr, tuple[Basic, ...]]:
    """A log density's constant and its kernel, with the symbols for its sizes, value and parameters."""
    distribution_type = NODE_TYPES[serial_tag]
    if not issubclass(distribution_type, RectangularDistribution | SemidefiniteDistribution):
        raise UnsupportedError(f"is unsupported: {distribution_type.__name__} is not a matrix distribution")
    n, p = Dim("n"), Dim("p")
    shape = (n, p) if issubclass(distribution_type, RectangularDistribution) else (n, n)
    scale_sizes = iter(shape)

    def build_placeholder(spec: ParameterSpec) -> Basic:
        if spec.type is ParameterType.SCALAR:
            return Dim(spec.name) if spec.name == singular_parameter else Scalar(spec.name)
        sizes = (next(scale_sizes),) * 2 if spec.type is ParameterType.SCALE_MATRIX else shape
        return MatrixSymbol(Str(spec.name), *sizes, Tuple())

    value = MatrixSymbol(Str("at"), *shape, Tuple())
    distribution = distribution_type.from_args(*map(build_placeholder, distribution_type.parameter_specs))
    if isinstance(distribution, SemidefiniteDistribution):
        formula = distribution.build_singular_log_density(value, singular_parameter)
    else:
        formula = distribution.build_log_density(value)
    # The formula is linear in these, so each has a slope.
    statistics = [
        node
        for node in walk_tree(formula)
        if isinstance(node, Trace) or isinstance(node, sympy.log) and isinstance(node.args[0], Det)
    ]
    constant = formula.xreplace(dict.fromkeys(statistics, S.Zero))
    slopes = [formula.xreplace({y: S(int(x is y)) for y in statistics}) - constant for x in statistics]
    kernel = sympy.Add(*(sympy.expand(slope) * x for slope, x in zip(slopes, statistics, strict=True)))
    return constant, kernel, (n, p, value, *distribution.args)
