"""Draws of growing random matrices, made from the same standard variates at every value of the index.

So each draw is a smooth sequence in the index, which can be followed in doubles or with any number of digits.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import sympy
from flint import arb, fmpq
from sympy import Basic, S
from sympy.core.symbol import Str

from lemmata.distributions import InverseWishart, MatrixF, MatrixT, Normal, Wishart
from lemmata.distributions.families import draw_inverse_wishart_factor
from lemmata.distributions.sampler import Sampler
from lemmata.distributions.variates import create_generator
from lemmata.evaluation.dimension_reduction import (
    IndexBlock,
    get_layout,
    list_evaluated_nodes,
)
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.batched import to_floats
from lemmata.evaluation.number_systems.protocol import NodeValue, NumberSystem
from lemmata.language.matrices import (
    Identity,
    Matrix,
    MatrixPower,
    MatrixProduct,
    ScalarMultiple,
    Slice,
    Transpose,
    as_matrix,
)
from lemmata.language.node import get_symbols, replace_nodes, rewrite_tree
from lemmata.language.nodes import Definition
from lemmata.language.probability import RandomVariable
from lemmata.language.scalars import to_size

#: Above these degrees of freedom a chi variate is Marsaglia and Tsang's smooth function of a normal one.
#: Their rejection step, which is left out, would take under one draw in 5,000 there, and ever fewer beyond.
_MAX_GAMMA_DEGREES = 500
#: Degrees of freedom below these are taken to be on their way to 0, and their variates with them.
_VANISHING_DEGREES = 1e-3
#: What a widened variate's distance from its centre is multiplied by.
_WIDENINGS = (1 / 30, 1, 2, 4)


class CommonRandomNumbers:
    """The variates of `count` draws in doubles or, with `draw_index`, those of one draw as FLINT's numbers.

    `widened` draws come from a distribution with the same null sets, which makes rare events common.
    `forced_small` is the index of a chi-square variate among those with few `degrees`, and the power of ten
    whose reciprocal it is set to.
    """

    def __init__(
        self,
        number_system: NumberSystem,
        seed: Sequence[int],
        count: int = 1,
        draw_index: int | None = None,
        widened: bool = False,
        forced_small: tuple[int, int] | None = None,
    ) -> None:
        self.number_system, self.count, self.draw_index, self.widened = (
            number_system,
            count,
            draw_index,
            widened,
        )
        # How much a gamma variate takes from its stream depends on the degrees of freedom, so it has its own.
        self._normals, self._gammas = create_generator(*seed, 0), create_generator(*seed, 1)
        self._zero = number_system.convert_value(fmpq(0))
        #: How many powers of ten the smallest chi-squared variate is below its usual size.
        self.depth = 0.0
        self.degrees: list[float] = []
        self._forced_small = forced_small

    def draw_normal(self, rows: int, cols: int) -> NodeValue:
        return self.number_system.build_matrix([self.draw_normals(cols) for _ in range(rows)])

    def draw_triangle(self, size: int, first: NodeValue, step: int) -> NodeValue:
        """Normal below the diagonal and chi on it. Column j has `first + step * j` degrees, or is 0."""
        rank = sum(bool(np.all(first + step * j > 0)) for j in range(size))
        rows = [self.draw_row(i, size, first + step * i, rank) for i in range(size)]
        return self.number_system.build_matrix(rows)

    def draw_row(self, earlier: int, width: int, degrees: NodeValue, rank: int) -> list[NodeValue]:
        """A standard normal vector in axes that follow it: its part along `earlier` axes, then the rest."""
        entries = self.draw_normals(min(earlier, rank)) + ([self.draw_chi(degrees)] if earlier < rank else [])
        return entries + [self._zero] * (width - len(entries))

    def draw_normals(self, count: int) -> list[NodeValue]:
        return [
            *map(
                self._convert_draws,
                self._normals.standard_normal((count, self.count)) * self._draw_widening(count),
            )
        ]

    def draw_chi(self, degrees: NodeValue) -> NodeValue:
        if self._to_floats(degrees).min() <= _MAX_GAMMA_DEGREES:
            return self.number_system.apply_function(sympy.exp, [self.draw_log_chi(degrees)])
        centre, power, [normal] = (
            degrees - self._convert_fraction(2, 3),
            self.number_system.power,
            self.draw_normals(1),
        )
        cube = power(
            self._convert_fraction(1) + normal * power(centre * 9 / 2, self._convert_fraction(-1, 2)),
            self._convert_fraction(3),
        )
        return power(centre * cube, self._convert_fraction(1, 2))

    def draw_log_chi(self, degrees: NodeValue) -> NodeValue:
        """A gamma variate of small shape underflows, so it is made from one whose shape is greater by 1."""
        half, spread = self._to_floats(degrees) / 2, np.ravel(self._draw_widening(1))
        if half.min() > _MAX_GAMMA_DEGREES / 2:
            return self.number_system.apply_function(sympy.log, [self.draw_chi(degrees)])
        boosted = np.log(self._gammas.standard_gamma(half + 1, self.count) / (half + 1))
        boosted, shrinkage = (
            np.log(2 * half + 2) + boosted * spread,
            self._gammas.standard_exponential(self.count) * spread,
        )
        self.degrees.append(2 * float(half.min()))
        if self._forced_small and self._forced_small[0] == len(self.degrees) - 1:
            return self._convert_draws(np.full(self.count, -self._forced_small[1] * np.log(10) / 2))
        if half.min() > _VANISHING_DEGREES / 2:
            self.depth = max(self.depth, float((shrinkage / half).max() / np.log(10)))
        return self._convert_draws(boosted / 2) - self._convert_draws(shrinkage) / degrees

    def _to_floats(self, value: NodeValue) -> NodeValue:
        return value if self.draw_index is None else to_floats(value)

    def _draw_widening(self, count: int) -> NodeValue:
        return self._normals.choice(_WIDENINGS, (count, 1)) if self.widened else 1

    def _convert_fraction(self, *fraction: int) -> NodeValue:
        return self.number_system.convert_value(fmpq(*fraction))

    def _convert_draws(self, draws: NodeValue) -> NodeValue:
        return draws if self.draw_index is None else arb(float(draws[self.draw_index]))


class ReducedSampler(Sampler):
    """Also draws normal and matrix-t symbols with one growing side, by Bartlett's factor of them all."""

    variates: CommonRandomNumbers

    def __init__(self, evaluator: Evaluator, variates: CommonRandomNumbers) -> None:
        super().__init__(evaluator, variates)
        self._layout, self._vectors = get_layout(evaluator), Counter[IndexBlock]()

    def draw_all(self) -> Evaluator:
        """The evaluator at a point that has every random symbol of its layout."""
        return self.draw_variables(*self._layout.reduction.random_variables)

    def _draw_variable(self, variable: RandomVariable) -> NodeValue:
        reduction, distribution = self._layout.reduction, variable.distribution
        if variable not in reduction.growing_matrices:
            return super()._draw_variable(variable)
        if not isinstance(distribution, Normal | MatrixT):
            raise UnsupportedError(f"grows with {reduction.index}, which only a normal or a matrix t may do")
        is_tall = reduction.is_growing(variable.rows)
        fixed, growing = variable.shape[::-1] if is_tall else variable.shape
        count, blocks = self.evaluator.evaluate_integer(fixed), self._layout.get_blocks(growing)
        vectors = [[x for block in blocks for x in self._draw_vector(block)] for _ in range(count)]
        factors = [self.number_system.build_matrix(vectors)]
        if isinstance(distribution, MatrixT):
            factors.insert(0, draw_inverse_wishart_factor(self, distribution.delta, count))
        if is_tall:
            factors = [*map(self.number_system.transpose, reversed(factors))]
        return distribution.transform_standard(self, factors)

    def _draw_vector(self, block: IndexBlock) -> list[NodeValue]:
        if not block.is_reduced:
            return self.variates.draw_normals(block.length)
        earlier = block.has_ones_axis + self._vectors[block]
        self._vectors[block] += 1
        degrees = self.number_system.convert_value(fmpq(block.length - earlier))
        return self.variates.draw_row(earlier, block.stored_length, degrees, block.stored_length)


