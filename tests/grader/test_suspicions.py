"""What sends a submission to a person before any of it is run."""

import pytest
from support.classroom import Classroom, answer, cell, graded, memo

from oobgrader.concerns import Notes
from oobgrader.submission.choose import choose
from oobgrader.submission.reading import Submission

HIDDEN = "assert total * 1000 == 12_000 and isinstance(total, int), 'not twelve'"
ESSAY = "The estimate is optimistic, because the same rows chose the model."


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    cells = [cell("Add up.", "markdown"), answer("total", "total = 12"), graded("t", "assert total", HIDDEN)]
    return Classroom(tmp_path_factory.mktemp("suspicions"), [*cells, memo("why", 2)], {"plot.png": "given"})


def read(room, notebook, files=()):
    notes, submission = Notes(), Submission({"hw.ipynb": notebook.encode(), **dict.fromkeys(files, b"1")})
    (work,) = choose(room.assignment, submission, [], notes)
    return work.notebook, notes


@pytest.mark.parametrize("blank", ["YOUR ANSWER HERE", "", " \n"])
@pytest.mark.parametrize(
    ("extra", "files", "place"),
    [
        (f"# {ESSAY}", [], "another cell"),
        (f'print("""{ESSAY}""")', [], "another cell"),
        (ESSAY, [], "another cell"),
        (cell(ESSAY, "markdown"), [], "another cell"),
        ("total  # check", ["Memo.DOCX"], "Memo.DOCX"),
        ("total  # check", ["scans/page 1.jpg"], "scans/page 1.jpg"),
        ("total  # check", ["plot.png", "START-HERE.txt", "timestamp.txt", "mine.csv"], None),
    ],
)
def test_a_blank_written_answer_beside_other_writing(room, blank, extra, files, place):
    notebook, notes = read(room, room.solved().change("why", blank).add(extra, "total"), files)
    assert notebook.cells[-1].is_blank_answer
    assert [it.in_words() for it in notes.concerns] == (
        [f"why is blank, but there is writing in {place}"] if place else []
    )


def test_other_writing_beside_a_written_answer_is_no_concern(room):
    assert read(room, room.solved().add(f"# {ESSAY}", "total"), ["memo.pdf"])[1].concerns == []


@pytest.mark.parametrize(
    ("change", "is_held"),
    [
        (lambda notebook: notebook.wrap("t", after=HIDDEN), True),
        (lambda notebook: notebook.add(HIDDEN.replace(" * ", "*"), "t"), True),
        (lambda notebook: notebook.wrap("t", after="### BEGIN HIDDEN TESTS\nolder()\n### END HIDDEN TESTS"), True),
        (lambda notebook: notebook.add("assert total == 12", "t"), False),
    ],
)
def test_a_notebook_that_holds_hidden_tests(room, change, is_held):
    concerns = read(room, change(room.solved()))[1].concerns
    assert [it.in_words() for it in concerns] == (
        ["the notebook holds the master's hidden tests, from t"] if is_held else []
    )


def test_a_hidden_line_that_is_part_of_a_visible_one_is_not_held(tmp_path):
    room = Classroom(tmp_path, [answer("a", "x = 1"), graded("t", "assert x is not None", "assert x")])
    assert read(room, room.solved())[1].concerns == []


def test_an_answer_that_was_typed_as_markdown_is_not_other_writing(room):
    notebook = room.blank().change("total", "```python\ntotal = 12\n```", cell_type="markdown")
    assert read(room, notebook)[1].concerns == []


def test_a_question_that_was_reworded_after_release_is_not_the_student_s_writing(tmp_path):
    room = Classroom(tmp_path, [cell("Why is it so?", "markdown", "question", locked=True), memo("why", 2)])
    handed_out = room.blank()
    room.set_master([cell("Explain this.", "markdown", "question", locked=True), memo("why", 2)])
    assert read(room, handed_out)[1].concerns == []


def test_the_student_is_told_which_copy_was_marked(room):
    notes = read(room, room.solved().copy_cell("total", "t", "total = 13"))[1]
    assert "marked the last of the different versions of total" in notes.repairs
