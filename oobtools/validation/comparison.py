"""OOB error beside other ways to evaluate the same model, on the same rows and with the same loss."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from html import escape

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.parallel import Parallel, delayed

from oobtools.bootstrap import as_numbers, draw_seed, require_count, shared_index
from oobtools.forest import models, pipelines
from oobtools.forest.coverage import Coverage
from oobtools.forest.ensembles import Ensemble, require_bagged
from oobtools.forest.group_bagging import require_own_cases
from oobtools.forest.leaks import SEARCHED, find_leak
from oobtools.forest.oob import oob_predictions
from oobtools.forest.tables import TableLike, as_codes, take_rows
from oobtools.forest.weights import weights_for
from oobtools.losses import (
    Loss,
    LossLike,
    as_weights,
    choose_loss,
    clipping_note,
    counted,
    error_of_mean,
    in_words,
    median,
    one_hot,
    weight_left_out,
    weights_of,
)
from oobtools.results import sentences
from oobtools.validation.boundaries import Split, forward_splits, spatial_blocks


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Several evaluations of one model. It shows as the table of `to_frame`.

    Attributes:
        loss: The name of the loss.
        scored: For each of the n cases, whether every evaluation could score it. Only these count.
        losses: The model's losses: a row for each scored case, with its label in the table's index or else its
            position, and a column for each evaluation.
        baseline_losses: The same for the no-predictor model.
        standard_errors: For each evaluation, the standard error of its mean loss.
        weights: The n weights of the cases, or None if they count equally.
        note: What else a reader of the table should know, or an empty string.
    """

    loss: str
    scored: np.ndarray
    losses: pd.DataFrame
    baseline_losses: pd.DataFrame
    standard_errors: pd.Series
    weights: np.ndarray | None = None
    note: str = ""

    def to_frame(self) -> pd.DataFrame:
        """A row for each evaluation: `error`, `SE`, `no predictors` and `skill`.

        Skill is 1 - error / the no-predictor error: 1 is perfect, and 0 is no better than no predictors.
        """
        weights = weights_of(self.weights, np.flatnonzero(self.scored))
        error, baseline = (table.apply(np.average, weights=weights) for table in (self.losses, self.baseline_losses))
        skill = 1 - error / baseline.where(baseline > 0)
        return pd.DataFrame({"error": error, "SE": self.standard_errors, "no predictors": baseline, "skill": skill})

    def _summary(self) -> str:
        cases = "all" if self.scored.all() else f"the same {self.scored.sum():,} of the"
        loss, scope = in_words(self.loss), f"{cases} {len(self.scored):,} cases"
        if self.weights is not None:
            left_out = weight_left_out(self.scored, self.weights)
            loss, scope = f"weighted {loss}", f"{scope}, which leaves out {left_out:.1%} of the weight"
        return f"Loss: {loss}. Each evaluation scores {scope}. {self.note}".strip()

    def __repr__(self) -> str:
        return f"{self.to_frame().to_string()}\n{self._summary()}"

    def _repr_html_(self) -> str:
        formats = {"error": _figures(4), "SE": _figures(2), "no predictors": _figures(4), "skill": "{:.2f}".format}
        return f"{self.to_frame().to_html(formatters=formats)}<p>{escape(self._summary())}</p>"


