"""Limits in L1 and L2. They are limits of numbers, where quadrature or an earlier claim gives the mean."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import sympy
from sympy import Basic, S, Tuple
from sympy.core.symbol import Str

from lemmata.checkers.limits import in_probability
from lemmata.checkers.limits.sequences import Sequence
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.evaluator import Integrator
from lemmata.language.constructors import trace
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import (
    Entry,
    Matrix,
    MatrixSymbol,
    Zeros,
    as_matrix,
    is_zero,
    to_expression,
    unwrap_scalar,
    wrap_scalar,
)
from lemmata.language.node import find_nodes, replace_nodes
from lemmata.language.nodes import ExternalCall
from lemmata.language.probability import E, RandomVariable, find_random_variables
from lemmata.language.statements import Distributed, Equal, Statement
from lemmata.language.substitution import substitute
from lemmata.language.verdicts import Verdict


def check(sequence: Sequence, power: int, integrate: Integrator) -> Verdict | None:
    """The verdict on E|gap|^power -> 0; None if no mean within reach settles it."""
    expr, to = sequence.problem.statement.args[:2]
    gap = as_matrix(expr if isinstance(to, Zeros) or is_zero(to) else expr - to)
    facts = sequence.problem.facts
    for form in dict.fromkeys([_through_laws(gap, facts), gap]):
        for name, mean, suffices, is_needed in _means(wrap_scalar(form), power):
            mean = substitute(_closed(as_matrix(mean), facts), sequence.along)
            if any(find_random_variables(procedure.args[3]) for procedure in find_nodes(ExternalCall, mean)):
                continue
            whole = replace(sequence, expr=mean, target=Zeros(*mean.shape))
            with suppress(UnsupportedError):
                verdict = in_probability.check(whole, replace(in_probability.VANISHES, name=name), integrate)
                if verdict.passed and suffices or verdict.status == "refuted" and is_needed:
                    return verdict
    return None


def _means(gap: Any, power: int) -> Iterator[tuple[str, Basic, bool, bool]]:
    """Means to try, each with whether its vanishing is enough for the claim, and whether it is needed."""
    scalar = gap.shape == (S.One, S.One)
    square = gap**2 if scalar else gap.T * gap if gap.shape[1] == 1 else trace(gap.T * gap)
    yield "the mean squared gap", E(square), True, power == 2
    if scalar and power == 1:
        yield "the mean absolute gap", E(sympy.Abs(to_expression(gap))), True, True
    yield "the mean gap", E(gap), False, True


def _closed(mean: Matrix, facts: tuple[Statement, ...]) -> Matrix:
    """What a chain of facts says that the mean is."""
    for fact in facts:
        if isinstance(fact, Equal) and fact.args[0] == mean:
            mean = fact.args[1]
    return mean


def _through_laws(gap: Matrix, facts: tuple[Statement, ...]) -> Matrix:
    """An expression with the law of the gap, in which each part that a fact gives a law to is drawn from it.

    A part can be replaced only if all the chance that is left in the gap comes through that part.
    """
    fresh: set[str] = set()
    laws = [
        fact
        for fact in facts
        if isinstance(fact, Distributed) and (isinstance(fact.distribution, Distribution) or not fact.on)
    ]
    for _, (number, fact) in product(laws, enumerate(laws)):
        part, constant = _random_term(fact.expr)
        rest = replace_nodes(gap, {part: MatrixSymbol(Str("?"), *part.shape, Tuple())})
        drawn = (
            RandomVariable(Str(f"law {number}"), fact.distribution)
            if isinstance(fact.distribution, Distribution)
            else fact.distribution
        )
        if rest is not gap and _names(rest) <= fresh and not _names(drawn) & fresh:
            gap = replace_nodes(gap, {part: as_matrix(drawn - constant)})
            fresh.add(f"law {number}")
    return gap


def _names(expr: Basic) -> set[str]:
    return {symbol.name for symbol in find_random_variables(expr)}


def _random_term(matrix: Matrix) -> tuple[Matrix, Any]:
    """A scalar that is one random term plus a constant, as the two of them; any other matrix, and 0."""
    terms = [term for term in sympy.Add.make_args(unwrap_scalar(matrix)) if find_random_variables(term)]
    if len(terms) == 1 and isinstance(terms[0], Entry):
        return terms[0].args[0], unwrap_scalar(matrix) - terms[0]
    return matrix, S.Zero
