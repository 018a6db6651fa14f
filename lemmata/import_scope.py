"""Gives each derivation file the imports that it would have as a script in a process of its own."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

#: The checkers import these lazily, so a user's `numbers.py` or `hypothesis.py` must not replace them.
RESERVED_MODULES = sys.stdlib_module_names | {
    *("__main__", "lemmata", "pytest", "_pytest", "pluggy"),
    *("flint", "gmpy2", "hypothesis", "mpmath", "numpy", "scipy", "sympy"),
}


class ImportScope:
    """A `sys.path` that starts with `directories`, and a private copy of each module of the user's own."""

    def __init__(self, directories: Sequence[Path]) -> None:
        entries = list(dict.fromkeys(map(str, directories)))
        self._outer_path, self._path = list(sys.path), [*entries, *sys.path]
        self._local_names = {module.name for module in pkgutil.iter_modules(entries)}
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def enter(self) -> Iterator[None]:
        outer_path, outer_modules = list(sys.path), self._pop_local_modules()
        sys.path[:] = self._path
        sys.modules.update(self._modules)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._path, self._modules = list(sys.path), self._pop_local_modules()
            sys.path[:] = outer_path
            sys.modules.update(outer_modules)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, self._outer_path) if name in RESERVED_MODULES else None

    def _pop_local_modules(self) -> dict[str, ModuleType]:
        packages = {name: name.partition(".")[0] for name in list(sys.modules)}
        packages = {name: package for name, package in packages.items() if package not in RESERVED_MODULES}
        files = [(package, file) for name, package in packages.items() if (file := get_module_file(name))]
        # A package with an extension module cannot be imported twice in one process.
        shared = {package for package, file in files if is_installed(file) or not file.endswith(".py")}
        local = {package for package, _ in files} - shared | self._local_names
        return {name: sys.modules.pop(name) for name, package in packages.items() if package in local}


def get_module_file(name: str) -> str | None:
    # Through `__dict__`, since a module's `__getattr__` may run code.
    return getattr(sys.modules.get(name), "__dict__", {}).get("__file__")


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file


def find_package_root(path: Path) -> Path:
    """The directory from which the file is importable by its full dotted name."""
    return next(
        parent
        for parent in path.parents
        if not (parent.name.isidentifier() and (parent / "__init__.py").is_file())
    )
