"""Writes the report's folder, and leaves alone whatever else is in it."""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from pathlib import Path

from lemmata.report import citation, html
from lemmata.report.results_format import Document, ReportError, Result, completed, readable, validate

#: Found in a file that an earlier report wrote, and that may therefore be replaced.
_OURS = re.compile(rb'Written by lemmata report|\A(?=.*"format":\s*\d)(?=.*"results":)', re.DOTALL)


def write(document: Document, out: str | Path) -> None:
    """Writes index.html, results.json, lemmata.tex, lemmata.bib and certificates/ into `out`."""
    # A copy, in which NaN and the infinities, which JSON lacks, are strings.
    document = json.loads(json.dumps(document), parse_constant=str)
    validate(document)
    out = Path(out)
    folder = out / "certificates"
    certificates: dict[str, str] = {}
    named = {name for result in document["results"] for name in _detach(result, certificates)}
    earlier = {path.name for path in folder.glob("*.json") if _is_untouched_certificate(path)}

    results = [completed(result) for result in document["results"]]
    files = {
        "index.html": html.render(document, results, at_hand=earlier | set(certificates)),
        "results.json": readable(document) + "\n",
        "lemmata.tex": citation.table(document, results),
        "lemmata.bib": citation.bibliography(document),
    }
    for path in (out / name for name in files):
        if path.exists() and (found := path.read_bytes()) and not _OURS.search(found):
            raise ReportError(f"{path} was not written by lemmata: move it, or choose another folder")

    folder.mkdir(parents=True, exist_ok=True)
    for place, texts in ((folder, certificates), (out, files)):
        for name, text in texts.items():
            (place / name).write_bytes(_encoded(text))
    for name in earlier - named:
        (folder / name).unlink()


def _detach(result: Result, texts: dict[str, str]) -> list[str]:
    """Moves a result's certificates into `texts`, and puts their file names in their place."""
    names = result.get("certificates") or []
    for index, certificate in enumerate(names):
        if not isinstance(certificate, str):
            stem = _slug(result["id"]) + (f"-{index + 1}" if len(names) > 1 else "")
            text = readable(certificate) + "\n"
            names[index] = _file_name(stem, _encoded(text))
            texts[names[index]] = text
    return names + (_detach(result["printed"], texts) if result.get("printed") else [])


def _slug(id: str) -> str:
    plain = unicodedata.normalize("NFKD", id).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:80].strip("-") or "result"


def _file_name(stem: str, content: bytes) -> str:
    """Ends in a digest of the rest and of the content, which tells our files from edits and copies."""
    digest = hashlib.sha256(_encoded(stem) + content.replace(b"\r\n", b"\n")).hexdigest()
    return f"{stem}-{digest[:10]}.json"


def _is_untouched_certificate(path: Path) -> bool:
    match = re.fullmatch(r"(.+)-[0-9a-f]{10}\.json", path.name)
    return match is not None and path.is_file() and path.name == _file_name(match[1], path.read_bytes())


def _encoded(text: str) -> bytes:
    # A file name that is not UTF-8 reaches us with lone surrogates.
    return text.encode("utf-8", "backslashreplace")