def restate_growing_squares(expr: Basic, index: Basic) -> Basic:
    """The expression with each growing Wishart, inverse Wishart or F restated, if it can be."""
    for symbol in list_evaluated_nodes(expr):
        if isinstance(symbol, RandomVariable) and index in symbol.rows.free_symbols:
            inverse = isinstance(symbol.distribution, InverseWishart)
            restated = (
                _marginalize_covariance(expr, symbol) if inverse else _restate_as_gram(expr, symbol, index)
            )
            if symbol not in list_evaluated_nodes(restated):
                return restate_growing_squares(restated, index)
    return expr


def _restate_as_gram(expr: Basic, symbol: RandomVariable, index: Basic) -> Basic:
    """A Wishart or F matrix on a fixed whole number of degrees is Z'Z."""
    distribution = symbol.distribution
    if (
        not isinstance(distribution, Wishart | MatrixF)
        or not distribution.nu.is_integer
        or not distribution.nu.is_positive
        or index in get_symbols(distribution.nu)
    ):
        return expr
    rows = Identity(to_size(distribution.nu))
    factor = (
        Normal(mean=0, rowcov=rows, colcov=distribution.scale)
        if isinstance(distribution, Wishart)
        else MatrixT.from_args(distribution.delta, rows, distribution.scale)
    )
    root = RandomVariable(Str(f"Z_{{{symbol.name}}}"), factor)
    return replace_nodes(expr, {symbol: Definition(Str(symbol.name), MatrixProduct(Transpose(root), root))})


def _marginalize_covariance(expr: Basic, covariance: RandomVariable) -> Basic:
    """Normals that share an inverse Wishart as their covariance are the rows of one matrix t."""

    def find_other_scale(node: Basic) -> tuple[Matrix, bool] | None:
        """For a normal with this covariance: its other one, and whether this one is the rows'."""
        if isinstance(node, RandomVariable) and isinstance(distribution := node.distribution, Normal):
            for own, other, tall in (
                (distribution.colcov, distribution.rowcov, False),
                (distribution.rowcov, distribution.colcov, True),
            ):
                if own is covariance:
                    return other, tall
                if isinstance(own, ScalarMultiple) and own.args[1] is covariance:
                    return ScalarMultiple(own.args[0], other), tall
        return None

    starts, total = {}, S.Zero
    for node in list_evaluated_nodes(expr):
        if match := find_other_scale(node):
            starts[node.name], total = total, total + match[0].rows
    if not starts:
        return expr
    distribution = MatrixT.from_args(
        covariance.distribution.delta, Identity(total), covariance.distribution.scale
    )
    stacked = RandomVariable(Str(f"T_{{{covariance.name}}}"), distribution)

    def replace_normal(node: Basic) -> Basic:
        if not (match := find_other_scale(node)) or node.name not in starts:
            return node
        (other, tall), start = match, starts[node.name]
        rows = Slice(stacked, start, start + other.rows, S.Zero, stacked.cols)
        deviation = as_matrix(MatrixPower(other, S.Half) * rows)
        return Definition(
            Str(node.name), as_matrix(node.distribution.mean + (Transpose(deviation) if tall else deviation))
        )

    return rewrite_tree(expr, replace_normal)
