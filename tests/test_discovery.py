"""Which files hold claims, decided without executing them, and the imports that each is run with."""

import sys

import pytest

from lemmata.discovery import ClaimFinder
from lemmata.project import Project, ProjectError, load_project
from lemmata.registry import Library, LibraryError
from lemmata.runner import Runner

CLAIM = 'import lemmata as lm\nlm.claim("c", 0)\n'
SCALED = 'lm.claim("{id}", lm.equal(factor * A, A + A))\n'


def write_files(project, files):
    for name, source in files.items():
        project.write(name, source, header="")


def get_names(project, paths):
    return [path.relative_to(project.folder).as_posix() for path in paths]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('"""Counts lemmata, as in\nimport lemmata\nlm.claim("x")\n"""', False),
        ("lemmata = ['run', 'ran']  # import lemmata", False),
        ("import lemmatas, plain\npolicy.claim(1)", False),
        ("from .plain import *", False),
        ("def broken(:  # lemmata", False),
        ("import os, lemmata", True),
        ("def state():\n    from lemmata.models import regression", True),
        ("lm = importlib.import_module('lemmata')", True),
        ("from model import *", True),
        ("import indirect", True),
        ("from . import model", True),
        ("from library.symbols import A", True),
        ("from library import symbols", True),
        ("import sys\nsys.path.insert(0, '../vendor/code')\nimport remote", True),
        ("from model import (\nstate(", True),
    ],
)
def test_a_derivation_file_is_known_by_its_imports(project, source, expected):
    modules = ("numeric/model.py", "library/symbols.py", "vendor/code/remote.py", "plain.py")
    write_files(project, dict.fromkeys(modules, "import lemmata"))
    write_files(project, {"numeric/indirect.py": "import model, file", "numeric/plain.py": "import file"})
    path = project.write("numeric/file.py", source, header="")
    assert ClaimFinder(Project(project.folder)).imports_lemmata(path) == expected


def test_the_files_of_a_project(project):
    expected = {
        "identities/symbols.py": "import lemmata",
        "ch1/alias.py": "from helpers import state\nstate()",
        "helpers.py": "import lemmata as lm\ndef state():\n    lm.claim('c', 0)",
        "conftest_claims.py": CLAIM,
        "paper/build/a.py": CLAIM,
        "paper/dist/a.md": "<!-- lemmata: A : n x n -->",
        "paper/main.tex": "\\documentclass{article}\\input{parts/body}",
        "paper/parts/symbols.tex": "% lemmata: A : n x n",
        "tests/test_claims.py": CLAIM,
    }
    excluded = {
        "pyproject.toml": "",
        "conftest.py": "import missing_plugin, conftest_claims",
        "plot.py": "import lemmata as lm, conftest_claims\nlm.evaluate(1)",
        "tests/test_values.py": "import lemmata as lm\ndef test(): lm.check(1)",
        "paper/parts/body.tex": "\\input{parts/symbols}",
        "paper/other.tex": "\\documentclass{article}\n% \\input{parts/body}",
        "env/pyvenv.cfg": "",
        **dict.fromkeys(["env/a.py", "build/lib/a.py", ".ipynb_checkpoints/a.py"], CLAIM),
    }
    write_files(project, expected | excluded)
    (project.folder / "paper/loop").symlink_to(project.folder)
    files = ClaimFinder(Project(project.folder)).find_project_files()
    assert sorted(get_names(project, files)) == sorted(expected)
    files = ClaimFinder(Project(project.folder, ("ch1",))).find_project_files()
    assert get_names(project, files) == ["ch1/alias.py", "conftest_claims.py", "tests/test_claims.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\nlemmata_folders = maths\n  'my paper'\nlog_format = %(message)s"),
        ("tox.ini", "[pytest]\nlemmata_folders = maths 'my paper'"),
        ("setup.cfg", "[tool:pytest]\nlemmata_folders = maths 'my paper'"),
        ("pytest.toml", "[pytest]\nlemmata_folders = ['maths', 'my paper']"),
        ("pyproject.toml", "[tool.pytest]\nlemmata_folders = ['maths', 'my paper']"),
        ("pyproject.toml", "[tool.pytest.ini_options]\nlemmata_folders = ['maths', 'my paper']"),
    ],
)
def test_lemmata_folders_is_read_from_each_configuration_file(project, name, text):
    write_files(project, {name: text, "maths/pyproject.toml": "[project]", "maths/tox.ini": "[tox]"})
    loaded = load_project(project.folder / "maths", project.folder / "maths")
    assert loaded == Project(project.folder, ("maths", "my paper"))
    with pytest.raises(ProjectError, match="my paper"):
        loaded.validate_directories()


