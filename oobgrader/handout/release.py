"""From a master to the student version and its zip, after proving the master sound."""

import copy
import tempfile
import textwrap
import zipfile
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from oobgrader import names
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.files import contents, save
from oobgrader.gradebook.sync import sync
from oobgrader.handout import packing, student_version
from oobgrader.handout.sweep import sweep
from oobgrader.library import Library
from oobgrader.master import typed_id
from oobgrader.master.notebooks import Master, load_assignment
from oobgrader.master.plan import FileUse, Plan
from oobgrader.proof.notices import notices as notices_about
from oobgrader.proof.prove import prove
from oobgrader.running.marking import try_notebook
from oobgrader.running.processes import Launcher


@dataclass(frozen=True)
class Released:
    folder: Path
    handout: Path
    changed: bool
    marks: float
    is_proved: bool  # the model answers pass every test
    handed_out: list[str]  # beside the notebooks
    kept_back: list[str]  # each file, with the reason
    notices: list[str]


def release(course: Course, name: str) -> Released:
    """Nothing is written unless every proof holds."""
    with course.lock():
        student_version.check_markers(course, name)
        assignment = load_assignment(course, name)
        student_version.refuse_strays(course, assignment)
        swept = list(sweep(assignment, course.library.own_numbers))
        with Launcher(confined=None) as launcher:
            plan = prove(course, assignment, launcher)
            _require_full_marks(plan)
            files = student_version.files(plan)
            for master in assignment.masters:
                _require_nothing_for_nothing(launcher, plan, master)
        sync(course, assignment)

        folder, zip_path = course.release(name), course.root / "handouts" / f"{name}.zip"
        others = {file: path for file, path in contents(folder).items() if file not in files}
        ours = _handed_out_before(others, zip_path)
        stale = [file for file in others if file in ours or plan.files.get(file) is FileUse.KEPT_BACK]
        _pack(name, files, zip_path, course.library)
        written = [save(folder / file, content) for file, content in files.items()]
        for file in stale:
            others.pop(file).unlink()
    notices = [*swept, *notices_about(plan)]
    if others:
        notices.append(
            f"The zip leaves out these files, which are still in {folder}: {', '.join(others)}. nbgrader's exchange "
            "and the site hand out that whole folder, so delete any that students should not have."
        )
    marks = sum(cell.points or 0 for master in assignment.masters for cell in master.cells)
    is_proved = not any(cell.is_unproved or cell.models_failure for cell in plan.cells.values())
    kept_back = [f"{file} ({_why_kept_back(use)})" for file, use in sorted(plan.files.items()) if not use.is_handed_out]
    parts = {it.name: f" (only {', '.join(it.given)})" for it in assignment.questions}
    handed_out = sorted(file + parts.get(file, "") for file, use in plan.files.items() if use.is_handed_out)
    return Released(folder, zip_path, bool(stale) or any(written), marks, is_proved, handed_out, kept_back, notices)


def _why_kept_back(use: FileUse) -> str:
    return (FileUse.UNUSED if use is FileUse.RELEASED_BEFORE else use).value


def _handed_out_before(files: dict[str, Path], zip_path: Path) -> set[str]:
    """Those of the files that are as the last zip had them. Someone else put the rest in the release folder."""
    if not zipfile.is_zipfile(zip_path):
        return set()
    with zipfile.ZipFile(zip_path) as archive:
        return {name for name in files.keys() & archive.namelist() if archive.read(name) == files[name].read_bytes()}


def _pack(name: str, files: dict[str, bytes], zip_path: Path, library: Library) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for file, content in files.items():
            save(Path(scratch, name, file), content)
        packing.write(Path(scratch, name), zip_path, library)


def _require_full_marks(plan: Plan) -> None:
    for master in plan.assignment.masters:
        if failures := "\n".join(filter(None, (plan.cells[test].models_failure for test in master.tests))):
            heading = f"the model answers in {master.name}.ipynb don't earn full marks, so nothing was released."
            raise UsageError(f"{heading}\n{textwrap.indent(failures, '  ')}")


def _require_nothing_for_nothing(launcher: Launcher, plan: Plan, master: Master) -> None:
    def earned(notebook: NotebookNode) -> list[str]:
        return [
            key.grade_id for key, outcome in try_notebook(launcher, plan, master, notebook).items() if outcome.score
        ]

    found = earned(master.released)
    # Without an ID the student's own numbers are undefined, so even an empty test of them would fail.
    if typed := typed_id.find(master, plan.assignment.draws):
        with_an_id = copy.deepcopy(master.released)
        with_an_id["cells"][typed.cell.number - 1]["source"] = typed.cell.model
        of_the_id = {
            test.grade_id for test in master.tests if names.defined(typed.cell.model) & names.words(test.model)
        }
        found += [name for name in earned(with_an_id) if name not in of_the_id]
    if found:
        raise UsageError(
            f"{master.name}.ipynb, cell '{found[0]}': this test gives marks to a blank copy. Make it "
            "test the answer, and see that the answer's cell is an answer cell with solution markers."
        )
