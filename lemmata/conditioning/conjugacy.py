"""The moves of conjugate analysis: splitting a variable, and turning an arrow round by Bayes' theorem.

Each guesses the new laws, and lets an identity of densities confirm them.
"""

from __future__ import annotations

from fractions import Fraction
from itertools import combinations
from typing import Any

from flint import fmpq, fmpq_mat
from sympy import Expr, Rational, Tuple

from lemmata.conditioning.bayesian_network import Hierarchy, congruent, part
from lemmata.conditioning.identity_testing import Probes
from lemmata.distributions import InverseWishart, MatrixBeta, MatrixF, MatrixT, Normal, Wishart
from lemmata.distributions.densities import evaluate_log_density
from lemmata.distributions.density_terms import inverse, subtract_matrices
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.number_systems.multiprecision import build_flint_matrix
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import (
    BlockMatrix,
    Entry,
    Identity,
    Matrix,
    MatrixProduct,
    MatrixSum,
    MatrixSymbol,
    ScalarMultiple,
    Trace,
    Transpose,
    Zeros,
)
from lemmata.language.nodes import Cholesky

# ---------------------------------------------------------------- splitting


def split_rows(before: Hierarchy, variable: MatrixSymbol, basis: Any) -> tuple[Hierarchy, MatrixSymbol]:
    """A normal V as the variable `basis` V, which is returned, and a residual that is independent of it."""
    law, probes, kept = before.law(variable), before.probes, basis.nrows()
    change = probes.constant(probes.completed(basis))
    if isinstance(change, Identity) and kept == variable.rows:
        return before, variable
    mean, rowcov = MatrixProduct(probes.constant(basis), law.mean), congruent(change, law.rowcov)
    if kept == variable.rows:
        return before.recast(
            variable, Normal.from_args(mean, rowcov, law.colcov), lambda v: MatrixProduct(inverse(change), v)
        )
    corner, slope, rest = _partitioned(probes, rowcov, kept)
    after = before.copy()
    top = after.add(Normal.from_args(mean, corner, law.colcov), variable)
    residual = after.add(Normal.from_args(Zeros(rest.rows, variable.cols), rest, law.colcov), variable)
    error = subtract_matrices(top, mean)
    errors = BlockMatrix(Tuple(error), Tuple(MatrixSum(residual, MatrixProduct(Transpose(slope), error))))
    after.retire(variable, MatrixSum(law.mean, MatrixProduct(inverse(change), errors)))
    return after.confirmed(before), top


def split_columns(before: Hierarchy, variable: MatrixSymbol, basis: Any) -> tuple[Hierarchy, MatrixSymbol]:
    """The same for V `basis`."""
    if basis.ncols() == variable.cols and isinstance(before.probes.constant(basis), Identity):
        return before, variable
    after, top = split_rows(*before.transposed(variable), basis.transpose())
    return after.transposed(top)


def split_scale(before: Hierarchy, variable: MatrixSymbol, basis: Any) -> Hierarchy:
    """An inverse Wishart Σ as `basis` Σ `basis`', a Schur complement and regression coefficients."""
    law, probes, kept = before.law(variable), before.probes, basis.nrows()
    change = probes.constant(probes.completed(basis))
    corner, slope, rest = _partitioned(probes, congruent(change, law.scale), kept)
    after = before.copy()
    sigma = after.add(InverseWishart.from_args(law.delta, corner), variable)
    gamma = after.add(InverseWishart.from_args(law.delta + kept, rest), variable)
    beta = after.add(Normal.from_args(slope, inverse(corner), gamma), variable)
    side = MatrixProduct(sigma, beta)
    whole = BlockMatrix(
        Tuple(sigma, side), Tuple(Transpose(side), MatrixSum(gamma, MatrixProduct(Transpose(beta), side)))
    )
    after.retire(variable, congruent(probes.tidied(inverse(change)), whole))
    after.confirmed(before, lambda place: probes.number_system.logdet(place(sigma)) * int(rest.rows))
    for child in after.children(gamma):
        after = _split_like(after, child, gamma)
    return after


def _split_like(hierarchy: Hierarchy, child: MatrixSymbol, gamma: MatrixSymbol) -> Hierarchy:
    """Parts a normal into what the Schur complement `gamma` does not affect, and the rest."""
    law, probes = hierarchy.law(child), hierarchy.probes
    for cov in (law.colcov, law.rowcov) if isinstance(law, Normal) else ():
        free = probes.annihilator(probes.gap(probes.moved(gamma, 1)(cov), probes.base(cov)))
        if free is not None and free.nrows() < cov.rows:
            if cov is law.colcov:
                return split_columns(hierarchy, child, free.transpose())[0]
            return split_rows(hierarchy, child, free)[0]
    return hierarchy


