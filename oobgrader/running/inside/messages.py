"""All that the grader and the processes say to each other. A message of any other shape is refused on arrival."""

import os
import struct
import zlib
from enum import StrEnum, auto
from typing import Literal

from msgspec import Struct

from oobgrader.answer_modules import AnswerModules
from oobgrader.scoring import Rule

Role = Literal["student", "judge"]
RandomStates = dict[str, bytes]  # by generator
WITHHELD = "OOBTOOLS_WITHHELD"  # holds a `checksum` of the name of each environment variable that was left out
SIGNAL = struct.Struct("ii")  # a process, and the signal that the grader is asked to send it


class Message(Struct, tag=True, frozen=True, kw_only=True):
    pass


# What a cell shows


class Printed(Message, frozen=True):
    stream: Literal["stdout", "stderr"]
    text: str


class Displayed(Message, frozen=True):
    data: dict[str, str]  # by MIME type


class Traceback(Message, frozen=True):
    name: str
    message: str
    lines: list[str]


Output = Printed | Displayed | Traceback


# From the grader to a fork server


class Preload(Message, frozen=True):
    modules: list[str]
    answer_modules: AnswerModules
    private_paths: list[str]
    readable_paths: list[str]
    landlock_abi: int


class Prepare(Message, frozen=True):
    """For the judges' server only: see `Library.preparer`."""

    module: str
    test: str


class ForkJudgesServer(Message, frozen=True):
    pass


class ForkWorker(Message, frozen=True):
    """It comes with the worker's link to the grader, its pipe for signals and, if there is a judge, their link."""


ServerOrder = Preload | Prepare | ForkJudgesServer | ForkWorker


# From the grader to either process


def checksum(variable: str) -> str:
    return f"{zlib.crc32(os.fsencode(variable)):x}"


class Setup(Message, frozen=True, kw_only=True):
    role: Role
    folder: str  # its working directory
    students_folder: str
    home: str
    import_folder: str
    preload: list[str]  # for a process that wasn't forked from a warm server
    answer_modules: AnswerModules
    seed: int
    is_model: bool  # then what it opens and imports is observed
    students_modules: list[str]
    students_names: frozenset[str]  # the judge fetches these from the student, even if they are builtins
    students_words: frozenset[str]  # all that the student's process may look up


class Code(Message, frozen=True):
    cell: int
    source: str
    draw: bool
    left_out: dict[str, str]  # the statements that stopped an earlier attempt, by position, and how
    ends_the_cell: bool = True  # unless a test's hidden part follows


class ReadStudentId(Message, frozen=True):
    variable: str


class Observe(Message, frozen=True):
    """Report the files opened and the modules imported since the last time."""


class Snapshot(Message, frozen=True):
    """Keep things as they stand in this cell, for its hidden part."""

    cell: int
    needs_a_fork: bool = False


class Survey(Message, frozen=True):
    """Report which variables are not inert, and whether any thread is running."""


class Resume(Message, frozen=True):
    """Go back to a snapshot. There is no report, nor for any other `Instruction`."""

    cell: int


# To the student's process


class RunCell(Message, frozen=True):
    code: Code
    is_students: bool
    is_merged: bool = False  # it stands for several cells, so an error doesn't end it
    protected_names: frozenset[str] = frozenset()  # they keep any values that they have
    judges_imports: frozenset[str] = frozenset()  # a student can use these in Jupyter, but not during grading
    may_go_on: bool = True


class RunTest(Message, frozen=True):
    code: Code
    rule: Rule
    whole_source: str = ""  # given with the hidden part, to stand in the history for both


class Fingerprint(Message, frozen=True):
    """Report a digest of all that a figure drawn from these variables depends on, if that can be known."""

    names: frozenset[str]


class Carry(Message, frozen=True):
    """Take up what an earlier hidden test left for the later ones."""

    pickled: bytes
    names: frozenset[str]


class SetRandom(Message, frozen=True):
    states: RandomStates


class Watch(Message, frozen=True):
    names: frozenset[str]
    packages: frozenset[str]  # which may hold anything
    words: frozenset[str]  # of the code that is in reach. What they name in any other library is watched too.


class ReportChanges(Message, frozen=True):
    may_carry: frozenset[str]  # only later hidden tests read these, so new values for them can be carried there


class Leave(Message, frozen=True):
    """Leave the snapshot that was resumed."""

    is_needed_again: bool


# To the judge


class GivenCell(Message, frozen=True):
    """Some of the master's code that is not a test."""

    code: Code
    binds: frozenset[str]
    operations: frozenset[str]


class Trial(StrEnum):
    """How the judge runs a test."""

    MARKING = auto()  # in the student's process itself, since nothing else will run this test
    CONFIRMING = auto()  # on a fork of it. So are the two below, which take the place of the trial just before.
    DATA_LEFT_ALONE = auto()  # the student's functions can't change their arguments
    AS_NBGRADER = auto()  # with the student's data, classes and view of the test's variables


