"""Hands each node to the method for its kind, and remembers the values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import sympy
from flint import arb, arb_mat
from sympy import Basic

from lemmata.conditioning.joint_density import density
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, get_magnitude, is_exact
from lemmata.language.node import find_nodes, get_symbols
from lemmata.language.nodes import ExternalCall
from lemmata.language.probability import Density, ProbabilityOperator
from lemmata.language.statements import Statement
from lemmata.moments import expectation
from lemmata.moments.polynomial_expectation import Averaging
from lemmata.quadrature import series

_REMEMBERED, _GUARD = 256, 2


class Integration:
    """Its values are good to about the walker's digits.

    It raises `Nonexistent` for what is not absolutely integrable, and `OutOfReach` where it cannot tell.
    Unless `exactly`, it uses quadrature even for the integrals that integration by parts gives exactly.
    """

    def __init__(self, facts: Sequence[Statement] = (), exactly: bool = True) -> None:
        self.facts, self.exactly = facts, exactly
        #: How many integrals were done "by parts", by "quadrature", and as a "density".
        self.tally: Counter[str] = Counter()
        self._known: dict[Any, tuple[int, Any]] = {}

    @property
    def is_costly(self) -> bool:
        return any(kind != "by parts" for kind in self.tally)

    def __call__(self, node: Basic, evaluator: Evaluator) -> Any:
        digits, key = evaluator.number_system.digits, _key(node, evaluator)
        if key is None or self._known.get(key, (0,))[0] < digits:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            value = self._value(node, evaluator, digits)
            if _has_cancelled(value, digits):
                value = self._value(node, evaluator, 2 * digits)
            self._known[key] = digits, value
        return evaluator.number_system.adopt_estimate(self._known[key][1])

    def _value(self, node: Any, outer: Evaluator, digits: int) -> Any:
        """A ball, which is centred on 0 if the terms cancel to this many digits."""
        digits += _GUARD

        def inner(part: Basic, evaluator: Evaluator) -> Any:
            return self(
                part, Evaluator(MultiprecisionSystem(digits), {**outer.point, **evaluator.point}, self)
            )

        if isinstance(node, Density):
            self.tally["density"] += 1
            return density(node, Evaluator(MultiprecisionSystem(digits), outer.point, inner))
        # The algebra has digits to spare, so that what cancels is seen to.
        evaluator = Evaluator(MultiprecisionSystem(2 * digits + 20), outer.point, inner)
        with evaluator.number_system.activate_precision():
            if isinstance(node, ProbabilityOperator):
                return expectation.expectation(
                    node, evaluator, self.facts, Averaging(digits, self.exactly, self.tally)
                )
            self.tally["quadrature"] += 1
            value = (series.integral if isinstance(node, sympy.Integral) else series.series)(
                node, evaluator, digits
            )
            return arb(0, value.abs_upper()) if value.contains(0) else value


def _has_cancelled(value: Any, digits: int) -> bool:
    """Whether its terms were so much larger than it that it has fewer digits than were wanted."""
    if is_exact(value):
        return False
    entries = value.entries() if isinstance(value, arb_mat) else [value]
    return any(x.mid() != 0 and x.rad() > get_magnitude(value) * arb(10) ** (2 - digits) for x in entries)


def _key(node: Basic, evaluator: Evaluator) -> Any:
    """What the value depends on; None if some of that is rounded, and so changes with the precision."""
    values = [
        evaluator.point.get(symbol) for symbol in sorted(get_symbols(node), key=lambda symbol: symbol.name)
    ]
    rounded = find_nodes(
        (ProbabilityOperator, ExternalCall, sympy.Integral, sympy.Sum, sympy.Product), *node.args
    )
    return None if rounded or not all(map(is_exact, values)) else (node, *map(str, values))
