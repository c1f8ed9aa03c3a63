"""How an assignment is to be graded. `proof/` works it out from the model answers, and it never changes after."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from types import MappingProxyType

from oobgrader.answer_modules import AnswerModules
from oobgrader.master.notebooks import Assignment, Master, MasterCell
from oobgrader.scoring import Rule


class FileUse(Enum):
    """What a file beside the master is for. Each value completes a sentence about the file."""

    USED = "the visible notebook or a model answer uses it"
    NAMED = "the student version names it"
    HANDED_OUT = "Oobtools.hand_out lists it"
    RELEASED_BEFORE = "it is already in the release folder"
    NAMED_SOLUTION = "the student version names it, but it holds a solution or a hidden test"
    UNUSED = "the student version neither uses nor names it"
    HIDDEN_TESTS = "only hidden tests open it"
    KEPT_BACK = "Oobtools.keep_back or answer_modules lists it"
    WRITTEN = "the notebook writes it"

    @property
    def is_handed_out(self) -> bool:
        return self in (FileUse.USED, FileUse.NAMED, FileUse.HANDED_OUT)

    @property
    def is_for_students_code(self) -> bool:
        return self.is_handed_out or self is FileUse.RELEASED_BEFORE


@dataclass(frozen=True)
class CellPlan:
    # What the judge may do here with the student's objects: what it did with the model's. None allows anything.
    operations: frozenset[str] | None = None
    # Files that students don't get, but that their process needs while this cell runs unseen.
    lent_files: frozenset[str] = frozenset()

    # The rest is for tests.
    why_not_with_judge: str = ""  # if there is a reason, the test runs in the student's process
    is_strict: bool = True  # see `Rule`
    is_cross_checked: bool = False  # it can also run as nbgrader would run it, in one process
    models_failure: str = ""  # if the model answer fails it, it is left to mark by hand

    @property
    def is_with_judge(self) -> bool:
        return not self.why_not_with_judge


@dataclass(frozen=True)
class Plan:
    assignment: Assignment
    answer_modules: AnswerModules
    cells: Mapping[MasterCell, CellPlan]
    files: Mapping[str, FileUse] = field(default_factory=dict)  # a file that isn't listed is given to no one
    model_ids: frozenset[str] = frozenset()  # the student IDs that the model answers give

    def __post_init__(self) -> None:
        for name in ("cells", "files"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def changing(self, cells: Mapping[MasterCell, CellPlan]) -> "Plan":
        return replace(self, cells={**self.cells, **cells})

    def rule(self, test: MasterCell) -> Rule:
        """A test of no points is scored out of one, so that a failure still shows."""
        return Rule(test.points or 1, self.cells[test].is_strict, self.assignment.ignored_stderr)

    def tests_in_students_process(self, master: Master) -> frozenset[MasterCell]:
        return frozenset(test for test in master.tests if not self.cells[test].is_with_judge)

    def files_for_students(self) -> dict[str, bytes]:
        given = self.assignment.given
        return {name: given[name] for name, use in self.files.items() if use.is_for_students_code and name in given}

    def files_for_tests(self) -> dict[str, bytes]:
        given = self.assignment.given
        return {name: given[name] for name, use in self.files.items() if use is not FileUse.WRITTEN and name in given}

    def notices(self) -> list[str]:
        """What an instructor should know about the tests that are not simply run by the judge."""
        notices = []
        for master in self.assignment.masters:
            for test in master.tests:
                cell, title = self.cells[test], f"{master.name}.ipynb, test {test.name}"
                if cell.models_failure:
                    notices.append(f"{title}: the model answer fails it, so it is left to mark by hand.")
                    notices[-1] += f"\n    {cell.models_failure}"
                    continue
                if not cell.is_with_judge:
                    notices.append(f"{title}: it runs in the student's process, because {cell.why_not_with_judge}")
                if not cell.is_strict:
                    notices.append(
                        f"{title}: for the model answer it ends in False, or in a number that is not its points. "
                        "As in nbgrader, that costs nothing. If it is meant to, put it in an `assert`."
                    )
        return notices
