"""What the student's process and the judge both do: take orders, and score a test."""

import ast
import os
import select
import signal
import traceback
from collections.abc import Callable
from typing import Generic, TypeVar

from oobgrader.running.inside import messages
from oobgrader.running.inside.channel import Channel
from oobgrader.running.inside.messages import Code, JudgeTest, Leniency, Order, Report, RunTest
from oobgrader.running.inside.observer import Observer
from oobgrader.running.inside.randomness import Usage
from oobgrader.running.inside.shell import Execution, Shell, file_name
from oobgrader.scoring import Ending
from oobgrader.text import printable

_DIAGNOSIS = ("message", "mistake", "section", "url")

_FromPeer = TypeVar("_FromPeer")


class Worker(Generic[_FromPeer]):
    def __init__(
        self, shell: Shell, link: Channel[Order], peer: Channel[_FromPeer] | None, setup: messages.Setup
    ) -> None:
        self.shell, self.link, self.peer, self.namespace = shell, link, peer, shell.user_ns
        self.setup, self.observer = setup, Observer(setup)

    def serve(self) -> None:
        while True:
            # An order comes first: it may say which snapshot the judge is to be talking to.
            if (
                self.peer
                and self.link.fileno() not in select.select([self.link.fileno(), self.peer.fileno()], [], [])[0]
            ):
                self.hear(self.peer.receive())
            elif isinstance(order := self.link.receive(), messages.Observe):
                self.link.send(self.observer.report())
            elif report := self.obey(order):
                self.link.send(report)

    def obey(self, order: Order) -> Report | None:
        raise NotImplementedError

    def hear(self, message: _FromPeer) -> None:
        raise NotImplementedError

    def note_error(self, error: BaseException) -> None:
        if isinstance(error, MemoryError):  # what filled the memory may still be held, so start afresh
            self.link.send(messages.OutOfMemory())

    def execute(
        self,
        code: Code,
        may_go_on: Callable[[BaseException], bool],
        after_each: Callable[[ast.stmt], None] = lambda statement: None,
    ) -> Execution:
        def on_error(error: BaseException) -> bool:
            self.note_error(error)
            return may_go_on(error)

        def on_reaching(position: str) -> None:
            if os.getpid() == speaker:
                self.link.send(messages.Reached(position))

        speaker = os.getpid()  # the cell itself may fork
        self.shell.capture(code.draw)
        Usage.begin()
        execution = self.shell.execute(code, on_reaching, on_error, after_each)
        if os.getpid() != speaker:
            os._exit(0)
        if shown_by_a_magic := self.shell.captured.swallowed_error:
            self.note_error(shown_by_a_magic)
        return execution

    def report(self, execution: Execution, **more: object) -> Report:
        captured, now = self.shell.captured, Usage.note()
        return Report(
            outputs=captured.outputs,
            raised=execution.error is not None,
            lacked_access=captured.lacked_access,
            master_lacked_access=captured.master_lacked_access,
            wanted_answers=captured.wanted_answers,
            leniencies=frozenset(captured.leniencies),
            drew=frozenset(Usage.drew),
            seeded=frozenset(Usage.seeded),
            random={name: now[name] for name in (Usage.drew | Usage.seeded) & now.keys()},
            **more,  # type: ignore[arg-type]
        )

    def run_test(
        self, test: RunTest | JudgeTest, after_each: Callable[[ast.stmt], None] = lambda statement: None
    ) -> tuple[Execution, Report]:
        self.shell.authors.tests.add(file_name(test.code.cell))
        execution = self.execute(test.code, lambda error: False, after_each)
        if execution.error and hasattr(signal, "alarm"):
            signal.alarm(0)  # the test didn't get to cancel its own, which would ring between cells and end the process
        captured = self.shell.captured
        value = printable(execution.shown[:400]) if test.code.ends_the_cell else ""
        ending = Ending(execution.error is not None, tuple(captured.complaints), value)
        if test.rule.is_exceeded_by(ending):
            captured.leniencies.add(Leniency.ABOVE_POINTS)
        return execution, self.report(
            execution,
            score=test.rule.score(ending),
            complaint=test.rule.objection(ending),
            was_cleared=captured.was_cleared,
            value=value,
            diagnosis=_diagnosis(execution.error, self.shell.authors.students),
        )


def as_student_id(value: object) -> str:
    return "" if value is None else printable(str(value).strip().casefold()[:200])


def is_fit_for_an_id(value: object) -> bool:
    return type(value).__module__ in ("builtins", "numpy")


def _diagnosis(error: BaseException | None, students_files: set[str]) -> dict[str, str]:
    """What a test's own exception says went wrong. One from the student's code could spell out a hidden input."""
    found = getattr(error, "diagnosis", None)
    if not (error and isinstance(found, dict)) or hasattr(error, "student_frames"):
        return {}
    if any(frame.f_code.co_filename in students_files for frame, _ in traceback.walk_tb(error.__traceback__)):
        return {}
    return {key: printable(str(found[key]))[:5000] for key in _DIAGNOSIS if found.get(key)}
