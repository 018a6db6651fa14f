"""A limit as a formula in one index, and the values of its other symbols at which it is tried."""

from __future__ import annotations

import json
import zlib
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import prod
from typing import Any

import mpmath
import sympy
from flint import fmpq
from sympy import Basic, Rational, Tuple

from lemmata import generation
from lemmata.checkers.limits.perturbed_system import Far, PerturbationHook
from lemmata.checkers.limits.phases import find_phases, may_alternate
from lemmata.evaluation.dimension_reduction import DimensionReduction, create_reduced_evaluator
from lemmata.evaluation.errors import EvaluationError, SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import get_magnitude, to_mpf
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.generation import boundary_values
from lemmata.generation.domain import Space
from lemmata.generation.scalar_solver import Range
from lemmata.language import preconditions
from lemmata.language.claims import Goal
from lemmata.language.matrices import Matrix, MatrixSymbol, as_matrix, unwrap_scalar
from lemmata.language.node import find_nodes, get_symbols, walk_tree
from lemmata.language.nodes import ExternalCall, FunctionMatrix
from lemmata.language.probability import ProbabilityOperator, RandomVariable, find_observed_variables
from lemmata.language.scalars import Dim
from lemmata.language.statements import AsymptoticStatement, Chain, Equal, Less
from lemmata.language.substitution import substitute
from lemmata.language.verdicts import Values

#: How many points are looked at for each that has to meet the hypotheses about the index.
_CANDIDATES = 8
#: The most points that are tried past thresholds.
OUTPOSTS = 8
#: The highest power of the other symbols that one symbol of a joint limit is taken as.
_MAX_PATH_POWER = 200


