"""What every grade sheet has: a header, a row for each student, and a column to fill in."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import ClassVar

from oobgrader.errors import UsageError
from oobgrader.lms.people import Person, as_typed, split_name, squashed
from oobgrader.lms.table import Table

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
# A `squashed` heading over some kind of id. A column of marks, or of a group's or a section's ids, is none.
_AN_ID = re.compile(
    r"(?!.*(group|team|section|course))[a-z]*(id|idnumber|login|username)|(student|matric\w*)(number|no)"
)


@dataclass(frozen=True)
class Line:
    row: int
    person: Person


@dataclass(frozen=True)
class State:
    """What a sheet says of a student's work. Times are on the clock of whoever downloaded it."""

    time: datetime | None = None
    due: datetime | None = None
    extension: datetime | None = None
    is_late: bool = False
    is_draft: bool = False


@dataclass(frozen=True)
class Sheet:
    system: ClassVar[str]
    is_for_one_assignment: ClassVar[bool] = False  # then it has the groups, and each student's `state`
    takes_comments: ClassVar[bool] = False
    ignores_marks_above_the_maximum: ClassVar[bool] = False
    has_its_own_late_penalty: ClassVar[bool] = False
    advice_if_nobody_matches: ClassVar[str] = "Is it another course's sheet, or another assignment's?"
    advice_on_zeros: ClassVar[str] = ""
    table: Table
    header: int
    lines: list[Line]

    def heading(self, column: int) -> str:
        return self.table.cell(self.header, column)

    def titles(self) -> dict[int, str]:
        """The columns that take marks, each with its assignment's title."""
        raise NotImplementedError

    def maximum(self, line: Line, column: int) -> float | None:
        """What the assignment is marked out of, or None if the sheet doesn't say."""
        raise NotImplementedError

    def state(self, line: Line) -> State:
        return State()

    def put_comments(self, line: Line, comments: Sequence[str], sent_before: Sequence[str]) -> str | None:
        """Ours take the place of those sent before. Returns what others wrote, or None if there is no column."""
        return None

    def to_upload(self, column: int, rows: Collection[int]) -> Table:
        """No more than it takes to change these cells. Any other cell may be out of date, and undo a later mark."""
        raise NotImplementedError

    def is_closed(self, line: Line, column: int) -> bool:
        """Whether the student is excused, or the mark locked."""
        return self.table.cell(line.row, column).casefold() in ("ex", "n/a", "exempt", "exempted", "excused")

    def marks_column(self, assignment: str, heading: str | None) -> int:
        """The one column that `heading`, or else the assignment's name, picks out."""
        found = self._headed(heading) if heading else self._likely_columns(assignment)
        if len(found) == 1:
            return found[0]
        choices = ", ".join(f"'{self.heading(column)}'" for column in found or self.titles()) or "none"
        if heading and not found:
            raise UsageError(f"{self.table.path} has no column of marks headed '{heading}'. It has: {choices}.")
        raise UsageError(
            f"Can't tell which column of {self.table.path} is for {heading or assignment}. "
            f"Name it with --column. The choices: {choices}."
        )

    def _headed(self, heading: str) -> list[int]:
        return [
            column
            for column, title in self.titles().items()
            if squashed(heading) in (squashed(title), squashed(self.heading(column)))
        ]

    def _likely_columns(self, assignment: str) -> list[int]:
        """'Homework 2: Regression' will do for `regression`, unless that guess would overwrite somebody's mark.

        'Regression peer review' won't.
        """
        if found := self._headed(assignment):
            return found
        parts = r"[\W_]*".join(re.findall(r"[^\W\d_]+|\d+", assignment))
        mention = re.compile(rf"(?<![^\W_]){parts}(?!\s*[^\W_])", re.IGNORECASE)
        found = [column for column, title in self.titles().items() if mention.search(title)]
        cells = (self.table.cell(line.row, column) for line in self.lines for column in found)
        return [] if len(found) == 1 and any(number(cell) is not None for cell in cells) else found

    def _as_maximum(self, text: str, row: int) -> float:
        if not (value := number(text)):
            raise UsageError(
                f"{self.table.where(row)}: can't take '{text}' as the maximum mark. Give the assignment "
                f"a number of points in {self.system} (not a scale), and download the sheet again."
            )
        return value


