"""The student's process: run their cells, and do what the judge asks with their names."""

import bdb
import builtins
import io
import operator
import pickle
import re
import sys
import threading
import traceback
from collections.abc import Callable
from importlib import import_module

from IPython.core.error import StdinNotImplementedError, UsageError
from msgspec.structs import replace

from oobgrader.running.inside import messages, values
from oobgrader.running.inside.capture import describe, notebook_frames
from oobgrader.running.inside.channel import Channel, Incoming, TooLarge
from oobgrader.running.inside.messages import Code, Reply, Report, Request
from oobgrader.running.inside.randomness import same_entropy, set_random_state
from oobgrader.running.inside.shell import LeftOut, Shell, file_name
from oobgrader.running.inside.worker import Worker
from oobgrader.text import printable

# These come from being graded, and may not have happened on the student's own machine.
_LACKS = (ImportError, OSError, UsageError)
_INTERRUPTIONS = (LeftOut, SystemExit, KeyboardInterrupt, EOFError, StdinNotImplementedError, bdb.BdbQuit)
# These would make one statement of a whole cell, to be left out whole if any of it hung.
_WRAPPER = re.compile(r"\A\s*%%(time|capture)[ \t]*$", re.MULTILINE)
_CHANGEABLE = {"list", "dict", "set", "deque", "bytearray", "ndarray", "Series", "DataFrame", "Generator"}


class Student(Worker):
    def __init__(self, shell: Shell, link: Channel, setup: messages.Setup) -> None:
        super().__init__(shell, link, setup)
        shell.authors.students.update(setup.students_modules)
        self.answer_modules = setup.answer_modules
        self.objects: dict[int, object] = {}  # those that the judge holds handles to
        self.keep_containers = True
        self.talking = threading.RLock()

    def handle(self, message: Incoming) -> None:
        match message:
            case messages.RunStudentsCell():
                self.link.send(self._run_students_cell(message))
            case messages.RunMastersCell():
                if message.random:
                    set_random_state(message.random)
                with same_entropy(message.seed):
                    self.link.send(self._run_cell(message.code, _is_no_fault))
            case messages.RunTest():
                self._add_to_history(message.code)
                self.link.send(self.run_test(message)[0])
            case Request():
                self._answer(message)

    def _run_students_cell(self, cell: messages.RunStudentsCell) -> Report:
        def may_go_on(error: BaseException) -> bool:
            is_judges = isinstance(error, NameError) and error.name in cell.judges_imports
            return cell.is_merged or is_judges or _is_no_fault(error)

        self.shell.authors.students.add(file_name(cell.code.cell))
        protected = {name: self.namespace[name] for name in cell.protected_names if name in self.namespace}
        report = self._run_cell(cell.code, may_go_on)
        self.namespace.update(protected)
        return report

    def _run_cell(self, code: Code, may_go_on: Callable[[BaseException], bool]) -> Report:
        self._add_to_history(code)
        execution = self.execute(replace(code, source=_WRAPPER.sub("pass", code.source)), may_go_on)
        if execution.value is not None:
            self.namespace["_"] = execution.value
        captured = self.shell.captured
        return Report(captured.outputs, execution.error is not None, lacked_access=captured.lacked_access)

    def _add_to_history(self, code: Code) -> None:
        """Some tests read the text of the cell above them."""
        history = self.shell.history_manager.input_hist_parsed  # type: ignore[union-attr]
        self.namespace["_i"] = history[-1]
        history.append(code.source)

    def note_error(self, error: BaseException) -> None:
        super().note_error(error)
        is_withheld = isinstance(error, ImportError) and self.answer_modules.includes(error.name or "")
        files = {frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)}
        is_tests_own = files & self.shell.authors.tests and not files & self.shell.authors.students
        if isinstance(error, _LACKS) and not is_withheld and not is_tests_own:
            self.shell.captured.lacked_access = True

    def _answer(self, request: Request) -> None:
        try:
            reply = self._perform(request)
        except Exception as error:
            reply = Reply(messages.Refused(f"{type(error).__name__}: {describe(error)}"))
        try:
            self.link.send_to_peer(reply)
        except TooLarge as error:
            self.link.send_to_peer(Reply(messages.Refused(str(error))))

    def _perform(self, request: Request) -> Reply:
        self.shell.capture(draw=False)
        self.keep_containers = request.keep_containers
        if request.random:
            set_random_state(request.random)
        arguments, options = self._unpickle(request.pickled_arguments)
        given = {**dict(enumerate(arguments)), **options} if request.operation == "call" else {}
        before = {key: self._pack(it) for key, it in given.items() if type(it).__name__ in _CHANGEABLE}
        result: messages.Returned | messages.ReturnedArgument | messages.Raised
        try:
            value = self._operation(request.operation)(*arguments, **options)
        except BaseException as error:
            self.note_error(error)
            result = messages.Raised(self._pack(type(error)), describe(error), notebook_frames(error))
        else:
            same = [key for key in before if given[key] is value]
            result = messages.ReturnedArgument(same[0]) if same else messages.Returned(self._pack(value))
        after = {key: self._pack(given[key]) for key in before}
        changed = [(key, packed) for key, packed in after.items() if packed != before[key]]
        printed = [output for output in self.shell.captured.outputs if isinstance(output, messages.Printed)]
        return Reply(result, changed, printed, self.shell.captured.lacked_access)

    def _operation(self, name: str) -> Callable[..., object]:
        own: dict[str, Callable[..., object]] = {
            "name": lambda name: eval(name, self.namespace),
            "import": import_module,
            "set": self.namespace.__setitem__,
            "offer": lambda name, value: self.namespace.setdefault(name, value) is None,
        }
        return own.get(name) or getattr(builtins, name, None) or getattr(operator, f"__{name}__")

    def _pack(self, value: object) -> bytes:
        return values.pack(value, self._handle)

    def _handle(self, value: object) -> values.Flat:
        """What isn't plain data stays here, and the judge gets a handle."""
        as_container = values.container_kind(value)
        if as_container and not self.keep_containers:
            return values.flatten_container(value, as_container)
        self.objects[id(value)] = value
        if isinstance(value, type) and issubclass(value, BaseException):
            return ("exception", *((kind.__module__, kind.__name__) for kind in value.__mro__))
        return ("object", id(value), printable(type(value).__name__), callable(value))

    def _unpickle(self, pickled: bytes) -> tuple:
        reader = _Unpickler(io.BytesIO(pickled))
        reader.finders = {"object": self.objects.__getitem__, "module": import_module, "call": self._callback}
        return reader.load()

    def _callback(self, key: int) -> Callable[..., object]:
        def call(*arguments: object, **options: object) -> object:
            captured, streams = self.shell.captured, (sys.stdout, sys.stderr)
            with self.talking:
                self.link.send_to_peer(messages.CallBack(self._pack((key, arguments, options))))
                while not isinstance(message := self.link.receive(), messages.CallBackResult):
                    self.handle(message)
            self.shell.captured, (sys.stdout, sys.stderr) = captured, streams
            value, error = self._unpickle(message.pickled)
            if error:
                raise error
            return value

        return call


def _is_no_fault(error: BaseException) -> bool:
    return isinstance(error, _LACKS + _INTERRUPTIONS)


class _Unpickler(pickle.Unpickler):
    finders: dict[str, Callable[..., object]]

    def persistent_load(self, reference: tuple[str, object]) -> object:
        kind, key = reference
        return self.finders[kind](key)
