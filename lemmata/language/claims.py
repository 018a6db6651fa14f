"""Claims and errata: statements with an id, hypotheses and a source location."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias, TypedDict

from sympy import Basic
from sympy.core.relational import Relational

from lemmata.language.claim_collector import record_claim
from lemmata.language.errors import StatementError
from lemmata.language.node import get_symbols
from lemmata.language.statement_constructors import Hypotheses, Substitution, as_statement, parse_hypotheses
from lemmata.language.statements import Iff, Statement
from lemmata.language.substitution import build_substitution, substitute
from lemmata.language.validation import validate_expressions
from lemmata.language.verdicts import PASSING_STATUSES, SCOPES, Values

Cases: TypeAlias = Mapping[str, Mapping[Basic, Basic]]


@dataclass(frozen=True, eq=False)
class Claim:
    id: str
    statement: Statement
    given: tuple[Basic, ...] = ()
    uses: tuple[str, ...] = ()
    cases: Cases = field(default_factory=dict)
    #: The weakest status that passes.
    require: str = "simulated"
    #: The author's own word that the statement is less than the result that it is named for.
    scopes: tuple[str, ...] = ()
    file: str = ""
    line: int = 0
    #: For an erratum, the claim as its source prints it, and what is wrong with that.
    printed: Claim | None = None
    why: str = ""
    #: Whether a counterexample is worth making small.
    shrink: bool = True


@dataclass(frozen=True, eq=False)
class Goal:
    """What a checker is asked: one link of a statement, under its hypotheses."""

    statement: Statement
    given: tuple[Basic, ...] = ()
    #: Links of earlier claims, whose hypotheses follow from `given`.
    facts: tuple[Statement, ...] = ()
    seed: int = 0
    #: Values, by name, that every point has to take.
    pinned: Values = field(default_factory=dict)
    #: This problem's share of the claim's false-alarm bound.
    alpha: float = 1e-9
    shrink: bool = True
    #: Whether the author accepts the check of something that the statement implies in its place.
    accepts_consequence: bool = False

    @cached_property
    def symbols(self) -> frozenset[Basic]:
        return frozenset().union(*map(get_symbols, (self.statement, *self.given)))


def claim(
    id: str,
    statement: Statement | Relational,
    given: Hypotheses = (),
    uses: str | Claim | Sequence[str | Claim] = (),
    cases: Mapping[str, Substitution] | None = None,
    require: str = "simulated",
    scope: str | Sequence[str] = "as stated",
) -> Claim:
    """States a result. In a file that pytest collects, it becomes one test, named by `id`.

    `given` are the hypotheses, and `uses` the claims whose results it may take as facts. With `cases`, which
    maps labels to {symbol: formula}, it is checked in those cases alone. `require` is the weakest status that
    passes. `scope` is "instances", "consequence" or "proof step", or a list of them, where `statement` is
    less than the result that `id` names.
    """
    return record_claim(
        replace(build_claim(id, statement, given, uses, cases, require, scope), **_locate_caller())
    )


def erratum(
    id: str,
    *,
    printed: Statement | Relational,
    why: str,
    corrected: Statement | Relational | None = None,
    given: Hypotheses = (),
    needs: Hypotheses = (),
    uses: str | Claim | Sequence[str | Claim] = (),
    cases: Mapping[str, Substitution] | None = None,
    require: str = "simulated",
    scope: str | Sequence[str] = "as stated",
) -> Claim:
    """States that a source is wrong as `printed`, for the reason `why`.

    It is right as `corrected`, or with the hypotheses that it `needs`. See `claim` for the other parameters.
    """
    if corrected is None and not parse_hypotheses(needs):
        raise StatementError("an erratum has a `corrected` statement, or `needs` a hypothesis, or both")
    location = _locate_caller()
    printed_claim = replace(build_claim(id, printed, given, uses, cases, "simulated", scope), **location)
    statement = printed if corrected is None else corrected
    hypotheses = (*parse_hypotheses(given), *parse_hypotheses(needs))
    corrected_claim = build_claim(id, statement, hypotheses, uses, cases, require, scope)
    return record_claim(replace(corrected_claim, printed=printed_claim, why=why, **location))


def build_claim(
    id: str,
    statement: Statement | Relational,
    given: Hypotheses = (),
    uses: str | Claim | Sequence[str | Claim] = (),
    cases: Mapping[str, Substitution] | None = None,
    require: str | None = "simulated",
    scope: str | Sequence[str] = "as stated",
) -> Claim:
    """Checks what an author wrote and makes a claim of it, without recording it."""
    if not isinstance(id, str) or not id.strip() or not id.isprintable():
        raise StatementError(f"an id is one line of text, not {id!r}")
    require = require or "simulated"
    scopes = tuple(scope) if isinstance(scope, list | tuple) else (scope,)
    options = [
        ("require", require, PASSING_STATUSES),
        *(("scope", each, ("as stated", *SCOPES)) for each in scopes),
    ]
    for name, value, choices in options:
        if value not in choices:
            raise StatementError(f"{name} is one of {', '.join(choices)}, not {value!r}")
    statement, given = as_statement(statement), parse_hypotheses(given)
    validate_expressions(statement, *given)
    substitutions = {str(label): build_substitution(values) for label, values in (cases or {}).items()}
    for values in substitutions.values():
        validate_expressions(*(substitute(part, values) for part in (statement, *given)))
    if isinstance(statement, Iff) and len(substitutions) < 2:
        raise StatementError(
            "an iff needs `cases`: one at least in which it holds, and one in which it fails"
        )
    used = [uses] if isinstance(uses, str | Claim) else uses
    ids = tuple(each.id if isinstance(each, Claim) else each for each in used)
    scopes = tuple(each for each in SCOPES if each in scopes)
    return Claim(id, statement, given, ids, substitutions, require, scopes)


class _SourceLocation(TypedDict):
    file: str
    line: int


def _locate_caller() -> _SourceLocation:
    """The file that is being run, and its line that led here. In a test, the line that makes the claim."""
    stack = (frame for frame, _ in traceback.walk_stack(sys._getframe(2)))
    frames = list(takewhile(lambda frame: frame.f_globals.get("__package__") != "_pytest", stack))
    # Code that a file passes to `exec` belongs to that file.
    frames = [frame for frame in frames if frame.f_code.co_filename != "<string>"] or frames
    file = next(
        (frame for frame in frames if frame.f_code.co_name == "<module>"), frames[0]
    ).f_code.co_filename
    return {
        "file": file,
        "line": next(frame.f_lineno for frame in frames if frame.f_code.co_filename == file),
    }
