"""Grade one course with stock nbgrader and with `oobtools grade`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support.classroom import NAME, Classroom

from oobgrader.gradebook import totals
from oobgrader.running.processes import why_no_confinement
from oobtools.cli.course import load_course

UNCONFINED = ["--unconfined"] if why_no_confinement() else []


def run(folder, program, *arguments):
    tools = Path(sys.executable).parent
    environment = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    command = [tools / program, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if program == "nbgrader" and "Address already in use" in done.stderr:  # another test took its kernel's port
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def marks_from_both(ours, name):
    """{student: StudentResult} from our grader, once stock nbgrader has given every cell the same mark."""
    stock = shutil.copytree(ours, ours.with_name("stock"))
    run(stock, "nbgrader", "generate_assignment", name, "--force")
    run(stock, "nbgrader", "autograde", name)
    run(ours, "oobtools", "grade", name, *UNCONFINED)
    theirs, mine = (totals.read(load_course(folder), name) for folder in (stock, ours))
    scores = [{(r.student_id, c.grade_id): c.score or 0 for r in side for c in r.cells} for side in (theirs, mine)]
    assert scores[0] == scores[1]
    return {result.student_id: result for result in mine}


def marks(room):
    return {who: {cell.grade_id: cell.score for cell in result.cells} for who, result in room.results().items()}


def compare(folder, cells, files, notebooks_of, options=()):
    ours = Classroom(folder / "ours", cells, files)
    for student, notebook in {"model": ours.solved(), **notebooks_of(ours)}.items():
        ours.submit(student, notebook)
    shutil.copytree(ours.root, folder / "stock")
    stock = Classroom(folder / "stock", cells)
    stock.command("nbgrader", "generate_assignment", NAME)
    stock.command("nbgrader", "autograde", NAME)
    said = ours.command("oobtools", "grade", NAME, *{*options, *ours.options})

    results, theirs = ours.results(), marks(stock)
    assert results["model"].status == "graded", results["model"].note
    for student, scores in marks(ours).items():
        for test, score in scores.items():
            case = student, test, score, theirs[student][test], results[student].note
            assert score >= theirs[student][test], case
            is_told = re.search(rf"\b{'[a-z]' + test[1:] if test[1:] else test}\b", results[student].note)
            is_told = is_told or f"test {test}: even the model answer gets a warning" in said
            assert score == theirs[student][test] or is_told, case
    return results
