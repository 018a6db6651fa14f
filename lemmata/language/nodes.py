"""The matrix functions, and the nodes that name or tabulate an expression."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from sympy import Atom, Basic, Expr, S, Symbol, Tuple
from sympy.printing.str import StrPrinter

from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    Matrix,
    NamedMatrix,
    ScalarNode,
    Shape,
    SquareMatrixFunction,
    describe_matrix,
    require_square,
)
from lemmata.language.printing import ATOM, GROUP, POW, Notation, Printer
from lemmata.language.scalars import to_size
from lemmata.language.traits import WEAKEST_TRAITS, Linearity, NodeTraits, Smoothness, build_polynomial_traits


class Definition(NamedMatrix):
    """A name for an expression."""

    serial_tag = "Defined"
    field_names = ("label", "value")
    traits = build_polynomial_traits(Linearity.LINEAR, is_equivariant=True)
    value: Matrix

    def infer_shape(self) -> Shape:
        return self.value.shape


class Procedure(Atom):
    """A Python function as a leaf of a tree."""

    function: Callable[..., object]

    def __new__(cls, function: Callable[..., object]) -> Procedure:
        self = Atom.__new__(cls)
        self.function = function
        return self

    def __getnewargs__(self) -> tuple[Callable[..., object]]:
        return (self.function,)

    def _hashable_content(self) -> tuple[str, int]:
        return (self.name, id(self.function))

    @property
    def name(self) -> str:
        named = self.function if hasattr(self.function, "__qualname__") else type(self.function)
        return f"{named.__module__}.{named.__qualname__}"

    def _sympystr(self, printer: StrPrinter) -> str:
        return self.name


class ExternalCall(NamedMatrix):
    """A name for `value`, which is computed by calling `procedure` on `inputs`."""

    serial_tag = "Computed"
    field_names = ("label", "value", "procedure", "inputs")
    traits = replace(WEAKEST_TRAITS, may_be_undefined=False)
    value: Matrix
    procedure: Procedure
    inputs: Tuple

    def infer_shape(self) -> Shape:
        return self.value.shape


class Pinv(Matrix):
    serial_tag = "Pinv"
    field_names = ("matrix",)
    notation = Notation("{}^+", "{}^{{+}}", POW, operand_precedence=ATOM)
    traits = NodeTraits(
        smoothness=Smoothness.ANALYTIC,
        linearity=Linearity.NONLINEAR,
        is_equivariant=True,
        may_be_undefined=False,
    )
    matrix: Matrix

    def infer_shape(self) -> Shape:
        return self.matrix.cols, self.matrix.rows

    def format_with(self, printer: Printer) -> str:
        if isinstance(self.matrix, NamedMatrix) and self.matrix.cols == 1:  # x^+ is a common name.
            return printer.fill(self.notation, printer.fill(GROUP, self.matrix.name))
        return super().format_with(printer)


class Kron(Matrix):
    serial_tag = "Kron"
    field_names = ("left", "right")
    notation = Notation("kron({}, {})", r"\left({} \otimes {}\right)", operand_precedence=POW)
    traits = build_polynomial_traits(Linearity.MULTILINEAR, is_equivariant=False)
    left: Matrix
    right: Matrix

    def infer_shape(self) -> Shape:
        return to_size(self.left.rows * self.right.rows), to_size(self.left.cols * self.right.cols)


class Vec(Matrix):
    serial_tag = "Vec"
    field_names = ("matrix",)
    notation = Notation("vec({})", r"\operatorname{{vec}}\left({}\right)")
    traits = build_polynomial_traits(Linearity.LINEAR, is_equivariant=False)
    matrix: Matrix

    def infer_shape(self) -> Shape:
        return to_size(self.matrix.rows * self.matrix.cols), S.One


class Diag(Matrix):
    serial_tag = "Diag"
    field_names = ("column",)
    notation = Notation("diag({})", r"\operatorname{{diag}}\left({}\right)")
    traits = build_polynomial_traits(Linearity.LINEAR, is_equivariant=False)
    column: Matrix

    def infer_shape(self) -> Shape:
        if self.column.cols != 1:
            raise StatementError(f"diag takes a column, not {describe_matrix(self.column)}")
        return self.column.rows, self.column.rows


class Cholesky(Matrix):
    serial_tag = "Cholesky"
    field_names = ("matrix",)
    notation = Notation("chol({})", r"\operatorname{{chol}}\left({}\right)")
    traits = replace(WEAKEST_TRAITS, smoothness=Smoothness.ANALYTIC)
    matrix: Matrix

    def infer_shape(self) -> Shape:
        return require_square(self.matrix, "cholesky")


class FunctionMatrix(Matrix):
    """The matrix whose entries are a formula in two indices, which are counted from 0."""

    serial_tag = "Table"
    field_names = ("row_count", "column_count", "row_index", "column_index", "entry")
    notation = Notation("[{4} for {2} < {0}, {3} < {1}]", r"\left[{4}\right]_{{{2} < {0},\,{3} < {1}}}")
    traits = build_polynomial_traits(Linearity.LINEAR, is_equivariant=False)
    row_count: Expr
    column_count: Expr
    row_index: Symbol
    column_index: Symbol
    entry: Expr

    def infer_shape(self) -> Shape:
        return to_size(self.row_count), to_size(self.column_count)

    @cached_property
    def symbols(self) -> frozenset[Basic]:
        return super().symbols - {self.row_index, self.column_index}


class EigMax(SquareMatrixFunction):
    serial_tag = "EigMax"
    notation = Notation("eigmax({})", r"\lambda_{{\max}}\left({}\right)")
    traits = replace(WEAKEST_TRAITS, is_equivariant=True)


class EigMin(SquareMatrixFunction):
    serial_tag = "EigMin"
    notation = Notation("eigmin({})", r"\lambda_{{\min}}\left({}\right)")
    traits = replace(WEAKEST_TRAITS, is_equivariant=True)


class Rank(ScalarNode):
    serial_tag = "Rank"
    field_names = ("matrix",)
    notation = Notation("rank({})", r"\operatorname{{rank}}\left({}\right)", is_bracketed_base=True)
    traits = replace(WEAKEST_TRAITS, smoothness=Smoothness.ANALYTIC, may_be_undefined=False)
    matrix: Matrix
