"""Put marks into the sheet that an LMS exported, and the marker's comments into Moodle's."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from oobgrader.errors import UsageError
from oobgrader.gradebook.totals import Hold, StudentResult
from oobgrader.lms import systems, table
from oobgrader.lms.matching import Matching, match
from oobgrader.lms.people import Person, as_typed
from oobgrader.lms.roster import is_test_student
from oobgrader.lms.sheet import Line, Sheet, number
from oobgrader.lms.system import Work
from oobgrader.lms.table import Table

NOTHING_IN = "Left alone: in the sheet, but nothing was handed in"
UNCOLLECTED = "Left alone: the sheet shows work that was not collected"
IN_DOUBT = "Left alone: not sure whose work it is"
NO_MARK = "Left alone: the work has no mark"
CLOSED = "Left alone: excused, not assigned or locked in the sheet"
DUE = "Held back: marks by hand are still due"
IN_REVIEW = "Held back until the review is settled with `oobtools mark` or `oobtools accept`"
STALE = "Held back until it is graded again"
HELD = {Hold.NO_MARK: NO_MARK, Hold.STALE: STALE, Hold.DUE: DUE, Hold.REVIEW: IN_REVIEW}
TOO_HIGH = "Held back: above the maximum, which {} would ignore. Lower the mark, or type the maximum in the sheet"
ABOVE_MAXIMUM = "Filled in, but above the maximum"
PENALISED = "Filled in, less a late penalty"
SHARED = "Filled in for a teammate's work, which doesn't bear the group's name"
SPLIT = "Marked on their own work, so the group's marks may differ"
UNSETTLED = "Filled in, but worth a look"
LATE_THERE = "Filled in, and late in {}, which takes off its own penalty if the course has one"
REPLACED = "Replaced an earlier mark"
ADDED_TO = "Added to the feedback comments that were already there"
NO_PLACE = "Comments left out, because the worksheet has no Feedback comments column"
NO_ROW = "Handed in, but in no row of the sheet"
_OTHER_NAME = "some of their group's work bears another name than the sheet has for its id"


@dataclass
class Filled:
    sheet: Sheet
    column: int
    count: int = 0
    unscaled: bool = False
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # heading: students
    changed_rows: set[int] = field(default_factory=set)
    comments_sent: dict[str, list[str]] = field(default_factory=dict)  # by student, in this sheet or an earlier one

    def to_upload(self) -> Table:
        return self.sheet.to_upload(self.column, self.changed_rows)


def read_sheet(source: Path, works: Sequence[Work], enrolled: Collection[str] = ()) -> Sheet:
    sheet = systems.of_sheet(table.read(source), works, enrolled)
    if sheet is None:
        raise UsageError(
            f"{source} is none of these: Canvas's gradebook export (columns Student and ID), Moodle's grading "
            "worksheet (Identifier, Grade and Maximum Grade), Blackboard's (Username, and 'Total Pts' in a heading) "
            "or Brightspace's (Username or OrgDefinedId, and 'Points Grade' in a heading)."
        )
    return sheet


def fill(
    results: Sequence[StudentResult],
    works: Sequence[Work],
    name: str,
    sheet: Sheet,
    heading: str | None = None,
    groups: Mapping[str, str] | None = None,
    include_review: bool = False,
    comments_sent: Mapping[str, list[str]] | None = None,
) -> Filled:
    """Fill in the sheet, in memory. `groups` are the assignment's, by id, and count in place of the sheet's."""
    people = {person.id: person for person in _people(sheet, groups or {})}
    matching = _matching(list(people.values()), works)
    in_sheet = {line.person.id for line in sheet.lines}
    if in_sheet.isdisjoint({*matching.works, *matching.doubts}):
        raise UsageError(f"Nobody who handed in {name} is in {sheet.table.path}. {sheet.advice_if_nobody_matches}")
    filled = Filled(sheet, sheet.marks_column(name, heading), comments_sent=dict(comments_sent or {}))
    decimal = _decimal_mark(sheet)
    by_id = {result.student_id: result for result in results if result.status != "missing"}

    for line in sheet.lines:
        person = line.person
        if work := matching.works.get(person.id):
            result = by_id[work.id]
            if held := _reason_to_hold(filled, line, result, include_review):
                filled.remarks[held].append(f"{person}: {result.note}" if held in (NO_MARK, IN_REVIEW) else str(person))
            else:
                _enter(filled, line, result, work, decimal)
                is_named_so = work.system.names_groups or work.bears_the_group_of(people[person.id])
                if person.id in matching.through_group and not is_named_so:
                    filled.remarks[SHARED].append(f"{person}: that of {work.id}")
            if rival := matching.split_groups.get(person.id):
                filled.remarks[SPLIT].append(f"{person}: {rival}")
        elif person.id in matching.doubts:
            filled.remarks[IN_DOUBT].append(f"{person}: {matching.doubts[person.id]}")
        elif sheet.is_for_one_assignment and sheet.state(line).time:
            filled.remarks[UNCOLLECTED].append(str(person))
        elif not is_test_student(person):
            mark = sheet.table.cell(line.row, filled.column)
            filled.remarks[NOTHING_IN].append(f"{person}: the sheet has {mark}" if number(mark) else str(person))
    placed = {work.id for student, work in matching.works.items() if student in in_sheet}
    for work in (work for work in works if work.id not in placed):
        result = by_id[work.id]
        mark = "no final mark yet" if result.hold else f"{result.score:g} of {result.max_score:g}"
        filled.remarks[NO_ROW].append(f"{work}: {mark}")
    return filled


def _matching(people: Sequence[Person], works: Sequence[Work]) -> Matching:
    """The other ways out trust ids. A sheet also checks names, which may take a mark away but never give another."""
    matching, by_ids = match(people, works), match(people, works, trusts_ids=True)
    for student in [student for student, work in matching.works.items() if by_ids.works.get(student) != work]:
        del matching.works[student]
        matching.doubts[student] = by_ids.doubts.get(student, _OTHER_NAME)
    return matching


def _people(sheet: Sheet, groups: Mapping[str, str]) -> list[Person]:
    people = {line.person.id: line.person for line in sheet.lines}.values()
    typed = {as_typed(student): group for student, group in groups.items()}
    listed = [replace(it, group=groups.get(it.id, typed.get(as_typed(it.id), it.group))) for it in people]
    # A member who has left the sheet may still be the one who handed in.
    present, one_off = {as_typed(person.id) for person in people}, sheet.is_for_one_assignment
    absent = [student for student, group in groups.items() if group and as_typed(student) not in present]
    return listed + [Person(student, group=groups[student], one_off=one_off) for student in absent]


def _reason_to_hold(filled: Filled, line: Line, result: StudentResult, include_review: bool) -> str | None:
    if result.hold and not (include_review and result.hold is Hold.REVIEW):
        return HELD[result.hold]
    return CLOSED if filled.sheet.is_closed(line, filled.column) else None


def _enter(filled: Filled, line: Line, result: StudentResult, work: Work, decimal: str) -> None:
    sheet, person, remarks = filled.sheet, line.person, filled.remarks
    maximum = sheet.maximum(line, filled.column)
    filled.unscaled = maximum is None
    scale = maximum / result.max_score if maximum and result.max_score else 1
    mark = round((result.score or 0) * scale, 2)
    if mark > (out_of := maximum or result.max_score):
        heading = TOO_HIGH.format(sheet.system) if sheet.ignores_marks_above_the_maximum else ABOVE_MAXIMUM
        remarks[heading].append(f"{person}: {mark:g} of {out_of:g}")
        if sheet.ignores_marks_above_the_maximum:
            return
    filled.count += 1
    before = sheet.table.cell(line.row, filled.column)
    if number(before) != mark:
        text = f"{mark:.2f}".rstrip("0").rstrip(".").replace(".", decimal)
        sheet.table.put(line.row, filled.column, text)
        filled.changed_rows.add(line.row)
        if before and not before.casefold().startswith(("needs ", "in progress")):  # Blackboard's, for no mark yet
            remarks[REPLACED].append(f"{person}: {before} is now {text}")
        if mark == 0 and sheet.advice_on_zeros:
            remarks[sheet.advice_on_zeros].append(str(person))
    if result.hold:
        remarks[UNSETTLED].append(f"{person}: {result.note}")
    if result.late_penalty:
        remarks[PENALISED].append(f"{person}: lost {result.late_penalty:g} of {result.max_score:g} points")
    if work.late and sheet.has_its_own_late_penalty:
        remarks[LATE_THERE.format(sheet.system)].append(str(person))
    if sheet.takes_comments:
        _comment(filled, line, [f"{comment.title}: {comment.text}" for comment in result.comments])


def _comment(filled: Filled, line: Line, comments: list[str]) -> None:
    """Any of our earlier sheets may be the one that was uploaded, so all of their comments are remembered."""
    sent = filled.comments_sent.get(line.person.id, [])
    others = filled.sheet.put_comments(line, comments, sent)
    if comments and others is not None:
        filled.comments_sent[line.person.id] = list(dict.fromkeys([*sent, *comments]))
    if comments and others != "":
        filled.remarks[ADDED_TO if others else NO_PLACE].append(str(line.person))


def _decimal_mark(sheet: Sheet) -> str:
    """The one that the sheet's own numbers use."""
    numbers = (re.fullmatch(r"\d+([.,])\d\d?", cell.strip()) for row in sheet.table.rows for cell in row)
    marks = [found[1] for found in numbers if found]
    return max(".,", key=marks.count)
