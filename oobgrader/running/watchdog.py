"""Hold a session's processes to the limits on time, memory, threads and disk."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from oobgrader import limits
from oobgrader.running.processes import Process

OUT_OF_MEMORY, OUT_OF_DISK = "ran out of memory", "wrote too much to disk"

_TICK = 0.1
_PATIENCE = 20  # however busy the machine, a cell ends after this many times its limit


class Watchdog:
    """Kills the processes when they pass a limit, and keeps the reason in `exceeded`."""

    def __init__(self, processes: list[Process], timeout: float, folder: Path, given: list[bytes]) -> None:
        self.processes, self.timeout, self.folder = processes, timeout, folder
        self.most_bytes = limits.SCRATCH_BYTES + sum(map(len, given))
        self.most_files = limits.SCRATCH_FILES + 2 * len(given)  # each may have a folder of its own
        self.exceeded = ""
        self.running: Process | None = None
        self.started = self.spent = self.waited = 0.0
        self.finished = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def start_clock(self, process: Process) -> None:
        self.started, self.spent, self.waited, self.running = time.monotonic(), 0.0, 0.0, process

    def _watch(self) -> None:
        """Charge a cell for the time that it computes or sleeps, but not for waiting its turn on a busy machine."""
        with suppress(psutil.Error):
            then, used, ticks = time.monotonic(), self._cpu(), 0
            while not self.exceeded and not self.finished.wait(_TICK):
                now, cpu, running = time.monotonic(), self._cpu(), self.running
                elapsed, computed = now - max(then, self.started), cpu - used
                then, used, ticks = now, cpu, ticks + 1
                if running is None:
                    continue
                is_busy = computed > elapsed / 10 or _is_runnable(running)
                watched = min(elapsed, 2 * _TICK)  # if the grader itself was held up, the cell was waiting for it
                self.spent += min(computed, elapsed) if is_busy else watched
                self.waited += watched
                self.exceeded = self._excess(check_disk=ticks % 5 == 0)
        for process in self.processes:  # which also ends any wait for a message
            process.kill()

    def _cpu(self) -> float:
        return sum(sum(process.status.cpu_times()[:2]) for process in self.processes)

    def _excess(self, check_disk: bool) -> str:
        if self.spent > self.timeout or self.waited > _PATIENCE * self.timeout:
            return f"ran for more than {self.timeout:g} seconds"
        if any(process.status.memory_info().rss > limits.MEMORY for process in self.processes):
            return OUT_OF_MEMORY
        if any(process.status.num_threads() > limits.THREADS for process in self.processes):
            return f"started more than {limits.THREADS} threads"
        return OUT_OF_DISK if check_disk and self.is_disk_full() else ""

    def is_disk_full(self) -> bool:
        size = count = 0
        try:
            for inner, folders, files in os.walk(self.folder):
                count += len(folders) + len(files)
                if count > self.most_files:
                    break
                size += sum(Path(inner, name).lstat().st_size for name in files)
        except FileNotFoundError:
            pass
        except (OSError, RecursionError):  # nested too deep to count
            return True
        return size > self.most_bytes or count > self.most_files


def _is_runnable(process: Process) -> bool:
    """Elsewhere than on Linux, a process that sleeps is reported as running."""
    return sys.platform == "linux" and process.status.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
