from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from oobtools import forest, interpret

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["strong", "weak", "noise"], index=rng.permutation(600))
Y = 2 * X["strong"] + X["weak"] + rng.normal(size=600)
LABELS = np.where(Y > 0, "claim", "none")


def grow(rows, y, model=RandomForestRegressor, **settings):
    return model(**{"n_estimators": 40, "min_samples_leaf": 3, "random_state": 0, **settings}).fit(rows, y)


@pytest.fixture(scope="module")
def fitted():
    return grow(X, Y)


def test_shuffling_a_term_of_a_linear_model_costs_twice_its_variance():
    bagged = BaggingRegressor(LinearRegression(), 60, bootstrap_features=False, random_state=0).fit(X, Y)
    expected = 2 * LinearRegression().fit(X, Y).coef_ ** 2 * X.var()
    for method in interpret.oob_permutation_importance, interpret.held_out_importance:
        assert_allclose(method(bagged, X, Y, rng=1).values, expected, rtol=0.1, atol=0.02)


def test_it_costs_the_mean_of_the_models_as_much_as_it_costs_each():
    rows = np.random.default_rng(0).normal(size=(5000, 2))
    bagged = BaggingRegressor(LinearRegression(), 20, random_state=0).fit(rows, rows @ [2, 1])
    found = interpret.oob_permutation_importance(bagged, rows, rows @ [2, 1], over="cases", rng=0)
    assert_allclose(found.values, [8, 2], rtol=0.1)


def test_dropping_a_term_of_a_linear_model_costs_its_variance_once():
    result = interpret.drop_column_importance(LinearRegression(), X, Y, test=(X, Y), rng=0)
    assert_allclose(result.values, LinearRegression().fit(X, Y).coef_ ** 2 * X.var(), rtol=0.05, atol=0.01)


def test_oob_importance_agrees_with_scikit_learn_applied_tree_by_tree(fitted):
    rows, y, rises, errors = X.to_numpy(), Y.to_numpy(), [], []
    for tree, inbag in zip(fitted.estimators_, forest.inbag_matrix(fitted, X, Y).T, strict=True):
        out = inbag == 0
        peer = permutation_importance(
            tree, rows[out], y[out], scoring="neg_mean_squared_error", n_repeats=2, random_state=len(rises)
        )
        rises.append(peer.importances_mean)
        errors.append(np.mean((tree.predict(rows[out]) - y[out]) ** 2))
    result = interpret.oob_permutation_importance(fitted, X, Y, rng=0)
    assert result.baseline == pytest.approx(np.mean(errors))
    assert np.all(np.abs(result.values - np.mean(rises, axis=0)) < 4 * result.standard_errors)
    assert_allclose(result.standard_errors, result.rises.std(axis=0, ddof=1) / np.sqrt(40))


def test_a_useless_feature_with_many_levels_fools_impurity_but_not_oob_permutation():
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"smoker": rng.integers(2, size=800), "agent": rng.integers(200, size=800)})
    y = rows["smoker"] + rng.normal(size=800)
    model = grow(rows, y, min_samples_leaf=1)
    assert model.feature_importances_[1] > model.feature_importances_[0]
    values = interpret.oob_permutation_importance(model, rows, y, rng=0).values
    assert values["smoker"] > 0.3 > 0.15 > abs(values["agent"])


def test_substitutes_hide_each_other_until_they_are_grouped():
    rows = X.assign(twin=X["strong"] + 0.01 * np.random.default_rng(2).normal(size=600))
    features = {"strong": "strong", "twin": "twin", "both": ["strong", "twin"], "weak": "weak"}
    model = grow(rows, Y, max_features=2)
    dropped = interpret.drop_column_importance(model, rows, Y, features, rng=0).values
    assert max(dropped["strong"], dropped["twin"]) < 0.3 < dropped["weak"] < 2.5 < dropped["both"]
    shuffled = interpret.oob_permutation_importance(model, rows, Y, features, rng=0).values
    assert max(shuffled["strong"], shuffled["twin"]) < 0.75 * shuffled["both"]


def test_a_correlated_bystander_is_inflated_by_shuffling_but_not_by_dropping():
    rows = X.assign(bystander=X["strong"] + 0.5 * np.random.default_rng(3).normal(size=600))
    model = grow(rows, Y, max_features=1)
    assert interpret.oob_permutation_importance(model, rows, Y, rng=0).values["bystander"] > 0.8
    assert interpret.drop_column_importance(model, rows, Y, ["bystander"], rng=0).values["bystander"] < 0.3


def test_a_leak_through_groups_looks_important_out_of_bag_but_not_on_new_groups():
    rng = np.random.default_rng(4)
    person = np.repeat(np.arange(400), 4)
    rows = pd.DataFrame({"tag": rng.random(400)[person], "risk": rng.normal(size=1600)})
    y = rng.normal(size=400)[person] + 0.3 * rows["risk"]
    old = person < 100
    model = grow(rows[old], y[old], min_samples_leaf=1)
    assert interpret.oob_permutation_importance(model, rows[old], y[old], rng=0).values["tag"] > 0.8
    assert abs(interpret.held_out_importance(model, rows[~old], y[~old], rng=0).values["tag"]) < 0.3


