"""The judge: a process that runs only the master's code, where the student's can't tamper with it."""

import ast
import builtins
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from oobgrader import names
from oobgrader.running.inside import messages, randomness, symbolic, values
from oobgrader.running.inside.bridge import CHANGES_ARGUMENTS, Bridge, CannotCross
from oobgrader.running.inside.channel import Channel
from oobgrader.running.inside.messages import JudgeTest, Order, RandomStates, Report, ToJudge, Trial
from oobgrader.running.inside.remote import Remote
from oobgrader.running.inside.shell import LeftOut, Shell
from oobgrader.running.inside.worker import Worker, as_student_id, is_fit_for_an_id

_HISTORY = ("In", "_ih", "Out", "_oh", "_", "__", "___")  # a test that reads these means the student's
_UNBOUND = object()


class _StudentsNames(dict[str, object]):
    """Stands where the builtins do, so it is asked for every name that the judge's cells haven't bound."""

    def __init__(self, bridge: Bridge, students_names: frozenset[str]) -> None:
        super().__init__({name: it for name, it in vars(builtins).items() if name not in students_names})
        self["__import__"] = self._import
        self.bridge = bridge
        self.masters: set[str] = set()  # if the master's code failed to bind one, the student's won't do instead

    def __missing__(self, name: str) -> object:
        if name in self.masters and not self.bridge.is_exact:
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


@dataclass
class _Moment:
    variables: dict[str, object]
    masters: set[str]


