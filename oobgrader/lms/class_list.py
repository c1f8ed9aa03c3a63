"""Read a roster from a file: an LMS's grade sheet, or any list with a column of ids."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from oobgrader.errors import UsageError
from oobgrader.lms import systems, table
from oobgrader.lms.people import Person, is_id, squashed
from oobgrader.lms.roster import is_test_student
from oobgrader.lms.sheet import Line, lines, name_columns
from oobgrader.lms.system import Work

ID_HEADINGS = {"id", "studentid", "userid", "username", "login", "netid", "studentnumber"}


def read(path: Path, ids: str | None = None, groups: str | None = None, works: Sequence[Work] = ()) -> list[Person]:
    """`ids` and `groups` are the headings of those columns. The work shows a translated worksheet's groups."""
    source = table.read(path)
    sheet = None if ids else systems.of_sheet(source, [work for work in works if work.system.names_groups])
    header, found = (sheet.header, sheet.lines) if sheet else _plain_list(source, ids)
    if groups:
        found = _with_groups(source, header, found, groups)
    for line in found:
        if not is_id(line.person.id):
            raise UsageError(f"{source.where(line.row)}: {line.person.id!r} is not a student's id.")
    people = {line.person.id: line.person for line in found if not is_test_student(line.person)}
    if not people:
        raise UsageError(f"{path} lists no student.")
    return list(people.values())


def _plain_list(source: table.Table, heading: str | None) -> tuple[int, list[Line]]:
    wanted = {squashed(heading)} if heading else ID_HEADINGS
    header = source.find(lambda cells: wanted.intersection(map(squashed, cells)))
    if header is None:
        raise UsageError(
            f"{source.path} has no column headed {heading or 'student_id, id or username'}. "
            "Put that heading above the ids, or name theirs with --column."
        )
    columns = [column for column, cell in enumerate(source.rows[header]) if squashed(cell) in wanted]
    if len(columns) > 1:
        choices = " or ".join(f"'{source.cell(header, column)}'" for column in columns)
        raise UsageError(
            f"{source.path} has more than one kind of id. With --column, name the one that the downloads "
            f"use: {choices}. Blackboard's use the username."
        )
    return header, lines(source, header, columns[0], name_columns(source, header))


def _with_groups(source: table.Table, header: int, found: list[Line], heading: str) -> list[Line]:
    column = source.column(header, heading)
    if column is None:
        choices = ", ".join(f"'{cell}'" for cell in source.rows[header] if cell)
        raise UsageError(f"{source.path} has no column headed '{heading}'. It has: {choices}.")
    spellings: dict[str, str] = {}  # "team a" is "Team A", typed again
    first_seen: dict[str, str] = {}
    grouped = []
    for line in found:
        typed = " ".join(source.cell(line.row, column).split())
        is_none = squashed(typed) in ("", "na", "nan", "none", "null", "nogroup")
        group = "" if is_none else spellings.setdefault(typed.casefold(), typed)
        if first_seen.setdefault(line.person.id, group) != group:
            raise UsageError(f"{source.where(line.row)} puts {line.person.id} in a second group.")
        grouped.append(Line(line.row, replace(line.person, group=group)))
    return grouped
