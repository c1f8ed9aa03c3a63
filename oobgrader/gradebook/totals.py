"""Each student's result, derived from the gradebook as it stands, whichever grader or person filled it."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from itertools import chain
from pathlib import Path
from typing import Literal

from oobgrader.concerns import Concern, Kind
from oobgrader.course import Course
from oobgrader.gradebook import accepted, autograded, doubts, formats, ownership
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.record import Record
from oobgrader.gradebook.rows import Entry, StoredSubmission
from oobgrader.keys import CellKey
from oobgrader.lms.facts import Standing, in_words
from oobgrader.master.notebooks import digest, source_files
from oobgrader.submission import reading
from oobgrader.titles import titles

# isort: split
from sqlalchemy.exc import OperationalError


@dataclass(frozen=True)
class DiagnosedMistake:
    name: str
    section: str
    url: str  # relative to the site's root


@dataclass(frozen=True)
class CellResult:
    notebook: str
    grade_id: str
    score: float | None  # None until it is marked
    max_score: float
    comment: str = ""
    message: str = ""
    mistakes: tuple[DiagnosedMistake, ...] = ()
    title: str = ""  # what students know it as
    automatic: float | None = None  # the grader's own mark
    is_outdated: bool = False  # its mark by hand was given for earlier work

    @property
    def key(self) -> CellKey:
        return CellKey(self.notebook, self.grade_id)


@dataclass(frozen=True)
class Comment:
    """What a person wrote about one cell."""

    notebook: str
    grade_id: str
    title: str
    text: str


class Hold(Enum):
    """Why a mark is not final."""

    IN_DOUBT = "it is not clear which work is this student's"
    NO_MARK = "the work has no mark"
    STALE = "it must be graded again"
    DUE = "marks by hand are still due"
    REVIEW = "a review is not settled"


@dataclass(frozen=True)
class StudentResult:
    student_id: str
    score: float | None  # after any late penalty
    max_score: float
    status: Literal["graded", "review", "error", "missing"]
    note: str = ""  # for the instructor
    manual_due: bool = False
    late_penalty: float = 0.0
    cells: tuple[CellResult, ...] = ()
    needs_grading: bool = False  # `grade` has yet to see the work, or the master, as it now stands
    comments: tuple[Comment, ...] = ()
    reasons: tuple[Concern, ...] = ()  # why it is up for review
    accepted: tuple[Concern, ...] = ()  # the reasons that a person has settled
    work: str = ""  # a digest of the files handed in, if they are still there
    may_have_work: bool = False  # it is missing, but some work in doubt could be this student's
    has_unlisted_id: bool = False  # the roster lacks the ID in it, as it does most of the class's

    @property
    def hold(self) -> Hold | None:
        """Why the mark is not final, if it isn't. Every way out goes by this alone."""
        if self.status == "missing":
            return Hold.IN_DOUBT if self.may_have_work else None
        if self.score is None:
            return Hold.NO_MARK
        if self.needs_grading:
            return Hold.STALE
        if self.manual_due:
            return Hold.DUE
        return Hold.REVIEW if self.reasons else None

    @property
    def awaits_only_decisions(self) -> bool:
        """Whether its review is just the class's: a test in doubt. Such a submission needs no look of its own."""
        return {reason.kind for reason in self.reasons} == {Kind.TEST_IN_DOUBT}


def read(course: Course, name: str) -> list[StudentResult]:
    with course.gradebook() as book:
        entries = Entries(course, book, name)
        results = derive(entries)
        with suppress(OperationalError):  # a gradebook that can't be written to can still be read
            _save_penalties(entries)
    return results


