"""Matrix expressions and their operators. Nothing is simplified, and shapes are checked as written.

Inside a tree, a `Matrix` node's operands are `Matrix` nodes, whatever their size. Scalars and matrices meet
in two nodes: `Entry(M)` is a 1×1 matrix as a scalar, and `ScalarMultiple(s, Identity(1))` is a scalar as a
matrix. `as_matrix` and `unwrap_scalar` convert. An author gets a scalar in a `ScalarWrapper`, which
`to_expression` removes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NoReturn, TypeAlias

import sympy
from sympy import Basic, Expr, Integer, Pow, Rational, S, Tuple
from sympy.core.symbol import Str

from lemmata.language.errors import MAX_MATRIX_EXPONENT, MAX_SCALAR_EXPONENT, StatementError
from lemmata.language.guards import find_guards, find_lost_guards, find_power_guards
from lemmata.language.node import Node, require_node_limit
from lemmata.language.printing import (
    ADD,
    ATOM,
    MUL,
    POW,
    POWER,
    InlineProduct,
    Notation,
    Printer,
    get_precedence,
    has_minus_sign,
)
from lemmata.language.scalars import Size, convert_float, to_index, to_size
from lemmata.language.traits import Linearity, Smoothness, build_polynomial_traits

Shape: TypeAlias = tuple[Expr, Expr]
#: A matrix, or a scalar, which is SymPy's.
Expression: TypeAlias = "Matrix | Expr"
Operand: TypeAlias = "Matrix | Expr | sympy.MatrixBase | int | float"
IndexKey: TypeAlias = "Size | slice | tuple[Size | slice, Size | slice]"
ONE_BY_ONE = (S.One, S.One)
_MAX_FLAT_OPERANDS = 1000
#: The scalar operations that have a value only if all their operands do.
_STRICT_OPERATIONS = (sympy.Add, sympy.Mul, Pow, sympy.Function, sympy.Max, sympy.Min)
PROPERTIES = (
    "symmetric",
    "positive definite",
    "positive semidefinite",
    "invertible",
    "orthogonal",
    "orthonormal columns",
    "diagonal",
    "full row rank",
    "full column rank",
)
SYMMETRIC_PROPERTIES = {"symmetric", "positive definite", "positive semidefinite", "diagonal"}
RECTANGULAR_PROPERTIES = {"orthonormal columns", "full row rank", "full column rank"}


class Arithmetic:
    """The operators of matrices, and of the scalars that come from them."""

    _op_priority = 100.0
    __array_ufunc__ = None
    __iter__ = None

    def __add__(self, other: Operand) -> Expression:
        return add(self, other)

    def __radd__(self, other: Operand) -> Expression:
        return add(other, self)

    def __sub__(self, other: Operand) -> Expression:
        return subtract(self, other)

    def __rsub__(self, other: Operand) -> Expression:
        return subtract(other, self)

    def __neg__(self) -> Expression:
        return multiply(-1, self)

    def __pos__(self) -> Expression:
        return self

    def __mul__(self, other: Operand) -> Expression:
        return multiply(self, other)

    def __rmul__(self, other: Operand) -> Expression:
        return multiply(other, self)

    __matmul__, __rmatmul__ = __mul__, __rmul__

    def __truediv__(self, other: Operand) -> Expression:
        return divide(self, other)

    def __rtruediv__(self, other: Operand) -> Expression:
        return divide(other, self)

    def __pow__(self, other: Operand) -> Expression:
        return power(self, other)

    def __rpow__(self, other: Operand) -> Expression:
        return power(other, self)

    def __getitem__(self, key: IndexKey) -> Expression:
        return select_block(as_matrix(self), key)


# ---------------------------------------------------------------- matrices

_LINEAR_EQUIVARIANT = build_polynomial_traits(Linearity.LINEAR, is_equivariant=True)
_MULTILINEAR_EQUIVARIANT = build_polynomial_traits(Linearity.MULTILINEAR, is_equivariant=True)
_LINEAR = build_polynomial_traits(Linearity.LINEAR, is_equivariant=False)
_NONLINEAR = build_polynomial_traits(Linearity.NONLINEAR, is_equivariant=False)
_TRANSPARENT = Notation("{}", "{}")


class Matrix(Arithmetic, Node):
    """A concrete class also declares `infer_shape()`, which validates the shapes of its arguments."""

    infer_shape: Callable[[], Shape]
    required_attributes = (*Node.required_attributes, "infer_shape")
    shape: Shape

    def _initialize(self) -> None:
        self.shape = self.infer_shape()

    @property
    def rows(self) -> Expr:
        return self.shape[0]

    @property
    def cols(self) -> Expr:
        return self.shape[1]

    @property
    def T(self) -> Expression:
        return wrap_scalar(Transpose(self))

    def _refuse_order(self, other: object) -> NoReturn:
        raise StatementError("matrices are ordered with lm.at_most(a, b) or lm.less(a, b), not with < or >")

    __lt__ = __le__ = __gt__ = __ge__ = _refuse_order


class NamedMatrix(Matrix):
    """A matrix that prints as its name."""

    notation = _TRANSPARENT
    label: Str

    @property
    def name(self) -> str:
        return str(self.label.name)

    def format_with(self, printer: Printer) -> str:
        return self.name


class FreeMatrix(NamedMatrix):
    """A matrix that a point gives a value to."""

    @cached_property
    def symbols(self) -> frozenset[Basic]:
        return super().symbols | {self}


class MatrixSymbol(FreeMatrix):
    """Any real matrix with these properties."""

    serial_tag = "Letter"
    field_names = ("label", "row_count", "column_count", "property_names")
    traits = _NONLINEAR
    row_count: Expr
    column_count: Expr
    property_names: Tuple

    def infer_shape(self) -> Shape:
        return to_size(self.row_count), to_size(self.column_count)

    def _initialize(self) -> None:
        super()._initialize()
        self.properties = frozenset(str(name) for name in self.property_names)
        for name in sorted(self.properties):
            if name not in PROPERTIES:
                raise StatementError(f"unknown property {name!r}; choose from {', '.join(PROPERTIES)}")
            if name not in RECTANGULAR_PROPERTIES:
                require_square(self, f"being {name}")


class Identity(Matrix):
    serial_tag = "Identity"
    field_names = ("size",)
    notation = Notation("I({})", "I_{{{}}}")
    traits = replace(_NONLINEAR, is_equivariant=True)
    size: Expr

    def infer_shape(self) -> Shape:
        return (to_size(self.size),) * 2


class ConstantMatrix(Matrix):
    """A matrix with one value throughout."""

    field_names = ("row_count", "column_count")
    row_count: Expr
    column_count: Expr

    def infer_shape(self) -> Shape:
        return to_size(self.row_count), to_size(self.column_count)

    def format_with(self, printer: Printer) -> str:
        level = MUL if printer.is_latex else 0
        return printer.fill(self.notation, *(printer.format_operand(size, level) for size in self.args))


class Zeros(ConstantMatrix):
    serial_tag = "Zeros"
    notation = Notation("zeros({}, {})", r"0_{{{} \times {}}}")
    traits = replace(_NONLINEAR, is_equivariant=True)


class Ones(ConstantMatrix):
    serial_tag = "Ones"
    notation = Notation("ones({}, {})", r"\mathbf{{1}}_{{{} \times {}}}")
    traits = _NONLINEAR


class MatrixSum(Matrix):
    serial_tag = "Plus"
    field_names = ("*terms",)
    notation = Notation(" + ", " + ", ADD)
    traits = _LINEAR_EQUIVARIANT
    terms: tuple[Matrix, ...]

    def infer_shape(self) -> Shape:
        first = self.terms[0]
        for term in self.terms:
            if term.shape != first.shape:
                raise StatementError(f"cannot add {describe_matrix(first)} and {describe_matrix(term)}")
        return first.shape

    def format_with(self, printer: Printer) -> str:
        first, *others = (
            printer.format_operand(x, ADD if _is_signed_term(x) else ADD + 1) for x in self.terms
        )
        return first + "".join(f" - {x[1:].lstrip()}" if x[0] == "-" else f" + {x}" for x in others)


class MatrixProduct(Matrix):
    serial_tag = "Times"
    field_names = ("*factors",)
    notation = Notation(" ", " ", MUL)
    traits = _MULTILINEAR_EQUIVARIANT
    factors: tuple[Matrix, ...]

    def infer_shape(self) -> Shape:
        for left, right in pairwise(self.factors):
            if left.cols != right.rows:
                raise StatementError(f"cannot multiply {describe_matrix(left)} by {describe_matrix(right)}")
        return self.factors[0].rows, self.factors[-1].cols

    def format_with(self, printer: Printer) -> str:
        return printer.fill(self.notation).join(printer.format_operand(x, MUL) for x in self.factors)


class ScalarMultiple(Matrix):
    serial_tag = "Scaled"
    field_names = ("scalar", "matrix")
    notation = Notation("{} {}", "{} {}", MUL)
    traits = _MULTILINEAR_EQUIVARIANT
    scalar: Expr
    matrix: Matrix

    def infer_shape(self) -> Shape:
        return self.matrix.shape

    def get_precedence(self) -> int:
        if self.matrix == Identity(S.One):
            return get_precedence(self.scalar)
        return ADD if has_minus_sign(self.scalar) else MUL

    def format_with(self, printer: Printer) -> str:
        if self.matrix == Identity(S.One):
            return printer.format_expression(self.scalar)
        sign, factor = ("-", -self.scalar) if has_minus_sign(self.scalar) else ("", self.scalar)
        matrix = printer.format_operand(self.matrix, MUL)
        if factor == 1 and sign:
            return sign + matrix
        is_reciprocal = printer.format_expression(factor).startswith("1/")
        level = MUL if printer.is_latex or factor.is_Integer else POW + is_reciprocal
        separator = r" \cdot " if printer.is_latex and matrix[0].isdigit() else " "
        return sign + printer.format_operand(factor, level) + separator + matrix


class Transpose(Matrix):
    serial_tag = "Transposed"
    field_names = ("matrix",)
    notation = Notation("{}'", r"{}^{{\top}}", POW, operand_precedence=ATOM)
    traits = _LINEAR_EQUIVARIANT
    matrix: Matrix

    def infer_shape(self) -> Shape:
        return self.matrix.cols, self.matrix.rows


class MatrixPower(Matrix):
    """The exponent is a multiple of a half. A half is the symmetric semidefinite root."""

    serial_tag = "Power"
    field_names = ("base", "exponent")
    notation = POWER
    traits = replace(_NONLINEAR, is_equivariant=True)
    base: Matrix
    exponent: Rational

    def infer_shape(self) -> Shape:
        return require_square(self.base, "a power")

    def _initialize(self) -> None:
        super()._initialize()
        exponent = self.exponent
        if not (isinstance(exponent, Rational) and exponent.q <= 2):
            raise StatementError(f"a matrix takes whole and half powers, not {exponent}")
        inner_exponent = self.base.total_exponent if isinstance(self.base, MatrixPower) else 1
        self.total_exponent: Rational = exponent * inner_exponent
        require_small_exponent(exponent, MAX_MATRIX_EXPONENT)
        require_small_exponent(self.total_exponent, MAX_MATRIX_EXPONENT)
        if not exponent.is_Integer:
            self.traits = replace(self.traits, smoothness=Smoothness.ANALYTIC, may_be_undefined=True)
        elif exponent < 0:
            self.traits = replace(self.traits, may_be_undefined=True)

    def format_with(self, printer: Printer) -> str:
        exponent = (
            str(self.exponent) if printer.is_latex or self.exponent.is_Integer else f"({self.exponent})"
        )
        return printer.fill(self.notation, printer.format_operand(self.base, ATOM), exponent)


class BlockMatrix(Matrix):
    serial_tag = "Blocks"
    field_names = ("*block_rows",)
    notation = Notation("[{}]", r"\begin{{bmatrix}} {} \end{{bmatrix}}")
    traits = _LINEAR
    #: Each is a Tuple of matrices.
    block_rows: tuple[Tuple, ...]

    def infer_shape(self) -> Shape:
        grid = self.block_rows
        if not grid or not grid[0] or len({len(row) for row in grid}) > 1:
            raise StatementError("blocks takes a list of rows, each with the same number of blocks")
        for row in grid:
            for block, top in zip(row, grid[0], strict=True):
                if block.rows != row[0].rows:
                    raise StatementError(
                        f"cannot put {describe_matrix(block)} beside {describe_matrix(row[0])}"
                    )
                if block.cols != top.cols:
                    raise StatementError(f"cannot put {describe_matrix(block)} below {describe_matrix(top)}")
        return to_size(sum(row[0].rows for row in grid)), to_size(sum(block.cols for block in grid[0]))

    def format_with(self, printer: Printer) -> str:
        if printer.is_latex:
            rows = r" \\ ".join(" & ".join(map(printer.format_expression, row)) for row in self.block_rows)
        else:
            rows = ", ".join(f"[{printer.format_list(row)}]" for row in self.block_rows)
        return printer.fill(self.notation, rows)


class Slice(Matrix):
    """Rows and columns are counted from 0, and a range excludes its stop."""

    serial_tag = "Slice"
    field_names = ("matrix", "row_start", "row_stop", "column_start", "column_stop")
    notation = Notation("{}[{}, {}]", r"\left[{}\right]_{{{},\,{}}}")
    traits = _LINEAR
    matrix: Matrix
    row_start: Expr
    row_stop: Expr
    column_start: Expr
    column_stop: Expr

    @property
    def ranges(self) -> tuple[tuple[Expr, Expr], tuple[Expr, Expr]]:
        return (self.row_start, self.row_stop), (self.column_start, self.column_stop)

    def infer_shape(self) -> Shape:
        for (start, stop), length in zip(self.ranges, self.matrix.shape, strict=True):
            if start.is_negative or (stop - length).is_positive or (stop - start).is_nonpositive:
                raise StatementError(f"the range {start}:{stop} does not fit {describe_matrix(self.matrix)}")
        return to_size(self.row_stop - self.row_start), to_size(self.column_stop - self.column_start)

    def format_with(self, printer: Printer) -> str:
        """LaTeX counts from 1 and includes both ends, as a paper does. Text counts as Python does."""
        ranges = []
        for start, stop in self.ranges:
            first = printer.format_expression(start + 1 if printer.is_latex else start)
            ranges.append(first if stop - start == 1 else f"{first}:{printer.format_expression(stop)}")
        matrix = printer.format_operand(self.matrix, 0 if printer.is_latex else ATOM)
        return printer.fill(self.notation, matrix, *ranges)


def _is_signed_term(matrix: Matrix) -> bool:
    """Whether a term's leading minus, if it has one, covers all of it."""
    is_multiple = isinstance(matrix, ScalarMultiple) and matrix.get_precedence() >= ADD
    return is_multiple and not unwrap_scalar(matrix).is_Add


