"""Bring the gradebook's notebooks, cells and points up to the masters. No manual mark or comment is removed."""

import json

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.gradebook import record as records
from oobgrader.gradebook.entries import Entries
from oobgrader.master.notebooks import Assignment, Master

# isort: split
from nbgrader import api, utils
from sqlalchemy import Index
from sqlalchemy.orm import Session

# Without these, reading one student's marks means reading everyone's.
_INDEXES = [
    Index("oobtools_grades", api.Grade.notebook_id),
    Index("oobtools_comments", api.Comment.notebook_id),
    Index("oobtools_notebooks", api.SubmittedNotebook.assignment_id),
]
_KINDS = {api.GradeCell: utils.is_grade, api.SolutionCell: utils.is_solution, api.TaskCell: utils.is_task}


def sync(course: Course, assignment: Assignment) -> None:
    """Make the gradebook's notebooks, cells and points those of the masters, in one transaction."""
    with course.gradebook() as book:
        database = book.db()
        records.TABLE.create(database.connection(), checkfirst=True)
        for index in _INDEXES:
            index.create(database.connection(), checkfirst=True)
        entry = database.query(api.Assignment).filter_by(name=assignment.name).first()
        entry = entry or api.Assignment(assignment.name, course_id=book.course_id)
        database.add(entry)
        notebooks = {notebook.name: notebook for notebook in entry.notebooks}
        has_grown = False
        for master in assignment.masters:
            notebook = notebooks.pop(master.name, None) or api.Notebook(name=master.name, assignment=entry)
            database.add(notebook)
            has_grown |= _sync_notebook(database, notebook, master)
        for notebook in notebooks.values():
            for cell in list(notebook._base_cells):
                _remove(database, cell)
            for row in [*notebook.source_cells, *notebook.submissions, notebook]:
                database.delete(row)
        database.flush()
        database.expire_all()
        if has_grown:
            entries = Entries(course, book, assignment.name)
            for student in entries.students():
                entries.complete(student)
        database.commit()


def _sync_notebook(database: Session, notebook: api.Notebook, master: Master) -> bool:
    notebook.kernelspec = json.dumps(master.released.metadata.get("kernelspec", {}))
    existing = {(type(row), row.name): row for row in [*notebook._base_cells, *notebook.source_cells]}
    has_grown = False
    for original in (original for original in master.cells if original.grade_id):
        for kind in [api.SourceCell, *(kind for kind, applies in _KINDS.items() if applies(original.saved))]:
            has_grown |= (kind, original.grade_id) not in existing
            row = existing.pop((kind, original.grade_id), None) or kind(name=original.grade_id, notebook=notebook)
            if kind is api.SourceCell:
                row.locked, row.source = utils.is_locked(original.saved), original.saved.source
                row.checksum = original.saved.metadata.nbgrader.get("checksum")
            elif kind is not api.SolutionCell:
                row.max_score = original.points
            row.cell_type = original.kind
            database.add(row)
    for row in existing.values():
        _remove(database, row)
    return has_grown


def _remove(database: Session, cell: api.BaseCell | api.SourceCell) -> None:
    grades = database.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = database.query(api.Comment).filter_by(cell_id=cell.id).all()
    marked = [grade for grade in grades if (grade.manual_score, grade.extra_credit) != (None, None)]
    marked += [comment for comment in comments if comment.manual_comment]
    if marked:
        raise UsageError(
            f"the master no longer has the cell {cell.name} in {cell.notebook.name}, which has a manual mark "
            f"or comment for {', '.join(sorted({row.student.id for row in marked})[:5])}. Put the cell back "
            "under that grade id, or first clear those marks with `oobtools mark`. Nothing was changed."
        )
    for row in [*grades, *comments, cell]:
        database.delete(row)
