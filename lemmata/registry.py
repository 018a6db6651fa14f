"""Runs derivation files, and knows each claim by its id."""

from __future__ import annotations

import copy
import re
import runpy
import traceback
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lemmata.discovery import ClaimFinder
from lemmata.import_scope import ImportScope, find_package_root
from lemmata.language.claim_collector import collect_claims
from lemmata.project import FOLDERS, Project
from lemmata.source_analysis import summarize_source

if TYPE_CHECKING:
    from lemmata.language.claims import Claim

PACKAGE = Path(__file__).resolve().parent


class LibraryError(Exception):
    """A file that cannot be run, or ids that do not fit together. The text names the file and line."""


def catalogue() -> list[Path]:
    """The folders that ship with the package: inside it once installed, and beside it in a checkout."""
    root = PACKAGE if (PACKAGE / FOLDERS[0]).is_dir() else PACKAGE.parent
    return [root / folder for folder in FOLDERS]


class Library:
    def __init__(self, folders: Iterable[Path] = (), root: Path | None = None) -> None:
        #: Where to look for a used claim whose file was not asked for.
        self.folders = [*folders, *catalogue()]
        #: The project's root, whose modules every file may import.
        self.root = root or Path.cwd()
        self._claims: dict[str, Claim] = {}
        self._files: dict[Path, list[Claim]] = {}
        #: By the file and the id of each claim, the imports that it was made with.
        self._import_scopes: dict[tuple[str, str], ImportScope] = {}

    def load(self, path: Path) -> list[Claim]:
        """Runs a file, once, and gives the claims that it makes."""
        path = path.resolve()
        if path not in self._files:
            package_root = find_package_root(path)
            scope = ImportScope([path.parent, package_root, self.root])
            module_name = ".".join([*path.parent.relative_to(package_root).parts, f"{path.stem}_claims"])
            with scope.enter(), collect_claims() as made:
                try:
                    runpy.run_path(str(path), run_name=module_name)
                except KeyboardInterrupt:
                    raise
                except BaseException as error:  # Also an exit or a skip, which would drop claims.
                    raise LibraryError(located(error, path)) from None
            for claim in made:
                self._import_scopes.setdefault((claim.file, claim.id), scope)
            claims = self.add(made, path)
            _require_unguarded(claims, path)
            self._files[path] = claims
        return self._files[path]

    def add(self, made: Iterable[Claim], path: Path) -> list[Claim]:
        """Registers claims, and gives those of this file. The rest come from files that it imported."""
        own: dict[str, Claim] = {}
        for claim in made:
            known = self._claims.setdefault(claim.id, claim)
            # A file that is both run and imported makes each of its claims again.
            if known is not claim and _get_fingerprint(known) != _get_fingerprint(claim):
                raise LibraryError(
                    f"{claim.file}:{claim.line}: duplicate id {claim.id!r}, "
                    f"first used at {known.file}:{known.line}"
                )
            if Path(claim.file).resolve() == path:
                own[claim.id] = known
        return list(own.values())

    def extend(self, claims: Iterable[Claim]) -> Library:
        """A copy in which `claims` replace any others with their ids."""
        extended = copy.copy(self)
        extended._claims = self._claims | {claim.id: claim for claim in claims}
        extended._files = dict(self._files)
        return extended

    def get_claims(self) -> list[Claim]:
        return list(self._claims.values())

    def find(self, id: str) -> Claim | None:
        if id not in self._claims:
            # An id may be put together at run time, so a file that holds its last part will do.
            mention = re.split(r"[:/]", id.partition("/")[0])[-1].encode()
            for path in self._derivation_files:
                if id not in self._claims and mention in path.read_bytes():
                    self.load(path)
        return self._claims.get(id)

    def enter_import_scope(self, claim: Claim) -> AbstractContextManager[None]:
        """For checking the claim, whose `compute=` may import a neighbour of its file only then."""
        scope = self._import_scopes.get((claim.file, claim.id))
        return scope.enter() if scope else nullcontext()

    @cached_property
    def _derivation_files(self) -> list[Path]:
        finder = ClaimFinder(Project(self.root))
        return [path for folder in self.folders for path in finder.find_files(folder) if path.suffix == ".py"]


def _require_unguarded(claims: list[Claim], path: Path) -> None:
    for lines in summarize_source(path).guarded_claim_lines:
        if not any(claim.line in lines for claim in claims):
            raise LibraryError(
                f'{path}:{lines[0]}: a claim that is made only if __name__ == "__main__" is never checked'
            )


def _get_fingerprint(claim: Claim) -> list[object]:
    """Equal for the claims that one line makes, with one content, in two executions of its file."""
    from lemmata.language.serialization import to_rows

    values = [expr for case in claim.cases.values() for pair in case.items() for expr in pair]
    rows, roots = to_rows(claim.statement, *claim.given, *values)
    # A procedure's name starts with its module's, which depends on how the file was executed.
    rows = [[str(row[1]).rpartition(".")[2]] if row[0] == "Procedure" else row for row in rows]
    options = (claim.uses, list(claim.cases), claim.require, claim.scopes)
    printed = claim.printed and _get_fingerprint(claim.printed)
    return [Path(claim.file).resolve(), claim.line, rows, roots, options, printed]


def located(error: BaseException, path: Path) -> str:
    """An error as a compiler would give it: the user's file, line and text, and none of our traceback."""
    if isinstance(error, SyntaxError):
        return f"{error.filename or path}:{error.lineno or 1}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [
        f
        for f in frames
        if Path(f.filename).parent.is_relative_to(path.parent) and "site-packages" not in f.filename
    ]
    theirs = [f for f in theirs if not Path(f.filename).is_relative_to(PACKAGE)] or [
        f for f in frames if f.filename == str(path)
    ]
    place = f"{theirs[-1].filename}:{theirs[-1].lineno}" if theirs else str(path)
    return f"{place}: {type(error).__name__}: {error}" + (f"\n    {theirs[-1].line}" if theirs else "")
