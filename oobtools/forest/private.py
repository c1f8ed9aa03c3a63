"""All that we read from the private attributes of scikit-learn's models, so that a change in them fails clearly."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import sklearn
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import BaseDecisionTree

from oobtools.forest.tables import Rows, TableLike

BAGGING = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError, LookupError, StopIteration) as error:
        raise RuntimeError(
            f"scikit-learn {sklearn.__version__} doesn't keep this model's records in the private attributes that "
            f"oobtools reads ({error}): fit it again if another version saved it, and otherwise upgrade oobtools "
            'or run pip install "scikit-learn>=1.9,<1.11"'
        ) from error


def keeps_draws(core: BaseEstimator) -> bool:
    """A subclass with a fit of its own, such as imbalanced-learn's balanced forest, may keep no record."""
    return type(core).fit.__module__.startswith("sklearn.") or hasattr(core, "_sample_weight")


def n_cases(core: BaseEstimator) -> int:
    if not keeps_draws(core):
        raise TypeError(f"{type(core).__name__} draws its samples in its own way: judge it on held-out rows")
    with _reading():
        return int(core._n_samples)


@_reading()
def n_draws(core: BaseEstimator) -> int:
    """The size of each sample."""
    return int(core._max_samples if isinstance(core, BAGGING) else core._n_samples_bootstrap)


@_reading()
def draw_weights(core: BaseEstimator) -> np.ndarray | None:
    """What each case's chance of being drawn is in proportion to: its weight times its class's. None if it has none."""
    return None if core._sample_weight is None else np.array(core._sample_weight, dtype=float)


def samples(core: BaseEstimator) -> Iterator[np.ndarray]:
    """The positions of the cases that each model drew."""
    is_bagging = isinstance(core, BAGGING)
    with _reading():
        if is_bagging and len(core._seeds) != len(core.estimators_):
            raise ValueError("a warm start has discarded the draws of the earlier models: fit the ensemble in one go")
        # `estimators_samples_` lists what this generator yields, which would hold all n x B draws at once.
        each = iter(core._get_estimators_indices())
    for _ in core.estimators_:
        with _reading():
            drawn = next(each)
            draws = np.asarray(drawn[1] if is_bagging else drawn).astype(int, casting="safe")
            if draws.ndim != 1:
                raise TypeError(f"a model's draws have shape {draws.shape}")
        yield draws


@_reading()
def tuned_label(tuned: TunedThresholdClassifierCV) -> object:
    """The class to which a tuned threshold applies, or None for the second."""
    return tuned._curve_scorer._get_pos_label()


@_reading()
def columns_given(transformer: ColumnTransformer, name: str) -> np.ndarray:
    """The positions of the columns that go to the part of this name."""
    return np.array(transformer._transformer_to_input_indices[name], dtype=int)


@_reading()
def dummy_counts(encoder: OneHotEncoder) -> list[int]:
    """How many columns it makes of each, once levels have been pooled or dropped."""
    return list(encoder._n_features_outs)


@_reading()
def encoder_of(model: BaseEstimator) -> BaseEstimator | None:
    """From scikit-learn 1.10, a tree or a forest may take categories as they are, and number them with this."""
    has_categories = isinstance(model, (BaseDecisionTree, *FORESTS)) and hasattr(model, "is_categorical_")
    return model._categorical_encoder if has_categories else None


def categories(model: BaseEstimator, position: int) -> np.ndarray | None:
    """The levels that the model's own encoder knows for the column at this position, or None if it is of numbers."""
    encoder = encoder_of(model)
    if encoder is None or not model.is_categorical_[position]:
        return None
    return encoder.categories_[np.count_nonzero(model.is_categorical_[:position])]


def encode(model: BaseEstimator, X: TableLike) -> Rows:
    """X with its categories numbered by the model's own encoder, if it has one."""
    if encoder_of(model) is None:
        return X
    with _reading():
        preprocess = model._preprocess_X
    return preprocess(X, reset=False)


@_reading()
def category_splits(tree: BaseDecisionTree) -> tuple[np.ndarray, np.ndarray] | None:
    """For each node, the kind of split, and eight 32-bit words that describe it. None if the tree has no categories."""
    if getattr(tree, "is_categorical_", None) is None:
        return None
    nodes = tree.tree_.__getstate__()["nodes"]
    return nodes["split_kind"], nodes["left_cat_bitset"]
