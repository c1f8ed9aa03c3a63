import json
import shutil
import zipfile

import pytest
from support import lms
from support.term import answered, cell, make_course, master, snapshot

from oobgrader.export import marks, plain
from oobgrader.gradebook.totals import Comment, StudentResult
from oobgrader.lms import roster
from oobgrader.lms.people import Person
from oobgrader.lms.system import Owner
from oobtools.cli import main
from oobtools.cli.course import load_course

pytestmark = pytest.mark.slow

RIGHT, WRONG = "def double(x):\n    return 2 * x", "def double(x):\n    return x * x"
NOTHING_COLLECTED = (
    "oobtools: Nothing has been collected for ps2. Run `oobtools collect ps2 ZIP` first, "
    "or put each student's work in {}/submitted/ID/ps2.\n"
)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """11 is right and late, 12 is wrong, 13 is unreadable and 14 hands in nothing. One mark of five is by hand."""
    by_hand = cell("Because.", "why", "markdown", solution=True, grade=True, points=1)
    heading = cell("## 2. In words (1 mark)", kind="markdown")
    root = make_course(tmp_path_factory.mktemp("graded"), ps1=master(extra=[heading, by_hand]), ps2=master())
    lms.write_sheet(root / "sheet.csv", lms.canvas_sheet([11, 12, 13, 14]))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert main(["release"]) == 0
        blank = root / "release/ps1/ps1.ipynb"
        work = {
            lms.canvas(11, late=True): answered(blank, answer=RIGHT, why="It adds."),
            lms.canvas(12): answered(blank, answer=WRONG, why="It multiplies."),
            lms.canvas(13): "not a notebook",
        }
        assert main(["roster", "sheet.csv"]) == 0
        assert main(["collect", "ps1", str(lms.pack(root / "download.zip", work))]) == 0
        main(["grade", "ps1", "--unconfined"])
    return root


