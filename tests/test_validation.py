"""Validation tools, against planted truth, closed forms and scikit-learn's own cross-validation."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from oobtools import from_forest, oob_classification, oob_regression
from oobtools.validation import (
    bag_groups,
    best_setting,
    compare_boundaries,
    expected_optimism,
    forward_splits,
    spatial_blocks,
    standard_error,
)


def forest(n_trees=25, kind=RandomForestRegressor):
    return kind(n_trees, random_state=0)


@pytest.fixture(scope="module")
def leak():
    """Predictors identify the group, and say nothing about a new group's response."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 5)
    return rng.normal(size=(80, 3))[groups], rng.normal(size=80)[groups] + rng.normal(0, 0.1, 400), groups


def test_only_grouped_folds_see_through_a_group_leak(leak):
    X, y, groups = leak
    table = compare_boundaries(forest(), X, y, groups=groups, rng=0).to_frame()
    assert list(table.index) == ["OOB", "random folds", "grouped folds"]
    assert table.skill["OOB"] > 0.8 and table.skill["random folds"] > 0.8
    assert table.skill["grouped folds"] < 0.15


def test_forward_errors_on_a_trend_are_the_distance_from_the_last_training_time():
    time = np.random.default_rng(0).permutation(120)
    result = compare_boundaries(forest(), time[:, None], time, time=time, loss="absolute_error", rng=0)
    table = result.to_frame()
    assert np.array_equal(result.scored, time >= 20)
    assert table.error["OOB"] < 1.5
    assert table.error["forward"] == pytest.approx(10.5 + 0.6, abs=0.6)  # 1 to 20 steps ahead
    assert table["no predictors"]["forward"] == pytest.approx(np.mean([t / 2 + 10 for t in range(20, 120, 20)]))


def test_spatial_blocks_see_through_a_local_field():
    places = np.random.default_rng(0).uniform(size=(700, 2))
    y = np.sin(14 * places[:, 0]) + np.sin(14 * np.hypot(*places.T)) * np.cos(11 * places[:, 1])
    table = compare_boundaries(forest(), places, y, coordinates=places, n_blocks=4, rng=0).to_frame()
    assert table.error["spatial blocks"] > 3 * table.error["OOB"]


