"""Start the processes that run notebooks. This loads quickly, so that they can warm up while nbgrader loads."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import FileIO, RawIOBase
from pathlib import Path
from typing import cast
from weakref import WeakSet

import psutil
from msgspec import msgpack

from oobgrader.answer_modules import AnswerModules
from oobgrader.errors import UsageError
from oobgrader.running.inside import messages
from oobgrader.running.inside.channel import Channel
from oobgrader.running.inside.messages import Role

# All that students' code inherits of the grader's environment: the time zone, and what Python needs to start.
_INHERITED = """HOME USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT XDG_CACHE_HOME MPLCONFIGDIR LD_LIBRARY_PATH
    PYTHONPATH PYTHONHOME PYTHONUSERBASE SHELL TZ"""
_SETTINGS = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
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
_NEEDS = "it needs a kernel with Landlock switched on, and libseccomp"
_NOTICES = msgpack.Decoder(messages.Notice)


def landlock_abi() -> tuple[int, str]:
    """The version of Landlock that confines students' code here, or 0 and why none can."""
    if sys.platform != "linux":
        return 0, "it needs Linux"
    try:
        from oobgrader.running.inside import confine

        return confine.abi(), ""
    except (ImportError, OSError, RuntimeError) as error:
        return 0, f"{_NEEDS}: {str(error).splitlines()[-1]}"
    except ValueError:  # the landlock package failed, and then couldn't read the kernel's version to say why
        return 0, _NEEDS


def why_no_confinement() -> str:
    """Nothing, if students' code can be confined here."""
    return landlock_abi()[1]


def remove(folder: Path) -> None:
    with suppress(RecursionError):  # folders nested a thousand deep must not stop the run
        shutil.rmtree(folder, ignore_errors=True)


