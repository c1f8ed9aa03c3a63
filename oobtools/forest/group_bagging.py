"""Bagging that draws whole groups, so that a row is out of bag only when all of its group is."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.parallel import Parallel, delayed

from oobtools import estimates
from oobtools.bootstrap import draw_inbag, draw_seed, shared_index
from oobtools.forest import pipelines
from oobtools.forest.tables import TableLike, as_codes, as_table, take_rows
from oobtools.forest.thresholds import threshold_of
from oobtools.losses import LossLike, Threshold, as_weights, choose_loss, weights_of, winners
from oobtools.results import ClassificationResult, RegressionResult


@dataclass(frozen=True, eq=False)
class Recipe:
    """What it takes to bag again: the unfitted model, the cases and their groups, and the first state of the rng."""

    model: BaseEstimator
    table: pd.DataFrame | sparse.csr_array
    groups: np.ndarray
    rng: np.random.Generator


@dataclass(frozen=True, eq=False, repr=False)
class GroupBag:
    """Models fitted to bootstrap samples of groups. It can be passed wherever a fitted forest can.

    Attributes:
        models: The B fitted models.
        inbag: n x B counts of draws. The rows of one group are all alike.
        oob: The OOB result, in which no model predicts a group that it has seen.
        classes: The K sorted labels, or None for regression.
        threshold: The bagged classifier's own threshold, which applies to the mean probability, or None.
    """

    models: tuple[BaseEstimator, ...]
    inbag: np.ndarray
    oob: RegressionResult | ClassificationResult
    classes: np.ndarray | None
    recipe: Recipe
    threshold: Threshold | None = None

    def predict(self, X: TableLike) -> np.ndarray:
        """For each row, the models' mean prediction, or the class that their mean probabilities give."""
        mean = self._mean(X)
        if self.classes is None:
            return mean
        return self.classes[winners(mean) if self.threshold is None else self.threshold.winners(mean)]

    def predict_proba(self, X: TableLike) -> np.ndarray:
        """For each row, the K mean probabilities, in the order of `classes`."""
        if self.classes is None:
            raise TypeError("probabilities are for classifiers, and these are regression models")
        return self._mean(X)

    def _mean(self, X: TableLike) -> np.ndarray:
        return np.asarray(sum(pipelines.predict(model, X, self.classes) for model in self.models)) / len(self.models)

    def __repr__(self) -> str:
        return f"{len(self.models)} models, bagged over whole groups.\n{self.oob!r}"


def bag_groups(
    model: BaseEstimator,
    X: TableLike,
    y: ArrayLike,
    groups: ArrayLike,
    n_models: int = 100,
    *,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
    rng: np.random.Generator | int,
) -> GroupBag:
    """Fit each model to G groups drawn with replacement from the G groups, and find the OOB error.

    The error is a mean over rows, so a large group counts for more than a small one. Each model fits its own copy
    of a pipeline's steps, so a step that learns from y never sees that model's OOB groups.

    Args:
        model: The scikit-learn model or pipeline to bag. A decision tree with `max_features` set gives a random
            forest.
        X: The n rows of predictors.
        y: Their n responses or classes.
        groups: n labels, such as policy numbers. `range(n)` makes each row a group.
        n_models: The number of samples, B.
        loss: As in `from_forest`.
        sample_weight: n weights, for the fits and for the error. They don't change the chance that a group is drawn.
        n_jobs: How many models to fit at once. -1 uses every core. The result doesn't depend on it.
        rng: A NumPy generator, or a seed for one. It draws the samples and seeds each model.

    Returns:
        A `GroupBag`, with the fitted models and their OOB result.

    Examples:
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> household = np.arange(len(X)) // 4
        >>> bag = validation.bag_groups(DecisionTreeRegressor(), X[["age"]], y, household, 30, rng=0)
        >>> bag.inbag.shape, bag.oob.n_uncovered
        ((300, 30), 0)
    """
    index = shared_index(X=X, y=y, groups=groups, sample_weight=sample_weight)
    target, classes = pipelines.as_target(X, y, is_classifier(model))
    threshold = threshold_of(pipelines.take_apart(model).decider, classes)
    choose_loss(loss, classes is not None)  # A misspelt name is refused before the fits.
    weights, generator = as_weights(sample_weight, len(target)), np.random.default_rng(rng)
    table = sparse.csr_array(X, copy=True) if sparse.issparse(X) else _cells(X).copy()
    recipe = Recipe(pipelines.copy_settings(model), table, as_codes(groups, "groups", len(target)), deepcopy(generator))
    inbag = draw_inbag(recipe.groups.max() + 1, n_models, generator)[recipe.groups]
    inbag.flags.writeable = False
    # Copies that shared a seed would all try the same predictors.
    twins = [pipelines.seeded(pipelines.copy_settings(model), lambda: draw_seed(generator)) for _ in range(n_models)]

    def fit(twin: BaseEstimator, draws: np.ndarray) -> estimates.Eligible:
        _fit_to_draws(twin, X, target, draws, weights)
        omitted = np.flatnonzero(draws == 0)
        if not omitted.size:
            return omitted, np.empty(0 if classes is None else (0, len(classes)))
        return omitted, pipelines.predict(twin, take_rows(X, omitted), classes)

    eligible = Parallel(n_jobs, require="sharedmem", return_as="generator")(
        delayed(fit)(twin, draws) for twin, draws in zip(twins, inbag.T, strict=True)
    )
    oob: RegressionResult | ClassificationResult
    if classes is None:
        oob = estimates.combine_regression(target, eligible, loss, weights)
    else:
        labels, names = target.astype(object), classes.astype(object)
        oob = estimates.combine_classification(labels, eligible, names, None, loss, weights, threshold)
    return GroupBag(tuple(twins), inbag, replace(oob, index=index), classes, recipe, threshold)


