"""Moodle's groups, from the download to the marks and the feedback that go back."""

import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import lms
from support.term import answered

from oobgrader.export import marks
from oobgrader.gradebook.totals import StudentResult
from oobgrader.lms import roster
from oobgrader.lms.matching import match
from oobgrader.lms.people import Person, grouped
from oobgrader.lms.system import Owner, Work
from oobgrader.lms.systems import named
from oobtools.cli.course import load_course


def number(name):
    return re.match(r"[^_]*_(\d+)_assignsubmission_file_", name)[1]


@pytest.mark.slow
def test_a_group_assignment_with_a_late_penalty(course, oobtools):
    """Team A is group 1, and participant 1 is in Team B. Team B is late."""
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    oobtools("release", "ps1")
    with load_course(course).gradebook() as gradebook:
        gradebook.update_or_create_assignment("ps1", duedate="2026-01-31 00:00:00 UTC")
    right = answered(course / "release/ps1/ps1.ipynb", answer="def double(x):\n    return 2 * x")
    lms.pack(course / "d.zip", {f"{team}_assignsubmission_file/ps1.ipynb": right for team in ("Team A_1", "Team B_9")})
    rows = lms.with_groups(lms.moodle_sheet([1, 2, 3]), ["Team B", "Team A", "Team A"])
    rows[1][8] = "Sunday, 1 February 2026, 8:30 AM"
    lms.write_sheet(course / "sheet.csv", rows)

    def returned():
        said = oobtools("feedback", "ps1")[1]
        with zipfile.ZipFile(course / "reports/ps1-feedback.zip") as archive:
            return said, [name.partition("_assign")[0] for name in archive.namelist() if "/" not in name]

    oobtools("collect", "ps1", "d.zip")
    oobtools("grade", "ps1", "--unconfined")
    said, names = returned()
    assert "seems to be a group" in said and not names

    oobtools("collect", "ps1", "d.zip", "--sheet", "sheet.csv", "--timezone", "UTC")
    assert "missing" not in oobtools("grade", "ps1", "--unconfined")[1]
    assert roster.names(load_course(course), "ps1")["1"] == roster.names(load_course(course))["1"] == "Team A"
    for command in (["accept", "ps1", "3"], ["grade", "ps1", "--unconfined", "--student", "3"]):
        assert "3 is in Team A, whose work is under the id 1" in oobtools(*command)[1]
    assert "a group counts as one student" in (course / "reports/ps1.html").read_text()
    said = oobtools("export", "ps1", "--into", "sheet.csv", "--output", "out.csv")[1]
    assert "less a late penalty" in said and "Student 1: lost 4 of 4 points" in said
    assert [row[5] for row in lms.read_sheet(course / "out.csv")[1:]] == ["0", "100", "100"]
    oobtools("export", "ps1", "--output", "plain.csv")
    plain = [(row[0], row[1], row[5]) for row in lms.read_sheet(course / "plain.csv")[1:]]
    assert plain == [("1", "0", "Student 1"), ("2", "4", "Student 2"), ("3", "4", "Student 3")]
    said, names = returned()
    assert names == ["Team A_2", "Team A_3", "Team B_9"] and "Team A is also a participant's" in said


def test_work_put_under_one_member_s_id_is_not_taken_for_the_moodle_group_s():
    people = [Person(student, group="Team C", one_off=True) for student in ("505", "506")]
    matching = match(people, [Work("505")])
    assert list(matching.works) == ["505"] and "505 may be that of their group" in matching.doubts["506"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.dictionaries(st.integers(1, 9), st.sampled_from("ABC"), min_size=1),
    st.permutations(range(1, 10)),
    st.sets(st.sampled_from("ABC")),
)
def test_no_page_reaches_another_group_however_moodle_reads_its_number(members, numbers, handed_in):
    participants = {str(student): group for student, group in members.items()}
    ids = {group: str(numbers[at]) for at, group in enumerate(sorted(set(members.values())))}
    groups = {ids[group]: group for group in ids}
    rows = []
    for student, group in participants.items():
        work = Work(ids[group], group, named("Moodle"), f"{group}_{ids[group]}_assignsubmission_file_")
        person = Person(student, group=group, one_off=True)
        rows.append(Owner(person, work, True) if group in handed_in else Owner(person))
    owners = grouped((row for row in rows if row.work), lambda row: row.work)
    for work, address in named("Moodle").addresses(owners, rows).items():
        labels, by_hand = address.labels, address.by_hand
        for reading in (participants, groups):
            assert {reading.get(number(label), work.name) for label in labels} <= {work.name}
        assert by_hand or work.label in labels


def test_a_brightspace_roster_is_matched_by_name(course, oobtools):
    oobtools("roster", lms.write_sheet(course / "sheet.csv", lms.brightspace_sheet([11, 12])))
    assert "in common" not in oobtools("collect", "ps1", lms.pack(course / "d.zip", {lms.brightspace(11): ""}))[1]
    rows = marks.by_student(load_course(course), "ps1", [StudentResult("11", 4, 4, "graded")])
    found = [(row.id, row.person.id, row.result.status) for row in rows]
    assert found == [("11", "student11", "graded"), ("student12", "student12", "missing")]
