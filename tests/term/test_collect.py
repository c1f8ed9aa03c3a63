import errno
import shutil
import stat
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import lms
from support.term import make_course, master, run, snapshot

from oobgrader.lms import download
from oobgrader.lms.system import Clues
from oobgrader.lms.systems import of_download


@pytest.fixture
def collect(oobtools, tmp_path):
    def collect(files, *options, **packing):
        return oobtools("collect", "ps1", lms.pack(tmp_path / "download.zip", files, **packing), *options)

    return collect


def handed_in(course, file="ps1.ipynb"):
    return {path.parts[-3]: path.read_text() for path in course.glob(f"submitted/[!.]*/ps1/{file}")}


def set_aside(course):
    return sorted(path.read_text() for path in course.glob("submitted/.attempts/ps1/*/earlier-*/*.ipynb"))


DOWNLOADS = {
    "Canvas": {lms.canvas(11): "one", lms.canvas(12, late=True): "two"},
    "Canvas, names with underscores": {"de_la_x_11_90_ps1.ipynb": "one", "_late_12_91_ps1.ipynb": "two"},
    "Moodle": {lms.moodle(11): "one", lms.moodle(12): "two"},
    "Moodle, flat": {lms.moodle(11, joint="_"): "one", lms.moodle(12, joint="_"): "two"},
    "Moodle, before 4.1": {lms.moodle(11, joint="_/"): "one", lms.moodle(12, joint="_/"): "two"},
    "Blackboard": lms.blackboard("11", "one") | lms.blackboard("12", "two"),
    "Brightspace": {lms.brightspace(11): "one", lms.brightspace(12, "Oct 1, 2024 1205 AM"): "two"},
    "Brightspace, flat": {lms.brightspace(n).replace("/", " - "): work for n, work in ((11, "one"), (12, "two"))},
}
PACKINGS = {
    "as downloaded": lambda files: files,
    "on a Mac": lambda files: lms.repacked_on_a_mac(files, top="stats_2026_1_submissions"),
    "on Windows": lambda files: {f"work/{name}".replace("/", "\\"): content for name, content in files.items()},
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("kind", DOWNLOADS)
def test_each_system_is_recognised_and_a_second_run_changes_nothing(course, collect, kind, packing):
    files = PACKINGS[packing](DOWNLOADS[kind])
    status, said = collect(files)
    assert status == 0 and said.startswith(kind.partition(",")[0]) and "Not placed" not in said
    assert handed_in(course) == {"11": "one", "12": "two"}

    def stored():
        return [snapshot(course / "submitted" / id) for id in ("11", "12")], (course / "gradebook.db").read_bytes()

    before = stored()
    assert "0 new or changed" in collect(files, when=(2026, 3, 1, 0, 0, 0))[1]
    assert stored() == before


def test_a_download_that_the_browser_unpacked(course, oobtools, tmp_path):
    shutil.unpack_archive(lms.pack(tmp_path / "d.zip", DOWNLOADS["Moodle"]), tmp_path / "unpacked")
    assert oobtools("collect", "ps1", tmp_path / "unpacked")[0] == 0
    assert handed_in(course) == {"11": "one", "12": "two"}


def test_the_last_attempt_counts_and_earlier_ones_are_kept(course, collect):
    times = {"Oct 1, 2024 1205 AM": "second", "Oct 1, 2024 1201 PM": "third", "Sep 30, 2024 926 PM": "first"}
    collect({lms.brightspace(11, time): work for time, work in times.items()}, "--timezone", "UTC")
    assert handed_in(course) == {"11": "third"}
    assert handed_in(course, "timestamp.txt") == {"11": "2024-10-01 12:01:00 UTC"}
    assert set_aside(course) == ["first", "second"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 0), (1, 0, 1, 0)])
