"""The working precision of FLINT and mpmath, and the schedule on which every checker raises it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import mpmath
from flint import ctx

from lemmata.evaluation.errors import InsufficientPrecisionError

ResultT = TypeVar("ResultT")
DOUBLE_BITS = 53
# Both libraries keep one precision for the whole process.
_PRECISION_LOCK = threading.RLock()


@contextmanager
def use_precision(bits: int) -> Iterator[None]:
    """Sets the precision of both libraries, and blocks other threads until it is restored."""
    with _PRECISION_LOCK:
        previous = ctx.prec, mpmath.mp.prec
        if previous == (bits, bits):
            yield
            return
        try:
            ctx.prec = mpmath.mp.prec = bits
            yield
        finally:
            ctx.prec, mpmath.mp.prec = previous


@dataclass(frozen=True)
class PrecisionSchedule:
    initial_digits: int
    max_digits: int
    growth_factor: float

    def add_digits(self, digits: int) -> PrecisionSchedule:
        return replace(self, initial_digits=self.initial_digits + digits, max_digits=self.max_digits + digits)

    @classmethod
    def from_attempts(
        cls, initial_digits: int, attempt_count: int, growth_factor: float
    ) -> PrecisionSchedule:
        max_digits = initial_digits
        for _ in range(attempt_count - 1):
            max_digits = int(max_digits * growth_factor)
        return cls(initial_digits, max_digits, growth_factor)

    def run(self, attempt: Callable[[int], ResultT], retry_on: tuple[type[Exception], ...] = ()) -> ResultT:
        """Calls `attempt` with more and more digits while it raises `InsufficientPrecisionError`.

        `retry_on` are the errors that rounding can cause in a number system without radii.
        """
        digits = self.initial_digits
        errors: tuple[type[Exception], ...] = (InsufficientPrecisionError, *retry_on)
        while True:
            try:
                return attempt(digits)
            except errors as error:
                required_digits = (
                    error.required_digits if isinstance(error, InsufficientPrecisionError) else 0
                )
                if digits >= self.max_digits or required_digits > self.max_digits:
                    raise
                digits = min(max(int(digits * self.growth_factor), required_digits), self.max_digits)


DEFAULT_SCHEDULE = PrecisionSchedule(200, 2500, 2.5)
#: For integrals and procedures, whose cost rises steeply with the digits.
QUADRATURE_SCHEDULE = PrecisionSchedule(54, 120, 1.3)
