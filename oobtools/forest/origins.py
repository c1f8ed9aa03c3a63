"""Which of the user's columns each prepared column comes from, as far as the types of a pipeline's steps show.

No trial on some rows could prove that a step keeps its columns apart, since it may join them only in rare cases. So
every step that isn't listed here, subclasses included, is taken to mix all the columns that it is given.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion

from oobtools.forest import private
from oobtools.forest.pipelines import in_order

# A prepared column that may depend on more than one group.
MIXED = -1
ONE_TO_ONE = (
    preprocessing.Binarizer,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.OrdinalEncoder,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)

# The group that each column depends on. If it is the same for all, it may be one number, so they needn't be counted.
Owners = np.ndarray | int


def origins(steps: Iterable[BaseEstimator], owners: Owners, names: pd.Index | None = None) -> Owners:
    """The owners of the columns that these fitted steps make, given those of the columns that go in, and any names."""
    for step in in_order(steps):
        if not isinstance(owners, np.ndarray):
            break
        # A step may pick its columns by name, from a table that has them in another order than in its fit.
        if names is not None and type(step) is FrozenEstimator:
            owners = origins([step.estimator], owners, names)
        elif names is not None and hasattr(step, "feature_names_in_"):
            owners = _through(step, np.append(owners, MIXED)[names.get_indexer(step.feature_names_in_)])
        else:
            owners = _through(step, owners)
        names = None
    return owners


def among(owners: Owners, positions: np.ndarray) -> Owners:
    return owners[positions] if isinstance(owners, np.ndarray) else owners


def _through(step: BaseEstimator, owners: np.ndarray) -> Owners:
    if type(step) is ColumnTransformer:
        made = np.full(max(places.stop for places in step.output_indices_.values()), MIXED)
        for name, part, _ in step.transformers_:
            if (places := step.output_indices_[name]).stop > places.start:
                made[places] = origins([part], owners[private.columns_given(step, name)])
        return made
    if type(step) is FeatureUnion:
        each = [origins([part], owners) for _, part in step.transformer_list if part != "drop"]
        if all(isinstance(part, np.ndarray) for part in each):
            return np.concatenate(each)
    elif (sources := _sources(step, len(owners))) is not None:
        return owners[sources]
    return int(owners[0]) if np.ptp(owners) == 0 else MIXED


def _sources(step: BaseEstimator, width: int) -> np.ndarray | None:
    """For each column that the step makes, the one column that it is made from. None if that isn't known."""
    kind, columns = type(step), np.arange(width)
    if kind is FrozenEstimator:
        return _sources(step.estimator, width)
    if kind in ONE_TO_ONE:
        return columns
    if kind is preprocessing.FunctionTransformer:
        by_element = isinstance(step.func, np.ufunc) and step.func.signature is None
        return columns if step.func is None or by_element else None
    if kind is preprocessing.OneHotEncoder:
        return columns.repeat(private.dummy_counts(step))
    if kind is preprocessing.TargetEncoder:
        return columns.repeat(len(step.encodings_) // width)
    if kind is preprocessing.KBinsDiscretizer:
        return columns if step.encode == "ordinal" else columns.repeat(step.n_bins_)
    if kind is preprocessing.SplineTransformer:
        return columns.repeat(step.n_features_out_ // width)
    if kind is MissingIndicator:
        return np.asarray(step.features_)
    if kind is SimpleImputer:  # It may drop a column that was all gaps.
        names = getattr(step, "feature_names_in_", columns.astype(str))
        flagged = step.indicator_.features_ if step.add_indicator else columns[:0]
        made = step.get_feature_names_out(names)
        return np.append(pd.Index(names).get_indexer(made[: len(made) - len(flagged)]), flagged)
    if isinstance(step, SelectorMixin) and kind.__module__.startswith("sklearn."):
        return columns[step.get_support()]
    return None
