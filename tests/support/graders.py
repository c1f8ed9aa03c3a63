"""Grade one course with stock nbgrader and with `oobtools grade`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from oobgrader.gradebook import totals
from oobgrader.running.processes import why_no_confinement
from oobtools.cli.course import load_course

UNCONFINED = ["--unconfined"] if why_no_confinement() else []


def run(folder, program, *arguments):
    tools = Path(sys.executable).parent
    environment = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([tools / program, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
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
