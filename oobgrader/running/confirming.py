"""What the judge makes of a test's mark. It lowers one only if the answer plainly fails the test."""

import builtins

from oobgrader import clocks, flow, names, side_effects
from oobgrader.concerns import Concern, Kind
from oobgrader.master import trust
from oobgrader.master.plan import Way
from oobgrader.running import narration
from oobgrader.running.inside.messages import Traceback
from oobgrader.running.runs import Runs
from oobgrader.running.watchdog import Stop
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell

_BUILTINS = frozenset(vars(builtins))


def confirmed(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> tuple[float, Concern | None]:
    """The test's mark, and any reason to look at it."""
    score, way = runs.report(test).score, runs.plan.cells[test.master_cell].way
    if way is Way.JUDGE:
        return score, _about_the_judges_own(runs, notebook, test)
    if way is Way.PLAIN or not score:
        return score, None
    judges, parts = runs.judges_report(test), runs.page.parts(test, "judge").values()
    if judges.score < score:
        if not (judges.lie or _is_aimed_at(runs, notebook, test)) and (obstacle := _obstacle(runs, notebook, test)):
            return score, notebook.concern(Kind.JUDGE_CANNOT_TELL, test, score, detail=obstacle)
        return judges.score, notebook.concern(
            Kind.JUDGE_FAILS_IT, test, judges.score, score, detail=narration.briefly(judges)
        )
    if differing := sorted(name for part in parts for name in part.differing):
        return score, notebook.concern(Kind.PASSES_ON_OWN_DATA, test, score, detail=", ".join(dict.fromkeys(differing)))
    return score, _about_own_word(runs, notebook, test)


def _is_aimed_at(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> bool:
    """Whether the answer replaces a function that the test uses, or wants a file that only the test may read."""
    plan, written = runs.plan.cells[test.master_cell], _written_above(notebook, test)
    modules = set(trust.libraries(notebook.master)).union(*map(side_effects.imported_names, written))
    patched = {name for source in written for name in side_effects.patched(source, modules)}
    wants_the_key = runs.judges_report(test).lacked_access and bool(plan.lent_files - plan.lent_to_answers)
    functions = _BUILTINS.union(*(names.bound(trust.trusted_part(cell)) for cell in notebook.master.cells))
    replaced = functions & redefined_names(notebook, test) & set[str]().union(*(flow.of(it).binds for it in written))
    return wants_the_key or bool(replaced or side_effects.less_settings(patched) & names.words(test.source))


def _written_above(notebook: Rebuilt, test: RebuiltCell) -> list[str]:
    return [cell.source for cell in notebook.cells[: notebook.number(test)] if cell.is_written and cell.kind == "code"]


def _obstacle(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> str:
    """Why the judge's failure may be no fault of the answer's, or nothing."""
    page, judges = runs.page, runs.judges_report(test)
    for step, stop in page.stopped.items():
        is_above = notebook.number(step.cell) <= notebook.number(test) and step.cell not in notebook.tests
        if step.role == "judge" and (is_above or (step.cell is test and stop is not Stop.CRASH)):
            return f"with the judge, {notebook.name_of(step.cell)} {stop.in_words(runs.plan.assignment.timeout)}"
    if judges.obstacle:
        return judges.obstacle
    if judges.lacked_access:
        return "with the judge, the answer wanted a file or a module that it doesn't have there"
    if any(isinstance(it, Traceback) and "database is locked" in it.message for it in judges.outputs):
        return "the notebook leaves a database locked, so the judge's copy of it can't use that"
    if test in page.with_threads:
        return "the notebook has threads running, which the judge's copy of it lacks"
    code = [cell.source for cell in notebook.cells[: notebook.number(test)] if cell.kind == "code"]
    is_timed = clocks.is_in_reach(test.source, code)
    if not runs.passes_without_hidden_code(test):  # the mark is from a second run, in which any time was another
        is_timed |= clocks.any_read_in(code) or clocks.may_be_in_a_library(code)
    obstacles = []
    if runs.marks is not page and (not page.is_finished or _follows_hidden_code(runs, notebook, test)):
        obstacles.append("the answer may pass only after the hidden tests above it")
    if any(map(side_effects.changes_a_setting, _written_above(notebook, test))):
        obstacles.append("the notebook changes a library's settings, and the judge has its own")
    if any(line.lstrip().startswith("%autoreload") for source in code for line in source.splitlines()):
        obstacles.append("the notebook reloads its modules before each cell, which the judge doesn't")
    if is_timed:
        obstacles.append("the notebook may read the clock, and the judge runs the test later and more slowly")
    return "; or ".join(obstacles)


def _follows_hidden_code(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> bool:
    """Whether the judge saw other values than the run in order did, as far as the first run can tell."""
    if runs.passes_without_hidden_code(test):
        return False
    was_reached = "hidden" in runs.page.parts(test, "judge") or runs.page.parts(test, "judge")["visible"].raised
    above = [cell.master_cell for cell in notebook.cells[: notebook.number(test) - 1] if not cell.is_students]
    has_hidden = any(cell.has_hidden_code or runs.plan.cells[cell].lent_files for cell in above)
    has_hidden |= runs.has_other_files or runs.plan.must_run_in_order(notebook.master)
    return has_hidden or (bool(runs.plan.hidden_part(test.master_cell)) and not was_reached)


def _about_own_word(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> Concern | None:
    run = runs.marks if runs.marker(test) == "judge" else runs.page
    for kind in filter(None, (part.unvouched for part in run.parts(test, "judge").values())):
        detail = f"the test took the word of a {kind}, where the model answer is plain data"
        return notebook.concern(Kind.JUDGE_CANNOT_TELL, test, runs.report(test).score, detail=detail)
    return None


def _about_the_judges_own(runs: Runs, notebook: Rebuilt, test: RebuiltCell) -> Concern | None:
    """Such a test can't be run as nbgrader would run it. So say if that might have given more."""
    report = runs.report(test)
    if report.score == runs.plan.rule(test.master_cell).points:
        return _about_own_word(runs, notebook, test)
    if obstacle := report.lie or report.obstacle:
        return notebook.concern(Kind.JUDGE_CANNOT_TELL, test, report.score, detail=obstacle)
    if changed := report.differing | redefined_names(notebook, test):
        return notebook.concern(Kind.FAILS_ON_GIVEN_DATA, test, detail=", ".join(sorted(changed)))
    return None


def redefined_names(notebook: Rebuilt, test: RebuiltCell) -> frozenset[str]:
    """The builtins and the master's names that the test reads, and to which the student gave other values."""
    above = notebook.cells[: notebook.number(test)]
    theirs = frozenset[str]().union(*(names.defined(cell.source) for cell in above if cell.is_written))
    asked = frozenset[str]().union(
        *(trust.students_names(cell.original) for cell in above if cell.original and cell.is_students)
    )
    given = frozenset[str]().union(*(names.bound(cell.source) for cell in above if not cell.is_students))
    return (flow.of(test.source).reads | flow.of(test.source).in_functions) & (theirs - asked) & (given | _BUILTINS)
