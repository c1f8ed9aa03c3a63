"""Start a student's process or a judge: as a fork of a warm server, or, unconfined, from cold.

The students' server never sees a notebook, so a fork of it holds nothing of the master's or of another student's.
"""

import asyncio
import builtins
import gc
import io
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import NoReturn, TypeVar

import ipykernel.zmqshell  # noqa: F401 (libraries take it for a sign of Jupyter)
import psutil
from IPython.core.error import StdinNotImplementedError
from msgspec import msgpack

from oobgrader import names
from oobgrader.running.inside import changes, figures, messages, randomness, withholding
from oobgrader.running.inside.channel import Channel
from oobgrader.running.inside.judge import Judge
from oobgrader.running.inside.messages import Leniency, Order, Setup
from oobgrader.running.inside.shell import Shell, running_loop
from oobgrader.running.inside.snapshots import Forks
from oobgrader.running.inside.student import Student

_SERVERS_ORDERS, _ORDERS = msgpack.Decoder(messages.ServerOrder), msgpack.Decoder(Order)
_TO_JUDGE, _TO_STUDENT = msgpack.Decoder(messages.ToJudge), msgpack.Decoder(messages.ToStudent)
# A Jupyter kernel has loaded these, so that a notebook can reach them by importing only their package.
_IN_A_KERNEL = ("http.client", "http.server", "xmlrpc.client", "xmlrpc.server")
# Run once in the server, so that no fork pays for first use.
_WARM_UPS = {
    "numpy": "import numpy as n; n.testing.assert_allclose(n.ones(2), 1); n.ones(2) / 0; 1 / 0",
    "matplotlib.pyplot": "import matplotlib.pyplot as p; p.plot([0, 1]); p.xlabel('a'); p.ylabel('b'); p.show()",
    "sympy": "import sympy as s; n = s.Symbol('n'); s.latex(s.simplify((n + 1)**2 - s.exp(n) / n).subs(n, 2))",
}

_Incoming = TypeVar("_Incoming")


def main() -> None:
    """The arguments are the run's temporary folder, and then `serve DESCRIPTOR` or `work GRADERS_PID`."""
    folder, job, number = sys.argv[1:]
    randomness.take_over()
    shell = Shell.start(str(Path(folder, "ipython")))
    _be_like_nbgrader(shell)
    if job == "work":
        _work_unconfined(shell, psutil.Process(int(number)))
    families: set[int] = set()
    try:
        _serve(shell, socket.socket(fileno=int(number)), families, Path(folder))
    except ConnectionError:
        pass
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
    finally:  # even if the grader was killed
        for family in families:
            with suppress(OSError):
                os.killpg(family, signal.SIGKILL)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)


def _serve(shell: Shell, control: socket.socket, families: set[int], folder: Path) -> None:
    """Each worker leads a family: a process group, which none of its forks can leave."""
    from oobgrader.running.inside import adapting, confine, refusals

    def restrict(setup: Setup) -> None:
        writable = [setup.folder, setup.students_folder, setup.home]
        confine.confine(rights, [setup.import_folder], writable, links=setup.role == "judge")
        refusals.Scratch.outermost, refusals.Scratch.own = folder, (*writable, setup.import_folder)
        adapting.in_worker(signals=descriptors[1])

    adapting.in_server(shell)
    confine.adopt_orphans()
    is_for_judges = False
    _load(shell, ["matplotlib.pyplot", *_IN_A_KERNEL])
    while True:
        text, descriptors, _, _ = socket.recv_fds(control, 1 << 20, 3)
        if not text:
            return
        order = _SERVERS_ORDERS.decode(text)
        if isinstance(order, messages.Preload):
            private = [Path(path) for path in order.private_paths]
            if not is_for_judges:
                withholding.allow_imports()
                private += withholding.files(order.answer_modules)
                withholding.refuse_imports(order.answer_modules)
                withholding.unload(order.answer_modules)
            _load(shell, order.modules)
            modules = [*order.answer_modules.packages, *order.modules]
            rights = confine.rights(private, map(Path, order.readable_paths), modules, order.landlock_abi)
            gc.freeze()  # or each fork's collector would touch, and so copy, every page
            gc.set_threshold(20_000)
        elif isinstance(order, messages.Prepare):
            with suppress(Exception):  # the test that needs it will say what is wrong
                import_module(order.module).prepare(order.test)
        elif (child := os.fork()) == 0:
            control.close()
            families.clear()
            confine.die_with_parent()
            if isinstance(order, messages.ForkWorker):
                os.setpgid(0, 0)
                _work(shell, _over(descriptors[0], _ORDERS), descriptors[2:], restrict)
            withholding.allow_imports()
            control, is_for_judges = socket.socket(fileno=descriptors[0]), True
            continue
        else:
            if isinstance(order, messages.ForkWorker):
                os.setpgid(child, child)  # whichever of the two comes first
                families.add(child)
            control.send(str(child).encode())
        for descriptor in descriptors:
            os.close(descriptor)
        _reap(families)


def _reap(families: set[int]) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    for family in list(families):
        try:
            os.killpg(family, 0)
        except OSError:
            families.remove(family)


def _over(descriptor: int, decoder: "msgpack.Decoder[_Incoming]") -> Channel[_Incoming]:
    both_ways = io.FileIO(descriptor, "r+")
    return Channel(both_ways, both_ways, decoder)


def _work_unconfined(shell: Shell, grader: psutil.Process) -> NoReturn:
    def load(setup: Setup) -> None:
        _load(shell, list(filter(_is_known, setup.preload)), warm_up=False)
        withholding.refuse_imports_by(shell.authors.is_student_speaking, setup.answer_modules)

    link = Channel(io.FileIO(os.dup(0), "r"), io.FileIO(os.dup(1), "w"), _ORDERS)
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(0, 1)
    threading.Thread(target=_end_with, args=[grader], daemon=True).start()
    _work(shell, link, [], load)


