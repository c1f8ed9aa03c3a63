"""Watch which files the model answers open, which folders they list, and which modules they import."""

import os
import sys
import traceback
from pathlib import Path

from oobgrader.running.inside.messages import OpenedFile, Report, Setup
from oobgrader.running.inside.shell import cell_number


class Observer:
    def __init__(self, setup: Setup) -> None:
        self.folders = [Path(setup.students_folder), Path(setup.folder), Path(setup.import_folder)]
        self.opened: dict[OpenedFile, None] = {}  # in order
        self.known_modules = set(sys.modules) if setup.is_model else set()
        if setup.is_model:
            sys.addaudithook(self._hear)

    def report(self) -> Report:
        opened, self.opened = list(self.opened), {}
        imported = [name for name in list(sys.modules) if name not in self.known_modules]
        self.known_modules.update(imported)
        return Report(opened=opened, imported=imported)

    def _hear(self, event: str, arguments: tuple[object, ...]) -> None:
        is_listing = event in ("os.listdir", "os.scandir") and "importlib" not in sys._getframe(1).f_code.co_filename
        if event not in ("open", "sqlite3.connect") and not is_listing:
            return
        file, flags = arguments[0], arguments[2] if event == "open" else os.O_RDWR
        if not isinstance(file, str | bytes | os.PathLike) or not isinstance(flags, int):
            return
        path = Path(os.path.realpath(os.fsdecode(file)))
        for folder in filter(path.is_relative_to, self.folders):
            running = (cell_number(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(sys._getframe()))
            cells = tuple(dict.fromkeys(filter(None, running)))
            name = path.relative_to(folder).as_posix() + "/" * is_listing
            self.opened[OpenedFile(name, bool(flags & os.O_TRUNC), cells)] = None