# ---------------------------------------------------------------- scalars made from matrices


class ScalarNode(Node, Expr):
    """A real scalar, which SymPy's algebra treats as one more symbol."""

    is_commutative = True
    is_number = False

    def _eval_is_real(self) -> bool | None:
        return True

    def _eval_evalf(self, precision: int) -> None:
        return None


class Entry(ScalarNode, InlineProduct):
    """The one entry of a 1×1 matrix."""

    serial_tag = "Entry"
    field_names = ("matrix",)
    notation = _TRANSPARENT
    traits = _LINEAR
    matrix: Matrix

    def _initialize(self) -> None:
        if self.matrix.shape != ONE_BY_ONE:
            raise StatementError(f"expected a scalar, not {describe_matrix(self.matrix)}")

    def get_precedence(self) -> int:
        level = self.matrix.get_precedence()
        return ADD + 1 if level == MUL else level


class SquareMatrixFunction(ScalarNode):
    field_names = ("matrix",)
    matrix: Matrix

    def _initialize(self) -> None:
        require_square(self.matrix, self.serial_tag.lower())


class Trace(SquareMatrixFunction):
    serial_tag = "Trace"
    notation = Notation("tr({})", r"\operatorname{{tr}}\left({}\right)", is_bracketed_base=True)
    traits = _LINEAR


