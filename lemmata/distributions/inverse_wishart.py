"""The inverse Wishart distribution."""

from __future__ import annotations

from sympy import Expr, log
from sympy.logic.boolalg import Boolean

from lemmata.distributions.backend import BoundContext, SampleContext
from lemmata.distributions.chi_square_bounds import bound_chi_square, bound_inverse_wishart
from lemmata.distributions.density_terms import (
    inverse,
    log_multigamma,
    logdet,
)
from lemmata.distributions.families import (
    DELTA,
    SCALE,
    SemidefiniteDistribution,
    draw_inverse_wishart_factor,
)
from lemmata.evaluation.evaluator import NodeValue
from lemmata.language.matrices import (
    Matrix,
    MatrixProduct,
    Operand,
    Trace,
    as_matrix,
    as_scalar,
)
from lemmata.language.printing import Notation
from lemmata.language.probability import RandomVariable


class InverseWishart(SemidefiniteDistribution):
    """The inverse of a Wishart(`delta` + size - 1, `scale`^-1).

    In place of `delta`, `df` takes the textbook's degrees of freedom, which are `delta` + size - 1.
    """

    serial_tag = "InverseWishart"
    notation = Notation("InverseWishart({}; {})", r"\mathcal{{IW}}\left({}; {}\right)")
    parameter_specs = (DELTA, SCALE)
    rank_parameters = ()
    delta: Expr

    def __init__(
        self, *, delta: Operand | None = None, df: Operand | None = None, scale: Operand
    ) -> None: ...

    @classmethod
    def normalize_parameters(cls, parameters: dict[str, Operand]) -> dict[str, Operand]:
        if set(parameters) != {"df", "scale"}:
            return parameters
        scale = parameters["scale"]
        return {"delta": as_scalar(parameters["df"], "df") - as_matrix(scale).rows + 1, "scale": scale}

    def get_constraints(self) -> list[Boolean]:
        return [self.delta > 0]

    def list_tail_indices(self) -> list[Expr]:
        return [self.delta]

    def build_singular_log_density(self, value: Matrix, singular_parameter: str) -> Expr:
        p = self.scale.rows
        nu, distance = self.delta + p - 1, Trace(MatrixProduct(self.scale, inverse(value)))
        kernel = nu * (logdet(self.scale) - p * log(2)) - (nu + p + 1) * logdet(value) - distance
        return kernel / 2 - log_multigamma(nu / 2, p)

    def draw_samples(self, context: SampleContext, variable: RandomVariable) -> NodeValue:
        size = context.evaluator.get_shape(variable)[0]
        factors = [*context.factor_scale(self.scale), draw_inverse_wishart_factor(context, self.delta, size)]
        return context.build_gram(variable, factors)

    def bound_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        standard = bound_inverse_wishart(shape[0], context.get_constant(self.delta), order)
        return context.bound_norm(self.scale, order) * standard

    def bound_inverse_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        degrees = shape[0] * (context.get_constant(self.delta) + shape[0] - 1)
        return context.bound_inverse_norm(self.scale, order) * bound_chi_square(degrees, order)