def test_evaluations_agree_when_nothing_leaks():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 1))
    y = 3 * X[:, 0] + rng.normal(size=600)
    boundaries = {"groups": np.arange(600) // 3, "time": np.arange(600), "coordinates": rng.random((600, 2))}
    model = forest().set_params(min_samples_leaf=5)
    errors = compare_boundaries(model, X, y, n_blocks=3, rng=0, **boundaries).to_frame().error
    assert len(errors) == 5 and errors.max() < 1.4 * errors.min()


def test_figures_match_scikit_learn_on_the_rows_that_all_can_score(leak):
    X, y, groups = leak
    thirds, model = groups % 3, forest(3)
    result = compare_boundaries(model, X, y, groups=thirds, rng=0)
    oob = from_forest(forest(3).fit(X, y), X, y)
    assert oob.n_uncovered > 50 and np.array_equal(result.scored, oob.covered)
    assert result.to_frame().error["OOB"] == pytest.approx(oob.error)
    for estimator, losses in ((model, result.losses), (DummyRegressor(), result.baseline_losses)):
        predictions = cross_val_predict(estimator, X, y, groups=thirds, cv=LeaveOneGroupOut())
        assert losses["grouped folds"].to_numpy() == pytest.approx(((y - predictions) ** 2)[oob.covered])
    assert f"same {oob.covered.sum()} of the 400" in repr(result) and "<table" in result._repr_html_()
    assert not hasattr(model, "estimators_")


def test_classes_by_error_rate_and_brier_score(leak):
    X, y, _ = leak
    labels, model = np.where(y > 0.5, "claim", "none"), forest(30, RandomForestClassifier)
    oob = from_forest(forest(30, RandomForestClassifier).fit(X, labels), X, labels)
    rate, brier = (
        compare_boundaries(model, X, labels, loss=loss, rng=0).to_frame().loc["OOB"] for loss in (None, "brier_score")
    )
    share = np.mean(y > 0.5)
    assert rate[["error", "no predictors"]].tolist() == pytest.approx([oob.error, share])
    assert brier["error"] == pytest.approx(np.mean(((y > 0.5) - oob.shares[:, 0]) ** 2))
    assert brier["no predictors"] == pytest.approx(share * (1 - share))


def test_a_class_that_the_past_never_saw_is_always_missed():
    time = np.arange(60)
    labels = np.where(time < 50, "old", "new")
    result = compare_boundaries(forest(30, RandomForestClassifier), time[:, None], labels, time=time, rng=0)
    assert result.losses["forward"].tolist() == [0] * 40 + [1] * 10


def test_folds_refit_a_pipeline_and_oob_cannot():
    X, y = np.random.default_rng(0).normal(size=(80, 3000)), np.arange(80) % 2
    model = make_pipeline(SelectKBest(k=20), forest(60, RandomForestClassifier))
    errors = compare_boundaries(model, X, y, rng=0).to_frame().error
    assert errors["OOB"] < 0.28 and errors["random folds"] > 0.33


def test_the_container_makes_no_difference_but_to_the_labels(leak):
    X, y, groups = leak
    index = np.arange(400)[::-1] // 2

    def run(X, y, groups):
        return compare_boundaries(forest(5), X, y, groups=groups, time=groups, n_splits=2, rng=1).losses

    expected = run(X, y, groups)
    names = pd.Series([f"{g:02}" for g in groups], index).astype(pd.CategoricalDtype(ordered=True))
    labelled = expected.set_axis(index[expected.index])
    pd.testing.assert_frame_equal(run(pd.DataFrame(X, index, list("abc")), pd.Series(y, index), names), labelled)
    pd.testing.assert_frame_equal(run(X.tolist(), y.tolist(), groups.tolist()), expected)
    assert run(sparse.coo_matrix(X), y, groups).shape == expected.shape


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": GradientBoostingRegressor()}, "not GradientBoostingRegressor"),
        ({"model": ExtraTreesRegressor()}, "bootstrap=True"),
        ({"X": np.zeros((11, 1))}, "each of the 12 cases"),
        ({"loss": "brier_score"}, "one of"),
        ({"n_splits": 1}, "at least 2"),
        ({"groups": [1, 2]}, "each of the 12 cases"),
        ({"groups": ["a"] * 12}, "2 different"),
        ({"groups": ["a", None, "b"] * 4}, r"groups\[1\] is missing"),
        ({"time": [1, 2]}, "12 cases"),
        ({"time": ["9/1/2020", "10/1/2020"] * 6}, "to_datetime"),
        ({"time": pd.Categorical(["Jan", "Feb"] * 6)}, "to_datetime"),
        ({"coordinates": np.arange(12)}, "a column for each axis"),
        ({"coordinates": np.zeros((12, 2))}, "lower n_blocks"),
        ({"coordinates": np.full((12, 2), np.nan)}, "missing"),
    ],
)
def test_bad_input_is_named(change, message):
    arguments = {"model": forest(), "X": np.zeros((12, 1)), "y": np.arange(12), "rng": 0}
    with pytest.raises((TypeError, ValueError), match=message):
        compare_boundaries(**arguments | change)


@given(st.lists(st.integers(0, 15), min_size=2).filter(lambda t: len(set(t)) > 1), st.integers(1, 6))
def test_forward_splits_train_on_the_whole_past_and_score_each_later_row_once(days, n_splits):
    days = np.array(days)
    splits = forward_splits(pd.Timestamp("2020-01-25") + pd.to_timedelta(days, "D"), n_splits)
    assert len(splits) == min(n_splits, len(set(days)) - 1)
    for train, test in splits:
        assert train.size and np.array_equal(train, np.flatnonzero(days < days[test].min()))
    assert sorted(np.concatenate([splits[0][0], *(test for _, test in splits)])) == list(range(len(days)))


def test_spatial_blocks_find_planted_towns():
    town = np.repeat(np.arange(4), 20)
    places = np.array([[0, 0], [0, 9], [9, 0], [9, 9]])[town] + np.random.default_rng(0).random((80, 2))
    blocks = spatial_blocks(places, 4, rng=0)
    assert len(set(blocks)) == len(set(zip(town, blocks, strict=True))) == 4


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=20), st.integers(1, 4))
def test_copies_within_a_group_add_no_precision(values, copies):
    expected = np.std(values, ddof=1) / np.sqrt(len(values))
    assert standard_error(values) == pytest.approx(expected)
    groups = np.repeat(np.arange(len(values)), copies)
    assert standard_error(np.repeat(values, copies), groups) == pytest.approx(expected)


