"""The plain exports: one assignment's marks, and the whole term's."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from oobgrader.errors import UsageError
from oobgrader.export.marks import Mark
from oobgrader.export.whole_term import Student
from oobgrader.files import save
from oobgrader.lms import systems, table

Cell = str | float | None


def assignment(marks: Sequence[Mark], target: Path) -> None:
    rows: list[list[Cell]] = []
    for mark in marks:
        result = mark.result
        shared = f"the work of group {mark.person.group}, collected as {result.student_id}"
        note = "; ".join(filter(None, [result.note, shared if mark.through_group else ""]))
        comments = "\n".join(f"{comment.title}: {comment.text}" for comment in result.comments)
        final = "no" if result.hold else "yes"
        rows.append([mark.id, result.score, result.max_score, result.status, note, mark.person.name, comments, final])
    write(["student_id", "score", "max_score", "status", "note", "name", "comments", "final"], rows, target)


def term(students: Sequence[Student], maximums: Mapping[str, float], target: Path) -> None:
    """`maximums` are the assignments' own, in the order of the columns."""
    headings = [f"{name}_{part}" for name in maximums for part in ("score", "status")]
    rows = []
    for student in students:
        row: list[Cell] = [student.id, student.name, student.email]
        for name in maximums:
            result = student.results.get(name)
            row += [result.score, result.status] if result else [None, "" if student.doubt else "missing"]
        total = sum(result.score or 0 for result in student.results.values())
        rows.append([*row, total, sum(maximums.values()), student.note])
    write(["student_id", "name", "email", *headings, "total", "max_total", "note"], rows, target)


def write(headings: list[str], rows: Iterable[Sequence[Cell]], target: Path) -> None:
    if system := _system_of(target):
        raise UsageError(
            f"{target} is {system}'s grade sheet, and the plain export would overwrite it. "
            "To fill it in, give it with --into. Otherwise, choose another --output."
        )
    text = io.StringIO()
    csv.writer(text).writerows(map(as_cell, row) for row in [headings, *rows])
    save(target, text.getvalue().encode("utf-8-sig", "replace"))  # without the mark, Excel misreads accents


def _system_of(path: Path) -> str | None:
    try:
        sheet = systems.of_sheet(table.read(path))
    except UsageError:
        return None
    return sheet.system if sheet else None


def as_cell(value: Cell) -> str:
    """No spreadsheet takes the text for a formula, even one that splits it at semicolons, tabs or line ends."""
    if not isinstance(value, str):
        return "" if value is None else f"{value:.10g}"
    text = "\n".join(" ".join(line.split()) for line in value.strip().splitlines())
    return re.sub(r'(^|;)(?=[ "]*[=+\-@])', r"\1'", text, flags=re.MULTILINE)
