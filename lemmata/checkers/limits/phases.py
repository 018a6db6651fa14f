"""The subexpressions of a formula that step or oscillate with the index, and those that amplify them.

Each has a *phase*: an expression that increases by 1 from one step, or one cycle, to the next.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from lemmata.language import matrices as m
from lemmata.language.node import find_nodes, get_symbols, walk_tree

STEP_FUNCTIONS = (sympy.floor, sympy.ceiling, sympy.frac)
#: Each trigonometric function with poles, and the function whose zeros those are.
_POLES = {sympy.tan: sympy.cos, sympy.sec: sympy.cos, sympy.cot: sympy.sin, sympy.csc: sympy.sin}
#: Functions that cannot oscillate, so that one index stands for its neighbours.
_MONOTONE = (
    *(sympy.exp, sympy.log, sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise, sympy.sign, sympy.Heaviside),
    *(sympy.gamma, sympy.loggamma, sympy.polygamma, sympy.factorial, sympy.binomial, sympy.beta),
    *(sympy.erf, sympy.erfc, sympy.atan, sympy.tanh, sympy.sinh, sympy.cosh),
)
#: Functions whose value is continuous in the argument with a bounded slope, or is bounded by the argument.
_NON_AMPLIFYING = (sympy.Abs, sympy.sin, sympy.cos, sympy.Piecewise, sympy.Mod, *STEP_FUNCTIONS)
_COMPARISONS = (Relational, sympy.Max, sympy.Min, sympy.KroneckerDelta)
#: How many consecutive indices are tried for a function of which nothing is known.
_DEFAULT_PERIOD = 8


def find_phases(roots: Iterable[Basic], index: Basic) -> dict[Basic, Expr]:
    """Each subexpression that may step or oscillate as `index` grows, with its phase."""
    nodes = (node for node in walk_tree(*roots) if isinstance(node, Expr) and index in get_symbols(node))
    phases = {node: _get_phase(node, index) for node in nodes}
    return {
        node: phase for node, phase in phases.items() if phase is not None and index in get_symbols(phase)
    }


def _get_phase(node: Expr, index: Basic) -> Expr | None:
    if isinstance(node, STEP_FUNCTIONS):
        return node.args[0]
    if isinstance(node, sympy.Mod):
        return node.args[0] / node.args[1]
    if type(node) in (sympy.sin, sympy.cos, *_POLES):
        return node.args[0] / (2 * sympy.pi)
    if isinstance(node, sympy.Pow):
        may_be_integer = node.exp.is_integer or node.exp.is_polynomial(index)
        return node.exp / 2 if may_be_integer and not node.base.is_positive else None
    if isinstance(node, sympy.gamma | sympy.factorial) and node.args[0].diff(index).is_negative:
        return node.args[0] / 2
    if isinstance(node, sympy.Function) and not isinstance(node, _MONOTONE):
        return index / _DEFAULT_PERIOD
    return None


def get_jump(node: Basic) -> Expr:
    """By how much `node` changes at a step; 0 if it is not a step function."""
    return node.args[1] if isinstance(node, sympy.Mod) else sympy.S(int(isinstance(node, STEP_FUNCTIONS)))


def may_alternate(roots: Iterable[Basic], index: Basic) -> bool:
    """Whether a determinant, a sum or a product may depend on the parity of a count."""
    return any(index in get_symbols(node) for node in find_nodes((sympy.Sum, sympy.Product, m.Det), *roots))


def list_shifted_phases(node: Basic, phase: Expr, roots: Collection[Basic]) -> list[Expr]:
    """Phases that are whole at each quarter of the cycle of `node`, and where it passes a literal."""
    shifts: list[Expr] = [sympy.Rational(quarter, 4) for quarter in range(4)]
    if jump := get_jump(node):
        comparisons = [each for each in find_nodes(_COMPARISONS, *roots) if node in walk_tree(each)]
        shifts += [abs(literal) / jump for literal in find_nodes(sympy.Rational, *comparisons)]
    return [phase - shift for shift in shifts if shift == 0 or not shift.is_integer]


def find_sensitive_operands(roots: Iterable[Basic], index: Basic) -> Iterator[Basic]:
    """The operands near whose zeros the formula may have a jump, a spike or a pole."""
    for node in walk_tree(*roots):
        if isinstance(node, _COMPARISONS):
            yield from (left - right for left, right in combinations(node.args, 2))
        elif isinstance(node, sympy.Pow) and index in get_symbols(node.exp):
            yield from (abs(node.base) - 1, node.exp)
        elif isinstance(node, sympy.Pow) and not node.exp.is_positive:
            yield node.base
        elif isinstance(node, m.MatrixPower) and node.args[1] < 0 and index not in get_symbols(node.rows):
            yield m.Det(node.args[0])
        elif type(node) in _POLES:
            yield _POLES[type(node)](node.args[0])
        elif isinstance(node, sympy.Function) and not isinstance(node, _NON_AMPLIFYING):
            yield from node.args


def select_factors(operands: Iterable[Basic], nodes: Collection[Basic]) -> list[Basic]:
    """The factors of `operands` that depend on one of `nodes`."""
    factors = (factor for operand in operands for factor in sympy.Mul.make_args(operand))
    bases = (each.base if isinstance(each, sympy.Pow) and each.exp.is_number else each for each in factors)
    return [base for base in dict.fromkeys(bases) if any(node in nodes for node in walk_tree(base))]
