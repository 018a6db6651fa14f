"""What the rectangular matrix distributions share, and what the semidefinite ones do."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

import sympy
from flint import fmpq_mat
from sympy import Expr
from sympy.logic.boolalg import Boolean

from lemmata.distributions.backend import DistributionBackend, SampleContext, SupportGenerator
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, NodeValue
from lemmata.evaluation.number_systems.multiprecision import MatrixValue, ScalarValue, is_exact
from lemmata.language.distributions import Distribution, ParameterSpec, ParameterType, Support
from lemmata.language.matrices import Matrix, Shape

DELTA, NU = ParameterSpec("delta", ParameterType.SCALAR), ParameterSpec("nu", ParameterType.SCALAR)
SCALE = ParameterSpec("scale", ParameterType.SCALE_MATRIX)


class RectangularDistribution(Distribution, DistributionBackend):
    """A location plus A Z B, where Z has a density, and A A' and B'B are its two scales."""

    def infer_shape(self) -> Shape:
        row_scale, column_scale = self.get_scales().values()
        return row_scale.rows, column_scale.rows

    def get_support(self) -> Support:
        return Support.REAL

    def get_location(self) -> Matrix | None:
        return None

    def transform_standard(self, context: SampleContext, factors: Sequence[NodeValue]) -> NodeValue:
        """A draw, from the factors of one at identity scales."""
        number_system = context.evaluator.number_system
        left, right = (context.factor_scale(scale) for scale in self.get_scales().values())
        value = number_system.multiply_matrices([*left, *factors, *map(number_system.transpose, right)])
        location = self.get_location()
        return value if location is None else context.evaluator(location) + value

    def generate_support_value(self, evaluator: Evaluator, generator: SupportGenerator) -> fmpq_mat:
        left, right = (get_range_matrix(evaluator, scale) for scale in self.get_scales().values())
        return self._get_support_origin(evaluator) + left * generator.generate_generic() * right

    def perturb_support_value(
        self, evaluator: Evaluator, value: fmpq_mat, step: fmpq_mat, fresh: fmpq_mat
    ) -> fmpq_mat:
        left, right = (get_range_projector(evaluator, scale) for scale in self.get_scales().values())
        origin = self._get_support_origin(evaluator)
        return origin + left * (value + step - origin) * right

    def is_scalable(self, evaluator: Evaluator, value: fmpq_mat) -> bool:
        return all(has_full_rank(evaluator, scale) for scale in self.get_scales().values())

    def _get_support_origin(self, evaluator: Evaluator) -> fmpq_mat:
        """The location if a scale is singular, and otherwise 0, which is exact."""
        location = self.get_location()
        if location is None or all(has_full_rank(evaluator, scale) for scale in self.get_scales().values()):
            return fmpq_mat(*evaluator.get_shape(self))
        return require_exact(evaluator(location))


class SemidefiniteDistribution(Distribution, DistributionBackend):
    """F S F', where F F' is the scale and S is semidefinite."""

    #: The degrees of freedom that make the distribution singular if they are integers below its size.
    rank_parameters: ClassVar[tuple[str, ...]]
    scale: Matrix

    def infer_shape(self) -> Shape:
        return self.scale.shape

    def get_support(self) -> Support:
        return Support.SEMIDEFINITE

    def build_singular_log_density(self, value: Matrix, singular_parameter: str) -> Expr:
        """Over the upper triangle's part of the first rows of `value`, which determine the rest."""
        raise NotImplementedError

    def build_log_density(self, value: Matrix) -> Expr:
        return self.build_singular_log_density(value, "")

    def generate_support_value(self, evaluator: Evaluator, generator: SupportGenerator) -> fmpq_mat:
        span = get_range_matrix(evaluator, self.scale)
        rank = min((evaluator(getattr(self, name)) for name in self.rank_parameters), default=generator.rows)
        return span * generate_gram(generator, rank) * span

    def perturb_support_value(
        self, evaluator: Evaluator, value: fmpq_mat, step: fmpq_mat, fresh: fmpq_mat
    ) -> fmpq_mat:
        # A congruence keeps the rank.
        transform = get_range_projector(evaluator, self.scale) * (step**0 + step)
        moved = transform * value * transform.transpose()
        return moved if moved.rank() == fresh.rank() else fresh

    def is_scalable(self, evaluator: Evaluator, value: fmpq_mat) -> bool:
        degrees = (evaluator(getattr(self, name)) for name in self.rank_parameters)
        size = value.nrows()
        return (
            has_full_rank(evaluator, self.scale)
            and value.rank() == size
            and all(x > size - 1 for x in degrees)
        )

    def list_tail_indices(self) -> list[Expr]:
        return [getattr(self, name) - (self.scale.rows - 1) for name in self.rank_parameters]


def build_wishart_constraint(nu: Expr, size: Expr) -> Boolean:
    """Degrees of freedom are an integer, or above the size less 1."""
    if nu.is_integer:
        return nu >= 0
    if size == 1:
        return nu > 0
    return (nu > size - 1) | (sympy.Eq(nu, sympy.floor(nu), evaluate=False) & (nu >= 0))


def draw_wishart_factor(context: SampleContext, nu: Expr, size: int) -> NodeValue:
    """Bartlett's triangular factor."""
    return context.variates.draw_triangle(size, context.evaluator(nu), -1)


def draw_inverse_wishart_factor(context: SampleContext, delta: Expr, size: int) -> NodeValue:
    """A heavy-tailed matrix is never inverted or factored: its factor is drawn directly."""
    triangle = context.variates.draw_triangle(size, context.evaluator(delta), 1)
    return context.evaluator.number_system.invert_lower(triangle)


def generate_gram(generator: SupportGenerator, degrees: ScalarValue) -> fmpq_mat:
    """Semidefinite, with the rank of a Wishart matrix on these degrees of freedom."""
    if degrees > generator.rows - 1:
        return generator.generate_definite()
    if degrees <= 0:
        return generator.generate_zero()
    factor = generator.resize(generator.rows, int(degrees)).generate_generic()
    return factor * factor.transpose()


def has_full_rank(evaluator: Evaluator, scale: Matrix) -> bool:
    with suppress(EvaluationError), evaluator.number_system.activate_precision():
        return bool(evaluator.number_system.rank(value := evaluator(scale)) == value.nrows())
    return False


def get_range_matrix(evaluator: Evaluator, scale: Matrix) -> fmpq_mat:
    """The identity if the scale is definite, and the scale itself otherwise."""
    value = evaluator(scale)
    is_definite = has_full_rank(evaluator, scale)
    return evaluator.number_system.build_identity(value.nrows()) if is_definite else require_exact(value)


def get_range_projector(evaluator: Evaluator, scale: Matrix) -> fmpq_mat:
    span = get_range_matrix(evaluator, scale)
    return span * evaluator.number_system.pinv(span)


def require_exact(value: MatrixValue) -> fmpq_mat:
    if not is_exact(value):
        raise UnsupportedError("has no rational point in its support")
    return value
