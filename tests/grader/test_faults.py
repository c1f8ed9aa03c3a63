"""A lost gradebook, a full disk, a locked file or a damaged record gets a message, and loses nothing."""

import errno
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.classroom import NAME
from support.marking import copy_of, graded_class, in_formgrader, mark_in_formgrader
from support.term import run

from oobgrader import faults
from oobgrader.errors import UsageError
from oobgrader.ledger import require_gradebook


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    room = graded_class(tmp_path_factory.mktemp("graded"))
    mark_in_formgrader(room, "student01", "memo", 2, "Good.")
    return room


@pytest.fixture
def room(graded, tmp_path):
    return copy_of(graded, tmp_path / "course")


def execute(room, *statements):
    with closing(sqlite3.connect(room.root / "gradebook.db")) as database, database:
        for statement in statements:
            database.execute(*statement) if isinstance(statement, tuple) else database.execute(statement)


def refuse(monkeypatch, method, number, where):
    """Make a method of Path fail, for paths that contain `where`."""
    real = getattr(Path, method)

    def failing(path, *arguments, **options):
        if where in path.as_posix():
            raise OSError(number, "Refused", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, method, failing)


def test_a_lost_gradebook_is_noticed_even_after_another_command_has_made_a_new_one(room, capsys):
    require_gradebook(room.course, NAME)
    (room.root / "gradebook.db").unlink()
    run(room.root, capsys, "export", NAME, "--output", "marks.csv")
    with pytest.raises(UsageError, match="no marks for 5 .* Restore .*gradebook.db .* --force"):
        room.grade()


def test_so_is_an_older_copy_of_it(room):
    execute(
        room,
        "delete from oobtools_record where student = 'student02'",
        "delete from submitted_assignment where student_id = 'student02'",
    )
    with pytest.raises(UsageError, match="student02"):
        require_gradebook(room.course, NAME)


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_page_that_cannot_be_written_is_named_and_left_whole(room, capsys, monkeypatch, number):
    before = room.page("student01")
    refuse(monkeypatch, "write_bytes", number, "/feedback/")
    status, said = run(room.root, capsys, "feedback", NAME)
    assert status == 1 and "student01/hw/hw.html: Refused." in said.replace("\\", "/")
    assert room.page("student01") == before and not list(room.root.rglob("*.partial"))


def test_a_locked_or_damaged_gradebook(room, capsys):
    with (room.root / "nbgrader_config.py").open("a") as config:
        config.write("\nc.CourseDirectory.db_url = 'sqlite:///gradebook.db?timeout=0'\n")
    with closing(sqlite3.connect(room.root / "gradebook.db", isolation_level=None)) as other:
        other.execute("begin immediate")
        status, said = run(room.root, capsys, "accept", NAME, "student03")
        assert status == 1 and "Another program is writing to it" in said
        assert run(room.root, capsys, "export", NAME, "--output", "marks.csv")[0] == 0
    (room.root / "gradebook.db").write_bytes(b"not a database" * 100)
    status, said = run(room.root, capsys, "export", NAME, "--output", "marks.csv")
    assert status == 1 and "not a database" in said


def test_a_fault_of_our_own_keeps_its_traceback():
    assert faults.explain(KeyError("key")) is None


@pytest.mark.slow
def test_damaged_records_are_made_again(room):
    damage = {"student01": "", "student02": "[]", "student03": '{"format": 1, "concerns": 3}'}
    execute(
        room, *(("update oobtools_record set record = ? where student = ?", (it, who)) for who, it in damage.items())
    )
    for student in damage:
        result = room.results()[student]
        assert result.score is None and result.needs_grading and "damaged" in result.note
    assert room.grade() == 3
    result = room.results()["student01"]
    assert (result.score, in_formgrader(room, "student01")[:2]) == (9, (2, "Good."))


@pytest.mark.slow
def test_files_that_are_open_elsewhere_hold_up_nobody_else(room, monkeypatch, caplog):
    for student in ("student01", "student02", "student03"):
        room.submit(student, room.blank())
    with monkeypatch.context() as windows:
        refuse(windows, "unlink", errno.EACCES, "autograded/student01")
        refuse(windows, "replace", errno.EACCES, "feedback/student02")
        room.grade()
    assert "student01's files are not up to date" in caplog.text and "student02's files" in caplog.text
    assert room.results()["student01"].needs_grading and '"total">0 / 10' in room.page("student03")
    assert room.grade() == 1
    assert '"total">2 / 10' in room.page("student01") and '"total">0 / 10' in room.page("student02")


def test_a_late_policy_that_fails_is_named(room, capsys):
    with (room.root / "nbgrader_config.py").open("a") as config:
        config.write("\nc.AssignLatePenalties.plugin_class = 'absent_policy.Late'\n")
    status, said = run(room.root, capsys, "export", NAME, "--output", "marks.csv")
    assert status == 1 and "late policy absent_policy.Late fails for student05" in said
