"""Canvas: `{name}[_LATE]_{user id}_{upload's number}_{file}`, and a sheet whose every cell is applied."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from oobgrader.errors import UsageError
from oobgrader.lms.download import Entry
from oobgrader.lms.people import as_typed, composed
from oobgrader.lms.sheet import Gradebook, Line, Sheet, by_known_id
from oobgrader.lms.system import FEEDBACK_KINDS, Address, Clues, Owner, System, Upload, Work
from oobgrader.lms.table import Table

_END = r"_(?:(?P<serial>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+)" + _END)
_AFTER_THE_NAME = re.compile(r"(?P<late>_LATE|_late)?_(?P<id>\d+)" + _END)
# The importer refuses any other order.
_IDENTIFYING = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)


class Canvas(System):
    name = "Canvas"
    is_flat = may_name_a_group = takes_feedback = True

    def upload(self, entry: Entry) -> Upload | None:
        return next(iter(_readings(entry)), None)

    def settled(self, uploads: list[Upload], clues: Clues) -> list[Upload]:
        """A group's name may end in a number, and a student's file may begin with one."""
        readings = [_readings(upload.entry) for upload in uploads]
        certain = {ways[0].student for ways in readings if len(ways) == 1}
        known, lengths = {*clues.ids, *certain}, set(map(len, certain))
        return [_chosen(ways, known, lengths, clues.notebooks) for ways in readings]

    def name_in_label(self, label: str) -> str:
        return composed(next((name for name, _ in _splits(f"{label}any")), ""))

    def is_one_off(self, student: str) -> bool:
        return student.startswith("anon_")

    def sheet(self, table: Table, works: Sequence[Work], enrolled: Collection[str]) -> Sheet | None:
        header = table.find(lambda cells: "id" in cells and ("student" in cells or "lastname" in cells))
        if header is None:
            return None
        ids = {work.id for work in works}
        return _Sheet(table, header, by_known_id(table, header, ids, "id", "sis login id", "sis user id"))

    def addresses(self, owners: dict[Work, list[Owner]], everyone: Sequence[Owner]) -> dict[Work, Address]:
        return {work: _address(work, members) for work, members in owners.items()}


def _splits(file: str) -> list[tuple[str, re.Match[str]]]:
    """Each way to read a file's name as a student's or a group's name, and the rest."""
    if anonymous := _ANONYMOUS.fullmatch(file):
        return [("", anonymous)]
    cuts = (cut.start() for cut in re.finditer(r"(?<!_LATE)(?<!_late)_", file))
    found = [(file[:cut], rest) for cut in cuts if (rest := _AFTER_THE_NAME.fullmatch(file, cut))]
    # A name loses its punctuation, apart from a last "_1". So only the next cut can be another reading.
    return [(name, rest) for name, rest in found[:2] if re.fullmatch(r"(_\d+)?", name[len(found[0][0]) :])]


def _readings(entry: Entry) -> list[Upload]:
    return [
        Upload(
            entry,
            student=rest["id"],
            file=rest["file"] or rest["page"],
            name=name,
            late=bool(rest["late"]),
            serial=int(rest["serial"] or 0),
            label=rest.string[: rest.start("file")] if rest["file"] else "",
        )
        for name, rest in _splits(entry.parts[-1])
    ]


def _chosen(ways: list[Upload], known: Collection[str], lengths: Collection[int], notebooks: Collection[str]) -> Upload:
    on_the_roster = [way for way in ways if as_typed(way.student) in known]
    if len(on_the_roster) == 1:
        return on_the_roster[0]
    first = ways[0]
    is_like_the_rest = not on_the_roster and len(first.student) in lengths
    if len(ways) == 1 or first.file in notebooks or is_like_the_rest:
        return first
    remedy = "Rename the file without one of the numbers" if on_the_roster else "Load the roster, and collect again"
    return replace(first, doubt=f"the student's id could be {first.student} or {ways[1].student}. {remedy}")


def _address(work: Work, members: list[Owner]) -> Address:
    """Canvas gives the file the name of the student's own upload, so it must be a file of the same kind."""
    kind = PurePosixPath(work.file).suffix.lower()
    if not work.label:
        return Address(by_hand=members, why="the LMS gave no file to name the page after")
    if not work.file:
        why = "it is not known which upload is the notebook. Collect the download again, and repeat this"
        return Address(by_hand=members, why=why)
    if kind not in FEEDBACK_KINDS:
        return Address(by_hand=members, why=f"Canvas would call the page {work.file}, and it would not open")
    others = [member for member in members if member.through_group and not work.bears_the_group_of(member.person)]
    why = "Canvas doesn't know of this group, and gives the page only to the member who handed in"
    return Address([work.label], kind, others, why)


class _Sheet(Gradebook):
    system = "Canvas"
    marks_heading = re.compile(r"(?P<title>.*) ?\(\d+\)")
    has_its_own_late_penalty = True

    @cached_property
    def points_row(self) -> int | None:
        return self.table.find(lambda cells: "points possible" in cells)

    def maximum(self, line: Line, column: int) -> float | None:
        row = self.points_row
        return None if row is None else self._as_maximum(self.table.cell(row, column), row)

    def to_upload(self, column: int, rows: Collection[int]) -> Table:
        found = {heading: self.table.column(self.header, heading) for heading in _IDENTIFYING}
        present = {heading: place for heading, place in found.items() if place is not None}
        if "Section" not in present:
            raise UsageError(f"{self.table.path} has no column Section, without which Canvas refuses it.")
        top = [self.header] if self.points_row is None else [self.header, self.points_row]
        upload = self.table.only([*top, *sorted(rows)], [*present.values(), column])
        upload.rows[0][:-1] = present
        return upload
