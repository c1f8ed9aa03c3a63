"""Start the processes that run notebooks. This loads quickly, so that they can warm up while nbgrader loads."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

import psutil
from msgspec import msgpack

from oobgrader.answer_modules import AnswerModules
from oobgrader.errors import UsageError
from oobgrader.running.inside import messages
from oobgrader.running.inside.channel import Channel
from oobgrader.running.inside.messages import Role

# All that students' code inherits of the grader's environment: what Python needs to start.
_INHERITED = """HOME USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT XDG_CACHE_HOME MPLCONFIGDIR LD_LIBRARY_PATH
    PYTHONPATH PYTHONHOME PYTHONUSERBASE"""
_SETTINGS = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1"),
    "JOBLIB_MULTIPROCESSING": "0",
    # Large arrays reuse the memory of earlier ones, rather than each asking the system for new pages.
    **dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(32 << 20)),
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    "PATH": os.defpath,
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "USER": "student",
}
_START = "import sys; sys.path.append(sys.argv.pop(1)); from oobgrader.running.inside.server import main; main()"
_INSTALLED_IN = Path(__file__).resolve().parents[2]
_NEEDS = "it needs Landlock (Linux 6.2 or later) and libseccomp"
_PIPE_BYTES = 1 << 20  # so that a large value crosses in one piece


def why_no_confinement() -> str:
    """Nothing, if students' code can be confined here."""
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        from oobgrader.running.inside import confine

        confine.check()
    except (ImportError, OSError, RuntimeError) as error:
        return f"{_NEEDS}: {str(error).splitlines()[-1]}"
    except ValueError:  # the landlock package failed, and then couldn't read the kernel's version to say why
        return _NEEDS
    return ""


def remove(folder: Path) -> None:
    with suppress(RecursionError):  # folders nested a thousand deep must not stop the run
        shutil.rmtree(folder, ignore_errors=True)


class Process:
    """The student's process or a judge. `child` is the command that started it, if it wasn't forked."""

    def __init__(self, pid: int, link: Channel, child: subprocess.Popen[bytes] | None = None) -> None:
        self.status, self.link, self.child = psutil.Process(pid), link, child
        self._root = self.status

    def wait_until_ready(self) -> None:
        """On Windows a virtual environment's python.exe only launches the real one, so ask which process to watch."""
        ready = msgpack.decode(self.link.read()[1], type=messages.Ready)
        if ready.pid != self.status.pid:
            self.status = psutil.Process(ready.pid)

    def kill(self) -> None:
        family = [self.status, self._root]
        with suppress(psutil.Error):  # only an unconfined process can have children
            family += self._root.children(recursive=True) if self.child else []
        for process in dict.fromkeys(family):
            with suppress(psutil.Error):
                process.kill()

    def close(self) -> None:
        self.kill()
        for stream in (self.link.reader, self.link.writer):
            with suppress(OSError):
                stream.close()
        if self.child:
            self.child.wait()


class Launcher:
    """With `confined` None, confine where that is possible."""

    def __init__(self, confined: bool | None = True) -> None:
        obstacle = why_no_confinement() if confined is not False else ""
        if confined and obstacle:
            raise UsageError(
                f"students' code can't be confined on this machine: {obstacle}. With --unconfined it runs "
                "with all of your access to files and the network."
            )
        self.confined = confined is not False and not obstacle
        self.folder = Path(tempfile.mkdtemp(prefix="oobtools-")).resolve()
        self.answer_modules = AnswerModules()
        self._modules: dict[Role, list[str]] = {"student": [], "judge": []}
        self._is_closed = False
        self._unconfined: WeakSet[Process] = WeakSet()
        self._servers: dict[Role, socket.socket] = {}
        self._asking = {role: threading.Lock() for role in self._modules}
        if self.confined:
            self._servers["student"], theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            with theirs:
                self._server = self._python("serve", theirs.fileno(), subprocess.DEVNULL, [theirs.fileno()])

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *error: object) -> None:
        self._is_closed = True
        if self.confined:
            self._server.kill()  # and every fork dies with it
            self._server.wait()
        for server in self._servers.values():
            server.close()
        for process in list(self._unconfined):
            process.kill()
        remove(self.folder)

    def load(
        self,
        modules: Mapping[Role, list[str]],
        answer_modules: AnswerModules,
        private: list[Path],
        readable: list[Path],
    ) -> None:
        """Have modules imported before any cell is timed. No cell can reach `private`, even inside `readable`."""
        self._modules = {"student": modules["student"], "judge": modules["student"] + modules["judge"]}
        self.answer_modules = answer_modules
        hidden = [str(path) for path in [*private, self.folder]]
        for role in self._modules if self.confined else ():
            if role not in self._servers:  # a fork of the students' server, which has by then done the importing
                self._servers[role], theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
                with theirs:
                    self._fork("student", messages.ForkJudgesServer(), [theirs.fileno()])
            order = messages.Preload(self._modules[role], answer_modules, hidden, [str(path) for path in readable])
            self._servers[role].send(msgpack.encode(order))

    def still_to_load(self, role: Role) -> list[str]:
        return [] if self.confined else self._modules[role]

    def start(self, role: Role) -> Process:
        if self._is_closed:
            raise UsageError("grading has stopped")
        if not self.confined:
            child = self._python("work", os.getpid(), subprocess.PIPE)
            assert child.stdout and child.stdin
            self._unconfined.add(process := Process(child.pid, Channel(child.stdout, child.stdin), child))
            return process
        (their_input, our_output), (our_input, their_output) = _wide_pipe(), _wide_pipe()
        link = Channel(os.fdopen(our_input, "rb"), os.fdopen(our_output, "wb"))
        try:
            return Process(self._fork(role, messages.ForkWorker(), [their_input, their_output]), link)
        finally:
            os.close(their_input)
            os.close(their_output)

    def _fork(self, role: Role, order: messages.ServerOrder, descriptors: list[int]) -> int:
        with self._asking[role], suppress(ConnectionError):
            socket.send_fds(self._servers[role], [msgpack.encode(order)], descriptors)
            if pid := self._servers[role].recv(32):
                return int(pid)
        raise UsageError("the process that starts Python for each notebook has stopped; grade again to resume")

    def _python(self, job: str, number: int, streams: int, descriptors: Sequence[int] = ()) -> subprocess.Popen[bytes]:
        inherited = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(_INSTALLED_IN), str(self.folder), job, str(number)],
            cwd=self.folder,
            env={**inherited, **_SETTINGS},
            stdin=streams,
            stdout=streams,
            pass_fds=descriptors,
            # Ctrl-C is for the grader, and must not look like a student's crash.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )


def _wide_pipe() -> tuple[int, int]:
    import fcntl

    reader, writer = os.pipe()
    with suppress(PermissionError):  # a user's pipes have a limit in all
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return reader, writer
