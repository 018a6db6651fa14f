"""Exact linear programming on sparse vectors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from lemmata.kernel.coefficients import ONE, ZERO
from lemmata.prover.proof_builder import Budget

Vector = dict[Any, Any]
_TARGET = -1


def mixture(target: Vector, columns: Sequence[Vector], budget: Budget) -> dict[int, Any] | None:
    """Positive weights, by column number, with which the columns add up to the target.

    This is the first phase of the simplex method, with Bland's rule.
    """
    table: dict[Hashable, Vector] = defaultdict(
        dict, {key: {_TARGET: value} for key, value in target.items()}
    )
    usable = _usable(target, columns, budget)
    if usable is None:
        return None
    for j in usable:
        for key, value in columns[j].items():
            table[key][j] = value
    rows = [{j: -v for j, v in row.items()} if row.get(_TARGET, 0) < 0 else row for row in table.values()]
    basis = list(range(-1 - len(rows), -1))
    excess: Vector = {}
    for row in rows:
        _subtract(excess, -ONE, row)
    while excess.get(_TARGET):
        entering = min((j for j, value in excess.items() if j >= 0 and value > 0), default=None)
        if entering is None:
            return None
        steps = (
            (row.get(_TARGET, ZERO) / row[entering], basis[i], i)
            for i, row in enumerate(rows)
            if row.get(entering, 0) > 0
        )
        leaving = min(steps)[2]
        pivot = rows[leaving] = {j: value / rows[leaving][entering] for j, value in rows[leaving].items()}
        basis[leaving] = entering
        for row in (*rows, excess):
            if row is not pivot and entering in row:
                budget.spend(1 + len(pivot) // 3)
                _subtract(row, row[entering], pivot)
    return {j: row[_TARGET] for j, row in zip(basis, rows, strict=True) if j >= 0 and _TARGET in row}


def _usable(target: Vector, columns: Sequence[Vector], budget: Budget) -> list[int] | None:
    """Leaves out each column with an entry that nothing could cancel."""
    needs = [{(key, value < 0) for key, value in column.items()} for column in columns]
    gives = [{(key, value > 0) for key, value in column.items()} for column in columns]
    wanted = {(key, value < 0) for key, value in target.items()}
    kept = list(range(len(columns)))
    while True:
        budget.spend(len(kept))
        offered = set().union(*(gives[j] for j in kept))
        if any((key, not sign) not in offered for key, sign in wanted):
            return None
        offered |= wanted
        fewer = [j for j in kept if needs[j] <= offered]
        if len(fewer) == len(kept):
            return kept
        kept = fewer


def _subtract(row: Vector, factor: Any, other: Vector) -> None:
    for j, value in other.items():
        if changed := row.get(j, ZERO) - factor * value:
            row[j] = changed
        else:
            del row[j]
