from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.reference import FIXTURES

import oobtools as oob
from oobtools import plots

_ = None
Y = [2, 1, 5, 5, 4]
SAMPLES = [(1, 1, 2, 4, 5), (2, 2, 3, 4, 4), (1, 3, 3, 5, 5), (1, 2, 2, 3, 5)]
INBAG = [[2, 0, 1, 1], [1, 2, 0, 2], [0, 1, 2, 1], [1, 2, 0, 0], [1, 0, 2, 1]]
PREDICTIONS = [[_, 3, _, _], [_, _, 2, _], [4, _, _, _], [_, _, 6, 4], [_, 3, _, _]]


def from_r(task):
    return pytest.mark.parametrize("r", [pytest.param(r, id=name) for name, r in FIXTURES.items() if r["task"] == task])


def floats(values):
    return np.array(values, dtype=float)


def test_samples_become_counts():
    assert oob.inbag_counts(SAMPLES, 5, start=1).tolist() == INBAG
    assert oob.inbag_counts(np.array(SAMPLES) - 1, 5).tolist() == INBAG
    assert oob.inbag_counts(pd.DataFrame(SAMPLES, index=list("wxyz")), 5, start=1).tolist() == INBAG


@pytest.mark.parametrize(
    ("samples", "start", "cause"),
    [
        (SAMPLES, 0, "pass start=1"),
        ([(0, 1)], 1, "case 0, which is out of range"),
        ([(-1, 1)], 0, "case -1"),
        ([(1.5, 1)], 0, "case 1.5"),
        ([1, 2, 3], 1, "must be a list"),
        ([], 0, "empty"),
    ],
)
def test_bad_samples_are_refused(samples, start, cause):
    with pytest.raises(ValueError, match=cause):
        oob.inbag_counts(samples, 5, start=start)


def test_drawn_samples_omit_cases_as_often_as_theory_says():
    inbag = oob.draw_inbag(5, 20_000, rng=0)
    assert set(inbag.sum(axis=0)) == {5}
    assert_allclose((inbag == 0).mean(axis=1), 0.8**5, atol=0.015)


def test_the_worked_regression_example():
    result = oob.oob_regression(Y, INBAG, PREDICTIONS)
    assert result.counts.tolist() == [1, 1, 1, 2, 1]
    assert result.predictions.tolist() == [3, 2, 4, 5, 3]
    assert result.losses.tolist() == [1, 1, 1, 0, 1]
    assert result.error == 0.8
    with pytest.raises(FrozenInstanceError):
        result.counts = None


def test_the_worked_classification_example():
    inbag = oob.inbag_counts([(1, 1, 2, 3), (2, 2, 4, 4), (1, 3, 3, 4), (1, 2, 2, 4)], 4, start=1)
    votes = [[_, "A", _, _], [_, _, "A", _], [_, "A", _, "A"], ["B", _, _, _]]
    result = oob.oob_classification(list("ABAB"), inbag, votes)
    assert result.counts.tolist() == [1, 1, 2, 1]
    assert result.predictions.tolist() == list("AAAB")
    assert (result.error, result.tied.any()) == (0.25, False)


def test_an_uncovered_case_has_no_prediction_and_leaves_the_error():
    result = oob.oob_regression([1, 50], [[0], [2]], [[3], [50]])
    assert (result.error, result.n_uncovered) == (4, 1)
    assert np.isnan(result.predictions[1]) and np.isnan(result.losses[1])
    assert "1 never out of bag" in repr(result)
    assert oob.oob_classification([0, 1], [[0], [2]], [[1], [1]]).predictions.tolist() == [1, None]
    assert np.isnan(oob.oob_regression([1], [[1]], [[1]]).error)


def test_the_tie_order_settles_a_tie():
    problem = (["B"], [[0, 0]], [["B", "A"]])
    assert oob.oob_classification(*problem).error == 1
    assert oob.oob_classification(*problem, classes=["B", "A"]).error == 1
    result = oob.oob_classification(*problem, tie_order=["B", "A"])
    assert (result.error, result.tied.tolist()) == (0, [True])


def test_rounding_does_not_settle_a_tie_of_probabilities():
    p = np.array([0.1, 0.7, 0.7])
    result = oob.oob_classification(["A"], [[0, 0, 0]], np.dstack([p, 1 - p]), classes=["A", "B"], tie_order="BA")
    assert (result.predictions.tolist(), result.tied.tolist()) == (["B"], [True])


