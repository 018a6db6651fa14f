"""The matrix beta distribution."""

from __future__ import annotations

import sympy
from flint import fmpq_mat
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from lemmata.distributions.backend import BoundContext, SampleContext, SupportGenerator
from lemmata.distributions.chi_square_bounds import bound_chi_square, bound_inverse_wishart, bound_sum
from lemmata.distributions.density_terms import (
    log_gram_volume,
    subtract_matrices,
)
from lemmata.distributions.families import (
    SCALE,
    SemidefiniteDistribution,
    build_wishart_constraint,
    draw_wishart_factor,
    generate_gram,
    require_exact,
)
from lemmata.evaluation.evaluator import Evaluator, NodeValue
from lemmata.evaluation.number_systems.multiprecision import is_semidefinite
from lemmata.language.distributions import ParameterSpec, ParameterType
from lemmata.language.matrices import (
    Matrix,
    Operand,
)
from lemmata.language.printing import Notation
from lemmata.language.probability import RandomVariable


class MatrixBeta(SemidefiniteDistribution):
    """S1 given S1 + S2 = `scale`, for independent Wishart matrices on `nu1` and `nu2` degrees of freedom."""

    serial_tag = "MatrixBeta"
    notation = Notation("MatrixBeta({}, {}; {})", r"\mathcal{{B}}\left({}, {}; {}\right)")
    parameter_specs = (
        ParameterSpec("nu1", ParameterType.SCALAR),
        ParameterSpec("nu2", ParameterType.SCALAR),
        SCALE,
    )
    rank_parameters = ("nu1", "nu2")
    nu1: Expr
    nu2: Expr

    def __init__(self, *, nu1: Operand, nu2: Operand, scale: Operand) -> None: ...

    def get_constraints(self) -> list[Boolean]:
        size = self.scale.rows
        return [
            *(build_wishart_constraint(nu, size) for nu in (self.nu1, self.nu2)),
            self.nu1 + self.nu2 > size - 1,
        ]

    def build_singular_log_density(self, value: Matrix, singular_parameter: str) -> Expr:
        first = log_gram_volume(value, self.nu1, singular_parameter == "nu1")
        second = log_gram_volume(subtract_matrices(self.scale, value), self.nu2, singular_parameter == "nu2")
        return first + second - log_gram_volume(self.scale, self.nu1 + self.nu2)

    def draw_samples(self, context: SampleContext, variable: RandomVariable) -> NodeValue:
        evaluator, scale_factor = context.evaluator, context.factor_scale(self.scale)
        system, size = evaluator.number_system, evaluator.get_shape(variable)[0]
        if size == 1:
            # From logarithms, since both chi variates may underflow.
            first, second = (context.variates.draw_log_chi(evaluator(nu)) for nu in (self.nu1, self.nu2))
            odds = system.apply_function(sympy.exp, [2 * (second - first)])
            factors = [system.build_matrix([[system.power(1 + odds, evaluator(-S.Half))]])]
        else:
            first, second = (draw_wishart_factor(context, nu, size) for nu in (self.nu1, self.nu2))
            factors = [
                system.inverse(system.factor_semidefinite(system.gram(first) + system.gram(second))),
                first,
            ]
        return context.build_gram(variable, [*scale_factor, *factors])

    def generate_support_value(self, evaluator: Evaluator, generator: SupportGenerator) -> fmpq_mat:
        """K S (S K S + T)^+ S K lies between 0 and K. It has S's rank, and K less it lacks what T lacks."""
        scale, first = require_exact(evaluator(self.scale)), generate_gram(generator, evaluator(self.nu1))
        unit_eigenvalue_count = max(0, scale.rank() - int(evaluator(self.nu2).ceil()))
        second = first * generate_gram(generator, (scale * first).rank() - unit_eigenvalue_count) * first
        return scale * first * evaluator.number_system.pinv(first * scale * first + second) * first * scale

    def perturb_support_value(
        self, evaluator: Evaluator, value: fmpq_mat, step: fmpq_mat, fresh: fmpq_mat
    ) -> fmpq_mat:
        moved, scale = super().perturb_support_value(evaluator, value, step, fresh), evaluator(self.scale)
        return moved if all(is_semidefinite(scale - x, strictly=True) for x in (moved, fresh)) else fresh

    def is_scalable(self, evaluator: Evaluator, value: fmpq_mat) -> bool:
        return False

    def bound_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        return context.bound_norm(self.scale, order)

    def bound_inverse_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        size, nu1, nu2 = shape[0], context.get_constant(self.nu1), context.get_constant(self.nu2)
        odds = bound_inverse_wishart(size, nu1 - size + 1, order) * bound_chi_square(size * nu2, order)
        return context.bound_inverse_norm(self.scale, order) * bound_sum([1, odds], order)
