"""Put a run into words, for `grade --verbose` and for notices about the master."""

import logging

from oobgrader.running.attempt import Part, Run
from oobgrader.running.inside.messages import Report, Traceback
from oobgrader.submission.rebuild import Rebuilt

log = logging.getLogger(__name__)

_TEST_PARTS: dict[Part, str] = {"whole": "", "visible": ", visible part", "hidden": ", hidden part"}


def failure(report: Report) -> str:
    """The cell's first error, or else what a test wrote to stderr, or nothing."""
    for output in report.outputs:
        if isinstance(output, Traceback):
            return f"{output.name}: {output.message}".strip().removesuffix(":")
    return f"The test reported: {report.complaint.strip()[:2000]}" if report.complaint else ""


def tell_notebook(notebook: Rebuilt) -> None:
    answers = [cell for cell in notebook.cells if cell.original and cell.original.role == "answer"]
    blank = [notebook.name_of(cell) for cell in answers if cell.is_blank_answer]
    added = sum(cell.original is None for cell in notebook.cells)
    log.info("Rebuilt %s.ipynb from the master, with the student's answers.", notebook.master.name)
    log.info("  Blank answers: %s. Cells of the student's own: %d.", ", ".join(blank) or "none", added)


def tell_run(heading: str, run: Run, notebook: Rebuilt) -> None:
    if not run.reports or not log.isEnabledFor(logging.INFO):
        return
    log.info("  %s:", heading)
    for (cell, part), report in run.reports.items():
        problem = report.refusal or failure(report)
        if part in _TEST_PARTS:
            label = _TEST_PARTS[part] if cell.master_cell.hidden_part else ""
            verdict = "passed" if report.score else f"failed ({problem or 'it ended in False or 0'})"
            log.info("    %s%s: %s", notebook.name_of(cell), label, verdict)
        elif part == "student":
            log.info("    %s: %s", notebook.name_of(cell), problem or "ran")


def tell_score(name: str, score: float | None, points: float, message: str) -> None:
    given = "left to mark by hand" if score is None else f"{score:g} of {points:g}"
    log.info("  Mark for %s: %s. %s", name, given, message)
