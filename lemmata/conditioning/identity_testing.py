"""What an expression does as its variables move, read from its values at generic points.

An analytic identity that holds at generic points holds everywhere. So these tests are trusted only for
expressions without kinks, and an expression with a root is also tried far out on both sides.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import sympy
from flint import fmpq, fmpq_mat
from sympy import Basic, Integer, Tuple
from sympy.core.symbol import Str

from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, get_magnitude, is_exact
from lemmata.language.matrices import (
    BlockMatrix,
    Identity,
    Matrix,
    MatrixPower,
    MatrixProduct,
    MatrixSum,
    MatrixSymbol,
    Slice,
    Transpose,
    Zeros,
)
from lemmata.language.node import Node, find_nodes, get_symbols, rewrite_tree
from lemmata.language.nodes import Cholesky, EigMax, EigMin, ExternalCall, Pinv, Rank

#: Where a variable ranges: over all matrices, the definite ones, or those between 0 and I.
RECTANGULAR, DEFINITE, FRACTION = "rectangular", "definite", "fraction"
RATIONAL, ANALYTIC, KINKED = range(3)
_BITS = 20
#: Steps are shrunk by this much, so that a definite matrix stays definite.
_SMALL = 256
_MAX_ENTRIES = 400
_STEEP = fmpq(10**20)


class Probes:
    """Values for constants and variables at four places: two ordinary ones, and two far out."""

    def __init__(self, point: Point, digits: int, literal: int, seed: str = "") -> None:
        self.number_system, self.seed = MultiprecisionSystem(digits), seed
        # A numerical Jacobian keeps two thirds of the digits.
        self.number_system.tolerance = fmpq(1, 10 ** (digits * 11 // 20))
        self.far = fmpq(10 ** (3 + literal))
        self._points = [dict(point) for _ in range(4)]
        self.places = [Evaluator(self.number_system, values) for values in self._points]
        self.base = self.places[0]
        self.ranges: dict[MatrixSymbol, str] = {}
        self.constants: dict[Basic, Any] = {}
        self._moved: dict[tuple[MatrixSymbol, Hashable], Evaluator] = {}
        self._roughness: dict[Basic, int] = {}
        self._folded: dict[Basic, Matrix] = {}
        self._depends: dict[Basic, frozenset[MatrixSymbol]] = {}

    # ---------------------------------------------------------------- symbols

    def constant(self, value: Any) -> Matrix:
        rows, cols = Integer(value.nrows()), Integer(value.ncols())
        if is_exact(value) and value == value * 0:
            return Zeros(rows, cols)
        if is_exact(value) and rows == cols and value == self.number_system.build_identity(int(rows)):
            return Identity(rows)
        letter = MatrixSymbol(Str(f"c^\\circ_{{{len(self.constants)}}}"), rows, cols, Tuple())
        for values in (self.constants, *self._points):
            values[letter] = value
        return letter

    def variable(self, number: int, shape: tuple[Any, Any], kind: str) -> MatrixSymbol:
        """The same arguments give the same variable, with the same values."""
        if shape[0] * shape[1] > _MAX_ENTRIES:
            raise UnsupportedError(f"has a random matrix of more than {_MAX_ENTRIES} entries")
        letter = MatrixSymbol(Str(f"{kind} {number}"), *map(Integer, shape), Tuple())
        if letter not in self.ranges:
            self.ranges[letter] = kind
            for k, values in enumerate(self._points):
                values[letter] = self.generic(letter, k)
        return letter

    def generic(self, variable: MatrixSymbol, k: int) -> fmpq_mat:
        """The variable's k-th value. Values 2 and 3 are far out, and the same under every seed."""
        (rows, cols), kind = map(int, variable.shape), self.ranges[variable]
        value = self.noise(rows, cols, f"{variable.name} {k}", seeded=k not in (2, 3))
        if kind == RECTANGULAR:
            return -self.generic(variable, 2) if k == 3 else value * (self.far if k == 2 else 2)
        unit = self.number_system.build_identity(rows)
        value = (value + value.transpose()) / (2 * rows) + unit * fmpq(9, 8)
        if k == 2:
            return value * self.far if kind == DEFINITE else unit - value / self.far
        return value / self.far if k == 3 else value if kind == DEFINITE else value / 3

    def noise(self, rows: int, cols: int, label: str, seeded: bool = True) -> fmpq_mat:
        """Generic entries between -1 and 1."""
        rng = random.Random(f"{self.seed} {label}" if seeded else label)
        return (
            fmpq_mat(rows, cols, [2 * rng.getrandbits(_BITS) + 1 - 2**_BITS for _ in range(rows * cols)])
            / 2**_BITS
        )

    def moved(self, variable: MatrixSymbol, k: int) -> Evaluator:
        """The first place, but for one variable's k-th value."""
        return self._at(variable, k, lambda: self.generic(variable, k))

    def _at(self, variable: MatrixSymbol, label: Hashable, value: Callable[[], Any]) -> Evaluator:
        """Expressions that are probed alike share the work on their parts."""
        if (variable, label) not in self._moved:
            self._moved[variable, label] = self.base.bind_values({variable: value()})
        return self._moved[variable, label]

    # ---------------------------------------------------------------- expressions

    def mentioned(self, expr: Basic) -> list[MatrixSymbol]:
        return sorted((s for s in get_symbols(expr) if s in self.ranges), key=lambda s: s.name)

    def roughness(self, *exprs: Basic) -> int:
        for expr in exprs:
            if expr not in self._roughness:
                varies = not self.ranges.keys().isdisjoint(get_symbols(expr))
                self._roughness[expr] = (
                    max(self._own_roughness(expr), self.roughness(*expr.args)) if varies else RATIONAL
                )
        return max(map(self._roughness.__getitem__, exprs), default=RATIONAL)

    def _own_roughness(self, part: Basic) -> int:
        """An exponential too small or large to show beside other terms may still matter somewhere else."""
        if isinstance(part, sympy.exp | sympy.Pow) and not part.as_base_exp()[1].is_Rational:
            with suppress(EvaluationError):
                if not 1 / _STEEP < get_magnitude(self.base(part)) < _STEEP:
                    return KINKED
        return roughness_of(part)

    def is_smooth(self, *exprs: Basic) -> bool:
        return self.roughness(*exprs) != KINKED

    def reach(self, *exprs: Basic) -> int:
        """How many places it takes to see all that the expressions do."""
        return 2 if self.roughness(*exprs) == RATIONAL else 4

    def depends(self, expr: Matrix) -> frozenset[MatrixSymbol]:
        """The variables that matter. Under a kink, all are taken to."""
        if expr not in self._depends:
            found = self.mentioned(expr)
            if found and expr not in self.ranges and self.is_smooth(expr):
                found = [variable for variable in found if self._matters(variable, expr)]
            self._depends[expr] = frozenset(found)
        return self._depends[expr]

    def _matters(self, variable: MatrixSymbol, expr: Matrix) -> bool:
        reach = self.reach(expr)
        if any(self.differ(self.base(expr), self.moved(variable, k)(expr)) for k in range(1, reach)):
            return True
        # Under a root, it may matter only while the others are far out.
        near = {variable: self.base(variable)}
        return any(self.differ(place(expr), place.bind_values(near)(expr)) for place in self.places[2:reach])

    def agree(self, left: Matrix, right: Matrix) -> bool:
        """Whether two expressions are the same function."""
        if left is right or left.shape != right.shape or not self.is_smooth(left, right):
            return left is right
        places = self.places[: self.reach(left, right)]
        return not any(self.differ(place(left), place(right)) for place in places)

    def tidied(self, expr: Matrix) -> Matrix:
        """The same function, with no mention of a variable that does not matter."""
        needed = self.depends(expr)
        if not needed:
            return (
                expr if isinstance(expr, MatrixSymbol | Identity | Zeros) else self.constant(self.base(expr))
            )
        if len(needed) == 1 and self.agree(expr, *needed):
            return next(iter(needed))
        idle = {v: self.constant(self.base(v)) for v in self.mentioned(expr) if v not in needed}
        tidy = rewrite_tree(expr, self.folded, idle) if idle else expr
        self._depends[tidy] = needed
        return tidy

    def folded(self, node: Basic) -> Basic:
        """The node with the obvious done, which keeps trees shallow."""
        if isinstance(node, Transpose) and isinstance(node.args[0], Transpose):
            return node.args[0].args[0]
        if isinstance(node, MatrixProduct):
            factors = [factor for factor in node.args if not isinstance(factor, Identity)]
            node = MatrixProduct(*factors) if len(factors) > 1 else (factors or node.args)[0]
        if isinstance(
            node, MatrixSum | MatrixProduct | Transpose | Slice | BlockMatrix | MatrixPower
        ) and not self.mentioned(node):
            with suppress(EvaluationError):
                if node not in self._folded:
                    self._folded[node] = self.constant(self.base(node))
                return self._folded[node]
        return node

    def linear_factors(self, expr: Matrix, variable: MatrixSymbol) -> tuple[Any, Any] | None:
        """Constants A and B, if there are any, such that expr - A V B is free of the rectangular V."""
        if not self.is_affine(expr, variable):
            return None
        number_system, (rows, cols) = self.number_system, map(int, variable.shape)
        corner = self.step(expr, variable)
        found = self.pivots(corner)
        if len(found[0]) != 1:
            return None
        (i,), (j,) = found
        by_row = [self.step(expr, variable, row=k) for k in range(rows)]
        by_col = [self.step(expr, variable, col=k) for k in range(cols)]
        left = number_system.build_matrix([[step[a, j] for step in by_row] for a in range(corner.nrows())])
        right = number_system.build_matrix([[step[i, b] for b in range(corner.ncols())] for step in by_col])
        right, start = number_system.scale_matrix(1 / corner[i, j], right), self.base(variable)
        for place in self.places[1 : self.reach(expr)]:
            if self.differ(
                place(expr),
                place.bind_values({variable: start})(expr) + left * (place(variable) - start) * right,
            ):
                return None
        return left, right

    def is_affine(self, expr: Matrix, variable: MatrixSymbol, inverted: bool = False) -> bool:
        """Along one generic line of the variable, or of its inverse."""

        def middle() -> fmpq_mat:
            start, end = self.base(variable), self.generic(variable, 1)
            return (start.inv() + end.inv()).inv() * 2 if inverted else (start + end) / 2

        return self.is_smooth(expr) and not self.differ(
            self.base(expr) + self.moved(variable, 1)(expr),
            self._at(variable, ("middle", inverted), middle)(expr) * 2,
        )

    def step(
        self, expr: Matrix, variable: MatrixSymbol, row: int = -1, col: int = -1, inverted: bool = False
    ) -> Any:
        """The change in an affine expression when the variable, or its inverse, gains u v' (+ v u').

        u and v are fixed generic vectors, unless `row` or `col` makes one a unit vector.
        """

        def end() -> fmpq_mat:
            start, (rows, cols) = self.base(variable), map(int, variable.shape)
            down = self.noise(1, rows, "down") if row < 0 else self.units([row], rows)
            across = self.noise(1, cols, "across") if col < 0 else self.units([col], cols)
            gain = down.transpose() * across / _SMALL
            if self.ranges[variable] != RECTANGULAR:
                gain += gain.transpose()
            return (start.inv() + gain).inv() if inverted else start + gain

        return self.gap(self._at(variable, (row, col, inverted), end)(expr), self.base(expr)) * _SMALL

    # ---------------------------------------------------------------- values

    def differ(self, left: Any, right: Any) -> bool:
        """By more than rounding."""
        if is_exact(left) and is_exact(right):
            return bool(left != right)
        gap = get_magnitude(left - right)
        return bool(
            gap > self.number_system.tolerance and gap > self.number_system.tolerance * get_magnitude(left)
        )

    def gap(self, left: Any, right: Any) -> Any:
        """left - right, with exact zeros for rounding error."""
        return left - right if self.differ(left, right) else fmpq_mat(left.nrows(), left.ncols())

    def pivots(self, a: Any) -> tuple[list[int], list[int]]:
        """As many independent rows, and independent columns, as the rank."""
        rows, cols = self.number_system.find_pivots(a)
        return sorted(rows), sorted(cols)

    def units(self, indices: Iterable[int], size: int) -> fmpq_mat:
        """These rows of the identity."""
        return fmpq_mat([[int(i == j) for j in range(size)] for i in indices])

    def others(self, indices: Sequence[int], size: int) -> list[int]:
        return [i for i in range(size) if i not in indices]

    def annihilator(self, a: Any) -> Any | None:
        """A basis in rows of all u with u a = 0. It is the identity in the columns that are not pivots."""
        (rows, cols), size = self.pivots(a), a.nrows()
        if len(rows) in (0, size):
            return None if rows else self.number_system.build_identity(size)
        kept, rest = self.units(rows, size), self.units(self.others(rows, size), size)
        columns = a * self.units(cols, a.ncols()).transpose()
        return rest - rest * columns * self.number_system.inverse(kept * columns) * kept

    def completed(self, basis: Any) -> Any:
        """Independent rows, with rows of the identity below them to make an invertible matrix."""
        rest = self.others(self.pivots(basis)[1], basis.ncols())
        return (
            self.number_system.build_blocks([[basis], [self.units(rest, basis.ncols())]]) if rest else basis
        )


def longest_literal(*exprs: Basic) -> int:
    return max((len(str(max(abs(x.p), x.q))) for x in find_nodes(sympy.Rational, *exprs)), default=1)


def roughness_of(part: Basic) -> int:
    """Of one node, as a function of its arguments."""
    if isinstance(part, MatrixPower | sympy.Pow):
        return RATIONAL if part.args[1].is_integer else ANALYTIC
    if isinstance(part, Cholesky | Pinv | Rank | sympy.exp | sympy.log):
        return ANALYTIC
    if isinstance(part, ExternalCall | EigMax | EigMin):
        return KINKED
    plain = (
        isinstance(part, Node | Tuple | sympy.Add | sympy.Mul | sympy.Sum | sympy.Product) or not part.args
    )
    return RATIONAL if plain else KINKED
