"""The judge: a process that runs only the master's code, and so decides the marks."""

import ast
import builtins
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from oobgrader import names
from oobgrader.running.inside import messages, symbolic
from oobgrader.running.inside.bridge import CHANGES_ARGUMENTS, Bridge, CannotCross
from oobgrader.running.inside.channel import Channel, Incoming
from oobgrader.running.inside.messages import Report, RunTest
from oobgrader.running.inside.randomness import random_state, same_entropy
from oobgrader.running.inside.shell import LeftOut, Shell
from oobgrader.running.inside.worker import Worker
from oobgrader.text import printable

_DIAGNOSIS = ("message", "mistake", "section", "url")
_HISTORY = ("In", "_ih", "_")  # a test that reads these means the student's


class _StudentsNames(dict[str, object]):
    """Stands where the builtins do, so it is asked for every name that the judge's cells haven't bound."""

    def __init__(self, bridge: Bridge, owners: messages.JudgesNames) -> None:
        super().__init__({name: it for name, it in vars(builtins).items() if name not in owners.from_student})
        self["__import__"] = self._import
        self.bridge, self.never_fetched = bridge, owners.from_master - owners.from_student

    def __missing__(self, name: str) -> object:
        if name in self.never_fetched:  # a locked cell failed to define it: the student's won't do instead
            raise KeyError(name)
        return self.bridge.variable(name)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> object:
        try:
            return __import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            if error.name != name.partition(".")[0]:
                raise
        return self.bridge.ask("import", name)  # a module that students write


class Judge(Worker):
    def __init__(self, shell: Shell, link: Channel, setup: messages.Setup) -> None:
        super().__init__(shell, link, setup)
        self.folder, self.students_folder = Path(setup.folder), Path(setup.students_folder)
        self.known_files = set(os.listdir(self.folder))  # noqa: PTH208 (this is on every call's path)
        self.answer_modules, self.in_students_code = setup.answer_modules, setup.names.in_students_code
        self.bridge = Bridge(shell, link, self._share_files)
        self.namespace["__builtins__"] = _StudentsNames(self.bridge, setup.names)
        for name in _HISTORY:
            self.namespace.pop(name, None)
        symbolic.refuse_code_in_formulas()

    def handle(self, message: Incoming) -> None:
        self._share_files()
        match message:
            case RunTest():
                self.link.send(self._test(message))
            case messages.RunMastersCell():
                self.link.send(self._run_masters_cell(message))
            case messages.ReadStudentId(variable):
                self.link.send(self._read_student_id(variable))
            case messages.CallBack():
                self.bridge.call_back(message)

    def _read_student_id(self, variable: str) -> Report:
        """Read it once, so that the ID on record is the one that the student's problems came from."""
        self.bridge.begin(frozenset())
        self.namespace[variable] = ""
        with suppress(Exception, CannotCross):
            value = self.bridge.variable(variable)
            if type(value).__module__ in ("builtins", "numpy"):
                self.namespace[variable] = value
        value = self.namespace[variable]
        return Report(student_id="" if value is None else printable(str(value).strip().casefold()[:200]))

    def _run_masters_cell(self, cell: messages.RunMastersCell) -> Report:
        self.bridge.begin(cell.operations, copy_back=False)
        before = random_state()
        with same_entropy(cell.seed):
            self.execute(cell.code, lambda error: isinstance(error, LeftOut | CannotCross))
        self.bridge.was_seeded = False  # the student's process runs the same cell next
        has_drawn = random_state() != before
        return Report(operations=frozenset(self.bridge.used), random=before if has_drawn else None)

    def _test(self, test: RunTest) -> Report:
        report = self._judge(test, copy_back=True)
        if self.bridge.changed_arguments and test.operations is None:
            report = replace(report, operations=report.operations | {CHANGES_ARGUMENTS})
        elif self.bridge.changed_arguments and not self.bridge.allows(CHANGES_ARGUMENTS):
            # The student's code changed the test's own data, as the model answer does not. The test has
            # seen that; it must pass as well with its data left alone, or the change could be what passed it.
            self.bridge.undo_changes()
            if report.score:
                report = min(report, self._judge(test, copy_back=False), key=lambda each: each.score)
        self._hand_over("set", test.hand_over)
        return report

    def _judge(self, test: RunTest, copy_back: bool) -> Report:
        self.bridge.begin(test.operations, copy_back)
        report, error = self.run_test(test, self._share_imports)
        refusal = next(iter(self.bridge.refusals), "")
        return replace(
            report,
            score=0.0 if refusal else report.score,
            refusal=refusal,
            diagnosis=_diagnosis(error),
            operations=frozenset(self.bridge.used),
        )

    def _share_imports(self, statement: ast.stmt) -> None:
        is_import = isinstance(statement, names.IMPORTS)
        if is_import and not self.answer_modules.any_in(names.imported_by(statement)):
            self._hand_over("offer", names.bound_by(statement))

    def _hand_over(self, operation: str, bound: Iterable[str]) -> None:
        """In Jupyter a student's code sees what a test cell defined, and may have come to rely on it."""
        refusals = list(self.bridge.refusals)
        for name in self.in_students_code.intersection(bound, self.namespace):
            with suppress(Exception, CannotCross):
                self.bridge.ask(operation, name, self.namespace[name])
        self.bridge.refusals = refusals

    def _share_files(self) -> None:
        """A confined judge has its own copy of the master's files. Any other file is shared with the student."""
        if self.folder == self.students_folder:
            return
        here, there = set(os.listdir(self.folder)), set(os.listdir(self.students_folder))  # noqa: PTH208
        for name in (here | there) - self.known_files:
            self.known_files.add(name)
            with suppress(OSError):  # the student's code may have put a folder in the way
                if name in here:
                    shutil.move(self.folder / name, self.students_folder / name)
                (self.folder / name).symlink_to(self.students_folder / name)


def _diagnosis(error: BaseException | None) -> dict[str, str]:
    """What a test's own exception says went wrong. One from the student's process could spell out a hidden input."""
    found = None if hasattr(error, "student_frames") else getattr(error, "diagnosis", None)
    if not isinstance(found, dict):
        return {}
    return {key: printable(str(found[key]))[:5000] for key in _DIAGNOSIS if found.get(key)}
