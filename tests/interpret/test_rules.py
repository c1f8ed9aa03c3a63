"""A path's printed rules select exactly the rows that scikit-learn puts in its leaf."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor, ExtraTreesRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from support.rules import assert_rules_select_their_leaves

from oobtools import forest, interpret, validation


def awkward_numbers(seed, n=200):
    """Columns whose values fall on thresholds, or too close together for a few digits or for 32 bits."""
    rng = np.random.default_rng(seed)
    columns = {
        "plain": rng.normal(size=n),
        "cents": rng.normal(size=n).round(2),
        "single": rng.normal(size=n).round(1).astype(np.float32),
        "tenfold": rng.integers(60, 80, n) / 10 * 10,
        "whole": rng.integers(0, 30, n),
        "seconds": 1_700_000_000 + 16 * rng.integers(0, 200, n),
        "latitude": 42.03 + rng.normal(size=n) / 20_000,
        "holed": np.where(rng.random(n) < 0.2, np.nan, rng.integers(0, 9, n)),
        "one_gap": np.where(np.arange(n) == 0, np.nan, rng.normal(size=n)),
        "nullable": pd.Series(rng.integers(0, 9, n), dtype="Int64").mask(rng.random(n) < 0.2),
    }
    return pd.DataFrame(columns).set_axis(rng.permutation(n)), rng.normal(size=n)


def small(kind=RandomForestRegressor, seed=0):
    return kind(3, max_features=1, min_samples_leaf=8, random_state=seed)


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
@settings(max_examples=8)
@given(seed=st.integers(0, 9999))
def test_rules_about_numbers(kind, seed):
    (X, y), new = awkward_numbers(seed), awkward_numbers(seed + 1)[0]
    model = small(kind, seed).fit(X, y)
    assert_rules_select_their_leaves(model, X, model.apply(X), [0, 1], X=X)
    # With no table to go by, they hold for any rows, even with gaps where the training rows had none.
    rows = pd.concat([X, new.assign(plain=new["plain"].mask(new["whole"] < 5))])
    assert_rules_select_their_leaves(model, rows, model.apply(rows), [0, 1])


def through_steps(seed, n):
    X, y = awkward_numbers(seed, n)
    rng = np.random.default_rng(seed)
    X = X.drop(columns="nullable").assign(
        zone=rng.choice([f"z{k}" for k in range(30)], n),
        cover=rng.choice(np.array(["full", "part", "none", np.nan], dtype=object), n),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 60, n), "D"),
        code=rng.choice([1, 2, 3, 999], n),
    )
    steps = make_column_transformer(
        (OrdinalEncoder(), ["zone"]),
        (OneHotEncoder(), ["cover"]),
        (
            make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
            ["holed", "seconds", "latitude", "single"],
        ),
        (FunctionTransformer(np.cos), ["whole"]),
        (FunctionTransformer(lambda days: days["day"].dt.day_of_week.to_frame()), ["day"]),
        (FunctionTransformer(lambda codes: codes.mask(codes == 999)), ["code"]),
        remainder="passthrough",
        sparse_threshold=0,
    )
    return steps, X, y


@settings(max_examples=8)
@given(seed=st.integers(0, 9999))
def test_rules_through_a_pipeline_are_in_the_tables_own_values(seed):
    steps, X, y = through_steps(seed, 200)
    model = make_pipeline(steps, small(seed=seed)).fit(X, y)
    assert_rules_select_their_leaves(model, X, model[-1].apply(steps.transform(X)), [0, 1], X=X)


def test_every_value_of_a_long_column_counts():
    steps, X, y = through_steps(0, 6000)
    model = make_pipeline(steps, small()).fit(X, y)
    assert_rules_select_their_leaves(model, X, model[-1].apply(steps.transform(X)), [0], X=X)


def test_each_tree_may_have_its_own_columns_or_its_own_steps():
    steps, X, y = through_steps(0, 200)
    tree = DecisionTreeRegressor(max_features=1, min_samples_leaf=8)
    for model in (
        make_pipeline(steps, BaggingRegressor(tree, 4, max_features=6, bootstrap_features=True, random_state=0)).fit(
            X, y
        ),
        validation.bag_groups(make_pipeline(steps, tree), X, y, range(200), 2, rng=0),
    ):
        assert_rules_select_their_leaves(model, X, forest.leaf_matrix(model, X), [0, 1], X=X)


def test_a_column_that_is_made_from_several_is_named_as_the_pipeline_names_it():
    X, y = awkward_numbers(0)
    X = X[["plain", "cents"]].assign(cents=lambda table: table["cents"].mask(np.arange(200) == 0, 0))
    product = FunctionTransformer(
        lambda table: table.assign(both=table.prod(axis=1)), feature_names_out=lambda *_: [*X, "both"]
    )
    for step in PCA().set_output(transform="pandas"), product:
        model = make_pipeline(step, small()).fit(X, y)
        prepared = step.transform(X)
        for options in {"X": X}, {}:
            assert_rules_select_their_leaves(model, X, model[-1].apply(prepared), [0, 1], prepared, **options)


def test_a_function_of_the_whole_table_is_not_taken_to_leave_a_column_alone():
    X, y = awkward_numbers(0)
    X = X[["plain", "cents", "whole"]]
    rarely = FunctionTransformer(lambda t: t.assign(plain=t["plain"].mask((t["whole"] > 29) & (t["cents"] > 0), 9)))
    model, rows = make_pipeline(rarely, small()).fit(X, y), pd.concat([X, X.assign(whole=30)])
    prepared = rarely.transform(rows)
    assert interpret.decision_paths(model, X.iloc[0], X=X).path(0)["rule"][1:].str.startswith("prepared ").all()
    assert_rules_select_their_leaves(model, rows, model[-1].apply(prepared), [0, 1], prepared, X=rows)


def test_columns_keep_their_names_past_a_step_that_gives_none():
    X, y = awkward_numbers(0)
    steps = make_pipeline(FunctionTransformer(lambda table: table[["cents", "whole"]]), StandardScaler())
    paths = interpret.decision_paths(make_pipeline(steps, small()).fit(X, y), X.iloc[0], X=X)
    assert set(paths.to_frame().index) == {"cents", "whole"}


def test_two_prepared_columns_of_one_name_are_told_apart():
    X, y = awkward_numbers(0)
    steps = make_column_transformer((StandardScaler(), ["cents"]), ("passthrough", ["cents"]))
    model = make_pipeline(steps.set_output(transform="pandas"), small()).fit(X[["cents"]], y)
    prepared = steps.transform(X[["cents"]])
    assert_rules_select_their_leaves(model, X[["cents"]], model[-1].apply(prepared), [0], prepared)


def test_rules_are_short_where_the_table_allows():
    X = pd.DataFrame({"age": np.repeat([20, 31, 40], 20), "rate": np.tile([0.1, 0.2], 30)})
    for y, expected in (X["age"] > 25, "age ≤ 25.5"), (X["rate"], "rate ≤ 0.15"):
        model = RandomForestRegressor(1, random_state=0).fit(X, y)
        assert interpret.decision_paths(model, X.iloc[0], X=X).path(0)["rule"].tolist() == ["all cases", expected]
