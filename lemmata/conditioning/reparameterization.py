"""Changes of variables after which an expression depends on less, or in a plainer way."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, combinations
from typing import Any

from flint import fmpq
from sympy import Tuple

from lemmata.conditioning.bayesian_network import Hierarchy, congruent, part
from lemmata.conditioning.bijections import triangle
from lemmata.conditioning.conjugacy import is_scale_law, split_columns, split_for, split_rows, summed
from lemmata.conditioning.identity_testing import RECTANGULAR, Probes
from lemmata.distributions import Normal, Wishart
from lemmata.distributions.density_terms import inverse, subtract_matrices
from lemmata.evaluation.errors import SingularityError, UnsupportedError
from lemmata.language.matrices import (
    BlockMatrix,
    Entry,
    Identity,
    Matrix,
    MatrixProduct,
    MatrixSum,
    MatrixSymbol,
    ScalarMultiple,
    Slice,
    Transpose,
    Zeros,
)
from lemmata.language.node import rewrite_tree, walk_tree
from lemmata.language.nodes import Cholesky, Definition


def extent(hierarchy: Hierarchy, *exprs: Any) -> int:
    """The number of coordinates of the variables that matter."""
    ranges = hierarchy.probes.ranges
    return sum(
        int(v.rows * v.cols) if ranges[v] == RECTANGULAR else triangle(int(v.rows))
        for v in hierarchy.depends(*exprs)
    )


# ---------------------------------------------------------------- affine images of a normal


def factored(
    hierarchy: Hierarchy, expr: Matrix, variable: MatrixSymbol
) -> tuple[Hierarchy, MatrixSymbol, Any, Any] | None:
    """A and B such that `expr` holds the normal variable only as A V B, after transposing it if need be."""
    if factors := hierarchy.probes.linear_factors(expr, variable):
        return hierarchy, variable, *factors
    hierarchy, variable = hierarchy.transposed(variable)
    factors = hierarchy.probes.linear_factors(hierarchy.written(expr), variable)
    return None if factors is None else (hierarchy, variable, *factors)


def isolated(
    hierarchy: Hierarchy, expr: Matrix, variable: MatrixSymbol, left: Any, right: Any
) -> tuple[Hierarchy, MatrixSymbol]:
    """Makes a variable of `expr`: A V B, for A and B of full rank, plus a function of older variables."""
    hierarchy, variable = split_columns(*split_rows(hierarchy, variable, left), right)
    shift = hierarchy.tidied(subtract_matrices(expr, variable))
    if isinstance(shift, Zeros):
        return hierarchy, variable
    law = hierarchy.law(variable)
    if hierarchy.depends(shift, variable)[-1] is not variable or variable in hierarchy.depends(shift):
        raise UnsupportedError("has random coefficients")
    return hierarchy.recast(
        variable,
        Normal.from_args(MatrixSum(law.mean, shift), *law.args[1:]),
        lambda v: subtract_matrices(v, shift),
    )


def rescaled(hierarchy: Hierarchy, expr: Matrix) -> Hierarchy | None:
    """Makes a variable of `expr`, if it is C + A V B for a normal V and random A, B and C free of V."""
    probes = hierarchy.probes
    for variable in reversed(hierarchy.depends(expr)):
        fits = isinstance(hierarchy.law(variable), Normal) and variable.shape == expr.shape
        if not fits or hierarchy.children(variable) or not probes.is_affine(expr, variable):
            continue
        if (found := _coefficients(probes, expr, variable)) is None:
            continue
        (left, right), law, after = found, hierarchy.law(variable), hierarchy.copy()
        mean = rewrite_tree(expr, probes.folded, {variable: law.mean})
        if probes.agree(
            expr, MatrixSum(mean, MatrixProduct(left, subtract_matrices(variable, law.mean), right))
        ):
            image = after.add(
                Normal.from_args(mean, congruent(left, law.rowcov), congruent(Transpose(right), law.colcov))
            )
            return after.retire(
                variable,
                MatrixSum(
                    law.mean, MatrixProduct(inverse(left), subtract_matrices(image, mean), inverse(right))
                ),
            )
    return None


def _coefficients(probes: Probes, expr: Matrix, variable: MatrixSymbol) -> tuple[Matrix, Matrix] | None:
    """Guesses invertible A and B, as expressions, from the differences that steps in the variable make."""
    (rows, cols), start = map(int, variable.shape), probes.base(variable)
    down, across = probes.noise(1, rows, "down"), probes.noise(1, cols, "across")

    def step(u: Any, v: Any) -> Matrix:
        ends = (start + u.transpose() * v, start)
        return subtract_matrices(
            *(rewrite_tree(expr, probes.folded, {variable: probes.constant(end)}) for end in ends)
        )

    corner = part(step(down, across), 0, 1, 0, 1)
    if probes.number_system.rank(probes.step(expr, variable)) != 1 or not probes.differ(
        probes.base(corner)[0, 0], fmpq(0)
    ):
        return None
    left = BlockMatrix(
        Tuple(*(part(step(probes.units([k], rows), across), 0, rows, 0, 1) for k in range(rows)))
    )
    right = BlockMatrix(*(Tuple(part(step(down, probes.units([k], cols)), 0, 1)) for k in range(cols)))
    factors = probes.tidied(left), probes.tidied(ScalarMultiple(1 / Entry(corner), right))
    return factors if all(probes.number_system.rank(probes.base(a)) == int(a.rows) for a in factors) else None


# ---------------------------------------------------------------- leaving out what an expression does not see


def squared(hierarchy: Hierarchy, expr: Matrix) -> Hierarchy | None:
    """Replaces a normal by its Gram matrix, a Wishart, if nothing that is wanted can tell the difference."""
    for view in chain([hierarchy], _narrowed(hierarchy, expr)):
        for variable in view.depends(expr) if extent(view, expr) <= extent(hierarchy, expr) else ():
            if isinstance(view.law(variable), Normal):
                for turned, normal in turns(view, variable):
                    with suppress(SingularityError):
                        if (after := _squared(turned, normal, expr)) is not None:
                            return after
    return None


def turns(hierarchy: Hierarchy, variable: MatrixSymbol) -> Iterator[tuple[Hierarchy, MatrixSymbol]]:
    """A normal variable as it is, transposed, and as one column."""
    yield hierarchy, variable
    if variable.shape != (1, 1):
        yield hierarchy.transposed(variable)
    if 1 not in variable.shape:
        yield hierarchy.stacked(variable)


def _squared(before: Hierarchy, variable: MatrixSymbol, expr: Matrix) -> Hierarchy | None:
    probes, law, (rows, cols) = before.probes, before.law(variable), variable.shape
    if rows < cols:
        return None
    root, error = probes.tidied(Cholesky(law.rowcov)), subtract_matrices(variable, law.mean)
    gram = MatrixProduct(Transpose(error), inverse(law.rowcov), error)
    factor = MatrixSum(law.mean, MatrixProduct(part(root, 0, rows, 0, cols), Transpose(Cholesky(gram))))
    laws = [arg for child in before.children(variable) for arg in before.law(child).args]
    for wanted in map(before.written, (expr, *before.wanted, *laws)):
        if variable in probes.mentioned(wanted):
            if not isinstance(wanted, Matrix) or not probes.is_smooth(wanted):
                return None
            places = probes.places[: probes.reach(wanted)]
            if any(
                probes.differ(at(wanted), at.bind_values({variable: at(factor)})(wanted)) for at in places
            ):
                return None
    return before.recast(
        variable,
        Wishart.from_args(rows, law.colcov),
        lambda w: rewrite_tree(factor, probes.folded, {gram: w}),
    )[0]


def narrowest(hierarchy: Hierarchy, expr: Matrix) -> Hierarchy:
    """The change that leaves the expression with the fewest coordinates, or with one variable."""
    best = hierarchy
    for changed in _narrowed(hierarchy, expr):
        if extent(changed, expr) < extent(best, expr):
            best = changed
            if len(best.depends(expr)) == 1:
                break
    return best


def _narrowed(hierarchy: Hierarchy, expr: Matrix) -> Iterator[Hierarchy]:
    """Changes of variables that the parts of an expression suggest."""
    probes = hierarchy.probes
    for first, second in combinations(hierarchy.depends(expr), 2):
        laws = hierarchy.law(first), hierarchy.law(second)
        if all(isinstance(law, Wishart) for law in laws) and probes.agree(laws[0].scale, laws[1].scale):
            yield summed(hierarchy, first, second)
    tried: list[Matrix] = []
    for piece in pieces(hierarchy, expr):
        variable = hierarchy.depends(piece)[-1]
        if piece is variable or any(
            probes.agree(piece, old) or probes.agree(Transpose(piece), old) for old in tried
        ):
            continue
        tried.append(piece)
        with suppress(UnsupportedError):
            if is_scale_law(hierarchy.law(variable)):
                yield from filter(None, [split_for(hierarchy, piece, variable)])
            elif probes.ranges[variable] == RECTANGULAR and probes.is_affine(piece, variable):
                yield from _through(hierarchy, piece, variable)


def _through(hierarchy: Hierarchy, piece: Matrix, variable: MatrixSymbol) -> Iterator[Hierarchy]:
    probes, alone = hierarchy.probes, len(hierarchy.depends(piece)) == 1
    if found := factored(hierarchy, piece, variable):
        hierarchy, variable, left, right = found
        rows = probes.units(probes.pivots(left)[0], left.nrows())
        cols = probes.units(probes.pivots(right)[1], right.ncols()).transpose()
        if not alone or (rows.nrows(), cols.ncols()) != variable.shape:
            core = MatrixProduct(probes.constant(rows), piece, probes.constant(cols))
            yield isolated(hierarchy, core, variable, rows * left, right * cols)[0]


def pieces(hierarchy: Hierarchy, expr: Matrix) -> Iterator[Matrix]:
    """The parts that vary, from the leaves up. A factor also comes with its constant neighbours."""
    probes = hierarchy.probes
    for node in walk_tree(expr):
        if isinstance(node, Matrix) and probes.mentioned(node) and probes.depends(node):
            yield node
            factors = _factors(node)
            marks = [-1, *(k for k, factor in enumerate(factors) if probes.depends(factor)), len(factors)]
            for before, after in zip(marks, marks[2:], strict=False) if len(marks) > 3 else ():
                if after - before > 2 and probes.depends(run := MatrixProduct(*factors[before + 1 : after])):
                    yield run


def _factors(node: Matrix) -> list[Matrix]:
    """The node as one long product, in which a slice is a product with parts of the identity."""
    match node:
        case MatrixProduct():
            return [factor for arg in node.args for factor in _factors(arg)]
        case Definition():
            return _factors(node.args[1])
        case Slice() if all(bound.is_Integer for bound in node.args[1:]):
            whole, top, bottom, left, right = node.args
            rows, cols = Identity(whole.rows), Identity(whole.cols)
            return [part(rows, top, bottom), *_factors(whole), part(cols, 0, cols.rows, left, right)]
    return [node]
