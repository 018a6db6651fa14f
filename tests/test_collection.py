"""Every claim of a project is checked, or the run fails naming it; and no other file is executed."""

import json

import pytest

STRANGER = '"""Counts lemmata.\n\n>>> 1 + 1\n2\n"""\n'


def format_claim(id, holds=False):
    return f'lm.claim("{id}", lm.equal(A * B, {"A * B" if holds else "B * A"}))\n'


def run_pytest(project, *arguments):
    """The exit code, the output, and each claim's id with its status."""
    code, output = project.run("pytest", "--lemmata-json=results.json", *arguments)
    results = json.loads((project.folder / "results.json").read_text())["results"]
    assert len({result["id"] for result in results}) == len(results)
    return code, output, {result["id"]: result["status"] for result in results}


def get_statuses(project, *arguments):
    return {id: result["status"] for id, result in project.results("check", *arguments).items()}


def write_chapters(project, name):
    for factor in (2, 3):
        project.write(f"identities/ch{factor}/model.py", f"factor = {factor}", header="")
        claim = f'lm.claim("ch{factor}", lm.equal(factor * A, A + A))'
        project.write(f"identities/ch{factor}/{name.format(factor)}", f"from model import factor\n{claim}")


def test_chapters_keep_their_own_modules_in_workers_and_when_named(project):
    write_chapters(project, "claims.py")
    expected = {"ch2": "proved", "ch3": "refuted"}
    assert get_statuses(project, "identities", "--jobs", "2") == expected
    assert run_pytest(project, "identities/ch2/claims.py", "identities/ch3/claims.py")[2] == expected


def test_a_test_module_that_gets_another_chapters_module_fails(project):
    write_chapters(project, "test_{}.py")
    code, output = project.run("pytest")
    assert code == 2 and "ch3/model.py, but pytest had already imported" in output
    assert get_statuses(project, "identities") == {"ch2": "proved", "ch3": "refuted"}


@pytest.mark.parametrize("arguments", [(), ("--import-mode=importlib",), ("--numprocesses=2",)])
def test_pytest_checks_a_claim_wherever_it_is_made(project, arguments):
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\npythonpath = . tests\n", header="")
    project.write("conftest.py", "import library.early, identities.a\n" + format_claim("conftest"))
    project.write("library/early.py", format_claim("conftest import"))
    project.write("library/late.py", format_claim("derivation import"))
    project.write("tests/test_a.py", "import test_b\ndef test_plain():\n    pass\n", header="")
    project.write("tests/test_b.py", format_claim("imported test"))
    project.write("tests/test_c.py", "from test_b import lm, A, B\n" + format_claim("indirect"), header="")
    project.write("tests/test_d.py", format_claim("skipped") + "import pytest\npytest.importorskip('absent')")
    project.write("identities/a.py", format_claim("testpaths"))
    project.write("identities/__init__.py", format_claim("package"))
    project.write("identities/dist/a.py", "import library.late\n" + format_claim("dist"))
    project.write("theorems/build/test_e.py", format_claim("build"))
    code, _, statuses = run_pytest(project, *arguments)
    imported = ["conftest", "conftest import", "derivation import", "imported test", "indirect", "skipped"]
    assert statuses == dict.fromkeys([*imported, "testpaths", "package", "dist", "build"], "refuted")
    assert code == 1


def test_selecting_and_ignoring_still_apply(project):
    project.write("conftest.py", "collect_ignore = ['identities/draft.py']\n" + format_claim("conftest"))
    for name in ("identities/draft", "identities/build/old", "theorems/old", "identities/unselected"):
        project.write(f"{name}.py", format_claim(name))
    project.write("identities/a.py", format_claim("kept", holds=True))
    project.write("test_b.py", format_claim("named", holds=True) + format_claim("other"))
    options = [
        "--ignore=identities/build",
        "--ignore=theorems",
        "-k",
        "not (unselected or other or conftest)",
    ]
    assert run_pytest(project, *options)[2] == {"kept": "proved", "named": "proved"}
    assert run_pytest(project, "test_b.py::named", "identities/a.py::kept")[0] == 0


def test_a_claim_made_by_a_running_test_is_an_assertion(project):
    project.write("lazy.py", "result = " + format_claim("lazy"))
    tests = f"""
        import pytest
        @pytest.mark.parametrize("factor", [1, 2, 3])
        def test_body(factor):
            lemma = lm.claim("lemma", lm.equal(A, A))
            lm.claim("body", lm.equal(factor * A, A + A), uses=lemma)
        def test_import():
            import lazy
        def test_retained():
            assert not lm.check({format_claim("retained").strip()})
    """
    project.write("test_a.py", tests)
    code, output = project.run("pytest")
    assert code == 1 and "3 failed, 2 passed" in output
    assert "test_a.py:9: body: refuted" in output and "lazy.py:5: lazy: refuted" in output


