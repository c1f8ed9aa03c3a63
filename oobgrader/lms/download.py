"""The files of a download, from its zip or from the folder that a browser unpacked it into."""

import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path

from oobgrader.errors import UsageError

MAX_FILES = 100_000
MAX_BYTES = 2 * 10**9
MAX_FILE_BYTES = 100 * 10**6
LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
UTF8_NAMES = 0x800


class UnreadableDownload(Exception):
    """One file can't be had. The others may be fine."""


@dataclass(frozen=True)
class Entry:
    name: str
    size: int
    modified: tuple[int, ...]
    is_link: bool
    load: Callable[[], bytes]

    @property
    def parts(self) -> list[str]:
        return [part for part in self.name.split("/") if part not in ("", ".")]

    @property
    def leaves_folder(self) -> bool:
        return self.is_link or ".." in self.parts or bool(re.match(r"/|[A-Za-z]:/", self.name))

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise UnreadableDownload(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB for one file")
        try:
            return self.load()
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise UnreadableDownload("it is damaged or needs a password") from error


@contextmanager
def entries(download: Path) -> Iterator[list[Entry]]:
    """Every file but a desktop's litter. Nothing is unpacked until it is read."""
    if download.is_dir():
        paths = (path for path in download.rglob("*") if path.is_symlink() or path.is_file())
        yield _within_limits([_on_disk(download, path) for path in islice(paths, MAX_FILES + 1)], download)
        return
    try:
        archive = zipfile.ZipFile(download)
    except OSError as error:
        raise UsageError(f"Can't read {download}: {error.strerror}.") from error
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise UsageError(f"{download} is not a zip, or its download was cut short.") from error
    with archive:
        found = [_in_zip(archive, info) for info in archive.infolist()]
        yield _within_limits([entry for entry in found if not entry.name.endswith("/")], download)


def _on_disk(folder: Path, path: Path) -> Entry:
    status = path.lstat()
    modified = tuple(datetime.fromtimestamp(status.st_mtime).timetuple()[:6])
    return Entry(path.relative_to(folder).as_posix(), status.st_size, modified, path.is_symlink(), path.read_bytes)


def _in_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Entry:
    name = info.orig_filename
    if not info.flag_bits & UTF8_NAMES:  # macOS writes UTF-8 without saying so
        name = name.encode("cp437").decode(errors="replace")
    is_link = stat.S_ISLNK(info.external_attr >> 16)
    return Entry(name.replace("\\", "/"), info.file_size, info.date_time, is_link, partial(_load, archive, info))


def _load(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile can't bound the others
        raise UnreadableDownload("it is packed by an unusual method: pack the download again as a plain zip")
    with archive.open(info) as stream:
        return stream.read(info.file_size + 1)


def _within_limits(found: list[Entry], download: Path) -> list[Entry]:
    if len(found) > MAX_FILES or sum(entry.size for entry in found) > MAX_BYTES:
        raise UsageError(
            f"{download} is too large: the limit is {MAX_BYTES // 10**9} GB unpacked and {MAX_FILES:,} files. "
            "Nothing was collected. Download the class in parts, and collect each."
        )
    kept = (entry for entry in found if entry.parts and not entry.parts[-1].startswith("._"))
    return sorted((entry for entry in kept if LITTER.isdisjoint(entry.parts)), key=lambda entry: entry.name)
