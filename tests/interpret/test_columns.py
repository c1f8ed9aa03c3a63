"""Columns of every type reach the model as they were, and take only values that they can."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from support.policies import ZONES, encoded, policies, trees

from oobtools import interpret, plots
from oobtools.interpret.neighbours import Neighbours

X, Y, _ = policies()
rng = np.random.default_rng(0)
WHOLE, GAPS = pd.Series(rng.integers(0, 200, 150)), np.arange(150) % 10 == 1
WORDS, DAYS = pd.Series(X["zone"].to_numpy(), dtype=object), pd.Timestamp("2020-01-01") + pd.to_timedelta(WHOLE, "D")
COLUMNS = {
    "object": WORDS.where(~GAPS, None),
    "string": WORDS.astype("string").mask(GAPS),
    "ordered": WORDS.astype(pd.CategoricalDtype(["west", "unused", "south", "north"], ordered=True)).mask(GAPS),
    "intervals": pd.cut(WHOLE, 3),
    "bool": WHOLE > 99,
    "boolean": (WHOLE > 99).astype("boolean").mask(GAPS),
    "uint8": WHOLE.astype("uint8"),
    "Int64": WHOLE.astype("Int64").mask(GAPS),
    "whole floats": WHOLE.astype("float32").mask(GAPS),
    "dates": DAYS.mask(GAPS),
    "zoned dates": DAYS.dt.tz_localize("Europe/London"),
    "date objects": DAYS.dt.date,
    "periods": DAYS.dt.to_period("W"),
    "durations": DAYS - DAYS.min(),
}
ARROW = {
    "string": "string[pyarrow]",
    "Int64": "int64[pyarrow]",
    "date objects": "date32[pyarrow]",
    "durations": "duration[us][pyarrow]",
    "boolean": "bool[pyarrow]",
    "dates": "timestamp[us][pyarrow]",
}


class Strict(RegressorMixin, BaseEstimator):
    """Refuses any type, and any value in the first column, that it wasn't fitted to."""

    def fit(self, X, y):
        self.dtypes_, self.values_ = X.dtypes, set(map(repr, X.iloc[:, 0]))
        return self

    def predict(self, X):
        assert X.dtypes.equals(self.dtypes_) and set(map(repr, X.iloc[:, 0])) <= self.values_
        return X.iloc[:, 1].to_numpy()


def keeps_its_type(column, names):
    table = pd.concat([column, pd.Series(Y)], axis=1).set_axis(names, axis=1).set_axis(X.index)
    model = Strict().fit(table, Y)
    one, two = (interpret.dependence(model, table, wanted, n_cases=10, rng=0) for wanted in (names[0], names))
    assert_array_equal(interpret.dependence(model, table, names[0], grid=one.grid, n_cases=3, rng=0).grid, one.grid)
    for result in one, two:
        assert 1 < len(result.to_frame()) == result.support.size and result._repr_html_()
        plots.dependence(result, Figure().subplots(), n_curves=2)
    assert interpret.held_out_importance(model, table, Y, n_repeats=1, rng=0).values.iloc[0] == 0
    for i in 0, 1:
        assert interpret.shapley_values(model, table.iloc[i], table[:4]).values.iloc[0] == 0
    assert len(interpret.correlated_groups(table, 0.99)) == len(interpret.extrapolation(table, rng=0)) == 2


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_keeps_its_type_and_its_values(kind):
    keeps_its_type(COLUMNS[kind], ["a", "b"])


@pytest.mark.parametrize("kind", ARROW)
def test_so_does_one_that_arrow_holds(kind):
    pytest.importorskip("pyarrow")
    keeps_its_type(COLUMNS[kind].astype(ARROW[kind]), ["a", "b"])


@pytest.mark.parametrize("names", [[0, 1], [1, 0], [2020, 7]])
def test_columns_may_be_named_by_numbers(names):
    keeps_its_type(COLUMNS["ordered"], names)


def test_a_gap_in_a_category_has_the_support_of_any_other_level():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"zone": rng.choice(["north", "south", None], 300), "age": rng.normal(size=300)})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression()).fit(table, table["age"])
    support = interpret.dependence(model, table, "zone", grid=["north", "south", None], rng=0).support
    assert support.min() > 0.8


@pytest.mark.parametrize("kind", ["Int64", "whole floats", "dates"])
def test_a_gap_comes_last_in_the_grid_of_a_measure(kind):
    table = pd.DataFrame({"a": COLUMNS[kind], "zone": WORDS})
    model = make_pipeline(FunctionTransformer(pd.DataFrame.isna), LinearRegression()).fit(table, 5.0 * GAPS)
    grid = [None, *table["a"].dropna()[:2]]
    one = interpret.dependence(model, table, "a", grid=grid, rng=0)
    assert pd.isna(one.grid).tolist() == [False, False, True]
    assert_allclose(one.average, [0, 0, 5], atol=1e-9)
    ax = plots.dependence(one, Figure().subplots())
    assert_allclose([line.get_ydata() for line in ax.lines if "missing" in line.get_label()], [[5, 5]])
    two = interpret.dependence(model, table, ["a", "zone"], grid=(grid, None), rng=0)
    assert plots.dependence(two, Figure().subplots()).get_xticklabels()[-1].get_text() == "missing"
    with pytest.raises(ValueError, match="missing value.*has none"):
        interpret.dependence(model, table.dropna(), "a", grid=grid, rng=0)


