"""`oobtools quiz`: print versions of a quiz, with separate keys."""

import argparse
import re
import secrets
from collections.abc import Callable
from pathlib import Path

from oobgrader.errors import UsageError
from oobtools.sections import SECTIONS

_PAGES = {section.chapter: f"book/{section.page}" for section in SECTIONS.values()}


def register(commands: argparse._SubParsersAction) -> None:
    summary = "print versions of a five-choice quiz, with separate keys"
    parser = commands.add_parser("quiz", help=summary, description=f"{summary.capitalize()}.")
    add = parser.add_argument
    add("--chapters", type=_chapters, metavar="LIST", help="such as 1,3-5 (default: those in _toc.yml)")
    add("--questions", type=_up_to(100), default=8, metavar="N", help="in each version (default: 8)")
    add("--versions", type=_up_to(26), default=2, metavar="N", help="named A, B and so on (default: 2)")
    add("--seed", type=int, metavar="N", help="to print a quiz again (default: a new one, shown on the keys)")
    add("--beyond-exam", action="store_true", help="also set questions that go beyond Exam SRM")
    add("--title", default="Quiz", help="the heading of each paper")
    add("--paper", type=str.lower, choices=["a4", "letter"], default="a4", help="(default: a4)")
    add("--output", type=Path, metavar="DIR", help="a new or empty folder (default: quizzes/SEED)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from oobtools.site import contents, quiz

    toc = Path("_toc.yml")
    pages = arguments.chapters or (contents.pages(toc) if toc.exists() else list(_PAGES.values()))
    families = quiz.families_for(pages, arguments.beyond_exam)
    if not families:
        advice = "Add --beyond-exam" if quiz.families_for(pages, True) else "Name others with --chapters"
        raise UsageError(f"those chapters have no questions within the exam. {advice}")
    # Students can install this package too, so a fixed default would let them print the keys.
    seed = secrets.randbelow(10**12) if arguments.seed is None else arguments.seed
    folder = arguments.output or Path("quizzes", str(seed))
    quizzes = quiz.versions(families, arguments.questions, arguments.versions, seed)
    quiz.write(quizzes, arguments.title, seed, arguments.paper, folder)
    print(f"Papers: {folder}\nKeys:   {folder / 'keys'}\nSeed:   {seed}")


def _chapters(text: str) -> list[str]:
    pages = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= len(_PAGES):
            raise argparse.ArgumentTypeError(f"give chapters from 1 to {len(_PAGES)}, such as 1,3-5")
        pages += [_PAGES[number] for number in range(first, last + 1)]
    return pages


def _up_to(most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from 1 to {most}")
        return int(text)

    return parse
