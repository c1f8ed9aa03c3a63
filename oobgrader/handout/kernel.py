"""Run cells in a Jupyter kernel, as the student's notebook does, and carry on after a loop or a crash."""

import ast
import os
import queue
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from oobgrader import scoring

KEPT_CHARACTERS = 2000
SECONDS_TO_START = 120

Author = Literal["tests", "students", "neither"]

# Run in the kernel: collect what a test's own code writes to stderr, as the grader does.
_WATCH_STDERR = """
def _watch_stderr(scoring):
    import runpy, sys
    from ipykernel.compiler import get_file_name

    authors, complaints, stderr = runpy.run_path(scoring)["Authors"](), [], sys.stderr

    class Watched:
        def __getattr__(self, name):
            return getattr(stderr, name)

        def write(self, text):
            if authors.is_test_speaking():
                complaints.append(text)
            return stderr.write(text)

    def begin(source, author):
        complaints.clear()
        getattr(authors, author, set()).add(get_file_name(source))

    sys.stderr = Watched()
    get_ipython().check_begin, get_ipython().check_complaints = begin, complaints
"""
_COMPLAINT = {"complaint": f"''.join(get_ipython().check_complaints)[:{KEPT_CHARACTERS}]"}


@dataclass
class KernelRun:
    printed: str = ""
    error: str = ""  # the exception's class, or "" if the cell ran to its end
    message: str = ""
    value: str = ""  # the cell's last expression, as shown
    complaint: str = ""  # what a test's own code wrote to stderr

    @property
    def ending(self) -> scoring.Ending:
        return scoring.Ending(bool(self.error), self.complaint, self.value)


class Kernel:
    def __init__(self, folder: Path, timeout: float) -> None:
        self.folder, self.timeout = folder, timeout
        self.finished: list[tuple[str, Author]] = []

    def __enter__(self) -> "Kernel":
        # With no kernel folders to search, the kernel is this Python, whatever else is installed.
        self.manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.manager.start_kernel(
            cwd=str(self.folder),
            extra_arguments=["--HistoryManager.hist_file=:memory:"],
            env={**os.environ, "NBGRADER_EXECUTION": "validate"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(SECONDS_TO_START)
        self.client.execute(f"{_WATCH_STDERR}\n_watch_stderr({scoring.__file__!r})\ndel _watch_stderr", silent=True)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def run(self, source: str, author: Author) -> KernelRun:
        """Run one cell. If it takes the kernel down, start another and run the earlier cells again."""
        run = self._execute(source, author)
        if run.error == "Stopped":
            self.__exit__()
            self.__enter__()
            for earlier in self.finished:
                self._execute(*earlier)
        else:
            self.finished.append((source, author))
        return run

    def _execute(self, source: str, author: Author) -> KernelRun:
        run = KernelRun()
        crashed = KernelRun(error="Stopped", message="Python exited or crashed in this cell.")
        self.client.execute(f"get_ipython().check_begin({source!r}, {author!r})", silent=True, stop_on_error=False)
        request = self.client.execute(source, user_expressions=_COMPLAINT, allow_stdin=False, stop_on_error=False)
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            try:
                message = self.client.get_iopub_msg(timeout=0.2)
            except queue.Empty:
                if not self.manager.is_alive():
                    return crashed
                continue
            if message["parent_header"].get("msg_id") != request:
                continue
            if message["content"].get("execution_state") == "idle":
                reply = self.client.get_shell_msg(timeout=SECONDS_TO_START)
                while reply["parent_header"].get("msg_id") != request:
                    reply = self.client.get_shell_msg(timeout=SECONDS_TO_START)
                exits = any(item["source"] == "ask_exit" for item in reply["content"].get("payload", []))
                run.complaint = _complaint(reply["content"])
                return crashed if exits else run
            _note(run, message["msg_type"], message["content"])
        return KernelRun(error="Stopped", message=f"It was still running after {self.timeout:g} seconds.")


def _complaint(reply: dict) -> str:
    shown = reply.get("user_expressions", {}).get("complaint", {}).get("data", {}).get("text/plain")
    return ast.literal_eval(shown) if shown else ""


def _note(run: KernelRun, kind: str, content: dict) -> None:
    if kind == "stream" and content["name"] == "stdout":
        run.printed = (run.printed + content["text"])[-KEPT_CHARACTERS:]
    elif kind == "execute_result":
        run.value = content["data"].get("text/plain", "")
    elif kind == "error":
        run.error = content["ename"]
        run.message = re.sub(r"\x1b\[[\d;]*m", "", content["evalue"])[:KEPT_CHARACTERS].strip()
