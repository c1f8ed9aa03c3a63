"""The learning management systems, and which of them a download or a sheet is from."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from oobgrader.lms.download import Entry
from oobgrader.lms.people import composed
from oobgrader.lms.sheet import Sheet
from oobgrader.lms.system import BY_HAND, Clues, System, Upload, Work
from oobgrader.lms.systems.blackboard import Blackboard
from oobgrader.lms.systems.brightspace import Brightspace
from oobgrader.lms.systems.canvas import Canvas
from oobgrader.lms.systems.moodle import Moodle
from oobgrader.lms.table import Table

# Canvas's file names are the loosest, so it loses ties. Moodle's translated sheet is, so it is tried last.
SYSTEMS = (Moodle(), Blackboard(), Brightspace(), Canvas())


def named(name: str) -> System:
    return {system.name: system for system in (BY_HAND, *SYSTEMS)}[name]


def of_download(entries: list[Entry], clues: Clues) -> tuple[System, list[Upload]]:
    """The system whose names fit the most files, and those files."""
    fits = {system: [upload for upload in map(system.upload, entries) if upload] for system in SYSTEMS}
    in_folders = {it.entry.name for system in fits if not system.is_flat for it in fits[system] if "/" in it.entry.name}
    for system in (system for system in SYSTEMS if system.is_flat):
        # A deeper name is some student's own, however well it fits.
        top = min((len(upload.entry.parts) for upload in fits[system]), default=0)
        fits[system] = [it for it in fits[system] if len(it.entry.parts) == top and it.entry.name not in in_folders]
    best = max(fits, key=lambda system: len(fits[system]))
    uploads = best.settled(fits[best], clues)
    return best, [replace(it, student=composed(it.student), name=composed(it.name)) for it in uploads]


def of_sheet(table: Table, works: Sequence[Work] = (), enrolled: Collection[str] = ()) -> Sheet | None:
    sheets = (system.sheet(table, works, enrolled) for system in (*SYSTEMS[1:], SYSTEMS[0]))
    return next(filter(None, sheets), None)
