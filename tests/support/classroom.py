"""A small nbgrader course that uses nothing of oobtools, and notebooks to hand in to it."""

import copy
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oobgrader import run
from oobgrader.gradebook import totals
from oobgrader.master.notebooks import load_assignment
from oobgrader.running.processes import Launcher, why_no_confinement
from oobtools.cli.course import load_course

NAME = "hw"
SECRET = "7319"  # part of every hidden test's input, and of nothing else
needs_confinement = pytest.mark.skipif(bool(why_no_confinement()), reason="needs Landlock and seccomp")


def cell(source, kind="code", grade_id=None, tags=(), **roles):
    made = {"cell_type": kind, "id": grade_id or os.urandom(4).hex(), "metadata": {}, "source": source}
    if kind == "code":
        made.update(outputs=[], execution_count=None)
    if grade_id:
        defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        made["metadata"]["nbgrader"] = {**defaults, "grade_id": grade_id, **roles}
    if tags:
        made["metadata"]["tags"] = list(tags)
    return made


def locked(grade_id, source):
    return cell(source, grade_id=grade_id, locked=True)


def answer(grade_id, solution, given=""):
    """`given` is a function's first line, which students get; the solution is then its body."""
    lines = ["### BEGIN SOLUTION", *solution.split("\n"), "### END SOLUTION"]
    source = "\n    ".join([given, *lines]) if given else "\n".join(lines)
    return cell(source, grade_id=grade_id, solution=True)


def graded(grade_id, visible, hidden="", points=1, tags=()):
    source = visible + (f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS" if hidden else "")
    return cell(source, grade_id=grade_id, tags=tags, grade=True, locked=True, points=points)


def memo(grade_id, points):
    return cell("A model memo.", "markdown", grade_id, solution=True, grade=True, points=points)


def homework():
    """The points are powers of two, so a total shows which tests passed: 1 + 2 + 4 = 7."""
    return [
        cell("# Homework\nThe range of $x_1, \\dots, x_n$ is their maximum less their minimum.", "markdown"),
        locked("setup", "import numpy as np\nlosses = np.array([4.0, 1.0, 7.0])"),
        cell("Add up the losses.", "markdown"),
        answer("total", "total = losses.sum()"),
        graded("total-test", "assert total > 0", f"assert total + {SECRET} == 7331", 1),
        cell("Write `spread`.", "markdown"),
        answer("spread", "return values.max() - values.min()", "def spread(values):"),
        graded(
            "spread-test",
            "assert spread(losses) == losses.max() - losses.min()",
            f"assert spread(np.array([1.0, {SECRET}])) == 7318",
            2,
        ),
        cell("Write `centre`.", "markdown"),
        answer("centre", "return values - values.mean()", "def centre(values):"),
        graded(
            "centre-test",
            "np.testing.assert_allclose(centre(losses), [0, -3, 3])",
            f"np.testing.assert_allclose(centre(np.array([1.0, {SECRET}])), [-3659, 3659])",
            4,
        ),
    ]


def notebook_of(cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return Notebook(nbformat=4, nbformat_minor=5, metadata={"kernelspec": kernel}, cells=cells)


class Notebook(dict):
    """Cells are named by their ids. Every edit returns the notebook."""

    def at(self, name):
        return next(at for at, each in enumerate(self["cells"]) if each.get("id") == name)

    def get_cell(self, name):
        return self["cells"][self.at(name)]

    def change(self, name, source=None, **fields):
        self.get_cell(name).update(fields if source is None else {"source": source, **fields})
        return self

    def wrap(self, name, before="", after=""):
        return self.change(name, "\n".join([before, self.get_cell(name)["source"], after]))

    def add(self, new, before="spread"):
        place = len(self["cells"]) if before is None else self.at(before)
        self["cells"].insert(place, cell(new) if isinstance(new, str) else new)
        return self

    def drop(self, *names):
        self["cells"] = [each for each in self["cells"] if each.get("id") not in names]
        return self

    def move(self, name, before):
        moved = self.get_cell(name)
        return self.drop(name).add(moved, before)

    def copy_cell(self, name, before, source=None):
        original = copy.deepcopy(self.get_cell(name))
        return self.add({**original, "id": os.urandom(4).hex(), "source": source or original["source"]}, before)

    def without_labels(self):
        for each in self["cells"]:
            each.update(metadata={}, id=os.urandom(4).hex())
        return self

    def encode(self, encoding="utf-8"):
        return json.dumps(self, ensure_ascii=False).encode(encoding)


class Classroom:
    options = ("--unconfined",) if why_no_confinement() else ()  # what `grade` needs on this machine

    def __init__(self, root, notebooks=None, files=None, settings="", timeout=60):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        config = f"c = get_config()\nc.CourseDirectory.course_id = 'test'\nc.Execute.timeout = {timeout}\n{settings}"
        (self.root / "nbgrader_config.py").write_text(config)
        self.course = load_course(self.root)
        self.set_master(notebooks or homework(), files)

    def set_master(self, notebooks, files=None):
        named = notebooks if isinstance(notebooks, dict) else {NAME: notebooks}
        masters = {f"{name}.ipynb": notebook_of(cells) for name, cells in named.items()}
        _write(self.course.source(NAME), {**masters, **(files or {})})
        self.assignment = load_assignment(self.course, NAME)

    def blank(self, index=0):
        return Notebook(json.loads(json.dumps(self.assignment.masters[index].released)))

    def solved(self, index=0):
        notebook = self.blank(index)
        for each, original in zip(notebook["cells"], self.assignment.masters[index].cells, strict=True):
            if original.role == "answer":
                each["source"] = "\n".join(line for line in original.model.split("\n") if " SOLUTION" not in line)
        return notebook

    def submit(self, student, files):
        """A notebook, or {name: a notebook, text, bytes, or a Path to link to}."""
        _write(self.course.submitted(student, NAME), {f"{NAME}.ipynb": files} if isinstance(files, Notebook) else files)

    def grade(self, confined=None, **options):
        """How many submissions were run."""
        with Launcher(confined) as launcher:
            return run.grade(self.course, NAME, launcher, jobs=2, **options)

    def results(self):
        return {result.student_id: result for result in totals.read(self.course, NAME)}

    def page(self, student):
        (path,) = self.course.feedback(student, NAME).glob("*.html")
        return path.read_text(encoding="utf-8")

    def stored(self, student, name=NAME):
        return Notebook(json.loads((self.course.autograded(student, NAME) / f"{name}.ipynb").read_bytes()))

    def start(self, *command, environment=None, prefix=(), stdout=subprocess.PIPE):
        """`oobtools` or `nbgrader`, as a user would run it."""
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.Popen(
            [*prefix, sys.executable, "-m", *command],
            cwd=self.root,
            env={**os.environ, "PATH": path, **(environment or {})},
            stdout=stdout,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def command(self, *command, status=0, **options):
        process = self.start(*command, **options)
        printed = process.communicate()[0]
        if command[0] == "nbgrader" and "Address already in use" in printed:  # another test took its kernel's port
            process = self.start(*command, **options)
            printed = process.communicate()[0]
        assert process.returncode == status, printed
        return printed


def _write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (folder / name).symlink_to(content)
        else:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
