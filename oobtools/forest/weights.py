"""The weights with which to score a model: those that the user gives, or else those of its fit."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.class_weight import compute_class_weight

from oobtools.forest import private
from oobtools.forest.ensembles import ENSEMBLES, Ensemble
from oobtools.forest.group_bagging import GroupBag
from oobtools.forest.models import Model, as_truth
from oobtools.forest.pipelines import take_apart
from oobtools.forest.tables import TableLike
from oobtools.forest.verify import NotTheTrainingData, verify
from oobtools.losses import as_weights

ADVICE = "pass sample_weight=, with a weight for each row, or with ones to count the rows equally"


def weights_for(model: Model, X: TableLike, y: ArrayLike | None, sample_weight: ArrayLike | None) -> np.ndarray | None:
    """The weights of rows that may or may not be those that the model was fitted to, if it is fitted at all."""
    core = take_apart(model).core
    # Weights can pass for class weights, until y shows whose they are.
    y_would_tell = y is not None and _kept(core) is not None and isinstance(_class_weight(core), dict)
    if sample_weight is not None or not (_was_weighted(core) or y_would_tell):
        return as_weights(sample_weight, np.shape(X)[0])
    ensemble = Ensemble.of(model)
    try:
        rows, truth = ensemble.prepare(X), None if y is None else as_truth(y, ensemble.classes)
        verify(ensemble, X, rows, truth)
        _verify_order(ensemble)
    except ValueError:
        if not _was_weighted(core):
            return None
        raise ValueError(
            f"the model was fitted with weights, and these can't be shown to be its training rows: {ADVICE}"
        ) from None
    return _weights_of_fit(ensemble, truth)


def _verify_order(ensemble: Ensemble) -> None:
    """Bagging that gives each model every case leaves no sign of their order."""
    is_pasting = isinstance(ensemble.core, private.BAGGING) and not ensemble.core.bootstrap
    if is_pasting and np.isin(ensemble.omission_probabilities, (0, 1)).all():
        raise NotTheTrainingData


def training_weights(ensemble: Ensemble, truth: np.ndarray, sample_weight: ArrayLike | None) -> np.ndarray | None:
    """The weights of rows that are known to be the training rows."""
    weights, kept = as_weights(sample_weight, len(truth)), _kept(ensemble.core)
    if weights is None:
        return _weights_of_fit(ensemble, truth)
    # Other weights may be meant, but not the same ones shuffled.
    if kept is not None and not np.array_equal(weights, kept) and np.array_equal(np.sort(weights), np.sort(kept)):
        raise ValueError(
            "sample_weight holds the weights of the fit in another order, with no index to show it: leave it out"
        )
    return weights


def weights_of_new_rows(model: Model, sample_weight: ArrayLike | None, n: int) -> np.ndarray | None:
    """The weights of rows that the fit didn't use."""
    if sample_weight is None and _was_weighted(take_apart(model).core):
        raise ValueError(f"the model was fitted with weights, and those of new rows can't be known: {ADVICE}")
    return as_weights(sample_weight, n)


def _weights_of_fit(ensemble: Ensemble, truth: np.ndarray | None) -> np.ndarray | None:
    """The `sample_weight` of the fit. Class weights shape the trees, and say nothing of what a case is worth."""
    kept, by_class = _kept(ensemble.core), _class_weight(ensemble.core)
    if kept is not None and isinstance(by_class, dict) and truth is not None and _class_factors(ensemble.core).all():
        kept, by_class = kept / _class_factors(ensemble.core)[truth], None
    if kept is not None and by_class is None:
        return kept if np.any(kept != 1) else None
    if _was_weighted(ensemble.core):
        raise ValueError(f"the model was fitted with weights, which can't be told from its class weights: {ADVICE}")
    return None


def _was_weighted(core: BaseEstimator) -> bool:
    """Whether a fitted ensemble had a `sample_weight`. Other models keep no record of it."""
    kept, by_class = _kept(core), _class_weight(core)
    if kept is None or by_class is None:
        return kept is not None and bool(np.any(kept != 1))
    values, counts = np.unique(kept, return_counts=True)
    if by_class != "balanced":
        return set(values) != set(_class_factors(core)) or not _go_with_their_classes(core, kept)
    # Balancing alone gives each class one weight, and an equal part of a total of n.
    n_classes = len(core.classes_)
    parts = values * counts * n_classes / len(kept)
    if not np.allclose(parts, np.maximum(parts.round(), 1), rtol=1e-9) or parts.round().sum() != n_classes:
        return True
    draws, by_class_in_root = _first_root(core, kept)
    return not all(np.isclose(draws[kept == it].sum(), by_class_in_root).any() for it in values[parts.round() == 1])


def _go_with_their_classes(core: BaseEstimator, kept: np.ndarray) -> bool:
    """Whether the cases that bear a class's weight are as many, in the first tree's root, as that class's cases."""
    (draws, in_root), factors = _first_root(core, kept), _class_factors(core)
    return all(np.isclose(draws[kept == it].sum(), in_root[factors == it].sum()) for it in factors)


def _first_root(core: BaseEstimator, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each case counted for in the first tree, and the total that the tree recorded for each class."""
    tree = core.estimators_[0].tree_
    draws = np.bincount(next(private.samples(core)), minlength=len(kept)) if core.bootstrap else kept
    return draws, tree.value[0, 0] * tree.weighted_n_node_samples[0]


def _kept(core: Model) -> np.ndarray | None:
    """What the model kept: each case's weight, times its class's."""
    if isinstance(core, GroupBag):
        return core.oob.weights
    has_record = isinstance(core, ENSEMBLES) and hasattr(core, "estimators_") and private.keeps_draws(core)
    return private.draw_weights(core) if has_record else None


def _class_weight(core: Model) -> dict[object, float] | str | None:
    """The class weights that went into what the model kept."""
    setting = getattr(core, "class_weight", None)
    if setting == "balanced_subsample":
        return None if getattr(core, "bootstrap", True) else "balanced"
    return setting


def _class_factors(core: BaseEstimator) -> np.ndarray:
    return compute_class_weight(core.class_weight, classes=core.classes_, y=core.classes_)
