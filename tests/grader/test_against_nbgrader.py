"""Generated masters and honest answers, graded by nbgrader and by us. OOBTOOLS_SEEDS=N tries more of them."""

import os
import random
import re
from collections import Counter

import pytest
from support import generated
from support.classroom import NAME, Classroom, answer, cell, graded, locked, needs_confinement
from support.graders import compare, marks

from oobgrader import flow
from oobgrader.running.inside import messages
from oobgrader.running.session import Session

pytestmark = pytest.mark.slow

STUDENTS = 4


@pytest.mark.parametrize("seed", range(int(os.environ.get("OOBTOOLS_SEEDS", 2))))
def test_no_honest_answer_gets_less_and_none_gets_more_unnoticed(tmp_path, seed):
    rng = random.Random(seed)
    made = generated.generate(
        rng, questions=rng.choice([4, 8, 17]) if seed > 1 else 17, chains=seed % 2 * rng.choice([1, 3])
    )

    def notebooks_of(room):
        return {f"student{number:02}": made.answered(rng, room.solved()) for number in range(STUDENTS)}

    results = compare(tmp_path, made.cells, made.files, notebooks_of, ["--unconfined"] * (seed % 5 == 4))
    assert any(result.score < result.max_score for result in results.values()) or seed > 1


@pytest.fixture
def cells_run(monkeypatch):
    """How often each cell of a submission is given to a process, by its first line."""
    counts, run = Counter(), Session.run

    def counted(session, role, task, *spent):
        if isinstance(task, messages.RunCell) and not session.setup.is_model:
            counts[task.code.source.partition("\n")[0]] += 1
        return run(session, role, task, *spent)

    monkeypatch.setattr(Session, "run", counted)
    return counts


@needs_confinement
@pytest.mark.parametrize("seed", range(2))
def test_each_cell_runs_once(tmp_path, monkeypatch, cells_run, seed):
    """Right or wrong, and whatever hidden tests leave for one another."""
    # An answer may leave something in one of these libraries, so importing one earns a second run.
    unwatched = r"\b(asyncio|concurrent\.futures|logging|multiprocessing|sys)\b"
    monkeypatch.setattr(generated, "SETUP", re.sub(f"{unwatched}, ", "", generated.SETUP))
    # So does a hidden test that rolls the notebook's own dice, or may read a time that was kept above it.
    runs_again = re.compile(f"{unwatched}|dice|time").search
    monkeypatch.setattr(generated, "CHECKS", [it for it in generated.CHECKS if not runs_again(it)])
    rng, made = random.Random(seed), generated.Generated()
    for question in rng.sample([it for it in generated.QUESTIONS if not runs_again(repr(it))], 12):
        made.add_question(rng, question)
    for chain in (generated.CHAINS[0], generated.CHAINS[1], generated.CHAINS[5]):
        made.add_chain(chain)
    room = Classroom(tmp_path, made.cells, made.files)
    notebooks = [room.solved(), room.blank(), room.solved().change(made.cells[-3]["id"], "def f(x): pass")]
    for number, notebook in enumerate(notebooks):
        room.submit(f"student{number:02}", notebook.add(f"# student {number}", "setup"))
    room.grade()
    assert [cells_run[f"# student {number}"] for number in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("confined", [None, False])
def test_hidden_code_that_bears_on_a_later_cell_takes_a_second_run(tmp_path, cells_run, confined):
    cells = [answer("a", "stack = [1, 2]"), graded("t", "", "assert stack.pop() == 2"), answer("b", "print(stack)")]
    room = Classroom(tmp_path, [*cells, graded("u", "", "assert stack == [1]")])
    room.submit("student01", room.solved())
    room.grade(confined)
    assert (room.results()["student01"].score, room.results()["student01"].status) == (2, "graded")
    assert cells_run["stack = [1, 2]"] == 2 and "[1, 2]\n" in room.page("student01")


def test_a_hidden_test_is_untouched_by_what_later_cells_do_to_libraries(tmp_path):
    changes = [
        "np.seterr(all='raise')",
        "np.exp = None",
        "def strict(): np.seterr(all='raise')\nstrict()",
        "from numpy import seterr as choose\nchoose(all='raise')",
        "[np.seterr][0](all='raise')",
        "import sys; sys.setrecursionlimit(80)",
        "import os; os.mkdir('in'); os.chdir('in')",
    ]
    tiny = "def tiny(depth): return tiny(depth - 1) if depth else np.exp(-1000.0)"
    hidden = "assert tiny(200) == 0 and open('given.txt').read()"
    cells = [locked("setup", "import numpy as np"), answer("a", tiny), graded("t", "", hidden), answer("b", "n = 1")]
    room = Classroom(tmp_path, cells, {"given.txt": "1"})
    for number, change in enumerate(changes):
        room.submit(f"student{number:02}", room.solved().change("b", change))
    room.grade()
    assert [(it.score, it.status) for it in room.results().values()] == [(1, "graded")] * len(changes)


@pytest.mark.parametrize("confined", [None, False])
def test_the_same_work_gets_the_same_mark_again(tmp_path, confined):
    """Each answer is right for half of all inputs, and the points are powers of two."""
    draws = ["random.random()", "np.random.rand()", "np.random.default_rng().random()", "os.urandom(1)[0] / 256"]
    draws += ["random.Random().random()", "random.SystemRandom().random()", "np.random.RandomState().rand()"]
    draws += ["sympy.randprime(2, 1000) / 1000"]
    cells = [locked("setup", "import os, random, sympy\nimport numpy as np"), answer("a", "def size(x): return abs(x)")]
    for number, draw in enumerate(3 * draws):
        check = f"x = {draw} - 0.5\nassert size(x) == abs(x)"
        cells.append(graded(f"t{number}", *[(check, ""), ("pass", check)][number % 2], 2**number))
    room = Classroom(tmp_path, cells)
    for student in ("student01", "student02"):
        room.submit(student, room.solved().change("a", f"def size(x): return x  # {student}"))
    room.grade(confined)
    first = {who: (it.score, it.status) for who, it in room.results().items()}
    room.grade(confined, force=True)
    room.set_master([*cells, locked("typo-mended", "pass")])
    room.grade(confined, only="student01", again=True)
    room.grade(confined)
    assert {who: (it.score, it.status) for who, it in room.results().items()} == first
    assert first["student01"][0] != first["student02"][0]


def test_a_hidden_test_can_use_a_library_that_looks_at_its_own_process(tmp_path):
    model = "from sklearn.cluster import KMeans\ndef centres(x): return len(KMeans(2).fit(x).cluster_centers_)"
    room = Classroom(
        tmp_path, [answer("a", model), graded("t", "", "import psutil\nassert centres([[0], [1], [5]]) == 2")]
    )
    room.submit("student01", room.solved())
    assert "hw.ipynb, test" not in room.command("oobtools", "grade", NAME, *room.options)
    assert (room.results()["student01"].score, room.results()["student01"].status) == (1, "graded")


def test_a_notebook_finds_the_files_that_the_one_before_it_wrote(tmp_path):
    first = [answer("a", "open('n.txt', 'w').write('2')"), graded("t", "assert open('n.txt').read()")]
    room = Classroom(
        tmp_path, {"one": first, "two": [graded("u", "assert open('n.txt').read() == '2'", points=2)]}, {"n.txt": "2"}
    )
    room.submit("right", {"one.ipynb": room.solved(0), "two.ipynb": room.solved(1)})
    room.submit("blank", {"one.ipynb": room.blank(0), "two.ipynb": room.blank(1)})
    assert "n.txt" in room.command("oobtools", "grade", NAME, *room.options)
    assert {who: it.score for who, it in room.results().items()} == {"right": 3, "blank": 0}


def test_hidden_tests_may_rest_on_what_no_variable_holds(tmp_path):
    """Each answer passes under nbgrader only because of the hidden test above its own."""
    cells = [
        locked("setup", "import itertools, sqlite3, sys, lenient\nimport matplotlib.pyplot as plt"),
        answer("a", "def total(n): return n * (n + 1) // 2"),
        graded("a-first", "", "sys.setrecursionlimit(20000)"),
        graded("a-next", "", "assert total(5000) == 12502500"),
    ]
    masters = {
        "limit": (cells, {"a": "def total(n): return n and n + total(n - 1)"}),
        "helper": (
            [*cells[:2], graded("a-first", "", "lenient.deepen()"), cells[3]],
            {"a": "def total(n): return n and n + total(n - 1)"},
        ),
        "locked helper": (
            [
                locked("setup", "import numpy as np\ndef rounded(): np.set_printoptions(precision=2)"),
                answer("a", "def show(x): return str(np.round([x], 2))"),
                graded("t", "", "rounded()"),
                graded("u", "", "assert show(1 / 3) == '[0.33]'"),
            ],
            {"a": "def show(x): return str(np.array([x]))"},
        ),
        "cache": (
            [*cells[:2], graded("a-first", "", "[total(n) for n in range(5000)]"), cells[3]],
            {"a": "import functools\n@functools.cache\ndef total(n): return n and n + total(n - 1)"},
        ),
        "generator": (
            [
                cells[0],
                answer("a", "g = iter([0, 1, 2])"),
                graded("t", "next(g)", "next(g);"),
                graded("u", "assert next(g) == 2"),
            ],
            {"a": "def count():\n    yield from itertools.count()\ng = count()"},
        ),
        "database": (
            [
                cells[0],
                answer("a", "db = {}\nadd, size = db.setdefault, db.__len__"),
                graded("t", "", "add(1)"),
                graded("u", "", "assert size() == 1"),
            ],
            {
                "a": "db = sqlite3.connect(':memory:')\ndb.execute('create table t (x)')\n"
                "def add(x): db.execute('insert into t values (?)', [x])\n"
                "def size(): return len(db.execute('select * from t').fetchall())"
            },
        ),
        "figure": (
            [
                cells[0],
                answer("a", "def draw(): plt.title('T')"),
                graded("t", "draw()", "assert plt.gca().get_title()"),
            ],
            {},
        ),
    }
    files = {"lenient.py": "import sys\ndef deepen(): sys.setrecursionlimit(20000)"}
    room = Classroom(tmp_path, {name: cells for name, (cells, _) in masters.items()}, files)
    work = {}
    for index, master in enumerate(room.assignment.masters):
        work[f"{master.name}.ipynb"] = notebook = room.solved(index)
        for name, source in masters[master.name][1].items():
            notebook.change(name, source)
    room.submit("student01", work)
    room.grade()
    assert room.results()["student01"].score == room.results()["student01"].max_score == 13


@pytest.mark.parametrize(
    ("source", "is_read"),
    [
        ("  n = len(x)", True),
        ("if c:\n    x = []\nelse:\n    n = len(x)", True),
        ("for x in y: pass\nprint(x)", True),
        ("try: x = f()\nexcept E: print(x)", True),
        ("c and (x := 1)\nprint(x)", True),
        ("x = x + 1", True),
        ("n = ( x", True),
        ("for x in y:\n    if x: break\n    print([x for _ in y])", False),
        ("with f() as x: print(x)", False),
        ("x = 1\nprint(x)", False),
    ],
)
def test_a_variable_counts_as_read_unless_the_cell_surely_binds_it_first(source, is_read):
    assert ("x" in flow.of(source).reads) == is_read


def test_no_repair_costs_a_mark(tmp_path):
    cells = [
        locked("setup", "cart, queue = [], [1, 2]"),
        answer("best", "best = 9"),
        {**cell("best = None"), "metadata": {"tags": ["skip-execution"]}},
        graded("t-best", "assert best == 9"),
        answer("first", "first = queue.pop(0)"),
        graded("t-first", "assert first == 1"),
        answer("size", "size = len(cart)"),
        graded("t-size", "", "assert size == 0"),
    ]

    def notebooks(room):
        moved = room.solved().change("first", "first = 1\ncart.append(1)")
        moved["cells"].append(moved["cells"].pop(4))
        moved["cells"].append(moved["cells"].pop(4))
        skipped = room.solved().add("best = 0", "t-best")
        skipped["cells"][3]["metadata"] = {"tags": ["skip-execution"]}
        return {
            "stray": room.solved().change("best", "best = 9\nprint(first)"),
            "prompt": room.solved().add("input()\nbest = 0", "t-best"),
            "typed": room.solved().change("t-best", "assert best == 9\nspare = cart.append(1)"),
            "moved": moved,
            "skipped": skipped,
        }

    results = compare(tmp_path, cells, {}, notebooks)
    assert {it.score for it in results.values()} == {3}
    assert {who for who, it in results.items() if it.status == "graded"} == {"model", "skipped"}


def test_the_next_notebook_finds_what_hidden_tests_wrote_and_no_repair_spoils_it(tmp_path):
    first = [answer("a", "def save(n): open('n.txt', 'w').write(str(n))"), graded("t", "", "save(7319)")]
    first += [locked("tidy", "import os\nos.mkdir('results')\nos.remove('stale.txt')")]
    second = [
        answer("b", "n = int(open('n.txt').read())\nprint(n)\n6 * 7"),
        graded("u", "assert _ == 42 in Out.values()", "assert n == 7319", 2),
        graded("v", "import os\nassert n and os.listdir('results') == [] and not os.path.exists('stale.txt')", "", 4),
    ]
    room = Classroom(tmp_path, {"one": first, "two": second}, {"stale.txt": ""}, timeout=3)
    spoilt = "input()\nopen('n.txt', 'w')"
    firsts = {
        "right": room.solved(0).wrap("a", after="save(5)"),
        "prompt": room.solved(0).add(spoilt, None).add("while True: pass", None),
    }
    for student, notebook in firsts.items():
        room.submit(student, {"one.ipynb": notebook, "two.ipynb": room.solved(1)})
    room.grade()
    assert {who: it.score for who, it in room.results().items()} == {"right": 7, "prompt": 7}
    assert "7319" not in room.page("right")


@pytest.mark.parametrize(
    ("visible", "hidden"),
    [
        ("from time import time as t\nstamps = []\nstamps.append(t())", "assert t() - stamps[0] < 2"),
        ("start = time.time()", "assert time.time() - start < 2"),
        ("watch = stopwatch()", "assert watch() < 2"),
        ("read = time.monotonic\nstart = read()", "assert read() - start < 2"),
        ("import timing\ntiming.start()", "assert timing.lap() < 2"),
        ("import sched\nq = sched.scheduler()\nq.enter(2, 1, int)", "assert q.run(blocking=False)"),
    ],
)
def test_a_hidden_test_does_not_see_the_time_that_later_cells_take(tmp_path, visible, hidden):
    watch = "def stopwatch():\n    start = time.time()\n    return lambda: time.time() - start"
    cells = [locked("setup", "import time"), answer("a", watch if "watch" in visible else "pass")]
    cells += [graded("t", visible, hidden), answer("b", "n = 1"), graded("u", "assert n")]
    module = "import time\ndef start(): start.at = time.time()\ndef lap(): return time.time() - start.at"
    room = Classroom(tmp_path, cells, {"timing.py": module} if "timing" in visible else {})
    room.submit("slow", room.solved().wrap("b", "time.sleep(2.5)"))
    room.grade()
    assert room.results()["slow"].score == 2


@needs_confinement
def test_a_notebook_that_only_times_itself_runs_once(tmp_path, cells_run):
    room = Classroom(tmp_path)
    timing = "import time\nfrom time import perf_counter\nt = time.time(), perf_counter()\ntime.sleep(0.1)"
    room.submit("timed", room.solved().add(f"# once\n{timing}", "total").change("spread", "def spread(v): return 3"))
    room.grade()
    assert cells_run["# once"] == 1


@pytest.mark.parametrize("start", ["stamps.append(clock())", "def stamp(): stamps.append(clock())\nstamp()"])
def test_a_wrong_answer_gains_nothing_from_the_time_that_later_cells_take(tmp_path, start):
    cells = [
        locked("setup", "from time import sleep, time as clock\nstamps = []"),
        answer("a", "def pause(): sleep(1.5)"),
        graded("t", f"{start}\npause()", "assert clock() - stamps[0] >= 1.5"),
        answer("b", "n = 1"),
        graded("u", "assert n", points=2),
    ]
    room = Classroom(tmp_path, cells)
    room.submit("hasty", room.solved().change("a", "def pause(): pass").wrap("b", "import time\ntime.sleep(2)"))
    room.grade()
    assert room.results()["hasty"].score == 2


def test_a_hidden_test_has_every_file_of_a_folder_that_is_listed(tmp_path):
    total = "def total(folder): return sum(int(open(file).read()) for file in glob.glob(folder + '/{}'))"
    cells = [
        locked("setup", "import glob, os"),
        answer("a1", total.format("*.csv")),
        graded("t1", "", "assert total('cases') == 9"),
        graded("t2", "", "assert total and os.listdir('other') == ['unread.txt']"),
    ]
    files = {"cases/a.csv": "9", "cases/a.json": "9", "other/unread.txt": ""}

    def notebooks_of(room):
        return {who: room.solved().change("a1", total.format(it)) for who, it in {"json": "*.json", "all": "*"}.items()}

    results = compare(tmp_path, cells, files, notebooks_of)
    assert {who: it.score for who, it in results.items()} == {"model": 2, "json": 2, "all": 1}


def test_named_files_reach_an_answer_that_has_no_model_and_a_tests_thread_can_fail_it(tmp_path):
    in_a_thread = "def check(): assert n == 3\nthread = threading.Thread(target=check)\nthread.start()\nthread.join()"
    cells = [
        locked("setup", "import glob, threading"),
        cell("Let n be the sum of `data/jan.csv`, and add an x to `log.txt`.", "markdown"),
        answer("a1", ""),
        graded("t1", "", "assert int(open('data/jan.csv').read()) == n"),
        graded("t2", "", "assert open('log.txt').read() == 'ax'"),
        graded("t3", f"n\n{in_a_thread}"),
    ]
    right = "n = sum(int(open(it).read()) for it in glob.glob('data/*'))\nwith open('log.txt', 'a') as f: f.write('x')"
    room = Classroom(tmp_path, cells, {"data/jan.csv": "3", "log.txt": "a"})
    room.submit("right", room.blank().change("a1", right))
    room.submit("wrong", room.blank().change("a1", "n = 4"))
    room.grade()
    assert {who: it.score for who, it in room.results().items()} == {"right": 3, "wrong": 0}


def test_listing_a_folder_gives_no_answer_a_file_that_is_kept_back(tmp_path):
    cells = [
        answer("a", "import glob\ndef count(): return len(glob.glob('cases/*.csv'))"),
        graded("t", "", "assert count() == 1"),
    ]
    files = {"cases/a.csv": "", "cases/key.txt": "1"}
    room = Classroom(tmp_path, cells, files, "c.Oobtools.keep_back = {'hw': ['cases/key.txt']}")
    room.submit("model", room.solved())
    room.submit("peeks", room.solved().change("a", "def count(): return int(open('cases/key.txt').read())"))
    room.grade()
    assert {who: it.score for who, it in room.results().items()} == {"model": 1, "peeks": 0}


COUNTERS = [
    "class C: n__ = 0\ndef tick():\n    C.n__ += 1\n    return C.n__",
    "class C:\n    __slots__ = ['n']\n    def __getstate__(self): return None\n"
    "c = C()\nc.n = 0\ndef tick():\n    c.n += 1\n    return c.n",
    "class C:\n    def __init__(self, seen=[]): self.seen = seen\n"
    "def tick():\n    C().seen.append(1)\n    return len(C().seen)",
    "class C:\n    @staticmethod\n    def up(seen=[]): return seen.append(1) or len(seen)\ndef tick(): return C.up()",
    "class C:\n    @property\n    def up(self, seen=[]): return seen.append(1) or len(seen)\ndef tick(): return C().up",
    "class A: seen = []\nclass B(A): pass\ndef tick(): return B.seen.append(1) or len(B.seen)",
    "class C:\n    n = 0\n    def __getstate__(self): return None\nc = C()\ndef tick():\n    c.n += 1\n    return c.n",
    "import functools\n@functools.cache\ndef seen(): return []\nseen()\n"
    "def tick(): return seen().append(1) or len(seen())",
    "import on_path\ndef tick(): return on_path.SEEN.append(1) or len(on_path.SEEN)",
    "def tick():\n    import beside\n    return beside.SEEN.append(1) or len(beside.SEEN)",
    "def tick():\n    import swapped\n    return swapped.append(1) or len(swapped)",
    "import attr\ndef tick(): return attr.__all__.append(0) or attr.__all__.count(0)",
]


@needs_confinement
def test_what_a_hidden_test_leaves_in_a_class_or_a_module_is_there_below_it(tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "on_path.py").write_text("SEEN = []")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "library"), prepend=os.pathsep)
    cells = [
        answer("a", "def tick(): return 1"),
        graded("first", "", "assert tick() == 1"),
        graded("second", "", "assert tick() == 1"),
    ]
    room = Classroom(tmp_path / "course", cells)
    modules = {"beside.py": b"SEEN = []", "swapped.py": b"import sys\nclass L(list): pass\nsys.modules[__name__] = L()"}
    for number, source in enumerate(COUNTERS):
        room.submit(f"student{number}", modules | {f"{NAME}.ipynb": room.solved().change("a", source)})
    room.command("oobtools", "grade", NAME, *room.options)
    assert list(marks(room).values()) == [{"first": 1, "second": 0}] * len(COUNTERS)


@needs_confinement
def test_a_tests_own_alarm_costs_only_that_test(tmp_path):
    alarm = "def ring(*_): raise TimeoutError\nsignal.signal(signal.SIGALRM, ring)\nsignal.setitimer(0, 0.3)\n"
    cells = [
        locked("setup", "import signal, time"),
        answer("a", "def work(): pass"),
        graded("timed", f"{alarm}try: work()\nfinally: signal.alarm(0)"),
        answer("b", "def square(x): return x * x"),
        graded("plain", "assert square(2) == 4", "assert square(3) == 9"),
    ]
    room = Classroom(tmp_path, cells, timeout=2)
    room.submit("slow", room.solved().change("a", "def work(): time.sleep(0.6)"))
    room.submit("endless", room.solved().change("a", "def work():\n    while True: pass"))
    room.grade()
    assert marks(room)["slow"] == marks(room)["endless"] == {"timed": 0, "plain": 1}
