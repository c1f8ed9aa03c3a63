"""The real book, built as a user builds it and read in a browser."""

import functools
import http.server
import io
import re
import threading
import zipfile
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from support.assignments import NAMES, ROOT, master
from support.browser import launch

from oobtools.sections import SECTIONS
from oobtools.site import contents

pytestmark = pytest.mark.site

PAGES = contents.pages(ROOT / "_toc.yml")
CHAPTERS = [page for page in PAGES if re.match(r"book/\d\d-", page)]


@pytest.fixture(scope="module")
def chromium():
    with launch() as browser:
        yield browser


@functools.cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def visit(chromium, address, home, **options):
    """Open a page, and return it with whatever went wrong on the way."""
    page, faults = chromium.new_page(**options), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith((home, "data:", "blob:")) or faults.append(f"asked for {r.url}"))
    page.goto(address)
    page.evaluate("window.MathJax?.startup?.promise")
    return page, faults


@pytest.mark.parametrize("name", PAGES)
def test_a_page_reads_from_disk_on_a_dark_phone(site, chromium, name):
    phone = {"viewport": {"width": 360, "height": 800}, "color_scheme": "dark"}
    page, faults = visit(chromium, (site / f"{name}.html").as_uri(), site.as_uri(), **phone)
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("mjx-merror, article .math:not(:has(mjx-container))").count() == 0
    assert faults == []
    page.close()


def test_the_site_and_its_search_work_under_a_sub_path(site, chromium):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        home = f"http://127.0.0.1:{server.server_port}/html/"
        try:
            page, faults = visit(chromium, f"{home}search.html?q=proximity", home)
            page.locator("#search-results a[href*='12-proximity']").first.click()
            page.wait_for_selector("mjx-container")
            page.goto(home)
            page.wait_for_url(f"{home}book/index.html")
            page.close()
        finally:
            server.shutdown()
    assert [fault for fault in faults if "404" not in fault] == []  # Chromium asks for /favicon.ico.


def test_every_link_and_picture_is_there(site):
    for name in PAGES:
        path = site / f"{name}.html"
        for element in parsed(path).select("article a[href], article img"):
            address = urlsplit(element.get("href") or element["src"])
            if not address.scheme:
                target = (path.parent / unquote(address.path)).resolve() if address.path else path
                assert target.is_file(), (name, address)
                assert not address.fragment or parsed(target).find(id=address.fragment), (name, address)


def test_hints_point_to_real_sections(site):
    for section in SECTIONS.values():
        anchor = parsed(site / "book" / f"{section.page}.html").find(id=section.label)
        assert anchor, section
        owner = anchor if anchor.name == "section" else anchor.find_parent("section")
        assert owner.find(["h2", "h3"]).get_text().rstrip("#") == section.heading


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_has_its_parts_and_its_notebook(site, name):
    article = parsed(site / f"{name}.html").article
    opens_beyond_the_exam = article.select("section:has(> h1) > .beyond")
    traps = "Common traps" if opens_beyond_the_exam else "Exam traps"
    assert [h.get_text().rstrip("#") for h in article.select("h2") if "traps" in h.get_text()] == [traps]
    assert article.select(".solution.dropdown") and article.select(".oob-widget")
    for picture in article.select("img"):
        assert len(picture["alt"].split()) > 5 and picture.find_parent("figure").figcaption
    notebook = nbformat.read(site / f"{name}.ipynb", as_version=4)
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert traps in prose and not re.search(r"\{(eval|ref|cite)|CODECELL", prose)
    assert sum(cell.cell_type == "code" for cell in notebook.cells) >= len(article.select("div.cell")) > 0


def secrets(name):
    """The longer lines of the model answers and of the hidden tests."""
    for cell in master(name).cells:
        hidden = re.findall(r"### BEGIN (?:SOLUTION|HIDDEN TESTS)(.*?)### END", cell.source, re.S)
        for line in ("".join(hidden) if cell.id != "memo" else cell.source).splitlines():
            if len(line.strip()) >= 40:
                yield line.strip()


def texts(name, content):
    if name.endswith((".zip", ".whl")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from texts(member, archive.read(member))
    elif name.endswith(".ipynb"):
        yield name, "\n".join(cell.source for cell in nbformat.reads(content.decode(), as_version=4).cells)
    elif name.endswith(".html"):
        yield name, BeautifulSoup(content, "html.parser").get_text()
    else:
        yield name, content.decode(errors="ignore")


def test_nothing_from_the_masters_reaches_the_site_or_the_exercises(site):
    lines = {line for name in NAMES for line in secrets(name)}
    in_masters = "".join(t for p in ROOT.glob("solutions/*/*.ipynb") for _, t in texts(p.name, p.read_bytes()))
    assert len(lines) > 80 and all(line in in_masters for line in lines)
    assert sorted(path.stem for path in site.glob("handouts/*.zip")) == NAMES
    assert not (site / "lite").exists() or list(site.glob("lite/files/*/*.ipynb"))
    for path in [*site.rglob("*.*"), *ROOT.glob("exercises/*/*.*")]:
        for name, text in texts(path.name, path.read_bytes()) if path.is_file() else ():
            assert [line for line in lines if line in text] == [], (path, name)
            assert str(ROOT) not in text, (path, name)
