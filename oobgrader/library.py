"""The Python package that a course's notebooks may import. The grader is told of it, and never imports it by name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from oobgrader.files import contents

GRADER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class OwnNumbers:
    """How the package gives each student their own numbers, and checks what they work out from them."""

    draws: frozenset[str]  # the full names of what it has for turning a student's ID into numbers
    checks: str  # the package of checks
    check_class: str  # a file beside the master that takes this from there is a question file
    sweeper: str  # a module to run, which tries a question file on many IDs


@dataclass(frozen=True)
class Library:
    folder: Path
    answer_modules: tuple[str, ...]  # graded code may not import these
    may_hand_out: Callable[[str], bool]  # asked of a file of either package, such as "oobgrader/scoring.py"
    preparer: str  # a module whose `prepare(test)` does once what each student's judge would otherwise do
    own_numbers: OwnNumbers
    public_checks: frozenset[str]  # the modules of checks whose assignments' masters anyone can read

    @property
    def name(self) -> str:
        return self.folder.name

    def files(self) -> dict[str, Path]:
        """Its own and the grader's, by their names in a zip."""
        found = ((package, contents(package)) for package in (self.folder, GRADER))
        return {f"{package.name}/{name}": path for package, files in found for name, path in files.items()}
