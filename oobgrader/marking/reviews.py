"""Settle reviews: a person has read the reasons, and the mark stands."""

from collections.abc import Sequence

from oobgrader.concerns import Kind
from oobgrader.errors import UsageError
from oobgrader.gradebook import accepted, doubts, totals
from oobgrader.gradebook.doubts import Decision
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.totals import StudentResult
from oobgrader.keys import CellKey
from oobgrader.marking.by_hand import Unseen


def accept(entries: Entries, students: Sequence[str]) -> list[StudentResult]:
    """Accept all of these marks or none. Returns the results as they were."""
    with entries.writing():
        results = _results(entries, students)
        for result in results:
            _accept(entries, result)
    return results


def accept_as_seen(entries: Entries, student: str, work: str, reasons: Sequence[str], score: float) -> None:
    with entries.writing():
        [result] = _results(entries, [student])
        if result.work != work or not {reason.in_words() for reason in result.reasons} <= set(reasons):
            raise Unseen("The work or the reasons have changed since you opened this review. Look at it once more.")
        if result.score != score:
            raise Unseen(f"The total has changed from {score:g} to {result.score:g}. Look at it once more.")
        _accept(entries, result)


def reopen(entries: Entries, student: str) -> None:
    """Marks for earlier work that the review had settled are in question again."""
    with entries.writing():
        settled = accepted.load(entries).get(student, {})
        record, stored = totals.our_record(entries, student), entries.submission(student)
        changed = {(it.notebook, *it.cells[:1]) for it in settled if it.kind is Kind.CHANGED_SINCE_MARKED}
        for key, entry in stored.entries.items() if record and stored else ():
            if record and entry.by_hand and (key.notebook, key.grade_id) in changed:
                entries.enter(entry, entry.manual_score, entry.manual_comment or "", is_in_question=True)
                record.cell(key).outdated = entry.by_hand
                entries.save_record(student, record)
        accepted.save(entries, student, "", [])


def in_doubt(entries: Entries) -> dict[CellKey, str]:
    """The tests that the model answer fails, decided or not, each with how it fails."""
    concerns = (concern for record in entries.records().values() for concern in record.concerns)
    return {doubts.test_of(it): it.detail for it in concerns if it.kind is Kind.TEST_IN_DOUBT and it.notebook}


def decide(entries: Entries, test: CellKey, decision: Decision) -> list[str]:
    """Trust a test in doubt, or leave it to mark by hand, for the whole class. Returns whose results that bears on."""
    students = []
    with entries.writing():
        if test not in in_doubt(entries):
            raise UsageError(f"{test.grade_id} is not in doubt, so there is nothing to decide.")
        doubts.save(entries, test, decision)
        for student in entries.students():
            record, stored = totals.our_record(entries, student), entries.submission(student)
            if record and stored and test in stored.entries and test in doubts.scores(record):
                entry, score = stored.entries[test], doubts.automatic_marks(record, {test: decision})[test]
                entries.set_automatic(entry, score, record.is_outdated(entry))
                entries.save_penalties(stored, is_ours=True)
                students.append(student)
    return students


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
    if record and stored and any(cell.outdated for cell in record.cells):
        for entry in filter(record.is_outdated, stored.entries.values()):  # now for the present work, in formgrader too
            entries.enter(entry, entry.manual_score, entry.manual_comment or "")
        for cell in record.cells:
            cell.outdated = []
        entries.save_record(student, record)
    accepted.save(entries, student, result.work, reasons)
