"""The `{handout}` directive: an assignment's zip and, in a site built with --lite, the link that opens it."""

import re
from pathlib import Path
from urllib.parse import quote

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from oobgrader.handout import packing
from oobtools.library import LIBRARY
from oobtools.site.lite import application, offer

IN_BROWSER = (
    "There is nothing to install. Your work is saved in this browser as you type. "
    "When you have finished, choose Download notebook, and hand that file in."
)


class Handout(SphinxDirective):
    """Keeps a place. What goes there depends on the assignment and on --lite, so it is decided at each build."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        name = self.arguments[0]
        if not re.fullmatch(r"\w[\w.-]*", name) or not Path(self.env.srcdir, "exercises", name).is_dir():
            raise self.error(f"there is no exercises/{name}: run `oobtools release {name}` first")
        return [nodes.container(classes=["oob-handout"], handout=name)]


class Publisher:
    """Fills each place as its page is written, and at the end adds JupyterLite if any page links to it."""

    def __init__(self) -> None:
        self.in_browser: dict[str, offer.Offer] = {}

    def fill(self, app: Sphinx, doctree: nodes.document, page: str) -> None:
        root = "../" * page.count("/")
        for place in [node for node in doctree.findall(nodes.container) if "handout" in node]:
            name = place["handout"]
            folder = Path(app.srcdir, "exercises", name)
            packing.write(folder, Path(app.outdir, "handouts", f"{name}.zip"), LIBRARY)
            found = offer.assess(folder, page) if app.config.oob_lite else None
            runs = found is not None and not found.lacking
            if found and runs:
                self.in_browser[name] = found
                place += _browser_links(found, root)
            elif found:
                needs = ", ".join(found.lacking)
                place += nodes.paragraph(
                    text=f"This assignment can't run in the browser, whose Python lacks what it needs: {needs}. "
                    "Work it on a computer that has Python."
                )
            zip_button = _button(f"Download {name}.zip", f"{root}handouts/{name}.zip", "handout", main=not runs)
            place += nodes.paragraph("", "", zip_button)

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        if self.in_browser and error is None:
            application.write(Path(app.outdir), list(self.in_browser.values()), app.config.html_title)


def register(app: Sphinx) -> None:
    publisher = Publisher()
    app.add_config_value("oob_lite", False, "html")
    app.add_directive("handout", Handout)
    app.connect("doctree-resolved", publisher.fill)
    app.connect("build-finished", publisher.finish)


def _browser_links(found: offer.Offer, root: str) -> nodes.container:
    """JupyterLite can't run from a folder on disk, so there book.js hides these."""
    address = f"{root}lite/notebooks/{quote(found.name)}/index.html"
    links = {f"Open {name} in your browser": f"{address}?notebook={quote(name)}" for name in found.notebooks}
    if len(links) == 1:
        links = {"Open in your browser": address}
    buttons = [nodes.paragraph("", "", _button(text, link, "in-browser", main=True)) for text, link in links.items()]
    notes = [nodes.paragraph(text=text) for text in (IN_BROWSER, "Or work it on a computer that has Python:")]
    return nodes.container("", *buttons, *notes, classes=["oob-served"])


def _button(text: str, address: str, kind: str, main: bool) -> nodes.reference:
    look = "sd-btn-primary" if main else "sd-btn-outline-primary"
    return nodes.reference(text=text, refuri=address, classes=["sd-btn", look, kind])
