"""The manuscripts on the docs page give the output that the page shows."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs/manuscripts.md").read_text(encoding="utf-8")
PAPER, DECLARATIONS, *EXAMPLES = re.findall(r"^```latex\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
SUGGESTED, FAILED, MENDED = re.findall(r"^```text\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@pytest.fixture
def run(tmp_path):
    def command(text, *arguments):
        (tmp_path / "paper.tex").write_text(text, encoding="utf-8")
        call = [sys.executable, "-m", "lemmata", *arguments, "paper.tex"]
        done = subprocess.run(call, cwd=tmp_path, capture_output=True, encoding="utf-8")
        return done.returncode, re.sub(r"(?m)^[=_]{3}.*\n", "", done.stdout)

    return command


def test_init_prints_what_is_shown(run):
    assert run(PAPER, "init") == (0, SUGGESTED)


def test_the_wrong_step_fails_as_shown(run):
    assert run(DECLARATIONS + PAPER, "check") == (1, FAILED)


def test_the_fix_makes_it_pass(run):
    code, shown = run(DECLARATIONS + PAPER.replace(r"- \lambda I", r"+ \lambda I"), "check")
    assert code == 0 and shown.endswith(MENDED)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_every_step_of_an_example_is_read_and_holds(run, example):
    code, shown = run(example, "check", "--strict")
    assert code == 0, shown
