"""How much worse a model predicts when a feature, or a group of features, is shuffled."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from threading import Event
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.parallel import Parallel, delayed

from oobtools.bootstrap import require_count, shared_index
from oobtools.forest import models
from oobtools.forest.ensembles import Ensemble
from oobtools.forest.group_bagging import GroupBag
from oobtools.forest.member import Member
from oobtools.forest.tables import TableLike
from oobtools.forest.training import Training
from oobtools.forest.weights import weights_of_new_rows
from oobtools.interpret.features import Features, draw_cases, feature_groups, shuffled, unequal
from oobtools.interpret.importance import Importance, blind_spot, by_groups, never_out_of_bag
from oobtools.interpret.report import standard_error
from oobtools.interpret.shuffling import Lenders, Shuffler
from oobtools.losses import Loss, LossLike, choose_loss, clipping_note, counted, in_words, weights_of
from oobtools.results import sentences

Groups = Mapping[str, np.ndarray]
NONE_OMITTED = "no case is out of bag for any model: fit more models"


def oob_permutation_importance(
    fitted: models.Model,
    X: TableLike,
    y: ArrayLike,
    features: Features = None,
    *,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    over: Literal["trees", "cases"] | None = None,
    n_jobs: int | None = None,
    rng: np.random.Generator | int,
) -> Importance:
    """Breiman's importance: shuffle a feature among each tree's OOB cases, and average the rises in loss.

    Each tree is scored alone, so the baseline is the mean error of one tree, not the forest's OOB error.
    This is the measure that R's randomForest reports with `scale=FALSE`. Standard errors are over trees.
    The features are the columns of X, so a category that a pipeline encodes in many columns is shuffled as one.

    With weights, class weights or groups, a tree's OOB cases are no fair sample of the table. So each case counts
    in proportion to its weight over its OOB count, and is lent a value from the whole table, drawn in proportion to
    the weights. The figures then estimate those of fresh data, as they do for an ordinary bootstrap.

    Args:
        fitted: Any model that `from_forest` takes. For a bag of groups, a tree's OOB cases are whole groups.
        X: The n x p rows that it was fitted to, in the same order.
        y: Their n responses or classes.
        features: What to shuffle: a list of columns, or a dict of names and lists of columns. The columns
            of a group move together. The default is each column alone.
        loss: As in `from_forest`.
        sample_weight: As in `from_forest`. A case of weight k counts as k cases, both when it is scored and when
            it lends its value.
        over: `"trees"` scores each tree alone. `"cases"` shuffles the table once and scores the forest's OOB
            predictions for it, so the baseline is the forest's OOB error, and the rises estimate those of
            `held_out_importance`. For deep trees and a group of nearly all the features they run a little high,
            since a shuffled row is then nearly its lender's, which some of the trees have seen.
            The default is `"trees"`, unless some tree rules out what happened, as a leaf with no claims does.
            Its deviance or log loss is then infinite, so `"cases"` is used, and the summary says so.
        n_jobs: How many trees, or for `"cases"` features, to score at once. -1 uses every core. The result
            doesn't depend on it.
        rng: A NumPy generator, or a seed for one.

    Returns:
        An `Importance`, which shows as a table of the rises in loss and their standard errors.

    Examples:
        >>> found = interpret.oob_permutation_importance(model, X, y, loss="poisson_deviance", rng=0)
        >>> found.to_frame().index.tolist()
        ['area', 'age', 'paperless']
    """
    if over not in (None, "trees", "cases"):
        raise ValueError(f'over must be "trees" or "cases", not {over!r}')
    ensemble, source = Ensemble.of(fitted), models.ModelAndTable(fitted, X)
    groups, score = feature_groups(source.table, features), choose_loss(loss, ensemble.classes is not None)
    training = Training.read(ensemble, X, y, sample_weight, source.as_given(source.table))
    generator = np.random.default_rng(rng)
    if over == "cases":
        return _over_oob_cases(training, source, groups, score, n_jobs, generator)
    start = generator.bit_generator.state
    if found := _over_trees(training, source, groups, score, n_jobs, generator, insist=over == "trees"):
        return found
    generator.bit_generator.state = start  # How far the first attempt got depends on n_jobs.
    found = _over_oob_cases(training, source, groups, score, n_jobs, generator)
    note = f"Single trees have infinite {in_words(score.name)}, so the forest's OOB predictions are scored."
    return replace(found, note=sentences(note, found.note))


def _over_trees(
    training: Training,
    source: models.ModelAndTable,
    groups: Groups,
    loss: Loss,
    n_jobs: int | None,
    rng: np.random.Generator,
    insist: bool,
) -> Importance | None:
    """None if some tree's loss is infinite, unless we are to `insist` on a figure or an error."""
    training.coverage(spread=0).require()
    ensemble, truth, infinite = training.ensemble, training.truth, Event()
    shuffler = Shuffler(ensemble, source, training.rows, groups.values())
    draws_alike = np.ptp(ensemble.omission_probabilities) == 0 and not isinstance(ensemble.core, GroupBag)
    is_fair_sample = draws_alike and training.weights is None
    weights = np.ones(len(truth)) if training.weights is None else training.weights
    # Each case's weight is shared among the trees that omit it.
    shares = weights if is_fair_sample else weights / np.maximum(sum(inbag == 0 for _, inbag in ensemble.bags()), 1)
    clipped_intact, clipped_after = np.zeros((2, len(truth)), dtype=bool)

    def draw_lenders(size: int) -> Lenders:
        drawn = rng.permutation(size) if is_fair_sample else draw_cases(weights, size, rng)
        return lambda cases: cases[drawn] if is_fair_sample else drawn

    def trials() -> Iterator[tuple[Member, np.ndarray, Lenders]]:
        """Each model that omits some weight. The shuffles are drawn in the models' order."""
        for member, inbag in ensemble.bags():
            if infinite.is_set():
                return
            if (omitted := counted(inbag == 0, training.weights)).size:
                yield member, omitted, draw_lenders(len(omitted))

    def losses_of(cases: np.ndarray, predictions: np.ndarray, clipped: np.ndarray = clipped_after) -> np.ndarray:
        losses = loss(truth[cases], ensemble.for_loss(predictions, loss))
        if np.any(losses >= loss.ceiling):
            if not insist:
                infinite.set()
                return np.zeros(len(cases))
            clipped[cases[loss.clipped(losses)]] = True
        return loss.require_finite(losses) * shares[cases]

    def score(member: Member, omitted: np.ndarray, lenders: Lenders) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cases, intact, changes = shuffler.shuffle(member, omitted, lenders)
        before = losses_of(cases, intact, clipped_intact)
        rises = [np.sum(losses_of(cases[moved], after) - before[moved]) for moved, after in changes]
        return cases, intact, np.array([before.sum(), *rises])

    counts, errors, sizes = np.zeros(len(truth)), [], []
    totals = np.zeros(len(truth) if ensemble.classes is None else (len(truth), len(ensemble.classes)))
    jobs = (delayed(score)(*trial) for trial in trials())
    for cases, intact, sums in Parallel(n_jobs, require="sharedmem", return_as="generator")(jobs):
        counts[cases] += 1
        totals[cases] += intact
        sizes.append(shares[cases].sum())
        errors.append(sums / sizes[-1])
    if infinite.is_set():
        return None
    if not errors:
        raise ValueError(NONE_OMITTED)
    baselines, rises, covered = np.array(errors)[:, 0], np.array(errors)[:, 1:], counts > 0
    tree_weights = None if is_fair_sample else np.array(sizes)
    baseline, spread = float(np.average(baselines, weights=tree_weights)), standard_error(rises, tree_weights)
    note = sentences(
        never_out_of_bag(covered, training.weights),
        blind_spot(loss, rises, ensemble.for_loss((totals[covered].T / counts[covered]).T, loss), ensemble.classes),
        clipping_note(np.column_stack([clipped_intact, clipped_after])),
    )
    return Importance(tuple(groups), rises, spread, "trees", loss.name, baseline, tree_weights, note)


