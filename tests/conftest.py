import json
import signal
import subprocess
import sys
import textwrap

import pytest

HEADER = """import sympy
import lemmata as lm
n, p = lm.dims("n p")
A, B = (lm.matrix(name, n, n) for name in "AB")
"""


class Project:
    """A user's folder, in which the real commands are run."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, body, header=HEADER):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(header + textwrap.dedent(body).lstrip("\n"), encoding="utf-8")
        return path

    def command(self, module, *arguments):
        return [sys.executable, "-B", "-m", module, *arguments]

    def run(self, module, *arguments):
        done = subprocess.run(
            self.command(module, *arguments), cwd=self.folder, capture_output=True, text=True
        )
        assert "a checker failed" not in done.stdout + done.stderr
        return done.returncode, done.stdout + done.stderr

    def start(self, *arguments):
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        return subprocess.Popen(
            self.command("lemmata", *arguments),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def results(self, *arguments):
        self.run("lemmata", *arguments, "--json", "results.json")
        return {
            result["id"]: result
            for result in json.loads((self.folder / "results.json").read_text())["results"]
        }


@pytest.fixture(autouse=True)
def fail_on_checker_crash(caplog):
    """A crash gives `undecided`, which would satisfy any test that expects a claim not to pass."""
    yield
    records = [record for record in caplog.get_records("call") if record.name.startswith("lemmata")]
    assert not records, caplog.handler.format(records[0])


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