class Det(SquareMatrixFunction):
    serial_tag = "Det"
    notation = Notation("det({})", r"\det\left({}\right)")
    traits = _NONLINEAR


class GuardedValue(ScalarNode):
    """`value`, which exists only where the `guards` that cancelled from it do."""

    serial_tag = "Provided"
    field_names = ("value", "*guards")
    notation = Notation("({} where {} exists)", r"\left({} \text{{ where }} {} \text{{ exists}}\right)")
    traits = replace(_NONLINEAR, may_be_undefined=True)
    value: Expr
    guards: tuple[Expr, ...]

    def format_with(self, printer: Printer) -> str:
        return printer.fill(
            self.notation, printer.format_expression(self.value), printer.format_list(self.guards)
        )


class ScalarWrapper(Arithmetic, ScalarNode):
    """A scalar as an author holds it, which also behaves as a 1×1 matrix. No statement keeps one."""

    serial_tag = "Box"
    field_names = ("value",)
    notation = _TRANSPARENT
    traits = _LINEAR
    shape = ONE_BY_ONE
    value: Expr

    def _eval_is_real(self) -> bool | None:
        # SymPy's functions do their own arithmetic on a wrapper, and some of it is not real.
        return self.value.is_real

    def get_precedence(self) -> int:
        return get_precedence(self.value)

    @property
    def T(self) -> ScalarWrapper:
        return self


