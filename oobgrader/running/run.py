"""What happened in a run of a notebook."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

from oobgrader.running.inside.messages import OpenedFile, Report, Role
from oobgrader.running.session import Loans, SessionEnded
from oobgrader.running.watchdog import Stop
from oobgrader.submission.rebuild import RebuiltCell

Part = Literal["visible", "hidden"]  # only a test has a hidden part of its own
EVERY_STATEMENT = "all"


class NotAFile(Enum):
    FOLDER = auto()
    REMOVED = auto()


Left = dict[str, bytes | NotAFile]  # how a notebook changed its folder, for the assignment's next notebook


class Step(NamedTuple):
    cell: RebuiltCell
    part: Part
    role: Role


@dataclass
class Run:
    reports: dict[Step, Report] = field(default_factory=dict)
    stopped: dict[Step, Stop] = field(default_factory=dict)  # how a statement that was left out had ended
    seconds: dict[Step, float] = field(default_factory=dict)
    student_id: str | None = None
    is_finished: bool = False
    # From this test on, a snapshot or a page can't stand for the notebook run in order.
    first_trace: RebuiltCell | None = None
    with_threads: set[RebuiltCell] = field(default_factory=set)  # tests that a fork would meet without them
    files_left: Left = field(default_factory=dict)
    loans: Loans = field(default_factory=dict)
    overwritten_loans: set[RebuiltCell] = field(default_factory=set)  # these were lent a file that the notebook wrote
    # Observed only for the model answers
    opened: list[tuple[Step, OpenedFile]] = field(default_factory=list)
    accessed: dict[str, Step] = field(default_factory=dict)  # first; it has files that Python didn't see opened
    written: set[str] = field(default_factory=set)
    fingerprints: dict[RebuiltCell, str] = field(default_factory=dict)
    imported: defaultdict[Role, list[str]] = field(default_factory=lambda: defaultdict(list))

    def parts(self, cell: RebuiltCell, role: Role) -> dict[Part, Report]:
        """The reports on those that ran."""
        steps = (Step(cell, "visible", role), Step(cell, "hidden", role))
        return {step.part: self.reports[step] for step in steps if step in self.reports}


class Stoppages:
    """The statements that hung or killed Python in a notebook's earlier attempts, and so are left out."""

    def __init__(self) -> None:
        self._found: defaultdict[Step, dict[str, Stop]] = defaultdict(dict)
        self.disk_has_filled = False
        self.allow_snapshots = True

    def of(self, step: Step) -> dict[str, Stop]:
        """How each ended, by its position."""
        return self._found[step]

    def add(self, step: Step, ended: SessionEnded) -> None:
        if ended.reason is Stop.SNAPSHOTS:
            self.allow_snapshots = False
        elif ended.reason is Stop.DISK and not self.disk_has_filled:
            self.disk_has_filled = True  # the disk is measured only now and then, so an earlier cell may be to blame
        else:
            known = self.of(step)
            is_placed = ended.position is not None and ended.position not in known
            known[str(ended.position) if is_placed else EVERY_STATEMENT] = ended.reason

    def forgive_crashes_in_snapshots(self) -> None:
        for step, known in self._found.items():
            if step.part == "hidden" and Stop.CRASH in known.values():
                known.clear()
