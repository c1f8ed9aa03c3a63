"""The Sphinx extension that `_config.yml` names."""

import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from oobgrader.files import save
from oobtools.site import contents, downloads, handouts, left_out, search, sharing, widgets

STATIC = Path(__file__).with_name("static")
PACKAGE = Path(__file__).parents[1]
# No page runs these, so a change to them needn't run the chapters again.
NOT_RUN_BY_PAGES = {"checks", "cli", "grading", "problems", "simulation", "term"}


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("oob_pdf", False, "html")
    app.add_css_file("book.css")
    app.add_js_file("book.js")
    app.connect("config-inited", _configure)
    app.connect("env-get-outdated", contents.read_only_listed_pages)
    app.connect("source-read", _depend_on_package)
    app.connect("source-read", _run_removed_cells)
    app.connect("env-get-updated", contents.keep_chapter_numbers, priority=900)
    app.connect("doctree-read", left_out.drop_items, priority=400)  # before the page's contents are listed
    app.connect("doctree-read", contents.use_short_title, priority=600)
    app.connect("missing-reference", left_out.unlink)
    app.connect("build-finished", downloads.write_kit)
    app.connect("build-finished", _turn_off_jekyll)
    app.connect("html-page-context", downloads.offer_downloads)
    app.connect("html-page-context", downloads.offer_pdf_on_landing_page)
    app.connect("html-page-context", _drop_thebe, priority=900)
    for part in (handouts, search, sharing, widgets):
        part.register(app)
    # Raising env_version makes Sphinx read every page again, rather than trust what an older oobtools stored.
    return {"parallel_read_safe": True, "parallel_write_safe": True, "env_version": 1}


def _configure(app: Sphinx, config: Config) -> None:
    """These are set here, so that they reach a course with an older _config.yml."""
    config.html_static_path.append(str(STATIC))
    config.html_use_index = config.html_domain_indices = False  # No page links to either index.


def _depend_on_package(app: Sphinx, page: str, source: list[str]) -> None:
    for module in PACKAGE.rglob("*.py"):
        if module.relative_to(PACKAGE).parts[0] not in NOT_RUN_BY_PAGES:
            app.env.note_dependency(str(module))


def _run_removed_cells(app: Sphinx, page: str, source: list[str]) -> None:
    """Inline execution puts off a `remove-cell` cell until a later one is shown, so a page's last would never run."""
    source[0] = re.sub(r"(?m)^(:?tags: *\[.*)\bremove-cell\b", r"\1remove-input, remove-output", source[0])


def _turn_off_jekyll(app: Sphinx, error: Exception | None) -> None:
    """GitHub Pages runs Jekyll on a branch that it serves, and Jekyll leaves out folders such as _static."""
    save(Path(app.outdir, ".nojekyll"), b"")


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Jupyter Book adds Thebe's scripts even when Thebe is off, and they raise an error on every page."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes.get('body')}".lower()
    ]
