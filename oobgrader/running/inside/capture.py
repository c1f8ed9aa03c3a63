"""Collect what a cell shows, up to the limits."""

import io
import traceback
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Literal

from oobgrader import limits
from oobgrader.running.inside import styles
from oobgrader.running.inside.messages import Displayed, Leniency, Output, Printed, Traceback
from oobgrader.text import printable

FORMATS = ["text/plain", "image/png", "image/jpeg", "image/svg+xml", "text/html", "text/markdown", "text/latex"]
CELL_FILE = "<ipython-cell-"  # Numba, for one, knows a notebook by this start to a file's name
StreamName = Literal["stdout", "stderr"]


class Capture:
    def __init__(self) -> None:
        self.outputs: list[Output] = []
        self.text_left, self.bytes_left = limits.CELL_TEXT, limits.NOTEBOOK_OUTPUT
        self.complaints = [""]  # each piece is one output in Jupyter
        self.swallowed_error: BaseException | None = None  # a magic showed it, and went on
        self.lacked_access = self.master_lacked_access = self.wanted_answers = False
        self.leniencies: set[Leniency] = set()
        self._clears_at_next_output = self.was_cleared = False

    def write(self, stream: StreamName, text: str) -> None:
        if text and self._clears_at_next_output:
            self.clear()
        if not text or self.text_left < 0:
            return
        kept = printable(text[: self.text_left])
        self.text_left -= len(text)
        if self.text_left < 0:
            kept += "\n[output cut short]\n"
        last = self.outputs[-1] if self.outputs else None
        if isinstance(last, Printed) and last.stream == stream:
            self.outputs[-1] = Printed(stream, last.text + kept)
        elif len(self.outputs) < limits.CELL_OUTPUTS:
            self.outputs.append(Printed(stream, kept))

    def complain(self, text: str) -> None:
        self.complaints[-1] = (self.complaints[-1] + printable(text))[: limits.CELL_TEXT]

    def flush(self) -> None:
        if self.complaints[-1] and len(self.complaints) < limits.CELL_OUTPUTS:
            self.complaints.append("")

    def show(self, bundle: Mapping[str, object]) -> None:
        if self._clears_at_next_output:
            self.clear()
        data = {}
        for kind in FORMATS:
            content = bundle.get(kind)
            if isinstance(content, bytes) and kind in ("image/png", "image/jpeg"):
                data[kind] = b64encode(content).decode()
            elif isinstance(content, str):
                data[kind] = printable(content[: limits.CELL_TEXT] if kind == "text/plain" else content)
        if 'id="T_' in data.get("text/html", "") and len(data["text/html"]) < limits.MARKUP:  # as pandas names them
            with suppress(Exception):
                data["text/html"] = styles.inline(data["text/html"])
        self.bytes_left -= sum(map(len, data.values()))
        if data and self.bytes_left >= 0 and len(self.outputs) < limits.CELL_OUTPUTS:
            self.outputs.append(Displayed(data))

    def fail(self, error: BaseException) -> None:
        name, message = printable(type(error).__name__), describe(error)
        self.outputs.append(Traceback(name, message, [*notebook_frames(error), f"{name}: {message}"]))

    def clear(self, wait: bool = False) -> None:
        """nbgrader scores only what is left."""
        self._clears_at_next_output = wait
        if not wait:
            self.outputs = [output for output in self.outputs if isinstance(output, Traceback)]
            self.complaints, self.was_cleared = [""], True


def notebook_frames(error: BaseException) -> list[str]:
    """A traceback through the notebook's own cells, without the grader's or any library's frames."""
    frames = traceback.StackSummary.extract(traceback.walk_tb(error.__traceback__), lookup_lines=False)
    in_cells = [frame for frame in frames if frame.filename.startswith(CELL_FILE)][-10:]
    lines = [
        f"cell {frame.filename[len(CELL_FILE) : -1]}, line {frame.lineno}: {frame.line}"[:500] for frame in in_cells
    ]
    return [printable(line) for line in [*lines, *getattr(error, "student_frames", [])]]


def describe(error: BaseException) -> str:
    try:
        return printable(str(error)[:5000])
    except Exception:
        return ""


class Stream(io.TextIOBase):
    """Stands for stdout or stderr. A logger may keep one, so it writes to whichever cell is running."""

    encoding = "utf-8"

    def __init__(self, name: StreamName, write: Callable[[StreamName, str], None], flush: Callable[[], None]) -> None:
        self.name, self._write, self._flush = name, write, flush

    def writable(self) -> bool:
        return True

    def flush(self) -> None:
        if self.name == "stderr":
            self._flush()

    def __del__(self) -> None:
        """The base class would flush."""

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._write(self.name, text)
        return len(text)
