"""OOB predictions, losses and error."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from oobtools.bootstrap import AMPLE_MODELS, as_inbag, as_numbers, is_missing, shared_index
from oobtools.losses import (
    TIE_TOLERANCE,
    LossLike,
    Threshold,
    as_weights,
    choose_loss,
    class_means,
    clipping_note,
    counted,
    one_hot,
    weights_of,
)
from oobtools.results import ClassificationResult, RegressionResult

# For one model: the positions of the cases that it omits, and its predictions for them.
Eligible = tuple[np.ndarray, np.ndarray]

# Probabilities copied from a printed table, such as 0.33 three times, don't quite sum to 1.
SUM_TOLERANCE = 0.0101
# The most of the weight, or of any class's, that unequal draws may keep from ever being out of bag.
MOST_UNCOVERED = 0.05


def oob_regression(
    y: ArrayLike,
    inbag: ArrayLike,
    predictions: ArrayLike,
    *,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
) -> RegressionResult:
    """Average each case's eligible predictions, square its error, then average over the covered cases.

    Args:
        y: The n observed responses.
        inbag: n x B counts of draws.
        predictions: n x B predictions. In-bag entries are never used, and may be NaN.
        loss: As in `from_forest`. The default is squared error.
        sample_weight: n weights for the mean of the losses.

    Returns:
        A `RegressionResult`, with each case's OOB prediction and loss, and their mean as `error`.

    Examples:
        >>> inbag = [[2, 0, 1], [1, 1, 0], [0, 2, 2]]
        >>> predictions = [[None, 3, None], [None, None, 6], [4, None, None]]
        >>> oob.oob_regression([2, 4, 5], inbag, predictions).error
        2.0
        >>> oob.oob_regression([2, 4, 5], inbag, predictions, sample_weight=[1, 2, 1]).error
        2.5
    """
    index = shared_index(y=y, inbag=inbag, predictions=predictions, sample_weight=sample_weight)
    y = as_response(y)
    omitted = as_inbag(inbag, len(y)) == 0
    predictions = as_numbers(predictions, "predictions")
    _require_shape(predictions, omitted.shape)
    _refuse_eligible(omitted & ~np.isfinite(predictions), "is missing or infinite")
    result = combine_regression(y, _by_model(omitted, predictions), loss, sample_weight)
    _refuse_unequal_draws(result)
    return replace(result, index=index)


def oob_classification(
    y: ArrayLike,
    inbag: ArrayLike,
    predictions: ArrayLike,
    classes: Iterable[Hashable] | None = None,
    tie_order: Iterable[Hashable] | None = None,
    *,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
) -> ClassificationResult:
    """Give each case the class that its eligible models favour, then find the share misclassified.

    Args:
        y: The n true classes.
        inbag: n x B counts of draws.
        predictions: n x B labels, which vote, or n x B x K probabilities, which are averaged.
            In-bag entries are never used, and may be None or NaN.
        classes: The K labels. Probabilities need them, in the order of their last axis. For votes the
            default is every label among `y` and the eligible votes, sorted.
        tie_order: All the classes, with the one that wins a tie first. The default is sorted order.
        loss: As in `from_forest`. The default is the error rate.
        sample_weight: n weights for the mean of the losses.

    Returns:
        A `ClassificationResult`, with each case's shares, OOB prediction and loss, and their mean as `error`.

    Examples:
        >>> inbag = [[0, 0, 0], [2, 0, 2]]
        >>> votes = [["claim", "none", "claim"], [None, "claim", None]]
        >>> result = oob.oob_classification(["claim", "none"], inbag, votes)
        >>> result.predictions.tolist(), result.error
        (['claim', 'claim'], 0.5)
    """
    index = shared_index(y=y, inbag=inbag, predictions=predictions, sample_weight=sample_weight)
    y = as_labels(y)
    omitted = as_inbag(inbag, len(y)) == 0
    labels: np.ma.MaskedArray = np.ma.asarray(predictions, dtype=object)
    if labels.ndim == 3:
        if classes is None:
            raise ValueError("probabilities need classes=[...], the labels in the order of their last axis")
        classes = _as_classes(classes)
        eligible = _by_model(omitted, _probabilities(labels, omitted, len(classes)))
    else:
        _require_shape(labels, omitted.shape)
        _refuse_eligible(omitted & (np.ma.getmaskarray(labels) | is_missing(labels.data)), "is missing")
        classes = _as_classes(_classes_seen(y, labels.data[omitted]) if classes is None else classes)
        eligible = (
            (rows, one_hot(class_positions(votes, classes, "predictions"), len(classes)))
            for rows, votes in _by_model(omitted, labels.data)
        )
    result = combine_classification(y, eligible, classes, tie_order, loss, sample_weight)
    _refuse_unequal_draws(result)
    return replace(result, index=index)


def combine_regression(
    y: np.ndarray,
    models: Iterable[Eligible],
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    restore: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> RegressionResult:
    """Add up the eligible predictions, one model at a time. `restore` puts their means on the scale of y."""
    score, weights = choose_loss(loss, for_classes=False), as_weights(sample_weight, len(y))
    counts, totals = np.zeros(len(y), dtype=int), np.zeros(len(y))
    predicted, losses = np.full((2, len(y)), np.nan)
    curve = []
    for rows, predictions in models:
        counts[rows] += 1
        totals[rows] += predictions
        predicted[rows] = restore(totals[rows] / counts[rows])
        losses[rows] = score(y[rows], predicted[rows])
        curve.append(_mean_loss(losses, counts, weights))
    score.require_finite(losses[counted(counts > 0, weights)])
    return RegressionResult(y, counts, predicted, losses, np.array(curve), loss=score.name, weights=weights)


def combine_classification(
    y: np.ndarray,
    models: Iterable[Eligible],
    classes: np.ndarray,
    tie_order: Iterable[Hashable] | None = None,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    threshold: Threshold | None = None,
) -> ClassificationResult:
    """Add up the eligible votes or probabilities, a row of K for each case, one model at a time."""
    score, weights = choose_loss(loss, for_classes=True), as_weights(sample_weight, len(y))
    truth, order = class_positions(y, classes, "y"), _tie_positions(classes, tie_order)
    counts, totals = np.zeros(len(y), dtype=int), np.zeros((len(y), len(classes)))
    losses, predicted = np.full(len(y), np.nan), np.full(len(y), None, dtype=object)
    tied, curve = np.zeros(len(y), dtype=bool), []
    for rows, support in models:
        counts[rows] += 1
        totals[rows] += support
        shares = totals[rows] / counts[rows, None]
        if threshold is None:
            leading = shares[:, order] >= shares.max(axis=1, keepdims=True) - TIE_TOLERANCE
            winners, tied[rows] = order[leading.argmax(axis=1)], leading.sum(axis=1) > 1
        else:
            winners = threshold.winners(shares)
        predicted[rows] = classes[winners]
        losses[rows] = winners != truth[rows] if score.judges_classes else score(truth[rows], shares)
        curve.append(_mean_loss(losses, counts, weights))
    scored = score.require_finite(losses[counted(counts > 0, weights)])
    shares, note = totals / np.where(counts, counts, np.nan)[:, None], clipping_note(score.clipped(scored))
    columns = y, counts, predicted, losses, np.array(curve), classes, shares, tied
    return ClassificationResult(*columns, loss=score.name, weights=weights, note=note)


def as_response(y: ArrayLike) -> np.ndarray:
    """Check that `y` is one finite number for each case."""
    y = _require_vector(as_numbers(y, "y"))
    if not np.isfinite(y).all():
        raise ValueError(f"y[{np.argmin(np.isfinite(y))}] is missing or infinite")
    return y


def as_labels(y: ArrayLike) -> np.ndarray:
    """Check that `y` is one label for each case."""
    y = _require_vector(np.asarray(y, dtype=object))
    if is_missing(y).any():
        raise ValueError(f"y[{np.argmax(is_missing(y))}] is missing")
    return y


def class_positions(labels: np.ndarray, classes: np.ndarray, name: str) -> np.ndarray:
    """Where each label stands among `classes`."""
    position = {label: k for k, label in enumerate(classes)}
    try:
        return np.array([position[label] for label in labels], dtype=int)
    except KeyError as error:
        raise ValueError(f"{name} holds {error}, which is not among the classes {classes.tolist()}") from None


def _refuse_unequal_draws(result: RegressionResult | ClassificationResult) -> None:
    """With many models, it isn't chance that leaves cases uncovered, so the others can't stand for them."""
    if len(result.error_curve) < AMPLE_MODELS or not result.n_uncovered:
        return
    classes = result.classes if isinstance(result, ClassificationResult) else None
    positions = None if classes is None else class_positions(result.y, classes, "y")
    shares = class_means(~result.covered, result.weights, positions)
    if (share := shares.max()) > MOST_UNCOVERED:
        whole = "the cases" if result.weights is None else "the weight"
        whose = "" if classes is None else f" of class {classes[shares.argmax()]}"
        raise ValueError(
            f"all {len(result.error_curve):,} samples hold {share:.0%} of {whole}{whose}, so an OOB error would "
            "describe only the rest: draw every case with the same chance, or score the model on held-out rows"
        )


def _by_model(omitted: np.ndarray, predictions: np.ndarray) -> Iterator[Eligible]:
    for b in range(omitted.shape[1]):
        rows = np.flatnonzero(omitted[:, b])
        yield rows, predictions[rows, b]


def _mean_loss(losses: np.ndarray, counts: np.ndarray, weights: np.ndarray | None) -> float:
    cases = counted(counts > 0, weights)
    return float(np.average(losses[cases], weights=weights_of(weights, cases))) if cases.size else np.nan


def _probabilities(values: np.ndarray, omitted: np.ndarray, n_classes: int) -> np.ndarray:
    probabilities = as_numbers(values, "predictions")
    _require_shape(probabilities, (*omitted.shape, n_classes))
    _refuse_eligible(omitted & ~np.isfinite(probabilities).all(axis=2), "is missing or infinite")
    probabilities = np.where(omitted[:, :, None], probabilities, 0)
    improper = (probabilities < 0).any(axis=2) | (np.abs(probabilities.sum(axis=2) - 1) > SUM_TOLERANCE)
    _refuse_eligible(omitted & improper, "is not a set of probabilities that sum to 1")
    return probabilities


def _classes_seen(y: np.ndarray, votes: np.ndarray) -> list[Hashable]:
    true_classes = set(y)
    classes = _sorted(true_classes | set(votes))
    for label in classes:
        if isinstance(label, float) and not label.is_integer() and label not in true_classes:
            raise ValueError(
                f"predictions holds {label}, which is not a class. "
                "Give probabilities as an n x B x K array, with classes=[...]"
            )
    return classes


def _as_classes(classes: Iterable[Hashable]) -> np.ndarray:
    labels = list(classes)
    if len(set(labels)) != len(labels):
        raise ValueError(f"classes names a label twice: {labels}")
    return np.array(labels, dtype=object)


def _tie_positions(classes: np.ndarray, tie_order: Iterable[Hashable] | None) -> np.ndarray:
    order = _sorted(classes) if tie_order is None else list(tie_order)
    if len(set(order)) != len(order) or not set(classes) <= set(order):
        raise ValueError(f"tie_order must name each of the classes {classes.tolist()} once, not {order}")
    return np.argsort([order.index(label) for label in classes])


def _sorted(labels: Iterable[Hashable]) -> list[Hashable]:
    try:
        return np.sort(np.fromiter(labels, dtype=object)).tolist()
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in labels}))
        raise ValueError(f"class labels mix {kinds}: use one kind in y and in the predictions") from None


def _require_vector(y: np.ndarray) -> np.ndarray:
    if y.ndim != 1 or not y.size:
        raise ValueError(f"y must be one-dimensional, with a value for each case, not of shape {y.shape}")
    return y


def _require_shape(predictions: np.ndarray, shape: tuple[int, ...]) -> None:
    if predictions.shape != shape:
        axes = " x ".join(("cases", "models", "classes")[: len(shape)])
        raise ValueError(f"predictions has shape {predictions.shape}, but it needs shape {shape}: {axes}")


def _refuse_eligible(bad: np.ndarray, fault: str) -> None:
    if bad.any():
        i, b = np.argwhere(bad)[0]
        raise ValueError(f"predictions[{i}, {b}] {fault}, but it is needed: that case is out of bag for that model")
