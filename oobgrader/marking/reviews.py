"""Settle reviews: a person has read the reasons, and the mark stands."""

from collections.abc import Sequence

from oobgrader.errors import UsageError
from oobgrader.gradebook import accepted, totals
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.totals import StudentResult
from oobgrader.marking.by_hand import Unseen


def accept(entries: Entries, students: Sequence[str]) -> list[StudentResult]:
    """Accept all of these marks or none. Returns the results as they were."""
    with entries.writing():
        results = _results(entries, students)
        for result in results:
            _accept(entries, result)
    return results


def accept_as_seen(entries: Entries, student: str, work: str, reasons: Sequence[str]) -> None:
    with entries.writing():
        [result] = _results(entries, [student])
        if result.work != work or not set(result.reasons) <= set(reasons):
            raise Unseen("The work or the reasons have changed since you opened this review. Look at it once more.")
        _accept(entries, result)


def reopen(entries: Entries, student: str) -> None:
    with entries.writing():
        accepted.save(entries, student, "", [])


def _results(entries: Entries, students: Sequence[str]) -> list[StudentResult]:
    results = totals.derive(entries, students)
    if unknown := set(students) - {result.student_id for result in results}:
        waiting = [result.student_id for result in totals.derive(entries) if result.status == "review"]
        raise UsageError(
            f"No work on {entries.name} is under the id {min(unknown)}, so nothing was accepted. "
            f"Up for review: {', '.join(waiting[:20]) or 'nobody'}{', ...' * (len(waiting) > 20)}."
        )
    for result in results:
        if result.needs_grading:
            raise UsageError(
                f"{result.student_id}'s mark is not up to date, so nothing was accepted. "
                f"Run `oobtools grade {entries.name}` first."
            )
        if result.score is None:
            raise UsageError(f"{result.student_id} has no mark, because {result.note}. Nothing was accepted.")
    return results


def _accept(entries: Entries, result: StudentResult) -> None:
    student, reasons = result.student_id, [*result.reasons, *result.accepted]
    record, stored = totals.our_record(entries, student), entries.submission(student)
    if record and stored and record.outdated:  # these marks are now for the present work, in formgrader too
        for entry in filter(record.is_outdated, stored.entries.values()):
            entries.enter(entry, entry.manual_score, entry.manual_comment or "")
        record.outdated.clear()
        entries.save_record(student, record)
    accepted.save(entries, student, result.work, reasons)
