"""What a student's process reports, cut down to text and pictures: nothing that a browser would run."""

import re

from oobgrader import limits
from oobgrader.running.inside.messages import Displayed, Output, Printed, Traceback

PICTURES = ("image/png", "image/jpeg", "image/gif")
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
            return {"output_type": "display_data", "data": data, "metadata": {}}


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
            return Displayed({**pictures(data), "text/plain": _cut(data.get("text/plain", ""))})


def _cut(text: str) -> str:
    return text[: limits.CELL_TEXT + 100]
