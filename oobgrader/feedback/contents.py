"""What a student is told: marks, their own work, and what went wrong. No hidden test, and nothing one touched."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from markupsafe import Markup

from oobgrader.feedback.pictures import Pictures
from oobgrader.feedback.render import points
from oobgrader.gradebook import autograded, totals
from oobgrader.gradebook.autograded import GradedCell
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.record import Record
from oobgrader.gradebook.rows import Entry
from oobgrader.gradebook.totals import CellResult, StudentResult
from oobgrader.keys import CellKey
from oobgrader.master.notebooks import Assignment, Master, shown_attachments
from oobgrader.titles import titles

NO_RESPONSE = "No response."  # nbgrader's automatic comment
NOT_FINAL = "This mark is not final. Your instructor has yet to confirm it, and it may change."
_LONGEST_MESSAGE = 1500


@dataclass
class Part:
    """One cell, with what the grader and the marker made of it."""

    notebook: str
    grade_id: str | None = None
    cell: GradedCell | None = None
    is_answer: bool = False
    title: str = ""
    mark: CellResult | None = None
    comment: str = ""
    message: str = ""  # why marks were lost,
    section: str = ""  # and what to reread
    url: str = ""
    kept: Markup = Markup()  # the cell as an earlier page showed it, if the graded notebook is gone

    @property
    def anchor(self) -> str:
        return f"{self.notebook}-{self.grade_id}"

    @property
    def points(self) -> str:
        if self.mark is None:
            return ""
        earned = "to be marked, out of" if self.mark.score is None else f"{points(self.mark.score)} /"
        return f"{earned} {points(self.mark.max_score)}"


@dataclass
class Feedback:
    heading: str
    pictures: Pictures
    total: str = ""
    is_final: bool = True
    about_total: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    notebooks: dict[str, list[Part]] = field(default_factory=dict)

    def summary(self) -> Iterator[tuple[Part, list[str]]]:
        """Each part with a mark, and its comments. A comment on a code answer goes with the test that follows."""
        for parts in self.notebooks.values():
            answer = None
            for part in parts:
                if part.is_answer and answer:
                    yield answer, [answer.comment]
                    answer = None
                if part.mark:
                    yield part, [answer.comment, part.comment] if answer else [part.comment]
                    answer = None
                elif part.comment not in ("", NO_RESPONSE):
                    answer = part
            if answer:
                yield answer, [answer.comment]


def gather(entries: Entries, assignment: Assignment, student: str, is_final: bool) -> Feedback | None:
    """None if `grade` has yet to finish with this student."""
    course, record = entries.course, totals.our_record(entries, student)
    stored, folder = entries.submission(student), course.autograded(student, entries.name)
    result = totals.as_stored(entries, student, stored, record, {})
    if autograded.is_half_written(folder, record) or result.needs_grading:
        return None
    feedback = Feedback(f"{assignment.name}: feedback for {student}", Pictures(course, assignment, student, record))
    if result.score is None or stored is None:
        feedback.about_total = [f"Your submission has no mark, because {result.note}. Please speak to your instructor."]
        return feedback
    feedback.total = f"{points(result.score)} / {points(result.max_score)}"
    feedback.about_total = list(_about_total(result))
    feedback.is_final = is_final
    feedback.repairs = record.repairs if record else []
    marks = {cell.key: cell for cell in result.cells}
    for master in assignment.masters:
        feedback.notebooks[master.name] = list(_parts(master, autograded.read(folder, master.name) or [], record))
        for part in feedback.notebooks[master.name]:
            key = CellKey(master.name, part.grade_id or "")
            if entry := stored.entries.get(key):
                _add_marking(part, entry, marks.get(key), record or Record(), course.site_url)
    return feedback


def _about_total(result: StudentResult) -> Iterator[str]:
    if result.late_penalty:
        yield f"This is after a late penalty of {points(result.late_penalty)}."
    if result.manual_due:
        yield "Some answers have yet to be marked by hand, and are not in this total."


def _parts(master: Master, cells: list[GradedCell], record: Record | None) -> Iterator[Part]:
    """The graded notebook as the student may see it, and then the master's cells that it lacks."""
    originals = {original.grade_id: original for original in master.cells if original.grade_id}
    absent, named = dict(originals), cell_titles(master)
    for cell in cells:
        original = originals.get(cell.grade_id or "")
        absent.pop(cell.grade_id or "", None)
        is_answer = original is not None and original.role == "answer"
        source = cell.source
        if original and not is_answer:
            source = original.released
        elif not original and cell.may_hide:
            source = ""  # it has left the master, which alone could say what in it was hidden
        outputs, attachments = cell.outputs if record else [], shown_attachments(source, cell.attachments)
        shown = replace(cell, source=source, attachments=attachments, outputs=outputs, hidden_outputs=[])
        yield Part(master.name, cell.grade_id, shown, is_answer, named.get(cell.grade_id or "", cell.grade_id or ""))
    for grade_id, original in absent.items():
        yield Part(master.name, grade_id, None, original.role == "answer", named.get(grade_id, grade_id))


def _add_marking(part: Part, entry: Entry, mark: CellResult | None, record: Record, site_url: str) -> None:
    part.mark, part.comment = mark, entry.manual_comment or entry.auto_comment or ""
    if entry.manual_score and part.comment == NO_RESPONSE:  # the marker found the answer elsewhere
        part.comment = ""
    if part.cell and mark and mark.automatic is not None and mark.automatic < mark.max_score <= (mark.score or 0):
        outputs = [output for output in part.cell.outputs if output.output_type != "error"]  # it no longer counts
        part.cell = replace(part.cell, outputs=outputs)
    if mark and mark.score is not None and mark.score < mark.max_score:
        diagnosis = record.cell(mark.key).diagnosis
        part.message = mark.message[:_LONGEST_MESSAGE] + "..." * (len(mark.message) > _LONGEST_MESSAGE)
        part.section = diagnosis.get("section", "")
        part.url = f"{site_url.rstrip('/')}/{diagnosis['url']}" if site_url and diagnosis.get("url") else ""


@lru_cache(maxsize=64)
def cell_titles(master: Master) -> dict[str, str]:
    return titles(master.released.cells, answers_too=True)
