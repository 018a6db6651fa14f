"""The functions with which an author writes statements and hypotheses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import sympy
from sympy import Basic, Symbol, Tuple
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from lemmata.language import statements as s
from lemmata.language.distributions import Distribution
from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    Expression,
    Matrix,
    Operand,
    Zeros,
    as_matrix,
    as_scalar,
    is_zero,
    to_expression,
    unwrap_scalar,
)
from lemmata.language.probability import Operands, as_matrix_tuple
from lemmata.language.substitution import as_symbol, build_substitution, substitute
from lemmata.language.validation import finalize_expression

#: No hypothesis, one, or a list of them. Each is a SymPy relation, or an `equal`, `at_most` or `less`.
Hypotheses: TypeAlias = Boolean | s.Chain | Sequence[Boolean | s.Chain] | None
Substitution: TypeAlias = "Mapping[Expression, Operand]"

MODES = ("probability", "law", "L1", "L2", "almost surely")
_MODE_SPELLINGS = {
    "p": "probability",
    "distribution": "law",
    "l1": "L1",
    "l2": "L2",
    "a.s.": "almost surely",
    "as": "almost surely",
    "almost sure": "almost surely",
}


def equal(*sides: Operand) -> s.Equal:
    """States that each of the `sides` equals the next."""
    return finalize_expression(s.Equal(*_build_sides(sides)))


def at_most(*sides: Operand) -> s.AtMost:
    """States that each of the `sides` is at most the next, in the Loewner order for matrices."""
    return finalize_expression(s.AtMost(*_build_sides(sides)))


def less(*sides: Operand) -> s.Less:
    """States that each of the `sides` is less than the next, in the strict Loewner order for matrices."""
    return finalize_expression(s.Less(*_build_sides(sides)))


def minimises(
    f: Operand, *, over: Expression, at: Operand, value: Operand | None = None, subject_to: Hypotheses = ()
) -> s.Optimum:
    """States that `f` is least when the symbol `over` is `at`, among the values that meet `subject_to`.

    `value` is the minimum, by default `f` at `at`.
    """
    return _build_optimum(s.Minimises, f, over, at, value, subject_to)


def maximises(
    f: Operand, *, over: Expression, at: Operand, value: Operand | None = None, subject_to: Hypotheses = ()
) -> s.Optimum:
    """States that `f` is greatest when the symbol `over` is `at`, among the values that meet `subject_to`.

    `value` is the maximum, by default `f` at `at`.
    """
    return _build_optimum(s.Maximises, f, over, at, value, subject_to)


def distributed(expr: Operand, law: Distribution | Operand, on: Operands = ()) -> s.Distributed:
    """States that, given `on`, `expr` has the distribution `law`, or that of the expression `law`."""
    target = law if isinstance(law, Distribution) else as_matrix(law)
    return finalize_expression(s.Distributed(as_matrix(expr), target, as_matrix_tuple(on)))


def independent(a: Operands, b: Operands, on: Operands = ()) -> s.Independent:
    """States that `a` and `b` are independent given `on`. Each is an expression or a list of them."""
    return finalize_expression(s.Independent(*map(as_matrix_tuple, (a, b, on))))


def converges(
    expr: Operand, to: Distribution | Operand, along: Substitution, mode: str | None = None
) -> s.Converges:
    """States that `expr` tends to `to`. `along` maps the index to `sympy.oo`, and other symbols to formulas.

    `mode` is "probability", "law", "L1", "L2" or "almost surely". By default it is "law" if `to` is a
    distribution, and "probability" otherwise.
    """
    name = (mode or ("law" if isinstance(to, Distribution) else "probability")).lower()
    name = name.replace("_", " ").replace("-", " ").removeprefix("in ")
    name = _MODE_SPELLINGS.get(name, name)
    if name not in MODES:
        raise StatementError(f"unknown mode {mode!r}; choose from {', '.join(MODES)}")
    sides = (as_matrix(expr), to) if isinstance(to, Distribution) else _build_sides([expr, to])
    return finalize_expression(s.Converges(*sides, _build_sequences(along), Str(name)))


def order(expr: Operand, rate: Operand, along: Substitution, sharp: bool = False) -> s.Order:
    """States that `expr` is O_P(`rate`) and, if `sharp`, of no smaller order. See `converges` for `along`."""
    sharpness = sympy.sympify(bool(sharp))
    return finalize_expression(
        s.Order(as_matrix(expr), as_scalar(rate, "rate"), _build_sequences(along), sharpness)
    )


def iff(left: s.Statement | Relational, right: s.Statement | Relational) -> s.Iff:
    """States that `left` holds exactly when `right` does. The claim's `cases` supply instances of each."""
    return finalize_expression(s.Iff(as_statement(left), as_statement(right)))


