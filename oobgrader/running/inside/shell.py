"""Run a cell as Jupyter would, but a statement at a time, so that one statement can be left out."""

import ast
import asyncio
import fnmatch
import inspect
import io
import linecache
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from oobgrader.running.inside import figures
from oobgrader.running.inside.capture import CELL_FILE, Capture, Stream, StreamName
from oobgrader.running.inside.messages import Code, Leniency
from oobgrader.scoring import Authors

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from matplotlib.figure import Figure

_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_BETWEEN_CELLS = 0.005  # seconds
_DRAWING = "drawing"  # the position of the work that follows a cell's last statement
# Skipping one of these can't cost marks unnoticed: it only prints, or installs what an import will then miss.
_CHANGES_NOTHING = re.compile(r"\s*(.*\b(pip3?|conda|mamba)\b.* install .*|(ls|dir|pwd|cat|head|tail)\b[^;&|>]*)")
_SURROGATE = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")  # Jupyter can't send one, and says so on stderr


class LeftOut(BaseException):
    """Stands in for a statement that hung, or ended the process, on an earlier attempt."""


@dataclass(frozen=True)
class Execution:
    value: object  # of the last statement
    error: BaseException | None  # the first
    shown: str = ""  # that value as text


def file_name(cell: int) -> str:
    return f"{CELL_FILE}{cell}>"


def cell_number(file: str) -> int | None:
    return int(found[1]) if (found := re.fullmatch(rf"{CELL_FILE}(\d+)>", file)) else None


def _may_show_inner_values(statements: list[ast.stmt], mode: str) -> bool:
    """In some modes Jupyter shows what a cell's last line assigns, or the values inside a loop. The grader doesn't."""
    if mode == "last_expr_or_assign":
        return any(isinstance(it, ast.Assign | ast.AugAssign | ast.AnnAssign) for it in statements[-1:])
    shown = {"all": statements, "last": statements[-1:]}.get(mode, [])
    blocks = (it for it in shown if not isinstance(it, ast.Expr | ast.FunctionDef | ast.ClassDef))
    return any(isinstance(node, ast.Expr) for block in blocks for node in ast.walk(block))


@contextmanager
def running_loop(loop: asyncio.AbstractEventLoop | None) -> Iterator[None]:
    """In Jupyter a cell runs inside the event loop, and so can start a task there."""
    before = asyncio._get_running_loop()
    asyncio._set_running_loop(loop)
    own = vars(loop) if loop and loop is not before else {}
    own["is_running"] = lambda: True
    try:
        yield
    finally:
        own.pop("is_running", None)
        asyncio._set_running_loop(before)


class _Publisher(DisplayPublisher):
    def publish(self, data: Mapping[str, object], *arguments: object, **options: object) -> None:
        self.shell.captured.show(data)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.captured.clear(wait)


class _Store(dict[str, object]):
    """For %cd and %store. IPython's own is a folder, which a confined process can't reach."""

    def keys(self, pattern: str = "*") -> list[str]:  # type: ignore[override]
        return fnmatch.filter(self, pattern)


class _Overflowing(io.FileIO):
    def write(self, data: "ReadableBuffer", /) -> int:
        """What a full pipe can't take is dropped."""
        super().write(data)
        return memoryview(data).nbytes


