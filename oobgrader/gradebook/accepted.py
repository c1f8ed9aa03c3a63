"""The reviews that a person has settled: each reason, with the work that it was accepted for."""

from collections.abc import Iterable

from sqlalchemy import Column, MetaData, String, Table, Text

from oobgrader.gradebook.entries import Entries

_TABLE = Table(
    "oobtools_accepted",
    MetaData(),
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False),
    Column("work", String(64), nullable=False),
    Column("reason", Text, nullable=False),
)


def load(entries: Entries) -> dict[str, dict[str, str]]:
    """For each student, the accepted reasons and the digest of the work that each was accepted for."""
    accepted: dict[str, dict[str, str]] = {}
    for row in entries.select(_TABLE):
        accepted.setdefault(row.student, {})[row.reason] = row.work
    return accepted


def save(entries: Entries, student: str, work: str, reasons: Iterable[str]) -> None:
    entries.replace(_TABLE, [{"work": work, "reason": reason} for reason in reasons], student=student)
