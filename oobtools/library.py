"""This package, as the grader and the zips need to know it."""

from functools import partial
from pathlib import Path

from oobgrader.library import Library, OwnNumbers
from oobtools.audiences import Audience, graded_code_may_import, may_receive

PACKAGE = Path(__file__).resolve().parent

_PARTS = sorted({path.stem for path in PACKAGE.iterdir()} - {"__pycache__", "py"})
# From the files' names, since importing `problems` would load NumPy for every command.
_ASSIGNMENTS = [path.stem.removeprefix("for_") for path in PACKAGE.glob("problems/for_*.py")]
LIBRARY = Library(
    PACKAGE,
    answer_modules=tuple(f"oobtools.{part}" for part in _PARTS if not graded_code_may_import(part)),
    may_hand_out=partial(may_receive, Audience.ASSIGNMENT),
    preparer="oobtools.checks.ahead",
    own_numbers=OwnNumbers(
        draws=frozenset(f"oobtools.problems.{name}" for name in ["Draws", "draws.Draws", "Sheet", *_ASSIGNMENTS]),
        checks="oobtools.checks",
        check_class="Value",
        sweeper="oobtools.checks.sweep",
    ),
    public_checks=frozenset(f"oobtools.checks.{name}" for name in _ASSIGNMENTS),
)


def files_for(audience: Audience) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in LIBRARY.files().items() if may_receive(audience, name)}