def test_the_table_counts_groups_or_stretches_as_its_independent_units(leak):
    X, y, groups = leak
    result = compare_boundaries(forest(), X, y, groups=groups, rng=0)
    by_group = result.losses.groupby(groups).mean()
    assert result.standard_errors.tolist() == pytest.approx(by_group.sem().tolist())
    time = np.arange(120)
    result = compare_boundaries(forest(), time[:, None], time**2, time=time, loss="absolute_error", rng=0)
    by_stretch = result.losses["forward"].groupby(time[20:] // 20).mean()
    assert result.standard_errors["forward"] == pytest.approx(by_stretch.sem())


def test_standard_error_needs_two_groups_and_no_gaps():
    assert np.isnan(standard_error([1, 2], ["a", "a"]))
    with pytest.raises(ValueError, match="uncovered"):
        standard_error([1, np.nan])


@pytest.mark.parametrize("model", [DecisionTreeRegressor(max_features=1), KNeighborsRegressor(1)])
def test_bagging_whole_groups_closes_the_leak(leak, model):
    X, y, groups = leak
    bag = bag_groups(model, X, y, groups, 30, rng=0)
    by_group = bag.inbag.reshape(80, 5, 30)
    assert (by_group == by_group[:, :1]).all() and (by_group[:, 0].sum(axis=0) == 80).all()
    assert bag.oob.r_squared < 0.15
    each = np.column_stack([fitted.predict(X) for fitted in bag.models])
    assert bag.oob.error == pytest.approx(oob_regression(y, bag.inbag, each).error)
    assert bag.predict(X) == pytest.approx(each.mean(axis=1))
    assert np.array_equal(bag.predict(X), bag_groups(model, X, y, groups, 30, rng=0).predict(X))
    with pytest.raises(TypeError, match="classifiers"):
        bag.predict_proba(X)


def test_a_group_drawn_twice_counts_twice():
    y = np.array([1.0, 2, 4, 8, 16])
    for model in (DummyRegressor(), make_pipeline(DummyRegressor())):
        bag = bag_groups(model, np.zeros((5, 1)), y, list("aabcc"), 30, rng=0)
        assert not (bag.inbag == 0).any(axis=0).all()  # Some samples omit nothing.
        assert [m.predict([[0]])[0] for m in bag.models] == pytest.approx(y @ bag.inbag / bag.inbag.sum(axis=0))


def test_group_bagging_of_classes_when_samples_lack_one():
    X = pd.DataFrame({"x": np.arange(12)}, index=[7] * 12)
    labels = np.array(["a"] * 2 + ["b"] * 5 + ["c"] * 5)
    bag = bag_groups(DecisionTreeClassifier(random_state=0), X, labels, np.arange(12) // 2, 40, rng=0)
    votes = np.column_stack([fitted.predict(X) for fitted in bag.models])
    assert bag.oob.shares == pytest.approx(oob_classification(labels, bag.inbag, votes).shares)
    assert bag.oob.losses[:2].tolist() == [1, 1]
    assert bag.predict(X)[[4, 11]].tolist() == ["b", "c"]
    assert bag.predict_proba(X)[:, 0] == pytest.approx((votes == "a").mean(axis=1))
    assert len({fitted.random_state for fitted in bag.models}) == 40


def test_expected_optimism_has_the_known_closed_forms():
    root = np.sqrt(np.pi)
    expected = [0, 1 / root, 1.5 / root, 6 * np.arctan(np.sqrt(2)) / root**3]
    assert [expected_optimism(k) for k in (1, 2, 3, 4)] == pytest.approx(expected)


def test_expected_optimism_of_correlated_estimates_matches_simulation():
    covariance = 0.02**2 * (0.6 + 0.4 * np.eye(20))
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(20), covariance, 40_000)
    assert expected_optimism(20, 0.02, 0.6) == pytest.approx(-draws.min(axis=1).mean(), rel=0.02)


def test_correction_recovers_the_error_of_equally_good_settings():
    rng = np.random.default_rng(0)
    picks = [best_setting(rng.normal(5, 1, (100, 20)), 30, rng=rng) for _ in range(150)]
    assert np.mean([p.error for p in picks]) == pytest.approx(5 - expected_optimism(20, 0.1), abs=0.02)
    assert np.mean([p.corrected_error for p in picks]) == pytest.approx(5, abs=0.03)


def test_correction_matches_enumeration_and_leaves_out_uncovered_cases():
    table = np.array([[0.0, 2.1], [3.0, 0.3], [1.0, 1.7]])
    scores = [
        np.delete(table, sample, axis=0)[:, table[list(sample)].sum(axis=0).argmin()].mean()
        for sample in product(range(3), repeat=3)
        if len(set(sample)) < 3
    ]
    pick = best_setting(pd.DataFrame([*table, [np.nan, 9]], columns=["deep", "shallow"]), 4000, rng=0)
    assert (pick.best, pick.n_cases, pick.error) == ("deep", 3, pytest.approx(4 / 3))
    assert pick.optimism == pytest.approx(np.mean(scores) - 4 / 3, abs=0.04)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: expected_optimism(0), "at least 1"),
        (lambda: expected_optimism(2, -1), "standard_error"),
        (lambda: expected_optimism(2, 1, 1.5), "correlation"),
        (lambda: best_setting([0.1, 0.2], rng=0), "a column for each setting"),
        (lambda: best_setting([[0.1, 0.2]], rng=0), "at least two cases"),
    ],
)
def test_bad_selection_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
