"""What can be drawn afresh while some expressions are held fixed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Basic
from sympy.core.symbol import Str

from lemmata.language.matrices import (
    BlockMatrix,
    Entry,
    Matrix,
    MatrixPower,
    MatrixProduct,
    MatrixSum,
    ScalarMultiple,
    Transpose,
    unwrap_scalar,
)
from lemmata.language.node import rewrite_tree
from lemmata.language.nodes import Cholesky
from lemmata.language.probability import RandomVariable, find_random_variables
from lemmata.language.substitution import expand_definitions


def is_function_of(expr: Basic, on: Sequence[Matrix]) -> bool:
    """Whether the formula plainly sees its random symbols only through `on`."""
    return _sees_only(expr, on, set(find_random_variables(expr)))


def redrawn(exprs: Sequence[Basic], on: Sequence[Matrix], mark: str = "'") -> list[Any] | None:
    """Copies that are independent of the originals and have their law, given `on`; None if there is no way.

    The random symbols behind `on` are kept and the rest are renamed, which is right if the expressions and
    the laws of the rest see the kept ones only through `on`.
    """
    kept = set(find_random_variables(*on))
    if not _sees_only(sympy.Tuple(*exprs), on, kept):
        return None

    def renamed(node: Basic) -> Basic:
        return (
            RandomVariable(Str(f"{node.name} {mark}"), node.distribution)
            if isinstance(node, RandomVariable)
            else node
        )

    return list(rewrite_tree(sympy.Tuple(*exprs), renamed, {symbol: symbol for symbol in kept}))


def _sees_only(expr: Basic, on: Sequence[Matrix], hidden: set[RandomVariable]) -> bool:
    known = {part for each in on for part in _determined(expand_definitions(each))}
    verdicts: dict[Basic, bool] = {}

    def passes(node: Basic) -> bool:
        if node not in verdicts:
            verdicts[node] = node in known or node not in hidden and all(map(passes, _rest(node, known)))
        return verdicts[node]

    return passes(expand_definitions(expr))


def _determined(expr: Any) -> list[Basic]:
    """The expression, and those parts of it that can be recovered from it."""
    parts: Sequence[Basic] = ()
    if (
        isinstance(expr, Transpose | Cholesky | Entry)
        or isinstance(expr, MatrixPower)
        and expr.args[1] in (-1, sympy.S.Half)
    ):
        parts = expr.args[:1]
    elif isinstance(expr, BlockMatrix):
        parts = [block for row in expr.args for block in row]
    elif isinstance(expr, ScalarMultiple) and unwrap_scalar(expr) == expr.args[0]:
        parts = expr.args[:1]
    elif (
        isinstance(expr, MatrixSum | sympy.Add)
        and len(varying := [t for t in expr.args if find_random_variables(t)]) == 1
    ):
        parts = varying
    return [expr, *(found for part in parts for found in _determined(part))]


def _rest(node: Basic, known: set[Basic]) -> list[Basic]:
    """The arguments, less any that together make a known sum or product: those are flattened into it."""
    args = list(node.args)
    for other in sorted((k for k in known if type(k) is type(node)), key=str):
        size = len(other.args)
        if isinstance(node, MatrixProduct):
            while starts := [at for at in range(len(args)) if tuple(args[at : at + size]) == other.args]:
                args[starts[0] : starts[0] + size] = [sympy.S.One]
        elif isinstance(node, sympy.Add):
            # SymPy multiplies a number into a sum.
            coefficient, term = other.args[-1].as_coeff_Mul()
            rest = sympy.Add(*args) - sympy.Add(*args).coeff(term) / coefficient * other
            args = list(sympy.Add.make_args(rest))
        elif isinstance(node, MatrixSum | sympy.Mul) and all(
            args.count(a) >= other.args.count(a) for a in other.args
        ):
            for arg in other.args:
                args.remove(arg)
    return args