# ---------------------------------------------------------------- conversions


def to_expression(value: Operand) -> Expression:
    """What an author wrote, as a `Matrix` larger than 1×1 or as a plain SymPy scalar or relation."""
    if isinstance(value, ScalarWrapper):
        return value.value
    if isinstance(value, Matrix):
        return unwrap_scalar(value)
    try:
        value = sympy.sympify(convert_float(value), strict=True)
    except sympy.SympifyError:
        raise StatementError(f"{value!r} is not a number, a symbol or an expression") from None
    if isinstance(value, sympy.MatrixBase):
        return unwrap_scalar(BlockMatrix(*(Tuple(*map(as_matrix, row)) for row in value.tolist())))
    try:
        return _unwrap_tree(value, {})
    except RecursionError:
        raise StatementError("a scalar expression is nested too deep") from None


def _unwrap_tree(expr: Basic, results: dict[Basic, Basic]) -> Basic:
    if isinstance(expr, Node):
        return expr.value if isinstance(expr, ScalarWrapper) else expr
    if isinstance(expr, sympy.MatrixExpr):
        raise StatementError(
            f"{expr} is SymPy's matrix expression, which SymPy may have rewritten wrongly; "
            "build it from lm.matrix, or accept it as it is with lm.from_sympy"
        )
    if not expr.args:
        return convert_float(expr)
    if expr not in results:
        for arg in expr.args:
            if isinstance(arg, Matrix):
                raise StatementError(f"{type(expr).__name__} takes scalars, not {describe_matrix(arg)}")
        args = tuple(_unwrap_tree(arg, results) for arg in expr.args)
        results[expr] = expr if all(map(operator.is_, args, expr.args)) else apply_guarded(expr.func, args)
    return results[expr]


