"""Plain text and LaTeX. Each node supplies its own notation, and SymPy prints the scalar algebra."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from sympy import Basic, Expr, Mul, Pow
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.pretty.stringpict import prettyForm
from sympy.printing.str import StrPrinter

#: A tree with much sharing prints exponentially long, so each node is cut at this many characters.
MAX_PRINTED_LENGTH = 20_000
ADD, MUL, POW, ATOM = (PRECEDENCE[level] for level in ("Add", "Mul", "Pow", "Atom"))


@dataclass(frozen=True)
class Notation:
    """Format strings for a node's arguments. Certificates store the text, so it never changes."""

    text: str
    latex: str
    precedence: int = ATOM
    #: An argument that binds less tightly than this is bracketed.
    operand_precedence: int = 0
    #: Whether LaTeX brackets it as the base of a power: many read tr(A)^2 as the trace of a square.
    is_bracketed_base: bool = False


GROUP = Notation("({})", r"\left({}\right)")
POWER = Notation("{}^{}", "{}^{{{}}}", POW)
_CONDITION_BAR = Notation(" | ", r" \mid ")
_ELLIPSIS = Notation("...", r"\cdots")


class Printable:
    """A node that prints itself, also inside SymPy's own printers."""

    notation: ClassVar[Notation]
    args: tuple[Basic, ...]

    def format_with(self, printer: Printer) -> str:
        level = self.notation.operand_precedence
        return printer.fill(self.notation, *(printer.format_operand(arg, level) for arg in self.args))

    def get_precedence(self) -> int:
        return self.notation.precedence

    def _latex(self, printer: LatexPrinter, **settings: object) -> str:
        return latex(self)

    def _sympystr(self, printer: StrPrinter) -> str:
        return format_text(self)

    def _pretty(self, printer: object) -> prettyForm:
        binding = prettyForm.ATOM if self.get_precedence() >= ATOM else prettyForm.ADD
        return prettyForm(format_text(self), binding=binding)

    def _repr_latex_(self) -> str:
        return f"${latex(self)}$"


class InlineProduct(Basic):
    """Marks a scalar node that may print as a product of matrices."""


class Printer:
    """Prints our nodes, and leaves the rest to the SymPy printer that it is mixed into."""

    is_latex: bool

    def format_expression(self, expr: Basic) -> str:
        return self._print(expr)

    def fill(self, notation: Notation, *operands: str) -> str:
        return (notation.latex if self.is_latex else notation.text).format(*operands)

    def format_operand(self, expr: Basic, level: int) -> str:
        """The expression, in brackets if it binds less tightly than `level`."""
        printed = self._print(expr)
        if level and get_precedence(expr) < level:
            return self.fill(GROUP, printed)
        return f"{{{printed}}}" if level == ATOM and re.search(r"[\^']", printed) else printed

    def format_list(self, exprs: Sequence[Basic], on: Sequence[Basic] = ()) -> str:
        printed = ", ".join(map(self._print, exprs))
        return printed + self.fill(_CONDITION_BAR) + self.format_list(on) if on else printed

    def _print(self, expr: Basic, **settings: str) -> str:
        if exponent := settings.pop("exp", None):  # SymPy's log(a)^2 can be read in two ways.
            return self.fill(POWER, self.fill(GROUP, self._print(expr)), exponent)
        if not isinstance(expr, Printable):
            return str(super()._print(expr, **settings))  # type: ignore[misc]
        return _format_node(expr, self.is_latex)

    def parenthesize(self, item: Basic, level: int, *args: bool, **settings: bool) -> str:
        if level >= MUL and "/" in getattr(item, "name", ""):
            return self.fill(GROUP, self._print(item))
        if not isinstance(item, Printable):
            return str(super().parenthesize(item, level, *args, **settings))  # type: ignore[misc]
        if self.is_latex and level >= POW and item.notation.is_bracketed_base:
            return self.fill(GROUP, self._print(item))
        return self.format_operand(item, ATOM if level >= POW else level + 1)


class _TextPrinter(Printer, StrPrinter):
    is_latex = False

    def _print_Mul(self, expr: Mul) -> str:
        """SymPy brackets the factors of a negative product as if it were a sum, which gives -1/x' x."""
        if has_minus_sign(expr) and isinstance(-expr, Mul | Pow) and expr.has(InlineProduct):
            return "-" + self._print(-expr)
        return str(super()._print_Mul(expr))

    def _print_Pow(self, expr: Pow, rational: bool = False) -> str:
        return re.sub(r"\*\*(?![*}])", "^", super()._print_Pow(expr, rational))  # Not in a name's x^{**}.


class _LatexPrinter(Printer, LatexPrinter):
    is_latex = True

    def _needs_mul_brackets(self, expr: Expr, first: bool = False, last: bool = False) -> bool:
        if isinstance(expr, Printable):
            return expr.get_precedence() < MUL
        return bool(super()._needs_mul_brackets(expr, first, last))


_PRINTERS: dict[bool, Printer] = {False: _TextPrinter(), True: _LatexPrinter()}


def has_minus_sign(scalar: Expr) -> bool:
    return bool(scalar.as_coeff_Mul()[0].is_negative)


def get_precedence(expr: Basic) -> int:
    return expr.get_precedence() if isinstance(expr, Printable) else int(precedence(expr))


@lru_cache(maxsize=4096)
def _format_node(node: Printable, is_latex: bool) -> str:
    printer = _PRINTERS[is_latex]
    printed = node.format_with(printer)
    return printed if len(printed) <= MAX_PRINTED_LENGTH else printer.fill(_ELLIPSIS)


def format_text(expr: Basic) -> str:
    return _PRINTERS[False].format_expression(expr)


def latex(expr: Basic) -> str:
    """Typesets `expr`, which is an expression, a distribution or a statement, without dollar signs."""
    return _PRINTERS[True].format_expression(expr)
