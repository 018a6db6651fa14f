"""Laws and independences, by identities of log densities at generated points.

Two densities of mass 1 that agree wherever one of them is positive belong to the same law. So the density
that the hierarchy gives an expression is compared with the claimed one, at generic values of the expression.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from flint import fmpq

from lemmata import generation
from lemmata.checkers.point_evaluation import Survey
from lemmata.conditioning.bayesian_network import Core, Hierarchy, Reader, degrees
from lemmata.conditioning.bijections import triangle
from lemmata.conditioning.identity_testing import KINKED, RECTANGULAR, Probes, longest_literal, roughness_of
from lemmata.conditioning.joint_density import at_each_place, coordinates, joint, pivots
from lemmata.conditioning.observation import Impossible
from lemmata.conditioning.posterior import Observation, given, linked, observations, reaching
from lemmata.distributions import MatrixT, Normal
from lemmata.distributions.densities import evaluate_log_density, is_nonnegative
from lemmata.evaluation.comparison import Comparison
from lemmata.evaluation.errors import InsufficientPrecisionError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.intervals import DIGITS, get_safe_digits
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, get_magnitude
from lemmata.generation.scalar_solver import Range
from lemmata.language.claims import Goal
from lemmata.language.distributions import Distribution
from lemmata.language.errors import StatementError
from lemmata.language.matrices import Matrix, as_matrix
from lemmata.language.node import walk_tree
from lemmata.language.nodes import Pinv, Rank
from lemmata.language.probability import find_random_variables
from lemmata.language.statements import Distributed
from lemmata.language.verdicts import Verdict

#: How many points are tried. More are, if a formula in the parameters has kinks or jumps.
POINTS, ROUGH_POINTS = 6, 30
_WORKING_DIGITS = 120
_SHRINKS = 12
#: Which place gives `on` its values, from one point to the next. The last two are far out.
_PLACES = (0, 0, 1, 0, 2, 3)


@dataclass(frozen=True)
class Fault:
    reason: str
    left: Any = None
    right: Any = None


def check(problem: Goal) -> Verdict | None:
    """None unless densities reach every point, or one of them refutes."""
    return None if find_random_variables(*problem.given) else _LawSurvey(problem).run()


class _LawSurvey(Survey):
    """Points give values to the parameters alone. The random symbols take theirs from probes."""

    def __init__(self, problem: Goal) -> None:
        super().__init__(problem, budget=_SHRINKS, drawn=[])
        self.literal = longest_literal(problem.statement)
        self.places: Sequence[int] = ()
        self.hints: set[int] = set()

    def run(self) -> Verdict | None:
        alone = self.space.pinned or not self.space.symbols
        for k, point in enumerate(self._points()):
            self.places = range(4) if alone else [_PLACES[len(self.held) % len(_PLACES)]]
            if (refutation := self._try(point)) is not None:
                return refutation
            # After a miss only a refutation can come of going on, and it would come early.
            if self._has_unsupported_point() and (k >= 2 or not self.held):
                break
        verdict = (
            None if self._has_unsupported_point() or not (self.held or self.singular) else self.verdict()
        )
        return (
            replace(verdict, reason=f"as an identity of densities it {verdict.reason}")
            if verdict
            else verdict
        )

    def _has_unsupported_point(self) -> bool:
        return any(not isinstance(error, InsufficientPrecisionError) for _, error in self.unreached)

    def _points(self) -> Iterator[Point]:
        statement, space = self.problem.statement, self.space
        # Where the side of a random matrix is a sum of sizes, it passes 8 though no size does.
        sums = any(
            len(side.free_symbols) > 1 for random in find_random_variables(statement) for side in random.shape
        )
        reach = Range(largest=5) if sums and max(space.literals, default=0) < 5 else Range()
        rough = any(
            roughness_of(part) == KINKED or isinstance(part, Pinv | Rank) for part in walk_tree(statement)
        )
        count = ROUGH_POINTS if rough else POINTS
        for point in filter(self._is_needed, generation.stream(space, count, self.problem.seed, reach)):
            yield point
            if len(self.held) >= count:
                break
        yield from filter(self._is_needed, self.richer_points())
        if rough:
            yield from filter(self._is_needed, generation.sweep(space, statement, self.problem.seed))

    def _is_needed(self, point: Point) -> bool:
        """Not if a random matrix is far larger than the usual sizes, and than any literal calls for."""
        evaluator, ceiling = Evaluator(MultiprecisionSystem(), point), 2 * max(9, *self.space.literals, 1) + 2
        sides = (side for random in find_random_variables(self.problem.statement) for side in random.shape)
        return bool(self.space.pinned) or all(evaluator.evaluate_integer(side) <= ceiling for side in sides)

    def _compare(self, point: Point) -> Comparison:
        fault = next(filter(None, (self._fault(point, place) for place in self.places)), None)
        if fault is None:
            return Comparison(True, None, None, exact=False, is_estimate=True)
        return Comparison(False, fault.left, fault.right, exact=False, fault=fault.reason)

    def _fault(self, point: Point, place: int) -> Fault | None:
        """A fault counts if it recurs with twice the digits, at other values of the random symbols."""
        digits = max(_WORKING_DIGITS, get_safe_digits([self.problem.statement], point)) + 4 * self.literal
        tolerance = fmpq(1, 10 ** (DIGITS + self.literal))

        def trial(digits: int, values: int) -> Fault | None:
            probes = Probes(point, digits, self.literal, f"{self.problem.seed} {values}")
            return _Trial(self.problem.statement, probes, place, tolerance, self.hints).fault()

        if trial(digits, 0) is None:
            return None
        fault = trial(2 * digits, 1)
        if fault is None and trial(2 * digits, 0) is not None:
            raise UnsupportedError("fails at some values of the random symbols, and not at others")
        return fault


@dataclass(frozen=True)
class _Trial:
    """One statement at one point."""

    statement: Any
    probes: Probes
    place: int
    tolerance: fmpq
    hints: set[int]

    def fault(self) -> Fault | None:
        probes, statement = self.probes, self.statement
        try:
            with probes.number_system.activate_precision():
                read = Reader(Hierarchy(probes), probes.base)
                first, second, on = map(read, statement.args)
                # An inverse that fails here fails almost surely, which the statement assumes away.
                sides = [first] if isinstance(first, Matrix) else list(first)
                probes.base.evaluate_all(
                    [*sides, *([second] if isinstance(second, Matrix) else second.args), *on]
                )
        except (UndefinedValueError, StatementError) as error:
            raise UnsupportedError("may not exist") from error
        with reaching(probes):
            seen = [(item, probes.places[self.place](item)) for item in on]
            if not isinstance(statement, Distributed):
                return self._independence(read.hierarchy, list(first), list(second), seen)
            if isinstance(second, Matrix):
                return self._same_law(given(read.hierarchy, seen, [first, second]), first, second)
            if (fault := self._nonexistence(second)) is not None:
                return fault
            return self._law(given(read.hierarchy, seen, [first, *second.args]), first, second)

    def _compared(self, left: Any, right: Any, reason: str) -> Fault | None:
        return Fault(reason, left, right) if get_magnitude(left - right) > self.tolerance else None

    # ---------------------------------------------------------------- laws

    def _nonexistence(self, law: Distribution) -> Fault | None:
        base = self.probes.base
        if not all(map(base, law.constraints)):
            return Fault("the claimed law does not exist: its degrees of freedom are out of range")
        scales = law.get_scales().values()
        if not all(is_nonnegative(base(scale), self.probes.number_system) for scale in scales):
            return Fault("the claimed law does not exist: a scale is not symmetric and positive semidefinite")
        return None

    def _law(self, hierarchy: Hierarchy, expr: Matrix, law: Distribution) -> Fault | None:
        probes, law, expr = self.probes, hierarchy.written(law), hierarchy.tidied(expr)
        if not probes.is_smooth(law, expr):
            raise UnsupportedError("has a kink")
        if hierarchy.depends(*map(as_matrix, law.args)):
            return Fault("the claimed law has a random parameter that is not a function of what is given")
        core = Core(
            law.from_args(*(probes.tidied(a) if isinstance(a, Matrix) else a for a in law.args)), probes
        )
        inner = expr if core.distribution is None else core.gathered(expr)
        outside = Fault("it takes values that the claimed law does not")
        if not probes.agree(expr, core.mean if core.distribution is None else core.spread(inner)):
            return outside
        if core.distribution is None:
            return None
        parameters = probes.base.evaluate_all(core.distribution.args)
        dimension = self._dimension(core.distribution, [place(inner) for place in probes.places])
        if dimension is None:
            return outside
        value = probes.base(inner)
        found, size = joint(hierarchy, [(inner, value)], self.hints)
        if size < dimension:
            return Fault("its law is singular where the claimed law is not")
        claimed = evaluate_log_density(type(core.distribution), parameters, value, probes.number_system)
        return self._compared(found, claimed, "its log density differs from the claimed one")

    def _dimension(self, law: Distribution, values: Sequence[Any]) -> int | None:
        """That of the law's support, or None if a value is outside it. The first value is an ordinary one."""
        number_system, base, (size, cols) = self.probes.number_system, self.probes.base, map(int, law.shape)
        if isinstance(law, Normal | MatrixT):
            return size * cols
        ranks = [size if nu > size - 1 else int(nu) for nu in map(base, degrees(law))] or [size]
        sides = [values, [base(law.scale) - value for value in values]][: len(ranks)]
        for rank, side in zip(ranks, sides, strict=True):
            if (
                not all(is_nonnegative(value, number_system) for value in side)
                or number_system.rank(side[0]) != rank
            ):
                return None
        return triangle(size, min(ranks))

    def _same_law(self, hierarchy: Hierarchy, left: Matrix, right: Matrix) -> Fault | None:
        probes, sides = self.probes, (hierarchy.tidied(left), hierarchy.tidied(right))
        if probes.agree(*sides):
            return None
        if not probes.is_smooth(*sides):
            raise UnsupportedError("has a kink")
        # Only a symmetric matrix has a boundary to its support, near which the far places lie.
        bounded = any(
            probes.ranges[v] != RECTANGULAR or not probes.is_affine(sides[0], v)
            for v in hierarchy.depends(sides[0])
        )
        for place in [probes.base, *probes.places[2:] * bounded]:
            value = place(sides[0])
            found, size = joint(hierarchy, [(sides[0], value)], self.hints)
            if size != coordinates(hierarchy, sides[0]):
                raise UnsupportedError("has a singular law")
            try:
                other, other_size = joint(hierarchy, [(sides[1], value)], self.hints)
            except Impossible:
                return Fault("the left side takes values that the right side does not")
            if other_size != size:
                return Fault("one law is singular where the other is not")
            if fault := self._compared(found, other, "the log densities of the two sides differ"):
                return fault
        return None

    # ---------------------------------------------------------------- independence

    def _independence(
        self, hierarchy: Hierarchy, left: list[Matrix], right: list[Matrix], seen: list[Observation]
    ) -> Fault | None:
        fixed_by_on = set(hierarchy.ancestry(*(item for item, _ in seen)))
        for shared in (item for item in left if item in right and self.probes.is_smooth(item)):
            if not fixed_by_on.issuperset(hierarchy.depends(shared)):
                return Fault("the two sides share a part that is still random")
        for after, unused in observations(hierarchy, seen):
            # What cannot be conditioned on joins one side: if (a, c) is independent of b, then a is, given c.
            rest = [item for item, _ in unused]
            with_left = _cluster(after, left, rest)
            if not linked(after, with_left, right):
                return None
            for moving, fixed in ((left, right), (right, left)):
                with suppress(UnsupportedError):
                    cluster = _cluster(after, moving, rest)
                    conditionals = list(at_each_place(after, fixed, cluster))
                    if self._is_unmoved(conditionals, cluster):
                        return None
                    if not rest:
                        return self._factorisation(conditionals, moving)
            # Independence of something that determines `fixed` will do, but dependence on it shows nothing.
            for moving, fixed in () if rest else ((left, right), (right, left)):
                for finer in pivots(after, fixed):
                    with suppress(UnsupportedError):
                        conditionals = list(at_each_place(after, [finer], [*moving, *fixed]))
                        if not any(each.depends(*fixed) for each in conditionals) and (
                            self._is_unmoved(conditionals, moving)
                            or not self._factorisation(conditionals, moving)
                        ):
                            return None
        raise UnsupportedError("has no factorisation that can be found")

    def _is_unmoved(self, conditionals: list[Hierarchy], moving: list[Matrix]) -> bool:
        """Whether in each of them `moving` is the same function of variables with the same laws."""

        def description(after: Hierarchy) -> tuple[list[Any], list[Matrix]]:
            laws = {variable: after.law(variable) for variable in after.ancestry(*moving)}
            parts = [
                *map(after.written, moving),
                *(as_matrix(arg) for law in laws.values() for arg in law.args),
            ]
            return [(variable, type(law)) for variable, law in laws.items()], parts

        kinds, parts = description(conditionals[0])
        return all(
            kinds == other_kinds and all(map(self.probes.agree, parts, other_parts))
            for other_kinds, other_parts in map(description, conditionals[1:])
        )

    def _factorisation(self, conditionals: list[Hierarchy], moving: list[Matrix]) -> Fault | None:
        """Compares the densities that they give to one value of `moving`."""
        first = conditionals[0]
        seen = [(item, self.probes.base(first.written(item))) for item in moving]
        found, size = joint(first, seen, self.hints)
        for after in conditionals[1:]:
            try:
                other, other_size = joint(after, seen, self.hints)
            except Impossible:
                return Fault("the values that one side can take depend on the other")
            fault = self._compared(found, other, "the log density of one side depends on the other")
            if size != other_size or fault and size != sum(coordinates(first, item) for item in moving):
                raise UnsupportedError("has a singular law")
            if fault:
                return fault
        return None


def _cluster(hierarchy: Hierarchy, items: list[Matrix], rest: list[Matrix]) -> list[Matrix]:
    """The items, with all of the rest that a chain of shared ancestors joins to them."""
    near = [item for item in rest if linked(hierarchy, items, [item])]
    return _cluster(hierarchy, items + near, [item for item in rest if item not in near]) if near else items