def apply_guarded(function: Callable[..., Basic], args: Sequence[Basic]) -> Basic:
    """`function(*args)`, where a scalar result keeps the guards that SymPy cancels."""
    if (
        not (isinstance(function, type) and issubclass(function, _STRICT_OPERATIONS))
        or function is sympy.Piecewise
    ):
        return function(*args)
    guards = {guard for arg in args if isinstance(arg, GuardedValue) for guard in arg.guards}
    values = [arg.value if isinstance(arg, GuardedValue) else arg for arg in args]
    guards = guards.union(*map(find_guards, values), find_power_guards(*values) if function is Pow else ())
    result = function(*values)
    return GuardedValue(result, *lost) if (lost := find_lost_guards(guards, result)) else result


def as_matrix(value: Operand) -> Matrix:
    if isinstance(value, Matrix):
        return value
    value = to_expression(value)
    if isinstance(value, Matrix):
        return value
    if not isinstance(value, Expr):
        raise StatementError(f"expected a scalar or a matrix, not {value}")
    return value.matrix if isinstance(value, Entry) else ScalarMultiple(value, Identity(S.One))


def as_scalar(value: Operand, role: str) -> Expr:
    value = to_expression(value)
    if not isinstance(value, Expr):
        actual = describe_matrix(value) if isinstance(value, Matrix) else value
        raise StatementError(f"{role} is a scalar, not {actual}")
    return value


def unwrap_scalar(matrix: Matrix) -> Expression:
    """A 1×1 matrix as a scalar; any other unchanged."""
    if matrix.shape != ONE_BY_ONE:
        return matrix
    if isinstance(matrix, ScalarMultiple) and isinstance(matrix.matrix, Identity):
        return matrix.scalar
    return S.One if isinstance(matrix, Identity) else S.Zero if isinstance(matrix, Zeros) else Entry(matrix)


def wrap_scalar(expr: Expression) -> Expression:
    """The form in which an author receives an expression."""
    value = unwrap_scalar(expr) if isinstance(expr, Matrix) else expr
    return value if isinstance(value, Matrix) else ScalarWrapper(value)


