"""Pools of threads and processes."""

import pytest
from support import generated
from support.classroom import Classroom, answer, graded, locked, needs_confinement
from support.graders import compare

pytestmark = pytest.mark.slow


def test_workers_share_nothing_with_the_notebook_and_draw_their_own_numbers(tmp_path):
    cells = [
        locked("setup", generated.SETUP),
        answer("a", "found = [1, 2]"),
        graded("t", "assert len(set(found)) == 2"),
    ]
    room = Classroom(tmp_path, cells)
    fresh = "def work(x):\n    time.sleep(0.2)\n    return np.random.default_rng().random()\n"
    room.submit("draws", room.solved().change("a", f"{fresh}found = multiprocessing.Pool(2).map(work, [1, 2])"))
    in_parallel = "joblib.Parallel(2)(joblib.delayed({})(x) for x in [1, 2])"
    room.submit("returns", room.solved().change("a", "found = " + in_parallel.format("lambda x: x")))
    forked = "r, w = os.pipe()\nif_parent = os.fork()\nif not if_parent: os.write(w, b'ab'); sys.exit()\nos.close(w)\n"
    room.submit("forks", room.solved().change("a", f"{forked}if if_parent: found = os.read(r, 2)"))
    room.submit("appends", room.solved().change("a", "found = []\n" + in_parallel.format("lambda x: found.append(x)")))
    seeded = f"def draw():\n    np.random.seed(0)\n    return sum({in_parallel.format('lambda x: np.random.rand()')})\n"
    room.submit("seeds", room.solved().change("a", f"{seeded}found = [draw(), draw()]"))
    room.submit("goes on", room.solved().change("a", f"{seeded}draw()\nfound = [0, np.random.rand() // 0.001 == 548]"))
    room.grade()
    assert {who: it.score for who, it in room.results().items() if it.score != 1} == {"appends": 0}


def test_workers_have_the_seeds_and_the_arrays_that_they_have_in_nbgrader(tmp_path):
    setup = """import joblib, multiprocessing, time
import numpy as np
def draw(_):
    time.sleep(0.3)
    return np.random.rand()
def fill(array, at): array[at] = 1
def tasks(task, *given, **options):
    return joblib.Parallel(2, **options)(joblib.delayed(task)(*given, at) for at in range(2))"""
    checks = [
        "with multiprocessing.Pool(2) as pool: assert len(set(pool.map(draw, [1, 2], 1))) == 2",
        "np.random.seed(0)\nwith multiprocessing.Pool(2) as pool: assert len(set(pool.map(draw, [1, 2], 1))) == 1",
        "np.random.seed(0)\nassert tasks(draw, backend='multiprocessing')[0] == np.random.rand()",
        "shared = np.memmap('shared', float, 'w+', shape=2)\ntasks(fill, shared)\nassert shared.all()",
        "tasks(fill, np.zeros(size))",
        "tasks(task, backend='multiprocessing')",
    ]
    cells = [locked("setup", setup), answer("a", "size, task = 2, abs")]
    cells += [graded(f"t{number}", check) for number, check in enumerate(checks)]

    def notebooks_of(room):
        return {"wrong": room.solved().change("a", "size, task = 200_000, lambda x: x")}

    assert compare(tmp_path, cells, {}, notebooks_of)["wrong"].score == 4


def test_a_pool_that_is_kept_open_serves_the_hidden_tests(tmp_path):
    room = Classroom(tmp_path, timeout=3)
    pooled = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
    room.submit(
        "student01", room.solved().change("spread", f"{pooled}def spread(v): return pool.submit(np.ptp, v).result()")
    )
    room.grade()
    assert (room.results()["student01"].score, room.results()["student01"].status) == (7, "graded")


