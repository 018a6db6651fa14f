"""The `lemmata` command. Checking is pytest's job, through the plugin; this only words the call."""

from __future__ import annotations

import argparse
import io
import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lemmata import __version__
from lemmata.discovery import MANUSCRIPT_SUFFIXES, ClaimFinder
from lemmata.project import Project, ProjectError, load_project
from lemmata.registry import catalogue

if TYPE_CHECKING:
    from sympy import Basic

HOLDS, FAILS, WRONG_CALL, INTERRUPTED = 0, 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _parser()
    call = parser.parse_args(argv, argparse.Namespace(argv=sys.argv[1:] if argv is None else argv))
    if missing := [path for path in call.paths if not path.exists()]:
        parser.error(f"no such file or folder: {missing[0]}")
    try:
        return int(call.run(call))
    except KeyboardInterrupt:
        return INTERRUPTED
    except (OSError, ProjectError) as error:
        print(f"lemmata: {error}", file=sys.stderr)
        return WRONG_CALL


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lemmata", description="A proof-checker for matrix statistics.")
    parser.add_argument("--version", action="version", version=f"lemmata {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def judging(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        add = command.add_argument
        add(
            "paths",
            nargs="*",
            type=Path,
            metavar="PATH",
            help="files or folders (default: the project's claims, or the shipped catalogue if it has none)",
        )
        add("--catalogue", action="store_true", help="take the shipped catalogue, and any PATH")
        add("-k", metavar="EXPR", help="only the claims whose ids match, as in pytest")
        add("--json", metavar="F", type=Path, help="write the results to this file")
        add("--seed", metavar="N", type=int, default=0, help="explore other generated points")
        add("--no-cache", action="store_true", help="neither read nor write remembered verdicts")
        add("--strict", action="store_true", help="fail a step of a manuscript that could not be read")
        add("--jobs", metavar="N", type=int, help="processes (default: one a core for the catalogue, else 1)")
        command.set_defaults(run=_check, watch=False, details=False, out=None)
        return command

    check = judging("check", "check claims and manuscripts")
    check.add_argument("--watch", action="store_true", help="check again on each save")
    check.add_argument("--no-watch", dest="watch", action="store_false", help=argparse.SUPPRESS)
    check.add_argument("-v", dest="details", action="store_true", help="say what stands behind each pass")
    judging("audit", "change each statement in small ways, and report the changes that still pass")
    report = judging("report", "write a page, a LaTeX table, results and certificates to cite")
    report.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder to write")
    verify = commands.add_parser("verify", help="check certificates, and their premises, with the kernel")
    verify.add_argument(
        "paths", nargs="+", type=Path, metavar="CERTIFICATE", help="files, or folders of them"
    )
    verify.set_defaults(run=_verify)
    init = commands.add_parser("init", help="print the declarations that a manuscript needs")
    init.add_argument("paths", nargs=1, type=Path, metavar="MANUSCRIPT")
    init.set_defaults(run=_init)
    return parser


def _check(call: argparse.Namespace) -> int:
    paths = [Path(os.path.abspath(path)) for path in call.paths]
    project = _find_project(paths) if paths or not call.catalogue else Project(catalogue()[0].parent)
    if call.watch:
        return _watch(paths or [project.root], call.argv)
    files, is_catalogue = _select_files(project, paths, call.catalogue)
    job_count = call.jobs or (os.cpu_count() or 1 if is_catalogue and not call.k else 1)
    arguments = _pytest_arguments(call, project, files, job_count)
    # Other people's plugins cost seconds to load, and have no part in a claim.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    import pytest

    code = pytest.main(arguments)
    return {0: HOLDS, pytest.ExitCode.USAGE_ERROR: WRONG_CALL, pytest.ExitCode.INTERRUPTED: INTERRUPTED}.get(
        code, FAILS
    )


def _find_project(paths: list[Path]) -> Project:
    """The project that holds the paths, which is the working directory's if it holds them all."""
    directories = [path if path.is_dir() else path.parent for path in paths]
    start = Path(os.path.commonpath(directories or [Path.cwd()]))
    return load_project(start, default_root=Path.cwd() if start.is_relative_to(Path.cwd()) else start)


def _select_files(project: Project, paths: list[Path], add_catalogue: bool) -> tuple[list[Path], bool]:
    """The files to check, and whether the catalogue is among them. With no path, prints which they are."""
    finder, files = ClaimFinder(project), []
    for path in paths:
        if path.is_dir():
            files += finder.find_files(path)
        elif (
            path.suffix.lower() in MANUSCRIPT_SUFFIXES
            or path.suffix == ".py"
            and finder.imports_lemmata(path)
        ):
            files.append(path)
        else:
            raise ProjectError(f"{path} is neither a manuscript nor a Python file that imports lemmata")
    if not paths:
        # In a checkout of lemmata, the project's claims are the catalogue.
        if add_catalogue or project.root.resolve() == catalogue()[0].parent:
            add_catalogue, subject = True, "the shipped catalogue"
        else:
            project.validate_directories()
            files, subject = finder.find_project_files(), f"the project in {project.root}"
            if not files and project.directory_names is None:
                add_catalogue, subject = True, f"the shipped catalogue, since {project.root} has no claims"
        print(f"lemmata: checking {subject}", flush=True)
    if add_catalogue:
        files += [file for directory in catalogue() for file in finder.find_files(directory)]
    return files, add_catalogue


def _pytest_arguments(
    call: argparse.Namespace, project: Project, files: list[Path], job_count: int
) -> list[str]:
    arguments = ["-p", "lemmata.plugin", "-p", "no:cacheprovider", "--lemmata-only"]
    arguments += ["-qq", "-rN", "--assert=plain", "--continue-on-collection-errors", "--disable-warnings"]
    # The project's pytest configuration is for its tests. Only the settings that locate claims are passed on.
    arguments += ["--noconftest", "-c", os.devnull, f"--rootdir={project.root}"]
    if project.directory_names is not None:
        arguments += ["-o", f"lemmata_folders={shlex.join(project.directory_names)}"]
    arguments += ["-o", f"pythonpath={shlex.join(map(str, project.pythonpath))}"]
    arguments += ["-o", "console_output_style=classic", f"--lemmata-seed={call.seed}"]
    switches = {"no-cache": call.no_cache, "strict": call.strict, "details": call.details}
    switches["audit"] = call.command == "audit"
    arguments += [f"--lemmata-{name}" for name, on in switches.items() if on]
    outputs = {"json": call.json, "report": call.out}
    arguments += [f"--lemmata-{name}={path.absolute()}" for name, path in outputs.items() if path]
    if call.k:
        arguments += ["-k", call.k]
    if job_count > 1:
        arguments += ["-p", "xdist.plugin", f"--numprocesses={job_count}", "--dist=worksteal"]
    return [*arguments, *(f"--lemmata-file={file}" for file in files)]


def _watch(paths: Sequence[Path], argv: Sequence[str]) -> int:
    """Each run is a new process, so that nothing imported or found earlier can be stale."""
    import subprocess

    import watchfiles

    def is_source(change: watchfiles.Change, path: str) -> bool:
        return Path(path).suffix.lower() in (".py", ".sty", *MANUSCRIPT_SUFFIXES)

    # Whole folders, because editors save by renaming, and a file's inputs and imports lie beside it.
    folders = {path if path.is_dir() else path.parent for path in paths}
    saves = watchfiles.watch(*folders, watch_filter=is_source, rust_timeout=200, yield_on_timeout=True)
    next(saves)  # Starts the watcher, so that a save during the first run is seen.
    end = argv.index("--") if "--" in argv else len(argv)
    command = [sys.executable, "-B", "-m", "lemmata", *argv[:end], "--no-watch", *argv[end:]]
    while True:
        subprocess.run(command, check=False)
        print("lemmata: watching for changes; Ctrl-C stops", flush=True)
        next(changes for changes in saves if changes)


def _verify(call: argparse.Namespace) -> int:
    from lemmata import kernel
    from lemmata.kernel import certificates

    files = [
        file for path in call.paths for file in (sorted(path.glob("*.json")) if path.is_dir() else [path])
    ]
    loaded, errors = {}, {}
    for file in files:
        try:
            loaded[file] = certificates.load(json.loads(file.read_bytes()))
        except (ValueError, RecursionError) as error:
            errors[file] = kernel.Rejected(error)
    verdicts = kernel.verify_all(list(loaded.values()), _search_proof)
    outcomes = errors | dict(zip(loaded, verdicts, strict=True))
    for file in dict.fromkeys(files):
        if file in loaded:
            print(f"{file}:\n" + certificates.described(loaded[file]))
        outcome = outcomes[file]
        print(f"{file}: rejected: {outcome}" if isinstance(outcome, kernel.Rejected) else f"  {outcome}")
    rejected = sum(isinstance(outcome, kernel.Rejected) for outcome in outcomes.values())
    print(f"lemmata: {len(outcomes) - rejected} verified, {rejected} rejected")
    return FAILS if rejected or not files else HOLDS


def _search_proof(condition: Basic, given: Sequence[Basic]) -> Mapping[str, object] | None:
    """The prover is loaded only for a premise whose certificate has a hypothesis that its dependent lacks."""
    from lemmata.prover import prove

    return prove(condition, given, ())


def _init(call: argparse.Namespace) -> int:
    from lemmata import manuscript

    try:
        print(manuscript.declarations(call.paths[0]))
    except manuscript.ManuscriptError as error:
        print(error, file=sys.stderr)
        return FAILS
    return HOLDS
