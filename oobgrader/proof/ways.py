"""Find where each test must run for the model answers to pass it. The plan is changed until a run bears it out."""

from dataclasses import replace

from oobgrader import names, side_effects
from oobgrader.master import trust
from oobgrader.master.notebooks import SAME_PROCESS_TAG, Master, MasterCell
from oobgrader.master.plan import CellPlan, Plan, Way
from oobgrader.proof import drawings, unwritten
from oobgrader.proof.trials import Outcome, Trials
from oobgrader.running import narration
from oobgrader.running.inside.messages import Leniency, Report, Traceback
from oobgrader.running.run import Step
from oobgrader.running.runs import Runs
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell

_HEAVY_SECONDS = 1.0


def draft(plan: Plan) -> Plan:
    """By what the tests say of themselves."""
    cells = {}
    for master in plan.assignment.masters:
        with_checks = _users_of_checks(plan, master)
        for test in master.tests:
            if plan.has_no_judge:
                cells[test] = CellPlan(way=Way.PLAIN)
            elif any(map(plan.answer_modules.includes, names.imported(test.model))) or test in with_checks:
                cells[test] = CellPlan(way=Way.JUDGE)
            elif SAME_PROCESS_TAG in test.saved.metadata.get("tags", []):
                cells[test] = CellPlan(way=Way.PLAIN, why_plain=f"it has the tag {SAME_PROCESS_TAG}")
    return _with_users_of_answers(plan.changing(cells))


def _users_of_checks(plan: Plan, master: Master) -> set[MasterCell]:
    """The tests that use a question file's check, whichever cell imported it, or call a function that does."""
    withheld = {name for question in plan.assignment.questions for name in question.withheld}
    cells = [cell for cell in master.cells if cell.kind == "code" and withheld]
    users = {cells[index] for index, _, name in names.full_names(it.model for it in cells) if name in withheld}
    helpers = frozenset[str]().union(*(_functions(cell) for cell in users if cell.role == "locked"))
    return {test for test in master.tests if test in users or helpers & trust.reads(master, test, test.model)}


def _with_users_of_answers(plan: Plan) -> Plan:
    """A test may use what an earlier one imported from a module of answers."""
    cells = {}
    for master in plan.assignment.masters:
        imported = set[str]()
        for test in master.tests:
            if imported & trust.reads(master, test, test.model):
                cells[test] = replace(plan.cells[test], way=Way.JUDGE, why_plain="")
            if test in cells or plan.cells[test].way is Way.JUDGE:
                imported |= trust.imported_answers(test.model, plan.answer_modules) | _functions(test)
    return plan.changing(cells)


def _functions(test: MasterCell) -> frozenset[str]:
    return names.bound(names.only(test.model, names.DEFINITIONS))


def settle(trials: Trials, plan: Plan) -> Outcome:
    """An outcome whose plan says where each test runs, and whose runs were under that plan."""
    outcome = trials.run(plan)
    while (changed := _moved_to_judge(outcome) or _with_heavy_cells(outcome)) is not None:
        outcome = trials.run(changed)
    return confirmed(trials, _in_order_if_that_helps(trials, outcome))


def confirmed(trials: Trials, outcome: Outcome) -> Outcome:
    while (changed := _less_the_unconfirmed(outcome)) is not None:
        has_judged = any(changed.tests(master, Way.CONFIRMED, Way.JUDGE) for master in changed.assignment.masters)
        outcome = trials.run(changed) if has_judged else under(changed, outcome)
    return outcome


def under(plan: Plan, outcome: Outcome) -> Outcome:
    return Outcome(plan, {notebook: replace(runs, plan=plan) for notebook, runs in outcome.runs.items()})


def _moved_to_judge(outcome: Outcome) -> Plan | None:
    plan, cells = outcome.plan, {}
    for _, runs, test in outcome.tests():
        original = test.master_cell
        wants_answers = any(part.wanted_answers for part in runs.marks.parts(test, "student").values())
        if wants_answers and not plan.has_no_judge:
            cells[original] = replace(plan.cells[original], way=Way.JUDGE, why_plain="")
    return _with_users_of_answers(plan.changing(cells)) if cells else None


def _with_heavy_cells(outcome: Outcome) -> Plan | None:
    plan, cells = outcome.plan, {}
    for notebook, runs in outcome.runs.items():
        if plan.tests(notebook.master, Way.JUDGE):  # nothing else vouches for the data that such tests are given
            continue
        for step, seconds in runs.page.seconds.items():
            original = step.cell.master_cell
            is_slow = step.role == "judge" and original.role == "locked" and seconds > _HEAVY_SECONDS
            if is_slow and not plan.cells[original].is_heavy:
                cells[original] = replace(plan.cells[original], is_heavy=True)
    return plan.changing(cells) if cells else None


