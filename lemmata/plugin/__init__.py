"""The pytest plugin: its options and its parts. SymPy is imported only once a claim is made."""

from __future__ import annotations

import gc
from pathlib import Path

import pytest

from lemmata.plugin.collection import ClaimCollection
from lemmata.plugin.items import RUN_STATE, RunState
from lemmata.plugin.summary import Summary
from lemmata.project import FOLDERS, ProjectError


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lemmata", "checking claims")
    group.addoption("--lemmata-json", metavar="FILE", type=Path, help="write the results to this file")
    group.addoption("--lemmata-report", metavar="DIR", type=Path, help="write a report into this folder")
    group.addoption("--lemmata-seed", metavar="N", type=int, default=0, help="explore other generated points")
    group.addoption(
        "--lemmata-no-cache", action="store_true", help="neither read nor write remembered verdicts"
    )
    group.addoption("--lemmata-strict", action="store_true", help="fail a step that could not be read")
    group.addoption("--lemmata-audit", action="store_true", help="check each claim's mutants too")
    group.addoption("--lemmata-only", action="store_true", help="run claims alone, and print a line for each")
    group.addoption("--lemmata-details", action="store_true", help="add to each such line what was shown")
    group.addoption(
        "--lemmata-file",
        metavar="FILE",
        action="append",
        default=[],
        help="check this file, whatever its name",
    )
    parser.addini("lemmata_folders", "folders that hold derivation files", type="args", default=list(FOLDERS))


def pytest_configure(config: pytest.Config) -> None:
    state = config.stash[RUN_STATE] = RunState(config)
    config.pluginmanager.register(ClaimCollection(state))
    if config.getoption("lemmata_only"):
        # The files come from --lemmata-file, since pytest reads "[" and "::" in an argument as a selection.
        config.args = []
        # Expressions live long, and looking among them for cycles costs much and finds little.
        gc.set_threshold(100_000)
    elif config.args_source != config.ArgsSource.ARGS and config.invocation_params.dir == config.rootpath:
        try:
            state.project.validate_directories()
        except ProjectError as error:
            raise pytest.UsageError(str(error)) from None
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Summary(config))
