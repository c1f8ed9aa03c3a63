"""What is true of one assignment, and no other: its time zone, and each work's due date and standing."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Struct

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.files import save
from oobgrader.lms import records

FORMAT = 1


class Deadline(Struct, omit_defaults=True):
    """Times are in UTC, as in the gradebook."""

    due: datetime | None = None  # in place of the class's
    extension: datetime | None = None

    def given(self, class_due: datetime) -> datetime:
        due = self.due or class_due
        return max(due, self.extension or due)


class Standing(Deadline):
    """What the LMS said of one work."""

    is_draft: bool = False
    newer_attempt: datetime | None = None  # that has not been collected
    is_left_out: bool = False  # of a download that replaced the one that it came in
    is_withdrawn: bool = False  # a sheet showed no work, and no download has had it since
    is_of_a_changed_group: bool = False  # it came when the group had other members than the assignment has kept
    is_late_but_untimed: bool = False  # it was collected with no time, so it has no penalty


class Facts(Struct):
    time_zone: str = ""  # of the LMS's times
    standings: dict[str, Standing] = {}  # by the work's id
    extensions: dict[str, datetime] = {}  # from `oobtools extend`, by the student's id
    comments_sent: dict[str, list[str]] = {}  # in a sheet, by the student's id there
    uncollected: list[str] = []  # the students who have work by a sheet, and none in any download
    is_roster_newer: bool = False  # than the last download, so it may already have the groups' new names
    is_regrouped: bool = False  # the LMS now has other groups than did the work

    @classmethod
    def load(cls, course: Course, name: str) -> "Facts":
        remedy = "collect the download again, with its time zone and worksheet, and give any extensions again"
        found = records.load(_file(course, name), FORMAT, lambda record: msgspec.convert(record, cls), remedy)
        return found or cls()

    def save(self, course: Course, name: str) -> None:
        save(_file(course, name), records.encode(FORMAT, msgspec.to_builtins(self)))

    def standing(self, work: str) -> Standing:
        """A blank one is added if there is none."""
        return self.standings.setdefault(work, Standing())


def _file(course: Course, name: str) -> Path:
    return records.folder(course) / name / ".facts.json"  # no student's id opens with a dot


def zone_named(name: str) -> tzinfo | None:
    """None, which stands for this computer's, if there is no name."""
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UsageError(f"There is no time zone {name}. Give one like America/Chicago.") from error


def local_zone() -> str:
    """The name of this computer's time zone, if it has one."""
    from babel.localtime import get_localzone

    try:
        return ZoneInfo(str(get_localzone())).key
    except (LookupError, ValueError, OSError):
        return ""


def is_another_zone(shifts: Sequence[timedelta]) -> bool:
    """Whether the times of the same work, read twice, differ as they do between two time zones."""
    whole = [it for it in shifts if abs(it) <= timedelta(hours=26) and not it % timedelta(minutes=15)]
    return timedelta() not in shifts and len(whole) > len(shifts) / 2


def in_utc(time: datetime, zone: tzinfo | None) -> datetime:
    return time.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None)


def in_words(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
