"""What a student's process reports, cut down to what is safe to show: nothing that a browser would run."""

import re

from oobgrader import limits, markup
from oobgrader.running.inside.messages import Displayed, Output, Printed, Traceback

PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MARKUP = ("image/svg+xml", "text/html", "text/markdown", "text/latex")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+", re.ASCII)

NotebookOutput = dict[str, object]  # as nbformat has it


def that_fit(reported: list[Output], room: int) -> tuple[list[Output], int]:
    """The outputs that fit in `room` characters, and the room that is left. A short error always fits."""
    kept = []
    for output in map(_shortened, reported[: limits.CELL_OUTPUTS + 10]):
        size = len(repr(output))
        if size <= room or (isinstance(output, Traceback) and size < 10_000):
            kept.append(output)
            room -= size
    return kept, room


def for_notebook(output: Output) -> NotebookOutput:
    match output:
        case Printed(stream, text):
            return {"output_type": "stream", "name": stream, "text": text}
        case Traceback(name, message, lines):
            return {"output_type": "error", "ename": name, "evalue": message, "traceback": lines}
        case Displayed(data):
            return {"output_type": "display_data", "data": _harmless(data), "metadata": {}}


def _harmless(data: dict[str, str]) -> dict[str, str]:
    """The text, and the best of the other forms. formgrader would put SVG and LaTeX into its page as they are."""
    kept = {**pictures(data), "text/plain": data.get("text/plain", "")}
    if len(kept) > 1:
        return kept
    if svg := data.get("image/svg+xml"):
        return {**kept, "text/html": markup.as_picture(svg)}
    if (html := data.get("text/html")) and (markup.is_static(html) or "<table" in html[:2000]):
        return {**kept, "text/html": markup.harmless(html)}
    if text := data.get("text/markdown") or data.get("text/latex"):
        return {**kept, "text/markdown": markup.without_tags(text)}
    return kept


def pictures(bundle: object) -> dict[str, str]:
    found = {kind: bundle.get(kind) for kind in PICTURES} if isinstance(bundle, dict) else {}
    return {kind: data for kind, data in found.items() if isinstance(data, str) and _BASE64.fullmatch(data)}


def _shortened(output: Output) -> Output:
    """The process keeps to these limits itself, but the student's code could have changed that."""
    match output:
        case Printed(stream, text):
            return Printed(stream, _cut(text))
        case Traceback(name, message, lines):
            return Traceback(_cut(name), _cut(message), [_cut(line) for line in lines[:30]])
        case Displayed(data):
            rich = {kind: data[kind] for kind in _MARKUP if kind in data and len(data[kind]) < limits.MARKUP}
            return Displayed({**pictures(data), **rich, "text/plain": _cut(data.get("text/plain", ""))})


def _cut(text: str) -> str:
    return text[: limits.CELL_TEXT + 100]
