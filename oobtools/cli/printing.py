"""What the commands of a term share: opening the course, and saying what happened."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from oobgrader.errors import UsageError
from oobgrader.text import for_terminal
from oobtools.cli.course import load_course

if TYPE_CHECKING:
    from oobgrader.course import Course

Run = Callable[[argparse.Namespace], int | None]


def command(commands: argparse._SubParsersAction, name: str, run: Run, purpose: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
    parser.set_defaults(run=run)
    return parser


def course_with(*names: str | None) -> "Course":
    course = load_course()
    for name in filter(None, names):
        course.require_assignment(name)
    return course


@contextmanager
def telling_moves(course: "Course", name: str | None) -> Iterator[None]:
    """List whose marks in this assignment change inside, and bring their pages and the report up to date."""
    from oobgrader.export import marks, moves
    from oobgrader.feedback import pages, report

    with course.lock():
        before = moves.marks_now(course, name) if name else {}
        yield
        if not (name and before and (after := moves.marks_now(course, name))):
            return
        moved = moves.between(before, after)
        list_under(f"Marks that moved in {name}", moved.values())
        if moved:
            results = marks.results_of(after.values())
            changed = {after[student].result.student_id for student in moved.keys() & after.keys()}
            pages.rewrite(course, name, [result for result in results if result.student_id in changed])
            report.write(course, name, results)


def shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def list_under(heading: str, items: Iterable[str]) -> None:
    lines = [for_terminal(item) for item in items]
    if lines:
        print(f"{heading}:", *lines, sep="\n  ")


def require_ending(output: Path, usual: str, *others: str) -> None:
    """The name must suit what is written, which also keeps a slip from overwriting a file of another kind."""
    if output.suffix.lower() not in ("", usual, *others):
        raise UsageError(f"This writes a {usual} file, so --output can't be {output}. End its name in {usual}.")
