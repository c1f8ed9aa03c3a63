"""One run of `grade` as the gradebook sees it: which submissions are out of date, and storing each in turn."""

import hashlib
import logging
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime

from oobgrader import faults
from oobgrader.concerns import Concern, Kind, Notes
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.feedback import pages
from oobgrader.gradebook import autograded, doubts, totals
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.record import CellRecord, Record
from oobgrader.gradebook.totals import StudentResult
from oobgrader.master import typed_id
from oobgrader.master.notebooks import Assignment
from oobgrader.master.pictures import is_picture
from oobgrader.master.plan import Plan
from oobgrader.running.marking import Marked
from oobgrader.similarity.models import ModelAnswers, are_public
from oobgrader.submission import reading
from oobgrader.submission.choose import Work, choose, extras_digest
from oobgrader.submission.reading import UnreadableSubmission
from oobgrader.submission.rebuild import rebuild
from oobgrader.text import printable

# isort: split
from nbgrader import api, utils

# Loaded ahead if any student mentions them, so that no cell's time goes on an import.
_LIBRARIES = {b"pandas": "pandas", b"sympy": "sympy", b"scipy": "scipy.stats", b"sklearn": "sklearn.ensemble"}
_IMPORT = re.compile(rb"(?:import|from) (%b)" % b"|".join(_LIBRARIES))


@dataclass
class Job:
    student: str
    record: Record
    seed: int
    notes: Notes = field(default_factory=Notes)
    works: list[Work] = field(default_factory=list)
    receipts: dict[str, bytes] = field(default_factory=dict)


class Ledger:
    def __init__(self, entries: Entries, assignment: Assignment) -> None:
        self.entries, self.course, self.assignment = entries, entries.course, assignment
        self.name, self.settings = assignment.name, _settings_digest(self.course, assignment)
        self.released = {printable(name) for name in assignment.files if (assignment.release_folder / name).is_file()}
        self.public_answers = ModelAnswers(assignment) if are_public(self.course, assignment) else None
        self.libraries: set[str] = set()
        self.written: dict[str, bool] = {}  # the pages of this run, each with whether it took the mark to be final

    def is_stale(self, student: str) -> bool:
        handed_in = reading.read(self.course.submitted(student, self.name), student)
        for data in handed_in.files.values():
            self.libraries.update(_LIBRARIES[name] for name in _IMPORT.findall(data))
        record = self.entries.record(student)
        fingerprint = Record(handed_in.digest, self.assignment.digest, self.settings).fingerprint
        stamp = autograded.read_stamp(self.course.autograded(student, self.name))
        if record is None or not record.fingerprint == fingerprint == stamp:
            return True
        if not self.released.issuperset(record.from_release):
            return True
        return not record.error and self.entries.submission(student) is None

    def prepare(self, student: str) -> Job:
        handed_in = reading.read(self.course.submitted(student, self.name), student)
        seed = self._seed(student, handed_in)
        job = Job(student, Record(handed_in.digest, self.assignment.digest, self.settings, seed), seed)
        job.receipts = {name: handed_in.files[name] for name in reading.RECEIPTS if name in handed_in.files}
        may_enrol = self.course.config.Autograde.get("create_student", True)
        try:
            if not may_enrol and self.entries.database.get(api.Student, student) is None:
                job.record.settings = ""  # so that it is tried again
                raise UnreadableSubmission("this student is not in the gradebook, and Autograde.create_student is off")
            job.works = choose(self.assignment, handed_in, self.course.directory.ignore, job.notes)
            job.notes.concerns += self.public_answers.concerns(job.works) if self.public_answers else []
            job.record.extras = extras_digest(self.assignment, handed_in, job.works)
        except UnreadableSubmission as error:
            job.record.error = printable(str(error))[:1000]
        except (RecursionError, MemoryError):
            job.record.error = "its code is nested too deeply to be read"
        return job

    def _seed(self, student: str, handed_in: reading.Submission) -> int:
        """The same work draws the same random numbers, also after the master is edited."""
        record = self.entries.record(student)
        if record and record.seed is not None and record.submission == handed_in.digest:
            return record.seed
        return int(hashlib.sha256(f"{self.assignment.digest} {handed_in.work}".encode()).hexdigest()[:13], 16)

    def store(self, job: Job, plan: Plan, notebooks: list[Marked]) -> None:
        """The stamp is cleared first and set last, so a run that is killed between them is repeated."""
        folder, when = self.course.autograded(job.student, self.name), _timestamp(job)
        files = {name: data for work in job.works for name, data in work.files.items()}
        with _past_a_locked_file(job.student):
            with self.entries.writing():
                earlier = self._earlier(job.student)
                _fill_record(job, plan, notebooks, earlier)
                marks = {key: mark for marked in notebooks for key, mark in marked.automatic_marks()}
                for key, score in doubts.automatic_marks(job.record, doubts.decisions(self.entries)).items():
                    marks[key] = score, None
                autograded.stamp(folder, "")
                self.entries.store(job.student, job.record, marks, earlier, when)
            autograded.write(folder, notebooks, {**files, **plan.files_for_students(), **job.receipts})
            autograded.stamp(folder, job.record.fingerprint)
            is_final = self.written[job.student] = not job.record.concerns and None not in self._scores(job.student)
            pages.write(self.entries, self.assignment, job.student, is_final)

    def _scores(self, student: str) -> list[float | None]:
        stored = self.entries.submission(student)
        return [entry.score for entry in stored.entries.values() if entry.grade_row] if stored else [None]

    def refresh(self, results: Iterable[StudentResult]) -> None:
        """Marks by hand and extensions may have changed. And only the whole class shows which marks are final."""
        for result in results:
            if result.status != "missing" and self.written.get(result.student_id) != (not result.hold):
                with _past_a_locked_file(result.student_id):
                    pages.write(self.entries, self.assignment, result.student_id, not result.hold)

    def _earlier(self, student: str) -> Record:
        """What any manual marks were given for. After nbgrader, only its notebooks can say."""
        if (record := totals.our_record(self.entries, student)) and not record.is_damaged:
            return record
        record, graded = Record(), reading.read(self.course.autograded(student, self.name), student)
        for each in self.assignment.masters:
            with suppress(KeyError, UnreadableSubmission):
                notebook = rebuild(each, reading.parse(graded.files[f"{each.name}.ipynb"]))
                for key, digest in Work(notebook, graded.files).digests(self.assignment.given).items():
                    record.cell(key).work = digest
        return record