def as_statement(value: s.Statement | Relational) -> s.Statement:
    """A SymPy relation such as `x >= 0` counts as a statement."""
    if isinstance(value, s.Statement):
        return value
    if isinstance(value, Relational) and not isinstance(value, sympy.Ne):
        if isinstance(value, sympy.Eq):
            return equal(value.lhs, value.rhs)
        return (at_most if "=" in value.rel_op else less)(value.lts, value.gts)
    raise StatementError(f"expected a statement such as lm.equal(a, b), not {value!r}")


def parse_hypotheses(given: Hypotheses) -> tuple[Basic, ...]:
    """An author's hypotheses as links and SymPy relations."""
    hypotheses: list[Basic] = []
    for item in given if isinstance(given, list | tuple | Tuple) else [] if given is None else [given]:
        if isinstance(item, bool):
            raise StatementError(
                f"a hypothesis arrived as Python's {item}, as `n != p` and `n == p` do; "
                "write sympy.Ne(n, p), sympy.Eq(n, p) or lm.equal(a, b)"
            )
        if isinstance(item, s.Chain):
            hypotheses += item.split_links()
        elif isinstance(item, Boolean) and not isinstance(item, Symbol):
            conjuncts = sympy.And.make_args(to_expression(item))
            hypotheses += [finalize_expression(each) for each in conjuncts if each is not sympy.true]
        else:
            raise StatementError(f"a hypothesis is a relation, lm.equal, lm.at_most or lm.less, not {item!r}")
    return tuple(dict.fromkeys(hypotheses))


def _build_sides(sides: Iterable[Operand]) -> list[Matrix]:
    """The number 0 takes the shape of the other sides."""
    matrices = [as_matrix(side) for side in sides]
    shape = next((side.shape for side in matrices if not is_zero(side)), None)
    return [Zeros(*shape) if shape and side.shape != shape and is_zero(side) else side for side in matrices]


def _build_optimum(
    optimum_type: type[s.Optimum],
    f: Operand,
    over: Expression,
    at: Operand,
    value: Operand | None,
    subject_to: Hypotheses,
) -> s.Optimum:
    objective, variable = as_matrix(f), as_symbol(over)
    optimizer = _build_sides([variable, at])[1]
    if value is None:
        replacement = unwrap_scalar(optimizer) if isinstance(variable, Symbol) else optimizer
        value = substitute(objective, {variable: replacement})
    optimum, constraints = _build_sides([objective, value])[1], Tuple(*parse_hypotheses(subject_to))
    return finalize_expression(optimum_type(objective, variable, optimizer, optimum, constraints))


def _build_sequences(along: Substitution) -> Tuple:
    if not isinstance(along, Mapping):
        raise StatementError(f"along is a dict such as {{p: sympy.oo}}, not {along!r}")
    sequences = build_substitution({key: sympy.oo if x == float("inf") else x for key, x in along.items()})
    if sympy.oo not in sequences.values():
        raise StatementError(f"along needs a symbol that goes to sympy.oo, and {along!r} has none")
    return Tuple(*(Tuple(*pair) for pair in sequences.items()))
