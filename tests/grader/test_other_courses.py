"""The ways in which instructors write tests, each with a right answer and a wrong one."""

import pytest
from support.classroom import NAME, Classroom, answer, cell, graded, homework, locked

from oobgrader.proof.prove import prove
from oobgrader.running.marking import try_notebook
from oobgrader.running.processes import Launcher

pytestmark = pytest.mark.slow

STACK = """class Stack:
    def __init__(self): self.items = []
    def push(self, item): self.items.append(item)
    def pop(self): return self.items.pop({})
    def __len__(self): return len(self.items)
    def __eq__(self, other): return self.items == other.items"""

# name: (cells above, the right answer, a wrong one, the test, the hidden test)
STYLES = {
    "class": (
        [],
        STACK.format(""),
        STACK.format(0),
        "s = Stack(); s.push(1); s.push(2)\nassert isinstance(s, Stack) and len(s) == 2 and s != Stack()",
        "assert s.pop() == 2",
    ),
    "generator": ([], "def up(n): yield from range(n)", "def up(n): yield n", "assert list(up(2)) == [0, 1]", ""),
    "closure": ([], "add = lambda a: lambda b: a + b", "add = lambda a: abs", "assert add(1)(2) == 3", ""),
    "own exception": (
        [],
        "class Bad(ValueError): pass\ndef fail(): raise Bad('no')",
        "class Bad(ValueError): pass\ndef fail(): raise ValueError('no')",
        "try: fail()\nexcept Bad as error: assert str(error) == 'no' and isinstance(error, ValueError)",
        "",
    ),
    "in place": (
        [],
        "def order(items): items.sort()",
        "def order(items): return sorted(items)",
        "mine = [2, 1]; order(mine); assert mine == [1, 2]",
        "",
    ),
    "input left alone": (
        [],
        "def half(a): return a / 2",
        "def half(a): a /= 2; return a",
        "a = np.ones(2); half(a); assert a.sum() == 2",
        "",
    ),
    "call-back": (
        [],
        "def twice(f, x): return f(f(x))",
        "def twice(f, x): return f(x)",
        "assert twice(lambda v: v + 1, 0) == 2",
        "assert twice(lambda v: twice(np.sqrt, v), 65536) == 2",
    ),
    "printed": (
        [],
        "def greet(): print('hello')",
        "def greet(): return 'hello'",
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as heard: greet()\n"
        "assert heard.getvalue() == 'hello\\n'",
        "",
    ),
    "docstring": ([], "def noted(): 'Why.'", "def noted(): pass", "assert noted.__doc__", ""),
    "seeded by the test": (
        [],
        "def draw(): return np.random.rand()",
        "def draw(): return 0.5",
        "np.random.seed(1); got = draw(); np.random.seed(1); assert got == draw() == np.random.RandomState(1).rand()",
        "",
    ),
    "generator passed in": (
        [],
        "def roll(rng): return rng.random()",
        "def roll(rng): return 0.5",
        "rng = np.random.default_rng(1); assert [roll(rng), roll(rng)] == list(np.random.default_rng(1).random(2))",
        "",
    ),
    "unseeded data": (
        [locked("noise", "noise = np.random.rand(3) + np.random.default_rng().random(3)")],
        "noise_sum = noise.sum()",
        "noise_sum = 1.0",
        "assert noise_sum == noise.sum()",
        "",
    ),
    "redefines a locked name": (
        [locked("preset", "preset = None")],
        "preset = 3",
        "preset = 4",
        "assert preset == 3",
        "",
    ),
    "builtin's name": ([], "def divmod(a): return -a", "pass", "assert divmod(1) == -1", ""),
    "helper in a plain cell": (
        [cell("import math\ndef close(a, b): return math.isclose(a, b)")],
        "root = 2 ** 0.5",
        "root = 1\ndef close(a, b): return True",
        "assert close(root, math.sqrt(2))",
        "",
    ),
    "import left to the test": (
        [],
        "def mid(v): return statistics.median(v)",
        "def mid(v): return v[1]",
        "import statistics\nassert mid([1, 9, 2]) == 2",
        "",
    ),
    "data file": (
        [],
        "given = int(open('data/given.txt').read())",
        "given = 0; open('data/given.txt', 'w').write('0')",
        "assert given == int(open('data/given.txt').read())",
        "",
    ),
    "files both ways": (
        [],
        "def shout(): open('out.txt', 'w').write(open('in.txt').read().upper())",
        "def shout(): pass",
        "with open('in.txt', 'w') as file: file.write('a')\nshout(); assert open('out.txt').read() == 'A'",
        "",
    ),
    "instructor's module": (
        [],
        "guess = 42",
        "guess = 0; open('marker.py', 'w').write('def check(x): pass')",
        "import marker; marker.check(guess)",
        "",
    ),
    "formula as text": (
        [],
        "formula = '(x + 1)**2 - x**2'",
        "formula = \"exec('import sympy; sympy.expand = lambda *a: 0') or 1\"",
        "import sympy; read = sympy.sympify(formula); assert sympy.expand(read - sympy.sympify('2*x + 1')) == 0",
        "",
    ),
    "rows that are one list": (
        [],
        "def grid(): return [[0], [0]]",
        "def grid(): return [[0]] * 2",
        "cells = grid(); cells[0][0] = 1; assert cells[1] == [0]",
        "",
    ),
    "shallow copy": (
        [],
        "def clone(rows): return [row[:] for row in rows]",
        "def clone(rows): return rows[:]",
        "rows = [[1]]; assert clone(rows)[0] is not rows[0]",
        "",
    ),
    "captured": ([], "six = 6", "six = 5", "%%capture\nassert six == 6", ""),
    "timed": ([], "seven = 7", "seven = 5", "%%time\nassert seven", "assert seven == 7"),
    "complains": (
        [],
        "import sys, warnings\ndef eight():\n    print('x', file=sys.stderr); warnings.warn('x'); return 8",
        "def eight(): return 0",
        "import sys\nif eight() != 8: print('Wrong.', file=sys.stderr)",
        "",
    ),
}


