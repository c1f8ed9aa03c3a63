"""Compare an assignment's submissions with one another, with the model answers, and with earlier years' work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oobgrader.concerns import Notes
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.lms import owners
from oobgrader.lms.people import squashed
from oobgrader.master.notebooks import load_assignment
from oobgrader.similarity import pairs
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
        handed_in = reading.read(course.submitted(student, name), student)
        if (pieces := _read(course, model.reader, student, handed_in, done.unread)) is not None:
            done.of_the_class.append(Writing(student, pieces, teams.get(student, "")))
    for folder in folders:
        done.earlier += _earlier(course, model.reader, folder, done.unread)
    writings = [*done.of_the_class, *done.earlier, model.writing]
    like_the_model = [(at, len(writings) - 1) for at, it in enumerate(done.of_the_class) if model.found_in(it.pieces)]
    done.pairs = pairs.alike(writings, like_the_model)
    return done


def _read(course: Course, reader: Reader, author: str, handed_in: Submission, unread: dict[str, str]) -> Pieces | None:
    try:
        return reader.pieces(choose(reader.assignment, handed_in, course.directory.ignore, Notes()))
    except UnreadableSubmission as error:
        unread[author] = str(error)
    except (RecursionError, MemoryError):
        unread[author] = "its code is nested too deeply to be read"
    return None


def _earlier(course: Course, reader: Reader, folder: Path, unread: dict[str, str]) -> list[Writing]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. If it is a zip, unpack it first.")
    found = []
    for path, handed_in in _submissions(course, reader.assignment.name, folder):
        if (pieces := _read(course, reader, path.as_posix(), handed_in, unread)) is not None:
            found.append(Writing(path.as_posix(), pieces, is_of_the_class=False))
    if not found:
        raise UsageError(f"{folder} holds no earlier work on {reader.assignment.name}.")
    return found


def _submissions(course: Course, name: str, folder: Path) -> Iterator[tuple[Path, Submission]]:
    """A course's folder stands for its submissions. Where those lie as nbgrader has them, each is a folder."""
    inner = folder / course.directory.submitted_directory
    folder = inner if inner.is_dir() else folder
    present = {course.submitted(student, name).resolve() for student in course.students(name)}
    as_nbgraders = sorted(path for path in folder.glob("[!.]*/*") if path.name == name and path.is_dir())
    for path in (path for path in as_nbgraders if path.resolve() not in present):
        yield path.parent, reading.read(path, path.parent.name)
    for path in sorted(folder.rglob("*")) if not as_nbgraders else ():
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        is_work = path.suffix.lower() in (".ipynb", ".zip") and path.is_file() and not is_hidden
        if is_work and present.isdisjoint(path.resolve().parents):
            alone = Submission()
            alone.add(path.name, path.stat().st_size, path.read_bytes)
            yield path, alone
