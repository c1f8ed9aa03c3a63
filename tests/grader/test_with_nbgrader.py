"""On the course that `nbgrader quickstart` makes: the same marks as nbgrader, in a gradebook that it can use."""

import csv
import json
import shutil
import socket
import time
import urllib.request

import pytest
from support import browser
from support.classroom import Classroom, Notebook

from oobgrader import run
from oobgrader.feedback import pages
from oobgrader.gradebook import totals
from oobgrader.master.notebooks import load_assignment
from oobgrader.running.processes import Launcher
from oobtools.cli.course import load_course

pytestmark = pytest.mark.slow

SQUARES = "def squares(n):\n    if n < 1: raise ValueError\n    return [i * i for i in range(1, n + 1)]"
ANSWERS = {
    "blank": {},
    "right": {
        "squares": SQUARES,
        "sum_of_squares": "def sum_of_squares(n): return sum(squares(n))",
        "sum_of_squares_equation": r"$\sum_i i^2$",
        "part-a": "It recurses.",
    },
    "partly": {
        "squares": "def squares(n): return [i * i for i in range(1, n + 1)]",
        "sum_of_squares": "def sum_of_squares(n): return n * (n + 1) * (2 * n + 1) // 6",
        "sum_of_squares_application": "print(sum_of_squares(3))",
    },
}


def grade(root):
    with Launcher(None) as launcher:
        return run.grade(load_course(root), "ps1", launcher, jobs=2)


def at(root):
    room = Classroom.__new__(Classroom)
    room.root, room.course = root, load_course(root)
    return room


def rows(room):
    with room.course.gradebook() as book:
        notebooks = [notebook for each in book.assignment_submissions("ps1") for notebook in each.notebooks]
        marks = {
            (notebook.student.id, notebook.name, it.name): (it.auto_score, it.max_score, it.needs_manual_grade)
            for notebook in notebooks
            for it in notebook.grades
        }
        comments = {(it.student.id, it.name): it.comment for notebook in notebooks for it in notebook.comments}
        cells = {it.name: it.checksum for each in book.find_assignment("ps1").notebooks for it in each.source_cells}
    return marks, comments, cells


@pytest.fixture(scope="module")
def courses(tmp_path_factory):
    """Two copies of one class. Ours starts without a gradebook."""
    folder = tmp_path_factory.mktemp("quickstart")
    Classroom(folder / "scratch").command("nbgrader", "quickstart", str(folder / "stock"))
    stock = at(folder / "stock")
    stock.command("nbgrader", "generate_assignment", "ps1")
    for student, answers in ANSWERS.items():
        shutil.copytree(stock.course.release("ps1"), stock.course.submitted(student, "ps1"))
        for path in stock.course.submitted(student, "ps1").glob("*.ipynb"):
            notebook = Notebook(json.loads(path.read_bytes()))
            for cell in notebook["cells"]:
                cell["source"] = answers.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
            path.write_bytes(notebook.encode())
    shutil.copytree(stock.root, folder / "ours", ignore=shutil.ignore_patterns("gradebook.db"))
    stock.command("nbgrader", "autograde", "ps1")

    grade(folder / "ours")
    return at(folder / "ours"), stock


def test_every_mark_comment_and_checksum_is_nbgrader_s(courses):
    ours, stock = courses
    assert rows(ours) == rows(stock)
    assert [it.score for it in totals.read(ours.course, "ps1")] == [0, 1.5, 3]


def test_the_student_version_is_nbgrader_s(courses):
    ours, stock = courses
    for each in load_assignment(ours.course, "ps1").masters:
        released = json.loads((stock.course.release("ps1") / f"{each.name}.ipynb").read_bytes())
        assert [it.source for it in each.released.cells] == ["".join(it["source"]) for it in released["cells"]]


def test_nbgrader_exports_our_marks(courses):
    ours, _ = courses
    ours.command("nbgrader", "export", "--to", "marks.csv")
    with (ours.root / "marks.csv").open() as file:
        assert {it["student_id"]: float(it["score"]) for it in csv.DictReader(file)} == {
            "blank": 0,
            "partly": 1.5,
            "right": 3,
        }


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")  # from nbgrader's add_submission
def test_taking_over_a_class_that_nbgrader_graded(courses, tmp_path):
    shutil.copytree(courses[1].root, tmp_path / "copy")
    course = load_course(tmp_path / "copy")
    with course.gradebook() as book:
        for name, notebook in (("sum_of_squares_equation", "problem1"), ("part-a", "problem2")):
            found = book.find_grade(name, notebook, "ps1", "right")
            found.manual_score, found.needs_manual_grade = 1, False
        book.add_student("unreadable")
        book.add_submission("ps1", "unreadable")
    course.submitted("unreadable", "ps1").mkdir(parents=True)
    standing = [(it.score, it.status) for it in totals.read(course, "ps1")]
    assert standing == [(0, "graded"), (1.5, "graded"), (5, "graded"), (None, "error")]
    assert len(pages.rewrite(course, "ps1", totals.read(course, "ps1"))) == 3

    path = course.submitted("right", "ps1") / "problem2.ipynb"
    path.write_text(path.read_text().replace("It recurses.", "It loops."))
    grade(course.root)
    right = totals.read(course, "ps1")[2]
    assert (right.score, right.status) == (5, "review")
    assert "part-a has changed" in right.note
    assert "equation" not in right.note


def test_formgrader_shows_the_class_and_takes_a_mark(courses, tmp_path):
    shutil.copytree(courses[0].root, tmp_path / "copy")
    room = at(tmp_path / "copy")
    with room.course.gradebook() as book:
        notebook = book.find_submission_notebook("problem1", "ps1", "right").id
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = [f"--port={port}", "--ip=127.0.0.1", "--allow-root", "--IdentityProvider.token=t"]
    home = {name: str(tmp_path / name) for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR")}
    with browser.launch() as chromium, room.start("jupyter_server", *options, environment=home) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/api", server)
            page = chromium.new_page(extra_http_headers={"Authorization": "token t"})
            page.set_default_timeout(90_000)
            page.route(lambda url: not url.startswith(f"http://127.0.0.1:{port}/"), lambda route: route.abort())
            page.goto(f"http://127.0.0.1:{port}/formgrader/manage_submissions/ps1")
            page.get_by_text("1.5 / 13").wait_for()
            page.screenshot(path=tmp_path / "class.png")
            page.goto(f"http://127.0.0.1:{port}/formgrader/submissions/{notebook}/?index=0")
            page.wait_for_function("document.querySelector('#correct_squares').placeholder == 1")
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.fill("#sum_of_squares_equation", "1")
                page.keyboard.press("Tab")
            page.screenshot(path=tmp_path / "notebook.png")
        finally:
            server.terminate()
    assert totals.read(room.course, "ps1")[2].score == 4


def wait_for(url, server):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while server.poll() is None:
        try:
            return opener.open(url).close()
        except OSError:
            time.sleep(0.2)
    pytest.fail(server.stdout.read())
