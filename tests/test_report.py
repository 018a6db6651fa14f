"""The report's folder, its formats, and the layout of its formulas and pictures."""

import copy
import json
import math
import random
import re
from html.parser import HTMLParser
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lemmata
from lemmata import report
from lemmata.report import graph, plots
from lemmata.report.mathml import typeset

SAMPLE = Path(__file__).parent / "samples" / "results-1.json"


def result(id, status="proved", **more):
    return {"id": id, "status": status, "scope": "as stated", "passed": True, **more}


def document(*results):
    return {"format": 1, "results": list(results)}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed((folder / "index.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def page_of(folder, *results):
    report.write(document(*results), folder)
    return Page(folder)


def certificates(folder):
    return {path.name for path in (folder / "certificates").iterdir()}


def test_the_kept_sample_is_read_and_rendered(tmp_path):
    sample = report.load(SAMPLE)
    report.write(sample, tmp_path)
    page = Page(tmp_path)
    assert report.load(tmp_path / "results.json") == sample
    assert {each["id"] for each in sample["results"]} <= set(page.values("id"))
    assert all(each["reason"] in page.text for each in sample["results"])
    assert "untypeset" not in page.values("class")
    for link in page.values("href"):
        assert link[1:] in page.values("id") or link == "data:," or (tmp_path / link).is_file()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2, "results": []}', "the format is 2, and this release reads format 1"),
        ('{"format": true, "results": []}', "the format is True"),
        ("[]", "no format number"),
        ('{"format": 1', "cannot read"),
        ('{"format": 1}', "no list of results"),
        (json.dumps(document({"id": "a"})), "result 1 needs a str as 'status'"),
        (json.dumps(document(result("a", "certain"))), "unknown status 'certain'"),
        (json.dumps(document(result("a", printed={"id": 3}))), "the printed form of result 1"),
    ],
)
def test_load_refuses_what_it_does_not_know(tmp_path, content, message):
    (tmp_path / "results.json").write_text(content)
    with pytest.raises(report.ReportError, match=message):
        report.load(tmp_path / "results.json")


def test_each_certificate_gets_a_safe_file_of_its_own(tmp_path):
    ids = ["a/b", "a:b", "A/B", "../../up", "中", "x" * 400, "nul"]
    given = document(*(result(id, certificates=[{"of": id}, {"of": id}]) for id in ids))
    untouched = copy.deepcopy(given)
    report.write(given, tmp_path)
    assert given == untouched
    assert len(certificates(tmp_path)) == 2 * len(ids)
    links = Page(tmp_path).values("href")
    for each in report.load(tmp_path / "results.json")["results"]:
        for name in each["certificates"]:
            assert re.fullmatch(r"[a-z0-9][a-z0-9-]{,99}\.json", name) and f"certificates/{name}" in links
            assert json.loads((tmp_path / "certificates" / name).read_bytes()) == {"of": each["id"]}


def test_a_second_report_removes_our_stale_certificates_and_nothing_else(tmp_path):
    report.write(document(*(result(id, certificates=[{"of": id}]) for id in "abc")), tmp_path)
    kept, stale, edited = sorted((tmp_path / "certificates").iterdir())
    edited.write_text('{"of": "my own experiment"}')
    (tmp_path / "certificates" / f"copy-of-{stale.name}").write_bytes(stale.read_bytes())
    (tmp_path / "paper.tex").write_text("mine")
    (tmp_path / "results.json").unlink()
    report.write(document(result("a", certificates=[{"of": "a"}]), result("b", "computed")), tmp_path)
    assert certificates(tmp_path) == {kept.name, edited.name, f"copy-of-{stale.name}"}
    assert (tmp_path / "paper.tex").read_text() == "mine"


