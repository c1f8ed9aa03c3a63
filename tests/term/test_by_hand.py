"""Marks by hand and settled reviews, beneath the page."""

import datetime
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from support.classroom import NAME, Classroom, cell, homework, memo
from support.classroom import graded as graded_cell
from support.marking import MEMO, copy_of, entries_of, graded_class, in_formgrader, mark_in_formgrader
from support.term import run

from oobgrader.errors import UsageError
from oobgrader.keys import CellKey
from oobgrader.marking import by_hand, reviews, rubric
from oobgrader.marking.by_hand import Choice, Unseen
from oobgrader.marking.desk import Desk
from oobgrader.marking.rubric import Item, Rubric


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return graded_class(tmp_path_factory.mktemp("graded"))


@pytest.fixture
def room(graded, tmp_path):
    return copy_of(graded, tmp_path / "course")


def look(room, student, key=MEMO):
    with entries_of(room) as entries:
        return by_hand.read(entries, student, key)


def give(room, student, *places, key=MEMO, seen=None, **typed):
    """Tick the items at these places in the rubric."""
    seen = seen or look(room, student, key)
    with entries_of(room) as entries:
        items = tuple(rubric.load(entries, key).items[place].id for place in places)
        by_hand.save(entries, student, key, Choice(items, **typed), seen.choice, seen.work)


def edit_first_item(room, **fields):
    """With no fields, remove it."""
    with entries_of(room) as entries:
        old = rubric.load(entries, MEMO)
        first = (replace(old.items[0], **fields),) if fields else ()
        by_hand.change_rubric(entries, MEMO, Rubric((*first, *old.items[1:])), old)


def standing(room, student):
    result = room.results()[student]
    return result.score, result.status


@pytest.mark.parametrize(("typed", "value"), [("3,5", 3.5), (" 3.5 ", 3.5), (",5", 0.5), ("3.", 3), ("−1", -1)])
def test_a_mark_as_people_type_it(typed, value):
    assert rubric.number(typed) == value


@pytest.mark.parametrize("typed", ["nan", "inf", "1e3", "3/5", "1,2,3", "-", "1_0", "9" * 400])
def test_what_is_no_mark(typed):
    with pytest.raises(UsageError, match="not a number"):
        rubric.number(typed)


@given(st.lists(st.integers(-4, 4), max_size=6), st.sampled_from(["zero", "full"]))
def test_items_add_up_within_the_question_s_marks(worths, start):
    items = tuple(Item(str(place), worth, f"item {place}") for place, worth in enumerate(worths))
    score = Rubric((*items, Item("unticked", 1, "other")), start).score([item.id for item in items], 5)
    assert score == (sorted([0, sum(worths) + 5 * (start == "full"), 5])[1] if worths else None)


def test_editing_an_item_changes_everyone_who_has_it_and_nobody_else(room):
    give(room, "student01", 0, 1, comment="Well put.")
    give(room, "student02", 0, typed="0,5")
    give(room, "student03", 1)
    give(room, "student04", 0)
    mark_in_formgrader(room, "student04", "memo", 1.75, "Rewritten there.")
    edit_first_item(room, points=1.5, comment="Finds it.")
    assert [in_formgrader(room, f"student0{number}")[:2] for number in range(1, 5)] == [
        (2.5, "Finds it. (+1.5)\nCosts it at $5, or 2*3*4. (+1)\nWell put."),
        (0.5, "Finds it. (+1.5)"),
        (1, "Costs it at $5, or 2*3*4. (+1)"),
        (1.75, "Rewritten there."),
    ]
    give(room, "student03", 0)
    edit_first_item(room)
    assert in_formgrader(room, "student01")[:2] == (1, "Costs it at $5, or 2*3*4. (+1)\nWell put.")
    assert in_formgrader(room, "student03") == (None, None, True)


def test_a_rubric_in_use_no_longer_follows_its_file_and_can_be_saved_as_one(room):
    give(room, "student01", 0)
    path = room.root / "rubrics" / "hw.yml"
    path.write_text("")
    assert look(room, "student01").choice.items
    path.write_bytes(Desk(room.course, NAME).rubric_file())
    with entries_of(room) as entries:
        assert rubric.from_file(entries) == {MEMO: rubric.load(entries, MEMO)}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("memmo: {items: []}", "cells with marks are"),
        ("memo: {items: [{points: 1}]}", "Item 1 needs"),
        ("memo: {items: [{points: one, comment: a}]}", "not a number"),
        ("memo: {strat: full, items: []}", "no `strat`"),
        ("- a", "under its question"),
    ],
)
def test_a_slip_in_the_rubric_file_is_named(room, text, said):
    (room.root / "rubrics" / "hw.yml").write_text(text)
    with pytest.raises(UsageError, match=said):
        Desk(room.course, NAME)


def test_nothing_unseen_is_overwritten(room):
    seen = look(room, "student01")
    give(room, "student01", 0, seen=seen)
    give(room, "student01", 0, seen=seen)  # the same request again, after a lost reply
    with pytest.raises(Unseen, match="Someone else"):
        give(room, "student01", 1, seen=seen)
    with entries_of(room) as entries, pytest.raises(Unseen, match="rubric"):
        by_hand.change_rubric(entries, MEMO, Rubric(), seen=Rubric(start="full"))
    assert in_formgrader(room, "student01")[0] == 2


def test_an_override_has_a_comment_and_can_be_taken_back(room):
    give(room, "student03", key=CellKey(NAME, "total-test"), typed="1", comment="The first copy was right.")
    result = room.results()["student03"]
    assert (result.score, [it.text for it in result.comments]) == (7, ["The first copy was right."])
    assert in_formgrader(room, "student03", "total-test") == (1, "The first copy was right.", False)
    give(room, "student03", key=CellKey(NAME, "total-test"))
    assert standing(room, "student03")[0] == 6
    with pytest.raises(UsageError, match="from 0 to 1"):
        give(room, "student03", key=CellKey(NAME, "total-test"), typed="2")


