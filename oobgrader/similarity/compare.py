"""Compare an assignment's submissions with one another, with the model answers, and with earlier years' work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oobgrader.concerns import Kind, Notes
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.lms import owners
from oobgrader.lms.people import squashed
from oobgrader.master.notebooks import load_assignment
from oobgrader.similarity import earlier, pairs
from oobgrader.similarity.models import ModelAnswers
from oobgrader.similarity.pairs import Pair
from oobgrader.similarity.writing import Pieces, Reader, Writing
from oobgrader.submission import reading
from oobgrader.submission.choose import choose
from oobgrader.submission.reading import Submission, UnreadableSubmission


@dataclass
class Comparison:
    name: str
    of_the_class: list[Writing] = field(default_factory=list)
    earlier: list[Writing] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # by author, why
    pairs: list[Pair] = field(default_factory=list)


def compare(course: Course, name: str, folders: Sequence[Path] = ()) -> Comparison:
    """`folders` hold earlier years' work."""
    course.require_work(name)
    model, done = ModelAnswers(load_assignment(course, name, in_any_language=True)), Comparison(name)
    students = course.students(name)
    teams = {it.work.id: squashed(it.person.group) for it in owners.of(course, name, students) if it.work}
    for student in students:
        try:
            pieces, notes = _read(course, model.reader, reading.read(course.submitted(student, name), student))
        except UnreadableSubmission as error:
            done.unread[student] = str(error)
            continue
        done.of_the_class.append(Writing(student, pieces, teams.get(student, "")))
        for marked, *rivals in (concern.files for concern in notes.concerns if concern.kind is Kind.RIVAL_FILES):
            done.unread[f"{student}'s {', '.join(rivals)}"] = f"their {marked} is the one that is graded"
    for folder in folders:
        _add_earlier(course, model.reader, folder, done)
    writings = [*done.of_the_class, *done.earlier, model.writing]
    like_the_model = [(at, len(writings) - 1) for at, it in enumerate(done.of_the_class) if model.found_in(it.pieces)]
    done.pairs = pairs.alike(writings, like_the_model)
    return done


def _add_earlier(course: Course, reader: Reader, folder: Path, done: Comparison) -> None:
    before = len(done.earlier)
    for author, handed_in in earlier.submissions(course, reader.assignment, folder):
        try:
            pieces, notes = _read(course, reader, handed_in)
        except UnreadableSubmission as error:
            if handed_in.fault or not reading.notebooks(handed_in)[0]:  # or else it is only another assignment
                done.unread[author] = str(error)
            continue
        if all(concern.kind is not Kind.OTHER_ASSIGNMENT for concern in notes.concerns):
            done.earlier.append(Writing(author, pieces, is_of_the_class=False))
    if len(done.earlier) == before:
        raise UsageError(f"{folder} holds no earlier work on {done.name}.")


def _read(course: Course, reader: Reader, handed_in: Submission) -> tuple[Pieces, Notes]:
    notes = Notes()
    try:
        return reader.pieces(choose(reader.assignment, handed_in, course.directory.ignore, notes)), notes
    except (RecursionError, MemoryError):
        raise UnreadableSubmission("its code is nested too deeply to be read") from None
