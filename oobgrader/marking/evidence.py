"""What a marker is shown: the cells and files that a question, or a reason for review, is about."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from oobgrader.concerns import Concern, Notes
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.feedback.pictures import Pictures
from oobgrader.gradebook import autograded
from oobgrader.gradebook.autograded import GradedCell
from oobgrader.gradebook.record import Record
from oobgrader.keys import CellKey
from oobgrader.master.notebooks import Assignment, Master, MasterCell
from oobgrader.submission import reading
from oobgrader.submission.reading import StudentCell
from oobgrader.text import printable


@dataclass(frozen=True, eq=False)
class Shown:
    """A cell of a student's graded notebook."""

    notebook: str
    number: int
    cell: GradedCell
    original: MasterCell | None
    is_added: bool  # the student added it, or changed a cell that has no role

    @property
    def key(self) -> CellKey:
        return CellKey(self.notebook, self.cell.grade_id or "")

    @property
    def role(self) -> str:
        return self.original.role if self.original else "added" if self.is_added else "plain"

    @property
    def is_blank(self) -> bool:
        return self.original is not None and self.cell.source.strip() in ("", self.original.released.strip())


@dataclass
class Evidence:
    """What one reason for review is about."""

    reason: Concern
    cells: list[Shown] = field(default_factory=list)
    versions: list[GradedCell] = field(default_factory=list)  # rival copies of an answer, as they were handed in
    files: dict[str, list[GradedCell]] = field(default_factory=dict)  # with the student's writing, for a notebook


def question(master: Master, grade_id: str) -> tuple[list[GradedCell], list[GradedCell]]:
    """The cells that ask a question, and those that hold its model answer, test and mark scheme."""
    at = next(at for at, cell in enumerate(master.cells) if cell.grade_id == grade_id)
    marked, above = master.cells[at], master.cells[:at][::-1]
    model = [marked]
    if marked.role == "test":
        above = above[next((at for at, cell in enumerate(above) if cell.role == "answer"), 0) :]
        answers = list(takewhile(lambda cell: cell.role == "answer" and cell.points is None, above))
        model, above = [*answers[::-1], marked], above[len(answers) :]
    asking = list(takewhile(lambda cell: cell.role in ("plain", "locked") and cell.points is None, above))
    if marked.role == "locked":  # a task asks its own question
        asking = [marked]
    elif not any(cell.kind == "markdown" for cell in asking):
        asking += [cell for cell in above if cell.kind == "markdown" and cell.role != "answer"][:1]
    secret = [cell for cell in dict.fromkeys([*asking[::-1], *model]) if cell in model or cell.model != cell.released]
    if marked.role == "locked" and marked.model == marked.released:
        secret = []
    return [_from_master(it, it.released) for it in asking[::-1]], [_from_master(it, it.model) for it in secret]


def _from_master(original: MasterCell, source: str) -> GradedCell:
    return GradedCell(original.kind, source, attachments=original.saved.get("attachments", {}))