class Process:
    """The student's process or a judge, with all that it has started."""

    link: Channel[messages.Notice]
    signals: RawIOBase | None = None

    def members(self) -> list[psutil.Process]:
        raise NotImplementedError

    def send_signals(self) -> bool:
        """Those that it has asked for. Returns False if it will ask for no more."""
        return False

    def kill(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self.link.close()


class _Confined(Process):
    """It leads a process group, which its forks can't leave."""

    def __init__(self, pid: int, link: socket.socket, signals: socket.socket) -> None:
        self.pid, self.is_killed = pid, False
        both_ways, self.signals = FileIO(link.detach(), "r+"), FileIO(signals.detach())
        self.link = Channel(both_ways, both_ways, _NOTICES)

    def members(self) -> list[psutil.Process]:
        members = []
        for pid in filter(self._is_member, psutil.pids()):
            with suppress(psutil.Error):
                members.append(psutil.Process(pid))
        return members

    def _is_member(self, pid: int) -> bool:
        try:
            return pid > 0 and os.getpgid(pid) == self.pid
        except OSError:
            return False

    def send_signals(self) -> bool:
        assert self.signals
        request = self.signals.read(messages.SIGNAL.size)
        with suppress(OSError, struct.error):
            pid, number = messages.SIGNAL.unpack(request or b"")
            if self._is_member(pid):
                os.kill(pid, number)
        return bool(request)

    def kill(self) -> None:
        was_killed, self.is_killed = self.is_killed, True
        with suppress(OSError):
            if not was_killed:  # by now, the number may be another's
                os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        super().close()
        assert self.signals
        self.signals.close()


class _Unconfined(Process):
    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self.child, self.first = child, psutil.Process(child.pid)
        self.link = Channel(cast(RawIOBase, child.stdout), cast(RawIOBase, child.stdin), _NOTICES)

    def members(self) -> list[psutil.Process]:
        """On Windows a virtual environment's python.exe only launches the real one, which is then its child."""
        try:
            return [self.first, *self.first.children(recursive=True)]
        except psutil.Error:
            return []

    def kill(self) -> None:
        for member in reversed(self.members()):
            with suppress(psutil.Error):
                member.kill()

    def close(self) -> None:
        super().close()
        self.child.wait()


class Launcher:
    """With `confined` None, confine where that is possible. `most_abi` has it use an older Landlock than it could."""

    def __init__(self, confined: bool | None = True, most_abi: int | None = None) -> None:
        abi, obstacle = landlock_abi() if confined is not False else (0, "")
        if confined and obstacle:
            raise UsageError(
                f"students' code can't be confined on this machine: {obstacle}. With --unconfined it runs "
                "with all of your access to files and the network."
            )
        self.confined, self._abi = abi > 0, min(abi, most_abi or abi)
        self.folder = Path(tempfile.mkdtemp(prefix="oobtools-")).resolve()
        self.answer_modules = AnswerModules()
        self.still_to_load: list[str] = []  # by a process that has no warm server to be forked from
        self._is_closed = False
        self._started: WeakSet[Process] = WeakSet()
        self._servers: dict[Role, socket.socket] = {}
        self._asking = {"student": threading.Lock(), "judge": threading.Lock()}
        if self.confined:
            self._servers["student"], theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            with theirs:
                self._server = self._python("serve", theirs.fileno(), subprocess.DEVNULL, [theirs.fileno()])

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *error: object) -> None:
        self._is_closed = True
        for process in list(self._started):
            process.kill()
        if self.confined:
            self._server.kill()
            self._server.wait()
        for server in self._servers.values():
            server.close()
        remove(self.folder)

    def load(
        self,
        modules: Mapping[Role, list[str]],
        answer_modules: AnswerModules,
        private: list[Path],
        readable: list[Path],
    ) -> None:
        """Have modules imported before any cell is timed. No cell can reach `private`, even inside `readable`."""
        self.answer_modules = answer_modules
        if not self.confined:
            self.still_to_load = modules["student"]
            return
        hidden = [str(path) for path in [*private, self.folder]]
        for role, wanted in modules.items():
            if role not in self._servers:  # a fork of the students' server, which has by then done the importing
                self._servers[role], theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
                with theirs:
                    self._fork("student", messages.ForkJudgesServer(), [theirs.fileno()])
            order = messages.Preload(wanted, answer_modules, hidden, [str(path) for path in readable], self._abi)
            self._servers[role].send(msgpack.encode(order))

    def prepare_judges(self, module: str, tests: list[str]) -> None:
        for test in tests if self.confined else ():
            with suppress(OSError):  # it is too long for one message, and only time is lost
                self._servers["judge"].send(msgpack.encode(messages.Prepare(module, test)))

    def start(self, role: Role, peer: socket.socket | None) -> Process:
        """`peer` is its end of the link between the student's process and the judge."""
        if self._is_closed:
            raise UsageError("grading has stopped")
        process: Process
        if self.confined:
            (link, their_link), (signals, their_signals) = socket.socketpair(), socket.socketpair()
            with link, their_link, signals, their_signals:
                theirs = [end.fileno() for end in (their_link, their_signals, peer) if end]
                process = _Confined(self._fork(role, messages.ForkWorker(), theirs), link, signals)
        else:
            process = _Unconfined(self._python("work", os.getpid(), subprocess.PIPE))
        self._started.add(process)
        return process

    def _fork(self, role: Role, order: messages.ServerOrder, descriptors: list[int]) -> int:
        with self._asking[role], suppress(ConnectionError):
            socket.send_fds(self._servers[role], [msgpack.encode(order)], descriptors)
            if pid := self._servers[role].recv(32):
                return int(pid)
        raise UsageError("the process that starts Python for each notebook has stopped; grade again to resume")

    def _python(self, job: str, number: int, streams: int, descriptors: Sequence[int] = ()) -> subprocess.Popen[bytes]:
        inherited = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
        withheld = " ".join(map(messages.checksum, os.environ.keys() - inherited.keys() - _SETTINGS.keys()))
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(_INSTALLED_IN), str(self.folder), job, str(number)],
            cwd=self.folder,
            env={**inherited, **_SETTINGS, messages.WITHHELD: withheld},
            bufsize=0,
            stdin=streams,
            stdout=streams,
            pass_fds=descriptors,
            # Ctrl-C is for the grader, and must not look like a student's crash.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
