"""The commands of a term, in the order in which an instructor meets them."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from oobgrader.errors import UsageError
from oobgrader.handout import check
from oobgrader.text import for_terminal
from oobtools.cli.course import load_course

if TYPE_CHECKING:
    from oobgrader.course import Course
    from oobgrader.gradebook.totals import StudentResult

OUT_OF_DATE = "Not up to date, so run `oobtools grade {}` and repeat this"


def register(commands: argparse._SubParsersAction) -> None:
    def command(name: str, run: Callable[[argparse.Namespace], int | None], purpose: str) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        parser.set_defaults(run=run)
        return parser

    parser = command("init", _init, "start a course: the book, the assignments and their configuration")
    parser.add_argument("folder", type=Path, metavar="DIR")

    parser = command("release", _release, "prove the masters, then make the student versions and their zips")
    parser.add_argument("names", nargs="*", metavar="NAME", help="assignments (default: all)")

    check.register(commands)

    parser = command("roster", _roster, "enrol the class, so that whoever hands in nothing is listed as missing")
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV file: an LMS's grade sheet, or a list of ids")
    parser.add_argument("--column", metavar="HEADING", help="the column of ids")
    parser.add_argument("--groups", metavar="HEADING", help="the column of groups, whose members share one mark")
    parser.add_argument("--assignment", metavar="NAME", help="the one assignment that these ids or groups are for")
    parser.add_argument(
        "--replace", action="store_true", help="take off whoever is not in this file and has handed in nothing"
    )

    parser = command("collect", _collect, "unpack a Canvas, Moodle, Blackboard or Brightspace download")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("download", type=Path, metavar="ZIP", help="the download, or the folder it unpacks to")
    parser.add_argument(
        "--sheet", type=Path, metavar="WORKSHEET", help="Moodle's grading worksheet, for the times, groups and roster"
    )
    parser.add_argument(
        "--timezone", metavar="ZONE", help="of the download's times, such as America/Chicago (default: this computer's)"
    )
    parser.add_argument("--title", help="the assignment's title in Blackboard's file names, if collect asks for it")
    parser.add_argument(
        "--replace", action="store_true", help="let this download count in place of one collected by mistake"
    )

    parser = command("export", _export, "write the marks as CSV, or fill them into an LMS's own sheet")
    parser.add_argument("name", nargs="?", metavar="NAME", help="the assignment (default: the whole term)")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE")
    parser.add_argument("--into", type=Path, metavar="SHEET", help="the grade sheet that the LMS exported")
    parser.add_argument("--column", metavar="HEADING", help="the sheet's column to fill in")
    parser.add_argument(
        "--include-review", action="store_true", help="with --into, also fill in marks whose review is not settled"
    )

    parser = command("feedback", _feedback, "pack the feedback pages, with marks and comments given by hand")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: reports/NAME-feedback.zip")


def _init(arguments: argparse.Namespace) -> None:
    from oobtools.template import init

    init(arguments.folder)
    print(
        f"Made a course in {arguments.folder}. In that folder:\n"
        "  _config.yml         set your title and name\n"
        "  _toc.yml            choose the chapters and assignments\n"
        "  oobtools build      make the website\n"
        "  oobtools release    make the students' zips\n"
        "  oobtools demo       see a simulated class graded\n"
        "solutions/ holds the answers: keep the course's repository private."
    )


def _release(arguments: argparse.Namespace) -> None:
    course = _course(*arguments.names)
    from oobgrader.handout.release import release

    if not (names := arguments.names or course.assignments()):
        raise UsageError(f"There is no assignment in {_shown(course.source('NAME').parent)}.")
    for name in names:
        done = release(course, name)
        proved = "the model answers pass every test, and " * done.is_proved
        print(f"{name} ({_count(done.marks, 'mark')}): {proved}a blank copy earns nothing.")
        print(f"  {_shown(done.folder)} {'written' if done.changed else 'unchanged'}; hand out {_shown(done.handout)}")
        _list("Kept back from students", done.kept_back)
        _list("Worth knowing", [line for notice in done.notices for line in notice.splitlines()])


def _roster(arguments: argparse.Namespace) -> None:
    course = _course(*filter(None, [arguments.assignment]))
    from oobgrader.lms import class_list, roster

    only_for = arguments.assignment
    names = [only_for] if only_for else course.assignments()
    works = [work for name in names for work in roster.works(course, name, course.students(name))]
    people = class_list.read(arguments.file, arguments.column, arguments.groups, works if only_for else [])
    if people[0].one_off and not only_for:
        raise UsageError("Moodle numbers the class afresh for each assignment. Say which with --assignment NAME.")
    with course.lock():
        new = roster.load(course, people, only_for)
        dropped = roster.keep_only(course, people, only_for) if arguments.replace else []
    print(f"{_count(len(people), 'student')} in {arguments.file}, {new} of them new to the gradebook.")
    if groups := {person.group for person in people if person.group}:
        print(f"{_count(len(groups), 'group')}, whose members share one mark in {only_for or 'every assignment'}.")
    _list("Taken off the roster", dropped)
    if works and not roster.has_any_of(people, works):
        _unmatched(min(work.id for work in works), min(person.id for person in people), only_for)


def _unmatched(collected: str, enrolled: str, only_for: str | None) -> None:
    option = f" --assignment {only_for}" if only_for else ""
    print(
        f"The work collected (such as {collected}'s) and the roster (such as {enrolled}) have no id in common.\n"
        f"Is one of them another class's? To put the roster right, run `oobtools roster FILE{option} --replace`."
    )


def _collect(arguments: argparse.Namespace) -> int:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    course = _course(arguments.name)
    from oobgrader.lms.collect import collect

    try:
        zone = ZoneInfo(arguments.timezone) if arguments.timezone else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UsageError(f"There is no time zone {arguments.timezone}. Give one like America/Chicago.") from error
    done = collect(
        course, arguments.name, arguments.download, zone, arguments.title, arguments.replace, arguments.sheet
    )
    collected = _count(len(done.students), "submission" if done.system == "Moodle" else "student")
    print(f"{done.system} download: {collected}, {len(done.changed)} new or changed.")
    if done.system == "Moodle" and not arguments.sheet:
        print("It has no times and doesn't say who is in a group. For those, repeat this with --sheet WORKSHEET.")
    if done.timed and not zone:
        print("Its times were read in this computer's time zone. If the LMS is in another, repeat with --timezone.")
    _list("Marked late", done.late)
    _list("Worth a look", done.notes)
    if done.outranked and not arguments.replace:
        print("If the other download was collected by mistake, repeat this with --replace.")
    if done.unmatched:
        _unmatched(min(done.students), done.unmatched, arguments.name if done.system == "Moodle" else None)
    _list("Not placed, because the name shows no student", done.unplaced)
    _list("Refused", [f"{file}: {why}" for file, why in done.refused.items()])
    return 1 if done.refused else 0


def _export(arguments: argparse.Namespace) -> None:
    course = _course(*filter(None, [arguments.name]))
    from oobgrader.feedback import report
    from oobgrader.lms import marks

    if not arguments.into and (arguments.column or arguments.include_review):
        raise UsageError("--column and --include-review are for the sheet given with --into.")
    if arguments.into and not arguments.name:
        raise UsageError("Say whose marks go into the sheet: `oobtools export NAME --into SHEET --output FILE`.")
    is_blackboards = arguments.into and arguments.into.suffix.lower() == ".xls"  # which is text, despite its name
    _require_ending(arguments.output, ".csv", ".tsv", ".txt", *([".xls"] if is_blackboards else []))
    if arguments.name:
        graded = {arguments.name: marks.to_return(course, arguments.name)}
        (_fill if arguments.into else _export_one)(course, arguments, graded[arguments.name])
    else:
        graded = {name: results for name in course.assignments() if (results := marks.if_graded(course, name))}
        _export_term(course, arguments.output, graded)
    for name, results in graded.items():
        report.write(course, name, results)
        _list(OUT_OF_DATE.format(name), [result.student_id for result in results if result.needs_grading])


def _fill(course: "Course", arguments: argparse.Namespace, results: list["StudentResult"]) -> None:
    from oobgrader.files import save
    from oobgrader.lms import roster
    from oobgrader.lms.fill import fill

    name = arguments.name
    works = roster.works(course, name, [result.student_id for result in results if result.status != "missing"])
    groups = {student: person.group for student, person in roster.remembered(course, name).items()}
    done = fill(results, works, name, arguments.into, arguments.column, groups, arguments.include_review)
    sheet = done.sheet
    if (
        sheet.system == "Moodle" and done.is_this_class
    ):  # feedback needs its groups, and the term's export its addresses
        roster.remember(course, [line.person for line in sheet.lines], name)
    save(arguments.output, sheet.table.bytes())
    column = f"{sheet.system}'s column '{sheet.heading(done.column)}'"
    print(f"Wrote {arguments.output}: {_count(done.count, 'mark')} in {column}.")
    if done.unscaled:
        print("The sheet doesn't say what the assignment is out of, so the marks are not scaled.")
    for heading, students in done.remarks.items():
        _list(heading, students)


def _export_one(course: "Course", arguments: argparse.Namespace, results: list["StudentResult"]) -> None:
    from oobgrader.lms import exports, marks

    rows = marks.by_student(course, arguments.name, results)
    exports.assignment(rows, arguments.output)
    counts = Counter(row.result.status for row in rows)
    tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    print(f"Wrote {arguments.output}: {tally}.")
    _list("Marks by hand are still due, so the score is not final", [row.id for row in rows if row.result.manual_due])
    _list("Above the maximum", [row.id for row in rows if (row.result.score or 0) > row.result.max_score])


def _export_term(course: "Course", target: Path, graded: dict[str, list["StudentResult"]]) -> None:
    from oobgrader.lms import exports, marks, whole_term

    if not graded:
        raise UsageError("No assignment has been graded yet. Run `oobtools grade NAME`.")
    students = whole_term.students({name: marks.by_student(course, name, graded[name]) for name in graded})
    exports.term(students, {name: results[0].max_score for name, results in graded.items()}, target)
    print(f"Wrote {target}: {_count(len(students), 'row')}, with {', '.join(graded)}.")
    ungraded = [name for name in course.assignments() if name not in graded and course.students(name)]
    _list("Left out, because it is collected but not graded", ungraded)
    _list("The total is not final", [f"{one.id}: {', '.join(one.unfinished)}" for one in students if one.unfinished])
    _list("Join these rows yourself if need be", [f"{one.id} {one.name}: {one.doubt}" for one in students if one.doubt])


def _feedback(arguments: argparse.Namespace) -> None:
    course, name = _course(arguments.name), arguments.name
    from oobgrader.feedback import feedback_zip, report
    from oobgrader.lms import marks

    target = arguments.output or course.root / "reports" / f"{name}-feedback.zip"
    _require_ending(target, ".zip")
    with course.lock():  # so that the pages and the results are of the same marks
        results = marks.to_return(course, name)
        rows = marks.by_student(course, name, results)
        packed = feedback_zip.pack(course, name, rows, target)
    print(f"Wrote {_shown(target)}: {_count(packed.count, 'page')}.")
    if any(row.work and row.work.system == "Moodle" for row in rows):
        print("Upload the marks to Moodle before this zip, or Moodle will skip them as out of date.")
    print(f"Class report, with the marks given by hand: {_shown(report.write(course, name, results))}")
    _list("Marks by hand are still due on the pages of", [r.student_id for r in results if r.manual_due])
    _list(
        "A review is not settled, so the mark may change for", [r.student_id for r in results if r.status == "review"]
    )
    _list("Send these yourself, from the zip's folder for each", packed.by_hand)
    _list(OUT_OF_DATE.format(name), [r.student_id for r in results if r.needs_grading])


def _require_ending(output: Path, usual: str, *others: str) -> None:
    """The name must suit what is written, which also keeps a slip from overwriting a file of another kind."""
    if output.suffix.lower() not in ("", usual, *others):
        raise UsageError(f"This writes a {usual} file, so --output can't be {output}. End its name in {usual}.")


def _course(*names: str) -> "Course":
    course = load_course()
    for name in names:
        course.require_assignment(name)
    return course


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def _list(heading: str, items: Iterable[str]) -> None:
    lines = [for_terminal(item) for item in items]
    if lines:
        print(f"{heading}:", *lines, sep="\n  ")
