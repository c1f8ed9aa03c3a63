"""Arguments whose indexes disagree are refused, and results keep the table's index."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeRegressor
from support.policies import trees

import oobtools as oob
from oobtools import forest, interpret, plots, validation

rng = np.random.default_rng(0)
INDEX = pd.Index(rng.permutation(60), name="policy")
X = pd.DataFrame(rng.normal(size=(60, 2)), INDEX, ["a", "b"])
MODEL = trees(n_estimators=30, oob_score=True).fit(X, X["a"])
COLUMNS = {
    "y": X["a"],
    "sample_weight": pd.Series(rng.uniform(0.5, 1, 60), INDEX),
    "groups": pd.Series(np.arange(60) // 3, INDEX),
    "time": pd.Series(np.arange(60), INDEX),
    "coordinates": X,
    "classes": X["a"] > 0,
    "inbag": pd.DataFrame(oob.draw_inbag(60, 2, rng), INDEX),
    "predictions": X.round(),
}
CLOSENESS = pd.DataFrame(oob.proximity(MODEL.apply(X)), INDEX, INDEX)
CALLS = {
    "from_forest": (lambda **given: oob.from_forest(MODEL, X, **given), "y sample_weight"),
    "draws": (lambda **given: forest.inbag_matrix(MODEL, X, **given), "y"),
    "shuffling": (lambda **given: interpret.oob_permutation_importance(MODEL, X, rng=0, **given), "y sample_weight"),
    "held out": (lambda **given: interpret.held_out_importance(MODEL, X, rng=0, **given), "y sample_weight"),
    "dropping": (lambda **given: interpret.drop_column_importance(MODEL, X, rng=0, **given), "y sample_weight"),
    "test rows": (
        lambda **given: interpret.drop_column_importance(MODEL, X, X["a"], "a", test=(X, *given.values()), rng=0),
        "y sample_weight",
    ),
    "impute": (lambda **given: interpret.impute(MODEL, X, rng=0, **given), "y sample_weight"),
    "dependence": (lambda **given: interpret.dependence(MODEL, X, "a", rng=0, **given), "sample_weight"),
    "folds": (
        lambda **given: validation.compare_boundaries(trees(), X, n_splits=2, n_blocks=2, rng=0, **given),
        "y sample_weight groups time coordinates",
    ),
    "bag": (
        lambda **given: validation.bag_groups(DecisionTreeRegressor(), X, n_models=2, rng=0, **given),
        "y groups sample_weight",
    ),
    "standard error": (lambda **given: validation.standard_error(X["a"], **given), "groups sample_weight"),
    "best setting": (lambda **given: validation.best_setting(X, 2, rng=0, **given), "sample_weight"),
    "regression": (oob.oob_regression, "y inbag predictions sample_weight"),
    "classification": (
        lambda **given: oob.oob_classification(X["a"].round(), **given),
        "inbag predictions sample_weight",
    ),
    "proximity": (lambda **given: oob.proximity(X.round(), **given), "inbag"),
    "outliers": (lambda **given: oob.outlier_scores(CLOSENESS, **given), "classes"),
    "map": (lambda **given: plots.proximity_map(interpret.proximity_map(CLOSENESS), **given), "classes"),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_argument_in_another_order_is_refused(name):
    call, arguments = CALLS[name]
    given = {argument: COLUMNS[argument] for argument in arguments.split()}
    call(**given)
    for argument, values in given.items():
        with pytest.raises(ValueError, match="different indexes"):
            call(**given | {argument: values.sort_index()})


def test_a_table_that_only_counts_its_rows_is_paired_by_position_with_other_labels():
    counted, y = X.reset_index(drop=True), X["a"].set_axis(INDEX + 100)
    assert validation.standard_error(counted["a"], groups=y > 0) == validation.standard_error(y, groups=y > 0)
    found = interpret.held_out_importance(MODEL, counted, y, rng=0)
    assert found.baseline == pytest.approx(np.mean((MODEL.predict(X) - y) ** 2))
    assert oob.oob_regression(y, counted * 0, counted).index.equals(y.index)
    for table, weights in (counted, y.abs().sort_values()), (X.set_axis(y.index), counted["a"].abs()):
        with pytest.raises(ValueError, match="different indexes"):
            interpret.held_out_importance(MODEL, table, y, sample_weight=weights, rng=0)


@pytest.mark.parametrize("name", [name for name in CALLS if CALLS[name][1] == "y sample_weight"])
def test_labels_in_two_orders_are_refused_beside_a_table_that_only_counts_its_rows(name, monkeypatch):
    y, weights = (COLUMNS[argument].set_axis(INDEX + 100) for argument in ("y", "sample_weight"))
    monkeypatch.setitem(globals(), "X", X.reset_index(drop=True))
    CALLS[name][0](y=y, sample_weight=weights)
    with pytest.raises(ValueError, match="different indexes"):
        CALLS[name][0](y=y, sample_weight=weights.sort_index())


@pytest.mark.parametrize(
    "index", [INDEX, pd.RangeIndex(60), pd.MultiIndex.from_product([range(30), ["u", "v"]], names=["y", "half"])]
)
def test_results_join_to_the_table(index):
    rows, y = X.set_axis(index), X["a"].to_numpy()
    result = oob.from_forest(MODEL, rows, y)
    assert_allclose(rows.join(result.to_frame()[::-1])["OOB prediction"], MODEL.oob_prediction_)
    assert result._repr_html_()
    losses = validation.compare_boundaries(MODEL, rows, y, time=range(60), n_splits=2, rng=0).losses
    assert_allclose(rows.join(losses)["OOB"], np.where(np.arange(60) < 20, np.nan, result.losses))
    bag = validation.bag_groups(DecisionTreeRegressor(), rows, y, range(60), 2, rng=0)
    assert bag.oob.to_frame().index.equals(index)


def test_cases_with_no_labels_are_printed_from_one_and_join_from_zero():
    result = oob.oob_regression([5, 7], [[0], [0]], [[5], [6]])
    assert [line.split()[0] for line in repr(result).splitlines()[1:4]] == ["case", "1", "2"]
    assert (result.to_frame().index.tolist(), result.to_frame(start=1).index.tolist()) == ([0, 1], [1, 2])
