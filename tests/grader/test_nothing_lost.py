"""Running again: what is skipped, what is graded afresh, and what is kept."""

import contextlib
import datetime
import time

import psutil
import pytest
from support.classroom import NAME, Classroom, graded, homework, memo
from support.marking import mark_in_formgrader

from oobgrader.errors import UsageError
from oobgrader.feedback import pages
from oobgrader.gradebook import autograded, totals
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.sync import sync
from oobgrader.running.processes import why_no_confinement
from oobtools.cli.course import load_course

pytestmark = pytest.mark.slow

GRADE = ["oobtools", "grade", NAME, *Classroom.options]


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path, [*homework(), memo("memo", 3)])


def standing(room, student):
    result = room.results()[student]
    return result.score, result.status


def test_only_changed_work_is_graded_again(room):
    for student in ("same", "changes"):
        room.submit(student, room.blank())
    with room.course.gradebook() as book:
        book.add_student("absent")
    assert (room.grade(), room.grade()) == (2, 0)
    assert standing(room, "absent") == (None, "missing")

    room.submit("changes", room.solved())
    assert standing(room, "changes") == (None, "error")
    assert room.grade() == 1
    assert standing(room, "changes") == (7, "graded")
    assert room.grade(force=True, only="same") == 1

    room.set_master([*homework(), memo("memo", 3), graded("more", "assert total == 12", points=8)])
    assert standing(room, "changes") == (7, "review")
    assert room.grade() == 2
    assert standing(room, "changes") == (15, "graded")
    assert room.results()["changes"].max_score == 18


def test_manual_marks_are_kept_and_flagged_when_the_work_changes(room):
    room.submit("student", room.solved())
    room.submit("silent", room.blank())
    room.grade()
    assert (room.results()["student"].manual_due, room.results()["silent"].manual_due) == (True, False)
    mark_in_formgrader(room, "student", "memo", 2, "Clear & <short>")
    pages.rewrite(room.course, NAME, totals.read(room.course, NAME))
    assert "Clear &amp; &lt;short&gt;" in room.page("student")
    assert "9 / 10" in room.page("student")

    room.submit("student", room.solved().change("total", "total = 0"))
    room.grade()
    assert standing(room, "student") == (8, "graded")

    room.submit("student", {"hw.ipynb": "{"})
    room.grade()
    assert standing(room, "student") == (None, "error")

    room.submit("student", room.solved().change("memo", "Rewritten."))
    for _ in range(2):
        room.grade(force=True)
        assert standing(room, "student") == (9, "review")
    assert "memo has changed" in room.results()["student"].note
    assert "Clear" in room.page("student")
    mark_in_formgrader(room, "student", "memo", 2)
    assert standing(room, "student") == (9, "graded")

    room.set_master(homework())
    with pytest.raises(UsageError, match="memo.*student"):
        room.grade()
    assert room.results()["student"].score == 9


def test_cells_and_notebooks_without_manual_marks_can_be_removed(tmp_path):
    room = Classroom(tmp_path, {NAME: homework(), "extra": [memo("memo", 3)]})
    room.submit("student", {"hw.ipynb": room.solved(1), "extra.ipynb": room.solved(0)})
    room.grade()
    (room.course.source(NAME) / "extra.ipynb").unlink()
    room.set_master(homework()[:-2])
    room.grade()
    with room.course.gradebook() as book:
        stored = book.find_submission(NAME, "student")
        assert (stored.score, stored.max_score, len(stored.notebooks)) == (3, 3, 1)


