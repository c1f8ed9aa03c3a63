"""The example in docs/writing-assignments.md, taken from the page and followed."""

import json
import re

import pytest
from support import guide, lms
from support.term import answered, make_course, notebook, run

from oobtools import template

pytestmark = pytest.mark.slow


def test_the_example_is_released_and_graded(tmp_path, capsys):
    cells = guide.cells("An example")
    assert len(cells) == 4
    course = make_course(tmp_path, coverage=notebook(*cells))
    status, said = run(course, capsys, "release", "coverage")
    assert status == 0 and "5 marks" in said, said
    blank = course / "release/coverage/coverage.ipynb"
    assert "Why is an uncovered" in blank.read_text() and "Every model was fitted" not in blank.read_text()

    answers = {11: "sum(0 not in row for row in inbag)", 12: "1"}
    work = {
        lms.canvas(number, "coverage.ipynb"): answered(blank, uncovered=f"def uncovered(inbag):\n    return {answer}")
        for number, answer in answers.items()
    }
    run(course, capsys, "collect", "coverage", lms.pack(tmp_path / "download.zip", work))
    run(course, capsys, "grade", "coverage", "--unconfined")
    run(course, capsys, "export", "coverage", "--output", "marks.csv")
    assert [row[:3] for row in lms.read_sheet(course / "marks.csv")[1:]] == [["11", "3", "5"], ["12", "0", "5"]]


def test_release_passes_on_its_notices(course, oobtools):
    (course / "release/ps1").mkdir(parents=True)
    (course / "release/ps1/stray.txt").write_text("Put here by hand.")
    assert "Worth knowing:\n  The zip leaves out these files" in oobtools("release", "ps1")[1]


def test_the_hidden_case_catches_what_the_shipped_ones_miss(tmp_path, capsys):
    hidden = re.compile(r"### BEGIN HIDDEN TESTS\ncheck.oob_counts.*?### END HIDDEN TESTS", re.S)
    [own] = hidden.findall((template.root() / "docs/writing-assignments.md").read_text())
    shipped = json.loads((template.root() / "solutions/regression/regression.ipynb").read_bytes())
    for made in shipped["cells"]:
        made["source"] = hidden.sub(own, "".join(made["source"]))
    course = make_course(tmp_path, regression=json.dumps(shipped))
    assert run(course, capsys, "release", "regression")[0] == 0

    right = "[list(row).count(0) for row in inbag]"
    work = {
        lms.canvas(number, "regression.ipynb"): answered(
            course / "release/regression/regression.ipynb", **{"oob-counts": f"def oob_counts(inbag): return {answer}"}
        )
        for number, answer in {11: right, 12: f"{right} if len(inbag) > 2 else [0] * len(inbag)"}.items()
    }
    run(course, capsys, "collect", "regression", lms.pack(tmp_path / "download.zip", work))
    run(course, capsys, "grade", "regression", "--unconfined")
    run(course, capsys, "export", "regression", "--output", "marks.csv")
    assert [row[1] for row in lms.read_sheet(course / "marks.csv")[1:]] == ["1", "0"]
