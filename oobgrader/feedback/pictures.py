"""The pictures that a student's notebook may show: their own files, and the master's that they were given."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from oobgrader.concerns import Notes
from oobgrader.course import Course
from oobgrader.gradebook.record import Record
from oobgrader.master.notebooks import Assignment
from oobgrader.master.pictures import shown_pictures
from oobgrader.submission import reading


class Pictures:
    def __init__(self, course: Course, assignment: Assignment, student: str, record: Record | None) -> None:
        self.course, self.assignment, self.student, self.record = course, assignment, student, record or Record()

    def for_cell(self, notebook: str, markdown: str) -> Mapping[str, bytes]:
        """Where a name is both a student's file and the master's, it means that of whoever wrote the cell."""
        notebooks = [name for name in self._submission.files if name.endswith(".ipynb")]
        likeliest = min(notebooks, key=len, default="")  # a record of format 1 doesn't say which was marked
        own = reading.beside(self._submission, self.record.marked_files.get(notebook, likeliest), [])
        is_masters = any(cell.released == markdown for master in self.assignment.masters for cell in master.cells)
        # A picture that the prose shows may be the model answer's, and must not pass for the student's.
        given = self._masters(self.record.handed_out)
        return own | given | self._masters(self._shown) if is_masters else given | own

    @cached_property
    def _submission(self) -> reading.Submission:
        submission = reading.read(self.course.submitted(self.student, self.assignment.name), self.student)
        with suppress(reading.UnreadableSubmission):
            reading.unpack(submission, Notes())
        return submission

    @cached_property
    def _shown(self) -> set[str]:
        return shown_pictures(self.assignment)

    def _masters(self, listed: Iterable[str]) -> dict[str, bytes]:
        files, name = self.assignment.files, self.assignment.name
        return {file: files[file] for file in listed if file in files and not self.course.keeps_back(name, file)}
