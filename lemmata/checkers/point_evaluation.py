"""Compares the sides of a link at generated points: exactly where it can, and to 50 digits otherwise."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice
from typing import Any

from sympy import Eq, S

from lemmata import generation
from lemmata.checkers.optima import compare_optimum, with_constraints
from lemmata.evaluation.comparison import Comparison, compare_sides, estimate_slack, format_value
from lemmata.evaluation.errors import (
    EvaluationError,
    InsufficientPrecisionError,
    SingularityError,
    StrictTieError,
    UndefinedValueError,
    UnsupportedError,
)
from lemmata.evaluation.evaluator import Evaluator, Integrator, Point
from lemmata.evaluation.number_systems.intervals import DIGITS
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.generation.domain import Space
from lemmata.generation.local_search import descend
from lemmata.generation.matrix_generator import is_plain
from lemmata.generation.point_builder import LONGEST_SIDE
from lemmata.generation.scalar_solver import Range
from lemmata.language.claims import Goal
from lemmata.language.matrices import BlockMatrix, FreeMatrix, Slice
from lemmata.language.node import find_nodes
from lemmata.language.statements import AtMost, Equal, Less, Optimum
from lemmata.language.verdicts import Verdict

#: How many points a `computed` identity is tried at, where a rounded one counts as three.
POINTS = 120
#: How many of them have to be more than zero, diagonal and 1×1 matrices.
RICH_POINTS = 3
_DESCENT_STEPS = 120
_ESTIMATE_NOTE = "the numerical error is estimated, not bounded"


def check(
    problem: Goal,
    integrate: Integrator | None = None,
    count: int = POINTS,
    budget: int = 200,
    drawn: Any = None,
    **reach: Any,
) -> Verdict | None:
    """The verdict from `count` points; a counterexample is shrunk in at most `budget` more."""
    survey = Survey(problem, integrate, budget, drawn)
    refutation = survey.thorough(count, Range(**reach))
    return survey.verdict() if refutation is None else refutation


class Survey:
    """The points that a link was tried at, sorted by what happened there."""

    def __init__(
        self, problem: Goal, integrate: Integrator | None = None, budget: int = 200, drawn: Any = None
    ) -> None:
        self.problem, self.integrate, self.budget = problem, integrate, budget
        self.space = Space(problem, drawn)
        self.held: list[tuple[Point, Comparison]] = []
        self.singular: list[tuple[Point, EvaluationError]] = []
        self.unreached: list[tuple[Point, EvaluationError]] = []
        self._tried: list[Point] = []
        shaped = find_nodes((FreeMatrix, BlockMatrix, Slice), problem.statement)
        lengths = {
            length for node in shaped for length in node.shape if length.free_symbols <= {*self.space.sizes}
        }
        self._lengths = sorted(lengths | {S.One}, key=str, reverse=True)

    def first_look(self) -> Verdict | None:
        """Tries a few points, until one can witness a proof. Returns a refutation if it finds one."""
        for tried, point in enumerate(generation.first_look(self.space, self.problem.seed)):
            if (refutation := self._try(point)) is not None:
                return refutation
            if tried >= 2 and self.witness(unequal=True):
                break
        return None

    def thorough(self, count: int = POINTS, reach: Range | None = None) -> Verdict | None:
        """Tries the points that Hypothesis generates. Returns a refutation if it finds one."""
        spaces = [self.space]
        if isinstance(self.problem.statement, Optimum) and self.problem.statement.constraints:
            spaces.append(Space(with_constraints(self.problem)))
        for space in spaces:
            share = count // len(spaces)
            spent = 0
            for point in islice(
                generation.stream(space, share, self.problem.seed, reach or Range()), 2 * share
            ):
                before = len(self.held)
                if (refutation := self._try(point)) is not None:
                    return refutation
                if len(self.held) > before:
                    spent += 1 if self.held[-1][1].exact or self.integrate else 3
                if spent >= share or len(self.unreached) > 2 and not self.held:
                    break
        if count > RICH_POINTS and (refutation := self.try_points(self.richer_points())) is not None:
            return refutation
        if not self.held or self.integrate:
            return None
        refutation = self.try_points(generation.sweep(self.space, self.problem.statement, self.problem.seed))
        return self.attack(_DESCENT_STEPS) if refutation is None else refutation

    def richer_points(self) -> Iterator[Point]:
        """More ordinary points, for as long as too few of those that held were rich."""
        more = islice(generation.first_look(self.space, self.problem.seed + 1), 3 * RICH_POINTS)
        while self.held and self._is_poor() and (point := next(more, None)) is not None:
            yield point

    def attack(self, steps: int) -> Verdict | None:
        """For an inequality, descends from its tightest small points, by the relative and the plain gap."""
        rng, statement = random.Random(self.problem.seed), self.problem.statement
        if not isinstance(statement, AtMost | Less):
            return None
        small = [point for point, _ in self.held if max(self._sizes(point)) <= 4]
        small = small[:1] if self.integrate else small
        starts = [*generation.least(self.space, steps // 4, self.problem.seed), *small]
        for relative in (True, False):
            height = partial(estimate_slack, statement, relative=relative, integrate=self.integrate)
            # Where the sides meet, as they often do at size 1, the ground is flat.
            sloping = [(gap, k) for k, at in enumerate(starts) if (gap := height(at)) and abs(gap) > 1e-11]
            for _, k in sorted(sloping)[: 1 if self.integrate else 2]:
                lowest, gap = descend(self.space, starts[k], height, steps, rng)
                if gap < 0 and (refutation := self._try(lowest)) is not None:
                    return refutation
        return None

    def witness(self, unequal: bool = False) -> Point | None:
        """A point at which the link has a value; with `unequal`, one at which no two sizes coincide."""
        distinct = [p for p, _ in self.held if len(set(self._sizes(p))) == len(self._lengths)]
        return next(iter(distinct if unequal else distinct or [p for p, _ in self.held]), None)

    def obstacle(self) -> Verdict | None:
        """Why the points show nothing, if that is so."""
        if not (self.held or self.singular or self.unreached):
            if any(length.is_Integer and length > LONGEST_SIDE for length in self._lengths):
                return Verdict(
                    "undecided", f"a matrix may have {LONGEST_SIDE} rows at most; use a size symbol"
                )
            where = "these values do not meet" if self.space.pinned else "no point was found that meets"
            return Verdict("undecided", f"{where} the hypotheses; if nothing meets them, they prove nothing")
        if not self.held and not self.unreached:
            return Verdict("undecided", f"at every point tried, {self.singular[0][1]}")
        for i, j in combinations(range(len(self._lengths)), 2):
            lost = [error for point, error in self.singular if (s := self._sizes(point))[i] != s[j]]
            tied = all((s := self._sizes(point))[i] == s[j] for point, _ in (*self.held, *self.unreached))
            if tied and len(lost) >= 3 and not self.space.pinned:
                forced = f"{self._lengths[i]} = {self._lengths[j]}"
                return Verdict(
                    "undecided", f"the inverses force {forced}, which is not declared; else {lost[0]}"
                )
        return None

    def verdict(self) -> Verdict | None:
        """What the points show, given that none refutes; None if they were out of reach."""
        if (obstacle := self.obstacle()) is not None:
            return obstacle
        for point, error in self.unreached:
            if isinstance(error, StrictTieError):
                return Verdict("undecided", f"{error}, at={serialize_point(point)}")
        # A point that could not be computed may be the very one that refutes.
        imprecise_count = sum(isinstance(error, InsufficientPrecisionError) for _, error in self.unreached)
        if len(self.held) < max(1, imprecise_count, 4 * (len(self.unreached) - imprecise_count)):
            return None
        space, held = self.space, [point for point, _ in self.held]
        if self._is_poor():
            reason = f"it holds at {len(held)} points, but at too few that are not 0, diagonal or 1 x 1"
            return Verdict("undecided", reason)
        if isinstance(self.problem.statement, Optimum) and not any(c.thorough for _, c in self.held):
            return Verdict("undecided", "no feasible point near the optimum was found to compare it with")
        exact = all(comparison.exact for _, comparison in self.held)
        ranges = {s.name: _extent([point[s] for point in held]) for s in space.sizes + space.scalars}
        tried = ", ".join(f"{name} from {low} to {high}" for name, (low, high) in ranges.items())
        is_estimate = any(comparison.is_estimate for _, comparison in self.held)
        accuracy = "exactly" if exact else f"to {DIGITS} digits"
        reason = f"holds {accuracy} at {len(held)} point{'s' * (len(held) > 1)}"
        evidence = {"points": len(held), "exact": exact, "ranges": ranges}
        if self.unreached:
            evidence["not computed"] = len(self.unreached)
            tried += f"; {len(self.unreached)} more could not be computed"
        point, comparison = self.held[0]
        if self.integrate and comparison.left is not None:
            evidence["example"] = {
                "at": serialize_point(point),
                "value": format_value(comparison.left, DIGITS),
            }
        reason += f" ({tried.removeprefix('; ')})" if tried else ""
        if is_estimate:
            reason, evidence["estimated"] = f"{reason}; {_ESTIMATE_NOTE}", True
        return Verdict("computed", reason, evidence=evidence)

    def _compare(self, point: Point) -> Comparison:
        statement: Any = self.problem.statement
        judge = compare_optimum if isinstance(statement, Optimum) else compare_sides
        try:
            return judge(statement, point, self.integrate)
        except UndefinedValueError as error:
            return Comparison(False, None, None, False, str(error))

    def _compare_almost_surely(self, point: Point) -> tuple[Point, Comparison]:
        """A failure counts only if it recurs beside the point's draws, which may be tied with each other."""
        comparison, passes = self._compare(point), []
        for nearby in (
            () if comparison.holds else generation.perturb_draws(self.space, point, self.problem.seed)
        ):
            with suppress(EvaluationError):
                if not (other := self._compare(nearby)).holds:
                    return point, comparison
                passes.append((nearby, other))
        return passes[0] if passes else (point, comparison)

    def _fails(self, point: Point) -> bool:
        try:
            return not self._compare_almost_surely(point)[1].holds
        except EvaluationError:
            return False

    def try_points(self, candidates: Iterable[Point]) -> Verdict | None:
        """Returns the first refutation."""
        return next((verdict for verdict in map(self._try, candidates) if verdict is not None), None)

    def _try(self, point: Point) -> Verdict | None:
        if point in self._tried:
            return None
        self._tried.append(point)
        try:
            point, comparison = self._compare_almost_surely(point)
        except SingularityError as error:
            self.singular.append((point, error))
        except UnsupportedError as error:
            self.unreached.append((point, error))
        else:
            if not comparison.holds:
                return self._refutation(point, comparison)
            self.held.append((point, comparison))
        return None

    def _refutation(self, point: Point, comparison: Comparison) -> Verdict:
        smaller = generation.shrink(self.problem, point, self._fails, self.budget)
        if smaller is not point:
            comparison = self._compare(smaller)
        sides: dict[str, str | bool] = {}
        sides |= {} if comparison.left is None else _apart(comparison.left, comparison.right)
        sides |= {"estimated": True} if comparison.is_estimate else {}
        return Verdict("refuted", comparison.fault, counterexample=serialize_point(smaller), evidence=sides)

    def _sizes(self, point: Point) -> list[int]:
        evaluator = Evaluator(MultiprecisionSystem(), point)
        return [evaluator.evaluate_integer(length) for length in self._lengths]

    def _is_poor(self) -> bool:
        space, held = self.space, [point for point, _ in self.held]
        # Hypotheses may leave the sizes only a few values, and an equation may do so to a scalar.
        equated = {s for equation in find_nodes(Eq, *space.given) for s in equation.free_symbols}
        finite = equated.issuperset(space.scalars) and not (space.letters or space.drawn)
        return not finite and not space.pinned and sum(map(self._is_rich, held)) < RICH_POINTS

    def _is_rich(self, point: Point) -> bool:
        """A matrix that a hypothesis sets to a constant has no other value to be tried at."""
        links = [link.args for link in self.problem.given if isinstance(link, Equal)]
        fixed = {a for pair in links for a, b in (pair, pair[::-1]) if not find_nodes(FreeMatrix, b)}
        return not any(
            not any(point[letter].entries())
            if self._is_one_by_one(letter)
            else is_plain(letter, point[letter])
            for letter in self.space.letters
            if letter not in fixed
        )

    def _is_one_by_one(self, letter: Any) -> bool:
        """Whether the hypotheses say so outright."""
        return all(
            length == 1 or not {Eq(length, 1), length <= 1, length < 2}.isdisjoint(self.space.relations)
            for length in letter.shape
        )


def _extent(values: list[Any]) -> list[str]:
    # A descent may go past the range of floats.
    return [f"{float(x):.7g}" if abs(x) < 10**300 else format_value(x, 7) for x in (min(values), max(values))]


def _apart(left: Any, right: Any) -> dict[str, str]:
    """Both sides, with enough digits to tell them apart."""
    digits = next((d for d in (12, 30, 70, 250) if format_value(left, d) != format_value(right, d)), 12)
    return {"left": format_value(left, digits), "right": format_value(right, digits)}
