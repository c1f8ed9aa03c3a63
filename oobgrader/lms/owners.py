"""Whose each piece of work is, and so whose due date it has."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from oobgrader.course import Course
from oobgrader.lms import attempts, roster
from oobgrader.lms.facts import Deadline, Facts
from oobgrader.lms.matching import match, name_agrees
from oobgrader.lms.people import Person, as_typed, split_name, words
from oobgrader.lms.system import BY_HAND, Owner, Work


def of(course: Course, name: str, handed_in: Iterable[str]) -> list[Owner]:
    """Everyone on the roster, and an owner for any work that is not known to be theirs."""
    works, enrolled = roster.works(course, name, counting(course, name, handed_in)), roster.enrolled(course, name)
    listed = roster.remembered(course, name)
    # A group's number stays in the gradebook after its work is removed.
    unlisted = [it.id for it in enrolled.values() if it.one_off and it.id not in listed]
    removed = attempts.works(course, name, set(unlisted) - {work.id for work in works})
    people = _candidates(enrolled, listed, [*works, *removed])
    matching = match(people, works, trusts_ids=True)  # a roster may call a student by another name than the download
    uncollected = dict.fromkeys(
        Facts.load(course, name).uncollected, "the worksheet shows work, but none of theirs is here"
    )
    doubts = uncollected | matching.doubts
    strange = [it for it in works if it.system.may_name_a_group and not name_agrees(listed.get(it.id, Person("")), it)]
    if len(strange) > len(works) / 2:
        why = "most of the work bears names that the roster lacks, which may be those of groups"
        doubts = dict.fromkeys(enrolled, why) | doubts

    owners = []
    for work in matching.unclaimed(works):
        person = Person(work.id, *split_name(work.name), one_off=work.one_off)
        owners.append(Owner(person if work.name else enrolled.get(work.id, person), work))
    # The roster's 011 is not missing if 11 handed in.
    taken = {as_typed(student) for student in [*(owner.id for owner in owners), *matching.works]}
    by_id = {work.id: work for work in works}
    for person in people:
        if found := matching.works.get(person.id):
            work, through_group = by_id[found.id], person.id in matching.through_group
            if not through_group:
                first, last = (person.first, person.last) if person.name else split_name(work.name)
                one_off = person.one_off if work.system is BY_HAND else work.one_off
                person = replace(person, first=first, last=last, one_off=one_off)
            owners.append(Owner(person, work, through_group, rival=matching.split_groups.get(person.id, "")))
        elif as_typed(person.id) not in taken and not roster.is_test_student(person):
            owners.append(Owner(person, doubt=doubts.get(person.id, "")))
    return sorted(owners, key=lambda owner: owner.id)


def counting(course: Course, name: str, handed_in: Iterable[str]) -> list[str]:
    """The ids of the work that counts. Any that was removed gives way to a teammate's that is still there."""
    handed_in, present = set(handed_in), set(course.students(name))
    if handed_in - present:
        people = [person for person in roster.remembered(course, name).values() if not person.one_off]
        matching = match(people, attempts.works(course, name, sorted(handed_in & present)), trusts_ids=True)
        sharing = set(map(as_typed, matching.through_group))
        handed_in = {work for work in handed_in if work in present or as_typed(work) not in sharing}
    return sorted(handed_in)


def deadlines(course: Course, name: str, facts: Facts, handed_in: Iterable[str]) -> dict[str, Deadline]:
    """By the work's id, for those that have their own. A group has the latest of its members' extensions."""
    found = {work: Deadline(it.due, it.extension) for work, it in facts.standings.items() if it.due or it.extension}
    if not facts.extensions:
        return found
    works = attempts.works(course, name, counting(course, name, handed_in))
    people = roster.remembered(course, name)
    matching = match(list(people.values()), works, trusts_ids=True)
    own_ids = [(work.id, work) for work in works if not (work.system.names_groups and work.id in people)]
    given = {as_typed(student): until for student, until in facts.extensions.items()}
    for student, work in [*matching.works.items(), *own_ids]:
        if until := given.get(as_typed(student)):
            own = found.get(work.id, Deadline())
            found[work.id] = Deadline(own.due, max(until, own.extension or datetime.min))
    return found


def _candidates(enrolled: dict[str, Person], listed: dict[str, Person], works: Sequence[Work]) -> list[Person]:
    """The enrolled, less the ids that only `collect` put there and that stand for a group or for somebody listed."""
    maybe_groups = {work.id for work in works if work.system.names_groups}
    maybe_groups -= {student for student, person in listed.items() if person.one_off}
    people = [person for person in enrolled.values() if person.id not in maybe_groups]
    by_name = {work.id for work in works if work.system.matches_by_name}
    if by_name and by_name.isdisjoint(listed):
        names = {frozenset(words(person.name)) for person in listed.values() if person.name}
        return [person for person in people if person.id in listed or frozenset(words(person.name)) not in names]
    return people
