"""The pictures that Markdown shows, as the files that they are."""

import posixpath
from collections.abc import Container
from functools import lru_cache
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from oobgrader.master.notebooks import Assignment

KINDS = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif"}
KINDS |= {".svg": "image/svg+xml", ".webp": "image/webp"}

_MARKDOWN = MarkdownIt("commonmark").enable("table")


def is_picture(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in KINDS


def shown_pictures(assignment: Assignment) -> set[str]:
    """Those beside the masters that the student version shows."""
    prose = [cell.released for master in assignment.masters for cell in master.cells if cell.kind == "markdown"]
    addresses = (address for text in prose if "![" in text or "<" in text for address in _addresses(text))
    return {name for address in addresses if is_picture(name := file_at(address, assignment.files))}


def file_at(address: str, files: Container[str]) -> str:
    """The file that an address leads to in Jupyter, or nothing."""
    try:
        paths = [address, unquote(urlsplit(address).path)]
    except ValueError:
        return ""
    names = [posixpath.normpath(unquote(path).replace("\\", "/")) for path in paths]
    return next((name for name in [*names, *(name.removeprefix("files/") for name in names)] if name in files), "")


@lru_cache(maxsize=1024)
def _addresses(markdown: str) -> list[str]:
    found: list[str] = []

    class Finder(HTMLParser):
        def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
            found.extend(value for name, value in attributes if name == "src" and value)

    Finder().feed(_MARKDOWN.render(markdown))
    return found