class JudgeTest(Message, frozen=True):
    code: Code
    rule: Rule
    trial: Trial
    operations: frozenset[str]  # those that the model answer's objects were put to here
    reads: frozenset[str]
    binds: frozenset[str]
    hand_over: frozenset[str] = frozenset()  # names that it defines, and that the student's process may need
    random: RandomStates = {}  # where earlier hidden tests left the generators


class Forget(Message, frozen=True):
    """From here on, these names are the student's."""

    names: frozenset[str]


Task = (
    ReadStudentId
    | Observe
    | Survey
    | Snapshot
    | RunCell
    | RunTest
    | Fingerprint
    | Carry
    | Watch
    | ReportChanges
    | GivenCell
    | JudgeTest
)
Instruction = Resume | Leave | SetRandom | Forget
Order = Setup | Task | Instruction


# From either process to the grader


class Ready(Message, frozen=True):
    pass


class Reached(Message, frozen=True):
    position: str  # of the statement that is about to run


class OutOfMemory(Message, frozen=True):
    pass


class OpenedFile(Message, frozen=True):
    name: str  # relative to the folder. That of a folder that was listed ends in a slash.
    is_overwritten: bool
    cells: tuple[int, ...]  # those whose code was running, the innermost first


class Leniency(StrEnum):
    """Something that went through here, and would have failed under nbgrader."""

    STDERR = auto()
    EXIT = auto()
    WENT_ON = auto()
    EVENT_LOOP = auto()
    POOL = auto()
    ABOVE_POINTS = auto()
    BACKEND = auto()
    RAN_A_NOTEBOOK = auto()
    EARLIER_VALUE = auto()
    OWN_SEEDS = auto()
    UNWRAPPED = auto()
    UNIMPORTED = auto()
    TASKS = auto()


class Report(Message, frozen=True, omit_defaults=True):
    outputs: list[Output] = []
    raised: bool = False
    score: float = 0.0
    complaint: str = ""
    was_cleared: bool = False  # its output
    value: str = ""  # a test's last expression, as shown
    diagnosis: dict[str, str] = {}
    lacked_access: bool = False  # it wanted a file, module or program that it doesn't have
    master_lacked_access: bool = False  # the master's own code did, and may have gone on
    wanted_answers: bool = False  # a test's own code imported a module of answers
    leniencies: frozenset[Leniency] = frozenset()
    student_id: str = ""
    # The global generators that it drew on as they stood, those that it seeded, and where a hidden test left them
    drew: frozenset[str] = frozenset()
    seeded: frozenset[str] = frozenset()
    random: RandomStates = {}
    fingerprint: str = ""
    # On `Survey`
    changeable: frozenset[str] = frozenset()
    has_threads: bool = False
    # On `ReportChanges`
    changed: frozenset[str] = frozenset()  # those that could not be carried
    carried: frozenset[str] = frozenset()
    pickled: bytes = b""
    # From the judge
    operations: frozenset[str] = frozenset()  # that it used on the student's objects
    obstacle: str = ""  # why its failure may be no fault of the answer's
    unvouched: str = ""  # the kind of object whose own word it took, where the model answer gave plain data
    lie: str = ""
    changed_arguments: bool = False
    differing: frozenset[str] = frozenset()  # the test's names that the student's process has other values for, or read
    # On `Observe`
    opened: list[OpenedFile] = []
    imported: list[str] = []

    @property
    def has_a_lack(self) -> bool:
        return self.lacked_access or self.master_lacked_access


Notice = Ready | Reached | OutOfMemory | Report


# Between the judge and the student's process. Pickles travel only towards the student, who may trust the judge.


class Fidelity(StrEnum):
    """What becomes of a value whose class the judge doesn't know."""

    CONTENTS = auto()  # a container arrives as its contents, and a subclass as its base
    CONTAINERS = auto()  # a container stays an object
    EXACT = auto()  # both do


class Begin(Message, frozen=True):
    """The judge is about to run a cell. The reply says where the generators stand."""

    is_isolated: bool  # then nothing that it asks for may change the process
    generators: frozenset[str]  # the variables that hold one in the judge


class Request(Message, frozen=True):
    operation: str
    pickled_arguments: bytes
    fidelity: Fidelity
    random: RandomStates  # those that have moved since the last message
    handles: tuple[int | None, ...] = ()  # among the arguments, in order. None is some code of the test's.


class End(Message, frozen=True):
    random: RandomStates


class Returned(Message, frozen=True):
    packed: bytes


class ReturnedArgument(Message, frozen=True):
    key: int | str


class Raised(Message, frozen=True):
    packed_class: bytes
    message: str
    frames: list[str]


class Refused(Message, frozen=True):
    reason: str


class Reply(Message, frozen=True):
    result: Returned | ReturnedArgument | Raised | Refused | None = None
    changed_arguments: list[tuple[int | str, bytes]] = []
    printed: list[Printed] = []
    lacked_access: bool = False
    random: RandomStates = {}


class CallBack(Message, frozen=True):
    """The student's code calls a function that a test handed to it."""

    packed_call: bytes
    random: RandomStates


class CallBackResult(Message, frozen=True):
    pickled: bytes
    random: RandomStates


ToStudent = Begin | Request | End | CallBackResult
ToJudge = Reply | CallBack