def _work(shell: Shell, link: Channel[Order], peers: list[int], prepare: Callable[[Setup], None]) -> NoReturn:
    try:
        setup = link.receive()
        assert isinstance(setup, Setup)
        prepare(setup)
        _move_in(setup)
        worker: Judge | Student
        if setup.role == "judge":
            worker = Judge(shell, link, _over(peers[0], _TO_JUDGE), setup)
        else:
            worker = Student(shell, link, _over(peers[0], _TO_STUDENT) if peers else None, setup)
        _keep_from_forks(shell, [link, *filter(None, [worker.peer])])
        shell.listen_to_descriptor_2()  # from here on, nothing reaches the grader's terminal
        link.send(messages.Ready())
        worker.serve()
    except EOFError:
        pass
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(0)


def _keep_from_forks(
    shell: Shell, links: list[Channel[Order] | Channel[messages.ToJudge] | Channel[messages.ToStudent]]
) -> None:
    """A pool's worker must neither speak for the notebook nor hide its crash."""

    def before() -> None:
        if not Forks.is_ours:
            randomness.before_fork()
            if randomness.is_numpy_untouched():
                shell.captured.leniencies.add(Leniency.OWN_SEEDS)

    def in_child() -> None:
        if not Forks.is_ours:
            randomness.in_forked_worker()
            shell.is_a_pools_worker = True
            for link in links:
                link.close()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=before, after_in_child=in_child)


def _load(shell: Shell, modules: list[str], warm_up: bool = True) -> None:
    shell.capture(draw=True)
    seeders = set[str]()
    for module in sorted(modules, key=lambda it: not _is_known(it)):  # so that a trial has little left to load
        if module not in sys.modules:
            with suppress(Exception):  # the cell that needs it will say what is wrong
                _import_ahead(module, seeders)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.switch_backend(pyplot.get_backend())  # the inline backend registers its own way to draw as it loads
        shell.display_formatter.formatters["image/png"].for_type(pyplot.Figure, figures.as_png)  # type: ignore[union-attr]
    before = dict(shell.user_ns)
    for module in _WARM_UPS.keys() & sys.modules if warm_up else ():
        shell.execute(messages.Code(0, _WARM_UPS.pop(module), True, {}), lambda position: None, lambda error: False)
    shell.user_ns.clear()
    shell.user_ns.update(before)
    if pyplot:
        figures.load_backend_late(pyplot)


def _import_ahead(module: str, seeders: set[str]) -> None:
    """What a course's own module does as it loads must happen at the notebook's `import`, and so must any seeding."""
    package = module.partition(".")[0]
    spec = None if package in seeders else find_spec(package)
    if spec is None or changes.is_loose(package, next(iter(spec.submodule_search_locations or ()), spec.origin or "")):
        return
    if _is_known(module) or not _seeds_as_it_loads(module):
        import_module(module)
    else:
        seeders.add(package)


def _is_known(module: str) -> bool:
    package = module.partition(".")[0]
    return package in names.DRAWING_LIBRARIES or package in sys.stdlib_module_names


def _seeds_as_it_loads(module: str) -> bool:
    """An import can't be undone, so a fork tries it."""
    if (child := os.fork()) == 0:
        try:
            randomness.Usage.begin()
            import_module(module)
        finally:
            os._exit(bool(randomness.Usage.seeded))
    return os.waitpid(child, 0)[1] != 0


def _move_in(setup: Setup) -> None:
    os.chdir(setup.folder)
    os.environ.update(dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"], setup.home))
    tempfile.tempdir = setup.home
    # As in Jupyter, modules beside the notebook come after the standard library and before what is installed.
    installed = (at for at, path in enumerate(sys.path) if path.endswith("-packages"))
    sys.path.insert(next(installed, len(sys.path)), setup.import_folder if setup.role == "judge" else "")
    randomness.start_from(setup.seed)


def _be_like_nbgrader(shell: Shell) -> None:
    def refuse_input(prompt: object = "") -> NoReturn:
        raise StdinNotImplementedError("input() gets no reply during grading")

    @wraps(run := asyncio.run)
    def noted(*arguments: object, **options: object) -> object:
        """Jupyter's own event loop would make this fail."""
        shell.captured.leniencies.add(Leniency.EVENT_LOOP)
        with running_loop(None):
            return run(*arguments, **options)  # type: ignore[arg-type]

    def thread_failed(failure: threading.ExceptHookArgs) -> None:
        """A test may assert in a thread of its own, and then only this report on stderr fails it."""
        threading.__excepthook__(failure)
        files = {frame.f_code.co_filename for frame, _ in traceback.walk_tb(failure.exc_traceback)}
        if files & shell.authors.tests and failure.exc_type is not SystemExit:
            shell.captured.complain(f"{failure.exc_type.__name__} in a thread")

    # Libraries look for these signs of Jupyter. Without them pandas, for one, prints tables to fit a terminal.
    Shell.__name__ = Shell.__qualname__ = "ZMQInteractiveShell"
    vars(shell)["kernel"], vars(builtins)["get_ipython"] = SimpleNamespace(), shell.get_ipython
    sys.argv[:] = ["ipykernel_launcher.py", "-f", "kernel.json"]
    threading.excepthook = thread_failed
    vars(builtins)["input"], vars(asyncio)["run"] = refuse_input, noted


def _end_with(grader: psutil.Process) -> None:
    with suppress(psutil.Error):
        while grader.is_running() and grader.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(0)
