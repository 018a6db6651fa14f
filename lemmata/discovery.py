"""Decides which of a project's files hold claims, without executing any."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from lemmata.import_scope import RESERVED_MODULES, find_package_root, get_module_file, is_installed
from lemmata.project import Project, walk_files
from lemmata.source_analysis import summarize_source

MANUSCRIPT_SUFFIXES = (".tex", ".md", ".qmd", ".rmd")
_DIRECTIVE = re.compile(rb"(?i)(%|<!--)\s*lemmata\b")
_TEX_INPUT = re.compile(
    r"\\(?:(?:input|include|subfile|usepackage)|(?:sub)?(?:import|inputfrom|includefrom)\*?\s*\{([^{}]*)\})"
    r"\s*\{([^{}]+)\}"
)


class ClaimFinder:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._imports: dict[Path, list[Path]] = {}
        self._claim_status: dict[Path, bool] = {}

    def find_files(
        self, directory: Path, is_ignored: Callable[[Path], bool] = lambda path: False
    ) -> list[Path]:
        """The derivation files and manuscripts in a directory that is known to hold claims."""
        return self._select_files(walk_files(directory, is_ignored), is_claim_directory=True)

    def find_project_files(self) -> list[Path]:
        """Those of the claim directories, and any others that visibly make claims."""
        files = [file for directory in self.project.claim_directories for file in self.find_files(directory)]
        others = walk_files(self.project.root)
        if self.project.directory_names is not None:
            others = filter(_is_test_file, others)
        return list(dict.fromkeys([*files, *self._select_files(others, is_claim_directory=False)]))

    def imports_lemmata(self, path: Path) -> bool:
        """Directly, or through the user's own modules."""
        return any(summarize_source(file).imports_lemmata for file in self._walk_imports(path))

    def find_shadowed_import(self, path: Path) -> tuple[Path, str] | None:
        """For a file that pytest imported: a neighbour that it needs, and the file that it got instead."""
        root = find_package_root(path)
        shadowed = {
            entry: file
            for entry in root.iterdir()
            if (name := entry.name.removesuffix(".py")) in sys.modules
            and name not in (*RESERVED_MODULES, "conftest")
            and (file := get_module_file(name))
            and not is_installed(file)
            and not Path(file).resolve().is_relative_to(entry.resolve())
        }
        if shadowed and self.imports_lemmata(path):
            for module in list(self._walk_imports(path))[1:]:
                for entry in filter(module.is_relative_to, shadowed):
                    return entry, shadowed[entry]
        return None

    def _select_files(self, files: Iterable[Path], is_claim_directory: bool) -> list[Path]:
        selected: list[Path] = []
        for path in files:
            if path.suffix != ".py":
                selected += [path] if is_manuscript(path) else []
            elif is_claim_directory and not _is_test_file(path):
                selected += [path] if self.imports_lemmata(path) else []
            else:
                # A script or a test that only imports claims is not executed; the file that makes them is.
                selected += filter(self._makes_claims, self._walk_imports(path))
        # A document comes before its fragments, which are then checked as part of it.
        return sorted(
            dict.fromkeys(selected), key=lambda path: path.suffix == ".tex" and not _is_document(path)
        )

    def _makes_claims(self, path: Path) -> bool:
        if path not in self._claim_status:
            sources = list(map(summarize_source, self._walk_imports(path)))
            self._claim_status[path] = any(source.imports_lemmata for source in sources) and (
                sources[0].mentions_claim or any(source.exports_claim for source in sources)
            )
        return self._claim_status[path]

    def _walk_imports(self, path: Path) -> Iterator[Path]:
        """The file, and then each module of the user's own that it imports, directly or not."""
        pending, visited = [path], {path}
        while pending:
            yield (current := pending.pop())
            if current not in self._imports:
                names = summarize_source(current).imports
                self._imports[current] = [
                    file for name in names for file in self._resolve_import(name, current)
                ]
            pending += [file for file in dict.fromkeys(self._imports[current]) if file not in visited]
            visited.update(self._imports[current])

    def _resolve_import(self, name: str, importer: Path) -> list[Path]:
        parts = name.lstrip(".").split(".")
        if level := len(name) - len(name.lstrip(".")):
            package = importer.parents[min(level, len(importer.parents)) - 1]
            return [*filter(Path.is_file, [package / "__init__.py"]), *_find_module_files(package, parts)]
        if parts[0] in RESERVED_MODULES or not parts[0].isidentifier():
            return []
        project = self.project
        for directory in (importer.parent, find_package_root(importer), project.root, *project.pythonpath):
            if files := _find_module_files(directory, parts):
                return files
        # The user's own package may be an editable install, or on PYTHONPATH.
        if parts[0] in sys.modules:
            origin = get_module_file(parts[0])
        else:
            origin = spec.origin if (spec := find_spec(parts[0])) else None
        if origin:
            directory = Path(origin).parent.parent if Path(origin).stem == "__init__" else Path(origin).parent
            return [] if is_installed(origin) else _find_module_files(directory, parts)
        # The importer extends `sys.path` as it runs, so any module with this name may be the one.
        directories = self._module_directories if summarize_source(importer).mentions_sys_path else ()
        return [file for directory in directories for file in _find_module_files(directory, parts)]

    @cached_property
    def _module_directories(self) -> list[Path]:
        files = (file for file in walk_files(self.project.root) if file.suffix == ".py")
        return list(
            dict.fromkeys(parent for file in files for parent in (file.parent, find_package_root(file)))
        )


def is_manuscript(path: Path) -> bool:
    """Whether the file has a `lemmata` comment, or is a LaTeX document with one in a file that it inputs."""
    if path.suffix.lower() not in MANUSCRIPT_SUFFIXES:
        return False
    if not _is_document(path):
        return bool(_DIRECTIVE.search(path.read_bytes()))
    pending, visited = [path], set()
    while pending:
        if (file := pending.pop().resolve()) in visited or not file.is_file():
            continue
        visited.add(file)
        if _DIRECTIVE.search(source := file.read_bytes()):
            return True
        for directory, name in _TEX_INPUT.findall(re.sub(r"(?<!\\)%.*", "", source.decode(errors="replace"))):
            bases = (path.parent / directory, file.parent / directory)
            pending += [base / (name.strip() + suffix) for base in bases for suffix in ("", ".tex", ".sty")]
    return False


def _is_document(path: Path) -> bool:
    return path.suffix.lower() == ".tex" and rb"\documentclass" in path.read_bytes()


def _is_test_file(path: Path) -> bool:
    return bool(re.fullmatch(r"(test_.*|.*_test|conftest)\.py", path.name))


def _find_module_files(directory: Path, parts: list[str]) -> list[Path]:
    """The files that importing the dotted name `parts` from `directory` executes."""
    prefixes = (directory.joinpath(*parts[:length]) for length in range(1, len(parts) + 1))
    files = (file for prefix in prefixes for file in (prefix / "__init__.py", Path(f"{prefix}.py")))
    return list(filter(Path.is_file, files))
