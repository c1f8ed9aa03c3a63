"""Each assignment, through stock nbgrader and through `oobtools grade`."""

import json
import shutil
import subprocess
import sys

import pytest
from support.assignments import NAMES, ROOT, master
from support.graders import UNCONFINED, marks_from_both, run

from oobgrader.master.notebooks import load_assignment
from oobgrader.proof.notices import notices
from oobgrader.proof.prove import prove
from oobgrader.running.processes import Launcher
from oobtools import simulation
from oobtools.cli.course import load_course


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_both_graders_mark_the_simulated_class_alike_and_fairly(name, tmp_path):
    simulation.make_course(ROOT, tmp_path / "ours", [name])
    right, partly, *mistaken, blank = marks_from_both(tmp_path / "ours", name).values()
    tests = [c.metadata.nbgrader for c in master(name).cells if c.id.startswith("test-")]
    full = sum(test.points for test in tests)
    assert (right.score, right.status) == (full, "graded")
    assert 0 < partly.score < full and partly.status == "graded"
    assert (blank.score, blank.status) == (0, "review")
    for result in mistaken:
        slips = {f"test-{variable.replace('_', '-')}" for variable in simulation.slips_of(name, result.student_id)}
        assert result.status == "graded"
        lost = {c.grade_id: c for c in result.cells if c.grade_id.startswith("test-") and c.score < c.max_score}
        if "test-my-gap" in lost:  # after reporting the winner's own score, the gap is 0, which takes no work
            assert [m.name for m in lost["test-my-reported"].mistakes] == ["the winner's own score reported"]
            del lost["test-my-gap"]
        assert lost and set(lost) <= slips, "a slip was charged in a later question"
        assert all(len(cell.mistakes) == 1 for cell in lost.values())


@pytest.mark.slow
def test_mistakes_in_code_and_borrowed_answers_under_both_graders(tmp_path):
    ours = tmp_path / "ours"
    simulation.make_course(ROOT, ours, ["regression"])
    for student in list(simulation.STUDENTS)[1:]:
        shutil.rmtree(ours / "submitted" / student)
    path = ours / "submitted/student01/regression/regression.ipynb"
    written = {
        "my-counts": "import oobtools as oob\n"
        "my_counts = oob.oob_regression(problem.y, problem.inbag, problem.predictions).counts",
        "my-mse": "check.losses(problem, my_losses)\nmy_mse = np.nanmean(np.array(my_losses, dtype=float))",
        "my-updated": "",
        "oob-counts": "def oob_counts(inbag):\n    from oobtools.mistakes.eligibility import COUNTS\n"
        "    return COUNTS.right(inbag)",
        "oob-predictions": "def oob_predictions(inbag, predictions, counts):\n"
        "    return (predictions * (inbag == 0)).sum(axis=1) / inbag.shape[1]",
        "add-model": "def add_model(m, old, drawn, new):\n    print(m, 1 / np.zeros(1))\n"
        "    return np.where(drawn, old, np.where(m, old + (new - old) / (m + 1), new))",
    }
    path.write_text(json.dumps(simulation.filled_in(json.loads(path.read_text()), written)))
    cells = marks_from_both(ours, "regression")["student01"].cells
    lost = {cell.grade_id: [m.name for m in cell.mistakes] for cell in cells if cell.score < cell.max_score}
    assert lost == {
        "test-my-counts": [],
        "test-my-updated": [],
        "test-oob-counts": [],
        "test-oob-predictions": ["divided by B instead of the OOB count"],
    }
    checked = subprocess.run([sys.executable, "-m", "oobtools", "check", path], capture_output=True, text=True)
    assert checked.stdout.count("relies on oobtools") == 2 and checked.returncode == 1
    assert "7 of 11 visible tests pass" in checked.stdout
    assert "No answer was given for my_updated" in (ours / "feedback/student01/regression/regression.html").read_text()
    assert "No answer was given for my_updated" in run(ours, "nbgrader", "validate", path)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_shipped_test_runs_apart_from_the_students_code(name):
    course = load_course(ROOT)
    with Launcher(None) as launcher:
        assert list(notices(prove(course, load_assignment(course, name), launcher))) == []


@pytest.mark.slow
def test_an_id_without_quotes_is_named_on_the_feedback_page(tmp_path):
    simulation.make_course(ROOT, tmp_path, ["regression"])
    path = tmp_path / "submitted/student01/regression/regression.ipynb"
    written = {"student-id": "student_id = student01", "my-counts": "my_counts = [1, 2, 3, 0, 1, 3]"}
    path.write_text(json.dumps(simulation.filled_in(json.loads(path.read_text()), written)))
    run(tmp_path, "oobtools", "grade", "regression", "--student", "student01", *UNCONFINED)
    page = (tmp_path / "feedback/student01/regression/regression.html").read_text()
    assert "be checked, because your ID is not set" in page


@pytest.mark.slow
def test_the_demo_prints_marks_and_says_where_the_results_are(tmp_path):
    printed = run(tmp_path, "oobtools", "demo", "inclusion")
    row = next(line for line in printed.splitlines() if line.startswith("inclusion")).split()
    assert (row[1], row[-1]) == ("20/20", "0/20")
    assert str(tmp_path / "_build" / "demo") in printed
    assert (tmp_path / "_build/demo/inclusion.csv").is_file()
