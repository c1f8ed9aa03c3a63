"""Write files whole, and zips that depend only on what they hold."""

import errno
import io
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from oobgrader import faults
from oobgrader.errors import UsageError


def write_whole(target: Path, content: bytes) -> None:
    draft = target.with_name(f".{uuid4().hex}.partial")  # a name of its own, since two commands may write at once
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        if draft.exists():
            draft.unlink()


def save(target: Path, content: bytes) -> bool:
    """Write the whole file or none of it. Returns False, touching nothing, if it already holds `content`."""
    try:
        if target.exists() and target.read_bytes() == content:
            return False
        if target.exists() and not os.access(target, os.W_OK):  # replacing it would succeed all the same
            raise PermissionError(errno.EACCES, "The file is read-only")
        write_whole(target, content)
    except OSError as error:
        raise UsageError(f"Can't write {faults.explain(OSError(error.errno, error.strerror, str(target)))}") from error
    return True


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes, whenever they are packed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16  # Unix, rw-r--r--
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def contents(folder: Path) -> dict[str, Path]:
    """The files under a folder by relative name, without hidden files and caches."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        name.as_posix(): folder / name
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }
