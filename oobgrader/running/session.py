"""One attempt at a notebook: a scratch folder, a student's process and usually a judge, with their messages relayed."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from msgspec import DecodeError, msgpack

from oobgrader import limits
from oobgrader.errors import UsageError
from oobgrader.running.inside import messages
from oobgrader.running.inside.messages import JudgesNames, Report, Role
from oobgrader.running.processes import Launcher, Process, remove
from oobgrader.running.watchdog import OUT_OF_MEMORY, Watchdog
from oobgrader.submission import reading

CRASHED = "ended the Python process"

_NOTICES = msgpack.Decoder(messages.Notice)


class SessionEnded(Exception):
    """The attempt can't go on. `position` is that of the statement that was running, if one was."""

    def __init__(self, reason: str, position: str | None) -> None:
        self.reason, self.position = reason, position


@dataclass(frozen=True)
class SessionSetup:
    students_files: dict[str, bytes]
    students_modules: list[str]  # those of the files that are the student's own code
    judges_files: dict[str, bytes]
    judges_names: JudgesNames | None  # None for a session with no judge
    timeout: float
    seed: int
    is_model: bool


class Session(ExitStack):
    def __init__(self, launcher: Launcher, setup: SessionSetup) -> None:
        super().__init__()
        self.launcher, self.setup = launcher, setup
        self.processes: dict[Role, Process] = {}

    def __enter__(self) -> "Session":
        try:
            self.folder = Path(tempfile.mkdtemp(dir=self.launcher.folder))
            self.callback(remove, self.folder)
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def _start(self) -> None:
        setup, self.students_folder = self.setup, self.folder / "work"
        contents = {"work": setup.students_files, "home": {}}
        if setup.judges_names:
            # The judge imports from a folder that the student's code can't write to.
            contents["modules"] = {name: data for name, data in setup.judges_files.items() if name.endswith(".py")}
            if self.launcher.confined:
                contents["judge"] = setup.judges_files
        for name, files in contents.items():
            reading.write(self.folder / name, files)
        for path in self._masters_files() if setup.is_model else ():
            os.utime(path, (0, path.stat().st_mtime))
        try:
            self._start_process("student", self.students_folder, self.students_folder)
            if setup.judges_names:
                own_folder = self.folder / "judge" if self.launcher.confined else self.students_folder
                self._start_process("judge", own_folder, self.folder / "modules")
            for process in self.processes.values():
                process.wait_until_ready()
        except (EOFError, OSError, psutil.Error) as error:
            raise UsageError(f"Python could not be started for a notebook ({error})") from error
        written = [*setup.students_files.values(), *setup.judges_files.values(), *setup.judges_files.values()]
        self.watchdog = Watchdog(list(self.processes.values()), setup.timeout, self.folder, written)
        self.callback(self.watchdog.finished.set)

    def _start_process(self, role: Role, folder: Path, import_folder: Path) -> None:
        process = self.processes[role] = self.launcher.start(role)
        self.callback(process.close)
        setup = messages.Setup(
            role=role,
            folder=str(folder),
            students_folder=str(self.students_folder),
            home=str(self.folder / "home"),
            import_folder=str(import_folder),
            preload=self.launcher.still_to_load(role),
            answer_modules=self.launcher.answer_modules,
            seed=random.Random(f"{role} {self.setup.seed}").getrandbits(64),
            is_model=self.setup.is_model,
            students_modules=[str(self.students_folder / name) for name in self.setup.students_modules],
            names=(role == "judge" and self.setup.judges_names) or JudgesNames(),
        )
        process.link.send(setup)

    def _masters_files(self) -> dict[Path, str]:
        copies = {
            folder / name: name
            for folder in (self.students_folder, self.folder / "judge")
            for name in self.setup.judges_files
        }
        return {path: name for path, name in copies.items() if path.is_file()}

    def accessed_files(self) -> set[str]:
        """The master's files that anything has read, where the file system records that. For the model answers only."""
        return {name for path, name in self._masters_files().items() if path.stat().st_atime}

    def tell(self, role: Role, instruction: messages.Instruction) -> None:
        with suppress(OSError):  # the next task will find that the process has gone
            self.processes[role].link.send(instruction)

    def run(self, role: Role, task: messages.Task) -> Report:
        """Give one process a task, and return its report. Exactly one of the two may speak at a time."""
        worker = speaker = self.processes[role]
        position = None
        self.watchdog.start_clock(worker)
        try:
            worker.link.send(task)
            while True:
                is_for_peer, body = speaker.link.read()
                if is_for_peer:
                    (speaker,) = (process for process in self.processes.values() if process is not speaker)
                    self.watchdog.running = speaker
                    speaker.link.write(True, body)
                    continue
                match _NOTICES.decode(body) if len(body) < 2 * limits.NOTEBOOK_OUTPUT else None:
                    case messages.OutOfMemory():
                        raise SessionEnded(OUT_OF_MEMORY, position)
                    case messages.Reached() as reached if speaker is worker:
                        position = reached.position
                    case Report() as report if speaker is worker:
                        return report
                    case _:
                        raise ValueError("a message out of turn")
        except (EOFError, OSError, ValueError, DecodeError, RecursionError):
            raise SessionEnded(self.watchdog.exceeded or CRASHED, position) from None
        finally:
            self.watchdog.running = None

    @contextmanager
    def lending(self, files: dict[str, bytes]) -> Iterator[None]:
        """Put files in the student's folder for a while."""
        with suppress(PermissionError):  # the student's code may have made a folder that can't be written to
            reading.write(self.students_folder, files)
        yield
        for name in files:
            with suppress(OSError):
                (self.students_folder / name).unlink()
