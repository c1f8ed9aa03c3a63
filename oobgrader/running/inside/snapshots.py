"""Snapshots of the student's process: forks of it, made no sooner than need be.

One of these processes at a time listens to the grader and the judge.
"""

import os
import socket
import stat
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from oobgrader.running.inside import randomness
from oobgrader.running.inside.messages import RandomStates

_CELL, _DONE = struct.Struct("i"), b"."


@dataclass(frozen=True)
class _Moment:
    variables: dict[str, object]
    generators: RandomStates


class Forks:
    is_ours = False  # the fork under way is a snapshot, and not a worker of the student's

    def __init__(self, namespace: dict[str, object], serve: Callable[[], None]) -> None:
        """`serve` takes the grader's orders for ever."""
        self.namespace, self.serve = namespace, serve
        self.moments: dict[int, _Moment] = {}  # by cell: those that this process itself can go back to
        self.waiting: dict[int, socket.socket] = {}  # and those that a fork of it can
        self.resumed: int | None = None
        self.parent: socket.socket | None = None
        self.descriptors: list[int] = []
        self.children: list[int] = []

    def remember(self, cell: int) -> None:
        """This alone will do for a test that reads only inert values, for as long as the cells only compute."""
        self.moments[cell] = _Moment(dict(self.namespace), randomness.states())

    @property
    def has_moments_to_keep(self) -> bool:
        return bool(self.moments) and self.resumed is None

    def keep_moments(self) -> None:
        """Hand them to a fork, so that anything may be changed here."""
        if not self.has_moments_to_keep:
            return
        offsets = self._offsets()
        line, is_fork = self._fork()
        if is_fork:
            self._offsets_at_start = offsets
            self._wait_for_turn()
            self.serve()
        self.waiting |= dict.fromkeys(self.moments, line)
        self.moments = {}

    def resume(self, cell: int) -> None:
        """If a fork has that moment, this returns when the fork has been left."""
        self.resumed = cell
        if cell in self.moments:
            self.namespace.clear()
            self.namespace.update(self.moments[cell].variables)
            randomness.set_states(self.moments[cell].generators)
            return
        self.waiting[cell].sendall(_CELL.pack(cell))
        self._word_from(self.waiting[cell])

    def leave(self, is_needed_again: bool) -> None:
        if not is_needed_again and self.resumed:
            del self.moments[self.resumed]
        if self.parent and not self.moments:
            self._end()
        if self.parent:
            self.parent.sendall(_DONE)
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
        self.resume(*_CELL.unpack(self._word_from(self.parent)))
        _seek(self._offsets_at_start)

    def _word_from(self, line: socket.socket) -> bytes:
        """If the other process has died, so does this one, and the grader sees a crash."""
        return line.recv(_CELL.size) or os._exit(0)

    def _end(self) -> NoReturn:
        assert self.parent
        self.parent.sendall(_DONE)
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
