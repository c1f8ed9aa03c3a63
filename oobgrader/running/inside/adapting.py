"""Let honest code do in a confined process what it does in Jupyter."""

import _multiprocessing
import builtins
import ctypes
import dbm.dumb
import mmap
import multiprocessing
import os
import shutil
from collections.abc import Callable
from functools import partial, wraps
from typing import IO

import cloudpickle
import joblib
import tqdm
from joblib.parallel import ParallelBackendBase

from oobgrader.running.inside import randomness, refusals
from oobgrader.running.inside.messages import SIGNAL, Leniency
from oobgrader.running.inside.shell import Shell

_LIBC = ctypes.CDLL(None, use_errno=True)


def in_server(shell: Shell) -> None:
    shutil.copymode = lambda *arguments, **options: None  # a copy can't take the mode
    refusals.watch(shell)
    vars(dbm.dumb)["_Database"]._chmod = lambda *arguments: None  # nor can the files of `shelve`
    tqdm.tqdm.monitor_interval = 0  # its thread would keep the process from being forked
    joblib.register_parallel_backend("multiprocessing", _OnCopies)
    joblib.register_parallel_backend("loky", _AsNewPrograms, make_default=True)
    vars(_multiprocessing)["SemLock"] = _Semaphores(_multiprocessing.SemLock)
    _fork_workers(shell)
    run_command = os.system

    def system(command: str) -> int:
        """This fails without raising an error, so note that it did."""
        status = run_command(command)
        if status:
            refusals.note_lack(shell)
        return status

    vars(os)["system"] = system


def in_worker(signals: int) -> None:
    first, send, open_file = os.getpid(), os.kill, builtins.open

    def kill(pid: int, number: int) -> None:
        """A pool ends its workers by a signal. The grader sends it, having checked whose they are."""
        if pid > 0 and not pid == first == os.getpid() and os.getpgid(pid) == first:
            os.write(signals, SIGNAL.pack(pid, number))
        else:
            send(pid, number)

    @wraps(open_file)
    def open_own(file: str, *arguments: object, **options: object) -> IO[bytes] | IO[str]:
        """A fork may not read its own part of /proc, as threadpoolctl and psutil would. The first process's serves."""
        if type(file) is str and file.startswith(("/proc/self/", f"/proc/{os.getpid()}/")):
            file = f"/proc/{first}/{file.split('/', 3)[3]}"
        return open_file(file, *arguments, **options)  # type: ignore[call-overload]

    vars(os)["kill"], vars(builtins)["open"] = kill, open_own


def _fork_workers(shell: Shell) -> None:
    """From Python 3.14, workers are new programs by default, which know nothing of a notebook's functions."""
    if multiprocessing.get_start_method() == "fork":
        multiprocessing.set_start_method(None, force=True)  # a notebook may still choose
        return
    multiprocessing.set_start_method("fork", force=True)
    start = multiprocessing.process.BaseProcess.start

    def noted(process: multiprocessing.process.BaseProcess) -> None:
        shell.captured.leniencies.add(Leniency.POOL)
        start(process)

    multiprocessing.process.BaseProcess.start = noted  # type: ignore[method-assign, assignment]


class _Semaphores:
    """multiprocessing makes its semaphores in /dev/shm, which all students would share. These are in memory."""

    def __init__(self, real: type) -> None:
        self.real = real
        self.pages: list[mmap.mmap] = []

    def __getattr__(self, name: str) -> object:
        return getattr(self.real, name)

    def __call__(self, kind: int, value: int, most: int, name: str, unlink: bool) -> object:
        self.pages.append(page := mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        if _LIBC.sem_init(ctypes.c_void_p(address), 1, value):
            raise OSError(ctypes.get_errno(), "sem_init")
        return self.real._rebuild(address, kind, most, None)  # type: ignore[attr-defined]


class _OnCopies(ParallelBackendBase):
    """joblib's workers are other processes. Here each task runs in turn, but on copies, as it would there."""

    supports_inner_max_num_threads = supports_return_generator = True

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return 1 if n_jobs in (None, 1) else 2

    def submit(self, func: Callable[[], object], callback: Callable[[object], None] | None = None) -> "_Task":
        return _Task(func, callback)


class _AsNewPrograms(_OnCopies):
    """Unlike forks, loky's workers know nothing of the notebook's seeds."""

    def submit(self, func: Callable[[], object], callback: Callable[[object], None] | None = None) -> "_Task":
        return _Task(partial(_as_a_new_program, func), callback)


def _as_a_new_program(batch: Callable[[], object]) -> object:
    with randomness.as_a_new_program():
        return batch()


class _Task:
    def __init__(self, batch: Callable[[], object], callback: Callable[[object], None] | None) -> None:
        self.batch, self.callback = batch, callback

    def get(self, timeout: float | None = None) -> object:
        result = cloudpickle.loads(cloudpickle.dumps(self.batch))()
        if self.callback:
            self.callback(result)
        return result
