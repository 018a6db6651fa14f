"""index.html in a real browser, opened as a file with the network off."""

import shutil
from pathlib import Path

import pytest

from lemmata import report

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")

SAMPLE = report.load(Path(__file__).parent / "samples" / "results-1.json")
ODD_ID = 'Gödel <b>50% & "more"</b> #1'
LONG = {
    "id": ODD_ID,
    "status": "computed",
    "scope": "consequence",
    "passed": True,
    "statement": r"\operatorname{tr}\left(" + " + ".join(["A B^{-1} C"] * 30) + r"\right) = 0",
    "reason": "unbroken" * 40,
    "uses": ["sample:push-through"],
}
RESULTS = [*SAMPLE["results"], LONG]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report, and fails the test if the page complains or asks for anything but itself."""
    address, requests, complaints = (tmp_path / "index.html").as_uri(), [], []

    def open_(width=1280, results=RESULTS, anchor="", **options):
        report.write(SAMPLE | {"results": results}, tmp_path)
        page = browser.new_page(offline=True, viewport={"width": width, "height": 800}, **options)
        page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(address + anchor)
        return page

    yield open_
    for context in browser.contexts:
        context.close()
    assert set(requests) == {address}
    assert not complaints


def visible(page):
    return page.locator(".result:visible h3").all_text_contents()


def test_the_filter_takes_words_and_kinds(opened):
    page = opened()
    assert visible(page) == [result["id"] for result in RESULTS]
    search = page.get_by_role("searchbox")
    search.fill("GODEL 50%")
    assert visible(page) == [ODD_ID]
    assert page.locator("output").text_content() == f"1 of {len(RESULTS)}"
    page.get_by_role("radio", name="errata").check()
    assert visible(page) == [] and page.get_by_text("No result matches").is_visible()
    search.fill("")
    assert visible(page) == ["sample:transpose"]
    page.get_by_role("radio", name="refuted").check()
    assert visible(page) == ["sample:commute"]


def test_the_graph_is_coloured_by_status_and_leads_to_results_that_the_filter_hid(opened):
    page = opened()
    node = page.locator(".node", has_text="Gödel")
    colour = page.locator(".badge.computed").first.evaluate("e => getComputedStyle(e).backgroundColor")
    assert node.locator("rect").evaluate("e => getComputedStyle(e).fill") == colour
    page.get_by_role("searchbox").fill("commute")
    node.click()
    assert page.locator(":target h3").text_content() == ODD_ID
    playwright.expect(page.locator(":target")).to_be_in_viewport()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_wide_and_narrow(opened, width):
    page = opened(width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".statement").last.evaluate("e => e.scrollWidth <= e.clientWidth")
    printed, corrected = (page.locator(side).bounding_box() for side in (".printed", ".corrected"))
    shared = "y" if width > 1000 else "x"
    assert printed[shared] == corrected[shared] and printed != corrected
    assert page.locator(".plot .line").first.bounding_box()["width"] > 100


def test_the_page_reads_without_scripts(opened):
    page = opened(java_script_enabled=False)
    assert len(visible(page)) == len(RESULTS)
    assert page.locator(".statement math").first.is_visible() and not page.locator(".filter").is_visible()


def test_an_anchor_finds_its_result_among_450(opened):
    results = [RESULTS[number % len(RESULTS)] | {"id": f"many:{number}", "uses": []} for number in range(450)]
    page = opened(results=results, anchor="#many:400")
    playwright.expect(page.locator("[id='many:400'] h3")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("many:449")
    assert visible(page) == ["many:449"]
