"""How a submission's marks came about: one row in a table of our own, inside nbgrader's database."""

import json
from dataclasses import dataclass, field

from sqlalchemy import Column, MetaData, String, Table, Text

from oobgrader.errors import UsageError
from oobgrader.gradebook.rows import Entered, Entry

FORMAT = 1
DAMAGED = "the grader's record of it is damaged, so it must be graded again"

TABLE = Table(
    "oobtools_record",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("record", Text, nullable=False),
)


@dataclass
class Record:
    submission: str = ""  # digests: of the student's files,
    master: str = ""  # of the master's,
    settings: str = ""  # and of whatever else bears on marks
    error: str = ""
    repairs: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)
    typed_id: str | None = None
    # Each of these is keyed by "notebook/grade id".
    messages: dict[str, str] = field(default_factory=dict)
    diagnoses: dict[str, dict[str, str]] = field(default_factory=dict)
    work: dict[str, str] = field(default_factory=dict)  # a digest of what a person would mark there
    outdated: dict[str, Entered] = field(default_factory=dict)  # manual marks given for earlier work

    @property
    def fingerprint(self) -> str:
        return f"{FORMAT} {self.submission} {self.master} {self.settings}"

    def is_outdated(self, entry: Entry) -> bool:
        """A manual mark for earlier work stays in question until someone changes it, or saves it again."""
        return self.outdated.get(entry.cell.key) == entry.by_hand and entry.needs_manual_grade

    def as_text(self) -> str:
        return json.dumps({"format": FORMAT, **vars(self)})


def parse(text: str) -> Record:
    """A damaged record gives one with no digests, so that `grade` makes it again."""
    try:
        fields = json.loads(text)
        version = fields.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError):
        return Record(error=DAMAGED)
    if version != FORMAT:
        raise UsageError("this gradebook was written by another version of oobtools: use that version")
    blank = vars(Record(typed_id=""))
    kinds = {name: type(value) for name, value in {**fields, "typed_id": fields.get("typed_id") or ""}.items()}
    if kinds != {name: type(value) for name, value in blank.items()}:
        return Record(error=DAMAGED)
    return Record(**fields)
