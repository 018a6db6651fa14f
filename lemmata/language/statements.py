"""What can be claimed. Every side of a statement is a `Matrix`; a scalar is a 1×1 one."""

from __future__ import annotations

from itertools import pairwise
from typing import Self

import sympy
from sympy import Basic, Expr, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from lemmata.language.distributions import Distribution
from lemmata.language.errors import StatementError
from lemmata.language.matrices import Matrix, as_matrix, describe_matrix, require_square
from lemmata.language.node import Node
from lemmata.language.printing import Notation, Printer
from lemmata.language.traits import Linearity, build_polynomial_traits

_SUBJECT_TO = Notation(" subject to {}", r" \text{{ subject to }} {}")
_ARROW, _ASSIGNMENT = Notation("{} -> {}", r"{} \to {}"), Notation("{} = {}", "{} = {}")
_THETA = Notation("Theta", r"\Theta")


class Statement(Node):
    traits = build_polynomial_traits(Linearity.NONLINEAR, is_equivariant=False)

    def __bool__(self) -> bool:
        raise StatementError("a statement is not True or False until it is checked: use lm.claim or lm.check")

    def split_links(self) -> list[Self]:
        """The statements that are checked one by one."""
        return [self]


class Chain(Statement):
    """Each side stands in one relation to the next. A *link* is a chain of two sides."""

    field_names = ("*sides",)
    sides: tuple[Matrix, ...]

    def _initialize(self) -> None:
        if len(self.sides) < 2:
            raise StatementError(f"a chain needs two sides or more, not {len(self.sides)}")
        for left, right in pairwise(self.sides):
            _require_same_shape(left, right)
        if not isinstance(self, Equal):
            require_square(self.sides[0], "the Loewner order")

    def split_links(self) -> list[Self]:
        return [type(self)(*pair) for pair in pairwise(self.sides)]

    def format_with(self, printer: Printer) -> str:
        return printer.fill(self.notation).join(map(printer.format_expression, self.sides))


class Equal(Chain):
    serial_tag = "Equal"
    notation = Notation(" = ", " = ")


class AtMost(Chain):
    """Both sides are symmetric, and the right less the left is semidefinite."""

    serial_tag = "AtMost"
    notation = Notation(" <= ", r" \le ")


class Less(Chain):
    """Both sides are symmetric, and the right less the left is definite."""

    serial_tag = "Less"
    notation = Notation(" < ", " < ")


class Optimum(Statement):
    """`at` is feasible, the objective there is `value`, and no feasible `over` does better."""

    field_names = ("objective", "over", "at", "value", "constraints")
    objective: Matrix
    over: Basic
    at: Matrix
    value: Matrix
    constraints: Tuple

    def _initialize(self) -> None:
        _require_same_shape(self.objective, self.value)
        _require_same_shape(as_matrix(self.over), self.at)
        require_square(self.objective, "an optimum")
        if self.over in self.at.symbols | self.value.symbols:
            raise StatementError(f"the optimum and its value cannot depend on {self.over}")

    def format_with(self, printer: Printer) -> str:
        operands = map(printer.format_expression, (self.objective, self.over, self.at, self.value))
        constraints = (
            printer.fill(_SUBJECT_TO, printer.format_list(self.constraints)) if self.constraints else ""
        )
        return printer.fill(self.notation, *operands, constraints)


class Minimises(Optimum):
    serial_tag = "Minimises"
    notation = Notation(
        "min over {1} of {0}{4} is {3}, at {2}", r"\min_{{{1}}} {0}{4} \text{{ is }} {3} \text{{, at }} {2}"
    )


class Maximises(Optimum):
    serial_tag = "Maximises"
    notation = Notation(
        "max over {1} of {0}{4} is {3}, at {2}", r"\max_{{{1}}} {0}{4} \text{{ is }} {3} \text{{, at }} {2}"
    )


class Distributed(Statement):
    """Given `on`, `expr` has this distribution, or the distribution of this other matrix."""

    serial_tag = "Distributed"
    field_names = ("expr", "distribution", "on")
    notation = Notation("{} ~ {}", r"{} \sim {}")
    expr: Matrix
    distribution: Distribution | Matrix
    on: Tuple

    def _initialize(self) -> None:
        _require_same_shape(self.expr, self.distribution)

    def format_with(self, printer: Printer) -> str:
        subject = printer.format_list([self.expr], self.on)
        return printer.fill(self.notation, subject, printer.format_expression(self.distribution))


class Independent(Statement):
    """Each field is a Tuple of matrices."""

    serial_tag = "Independent"
    field_names = ("left", "right", "on")
    notation = Notation("{} is independent of {}", r"{} \perp {}")
    left: Tuple
    right: Tuple
    on: Tuple

    def format_with(self, printer: Printer) -> str:
        return printer.fill(
            self.notation, printer.format_list(self.left), printer.format_list(self.right, self.on)
        )


class AsymptoticStatement(Statement):
    """A statement about a sequence."""

    expr: Matrix
    #: Pairs of a symbol and oo or a formula.
    sequences: Tuple

    @property
    def along(self) -> dict[Basic, Basic]:
        return {symbol: value for symbol, value in self.sequences}  # noqa: C416

    def _format_sequences(self, printer: Printer) -> str:
        pairs = ((_ARROW if x is sympy.oo else _ASSIGNMENT, (symbol, x)) for symbol, x in self.sequences)
        return ", ".join(
            printer.fill(notation, *map(printer.format_expression, pair)) for notation, pair in pairs
        )


class Converges(AsymptoticStatement):
    """`to` is a matrix, which may be random or ±oo, or a distribution."""

    serial_tag = "Converges"
    field_names = ("expr", "to", "sequences", "mode_name")
    notation = Notation("{} -> {} ({}) as {}", r"{} \to {} \text{{ ({}) as }} {}")
    to: Matrix | Distribution
    mode_name: Str

    def _initialize(self) -> None:
        self.mode = str(self.mode_name)
        _require_same_shape(self.expr, self.to)
        if isinstance(self.to, Distribution) and self.mode != "law":
            raise StatementError(f'a limit that is a distribution needs mode="law", not {self.mode!r}')

    def format_with(self, printer: Printer) -> str:
        sides = map(printer.format_expression, (self.expr, self.to))
        return printer.fill(self.notation, *sides, self.mode, self._format_sequences(printer))


class Order(AsymptoticStatement):
    """expr / rate is bounded in probability, and away from 0 if `sharp`."""

    serial_tag = "Order"
    field_names = ("expr", "rate", "sequences", "sharpness")
    notation = Notation("{} = {}_P({}) as {}", r"{} = {}_P\left({}\right) \text{{ as }} {}")
    rate: Expr
    sharpness: Boolean

    def _initialize(self) -> None:
        self.sharp = bool(self.sharpness)

    def format_with(self, printer: Printer) -> str:
        expr, rate = map(printer.format_expression, (self.expr, self.rate))
        symbol = printer.fill(_THETA) if self.sharp else "O"
        return printer.fill(self.notation, expr, symbol, rate, self._format_sequences(printer))


class Iff(Statement):
    """Two statements that hold together or fail together in each of a claim's cases."""

    serial_tag = "Iff"
    field_names = ("left", "right")
    notation = Notation("[{}] iff [{}]", r"\left[{}\right] \Leftrightarrow \left[{}\right]")
    left: Statement
    right: Statement


def _require_same_shape(left: Matrix, right: Matrix | Distribution) -> None:
    if left.shape != right.shape:
        raise StatementError(f"cannot compare {describe_matrix(left)} with {describe_matrix(right)}")
