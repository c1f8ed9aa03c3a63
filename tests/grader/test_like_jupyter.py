"""A notebook finds here what it would find in Jupyter's kernel, or the difference is told."""

import textwrap

import pytest
from support.classroom import NAME, Classroom, answer, cell, graded, locked
from support.graders import compare

pytestmark = pytest.mark.slow


def test_slips_and_settings_that_cost_nothing_in_jupyter_cost_nothing_here(tmp_path):
    right = "def show(x): return str(pd.Series([x]))"
    cells = [
        locked("setup", "import sys\nimport pandas as pd\nimport matplotlib.pyplot as plt"),
        answer("a", right),
        graded("t", "assert show(1 / 3) == str(pd.Series([1 / 3]))"),
    ]
    slips = {
        "figure": "plt.figure = plt.figure()",
        "cd": "try:\n    %cd .\n    fine = True\nexcept Exception:\n    fine = False\nassert fine",
        "cache": "import inspect\nassert inspect.currentframe().f_code.co_filename.startswith('<ipython-')",
        "option": "pd.options.display.precision = 2",
        "chatter": "done = [print('progress', n, file=sys.__stderr__) for n in range(9000)]\ndel done",
    }
    room = Classroom(tmp_path, cells)
    for name, slip in slips.items():
        room.submit(name, room.solved().change("a", f"{slip}\n{right}"))
    room.grade()
    assert {who: it.score for who, it in room.results().items()} == dict.fromkeys(slips, 1)


def test_an_exit_that_ends_a_cell_is_noted(tmp_path):
    room = Classroom(tmp_path)
    room.submit("leaves", room.solved().wrap("total", after="exit()"))
    room.grade()
    assert room.results()["leaves"].score == 7 and "called exit or quit" in room.results()["leaves"].note


