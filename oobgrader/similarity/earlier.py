"""An earlier year's work, however it was kept. Each notebook stands for one submission."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from oobgrader.concerns import Notes
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.lms.people import grouped
from oobgrader.master.notebooks import Assignment
from oobgrader.submission import reading
from oobgrader.submission.reading import Submission, UnreadableSubmission

_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz")


def submissions(course: Course, assignment: Assignment, folder: Path) -> Iterator[tuple[str, Submission]]:
    """Each with its path. A course's folder stands for its submissions."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. If it is a zip, give a folder that holds it.")
    if (inner := folder / course.directory.submitted_directory).is_dir():
        folder = inner
    this_years = {course.submitted(student, assignment.name).resolve() for student in course.students(assignment.name)}
    for place, folders, entries in os.walk(folder):
        folders[:] = sorted(it for it in folders if _is_work(it) and Path(place, it).resolve() not in this_years)
        paths = [path for path in sorted(Path(place, it) for it in entries if _is_work(it)) if path.is_file()]
        for archive in (path for path in paths if path.name.lower().endswith(_ARCHIVES)):
            yield from _in_archive(assignment, archive)
        names = [path.as_posix() for path in paths]
        for notebook, scripts in _with_their_scripts(assignment, names):
            yield notebook, _submission({name: Path(name).read_bytes() for name in [notebook, *scripts]})


def _is_work(entry: str) -> bool:
    return reading.is_work(entry) and entry != reading.CHECKPOINTS


def _in_archive(assignment: Assignment, archive: Path) -> Iterator[tuple[str, Submission]]:
    """It may be one student's, or a whole class's."""
    packed = Submission()
    try:
        packed.add(archive.name, archive.stat().st_size, archive.read_bytes)
        reading.unpack(packed, Notes())
    except UnreadableSubmission as error:
        packed = Submission(left_out={archive.name: f"can't be read, as {error}. Unpack it first"})
    for name, why in packed.left_out.items():
        yield (archive.parent / name).as_posix(), Submission(fault=f"it {why}")
    names = [name for name in packed.files if reading.CHECKPOINTS not in name]
    for notebook, scripts in _with_their_scripts(assignment, names):
        files = {name: packed.files[name] for name in [notebook, *scripts]}
        yield (archive.parent / notebook).as_posix(), _submission(files)


def _with_their_scripts(assignment: Assignment, names: list[str]) -> Iterator[tuple[str, list[str]]]:
    """In a folder of many students' notebooks, nothing says whose a script is."""
    for together in grouped(names, lambda name: PurePosixPath(name).parent).values():
        notebooks = [name for name in together if name.lower().endswith(".ipynb")]
        is_one_students = len(notebooks) <= len(assignment.masters)
        scripts = [name for name in together if name.endswith(".py") and is_one_students]
        yield from ((notebook, scripts) for notebook in notebooks)


def _submission(files: dict[str, bytes]) -> Submission:
    return Submission({PurePosixPath(name).name: data for name, data in files.items()})
