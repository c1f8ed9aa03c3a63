import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.ensemble import RandomForestRegressor
from sklearn.manifold import ClassicalMDS
from support.reference import FIXTURES

import oobtools as oob
from oobtools import interpret
from oobtools.interpret import proximities


@pytest.mark.parametrize("name", [name for name in FIXTURES if name.startswith("rf_")])
def test_proximities_and_outlier_scores_equal_those_of_r(name):
    fixture = FIXTURES[name]
    every, omitted = oob.proximity(fixture["leaves"]), oob.proximity(fixture["leaves"], fixture["inbag"])
    ours = {"proximity": every, "oob_proximity": omitted, "outlier_noclass": oob.outlier_scores(every)}
    if fixture["task"] == "classification":
        ours["outlier"] = oob.outlier_scores(every, fixture["y"])
        ours["outlier_oob"] = oob.outlier_scores(omitted, fixture["y"])
    for key, values in ours.items():
        assert_allclose(values, np.array(fixture["expected"][key], dtype=float), atol=1e-9, err_msg=key)


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 20), st.integers(1, 5), st.booleans())
def test_the_matrix_and_the_neighbours_follow_the_definition(seed, n, n_trees, k, out_of_bag):
    rng = np.random.default_rng(seed)
    leaves = rng.integers(-1, 3, (n, n_trees))
    inbag = oob.draw_inbag(n, n_trees, rng) if out_of_bag else None
    counted = inbag == 0 if out_of_bag else np.ones_like(leaves, dtype=bool)
    expected = np.eye(n)
    for i, j in np.ndindex(n, n):
        if (both := counted[i] & counted[j]).any():
            expected[i, j] = np.mean(leaves[i, both] == leaves[j, both])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proximities, "BLOCK_PAIRS", 30)
        assert_allclose(oob.proximity(leaves, inbag), expected)
        found = interpret.nearest_neighbours(leaves, inbag, k=k)
    for i in range(n):
        closest = sorted((-expected[i, j], j) for j in range(n) if j != i and expected[i, j])[:k]
        rows = found[found["case"] == i].to_numpy().tolist()
        assert rows == [[i, rank, j, -value] for rank, (value, j) in enumerate(closest, 1)]


def test_leaves_may_be_named_and_in_bag_ones_left_blank():
    leaves = pd.DataFrame([["L", None], ["L", "R"], ["R", "R"]], index=[9, 3, 1])
    assert_array_equal(oob.proximity(leaves, [[0, 3], [0, 0], [3, 0]]), [[1, 1, 0], [1, 1, 1], [0, 1, 1]])
    with pytest.raises(ValueError, match=r"leaves\[0, 1\] is missing"):
        oob.proximity(leaves)


def test_a_matrix_that_is_too_large_is_refused_with_its_size_but_neighbours_are_found():
    leaves = np.arange(100_000)[:, None] // 2
    with pytest.raises(ValueError, match="100,000 cases would take 80.0 GB"):
        oob.proximity(leaves)
    assert interpret.nearest_neighbours(leaves, cases=[99_999, 4])["neighbour"].tolist() == [99_998, 5]


def test_a_map_of_three_cases_is_exact_and_a_larger_one_reports_what_it_shows():
    leaves = np.random.default_rng(0).integers(3, size=(20, 15))
    small, large = oob.proximity(leaves[:3]), oob.proximity(leaves)
    exact, rough = interpret.proximity_map(small), interpret.proximity_map(large)
    assert_allclose(squareform(pdist(exact.coordinates, "sqeuclidean")), 1 - small, atol=1e-12)
    assert exact.share == pytest.approx(1)
    assert rough.share == pytest.approx(2 * pdist(rough.coordinates, "sqeuclidean").sum() / (1 - large).sum())
    assert interpret.proximity_map(oob.proximity([[0], [0], [1], [1]])).share == pytest.approx(1)


@pytest.mark.parametrize("out_of_bag", [False, True])
def test_a_large_map_equals_scikit_learns(out_of_bag):
    rng = np.random.default_rng(0)
    leaves = (rng.normal(size=(400, 3)) @ rng.normal(size=(3, 20))).round()
    matrix = oob.proximity(leaves, oob.draw_inbag(400, 20, rng) if out_of_bag else None)
    expected = ClassicalMDS(metric="precomputed").fit_transform(np.sqrt(1 - matrix))
    assert_allclose(interpret.proximity_map(matrix).coordinates, expected, atol=1e-6)


@pytest.mark.parametrize(("n_clusters", "share"), [(2, 1), (3, 1), (5, 0.5), (300, 2 / 299)])
def test_a_large_map_finds_both_axes_when_their_spreads_are_equal_or_nothing(n_clusters, share):
    assert interpret.proximity_map(oob.proximity(np.arange(300)[:, None] % n_clusters)).share == pytest.approx(share)


def test_imputation_beats_the_median_and_keeps_what_was_observed():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=300)
    truth = pd.DataFrame(
        {"risk": risk, "proxy": risk + 0.2 * rng.normal(size=300), "band": 10.0 * (risk > 0)},
        index=rng.permutation(300),
    )
    gaps = rng.random(truth.shape) < 0.15
    holed, model = truth.mask(gaps), RandomForestRegressor(30, min_samples_leaf=5)
    filled = interpret.impute(model, holed.astype("Float64"), risk, categorical="band", n_rounds=2, rng=0)
    pd.testing.assert_frame_equal(filled.mask(gaps), holed)
    errors, crude = (filled - truth) ** 2, (holed.fillna(holed.median()) - truth) ** 2
    assert (errors.mean() < 0.5 * crude.mean()).all()
    assert set(filled["band"]) == {0, 10}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: oob.proximity([1, 2]), "a column for each tree"),
        (lambda: oob.proximity([[1, 2]], [[0]]), "but leaves has shape"),
        (lambda: oob.outlier_scores(np.ones((2, 3))), "n x n"),
        (lambda: oob.outlier_scores([[1, np.nan], [np.nan, 1]]), "none missing"),
        (lambda: oob.outlier_scores(np.eye(2), ["a"]), "each of the 2 cases"),
        (lambda: interpret.nearest_neighbours([[1], [1]], cases=[2]), "from 0 to 1"),
        (lambda: interpret.nearest_neighbours([[1], [1]], k=0), "k must be"),
        (lambda: interpret.proximity_map(np.ones((3, 3))), "nothing to map"),
        (lambda: interpret.proximity_map(np.tri(3)), "symmetric"),
        (lambda: interpret.impute(RandomForestRegressor(), [[1, np.nan]], [1], rng=0), "no values to fill"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
