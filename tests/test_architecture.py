import ast
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import lemmata

PACKAGE = Path(lemmata.__file__).parent
# From the top down, as in docs/architecture.md. A package imports only itself and the layers below it.
LAYERS = [
    "__main__",
    "cli",
    "plugin",
    "models",
    "report audit manuscript",
    "runner",
    "api strategies",
    "cache registry results mutation",
    "discovery",
    "project import_scope source_analysis",
    "checkers",
    "prover moments",
    "conditioning quadrature",
    "kernel",
    "generation analysis",
    "distributions",
    "evaluation",
    "language",
    "__init__",
]
LEVEL = {package: level for level, layer in enumerate(LAYERS) for package in layer.split()}
SOURCES = {
    path: path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in sorted(PACKAGE.rglob("*.py"))
}
SOURCES = {
    path: package for path, package in SOURCES.items() if package not in ("identities", "numeric", "theorems")
}


def list_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "lemmata" and name[1:2] and name[1] in LEVEL)


def test_imports_run_one_way():
    upward = [
        (str(path.relative_to(PACKAGE)), other)
        for path, package in SOURCES.items()
        for other in list_imported_packages(path)
        if other != package and LEVEL[other] <= LEVEL[package]
    ]
    assert upward == []


def test_only_the_kernel_says_proved():
    packages = {
        package
        for path, package in SOURCES.items()
        if 'Verdict("proved"' in "".join(path.read_text("utf-8").split())
    }
    assert packages == {"kernel"}


def test_the_kernel_needs_neither_the_search_nor_the_generator():
    imported = {
        other
        for path, package in SOURCES.items()
        if package == "kernel"
        for other in list_imported_packages(path)
    }
    assert imported <= {"kernel", "distributions", "evaluation", "language"}


def test_the_wheel_carries_every_package():
    settings = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
    packages = {".".join(path.parent.relative_to(PACKAGE.parent).parts) for path in SOURCES}
    assert packages <= set(settings["tool"]["setuptools"]["packages"])


def list_imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            submodule = f"{node.module}.{alias.name}"
            yield submodule if submodule in MODULES else node.module


MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCES
}


def test_no_import_is_part_of_a_cycle():
    graph = {name: set(list_imported_modules(path)) & MODULES.keys() for name, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)
