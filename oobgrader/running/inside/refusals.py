"""Notice what a confined notebook is refused, even where it catches the error or never sees one.

Otherwise `glob` on a folder that it may not read would cost marks with no sign of why.
"""

import builtins
import io
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from types import FrameType, ModuleType

from IPython.core import interactiveshell
from numpy.lib import _datasource

from oobgrader.running.inside.capture import CELL_FILE
from oobgrader.running.inside.messages import WITHHELD, checksum
from oobgrader.running.inside.shell import Shell

_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/")  # libraries look about in these, and do without
_NOT_HIDDEN = (".", "..", ".pdbrc")  # doctest always looks for the last, which bears on no result
_GO_BETWEENS = {"IPython", "_collections_abc", "collections", "genericpath", "os", "pathlib", "posixpath"}
_GO_BETWEENS |= {"shutil", "subprocess"}

_Matters = Callable[[Exception], bool]


class Scratch:
    """Where this process works."""

    outermost = Path("/nowhere")
    own: tuple[str, ...] = ()


def watch(shell: Shell) -> None:
    withheld = set(os.environ.pop(WITHHELD).split())

    def of_a_file(error: Exception, is_opened: bool = True) -> bool:
        if not (isinstance(error, OSError) and isinstance(path := error.filename, str | os.PathLike)):
            return False
        if isinstance(error, PermissionError):
            return not str(path).startswith(_SYSTEM)
        first = (path := os.path.normpath(os.fsdecode(path))).partition("/")[0]
        is_hidden = first.startswith(".") and first not in _NOT_HIDDEN and (is_opened or _is_the_notebooks(shell))
        # The folders above the notebook's are not here, and nor are a student's hidden files.
        return isinstance(error, FileNotFoundError) and (is_hidden or _is_above_the_notebook(Path(path)))

    def asked_by_the_notebook(error: Exception) -> bool:
        """A library that asks for its own purposes has a way to do without."""
        return isinstance(error, PermissionError) and _is_the_notebooks(shell)

    def of_a_variable(error: Exception) -> bool:
        return isinstance(error, KeyError) and checksum(error.args[0]) in withheld and _is_the_notebooks(shell)

    @wraps(shutil.copystat)
    def copy_times(*arguments: object, **options: object) -> None:
        if _is_the_notebooks(shell):
            note_lack(shell)

    def note(owner: object, names: str, matters: _Matters) -> None:
        for name in names.split():
            noted = _noting(shell, getattr(owner, name), matters)
            if isinstance(owner, ModuleType):
                noted.__module__ = owner.__name__  # where pickle will look for it
            setattr(owner, name, noted)

    note(builtins, "open", of_a_file)
    note(io, "open", of_a_file)
    note(os, "listdir scandir stat lstat", partial(of_a_file, is_opened=False))
    note(os, "open", lambda error: of_a_file(error) and _is_the_notebooks(shell))
    note(os, "chmod link mkdir symlink utime", asked_by_the_notebook)
    note(type(os.environ), "__getitem__", of_a_variable)
    note(subprocess.Popen, "__init__", asked_by_the_notebook)
    for module in sqlite3, sqlite3.dbapi2:
        note(module, "connect", lambda error: isinstance(error, sqlite3.OperationalError))
    note(socket, "getaddrinfo", lambda error: True)
    vars(shutil)["copystat"] = copy_times
    # A cell's `open` is IPython's, which calls the first of these. joblib pickles both.
    vars(interactiveshell)["io_open"] = vars(interactiveshell._modified_open)["__wrapped__"] = io.open
    # NumPy keeps its own reference too.
    _datasource._file_openers._file_openers[None] = open  # type: ignore[attr-defined]


def _noting(shell: Shell, function: Callable[..., object], matters: _Matters) -> Callable[..., object]:
    @wraps(function)
    def noted(*arguments: object, **options: object) -> object:
        try:
            return function(*arguments, **options)
        except Exception as error:
            if matters(error):
                note_lack(shell)
            raise

    return noted


def _is_above_the_notebook(path: Path) -> bool:
    """As one is that starts from `Path.cwd().parent`."""
    is_the_notebooks = any(map(path.is_relative_to, Scratch.own))
    return path.parts[:1] == ("..",) or (path.is_relative_to(Scratch.outermost) and not is_the_notebooks)


def note_lack(shell: Shell) -> None:
    if shell.authors.is_student_speaking():
        shell.captured.lacked_access = True
    else:
        shell.captured.master_lacked_access = True


def _is_the_notebooks(shell: Shell) -> bool:
    """Whether the call comes from a cell or a student's module, and not from a library that they use."""
    frame: FrameType | None = sys._getframe()
    while frame and _only_passes_it_on(frame):
        frame = frame.f_back
    file = frame.f_code.co_filename if frame else ""
    return file.startswith(CELL_FILE) or file in shell.authors.students


def _only_passes_it_on(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module == __name__ or module.partition(".")[0] in _GO_BETWEENS
