"""Equivalent forms of a link in which the leading terms of saturating functions cancel symbolically.

No precision computes 1 - erf(1000), but it is erfc(1000).
"""

from __future__ import annotations

from functools import lru_cache, partial

import sympy
from sympy import Basic, erfc, exp

from lemmata.language.matrices import NamedMatrix, apply_guarded
from lemmata.language.node import rewrite_tree, walk_tree
from lemmata.language.probability import ProbabilityOperator
from lemmata.language.statements import Chain

_MAX_NODE_COUNT, _MAX_EXPONENT = 200, 4
#: The forms that suit a large positive argument.
_TAIL_FORMS = {
    sympy.erf: lambda x: 1 - erfc(x, evaluate=False),
    sympy.tanh: lambda x: 1 - 2 / (exp(2 * x) + 1),
    sympy.sinh: lambda x: (exp(x) - exp(-x)) / 2,
    sympy.cosh: lambda x: (exp(x) + exp(-x)) / 2,
}


@lru_cache(maxsize=256)
def rewrite_tails(link: Chain) -> list[Chain]:
    """One form for positive arguments and one for negative ones, or none if there is nothing to gain."""
    nodes = list(walk_tree(link))
    if len(nodes) > _MAX_NODE_COUNT or not any(type(node) in _TAIL_FORMS for node in nodes):
        return []
    fixed = {node: node for node in nodes if isinstance(node, ProbabilityOperator | NamedMatrix)}
    forms = (rewrite_tree(link, partial(_rewrite_node, sign), fixed, apply_guarded) for sign in (1, -1))
    return list(dict.fromkeys(forms))


def _rewrite_node(sign: int, node: Basic) -> Basic:
    if type(node) in (sympy.erf, sympy.tanh):  # Both are odd.
        return sign * _TAIL_FORMS[type(node)](sign * node.args[0])
    if type(node) in _TAIL_FORMS:
        return _TAIL_FORMS[type(node)](node.args[0])
    if isinstance(node, sympy.Pow) and node.exp.is_Integer and 1 < node.exp <= _MAX_EXPONENT:
        return sympy.expand_multinomial(node, deep=False)
    return sympy.expand_mul(node, deep=False) if node.is_Mul and node.has(erfc, exp) else node
