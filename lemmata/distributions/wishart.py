"""The Wishart distribution."""

from __future__ import annotations

from sympy import Expr, log, pi
from sympy.logic.boolalg import Boolean

from lemmata.distributions.backend import BoundContext, SampleContext
from lemmata.distributions.chi_square_bounds import bound_chi_square, bound_inverse_wishart
from lemmata.distributions.density_terms import (
    inverse,
    log_gram_volume,
    logdet,
)
from lemmata.distributions.families import (
    NU,
    SCALE,
    SemidefiniteDistribution,
    build_wishart_constraint,
    draw_wishart_factor,
)
from lemmata.evaluation.evaluator import NodeValue
from lemmata.language.matrices import (
    Matrix,
    MatrixProduct,
    Operand,
    Trace,
)
from lemmata.language.printing import Notation
from lemmata.language.probability import RandomVariable


class Wishart(SemidefiniteDistribution):
    """Z'Z for `nu` independent normal rows with covariance `scale`. With `scale=1` it is chi-square.

    `nu` is an integer, or above the size less 1.
    """

    serial_tag = "Wishart"
    notation = Notation("Wishart({}; {})", r"\mathcal{{W}}\left({}; {}\right)")
    parameter_specs = (NU, SCALE)
    rank_parameters = ("nu",)
    nu: Expr

    def __init__(self, *, nu: Operand, scale: Operand) -> None: ...

    def get_constraints(self) -> list[Boolean]:
        return [build_wishart_constraint(self.nu, self.scale.rows)]

    def build_singular_log_density(self, value: Matrix, singular_parameter: str) -> Expr:
        distance = Trace(MatrixProduct(inverse(self.scale), value))
        normalizer = self.nu * (self.scale.rows * log(2 * pi) + logdet(self.scale))
        return log_gram_volume(value, self.nu, singular_parameter == "nu") - (normalizer + distance) / 2

    def draw_samples(self, context: SampleContext, variable: RandomVariable) -> NodeValue:
        size = context.evaluator.get_shape(variable)[0]
        factors = [*context.factor_scale(self.scale), draw_wishart_factor(context, self.nu, size)]
        return context.build_gram(variable, factors)

    def bound_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        degrees = shape[0] * context.get_constant(self.nu)
        return context.bound_norm(self.scale, order) * bound_chi_square(degrees, order)

    def bound_inverse_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        delta = context.get_constant(self.nu) - shape[0] + 1
        return context.bound_inverse_norm(self.scale, order) * bound_inverse_wishart(shape[0], delta, order)
