from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression

from oobtools import interpret

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 4)).round(2), columns=list("abcd"), index=rng.permutation(200) + 7)
Y = X["a"] * X["b"] + X["c"]
LABELS = np.array(["low", "mid", "top"])[np.digitize(Y, [-0.5, 0.5])]


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 4))
def test_values_are_the_mean_gain_over_every_order_of_arrival(seed, p, m):
    rng = np.random.default_rng(seed)
    case, background, weights = rng.normal(size=p), rng.normal(size=(m, p)), rng.normal(size=p)

    def model(rows):
        return np.sin(rows @ weights) + rows.prod(axis=1)

    gains = []
    for order in permutations(range(p)):
        rows, gain = background.copy(), np.zeros(p)
        for j in order:
            before = model(rows).mean()
            rows[:, j] = case[j]
            gain[j] = model(rows).mean() - before
        gains.append(gain)
    result = interpret.shapley_values(model, case, background)
    assert_allclose(result.values, np.mean(gains, axis=0), atol=1e-12)
    assert result.base + result.values.sum() == pytest.approx(model(case[None])[0])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_values_for_a_forest_equal_those_of_shap():
    shap = pytest.importorskip("shap")
    model = RandomForestClassifier(10, random_state=0).fit(X, LABELS)
    background, case = X.iloc[:30], X.iloc[[50]]
    peer = shap.TreeExplainer(model, background, feature_perturbation="interventional")
    result = interpret.shapley_values(model, case, background, label="top")
    assert_allclose(result.values, peer.shap_values(case)[0, :, 2], atol=1e-6)
    assert result.base == pytest.approx(peer.expected_value[2])


def test_twelve_features_of_a_linear_model_get_their_own_terms():
    rows = np.random.default_rng(1).normal(size=(100, 12))
    model = LinearRegression().fit(rows, rows @ np.arange(12))
    result = interpret.shapley_values(model, rows[0], rows)
    assert_allclose(result.values, np.arange(12) * (rows[0] - rows.mean(axis=0)), atol=1e-9)
    assert_allclose(result.standard_errors, np.arange(12) * rows.std(axis=0, ddof=1) / 10, atol=1e-9)


def test_a_group_is_one_player_and_the_columns_left_out_are_another():
    def model(rows):
        return rows["a"] * rows["b"] * rows["c"]

    result = interpret.shapley_values(model, [1, 1, 1, 1], 0 * X[:1], {"pair": ["a", "b"]})
    assert result.values.to_dict() == {"pair": 0.5, "other features": 0.5}


def test_a_case_is_matched_by_name_and_may_hold_text():
    def premium(rows):
        return 100 * (rows["area"] == "town") + rows["age"]

    background = pd.DataFrame({"area": ["town", "farm"], "age": [20, 40]}, index=[5, 5])
    for case in {"age": 50.5, "area": "town"}, pd.Series({"age": 50.5, "area": "town"}), ["town", 50.5]:
        assert interpret.shapley_values(premium, case, background).values.tolist() == [50, 20.5]


def test_shapley_refuses_bad_input_before_predicting():
    for case, background, features, message in [
        (np.zeros(13), np.zeros((2, 13)), None, "13 features or groups"),
        (np.zeros(12), np.zeros((6000, 12)), None, "random sample"),
        (X.iloc[0].rename({"a": "z"}), X, None, "the case has the columns"),
        (X.iloc[0], X, ["a", ["a", "b"]], "in two groups"),
    ]:
        with pytest.raises(ValueError, match=message):
            interpret.shapley_values(pytest.fail, case, background, features)


@pytest.mark.parametrize("model", [RandomForestRegressor(8), BaggingRegressor(max_features=3)])
def test_the_rules_of_a_path_pick_out_the_cases_in_its_leaf(model):
    model.set_params(random_state=0).fit(X, Y)
    case = X.iloc[3] + 0.001
    paths = interpret.decision_paths(model, case[::-1], X=X)
    assert paths.predictions.mean() == pytest.approx(model.predict(case.to_frame().T)[0])
    for b, drawn in enumerate(model.estimators_samples_):
        path = paths.path(b)
        rules = " and ".join(path["rule"][1:]).replace("≤", "<=")
        assert len(case.to_frame().T.query(rules)) == 1
        in_leaf = X.assign(y=Y).iloc[drawn].query(rules)
        assert path.iloc[-1].tolist()[1:] == [in_leaf.index.nunique(), pytest.approx(in_leaf["y"].mean())]
    assert paths.to_frame()["asked first"].sum() == pytest.approx(1)


def test_paths_follow_one_class_and_name_missing_values():
    rows = X.assign(a=X["a"].where(LABELS != "top"))
    model = RandomForestClassifier(5, max_features=None, random_state=0).fit(rows, LABELS)
    top = interpret.decision_paths(model, rows[LABELS == "top"][:1], label="top")
    assert top.path(0)["rule"].tolist() == ["all cases", "a is missing"]
    assert top.predictions.tolist() == [1] * 5
    assert interpret.decision_paths(model, [0, 0, 0, 0], label="top").path(0)["rule"][1] == "a is present"
    with pytest.raises(ValueError, match="numbered 0 to 4"):
        top.path(5)
    with pytest.raises(ValueError, match="one row, not 2"):
        interpret.decision_paths(model, rows[:2], label="top")


def test_a_tree_with_no_split_has_a_path_of_one_node():
    paths = interpret.decision_paths(RandomForestRegressor(2).fit(X, np.ones(200)), X.iloc[0])
    assert len(paths.path(0)) == 1 and "prediction is 1" in repr(paths)
