"""Upper bounds on the moments of a formula, found from its structure and not from draws.

No sample can show that a mean exists, or limit what lies beyond its largest draw. These bounds do both.
They come from the moments of chi-square variates by the inequalities of Minkowski and Hölder, and they
are crude: infinity means only that none was found.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import sympy
from sympy import Basic

from lemmata.analysis.contractions import without_contractions
from lemmata.distributions.backend import get_backend
from lemmata.distributions.chi_square_bounds import bound_sum
from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.batched import to_floats
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.language import matrices as m
from lemmata.language import probability as laws
from lemmata.language.distributions import Support
from lemmata.language.node import get_symbols
from lemmata.language.nodes import (
    Cholesky,
    Definition,
    Diag,
    EigMax,
    EigMin,
    ExternalCall,
    Kron,
    Pinv,
    Rank,
    Vec,
)
from lemmata.language.probability import RandomVariable, find_random_variables

INF = math.inf
_TERMS = 1024
#: A bound on (E size^k)^(1/k), for each k > 0 and for infinity.
Bound = Callable[[float], float]
_AT_MOST = {
    **dict.fromkeys((sympy.sin, sympy.cos, sympy.tanh, sympy.erf, sympy.sign, sympy.Heaviside), 1.0),
    **dict.fromkeys((sympy.atan, sympy.asin, sympy.erfc), 2.0),
    **dict.fromkeys((sympy.acos, sympy.atan2), math.pi),
    sympy.KroneckerDelta: 1.0,
}
_NO_LARGER = (m.Entry, m.Transpose, m.Slice, m.GuardedValue, Diag, EigMax, EigMin, sympy.Abs)


class Tails:
    """Bounds the k-norm of the largest singular value, and that of the reciprocal of the least."""

    def __init__(self, point: Point, meanings: Mapping[str, m.Matrix] | None = None) -> None:
        # A procedure's meaning is bounded over all its random symbols, so none of them may be held fixed.
        self._meanings = {} if any(isinstance(symbol, RandomVariable) for symbol in point) else meanings or {}
        self._point, self._evaluator = point, Evaluator(MultiprecisionSystem(30), point)
        self.bound_norm, self.bound_inverse_norm = _guarded(self._largest), _guarded(self._least)
        self.is_semidefinite = cache(self._is_semidefinite)
        self._constant = cache(self._value)

    def _largest(self, expr: Any, k: float) -> float:
        args = expr.args
        if (value := self._constant(expr)) is not None:
            return float(np.linalg.norm(value, 2))
        if isinstance(expr, _NO_LARGER):
            return self.bound_norm(args[0], k)
        if type(expr) in _AT_MOST:
            return _AT_MOST[type(expr)]
        match expr:
            case RandomVariable():
                return get_backend(expr.distribution).bound_moment(self, self._evaluator.get_shape(expr), k)
            case Definition():
                return self.bound_norm(args[1], k)
            case ExternalCall() if expr.name in self._meanings:
                return self.bound_norm(self._meanings[expr.name], k)
            case laws.Expectation():
                return self.bound_norm(args[0], max(k, 1))
            case laws.Variance():
                return self._size(args[0]) * self.bound_norm(args[0], 2 * max(k, 1)) ** 2
            case laws.Probability():
                return 1.0
            case m.MatrixSum() | sympy.Add():
                return bound_sum([self.bound_norm(arg, k) for arg in args], k)
            case m.BlockMatrix():
                return bound_sum([self.bound_norm(block, k) for row in args for block in row], k)
            case sympy.Piecewise() | sympy.Max() | sympy.Min():
                return self._one_of(expr, k)
            case m.MatrixProduct() | sympy.Mul():
                return self.bound_product(
                    without_contractions(expr, self.is_semidefinite), self.bound_norm, k
                )
            case m.ScalarMultiple() | Kron():
                return self.bound_product(args, self.bound_norm, k)
            case m.MatrixPower() | sympy.Pow() if (power := self._number(args[1])) is not None:
                return _power(
                    self.bound_norm if power >= 0 else self.bound_inverse_norm, args[0], abs(power), k
                )
            case Cholesky():
                return _power(self.bound_norm, args[0], 0.5, k)
            case Pinv():
                return self.bound_inverse_norm(args[0], k)
            case m.Trace() | Vec():
                return self._size(args[0]) * self.bound_norm(args[0], k)
            case m.Det():
                return _power(self.bound_norm, args[0], self._size(args[0]), k)
            case Rank():
                return self._size(args[0])
            case sympy.floor() | sympy.ceiling():
                return bound_sum([self.bound_norm(args[0], k), 1], k)
            case sympy.exp():
                return 1.0 if self.is_semidefinite(-args[0]) else self._exp(args[0], k)
            case sympy.log():
                return min(self._log(args[0], small / max(1, min(k, 1e3)), k) for small in (1 / 32, 1 / 4, 2))
        return INF

    def _least(self, expr: Any, k: float) -> float:
        args = expr.args
        if (value := self._constant(expr)) is not None:
            values = np.linalg.svd(value, compute_uv=False)
            return 1 / values[-1].item() if values[-1] > 1e-12 * values[0] else INF
        match expr:
            case RandomVariable():
                return get_backend(expr.distribution).bound_inverse_moment(
                    self, self._evaluator.get_shape(expr), k
                )
            case m.Slice() if isinstance(args[0], RandomVariable) and (
                self._is_principal(expr) or not self.is_semidefinite(args[0])
            ):
                return get_backend(args[0].distribution).bound_inverse_moment(
                    self, self._evaluator.get_shape(expr), k
                )
            case m.Slice() | m.Trace() | EigMax() | EigMin() if self.is_semidefinite(expr):
                return self.bound_inverse_norm(args[0], k)
            case m.Entry() | m.Transpose() | sympy.Abs():
                return self.bound_inverse_norm(args[0], k)
            case Definition():
                return self.bound_inverse_norm(args[1], k)
            case m.MatrixSum() | sympy.Add() | sympy.Max() if self.is_semidefinite(expr):
                return min(self.bound_inverse_norm(arg, k) for arg in args)
            case m.ScalarMultiple() | sympy.Mul() | Kron():
                return self.bound_product(args, self.bound_inverse_norm, k)
            case m.MatrixProduct() if self._keeps_rank(expr):
                return self.bound_product(args, self.bound_inverse_norm, k)
            case m.MatrixPower() | sympy.Pow() if (power := self._number(args[1])) is not None:
                return _power(
                    self.bound_inverse_norm if power >= 0 else self.bound_norm, args[0], abs(power), k
                )
            case Cholesky():
                return _power(self.bound_inverse_norm, args[0], 0.5, k)
            case m.Det():
                return _power(self.bound_inverse_norm, args[0], self._size(args[0]), k)
        return INF

    def _is_semidefinite(self, expr: Any) -> bool:
        """For a scalar, whether it is at least 0."""
        args = expr.args
        if (value := self._constant(expr)) is not None:
            square = len(value) == value.shape[1] and bool((value == value.T).all())
            return square and np.linalg.eigvalsh(value)[0] >= -1e-14 * abs(value).max()
        match expr:
            case RandomVariable():
                return expr.distribution.get_support() is Support.SEMIDEFINITE
            case Definition():
                return self.is_semidefinite(args[1])
            case m.Slice():
                return self._is_principal(expr) and self.is_semidefinite(args[0])
            case m.MatrixSum() | m.ScalarMultiple() | sympy.Add() | sympy.Mul() | sympy.Max() | sympy.Min():
                return all(map(self.is_semidefinite, args))
            case m.MatrixProduct():
                middle = args[len(args) // 2 : (len(args) + 1) // 2]
                mirrored = zip(args[: len(args) // 2], reversed(args), strict=False)
                return all(self._mirrors(*pair) for pair in mirrored) and all(
                    map(self.is_semidefinite, middle)
                )
            case sympy.Pow() if args[1].is_even:
                return True
            case (
                m.Entry()
                | m.Trace()
                | m.Det()
                | m.MatrixPower()
                | m.Transpose()
                | EigMax()
                | EigMin()
                | sympy.Pow()
            ):
                return self.is_semidefinite(args[0])
        return isinstance(expr, sympy.Abs | sympy.exp)

    def get_constant(self, expr: Basic) -> float:
        value = self._number(expr)
        return math.nan if value is None else value

    # ---------------------------------------------------------------- combining

    def bound_product(
        self, factors: Sequence[Basic], bound: Callable[[Basic, float], float], order: float
    ) -> float:
        """Independent groups of factors multiply as they are; within a group, Hölder's inequality applies."""
        groups: list[tuple[set[RandomVariable], list[Bound]]] = []
        for factor in factors:
            own = {symbol for symbol in find_random_variables(factor) if symbol not in self._point}
            joined = [group for group in groups if group[0] & own]
            groups = [group for group in groups if not group[0] & own]
            members = [member for _, each in joined for member in each]
            groups.append((own.union(*(each for each, _ in joined)), [*members, partial(bound, factor)]))
        return math.prod(_holder(members, order) for _, members in groups)

    def _one_of(self, expr: Any, k: float) -> float:
        choices = [arg.args[0] for arg in expr.args] if isinstance(expr, sympy.Piecewise) else expr.args
        bounds = [self.bound_norm(choice, k) for choice in choices]
        if isinstance(expr, sympy.Min) and self.is_semidefinite(expr):
            return min(bounds)
        return max(bounds) if k == INF else bound_sum(bounds, k)

    def _exp(self, expr: Basic, k: float) -> float:
        """From the series of E exp(k |x|), if the norms of x grow slowly enough for its tail to vanish."""
        if k == INF or self.bound_norm(expr, INF) < INF:
            return math.exp(self.bound_norm(expr, INF))
        near, far = self.bound_norm(expr, _TERMS), self.bound_norm(expr, _TERMS**4)
        if not (k * math.e * near < _TERMS / 4 and far <= near * _TERMS**3):
            return INF
        norms = (k * self.bound_norm(expr, 1 << (j - 1).bit_length()) for j in range(1, _TERMS))
        terms = (math.exp(j * math.log(norm) - math.lgamma(j + 1)) for j, norm in enumerate(norms, 1) if norm)
        return (2 + sum(terms)) ** (1 / k)

    def _log(self, expr: Basic, small: float, k: float) -> float:
        """From |log x| <= (x^s + x^-s) / (e s)."""
        return bound_sum(
            [_power(bound, expr, small, k) for bound in (self.bound_norm, self.bound_inverse_norm)], k
        ) / (math.e * small)

    def _keeps_rank(self, product: m.MatrixProduct) -> bool:
        """Whether the least singular value is at least the product of the factors' own."""
        lengths = [
            self._evaluator.get_shape(product)[0],
            *(self._evaluator.get_shape(factor)[1] for factor in product.args),
        ]
        half = lengths[: (len(lengths) + 1) // 2]
        return (
            sorted(lengths) in (lengths, lengths[::-1])
            or self.is_semidefinite(product)
            and half == sorted(half)
        )

    def _mirrors(self, a: Basic, b: Basic) -> bool:
        return m.Transpose(a) == b or m.Transpose(b) == a or a == b and self.is_semidefinite(a)

    def _is_principal(self, expr: m.Slice) -> bool:
        return expr.args[1:3] == expr.args[3:]

    def _size(self, matrix: m.Matrix) -> int:
        return min(self._evaluator.get_shape(matrix))

    def _number(self, expr: Basic) -> float | None:
        value = self._constant(expr)
        return None if value is None else float(value[0, 0])

    def _value(self, expr: Basic) -> Any:
        return (
            np.atleast_2d(to_floats(self._evaluator(expr)))
            if get_symbols(expr) <= self._point.keys()
            else None
        )


def _guarded(bound: Callable[[Any, float], float]) -> Callable[[Basic, float], float]:
    @cache
    def guarded(expr: Basic, k: float) -> float:
        try:
            value = bound(expr, k)
        except (EvaluationError, OverflowError, np.linalg.LinAlgError):
            return INF
        return INF if math.isnan(value) else value

    return guarded


def _power(bound: Callable[[Basic, float], float], base: Basic, power: float, k: float) -> float:
    return bound(base, k * power) ** power if power else 1.0


def _holder(members: Sequence[Bound], k: float) -> float:
    """Bounded factors take no share of 1 / k. The rest share it equally, or the light-tailed take little."""
    if len(members) == 1:
        return members[0](k)
    free = [member for member in members if member(INF) == INF]
    bounded = math.prod(member(INF) for member in members if member not in free)
    best = math.prod(member(k * len(free)) for member in free)
    light = [member for member in free if member(16 * k * len(free)) < INF]
    if 0 < len(light) < len(free):
        order = k * (len(free) - len(light)) * 16 / 15
        best = min(best, math.prod(each(16 * k * len(light) if each in light else order) for each in free))
    return bounded * best
