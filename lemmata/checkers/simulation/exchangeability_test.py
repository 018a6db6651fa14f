"""Puts a law or an independence as a pair of draws that it makes exchangeable, for the sign-flip test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy
from sympy import S, Tuple
from sympy.core.symbol import Str

from lemmata.analysis.measurability import is_function_of, redrawn
from lemmata.checkers.simulation.sequential import Effort, Outcome
from lemmata.checkers.simulation.sign_flip_statistics import Pairs
from lemmata.checkers.simulation.validated_sampler import cost, entries, tested
from lemmata.distributions import Normal
from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Point
from lemmata.language import matrices as m
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import Matrix
from lemmata.language.nodes import Cholesky, Vec
from lemmata.language.probability import RandomVariable, find_random_variables
from lemmata.language.statements import Distributed, Independent

# A draw's cost is counted in entries, of which a summarised one costs as much as many computed ones.
_WORK, _SUMMARY_COST = 200_000_000, 40
_FEWEST, _MOST, _FOR_INDEPENDENCE = 80_000, 3_000_000, 100_000
#: Fewer pairs than this have no useful power.
_USEFUL = 4096


class Exchange:
    """Under the statement, x and y are independent and alike, given the context."""

    noun = "pairs of draws"
    drawn = ()

    def __init__(self, statement: Distributed | Independent) -> None:
        #: Forms [x, y, *context] of the same test, the most powerful first.
        self.forms: list[list[Matrix]] = []
        #: Why a difference would not refute the statement, if it would not.
        self.caveat = ""
        self._label, self._beside = "", list(statement.on)
        self._independent = isinstance(statement, Independent)
        if isinstance(statement, Independent):
            self._independence(statement)
        elif isinstance(statement.distribution, Distribution):
            self._law(statement.expr, statement.distribution, list(statement.on))
        else:
            # Conditional laws agree just when the joint laws with the condition do.
            first, second = (
                _joined([side, *statement.on]) for side in (statement.expr, statement.distribution)
            )
            self.forms = [[first, *_copies([second])]]
            self._label, self._beside = _name([statement.expr, *statement.on]), []

    def obstacle(self, point: Point) -> str | None:
        return None

    def drawback(self, point: Point) -> float:
        return 0

    def run(self, point: Point, seed: int, alpha: float, effort: Effort) -> Outcome:
        for form in self.forms:
            work = cost(form, point) + _SUMMARY_COST * sum(entries(each, point) for each in form[1:])
            most = min(_MOST, _WORK // work)
            fewest, most = (_FOR_INDEPENDENCE,) * 2 if self._independent else (max(_FEWEST, most // 8), most)
            label = self._label if form is self.forms[-1] else f"{self._label}, standardised"
            tally = partial(
                Pairs, fewest=fewest, most=most, label=label, beside=[_name([each]) for each in self._beside]
            )
            try:
                outcome = tested(form, point, seed, tally, alpha / len(self.forms), effort)
                break
            except (SingularityError, UndefinedValueError):
                if form is self.forms[-1]:
                    raise
        if outcome.status == "rejected" and self.caveat:
            return replace(outcome, status="open", finding=self.caveat)
        return (
            replace(outcome, status="weak")
            if outcome.status == "passed" and outcome.draws < _USEFUL
            else outcome
        )

    def _law(self, expr: Matrix, law: Distribution, on: list[Matrix]) -> None:
        if not is_function_of(law, on):
            raise UnsupportedError(
                "has random parameters that are not plainly functions of `on`; condition on them, "
                "or compare with lm.random(name, law) if the mixture is meant",
                law,
            )
        pair: list[Matrix] = [expr, RandomVariable(Str("the claimed law"), law)]
        self._label, self.forms = _name([expr]), [[*pair, *on]]
        # Taking out what the condition explains leaves the differences easier to see.
        if isinstance(law, Normal) and find_random_variables(law.mean):
            pair = [m.MatrixSum(each, m.ScalarMultiple(S.NegativeOne, law.mean)) for each in pair]
            self.forms.insert(0, [*pair, *on])
        scales = [arg for arg in law.args if isinstance(arg, Matrix)][isinstance(law, Normal) :]
        if find_random_variables(*scales):
            left, right = (_whitener(scale) for scale in (scales[0], scales[-1]))
            self.forms.insert(0, [*(m.MatrixProduct(left, each, m.Transpose(right)) for each in pair), *on])

    def _independence(self, statement: Independent) -> None:
        on = list(statement.on)
        sides = sorted([list(statement.left), list(statement.right)], key=_length)
        one, other = sides if redrawn(sides[0], on) is not None else sides[::-1]
        if (copies := redrawn(one, on)) is None:
            # Independence of the other side and the condition together is sufficient, but not necessary.
            one, other = sides[::-1] if _shares(sides[0], on) > _shares(sides[1], on) else sides
            copies = _copies(one)
            self.caveat = (
                "neither side can be drawn afresh given `on`, and they are not independent without it"
            )
        self._label, self._beside = _name(one), [*other, *on]
        self.forms = [[_joined(one), _joined(copies), *other, *on]]


def _copies(exprs: Sequence[Matrix]) -> list[Any]:
    return redrawn(exprs, ()) or []


def _whitener(scale: Matrix) -> Matrix:
    return (
        m.MatrixPower(Cholesky(scale), S.NegativeOne)
        if find_random_variables(scale)
        else m.Identity(scale.rows)
    )


def _joined(exprs: Sequence[Matrix]) -> Matrix:
    return exprs[0] if len(exprs) == 1 else m.BlockMatrix(*(Tuple(Vec(expr)) for expr in exprs))


def _length(exprs: Sequence[Matrix]) -> int:
    """About how many entries, at small sizes."""
    total = sympy.Add(*(expr.rows * expr.cols for expr in exprs))
    return int(total.xreplace(dict.fromkeys(total.free_symbols, sympy.Integer(3))))


def _shares(exprs: Sequence[Matrix], on: Sequence[Matrix]) -> int:
    return len(set(find_random_variables(*exprs)) & set(find_random_variables(*on)))


def _name(exprs: Sequence[Matrix]) -> str:
    text = ", ".join(str(m.unwrap_scalar(expr)) for expr in exprs)
    text = text if len(text) <= 40 else text[:37] + "..."
    return text if len(exprs) == 1 else f"[{text}]"
