"""Put marks into the sheet that an LMS exported, and the marker's comments into Moodle's."""

import html
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from oobgrader.errors import UsageError
from oobgrader.gradebook.totals import StudentResult
from oobgrader.lms import sheets, table
from oobgrader.lms.matching import match
from oobgrader.lms.people import Person, Work, as_typed, squashed
from oobgrader.lms.roster import is_test_student
from oobgrader.lms.sheets.layout import Line, Sheet, number
from oobgrader.lms.sheets.moodle import Worksheet

NOTHING_IN = "Left alone: in the sheet, but nothing was handed in"
IN_DOUBT = "Left alone: not sure whose work it is"
NO_MARK = "Left alone: the work has no mark"
CLOSED = "Left alone: excused, not assigned or locked in the sheet"
DUE = "Held back: marks by hand are still due"
IN_REVIEW = "Held back until the review is settled with `oobtools mark` or `oobtools accept`"
STALE = "Held back until it is graded again"
EXTENDED = "Held back: there is a late penalty, but the work came within Moodle's extension"
TOO_HIGH = "Held back: above the maximum, which Moodle would ignore. Lower the mark, or type the maximum in the sheet"
ABOVE_MAXIMUM = "Filled in, but above the maximum"
PENALISED = "Filled in, less a late penalty"
UNSETTLED = "Filled in, but worth a look"
LATE_IN_CANVAS = "Filled in, and late in Canvas, which takes off its own penalty if the course has one"
REPLACED = "Replaced an earlier mark"
ADDED_TO = "Added to the feedback comments that were already there"
NO_PLACE = "Comments left out, because the worksheet has no Feedback comments column"
NO_ROW = "Handed in, but in no row of the sheet"


@dataclass
class Filled:
    sheet: Sheet
    column: int
    is_this_class: bool  # some work is surely that of a student in the sheet
    count: int = 0
    unscaled: bool = False
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # heading: students


def fill(
    results: Sequence[StudentResult],
    works: Sequence[Work],
    name: str,
    source: Path,
    heading: str | None = None,
    groups: Mapping[str, str] | None = None,
    include_review: bool = False,
) -> Filled:
    """Fill in the sheet, in memory. `groups` are the roster's, by id. Moodle's worksheet has its own."""
    sheet = sheets.recognise(table.read(source), works, groups or ())
    if sheet is None:
        raise UsageError(
            f"{source} is none of these: Canvas's gradebook export (columns Student and ID), Moodle's grading "
            "worksheet (Identifier, Grade and Maximum Grade), Blackboard's (Username, and 'Total Pts' in a heading) "
            "or Brightspace's (Username or OrgDefinedId, and 'Points Grade' in a heading)."
        )
    matching = match(_people(sheet, groups or {}), works)
    if not matching.works and not matching.doubts:
        hint = "Is it another course's sheet or, from Moodle, another assignment's?"
        if sheet.system == "Brightspace":
            hint = "Brightspace's work is matched by name, so export the sheet with First Name and Last Name."
        raise UsageError(f"Nobody who handed in {name} is in {source}. {hint}")
    filled = Filled(sheet, sheet.marks_column(name, heading), bool(matching.works))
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
        elif person.id in matching.doubts:
            filled.remarks[IN_DOUBT].append(f"{person}: {matching.doubts[person.id]}")
        elif not is_test_student(person):
            filled.remarks[NOTHING_IN].append(str(person))
    for work in matching.unclaimed(works):
        result = by_id[work.id]
        is_final = result.score is not None and result.status == "graded" and not result.manual_due
        mark = f"{result.score:g} of {result.max_score:g}" if is_final else "no final mark yet"
        filled.remarks[NO_ROW].append(f"{work}: {mark}")
    return filled


def _people(sheet: Sheet, groups: Mapping[str, str]) -> list[Person]:
    people = {line.person.id: line.person for line in sheet.lines}.values()
    if isinstance(sheet, Worksheet):
        return list(people)
    typed = {as_typed(student): group for student, group in groups.items()}
    return [replace(person, group=groups.get(person.id, typed.get(as_typed(person.id), ""))) for person in people]