def test_jupyters_extensions_and_settings_have_their_effect(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # which nbgrader's kernel would inherit
    cells = [
        locked("setup", "import matplotlib\nimport matplotlib.pyplot as plt"),
        answer("a1", "def draw():\n    plt.plot([0, 1])\n    plt.title('T')"),
        graded("t1", "draw()", "assert plt.gca().get_title() == 'T'"),
        graded("t2", "draw()\nassert len(plt.gca().lines) == 1"),
        answer("a3", "half = lambda: 0.5"),
        graded("t3", "half()\nassert half() == 0.5"),
    ]
    shows = "def draw():\n    plt.plot([0, 1])\n    plt.title('T')\n    plt.show()"
    starts = {
        "agg": "matplotlib.use('Agg')",
        "off": "plt.close(plt.figure())\nplt.ioff()",
        "off-at-first": "plt.ioff()",
        "counts": "get_ipython().events.register('post_run_cell', lambda r: print(f'{r.execution_count:d}'))",
        "all": "get_ipython().ast_node_interactivity = 'all'",
    }

    def notebooks_of(room):
        reloads = room.solved().change("a3", "half = mine.half")
        reloads.add("%load_ext autoreload\n%autoreload 2\nopen('mine.py', 'w').close()\nimport mine", "a3")
        reloads.add("import time\ntime.sleep(1.1)", "a3").add("%%writefile mine.py\ndef half(): return 0.5", "a3")
        notebooks = {student: room.solved().wrap("a1", start) for student, start in starts.items()}
        return notebooks | {"reloads": reloads, "magic": room.solved().change("a1", f"%matplotlib agg\n{shows}")}

    results = compare(tmp_path, cells, {}, notebooks_of)
    assert {who: it.score for who, it in results.items() if it.score != 3} == dict.fromkeys(["agg", "off", "magic"], 2)


def test_running_an_earlier_notebook_is_noted(tmp_path):
    room = Classroom(tmp_path, {name: [answer("a", "n = 1"), graded("t", "", "assert n")] for name in ("one", "two")})
    room.submit("s", {"one.ipynb": room.solved(), "two.ipynb": room.solved(1).change("a", "%run one.ipynb")})
    room.grade()
    assert "ran another notebook" in room.results()["s"].note


def test_a_notebook_finds_itself_in_jupyter_and_in_its_assignments_folder(tmp_path):
    signs = {
        "a": "'column7' in str(pd.DataFrame(1, index=[0], columns=[f'column{n}' for n in range(14)]))",
        "b": "type(get_ipython()).__name__ == 'ZMQInteractiveShell' and 'ipykernel' in sys.argv[0]",
        "c": f"os.path.exists('../{NAME}/given.txt')",
        "d": "'ipykernel' in sys.modules and 'IPKernelApp' in get_ipython().config and sys.stdout.writable()",
        "e": "'assert d' in _i and 'd = ' in _ii and 'd = ' in list(get_ipython().history_manager.get_range())[-3][2]",
        "f": "asyncio.create_task(asyncio.sleep(0, True))\nf = await f",
        "h": "asyncio.get_event_loop().is_running()\ntask = asyncio.create_task(asyncio.sleep(0, True))",
        "i": "task.result()",
        "g": "shelve.open('shelf')\ng['a'] = 1\ng.close()\ng = shelve.open('shelf')['a']",
    }
    cells = [locked("setup", "import asyncio, os, shelve, sys\nimport pandas as pd\nopen('given.txt').close()")]
    for name in signs:
        cells += [answer(name, f"{name} = True"), graded(f"t{name}", f"assert {name}")]
    cleared = "print(1, file=sys.stderr)\nfrom IPython.display import clear_output\nclear_output(wait=True)\nprint(2)"
    cells += [graded("cleared", cleared), answer("five", "5"), graded("last-value", "1", "assert _ == 5")]
    cells += [graded("last-input", "assert '_ == 5' in _i")]

    def notebooks_of(room):
        notebook = room.solved()
        for name, sign in signs.items():
            notebook.change(name, f"{name} = {sign}")
        return {"curious": notebook}

    assert compare(tmp_path, cells, {"given.txt": "1"}, notebooks_of)["curious"].score == 12


def test_tasks_run_between_cells_and_not_between_the_parts_of_a_test(tmp_path):
    cells = [
        locked("setup", "import asyncio\nlog = []"),
        answer("a", "def start(): asyncio.get_running_loop().call_soon(log.append, 1)"),
        answer("b", "def five(): return 5"),
        graded("t1", "start()\nassert five()", "assert log == []"),
        graded("t2", "assert log == [1]"),
        graded("t3", "assert five() == 5"),
    ]
    eager = "def five(): return asyncio.create_task(asyncio.sleep(0)) and 5"
    answers = {"eager": eager, "wrong": "def five(): return 0"}
    results = compare(tmp_path, cells, {}, lambda room: {k: room.solved().change("b", it) for k, it in answers.items()})
    assert [(results[who].score, results[who].status) for who in answers] == [(3, "graded"), (1, "graded")]


def test_a_complaint_that_nbgrader_may_miss_is_up_for_review(tmp_path):
    complains = "import sys\nif one() != 1: print('wrong', file=sys.stderr)"
    cells = [answer("a", "def one(): return 1"), graded("plain", complains)]
    cells += [graded("cleared", complains, "from IPython.display import clear_output\nclear_output()")]
    cells += [graded("cleared-first", f"from IPython.display import clear_output\nclear_output()\n{complains}")]
    room = Classroom(tmp_path, cells)
    room.submit("quiet", room.solved().change("a", "def one(): return 2"))
    room.submit("chatty", room.solved().change("a", "def one(): print('.\\n' * 1200)"))
    room.grade()
    reviewed = {who: [it.cells[0] for it in result.reasons] for who, result in room.results().items()}
    assert reviewed == {"quiet": ["cleared"], "chatty": ["plain", "cleared", "cleared-first"]}


def test_a_value_under_capture_and_an_error_in_a_widget_cost_nothing(tmp_path):
    cells = [answer("a", "def greet(): print('Hi')"), locked("run", "%%capture said\ngreet()")]
    cells += [graded("t", "assert said.stdout == 'Hi\\n'"), answer("b", "def show(): pass")]
    cells += [graded("u", "import ipywidgets\nwith ipywidgets.Output():\n    show()")]
    cells += [graded("v", "button = ipywidgets.Button()\nbutton.on_click(lambda _: show())\nbutton.click()")]

    def notebooks_of(room):
        return {"s": room.solved().change("a", "def greet(): return print('Hi') or 3").change("b", "def show(): 1 / 0")}

    result = compare(tmp_path, cells, {}, notebooks_of)["s"]
    assert (result.score, [reason.cells for reason in result.reasons]) == (2, [("v",)])


def test_a_submodule_that_was_never_imported_is_noted(tmp_path):
    model = "import xml.dom.minidom\ndef parse(text): return xml.dom.minidom.parseString(text)"
    cells = [answer("a1", model), graded("t1", "assert parse('<a/>')")]
    usual = "import os, numpy as np, matplotlib.pyplot\nos.path.sep, np.random.rand(), matplotlib.figure.Figure\n"
    answers = {"short": model.replace("import xml.dom.minidom", "import xml"), "usual": usual + model}
    results = compare(tmp_path, cells, {}, lambda room: {it: room.solved().change("a1", answers[it]) for it in answers})
    assert [who for who, it in results.items() if "without importing" in it.note] == ["short"]


def test_a_submodule_that_only_a_kernel_may_have_loaded_costs_no_mark_unnoticed(tmp_path):
    room = Classroom(tmp_path, [answer("a1", "found = True"), graded("t1", "assert found")])
    uses = {"kernels": "http.client", "others": "wsgiref.util", "typo": "http.clint"}
    for student, module in uses.items():
        room.submit(student, room.solved().change("a1", f"import http, wsgiref\nfound = bool({module})"))
    room.grade()
    marked = {who: (it.score, it.status) for who, it in room.results().items()}
    assert marked.pop("kernels") in [(1, "graded"), *[(0, "review")] * bool(room.options)]
    assert marked == {"others": (0, "review"), "typo": (0, "graded")}


def test_a_submodule_that_a_module_never_imported_is_noted(tmp_path):
    module = "import matplotlib\ndef figure(): return matplotlib.pyplot.gcf()\n"
    cells = [answer("a1", "drawn = True"), graded("t1", "assert drawn")]
    use = "import mine\ndrawn = bool(mine.figure())"
    short = {
        "chain": (use, {"mine.py": "from helper import figure", "helper.py": module}),
        "package": (f"from kit {use}", {"kit/mine.py": module}),
        "plain": (use, {"mine.py": module}),
        "written": (f"import pathlib\npathlib.Path('mine.py').write_text({module!r})\n{use}", {}),
    }
    whole = {
        "whole": (f"{use}\nimport matplotlib\nmatplotlib.pyplot", {"mine.py": f"import matplotlib.pyplot\n{module}"})
    }
    room = Classroom(tmp_path, cells)
    for student, (source, files) in (short | whole).items():
        room.submit(student, room.solved().change("a1", source))
        for name, text in files.items():
            path = room.root / "submitted" / student / NAME / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
    room.grade()
    assert [who for who, it in room.results().items() if "without importing" in it.note] == list(short)


def test_an_answer_that_asks_what_is_imported_is_up_for_review(tmp_path):
    cells = [locked("setup", "import sys as system"), answer("a", "n = 1"), graded("t", "assert n")]
    room = Classroom(tmp_path, cells)
    room.submit("alias", room.solved().change("a", "n = 'numpy' not in system.modules"))
    room.submit("colab", room.solved().change("a", "n = 'google.colab' in system.modules"))
    room.submit("name", room.solved().change("a", "from sys import modules\nn = 'numpy' not in modules"))
    room.submit("os", room.solved().change("a", "import os\nn = 'numpy' not in os.sys.modules"))
    room.submit("own", room.solved().change("a", "modules = ['numpy']\nn = 'numpy' not in modules"))
    room.grade()
    assert [it.status for it in room.results().values()] == ["review", "graded", "review", "review", "graded"]


def test_a_path_may_go_up_and_name_the_assignments_folder(tmp_path):
    cells = [answer("a", "def where(): return 'x.txt'"), graded("t", "assert open(where()).read() == '1'  # x.txt")]
    roundabout = f"def where(): return '../{NAME}/x.txt'"
    results = compare(tmp_path, cells, {"x.txt": b"1"}, lambda room: {"up": room.solved().change("a", roundabout)})
    assert (results["up"].score, results["up"].status) == (1, "graded")


def test_progress_bars_widgets_and_the_students_folder_are_as_in_nbgrader(tmp_path):
    cells = [locked("setup", "import os, sys, ipywidgets\nfrom tqdm.auto import tqdm"), answer("a", "")]
    cells.append(graded("bar", "for i in tqdm(range(3)): assert n"))
    cells.append(graded("path", "assert n and os.getcwd().split(os.sep)[-3:-1] == ['autograded', 'student01']"))
    result = compare(tmp_path, cells, {}, lambda room: {"student01": room.solved().change("a", "n = 1")})["student01"]
    assert (result.score, result.status) == (2, "graded")

    in_a_widget = graded("widget", "with ipywidgets.Output(): print('Checking', file=sys.stderr)\nassert n")
    room = Classroom(tmp_path / "widget", [*cells[:2], in_a_widget])
    room.submit("student01", room.solved().change("a", "n = 1"))
    room.grade()
    assert [reason.kind for reason in room.results()["student01"].reasons] == ["fails_by_stderr"]


def test_a_test_that_asks_what_is_imported_is_told_of(tmp_path):
    helper = "import sys\ndef is_loaded(name): return name in sys.modules"
    cells = [locked("setup", helper), answer("a", ""), graded("t", "assert n and not is_loaded('numpy')")]
    room = Classroom(tmp_path, [*cells, graded("u", "assert sys.modules['__main__'].n")])
    room.submit("student01", room.solved().change("a", "n = 1"))
    said = room.command("oobtools", "grade", NAME, *room.options)
    assert "test t: it looks in sys.modules" in said and "test u: it looks" not in said
    assert [(it.kind, it.cells) for it in room.results()["student01"].reasons] == [("sees_loaded_modules", ("t",))]


def test_what_an_answer_leaves_in_any_library_reaches_the_next_hidden_test(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS".format
    cells = [answer("a", "def first(): pass\ndef second(): return True")]
    cells += [graded("t1", hidden("first()")), graded("t2", hidden("assert second()"))]
    cases = {
        "dialect": ("csv", "csv.register_dialect('semi', delimiter=';')", "'semi' in csv.list_dialects()"),
        "logging": ("logging", "logging.disable(50)", "logging.getLogger().isEnabledFor(40)"),
        "style": ("matplotlib as m", "m.colormaps.register(m.colormaps['gray'], name='x')", "'x' not in m.colormaps"),
        "path": ("sys", "sys.path.append('mine')", "'mine' in sys.path"),
        "colours": ("matplotlib as m", "m.colormaps.register(m.colormaps['gray'], name='own')", "'own' in m.colormaps"),
    }
    code = "import {}\ndef first(): {}\ndef second(): return {}".format
    results = compare(
        tmp_path, cells, {}, lambda room: {who: room.solved().change("a", code(*it)) for who, it in cases.items()}
    )
    assert [results[who].score for who in cases] == [2, 1, 1, 2, 2]


def test_a_librarys_settings_are_reached_by_a_lambda_another_name_or_the_students_module(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS".format
    cells = [locked("setup", "import matplotlib as m, numpy as np"), answer("a", "def first(): pass")]
    cells += [
        graded("t1", hidden("first()")),
        graded("t2", hidden("assert 'x' not in m.colormaps and np.get_printoptions()['precision'] == 8")),
    ]
    register = "m.colormaps.register(m.colormaps['gray'], name='x')"
    cases = {
        "lambda": f"first = lambda: {register}",
        "alias": "maps = m.colormaps\ndef first(): maps.register(maps['gray'], name='x')",
        "module": "from mine import first",
        "numpy": "from mine import first",
    }
    room = Classroom(tmp_path, cells)
    for student, code in cases.items():
        room.submit(student, room.solved().change("a", code))
    (tmp_path / "submitted/module" / NAME / "mine.py").write_text(f"import matplotlib as m\ndef first(): {register}")
    (tmp_path / "submitted/numpy" / NAME / "mine.py").write_text("import numpy\ndef first(): numpy.set_printoptions(2)")
    room.grade()
    assert [result.score for result in room.results().values()] == [1, 1, 1, 1]


def test_a_cell_that_fails_here_but_ran_in_the_browser_or_a_newer_python_is_up_for_review(tmp_path):
    room = Classroom(tmp_path, [answer("a", "def f(): return 1"), graded("t", "assert f() == 1")])
    shown = [{"output_type": "stream", "name": "stderr", "text": "Not right."}]
    for student, version, count, outputs in [
        ("a_newer", "3.99.0", 2, []),
        ("browser", "3.11.0", 2, []),
        ("failed_there_too", "3.99.0", 2, shown),
        ("never_ran", "3.99.0", None, []),
        ("older", "3.9.1", 2, []),
    ]:
        notebook = room.solved().change("a", "import math\ndef f(): return math.of_the_future()")
        notebook["metadata"]["language_info"] = {"name": "python", "version": version}
        notebook["metadata"]["language_info"]["platform"] = "emscripten" if student == "browser" else "linux"
        room.submit(student, notebook.change("t", execution_count=count, outputs=outputs))
    scratch = room.solved().change("a", "def f(): return 2").add("for i in [0]: {}[i]", before="a")
    scratch["metadata"]["language_info"] = {"name": "python", "version": "3.99.0"}
    scratch["cells"][0]["execution_count"] = scratch.get_cell("a")["execution_count"] = 1
    room.submit("scratch", scratch)
    room.grade()
    reasons = [[it.kind for it in result.reasons] for result in room.results().values()]
    assert reasons == [["ran_in_other_python"], ["ran_in_other_python"], [], [], [], []]


def test_a_newer_python_is_noticed_in_an_added_cell_an_unlabelled_notebook_and_a_hidden_test(tmp_path):
    test = "assert f(0) == 1\n### BEGIN HIDDEN TESTS\nassert f(1) == 1\n### END HIDDEN TESTS"
    room = Classroom(tmp_path, [answer("a", "def f(x): return 1"), graded("t", test)])
    future = "import math\ndef f(x): return math.of_the_future()"
    notebooks = {
        "added": room.solved().change("a", "def f(x): return g()").add("g = a_newer_builtin", before="a"),
        "in_place": room.solved()
        .change("a", "xs = []\ndef f(x): return len(xs)")
        .add("xs.of_the_future()", before="t"),
        "hidden": room.solved().change("a", f"{future} if x else 1"),
        "unlabelled": room.solved().change("a", future),
    }
    for student, notebook in notebooks.items():
        notebook["metadata"]["language_info"] = {"name": "python", "version": "3.99.0"}
        for each in notebook["cells"]:
            each["execution_count"] = 1
            each["metadata"] = {} if student == "unlabelled" else each["metadata"]
        room.submit(student, notebook)
    room.grade()
    assert [[it.kind for it in result.reasons] for result in room.results().values()] == [["ran_in_other_python"]] * 4


def test_the_class_is_told_of_a_library_that_is_refused_a_file_as_it_loads(tmp_path, monkeypatch):
    rate = tmp_path / "rate.txt"
    rate.write_text("2")
    (tmp_path / "library").mkdir()
    (tmp_path / "library/course.py").write_text(
        f"try: RATE = int(open({str(rate)!r}).read())\nexcept OSError: RATE = 1"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "library"))
    monkeypatch.setenv("SHELL", "/bin/sh")
    cells = [locked("install", "%pip install numpy"), locked("setup", "from course import RATE")]
    cells += [locked("raises", f"open({str(rate)!r})"), answer("a", "x = RATE"), graded("t", "assert x == RATE")]
    room = Classroom(tmp_path / "room", cells)
    room.submit("student01", room.solved())
    assert "during grading: setup, raises." in room.command("oobtools", "grade", NAME, *room.options)


@pytest.mark.parametrize("folder", ["library", "site-packages"])
@pytest.mark.parametrize("seeder", ["course/__init__.py", "course/week1.py", "groundwork.py"])
def test_a_library_that_seeds_as_it_loads_does_so_at_the_notebooks_import(tmp_path, monkeypatch, folder, seeder):
    (tmp_path / folder / "course").mkdir(parents=True)
    modules = {"course/__init__.py": "", "course/week1.py": "import groundwork", "groundwork.py": ""}
    for name, code in (modules | {seeder: "import random\nrandom.seed(5)"}).items():
        (tmp_path / folder / name).write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / folder))
    cells = [locked("setup", "import random\nfrom course import week1"), answer("a", "x = random.random()")]
    cells.append(graded("t", "assert x == random.Random(5).random()"))
    assert compare(tmp_path, cells, {}, lambda room: {})["model"].score == 1


