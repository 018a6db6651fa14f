"""Gives an expression a value: what that makes of a hierarchy, and the density of the value.

The variables are changed until the expression is a one-to-one image of a single one. Bayes' theorem then
moves that one in front of its parents, where its own law is its marginal law, and it is fixed.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from flint import fmpq_mat
from sympy import Tuple

from lemmata.conditioning.bayesian_network import Hierarchy
from lemmata.conditioning.bijections import Chart, chart, log_jacobian, triangle
from lemmata.conditioning.conjugacy import is_scale_law, split_for, updated, without_normal_parents
from lemmata.conditioning.identity_testing import DEFINITE, FRACTION, RECTANGULAR
from lemmata.conditioning.reparameterization import (
    extent,
    factored,
    isolated,
    narrowest,
    rescaled,
    squared,
    turns,
)
from lemmata.distributions import MatrixF, MatrixT, Wishart
from lemmata.distributions.densities import evaluate_log_density, is_nonnegative
from lemmata.distributions.density_terms import inverse, log_gram_volume, subtract_matrices
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.language.matrices import BlockMatrix, Matrix, MatrixProduct, MatrixSymbol, Transpose
from lemmata.language.nodes import Vec


class Impossible(EvaluationError):
    """The value is not one that the expression takes."""


def observe(hierarchy: Hierarchy, expr: Matrix, value: Any, final: bool = False) -> Hierarchy:
    """The hierarchy given that `expr` has this value. Raises `OutOfReach` if no way is found.

    If the observation is `final`, only its log density and dimension are wanted, and more may be fixed.
    """
    probes, expr = hierarchy.probes, hierarchy.tidied(expr)
    variables = hierarchy.depends(expr)
    if not variables:
        if probes.differ(probes.base(expr), value):
            raise Impossible("does not take this value")
        return hierarchy
    if not probes.is_smooth(expr):
        raise UnsupportedError("has no density that can be found")
    for variable in variables:
        if isinstance(hierarchy.law(variable), MatrixT | MatrixF):
            return observe(hierarchy.unmixed(variable), expr, value, final)
    last = variables[-1]
    if expr is last:
        return _fixed(hierarchy, last, value)
    if probes.ranges[last] == RECTANGULAR and probes.is_affine(expr, last):
        if found := factored(hierarchy, expr, last):
            return _affine(expr, value, *found)
        if changed := rescaled(hierarchy, expr):
            return observe(changed, expr, value)
        if not last.cols == expr.cols == 1:
            return observe(hierarchy.stacked(last)[0], Vec(expr), probes.number_system.vec(value))
    if (narrower := narrowest(hierarchy, expr)) is not hierarchy:
        return observe(narrower, expr, value, final)
    if len(variables) == 1 and probes.ranges[last] != RECTANGULAR:
        return _image(hierarchy, expr, value, last)
    if len(variables) == 1 and final:
        with suppress(UnsupportedError):
            return _gram(hierarchy, expr, value, last)
    if changed := rescaled(hierarchy, expr) or squared(hierarchy, expr):
        return observe(changed, expr, value, final)
    raise UnsupportedError("has no density that can be found")


def joined(hierarchy: Hierarchy, first: Matrix, second: Matrix, beside: bool) -> Matrix | None:
    """Two blocks as one, if together they are A V B for one rectangular variable. That spares a split."""
    variables, probes = hierarchy.depends(first, second), hierarchy.probes
    if first.shape[not beside] != second.shape[not beside] or len(variables) != 1:
        return None
    both = BlockMatrix(Tuple(first, second)) if beside else BlockMatrix(Tuple(first), Tuple(second))
    fits = probes.ranges[variables[0]] == RECTANGULAR and probes.linear_factors(
        hierarchy.written(both), variables[0]
    )
    return both if fits else None


# ---------------------------------------------------------------- fixing one variable


def _fixed(hierarchy: Hierarchy, original: MatrixSymbol, value: Any) -> Hierarchy:
    probes = hierarchy.probes
    if not _in_range(probes.ranges[original], value, probes.number_system):
        raise Impossible("does not take this value")
    while True:
        hierarchy = without_normal_parents(hierarchy, original)
        (variable,) = hierarchy.depends(original)
        law, parents = hierarchy.law(variable), hierarchy.parents(variable)
        if not parents or not is_scale_law(hierarchy.law(parents[-1])):
            break
        scales = [scale for scale in law.args[1:] if parents[-1] in hierarchy.depends(scale)]
        scales = [scale for scale in scales if scale is not parents[-1]]
        splits = (
            split_for(hierarchy, form, parents[-1]) for scale in scales for form in (scale, inverse(scale))
        )
        split = next(filter(None, splits), None)
        if (
            split is None
            or len(split.depends(original)) > 1
            or extent(split, *law.args) >= extent(hierarchy, *law.args)
        ):
            break
        hierarchy = split
    own = _rearranged(hierarchy, original, variable, value)
    if not parents:
        after = hierarchy.copy()
        log_density = evaluate_log_density(
            type(law), probes.base.evaluate_all(law.args), own, probes.number_system
        )
    elif len(parents) == 1 and is_scale_law(hierarchy.law(parents[0])) and not hierarchy.parents(parents[0]):
        if not probes.is_smooth(law):
            raise UnsupportedError("is not conjugate")
        is_wishart = isinstance(hierarchy.law(parents[0]), Wishart)
        hierarchy, parent = hierarchy.inverted(parents[0]) if is_wishart else (hierarchy, parents[0])
        after, log_density = updated(hierarchy, variable, own, parent)
    else:
        raise UnsupportedError("is not conjugate")
    after.log_density += log_density
    after.dimension += extent(hierarchy, variable)
    return after.retire(variable, probes.constant(own))


def _rearranged(hierarchy: Hierarchy, original: MatrixSymbol, variable: MatrixSymbol, value: Any) -> Any:
    """The value of a variable that the original became by being transposed or stacked."""
    (rows, cols), entries = map(int, variable.shape), value.entries()
    numbered = hierarchy.probes.base.bind_values({variable: fmpq_mat(rows, cols, list(range(rows * cols)))})
    position = dict(zip(map(int, numbered(hierarchy.written(original)).entries()), entries, strict=True))
    return type(value)(rows, cols, [position[k] for k in range(rows * cols)])


def _in_range(kind: str, value: Any, number_system: MultiprecisionSystem) -> bool:
    if kind == RECTANGULAR:
        return True
    sides = [value, number_system.build_identity(value.nrows()) - value] if kind == FRACTION else [value]
    return all(
        is_nonnegative(side, number_system) and number_system.rank(side) == side.nrows() for side in sides
    )


# ---------------------------------------------------------------- affine images of a normal


def _affine(
    expr: Matrix, value: Any, hierarchy: Hierarchy, variable: MatrixSymbol, left: Any, right: Any
) -> Hierarchy:
    """What the variable does not reach is observed first. The rest is then a variable in its own right."""
    probes = hierarchy.probes
    rows = probes.units(probes.pivots(left)[0], left.nrows())
    cols = probes.units(probes.pivots(right)[1], right.ncols()).transpose()
    across, down = probes.annihilator(left), probes.annihilator(right.transpose())
    unit = probes.number_system.build_identity(right.ncols())
    parts = [(across, unit)] * (across is not None) + ([] if down is None else [(rows, down.transpose())])
    if not parts:
        return _fixed(*isolated(hierarchy, expr, variable, left, right), value)
    for a, b in (*parts, (rows, cols)):
        hierarchy = observe(
            hierarchy, MatrixProduct(probes.constant(a), expr, probes.constant(b)), a * value * b
        )
    return hierarchy


# ---------------------------------------------------------------- images of symmetric matrices


def _image(hierarchy: Hierarchy, expr: Matrix, value: Any, variable: MatrixSymbol) -> Hierarchy:
    probes, size = hierarchy.probes, int(variable.rows)
    found = chart(probes, expr, variable, variable, probes.base(hierarchy.law(variable).scale))
    if found is None:
        raise UnsupportedError("has no density that can be found")
    source = _source(hierarchy, found, value)
    after = _fixed(hierarchy, variable, source)
    after.log_density -= log_jacobian(probes, found.forth, source, size)
    return after


def _source(hierarchy: Hierarchy, found: Chart, value: Any) -> Any:
    if hierarchy.probes.differ(value, value.transpose()):
        raise Impossible("does not take this value")
    return found.back(value)


def _gram(hierarchy: Hierarchy, expr: Matrix, value: Any, variable: MatrixSymbol) -> Hierarchy:
    """For a function of E'E, where E is a normal variable less its mean, with its rows made uncorrelated."""
    probes, marginal = hierarchy.probes, without_normal_parents(hierarchy, variable)
    (variable,) = marginal.depends(expr)
    for view, normal in turns(marginal, variable):
        if expr.shape != (normal.cols, normal.cols):
            continue
        law, typical = view.law(normal), _typical(view, normal)
        if view.depends(law.mean):
            break
        error = subtract_matrices(normal, law.mean)
        gram = MatrixProduct(Transpose(error), probes.constant(typical(inverse(law.rowcov))), error)
        if found := chart(probes, view.written(expr), normal, gram, typical(law.colcov)):
            return _spherical(
                view, normal, gram, found, value, probes.number_system.cholesky(typical(law.rowcov))
            )
    raise UnsupportedError("has no density that can be found")