@pytest.mark.parametrize(
    "downloads",
    [
        [{lms.canvas(11, upload=99): "old"}, {lms.canvas(11, "ps1-1.ipynb", upload=100): "new"}],
        [{lms.moodle(11): "old"}, {lms.moodle(11): "new"}],
        [lms.blackboard("11", "old"), lms.blackboard("11", "new", time="2026-01-31-08-00-00")],
    ],
)
def test_the_order_in_which_downloads_are_collected_does_not_matter(course, collect, downloads, order):
    for number in order:
        collect(downloads[number], when=(2026, 2, 1 + number, 9, 0, 0))
    assert [path.read_text() for path in course.glob("submitted/11/ps1/*.ipynb")] == ["new"]
    assert set_aside(course) == ["old"]


def test_times_are_stored_as_utc_and_the_zone_can_be_put_right(course, collect):
    from nbgrader.utils import parse_utc

    files = lms.blackboard("a_poe", "work")
    collect(files, "--timezone", "UTC")
    assert str(parse_utc(handed_in(course, "timestamp.txt")["a_poe"])) == "2026-01-30 20:30:10"
    collect(files, "--timezone", "America/Chicago")
    assert str(parse_utc(handed_in(course, "timestamp.txt")["a_poe"])) == "2026-01-31 02:30:10"
    assert set_aside(course) == []
    assert "no time zone Mars" in collect(files, "--timezone", "Mars")[1]


def test_a_late_flag_carries_over_and_an_extension_lifts_it(course, collect):
    assert "Marked late:\n  12" in collect(DOWNLOADS["Canvas"])[1]
    assert list(handed_in(course, "late.txt")) == ["12"]
    collect({lms.canvas(12): "two"})
    assert not handed_in(course, "late.txt")


def test_anonymous_canvas_names(course, collect):
    collect({"anon_aB3x9_70_ps1.ipynb": "one", "LATE_anon_12345_71_ps1.ipynb": "two"})
    assert handed_in(course) == {"anon_aB3x9": "one", "anon_12345": "two"}
    assert list(handed_in(course, "late.txt")) == ["anon_12345"]


def test_a_student_cannot_set_the_time_with_a_file(course, collect):
    collect({lms.moodle(11): "work", lms.moodle(11, "Timestamp.txt"): "1999-01-01", lms.moodle(11, "late.txt/x"): ""})
    assert not {"timestamp.txt", "late.txt"} & {path.name.lower() for path in course.glob("submitted/11/ps1/*")}
    assert len(snapshot(course / "submitted/11/ps1")) == 3


@pytest.mark.parametrize("usernames", [("a_poe", "b_poe"), ("a_poe", "a_lee"), ("a.poe_2",), ("poe", "a_poe")])
def test_usernames_keep_their_underscores(course, collect, usernames):
    collect({name: text for user in usernames for name, text in lms.blackboard(user, user).items()})
    assert handed_in(course) == {user: user for user in usernames}


@pytest.mark.parametrize("title", ["ps1", "PS_1", "Problem_Set_1", "Homework"])
def test_without_receipts_the_title_is_found_when_it_is_plain(course, collect, title):
    collect({f"{title}_{user}_attempt_2026-01-30-20-30-10_ps1.ipynb": user for user in ("a_poe", "b_poe")})
    assert handed_in(course) == {"a_poe": "a_poe", "b_poe": "b_poe"}


def test_an_ambiguous_title_is_asked_for(course, collect):
    files = {f"Homework_{user}_attempt_2026-01-30-20-30-10_ps1.ipynb": user for user in ("a_poe", "a_lee")}
    status, said = collect(files)
    assert status == 1 and "--title" in said and not handed_in(course)
    collect(files, "--title", "Homework")
    assert handed_in(course) == {"a_poe": "a_poe", "a_lee": "a_lee"}


def test_two_people_under_one_id_are_never_merged(course, collect):
    other = lms.brightspace(11).replace("Student 11", "Student 13")
    status, said = collect({lms.brightspace(11): "one", other: "three", lms.brightspace(12): "two"})
    assert status == 1 and other in said and "more than one name" in said
    assert "already collected from Brightspace" in collect({lms.canvas(12): "other"})[1]
    assert handed_in(course) == {"12": "two"}