def test_a_late_penalty_follows_marks_and_extensions_in_the_gradebook_too(room):
    mark_in_formgrader(room, "student05", "memo", 2)
    for extension, total, penalty in ((None, 0, 9), (datetime.timedelta(days=2), 9, 0)):
        with room.course.gradebook() as book:
            book.find_submission(NAME, "student05").extension = extension
            book.db.commit()
        assert standing(room, "student05")[0] == total
        with room.course.gradebook() as book:
            assert book.find_submission(NAME, "student05").late_submission_penalty == penalty


def test_accept_takes_all_or_none_and_says_what_it_did(room, capsys):
    status, said = run(room.root, capsys, "accept", NAME, "student03", "nobody")
    assert status == 1 and "student03, student04" in said and standing(room, "student03")[1] == "review"
    status, said = run(room.root, capsys, "accept", NAME, "student03", "student01")
    assert status == 0 and "student03: accepted 6/10" in said and "student01: 7/10 was not up for review" in said
    assert standing(room, "student03") == (6, "graded") and room.results()["student03"].manual_due
    flagged = BeautifulSoup((room.root / "reports/hw.html").read_text(), "html.parser").tbody.text
    assert "student04" in flagged and "student03" not in flagged
    with entries_of(room) as entries:
        reviews.reopen(entries, "student03")
    assert standing(room, "student03")[1] == "review"


@pytest.mark.slow
def test_through_regrading(room):
    give(room, "student01", 0)
    before = look(room, "student02")
    seen = room.results()["student04"]
    with entries_of(room) as entries:
        reviews.accept(entries, ["student03", "student04"])
    room.submit("student01", room.solved().change("memo", "Rewritten."))
    room.submit("student02", room.solved().change("memo", "Rewritten."))
    room.submit("student03", {"timestamp.txt": "2029-01-01 00:00 UTC"})
    room.submit("student04", {"draft.ipynb": room.solved().change("memo", "A third thought.")})
    with entries_of(room) as entries, pytest.raises(UsageError, match="not up to date"):
        reviews.accept(entries, ["student04"])
    room.grade(force=True)

    assert [standing(room, student)[1] for student in ("student03", "student04")] == ["graded", "review"]
    with entries_of(room) as entries, pytest.raises(Unseen):
        reviews.accept_as_seen(entries, "student04", seen.work, [it.in_words() for it in seen.reasons], seen.score)
    with pytest.raises(Unseen, match="graded again"):
        give(room, "student02", 0, seen=before)
    edit_first_item(room, points=3)
    assert standing(room, "student01") == (10, "review")  # nobody has read the new memo
    with entries_of(room) as entries:
        reviews.accept(entries, ["student01"])
    assert standing(room, "student01") == (10, "graded") and not in_formgrader(room, "student01")[2]


def test_a_review_shows_the_cells_and_files_that_it_is_about(room):
    desk = Desk(room.course, NAME)
    copies = desk.submission("student03")
    above_the_notebook = BeautifulSoup(copies["html"].partition('class="whole"')[0], "html.parser").text
    assert "total = 11" in above_the_notebook and "losses.sum()" in above_the_notebook
    assert "def spread" not in above_the_notebook and "hw/total-test" in copies["concerned"]
    assert "on second thoughts" in desk.submission("student04")["html"]


@pytest.mark.slow
def test_tasks_and_blank_answers(tmp_path):
    task = cell("Plot it.\nBEGIN MARK SCHEME\nAxes named.\nEND MARK SCHEME", "markdown", "task", task=True, points=2)
    room = Classroom(tmp_path, [*homework(), memo("memo", 3), task])
    room.submit(
        "student01", room.solved().change("memo", "").add(cell("Astray.", "markdown")).add("print(6 * 7)", None)
    )
    room.grade()
    desk = Desk(room.course, NAME)
    assert [question["key"] for question in desk.overview()["questions"]] == [str(MEMO), "hw/task"]
    asked, scheme = desk.question(CellKey(NAME, "task"))["html"].split("mark scheme")
    assert "Plot it." in asked and "Axes named." not in asked and "Axes named." in scheme
    assert ">42\n<" in desk.answer("student01", CellKey(NAME, "task"))["html"]
    assert "Astray." in desk.answer("student01", MEMO)["html"]


@pytest.mark.slow
def test_a_test_that_the_model_answer_fails_is_marked_by_hand(tmp_path):
    room = Classroom(tmp_path, [*homework(), graded_cell("faulty", "assert centre(losses)[0] == 99", points=2)])
    for student in ("student01", "student02"):
        room.submit(student, room.solved())
    room.grade()
    desk = Desk(room.course, NAME)
    faulty = CellKey(NAME, "faulty")
    assert [question["key"] for question in desk.overview()["questions"]] == ["hw/faulty"]
    shown = BeautifulSoup(desk.answer("student01", faulty)["html"], "html.parser").text
    assert all(part in shown for part in ("gives this work 0", "values.mean()", "AssertionError"))
    assert "values.mean()" in BeautifulSoup(desk.question(faulty)["html"], "html.parser").text
    give(room, "student01", key=faulty, typed="2")
    with entries_of(room) as entries:
        reviews.accept(entries, ["student02"])
    room.grade(force=True)
    assert [(it.score, it.status, it.manual_due) for it in room.results().values()] == [
        (9, "graded", False),
        (7, "graded", True),
    ]
