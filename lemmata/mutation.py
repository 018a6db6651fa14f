"""Small changes to a statement: the mistakes that people make, and so also the likely fixes for one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy
from sympy import Basic, Expr, S, Tuple

from lemmata.language.distributions import Distribution
from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    SYMMETRIC_PROPERTIES,
    ConstantMatrix,
    Identity,
    Matrix,
    MatrixPower,
    MatrixProduct,
    MatrixSum,
    MatrixSymbol,
    NamedMatrix,
    Ones,
    ScalarMultiple,
    ScalarNode,
    Slice,
    Transpose,
    Zeros,
    as_matrix,
    unwrap_scalar,
)
from lemmata.language.nodes import FunctionMatrix
from lemmata.language.printing import format_text
from lemmata.language.probability import ProbabilityOperator, RandomVariable
from lemmata.language.statements import (
    AsymptoticStatement,
    Chain,
    Converges,
    Distributed,
    Iff,
    Independent,
    Optimum,
    Order,
    Statement,
)
from lemmata.language.validation import validate_expressions

#: A kind of change, the part that it changes, what that part becomes, and how deep it lies.
Change = tuple[str, Basic, Basic, int]
#: A limit ignores most changes deep inside its sequence, so only this many are made there.
_INSIDE_A_SEQUENCE = 8


@dataclass(frozen=True)
class Mutant:
    #: "sign", "constant", "degree", "transpose", "inverse", "order", "condition" or "dependence".
    kind: str
    description: str
    statement: Statement
    #: The part that was changed, and what it became.
    parts: tuple[Basic, ...] = ()


def mutants(statement: Statement) -> Iterator[Mutant]:
    """Each differs from the statement in one place, outer parts first. Definitions are left as they are."""
    seen = {statement}
    for (kind, old, new, _), changed in _outer_first(_variants(statement, 0)):
        with suppress(StatementError):
            validate_expressions(changed)
            if changed not in seen:
                seen.add(changed)
                yield Mutant(kind, f"{format_text(old)} becomes {format_text(new)}", changed, (old, new))


def _outer_first(variants: Iterable[tuple[Change, Basic]]) -> list[tuple[Change, Basic]]:
    return sorted(variants, key=lambda variant: variant[0][3])


def _variants(expr: Basic, level: int) -> Iterator[tuple[Change, Basic]]:
    """The expression with one change made somewhere inside it."""
    for kind, new in _changes(expr):
        yield (kind, expr, new, level), new
    if isinstance(expr, Distributed | Independent):
        yield from _entangled(expr, level)
    for position in _open_positions(expr):
        child = expr.args[position]
        inside: Iterable[tuple[Change, Basic]] = _variants(child, level + 1)
        if isinstance(expr, Distribution) and isinstance(child, Expr):
            inside = [(("degree", child, child + step, level), child + step) for step in (1, -1)]
        elif isinstance(expr, AsymptoticStatement) and position == 0:
            inside = _outer_first(inside)[:_INSIDE_A_SEQUENCE]
        elif isinstance(expr, Independent):
            # A one-to-one change of a whole side cannot matter.
            inside = (variant for variant in inside if variant[0][1] not in child.args)
        own = (((kind, child, new, level), new) for kind, new in _as_part(expr, child))
        for change, new in [*own, *inside]:
            with suppress(StatementError, TypeError):
                yield change, expr.func(*expr.args[:position], new, *expr.args[position + 1 :])


def _entangled(statement: Distributed | Independent, level: int) -> Iterator[tuple[Change, Basic]]:
    """With one thing less given, or with one side of an independence leaking into the other."""
    first, second, on = statement.args
    for item in on:
        fewer = Tuple(*(other for other in on if other is not item))
        yield ("condition", on, fewer, level), statement.func(first, second, fewer)
    if isinstance(statement, Independent):
        for side, other in ((first, second), (second, first)):
            mixed = as_matrix(side[0] + other[0][0, 0] * Ones(*side[0].shape))
            yield ("dependence", side[0], mixed, level), Independent(Tuple(mixed, *side[1:]), other, on)
        more = Tuple(*second, first[0])
        yield ("dependence", second, more, level), Independent(first, more, on)


def _open_positions(expr: Basic) -> list[int]:
    """The arguments that belong to the formula, and not to a name, a shape, an index or a condition."""
    match expr:
        case NamedMatrix() | Identity() | ConstantMatrix():
            return []
        case (
            Slice() | MatrixPower() | ProbabilityOperator() | sympy.Sum() | sympy.Product() | sympy.Integral()
        ):
            return [0]
        case FunctionMatrix():
            return [4]
        case Optimum():
            return [2, 3, 0]
        case Distributed() | Converges() | Order() | Independent() | Iff():
            return [1, 0]
        case Chain():
            return list(reversed(range(len(expr.args))))
        case sympy.Pow() | sympy.Add() | sympy.Mul():
            return [k for k, arg in enumerate(expr.args) if not arg.is_Number]
    return list(range(len(expr.args)))


def _as_part(whole: Basic, part: Basic) -> list[tuple[str, Basic]]:
    """Changes that suit a part because of where it stands."""
    options: list[tuple[str, Basic]] = []
    if isinstance(whole, MatrixSum | Chain | Optimum | Converges | Distributed) and isinstance(part, Matrix):
        options.append(("sign", _negated(part)))
        if isinstance(part, Zeros) or isinstance(unwrap_scalar(part), sympy.Rational):
            options += [("constant", as_matrix(part + _ones(part)))]
        elif not isinstance(part, ScalarMultiple) or part.args[0] == -1 or part.shape == (1, 1):
            options.append(("constant", as_matrix(2 * part)))
    elif isinstance(whole, Distribution) and isinstance(part, Matrix) and not isinstance(part, Zeros):
        options += [("constant", as_matrix(2 * part))] + [("sign", _negated(part))] * (part is whole.args[0])
    elif isinstance(whole, Order) and part is whole.rate:
        index = next(symbol for symbol, value in whole.along.items() if value is S.Infinity)
        options += [("constant", part / index)] + [("constant", part * index)] * whole.sharp
    elif isinstance(whole, Tuple) and isinstance(part, Matrix) and not isinstance(part, Zeros):
        options.append(("sign", _negated(part)))
    if isinstance(part, NamedMatrix) and part.rows == part.cols != 1:
        if not isinstance(whole, Transpose) and not _is_declared_symmetric(part):
            options.append(("transpose", Transpose(part)))
        if isinstance(whole, MatrixProduct | MatrixSum | ScalarMultiple):
            options.append(("inverse", MatrixPower(part, S.NegativeOne)))
    if isinstance(whole, MatrixProduct) and isinstance(part, MatrixSum) and part.rows == part.cols:
        options.append(("inverse", MatrixPower(part, S.NegativeOne)))
    return options


def _changes(expr: Basic) -> Iterator[tuple[str, Basic]]:
    """Changes to the expression itself."""
    args = expr.args
    match expr:
        case Transpose():
            yield "transpose", args[0]
        case MatrixPower():
            yield "inverse", args[0] if args[1] == -1 else MatrixPower(args[0], -args[1])
            if abs(args[1]) != 1:
                yield from (("constant", MatrixPower(args[0], args[1] + step)) for step in (1, -1))
        case MatrixProduct():
            for k in range(len(args) - 1):
                with suppress(StatementError):
                    yield "order", MatrixProduct(*args[:k], args[k + 1], args[k], *args[k + 2 :])
            for k in range(len(args) - 2):
                with suppress(StatementError):
                    yield "order", MatrixProduct(*args[:k], args[k + 2], args[k + 1], args[k], *args[k + 3 :])
        case sympy.Add():
            yield from (("sign", expr - 2 * term) for term in args)
            yield from (
                ("constant", expr + t) for t in args if not t.is_Atom and abs(t.as_coeff_Mul()[0]) == 1
            )
            if not any(isinstance(part, ScalarNode) for part in args) or args[0].is_Number:
                yield from (("constant", expr + step) for step in (1, -1))
        case sympy.Mul() if args[0].is_Rational and abs(args[0]) != 1:
            yield from (("constant", expr / args[0] * other) for other in _neighbours(args[0]))
        case sympy.Pow() if args[1].is_Rational:
            yield "inverse", args[0] ** -args[1]
            if args[1].is_Integer and args[1] != -1:
                yield from (("constant", args[0] ** (args[1] + step)) for step in (1, -1))
        case sympy.Rational() if expr != -1:
            yield from (("constant", other) for other in _neighbours(expr))
        case sympy.Symbol() if expr.is_integer:
            yield from (("constant", expr + step) for step in (1, -1))


def _is_declared_symmetric(symbol: NamedMatrix) -> bool:
    if isinstance(symbol, RandomVariable):
        return "scale" in symbol.distribution.field_names
    return isinstance(symbol, MatrixSymbol) and bool(symbol.properties & SYMMETRIC_PROPERTIES)


def _neighbours(number: sympy.Rational) -> list[sympy.Rational]:
    if number.q == 1:
        return [number + 1, number - 1]
    return [sympy.Rational(number.p, number.q + step) for step in (1, -1)]


def _negated(matrix: Matrix) -> Matrix:
    if isinstance(matrix, ScalarMultiple):
        factor, rest = matrix.args
        return rest if factor == -1 else ScalarMultiple(-factor, rest)
    return matrix if isinstance(matrix, Zeros) else ScalarMultiple(S.NegativeOne, matrix)


def _ones(like: Matrix) -> Matrix:
    return Identity(like.rows) if like.rows == like.cols else Ones(*like.shape)
