"""Run a notebook. It starts afresh, without the statement, when one hangs or kills Python."""

from collections.abc import Callable
from dataclasses import dataclass, field

from oobgrader import limits, names
from oobgrader.master import trust
from oobgrader.master.plan import Plan, Way
from oobgrader.running.attempt import Attempt, Manner, Restart
from oobgrader.running.hidden import HiddenTests
from oobgrader.running.inside.messages import Report, Role
from oobgrader.running.processes import Launcher
from oobgrader.running.run import Left, NotAFile, Run, Step, Stoppages
from oobgrader.running.session import Loans, Session, SessionSetup
from oobgrader.submission.choose import Work
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell

NO_STUDENT = "source"  # the folder above a master's


@dataclass(frozen=True)
class Runs:
    """As a rule these are one and the same run."""

    plan: Plan
    page: Run  # nothing hidden has touched its output. The judge's confirmations are here too.
    marks: Run
    has_other_files: bool = False  # the earlier notebooks' hidden code left them, so the page's run lacks them

    def marker(self, test: RebuiltCell) -> Role:
        return self.plan.marker(test.master_cell)

    def report(self, test: RebuiltCell) -> Report:
        """On the part of the test that decides its mark."""
        return self._deciding(self.marks, test, self.marker(test))

    @property
    def n_errors(self) -> int:
        return sum(report.raised for report in self.page.reports.values())

    def loses_marks(self, notebook: Rebuilt) -> bool:
        return any(self.report(test).score < (test.master_cell.points or 0) for test in notebook.tests)

    def improves_on(self, other: "Runs", notebook: Rebuilt) -> bool:
        """No test does worse, and either one does better or fewer cells fail."""
        gains = [self.report(test).score - other.report(test).score for test in notebook.tests]
        return all(gain >= 0 for gain in gains) and (any(gains) or self.n_errors < other.n_errors)

    def judges_report(self, test: RebuiltCell) -> Report:
        return self._deciding(self.page, test, "judge")

    def passes_without_hidden_code(self, test: RebuiltCell) -> bool:
        """Whether the student's process passed the very part that the judge failed, in the same run."""
        judges = self.page.reports.get(Step(test, "visible", "judge"))
        if judges and not judges.score and self.plan.hidden_part(test.master_cell):
            return self.page.reports.get(Step(test, "visible", "student"), Report()).score > 0
        return self._deciding(self.page, test, "student").score >= self.report(test).score

    def _deciding(self, run: Run, test: RebuiltCell, role: Role) -> Report:
        visible = run.reports.get(Step(test, "visible", role), Report(raised=True))
        if not (visible.score and self.plan.hidden_part(test.master_cell)):
            return visible
        return run.reports.get(Step(test, "hidden", role), Report(raised=True))


@dataclass
class Runner:
    """Runs an assignment's notebooks in turn. As in nbgrader, each finds the files that the earlier ones wrote."""

    launcher: Launcher
    plan: Plan
    seed: int
    student: str = NO_STUDENT
    is_model: bool = False
    left_for_page: Left = field(default_factory=dict)
    left_for_marks: Left = field(default_factory=dict)  # hidden code may have had a hand in these
    loans: Loans = field(default_factory=dict)

    def run(self, work: Work) -> Runs:
        folders = self.plan.folders_for_results()
        runs = _Notebook(self, work, folders).run()
        # An answer may count on those folders, as under nbgrader, or on their absence, as in the zip.
        if folders and (runs.n_errors or runs.loses_marks(work.notebook)):
            as_in_the_zip = _Notebook(self, work, folders=[]).run()
            runs = as_in_the_zip if as_in_the_zip.improves_on(runs, work.notebook) else runs
        self.left_for_page |= runs.page.files_left
        self.left_for_marks |= runs.marks.files_left
        self.loans |= runs.marks.loans
        return runs

    def run_in_order(self, work: Work) -> Runs:
        """For marks alone: nothing is confirmed, and none of it may be shown."""
        marks = _Notebook(self, work, self.plan.folders_for_results()).in_order()
        self.left_for_marks |= marks.files_left
        self.loans |= marks.loans
        return Runs(self.plan, Run(), marks)


