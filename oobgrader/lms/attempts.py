"""One student's attempts at one assignment. The last is in submitted/, and the earlier ones are set aside.

Each student's record.json lists them. In format 1 an attempt had no `file` and no `name`.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from oobgrader.course import Course
from oobgrader.files import save
from oobgrader.lms import records, systems
from oobgrader.lms.system import BY_HAND, System, Work

FORMAT = 2
TIME_FILE, LATE_FILE = "timestamp.txt", "late.txt"
TIME_FORMAT = "%Y-%m-%d %H:%M:%S UTC"


@dataclass(frozen=True)
class Attempt:
    order: str  # a later attempt sorts later
    digest: str
    time: str  # UTC, as nbgrader reads it, or ""
    late: bool
    label: str
    file: str = ""  # the one that bore the label
    name: str = ""  # of the student or the group, as the download gave it

    @property
    def is_dated(self) -> bool:
        """Whether the download itself gave the time. If so, the same files at another time are another attempt."""
        return self.order[:1].isdigit()


def digest(files: dict[str, bytes]) -> str:
    listing = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items())
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def works(course: Course, name: str, students: Iterable[str]) -> list[Work]:
    """What the downloads said about these students' work."""
    found = []
    for student in students:
        history = History.load(course, name, student)
        last = history.attempts[-1] if history.attempts else Attempt("", "", "", False, "")
        found.append(Work(student, last.name, history.system, last.label, last.file, last.late))
    return found


@dataclass
class History:
    folder: Path  # holds the record and the earlier attempts
    system: System = BY_HAND
    attempts: list[Attempt] = field(default_factory=list)  # the last one counts

    @classmethod
    def load(cls, course: Course, name: str, student: str) -> "History":
        folder = records.folder(course) / name / student

        def read(record: dict[str, Any]) -> History:
            attempts = [Attempt(**one) for one in record["attempts"]]
            history = cls(folder, systems.named(record["system"]), attempts)
            if record["format"] == 1 and attempts:
                history._upgrade(course.submitted(student, name))
            return history

        remedy = "collect the latest download again. No work or mark is lost"
        return records.load(folder / "record.json", FORMAT, read, remedy) or cls(folder)

    @property
    def time(self) -> datetime | None:
        """Of the attempt that counts, in UTC."""
        return datetime.strptime(text, TIME_FORMAT) if self.attempts and (text := self.attempts[-1].time) else None

    def _upgrade(self, submitted: Path) -> None:
        """The name is in the label. The label was the first file's, which is certain only if they are of one kind."""
        last = self.attempts[-1]
        files = sorted(path for path in submitted.glob("*") if path.name not in (TIME_FILE, LATE_FILE))
        file = files[0].name if len({path.suffix for path in files}) == 1 else ""
        self.attempts[-1] = replace(last, file=file, name=self.system.name_in_label(last.label))

    def has_had(self, attempt: Attempt) -> bool:
        """Whether the files that count came in this very download, or in a later one. It can't hold newer work."""
        last = self.attempts[-1] if self.attempts else None
        return bool(last and last.digest == attempt.digest and attempt.order <= last.order and not attempt.is_dated)

    def add(self, attempt: Attempt, files: dict[str, bytes], submitted: Path) -> bool:
        """Store an attempt unless it is known. Returns whether the work that counts has changed."""
        last = self.attempts[-1] if self.attempts else None
        if last and last.digest == attempt.digest and (last.order == attempt.order or not attempt.is_dated):
            return self._renew(attempt, files, submitted)
        if any((known.order, known.digest) == (attempt.order, attempt.digest) for known in self.attempts):
            return False
        if last and attempt.order < last.order:
            if attempt.is_dated or all(known.digest != attempt.digest for known in self.attempts):
                self.attempts.insert(-1, attempt)
                with self._staged(attempt, files) as staged:
                    self._set_aside(staged)
            return False
        self.attempts.append(attempt)
        with self._staged(attempt, files) as staged:
            self._put_in_place(staged, submitted)
        return True

    def rename(self, name: str) -> None:
        if self.attempts[-1].name != name:
            self.attempts[-1] = replace(self.attempts[-1], name=name)
            save(self.folder / "record.json", self._record())

    def forget_from(self, attempt: Attempt) -> None:
        """Let `attempt` count when it is added, by forgetting those that would outrank it. Their files stay."""
        if self.attempts and self.attempts[-1].digest != attempt.digest:
            self.attempts = [
                known for known in self.attempts[:-1] if known.order < attempt.order and known.digest != attempt.digest
            ]

    def _renew(self, attempt: Attempt, files: dict[str, bytes], submitted: Path) -> bool:
        """The same files again. An extension may have lifted the late flag, or --timezone moved the time."""
        last = self.attempts[-1]
        attempt = replace(attempt, order=max(attempt.order, last.order))
        if last.time and not attempt.time:  # Moodle's worksheet was given last time, and is not now
            attempt = replace(attempt, time=last.time, late=last.late)
        self.attempts[-1] = attempt
        if not submitted.exists():
            with self._staged(attempt, files) as staged:
                self._put_in_place(staged, submitted)
            return True
        has_changed = (attempt.time, attempt.late) != (last.time, last.late)
        if has_changed:
            _stamp(submitted, attempt)
        save(self.folder / "record.json", self._record())
        return has_changed

    @contextmanager
    def _staged(self, attempt: Attempt, files: dict[str, bytes]) -> Iterator[Path]:
        """Write the files and the record before anything is moved, so that a full disk changes nothing."""
        incoming = self.folder / "incoming"
        staged, record = incoming / "work", incoming / "record.json"
        shutil.rmtree(incoming, ignore_errors=True)
        try:
            staged.mkdir(parents=True)
            for name, content in files.items():
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
                (staged / name).write_bytes(content)
            _stamp(staged, attempt)
            record.write_bytes(self._record())
            yield staged
            record.replace(self.folder / record.name)
        finally:
            shutil.rmtree(incoming, ignore_errors=True)

    def _put_in_place(self, staged: Path, submitted: Path) -> None:
        submitted.parent.mkdir(parents=True, exist_ok=True)
        earlier = self._set_aside(submitted) if submitted.exists() else None
        try:
            staged.rename(submitted)
        except OSError:
            if earlier:
                earlier.rename(submitted)
            raise

    def _set_aside(self, work: Path) -> Path:
        places = (self.folder / f"earlier-{number}" for number in count(1))
        return work.rename(next(place for place in places if not place.exists()))

    def _record(self) -> bytes:
        attempts = [asdict(one) for one in self.attempts]
        return records.encode(FORMAT, {"system": self.system.name, "attempts": attempts})


def _stamp(work: Path, attempt: Attempt) -> None:
    if attempt.time:
        save(work / TIME_FILE, attempt.time.encode())
    if attempt.late:
        save(work / LATE_FILE, b"The learning management system marked this attempt late.\n")
    else:
        (work / LATE_FILE).unlink(missing_ok=True)
