"""Shapley values read from trees, against trying every set on the model's own predictions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.policies import encoded, policies, trees

from oobtools import interpret, plots, validation
from oobtools.forest import tables
from oobtools.interpret import shapley, tree_shapley


def rounded(seed, n=80, p=5, gaps=0.0):
    """Rounded values fall on the thresholds."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, p)).round(1), rng.permutation(n) + 7).add_prefix("x")
    return X.mask(rng.random((n, p)) < gaps), (X["x0"] * X["x1"] + X["x2"] + rng.normal(size=n)).to_numpy()


def assert_as_by_every_set(model, X, features=None, label=None, from_trees=True):
    def predict(rows):
        return model.predict(rows) if label is None else model.predict_proba(rows)[:, label]

    expected = interpret.shapley_values(predict, X.iloc[[-1]], X[:7], features)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shapley, "MAX_FEATURES", 0 if from_trees else 12)
        found = interpret.shapley_values(model, X.iloc[[-1]], X[:7], features, label=label)
    assert_allclose(found.shares, expected.shares, atol=1e-10)
    assert_allclose([found.base, found.prediction], [predict(X[:7]).mean(), predict(X[-1:])[0]], atol=1e-10)


MODELS = {
    "forest": RandomForestRegressor(4),
    "extra trees": ExtraTreesRegressor(4, max_leaf_nodes=20),
    "bagging": BaggingRegressor(n_estimators=4, max_features=4, bootstrap_features=True),
    "tree": DecisionTreeRegressor(),
    "no splits": RandomForestRegressor(2, min_samples_leaf=99),
    "boosting": GradientBoostingRegressor(n_estimators=5, loss="absolute_error"),
    "classes": RandomForestClassifier(4, min_samples_leaf=2, class_weight="balanced"),
    "bagged classes": BaggingClassifier(make_pipeline(StandardScaler(), DecisionTreeClassifier()), 3, max_samples=6),
}


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=6)
@given(seed=st.integers(0, 9999), has_gaps=st.booleans(), is_grouped=st.booleans())
def test_trees_give_what_every_set_gives(name, seed, has_gaps, is_grouped):
    X, y = rounded(seed, gaps=0.15 if has_gaps and name != "boosting" else 0)
    label = 2 if "classes" in name else None
    model = MODELS[name].set_params(random_state=seed).fit(X, y if label is None else np.digitize(y, [-0.5, 0.5]))
    assert_as_by_every_set(model, X, {"pair": ["x0", "x3"], "x2": "x2"} if is_grouped else None, label)


def test_a_category_is_one_player_however_many_columns_it_becomes():
    X, y, _ = policies()
    tree = DecisionTreeRegressor(max_features=2)
    for model in (
        encoded(make_pipeline(SimpleImputer(add_indicator=True), trees())).fit(X.assign(age=X["age"].mask(y > 5)), y),
        encoded(trees(), sparse_threshold=1).fit(X, y),
        validation.bag_groups(encoded(tree), X, y, range(len(X)), 3, rng=0),
    ):
        assert_as_by_every_set(model, X)


@pytest.mark.parametrize(
    "step",
    [
        PCA(),
        Normalizer(),
        PolynomialFeatures(interaction_only=True),
        FunctionTransformer(lambda table: table.assign(rare=(table[["x0", "x1", "x2"]] > 0).all(axis=1))),
    ],
    ids=lambda step: type(step).__name__,
)
@settings(max_examples=5)
@given(seed=st.integers(0, 9999))
def test_a_step_that_mixes_features_is_noticed(step, seed):
    X, y = rounded(seed)
    model = make_pipeline(step, trees(min_samples_leaf=1)).fit(X, y + 9 * (X[["x0", "x1", "x2"]] > 0).all(axis=1))
    assert_as_by_every_set(model, X, from_trees=False)


def test_features_that_are_mixed_only_within_a_group_need_no_enumeration():
    X, y = rounded(0)
    product = FunctionTransformer(lambda table: table.assign(both=table["x0"] * table["x1"]))
    model = make_pipeline(make_column_transformer((product, ["x0", "x1"]), remainder="passthrough"), trees())
    assert_as_by_every_set(model.fit(X, y), X, [["x0", "x1"], "x2"])


