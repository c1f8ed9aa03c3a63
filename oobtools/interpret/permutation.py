"""How much worse a model predicts when a feature, or a group of features, is shuffled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import Literal, TypeVar

import numpy as np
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
from oobtools.interpret.features import Features, feature_groups, shuffled
from oobtools.interpret.importance import Importance, blind_spot, by_groups, never_out_of_bag
from oobtools.interpret.report import standard_error
from oobtools.interpret.shuffling import Changes, Donors, Shuffler, draw_donors
from oobtools.losses import Loss, LossLike, choose_loss, clipping_note, counted, in_words, weights_of
from oobtools.results import sentences

Found = TypeVar("Found")
# Each model is lent another value, so a shuffle adds to their variance: by about half of the rise that it causes.
SHUFFLED_SPREAD = 1 / 2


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
    in proportion to its weight over its OOB count, and lends its value in proportion to 1 over that count. The
    figures then estimate those of fresh data, as they do for an ordinary bootstrap.

    Args:
        fitted: Any model that `from_forest` takes. For a bag of groups, a tree's OOB cases are whole groups.
        X: The n x p rows that it was fitted to, in the same order.
        y: Their n responses or classes.
        features: What to shuffle: a list of columns, or a dict of names and lists of columns. The columns
            of a group move together. The default is each column alone.
        loss: As in `from_forest`.
        sample_weight: As in `from_forest`. A case's weight doesn't make it a likelier lender of its value.
        over: `"trees"` scores each tree alone. `"cases"` first averages each case's shuffled predictions over
            the trees that omit it, so the baseline is the forest's OOB error, and the rises are usually smaller.
            The default is `"trees"`, unless some tree rules out what happened, as a leaf with no claims does.
            Its deviance or log loss is then infinite, so `"cases"` is used, and the summary says so.
        n_jobs: How many trees to score at once. -1 uses every core. The result doesn't depend on it.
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
    trial = _Trial(training, Shuffler(ensemble, source, training.rows, groups.values()), tuple(groups), score, n_jobs)
    generator = np.random.default_rng(rng)
    if over == "cases":
        return trial.over_cases(generator)
    start = generator.bit_generator.state
    if found := trial.over_trees(generator, insist=over == "trees"):
        return found
    note = f"Single trees have infinite {in_words(score.name)}, so the forest's OOB predictions are scored."
    generator.bit_generator.state = start  # How far the first attempt got depends on n_jobs.
    return trial.over_cases(generator, note)


@dataclass(frozen=True, eq=False)
class _Trial:
    """The shuffles of one ensemble, and the two ways to score them."""

    training: Training
    shuffler: Shuffler
    names: tuple[str, ...]
    loss: Loss
    n_jobs: int | None

    def over_trees(self, rng: np.random.Generator, insist: bool) -> Importance | None:
        """None if some tree's loss is infinite, unless we are to `insist` on a figure or an error."""
        self.training.coverage(spread=0).require()
        ensemble, truth, infinite = self.training.ensemble, self.training.truth, Event()
        is_fair_sample = self.training.weights is None and self._draws_alike and not isinstance(ensemble.core, GroupBag)
        weights = np.ones(len(truth)) if self.training.weights is None else self.training.weights
        if not is_fair_sample:  # Each case's weight is shared among the trees that omit it.
            weights = weights / np.maximum(self._counts, 1)
        clipped_intact, clipped_after = np.zeros((2, len(truth)), dtype=bool)

        def losses_of(cases: np.ndarray, predictions: np.ndarray, clipped: np.ndarray = clipped_after) -> np.ndarray:
            losses = self.loss(truth[cases], ensemble.for_loss(predictions, self.loss))
            losses = losses if is_fair_sample else np.where(weights[cases] > 0, losses, 0)
            if np.any(losses >= self.loss.ceiling):
                if not insist:
                    infinite.set()
                    return np.zeros(len(cases))
                clipped[cases[self.loss.clipped(losses)]] = True
            return self.loss.require_finite(losses) * weights[cases]

        def score(cases: np.ndarray, intact: np.ndarray, changes: Iterator[Changes]) -> tuple[np.ndarray, ...]:
            before = losses_of(cases, intact, clipped_intact)
            rises = [np.sum(losses_of(cases[moved], after) - before[moved]) for moved, after in changes]
            return cases, intact, np.array([before.sum(), *rises])

        counts, totals, errors, sizes = np.zeros(len(truth)), self._zeros(), [], []
        for cases, intact, sums in self._each_model(score, rng, until=infinite):
            counts[cases] += 1
            totals[cases] += intact
            sizes.append(weights[cases].sum())
            errors.append(sums / sizes[-1])
        if infinite.is_set():
            return None
        baselines, rises = np.array(errors)[:, 0], np.array(errors)[:, 1:]
        tree_weights = None if is_fair_sample else np.array(sizes)
        baseline, spread = float(np.average(baselines, weights=tree_weights)), standard_error(rises, tree_weights)
        note = sentences(
            self._notes(rises, totals, counts), clipping_note(np.column_stack([clipped_intact, clipped_after]))
        )
        return Importance(self.names, rises, spread, "trees", self.loss.name, baseline, tree_weights, note)

    def over_cases(self, rng: np.random.Generator, note: str = "") -> Importance:
        self.training.coverage(SHUFFLED_SPREAD).measured(self.training.rows).require()
        ensemble, truth = self.training.ensemble, self.training.truth
        counts, totals = np.zeros(len(truth)), self._zeros()
        altered = [self._zeros() for _ in self.names]
        for cases, intact, changes in self._each_model(lambda cases, intact, c: (cases, intact, list(c)), rng):
            counts[cases] += 1
            totals[cases] += intact
            for sums, (moved, after) in zip(altered, changes, strict=True):
                predictions = intact.copy()
                predictions[moved] = after
                sums[cases] += predictions
        cases = counted(counts > 0, self.training.weights)
        means = (ensemble.for_loss((sums[cases].T / counts[cases]).T, self.loss) for sums in (totals, *altered))
        losses = np.column_stack([self.loss.require_finite(self.loss(truth[cases], each)) for each in means])
        rises, weights = losses[:, 1:] - losses[:, :1], weights_of(self.training.weights, cases)
        groups = models.groups_of(ensemble.core, len(counts))
        errors = standard_error(rises, weights, None if groups is None else groups[cases])
        baseline, clipping = float(np.average(losses[:, 0], weights=weights)), clipping_note(self.loss.clipped(losses))
        note = sentences(by_groups(groups), note, self._notes(rises, totals, counts), clipping)
        return Importance(self.names, rises, errors, "cases", self.loss.name, baseline, weights, note)

    @cached_property
    def _draws_alike(self) -> bool:
        return bool(np.ptp(self.training.ensemble.omission_probabilities) == 0)

    @cached_property
    def _counts(self) -> np.ndarray:
        """Each case's OOB count."""
        return np.asarray(sum(inbag == 0 for _, inbag in self.training.ensemble.bags()))

    def _each_model(
        self,
        job: Callable[[np.ndarray, np.ndarray, Iterator[Changes]], Found],
        rng: np.random.Generator,
        until: Event | None = None,
    ) -> Iterator[Found]:
        """The job's result for each model that omits some weight. The shuffles are drawn in the models' order."""
        weights, stands_for = self.training.weights, None if self._draws_alike else 1 / np.maximum(self._counts, 1)

        def run(member: Member, omitted: np.ndarray, donors: Donors) -> Found:
            return job(*self.shuffler.shuffle(member, omitted, donors))

        def scorable() -> Iterator[tuple[Member, np.ndarray]]:
            for member, inbag in self.training.ensemble.bags():
                if until is not None and until.is_set():
                    return
                omitted = np.flatnonzero(inbag == 0)
                if omitted.size and (weights is None or weights[omitted].any()):
                    yield member, omitted

        if next(scorable(), None) is None:
            raise ValueError("no case is out of bag for any model: fit more models")
        return Parallel(self.n_jobs, require="sharedmem", return_as="generator")(
            delayed(run)(member, omitted, draw_donors(len(omitted), stands_for, rng)) for member, omitted in scorable()
        )

    def _zeros(self) -> np.ndarray:
        n, classes = len(self.training.truth), self.training.ensemble.classes
        return np.zeros(n if classes is None else (n, len(classes)))

    def _notes(self, rises: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> str:
        ensemble, covered = self.training.ensemble, counts > 0
        intact = ensemble.for_loss((totals[covered].T / counts[covered]).T, self.loss)
        blind = blind_spot(self.loss, rises, intact, ensemble.classes)
        return sentences(never_out_of_bag(covered, self.training.weights), blind)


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
        sample_weight: n weights for each mean of the losses. They play no part in the shuffles. A forest that was
            fitted with weights needs them.
        n_repeats: How many shuffles to average.
        n_jobs: How many features to score at once. -1 uses every core. The result doesn't depend on it.
        rng: A NumPy generator, or a seed for one.

    Returns:
        An `Importance`, with a row of `rises` for each case.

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
    weights, generator = weights_of_new_rows(fitted, sample_weight, len(table)), np.random.default_rng(rng)
    shuffles = np.array([generator.permutation(len(table)) for _ in range(n_repeats)])
    clipped = np.zeros(len(table), dtype=bool)

    def losses_of(predictions: np.ndarray) -> np.ndarray:
        losses = score(truth, predictions)
        losses = score.require_finite(losses if weights is None else np.where(weights > 0, losses, 0))
        clipped[score.clipped(losses)] = True
        return losses

    def rise_and_error(group: np.ndarray) -> tuple[np.ndarray, float]:
        altered = (shuffled(table, group, donors) for donors in shuffles)
        each = np.array([losses_of(source.predict(rows, score)) for rows in altered]) - intact
        return each.mean(axis=0), _shuffle_error(each, shuffles, weights)

    predictions = source.predict(table, score)
    intact = losses_of(predictions)
    found = Parallel(n_jobs, require="sharedmem")(delayed(rise_and_error)(group) for group in groups.values())
    rises, errors = np.column_stack([rise for rise, _ in found]), np.array([error for _, error in found])
    clipping = clipping_note(np.column_stack([score.clipped(intact), clipped]))
    note = sentences(clipping, blind_spot(score, rises, predictions, classes))
    baseline = float(np.average(intact, weights=weights))
    return Importance(tuple(groups), rises, errors, "cases", score.name, baseline, weights, note)


def _shuffle_error(rises: np.ndarray, shuffles: np.ndarray, weights: np.ndarray | None) -> float:
    """The standard error of the mean of repeats x n rises, in which case i had the donor `shuffles[r, i]`.

    A case sways the mean twice: when it is scored, and when it lends its value to another. Adding its two
    parts counts the noise of each pairing once too often, so that is taken off.
    """
    n_repeats, n = rises.shape
    if weights is not None:
        rises = weights / weights.mean() * (rises - np.average(rises.mean(axis=0), weights=weights))
    lent = np.bincount(shuffles.ravel(), rises.ravel()) / n_repeats
    variance = np.var(rises.mean(axis=0) + lent) - np.var(rises) / n_repeats
    return float(np.sqrt(max(variance, 0) / (n - 1))) if n > 1 else np.nan
