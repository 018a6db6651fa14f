"""A verdict with its claim's id and place, as a test shows it and as JSON."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from lemmata.language.verdicts import Verdict


@dataclass(frozen=True)
class Result:
    id: str
    file: str
    line: int
    verdict: Verdict
    passed: bool
    #: The statement as LaTeX, and as plain text.
    statement: str = ""
    text: str = ""
    #: The hypotheses, and each name with what it stands for, as LaTeX.
    given: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    #: For an erratum, the result for the form that its source prints.
    printed: Result | None = None
    why: str = ""
    #: More lines to show with a failure.
    notes: tuple[str, ...] = ()
    symbols: tuple[tuple[str, str], ...] = ()

    def to_json(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "id": self.id,
            "file": self.file,
            "line": self.line,
            "status": verdict.status,
            "scope": verdict.scope,
            "scopes": list(verdict.scopes),
            "passed": self.passed,
            "reason": verdict.reason,
            "statement": self.statement,
            "text": self.text,
            "given": list(self.given),
            "symbols": [list(pair) for pair in self.symbols],
            "assumes": list(verdict.assumes),
            "uses": list(self.uses),
            "why": self.why,
            "printed": self.printed and self.printed.to_json(),
            "counterexample": verdict.counterexample and dict(verdict.counterexample),
            "evidence": dict(verdict.evidence),
            "notes": list(self.notes),
        }

    def details(self) -> list[str]:
        """What stands behind a pass."""
        lines = [f"statement: {self.text}", self.verdict.reason]
        if example := self.verdict.evidence.get("example"):
            at = ", ".join(f"{name} = {x}" for name, x in example["at"].items() if not isinstance(x, list))
            lines.append(f"the left side is {example['value']}" + f" at a point with {at}" * bool(at))
        if self.printed:
            lines += [f"as printed: {self.printed.text}", *str(self.printed.verdict).splitlines(), self.why]
        return lines

    def __str__(self) -> str:
        heading, *details = str(self.verdict).splitlines()
        statement = [f"  statement: {self.text}"] if self.text else []
        notes = [f"  {note}" for note in self.notes]
        return "\n".join([f"{self.file}:{self.line}: {self.id}: {heading}", *statement, *details, *notes])
