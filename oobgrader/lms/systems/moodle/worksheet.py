"""Moodle's grading worksheet. Its headings are translated, so a column is also known by its place and contents."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Self

from oobgrader.errors import UsageError
from oobgrader.lms import dates
from oobgrader.lms.matching import group_key
from oobgrader.lms.sheet import Line, Sheet, State, lines, number
from oobgrader.lms.system import Work
from oobgrader.lms.systems.moodle import comments as cell_of_comments
from oobgrader.lms.table import Table

PARTICIPANT = re.compile(r"(?P<word>[^\W\d][^\d@]*)(?P<number>\d+)")
NO_TIME = "-"
STATUS = re.compile(r"stat(us|ut|o)|estado", re.IGNORECASE)
DRAFT = re.compile(r"^draft|\(.+\)", re.IGNORECASE)  # in other languages too, it is "Draft (not submitted)"
MOST_STATES = 4  # nothing, a draft, submitted and reopened
GROUP_HEADINGS = ("group", "groupe", "gruppe", "grupo", "gruppo", "groep", "grupp", "grupa")


@dataclass(frozen=True)
class Worksheet(Sheet):
    system = "Moodle"
    is_for_one_assignment = takes_comments = ignores_marks_above_the_maximum = True
    advice_on_zeros = "Filled in as 0, which some versions of Moodle drop. Check these after uploading"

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

    def to_upload(self, column: int, rows: Collection[int]) -> Table:
        """All of it. Moodle skips a blank mark, and a row whose grade has changed since the download."""
        return self.table

    def put_comments(self, line: Line, comments: Sequence[str], sent_before: Sequence[str]) -> str | None:
        if (column := self._comments_column) is None:
            return None
        before = self.table.as_written(line.row, column).strip()
        others = cell_of_comments.without(before, [*{*sent_before, *comments}])
        if comments or others != before:
            self.table.put(line.row, column, others + cell_of_comments.as_markup(comments, self.table.encoding))
        return others

    def state(self, line: Line) -> State:
        """The status has its parts between dashes: how far the work has got, any lateness, and last any extension."""
        if self._submitted_column is None:
            raise UsageError(f"{self.table.path} has no column 'Last modified (submission)'. Download it again.")
        statuses = [self.table.cell(line.row, column).rstrip(" -").split(" - ") for column in self._status_columns]
        extensions = [parts[-1] for parts in statuses if len(parts) > 1 and re.search(r"\d{4}", parts[-1])]
        due = "" if self._due_column is None else self.table.cell(line.row, self._due_column)
        return State(
            time=self._time(line, self.table.cell(line.row, self._submitted_column)),
            due=self._time(line, due),
            extension=self._time(line, "".join(extensions[:1])),
            is_late=bool(re.search(r"\blate\b", self._cell(line, "status"), re.IGNORECASE)),
            is_draft=any(DRAFT.search(parts[0]) for parts in statuses),
        )

    def _time(self, line: Line, text: str) -> datetime | None:
        if text in ("", NO_TIME):
            return None
        if not (time := dates.parse(text)):
            raise UsageError(
                f"{self.table.where(line.row)}: can't be sure what date and time '{text}' is. Download the worksheet "
                "again, with Moodle set to English if need be, and don't save it from a spreadsheet program."
            )
        return time

    @cached_property
    def _status_columns(self) -> list[int]:
        """The one so headed, or else any before the mark in which a few phrases cover the class."""
        before = range(1, min(self._likely_columns(""), default=0))
        if headed := [column for column in before if STATUS.fullmatch(self.heading(column))]:
            return headed

        def could_be(column: int) -> bool:
            cells = [(self.table.cell(line.row, column), line.person) for line in self.lines]
            phrases = {cell.partition(" - ")[0] for cell, _ in cells}
            return len(phrases) <= MOST_STATES and all(cell not in ("", it.name, it.group) for cell, it in cells)

        return list(filter(could_be, before))

    @cached_property
    def _due_column(self) -> int | None:
        """Overrides put three columns of dates after the status. Only the second bears on lateness."""
        if "identifier" in self._columns:
            return self._columns.get("due date")

        def holds_dates(column: int) -> bool:
            cells = {self.table.cell(line.row, column) for line in self.lines} - {"", NO_TIME}
            return all(_is_time(cell) and " - " not in cell for cell in cells)

        before = range(min(self._status_columns, default=0), min(self._before_a_maximum(), default=0))
        runs = (list(run) for is_dated, run in groupby(before, holds_dates) if is_dated)
        return next((run[1] for run in runs if len(run) >= 3), None)

    @cached_property
    def _comments_column(self) -> int | None:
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

        maximum = min(self._before_a_maximum(), default=0) + 1
        return [
            column
            for column in self.titles()
            if column > maximum and all(_is_time(self.table.cell(line.row, column)) for line in self.lines)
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


def _is_time(cell: str) -> bool:
    return cell == NO_TIME or bool(re.search(r"\d{4}", cell) and dates.CLOCK.search(cell))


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
