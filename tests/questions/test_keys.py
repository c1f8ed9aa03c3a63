"""Every generated key agrees with a second solution, worked from the stem and the pictures."""

import re
from numbers import Real

import pytest
from support import drawn_trees, part_four, solvers
from support.solvers import number
from support.sweep import sweep

from oobtools.questions import FAMILIES
from oobtools.questions.concepts import CONCEPTS
from oobtools.questions.question import NOT_GIVEN

PART_FOUR = part_four.SOLVERS | drawn_trees.SOLVERS
SOLVED = [*solvers.SOLVERS, *PART_FOUR]


def solve(name, question):
    return PART_FOUR[name](question) if name in PART_FOUR else solvers.SOLVERS[name](question.stem)


def matches(choice, answer):
    if callable(answer):
        return answer(choice)
    if isinstance(answer, str):
        return choice == answer
    places = len(choice.rstrip("%").partition(".")[2])
    return abs(number(choice) - answer) <= 0.500001 / 10**places


def test_every_generated_family_has_a_second_solution():
    assert set(SOLVED) == set(FAMILIES) - {family.name for family in CONCEPTS}


@pytest.mark.parametrize("name", SOLVED)
def test_the_key_is_the_only_right_choice_and_the_working_reaches_it(name):
    for question in sweep(name):
        answer = solve(name, question)
        right = [k for k, choice in enumerate(question.choices) if choice != NOT_GIVEN and matches(choice, answer)]
        assert right == ([] if question.choices[question.answer] == NOT_GIVEN else [question.answer]), question

        if isinstance(answer, Real):
            figures = re.findall(r"-?\d+(?:\.\d+)?", question.solution)
            tolerance = max(min(0.0051, abs(answer) / 100), 1e-9)
            assert any(abs(number(figure) - answer) <= tolerance for figure in figures), question
        elif isinstance(answer, str) and "**III " not in question.solution:
            assert answer.lower() in question.solution.split("\n\n")[-1].lower(), question
