import nbformat
import pytest
from nbgrader.utils import compute_checksum
from support.term import cell, notebook, run

pytestmark = pytest.mark.slow


def marked(source, name, points=2):
    return cell(source, name, grade=True, locked=True, points=points)


@pytest.fixture
def check(tmp_path, capsys):
    def check(*cells, timeout=30):
        path = tmp_path / "work" / "ps1.ipynb"
        path.parent.mkdir(exist_ok=True)
        path.write_text(notebook(*cells))
        result = run(tmp_path, capsys, "check", path, "--timeout", timeout)
        assert path.read_text() == notebook(*cells)
        return result

    return check


def test_each_result_is_shown_with_its_marks(check):
    hidden_too = marked("print('Right.')", "first")
    hidden_too["metadata"]["tags"] = ["has-hidden-tests"]
    status, said = check(
        cell("raise NotImplementedError()", "answer", solution=True),
        hidden_too,
        marked("assert False, 'Average the predictions first.'", "second", 3),
        marked("# nothing to see", "third", 1),
        marked("2 if 1 == 2 else 0", "fourth"),
        cell("Because.", "why", "markdown", grade=True, solution=True, points=4),
    )
    assert status == 1
    for line in (
        "blank    answer",
        "passed   first (2 marks, has hidden tests too)\n         Right.",
        "FAILED   second (3 marks)\n         AssertionError: Average the predictions first.",
        "hidden   third (1 mark)",
        "FAILED   fourth",
        "by hand  why (4 marks)",
        "1 of 3 visible tests pass.\nOf 12 marks:",
        "5 in tests that fail",
    ):
        assert line in said


def test_cells_run_as_in_a_notebook(check):
    status, said = check(
        cell("%time earlier = 1\nimport os, warnings\nwarnings.warn('harmless')"),
        marked("assert 'earlier' in In[1] and os.path.exists('ps1.ipynb')", "history-and-folder"),
    )
    assert status == 0, said


def test_a_loop_a_crash_or_a_prompt_costs_only_its_cell(check):
    status, said = check(
        cell("kept = 1"),
        marked("while True: print('again')", "loop"),
        marked("import os; os._exit(1)", "crash"),
        marked("exit()", "exit"),
        marked("input()", "prompt"),
        marked("assert kept == 1", "after"),
        timeout=3,
    )
    assert status == 1 and "still running after 3 seconds" in said and said.count("exited or crashed") == 2
    assert "passed   after" in said and "1 of 5 visible" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html>", "not a notebook"),
        ("[]", "not a notebook"),
        (notebook(cell("1")), "labelled as a test"),
        (None, "No such"),
    ],
)
def test_a_file_that_cannot_be_checked_gets_a_message(tmp_path, capsys, text, cause):
    if text:
        (tmp_path / "ps1.ipynb").write_text(text)
    status, said = run(tmp_path, capsys, "check", "ps1.ipynb")
    assert status == 1 and cause in said


def test_a_test_goes_by_the_heading_above_it(check):
    said = check(
        cell("# Trees\n\n### 1. `Counts` (2 marks)\n\n```\n# a comment\n```", kind="markdown"),
        cell("# My own heading", "why", "markdown", solution=True),
        marked("pass", "first"),
        cell("### 2. Losses", kind="markdown"),
        marked("pass", "second"),
        marked("pass", "third"),
    )[1]
    assert said.splitlines()[:3] == [
        "passed   1. Counts (2 marks)",
        "passed   2. Losses: second (2 marks)",
        "passed   2. Losses: third (2 marks)",
    ]


def test_tests_are_scored_as_the_grader_scores_them(check):
    status, said = check(
        cell("import sys, warnings\ndef noisy():\n    print('mine', file=sys.stderr)", "answer", solution=True),
        marked("noisy(); warnings.warn('harmless')", "quiet"),
        marked("print('Too low.', file=sys.stderr)", "complains"),
        marked("0", "nothing"),
        marked("0.5", "partial"),
        marked("%%capture\nassert False", "captured"),
    )
    assert status == 1 and "passed   quiet" in said and "Too low." in said
    assert said.count("FAILED") == 4 and "2.5 in tests whose visible part passes" in said


def test_a_written_answer_that_is_as_it_was_handed_out_is_blank(check):
    written = cell("Your memo goes here.", "why", "markdown", grade=True, solution=True, points=4)
    written["metadata"]["nbgrader"]["checksum"] = compute_checksum(nbformat.from_dict(written))
    assert "blank    why (4 marks)" in check(written)[1]
    assert "by hand  why (4 marks)" in check({**written, "source": "Because."})[1]


def test_a_figure_that_fails_after_a_tests_value_costs_nothing_as_in_nbgrader(check, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    every_value = "get_ipython().ast_node_interactivity = 'all'"
    said = check(
        marked("import matplotlib.pyplot as plt\nplt.title('$x^$')", "after"),
        marked("plt.title('$x^$');", "without"),
        marked(every_value, "setting"),
        marked("'a value'\nassert False", "raises"),
    )[1]
    assert "passed   after" in said and "FAILED   without" in said and "FAILED   raises" in said
