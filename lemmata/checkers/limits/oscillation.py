"""Whether the indices that were tried stand for all, where a formula oscillates without a short period.

They do if no single step matters, and if nothing that oscillates comes near a threshold or a pole.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from sympy import Basic

from lemmata.checkers.limits import phases
from lemmata.checkers.limits.sample_paths import Draw, Formula, Paths
from lemmata.evaluation.errors import EvaluationError, UnsupportedError
from lemmata.language.node import replace_nodes

#: An oscillating operand is away from 0 if its largest value is at most this many times its least.
_MAX_SPREAD = 5
#: The effect of one step has to shrink by this factor from one rung to the next, as 1 / log(p) does.
_JUMP_DECAY = 0.75
_ADVICE = "with no short period, so no sample of indices settles the limit; state it for a smooth bound"


def require_negligible(paths: Paths, rung: int, nonzero: Iterable[Basic] = ()) -> None:
    """Raises `OutOfReach` unless the oscillation is negligible near 10**rung.

    `nonzero` lists what has to stay away from 0, besides the formula's own denominators and conditions.
    """
    formula, nodes = paths.formula, paths.subsequences.aperiodic
    if not nodes:
        return
    operands = [*phases.find_sensitive_operands(formula.sides, formula.index), *nonzero]
    if factors := _find_vanishing_factors(paths, rung, phases.select_factors(operands, nodes)):
        raise UnsupportedError(f"oscillates near 0 {_ADVICE}", factors[0])
    for node in nodes:
        if phases.get_jump(node) and not _is_jump_negligible(paths, rung, node):
            raise UnsupportedError(f"has steps that do not vanish, {_ADVICE}", node)


def _find_vanishing_factors(paths: Paths, rung: int, factors: list[Basic]) -> list[Basic]:
    rows = []
    for subsequence in (None, *paths.subsequences.list_others(rung)) if factors else ():
        with suppress(EvaluationError):
            rows.append(paths.evaluate(factors, Draw(0, subsequence), rung))
    found = []
    for position, factor in enumerate(factors):
        values = [value for row in rows if (value := row[position]) is not None]
        low, high = min(values, default=1), max(values, default=1)
        if not (0 < high <= _MAX_SPREAD * low or 0 > low >= _MAX_SPREAD * high):
            found.append(factor)
    return found


def _is_jump_negligible(paths: Paths, rung: int, node: Basic) -> bool:
    """If not, the limit rests on steps that cancel, and they may fail to at rare indices."""
    formula = paths.formula
    expr, target = (
        replace_nodes(side, {node: node + phases.get_jump(node)})
        for side in (formula.sequence.expr, formula.target)
    )
    stepped = Formula(replace(formula.sequence, expr=expr), target, formula.integrate)
    changes = []
    with suppress(EvaluationError):
        for each in (rung // 2, rung):
            before = paths.read(Draw(), each)
            after = Paths(stepped, paths.point, paths.measure).read(Draw(), each)
            changes.append(abs(after.size - before.size) / max(1, abs(before.size)))
        return bool(changes[1] <= max(_JUMP_DECAY * changes[0], before.error + after.error))
    return False
