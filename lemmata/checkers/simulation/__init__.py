"""Simulates what densities and quadrature cannot reach: laws, independences and means.

One small point at which errors show well gets a full test, and several others a glance each. A glance that
raises a suspicion is followed up as far as a full test would be.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from lemmata import generation
from lemmata.checkers.point_evaluation import Survey
from lemmata.checkers.simulation.constant_extraction import Opaque
from lemmata.checkers.simulation.exchangeability_test import Exchange
from lemmata.checkers.simulation.mean_test import Means
from lemmata.checkers.simulation.sequential import FULL, GLANCE, Effort, Outcome
from lemmata.evaluation.comparison import Comparison
from lemmata.evaluation.errors import EvaluationError, SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Point
from lemmata.evaluation.number_systems.batched import to_floats
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.generation.choice_sequences import ORDINARY, improvised
from lemmata.generation.point_builder import build
from lemmata.generation.scalar_solver import Range
from lemmata.language.claims import Goal
from lemmata.language.matrices import Matrix
from lemmata.language.node import find_nodes
from lemmata.language.probability import ProbabilityOperator, find_observed_variables
from lemmata.language.scalars import Dim
from lemmata.language.serialization import compute_digest
from lemmata.language.statements import AtMost, Chain, Distributed, Independent, Less
from lemmata.language.verdicts import Verdict

#: How many points are generated, the most of them that are simulated at, and the most outposts.
GENERATED, SIMULATED, OUTPOSTS = 15, 10, 14
#: An inequality gets at most this many more points, at these sizes.
LARGE_POINTS, _LARGE_SIZES = 10, (32, 12)
_GLANCES, _FULL_TESTS = 5, 3
_WHILE_SHRINKING = Effort(enough=8192, limit=8192)
_SHRINKING_STEPS = 10
_CANDIDATES, _SMALL = 12, Range(largest=3, extreme=False)


def check(problem: Goal) -> Verdict | None:
    if isinstance(problem.statement, Distributed | Independent):
        if find_observed_variables(*problem.given):
            return Verdict("undecided", "a hypothesis on a random symbol cannot be simulated; use `on`")
    elif not isinstance(problem.statement, Chain):
        return None
    opaque = Opaque(problem)
    statement = opaque.statement
    if isinstance(statement, Chain) and not find_nodes(ProbabilityOperator, statement):
        return None
    try:
        test = Means(statement, opaque.meanings) if isinstance(statement, Chain) else Exchange(statement)
    except UnsupportedError as error:
        return Verdict("undecided", str(error))
    return _Simulation(problem, opaque, test).verdict()


class _Simulation:
    def __init__(self, problem: Goal, opaque: Opaque, test: Exchange | Means) -> None:
        self.problem, self.opaque, self.test = problem, opaque, test
        self.survey = Survey(problem, drawn=test.drawn)
        self.outcomes: list[tuple[Point, Outcome]] = []
        #: The point whose full test passed.
        self.main: tuple[Point, Outcome] | None = None
        #: Reasons not to pass that are no reasons to refute.
        self.doubts: list[str] = []

    def verdict(self) -> Verdict:
        for point, effort in self._plan(self._points()):
            try:
                outcome = self._run(point, effort)
            except SingularityError as error:
                self.survey.singular.append((point, error))
            except UnsupportedError as error:
                self.survey.unreached.append((point, error))
            except UndefinedValueError as error:
                return Verdict("refuted", str(error), counterexample=serialize_point(point))
            else:
                if (refutation := self._weigh(point, outcome)) is not None:
                    return refutation
                if outcome.status == "passed" and effort is FULL:
                    self.main = point, outcome
                self.outcomes.append((point, outcome))
                self.survey.held.append((point, Comparison(True, None, None, False)))
        refutation = self._outposts()
        return self._conclusion() if refutation is None else refutation

    def _outposts(self) -> Verdict | None:
        """Low ranks, thresholds and strains on an inequality. A glance there may be too weak to count."""
        reach, statement = Range(largest=5, extreme=False), self.problem.statement
        space, seed = self.survey.space, self.problem.seed
        found = [
            *generation.low_rank(space, seed),
            *generation.past_thresholds(space, statement, seed, reach),
        ]
        if self.main and isinstance(statement, AtMost | Less):
            found[OUTPOSTS // 2 :] = generation.strained(space, self.main[0], seed)
        found = found[:OUTPOSTS]
        if isinstance(statement, AtMost | Less):
            large = generation.generate_large_sizes(space, space.sizes, _LARGE_SIZES, seed)
            found += islice(large, LARGE_POINTS)
        for point in found:
            with suppress(EvaluationError):
                if self.test.obstacle(self.opaque.extended(point)):
                    continue
                if (refutation := self._weigh(point, self._run(point, GLANCE))) is not None:
                    return refutation
        return None

    def _weigh(self, point: Point, outcome: Outcome) -> Verdict | None:
        if outcome.status == "open":
            self.doubts.append(f"neither cleared nor refuted{_at(point)}: {outcome.finding}")
        if outcome.status != "rejected":
            return None
        # The observed values may be tied with each other, which has probability 0.
        for nearby in islice(generation.perturb_draws(self.survey.space, point, self.problem.seed), 1):
            with suppress(EvaluationError):
                if self._run(nearby, FULL).status == "passed":
                    return None
        return self._refutation(point, outcome)

    def _points(self) -> list[Point]:
        """Varied points, and then small ordinary ones. One at which a mean may not exist is a doubt."""
        rng, space = random.Random(self.problem.seed), self.survey.space
        found = generation.generate(self.problem, GENERATED, 5, extreme=False, drawn=self.test.drawn)
        recipes = (improvised(len(space.symbols), rng) for _ in range(_CANDIDATES))
        found += [built for each in recipes if (built := build(space, ORDINARY, each, _SMALL)) is not None]
        usable = []
        for point in {str(serialize_point(point)): point for point in found}.values():
            obstacle = None
            # A point at which a constant has no value is dealt with when it is run.
            with suppress(EvaluationError):
                obstacle = self.test.obstacle(self.opaque.extended(point))
            if obstacle:
                self.doubts.append(f"{obstacle}{_at(point)}")
            else:
                usable.append(point)
        return usable

    def _plan(self, usable: list[Point]) -> Iterator[tuple[Point, Effort]]:
        """Points for the full test until one has served, and then points to glance at."""
        tried = []
        for point in sorted(usable, key=self._drawbacks):
            if self.main or self._spent() >= (1 if self.doubts else _FULL_TESTS):
                break
            tried.append(point)
            yield point, FULL
        enough = len(self.outcomes) + _GLANCES
        for point in (point for point in usable if point not in tried):
            if len(self.outcomes) >= enough or self._spent() >= SIMULATED:
                break
            yield point, GLANCE

    def _spent(self) -> int:
        return len(self.outcomes) + len(self.survey.unreached)

    def _drawbacks(self, point: Point) -> float:
        """Errors hide at sizes of 1, equal sizes, special matrices, heavy tails and large degrees."""
        sizes = [int(value) for symbol, value in point.items() if isinstance(symbol, Dim)]
        total = (
            2 * (sizes.count(1) + len(sizes) - len(set(sizes)))
            + sum(sizes) / 4
            + self.test.drawback(point) / 2
        )
        for symbol, value in point.items():
            if isinstance(symbol, Matrix):
                array = to_floats(value)
                total += min(2, math.log10(np.linalg.cond(array)) / 2) + 2 * ((array == 0).sum() > 1)
            elif not isinstance(symbol, Dim):
                total += min(2, abs(math.log((abs(float(value)) + 1e-9) / 6)) / 2) + (value in (0, 1))
        return total

    def _run(self, point: Point, effort: Effort) -> Outcome:
        seed = int(
            compute_digest(self.problem.statement, extra=[self.problem.seed, serialize_point(point)])[:16], 16
        )
        level = self.problem.alpha / (SIMULATED + OUTPOSTS + LARGE_POINTS)
        return self.test.run(self.opaque.extended(point), seed, level, effort)

    def _refutation(self, point: Point, outcome: Outcome) -> Verdict:
        found = [(point, outcome)]

        def fails(smaller: Point) -> bool:
            with suppress(EvaluationError):
                if not self.test.obstacle(self.opaque.extended(smaller)):
                    found.append((smaller, self._run(smaller, _WHILE_SHRINKING)))
                    return found[-1][1].status == "rejected"
            return False

        if outcome.draws <= _WHILE_SHRINKING.limit:
            point = generation.shrink(self.problem, point, fails, _SHRINKING_STEPS)
            outcome = next(outcome for tried, outcome in found if tried == point)
        reason = f"in {outcome.draws:,} {self.test.noun}, {outcome.finding}"
        reason += f" (false alarm at most {self.problem.alpha:.2g})"
        return Verdict(
            "refuted", reason, counterexample=serialize_point(point), evidence=self._evidence(outcome)
        )

    def _conclusion(self) -> Verdict:
        if self.doubts:
            return Verdict("undecided", self.doubts[0])
        if (obstacle := self.survey.obstacle()) is not None:
            return obstacle
        unreached = self.survey.unreached
        # A point that could not be simulated may be the very one that refutes.
        if len(unreached) > len(self.outcomes) // 2:
            return Verdict("undecided", f"{unreached[0][1]}{_at(unreached[0][0])}")
        if not self.main:
            return Verdict(
                "undecided", f"simulation has no useful power: it would miss {self.outcomes[0][1].detectable}"
            )
        point, outcome = self.main
        others = len(self.outcomes) - 1
        reason = (
            f"{outcome.draws:,} {self.test.noun} agree{_at(point)}"
            + (f", and fewer at {others} more point{'s' * (others > 1)}" if others else "")
            + (f" ({len(unreached)} more could not be simulated)" if unreached else "")
            + f"; false alarm at most {self.problem.alpha:.2g}; it would have caught {outcome.detectable}"
        )
        evidence = {k: value for k, value in self._evidence(outcome).items() if k not in ("left", "right")}
        evidence |= {
            "detectable": outcome.detectable,
            "at": serialize_point(point),
            "points": len(self.outcomes),
        }
        return Verdict("simulated", reason, evidence=evidence)

    def _evidence(self, outcome: Outcome) -> dict[str, Any]:
        return {"false_alarm": self.problem.alpha, "draws": outcome.draws, **outcome.evidence}


def _at(point: Point) -> str:
    number_system = [
        f"{name} = {value}" for name, value in serialize_point(point).items() if not isinstance(value, list)
    ]
    return f" at {', '.join(number_system)}" if number_system else ""
