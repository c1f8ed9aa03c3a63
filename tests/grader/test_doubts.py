"""Tests that the model answers can't prove, or that they fail."""

import sqlite3

import pytest
from support.classroom import NAME, Classroom, answer, cell, graded, homework, locked
from support.marking import in_formgrader
from support.term import run

pytestmark = pytest.mark.slow


def standings(room):
    return [(it.score, it.status, it.manual_due) for it in room.results().values()]


def test_a_master_with_only_some_model_answers(tmp_path):
    unwritten = ["raise NotImplementedError()", "", "# your code here", "def f3(x):\n    pass", "f4 = ...", "f5 = None"]
    cells = [answer("written", "n = 2"), graded("proved", "assert n == 2")]
    for number, model in enumerate(unwritten):
        cells += [
            answer(f"a{number}", model),
            graded(f"t{number}", f"assert f{number}(1) == 2", f"assert f{number}(2) == 4"),
        ]
    cells += [cell("def f6(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()", grade_id="a6", solution=True)]
    cells += [graded("t6", "assert f6(1) == 2"), answer("uses-one", "m = f0(n)"), graded("t7", "assert m == 4")]
    room = Classroom(tmp_path, cells)
    for student, body in {"right": "2 * x", "wrong": "x"}.items():
        notebook = room.solved()
        for number in range(7):
            notebook.change(f"a{number}", f"def f{number}(x): return {body}")
        room.submit(student, notebook)
    said = room.command("oobtools", "grade", NAME, *room.options)
    assert standings(room) == [(9, "graded", False), (1, "graded", False)]
    assert said.count("unproved") == 1 and "t0, t1, t2, t3, t4, t5, t6, t7." in said
    assert "unproved" in room.command("oobtools", "release", NAME)


def test_a_test_that_the_model_fails_is_one_decision_for_the_class(tmp_path, capsys):
    def master(wanted):
        return [*homework(), graded("stale", f"assert centre(losses)[0] == {wanted}", points=8)]

    def oobtools(*words):
        return run(room.root, capsys, *words)

    room = Classroom(tmp_path, master(99))
    room.submit("student01", room.solved())
    room.submit(
        "student02", room.solved().wrap("centre", after="f = centre\ncentre = lambda v: f(v) if len(v) < 3 else [99]")
    )
    said = oobtools("grade", NAME, *room.options)[1]
    assert "oobtools decide hw hw/stale trust" in said and "These need a look" not in said
    assert standings(room) == [(7, "review", True), (3, "review", True)]
    assert oobtools("release", NAME)[0] == 1
    assert "They are: hw/stale" in oobtools("decide", NAME, "total-test", "trust")[1]

    assert oobtools("decide", NAME, "stale", "by-hand")[0] == 0
    assert standings(room) == [(7, "graded", True), (3, "graded", True)]
    assert oobtools("decide", NAME, "stale", "trust")[0] == 0
    assert standings(room) == [(7, "graded", False), (11, "graded", False)]
    assert "11 / 15" in room.page("student02") and not in_formgrader(room, "student02", "stale")[2]

    room.submit("student03", room.solved())
    room.grade(force=True)
    assert standings(room) == [(7, "graded", False), (11, "graded", False), (7, "graded", False)]
    room.set_master(master(98))
    room.grade()
    assert [status for _, status, _ in standings(room)] == ["review"] * 3


def test_an_unproved_test_has_every_file_and_release_asks_about_them(tmp_path):
    hidden = "for n in (1, 2): assert f(n) == int(open(f'cases/{n}.txt').read())\nopen('expected.txt')"
    cells = [
        cell("We compare with expected.txt.", "markdown"),
        answer("a", "raise NotImplementedError()"),
        graded("visible", "assert f(1) == int(open('cases/' + '1.txt').read())"),
        graded("hidden", "assert f(0) == 0", hidden),
    ]
    room = Classroom(tmp_path, cells, {"cases/1.txt": "2", "cases/2.txt": "4", "expected.txt": "7319"})
    room.submit(
        "right", room.solved().change("a", "def f(x): return 2 * x").add("print(open('expected.txt').read())", None)
    )
    room.submit("wrong", room.solved().change("a", "def f(x): return 2"))
    room.grade()
    assert standings(room) == [(2, "graded", False), (1, "graded", False)] and "7319" not in room.page("right")
    assert "['expected.txt', 'cases/1.txt', 'cases/2.txt']" in room.command("oobtools", "release", NAME, status=1)


