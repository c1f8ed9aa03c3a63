"""Which assignments can run in the browser."""

from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from oobgrader.handout import packing
from oobtools.library import LIBRARY
from oobtools.site.lite import runtime

# A browser has no processes, threads, sockets or windows to give these standard modules.
UNUSABLE = {"curses", "multiprocessing", "socket", "subprocess", "threading", "tkinter", "turtle"}


@dataclass(frozen=True)
class Offer:
    """An assignment on a page of the site.

    Attributes:
        folder: Its student version.
        page: The page that offers it.
        notebooks: Its notebooks' file names.
        packages: What it needs that the browser's Python has.
        lacking: What it needs that the browser's Python lacks. It runs there only if this is empty.
    """

    folder: Path
    page: str
    notebooks: list[str]
    packages: list[str]
    lacking: list[str]

    @property
    def name(self) -> str:
        return self.folder.name


def assess(folder: Path, page: str) -> Offer:
    needs = packing.gather(folder, LIBRARY)
    versions = {wheel.name: wheel.version for wheel in runtime.pinned_wheels()}
    packages, lacking = set(), UNUSABLE & _own_imports(needs)
    for line in filter(None, (line.partition("#")[0].strip() for line in needs.requirements)):
        try:
            requirement = Requirement(line)
        except InvalidRequirement:  # a path, an address or one of pip's options
            lacking.add(line)
            continue
        name = canonicalize_name(requirement.name)
        if name not in versions:
            lacking.add(name)
        elif versions[name] not in requirement.specifier:
            lacking.add(str(requirement))
        else:
            packages.add(str(name))
    return Offer(folder, page, needs.notebooks, sorted(packages), sorted(lacking))


def _own_imports(needs: packing.Handout) -> set[str]:
    """What the assignment's own notebooks and scripts import."""
    own = {name: content for name, content in needs.files.items() if not name.startswith("oobtools/")}
    return {module.partition(".")[0] for module in packing.imports(own)}
