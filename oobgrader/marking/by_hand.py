"""Marks by hand. The gradebook's own mark and comment are the truth; a table of ours adds which items gave them."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Boolean, Column, MetaData, String, Table, Text

from oobgrader.errors import UsageError
from oobgrader.feedback.render import points
from oobgrader.gradebook import totals
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.record import Record
from oobgrader.gradebook.rows import Entry
from oobgrader.keys import CellKey
from oobgrader.marking import rubric as rubrics
from oobgrader.marking.rubric import Rubric

LONGEST_COMMENT = 20_000
_TICKS = Table(
    "oobtools_ticks",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("cell", String(257), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("ticked", Text, nullable=False),  # the items' ids, with spaces between
    Column("is_typed", Boolean, nullable=False),
)


class Unseen(Exception):
    """What was to be changed is no longer as the marker saw it."""


@dataclass(frozen=True)
class Choice:
    """What a marker enters for one answer."""

    items: tuple[str, ...] = ()
    typed: str = ""  # a mark that counts in place of the items' points
    comment: str = ""  # apart from the items' own


@dataclass(frozen=True)
class HandMark:
    student: str
    key: CellKey
    choice: Choice
    score: float | None
    automatic: float | None
    extra_credit: float | None
    out_of: float
    is_outdated: bool
    work: str  # a digest of what there is to mark


def read(entries: Entries, student: str, key: CellKey) -> HandMark:
    return _Answer(entries, student, key, rubrics.load(entries, key)).mark


def save(entries: Entries, student: str, key: CellKey, choice: Choice, seen: Choice, seen_work: str) -> None:
    """Saving the same choice twice is harmless, so the page may repeat a request that got no reply."""
    with entries.writing():
        rubric = rubrics.load(entries, key)
        answer = _Answer(entries, student, key, rubric)
        now = answer.mark
        if now.work != seen_work:
            raise Unseen("This work has been graded again since you opened it. Look at it once more.")
        if len(ticked := rubric.ticked(choice.items)) < len(set(choice.items)):
            raise Unseen("Someone has removed a rubric item that you ticked.")
        if len(choice.comment) > LONGEST_COMMENT:
            raise UsageError(f"A comment can have at most {LONGEST_COMMENT:,} characters.")
        typed = _typed_mark(choice.typed, answer.entry)
        choice = Choice(tuple(item.id for item in ticked), _as_text(typed), choice.comment.strip())
        if not _is_same(now.choice, seen, rubric) and now.choice != choice:
            raise Unseen("Someone else has changed this mark since you opened it.")
        score = rubric.score(choice.items, now.out_of) if typed is None else typed
        entries.enter(answer.entry, score, "\n".join([*(item.line for item in ticked), choice.comment]).strip())
        answer.save_ticks(choice.items, is_typed=typed is not None)
        if ticked:
            rubrics.save(entries, key, rubric)  # from now on, the file can't change what these ticks mean
        if answer.record and answer.record.cell(key).outdated:
            answer.record.cell(key).outdated = []
            entries.save_record(student, answer.record)
        entries.save_penalties(answer.stored, is_ours=answer.record is not None)


def _is_same(now: Choice, seen: Choice, rubric: Rubric) -> bool:
    """An item that has left the rubric has left every answer, which is no reason to refuse a mark."""
    return now == Choice(tuple(item.id for item in rubric.ticked(seen.items)), seen.typed, seen.comment)


def _typed_mark(text: str, entry: Entry) -> float | None:
    if not text.strip():
        return None
    if text == _as_text(entry.manual_score):  # as it was given elsewhere, where the limits may differ
        return entry.manual_score
    typed, out_of = rubrics.number(text), entry.cell.max_score or 0
    if not 0 <= typed <= out_of:
        raise UsageError(f"The mark must be from 0 to {points(out_of)}.")
    return typed


def _as_text(mark: float | None) -> str:
    return "" if mark is None else points(mark)


def change_rubric(entries: Entries, key: CellKey, rubric: Rubric, seen: Rubric) -> list[str]:
    """Save a rubric, and with it the mark and comment of everyone who has an item. Returns those students."""
    with entries.writing():
        if (old := rubrics.load(entries, key)) not in (seen, rubric):
            raise Unseen("Someone else has changed the rubric since you opened it.")
        students = [row.student for row in entries.select(_TICKS, cell=str(key))]
        students = [student for student in students if _has_mark(entries, student, key)]
        for student in students:
            _Answer(entries, student, key, old).follow(rubric)
        rubrics.save(entries, key, rubric)
    return students


def would_be_unmarked(entries: Entries, key: CellKey, rubric: Rubric) -> int:
    """How many answers have a mark only from items that this rubric lacks."""
    ticks = [row for row in entries.select(_TICKS, cell=str(key)) if not rubric.ticked(row.ticked.split())]
    old = rubrics.load(entries, key)
    choices = [_Answer(entries, it.student, key, old).choice for it in ticks if _has_mark(entries, it.student, key)]
    return sum(bool(choice.items) and not choice.typed for choice in choices)


def _has_mark(entries: Entries, student: str, key: CellKey) -> bool:
    stored = entries.submission(student)
    return stored is not None and key in stored.entries


def uses(entries: Entries, key: CellKey) -> dict[str, int]:
    """How many students have each item."""
    ticked = [item for row in entries.select(_TICKS, cell=str(key)) for item in row.ticked.split()]
    return {item: ticked.count(item) for item in set(ticked)}


class _Answer:
    """One student's entry for one question, read in the light of a rubric."""

    def __init__(self, entries: Entries, student: str, key: CellKey, rubric: Rubric) -> None:
        stored = entries.submission(student)
        if stored is None or key not in stored.entries or not stored.entries[key].grade_row:
            raise UsageError(f"The gradebook has no place for this mark. Run `oobtools grade {entries.name}`.")
        self.entries, self.student, self.key, self.rubric = entries, student, key, rubric
        self.stored, self.entry = stored, stored.entries[key]
        self.record = totals.our_record(entries, student)
        self.out_of = self.entry.cell.max_score or 0
        self.ticks = entries.select(_TICKS, cell=str(key), student=student)

    @property
    def choice(self) -> Choice:
        """A mark or comment that was changed in formgrader shows as typed."""
        score = self.entry.manual_score
        ids = self.ticks[0].ticked.split() if self.ticks and score is not None else []
        is_typed = (self.ticks and self.ticks[0].is_typed) or score != self.rubric.score(ids, self.out_of)
        ticked, lines = self.rubric.ticked(ids), (self.entry.manual_comment or "").split("\n")
        for item in ticked:
            if item.line in lines:
                lines.remove(item.line)
        return Choice(tuple(item.id for item in ticked), _as_text(score) if is_typed else "", "\n".join(lines).strip())

    @property
    def mark(self) -> HandMark:
        entry, record = self.entry, self.record or Record()
        basis = [record.submission, record.cell(self.key).work or None, entry.auto_score, self.out_of, self.stored.row]
        if self.record is None:
            graded = self.entries.course.autograded(self.student, self.entries.name) / f"{self.key.notebook}.ipynb"
            basis.append(graded.stat().st_mtime if graded.is_file() else None)
        return HandMark(
            self.student,
            self.key,
            self.choice,
            entry.score,
            entry.auto_score,
            entry.extra_credit,
            self.out_of,
            record.is_outdated(entry),
            hashlib.sha256(repr(basis).encode()).hexdigest()[:16],
        )

    def save_ticks(self, items: tuple[str, ...], is_typed: bool) -> None:
        row = {"ticked": " ".join(items), "is_typed": is_typed}
        self.entries.replace(_TICKS, [row] if items else [], cell=str(self.key), student=self.student)

    def follow(self, new: Rubric) -> None:
        """Take up an edited rubric. A typed mark stays, and so does any doubt about a mark for earlier work."""
        choice, entry = self.choice, self.entry
        kept = {item.id: item for item in new.ticked(choice.items)}
        reworded = {old.line: kept[old.id].line if old.id in kept else None for old in self.rubric.ticked(choice.items)}
        lines = [reworded.pop(line, line) for line in (entry.manual_comment or "").split("\n")]
        score = entry.manual_score if choice.typed else new.score(kept, self.out_of)
        was_outdated = self.record is not None and self.record.is_outdated(entry)
        self.entries.enter(entry, score, "\n".join(line for line in lines if line is not None), was_outdated)
        self.save_ticks(tuple(kept), is_typed=bool(choice.typed))
        if self.record and was_outdated:
            self.record.cell(self.key).outdated = entry.by_hand
            self.entries.save_record(self.student, self.record)
        self.entries.save_penalties(self.stored, is_ours=self.record is not None)