def test_modules_are_found_in_the_folder_that_the_notebook_has_moved_to(tmp_path):
    cells = [answer("a", "x = 1"), graded("t", "import helpers\nassert helpers.ONE == x")]
    moved = "import os\nos.mkdir('out')\nos.chdir('out')\nx = 1"
    files = {"helpers.py": b"ONE = 1"}
    assert compare(tmp_path, cells, files, lambda room: {"moved": room.solved().change("a", moved)})["moved"].score == 0


@pytest.mark.parametrize("confined", [None, False])
def test_a_file_that_only_hidden_tests_get_lasts_from_one_to_the_next(tmp_path, confined):
    cells = [answer("a", "def logger(path): return lambda text: Path(path).write_text(Path(path).read_text() + text)")]
    cells.insert(0, locked("setup", "from pathlib import Path"))
    cells.append(graded("t1", "", "log = logger('old.log')\nassert Path('old.log').read_text() == 'a'\nlog('b')"))
    cells.append(graded("t2", "", "log('c')\nassert Path('old.log').read_text() == 'abc'"))
    cells.append(graded("t3", "", "assert Path('old.log').read_text() == 'abc'"))
    room = Classroom(tmp_path, cells, {"old.log": "a"})
    held_open = (
        "def logger(path):\n    file = open(path, 'a')\n    return lambda text: (file.write(text), file.flush())"
    )
    room.submit("held_open", room.solved().change("a", held_open))
    room.submit("own_file", room.solved().change("a", f"{held_open}\nPath('old.log').write_text('mine')"))
    room.submit("reopened", room.solved())
    room.grade(confined)
    assert [result.score for result in room.results().values()] == [3, 3, 3]
    assert ["the master's copy" in result.note for result in room.results().values()] == [False, True, False]


