"""A total is on show only while it describes the notebook."""

import json

import pytest
from playwright.sync_api import expect
from support.lite import Student, sources

from oobtools import problems

pytestmark = pytest.mark.site
COUNTS = (problems.regression("student01").inbag == 0).sum(axis=1).tolist()


@pytest.fixture
def student(context, home):
    student = Student(context, home, "regression")
    student.type("student_id =", "student_id = 'student01'")
    return student


def shows(student, marks):
    """In the bar, in the notebook and in the download. None is for no total at all."""
    total = "Marks so far" if marks is None else f"Marks so far: {marks} of 20"
    expect(student.total).to_have_text("Run all for your marks" if marks is None else total)
    student.cell("marks_so_far").scroll_into_view_if_needed()
    printed = student.page.locator(".jp-OutputArea-output:visible", has_text=total)
    expect(printed).to_have_count(0 if marks is None else 1)
    assert (total in json.dumps(student.download()[1])) == (marks is not None)


def test_a_total_goes_when_the_code_changes_and_is_never_taken_from_cells_run_by_hand(student):
    keyboard = student.page.keyboard
    student.type("my_counts =", "my_counts = helper")
    student.add_cell("student_id = 'student01'", f"helper = {COUNTS}")
    student.button("Run all").dblclick()
    student.is_told("Every cell has run")
    shows(student, 1)

    student.type("my_counts = helper", "my_counts = 0")
    shows(student, None)
    student.type("my_counts = 0", "my_counts = helper")
    shows(student, 1)

    student.press("helper = [", "Control+Shift+ArrowDown")
    shows(student, None)  # It was moved.
    student.press("helper = [", "d", "d")
    expect(student.cell("helper = [")).to_have_count(0)
    student.cell("marks_so_far").locator(".cm-content").click()
    keyboard.press("Control+Enter")  # Python still has the variable, so this prints 1.
    expect(student.cell("marks_so_far").locator(".jp-InputPrompt")).to_have_text("[28]:")
    shows(student, None)

    student.page.get_by_role("menuitem", name="Run", exact=True).click()
    student.page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
    student.is_told("Every cell has run")
    shows(student, 0)

    student.type("my_counts = helper", f"my_counts = {COUNTS}")
    for holding in ("my_counts = [", "check.counts.mark", "marks_so_far"):
        student.cell(holding).locator(".cm-content").click()
        keyboard.press("Control+Enter")
    student.sees("Marks so far: 1 of 20")
    student.type(f"my_counts = {COUNTS}", "my_counts = helper")
    expect(student.total).to_have_text("Marks so far: 0 of 20")  # This is the code that ran from the top.
    expect(student.sees("Marks so far: 1 of 20")).to_be_hidden()

    student.wait_until_saved()
    student.page.reload()
    student.wait_for_notebook()
    shows(student, None)


def test_a_file_from_an_earlier_run_earns_nothing_and_a_disturbed_run_has_no_total(student, home):
    read = "my_counts = eval(open('counts.txt').read())"
    student.type("my_counts =", f"print({COUNTS}, file=open('counts.txt', 'w'), flush=True)\n{read}")
    student.run_all()
    shows(student, 1)
    student.type("counts.txt", read)
    student.run_all()
    shows(student, 0)

    held = []  # The cell waits for an answer, which comes only after the edit.
    student.page.context.route("**/gate", lambda route: held.append(route))
    student.type("counts.txt", f"import js\nprint('wait' + 'ing', flush=True)\nawait js.fetch('{home}gate')")
    student.button("Run all").click()
    student.sees("waiting")
    student.type("js.fetch", "raise KeyboardInterrupt")
    held[0].fulfill(body="")
    student.is_told("The code changed while it ran")
    shows(student, None)

    student.button("Run all").click()
    student.is_told("didn't all run")
    shows(student, None)


def test_cells_that_were_moved_retyped_or_copied_give_the_total_that_a_grader_would(student):
    student.type("my_counts =", f"my_counts = {COUNTS}")
    student.type("def oob_counts", "def oob_counts(inbag):\n    return (inbag == 0).sum(axis=1)")
    student.add_cell("student_id = 'student01'", "my_own_cell = 1")
    written = sources(student.download()[1])
    student.press("my_counts = [", "Control+Shift+ArrowDown")  # below its check
    student.press("def oob_counts", "r")
    assert list(sources(student.download()[1])) != list(written)
    student.run_all()
    student.is_told("put back")
    shows(student, 2)
    assert list(sources(student.download()[1]).items()) == list(written.items())

    student.type("my_counts = [", "my_counts = 0")
    student.add_cell("check.counts.mark", f"check.counts.mark(lambda: problem, lambda: {COUNTS})")
    student.button("Run all").click()
    student.is_told("a copy of a check")
    shows(student, None)
