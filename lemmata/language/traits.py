"""What a node declares about itself, for the analyses that have no rule of their own for it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum, auto


class Smoothness(IntEnum):
    """How a node's value depends on its arguments, wherever it has one. A larger member is rougher."""

    RATIONAL = 0
    #: Analytic apart from branch points, or changes of rank.
    ANALYTIC = 1
    #: It may have kinks or jumps.
    PIECEWISE = 2


class Linearity(Enum):
    #: Linear in all its operands together, as a sum or a trace is. Sizes and indices are not operands.
    LINEAR = auto()
    #: Linear in each operand while the others are fixed, as a product is.
    MULTILINEAR = auto()
    NONLINEAR = auto()


@dataclass(frozen=True, kw_only=True)
class NodeTraits:
    """There are no defaults: a wrong trait can make a false statement pass."""

    smoothness: Smoothness
    linearity: Linearity
    #: Whether it commutes with orthogonal changes of coordinates, and is unchanged by repeating a diagonal
    #: block or repeats that block itself. Only then may a long side be held in a few coordinates.
    is_equivariant: bool
    #: Whether it can lack a value where all its arguments have one.
    may_be_undefined: bool


#: These claim nothing, and so are safe for any node.
WEAKEST_TRAITS = NodeTraits(
    smoothness=Smoothness.PIECEWISE,
    linearity=Linearity.NONLINEAR,
    is_equivariant=False,
    may_be_undefined=True,
)


def build_polynomial_traits(linearity: Linearity, *, is_equivariant: bool) -> NodeTraits:
    """The traits of a node whose entries are polynomials in those of its operands."""
    return NodeTraits(
        smoothness=Smoothness.RATIONAL,
        linearity=linearity,
        is_equivariant=is_equivariant,
        may_be_undefined=False,
    )
