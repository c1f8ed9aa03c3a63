"""Forks of the student's process that stand for it as it was. One process at a time listens to the grader."""

import os
import socket
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from oobgrader.running.inside import randomness

_GO, _PAUSED, _GONE = b"g", b"p", b"x"


class Forks:
    is_ours = False  # the fork under way is a snapshot, and not a worker of the student's

    def __init__(self) -> None:
        self.waiting: dict[int, socket.socket] = {}  # the snapshots, by cell
        self.parent: socket.socket | None = None
        self.descriptors: list[int] = []
        self.children: list[int] = []

    def take(self, cell: int) -> bool:
        """Returns False at once. In the snapshot it returns True, when that is first resumed."""
        offsets = self._offsets()
        line, is_fork = self._fork()
        if not is_fork:
            self.waiting[cell] = line
            return False
        self._offsets_at_start = offsets
        self._wait_for_turn()
        return True

    def resume(self, cell: int) -> None:
        """Returns when the snapshot has been left."""
        self.waiting[cell].sendall(_GO)
        if self._word_from(self.waiting[cell]) == _GONE:
            self.waiting.pop(cell).close()

    def leave(self, is_needed_again: bool) -> None:
        assert self.parent
        if not is_needed_again:
            self._end()
        self.parent.sendall(_PAUSED)
        self._wait_for_turn()

    def aside(self, job: Callable[[], None]) -> None:
        """Do a job in a fork, so that nothing here is changed by it."""
        offsets = self._offsets()
        line, is_fork = self._fork()
        if is_fork:
            job()
            self._end()
        with line:
            self._word_from(line)
        _seek(offsets)

    def would_lose_threads(self) -> bool:
        """A fork has none of the others, whether Python or a library started them."""
        for _ in range(20):  # those of a pool that was just closed take a moment to end
            if os.stat("/proc/self/task").st_nlink <= 3:  # noqa: PTH116 (one link for each, and two more)
                return False
            time.sleep(0.002)
        return True

    def reap(self) -> None:
        """Or the student's own `os.wait` would find one of these."""
        for child in list(self.children):
            with suppress(ChildProcessError):
                if not os.waitpid(child, os.WNOHANG)[0]:
                    continue
            self.children.remove(child)

    def _fork(self) -> tuple[socket.socket, bool]:
        ours, theirs = socket.socketpair()
        generators = randomness.states()
        Forks.is_ours = True
        try:
            child = os.fork()
        finally:
            Forks.is_ours = False
        if child:
            theirs.close()
            self.children.append(child)
            return ours, False
        for line in filter(None, [ours, self.parent, *self.waiting.values()]):
            line.close()
        self.parent, self.waiting, self.children = theirs, {}, []
        randomness.set_states(generators)  # `random` seeds itself afresh in a fork
        return theirs, True

    def _wait_for_turn(self) -> None:
        assert self.parent
        self._word_from(self.parent)
        _seek(self._offsets_at_start)

    def _word_from(self, line: socket.socket) -> bytes:
        """If the other process has died, so does this one, and the grader sees a crash."""
        return line.recv(1) or os._exit(0)

    def _end(self) -> NoReturn:
        assert self.parent
        self.parent.sendall(_GONE)
        os._exit(0)

    def _offsets(self) -> dict[int, int]:
        """Where each open file stands. A fork shares that with its parent."""
        with suppress(PermissionError):  # only the first process may look, and a waiting snapshot opens nothing
            self.descriptors = list(map(int, os.listdir("/proc/self/fd")))  # noqa: PTH208
        offsets = {}
        for descriptor in self.descriptors:
            with suppress(OSError):
                if descriptor > 2 and stat.S_ISREG(os.fstat(descriptor).st_mode):
                    offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
        return offsets


def _seek(offsets: dict[int, int]) -> None:
    for descriptor, offset in offsets.items():
        with suppress(OSError):
            os.lseek(descriptor, offset, os.SEEK_SET)