def _over_oob_cases(
    training: Training,
    source: models.ModelAndTable,
    groups: Groups,
    loss: Loss,
    n_jobs: int | None,
    rng: np.random.Generator,
) -> Importance:
    """Each case is lent one value for all its trees. Lent one for each, it would have their harm averaged away."""
    training.coverage().measured(training.rows).require()
    ensemble, n = training.ensemble, len(training.truth)
    covered = np.asarray(sum(inbag == 0 for _, inbag in ensemble.bags())) > 0
    cases, units = counted(covered, training.weights), models.groups_of(ensemble.core, n)
    if not cases.size:
        raise ValueError(NONE_OMITTED)

    def predict(rows: pd.DataFrame) -> np.ndarray:
        return ensemble.for_loss(ensemble.oob_means(ensemble.prepare(source.as_given(rows)), cases), loss)

    scored = _Scored(
        source.table.take(cases).reset_index(drop=True),
        training.truth[cases],
        weights_of(training.weights, cases),
        ensemble.classes,
        None if units is None else units[cases],
    )
    found = scored.importance(predict, groups, loss, 1, n_jobs, rng)
    return replace(found, note=sentences(by_groups(units), never_out_of_bag(covered, training.weights), found.note))


def held_out_importance(
    fitted: models.Model,
    X: TableLike,
    y: ArrayLike,
    features: Features = None,
    *,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    n_repeats: int = 5,
    n_jobs: int | None = None,
    rng: np.random.Generator | int,
) -> Importance:
    """The rise in the whole model's loss when a feature, or a group, is shuffled among test cases.

    This adds groups, and standard errors over cases, to scikit-learn's `permutation_importance`. Its
    `importances_std` measures only the luck of the shuffles; these also cover the luck of the test set.

    Args:
        fitted: Any fitted scikit-learn regressor, classifier, pipeline or search, or a bag of groups.
        X: n x p rows that the fit didn't use.
        y: Their n responses or classes.
        features: As in `oob_permutation_importance`.
        loss: As in `from_forest`.
        sample_weight: n weights. A case of weight k counts as k cases, both when it is scored and when it lends
            its value. A forest that was fitted with weights needs them.
        n_repeats: How many shuffles to average.
        n_jobs: How many features to score at once. -1 uses every core. The result doesn't depend on it.
        rng: A NumPy generator, or a seed for one.

    Returns:
        An `Importance`, with a row of `rises` for each case that has some weight.

    Examples:
        >>> found = interpret.held_out_importance(model, X_test, y_test, n_repeats=2, rng=0)
        >>> found.values.idxmax(), found.over
        ('area', 'cases')
    """
    require_count(n_repeats, "n_repeats")
    shared_index(X=X, y=y, sample_weight=sample_weight)
    classes, source = models.classes_of(fitted), models.ModelAndTable(fitted, X)
    table, score = source.table, choose_loss(loss, classes is not None)
    models.require_probabilities(fitted, score)
    groups, truth = feature_groups(table, features), models.as_truth(y, classes, len(table))
    weights = weights_of_new_rows(fitted, sample_weight, len(table))
    cases = counted(np.ones(len(table), dtype=bool), weights)
    scored = _Scored(table.take(cases).reset_index(drop=True), truth[cases], weights_of(weights, cases), classes)
    generator = np.random.default_rng(rng)
    return scored.importance(lambda rows: source.predict(rows, score), groups, score, n_repeats, n_jobs, generator)


