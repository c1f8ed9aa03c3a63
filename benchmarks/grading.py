"""Time `oobtools grade` on a simulated class: marks and feedback, from the command's start to its end (Linux).

python benchmarks/grading.py [WORKLOAD ...]   each beside nbgrader autograde and generate_feedback; by default, all
python benchmarks/grading.py --scaling        100 against 1,000 small notebooks, with peak memory
"""

import argparse
import compileall
import ctypes
import json
import os
import resource
import shutil
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support import alike  # noqa: E402
from support.classroom import NAME, Classroom, answer, graded, homework, locked  # noqa: E402

from oobtools import simulation  # noqa: E402

IMPORTS = "import matplotlib.pyplot as plt\nimport sympy"
FORMULA = "n = sympy.Symbol('n', positive=True)\nomitted = (1 - 1 / n) ** n"
LIMIT = "\nchance = sympy.limit(omitted, n, sympy.oo)"
PLOT = """sizes = np.arange(1, 50)
plt.plot(sizes, (1 - 1 / sizes) ** sizes)
plt.xlabel("cases")
plt.ylabel("chance of being left out")
plt.show()"""


def make_class(root: Path, size: int, with_limit: bool = False) -> Classroom:
    """Of every ten students, one fails a visible test, one fails only a hidden test, and eight are right."""
    hidden = "assert omitted.subs(n, 1) == 0" + "\nassert chance == sympy.exp(-1)" * with_limit
    cells = [
        *homework(),
        locked("imports", IMPORTS),
        answer("formula", FORMULA + LIMIT * with_limit),
        graded("formula-test", "assert omitted.subs(n, 2) == sympy.Rational(1, 4)", hidden),
        locked("figure", PLOT),
    ]
    room = Classroom(root, cells)
    room.command("nbgrader", "generate_assignment", NAME)
    for number in range(size):
        notebook = room.solved().wrap("total", f"# student {number}")
        if number % 10 in (3, 7):
            notebook.change("spread", f"def spread(values):\n    return {number % 10 - 1}")
        room.submit(f"student{number:04}", notebook)
    return room


def make_callback_class(root: Path, size: int) -> Classroom:
    """The answer calls the test's function 200 times, on 100,000 floats. One student in five is wrong."""
    steps = "for _ in range(200):\n    x = x - {} * gradient(x)\nreturn x"
    test = "found = descend(lambda x: 2 * (x - 3), np.zeros(100_000))\nassert np.allclose(found, 3)"
    cells = [
        locked("setup", "import numpy as np"),
        answer("descend", steps.format(0.1), "def descend(gradient, x):"),
        graded("descend-test", test),
    ]
    room = Classroom(root, cells)
    room.command("nbgrader", "generate_assignment", NAME)
    for number in range(size):
        source = answer("descend", steps.format(0.001 if number % 5 == 3 else 0.2), "def descend(gradient, x):")[
            "source"
        ]
        room.submit(f"student{number:04}", room.solved().change("descend", source))
    return room


def make_forest_class(root: Path, size: int) -> Classroom:
    """Four forests of 200 trees, each followed by a test with a hidden part. One student in five grows too few."""
    data = "from sklearn.datasets import make_friedman1\nfrom sklearn.ensemble import RandomForestRegressor\n"
    cells = [locked("setup", data + "X, y = make_friedman1(1500, noise=1, random_state=0)")]
    fit = "forest{0} = RandomForestRegressor({1}, max_features={0}, oob_score=True, random_state=0).fit(X, y)"
    for tried in (2, 4, 6, 8):
        hidden = f"assert len(forest{tried}.estimators_) == 200 and forest{tried}.score(X[:200], y[:200]) > 0.9"
        cells += [answer(f"fit{tried}", fit.format(tried, 200))]
        cells += [graded(f"test{tried}", f"assert forest{tried}.oob_score_ > 0.7", hidden)]
    room = Classroom(root, cells)
    room.command("nbgrader", "generate_assignment", NAME)
    for number in range(size):
        trees = 150 if number % 5 == 3 else 200
        room.submit(f"student{number:04}", room.solved().change("fit4", f"# {number}\n{fit.format(4, trees)}"))
    return room


def make_regression_class(root: Path, size: int) -> Classroom:
    """The shipped `regression`. Each student has their own numbers and code, and two in five make named mistakes."""
    master = json.loads((ROOT / "solutions/regression/regression.ipynb").read_bytes())
    room = Classroom(root, master["cells"])
    room.command("nbgrader", "generate_assignment", NAME)
    for number in range(size):
        student = f"student{number:04}"
        notebook, slips = room.blank(), simulation.slips_of("regression", student) if number % 5 > 2 else {}
        code = alike.own_words("regression", sorted(alike.WRITTEN)[number % len(alike.WRITTEN)])
        for grade_id, source in (simulation.by_hand("regression", student, slips) | code).items():
            notebook.change(grade_id, source)
        room.submit(student, notebook)
    return room


