"""Remembers verdicts by a digest of all that they depend on.

Each verdict is one file, written whole or not at all and sealed with a checksum. Whatever goes wrong with
the folder, the worst outcome is that a claim is checked again.
"""

from __future__ import annotations

import hashlib
import json
import os
import platform
import sys
import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from sympy import Tuple

from lemmata.language import serialization
from lemmata.language.claims import Claim
from lemmata.language.node import walk_tree
from lemmata.language.nodes import Procedure
from lemmata.language.statements import Statement
from lemmata.language.verdicts import Certificate, Values, Verdict

LIBRARIES = ("sympy", "mpmath", "python-flint", "gmpy2", "numpy", "scipy", "hypothesis")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Verdict | None:
        with suppress(OSError, ValueError):
            seal, _, body = (self.folder / key).read_text(encoding="ascii").partition("\n")
            if seal == _sha256(key + body):
                return _from_json(json.loads(body))
        return None

    def put(self, key: str, verdict: Verdict) -> None:
        if verdict.status == "undecided":
            return
        body, draft = json.dumps(_to_json(verdict)), self.folder / f"{key}.{uuid.uuid4().hex}"
        with suppress(OSError):
            if not self.folder.exists():
                self.folder.mkdir(exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
            try:
                draft.write_text(f"{_sha256(key + body)}\n{body}", encoding="ascii")
                os.replace(draft, self.folder / key)
            finally:
                draft.unlink(missing_ok=True)


def key(claim: Claim, facts: Sequence[Statement], seed: int, pinned: Values | None) -> str | None:
    """None if the verdict depends on code that no digest covers."""
    cases = [Tuple(*(Tuple(*pair) for pair in values.items())) for values in claim.cases.values()]
    parts = (claim.statement, Tuple(*claim.given), Tuple(*facts), *cases)
    if not all(map(_is_covered, walk_tree(*parts))):
        return None
    return serialization.compute_digest(
        *parts, extra=[list(claim.cases), claim.scopes, claim.shrink, seed, pinned, _workbench()]
    )


@cache
def versions() -> dict[str, str]:
    return {
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in ("lemmata", *LIBRARIES)},
    }


def _is_covered(node: Any) -> bool:
    if not isinstance(node, Procedure):
        return type(node).__module__.partition(".")[0] in ("sympy", "lemmata")
    # Only a plain function of ours is all code: a closure or a partial also holds data.
    module, _, name = node.name.rpartition(".")
    return module.startswith("lemmata.") and getattr(sys.modules.get(module), name, None) is node.function


@cache
def _workbench() -> str:
    package = Path(__file__).parent
    catalogue = ("identities", "numeric", "theorems")
    files = sorted(
        path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in catalogue
    )
    return _sha256(
        json.dumps([versions(), [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]])
    )


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _to_json(verdict: Verdict) -> dict[str, Any]:
    def written(c: Certificate) -> list[Any]:
        return [*serialization.to_rows(c.statement, Tuple(*c.given), Tuple(*c.facts)), c.witness, c.steps]

    return {**vars(verdict), "certificates": [written(certificate) for certificate in verdict.certificates]}


def _from_json(fields: dict[str, Any]) -> Verdict:
    def read(rows: Any, roots: list[int], witness: Values, steps: Any) -> Certificate:
        exprs = serialization.from_rows(rows)
        statement, given, facts = (exprs[root] for root in roots)
        return Certificate(statement, tuple(given), tuple(facts), witness, steps)

    certificates = tuple(read(*written) for written in fields["certificates"])
    tuples = {name: tuple(fields[name]) for name in ("scopes", "assumes")}
    return Verdict(**{**fields, **tuples, "certificates": certificates})