def test_what_a_worker_warns_of_is_noted_and_what_cannot_be_shown_fails_a_hidden_test(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    cells = [
        locked("setup", "import multiprocessing as mp, sys\nimport matplotlib.pyplot as plt"),
        answer("a", "def work(): pass"),
        graded("t1", "p = mp.Process(target=work)\np.start()\np.join()\nassert p.exitcode == 0"),
        answer("b", "class Shown: pass"),
        graded("t2", "", "display(Shown())"),
        answer("c", "def draw(): plt.title('$x$')"),
        graded("t3", "", "draw()"),
        graded("t4", "draw()\nplt.gca()"),
        graded("t5", "draw()", "plt.close()"),
    ]

    def notebooks_of(room):
        careless = room.solved().change("a", "def work(): print(1, file=sys.stderr, flush=True)")
        careless.change("b", "class Shown:\n    def _repr_html_(self): return 1 + ''")
        return {"careless": careless.change("c", "def draw(): plt.title('$x^$')")}

    careless = compare(tmp_path, cells, {}, notebooks_of)["careless"]
    assert [cell.score for cell in careless.cells] == [1, 0, 0, 1, 1] and "t1 passed in spite of" in careless.note


@needs_confinement
def test_memory_that_a_snapshot_would_share_is_refused(tmp_path):
    room = Classroom(tmp_path)
    shared = "import multiprocessing\ntotal = multiprocessing.Value('d', 12).value"
    room.submit("sharing", room.solved().change("total", shared))
    room.grade()
    assert [it.kind for it in room.results()["sharing"].reasons] == ["lacked_access"]


def test_tasks_leave_the_notebooks_arrays_and_classes_as_nbgrader_does(tmp_path):
    setup = """import abc, dataclasses, enum, joblib, time
import numpy as np
def tasks(task, *given, **options):
    return joblib.Parallel(2, **options)(joblib.delayed(task)(*given, at) for at in range(2))
def draw(_):
    time.sleep(0.3)
    return np.random.rand()
class Model:
    def cut(self, _): return limit
    def note(self, at): seen.append(at)
seen = []
Level = enum.Enum("Level", "LOW HIGH")
@dataclasses.dataclass(frozen=True)
class Fit(abc.ABC):
    level: Level
limit, table, buffer = 1, np.ones((2, 100_000)), np.zeros(200_000)
def fill(k):
    buffer[:] = k
    return buffer.sum()
def write(array, at): array[at] = 1
class Tree:
    rng = np.random.default_rng(0)
    def fit(self, _):
        self.rows = self.rng.integers(1000)
        time.sleep(0.3)
        return self"""
    checks = [
        "parts = tasks(lambda table, k: table[:, k], table)\nparts[0] -= 1",
        "rows = tasks(lambda table, k: table[k], table)\ntable *= 0\nassert rows[0].all()",
        "tasks(Model().cut)\nlimit = 2\nassert Model().cut(0) == 2",
        "tasks(lambda at: Model().note(at))\nassert not seen",
        "assert tasks(lambda at: Fit(Level.LOW)) == [Fit(Level.LOW)] * 2",
        "assert tasks(fill, backend='multiprocessing') == [0, 200_000]",
        "np.random.seed(0)\nassert len(set(tasks(draw, backend='multiprocessing'))) == 1",
        "tasks(write, np.zeros(size), backend='multiprocessing')",
        "tasks(lambda at: Model())\nlimit = 3\nassert Model().cut(0) == 2",  # a class that comes back is a copy
        "first, second = tasks(Tree().fit)\nassert first.rows == second.rows",
        "import sympy\nassert len(set(tasks(lambda at: sympy.Dummy()))) == 2",
    ]
    cells = [locked("setup", setup), answer("a", "size = 2")]
    cells += [graded(f"t{number}", check) for number, check in enumerate(checks)]
    results = compare(tmp_path, cells, {}, lambda room: {"large": room.solved().change("a", "size = 200_000")})
    assert [cell.score for cell in results["large"].cells] == [1] * 7 + [0, 1, 1, 1]


def test_workers_own_seeds_are_noted_wherever_the_draw_is_written(tmp_path):
    files = {"sim.py": b"import time, numpy\ndef draw(_):\n    time.sleep(0.3)\n    return numpy.random.rand()\n"}
    cells = [locked("setup", "import multiprocessing, pandas, sim"), answer("a1", "found = [1, 2]")]
    pooled = "with multiprocessing.Pool(2) as pool: found = pool.map(sim.draw, [1, 2], 1)"
    cells.append(graded("t1", "assert len(set(found)) == 2"))
    results = compare(tmp_path, cells, files, lambda room: {"pooled": room.solved().change("a1", pooled)})
    assert "their own seeds" in results["pooled"].note


def test_tasks_start_with_fresh_settings_or_the_instructor_is_told(tmp_path):
    setup = """import decimal, warnings, rates
import numpy as np
from joblib import Parallel, delayed
def task(function, x): return Parallel(2)([delayed(function)(x)])[0]"""
    cells = [locked("setup", setup), answer("a", "def f(): return True"), graded("t", "assert f()")]
    files = {"rates.py": b"RATE = 1\ndef price(x): return RATE * x\n"}
    fresh = {
        "numpy": "np.seterr(all='raise')\ndef f(): return task(np.exp, -5000.0) == 0",
        "decimal": "decimal.getcontext().prec = 2\ndef f(): return task(lambda x: decimal.getcontext().prec, 0) == 28",
        "warnings": "warnings.simplefilter('error')\ndef f(): return not task(warnings.warn, ImportWarning())",
        "process": "import os\ndef f(): return task(lambda x: os.getpid(), 0) == os.getpid()",
        "gains": "rates.RATE = 2\ndef f(): return task(rates.price, 1) == 2",
    }
    results = compare(
        tmp_path, cells, files, lambda room: {k: room.solved().change("a", it) for k, it in fresh.items()}
    )
    assert [results[who].score for who in fresh] == [1, 1, 1, 1, 1]
    assert all("joblib's tasks" in results[who].note for who in ("warnings", "process", "gains"))

    room = Classroom(tmp_path / "losses", cells, files)
    room.submit("loses", room.solved().change("a", "rates.RATE = 2\ndef f(): return task(rates.price, 1) == 1"))
    elsewhere = "from os import getpid\ndef f(): return task(lambda x: getpid(), 0) != getpid()"
    room.submit("process", room.solved().change("a", elsewhere))
    timed = "import time\ndef f(): return task(lambda x: x, time.time()) > time.time()"
    room.submit("timed", room.solved().change("a", timed))
    forest = "from sklearn.ensemble import RandomForestRegressor as F\nF(4, n_jobs=2).fit([[0], [1]], [0, 1])"
    room.submit("timed_forest", room.solved().change("a", f"import time\ntime.time()\n{forest}\ndef f(): return False"))
    room.submit("wrong", room.solved().change("a", "def f(): return task(lambda x: x, False)"))
    room.grade()
    reasons = [[it.kind for it in result.reasons] for result in room.results().values()]
    assert reasons == [["tasks_in_process"]] * 3 + [[], []]
