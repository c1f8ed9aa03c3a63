"""Give a notebook's cells, one at a time, to the student's process, the judge or both."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec.structs import replace

from oobgrader import flow, limits, names
from oobgrader.master import trust, typed_id
from oobgrader.master.notebooks import MasterCell
from oobgrader.master.plan import Plan
from oobgrader.running import outputs
from oobgrader.running.inside import messages
from oobgrader.running.inside.messages import Code, RandomStates, Report, Role, Trial
from oobgrader.running.run import EVERY_STATEMENT, Part, Run, Step, Stoppages
from oobgrader.running.session import Session, SessionEnded
from oobgrader.running.watchdog import Stop
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Manner:
    judged: frozenset[MasterCell]  # the tests that the judge runs
    is_seen: bool  # the student may be shown the output, so it is drawn
    is_in_order: bool  # hidden code runs in its place


class Attempt:
    def __init__(self, plan: Plan, notebook: Rebuilt, session: Session, stoppages: Stoppages, manner: Manner) -> None:
        self.plan, self.notebook, self.master, self.session = plan, notebook, notebook.master, session
        self.stoppages, self.manner = stoppages, manner
        self.cells = [cell for cell in notebook.cells if cell.is_or_was_code and not cell.is_skipped]
        self.run = Run()
        self._room_for_output = limits.NOTEBOOK_OUTPUT
        self._unread_id = typed_id.find(self.master, plan.assignment.draws)

    def visible(self, cell: RebuiltCell) -> None:
        if cell.is_students:
            self._students_cell(cell)
            return
        if self._unread_id and cell.master_cell.number >= self._unread_id.drawn_in.number:
            self._read_student_id(cell, self._unread_id.variable)
        if cell.master_cell.role == "locked":
            self._locked_cell(cell)
            return
        if cell.master_cell in self.manner.judged:
            self.session.tell("judge", messages.Forget(self.plan.cells[cell.master_cell].students_names))
            self.judge_test(cell, "visible")
        else:
            self._pass_over_in_judge(cell)
        if self.marker(cell) == "student":
            self.run_test(cell, "visible")

    def marker(self, test: RebuiltCell) -> Role:
        return self.plan.marker(test.master_cell)

    def reaches_hidden_part(self, cell: RebuiltCell) -> bool:
        if cell not in self.notebook.tests or not self.plan.hidden_part(cell.master_cell):
            return False
        return not self.run.reports[Step(cell, "visible", self.marker(cell))].raised

    def source(self, cell: RebuiltCell, part: Part) -> str:
        if cell.is_students:
            return cell.source if cell.kind == "code" and part == "visible" else ""
        original = cell.master_cell
        if part == "hidden":
            return self.plan.hidden_part(original) if original.role == "test" else ""
        return (
            cell.source if original.role == "locked" and self.manner.is_in_order else self.plan.visible_part(original)
        )

    def _students_cell(self, cell: RebuiltCell) -> None:
        if cell.kind == "code":
            step = Step(cell, "visible", "student")
            judges_imports = trust.judges_imports(self.master, self.plan.answer_modules)
            self._run_cell(
                step, messages.RunCell(self._code(step), True, cell.is_merged, cell.protected_names, judges_imports)
            )
        if cell.original and cell.original.kind == "code":
            self._pass_over_in_judge(cell)

    def _read_student_id(self, cell: RebuiltCell, variable: str) -> None:
        step = Step(cell, "visible", "judge" if self.manner.judged else "student")
        self.run.student_id, self._unread_id = self._ask(step, messages.ReadStudentId(variable)).student_id, None

    def _locked_cell(self, cell: RebuiltCell) -> None:
        original, step = cell.master_cell, Step(cell, "visible", "student")
        is_needed = original in trust.needed_cells(self.master, self.manner.judged)
        is_private = bool(self.plan.cells[original].lent_files) and not self.manner.is_in_order
        if is_needed and not (is_private or self.plan.cells[original].is_heavy or self.stoppages.of(step)):
            with self._files_kept(step._replace(role="judge")):
                self._give_to_judge(cell, self.source(cell, "visible"))
        else:
            self._pass_over_in_judge(cell)
        self._run_cell(step, messages.RunCell(self._code(step), is_students=False))

    def _run_cell(self, step: Step, task: messages.RunCell) -> None:
        original, is_model = step.cell.original, self.session.setup.is_model
        drawn = original and self.plan.cells[original].drawn
        is_given = original is not None and original.role != "answer" and task.code.source == original.released
        fingerprint = ""
        if is_given and (is_model or (drawn and task.code.draw)) and not self.stoppages.of(step):
            read = flow.of(task.code.source).reads | flow.of(task.code.source).in_functions
            fingerprint = self.run.fingerprints[step.cell] = self._ask(step, messages.Fingerprint(read)).fingerprint
        pictures = drawn.pictures if drawn and drawn.fingerprint == fingerprint else ()
        draw = not pictures and (task.code.draw or bool(is_model and fingerprint))
        with self._lending(step):
            report = self._do(
                step, replace(task, code=replace(task.code, draw=draw), may_go_on=self.notebook.may_go_on)
            )
        if pictures and not report.raised:
            self.run.reports[step] = replace(report, outputs=list(map(messages.Displayed, pictures)))

    def _pass_over_in_judge(self, cell: RebuiltCell) -> None:
        if self.manner.judged:
            self.session.tell("judge", messages.Forget(trust.students_names(cell.master_cell)))
            if source := trust.trusted_part(cell.master_cell):
                self._give_to_judge(cell, source)

    def _give_to_judge(self, cell: RebuiltCell, source: str) -> None:
        step = Step(cell, "visible", "judge")
        code = replace(self._code(step), source=source, draw=False)
        self._do(step, messages.GivenCell(code, names.bound(source), self.plan.cells[cell.master_cell].operations))

    def run_test(self, test: RebuiltCell, part: Part) -> Report:
        """In the student's process, as nbgrader would."""
        step, original = Step(test, part, "student"), test.master_cell
        whole = test.source if part == "hidden" else ""
        code = replace(self._code(step), draw=True)  # seen or not, what can't be drawn fails the test
        task = messages.RunTest(code, self.plan.rule(original), whole)
        with self._lending(step):
            return self._do(step, task)

    def judge_test(self, test: RebuiltCell, part: Part, random: RandomStates | None = None) -> Report:
        step, original = Step(test, part, "judge"), test.master_cell
        source, is_marking = self.source(test, part), self.marker(test) == "judge"
        task = messages.JudgeTest(
            self._code(step),
            self.plan.rule(original),
            Trial.MARKING if is_marking else Trial.CONFIRMING,
            self.plan.cells[original].operations,
            reads=trust.reads(self.master, original, source),
            binds=flow.of(source).may_bind,
            hand_over=names.defined(source) if part == "visible" or self.manner.is_in_order else frozenset(),
            random=random or {},
        )
        return self._mark_with_judge(step, task) if is_marking else self._confirm(step, task)

    def _mark_with_judge(self, step: Step, task: messages.JudgeTest) -> Report:
        """If the student's code changed the test's own data, the test must also pass with its data left alone."""
        with self._lending(step):
            report = self._do(step, task)
        if report.score and report.changed_arguments:
            alone = self._aside(step, replace(task, trial=Trial.DATA_LEFT_ALONE))
            self.run.reports[step] = report = alone if alone.score < report.score else report
        if report.score < task.rule.points and (given := self.plan.files_for_students()):
            with self._blaming(step):  # the judge has its own copies, where nbgrader's test would read these
                overwritten = self.session.written_files() & given.keys()
            self.run.reports[step] = report = replace(report, differing=report.differing | overwritten)
        return report

    def _confirm(self, step: Step, task: messages.JudgeTest) -> Report:
        """An answer that fails on the master's data gets a second trial, nearer to what nbgrader does."""
        report = self._aside(step, task)
        if report.score < task.rule.points and not (
            report.lie or self.stoppages.of(step) or self.session.setup.is_model
        ):
            second = self._aside(step, replace(task, trial=Trial.AS_NBGRADER))
            better = second if second.score > report.score else replace(report, lie=second.lie)
            self.run.reports[step] = report = better
        return report

    def _aside(self, step: Step, task: messages.JudgeTest) -> Report:
        with self._files_kept(step), self._lending(step):
            return self._do(step, task)

    def _reaches_end(self, step: Step) -> bool:
        return step.part == "hidden" or not self.plan.hidden_part(step.cell.master_cell)

    def _code(self, step: Step) -> Code:
        is_shown = step.part == "visible" and (step.role == "student" or self.marker(step.cell) == "judge")
        timeout = self.plan.assignment.timeout
        left_out = {position: stop.in_words(timeout) for position, stop in self.stoppages.of(step).items()}
        draw, ends = self.manner.is_seen and is_shown, step.cell not in self.notebook.tests or self._reaches_end(step)
        return Code(self.notebook.number(step.cell), self.source(*step[:2]), draw, left_out, ends)

    @contextmanager
    def _lending(self, step: Step) -> Iterator[None]:
        lent = frozenset[str]()
        if step.cell.original and (step.part == "hidden" or self.manner.is_in_order):
            plan = self.plan.cells[step.cell.original]
            lent = plan.lent_files if step.role == "student" else plan.lent_to_answers
            if lent and self.manner.is_in_order:  # the notebook has had these all along, and may have changed them
                lent = lent.difference(self.plan.files_for_marks())
            with self._blaming(step):
                written = lent and lent & (self.session.written_files() | self.session.setup.written_earlier)
            if plan.is_unproved:  # it may be testing the student's own file of that name
                lent -= written
            elif written:
                self.run.overwritten_loans.add(step.cell)
        files = {name: self.plan.assignment.files[name] for name in lent}
        with self._blaming(step), self.session.lending(files, keeps_changes=self.manner.is_in_order):
            yield

    @contextmanager
    def _files_kept(self, step: Step) -> Iterator[None]:
        with self._blaming(step):
            files = self.session.save_files()
        yield
        self.session.folder.restore(files)

    def _do(self, step: Step, task: messages.Task) -> Report:
        """Run some of a cell, and put its report on record."""
        report = self._ask(step, task)
        kept, self._room_for_output = outputs.that_fit(report.outputs, self._room_for_output)
        points = task.rule.points if isinstance(task, messages.RunTest | messages.JudgeTest) else 0.0
        score = min(report.score, points) if report.score > 0 else 0.0
        self.run.reports[step] = report = replace(report, outputs=kept, score=score)
        self.run.seconds[step] = self.session.watchdog.spent
        if stops := self.stoppages.of(step):
            self.run.stopped[step] = next(iter(stops.values()))
        if self.session.setup.is_model:
            self._observe(step)
        return report

    def _ask(self, step: Step, task: messages.Task) -> Report:
        if EVERY_STATEMENT in self.stoppages.of(step):
            return Report(raised=True)
        spent = self.run.seconds.get(step._replace(part="visible"), 0) if step.part == "hidden" else 0
        with self._blaming(step):
            report = self.session.run(step.role, task, spent)
            if self.stoppages.disk_has_filled and self.session.watchdog.is_disk_full():
                raise SessionEnded(Stop.DISK)
        return report

    @contextmanager
    def _blaming(self, step: Step) -> Iterator[None]:
        try:
            yield
        except SessionEnded as ended:
            reason = ended.reason.in_words(self.plan.assignment.timeout)
            log.info("    %s %s, so the notebook starts again", self.notebook.name_of(step.cell), reason)
            self.stoppages.add(step, ended)
            raise Restart from None

    def _observe(self, step: Step) -> None:
        for role in self.session.processes:
            with self._blaming(step):
                seen = self.session.run(role, messages.Observe())
            self.run.opened += [(step, file) for file in seen.opened]
            self.run.imported[role] += seen.imported
        for name in self.session.accessed_files():
            self.run.accessed.setdefault(name, step)
        if self.session.setup.students_files:
            with self._blaming(step):
                self.run.written |= self.session.written_files()


class Restart(Exception):
    """The attempt has ended, and its `Stoppages` say what to leave out of the next."""
