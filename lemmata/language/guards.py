"""The guards of a scalar expression: those of its subexpressions that may have no value.

SymPy's algebra cancels x / x and sqrt(x)**2. Comparing the guards before and after shows what was lost.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import sympy
from sympy import Basic, Expr, S

from lemmata.language.node import Node

#: Functions that have a real value at all real arguments.
TOTAL_FUNCTIONS = (
    *(sympy.sin, sympy.cos, sympy.atan, sympy.sinh, sympy.cosh, sympy.tanh, sympy.erf, sympy.erfc),
    *(sympy.floor, sympy.ceiling, sympy.sign, sympy.KroneckerDelta),
)
_NEED_NO_GUARD = (*TOTAL_FUNCTIONS, sympy.exp, sympy.Abs, sympy.Heaviside)
#: A guard inside one of these applies to some branches or index values only, so it cannot be taken out.
_SCOPED = (sympy.Piecewise, sympy.Sum, sympy.Product, sympy.Integral)


@lru_cache(maxsize=16384)
def find_guards(expr: Basic) -> frozenset[Expr]:
    inner = frozenset().union(*map(find_guards, expr.args))
    if isinstance(expr, Node):
        return frozenset({expr} if expr.traits.may_be_undefined or any(map(_can_fail, inner)) else ())
    if isinstance(expr, _SCOPED):
        return frozenset({expr} if _is_partial(expr) or any(map(_can_fail, inner)) else ())
    if isinstance(expr, sympy.Pow):
        return inner | find_power_guards(*expr.args)
    return (
        inner | {expr} if isinstance(expr, sympy.Function) and not isinstance(expr, _NEED_NO_GUARD) else inner
    )


def find_power_guards(base: Expr, exponent: Expr) -> frozenset[Expr]:
    """In a canonical form, so that x**-1 and x**-2 have the same guard."""
    if not exponent.is_Rational:
        return frozenset(power for power in [sympy.Pow(base, exponent)] if power.is_Pow)
    guards: set[Expr] = set()
    if exponent < 0:
        guards |= {sympy.Pow(factor, -1) for factor, _ in _list_powers(base)}
    if not exponent.is_Integer:
        powers = _list_powers(sympy.Pow(base, S.Half))
        guards |= {sympy.Pow(factor, S.Half) for factor, power in powers if not power.is_integer}
    return frozenset(guard for guard in guards if guard.is_Pow and not guard.is_number)


def find_lost_guards(guards: Iterable[Expr], result: Basic) -> list[Expr]:
    """Those that can fail and that `result` no longer has, in a reproducible order."""
    return sorted(filter(_can_fail, set(guards) - find_guards(result)), key=str)


def _list_powers(product: Expr) -> list[tuple[Expr, Expr]]:
    return [factor.args if factor.is_Pow else (factor, S.One) for factor in sympy.Mul.make_args(product)]


def _can_fail(guard: Basic) -> bool:
    return isinstance(guard, (Node, *_SCOPED)) or not guard.is_real


def _is_partial(expr: Expr) -> bool:
    if isinstance(expr, sympy.Piecewise):
        return expr.args[-1].cond is not S.true
    return isinstance(expr, sympy.Integral) or any(end.is_infinite for limit in expr.limits for end in limit)
