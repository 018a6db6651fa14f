"""The ways in which an expression has no value at a point."""

from __future__ import annotations

from sympy import Basic


class EvaluationError(Exception):
    """`expr` is the innermost expression without a value; the evaluator fills it in."""

    def __init__(self, reason: str, expr: Basic | None = None) -> None:
        super().__init__(reason)
        self.reason, self.expr = reason, expr

    def __str__(self) -> str:
        return self.reason if self.expr is None else f"{self.expr} {self.reason}"


class SingularityError(EvaluationError):
    """An inverse or a denominator fails. A statement assumes otherwise, so the point is passed over."""


class UndefinedValueError(EvaluationError):
    """A root, a logarithm or an expectation does not exist. That is never assumed, so it refutes."""


class UnsupportedError(EvaluationError):
    """This method cannot compute the value. Another may."""


class StrictTieError(UnsupportedError):
    """The sides of a strict inequality are tied, which no enclosure refutes. They may well be equal."""


class InsufficientPrecisionError(UnsupportedError):
    """The enclosures are too wide at this precision. Fewer than `required_digits` would not be enough."""

    def __init__(self, digits: int, required_digits: int = 0) -> None:
        super().__init__(f"cannot be computed accurately with {digits} digits")
        self.required_digits = required_digits
