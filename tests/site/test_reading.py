"""The real book on what readers use: a narrow phone, the search box, and a chapter's notebook."""

import json
import re
import subprocess
import sys
import zipfile
from urllib.parse import quote

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support.assignments import ROOT
from support.browser import launch
from support.clipping import PHONE, clipped

from oobtools.site import contents, downloads

pytestmark = pytest.mark.site
PAGES = contents.pages(ROOT / "_toc.yml")


@pytest.fixture(scope="module")
def chromium(site):
    with launch() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    page = chromium.new_page(viewport=PHONE)
    yield page
    page.close()


def test_nothing_is_clipped_on_a_phone_without_a_way_and_a_cue_to_scroll(site, page):
    faults = {}
    for name in PAGES:
        page.goto((site / f"{name}.html").as_uri())
        faults[name] = clipped(page)
    assert {name: found for name, found in faults.items() if found} == {}
    assert {path.name for path in site.glob("*.html")} == {"index.html", "search.html"}


@pytest.mark.parametrize(
    ("style", "fault"),
    [
        ("[data-more]::after { content: none !important }", "no cue"),
        ("mjx-container, pre { overflow: hidden !important }", "cut off"),
    ],
)
def test_the_search_for_clipping_finds_a_planted_fault(site, page, style, fault):
    page.goto((site / "book/02-inclusion.html").as_uri())
    assert clipped(page) == []
    page.add_style_tag(content=style)
    assert any(fault in found for found in clipped(page))


SEARCHES = {
    "0.632": "02-inclusion",
    ".368": "02-inclusion",
    "63.2": "02-inclusion.html#the-limit",
    "36.8 percent": "02-inclusion.html#the-limit",
    "63%": "02-inclusion",
    "1/e": "02-inclusion.html#the-limit",
    "exp(-1)": "02-inclusion.html#the-limit",
    "bias-variance trade-off": "14-learning.html#bias",
    "Bias variance tradeoff": "14-learning.html#bias",
    "formula sheet": "formulas",
    "%IncMSE": "17-tuning-ensembles|09-importance",
    "learning rate": "17-tuning-ensembles",
    "what is the weakest link?": "16-pruning.html#.*weakest",
    "from_forest": "package.html#oobtools.*from_forest",
}


def test_search_finds_the_section_and_shows_an_excerpt(site, page):
    for query, address in SEARCHES.items():
        page.goto((site / "search.html").as_uri())
        page.locator(".bd-search-container input").fill(query)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        best = page.locator("#search-results li").filter(has=page.locator(".context")).all()[:3]
        found = [result.locator("a").get_attribute("href") for result in best]
        assert any(re.search(address, href) for href in found), (query, found)
        assert page.locator("#search-results .highlighted").count()
    page.goto(f"{(site / 'search.html').as_uri()}?q=<b>(zzzz[")
    expect(page.locator("#search-results")).to_contain_text(re.compile("Nothing matches|No section has all"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_search_finds_an_exercise_and_holds_nothing_of_its_solution(site, page):
    index = (site / "searchindex.js").read_text(encoding="utf-8")
    indexed = " ".join(entry["text"] for entry in json.loads(index[index.index("[") : -2]))
    articles = [BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser").article for name in PAGES]
    solutions = [solution.extract() for article in articles for solution in article.select(".solution")]
    elsewhere = " ".join(" ".join(article.get_text() for article in articles).split())
    phrases = {" ".join(text.split()) for solution in solutions for text in solution.strings}
    telling = [phrase for phrase in phrases if len(phrase) > 40 and phrase not in elsewhere]
    assert len(telling) > 100 and [phrase for phrase in telling if phrase in indexed] == []

    exercise = articles[PAGES.index("book/02-inclusion")].select(".exercise")[1]
    page.goto(f"{(site / 'search.html').as_uri()}?q={quote(max(exercise.section.strings, key=len))}")
    best = page.locator("#search-results a").first
    expect(best).to_have_text(exercise.select_one(".admonition-title").get_text())
    best.click()
    expect(page.locator(f"#{exercise['id']}")).to_be_in_viewport()


def test_a_folded_solutions_link_is_followed_and_the_rest_of_its_heading_unfolds_it(site, page):
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto((site / "book/02-inclusion.html").as_uri())
    first, second = page.locator(".solution > .admonition-title").all()[:2]
    unfolded = page.locator(".solution:not(.toggle-hidden) > .admonition-title")
    first.get_by_role("link").click()
    expect(page.locator(".exercise:target")).to_be_in_viewport()
    expect(unfolded).to_have_count(0)
    first.click(position={"x": 5, "y": 5})
    second.get_by_role("link").click()
    expect(unfolded).to_have_text([first.text_content()])
    second.get_by_role("button").press("Enter")
    expect(unfolded).to_have_count(2)
    assert errors == []


def test_the_contents_drawer_closes_on_the_chosen_section(site, page):
    page.goto((site / "book/02-inclusion.html").as_uri())
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="How many models omit a case").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.get_by_role("heading", name="How many models omit a case")).to_be_in_viewport()


def test_a_chapter_is_saved_from_disk_and_runs_with_only_what_the_page_offers(site, page, tmp_path):
    page.goto((site / "book/03-regression.html").as_uri())
    for link in ("this chapter as a notebook", "what it needs to run"):
        with page.expect_download() as event:
            page.get_by_role("link", name=link).click()
        event.value.save_as(tmp_path / event.value.suggested_filename)
    zipfile.ZipFile(tmp_path / downloads.KIT).extractall(tmp_path)
    cells = nbformat.read(tmp_path / "03-regression.ipynb", as_version=4).cells
    assert downloads.KIT in cells[0].source
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    program = "\n".join(["display = print", *code, "import oobtools; print(oobtools.__file__)"])
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].startswith(str(tmp_path))
