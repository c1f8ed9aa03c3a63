"""Losses and weights, against scikit-learn's metrics and against repeated rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from support.policies import policies, trees

import oobtools as oob
from oobtools import forest, interpret, validation

TABLE, Y, EXPOSURE = policies()
X = TABLE[["age", "noise"]].to_numpy()
COUNTS = np.random.default_rng(0).poisson(np.exp(X[:, 0] - 1))


@pytest.mark.parametrize("name", ["squared_error", "absolute_error", "poisson_deviance", "gamma_deviance"])
@given(seed=st.integers(0, 999))
def test_regression_losses_equal_scikit_learns(name, seed):
    y, predictions, weights = np.random.default_rng(seed).gamma(2, size=(3, 9))
    y = y.round() if name == "poisson_deviance" else y
    result = oob.oob_regression(y, np.zeros((9, 1)), predictions[:, None], loss=name, sample_weight=weights)
    assert result.error == pytest.approx(getattr(metrics, f"mean_{name}")(y, predictions, sample_weight=weights))
    assert result.r_squared == pytest.approx(metrics.r2_score(y, predictions, sample_weight=weights))


@pytest.mark.parametrize(
    ("name", "metric"), [("log_loss", metrics.log_loss), ("brier_score", metrics.brier_score_loss)]
)
@pytest.mark.parametrize("cuts", [[4], [3.5, 4.5]])
def test_class_losses_equal_scikit_learns(name, metric, cuts):
    labels = np.digitize(Y, cuts)
    model = trees(RandomForestClassifier, n_estimators=50, min_samples_leaf=1, oob_score=True).fit(X, labels)
    result = oob.from_forest(model, X, labels, loss=name, sample_weight=EXPOSURE)
    assert result.error == pytest.approx(metric(labels, model.oob_decision_function_, sample_weight=EXPOSURE))


def test_a_function_is_a_loss_if_it_scores_each_case():
    model = trees().fit(X, Y)
    assert oob.from_forest(model, X, Y, loss=lambda y, p: abs(y - p)).error == pytest.approx(
        oob.from_forest(model, X, Y, loss="absolute_error").error
    )
    with pytest.raises(ValueError, match="each case's loss"):
        oob.from_forest(model, X, Y, loss=metrics.mean_squared_error)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 1], {"loss": "poisson_deviance"}, "0 or less.*min_samples_leaf"),
        ([-1, 0], {"loss": "poisson_deviance"}, "holds -1"),
        ([1, 0], {"loss": "gamma_deviance"}, "above 0"),
        ([1, 0], {"sample_weight": [1]}, "each of the 2 cases"),
        ([1, 0], {"sample_weight": [1, -1]}, r"sample_weight\[1\]"),
        ([1, 0], {"sample_weight": [0, 0]}, "0 for every case"),
    ],
)
def test_what_has_no_mean_loss_is_named(y, options, message):
    with pytest.raises(ValueError, match=message):
        oob.oob_regression(y, [[0], [0]], [[1], [0]], **options)


def test_summaries_give_the_share_of_weight_that_was_never_out_of_bag():
    weights = np.r_[149 * 4 / 96, np.ones(149)]
    model = trees(n_estimators=25).fit(X, Y, sample_weight=weights)
    result = oob.from_forest(model, X, Y)
    assert (result.n_uncovered, result.uncovered_weight) == (1, pytest.approx(0.04))
    for report in (
        result,
        interpret.oob_permutation_importance(model, X, Y, rng=0),
        interpret.drop_column_importance(model, X, Y, 0, rng=0),
        validation.compare_boundaries(model, X, Y, n_splits=2, rng=0),
    ):
        assert "4.0% of the weight" in repr(report)


def test_log_loss_says_how_many_cases_it_clipped():
    rare = np.random.default_rng(0).random(150) < 0.1
    model = trees(RandomForestClassifier, n_estimators=30, min_samples_leaf=1, oob_score=True).fit(X, rare)
    ruled_out = np.sum(model.oob_decision_function_[np.arange(150), rare.astype(int)] == 0)
    options = {"loss": "log_loss", "rng": 0}
    assert f"clipped {ruled_out} of the cases:" in repr(oob.from_forest(model, X, rare, loss="log_loss"))
    assert f"clipped {ruled_out} of the cases" in interpret.oob_permutation_importance(model, X, rare, **options).note
    assert f"({ruled_out} for OOB, " in validation.compare_boundaries(model, X, rare, **options).note
    new = np.sum(model.predict_proba(-X)[np.arange(150), rare.astype(int)] == 0)
    assert f"clipped {new} of the cases, and" in interpret.held_out_importance(model, -X, rare, **options).note
    assert "clipped" in interpret.drop_column_importance(model, X, rare, **options).note
    assert "clipped" in interpret.oob_permutation_importance(model, X, rare, over="trees", **options).note
    assert not oob.from_forest(model, X, rare, loss="brier_score").note


def test_weights_reach_the_fits_and_the_means():
    halves = np.arange(150) % 2
    result = validation.compare_boundaries(trees(), X, Y, groups=halves, sample_weight=EXPOSURE, n_splits=2, rng=0)
    peer = cross_val_predict(trees(), X, Y, groups=halves, cv=LeaveOneGroupOut(), params={"sample_weight": EXPOSURE})
    expected = metrics.mean_squared_error(Y, peer, sample_weight=EXPOSURE * result.scored)
    assert result.to_frame().error["grouped folds"] == pytest.approx(expected)

    times = np.arange(150) % 3
    copies = X.repeat(times, axis=0), Y.repeat(times)
    line = LinearRegression()
    weighted = interpret.drop_column_importance(line, X, Y, sample_weight=times, test=(X, Y, times), rng=0)
    assert_allclose(weighted.values, interpret.drop_column_importance(line, *copies, test=copies, rng=0).values)
    line.fit(X, Y)
    held_out = interpret.held_out_importance(line, X, Y, sample_weight=times, rng=0)
    assert held_out.baseline == pytest.approx(metrics.mean_squared_error(copies[1], line.predict(copies[0])))
    average = interpret.dependence(line, X, 0, grid=[0], sample_weight=times, rng=0).average
    assert_allclose(average, line.predict(copies[0] * [0, 1]).mean())
    assert validation.standard_error(Y, sample_weight=times) == pytest.approx(
        validation.standard_error(copies[1], np.arange(150).repeat(times))
    )
    assert validation.best_setting([[0, 1], [3, 1]], 5, sample_weight=[9, 1], rng=0).error == pytest.approx(0.3)


def test_each_case_is_scored_by_its_own_trees_and_then_weighted_for_any_number_of_jobs():
    model = trees(n_estimators=30).fit(X, Y)
    omitted, each = forest.inbag_matrix(model, X, Y) == 0, np.column_stack([tree.predict(X) for tree in model])
    expected = np.average(np.mean(np.abs(Y[:, None] - each), axis=1, where=omitted), weights=EXPOSURE)
    options = {"loss": "absolute_error", "sample_weight": EXPOSURE, "rng": 0}
    assert interpret.oob_permutation_importance(model, X, Y, **options).baseline == pytest.approx(expected)
    for method in interpret.oob_permutation_importance, interpret.held_out_importance, interpret.drop_column_importance:
        assert_array_equal(method(model, X, Y, n_jobs=3, **options).rises, method(model, X, Y, **options).rises)


def test_when_a_leaf_has_no_claims_the_forest_is_scored_in_place_of_each_tree():
    model = trees(n_estimators=60, min_samples_leaf=8, max_features=1).fit(X, COUNTS)
    found = interpret.oob_permutation_importance(model, X, COUNTS, loss="poisson_deviance", rng=0)
    assert found.over == "cases" and "Single trees have infinite Poisson deviance" in repr(found)
    assert found.baseline == pytest.approx(oob.from_forest(model, X, COUNTS, loss="poisson_deviance").error)
    assert found.values["x0"] > 5 * abs(found.values["x1"])
    with pytest.raises(ValueError, match="not finite"):
        interpret.oob_permutation_importance(model, X, COUNTS, loss="poisson_deviance", over="trees", rng=0)


@pytest.mark.parametrize("method", ["oob_permutation_importance", "held_out_importance", "drop_column_importance"])
def test_a_class_that_the_error_rate_cannot_see_is_named_with_a_loss_that_can(method):
    rows = np.random.default_rng(0).integers(2, size=(600, 2))
    rare = np.random.default_rng(1).random(600) < 0.2 * rows[:, 0]
    model, measure = trees(RandomForestClassifier).fit(rows, rare), getattr(interpret, method)
    blind, brier = (measure(model, rows, rare, loss=loss, rng=0) for loss in (None, "brier_score"))
    assert not blind.values.any() and "never predicts class True" in repr(blind) and "brier_score" in repr(blind)
    assert brier.values["x0"] > 0.003 and not brier.note
