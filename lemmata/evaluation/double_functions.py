"""The special functions on arrays of doubles. A value that is not real is NaN."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial, reduce

import numpy as np
import sympy
from flint import arb, fmpq

from lemmata.evaluation.errors import InsufficientPrecisionError, SingularityError, UndefinedValueError
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.intervals import IntervalSystem
from lemmata.evaluation.precision import PrecisionSchedule

ArrayFunction = Callable[..., Array]
_SCHEDULE = PrecisionSchedule(25, 400, 2)
_SAME_NAME = "exp log sign floor sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh"
_NUMPY_FUNCTIONS: dict[type, ArrayFunction] = {
    **{getattr(sympy, name): getattr(np, name) for name in _SAME_NAME.split()},
    sympy.Abs: np.abs,
    sympy.Max: lambda *args: reduce(np.maximum, args),
    sympy.Min: lambda *args: reduce(np.minimum, args),
    sympy.KroneckerDelta: lambda a, b: 1.0 * (a == b),
    sympy.ceiling: np.ceil,
    sympy.Mod: np.mod,
    sympy.frac: lambda a: a - np.floor(a),
    sympy.Heaviside: np.heaviside,
    sympy.cot: lambda a: 1 / np.tan(a),
    sympy.sech: lambda a: 1 / np.cosh(a),
}


@cache
def _load_scipy_functions() -> dict[type, ArrayFunction]:
    """Each has SymPy's value or NaN. SciPy takes long to import, so this is built on first use."""
    from scipy import special

    def compute_polygamma(order: Array, x: Array) -> Array:
        return np.where((order % 1 == 0) & (order >= 0), special.polygamma(order, x), np.nan)

    def compute_regularized_beta(a: Array, b: Array, low: Array, high: Array) -> Array:
        return special.betainc(a, b, high) - special.betainc(a, b, low)

    return {
        **{getattr(sympy, name): getattr(special, name) for name in ("gamma", "erf", "erfc", "erfinv")},
        sympy.erfcinv: special.erfcinv,
        sympy.loggamma: lambda x: np.where(x > 0, special.gammaln(x), np.nan),
        sympy.factorial: lambda x: special.gamma(x + 1),
        sympy.polygamma: compute_polygamma,
        sympy.beta: lambda *args: special.beta(args[0], args[-1]),
        sympy.binomial: special.binom,
        sympy.lowergamma: lambda a, x: special.gammainc(a, x) * special.gamma(a),
        sympy.uppergamma: lambda a, x: special.gammaincc(a, x) * special.gamma(a),
        sympy.betainc_regularized: compute_regularized_beta,
        sympy.betainc: lambda a, b, *limits: compute_regularized_beta(a, b, *limits) * special.beta(a, b),
        sympy.besselj: special.jv,
        sympy.bessely: special.yv,
        sympy.besseli: special.iv,
        sympy.besselk: special.kv,
    }


def apply_to_doubles(function_type: type, args: Sequence[Array]) -> Array:
    """FLINT computes, one entry at a time, what NumPy and SciPy do not."""
    if function_type in _NUMPY_FUNCTIONS:
        return _NUMPY_FUNCTIONS[function_type](*args)
    arrays = np.broadcast_arrays(*args)
    function = _load_scipy_functions().get(function_type)
    values = np.array(function(*arrays)) if function else np.full(arrays[0].shape, np.nan)
    if (missing := np.isnan(values)).any():
        entries = zip(*(array[missing].tolist() for array in arrays), strict=True)
        values[missing] = [_evaluate_entry(function_type, entry) for entry in entries]
    return values[()]


def _evaluate_entry(function_type: type, args: Sequence[float]) -> float:
    if all(map(math.isfinite, args)):
        with suppress(SingularityError, UndefinedValueError, InsufficientPrecisionError):
            return _SCHEDULE.run(
                partial(_enclose_entry, function_type, [fmpq(*x.as_integer_ratio()) for x in args])
            )
    return math.nan


def _enclose_entry(function_type: type, args: Sequence[fmpq], digits: int) -> float:
    number_system = IntervalSystem(digits)
    with number_system.activate_precision():
        value = arb(number_system.apply_function(function_type, args))
        if number_system.get_sign(value) == 0:
            return 0.0
        if not value.rad() <= abs(value) / 10**16:
            number_system.request_more_digits()
        return float(value)