@dataclass(frozen=True, eq=False)
class Sequence:
    """A limit problem with every symbol of `along` but the index written out."""

    VACUOUS = (
        "no point was found at which the hypotheses hold eventually; if there is none, they prove nothing"
    )

    problem: Goal
    index: Basic
    #: The expression, and its limit or its rate.
    expr: Matrix
    target: Any
    hypotheses: tuple[Basic, ...]
    #: What was written out.
    along: dict[Basic, Basic]
    #: The sides as stated. Points give values to their symbols, even if the sides are then restated.
    stated: tuple[Basic, ...]

    @property
    def diverges(self) -> bool:
        """Whether the limit is infinite."""
        return isinstance(self.target, Matrix) and unwrap_scalar(self.target) in (sympy.oo, -sympy.oo)

    @property
    def path(self) -> str:
        """How the symbols that go to infinity do so."""
        stated = self.problem.statement.along  # type: ignore[attr-defined]
        return ", ".join(f"{s} = {value}" for s, value in self.along.items() if stated[s] is sympy.oo)

    @cached_property
    def space(self) -> Space:
        """The symbols other than the index, and the hypotheses that do not mention it."""
        return Space(self._steady_problem, drawn=())

    @cached_property
    def phases(self) -> dict[Basic, sympy.Expr]:
        """Each subexpression that may step or oscillate with the index, with its phase."""
        return find_phases((self.expr, self.target, *self.hypotheses), self.index)

    @cached_property
    def may_alternate(self) -> bool:
        return may_alternate((self.expr, self.target), self.index)

    def seed(self, point: Point) -> tuple[int, int]:
        """It depends on the point alone, so a refutation recurs when its counterexample is pinned."""
        return abs(self.problem.seed), zlib.crc32(json.dumps(serialize_point(point)).encode())

    def points(self, count: int, largest: int = 5) -> list[Point]:
        """Values of the other symbols, at which the hypotheses that mention the index hold eventually."""
        reach = Range(largest, extreme=False)
        candidates = generation.stream(self.space, _CANDIDATES * max(count, 4), self.problem.seed, reach)
        found = list(islice(filter(self._holds_eventually, candidates), max(count, _CANDIDATES)))
        # Equal values and sizes of 1 hide errors, so the point that has fewest of them comes first.
        first = sorted(found, key=_variety, reverse=True)[:1]
        return (first + [point for point in found[1:] if point not in first])[:count]

    def outposts(self, largest: int = 5) -> list[Point]:
        """Points past the formula's thresholds. A true limit may be too slow there, so they only refute."""
        formula, reach = Tuple(self.expr, self.target), Range(largest, extreme=False)
        found = generation.past_thresholds(self.space, formula, self.problem.seed, reach)
        heavy_tailed = self.find_heavy_tailed_points() if find_nodes(ProbabilityOperator, formula) else []
        return [*islice(filter(self._holds_eventually, found), OUTPOSTS), *heavy_tailed]

    def find_heavy_tailed_points(self) -> list[Point]:
        """Points at which the distributions have their fewest degrees of freedom, so a mean may not exist."""

        def find_points(values: Values) -> list[Point]:
            problem = replace(self.problem, pinned={**values, **self.problem.pinned})
            return replace(self, problem=problem).points(1, largest=2)

        pins = list(boundary_values.heaviest_tails(Tuple(self.expr, self.target), self.space, []))
        combined = find_points(dict(ChainMap(*map(dict, pins)))) if pins else []
        return combined or [point for values in pins for point in find_points(values)]

    def is_admissible(self, point: Point) -> bool:
        """Whether `point` meets every hypothesis, eventually for those about the index."""
        return self.space.admits(point) and self._holds_eventually(point)

    def admits(self, point: Point, power: int, offset: Any = 0) -> bool:
        """Whether the hypotheses about the index hold where it is 10**power + offset."""
        at = {**point, self.index: fmpq(10) ** power + offset}
        try:
            return all(self._holds(each, reduction, at, 6 * power) for each, reduction in self._eventual)
        except (SingularityError, UndefinedValueError):
            return False

    def shrink(self, point: Point, fails: Callable[[Point], bool], budget: int) -> Point:
        return generation.shrink(
            self._steady_problem, point, lambda at: self._holds_eventually(at) and fails(at), budget
        )

    def where(self, point: Point) -> str:
        """A phrase that names the point."""
        return f" (at={serialize_point(point)!r})" if point else ""

    def height(self, point: Point) -> int:
        """The most digits in any constant: the sequence may change its ways at an index of that many."""
        evaluator, found = Evaluator(Far(30), point), [self._longest_literal]
        for part in self._constants:
            with suppress(EvaluationError):
                size = to_mpf(get_magnitude(evaluator(part)))
                found.append(min(abs(mpmath.mag(size)) * 3 // 10, 10**6) if size else 0)
        return max(found)

    @cached_property
    def _longest_literal(self) -> int:
        literals = find_nodes(Rational, self.expr, self.target, *self.hypotheses)
        return max((len(str(max(abs(x.p), x.q))) for x in literals), default=0)

    @cached_property
    def _constants(self) -> list[Basic]:
        """The steady scalars and letters that take no integral or procedure."""
        parts = (part for part in self._steady_parts if isinstance(part, sympy.Expr | MatrixSymbol))
        return [
            part
            for part in parts
            if not find_nodes((RandomVariable, ProbabilityOperator, ExternalCall), part)
        ]

    @cached_property
    def _eventual(self) -> list[tuple[Basic, DimensionReduction]]:
        return [
            (each, DimensionReduction([each], self.index))
            for each in self.hypotheses
            if self.index in get_symbols(each)
        ]

    @cached_property
    def _steady_problem(self) -> Goal:
        steady = tuple(each for each in self.hypotheses if self.index not in get_symbols(each))
        return replace(self.problem, statement=Tuple(*self._steady_parts), given=steady)

    @cached_property
    def _steady_parts(self) -> list[Basic]:
        """The subexpressions that do not mention the index, or the index of a sum."""
        roots = *self.stated, *self.hypotheses, self.expr, self.target
        free = frozenset().union(*map(get_symbols, roots)) - {self.index}
        kinds = (sympy.Expr, Matrix)
        return [part for part in walk_tree(*roots) if isinstance(part, kinds) and get_symbols(part) <= free]

    def _holds_eventually(self, point: Point) -> bool:
        exponent = 12 * (1 + min(self.height(point), 256) // 4) if self._eventual else 0
        return self.admits(point, exponent) and self.admits(point, 4 * exponent)

    def _holds(self, hypothesis: Basic, reduction: DimensionReduction, point: Point, digits: int) -> bool:
        number_system = Far(digits)
        evaluator = create_reduced_evaluator(reduction, number_system, point, hooks=[PerturbationHook()])
        if not isinstance(hypothesis, Chain):
            return bool(evaluator(hypothesis))
        with number_system.activate_precision():
            left, right = evaluator.evaluate_all(hypothesis.args)
            slack = number_system.tolerance * max(get_magnitude(left), get_magnitude(right))
            if isinstance(hypothesis, Equal):
                return bool(get_magnitude(right - left) <= slack)
            least = number_system.eigmin(right - left)
            return bool(least > slack if isinstance(hypothesis, Less) else least >= -slack)


def _variety(point: Point) -> int:
    return len({str(value) for value in point.values()} - {"0", "1"})


def sequences(problem: Goal) -> Iterator[Sequence]:
    """One sequence; or, if several symbols go to infinity, one for each of a few ways of going there."""
    statement: AsymptoticStatement = problem.statement  # type: ignore[assignment]
    infinite = [symbol for symbol, value in statement.along.items() if value is sympy.oo]
    if len(infinite) == 1:
        yield _sequence(problem, infinite[0], {s: v for s, v in statement.along.items() if s not in infinite})
        return
    names = {symbol.name for symbol in problem.symbols}
    index = Dim(next(name for k in range(len(names) + 1) if (name := "N" + "'" * k) not in names))
    abreast = {**statement.along, **dict.fromkeys(infinite, index)}
    yield _sequence(problem, index, abreast)
    for fast in infinite:
        for pace in _list_paces(statement, fast, abreast):
            yield _sequence(problem, index, {**abreast, fast: pace})


def _list_paces(statement: AsymptoticStatement, fast: Basic, abreast: dict[Basic, Basic]) -> list[Basic]:
    """What `fast` may be, while every other symbol that goes to infinity is the index."""
    index, sides = abreast[fast], statement.args[:2]
    # This power is above the ratio of any two exponents, so `fast` outruns the others in every term.
    exponents = {each.exp for each in find_nodes(sympy.Pow, *sides) if each.exp.is_Rational}
    power = min(1 + prod(sorted(max(abs(x.p), x.q) for x in exponents)[-2:]), _MAX_PATH_POWER)
    # Along these, a difference such as p - 2 q stays 0.
    others = {symbol: index for symbol, value in abreast.items() if value == index and symbol != fast}
    sums = (x.xreplace(others) for x in find_nodes(sympy.Add, *sides) if get_symbols(x) <= {fast, *others})
    roots = (fast - x / slope for x in sums if (slope := x.diff(fast)).is_Rational and slope)
    cancelling = [x for x in map(sympy.expand, roots) if x.is_integer and x.diff(index).is_positive]
    return [pace for pace in dict.fromkeys([3 * index, index**2, index**power, *cancelling]) if pace != index]


def generate_marginals(problem: Goal) -> Iterator[Sequence]:
    """For each symbol of a joint limit, the sequence in it alone, with the others fixed at a large value."""
    along: dict[Basic, Basic] = problem.statement.along  # type: ignore[attr-defined]
    infinite = {symbol for symbol, value in along.items() if value is sympy.oo}
    for index in sorted(infinite, key=str):
        pinned = {**problem.pinned, **{symbol.name: 10**20 for symbol in infinite - {index}}}
        finite = {symbol: value for symbol, value in along.items() if symbol not in infinite}
        sequence = _sequence(replace(problem, pinned=pinned), index, finite)
        # A fixed side of that length would have to be written out.
        if all(get_symbols(side).isdisjoint(infinite - {index}) for side in _list_sides(sequence)):
            yield sequence


def _list_sides(sequence: Sequence) -> list[Basic]:
    """The sides of its matrices, and the bounds of its sums and products."""
    roots = sequence.expr, sequence.target, *sequence.hypotheses
    bounds = [limit for series in find_nodes((sympy.Sum, sympy.Product), *roots) for limit in series.limits]
    return [*bounds, *(side for matrix in find_nodes(Matrix, *roots) for side in matrix.shape)]


def _sequence(problem: Goal, index: Basic, along: dict[Basic, Basic]) -> Sequence:
    properties = [
        condition for s in along for condition in preconditions.list_property_conditions(s, as_matrix(s))
    ]
    # That a matrix is diagonal is stated entry by entry, which cannot be done for a growing one.
    stated = [
        *problem.given,
        *(condition for condition in properties if not find_nodes(FunctionMatrix, condition)),
    ]
    for _ in along:
        along = {symbol: substitute(value, along) for symbol, value in along.items()}
    if any(not get_symbols(value).isdisjoint(along) for value in along.values()):
        raise UnsupportedError("a sequence in `along` is given in terms of itself")
    expr, target, *hypotheses = (substitute(part, along) for part in (*problem.statement.args[:2], *stated))
    if find_observed_variables(*hypotheses):
        raise UnsupportedError("a hypothesis of a limit cannot be about a random symbol")
    free = get_symbols(expr) | get_symbols(target)
    implied = [
        *preconditions.list_declared_relations(expr, target),
        *preconditions.list_presuppositions(expr, target),
    ]
    hypotheses += [condition for condition in implied if get_symbols(condition) <= free]
    kept = tuple(each for each in dict.fromkeys(hypotheses) if each is not sympy.true)
    return Sequence(problem, index, expr, target, kept, along, (expr, target))
