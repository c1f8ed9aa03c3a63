"""How an assignment is to be graded. `proof/` works it out from the model answers, and it never changes after."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import Literal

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
    NAMED_ANSWER = "the student version names it, but it looks like a model answer"
    LISTED = "a model answer lists its folder, and students' answers may depend on what is there"
    UNUSED = "the student version neither uses nor names it"
    HIDDEN_TESTS = "only hidden tests open it"
    NAMED_HIDDEN = "only hidden tests open it, but the student version names it"
    MAYBE_A_KEY = "only a model answer opens it, and the student version never mentions it"
    RELEASED_MAYBE_A_KEY = "only a model answer opens it, but it is already in the release folder"
    UNCLEAR = "a test has no model answer, so nothing shows whether students need it"
    REBUILT = "the model answers change it and can make it from nothing, so it may be their result"
    KEPT_BACK = "Oobtools.keep_back or answer_modules lists it"
    WRITTEN = "the notebook writes it"
    SHOWN_AND_WRITTEN = "the student version shows it, but the notebook writes it"

    @property
    def is_written(self) -> bool:
        return self in (FileUse.WRITTEN, FileUse.SHOWN_AND_WRITTEN)

    @property
    def is_for_marks_alone(self) -> bool:
        return self in (FileUse.UNCLEAR, FileUse.REBUILT, FileUse.NAMED_HIDDEN)

    @property
    def is_handed_out(self) -> bool:
        return self in (FileUse.USED, FileUse.NAMED, FileUse.HANDED_OUT, FileUse.SHOWN_AND_WRITTEN)

    @property
    def is_from_release(self) -> bool:
        return self in (FileUse.RELEASED_BEFORE, FileUse.RELEASED_MAYBE_A_KEY)

    @property
    def is_for_students_code(self) -> bool:
        return (self.is_handed_out or self.is_from_release) and not self.is_written


class Way(Enum):
    """Where a test runs."""

    CONFIRMED = auto()  # in the student's process, as under nbgrader, and the judge confirms a pass
    PLAIN = auto()  # only there
    JUDGE = auto()  # only in the judge, because it imports a module of answers


@dataclass(frozen=True)
class Drawn:
    """The figures that one of the master's cells draws, wherever its variables have this fingerprint."""

    fingerprint: str
    pictures: tuple[dict[str, str], ...]  # each by MIME type


@dataclass(frozen=True)
class CellPlan:
    # What the judge did here with the model's objects. It vouches for nothing else that it does with a student's.
    operations: frozenset[str] = frozenset()
    # Files that students don't get, but that it needs while it runs unseen: all, and those that the answers open.
    lent_files: frozenset[str] = frozenset()
    lent_to_answers: frozenset[str] = frozenset()
    drawn: Drawn | None = None
    is_heavy: bool = False  # a locked cell that takes too long for the judge to run it too
    does_without: bool = False  # it lacked something when the model answers ran. If it is a test, they passed.

    # The rest is for tests.
    way: Way = Way.CONFIRMED
    why_plain: str = ""
    students_names: frozenset[str] = frozenset()  # the master's, but by here they have other values than the judge's
    is_unseen: bool = False  # even its visible part needs a lent file
    models_value: str = ""  # its last value for the model answer, as shown
    model_warns: bool = False
    sees_loaded_modules: bool = False  # it asks what has been imported, and the server has imported more
    is_unproved: bool = False  # the answer that it tests has no model
    model_was_hindered: bool = False  # by a limit, or for want of some access
    models_failure: str = ""  # if the model answer fails it, it is in doubt


@dataclass(frozen=True)
class Plan:
    assignment: Assignment
    answer_modules: AnswerModules
    cells: Mapping[MasterCell, CellPlan]
    files: Mapping[str, FileUse] = field(default_factory=dict)  # a file that isn't listed is given to no one
    in_order: frozenset[Master] = frozenset()  # their marks need hidden code, or lent files, in nbgrader's order
    library: str = ""  # the course's package, which holds none of a notebook's data
    has_no_judge: bool = False  # unconfined, there is nothing for one to protect
    model_ids: frozenset[str] = frozenset()  # the student IDs that the model answers give

    def __post_init__(self) -> None:
        for name in ("cells", "files"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def changing(self, cells: Mapping[MasterCell, CellPlan]) -> "Plan":
        return replace(self, cells={**self.cells, **cells})

    def rule(self, test: MasterCell) -> Rule:
        """A test of no points is scored out of one, so that a failure still shows."""
        return Rule(test.points or 1, self.assignment.ignored_stderr)

    def marker(self, test: MasterCell) -> Literal["student", "judge"]:
        """The process whose run of a test gives its mark."""
        return "judge" if self.cells[test].way is Way.JUDGE else "student"

    def visible_part(self, cell: MasterCell) -> str:
        """Of a test or a locked cell."""
        if cell.role == "locked":
            return cell.released
        return "" if self.cells[cell].is_unseen else cell.visible_part

    def hidden_part(self, test: MasterCell) -> str:
        return test.saved.source if self.cells[test].is_unseen else test.hidden_part

    def tests(self, master: Master, *ways: Way) -> frozenset[MasterCell]:
        return frozenset(test for test in master.tests if self.cells[test].way in ways)

    def must_run_in_order(self, master: Master) -> bool:
        """Only a test can run on a snapshot. Any other cell that can't be seen has to run in its place."""
        others = (cell for cell in master.cells if cell.role != "test")
        if {FileUse.REBUILT, FileUse.NAMED_HIDDEN}.intersection(self.files.values()):
            return True
        return master in self.in_order or any(cell.has_hidden_code or self.cells[cell].lent_files for cell in others)

    def is_the_masters_result(self, name: str, data: bytes) -> bool:
        """As a picture is that the notebook saves, if a student hands back the copy from the zip."""
        return self.files.get(name) is FileUse.SHOWN_AND_WRITTEN and data == self.assignment.files[name]

    def files_for_students(self) -> dict[str, bytes]:
        """With no judge, the visible tests need their checks in the student's process."""
        questions = self.assignment.questions
        copies = {it.name: it.for_students if self.has_no_judge else it.for_graded_code for it in questions}
        given = self.assignment.given | copies
        return {name: given[name] for name, use in self.files.items() if use.is_for_students_code and name in given}

    def folders_for_results(self) -> list[str]:
        """Those that would go when the master's results are left out."""
        written = (PurePosixPath(name) for name, use in self.files.items() if use.is_written)
        folders = {folder for path in written for folder in path.parents[:-1]}
        for name in self.files_for_students() if folders else ():
            folders -= set(PurePosixPath(name).parents)
        return sorted(map(str, folders))

    def files_for_marks(self) -> dict[str, bytes]:
        """A run that students don't see also starts with the files that they may or may not have."""
        unclear = {name: self.assignment.given[name] for name, use in self.files.items() if use.is_for_marks_alone}
        files = self.files_for_students() | unclear
        whole = [it.name for it in self.assignment.questions if self.has_no_judge and it.name in files]
        return files | {name: self.assignment.files[name] for name in whole}

    def files_for_tests(self) -> dict[str, bytes]:
        given = self.assignment.given
        return {name: given[name] for name, use in self.files.items() if not use.is_written and name in given}