@pytest.mark.parametrize("n_repeats", [1, 5])
def test_held_out_standard_errors_match_the_spread_over_new_test_sets(n_repeats):
    rng, slopes = np.random.default_rng(5), np.array([3, 0.1])
    model, results = LinearRegression().fit(X.to_numpy()[:, :2], X.to_numpy()[:, :2] @ slopes), []
    for rows in rng.normal(size=(200, 300, 2)):
        y = rows @ slopes + rng.normal(size=300)
        results.append(interpret.held_out_importance(model, rows, y, n_repeats=n_repeats, rng=rng))
    spread = np.std([result.values for result in results], axis=0)
    assert_allclose(np.mean([result.standard_errors for result in results], axis=0), spread, rtol=0.17)


def test_the_columns_of_a_group_move_together():
    difference = X["strong"] - X["weak"]
    rows = X.assign(copy=X["strong"])
    model = LinearRegression().fit(rows, difference)
    model.coef_, model.intercept_ = np.array([1.0, 0, 0, -1]), 0
    values = interpret.held_out_importance(model, rows, 0 * Y, ["strong", ["strong", "copy"]], rng=0).values
    assert values["strong"] > 1
    assert values["strong + copy"] == pytest.approx(0)


def test_classifiers_with_text_labels_score_as_scikit_learn_does():
    model = grow(X, LABELS, RandomForestClassifier)
    errors = interpret.held_out_importance(model, X, LABELS, n_repeats=1, rng=0)
    assert errors.baseline == pytest.approx(1 - model.score(X, LABELS))
    brier = interpret.held_out_importance(model, X, LABELS, loss="brier_score", n_repeats=1, rng=0)
    assert brier.baseline == pytest.approx(brier_score_loss(LABELS == "none", model.predict_proba(X)[:, 1]))
    for method in interpret.oob_permutation_importance, interpret.drop_column_importance:
        assert method(model, X, LABELS, rng=0).to_frame().index.tolist() == ["strong", "weak", "noise"]


def test_gaps_in_nullable_columns_are_shuffled_and_a_constant_scores_zero():
    rows = X.mask(X > 1.5).convert_dtypes().assign(constant=1)
    model = grow(rows, LABELS, RandomForestClassifier, n_estimators=10)
    for method in interpret.oob_permutation_importance, interpret.held_out_importance:
        values = method(model, rows, LABELS, ["strong", "constant"], rng=0).values
        assert values["strong"] > 0.1 and values["constant"] == 0


def test_a_pipeline_gets_its_text_column_shuffled_whole():
    rows = X.assign(region=pd.Categorical(np.where(X["weak"] > 0, "north", "south")))
    encode = make_column_transformer((OneHotEncoder(), ["region"]))
    model = make_pipeline(encode, LinearRegression()).fit(rows, Y)
    values = interpret.held_out_importance(model, rows, Y, loss="absolute_error", rng=0).values
    assert values["region"] > 0.05
    assert_allclose(values.drop("region"), 0, atol=1e-12)


def test_drop_column_leaves_out_uncovered_cases_and_does_not_touch_the_model():
    model = RandomForestClassifier(3)
    result = interpret.drop_column_importance(model, X.to_numpy(), LABELS, rng=0)
    assert result.names == ("x0", "x1", "x2")
    assert len(result.rises) == pytest.approx(600 * (1 - 0.632**3), abs=45)
    assert model.random_state is None and not hasattr(model, "estimators_")


def test_a_result_depends_on_the_seed_but_not_on_the_index_or_the_other_features(fitted):
    whole = interpret.oob_permutation_importance(fitted, X, Y, rng=5)
    alone = interpret.oob_permutation_importance(fitted, X.to_numpy(), Y.tolist(), "weak", rng=5)
    assert_array_equal(alone.rises[:, 0], whole.rises[:, 1])
    assert interpret.oob_permutation_importance(fitted, X, Y, rng=6).values["weak"] != whole.values["weak"]


def test_a_result_is_frozen_and_shows_names_as_text(fitted):
    result = interpret.oob_permutation_importance(fitted, X, Y, {"<b>": "weak"}, rng=0)
    assert "&lt;b&gt;" in result._repr_html_() and "over 40 trees" in repr(result)
    with pytest.raises(FrozenInstanceError):
        result.baseline = 0
    with pytest.raises(ValueError, match="read-only"):
        result.rises[0] = 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": ["age"]}, "no column 'age'"),
        ({"features": []}, "features is empty"),
        ({"features": {"none": []}}, "empty group"),
        ({"features": ["weak", "weak"]}, "same name"),
        ({"loss": "error_rate"}, "squared_error"),
        ({"X": X[::-1]}, "different indexes"),
        ({"X": X[::-1].to_numpy()}, "not the data"),
        ({"X": X["weak"]}, "a column for each feature"),
        ({"X": sparse.csr_array(X)}, "toarray"),
    ],
)
def test_bad_input_is_named(fitted, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        interpret.oob_permutation_importance(fitted, **{"X": X, "y": Y, "rng": 0, **change})


def test_refitting_and_held_out_scoring_refuse_what_they_cannot_do(fitted):
    with pytest.raises(ValueError, match="pass test="):
        interpret.drop_column_importance(LinearRegression(), X, Y, rng=0)
    with pytest.raises(ValueError, match="leave no column"):
        interpret.drop_column_importance(fitted, X, Y, [list(X)], rng=0)
    with pytest.raises(ValueError, match="same columns"):
        interpret.drop_column_importance(fitted, X, Y, test=(X.iloc[:, ::-1], Y), rng=0)
    with pytest.raises(ValueError, match="600 rows of features, but 1 values"):
        interpret.held_out_importance(fitted, X, [1.0], rng=0)
