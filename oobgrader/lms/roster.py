"""Who is in the class. The roster is the gradebook's own table of students.

Records beside the submissions add what that table can't hold: groups, and ids that hold for one assignment only.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.files import save
from oobgrader.lms import attempts, records
from oobgrader.lms.facts import Facts
from oobgrader.lms.matching import group_key, match
from oobgrader.lms.people import Person, as_typed, grouped, split_name, squashed, words
from oobgrader.lms.system import Work

# isort: split
from nbgrader.api import Student

IDS_FORMAT = 1
FORMAT = 2  # In format 1 an assignment had groups of its own only if somebody was in one.


@dataclass
class _Details:
    """Of the whole term's students, or of one assignment's."""

    people: dict[str, Person] = field(default_factory=dict)
    has_own_groups: bool = False  # even if there are none, the term's don't apply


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


@dataclass(frozen=True)
class Loaded:
    new: int  # to the gradebook
    dropped: list[str]
    begun: list[str]  # the assignments that have work, and so keep their groups


def load(
    course: Course,
    people: Sequence[Person],
    only_for: str | None = None,
    replaces: bool = False,
    has_groups: bool = False,
) -> Loaded:
    """Take in a roster, for one assignment or for those to come. Work keeps its name, since it may be a group's."""
    with course.lock():
        if not replaces:
            _refuse_half_a_regrouping(course, people, only_for)
        begun = [] if only_for else _settle_groups(course)
        remember(course, people, only_for, has_groups)
        with_work = set(course.students(only_for)) if only_for else set()
        named = [replace(one, first="", last="") if one.one_off and one.id in with_work else one for one in people]
        new = enrol(course, named, only_for, rename=True)
        if only_for and people[0].one_off:
            facts = Facts.load(course, only_for)
            facts.is_regrouped, facts.is_roster_newer = False, True
            facts.save(course, only_for)
        return Loaded(new, _keep_only(course, people, only_for) if replaces else [], begun)


def remember(course: Course, people: Sequence[Person], only_for: str | None = None, has_groups: bool = False) -> None:
    """Keep a sheet's names, addresses and groups, for one assignment or for all. What it lacks stays as it was.

    It `has_groups` if it has a column of them, even an empty one.
    """
    details = _details(course, only_for)
    has_groups |= any(person.group for person in people)
    for person in people:
        if (earlier := details.people.get(person.id)) and not person.one_off:
            named = person if person.name else earlier
            group = person.group if has_groups else earlier.group
            person = replace(_with_ids_of(person, earlier), first=named.first, last=named.last, group=group)
        details.people[person.id] = person
    details.has_own_groups |= has_groups
    _save_details(course, only_for, details)


def remembered(course: Course, name: str | None) -> dict[str, Person]:
    """By id. If the assignment has groups of its own, those of the whole term don't apply to it."""
    for_term, own = _details(course, None).people, _details(course, name) if name else _Details()
    groups = (
        own.people if own.has_own_groups else for_term | {one.id: one for one in own.people.values() if one.one_off}
    )
    everyone = for_term | own.people
    for person in (it for it in own.people.values() if it.id in for_term and not it.one_off):
        everyone[person.id] = _with_ids_of(person, for_term[person.id])
    return {one.id: replace(one, group=groups.get(one.id, Person("")).group) for one in everyone.values()}


def _with_ids_of(person: Person, earlier: Person) -> Person:
    """A list of groups seldom repeats the addresses and logins that the roster gave."""
    other_ids = tuple(dict.fromkeys([*person.other_ids, *earlier.other_ids]))
    return replace(person, email=person.email or earlier.email, other_ids=other_ids)


def members(course: Course, name: str | None) -> dict[str, list[str]]:
    """The ids in each group, by its `squashed` name."""
    people = [person for person in remembered(course, name).values() if person.group]
    groups = grouped(people, lambda person: squashed(person.group))
    return {group: sorted(person.id for person in its) for group, its in groups.items()}


