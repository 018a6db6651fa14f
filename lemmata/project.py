"""A user's project: its root, the two pytest settings that concern claims, and its files."""

from __future__ import annotations

import configparser
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

FOLDERS = ("identities", "theorems", "numeric")
#: pytest's configuration files in its order of precedence, each with its section.
_CONFIG_SECTIONS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    **{"pyproject.toml": "tool.pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"},
}
_ROOT_MARKERS = ("pyproject.toml", "setup.py", ".git")


class ProjectError(Exception):
    """A configuration or a path that cannot be used. The text names it."""


@dataclass(frozen=True)
class Project:
    root: Path
    #: The value of `lemmata_folders`, or None if it is not set.
    directory_names: tuple[str, ...] | None = None
    pythonpath: tuple[Path, ...] = ()

    @property
    def claim_directories(self) -> list[Path]:
        return [
            self.root / name for name in (FOLDERS if self.directory_names is None else self.directory_names)
        ]

    def validate_directories(self) -> None:
        for name in self.directory_names or ():
            if not (self.root / name).is_dir():
                raise ProjectError(f"lemmata_folders lists {name!r}, which is not a directory in {self.root}")


def load_project(start: Path, default_root: Path) -> Project:
    """The project that holds the directory `start`. Its configuration file is the one that pytest takes."""
    ancestors = (start, *start.parents)
    for path in (directory / name for directory in ancestors for name in _CONFIG_SECTIONS):
        if path.is_file() and (settings := _read_settings(path)) is not None:
            names = _split_setting(settings["lemmata_folders"]) if "lemmata_folders" in settings else None
            pythonpath = tuple(
                path.parent / entry for entry in _split_setting(settings.get("pythonpath", ""))
            )
            return Project(path.parent, names, pythonpath)
    roots = (directory for directory in ancestors for name in _ROOT_MARKERS if (directory / name).exists())
    return Project(next(roots, default_root))


def _read_settings(path: Path) -> Mapping[str, str | list[str]] | None:
    section = _CONFIG_SECTIONS[path.name]
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".toml":
            table = tomllib.loads(text)
            for key in section.split("."):
                table = table.get(key, {})
            settings = table.get("ini_options", table or None)
        else:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            settings = parser[section] if section in parser else None
    except (ValueError, configparser.Error) as error:
        raise ProjectError(f"cannot read lemmata_folders from {path}: {error}") from None
    # A file that is named for pytest is its configuration even when empty.
    return {} if settings is None and "pytest" in path.name else settings


def _split_setting(value: str | list[str]) -> tuple[str, ...]:
    return tuple(shlex.split(value) if isinstance(value, str) else value)


def walk_files(directory: Path, is_ignored: Callable[[Path], bool] = lambda path: False) -> Iterator[Path]:
    """Every file under `directory`, in sorted order, that is neither hidden nor installed by a tool."""
    pending, visited = [directory], set()
    while pending:
        path = pending.pop()
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in visited:
            visited.add(path.resolve())
            children = sorted(path.iterdir(), reverse=True)
            pending += [child for child in children if not _is_tool_output(child) and not is_ignored(child)]


def _is_tool_output(path: Path) -> bool:
    if path.name.startswith(".") or path.name in ("__pycache__", "node_modules", "site-packages"):
        return True
    if path.parent.name == "build" and re.fullmatch(r"lib|lib\..+|bdist\..+", path.name):
        # setuptools copies a package there, and with it every id.
        return any((path.parent.parent / name).is_file() for name in ("pyproject.toml", "setup.py"))
    return (path / "pyvenv.cfg").is_file() or (path / "conda-meta").is_dir()