def require_gradebook(course: Course, name: str) -> None:
    """Stop if work has been graded that the gradebook knows nothing of: marks by hand may have gone with it."""
    with course.gradebook() as book:
        known = {assignment.name for assignment in book.assignments}

        def stored(assignment: str) -> set[str]:
            entries = Entries(course, book, assignment) if assignment in known else None
            return {*entries.students(), *entries.records()} if entries else set()

        is_empty = not any(stored(assignment) for assignment in sorted(known))
        for assignment in course.assignments() if is_empty else [name]:
            unknown = sorted(set(course.students(assignment)) - stored(assignment))
            if lost := [student for student in unknown if autograded.is_graded(course.autograded(student, assignment))]:
                raise UsageError(
                    f"the gradebook has no marks for {len(lost)} of the submissions of {assignment} that were graded "
                    f"before, such as {lost[0]}'s. If it was lost, moved or replaced, so were the marks given by hand, "
                    f"the roster and the due dates. Restore {course.database.database} from a backup, or give --force "
                    "to grade without them. Nothing was graded."
                )


@contextmanager
def _past_a_locked_file(student: str) -> Iterator[None]:
    """Windows locks a file that is open in another program. That needn't hold up the rest of the class."""
    try:
        yield
    except PermissionError as error:
        logging.getLogger(__name__).warning("%s's files are not up to date. %s", student, faults.explain(error))


def _fill_record(job: Job, plan: Plan, notebooks: list[Marked], earlier: Record) -> None:
    record, notes = job.record, [job.notes, *(marked.notes for marked in notebooks)]
    record.first_graded = earlier.first_graded if earlier.submission else time.time()
    _note_the_id(job, plan, notebooks)
    record.repairs = _distinct(repair for each in notes for repair in each.repairs)
    record.remarks = _distinct(remark for each in notes for remark in each.remarks if remark not in record.repairs)
    record.concerns = [it.storable() for it in dict.fromkeys(concern for each in notes for concern in each.concerns)]
    record.handed_out = [printable(name) for name in plan.files_for_students() if is_picture(name)]
    record.from_release = [printable(name) for name, use in plan.files.items() if use.is_from_release]
    record.cells = [CellRecord(cell.key, cell.work) for cell in earlier.cells if cell.work]
    if record.error:  # marks by hand are still those for the earlier work
        record.extras = earlier.extras
    for marked in notebooks:
        record.marked_files[marked.work.notebook.master.name] = printable(marked.work.name)
        for key, digest in marked.work.digests(plan.assignment.given).items():
            record.cell(key).work = digest
        for key, outcome in marked.outcomes.items():
            record.cell(key).message, record.cell(key).diagnosis = outcome.message, outcome.diagnosis


def _note_the_id(job: Job, plan: Plan, notebooks: list[Marked]) -> None:
    given = {marked.typed_id: marked.work.notebook.master for marked in notebooks if marked.typed_id}
    for typed, master in list(given.items())[:1]:
        found = typed_id.find(master, plan.assignment.draws)
        job.record.typed_id, job.record.id_cell = typed, found.cell.label if found else None
    if len(given) > 1:
        job.notes.concerns.append(Concern(Kind.SEVERAL_IDS, facts=(", ".join(given),)))


def _distinct(notes: Iterable[str]) -> list[str]:
    return [printable(note)[:400] for note in dict.fromkeys(notes)]


def _timestamp(job: Job) -> datetime | None:
    text = job.receipts.get("timestamp.txt", b"")[:200].decode("utf-8-sig", errors="replace").strip()
    try:
        return utils.parse_utc(text) if text else None
    except (ValueError, OverflowError):
        job.notes.concerns.append(Concern(Kind.NO_DATE))
        return None


def _settings_digest(course: Course, assignment: Assignment) -> str:
    """Besides the master's files: the cells as configured, the course's settings, and the package if tests use it."""
    sources = [original.saved.source for each in assignment.masters for original in each.cells]
    total = hashlib.sha256(repr([sources, assignment.timeout, sorted(assignment.students_files)]).encode())
    settings, name = course.settings, assignment.name
    chosen = [settings.answer_modules, settings.readable, settings.hand_out.get(name), settings.keep_back.get(name)]
    if any(chosen) or assignment.ignored_stderr:
        total.update(repr([chosen, assignment.ignored_stderr]).encode())
    if name in settings.public_masters:
        total.update(b"public")
    if assignment.questions or any(course.library.name in source for source in sources):
        for path in sorted(course.library.folder.rglob("*.py")):
            total.update(path.read_bytes())
    return total.hexdigest()