def derive(entries: Entries, only: Collection[str] | None = None) -> list[StudentResult]:
    """The results of the whole class, or of `only` these students, in the order of their ids."""
    course, records = entries.course, entries.records()
    handed_in = set(course.students(entries.name))
    students = {student for student in entries.enrolled() | handed_in if not course.excludes(student)}
    wanted = students if only is None else students.intersection(only)
    typed = {records[student].typed_id for student in wanted & records.keys()} - {None, ""}
    sharers = {student for student in students & records.keys() if records[student].typed_id in typed}
    source = source_files(course, entries.name)
    master_digest, cell_titles = digest(source) if source else None, _titles(source)
    results, typed_by = {}, defaultdict(list)
    for student in sorted(wanted | sharers):
        record = None if autograded.is_nbgraders(course.autograded(student, entries.name)) else records.get(student)
        result = as_stored(entries, student, entries.submission(student), record, cell_titles)
        if student in handed_in:
            result = _as_of_now(course, entries.name, result, record, master_digest)
        elif result.score is None:
            result = StudentResult(student, None, result.max_score, "missing", "nothing was handed in")
        else:
            result = _to_review(result, Concern(Kind.WORK_REMOVED, facts=(record.submission if record else "",)))
        for reason in _from_the_lms(entries.facts.standings.get(student, Standing())):
            result = _to_review(result, reason)
        if record and record.typed_id and student in handed_in and result.score is not None:
            typed_by[record.typed_id].append(student)
        results[student] = result
    for group in (group for group in typed_by.values() if len(group) > 1):
        for student in group:
            others = ", ".join([other for other in group[:4] if other != student][:3])
            cell = records[student].id_cell or formats.ID_CELL
            results[student] = _to_review(results[student], Concern(Kind.SAME_ID, (cell,), (others,)))
    present = {student: records[student] for student in students & handed_in & records.keys()}
    owned = ownership.assess(entries, present, wanted.intersection(chain(*typed_by.values())))
    for student, concern in owned.concerns.items():
        results[student] = _to_review(results[student], concern)
    for student in owned.unlisted:
        results[student] = replace(results[student], has_unlisted_id=True)
    settled, decided = accepted.load(entries), doubts.decisions(entries)
    several = len({key.notebook for key in entries.cells}) > 1
    return [
        _with_status(_less_decided(results[student], decided), settled.get(student, {}), several)
        for student in sorted(wanted)
    ]


def undecided(results: Iterable[StudentResult]) -> list[CellKey]:
    """The tests in doubt that hold up these results."""
    reasons = (reason for result in results for reason in result.reasons if reason.kind is Kind.TEST_IN_DOUBT)
    return sorted(set(map(doubts.test_of, reasons)))


def our_record(entries: Entries, student: str) -> Record | None:
    """The record, unless nbgrader has graded the submission since."""
    folder = entries.course.autograded(student, entries.name)
    return None if autograded.is_nbgraders(folder) else entries.record(student)


def as_stored(
    entries: Entries,
    student: str,
    stored: StoredSubmission | None,
    record: Record | None,
    cell_titles: dict[CellKey, str],
) -> StudentResult:
    """The marks for the work as it was when it was graded. `cell_titles` also gives the cells their order."""
    max_score = sum(cell.max_score or 0 for cell in entries.cells.values())
    if record and record.error:
        return StudentResult(student, None, max_score, "error", record.error, needs_grading=record.is_damaged)
    if stored is None or (record is None and _nbgrader_gave_up(stored)):
        return StudentResult(student, None, max_score, "error", "it has not been graded", needs_grading=True)
    penalty = sum(penalty or 0 for penalty in entries.penalties(stored, is_ours=record is not None).values())
    record = record or Record()
    in_order = [stored.entries[key] for key in {**cell_titles, **stored.entries} if key in stored.entries]
    titled = [(entry, cell_titles.get(entry.cell.key, entry.cell.key.grade_id)) for entry in in_order]
    cells = tuple(_cell(entry, title, record) for entry, title in titled if entry.grade_row)
    comments = tuple(
        Comment(entry.cell.key.notebook, entry.cell.key.grade_id, title, entry.manual_comment.strip())
        for entry, title in titled
        if entry.manual_comment
    )
    changed = [entry.cell.key for entry in in_order if record.is_outdated(entry)]
    due = sum(cell.max_score for cell in cells if cell.score is None)
    remarks = [f"{due:g} of the points await marking by hand"] if due else []
    remarks += [f"late penalty of {penalty:g}"] if penalty else []
    return StudentResult(
        student,
        round(max(sum(cell.score or 0 for cell in cells) - penalty, 0), 9),
        max_score,
        "graded",
        "; ".join([*remarks, *record.repairs, *record.remarks]),
        manual_due=any(cell.score is None for cell in cells),
        late_penalty=penalty,
        cells=cells,
        comments=comments,
        reasons=(
            *record.concerns,
            *(Concern(Kind.CHANGED_SINCE_MARKED, (key.grade_id,), notebook=key.notebook) for key in changed),
        ),
    )


def _less_decided(result: StudentResult, decided: Collection[CellKey]) -> StudentResult:
    """A test in doubt is no reason for review once it is decided for the class, or has a mark by hand."""
    closed = {*decided, *(cell.key for cell in result.cells if cell.score is not None)}
    reasons = [it for it in result.reasons if it.kind is not Kind.TEST_IN_DOUBT or doubts.test_of(it) not in closed]
    return replace(result, reasons=tuple(reasons))


def _titles(source: dict[str, bytes]) -> dict[CellKey, str]:
    found: dict[CellKey, str] = {}
    for name in sorted(name for name in source if name.endswith(".ipynb")):
        with suppress(ValueError, LookupError):  # a draft need not be a notebook
            named = titles(json.loads(source[name])["cells"], answers_too=True)
            found |= {CellKey(name.removesuffix(".ipynb"), grade_id): title for grade_id, title in named.items()}
    return found


