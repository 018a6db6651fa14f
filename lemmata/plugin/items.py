"""Files as pytest collectors, and claims as its items."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from lemmata.project import FOLDERS, Project
from lemmata.registry import Library, LibraryError

if TYPE_CHECKING:
    from lemmata.language.claims import Claim
    from lemmata.results import Result
    from lemmata.runner import Runner

#: The statuses of a manuscript's steps that are neither a pass nor a failure.
NOT_CHECKED = ("definition", "unread", "skipped")


class RunState:
    """What the collectors and items of one pytest process share."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        names = tuple(config.getini("lemmata_folders"))
        self.project = Project(config.rootpath, None if names == FOLDERS else names)
        roots = dict.fromkeys([config.rootpath, config.invocation_params.dir])
        self.claim_directories = [Path(os.path.normpath(root / name)) for root in roots for name in names]
        self.library = Library(self.claim_directories, config.rootpath)
        #: The files, resolved, and the claims that have been given items.
        self.collected_files: set[Path] = set()
        self.collected_claims: set[Claim] = set()
        #: The claims whose items are to run, after `-k` and the like.
        self.selected_claims: set[Claim] = set()

    @cached_property
    def runner(self) -> Runner:
        return self.create_runner(self.library)

    def create_runner(self, library: Library) -> Runner:
        from lemmata.cache import Store
        from lemmata.runner import Runner

        option = self.config.getoption
        store = (
            None
            if option("lemmata_no_cache")
            else Store(self.config.invocation_params.dir / ".lemmata_cache")
        )
        return Runner(library, option("lemmata_seed"), store)


RUN_STATE = pytest.StashKey[RunState]()


class ClaimFile(pytest.File):
    #: Executes or imports the file if that is still to do, and gives its claims.
    load_claims: Callable[[], Iterable[Claim]]

    def collect(self) -> Iterator[ClaimItem]:
        state = self.config.stash[RUN_STATE]
        state.collected_files.add(self.path.resolve())
        try:
            claims = self.load_claims()
        except LibraryError as error:
            raise self.CollectError(str(error)) from None
        for claim in claims:
            state.collected_claims.add(claim)
            yield ClaimItem.from_parent(
                self, name=claim.id, line=claim.line, run=lambda judge, c=claim: judge(c), claim=claim
            )


class ManuscriptFile(pytest.File):
    def collect(self) -> Iterator[ClaimItem]:
        from lemmata import manuscript

        collected_files = self.config.stash[RUN_STATE].collected_files
        collected_files.add(self.path.resolve())
        try:
            steps = manuscript.read(self.path)
        except manuscript.ManuscriptError as error:
            raise self.CollectError(str(error)) from None
        collected_files.update(Path(file).resolve() for file in {step.file for step in steps})
        for step in steps:
            yield ClaimItem.from_parent(self, name=step.id, line=step.line, run=step.run)


class ClaimItem(pytest.Item):
    """`run` takes the function that judges a claim, and gives the result."""

    def __init__(
        self,
        *,
        line: int,
        run: Callable[[Callable[[Claim], Result]], Result],
        claim: Claim | None = None,
        **more: Any,
    ) -> None:
        super().__init__(**more)
        self.line, self.run, self.claim = line, run, claim

    def runtest(self) -> None:
        state, option = self.config.stash[RUN_STATE], self.config.getoption
        runner = state.runner
        judged: list[Claim] = []

        def judge(claim: Claim) -> Result:
            judged.append(claim)
            return runner.result(claim)

        result = self.run(judge)
        record, passed, message = result.to_json(), result.passed, str(result)
        record["step"] = isinstance(self.parent, ManuscriptFile)
        record["details"] = result.details() if passed and option("lemmata_details") else []
        if option("lemmata_report"):
            from lemmata.kernel.certificates import dump

            certificates = result.verdict.certificates if passed else ()
            if passed and self.claim:
                certificates = runner.get_certificates(self.claim, state.selected_claims)
            record["certificates"] = list(map(dump, certificates))
        if option("lemmata_audit") and passed:
            from lemmata.audit import audit

            findings = audit(next(claim for claim in judged if runner.result(claim).passed), runner)
            record |= findings.to_json()
            passed, message = findings.sound, f"{result.file}:{result.line}: {result.id}: {findings}"
        self.user_properties.append(("lemmata", json.dumps(record)))
        status = result.verdict.status
        if status in NOT_CHECKED and not (status == "unread" and option("lemmata_strict")):
            raise pytest.skip.Exception(f"{status}: {result.verdict.reason}", _use_item_location=True)
        if not passed:
            pytest.fail(message.removeprefix(f"{self.config.invocation_params.dir}{os.sep}"), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        # Given the bare name, pytest would print its dots as "::".
        return self.path, self.line - 1, f"claim {self.name}"
