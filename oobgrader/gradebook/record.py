"""How a submission's marks came about: one row in a table of our own, inside nbgrader's database."""

import msgspec
from msgspec import Struct
from sqlalchemy import Column, MetaData, String, Table, Text

from oobgrader.concerns import Concern, Label
from oobgrader.gradebook.rows import Entered, Entry
from oobgrader.keys import CellKey

FORMAT = 2

TABLE = Table(
    "oobtools_record",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("record", Text, nullable=False),
)


class CellRecord(Struct, omit_defaults=True):
    key: CellKey
    work: str = ""  # a digest of what a person would mark there
    message: str = ""
    diagnosis: dict[str, str] = {}
    outdated: Entered = []  # a manual mark that was given for earlier work


class Record(Struct):
    submission: str = ""  # digests: of the student's files,
    master: str = ""  # of the master's,
    settings: str = ""  # and of whatever else bears on marks
    seed: int | None = None  # of every random number in the run. Format 1 kept none.
    error: str = ""
    repairs: list[str] = []
    remarks: list[str] = []  # repairs that the student is not told of
    concerns: list[Concern] = []
    typed_id: str | None = None
    id_cell: Label | None = None  # in which it was typed. Format 1 kept none.
    first_graded: float = 0  # in seconds since 1970, which puts a student's assignments in order. Format 1 kept none.
    marked_files: dict[str, str] = {}  # for each notebook, the student's file that was marked as it
    handed_out: list[str] = []  # those of the master's files that students have
    from_release: list[str] = []  # those that their code could read only because the release folder had them
    cells: list[CellRecord] = []
    extras: str | None = None  # a digest of the other files and the added cells, or "" for none. Format 1 kept none.
    format: int = FORMAT

    @property
    def fingerprint(self) -> str:
        return f"1 {self.submission} {self.master} {self.settings}"  # as the stamps in autograded/ have it

    @property
    def is_damaged(self) -> bool:
        return not self.submission

    def cell(self, key: CellKey) -> CellRecord:
        """A blank one is added if there is none."""
        if (found := next((cell for cell in self.cells if cell.key == key), None)) is None:
            self.cells.append(found := CellRecord(key))
        return found

    def differs_from(self, earlier: "Record", key: CellKey) -> bool:
        """Whether anything has changed that a person may have marked there. An answer may rest on any extra."""
        if not earlier.cell(key).work:
            return False
        if earlier.extras is None:
            extras_differ = bool(self.extras and earlier.submission)
        else:
            extras_differ = earlier.extras != self.extras
        # An edit to the master can make the student's old copy of a cell or a file look like an extra.
        extras_differ &= earlier.submission != self.submission
        return extras_differ or earlier.cell(key).work != self.cell(key).work

    def is_outdated(self, entry: Entry) -> bool:
        """A manual mark for earlier work stays in question until someone changes it, or saves it again."""
        return bool(entry.by_hand) and entry.needs_manual_grade and self.cell(entry.cell.key).outdated == entry.by_hand

    def as_text(self) -> str:
        return msgspec.json.encode(self).decode()
