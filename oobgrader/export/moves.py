"""Whose marks a command has changed, so that none changes unnoticed."""

from collections.abc import Mapping

from oobgrader.course import Course
from oobgrader.export import marks
from oobgrader.export.marks import Mark
from oobgrader.gradebook import totals

_NO_MARK, _UNGRADED = "no mark", "waiting for `grade`"


def marks_now(course: Course, name: str) -> dict[str, Mark]:
    """Empty until the assignment has been graded."""
    results = totals.read(course, name) if marks.has_been_graded(course, name) else []
    return {mark.id: mark for mark in marks.by_student(course, name, results)}


def between(before: Mapping[str, Mark], after: Mapping[str, Mark]) -> dict[str, str]:
    """In words, by student."""
    moved = {}
    for student in sorted({*before, *after}):
        old, new = _in_words(before.get(student)), _in_words(after.get(student))
        if old != new and {old, new} != {_NO_MARK, _UNGRADED}:
            moved[student] = f"{student}: {old} is now {new}"
    return moved


def _in_words(mark: Mark | None) -> str:
    if mark is None or mark.result.score is None:
        return _UNGRADED if mark and mark.result.needs_grading else _NO_MARK
    shared = f" for the work of {mark.result.student_id}" if mark.through_group else ""
    return f"{mark.result.score:g}{shared}{' (not final)' if mark.result.hold else ''}"
