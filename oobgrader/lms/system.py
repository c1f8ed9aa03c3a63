"""What the grader asks of a learning management system. Each is a subclass of `System`, in `systems/`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from oobgrader.lms.download import Entry
from oobgrader.lms.people import Person, squashed
from oobgrader.lms.sheet import Sheet
from oobgrader.lms.table import Table

FEEDBACK_KINDS = (".ipynb", ".zip", ".html")  # the forms in which feedback goes back, the best for Canvas first
FEEDBACK_ENDINGS = tuple(f"-feedback{kind}" for kind in FEEDBACK_KINDS)


@dataclass(frozen=True)
class Upload:
    entry: Entry
    student: str
    file: str  # as the student named it, or "" for a receipt that the system wrote
    name: str = ""
    time: datetime | None = None  # on the system's clock, whose zone the download doesn't give
    unread_time: str = ""  # as the download gives it, if it could not be read
    late: bool = False
    serial: int = 0  # grows with each upload
    label: str = ""  # the system knows a file for this student by this start to its name
    doubt: str = ""  # why it isn't clear whose it is


@dataclass(frozen=True)
class Clues:
    """What can settle a file's name that may be read in two ways."""

    assignment: str
    title: str = ""  # the assignment's in the LMS, if the instructor gave it
    ids: Collection[str] = ()  # on the roster, each `as_typed`
    notebooks: Collection[str] = ()  # the names of the masters' files


class System:
    """The base class stands for no system at all: work that was put in submitted/ by hand."""

    name = ""
    is_flat = False  # its download has no folders
    names_groups = False  # a group's work bears the group's name, and a number that may also be some student's
    may_name_a_group = False  # a group's work bears the group's name, and one member's id
    matches_by_name = False  # its download and its sheet have no id in common
    takes_feedback = False
    advice_without_a_sheet = ""  # if only its sheet has the times
    advice_on_feedback = ""

    def upload(self, entry: Entry) -> Upload | None:
        """None unless the file is named in this system's way."""
        return None

    def settled(self, uploads: list[Upload], clues: Clues) -> list[Upload]:
        """The uploads, read again in the light of one another."""
        return uploads

    def name_in_label(self, label: str) -> str:
        return ""

    def is_one_off(self, student: str) -> bool:
        """Whether the id holds for one assignment only."""
        return False

    def seems_a_group(self, name: str) -> bool:
        """Only a sheet can say for sure. Until it is given, this is a reason to hold back, never to act."""
        return False

    def sheet(self, table: Table, works: Sequence["Work"], enrolled: Collection[str]) -> Sheet | None:
        """None unless it is this system's. The work and the roster show which kind of id is in use."""
        return None

    def addresses(self, owners: dict["Work", list["Owner"]], everyone: Sequence["Owner"]) -> dict["Work", "Address"]:
        """How to name the feedback on each work, so that it reaches its owners and nobody else."""
        why = "the LMS gave no file to name the page after"
        return {work: Address(by_hand=members, why=why) for work, members in owners.items()}


BY_HAND = System()


@dataclass(frozen=True)
class Work:
    """A folder in submitted/, and what the download said about it. Work put there by hand has only an id."""

    id: str
    name: str = ""  # of a student or a group
    system: System = BY_HAND
    label: str = ""  # the system knows a file for this work by this start to its name
    file: str = ""  # the student's file that bore the label, if that is known
    late: bool = False

    def bears_the_group_of(self, person: Person) -> bool:
        """Beside one member's id. Then the LMS itself has it as the group's."""
        return self.system.may_name_a_group and bool(person.group) and squashed(self.name) == squashed(person.group)

    @property
    def one_off(self) -> bool:
        return self.system.is_one_off(self.id)

    @property
    def seems_a_group(self) -> bool:
        return self.system.seems_a_group(self.name)

    def __str__(self) -> str:
        return self.id if self.name in ("", self.id) else f"{self.id} {self.name}"


@dataclass(frozen=True)
class Owner:
    """A student, with the work that counts for them in one assignment."""

    person: Person
    work: Work | None = None
    through_group: bool = False
    doubt: str = ""  # why some work may be theirs, though none counts
    rival: str = ""  # in words, any other work of their group, where they have their own

    @property
    def id(self) -> str:
        """The download's, where the work is the student's own."""
        return self.work.id if self.work and not self.through_group else self.person.id


@dataclass(frozen=True)
class Address:
    labels: list[str] = field(default_factory=list)  # a copy of the feedback goes under each
    kind: str = ".html"
    by_hand: list[Owner] = field(default_factory=list)  # those whom the system won't reach,
    why: str = ""  # and why not
