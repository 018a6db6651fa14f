"""Matrices with a side of any length, at a cost that does not grow with it.

Slices and blocks cut a growing side into index blocks. Within a long block an equivariant formula cannot tell
one coordinate from another, so the axes may be rotated: the first points along the vector of ones, and each
next one along what is new in the next random vector. After those few, every vector is zero and every matrix
is a multiple of the identity. One *spare* coordinate stands for all the rest. Sums, products, inverses, roots
and eigenvalues then need no change, and the trace, determinant and rank count the spare as often as it
occurs.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import sympy
from flint import fmpq
from sympy import Basic, Expr, S

from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import (
    EvaluationHook,
    EvaluationRule,
    Evaluator,
    Integrator,
    Point,
    SystemT,
    evaluate_slice_bounds,
)
from lemmata.evaluation.number_systems.protocol import NodeValue
from lemmata.language import matrices as m
from lemmata.language.distributions import Distribution, Support
from lemmata.language.node import get_symbols
from lemmata.language.nodes import ExternalCall, Rank
from lemmata.language.probability import ProbabilityOperator, RandomVariable, find_observed_variables

#: A formula that cuts its sides more often than this, as a shift does, sees the order of the coordinates.
MAX_CUTS = 200
#: The nodes that are not equivariant and have a rule here, or in the sampler.
_REDUCIBLE_TYPES = (m.Ones, m.Slice, m.BlockMatrix, m.Trace, m.Det, Rank, RandomVariable)


def list_evaluated_nodes(*roots: Basic) -> list[Basic]:
    """The subexpressions that an evaluator computes itself, children first: not what an integral averages."""
    visited: dict[Basic, None] = {}

    def visit_node(expr: Basic) -> None:
        if expr not in visited:
            for child in _list_evaluated_children(expr):
                visit_node(child)
            visited[expr] = None

    for root in roots:
        visit_node(root)
    return list(visited)


def _list_evaluated_children(expr: Basic) -> Sequence[Basic]:
    if isinstance(expr, ProbabilityOperator):
        return find_observed_variables(expr)
    return expr.inputs if isinstance(expr, ExternalCall) else expr.args


class DimensionReduction:
    """The growing matrices in some expressions. Raises `UnsupportedError` if they cannot be reduced."""

    def __init__(self, exprs: Sequence[Basic], index: Basic) -> None:
        self.index, self.nodes = index, list_evaluated_nodes(*exprs)
        self.matrices = [node for node in self.nodes if isinstance(node, m.Matrix)]
        self.growing_matrices = {
            matrix for matrix in self.matrices if any(map(self.is_growing, matrix.shape))
        }
        self.random_variables = [matrix for matrix in self.matrices if isinstance(matrix, RandomVariable)]
        free_symbols = frozenset().union(*map(get_symbols, exprs))
        for node in self.nodes:
            if isinstance(node, m.Matrix | m.ScalarNode) and (
                obstacle := self._find_obstacle(node, free_symbols)
            ):
                raise UnsupportedError(obstacle, node)

    def is_growing(self, length: Expr) -> bool:
        return self.index in length.free_symbols

    def _find_obstacle(self, node: m.Matrix | m.ScalarNode, free_symbols: frozenset[Basic]) -> str:
        is_growing = node in self.growing_matrices
        has_growing_child = not self.growing_matrices.isdisjoint(_list_evaluated_children(node))
        if is_growing and isinstance(node, m.MatrixSymbol):
            return (
                f"grows with {self.index}, so the limit needs its sequence: give one in `along`, built from "
                f"lm.eye, lm.ones, lm.zeros and lm.blocks, such as lm.eye({self.index})[:, 0]"
            )
        if isinstance(node, RandomVariable) and all(map(self.is_growing, node.shape)):
            is_covariance = node.distribution.get_support() is Support.SEMIDEFINITE
            advice = (
                "through a matrix with one fixed side" + ", or as the covariance of normals" * is_covariance
            )
            return f"is random and grows on both sides; state it {advice}"
        if not (node.traits.is_equivariant or type(node) in _REDUCIBLE_TYPES):
            if is_growing:
                return f"grows with {self.index}, and would have to be written out entry by entry"
            if has_growing_child and isinstance(node, ProbabilityOperator):
                return f"is conditional on a matrix that grows with {self.index}"
            if has_growing_child:
                return f"takes an input that grows with {self.index}; pass it a Gram matrix instead"
        for _, start, length in self.list_ranges(node):
            if not (start + length).free_symbols | start.free_symbols <= free_symbols:
                return "runs through the coordinates of a growing side one by one; write it as a product"
        return ""

    def list_ranges(self, node: Basic) -> list[tuple[Expr, Expr, Expr]]:
        """Each growing side that the node cuts, with the start and the length of the range."""
        ranges = []
        if isinstance(node, m.Slice):
            ranges = list(
                zip(node.matrix.shape, (node.row_start, node.column_start), node.shape, strict=True)
            )
        elif isinstance(node, m.BlockMatrix):
            heights, widths = [row[0].rows for row in node.block_rows], [x.cols for x in node.block_rows[0]]
            for side, lengths in zip(node.shape, (heights, widths), strict=True):
                ranges += [(side, sympy.Add(*lengths[:k]), length) for k, length in enumerate(lengths)]
        return [each for each in ranges if self.is_growing(each[0])]


@dataclass(frozen=True)
class IndexBlock:
    """`length` coordinates, of which `stored_length` are stored. Blocks of one length share their axes."""

    length: int
    stored_length: int
    #: Whether the first axis is kept for the vector of ones.
    has_ones_axis: bool = False

    @property
    def is_reduced(self) -> bool:
        return self.stored_length < self.length


class ReducedLayout:
    """The index blocks of each growing side, at one value of the index."""

    def __init__(self, reduction: DimensionReduction, evaluate_integer: Callable[[Expr], int]) -> None:
        self.reduction, self._evaluate_integer = reduction, evaluate_integer
        is_growing = reduction.is_growing
        ranges = [each for matrix in reduction.matrices for each in reduction.list_ranges(matrix)]
        self._cuts = _propagate_cuts([(*map(evaluate_integer, each), is_growing(each[2])) for each in ranges])
        self._vector_counts: Counter[int] = Counter()
        self._lengths_with_ones: set[int] = set()
        fixed_lengths = (evaluate_integer(length) for *_, length in ranges if not is_growing(length))
        self._max_fixed_length = max(fixed_lengths, default=0)
        for matrix in reduction.growing_matrices:
            for side, other in (matrix.shape, matrix.shape[::-1]):
                for length in self._list_lengths(side) if is_growing(side) else ():
                    if isinstance(matrix, m.Ones):
                        self._lengths_with_ones.add(length)
                    elif isinstance(matrix, RandomVariable):
                        self._vector_counts[length] += evaluate_integer(other)
        self._blocks: dict[Expr, list[IndexBlock]] = {}

    def get_blocks(self, side: Expr) -> list[IndexBlock]:
        if side not in self._blocks:
            if self.reduction.is_growing(side):
                self._blocks[side] = [self._build_block(length) for length in self._list_lengths(side)]
            else:
                self._blocks[side] = [IndexBlock(self._evaluate_integer(side), self._evaluate_integer(side))]
        return self._blocks[side]

    def locate_cut(self, side: Expr, cut: int) -> int:
        """Where a cut in a side falls among the stored coordinates."""
        position = 0
        for block in self.get_blocks(side):
            position += block.stored_length if cut >= block.length else max(cut, 0)
            cut -= block.length
        return position

    def locate_spares(self, side: Expr) -> dict[IndexBlock, list[int]]:
        """The position of the spare coordinate in each occurrence of each reduced block."""
        positions, end = defaultdict(list), 0
        for block in self.get_blocks(side):
            end += block.stored_length
            if block.is_reduced:
                positions[block].append(end - 1)
        return positions

    def _list_lengths(self, side: Expr) -> list[int]:
        total = self._evaluate_integer(side)
        return [stop - start for start, stop in pairwise(sorted({0, total, *self._cuts.get(total, ())}))]

    def _build_block(self, length: int) -> IndexBlock:
        has_ones_axis = length in self._lengths_with_ones
        stored_length = has_ones_axis + self._vector_counts[length] + 1
        if length <= max(stored_length, self._max_fixed_length):
            return IndexBlock(length, length)
        return IndexBlock(length, stored_length, has_ones_axis)


def _propagate_cuts(ranges: Sequence[tuple[int, ...]]) -> dict[int, set[int]]:
    """The cuts in a side of each length. A growing range and the side that it lies in share theirs."""
    cuts: dict[int, set[int]] = defaultdict(set)
    if any(not 0 <= start < start + length <= side for side, start, length, _ in ranges):
        raise SingularityError("a slice is out of range")
    previous_count = -1
    while previous_count < (count := sum(map(len, cuts.values()))):
        if count > MAX_CUTS:
            raise UnsupportedError("overlapping slices see the order of the coordinates of a growing side")
        for side, start, length, is_growing in ranges:
            cuts[side] |= {start, start + length}
            if is_growing:
                cuts[side] |= {start + cut for cut in cuts[length]}
                cuts[length] |= {cut - start for cut in cuts[side] if start < cut < start + length}
        previous_count = count
    return cuts


class ReductionHook(EvaluationHook):
    """Keeps growing matrices, the point's among them, in a layout's coordinates."""

    def __init__(self, layout: ReducedLayout) -> None:
        self.layout, self._growing = layout, layout.reduction.growing_matrices

    def adjust_shape(self, matrix: m.Matrix | Distribution, shape: tuple[int, int]) -> tuple[int, int]:
        if any(map(self.layout.reduction.is_growing, matrix.shape)):
            return self.layout.locate_cut(matrix.shape[0], shape[0]), self.layout.locate_cut(
                matrix.shape[1], shape[1]
            )
        return shape

    def compute_value(self, rule: EvaluationRule, evaluator: Evaluator, expr: Basic) -> NodeValue:
        system = evaluator.number_system
        match expr:
            case m.Ones() if expr in self._growing:
                rows, cols = (system.build_matrix([list(self._list_ones(evaluator, x))]) for x in expr.shape)
                return system.multiply_matrices([system.transpose(rows), cols])
            case m.Slice() if expr.matrix in self._growing:
                sides = (expr.matrix.rows, expr.matrix.rows, expr.matrix.cols, expr.matrix.cols)
                bounds = map(self.layout.locate_cut, sides, evaluate_slice_bounds(evaluator, expr))
                return system.slice_matrix(evaluator.get_value(expr.matrix), *bounds)
            case m.Trace() | Rank() if expr.matrix in self._growing:
                measure = system.trace if isinstance(expr, m.Trace) else system.rank
                return self._add_over_spares(evaluator, measure, expr.matrix)
            case m.Det() if expr.matrix in self._growing:
                value = system.det(evaluator.get_value(expr.matrix))
                for block, count in self._list_spare_blocks(evaluator, expr.matrix):
                    value = value * system.power(system.det(block), count)
                return value
            case sympy.log(args=[m.Det(matrix=matrix) as determinant]) if matrix in self._growing:
                # The factors of a positive determinant may be negative.
                with suppress(UndefinedValueError):
                    return self._add_over_spares(evaluator, system.logdet, matrix)
                return system.apply_function(sympy.log, [evaluator.get_value(determinant)])
        return rule(evaluator, expr)

    def _list_ones(self, evaluator: Evaluator, side: Expr) -> Iterator[NodeValue]:
        system = evaluator.number_system
        for block in self.layout.get_blocks(side):
            if block.is_reduced:
                yield system.power(system.convert_value(fmpq(block.length)), evaluator.get_value(S.Half))
            entry = evaluator.get_value(S.Zero if block.is_reduced else S.One)
            yield from [entry] * (block.stored_length - block.is_reduced)

    def _add_over_spares(
        self, evaluator: Evaluator, measure: Callable[[NodeValue], NodeValue], matrix: m.Matrix
    ) -> NodeValue:
        terms = (measure(block) * count for block, count in self._list_spare_blocks(evaluator, matrix))
        return sum(terms, measure(evaluator.get_value(matrix)))

    def _list_spare_blocks(
        self, evaluator: Evaluator, matrix: m.Matrix
    ) -> Iterator[tuple[NodeValue, NodeValue]]:
        """What the matrix does on each block's spare coordinates, and how many more times it does it."""
        system, value = evaluator.number_system, evaluator.get_value(matrix)
        column_spares = self.layout.locate_spares(matrix.cols)
        for block, rows in self.layout.locate_spares(matrix.rows).items():
            if cols := column_spares.get(block):
                entries = [[system.slice_matrix(value, i, i + 1, j, j + 1) for j in cols] for i in rows]
                yield (
                    system.build_blocks(entries),
                    system.convert_value(fmpq(block.length - block.stored_length)),
                )


def create_reduced_evaluator(
    reduction: DimensionReduction,
    number_system: SystemT,
    point: Point,
    integrator: Integrator | None = None,
    hooks: Sequence[EvaluationHook] = (),
) -> Evaluator[SystemT]:
    layout = ReducedLayout(reduction, Evaluator(number_system, point).evaluate_integer)
    unreduced = integrator and partial(_integrate_unreduced, reduction, integrator)
    return Evaluator(number_system, point, unreduced, (ReductionHook(layout), *hooks))


def get_layout(evaluator: Evaluator) -> ReducedLayout:
    return next(hook.layout for hook in evaluator.hooks if isinstance(hook, ReductionHook))


def _integrate_unreduced(
    reduction: DimensionReduction, integrator: Integrator, expr: Basic, evaluator: Evaluator
) -> NodeValue:
    """An integrator gets the true sizes, and no reduced matrix."""
    point = {symbol: x for symbol, x in evaluator.point.items() if symbol not in reduction.growing_matrices}
    return integrator(expr, Evaluator(evaluator.number_system, point, integrator))
