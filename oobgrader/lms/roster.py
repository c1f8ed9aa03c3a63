"""Who is in the class. The roster is the gradebook's own table of students.

Records beside the submissions add what that table can't hold: groups, and ids that hold for one assignment only.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from oobgrader.course import Course
from oobgrader.files import save
from oobgrader.lms import attempts, records
from oobgrader.lms.matching import match
from oobgrader.lms.people import Person, Work, as_typed, split_name, words

# isort: split
from nbgrader.api import Student

FORMAT = 1


def enrol(course: Course, people: Sequence[Person], only_for: str | None = None, rename: bool = False) -> int:
    """Add students to the gradebook, and return how many are new.

    Moodle numbers a class afresh for each assignment, and so does anonymous marking in Canvas. Such ids are
    enrolled `only_for` their assignment, or they would count as missing from every other.
    """
    with course.lock(), course.gradebook() as gradebook:
        one_off = one_off_ids(course)
        known = {student.id: student for student in gradebook.students}
        new = {person.id for person in people} - known.keys()
        for person in people:
            if only_for is None:
                one_off.pop(person.id, None)
            elif person.id in one_off or person.id in new:
                one_off[person.id] = sorted({*one_off.get(person.id, []), only_for})
            if person.id not in known:
                known[person.id] = Student(id=person.id)
                gradebook.db.add(known[person.id])
            student = known[person.id]
            may_rename = rename and (person.id in one_off or not person.one_off)
            named = person if person.name and (may_rename or not _person(student).name) else _person(student)
            if named.name:  # formgrader shows "None" for a first name that isn't set
                student.first_name, student.last_name = named.first, named.last
        _save_one_off(course, one_off)
        gradebook.db.commit()
    return len(new)


def load(course: Course, people: Sequence[Person], only_for: str | None = None) -> int:
    """Take in a roster, and return how many on it are new. Work keeps its name, since it may be a group's."""
    remember(course, people, only_for)
    with_work = set(course.students(only_for)) if only_for else set()
    named = [replace(one, first="", last="") if one.one_off and one.id in with_work else one for one in people]
    return enrol(course, named, only_for, rename=True)


def remember(course: Course, people: Sequence[Person], only_for: str | None = None) -> None:
    """Keep a sheet's names, addresses and groups, for one assignment or for all. What it lacks stays as it was."""
    details = _details(course, only_for)
    has_groups = any(person.group for person in people)
    for person in people:
        if (earlier := details.get(person.id)) and not person.one_off:
            named = person if person.name else earlier
            group = person.group if has_groups else earlier.group
            person = replace(named, email=person.email or earlier.email, group=group, one_off=False)
        details[person.id] = person
    _save_details(course, only_for, details)


def remembered(course: Course, name: str | None) -> dict[str, Person]:
    """By id. If the assignment has groups of its own, those of the whole term don't apply to it."""
    for_term, own = _details(course, None), _details(course, name) if name else {}
    if any(person.group for person in own.values()):
        for_term = {student: replace(person, group="") for student, person in for_term.items()}
    return for_term | own


def keep_only(course: Course, people: Sequence[Person], only_for: str | None = None) -> list[str]:
    """Take everyone else off the roster, or off that of one assignment, and return them. Nobody with work goes."""
    one_off = one_off_ids(course)
    students = {person.id: person for person in people}
    with_work = {one for name in ([only_for] if only_for else course.assignments()) for one in course.students(name)}
    dropped = []
    with course.lock(), course.gradebook() as gradebook:
        for student in gradebook.students:
            is_on_it = only_for in one_off.get(student.id, []) if only_for else student.id not in one_off
            marked = [one for one in student.submissions if only_for in (None, one.assignment.name)]
            if not is_on_it or student.id in students or student.id in with_work or marked:
                continue
            dropped.append(student.id)
            if others := [name for name in one_off.pop(student.id, []) if name != only_for]:
                one_off[student.id] = others
            elif student.submissions:  # for another assignment, so the id must stay but count for none
                one_off[student.id] = []
            else:
                gradebook.db.delete(student)
        gradebook.db.commit()
        _save_one_off(course, one_off)
        _save_details(course, only_for, students)
    return sorted(dropped)