def _nbgrader_gave_up(stored: StoredSubmission) -> bool:
    """nbgrader makes a submission's rows first, and leaves its tests unscored if it then fails."""
    tests = [entry for entry in stored.entries.values() if entry.cell.is_code and not entry.cell.commented_as]
    return any(test.score is None for test in tests)


def _cell(entry: Entry, title: str, record: Record) -> CellResult:
    recorded = record.cell(entry.cell.key)
    found = recorded.diagnosis
    mistake = DiagnosedMistake(found.get("mistake", ""), found.get("section", ""), found.get("url", ""))
    is_overruled = entry.auto_score is None or entry.manual_score not in (None, entry.auto_score)
    return CellResult(
        entry.cell.key.notebook,
        entry.cell.key.grade_id,
        entry.score,
        entry.cell.max_score or 0,
        entry.manual_comment or entry.auto_comment or "",
        recorded.message if entry.auto_score is not None else "",
        (mistake,) if mistake.name and not is_overruled else (),
        title,
        entry.auto_score,
        record.is_outdated(entry),
    )


def _as_of_now(
    course: Course, name: str, result: StudentResult, record: Record | None, master_digest: str | None
) -> StudentResult:
    """A score stands only for the files that it was given for."""
    folder, graded = course.submitted(result.student_id, name), course.autograded(result.student_id, name)
    handed_in = reading.read(folder, result.student_id)
    if record and not record.is_damaged and record.submission != handed_in.digest:
        note = "the submission has changed since it was graded"
        result = StudentResult(result.student_id, None, result.max_score, "error", note, needs_grading=True)
    elif record and master_digest and record.master != master_digest:
        result = _to_review(result, Concern(Kind.MASTER_CHANGED), needs_grading=True)
    elif not record and _last_change(folder) > _last_change(graded) > 0:
        result = _to_review(result, Concern(Kind.NEWER_THAN_MARKS), needs_grading=True)
    elif autograded.is_half_written(graded, record):
        result = replace(result, needs_grading=True)
    if (folder / "late.txt").is_file():
        result = replace(result, note="; ".join(filter(None, [result.note, "marked late by the LMS"])))
    return replace(result, work=handed_in.work)


def _from_the_lms(standing: Standing) -> Iterator[Concern]:
    if standing.is_draft:
        yield Concern(Kind.DRAFT)
    if standing.newer_attempt:
        yield Concern(Kind.NEWER_ATTEMPT, facts=(in_words(standing.newer_attempt),))
    if standing.is_left_out:
        yield Concern(Kind.LEFT_OUT)
    if standing.is_withdrawn:
        yield Concern(Kind.WITHDRAWN)
    if standing.is_of_a_changed_group:
        yield Concern(Kind.GROUP_CHANGED)
    if standing.is_late_but_untimed:
        yield Concern(Kind.LATE_BUT_UNTIMED)


def _last_change(folder: Path) -> float:
    return max((path.lstat().st_mtime for path in folder.glob("*.ipynb")), default=0)


def _to_review(result: StudentResult, reason: Concern, needs_grading: bool = False) -> StudentResult:
    if result.score is None:
        return result
    return replace(result, reasons=(reason, *result.reasons), needs_grading=result.needs_grading or needs_grading)


def _with_status(result: StudentResult, accepted_for: dict[Concern, str], several_notebooks: bool) -> StudentResult:
    """A reason stays settled while its matter and the work are those that were accepted."""
    matters = {concern.matter for concern, work in accepted_for.items() if result.work in (work, "")}
    settled = [reason for reason in result.reasons if reason.matter in matters]
    # Accepting such a mark makes it one for the present work, so only this table still has the reason.
    kept = [it for it in accepted_for if it.kind is Kind.CHANGED_SINCE_MARKED and it.matter in matters]
    settled += [reason for reason in kept if reason.matter not in {it.matter for it in settled}]
    reasons = [reason for reason in result.reasons if reason.matter not in matters]
    notes = [reason.in_words(several_notebooks) for reason in reasons]
    notes += [result.note, *(f"accepted: {reason.in_words(several_notebooks)}" for reason in settled)]
    return replace(
        result,
        status="review" if reasons else result.status,
        note="; ".join(filter(None, notes)),
        reasons=tuple(reasons),
        accepted=tuple(settled),
    )


def _save_penalties(entries: Entries) -> None:
    """nbgrader stores a penalty and never looks at it again, so a mark by hand or an extension outdates it."""
    for student in entries.late_or_penalised():
        stored, is_ours = entries.submission(student), our_record(entries, student) is not None
        if stored and entries.penalties(stored, is_ours) != stored.penalties:
            with entries.writing():
                entries.save_penalties(entries.complete(student), is_ours)
