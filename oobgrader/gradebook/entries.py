"""Read and write nbgrader's gradebook. Grading never changes or removes a manual mark or comment."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, cached_property

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.gradebook import formats, rows
from oobgrader.gradebook import record as records
from oobgrader.gradebook.record import Record
from oobgrader.gradebook.rows import Entry, GradebookCell, StoredSubmission
from oobgrader.keys import CellKey
from oobgrader.lms import owners
from oobgrader.lms.facts import Deadline, Facts

# isort: split
from nbgrader import api
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Connection, Row, Select, Table, bindparam, inspect, select

Automatic = tuple[float | None, str | None]  # the grader's own mark and comment for a cell


@cache
def _selecting(table: Table, *columns: str) -> Select:
    """Building a query takes longer than running it."""
    return table.select().where(*(table.c[name] == bindparam(name) for name in ("assignment", *columns)))


class Entries:
    """One assignment's rows in an open gradebook. No mark is cached, since others may be writing too."""

    def __init__(self, course: Course, book: api.Gradebook, name: str) -> None:
        self.course, self.name, self.database = course, name, book.db()
        assignment = self.database.query(api.Assignment).filter_by(name=name).first()
        if assignment is None:
            raise UsageError(f"{name} is not in the gradebook: it has been neither released nor graded")
        self._row, self._due = assignment.id, assignment.duedate
        self._tables = set(inspect(self._connection).get_table_names())
        self._notebook_rows = {notebook.name: notebook.id for notebook in assignment.notebooks}
        self.cells: dict[CellKey, GradebookCell] = {}
        self._cells_by_row: dict[str, GradebookCell] = {}
        for notebook in assignment.notebooks:
            for row in notebook._base_cells:
                self._add_cell(notebook.name, row)

    def _add_cell(self, notebook: str, row: api.BaseCell) -> None:
        cell = GradebookCell(CellKey(notebook, row.name))
        cell = self._cells_by_row[row.id] = self.cells.setdefault(cell.key, cell)
        if not isinstance(row, api.SolutionCell):
            cell.marked_as, cell.max_score, cell.is_code = row.id, row.max_score, row.cell_type == "code"
        if not isinstance(row, api.GradeCell):
            cell.commented_as = row.id

    @property
    def _connection(self) -> Connection:
        return self.database.connection()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction. It locks at once, so that what is read in it can't change before it is written."""
        assignments = api.Assignment.__table__
        try:
            self._connection.execute(assignments.update().filter_by(id=self._row).values(name=self.name))
            yield
            self.database.commit()
        except BaseException:
            self.database.rollback()
            raise

    def select(self, table: Table, **match: str) -> Sequence[Row]:
        """This assignment's rows in a table of our own, which an older gradebook may lack."""
        if table.name not in self._tables:
            return []
        return self._connection.execute(_selecting(table, *match), {"assignment": self.name, **match}).all()

    def replace(self, table: Table, new: Sequence[Mapping[str, object]], **match: str) -> None:
        """Put `new` in place of the rows that match, in a table of our own."""
        if table.name not in self._tables:
            table.create(self._connection, checkfirst=True)
            self._tables.add(table.name)
        match["assignment"] = self.name
        self._connection.execute(table.delete().filter_by(**match))
        self._insert(table, [{**match, **row} for row in new])

    def _insert(self, table: Table, new: Sequence[Mapping[str, object]]) -> None:
        if new:
            self._connection.execute(table.insert(), new)

    def _update(self, table: Table, changes: Sequence[Mapping[str, object]]) -> None:
        """Each change has a row's id under "row", and the columns to set."""
        if changes:
            self._connection.execute(table.update().where(table.c.id == bindparam("row")), changes)

    def record(self, student: str) -> Record | None:
        found = self.select(records.TABLE, student=student)
        return formats.record(found[0].record) if found else None

    def records(self) -> dict[str, Record]:
        return {row.student: formats.record(row.record) for row in self.select(records.TABLE)}

    def records_elsewhere(self) -> dict[str, dict[str, Record]]:
        """Those of the course's other assignments, by assignment and student."""
        found: dict[str, dict[str, Record]] = {}
        for row in self._connection.execute(records.TABLE.select().where(records.TABLE.c.assignment != self.name)):
            found.setdefault(row.assignment, {})[row.student] = formats.record(row.record)
        return found

    def save_record(self, student: str, record: Record) -> None:
        self.replace(records.TABLE, [{"record": record.as_text()}], student=student)

    def checksum(self, key: CellKey) -> str:
        """nbgrader's checksum of a cell of the master, or nothing if the cell has gone."""
        cells = api.SourceCell.__table__
        query = select(cells.c.checksum).filter_by(name=key.grade_id, notebook_id=self._notebook_rows.get(key.notebook))
        return self._connection.scalar(query) or ""

    def enrolled(self) -> set[str]:
        return set(self._connection.scalars(select(api.Student.__table__.c.id)))

    def students(self) -> list[str]:
        """Those who have a submission in the gradebook."""
        return list(self._connection.scalars(select(rows.SUBMISSIONS.c.student_id).filter_by(assignment_id=self._row)))

    def late_or_penalised(self) -> list[str]:
        """Those whose late penalty is worth checking."""
        suspect = rows.NOTEBOOKS.c.late_submission_penalty.is_not(None)
        if self._due:
            earliest = min([self._due, *(it.due for it in self.facts.standings.values() if it.due)])
            suspect |= rows.SUBMISSIONS.c.timestamp > earliest
        query = select(rows.SUBMISSIONS.c.student_id).filter_by(assignment_id=self._row).join(rows.NOTEBOOKS)
        return list(self._connection.scalars(query.where(suspect).distinct()))

    def submission(self, student: str) -> StoredSubmission | None:
        return rows.load(self._connection, self._row, student, self._cells_by_row)

    def complete(self, student: str) -> StoredSubmission:
        """The student's submission, with a row added for each notebook, mark and comment that it lacks."""
        if (stored := self.submission(student)) is None:
            if self.database.get(api.Student, student) is None:
                self._insert(api.Student.__table__, [{"id": student}])
            stored = StoredSubmission(api.new_uuid(), student)
            self._insert(rows.SUBMISSIONS, [{"id": stored.row, "assignment_id": self._row, "student_id": student}])
        for notebook in set(self._notebook_rows.values()) - stored.notebook_rows.keys():
            row = stored.notebook_rows[notebook] = api.new_uuid()
            stored.penalties[row] = None
            self._insert(rows.NOTEBOOKS, [{"id": row, "assignment_id": stored.row, "notebook_id": notebook}])
        grades, comments = [], []
        for key, cell in self.cells.items():
            notebook_row = stored.notebook_rows[self._notebook_rows[key.notebook]]
            entry = stored.entries.setdefault(key, Entry(cell, notebook_row))
            if cell.marked_as and not entry.grade_row:
                entry.grade_row = api.new_uuid()
                grades.append({"id": entry.grade_row, "cell_id": cell.marked_as, "notebook_id": notebook_row})
            if cell.commented_as and not entry.comment_row:
                entry.comment_row = api.new_uuid()
                comments.append({"id": entry.comment_row, "cell_id": cell.commented_as, "notebook_id": notebook_row})
        self._insert(rows.GRADES, grades)
        self._insert(rows.COMMENTS, comments)
        return stored

    def store(
        self, student: str, record: Record, marks: Mapping[CellKey, Automatic], earlier: Record, when: datetime | None
    ) -> None:
        """Store a graded submission, while `writing`. One with an error has no `marks`, and loses any that it had."""
        stored = self.submission(student) if record.error else self.complete(student)
        if stored is not None:
            if when and when != stored.timestamp:
                stored.timestamp = when
                self._update(rows.SUBMISSIONS, [{"row": stored.row, "timestamp": when}])
            grades, comments = [], []
            for key, entry in stored.entries.items():
                is_outdated = False
                if entry.by_hand:
                    is_outdated = record.differs_from(earlier, key) or earlier.is_outdated(entry)
                    record.cell(key).outdated = entry.by_hand if is_outdated else []
                entry.auto_score, remark = marks.get(key, (None, None))
                if entry.grade_row:
                    is_due = entry.score is None or is_outdated
                    grades.append(
                        {"row": entry.grade_row, "auto_score": entry.auto_score, "needs_manual_grade": is_due}
                    )
                if entry.comment_row and remark != entry.auto_comment:
                    comments.append({"row": entry.comment_row, "auto_comment": remark})
            self._update(rows.GRADES, grades)
            self._update(rows.COMMENTS, comments)
            self.save_penalties(stored, is_ours=True)
        self.save_record(student, record)

    def set_automatic(self, entry: Entry, score: float | None, is_in_question: bool) -> None:
        """Change one automatic mark, while `writing`."""
        entry.auto_score = score
        is_due = entry.score is None or is_in_question
        self._update(rows.GRADES, [{"row": entry.grade_row, "auto_score": score, "needs_manual_grade": is_due}])

    def enter(self, entry: Entry, score: float | None, comment: str, is_in_question: bool = False) -> None:
        """Store a person's mark and comment as formgrader would, while `writing`."""
        entry.manual_comment = comment or None
        if entry.grade_row:
            entry.manual_score = score
            entry.needs_manual_grade = entry.score is None or is_in_question
            change = {"row": entry.grade_row, "manual_score": score, "needs_manual_grade": entry.needs_manual_grade}
            self._update(rows.GRADES, [change])
        if comment and not entry.comment_row:  # nbgrader makes none for a test cell
            entry.comment_row = api.new_uuid()
            row = {"id": entry.comment_row, "cell_id": entry.cell.marked_as, "notebook_id": entry.notebook_row}
            self._insert(rows.COMMENTS, [row])
        if entry.comment_row:
            self._update(rows.COMMENTS, [{"row": entry.comment_row, "manual_comment": entry.manual_comment}])

    def penalties(self, stored: StoredSubmission, is_ours: bool) -> dict[str, float | None]:
        """Each notebook's late penalty by nbgrader's rule, on today's marks, due date and extension."""
        penalties: dict[str, float | None] = dict.fromkeys(stored.penalties)
        if not (self._due and stored.timestamp):
            return penalties
        deadline = self._deadlines.get(stored.student, Deadline()).given(self._due)
        if stored.extension:  # given in nbgrader
            deadline = max(deadline, self._due + stored.extension)
        seconds_late = (stored.timestamp - deadline).total_seconds()
        for notebook in penalties if seconds_late > 0 else ():
            score = sum(entry.score or 0 for entry in stored.entries.values() if entry.notebook_row == notebook)
            penalty = self._ask_late_policy(stored.student, score, seconds_late)
            if penalty is None and not is_ours:  # nbgrader may have had a policy on its command line
                penalty = stored.penalties[notebook]
            penalties[notebook] = penalty and float(min(max(penalty, 0), score))
        return penalties

    def save_penalties(self, stored: StoredSubmission, is_ours: bool) -> None:
        """Keep up the copy that formgrader shows, while `writing`."""
        penalties = self.penalties(stored, is_ours)
        if penalties != stored.penalties:
            self._update(rows.NOTEBOOKS, [{"row": row, "late_submission_penalty": it} for row, it in penalties.items()])

    def _ask_late_policy(self, student: str, score: float, seconds_late: float) -> float | None:
        try:
            penalty = self._late_policy.late_submission_penalty(student, score, seconds_late)
            return None if penalty is None else float(penalty)
        except Exception as error:  # the plugin is the instructor's own code
            plugin = self.course.config.AssignLatePenalties.get("plugin_class", "LateSubmissionPlugin")
            raise UsageError(
                f"the late policy {plugin} fails for {student}: {type(error).__name__}: {error}"
            ) from error

    @cached_property
    def facts(self) -> Facts:
        return Facts.load(self.course, self.name)

    @cached_property
    def _deadlines(self) -> dict[str, Deadline]:
        return owners.deadlines(
            self.course, self.name, self.facts, {*self.students(), *self.course.students(self.name)}
        )

    @cached_property
    def _late_policy(self) -> LateSubmissionPlugin:
        preprocessor = AssignLatePenalties(config=self.course.config)
        preprocessor.init_plugin()
        return preprocessor.plugin_inst
