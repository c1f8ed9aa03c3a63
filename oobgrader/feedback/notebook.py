"""Feedback as a notebook. The student's cells keep their outputs, and each mark follows its cell in Markdown."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

import msgspec

from oobgrader.feedback.contents import NOT_FINAL, Feedback, Part

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|~&#]|^[-+=]|(?<=^\d)[.)]", re.MULTILINE)


def as_notebook(feedback: Feedback) -> bytes:
    cells = [{**cell, "id": f"cell-{number}", "metadata": {}} for number, cell in enumerate(_cells(feedback), 1)]
    return json.dumps(
        {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": _KERNEL}, "cells": cells}
    ).encode()


def _cells(feedback: Feedback) -> Iterator[dict[str, object]]:
    top = [f"# {_as_typed(feedback.heading)}", "" if feedback.is_final else f"**{NOT_FINAL}**"]
    top += [feedback.total and f"## {feedback.total}"]
    top += map(_as_typed, feedback.about_total)
    for part, comments in feedback.summary():
        top += _marking(part, comments)
    if feedback.repairs:
        top += ["Notes from the grader:", *(f"- {_as_typed(repair)}" for repair in feedback.repairs)]
    yield _prose(top)
    for name, parts in feedback.notebooks.items():
        if any(part.cell for part in parts):
            yield _prose(["---", f"## Your notebook: {_as_typed(name)}"])
            for part in parts:
                yield from _part(part)


def _part(part: Part) -> Iterator[dict[str, object]]:
    if (cell := part.cell) and cell.kind == "code":
        yield {
            "cell_type": "code",
            "source": cell.source,
            "execution_count": None,
            "outputs": msgspec.to_builtins(cell.outputs),
        }
    elif cell:
        yield {"cell_type": cell.kind, "source": cell.source, "attachments": cell.attachments}
    if part.mark or part.comment:
        yield _prose(_marking(part, [part.comment]))


def _marking(part: Part, comments: list[str]) -> list[str]:
    title = f"{part.title}: {part.points}".removesuffix(": ")
    paragraphs = [f"**{_as_typed(title)}**", _as_typed(part.message)]
    if part.message and part.section:
        section = _as_typed(part.section)
        paragraphs.append(
            f"Reread [{section}]({quote(part.url, safe=':/#?=&%')})." if part.url else f"Reread {section}."
        )
    return paragraphs + ["> " + _as_typed(comment).replace("\n", "\n> ") for comment in comments if comment]


def _prose(paragraphs: Iterable[str]) -> dict[str, object]:
    return {"cell_type": "markdown", "source": "\n\n".join(filter(None, paragraphs))}


def _as_typed(text: str) -> str:
    """Markdown that shows just this text. Jupyter looks for formulas only between dollar signs of one element."""
    escaped = _MARKDOWN_SIGN.sub(r"\\\g<0>", "\n".join(line.strip() for line in text.splitlines()))
    return escaped.replace("$", "<span>&#36;</span>").replace("\n", "  \n")
