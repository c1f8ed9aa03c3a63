"""Mark a submission by the plan: run each notebook, and give each test its mark, message and notes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from nbformat import NotebookNode

from oobgrader import clocks, flow, limits, names, scoring, side_effects
from oobgrader.concerns import Concern, Kind, Notes
from oobgrader.keys import CellKey
from oobgrader.master import typed_id
from oobgrader.master.notebooks import Master, MasterCell
from oobgrader.master.plan import Plan, Way
from oobgrader.running import confirming, narration, outputs
from oobgrader.running.inside.messages import Leniency, Output, Printed, Report, Traceback
from oobgrader.running.outputs import NotebookOutput
from oobgrader.running.processes import Launcher
from oobgrader.running.run import Step
from oobgrader.running.runs import NO_STUDENT, Runner, Runs
from oobgrader.running.watchdog import Stop
from oobgrader.submission import reading, rebuild, unrepaired
from oobgrader.submission.choose import Work
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell

_MANY_LINES = 500  # nbgrader scores the first 1,000, and counts one more for each piece of output
_LENIENCIES = {
    Leniency.STDERR: "passed in spite of a warning or other text on stderr",
    Leniency.WENT_ON: "went on past a statement that failed",
    Leniency.EXIT: "called exit or quit, which would have stopped Jupyter's kernel",
    Leniency.EVENT_LOOP: "used asyncio.run, which Jupyter doesn't allow",
    Leniency.POOL: "had its worker processes forked, so that they knew the notebook's functions",
    Leniency.ABOVE_POINTS: "ended in more than its points, and got its points",
    Leniency.RAN_A_NOTEBOOK: "ran another notebook, without any hidden tests that nbgrader would run there",
    Leniency.BACKEND: "asked for a matplotlib backend that nbgrader may lack, and did without it",
    Leniency.EARLIER_VALUE: "may have had Jupyter show another value, which nbgrader would take for the mark",
    Leniency.OWN_SEEDS: "started workers with their own seeds for np.random, though in nbgrader they may draw alike",
    Leniency.UNWRAPPED: "ran without its %%time or %%capture line, with which nbgrader may give less",
    Leniency.UNIMPORTED: "used a submodule without importing it, which may fail in nbgrader",
    Leniency.TASKS: "ran joblib's tasks in the notebook's own process, where nbgrader's workers are separate ones",
}


@dataclass(frozen=True)
class CellScore:
    score: float
    max_score: float
    message: str = ""  # safe to show to the student
    diagnosis: dict[str, str] = field(default_factory=dict)


@dataclass
class Marked:
    work: Work
    outcomes: dict[CellKey, CellScore] = field(default_factory=dict)
    outputs: dict[int, list[NotebookOutput]] = field(default_factory=dict)  # by cell number; the student sees these
    hidden_errors: dict[int, list[NotebookOutput]] = field(default_factory=dict)  # for instructors only
    typed_id: str | None = None
    notes: Notes = field(default_factory=Notes)

    def automatic_marks(self) -> Iterator[tuple[CellKey, tuple[float | None, str | None]]]:
        """Each cell's automatic score and automatic comment, as nbgrader's gradebook holds them."""
        notebook = self.work.notebook
        for cell in (cell for cell in notebook.cells if cell.original and cell.original.grade_id):
            key = notebook.master.key(cell.master_cell)
            score = 0.0 if cell.is_blank_answer or not self.work.handed_in else None
            if outcome := self.outcomes.get(key):
                score = outcome.score
            yield key, (score, "No response." if cell.is_blank_answer else None)


def mark(launcher: Launcher, plan: Plan, works: list[Work], seed: int, student: str) -> list[Marked]:
    runner, done = Runner(launcher, plan, seed, student), dict[Rebuilt, Runs]()
    handed_in = [work for work in works if work.handed_in]
    for work in handed_in:
        narration.tell_notebook(work.notebook, seed)
        done[work.notebook] = runner.run(work)
        narration.tell_runs(done[work.notebook], work.notebook)
    without_repairs = {}
    if _repairs_may_have_cost_marks(handed_in, done):
        without_repairs = _as_handed_in(Runner(launcher, plan, seed, student), handed_in)
    return [_settle(done[work.notebook], work, without_repairs) if work.handed_in else Marked(work) for work in works]


def try_notebook(launcher: Launcher, plan: Plan, master: Master, notebook: NotebookNode) -> dict[CellKey, CellScore]:
    work = Work(rebuild.rebuild(master, reading.cells_of(notebook)))
    (marked,) = mark(launcher, plan, [work], seed=0, student=NO_STUDENT)
    return marked.outcomes


def _repairs_may_have_cost_marks(works: list[Work], done: dict[Rebuilt, Runs]) -> bool:
    is_repaired = False
    for work in works:
        runs, notebook = done[work.notebook], work.unrepaired or work.notebook
        reports = (report for step, report in runs.marks.reports.items() if step not in runs.marks.stopped)
        is_repaired |= any(Leniency.WENT_ON in report.leniencies for report in reports)
        is_repaired |= not unrepaired.runs_alike(notebook, work.notebook)
        lost = {it.original for it in work.notebook.tests if runs.report(it).score < (it.master_cell.points or 0)}
        if is_repaired and work.unrepaired and any(test.original in lost for test in notebook.tests):
            return True
    return False


def _as_handed_in(runner: Runner, works: list[Work]) -> dict[MasterCell, float]:
    scores = dict[MasterCell, float]()
    for work in works:
        notebook = work.unrepaired or work.notebook
        runs = runner.run_in_order(replace(work, notebook=notebook))
        scores |= {test.master_cell: runs.report(test).score for test in notebook.tests}
    return scores


def _settle(runs: Runs, work: Work, without_repairs: dict[MasterCell, float]) -> Marked:
    notebook, marked = work.notebook, Marked(work, typed_id=runs.page.student_id)
    lost = []
    for test in notebook.tests:
        outcome = _score(runs, notebook, test, without_repairs.get(test.master_cell, 0), marked.notes)
        marked.outcomes[notebook.master.key(test.master_cell)] = outcome
        narration.tell_score(test.master_cell.name, outcome.score, outcome.max_score, outcome.message)
        marked.hidden_errors[notebook.number(test)] = list(map(outputs.for_notebook, _hidden_errors(runs, test)))
        if outcome.score < outcome.max_score:
            lost.append(test)
    for cell in notebook.cells:
        marked.outputs[notebook.number(cell)] = list(map(outputs.for_notebook, _shown(runs, notebook, cell)))
    for name in (name for name, data in work.files.items() if lost and runs.plan.is_the_masters_result(name, data)):
        marked.notes.repairs.append(f"ran without the handed-in {name}, since the notebook is to make it")
    _note_stoppages(runs, notebook, lost, marked.notes)
    _note_leniencies(runs, notebook, marked.notes)
    marked.notes.concerns += _what_may_have_cost_marks(runs, work, lost)
    marked.notes.concerns += _about_the_id(runs, notebook)
    return marked


def _score(runs: Runs, notebook: Rebuilt, test: RebuiltCell, without_repairs: float, notes: Notes) -> CellScore:
    points, plan = test.master_cell.points or 0, runs.plan.cells[test.master_cell]
    if points == 0:
        return CellScore(0.0, 0.0)
    score, concern = confirming.confirmed(runs, notebook, test)
    if without_repairs > runs.report(test).score:
        score, concern = without_repairs, notebook.concern(Kind.PASSES_UNREPAIRED, test, without_repairs)
    if plan.models_failure:
        concern = notebook.concern(Kind.TEST_IN_DOUBT, test, score, detail=plan.models_failure)
    notes.concerns += filter(None, [concern, _about_the_last_value(runs, notebook, test, score)])
    if score and plan.way is Way.JUDGE and (redefined := confirming.redefined_names(notebook, test)):
        notes.repairs.append(
            f"{test.master_cell.name} ignored the notebook's own meaning of {', '.join(sorted(redefined))}"
        )
    if score < runs.report(test).score:
        return CellScore(
            score, points, "Your answer did not pass this test when it ran apart from the rest of your code."
        )
    if score:
        partial = "The test gave partial credit, as a test cell that ends in a number does."
        return CellScore(score, points, partial if score < points else "")
    return CellScore(0.0, points, *_why_it_failed(runs, test))


def _about_the_last_value(runs: Runs, notebook: Rebuilt, test: RebuiltCell, score: float) -> Concern | None:
    """nbgrader takes no notice of False or of a NumPy number. But the test may have meant one as its verdict."""
    value, plan = runs.report(test).value, runs.plan.cells[test.master_cell]
    seeming = scoring.uncounted(value)
    if seeming is None or seeming >= score or not (plan.is_unproved or scoring.is_a_verdict(plan.models_value, score)):
        return None
    if plan.is_unproved and value not in scoring.FALSE:
        return None
    return notebook.concern(Kind.ENDS_AS_IF_WRONG, test, score, detail=value)


def _why_it_failed(runs: Runs, test: RebuiltCell) -> tuple[str, dict[str, str]]:
    """A message for the student, and a diagnosis. Of a hidden part, only the judge's own words are safe to show."""
    role = runs.marker(test)
    visible = runs.page.reports.get(Step(test, "visible", role))
    if visible is None:
        return "This test was not reached.", {}
    failed_unseen = visible.score > 0
    report = runs.report(test) if failed_unseen else visible
    judges = report if role == "judge" else runs.judges_report(test)
    is_judged = runs.plan.cells[test.master_cell].way is not Way.PLAIN
    diagnosis = (judges.diagnosis if is_judged else {}) or ({} if failed_unseen else visible.diagnosis)
    if runs.plan.has_no_judge and failed_unseen:
        diagnosis = report.diagnosis
    step = Step(test, "hidden" if failed_unseen else "visible", role)
    if stop := (runs.marks if failed_unseen else runs.page).stopped.get(step):
        return f"While this test ran, your code {stop.in_words(runs.plan.assignment.timeout)}.", {}
    if diagnosis.get("message"):
        return diagnosis["message"], diagnosis
    if failed_unseen and not test.master_cell.hidden_part:
        return "This test passes alone, but not when the hidden tests are run with it.", diagnosis
    if failed_unseen:
        return "Your code did not pass a hidden test.", diagnosis
    return narration.failure(report) or "Not passed.", diagnosis


