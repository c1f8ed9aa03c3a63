"""A reader who knows no statistics, but knows how exams are set, gains little."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from support.solvers import number
from support.sweep import sweep

from oobtools.questions import FAMILIES

pytestmark = pytest.mark.slow


def roundness(choice):
    digits = re.sub(r"\D", "", choice)
    return 2 * (len(digits) - len(digits.rstrip("0"))) + digits.rstrip("0").endswith("5")


def is_number(choice):
    return bool(re.fullmatch(r"−?[\d,.]+%?", choice))


def numeric(score):
    """A rule for numbers. It guesses blindly at words."""
    return lambda question: score(question.choices) if is_number(question.choices[-1]) else [0] * 5


def nearness(choices):
    gaps = [np.inf, *(b - a for a, b in pairwise(map(number, choices))), np.inf]
    return [-min(pair) for pair in pairwise(gaps)]


def typical(choices):
    """How much each choice has in common with the others."""
    words = [set(enumerate(choice.replace(",", "").split())) for choice in choices]
    return [sum(len(own & other) for other in words if other is not own) for own in words]


def counts(stem):
    """What a reader might divide by: each whole number in the stem, and the length of each table and list."""
    written = [int(text.replace(",", "")) for text in re.findall(r"(?<![\d.])\d+(?:,\d{3})*(?!\.?\d)", stem)]
    lengths = [part.count("\n") + (-1 if part[0] == "|" else 1) for part in stem.split("\n\n") if part[0] in "|-"]
    return [n for n in {*written, *lengths} if n > 1]


@cache
def relations(stem, choices):
    """For each relation, a table that is true at [i, j] if choice i could come from choice j, up to rounding."""
    values = np.array([float(number(choice)) if is_number(choice) else np.nan for choice in choices])
    places = len(choices[0].rstrip("%").partition(".")[2]) if is_number(choices[0]) else 0
    half = 0.5 / 10**places if places else 0
    own, other = values[:, None], values[None, :]

    def gives(step):
        ends = step(other - half), step(other + half)
        return (np.minimum(*ends) - half - 1e-9 <= own) & (own <= np.maximum(*ends) + half + 1e-9) & (own != other)

    def divided(divisors):
        return sum((gives(lambda x, n=n: x / n) for n in divisors), np.zeros((5, 5), bool))

    whole = 100 if choices[0].endswith("%") else 1
    found = {
        **{f"another over {n}": divided([n]) for n in SMALL},
        "another over a small number": divided(SMALL),
        "another over a count in the stem": divided(counts(stem) if is_number(choices[0]) else []),
        "another's square root": gives(lambda x: np.sqrt(np.where(x < 0, np.nan, x))),
        "the lower of two complements": gives(lambda x: whole - x) & (own < other),
        "the lower of two opposites": gives(np.negative) & (own < other),
    }
    return found | {"any of these": sum(found.values(), np.zeros((5, 5), bool))}


def related(relation, pick):
    return lambda question: pick(relations(question.stem, question.choices)[relation])


SMALL = range(2, 13)
PICKS = {
    "take it": lambda pairs: pairs.any(axis=1),
    "take its partner": lambda pairs: pairs.any(axis=0),
    "take either": lambda pairs: (pairs | pairs.T).any(axis=1),
    "take the one with most partners": lambda pairs: (pairs | pairs.T).sum(axis=1),
    "avoid it": lambda pairs: ~pairs.any(axis=1),
    "avoid its partner": lambda pairs: ~pairs.any(axis=0),
    "avoid both": lambda pairs: ~(pairs | pairs.T).any(axis=1),
}
# Each rule scores the choices, and guesses among the best. Numbers are in order, so a letter is also a rank.
RULES = {
    **{f"letter {letter}": lambda _, letter=letter: [own == letter for own in "ABCDE"] for letter in "ABCDE"},
    "longest": lambda question: [len(choice) for choice in question.choices],
    "shortest": lambda question: [-len(choice) for choice in question.choices],
    "roundest": numeric(lambda choices: [roundness(choice) for choice in choices]),
    "least round": numeric(lambda choices: [-roundness(choice) for choice in choices]),
    "one of the closest two": numeric(nearness),
    "most like the others": lambda question: typical(question.choices),
    **{
        f"{relation}: {action}": related(relation, pick)
        for relation in relations("None", tuple("12345"))
        for action, pick in PICKS.items()
    },
}


def success(rule, questions):
    scores = np.array([rule(question) for question in questions])
    best = scores == scores.max(axis=1, keepdims=True)
    return np.mean(best[range(len(questions)), [question.answer for question in questions]] / best.sum(axis=1))


@cache
def successes(name):
    return {label: success(rule, sweep(name)) for label, rule in RULES.items()}


@pytest.mark.parametrize("name", FAMILIES)
def test_no_rule_does_well_in_one_family(name):
    # Blind guessing scores 0.2, with a standard error of up to 0.033, and there are thousands of comparisons.
    assert not {label: score for label, score in successes(name).items() if score > 0.35}


def test_no_rule_beats_guessing_overall():
    overall = {label: np.mean([successes(name)[label] for name in FAMILIES]) for label in RULES}
    assert not {label: score for label, score in overall.items() if not 0.15 < score < 0.24}
