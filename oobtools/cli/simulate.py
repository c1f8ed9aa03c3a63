"""`oobtools demo`."""

import argparse
import os
import shutil
from pathlib import Path

from oobgrader.errors import UsageError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "grade a simulated class in a scratch course, _build/demo"
    parser = commands.add_parser("demo", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="shipped assignments (default: all)")
    parser.set_defaults(run=_demo)


def _demo(arguments: argparse.Namespace) -> None:
    from oobgrader.running.processes import Launcher, why_no_confinement

    # The simulated answers are our own code, so they may run where there is no confinement.
    with Launcher(confined=not why_no_confinement()) as launcher:
        from oobgrader import run
        from oobgrader.export import marks, plain
        from oobgrader.feedback import report
        from oobtools import problems, simulation, template
        from oobtools.cli.course import load_course

        names = list(dict.fromkeys(arguments.names)) or problems.ASSIGNMENTS
        if unknown := set(names) - set(problems.ASSIGNMENTS):
            raise UsageError(f"{min(unknown)} is not one of the shipped assignments: {', '.join(problems.ASSIGNMENTS)}")
        scratch = Path("_build", "demo").resolve()
        shutil.rmtree(scratch, ignore_errors=True)
        simulation.make_course(template.root(), scratch, names)
        course = load_course(scratch)
        print("Grading a simulated class.\n")
        _row("", list(simulation.STUDENTS))
        _row("", list(simulation.STUDENTS.values()))
        for name in names:
            run.grade(course, name, launcher, jobs=min(4, os.cpu_count() or 1))
            results = marks.read(course, name)
            plain.assignment(marks.by_student(course, name, results), scratch / f"{name}.csv")
            page = report.write(course, name, results)
            _row(
                name,
                [r.status if r.score is None else f"{r.score:g}/{r.max_score:g}" + "*" * r.manual_due for r in results],
            )
    if "interpretation" in names:
        print(
            "* A memo has still to be marked by hand. To try that, run `oobtools mark interpretation` in _build/demo."
        )
    print(f"\nThe gradebook, marks, feedback pages and class reports are in {scratch}. For example:")
    print(f"  {page.as_uri()}\n  {next(course.feedback('student03', name).glob('*.html')).as_uri()}")


def _row(name: str, cells: list[str]) -> None:
    print(f"{name:15}" + "".join(f"{cell:>13}" for cell in cells), flush=True)
