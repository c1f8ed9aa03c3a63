"""The ID in a notebook, against what the roster and the earlier assignments know of its author."""

import pytest
from support import lms
from support.term import answered, cell, make_course, notebook, run

from oobgrader.export import marks
from oobgrader.gradebook.entries import Entries
from oobgrader.master import typed_id
from oobgrader.master.notebooks import load_assignment
from oobtools.cli.course import load_course

pytestmark = pytest.mark.slow

DRAW = "from oobtools.problems import Draws\nsize = Draws('ps', login).integer(1, 9)"
ONCE = "Most of the class typed IDs that the roster"


def master(draw=DRAW):
    return notebook(
        cell("login = 'model'", "who", solution=True),
        cell(draw, "draw", locked=True),
        cell("twice = 2 * size", "answer", solution=True),
        cell("assert twice == 2 * size", "test", grade=True, locked=True, points=1),
    )


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", ps1=master(), ps2=master())


@pytest.fixture
def grade(course, oobtools):
    """Collect and grade work that gives these IDs. Returns what was printed."""

    def collect_and_grade(name, typed, file_name=lms.canvas, *options):
        path = course / f"source/{name}/{name}.ipynb"
        work = {
            file_name(who, file=f"{name}.ipynb"): answered(path, who=f"login = {it!r}") for who, it in typed.items()
        }
        assert oobtools("collect", name, lms.pack(course / "download.zip", work), *options)[0] == 0
        return oobtools("grade", name, "--unconfined")[1]

    return collect_and_grade


def reviews(course, name):
    results = marks.read(load_course(course), name)
    assert all(result.score in (result.max_score, None) for result in results)
    return {it.student_id: [str(reason.kind) for reason in it.reasons] for it in results if it.status == "review"}


def test_any_of_a_students_ids_will_do_and_no_other(course, oobtools, grade):
    sheet = [[*row, f"s{row[1]}@example.edu" if row[1] else ""] for row in lms.canvas_sheet(range(11, 20))]
    oobtools("roster", lms.write_sheet(course / "sheet.csv", sheet))
    own = {11: 11, 12: " Student12", 13: "139", 14: "S14@example.edu", 15: "s15"}
    said = grade("ps1", own | {16: "student19", 17: "last-years-friend", 18: "s18@4711"})
    assert reviews(course, "ps1") == {student: ["not_their_id"] for student in ("16", "17", "18")}
    assert "last-years-friend, is not one that the roster or" in said and ONCE not in said
    oobtools("accept", "ps1", "16", "18")
    assert list(reviews(course, "ps1")) == ["17"]
    assert "last-years-friend, is not" not in (course / "feedback/17/ps1/ps1.html").read_text()


def test_a_group_may_give_any_members_id(course, oobtools, grade):
    rows = [["id", "NetID", "team"], *([str(number), f"n{number}", f"T{number % 3}"] for number in range(11, 17))]
    oobtools("roster", lms.write_sheet(course / "teams.csv", rows), "--column", "id", "--groups", "team")
    grade("ps1", {11: "n14", 12: "15", 13: "n11"})
    grade("ps2", {11: "n14", 14: "n11"})
    assert not reviews(course, "ps2")
    assert reviews(course, "ps1") == {"13": ["not_their_id"]}


def test_an_assignments_own_groups_leave_the_rosters_logins_in_force(course, oobtools, grade):
    oobtools("roster", lms.write_sheet(course / "sheet.csv", lms.canvas_sheet(range(11, 17))))
    rows = [["id", "team"], *([str(number), f"T{number % 3}"] for number in range(11, 17))]
    oobtools("roster", lms.write_sheet(course / "teams.csv", rows), "--groups", "team", "--assignment", "ps1")
    grade("ps1", {11: "student14", 12: "student12", 13: "student15"})
    assert reviews(course, "ps1") == {"13": ["not_their_id"]}


def test_a_groups_id_is_not_held_against_its_members_later(course, oobtools, grade):
    rows = [["id", "team"], *([str(number), f"T{number % 3}"] for number in range(11, 17))]
    oobtools("roster", lms.write_sheet(course / "teams.csv", rows), "--groups", "team", "--assignment", "ps1")
    grade("ps1", {number: f"own{number}" for number in (11, 12, 13)})
    grade("ps2", {number: f"own{number}" for number in range(11, 17)})
    assert not reviews(course, "ps2")


