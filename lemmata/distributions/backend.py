"""The optional rules of a distribution. A check that needs one that is missing is unsupported."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn, Protocol, Self

from flint import fmpq_mat
from sympy import Basic, Expr

from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, NodeValue
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import Matrix
from lemmata.language.probability import RandomVariable

#: From an expression and an order k, a bound on (E size^k)^(1/k).
BoundFunction = Callable[[Basic, float], float]


class VariateSource(Protocol):
    """Standard variates, as values of the sampler's number system."""

    def draw_normal(self, rows: int, cols: int) -> NodeValue:
        """A matrix of standard normal entries."""

    def draw_log_chi(self, degrees: NodeValue) -> NodeValue:
        """The logarithm of a chi variate, which does not underflow."""

    def draw_triangle(self, size: int, first: NodeValue, step: int) -> NodeValue:
        """Normal below the diagonal, and chi on `first + step * j` degrees of freedom on it."""


class SampleContext(Protocol):
    """What a distribution draws with. Its arithmetic has to go through the evaluator's number system."""

    evaluator: Evaluator

    @property
    def variates(self) -> VariateSource: ...

    def factor_scale(self, scale: Matrix) -> list[NodeValue]:
        """A square F with F F' = scale, in a list that is empty for the identity."""

    def build_gram(self, variable: RandomVariable, factors: Sequence[NodeValue]) -> NodeValue:
        """F F' for the product F of the factors, which is kept for when the variable is itself a scale."""


class SupportGenerator(Protocol):
    """Makes exact `rows` × `cols` matrices."""

    rows: int
    cols: int

    def resize(self, rows: int, cols: int) -> Self: ...
    def generate_generic(self) -> fmpq_mat: ...
    def generate_definite(self) -> fmpq_mat: ...
    def generate_zero(self) -> fmpq_mat: ...


class BoundContext(Protocol):
    """Bounds on the moments of a distribution's parameters. Infinity means that none is known."""

    #: For the largest singular value, and for the reciprocal of the least.
    bound_norm: BoundFunction
    bound_inverse_norm: BoundFunction

    def bound_product(self, factors: Sequence[Basic], bound: BoundFunction, order: float) -> float: ...

    def get_constant(self, expr: Basic) -> float:
        """The value of a scalar, or NaN if it is random."""


class DistributionBackend:
    """A mixin for a `Distribution`, which overrides the rules that it has."""

    def build_log_density(self, value: Matrix) -> Expr:
        """For a `value` in the support. A symmetric matrix has its density over its upper triangle."""
        self._refuse_rule("build_log_density")

    def draw_samples(self, context: SampleContext, variable: RandomVariable) -> NodeValue:
        """Values of `variable`, as a matrix. The constraints have been checked."""
        self._refuse_rule("draw_samples")

    def generate_support_value(self, evaluator: Evaluator, generator: SupportGenerator) -> fmpq_mat:
        """A generic exact value in the support, for statements that hold almost surely."""
        self._refuse_rule("generate_support_value")

    def perturb_support_value(
        self, evaluator: Evaluator, value: fmpq_mat, step: fmpq_mat, fresh: fmpq_mat
    ) -> fmpq_mat:
        """A generic value in the support: one within about `step` of `value`, or else `fresh`."""
        return fresh

    def is_scalable(self, evaluator: Evaluator, value: fmpq_mat) -> bool:
        """Whether every positive multiple of `value` is known to be a generic value in the support."""
        return False

    def bound_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        """A bound on (E s^order)^(1/order) for the largest singular value s. A simulated mean needs it."""
        self._refuse_rule("bound_moment")

    def bound_inverse_moment(self, context: BoundContext, shape: tuple[int, int], order: float) -> float:
        """The same for 1 / s, where s is the least singular value of a block of this shape.

        A block of a semidefinite matrix is a principal one.
        """
        self._refuse_rule("bound_inverse_moment")

    def list_tail_indices(self) -> list[Expr]:
        """Functions of the parameters that are small where moments stop existing. They are tried there."""
        return []

    def _refuse_rule(self, name: str) -> NoReturn:
        raise UnsupportedError(f"is unsupported: {type(self).__name__} has no rule {name}")


def get_backend(distribution: Distribution) -> DistributionBackend:
    if not isinstance(distribution, DistributionBackend):
        raise UnsupportedError(f"is unsupported: {type(distribution).__name__} has no backend", distribution)
    return distribution
