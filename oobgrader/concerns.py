"""The reasons for a person to look at a submission. Each is data, and gets its words only when it is shown."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from msgspec import Struct
from msgspec.structs import replace

from oobgrader.text import printable

Label = str | int  # a cell's grade id, or else its number in the graded notebook


class Kind(StrEnum):
    """The gradebook stores these names, so none may change."""

    # What was handed in
    NOT_HANDED_IN = auto()
    FOUND_ONLY_AS = auto()
    UNREADABLE_FILE = auto()
    OTHER_ASSIGNMENT = auto()
    RIVAL_FILES = auto()
    RIVAL_VERSIONS = auto()
    RIVAL_CELLS = auto()
    FOUND_BY_POSITION = auto()
    VALUE_FROM_BELOW = auto()
    WRITING_ELSEWHERE = auto()
    HOLDS_HIDDEN_TESTS = auto()
    LIKE_THE_MODEL = auto()
    NO_DATE = auto()
    # Running it
    TEST_IN_DOUBT = auto()
    JUDGE_FAILS_IT = auto()
    JUDGE_CANNOT_TELL = auto()
    PASSES_ON_OWN_DATA = auto()
    PASSES_UNREPAIRED = auto()
    FAILS_ON_GIVEN_DATA = auto()
    ENDS_AS_IF_WRONG = auto()
    FAILS_BY_STDERR = auto()
    SEES_LOADED_MODULES = auto()
    TASKS_IN_PROCESS = auto()
    RAN_IN_OTHER_PYTHON = auto()
    STOPPED = auto()
    GAVE_UP = auto()
    LACKED_ACCESS = auto()
    CHANGES_JUPYTER = auto()
    GIVEN_FILE_EDITED = auto()
    REDEFINED_BELOW = auto()
    NO_ID = auto()
    MODELS_ID = auto()
    SEVERAL_IDS = auto()
    # Found when the marks are read
    SAME_ID = auto()
    NOT_THEIR_ID = auto()
    CHANGED_ID = auto()
    MASTER_CHANGED = auto()
    NEWER_THAN_MARKS = auto()
    CHANGED_SINCE_MARKED = auto()
    WORK_REMOVED = auto()
    DRAFT = auto()
    NEWER_ATTEMPT = auto()
    LEFT_OUT = auto()
    WITHDRAWN = auto()
    GROUP_CHANGED = auto()
    LATE_BUT_UNTIMED = auto()
    # From a record of format 1, where no kind above fits
    EARLIER = auto()


# {0} and {1} are the concern's facts.
_WORDS = {
    Kind.NOT_HANDED_IN: "{0}.ipynb was not handed in",
    Kind.FOUND_ONLY_AS: "{0} was found only as {files}, which was marked instead",
    Kind.UNREADABLE_FILE: "{files} {detail}",
    Kind.OTHER_ASSIGNMENT: "{files} looks like another assignment",
    Kind.RIVAL_FILES: "marked {file}, but {other_files} has other answers",
    Kind.RIVAL_VERSIONS: "there are different versions of {cell}, and the last was marked",
    Kind.RIVAL_CELLS: "several cells could be {cell}, and the last was marked",
    Kind.FOUND_BY_POSITION: "no cell is clearly {cell}, so the one that stands in its place was marked",
    Kind.VALUE_FROM_BELOW: "{cell} gives no value, so a variable of that name further down was marked",
    Kind.WRITING_ELSEWHERE: "{cell} is blank, but there is writing in {detail}",
    Kind.HOLDS_HIDDEN_TESTS: "the notebook holds the master's hidden tests, from {cells}",
    Kind.LIKE_THE_MODEL: "these answers are very like the model answers, which are public: {cells}",
    Kind.NO_DATE: "timestamp.txt holds no date, so lateness is unknown",
    Kind.TEST_IN_DOUBT: "{cell} awaits your decision, because the model answer fails it (this work scored {0:g})",
    Kind.JUDGE_FAILS_IT: (
        "{cell} got {0:g}, where nbgrader would give {1:g}, because the answer fails the test when that runs apart "
        "from the student's code ({detail})"
    ),
    Kind.JUDGE_CANNOT_TELL: "{cell} got {0:g}, but the judge couldn't confirm that mark: {detail}",
    Kind.PASSES_ON_OWN_DATA: "{cell} got {0:g}, as from nbgrader, but only as the notebook changes or reads {detail}",
    Kind.PASSES_UNREPAIRED: "{cell} got {0:g}, as from nbgrader, but only when the notebook ran without repairs",
    Kind.FAILS_ON_GIVEN_DATA: "{cell} failed with the master's {detail}, where nbgrader would use the notebook's own",
    Kind.ENDS_AS_IF_WRONG: "{cell} got {0:g}, as from nbgrader, though the test ended in {detail}",
    Kind.FAILS_BY_STDERR: "{cell} failed by writing to stderr, which nbgrader misses in long, cleared or widget output",
    Kind.SEES_LOADED_MODULES: "{cell} looks in sys.modules, which holds more here, so nbgrader might give more marks",
    Kind.TASKS_IN_PROCESS: (
        "{cell} ran joblib's tasks, which here run in turn in the notebook's process, so nbgrader might give more marks"
    ),
    Kind.RAN_IN_OTHER_PYTHON: "{cell} fails here, but may work in the browser or the newer Python that it was run in",
    Kind.STOPPED: "{cell} {detail}, which may have cost marks",
    Kind.GAVE_UP: "the notebook was restarted too often, so later tests were not run",
    Kind.LACKED_ACCESS: "{cell} wanted a file, module, program or access that it doesn't have during grading",
    Kind.CHANGES_JUPYTER: "{cell} changes how Jupyter runs cells or shows errors, so nbgrader might give more marks",
    Kind.GIVEN_FILE_EDITED: "the student changed {files}, and marks were lost with the master's copy in its place",
    Kind.REDEFINED_BELOW: "{0} is defined again below its test: marked the version above",
    Kind.NO_ID: "no student ID was given",
    Kind.MODELS_ID: "the student ID is the one reserved for the model answers",
    Kind.SEVERAL_IDS: "the notebooks give different student IDs: {0}",
    Kind.NOT_THEIR_ID: "the ID in the notebook, {0}, is not one that the roster or the download has for this student",
    Kind.CHANGED_ID: "the ID in the notebook, {0}, is not the one that this student gave earlier in the course",
    Kind.SAME_ID: "the same student ID was given by {0}",
    Kind.MASTER_CHANGED: "the master has changed since this was graded",
    Kind.NEWER_THAN_MARKS: "the submission is newer than its marks",
    Kind.CHANGED_SINCE_MARKED: "{cell} has changed since it was marked by hand",
    Kind.WORK_REMOVED: "the work that this mark was given for is no longer among the submissions",
    Kind.DRAFT: "the LMS has it only as a draft, which was not submitted",
    Kind.NEWER_ATTEMPT: "the LMS has a newer attempt, of {0}, which has not been collected",
    Kind.LEFT_OUT: "it came only in a download that was then replaced",
    Kind.WITHDRAWN: "a worksheet shows no work here. If it was an old one, collect again with a fresh one",
    Kind.GROUP_CHANGED: "the group's name or members have changed, so this may be other students' work",
    Kind.LATE_BUT_UNTIMED: "the worksheet has it as late, but it was collected with no time: collect with --sheet",
    Kind.EARLIER: "{0}",
}
_NAMES_NO_CELL = {Kind.NO_ID, Kind.MODELS_ID, Kind.SAME_ID, Kind.NOT_THEIR_ID, Kind.CHANGED_ID}
_NAMES_NO_CELL |= {Kind.REDEFINED_BELOW, Kind.HOLDS_HIDDEN_TESTS, Kind.LIKE_THE_MODEL}


class Concern(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    cells: tuple[Label, ...] = ()  # the one that it is about, and then any others worth showing
    facts: tuple[str | float, ...] = ()
    files: tuple[str, ...] = ()
    detail: str = ""  # for people to read, and nothing else
    notebook: str = ""  # of the cells. If it is empty they may be in any.

    @property
    def matter(self) -> tuple[object, ...]:
        """What a review settles. For the same work, a concern with the same matter is the same concern."""
        return self.kind, () if self.kind in _NAMES_NO_CELL else self.cells[:1], self.facts

    def storable(self) -> "Concern":
        return replace(self, files=tuple(map(printable, self.files)), detail=printable(self.detail))

    def in_words(self, with_notebook: bool = False) -> str:
        cells = [f"cell {label}" if isinstance(label, int) else label for label in self.cells]
        words = _WORDS[self.kind].format(
            *self.facts,
            cell="".join(cells[:1]),
            cells=", ".join(cells),
            file="".join(self.files[:1]),
            files=", ".join(self.files),
            other_files=", ".join(self.files[1:]),
            detail=self.detail,
        )
        return printable(f"{self.notebook}: {words}" if with_notebook and self.notebook else words)


@dataclass
class Notes:
    repairs: list[str] = field(default_factory=list)  # what was put right; the student sees these too
    concerns: list[Concern] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # repairs in an unseen run, which could spell out a hidden input

    def note(self, text: str, is_seen: bool) -> None:
        (self.repairs if is_seen else self.remarks).append(text)
