"""What a Python file imports and where it makes claims, read from its syntax without executing it."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

_CLAIM_FUNCTIONS = ("claim", "erratum")
_IMPORT_FUNCTIONS = ("import_module", "__import__", "importorskip")
_FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass(frozen=True)
class SourceSummary:
    #: Dotted names, with leading dots if relative. `from a import b` gives "a.b".
    imports: tuple[str, ...]
    imports_lemmata: bool
    mentions_claim: bool
    #: Whether an importer may make claims through a function or an alias that this file defines.
    exports_claim: bool
    mentions_sys_path: bool = False
    #: The lines of each claim that is made only when the file is `__main__`.
    guarded_claim_lines: tuple[range, ...] = ()
    #: The lines of each claim that a function keeps or passes on, as in `lm.check(lm.claim(...))`.
    retained_claim_lines: tuple[range, ...] = ()


def summarize_source(path: Path) -> SourceSummary:
    return _summarize_bytes(path.read_bytes())


@lru_cache(maxsize=4096)
def _summarize_bytes(source: bytes) -> SourceSummary:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        # A derivation file with a syntax error has to fail, so its import lines still count.
        imports = tuple(
            re.findall(r"(?m)^\s*(?:from|import)\s+([\w.]+)", source.decode("utf-8-sig", "replace"))
        )
        mentions_claim = bool(re.search(rb"\b(claim|erratum)\b", source))
        return SourceSummary(imports, any(map(_is_lemmata, imports)), mentions_claim, exports_claim=False)

    nodes = list(ast.walk(tree))
    imports = tuple(dict.fromkeys(name for node in nodes for name in _get_imported_names(node)))
    aliases = [node for node in nodes if isinstance(node, ast.alias)]
    module_names = {"lm", "lemmata", *(alias.asname for alias in aliases if alias.name == "lemmata")}
    mentions = {node for node in nodes if _get_identifier(node) in _CLAIM_FUNCTIONS}
    is_renamed = any(alias.asname and alias.name in _CLAIM_FUNCTIONS for alias in aliases)
    calls = [
        node
        for node in nodes
        if isinstance(node, ast.Call)
        and node.func in mentions
        and (not isinstance(node.func, ast.Attribute) or _get_identifier(node.func.value) in module_names)
    ]
    in_functions = {inner for node in nodes if isinstance(node, _FUNCTION_NODES) for inner in ast.walk(node)}
    statements = {node.value for node in nodes if isinstance(node, ast.Expr)}
    assigned = {node.value for node in nodes if isinstance(node, ast.Assign)}
    guarded = _find_guarded_nodes(tree) & (statements | assigned)
    return SourceSummary(
        imports,
        imports_lemmata=any(map(_is_lemmata, imports))
        or any(isinstance(call.func, ast.Attribute) for call in calls),
        mentions_claim=bool(mentions) or is_renamed,
        exports_claim=is_renamed
        or bool(mentions - {call.func for call in calls if call not in in_functions}),
        mentions_sys_path=any(
            isinstance(node, ast.Attribute) and (_get_identifier(node.value), node.attr) == ("sys", "path")
            for node in nodes
        ),
        guarded_claim_lines=tuple(_get_lines(call) for call in calls if call in guarded),
        retained_claim_lines=tuple(
            _get_lines(call) for call in calls if call in in_functions and call not in statements
        ),
    )


def _get_imported_names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import():
            yield from (alias.name for alias in node.names)
        case ast.ImportFrom():
            prefix = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (prefix + alias.name for alias in node.names)
        case ast.Call(args=[ast.Constant(value=str(name)), *_]):
            if _get_identifier(node.func) in _IMPORT_FUNCTIONS:
                yield name


def _find_guarded_nodes(tree: ast.Module) -> set[ast.AST]:
    """The nodes under `if __name__ == "__main__"`, and in the functions that it reaches by name."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    guards = ("__name__ == '__main__'", "'__main__' == __name__")
    pending: list[ast.AST] = [
        statement
        for node in tree.body
        if isinstance(node, ast.If) and ast.unparse(node.test) in guards
        for statement in node.body
    ]
    guarded: set[ast.AST] = set()
    while pending:
        for node in ast.walk(pending.pop()):
            guarded.add(node)
            if isinstance(node, ast.Name) and node.id in functions:
                pending.append(functions.pop(node.id))
    return guarded


def _get_identifier(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _get_lines(node: ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _is_lemmata(module_name: str) -> bool:
    return module_name.partition(".")[0] == "lemmata"
