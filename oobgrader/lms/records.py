"""The JSON files in submitted/.attempts/, where `collect`, `roster` and `extend` keep what the gradebook can't hold."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from msgspec import ValidationError

from oobgrader.course import Course
from oobgrader.errors import UsageError

Read = TypeVar("Read")


class DamagedRecord(UsageError):
    pass


def folder(course: Course) -> Path:
    """Among the submissions, so that git ignores it and graded code can't read it; hidden, so it isn't graded."""
    return course.root / course.directory.submitted_directory / ".attempts"


def load(path: Path, newest: int, read: Callable[[dict[str, Any]], Read], remedy: str) -> Read | None:
    """What `read` makes of a record of any format up to `newest`, or None if there is no record."""
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > newest:
            raise UsageError(f"{path} was written by a later version of oobtools. Use that version.")
        return read(record)
    except (ValueError, LookupError, TypeError, AttributeError, ValidationError) as error:
        raise DamagedRecord(f"{path} is damaged. Restore it from a backup, or delete it and {remedy}.") from error


def encode(version: int, fields: Mapping[str, object]) -> bytes:
    return json.dumps({"format": version, **fields}, indent=1).encode()
