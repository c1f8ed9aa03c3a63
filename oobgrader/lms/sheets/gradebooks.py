"""The gradebook exports of Canvas, Blackboard and Brightspace, which have a column for each assignment."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

from oobgrader.errors import UsageError
from oobgrader.lms.people import as_typed, squashed
from oobgrader.lms.sheets.layout import Line, Sheet, lines, name_columns
from oobgrader.lms.table import Table


@dataclass(frozen=True)
class Gradebook(Sheet):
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


class Canvas(Gradebook):
    system = "Canvas"
    marks_heading = re.compile(r"(?P<title>.*) ?\(\d+\)")

    @classmethod
    def find(cls, table: Table, known: Collection[str]) -> Self | None:
        header = table.find(lambda cells: "id" in cells and ("student" in cells or "lastname" in cells))
        if header is None:
            return None
        return cls(table, header, _by_known_id(table, header, known, "id", "sis login id", "sis user id"))

    @cached_property
    def points_row(self) -> int | None:
        return self.table.find(lambda cells: "points possible" in cells)

    def maximum(self, line: Line, column: int) -> float | None:
        row = self.points_row
        return None if row is None else self._as_maximum(self.table.cell(row, column), row)


class Blackboard(Gradebook):
    """`Quiz 3 [Total Pts: 10 Score] |664617`. A column that Blackboard calculates says "up to 10"."""

    system = "Blackboard"
    marks_heading = re.compile(
        r"(?P<title>.*?) ?\[[^\[\]\d:]*:\s*(?P<maximum>\d[\d.,]*)\s*(?P<shown_as>[^\[\]]*)\]\s*\|\s*\d+"
    )

    @classmethod
    def find(cls, table: Table) -> Self | None:
        header = table.find(lambda cells: any(map(cls.marks_heading.fullmatch, cells)))
        if header is None:
            return None
        usernames, names = table.column(header, "username"), name_columns(table, header)
        if usernames is None:  # in any language it opens with the last name, first name and username
            usernames, names = 2, [1, 0]
        return cls(table, header, lines(table, header, usernames, names))

    def maximum(self, line: Line, column: int) -> float | None:
        shown_as = self.headings[column]["shown_as"]
        if re.match("percent|letter|complete|text", shown_as, re.IGNORECASE):
            raise UsageError(
                f"Blackboard shows '{self.titles()[column].strip()}' as {shown_as}, and might not read a number "
                "there as points. Set the column's display to Score, and download the sheet again."
            )
        return super().maximum(line, column)


class Brightspace(Gradebook):
    """`Quiz 3 Points Grade <Numeric MaxPoints:10 Weight:5>`. Each id opens with #."""

    system = "Brightspace"
    marks_heading = re.compile(
        r"(?P<title>.*) Points Grade(?: ?<(?:[^<>]*?Max.?Points: ?(?P<maximum>[\d.,]+))?.*>)?", re.IGNORECASE
    )

    @classmethod
    def find(cls, table: Table, known: Collection[str]) -> Self | None:
        def is_header(cells: list[str]) -> bool:
            has_ids = not {"username", "orgdefinedid"}.isdisjoint(map(squashed, cells))
            return has_ids and ("end-of-line indicator" in cells or any(map(cls.marks_heading.fullmatch, cells)))

        header = table.find(is_header)
        if header is None:
            return None
        return cls(table, header, _by_known_id(table, header, known, "username", "org defined id"))


def _by_known_id(table: Table, header: int, known: Collection[str], *kinds: str) -> list[Line]:
    """The students under the first kind of id that any of them is known by, or else under the first kind."""
    wanted, names = set(map(as_typed, known)), name_columns(table, header)
    columns = [column for kind in kinds if (column := table.column(header, kind)) is not None]
    for column in columns if wanted else []:
        found = lines(table, header, column, names)
        if any(as_typed(line.person.id) in wanted for line in found):
            return found
    return lines(table, header, columns[0], names)