def test_such_a_file_lasts_into_the_next_notebook(tmp_path):
    first = [answer("a", "x = 'b'"), graded("t1", "", "with open('old.log', 'a') as log: log.write(x)")]
    second = [answer("b", "y = 'ab'"), graded("t2", "", "assert open('old.log').read() == y")]
    room = Classroom(tmp_path, {"part1": first, "part2": second}, {"old.log": "a"})
    for student, x in {"right": "b", "wrong": "c"}.items():
        room.submit(student, {"part1.ipynb": room.solved(0).change("a", f"x = '{x}'"), "part2.ipynb": room.solved(1)})
    room.grade()
    assert [(result.score, result.status) for result in room.results().values()] == [(2, "graded"), (1, "graded")]


def test_a_value_that_nothing_keeps_is_gone_by_the_next_statement(tmp_path):
    setup = "import sqlite3\ndb = sqlite3.connect(':memory:')\ndb.execute('create table t as values (1), (2), (3)');"
    drops = "db.execute('select * from t')\ndb.execute('drop table t')\ndone = True"
    cells = [locked("setup", setup), answer("a", "done = True"), graded("t", "assert done")]
    assert compare(tmp_path, cells, {}, lambda room: {"drops": room.solved().change("a", drops)})["drops"].score == 1


