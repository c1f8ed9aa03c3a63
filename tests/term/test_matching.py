"""Whose work it is: within one assignment, and across the term."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oobgrader.export import whole_term
from oobgrader.export.marks import Mark
from oobgrader.gradebook.totals import StudentResult
from oobgrader.lms.matching import match
from oobgrader.lms.people import Person, could_be, split_name
from oobgrader.lms.system import Owner, Work
from oobgrader.lms.systems import named


def paired(people, works):
    return {student: work.id for student, work in match(people, works).works.items()}


@pytest.mark.parametrize(
    "name", ["Élève D'Un", "D'Un, Élève", "dunélève", "duneleve", "dunlve", "Élève DUn", "Élève Z. D'Un"]
)
def test_the_ways_in_which_a_download_writes_a_name(name):
    assert could_be(name, Person("1", "Élève", "D'Un"))


@pytest.mark.parametrize("name", ["Élève Deux", "Élève", "deuxélève", "Team A", "学生"])
def test_another_name_is_not_taken_for_it(name):
    assert not could_be(name, Person("1", "Élève", "D'Un"))


def test_ids_match_in_another_case_or_without_zeros_unless_both_forms_are_there():
    assert paired([Person("7"), Person("S1")], [Work("007"), Work("s1")]) == {"7": "007", "S1": "s1"}
    assert paired([Person("7"), Person("007")], [Work("007")]) == {"007": "007"}


@pytest.mark.parametrize("written", ["{0} {1}", "{1}, {0}", "{1} {0}"])
def test_by_name_alone_the_class_shows_which_name_comes_first(written):
    names = [("Red", "Blue"), ("Blue", "Red"), ("Student", "03")]
    people = [Person(f"user{at}", *name) for at, name in enumerate(names)]
    works = [Work(str(at), written.format(*name), named("Brightspace")) for at, name in enumerate(names)]
    assert paired(people, works) == {"user0": "0", "user1": "1", "user2": "2"}


def test_by_name_alone_a_near_name_or_a_chance_id_will_not_do():
    works = [Work("1", "Student A 01", named("Brightspace")), Work("2", "Student 02", named("Brightspace"))]
    assert paired([Person("2", "Student", "01"), Person("9", "Student", "02")], works) == {"9": "2"}
    assert paired([Person("2"), Person("9")], works) == {}


def test_where_two_members_hand_in_each_keeps_their_own_and_the_third_is_in_doubt():
    matching = match([Person(n, group="A") for n in "123"], [Work("1"), Work("2")])
    assert list(matching.works) == ["1", "2"] and "1 or 2" in matching.doubts["3"]


def test_canvas_gives_a_groups_name_with_one_members_id():
    people = [Person(n, "Student", n, group="Team A") for n in "12"]
    assert paired(people, [Work("2", "teama", named("Canvas"))]) == {"1": "2", "2": "2"}


@pytest.mark.parametrize(("groups", "folders"), [(["A_1", "A 1"], ["A 1"]), (["A", "A"], ["A", "A"])])
def test_moodle_groups_whose_names_look_alike_get_nothing(groups, folders):
    people = [Person(str(at), group=group, one_off=True) for at, group in enumerate(groups)]
    matching = match(people, [Work(str(at), name, named("Moodle")) for at, name in enumerate(folders)])
    assert not matching.works and len(matching.doubts) == 2


def mark(student, name="", email="", score=1, system="Moodle"):
    person = Person(str(student), *split_name(name), email, one_off=system == "Moodle")
    if score is None:
        return Mark(Owner(person), StudentResult(person.id, None, 9, "missing"))
    return Mark(Owner(person, Work(person.id, name, named(system))), StudentResult(person.id, score, 9, "graded"))


def scores(**marks):
    return [
        (student.name, [result.score for result in student.results.values()], bool(student.doubt))
        for student in whole_term.students(marks)
    ]


def test_a_number_that_is_anothers_in_the_next_assignment():
    first, second = (
        [mark(1, "S 1", score=1), mark(2, "S 2", score=2)],
        [mark(2, "S 1", score=3), mark(1, "S 2", score=4)],
    )
    assert scores(a=first, b=second) == [("S 1", [1, 3], False), ("S 2", [2, 4], False)]


def test_an_address_outlasts_a_change_of_name_and_parts_namesakes():
    first = [mark(1, "S 1", "one@example.org", 1), mark(2, "S 1", "two@example.org", 2)]
    second = [mark(3, "S 9", "One@example.org", 3), mark(4, "S 1", "two@example.org", 4)]
    assert scores(a=first, b=second) == [("S 1", [1, 3], False), ("S 1", [2, 4], False)]


def test_namesakes_without_addresses_are_not_joined():
    found = scores(a=[mark(1, "S 1", score=1), mark(2, "S 1", score=2)], b=[mark(1, "S 1", score=3)])
    assert found == [("S 1", [score], True) for score in (1, 2, 3)]


def test_a_name_written_in_two_ways_and_an_unresolved_group_are_pointed_out():
    found = scores(a=[mark(1, "É 1"), mark(2, "S 2")], b=[mark(3, "E Z 1"), mark(4, "Team A")])
    assert found == [("E Z 1", [1], True), ("S 2", [1], False), ("Team A", [1], True), ("É 1", [1], True)]


def test_a_lasting_id_takes_in_moodles_numbers_and_another_systems_id_stays_apart():
    absent = mark("s1", "S 1", score=None, system="")
    [student] = whole_term.students({"a": [absent, mark(5, "S 1")], "b": [absent, mark(6, "S 1")]})
    assert (student.id, list(student.results)) == ("s1", ["a", "b"]) and "by name" in student.note
    found = scores(a=[mark(11, "S 1", system="Canvas")], b=[mark(11, "S 2", system="Brightspace")])
    assert found == [("S 1", [1], True), ("S 2", [1], True)]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["S 1", "S 2", "S 3"]), min_size=4, max_size=4),
    st.lists(st.tuples(st.permutations(range(4)), st.booleans()), min_size=1, max_size=3),
)
def test_no_row_of_the_term_holds_two_students_marks_and_none_is_split_unsaid(names, assignments):
    """Each student's score is their own number, which plants the truth."""
    marks = {
        f"ps{at}": [mark(ids[n], names[n], f"{n}@example.org" * has_emails, score=n) for n in range(4)]
        for at, (ids, has_emails) in enumerate(assignments)
    }
    rows = [(set(found), len(found), doubt) for _, found, doubt in scores(**marks)]
    assert sum(count for _, count, _ in rows) == 4 * len(marks)
    assert all(len(who) == 1 and (count == len(marks) or doubt) for who, count, doubt in rows)