def _partitioned(probes: Probes, scale: Matrix, kept: int) -> tuple[Matrix, Matrix, Matrix]:
    """The leading block, the regression on it, and its Schur complement."""
    corner, side = probes.tidied(part(scale, 0, kept, 0, kept)), part(scale, 0, kept, kept)
    slope = probes.tidied(MatrixProduct(inverse(corner), side))
    return (
        corner,
        slope,
        subtract_matrices(part(scale, kept, scale.rows, kept), MatrixProduct(Transpose(side), slope)),
    )


def summed(before: Hierarchy, first: MatrixSymbol, second: MatrixSymbol) -> Hierarchy:
    """Two Wisharts with one scale, as their sum and the first's share of it."""
    one, other, after = before.law(first), before.law(second), before.copy()
    total = after.add(Wishart.from_args(one.nu + other.nu, one.scale), first)
    share = after.add(MatrixBeta.from_args(one.nu, other.nu, Identity(first.rows)), first)
    meaning = congruent(Cholesky(total), share)
    after.retire(first, meaning).retire(second, subtract_matrices(total, meaning))
    return after.confirmed(
        before, lambda place: before.probes.number_system.logdet(place(total)) * (int(first.rows) + 1) / 2
    )


def sees(hierarchy: Hierarchy, expr: Matrix, variable: MatrixSymbol) -> Any | None:
    """Where to split a definite variable, if `expr` is affine in a part of it or of its inverse."""
    probes, size = hierarchy.probes, int(variable.rows)
    for inverted in (False, True):
        if size > 1 and probes.is_affine(expr, variable, inverted):
            steps = [probes.step(expr, variable, row=k, inverted=inverted) for k in range(size)]
            unseen = probes.annihilator(build_flint_matrix([step.entries() for step in steps]))
            if unseen is None or unseen.nrows() == size:
                return None
            # The part of an inverse that `unseen` leaves is the inverse of a Schur complement.
            return unseen if inverted else probes.annihilator(unseen.transpose())
    return None


def split_for(hierarchy: Hierarchy, expr: Matrix, variable: MatrixSymbol) -> Hierarchy | None:
    """Splits a Wishart or an inverse Wishart, if `expr` sees only a part of it."""
    if isinstance(hierarchy.law(variable), Wishart):
        hierarchy, variable = hierarchy.inverted(variable)
    basis = sees(hierarchy, hierarchy.written(expr), variable)
    return None if basis is None else split_scale(hierarchy, variable, basis)


# ---------------------------------------------------------------- Bayes' theorem


def without_normal_parents(hierarchy: Hierarchy, child: Matrix) -> Hierarchy:
    """Moves a normal in front of the normals in its mean. `child` is it, or what it was before."""
    while True:
        (variable,) = hierarchy.depends(child)
        parents = hierarchy.parents(variable)
        law = hierarchy.law(parents[-1]) if parents else None
        if isinstance(law, MatrixT | MatrixF):
            hierarchy = hierarchy.unmixed(parents[-1])
        elif isinstance(law, Normal) and isinstance(hierarchy.law(variable), Normal):
            hierarchy = _towards_reversal(hierarchy, variable, parents[-1])
        else:
            return hierarchy


def _towards_reversal(hierarchy: Hierarchy, child: MatrixSymbol, parent: MatrixSymbol) -> Hierarchy:
    """Reverses the arrow, or puts the two normals in a form in which the next call can."""
    law, probes = hierarchy.law(child), hierarchy.probes
    if parent in hierarchy.depends(law.rowcov, law.colcov) or not probes.is_affine(law.mean, parent):
        raise UnsupportedError("is not conjugate")
    for turned_child, turned_parent in ((False, False), (True, True), (False, True), (True, False)):
        view, below = hierarchy.transposed(child) if turned_child else (hierarchy, child)
        view, above = view.transposed(parent) if turned_parent else (view, parent)
        factors = probes.linear_factors(view.law(below).mean, above)
        if factors is None:
            continue
        left, right = map(probes.constant, factors)
        passed, own = congruent(Transpose(right), view.law(above).colcov), view.law(below).colcov
        ratio = probes.tidied(ScalarMultiple(Trace(passed) / Trace(own), Identity(Rational(1))))
        if probes.agree(passed, ScalarMultiple(Entry(ratio), own)):
            if right.rows != right.cols:
                return split_columns(view, above, factors[1])[0]
            return _reversed(view, below, above, left, right, Entry(ratio))
    if child.cols == parent.cols == 1:
        raise UnsupportedError("is not conjugate")
    return hierarchy.stacked(child)[0].stacked(parent)[0]


