"""Start a student's process or a judge: as a fork of a warm server, or, unconfined, from cold.

A server never sees a notebook, so a fork of it holds nothing of the master's or of another student's.
"""

import builtins
import concurrent.futures
import gc
import multiprocessing.pool
import multiprocessing.synchronize
import os
import shutil
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

import psutil
from IPython.core.error import StdinNotImplementedError
from msgspec import msgpack

from oobgrader.running.inside import figures, messages, withholding
from oobgrader.running.inside.channel import Channel
from oobgrader.running.inside.judge import Judge
from oobgrader.running.inside.messages import Setup
from oobgrader.running.inside.randomness import seed_everything
from oobgrader.running.inside.shell import Shell
from oobgrader.running.inside.student import Student

_ORDERS = msgpack.Decoder(messages.ServerOrder)
# Run once in the server, so that no fork pays for first use.
_WARM_UPS = {
    "numpy": "import numpy as n; n.testing.assert_allclose(n.ones(2), 1); n.ones(2) / 0; 1 / 0",
    "matplotlib.pyplot": "import matplotlib.pyplot as p; p.plot([0, 1]); p.xlabel('a'); p.ylabel('b'); p.show()",
    "sympy": "import sympy as s; n = s.Symbol('n'); s.latex(s.simplify((n + 1)**2 - s.exp(n) / n).subs(n, 2))",
}


def main() -> None:
    """The arguments are the run's temporary folder, and then `serve DESCRIPTOR` or `work GRADERS_PID`."""
    folder, job, number = sys.argv[1:]
    shell = Shell.start(str(Path(folder, "ipython")))
    _spare_honest_code(shell)
    if job == "work":
        _work_unconfined(shell, psutil.Process(int(number)))
    try:
        _serve(shell, socket.socket(fileno=int(number)))
    except ConnectionError:
        pass
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # even if the grader was killed
        os._exit(0)


def _serve(shell: Shell, control: socket.socket) -> None:
    from oobgrader.running.inside import confine

    def restrict(setup: Setup) -> None:
        writable = [setup.folder, setup.students_folder, setup.home]
        confine.confine(rules, [setup.import_folder], writable, links=setup.role == "judge")

    rules: list[confine.FileRule] = []
    is_for_judges = False
    _load(shell, ["matplotlib.pyplot"])
    while True:
        text, descriptors, _, _ = socket.recv_fds(control, 1 << 20, 2)
        if not text:
            return
        order = _ORDERS.decode(text)
        if isinstance(order, messages.Preload):
            private = [Path(path) for path in order.private_paths]
            if not is_for_judges:
                withholding.allow_imports()
                private += withholding.files(order.answer_modules)
                withholding.refuse_imports(order.answer_modules)
                withholding.unload(order.answer_modules)
            _load(shell, order.modules)
            readable = [
                *map(Path, order.readable_paths),
                *_package_folders([*order.answer_modules.packages, *order.modules]),
            ]
            rules = confine.environment(private, readable)
            gc.freeze()  # or each fork's collector would touch, and so copy, every page
            gc.set_threshold(20_000)
        elif (child := os.fork()) == 0:
            control.close()
            confine.die_with_parent()
            if isinstance(order, messages.ForkWorker):
                _work(shell, Channel(os.fdopen(descriptors[0], "rb"), os.fdopen(descriptors[1], "wb")), restrict)
            withholding.allow_imports()
            control, is_for_judges = socket.socket(fileno=descriptors[0]), True
            continue
        else:
            control.send(str(child).encode())
        for descriptor in descriptors:
            os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _work_unconfined(shell: Shell, grader: psutil.Process) -> NoReturn:
    def load(setup: Setup) -> None:
        if setup.role == "student":
            withholding.refuse_imports(setup.answer_modules)
            withholding.unload(setup.answer_modules)
        _load(shell, setup.preload, warm_up=False)

    link = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(0, 1)
    threading.Thread(target=_end_with, args=[grader], daemon=True).start()
    _work(shell, link, load)


def _work(shell: Shell, link: Channel, prepare: Callable[[Setup], None]) -> NoReturn:
    try:
        setup = link.receive()
        assert isinstance(setup, Setup)
        prepare(setup)
        _move_in(setup)
        worker = Judge(shell, link, setup) if setup.role == "judge" else Student(shell, link, setup)
        os.dup2(1, 2)  # from here on, nothing reaches the grader's terminal
        link.send(messages.Ready(os.getpid()))
        worker.serve()
    except EOFError:
        pass
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(0)


def _load(shell: Shell, modules: list[str], warm_up: bool = True) -> None:
    shell.capture(draw=True)
    for module in modules:
        if module not in sys.modules:
            with suppress(Exception):  # the cell that needs it will say what is wrong
                import_module(module)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.switch_backend(pyplot.get_backend())  # the inline backend registers its own way to draw as it loads
        shell.display_formatter.formatters["image/png"].for_type(pyplot.Figure, figures.as_png)  # type: ignore[union-attr]
    before = dict(shell.user_ns)
    for module in _WARM_UPS.keys() & sys.modules if warm_up else ():
        shell.execute(messages.Code(0, _WARM_UPS.pop(module), True, {}), lambda position: None, lambda error: False)
    shell.user_ns.clear()
    shell.user_ns.update(before)


def _package_folders(modules: list[str]) -> list[Path]:
    """These may be installed outside the usual places, as an editable package is."""
    folders: list[str] = []
    for package in {module.partition(".")[0] for module in modules}:
        with suppress(ImportError, ValueError):
            folders += getattr(find_spec(package), "submodule_search_locations", None) or []
    return [Path(folder) for folder in folders]


def _move_in(setup: Setup) -> None:
    os.chdir(setup.folder)
    os.environ.update(dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"], setup.home))
    tempfile.tempdir = setup.home
    # As in Jupyter, modules beside the notebook come after the standard library and before what is installed.
    installed = (at for at, path in enumerate(sys.path) if path.endswith("-packages"))
    sys.path.insert(next(installed, len(sys.path)), setup.import_folder)
    seed_everything(setup.seed)


def _spare_honest_code(shell: Shell) -> None:
    """Pools of processes become pools of threads, and a copied file doesn't take the mode and times along."""
    vars(multiprocessing)["Pool"] = multiprocessing.pool.ThreadPool
    vars(multiprocessing.synchronize)["Lock"] = lambda ctx: threading.Lock()  # the real one is in /dev/shm
    vars(concurrent.futures)["ProcessPoolExecutor"] = concurrent.futures.ThreadPoolExecutor
    shutil.copymode = shutil.copystat = lambda *arguments, **options: None
    vars(builtins)["input"] = _refuse_input
    run_command = os.system

    def system(command: str) -> int:
        """Confined, this fails without raising an error, so note that it did."""
        status = run_command(command)
        shell.captured.lacked_access |= status != 0
        return status

    vars(os)["system"] = system


def _refuse_input(prompt: object = "") -> NoReturn:
    raise StdinNotImplementedError("input() gets no reply during grading")  # the error that it is under nbgrader


def _end_with(grader: psutil.Process) -> None:
    with suppress(psutil.Error):
        while grader.is_running() and grader.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(0)