def test_a_report_made_again_from_its_own_results_is_the_same(tmp_path):
    report.write({"results": [result("a", certificates=[{"of": "a"}])], "format": 1}, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    report.write(report.load(tmp_path / "results.json"), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize("name", ["index.html", "lemmata.tex", "lemmata.bib", "results.json"])
def test_a_users_file_of_the_same_name_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(report.ReportError, match=f"{name} was not written by lemmata"):
        report.write(document(result("a")), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_anchors_are_distinct_and_depend_on_the_id_alone(tmp_path):
    ids = ["a b", "a%20b", "a-b", "@graph", "é", "x:1.2/y", "x:1.2/y"]
    anchors = page_of(tmp_path, *map(result, ids)).values("id")
    assert len(set(anchors)) == len(anchors)
    assert {"a%20b", "a%2520b", "%C3%A9", "x:1.2/y"} <= set(anchors)


def test_users_text_stays_text(tmp_path):
    text = '"><u title="mine">&amp;</u>'
    latex = rf"\text{{{text}}} + \href{{mine}}{{x}} \style{{mine}}{{y}} \class{{mine}}{{z}} \hspace{{{text}}}"
    plot = {"title": text, "x_label": text, "series": [{"label": text, "x": [1], "y": [1]}]}
    evidence = {text: {text: [text]}, "left": text, "plot": plot, "cases": [{"label": text, "status": text}]}
    fields = dict.fromkeys(["file", "scope", "reason", "text", "why"], text)
    fields |= dict.fromkeys(["given", "assumes", "uses", "notes", "certificates"], [text, latex])
    fields |= {"statement": latex, "symbols": [[text, latex]], "counterexample": {text: text}}
    page = page_of(tmp_path, result(text, **fields, evidence=evidence, printed=result(text, **fields)))
    assert "u" not in {tag for tag, _ in page.tags}
    assert not any("mine" in attributes.values() for _, attributes in page.tags)
    assert page.text.count(text) > 20


def test_a_good_status_that_did_not_pass_is_shown_as_a_failure(tmp_path):
    page = page_of(tmp_path, result("a", "computed", passed=False), result("b", "unread", passed=False))
    assert "1 result checked: 0 passed, 1 failed. 1 other step not checked." in " ".join(page.text.split())
    assert page.values("data-kinds") == ["all computed failed", "all unread"]
    assert "Nothing was checked." in page_of(tmp_path, result("a", "definition")).text


def test_all_evidence_is_shown_even_if_unknown_or_not_finite(tmp_path):
    evidence = {
        "worst_gap": math.inf,
        "tried": {"sizes": [[17, 19]], "exact": True},
        "plot": {"series": "odd"},
    }
    text = page_of(tmp_path, result("a", evidence=evidence)).text
    assert all(part in text for part in ("worst gap", "Infinity", "[[17, 19]]", "true", "odd"))
    assert report.load(tmp_path / "results.json")["results"][0]["evidence"]["worst_gap"] == "Infinity"


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"A^{\top} \le B < C", "A⊤≤B<C"),
        (r"\mathbf{1} \boldsymbol{\Sigma} \mathcal{IW} \mathbb{R}", "𝟏𝜮ℐ𝒲ℝ"),
        (r"x \sim y \text{<b>}", "x∼y<b>"),
        (r"\begin{bmatrix} a & b \\ c & d \end{bmatrix}^{-1}", "[abcd]−1"),
        (
            r"\left(" + " + ".join("abcdefghijklmnopqrstuvwxyz") + r"\right)",
            f"({'+'.join(map(chr, range(97, 123)))})",
        ),
    ],
)
def test_typesetting_keeps_every_symbol(latex, shown):
    tree = ElementTree.fromstring(f"<p>{typeset(latex)}</p>".replace("<wbr>", ""))
    assert tree.find(".//math") is not None
    assert "".join(tree.itertext()) == shown


@pytest.mark.parametrize(
    "latex", [r"\mymacro x", "a } = b", "{a", "a % = b", r"\frac{a}", "x^", r"\left( a", r"\def\a{\a}\a"]
)
def test_latex_that_cannot_be_read_in_full_falls_back_to_text(latex):
    assert typeset(latex, "a < b") == '<code class="untypeset">a &lt; b</code>'


def test_a_line_does_not_break_after_a_coefficient():
    pieces = typeset(r"x \le 8 \sqrt{" + "a" * 40 + "}").split("<wbr>")
    assert [re.sub("<.*?>", "", piece) for piece in pieces] == ["x", "≤8" + "a" * 40]


