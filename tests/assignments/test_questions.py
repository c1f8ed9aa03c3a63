"""Every question of every assignment, checked in this process."""

import re
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from support import alike
from support.assignments import NAMES, master, questions, run_master, run_model_answers

from oobtools import problems, simulation
from oobtools.checks import trees
from oobtools.checks.function import Function
from oobtools.checks.value import Value
from oobtools.checks.verdict import WrongAnswer
from oobtools.mistakes import Calculation
from oobtools.mistakes.recurring import SUM_FOR_MEAN
from oobtools.sections import SECTIONS

# After these mistakes the next answer is 0, which shows nothing of that step.
LEAVE_NO_WORK = {
    ("my_losses", "in-bag and out-of-bag swapped"),
    ("my_gap", "the winner's own score reported"),
    ("my_rise", "feature left unshuffled"),
}


def each(kind, having="name"):
    found = [
        (name, question)
        for name in NAMES
        for question in questions(name)
        if isinstance(question, kind) and getattr(question, having)
    ]
    return pytest.mark.parametrize(("name", "question"), found, ids=[f"{n}-{q.name}" for n, q in found])


def told(check, *arguments, **options):
    with pytest.raises(WrongAnswer) as raised:
        check(*arguments, **options)
    return raised.value


@pytest.mark.parametrize("name", NAMES)
def test_the_model_answers_pass_for_any_student(name, capsys):
    for student in range(5):
        run_model_answers(name, f"student{student:02}")
    printed = capsys.readouterr().out
    assert "follows from" not in printed
    assert all(f"{question.name} " in printed for question in questions(name))


@pytest.mark.parametrize("name", NAMES)
def test_a_masters_typed_numbers_earn_another_student_only_what_is_right_for_their_own(name):
    typed, by_hand = {}, [question for question in questions(name) if question.name.startswith("my_")]
    exec("\n".join(cell.source for cell in master(name).cells if cell.id.startswith("my-")), typed)
    for problem in map(getattr(problems, name), range(40)):
        for question in by_hand:
            right = question.form.read(question.calculation.answer(**question.facts(problem)))
            after = question.builds_on and partial(typed.get, question.builds_on[1].name)
            if not question.form.same(question.form.read(typed[question.name]), right):
                told(question, problem, typed[question.name], after=after)


@pytest.mark.parametrize("name", NAMES)
def test_right_answers_of_many_styles_pass_whatever_seeds_a_course_gets(name):
    tests = {cell.id: cell.source for cell in master(name).cells if "seed=" in cell.source}
    for number, student in enumerate(sorted(alike.WRITTEN)[:: 16 if name == "forest" else 6]):
        reseeded = {key: re.sub(r"seed=\d+", f"seed={10**11 + number}", text) for key, text in tests.items()}
        run_master(name, simulation.by_hand(name, student, {}) | alike.own_words(name, student) | reseeded)


@pytest.mark.parametrize("name", NAMES)
def test_every_shipped_check_and_mistake_sends_the_reader_to_the_book(name):
    labels = {it.label for question in questions(name) for it in (question, *question.calculation.wrong)}
    assert labels <= SECTIONS.keys()


@each(Value)
def test_every_student_gets_a_different_answer_from_each_mistake(name, question):
    for student in range(1 if question.name.startswith("forest_") or "formula" in question.name else 400):
        facts = question.facts(getattr(problems, name)(student))
        answers = {
            "right": question.calculation.answer(**facts),
            **question.calculation.wrong_answers(**facts),
        }
        for (one, a), (other, b) in combinations(((m, question.form.read(v)) for m, v in answers.items()), 2):
            assert not question.form.same(a, b), (student, one, other)


@each(Value)
def test_each_mistake_by_hand_gets_its_own_hint(name, question):
    problem = getattr(problems, name)("student01")
    wrong = question.calculation.wrong_answers(**question.facts(problem))
    assert wrong
    for mistake, value in wrong.items():
        error = told(question, problem, value)
        assert error.diagnosis["mistake"] == mistake.name
        assert mistake.hint in str(error)
        assert any(section.title in str(error) for section in (mistake.section, SECTIONS[question.label]))


