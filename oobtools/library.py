"""This package, as the grader and the zips need to know it."""

from functools import partial
from pathlib import Path

from oobgrader.library import Library
from oobtools.audiences import Audience, graded_code_may_import, may_receive

PACKAGE = Path(__file__).resolve().parent

_PARTS = sorted({path.stem for path in PACKAGE.iterdir()} - {"__pycache__", "py"})
LIBRARY = Library(
    PACKAGE,
    answer_modules=tuple(f"oobtools.{part}" for part in _PARTS if not graded_code_may_import(part)),
    may_hand_out=partial(may_receive, Audience.ASSIGNMENT),
    preparer="oobtools.checks.ahead",
)


def files_for(audience: Audience) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in LIBRARY.files().items() if may_receive(audience, name)}
