"""The reviews that a person has settled: each concern, with the work that it was accepted for."""

from collections.abc import Iterable

import msgspec
from sqlalchemy import Column, MetaData, String, Table, Text

from oobgrader.concerns import Concern
from oobgrader.gradebook import formats
from oobgrader.gradebook.entries import Entries

_TABLE = Table(
    "oobtools_accepted",
    MetaData(),
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False),
    Column("work", String(64), nullable=False),
    Column("reason", Text, nullable=False),
)


def load(entries: Entries) -> dict[str, dict[Concern, str]]:
    """For each student, the accepted concerns and the digest of the work that each was accepted for."""
    accepted: dict[str, dict[Concern, str]] = {}
    for row in entries.select(_TABLE):
        accepted.setdefault(row.student, {})[formats.settled_concern(row.reason)] = row.work
    return accepted


def save(entries: Entries, student: str, work: str, concerns: Iterable[Concern]) -> None:
    rows = [{"work": work, "reason": msgspec.json.encode(concern).decode()} for concern in concerns]
    entries.replace(_TABLE, rows, student=student)
