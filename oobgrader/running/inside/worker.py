"""What the student's process and the judge both do: take the grader's orders, and score a test."""

import ast
import numbers
from collections.abc import Callable

import numpy as np

from oobgrader.running.inside import messages
from oobgrader.running.inside.channel import Channel, Incoming
from oobgrader.running.inside.messages import Code, Report, RunTest
from oobgrader.running.inside.observer import Observer
from oobgrader.running.inside.shell import Execution, Shell, file_name
from oobgrader.scoring import Ending


class Worker:
    def __init__(self, shell: Shell, link: Channel, setup: messages.Setup) -> None:
        self.shell, self.link, self.namespace = shell, link, shell.user_ns
        self.observer = Observer(setup)
        self.remembered: dict[int, dict[str, object]] = {}

    def serve(self) -> None:
        while True:
            match message := self.link.receive():
                case messages.Remember(cell):
                    self.remembered[cell] = dict(self.namespace)
                case messages.Recall(cell):
                    self.namespace.clear()
                    self.namespace.update(self.remembered[cell])
                case messages.Forget(names):
                    for name in names:
                        self.namespace.pop(name, None)
                case messages.Observe():
                    self.link.send(self.observer.report())
                case _:
                    self.handle(message)

    def handle(self, message: Incoming) -> None:
        raise NotImplementedError

    def execute(
        self,
        code: Code,
        may_go_on: Callable[[BaseException], bool],
        after_each: Callable[[ast.stmt], None] = lambda statement: None,
    ) -> Execution:
        def on_error(error: BaseException) -> bool:
            self.note_error(error)
            return may_go_on(error)

        self.shell.capture(code.draw)
        return self.shell.execute(code, lambda at: self.link.send(messages.Reached(at)), on_error, after_each)

    def note_error(self, error: BaseException) -> None:
        if isinstance(error, MemoryError):  # what filled the memory may still be held, so start afresh
            self.link.send(messages.OutOfMemory())

    def run_test(
        self, test: RunTest, after_each: Callable[[ast.stmt], None] = lambda statement: None
    ) -> tuple[Report, BaseException | None]:
        self.shell.authors.tests.add(file_name(test.code.cell))
        execution = self.execute(test.code, lambda error: False, after_each)
        captured = self.shell.captured
        complaint = captured.complaint if test.rule.objects_to(captured.complaint) else ""
        value = _as_shown(execution.value) if test.reaches_end else ""
        ending = Ending(execution.error is not None, complaint, value)
        report = Report(captured.outputs, ending.raised, test.rule.score(ending), complaint, captured.lacked_access)
        return report, execution.error


def _as_shown(value: object) -> str:
    """As Jupyter would show a value, if it could be a mark. Anything else may be large, or the student's."""
    is_sympys = (type(value).__module__ or "").startswith("sympy") and getattr(value, "is_Atom", False)
    if not (is_sympys or isinstance(value, numbers.Number | np.bool_)):
        return ""
    try:
        return repr(value)
    except ValueError:  # an integer with too many digits
        return ""
