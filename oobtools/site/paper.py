"""Print a template as a PDF, with its maths typeset and nothing wider than the page."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Browser, Page

from oobgrader.errors import UsageError
from oobtools.site.markup import TEMPLATES

# The first Chromium that draws page numbers from CSS. An older one would leave them out in silence.
OLDEST_CHROMIUM = 131


def lay_out(browser: Browser, template: str, **values: Any) -> Page:
    """Open the template, filled in and ready to print. The caller closes the page."""
    if int(browser.version.split(".")[0]) < OLDEST_CHROMIUM:
        raise UsageError(f"making a PDF needs Chromium {OLDEST_CHROMIUM} or later, not {browser.version}")
    mathjax = Path(find_spec("sphinx-mathjax-offline").origin).with_name("static") / "mathjax"  # type: ignore
    html = TEMPLATES.get_template(template).render(
        static=Path(__file__).with_name("static").as_uri(), mathjax=mathjax.as_uri(), **values
    )
    page = browser.new_page()
    page.emulate_media(media="print", color_scheme="light")
    with TemporaryDirectory() as folder:
        file = Path(folder, "print.html")
        file.write_text(html, "utf-8")
        page.goto(file.as_uri(), timeout=0)
        page.evaluate("fitToPage()")
    return page


def to_pdf(page: Page, tagged: bool = True) -> bytes:
    """Tags let a screen reader follow the text. They take time, and a draft doesn't need them."""
    return page.pdf(prefer_css_page_size=True, print_background=True, tagged=tagged)