@pytest.fixture(scope="module")
def styles(tmp_path_factory):
    cells = [locked("setup", "import numpy as np")]
    for number, (above, right, _, visible, hidden) in enumerate(STYLES.values()):
        cells += [*above, answer(f"a{number}", right), graded(f"t{number}", visible, hidden)]
    files = {"data/given.txt": "5", "marker.py": "def check(x): assert x == 42"}
    room = Classroom(tmp_path_factory.mktemp("styles"), cells, files)
    wrong = room.blank()
    for number, style in enumerate(STYLES.values()):
        wrong.change(f"a{number}", style[2])
    room.submit("right", {"hw.ipynb": room.solved(), "data/given.txt": "edited"})
    room.submit("wrong", wrong)
    room.grade()
    return {student: {it.grade_id: it for it in result.cells} for student, result in room.results().items()}


@pytest.mark.parametrize("name", STYLES)
def test_right_passes_and_wrong_fails(styles, name):
    test = f"t{list(STYLES).index(name)}"
    assert (styles["right"][test].score, styles["wrong"][test].score) == (1, 0), styles["right"][test].message


def scores(room):
    room.grade()
    return {student: (result.score, result.status) for student, result in room.results().items()}


def test_ordinary_containers_of_any_class(tmp_path):
    cells = [
        answer("a", "odd = lambda: [1, 3]\ncounts = {'a': 1}"),
        graded("t", "assert 3 in odd() and 2 not in odd()"),
        graded("u", "assert counts == {'a': 1} and list(counts.items()) == [('a', 1)]", points=2),
    ]
    room = Classroom(tmp_path, cells)
    forms = {
        "lazy": "def odd(): yield from (1, 3)\nimport types\ncounts = types.MappingProxyType({'a': 1})",
        "own": "class D(dict): pass\nfrom array import array\nodd = lambda: array('i', [1, 3])\ncounts = D(a=1)",
    }
    for student, source in forms.items():
        room.submit(student, room.blank().change("a", source))
    assert scores(room) == dict.fromkeys(forms, (3, "graded"))


