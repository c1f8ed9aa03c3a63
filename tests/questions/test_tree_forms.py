"""Drawn trees vary as the exam's do, and a choice that names a misreading is what that misreading gives."""

import re
from collections import Counter
from contextlib import suppress
from functools import cache
from numbers import Real
from statistics import mean

import pytest
from support import drawn_trees
from support.part_four import policy, records
from support.pictures import COMPARISONS, Drawn, Plot, description, tree
from support.solvers import number
from support.sweep import sweep

from oobtools.mistakes import attribution, reading
from oobtools.questions.question import NOT_GIVEN

WITH_CASES = ["drawn-regression-tree", "drawn-classification-tree", "leaf-from-table", "drawn-ensemble"]
MAPS = ["tree-for-regions", "regions-for-tree", "regions-with-symbolic-cuts"]
RANKINGS = ["rank-with-mixed-signs", "rank-with-yes-on-the-right"]
DRILLS = [*RANKINGS, "rpart-prediction", "every-leaf-mean", "regions-as-sets"]
BRANCH = Drawn.branch


def on_cut(node, case):
    return bool(numbers := node.numbers(case)) and numbers[0] == numbers[1]


def by_habit(node, case):
    numbers = node.numbers(case)
    return 0 if (numbers[0] < numbers[1] if numbers else node.meets(case)) else 1


# The branch that each mistake takes: 0 for left, and 1 for right.
MISREADINGS = {
    reading.READ_BY_HABIT: by_habit,
    reading.YES_TAKEN_AS_LEFT: lambda node, case: 0 if node.meets(case) else 1,
    reading.CUT_SENT_WRONG_WAY: lambda node, case: BRANCH(node, case) ^ on_cut(node, case),
    attribution.BRANCHES_SWAPPED: lambda node, case: 1 - BRANCH(node, case),
}


def pictures(question):
    return [svg for svg in (*question.figures, question.choices[question.answer]) if svg.startswith("<svg")]


@cache
def trees(question):
    return [tree(svg) for svg in pictures(question) if description(svg).startswith("A tree")]


def signs(question):
    return [node.sign for root in trees(question) for node in root.splits() if node.sign in COMPARISONS]


def cases(question):
    rows = records(question.stem) if "|" in question.stem else []
    return [case for case in [*rows, *map(policy, [question.stem, *question.choices])] if "Age" in case]


def has_a_case_on_a_cut(question):
    paths = ((root.path(case)[:-1], case) for root in trees(question) for case in cases(question))
    return any(on_cut(node, case) for path, case in paths for node in path)


def share(name, holds):
    return mean(bool(holds(question)) for question in sweep(name))


@pytest.mark.parametrize("name", [*WITH_CASES, *MAPS])
def test_yes_is_on_either_side_and_every_sign_is_used(name):
    questions = [question for question in sweep(name) if trees(question)]
    assert 0.3 < mean(trees(question)[0].yes for question in questions) < 0.7
    used = Counter(sign for question in questions for sign in signs(question))
    assert all(0.12 < used[sign] / used.total() < 0.4 for sign in "<≤>≥"), used
    assert mean(len(set(signs(question))) > 1 for question in questions) > 0.1


@pytest.mark.parametrize("name", [*WITH_CASES, *MAPS, *RANKINGS, "every-leaf-mean", "regions-as-sets"])
def test_every_split_says_which_branch_is_yes(name):
    roots = [root for question in sweep(name) for root in trees(question)]
    assert all(sorted(node.marks) == ["no", "yes"] for root in roots for node in root.splits())


@pytest.mark.parametrize("name", [*WITH_CASES, *RANKINGS, "rpart-prediction", "every-leaf-mean"])
def test_cases_are_often_exactly_on_a_cut(name):
    assert share(name, has_a_case_on_a_cut) > 0.25


@pytest.mark.parametrize("name", [*MAPS, "leaf-from-scatterplot", "possible-partitions"])
def test_either_predictor_runs_across(name):
    plots = [Plot(svg) for question in sweep(name) for svg in pictures(question) if description(svg)[0:6] == "Across"]
    assert 0.3 < mean(plot.names == ["X2", "X1"] for plot in plots) < 0.7


def test_each_drill_keeps_to_its_form():
    assert share("rank-with-mixed-signs", lambda q: set(signs(q)) == {"<", ">="}) == 1
    assert share("rank-with-yes-on-the-right", lambda q: set(signs(q)) == {">"} and trees(q)[0].yes == 1) == 1
    assert share("rpart-prediction", lambda q: ">=" in signs(q)) == 1
    assert share("every-leaf-mean", lambda q: set(signs(q)) == {"≤"}) > 0.7
    assert share("regions-as-sets", lambda q: set(signs(q)) == {"<="}) > 0.6
    assert share("regions-with-symbolic-cuts", lambda q: len({Plot(svg).names[0] for svg in q.choices}) == 2) == 1


def test_boosting_usually_has_no_start():
    boosted = [question for question in sweep("drawn-ensemble") if "boosted" in question.stem]
    assert 0.6 < mean("start" not in question.stem for question in boosted) < 1


