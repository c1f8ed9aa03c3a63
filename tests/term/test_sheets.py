import copy
import csv
import html
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import lms

from oobgrader.concerns import Concern, Kind
from oobgrader.errors import UsageError
from oobgrader.export import fill, plain
from oobgrader.export.marks import Mark
from oobgrader.gradebook.totals import Comment, StudentResult
from oobgrader.lms import class_list, table
from oobgrader.lms.people import Person
from oobgrader.lms.system import Owner, Work
from oobgrader.lms.systems import named


def result(student, score, status="graded", manual_due=False, comment=None):
    comments = (Comment("ps1", "why", "Why", comment),) if comment else ()
    note = "" if status == "graded" else "the cause"
    return StudentResult(
        str(student),
        score,
        8,
        status,
        note,
        manual_due,
        comments=comments,
        reasons=(Concern(Kind.NO_ID),) * (status == "review"),
    )


def downloaded(results, system, **names):
    """The work behind these results. `names` go by id, as in _11="Student 12"."""
    ids = [one.student_id for one in results if one.status != "missing"]
    return [Work(student, names.get(f"_{student}", f"Student {student}"), named(system)) for student in ids]


CLASS = [
    result(11, 7),
    result(12, 0),
    result(13, None, "error"),
    result(14, None, "missing"),
    result(15, 3, manual_due=True),
    result(16, 8, "review"),
    result(99, 5),
]
IN_SHEET = range(11, 18)


def with_marks(rows, column, marks):
    """`marks` go to the first students, in order."""
    rows = copy.deepcopy(rows)
    for row, mark in zip(rows[-len(IN_SHEET) :], marks, strict=False):
        row[column] = mark
    return rows


@pytest.fixture
def filled(tmp_path):
    def filled(rows, results=CLASS, column=None, works=None, groups=None, include_review=False, **form):
        source = lms.write_sheet(tmp_path / "sheet.csv", rows, **form)
        works = works or downloaded(results, "Brightspace" if rows and "OrgDefinedId" in rows[0] else "Canvas")
        done = fill.fill(
            results, works, "ps1", fill.read_sheet(source, works, groups or ()), column, groups, include_review
        )
        (tmp_path / "out.csv").write_bytes(done.sheet.table.bytes())
        form.pop("newline", None)
        return lms.read_sheet(tmp_path / "out.csv", **form), done

    return filled


FORMS = [
    {},
    {"encoding": "utf-8-sig", "newline": "\n"},
    {"encoding": "cp1252", "separator": ";"},
    {"encoding": "utf-16", "separator": "\t"},
]


