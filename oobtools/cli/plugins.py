"""Plugins for nbgrader's own commands, which `nbgrader_config.py` names. Courses rely on this module's path."""

import csv
import io
from functools import cached_property
from pathlib import Path

from oobgrader.course import Course
from oobgrader.export import marks
from oobgrader.export.plain import as_cell
from oobgrader.feedback import contents, pages
from oobgrader.files import save
from oobgrader.gradebook import totals
from oobgrader.gradebook.entries import Entries
from oobgrader.master.notebooks import Assignment, load_assignment
from oobgrader.submission.reading import EXCHANGE_RECEIPTS
from oobtools.cli.course import load_course

# isort: split
from nbconvert.exporters import Exporter
from nbgrader import api
from nbgrader.plugins import ExportPlugin


class FeedbackPages(Exporter):
    """Generate Feedback writes oobtools's page, since nbgrader's shows the hidden tests."""

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self.file_extension = ".html"
        self._assignments: dict[str, Assignment] = {}
        self._final: dict[str, set[str]] = {}  # the students whose marks are, by assignment

    @cached_property
    def _course(self) -> Course:
        return load_course(Path(self.parent.coursedir.root))  # type: ignore[union-attr]

    def from_filename(self, filename: str, resources: dict | None = None, **_: object) -> tuple[str, dict]:  # type: ignore[override]
        assert resources is not None
        course, name, student = self._course, resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        if name not in self._assignments:
            self._assignments[name] = load_assignment(course, name)
            self._final[name] = {result.student_id for result in totals.read(course, name) if not result.hold}
        is_final = student in self._final[name]
        with course.gradebook() as book:
            gathered = contents.gather(Entries(course, book, name), self._assignments[name], student, is_final)
        if gathered is None:
            raise RuntimeError(f"{student}'s work is not graded in full. Run `oobtools grade {name}`.")
        self._remove_copies(course.autograded(student, name), course.feedback(student, name))
        return pages.as_page(gathered), {**resources, "output_extension": ".html"}

    def _remove_copies(self, graded: Path, returned: Path) -> None:
        """nbgrader has copied every file from beside the notebook, and some are only for the hidden tests."""
        for path in filter(Path.is_file, graded.rglob("*")):
            if (name := path.relative_to(graded).as_posix()) not in EXCHANGE_RECEIPTS:
                (returned / name).unlink(missing_ok=True)


class CsvExport(ExportPlugin):
    """nbgrader's own columns, with today's late penalties, a row for each member of a group, and only final scores."""

    COLUMNS = (
        *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
        *("raw_score", "late_submission_penalty", "score", "max_score"),
    )

    def export(self, gradebook: api.Gradebook) -> None:
        course = load_course(Path(self.parent.coursedir.root))
        students = {student.id: student for student in gradebook.students}
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.COLUMNS)
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            times = {submission.student_id: submission.timestamp for submission in assignment.submissions}
            for mark in marks.by_student(course, assignment.name, totals.read(course, assignment.name)):
                if self.student and mark.id not in map(str, self.student):
                    continue
                result, student = mark.result, students.get(mark.id) or api.Student(id=mark.id)
                names = (mark.person.last, mark.person.first)
                names = names if mark.person.one_off else (student.last_name, student.first_name)
                who = [as_cell(part or "") for part in (student.id, *names, student.email)]
                when = [assignment.duedate, times.get(result.student_id)]
                writer.writerow([assignment.name, *when, *who, *self._scores(result), float(result.max_score)])
                if result.hold:
                    self.log.warning(
                        "%s, %s: left empty, since %s: %r", assignment.name, mark.id, result.hold.value, result.note
                    )
        self.log.info("Exporting grades to %s", self.to or "grades.csv")
        save(Path(self.to or "grades.csv"), text.getvalue().encode(errors="replace"))

    def _scores(self, result: totals.StudentResult) -> list[float | None]:
        if result.hold:
            return [None, None, None]
        if result.score is None:
            return [0.0, 0.0, 0.0]  # as nbgrader has it for a student who handed in nothing
        raw_score = sum(cell.score or 0 for cell in result.cells)
        return [float(round(raw_score, 9)), float(result.late_penalty), float(result.score)]