def test_files_of_one_name_are_all_kept(course, collect):
    collect({lms.canvas(11, upload=1): "one", lms.canvas(11, upload=2): "two", lms.canvas(11, "PS1.ipynb", 3): "three"})
    assert sorted(path.read_text() for path in course.glob("submitted/11/ps1/*")) == ["one", "three", "two"]


def test_every_file_that_is_not_placed_is_listed(course, collect):
    strays = ["notes.txt", "extra/data_2024_1_x.csv"]
    status, said = collect({lms.canvas(11): "one"} | dict.fromkeys(strays, ""))
    assert status == 0 and all(stray in said for stray in strays)
    assert handed_in(course, "*") == {"11": "one"}


def test_a_last_attempt_without_a_notebook_is_pointed_out(collect):
    said = collect({lms.brightspace(11): "work", lms.brightspace(11, "Sep 24, 2024 930 PM", "scan.pdf"): ""})[1]
    assert "11: the last attempt has no notebook" in said


def test_work_put_in_by_hand_is_set_aside_and_a_deleted_folder_comes_back(course, collect):
    (course / "submitted/11/ps1").mkdir(parents=True)
    (course / "submitted/11/ps1/ps1.ipynb").write_text("emailed")
    assert "set aside" in collect({lms.canvas(11): "one"})[1]
    shutil.rmtree(course / "submitted/11")
    collect({lms.canvas(11): "one"})
    assert (handed_in(course), set_aside(course)) == ({"11": "one"}, ["emailed"])


@pytest.mark.parametrize("name", ["../x", lms.moodle(12, "../../../../x"), lms.moodle(12, "..\\..\\x"), "/x", "C:/x"])
def test_a_path_that_leaves_the_folder_is_refused(course, collect, tmp_path, name):
    status, said = collect({lms.moodle(11): "one", name: "stray"})
    assert status == 1 and "leads outside" in said
    assert handed_in(course) == {"11": "one"} and not list(tmp_path.rglob("x"))


def test_links_and_ids_that_are_paths_are_refused(course, oobtools, tmp_path):
    path = lms.pack(tmp_path / "d.zip", lms.blackboard("..", "stray") | lms.blackboard("poe", "work"))
    with zipfile.ZipFile(path, "a") as archive:
        link = zipfile.ZipInfo(next(iter(lms.blackboard("lee", ""))))
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, "../../../source/ps1/ps1.ipynb")
    assert oobtools("collect", "ps1", path)[0] == 1
    assert handed_in(course) == {"poe": "work"} and not (course / "ps1").exists()


def test_limits_of_size(course, collect, monkeypatch):
    files = {lms.canvas(11): "x" * 600, lms.canvas(12): "small"}
    monkeypatch.setattr(download, "MAX_BYTES", 500)
    assert "too large" in collect(files)[1] and not (course / "submitted").exists()
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    monkeypatch.setattr(download, "MAX_FILE_BYTES", 500)
    assert "for one file" in collect(files)[1] and handed_in(course) == {"12": "small"}


def test_a_damaged_file_does_not_displace_a_sound_one(course, oobtools, tmp_path):
    path = tmp_path / "d.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(lms.canvas(11), "sound work")
    oobtools("collect", "ps1", path)
    path.write_bytes(path.read_bytes().replace(b"sound", b"wound"))
    status, said = oobtools("collect", "ps1", path)
    assert status == 1 and "damaged" in said and handed_in(course) == {"11": "sound work"}


def test_what_is_not_a_download_gets_a_message(oobtools, collect, tmp_path):
    assert "such as 'ps1.ipynb'" in collect({"ps1.ipynb": ""})[1]
    assert "It is empty" in collect({})[1]
    assert "not a zip" in oobtools("collect", "ps1", "nbgrader_config.py")[1]
    assert "No such file" in oobtools("collect", "ps1", "absent.zip")[1]
    assert "This course has: ps1" in oobtools("collect", "ps2", tmp_path / "download.zip")[1]


def test_another_assignments_download_is_refused(tmp_path, capsys):
    course = make_course(tmp_path / "two", ps1=master(), ps2=master())
    status, said = run(course, capsys, "collect", "ps2", lms.pack(tmp_path / "d.zip", DOWNLOADS["Canvas"]))
    assert status == 1 and "those of ps1" in said and not (course / "submitted").exists()


