"""Find where each test must run for the model answer to pass it. A relaxation is kept only if it helped."""

from collections.abc import Iterator
from dataclasses import replace

from oobgrader.master.notebooks import MasterCell
from oobgrader.master.plan import CellPlan, Plan
from oobgrader.proof.trials import Trials
from oobgrader.running import narration
from oobgrader.running.attempt import Run
from oobgrader.running.inside.messages import Report


def place_tests(plan: Plan, trials: Trials) -> tuple[Plan, Run]:
    """The plan with this master's tests placed, and the model answers' run under it."""
    judged, in_one_process = trials.both_ways(plan)
    for test in trials.master.tests:
        if trials.passes(judged, test) or not test.points:
            continue
        for relaxed in _relaxations(plan, trials, test, judged, in_one_process):
            trial = trials.in_order(relaxed)
            if trials.passes(trial, test):
                plan, judged = _without_needless_moves(relaxed, trial, plan, trials, test)
                break
    if not all(plan.cells[test].is_strict for test in trials.master.tests):
        in_one_process = trials.in_one_process(plan)
    checked = [test for test in trials.master.tests if trials.passes(in_one_process, test)]
    return plan.changing({test: replace(plan.cells[test], is_cross_checked=True) for test in checked}), judged


def _relaxations(plan: Plan, trials: Trials, test: MasterCell, judged: Run, in_one_process: Run) -> Iterator[Plan]:
    """What might let the model answer pass, with the smallest change first."""
    with_judge, cell = trials.report(judged, test), plan.cells[test]
    if not trials.passes(in_one_process, test):
        cell = replace(cell, is_strict=False)
        if _ran_cleanly(with_judge):
            yield plan.changing({test: cell})
        if not _ran_cleanly(trials.report(in_one_process, test)):
            return
    if cell.is_with_judge:
        cell = replace(cell, why_not_with_judge=_reason(with_judge, judged.stopped.get(trials.cells[test], "")))
        yield plan.changing({test: cell})
    moved: dict[MasterCell, CellPlan] = {
        earlier: replace(plan.cells[earlier], why_not_with_judge=f"{test.name} runs there and depends on it.")
        for earlier in trials.master.tests[: trials.master.tests.index(test)]
        if plan.cells[earlier].is_with_judge
    }
    if moved:
        yield plan.changing({**moved, test: cell})


def _without_needless_moves(plan: Plan, run: Run, before: Plan, trials: Trials, test: MasterCell) -> tuple[Plan, Run]:
    """Give back to the judge each earlier test that `test` can do without."""
    for earlier in trials.master.tests:
        if earlier is not test and plan.cells[earlier] != before.cells[earlier]:
            stricter = plan.changing({earlier: before.cells[earlier]})
            trial = trials.in_order(stricter)
            if trials.passes(trial, test):
                plan, run = stricter, trial
    return plan, run


def _ran_cleanly(report: Report) -> bool:
    return not (report.raised or report.complaint or report.refusal)


def _reason(report: Report, stopped: str) -> str:
    problem = report.refusal or narration.failure(report) or "it scores less than its points"
    first_line = (f"it {stopped}" if stopped else problem).strip().partition("\n")[0][:200]
    return f"the model answer fails it when the judge runs it ({first_line})."
