"""One attempt at a notebook: a scratch folder, a student's process and usually a judge."""

import os
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from msgspec import DecodeError

from oobgrader import limits
from oobgrader.answer_modules import AnswerModules
from oobgrader.errors import UsageError
from oobgrader.running.folder import Content, Folder, State
from oobgrader.running.inside import messages
from oobgrader.running.inside.messages import Report, Role
from oobgrader.running.processes import Launcher, Process, remove
from oobgrader.running.watchdog import Stop, Watchdog
from oobgrader.submission import reading

Loans = dict[str, bytes | None]  # the files that were lent, as they were left. None is one that was removed.


class SessionEnded(Exception):
    """The attempt can't go on. `position` is that of the statement that was running, if one was."""

    def __init__(self, reason: Stop, position: str | None = None) -> None:
        self.reason, self.position = reason, position


@dataclass(frozen=True)
class SessionSetup:
    folder: str  # the end of the path at which nbgrader would run the notebook
    students_files: dict[str, bytes]
    students_folders: list[str]  # that earlier notebooks made
    written_earlier: frozenset[str]  # those of the files that earlier notebooks wrote
    loans: Loans  # from earlier notebooks
    students_modules: list[str]  # those of the files that are the student's own code
    judges_files: dict[str, bytes] | None  # None for a session with no judge
    judges_answer_modules: AnswerModules  # with the checks in question files, which it must not pass on
    students_names: frozenset[str]
    students_words: frozenset[str]
    timeout: float
    seed: int
    is_model: bool


