"""A row of weight k counts as k rows, and a row of weight 0 as none."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from support.policies import trees

from oobtools import interpret, validation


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
