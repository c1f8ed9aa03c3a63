"""`oobtools export` and `feedback`: marks and pages on their way back to students."""

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from oobgrader.errors import UsageError
from oobtools.cli.printing import command, count, course_with, list_under, require_ending, shown, telling_moves

if TYPE_CHECKING:
    from oobgrader.course import Course
    from oobgrader.export.marks import Mark
    from oobgrader.gradebook.totals import StudentResult

OUT_OF_DATE = "Not up to date, so run `oobtools grade {}` and repeat this"


def register(commands: argparse._SubParsersAction) -> None:
    parser = command(commands, "export", _export, "write the marks as CSV, or fill them into an LMS's own sheet")
    parser.add_argument("name", nargs="?", metavar="NAME", help="the assignment (default: the whole term)")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE")
    parser.add_argument("--into", type=Path, metavar="SHEET", help="the grade sheet that the LMS exported")
    parser.add_argument("--column", metavar="HEADING", help="the sheet's column to fill in")
    parser.add_argument(
        "--include-review", action="store_true", help="with --into, also fill in marks whose review is not settled"
    )

    parser = command(commands, "feedback", _feedback, "pack the feedback pages, with marks and comments given by hand")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: reports/NAME-feedback.zip")


def _export(arguments: argparse.Namespace) -> None:
    course = course_with(arguments.name)
    from oobgrader.export import marks
    from oobgrader.feedback import report

    if not arguments.into and (arguments.column or arguments.include_review):
        raise UsageError("--column and --include-review are for the sheet given with --into.")
    if arguments.into and not arguments.name:
        raise UsageError("Say whose marks go into the sheet: `oobtools export NAME --into SHEET --output FILE`.")
    is_blackboards = arguments.into and arguments.into.suffix.lower() == ".xls"  # which is text, despite its name
    require_ending(arguments.output, ".csv", ".tsv", ".txt", *([".xls"] if is_blackboards else []))
    if arguments.name:
        results = marks.to_return(course, arguments.name)
        if arguments.into:
            results = _fill(course, arguments, results)
        else:
            _export_one(course, arguments, results)
        graded = {arguments.name: results}
    else:
        graded = {name: results for name in course.assignments() if (results := marks.if_graded(course, name))}
        _export_term(course, arguments.output, graded)
    for name, results in graded.items():
        report.write(course, name, results)
        list_under(OUT_OF_DATE.format(name), [result.student_id for result in results if result.needs_grading])


def _fill(course: "Course", arguments: argparse.Namespace, results: list["StudentResult"]) -> list["StudentResult"]:
    """Returns the results as they stand in the light of the sheet."""
    from oobgrader.export import fill, marks
    from oobgrader.files import save
    from oobgrader.lms import roster
    from oobgrader.lms.facts import Facts
    from oobgrader.lms.timetable import Timetable

    name = arguments.name
    if arguments.output.resolve() == arguments.into.resolve():
        raise UsageError("The sheet that goes back may hold only part of the LMS's, so give --output another name.")
    works = roster.works(course, name, [result.student_id for result in results if result.status != "missing"])
    sheet = fill.read_sheet(arguments.into, works, roster.remembered(course, name))
    with course.lock():
        facts = Facts.load(course, name)
        if sheet.is_for_one_assignment and (timetable := Timetable(course, name, sheet, works)).works:
            with telling_moves(course, name):
                list_under("Worth a look", timetable.take_in(facts))
                facts.save(course, name)
            results = marks.read(course, name)
        groups = {student: person.group for student, person in roster.remembered(course, name).items()}
        done = fill.fill(
            results, works, name, sheet, arguments.column, groups, arguments.include_review, facts.comments_sent
        )
        upload = done.to_upload()
        if done.comments_sent != facts.comments_sent:
            facts.comments_sent = done.comments_sent
            facts.save(course, name)
        save(arguments.output, upload.bytes())
    column = f"{sheet.system}'s column '{sheet.heading(done.column)}'"
    print(f"Wrote {arguments.output}: {count(done.count, 'mark')} in {column}.")
    if unchanged := done.count - len(done.changed_rows):
        comments = " That count leaves out changed comments." if sheet.takes_comments else ""
        print(f"The sheet already had {unchanged} of them, so the upload changes {len(done.changed_rows)}.{comments}")
    if done.unscaled:
        print("The sheet doesn't say what the assignment is out of, so the marks are not scaled.")
    for heading, students in done.remarks.items():
        list_under(heading, students)
    return results


def _not_final(rows: list["Mark"]) -> list[str]:
    return [f"{row.id}: {row.result.hold.value}" for row in rows if row.result.hold]


def _export_one(course: "Course", arguments: argparse.Namespace, results: list["StudentResult"]) -> None:
    from oobgrader.export import fill, marks, plain

    rows = marks.by_student(course, arguments.name, results)
    plain.assignment(rows, arguments.output)
    counts = Counter(row.result.status for row in rows)
    tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    print(f"Wrote {arguments.output}: {tally}.")
    list_under("Not final", _not_final(rows))
    list_under(fill.SPLIT, [f"{row.id}: {row.owner.rival}" for row in rows if row.owner.rival])
    list_under("Above the maximum", [row.id for row in rows if (row.result.score or 0) > row.result.max_score])


def _export_term(course: "Course", target: Path, graded: dict[str, list["StudentResult"]]) -> None:
    from oobgrader.export import marks, plain, whole_term

    if not graded:
        raise UsageError("No assignment has been graded yet. Run `oobtools grade NAME`.")
    ungraded = [name for name in course.assignments() if name not in graded and course.students(name)]
    waiting = {name: marks.awaiting(course, name) for name in ungraded}
    students = whole_term.students({name: marks.by_student(course, name, graded[name]) for name in graded} | waiting)
    plain.term(students, {name: results[0].max_score for name, results in graded.items()}, target)
    print(f"Wrote {target}: {count(len(students), 'row')}, with {', '.join(graded)}.")
    list_under("Left out, because it is collected but not graded", ungraded)
    list_under(
        "The total is not final", [f"{one.id}: {', '.join(one.unfinished)}" for one in students if one.unfinished]
    )
    list_under(
        "Join these rows yourself if need be", [f"{one.id} {one.name}: {one.doubt}" for one in students if one.doubt]
    )


def _feedback(arguments: argparse.Namespace) -> None:
    course, name = course_with(arguments.name), arguments.name
    from oobgrader.export import marks
    from oobgrader.feedback import feedback_zip, report

    target = arguments.output or course.root / "reports" / f"{name}-feedback.zip"
    require_ending(target, ".zip")
    with course.lock():  # so that the pages and the results are of the same marks
        results = marks.to_return(course, name)
        rows = marks.by_student(course, name, results)
        packed = feedback_zip.pack(course, name, rows, target)
    print(f"Wrote {shown(target)}: {count(packed.count, 'page')}.")
    for advice in filter(None, {row.work.system.advice_on_feedback for row in rows if row.work}):
        print(advice)
    print(f"Class report, with the marks given by hand: {shown(report.write(course, name, results))}")
    list_under("Not final, as their pages say", _not_final([row for row in rows if row.result.score is not None]))
    list_under("No mark yet", _not_final([row for row in rows if row.result.score is None]))
    list_under("Send these yourself, from the zip's folder for each", packed.by_hand)
    list_under(OUT_OF_DATE.format(name), [r.student_id for r in results if r.needs_grading])