@each(Function)
def test_each_mistake_in_code_gets_its_own_hint(name, question):
    source = "\n".join(cell.source for cell in master(name).cells)
    hidden_seed = int(re.search(rf"check\.{question.name}\(\s*{question.name},\s*seed=(\d+)", source)[1])
    for seed in (None, hidden_seed):
        trials = question.trials(seed)
        assert trials[0].wrong
        for mistake in trials[0].wrong:
            results = iter([trial.wrong[mistake] for trial in trials])
            error = told(question, lambda *_, results=results: next(results), seed=seed)
            assert error.diagnosis["mistake"] == mistake.name
            assert ("called with" in str(error)) == (seed is None)


@pytest.mark.parametrize("name", NAMES)
def test_numbers_depend_on_the_id_but_not_on_its_case_or_spaces(name):
    def numbers(student):
        return repr(getattr(problems, name)(student)).partition("\n")[2]

    assert numbers("  Student01 ") == numbers("student01")
    assert numbers(2024) == numbers("2024")
    assert len({numbers(student) for student in range(100)}) >= 99
    assert "<b>" not in getattr(problems, name)("<b>")._repr_html_()


@pytest.mark.parametrize("name", ["regression", "classification"])
def test_the_samples_are_real_bootstrap_samples(name):
    for student in range(100):
        inbag = getattr(problems, name)(student).inbag
        assert set(inbag.sum(axis=0)) == {len(inbag)}
        assert np.sum((inbag > 0).all(axis=1)) == 1


@each(Value, having="builds_on")
def test_no_mistake_is_charged_again_in_the_next_question(name, question, capsys):
    problem, (fact, earlier) = getattr(problems, name)("student01"), question.builds_on
    facts = question.facts(problem)
    for mistake, slip in earlier.calculation.wrong_answers(**earlier.facts(problem)).items():
        if np.shape(slip) == np.shape(facts[fact]) and (question.name, mistake.name) not in LEAVE_NO_WORK:
            question(problem, question.calculation.answer(**{**facts, fact: slip}), after=lambda slip=slip: slip)
    assert question.name in capsys.readouterr().out


def test_a_misspelt_fact_is_an_error():
    calculation = Calculation(lambda losses: losses, {SUM_FOR_MEAN: lambda loses: loses})
    for misspelt in (calculation, calculation.then(lambda result: result), calculation.for_each(lambda: [{}])):
        with pytest.raises(TypeError, match="takes loses"):
            misspelt.wrong_answers(losses=1)


def test_the_trees_assignment_agrees_with_scikit_learn():
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    for trial in trees.best_cut.trials(seed=1):
        x, y = trial.arguments.values()
        assert DecisionTreeRegressor(max_depth=1).fit(x[:, None], y).tree_.threshold[0] == trial.right
        model = GradientBoostingRegressor(n_estimators=2, max_depth=1, learning_rate=0.3).fit(x[:, None], y)
        first, second = model.staged_predict(x[:, None])
        goes_left = x < model.estimators_[1, 0].tree_.threshold[0]
        assert np.allclose(trees.BOOSTED.answer(y=y, current=first, goes_left=goes_left, shrinkage=0.3), second)

    problem = problems.trees("student01")
    for question, criterion, unit in [(trees.gini, "gini", 1), (trees.entropy, "entropy", np.log(2))]:
        stump = DecisionTreeClassifier(criterion=criterion)
        nodes = stump.fit([[0], [0], [1], [1]], [0, 1, 0, 1], problem.counts.ravel()).tree_
        question(problem, unit * np.average(nodes.impurity[1:], weights=nodes.weighted_n_node_samples[1:]))


def test_a_slip_in_the_leaf_values_is_not_charged_again_in_the_rss(capsys):
    problem = problems.trees("student01")
    below = problem.x < problem.cut
    slipped = [problem.y[below].mean() + 1, problem.y[~below].mean()]
    trees.rss(problem, np.sum((problem.y - np.where(below, *slipped)) ** 2), after=lambda: slipped)
    assert "follows from" in capsys.readouterr().out
