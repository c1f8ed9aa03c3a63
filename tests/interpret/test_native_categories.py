"""From scikit-learn 1.10, trees can split on categories as they are. These tests fail if it keeps them otherwise."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from support.rules import assert_rules_select_their_leaves

import oobtools as oob
from oobtools import forest, interpret, validation

pytestmark = pytest.mark.skipif(
    "categorical_features" not in RandomForestRegressor().get_params(), reason="needs scikit-learn 1.10"
)

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": rng.normal(size=400),
        "zone": pd.Series(rng.choice([f"z{k}" for k in range(40)], 400)).mask(rng.random(400) < 0.1),
        "code": 10 * rng.integers(1, 31, 400),
    }
)
Y = X["age"] + 3 * (X["code"] % 20 == 0) + X["zone"].isin(["z1", "z7", "z35"]) + rng.normal(size=400) / 5
SETTINGS = {"categorical_features": ["zone", "code"], "min_samples_leaf": 5, "max_features": 2, "random_state": 0}


@pytest.fixture(scope="module", params=[RandomForestRegressor, ExtraTreesRegressor, DecisionTreeRegressor])
def model(request):
    if request.param is DecisionTreeRegressor:
        return validation.bag_groups(DecisionTreeRegressor(**SETTINGS), X, Y, range(400), 5, rng=0)
    return request.param(30, bootstrap=True, oob_score=True, **SETTINGS).fit(X, Y)


def test_oob_figures(model):
    expected = model.oob.predictions if isinstance(model, validation.GroupBag) else model.oob_prediction_
    assert_allclose(oob.from_forest(model, X, Y).predictions, expected)
    assert interpret.oob_permutation_importance(model, X, Y, rng=0).values["code"] > 0.5
    assert interpret.dependence(model, X, "code", n_cases=5, rng=0).grid.tolist() == list(range(10, 310, 10))


def test_shapley_values(model):
    expected = interpret.shapley_values(model.predict, X[-4:], X[:30]).values
    assert_allclose(interpret.shapley_values(model, X[-4:], X[:30]).values, expected, atol=1e-10)


@pytest.mark.parametrize("options", [{}, {"X": X}])
def test_rules(model, options):
    leaves = model.apply(X) if hasattr(model, "apply") else forest.leaf_matrix(model, X)
    assert_rules_select_their_leaves(model, X, leaves, [0, X["zone"].isna().argmax()], **options)
