"""A wrong choice names a mistake only if that mistake gives it, and no other known error does."""

from collections import Counter

import numpy as np
import pytest
from support.solvers import SOLVERS, number
from support.sweep import drafted, sweep

from oobtools.mistakes import Mistake
from oobtools.mistakes.recurring import ABSOLUTE_ERROR, ROOT_TAKEN
from oobtools.questions import FAMILIES
from oobtools.questions.drafts import Numeric, Worded, Worked
from oobtools.questions.draw import Draw
from oobtools.questions.question import Choice, Plan


def causes(draft, choice):
    """Every error that the family knows to give this choice, apart from mere slips."""
    if isinstance(draft, Worded):
        return {each.mistake for each in draft.wrong if each.text == choice and each.mistake}
    if isinstance(draft, Numeric):
        answers = draft.calculation.wrong_answers(**draft.facts)
        results = {mistake: np.asarray(answer)[draft.at] for mistake, answer in answers.items()}
    else:
        results = draft.wrong
    half = 0.5 / 10**draft.places
    # A half rounds away from zero.
    nudged = {cause: float(value) * (1 + 1e-11) for cause, value in results.items()}
    return {cause for cause, value in nudged.items() if abs(value - number(choice)) < half}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_named_mistake_is_the_one_known_cause_of_its_choice(name):
    for question, draft in drafted(name):
        for choice, mistake in zip(question.choices, question.mistakes, strict=True):
            if mistake and isinstance(draft, Numeric | Worked | Worded):
                assert causes(draft, choice) == {mistake}, question


def test_most_wrong_numbers_come_from_named_mistakes():
    """Where two give one number, the reason has the hints of both, though progress counts neither."""
    named = Counter()
    for name in SOLVERS:
        for question, draft in drafted(name):
            if isinstance(draft, Worded):  # Its choices are lists, splits or trees, and not calculated numbers.
                continue
            for k in set(range(5)) - {question.answer}:
                shared = causes(draft, question.choices[k]) if "More than one" in question.why[k] else []
                hinted = any(isinstance(cause, Mistake) and cause.hint in question.why[k] for cause in shared)
                named[bool(question.mistakes[k]) or hinted] += 1
    assert named[True] / named.total() > 3 / 4


def test_an_expected_count_above_one_is_never_called_a_chance():
    for question in sweep("expected-oob-count"):
        called = [text for text, why in zip(question.choices, question.why, strict=True) if "This is the chance" in why]
        assert all(number(text) <= 1 for text in called), question


NUMBERS = {ROOT_TAKEN: 13.02, ABSOLUTE_ERROR: 12.98, "First.": 17, "Second.": 19, "Third.": 23}
WORDS = [Choice("13.0", it.hint, it) for it in (ROOT_TAKEN, ABSOLUTE_ERROR)] + [Choice(it, it) for it in "PQR"]


@pytest.mark.parametrize(
    "draft",
    [
        Worked("oob-mse", ["Stem."], ["Method."], 11, NUMBERS, places=1),
        Worded("oob-mse", ["Stem."], ["Method."], Choice("11.0", "Right."), WORDS),
    ],
)
def test_two_mistakes_that_give_one_choice_are_both_explained_and_neither_is_counted(draft):
    layout = draft.lay_out(Draw("shared", 0), Plan(answer=0, paired=False, related=False, open_ended=False))
    (shared,) = (choice for choice in layout.choices if choice.text == "13.0")
    assert shared.mistake is None and ROOT_TAKEN.hint in shared.why and ABSOLUTE_ERROR.hint in shared.why
