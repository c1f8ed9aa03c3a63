"""Read what a student handed in, and find the notebooks in it, whatever they are called."""

import errno
import fnmatch
import gzip
import io
import json
import os
import re
import stat
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar

from oobgrader import limits, names
from oobgrader.concerns import Notes
from oobgrader.master.notebooks import SKIP_TAG, digest
from oobgrader.text import printable

# isort: split
import nbformat

EXCHANGE_RECEIPTS = ("timestamp.txt", "submission_secret.txt")
RECEIPTS = (*EXCHANGE_RECEIPTS, "late.txt")  # left by whatever collected the work
LMS_RECEIPT = "blackboard-receipt.txt"  # kept among the student's files
CHECKPOINTS = ".ipynb_checkpoints"
# The student's download holds a copy of oobtools, answers and all.
_CLUTTER = {"oobtools", "oobtools.py", "oobgrader", "__MACOSX", "__pycache__", "node_modules", "venv", "site-packages"}
_BAD_NAME = {errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.EINVAL}
_SCRIPT_CELL = re.compile(r"^# (?:In\[[ \d]*\]:|%%.*)$", re.MULTILINE)


Attachments = dict[str, object]  # the pictures in a Markdown cell, as the notebook has them
_Field = TypeVar("_Field")


class UnreadableSubmission(Exception):
    """Why a submission, or a file in it, can't be marked."""


@dataclass(eq=False)
class StudentCell:
    kind: str
    source: str
    grade_id: str | None = None
    cell_id: str | None = None
    attachments: Attachments | None = None
    checksum: str | None = None  # nbgrader's, from when the cell was handed out
    is_tagged_to_skip: bool = False
    ran_in_other_python: bool = False  # with no error, as far as the saved notebook shows


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # a name, and why it wasn't read
    fault: str = ""  # why nothing could be
    size: int = 0

    @property
    def digest(self) -> str:
        return digest({**self.files, "\0": repr((sorted(self.left_out), self.fault)).encode()})

    @property
    def work(self) -> str:
        """A digest of the files alone, whenever they were handed in."""
        return digest({name: data for name, data in self.files.items() if name not in RECEIPTS})

    def add(self, name: str, size: int, read: Callable[[], bytes]) -> None:
        if len(self.files) + len(self.left_out) >= limits.SUBMISSION_FILES:
            raise UnreadableSubmission(f"it has more than {limits.SUBMISSION_FILES:,} files")
        if self.size + size > limits.SUBMISSION_BYTES:
            self.left_out[name] = f"takes the submission past {limits.SUBMISSION_BYTES // limits.MB} MB"
        else:
            self.files[name] = read()
            self.size += size


def read(folder: Path, student: str) -> Submission:
    """The ordinary files in a folder. No link is followed: it could lead to someone else's work."""
    submission = Submission()
    try:
        if folder.is_symlink() or (folder.parent.name == student and folder.parent.is_symlink()):
            raise UnreadableSubmission("its folder is only a link")
        found = []
        for inner, folders, entries in os.walk(folder, onerror=_cannot_list):
            folders[:] = sorted(filter(is_work, folders))
            for path in (Path(inner, entry) for entry in [*folders, *filter(is_work, entries)]):
                name, status = path.relative_to(folder).as_posix(), path.lstat()
                if stat.S_ISREG(status.st_mode):
                    found.append((not name.endswith(".ipynb"), status.st_size, name, path))
                elif not stat.S_ISDIR(status.st_mode):
                    submission.left_out[name] = "is only a link"
            if len(found) > limits.SUBMISSION_FILES:
                break
        for _, size, name, path in sorted(found):  # notebooks first, so that bulky data can't crowd them out
            submission.add(name, size, path.read_bytes)
    except (UnreadableSubmission, OSError, RecursionError) as error:
        return Submission(fault=f"the submission can't be read: {getattr(error, 'strerror', None) or error}")
    return submission


def _cannot_list(error: OSError) -> None:
    raise error


