"""The site's search. Sphinx's own drops numbers and symbols, finds only whole pages, and has no excerpts from disk.

This writes each section's text to searchindex.js, and static/searchtools.js looks through it.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from latex2mathml.symbols_parser import convert_symbol
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx_exercise.nodes import exercise_enumerable_node

from oobgrader.files import save

# What a result can lead to: a section, an exercise, a term of the glossary, or a function of the package.
PLACES = (nodes.section, exercise_enumerable_node, nodes.definition_list_item, addnodes.desc)
HEADINGS = (nodes.title, nodes.term, addnodes.desc_signature)
# An excerpt must not give away what a page keeps folded.
LEFT_OUT = {"cell_input", "toctree-wrapper", "solution", "dropdown", "sd-dropdown", "toggle"}
FUNCTIONS = {r"\ln", r"\log", r"\exp", r"\max", r"\min"}


class Index:
    def __init__(self) -> None:
        self.entries: dict[str, list[dict[str, str]]] = {}

    def add(self, app: Sphinx, doctree: nodes.document, page: str) -> None:
        title = _text(app.env.titles[page])
        address = app.builder.get_target_uri(page)
        self.entries[page] = []
        for place in doctree.findall(_is_place):
            heading = next(child for child in place.children if isinstance(child, HEADINGS))
            anchor = "" if place.parent is doctree else f"#{(place['ids'] or heading['ids'])[0]}"
            text = _text(*(child for child in place.children if child is not heading))
            name = heading.get("fullname") or _text(heading)
            if isinstance(place, exercise_enumerable_node):
                number = app.env.toc_fignumbers[page]["exercise"][place["ids"][0]]
                name = f"Exercise {'.'.join(map(str, number))} {name}".strip()
            self.entries[page].append({"page": title, "heading": name, "url": address + anchor, "text": text})

    def write(self, app: Sphinx, error: Exception | None) -> None:
        entries = [entry for page in sorted(self.entries) for entry in self.entries[page]]
        save(Path(app.outdir, "searchindex.js"), f"Search.setIndex({json.dumps(entries)});".encode())


def register(app: Sphinx) -> None:
    index = Index()
    app.connect("builder-inited", _replace_sphinx_search)
    app.connect("doctree-resolved", index.add, priority=900)
    app.connect("build-finished", index.write)


def _replace_sphinx_search(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]
    app.config.html_additional_pages["search"] = "search.html"


def _is_place(node: nodes.Node) -> bool:
    if not isinstance(node, PLACES):
        return False
    return any(node["ids"] or child["ids"] for child in node.children if isinstance(child, HEADINGS))


def _text(*parts: nodes.Node) -> str:
    return " ".join("".join(words for part in parts for words in _words(part)).split())


def _words(node: nodes.Node) -> Iterator[str]:
    """What a reader sees, less the code, the solutions and the places that have entries of their own."""
    if isinstance(node, nodes.Text):
        yield node.astext()
    elif isinstance(node, nodes.math | nodes.math_block):
        yield _plain(node.astext()) + (" " if isinstance(node, nodes.math_block) else "")
    elif isinstance(node, nodes.Element) and not isinstance(node, nodes.raw | nodes.comment):
        if _is_place(node) or LEFT_OUT & set(node["classes"]):
            return
        for child in node.children:
            yield from _words(child)
        yield "" if isinstance(node, nodes.Inline) else " "


def _plain(tex: str) -> str:
    """A formula roughly as it reads: enough to find a number in it, and to know it in an excerpt."""

    def symbol(command: re.Match[str]) -> str:
        if command[0] in FUNCTIONS:
            return command[0][1:]
        code = None if re.match(r"\\(hat|bar|tilde|math|text)", command[0]) else convert_symbol(command[0])
        return chr(int(code, 16)) if code else ""

    def fraction(found: re.Match[str]) -> str:
        parts = [part for part in found.groups() if part is not None]
        return "/".join(part if re.fullmatch(r"[\d.]+|\w", part) else f"({part})" for part in parts)

    tex = re.sub(r"\\(begin|end)\{\w+\*?\}|\\[\\,;! ]|\\q?quad|&", " ", tex)
    tex = re.sub(r"(?<=[_^])\{([^{}]*)\}|\{(,)\}", r"\1\2", tex)  # so that these don't hide a fraction's own braces
    tex = re.sub(r"\\[dt]?frac(?:\{([^{}]*)\}|(\w))(?:\{([^{}]*)\}|(\w))", fraction, tex)
    return re.sub(r"[{}\\]", "", re.sub(r"\\[A-Za-z]+", symbol, tex))