def enrolled(course: Course, name: str) -> dict[str, Person]:
    """The students whose ids hold for an assignment, by id."""
    one_off, details = one_off_ids(course), remembered(course, name)
    found = {student: person for student, person in details.items() if person.group}
    for student, person in _everyone(course).items():
        if name not in one_off.get(student, [name]):
            continue
        detailed = details.get(student, replace(person, one_off=student in one_off))
        # The gradebook has one name for an id, but a Moodle number may be another student's in another assignment.
        found[student] = detailed if detailed.one_off else replace(detailed, first=person.first, last=person.last)
    return {student: found[student] for student in sorted(found) if not course.excludes(student)}


def names(course: Course, name: str | None = None) -> dict[str, str]:
    """By id. Give the assignment, since a number from Moodle may be another student's, or a group's, in each."""
    found = {student: person.name for student, person in _everyone(course).items()}
    if name:
        found |= {student: person.name for student, person in enrolled(course, name).items()}
        collected = attempts.works(course, name, course.students(name))
        found |= {work.id: work.name for work in collected if work.system == "Moodle"}
    return found


def works(course: Course, name: str, students: Iterable[str]) -> list[Work]:
    """Brightspace's work is matched by name alone, and records of format 1 left that name to the gradebook."""
    found = attempts.works(course, name, students)
    if nameless := {work.id for work in found if work.system == "Brightspace" and not work.name}:
        known = names(course)
        return [replace(work, name=known.get(work.id, "")) if work.id in nameless else work for work in found]
    return found


def is_test_student(person: Person) -> bool:
    """Canvas lists the account behind its Student View with the class."""
    return words(person.name) == ("test", "student")


def has_any_of(people: Sequence[Person], collected: Sequence[Work]) -> bool:
    """False suggests that the roster and the work are of different classes."""
    ids = {as_typed(person.id) for person in people}
    return any(as_typed(work.id) in ids for work in collected) or bool(match(people, collected).works)


def one_off_ids(course: Course) -> dict[str, list[str]]:
    """The ids that hold only for some assignments, each with those assignments."""

    def read(record: dict[str, Any]) -> dict[str, list[str]]:
        return {student: list(assignments) for student, assignments in record["ids"].items()}

    remedy = "expect Moodle's students to be listed as missing under their numbers for other assignments"
    return records.load(_one_off_file(course), FORMAT, read, remedy) or {}


def _everyone(course: Course) -> dict[str, Person]:
    with course.gradebook() as gradebook:
        return {student.id: _person(student) for student in gradebook.students}


def _person(student: Student) -> Person:
    """Without a first name, the last holds the whole name."""
    first, last = student.first_name, student.last_name or ""
    first, last = split_name(last) if first is None else (first, last)
    return Person(student.id, first, last, student.email or "")


def _save_one_off(course: Course, ids: dict[str, list[str]]) -> None:
    if ids != one_off_ids(course):
        save(_one_off_file(course), records.encode(FORMAT, {"ids": ids}))


def _one_off_file(course: Course) -> Path:
    return records.folder(course) / "one-off-ids.json"


def _details(course: Course, only_for: str | None) -> dict[str, Person]:
    def read(record: dict[str, Any]) -> dict[str, Person]:
        return {fields["id"]: Person(**fields) for fields in record["students"]}

    remedy = "run `oobtools roster` again. No work or mark is lost"
    return records.load(_details_file(course, only_for), FORMAT, read, remedy) or {}


def _save_details(course: Course, only_for: str | None, people: dict[str, Person]) -> None:
    save(_details_file(course, only_for), records.encode(FORMAT, {"students": list(map(asdict, people.values()))}))


def _details_file(course: Course, only_for: str | None) -> Path:
    return records.folder(course) / (only_for or "") / ".roster.json"  # no student's id opens with a dot