def _reversed(
    before: Hierarchy, child: MatrixSymbol, parent: MatrixSymbol, left: Matrix, right: Matrix, ratio: Expr
) -> Hierarchy:
    """The child's mean holds left × parent × right, whose column covariance is `ratio` times the child's."""
    law, prior, probes, after = before.law(child), before.law(parent), before.probes, before.copy()
    mean = probes.tidied(
        MatrixSum(law.mean, MatrixProduct(left, subtract_matrices(prior.mean, parent), right))
    )
    shared = probes.tidied(ScalarMultiple(ratio, MatrixProduct(prior.rowcov, Transpose(left))))
    rowcov = probes.tidied(MatrixSum(law.rowcov, MatrixProduct(left, shared)))
    gain = probes.tidied(MatrixProduct(shared, inverse(rowcov)))
    marginal = after.add(Normal.from_args(mean, rowcov, law.colcov), parent)
    centre = MatrixSum(prior.mean, MatrixProduct(gain, subtract_matrices(marginal, mean), inverse(right)))
    spread = subtract_matrices(prior.rowcov, MatrixProduct(gain, left, prior.rowcov))
    posterior = after.add(Normal.from_args(centre, spread, prior.colcov), parent)
    return after.retire(child, marginal).retire(parent, posterior).confirmed(before)


def updated(
    before: Hierarchy, child: MatrixSymbol, value: Any, parent: MatrixSymbol
) -> tuple[Hierarchy, Any]:
    """The posterior of an inverse Wishart given its child's value, and the child's marginal log density.

    The posterior is read off the likelihood. It is right if prior × likelihood / posterior is the same at
    other values of the parent, and that ratio is then the marginal density.
    """
    probes, prior, law = before.probes, before.law(parent), before.law(child)
    number_system, size = probes.number_system, int(parent.rows)

    def likelihood(place: Any) -> Any:
        return evaluate_log_density(type(law), place.evaluate_all(law.args), value, number_system)

    def deviance(precision: Any) -> Any:
        return -2 * likelihood(probes.base.bind_values({parent: precision.inv()}))

    # If it is conjugate, the deviance is constant + tr(scatter precision) - count log det(precision).
    unit = number_system.build_identity(size)
    start, double, quadruple = (deviance(unit * k) for k in (1, 2, 4))
    count = (quadruple - 3 * double + 2 * start) / number_system.logdet(unit * 2)

    def gain(indices: set[int]) -> Any:
        line = fmpq_mat([[int(k in indices) for k in range(size)]])
        precision = unit + line.transpose() * line
        return deviance(precision) - start + count * number_system.logdet(precision)

    gains = {(i, j): gain({i, j}) for i in range(size) for j in range(i + 1)}
    scatter = [[gains[i, i]] * size for i in range(size)]
    for i, j in combinations(range(size), 2):
        scatter[i][j] = scatter[j][i] = (gains[j, i] - gains[i, i] - gains[j, j]) / 2
    scale = probes.constant((build_flint_matrix(scatter) + probes.base(prior.scale)).mid())
    posterior = InverseWishart.from_args(prior.delta + _recognised(probes, count), scale)
    ratios = [
        before.log_density_at(prior, parent, place)
        + likelihood(place)
        - before.log_density_at(posterior, parent, place)
        for place in (probes.moved(parent, k) for k in range(max(3, probes.reach(law))))
    ]
    if any(probes.differ(ratios[0], ratio) for ratio in ratios[1:]):
        raise UnsupportedError("is not conjugate")
    return before.recast(parent, posterior, lambda new: new)[0], ratios[0]


def _recognised(probes: Probes, number: Any) -> Expr:
    """A rounded number, as the fraction that it is if there is one. A boundary is then met exactly."""
    mantissa, exponent = map(int, number.mid().man_exp())
    simple = (mantissa * Fraction(2) ** exponent).limit_denominator(10 ** (probes.number_system.digits // 4))
    if probes.differ(number, fmpq(simple.numerator, simple.denominator)):
        return Entry(probes.constant(build_flint_matrix([[number.mid()]])))
    return Rational(simple.numerator, simple.denominator)


def is_scale_law(law: Distribution) -> bool:
    return isinstance(law, Wishart | InverseWishart)