def is_work(entry: str) -> bool:
    return entry == CHECKPOINTS or not (entry.startswith(".") or entry.lower() in _CLUTTER)


def unpack(submission: Submission, notes: Notes) -> None:
    """Add what is in each zip or tar file that holds a notebook, two levels deep."""
    opened: set[str] = set()
    for _ in range(2):
        for name in [name for name in submission.files if name not in opened]:
            opened.add(name)
            try:
                _extract(submission, name, notes)
            except UnreadableSubmission:
                raise
            except Exception:  # each kind of damage and of compression has an error of its own
                submission.left_out[name] = "is an archive that can't be unpacked"


def _extract(submission: Submission, name: str, notes: Notes) -> None:
    members = list(_members(name, submission.files[name]))
    if not any(member.lower().endswith((".ipynb", ".zip")) for member, _, _ in members):
        return
    for member, size, open_it in sorted(members, key=lambda it: not it[0].endswith(".ipynb")):
        parts = [part for part in re.split(r"[/\\:]", member) if part not in ("", ".")]
        if 0 < len(parts) < 50 and all(map(is_work, parts)):
            submission.add("/".join([f"{name}!", *parts]), size, partial(_read_member, open_it, size))
    del submission.files[name]
    notes.repairs.append(f"unpacked {name}")


def _read_member(open_it: Callable[[], IO[bytes] | None], size: int) -> bytes:
    """No more than the size that it claims, which is all that was counted."""
    member = open_it()
    return member.read(size) if member else b""


def _members(name: str, data: bytes) -> Iterator[tuple[str, int, Callable[[], IO[bytes] | None]]]:
    """An archive's ordinary files: the name, the size and the means to open each."""
    if data.startswith(b"PK\3\4"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        for entry in (entry for entry in archive.infolist() if not entry.is_dir()):
            yield entry.filename, entry.file_size, partial(archive.open, entry)
    elif name.lower().endswith((".tar", ".tar.gz", ".tgz")):
        # Decompressed once, and only so far: a tar file can't be listed without reading it all.
        plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.SUBMISSION_BYTES) if data[:1] == b"\x1f" else data
        tar = tarfile.TarFile(fileobj=io.BytesIO(plain))
        for item in filter(tarfile.TarInfo.isreg, islice(tar, 10 * limits.SUBMISSION_FILES)):
            yield item.name, item.size, partial(tar.extractfile, item)


def notebooks(submission: Submission) -> tuple[dict[str, list[StudentCell]], dict[str, str]]:
    """The cells of each notebook, and the fault in each file that should have been one."""
    found, faults = {}, dict(submission.left_out)
    for name, data in submission.files.items():
        if ".ipynb" in name.lower().rpartition("/")[2] or b'"cell_type"' in data[:2000]:
            try:
                found[name] = parse(data)
            except UnreadableSubmission as error:
                faults[name] = str(error)
        if len(found) > limits.SUBMISSION_NOTEBOOKS:
            raise UnreadableSubmission(f"there are more than {limits.SUBMISSION_NOTEBOOKS} notebooks")
    return found, faults


def scripts(submission: Submission, title: str) -> dict[str, list[StudentCell]]:
    """Notebooks that were saved as Python. Beside a notebook, only cell breaks or the title tell one from a module."""
    found, is_alone = {}, not any(".ipynb" in name.lower() for name in [*submission.files, *submission.left_out])
    for name, data in submission.files.items():
        if name.lower().endswith((".py", ".ipynb")) and len(data) < limits.NOTEBOOK_SOURCE:
            text = _source(_text(data))
            parts = _SCRIPT_CELL.split(text)
            is_named = title.lower() in name.lower().rpartition("/")[2]
            if len(parts) > 1 or ((is_alone or is_named) and names.defined(text)):
                if len(parts) == 1 and names.parse(text) is None:  # one syntax error mustn't cost every mark
                    parts = re.split(r"\n\n(?=\S)", text)
                found[name] = [
                    StudentCell("code", it.strip("\n")) for it in parts[: limits.NOTEBOOK_CELLS] if it.strip()
                ]
    return found


