"""The student's process: run the cells and tests as nbgrader would, and keep snapshots for the hidden ones."""

import ast
import bdb
import re
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from IPython.core.error import StdinNotImplementedError, UsageError
from IPython.core.history import HistoryManager
from msgspec.structs import replace

from oobgrader.names import DEFINITIONS, nodes, parse
from oobgrader.running.inside import changes, figures, inert, messages, randomness
from oobgrader.running.inside.channel import Channel
from oobgrader.running.inside.messages import Leniency, Order, Report, ToStudent
from oobgrader.running.inside.serving import Server
from oobgrader.running.inside.shell import Execution, LeftOut, Shell, file_name
from oobgrader.running.inside.snapshots import Forks
from oobgrader.running.inside.submodules import Imports, is_for_want_of_an_import
from oobgrader.running.inside.worker import Worker, as_student_id, is_fit_for_an_id

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# These come from being graded, and may not have happened on the student's own machine.
_LACKS = (ImportError, OSError, UsageError, EOFError)  # the last if a manager's process was refused its socket
_INTERRUPTIONS = (LeftOut, SystemExit, KeyboardInterrupt, StdinNotImplementedError, bdb.BdbQuit)
# These would make one statement of a whole cell, to be left out whole if any of it hung.
_WRAPPER = re.compile(r"\A\s*%%(time|capture)[ \t]*$", re.MULTILINE)
# Under them a definition may keep no source, and the others may be errors.
_DIFFERS_IF_WRAPPED = (*DEFINITIONS, ast.Lambda, ast.Await, ast.AsyncFor, ast.AsyncWith, ast.Return)


def _differs_if_wrapped(source: str) -> bool:
    """If it can't be parsed, it may."""
    return parse(source) is None or any(isinstance(node, _DIFFERS_IF_WRAPPED) for node in nodes(source))