SHEETS = {
    "Canvas": (lms.canvas_sheet(IN_SHEET), 6, ["17.5", "0"]),
    "Moodle": (lms.moodle_sheet(IN_SHEET), 4, ["87.5", "0"]),
    "Moodle in German": (lms.in_german(lms.moodle_sheet(IN_SHEET)), 4, ["87,5", "0"]),
    "Blackboard": (lms.blackboard_sheet(IN_SHEET), 6, ["17.5", "0"]),
    "Brightspace": (lms.brightspace_sheet(IN_SHEET), 5, ["17.5", "0"]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("system", SHEETS)
def test_one_column_is_filled_and_the_file_keeps_its_form(filled, tmp_path, system, form):
    rows, column, marks = SHEETS[system]
    _, done = filled(rows, **form)
    expected = lms.write_sheet(tmp_path / "expected.csv", with_marks(rows, column, marks), **form)
    assert (tmp_path / "out.csv").read_bytes() == expected.read_bytes()
    assert done.remarks.pop(done.sheet.advice_on_zeros, None) == (["12 Student 12"] if "Moodle" in system else None)
    assert {heading: [who.split()[2][:2] for who in students] for heading, students in done.remarks.items()} == {
        fill.NO_MARK: ["13"],
        fill.UNCOLLECTED if "Moodle" in system else fill.NOTHING_IN: ["14", "17"],
        fill.DUE: ["15"],
        fill.IN_REVIEW: ["16"],
        fill.NO_ROW: ["99"],
    }


def test_an_unsettled_review_goes_in_only_when_asked_for_and_marks_due_never(filled):
    out, done = filled(lms.canvas_sheet(IN_SHEET), include_review=True)
    assert [row[6] for row in out[7:9]] == ["", "20"] and done.remarks[fill.UNSETTLED] == ["16 Student 16: the cause"]


@pytest.mark.parametrize("system", SHEETS)
def test_a_total_above_the_maximum_is_named(filled, system):
    rows, column, _ = SHEETS[system]
    out, done = filled(rows, [result(11, 10), result(12, 8)])
    is_moodle = system.startswith("Moodle")
    assert [row[column] for row in out[-7:-5]] == (["", "100"] if is_moodle else ["25", "20"])
    [named] = done.remarks[fill.TOO_HIGH.format("Moodle") if is_moodle else fill.ABOVE_MAXIMUM]
    assert named.endswith("Student 11: 125 of 100" if is_moodle else "Student 11: 25 of 20")


@pytest.mark.parametrize("system", ["Canvas", "Moodle", "Moodle in German", "Blackboard"])
def test_a_row_with_the_id_but_another_name_is_left_and_listed(filled, system):
    rows, column, marks = SHEETS[system]
    out, done = filled(rows, works=downloaded(CLASS, system.split()[0], _11="Student 12"))
    assert [row[column] for row in out[-7:-5]] == ["", "0"]
    [doubt] = done.remarks[fill.IN_DOUBT]
    assert doubt.startswith("11 Student 11: the work under this id bears the name Student 12")
    assert "11 Student 12: 7 of 8" in done.remarks[fill.NO_ROW]


@pytest.mark.parametrize("listed", ["Participant 11", "Student 11", None])
def test_anonymous_marking_in_moodle(filled, listed):
    rows = lms.moodle_sheet([11])
    rows[1][1] = listed
    rows = rows if listed else [[row[0], *row[3:]] for row in rows]
    out, _ = filled(rows, [result(11, 8)], works=[Work("11", "Participant", named("Moodle"))])
    assert out[1][out[0].index("Grade")] == "100"


@pytest.mark.parametrize("heading", ["Group", "Ryhmä"])
def test_each_member_of_a_moodle_group_gets_its_mark(filled, heading):
    rows = lms.with_groups(lms.moodle_sheet([1, 2, 3, 4]), ["Team B", "Team_A", "Team_A", "Team C"], heading)
    results = [result(1, 8), result(2, 2), result(4, 4)]
    works = [
        Work("1", "Team A", named("Moodle")),
        Work("2", "Team B", named("Moodle")),
        Work("4", "Team D", named("Moodle")),
    ]
    out, done = filled(rows, results, works=works)
    assert [row[5] for row in out[1:]] == ["25", "100", "100", ""]
    assert done.remarks[fill.NO_ROW] == ["4 Team D: 4 of 8"]


@pytest.mark.parametrize("system", ["Canvas", "Blackboard", "Brightspace"])
def test_the_rosters_groups_share_a_mark(filled, system):
    rows, column, _ = SHEETS[system]
    start = "student" if system == "Brightspace" else ""
    out, _ = filled(rows, [result(12, 4)], groups={f"{start}11": "A", f"{start}12": "A", f"{start}13": "B"})
    assert [row[column] for row in out[-7:-4]] == ["10", "10", ""]


def test_brightspace_needs_names_and_never_guesses_between_namesakes(filled):
    rows = lms.brightspace_sheet([11, 12, 13])
    rows[2][2] = "11"
    out, done = filled(rows, [result(11, 8), result(13, 4)])
    assert [row[5] for row in out[1:]] == ["", "", "10"] and len(done.remarks[fill.IN_DOUBT]) == 2
    with pytest.raises(UsageError, match="with First Name and Last Name"):
        filled([row[:2] + row[4:] for row in rows])


def test_brightspaces_maximum_under_a_respaced_heading(filled):
    assert filled(lms.brightspace_sheet([11], details=" <Numeric Max Points:20>"))[0][1][5] == "17.5"


def test_a_sheet_that_has_lost_one_of_the_two_names(filled):
    assert filled([[row[0], *row[2:]] for row in lms.blackboard_sheet([11])])[0][1][5] == "17.5"


def test_a_brightspace_column_without_a_maximum_is_not_scaled(filled):
    out, done = filled(lms.brightspace_sheet([11], details=""))
    assert out[1][5] == "7" and done.unscaled


def test_blackboard_gets_its_quotes_back_and_needs_grading_is_no_mark(tmp_path):
    path = tmp_path / "sheet.csv"
    rows = with_marks(lms.blackboard_sheet(IN_SHEET), 6, ["Needs Grading", "Exempt"])
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    done = fill.fill(CLASS, downloaded(CLASS, "Blackboard"), "ps1", fill.read_sheet(path, []))
    assert done.sheet.table.bytes() == path.read_bytes().replace(b"Needs Grading", b"17.5")
    assert fill.REPLACED not in done.remarks and done.remarks[fill.CLOSED] == ["12 Student 12"]


COMMENT = '=1+1 costs $5; -2 if a <= b & "c";@d\n- Łast line'


@pytest.mark.parametrize("system", ["Moodle", "Moodle in German"])
@pytest.mark.parametrize("form", FORMS)
def test_comments_reach_moodle_as_typed_once_and_after_its_own(filled, system, form):
    results = [result(11, 8, comment=COMMENT), result(15, 3, manual_due=True, comment="Not yet.")]
    out, done = filled(SHEETS[system][0], results, **form)
    assert html.unescape(out[1][9]) == f"à\nb<p>Why: {COMMENT.replace(chr(10), '<br>')}</p>" and "<=" not in out[1][9]
    assert not any(part.lstrip(' "').startswith(tuple("=+-@")) for part in out[1][9].split(";"))
    assert out[5][9] == "à\nb" and done.remarks[fill.ADDED_TO] == ["11 Student 11"]
    assert filled(out, results, **form)[0] == out


def test_a_worksheet_without_a_column_for_comments_is_pointed_out(filled):
    rows = [row[:-1] for row in SHEETS["Moodle in German"][0]]
    out, done = filled(rows, [result(11, 8, comment="Good.")])
    assert out == with_marks(rows, 4, ["100"]) and done.remarks[fill.NO_PLACE] == ["11 Student 11"]


@pytest.mark.parametrize(
    ("system", "columns"),
    [("Canvas", [0, 1, 2, 3, 4, 6]), ("Blackboard", [0, 1, 2, 3, 4, 6]), ("Brightspace", [0, 1, 2, 3, 5, 6])],
)
def test_only_what_must_change_goes_back(filled, system, columns):
    rows, column, marks = SHEETS[system]
    _, done = filled(with_marks(rows, column, ["17.5", "3", "9"]))
    top = [rows[0], rows[2]] if system == "Canvas" else rows[:1]
    assert done.to_upload().rows == [[row[at] for at in columns] for row in [*top, with_marks(rows, column, marks)[-6]]]


def test_canvas_test_student_is_neither_enrolled_nor_listed(filled, tmp_path):
    rows = [*lms.canvas_sheet([11]), ["Student, Test", "98", "", "3f9a" * 10, "A", "", "", ""]]
    assert not filled(rows, [result(11, 8)])[1].remarks
    assert [person.id for person in class_list.read(tmp_path / "sheet.csv")] == ["11"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="it needs LibreOffice")
def test_a_round_trip_through_libreoffice(tmp_path):
    """Each sheet is opened and saved before it is filled in, and again afterwards, with formulas evaluated."""

    def through_calc(folder):
        saved = folder / "saved"
        command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
        command += ["--infilter=CSV:44,34,76,1,,1033,false,true,false,false,false,0,true"]
        command += ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1", "--outdir", saved]
        subprocess.run([*command, *folder.glob("*.csv")], check=True, capture_output=True, timeout=600)
        return saved

    for system, (rows, _, _) in SHEETS.items():
        lms.write_sheet(tmp_path / f"{system}.csv", rows)
    saved = through_calc(tmp_path)
    results = [result(11, 7, comment=COMMENT), result(12, 0)]
    for system in SHEETS:
        path = saved / f"{system}.csv"
        path.write_bytes(
            fill.fill(
                results, downloaded(results, system.split()[0]), "ps1", fill.read_sheet(path, [])
            ).sheet.table.bytes()
        )
    plain.assignment([Mark(Owner(Person("11", "", "=2+3")), replace(results[0], note="=1+1"))], saved / "plain.csv")
    lms.write_sheet(saved / "unguarded.csv", [["=1+1"]])
    again = through_calc(saved)

    assert lms.read_sheet(again / "unguarded.csv") == [["2"]]
    for system, (_, column, marks) in SHEETS.items():
        assert [row[column] for row in lms.read_sheet(again / f"{system}.csv")[-7:-4]] == [*marks, ""], system
    assert "=1+1 costs $5" in lms.read_sheet(again / "Moodle.csv")[1][9]
    assert lms.read_sheet(again / "plain.csv") == lms.read_sheet(saved / "plain.csv")


def test_marks_already_there(filled):
    rows = with_marks(lms.canvas_sheet(IN_SHEET), 6, ["17.50", "2.00", "9.00", "1.00", "3.00", "EX"])
    out, done = filled(rows)
    assert [row[6] for row in out[3:9]] == ["17.50", "0", "9.00", "1.00", "3.00", "EX"]
    assert done.remarks[fill.REPLACED] == ["12 Student 12: 2.00 is now 0"]


def test_a_locked_moodle_grade_is_left_alone(filled):
    rows = with_marks(lms.moodle_sheet(IN_SHEET), 6, ["No"])
    assert [row[4] for row in filled(rows)[0][1:3]] == ["", "0"]


def test_a_title_blank_rows_and_reformatted_ids(filled):
    rows = lms.canvas_sheet([1234, 12])
    rows[3][1], rows[4][1] = "1,234", " 12.0"
    rows = [["Marks, autumn term"], [], [cell.upper() for cell in rows[0]], *rows[1:], [], [""] * 8]
    out, _ = filled(rows, [result(1234, 4), result(12, 8)])
    rows[5][6], rows[6][6] = "10", "20"
    assert out == rows


def test_canvas_logins_serve_when_the_class_was_collected_under_them(filled):
    assert filled(lms.canvas_sheet([11, 12]), [result("student12", 8)], works=[Work("student12")])[0][4][6] == "20"


def test_without_points_possible_marks_are_not_scaled(filled):
    rows = lms.canvas_sheet([11])
    out, done = filled([rows[0], rows[3]])
    assert out[1][6] == "7" and done.unscaled


@pytest.mark.parametrize("title", ["PS 1", "Week 2: PS1 (trees)"])
def test_the_column_is_found_by_the_assignments_name(filled, title):
    assert filled(lms.canvas_sheet([11], title))[0][3][5:7] == ["4.50", "17.5"]


@pytest.mark.parametrize(("title", "mark"), [("ps10", ""), ("Homework", ""), ("Quiz on ps1", "3.00")])
def test_a_doubtful_column_is_asked_for(filled, title, mark):
    rows = with_marks(lms.canvas_sheet(IN_SHEET, title), 6, [mark])
    with pytest.raises(UsageError, match=rf"--column. The choices: 'Quiz \(70\)', '{title} \(71\)'"):
        filled(rows)
    assert filled(rows, column=title)[0][3][6] == "17.5"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (lms.canvas_sheet([11, "1.23457E+11"]), "row 5: a spreadsheet program has rounded the id"),
        (lms.canvas_sheet([11], out_of="0.00"), "row 3: can't take '0.00' as the maximum"),
        (lms.canvas_sheet([11], out_of="1,000"), "can't take '1,000'"),
        (lms.moodle_sheet([11], out_of="Pass\nFail"), "not a scale"),
        (lms.moodle_sheet([21, 22]), "another assignment's"),
        ([*lms.canvas_sheet([11]), ["Other", "11"]], "row 5 has the id 11, and so has row 4"),
        ([["student_id", "score"], ["11", ""]], "is none of these"),
        (lms.blackboard_sheet([11], out_of="20 Percentage"), "display to Score"),
        ([], "is empty"),
        ([["PK\3\4"]], "Save the sheet as CSV"),
    ],
)
def test_a_sheet_that_cannot_be_filled_gets_its_cause(filled, tmp_path, rows, cause):
    with pytest.raises(UsageError, match=cause):
        filled(rows)
    assert not (tmp_path / "out.csv").exists()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('aé,;\t\n"= 1', max_size=6), min_size=8, max_size=8), st.sampled_from(FORMS))
