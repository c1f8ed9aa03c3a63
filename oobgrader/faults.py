"""Plain words for what can go wrong with a disk, a file or the gradebook."""

import errno
import sqlite3

from oobgrader.errors import UsageError

_FULL = "The disk is full. Free some space, and try again."
_READ_ONLY = "Close it if it is open in another program, or make it and its folder writable, and try again."
_DAMAGED = "Restore it from a backup."
_FOR_FILES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EROFS: "Work on a copy of the course in a folder that you can write to.",
    errno.EACCES: _READ_ONLY,
    errno.EPERM: _READ_ONLY,
}
_FOR_SQLITE = {
    sqlite3.SQLITE_BUSY: "Another program is writing to it. Close that program or let it finish, and try again.",
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "Check that the disk is not full, and try again.",
    sqlite3.SQLITE_READONLY: "Make it and its folder writable, and try again.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


def explain(error: BaseException) -> str | None:
    """What happened and what to do about it, or None if the fault is in oobtools and deserves a traceback."""
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, OSError):
        path = error.filename2 or error.filename
        where = f"{path}: " if isinstance(path, str) else ""
        return f"{where}{error.strerror or error}. {_FOR_FILES.get(error.errno or 0, '')}".strip()
    from sqlalchemy import exc  # slow to import, and most commands end without it

    # nbgrader raises an error of its own while it handles the database's.
    for cause in (error, error.__context__):
        if isinstance(cause, exc.OperationalError) or type(cause) is exc.DatabaseError:
            primary_code = getattr(cause.orig, "sqlite_errorcode", 0) & 0xFF
            return f"The gradebook can't be used: {cause.orig}. {_FOR_SQLITE.get(primary_code, '')}".strip()
    return None
