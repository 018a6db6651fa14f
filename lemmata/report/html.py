"""index.html: one file that needs no network."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Set
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from lemmata.report import graph, plots
from lemmata.report.mathml import typeset
from lemmata.report.results_format import (
    MEANINGS,
    SCOPES,
    UNCHECKED,
    Document,
    Result,
    counted,
    fails,
    falls_short,
)


def render(document: Document, results: list[Result], at_hand: Set[str]) -> str:
    """The page. `at_hand` names the certificates that are in the folder, and so can be linked."""
    files, users = defaultdict(list), defaultdict(list)
    seen: Counter[str] = Counter()
    for result in results:
        seen[result["id"]] += 1
        repeat = f"@{seen[result['id']]}" if seen[result["id"]] > 1 else ""
        files[result["file"]].append(result | {"anchor": anchor(result["id"]) + repeat})
        for used in result["uses"]:
            users[used].append(result["id"])

    environment = Environment(
        loader=PackageLoader("lemmata.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        anchor=anchor, typeset=typeset, counted=counted, tally=_tally, value_latex=_value_latex, python=repr
    )
    environment.filters.update(layout=plots.layout, file_name=lambda file: PureWindowsPath(file).name)
    environment.tests.update(failing=fails, falling_short=falls_short, checks=_is_list_of_checks)
    environment.globals.update(
        MEANINGS=MEANINGS,
        SCOPES=SCOPES,
        UNCHECKED=UNCHECKED,
        PLOT=plots,
        BOX=graph.BOX,
        by_id={result["id"]: result for result in reversed(results)},
        users=dict(users),
        at_hand=at_hand,
    )
    return environment.get_template("index.html").render(
        seed=document.get("seed"),
        versions=document.get("versions") or {},
        results=results,
        files=files,
        pictures=graph.layout([(used, result["id"]) for result in results for used in result["uses"]]),
    )


def anchor(id: str) -> str:
    """Depends on the id alone. The page's own anchors hold an "@", which this never leaves as it is."""
    return quote(id, safe=":/", errors="backslashreplace")


def _tally(results: list[Result]) -> dict[str, int]:
    counts = Counter(result["status"] for result in results)
    return {status: counts[status] for status in MEANINGS if counts[status]}


def _is_list_of_checks(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, dict) and "label" in item and isinstance(item.get("status"), str) for item in value
    )


def _value_latex(value: Any) -> str:
    """A counterexample's integer, fraction or list of rows."""
    if isinstance(value, list):
        rows = (" & ".join(map(str, row if isinstance(row, list) else [row])) for row in value)
        return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"
    return re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", str(value))