def _shown(runs: Runs, notebook: Rebuilt, cell: RebuiltCell) -> list[Output]:
    is_test = cell in notebook.tests
    report = runs.page.reports.get(Step(cell, "visible", runs.marker(cell) if is_test else "student"), Report())
    if is_test and runs.marks is not runs.page and runs.report(cell).score:  # it failed only for want of hidden code
        return [output for output in report.outputs if not isinstance(output, Traceback)]
    return report.outputs


def _hidden_errors(runs: Runs, test: RebuiltCell) -> list[Traceback]:
    visible = runs.page.reports.get(Step(test, "visible", runs.marker(test)), Report())
    return [output for output in runs.report(test).outputs if visible.score and isinstance(output, Traceback)]


def _own_steps(runs: Runs, notebook: Rebuilt, steps: Iterator[Step]) -> Iterator[Step]:
    """Less the judge's confirmations."""
    return (
        step for step in steps if step.role == (runs.marker(step.cell) if step.cell in notebook.tests else "student")
    )


def _note_stoppages(runs: Runs, notebook: Rebuilt, lost: list[RebuiltCell], notes: Notes) -> None:
    stopped = runs.page.stopped | runs.marks.stopped
    for step in _own_steps(runs, notebook, iter(stopped)):
        reason = stopped[step].in_words(runs.plan.assignment.timeout)
        is_seen = step.part == "visible" and step in runs.page.stopped
        is_unusual = (stopped[step] is not Stop.CRASH or not is_seen) and not _hindered_the_model(runs, step.cell)
        if is_unusual and _may_have_cost(notebook, step.cell, lost):
            notes.concerns.append(notebook.concern(Kind.STOPPED, step.cell, detail=reason))
        else:
            notes.note(f"{notebook.name_of(step.cell)} {reason}", is_seen)
    if not (runs.page.is_finished and runs.marks.is_finished):
        notes.concerns.append(Concern(Kind.GAVE_UP))


