"""The posterior of α given the sum r = e + α of two independent t vectors, by one integral.

Here e ~ N(0, g A) with g = a / χ²_a, and α ~ N(0, Φ I) with Φ = K / χ²_ν. Given s = g / Φ everything is
conjugate. With A = P diag(d) P' and z = P'r,

    f = 1 / (1 + s d),   C = K + Σ f z²,   N = a + ν + n,
    Φ | s, r  ~  (a / s + C) / χ²_N,       α | s, Φ, r  ~  N(P f z, Φ P diag(1 - f) P'),

and t = log s has a density proportional to s^((ν + n) / 2) ∏ f^(1/2) (1 + s C / a)^(-N / 2).

That density may have several peaks. But it is a mixture of log-gamma densities of shape (ν + n) / 2, and also
of their mirror images of shape (a + n) / 2. The lesser shape bounds how sharp any peak is, and so gives a
step at which the trapezoid rule has the working precision, without trial.

Each public function is a `compute=` procedure of (r, A, 1 / a, ν, K). 1 / a = 0 makes e normal.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
from flint import arb, ctx

#: Arrays of floats or of `arb`s. Their axes are coordinates, nodes and draws, each where it applies.
Array = Any
Quantity = Callable[["_Mixture"], Array]

_SCAN = np.linspace(0, 1, 13)[:, None]
_MOST_NODES, _CHUNK = 50_000, 256
#: Batches come from simulations, which cannot see an error of 1e-7 and would pay double to avoid it.
_DOUBLE_BITS, _SIMULATION_BITS, _GUARD_BITS = 46, 23, 32


def error_mean(*inputs: Array) -> Array:
    """E(α | r)"""
    return _each(_Mixture.error_mean, inputs)


def error_variance(*inputs: Array) -> Array:
    """Var(α | r)"""
    return _each(_Mixture.error_variance, inputs)


def noise_mean(*inputs: Array) -> Array:
    """E(Φ | r), which needs ν + n > 2."""
    return _each(_Mixture.noise_mean, inputs, power=-1)


def noise_precision(*inputs: Array) -> Array:
    """E(1 / Φ | r)"""
    return _each(_Mixture.noise_precision, inputs)


class _Mixture:
    """The posterior of s on a grid that reaches far enough for integrands like s^power, power <= 0."""

    def __init__(self, inputs: list[Array], power: int, bits: int) -> None:
        r, A, spread, nu, K = inputs
        self.exact = r.dtype == object
        self.number = np.frompyfunc(arb, 1, 1) if self.exact else np.asarray
        #: What is this many powers of e below the rest does not count.
        self.depth = bits * math.log(2)
        d, axes = _precise_eigh(A) if self.exact else np.linalg.eigh(A)
        r, d, self.axes, spread, nu, self.K = map(self.number, (r, d, axes, spread, nu, K))
        # Below this, a number acts as the 0 that it may be, and can be divided by.
        tiny = np.exp(self.number(np.array([-2 * self.depth - 60])))
        self.z = (self.axes.transpose(0, 2, 1) @ r).transpose(1, 2, 0).copy()
        self.squares, self.d = self.z**2, abs(d.T[:, None]) + tiny * self.K
        self.a, n = 1 / (spread + tiny), len(self.z)
        self.N, self.rise, self.fall = self.a + nu + n, (nu + n) / 2, (self.a + n) / 2
        logs = self._log_weights(self._grid(power))
        logs = logs - self.number(logs.astype(float).max(axis=0))
        weights = np.exp(logs) * self.stretch
        tilted = np.exp(logs + power * self.t) * self.stretch if power else weights
        #: The posterior probability of each node, times s^power.
        self.weights = tilted / weights.sum(axis=0)
        #: E(g | s, r)
        self.g = (self.a + self.sC) / (self.N - 2)

    def error_mean(self) -> Array:
        return self.axes @ (self._mean(self.f) * self.z[:, 0]).T[:, :, None]

    def error_variance(self) -> Array:
        apart = (self.f - self._mean(self.f)[:, None]) * self.z
        between = (apart * self.weights).transpose(2, 0, 1) @ apart.transpose(2, 1, 0)
        within = (self._mean(self.g * self.f) * self.d[:, 0]).T[:, None]
        return (self.axes @ between + self.axes * within) @ self.axes.transpose(0, 2, 1)

    def noise_mean(self) -> Array:
        """Φ is g / s, and the weights hold the 1 / s."""
        return self._mean(self.g)

    def noise_precision(self) -> Array:
        return self._mean(self.s / self.g) * self.N / (self.N - 2)

    def _mean(self, values: Array) -> Array:
        return (values * self.weights).sum(axis=-2)

    def _log_weights(self, u: Array) -> Array:
        """Moves to the nodes u. Between the bends t is nearly u, and past them it runs off exponentially."""
        growth = np.exp(u)
        left, right = self._bends[0] / growth, growth / self._bends[1]
        self.t, self.stretch = u - left + right, 1 + left + right
        self.s = np.exp(self.t)
        self.f = 1 / (1 + self.s * self.d)
        self.sC = self.s * (self.K + (self.f * self.squares).sum(axis=0))
        shrinkage = np.log(self.f.prod(axis=0)) if self.exact else np.log(self.f).sum(axis=0)
        return self.rise * self.t + (shrinkage - self.N * np.log1p(self.sC / self.a)) / 2

    def _grid(self, power: int) -> Array:
        d, squares, depth = self.d[:, 0], self.squares[:, 0], self.depth
        # Outside these values of s the density is a power of s.
        self._bends = (
            1 / (d.sum(axis=0) + self.N * (self.K + squares.sum(axis=0)) / self.a) / 2,
            2 * ((1 / d).sum(axis=0) + self.N * (self.a + (squares / d).sum(axis=0)) / self.K),
        )
        rates = (self.rise + power).astype(float), self.fall.astype(float)
        low, high = (
            np.log(bend).astype(float) + way * np.log1p(depth / np.where(rate > 0, rate, np.nan))
            for bend, rate, way in zip(self._bends, rates, (-1, 1), strict=True)
        )
        shape = np.minimum(self.rise.astype(float), self.fall.astype(float)) + 2
        low, high = self._narrowed(low, high, shape)
        # The rule's error is at most cos(y)^-shape exp(-2 π y / step), for any y below π / 2.
        y = np.arctan(np.sqrt(2 * depth / shape) + depth / shape / 2)
        step = 2 * np.pi * y / (depth - shape * np.log(np.cos(y)))
        needed = (high - low) / step
        count = int(np.max(needed, initial=1, where=needed < _MOST_NODES)) + 2
        # A draw that would need too many nodes comes out as NaN.
        low, width = self.number(low), self.number(np.where(needed < _MOST_NODES, high - low, np.nan))
        return low + np.arange(count).astype(low.dtype)[:, None] * (width / (count - 1))

    def _narrowed(self, low: Array, high: Array, shape: Array) -> tuple[Array, Array]:
        """Drops the ends that cannot hold a peak that counts, for as long as that gains much."""
        while True:
            u, gap = low + (high - low) * _SCAN, (high - low) * _SCAN[1]
            logs, t = self._log_weights(self.number(u)).astype(float), self.t.astype(float)
            logs = np.where(np.isnan(logs), -np.inf, logs)
            mode = np.take_along_axis(t, logs.argmax(axis=0)[None], axis=0)
            # From the mode, f² grows no faster than 1 / s², and g no faster than s.
            favour = np.maximum(t - mode, 2 * (mode - t))
            slack = shape * np.minimum(gap, gap**2 / 2)
            counts = logs + favour + slack >= logs.max(axis=0) - self.depth
            before = high - low
            low = np.maximum(low, np.where(counts, u, np.inf).min(axis=0) - gap)
            high = np.minimum(high, np.where(counts, u, -np.inf).max(axis=0) + gap)
            if not np.any((high - low > 0) & (high - low < 0.6 * before)):
                return low, high


def _each(quantity: Quantity, inputs: tuple[Array, ...], power: int = 0) -> Array:
    """The quantity at each draw, in the kind of number that the inputs have."""
    draws = max(map(len, inputs))
    r, A, *scalars = (np.broadcast_to(each, (draws, *each.shape[1:])) for each in inputs)
    n = r.size // draws
    r, A = r.reshape(draws, n, 1), A.reshape(draws, n, n)
    with np.errstate(all="ignore"):
        if r.dtype == object:
            rows = zip(map(tuple, r[..., 0]), (tuple(each.flat) for each in A), *scalars, strict=True)
            return np.concatenate([_precisely(quantity, row, power, mpmath.mp.prec) for row in rows])
        # LAPACK refuses a whole batch for one matrix that is not finite.
        usable = np.isfinite(A).all(axis=(1, 2), keepdims=True)
        arrays = np.where(usable, r, np.nan), np.where(usable, A, 0), *scalars
        bits = _DOUBLE_BITS if draws == 1 else _SIMULATION_BITS
        chunks = ([each[k : k + _CHUNK] for each in arrays] for k in range(0, draws, _CHUNK))
        return np.concatenate([quantity(_Mixture(chunk, power, bits)) for chunk in chunks])


@lru_cache(maxsize=4096)
def _precisely(quantity: Quantity, inputs: tuple[Any, ...], power: int, bits: int) -> Array:
    """One draw. Claims about one model meet the same points again and again."""
    with ctx.workprec(bits + _GUARD_BITS):
        return np.frompyfunc(_to_mpf, 1, 1)(quantity(_precise_mixture(inputs, power, bits)))


@lru_cache(maxsize=4)
def _precise_mixture(inputs: tuple[Any, ...], power: int, bits: int) -> _Mixture:
    r, A, *scalars = (np.array([each], dtype=object) for each in inputs)
    return _Mixture([r[..., None], A.reshape(1, r.size, -1), *scalars], power, bits)


def _to_mpf(value: arb) -> mpmath.mpf:
    return mpmath.mpf(value.mid()) if value.is_finite() else mpmath.nan


def _precise_eigh(matrices: Array) -> tuple[Array, Array]:
    with mpmath.workprec(ctx.prec):
        pairs = [mpmath.eigsy(mpmath.matrix(matrix.tolist())) for matrix in matrices]
    return np.array([list(values) for values, _ in pairs]), np.array([axes.tolist() for _, axes in pairs])
