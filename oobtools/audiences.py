"""Who may receive each file of the two packages. Every zip, wheel and import rule is made from this one table."""

from enum import Flag, auto


class Audience(Flag):
    NOBODY = 0  # but an instructor who installs the repository
    HUB = auto()  # the wheel that `init` puts in a course, which students have on a JupyterHub
    ASSIGNMENT = auto()  # an assignment's zip, and so the browser, if its notebook imports the file
    CHAPTERS = auto()  # the zip that runs the chapters' notebooks
    GRADED_CODE = auto()  # a student's code may import it while it is graded


_MACHINERY = Audience.HUB
_ASSIGNMENTS = Audience.HUB | Audience.ASSIGNMENT
_STATISTICS = _ASSIGNMENTS | Audience.CHAPTERS

# A row covers a file, or all that is in a folder. The longest one that fits decides.
RECEIVERS = {
    "oobtools/": _MACHINERY,
    "oobtools/_course/": Audience.NOBODY,  # the masters
    "oobtools/simulation/written/": Audience.NOBODY,  # right answers
    "oobtools/__init__.py": _STATISTICS | Audience.GRADED_CODE,
    "oobtools/datasets.py": _STATISTICS | Audience.GRADED_CODE,
    "oobtools/problems/": _ASSIGNMENTS | Audience.GRADED_CODE,
    "oobtools/audiences.py": _ASSIGNMENTS,
    "oobtools/checks/": _ASSIGNMENTS,
    "oobtools/mistakes/": _ASSIGNMENTS,  # the chapters' zip also has those that a chapter imports
    "oobtools/bootstrap.py": _STATISTICS,
    "oobtools/estimates.py": _STATISTICS,
    "oobtools/forest/": _STATISTICS,
    "oobtools/interpret/": _STATISTICS,
    "oobtools/losses.py": _STATISTICS,
    "oobtools/plots.py": _STATISTICS,
    "oobtools/results.py": _STATISTICS,
    "oobtools/sections.py": _STATISTICS,
    "oobtools/theory.py": _STATISTICS,
    "oobtools/validation/": _STATISTICS,
    "oobtools/diagrams.py": _MACHINERY | Audience.CHAPTERS,
    "oobtools/quick_forest.py": _MACHINERY | Audience.CHAPTERS,
    "oobgrader/": _MACHINERY,
    "oobgrader/__init__.py": _ASSIGNMENTS,
    "oobgrader/errors.py": _ASSIGNMENTS,
    "oobgrader/scoring.py": _ASSIGNMENTS,
    "oobgrader/titles.py": _ASSIGNMENTS,
    "oobgrader/handout/__init__.py": _ASSIGNMENTS,
    "oobgrader/handout/check.py": _ASSIGNMENTS,
    "oobgrader/handout/kernel.py": _ASSIGNMENTS,
}


def may_receive(audience: Audience, file: str) -> bool:
    """`file` is a path such as "oobtools/checks/value.py"."""
    row = max((row for row in RECEIVERS if file.startswith(row)), key=len)
    return audience in RECEIVERS[row]


def graded_code_may_import(part: str) -> bool:
    """`part` is a name directly in the package, such as "problems"."""
    return any(may_receive(Audience.GRADED_CODE, f"oobtools/{part}{ending}") for ending in (".py", "/"))