def test_whatever_a_row_holds_it_is_written_back_unchanged(tmp_path_factory, row, form):
    path = lms.write_sheet(tmp_path_factory.mktemp("table") / "sheet.csv", [*lms.canvas_sheet([11]), row], **form)
    read = table.read(path)
    assert read.rows[-1] == row and read.bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("rows", "students", "one_off"),
    [
        (lms.canvas_sheet([11]), {"11": "Student 11"}, False),
        (lms.blackboard_sheet([11]), {"11": "Student 11"}, False),
        (lms.brightspace_sheet([11]), {"student11": "Student 11"}, False),
        (lms.moodle_sheet([11]), {"11": "Student 11"}, True),
        ([["id", "last_name", "first_name"], ["007", "One", "Student"]], {"007": "Student One"}, False),
        ([["Class list"], [], ["Student ID"], ["a_poe"], [""], ["b.poe "]], {"a_poe": "", "b.poe": ""}, False),
    ],
)
@pytest.mark.parametrize("form", FORMS)
def test_rosters(tmp_path, rows, students, one_off, form):
    people = class_list.read(lms.write_sheet(tmp_path / "roster.csv", rows, **form))
    assert ({person.id: person.name for person in people}, people[0].one_off) == (students, one_off)


def test_ids_with_accents_however_they_are_composed(tmp_path):
    path = lms.write_sheet(tmp_path / "roster.csv", [["id"], ["estudiante\u0301"], ["छात्र01"]])
    assert [person.id for person in class_list.read(path)] == ["estudiant\u00e9", "छात्र01"]


