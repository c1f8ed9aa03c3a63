"""Moodle's grading worksheet. Its headings are translated, so a column is also known by its place and contents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Self

from oobgrader.errors import UsageError
from oobgrader.lms import dates
from oobgrader.lms.matching import group_key
from oobgrader.lms.people import Work
from oobgrader.lms.sheets.layout import Line, Sheet, lines, number
from oobgrader.lms.table import Table

PARTICIPANT = re.compile(r"(?P<word>[^\W\d][^\d@]*)(?P<number>\d+)")
NO_TIME = "-"
GROUP_HEADINGS = ("group", "groupe", "gruppe", "grupo", "gruppo", "groep", "grupp", "grupa")


@dataclass(frozen=True)
class Worksheet(Sheet):
    system = "Moodle"

    @classmethod
    def find(cls, table: Table, works: Sequence[Work] = ()) -> Self | None:
        """Moodle always opens a row with a word and the participant's number."""
        header = table.find(lambda cells: "identifier" in cells and "grade" in cells)
        is_english = header is not None
        if header is None:
            header = table.find(lambda cells: sum(map(bool, cells)) >= 7)
        if header is None:
            return None
        first = next(column for column, heading in enumerate(table.headings(header)) if heading)
        ids = table.column(header, "identifier") if is_english else first
        names = table.column(header, "full name") if is_english else _translated_names(table, header, first + 1)
        groups = _group_column(table, header, works, names)
        participants = []
        for line in lines(table, header, ids or 0, [] if names is None else [names], groups):
            if found := PARTICIPANT.fullmatch(line.person.id):
                person = replace(line.person, id=found["number"], alias=found["word"].strip(), one_off=True)
                if person.name == line.person.id:  # marking is anonymous
                    person = replace(person, first="", last="")
                participants.append(Line(line.row, person))
        sheet = cls(table, header, participants)
        return sheet if participants and (is_english or (sheet._before_a_maximum() and sheet._time_columns)) else None

    def titles(self) -> dict[int, str]:
        return {column: self.heading(column) for column in range(len(self.table.rows[self.header]))}

    def maximum(self, line: Line, column: int) -> float:
        maximums = self._columns.get("maximum grade", column + 1)
        return self._as_maximum(self.table.cell(line.row, maximums), line.row)

    def is_closed(self, line: Line, column: int) -> bool:
        return self._cell(line, "grade can be changed").casefold() == "no"

    def submitted_at(self, line: Line) -> datetime | None:
        """On the clock of whoever downloaded the worksheet."""
        column = self._submitted_column
        if column is None:
            raise UsageError(f"{self.table.path} has no column 'Last modified (submission)'. Download it again.")
        text = self.table.cell(line.row, column)
        if text in ("", NO_TIME):
            return None
        if not (time := dates.parse(text)):
            raise UsageError(
                f"{self.table.where(line.row)}: can't be sure what date and time '{text}' is. Download the worksheet "
                "again, with Moodle set to English if need be, and don't save it from a spreadsheet program."
            )
        return time

    def is_late(self, line: Line) -> bool:
        return bool(re.search(r"\blate\b", self._cell(line, "status"), re.IGNORECASE))

    def extension(self, line: Line) -> datetime | None:
        """The status ends with the extension's date, if there is one. No other cell before the times has a date."""
        cells = (self.table.cell(line.row, column) for column in range(self._submitted_column or 0))
        return next(filter(None, (dates.parse(cell.rpartition(" - ")[2]) for cell in cells)), None)

    @cached_property
    def comments_column(self) -> int | None:
        """It follows the time of marking, if the feedback type Feedback comments is on."""
        if "identifier" in self._columns:
            return self._columns.get("feedback comments")
        after = self._time_columns[-1] + 1
        return after if self.heading(after) else None

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {heading: column for column, heading in enumerate(self.table.headings(self.header))}

    def _cell(self, line: Line, heading: str) -> str:
        return self.table.cell(line.row, self._columns[heading]) if heading in self._columns else ""

    @cached_property
    def _submitted_column(self) -> int | None:
        if "identifier" in self._columns:
            return self._columns.get("last modified (submission)")
        return self._time_columns[0] if len(self._time_columns) > 1 else None

    @cached_property
    def _time_columns(self) -> list[int]:
        """That of submitting, then that of marking. Both come after the maximum."""

        def is_time(cell: str) -> bool:
            return cell == NO_TIME or bool(re.search(r"\d{4}", cell) and dates.CLOCK.search(cell))

        maximum = min(self._before_a_maximum(), default=0) + 1
        return [
            column
            for column in self.titles()
            if column > maximum and all(is_time(self.table.cell(line.row, column)) for line in self.lines)
        ]

    def _likely_columns(self, assignment: str) -> list[int]:
        return self._headed("grade") or self._before_a_maximum()

    def _before_a_maximum(self) -> list[int]:
        """Columns of marks or blanks that are followed by one number, the same for everyone."""
        found = []
        for column in range(1, len(self.table.rows[self.header])):
            following = {number(self.table.cell(line.row, column + 1)) for line in self.lines}
            marks = filter(None, (self.table.cell(line.row, column) for line in self.lines))
            if len(following) == 1 and following.pop() and all(number(mark) is not None for mark in marks):
                found.append(column)
        return found


def _translated_names(table: Table, header: int, column: int) -> int | None:
    """Names follow the identifier. When marking is anonymous the status does, and is the same for many."""
    cells = [cell for row in range(header + 1, len(table.rows)) if (cell := table.cell(row, column))]
    return column if len(set(cells)) > len(cells) / 2 else None


def _group_column(table: Table, header: int, works: Sequence[Work], names: int | None) -> int | None:
    """The one so headed, or else the one that has the names on most of the download's folders."""
    if (column := table.column(header, *GROUP_HEADINGS)) is not None:
        return column
    folders = {group_key(work.name) for work in works if work.name}
    for column in range(len(table.rows[header])):
        cells = {group_key(table.cell(row, column)) for row in range(header + 1, len(table.rows))}
        if len(cells & folders) > len(folders) / 2:
            return None if column == names else column
    return None
