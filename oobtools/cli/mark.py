"""`oobtools mark` and `oobtools accept`: what needs a person."""

import argparse

from oobgrader.errors import UsageError
from oobgrader.text import for_terminal
from oobtools.cli.course import load_course


def register(commands: argparse._SubParsersAction) -> None:
    summary = "mark written answers, settle reviews and change marks, in your browser"
    parser = commands.add_parser("mark", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8877")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    parser.set_defaults(run=_mark)

    summary = "settle reviews: these students' marks stand"
    parser = commands.add_parser("accept", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("students", nargs="+", metavar="ID")
    parser.set_defaults(run=_accept)


def _mark(arguments: argparse.Namespace) -> None:
    if not 0 <= (arguments.port or 0) < 2**16:
        raise UsageError("--port must be from 0 to 65535.")
    course = load_course()
    course.require_assignment(arguments.name)
    from oobgrader.marking import desk, server

    def announce(address: str) -> None:
        print(
            f"Marking {arguments.name} at\n  {address}\nEach change is saved as you make it. Ctrl-C stops.", flush=True
        )

    marking = desk.Desk(course, arguments.name)
    server.serve(marking, arguments.port, not arguments.no_browser, announce)
    if marking.upkeep_fault:
        raise UsageError(marking.upkeep_fault)


def _accept(arguments: argparse.Namespace) -> None:
    course, name = load_course(), arguments.name
    course.require_assignment(name)
    from oobgrader.feedback import report
    from oobgrader.gradebook.entries import Entries
    from oobgrader.lms import marks
    from oobgrader.marking import reviews

    marks.refuse_members(course, name, arguments.students)
    with course.gradebook() as book:
        accepted = reviews.accept(Entries(course, book, name), arguments.students)
    for result in accepted:
        mark = f"{result.score:g}/{result.max_score:g}"
        line = f"{result.student_id}: {mark} was not up for review."
        if result.reasons:
            line = f"{result.student_id}: accepted {mark} ({'; '.join(result.reasons)})."
        if result.manual_due:
            line += f" Marks by hand are still due: run `oobtools mark {name}`."
        print(for_terminal(line))
    report.write(course, name, marks.read(course, name))