def test_late_penalties_follow_due_dates_and_extensions(tmp_path):
    room = Classroom(tmp_path, settings="c.LateSubmissionPlugin.penalty_method = 'zero'")
    sync(room.course, room.assignment)
    with room.course.gradebook() as book:
        book.update_or_create_assignment(NAME, duedate="2030-01-01 12:00:00 UTC")
    room.submit("prompt", {"hw.ipynb": room.solved(), "timestamp.txt": "2030-01-01 11:59:00.000000 UTC"})
    room.submit("late", {"hw.ipynb": room.solved(), "timestamp.txt": "2030-01-01 12:01:00.000000 UTC"})
    room.grade()
    assert [standing(room, student)[0] for student in ("prompt", "late")] == [7, 0]
    assert (room.course.feedback("late", NAME) / "timestamp.txt").exists()
    with room.course.gradebook() as book:
        book.find_submission(NAME, "late").extension = datetime.timedelta(hours=1)
        book.db.commit()
    assert room.grade() == 0
    assert standing(room, "late")[0] == 7


@pytest.mark.parametrize("step", [(Entries, "store"), (autograded, "write"), (pages, "write")])
def test_a_run_that_stops_at_any_step_is_completed_by_the_next(room, monkeypatch, step):
    room.submit("student", room.blank())
    room.grade()
    room.submit("student", room.solved())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(*step, lambda *arguments: 1 / 0)
        room.grade()
    assert standing(room, "student")[0] in (None, 7)
    room.grade()
    assert standing(room, "student") == (7, "graded")
    assert "7 / 10" in room.page("student")
    assert "values.max()" in room.stored("student").get_cell("cell-7")["source"]


def test_kill_9_leaves_no_process_and_loses_nothing(tmp_path):
    room = Classroom(tmp_path / "course", timeout=600)
    expected = {f"student{number}": 7 * (number % 2) for number in range(6)}
    for student, score in expected.items():
        room.submit(student, room.solved() if score else room.blank())
    room.submit("student2 hangs", room.solved().add("import time\nwhile True: time.sleep(1)"))
    (tmp_path / "temporary").mkdir()
    with room.start(*GRADE, "--jobs", "2", environment={"TMPDIR": str(tmp_path / "temporary")}) as grader:
        while grader.poll() is None and not list(room.root.glob("feedback/student3/*/*.html")):
            time.sleep(0.01)
        family = psutil.Process(grader.pid).children(recursive=True)
        assert "another oobtools command" in room.command(*GRADE, status=1)
        grader.kill()
    assert len(family) >= 2
    deadline = time.monotonic() + 120
    while any(map(is_alive, family)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    if not why_no_confinement():
        assert not list((tmp_path / "temporary").iterdir())

    room.submit("student2 hangs", room.solved())
    assert "7 graded" in room.command(*GRADE)
    assert {student: it.score for student, it in room.results().items()} == {**expected, "student2 hangs": 7}
    assert len(list(room.root.glob("feedback/*/*/*.html"))) == 7


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_gradebook_is_made_without_alembic_on_the_path(room, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with room.course.gradebook() as book:
        assert book.students == []
    monkeypatch.undo()
    assert "Running upgrade" not in room.command("nbgrader", "db", "upgrade")


def test_a_course_folder_whose_name_has_a_question_mark(tmp_path):
    room = Classroom(tmp_path / "final? copy")
    room.course.gradebook().close()
    assert (room.root / "gradebook.db").exists() and list(tmp_path.iterdir()) == [room.root]


def test_mistakes_at_the_keyboard(room, tmp_path_factory):
    with pytest.raises(UsageError, match="no nbgrader_config.py"):
        load_course(tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(UsageError, match="Nothing has been collected"):
        room.grade()
    assert "This course has: hw" in room.command("oobtools", "grade", "typo", "--unconfined", status=1)


def test_a_slip_in_the_site_s_settings_is_named_and_costs_no_mark(room):
    room.submit("student01", room.solved())
    (room.root / "_config.yml").write_text("title: STAT 451: Forests\n")
    printed = room.command("oobtools", "grade", "hw", "--unconfined", status=1)
    assert "_config.yml can't be read" in printed and "Traceback" not in printed
    (room.root / "_config.yml").write_text("title: 'STAT 451: Forests'\n")
    room.grade()
    assert room.results()["student01"].score == 7 and room.page("student01")