def with_groups_renamed(course: Course, name: str, works: Sequence[Work]) -> dict[str, Person]:
    """The assignment's own people, by id. A group that has the number of an earlier one is that group."""
    numbered = {work.id: work.name for work in works if work.system.names_groups and work.name}
    earlier = attempts.works(course, name, numbered)
    renamed = {
        group_key(it.name): numbered[it.id]
        for it in earlier
        if it.name and group_key(it.name) != group_key(numbered[it.id])
    }
    own = [person for person in remembered(course, name).values() if person.one_off]
    groups = {group_key(person.group) for person in own}
    has_new_names = groups if Facts.load(course, name).is_roster_newer else set()
    renamed = {old: new for old, new in renamed.items() if old in groups and group_key(new) not in has_new_names}
    # Any other group that had one of these names has it no more.
    renamed = dict.fromkeys(map(group_key, renamed.values()), "") | renamed
    return {it.id: replace(it, group=it.group and renamed.get(group_key(it.group), it.group)) for it in own}


def _settle_groups(course: Course) -> list[str]:
    """Before the term's roster changes, let each assignment that has work keep its groups. Returns those."""
    with course.gradebook() as gradebook:
        marked = {one.name for one in gradebook.assignments if one.num_submissions}
    begun = [name for name in course.assignments() if name in marked or course.students(name)]
    for name in begun:
        if not (own := _details(course, name)).has_own_groups:
            kept = {it.id: it for it in remembered(course, name).values() if it.group or it.id in own.people}
            _save_details(course, name, _Details(kept, has_own_groups=True))
    return begun


def _refuse_half_a_regrouping(course: Course, people: Sequence[Person], only_for: str | None) -> None:
    """Somebody left out of the new groups would stay in an old one's name, and get other students' marks."""
    earlier = remembered(course, only_for)
    groups = {person.group.casefold() for person in people if person.group}
    is_moved = any(earlier.get(person.id, person).group not in ("", person.group) for person in people)
    absent = earlier.keys() - {person.id for person in people}
    if is_moved and (left := sorted(one for one in absent if earlier[one].group.casefold() in groups)):
        raise UsageError(
            f"The file changes the groups, but leaves out {', '.join(left[:20])}, who were in groups of the same "
            "names. Add a row for each, with a group or a blank, or give --replace. Nothing was changed."
        )


def _keep_only(course: Course, people: Sequence[Person], only_for: str | None = None) -> list[str]:
    """Take everyone else off the roster, or off that of one assignment, and return them. Nobody with work goes."""
    one_off = one_off_ids(course)
    students = {person.id: person for person in people}
    with_work = set[str]()
    for name in [only_for] if only_for else course.assignments():
        matching = match(list(enrolled(course, name).values()), works(course, name, course.students(name)))
        with_work |= {*course.students(name), *(matching.works.keys() - matching.through_group)}
    details = _details(course, only_for)
    # Brightspace's work is found by these names.
    kept = {
        one.id: replace(one, group="") for one in details.people.values() if one.id in with_work and not one.one_off
    }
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
        _save_details(course, only_for, _Details(kept | students, has_own_groups=bool(only_for)))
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
        found |= {work.id: work.name for work in collected if work.system.names_groups}
    return found


def works(course: Course, name: str, students: Iterable[str]) -> list[Work]:
    """Brightspace's work is matched by name alone, and records of format 1 left that name to the gradebook."""
    found = attempts.works(course, name, students)
    if nameless := {work.id for work in found if work.system.matches_by_name and not work.name}:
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
    return records.load(_one_off_file(course), IDS_FORMAT, read, remedy) or {}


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
        save(_one_off_file(course), records.encode(IDS_FORMAT, {"ids": ids}))


def _one_off_file(course: Course) -> Path:
    return records.folder(course) / "one-off-ids.json"


def _details(course: Course, only_for: str | None) -> _Details:
    def read(record: dict[str, Any]) -> _Details:
        people = {person.id: person for person in msgspec.convert(record["students"], list[Person])}
        return _Details(people, record.get("has_own_groups", any(person.group for person in people.values())))

    remedy = "run `oobtools roster` again. No work or mark is lost"
    return records.load(_details_file(course, only_for), FORMAT, read, remedy) or _Details()


def _save_details(course: Course, only_for: str | None, details: _Details) -> None:
    fields = {"students": list(map(asdict, details.people.values())), "has_own_groups": details.has_own_groups}
    save(_details_file(course, only_for), records.encode(FORMAT, fields))


def _details_file(course: Course, only_for: str | None) -> Path:
    return records.folder(course) / (only_for or "") / ".roster.json"  # no student's id opens with a dot
