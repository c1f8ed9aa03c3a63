"""Run the model answers under a plan that is being tried."""

from collections.abc import Iterator
from dataclasses import dataclass

from oobgrader.master.notebooks import Assignment, MasterCell
from oobgrader.master.plan import Plan
from oobgrader.running.inside.messages import Report
from oobgrader.running.processes import Launcher
from oobgrader.running.run import Part, Step
from oobgrader.running.runs import Runner, Runs
from oobgrader.submission import rebuild
from oobgrader.submission.choose import Work
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell


@dataclass(frozen=True)
class Outcome:
    """Of running every notebook of the model answers."""

    plan: Plan
    runs: dict[Rebuilt, Runs]

    def tests(self) -> Iterator[tuple[Rebuilt, Runs, RebuiltCell]]:
        return ((notebook, runs, test) for notebook, runs in self.runs.items() for test in notebook.tests)

    def failing(self) -> set[MasterCell]:
        scores = {test.master_cell: runs.report(test).score for _, runs, test in self.tests()}
        return {test for test, score in scores.items() if test.points and score < test.points}

    def is_as_good_as(self, baseline: "Outcome", parts: tuple[Part, ...] = ("visible", "hidden")) -> bool:
        return all(step.part not in parts for step in self.worse_than(baseline))

    def worse_than(self, baseline: "Outcome") -> Iterator[Step]:
        """Where a test scored less than there, or a cell met an error that it didn't meet there."""
        for notebook, runs in self.runs.items():
            reports = baseline.runs[notebook].marks.reports
            yield from (step for step, expected in reports.items() if not _is_as_good(runs, step, expected))


def _is_as_good(runs: Runs, step: Step, expected: Report) -> bool:
    report = runs.marks.reports.get(step)
    if report is None:  # the judge may have had no part in this run
        return step.role == "judge"
    return report.score >= expected.score and report.raised <= expected.raised


class Trials:
    def __init__(self, launcher: Launcher, assignment: Assignment) -> None:
        self.launcher, self.seed = launcher, int(assignment.digest[:15], 16)
        edited = {name: data for name, data in assignment.files.items() if name in assignment.students_files}
        self.works = [Work(rebuild.model(master), assignment.notebook_files | edited) for master in assignment.masters]

    def run(self, plan: Plan) -> Outcome:
        runner = Runner(self.launcher, plan, self.seed, is_model=True)
        return Outcome(plan, {work.notebook: runner.run(work) for work in self.works})
