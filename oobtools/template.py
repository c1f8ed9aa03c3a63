"""The course that ships with the package, and `init`, which copies it."""

import base64
import hashlib
import re
import secrets
from importlib import metadata
from pathlib import Path

from oobgrader.errors import UsageError
from oobgrader.files import contents, save, zipped
from oobtools.audiences import Audience
from oobtools.library import PACKAGE, files_for

BUNDLE = "_course"
FOLDERS = ("book", "solutions", "exercises", "rubrics")
FILES = (
    "_config.yml",
    "_toc.yml",
    "nbgrader_config.py",
    "requirements.txt",
    ".gitignore",
    ".github/workflows/pages.yml",
)
REQUIREMENTS = """\
# What builds and grades this course. Add the packages that your own pages need.
# oobtools comes from the file in vendor/. It is not on PyPI: never install it by name.
-c vendor/constraints.txt
./{wheel}
"""
ALSO_IGNORED = b"""
# Sheets saved from a spreadsheet program
/*.xls*
/*.ods
/*.tsv

# Unpacked downloads from Canvas, Moodle, Blackboard and Brightspace
/submissions*/
*_assignsubmission_*
*_attempt_20*
[0-9]*-[0-9]* - * - *
"""


def root() -> Path:
    """The shipped course: inside an installed package, or the checkout of an editable one."""
    for folder in (PACKAGE / BUNDLE, PACKAGE.parent):
        if (folder / "nbgrader_config.py").is_file():
            return folder
    raise UsageError(
        "This copy of oobtools came from a course's vendor/ folder, and has no course inside it. "
        "Run the command in that course, or install oobtools from its repository."
    )


def course_files(folder: Path) -> dict[str, Path]:
    """What makes up a course, by relative name."""
    files = {name: folder / name for name in FILES if (folder / name).is_file()}
    for part in FOLDERS:
        files |= {f"{part}/{name}": path for name, path in contents(folder / part).items()}
    return files


def init(target: Path) -> None:
    """Make a new course in `target`. If that would overwrite any file, write nothing."""
    files = {name: path.read_bytes() for name, path in course_files(root()).items()}
    files |= {name: with_new_seeds(content) for name, content in files.items() if name.startswith("solutions/")}
    files[".gitignore"] += ALSO_IGNORED
    wheel_name, wheel = _wheel()
    files[f"vendor/{wheel_name}"] = wheel
    files["vendor/constraints.txt"] = files["requirements.txt"]
    files["requirements.txt"] = REQUIREMENTS.format(wheel=f"vendor/{wheel_name}").encode()

    folders = {parent for name in files for parent in (target / name).parents}
    taken = [folder for folder in folders if folder.is_file()]
    taken += [target / name for name in files if (target / name).exists() or (target / name).is_symlink()]
    if taken:
        others = f" (and {len(taken) - 1} more)" if len(taken) > 1 else ""
        raise UsageError(f"{taken[0]} already exists{others}, so nothing was written. Name a new folder.")
    for name, content in files.items():
        save(target / name, content)


def with_new_seeds(master: bytes) -> bytes:
    """The shipped hidden tests are public, so each course draws their inputs from seeds of its own."""
    return re.sub(rb"\bseed=\d+", lambda _: b"seed=%d" % secrets.randbelow(10**12), master)


def _wheel() -> tuple[str, bytes]:
    """The running package as a wheel, so that a course publishes with the very code that grades it."""
    installed = metadata.distribution("oobtools")
    stem = f"oobtools-{installed.version}"
    files = files_for(Audience.HUB)
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    record = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    return f"{stem}-py3-none-any.whl", zipped(files)


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
