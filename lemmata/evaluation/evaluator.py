"""The value of an expression at a point, in any number system. Each node type has one rule."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Generic, TypeAlias, TypeVar

import sympy
from flint import fmpq
from sympy import Basic, Expr, S
from sympy.core.relational import Relational

from lemmata.evaluation.errors import EvaluationError, SingularityError, UnsupportedError
from lemmata.evaluation.number_systems.protocol import NodeValue, NumberSystem
from lemmata.language import matrices as m
from lemmata.language import nodes, probability
from lemmata.language.distributions import Distribution
from lemmata.language.node import Node

SystemT = TypeVar("SystemT", bound=NumberSystem)
#: Each symbol's value: `fmpq` for a size or scalar and `fmpq_mat` for a matrix, or a number system's own.
#: A key may also be an expression, whose value is then not computed.
Point: TypeAlias = Mapping[Basic, NodeValue]
#: The value of a node, from an evaluator for its arguments.
EvaluationRule: TypeAlias = Callable[["Evaluator", Basic], NodeValue]
#: Gives the value of a probability operator, a SymPy `Integral` or an infinite `Sum` or `Product`.
Integrator: TypeAlias = Callable[[Basic, "Evaluator"], NodeValue]
RuleT = TypeVar("RuleT", bound=EvaluationRule)

MAX_TERMS = 100_000
#: By exact type. A node that is not listed has no value.
EVALUATION_RULES: dict[type, EvaluationRule] = {}


def register_evaluation_rule(*node_types: type) -> Callable[[RuleT], RuleT]:
    """A rule that uses only the primitives of `evaluator.number_system` serves every number system."""

    def register(rule: RuleT) -> RuleT:
        EVALUATION_RULES.update(dict.fromkeys(node_types, rule))
        return rule

    return register


class EvaluationHook:
    """Changes how an evaluator works. A later hook wraps the earlier ones."""

    def compute_value(self, rule: EvaluationRule, evaluator: Evaluator, expr: Basic) -> NodeValue:
        return rule(evaluator, expr)

    def adjust_shape(self, matrix: m.Matrix | Distribution, shape: tuple[int, int]) -> tuple[int, int]:
        return shape

    def record_use(self, evaluator: Evaluator, expr: Basic, value: NodeValue) -> None:
        """Called whenever a value is asked for, whether or not it was cached."""


class Evaluator(Generic[SystemT]):
    """Call it with an expression. Each subexpression is computed once."""

    def __init__(
        self,
        number_system: SystemT,
        point: Point,
        integrator: Integrator | None = None,
        hooks: Sequence[EvaluationHook] = (),
    ) -> None:
        self.number_system, self.point, self.integrator, self.hooks = number_system, point, integrator, hooks
        self.cache: dict[Basic, NodeValue] = {}
        self._parent: Evaluator[SystemT] | None = None
        self._rebound_symbols: frozenset[Basic] = frozenset()
        self._rule: EvaluationRule = _apply_rule
        for hook in hooks:
            self._rule = partial(hook.compute_value, self._rule)

    def __call__(self, expr: Basic) -> NodeValue:
        with self.number_system.activate_precision():
            return self.get_value(expr)

    def evaluate_all(self, exprs: Sequence[Basic]) -> list[NodeValue]:
        """If one value does not exist and another is singular, the first is what is raised."""
        with self.number_system.activate_precision():
            return self.get_values(exprs)

    def bind_values(self, values: Point) -> Evaluator[SystemT]:
        """An evaluator with these values changed, which shares the work that they do not affect."""
        child = Evaluator(self.number_system, {**self.point, **values}, self.integrator, self.hooks)
        child._parent, child._rebound_symbols = self, frozenset(values)
        return child

    def evaluate_integer(self, expr: Expr) -> int:
        """The value of a size or an index, which is exact in every number system."""
        if expr.is_Integer:
            return int(expr)
        if expr.is_Symbol and expr in self.point:
            return int(self.point[expr])
        if expr.is_Add or expr.is_Mul and all(arg.is_integer for arg in expr.args):
            with suppress(SingularityError):
                return reduce(
                    operator.add if expr.is_Add else operator.mul, map(self.evaluate_integer, expr.args)
                )
        value = expr.xreplace({s: S(int(self.point[s])) for s in expr.free_symbols if s in self.point})
        if not value.is_Integer:
            raise SingularityError("is not a whole number", expr)
        return int(value)

    def get_shape(self, matrix: m.Matrix | Distribution) -> tuple[int, int]:
        shape = self.evaluate_integer(matrix.shape[0]), self.evaluate_integer(matrix.shape[1])
        if min(shape) < 1:
            raise SingularityError("is empty", matrix)
        for hook in self.hooks:
            shape = hook.adjust_shape(matrix, shape)
        return shape

    def get_value(self, expr: Basic) -> NodeValue:
        """For rules and hooks, which run with the precision already active."""
        if expr not in self.cache:
            if self._parent and isinstance(expr, Node) and self._rebound_symbols.isdisjoint(expr.symbols):
                return self._parent.get_value(expr)
            try:
                self.cache[expr] = self._rule(self, expr)
            except EvaluationError as error:
                error.expr = expr if error.expr is None else error.expr
                self.cache[expr] = error
        value = self.cache[expr]
        if isinstance(value, EvaluationError):
            raise value
        for hook in self.hooks:
            hook.record_use(self, expr, value)
        return value

    def get_values(self, exprs: Sequence[Basic]) -> list[NodeValue]:
        try:
            return [self.get_value(expr) for expr in exprs]
        except SingularityError:
            # A zero denominator must not hide a neighbour that does not exist.
            for expr in exprs:
                with suppress(SingularityError):
                    self.get_value(expr)
            raise


def _apply_rule(evaluator: Evaluator, expr: Basic) -> NodeValue:
    if expr in evaluator.point:
        return evaluator.number_system.convert_value(evaluator.point[expr])
    if rule := EVALUATION_RULES.get(type(expr)):
        return rule(evaluator, expr)
    if isinstance(expr, m.FreeMatrix | sympy.Symbol):
        raise UnsupportedError("has no value")
    if isinstance(expr, Expr) and not isinstance(expr, Node):
        if not expr.args:
            return evaluator.number_system.convert_constant(expr)
        if isinstance(expr, sympy.core.function.Application) and all(isinstance(x, Expr) for x in expr.args):
            return evaluator.number_system.apply_function(type(expr), evaluator.get_values(expr.args))
    raise UnsupportedError(f"is unsupported: {type(expr).__name__} has no evaluation rule")


def _register_primitive(
    node_type: type, get_primitive: Callable[[NumberSystem], Callable[..., NodeValue]]
) -> None:
    """For a node whose value is one primitive, applied to the values of its arguments."""

    @register_evaluation_rule(node_type)
    def apply_primitive(evaluator: Evaluator, expr: Basic) -> NodeValue:
        return get_primitive(evaluator.number_system)(*evaluator.get_values(expr.args))


_register_primitive(m.ScalarMultiple, lambda system: system.scale_matrix)
_register_primitive(m.Transpose, lambda system: system.transpose)
_register_primitive(m.Entry, lambda system: system.get_entry)
_register_primitive(m.Trace, lambda system: system.trace)
_register_primitive(m.Det, lambda system: system.det)
_register_primitive(nodes.Pinv, lambda system: system.pinv)
_register_primitive(nodes.Kron, lambda system: system.kron)
_register_primitive(nodes.Vec, lambda system: system.vec)
_register_primitive(nodes.Diag, lambda system: system.diag)
_register_primitive(nodes.Cholesky, lambda system: system.cholesky)
_register_primitive(nodes.Rank, lambda system: system.rank)
_register_primitive(nodes.EigMax, lambda system: system.eigmax)
_register_primitive(nodes.EigMin, lambda system: system.eigmin)
_register_primitive(sympy.Pow, lambda system: system.power)


# ---------------------------------------------------------------- matrices


@register_evaluation_rule(m.MatrixSum, sympy.Add)
def _evaluate_sum(evaluator: Evaluator, expr: Basic) -> NodeValue:
    return evaluator.number_system.add(evaluator.get_values(expr.args))


@register_evaluation_rule(m.MatrixProduct)
def _evaluate_matrix_product(evaluator: Evaluator, product: m.MatrixProduct) -> NodeValue:
    return evaluator.number_system.multiply_matrices(evaluator.get_values(product.factors))


@register_evaluation_rule(m.MatrixPower)
def _evaluate_matrix_power(evaluator: Evaluator, power: m.MatrixPower) -> NodeValue:
    system, base, exponent = evaluator.number_system, power.base, power.exponent
    if exponent == S.Half:
        return system.root(evaluator.get_value(base))
    if exponent.q == 2:
        return evaluator.get_value(m.MatrixPower(m.MatrixPower(base, S.Half), 2 * exponent))
    if exponent == -1:
        return system.inverse(evaluator.get_value(base))
    factor = evaluator.get_value(base if exponent >= 0 else m.MatrixPower(base, S.NegativeOne))
    return system.multiply_matrices(
        [factor] * abs(exponent.p) or [evaluator.get_value(m.Identity(base.rows))]
    )


@register_evaluation_rule(nodes.Definition, m.ScalarWrapper)
def _evaluate_alias(evaluator: Evaluator, alias: nodes.Definition | m.ScalarWrapper) -> NodeValue:
    return evaluator.get_value(alias.value)


@register_evaluation_rule(m.Identity)
def _evaluate_identity(evaluator: Evaluator, identity: m.Identity) -> NodeValue:
    return evaluator.number_system.build_identity(evaluator.get_shape(identity)[0])


@register_evaluation_rule(m.Zeros, m.Ones)
def _evaluate_constant_matrix(evaluator: Evaluator, matrix: m.ConstantMatrix) -> NodeValue:
    return evaluator.number_system.build_filled(*evaluator.get_shape(matrix), int(isinstance(matrix, m.Ones)))


@register_evaluation_rule(m.BlockMatrix)
def _evaluate_blocks(evaluator: Evaluator, matrix: m.BlockMatrix) -> NodeValue:
    evaluator.get_values([block for row in matrix.block_rows for block in row])
    return evaluator.number_system.build_blocks([evaluator.get_values(row) for row in matrix.block_rows])


@register_evaluation_rule(m.Slice)
def _evaluate_slice(evaluator: Evaluator, block: m.Slice) -> NodeValue:
    bounds = evaluate_slice_bounds(evaluator, block)
    return evaluator.number_system.slice_matrix(evaluator.get_value(block.matrix), *bounds)


def evaluate_slice_bounds(evaluator: Evaluator, block: m.Slice) -> list[int]:
    """The first row, the row past the last, and the same for the columns."""
    bounds = []
    for (start, stop), length in zip(block.ranges, block.matrix.shape, strict=True):
        bounds += [evaluator.evaluate_integer(start), evaluator.evaluate_integer(stop)]
        if not 0 <= bounds[-2] < bounds[-1] <= evaluator.evaluate_integer(length):
            raise SingularityError("is out of range")
    return bounds


@register_evaluation_rule(nodes.FunctionMatrix)
def _evaluate_table(evaluator: Evaluator, table: nodes.FunctionMatrix) -> NodeValue:
    rows, cols = evaluator.get_shape(table)
    if rows * cols > MAX_TERMS:
        raise UnsupportedError(f"has more than {MAX_TERMS:,} entries")

    def evaluate_entry(i: int, j: int) -> NodeValue:
        return evaluator.bind_values({table.row_index: fmpq(i), table.column_index: fmpq(j)}).get_value(
            table.entry
        )

    return evaluator.number_system.build_matrix(
        [[evaluate_entry(i, j) for j in range(cols)] for i in range(rows)]
    )


@register_evaluation_rule(nodes.ExternalCall)
def _evaluate_call(evaluator: Evaluator, call: nodes.ExternalCall) -> NodeValue:
    inputs = evaluator.get_values([*map(m.unwrap_scalar, call.inputs)])
    return evaluator.number_system.call_procedure(call.procedure.function, inputs, evaluator.get_shape(call))


# ---------------------------------------------------------------- scalars


@register_evaluation_rule(sympy.Mul)
def _evaluate_product(evaluator: Evaluator, product: sympy.Mul) -> NodeValue:
    return reduce(operator.mul, evaluator.get_values(product.args))


@register_evaluation_rule(m.GuardedValue)
def _evaluate_guarded(evaluator: Evaluator, guarded: m.GuardedValue) -> NodeValue:
    return evaluator.get_values([guarded.value, *guarded.guards])[0]


@register_evaluation_rule(sympy.log)
def _evaluate_log(evaluator: Evaluator, logarithm: sympy.log) -> NodeValue:
    (argument,) = logarithm.args
    if isinstance(argument, m.Det):
        return evaluator.number_system.logdet(evaluator.get_value(argument.matrix))
    return evaluator.number_system.apply_function(sympy.log, [evaluator.get_value(argument)])


@register_evaluation_rule(
    probability.Expectation,
    probability.Variance,
    probability.Probability,
    probability.Density,
    sympy.Integral,
)
def _evaluate_integral(evaluator: Evaluator, expr: Basic) -> NodeValue:
    if evaluator.integrator is None:
        raise UnsupportedError("needs integration")
    return evaluator.integrator(expr, evaluator)


@register_evaluation_rule(sympy.Sum, sympy.Product)
def _evaluate_series(evaluator: Evaluator, series: sympy.Sum | sympy.Product) -> NodeValue:
    *inner_limits, (index, first, last) = series.limits
    if first.is_infinite or last.is_infinite:
        return _evaluate_integral(evaluator, series)
    start, stop = evaluator.evaluate_integer(first), evaluator.evaluate_integer(last) + 1
    if stop - start > MAX_TERMS:
        return _evaluate_integral(evaluator, series)
    if stop < start:
        raise SingularityError("runs backwards")
    term = series.func(series.function, *inner_limits) if inner_limits else series.function
    terms = (evaluator.bind_values({index: fmpq(k)}).get_value(term) for k in range(start, stop))
    if isinstance(series, sympy.Sum):
        return evaluator.number_system.add([evaluator.get_value(S.Zero), *terms])
    return reduce(operator.mul, terms, evaluator.get_value(S.One))


@register_evaluation_rule(sympy.Piecewise)
def _evaluate_piecewise(evaluator: Evaluator, piecewise: sympy.Piecewise) -> NodeValue:
    conditions: list[NodeValue] = []
    choices: list[NodeValue] = []
    for choice, condition in piecewise.args:
        holds = evaluator.get_value(condition)
        if holds is True and not conditions:
            return evaluator.get_value(choice)
        if holds is not False:
            conditions.append(holds)
            choices.append(evaluator.get_value(choice))
    if not conditions:
        raise SingularityError("has no case that applies")
    return evaluator.number_system.select_branches(conditions, choices)


# ---------------------------------------------------------------- truth values


@register_evaluation_rule(type(S.true), type(S.false))
def _evaluate_boolean(evaluator: Evaluator, atom: Basic) -> bool:
    return bool(atom)


@register_evaluation_rule(sympy.Eq, sympy.Ne, sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge)
def _evaluate_relation(evaluator: Evaluator, relation: Relational) -> NodeValue:
    return evaluator.number_system.test_relation(relation.rel_op, *evaluator.get_values(relation.args))


@register_evaluation_rule(sympy.And, sympy.Or)
def _evaluate_connective(evaluator: Evaluator, expr: sympy.And | sympy.Or) -> NodeValue:
    return reduce(
        operator.and_ if isinstance(expr, sympy.And) else operator.or_, evaluator.get_values(expr.args)
    )


@register_evaluation_rule(sympy.Not)
def _evaluate_negation(evaluator: Evaluator, negation: sympy.Not) -> NodeValue:
    return evaluator.get_value(negation.args[0]) ^ True


@register_evaluation_rule(sympy.ITE)
def _evaluate_conditional(evaluator: Evaluator, conditional: sympy.ITE) -> NodeValue:
    return evaluator.get_value(conditional.to_nnf(simplify=False))
