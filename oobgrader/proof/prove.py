"""From an assignment to its `Plan`: find where the tests run, share out the files, and note what the models did."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from oobgrader import names
from oobgrader.answer_modules import AnswerModules
from oobgrader.course import Course
from oobgrader.master.notebooks import Assignment
from oobgrader.master.plan import CellPlan, FileUse, Plan
from oobgrader.proof import notices, ways
from oobgrader.proof.sharing import rebuilt_files, share_files, written_files
from oobgrader.proof.trials import Trials
from oobgrader.running.inside.messages import Role
from oobgrader.running.processes import Launcher
from oobgrader.running.run import Run


def prove(course: Course, assignment: Assignment, launcher: Launcher, libraries: Iterable[str] = ()) -> Plan:
    """This also has the launcher import what the notebooks will need, with the students' own `libraries`."""
    _preload(course, assignment, launcher, libraries, runs=[])
    tests = [test.model for master in assignment.masters for test in master.tests]
    launcher.prepare_judges(course.library.preparer, [test for test in tests if course.library.name in test])
    trials, draft = Trials(launcher, assignment), _draft(course, assignment, launcher)
    outcome = ways.settle(trials, draft)
    rebuilt = rebuilt_files(trials, outcome)
    written = written_files(outcome) | {name for name in rebuilt if course.keeps_back(assignment.name, name)}
    if written:  # a test may have passed on the master's old copy of one
        outcome = ways.settle(trials, replace(draft, files={**draft.files, **dict.fromkeys(written, FileUse.WRITTEN)}))
    outcome = share_files(course, trials, outcome, rebuilt)
    runs = [run for each in outcome.runs.values() for run in (each.page, each.marks)]
    _preload(course, assignment, launcher, libraries, runs)
    plan = replace(ways.as_observed(outcome), model_ids=frozenset(run.student_id for run in runs if run.student_id))
    notices.tell(plan)
    return plan


def _draft(course: Course, assignment: Assignment, launcher: Launcher) -> Plan:
    """Every file is in reach."""
    cells = {cell: CellPlan() for master in assignment.masters for cell in master.cells}
    files = dict.fromkeys(assignment.files, FileUse.USED)
    withheld = sorted(name for question in assignment.questions for name in question.withheld)
    answer_modules = AnswerModules((*course.answer_modules.names, *withheld))
    plan = Plan(assignment, answer_modules, cells, files, library=course.library.name)
    return ways.draft(replace(plan, has_no_judge=not launcher.confined))


def _preload(
    course: Course, assignment: Assignment, launcher: Launcher, libraries: Iterable[str], runs: list[Run]
) -> None:
    """Import ahead what the masters name, and what their model answers were seen to import."""
    code = [cell for master in assignment.masters for cell in master.cells if cell.kind == "code"]
    named = [*libraries, *(module for cell in code for module in sorted(names.imported(cell.model)))]
    local = {PurePosixPath(name).parts[0].removesuffix(".py") for name in assignment.files}
    # If a student leaves out such an import, it must not have had its effect.
    switches = names.imported_for_effect([cell.model for cell in code])
    given = [module for cell in code for module in names.imported(cell.released)]
    switches = {switch for switch in switches if not any(names.is_within(module, [switch]) for module in given)}
    wanted: dict[Role, list[str]] = {}
    for role in ("student", "judge"):
        seen = [module for run in runs for module in run.imported[role]]
        wanted[role] = [module for module in [*named, *seen] if not names.is_within(module, switches | local)]
    launcher.load(wanted, course.answer_modules, course.private_paths(), course.readable_paths())