def test_pandas_objects_of_any_type_are_read():
    index = [9, 3, 3, 0, 7]
    predictions = pd.DataFrame(PREDICTIONS, index, dtype="Float64")
    assert oob.oob_regression(pd.Series(Y, index), pd.DataFrame(INBAG, index), predictions).error == 0.8
    labels = pd.Series(["x", "y"], [5, 2], dtype="category")
    assert oob.oob_classification(labels, [[0], [1]], pd.DataFrame([["y"], [_]], [5, 2])).error == 1


def test_labels_stay_text_in_the_table():
    assert "<b>" not in oob.oob_classification(["<b>"], [[0]], [["<b>"]])._repr_html_()


@pytest.mark.parametrize(
    ("y", "inbag", "predictions", "cause"),
    [
        (np.c_[Y], INBAG, PREDICTIONS, "one-dimensional"),
        (Y, np.transpose(INBAG), PREDICTIONS, "transpose"),
        (Y, INBAG, np.ones((5, 1)), r"needs shape \(5, 4\)"),
        (Y, INBAG, np.ones(4), "needs shape"),
        (Y, INBAG, np.full((5, 4), np.nan), r"predictions\[0, 1\] is missing"),
        (Y, INBAG, np.ma.masked_all((5, 4)), r"predictions\[0, 1\] is missing"),
        ([2, 1, _, 5, 4], INBAG, PREDICTIONS, r"y\[2\] is missing"),
        (Y, -np.array(INBAG), PREDICTIONS, "counts of draws"),
    ],
)
@pytest.mark.parametrize("estimate", [oob.oob_regression, oob.oob_classification])
def test_bad_input_is_refused_with_its_cause(estimate, y, inbag, predictions, cause):
    with pytest.raises(ValueError, match=cause):
        estimate(y, inbag, predictions)


@pytest.mark.parametrize(
    ("y", "predictions", "options", "cause"),
    [
        (["A"], [[[0.5, 0.5]]], {}, "need classes"),
        (["A"], [[[0.5, 0.9]]], {"classes": "AB"}, "sum to 1"),
        (["C"], [[[0.5, 0.5]]], {"classes": "AB"}, "not among the classes"),
        (["A"], [["B"]], {"tie_order": ["B"]}, "tie_order"),
        (["1"], [[1]], {}, "mix int and str"),
        ([1], [[0.7]], {}, "not a class"),
    ],
)
def test_bad_classes_are_refused_with_their_cause(y, predictions, options, cause):
    with pytest.raises(ValueError, match=cause):
        oob.oob_classification(y, [[0]], predictions, **options)


@from_r("regression")
def test_regression_equals_r(r):
    result, expected = oob.oob_regression(r["y"], r["inbag"], r["tree_predictions"]), r["expected"]
    assert_allclose(result.predictions, floats(expected["oob_prediction"]), rtol=1e-9)
    assert_allclose(result.error_curve, expected["error_curve"], rtol=1e-9)
    assert expected["oob_times"] in (None, result.counts.tolist())


@from_r("classification")
def test_votes_equal_r_but_for_its_random_ties(r):
    inbag, votes, expected = np.array(r["inbag"]), np.array(r["tree_predictions"]), r["expected"]
    result = oob.oob_classification(r["y"], inbag, votes)
    assert_array_equal(result.predictions[~result.tied], np.array(expected["oob_prediction"])[~result.tied])
    if expected["oob_vote_shares"]:
        assert_allclose(result.shares, floats(expected["oob_vote_shares"]), rtol=1e-9)
    for b, error in enumerate(expected["error_curve"], 1):
        so_far = oob.oob_classification(r["y"], inbag[:, :b], votes[:, :b])
        assert abs(result.error_curve[b - 1] - error) <= so_far.tied.sum() / so_far.covered.sum() + 1e-9


