"""Run the model answers under a plan that is being tried."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from oobgrader.master.notebooks import Assignment, Master, MasterCell
from oobgrader.master.plan import Plan
from oobgrader.running.attempt import Run
from oobgrader.running.inside.messages import Report
from oobgrader.running.processes import Launcher
from oobgrader.running.runs import Runner
from oobgrader.submission import rebuild
from oobgrader.submission.choose import Work


class Trials:
    """Of one master."""

    def __init__(self, launcher: Launcher, assignment: Assignment, master: Master) -> None:
        self.launcher, self.master = launcher, master
        edited = {name: data for name, data in assignment.files.items() if name in assignment.students_files}
        self.work = Work(rebuild.model(master), {**assignment.notebook_files, **edited})
        self.cells = {cell.master_cell: cell for cell in self.work.notebook.cells}

    def visible(self, plan: Plan) -> Run:
        return self._runner(plan).for_the_page()

    def in_order(self, plan: Plan) -> Run:
        return self._runner(plan).in_order()

    def in_one_process(self, plan: Plan) -> Run:
        return self._runner(plan).in_one_process()

    def both_ways(self, plan: Plan) -> tuple[Run, Run]:
        """With the judge, and in one process."""
        ways: list[Callable[[Plan], Run]] = [self.in_order, self.in_one_process]
        pool = ThreadPoolExecutor(len(ways))
        try:
            judged, in_one_process = pool.map(lambda way: way(plan), ways)
        finally:
            pool.shutdown(wait=False)  # after an error, what is running ends when the launcher closes
        return judged, in_one_process

    def passes(self, run: Run, test: MasterCell) -> bool:
        return run.score(self.cells[test]) == (test.points or 1)

    def report(self, run: Run, test: MasterCell) -> Report:
        return run.last_report(self.cells[test]) or Report(raised=True)

    def _runner(self, plan: Plan) -> Runner:
        return Runner(self.launcher, plan, self.work, is_model=True)


def is_as_good(run: Run, baseline: Run) -> bool:
    """Whether no test scored less than in the baseline, and no cell met an error that it didn't meet there."""
    for step, expected in baseline.reports.items():
        report = run.reports.get(step)
        if report is None or report.score < expected.score or report.raised > expected.raised:
            return False
    return True
