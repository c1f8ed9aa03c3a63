"""The commands of a term that come before grading, in the order in which an instructor meets them."""

import argparse
from pathlib import Path

from oobgrader.errors import UsageError
from oobgrader.handout import check
from oobtools.cli.printing import command, count, course_with, list_under, shown, telling_moves


def register(commands: argparse._SubParsersAction) -> None:
    parser = command(commands, "init", _init, "start a course: the book, the assignments and their configuration")
    parser.add_argument("folder", type=Path, metavar="DIR")

    parser = command(commands, "release", _release, "prove the masters, then make the student versions and their zips")
    parser.add_argument("names", nargs="*", metavar="NAME", help="assignments (default: all)")

    check.register(commands)

    parser = command(
        commands, "roster", _roster, "enrol the class, so that whoever hands in nothing is listed as missing"
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV file: an LMS's grade sheet, or a list of ids")
    parser.add_argument("--column", metavar="HEADING", help="the column of ids")
    parser.add_argument("--groups", metavar="HEADING", help="the column of groups, whose members share one mark")
    parser.add_argument("--assignment", metavar="NAME", help="the one assignment that these ids or groups are for")
    parser.add_argument(
        "--replace", action="store_true", help="take off whoever is not in this file and has handed in nothing"
    )

    parser = command(commands, "collect", _collect, "unpack a Canvas, Moodle, Blackboard or Brightspace download")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("download", type=Path, metavar="ZIP", help="the download, or the folder it unpacks to")
    parser.add_argument(
        "--sheet", type=Path, metavar="WORKSHEET", help="Moodle's grading worksheet, for the times, groups and roster"
    )
    parser.add_argument(
        "--timezone",
        metavar="ZONE",
        help="of the LMS's times, such as America/Chicago (default: the assignment's last, or this computer's)",
    )
    parser.add_argument("--title", help="the assignment's title in Blackboard's file names, if collect asks for it")
    parser.add_argument(
        "--replace", action="store_true", help="let this download count in place of one collected by mistake"
    )

    parser = command(commands, "extend", _extend, "give students more time, before or after grading")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("students", nargs="+", metavar="ID")
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument("--days", type=float, metavar="N", help="after the class's due date")
    how.add_argument("--until", metavar="TIME", help="such as '2027-02-05 23:59'")
    how.add_argument("--remove", action="store_true", help="take the extension back")
    parser.add_argument("--timezone", metavar="ZONE", help="of --until (default: as for collect)")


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
    course = course_with(*arguments.names)
    from oobgrader.handout.release import release

    if not (names := arguments.names or course.assignments()):
        raise UsageError(f"There is no assignment in {shown(course.source('NAME').parent)}.")
    for name in names:
        done = release(course, name)
        proved = "the model answers pass every test, and " * done.is_proved
        print(f"{name} ({count(done.marks, 'mark')}): {proved}a blank copy earns nothing.")
        print(f"  {shown(done.folder)} {'written' if done.changed else 'unchanged'}; hand out {shown(done.handout)}")
        list_under("Handed out with the notebook", done.handed_out)
        list_under("Kept back from students", done.kept_back)
        list_under("Worth knowing", [line for notice in done.notices for line in notice.splitlines()])


def _roster(arguments: argparse.Namespace) -> None:
    course, only_for = course_with(arguments.assignment), arguments.assignment
    from oobgrader.lms import class_list, roster

    names = [only_for] if only_for else course.assignments()
    works = [work for name in names for work in roster.works(course, name, course.students(name))]
    people = class_list.read(arguments.file, arguments.column, arguments.groups, works if only_for else [])
    if people[0].one_off and not only_for:
        raise UsageError("Moodle numbers the class afresh for each assignment. Say which with --assignment NAME.")
    with telling_moves(course, only_for):
        loaded = roster.load(course, people, only_for, arguments.replace, has_groups=bool(arguments.groups))
        print(f"{count(len(people), 'student')} in {arguments.file}, {loaded.new} of them new to the gradebook.")
        if groups := {person.group for person in people if person.group}:
            where = only_for or ("each later assignment" if loaded.begun else "every assignment")
            print(f"{count(len(groups), 'group')}, whose members share one mark in {where}.")
        if loaded.begun and (groups or arguments.replace):
            print(
                f"These have work already, so their groups stay as they were: {', '.join(loaded.begun)}. "
                "To change one's, repeat this with --assignment NAME."
            )
        list_under("Taken off the roster", loaded.dropped)
    if works and not roster.has_any_of(people, works):
        _unmatched(min(work.id for work in works), min(person.id for person in people), only_for)


def _unmatched(collected: str, enrolled: str, only_for: str | None) -> None:
    option = f" --assignment {only_for}" if only_for else ""
    print(
        f"The work collected (such as {collected}'s) and the roster (such as {enrolled}) have no id in common.\n"
        f"Is one of them another class's? To put the roster right, run `oobtools roster FILE{option} --replace`."
    )


def _collect(arguments: argparse.Namespace) -> int:
    course, name = course_with(arguments.name), arguments.name
    from oobgrader.lms import roster
    from oobgrader.lms.collect import collect

    with telling_moves(course, name):
        done = collect(
            course, name, arguments.download, arguments.timezone, arguments.title, arguments.replace, arguments.sheet
        )
        system = done.system
        collected = count(len(done.students), "submission" if system.names_groups else "student")
        print(f"{system.name} download: {collected}, {len(done.changed)} new or changed.")
        if system.advice_without_a_sheet and not arguments.sheet:
            print(system.advice_without_a_sheet)
        if done.timed and not arguments.timezone:
            zone = f"the time zone {done.zone}" if done.zone else "this computer's time zone"
            print(f"Its times were read in {zone}. If the LMS is in another, repeat this with --timezone.")
        groups = {person.group for person in roster.remembered(course, name).values() if person.group}
        if groups and not system.names_groups:
            print(
                f"{name} has {count(len(groups), 'group')}, whose members share one mark. If it has others, or none, "
                f"give its own roster to `oobtools roster FILE --assignment {name} --replace`."
            )
        list_under("Marked late", done.late)
        list_under("Worth a look", done.notes)
        if done.outranked and not arguments.replace:
            print("If the other download was collected by mistake, repeat this with --replace.")
        if done.unmatched:
            _unmatched(min(done.students), done.unmatched, name if system.names_groups else None)
        list_under("Not placed, because the name shows no student", done.unplaced)
        list_under("Refused", [f"{file}: {why}" for file, why in done.refused.items()])
    return 1 if done.refused else 0


def _extend(arguments: argparse.Namespace) -> None:
    course, name = course_with(arguments.name), arguments.name
    from oobgrader.lms import extensions
    from oobgrader.lms.facts import in_words

    until = None
    if arguments.until:
        until = extensions.at(course, name, arguments.until, arguments.timezone)
    elif not arguments.remove:
        until = extensions.after_days(course, name, arguments.days)
    with telling_moves(course, name):
        unchecked = extensions.give(course, name, arguments.students, until)
        who = ", ".join(arguments.students)
        print(
            f"{name} is extended to {in_words(until)} for {who}."
            if until
            else f"The extension is taken back for {who}."
        )
        if course.due(name) is None:
            print(f"{name} has no due date yet, so nobody has a late penalty.")
        list_under("With no roster and no work yet, nothing shows that these are the ids in the download", unchecked)