def is_zero(matrix: Matrix) -> bool:
    """Whether this is the number 0, which may stand for a zero matrix of any shape."""
    return unwrap_scalar(matrix) is S.Zero


def describe_matrix(matrix: Matrix | Node) -> str:
    text = str(matrix)
    rows, cols = (str(length) if length.is_Atom else f"({length})" for length in matrix.shape)
    return f"{text if len(text) <= 60 else text[:57] + '...'} ({rows} x {cols})"


def require_square(matrix: Matrix, purpose: str) -> Shape:
    if matrix.rows != matrix.cols:
        raise StatementError(f"{purpose} needs a square matrix, not {describe_matrix(matrix)}")
    return matrix.shape


def require_small_exponent(exponent: Expr, limit: int = MAX_SCALAR_EXPONENT) -> None:
    if exponent.is_Rational and abs(exponent) > limit:
        raise StatementError(f"an exponent may be {limit} at most, not {exponent}")


# ---------------------------------------------------------------- operators


def add(left: Operand, right: Operand) -> Expression:
    left, right = to_expression(left), to_expression(right)
    if not isinstance(left, Matrix) and not isinstance(right, Matrix):
        return _apply_scalar_operation(sympy.Add, left, right)
    if left is S.Zero or right is S.Zero:
        return right if left is S.Zero else left
    return MatrixSum(
        *_flatten_operands(MatrixSum, as_matrix(left)), *_flatten_operands(MatrixSum, as_matrix(right))
    )


def subtract(left: Operand, right: Operand) -> Expression:
    return add(left, multiply(-1, right))


def multiply(left: Operand, right: Operand) -> Expression:
    left, right = to_expression(left), to_expression(right)
    if isinstance(left, Matrix) and isinstance(right, Matrix):
        return wrap_scalar(
            MatrixProduct(*_flatten_operands(MatrixProduct, left), *_flatten_operands(MatrixProduct, right))
        )
    if isinstance(left, Matrix):
        left, right = right, left
    if isinstance(right, Matrix):
        return ScalarMultiple(as_scalar(left, "a factor"), right)
    return _apply_scalar_operation(sympy.Mul, left, right)


def divide(left: Operand, right: Operand) -> Expression:
    right = to_expression(right)
    if isinstance(right, Matrix):
        raise StatementError(
            f"cannot divide by {describe_matrix(right)}; multiply by its inverse on one side"
        )
    return multiply(left, power(right, -1))


def power(base: Operand, exponent: Operand) -> Expression:
    base, exponent = to_expression(base), as_scalar(exponent, "an exponent")
    if isinstance(base, Matrix):
        return MatrixPower(base, exponent)
    require_small_exponent(exponent)
    return _apply_scalar_operation(Pow, base, exponent)


def select_block(matrix: Matrix, key: IndexKey) -> Expression:
    if not isinstance(key, tuple):
        if S.One not in matrix.shape:
            raise StatementError(f"{describe_matrix(matrix)} takes two indices")
        key = (key, 0) if matrix.cols == 1 else (0, key)
    if len(key) != 2:
        raise StatementError(f"a matrix takes two indices, not {len(key)}")
    return wrap_scalar(
        Slice(matrix, *_resolve_range(key[0], matrix.rows), *_resolve_range(key[1], matrix.cols))
    )


def _resolve_range(key: Size | slice, length: Expr) -> tuple[Expr, Expr]:
    def resolve_index(value: Size) -> Expr:
        value = to_index(value)
        return to_index(value + length) if value.is_negative else value

    if not isinstance(key, slice):
        return resolve_index(key), to_index(resolve_index(key) + 1)
    if key.step is not None:
        raise StatementError("a slice takes no step")
    return resolve_index(key.start or Integer(0)), length if key.stop is None else resolve_index(key.stop)


def _flatten_operands(node_type: type[Matrix], matrix: Matrix) -> tuple[Matrix, ...]:
    """A long sum or product stays one operand, or building it term by term would take quadratic time."""
    if isinstance(matrix, node_type) and len(matrix.args) >= _MAX_FLAT_OPERANDS:
        require_node_limit(matrix)
        return (matrix,)
    return matrix.args if isinstance(matrix, node_type) else (matrix,)


def _apply_scalar_operation(operation: type[Expr], left: Expr, right: Expr) -> Expr:
    return ScalarWrapper(
        apply_guarded(operation, [as_scalar(left, "an operand"), as_scalar(right, "an operand")])
    )
