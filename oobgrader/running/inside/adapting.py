"""Let honest code do in a confined process what it does in Jupyter."""

import builtins
import dbm.dumb
import os
import shutil
from functools import wraps
from typing import IO

import tqdm

from oobgrader.running.inside import pools, refusals
from oobgrader.running.inside.messages import SIGNAL
from oobgrader.running.inside.shell import Shell


def in_server(shell: Shell) -> None:
    # No file's mode can be set, so a copy and the files of `shelve` do without.
    shutil.copymode = lambda *arguments, **options: None
    vars(dbm.dumb)["_Database"]._chmod = lambda *arguments: None
    refusals.watch(shell)
    tqdm.tqdm.monitor_interval = 0  # its thread would keep the process from being forked
    pools.adapt(shell)
    run_command = os.system

    def system(command: str) -> int:
        """This fails without raising an error, so note that it did."""
        status = run_command(command)
        if status:
            refusals.note_lack(shell)
        return status

    vars(os)["system"] = system


def in_worker(signals: int) -> None:
    first, send, open_file = os.getpid(), os.kill, builtins.open

    def kill(pid: int, number: int) -> None:
        """A pool ends its workers by a signal. The grader sends it, having checked whose they are."""
        if pid > 0 and not pid == first == os.getpid() and os.getpgid(pid) == first:
            os.write(signals, SIGNAL.pack(pid, number))
        else:
            send(pid, number)

    @wraps(open_file)
    def open_own(file: str, *arguments: object, **options: object) -> IO[bytes] | IO[str]:
        """A fork may not read its own part of /proc, as threadpoolctl and psutil would. The first process's serves."""
        if type(file) is str and file.startswith(("/proc/self/", f"/proc/{os.getpid()}/")):
            file = f"/proc/{first}/{file.split('/', 3)[3]}"
        return open_file(file, *arguments, **options)  # type: ignore[call-overload]

    vars(os)["kill"], vars(builtins)["open"] = kill, open_own