def test_jupyters_other_ways_to_show_values_are_noted_and_a_help_line_is_harmless(tmp_path):
    cells = [answer("a", "def error(): return 0"), graded("assigns", "found = error()\nassert not found\nfound = 0")]
    cells.append(graded("loops", "for _ in range(2): error()\nassert not error()"))
    setting = "get_ipython().ast_node_interactivity = {!r}\ndef error(): return 0".format
    answers = {mode: setting(mode) for mode in ("all", "last_expr_or_assign", "none")}
    answers["help"] = "len?\ndef error(): return 1"
    results = compare(tmp_path, cells, {}, lambda room: {k: room.solved().change("a", it) for k, it in answers.items()})
    assert [(results[who].score, results[who].status) for who in answers] == [(2, "graded")] * 3 + [(0, "graded")]
    assert ["another value" in results[who].note for who in answers] == [True, True, False, False]


def test_a_notebook_that_shows_no_values_gives_no_partial_credit(tmp_path):
    cells = [locked("setup", "get_ipython().ast_node_interactivity = 'none'"), answer("a", "x = 1"), graded("t", "x")]
    result = compare(tmp_path, cells, {}, lambda room: {"half": room.solved().change("a", "x = 0.5")})["half"]
    assert (result.score, result.status) == (1, "graded")