def _reason_to_hold(filled: Filled, line: Line, result: StudentResult, include_review: bool) -> str | None:
    sheet = filled.sheet
    if result.score is None:
        return NO_MARK
    if result.manual_due:
        return DUE
    if sheet.is_closed(line, filled.column):
        return CLOSED
    if result.status == "review" and not include_review:
        return STALE if result.needs_grading else IN_REVIEW
    if isinstance(sheet, Worksheet) and result.late_penalty and (until := sheet.extension(line)):
        submitted = sheet.submitted_at(line)
        return EXTENDED if submitted and submitted <= until else None
    return None


def _enter(filled: Filled, line: Line, result: StudentResult, work: Work, decimal: str) -> None:
    sheet, person, remarks = filled.sheet, line.person, filled.remarks
    maximum = sheet.maximum(line, filled.column)
    filled.unscaled = maximum is None
    scale = maximum / result.max_score if maximum and result.max_score else 1
    mark = round((result.score or 0) * scale, 2)
    if mark > (out_of := maximum or result.max_score):
        remarks[TOO_HIGH if isinstance(sheet, Worksheet) else ABOVE_MAXIMUM].append(f"{person}: {mark:g} of {out_of:g}")
        if isinstance(sheet, Worksheet):
            return
    filled.count += 1
    before = sheet.table.cell(line.row, filled.column)
    if number(before) != mark:
        text = f"{mark:.2f}".rstrip("0").rstrip(".").replace(".", decimal)
        sheet.table.put(line.row, filled.column, text)
        if before and not before.casefold().startswith(("needs ", "in progress")):  # Blackboard's, for no mark yet
            remarks[REPLACED].append(f"{person}: {before} is now {text}")
    if result.status == "review":
        remarks[UNSETTLED].append(f"{person}: {result.note}")
    if result.late_penalty:
        remarks[PENALISED].append(f"{person}: {result.late_penalty:g} of the assignment's {result.max_score:g} points")
    if work.late and sheet.system == "Canvas":
        remarks[LATE_IN_CANVAS].append(str(person))
    if isinstance(sheet, Worksheet) and result.comments and (remark := _comment(sheet, line, result)):
        remarks[remark].append(str(person))


def _comment(sheet: Worksheet, line: Line, result: StudentResult) -> str | None:
    """Add the marker's comments after whatever was typed in Moodle. Returns what to remark on, if anything."""
    if (column := sheet.comments_column) is None:
        return NO_PLACE
    before = sheet.table.as_written(line.row, column).strip()
    already = squashed(html.unescape(re.sub(r"<[^<>]*>", "", before)))
    comments = [f"{comment.title}: {comment.text}" for comment in result.comments]
    if not (new := [comment for comment in comments if squashed(comment) not in already]):
        return None
    encoding = sheet.table.encoding
    paragraphs = "".join(map(_paragraph, new)).encode(encoding, "xmlcharrefreplace").decode(encoding)
    sheet.table.put(line.row, column, before + _no_formula_after_a_semicolon(paragraphs))
    return ADDED_TO if before else None


def _paragraph(text: str) -> str:
    """Moodle reads the cell as HTML."""
    lines = html.escape(text, quote=False).replace("\t", " ").splitlines()
    return f"<p>{'<br>'.join(lines)}</p>"


def _no_formula_after_a_semicolon(markup: str) -> str:
    """Some spreadsheet programs split a line at semicolons. Moodle shows these entities as the signs they stand for."""

    def as_entities(signs: re.Match[str]) -> str:
        return re.sub(r"[=+\-@]", lambda sign: f"&#{ord(sign[0])};", signs[0])

    return re.sub(r'(?<=;)[\s"=+\-@]+', as_entities, markup)


def _decimal_mark(sheet: Sheet) -> str:
    """The one that the sheet's own numbers use."""
    numbers = (re.fullmatch(r"\d+([.,])\d\d?", cell.strip()) for row in sheet.table.rows for cell in row)
    marks = [found[1] for found in numbers if found]
    return max(".,", key=marks.count)
