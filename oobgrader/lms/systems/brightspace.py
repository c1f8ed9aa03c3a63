"""Brightspace: a folder `{user}-{folder} - {name} - {time}` for each attempt."""

import re
from collections.abc import Collection, Sequence

from oobgrader.lms import dates
from oobgrader.lms.download import Entry
from oobgrader.lms.people import squashed
from oobgrader.lms.sheet import Gradebook, Sheet, by_known_id
from oobgrader.lms.system import System, Upload, Work
from oobgrader.lms.table import Table

_NAME = re.compile(
    r"(?:.*?/)??(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- "
    r"(?P<day>[^/-]*\d{4}[^/\d-]*?|\d{4}[^/-]*?|\d{1,4}-\d\d?-\d{1,4}),?\s"
    r"(?P<hour>\d{1,2})(?:[:_.]|\s?h\s?)?(?P<minute>\d\d)(?P<half>[^/\d-]{0,7}?)(?:/| - )(?P<file>.+)"
)
_IDS, _END = ("username", "orgdefinedid"), "endoflineindicator"


class Brightspace(System):
    name = "Brightspace"
    matches_by_name = True

    def upload(self, entry: Entry) -> Upload | None:
        if not (match := _NAME.fullmatch("/".join(entry.parts))):
            return None
        written = f"{match['day']} {match['hour']}:{match['minute']}{match['half']}"
        time = dates.parse(written)
        return Upload(entry, match["id"], match["file"], match["name"], time, unread_time="" if time else written)

    def sheet(self, table: Table, works: Sequence[Work], enrolled: Collection[str]) -> Sheet | None:
        def is_header(cells: list[str]) -> bool:
            headings = set(map(squashed, cells))
            has_marks = _END in headings or any(map(_Sheet.marks_heading.fullmatch, cells))
            return has_marks and not headings.isdisjoint(_IDS)

        if (header := table.find(is_header)) is None:
            return None
        return _Sheet(table, header, by_known_id(table, header, {*(work.id for work in works), *enrolled}, *_IDS))


class _Sheet(Gradebook):
    """`Quiz 3 Points Grade <Numeric MaxPoints:10 Weight:5>`. Each id opens with #."""

    system = "Brightspace"
    marks_heading = re.compile(
        r"(?P<title>.*) Points Grade(?: ?<(?:[^<>]*?Max.?Points: ?(?P<maximum>[\d.,]+))?.*>)?", re.IGNORECASE
    )
    advice_if_nobody_matches = (
        "Brightspace's work is matched by name, so export the sheet with First Name and Last Name."
    )

    def to_upload(self, column: int, rows: Collection[int]) -> Table:
        kept = (*_IDS, "lastname", "firstname", _END)
        columns = [at for at, cell in enumerate(self.table.rows[self.header]) if at == column or squashed(cell) in kept]
        return self.table.only([self.header, *sorted(rows)], columns)
