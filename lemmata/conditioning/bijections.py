"""Symmetric matrices as one-to-one images of a definite variable, or of the Gram matrix of a normal one.

An image is a chain of inverses and affine maps, each fitted to generic values and confirmed at others. That
makes it one to one. Its Jacobian is numerical.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy
from flint import arb_mat

from lemmata.conditioning.identity_testing import Probes
from lemmata.evaluation.errors import SingularityError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import get_magnitude
from lemmata.language.matrices import Matrix, MatrixPower, MatrixSymbol, as_matrix
from lemmata.language.node import walk_tree

Map = Callable[[Any], Any]


@dataclass(frozen=True)
class Chart:
    """A map between symmetric matrices, with its inverse and its values at the samples."""

    forth: Map
    back: Map
    values: Sequence[Any]

    def then(self, forth: Map, back: Map, values: Sequence[Any] | None = None) -> Chart:
        values = [forth(value) for value in self.values] if values is None else values
        return Chart(lambda s: forth(self.forth(s)), lambda y: self.back(back(y)), values)


def chart(probes: Probes, expr: Matrix, variable: MatrixSymbol, source: Matrix, scale: Any) -> Chart | None:
    """`expr` as an image of the symmetric `source`, if it is one. Both depend on the variable alone."""
    if expr.shape != source.shape or not probes.is_smooth(expr):
        return None
    size = int(source.rows)
    # The last samples only confirm a fit. Those far out are among them, where they are needed.
    samples = [probes.moved(variable, k) for k in (*range(4, triangle(size) + 5), *range(probes.reach(expr)))]
    invert = probes.number_system.inverse
    charts = [
        Chart(lambda s: s, lambda s: s, [probes.number_system.to_ball(sample(source)) for sample in samples])
    ]

    def fitted(target: Matrix, among: Sequence[Chart]) -> Chart | None:
        return next(filter(None, (_affine(probes, known, target, samples) for known in among)), None)

    if found := fitted(expr, charts):
        return found
    for shift in (scale, scale * 0):
        with suppress(SingularityError):
            charts.append(charts[0].then(lambda s, k=shift: invert(s + k), lambda y, k=shift: invert(y) - k))  # type: ignore[misc]
    if found := fitted(expr, charts[1:]):
        return found
    for base in _inverted(expr):
        if base.shape == source.shape and probes.depends(base) and (inner := fitted(base, charts)):
            charts.append(inner.then(invert, invert))
            if found := fitted(expr, charts[-1:]):
                return found
    return None


def log_jacobian(probes: Probes, forth: Map, at: Any, rank: int) -> Any:
    """Of a map on the symmetric matrices of this rank, whose coordinates are in their first `rank` rows."""
    number_system, size = probes.number_system, at.nrows()
    step = get_magnitude(at) / 10 ** (number_system.digits // 3)

    def image(i: int, j: int, change: Any) -> list[Any]:
        top = arb_mat(number_system.slice_matrix(at, 0, rank, 0, size))
        top[i, j] += change
        if j < rank:
            top[j, i] = top[i, j]
        whole = (
            top
            if rank == size
            else top.transpose()
            * number_system.inverse(number_system.slice_matrix(top, 0, rank, 0, rank))
            * top
        )
        return _upper(forth(whole), rank)

    slopes = [
        [((a - b) / (2 * step)).mid() for a, b in zip(image(i, j, step), image(i, j, -step), strict=True)]
        for i in range(rank)
        for j in range(i, size)
    ]
    determinant = abs(number_system.det(arb_mat(slopes)))
    return number_system.apply_function(sympy.log, [determinant])


def triangle(size: int, rank: int | None = None) -> int:
    """The number of coordinates of a symmetric matrix."""
    rank = size if rank is None else rank
    return rank * size - rank * (rank - 1) // 2


def _inverted(expr: Matrix) -> Iterator[Matrix]:
    for node in walk_tree(expr):
        if isinstance(node, MatrixPower | sympy.Pow) and node.args[1] == -1:
            yield as_matrix(node.args[0])


def _affine(probes: Probes, known: Chart, target: Matrix, samples: Sequence[Evaluator]) -> Chart | None:
    """`known`, and then the invertible affine map that takes its values to the target's."""
    number_system, size = probes.number_system, int(target.rows)
    if probes.differ(probes.base(target), probes.base(target).transpose()):
        return None
    values, count = [sample(target) for sample in samples], triangle(size)
    inputs, outputs = (
        arb_mat([_upper(value - each[0]) for value in each[1 : count + 1]]).mid()
        for each in (known.values, values)
    )

    def through(linear: Any, start: Any, end: Any) -> Map:
        return lambda x: end + _symmetric((arb_mat([_upper(x - start)]) * linear).mid().entries(), size)

    try:
        linear = inputs.solve(outputs, algorithm="approx").mid()
        forth = through(linear, known.values[0], values[0])
        if any(
            probes.differ(y, forth(x))
            for x, y in zip(known.values[count + 1 :], values[count + 1 :], strict=True)
        ):
            return None
        return known.then(forth, through(number_system.inverse(linear), values[0], known.values[0]), values)
    except (ZeroDivisionError, SingularityError):
        return None


def _upper(a: Any, rows: int | None = None) -> list[Any]:
    return [entry for i, row in enumerate(a.tolist()[:rows]) for entry in row[i:]]


def _symmetric(upper: Sequence[Any], size: int) -> arb_mat:
    result, entries = arb_mat(size, size), iter(upper)
    for i in range(size):
        for j in range(i, size):
            result[i, j] = result[j, i] = next(entries)
    return result
