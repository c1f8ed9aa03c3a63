"""Mark one notebook by the plan: run it, check the marks against nbgrader's way of running it, and settle them."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbformat import NotebookNode

from oobgrader import limits, names
from oobgrader.master import trust
from oobgrader.master.notebooks import Master
from oobgrader.master.plan import Plan
from oobgrader.running import narration, outputs
from oobgrader.running.attempt import Run
from oobgrader.running.inside.messages import Report, Traceback
from oobgrader.running.outputs import NotebookOutput
from oobgrader.running.processes import Launcher
from oobgrader.running.runs import Runner
from oobgrader.running.session import CRASHED
from oobgrader.submission import reading, rebuild
from oobgrader.submission.choose import Work
from oobgrader.submission.reading import Notes
from oobgrader.submission.rebuild import RebuiltCell

LEFT_TO_MARK = " is left to mark by hand"  # follows the grade id, in the reason for review


@dataclass(frozen=True)
class CellScore:
    score: float | None  # None for a test that is left to mark by hand
    max_score: float
    message: str = ""  # safe to show to the student
    diagnosis: dict[str, str] = field(default_factory=dict)


@dataclass
class Marked:
    work: Work
    outcomes: dict[str, CellScore] = field(default_factory=dict)  # by grade id
    outputs: dict[int, list[NotebookOutput]] = field(default_factory=dict)  # by cell number; the student sees these
    hidden_errors: dict[int, list[NotebookOutput]] = field(default_factory=dict)  # for instructors only
    typed_id: str | None = None
    notes: Notes = field(default_factory=Notes)

    def automatic_marks(self) -> Iterator[tuple[str, float | None, str | None]]:
        """Each cell's key, automatic score and automatic comment, as nbgrader's gradebook holds them."""
        notebook = self.work.notebook
        for cell in notebook.cells:
            if cell.original and (grade_id := cell.original.grade_id):
                score = 0.0 if cell.is_blank_answer or not self.work.handed_in else None
                if outcome := self.outcomes.get(grade_id):
                    score = outcome.score
                yield f"{notebook.master.name}/{grade_id}", score, "No response." if cell.is_blank_answer else None


def mark(launcher: Launcher, plan: Plan, work: Work) -> Marked:
    narration.tell_notebook(work.notebook)
    if work.handed_in:
        return _Marking(launcher, plan, work).marked()
    return Marked(work, {test.name: CellScore(0.0, test.points or 0) for test in work.notebook.master.tests})


def try_notebook(launcher: Launcher, plan: Plan, master: Master, notebook: NotebookNode) -> dict[str, CellScore]:
    return mark(launcher, plan, Work(rebuild.rebuild(master, reading.cells_of(notebook)))).outcomes


class _Marking:
    def __init__(self, launcher: Launcher, plan: Plan, work: Work) -> None:
        self.plan, self.work, self.notebook = plan, work, work.notebook
        self.notes = Notes()
        self.runner = runner = Runner(launcher, plan, work)
        tests = work.notebook.tests
        checked = [test for test in tests if plan.cells[test.master_cell].is_cross_checked]

        # A hidden test that is put off until the end may see changed values. Its mark stands only if the run in
        # one process, which has it in its place, agrees.
        self.page = runner.for_the_page([test for test in checked if test.master_cell.hidden_part])
        narration.tell_run("Ran the visible notebook, and then the hidden tests", self.page, self.notebook)
        self.one_process = runner.in_one_process(checked[-1]) if checked else Run()
        narration.tell_run("Ran it unseen, as nbgrader would, in one process", self.one_process, self.notebook)
        agreed = [test for test in checked if self.page.score(test) == self.one_process.score(test)]
        self.unsettled = [test for test in tests if test not in agreed and self._follows_hidden_code(test)]
        self.in_order = runner.in_order(self.unsettled[-1]) if self.unsettled else Run()
        narration.tell_run("Ran it unseen, with each hidden test in its place", self.in_order, self.notebook)

    def _follows_hidden_code(self, test: RebuiltCell) -> bool:
        """Whether a run in order would reach any hidden code by the end of this test. If not, it would be the same."""
        for cell in self.runner.cells[: self.runner.cells.index(test) + 1]:
            visible = self.page.reports.get((cell, "visible"))
            if cell.original and cell.original.has_hidden_code and (visible is None or visible.score):
                return not self.runner.has_given_up
        return False

    def _deciding_run(self, test: RebuiltCell) -> Run:
        return self.in_order if test in self.unsettled else self.page

    def marked(self) -> Marked:
        marked = Marked(self.work, typed_id=self.page.student_id, notes=self.notes)
        for number, cell in enumerate(self.notebook.cells, 1):
            if report := self.page.reports.get((cell, "student")) or self.page.reports.get((cell, "visible")):
                marked.outputs[number] = [outputs.for_notebook(output) for output in report.outputs]
        for test in self.notebook.tests:
            marked.outcomes[test.master_cell.name] = outcome = self._settle(test)
            narration.tell_score(test.master_cell.name, outcome.score, outcome.max_score, outcome.message)
            if outcome.score != outcome.max_score:
                errors = [outputs.for_notebook(error) for error in self._hidden_errors(test)]
                marked.hidden_errors[self.notebook.number(test)] = errors
        lost = [test for test in self.notebook.tests if _lost_marks(marked.outcomes[test.master_cell.name])]
        self._note_stoppages(lost)
        self._note_what_may_have_cost_marks(lost)
        self._note_student_id()
        return marked

    def _settle(self, test: RebuiltCell) -> CellScore:
        original, cell_plan = test.master_cell, self.plan.cells[test.master_cell]
        name, points = original.name, original.points or 0
        if points == 0:
            return CellScore(0.0, 0.0)
        judged = self._deciding_run(test).score(test)
        if cell_plan.models_failure:
            self.notes.concerns.append(
                f"{name}{LEFT_TO_MARK}, because the model answer fails it (this work scored {judged:g})"
            )
            return CellScore(None, points, "This test is at fault, so your answer is marked by hand.")
        report = self._deciding_run(test).last_report(test) or Report()
        refusal = self._reason_for_refusal(test, report)
        if not cell_plan.is_cross_checked or self.one_process.last_report(test) is None:
            self.notes.concerns += [f"{name}: {refusal}"] if refusal else []
            return self._explained(test, judged)

        as_nbgrader = self.one_process.score(test)
        if as_nbgrader > judged:
            problem = refusal or narration.failure(self.page.reports.get((test, "visible"), Report()))
            reason = f" (with the judge: {problem.strip().splitlines()[0][:150]})" if problem else ""
            self.notes.concerns.append(f"{name} got {judged:g}, where nbgrader would give {as_nbgrader:g}{reason}")
        elif as_nbgrader < judged and (redefined := self._redefined_names(test)):
            self.notes.repairs.append(f"{name} ignored the notebook's own meaning of {', '.join(redefined)}")
        elif as_nbgrader < judged:
            self.notes.concerns.append(
                f"{name} got {as_nbgrader:g}, as it would from nbgrader, but it earns {judged:g} when the test runs "
                "apart from the student's code, which may have changed or shared something that the test uses"
            )
            return CellScore(
                as_nbgrader, points, "Your code did not pass this test when the whole notebook ran in order."
            )
        return self._explained(test, judged)

    def _reason_for_refusal(self, test: RebuiltCell, report: Report) -> str:
        """The reason has words of the student's choosing, which could spell out a hidden input."""
        if not report.refusal or not self.plan.cells[test.master_cell].is_with_judge:
            return ""
        visible = self.page.reports.get((test, "visible"), Report())
        return visible.refusal or "a hidden test got a value that is not plain data"

    def _redefined_names(self, test: RebuiltCell) -> list[str]:
        """The builtins and the master's names that the test reads, and to which the student gave other values."""
        master = self.notebook.master
        from_student, from_master = trust.names_by_owner(master, self.plan.tests_in_students_process(master))
        above = self.notebook.cells[: self.notebook.number(test)]
        defined = set().union(*(names.defined(cell.source) for cell in above if cell.is_written))
        trusted = (from_master | vars(builtins).keys()) - from_student
        return sorted(names.used(test.source) & defined & trusted)

    def _explained(self, test: RebuiltCell, score: float) -> CellScore:
        """The score, with a message for the student in which a hidden test gives only its own diagnosis."""
        points = test.master_cell.points or 0
        if score:
            partial = "The test gave partial credit, as a test cell that ends in a number does."
            return CellScore(score, points, partial if score < points else "")
        run, visible = self._deciding_run(test), self.page.reports.get((test, "visible"))
        if visible is None:
            return CellScore(0.0, points, "This test was not reached.")
        failed_unseen = visible.score > 0
        report = (run.last_report(test) or Report()) if failed_unseen else visible
        stopped = (run if failed_unseen else self.page).stopped.get(test)
        diagnosis = report.diagnosis if self.plan.cells[test.master_cell].is_with_judge else {}
        if stopped:
            message = f"While this test ran, your code {stopped}."
        elif report.refusal:
            message = "The test could not take the kind of value that your code gave it."
        elif diagnosis.get("message"):
            message = diagnosis["message"]
        elif failed_unseen:
            message = "Your code did not pass a hidden test."
        else:
            message = narration.failure(report) or "Not passed."
        return CellScore(0.0, points, message, diagnosis)

    def _hidden_errors(self, test: RebuiltCell) -> list[Traceback]:
        visible = self.page.reports.get((test, "visible"))
        if visible is None or not visible.score:
            return []
        for run in (self._deciding_run(test), self.one_process):
            report = run.last_report(test) or Report()
            if errors := [output for output in report.outputs if isinstance(output, Traceback)]:
                return errors
        return []

    def _note_stoppages(self, lost: list[RebuiltCell]) -> None:
        for cell, reason in {**self.page.stopped, **self.in_order.stopped}.items():
            # The student sees repairs, and which cells stopped in an unseen run could spell out a hidden input.
            is_seen = cell in self.page.stopped
            if (reason != CRASHED or not is_seen) and self._may_have_cost(cell, lost):
                self.notes.concerns.append(f"{self.notebook.name_of(cell)} {reason}, which may have cost marks")
            elif is_seen:
                self.notes.repairs.append(f"{self.notebook.name_of(cell)} {self.page.stopped[cell]}")
        if self.runner.has_given_up:
            self.notes.concerns.append(f"stopped after {limits.RESTARTS} restarts, so later tests were not run")

    def _note_what_may_have_cost_marks(self, lost: list[RebuiltCell]) -> None:
        for (cell, _), report in {**self.page.reports, **self.in_order.reports}.items():
            # A cell that is as the master gave it lacked the same for the model answers, and they passed.
            if report.lacked_access and (cell.is_written or cell in lost) and self._may_have_cost(cell, lost):
                self.notes.concerns.append(
                    f"{self.notebook.name_of(cell)} wanted a file, module, program or access "
                    "that it doesn't have during grading"
                )
        for name in self.notebook.redefined_after_their_tests if lost else ():
            self.notes.concerns.append(f"{name} is defined again below its test: marked the version above")

    def _may_have_cost(self, cell: RebuiltCell, lost: list[RebuiltCell]) -> bool:
        return bool(lost) and self.notebook.number(cell) <= self.notebook.number(lost[-1])

    def _note_student_id(self) -> None:
        if self.page.student_id == "":
            self.notes.concerns.append("no student ID was given")
        elif self.page.student_id in self.plan.model_ids:
            self.notes.concerns.append("the student ID is the one reserved for the model answers")


def _lost_marks(outcome: CellScore) -> bool:
    return outcome.score is not None and outcome.score < outcome.max_score
