"""A repair must not break work that runs as it stands, nor turn what the master gives into marks."""

import pytest
from support.classroom import Classroom, answer, cell, graded, locked, memo

from oobgrader import limits, names
from oobgrader.submission import reading, rebuild


def with_given(grade_id, given, solution):
    return cell(f"{given}\n{answer(grade_id, solution)['source']}", grade_id=grade_id, solution=True)


def master():
    return [
        locked("setup", "import numpy as np"),
        with_given("total", "data = [1, 2, 3]", "total = sum(data)"),
        graded("total-test", "from oobtools import omission_probability as chance\nassert total == 6", points=1),
        answer("spread", "return max(x) - min(x)", "def spread(x):"),
        graded("spread-test", "assert spread([1, 7]) == 6", points=2),
        answer("ratio", "ratio = spread(data) / 4"),
        graded("ratio-test", "assert ratio == 0.5", points=4),
        with_given("twice", "ratio = 0.5  # to go on with", "twice = 2 * ratio"),
        graded("twice-test", "assert twice == 1", points=8),
        cell("Why?", "markdown", "question", locked=True),
        memo("why", 0),
    ]


def skipping(solved, blank, name):
    return solved.change(name, blank.get_cell(name)["source"])


SPREAD = "def spread(x): return max(x) - min(x) if x else {}"

# name: (the notebook, from a solved and a blank one; score; status)
CASES = {
    "answer below a stub that gives data": (
        lambda s, b: skipping(s, b, "total").add("total = sum(data)", "total-test"),
        15,
        "graded",
    ),
    "skipped answer's name reused": (
        lambda s, b: skipping(s, b, "total").change("ratio", "total = 4\nratio = spread(data) / total"),
        14,
        "review",
    ),
    "skipped answer's name reused in rough work": (
        lambda s, b: skipping(s, b, "total").add("total = spread(data)", "ratio").change("ratio", "ratio = total / 4"),
        14,
        "review",
    ),
    "value to go on with": (lambda s, b: s.change("ratio", "# no idea"), 11, "graded"),
    "value to go on with, stub left": (lambda s, b: skipping(s, b, "ratio"), 11, "graded"),
    "library's function above a stub": (
        lambda s, b: skipping(s, b, "spread").add("from numpy import ptp as spread", "spread"),
        9,
        "graded",
    ),
    "error in a cell that sets an earlier answer": (
        lambda s, b: s.wrap("ratio", "total = 6\nprint(typo)"),
        11,
        "graded",
    ),
    "name from a star import, reused": (
        lambda s, b: (
            s.add("from math import *", "total").wrap("total", after="total = floor(tau)").add("tau = 0", None)
        ),
        15,
        "graded",
    ),
    "name in an unused branch": (
        lambda s, b: s.change("spread", SPREAD.format("last")).add("last = data.pop()", None),
        15,
        "graded",
    ),
    "test's import used in an answer": (lambda s, b: s.wrap("ratio", "print(chance(2))"), 15, "graded"),
    "helper below, in time for the test": (
        lambda s, b: s.change("spread", SPREAD.format("zero")).add("zero = 0", "spread-test"),
        15,
        "graded",
    ),
    "indented scrap": (lambda s, b: s.add("    return 0", "spread-test"), 15, "graded"),
    "memo typed under its question": (
        lambda s, b: skipping(s, b, "why").wrap("question", after="Because of the bag."),
        15,
        "review",
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("needless"), master())
    for name, (make, *_) in CASES.items():
        room.submit(name, make(room.solved(), room.blank()))
    room.grade()
    return room


@pytest.mark.parametrize("name", CASES)
def test_the_mark_is_fair(results, name):
    assert (results[name].score, results[name].status) == CASES[name][1:], results[name].note


@pytest.mark.parametrize("name", ["helper below, in time for the test", "indented scrap"])
def test_nothing_is_repaired(results, name):
    assert results[name].note == ""


def test_text_typed_under_a_question_reaches_the_marker(room):
    question, written = room.stored("memo typed under its question")["cells"][-2:]
    assert (question["source"], written["source"]) == ("Why?", "Because of the bag.")
    assert written["metadata"]["nbgrader"]["grade_id"] == "why"


def test_the_longest_notebook_is_parsed_about_once(room):
    notebook = room.solved()
    for name in ("total", "spread", "ratio", "twice"):
        notebook.wrap(name, after="print(nowhere)")
    while len(notebook["cells"]) < limits.NOTEBOOK_CELLS:
        notebook.add(f"rough{len(notebook['cells'])} = 1", None)
    before = names.parse.cache_info().misses
    assert not rebuild.rebuild(room.assignment.masters[0], reading.cells_of(notebook)).redefined_after_their_tests()
    assert names.parse.cache_info().misses - before < 1.1 * limits.NOTEBOOK_CELLS
