"""Integrals in one variable.

The range is cut at every kink and sharp peak. Each piece is stretched over the whole line, in a variable t in
which a power at either end decays exponentially, and summed by the trapezoid rule in a sinh of t. Whether an
end converges is read from the slope of the logarithm far out in t, and not from the sum.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from flint import arb, fmpq

from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.quadrature.integrand import Function, Integrand
from lemmata.quadrature.rational_functions import noise

INFINITY = arb.pos_inf()
#: Where slopes are read. The first is past any logarithm's influence; the others suit exponentials.
_FAR, _NEARER = 10**30, (80, 25)
_STRETCH, _FIRST, _LEVELS, _MOST_STEPS = 2, 7, 6, 2000


class Doubtful(UnsupportedError):
    """An integral may diverge, so no other method should be trusted with it either."""


@dataclass(frozen=True)
class End:
    """An end of a piece: x = origin + direction × e^t, as t goes to `way` × infinity."""

    origin: Any
    direction: int
    way: int

    def __str__(self) -> str:
        if self.way > 0:
            return "infinity" if self.direction > 0 else "minus infinity"
        return f"{float(arb(self.origin)):.6g}"

    def approach(self, integrand: Integrand) -> Function:
        """The integrand as a function of t, with its Jacobian."""
        function = integrand.shifted(self.origin, self.direction)
        return lambda t: function(u := t.exp()) * u


def slope(function: Function, way: int) -> arb:
    """How fast log |function(t)| grows far out. It is enormous if the growth is faster than a power's."""
    for far in (_FAR, *_NEARER):
        near, further = (abs(function(arb(way * t))) for t in (far, 2 * far))
        if further.is_zero() or far != _FAR and near.max(further) < arb(-(10**6)).exp() and not further > 0:
            return -INFINITY
        if (
            near > 0
            and further > 0
            and (rate := (further / near).log() / far).rad() < 1e-62 * (1 + abs(rate))
        ):
            # So near, a logarithm passes for a small power, and a parameter may hide the trend.
            if far != _FAR and 1e-20 < abs(rate) < 0.1:
                break
            return rate.mid() if far == _FAR or abs(rate) > 1e-20 else arb(0)
    raise Doubtful("has a tail whose decay could not be measured")


def diverges(function: Function, way: int) -> bool:
    """Whether the integral of |function| over t is infinite at this end."""
    rate = slope(function, way)
    if -1e-20 < rate < -1e-60:
        raise Doubtful("has a tail that is within a logarithm of diverging")
    return bool(rate > -1e-20)


def ends(integrand: Integrand, low: Any, high: Any) -> Iterator[End]:
    """The ends of the smooth pieces: all the places at which the integral could diverge."""
    for piece in pairwise(_cuts(integrand.kinks(), low, high)):
        yield from _ends(*piece)


def divergent_end(integrand: Integrand, low: Any, high: Any) -> End | None:
    for end in ends(integrand, low, high):
        if diverges(end.approach(integrand), end.way):
            return end
        # The slope of an exponential is read so near that a stronger term with a small factor has not shown.
        if integrand.log_size(end.origin, end.direction, arb(end.way * _FAR).exp()) > _FAR**3:
            raise Doubtful("has a tail that falls at first, and rises far out")
    return None


def integral(integrand: Integrand, low: Any, high: Any, digits: int) -> arb:
    """A ball whose radius is the estimated error. `low` and `high` are fractions or infinite."""
    if end := divergent_end(integrand, low, high):
        raise UndefinedValueError(f"does not exist: the integral diverges as {integrand.x} goes to {end}")
    cuts = _cuts(integrand.kinks(), low, high)
    sharp = [
        x for x, width in integrand.peaks() if all(4 * width < abs(arb(x - cut)) for cut in _finite(cuts))
    ]
    pieces = pairwise(_cuts([*_finite(cuts), *sharp], low, high))
    return sum((trapezoid(_stretched(integrand, *piece), digits) for piece in pieces), arb(0))


def _finite(cuts: list[Any]) -> list[Any]:
    return [cut for cut in cuts if arb(cut).is_finite()]