def parse(data: bytes) -> list[StudentCell]:
    if not data.strip():
        raise UnreadableSubmission("is empty")
    try:
        notebook = json.loads(_text(data).rstrip("\0"), strict=False)
    except (ValueError, RecursionError):
        is_json = _text(data[:400]).lstrip().startswith("{")
        raise UnreadableSubmission("is cut short or damaged" if is_json else "is not a notebook") from None
    return cells_of(notebook)


def cells_of(notebook: object) -> list[StudentCell]:
    if isinstance(notebook, dict) and "worksheets" in notebook:
        try:
            notebook = nbformat.convert(nbformat.v3.to_notebook_json(notebook), 4)
        except Exception:
            raise UnreadableSubmission("is a damaged notebook in an old format") from None
    listed = _field(notebook, "cells", list)
    if listed is None:
        raise UnreadableSubmission("is not a notebook")
    if len(listed) > limits.NOTEBOOK_CELLS:
        raise UnreadableSubmission(f"has more than {limits.NOTEBOOK_CELLS:,} cells")
    is_other = _is_from_another_python(notebook)
    cells = [_cell(cell, is_other) for cell in listed if isinstance(cell, dict)]
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > limits.NOTEBOOK_SOURCE:
        raise UnreadableSubmission(f"has more than {limits.NOTEBOOK_SOURCE:,} characters of code")
    return cells


def _is_from_another_python(notebook: object) -> bool:
    """The browser's or a newer one, either of which may run what this one doesn't."""
    language = _field(_field(notebook, "metadata", dict), "language_info", dict)
    version = re.match(r"3\.(\d\d?)\b", _field(language, "version", str) or "")
    is_newer = version is not None and int(version[1]) > sys.version_info.minor
    return is_newer or _field(language, "platform", str) == "emscripten"


def _ran_cleanly(cell: dict[str, object]) -> bool:
    outputs = [output for output in _field(cell, "outputs", list) or () if isinstance(output, dict)]
    has_failed = any(it.get("output_type") == "error" or it.get("name") == "stderr" for it in outputs)
    return bool(cell.get("execution_count")) and not has_failed


def _cell(cell: dict[str, object], is_from_another_python: bool) -> StudentCell:
    metadata, kind = _field(cell, "metadata", dict), cell.get("cell_type", "code")
    return StudentCell(
        str(kind) if kind in ("code", "raw") else "markdown",
        _source(cell.get("source")),
        _field(_field(metadata, "nbgrader", dict), "grade_id", str),
        _field(cell, "id", str) or _field(metadata, "id", str),  # Colab keeps it in the metadata
        _field(cell, "attachments", dict),
        _field(_field(metadata, "nbgrader", dict), "checksum", str),
        SKIP_TAG in (_field(metadata, "tags", list) or ()),
        is_from_another_python and _ran_cleanly(cell),
    )


def _field(holder: object, key: str, kind: type[_Field]) -> _Field | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else None


def _text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), errors="replace")


def _source(source: object) -> str:
    text = "".join(part for part in source if isinstance(part, str)) if isinstance(source, list) else source
    return printable(text).replace("\r\n", "\n") if isinstance(text, str) else ""


def beside(submission: Submission, notebook: str, ignore: list[str]) -> dict[str, bytes]:
    """The student's files as their notebook saw them: from its own folder, and else from the top one."""
    folder = notebook[: notebook.rfind("/") + 1].removesuffix(f"{CHECKPOINTS}/")
    ordered = sorted(submission.files, key=lambda name: name.startswith(folder))
    files = {name.removeprefix(folder): submission.files[name] for name in ordered if name not in RECEIPTS}
    rules = [*ignore, CHECKPOINTS]
    return {
        name: data for name, data in files.items() if not any(fnmatch.filter(name.split("/"), rule) for rule in rules)
    }


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
