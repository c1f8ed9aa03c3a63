"""Statements about a printout, each with a true form and a false one."""

from collections.abc import Sequence

from oobtools.questions.draw import Draw
from oobtools.questions.forms import Claim, in_numerals, which_of
from oobtools.questions.question import Draft

# A true statement, a false one, and the reason that settles both.
Idea = tuple[str, str, str]


def statements(draw: Draw, label: str, given: Sequence[str], ideas: Sequence[Idea]) -> Draft:
    chosen = [(idea, draw.choice([True, False])) for idea in draw.sample(ideas, 3)]
    return which_of(
        label,
        [
            *given,
            "Determine which of these statements are true.",
            *in_numerals([idea[not true] for idea, true in chosen]),
        ],
        [Claim(true, idea[2]) for idea, true in chosen],
    )


def either(template: str, right: object, wrong: object, reason: str) -> Idea:
    return template.format(right), template.format(wrong), reason


def whichever(template: str, holds: bool, if_so: str, if_not: str, reason: str) -> Idea:
    return either(template, if_so, if_not, reason) if holds else either(template, if_not, if_so, reason)
