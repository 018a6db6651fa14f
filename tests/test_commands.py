import signal
import time
from itertools import takewhile

import pytest

TRUE = 'lm.claim("demo:true", lm.equal((A * B).T, B.T * A.T))\n'
FALSE = 'lm.claim("demo:false", lm.equal(A * B, B * A))\n'


def test_pytest_collects_the_default_folders_and_named_files(project):
    project.write("identities/a.py", TRUE)
    project.write("theorems/a.py", TRUE.replace("true", "again"))
    project.write("scratch.py", FALSE)
    code, output = project.run("pytest", "-v")
    assert code == 0 and "identities/a.py::demo:true PASSED (proved)" in output and "2 passed" in output
    code, output = project.run("pytest", "scratch.py")
    assert code == 1 and "scratch.py:5: demo:false: refuted" in output
    assert all(word in output for word in ("A B = B A", "counterexample: at={'n': 2", "left:", "right:"))
    assert "Traceback" not in output and "plugin" not in output.partition("FAILURES")[2]


def test_an_ini_option_names_other_folders_and_test_modules_may_claim(project):
    project.write("pytest.ini", "[pytest]\nlemmata_folders = maths\n", header="")
    project.write("maths/a.py", TRUE)
    project.write("maths/test_b.py", TRUE.replace("true", "again") + "def test_plain():\n    assert n != p\n")
    project.write("identities/c.py", FALSE)
    code, output = project.run("pytest")
    assert code == 0 and "3 passed" in output


def test_a_project_without_claims_is_left_alone(project):
    project.write("numeric/script.py", "raise SystemExit(3)", header="")
    project.write(
        "test_a.py", "import sys\ndef test_light():\n    assert 'sym' 'py' not in sys.modules\n", header=""
    )
    code, output = project.run("pytest")
    assert code == 0 and "1 passed" in output and "checked" not in output


def test_json_k_and_uses_across_files(project):
    project.write("identities/a.py", TRUE + FALSE)
    project.write("theorems/b.py", 'lm.claim("demo:user", lm.equal(A.T.T, A), uses="demo:true")')
    assert list(project.results("check", "identities", "-k", "false")) == ["demo:false"]
    result = project.results("check", "theorems/b.py")["demo:user"]
    wanted = {"file": "theorems/b.py", "line": 5, "status": "proved", "scope": "as stated", "passed": True}
    assert (wanted | {"uses": ["demo:true"], "assumes": [], "printed": None}).items() <= result.items()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            'lm.claim("c", lm.equal(A * lm.eye(p), A))',
            "a.py:5: StatementError: cannot multiply A (n x n) by I(p)",
        ),
        (TRUE + TRUE, "a.py:6: duplicate id 'demo:true'"),
        ("\n1 / 0", "a.py:5: ZeroDivisionError"),
        ("lm.claim(", "a.py:5: SyntaxError"),
        ("raise SystemExit(0)", "a.py:5: SystemExit"),
        ("", "no claims were found"),
    ],
)
def test_bad_input_fails_with_its_place(project, body, words):
    project.write("a.py", body)
    code, output = project.run("lemmata", "check", "a.py")
    assert code == 1 and words in output and "Traceback" not in output


@pytest.mark.parametrize(
    "arguments", [["check", "absent.py"], ["check", "--seed", "x"], ["frobnicate"], ["report"]]
)
def test_a_wrong_call_exits_2(project, arguments):
    assert project.run("lemmata", *arguments)[0] == 2


def test_workers_agree_with_one_process_and_a_dead_one_fails_only_its_claim(project):
    project.write("a.py", TRUE + FALSE)
    alone = project.results("check", "a.py", "--no-cache")
    dying = 'lm.claim("demo:dies", lm.equal(lm.define("f", A, compute=lambda *a: os._exit(1)), A))\n'
    project.write("a.py", TRUE + FALSE + "import os\n" + dying + TRUE.replace("true", "after"))
    shared = project.results("check", "a.py", "--no-cache", "--jobs", "2")
    assert {id: shared[id] for id in alone} == alone
    assert (shared["demo:dies"]["passed"], shared["demo:after"]["passed"]) == (False, True)


def test_two_runs_at_once_share_a_store(project):
    project.write("a.py", TRUE + FALSE)
    runs = [project.start("check", "a.py") for _ in range(2)]
    outputs = [run.communicate()[0] for run in runs] + [project.run("lemmata", "check", "a.py")[1]]
    assert all("(1 proved, 1 refuted)" in output for output in outputs)


def test_a_report_verifies_and_a_changed_sign_does_not(project):
    project.write("a.py", 'lm.claim("c", lm.equal((A - B).T, A.T - B.T))')
    assert project.run("lemmata", "report", "a.py", "--out", "out")[0] == 0
    (certificate,) = (project.folder / "out/certificates").glob("*.json")
    code, output = project.run("lemmata", "verify", str(certificate))
    assert code == 0 and "(A - B)' = A' - B'" in output
    certificate.write_text(certificate.read_text().replace('"-1"', '"1"', 1))
    code, output = project.run("lemmata", "verify", str(certificate))
    assert code == 1 and "rejected" in output


def test_audit_json(project):
    project.write("a.py", TRUE)
    result = project.results("audit", "a.py")["demo:true"]
    assert result["killed"] > 5 and result["survivors"] == []


def test_watch_survives_a_half_typed_file_and_stops_on_ctrl_c(project, request):
    project.write("a.py", TRUE)
    watcher = project.start("check", "a.py", "--watch")
    request.addfinalizer(watcher.kill)

    def next_run():
        return "".join(takewhile(lambda line: "watching" not in line, watcher.stdout))

    assert "1 proved" in next_run()
    project.write("a.py", "lm.claim(")
    assert "SyntaxError" in next_run()
    project.write("a.py", FALSE)
    assert "1 refuted" in next_run()
    watcher.send_signal(signal.SIGINT)
    watcher.communicate(timeout=10)
    assert watcher.returncode == 130


def test_ctrl_c_stops_a_check_and_leaves_the_store_sound(project):
    slow = 'def slow(t):\n    open("started", "w").close()\n    time.sleep(100)\n'
    claim = 't = lm.scalar("t")\nlm.claim("demo:slow", lm.equal(lm.define("f", t, compute=slow), t))\n'
    project.write("a.py", TRUE + "import time\n" + slow + claim)
    with project.start("check", "a.py", "--json", "partial.json") as run:
        while run.poll() is None and not (project.folder / "started").exists():
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        assert run.wait(10) == 130
    assert not (project.folder / "partial.json").exists()
    assert project.results("check", "a.py", "-k", "true")["demo:true"]["status"] == "proved"