def test_marks_lost_to_the_way_of_grading_are_reviewed(tmp_path):
    cells = [
        answer("rough", "pass"),
        answer("a", "def first(v): return v[0]"),
        graded("t", "row = [7]\nassert first(row) == 7"),
    ]
    room = Classroom(tmp_path, cells)
    fills = "for name in 'ab': open(name, 'wb').truncate(600 << 20)"
    room.submit("reads the test's name", room.solved().change("a", "def first(v): return row[0]"))
    room.submit("shell line", room.solved().change("a", "said = !echo 7\ndef first(v): return int(said[0])"))
    slow = "import time\ndef first(v): time.sleep(1.5); return 7"
    room.submit("fills the disk above", room.solved().change("rough", fills).change("a", slow))
    found = scores(room)
    assert found.pop("fills the disk above") == (1, "graded")
    assert (found["shell line"], found["reads the test's name"]) == ((0, "review"), (1, "review"))
    assert "changes or reads row" in room.results()["reads the test's name"].note


def test_partial_credit(tmp_path):
    room = Classroom(tmp_path, [answer("a", "found = [1, 2]"), graded("t", "len({1, 2} & set(found))", points=2)])
    room.submit("half", room.blank().change("a", "found = [1]"))
    assert scores(room) == {"half": (1, "graded")}


def test_a_module_that_students_edit(tmp_path):
    cells = [graded("t", "from mine import double\nassert double(2) == 4")]
    settings = "c.Autograde.exclude_overwriting = {'hw': ['mine.py']}"
    room = Classroom(tmp_path, cells, {"mine.py": "def double(x): return 2 * x"}, settings)
    room.submit("right", {"hw.ipynb": room.blank(), "mine.py": "def double(x): return x + x"})
    room.submit("wrong", {"hw.ipynb": room.blank(), "mine.py": "def double(x): return x"})
    room.submit("absent", room.blank())
    assert scores(room) == {"right": (1, "graded"), "wrong": (0, "graded"), "absent": (0, "review")}


@pytest.mark.parametrize("needed", [False, True])
def test_files_that_students_never_had(tmp_path, needed):
    cells = [answer("a", "read = lambda name: open(name).read()"), graded("t", "assert read('data.txt') == '1'")]
    cells += [graded("hidden", "", "assert read('key.txt') == '2'")] if needed else []
    room = Classroom(tmp_path, cells, {"data.txt": "1", "key.txt": "2", "export.py": "### BEGIN SOLUTION"})
    room.course.release(NAME).mkdir(parents=True)
    for name in ("data.txt", "export.py"):
        (room.course.release(NAME) / name).touch()
    room.submit("looks", room.solved().add("import os; print(*sorted(os.listdir()))", None))
    assert scores(room) == {"looks": (1 + needed, "graded")}
    seen = room.stored("looks")["cells"][-1]["outputs"][0]["text"].split()
    assert seen == ["data.txt", "hw.ipynb"]


def test_tests_that_depend_on_their_order(tmp_path):
    cells = [
        answer("a", "items = [1]"),
        graded("first", "assert items", "limit = 1\nassert len(items) == limit"),
        answer("b", "items.append(2)"),
        graded("second", "assert len(items) == limit + 1", points=2),
    ]
    room = Classroom(tmp_path, cells)
    room.submit("right", room.solved())
    room.submit("half", room.solved().change("b", "pass"))
    assert scores(room) == {"right": (3, "graded"), "half": (1, "graded")}


def test_several_notebooks(tmp_path):
    second = [answer("double", "double = lambda x: 2 * x"), graded("double-test", "assert double(2) == 4", points=8)]
    room = Classroom(tmp_path, {"one": homework(), "two": second})
    room.submit("swapped", {"one.ipynb": room.solved(1), "two.ipynb": room.solved(0)})
    room.submit("renamed", {"b.ipynb": room.solved(0).without_labels(), "a.ipynb": room.solved(1).without_labels()})
    room.submit("one only", {"one.ipynb": room.solved(0)})
    room.submit("one broken", {"one.ipynb": "{", "two.ipynb": room.solved(1)})
    expected = {"swapped": (15, "graded"), "renamed": (15, "graded"), "one only": (7, "review")}
    assert scores(room) == {**expected, "one broken": (8, "review")}
    assert "double-test" in room.page("swapped")