def _note_leniencies(runs: Runs, notebook: Rebuilt, notes: Notes) -> None:
    """Where a mark may be higher than nbgrader's."""
    for cell in (cell for cell in notebook.cells if cell in runs.marks.overwritten_loans):
        notes.note(f"{notebook.name_of(cell)} had the master's copy of a file that the notebook overwrites", False)
    for step in _own_steps(runs, notebook, iter(runs.marks.reports)):
        found, is_test = set(runs.marks.reports[step].leniencies), step.cell in notebook.tests
        if not (is_test and runs.report(step.cell).score and not runs.plan.cells[step.cell.master_cell].model_warns):
            found.discard(Leniency.STDERR)
        if not is_test:
            found.discard(Leniency.EARLIER_VALUE)
        if Leniency.TASKS in found and not _may_need_real_workers(runs, notebook, notebook.cells):
            found.discard(Leniency.TASKS)
        if step in runs.marks.stopped:
            found.discard(Leniency.WENT_ON)
        for leniency in sorted(found):
            is_seen = step.part == "visible" and runs.marks is runs.page
            notes.note(f"{notebook.name_of(step.cell)} {_LENIENCIES[leniency]}", is_seen)


def _what_may_have_cost_marks(runs: Runs, work: Work, lost: list[RebuiltCell]) -> Iterator[Concern]:
    notebook = work.notebook
    written = [cell for cell in notebook.cells if cell.is_written]
    for step in _own_steps(runs, notebook, iter(runs.marks.reports)):
        if _may_have_cost(notebook, step.cell, _at_stake(runs, step, lost)):
            yield notebook.concern(Kind.LACKED_ACCESS, step.cell)
        has_tasks = Leniency.TASKS in runs.marks.reports[step].leniencies and _may_have_cost(notebook, step.cell, lost)
        if has_tasks and _may_need_real_workers(runs, notebook, written):
            yield notebook.concern(Kind.TASKS_IN_PROCESS, step.cell)
    if (cell := _first_to_fail_only_here(runs, notebook)) and _may_have_cost(notebook, cell, lost):
        yield notebook.concern(Kind.RAN_IN_OTHER_PYTHON, cell)
    code = [cell for cell in notebook.cells if cell.kind == "code"]
    for cell in (cell for cell in code if cell.is_written and _may_have_cost(notebook, cell, lost)):
        if side_effects.changes_jupyter(cell.source):
            yield notebook.concern(Kind.CHANGES_JUPYTER, cell)
        if side_effects.asks_what_is_imported(cell.source, (other.source for other in code)):
            yield notebook.concern(Kind.SEES_LOADED_MODULES, cell)
    for test in (test for test in lost if _nbgrader_may_miss_the_complaint(runs, notebook, test)):
        yield notebook.concern(Kind.FAILS_BY_STDERR, test)
    for test in lost:
        plan = runs.plan.cells[test.master_cell]
        if plan.sees_loaded_modules and plan.is_unproved:
            yield notebook.concern(Kind.SEES_LOADED_MODULES, test)
    if lost and (edited := runs.plan.assignment.edited(work.files, runs.plan.files_for_students())):
        yield Concern(Kind.GIVEN_FILE_EDITED, files=edited)
    for name, cells in notebook.redefined_after_their_tests().items() if lost else ():
        yield Concern(Kind.REDEFINED_BELOW, tuple(map(notebook.label, cells)), (name,), notebook=notebook.master.name)


