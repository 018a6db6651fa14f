"""The examples in the README and the docs run, and their claims hold."""

import re
import shlex
from pathlib import Path

import pytest

from lemmata.language.claim_collector import collect_claims
from lemmata.registry import Library
from lemmata.runner import Runner

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def list_code_blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if list_code_blocks(page, "python")], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    registry = Library()
    with collect_claims() as claims:
        exec(compile("\n".join(list_code_blocks(page, "python")), str(page), "exec"), {})
    runner = Runner(registry)
    results = [runner.result(claim) for claim in registry.add(claims, page.resolve())]
    assert [str(result) for result in results if not result.passed] == []


@pytest.mark.parametrize(
    "transcript", list_code_blocks(PAGES[0], "console"), ids=lambda transcript: transcript.split("\n")[0]
)
def test_the_readme_shows_real_output(transcript, project):
    """A line that ends in … is the start of a real one."""
    for name, body in re.findall(
        r"`(\w+\.\w+)`:\n\n```\w+\n(.*?)^```", PAGES[0].read_text("utf-8"), re.S | re.M
    ):
        project.write(name, body, header="")
    command, *expected_lines = transcript.splitlines()
    output = iter(project.run(*shlex.split(command.removeprefix("$ ")))[1].splitlines())
    for line in filter(None, expected_lines):
        start, ellipsis, _ = line.partition("…")
        assert any(actual.startswith(start) if ellipsis else actual == line for actual in output), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
