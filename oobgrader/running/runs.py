"""The three ways to run a notebook. Each starts afresh, without the statement, when one hangs or kills Python."""

import secrets
from collections.abc import Callable, Collection

from oobgrader import limits, names
from oobgrader.master import trust
from oobgrader.master.plan import Plan
from oobgrader.running.attempt import Attempt, Run, Stoppages
from oobgrader.running.inside.messages import JudgesNames
from oobgrader.running.processes import Launcher
from oobgrader.running.session import Session, SessionEnded, SessionSetup
from oobgrader.submission.choose import Work
from oobgrader.submission.rebuild import RebuiltCell


class Runner:
    def __init__(self, launcher: Launcher, plan: Plan, work: Work, is_model: bool = False) -> None:
        self.launcher, self.plan, self.work, self.is_model = launcher, plan, work, is_model
        self.cells = [cell for cell in work.notebook.cells if cell.is_or_was_code]
        self.seed = secrets.randbits(64)  # every run of this notebook draws the same random numbers
        self.stoppages = Stoppages()
        self.restarts = 0

    @property
    def has_given_up(self) -> bool:
        return self.restarts > limits.RESTARTS

    def for_the_page(self, hidden_afterwards: Collection[RebuiltCell] = ()) -> Run:
        """All that is visible, and only then the hidden parts of some tests.

        So nothing that the student is shown can have been touched by a hidden input.
        """

        def steps(attempt: Attempt) -> None:
            for cell in self.cells:
                attempt.without_hidden_code(cell)
                if cell in hidden_afterwards:
                    attempt.remember_names(cell)
            for test in hidden_afterwards:
                if attempt.run.reports[test, "visible"].score:
                    attempt.hidden_part(test)

        return self._until_finished(steps, with_judge=True, draw=not self.is_model)

    def in_order(self, last: RebuiltCell | None = None) -> Run:
        """Each hidden test at its place, up to the cell `last`. None of this may be shown."""
        return self._until_finished(lambda attempt: self._up_to(last, attempt), with_judge=True, draw=False)

    def in_one_process(self, last: RebuiltCell | None = None) -> Run:
        """As nbgrader runs it: in order, with no judge, beside all the master's files. None of this may be shown."""
        return self._until_finished(lambda attempt: self._up_to(last, attempt), with_judge=False, draw=False)

    def _up_to(self, last: RebuiltCell | None, attempt: Attempt) -> None:
        for cell in self.cells:
            attempt.with_hidden_code(cell)
            if cell is last:
                return

    def _until_finished(self, steps: Callable[[Attempt], None], with_judge: bool, draw: bool) -> Run:
        for test in self.work.notebook.tests:  # a crash there may have been the judge's doing
            self.stoppages.forgive_crashes(test)
        setup, run = self._session_setup(with_judge), Run()
        while not self.has_given_up:
            with Session(self.launcher, setup) as session:
                attempt = Attempt(self.plan, self.work.notebook, session, self.stoppages, draw)
                run = attempt.run
                try:
                    steps(attempt)
                    run.accessed = session.accessed_files() if self.is_model else set()
                    break
                except SessionEnded:
                    self.restarts += 1
        return run

    def _session_setup(self, with_judge: bool) -> SessionSetup:
        given = self.plan.files_for_students() if with_judge else self.plan.files_for_tests()
        own = {name: data for name, data in self.work.files.items() if name not in given}
        return SessionSetup(
            students_files={**given, **own},  # the master's go first, in case a file has a folder's name
            students_modules=[name for name in own if name.endswith(".py")],
            judges_files=self.plan.files_for_tests() if with_judge else {},
            judges_names=self._judges_names() if with_judge else None,
            timeout=self.plan.assignment.timeout,
            seed=self.seed,
            is_model=self.is_model,
        )

    def _judges_names(self) -> JudgesNames:
        master = self.work.notebook.master
        tests = self.plan.tests_in_students_process(master)
        from_student, from_master = trust.names_by_owner(master, tests)
        sources = [cell.source for cell in self.cells if cell.is_students or cell.original in tests]
        return JudgesNames(from_student, from_master, frozenset(names.words("\n".join(sources))))