@pytest.mark.parametrize(
    ("module", "statement"),
    [
        ("model.py", "from model import factor"),
        ("model/__init__.py", "from model import factor"),
        ("model/values.py", "from model.values import factor"),
        ("model.py", "from .model import factor"),
        ("model.py", "from common import factor"),
        ("model.py", "import importlib\nfactor = importlib.import_module('mo' + 'del').factor"),
        ("lib/model.py", "import sys\nsys.path.insert(0, __file__[:-4] + 'lib')\nfrom model import factor"),
    ],
)
def test_each_directory_gets_its_own_module(project, module, statement):
    write_files(project, {"model.py": "factor = 2", "common.py": "from model import factor"})
    library, sys_path, statuses = Library(root=project.folder), list(sys.path), []
    if "/values" in module:
        (project.folder / "model.py").unlink()
    for factor in (2, 3):
        directory = f"part{factor}/chapter"
        write_files(project, {f"{directory}/{module}": f"factor = {factor}"})
        if "from ." in statement:
            write_files(project, {f"{directory}/__init__.py": ""})
        (claim,) = library.load(
            project.write(f"{directory}/a.py", f"{statement}\n{SCALED.format(id=factor)}")
        )
        statuses.append(Runner(library).result(claim).verdict.status)
    assert statuses == ["proved", "refuted"]
    assert sys.path == sys_path and "model" not in sys.modules


def test_a_procedure_imports_its_own_neighbour_when_it_is_called(project):
    source = """
        def scale(values):
            from model import factor
            return factor * values
        t = lm.scalar("t")
        lm.claim(__file__, lm.equal(lm.define("f", 2 * t, compute=scale), 2 * t))
    """
    write_files(project, {"ch1/model.py": "factor = 2", "ch2/model.py": "factor = 3"})
    library = Library(root=project.folder)
    claims = [
        claim for name in ("ch1/a.py", "ch2/a.py") for claim in library.load(project.write(name, source))
    ]
    assert [Runner(library).result(claim).verdict.status for claim in claims] == ["computed", "refuted"]


def test_one_line_that_makes_two_different_claims_is_a_duplicate(project):
    project.write("template.py", "from model import factor\n" + SCALED.format(id="shared"))
    for factor in (2, 3):
        write_files(
            project, {f"ch{factor}/model.py": f"factor = {factor}", f"ch{factor}/a.py": "import template"}
        )
    library = Library(root=project.folder)
    library.load(project.folder / "ch2/a.py")
    with pytest.raises(LibraryError, match="duplicate id 'shared'"):
        library.load(project.folder / "ch3/a.py")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('if __name__ == "__main__":\n    lm.claim("c", lm.equal(A, B))', "a.py:6: .*__main__"),
        ('def main():\n    lm.claim("c", lm.equal(A, B))\nif __name__ == "__main__":\n    main()', "a.py:6"),
        ('import pytest\npytest.importorskip("absent")\nlm.claim("c", lm.equal(A, B))', "a.py:6: Skipped"),
    ],
)
def test_a_claim_that_would_not_be_made_fails_its_file(project, source, message):
    with pytest.raises(LibraryError, match=message):
        Library().load(project.write("a.py", source))


def test_a_main_guard_may_check_claims_itself(project):
    source = """
        claim = lm.claim("c", lm.equal(A, A))
        if __name__ == "__main__":
            print(lm.check(claim), lm.check(lm.claim("d", lm.equal(A, B))))
    """
    assert [claim.id for claim in Library().load(project.write("a.py", source))] == ["c"]
