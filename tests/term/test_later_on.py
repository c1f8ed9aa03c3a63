"""What changes after the first marks are in, in forms that the simulated terms don't play."""

import json
import shutil
from datetime import datetime

import pytest
from support import lms, term
from support.classroom import NAME, Classroom, cell, homework
from support.marking import mark_in_formgrader

from oobgrader.gradebook.entries import Entries
from oobgrader.lms.systems.moodle import comments
from oobgrader.marking import reviews
from oobtools.cli.course import load_course

LATE = "Monday, 2 February 2026, 9:00 AM"
RIGHT = term.master(answer="double = lambda x: 2 * x", test="assert double(2) == 4")
WRONG = term.master(answer="double = abs", test="assert double(2) == 4")


@pytest.fixture
def strict(course, oobtools):
    """Late work earns nothing."""
    (course / "nbgrader_config.py").write_text(f"{term.CONFIG}c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    with load_course(course).gradebook() as book:
        book.add_assignment("ps1", duedate=datetime(2026, 2, 1))

    def collect(files, *options, status=0):
        done = oobtools("collect", "ps1", lms.pack(course / "d.zip", files), *options)
        assert done[0] == status, done[1]
        return done[1]

    return collect


def standings(course, oobtools):
    oobtools("grade", "ps1", *Classroom.options)
    oobtools("export", "ps1", "--output", "out.csv")
    return {row[0]: (row[1], row[-1]) for row in lms.read_sheet(course / "out.csv")[1:]}


@pytest.mark.parametrize("language", ["English", "German"])
def test_moodles_extensions_overrides_and_drafts_hold_in_any_language(course, oobtools, strict, language):
    rows = lms.moodle_sheet(range(11, 16))
    words = ("Submitted for grading", "Extension granted until", "Draft (not submitted)", "February")
    if language == "German":
        rows = lms.in_german(rows)
        words = ("Zur Bewertung abgegeben", "Abgabeende verlängert bis", "Entwurf (nicht abgegeben)", "Februar")
    done, extension, draft, month = words
    late, later, due = (f"{day} {month} 2026, 00:00" for day in (2, 5, 1))
    said = [
        (f"{done} - {extension}: {later} -  - ", "", due, later, late),
        (done, later, later, "", late),
        (done, "", due, later, late),
        (f"{draft} -  - ", "", due, later, rows[1][7]),
        (done, "", "29 January 2026, 00:00", "", rows[1][7]),
    ]
    rows[0][4:4] = ["Allow submissions from", "Due date", "Cut-off date"] if language == "English" else ["A", "B", "C"]
    for row, (*status, time) in zip(rows[1:], said, strict=True):
        row[7], row[3:4] = time, status
    sheet = lms.write_sheet(course / "sheet.csv", rows)
    strict({lms.moodle(number): RIGHT for number in range(11, 16)}, "--sheet", sheet, "--timezone", "UTC")
    expected = [("4", "yes"), ("4", "yes"), ("0", "yes"), ("4", "no"), ("0", "yes")]
    assert list(standings(course, oobtools).values()) == expected


def test_a_later_worksheet_adds_time_and_shows_a_newer_attempt_and_an_old_one_takes_none(course, oobtools, strict):
    rows = lms.moodle_sheet([11, 12])
    rows[1][7] = LATE
    old = lms.write_sheet(course / "old.csv", rows)
    strict({lms.moodle(11): RIGHT, lms.moodle(12): RIGHT}, "--sheet", old, "--timezone", "UTC")
    assert standings(course, oobtools) == {"11": ("0", "yes"), "12": ("4", "yes")}
    rows[1][3], rows[2][7] = f"Submitted - Extension granted until: {LATE}", LATE
    said = oobtools("export", "ps1", "--into", lms.write_sheet(course / "new.csv", rows), "--output", "up.csv")[1]
    assert "11: 0 is now 4" in said and "12: 4 is now 4 (not final)" in said
    oobtools("export", "ps1", "--into", old, "--output", "up.csv")
    assert standings(course, oobtools) == {"11": ("4", "yes"), "12": ("4", "no")}


def test_an_extension_by_the_rosters_id_reaches_work_that_is_matched_by_name(course, oobtools, strict):
    oobtools("roster", lms.write_sheet(course / "sheet.csv", lms.brightspace_sheet([11])))
    assert "not on the roster" in oobtools("extend", "ps1", "student12", "--days", 2)[1]
    assert "--timezone" in oobtools("extend", "ps1", "student11", "--until", "2026-02-02 18:00 EST")[1]
    said = oobtools("extend", "ps1", "Student11", "--until", "2026-02-02 18:00", "--timezone", "America/Chicago")[1]
    assert "2026-02-03 00:00 UTC" in said
    strict({lms.brightspace(11, "Feb 2, 2026 1159 PM"): RIGHT}, "--timezone", "UTC")
    assert standings(course, oobtools) == {"11": ("4", "yes")}
    assert "11: 4 is now 0" in oobtools("extend", "ps1", "student11", "--remove")[1]
    assert "late penalty" in (course / "feedback/11/ps1/ps1.html").read_text()


def test_work_that_came_only_in_a_replaced_download_is_not_final(course, oobtools, strict):
    strict({lms.canvas(11): RIGHT, lms.canvas(12): RIGHT})
    standings(course, oobtools)
    assert "12: 4 is now 4 (not final)" in strict({lms.canvas(11): RIGHT}, "--replace")
    assert "12: 4 (not final) is now 4" in strict({lms.canvas(12): RIGHT})


def test_a_course_from_before_time_zones_were_kept_is_asked_for_its_own(course, strict):
    files = lms.blackboard("s1", RIGHT)
    strict(files, "--timezone", "Pacific/Chatham")
    (course / "submitted/.attempts/ps1/.facts.json").unlink()
    assert "--timezone" in strict(files, status=1)
    assert "0 new or changed" in strict(files, "--timezone", "Pacific/Chatham")


@pytest.mark.parametrize("own_groups", [False, True])
def test_the_groups_in_a_rosters_record_of_format_1_stay_with_the_work(course, oobtools, strict, own_groups):
    strict({lms.canvas(11): RIGHT})
    person = {"first": "Student", "email": "", "group": "A", "alias": "", "one_off": False}
    record = {"format": 1, "students": [{"id": n, "last": n, **person} for n in ("11", "12")]}
    (course / "submitted/.attempts" / ("ps1" * own_groups) / ".roster.json").write_text(json.dumps(record))
    assert standings(course, oobtools) == dict.fromkeys(["11", "12"], ("4", "yes"))
    teams = lms.write_sheet(course / "teams.csv", [["id", "Team"], [11, "A"], [13, "A"]])
    assert "stay as they were: ps1" in oobtools("roster", teams, "--groups", "Team", "--replace")[1]
    assert standings(course, oobtools) == {"11": ("4", "yes"), "12": ("4", "yes"), "13": ("", "yes")}


def test_new_groups_may_not_leave_a_student_in_an_old_groups_name(course, oobtools):
    def load(*rows):
        return oobtools("roster", lms.write_sheet(course / "teams.csv", [["id", "Team"], *rows]), "--groups", "Team")

    assert load([11, "A"], [12, "A"], [13, "B"])[0] == load([14, "A"])[0] == 0
    status, said = load([11, "B"], [13, "A"], [14, "A"])
    assert status == 1 and "leaves out 12" in said


@pytest.mark.parametrize("word", ["poging", "Tentative", "forsøg", "尝试", "lần thử"])
def test_blackboards_word_for_an_attempt_may_be_any(course, strict, word):
    files = {name.replace("attempt", word): content for name, content in lms.blackboard("a_b", RIGHT).items()}
    assert "Blackboard download" in strict(files) and (course / "submitted/a_b/ps1/ps1.ipynb").exists()


@pytest.mark.parametrize(("listed", "id"), [("101", "101"), ("7", "7"), ("5", None)])
def test_the_roster_settles_a_canvas_name_that_can_be_read_in_two_ways(course, oobtools, strict, listed, id):
    oobtools("roster", lms.write_sheet(course / "class.csv", [["id"], [listed]]))
    said = strict({"team_7_101_9001_ps1.ipynb": RIGHT}, status=int(id is None))
    assert load_course(course).students("ps1") == ([id] if id else []) and (id or "could be 7 or 101" in said)


@pytest.mark.parametrize(
    ("cell", "left"),
    [
        ("<p>Mine.</p><p>Why: a &lt; b<br>Good</p><p>Later.</p>", "<p>Mine.</p><p>Later.</p>"),
        ('<p dir="ltr">Why: a&nbsp;&#60; b<br />\nGood</p>', ""),
        ("Mine.Why: a &lt; bGoodLater.", "Mine.Later."),
        ("Why: a < b Good. But see me.", "Why: a < b Good. But see me."),
        ("<p>Why: a &lt; b<br>Good</p><p>see me</p>", "<p>see me</p>"),
        ("Mine. Why: a < b Good", "Mine."),
        ("<p>Why: a &lt; b<br>Good, but long</p>", "<p>Why: a &lt; b<br>Good, but long</p>"),
    ],
)
def test_our_earlier_comment_is_found_however_moodle_gives_it_back(cell, left):
    assert comments.without(cell, ["Why: a < b\nGood"]) == left


def test_nbgraders_old_names_for_settings_are_followed(course):
    old = (
        "c.BasicConfig.submitted_directory = 'inbox'\nc.AutogradeApp.create_student = False\nc.Exchange.course_id = 'x'"
    )
    (course / "nbgrader_config.py").write_text(f"c = get_config()\n{old}")
    loaded = load_course(course)
    assert loaded.submitted("s", "ps1") == course / "inbox/s/ps1" and loaded.directory.course_id == "x"
    assert loaded.config.Autograde.create_student is False


def test_a_review_of_changed_work_keeps_its_reason_and_can_be_reopened(tmp_path):
    room = Classroom(tmp_path)
    room.submit("s", {"hw.ipynb": room.solved(), "memo.pdf": "first"})
    room.grade()
    with room.course.gradebook() as book:
        entries = Entries(room.course, book, NAME)
        with entries.writing():
            entries.enter(next(it for it in entries.submission("s").entries.values() if it.grade_row), 0.5, "")
        room.submit("s", {"memo.pdf": "second"})
        room.grade()
        reviews.accept(entries, ["s"])
        result = room.results()["s"]
        assert result.status == "graded" and "accepted: " in result.note and "has changed since" in result.note
        reviews.reopen(entries, "s")
    assert room.results()["s"].status == "review"


def test_the_error_of_a_test_that_was_given_full_marks_by_hand_leaves_the_page(tmp_path):
    room = Classroom(tmp_path)
    room.submit("s", room.solved().change("total", "total = 0"))
    room.grade()
    assert "AssertionError" in room.page("s")
    mark_in_formgrader(room, "s", "total-test", 1)
    room.grade()
    assert "AssertionError" not in room.page("s")


def test_an_extension_outlives_the_folder(course, oobtools, strict):
    strict(lms.blackboard("s1", RIGHT, "2026-02-02-09-00-00"), "--timezone", "UTC")
    oobtools("extend", "ps1", "s1", "--days", 2)
    standings(course, oobtools)
    shutil.rmtree(course / "submitted/s1")
    assert standings(course, oobtools) == {"s1": ("4", "no")}


def test_a_worksheet_in_another_time_zone_is_refused(course, oobtools, strict):
    sheet = lms.write_sheet(course / "sheet.csv", lms.moodle_sheet([11]))
    strict({lms.moodle(11): RIGHT}, "--sheet", sheet, "--timezone", "Pacific/Chatham")
    standings(course, oobtools)
    (course / "submitted/.attempts/ps1/.facts.json").unlink()
    assert "another time zone" in oobtools("export", "ps1", "--into", sheet, "--output", "up.csv")[1]


def test_a_teammate_who_has_left_the_sheet_still_counts(course, oobtools, strict):
    teams = [["id", "Team"], *zip(range(11, 16), "AAABB", strict=True)]
    oobtools("roster", lms.write_sheet(course / "teams.csv", teams), "--groups", "Team")
    strict({lms.canvas(number): RIGHT for number in (11, 12, 14)})
    standings(course, oobtools)
    oobtools(
        "export",
        "ps1",
        "--into",
        lms.write_sheet(course / "s.csv", lms.canvas_sheet([12, 13, 15])),
        "--output",
        "up.csv",
    )
    assert [row[1] for row in lms.read_sheet(course / "up.csv")[2:]] == ["12", "15"]


def test_a_newcomer_to_a_moodle_group_has_no_part_in_its_earlier_work(course, oobtools, strict):
    def sheet(groups):
        return lms.write_sheet(
            course / "sheet.csv", lms.with_groups(lms.moodle_sheet([11, 12, 13][: len(groups)]), groups)
        )

    files = {"Team A_12_assignsubmission_file/ps1.ipynb": RIGHT}
    strict(files, "--sheet", sheet(["Team A", "Team B"]))
    assert "Give another member's" in oobtools("extend", "ps1", 12, "--days", 1)[1]
    assert "other groups for 13" in strict(files, "--sheet", sheet(["Team A", "Team B", "Team A"]), "--replace")
    assert {who: score for who, (score, _) in standings(course, oobtools).items()} == {"11": "4", "12": "", "13": ""}


def test_an_edit_to_the_masters_prose_reopens_no_mark_by_hand(tmp_path):
    room = Classroom(tmp_path, [*homework(), cell("teh end", "markdown")])
    room.submit("s", room.solved())
    room.grade()
    mark_in_formgrader(room, "s", "total-test", 0.5)
    room.set_master([*homework(), cell("the end", "markdown")])
    room.grade()
    assert room.results()["s"].status == "graded"


def load_teams(course, oobtools, letters, *options):
    rows = [
        [11 + place, f"Student {11 + place}", letter.strip() and f"Team {letter}"]
        for place, letter in enumerate(letters)
    ]
    teams = lms.write_sheet(course / "teams.csv", [["id", "name", "Team"], *rows])
    return oobtools("roster", teams, "--groups", "Team", *options)[1]


def test_work_of_a_canvas_group_that_the_roster_lacks_is_not_shared(course, oobtools, strict):
    load_teams(course, oobtools, "AABB")
    said = strict({"owls_11_9001_ps1.ipynb": RIGHT, "teamb_13_9002_ps1.ipynb": RIGHT})
    assert "11: the work bears the name owls" in said
    # Team B may be a new group with an old name.
    assert standings(course, oobtools) == {"11": ("4", "yes"), "12": ("", "no"), "13": ("4", "yes"), "14": ("", "no")}
    teams = [["id", "Team"], [11, "Owls"], [14, "Owls"], [12, "Team B"], [13, "Team B"]]
    oobtools("roster", lms.write_sheet(course / "teams.csv", teams), "--groups", "Team", "--assignment", "ps1")
    assert set(standings(course, oobtools).values()) == {("4", "yes")}


@pytest.mark.parametrize("remedy", ["a roster without groups", "an empty column"])
def test_the_terms_teams_give_no_mark_for_what_was_individual_work(course, oobtools, strict, remedy):
    load_teams(course, oobtools, "AABBCC")
    assert "ps1 has 3 groups" in strict({lms.canvas(number): RIGHT for number in range(11, 16)})
    assert standings(course, oobtools)["16"] == ("", "no")
    sheet = lms.write_sheet(course / "sheet.csv", lms.canvas_sheet(range(11, 17)))
    if remedy == "an empty column":
        load_teams(course, oobtools, " " * 6, "--assignment", "ps1")
    else:
        oobtools("roster", sheet, "--assignment", "ps1", "--replace")
    assert standings(course, oobtools)["16"] == ("", "yes")


def test_a_canvas_groups_next_attempt_counts_for_all_under_any_members_id(course, oobtools, strict):
    load_teams(course, oobtools, "AAA")
    strict({"teama_11_9001_ps1.ipynb": WRONG})
    standings(course, oobtools)
    for files in ({"teama_12_9002_ps1.ipynb": RIGHT}, {"teama_11_9001_ps1.ipynb": WRONG}):
        strict(files)
        assert standings(course, oobtools) == dict.fromkeys(["11", "12", "13"], ("4", "yes"))


def test_removing_one_of_two_teammates_folders_gives_the_team_the_others_mark(course, oobtools, strict):
    load_teams(course, oobtools, "AAA")
    strict({lms.canvas(11): WRONG, lms.canvas(12): RIGHT})
    assert standings(course, oobtools) == {"11": ("0", "yes"), "12": ("4", "yes"), "13": ("", "no")}
    assert "11: Team A also has the work of 12" in oobtools("export", "ps1", "--output", "out.csv")[1]
    shutil.rmtree(course / "submitted/11")
    assert standings(course, oobtools) == dict.fromkeys(["11", "12", "13"], ("4", "yes"))
    sheet = lms.write_sheet(course / "sheet.csv", lms.canvas_sheet([11, 12, 13]))
    assert "11 Student 11: that of 12" in oobtools("export", "ps1", "--into", sheet, "--output", "up.csv")[1]


def test_the_row_of_a_student_who_changed_or_left_a_moodle_group_costs_it_nothing(course, oobtools, strict):
    rows = lms.with_groups(lms.moodle_sheet([11, 12, 13, 14, 15]), ["Team A", "Team A", "Team B", "Team C", "Team C"])
    rows[3][8] = rows[4][8] = rows[5][8] = LATE
    rows[5][3] = f"Submitted - Extension granted until: {LATE}"
    files = {f"Team {team}_{ord(team)}_assignsubmission_file/ps1.ipynb": RIGHT for team in "ABC"}
    strict(files, "--sheet", lms.write_sheet(course / "sheet.csv", rows), "--timezone", "UTC")
    before = standings(course, oobtools)
    assert [score for score, _ in before.values()] == ["4", "4", "0", "4", "4"]
    rows[2][4], rows[2][8] = "Team B", LATE
    later = lms.write_sheet(course / "sheet.csv", rows[:-1])
    oobtools("collect", "ps1", lms.pack(course / "d.zip", files, (2026, 3, 1, 0, 0, 0)), "--sheet", later)
    assert standings(course, oobtools) == before


@pytest.mark.parametrize(("is_downloaded_again", "expected"), [(False, ("4", "no")), (True, ("0", "yes"))])
def test_a_new_worksheet_does_not_date_an_old_download(course, oobtools, strict, is_downloaded_again, expected):
    rows, files = lms.moodle_sheet([11, 12]), {lms.moodle(11): RIGHT}
    strict(files, "--sheet", lms.write_sheet(course / "sheet.csv", rows[:2]), "--timezone", "UTC")
    rows[1][7] = LATE
    download = lms.pack(course / "d.zip", files, (2026, 2, 1 + 2 * is_downloaded_again, 9, 0, 0))
    said = oobtools("collect", "ps1", download, "--sheet", lms.write_sheet(course / "sheet.csv", rows))[1]
    assert "12: the worksheet shows work, but none of theirs is here" in said
    assert said.count("11: the time is new, but") == 1
    assert standings(course, oobtools) == {"11": expected, "12": ("", "no")}


@pytest.mark.parametrize("command", ["collect", "export"])
def test_work_that_was_withdrawn_in_moodle_is_not_final(course, oobtools, strict, command):
    rows = lms.moodle_sheet([11, 12])
    strict({lms.moodle(11): RIGHT, lms.moodle(12): RIGHT}, "--sheet", lms.write_sheet(course / "sheet.csv", rows))
    standings(course, oobtools)
    rows[2][3], rows[2][7] = "No submission", "-"
    sheet = lms.write_sheet(course / "sheet.csv", rows)
    if command == "export":
        assert "12: 4 is now 4 (not final)" in oobtools("export", "ps1", "--into", sheet, "--output", "up.csv")[1]
    else:
        assert "12: 4 is now 4 (not final)" in strict({lms.moodle(11): RIGHT}, "--sheet", sheet)


def test_a_moodle_group_whose_ungraded_work_was_removed_is_no_student(course, oobtools, strict):
    sheet = lms.write_sheet(course / "sheet.csv", lms.with_groups(lms.moodle_sheet([11, 12]), ["Team A", "Team B"]))
    strict({f"Team {it}_{ord(it)}_assignsubmission_file/ps1.ipynb": RIGHT for it in "AB"}, "--sheet", sheet)
    shutil.rmtree(course / "submitted/66")
    assert list(standings(course, oobtools)) == ["11", "12"]


@pytest.mark.parametrize("forgets_the_sheet", [False, True])
def test_work_that_comes_after_its_moodle_group_changed_is_held_back(course, oobtools, strict, forgets_the_sheet):
    def sheet(groups):
        rows = lms.with_groups(lms.moodle_sheet([11, 12, 13]), [f"Team {it}" for it in groups])
        return lms.write_sheet(course / "sheet.csv", rows)

    files = {f"Team {it}_{ord(it)}_assignsubmission_file/ps1.ipynb": RIGHT for it in "AB"}
    strict(dict([*files.items()][:1]), "--sheet", sheet("ABC"))
    if forgets_the_sheet:
        strict(files)
    strict(files, "--sheet", sheet("ACB"))
    assert standings(course, oobtools) == {"11": ("4", "yes"), "12": ("4", "no"), "13": ("", "no")}
    oobtools("roster", "sheet.csv", "--assignment", "ps1")
    assert standings(course, oobtools)["13"] == ("4", "no")  # its time is not known yet
    strict(files, "--sheet", "sheet.csv")
    after = standings(course, oobtools)
    assert (after["12"][0], after["13"]) == ("", ("4", "yes"))


@pytest.mark.parametrize("names", [("Owls", "Bats"), ("Team B", "Team A")])
@pytest.mark.parametrize("loads_the_roster", [False, True])
def test_a_moodle_group_that_is_renamed_keeps_its_mark(course, oobtools, strict, names, loads_the_roster):
    for one, other in (("Team A", "Team B"), names):
        sheet = lms.write_sheet(course / "sheet.csv", lms.with_groups(lms.moodle_sheet([11, 12]), [one, other]))
        files = {f"{one}_1_assignsubmission_file/a.ipynb": RIGHT, f"{other}_2_assignsubmission_file/a.ipynb": WRONG}
        if loads_the_roster:
            assert oobtools("roster", sheet, "--assignment", "ps1", "--replace")[0] == 0
        assert "other groups" not in strict(files, "--sheet", sheet)
        assert {who: it[0] for who, it in standings(course, oobtools).items()} == {"11": "4", "12": "0"}


def test_an_extension_reaches_the_work_that_a_removed_teammates_gave_way_to(course, oobtools, strict):
    oobtools("roster", lms.write_sheet(course / "t.csv", [["id", "T"], ["s1", "A"], ["s2", "A"]]), "--groups", "T")
    strict(lms.blackboard("s1", RIGHT) | lms.blackboard("s2", RIGHT, "2026-02-02-09-00-00"), "--timezone", "UTC")
    standings(course, oobtools)
    shutil.rmtree(course / "submitted/s1")
    oobtools("extend", "ps1", "s1", "--days", 3)
    assert standings(course, oobtools) == dict.fromkeys(["s1", "s2"], ("4", "yes"))


def test_a_student_who_has_changed_moodle_group_can_still_get_the_old_one_an_extension(course, oobtools, strict):
    rows = lms.with_groups(lms.moodle_sheet([11, 12]), ["Team A", "Team A"])
    rows[1][8] = rows[2][8] = LATE
    sheet = lms.write_sheet(course / "sheet.csv", rows)
    strict({"Team A_1_assignsubmission_file/ps1.ipynb": RIGHT}, "--sheet", sheet, "--timezone", "UTC")
    standings(course, oobtools)
    rows[2][3:5] = f"No submission - Extension granted until: {LATE}", "Team B"
    assert (
        "11: 0 for the work of 1 is now 4"
        in oobtools("export", "ps1", "--into", lms.write_sheet(sheet, rows), "--output", "up.csv")[1]
    )


def test_the_date_that_an_override_puts_in_everyones_row_leaves_the_class_its_own(course, oobtools, strict):
    rows = lms.moodle_sheet([11, 12, 13])
    dates = ["Due date", "29 January 2026, 00:00", "29 January 2026, 00:00", "28 January 2026, 00:00"]
    sheet = lms.write_sheet(course / "sheet.csv", [[*row, due] for row, due in zip(rows, dates, strict=True)])
    strict({lms.moodle(number): RIGHT for number in (11, 12, 13)}, "--sheet", sheet, "--timezone", "UTC")
    assert [score for score, _ in standings(course, oobtools).values()] == ["4", "4", "0"]


@pytest.mark.parametrize("options", [[], ["--sheet", "sheet.csv"]])
def test_a_swap_of_names_that_the_roster_may_not_have_is_held_back(course, oobtools, strict, options):
    def download(one, other):
        lms.write_sheet(course / "sheet.csv", lms.with_groups(lms.moodle_sheet([11, 12]), [one, other]))
        return {f"{one}_1_assignsubmission_file/a.ipynb": RIGHT, f"{other}_2_assignsubmission_file/a.ipynb": WRONG}

    strict(download("Team A", "Team B"), "--sheet", "sheet.csv")
    oobtools("roster", "sheet.csv", "--assignment", "ps1")
    strict(download("Team B", "Team A"), *options)
    assert [is_final for _, is_final in standings(course, oobtools).values()] == ["no", "no"]


def test_a_group_with_no_work_gains_none_by_a_swap_of_names(course, oobtools, strict):
    for one, other in (("Team A", "Team B"), ("Team B", "Team A")):
        sheet = lms.write_sheet(course / "sheet.csv", lms.with_groups(lms.moodle_sheet([11, 12]), [one, other]))
        strict({f"{one}_1_assignsubmission_file/a.ipynb": RIGHT}, "--sheet", sheet)
        assert {who: it[0] for who, it in standings(course, oobtools).items()} == {"11": "4", "12": ""}


def test_another_assignments_worksheet_is_refused_for_group_work(course, oobtools, strict):
    sheet = lms.write_sheet(course / "sheet.csv", lms.with_groups(lms.moodle_sheet([11, 12]), ["Team A", "Team A"]))
    strict({"Team A_1_assignsubmission_file/a.ipynb": RIGHT}, "--sheet", sheet)
    shutil.copytree(course / "source/ps1", course / "source/ps2")
    status, said = oobtools("collect", "ps2", "d.zip", "--sheet", sheet)
    assert status == 1 and "participant numbers of ps1" in said and not load_course(course).students("ps2")


def test_work_whose_name_a_sheet_rejects_does_not_leave_its_team_to_a_teammates(course, oobtools, strict):
    load_teams(course, oobtools, "AAA")
    strict({"teama_11_9001_ps1.ipynb": RIGHT, "teamb_13_9002_ps1.ipynb": WRONG})
    standings(course, oobtools)
    sheet = lms.write_sheet(course / "sheet.csv", lms.canvas_sheet([11, 12, 13]))
    oobtools("export", "ps1", "--into", sheet, "--output", "up.csv")
    assert [row[1] for row in lms.read_sheet(course / "up.csv")[2:]] == ["11"]


def test_nobody_is_finally_missing_while_canvas_groups_may_be_unknown(course, oobtools, strict):
    oobtools("roster", lms.write_sheet(course / "sheet.csv", lms.canvas_sheet([11, 12])))
    strict({"owls_11_9001_ps1.ipynb": RIGHT})
    assert standings(course, oobtools) == {"11": ("4", "yes"), "12": ("", "no")}


def test_late_work_that_was_collected_without_its_time_is_held_back(course, oobtools, strict):
    rows, files = lms.moodle_sheet([11, 12]), {lms.moodle(11): RIGHT, lms.moodle(12): RIGHT}
    rows[2][7] = LATE
    strict(files)
    standings(course, oobtools)
    sheet = lms.write_sheet(course / "sheet.csv", rows)
    oobtools("export", "ps1", "--into", sheet, "--output", "up.csv")
    assert [row[4] for row in lms.read_sheet(course / "up.csv")[1:]] == ["100", ""]
    strict(files, "--sheet", sheet)
    assert standings(course, oobtools) == {"11": ("4", "yes"), "12": ("0", "yes")}


def test_a_colleagues_worksheet_in_another_time_zone_is_refused(course, strict):
    rows, files = lms.moodle_sheet([11, 12]), {lms.moodle(11): RIGHT, lms.moodle(12): RIGHT}
    strict(files, "--sheet", lms.write_sheet(course / "sheet.csv", rows), "--timezone", "Europe/Berlin")
    rows[1][7] = rows[2][7] = "Friday, 30 January 2026, 1:30 PM"
    sheet = lms.write_sheet(course / "sheet.csv", rows)
    assert "--timezone" in strict(files, "--sheet", sheet, status=1)
    assert "0 new or changed" in strict(files, "--sheet", sheet, "--timezone", "America/Chicago")


def test_new_work_under_the_name_of_a_canvas_group_that_has_changed_is_listed(course, oobtools, strict):
    load_teams(course, oobtools, "AABB")
    files = {"teama_11_9001_ps1.ipynb": WRONG, "teamb_13_9002_ps1.ipynb": RIGHT}
    assert "under that name" not in strict(files)
    load_teams(course, oobtools, "ABBA")
    assert "under that name" not in strict(files)
    said = strict({"teama_11_9003_ps1.ipynb": RIGHT, "teamb_13_9002_ps1.ipynb": RIGHT})
    assert "11: this work counts for 11, 12, who are teama in ps1. The term's roster has 11, 14" in said
    assert said.count("under that name") == 1


@pytest.mark.parametrize("typed", ["12", "012"])
def test_emailed_work_is_held_back_once_moodle_has_an_upload_too(course, oobtools, strict, typed):
    rows, files = lms.moodle_sheet([11, 12, 13]), {lms.moodle(11): RIGHT}
    on_time, rows[2][7], rows[3][7] = rows[2][7], "-", "-"
    strict(files, "--sheet", lms.write_sheet(course / "sheet.csv", rows), "--timezone", "UTC")
    for student in (typed, "13"):
        (folder := course / "submitted" / student / "ps1").mkdir(parents=True)
        (folder / "ps1.ipynb").write_text(WRONG)
    standings(course, oobtools)
    rows[2][7] = on_time
    sheet = lms.write_sheet(course / "sheet.csv", rows)
    oobtools("export", "ps1", "--into", sheet, "--output", "up.csv")
    assert standings(course, oobtools) == {"11": ("4", "yes"), typed: ("0", "no"), "13": ("0", "yes")}
    strict(files | {lms.moodle(12): RIGHT}, "--sheet", sheet)
    assert standings(course, oobtools)["12"] == ("4", "yes")
