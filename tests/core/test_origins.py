"""What the steps' types say of each prepared column, against changing one column of the table at a time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.pipeline import make_pipeline, make_union

from oobtools.forest.origins import MIXED, ONE_TO_ONE, origins
from oobtools.forest.readers import dense

rng = np.random.default_rng(0)
X = pd.DataFrame({name: rng.integers(0, levels, 200) * 1.0 for name, levels in zip("abcd", (5, 2, 9, 4), strict=True)})
HOLED, Y = X.mask(rng.random((200, 4)) < [0.2, 1, 0, 0.2]), rng.integers(0, 3, 200)


def by_trial(step, table):
    intact = dense(step.transform(table))
    shuffles = [table.assign(**{name: np.roll(table[name], 1)}) for name in table]
    moves = np.array([np.any(np.asarray(dense(step.transform(rows)) != intact), axis=0) for rows in shuffles])
    assert (moves.sum(axis=0) == 1).all()
    return moves.argmax(axis=0)


def by_type(step, table):
    return origins([step], np.arange(table.shape[1]), table.columns)


KNOWN = [
    *(kind(n_quantiles=9) if kind is steps.QuantileTransformer else kind() for kind in ONE_TO_ONE),
    steps.FunctionTransformer(np.log1p),
    steps.OneHotEncoder(),
    steps.OneHotEncoder(drop="if_binary", max_categories=4),
    steps.OneHotEncoder(drop="first", min_frequency=25),
    steps.TargetEncoder(),
    steps.KBinsDiscretizer([3, 2, 4, 2], strategy="uniform"),
    steps.KBinsDiscretizer(encode="ordinal", strategy="uniform"),
    steps.SplineTransformer(2, 1),
    VarianceThreshold(0.5),
    SelectKBest(k=2),
    make_union(steps.OneHotEncoder(), "drop", "passthrough"),
    make_pipeline("passthrough", FrozenEstimator(steps.OneHotEncoder().fit(X)), SelectKBest(k=9)),
    make_column_transformer(
        (steps.OneHotEncoder(), ["d", "a"]),
        (PCA(), []),
        ("drop", ["b"]),
        (make_pipeline(steps.PolynomialFeatures(include_bias=False), PCA()), lambda table: [0]),
        remainder=steps.StandardScaler(),
    ),
    make_pipeline(steps.OneHotEncoder(sparse_output=False), make_column_transformer(("passthrough", slice(3, 9)))),
]


@pytest.mark.parametrize("step", KNOWN, ids=lambda step: type(step).__name__)
def test_a_known_step_is_followed_column_by_column(step):
    assert_array_equal(by_type(step.fit(X, Y), X), by_trial(step, X))


@pytest.mark.filterwarnings("ignore:Skipping features without any observed values")
def test_an_imputer_may_drop_columns_and_add_flags():
    assert by_type(SimpleImputer(add_indicator=True).fit(HOLED), HOLED).tolist() == [0, 2, 3, 0, 1, 3]
    assert by_type(SimpleImputer(keep_empty_features=True).fit(HOLED.to_numpy()), HOLED).tolist() == [0, 1, 2, 3]
    assert by_type(MissingIndicator().fit(HOLED), HOLED).tolist() == [0, 1, 3]


def test_columns_that_are_picked_by_name_are_found_in_any_table():
    step, table = make_column_transformer((steps.StandardScaler(), ["c", "a"])).fit(X), X[["c", "d", "a"]].assign(e=Y)
    for each in step, FrozenEstimator(step):
        assert_array_equal(by_type(each, table), by_trial(each, table))
    later = make_pipeline(steps.StandardScaler().set_output(transform="pandas"), FrozenEstimator(step)).fit(table)
    assert by_type(later, table) == MIXED


class Totals(steps.StandardScaler):
    def transform(self, X):
        return super().transform(X).cumsum(axis=1)


@pytest.mark.parametrize(
    "step",
    [Totals(), KNNImputer(), steps.Normalizer(), steps.FunctionTransformer(lambda table: table), make_union(PCA())],
    ids=lambda step: type(step).__name__,
)
def test_any_other_step_mixes_just_the_columns_that_it_is_given(step):
    assert by_type(step.fit(X), X) == MIXED
    some = make_column_transformer((step, ["a", "c"]), remainder="passthrough").fit(X)
    assert by_type(some, X).tolist() == [MIXED, MIXED, 1, 3]
    assert origins([some], np.array([0, 1, 0, 2])).tolist() == [0, 0, 1, 2]
