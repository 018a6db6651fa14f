"""The results.json format: reading it, writing it, and what its results amount to."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

FORMAT = 1
Document = dict[str, Any]
Result = dict[str, Any]

MEANINGS = {
    "proved": "Holds for every size and value: the kernel accepted a certificate.",
    "computed": "Holds exactly, or to 50 digits or more, at every generated point.",
    "simulated": "Passed a statistical test, with a stated false-alarm bound and power.",
    "refuted": "Is false, as its evidence shows.",
    "undecided": "Was neither established nor refuted.",
    "error": "Could not be checked as written: a name or id is unknown, say, or shapes do not fit.",
    "definition": "Is a step that defines a name, with nothing to check.",
    "unread": "Is a step in notation that lemmata does not read. It was not checked.",
    "skipped": "Is a step that the author left out. It was not checked.",
}
SCOPES = {
    "as stated": "The statement shown is the whole result.",
    "instances": "Only particular cases of a more general result were checked.",
    "consequence": "Something that follows from the result was checked, not the result itself.",
    "proof step": "A step in the proof of the result was checked, not the result itself.",
}
HOLDS = ("proved", "computed", "simulated")
UNCHECKED = ("definition", "unread", "skipped")

#: What every result has, with its type.
REQUIRED = {"id": str, "status": str, "scope": str, "passed": bool}
#: What a result may leave out or give as null, with what that stands for.
OPTIONAL: Result = {
    "file": "",
    "line": 0,
    "scopes": [],
    "reason": "",
    "statement": "",
    "text": "",
    "given": [],
    "symbols": [],
    "assumes": [],
    "uses": [],
    "why": "",
    "printed": {},
    "counterexample": {},
    "evidence": {},
    "notes": [],
    "certificates": [],
}


class ReportError(ValueError):
    """The results cannot be read, or the report cannot be written where it was asked for."""


def load(path: str | Path) -> Document:
    """Reads a results.json, of this release or an earlier one."""
    try:
        document = json.loads(Path(path).read_bytes())
        validate(document)
    except (ValueError, RecursionError) as error:
        raise ReportError(f"cannot read {path} as lemmata's results: {error}") from error
    return document


def validate(document: Any) -> None:
    if not isinstance(document, dict) or "format" not in document:
        raise ReportError("there is no format number")
    if type(document["format"]) is not int or document["format"] != FORMAT:
        raise ReportError(f"the format is {document['format']!r}, and this release reads format {FORMAT}")
    if not isinstance(document.get("results"), list):
        raise ReportError("there is no list of results")
    for number, result in enumerate(document["results"], 1):
        _validate_result(result, f"result {number}")


def _validate_result(result: Any, name: str) -> None:
    if not isinstance(result, dict):
        raise ReportError(f"{name} is not an object")
    present = {key: type(empty) for key, empty in OPTIONAL.items() if result.get(key) is not None}
    for key, kind in (REQUIRED | present).items():
        if not isinstance(result.get(key), kind):
            raise ReportError(f"{name} needs a {kind.__name__} as {key!r}, not {result.get(key)!r:.60}")
    if result["status"] not in MEANINGS:
        raise ReportError(f"{name} has the unknown status {result['status']!r}")
    if not all(isinstance(scope, str) for scope in result.get("scopes") or ()):
        raise ReportError(f"{name} needs a list of strings as 'scopes', not {result['scopes']!r:.60}")
    if result.get("printed"):
        _validate_result(result["printed"], f"the printed form of {name}")


def completed(result: Result) -> Result:
    """The result with every optional key. Its `scopes` are never empty, and include its `scope`."""
    full = OPTIONAL | {key: value for key, value in result.items() if value is not None}
    scopes = [scope for scope in dict.fromkeys([*full["scopes"], full["scope"]]) if scope != "as stated"]
    printed = full["printed"] and completed(full["printed"])
    return full | {"scopes": scopes or ["as stated"], "printed": printed}


def fails(result: Result) -> bool:
    return not result["passed"] and result["status"] not in UNCHECKED


def falls_short(result: Result) -> bool:
    """Whether it fails though its status sounds good: it required more, or is an erratum that is none."""
    return fails(result) and result["status"] in HOLDS


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def readable(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits on a line stays on one, and so does a list of numbers."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent + flat) <= 100 or not value or not isinstance(value, dict | list):
        return flat
    inner = indent + "  "
    if isinstance(value, dict):
        parts = [f"{readable(key)}: {readable(item, inner)}" for key, item in value.items()]
    elif all(isinstance(item, int | float) for item in value):
        return flat
    else:
        parts = [readable(item, inner) for item in value]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{flat[-1]}"
