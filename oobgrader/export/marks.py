"""A class's results: one for each submission, and from those, one for each student."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.gradebook import totals
from oobgrader.gradebook.totals import StudentResult
from oobgrader.lms import owners
from oobgrader.lms.people import Person, grouped
from oobgrader.lms.system import Owner, Work


@dataclass(frozen=True)
class Mark:
    """One student's result. The members of a group share theirs."""

    owner: Owner
    result: StudentResult

    @property
    def id(self) -> str:
        return self.owner.id

    @property
    def person(self) -> Person:
        return self.owner.person

    @property
    def work(self) -> Work | None:
        return self.owner.work

    @property
    def through_group(self) -> bool:
        return self.owner.through_group


def read(course: Course, name: str) -> list[StudentResult]:
    """A result for each submission, and for each student on the roster who has no part in one."""
    return results_of(by_student(course, name, totals.read(course, name)))


def results_of(marks: Iterable[Mark]) -> list[StudentResult]:
    """Each once, though a group shares it. A group's number in Moodle may also be a missing student's."""
    distinct = {(mark.result.student_id, mark.work is None): mark.result for mark in marks}
    return [distinct[key] for key in sorted(distinct)]


def to_return(course: Course, name: str) -> list[StudentResult]:
    """The class's results. If there are none to give back, the error names the step that was skipped."""
    if not (results := if_graded(course, name)):
        course.require_work(name)
        since = "since its work changed" if has_been_graded(course, name) else "yet"
        raise UsageError(f"{name} has not been graded {since}. Run `oobtools grade {name}`.")
    return results


def if_graded(course: Course, name: str) -> list[StudentResult]:
    """The class's results, or none if the assignment has yet to be graded."""
    with course.gradebook() as gradebook:
        is_known = any(one.name == name for one in gradebook.assignments)
    results = read(course, name) if is_known else []
    waiting = all(one.score is None and (one.status == "missing" or one.needs_grading) for one in results)
    return [] if waiting else results


def has_been_graded(course: Course, name: str) -> bool:
    with course.gradebook() as gradebook:
        return any(one.name == name and one.num_submissions for one in gradebook.assignments)


def by_student(course: Course, name: str, results: Sequence[StudentResult]) -> list[Mark]:
    """A mark for everyone on the roster, and for any work that is not known to be theirs."""
    handed_in = {result.student_id: result for result in results if result.status != "missing"}

    def result(owner: Owner) -> StudentResult:
        if owner.work:
            return handed_in[owner.work.id]
        note = owner.doubt or "nothing was handed in"
        return StudentResult(owner.id, None, results[0].max_score, "missing", note, may_have_work=bool(owner.doubt))

    return [Mark(owner, result(owner)) for owner in owners.of(course, name, handed_in)] if results else []


def awaiting(course: Course, name: str) -> list[Mark]:
    """For an assignment that is collected, but has yet to be graded."""
    note = "it has not been graded"
    results = [StudentResult(student, None, 0, "error", note, needs_grading=True) for student in course.students(name)]
    return by_student(course, name, results)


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