@dataclass(frozen=True)
class Workload:
    make: Callable[[Path, int], Classroom]
    size: int
    peers_size: int  # nbgrader's time is in proportion to the class, so it may be given only the first students


WORKLOADS = {
    "small": Workload(make_class, 100, 100),
    "limit": Workload(partial(make_class, with_limit=True), 100, 100),
    "callback": Workload(make_callback_class, 20, 20),
    "forests": Workload(make_forest_class, 20, 20),
    "regression": Workload(make_regression_class, 400, 50),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    peak: float  # MB


def measure(room: Classroom, *command: str, memory: bool = False) -> Cost:
    """Of all the command's processes together. Memory is the sum of their proportional set sizes."""
    started, used, peak = time.perf_counter(), childrens_cpu(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = room.start(*command, stdout=log)
        while memory and process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(it.memory_full_info().pss for it in [parent, *parent.children(recursive=True)]))
            time.sleep(0.25)
        if process.wait():
            log.seek(0)
            sys.exit(log.read())
    return Cost(time.perf_counter() - started, childrens_cpu() - used, peak / 2**20)


def childrens_cpu() -> float:
    with suppress(ChildProcessError):
        while os.wait():  # for those that a command left behind, which `main` has made ours
            pass
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def marks(room: Classroom) -> dict[str, list[tuple[str, float | None]]]:
    if len(list(room.root.glob("feedback/*/*/*.html"))) != len(room.course.students(NAME)):
        sys.exit("a feedback page is missing")
    return {
        student: sorted((it.grade_id, it.score) for it in result.cells) for student, result in room.results().items()
    }


def beside_nbgrader(folder: Path, workload: Workload, with_peer: bool) -> None:
    room = workload.make(folder / "ours", workload.size)
    ours = measure(room, "oobtools", "grade", NAME)
    cpu_each = ours.cpu / workload.size
    print(f"  oobtools, {workload.size:3} students {ours.seconds:6.1f} s, {cpu_each:.3f} s of CPU each", flush=True)
    print(f"  again, with nothing new {measure(room, 'oobtools', 'grade', NAME).seconds:5.1f} s", flush=True)
    if not with_peer:
        return
    peers_room = workload.make(folder / "theirs", workload.peers_size)
    steps = [measure(peers_room, "nbgrader", step, NAME) for step in ("autograde", "generate_feedback")]
    seconds, peers_cpu_each = sum(step.seconds for step in steps), sum(step.cpu for step in steps) / workload.peers_size
    print(f"  nbgrader, {workload.peers_size:3} students {seconds:6.1f} s, {peers_cpu_each:.3f} s of CPU each")
    if not marks(peers_room).items() <= marks(room).items():
        sys.exit("the two graders gave different marks")
    speed = (seconds / workload.peers_size) / (ours.seconds / workload.size)
    print(f"  the same marks, {speed:.1f} times as fast, with {cpu_each / peers_cpu_each:.2f} of the CPU", flush=True)


def scaling(folder: Path, size: int) -> None:
    figures = []
    for count in (size, 10 * size):
        room = make_class(folder / str(count), count)
        cost = measure(room, "oobtools", "grade", NAME, memory=True)
        marks(room)
        figures.append((each := cost.seconds / count, cost.peak))
        print(f"{count:5} submissions: {cost.seconds:6.1f} s, {1000 * each:4.0f} ms each, peak {cost.peak:4.0f} MB")
        shutil.rmtree(room.root)
    (small_time, small_peak), (large_time, large_peak) = figures
    print(f"ten times the class: time each x{large_time / small_time:.2f}, memory x{large_peak / small_peak:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--alone", action="store_true", help="leave nbgrader out")
    parser.add_argument("--scaling", action="store_true", help="compare two sizes of class, without nbgrader")
    arguments = parser.parse_args()
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER, so that no process's time goes uncounted
    for code in (ROOT / "oobtools", ROOT / "oobgrader", sysconfig.get_path("purelib")):
        compileall.compile_dir(code, quiet=2)
    with tempfile.TemporaryDirectory() as folder:
        if arguments.scaling:
            scaling(Path(folder), 100)
            return
        for name in arguments.workloads or WORKLOADS:
            print(f"{name}, on {os.cpu_count()} cores")
            beside_nbgrader(Path(folder, name), WORKLOADS[name], with_peer=not arguments.alone)


if __name__ == "__main__":
    main()
