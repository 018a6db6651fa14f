"""The matrix F distribution."""

from __future__ import annotations

from sympy import Expr
from sympy.logic.boolalg import Boolean

from lemmata.distributions.backend import BoundContext, SampleContext
from lemmata.distributions.chi_square_bounds import bound_chi_square, bound_inverse_wishart
from lemmata.distributions.density_terms import (
    build_log_t_density,
    log_gram_volume,
)
from lemmata.distributions.families import (
    DELTA,
    NU,
    SCALE,
    SemidefiniteDistribution,
    build_wishart_constraint,
    draw_inverse_wishart_factor,
    draw_wishart_factor,
)
from lemmata.evaluation.evaluator import NodeValue
from lemmata.language.matrices import (
    Matrix,
    Operand,
)
from lemmata.language.printing import Notation
from lemmata.language.probability import RandomVariable


class MatrixF(SemidefiniteDistribution):
    """Wishart(`nu`, Phi), where Phi is InverseWishart(`delta`, `scale`)."""

    serial_tag = "MatrixF"
    notation = Notation("MatrixF({}, {}; {})", r"\mathcal{{F}}\left({}, {}; {}\right)")
    parameter_specs = (NU, DELTA, SCALE)
    rank_parameters = ("nu",)
    nu: Expr
    delta: Expr

    def __init__(self, *, nu: Operand, delta: Operand, scale: Operand) -> None: ...

    def get_constraints(self) -> list[Boolean]:
        return [self.delta > 0, build_wishart_constraint(self.nu, self.scale.rows)]

    def list_tail_indices(self) -> list[Expr]:
        return [*super().list_tail_indices(), self.delta]

    def build_singular_log_density(self, value: Matrix, singular_parameter: str) -> Expr:
        volume = log_gram_volume(value, self.nu, singular_parameter == "nu")
        return volume + build_log_t_density(value, self.nu, self.delta, self.scale)

    def draw_samples(self, context: SampleContext, variable: RandomVariable) -> NodeValue:
        size, scale_factor = context.evaluator.get_shape(variable)[0], context.factor_scale(self.scale)
        mixing = draw_inverse_wishart_factor(context, self.delta, size)
        return context.build_gram(
            variable, [*scale_factor, mixing, draw_wishart_factor(context, self.nu, size)]
        )

    def bound_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        size, nu, delta = shape[0], context.get_constant(self.nu), context.get_constant(self.delta)
        standard = bound_chi_square(size * nu, order) * bound_inverse_wishart(size, delta, order)
        return context.bound_norm(self.scale, order) * standard

    def bound_inverse_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        size, nu, delta = shape[0], context.get_constant(self.nu), context.get_constant(self.delta)
        mixing = bound_chi_square(size * (delta + size - 1), order)
        standard = bound_inverse_wishart(size, nu - size + 1, order) * mixing
        return context.bound_inverse_norm(self.scale, order) * standard
