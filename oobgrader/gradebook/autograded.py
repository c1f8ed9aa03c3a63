"""The notebooks in autograded/, as formgrader expects them, with nothing in them that a browser would run."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec import Struct

from oobgrader import markup
from oobgrader.gradebook.record import Record
from oobgrader.running import outputs
from oobgrader.running.marking import Marked
from oobgrader.submission import reading
from oobgrader.submission.rebuild import RebuiltCell
from oobgrader.text import printable

# Empty while the folder is being written, and then the fingerprint of what was graded. nbgrader removes it.
STAMP = ".oobtools"
FORMAT = 1


class StoredOutput(Struct, omit_defaults=True):
    """As nbformat has it. Text may be stored as a list of its lines."""

    output_type: str
    name: str | None = None
    text: str | list[str] | None = None
    data: dict[str, object] | None = None
    metadata: dict[str, object] | None = None
    ename: str | None = None
    evalue: str | None = None
    traceback: list[str] | None = None


class _Role(Struct):
    grade_id: str | None = None
    grade: bool = False
    locked: bool = False
    task: bool = False


class _Ours(Struct):
    shown: int = 0  # nbgrader runs hidden tests among the student's cells, so none of its outputs counts as shown


class _Metadata(Struct):
    nbgrader: _Role = msgspec.field(default_factory=_Role)
    oobtools: _Ours = msgspec.field(default_factory=_Ours)


class _StoredCell(Struct):
    cell_type: str
    source: str | list[str]
    metadata: _Metadata
    attachments: dict[str, object] = {}
    outputs: list[StoredOutput] = []


class _StoredNotebook(Struct):
    cells: list[_StoredCell]


@dataclass(frozen=True)
class GradedCell:
    kind: str
    source: str
    grade_id: str | None = None
    may_hide: bool = False  # its kind of cell can hold hidden tests or a mark scheme
    attachments: Mapping[str, object] = field(default_factory=dict)
    outputs: list[StoredOutput] = field(default_factory=list)
    hidden_outputs: list[StoredOutput] = field(default_factory=list)  # for instructors only


def read_stamp(folder: Path) -> str | None:
    return (folder / STAMP).read_text(errors="replace") if (folder / STAMP).is_file() else None


def is_graded(folder: Path) -> bool:
    """Whether either grader has finished with a submission here."""
    fingerprint = read_stamp(folder)
    return any(folder.glob("*.ipynb")) if fingerprint is None else bool(fingerprint)


def is_nbgraders(folder: Path) -> bool:
    return read_stamp(folder) is None and is_graded(folder)


def is_half_written(folder: Path, record: Record | None) -> bool:
    return record is not None and read_stamp(folder) not in (record.fingerprint, None)


def stamp(folder: Path, fingerprint: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / STAMP).write_text(fingerprint)


def write(folder: Path, notebooks: list[Marked], files: dict[str, bytes]) -> None:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != STAMP:
            path.chmod(0o644)  # nbgrader leaves its files read-only, and Windows won't delete those
            path.unlink()
    # formgrader serves these, so a page or an SVG drawing among them could run its scripts.
    inert = {name: data for name, data in files.items() if not re.search(r"(?i)\.(ipynb|x?html?|svgz?|xml)$", name)}
    written = {f"{it.work.notebook.master.name}.ipynb": it for it in notebooks if it.work.handed_in}
    texts = {name: json.dumps(_notebook(marked)).encode() for name, marked in written.items()}
    reading.write(folder, {**texts, **inert})


def read(folder: Path, notebook: str) -> list[GradedCell] | None:
    """A graded notebook's cells, from either grader. None if it is missing or damaged."""
    try:
        stored = msgspec.convert(json.loads((folder / f"{notebook}.ipynb").read_bytes()), _StoredNotebook)
    except (FileNotFoundError, ValueError, msgspec.ValidationError):
        return None
    return list(map(_graded_cell, stored.cells))


def _graded_cell(cell: _StoredCell) -> GradedCell:
    role, shown = cell.metadata.nbgrader, cell.metadata.oobtools.shown
    may_hide = role.grade or role.locked or role.task
    source = "".join(cell.source)
    return GradedCell(
        cell.cell_type, source, role.grade_id, may_hide, cell.attachments, cell.outputs[:shown], cell.outputs[shown:]
    )


def _notebook(marked: Marked) -> dict[str, object]:
    notebook = marked.work.notebook
    cells = [_cell(marked, number, cell) for number, cell in enumerate(notebook.cells, 1)]
    metadata = {**notebook.master.released.metadata, "oobtools": {"format": FORMAT}}
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}


def _cell(marked: Marked, number: int, cell: RebuiltCell) -> dict[str, object]:
    metadata = dict(cell.original.saved.metadata) if cell.original else {}
    stored: dict[str, object] = {
        "id": f"cell-{number}",
        "cell_type": cell.kind,
        "metadata": metadata,
        "source": cell.source,
    }
    if cell.kind == "code":
        shown = marked.outputs.get(number, [])
        metadata["oobtools"] = {"shown": len(shown)}
        return {**stored, "execution_count": number, "outputs": shown + marked.hidden_errors.get(number, [])}
    if cell.original is None or cell.source != cell.original.saved.source:
        stored["source"] = markup.without_tags(cell.source)
    if cell.attachments:
        named = cell.attachments.items()
        stored["attachments"] = {printable(name): outputs.pictures(it) for name, it in named}
    return stored