@settings(derandomize=True, deadline=None)
@given(st.sets(st.from_regex(r"[a-z0-9]{1,3}([._][a-z0-9]{1,3}){0,2}", fullmatch=True), min_size=1, max_size=4))
def test_any_usernames_come_back_whole(usernames):
    files = {name: text.encode() for user in usernames for name, text in lms.blackboard(user, "").items()}
    entries = [download.Entry(name, 0, (), False, lambda name=name: files[name]) for name in files]
    system, uploads = of_download(entries, Clues("ps1"))
    assert (system.name, {upload.student for upload in uploads}) == ("Blackboard", usernames)


@pytest.mark.parametrize(
    ("right", "wrong", "later"),
    [
        ({lms.canvas(11, upload=5): "right"}, {lms.canvas(11, upload=9): "wrong"}, {lms.canvas(11, upload=7): "later"}),
        ({lms.moodle(11): "right"}, {lms.moodle(11): "wrong"}, {lms.moodle(11): "later"}),
        tuple(
            lms.blackboard("11", work, f"2026-01-{day}-08-00-00")
            for work, day in (("right", 15), ("wrong", 19), ("later", 17))
        ),
    ],
)
def test_a_download_collected_by_mistake_can_be_replaced(course, collect, right, wrong, later):
    collect(right, when=(2026, 1, 15, 9, 0, 0))
    collect(wrong, when=(2026, 1, 19, 9, 0, 0))
    assert "repeat this with --replace" in collect(right, when=(2026, 1, 15, 9, 0, 0))[1]
    assert handed_in(course) == {"11": "wrong"}
    assert "1 new or changed" in collect(right, "--replace", when=(2026, 1, 15, 9, 0, 0))[1]
    assert handed_in(course) == {"11": "right"} and "wrong" in set_aside(course)
    assert "0 new or changed" in collect(right, "--replace", when=(2026, 1, 15, 9, 0, 0))[1]
    collect(later, when=(2026, 1, 17, 9, 0, 0))
    assert handed_in(course) == {"11": "later"}


def test_replacing_names_whoever_only_the_other_download_had(course, collect):
    collect(DOWNLOADS["Canvas"])
    assert "12: not in this download" in collect({lms.canvas(11, upload=1): "right"}, "--replace")[1]
    assert handed_in(course) == {"11": "right", "12": "two"}


def test_work_that_comes_in_parts_is_not_taken_for_another_class(collect):
    assert not any("in common" in collect({lms.canvas(number): "work"})[1] for number in (11, 12))


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("3 févr. 2027 2315", "2027-02-03 23:15"),
        ("3 fe\u0301vr. 2027 23 h 15", "2027-02-03 23:15"),
        ("3 de dic de 2027 1115 p. m.", "2027-12-03 23:15"),
        ("3 mei 2027 905", "2027-05-03 09:05"),
        ("Feb 3, 2027 11_15\u202fPM", "2027-02-03 23:15"),
        ("2027-02-03 2315", "2027-02-03 23:15"),
        ("2027年2月3日 2315", "2027-02-03 23:15"),
    ],
)
def test_brightspaces_times_in_other_languages(course, collect, written, time):
    collect({lms.brightspace(11, written): "work"}, "--timezone", "UTC")
    assert handed_in(course, "timestamp.txt") == {"11": f"{time}:00 UTC"}


def test_a_time_that_could_be_two_is_not_guessed(course, collect):
    attempts = [(11, "03-02-2027 2315"), (12, "03-02-2027 2315"), (12, "02-03-2027 2315")]
    said = collect({lms.brightspace(*attempt): "work" for attempt in attempts})[1]
    assert "the work has no time" in said and "can't tell which attempt is the last" in said
    assert handed_in(course) == {"11": "work"} and not handed_in(course, "timestamp.txt")


def test_an_accent_makes_one_id_however_it_is_composed(course, collect):
    collect(lms.blackboard("estudiante\u0301", "old"))
    collect(lms.blackboard("estudiant\u00e9", "new", time="2026-01-31-08-00-00"))
    assert handed_in(course) == {"estudiant\u00e9": "new"}