def _may_need_real_workers(runs: Runs, notebook: Rebuilt, cells: list[RebuiltCell]) -> bool:
    """The notebook could tell where its tasks ran, or one of these cells may alter a library under them."""
    code = [cell.source for cell in notebook.cells if cell.kind == "code"]
    if clocks.any_read_in(code) or any(map(side_effects.asks_which_process, code)):
        return True
    imported = {name: package for source in code for name, package in side_effects.imported_names(source).items()}
    others = {name: package for name, package in imported.items() if package != runs.plan.library}
    return any(side_effects.may_alter_a_library(cell.source, others) for cell in cells if cell.kind == "code")


def _first_to_fail_only_here(runs: Runs, notebook: Rebuilt) -> RebuiltCell | None:
    """A cell that may work in the student's Python, if that is the browser's or a newer one."""
    if not any(cell.ran_in_other_python for cell in notebook.cells):
        return None
    for step in _own_steps(runs, notebook, iter(runs.marks.reports)):
        cell, report = step.cell, runs.marks.reports[step]
        errors = [output for output in report.outputs if isinstance(output, Traceback)]
        if step.part == "hidden":  # which the student can't have run
            is_suspect = any(it.name == "AttributeError" and it.message.startswith("module ") for it in errors)
        else:
            is_suspect = cell.ran_in_other_python and all(it.name != "NotImplementedError" for it in errors)
        if report.raised and is_suspect and not _is_scratch_work(notebook, cell, errors):
            return cell
    return None


