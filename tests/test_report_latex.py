"""lemmata.tex and lemmata.bib, compiled by a real LaTeX."""

import shutil
import subprocess

import pytest

from lemmata import report

IDS = ["a_b", "50%", "R&D", "no#1", "$x$", "{x}", "a~b", "a^^b", r"x\beta_1", r"a\_b", "Gödel é-ł", "δ 中"]
#: As an author writes them where LaTeX has already read the text, or where braces do not pair.
ESCAPED = {
    "x_1%&#$": r"x\_1\%\&\#\$",
    "mixed_%": r"mixed_\%",
    "}open{": r"\}open\{",
    "~^\\": r"\textasciitilde{}\textasciicircum\textbackslash",
}


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


pytestmark = needs("pdflatex")


def result(id, status="proved", **more):
    return {"id": id, "status": status, "scope": "as stated", "passed": True, **more}


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)


def pdflatex(folder):
    return run(folder, "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper")


def compiled(folder, results, body, preamble=r"\input{lemmata}", options=""):
    report.write({"format": 1, "seed": 0, "versions": {"lemmata": "0.1.0"}, "results": results}, folder)
    lines = [rf"\documentclass[{options}]{{article}}", preamble, r"\begin{document}", body, r"\end{document}"]
    (folder / "paper.tex").write_text("\n".join(lines), encoding="utf-8")
    return pdflatex(folder)


def printed(folder):
    return " ".join(run(folder, "pdftotext", "-layout", "paper.pdf", "-").stdout.split())


@needs("pdftotext")
def test_each_id_gives_its_own_status_wherever_it_is_cited(tmp_path):
    ids = [*IDS, *ESCAPED]
    results = [result(id, assumes=["x"] * (number + 2)) for number, id in enumerate(ids)]
    cited = [rf"\lemmatastatus{{{id}}}" for id in IDS]
    cited += [rf"\mbox{{\lemmatastatus{{{written}}}}}" for written in ESCAPED.values()]
    body = "\n\n".join(f"N{number} {citation}. % still a comment" for number, citation in enumerate(cited))
    heading = r"\tableofcontents\section{It is \lemmatastatus{50\%}}"
    done = compiled(tmp_path, results, heading + body + "\n\\lemmatatable")
    assert done.returncode == 0, done.stdout
    assert pdflatex(tmp_path).returncode == 0
    text = printed(tmp_path)
    for number in range(len(ids)):
        assert f"N{number} proved (as stated; {number + 2} assumptions)." in text
    assert text.count("It is proved (as stated; 3 assumptions)") == 2
    assert "comment" not in text
    for id in [*IDS[:10], *ESCAPED]:
        assert f"{id} proved" in text


@needs("pdftotext")
def test_a_citation_says_no_more_than_was_shown(tmp_path):
    results = [
        result("a", "simulated", scope="consequence"),
        result("b", printed=result("b", "refuted", passed=False)),
        result("c", "computed", passed=False),
        result("d", "unread", passed=False),
        result("e", scope="proof step", scopes=["instances", "proof step"]),
    ]
    done = compiled(tmp_path, results, "\n\n".join(rf"\lemmatastatus{{{id}}}" for id in "abcde"))
    assert done.returncode == 0, done.stdout
    assert printed(tmp_path) == (
        "simulated (consequence) proved (as stated; corrected form) "
        "computed, but fails (as stated) unread (not checked) proved (instances, proof step) 1"
    )


@pytest.mark.parametrize(
    ("id", "message"),
    [("a_c", "No result has the id `a_c'"), ("twice", "Several results have the id `twice'")],
)
def test_an_unknown_or_ambiguous_id_is_an_error(tmp_path, id, message):
    results = [result("a_b"), result("twice"), result("twice", "refuted", passed=False)]
    done = compiled(tmp_path, results, rf"\lemmatastatus{{{id}}}")
    assert done.returncode != 0
    assert message in done.stdout


@needs("pdftotext")
@pytest.mark.parametrize("options", ["onecolumn", "twocolumn"])
def test_input_in_the_body_prints_a_table_that_breaks_across_pages(tmp_path, options):
    results = [
        result(f"paper:lemma-{number}/" + "long" * (number % 20), "simulated") for number in range(150)
    ]
    done = compiled(tmp_path, results, r"\input{lemmata} \lemmatastatus{paper:lemma-0/}", "", options)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert "[2]" in done.stdout
    assert printed(tmp_path).count("simulated") == 151


@needs("bibtex", "pdftotext")
def test_the_bibliography_compiles(tmp_path):
    body = (
        r"\cite{lemmata,fang1995,dawid1992,fang1993,wong2004}\bibliographystyle{plain}\bibliography{lemmata}"
    )
    assert compiled(tmp_path, [], r"\lemmatatable" + body).returncode == 0
    done = run(tmp_path, "bibtex", "paper")
    assert done.returncode == 0 and "Warning" not in done.stdout, done.stdout
    assert pdflatex(tmp_path).returncode == 0
    text = printed(tmp_path)
    assert "version 0.1.0" in text and "Statistics & Probability Letters" in text and "[5]" in text
