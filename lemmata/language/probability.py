"""Random symbols, and the expectations, variances, probabilities and densities of expressions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from sympy import Basic, Expr, S, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from lemmata.language.distributions import Distribution
from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    Expression,
    FreeMatrix,
    Matrix,
    Operand,
    ScalarNode,
    Shape,
    as_matrix,
    to_expression,
    wrap_scalar,
)
from lemmata.language.node import find_nodes, walk_tree
from lemmata.language.printing import Notation, Printer
from lemmata.language.scalars import to_size, validate_name
from lemmata.language.traits import WEAKEST_TRAITS, Linearity, build_polynomial_traits

#: No expression, one, or a list of them.
Operands: TypeAlias = "Operand | Sequence[Operand] | None"


class RandomVariable(FreeMatrix):
    """One draw, which is independent of the other random symbols given its parameters."""

    serial_tag = "Random"
    field_names = ("label", "distribution")
    traits = build_polynomial_traits(Linearity.NONLINEAR, is_equivariant=False)
    distribution: Distribution

    def infer_shape(self) -> Shape:
        return self.distribution.shape


class ProbabilityOperator(Matrix):
    """An integral of `operand` over random symbols, given the matrices in `on`. It need not exist."""

    field_names = ("operand", "on")
    traits = WEAKEST_TRAITS
    operand: Basic
    on: Tuple

    def infer_shape(self) -> Shape:
        return S.One, S.One

    def format_with(self, printer: Printer) -> str:
        operands = self.operand if isinstance(self.operand, Tuple) else [self.operand]
        return printer.fill(self.notation, printer.format_list(operands, self.on))


class Expectation(ProbabilityOperator):
    serial_tag = "Expectation"
    notation = Notation("E({})", r"\operatorname{{E}}\left({}\right)")

    def infer_shape(self) -> Shape:
        return self.operand.shape


class Variance(ProbabilityOperator):
    """The covariance matrix of the operand's stacked columns."""

    serial_tag = "Variance"
    notation = Notation("Var({})", r"\operatorname{{Var}}\left({}\right)")

    def infer_shape(self) -> Shape:
        return (to_size(self.operand.rows * self.operand.cols),) * 2


class Probability(ProbabilityOperator):
    """The operand is a SymPy relation, or a combination of them."""

    serial_tag = "Probability"
    notation = Notation("P({})", r"\operatorname{{P}}\left({}\right)")


class Density(ProbabilityOperator):
    """The operand is a Tuple of matrices, whose joint density is taken at their own values."""

    serial_tag = "Density"
    notation = Notation("density({})", r"f\left({}\right)")


def random(name: str, law: Distribution) -> Expression:
    """Declares one draw from the distribution `law`. `name` is LaTeX.

    Distinct random symbols are independent given their parameters.
    """
    if not isinstance(law, Distribution):
        raise StatementError(f"law is a distribution, such as lm.Wishart(...), not {law!r}")
    return wrap_scalar(RandomVariable(Str(validate_name(name)), law))


def E(expr: Operand, on: Operands = ()) -> Expression:
    """The expectation of `expr`, given the expression or list of expressions `on`."""
    return wrap_scalar(Expectation(as_matrix(expr), as_matrix_tuple(on)))


def Var(expr: Operand, on: Operands = ()) -> Expression:
    """The variance of `expr` given `on`. For a matrix, the covariance matrix of its stacked columns."""
    return wrap_scalar(Variance(as_matrix(expr), as_matrix_tuple(on)))


def P(relation: Boolean, on: Operands = ()) -> Expr:
    """The probability given `on` of a `relation` between scalars, such as `(x > 0) & (y > 1)`."""
    event = None if isinstance(relation, bool) else to_expression(relation)
    if not isinstance(event, Boolean) or isinstance(event, ScalarNode):
        raise StatementError(f"P takes a relation such as x > 1 or sympy.Eq(x, 0), not {relation!r}")
    return wrap_scalar(Probability(event, as_matrix_tuple(on)))


def density(expr: Operands, on: Operands = ()) -> Expr:
    """The density given `on` of `expr`, or the joint density of a list, at its own value."""
    return wrap_scalar(Density(as_matrix_tuple(expr), as_matrix_tuple(on)))


def as_matrix_tuple(exprs: Operands) -> Tuple:
    operands = () if exprs is None else exprs if isinstance(exprs, list | tuple | Tuple) else [exprs]
    return Tuple(*map(as_matrix, operands))


def find_random_variables(*exprs: Basic) -> list[RandomVariable]:
    """Those in the expressions and in their parameters, each after those that it depends on."""
    return find_nodes(RandomVariable, *exprs)


def find_observed_variables(*exprs: Basic) -> list[RandomVariable]:
    """The random symbols, with their ancestors, that need a value because no operator averages over them."""
    observed: list[Matrix] = []
    for node in walk_tree(*exprs, stop=(ProbabilityOperator, RandomVariable)):
        if isinstance(node, RandomVariable):
            observed.append(node)
        elif isinstance(node, ProbabilityOperator):
            observed += [*node.on, *(node.operand if isinstance(node, Density) else ())]
    return find_random_variables(*observed)
