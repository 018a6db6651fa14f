"""Expectations, variances and probabilities at a point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

from flint import arb, arb_mat
from sympy import Add, Basic, Mul, S, Tuple
from sympy.core.symbol import Str

from lemmata.conditioning.posterior import conditioned
from lemmata.distributions import InverseWishart, MatrixBeta, MatrixT, Normal, Wishart
from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import (
    Entry,
    Identity,
    Matrix,
    MatrixPower,
    MatrixProduct,
    MatrixSum,
    MatrixSymbol,
    ScalarMultiple,
    Trace,
    Transpose,
    Zeros,
)
from lemmata.language.node import find_nodes, get_symbols, replace_nodes, walk_tree
from lemmata.language.nodes import Pinv, Rank
from lemmata.language.probability import (
    Expectation,
    ProbabilityOperator,
    RandomVariable,
    find_random_variables,
)
from lemmata.language.statements import Distributed, Statement
from lemmata.language.substitution import expand_definitions
from lemmata.moments.polynomial import Polynomial
from lemmata.moments.polynomial_expectation import Averaging
from lemmata.moments.polynomial_functions import Stuck
from lemmata.moments.polynomial_translator import Expansion
from lemmata.moments.standard_matrices import Moves, diagonalising, remedy
from lemmata.quadrature.double_exponential import Doubtful
from lemmata.quadrature.rational_functions import noise

_MOST_MOVES = 20


def expectation(node: Any, evaluator: Evaluator, facts: Sequence[Statement], mean: Averaging) -> arb_mat:
    """Balls that hold the error of quadrature. An entry that cancels to within that is centred on 0."""
    polynomial = _first(_forms(node, evaluator, facts), mean)
    floor = noise() * sum((abs(number) for number, _, _ in polynomial), arb(0))
    entries = (x if abs(x) > floor else arb(0, x.abs_upper()) for x in polynomial.dense().entries())
    return arb_mat(*polynomial.shape, [x + arb(0, floor) for x in entries])


def _first(forms: list[Callable[[], tuple[Any, Evaluator] | None]], mean: Averaging) -> Polynomial:
    """From the first form that is within reach."""
    failure = UnsupportedError("has a conditional law that is not known")
    for form in forms:
        try:
            if found := form():
                return _averaged(*found, mean)
        except Doubtful:
            raise
        except UnsupportedError as error:
            failure = error
        except UndefinedValueError:
            # A conditional mean may be integrable though what it is the mean of is not.
            if form is not forms[-1]:
                raise
    raise failure


def _averaged(node: Any, evaluator: Evaluator, mean: Averaging) -> Polynomial:
    moves: Moves = {}
    for _ in range(_MOST_MOVES):
        expansion = Expansion(evaluator, moves, mean)
        try:
            average = expansion.average(node)
            if any(mean(step).terms for step in expansion.algebra.undefined):
                raise Doubtful("may divide by 0, or take a root, a logarithm or a scale of what is negative")
            return average
        except Stuck as stuck:
            if reversed_ := next(_reversals(node, expansion, stuck.polynomial), None):
                node, moves = reversed_, {}
            elif move := stuck.adds and diagonalising(stuck.polynomial) or remedy(stuck.polynomial):
                moves = moves | move
            else:
                break
    raise UnsupportedError("is not a function that quadrature reaches")


def _forms(
    node: Any, evaluator: Evaluator, facts: Sequence[Statement]
) -> list[Callable[[], tuple[Any, Evaluator] | None]]:
    """Ways to use `on` up. Each gives a node and a walker whose point leaves out what is to be averaged."""
    inside, on = (
        node.args[0],
        [expand_definitions(each) for each in node.args[1] if find_random_variables(each)],
    )

    def fixing(values: Point) -> Evaluator:
        point = {
            symbol: value
            for symbol, value in evaluator.point.items()
            if not isinstance(symbol, RandomVariable)
        }
        return Evaluator(evaluator.number_system, {**point, **values}, evaluator.integrator)

    def on_ancestors() -> tuple[Any, Evaluator] | None:
        ancestry = find_random_variables(*on)
        return (node, fixing({s: evaluator(s) for s in ancestry})) if set(ancestry) <= set(on) else None

    def by_conjugacy() -> tuple[Any, Evaluator] | None:
        if on_ancestors():
            return None
        (matrix,), inner = conditioned([inside], node.args[1], evaluator)
        return type(node)(matrix, Tuple()), fixing(
            {s: v for s, v in inner.point.items() if s not in evaluator.point}
        )

    def from_facts() -> tuple[Any, Evaluator] | None:
        if find_nodes(ProbabilityOperator, inside):
            return None
        known = {each: MatrixSymbol(Str(f"given {k}"), *each.shape, Tuple()) for k, each in enumerate(on)}
        values = {letter: evaluator(each) for each, letter in known.items()}
        laws = [
            expand_definitions(fact)
            for fact in facts
            if isinstance(fact, Distributed) and isinstance(fact.distribution, Distribution)
        ]
        fresh: list[Basic] = []
        while fact := next(
            (
                x
                for x in laws
                if {*x.on} == {*known} and x.expr not in known and _occurs(x.expr, inside, laws)
            ),
            None,
        ):
            fresh.append(RandomVariable(Str(str(fact.expr)), replace_nodes(fact.distribution, known)))
            known[fact.expr] = fresh[-1]
        matrix = replace_nodes(expand_definitions(inside), known)
        return (
            (type(node)(matrix, Tuple()), fixing(values))
            if fresh and {*find_random_variables(matrix)} <= {*fresh}
            else None
        )

    def by_the_tower() -> tuple[Any, Evaluator] | None:
        plain = (
            _unconditioned(expand_definitions(inside)) if isinstance(node, Expectation) and not on else None
        )
        return (
            (Expectation(plain, Tuple()), fixing({}))
            if plain not in (None, expand_definitions(inside))
            else None
        )

    return [on_ancestors, by_conjugacy, from_facts, by_the_tower]


def _unconditioned(expr: Basic) -> Any:
    """With each conditional mean in which it is linear replaced by what that is the mean of."""
    if isinstance(expr, Expectation) and find_random_variables(expr.args[1]):
        return _unconditioned(expr.args[0])
    if isinstance(expr, MatrixSum | Add | Entry | Trace | Transpose):
        return expr.func(*map(_unconditioned, expr.args))
    if (
        isinstance(expr, MatrixProduct | ScalarMultiple | Mul)
        and sum(bool(find_random_variables(arg)) for arg in expr.args) == 1
    ):
        return expr.func(*map(_unconditioned, expr.args))
    return expr


def _occurs(expr: Basic, inside: Basic, laws: list[Distributed]) -> bool:
    """Whether the law of `expr` can serve: it is in the integrand, or another law is conditional on it."""
    return expr in walk_tree(expand_definitions(inside)) or any(expr in law.on for law in laws)


def _reversals(node: Any, expansion: Expansion, stuck: Polynomial) -> Iterator[Any]:
    """The node with two of its symbols drawn in another order.

    Two Wisharts become their sum and then a matrix beta. A normal Z whose covariance Σ is inverse Wishart
    becomes a matrix t, and then Σ given Z.
    """
    found = {
        s.name.rstrip("abc") for _, monomial, word in stuck for s in stuck.algebra.sources(monomial, word)
    }
    involved = [symbol for symbol, name in expansion.names.items() if name in found]
    for first, second in combinations([s for s in involved if isinstance(s.distribution, Wishart)], 2):
        if expand_definitions(first.distribution.scale) == expand_definitions(second.distribution.scale):
            total = RandomVariable(
                Str(f"{first} + {second}"),
                Wishart.from_args(first.distribution.nu + second.distribution.nu, first.distribution.scale),
            )
            share = RandomVariable(
                first.args[0], MatrixBeta.from_args(first.distribution.nu, second.distribution.nu, total)
            )
            yield replace_nodes(
                node,
                {first: share, second: MatrixSum(total, ScalarMultiple(S.NegativeOne, share))},
            )
    for child in (symbol for symbol in involved if isinstance(symbol.distribution, Normal)):
        mean, *covariances = map(expand_definitions, child.distribution.args)
        for side, parent in enumerate(covariances):
            other = covariances[1 - side]
            if (
                parent in involved
                and isinstance(parent.distribution, InverseWishart)
                and parent not in get_symbols(mean) | get_symbols(other)
            ):
                delta, scale = parent.distribution.args
                residual = RandomVariable(
                    child.args[0], MatrixT.from_args(delta, *((other, scale) if side else (scale, other)))
                )
                rows: Matrix = residual if side else Transpose(residual)
                precision, count = _precision(other, expansion.evaluator)
                gain = MatrixProduct(Transpose(rows), precision, rows)
                posterior = RandomVariable(
                    parent.args[0], InverseWishart.from_args(delta + count, MatrixSum(scale, gain))
                )
                value = residual if isinstance(mean, Zeros) else MatrixSum(mean, residual)
                yield replace_nodes(node, {child: value, parent: posterior})


def _precision(covariance: Matrix, evaluator: Evaluator) -> tuple[Matrix, Any]:
    """Its inverse and its size; or, if it is fixed and singular, its pseudo-inverse and its rank."""
    if not (isinstance(covariance, Identity) or find_random_variables(covariance)):
        with suppress(UnsupportedError):
            if (rank := int(evaluator(Rank(covariance)))) < evaluator.evaluate_integer(covariance.rows):
                return Pinv(covariance), rank
    return MatrixPower(covariance, S.NegativeOne), covariance.rows
