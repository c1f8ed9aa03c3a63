"""Open a course for a command, telling the grader what only this book knows."""

from pathlib import Path
from typing import TYPE_CHECKING

from oobgrader.errors import UsageError
from oobgrader.settings import read_yaml
from oobtools.library import LIBRARY

if TYPE_CHECKING:
    from oobgrader.course import Course


def load_course(root: Path | None = None) -> "Course":
    """The course in `root`, by default the working directory."""
    from oobgrader.course import Course  # nbgrader takes a second to import

    return Course.load(LIBRARY, root, _site_url(root or Path.cwd()))


def _site_url(root: Path) -> str:
    """Where the book is published, or nothing."""
    path = root / "_config.yml"
    settings = read_yaml(path) if path.is_file() else None
    html = (settings.get("html") if isinstance(settings, dict) else settings) or {}
    if not isinstance(html, dict):
        raise UsageError("_config.yml can't be read. Check its indents, and put a space after each name's colon.")
    return str(html.get("baseurl") or "")