def compare_boundaries(
    model: models.Model,
    X: TableLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    coordinates: ArrayLike | None = None,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    n_splits: int = 5,
    n_blocks: int = 10,
    n_jobs: int | None = None,
    rng: np.random.Generator | int,
) -> Comparison:
    """Evaluate a bagged model by OOB, by random folds, and across each boundary that is given.

    Every figure is a mean over the same cases. So the earliest cases, which forward evaluation can't score,
    and the cases that were never out of bag are left out of all of them, though they are still trained on.
    Each boundary is taken alone: forward evaluation lets a group's past predict its future.
    If weights leave a class, or much of the weight, too seldom out of bag, there is no row for OOB, and the summary
    says why.

    The no-predictor model gives the mean of each split's training rows (for `"absolute_error"` the median, and for
    classes their shares). Beside OOB it uses all the rows, as R squared does.

    Standard errors take the groups as independent, or the rows if there are none. For `"forward"` and
    `"spatial blocks"` they take the stretches or blocks as independent instead, if that gives more. With few
    of these they are rough. They leave out the variation that a new training set would bring.

    Args:
        model: Any model that `from_forest` takes, fitted or not. Copies of it are fitted, so set its
            `random_state` for results that repeat. OOB sees a pipeline's earlier steps fitted to all the rows,
            and the summary names any that learnt from y; the other evaluations refit them in each split.
            A fitted search lends its best settings. An unfitted one searches again in each split.
        X: The n rows of predictors.
        y: Their n responses or classes.
        groups: n labels. Adds `"grouped folds"`, which keep each group on one side.
        time: n times. Adds `"forward"`: see `forward_splits`.
        coordinates: n x d positions. Adds `"spatial blocks"`, left out one at a time: see `spatial_blocks`.
        loss: As in `from_forest`.
        sample_weight: n weights, for every fit and every mean. A row of weight 0 is in no split. The default is the
            weights of the model's own fit, if it had any.
        n_splits: The number of random folds, and the most grouped folds and forward splits.
        n_blocks: The number of spatial blocks.
        n_jobs: How many splits to fit at once. -1 uses every core. The result doesn't depend on it.
        rng: A NumPy generator, or a seed for one. It draws the folds and the blocks.

    Returns:
        A `Comparison`, which shows as a table with a row for each evaluation.

    Examples:
        >>> household = np.arange(len(X)) // 4
        >>> comparison = validation.compare_boundaries(model, X, y, groups=household, n_splits=3, rng=0)
        >>> comparison.to_frame().index.tolist()
        ['OOB', 'random folds', 'grouped folds']
    """
    require_bagged(pipelines.take_apart(model).core)
    require_count(n_splits, "n_splits", 2)
    index = shared_index(X=X, y=y, groups=groups, time=time, coordinates=coordinates, sample_weight=sample_weight)
    y, classes = pipelines.as_target(X, y, models.for_classes(model))
    require_own_cases(model, X, y)
    score, weights = choose_loss(loss, classes is not None), weights_for(model, X, y, sample_weight)
    codes = None if groups is None else as_codes(groups, "groups", len(y))
    units = models.groups_of(model, len(y))
    folds = KFold if classes is None else StratifiedKFold
    splits = _splits(y, weights, folds, codes, time, coordinates, n_splits, n_blocks, np.random.default_rng(rng))
    target = y if classes is None else np.searchsorted(classes, y)
    truth = y if classes is None else one_hot(target, len(classes))
    centre = median if score.name == "absolute_error" else _mean

    def held_out(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        fitted = models.refit(model, take_rows(X, train), y[train], weights_of(weights, train), cases=train)
        return models.predict(fitted, take_rows(X, test), classes, score)

    out_of_bag, note = _out_of_bag(model, X, y, weights, score)
    predictions, baselines, regions = {}, {}, {}
    if out_of_bag is not None:
        predictions["OOB"], baselines["OOB"] = out_of_bag, np.broadcast_to(centre(truth, weights), truth.shape)
    for name, pairs in splits.items():
        predictions[name], baselines[name] = np.full((2, *truth.shape), np.nan)
        fold = np.zeros(len(y), dtype=int)
        found = Parallel(n_jobs, prefer="threads")(delayed(held_out)(*pair) for pair in pairs)
        for number, (train, test) in enumerate(pairs):
            predictions[name][test], fold[test] = found[number], number
            baselines[name][test] = centre(truth[train], weights_of(weights, train))
        if name in ("forward", "spatial blocks"):
            regions[name] = fold

    rows = counted(np.isfinite(np.column_stack(list(predictions.values()))).all(axis=1), weights)
    if not rows.size:
        raise ValueError("no case is scored by every evaluation: give the ensemble more models")
    labels = rows if index is None else index[rows]
    losses, baseline_losses = (
        pd.DataFrame({name: score.require_finite(score(target[rows], p[rows])) for name, p in source.items()}, labels)
        for source in (predictions, baselines)
    )

    def error_over(name: str, independent: np.ndarray | None) -> float:
        own = None if independent is None else independent[rows]
        return error_of_mean(losses[name].to_numpy(), weights_of(weights, rows), own)

    errors = pd.Series({name: error_over(name, units if codes is None else codes) for name in losses})
    for name, region in regions.items():
        errors[name] = np.fmax(errors[name], error_over(name, region))
    scored = np.isin(np.arange(len(y)), rows)
    clipped = {name: score.clipped(losses[name].to_numpy()) for name in losses}
    clipped["no predictors"] = score.clipped(baseline_losses.max(axis=1).to_numpy())
    counts = ", ".join(f"{cases.sum():,} for {name}" for name, cases in clipped.items() if cases.any())
    note = sentences(note, clipping_note(np.any(list(clipped.values()), axis=0), detail=f" ({counts})"))
    return Comparison(score.name, scored, losses, baseline_losses, errors, weights, note)


def standard_error(
    values: ArrayLike, groups: ArrayLike | None = None, *, sample_weight: ArrayLike | None = None
) -> float:
    """The standard error of a mean, when values in one group may be correlated.

    Args:
        values: n numbers, such as losses or paired differences of losses.
        groups: n labels. By default each value is a group of its own, which gives s / sqrt(n).
        sample_weight: n weights, if the mean is a weighted one.

    Returns:
        The standard error, or NaN if there is one group.

    Examples:
        >>> round(validation.standard_error([1, 1, 3, 3]), 2)
        0.58
        >>> validation.standard_error([1, 1, 3, 3], groups=["a", "a", "b", "b"])
        1.0
    """
    shared_index(values=values, groups=groups, sample_weight=sample_weight)
    numbers = np.asarray(values, dtype=float)
    if numbers.ndim != 1 or not numbers.size or not np.isfinite(numbers).all():
        raise ValueError("values must be a list of numbers, none missing: leave out the uncovered cases")
    codes = None if groups is None else as_codes(groups, "groups", len(numbers), least=1)
    return error_of_mean(numbers, as_weights(sample_weight, len(numbers)), codes)


def _mean(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return np.average(values, axis=0, weights=weights)


def _figures(count: int) -> Callable[[float], str]:
    """A format that keeps this many significant figures, and uses no exponent."""
    return lambda value: format(Decimal(f"{value:.{count - 1}e}"), "f")


def _splits(
    y: np.ndarray,
    weights: np.ndarray | None,
    folds: type[KFold | StratifiedKFold],
    groups: np.ndarray | None,
    time: ArrayLike | None,
    coordinates: ArrayLike | None,
    n_splits: int,
    n_blocks: int,
    rng: np.random.Generator,
) -> dict[str, list[Split]]:
    for name, values in (("time", time), ("coordinates", coordinates)):
        if values is not None and np.shape(values)[:1] != y.shape:
            raise ValueError(f"{name} has shape {np.shape(values)}, but there are {len(y)} cases")
    kept = counted(np.ones(len(y), dtype=bool), weights)
    # Drawn first, so that adding one boundary doesn't move the others.
    y, random_seed, group_seed = y[kept], draw_seed(rng), draw_seed(rng)
    splits = {"random folds": folds(n_splits, shuffle=True, random_state=random_seed).split(y, y)}
    if groups is not None:
        grouped = GroupKFold(min(n_splits, len(np.unique(groups[kept]))), shuffle=True, random_state=group_seed)
        splits["grouped folds"] = grouped.split(y, groups=groups[kept])
    if time is not None:
        splits["forward"] = forward_splits(pd.Series(time).iloc[kept], n_splits)
    if coordinates is not None:
        blocks = spatial_blocks(as_numbers(coordinates, "coordinates")[kept], n_blocks, rng=rng)
        splits["spatial blocks"] = LeaveOneGroupOut().split(y, groups=blocks)
    return {name: [(kept[train], kept[test]) for train, test in pairs] for name, pairs in splits.items()}


def _out_of_bag(
    model: models.Model, X: TableLike, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> tuple[np.ndarray | None, str]:
    """The OOB predictions of a fit to all the rows, or None if they aren't honest, and what a reader should be told."""
    ensemble = Ensemble.of(models.refit(model, X, y, weights))
    parts, notes = ensemble.parts, [SEARCHED] if pipelines.take_apart(model).searched else []
    if leak := find_leak(parts, X, y):
        notes.append(f"The {leak}, so the OOB error may flatter the model. Use the folds, which refit that step.")
        # A target encoder can't repeat the table that it gave the trees, so make one and keep it.
        target = parts.rescale(y)
        X = make_pipeline(*(clone(step) for _, step in parts.steps)).fit_transform(X, target)
        ensemble = Ensemble(replace(parts, steps=(), core=pipelines.fit(clone(parts.core), X, target, weights)))
    rows = ensemble.prepare(X)
    if fault := Coverage(ensemble, models.as_truth(y, ensemble.classes), weights).measured(rows).fault():
        return None, sentences(f"There is no row for OOB, because {fault}.", *notes)
    return oob_predictions(ensemble, rows, loss), sentences(*notes)
