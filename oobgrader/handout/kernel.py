"""Run cells in a Jupyter kernel, as the student's notebook does, and carry on after a loop or a crash."""

import os
import re
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

from oobgrader import scoring

KEPT_CHARACTERS = 2000
SECONDS_TO_START = 120

Author = Literal["tests", "students", "neither"]

# Run in the kernel: collect what a test's own code writes to stderr, as the grader does.
_WATCH_STDERR = """
def _watch_stderr(scoring):
    import os, runpy, sys
    from ipykernel.compiler import get_file_name

    shell, authors, complaints, stderr = get_ipython(), runpy.run_path(scoring)["Authors"](), [""], sys.stderr

    class Watched:
        def __getattr__(self, name):
            return getattr(stderr, name)

        def write(self, text):
            if authors.is_test_speaking():
                complaints[-1] += text
            return stderr.write(text)

        def flush(self):
            complaints.append("")
            stderr.flush()

    def begin(source, author):
        complaints[:] = [""]
        getattr(authors, author, set()).add(get_file_name(source))

    sys.stderr, shell.ask_exit = Watched(), lambda: os._exit(0)
    shell.check_begin, shell.check_end = begin, lambda: shell.display_pub.publish({"application/json": complaints})
"""


@dataclass
class KernelRun:
    printed: str = ""
    error: str = ""  # the exception's class, or "" if the cell ran to its end
    message: str = ""
    value: str = ""  # the cell's last expression, as shown
    complaints: tuple[str, ...] = ()  # what a test's own code wrote to stderr

    @property
    def ending(self) -> scoring.Ending:
        return scoring.Ending(bool(self.error), self.complaints, self.value)


class Kernel(ExitStack):
    def __init__(self, folder: Path, timeout: float) -> None:
        super().__init__()
        self.folder, self.timeout = folder, timeout
        self.finished: list[tuple[str, Author]] = []

    def __enter__(self) -> "Kernel":
        # With no kernel folders to search, the kernel is this Python, whatever else is installed.
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.client = NotebookClient(
            v4.new_notebook(),
            manager,
            allow_errors=True,
            startup_timeout=SECONDS_TO_START,
            timeout_func=lambda cell: self.timeout,
            shutdown_kernel="immediate",
        )
        quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        environment = {**os.environ, "NBGRADER_EXECUTION": "validate"}
        self.enter_context(self.client.setup_kernel(cleanup_kc=True, cwd=str(self.folder), env=environment, **quietly))
        self._outputs(f"{_WATCH_STDERR}\n_watch_stderr({scoring.__file__!r})\ndel _watch_stderr")
        return self

    def run(self, source: str, author: Author) -> KernelRun:
        """Run one cell. If it takes the kernel down, start another and run the earlier cells again."""
        try:
            run = self._execute(source, author)
        except CellTimeoutError:
            why = f"It was still running after {self.timeout:g} seconds."
        except DeadKernelError:
            why = "Python exited or crashed in this cell."
        else:
            self.finished.append((source, author))
            return run
        self.close()
        self.__enter__()
        earlier, self.finished = self.finished, []
        for cell in earlier:
            self.run(*cell)
        return KernelRun(error="Stopped", message=why)

    def _execute(self, source: str, author: Author) -> KernelRun:
        self._outputs(f"get_ipython().check_begin({source!r}, {author!r})")
        run = KernelRun()
        for output in self._outputs(source, is_the_notebooks=True):
            if output.output_type == "stream" and output.name == "stdout":
                run.printed = (run.printed + output.text)[-KEPT_CHARACTERS:]
            elif output.output_type == "execute_result":
                run.value = output.data.get("text/plain", "")
            elif output.output_type == "error" and (self._has_raised or not run.value):
                run.error, run.message = (
                    output.ename,
                    re.sub(r"\x1b\[[\d;]*m", "", output.evalue)[:KEPT_CHARACTERS].strip(),
                )
        reports = (
            output.data.get("application/json", [])
            for output in self._outputs("get_ipython().check_end()")
            if "data" in output
        )
        run.complaints = tuple(text[:KEPT_CHARACTERS] for text in next(reports, []))
        return run

    def _note_reply(self, execute_reply: dict[str, dict[str, str]], **about: object) -> None:
        """A figure may fail to draw after the cell's value, and nbgrader reads no further than that."""
        self._has_raised = execute_reply["content"]["status"] == "error"

    def _outputs(self, source: str, is_the_notebooks: bool = False) -> list[NotebookNode]:
        self.client.on_cell_executed = self._note_reply
        self.client.nb.cells = [cell := v4.new_code_cell(source)]
        return self.client.execute_cell(cell, 0, store_history=is_the_notebooks).outputs