def test_an_unrelated_file_is_not_executed_and_keeps_its_doctests(project):
    project.write("numeric/count.py", STRANGER + "open('executed', 'a').write('x')", header="")
    project.write(
        "test_a.py", "import sys\ndef test():\n    assert 'sympy' not in sys.modules  # lemmata", header=""
    )
    assert project.run("pytest")[0] == 0
    assert project.run("lemmata", "check", ".")[0] == 1
    assert project.run("lemmata", "check", "numeric/count.py")[0] == 2
    assert not (project.folder / "executed").exists()
    project.write("numeric/a.py", "import lemmata as lm\n", header=STRANGER)
    project.write(
        "numeric/b.py", "A = B = lm.eye(2)\n" + format_claim("c"), header=STRANGER + "from a import lm\n"
    )
    for arguments in (["numeric"], ["numeric/count.py", "numeric/a.py", "numeric/b.py"]):
        code, output = project.run("pytest", "--doctest-modules", *arguments)
        assert code == 0 and "4 passed" in output


def test_a_neighbour_does_not_replace_a_module_that_the_checkers_need(project):
    for name in ("numbers", "random", "hypothesis"):
        project.write(
            f"identities/{name}.py", format_claim(name, holds=True) + "assert lm.check(lm.equal(A, A))"
        )
    assert set(get_statuses(project, "identities").values()) == {"proved"}


def test_the_command_ignores_the_configuration_of_the_tests(project, monkeypatch):
    settings = """
        [pytest]
        lemmata_folders = maths
        pythonpath = src
        minversion = 99
        required_plugins = pytest-absent
        addopts = --absent -k nothing
        filterwarnings = error::absent.Warning
        norecursedirs = maths
    """
    project.write("pytest.ini", settings, header="")
    project.write("conftest.py", "import absent", header="")
    project.write("src/symbols.py", "")
    project.write("maths/lemma.py", format_claim("lemma", holds=True), header="from symbols import *\n")
    project.write("paper.py", 'lm.claim("paper", lm.equal(A, A), uses="lemma")')
    monkeypatch.setenv("PYTEST_PLUGINS", "absent")
    assert get_statuses(project, "paper.py") == {"paper": "proved"}
    assert get_statuses(project) == {"lemma": "proved"}


def test_odd_characters_in_paths(project):
    project.folder /= "draft [v2] 100%"
    names = ["a[1].py", "b::c/d.py", "@e.py", "f 'g' $HOME*.py", "Σ#.py"]
    for index, name in enumerate(names):
        project.write(name, format_claim(index))
    for name in ("../x[1]/paper.tex", "../x[2]/paper.tex"):
        project.write(name, "% lemmata: A : n x n\n\\[ A = 2 A \\]", header="")
    code, output = project.run("lemmata", "check", *names)
    assert code == 1 and "(5 refuted)" in output
    assert "(7 refuted)" in project.run("lemmata", "check", "..")[1]


def test_with_no_path_the_command_takes_the_project_and_otherwise_the_catalogue(project):
    selection = ("-k", "eq-5.15 or mine")
    project.write("pyproject.toml", "", header="")
    code, output = project.run("lemmata", "check", *selection)
    assert code == 0 and output.startswith("lemmata: checking the shipped catalogue, since")
    project.write("chapter/a.py", format_claim("mine"))
    code, output = project.run("lemmata", "check", "--catalogue", *selection)
    assert (
        code == 0 and output.startswith("lemmata: checking the shipped catalogue\n") and "fang1995" in output
    )
    project.folder = project.write("figures/plot.py", "raise SystemExit(lm)").parent
    code, output = project.run("lemmata", "check", *selection)
    assert (
        code == 1
        and output.startswith("lemmata: checking the project")
        and "1 checked (1 refuted)\n" in output
    )


def test_a_misspelt_claim_directory_is_an_error(project):
    project.write("pytest.ini", "[pytest]\nlemmata_folders = mahts\n", header="")
    for command in (["pytest"], ["lemmata", "check"]):
        code, output = project.run(*command)
        assert code != 0 and "lemmata_folders lists 'mahts'" in output


def test_a_document_is_checked_once_with_the_files_that_it_inputs(project):
    body = r"\begin{document}\input{a}\input{b}\end{document}"
    project.write("paper/main.tex", r"\documentclass{article}" + body, header="")
    project.write("paper/a.tex", "% lemmata: A : n x n\n\\[ A + A = 2 A \\]", header="")
    project.write("paper/b.tex", r"\[ A + A = 3 A \]", header="")
    assert "2 checked (1 proved, 1 refuted), 0 defined" in project.run("lemmata", "check", "paper")[1]


def test_terminal_lines_show_every_scope(project):
    project.write("a.py", 'lm.claim("c", lm.equal(A.T.T, A), cases={"one": {n: 1}}, scope="consequence")')
    assert "c  (instances, consequence)\n" in project.run("lemmata", "check", "a.py")[1]
    assert "PASSED (proved, instances, consequence)" in project.run("pytest", "-v", "a.py")[1]