@pytest.fixture
def course(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def mark_by_hand(course, student, score, comment):
    with load_course(course).gradebook() as gradebook:
        grade = gradebook.find_grade("why", "ps1", "ps1", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_comment("why", "ps1", "ps1", student).manual_comment = comment
        gradebook.db.commit()


def exported(course, oobtools, name="ps1"):
    assert oobtools("export", name, "--output", "out.csv")[0] == 0
    return lms.read_sheet(course / "out.csv")


def test_the_plain_export(course, oobtools):
    mark_by_hand(course, "12", 0, "No.\nTry again.")
    header, *rows = exported(course, oobtools)
    assert header == ["student_id", "score", "max_score", "status", "note", "name", "comments", "final"]
    assert rows[1][5:] == ["Student 12", "2. In words: No.\nTry again.", "yes"]
    assert [row[:4] for row in rows] == [
        ["11", "4", "5", "graded"],
        ["12", "0", "5", "graded"],
        ["13", "", "5", "error"],
        ["14", "", "5", "missing"],
    ]
    assert "late" in rows[0][4]


def test_a_total_waits_for_marks_by_hand_and_survives_a_new_release(course, oobtools):
    mark_by_hand(course, "11", 0.5, "Half right.")
    source = course / "source/ps1/ps1.ipynb"
    source.write_text(source.read_text().replace("Because.", "Since."))
    assert oobtools("release", "ps1")[0] == 0
    assert "graded again:\n  11" in oobtools("export", "ps1", "--into", "sheet.csv", "--output", "out.csv")[1]
    oobtools("grade", "ps1", "--unconfined")
    status, said = oobtools("export", "ps1", "--into", "sheet.csv", "--output", "out.csv")
    assert status == 0 and "still due:\n  12" in said
    assert [row[1::4] for row in lms.read_sheet(course / "out.csv")[2:]] == [["11", "18"]]


def test_feedback_comes_as_one_zip_with_comments_given_after_grading(course, oobtools):
    mark_by_hand(course, "11", 0.5, "Half right.")
    status, said = oobtools("feedback", "ps1")
    assert status == 0 and "as their pages say:\n  12: marks by hand are still due" in said
    with zipfile.ZipFile(course / "reports/ps1-feedback.zip") as archive:
        page = archive.read(lms.canvas(11, "ps1-feedback.ipynb", late=True)).decode()
        assert json.loads(page)["cells"]
        assert "Half right." in page and "4.5" in page
        assert "Half right." not in archive.read(lms.canvas(12, "ps1-feedback.ipynb")).decode()
    assert "the highest 4.5" in " ".join((course / "reports/ps1.html").read_text().split())


def test_moodles_numbers_count_for_one_assignment_only(course, oobtools):
    lms.write_sheet(course / "worksheet.csv", lms.moodle_sheet([501, 502]))
    assert "--assignment NAME" in oobtools("roster", "worksheet.csv")[1]
    oobtools("roster", "worksheet.csv", "--assignment", "ps2")
    oobtools("collect", "ps2", lms.pack(course / "moodle.zip", {lms.moodle(n, "ps2.ipynb"): "" for n in (501, 503)}))
    assert [row[0] for row in exported(course, oobtools)[1:]] == ["11", "12", "13", "14"]
    assert {one.student_id: one.status for one in marks.read(load_course(course), "ps2")}["502"] == "missing"


def test_an_id_typed_another_way_is_not_a_second_student(course, oobtools):
    oobtools("roster", lms.write_sheet(course / "list.csv", [["id"], ["011"], ["15"]]))
    assert [row[0] for row in exported(course, oobtools)[1:]] == ["11", "12", "13", "14", "15"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\t=1", "\r\n=1", "a;=1", "a\n=1"])
def test_students_text_never_opens_a_cell_as_a_formula(tmp_path, text):
    result = StudentResult(text, 1.5, 2, "review", text, comments=(Comment("", "", text, text),))
    plain.assignment([marks.Mark(Owner(Person(text, "", text)), result)], tmp_path / "out.csv")
    for separator in ",;\t":
        cells = [cell for row in lms.read_sheet(tmp_path / "out.csv", separator=separator) for cell in row]
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)


def test_grading_writes_the_class_report(graded):
    page = (graded / "reports/ps1.html").read_text()
    assert "2 of 4 students have a mark" in page and "Student 13" in page
    for naming_questions in (page, (graded / "feedback/11/ps1/ps1.html").read_text()):
        assert ">2. In words<" in naming_questions and ">test<" in naming_questions


def test_the_feedback_zip_is_not_collected_as_work(course, oobtools):
    oobtools("feedback", "ps1")
    before = snapshot(course / "submitted")
    status, said = oobtools("collect", "ps1", "reports/ps1-feedback.zip")
    assert status == 1 and "holds feedback pages" in said and snapshot(course / "submitted") == before


def test_a_roster_of_the_wrong_ids_is_pointed_out_and_can_be_replaced(course, oobtools):
    said = oobtools("roster", "sheet.csv", "--column", "SIS Login ID")[1]
    assert "(such as 11's) and the roster (such as student11) have no id in common" in said
    oobtools("roster", lms.write_sheet(course / "worksheet.csv", lms.moodle_sheet([501])), "--assignment", "ps2")
    said = oobtools("roster", lms.write_sheet(course / "now.csv", lms.canvas_sheet([11, 15])), "--replace")[1]
    assert said.endswith("off the roster:\n  14\n  student11\n  student12\n  student13\n  student14\n")
    assert [row[0] for row in exported(course, oobtools)[1:]] == ["11", "12", "13", "15"]
    assert "501" in roster.enrolled(load_course(course), "ps2")


def test_another_assignments_worksheet_can_be_replaced_as_the_roster(course, oobtools):
    wrong, right = (lms.write_sheet(course / f"{n}.csv", lms.moodle_sheet([n, n + 1])) for n in (501, 601))
    oobtools("roster", wrong, "--assignment", "ps1")
    oobtools("roster", wrong, "--assignment", "ps2")
    said = oobtools("collect", "ps2", lms.pack(course / "moodle.zip", {lms.moodle(601, "ps2.ipynb"): ""}))[1]
    assert "no id in common" in said
    assert "in common" not in oobtools("roster", right, "--assignment", "ps2", "--replace")[1]
    whole_term = {"11", "12", "13", "14"}
    assert roster.enrolled(load_course(course), "ps1").keys() == whole_term | {"501", "502"}
    assert roster.enrolled(load_course(course), "ps2").keys() == whole_term | {"601", "602"}


RETURNS = [["export", "--output", "out.csv"], ["export", "--into", "sheet.csv", "--output", "out.csv"], ["feedback"]]


@pytest.mark.parametrize("command", RETURNS)
def test_a_step_that_was_skipped_is_named(course, oobtools, command):
    assert oobtools(*command, "ps2") == (1, NOTHING_COLLECTED.format(course))
    oobtools("collect", "ps2", lms.pack(course / "ps2.zip", {lms.canvas(11, "ps2.ipynb"): ""}))
    assert oobtools(*command, "ps2") == (1, "oobtools: ps2 has not been graded yet. Run `oobtools grade ps2`.\n")
    assert not (course / "out.csv").exists()


def test_grade_says_what_it_lacks(course, oobtools):
    assert oobtools("grade", "ps2", "--unconfined") == (1, NOTHING_COLLECTED.format(course))
    assert "such as 11" in oobtools("grade", "ps1", "--student", "student11", "--unconfined")[1]


def test_a_class_whose_work_is_all_unreadable_still_counts_as_graded(course, oobtools):
    oobtools("collect", "ps2", lms.pack(course / "ps2.zip", {lms.canvas(11, "scan.pdf"): "%PDF"}))
    oobtools("grade", "ps2", "--unconfined")
    assert exported(course, oobtools, "ps2")[1][:4] == ["11", "", "4", "error"]


@pytest.mark.parametrize("command", RETURNS)
def test_marks_that_are_out_of_date_are_listed(course, oobtools, command):
    assert "up to date" not in oobtools(*command, "ps1")[1]
    late = {lms.canvas(number, upload=9001): "newer" for number in (12, 14)}
    oobtools("collect", "ps1", lms.pack(course / "late.zip", late))
    assert oobtools(*command, "ps1")[1].endswith("`oobtools grade ps1` and repeat this:\n  12\n  14\n")
    source = course / "source/ps1/ps1.ipynb"
    source.write_text(source.read_text().replace("double(21) == 42", "double(4) == 8"))
    assert "repeat this:\n  11\n  12\n" in oobtools(*command, "ps1")[1]


@pytest.mark.parametrize(
    ("command", "output", "cause"),
    [
        ("export", "sheet.csv", "give it with --into"),
        ("export", "marks.xlsx", "End its name in .csv"),
        ("export", "download.zip", "End its name in .csv"),
        ("feedback", "download.zip", "holds more than feedback"),
        ("feedback", "sheet.csv", "End its name in .zip"),
    ],
)
def test_a_slip_in_the_outputs_name_overwrites_nothing(course, oobtools, command, output, cause):
    before = snapshot(course)
    status, said = oobtools(command, "ps1", "--output", output)
    assert status == 1 and cause in said
    assert snapshot(course).get(course / output) == before.get(course / output)


@pytest.mark.parametrize("command", RETURNS)
def test_a_command_may_overwrite_its_own_output(oobtools, command):
    assert [oobtools(*command, "ps1")[0] for _ in range(2)] == [0, 0]


def test_feedback_on_work_that_came_by_email_is_pointed_out(course, oobtools):
    assert "yourself" not in oobtools("feedback", "ps1")[1]
    shutil.copytree(course / "submitted/12", course / "submitted/14")
    oobtools("grade", "ps1", "--unconfined")
    assert oobtools("feedback", "ps1")[1].endswith("  14 Student 14: the LMS gave no file to name the page after\n")
    with zipfile.ZipFile(course / "reports/ps1-feedback.zip") as archive:
        assert "14/ps1-feedback.html" in archive.namelist()


def test_formgrader_gets_a_first_and_a_last_name(graded):
    with load_course(graded).gradebook() as gradebook:
        assert [(one.first_name, one.last_name) for one in gradebook.students][0] == ("Student", "11")


def test_the_terms_export(course, oobtools):
    mark_by_hand(course, "11", 0.5, "Half right.")
    status, said = oobtools("export", "--output", "term.csv")
    assert status == 0 and "not final:\n  12: ps1\n  13: ps1" in said
    header, *rows = lms.read_sheet(course / "term.csv")
    assert header == ["student_id", "name", "email", "ps1_score", "ps1_status", "total", "max_total", "note"]
    assert rows[0] == ["11", "Student 11", "", "4.5", "graded", "4.5", "5", ""]
    assert rows[3] == ["14", "Student 14", "", "", "missing", "0", "5", ""]
    assert "export NAME --into" in oobtools("export", "--into", "sheet.csv", "--output", "out.csv")[1]


def test_a_group_on_the_roster_shares_the_mark_and_is_not_missing(course, oobtools):
    groups = lms.write_sheet(course / "teams.csv", [["id", "team"], ["11", "A"], ["14", "A"]])
    assert "1 group" in oobtools("roster", groups, "--groups", "team", "--assignment", "ps1")[1]
    oobtools("roster", "sheet.csv", "--assignment", "ps1")
    row = exported(course, oobtools)[4]
    assert row[:4] == ["14", "4", "5", "graded"] and "group A, collected as 11" in row[4] and row[5] == "Student 14"
    assert [one.student_id for one in marks.read(load_course(course), "ps1")] == ["11", "12", "13"]
    assert "14 Student 14: Canvas doesn't know of this group" in oobtools("feedback", "ps1")[1]
    oobtools("roster", "sheet.csv", "--assignment", "ps1", "--replace")
    assert exported(course, oobtools)[4][3] == "missing"


@pytest.mark.parametrize("command", RETURNS)
def test_a_damaged_record_is_named_with_its_remedy_which_loses_nothing(course, oobtools, command):
    before = exported(course, oobtools)
    record = course / "submitted/.attempts/ps1/12/record.json"
    record.write_text("")
    status, said = oobtools(*command, "ps1")
    assert status == 1 and f"{record} is damaged" in said
    record.unlink()
    oobtools("collect", "ps1", "download.zip")
    assert exported(course, oobtools) == before


def test_records_and_rosters_of_format_1_open_whole(course, oobtools):
    """Format 1 had no name or file in an attempt, and the gradebook held the whole name as the last."""
    mark_by_hand(course, "11", 1, "Right.")
    before = exported(course, oobtools)
    (course / "submitted/.attempts/.roster.json").unlink()
    for path in course.glob("submitted/.attempts/ps1/*/record.json"):
        old = [
            {key: attempt[key] for key in ("order", "digest", "time", "late", "label")}
            for attempt in json.loads(path.read_bytes())["attempts"]
        ]
        path.write_text(json.dumps({"format": 1, "system": "Canvas", "attempts": old}))
    with load_course(course).gradebook() as gradebook:
        for student in gradebook.students:
            student.first_name, student.last_name = None, f"{student.id}, Student"
        gradebook.add_student("98", last_name="Student, Test")
    assert exported(course, oobtools) == before
    assert "yourself" not in oobtools("feedback", "ps1")[1]
    other = lms.canvas_sheet([11])
    other[3][0] = "12, Student"
    said = oobtools("export", "ps1", "--into", lms.write_sheet(course / "other.csv", other), "--output", "out.csv")[1]
    assert "bears the name student11" in said
    assert "0 new or changed" in oobtools("collect", "ps1", "download.zip")[1]


def test_canvas_feedback_is_of_the_kind_that_its_name_will_say(course, oobtools):
    uploads = {11: ["data.csv", "ps2.ipynb"], 12: ["work.zip"], 13: ["scan.pdf"]}
    files = {lms.canvas(n, file, 9000 + at): "" for n in uploads for at, file in enumerate(uploads[n])}
    oobtools("collect", "ps2", lms.pack(course / "ps2.zip", files))
    oobtools("grade", "ps2", "--unconfined")
    assert "13 Student 13: Canvas would call the page scan.pdf" in oobtools("feedback", "ps2")[1]
    with zipfile.ZipFile(course / "reports/ps2-feedback.zip") as archive:
        names = [lms.canvas(11, "ps2-feedback.ipynb", 9001), lms.canvas(12, "ps2-feedback.zip")]
        assert archive.namelist() == ["13/ps2-feedback.html", *names]
        assert json.loads(archive.read(names[0]))["cells"]
        assert zipfile.ZipFile(archive.open(names[1])).namelist() == ["ps2-feedback.html"]
