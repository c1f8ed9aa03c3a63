"""Each student's feedback, as a web page or as a notebook."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from markupsafe import Markup

from oobgrader.course import Course
from oobgrader.feedback import contents, notebook, render
from oobgrader.feedback.contents import Feedback, Part
from oobgrader.files import write_whole
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.totals import StudentResult
from oobgrader.master.notebooks import Assignment, load_assignment
from oobgrader.submission.reading import EXCHANGE_RECEIPTS
from oobgrader.text import printable

GENERATOR = "oobtools feedback 1"
_TEMPLATES = render.templates("oobgrader.feedback")


def rewrite(course: Course, name: str, results: Sequence[StudentResult]) -> list[Path]:
    """Write these pages again from the gradebook as it stands. No code is run."""
    assignment = load_assignment(course, name)
    with course.gradebook() as book:
        entries = Entries(course, book, name)
        pages = [write(entries, assignment, it.student_id, not it.hold) for it in results if it.status != "missing"]
    return [page for page in pages if page]


def as_notebooks(course: Course, name: str, results: Sequence[StudentResult]) -> dict[str, bytes]:
    """Each student's feedback as an .ipynb file, for an LMS that returns it under the name of their own upload."""
    assignment = load_assignment(course, name)
    with course.gradebook() as book:
        entries = Entries(course, book, name)
        gathered = ((it.student_id, contents.gather(entries, assignment, it.student_id, not it.hold)) for it in results)
        return {student: notebook.as_notebook(feedback) for student, feedback in gathered if feedback}


def write(entries: Entries, assignment: Assignment, student: str, is_final: bool) -> Path | None:
    """Under the name that `nbgrader release_feedback` expects, beside the receipts that it reads."""
    if (feedback := contents.gather(entries, assignment, student, is_final)) is None:
        return None
    graded = entries.course.autograded(student, entries.name)
    page = entries.course.feedback(student, entries.name) / f"{assignment.masters[0].name}.html"
    if not any(part.cell for parts in feedback.notebooks.values() for part in parts):
        _keep_the_work(feedback, page)
    pages, html = {page}, as_page(feedback).encode()
    if (graded / "submission_secret.txt").is_file():  # the exchange goes by the student's own file names
        handed_in = entries.course.submitted(student, entries.name).glob("[!.]*.ipynb")
        pages.update(page.with_name(f"{path.stem}.html") for path in handed_in)
    for path in pages:
        _save(path, html)
    for other in set(page.parent.glob("*.html")) - pages:
        if _is_left_over(other, assignment):
            other.unlink()
    for receipt in filter(Path.is_file, (graded / name for name in EXCHANGE_RECEIPTS)):
        _save(page.with_name(receipt.name), receipt.read_bytes())
    return page


def _is_left_over(page: Path, assignment: Assignment) -> bool:
    """An old page of ours, one of nbgrader's with the hidden tests, or a file that it copied from the master's."""
    is_nbgraders = page.stem in (master.name for master in assignment.masters) or page.name in assignment.files
    return is_nbgraders or f'content="{GENERATOR}"'.encode() in page.read_bytes()[:1000]


def as_page(feedback: Feedback) -> str:
    text = _TEMPLATES.get_template("feedback.html").render(
        feedback=feedback,
        source=render.source,
        files_of=lambda name: partial(feedback.pictures.for_cell, name),
        printed=render.printed,
        style=render.STYLE,
        generator=GENERATOR,
        not_final=contents.NOT_FINAL,
    )
    return printable(text)


def _save(path: Path, content: bytes) -> None:
    with suppress(FileNotFoundError):
        if path.read_bytes() == content:
            return
    write_whole(path, content)


def _keep_the_work(feedback: Feedback, page: Path) -> None:
    """With autograded/ deleted, the last page holds the only copy of what the code printed. Give it today's marks."""
    if not (feedback.notebooks and page.is_file()):
        return
    from bs4 import BeautifulSoup

    earlier = BeautifulSoup(page.read_text(encoding="utf-8", errors="replace"), "html.parser")
    if not earlier.find("meta", attrs={"name": "generator", "content": GENERATOR}):
        return
    for (name, parts), heading in zip(list(feedback.notebooks.items()), earlier.select("main > h2"), strict=False):
        unplaced, kept = {part.anchor: part for part in parts}, []
        for section in heading.find_next_siblings(["section", "h2"]):
            if section.name == "h2":
                break
            for marking in section.select(".mark"):
                marking.decompose()
            part = unplaced.pop(str(section.get("id")), Part(name))
            kept.append(replace(part, kept=Markup(section.decode_contents().strip())))
        feedback.notebooks[name] = [*kept, *unplaced.values()]
