"""The check of the training data passes the true table, whatever the fit, and no other."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import oobtools as oob
from oobtools import forest, validation

N = 90


def table(seed, n=N):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, X[:, 0] + rng.normal(size=n), rng


def any_fit(seed, for_classes):
    """An ensemble with settings drawn from all that change what a tree records, and its data."""
    X, y, rng = table(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    settings = {"min_samples_leaf": one_of(1, 4, 12), "ccp_alpha": one_of(0, 0, 0.002)}
    settings |= one_of({}, {"max_leaf_nodes": 6}, {"monotonic_cst": [1, 0, 0]})
    if for_classes:
        y = np.digitize(y, [0.3] if "monotonic_cst" in settings else one_of([0.3], [-1, 1], [0, 2.5]))
        settings["class_weight"] = one_of(None, "balanced", {0: 2, 1: 0.7})
        kinds = RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier, DecisionTreeClassifier
    else:
        y = one_of(np.exp(y), 1e9 + y, 1e-9 * np.exp(y))
        settings["criterion"] = one_of("squared_error", "absolute_error", "poisson")
        kinds = RandomForestRegressor, ExtraTreesRegressor, BaggingRegressor, DecisionTreeRegressor
    X = one_of(X, X.round(1), X if "monotonic_cst" in settings else np.where(rng.random(X.shape) < 0.1, np.nan, X))
    shared = {"n_estimators": 25, "max_samples": one_of(None, 60), "random_state": seed, "bootstrap": True}
    kind = one_of(*kinds[:3])
    if kind is kinds[2]:
        shared["bootstrap"] = shared["max_samples"] is None or one_of(True, False)
        model = kind(kinds[3](**settings), **shared)
    else:
        by_sample = {"class_weight": "balanced_subsample"} if for_classes and one_of(True, False) else {}
        model = kind(**settings | by_sample, **shared)
    weights = one_of({}, {"sample_weight": rng.uniform(0.5, 1, N)})
    with config_context(enable_metadata_routing=one_of(True, False)), warnings.catch_warnings(action="ignore"):
        return model.fit(X, y, **weights), X, y, rng


@pytest.mark.parametrize("for_classes", [False, True])
@given(seed=st.integers(0, 10**6))
def test_the_true_table_passes_and_an_altered_one_does_not(seed, for_classes):
    model, X, y, rng = any_fit(seed, for_classes)
    inbag = forest.inbag_matrix(model, X, y)
    if max(tree.tree_.node_count for tree in model) == 1:  # Such trees have recorded next to nothing.
        return
    order, i = rng.permutation(N), rng.choice(np.flatnonzero(inbag.sum(axis=1) > 3))
    one_changed = y.copy()
    one_changed[i] = (y[i] + 1) % (y.max() + 1) if for_classes else y[i] + np.std(y) / 10
    for rows, response in (X[order], y[order]), (X[order], y), (X, y[order]), (X, one_changed):
        with pytest.raises(ValueError, match="is not the data"):
            forest.inbag_matrix(model, rows, response)


@pytest.mark.parametrize("settings", [{"monotonic_cst": [1, 0, 0]}, {"criterion": "absolute_error", "max_depth": 2}])
def test_a_response_that_is_shifted_or_has_a_further_outlier_is_refused(settings):
    X, y, _ = table(0)
    model = RandomForestRegressor(20, random_state=0, **settings).fit(X, y)
    for other in y + 0.01, np.where(y == y.max(), 100, y):
        with pytest.raises(ValueError, match="y is not the data"):
            oob.from_forest(model, X, other)


def test_trees_of_one_node_pass_under_balanced_subsamples():
    X, y, _ = table(0, 40)
    rare = y == y.max()
    for settings in {}, {"min_samples_leaf": 13}, {"min_samples_leaf": 40}:
        model = RandomForestClassifier(
            40, class_weight="balanced_subsample", oob_score=True, random_state=0, **settings
        )
        model.fit(X, rare)
        assert min(tree.tree_.node_count for tree in model) == 1
        assert_allclose(oob.from_forest(model, X, rare).shares, model.oob_decision_function_)
        with pytest.raises(ValueError, match="y is not the data"):
            oob.from_forest(model, X, np.roll(rare, 1))


def test_a_class_with_no_weight_in_the_trees_passes():
    X, y, _ = table(0)
    labels = np.digitize(y, [-1, 1])
    model = BaggingClassifier(
        DecisionTreeClassifier(class_weight={0: 0, 1: 1, 2: 1}), 30, oob_score=True, random_state=0
    )
    assert_allclose(oob.from_forest(model.fit(X, labels), X, labels).shares, model.oob_decision_function_)
    with pytest.raises(ValueError, match="is not the data"):
        oob.from_forest(model, X[::-1], labels)


@pytest.mark.parametrize("n_more", [1, 30])
def test_a_warm_start_passes_only_if_it_kept_to_one_table(n_more):
    (X, y, _), (other_X, other_y, _) = table(0), table(1)

    def grown(*second):
        model = RandomForestRegressor(30, warm_start=True, random_state=0).fit(X, y)
        return model.set_params(n_estimators=30 + n_more).fit(*second).set_params(warm_start=False)

    whole = RandomForestRegressor(30 + n_more, oob_score=True, random_state=0).fit(X, y)
    assert_allclose(oob.from_forest(grown(X, y), X, y).predictions, whole.oob_prediction_)
    for second in (other_X, other_y), (X, other_y), (other_X, y):
        for data in (X, y), second:
            with pytest.raises(ValueError, match="is not the data"):
                oob.from_forest(grown(*second), *data)


@pytest.mark.parametrize("change", ["weights", "max_samples"])
def test_a_warm_start_that_changed_the_draws_is_told_to_fit_in_one_go(change):
    X, y, _ = table(0)
    model = RandomForestRegressor(5, warm_start=True, random_state=0).fit(X, y)
    model.set_params(n_estimators=10, max_samples=0.5 if change == "max_samples" else None)
    model.fit(X, y, sample_weight=np.linspace(1, 2, len(y)) if change == "weights" else None)
    with pytest.raises(ValueError, match=f"warm start.*{change}.*in one go"):
        oob.from_forest(model, X, y)


@pytest.mark.parametrize("dtype", ["float32", "int16", "uint8", "Float32"])
@pytest.mark.parametrize("scale", [{"transformer": StandardScaler()}, {"func": np.log, "inverse_func": np.exp}])
def test_a_transformed_response_passes_in_any_precision(dtype, scale):
    X, y, _ = table(0)
    y = pd.Series(np.exp(4 + y / 4)).pipe(lambda y: y.round() if "int" in dtype else y).astype(dtype)
    inner = RandomForestRegressor(30, oob_score=True, random_state=0)
    model = TransformedTargetRegressor(inner, check_inverse=False, **scale).fit(X, y)
    expected = model.transformer_.inverse_transform(model.regressor_.oob_prediction_[:, None]).ravel()
    for given_y in y, y.astype(float), y.to_frame():
        assert_allclose(oob.from_forest(model, X, given_y).predictions, expected)
    with pytest.raises(ValueError, match="y is not the data"):
        oob.from_forest(model, X, y[::-1])


@pytest.mark.parametrize("routing", [False, True])
def test_any_one_case_is_checked_where_the_models_are_not_trees(routing):
    X, y, _ = table(0, 30)
    with config_context(enable_metadata_routing=routing):
        model = BaggingRegressor(LinearRegression(), 30, oob_score=True, random_state=0).fit(X, 1e6 + y)
    assert_allclose(oob.from_forest(model, X, 1e6 + y).predictions, model.oob_prediction_, rtol=1e-12)
    for i in range(0, 30, 3):
        with pytest.raises(ValueError, match="is not the data"):
            oob.from_forest(model, X, 1e6 + y + (np.arange(30) == i))


def test_a_bagged_pipeline_that_asked_for_the_draws_as_weights_passes():
    X, y, _ = table(0)
    with config_context(enable_metadata_routing=True):
        scale, line = (
            StandardScaler().set_fit_request(sample_weight=False),
            Ridge(50).set_fit_request(sample_weight=True),
        )
        model = BaggingRegressor(make_pipeline(scale, line), 30, oob_score=True, random_state=0).fit(X, y)
    assert_allclose(oob.from_forest(model, X, y).predictions, model.oob_prediction_)


def test_a_step_that_gives_other_rows_in_its_fit_passes_but_not_for_a_table_in_other_units():
    X = np.random.default_rng(0).normal(size=(200, 60))
    steps = StandardScaler(), PCA(3, svd_solver="randomized", iterated_power=1, random_state=0)
    model = make_pipeline(*steps, RandomForestRegressor(20, random_state=0)).fit(X, X[:, 0])
    rows, inbag = model[:-1].transform(X), oob.inbag_counts(model[-1].estimators_samples_, 200)
    assert not np.allclose(rows, clone(model[:-1]).fit_transform(X), atol=0.01)
    expected = oob.oob_regression(X[:, 0], inbag, np.column_stack([tree.predict(rows) for tree in model[-1]]))
    assert oob.from_forest(model, X, X[:, 0]).error == pytest.approx(expected.error)
    with pytest.raises(ValueError, match="X is not the data"):
        oob.from_forest(model, 2 * X, X[:, 0])


def test_any_one_row_of_a_large_bag_of_groups_is_checked():
    X, y, _ = table(0, 900)
    bag = validation.bag_groups(DecisionTreeRegressor(), X, y, np.arange(900) // 3, 15, rng=0)
    for i in 1, 2, 899:
        with pytest.raises(ValueError, match="X is not the data"):
            oob.from_forest(bag, np.where(np.arange(900)[:, None] == i, -X, X), y)


def test_samples_without_replacement_have_oob_cases_unless_they_take_all():
    X, y, _ = table(0)
    model = BaggingRegressor(n_estimators=30, bootstrap=False, max_samples=0.6, random_state=0).fit(X, y)
    inbag = oob.inbag_counts(model.estimators_samples_, N)
    each = np.column_stack([tree.predict(X) for tree in model])
    expected = oob.oob_regression(y, inbag, each).error
    assert oob.from_forest(model, X, y).error == pytest.approx(expected)
    assert validation.compare_boundaries(model, X, y, rng=0).to_frame().error["OOB"] == pytest.approx(expected)
    for size, cause in (None, "bootstrap=False"), (1.0, "bootstrap=False"), (N, "lower max_samples"):
        with pytest.raises(ValueError, match=cause):
            oob.from_forest(model.set_params(max_samples=size).fit(X, y), X, y)