def _in_order_if_that_helps(trials: Trials, outcome: Outcome) -> Outcome:
    """Hidden code may bear on later tests in a way that leaves no trace, as by a library's settings."""
    plan, failing = outcome.plan, outcome.failing()
    suspects = {
        notebook.master
        for notebook, runs, test in outcome.tests()
        if test.master_cell in failing and runs.marks is runs.page and not plan.has_no_judge
        if any(cell.has_hidden_code for cell in notebook.master.cells[: test.master_cell.number])
        if not unwritten.rests_on_one(notebook.master, test.master_cell)
    }
    if not suspects:
        return outcome
    ordered = trials.run(replace(plan, in_order=frozenset(suspects)))
    helped = frozenset(master for master in suspects if (failing - ordered.failing()).intersection(master.tests))
    if helped == suspects:
        return ordered
    return trials.run(replace(plan, in_order=helped)) if helped else outcome


def _less_the_unconfirmed(outcome: Outcome) -> Plan | None:
    """The judge confirms only those tests in which it confirms the model answer."""
    plan, cells, failing = outcome.plan, {}, outcome.failing()
    for _, runs, test in outcome.tests():
        original, judges = test.master_cell, runs.judges_report(test)
        if plan.cells[original].way is not Way.CONFIRMED:
            continue
        if original in failing:
            cells[original] = replace(plan.cells[original], way=Way.PLAIN)
        elif original.points and judges.score < original.points:
            cause = judges.obstacle or narration.briefly(judges)
            why = f"the test works only in the notebook's own process (apart from that, it gives {cause})"
            cells[original] = replace(plan.cells[original], way=Way.PLAIN, why_plain=why)
    return plan.changing(cells) if cells else None


def as_observed(outcome: Outcome) -> Plan:
    """The plan, with what each cell was seen to do for the model answers."""
    plan, cells, failing = outcome.plan, {}, outcome.failing()
    for notebook, runs in outcome.runs.items():
        for cell in notebook.cells:
            original = cell.master_cell
            judges = [*runs.page.parts(cell, "judge").values(), *runs.marks.parts(cell, "judge").values()]
            cells[original] = replace(
                plan.cells[original],
                operations=frozenset[str]().union(*(report.operations for report in judges)),
                students_names=frozenset[str]().union(*(report.differing for report in judges)),
                drawn=drawings.kept(runs.page, notebook, cell),
            )
            if original.role == "test":
                cells[original] = _with_its_result(cells[original], runs, notebook, cell, original in failing)
                cells[original] = replace(cells[original], sees_loaded_modules=_sees_modules(notebook.master, original))
            elif any(it.has_a_lack for it in runs.marks.parts(cell, "student").values()):
                cells[original] = replace(cells[original], does_without=True)
    return plan.changing(cells)


def _sees_modules(master: Master, test: MasterCell) -> bool:
    above = [cell.model for cell in master.cells[: test.number] if cell.kind == "code"]
    definitions = (names.only(source, names.DEFINITIONS) for source in above)
    helpers = [source for source in definitions if names.bound(source) & names.words(test.model)]
    return any(side_effects.asks_what_is_imported(source, above) for source in [test.model, *helpers])


def _with_its_result(plan: CellPlan, runs: Runs, notebook: Rebuilt, test: RebuiltCell, has_failed: bool) -> CellPlan:
    if not has_failed:
        parts = runs.marks.parts(test, runs.marker(test)).values()
        warns = any(Leniency.STDERR in part.leniencies for part in parts)
        lacks = any(part.master_lacked_access for part in parts)
        return replace(plan, models_value=runs.report(test).value, model_warns=warns, does_without=lacks)
    if unwritten.rests_on_one(notebook.master, test.master_cell):
        return replace(plan, is_unproved=True)
    was_stopped = any(step.cell is test for step in runs.marks.stopped)
    was_hindered = was_stopped or runs.report(test).has_a_lack
    return replace(plan, models_failure=_explain_failure(runs, notebook, test), model_was_hindered=was_hindered)


def _explain_failure(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> str:
    """The test's own error, and what went wrong above it that may be the cause."""
    report, original = runs.report(test), test.master_cell
    traceback = next((output.lines for output in report.outputs if isinstance(output, Traceback)), [])
    lines = [
        f"{original.name} gives {report.score:g} of {original.points:g}.",
        *(traceback or [narration.failure(report)]),
    ]
    for cell in reversed(notebook.cells[: original.number - 1]):
        above, name = runs.marks.reports.get(Step(cell, "visible", "student"), Report()), cell.master_cell.name
        if above.raised and names.bound(cell.source) & names.words(original.model):
            lines.append(f"It uses {name}, which raised {narration.failure(above)}")
        elif above.has_a_lack:
            lines.append(f"Above it, {name} wanted a shell command, file or module that grading doesn't allow.")
    return "\n".join(line[:500] for line in lines[:20] if line)