class Session(ExitStack):
    def __init__(self, launcher: Launcher, setup: SessionSetup) -> None:
        super().__init__()
        self.launcher, self.setup = launcher, setup
        self.processes: dict[Role, Process] = {}
        self._in_work = f"autograded/{setup.folder}/"
        self.loans = dict(setup.loans)
        self.n_changed_loans = 0  # how often a file was changed while it was lent

    def __enter__(self) -> "Session":
        try:
            self.root = Path(tempfile.mkdtemp(dir=self.launcher.folder))
            self.callback(remove, self.root)
            self._lay_out()
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def _lay_out(self) -> None:
        self.folder = Folder(self.root / "student", self.root / "copies")
        self.work, self.home = self.folder.root / self._in_work, self.folder.root / "home"
        self.judges_folder = self.root / "judge" / self._in_work
        for folder in (self.work, self.home):
            folder.mkdir(parents=True)
        self._put(self.setup.students_files)
        for name in self.setup.students_folders:
            with suppress(OSError):
                (self.work / name).mkdir(parents=True)
        if (files := self.setup.judges_files) is not None:
            reading.write(self.judges_folder, files)
            # The judge imports from a folder that nothing can write to.
            reading.write(self.root / "modules", {name: data for name, data in files.items() if name.endswith(".py")})
            for name in files if any(it.endswith(".py") for it in files) else ():
                if not name.endswith((".py", ".pyc", ".so")):  # a module may look for data beside its `__file__`
                    (link := self.root / "modules" / name).parent.mkdir(parents=True, exist_ok=True)
                    with suppress(OSError):
                        link.symlink_to(self.judges_folder / name)
            for name in files if self.setup.is_model else ():
                os.utime(self.judges_folder / name, (0, 0))

    def _put(self, files: dict[str, bytes]) -> None:
        self.folder.put({self._in_work + name: data for name, data in files.items()})

    def _start(self) -> None:
        try:
            if self.setup.judges_files is None:
                self._start_process("student", self.work, self.work, None)
            else:
                students_end, judges_end = socket.socketpair()
                with students_end, judges_end:
                    self._start_process("student", self.work, self.work, students_end)
                    self._start_process("judge", self.judges_folder, self.root / "modules", judges_end)
            for process in self.processes.values():
                process.link.receive()
        except (EOFError, OSError, psutil.Error) as error:
            raise UsageError(f"Python could not be started for a notebook ({error})") from error
        given = [*self.setup.students_files.values(), *(self.setup.judges_files or {}).values()]
        watched = [self.folder.root, self.judges_folder]
        self.watchdog = Watchdog(list(self.processes.values()), self.setup.timeout, watched, given)
        self.callback(self.watchdog.finished.set)

    def _start_process(self, role: Role, folder: Path, import_folder: Path, peer: socket.socket | None) -> None:
        process = self.processes[role] = self.launcher.start(role, peer)
        self.callback(process.close)
        setup = messages.Setup(
            role=role,
            folder=str(folder),
            students_folder=str(self.work),
            home=str(self.home),
            import_folder=str(import_folder),
            preload=self.launcher.still_to_load,
            answer_modules=self.setup.judges_answer_modules if role == "judge" else self.launcher.answer_modules,
            seed=self.setup.seed,
            is_model=self.setup.is_model,
            students_modules=[str(self.work / name) for name in self.setup.students_modules],
            students_names=self.setup.students_names if role == "judge" else frozenset(),
            students_words=self.setup.students_words if role == "judge" else frozenset(),
        )
        process.link.send(setup)

    def tell(self, role: Role, instruction: messages.Instruction) -> None:
        with suppress(OSError):  # the next task will find that the process has gone
            self.processes[role].link.send(instruction)

    def run(self, role: Role, task: messages.Task, seconds_spent: float = 0) -> Report:
        """Give one process a task, and return its report."""
        link, position = self.processes[role].link, None
        self.watchdog.start_clock(seconds_spent)
        try:
            link.send(task)
            while isinstance(notice := link.receive(), messages.Reached):
                position = notice.position
        except (EOFError, OSError, ValueError, DecodeError, RecursionError):
            raise SessionEnded(self.watchdog.exceeded or Stop.CRASH, position) from None
        finally:
            self.watchdog.is_timing = False
        if not isinstance(notice, Report):
            raise SessionEnded(Stop.MEMORY if isinstance(notice, messages.OutOfMemory) else Stop.CRASH, position)
        return notice

    def save_files(self) -> State:
        if self.watchdog.is_disk_full() or self.folder.bytes_copied > limits.COPIED_BYTES:
            raise SessionEnded(Stop.DISK)
        return self.folder.save()

    def beside_the_notebook(self) -> dict[str, bytes | None]:
        """None is a folder."""
        inside = {name: it for name, it in self.folder.save().items() if name.startswith(self._in_work)}
        beside = {name.removeprefix(self._in_work): it for name, it in inside.items()}
        return {name: _as_bytes(it) for name, it in beside.items()}

    def written_files(self) -> set[str]:
        return {
            name.removeprefix(self._in_work) for name, content in self.save_files().items() if isinstance(content, Path)
        }

    def accessed_files(self) -> set[str]:
        """The master's files that anything has read, where the file system records that. For the model answers only."""
        copies = {self.work / name: name for name in self.setup.students_files}
        copies |= {self.judges_folder / name: name for name in self.setup.judges_files or ()}
        return {name for path, name in copies.items() if path.is_file() and path.stat().st_atime}

    @contextmanager
    def lending(self, files: dict[str, bytes], keeps_changes: bool) -> Iterator[None]:
        """Put files beside the notebook for a while, in place of any of the student's with their names.

        With `keeps_changes`, a file that is lent again is the very same one, since the notebook may hold it open.
        """
        if not files:
            yield
            return
        before, kept, aside = self.save_files(), self.root / "kept", self.root / "aside"
        _move(files, self.work, aside)
        absent = {name: self.loans.get(name, data) for name, data in files.items() if not (kept / name).is_file()}
        _move(files, kept, self.work)
        self._put({name: data for name, data in absent.items() if data is not None})
        as_lent = self.folder.save()
        yield
        lent, after = {self._in_work + name for name in files}, self.save_files()
        self.n_changed_loans += any(after.get(name) != as_lent.get(name) for name in lent)
        if keeps_changes:
            self.loans |= {name: _as_bytes(after.get(self._in_work + name)) for name in files}
            _move(files, self.work, kept)
        _move(files, aside, self.work)
        added = as_lent.keys() - before.keys()
        others = {name: content for name, content in after.items() if name not in lent | added}
        self.folder.restore(others | {name: before[name] for name in lent & before.keys()})


def _as_bytes(content: Content) -> bytes | None:
    return content.read_bytes() if isinstance(content, Path) else content


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        with suppress(OSError):  # on Windows, an open file stays where it is
            if (source / name).is_file():
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                (source / name).replace(target / name)
