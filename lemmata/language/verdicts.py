"""What a check finds."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sympy import Basic

    from lemmata.language.statements import Statement

#: A point as JSON: each name with an integer, a fraction such as "1/3", or a list of rows of these.
Values = Mapping[str, Any]
#: From the strongest to the weakest.
PASSING_STATUSES = ("proved", "computed", "simulated")
STATUSES = (*PASSING_STATUSES, "undecided", "refuted")
#: The ways in which a check can be weaker than the result that it is named for.
SCOPES = ("instances", "consequence", "proof step")


@dataclass(frozen=True)
class Certificate:
    """All that the kernel needs to confirm one link."""

    statement: Statement
    given: tuple[Basic, ...]
    facts: tuple[Statement, ...]
    #: A point at which every hypothesis holds and every inverse exists.
    witness: Values
    #: The proof, as JSON.
    steps: Any


@dataclass(frozen=True)
class Verdict:
    """The outcome of a check. It is true if `status` is "proved", "computed" or "simulated"."""

    #: One of STATUSES; or, for a step of a manuscript, "definition", "unread", "skipped" or "error".
    status: str
    #: One sentence: what was tried, or what went wrong.
    reason: str = ""
    #: Those of SCOPES that apply, in that order.
    scopes: tuple[str, ...] = ()
    #: Conditions, in LaTeX, that the hypotheses do not guarantee.
    assumes: tuple[str, ...] = ()
    counterexample: Values | None = None
    #: JSON. "left" and "right" hold the two sides at a counterexample, as text.
    evidence: Mapping[str, Any] = field(default_factory=dict)
    certificates: tuple[Certificate, ...] = ()

    @property
    def passed(self) -> bool:
        return self.status in PASSING_STATUSES

    @property
    def scope(self) -> str:
        return self.scopes[-1] if self.scopes else "as stated"

    def add_scopes(self, *scopes: str) -> Verdict:
        return replace(self, scopes=tuple(scope for scope in SCOPES if scope in {*self.scopes, *scopes}))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        scopes = f" ({', '.join(self.scopes)})" if self.scopes else ""
        lines = [f"{self.status}{scopes}: {self.reason}".rstrip(": ")]
        lines += [
            f"  in the {part}: {self.evidence[part]}" for part in ("case", "link") if part in self.evidence
        ]
        if self.counterexample:
            lines.append(f"  counterexample: at={dict(self.counterexample)!r}")
        lines += [
            f"  {side + ':':6} {self.evidence[side]}" for side in ("left", "right") if side in self.evidence
        ]
        return "\n".join(lines + [f"  assumes: {format_condition(condition)}" for condition in self.assumes])

    __repr__ = __str__


def format_condition(condition: str) -> str:
    """A condition in LaTeX, without the commands that only get in the way in a terminal."""
    words = re.sub(r" ?\\text\{([^{}]*)\} ?", r"\1", condition).replace(r"\le ", "<= ")
    return (
        re.sub(r"\\(left|right)\b", "", words)
        .replace(r"^{\top}", "'")
        .replace(r"\neq", "!=")
        .replace(r"\geq", ">=")
    )


def combine_verdicts(verdicts: Sequence[Verdict]) -> Verdict:
    """The verdict on several statements together."""
    worst = max(verdicts, key=lambda verdict: STATUSES.index(verdict.status))
    if not worst.passed:
        return worst
    return replace(
        worst.add_scopes(*(scope for verdict in verdicts for scope in verdict.scopes)),
        assumes=tuple(dict.fromkeys(condition for verdict in verdicts for condition in verdict.assumes)),
        certificates=tuple(certificate for verdict in verdicts for certificate in verdict.certificates),
    )