def test_the_boxes_hold_what_rparts_would():
    for question in sweep("rpart-prediction"):
        (root,) = trees(question)
        assert root.box[1] == "100%" and root.marks == ("yes", "no")
        for node in root.splits():
            (own, total), (left, first), (right, second) = (
                (int(each.box[0]), int(each.box[1].rstrip("%"))) for each in (node, *node.children)
            )
            assert left < right and total == first + second
            assert own == pytest.approx((left * first + right * second) / total, abs=1)  # all three are rounded


def picks(name, question):
    """The choices that the second solution takes for right."""
    answer = drawn_trees.SOLVERS[name](question)

    def matches(choice):
        if isinstance(answer, Real):
            return abs(number(choice) - answer) <= 0.500001 / 10 ** len(choice.partition(".")[2])
        return answer(choice) if callable(answer) else choice == answer

    return [k for k, choice in enumerate(question.choices) if choice != NOT_GIVEN and matches(choice)]


def naming(name, mistake):
    return [(question, k) for question in sweep(name) for k, made in enumerate(question.mistakes) if made is mistake]


@pytest.mark.parametrize("name", [*WITH_CASES, *MAPS, *DRILLS])
def test_a_choice_that_names_a_misreading_is_what_it_gives(name, monkeypatch):
    assert sum(len(naming(name, mistake)) for mistake in MISREADINGS) > len(sweep(name)) / 10
    for mistake, branch in MISREADINGS.items():
        monkeypatch.setattr(Drawn, "branch", branch)
        for question, k in naming(name, mistake):
            assert k in picks(name, question), (mistake.name, question)


@pytest.mark.parametrize("name", [*WITH_CASES, *RANKINGS, "rpart-prediction", "every-leaf-mean"])
def test_a_choice_that_names_habit_comes_of_no_other_misreading(name, monkeypatch):
    named = naming(name, reading.READ_BY_HABIT)
    assert named
    for rival in (reading.CUT_SENT_WRONG_WAY, attribution.BRANCHES_SWAPPED):
        monkeypatch.setattr(Drawn, "branch", MISREADINGS[rival])
        for question, k in named:
            # A reader who finds a leaf empty, two policies tied or two choices right would think again.
            with suppress(ValueError, AssertionError):
                if picks(name, question) == [k]:
                    pytest.fail(f"{rival.name} gives choice {k} too: {question}")


def turns(question, branch):
    """Where a reader goes at every split: below, on and above a cut, or with each level of a category."""
    taken = []
    for node in (node for root in trees(question) for node in root.splits()):
        name, sign, cut = node.text.split(" ", 2)
        values = [int(cut) + step for step in (-1, 0, 1)] if sign in COMPARISONS else [cut.split()[0], "another"]
        taken += [branch(node, {name: value}) for value in values]
    return taken


def test_habit_is_weighed_over_every_tree_of_an_ensemble(monkeypatch):
    monkeypatch.setattr(Drawn, "branch", by_habit)
    for mistake, branch in MISREADINGS.items():
        for question, k in naming("drawn-ensemble", mistake):
            if picks("drawn-ensemble", question) == [k]:
                assert turns(question, by_habit) == turns(question, branch), question


@pytest.mark.parametrize("name", ["drawn-ensemble", "leaf-from-table"])
def test_a_misreading_and_the_wrong_leaf_that_it_leads_to_are_not_told_as_two_errors(name):
    reasons = [why for question in sweep(name) for why in question.why]
    misread = [why for why in reasons if any(mistake.hint in why for mistake in MISREADINGS)]
    assert misread and not [why for why in misread if re.search("wrong leaf|the mean in T|doesn't reach", why)]


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize(("mistake", "across"), [(reading.X1_TAKEN_AS_ACROSS, "X2"), (reading.AXES_SWAPPED, "X1")])
def test_a_choice_that_names_the_axes_is_right_with_their_names_exchanged(name, mistake, across, monkeypatch):
    class Turned(Plot):
        def __init__(self, svg):
            assert Plot(svg).names[0] == across
            super().__init__(re.sub(r">X([12])<", lambda found: f">X{3 - int(found[1])}<", svg))

    monkeypatch.setattr(drawn_trees, "Plot", Turned)
    assert naming(name, mistake)
    for question, k in naming(name, mistake):
        assert drawn_trees.SOLVERS[name](question)(question.choices[k])


def test_a_choice_that_names_the_share_is_the_share_in_the_cases_leaf():
    named = naming("rpart-prediction", reading.SHARE_FOR_VALUE)
    assert len(named) > len(sweep("rpart-prediction")) / 2
    for question, k in named:
        assert trees(question)[0].leaf(policy(question.stem)).box[1] == f"{question.choices[k]}%"


@pytest.mark.parametrize("name", [*WITH_CASES, *MAPS, *DRILLS])
def test_the_reader_by_habit_is_often_wrong(name, monkeypatch):
    def is_wrong(question):
        try:
            picked = picks(name, question)
        except (AssertionError, ValueError):  # Habit has left a leaf empty, or two policies tied.
            return True
        return picked != ([] if question.choices[question.answer] == NOT_GIVEN else [question.answer])

    assert not any(map(is_wrong, sweep(name)[:10]))
    monkeypatch.setattr(Drawn, "branch", by_habit)
    wrong = mean(map(is_wrong, sweep(name)[:60]))
    assert wrong > 0.4