def test_groups_come_from_the_column_that_is_named(tmp_path):
    rows = [["id", "Team"], ["11", "Red"], ["12", " red"], ["13", "N/A"], ["14", "-"], ["15"]]
    path = lms.write_sheet(tmp_path / "roster.csv", rows)
    assert [person.group for person in class_list.read(path, groups="team")] == ["Red", "Red", "", "", ""]
    assert not any(person.group for person in class_list.read(path))
    with pytest.raises(UsageError, match="no column headed 'Group'. It has: 'id', 'Team'"):
        class_list.read(path, groups="Group")
    with pytest.raises(UsageError, match="row 7 puts 11 in a second group"):
        class_list.read(lms.write_sheet(path, [*rows, ["11", "Blue"]]), groups="Team")


def test_a_roster_row_that_is_no_id_is_named(tmp_path):
    with pytest.raises(UsageError, match="row 3: 'Total: 1' is not"):
        class_list.read(lms.write_sheet(tmp_path / "roster.csv", [["id"], ["11"], ["Total: 1"]]))


@pytest.mark.parametrize("out_of", ["20", "20.00", "2.00E+01", " 20 ", "２０．００"])
def test_the_maximum_as_a_spreadsheet_may_show_it(filled, out_of):
    assert filled(lms.canvas_sheet([11], out_of=out_of))[0][3][6] == "17.5"


def test_a_roster_with_two_kinds_of_id_asks_which(tmp_path):
    path = lms.write_sheet(tmp_path / "roster.csv", [["Username", "Student ID"], ["a_poe", "1"]])
    with pytest.raises(UsageError, match="'Username' or 'Student ID'"):
        class_list.read(path)
    assert class_list.read(path, "username") == [Person("a_poe", other_ids=("1",))]


def test_a_column_that_is_not_there_is_named(filled):
    with pytest.raises(UsageError, match=r"no column of marks headed 'Final Score'. It has: 'Quiz \(70\)', 'ps1"):
        filled(lms.canvas_sheet([11]), column="Final Score")
