"""All that the grader and the processes say to each other. A message of any other shape is refused on arrival."""

from typing import Literal

from msgspec import Struct

from oobgrader.answer_modules import AnswerModules
from oobgrader.scoring import Rule

Role = Literal["student", "judge"]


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


class ForkJudgesServer(Message, frozen=True):
    pass


class ForkWorker(Message, frozen=True):
    pass


ServerOrder = Preload | ForkJudgesServer | ForkWorker


# From the grader to the student's process or the judge


class JudgesNames(Message, frozen=True):
    from_student: frozenset[str] = frozenset()  # fetched from the student's process, even if they are builtins
    from_master: frozenset[str] = frozenset()  # never fetched from there
    in_students_code: frozenset[str] = frozenset()  # worth handing over when a test defines them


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
    names: JudgesNames


class RandomState(Message, frozen=True):
    """Where the global generators of NumPy and of Python stand."""

    numpy_keys: bytes
    numpy_rest: tuple[int, int, float]
    python: tuple[int, tuple[int, ...], float | None]


class Code(Message, frozen=True):
    cell: int
    source: str
    draw: bool
    left_out: dict[str, str]  # the statements that stopped an earlier attempt, by position, and how


class RunStudentsCell(Message, frozen=True):
    code: Code
    is_merged: bool  # it stands for several cells, so an error doesn't end it
    protected_names: frozenset[str]  # they keep any values that they have
    judges_imports: frozenset[str]  # a student can use these in Jupyter, but not during grading


class RunMastersCell(Message, frozen=True):
    """A locked cell runs in the judge and then in the student's process, with the same random numbers."""

    code: Code
    operations: frozenset[str] | None  # allowed on the student's objects. None allows all, and notes them.
    seed: int | None = None
    random: RandomState | None = None


class RunTest(Message, frozen=True):
    code: Code
    operations: frozenset[str] | None
    rule: Rule
    reaches_end: bool  # only the end of the whole cell can give a mark of its own
    hand_over: frozenset[str]  # names that it defines, and that later cells may use


class ReadStudentId(Message, frozen=True):
    variable: str


class Observe(Message, frozen=True):
    """Report the files opened and the modules imported since the last time."""


class Remember(Message, frozen=True):
    """Keep the names as they stand after this cell. There is no report, nor for `Recall` or `Forget`."""

    cell: int


class Recall(Message, frozen=True):
    cell: int


class Forget(Message, frozen=True):
    names: frozenset[str]


Task = RunStudentsCell | RunMastersCell | RunTest | ReadStudentId | Observe
Instruction = Remember | Recall | Forget
Order = Task | Instruction


# From either process to the grader


class Ready(Message, frozen=True):
    pid: int


class Reached(Message, frozen=True):
    position: str  # of the statement that is about to run


class OutOfMemory(Message, frozen=True):
    pass


class OpenedFile(Message, frozen=True):
    name: str  # relative to the folder
    in_students_folder: bool
    is_overwritten: bool


class Report(Message, frozen=True):
    outputs: list[Output] = []
    raised: bool = False
    score: float = 0.0
    complaint: str = ""
    lacked_access: bool = False  # it wanted a file, module or program that it doesn't have
    refusal: str = ""  # why a value couldn't pass between the processes
    diagnosis: dict[str, str] = {}
    operations: frozenset[str] = frozenset()  # that it used on the student's objects
    random: RandomState | None = None  # before a locked cell that drew random numbers
    student_id: str = ""
    opened: list[OpenedFile] = []
    imported: list[str] = []


Notice = Ready | Reached | OutOfMemory | Report


# Between the judge and the student's process. Pickles travel only towards the student, who may trust the judge.


class Request(Message, frozen=True):
    operation: str
    pickled_arguments: bytes
    random: RandomState | None
    keep_containers: bool  # a container of an unusual class stays an object, rather than arriving as its contents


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
    result: Returned | ReturnedArgument | Raised | Refused
    changed_arguments: list[tuple[int | str, bytes]] = []
    printed: list[Printed] = []
    lacked_access: bool = False


class CallBack(Message, frozen=True):
    """The student's code calls a function that a test handed to it."""

    packed_call: bytes


class CallBackResult(Message, frozen=True):
    pickled: bytes


ToStudent = Request | CallBackResult
ToJudge = Reply | CallBack
