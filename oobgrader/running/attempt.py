"""Take a notebook's cells through one session, giving each to the student's process, the judge or both."""

import hashlib
import logging
from collections import defaultdict
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from oobgrader import limits, names
from oobgrader.master import trust
from oobgrader.master.notebooks import ID_CELL, ID_NAME, MasterCell
from oobgrader.master.plan import Plan
from oobgrader.running import outputs
from oobgrader.running.inside import messages
from oobgrader.running.inside.messages import Code, OpenedFile, Report, Role
from oobgrader.running.session import CRASHED, Session, SessionEnded
from oobgrader.running.watchdog import OUT_OF_DISK
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell

log = logging.getLogger(__name__)

# A test runs whole, or as its visible and hidden parts. Any other cell runs in the student's process, and the
# judge may run some of it too.
Part = Literal["whole", "visible", "hidden", "student", "judge"]
_EVERY_STATEMENT = "all"


@dataclass
class Run:
    """What happened in one run of a notebook."""

    reports: dict[tuple[RebuiltCell, Part], Report] = field(default_factory=dict)
    stopped: dict[RebuiltCell, str] = field(default_factory=dict)  # how a statement that was left out had ended
    student_id: str | None = None
    # Observed only for the model answers
    opened: list[tuple[RebuiltCell, OpenedFile]] = field(default_factory=list)
    accessed: set[str] = field(default_factory=set)  # which also has the files that Python didn't see opened
    imported: defaultdict[Role, list[str]] = field(default_factory=lambda: defaultdict(list))

    def last_report(self, test: RebuiltCell) -> Report | None:
        """On the last part of the test that ran."""
        parts: list[Part] = ["whole", "hidden", "visible"]
        return next((self.reports[test, part] for part in parts if (test, part) in self.reports), None)

    def score(self, test: RebuiltCell) -> float:
        """Nothing, unless the test ran to its end."""
        report = self.last_report(test)
        is_unfinished = test.master_cell.hidden_part and report is self.reports.get((test, "visible"))
        return 0.0 if report is None or is_unfinished else report.score


class Stoppages:
    """The statements that hung or killed Python in a notebook's earlier attempts, and so are left out."""

    def __init__(self) -> None:
        self._found: defaultdict[tuple[RebuiltCell, bool], dict[str, str]] = defaultdict(dict)
        self.disk_has_filled = False

    def of(self, cell: RebuiltCell, part: Part) -> dict[str, str]:
        """How each ended, by its position. A test's parts keep its line numbers, so they share one list."""
        return self._found[cell, part == "judge"]

    def add(self, cell: RebuiltCell, part: Part, ended: SessionEnded) -> None:
        if ended.reason == OUT_OF_DISK and not self.disk_has_filled:
            self.disk_has_filled = True  # the disk is measured only now and then, so an earlier cell may be to blame
            return
        known = self.of(cell, part)
        is_placed = ended.position is not None and ended.position not in known
        known[str(ended.position) if is_placed else _EVERY_STATEMENT] = ended.reason

    def forgive_crashes(self, test: RebuiltCell) -> None:
        known = self.of(test, "whole")
        for position in [position for position, reason in known.items() if reason == CRASHED]:
            del known[position]


