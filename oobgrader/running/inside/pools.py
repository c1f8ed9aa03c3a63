"""Let pools of workers do in a confined process, and in its snapshots, what they do in Jupyter."""

import _multiprocessing
import contextvars
import ctypes
import io
import mmap
import multiprocessing
import os
import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import cast

import cloudpickle
import joblib
import numpy as np
from joblib import _memmapping_reducer
from joblib.externals.loky.backend import resource_tracker
from joblib.parallel import ParallelBackendBase

from oobgrader.running.inside import changes, randomness
from oobgrader.running.inside.messages import Leniency
from oobgrader.running.inside.shell import Shell

_LIBC = ctypes.CDLL(None, use_errno=True)

_Batch = Callable[[], object]
_Callback = Callable[[object], None]


def adapt(shell: Shell) -> None:
    _let_joblib_fork()
    _OnCopies.shell, _OnCopies.first_filters = shell, list(warnings.filters)
    joblib.register_parallel_backend("loky", _OnCopies, make_default=True)
    vars(_multiprocessing)["SemLock"] = _Semaphores(_multiprocessing.SemLock)
    _fork_workers(shell)
    _restart_threads_in_forks()


def _let_joblib_fork() -> None:
    """Its forking backend would start a program to clear up after it, and set the modes of its files."""
    vars(resource_tracker).update(dict.fromkeys(["register", "unregister"], lambda *arguments: None))
    vars(resource_tracker)["maybe_unlink"] = lambda name, kind: Path(name).unlink(missing_ok=True)
    vars(_memmapping_reducer)["os"] = SimpleNamespace(**vars(os) | {"chmod": lambda *arguments: None})
    vars(_memmapping_reducer)["SYSTEM_SHARED_MEM_FS"] = ""


def _restart_threads_in_forks() -> None:
    """A snapshot has none of a pool's threads, and would wait for them for ever."""
    start, submit = ThreadPoolExecutor.__init__, ThreadPoolExecutor.submit

    @wraps(start)
    def remembered(pool: ThreadPoolExecutor, *arguments: object, **options: object) -> None:
        vars(pool)["_oobgrader_start"] = os.getpid(), arguments, options
        start(pool, *arguments, **options)  # type: ignore[call-overload]

    def restarted(pool: ThreadPoolExecutor, task: Callable[..., object], /, *given: object, **named: object) -> object:
        process, arguments, options = vars(pool)["_oobgrader_start"]
        if process != os.getpid() and not pool._shutdown:
            remembered(pool, *arguments, **options)
        return submit(pool, task, *given, **named)

    ThreadPoolExecutor.__init__ = remembered  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = restarted  # type: ignore[method-assign, assignment]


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
    """joblib's workers are other programs. Here each task runs in turn, but on copies, as it would there."""

    supports_inner_max_num_threads = supports_return_generator = True
    shell: Shell
    first_filters: list[object]  # of warnings, as a new program has them

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return 1 if n_jobs in (None, 1) else 2

    def configure(
        self, n_jobs: int | None = 1, max_nbytes: int | None = None, mmap_mode: str | None = None, **others: object
    ) -> int:
        self.parallel = others["parallel"]
        self.largest_writable = max_nbytes if mmap_mode == "r" else None
        if self.effective_n_jobs(n_jobs) > 1:  # or joblib does without a backend
            self.generators = randomness.of_a_worker(is_a_fork=False)
        return self.effective_n_jobs(n_jobs)

    def submit(self, func: _Batch, callback: _Callback | None = None) -> "_Task":
        sent = _Copier(self.largest_writable)
        sent.dump(func)  # now, before any result comes back and changes a class
        is_scikit_learns = type(self.parallel).__module__.startswith("sklearn.")  # which passes on its own settings
        if sent.has_own_code or not is_scikit_learns:
            self.shell.captured.leniencies.add(Leniency.TASKS)
        return _Task(partial(self._run, sent), callback)

    def _run(self, sent: "_Copier") -> object:
        result = _Copier(None)
        with _restoring(sent.classes), randomness.drawing_from(self.generators), warnings.catch_warnings():
            vars(warnings)["filters"][:] = self.first_filters
            batch = cast(_Batch, sent.load())
            result.dump(contextvars.Context().run(batch))  # NumPy and decimal keep their settings in the context
        return result.load()


@contextmanager
def _restoring(classes: list[type]) -> Iterator[None]:
    """Loading a class that has no name to import it by puts copies in place of its attributes. They are put back."""
    before = {kind: dict(vars(kind)) for kind in classes}
    try:
        yield
    finally:
        for kind, attributes in before.items():
            for name in vars(kind).keys() - attributes.keys():
                type.__delattr__(kind, name)
            for name, attribute in attributes.items():
                if name not in vars(kind) or vars(kind)[name] is not attribute:
                    type.__setattr__(kind, name, attribute)


class _Copier(cloudpickle.Pickler):
    """As joblib does, it shares an array that is mapped from a file, and lends a large one for reading only."""

    def __init__(self, largest_writable: int | None) -> None:
        self.pickled, self.largest_writable = io.BytesIO(), largest_writable
        self.lent: list[object] = []
        self.classes: list[type] = []  # those that are copied whole
        self.has_own_code = False
        super().__init__(self.pickled)

    def reducer_override(self, value: object) -> object:
        self.has_own_code |= isinstance(value, ModuleType | type | FunctionType) and changes.is_own(value)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:
            self.classes.append(value)
        return reduced

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, np.ndarray) or type(value) not in (np.ndarray, np.memmap):
            return None
        if not _is_mapped(value):
            if self.largest_writable is None or value.nbytes <= self.largest_writable or value.dtype.hasobject:
                return None
            value = value.view()
            value.flags.writeable = False
        self.lent.append(value)
        return len(self.lent) - 1

    def load(self) -> object:
        self.pickled.seek(0)
        return _Reader(self.pickled, self.lent).load()


class _Reader(pickle.Unpickler):
    def __init__(self, pickled: io.BytesIO, lent: list[object]) -> None:
        super().__init__(pickled)
        self.lent = lent

    def persistent_load(self, number: int) -> object:
        return self.lent[number]


def _is_mapped(array: object) -> bool:
    return isinstance(array, mmap.mmap) or (isinstance(array, np.ndarray) and _is_mapped(array.base))


class _Task:
    def __init__(self, batch: _Batch, callback: _Callback | None) -> None:
        self.batch, self.callback = batch, callback

    def get(self, timeout: float | None = None) -> object:
        result = self.batch()
        if self.callback:
            self.callback(result)
        return result
