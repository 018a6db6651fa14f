"""Proof for all sizes: the prover searches, and the kernel decides."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Basic, Expr, S

from lemmata import kernel, prover
from lemmata.evaluation.evaluator import Point
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.language.claims import Goal
from lemmata.language.matrices import GuardedValue, apply_guarded
from lemmata.language.node import find_nodes, get_symbols, rewrite_tree
from lemmata.language.probability import ProbabilityOperator, find_random_variables
from lemmata.language.statements import Chain, Optimum
from lemmata.language.verdicts import Certificate, Verdict
from lemmata.prover import implies

__all__ = ["assumptions", "check", "implies", "remove_proved_guards"]


def check(problem: Goal, witness: Point) -> Verdict | None:
    """`witness` is a point at which every hypothesis holds and every inverse exists."""
    if not isinstance(problem.statement, Chain | Optimum):
        return None
    facts = tuple(
        link
        for fact in problem.facts
        if isinstance(fact, Chain)
        and fact.symbols <= witness.keys()
        and not find_nodes(ProbabilityOperator, fact)
        for link in fact.split_links()
    )
    for used in dict.fromkeys([facts, ()]):
        if steps := prover.prove(problem.statement, problem.given, used):
            try:
                return kernel.verify(
                    Certificate(problem.statement, problem.given, used, serialize_point(witness), steps)
                )
            except kernel.Rejected:
                continue
    return None


def remove_proved_guards(problem: Goal) -> Goal:
    """The problem without the guards that its hypotheses imply, which numerical methods need not reach."""
    limits = (
        limit for integral in find_nodes(sympy.Integral, problem.statement) for limit in integral.limits
    )
    free = problem.symbols - {limit[0] for limit in limits}

    def is_proved(guard: Expr) -> bool:
        if not (isinstance(guard, sympy.log | sympy.Pow) and get_symbols(guard) <= free):
            return False
        base, exponent = guard.args if guard.is_Pow else (guard.args[0], None)
        relation = sympy.Ge if exponent == S.Half else sympy.Ne if exponent == -1 else sympy.Gt
        return implies(problem.given, relation(base, 0))

    def simplify_node(node: Basic) -> Basic:
        if not isinstance(node, GuardedValue):
            return node
        guards = [guard for guard in node.args[1:] if not is_proved(guard)]
        return GuardedValue(node.args[0], *guards) if guards else node.args[0]

    # A random symbol stays the same object, since its parameters identify it.
    fixed = {symbol: symbol for symbol in find_random_variables(problem.statement)}
    statement = rewrite_tree(problem.statement, simplify_node, fixed, apply_guarded)
    return replace(problem, statement=statement)


def assumptions(problem: Goal) -> tuple[str, ...]:
    return prover.assumptions(problem.statement, problem.given)