def test_a_step_that_mixes_features_in_one_rare_combination_shares_its_effect_equally():
    X = pd.DataFrame(np.indices([2] * 8).reshape(8, -1).T).add_prefix("x")
    pattern = np.array([1, 0, 1, 1, 0, 0, 1, 0])
    flag = FunctionTransformer(lambda table: table.assign(rare=(table == pattern).all(axis=1)))
    model = make_pipeline(flag, DecisionTreeRegressor()).fit(X, X.eq(pattern).all(axis=1))
    # Neither row has the pattern. The one set that does holds the first four features, and none of the rest.
    case, row = pattern ^ (np.arange(8) >= 4), pattern ^ (np.arange(8) < 4)
    assert_allclose(interpret.shapley_values(model, case, [row]).values, np.repeat([1, -1], 4) / 280)


class Capped(RandomForestRegressor):
    def predict(self, X):
        return super().predict(X).clip(max=0)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (TransformedTargetRegressor(trees(), func=np.arcsinh, inverse_func=np.sinh), "y is transformed"),
        (make_pipeline(PCA(), trees()), "may mix them"),
        (BaggingRegressor(LinearRegression(), 2), "isn't a sum of trees"),
        (GradientBoostingRegressor(n_estimators=2, init=LinearRegression()), "isn't a sum of trees"),
        (Capped(3), "isn't a sum of trees"),
    ],
)
def test_other_models_try_every_set_and_say_why_they_have_a_limit(model, reason):
    X, y = rounded(0, p=13)
    assert_as_by_every_set(model.fit(X, y), X, ["x0", "x1", "x2"], from_trees=False)
    with pytest.raises(ValueError, match=f"13 features or groups.*{reason}"):
        interpret.shapley_values(model, X.iloc[0], X[:5])


def test_a_hundred_features_on_one_path_share_a_conjunction_equally():
    X = np.vstack([np.ones(100), 1 - np.eye(100)])
    tree = DecisionTreeRegressor().fit(X, X.all(axis=1))
    assert tree.get_depth() == 100
    assert_allclose(interpret.shapley_values(tree, np.ones(100), np.zeros((1, 100))).values, 0.01)


def test_a_hundred_features_add_up_and_agree_with_enumeration_where_few_differ():
    X, y = rounded(0, n=400, p=100)
    model, case = trees(min_samples_leaf=1).fit(X, y), X.iloc[[0]]
    found = interpret.shapley_values(model, case, X[1:30])
    assert found.values.sum() == pytest.approx(model.predict(case)[0] - model.predict(X[1:30]).mean())
    few = ["x0", "x1", "x2", "x70", "x99"]
    background = case.iloc[[0] * 9].assign(**{name: X[name].to_numpy()[1:10] for name in few})
    expected = interpret.shapley_values(model.predict, case, background, few).values[few]
    assert_allclose(interpret.shapley_values(model, case, background).values[few], expected, atol=1e-10)


@pytest.mark.parametrize("model", [trees(), LinearRegression()], ids=repr)
def test_many_cases_get_what_each_gets_alone_in_batches_of_any_size(model, monkeypatch):
    X, y = rounded(0)
    model.fit(X, y)
    each = [interpret.shapley_values(model, case, X[:20]) for _, case in X[-5:].iterrows()]
    monkeypatch.setattr(tree_shapley, "WALKS", 8)
    monkeypatch.setattr(tables, "BATCH_CELLS", 250)
    found = interpret.shapley_values(model, X[-5:].iloc[:, ::-1], X[:20])
    pd.testing.assert_frame_equal(found.values, pd.DataFrame([one.values for one in each], X.index[-5:]))
    assert_allclose(found.predictions, model.predict(X[-5:]))
    assert found.base == pytest.approx(model.predict(X[:20]).mean()) and "Each row adds up" in repr(found)
    with pytest.raises(ValueError, match="many cases"):
        plots.attribution(found)
