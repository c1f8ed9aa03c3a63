"""What the marking page asks for. Each request opens the gradebook afresh, since others may be writing to it."""

import hashlib
import threading
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from oobgrader import faults
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.export import marks
from oobgrader.feedback import contents, pages, render, report
from oobgrader.gradebook import autograded, doubts, totals
from oobgrader.gradebook.doubts import Decision
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.totals import CellResult, StudentResult
from oobgrader.keys import CellKey
from oobgrader.lms import roster
from oobgrader.marking import by_hand, evidence, reviews
from oobgrader.marking import rubric as rubrics
from oobgrader.marking.by_hand import Choice
from oobgrader.marking.evidence import StudentWork
from oobgrader.master.notebooks import load_assignment

Reply = dict[str, object]
TEMPLATES = render.templates("oobgrader.marking")


class Desk:
    def __init__(self, course: Course, name: str) -> None:
        marks.to_return(course, name)  # which names the step that was skipped, if there are no marks yet
        self.course, self.name = course, name
        self.id = hashlib.sha256(bytes(course.root / name)).hexdigest()[:16]
        self.assignment = load_assignment(course, name)
        with self._entries() as entries:
            rubrics.from_file(entries)
        self.upkeep_fault = ""
        self._changed: set[str] = set()  # whose feedback pages are behind the gradebook
        self._upkeep = threading.Lock()

    @contextmanager
    def _entries(self) -> Iterator[Entries]:
        with self.course.gradebook() as book:
            yield Entries(self.course, book, self.name)

    def overview(self) -> Reply:
        """The questions that a person marks, and every student, in an order that gives no name away."""
        self.assignment = load_assignment(self.course, self.name)
        results, names = marks.read(self.course, self.name), roster.names(self.course, self.name)
        for work, people in marks.members(self.course, self.name, results).items():  # so that a search finds them
            names[work] = f"{names.get(work, '')} ({', '.join(map(str, people))})".strip()
        unscored = {cell.key for result in results for cell in result.cells if cell.automatic is None}
        with self._entries() as entries:
            in_doubt, decided = reviews.in_doubt(entries), doubts.decisions(entries)
        questions = [
            {"key": str(key), "title": self._title(key), "inDoubt": key in in_doubt, "decision": decided.get(key)}
            for master in self.assignment.masters
            for cell in master.cells
            if (key := master.key(cell)) in {*unscored, *in_doubt} or (cell.points is not None and cell.role != "test")
        ]
        students = [{**self._standing(result), "name": names.get(result.student_id, "")} for result in results]
        return {"questions": questions, "students": sorted(students, key=lambda student: str(student["handle"]))}

    def _title(self, key: CellKey) -> str:
        known = {master.name: contents.cell_titles(master) for master in self.assignment.masters}
        title = known.get(key.notebook, {}).get(key.grade_id, key.grade_id)
        return f"{key.notebook}: {title}" if len(known) > 1 else title

    def _standing(self, result: StudentResult) -> Reply:
        return {
            "id": result.student_id,
            "handle": hashlib.sha256(f"{self.name} {result.student_id}".encode(errors="replace")).hexdigest()[:12],
            "status": result.status,
            "score": result.score,
            "outOf": result.max_score,
            "penalty": result.late_penalty,
            "reasons": [reason.in_words() for reason in result.reasons],
            "accepted": [reason.in_words() for reason in result.accepted],
            "awaitsOnlyDecisions": result.awaits_only_decisions,
            "needsGrading": result.needs_grading,
            "left": [str(cell.key) for cell in result.cells if _is_left(cell)],
        }

    def question(self, key: CellKey) -> Reply:
        masters = [master for master in self.assignment.masters if master.name == key.notebook]
        if not any(cell.grade_id == key.grade_id for master in masters for cell in master.cells):
            raise UsageError("The master no longer has this question. Reload the page.")
        asking, model = evidence.question(masters[0], key.grade_id)
        with self._entries() as entries:
            failure = reviews.in_doubt(entries).get(key) if model and model[-1].kind == "code" else None
            html = _fragment(
                "question", lambda text: self.assignment.files, asking=asking, model=model, failure=failure
            )
            return {"html": html, "rubric": asdict(rubrics.load(entries, key)), "uses": by_hand.uses(entries, key)}

    def answer(self, student: str, key: CellKey) -> Reply:
        with self._entries() as entries:
            mark = by_hand.read(entries, student, key)  # first, so that a mark is never newer than the work shown
            work = self._work(entries, student)
            rubric, record = rubrics.load(entries, key), totals.our_record(entries, student)
        doubted_score = doubts.scores(record).get(key) if record else None
        html = _fragment("answer", _pictures_of(work), work=work, key=key, doubted_score=doubted_score)
        return {"html": html, "marks": [_described(mark)], "rubric": asdict(rubric)}

    def notebook(self, student: str) -> Reply:
        with self._entries() as entries:
            work = self._work(entries, student)
        return {"html": _fragment("notebooks", _pictures_of(work), work=work)}

    def submission(self, student: str) -> Reply:
        with self._entries() as entries:
            result = self._result(entries, student)
            hand_marks = [_described(by_hand.read(entries, student, cell.key)) for cell in result.cells]
            work = self._work(entries, student)
            ticked = {str(cell.key): asdict(rubrics.load(entries, cell.key)) for cell in result.cells}
        reasons = [work.about(reason) for reason in (*result.reasons, *result.accepted)]
        return {
            "html": _fragment("submission", _pictures_of(work), work=work, result=result, reasons=reasons),
            "marks": hand_marks,
            "titles": {str(cell.key): self._title(cell.key) for cell in result.cells},
            "rubrics": ticked,
            "concerned": [str(shown.key) for about in reasons for shown in about.cells],
            "standing": self._standing(result),
            "work": result.work,
        }

    def download(self, student: str, name: str) -> bytes:
        with self._entries() as entries:
            self._result(entries, student)
        return StudentWork(self.course, self.assignment, student, None).download(name)

    def rubric_file(self) -> bytes:
        with self._entries() as entries:
            return rubrics.as_file({key: rubrics.load(entries, key) for key in entries.cells}).encode(errors="replace")

    def _result(self, entries: Entries, student: str) -> StudentResult:
        if not (results := totals.derive(entries, [student])):
            raise UsageError("This student is no longer in the class.")
        return results[0]

    def _work(self, entries: Entries, student: str) -> StudentWork:
        if student not in entries.enrolled() and student not in self.course.students(self.name):
            raise UsageError("This student is no longer in the class.")
        folder = self.course.autograded(student, self.name)
        stamp = autograded.read_stamp(folder)
        work = StudentWork(self.course, self.assignment, student, totals.our_record(entries, student))
        if stamp == "" or stamp != autograded.read_stamp(folder):
            raise UsageError(f"This work is being graded. If it isn't, run `oobtools grade {self.name}`.")
        return work

    def save_mark(self, student: str, key: CellKey, choice: Choice, seen: Choice, seen_work: str) -> Reply:
        with self._entries() as entries:
            by_hand.save(entries, student, key, choice, seen, seen_work)
            self._changed.add(student)
            return {
                "mark": _described(by_hand.read(entries, student, key)),
                "rubric": asdict(rubrics.load(entries, key)),
                "standing": self._standing(self._result(entries, student)),
            }

    def save_rubric(self, key: CellKey, described: object, seen: object, may_unmark: int) -> Reply:
        with self._entries() as entries:
            if key not in entries.cells:
                raise UsageError("The gradebook no longer has this question. Reload the page.")
            rubric = rubrics.parse(described)
            is_current = rubrics.load(entries, key) == rubrics.parse(seen)
            if is_current and (unmarked := by_hand.would_be_unmarked(entries, key, rubric)) > may_unmark:
                return {"wouldUnmark": unmarked}
            self._changed.update(by_hand.change_rubric(entries, key, rubric, rubrics.parse(seen)))
        return self.question(key)

    def accept(self, student: str, work: str, reasons: list[str], score: float) -> Reply:
        with self._entries() as entries:
            reviews.accept_as_seen(entries, student, work, reasons, score)
        self._changed.add(student)
        return self.submission(student)

    def decide(self, key: CellKey, decision: Decision) -> Reply:
        with self._entries() as entries:
            self._changed.update(reviews.decide(entries, key, decision))
        return {}

    def reopen(self, student: str) -> Reply:
        with self._entries() as entries:
            reviews.reopen(entries, self._result(entries, student).student_id)
        self._changed.add(student)
        return self.submission(student)

    def keep_up(self) -> None:
        """Bring the feedback pages and the class report up to the gradebook. What fails is tried again next time."""
        with self._upkeep:
            if not (students := set(self._changed)):
                return
            self._changed.difference_update(students)
            try:
                results = marks.read(self.course, self.name)
                report.write(self.course, self.name, results)
                self.assignment = load_assignment(self.course, self.name)  # it says what is hidden from students
                with self._entries() as entries:
                    for result in (it for it in results if it.student_id in students and it.status != "missing"):
                        pages.write(entries, self.assignment, result.student_id, not result.hold)
                self.upkeep_fault = ""
            except Exception as error:
                if (fault := faults.explain(error)) is None:
                    raise
                self._changed.update(students)
                self.upkeep_fault = f"The marks are saved, but the feedback pages or the report are behind. {fault}"


def _is_left(cell: CellResult) -> bool:
    return cell.score is None or cell.is_outdated


def _described(mark: by_hand.HandMark) -> Reply:
    return {**asdict(mark), "key": str(mark.key)}


def _pictures_of(work: StudentWork) -> render.Files:
    return lambda text: ChainMap(*(dict(work.pictures.for_cell(notebook, text)) for notebook in work.notebooks))


def _fragment(macro: str, files: render.Files, **values: object) -> str:
    """A part of the page. Pictures that its cells name are looked for among the `files`."""
    helpers = {"source": partial(render.source, files=files), "printed": render.printed}
    return str(getattr(TEMPLATES.get_template("work.html").make_module(helpers), macro)(**values))
