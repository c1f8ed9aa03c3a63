"""`_toc.yml` alone decides what is published."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx_external_toc.parsing import MalformedError, parse_toc_data

from oobgrader.errors import UsageError
from oobgrader.settings import read_yaml


def settings(file: Path) -> dict[str, Any]:
    """`_config.yml` or `_toc.yml`."""
    found = read_yaml(file)
    if not isinstance(found, dict):
        raise UsageError(f"{file.name} has no settings in it.")
    return found


def outline(toc: Path) -> dict[str, Any]:
    """The contents, less any part whose pages have all been left out."""
    found = settings(toc)
    if isinstance(parts := found.get("parts"), list):
        found["parts"] = [part for part in parts if not isinstance(part, dict) or part.get("chapters", True)]
    return found


def pages(toc: Path) -> list[str]:
    """The pages' names, in reading order."""
    try:
        site_map = parse_toc_data(outline(toc))
    except MalformedError as error:
        raise UsageError(f"{toc.name} can't be read: {error}") from None

    def with_children(name: str) -> list[str]:
        return [name, *(page for child in site_map[name].child_files() for page in with_children(child))]

    names = [re.sub(r"\.(md|ipynb|rst)$", "", name) for name in with_children(site_map.root.docname)]
    for name in names:
        if not name.startswith("book/") or ".." in Path(name).parts:
            raise UsageError(f"{toc.name} lists {name}, but only pages under book/ can be published.")
    return names


def read_only_listed_pages(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """Sphinx would read, and run, every page under book/."""
    added, changed, removed = changes
    left_out = env.found_docs - set(pages(Path(app.srcdir, "_toc.yml")))
    env.found_docs.difference_update(left_out)
    added -= left_out
    changed -= left_out
    removed |= left_out & set(env.all_docs)
    return []


def keep_chapter_numbers(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Prose, hints and feedback cite chapters by number, so each has the one in its file's name, or else none."""
    for page, sections in env.toc_secnumbers.items():
        chapter = [int(digits) for digits in re.findall(r"^(\d+)-", Path(page).name)]
        for numbers in (sections, *env.toc_fignumbers.get(page, {}).values()):
            for anchor, number in numbers.items():
                if number:
                    numbers[anchor] = (*chapter, *number[1:])
        for node in (env.titles[page], *env.tocs[page].findall(nodes.reference)):
            if node.get("secnumber"):
                node["secnumber"] = [*chapter, *node["secnumber"][1:]]
    return []


def use_short_title(app: Sphinx, doctree: nodes.document) -> None:
    """A page whose front matter has a `short_title` is listed under that in the sidebar."""
    page = app.env.docname
    link = app.env.tocs[page].next_node(nodes.reference)
    if link and (short := app.env.metadata[page].get("short_title")):
        link[:] = [nodes.Text(short)]
