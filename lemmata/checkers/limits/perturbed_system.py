"""Precise numbers for following a draw far out, whose rounding errors always show."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any

import mpmath
import sympy
from flint import arb
from sympy import Basic

from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.evaluator import EvaluationHook, EvaluationRule, Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, is_exact, to_mpf
from lemmata.language.matrices import MatrixSum

#: A number with more binary digits than this before its point can be compared, or have its logarithm taken.
_MAX_BITS = 100_000
_TAKE_ANY_SIZE = (sympy.log, sympy.Abs, sympy.Max, sympy.Min, sympy.sign)


class Far(MultiprecisionSystem):
    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        self._jolts = 0
        self._factored: deque[tuple[Any, Any]] = deque(maxlen=8)
        with self.activate_precision():
            self._last_place = arb(10) ** -digits

    def jolted(self, value: Any) -> Any:
        """A rounded value with its last digit disturbed.

        Otherwise 1 + exp(-p) would be 1 at every precision, and two precisions would agree on a wrong value.
        """
        if is_exact(value):
            return value
        self._jolts += 1
        return value * (1 + self._last_place * (1 + self._jolts % 97)).mid()

    def power(self, base: Any, exponent: Any) -> Any:
        _require_moderate(exponent)
        return super().power(base, exponent)

    def apply_function(self, kind: type, args: Sequence[Any]) -> Any:
        for arg in () if kind in _TAKE_ANY_SIZE else args:
            _require_moderate(arg)
        if kind is sympy.exp and abs(args[0]) < 1000:
            return self.to_ball(args[0]).exp().mid()
        return super().apply_function(kind, args)

    def factor_semidefinite(self, a: Any) -> Any:
        """A scale that does not vary is the same object in every draw, and is factored once."""
        known = next((factor for scale, factor in self._factored if scale is a), None)
        self._factored.append((a, super().factor_semidefinite(a) if known is None else known))
        return self._factored[-1][1]


class PerturbationHook(EvaluationHook):
    def compute_value(self, rule: EvaluationRule, evaluator: Evaluator, expr: Basic) -> Any:
        value = rule(evaluator, expr)
        rounds = isinstance(expr, MatrixSum | sympy.Add | sympy.Pow | sympy.Function)
        return evaluator.number_system.jolted(value) if rounds else value


def _require_moderate(value: Any) -> None:
    if not is_exact(value) and mpmath.mag(to_mpf(value)) > _MAX_BITS:
        raise UnsupportedError("is too large to compute")