class Shell(InteractiveShell):
    captured = Capture()
    authors = Authors()
    _descriptor_2: int | None = None
    _draws: bool | None = None
    _event_loop: asyncio.Runner | None = None
    closed_figures: list["Figure"] = []  # as the last cell ended
    is_a_pools_worker = False
    is_quoting = False  # what is being written is the student's, from the other process

    @classmethod
    def start(cls, folder: str) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}, "IPKernelApp": {}})
        shell = cls.instance(config=config, ipython_dir=folder, display_pub_class=_Publisher)
        shell.db = _Store()
        shell.set_hook("show_in_pager", lambda *arguments, **options: None)  # in Jupyter, `len?` leaves no output
        return shell

    def capture(self, draw: bool) -> Capture:
        """Collect output. Drawing is most of a figure's cost, so it is done only if it is seen or scored."""
        self.captured = Capture()
        sys.stdout, sys.stderr = Stream("stdout", self._write, self._flush), Stream("stderr", self._write, self._flush)
        if draw != self._draws:
            self._draws = draw
            for kind, formatter in self.display_formatter.formatters.items():  # type: ignore[union-attr]
                formatter.enabled = draw or kind == "text/plain"
        return self.captured

    def _write(self, stream: StreamName, text: str) -> None:
        self.captured.write(stream, text)
        if _SURROGATE.search(text):
            self.captured.leniencies.add(Leniency.STDERR)
        if stream == "stderr" and text and self.is_a_pools_worker:  # its own capture goes nowhere
            with suppress(OSError):
                os.write(2, b"\n")
        elif stream == "stderr" and text:
            if not self.is_quoting and self.authors.is_test_speaking():
                self.captured.complain(text)
            else:
                self.captured.leniencies.add(Leniency.STDERR)

    def listen_to_descriptor_2(self) -> None:
        """Code in C writes its warnings there. Jupyter shows them, except on Windows, and nbgrader then gives 0."""
        if os.name == "nt":
            os.dup2(1, 2)
            return
        self._descriptor_2, end = os.pipe()
        os.dup2(end, 2)
        os.close(end)
        for descriptor in (2, self._descriptor_2):
            os.set_blocking(descriptor, False)
        vars(sys)["__stderr__"] = io.TextIOWrapper(_Overflowing(2, "w", closefd=False), write_through=True)

    def _empty_descriptor_2(self) -> bool:
        """Returns whether anything was written there."""
        try:
            return self._descriptor_2 is not None and bool(os.read(self._descriptor_2, 1 << 16))
        except OSError:
            return False

    def _flush(self) -> None:
        self.captured.flush()

    def execute(
        self,
        code: Code,
        announce: Callable[[str], None],
        may_go_on: Callable[[BaseException], bool],
        after_each: Callable[[ast.stmt], None] = lambda statement: None,
    ) -> Execution:
        """Once `may_go_on` accepts an error, no error ends the cell."""
        name, value, first_error, shown = file_name(code.cell), None, None, ""
        self._empty_descriptor_2()  # of what another fork wrote
        about = ExecutionInfo(code.source, store_history=True, silent=False, shell_futures=True, cell_id=None)
        self._tell_extensions("pre_execute")
        self._tell_extensions("pre_run_cell", about)
        try:
            source = self.transform_cell(code.source)
            linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
            statements = ast.parse(source, name).body
        except Exception as error:
            self.captured.fail(error)
            return Execution(None, error)
        if "asyncio" in source:  # one loop for all cells, as in Jupyter, but most notebooks need none
            self._event_loop = self._event_loop or asyncio.Runner()
        has_value = not (";" in source and DisplayHook.semicolon_at_end_of_expression(source))
        mode = self.ast_node_interactivity
        has_value &= mode != "none"
        if _may_show_inner_values(statements, mode):
            self.captured.leniencies.add(Leniency.EARLIER_VALUE)
        for statement in statements:
            position = f"{statement.lineno}:{statement.col_offset}"
            try:
                if reason := code.left_out.get(position):
                    raise LeftOut(f"the statement on line {statement.lineno} {reason}")
                if first_error:
                    self.captured.leniencies.add(Leniency.WENT_ON)
                announce(position)
                value = self._evaluate(statement, name)
                is_last = statement is statements[-1]
                if value is not None and (has_value if is_last else mode == "all"):
                    bundle = self.display_formatter.format(value)[0]  # type: ignore[union-attr]
                    self.captured.show(bundle)
                    shown = bundle.get("text/plain", "") if is_last else ""
                    if not is_last:
                        self.captured.leniencies.add(Leniency.EARLIER_VALUE)
                if not is_last:
                    value = None  # or a cursor, say, would hold its lock during the next statement
                after_each(statement)
            except BaseException as error:
                value, goes_on = None, may_go_on(error) or first_error is not None
                first_error = first_error or error
                self.captured.fail(error)
                if not goes_on:
                    break
        before_the_figures = self.captured.swallowed_error
        self._draw_figures(code, announce)
        if shown or not code.ends_the_cell:  # nbgrader reads no further than a value, and draws only at the end
            self.captured.swallowed_error = before_the_figures
        if self._event_loop and (code.ends_the_cell or first_error):  # tasks run while Jupyter awaits the next cell
            with suppress(BaseException):  # a task's own error is for whoever awaits it
                self._event_loop.run(asyncio.sleep(_BETWEEN_CELLS))
        result = ExecutionResult(about)
        vars(result).update(execution_count=code.cell, result=value, error_in_exec=first_error)
        self._tell_extensions("post_run_cell", result)
        if self._empty_descriptor_2():
            self.captured.leniencies.add(Leniency.STDERR)
        return Execution(value if has_value else None, first_error or self.captured.swallowed_error, shown)

    def _tell_extensions(self, event: str, *arguments: object) -> None:
        """Such as autoreload. One may fail only because this isn't quite Jupyter, so that costs no marks."""
        earlier = self.captured.swallowed_error
        self.events.trigger(event, *arguments)
        if self.captured.swallowed_error is not earlier:
            self.captured.swallowed_error = earlier
            self.captured.leniencies.add(Leniency.WENT_ON)

    def in_event_loop(self) -> AbstractContextManager[None]:
        return running_loop(self._event_loop and self._event_loop.get_loop())

    def _evaluate(self, statement: ast.stmt, name: str) -> object:
        if isinstance(statement, ast.Expr):
            code = compile(ast.Expression(statement.value), name, "eval", _AWAIT | self.compile.flags)
        else:
            with self.compile.extra_flags(_AWAIT):  # this compiler remembers `from __future__` imports
                code = self.compile(ast.Module([statement], []), name, "exec")
        with self.in_event_loop(), self.display_trap:  # without the trap, %%capture would catch "Out[3]: " as text
            value = eval(code, self.user_ns)
        if not code.co_flags & inspect.CO_COROUTINE:
            return value
        self._event_loop = self._event_loop or asyncio.Runner()
        return self._event_loop.run(value)

    def _draw_figures(self, code: Code, announce: Callable[[str], None]) -> None:
        """The notebook's backend decides whether they are drawn and closed."""
        before = figures.now_open()
        if before:
            announce(_DRAWING)
        if _DRAWING in code.left_out:
            figures.close(before)
        self.events.trigger("post_execute")
        self.closed_figures = [] if figures.now_open() else before

    # Magics such as %%capture, %%time and %run show an error through these, rather than raising it.

    def showtraceback(self, *arguments: object, **options: object) -> None:
        caller = str(sys._getframe(1).f_globals.get("__name__"))
        if caller == "ipywidgets.widgets.widget_output":
            return  # it would be shown in the widget, where nbgrader doesn't look
        self.captured.lacked_access |= caller.startswith("ipywidgets.")  # a front end might hide a callback's error
        self.show_usage_error(sys.exception() or RuntimeError("the magic failed"))

    showsyntaxerror = showtraceback

    def show_usage_error(self, exc: BaseException) -> None:
        self.captured.fail(exc)
        self.captured.swallowed_error = self.captured.swallowed_error or exc

    def system(self, command: str) -> None:
        print("[shell commands are not run during grading]")
        if not _CHANGES_NOTHING.fullmatch(command) and not self.authors.is_test_speaking():
            self.captured.lacked_access = True

    def getoutput(self, command: str, *arguments: object, **options: object) -> SList:  # type: ignore[override]
        if self.authors.is_test_speaking():  # an empty output could pass for a good one
            raise PermissionError("shell commands are not run during grading")
        self.system(command)
        self.captured.lacked_access = True
        return SList()

    def safe_execfile_ipy(self, fname: str, *arguments: bool, **options: bool) -> None:
        """`%run` on a notebook. nbgrader would have put its hidden tests back, and they may bear on later cells."""
        if str(fname).endswith(".ipynb"):
            self.captured.leniencies.add(Leniency.RAN_A_NOTEBOOK)
            self.captured.lacked_access = True
        super().safe_execfile_ipy(fname, *arguments, **options)

    def ask_exit(self) -> None:
        self.captured.leniencies.add(Leniency.EXIT)
        raise SystemExit

    def enable_gui(self, gui: object = None) -> None:
        pass

    def enable_matplotlib(self, gui: object = None) -> object:
        """Figures are drawn whichever is asked for. But only the inline backend closes them."""
        from matplotlib_inline.config import InlineBackend

        figures.backend_is_loaded()
        backend = str(gui or "inline").lower()
        InlineBackend.instance(parent=self).close_figures = backend == "inline"
        if backend not in ("inline", "agg", "nbagg", "notebook"):
            self.captured.leniencies.add(Leniency.BACKEND)
        return super().enable_matplotlib("inline")