class StudentWork:
    """One student's graded notebooks, and the files that they handed in."""

    def __init__(self, course: Course, assignment: Assignment, student: str, record: Record | None) -> None:
        self.assignment, self.student = assignment, student
        self.pictures = Pictures(course, assignment, student, record)
        self.submitted = course.submitted(student, assignment.name)
        self.graded = course.autograded(student, assignment.name)
        self._given = {cell.released.strip() for master in assignment.masters for cell in master.cells} | {""}
        self.notebooks = {master.name: list(self._cells(master)) for master in assignment.masters}

    def _cells(self, master: Master) -> Iterator[Shown]:
        originals = {original.grade_id: original for original in master.cells if original.grade_id}
        for number, cell in enumerate(autograded.read(self.graded, master.name) or [], 1):
            original = originals.get(cell.grade_id or "")
            is_added = original is None and cell.source.strip() not in self._given
            if cell.source.strip() or original:
                yield Shown(master.name, number, cell, original, is_added)

    @cached_property
    def files(self) -> dict[str, bytes]:
        """As handed in, and as unpacked. Only these can be downloaded, so no name or link can lead elsewhere."""
        submission = reading.read(self.submitted, self.student)
        packed = dict(submission.files)
        with suppress(reading.UnreadableSubmission):
            reading.unpack(submission, Notes())
        files = {**packed, **submission.files}
        return {printable(name): data for name, data in files.items() if name not in reading.RECEIPTS}

    @property
    def attachments(self) -> list[str]:
        """The files that an answer may refer to."""
        return [name for name in self.files if not name.endswith(".ipynb") and name not in self.assignment.files]

    def download(self, name: str) -> bytes:
        if name not in self.files:
            raise UsageError("That file is no longer in the submission.")
        return self.files[name]

    def answer(self, key: CellKey) -> list[Shown]:
        """The student's cells that a mark is for. For a blank answer, all that they added: it may be there."""
        cells = self.notebooks.get(key.notebook, [])
        if (at := next((at for at, shown in enumerate(cells) if shown.key == key), None)) is None:
            return []
        marked, above, below = cells[at], cells[:at][::-1], cells[at + 1 :]
        if marked.role == "test":
            first_answer = next((at for at, shown in enumerate(above) if shown.role == "answer"), 0)
            earlier = takewhile(lambda shown: shown.role != "test", above[first_answer:])
            return [*_students([*above[:first_answer], *earlier])[::-1], marked]
        if marked.role == "locked":  # a task is answered in the cells after it
            return _students(takewhile(lambda shown: not _is_task(shown), below)) or _students(cells)
        if marked.is_blank:
            return [shown for shown in cells if shown is marked or shown.is_added]
        before, after = (list(takewhile(lambda shown: shown.is_added, side)) for side in (above, below))
        return [*before[::-1], marked, *after]

    def about(self, reason: Concern) -> Evidence:
        cells = [shown for notebook in self.notebooks.values() for shown in notebook]
        named = [shown for shown in cells if _is_named(shown, reason)]
        related = {*named, *(other for shown in named if shown.original for other in self.answer(shown.key))}
        for answer in (shown for shown in named if shown.role == "answer"):
            related.update(self._tests_of(answer))
        evidence = Evidence(reason, [shown for shown in cells if shown in related])
        for name in self.files:
            if name in reason.files:
                writing = [cell for cell in self._handed_in.get(name, []) if cell.source.strip() not in self._given]
                evidence.files[name] = list(map(_as_handed_in, writing))
        for notebook in self._handed_in.values():
            for grade_id in {shown.cell.grade_id for shown in named if shown.role == "answer"}:
                if len(copies := [cell for cell in notebook if cell.grade_id == grade_id]) > 1:
                    on_show = {shown.cell.source for shown in evidence.cells}
                    evidence.versions += [_as_handed_in(copy) for copy in copies if copy.source not in on_show]
        return evidence

    def _tests_of(self, answer: Shown) -> list[Shown]:
        below = [shown for shown in self.notebooks[answer.notebook] if shown.number > answer.number]
        return [shown for shown in takewhile(lambda shown: shown.role != "answer", below) if shown.role == "test"]

    @cached_property
    def _handed_in(self) -> dict[str, list[StudentCell]]:
        try:
            return reading.notebooks(reading.Submission(self.files))[0]
        except reading.UnreadableSubmission:
            return {}


def _students(cells: Iterable[Shown]) -> list[Shown]:
    return [shown for shown in cells if shown.role in ("answer", "added")]


def _is_task(shown: Shown) -> bool:
    return shown.original is not None and shown.role == "locked" and shown.original.points is not None


def _is_named(shown: Shown, concern: Concern) -> bool:
    return concern.notebook in ("", shown.notebook) and not {shown.number, shown.cell.grade_id}.isdisjoint(
        concern.cells
    )


def _as_handed_in(cell: StudentCell) -> GradedCell:
    return GradedCell(cell.kind, cell.source, attachments=cell.attachments or {})
