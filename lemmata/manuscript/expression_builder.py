"""A syntax tree as an expression of the language. What could be read in two ways is not read."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any

import sympy
from lark import Token, Tree
from sympy import Expr, Rational, S

from lemmata.language import constructors as f
from lemmata.language import matrices as m
from lemmata.language.errors import MAX_DEPTH, MAX_NODES
from lemmata.language.matrices import Matrix, as_matrix, to_expression
from lemmata.language.node import Node, walk_tree
from lemmata.language.scalars import Dim
from lemmata.language.validation import validate_expressions
from lemmata.manuscript.command_tables import LETTER_T
from lemmata.manuscript.dimension_inference import Sizes, stand_ins
from lemmata.manuscript.errors import Mistake, Unread
from lemmata.manuscript.scope import Scope, Template, Value

MAX_FACTORS = 500
_OF_SQUARE = {"trace": f.trace, "det": f.det, "eigmax": f.eigmax, "eigmin": f.eigmin, "chol": f.cholesky}
_OF_MATRIX = {"vec": f.vec, "rank": f.rank, "diag": f.diag}
_OF_SCALAR = {name: getattr(sympy, name) for name in ("log", "exp", "sin", "cos", "tan", "tanh", "gamma")}
_SCRIPTED = ("power", "transposed", "pinv", "slice")


class Builder:
    """Each rule of the grammar is a method, which gives a `Matrix` larger than 1×1 or a SymPy scalar."""

    def __init__(self, scope: Scope, sizes: Sizes, key: str = "") -> None:
        self.scope, self.sizes, self.key = scope, sizes, key
        self._places, self._work, self._depth = count(), count(), 0
        #: The size of each I without a subscript, and of each argument of a trace or determinant.
        self.identity_sizes: list[Expr] = []
        self.argument_sizes: list[Expr] = []

    def __call__(self, tree: Tree) -> Any:
        if next(self._work) > 2 * MAX_NODES:
            raise Mistake(f"a statement may have {MAX_NODES:,} nodes at most")
        if self._depth > 2 * MAX_DEPTH:
            raise Mistake(f"an expression may be nested {MAX_DEPTH} deep at most")
        self._depth += 1
        value = getattr(self, tree.data)(*tree.children)
        self._depth -= 1
        return (
            value
            if isinstance(value, Expr) and not isinstance(value, m.ScalarWrapper)
            else to_expression(value)
        )

    def fit(self, left: Any, right: Any) -> None:
        """Learns from two values that have to have one shape."""
        if left is not S.Zero and right is not S.Zero:
            for sizes in zip(_shape(left), _shape(right), strict=True):
                self.sizes.fit(*sizes)

    def _square(self, value: Any) -> Any:
        self.sizes.fit(*_shape(value))
        return value

    def _size(self, of: str) -> Expr:
        return self.sizes.unknown(f"{self.key}.{next(self._places)}", of)

    # ---------------------------------------------------------------- leaves

    def name(self, key: Token) -> Any:
        meaning = self.scope.names[key]
        return meaning.expr if isinstance(meaning, Value) else self.call(key)

    def call(self, key: Token, *arguments: Tree) -> Any:
        template = self.scope.names[key]
        if not isinstance(template, Template) or len(arguments) != len(template.parameters):
            raise Mistake(f"{key} does not take {len(arguments)} arguments")
        outer, inner = self.scope, template.scope
        for parameter, argument in zip(template.parameters, arguments, strict=True):
            value = self(argument)
            hidden = template.uses & (template.scope.resting_on({parameter}) | {parameter + "^{2}"})
            if hidden and value != template.scope.value(parameter):
                raise Unread(f"{key} depends on {parameter} by way of {min(hidden)}; write that out in a let")
            inner = inner.binding(parameter, Value(expr=value))
        self.scope = inner
        value = self(template.tree)
        self.scope = outer
        return value

    def number(self, digits: Token) -> Expr:
        return Rational(str(digits))

    def constant(self, name: Token) -> Expr:
        return S.Exp1 if name == "e" else S.Pi

    def special(self, kind: Token, *written: Tree) -> Any:
        shape = [self.size(tree) for tree in written]
        if kind == "identity":
            if len(set(shape)) > 1:
                raise Unread("an identity that is not square is not read")
            if not shape:
                self.identity_sizes.append(self._size("I"))
            return m.Identity((shape or self.identity_sizes)[-1])
        factors = [self.size(each) for each in _get_two_letters(written)]
        if kind == "ones" and factors and factors[0] == factors[1]:
            shape = factors
        if kind == "zeros" and factors:
            return self._build_zeros(*factors)
        if kind == "ones":
            return f.ones(shape[0] if shape else self._size("1"), shape[1] if shape[1:] else 1)
        return f.zeros(*shape, *(self._size("0") for _ in range(2 - len(shape))))

    def _build_zeros(self, first: Expr, second: Expr) -> Matrix:
        """0_{rs} is r × s, or a column of length rs where the shapes around it say so."""
        shape = self._size("0"), self._size("0")
        if not any(map(stand_ins, shape)) and shape not in ((first, second), (first * second, S.One)):
            raise Mistake(f"a zero of size {first} x {second} stands where {shape[0]} x {shape[1]} is needed")
        return m.Zeros(*shape)

    def size(self, tree: Tree) -> Expr:
        value = self(tree)
        if isinstance(value, Matrix) or not all(isinstance(symbol, Dim) for symbol in value.free_symbols):
            raise Mistake(f"{value} stands where a size is needed")
        return value

    # ---------------------------------------------------------------- sums and products

    def group(self, inner: Tree) -> Any:
        return self(inner)

    def sum(self, *parts: Any) -> Any:
        terms, negative = [], False
        for part in parts:
            if isinstance(part, Token):
                negative = part == "-"
            else:
                term = self(part)
                terms.append(to_expression(-term) if negative else term)
        for left, right in pairwise(term for term in terms if term is not S.Zero):
            self.fit(left, right)
        while len(terms) > 1:  # In pairs, so that a long sum is not copied once for each term.
            pairs = zip(terms[::2], terms[1::2], strict=False)
            terms = [*(m.add(*pair) for pair in pairs), *terms[len(terms) // 2 * 2 :]]
        return terms[0]

    def kron(self, first: Tree, *others: Tree) -> Any:
        value = self(first)
        for other in others:
            value = f.kron(value, self(other))
        return value

    def run(self, *items: Any) -> Any:
        return self.multiplied(self.factors(items))

    def product(self, first: Tree, *rest: Any) -> Any:
        factors, before = self.factors(first.children), first.children
        for sign, run in zip(rest[::2], rest[1::2], strict=True):
            more = self.factors(run.children)
            if sign == "/":
                if "log" in before[:-1] and _core(before[-1]).data not in ("group", "bars"):
                    raise Unread("log a/b can be read in two ways; bracket the logarithm's argument")
                more = self._divided(factors[-1], more)
            elif sign == r"\cdot" and len(rest) == 2 and all(map(_is_column, (factors, more))):
                factors = [to_expression(self.multiplied(factors).T)]
            factors, before = factors + more, run.children
        return self.multiplied(factors)

    def _divided(self, numerator: Any, after: list[Any]) -> list[Any]:
        """The factors after a slash, with the denominator among them inverted."""
        ends = [k for k in range(1, len(after) + 1) if _shape(after[k - 1])[1] == 1]
        ends = [k for k in ends if all(_shape(x)[0] == 1 for x in after[:k] if x is _first_matrix(after[:k]))]
        if isinstance(numerator, Rational) and isinstance(after[0], Rational) and _first_matrix(after[1:2]):
            ends = [1]
        if len(ends) > 1:
            raise Unread(r"a/bc can be read in two ways; bracket the denominator, or use \frac")
        end = ends[0] if ends else len(after)
        return [self._reciprocal(self.multiplied(after[:end])), *after[end:]]

    def _reciprocal(self, value: Any) -> Any:
        if value is S.Zero:
            raise Mistake("it divides by zero")
        return m.divide(1, value)

    def fraction(self, top: Tree, bottom: Tree) -> Any:
        return m.multiply(self(top), self._reciprocal(self(bottom)))

    def multiplied(self, factors: Sequence[Any]) -> Any:
        """The product, in which a run such as x'y may stand anywhere that a scalar may."""
        if len(factors) == 1:
            return factors[0]
        if len(factors) > MAX_FACTORS:
            raise Mistake(f"a product may have {MAX_FACTORS} factors at most")
        scale, runs = S.One, list[Any]()
        for factor in factors:
            if isinstance(factor, Matrix) and runs and (factor.rows != 1 or runs[-1].cols == 1):
                factor = self._times(runs.pop(), factor)
            if isinstance(factor, Matrix):
                runs.append(factor)
            else:
                scale = m.apply_guarded(sympy.Mul, [scale, factor])
        while len(runs) > 1:
            runs[:2] = [self._times(*runs[:2])]
        if not runs or (factors[-1] is S.Zero and isinstance(factors[0], Matrix)):  # As in A 0, of any width.
            return scale
        return runs[0] if scale is S.One else to_expression(m.multiply(scale, runs[0]))

    def _times(self, left: Any, right: Any) -> Any:
        if isinstance(left, Matrix):
            self.sizes.fit(left.cols, right.rows)
        return to_expression(m.multiply(left, right))

    # ---------------------------------------------------------------- functions

    def factors(self, items: Sequence[Any]) -> list[Any]:
        found, index = [], 0
        while index < len(items):
            value, index = self._factor(items, index)
            found.append(value)
        return found

    def _factor(self, items: Sequence[Any], index: int) -> tuple[Any, int]:
        """The factor that starts here, and where the next starts."""
        name = items[index]
        if not isinstance(name, Token):
            return self(name), index + 1
        if index + 1 == len(items):
            raise Unread(f"{name} has no argument")
        first = items[index + 1]
        if isinstance(first, Token):
            argument, end = self._factor(items, index + 1)
            return self.applied(name, argument), end
        if _core(first).data == "group":
            return self._bracketed(name, first), index + 2
        end = next((k for k in range(index + 1, len(items)) if isinstance(items[k], Token)), len(items))
        arguments = [self(item) for item in items[index + 1 : end]]
        plain = all(_core(item).data in ("number", "name", "constant") for item in items[index + 1 : end])
        if (
            len(arguments) > 1
            and name != "trace"
            and not (name == "log" and plain and not _first_matrix(arguments))
        ):
            raise Unread(f"it is not clear where the argument of {name} ends; bracket it")
        return self.applied(name, self.multiplied(arguments)), end

    def _bracketed(self, name: Token, tree: Tree) -> Any:
        """A script after det(A) belongs to the determinant. Many write tr(A)^2 for the trace of a square."""
        if tree.data == "group":
            return self.applied(name, self(tree))
        inner = Tree("run", [name, tree.children[0]])
        if name in ("log", "logdet", "exp", "trace", "rank") and tree.data in ("power", "pinv"):
            raise Unread(f"{name}(a)^b can be read in two ways; bracket what the power applies to")
        return self(Tree(tree.data, [inner, *tree.children[1:]]))

    def applied(self, name: str, argument: Any) -> Any:
        if name == "logdet":
            return self.applied("log", self.applied("det", argument))
        if name in _OF_SQUARE:
            self.argument_sizes.append(_shape(argument)[0])
            return to_expression(_OF_SQUARE[name](self._square(argument)))
        if name == "diag" and _shape(argument)[1] != 1:
            raise Unread("diag of a matrix has several meanings")
        if name in _OF_MATRIX:
            return to_expression(_OF_MATRIX[name](argument))
        if isinstance(argument, Matrix) and self._square(argument).rows == argument.cols:
            raise Unread(f"{name} of a matrix is not read")
        argument = m.as_scalar(argument, f"the argument of {name}")
        # SymPy would work out a factorial or a power of any length.
        small = all(abs(part) < 1000 for part in walk_tree(argument, stop=Node) if isinstance(part, Rational))
        function = _OF_SCALAR[name]
        return m.apply_guarded(function, [argument]) if small else function(argument, evaluate=False)

    # ---------------------------------------------------------------- scripts

    def transposed(self, tree: Tree, mark: Token) -> Any:
        value = self(tree)
        if mark == "'" and not isinstance(value, Node):
            raise Unread("a prime on a scalar may be a derivative, or a name that is not declared")
        if mark == LETTER_T and not (isinstance(value, Matrix) or value.has(m.Entry)):
            raise Unread("^T on a scalar may be a power; declare T as a size")
        if mark in ("T", "-T"):  # The lexer keeps these only where T is also a size or a scalar.
            exponent = self.name(Token("NAME", "T"))
            if not isinstance(value, Node):
                return self.raised(value, exponent if mark == "T" else -exponent)
            rows, cols = _shape(value)
            if rows == cols and (rows == 1 or not isinstance(exponent, Dim)):
                raise Unread(r"^T may be a transpose or a power, since T is declared; write ^\top")
            value = value if mark == "T" else self.raised(value, S.NegativeOne)
        return value.T if isinstance(value, Matrix) else value

    def pinv(self, tree: Tree) -> Any:
        if not isinstance(value := self(tree), Matrix):
            raise Unread("^+ on a scalar has several meanings")
        return f.pinv(value)

    def power(self, base: Tree, exponent: Tree) -> Any:
        value, power = self(base), m.as_scalar(self(exponent), "an exponent")
        # The notation presupposes that a norm exists, so its square needs no guard.
        if base.data in ("norm", "weighted") and power == 2:
            return value**power
        return self.raised(value, power)

    def root(self, degree: Token, tree: Tree) -> Any:
        value = self(tree)
        if int(degree) % 2 and not getattr(value, "is_nonnegative", False):
            raise Unread("an odd root of what may be negative is not read")
        return self.raised(value, Rational(1, int(degree)))

    def raised(self, base: Any, exponent: Expr) -> Any:
        if isinstance(base, Matrix):
            if not (isinstance(exponent, Rational) and exponent.q <= 2):
                raise Unread(f"a matrix to the power {exponent} is not read")
            return m.power(self._square(base), exponent)
        if base is S.Exp1:
            return self.applied("exp", exponent)
        validate_expressions(base)  # A tower of powers is refused before it is worked out.
        return m.power(base, exponent)

    def slice(self, tree: Tree, *ranges: Tree) -> Any:
        """Rows and columns are counted from 1, and a range holds both its ends."""
        if tree.data != "group":
            raise Unread("a subscript on this bracket is not read")
        bounds = [[self.size(bound) for bound in each.children] for each in ranges]
        value = as_matrix(self(tree))
        cells = (
            cell
            for part in walk_tree(value)
            if isinstance(part, m.BlockMatrix)
            for row in part.args
            for cell in row
        )
        is_entry = all(len(ends) == 1 and ends[0].is_Integer for ends in bounds)
        if is_entry and any(cell.shape != m.ONE_BY_ONE for cell in cells):
            raise Unread("a subscript on a matrix of blocks may mean an entry or a block; define it with let")
        return m.select_block(value, tuple(slice(ends[0] - 1, ends[-1]) for ends in bounds))

    # ---------------------------------------------------------------- bars and blocks

    def bars(self, tree: Tree) -> Any:
        value = self(tree)
        if not isinstance(value, Matrix):
            return sympy.Abs(value)
        if S.One in value.shape:
            raise Unread(r"|x| of a vector has several meanings; write \|x\| for its length")
        return self.applied("det", value)

    def norm(self, tree: Tree, kind: Token) -> Any:
        value = self(tree)
        if not isinstance(value, Matrix):
            return sympy.Abs(value)
        if S.One not in value.shape and kind not in ("F", "2"):
            raise Unread(r"the norm of a matrix has several meanings; write \|A\|_F or \|A\|_2")
        square = to_expression(value * value.T if value.rows == 1 else value.T * value)
        if isinstance(square, Matrix):
            square = to_expression(f.trace(square) if kind == "F" else f.eigmax(square))
        return sympy.sqrt(square)

    def weighted(self, tree: Tree, weight: Tree) -> Any:
        value = as_matrix(self(tree))
        square = self.multiplied([to_expression(value.T), self(weight), to_expression(value)])
        if isinstance(square, Matrix):
            raise Unread("a weighted norm of a matrix is not read")
        return sympy.sqrt(square)

    def inner(self, left: Tree, right: Tree) -> Any:
        a, b = self(left), self(right)
        self.fit(a, b)
        value = self.multiplied([to_expression(as_matrix(a).T), b])
        return f.trace(value) if isinstance(value, Matrix) else value

    def blocks(self, *rows: Tree) -> Any:
        grid = [[self(cell) for cell in row.children] for row in rows]
        if len({len(row) for row in grid}) > 1:
            raise Mistake("the rows of a matrix have unequal numbers of blocks")
        of_numbers = max(len(grid), len(grid[0])) > 2 and not any(map(_first_matrix, grid))
        heights = [self._common(row, 0, of_numbers) for row in grid]
        widths = [self._common(column, 1, of_numbers) for column in zip(*grid, strict=True)]
        return f.blocks(
            [
                [
                    m.Zeros(height, width) if cell is S.Zero else cell
                    for cell, width in zip(row, widths, strict=True)
                ]
                for row, height in zip(grid, heights, strict=True)
            ]
        )

    def _common(self, cells: Sequence[Any], axis: int, of_numbers: bool) -> Expr:
        lengths = [_shape(cell)[axis] for cell in cells if cell is not S.Zero]
        lengths = lengths or [S.One if of_numbers else self._size("0")]
        for pair in pairwise(lengths):
            self.sizes.fit(*pair)
        return lengths[0]


def _shape(value: Any) -> m.Shape:
    return value.shape if isinstance(value, Matrix) else m.ONE_BY_ONE


def _first_matrix(values: Sequence[Any]) -> Matrix | None:
    return next((value for value in values if isinstance(value, Matrix)), None)


def _is_column(factors: Sequence[Any]) -> bool:
    matrices = [factor for factor in factors if isinstance(factor, Matrix)]
    return bool(matrices) and matrices[0].rows != 1 and matrices[-1].cols == 1


def _get_two_letters(subscript: Sequence[Tree]) -> list[Tree]:
    """The two names of a subscript such as rs, or nothing."""
    runs = subscript[0].children if len(subscript) == 1 else []
    names = runs[0].children if len(runs) == 1 and runs[0].data == "run" else []
    return names if len(names) == 2 and all(getattr(each, "data", "") == "name" for each in names) else []


def _core(tree: Tree) -> Tree:
    """A factor without its scripts."""
    return _core(tree.children[0]) if tree.data in _SCRIPTED else tree