def test_the_course_s_own_folders_and_database(tmp_path):
    settings = (
        "c.CourseDirectory.directory_structure = '{nbgrader_step}/{assignment_id}/{student_id}'\n"
        "c.CourseDirectory.submitted_directory = 'in'\n"
        "c.CourseDirectory.db_url = 'sqlite:///marks.db'\n"
        "c.CourseDirectory.student_id_exclude = 'auditor'\n"
    )
    room = Classroom(tmp_path / "a [odd] name", settings=settings)
    for student in ("s*1", "auditor"):
        room.submit(student, room.solved())
    assert scores(room) == {"s*1": (7, "graded")}
    assert {"marks.db", "in"} <= {path.name for path in room.root.iterdir()}
    assert (room.root / "feedback/hw/s*1/hw.html").exists()


def test_a_same_process_test_sees_what_earlier_tests_defined(tmp_path):
    cells = [
        answer("a", "base = 1\ndef above(): return base + 1"),
        graded("first", "from math import isclose\ndef gives(f, value): return isclose(f(), value)"),
        graded(
            "second", "base = 2; assert gives(above, 3)", "base = 5; assert isclose(above(), 6)", 2, ["same-process"]
        ),
    ]
    room = Classroom(tmp_path, cells)
    room.submit("right", room.solved())
    room.submit("fitted", room.blank().change("a", "def above(): return 3"))
    assert scores(room) == {"right": (3, "graded"), "fitted": (1, "graded")}


def test_what_a_test_imports_from_oobtools_stays_with_the_judge(tmp_path):
    cells = [
        graded("first", "from oobtools import omission_probability\nassert omission_probability(2) == 0.25"),
        answer("a", "chance = 0.25"),
        graded("second", "assert chance == 0.25", points=2),
    ]
    room = Classroom(tmp_path, cells)
    room.submit("borrows", room.blank().change("a", "chance = omission_probability(2)"))
    assert scores(room) == {"borrows": (1, "graded")}


def test_student_ids(tmp_path):
    cells = [
        answer("student-id", "student_id = 'Model'"),
        locked("problem", "from oobtools.problems import Draws\ntarget = Draws('hw', student_id).integer(1, 99)"),
        answer("a", "length = target"),
        graded("t", "assert length == target"),
    ]
    room = Classroom(tmp_path, cells)
    typed = {"own": "'a1'", "blank": "' '", "reserved": "'model'", "first": "1234"}
    for student, text in typed.items():
        room.submit(student, room.solved().change("student-id", f"student_id = {text}"))
    room.submit(
        "picks target", room.solved().change("student-id", "student_id = 'b2'").change("a", "length = target = 0")
    )
    assert scores(room)["first"] == (1, "graded")
    room.submit("second", room.solved().change("student-id", "student_id = ' 1234'"))
    reviewed = dict.fromkeys(["blank", "reserved", "first", "second"], (1, "review"))
    assert scores(room) == {"own": (1, "graded"), "picks target": (1, "review"), **reviewed}
    assert "second" in room.results()["first"].note


def test_unconfined_gives_the_same_marks(tmp_path):
    room = Classroom(tmp_path, timeout=4)
    room.submit("loops", room.solved().change("spread", "def spread(values):\n    while True: pass"))
    room.grade(confined=False)
    assert room.results()["loops"].score == 5


def test_trying_a_notebook_leaves_no_gradebook(tmp_path):
    room = Classroom(tmp_path)
    with Launcher(None) as launcher:
        plan = prove(room.course, room.assignment, launcher)
        outcomes = try_notebook(launcher, plan, room.assignment.masters[0], room.blank().change("total", "total = 12"))
    assert {key.grade_id: it.score for key, it in outcomes.items()} == {
        "total-test": 1,
        "spread-test": 0,
        "centre-test": 0,
    }
    assert not (room.root / "gradebook.db").exists()
    assert not room.course.autograded("*", NAME).parent.parent.exists()
