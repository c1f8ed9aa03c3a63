"""Wrapped models, against the same steps done by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.policies import ZONES, encoded, policies, trees

import oobtools as oob
from oobtools import forest, interpret, validation

X, Y, EXPOSURE = policies()
GROUPS = np.arange(len(X)) // 3
BY_HAND = {"zone": [0, 1, 2], "age": [3], "noise": [4]}
FORMS = {
    "dense": lambda core: encoded(core),
    "pandas": lambda core: encoded(core, encoder=OneHotEncoder(sparse_output=False)).set_output(transform="pandas"),
    "nested": lambda core: make_pipeline("passthrough", encoded(make_pipeline(FunctionTransformer(), core))),
}


def one_hot(table):
    return np.column_stack([*(table["zone"] == zone for zone in ZONES), table["age"], table["noise"]])


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=4)
@given(seed=st.integers(0, 999), classes=st.booleans(), weighted=st.booleans())
def test_a_pipeline_agrees_with_its_steps_done_by_hand(form, seed, classes, weighted):
    table, y, exposure = policies(60, seed)
    y, core = (np.where(y > 4, "high", "low"), trees(RandomForestClassifier)) if classes else (y, trees())
    options = {"sample_weight": exposure if weighted else None, "loss": "brier_score" if classes else None}
    model, rows = FORMS[form](clone(core)).fit(table, y), one_hot(table)
    plain = core.fit(rows, y)
    assert_allclose(
        oob.from_forest(model, table, y, **options).losses, oob.from_forest(plain, rows, y, **options).losses
    )
    assert_array_equal(forest.leaf_matrix(model, table), plain.apply(rows))
    for method in interpret.oob_permutation_importance, interpret.drop_column_importance:
        found = method(model, table, y, rng=seed, **options)
        assert found.names == tuple(BY_HAND)
        assert_allclose(found.rises, method(plain, rows, y, BY_HAND, rng=seed, **options).rises, atol=1e-12)
    ask = (lambda rows: plain.predict_proba(rows)[:, 1]) if classes else plain.predict
    curves = np.column_stack([ask(one_hot(table.assign(zone=zone))) for zone in ZONES])
    assert_allclose(interpret.dependence(model, table, "zone", rng=0).curves, curves)


def test_sparse_output_is_read_as_its_dense_form_would_be():
    model, rows = encoded(trees(), sparse_threshold=1).fit(X, Y), one_hot(X)
    assert_allclose(oob.from_forest(model, X, Y).losses, oob.from_forest(model[-1], rows, Y).losses)
    expected = interpret.oob_permutation_importance(model[-1], rows, Y, BY_HAND, rng=0)
    assert_allclose(interpret.oob_permutation_importance(model, X, Y, rng=0).rises, expected.rises)
    assert interpret.drop_column_importance(model, X, Y, rng=0).values.idxmax() == "zone"
    assert interpret.decision_paths(model, X.iloc[0], X=X).prediction == pytest.approx(model.predict(X[:1])[0])


def test_a_step_that_mixes_columns_is_run_again_on_the_shuffled_rows():
    rows = X[["age", "noise"]].to_numpy()
    model = make_pipeline(PCA(), trees()).fit(rows, Y)
    rng, expected = np.random.default_rng(0), []
    for tree, drawn in zip(model[-1].estimators_, model[-1].estimators_samples_, strict=True):
        out = np.setdiff1d(np.arange(len(Y)), drawn)
        out = out[np.argsort(tree.apply(model[0].transform(rows[out])), kind="stable")]
        altered = np.column_stack([rows[out, 0][rng.permutation(len(out))], rows[out, 1]])
        before, after = (np.mean((Y[out] - tree.predict(model[0].transform(r))) ** 2) for r in (rows[out], altered))
        expected.append(after - before)
    assert_allclose(interpret.oob_permutation_importance(model, rows, Y, rng=0).rises[:, 0], expected)


def test_a_search_stands_for_its_best_model_and_says_that_it_chose():
    grid = {"randomforestregressor__min_samples_leaf": [3, 60]}
    search = GridSearchCV(encoded(trees()), grid, cv=2).fit(X, Y)
    result = oob.from_forest(search, X, Y)
    assert result.error == oob.from_forest(search.best_estimator_, X, Y).error and "search" in repr(result)
    found, expected = (
        interpret.drop_column_importance(model, X, Y, "zone", sample_weight=EXPOSURE, rng=0)
        for model in (search, search.best_estimator_)
    )
    assert_array_equal(found.rises, expected.rises)
    with pytest.raises(ValueError, match="refit=True"):
        oob.from_forest(search.set_params(refit=False), X, Y)


def test_a_transformed_response_is_scored_on_its_own_scale():
    inner = encoded(trees(n_estimators=30, oob_score=True))
    model = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp).fit(X, Y)
    result = oob.from_forest(model, X, Y)
    assert_allclose(result.predictions, np.exp(model.regressor_[-1].oob_prediction_))
    assert interpret.oob_permutation_importance(model, X, Y, over="cases", rng=0).baseline == pytest.approx(
        result.error
    )
    assert interpret.oob_permutation_importance(model, X, Y, rng=0).baseline < 0.1
    assert interpret.decision_paths(model, X.iloc[0]).prediction == pytest.approx(model.predict(X[:1])[0])


def test_a_bagging_ensemble_may_stand_after_the_steps_or_around_them():
    after = encoded(BaggingRegressor(n_estimators=30, max_features=4, oob_score=True, random_state=0)).fit(X, Y)
    assert_allclose(oob.from_forest(after, X, Y).predictions, after[-1].oob_prediction_)
    around = BaggingRegressor(encoded(DecisionTreeRegressor(), 0), 5, random_state=0).fit(X, Y)
    assert interpret.oob_permutation_importance(around, X, Y, rng=0).values.idxmax() == "zone"
    dropped = interpret.drop_column_importance(around, X, Y, rng=0).values
    assert dropped["zone"] > 0.4 > 0.05 > abs(dropped["noise"])


def test_a_column_that_the_pipeline_drops_has_no_importance():
    model = encoded(trees(), sparse_threshold=1).set_params(columntransformer__remainder="drop").fit(X, Y)
    for method in interpret.oob_permutation_importance, interpret.drop_column_importance:
        values = method(model, X, Y, rng=0).values
        assert values["zone"] > 0.4 and values["age"] == values["noise"] == 0


class MeanCodes(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.means_ = X.assign(y=y).groupby("zone")["y"].mean()
        return self

    def transform(self, X):
        return X["zone"].map(self.means_).to_frame()


class Lengths(MeanCodes):
    def fit(self, X, y=None):
        self.means_ = {zone: len(zone) for zone in X["zone"]}
        return self


@pytest.mark.parametrize(
    ("model", "culprit"),
    [
        (encoded(trees(), encoder=make_pipeline(TargetEncoder())), "TargetEncoder"),
        (encoded(trees(), encoder=MeanCodes()), "MeanCodes"),
        (encoded(make_pipeline(SelectKBest(f_regression, k=2), trees())), "SelectKBest"),
        (encoded(make_pipeline(SelectFromModel(trees()), trees())), "SelectFromModel"),
    ],
)
def test_a_step_that_learnt_from_y_is_named(model, culprit):
    fitted = model.fit(X, Y)
    for call in oob.from_forest, lambda *data: interpret.drop_column_importance(*data, rng=0):
        with pytest.raises(ValueError, match=f"{culprit}.*compare_boundaries"):
            call(fitted, X, Y)
    assert f"({culprit}) learnt from y" in repr(validation.compare_boundaries(model, X, Y, n_splits=2, rng=0))


class WeightedCodes(MeanCodes):
    def fit(self, X, y, weights):
        return super().fit(X, y * weights)


FREEZINGS = {
    "step": lambda frozen: make_pipeline(frozen, trees()),
    "part of a step": lambda frozen: encoded(trees(), encoder=frozen),
    "twice": lambda frozen: make_pipeline(
        FrozenEstimator(encoded(trees(), encoder=frozen)[0].fit(X[["zone"]])), trees()
    ),
}


@pytest.mark.parametrize("form", FREEZINGS)
def test_a_frozen_step_is_refused_only_if_it_can_learn_from_y(form):
    zones = X[["zone"]]
    for step in TargetEncoder().fit(zones, Y), MeanCodes().fit(zones, Y), WeightedCodes().fit(zones, Y, EXPOSURE):
        model = FREEZINGS[form](FrozenEstimator(step)).fit(zones, Y)
        before = model.predict(zones)
        with pytest.raises(ValueError, match=f"{type(step).__name__}.*FrozenEstimator"):
            oob.from_forest(model, zones, Y)
        assert_array_equal(model.predict(zones), before)
    for step in OneHotEncoder().fit(zones), Lengths().fit(zones):
        assert oob.from_forest(FREEZINGS[form](FrozenEstimator(step)).fit(zones, Y), zones, Y).r_squared > 0.5


def test_steps_that_ignore_y_pass():
    model = encoded(make_pipeline(VarianceThreshold(), StandardScaler(), trees()), encoder=Lengths()).fit(X, Y)
    assert oob.from_forest(model, X, Y).r_squared > 0.5


def test_a_bag_of_pipelines_agrees_with_a_bag_of_trees_and_leaves_out_whole_groups():
    tree, rows = DecisionTreeRegressor(min_samples_leaf=3), one_hot(X)
    piped, plain = (
        validation.bag_groups(model, table, Y, GROUPS, 4, sample_weight=EXPOSURE, rng=0)
        for model, table in ((encoded(tree), X), (tree, rows))
    )
    assert_allclose(oob.from_forest(piped, X, Y, sample_weight=EXPOSURE).error, plain.oob.error)
    for method in interpret.drop_column_importance, interpret.oob_permutation_importance:
        found = method(piped, X, Y, rng=0)
        assert_allclose(found.rises, method(plain, rows, Y, BY_HAND, rng=0).rises, atol=1e-12)
    covered, losses = piped.oob.covered, np.column_stack([(Y - model.predict(X)) ** 2 for model in piped.models])
    each = losses[covered].mean(axis=1, where=piped.inbag[covered] == 0)
    assert found.baseline == pytest.approx(np.average(each, weights=EXPOSURE[covered]))
    for table, y, culprit in (X[::-1], Y, "X"), (X, Y[::-1], "y"):
        with pytest.raises(ValueError, match=f"{culprit} is not the data"):
            oob.from_forest(piped, table, y)


def test_a_bag_of_groups_goes_wherever_a_forest_does():
    rows, labels = pd.DataFrame(one_hot(X), columns=list("abcde")), np.array(["x"] * 3 + ["y", "z", "z"] * 49)
    bag = validation.bag_groups(DecisionTreeClassifier(max_depth=3), rows, labels, GROUPS, 8, rng=0)
    assert_allclose(oob.from_forest(bag, rows, labels).shares, bag.oob.shares)
    assert_array_equal(forest.inbag_matrix(bag, rows, labels), bag.inbag)
    chance = bag.predict_proba(rows[:1])[0, 2]
    assert interpret.decision_paths(bag, rows.iloc[0], label="z").prediction == pytest.approx(chance)
    assert interpret.shapley_values(bag, rows.iloc[0], rows[:5], label="z").prediction == pytest.approx(chance)
    assert interpret.dependence(bag, rows, "a", label="z", rng=0).curves[0, int(rows["a"][0])] == pytest.approx(chance)
    compared = validation.compare_boundaries(bag, rows, labels, n_splits=2, rng=0)
    assert compared.to_frame().error["OOB"] == pytest.approx(bag.oob.error)
    assert interpret.impute(bag, rows.mask(rows > 1.5), labels, n_rounds=1, rng=0).notna().all(axis=None)


def test_a_target_encoder_inside_a_bag_of_groups_is_honest_and_repeatable():
    table, y = X.assign(zone=GROUPS), np.random.default_rng(0).normal(size=50)[GROUPS]
    model = encoded(DecisionTreeRegressor(), encoder=TargetEncoder())
    one, two = (validation.bag_groups(model, table, y, GROUPS, 4, n_jobs=jobs, rng=0) for jobs in (1, 2))
    assert oob.from_forest(one, table, y).r_squared < 0.1
    assert one.oob.error == two.oob.error


def test_a_column_is_dropped_from_steps_whose_settings_count_on_it():
    table = X[["zone"]].assign(side=np.where(X["noise"] > 0, "left", "right"))
    model = make_pipeline(OrdinalEncoder(categories=[ZONES, ["left", "right"]]), trees())
    values = interpret.drop_column_importance(model, table, Y, rng=0).values
    assert values["zone"] > 0.4 > 0.05 > abs(values["side"])


def test_paths_through_a_pipeline_are_in_the_tables_own_values():
    model = encoded(make_pipeline(StandardScaler(), trees())).fit(X, Y)
    paths = interpret.decision_paths(model, X.iloc[0], X=X)
    for b, drawn in enumerate(model[-1][-1].estimators_samples_):
        rows = X.iloc[np.unique(drawn)].reset_index(drop=True)
        for rule in paths.path(b)["rule"][1:]:
            name, *relation, value = rule.split()
            holds = rows[name] == value if name == "zone" else rows[name] <= float(value) + 1e-5
            rows = rows[holds if relation in (["is"], ["≤"]) else ~holds]
        assert len(rows) == paths.path(b)["cases"].iloc[-1]
    blind = interpret.decision_paths(model, X.iloc[0])
    assert blind.steps["feature"].equals(paths.steps["feature"]) and "Pass X=" in repr(blind)


@pytest.mark.parametrize("attribute", ["_n_samples", "_n_samples_bootstrap", "_sample_weight"])
def test_a_change_in_scikit_learns_private_attributes_is_named(attribute):
    model = encoded(trees()).fit(X, Y)
    delattr(model[-1], attribute)
    with pytest.raises(RuntimeError, match=f"scikit-learn .*private.*{attribute}"):
        oob.from_forest(model, X, Y)


class OwnFit(RandomForestClassifier):
    def fit(self, X, y):
        del super().fit(X, y)._sample_weight
        return self


def test_a_forest_that_draws_in_its_own_way_has_no_oob_figures_but_can_be_read():
    model, labels = encoded(trees(OwnFit)).fit(X, Y > 4), Y > 4
    with pytest.raises(TypeError, match="its own way"):
        oob.from_forest(model, X, labels)
    assert interpret.held_out_importance(model, X, labels, rng=0).values.idxmax() == "zone"


def test_one_changed_case_is_found():
    model = encoded(trees(n_estimators=30)).fit(X, Y)
    for i in range(0, len(Y), 15):
        with pytest.raises(ValueError, match="y is not the data"):
            oob.from_forest(model, X, Y + (np.arange(len(Y)) == i))
