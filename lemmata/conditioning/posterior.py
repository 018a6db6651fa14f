"""Conditional laws in hierarchies of normal, Wishart, inverse Wishart, matrix t and matrix F symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import combinations
from typing import Any

from sympy import Basic, Tuple
from sympy.core.symbol import Str

from lemmata.conditioning.bayesian_network import Hierarchy, Reader
from lemmata.conditioning.identity_testing import Probes, longest_literal
from lemmata.conditioning.observation import joined, observe
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.language.errors import StatementError
from lemmata.language.matrices import Matrix
from lemmata.language.probability import RandomVariable

#: An expression, and the value that it was seen to have.
Observation = tuple[Matrix, Any]


def conditioned(
    exprs: Sequence[Basic], on: Sequence[Matrix], evaluator: Evaluator
) -> tuple[list[Any], Evaluator]:
    """The expressions with `on` used up, and the walker at which to average them.

    Their joint law at the new walker is that of `exprs` given that `on` has its values at `walker`. Their
    random symbols are new, and have the conditional laws. Sizes are numbers, and each part that `on`
    determines is a constant. Raises `OutOfReach` where no conjugate form is found.
    """
    with prepared(exprs, on, evaluator) as (hierarchy, parts, seen):
        hierarchy = given(hierarchy, seen, [_safe(hierarchy, part) for part in parts])
        probes = hierarchy.probes
        done: dict[Basic, Basic] = {}

        def folded(expr: Basic) -> Basic:
            if expr not in done:
                tidy = expr
                if isinstance(expr, Matrix) and probes.mentioned(expr):
                    with suppress(EvaluationError):
                        tidy = probes.tidied(expr)
                rebuilt = tidy not in done and tidy.args
                done[expr] = tidy.func(*map(folded, tidy.args)) if rebuilt else done.get(tidy, tidy)
            return done[expr]

        for variable in hierarchy.ancestry(Tuple(*parts)):
            name = f"{variable.name} {len(evaluator.point)}"
            done[variable] = RandomVariable(Str(name), folded(hierarchy.law(variable)))
        results = [folded(hierarchy.written(part)) for part in parts]
    return results, evaluator.bind_values(probes.constants)


@contextmanager
def prepared(
    exprs: Sequence[Basic], on: Sequence[Matrix], evaluator: Evaluator
) -> Iterator[tuple[Hierarchy, list[Any], list[Observation]]]:
    """The hierarchy behind the expressions, the expressions in its terms, and what `on` is at the walker."""
    literal = longest_literal(*exprs, *on)
    probes = Probes(evaluator.point, 2 * getattr(evaluator.number_system, "digits", 0) + 4 * literal, literal)
    exact = Evaluator(probes.number_system, evaluator.point, lambda average, inner: evaluator(average))
    values = exact.evaluate_all(on)
    with reaching(probes):
        read = Reader(Hierarchy(probes), exact, on)
        seen = [(read(item), value) for item, value in zip(on, values, strict=True)]
        yield read.hierarchy, [read(expr) for expr in exprs], seen


@contextmanager
def reaching(probes: Probes) -> Iterator[None]:
    """Sets the precision. What goes wrong at a probe says nothing of the statement, so it is out of reach."""
    try:
        with probes.number_system.activate_precision():
            yield
    except (EvaluationError, StatementError, RecursionError, ZeroDivisionError) as error:
        raise UnsupportedError(getattr(error, "why", "is too intricate")) from error


def given(hierarchy: Hierarchy, seen: Sequence[Observation], exprs: Sequence[Basic]) -> Hierarchy:
    """The hierarchy given all of `seen` that bears on the expressions."""
    for after, rest in observations(hierarchy, seen):
        if not (rest and linked(after, exprs, [item for item, _ in rest])):
            return after
    raise UnsupportedError("has a conditional law that is not conjugate")


def observations(
    hierarchy: Hierarchy, seen: Sequence[Observation], final: bool = False
) -> Iterator[tuple[Hierarchy, list[Observation]]]:
    """For each order of observing: the hierarchy when no more can be observed, and what is then left."""
    seen = _merged(hierarchy, seen)
    ages = hierarchy.ancestry(*(item for item, _ in seen))

    def urgency(observation: Observation) -> tuple[int, int]:
        item = observation[0]
        return max(map(ages.index, hierarchy.depends(item)), default=-1), -int(item.rows * item.cols)

    stuck = True
    for first in sorted(seen, key=urgency):
        try:
            after = observe(hierarchy, *first, final=final and len(seen) == 1)
        except UnsupportedError:
            continue
        stuck = False
        yield from observations(after, [other for other in seen if other is not first], final)
    if stuck:
        yield hierarchy, list(seen)


def linked(hierarchy: Hierarchy, left: Sequence[Basic], right: Sequence[Basic]) -> bool:
    """Whether the two share an ancestor. If not, they are independent."""
    return not set(hierarchy.ancestry(*left)).isdisjoint(hierarchy.ancestry(*right))


def _merged(hierarchy: Hierarchy, seen: Sequence[Observation]) -> list[Observation]:
    for first, second in combinations(seen, 2):
        for beside in (True, False):
            if (both := joined(hierarchy, first[0], second[0], beside)) is not None:
                values = [[first[1], second[1]]] if beside else [[first[1]], [second[1]]]
                rest = [other for other in seen if other is not first and other is not second]
                return _merged(
                    hierarchy, [(both, hierarchy.probes.number_system.build_blocks(values)), *rest]
                )
    return list(seen)


def _safe(hierarchy: Hierarchy, expr: Basic) -> Basic:
    """The expression; or, if it has no value at a probe, a form in which all of its variables count."""
    try:
        hierarchy.depends(expr)
    except EvaluationError:
        return Tuple(expr)
    return expr