def require_own_cases(model: BaseEstimator | GroupBag, X: TableLike, y: ArrayLike) -> None:
    """A bag knows its groups by position, so it can be fitted again only to its own rows. Their gaps may differ."""
    if not isinstance(model, GroupBag):
        return
    known, given = model.oob.index, shared_index(X=X, y=y)
    is_shuffled = known is not None and given is not None and set(known) == set(given) and not known.equals(given)
    is_renumbered = given is not None and given.equals(pd.RangeIndex(len(given)))
    target = pipelines.as_target(X, y, model.classes is not None)[0]
    if (is_shuffled and not is_renumbered) or not (
        np.array_equal(target, model.oob.y) and _agree(model.recipe.table, X)
    ):
        raise ValueError(
            f"the bag knows the groups of its {len(model.inbag)} cases, and X or y differs from them: pass the rows "
            "and columns that it was fitted to, in their original order, or call bag_groups on this table"
        )


def _agree(known: pd.DataFrame | sparse.csr_array, X: TableLike) -> bool:
    if sparse.issparse(known) or sparse.issparse(X):
        return np.shape(X) == known.shape and not np.nansum(abs(sparse.csr_array(X) - sparse.csr_array(known)).data)
    if (given := _cells(X)).shape != known.shape:
        return False
    given = given[known.columns] if set(given.columns) == set(known.columns) else given
    columns = ((given.iloc[:, j], known.iloc[:, j]) for j in range(known.shape[1]))
    return all(np.array_equal(one[both := one.notna() & other.notna()], other[both]) for one, other in columns)


def _cells(X: TableLike) -> pd.DataFrame:
    """A pipeline may take a single column, such as one of texts."""
    return as_table(X if np.ndim(X) == 2 else np.asarray(X, dtype=object).reshape(len(X), -1))  # type: ignore[arg-type]


def _fit_to_draws(
    model: BaseEstimator, X: TableLike, y: np.ndarray, draws: np.ndarray, weights: np.ndarray | None
) -> None:
    rows = np.flatnonzero(draws)
    parts = pipelines.take_apart(model)
    # As in scikit-learn's forests, weights let a leaf's minimum size count distinct rows.
    if parts.takes_weights:
        pipelines.fit(model, take_rows(X, rows), y[rows], (draws if weights is None else draws * weights)[rows])
    else:
        rows = np.repeat(rows, draws[rows])
        pipelines.fit(model, take_rows(X, rows), y[rows], weights_of(weights, rows))
