"""The matrix normal distribution."""

from __future__ import annotations

from sympy import Expr, log, pi
from sympy.logic.boolalg import Boolean

from lemmata.distributions.backend import BoundContext, SampleContext
from lemmata.distributions.chi_square_bounds import bound_chi_square, bound_inverse_wishart, bound_sum
from lemmata.distributions.density_terms import (
    inverse,
    logdet,
    subtract_matrices,
)
from lemmata.distributions.families import (
    RectangularDistribution,
)
from lemmata.evaluation.evaluator import NodeValue
from lemmata.language.distributions import ParameterSpec, ParameterType
from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    Matrix,
    MatrixProduct,
    Operand,
    Shape,
    Trace,
    Transpose,
    Zeros,
    as_matrix,
    describe_matrix,
    is_zero,
)
from lemmata.language.printing import Notation
from lemmata.language.probability import RandomVariable


class Normal(RectangularDistribution):
    """`mean` + A Z B, where Z has standard normal entries, A A' = `rowcov` and B'B = `colcov`.

    A column with covariance S is `Normal(mean=m, rowcov=S, colcov=1)`. A `mean` of 0 fits any shape.
    """

    serial_tag = "Normal"
    notation = Notation("Normal({}; {}, {})", r"\mathcal{{N}}\left({}; {}, {}\right)")
    parameter_specs = (
        ParameterSpec("mean", ParameterType.MATRIX),
        ParameterSpec("rowcov", ParameterType.SCALE_MATRIX),
        ParameterSpec("colcov", ParameterType.SCALE_MATRIX),
    )
    mean: Matrix
    rowcov: Matrix
    colcov: Matrix

    def __init__(self, *, mean: Operand, rowcov: Operand, colcov: Operand) -> None: ...

    @classmethod
    def normalize_parameters(cls, parameters: dict[str, Operand]) -> dict[str, Operand]:
        if set(parameters) == set(cls.field_names) and is_zero(as_matrix(parameters["mean"])):
            return parameters | {
                "mean": Zeros(*(as_matrix(parameters[x]).rows for x in ("rowcov", "colcov")))
            }
        return parameters

    def infer_shape(self) -> Shape:
        if self.mean.shape != super().infer_shape():
            raise StatementError(
                f"the mean {describe_matrix(self.mean)} does not fit {describe_matrix(self.rowcov)} "
                f"and {describe_matrix(self.colcov)}"
            )
        return self.mean.shape

    def get_constraints(self) -> list[Boolean]:
        return []

    def get_location(self) -> Matrix | None:
        return None if isinstance(self.mean, Zeros) else self.mean

    def build_log_density(self, value: Matrix) -> Expr:
        (n, p), error = self.shape, subtract_matrices(value, self.mean)
        distance = Trace(MatrixProduct(inverse(self.rowcov), error, inverse(self.colcov), Transpose(error)))
        return -(n * p * log(2 * pi) + p * logdet(self.rowcov) + n * logdet(self.colcov) + distance) / 2

    def draw_samples(self, context: SampleContext, variable: RandomVariable) -> NodeValue:
        standard = context.variates.draw_normal(*context.evaluator.get_shape(variable))
        return self.transform_standard(context, [standard])

    def bound_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        scales = context.bound_product([self.rowcov, self.colcov], context.bound_norm, order / 2)
        deviation = (scales * bound_chi_square(shape[0] * shape[1], order / 2)) ** 0.5
        return bound_sum([context.bound_norm(self.mean, order), deviation], order)

    def bound_inverse_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        # A mean only makes the chi-square variates noncentral, and so larger.
        scales = context.bound_product([self.rowcov, self.colcov], context.bound_inverse_norm, order / 2)
        return (scales * bound_inverse_wishart(min(shape), max(shape) - min(shape) + 1, order / 2)) ** 0.5
