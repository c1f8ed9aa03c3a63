"""The student's scratch folder, which can be put back as it was. A fork of their process shares its files."""

import itertools
import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from oobgrader.submission import reading

Content = bytes | Path | None  # as it was given, or a copy of what was written. None is a folder.
State = Mapping[str, Content]

_LONG_AGO = 1_000_000_000
_TICK = 50_000_000  # nanoseconds; two writes this close together may bear the same time


class Folder:
    def __init__(self, root: Path, copies: Path) -> None:
        """Students' code can reach `root`, and not `copies`."""
        self.root, self.copies = root, copies
        self._known: dict[str, tuple[tuple[int, ...] | None, Content]] = {}  # with the signs of its being unchanged
        self._numbers = itertools.count()
        self.bytes_copied = 0

    def put(self, files: Mapping[str, bytes]) -> None:
        with suppress(PermissionError):  # the student's code may have made a folder that can't be written to
            reading.write(self.root, files)
        for name, data in files.items():
            with suppress(OSError):
                os.utime(self.root / name, (0, _LONG_AGO))  # so that any reading or writing shows
                self._known[name] = _signs((self.root / name).lstat()), data

    def save(self) -> State:
        state: dict[str, Content] = {}
        for name, status in self._entries():
            if stat.S_ISDIR(status.st_mode):
                state[name] = None
            elif stat.S_ISREG(status.st_mode):
                with suppress(OSError):
                    state[name] = self._content(name, status)
        return state

    def restore(self, state: State) -> None:
        """A file is rewritten in place, since a snapshot may have it open."""
        now = dict(self.save())
        for name in sorted(now, reverse=True):
            if name not in state or (now[name] is None) != (state[name] is None):
                with suppress(OSError):
                    (Path.rmdir if now.pop(name) is None else Path.unlink)(self.root / name)
        for name, content in sorted(state.items()):
            if name not in now or now[name] is not content:
                with suppress(OSError):
                    self._write(name, content)

    def _entries(self) -> Iterator[tuple[str, os.stat_result]]:
        waiting = [""]
        while waiting:
            with suppress(OSError), os.scandir(self.root / (inner := waiting.pop())) as entries:
                for entry in entries:
                    status = entry.stat(follow_symlinks=False)
                    yield inner + entry.name, status
                    if stat.S_ISDIR(status.st_mode):
                        waiting.append(f"{inner}{entry.name}/")

    def _content(self, name: str, status: os.stat_result) -> Content:
        signs, content = self._known.get(name, (None, None))
        if signs == _signs(status):
            return content
        is_settled = time.time_ns() - status.st_mtime_ns > _TICK
        if not _holds(self.root / name, content):
            self.copies.mkdir(exist_ok=True)
            self.bytes_copied += status.st_size
            content = Path(shutil.copyfile(self.root / name, self.copies / str(next(self._numbers))))
        self._known[name] = _signs(status) if is_settled else None, content
        return content

    def _write(self, name: str, content: Content) -> None:
        path = self.root / name
        if content is None:
            path.mkdir()
            return
        if path.is_symlink() or not os.access(path, os.W_OK):
            path.unlink(missing_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            shutil.copyfile(content, path)
        self._known[name] = None, content


def _signs(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _holds(path: Path, content: Content) -> bool:
    if content is None or path.stat().st_size != (
        len(content) if isinstance(content, bytes) else content.stat().st_size
    ):
        return False
    return path.read_bytes() == (content if isinstance(content, bytes) else content.read_bytes())
