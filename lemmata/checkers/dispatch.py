"""Picks the checkers for one link, strongest first. The first to reach a verdict has the last word."""

from __future__ import annotations

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import islice
from typing import Any

import sympy

from lemmata import generation
from lemmata.checkers import proof
from lemmata.checkers.point_evaluation import Survey
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.evaluation.precision import DOUBLE_BITS, use_precision
from lemmata.generation.domain import Space, meets
from lemmata.generation.equations import find_unsolved_equation
from lemmata.language.claims import Goal
from lemmata.language.errors import StatementError
from lemmata.language.matrices import ONE_BY_ONE, Transpose, describe_matrix
from lemmata.language.node import find_nodes, walk_tree
from lemmata.language.preconditions import list_scale_conditions
from lemmata.language.printing import format_text
from lemmata.language.probability import ProbabilityOperator, find_random_variables
from lemmata.language.statements import AsymptoticStatement, AtMost, Distributed, Equal, Independent, Less
from lemmata.language.verdicts import Verdict

#: Seconds of processor time for one link. Budgets count steps; this only stands behind them.
TIME_LIMIT = 120.0
_LOGGER = logging.getLogger(__name__)
_LOGGER.addHandler(logging.NullHandler())


class _OutOfTime(BaseException):
    """Not an Exception, so that no checker's own handler swallows it."""


def decide(problem: Goal) -> Verdict:
    try:
        with use_precision(DOUBLE_BITS), _time_limit():
            _require_symmetric_scales(problem)
            verdict = _first_verdict(problem)
            if verdict is None:
                return Verdict("undecided", "no method reaches this statement")
            return (
                _qualify_pass(problem, verdict) if verdict.passed and verdict.status != "proved" else verdict
            )
    except _OutOfTime:
        return Verdict("undecided", f"the time limit of {TIME_LIMIT:g} s was reached")
    except StatementError:
        raise
    except Exception as error:
        _LOGGER.exception("a checker failed on %s", problem.statement)
        return Verdict("undecided", f"a checker failed with {type(error).__name__}: {error}")


def _qualify_pass(problem: Goal, verdict: Verdict) -> Verdict:
    """What a pass at generated points comes to, and what it assumes."""
    if problem.given and (equation := find_unsolved_equation(Space(problem))) is not None:
        reason = f"the hypothesis {format_text(equation)} may have solutions that cannot be generated"
        return Verdict("undecided", f"{reason}; at those that were, it {verdict.reason}")
    return replace(verdict, assumes=tuple(dict.fromkeys((*verdict.assumes, *proof.assumptions(problem)))))


def _require_symmetric_scales(problem: Goal) -> None:
    """Raises if the hypotheses let a scale be asymmetric, which would confine the check to special points."""
    parts = (problem.statement, *problem.given)
    scales = [c.args[1] for c in list_scale_conditions(*parts) if c.args[1].shape != ONE_BY_ONE]
    if not scales or problem.pinned:
        return
    space = Space(problem, drawn=find_random_variables(*scales))
    space.scales = []
    for point in islice(generation.first_look(space, problem.seed), 2):
        for scale in scales:
            if not meets(Equal(scale, Transpose(scale)), point, unknown=True) and meets(
                Equal(scale, scale), point
            ):
                raise StatementError(
                    f"the scale {describe_matrix(scale)} is not symmetric at {serialize_point(point)}; "
                    'declare its matrices "positive semidefinite", or say so in `given`'
                )


def _first_verdict(problem: Goal) -> Verdict | None:
    if isinstance(problem.statement, AsymptoticStatement):
        methods = ["limits"]
    elif isinstance(problem.statement, Distributed | Independent):
        methods = ["densities", "simulation"]
    elif any(map(_is_integral, walk_tree(problem.statement))):
        methods = ["moments", "simulation"]
    else:
        return _algebra(problem)
    problem = proof.remove_proved_guards(problem)
    verdicts = (_checker(method).check(problem) for method in methods)
    return next((verdict for verdict in verdicts if verdict is not None), None)


# CPython maps and unmaps memory whenever recursion crosses the end of a small block of frames. One large
# frame gets a large block, with room for all the walks beneath it.
_first_verdict.__code__ = _first_verdict.__code__.replace(co_stacksize=70_000)


def _algebra(problem: Goal) -> Verdict | None:
    """A counterexample is cheaper to find than a proof, and a proof needs a witness, so points come first."""
    survey = Survey(problem)
    if (refutation := survey.first_look()) is not None:
        return refutation
    early = survey.witness(unequal=True)
    if early is not None and (proved := _proof(problem, early)) is not None:
        return proved
    for search in (survey.thorough, survey.obstacle):
        if (found := search()) is not None:
            return found
    late = survey.witness()
    if early is None and late is not None and (proved := _proof(problem, late)) is not None:
        return proved
    bounds_sum = isinstance(problem.statement, AtMost | Less) and find_nodes(
        (sympy.Sum, sympy.Product), problem.statement
    )
    if bounds_sum and (refutation := _checker("moments").refute_by_long_sums(problem)) is not None:
        return refutation
    if (verdict := survey.verdict()) is None:
        return Verdict("undecided", str(survey.unreached[0][1]))
    return verdict


def _proof(problem: Goal, witness: Any) -> Verdict | None:
    return None if problem.pinned else proof.check(problem, witness)


def _checker(name: str) -> Any:
    """Loaded when first needed, so that an identity does not wait for NumPy."""
    return import_module(f"lemmata.checkers.{name}")


def _is_integral(expr: sympy.Basic) -> bool:
    if isinstance(expr, sympy.Sum | sympy.Product):
        return any(bound.is_infinite for limit in expr.limits for bound in limit)
    return isinstance(expr, ProbabilityOperator | sympy.Integral)


@contextmanager
def _time_limit() -> Iterator[None]:
    # Only the main thread receives signals, and Windows has no such timer.
    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "setitimer"):
        yield
        return

    def expire(number: int, frame: Any) -> None:
        raise _OutOfTime

    before = signal.signal(signal.SIGVTALRM, expire)
    # It repeats, since an exception raised inside a finaliser is lost.
    signal.setitimer(signal.ITIMER_VIRTUAL, TIME_LIMIT, 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