class _Notebook:
    def __init__(self, runner: Runner, work: Work, folders: list[str]) -> None:
        self.runner, self.work, self.folders = runner, work, folders
        self.launcher, self.plan, self.is_model = runner.launcher, runner.plan, runner.is_model
        self.master = work.notebook.master
        self.stoppages = Stoppages()

    def run(self) -> Runs:
        """Each cell runs once, unless snapshots can't stand for nbgrader's run. Then the marks need their own."""
        has_other_files = self.runner.left_for_marks != self.runner.left_for_page
        must_run_in_order = has_other_files or self.plan.must_run_in_order(self.master)
        if self.launcher.confined:
            page = self._with_snapshots(for_marks=not must_run_in_order)
            is_enough = not must_run_in_order and page.first_trace is None
            return Runs(self.plan, page, page if is_enough else self.in_order(), has_other_files)
        page = self._visible_only()
        hides_nothing = not must_run_in_order and not any(map(self.plan.hidden_part, self.master.tests))
        return Runs(self.plan, page, page if hides_nothing else self.in_order())

    def _with_snapshots(self, for_marks: bool) -> Run:
        def steps(attempt: Attempt) -> None:
            hidden = HiddenTests(attempt)
            for cell in attempt.cells:
                attempt.visible(cell)
                if attempt.reaches_hidden_part(cell):
                    hidden.take_snapshot(cell)
            self._keep_files(attempt)
            hidden.run_on_snapshots(for_marks)

        judged = self.plan.tests(self.master, Way.CONFIRMED, Way.JUDGE)
        return self._until_finished(steps, Manner(judged, is_seen=not self.is_model, is_in_order=False))

    def in_order(self) -> Run:
        """As nbgrader runs it. Students see nothing of this run."""

        def steps(attempt: Attempt) -> None:
            for cell in attempt.cells:
                attempt.visible(cell)
                if attempt.reaches_hidden_part(cell):
                    (attempt.judge_test if attempt.marker(cell) == "judge" else attempt.run_test)(cell, "hidden")
            self._keep_files(attempt)

        self.stoppages.forgive_crashes_in_snapshots()
        judged = self.plan.tests(self.master, Way.JUDGE)
        return self._until_finished(steps, Manner(judged, is_seen=False, is_in_order=True))

    def _visible_only(self) -> Run:
        def steps(attempt: Attempt) -> None:
            for cell in attempt.cells:
                attempt.visible(cell)
            self._keep_files(attempt)

        return self._until_finished(steps, Manner(frozenset(), is_seen=not self.is_model, is_in_order=False))

    def _keep_files(self, attempt: Attempt) -> None:
        """nbgrader runs all of an assignment's notebooks in one folder."""
        if self.master is not self.plan.assignment.masters[-1] and not attempt.session.watchdog.is_disk_full():
            setup, attempt.run.loans = attempt.session.setup, attempt.session.loans
            before = {**dict.fromkeys(setup.students_folders), **setup.students_files}
            after = attempt.session.beside_the_notebook()
            changed = {name: it for name, it in after.items() if name not in before or before[name] != it}
            attempt.run.files_left = {name: NotAFile.FOLDER if it is None else it for name, it in changed.items()}
            attempt.run.files_left |= dict.fromkeys(before.keys() - after.keys(), NotAFile.REMOVED)

    def _until_finished(self, steps: Callable[[Attempt], None], manner: Manner) -> Run:
        setup, run = self._session_setup(manner), Run()
        for _ in range(1 + limits.RESTARTS):
            with Session(self.launcher, setup) as session:
                attempt = Attempt(self.plan, self.work.notebook, session, self.stoppages, manner)
                run = attempt.run
                try:
                    steps(attempt)
                except Restart:
                    continue
                run.is_finished = True
                break
        return run

    def _session_setup(self, manner: Manner) -> SessionSetup:
        given = self.plan.files_for_marks() if manner.is_in_order else self.plan.files_for_students()
        handed_in = {name: data for name, data in self.work.files.items() if name not in given}
        own = {name: data for name, data in handed_in.items() if not self.plan.is_the_masters_result(name, data)}
        code = [cell for cell in self.work.notebook.cells if cell.is_or_was_code]
        students = [cell.original for cell in code if cell.original and cell.is_students]
        in_their_process = [cell.source for cell in code if cell.is_students]
        in_their_process += [test.model for test in self.plan.tests(self.master, Way.PLAIN)]
        left = self.runner.left_for_marks if manner.is_in_order else self.runner.left_for_page
        folders = dict.fromkeys(self.folders, NotAFile.FOLDER)
        start: Left = {**folders, **given, **own, **left}  # the master's first: a file may have a folder's name
        return SessionSetup(
            folder=f"{self.runner.student}/{self.plan.assignment.name}",
            students_files={name: it for name, it in start.items() if isinstance(it, bytes)},
            students_folders=[name for name, it in start.items() if it is NotAFile.FOLDER],
            written_earlier=frozenset(name for name, it in left.items() if isinstance(it, bytes)),
            loans=self.runner.loans,
            students_modules=[name for name in own if name.endswith(".py")],
            judges_files=self.plan.files_for_tests() if manner.judged else None,
            judges_answer_modules=self.plan.answer_modules,
            students_names=frozenset().union(*map(trust.students_names, students)),
            students_words=frozenset(names.words("\n".join(in_their_process))),
            timeout=self.plan.assignment.timeout,
            seed=self.runner.seed,
            is_model=self.is_model,
        )