def test_in_brightspace_a_student_whom_the_roster_calls_otherwise_may_give_their_id(course, oobtools, grade):
    sheet = lms.brightspace_sheet([11, 12, 13, 14, 15])
    sheet[3][3] = sheet[4][3] = "Stu"
    oobtools("roster", lms.write_sheet(course / "sheet.csv", sheet))
    grade("ps1", {11: "student11", 12: "student12", 13: "student13", 14: "student15"}, lms.brightspace)
    assert list(reviews(course, "ps1")) == ["14"]


def test_moodles_numbers_lead_to_the_terms_roster(course, oobtools, grade):
    rows = [["username", "name"], *([f"u{number}", f"Student {number}"] for number in (11, 12, 13))]
    oobtools("roster", lms.write_sheet(course / "class.csv", rows))
    said = grade("ps1", {11: "u11", 12: "u12", 13: "u14"}, lms.moodle)
    assert reviews(course, "ps1") == {"13": ["not_their_id"]} and ONCE not in said


@pytest.mark.parametrize("file_name", [lms.canvas, lms.moodle, lms.brightspace])
def test_a_class_with_ids_of_its_own_is_told_of_once_and_held_to_them(course, oobtools, grade, file_name):
    said = grade("ps2", {11: "ash", 12: "elm", 13: "fir"}, file_name)
    assert said.count(ONCE) == 1 and ONCE in (course / "reports/ps2.html").read_text()
    grade("ps1", {11: "ASH", 12: "oak", 13: "fir", 14: "yew"}, file_name)
    oobtools("grade", "ps2", "--force", "--unconfined")
    assert reviews(course, "ps1") == {"12": ["changed_id"]} and not reviews(course, "ps2")


def test_a_roster_that_comes_after_grading_counts(course, oobtools, grade):
    grade("ps1", {11: "student11", 12: "student12", 13: "friend"})
    assert not reviews(course, "ps1")
    oobtools("roster", lms.write_sheet(course / "sheet.csv", lms.canvas_sheet([11, 12, 13])))
    assert list(reviews(course, "ps1")) == ["13"]


def test_work_that_an_earlier_version_graded_keeps_its_status(course, grade):
    grade("ps1", {11: "11", 12: "12", 13: "friend"})
    assert list(reviews(course, "ps1")) == ["13"]
    with (opened := load_course(course)).gradebook() as book, (entries := Entries(opened, book, "ps1")).writing():
        record = entries.record("13")
        record.id_cell, record.first_graded = None, 0
        entries.save_record("13", record)
    assert not reviews(course, "ps1")


def test_each_notebooks_id_counts(course, oobtools):
    (course / "source/ps1/more.ipynb").write_text(master().replace("twice", "double"))
    (folder := course / "submitted/11/ps1").mkdir(parents=True)
    for name, typed in {"more": "11", "ps1": "friend"}.items():
        (folder / f"{name}.ipynb").write_text(answered(course / f"source/ps1/{name}.ipynb", who=f"login = {typed!r}"))
    oobtools("grade", "ps1", "--unconfined")
    assert reviews(course, "ps1") == {"11": ["several_ids"]}


@pytest.mark.parametrize(
    ("draw", "variable"),
    [
        ("from oobtools import problems\nproblem = problems.trees(login)", "login"),
        ("import oobtools.problems as p\nproblem = p.regression(student_id=str(login).strip())", "login"),
        ("import oobtools\nkey = 'ps1' + login\nproblem = oobtools.problems.forest(key)", "login"),
        ("from oobtools.problems import inclusion as mine\nlogin = login.lower()\nmine(login)", "login"),
        ("from oobtools import problems\nexample = problems.trees('an example')", None),
        ("size = len(login)", None),
    ],
)
def test_the_id_is_found_through_the_call(tmp_path, draw, variable):
    assignment = load_assignment(load_course(make_course(tmp_path, ps1=master(draw))), "ps1")
    found = typed_id.find(assignment.masters[0], assignment.draws)
    assert (found and found.variable) == variable


def test_a_call_that_hides_the_id_is_told_of(tmp_path, capsys):
    draw = DRAW.replace("size = Draws('ps', login)", "def mine(key): return Draws('ps', key)\nsize = mine(login)")
    assert "students' IDs are not checked" in run(make_course(tmp_path, ps1=master(draw)), capsys, "release")[1]
