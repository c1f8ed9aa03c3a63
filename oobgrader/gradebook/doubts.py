"""A test that the model answer fails is in doubt. What to do about it is decided once, for the whole class."""

from enum import StrEnum

from sqlalchemy import Column, MetaData, String, Table

from oobgrader.concerns import Concern, Kind
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.record import Record
from oobgrader.keys import CellKey

_TABLE = Table(
    "oobtools_decision",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("cell", String(257), primary_key=True),
    Column("checksum", String(128), nullable=False),  # nbgrader's, of the test that the decision was about
    Column("decision", String(16), nullable=False),
)


class Decision(StrEnum):
    TRUST = "trust"
    BY_HAND = "by-hand"


def decisions(entries: Entries) -> dict[CellKey, Decision]:
    """A decision lapses if its test is edited."""
    stored = {CellKey.parse(row.cell): row for row in entries.select(_TABLE)}
    return {key: Decision(row.decision) for key, row in stored.items() if row.checksum == entries.checksum(key)}


def scores(record: Record) -> dict[CellKey, float]:
    """What each test in doubt gave this submission."""
    concerns = [concern for concern in record.concerns if concern.kind is Kind.TEST_IN_DOUBT]
    return {test_of(concern): float(concern.facts[0]) for concern in concerns}


def test_of(doubt: Concern) -> CellKey:
    return CellKey(doubt.notebook, str(doubt.cells[0]))


def automatic_marks(record: Record, decided: dict[CellKey, Decision]) -> dict[CellKey, float | None]:
    """A test in doubt gives no mark unless it is trusted."""
    return {key: score if decided.get(key) is Decision.TRUST else None for key, score in scores(record).items()}


def save(entries: Entries, key: CellKey, decision: Decision) -> None:
    entries.replace(_TABLE, [{"checksum": entries.checksum(key), "decision": decision.value}], cell=str(key))
