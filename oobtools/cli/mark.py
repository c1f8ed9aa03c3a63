"""`oobtools mark`, `accept` and `decide`: what needs a person."""

import argparse

from oobgrader.errors import UsageError
from oobgrader.text import for_terminal
from oobtools.cli.printing import command, course_with


def register(commands: argparse._SubParsersAction) -> None:
    summary = "mark written answers, settle reviews and change marks, in your browser"
    parser = command(commands, "mark", _mark, summary)
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8877")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")

    summary = "settle reviews: these students' marks stand"
    parser = command(commands, "accept", _accept, summary)
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("students", nargs="+", metavar="ID")

    summary = "trust a test that the model answer fails, or mark it by hand, for the whole class"
    parser = command(commands, "decide", _decide, summary)
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("test", metavar="TEST", help="its grade id, or NOTEBOOK/GRADE-ID")
    parser.add_argument("decision", choices=["trust", "by-hand"])


def _mark(arguments: argparse.Namespace) -> None:
    if not 0 <= (arguments.port or 0) < 2**16:
        raise UsageError("--port must be from 0 to 65535.")
    course = course_with(arguments.name)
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
    course, name = course_with(arguments.name), arguments.name
    from oobgrader.export import marks
    from oobgrader.feedback import pages, report
    from oobgrader.gradebook.entries import Entries
    from oobgrader.marking import reviews

    marks.refuse_members(course, name, arguments.students)
    with course.gradebook() as book:
        accepted = reviews.accept(Entries(course, book, name), arguments.students)
    for result in accepted:
        mark = f"{result.score:g}/{result.max_score:g}"
        line = f"{result.student_id}: {mark} was not up for review."
        if result.reasons:
            line = (
                f"{result.student_id}: accepted {mark} ({'; '.join(reason.in_words() for reason in result.reasons)})."
            )
        if result.manual_due:
            line += f" Marks by hand are still due: run `oobtools mark {name}`."
        print(for_terminal(line))
    results = marks.read(course, name)
    pages.rewrite(course, name, [result for result in results if result.student_id in arguments.students])
    report.write(course, name, results)


def _decide(arguments: argparse.Namespace) -> None:
    course, name = course_with(arguments.name), arguments.name
    from oobgrader.export import marks
    from oobgrader.feedback import pages, report
    from oobgrader.gradebook.doubts import Decision
    from oobgrader.gradebook.entries import Entries
    from oobgrader.marking import reviews

    marks.to_return(course, name)  # which names the step that was skipped, if there are no marks yet
    with course.lock(), course.gradebook() as book:
        entries = Entries(course, book, name)
        in_doubt = reviews.in_doubt(entries)
        named = [test for test in in_doubt if arguments.test in (str(test), test.grade_id)]
        if len(named) != 1:
            listed = ", ".join(map(str, sorted(in_doubt))) or "none"
            raise UsageError(
                f"{arguments.test} is not one of the tests that the model answer fails. They are: {listed}."
            )
        students = reviews.decide(entries, named[0], Decision(arguments.decision))
    results = marks.read(course, name)
    pages.rewrite(course, name, results)
    report.write(course, name, results)
    if arguments.decision == Decision.TRUST:
        print(f"{arguments.test} is trusted, and its own marks now count. Submissions: {len(students)}.")
    else:
        print(f"{arguments.test} is left to mark by hand: run `oobtools mark {name}`. Submissions: {len(students)}.")
