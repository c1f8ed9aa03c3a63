"""Hold a session's processes to the limits on time, memory, threads and disk."""

import os
import select
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from pathlib import Path

import psutil

from oobgrader import limits
from oobgrader.running.processes import Process

_TICK = 0.1
_PATIENCE = 20  # however busy the machine, a cell ends after this many times its limit
_RUNNABLE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Stop(Enum):
    """Why a session ended early. Each value completes a sentence about a cell."""

    TIME = "ran for more than {timeout:g} seconds"
    MEMORY = "ran out of memory"
    THREADS = f"started more than {limits.THREADS} threads or processes"
    DISK = "wrote too much to disk"
    CRASH = "ended the Python process"
    SNAPSHOTS = "left no room for snapshots"

    def in_words(self, timeout: float) -> str:
        return self.value.format(timeout=timeout)


class Watchdog:
    """Kills the processes when they pass a limit, and keeps the reason in `exceeded`."""

    def __init__(self, processes: list[Process], timeout: float, folders: list[Path], given: list[bytes]) -> None:
        self.processes, self.timeout, self.folders = processes, timeout, folders
        self.most_bytes = limits.SCRATCH_BYTES + sum(map(len, given))
        self.most_files = limits.SCRATCH_FILES + 2 * len(given)  # each may have a folder of its own
        self.snapshots = 0
        self.exceeded: Stop | None = None
        self.is_timing = False
        self.started = self.spent = self.waited = 0.0
        self.finished = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def start_clock(self, already: float) -> None:
        self.started, self.spent, self.waited, self.is_timing = time.monotonic(), already, 0.0, True

    def _watch(self) -> None:
        """Charge a cell for the time that it computes or sleeps, but not for waiting its turn on a busy machine."""
        then, used, ticks = time.monotonic(), dict[int, float](), 0
        while not self.exceeded and self._wait_a_tick():
            members = [member for process in self.processes for member in process.members()]
            if len(members) - self.snapshots > limits.THREADS:  # at once, since they are starving this thread
                self.exceeded = Stop.THREADS
                break
            family = _Family(members)
            now, ticks = time.monotonic(), ticks + 1
            elapsed = now - max(then, self.started)
            computed = sum(max(0.0, seconds - used.get(pid, 0)) for pid, seconds in family.cpu.items())
            then, used = now, family.cpu
            if self.is_timing:
                is_busy = computed > elapsed / 10 or family.is_runnable
                watched = min(elapsed, 2 * _TICK)  # if the grader itself was held up, the cell was waiting for it
                self.spent += min(computed, elapsed) if is_busy else watched
                self.waited += watched
            self.exceeded = self._excess(family, check_disk=ticks % 5 == 0)
        for process in self.processes:  # which also ends any wait for a message
            process.kill()

    def _wait_a_tick(self) -> bool:
        """Meanwhile, send the signals that the processes ask for. Returns False once the session is over."""
        end = time.monotonic() + _TICK
        asking = {process.signals: process for process in self.processes if process.signals}
        while asking and (left := end - time.monotonic()) > 0:
            try:
                for pipe in select.select(list(asking), [], [], left)[0]:
                    if not asking[pipe].send_signals():
                        del asking[pipe]
            except (OSError, ValueError):  # the session has closed them
                break
        return not self.finished.wait(max(0, end - time.monotonic()))

    def _excess(self, family: "_Family", check_disk: bool) -> Stop | None:
        if self.is_timing and (self.spent > self.timeout or self.waited > _PATIENCE * self.timeout):
            return Stop.TIME
        if max(family.memory, default=0) > limits.MEMORY:
            return Stop.MEMORY
        if check_disk and sum(family.memory) > limits.ALL_MEMORY and family.unshared_memory() > limits.ALL_MEMORY:
            return Stop.SNAPSHOTS if self.snapshots else Stop.MEMORY
        if family.threads - self.snapshots > limits.THREADS:
            return Stop.THREADS
        return Stop.DISK if check_disk and self.is_disk_full() else None

    def is_disk_full(self) -> bool:
        size = count = 0
        try:
            for inner, folders, files in (found for folder in self.folders for found in os.walk(folder)):
                count += len(folders) + len(files)
                if count > self.most_files:
                    break
                size += sum(Path(inner, name).lstat().st_size for name in files)
        except FileNotFoundError:
            pass
        except (OSError, RecursionError):  # nested too deep to count
            return True
        return size > self.most_bytes or count > self.most_files


class _Family:
    """A session's processes, at one moment."""

    def __init__(self, members: Iterable[psutil.Process]) -> None:
        self.members = list(members)
        self.cpu: dict[int, float] = {}
        self.memory: list[int] = []
        self.threads, self.is_runnable = 0, False
        for member in self.members:
            with suppress(psutil.Error), member.oneshot():
                self.cpu[member.pid] = sum(member.cpu_times()[:4])  # with its children that have ended
                self.memory.append(member.memory_info().rss)
                self.threads += member.num_threads()  # one that has ended holds its id until it is waited for
                # Elsewhere than on Linux, a process that sleeps is reported as running.
                self.is_runnable |= sys.platform == "linux" and member.status() in _RUNNABLE

    def unshared_memory(self) -> int:
        """Forks have most of their memory in common. This is slow to measure."""
        total = 0
        for member in self.members:
            with suppress(psutil.Error):
                usage = member.memory_full_info()
                total += getattr(usage, "pss", usage.uss)
        return total
