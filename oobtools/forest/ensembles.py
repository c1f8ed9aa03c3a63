"""Read a fitted ensemble, inside whatever wraps it: its models, and which cases each of them drew."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from sklearn.utils import check_array, indexable

from oobtools.estimates import Eligible
from oobtools.forest import models, private
from oobtools.forest.group_bagging import GroupBag
from oobtools.forest.member import Member, for_trees, require_columns
from oobtools.forest.pipelines import Parts, has_own_rule, take_apart
from oobtools.forest.private import BAGGING, FORESTS
from oobtools.forest.tables import Rows, TableLike, take_rows
from oobtools.forest.thresholds import threshold_of
from oobtools.losses import Loss, Threshold, one_hot

ENSEMBLES = (*FORESTS, *BAGGING, GroupBag)


class Ensemble:
    """A fitted forest, bagging ensemble or bag of groups, with the steps that lead to it."""

    def __init__(self, parts: Parts) -> None:
        self.parts, self.core = parts, parts.core
        require_ensemble(self.core)
        if isinstance(self.core, GroupBag):
            self.classes = self.core.classes
            self.members = [Member(model, None, self.classes) for model in self.core.models]
            return
        if not getattr(self.core, "estimators_", None):
            raise ValueError("the ensemble is not fitted: call its fit method first")
        if getattr(self.core, "n_outputs_", 1) != 1:
            raise ValueError("the ensemble has several outputs: fit one ensemble to each")
        self.classes = models.classes_of(self.core)
        positions = None if self.classes is None else np.arange(len(self.classes))
        features = getattr(self.core, "estimators_features_", [None] * len(self.core.estimators_))
        self.members = [Member(*pair, positions) for pair in zip(self.core.estimators_, features, strict=True)]

    @classmethod
    def of(cls, fitted: models.Model) -> "Ensemble":
        return cls(take_apart(fitted))

    @property
    def reads_table(self) -> bool:
        """Whether each model takes the user's table as it is, and not a matrix of numbers."""
        return isinstance(self.core, GroupBag) and not self.members[0].is_bare_tree

    @property
    def n_cases(self) -> int:
        return len(self.core.inbag) if isinstance(self.core, GroupBag) else private.n_cases(self.core)

    @cached_property
    def threshold(self) -> Threshold | None:
        """The classifier's own threshold, or None if it predicts the likeliest class."""
        if isinstance(self.core, GroupBag):
            return self.core.threshold
        return threshold_of(self.parts.decider, self.classes)

    def prepare(self, X: TableLike) -> Rows:
        """X as the ensemble's models read it, once its columns are known to be the ensemble's."""
        X = self.parts.transform(X)
        if self.reads_table:
            return indexable(X)[0] if hasattr(X, "shape") else np.array(X, dtype=object)
        reader = self.members[0].model if isinstance(self.core, GroupBag) else self.core
        require_columns(X, reader)
        if self.members[0].is_bare_tree:
            return for_trees(X, reader)
        return check_array(X, accept_sparse="csr", dtype=None, order="C", ensure_all_finite=False, input_name="X")

    def leaves(self, rows: Rows) -> np.ndarray:
        return np.column_stack([member.leaves(rows) for member in self.members])

    def for_loss(self, means: np.ndarray, loss: Loss) -> np.ndarray:
        """The mean prediction of some models, as the loss should see it: on the scale of y, or past the threshold."""
        if loss.judges_classes and self.threshold is not None:
            return one_hot(self.threshold.winners(means), 2)
        return self.parts.restore(means)

    def bags(self) -> Iterator[tuple[Member, np.ndarray]]:
        """Each model with its n counts of draws."""
        if isinstance(self.core, GroupBag):
            return zip(self.members, self.core.inbag.T, strict=True)
        n = self.n_cases
        return zip(self.members, (np.bincount(draws, minlength=n) for draws in private.samples(self.core)), strict=True)

    def inbag(self) -> np.ndarray:
        return np.column_stack([inbag for _, inbag in self.bags()])

    def eligible(self, rows: Rows, votes: bool = False, cases: np.ndarray | slice = slice(None)) -> Iterator[Eligible]:
        """For each model, the rows that it omits, and its predictions or votes for them. The rows are these `cases`."""
        for member, inbag in self.bags():
            omitted = np.flatnonzero(inbag[cases] == 0)
            yield omitted, (member.vote if votes else member.predict)(take_rows(rows, omitted))

    def oob_means(self, rows: Rows, cases: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The mean of each row's eligible predictions, or NaN if it has none. The rows are these training `cases`."""
        n = rows.shape[0]
        counts, totals = np.zeros(n), np.zeros(n if self.classes is None else (n, len(self.classes)))
        for omitted, predictions in self.eligible(rows, cases=cases):
            counts[omitted] += 1
            totals[omitted] += predictions
        return (totals.T / np.where(counts > 0, counts, np.nan)).T

    @cached_property
    def omission_probabilities(self) -> np.ndarray:
        """For each case, the chance that one model omits it."""
        n = self.n_cases
        if isinstance(self.core, GroupBag):
            n_groups = len(np.unique(self.core.recipe.groups))
            return np.full(n, (1 - 1 / n_groups) ** n_groups)
        weights, size = private.draw_weights(self.core), private.n_draws(self.core)
        shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
        if self.core.bootstrap:
            return (1 - shares) ** size
        if size >= np.count_nonzero(shares):
            return (shares == 0).astype(float)
        # Drawing without replacement is much like drawing with it, until the sample has enough distinct cases.
        log_draws = brentq(lambda log_draws: -np.expm1(-shares * np.exp(log_draws)).sum() - size, -1, 700)
        return np.exp(-shares * np.exp(log_draws))


def require_ensemble(core: models.Model) -> None:
    if not isinstance(core, ENSEMBLES):
        raise TypeError(
            f"expected a random forest, extra trees, a bagging ensemble or a bag of groups, not {type(core).__name__}: "
            "pass one of those, alone or inside a pipeline or a search, or judge this model on held-out rows"
        )


def require_bagged(core: models.Model) -> None:
    """Refuse the core of a model, fitted or not, if it has no OOB predictions that we can find."""
    require_ensemble(core)
    if has_own_rule(core):
        raise TypeError(
            f"{type(core).__name__} predicts in its own way, which OOB predictions can't follow: judge it on "
            "held-out rows or, for a threshold, put a plain forest inside a FixedThresholdClassifier"
        )
    if isinstance(core, GroupBag) or core.bootstrap:
        return
    takes_all = core.max_samples is None or (isinstance(core.max_samples, float) and core.max_samples == 1)
    if takes_all or not isinstance(core, BAGGING):
        raise ValueError(
            "the ensemble has bootstrap=False, and gives each model every case: OOB error needs bootstrap=True"
        )
