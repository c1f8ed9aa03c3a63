"""A row of weight k counts as k rows, and a row of weight 0 as none."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from support.policies import encoded, policies, trees

from oobtools import interpret, plots, validation


def survey(n, seed=0):
    """Half the sample is exposed, and a tenth of the population. A shuffle costs twice the variance of a term."""
    rng, exposed = np.random.default_rng(seed), np.arange(n) % 2
    X = pd.DataFrame({"exposed": exposed, "other": rng.choice([-1, 1], n)})
    return X, 3 * exposed + X["other"].to_numpy(), np.where(exposed, 1, 9)


RISES = [2 * 9 * 0.1 * 0.9, 2]


@pytest.mark.parametrize("kind", ["forest", "bag of groups"])
def test_values_are_lent_by_weight(kind):
    X, y, weights = survey(4000)
    junk = np.arange(4000) < 500
    X, y, weights = X.mask(np.c_[junk, junk], 50), np.where(junk, 999, y), weights * ~junk
    if kind == "forest":
        model = trees(n_estimators=80).fit(X, y, sample_weight=weights)
    else:
        model = validation.bag_groups(DecisionTreeRegressor(), X, y, range(4000), 20, sample_weight=weights, rng=0)
    for over in "trees", "cases":
        assert_allclose(interpret.oob_permutation_importance(model, X, y, over=over, rng=0).values, RISES, rtol=0.1)
    assert_allclose(interpret.held_out_importance(model, X, y, sample_weight=weights, rng=0).values, RISES, rtol=0.05)


def test_held_out_importance_is_the_mean_over_every_pair_of_repeated_rows():
    rows, weights = np.array([[0.0], [1], [5], [99]]), np.array([6, 3, 1, 0])
    model, repeated = LinearRegression().fit(rows, rows[:, 0]), rows.repeat(weights)
    found = interpret.held_out_importance(model, rows, rows[:, 0], sample_weight=weights, n_repeats=1000, rng=0)
    assert found.values.item() == pytest.approx(np.mean((repeated[:, None] - repeated) ** 2), rel=0.1)


def test_weights_of_one_and_zero_give_what_the_rows_of_one_give_alone():
    X, y, _ = survey(60)
    model, kept = LinearRegression().fit(X, y), np.arange(60) % 3 > 0
    found = interpret.held_out_importance(model, X, y, sample_weight=kept, rng=0)
    assert_allclose(found.to_frame(), interpret.held_out_importance(model, X[kept], y[kept], rng=0).to_frame())


def test_weighted_standard_errors_match_the_spread_over_new_test_sets():
    rng, model, results = np.random.default_rng(0), LinearRegression().fit([[0], [1]], [0, 2]), []
    for rows in rng.normal(size=(300, 300, 1)):
        y, weights = 2 * rows[:, 0] + rng.normal(size=300), np.where(rows[:, 0] > 0.5, 5, 1)
        results.append(interpret.held_out_importance(model, rows, y, sample_weight=weights, n_repeats=1, rng=rng))
    spread = np.std([result.values for result in results])
    assert np.mean([result.standard_errors for result in results]) == pytest.approx(spread, rel=0.15)


@pytest.mark.parametrize("feature", ["zone", "age", "skewed"])
def test_dependence_is_that_of_the_repeated_rows(feature):
    X, y, _ = policies(120)
    X = X.assign(age=np.arange(120), skewed=np.round(1.1 ** np.arange(120)).astype(int))
    model, weights = encoded(trees()).fit(X, y), np.where(X["age"] < 40, 7, 1) * (X["zone"] != "west")
    found = interpret.dependence(model, X, feature, sample_weight=weights, rng=0)
    expected = interpret.dependence(model, X.iloc[np.arange(120).repeat(weights)], feature, rng=0)
    assert_array_equal(found.grid, expected.grid)
    assert_allclose(found.average, expected.average)
    strips = [plots.dependence(each, Figure().subplots()).patches for each in (found, expected)]
    assert_allclose(*([bar.get_height() if feature == "zone" else bar.get_data().values for bar in s] for s in strips))


def test_rows_of_no_weight_change_nothing_in_dependence():
    X, y, exposure = policies()
    model, junk = encoded(trees()).fit(X, y), np.arange(150) < 50
    rows, weights = X.assign(age=X["age"].mask(junk, 50)), exposure * ~junk
    for options in {"n_cases": 30}, {"grid": [0, 50]}:
        found = interpret.dependence(model, rows, "age", sample_weight=weights, rng=0, **options)
        expected = interpret.dependence(model, X[50:], "age", sample_weight=exposure[50:], rng=0, **options)
        pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
        assert_array_equal(found.cases, expected.cases + 50)
    assert found.support[1] == 0


def test_a_sample_of_curves_does_not_miss_the_few_rows_that_hold_much_of_the_weight():
    X = pd.DataFrame({"a": np.arange(2000) % 2, "heavy": np.arange(2000) < 2})
    model, weights = LinearRegression().fit(X, X["heavy"]), np.where(X["heavy"], 999, 1)
    found = interpret.dependence(model, X, "a", sample_weight=weights, n_cases=100, rng=0)
    assert_allclose(found.average, 0.5, atol=0.021)


def test_the_usual_gap_is_that_of_the_weight_and_not_of_the_rows():
    """A crowd of light rows must not make the ordinary gaps among the heavy ones look wide."""
    rng, heavy = np.random.default_rng(0), np.arange(4000) < 150
    X = pd.DataFrame(rng.normal(size=(4000, 2)) * np.where(heavy, 1, 0.01)[:, None], columns=["a", "b"])
    model, options = LinearRegression().fit(X, X["a"]), {"grid": [-1, 1], "rng": 0}
    found = interpret.dependence(model, X, "a", sample_weight=np.where(heavy, 1, 1e-6), **options)
    assert_allclose(found.support, interpret.dependence(model, X[heavy], "a", **options).support, atol=0.03)


def test_rows_of_no_weight_fill_no_gaps():
    X, y, _ = policies()
    junk, gaps = np.arange(150) < 90, np.arange(150) % 10 == 0
    rows = X.assign(age=X["age"].mask(junk, 50).mask(gaps), zone=X["zone"].mask(junk, "nowhere").mask(gaps))
    filled = interpret.impute(encoded(trees(n_estimators=160)), rows, y, sample_weight=~junk, n_rounds=1, rng=0)[gaps]
    assert filled["age"].max() <= X["age"].max() and "nowhere" not in set(filled["zone"])


def test_rows_of_no_weight_are_in_no_split():
    X, y, _ = policies()
    kept, model = np.arange(150) >= 50, encoded(trees(n_estimators=40, max_depth=2))
    boundaries = {"groups": np.arange(150) // 5, "time": np.arange(150), "coordinates": X[["age"]].to_numpy()}
    found, expected = (
        validation.compare_boundaries(
            model,
            X[rows],
            y[rows],
            sample_weight=kept[rows],
            n_splits=2,
            n_blocks=2,
            rng=0,
            **{name: values[rows] for name, values in boundaries.items()},
        ).losses[["random folds", "grouped folds", "forward", "spatial blocks"]]
        for rows in (slice(None), kept)
    )
    pd.testing.assert_frame_equal(found, expected)
