import re
import shutil
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import expect
from support import small_site
from support.browser import launch
from support.lite import served
from support.reader import Reader

from oobtools.sections import SECTIONS

SEEDED = "{ let state = 1; Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647; }"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("small site é")
    small_site.write(root)
    return small_site.build(root)


@pytest.fixture(scope="session")
def whole_site(tmp_path_factory):
    """The pages on the exam and every family, with a stand-in for each chapter."""
    root = tmp_path_factory.mktemp("whole")
    small_site.write(root)
    exam_pages = ("exam-map", "exam-samples", "exam-key")
    for page in exam_pages:
        shutil.copy(small_site.COURSE / f"book/{page}.md", root / "book")
    (root / "book/left-out.md").write_text("(formulas)=\n# Formula sheet\n")
    chapters = dict.fromkeys(section.page for section in SECTIONS.values())
    for page in chapters:
        sections = (f"({s.label})=\n## {s.heading}\n\nWords.\n\n" for s in SECTIONS.values() if s.page == page)
        label = re.search(r"^\(ch-.+", (small_site.COURSE / f"book/{page}.md").read_text("utf-8"), re.M)[0]
        text = f"{label}\n# About {page[3:]}\n\n{''.join(sections)}```{{practice}}\n```\n"
        (root / f"book/{page}.md").write_text(text)
    small_site.write_toc(root, [f"book/{page}" for page in ("intro", *chapters, *exam_pages, "practice", "mock")])
    return small_site.build(root)


@pytest.fixture(scope="module")
def chromium(site):
    with launch() as browser:
        yield browser


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """The address of every test's files. Now and then a page from file:// finds its storage empty after a reload."""
    with served(tmp_path_factory.getbasetemp()) as address:
        yield address


@pytest.fixture
def visit(chromium, site, home, tmp_path_factory):
    """Opens a page on a phone in dark mode. Each call is another tab of the same browser."""
    context = chromium.new_context(viewport={"width": 390, "height": 844}, color_scheme="dark")
    context.add_init_script(SEEDED)
    faults = []
    context.on("weberror", lambda event: faults.append(f"{event.error.message} {event.error.stack}"))

    def note_if_outside(request):
        if request.url.startswith("http") and urlsplit(request.url).netloc != urlsplit(home).netloc:
            faults.append(request.url)

    context.on("request", note_if_outside)

    def open_page(name, html_dir=site, from_disk=False):
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        file = html_dir / f"book/{name}.html"
        on_server = home + quote(file.relative_to(tmp_path_factory.getbasetemp()).as_posix())
        page.goto(file.as_uri() if from_disk else on_server)
        if name == "practice":  # its first question pushes the buttons down as it arrives, and could spoil a click
            Reader(page).part("question").locator("> *").first.wait_for(state="attached")
        return Reader(page)

    open_page.context, open_page.faults = context, faults
    yield open_page
    context.close()
    assert not faults
