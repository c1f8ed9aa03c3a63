"""A submission's rows in nbgrader's tables, as plain objects. Its own classes take ten times as long to load."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from nbgrader import api
from sqlalchemy import Connection, bindparam, select

from oobgrader.keys import CellKey

SUBMISSIONS, NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
GRADES, COMMENTS = api.Grade.__table__, api.Comment.__table__

_SUBMISSION = select(SUBMISSIONS).filter_by(assignment_id=bindparam("assignment"), student_id=bindparam("student"))
_NOTEBOOKS = select(NOTEBOOKS).filter_by(assignment_id=bindparam("submission"))
_GRADES = select(GRADES).filter_by(notebook_id=bindparam("notebook"))
_COMMENTS = select(COMMENTS).filter_by(notebook_id=bindparam("notebook"))

Entered = list[float | str | None]  # a manual mark, extra credit and a manual comment


@dataclass
class GradebookCell:
    """A cell of the master. nbgrader has one row for it if it takes a mark, and one if it takes a comment."""

    key: CellKey
    max_score: float | None = None
    is_code: bool = False
    marked_as: str | None = None  # the ids of those two rows
    commented_as: str | None = None


@dataclass
class Entry:
    """One student's mark and comment for one cell."""

    cell: GradebookCell
    notebook_row: str
    grade_row: str | None = None
    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = True
    comment_row: str | None = None
    auto_comment: str | None = None
    manual_comment: str | None = None

    @property
    def score(self) -> float | None:
        score = self.auto_score if self.manual_score is None else self.manual_score
        return None if score is None else score + (self.extra_credit or 0)

    @property
    def by_hand(self) -> Entered:
        """What a person entered, or nothing."""
        entered: Entered = [self.manual_score, self.extra_credit, self.manual_comment or None]
        return entered if any(value is not None for value in entered) else []


@dataclass
class StoredSubmission:
    row: str
    student: str
    timestamp: datetime | None = None
    extension: timedelta | None = None
    notebook_rows: dict[str, str] = field(default_factory=dict)  # by the id of the master's notebook
    penalties: dict[str, float | None] = field(default_factory=dict)  # as last written, by notebook row
    entries: dict[CellKey, Entry] = field(default_factory=dict)


def load(
    connection: Connection, assignment_row: str, student: str, cells: dict[str, GradebookCell]
) -> StoredSubmission | None:
    """`cells` are the master's, by the ids of their rows."""
    found = connection.execute(_SUBMISSION, {"assignment": assignment_row, "student": student}).first()
    if found is None:
        return None
    stored = StoredSubmission(found.id, student, found.timestamp, found.extension)

    def entry_for(cell_row: str, notebook_row: str) -> Entry:
        cell = cells[cell_row]
        return stored.entries.setdefault(cell.key, Entry(cell, notebook_row))

    for notebook in connection.execute(_NOTEBOOKS, {"submission": found.id}).all():
        stored.notebook_rows[notebook.notebook_id] = notebook.id
        stored.penalties[notebook.id] = notebook.late_submission_penalty
        for grade in connection.execute(_GRADES, {"notebook": notebook.id}).all():
            entry = entry_for(grade.cell_id, notebook.id)
            entry.grade_row, entry.needs_manual_grade = grade.id, grade.needs_manual_grade
            entry.auto_score, entry.manual_score = grade.auto_score, grade.manual_score
            entry.extra_credit = grade.extra_credit
        for comment in connection.execute(_COMMENTS, {"notebook": notebook.id}).all():
            entry = entry_for(comment.cell_id, notebook.id)
            if not entry.manual_comment:
                entry.comment_row = comment.id
                entry.auto_comment, entry.manual_comment = comment.auto_comment, comment.manual_comment
    return stored
