"""OOB results, draws and leaves of a fitted ensemble."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from oobtools import estimates
from oobtools.bootstrap import shared_index
from oobtools.forest.ensembles import Ensemble
from oobtools.forest.leaks import SEARCHED
from oobtools.forest.member import Member
from oobtools.forest.models import Model
from oobtools.forest.tables import Rows, TableLike
from oobtools.forest.training import Training, checked_data
from oobtools.losses import Loss, LossLike
from oobtools.results import ClassificationResult, RegressionResult, sentences


def from_forest(
    fitted: Model,
    X: TableLike,
    y: ArrayLike,
    *,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    votes: bool = False,
    tie_order: Iterable[Hashable] | None = None,
) -> RegressionResult | ClassificationResult:
    """OOB results for a fitted ensemble, with the cases that were never out of bag left out of the error.

    The ensemble needn't have been fitted with `oob_score=True`. A pipeline with a step that learnt from y, such
    as a target encoder or a feature selector, is refused, because that step has seen the OOB cases. So is a fit
    whose weights leave a class, or much of the weight, too seldom out of bag.

    Args:
        fitted: A random forest, extra trees or bagging ensemble, whose samples omit some cases; a pipeline, a
            search, a `TransformedTargetRegressor` or a classifier with a threshold around one; or the result of
            `bag_groups`.
        X: The n rows that it was fitted to, in the same order.
        y: Their n responses or classes.
        loss: `"squared_error"` (the default), `"absolute_error"`, `"poisson_deviance"` or `"gamma_deviance"`.
            For classes, `"error_rate"` (the default), `"brier_score"` or `"log_loss"`. Each is scaled as in
            scikit-learn. Or a function of `(y, predictions)` that gives each case's loss. For classes, it gets
            each case's position among the sorted classes, and a row of probabilities for each case.
        sample_weight: n weights, such as exposures, for the mean of the losses. The default is the
            `sample_weight` of the fit, if it had one. Class weights are never used for scoring. To count every
            case equally, pass ones.
        votes: Let each model cast one vote, as R does, instead of averaging probabilities. A classifier's own
            threshold then applies to the share of the votes.
        tie_order: All the classes, with the one that wins a tie first. The default is sorted order.

    Returns:
        A `RegressionResult` or a `ClassificationResult`, with each case's OOB prediction and loss, and their
        mean as `error`.

    Examples:
        >>> result = oob.from_forest(model, X, y, loss="poisson_deviance")
        >>> result.predictions.shape, result.n_uncovered, 1 < result.error < 1.3
        ((300,), 0, True)
    """
    ensemble = Ensemble.of(fitted)
    training = Training.read(ensemble, X, y, sample_weight)
    if ensemble.classes is None and (votes or tie_order is not None):
        raise ValueError("votes and tie_order are for classifiers, and this is a regression ensemble")
    if tie_order is not None and ensemble.threshold is not None:
        raise ValueError("the classifier has a threshold, which leaves no ties: leave out tie_order")
    coverage = training.coverage().measured(training.rows, votes)
    coverage.require()
    models, truth, weights = ensemble.eligible(training.rows, votes), training.truth, training.weights
    result: RegressionResult | ClassificationResult
    if ensemble.classes is None:
        result = estimates.combine_regression(truth, models, loss, weights, ensemble.parts.restore)
    else:
        classes, threshold = ensemble.classes.astype(object), ensemble.threshold
        result = estimates.combine_classification(classes[truth], models, classes, tie_order, loss, weights, threshold)
    curve = result.error_curve.copy()
    curve[: coverage.models_needed - 1] = np.nan
    note = sentences(result.note, SEARCHED if ensemble.parts.searched else "")
    return replace(result, error_curve=curve, index=training.index, note=note)


def inbag_matrix(fitted: Model, X: TableLike, y: ArrayLike) -> np.ndarray:
    """The draws behind a fitted ensemble, checked against its training data. The arguments are those of `from_forest`.

    Returns:
        n x B counts of draws, in which 0 means out of bag.

    Examples:
        >>> from oobtools.forest import inbag_matrix
        >>> inbag = inbag_matrix(model, X, y)
        >>> inbag.shape, int(inbag[:, 0].sum())
        ((300, 40), 300)
    """
    ensemble = Ensemble.of(fitted)
    shared_index(X=X, y=y)
    checked_data(ensemble, X, y)
    return ensemble.inbag()


def leaf_matrix(fitted: Model, X: TableLike) -> np.ndarray:
    """The leaves in which the rows of X land, after any steps of a pipeline.

    Returns:
        n x B node numbers, which compare only within a column.

    Examples:
        >>> from oobtools.forest import leaf_matrix
        >>> leaf_matrix(model, X.head()).shape
        (5, 40)
    """
    ensemble = Ensemble.of(fitted)
    return ensemble.leaves(ensemble.prepare(X))


def members(fitted: Model) -> list[Member]:
    """The models of a fitted ensemble."""
    return Ensemble.of(fitted).members


def as_rows(fitted: Model, X: TableLike) -> Rows:
    """X as the `members` read it."""
    return Ensemble.of(fitted).prepare(X)


def oob_predictions(ensemble: Ensemble, rows: Rows, loss: Loss) -> np.ndarray:
    """The OOB predictions for an ensemble's prepared training rows, as the loss takes them. NaN if a case has none."""
    means = ensemble.oob_means(rows)
    covered = ~np.isnan(means.reshape(len(means), -1)[:, 0])
    means[covered] = ensemble.for_loss(means[covered], loss)
    return means
