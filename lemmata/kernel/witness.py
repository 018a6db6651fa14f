"""Hypotheses that nothing satisfies prove nothing, so every proof comes with a point that satisfies them."""

from __future__ import annotations

from typing import Any

import sympy

from lemmata.evaluation.comparison import check_condition
from lemmata.evaluation.errors import EvaluationError
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, is_semidefinite
from lemmata.evaluation.point_serialization import deserialize_point
from lemmata.kernel.errors import Rejected, require
from lemmata.kernel.statement_translator import presuppositions
from lemmata.language.matrices import Matrix, MatrixSymbol, unwrap_scalar
from lemmata.language.node import get_symbols
from lemmata.language.preconditions import list_declared_relations
from lemmata.language.probability import RandomVariable
from lemmata.language.scalars import Dim
from lemmata.language.statements import Equal, Optimum
from lemmata.language.substitution import substitute
from lemmata.language.verdicts import Certificate


def check_witness(certificate: Certificate) -> None:
    statement, known = certificate.statement, (*certificate.given, *certificate.facts)
    needed = frozenset().union(*map(get_symbols, (statement, *known)))
    point = deserialize_point(certificate.witness, needed)
    try:
        _check_symbols(needed, point)
        for condition in (
            *list_declared_relations(statement, *known),
            *presuppositions(statement, *certificate.facts, *certificate.given),
            *known,
        ):
            require(check_condition(condition, point), "the witness does not meet a hypothesis")
        if isinstance(statement, Optimum):
            at = statement.at if isinstance(statement.over, Matrix) else unwrap_scalar(statement.at)
            Evaluator(MultiprecisionSystem(), point)(statement.objective)
            statement = Equal(substitute(statement.objective, {statement.over: at}), statement.value)
        # This finds every inverse, and is a second opinion on the proof.
        require(check_condition(statement, point), "the statement is false at the witness")
    except EvaluationError as error:
        raise Rejected(f"at the witness, {error}") from None


def _check_symbols(needed: frozenset[sympy.Basic], point: Point) -> None:
    require(len(point) == len(needed), "the witness gives no value to a symbol")
    require(all(v.q == 1 and v >= 1 for s, v in point.items() if isinstance(s, Dim)), "a size is not whole")
    walker = Evaluator(MultiprecisionSystem(), point)
    for symbol, value in point.items():
        if isinstance(symbol, Matrix):
            require(
                walker.get_shape(symbol) == (value.nrows(), value.ncols()), "a witness has the wrong shape"
            )
        if isinstance(symbol, RandomVariable) and "scale" in symbol.distribution.field_names:
            require(_has(value, "positive semidefinite"), "a witness is outside its law's support")
        if isinstance(symbol, MatrixSymbol):
            require(all(_has(value, name) for name in symbol.properties), "a witness lacks a property")


def _has(a: Any, name: str) -> bool:
    match name:
        case "symmetric":
            return bool(a == a.transpose())
        case "positive definite" | "positive semidefinite":
            return _has(a, "symmetric") and is_semidefinite(a, strictly=name == "positive definite")
        case "orthogonal" | "orthonormal columns":
            return bool(a.transpose() * a == MultiprecisionSystem().build_identity(a.ncols()))
        case "diagonal":
            return all(a[i, j] == 0 for i in range(a.nrows()) for j in range(a.ncols()) if i != j)
    return bool(a.rank() == (a.nrows() if name == "full row rank" else a.ncols()))
