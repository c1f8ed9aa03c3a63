"""Whose file is it? How Canvas, Moodle, Blackboard and Brightspace name what they put in a download."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from oobgrader.errors import UsageError
from oobgrader.lms import dates
from oobgrader.lms.download import Entry, UnreadableDownload
from oobgrader.lms.people import composed, squashed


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
    one_off: bool = False  # the id holds for this assignment only


FEEDBACK_KINDS = (".ipynb", ".zip", ".html")  # the forms in which feedback goes back, the best for Canvas first
FEEDBACK_ENDINGS = tuple(f"-feedback{kind}" for kind in FEEDBACK_KINDS)
CANVAS = re.compile(
    r"(?:(?P<late_anon>LATE_)?(?P<anon>anon_[A-Za-z0-9]+)|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+))_"
    r"(?:(?P<serial>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
MOODLE = re.compile(
    r"(?:.*?/)??(?P<label>(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_)[a-z]+(?:_?/|_)(?P<file>.+)"
)
BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
)
BRIGHTSPACE = re.compile(
    r"(?:.*?/)??(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- "
    r"(?P<day>[^/-]*\d{4}[^/\d-]*?|\d{4}[^/-]*?|\d{1,4}-\d\d?-\d{1,4}),?\s"
    r"(?P<hour>\d{1,2})(?:[:_.]|\s?h\s?)?(?P<minute>\d\d)(?P<half>[^/\d-]{0,7}?)(?:/| - )(?P<file>.+)"
)


def recognise(entries: list[Entry], title: str | None, assignment: str) -> tuple[str, list[Upload]]:
    """The system whose names fit the most files, and those files. Canvas's are the loosest, so it loses ties."""
    readers: dict[str, Callable[[Entry], Upload | None]] = {
        "Moodle": _moodle,
        "Blackboard": _blackboard,
        "Brightspace": _brightspace,
        "Canvas": _canvas,
    }
    fits = {system: [upload for upload in map(read, entries) if upload] for system, read in readers.items()}
    for system in ("Blackboard", "Canvas"):
        # These downloads are flat, so a deeper name is some student's own, however well it fits.
        top = min((len(upload.entry.parts) for upload in fits[system]), default=0)
        fits[system] = [upload for upload in fits[system] if len(upload.entry.parts) == top]
    for system in ("Moodle", "Brightspace"):
        claimed = {upload.entry.name for upload in fits[system] if "/" in upload.entry.name}
        for flat in ("Blackboard", "Canvas"):
            fits[flat] = [upload for upload in fits[flat] if upload.entry.name not in claimed]
    system = max(fits, key=lambda system: len(fits[system]))
    uploads = fits[system]
    if system == "Blackboard" and uploads:
        uploads = _without_titles(uploads, title, assignment)
    return system, [replace(it, student=composed(it.student), name=composed(it.name)) for it in uploads]


def name_in_label(system: str, label: str) -> str:
    found = (MOODLE if system == "Moodle" else CANVAS).fullmatch(f"{label}any")
    return composed(found["name"] or "") if found else ""


def _canvas(entry: Entry) -> Upload | None:
    if not (match := CANVAS.fullmatch(entry.parts[-1])):
        return None
    return Upload(
        entry,
        student=match["id"] or match["anon"],
        file=match["file"] or match["page"],
        name=match["name"] or "",
        late=bool(match["late"] or match["late_anon"]),
        serial=int(match["serial"] or 0),
        label=match.string[: match.start("file")] if match["file"] else "",
        one_off=bool(match["anon"]),
    )


def _moodle(entry: Entry) -> Upload | None:
    if not (match := MOODLE.fullmatch("/".join(entry.parts))):
        return None
    # Some groups' folders have no number, so the name must serve as the id.
    student = match["id"] or re.sub(r"\W+", " ", composed(match["name"])).strip()
    return Upload(entry, student, match["file"], match["name"], label=f"{match['label']}file_", one_off=True)


def _brightspace(entry: Entry) -> Upload | None:
    if not (match := BRIGHTSPACE.fullmatch("/".join(entry.parts))):
        return None
    written = f"{match['day']} {match['hour']}:{match['minute']}{match['half']}"
    time = dates.parse(written)
    return Upload(entry, match["id"], match["file"], match["name"], time, unread_time="" if time else written)


def _blackboard(entry: Entry) -> Upload | None:
    """The student is still `{title}_{username}`: either may hold underscores."""
    if not (match := BLACKBOARD.fullmatch(entry.parts[-1])):
        return None
    try:
        time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
    return Upload(entry, composed(match["head"]), match["file"] or "", time=time)


def _without_titles(uploads: list[Upload], title: str | None, assignment: str) -> list[Upload]:
    named = dict(filter(None, (_receipt(upload) for upload in uploads if not upload.file)))
    title = composed(title or "") or _title({upload.student for upload in uploads}, named, assignment)
    return [
        replace(upload, student=upload.student.removeprefix(f"{title}_"), name=named.get(upload.student, ("",))[0])
        for upload in uploads
        if upload.student.startswith(f"{title}_")
    ]


def _receipt(upload: Upload) -> tuple[str, tuple[str, str]] | None:
    """Blackboard's note on an attempt opens with `Name: Full Name (username)`."""
    try:
        line = composed(upload.entry.read().decode(errors="replace").partition("\n")[0])
    except UnreadableDownload:
        return None
    match = re.fullmatch(r"[^:]*:(.*)\(([^()]+)\)\s*", line)
    if match and upload.student.endswith(f"_{match[2]}"):
        return upload.student, (match[1].strip(), match[2])
    return None


def _title(heads: set[str], named: dict[str, tuple[str, str]], assignment: str) -> str:
    titles = {head.removesuffix(f"_{username}") for head, (_, username) in named.items()}
    if not titles:
        shared = os.path.commonprefix(sorted(heads))
        titles = {shared[: match.start()] for match in re.finditer("_", shared)}
        # A username has no space, and a number between underscores that everyone shares is the title's.
        titles = {title for title in titles if not re.search(r"_\d+_| ", shared[len(title) :])}
        titles = {title for title in titles if squashed(title) == squashed(assignment)} or titles
    if len(titles) != 1:
        raise UsageError(
            f"Can't tell where the assignment's title ends and the username begins in '{min(heads)}'. "
            "Give the title, as it stands in the file names, with --title."
        )
    return titles.pop()
