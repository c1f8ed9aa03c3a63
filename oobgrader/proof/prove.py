"""From an assignment to its `Plan`: place the tests, share out the files, and fix what each test may do."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from oobgrader import names
from oobgrader.course import Course
from oobgrader.master.notebooks import SAME_PROCESS_TAG, Assignment, MasterCell
from oobgrader.master.plan import CellPlan, FileUse, Plan
from oobgrader.proof.placement import place_tests
from oobgrader.proof.sharing import Runs, share_files, written_files
from oobgrader.proof.trials import Trials
from oobgrader.running import narration
from oobgrader.running.attempt import Run
from oobgrader.running.inside.messages import Report, Role, Traceback
from oobgrader.running.processes import Launcher

log = logging.getLogger(__name__)


def prove(course: Course, assignment: Assignment, launcher: Launcher, libraries: Iterable[str] = ()) -> Plan:
    """This also has the launcher import what the notebooks will need, with the students' own `libraries`."""
    _preload(course, assignment, launcher, libraries, runs=())
    draft = _draft(course, assignment)
    plan, runs = _place_all(draft, launcher)
    if written := written_files(plan, runs):  # a test may have passed on the master's old copy of one
        plan, runs = _place_all(
            replace(draft, files={**draft.files, **dict.fromkeys(written, FileUse.WRITTEN)}), launcher
        )
    plan, runs = share_files(course, plan, runs)
    for trials, run in runs.items():
        plan = plan.changing({cell: _as_observed(plan.cells[cell], cell, trials, run) for cell in trials.cells})
    _preload(course, assignment, launcher, libraries, runs.values())
    plan = replace(plan, model_ids=frozenset(run.student_id for run in runs.values() if run.student_id))
    _tell(plan)
    return plan


def _draft(course: Course, assignment: Assignment) -> Plan:
    """Every file is in reach, any operation is allowed, and the judge runs every test that isn't tagged."""
    cells = {}
    for cell in (cell for master in assignment.masters for cell in master.cells):
        is_tagged = SAME_PROCESS_TAG in cell.saved.metadata.get("tags", [])
        cells[cell] = CellPlan(why_not_with_judge=f"it has the tag {SAME_PROCESS_TAG}." if is_tagged else "")
    return Plan(assignment, course.answer_modules, cells, dict.fromkeys(assignment.files, FileUse.USED))


def _place_all(plan: Plan, launcher: Launcher) -> tuple[Plan, Runs]:
    runs = {}
    for master in plan.assignment.masters:
        trials = Trials(launcher, plan.assignment, master)
        plan, runs[trials] = place_tests(plan, trials)
    return plan, runs


def _as_observed(plan: CellPlan, cell: MasterCell, trials: Trials, run: Run) -> CellPlan:
    report = run.reports.get((trials.cells[cell], "whole" if cell.role == "test" else "judge"))
    plan = replace(plan, operations=report.operations if report else frozenset())
    if cell.role == "test" and cell.points and not trials.passes(run, cell):
        return replace(plan, models_failure=_explain_failure(cell, trials, run), is_cross_checked=False)
    return plan


def _explain_failure(test: MasterCell, trials: Trials, run: Run) -> str:
    """The test's own error, and what went wrong above it that may be the cause."""
    report = trials.report(run, test)
    traceback = next((output.lines for output in report.outputs if isinstance(output, Traceback)), [])
    lines = [f"{test.name} gives {report.score:g} of {test.points:g}.", *traceback]
    if not traceback:
        lines.append(narration.failure(report))
    for cell in reversed(trials.master.cells[: test.number]):
        above = run.reports.get((trials.cells[cell], "student"), Report())
        if above.raised and names.bound(cell.model) & names.words(test.model):
            lines.append(f"It uses {cell.name}, which raised {narration.failure(above)}")
        elif above.lacked_access:
            lines.append(f"Above it, {cell.name} wanted a shell command, file or module that grading doesn't allow.")
    return "\n    ".join(line[:500] for line in lines if line)


def _preload(
    course: Course, assignment: Assignment, launcher: Launcher, libraries: Iterable[str], runs: Collection[Run]
) -> None:
    """Import ahead what the masters name, and what their model answers were seen to import."""
    wanted: dict[Role, list[str]] = {"student": list(libraries), "judge": []}
    for cell in (cell for master in assignment.masters for cell in master.cells if cell.kind == "code"):
        wanted["judge" if cell.role == "test" else "student"] += sorted(names.imported(cell.model))
    for run in runs:
        for role, modules in run.imported.items():
            wanted[role] += modules
    local = {PurePosixPath(name).parts[0].removesuffix(".py") for name in assignment.files}
    installed = {role: [it for it in wanted[role] if it.partition(".")[0] not in local] for role in wanted}
    launcher.load(installed, course.answer_modules, course.private_paths(), course.readable_paths())


def _tell(plan: Plan) -> None:
    log.info("The model answers were run, which gave this plan:")
    for master in plan.assignment.masters:
        for test in master.tests:
            cell = plan.cells[test]
            place = "by the judge" if cell.is_with_judge else "in the student's process"
            check = ", and checked against a run in one process" if cell.is_cross_checked else ""
            log.info("  Test %s is run %s%s.", test.name, place, check)
    for name, use in plan.files.items():
        verdict = "can" if use.is_for_students_code else "can't"
        log.info("  The student's code %s read %s, because %s.", verdict, name, use.value)
