"""Hidden tests run on snapshots, after all that the student will be shown. So no page can carry a hidden input.

That gives nbgrader's marks only if no hidden test bears on the cells below it. One that does has left a *trace*.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from oobgrader import clocks, flow, limits, names, side_effects
from oobgrader.master import trust
from oobgrader.running.attempt import Attempt, Restart
from oobgrader.running.folder import State
from oobgrader.running.inside import messages
from oobgrader.running.inside.messages import RandomStates, Report, Role
from oobgrader.running.run import Step
from oobgrader.running.session import SessionEnded
from oobgrader.running.watchdog import Stop
from oobgrader.submission.rebuild import RebuiltCell

_HISTORY = {"In", "_ih", "_i", "_ii", "_iii"}  # in nbgrader's run, these hold the text of the hidden tests above


@dataclass
class _Carried:
    """What hidden tests have left for later hidden tests, and no visible cell has replaced."""

    variables: list[tuple[bytes, set[str]]] = field(default_factory=list)
    random: RandomStates = field(default_factory=dict)
    seeded: set[str] = field(default_factory=set)  # the generators whose numbers the notebook has fixed

    def pass_cell(self, source: str, report: Report) -> bool:
        """Returns whether a visible cell drew other numbers than it would have after the hidden tests above it."""
        is_disturbed = bool(report.drew & self.seeded & self.random.keys())
        self.seeded |= report.seeded
        self.random = {name: state for name, state in self.random.items() if name not in report.drew | report.seeded}
        for _, unreplaced in self.variables if not report.raised else ():
            unreplaced -= flow.of(source).binds
        return is_disturbed

    def pass_hidden_part(self, report: Report) -> None:
        self.seeded |= report.seeded
        self.random |= report.random


class HiddenTests:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.session, self.run, self.notebook = attempt, attempt.session, attempt.run, attempt.notebook
        self.files: dict[RebuiltCell, State] = {}  # as they were at each snapshot
        self.may_change_things: set[RebuiltCell] = set()  # the other hidden parts reach only inert values
        tests = [test for test in self.notebook.tests if test.master_cell.points]
        up_to_the_last = attempt.cells[: attempt.cells.index(tests[-1]) + 1] if tests else []
        self.is_last_notebook = attempt.master is attempt.plan.assignment.masters[-1]
        self.cells = up_to_the_last if self.is_last_notebook else attempt.cells  # which can bear on a mark
        beside = self.session.setup.students_files
        self.modules = [data.decode(errors="replace") for name, data in beside.items() if name.endswith(".py")]

    def take_snapshot(self, test: RebuiltCell) -> None:
        if test not in self.cells:
            return
        if not self.attempt.stoppages.allow_snapshots or len(self.files) == limits.SNAPSHOTS:
            self._note_trace(test)
            return
        self.session.watchdog.snapshots += 1
        with self._housekeeping():
            self.files[test] = self.session.save_files()
            survey = self.session.run("student", messages.Survey())  # which is told nothing of the hidden part
            needs_a_fork = self._needs_a_fork(test, survey.changeable)
            if needs_a_fork:
                self.may_change_things.add(test)
            for role in self.session.processes:
                self.session.run(role, messages.Snapshot(self.notebook.number(test), needs_a_fork))
        if survey.has_threads:
            self.run.with_threads.add(test)
        is_followed = test is not self.cells[-1] and self.attempt.marker(test) == "student"
        if survey.has_threads or self._may_see_time_pass(test) or (is_followed and self._changes_a_library(test)):
            self._note_trace(test)

    def _may_see_time_pass(self, test: RebuiltCell) -> bool:
        """The hidden part runs after the whole notebook. A clock that was read above would show that."""
        *above, hidden = self._code_down_to(test)
        above += self.modules
        return clocks.any_read_in(above) and clocks.is_in_reach(hidden, above)

    def _code_down_to(self, test: RebuiltCell) -> list[str]:
        cells = self.cells[: self.cells.index(test) + 1]
        return [self.attempt.source(cell, part) for cell in cells for part in ("visible", "hidden")]

    def _changes_a_library(self, test: RebuiltCell) -> bool:
        """The hidden part plainly does, or may call a function of the student's that could."""
        written = [cell.source for cell in self.cells[: self.cells.index(test)] if cell.is_written] + self.modules
        in_theirs = any(map(side_effects.has_a_function_that_changes_a_setting, written))
        if test in self.may_change_things:
            leads = side_effects.names_that_lead_to_settings([*self.modules, *self._code_down_to(test)])
            in_theirs |= any(leads & names.in_functions(source) for source in written)
        return in_theirs or trust.changes_a_library(self.notebook.master, test.master_cell)

    def _needs_a_fork(self, test: RebuiltCell, changeable: frozenset[str]) -> bool:
        """A module of the course's own may look up any of the notebook's variables."""
        source = self.attempt.source(test, "hidden")
        read = trust.reads(self.notebook.master, test.master_cell, source) | self._in_hidden_helpers(test)
        imported = {module.partition(".")[0] for module in names.imported(source)}
        return bool(changeable & read or imported - names.COMPUTING_LIBRARIES)

    def run_on_snapshots(self, for_marks: bool) -> None:
        """The judge goes first, before the student's process has seen the text of any hidden test."""
        for role in ("judge", "student") if for_marks else ("judge",):
            self._run_each(role, for_marks)
        if for_marks:
            self._doubt_failures()

    def _doubt_failures(self) -> None:
        """What goes on inside a library can't be watched. So a mark that one may have cost gets a run in order."""
        master = self.notebook.master
        ran = [test for test in self.files if Step(test, "hidden", "student") in self.run.reports]
        for test in ran:
            is_lost = self.run.reports[Step(test, "hidden", "student")].score < (test.master_cell.points or 0)
            if is_lost and clocks.may_be_in_a_library(self._code_down_to(test)):
                self._note_trace(test)
        suspect = next((test for test in ran if trust.may_change_a_library(master, test.master_cell)), None)
        for test in self.cells[self.cells.index(suspect) + 1 :] if suspect else ():
            parts = self.run.parts(test, "student").values() if test in self.notebook.tests else ()
            if any(part.score < self.attempt.plan.rule(test.master_cell).points for part in parts):
                self._note_trace(test)

    def _run_each(self, role: Role, for_marks: bool) -> None:
        carried, attempt = _Carried(), self.attempt
        for cell in self.cells:
            if carried.pass_cell(attempt.source(cell, "visible"), self._visible_report(cell)):
                self._note_trace(cell)
            if cell not in self.files:
                continue
            if attempt.marker(cell) == role:
                if for_marks and not self._is_past_a_trace(cell):
                    carried.pass_hidden_part(self._mark(cell, role, carried))
            elif role == "judge" and self._is_confirmed_so_far(cell):
                with self._resumed(cell, role):
                    carried.pass_hidden_part(attempt.judge_test(cell, "hidden", carried.random))

    def _is_confirmed_so_far(self, test: RebuiltCell) -> bool:
        is_judged = test.master_cell in self.attempt.manner.judged
        return is_judged and not self.run.reports[Step(test, "visible", "judge")].raised

    def _mark(self, test: RebuiltCell, role: Role, carried: _Carried) -> Report:
        step = Step(test, "hidden", role)
        with self._resumed(test, role):
            reads_a_copy = self._take_up(test, carried) if role == "student" else False
            with self._watching(test, carried):
                if role == "judge":
                    report = self.attempt.judge_test(test, "hidden", carried.random)
                else:
                    report = self.attempt.run_test(test, "hidden")
        judges = self.run.reports.get(step._replace(role="judge"), report)
        may_be_the_forks_doing = report.lacked_access or self.run.stopped.get(step) is Stop.CRASH
        if judges.score > report.score or (report.raised and (reads_a_copy or may_be_the_forks_doing)):
            self._note_trace(test)
        return report

    def _take_up(self, test: RebuiltCell, carried: _Carried) -> bool:
        """Returns whether the test reads a carried copy that it might tell from the original."""
        self.session.tell("student", messages.SetRandom(carried.random))
        source, reads_a_copy = self.attempt.source(test, "hidden"), False
        read = flow.of(source).may_read | self._in_hidden_functions()
        for pickled, unreplaced in carried.variables:
            if wanted := read & unreplaced:
                with self._housekeeping():
                    taken = self.session.run("student", messages.Carry(pickled, wanted))
                reads_a_copy |= bool(taken.changed)
                if taken.raised:
                    self._note_trace(test)
        return reads_a_copy

    @contextmanager
    def _resumed(self, test: RebuiltCell, role: Role) -> Iterator[None]:
        self.session.folder.restore(self.files[test])
        self.session.tell("student", messages.Resume(self.notebook.number(test)))
        if role == "judge":
            self.session.tell("judge", messages.Resume(self.notebook.number(test)))
        yield
        self.session.tell("student", messages.Leave(is_needed_again=self.attempt.marker(test) != role))

    @contextmanager
    def _watching(self, test: RebuiltCell, carried: _Carried) -> Iterator[None]:
        """Note a trace if the hidden part that runs inside changes a file, a package, or what a later cell reads."""
        below = self.cells[self.cells.index(test) + 1 :]
        if not below and self.is_last_notebook:
            yield
            return
        by_visible, by_hidden = self._read_by(below)
        if _HISTORY & (by_visible | by_hidden):
            self._note_trace(test)
        with self._housekeeping():
            files = self.session.save_files(), self.session.n_changed_loans
            code = [*self._code_down_to(test), *self.modules] if test in self.may_change_things else []
            packages = side_effects.unfamiliar_packages(code) - {self.attempt.plan.library}
            words = frozenset(names.words("\n".join(code)) - {self.attempt.plan.library})
            self.session.run("student", messages.Watch(by_visible | by_hidden, packages, words))
        yield
        with self._housekeeping():
            changes = self.session.run("student", messages.ReportChanges(by_hidden - by_visible))
            if changes.changed or (self.session.save_files(), self.session.n_changed_loans) != files:
                self._note_trace(test)
        if changes.carried and self.attempt.marker(test) == "student":
            carried.variables.append((changes.pickled, set(changes.carried)))
        elif changes.carried:
            self._note_trace(test)

    def _read_by(self, below: list[RebuiltCell]) -> tuple[frozenset[str], frozenset[str]]:
        """The variables that visible code may read as they now stand, and those that hidden code may."""
        attempt = self.attempt
        by_visible = set[str]().union(
            *(flow.of(attempt.source(cell, "visible")).in_functions for cell in attempt.cells)
        )
        by_hidden, replaced, maybe_replaced = set(self._in_hidden_functions()), set[str](), set[str]()
        for cell in below:
            visible, hidden = (flow.of(attempt.source(cell, part)) for part in ("visible", "hidden"))
            by_visible |= visible.reads - replaced
            maybe_replaced |= visible.may_bind
            if not self._visible_report(cell).raised:
                replaced |= visible.binds
            by_hidden |= hidden.may_read - replaced
            by_visible |= (hidden.may_read & maybe_replaced) - replaced  # a value can't be carried past that
        return frozenset(by_visible), frozenset(by_hidden)

    def _visible_report(self, cell: RebuiltCell) -> Report:
        role = self.attempt.marker(cell) if cell in self.notebook.tests else "student"
        return self.run.reports.get(Step(cell, "visible", role), Report())

    def _in_hidden_helpers(self, test: RebuiltCell) -> frozenset[str]:
        """What the functions that earlier hidden parts define may read, if this test calls one."""
        read = flow.of(self.attempt.source(test, "hidden")).reads
        parts = [self.attempt.source(each, "hidden") for each in self.cells]
        return self._in_hidden_functions() if any(names.defined(part) & read for part in parts) else frozenset()

    def _in_hidden_functions(self) -> frozenset[str]:
        return frozenset().union(*(flow.of(self.attempt.source(test, "hidden")).in_functions for test in self.cells))

    def _is_past_a_trace(self, cell: RebuiltCell) -> bool:
        first = self.run.first_trace
        return first is not None and self.notebook.number(first) <= self.notebook.number(cell)

    def _note_trace(self, cell: RebuiltCell) -> None:
        if not self._is_past_a_trace(cell):
            self.run.first_trace = cell

    @contextmanager
    def _housekeeping(self) -> Iterator[None]:
        """If any of this goes wrong, it is no fault of a cell's: do without snapshots."""
        try:
            yield
        except SessionEnded:
            self.attempt.stoppages.allow_snapshots = False
            raise Restart from None
