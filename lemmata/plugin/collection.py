"""Gives every claim an item, wherever it is made.

pytest collects the files that are named, and its own test modules. The claim directories are searched here,
since `testpaths` and `norecursedirs` are about tests. Last come the claims that any of these imported.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from lemmata.discovery import MANUSCRIPT_SUFFIXES, ClaimFinder, is_manuscript
from lemmata.language.claim_collector import uncollected_claims
from lemmata.plugin.items import ClaimFile, ClaimItem, ManuscriptFile, RunState
from lemmata.registry import LibraryError
from lemmata.source_analysis import summarize_source

if TYPE_CHECKING:
    from lemmata.language.claims import Claim

_TEST_DEFINITION = re.compile(rb"(?m)^\s*((async\s+)?def test|class Test|class .*TestCase)")


class ClaimCollection:
    def __init__(self, state: RunState) -> None:
        self.state, self.config, self.library = state, state.config, state.library
        self.finder = ClaimFinder(state.project)
        #: The files that pytest imports itself, into the `sys.modules` that they all share.
        self.imported_files: list[Path] = []
        #: The index in `uncollected_claims` from which claims were made by running tests.
        self.runtime_index = 0

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        others = yield
        is_named = parent.session.isinitpath(file_path)
        if is_named and (file_path.suffix.lower() == ".tex" or is_manuscript(file_path)):
            return [self._create_collector(parent, file_path), *others]
        # The subclasses of Module, such as the collector of doctests, are left as they are.
        module = next((each for each in others if type(each) is pytest.Module), None)
        if not isinstance(module, pytest.Module):
            return others
        is_test_module = any(map(file_path.match, self.config.getini("python_files")))
        if is_named and not is_test_module and self.finder.imports_lemmata(file_path):
            # pytest imports any file that is named, which would execute this one twice.
            if not _TEST_DEFINITION.search(file_path.read_bytes()):
                others.remove(module)
            return [self._create_collector(parent, file_path), *others]
        if is_named or b"lemmata" in file_path.read_bytes():
            return [*others, self._create_collector(parent, file_path, partial(self._import_claims, module))]
        return others

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self.imported_files.append(collector.path)
        if type(collector) is pytest.Module:
            self.state.collected_files.add(collector.path.resolve())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        """Adds its items before any other plugin selects among them."""
        for collector in self._generate_collectors(session):
            items.extend(session.genitems(collector))
        return (yield)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.runtime_index = len(uncollected_claims)
        claims = (item.claim for item in session.items if isinstance(item, ClaimItem))
        self.state.selected_claims = {claim for claim in claims if claim}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        yield
        self._check_runtime_claims()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        yield
        self._check_runtime_claims()

    def _generate_collectors(self, session: pytest.Session) -> Iterator[pytest.Collector]:
        """Each is collected before the next is made, and may import claims that a later one takes."""
        named_files = (
            self.config.invocation_params.dir / file for file in self.config.getoption("lemmata_file")
        )
        for path in (*named_files, *self._search_directories(session)):
            if path.resolve() not in self.state.collected_files:
                yield self._create_collector(session, path)

        plugin_files = (
            str(getattr(plugin, "__file__", "")) for plugin in self.config.pluginmanager.get_plugins()
        )
        conftests = sorted(Path(file) for file in plugin_files if file.endswith("conftest.py"))
        for path in dict.fromkeys([*conftests, *self.imported_files]):
            if shadowed := self.finder.find_shadowed_import(path):
                yield self._create_collector(session, path, partial(_reject_import, path, *shadowed))

        if self.config.args and all("::" in argument for argument in self.config.args):
            return  # Single items were asked for.
        remaining: dict[Path, list[Claim]] = defaultdict(list)
        for claim in (*self.library.get_claims(), *uncollected_claims):
            if claim not in self.state.collected_claims:
                remaining[Path(claim.file).resolve()].append(claim)
        for path, claims in remaining.items():
            yield self._create_collector(session, path, partial(self._register_claims, claims, path))

    def _search_directories(self, session: pytest.Session) -> Iterator[Path]:
        config, claim_directories = self.config, self.state.claim_directories
        start = config.invocation_params.dir
        arguments = [Path(os.path.normpath(start / argument)) for argument in config.args]
        directories: list[Path] = []
        if config.args_source != config.ArgsSource.ARGS and arguments:
            arguments.append(start)
            directories += claim_directories if start == config.rootpath else []
        names = {directory.name for directory in claim_directories}
        for argument in filter(os.path.isdir, arguments):
            is_claim_directory = argument.name in names or any(
                map(argument.is_relative_to, claim_directories)
            )
            inner = [directory for directory in claim_directories if directory.is_relative_to(argument)]
            directories += [argument] if is_claim_directory else inner
        for directory in dict.fromkeys(directories):
            yield from self.finder.find_files(directory, partial(self._is_ignored, session))

    def _is_ignored(self, session: pytest.Session, path: Path) -> bool:
        if any(
            path.is_relative_to(os.path.abspath(entry)) for entry in self.config.getoption("ignore") or ()
        ):
            return True
        # pytest skips these two by default, and a paper's files are often written into them.
        return path.name not in ("build", "dist") and bool(
            session.gethookproxy(path.parent).pytest_ignore_collect(collection_path=path, config=self.config)
        )

    def _create_collector(
        self, parent: pytest.Collector, path: Path, load_claims: Callable[[], Iterable[Claim]] | None = None
    ) -> pytest.File:
        # pytest gives the same node id to files outside its root that have the same name.
        nodeid = None if path.is_relative_to(self.config.rootpath) else path.as_posix()
        if load_claims is None and path.suffix.lower() in MANUSCRIPT_SUFFIXES:
            return ManuscriptFile.from_parent(parent, path=path, nodeid=nodeid)
        collector = ClaimFile.from_parent(parent, path=path, nodeid=nodeid)
        collector.load_claims = load_claims or partial(self.library.load, path)
        return collector

    def _import_claims(self, module: pytest.Module) -> list[Claim]:
        """The claims of a test module, which pytest imports once, now or earlier."""
        # The module's own collector has reported these.
        with suppress(pytest.skip.Exception, module.CollectError):
            module.obj  # noqa: B018
        path = module.path.resolve()
        files = {
            file for file in {claim.file for claim in uncollected_claims} if Path(file).resolve() == path
        }
        return self.library.add([claim for claim in uncollected_claims if claim.file in files], path)

    def _register_claims(self, claims: list[Claim], path: Path) -> list[Claim]:
        return [claim for claim in self.library.add(claims, path) if claim not in self.state.collected_claims]

    def _check_runtime_claims(self) -> None:
        """A claim made while a test runs is too late for an item, so it is an assertion of that test."""
        claims = uncollected_claims[self.runtime_index :]
        del uncollected_claims[self.runtime_index :]
        if not (asserted := [claim for claim in claims if not _is_retained(claim)]):
            return
        # Ids repeat from one run of a parametrised test to the next, so none is registered for good.
        runner = self.state.create_runner(self.library.extend(claims))
        if failures := [str(result) for result in map(runner.result, asserted) if not result.passed]:
            pytest.fail("\n".join(failures), pytrace=False)


def _is_retained(claim: Claim) -> bool:
    path = Path(claim.file)
    return path.is_file() and any(
        claim.line in lines for lines in summarize_source(path).retained_claim_lines
    )


def _reject_import(importer: Path, expected: Path, actual: str) -> list[Claim]:
    raise LibraryError(
        f"{importer} needs {expected}, but pytest had already imported {actual} under that name: "
        "rename one of them, or check the claims with `lemmata check`"
    )
