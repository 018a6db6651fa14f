"""How many draws a statistical test takes.

The sample doubles from look to look. It stops at a rejection, or once it is large enough and nothing is
suspicious. A suspicion buys more draws, so a true claim pays only for the draws that could raise one.
The level is shared among the looks, which are fixed in advance.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, Protocol

from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.number_systems.batched_linalg import Array

#: Turns stacks of draws into an array with one column for each draw.
View = Callable[[Sequence[Array]], Any]
#: `source(count, view)` is the view of `count` new draws.
Source = Callable[[int, View], Any]

PILOT = 512
FIRST_LOOK = 1024
#: A stated error is one that is caught 99 times in 100.
POWER = NormalDist().inv_cdf(0.99)
_DOUBLINGS_ON_SUSPICION = 3
# At the last look no suspicion can be followed up, so only a grave one counts.
_LAST_LENIENCE = 2.0


class Exhausted(UnsupportedError):
    """A source can make no more draws within its own budget."""


@dataclass(frozen=True)
class Effort:
    #: How many draws are enough to pass, if fewer than a full test takes.
    enough: float = math.inf
    #: Where to stop, even on suspicion.
    limit: float = math.inf


FULL, GLANCE = Effort(), Effort(enough=FIRST_LOOK)


@dataclass(frozen=True)
class Outcome:
    #: "rejected"; "passed"; "weak" if it passed with no useful power; "open" if a suspicion remains.
    status: str
    draws: int
    #: The strongest sign against the claim, in words.
    finding: str
    #: The smallest error that would not have passed, in words.
    detectable: str
    evidence: dict[str, Any] = field(default_factory=dict)
    #: Whether the draws have established the claim, as they can an inequality, so that no more are needed.
    established: bool = False


class Tally(Protocol):
    """The sums behind a test, whose size does not grow with the sample."""

    draws: int
    #: How many draws it takes at once, and how many a full test needs.
    step: int
    full: int

    def view(self, values: Sequence[Array]) -> Any: ...
    def add(self, viewed: Any) -> None: ...
    def outcome(self, alpha: float, lenience: float) -> Outcome: ...


def sequentially(source: Source, tally: Tally, alpha: float, effort: Effort = FULL) -> Outcome:
    """Wrongly rejects with a chance of at most `alpha`."""
    # The looks do not depend on the effort, so a full test meets any rejection that a glance met.
    full = max(FIRST_LOOK, tally.full // 64 * 64)
    looks = [FIRST_LOOK << k for k in range(int(math.log2(full / FIRST_LOOK)))]
    looks += [full << k for k in range(_DOUBLINGS_ON_SUSPICION + 1)]
    outcomes: list[Outcome] = []
    for look in looks:
        try:
            while tally.draws < look:
                tally.add(source(min(look - tally.draws, tally.step), tally.view))
        except Exhausted:
            if not outcomes:
                raise
            # This look was not fixed in advance, so it may clear a suspicion but not confirm one.
            last = tally.outcome(alpha / len(looks), _LAST_LENIENCE)
            return last if outcomes[-1].status == "open" and last.status == "passed" else outcomes[-1]
        outcomes.append(tally.outcome(alpha / len(looks), _LAST_LENIENCE * (look == looks[-1])))
        status = outcomes[-1].status
        settled = outcomes[-1].established or status != "open" and look >= min(effort.enough, full)
        if settled or status == "rejected" or look >= effort.limit:
            break
    return outcomes[-1]


def suspicious_above(tests: int) -> float:
    """The level that the largest of so many statistics seldom passes by chance. It decides no refutation."""
    return -NormalDist().inv_cdf(0.02 / tests)