@dataclass(frozen=True)
class Gradebook(Sheet):
    """A sheet with a column for each assignment."""

    marks_heading: ClassVar[re.Pattern[str]]

    @cached_property
    def headings(self) -> dict[int, re.Match[str]]:
        columns = range(len(self.table.rows[self.header]))
        return {column: found for column in columns if (found := self.marks_heading.fullmatch(self.heading(column)))}

    def titles(self) -> dict[int, str]:
        return {column: found["title"] for column, found in self.headings.items()}

    def maximum(self, line: Line, column: int) -> float | None:
        text = self.headings[column]["maximum"]
        return self._as_maximum(text, self.header) if text else None


def number(text: str) -> float | None:
    """A mark with a decimal point or comma. 1,000 could be read two ways, so it is not a number here."""
    text = re.sub(r"^(\d{1,3})[,.\s](\d{3})(?=[.,]\d)", r"\1\2", text)
    if re.fullmatch(r"\d+([.,]\d+)?(E\+\d\d)?", text) and not re.fullmatch(r"[1-9][,.]000", text):
        return float(text.replace(",", "."))
    return None


def name_columns(table: Table, header: int) -> list[int]:
    """Those of the first and last names, or else the one of the whole name."""
    first = table.column(header, "first name", "given name", "forename")
    last = table.column(header, "last name", "surname", "family name")
    if first is not None and last is not None:
        return [first, last]
    whole = table.column(header, "full name", "name", "student", "student name")
    return [column for column in (whole, last, first) if column is not None][:1]


def lines(table: Table, header: int, ids: int, names: Sequence[int], groups: int | None = None) -> list[Line]:
    """The rows below the header that have an id."""
    headings = (squashed(table.cell(header, ids)), "")
    rows = [row for row in range(header + 1, len(table.rows)) if squashed(table.cell(row, ids)) not in headings]
    emails = _email_column(table, header, rows)
    other_ids = [at for at, cell in enumerate(table.rows[header]) if at != ids and _AN_ID.fullmatch(squashed(cell))]
    found = []
    first_seen: dict[str, Line] = {}
    for row in rows:
        parts = [" ".join(table.cell(row, column).split()) for column in names]
        first, last = parts if len(parts) == 2 else split_name("".join(parts))
        email, group = (table.cell(row, column) if column is not None else "" for column in (emails, groups))
        known_by = (_other_id(table, row, column) for column in other_ids)
        person = Person(table.identifier(row, ids), first, last, email, group, other_ids=tuple(filter(None, known_by)))
        line = Line(row, person)
        earlier = first_seen.setdefault(line.person.id, line)
        if (earlier.person.name, earlier.person.group) != (line.person.name, group):
            raise UsageError(f"{table.where(row)} has the id {line.person.id}, and so has row {earlier.row + 1}.")
        found.append(line)
    return found


def _other_id(table: Table, row: int, column: int) -> str:
    try:
        return table.identifier(row, column)
    except UsageError:  # a spreadsheet has rounded it, but no mark goes by this column
        return ""


def by_known_id(table: Table, header: int, known: Collection[str], *kinds: str) -> list[Line]:
    """The students under the first kind of id that any of them is known by, or else under the first kind."""
    wanted, names = set(map(as_typed, known)), name_columns(table, header)
    columns = [column for kind in kinds if (column := table.column(header, kind)) is not None]
    for column in columns if wanted else []:
        found = lines(table, header, column, names)
        if any(as_typed(line.person.id) in wanted for line in found):
            return found
    return lines(table, header, columns[0], names)


def _email_column(table: Table, header: int, rows: Sequence[int]) -> int | None:
    """The first in which most students have an address of their own."""
    for column in range(len(table.rows[header])):
        addresses = {cell for row in rows if EMAIL.fullmatch(cell := table.cell(row, column))}
        if len(addresses) > len(rows) / 2:
            return column
    return None