def grid_of(column, **options):
    table = pd.DataFrame({"a": column, "b": np.arange(len(column))})
    return interpret.dependence(Strict().fit(table, None), table, "a", n_cases=3, rng=0, **options).grid


def test_levels_come_in_their_own_order_without_the_unused_and_are_the_only_choices():
    assert grid_of(COLUMNS["ordered"]).tolist() == ["west", "south", "north"]
    assert grid_of(COLUMNS["object"], grid=["west", None]).tolist()[0] == "west"
    for column, grid in (COLUMNS["object"], ["east"]), (COLUMNS["bool"], [0.5]), (WHOLE.astype("category"), [0.5]):
        with pytest.raises(ValueError, match="not a level"):
            grid_of(column, grid=grid)
    with pytest.raises(ValueError, match="1,500 levels.*grid="):
        grid_of(pd.Series(np.arange(1500)).astype(str))


@pytest.mark.parametrize(
    ("levels", "unknown", "message"),
    [
        ([100, 20, 3], 15, "holds 15, .* from 3, 20, 100$"),
        ([10, -2, 2.5], 0.5, "holds 0.5, .* from -2, 2.5, 10$"),
        (["10", "2", "x"], "3", "holds '3', .* from '10', '2', 'x'$"),
        (range(32), 99, "from 0, 1, 2, .* 29 and 2 more$"),
    ],
)
def test_the_refusal_of_a_level_lists_numbers_as_numbers(levels, unknown, message):
    with pytest.raises(ValueError, match=message):
        grid_of(pd.Categorical(levels), grid=[unknown])


@pytest.mark.parametrize("before", [FunctionTransformer(lambda table: table.astype(str)), SimpleImputer()])
def test_numbers_that_the_model_encodes_are_levels(before):
    table = X.assign(zone=np.arange(150) % 30 * 10)
    model = encoded(LinearRegression(), encoder=make_pipeline(before, OneHotEncoder())).fit(table, table["zone"])
    result = interpret.dependence(model, table, "zone", n_cases=5, rng=0)
    assert result.categorical and result.grid.tolist() == list(range(0, 300, 10))
    assert_allclose(result.average, result.grid, atol=0.1)
    case = table.iloc[7]  # As a Series, its code has become a float.
    assert interpret.shapley_values(model, case, table[:5]).prediction == pytest.approx(70, abs=0.1)


@pytest.mark.parametrize("zeros", [0, 0.9])
def test_a_skewed_feature_gets_a_grid_that_follows_its_data(zeros):
    amounts = np.random.default_rng(0).lognormal(0, 2, 2000) * (np.arange(2000) >= 2000 * zeros)
    grid = grid_of(amounts)
    assert len(grid) >= 18 and np.histogram(amounts[amounts > 0], grid)[0].max() < 0.08 * np.sum(amounts > 0)


def test_two_way_dependence_finds_an_interaction_and_the_pair_that_never_occurs():
    table = X.assign(old=(X["age"] > 0) & (X["zone"] != "west"))[["zone", "old", "noise"]]
    model = encoded(trees()).fit(table, table["old"] * (table["zone"] == "south") * 5.0)
    result = interpret.dependence(model, table, ["zone", "old"], rng=0)
    assert_allclose(result.average[:2], [[0, 0], [0, 5]], atol=0.1)
    assert_allclose(result.curves[:, 2, 1], model.predict(table.assign(zone="west", old=True)))
    support = result.to_frame()["support"]
    assert support["west", True] == 0 and support.drop(("west", True)).min() > 0.7
    ax = plots.dependence(result, Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == ZONES
    assert ax.collections[0].get_offsets().tolist() == [[2, 1]]


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([3, 9]), st.integers(1, 3), st.booleans())
def test_the_search_for_neighbours_equals_a_visit_to_every_pair(seed, p, n_directions, repeats):
    rng = np.random.default_rng(seed)
    points = rng.integers(2, size=(1200, p)).astype(float) if repeats else rng.normal(size=(1200, p))
    sources, limits = rng.choice(1200, 20), rng.uniform(0.1, 2.5, 20)
    steps, directions = rng.normal(size=(4, n_directions)), rng.normal(size=(n_directions, p)) / 3

    def gaps(queries):
        distances = cdist(queries, points)
        distances[np.arange(20), sources] = np.inf
        return distances.min(axis=1)

    real, starts = Neighbours(points), points[sources]
    assert_allclose(real.gaps(starts, sources), gaps(starts), atol=1e-6)
    expected = np.column_stack([gaps(starts + step @ directions) <= limits for step in steps])
    assert_array_equal(real.near(starts, steps, directions, sources, limits), expected)


def test_gaps_in_text_are_filled_with_levels():
    holed = X.assign(zone=X["zone"].astype("category").mask(GAPS))
    filled = interpret.impute(encoded(trees(n_estimators=30)), holed, Y, n_rounds=2, rng=0)
    assert filled.dtypes.equals(holed.dtypes) and filled.index.equals(X.index)
    assert filled["zone"].notna().all() and (filled["zone"] == X["zone"])[~GAPS].all()
