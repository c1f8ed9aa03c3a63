"""Whether unequal draws leave enough eligible models for an honest OOB figure.

With equal draws, the cases that few models omit are a random few, and stand for nobody in particular. With unequal
draws they are the heaviest cases, or a whole class. They may be left out of the figure, or be predicted by so few
models that it is too high: the mean of m models adds 1/m of their variance to a case's squared error.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oobtools.estimates import MOST_UNCOVERED
from oobtools.forest import private
from oobtools.forest.ensembles import Ensemble
from oobtools.forest.tables import Rows
from oobtools.losses import class_means, one_hot

# A case is seldom out of bag if it has less than half the chance that an ordinary bootstrap gives it.
SELDOM = np.exp(-1) / 2
# The most that such cases' want of models may add to an error. An ordinary forest of 100 trees adds about as much.
MOST_EXCESS = 1 / 32
# A few models can hide their variance, so it counts as at least this share of the error.
LEAST_SPREAD = 1 / 4
# Any excess is large beside the error of a class that is hardly ever missed, so its Brier score counts as this much.
LEAST_CLASS_ERROR = 0.1
# We advise growing more models only if this many would be enough.
MOST_MODELS = 5000


@dataclass(frozen=True, eq=False)
class Coverage:
    """How well an ensemble's samples cover the weight that is to be scored, in all and in each class.

    Attributes:
        truth: y, as numbers or as positions among the classes.
        weights: The weights with which the cases are scored.
        spread: The variance of the models' predictions for a case, over the squared error of their mean: one number,
            or one for each class. It is 0 for a figure that scores each model alone.
    """

    ensemble: Ensemble
    truth: np.ndarray
    weights: np.ndarray | None
    spread: float | np.ndarray = LEAST_SPREAD

    def measured(self, rows: Rows, votes: bool = False) -> "Coverage":
        """The same, with the spread that the models show on the prepared training `rows`, where that is wider."""
        if not self._is_seldom.any():
            return self
        classes, y, n = self.ensemble.classes, self.ensemble.parts.rescale(self.truth), len(self.truth)
        target = y[:, None] if classes is None else one_hot(y, len(classes))
        counts, squares, totals = np.zeros(n), np.zeros(n), np.zeros(target.shape)
        for omitted, predictions in self.ensemble.eligible(rows, votes):
            residuals = predictions.reshape(target[omitted].shape) - target[omitted]
            counts[omitted] += 1
            totals[omitted] += residuals
            squares[omitted] += np.sum(residuals**2, axis=1)
        errors = np.sum(totals**2, axis=1) / np.maximum(counts, 1) ** 2
        variances = (squares - counts * errors) / np.maximum(counts - 1, 1)
        variance = self._means(variances, among=self._is_seldom & (counts > 1))
        error = np.maximum(self._means(errors, among=counts > 0), 0 if classes is None else LEAST_CLASS_ERROR)
        return replace(self, spread=np.maximum(self.spread, variance / np.where(error > 0, error, np.inf)))

    @cached_property
    def models_needed(self) -> int:
        """The fewest models that give an honest figure, or more than the ensemble has if no sensible number does."""
        if not self._is_seldom.any():
            return 1
        sizes = range(max(MOST_MODELS, len(self.ensemble.members)) + 1)
        return bisect_left(sizes, True, lo=1, key=lambda n_models: self._shortfalls(n_models).max() <= 1)

    def fault(self) -> str | None:
        """A clause that names who is too seldom out of bag, or None if a figure would be honest."""
        n_models, classes = len(self.ensemble.members), self.ensemble.classes
        if self.models_needed <= n_models:
            return None
        k = self._shortfalls(n_models).argmax()
        share = self._means(self._is_seldom)[k]
        count = n_models * self._means(self.ensemble.omission_probabilities, among=self._is_seldom)[k]
        who = f"{share:.0%} of {'the data' if self.weights is None else 'the weight'}"
        if classes is not None:
            who = f"class {classes[k]}" if share > 0.995 else f"{who} of class {classes[k]}"
        return f"{who} is too seldom out of bag (on average, {count:.1f} of the {n_models:,} models omit such a case)"

    def require(self) -> None:
        if fault := self.fault():
            raise ValueError(f"{fault}, so no OOB figure would be honest. Instead, {'; or '.join(self._remedies())}")

    def _remedies(self) -> list[str]:
        core, found = self.ensemble.core, []
        if self.models_needed <= MOST_MODELS:
            # More models lower the error, and so widen the spread.
            found.append(f"grow about {round(1.5 * self.models_needed + 5, -1):,.0f} models")
        if private.n_draws(core) > self.ensemble.n_cases or not core.bootstrap:
            found.append(f"lower max_samples, which gives each model {private.n_draws(core):,} draws")
        if getattr(core, "class_weight", None) not in (None, "balanced_subsample"):
            found.append('fit with class_weight="balanced_subsample", which weighs the classes inside each tree')
        if private.draw_weights(core) is not None:
            found.append("use validation.bag_groups with groups=range(len(X)), which draws every case alike")
        return [*found, "score the model on held-out rows, as the folds of validation.compare_boundaries do"]

    @cached_property
    def _is_seldom(self) -> np.ndarray:
        return self.ensemble.omission_probabilities < SELDOM

    def _shortfalls(self, n_models: int) -> np.ndarray:
        """For each class, the worse of its uncovered weight and its error's excess, as multiples of their limits."""
        chances = self.ensemble.omission_probabilities
        uncovered = self._means(self._is_seldom * (1 - chances) ** n_models)
        excess = self.spread * self._means(self._is_seldom / np.maximum(n_models * chances, 1))
        return np.maximum(uncovered / MOST_UNCOVERED, excess / MOST_EXCESS)

    def _means(self, values: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        return class_means(values, self.weights, None if self.ensemble.classes is None else self.truth, among)