@from_r("classification")
def test_the_confusion_matrix_equals_that_of_r_once_its_random_ties_are_settled_alike(r):
    inbag, votes, expected = np.array(r["inbag"]), np.array(r["tree_predictions"], dtype=object), r["expected"]
    tied = oob.oob_classification(r["y"], inbag, votes).tied
    # One more model omits just the tied cases, and votes as R decided.
    inbag, votes = np.column_stack([inbag, ~tied]), np.column_stack([votes, expected["oob_prediction"]])
    table = oob.oob_classification(r["y"], inbag, votes).confusion_matrix()
    counts = pd.crosstab(pd.Series(r["y"]), pd.Series(expected["oob_prediction"]))
    assert_array_equal(table[r["classes"]], counts.reindex(index=r["classes"], columns=r["classes"], fill_value=0))
    if expected["class_error_curve"]:
        assert_allclose(table["class error"], expected["class_error_curve"][-1], atol=1e-9)


def test_a_confusion_matrix_adds_up_weights_and_has_no_error_for_a_class_that_was_never_out_of_bag():
    inbag, votes = [[0], [0], [0], [1]], [[True], [False], [True], [_]]
    table = oob.oob_classification(
        [True, True, True, False], inbag, votes, sample_weight=[1, 2, 5, 9]
    ).confusion_matrix()
    assert table.index.tolist() == [False, True]
    assert_array_equal(table, [[0, 0, np.nan], [2, 6, 0.25]])


def errors_only(errors, weights=None):
    return oob.oob_regression(errors, np.zeros((len(errors), 1)), np.zeros((len(errors), 1)), sample_weight=weights)


@given(st.integers(0, 999), st.integers(19, 60), st.sampled_from([0.5, 0.8, 0.9]))
def test_an_interval_from_the_others_holds_at_least_its_share_of_the_errors_and_little_more(seed, n, level):
    errors = np.random.default_rng(seed).exponential(size=n + 1)
    ends = np.array([errors_only(np.delete(errors, i)).prediction_intervals(0, level) for i in range(n + 1)])
    for outside in np.mean(errors < ends[:, 0]), np.mean(errors > ends[:, 1]):
        assert (1 - level) / 2 - 1 / (n + 1) < outside <= (1 - level) / 2 + 1e-12


def test_an_interval_is_the_prediction_plus_two_errors():
    lower, upper = errors_only(np.arange(-4.0, 15)).prediction_intervals([100, 200], 0.8)
    assert (lower.tolist(), upper.tolist()) == ([97, 197], [113, 213])


@pytest.mark.parametrize(
    ("predictions", "level", "cause"),
    [([1], 90, "such as 0.9"), ([1], 0.95, "39 cases.*19"), ([[1, 2]], 0.5, "model.predict"), ([_], 0.5, "one number")],
)
def test_an_interval_that_cannot_be_found_is_refused(predictions, level, cause):
    with pytest.raises(ValueError, match=cause):
        errors_only(np.arange(19.0)).prediction_intervals(predictions, level)


@from_r("probability")
def test_probabilities_equal_r(r):
    result = oob.oob_classification(r["y"], r["inbag"], r["tree_predictions"], classes=r["classes"])
    assert_allclose(result.shares, floats(r["expected"]["oob_probabilities"]), atol=1e-9)


@given(st.integers(0, 2**32), st.integers(1, 8), st.integers(1, 8))
@pytest.mark.parametrize("estimate", [oob.oob_regression, oob.oob_classification])
def test_neither_in_bag_entries_nor_the_order_of_models_matter(estimate, seed, n, n_models):
    rng = np.random.default_rng(seed)
    y, inbag, predictions = (
        rng.integers(3, size=n),
        oob.draw_inbag(n, n_models, rng),
        rng.integers(3, size=(n, n_models)),
    )
    order, result = rng.permutation(n_models), estimate(y, inbag, predictions)
    for other in (
        estimate(y, inbag, np.where(inbag, 99, predictions)),
        estimate(y, inbag, np.where(inbag, None, predictions)),
        estimate(y, inbag[:, order], predictions[:, order]),
    ):
        assert_array_equal(other.predictions, result.predictions)
        assert_allclose(other.error, result.error)


def test_the_pictures_show_the_numbers():
    texts = [text.get_text() for text in plots.inbag_matrix(INBAG, PREDICTIONS).texts]
    assert texts[12:16] == ["in ×1", "in ×2", "6", "4"]
    assert texts[-2] == "$m_{4}$ = 2"
    line = plots.error_curve(oob.oob_regression(Y, INBAG, PREDICTIONS)).lines[0]
    assert line.get_xydata().tolist() == [[1, 1], [2, 1], [3, 1], [4, 0.8]]
