"""`oobtools grade`."""

import argparse
import logging
import os
import shlex
from collections import Counter
from typing import TYPE_CHECKING

from oobgrader.errors import UsageError
from oobgrader.text import for_terminal
from oobtools.cli.course import load_course
from oobtools.cli.printing import command

if TYPE_CHECKING:
    from oobgrader.gradebook.totals import StudentResult


def register(commands: argparse._SubParsersAction) -> None:
    parser = command(commands, "grade", _grade, "mark an assignment's submissions, and write feedback")
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument(
        "--jobs", type=_positive, metavar="N", help="submissions to run at once (default: one for each core)"
    )
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="run students' code with all of your access to files and the network (for macOS and Windows)",
    )
    parser.add_argument("--student", metavar="ID", help="grade this student only")
    parser.add_argument("--force", action="store_true", help="grade again what has not changed")
    parser.add_argument(
        "--verbose", action="store_true", help="with --student: grade again, and tell how the mark comes about"
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _grade(arguments: argparse.Namespace) -> None:
    from oobgrader.running.processes import Launcher

    if arguments.verbose and not arguments.student:
        raise UsageError("--verbose tells how one student's mark comes about. Say whose, with --student ID.")
    _show_log(logging.INFO if arguments.verbose else logging.WARNING)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with Launcher(confined=not arguments.unconfined) as launcher:  # it warms up while nbgrader is imported
        from oobgrader import run
        from oobgrader.export import marks
        from oobgrader.feedback import report

        course, name = load_course(), arguments.name
        marks.refuse_members(course, name, [arguments.student] if arguments.student else [])
        jobs = arguments.jobs or cores
        graded = run.grade(course, name, launcher, jobs, arguments.student, arguments.force, again=arguments.verbose)
    results = marks.read(course, name)
    listed = [result for result in results if arguments.student in (None, result.student_id)]
    for result in listed if arguments.verbose else ():
        _itemize(result)
    _summarize(name, listed, graded)
    print(f"Feedback: {course.feedback('*', name)}")
    print(f"Class report: {report.write(course, name, results)}")


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _print(record.getMessage())


def _show_log(level: int) -> None:
    logger = logging.getLogger("oobgrader")
    logger.handlers, logger.propagate = [_Printer()], False
    logger.setLevel(level)


def _print(text: str) -> None:
    print("\n".join(map(for_terminal, text.split("\n"))).rstrip(), flush=True)


def _itemize(result: "StudentResult") -> None:
    _print("Stored these marks, with any that were given by hand:")
    for cell in result.cells:
        score = "to be marked by hand, out" if cell.score is None else f"{cell.score:g}"
        _print(f"  {cell.key}: {score} of {cell.max_score:g}")
    if result.late_penalty:
        _print(f"  Late penalty: {result.late_penalty:g}")
    total = "no score" if result.score is None else f"{result.score:g} of {result.max_score:g}"
    _print(f"Total: {total}, with the status {result.status}. {result.note}\n")


def _summarize(name: str, results: "list[StudentResult]", graded: int) -> None:
    from oobgrader.feedback import report
    from oobgrader.gradebook import totals

    counts = Counter(result.status for result in results)
    unchanged = len(results) - counts["missing"] - graded
    tally = ", ".join(f"{counts[it]} {it}" for it in ("graded", "review", "error", "missing") if counts[it])
    print(f"{name}: {tally}" + (f" ({unchanged} unchanged since the last run)" if unchanged > 0 else ""))
    for test in totals.undecided(results):
        _print(f"The model answer fails {test.grade_id}, so no total is final. Decide once for the class, with one of:")
        _print("\n".join(f"  oobtools decide {name} {shlex.quote(str(test))} {it}" for it in ("trust", "by-hand")))
    if any(result.has_unlisted_id for result in results):
        print(report.UNLISTED_IDS)
    needing = [it for it in results if it.status in ("review", "error") and not it.awaits_only_decisions]
    if needing:
        print("These need a look:")
    width = max((len(result.student_id) for result in needing), default=0)
    for result in needing:
        score = "-" if result.score is None else f"{result.score:g}/{result.max_score:g}"
        line = f"  {result.student_id:{width}}  {result.status:6}  {score:>7}  {result.note}"
        _print(line.replace("\n", " "))
    if due := sum(result.manual_due for result in results):
        print(f"Answers to mark by hand: {due} of {len(results) - counts['missing']} submissions")
    if due or counts["review"]:
        print(f"To mark by hand and settle reviews, run: oobtools mark {name}")
