"""Gathers the results of a run, from every worker, for the terminal, the JSON file and the report."""

from __future__ import annotations

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from lemmata.language.verdicts import Verdict, format_condition
from lemmata.plugin.items import NOT_CHECKED
from lemmata.registry import catalogue
from lemmata.results import Result

FORMAT = 1
_ORDER = ("proved", "computed", "simulated", "refuted", "undecided")


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.only = config, config.getoption("lemmata_only")
        self.records: dict[str, dict[str, Any]] = {}
        self.collected: list[str] = []
        self.others = 0

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.collected = self.collected or [item.nodeid for item in session.items]

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.collected = list(ids)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        if report.when != "call" or (record := _record(report)) is None:
            return None
        return (
            (report.outcome, "", "")
            if self.only
            else (report.outcome, _LETTERS[report.outcome], _word(report, record))
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        record = _record(report)
        if record is None and report.failed and self.only:
            record = _lost(report)
        if record is None:
            self.others += report.when == "call"
        elif report.nodeid not in self.records:
            self.records[report.nodeid] = record
            if self.only:
                done, total = len(self.records), str(len(self.collected))
                self._write(f"[{done:{len(total)}}/{total}] {_line(report, record)}")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and self.only:
            self.records[report.nodeid] = _lost(report) | {"status": "error"}

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.records and not self._checked() and not self.others and session.exitstatus == 0:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
        file, out = self.config.getoption("lemmata_json"), self.config.getoption("lemmata_report")
        if session.exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.USAGE_ERROR) or not (
            file or out
        ):
            return
        document = self._document()
        if out:
            from lemmata import report

            try:
                report.write(_with_figures(document), out)
            except report.ReportError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
        if file:
            for record in document["results"]:
                record.pop("certificates", None)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")

    def pytest_unconfigure(self) -> None:
        """Runs after pytest's own summary, so that the coverage is the last line."""
        records = list(self.records.values())
        if not records:
            if self.only:
                self._write("lemmata: no claims were found, so nothing was checked")
            return
        counts = Counter(record["status"] for record in records)
        line = f"{len(self._checked())} checked"
        if found := [f"{counts[status]} {status}" for status in _ORDER if counts[status]]:
            line += f" ({', '.join(found)})"
        if errors := counts["error"]:
            line += f", {errors} error{'s' * (errors > 1)}"
        if errata := sum(bool(record.get("printed")) and record["passed"] for record in records):
            line += f", {errata} {'erratum' if errata == 1 else 'errata'} confirmed"
        if short := sum(r["status"] in _ORDER[:3] and not r["passed"] for r in records):
            line += f", {short} not as claimed"
        if any(record.get("step") for record in records):
            line += (
                f", {counts['definition']} defined, {counts['unread']} unread, {counts['skipped']} skipped"
            )
        if audited := [record for record in records if "killed" in record]:
            killed = sum(record["killed"] for record in audited)
            equivalent, survived = (sum(len(r[key]) for r in audited) for key in ("equivalent", "survivors"))
            line += f"; mutants: {killed} killed, {equivalent} equivalent, {survived} survived"
        self._write(f"lemmata: {line}")

    def _checked(self) -> list[dict[str, Any]]:
        return [record for record in self.records.values() if record["status"] not in (*NOT_CHECKED, "error")]

    def _write(self, line: str) -> None:
        if terminal := self.config.pluginmanager.get_plugin("terminalreporter"):
            terminal.write_line(line)

    def _document(self) -> dict[str, Any]:
        from lemmata.cache import versions

        position = {nodeid: k for k, nodeid in enumerate(self.collected)}
        records = [
            self.records[nodeid] for nodeid in sorted(self.records, key=lambda id: position.get(id, -1))
        ]
        seed = self.config.getoption("lemmata_seed")
        return {
            "format": FORMAT,
            "seed": seed,
            "versions": versions(),
            "results": list(map(self._tidied, records)),
        }

    def _tidied(self, record: dict[str, Any]) -> dict[str, Any]:
        """Without the plugin's own keys, and with a path that means something on another machine."""
        path = Path(record["file"])
        for root in (catalogue()[0].parent, self.config.invocation_params.dir, self.config.rootpath):
            path = path.relative_to(root) if path.is_relative_to(root) else path
        printed = record["printed"] and self._tidied(record["printed"])
        return {key: value for key, value in record.items() if key not in ("step", "details")} | {
            "file": path.as_posix(),
            "printed": printed,
        }


_LETTERS = {"passed": ".", "failed": "F", "skipped": "s"}


def _record(report: Any) -> dict[str, Any] | None:
    found = dict(getattr(report, "user_properties", ())).get("lemmata")
    return None if found is None else json.loads(found)


def _lost(report: Any) -> dict[str, Any]:
    """The record for a claim whose worker died, or for a file that could not be read."""
    file, _, id = report.nodeid.partition("::")
    reason = (report.longreprtext or str(report.longrepr)).strip()
    return Result(id or file, file, 0, Verdict("undecided", reason), False).to_json()


def _word(report: Any, record: dict[str, Any]) -> str:
    """pytest's own word, and then ours."""
    verdict = ", ".join([record["status"], *record["scopes"]])
    return f"{report.outcome.upper()} ({verdict})" if report.passed else report.outcome.upper()


def _line(report: Any, record: dict[str, Any]) -> str:
    scopes = [", ".join(record["scopes"])] if record["scopes"] else []
    remarks = scopes + ["erratum"] * bool(record["printed"]) + ["FAILED"] * report.failed
    remarks += [f"assumes {', '.join(map(format_condition, record['assumes']))}"] if record["assumes"] else []
    remarks += [record["reason"]] if record["status"] == "unread" else []
    if "killed" in record:
        remarks = [*scopes, f"{record['killed']} killed", f"{len(record['survivors'])} survived"]
    lines = [f"{record['status']:10} {record['id']}" + (f"  ({'; '.join(remarks)})" if remarks else "")]
    lines += [f"    {line}" for line in record.get("details", ())]
    for key, word in (("survivors", "survives"), ("equivalent", "equivalent"), ("unneeded", "not needed")):
        lines += [f"    {word}: {finding}" for finding in record.get(key, ())]
    return os.linesep.join(lines)


def _with_figures(document: dict[str, Any]) -> dict[str, Any]:
    for record in document["results"]:
        if record["id"] == "wong2004:fig-1":
            from lemmata.models.weights import figure_1

            record["evidence"]["plots"] = figure_1(document["seed"])
    return document