class Student(Worker[ToStudent]):
    def __init__(
        self, shell: Shell, link: Channel[Order], peer: Channel[ToStudent] | None, setup: messages.Setup
    ) -> None:
        super().__init__(shell, link, peer, setup)
        shell.authors.students.update(setup.students_modules)
        self.forks, self.shells_names = Forks(self.namespace, self.serve), dict(self.namespace)
        self.server = peer and Server(shell, peer, self.forks, self._note_lack, setup.is_model)
        self.open_figures: dict[int, list[Figure]] = {}  # by cell, as its visible part left them
        # A file that is read in the master's run counts as one that students need.
        self.imports = Imports(None if setup.is_model else Path(setup.import_folder))
        self.history_manager = cast(HistoryManager, shell.history_manager)
        self.history: list[str] = self.history_manager.input_hist_parsed

    def hear(self, message: ToStudent) -> None:
        assert self.server
        self.server.handle(message)

    def obey(self, order: Order) -> Report | None:
        self.forks.reap()
        match order:
            case messages.RunCell():
                return self._run_cell(order)
            case messages.RunTest():
                return self._run_test(order)
            case messages.ReadStudentId(variable):
                value = self.namespace.get(variable)
                return Report(student_id=as_student_id(value) if is_fit_for_an_id(value) else "")
            case messages.Fingerprint(names):
                with suppress(Exception):
                    return Report(fingerprint=figures.fingerprint(names, self.namespace))
                return Report()
            case messages.Survey():
                changeable = {
                    name for name, it in list(self.namespace.items()) if not inert.is_inert(it, self.namespace)
                }
                return Report(
                    changeable=frozenset(changeable | inert.REACHING_OUT), has_threads=self.forks.would_lose_threads()
                )
            case messages.Snapshot(cell, needs_a_fork):
                self.forks.remember(cell)
                if needs_a_fork:
                    self.forks.keep_moments()
                return Report()
            case messages.Resume(cell):
                self.forks.resume(cell)
            case messages.Leave(is_needed_again):
                self.forks.leave(is_needed_again)
            case messages.SetRandom(states):
                randomness.set_states(states)
            case messages.Carry(pickled, names):
                return changes.take_up(pickled, names, self.namespace)
            case messages.Watch(names, packages, words):
                own = [name for name in names if name not in self.shells_names or self._is_rebound(name)]
                self.watcher = changes.Watcher(self.namespace, own, packages, words)
                return Report()
            case messages.ReportChanges(may_carry):
                return self.watcher.report(may_carry)
        return None

    def _is_rebound(self, name: str) -> bool:
        return not name.startswith("_") and self.namespace.get(name) is not self.shells_names[name]

    def _run_cell(self, cell: messages.RunCell) -> Report:
        def may_go_on(error: BaseException) -> bool:
            is_judges = isinstance(error, NameError) and error.name in cell.judges_imports
            return cell.is_merged or is_judges or (cell.may_go_on and isinstance(error, _LACKS + _INTERRUPTIONS))

        if cell.is_students:
            self.shell.authors.students.add(file_name(cell.code.cell))
        self._keep_moments_from(cell.code)
        protected = {name: self.namespace[name] for name in cell.protected_names if name in self.namespace}
        self._add_to_history(cell.code.source)
        code = replace(cell.code, source=_WRAPPER.sub("", cell.code.source))
        execution = self.execute(code, may_go_on, self._check_imports)
        if code.source != cell.code.source and _differs_if_wrapped(code.source):
            self.shell.captured.leniencies.add(Leniency.UNWRAPPED)
        self._keep_value(execution)
        self.namespace.update(protected)
        return self.report(execution)

    def _run_test(self, test: messages.RunTest) -> Report:
        self._keep_moments_from(test.code)
        reopened = self.open_figures.get(test.code.cell, []) if test.whole_source else []
        figures.reopen(reopened)
        if test.whole_source:  # in place of the visible part
            manager = self.history_manager
            self.history[-1] = manager.input_hist_raw[-1] = manager._i00 = test.whole_source
        else:
            self._add_to_history(test.code.source)
        execution, report = self.run_test(test, self._check_imports)
        figures.close(reopened)
        if not test.code.ends_the_cell:  # Jupyter closes them only at the end of the whole cell
            self.open_figures[test.code.cell] = self.shell.closed_figures
        else:
            self._keep_value(execution)
        return report

    def _check_imports(self, statement: ast.stmt) -> None:
        if self.imports.are_short_of(statement):
            self.shell.captured.leniencies.add(Leniency.UNIMPORTED)

    def _keep_moments_from(self, code: messages.Code) -> None:
        if self.forks.has_moments_to_keep and not inert.only_computes(code.source, self.namespace):
            self.forks.keep_moments()

    def _keep_value(self, execution: Execution) -> None:
        if execution.value is not None:
            with suppress(Exception):  # the notebook may have deleted IPython's variables
                self.shell.displayhook.update_user_ns(execution.value)

    def _add_to_history(self, source: str) -> None:
        """Some tests read the text of the cell above them."""
        number = len(self.history)
        self.history_manager.store_inputs(number, source)
        self.shell.execution_count = number + 1

    def note_error(self, error: BaseException) -> None:
        super().note_error(error)
        self._note_lack(error)

    def _note_lack(self, error: BaseException) -> None:
        captured, authors = self.shell.captured, self.shell.authors
        files = {frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)}
        is_tests_own = bool(files & authors.tests) and not files & authors.students
        if isinstance(error, ImportError) and self.setup.answer_modules.includes(error.name or ""):
            captured.wanted_answers |= is_tests_own
        elif is_for_want_of_an_import(error):
            captured.lacked_access = True
        elif isinstance(error, (ModuleNotFoundError, PermissionError) if is_tests_own else _LACKS):
            captured.lacked_access |= not isinstance(error, TimeoutError)  # which a test's own alarm raises
