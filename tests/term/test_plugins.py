"""nbgrader's own commands, with the settings that `init` gives a course."""

import csv
import re

import pytest
from support.classroom import NAME, SECRET
from support.marking import graded_class, mark_in_formgrader

from oobtools import template
from oobtools.cli.course import load_course

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = graded_class(tmp_path_factory.mktemp("plugins"))
    room.submit("unreadable", {"hw.ipynb": "{"})
    room.submit("student02", room.blank())
    room.grade()
    mark_in_formgrader(room, "student05", "memo", 2)
    shipped = (template.root() / "nbgrader_config.py").read_text()
    with (room.root / "nbgrader_config.py").open("a") as config:
        config.write("\n" + "\n".join(re.findall(r"^c\..*oobtools\.cli\.plugins.*", shipped, re.MULTILINE)))
    return room


def test_generate_feedback_shows_no_hidden_test(room, tmp_path):
    from nbgrader.apps import NbGrader, NbGraderAPI
    from nbgrader.coursedir import CourseDirectory

    app = NbGrader()
    app.update_config(load_course(room.root).config)
    app.config.Exchange.root = str(tmp_path)
    api = NbGraderAPI(CourseDirectory(parent=app), parent=app)
    assert api.generate_feedback(NAME)["success"]  # what formgrader's button calls
    assert '"total">0 / 10' in room.page("student02") and "late penalty of 9" in room.page("student05")
    returned = [path for path in room.root.glob("feedback/**/*") if path.is_file()]
    assert {path.name for path in returned} == {"hw.html", "timestamp.txt"}
    assert not any(SECRET in path.read_text() for path in returned)


def test_export_gives_only_final_scores(room):
    assert "unreadable" in room.command("nbgrader", "export")
    with (room.root / "grades.csv").open() as file:
        rows = {row["student_id"]: row for row in csv.DictReader(file)}
    assert [rows[who]["score"] for who in ("unreadable", "student01", "student02")] == ["", "", ""]
    assert [rows["student05"][part] for part in ("raw_score", "late_submission_penalty", "score")] == [
        "9.0",
        "9.0",
        "0.0",
    ]
