"""Joint, marginal and conditional densities of expressions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from lemmata.conditioning.bayesian_network import Hierarchy, part
from lemmata.conditioning.bijections import triangle
from lemmata.conditioning.identity_testing import RECTANGULAR
from lemmata.conditioning.observation import Impossible
from lemmata.conditioning.posterior import Observation, given, observations, prepared
from lemmata.conditioning.reparameterization import pieces
from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, build_flint_matrix
from lemmata.language.matrices import Matrix, MatrixPower, MatrixSum, Slice
from lemmata.language.node import find_nodes
from lemmata.language.nodes import Definition
from lemmata.language.probability import Density

#: How many further things to condition on are tried.
_MAX_PIVOTS = 8


def density(node: Density, evaluator: Evaluator) -> Any:
    """Its value, as a 1×1 matrix. A symmetric matrix has its density over its upper triangle."""
    if not isinstance(evaluator.number_system, MultiprecisionSystem):
        raise UnsupportedError("is computed at one point at a time")
    of, on = node.args
    evaluator.evaluate_all(of)
    with prepared(of, on, evaluator) as (hierarchy, parts, seen):
        probes = hierarchy.probes
        values = Evaluator(
            probes.number_system, evaluator.point, lambda average, inner: evaluator(average)
        ).evaluate_all(of)
        hierarchy = given(hierarchy, seen, parts)
        log_density, dimension = joint(hierarchy, list(zip(parts, values, strict=True)))
        complete = dimension == sum(coordinates(hierarchy, each) for each in parts)
        value = probes.number_system.to_ball(log_density).exp()
    if not complete:
        raise UndefinedValueError("does not exist: the law is singular")
    return build_flint_matrix([[evaluator.number_system.to_ball(value)]])


def coordinates(hierarchy: Hierarchy, expr: Matrix) -> int:
    """How many coordinates a density of the expression is over, if it is not singular."""
    value, (rows, cols) = hierarchy.probes.base(hierarchy.written(expr)), map(int, expr.shape)
    return (
        triangle(rows)
        if rows == cols and not hierarchy.probes.differ(value, value.transpose())
        else rows * cols
    )


def joint(
    hierarchy: Hierarchy, seen: Sequence[Observation], hints: set[int] | None = None
) -> tuple[Any, int]:
    """The log density of the observations together, and the number of coordinates that it is over.

    Failing a direct way, it conditions on something more. If the density is the same whatever that is, then
    it is the density without that condition too. `hints` collects the conditions that served, by position, so
    that the next point can try them first.
    """
    probes, items, hints = hierarchy.probes, [item for item, _ in seen], set() if hints is None else hints

    def pivoted(hinted: bool) -> Iterator[tuple[Any, int]]:
        for k, pivot in enumerate(pivots(hierarchy, items) if hints or not hinted else []):
            if (k in hints) == hinted:
                with suppress(UnsupportedError, Impossible):
                    found = (_direct(after, seen) for after in at_each_place(hierarchy, [pivot], items))
                    first = next(found)
                    if all(size == first[1] and not probes.differ(log, first[0]) for log, size in found):
                        hints.add(k)
                        yield first

    for found in pivoted(hinted=True):
        return found
    with suppress(UnsupportedError):
        return _direct(hierarchy, seen)
    for found in pivoted(hinted=False):
        return found
    raise UnsupportedError("has no density that can be found")


def at_each_place(
    hierarchy: Hierarchy, items: Sequence[Matrix], rest: Sequence[Matrix]
) -> Iterator[Hierarchy]:
    """The hierarchy given the items, at enough of their values to show how the rest depends on them."""
    probes, items = hierarchy.probes, [hierarchy.written(item) for item in items]
    laws = [hierarchy.law(variable) for variable in hierarchy.ancestry(*items, *rest)]
    everything = [*items, *map(hierarchy.written, rest), *laws]
    if not probes.is_smooth(*everything):
        raise UnsupportedError("has a kink")
    for place in probes.places[: probes.reach(*everything)]:
        yield given(hierarchy, [(item, place(item)) for item in items], rest)


def pivots(hierarchy: Hierarchy, items: Sequence[Matrix]) -> list[Matrix]:
    """What it may help to condition on: the parts that are inverted, then the others, then the variables."""
    probes, written = hierarchy.probes, [hierarchy.tidied(item) for item in items]
    inverted = [power.args[0] for power in find_nodes(MatrixPower, *written)]
    parts = [piece for root in (*inverted, *written) for piece in pieces(hierarchy, root)]
    variables = hierarchy.ancestry(*items)
    found = [
        piece
        for piece in parts
        if piece in variables
        or isinstance(piece, Slice | MatrixSum | Definition)
        and all(probes.is_affine(piece, variable) for variable in hierarchy.depends(piece))
    ]
    # A block of Z'Z stands for some columns of Z.
    for block in find_nodes(Slice, *inverted):
        for variable in variables:
            if probes.ranges[variable] == RECTANGULAR and variable.cols == block.args[0].cols:
                found.append(part(variable, 0, variable.rows, *block.args[3:]))
    distinct: list[Matrix] = []
    for piece in (*found, *variables):
        if len(distinct) < _MAX_PIVOTS and not any(probes.agree(piece, old) for old in distinct):
            distinct.append(piece)
    return distinct


def _direct(hierarchy: Hierarchy, seen: Sequence[Observation]) -> tuple[Any, int]:
    for after, rest in observations(hierarchy, seen, final=True):
        if not rest:
            return after.log_density - hierarchy.log_density, after.dimension - hierarchy.dimension
    raise UnsupportedError("has no density that can be found")