def test_what_a_function_assigns_into_a_library_lasts_past_the_hidden_test_that_called_it(tmp_path):
    cells = [locked("setup", "import math, random, string\nimport numpy as np\nfrom fractions import Fraction")]
    cells += [answer("a1", "def first(): pass\ndef second(): return True"), graded("t1", "", "first()")]
    cells.append(graded("t2", "", "random.seed(0), np.random.seed(0)\nassert math.pi > 3.141 and second()"))
    cases = {
        "seed": ("def first(): random.seed = 42", "True"),
        "submodule": ("def first(): np.random.seed = 42", "True"),
        "not_yet_loaded": ("def first(): np.fft.fft = 1", "np.fft.fft([1])"),
        "argument": ("def put(m): m.pi = 3.14\ndef first(): put(math)", "True"),
        "setattr": ("first = lambda: setattr(math, 'pi', 3.14)", "True"),
        "own_import": ("def first():\n    import cmath as m\n    del m.e", "__import__('cmath').e"),
        "added_to": ("def first(): string.digits += 'x'", "len(string.digits) == 10"),
        "old_name": ("def first(): np.float = float", "np.float(1)"),
        "method": ("def first(): Fraction.half = lambda it: it / 2", "Fraction(1).half()"),
    }
    answers = {who: f"{first}\ndef second(): return {second}" for who, (first, second) in cases.items()}
    results = compare(tmp_path, cells, {}, lambda room: {k: room.solved().change("a1", v) for k, v in answers.items()})
    assert [results[who].score for who in cases] == [1] * 7 + [2] * 2