def _typical(hierarchy: Hierarchy, variable: MatrixSymbol) -> Evaluator:
    """A place at which each scale above the variable equals its own scale."""
    place = hierarchy.probes.base
    for ancestor in hierarchy.ancestry(variable)[:-1]:
        if is_scale_law(law := hierarchy.law(ancestor)):
            place = place.bind_values({ancestor: place(law.scale)})
    return place


def _spherical(
    hierarchy: Hierarchy, normal: MatrixSymbol, gram: Matrix, found: Chart, value: Any, root: Any
) -> Hierarchy:
    """If a density is a function of the Gram matrix, Wishart's Jacobian gives the Gram matrix's own."""
    probes, number_system, (rows, size) = (
        hierarchy.probes,
        hierarchy.probes.number_system,
        map(int, normal.shape),
    )
    rank, mean = min(rows, size), probes.base(hierarchy.law(normal).mean)

    source = _source(hierarchy, found, value)
    top, corner = (
        number_system.slice_matrix(source, 0, rank, 0, size),
        number_system.slice_matrix(source, 0, rank, 0, rank),
    )
    if not _in_range(DEFINITE, corner, number_system):
        raise Impossible("does not take this value")
    factor = (
        probes.units(range(rank), rows).transpose()
        * number_system.inverse(number_system.cholesky(corner))
        * top
    )
    if probes.differ(source, factor.transpose() * factor):
        raise Impossible("does not take this value")
    # The same Gram matrix from another factor: a generic rotation is Cayley's transform of a skew matrix.
    skew, unit = probes.noise(rows, rows, "turn"), number_system.build_identity(rows)
    skew -= skew.transpose()
    turned = -(unit + skew).solve(unit - skew) * factor
    after, other = (_fixed(hierarchy, normal, mean + root * each) for each in (factor, turned))
    if probes.differ(after.log_density, other.log_density):
        raise UnsupportedError("has no density that can be found")
    volume = probes.base(log_gram_volume(probes.constant(source), normal.rows, singular=rank < size))
    after.log_density += (
        number_system.logdet(root) * size + volume - log_jacobian(probes, found.forth, source, rank)
    )
    after.dimension += triangle(size, rank) - rows * size
    return after
