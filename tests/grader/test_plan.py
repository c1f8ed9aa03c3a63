"""What proving a master decides: where each test runs, and who gets each file."""

import dataclasses
import sqlite3
import sys
import zipfile

import pytest
from support.classroom import NAME, Classroom, answer, cell, graded, locked, needs_confinement

from oobgrader.errors import UsageError
from oobgrader.handout.release import release
from oobgrader.master.plan import FileUse
from oobgrader.proof.notices import notices
from oobgrader.proof.prove import prove
from oobgrader.running.processes import Launcher

pytestmark = pytest.mark.slow


def plan_of(room):
    with Launcher(None) as launcher:
        return prove(room.course, room.assignment, launcher)


def cell_scores(room, student):
    return {it.grade_id: it.score for it in room.results()[student].cells}


# name: (the right answer, a wrong one, the test). The judge can't confirm any of them.
REACHING_IN = {
    "deletes": (
        "def tax(p): return p / 5\ndef bill(p): return p + tax(p)",
        "def tax(p): return p / 5\ndef bill(p): return 1.2 * p",
        "kept = tax\ndel tax\ntry: bill(1); assert False\nexcept NameError: pass\nfinally: tax = kept",
    ),
    "sets": ("def euros(d): return d * RATE", "def euros(d): return d", "RATE = 2\nassert euros(4) == 8"),
    "reads": (
        "def short(): return 1",
        "def short():\n    for k in [1]: return k",
        "import inspect\nassert 'for' not in inspect.getsource(short)",
    ),
    "looks": (
        "import matplotlib.pyplot as plt\ndef draw(): return plt.subplots()[1]",
        "def draw(): return 1",
        "from matplotlib.axes import Axes\nassert isinstance(draw(), Axes)",
    ),
    "history": ("one = 1  # by hand", "one = 1", "assert 'by hand' in In[-2]"),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    cells = [answer("a", "n = 2"), graded("plain", "assert n == 2", "assert n + 1 == 3")]
    for name, (right, _, test) in REACHING_IN.items():
        cells += [answer(f"{name}-answer", right), graded(name, test)]
    cells += [
        graded("defines", "", "limit = n"),
        answer("b", "def cap(v): return min(v, limit)"),
        graded("depends", "", "assert cap(9) == 2"),
        graded("prints-a-number", "import numpy\nassert n == 2\nnumpy.float64(n) / 8"),
        graded("stale", "import numpy\nassert numpy.float(n) == 2", points=4),
        graded("shell", "said = !false\nassert not said"),
    ]
    room = Classroom(tmp_path_factory.mktemp("placed"), cells)
    wrong = room.solved().change("a", "n = 3").change("b", "def cap(v): return v")
    for name, (_, source, _) in REACHING_IN.items():
        wrong.change(f"{name}-answer", source)
    room.submit("right", room.solved())
    room.submit("wrong", wrong)
    room.said = room.command("oobtools", "grade", NAME, *room.options)
    return room


def test_an_untagged_test_runs_where_it_can_pass(room):
    right, wrong = cell_scores(room, "right"), cell_scores(room, "wrong")
    for name in [*REACHING_IN, "plain", "depends", "prints-a-number"]:
        assert (name, right[name], wrong[name]) == (name, 1, 0)


def test_grade_names_the_tests_that_the_judge_cannot_guard_and_no_others(room):
    moved = {line.split()[2].rstrip(":") for line in room.said.splitlines() if "the judge can't guard it" in line}
    assert moved == {*REACHING_IN, "depends"}
    assert "NameError: name 'RATE' is not defined" in room.said


def test_a_test_that_the_model_fails_is_left_to_mark_by_hand(room):
    result = room.results()["right"]
    assert (result.status, result.manual_due) == ("review", True)
    assert [name for name, score in cell_scores(room, "right").items() if score is None] == ["stale", "shell"]
    assert "stale: the model answer fails it" in room.said and "has no attribute 'float'" in room.said


def test_verbose_tells_each_step(room):
    said = room.command("oobtools", "grade", NAME, "--verbose", "--student", "wrong", *room.options)
    steps = [
        "Test plain runs as in nbgrader, and the judge confirms",
        "Read the work of wrong",
        "Rebuilt hw.ipynb",
        "plain, visible part: failed",
    ]
    steps += ["Mark for plain: 0 of 1", "hw/stale: to be marked by hand", "Total: 1 of 14"]
    assert [said.index(step) for step in steps] == sorted(said.index(step) for step in steps)
    assert "--student" in room.command("oobtools", "grade", NAME, "--verbose", status=1)


def test_a_plan_and_its_master_cannot_be_changed(tmp_path):
    room = Classroom(tmp_path)
    plan, test = plan_of(room), room.assignment.masters[0].tests[0]
    for frozen, name in [(plan, "files"), (plan.cells[test], "way"), (test, "points")]:
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(frozen, name, None)
    with pytest.raises(TypeError):
        plan.cells[test] = None
    assert list(notices(plan)) == []


def test_a_hidden_test_sees_values_as_they_were_at_its_place(tmp_path):
    cells = [answer("a", "items = [1]"), graded("t", "", "assert items == [1]"), answer("b", "items.append(2)")]
    room = Classroom(tmp_path, cells)
    room.submit("right", room.solved())
    room.submit("late", room.blank().change("a", "items = []").change("b", "items.append(1)"))
    room.grade()
    assert {who: (it.score, it.status) for who, it in room.results().items()} == {
        "right": (1, "graded"),
        "late": (0, "graded"),
    }


def test_solutions_and_hidden_code_outside_labelled_cells(tmp_path):
    settings = "c.ClearSolutions.enforce_metadata = False\nc.ClearHiddenTests.enforce_metadata = False"
    secret = "limit = 1\n### BEGIN HIDDEN TESTS\nprint('SECRET'); expected = 4\n### END HIDDEN TESTS"
    unlabelled = cell(answer("a", "return 2 * x", "def double(x):")["source"])
    room = Classroom(
        tmp_path, [locked("setup", secret), unlabelled, graded("t", "", "assert double(2) == expected")], None, settings
    )
    room.submit("right", room.solved())
    room.submit("blank", room.blank())
    release(room.course, NAME)
    room.grade()
    assert {who: it.score for who, it in room.results().items()} == {"right": 1, "blank": 0}
    assert "SECRET" not in room.page("right")


def database():
    with sqlite3.connect(":memory:") as made:
        made.execute("create table t as select 1")
        return made.serialize()


USES = {
    "data/y2020.csv": FileUse.USED,
    "data/test.csv": FileUse.USED,
    "data/claims.db": FileUse.USED,
    "data/listed.txt": FileUse.USED,
    "rates.py": FileUse.USED,
    "images/my plot.png": FileUse.NAMED,
    "extra/one.txt": FileUse.NAMED,
    "lazy.py": FileUse.NAMED,
    "notes.pdf": FileUse.HANDED_OUT,
    "README.md": FileUse.RELEASED_BEFORE,
    "test.csv": FileUse.UNUSED,
    "private/test.csv": FileUse.UNUSED,
    "data/answers.csv": FileUse.UNUSED,
    "extra/if_wrong.txt": FileUse.UNUSED,
    "answers": FileUse.UNUSED,
    "export.py": FileUse.UNUSED,
    "expected.txt": FileUse.HIDDEN_TESTS,
    "cases.txt": FileUse.HIDDEN_TESTS,
    "extra/sized.txt": FileUse.HIDDEN_TESTS,
    "extra/key.txt": FileUse.KEPT_BACK,
    "out.txt": FileUse.WRITTEN,
}
READS_EVERYTHING = """import os
for folder, _, names in os.walk('.'):
    for name in names: print(os.path.join(folder, name)[2:].replace(os.sep, '/'))"""


@pytest.fixture(scope="module")
def with_files(tmp_path_factory):
    setup = """import os, sqlite3
rows = open('data/' + 'y%d.csv' % 2020).read() + open(os.path.join('data', 'test.csv')).read()
sqlite3.connect('data/claims.db').execute('select * from t')
os.stat(os.path.join('data', 'listed' + '.txt'))
def later(): import lazy"""
    prose = "Check your answers. ![](images/my%20plot.png) See `extra/` and `data/`."
    prose += " Import `rates`. We mark with expected.txt. Save out.txt."
    hidden = "assert read('cases.txt') == open('expected.txt').read()\nassert os.path.getsize('extra/sized.txt')"
    hidden += "\nif RATE != 3: open('extra/if_wrong.txt')"
    cells = [
        cell(prose, "markdown"),
        locked("setup", setup),
        answer("a", "from rates import RATE\nread = lambda name: open(name).read()\nopen('out.txt', 'w').write('6')"),
        graded("t", "assert open('out.txt').read() == '6'", hidden),
    ]
    files = dict.fromkeys(USES, "6") | {"rates.py": "RATE = 3", "export.py": "### BEGIN SOLUTION"}
    settings = "c.Oobtools.hand_out = {'hw': ['*.pdf']}\nc.Oobtools.keep_back = {'hw': ['extra/key.txt']}"
    room = Classroom(tmp_path_factory.mktemp("files"), cells, files | {"data/claims.db": database()}, settings)
    room.course.release(NAME).mkdir(parents=True)
    for name in ("README.md", "export.py", "expected.txt"):
        (room.course.release(NAME) / name).write_text("released by nbgrader")
    return room


def test_each_file_s_use_is_observed(with_files):
    assert dict(plan_of(with_files).files) == USES


def test_release_hands_out_those_files_and_removes_none_of_nbgrader_s(with_files):
    done = release(with_files.course, NAME)
    with zipfile.ZipFile(done.handout) as archive:
        assert USES.keys() & archive.namelist() == {name for name, use in USES.items() if use.is_handed_out}
    assert (done.folder / "README.md").exists()
    assert "README.md, expected.txt, export.py" in done.notices[-1]
    assert "cases.txt (only hidden tests open it)" in done.kept_back


@pytest.mark.parametrize("confined", [None, False])
def test_students_code_reads_those_files_and_no_others(with_files, confined):
    room = with_files
    room.submit("looks", room.solved().add(READS_EVERYTHING, "a"))
    room.submit("writes nothing", room.solved().change("a", "RATE = 3\nread = lambda name: open(name).read()"))
    room.grade(confined, force=True)
    assert {who: it.score for who, it in room.results().items()} == {"looks": 1, "writes nothing": 0}
    seen = set(room.stored("looks")["cells"][2]["outputs"][0]["text"].splitlines())
    assert seen & USES.keys() == {name for name, use in USES.items() if use.is_for_students_code}


def test_among_many_files_that_python_never_opens_only_the_needed_are_given(tmp_path):
    days = [f"data/day{number:02}.bin" for number in range(10)]
    reads = "import ctypes\nlibc = ctypes.CDLL(None)\nfor k in range(10):\n"
    reads += "    assert libc.read(libc.open(b'data/day%02d.bin' % k, 0), ctypes.create_string_buffer(1), 1) == 1"
    cells = [locked("setup", reads), answer("a", "n = 2"), graded("t", "assert n == 2")]
    plan = plan_of(Classroom(tmp_path, cells, dict.fromkeys([*days, "data/answers.bin", "data/z.bin"], "1")))
    assert sorted(plan.files_for_students()) == days


def test_a_result_left_in_a_subfolder_of_the_master_is_not_the_student_s(tmp_path):
    cells = [answer("a", "open('data/out.txt', 'w').write(open('data/in.txt').read())")]
    room = Classroom(
        tmp_path,
        [*cells, graded("t", "assert open('data/out.txt').read() == '1'")],
        {"data/in.txt": "1", "data/out.txt": "1"},
    )
    room.submit("right", room.solved())
    room.submit("blank", room.blank())
    room.grade()
    assert {who: (it.score, it.status) for who, it in room.results().items()} == {
        "right": (1, "graded"),
        "blank": (0, "graded"),
    }


def test_a_file_that_we_released_is_removed_when_it_is_no_longer_used(tmp_path):
    tests = [answer("a", "n = 2"), graded("t", "assert n == 2")]
    room = Classroom(tmp_path, [locked("setup", "open('old.csv')"), *tests], {"old.csv": "1"})
    assert (release(room.course, NAME).folder / "old.csv").exists()
    room.set_master(tests)
    assert not (release(room.course, NAME).folder / "old.csv").exists()


@needs_confinement
def test_a_course_s_own_answer_modules_and_readable_folders(tmp_path):
    packages, shared = tmp_path / "site-packages", tmp_path / "shared"
    for folder, name, text in [(packages, "keys.py", "TOTAL = 12"), (shared, "n.txt", "12")]:
        folder.mkdir()
        (folder / name).write_text(text)
    cells = [
        answer("a", f"total = int(open('{shared}/n.txt').read())"),
        graded("t", "import keys\nassert total == keys.TOTAL"),
    ]
    settings = f"c.Oobtools.answer_modules = ['keys']\nc.Oobtools.readable = ['{shared}']"
    room = Classroom(tmp_path / "course", cells, settings=settings)
    room.submit("right", room.solved())
    room.submit("imports", room.blank().change("a", "from keys import TOTAL as total"))
    room.submit("reads", room.blank().change("a", f"total = int(open('{packages}/keys.py').read()[-2:])"))
    room.command("oobtools", "grade", NAME, environment={"PYTHONPATH": str(packages)})
    assert {who: it.score for who, it in room.results().items()} == {"right": 1, "imports": 0, "reads": 0}


@pytest.mark.parametrize("setting", ["c.Oobtools.answer_module = ['keys']", "c.Oobtools.keep_back = ['a.csv']"])
def test_a_mistyped_setting_is_refused(tmp_path, setting):
    with pytest.raises(UsageError, match="nbgrader_config.py"):
        Classroom(tmp_path, settings=setting)


def test_a_plugin_in_the_course_s_folder(tmp_path):
    plugin = "from nbgrader.plugins import BasePlugin\nclass One(BasePlugin):\n"
    (tmp_path / "lateness.py").write_text(plugin + "    def late_submission_penalty(self, *facts): return 1")
    room = Classroom(tmp_path, settings="c.AssignLatePenalties.plugin_class = 'lateness.One'")
    with room.course.gradebook() as book:
        book.add_assignment(NAME, duedate="2030-01-01 12:00:00 UTC")
    room.submit("late", {"hw.ipynb": room.solved(), "timestamp.txt": "2030-01-02 00:00:00 UTC"})
    room.grade()
    assert room.results()["late"].score == 6


@pytest.mark.skipif(sys.platform != "linux", reason="needs the landlock package")
def test_a_kernel_with_an_odd_name_and_no_landlock(monkeypatch):
    import landlock
    from landlock import plumbing

    monkeypatch.setattr(plumbing.platform, "release", lambda: "6.1.85+")
    monkeypatch.setattr(landlock, "landlock_abi_version", plumbing.find_generic_reason_from_platform)
    with pytest.raises(UsageError, match="Landlock switched on.*--unconfined"):
        Launcher()
