"""A graded class with written answers and reviews, and the marking page's server."""

import re
import shutil
from contextlib import contextmanager

from support.classroom import NAME, Classroom, cell, homework, memo

from oobgrader.gradebook.entries import Entries
from oobgrader.keys import CellKey
from oobtools.cli.course import load_course

MEMO = CellKey(NAME, "memo")
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
ATTACK = "<script>document.title = 'run'</script><img src=x onerror=\"document.title = 'run'\">"
RUBRIC = """\
memo:
  items:
    - {points: 2, comment: Names the outlier.}
    - {points: 1, comment: "Costs it at $5, or 2*3*4."}
"""


def graded_class(root):
    """Code earns 7 and the memo 3. student03 and student04 are up for review, and student05 is late."""
    cells = [*homework(), cell("## The memo\nWhy is the range not robust?", "markdown"), memo("memo", 3)]
    room = Classroom(root, cells, settings="c.LateSubmissionPlugin.penalty_method = 'zero'")
    pictured = room.solved().change("memo", "First, $x_1^2$. ![plot](attachment:a.png)")
    room.submit("student01", pictured.change("memo", attachments={"a.png": {"image/png": PIXEL}}))
    hostile = room.solved().change("memo", f"Second. {ATTACK} ![](https://example.org/a.png)")
    room.submit("student02", {"hw.ipynb": hostile, "notes.html": ATTACK})
    copied = room.solved().change("memo", "Third.").copy_cell("total", "total-test", "total = 11")
    room.submit("student03", copied)
    rival = room.solved().change("memo", "Fourth, on second thoughts.")
    room.submit("student04", {"hw.ipynb": room.solved().change("memo", "Fourth."), "draft.ipynb": rival})
    room.submit(
        "student05", {"hw.ipynb": room.solved().change("memo", "Fifth."), "timestamp.txt": "2030-01-02 00:00 UTC"}
    )
    room.grade()
    with room.course.gradebook() as book:
        book.update_or_create_assignment(NAME, duedate="2030-01-01 00:00:00 UTC")
        book.update_or_create_student("student01", first_name="Simulated", last_name="One")
    (room.root / "rubrics").mkdir()
    (room.root / "rubrics" / f"{NAME}.yml").write_text(RUBRIC)
    return room


def copy_of(room, root):
    copy = Classroom.__new__(Classroom)
    copy.root = shutil.copytree(room.root, root)
    copy.course, copy.assignment = load_course(copy.root), room.assignment
    return copy


@contextmanager
def entries_of(room):
    with room.course.gradebook() as book:
        yield Entries(room.course, book, NAME)


def in_formgrader(room, student, grade_id="memo"):
    """The mark, the comment and the flag that formgrader shows."""
    with room.course.gradebook() as book:
        grade = book.find_grade(grade_id, NAME, NAME, student)
        comments = [it.manual_comment for it in grade.notebook.comments if it.name == grade_id]
        return grade.manual_score, next(iter(comments), None), grade.needs_manual_grade


def mark_in_formgrader(room, student, grade_id, score, comment=None):
    with room.course.gradebook() as book:
        grade = book.find_grade(grade_id, NAME, NAME, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            book.find_comment(grade_id, NAME, NAME, student).manual_comment = comment
        book.db.commit()


@contextmanager
def serving(room, port=0):
    """Yields the address that `oobtools mark` prints, and its process."""
    home = {"JUPYTER_RUNTIME_DIR": str(room.root.parent / "runtime")}
    with room.start("oobtools", "mark", NAME, "--no-browser", "--port", str(port), environment=home) as server:
        try:
            printed = ""
            while not (found := re.search(r"http://\S+", printed)):
                line = server.stdout.readline()
                assert line, printed
                printed += line
            yield found[0], server
        finally:
            server.terminate()