def test_a_plot_puts_points_where_its_axes_say():
    figure = plots.layout({"log_x": True, "series": [{"x": [1, 10, 100, 1000], "y": [0, 20, None, 40]}]})
    x, y = ({label: place for place, label in figure[ticks]} for ticks in ("x_ticks", "y_ticks"))
    assert figure["series"][0]["line"] == f"M{x['1']},{y['0']} {x['10']},{y['20']}"
    assert figure["series"][0]["dots"] == f"M{x['1000']},{y['40']}h0"
    assert x["10"] - x["1"] == pytest.approx(x["1000"] - x["100"], abs=0.2)
    assert y["40"] < y["0"] and figure["left_out"] == 1


@pytest.mark.parametrize("log", [False, True])
def test_axes_have_distinct_ticks_at_any_scale(log):
    draw = random.Random(0)
    for _ in range(500):
        low = draw.choice([1, 10 ** draw.uniform(-200, 200), 1 if log else 0, 1 if log else -3])
        values = [
            low,
            low + abs(low or 1) * draw.choice([0, 10 ** draw.uniform(-17, 30), draw.uniform(0, 200)]),
        ]
        ticks = plots.layout({"log_y": log, "series": [{"x": [1, 2], "y": values}]})["y_ticks"]
        assert 2 <= len({label for _, label in ticks}) == len(ticks) <= 7, values
        assert all(plots.TOP <= place <= plots.BOTTOM for place, _ in ticks), values


def test_the_graph_runs_left_to_right_without_overlap():
    draw = random.Random(0)
    edges = sorted({(f"r{draw.randrange(user)}", f"r{user}") for user in range(1, 60) for _ in range(2)})
    large, small = graph.layout([*edges, ("a", "b")])
    boxes = {box["id"]: box for box in large["boxes"]}
    assert [box["id"] for box in small["boxes"]] == ["a", "b"] and len(large["edges"]) == len(edges)
    assert all(boxes[used]["x"] + boxes[used]["width"] < boxes[user]["x"] for used, user in edges)
    assert all(
        a["x"] != b["x"] or abs(a["y"] - b["y"]) > graph.BOX for a, b in combinations(boxes.values(), 2)
    )


def test_a_cycle_or_an_absent_result_is_drawn_too(tmp_path):
    page = page_of(tmp_path, result("a", "error", uses=["b", "a"]), result("b", uses=["a", "gone"]))
    assert sorted(name for name in page.values("class") if name.startswith("node")) == [
        "node absent",
        "node error",
        "node proved",
    ]
    assert page.values("class").count("edge") == 4


def test_the_citation_file_names_this_version():
    citation = (Path(__file__).parents[1] / "CITATION.cff").read_text()
    assert f"\nversion: {lemmata.__version__}\n" in citation


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ["as stated"]),
        ({"scopes": []}, ["as stated"]),
        ({"scope": "instances"}, ["instances"]),
        ({"scope": "proof step", "scopes": ["instances", "proof step"]}, ["instances", "proof step"]),
    ],
)
def test_every_scope_is_shown_with_or_without_the_scopes_key(tmp_path, fields, expected):
    report.write(document(result("a", **fields)), tmp_path)
    card = (tmp_path / "index.html").read_text("utf-8").partition("<article")[2].partition("</header>")[0]
    assert re.findall(r'class="tag[^>]*title="[^"]+">([^<]*)', card) == expected
    latex, scopes = (tmp_path / "lemmata.tex").read_text("utf-8"), ", ".join(expected)
    assert f"{{a}}{{proved ({scopes})}}" in latex and f"{{proved}}{{{scopes}}}" in latex


def test_scopes_that_are_not_strings_are_refused(tmp_path):
    with pytest.raises(report.ReportError, match="scopes"):
        report.write(document(result("a", scopes=[["instances"]])), tmp_path)


def test_the_graph_of_a_long_chain_has_every_result():
    (picture,) = graph.layout([(str(index), str(index + 1)) for index in range(2000)])
    positions = [box["x"] for box in picture["boxes"]]
    assert len(positions) == 2001 and positions == sorted(set(positions))
