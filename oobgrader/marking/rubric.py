"""A question's rubric. It starts from the course's rubrics/NAME.yml, and lives in the gradebook once it is used."""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path

import yaml
from sqlalchemy import Column, MetaData, String, Table, Text

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.gradebook.entries import Entries
from oobgrader.keys import CellKey
from oobgrader.settings import read_yaml
from oobgrader.text import printable

MOST_ITEMS = 100
_NUMBER = re.compile(r"[+-]?(\d{1,9}([.,]\d*)?|[.,]\d+)", re.ASCII)
_TABLE = Table(
    "oobtools_rubric",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("cell", String(257), primary_key=True),
    Column("rubric", Text, nullable=False),
)


@dataclass(frozen=True)
class Item:
    id: str
    points: float
    comment: str

    @property
    def line(self) -> str:
        """As it stands in a student's comment."""
        return f"{self.comment} ({self.points:+g})" if self.points else self.comment


@dataclass(frozen=True)
class Rubric:
    items: tuple[Item, ...] = ()
    start: str = "zero"  # or "full": what the items' points are added to

    def ticked(self, ids: Collection[str]) -> list[Item]:
        return [item for item in self.items if item.id in ids]

    def score(self, ids: Collection[str], out_of: float) -> float | None:
        """No mark until an item is ticked, and then never below 0 or above full marks."""
        if not (items := self.ticked(ids)):
            return None
        total = (out_of if self.start == "full" else 0) + sum(item.points for item in items)
        return round(min(max(total, 0), out_of), 9)


def number(text: str) -> float:
    """As people type a mark: `3.5`, `3,5` or `-1`."""
    typed = text.strip().replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(typed):
        raise UsageError(f"“{text.strip()[:30]}” is not a number. Type one such as 3, 3.5 or 3,5.")
    return round(float(typed.replace(",", ".")), 4)


def parse(described: object) -> Rubric:
    """From a file, the page or the gradebook. An item without an id is known by its comment."""
    if not isinstance(described, dict) or not isinstance(listed := described.get("items"), list):
        raise UsageError("A rubric needs a list of `items`.")
    if unknown := described.keys() - {"start", "items"}:
        raise UsageError(f"A rubric has `start` and `items`, but no `{unknown.pop()}`.")
    if (start := str(described.get("start", "zero")).lower()) not in ("zero", "full"):
        raise UsageError("A rubric's `start` is `zero` or `full`.")
    if len(listed) > MOST_ITEMS:
        raise UsageError(f"A rubric can have at most {MOST_ITEMS} items.")
    items = tuple(_item(place, item) for place, item in enumerate(listed, 1))
    if len({item.id for item in items}) < len(items) or len({item.comment for item in items}) < len(items):
        raise UsageError("Two items have the same comment.")
    return Rubric(items, start)


def _item(place: int, described: object) -> Item:
    fields = described if isinstance(described, dict) else {}
    comment = printable(" ".join(str(fields.get("comment") or "").split()))
    if not comment or fields.get("points") in (None, ""):
        raise UsageError(f"Item {place} needs both points and a comment.")
    item_id = "".join(str(fields.get("id") or "").split()) or hashlib.sha256(comment.encode()).hexdigest()[:12]
    return Item(item_id, number(str(fields["points"])), comment)


def load(entries: Entries, key: CellKey) -> Rubric:
    for row in entries.select(_TABLE, cell=str(key)):
        try:
            return parse(json.loads(row.rubric))
        except (ValueError, UsageError) as error:
            raise UsageError(f"The gradebook's rubric for {key} is damaged. Restore it from a backup.") from error
    return from_file(entries).get(key, Rubric())


def save(entries: Entries, key: CellKey, rubric: Rubric) -> None:
    entries.replace(_TABLE, [{"rubric": json.dumps(asdict(rubric))}], cell=str(key))


def file_of(course: Course, name: str) -> Path:
    """Not beside the master, from where nbgrader would release it."""
    usual = course.root / "rubrics" / f"{name}.yml"
    return other if not usual.exists() and (other := usual.with_suffix(".yaml")).exists() else usual


def from_file(entries: Entries) -> dict[CellKey, Rubric]:
    """The file may give a cell's grade id alone."""
    path = file_of(entries.course, entries.name)
    described = (read_yaml(path) if path.is_file() else None) or {}
    marked = [key for key, cell in entries.cells.items() if cell.marked_as]
    if not isinstance(described, dict):
        raise UsageError(f"{path} must give each rubric under its question's grade id.")
    rubrics: dict[CellKey, Rubric] = {}
    for label, rubric in described.items():
        keys = [key for key in marked if str(label) in (str(key), key.grade_id)]
        if not keys:
            known = ", ".join(key.grade_id for key in marked)
            raise UsageError(f"{path} has a rubric for {label}, but the cells with marks are: {known}.")
        try:
            rubrics |= dict.fromkeys(keys, parse(rubric))
        except UsageError as error:
            raise UsageError(f"{path}, under {label}: {error}") from error
    return rubrics


def as_file(rubrics: dict[CellKey, Rubric]) -> str:
    """What `from_file` reads."""
    described = {
        str(key): {
            "start": rubric.start,
            "items": [{"points": it.points, "comment": it.comment} for it in rubric.items],
        }
        for key, rubric in rubrics.items()
        if rubric.items
    }
    return yaml.safe_dump(described, sort_keys=False, allow_unicode=True, width=120)