@dataclass(frozen=True, eq=False)
class _Scored:
    """Cases on which a whole model is scored, and among which they lend their values. `units` are their groups."""

    table: pd.DataFrame
    truth: np.ndarray
    weights: np.ndarray | None
    classes: np.ndarray | None
    units: np.ndarray | None = None

    def importance(
        self,
        predict: Callable[[pd.DataFrame], np.ndarray],
        groups: Groups,
        loss: Loss,
        n_repeats: int,
        n_jobs: int | None,
        rng: np.random.Generator,
    ) -> Importance:
        n, chances = len(self.table), unequal(self.weights)
        shuffles = [rng.permutation(n) if chances is None else draw_cases(chances, n, rng) for _ in range(n_repeats)]
        clipped = np.zeros(n, dtype=bool)

        def losses_of(predictions: np.ndarray) -> np.ndarray:
            losses = loss.require_finite(loss(self.truth, predictions))
            clipped[loss.clipped(losses)] = True
            return losses

        def rise_and_error(group: np.ndarray) -> tuple[np.ndarray, float]:
            each = np.array([losses_of(predict(shuffled(self.table, group, donors))) for donors in shuffles]) - intact
            return each.mean(axis=0), self._standard_error(each, np.array(shuffles))

        predictions = predict(self.table)
        intact = losses_of(predictions)
        found = Parallel(n_jobs, require="sharedmem")(delayed(rise_and_error)(group) for group in groups.values())
        rises, errors = np.column_stack([rise for rise, _ in found]), np.array([error for _, error in found])
        clipping = clipping_note(np.column_stack([loss.clipped(intact), clipped]))
        note = sentences(clipping, blind_spot(loss, rises, predictions, self.classes))
        baseline = float(np.average(intact, weights=self.weights))
        return Importance(tuple(groups), rises, errors, "cases", loss.name, baseline, self.weights, note)

    def _standard_error(self, rises: np.ndarray, shuffles: np.ndarray) -> float:
        """The standard error of the mean of repeats x n rises, in which case i had the lender `shuffles[r, i]`.

        A case sways the mean twice: when it is scored, and when it lends its value to another. Adding its two
        parts counts the noise of each pairing once too often, so that is taken off.
        """
        n_repeats, n = rises.shape
        shares = np.full(n, 1 / n) if self.weights is None else self.weights / self.weights.sum()
        pulls = shares * (rises - shares @ rises.mean(axis=0)) / n_repeats
        sways = pulls.sum(axis=0) + np.bincount(shuffles.ravel(), pulls.ravel(), n)
        if self.units is not None:
            sways = np.bincount(np.unique(self.units, return_inverse=True)[1], sways)
        variance, size = max(np.sum(sways**2) - np.sum(pulls**2), 0), len(sways)
        return float(np.sqrt(variance * size / (size - 1))) if size > 1 else np.nan