def test_doctest_is_not_said_to_lack_anything(tmp_path):
    documented = "def one():\n    '''\n    >>> one()\n    1\n    '''\n    return {}".format
    room = Classroom(
        tmp_path, [answer("a", documented(1)), graded("t", "import doctest\nassert not doctest.testmod()[0]")]
    )
    room.submit("wrong", room.solved().change("a", documented(2)))
    assert "don't have during grading" not in room.command("oobtools", "grade", NAME, *room.options)
    assert (room.results()["wrong"].score, room.results()["wrong"].status) == (0, "graded")


def test_the_folder_of_a_result_is_there_as_in_nbgrader(tmp_path):
    saves = "open('results/final/total.txt', 'w').write('5');"
    cells = [locked("setup", "import os"), answer("a", saves)]
    cells.append(graded("t", "", "assert open('results/final/total.txt').read() == '5'"))
    answers = {"counts_on_it": saves, "makes_it": f"os.makedirs('results/final', exist_ok=True)\n{saves}"}
    answers["if_absent"] = (
        f"if not os.path.exists('results'):\n    os.makedirs('results/final', exist_ok=True)\n    {saves}"
    )
    answers["timed"] = "%%time\n" + textwrap.indent(answers["if_absent"], "  ")
    answers["another"] = f"os.mkdir('old_results')\n{saves}"
    answers["parent"] = f"folder = 'results'\nos.makedirs(folder, exist_ok=True)\n{saves}"
    answers["shell"] = f"!mkdir -p results/final\n{saves}"
    files = {"results/final/total.txt": "5"}
    results = compare(
        tmp_path, cells, files, lambda room: {k: room.solved().change("a", v) for k, v in answers.items()}
    )
    assert [(results[who].score, results[who].status) for who in answers] == [(1, "graded")] * 7
    said = Classroom(tmp_path / "new", cells, files).command("oobtools", "release", NAME)
    assert "without them counts: results, results/final." in said


def test_an_import_that_only_switches_something_on_has_no_effect_for_a_student_who_leaves_it_out(tmp_path):
    uses = "from sklearn.impute import IterativeImputer\nimputer = IterativeImputer();"
    cells = [answer("a", f"from sklearn.experimental import enable_iterative_imputer\n{uses}")]
    cells.append(graded("t", "assert imputer"))
    results = compare(tmp_path, cells, {}, lambda room: {"omits": room.solved().change("a", uses)})
    assert (results["model"].score, results["omits"].score) == (1, 0)


def test_a_cell_under_time_or_capture_gets_no_less_than_in_nbgrader_and_any_more_is_noted(tmp_path):
    cells = [answer("a1", "def one(): return 1"), graded("t1", "assert one() == 1")]
    cells.append(graded("u1", "import inspect\nassert inspect.getsource(one)"))
    answers = {
        "indented": "%%time\n    def one():\n        return 1",
        "captured": "%%capture\n def one(): return 1",
        "returns": "%%time\ndef one(): return 1\nreturn one",
        "nested": "%%time\n%%capture\ndef one(): return 1",
        "assigns": "%%time\nhere = %pwd\ndef one(): return 1",
        "prompts": "%%capture\nname = input()\ndef one(): return 1",
        "fails_after": "%%time\ndef one(): return 1\n1 / 0",
    }
    results = compare(tmp_path, cells, {}, lambda room: {k: room.solved().change("a1", v) for k, v in answers.items()})
    assert [(results[who].score, results[who].status) for who in answers] == [(2, "graded")] * len(answers)
    assert all("ran without its %%time" in results[who].note for who in answers)


def test_code_under_time_or_capture_is_still_the_students(tmp_path):
    room = Classroom(tmp_path, [answer("a", "def one(): return 1"), graded("t", "assert one() == 1")])
    for magic in ("time", "capture"):
        prints = f"%%{magic}\nimport sys\ndef one():\n    print('working', file=sys.stderr)\n    return 1"
        room.submit(f"{magic}_prints", room.solved().change("a", prints))
        room.submit(f"{magic}_lacks", room.solved().change("a", f"%%{magic}\nfrom not_installed import one"))
    room.submit("kept_lacks", room.solved().change("a", "%%capture kept\nfrom not_installed import one"))
    room.grade()
    for student, result in room.results().items():
        assert (result.score, result.status) == ((1, "graded") if "prints" in student else (0, "review")), student