@pytest.mark.parametrize("translate", [list, lms.in_german])
def test_moodles_worksheet_gives_the_times_and_they_stay(course, collect, tmp_path, translate):
    sheet = lms.write_sheet(tmp_path / "sheet.csv", translate(lms.moodle_sheet([11, 13])))
    collect(DOWNLOADS["Moodle"])
    options = ["--sheet", sheet, "--timezone", "Europe/Paris"]
    said = collect(DOWNLOADS["Moodle"], *options, when=(2026, 2, 2, 9, 0, 0))[1]
    assert "1 new or changed" in said and "12 Student 12: the worksheet gives no time" in said
    assert "0 new or changed" in collect(DOWNLOADS["Moodle"])[1]
    assert handed_in(course, "timestamp.txt") == {"11": "2026-01-30 19:30:00 UTC"} and not set_aside(course)


def test_moodles_late_work_is_listed(collect, tmp_path):
    rows = lms.moodle_sheet([11, 12])
    rows[1][3] = "Submitted for grading - 2 hours late"
    said = collect(DOWNLOADS["Moodle"], "--sheet", lms.write_sheet(tmp_path / "sheet.csv", rows))[1]
    assert "Marked late:\n  11\n" in said


@pytest.mark.parametrize(
    ("system", "rows", "cause"),
    [
        ("Canvas", lms.moodle_sheet([11]), "--sheet is for Moodle"),
        ("Moodle", lms.canvas_sheet([11]), "not Moodle's grading worksheet"),
        ("Moodle", lms.moodle_sheet([21]), "another assignment's"),
        ("Moodle", [row[:7] for row in lms.moodle_sheet([11])], "no column 'Last modified (submission)'"),
        (
            "Moodle",
            [lms.moodle_sheet([])[0], [*lms.moodle_sheet([11])[1][:7], "03/02/2026 20:30"]],
            "row 2: can't be sure what date",
        ),
    ],
)
def test_the_wrong_worksheet_collects_nothing(course, collect, tmp_path, system, rows, cause):
    status, said = collect(DOWNLOADS[system], "--sheet", lms.write_sheet(tmp_path / "sheet.csv", rows))
    assert status == 1 and cause in said and not (course / "submitted").exists()


def test_groups_whose_folders_have_no_number(course, collect):
    collect({f"{group}_assignsubmission_file/ps1.ipynb": group for group in ("Default group", "Team (A)")})
    assert handed_in(course) == {"Default group": "Default group", "Team A": "Team (A)"}


@pytest.mark.parametrize(
    ("step", "name"),
    [("write_bytes", "ps1.ipynb"), ("write_bytes", "record.json"), ("rename", "ps1"), ("rename", "work")],
)
def test_a_disk_that_fails_at_any_step_changes_nothing(course, collect, monkeypatch, step, name):
    collect({lms.canvas(11): "old"})
    before, works = snapshot(course / "submitted"), getattr(Path, step)

    def fails(path, argument):
        if path.name == name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return works(path, argument)

    with monkeypatch.context() as patch:
        patch.setattr(Path, step, fails)
        status, said = collect({lms.canvas(11, upload=9001): "new"})
    assert status == 1 and "No space left on device. Nothing was lost" in said
    assert snapshot(course / "submitted") == before
    collect({lms.canvas(11, upload=9001): "new"})
    assert (handed_in(course), set_aside(course)) == ({"11": "new"}, ["old"])


@pytest.mark.parametrize("damage", ["", "[]", "{}", '{"format": 1, "system": "Canvas", "attempts": [{}]}', "\0\0\0"])
def test_a_damaged_record_stops_only_its_own_student(course, collect, damage):
    collect({lms.canvas(11): "old"})
    (course / "submitted/.attempts/ps1/11/record.json").write_text(damage)
    status, said = collect({lms.canvas(11, upload=9001): "new", lms.canvas(12): "two"})
    assert status == 1 and "record.json is damaged" in said and handed_in(course) == {"11": "old", "12": "two"}
