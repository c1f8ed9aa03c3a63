"""Blackboard: `{title}_{username}_{attempt}_{time}_{file}`, where the word for an attempt may be in any language."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from oobgrader.errors import UsageError
from oobgrader.lms.download import Entry, UnreadableDownload
from oobgrader.lms.people import as_typed, composed, squashed
from oobgrader.lms.sheet import Gradebook, Line, Sheet, lines, name_columns
from oobgrader.lms.system import Clues, System, Upload, Work
from oobgrader.lms.table import Table

_NAME = re.compile(r"(?P<head>.+?_.+?)_[^_\d]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_RECEIPT = re.compile(r"[^:\uff1a]*[:\uff1a](.*)[(\uff08]([^()\uff08\uff09]+)[)\uff09]\s*")


class Blackboard(System):
    name = "Blackboard"
    is_flat = True

    def upload(self, entry: Entry) -> Upload | None:
        """The student is still `{title}_{username}`: either may hold underscores."""
        if not (match := _NAME.fullmatch(entry.parts[-1])):
            return None
        try:
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            return None
        return Upload(entry, composed(match["head"]), match["file"] or "", time=time)

    def settled(self, uploads: list[Upload], clues: Clues) -> list[Upload]:
        named = dict(filter(None, (_receipt(upload) for upload in uploads if not upload.file)))
        title = composed(clues.title) or _title({upload.student for upload in uploads}, named, clues)
        return [
            replace(it, student=it.student.removeprefix(f"{title}_"), name=named.get(it.student, ("",))[0])
            for it in uploads
            if it.student.startswith(f"{title}_")
        ]

    def sheet(self, table: Table, works: Sequence[Work], enrolled: Collection[str]) -> Sheet | None:
        header = table.find(lambda cells: any(map(_Sheet.marks_heading.fullmatch, cells)))
        if header is None:
            return None
        usernames, names = table.column(header, "username"), name_columns(table, header)
        if usernames is None:  # in any language it opens with the last name, first name and username
            usernames, names = 2, [1, 0]
        return _Sheet(table, header, lines(table, header, usernames, names))


def _receipt(upload: Upload) -> tuple[str, tuple[str, str]] | None:
    """Blackboard's note on an attempt opens with `Name: Full Name (username)`."""
    try:
        line = composed(upload.entry.read().decode(errors="replace").partition("\n")[0])
    except UnreadableDownload:
        return None
    match = _RECEIPT.fullmatch(line)
    if match and upload.student.endswith(f"_{match[2]}"):
        return upload.student, (match[1].strip(), match[2])
    return None


def _title(heads: set[str], named: dict[str, tuple[str, str]], clues: Clues) -> str:
    titles = {head.removesuffix(f"_{username}") for head, (_, username) in named.items()}
    if not titles:
        shared = os.path.commonprefix(sorted(heads))
        titles = {shared[: match.start()] for match in re.finditer("_", shared)}
        on_the_roster = {it for it in titles for head in heads if as_typed(head[len(it) + 1 :]) in clues.ids}
        # A username has no space, and a number between underscores that everyone shares is the title's.
        titles = on_the_roster or {title for title in titles if not re.search(r"_\d+_| ", shared[len(title) :])}
        titles = {title for title in titles if squashed(title) == squashed(clues.assignment)} or titles
    if len(titles) != 1:
        raise UsageError(
            f"Can't tell where the assignment's title ends and the username begins in '{min(heads)}'. "
            "Give the title, as it stands in the file names, with --title."
        )
    return titles.pop()


class _Sheet(Gradebook):
    """`Quiz 3 [Total Pts: 10 Score] |664617`. A column that Blackboard calculates says "up to 10"."""

    system = "Blackboard"
    marks_heading = re.compile(
        r"(?P<title>.*?) ?\[[^\[\]\d:]*:\s*(?P<maximum>\d[\d.,]*)\s*(?P<shown_as>[^\[\]]*)\]\s*\|\s*\d+"
    )

    def maximum(self, line: Line, column: int) -> float | None:
        shown_as = self.headings[column]["shown_as"]
        if re.match("percent|letter|complete|text", shown_as, re.IGNORECASE):
            raise UsageError(
                f"Blackboard shows '{self.titles()[column].strip()}' as {shown_as}, and might not read a number "
                "there as points. Set the column's display to Score, and download the sheet again."
            )
        return super().maximum(line, column)

    def to_upload(self, column: int, rows: Collection[int]) -> Table:
        """The columns that identify a student come before any that has a number of Blackboard's."""
        first = next(at for at in range(column + 1) if re.search(r"\|\s*\d+$", self.heading(at)))
        return self.table.only([self.header, *sorted(rows)], [*range(first), column])
