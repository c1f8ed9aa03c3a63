"""Questions that ask which statements are true, in each of the exam's forms.

A bank is a list of ideas, each with one true statement and one false. A question takes different ideas and one
statement from each, so a statement never stands beside its own negation.
"""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import NotRequired, TypedDict

from oobtools.mistakes import Mistake
from oobtools.questions.draw import Draw
from oobtools.questions.forms import NUMERALS, Claim, in_numerals, not_true, one_true, which_of
from oobtools.questions.question import N_CHOICES, Draft, Writer


class Side(TypedDict):
    text: str
    reason: str


class Idea(TypedDict):
    """`mistake` names the one that is made by believing the false side, as `module.NAME` in `oobtools.mistakes`."""

    section: str
    true: Side
    false: Side
    mistake: NotRequired[str]


class StatementBank(TypedDict):
    """`forms` are drawn with equal chances, so one may be listed twice."""

    topic: str
    beyond_exam: bool
    primer: NotRequired[bool]
    about: str
    forms: NotRequired[list[str]]
    ideas: list[Idea]


def _which_of(draw: Draw, about: str, ideas: Sequence[Idea]) -> Draft:
    claims = _claims(draw, ideas, [draw.choice([False, True]) for _ in NUMERALS])
    return which_of(
        min(claims.values(), key=lambda claim: claim.holds).label,
        [f"Determine which of these statements about {about} are true.", *in_numerals(list(claims))],
        list(claims.values()),
    )


def _not_true(draw: Draw, about: str, ideas: Sequence[Idea]) -> Draft:
    key = draw.integer(0, N_CHOICES - 1)
    claims = _claims(draw, ideas, [index != key for index in range(N_CHOICES)])
    return not_true([f"Determine which of these statements about {about} is **not** true."], claims)


def _one_true(draw: Draw, about: str, ideas: Sequence[Idea]) -> Draft:
    key = draw.integer(0, N_CHOICES - 1)  # the last choice is that none is true
    claims = _claims(draw, ideas, [index == key for index in range(N_CHOICES - 1)])
    return one_true([f"Determine which one of these statements about {about} is true, if any."], claims)


FORMS: dict[str, Callable[[Draw, str, Sequence[Idea]], Draft]] = {
    "which-of": _which_of,
    "not-true": _not_true,
    "one-true": _one_true,
}
# The official samples ask for I, II and III most often.
USUAL_FORMS = ["which-of", "which-of", "not-true"]


def statement_writer(bank: StatementBank) -> Writer:
    forms = [FORMS[name] for name in bank.get("forms", USUAL_FORMS)]
    return lambda draw: draw.angle(forms)(draw, bank["about"], bank["ideas"])


def _claims(draw: Draw, ideas: Sequence[Idea], truths: Sequence[bool]) -> dict[str, Claim]:
    """For each truth value, that side of a different idea."""
    return dict(map(_statement, draw.sample(ideas, len(truths)), truths))


def _statement(idea: Idea, true: bool) -> tuple[str, Claim]:
    side = idea["true"] if true else idea["false"]
    mistake = None if true else _named(idea.get("mistake"))
    return side["text"], Claim(true, side["reason"], label=idea["section"], mistake=mistake)


def _named(reference: str | None) -> Mistake | None:
    return resolve_name(f"oobtools.mistakes.{reference}") if reference else None