class Judge(Worker[ToJudge]):
    def __init__(self, shell: Shell, link: Channel[Order], peer: Channel[ToJudge], setup: messages.Setup) -> None:
        super().__init__(shell, link, peer, setup)
        shell.automagic = False  # or a student's function called `sc` or `run`, not yet fetched, would be IPython's
        self.folder, self.students_folder = Path(setup.folder), Path(setup.students_folder)
        self.known_files = set(os.listdir(self.folder))  # noqa: PTH208 (this is on every call's path)
        self.linked_files: set[str] = set()
        self.bridge = Bridge(shell, peer, setup, self._share_files)
        self.fetched = self.namespace["__builtins__"] = _StudentsNames(self.bridge, setup.students_names)
        for name in _HISTORY:
            self.namespace.pop(name, None)
        symbolic.refuse_code_in_formulas()
        os.environ["OOBTOOLS_JUDGE"] = "1"
        self.snapshots: dict[int, _Moment] = {}
        self.resumed: _Moment | None = None
        self.from_hidden: dict[str, tuple[object, object]] = {}  # what hidden tests bound, and in place of what
        self.hidden_generators: list[object] = []

    def hear(self, message: ToJudge) -> None:
        if isinstance(message, messages.CallBack):
            self.bridge.call_back(message)

    def obey(self, order: Order) -> Report | None:
        match order:
            case JudgeTest():
                return self._test(order)
            case messages.GivenCell():
                return self._given_cell(order)
            case messages.ReadStudentId(variable):
                return self._read_student_id(variable)
            case messages.Forget(forgotten):
                self._forget(forgotten)
            case messages.Snapshot(cell):
                self.snapshots[cell] = self._now()
                return Report()
            case messages.Resume(cell):
                self._resume(self.snapshots[cell])
        return None

    def _forget(self, forgotten: Iterable[str]) -> None:
        for name in forgotten:
            self.namespace.pop(name, None)
            self.fetched.masters.discard(name)

    def _now(self) -> _Moment:
        return _Moment(dict(self.namespace), set(self.fetched.masters))

    def _go_back_to(self, moment: _Moment) -> None:
        self.namespace.clear()
        self.namespace.update(moment.variables)
        self.fetched.masters = set(moment.masters)

    def _resume(self, moment: _Moment) -> None:
        """With what earlier hidden tests have bound, unless a visible cell has bound that name since."""
        for name, value in self.namespace.items() if self.resumed else ():
            assert self.resumed
            if value is not (replaced := self.resumed.variables.get(name, _UNBOUND)):
                self.from_hidden[name] = (value, replaced)
        self._go_back_to(moment)
        for name, (value, replaced) in self.from_hidden.items():
            if moment.variables.get(name, _UNBOUND) is replaced and name not in self.setup.students_names:
                self.namespace[name] = value
        self.resumed = moment

    def _read_student_id(self, variable: str) -> Report:
        """Read it once, so that the ID on record is the one that the student's problems came from."""
        self.bridge.begin(frozenset(), is_isolated=True, copy_back=False)
        self.namespace[variable] = ""
        with self.bridge.off_the_record():
            if is_fit_for_an_id(value := self.bridge.variable(variable)):
                self.namespace[variable] = value
        self.bridge.end()
        return Report(student_id=as_student_id(self.namespace[variable]))

    def _given_cell(self, cell: messages.GivenCell) -> Report:
        self.fetched.masters |= cell.binds
        self._set_generators(self.bridge.begin(cell.operations, is_isolated=True, copy_back=False))
        execution = self.execute(cell.code, lambda error: isinstance(error, LeftOut | CannotCross))
        self.bridge.end()
        self._drop_handles(cell.binds)
        return Report(raised=execution.error is not None, operations=frozenset(self.bridge.used))

    def _test(self, test: JudgeTest) -> Report:
        bridge, trial = self.bridge, test.trial
        is_first = trial in (Trial.MARKING, Trial.CONFIRMING)
        may_change = self.setup.is_model or CHANGES_ARGUMENTS in test.operations
        students = bridge.begin(
            test.operations,
            is_isolated=trial is not Trial.MARKING,
            copy_back=trial is Trial.MARKING or may_change,
            is_exact=trial is Trial.AS_NBGRADER,
        )
        differing: set[str] = set()
        if is_first:
            differing = self._differing(test.reads) if self.setup.is_model else set()
            self._forget(differing)
            self._set_generators({**students, **test.random})
            self.before_test, self.generators_before = self._now(), bridge.random.states()
        else:
            self._go_back_to(self.before_test)
            self._set_generators(self.generators_before, even_hidden=True)
        own_data = self._take_students_data(test, differing) if trial is Trial.AS_NBGRADER else {}

        _, report = self.run_test(test, self._share_imports)

        if bridge.changed_arguments and self.setup.is_model:
            bridge.used.add(CHANGES_ARGUMENTS)
        elif not may_change:
            bridge.undo_changes()
        if trial is Trial.MARKING:
            self._hand_over("set", test.hand_over)
            if report.score < test.rule.points and not self.setup.is_model:
                differing = self._differing(test.reads - test.binds)
        bridge.end()
        for name in (name for name, value in own_data.items() if self.namespace.get(name) is value):
            self.namespace[name] = self.before_test.variables[name]
        if trial is not Trial.MARKING:
            self._drop_handles(test.binds)
        return replace(
            report,
            score=0.0 if bridge.is_spoilt or bridge.lie else report.score,
            operations=frozenset(bridge.used),
            obstacle=bridge.obstacle,
            unvouched=bridge.unvouched,
            lie=bridge.lie,
            changed_arguments=bool(bridge.changed_arguments) and not may_change,
            differing=frozenset(differing),
        )

    def _set_generators(self, states: RandomStates, even_hidden: bool = False) -> None:
        """A variable's generator that one hidden test drew on goes on from there in the next."""
        generators = {name: self.namespace[name] for name in self.bridge.random.names if name in self.namespace}
        if self.resumed and not even_hidden:
            generators = {name: it for name, it in generators.items() if it not in self.hidden_generators}
            self.hidden_generators += generators.values()
        randomness.set_states({name: it for name, it in states.items() if randomness.is_natural(name, it)}, generators)

    def _given_data(self, wanted: Iterable[str]) -> dict[str, object]:
        found = {name: self.namespace[name] for name in wanted if name in self.namespace}
        not_data = (ModuleType, Remote, *randomness.GENERATORS)
        return {name: it for name, it in found.items() if not (callable(it) or isinstance(it, not_data))}

    def _differing(self, wanted: frozenset[str], if_unsure: bool = False) -> set[str]:
        """Those of the master's data that the student's process has other values for. Only plain data can tell."""
        differing = set()
        for name in wanted & self.fetched.masters - self.namespace.keys():
            with self.bridge.off_the_record():
                self.bridge.variable(name)
                differing.add(name)
        for name, value in self._given_data(wanted).items():
            differs = if_unsure
            with self.bridge.off_the_record():
                differs = values.as_received(value) != values.as_received(self.bridge.variable(name), or_else=b"")
            if differs:
                differing.add(name)
        return differing

    def _take_students_data(self, test: JudgeTest, differing: set[str]) -> dict[str, object]:
        """Give the test the student's values, and the student's code the test's. Note the names that this affects."""
        differing |= self._differing(test.reads, if_unsure=True)
        taken = {}
        for name in self._given_data(test.reads):
            with self.bridge.off_the_record():
                taken[name] = self.namespace[name] = self.bridge.variable(name)
        sent = dict(self.namespace)

        def share() -> None:
            for name in test.binds & self.setup.students_words & self.namespace.keys():
                if sent.get(name, _UNBOUND) is not self.namespace[name]:
                    sent[name] = self.namespace[name]
                    differing.add(name)
                    self._hand_over("set", [name])

        self.bridge.before_call = share
        return taken

    def _drop_handles(self, bound: Iterable[str]) -> None:
        """They were to objects in a fork that has ended. The student's process has the real ones."""
        self._forget([name for name in bound if isinstance(self.namespace.get(name), Remote)])

    def _share_imports(self, statement: ast.stmt) -> None:
        is_import = isinstance(statement, names.IMPORTS)
        if is_import and not self.setup.answer_modules.any_in(names.imported_by(statement)):
            self._hand_over("offer", names.bound_by(statement))

    def _hand_over(self, operation: str, bound: Iterable[str]) -> None:
        """In Jupyter a student's code sees what a test cell defined, and may have come to rely on it."""
        for name in self.setup.students_words.intersection(bound, self.namespace):
            with self.bridge.off_the_record():
                self.bridge.ask(operation, name, self.namespace[name])

    def _share_files(self) -> None:
        """The judge has its own copy of the master's files. Any other file is shared with the student."""
        here, there = set(os.listdir(self.folder)), set(os.listdir(self.students_folder))  # noqa: PTH208
        gone = self.known_files - here  # the test removed its link, so the file goes too
        for name in gone & self.linked_files:
            with suppress(OSError):
                (self.students_folder / name).unlink()
        self.known_files -= gone
        for name in (here | there) - self.known_files - gone:
            self.known_files.add(name)
            self.linked_files.add(name)
            with suppress(OSError):  # the student's code may have put a folder in the way
                if name in here:
                    shutil.move(self.folder / name, self.students_folder / name)
                (self.folder / name).symlink_to(self.students_folder / name)
