"""Certificates as JSON and back. Loading runs nothing from the file."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import lemmata.distributions  # noqa: F401 (it registers node types that a certificate may name)
from lemmata.kernel.context import Term
from lemmata.kernel.errors import Rejected, require
from lemmata.kernel.verifier import MALFORMED, Replay
from lemmata.language import serialization
from lemmata.language.matrices import NamedMatrix
from lemmata.language.node import walk_tree
from lemmata.language.printing import format_text
from lemmata.language.scalars import Variable
from lemmata.language.statement_constructors import parse_hypotheses
from lemmata.language.statements import Statement
from lemmata.language.validation import format_declaration, validate_expressions
from lemmata.language.verdicts import Certificate

FORMAT = 1


def dump(certificate: Certificate) -> dict[str, Any]:
    given, facts = certificate.given, certificate.facts
    rows, places = serialization.to_rows(certificate.statement, *given, *facts)
    data = {
        "format": FORMAT,
        **_readable(certificate),
        "witness": dict(certificate.witness),
        "expressions": {
            "rows": rows,
            "statement": places[0],
            "given": places[1 : 1 + len(given)],
            "facts": places[1 + len(given) :],
        },
        "proof": certificate.steps,
        "commentary": _commentary(Replay(certificate)),
    }
    return {**data, "sha256": _checksum(data)}


def load(data: Any) -> Certificate:
    """Raises `Rejected` if the data is damaged. Whether it proves anything is for `verify` to say."""
    require(isinstance(data, dict) and "format" in data, "this is not a certificate")
    require(data["format"] == FORMAT, f"the certificate has format {data['format']!r}, not {FORMAT}")
    try:
        require(data["sha256"] == _checksum(data), "the file was changed after it was written")
        places = data["expressions"]
        built = serialization.from_rows(places["rows"])
        given, facts = (tuple(built[row] for row in places[part]) for part in ("given", "facts"))
        certificate = Certificate(
            built[places["statement"]], given, facts, dict(data["witness"]), data["proof"]
        )
        require(all(isinstance(x, Statement) for x in (certificate.statement, *facts)), "not a statement")
        validate_expressions(certificate.statement, *parse_hypotheses(given), *facts)
        for part, shown in _readable(certificate).items():
            require(data[part] == shown, f"the text under {part!r} is not what the expressions say")
    except Rejected:
        raise
    except MALFORMED as error:
        raise Rejected(f"the certificate is damaged: {error!r}") from None
    return certificate


def described(certificate: Certificate) -> str:
    """What the certificate claims, as indented lines."""
    return "\n".join(
        f"  {part + ':':11}{line}"
        for part, lines in _readable(certificate).items()
        for line in ([lines] if isinstance(lines, str) else lines)
    )


def _readable(certificate: Certificate) -> dict[str, Any]:
    parts = (certificate.statement, *certificate.given, *certificate.facts)
    return {
        "statement": format_text(certificate.statement),
        "given": [format_text(part) for part in certificate.given],
        "facts": [format_text(part) for part in certificate.facts],
        "where": [
            f"{node.name}: {format_declaration(node)}"
            for node in walk_tree(*parts)
            if isinstance(node, NamedMatrix | Variable)
        ],
    }


def _commentary(replay: Replay) -> dict[str, Any]:
    """What the sizes, letters and atoms stand for, and each fact with its source. No check reads this."""
    theory = replay.theory
    sources = {
        number: f"step {k + 1}, {replay.steps[k][0]}"
        for k, added in enumerate(replay.added)
        for number in added
    }
    return {
        "sizes": [str(size) for size in theory.sizes],
        "legend": {
            key: f"{meaning.function}({', '.join(map(str, meaning.args))})"
            if isinstance(meaning, Term)
            else meaning
            for key, meaning in theory.legend.items()
        },
        "facts": [f"{k}: {fact}  [{sources.get(k, 'statement')}]" for k, fact in enumerate(theory.facts)],
    }


def _checksum(data: dict[str, Any]) -> str:
    content = {key: value for key, value in data.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