def test_printing_text_that_jupyter_cannot_send_is_noted(tmp_path):
    """nbgrader can't be compared: it gives 0 on one run, and loses the submission on the next."""
    room = Classroom(tmp_path, [answer("a", "def smile(): print(':)')"), graded("t", "smile()")])
    room.submit("escaped", room.solved().change("a", r"def smile(): print('\ud83d\ude00')"))
    room.grade()
    result = room.results()["escaped"]
    assert result.score == 1 and "in spite of" in result.note


def test_the_run_without_an_emptied_folder_counts_only_if_it_is_better_and_nowhere_worse(tmp_path):
    saves = "open('results/a.txt', 'w').write('5');"
    cells = [answer("a", saves), graded("t", "assert os.path.exists('results/a.txt')"), answer("b", "made = True")]
    cells = [locked("setup", "import os"), *cells, graded("u", "assert made", points=2)]
    room = Classroom(tmp_path, cells, {"results/a.txt": "5"})
    makes = f"def save(): os.mkdir('results'); {saves} print('sa' + 'ved')\nsave()\n{saves}"
    room.submit("makes_it", room.solved().change("a", makes))
    room.submit("either_way", room.solved().change("b", "made = not os.path.exists('results')"))
    room.grade()
    assert {who: it.score for who, it in room.results().items()} == {"makes_it": 3, "either_way": 1}
    assert "saved" in room.page("makes_it") and "FileExistsError" not in room.page("makes_it")


def test_a_hidden_tests_variable_reaches_code_that_names_it_in_a_string(tmp_path):
    setup = (
        "import timeit\nimport pandas as pd\ntable = pd.DataFrame({'x': [1, 5, 9]})\ndef value(text): return eval(text)"
    )
    cells = [locked("setup", setup), answer("a", "def count(): return 2"), graded("t1", "", "n, m, k = 4, 5, 6")]
    cells += [graded("t2", "", "assert timeit.timeit('m', 'from __main__ import m', number=1) < 9")]
    cells += [graded("t3", "", "assert value('k') == 6"), graded("t4", "", "assert count() == 2")]
    cells += [graded("t5", "", "import doctest\nassert not doctest.testmod().failed")]
    answers = {
        "long": "def count(): return eval('2') + 0 * len('source')" + " + 0" * 400,
        "query": "n = 8\ndef count(): return len(table.query('x > @n'))",
        "example": "def count():\n    '''\n    >>> n\n    4\n    '''\n    return 2",
    }
    results = compare(tmp_path, cells, {}, lambda room: {k: room.solved().change("a", v) for k, v in answers.items()})
    assert [result.score for result in results.values()] == [5] * 4


def test_whatever_runs_otherwise_than_it_was_handed_in_has_a_note(tmp_path):
    plain = {**cell("import math\nsizes.append(2)"), "id": "plain-cell"}
    cells = [locked("given", "sizes = [1]"), plain, answer("a", "n = math.prod(sizes)"), graded("t", "assert n == 2")]
    room = Classroom(tmp_path, cells)
    room.submit("deleted", room.solved().drop("plain-cell"))
    room.submit("prose", room.solved().change("plain-cell", cell_type="markdown"))
    room.submit("locked", room.solved().change("given", cell_type="raw", metadata={}))
    room.submit("doubled", room.solved().add(plain, before="a"))
    room.submit("as given", room.solved())
    room.grade()
    noted = {who: (it.score, bool(it.note)) for who, it in room.results().items()}
    assert noted == {who: (1, who != "as given") for who in noted}


def test_a_lock_or_a_reload_that_only_the_judge_meets_costs_no_mark(tmp_path):
    opening = "import sqlite3\ndb = sqlite3.connect('shop.db', timeout=0.1)\ndb.execute('create table t (x)')\n"
    adding = "def add(x): db.execute('insert into t values (?)', [x]); {}return x".format
    cells = [answer("a1", opening + adding("db.commit(); ")), graded("t1", "", "assert add(1) == 1")]
    cells += [graded("t2", "assert add(2) == 2"), locked("reload", "%load_ext autoreload\n%autoreload 2")]
    writing = "open('mine.py', 'w').write('def f(): return {}')".format
    cells += [answer("a3", writing(1)), graded("t3", "import mine\nassert mine.f() == 1")]
    room = Classroom(tmp_path, cells)
    room.submit("open", room.solved().change("a1", opening + adding("")))
    again = room.solved().change("a3", f"{writing(22)}\nimport mine, time").add("time.sleep(1.1)", before="t3")
    room.submit("again", again.add(writing(1), before="t3"))
    room.grade()
    assert {who: it.score for who, it in room.results().items()} == {"open": 3, "again": 3}