class Attempt:
    def __init__(self, plan: Plan, notebook: Rebuilt, session: Session, stoppages: Stoppages, draw: bool) -> None:
        self.plan, self.notebook, self.master, self.session = plan, notebook, notebook.master, session
        self.stoppages, self.draw = stoppages, draw
        self.has_judge = "judge" in session.processes
        self.run = Run()
        self.room_for_output = limits.NOTEBOOK_OUTPUT
        self.id_is_unread = False

    def without_hidden_code(self, cell: RebuiltCell) -> None:
        self._cell(cell, with_hidden_code=False)

    def with_hidden_code(self, cell: RebuiltCell) -> None:
        with self._lending(cell):
            self._cell(cell, with_hidden_code=True)

    def remember_names(self, test: RebuiltCell) -> None:
        for role in self.session.processes:
            self.session.tell(role, messages.Remember(self.notebook.number(test)))

    def hidden_part(self, test: RebuiltCell) -> None:
        """Out of its place, with the names as they were remembered there."""
        for role in self.session.processes:
            self.session.tell(role, messages.Recall(self.notebook.number(test)))
        with self._lending(test):
            self._test(test, "hidden", test.master_cell.hidden_part)

    def _lending(self, cell: RebuiltCell) -> AbstractContextManager[None]:
        lent = self.plan.cells[cell.original].lent_files if cell.original and self.has_judge else ()
        return self.session.lending({name: self.plan.assignment.files[name] for name in lent})

    def _cell(self, cell: RebuiltCell, with_hidden_code: bool) -> None:
        if cell.is_students:
            self._students_cell(cell)
            return
        original = cell.master_cell
        if self.id_is_unread:
            self.id_is_unread = False
            self.run.student_id = self._ask("judge", cell, "judge", messages.ReadStudentId(ID_NAME)).student_id
        if original.role == "locked":
            self._locked_cell(cell, cell.source if with_hidden_code else original.released)
        elif with_hidden_code:
            self._test(cell, "whole", cell.source)
        else:
            self._test(cell, "visible", original.visible_part)

    def _students_cell(self, cell: RebuiltCell) -> None:
        if cell.kind == "code":
            code = self._code(cell, "student", cell.source)
            judges_imports = trust.judges_imports(self.master, self.plan.answer_modules)
            task = messages.RunStudentsCell(code, cell.is_merged, cell.protected_names, judges_imports)
            self._do("student", cell, "student", task)
        original = cell.original
        if self.has_judge and original and original.kind == "code":
            self.session.tell("judge", messages.Forget(trust.students_names(original)))
            self.id_is_unread |= original.grade_id == ID_CELL
            self._give_to_judge(cell, trust.trusted_part(original), seed=None)

    def _locked_cell(self, cell: RebuiltCell, source: str) -> None:
        seed, state = self._seed_for(cell.master_cell), None
        if self.has_judge:
            state = self._give_to_judge(cell, trust.locked_part(self.master, cell.master_cell, source), seed).random
        task = messages.RunMastersCell(self._code(cell, "student", source), None, seed, state)
        self._do("student", cell, "student", task)

    def _seed_for(self, original: MasterCell) -> int:
        """The student's process is told this one, so it must say nothing of the judge's own seed."""
        return int.from_bytes(hashlib.sha256(f"{self.session.setup.seed} {original.number}".encode()).digest()[:7])

    def _give_to_judge(self, cell: RebuiltCell, source: str, seed: int | None) -> Report:
        if not source.strip():
            return Report()
        operations = self.plan.cells[cell.master_cell].operations
        task = messages.RunMastersCell(self._code(cell, "judge", source), operations, seed)
        return self._do("judge", cell, "judge", task)

    def _test(self, cell: RebuiltCell, part: Part, source: str) -> None:
        original = cell.master_cell
        task = messages.RunTest(
            self._code(cell, part, source),
            self.plan.cells[original].operations,
            self.plan.rule(original),
            reaches_end=part != "visible" or not original.hidden_part,
            hand_over=frozenset() if part == "hidden" else names.defined(original.visible_part),
        )
        if self.has_judge and self.plan.cells[original].is_with_judge:
            self._do("judge", cell, part, task)
            return
        self._do("student", cell, part, task)
        if self.has_judge:
            self.session.tell("judge", messages.Forget(trust.students_names(original)))

    def _code(self, cell: RebuiltCell, part: Part, source: str) -> Code:
        draw = self.draw and part in ("student", "visible")
        return Code(self.notebook.number(cell), source, draw, self.stoppages.of(cell, part))

    def _do(self, role: Role, cell: RebuiltCell, part: Part, task: messages.Task) -> Report:
        """Run some of a cell, and put its report on record."""
        report = self._ask(role, cell, part, task)
        kept, self.room_for_output = outputs.that_fit(report.outputs, self.room_for_output)
        score = min(report.score, task.rule.points) if isinstance(task, messages.RunTest) and report.score > 0 else 0.0
        self.run.reports[cell, part] = report = replace(report, outputs=kept, score=score)
        if stops := self.stoppages.of(cell, part):
            self.run.stopped[cell] = next(iter(stops.values()))
        if self.session.setup.is_model:
            self._observe(cell)
        return report

    def _ask(self, role: Role, cell: RebuiltCell, part: Part, task: messages.Task) -> Report:
        if _EVERY_STATEMENT in self.stoppages.of(cell, part):
            return Report(raised=True)
        try:
            report = self.session.run(role, task)
            if self.stoppages.disk_has_filled and self.session.watchdog.is_disk_full():
                raise SessionEnded(OUT_OF_DISK, None)
        except SessionEnded as ended:
            log.info("    %s %s, so the notebook starts again", self.notebook.name_of(cell), ended.reason)
            self.stoppages.add(cell, part, ended)
            raise
        return report

    def _observe(self, cell: RebuiltCell) -> None:
        for role in self.session.processes:
            seen = self.session.run(role, messages.Observe())
            self.run.opened += [(cell, file) for file in seen.opened]
            self.run.imported[role] += seen.imported
