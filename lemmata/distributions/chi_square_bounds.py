"""The bounds on (E size^order)^(1/order) from which those of the distributions are made."""

from __future__ import annotations

import math
from collections.abc import Sequence


def bound_sum(bounds: Sequence[float], order: float) -> float:
    """By Minkowski's inequality."""
    return sum(bounds) * len(bounds) ** max(0, 1 / order - 1)


def bound_chi_square(degrees: float, order: float) -> float:
    """(E X^order)^(1 / |order|), for an order of either sign."""
    if math.isinf(order) or not degrees / 2 + min(order, 0) > 1e-9:
        return math.inf
    log_moment = order * math.log(2) + math.lgamma(degrees / 2 + order) - math.lgamma(degrees / 2)
    return math.exp(log_moment / abs(order))


def bound_inverse_wishart(size: int, delta: float, order: float) -> float:
    """Its trace is a sum of `size` reciprocals of chi-square variates on `delta` degrees of freedom."""
    return bound_sum([bound_chi_square(delta, -order)] * size, order)
