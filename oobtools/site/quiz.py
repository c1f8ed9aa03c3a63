"""Quizzes on paper: versions that ask the same kinds of question with different numbers, and their keys."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from string import ascii_uppercase

from oobgrader.errors import UsageError
from oobtools.questions import Question
from oobtools.questions.draw import Draw
from oobtools.questions.question import Family
from oobtools.site import bank, browser, paper

_TRIES = 50  # seeds tried in search of a question that no version has yet


def families_for(pages: Collection[str], beyond_exam: bool) -> list[Family]:
    return [family for family in bank.families_in(pages) if beyond_exam or not family.beyond_exam]


def versions(families: list[Family], length: int, count: int, seed: int | str) -> list[list[Question]]:
    """`count` versions of `length` questions. Asking for more versions leaves the earlier ones as they were."""
    draw = Draw(f"quiz {seed}", 0)
    # As in the exam, many questions are about ideas: every other one, for as long as their families last.
    kinds = [[family for family in families if family.conceptual == wanted] for wanted in (False, True)]
    chosen = list(islice(cycle(_in_turn(_across_topics(kind, draw) for kind in kinds)), length))
    asked: set[str] = set()
    return [[_unasked(family, draw, asked) for family in draw.shuffled(chosen)] for _ in range(count)]


def _across_topics(families: list[Family], draw: Draw) -> list[Family]:
    """A random order in which topics take turns, so that even a short quiz ranges over them."""
    by_topic = defaultdict(list)
    for family in draw.shuffled(families):
        by_topic[family.topic].append(family)
    return _in_turn(by_topic.values())


def _in_turn(groups: Iterable[list[Family]]) -> list[Family]:
    return [family for family in chain.from_iterable(zip_longest(*groups)) if family]


def _unasked(family: Family, draw: Draw, asked: set[str]) -> Question:
    for _ in range(_TRIES):
        question = family(draw.integer(bank.SEEDS.stop, 2**48))
        if bank.identity(question) not in asked:
            break
    asked.add(bank.identity(question))
    return question


def write(quizzes: list[list[Question]], title: str, seed: int, size: str, folder: Path) -> None:
    """Write quiz-A.pdf and so on, with the keys in a folder of their own."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use, and may hold the keys to a quiz. Choose another with --output")
    files = {}
    with browser.launch() as chromium:
        for version, questions in zip(ascii_uppercase, quizzes, strict=False):
            for key, name in ((False, f"quiz-{version}.pdf"), (True, f"keys/key-{version}.pdf")):
                heading = f"{title}: {'key to ' if key else ''}version {version}"
                values = {"version": version, "questions": questions, "key": key, "seed": seed, "size": size}
                with paper.lay_out(chromium, "paper/quiz.html", title=heading, **values) as page:
                    files[name] = paper.to_pdf(page)
    try:
        (folder / "keys").mkdir(parents=True)
        for name, pdf in files.items():
            (folder / name).write_bytes(pdf)
    except OSError as error:
        raise UsageError(f"can't write to {folder}: {error.strerror}") from None
