"""A class's results: one for each submission, and from those, one for each student."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.gradebook import totals
from oobgrader.gradebook.totals import StudentResult
from oobgrader.lms import roster
from oobgrader.lms.matching import match
from oobgrader.lms.people import Person, Work, as_typed, grouped, split_name, words


@dataclass(frozen=True)
class Mark:
    """One student's result. The members of a group share theirs."""

    person: Person
    result: StudentResult
    work: Work | None = None
    through_group: bool = False

    @property
    def id(self) -> str:
        """The download's, where the work is the student's own."""
        return self.person.id if self.through_group else self.result.student_id


def read(course: Course, name: str) -> list[StudentResult]:
    """A result for each submission, and for each student on the roster who has no part in one."""
    results = totals.read(course, name)
    missing = [mark.result for mark in by_student(course, name, results) if mark.work is None]
    handed_in = [result for result in results if result.status != "missing"]
    return sorted(handed_in + missing, key=lambda result: result.student_id)


def to_return(course: Course, name: str) -> list[StudentResult]:
    """The class's results. If there are none to give back, the error names the step that was skipped."""
    if not (results := if_graded(course, name)):
        course.require_work(name)
        raise UsageError(f"{name} has not been graded yet. Run `oobtools grade {name}`.")
    return results


def if_graded(course: Course, name: str) -> list[StudentResult]:
    """The class's results, or none if the assignment has yet to be graded."""
    with course.gradebook() as gradebook:
        is_known = any(one.name == name for one in gradebook.assignments)
    results = read(course, name) if is_known else []
    waiting = all(one.score is None and (one.status == "missing" or one.needs_grading) for one in results)
    return [] if waiting else results


def by_student(course: Course, name: str, results: Sequence[StudentResult]) -> list[Mark]:
    """A mark for everyone on the roster, and for any work that is not known to be theirs."""
    handed_in = {result.student_id: result for result in results if result.status != "missing"}
    works = roster.works(course, name, handed_in)
    enrolled = roster.enrolled(course, name)
    people = _candidates(enrolled, roster.remembered(course, name), works)
    # A roster may call a student by another name than the download does, and their ids are enough.
    unnamed = [replace(work, name="") if work.system in ("Canvas", "Blackboard") else work for work in works]
    matching = match(people, unnamed)

    marks = []
    for work in matching.unclaimed(works):
        person = Person(work.id, *split_name(work.name), one_off=work.one_off)
        marks.append(Mark(person if work.name else enrolled.get(work.id, person), handed_in[work.id], work))
    # The roster's 011 is not missing if 11 handed in.
    taken = {as_typed(student) for student in [*(mark.id for mark in marks), *matching.works]}
    by_id = {work.id: work for work in works}
    for person in people:
        if found := matching.works.get(person.id):
            work, through_group = by_id[found.id], person.id in matching.through_group
            if not through_group:
                first, last = (person.first, person.last) if person.name else split_name(work.name)
                one_off = work.one_off if work.system else person.one_off
                person = replace(person, first=first, last=last, one_off=one_off)
            marks.append(Mark(person, handed_in[work.id], work, through_group))
        elif results and as_typed(person.id) not in taken and not roster.is_test_student(person):
            note = matching.doubts.get(person.id, "nothing was handed in")
            marks.append(Mark(person, StudentResult(person.id, None, results[0].max_score, "missing", note)))
    return sorted(marks, key=lambda mark: mark.id)


def members(course: Course, name: str, results: Sequence[StudentResult]) -> dict[str, list[Person]]:
    """The students who get a mark through their group, by the id that the group's work is under."""
    shared = [mark for mark in by_student(course, name, results) if mark.through_group]
    by_work = grouped(shared, lambda mark: mark.result.student_id)
    return {work: [mark.person for mark in marks] for work, marks in by_work.items()}


def refuse_members(course: Course, name: str, ids: Sequence[str]) -> None:
    """A group's work is graded and reviewed under one id. Say which, if a member's was given instead."""
    if not (strangers := set(ids) - set(course.students(name))):
        return
    for work, people in members(course, name, if_graded(course, name)).items():
        for person in (person for person in people if person.id in strangers):
            raise UsageError(f"{person.id} is in {person.group}, whose work is under the id {work}. Give that id.")


def _candidates(enrolled: dict[str, Person], listed: dict[str, Person], works: Sequence[Work]) -> list[Person]:
    """The enrolled, less the ids that only `collect` put there and that stand for a group or for somebody listed."""
    of_moodle = {work.id for work in works if work.system == "Moodle"}
    from_sheet = {student for student, person in listed.items() if person.one_off}
    people = [person for person in enrolled.values() if person.id not in of_moodle - from_sheet]
    of_brightspace = {work.id for work in works if work.system == "Brightspace"}
    if of_brightspace and of_brightspace.isdisjoint(listed):
        names = {frozenset(words(person.name)) for person in listed.values() if person.name}
        return [person for person in people if person.id in listed or frozenset(words(person.name)) not in names]
    return people
