"""An extension that the instructor gives. It may come before the work does."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.lms import attempts, dates, roster
from oobgrader.lms.facts import Facts, in_utc, zone_named
from oobgrader.lms.matching import group_key
from oobgrader.lms.people import as_typed


def after_days(course: Course, name: str, days: float) -> datetime:
    if (due := course.due(name)) is None:
        raise UsageError(f"{name} has no due date to count the days from. Set one, or give --until.")
    if not 0 < days <= 1000:
        raise UsageError("--days must be above 0, and at most 1,000.")
    return due + timedelta(days=days)


def at(course: Course, name: str, text: str, zone: str | None) -> datetime:
    """A time as it was typed, in UTC."""
    zone = "UTC" if text.upper().endswith("UTC") else zone or Facts.load(course, name).time_zone
    if not re.search(r"\d[:.h]\d\d ?([ap]\.?m\.?)? ?(UTC)?$", text.strip(), re.IGNORECASE) or re.search(
        r":\d\d ?[+-]", text
    ):
        raise UsageError(f"Write the time '{text}' as in '2027-02-05 23:59', and give any time zone with --timezone.")
    if (time := dates.parse(text)) is None:
        raise UsageError(f"Can't be sure what date and time '{text}' is. Write it as in '2027-02-05 23:59'.")
    return in_utc(time, zone_named(zone))


def give(course: Course, name: str, students: Sequence[str], until: datetime | None) -> list[str]:
    """None takes an extension back. Returns the ids that nothing could check, since there is no roster."""
    facts = Facts.load(course, name)
    known = set(map(as_typed, [*roster.enrolled(course, name), *course.students(name), *facts.extensions]))
    unknown = [student for student in students if as_typed(student) not in known]
    if unknown and roster.remembered(course, name):
        raise UsageError(f"{unknown[0]} is not on the roster for {name}, so nothing was changed.")
    people = roster.remembered(course, name)
    for work in attempts.works(course, name, set(students) & people.keys()) if until else ():
        if work.system.names_groups and (group := people[work.id].group) and group_key(group) != group_key(work.name):
            raise UsageError(
                f"{work.id} is the number of {work.name}, and also of a student in {group}. Give another member's."
            )
    wanted = set(map(as_typed, students))
    if until is None and (lacking := wanted - set(map(as_typed, facts.extensions))):
        raise UsageError(f"{min(lacking)} has no extension from this command, so nothing was changed.")
    facts.extensions = {one: time for one, time in facts.extensions.items() if as_typed(one) not in wanted}
    facts.extensions |= dict.fromkeys(students, until) if until else {}
    facts.save(course, name)
    return unknown