def test_a_trusted_test_still_tells_of_marks_that_grading_may_have_cost(tmp_path, capsys):
    room = Classroom(tmp_path, [answer("a", "def n(): return 1"), graded("t", "assert n() == 2")])
    room.submit("student01", room.solved().change("a", "def n(): return int(open('/etc/passwd/none').read())"))
    room.grade()
    run(room.root, capsys, "decide", NAME, "t", "trust")
    assert standings(room) == [(0, "review", False)]


@pytest.mark.parametrize("settings", ["", "c.Oobtools.keep_back = {'hw': ['out.txt']}"])
def test_an_unproved_test_reads_the_file_that_the_student_wrote(tmp_path, settings):
    cells = [
        answer("a", "raise NotImplementedError()"),
        graded("t", "assert done", "assert open('out.txt').read() == '4'"),
    ]
    room = Classroom(tmp_path, cells, {"out.txt": "5"}, settings)
    for number in (4, 5):
        room.submit(f"wrote{number}", room.solved().change("a", f"done = open('out.txt', 'w').write('{number}')"))
    room.grade()
    assert standings(room) == [(1, "graded", False), (0, "graded", False)]


def test_an_unproved_test_reads_the_file_that_an_earlier_notebook_wrote(tmp_path):
    first = [answer("a", "raise NotImplementedError()")]
    second = [
        answer("b", "raise NotImplementedError()"),
        graded("t", "assert done", "assert open('out.txt').read() == '4'"),
    ]
    settings = "c.Oobtools.keep_back = {'hw': ['out.txt']}"
    room = Classroom(tmp_path, {"part1": first, "part2": second}, {"out.txt": "5"}, settings)
    writes = room.solved(0).change("a", "open('out.txt', 'w').write('4')")
    room.submit("student01", {"part1.ipynb": writes, "part2.ipynb": room.solved(1).change("b", "done = True")})
    room.grade()
    assert standings(room) == [(1, "graded", False)]


def test_naming_a_folder_hands_out_nothing_that_an_unproved_test_may_read(tmp_path):
    cells = [
        cell("There is a sample in `data/`.", "markdown"),
        answer("a", "raise NotImplementedError()"),
        graded("t", "assert size", "assert size(f'data/case{1}.txt') == 1"),
    ]
    room = Classroom(tmp_path, cells, {"data/case1.txt": "x"})
    assert "data/case1.txt" in room.command("oobtools", "release", NAME, status=1)


def test_a_database_that_the_model_answer_makes_is_not_handed_out_unasked(tmp_path):
    script = "drop table if exists t; create table t (x); insert into t values (42)"
    finished = sqlite3.connect(":memory:")
    finished.executescript(script)
    cells = [
        cell("Make `shop.db`.", "markdown"),
        locked("setup", "import sqlite3"),
        answer("a", f"sqlite3.connect('shop.db').executescript({script!r})"),
        graded("t", "assert sqlite3.connect('shop.db').execute('select x from t').fetchall() == [(42,)]"),
    ]
    room = Classroom(tmp_path, cells, {"shop.db": finished.serialize()})
    assert "shop.db: the model answers change it" in room.command("oobtools", "release", NAME, status=1)
    room.submit(
        "adds", room.solved().change("a", "sqlite3.connect('shop.db').execute('select x + 7000 from t').fetchall()")
    )
    room.grade()
    assert standings(room) == [(1, "graded", False)] and "7042" not in room.page("adds")
    room = Classroom(tmp_path, cells, settings="c.Oobtools.keep_back = {'hw': ['shop.db']}")
    room.submit("makes", room.solved())
    room.grade()
    assert [score for score, _, _ in standings(room)] == [0, 1]
