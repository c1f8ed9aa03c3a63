"""Run Jupyter Book on a course folder."""

import gc
import os
import shutil
import time
from pathlib import Path

import yaml
from jupyter_book.sphinx import build_sphinx

from oobgrader.errors import UsageError
from oobtools.site import contents, kernels
from oobtools.site.lite import runtime


def build(root: Path, with_pdf: bool = False, with_lite: bool = False) -> Path:
    """Execute the pages that changed, write the whole site afresh, and return its folder."""
    for name in ("_config.yml", "_toc.yml"):
        if not (root / name).is_file():
            raise UsageError(f"there is no {name} here. Run this in a course folder, or make one with `oobtools init`.")
    pages = contents.pages(root / "_toc.yml")
    sources = [_source(root, page) for page in pages]
    title = str(contents.settings(root / "_config.yml").get("title", ""))
    if with_pdf:
        from oobtools.site.browser import find_chromium

        find_chromium()  # Say that it is missing now, rather than after the chapters have run.
    if with_lite:
        runtime.fetch()  # Likewise for npm and the network.
    html, doctrees = root / "_build" / "html", root / "_build" / ".doctrees"
    # A page or hand-out that has left the contents must leave the site too.
    shutil.rmtree(html, ignore_errors=True)
    html.parent.mkdir(exist_ok=True)
    toc = root / "_build" / "toc.yml"
    toc.write_text(yaml.safe_dump(contents.outline(root / "_toc.yml")), encoding="utf-8")
    gc.set_threshold(50_000)  # Sphinx unpickles large trees, which the collector would otherwise walk again and again.
    started, status = time.time(), None
    try:
        with kernels.prepared(source.read_text("utf-8", "replace") for source in sources):
            status = build_sphinx(
                root,
                html,
                noconfig=True,
                path_config=root / "_config.yml",
                confoverrides={
                    "external_toc_path": "_build/toc.yml",
                    "latex_individualpages": False,
                    "oob_pdf": with_pdf,
                    "oob_lite": with_lite,
                },
                doctreedir=doctrees,
                quiet=True,
                warningiserror=True,
                keep_going=True,
                jobs=min(4, os.cpu_count() or 1),
            )
    finally:
        if status != 0:
            _forget_pages_read_since(started, doctrees)
    if status != 0:
        raise UsageError("the site was not built: see the warnings or errors above.")
    if with_pdf:
        from oobtools.site import pdf

        pdf.write(html, pages, title, html / "book.pdf")
    return html


def _source(root: Path, page: str) -> Path:
    for suffix in (".md", ".ipynb", ".rst"):
        if (source := root / f"{page}{suffix}").is_file():
            return source
    raise UsageError(f"_toc.yml lists {page}, but there is no {page}.md.")


def _forget_pages_read_since(started: float, doctrees: Path) -> None:
    """Sphinx warns only when it reads a page, so a failed build would pass the second time."""
    for doctree in doctrees.rglob("*.doctree"):
        if doctree.stat().st_mtime >= started - 2:
            doctree.unlink()
