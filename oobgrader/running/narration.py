"""Put a run into words, for `grade --verbose` and for notices about the master."""

import logging

from oobgrader.running.inside.messages import Report, Traceback
from oobgrader.running.run import Run
from oobgrader.running.runs import Runs
from oobgrader.submission.rebuild import Rebuilt

log = logging.getLogger(__name__)


def failure(report: Report) -> str:
    """The cell's first error, or else what a test wrote to stderr, or nothing."""
    for output in report.outputs:
        if isinstance(output, Traceback):
            return f"{output.name}: {output.message}".strip().removesuffix(":")
    return f"The test reported: {report.complaint.strip()[:2000]}" if report.complaint else ""


def briefly(report: Report) -> str:
    """Why a test didn't earn its points, in one line."""
    ending = f"it ended in {report.value}" if report.value else "it did not finish"
    return (report.lie or failure(report) or ending).strip().partition("\n")[0][:200]


def tell_notebook(notebook: Rebuilt, seed: int) -> None:
    answers = [cell for cell in notebook.cells if cell.original and cell.original.role == "answer"]
    blank = [notebook.name_of(cell) for cell in answers if cell.is_blank_answer]
    added = sum(cell.original is None for cell in notebook.cells)
    log.info("Rebuilt %s.ipynb from the master, with the student's answers.", notebook.master.name)
    log.info("  Blank answers: %s. Cells of the student's own: %d. Seed: %d.", ", ".join(blank) or "none", added, seed)


def tell_runs(runs: Runs, notebook: Rebuilt) -> None:
    if not log.isEnabledFor(logging.INFO):
        return
    _tell_run("Ran the notebook", runs.page, notebook)
    if runs.marks is not runs.page:
        _tell_run(
            "Hidden code bears on the cells below it, so the marks come from a run in order", runs.marks, notebook
        )


def _tell_run(heading: str, run: Run, notebook: Rebuilt) -> None:
    log.info("  %s:", heading)
    for (cell, part, role), report in run.reports.items():
        if cell in notebook.tests and (role == "student" or report.score or report.raised or report.value):
            label = f", {part} part" * bool(cell.master_cell.hidden_part) + ", with the judge" * (role == "judge")
            log.info(
                "    %s%s: %s",
                notebook.name_of(cell),
                label,
                "passed" if report.score else f"failed ({briefly(report)})",
            )
        elif role == "student":
            log.info("    %s: %s", notebook.name_of(cell), failure(report) or "ran")


def tell_score(name: str, score: float, points: float, message: str) -> None:
    log.info("  Mark for %s: %g of %g. %s", name, score, points, message)
