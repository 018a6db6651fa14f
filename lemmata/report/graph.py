"""Lays out the graph of what uses what: one picture for each connected group, read from left to right."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Any

#: In pixels: a character of a label, a box, the room for a box and for a passing edge, and between columns.
CHARACTER, BOX, ROW, LANE, GAP = 7.3, 22, 30, 9, 46
LONGEST_LABEL = 40
#: From the id that is used to the id that uses it.
Edge = tuple[str, str]


@dataclass(eq=False)
class Slot:
    """A place in a column: a result's box or, with no id, a lane for the edges that pass the column."""

    column: int
    id: str = ""
    y: float = 0
    before: list[Slot] = field(default_factory=list)
    after: list[Slot] = field(default_factory=list)

    @property
    def height(self) -> int:
        return ROW if self.id else LANE

    @property
    def label(self) -> str:
        half = LONGEST_LABEL // 2
        return self.id if len(self.id) <= LONGEST_LABEL else f"{self.id[: half - 1]}…{self.id[-half:]}"


def layout(edges: list[Edge]) -> list[dict[str, Any]]:
    return [_picture(group) for group in _connected(list(dict.fromkeys(edges)))]


def _connected(edges: list[Edge]) -> Iterator[list[Edge]]:
    groups = {id: {id} for edge in edges for id in edge}
    for used, user in edges:
        if groups[used] is not groups[user]:
            groups[used] |= groups[user]
            groups.update(dict.fromkeys(groups[user], groups[used]))
    while edges:
        members = groups[edges[0][0]]
        yield [edge for edge in edges if edge[0] in members]
        edges = [edge for edge in edges if edge[0] not in members]


def _columns(edges: list[Edge]) -> dict[str, int]:
    """Puts each id to the right of all that it uses, as far as cycles allow."""
    uses: dict[str, list[str]] = {id: [] for edge in edges for id in edge}
    for used, user in edges:
        uses[user].append(used)
    while True:
        try:
            order = list(TopologicalSorter(uses).static_order())
            break
        except CycleError as error:  # A run reports a cycle as a failure, and its report must still be made.
            used, user = error.args[1][:2]
            uses[user].remove(used)
    columns: dict[str, int] = {}
    for id in order:
        columns[id] = max((columns[used] + 1 for used in uses[id]), default=0)
    return columns


def _picture(edges: list[Edge]) -> dict[str, Any]:
    boxes = {id: Slot(column, id) for id, column in _columns(edges).items()}
    lanes: dict[tuple[str, int], Slot] = {}
    routes = {}
    for used, user in edges:
        passed = range(boxes[used].column + 1, boxes[user].column)
        between = [lanes.setdefault((used, column), Slot(column)) for column in passed]
        routes[used, user] = route = [boxes[used], *between, boxes[user]]
        for left, right in pairwise(route):
            left.after.append(right)
            right.before.append(left)
    slots = [*boxes.values(), *lanes.values()]
    columns = defaultdict(list)
    for slot in slots:
        columns[slot.column].append(slot)
    _arrange([columns[index] for index in range(len(columns))])

    widths = [
        round(CHARACTER * max(len(slot.label) for slot in columns[i])) + 16 for i in range(len(columns))
    ]
    lefts = [1 + sum(widths[:index]) + GAP * index for index in range(len(widths))]
    top = min(slot.y for slot in slots) - ROW / 2
    for slot in slots:
        slot.y = round(slot.y - top)

    def path(route: list[Slot]) -> str:
        steps: list[str] = []
        for a, b in pairwise(route):
            start, end = lefts[a.column] + widths[a.column], lefts[b.column]
            middle = (start + end) // 2
            steps.append(
                f"{'L' if steps else 'M'}{start},{a.y}C{middle},{a.y} {middle},{b.y} {end - 6},{b.y}"
            )
        return "".join(steps) + "h5m-5,-3l5,3l-5,3"

    return {
        "width": lefts[-1] + widths[-1] + 1,
        "height": max(slot.y for slot in slots) + ROW // 2,
        "edges": [
            {"used": used, "user": user, "path": path(route)} for (used, user), route in routes.items()
        ],
        "boxes": [
            {"id": id, "label": box.label, "x": lefts[box.column], "y": box.y, "width": widths[box.column]}
            for id, box in boxes.items()
        ],
    }


def _arrange(columns: list[list[Slot]]) -> None:
    """Sweeps to and fro, moving each slot towards the mean height of its neighbours."""
    _stack(columns[0], [0.0] * len(columns[0]))
    for forwards in (True, False, True, False, True):
        for column in columns[1:] if forwards else columns[-2::-1]:
            neighbours = [(slot.before if forwards else slot.after) or [slot] for slot in column]
            _stack(column, [fmean(other.y for other in others) for others in neighbours])


def _stack(column: list[Slot], wishes: list[float]) -> None:
    """Gives each slot the height that it wishes for, as nearly as it can without overlap."""
    floor = min(wishes) - ROW
    for wish, slot in sorted(zip(wishes, column, strict=True), key=lambda pair: pair[0]):
        slot.y = max(min(wish, floor + 2 * ROW), floor + slot.height / 2)
        floor = slot.y + slot.height / 2
    drift = fmean(slot.y for slot in column) - fmean(wishes)
    for slot in column:
        slot.y -= drift
