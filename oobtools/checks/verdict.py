"""What a student is told about a wrong answer."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from oobtools.mistakes import Mistake
from oobtools.problems.progress import SET_YOUR_ID, Standing, session
from oobtools.sections import SECTIONS


class WrongAnswer(AssertionError):
    """`diagnosis` is safe to show even from a hidden test. `detail` may hold the test's inputs.

    `label` is what to reread: one of the book's sections, or else an instructor's own words for it.
    """

    def __init__(self, message: str, label: str = "", mistake: Mistake | None = None, detail: str = "") -> None:
        self.diagnosis = {"message": message}
        if mistake:
            self.diagnosis["mistake"] = mistake.name
        if section := SECTIONS.get(label):
            self.diagnosis |= {"section": section.title, "url": section.url}
        elif label:
            self.diagnosis["section"] = label
        lines = [message, f"Reread {self.diagnosis['section']}." if label else "", detail]
        super().__init__("\n".join(filter(None, lines)))

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback through the checks."""
        return str(self).splitlines()


class NoAnswer(WrongAnswer):
    def __init__(self, name: str, label: str, cause: str = "") -> None:
        cause = cause or f"Its cell is blank, stopped at an error, or doesn't set {name}."
        super().__init__(f"No answer was given for {name}. {cause}", label)


class NoId(WrongAnswer):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} can't be checked, because your ID is not set and your numbers come from it. {SET_YOUR_ID}"
        )


@contextmanager
def reported(name: str) -> Iterator[None]:
    """Note how a check ends. For a student at work, a wrong answer is printed and the notebook goes on."""
    session.standings[name] = Standing.WRONG
    try:
        yield
    except WrongAnswer as wrong:
        if isinstance(wrong, NoAnswer):
            session.standings[name] = Standing.BLANK
        if not session.keeps_going:
            raise
        print(wrong, file=sys.stderr)  # nbgrader fails a test that writes here, so this can't earn marks
    else:
        session.standings[name] = Standing.EARNED


def mistaken(name: str, mistake: Mistake, topic: str, detail: str = "") -> WrongAnswer:
    """A mistake first met chapters ago, such as a total for an average, is better reread under the question's topic."""
    are_the_books = topic in SECTIONS and mistake.label in SECTIONS
    is_long_ago = are_the_books and SECTIONS[topic].chapter - mistake.section.chapter > 2
    label = topic if is_long_ago else mistake.label or topic
    return WrongAnswer(f"{name} matches a known mistake: {mistake.name}. {mistake.hint}", label, mistake, detail)