def _is_scratch_work(notebook: Rebuilt, cell: RebuiltCell, errors: list[Traceback]) -> bool:
    """It fails as a cell does that was run out of order, and sets nothing that another reads."""
    if (cell.original and cell.original.grade_id) or any(it.name not in ("NameError", "KeyError") for it in errors):
        return False
    others = (flow.of(other.source) for other in notebook.cells if other.kind == "code" and other is not cell)
    return not any(names.bound(cell.source) & {"*", *other.reads, *other.in_functions} for other in others)


def _at_stake(runs: Runs, step: Step, lost: list[RebuiltCell]) -> list[RebuiltCell]:
    """The lost tests that a lack of access here may explain."""
    cell, report, plans = step.cell, runs.marks.reports[step], runs.plan.cells
    if not report.has_a_lack:
        return []
    if cell.is_written:
        return lost
    is_suspect = cell in lost and not _hindered_the_model(runs, cell)
    if is_suspect and (report.lacked_access or not plans[cell.master_cell].does_without):
        return lost
    # The model answers lacked the same, so it is harmless to the tests that they passed.
    return [test for test in lost if plans[test.master_cell].is_unproved]


def _nbgrader_may_miss_the_complaint(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> bool:
    parts = list(runs.marks.parts(test, runs.marker(test)).values())
    if any(part.raised for part in parts) or not any(part.complaint for part in parts):
        return False
    printed = "".join(output.text for part in parts for output in part.outputs if isinstance(output, Printed))
    is_long = printed.count("\n") >= _MANY_LINES or len(printed) >= limits.CELL_TEXT
    may_be_in_a_widget = any("ipywidgets" in cell.source for cell in notebook.cells if cell.kind == "code")
    return is_long or may_be_in_a_widget or (parts[-1].was_cleared and not parts[-1].complaint)


def _hindered_the_model(runs: Runs, cell: RebuiltCell) -> bool:
    """Then it is a matter for the class."""
    return bool(cell.original and runs.plan.cells[cell.original].model_was_hindered)


def _may_have_cost(notebook: Rebuilt, cell: RebuiltCell, lost: list[RebuiltCell]) -> bool:
    return bool(lost) and notebook.number(cell) <= notebook.number(lost[-1])


def _about_the_id(runs: Runs, notebook: Rebuilt) -> Iterator[Concern]:
    typed = typed_id.find(notebook.master, runs.plan.assignment.draws)
    if typed and runs.page.student_id == "":
        yield notebook.master.concern(Kind.NO_ID, typed.cell)
    elif typed and runs.page.student_id in runs.plan.model_ids:
        yield notebook.master.concern(Kind.MODELS_ID, typed.cell)
