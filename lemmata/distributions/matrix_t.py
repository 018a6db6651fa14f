"""The matrix t distribution."""

from __future__ import annotations

from sympy import Expr
from sympy.logic.boolalg import Boolean

from lemmata.distributions.backend import BoundContext, SampleContext
from lemmata.distributions.chi_square_bounds import bound_chi_square, bound_inverse_wishart
from lemmata.distributions.density_terms import (
    build_log_t_density,
    inverse,
    logdet,
)
from lemmata.distributions.families import (
    DELTA,
    RectangularDistribution,
    draw_inverse_wishart_factor,
)
from lemmata.evaluation.evaluator import NodeValue
from lemmata.language.distributions import ParameterSpec, ParameterType
from lemmata.language.matrices import (
    Matrix,
    MatrixProduct,
    Operand,
    Transpose,
)
from lemmata.language.printing import Notation
from lemmata.language.probability import RandomVariable


class MatrixT(RectangularDistribution):
    """Normal(0, `rowscale`, Phi), where Phi is InverseWishart(`delta`, `colscale`)."""

    serial_tag = "MatrixT"
    notation = Notation("MatrixT({}; {}, {})", r"\mathcal{{T}}\left({}; {}, {}\right)")
    parameter_specs = (
        DELTA,
        ParameterSpec("rowscale", ParameterType.SCALE_MATRIX),
        ParameterSpec("colscale", ParameterType.SCALE_MATRIX),
    )
    delta: Expr
    rowscale: Matrix
    colscale: Matrix

    def __init__(self, *, delta: Operand, rowscale: Operand, colscale: Operand) -> None: ...

    def get_constraints(self) -> list[Boolean]:
        return [self.delta > 0]

    def list_tail_indices(self) -> list[Expr]:
        return [self.delta]

    def build_log_density(self, value: Matrix) -> Expr:
        (n, p), gram = self.shape, MatrixProduct(Transpose(value), inverse(self.rowscale), value)
        return build_log_t_density(gram, n, self.delta, self.colscale) - p * logdet(self.rowscale) / 2

    def draw_samples(self, context: SampleContext, variable: RandomVariable) -> NodeValue:
        rows, cols = context.evaluator.get_shape(variable)
        mixing = draw_inverse_wishart_factor(context, self.delta, min(rows, cols))
        normal, transpose = (
            context.variates.draw_normal(rows, cols),
            context.evaluator.number_system.transpose,
        )
        return self.transform_standard(
            context, [mixing, normal] if rows <= cols else [normal, transpose(mixing)]
        )

    def bound_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        scales = context.bound_product([self.rowscale, self.colscale], context.bound_norm, order / 2)
        mixing = bound_inverse_wishart(min(shape), context.get_constant(self.delta), order / 2)
        return (scales * bound_chi_square(shape[0] * shape[1], order / 2) * mixing) ** 0.5

    def bound_inverse_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        size, length = sorted(shape)
        scales = context.bound_product([self.rowscale, self.colscale], context.bound_inverse_norm, order / 2)
        mixing = bound_chi_square(size * (context.get_constant(self.delta) + size - 1), order / 2)
        return (scales * bound_inverse_wishart(size, length - size + 1, order / 2) * mixing) ** 0.5
