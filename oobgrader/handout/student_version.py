"""What students may see of an assignment. The same master always gives the same bytes."""

import copy
import json
import re
from pathlib import Path

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.handout import markers
from oobgrader.handout.check import HIDDEN_TAG, IGNORED_STDERR
from oobgrader.master import notebooks as masters
from oobgrader.master.notebooks import Assignment, Master
from oobgrader.master.plan import FileUse, Plan
from oobgrader.proof.naming import names_path

# isort: split
import nbformat
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions

_TO_ASK_ABOUT = (
    FileUse.NAMED_ANSWER,
    FileUse.LISTED,
    FileUse.NAMED_HIDDEN,
    FileUse.MAYBE_A_KEY,
    FileUse.RELEASED_MAYBE_A_KEY,
    FileUse.UNCLEAR,
    FileUse.REBUILT,
)
# For each of the course's markers: the step that removes its regions, and the kind of cell that may hold one.
_REGIONS = [
    (ClearSolutions, "solution", "an answer cell"),
    (ClearHiddenTests, "grade", "a test cell"),
    (ClearMarkScheme, "task", "a task cell"),
]


def check_markers(course: Course, name: str) -> None:
    """Stop at the first cell whose markers are mistyped, unpaired or in the wrong kind of cell."""
    pairs = masters.markers(course)
    rules = [
        (begin, flag, kind)
        for (begin, _), (step, flag, kind) in zip(pairs, _REGIONS, strict=True)
        if step(config=course.config).enforce_metadata
    ]
    for path in sorted(course.source(name).glob("[!.]*.ipynb")):
        for number, cell in enumerate(_cells(path), 1):
            source, role = "".join(cell["source"]), cell["metadata"].get("nbgrader", {})
            fault = markers.fault(source, pairs)
            for begin, flag, kind in rules:
                if begin in source and not role.get(flag):
                    fault = fault or f"it has '{begin}', but is not {kind}. Set its kind in the Create Assignment panel"
            if fault:
                label = f"'{role['grade_id']}'" if role.get("grade_id") else number
                raise UsageError(f"{path.name}, cell {label}: {fault}.")


def _cells(path: Path) -> list[dict]:
    try:
        return json.loads(path.read_bytes())["cells"]
    except (ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{path} is not a readable notebook.") from error


def refuse_strays(course: Course, assignment: Assignment) -> None:
    for master in assignment.masters:
        path = course.source(assignment.name) / f"{master.name}.ipynb"
        is_marked = any(cell.role != "plain" or "nbgrader" in cell.saved.metadata for cell in master.cells)
        others = [cell.released for other in assignment.masters if other is not master for cell in other.cells]
        if re.search(r"-Copy\d+$", master.name) or not (is_marked or names_path("\n".join(others), path.name)):
            raise UsageError(
                f"{path} looks like a stray notebook, and students would get it. Move it out of that folder. "
                "(A notebook with no marked cell is released only if another one names it.)"
            )


def files(plan: Plan) -> dict[str, bytes]:
    """The notebooks, and those files beside the masters that the plan hands out."""
    assignment = plan.assignment
    for file, use in plan.files.items():
        is_marked = use is FileUse.USED and assignment.has_markers(file)
        if is_marked or use is FileUse.NAMED_SOLUTION:
            raise UsageError(f"{file} would go to students, and holds a solution or hidden test. Only notebooks may.")
    if unsure := {file: use for file, use in plan.files.items() if use in _TO_ASK_ABOUT}:
        listing = "".join(f"  {file}: {use.value}\n" for file, use in unsure.items())
        setting = {assignment.name: list(unsure)}
        raise UsageError(
            f"nothing was released, because an answer key could be among these files:\n{listing}"
            "List each in one of these lines, in nbgrader_config.py:\n"
            f"  c.Oobtools.hand_out = {setting!r}  # students get it\n"
            f"  c.Oobtools.keep_back = {setting!r}  # they don't"
        )
    versions = assignment.files | assignment.copies_for_students()
    handed_out = {file: versions[file] for file, use in plan.files.items() if use.is_handed_out}
    return notebooks(assignment) | handed_out


def notebooks(assignment: Assignment) -> dict[str, bytes]:
    return {f"{master.name}.ipynb": _notebook(master, assignment.ignored_stderr) for master in assignment.masters}


def _notebook(master: Master, ignored_stderr: str) -> bytes:
    """Without what a run of the master leaves behind, and with what `check` needs to know of the tests."""
    notebook = copy.deepcopy(master.released)
    notebook["metadata"].pop("widgets", None)
    if ignored_stderr:
        notebook["metadata"][IGNORED_STDERR] = ignored_stderr
    for cell, original in zip(notebook["cells"], master.cells, strict=True):
        metadata = cell["metadata"]
        for timing in ("execution", "ExecuteTime"):
            metadata.pop(timing, None)
        if original.role == "test" and original.has_hidden_code:
            metadata["tags"] = sorted({*metadata.get("tags", []), HIDDEN_TAG})
    return f"{nbformat.writes(notebook)}\n".encode()