def _cuts(inside: list[Any], low: Any, high: Any) -> list[Any]:
    """In order, without repeats, and with one at least that is finite."""
    cuts = [low]
    for x in sorted(inside or [fmpq(0)] * (not _finite([low, high])), key=lambda x: arb(x).mid()):
        if cuts[-1] < x < high:
            cuts.append(x)
    return [*cuts, high]


def _ends(low: Any, high: Any) -> tuple[End, End]:
    if not arb(low).is_finite():
        return End(high, -1, -1), End(high, -1, 1)
    return End(low, 1, -1), End(high, -1, -1) if arb(high).is_finite() else End(low, 1, 1)


def _stretched(integrand: Integrand, low: Any, high: Any) -> Function:
    first, second = _ends(low, high)
    if second.way > 0:
        plain = first.approach(integrand)
        return plain if slope(plain, 1) > -(10**6) else _straightened(plain)
    length = arb(high - low)
    left, right = (integrand.shifted(end.origin, end.direction) for end in (first, second))

    def logistic(t: arb) -> arb:
        small = (-abs(t)).exp()
        step = length * small / (1 + small)
        return (left if t < 0 else right)(step) * step / (1 + small)

    return logistic


def _straightened(function: Function) -> Function:
    """For a tail that is exponential in x, with x linear in t past the bend, which halves the nodes."""
    bend = _bend(_scan(function))

    def straightened(t: arb) -> arb:
        length = (rise := t.exp()).log1p()
        return function(bend + length.log()) * rise / (1 + rise) / length

    return straightened


def _scan(function: Function) -> dict[int, arb]:
    sizes = {t: abs(function(arb(t)).mid()) for t in range(-72, 73, 3)}
    return {t: size if size.is_finite() else arb(0) for t, size in sizes.items()}


def _bend(scan: dict[int, arb]) -> int:
    """Where the grid should be finest, which on a long plateau is not at the top."""
    return max(list(scan)[1:-1], key=lambda t: (2 * scan[t] - scan[t - 3] - scan[t + 3]).mid())


def trapezoid(function: Function, digits: int) -> arb:
    """The integral over the whole line of a smooth function with decaying tails."""
    tolerance = arb(10) ** -digits
    scan = _scan(function)
    centre, top = _bend(scan), max(scan.values())
    if top.is_zero():
        return _sound(function(arb(0)), arb(0), tolerance)
    seen = [t for t, size in scan.items() if size > top * tolerance]

    def term(u: arb) -> tuple[arb, arb]:
        sinh, cosh = (u / _STRETCH).sinh_cosh()
        t = centre + _STRETCH * sinh
        return t, function(t) * cosh

    step, values, reach = arb(_FIRST) / digits, [term(arb(0))[1]], []
    for way in (-1, 1):
        small = 0
        for k in range(way, way * _MOST_STEPS, way):
            t, value = term(k * step)
            values.append(_finite_value(value))
            top = top.max(abs(value.mid()))
            small = small + 1 if abs(value) < top * tolerance / 1000 and not seen[0] <= t <= seen[-1] else 0
            if small == 2:
                break
        else:
            raise UnsupportedError("has a tail that decays too slowly")
        reach.append(k)
    total, size = sum(values, arb(0)) * step, sum(map(abs, values), arb(0)) * step
    for level in range(1, _LEVELS + 1):
        step /= 2
        between = range(reach[0] * 2**level + 1, reach[1] * 2**level, 2)
        before, total = (
            total,
            total / 2 + sum((_finite_value(term(k * step)[1]) for k in between), arb(0)) * step,
        )
        if abs(total - before).mid() < size * tolerance * 10**6:
            return _sound(total, size, tolerance)
    raise UnsupportedError("did not converge under quadrature")


def _finite_value(value: arb) -> arb:
    if not value.is_finite():
        raise UnsupportedError("could not be evaluated over its whole range")
    return value


def _sound(total: arb, size: arb, tolerance: arb) -> arb:
    if not total.rad() <= size * tolerance:
        raise UnsupportedError("loses too many digits to cancellation")
    return arb(total.mid(), size * tolerance.max(noise()))
