"""Whether unequal draws leave enough eligible models for an honest OOB figure.

With equal draws, the cases that few models omit are a random few, and stand for nobody in particular. With unequal
draws they are the heaviest cases, or a whole class, and the figure is about someone else.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oobtools.estimates import MOST_UNCOVERED
from oobtools.forest import private
from oobtools.forest.ensembles import Ensemble
from oobtools.losses import worst_mean

# A case is seldom out of bag if it has less than half the chance that an ordinary bootstrap gives it.
SELDOM = np.exp(-1) / 2
# The mean of m models has 1/m of one model's variance. This is the most that such cases may add, on average.
MOST_NOISE = 1 / 8
# Above this much, a summary says that the error may be high.
NOTED_NOISE = 1 / 30
# We advise growing more models only if this many would be enough.
MOST_MODELS = 5000


@dataclass(frozen=True, eq=False)
class Coverage:
    """How well an ensemble's samples cover the weight that is to be scored, in all and in each class.

    Attributes:
        truth: y, as numbers or as positions among the classes.
        weights: The weights with which the cases are scored.
        averaged: Whether the figure rests on each case's mean over its eligible models. If it scores each model
            alone, one eligible model is enough for a case.
    """

    ensemble: Ensemble
    truth: np.ndarray
    weights: np.ndarray | None
    averaged: bool = True

    @cached_property
    def models_needed(self) -> int:
        """The fewest models that give an honest figure, or more than the ensemble has if no sensible number does."""
        most = max(MOST_MODELS, len(self.ensemble.members))
        if not self._is_seldom.any():
            return 1
        return bisect_left(range(most + 1), True, lo=1, key=lambda n_models: self._shortfall(n_models)[0] <= 1)

    def fault(self) -> str | None:
        """A clause that names who is hardly ever out of bag, or None if a figure would be honest."""
        n_models = len(self.ensemble.members)
        if self.models_needed <= n_models:
            return None
        k, classes = self._shortfall(n_models)[1], self.ensemble.classes
        weights = np.ones(len(self.truth)) if self.weights is None else self.weights
        among = weights if classes is None else weights * (self.truth == k)
        seldom = among * self._is_seldom
        share = seldom.sum() / among.sum()
        count = n_models * np.average(self.ensemble.omission_probabilities, weights=seldom)
        whole = "the cases" if self.weights is None else "the weight"
        who = f"{share:.0%} of {whole}"
        if classes is not None:
            who = f"class {classes[k]}" if share > 0.995 else f"{who} of class {classes[k]}"
        return f"{who} is hardly ever out of bag (on average, {count:.1f} of the {n_models:,} models omit such a case)"

    def require(self) -> None:
        if fault := self.fault():
            raise ValueError(f"{fault}, so no OOB figure would be honest. Instead, {'; or '.join(self.remedies())}")

    def remedies(self) -> list[str]:
        core, found = self.ensemble.core, []
        if self.models_needed <= MOST_MODELS:
            found.append(f"grow at least {self.models_needed:,} models")
        if private.n_draws(core) > self.ensemble.n_cases or not core.bootstrap:
            found.append(f"lower max_samples, which gives each model {private.n_draws(core):,} draws")
        if getattr(core, "class_weight", None) not in (None, "balanced_subsample"):
            found.append('fit with class_weight="balanced_subsample", which weighs the classes inside each tree')
        if private.draw_weights(core) is not None:
            found.append("use validation.bag_groups with groups=range(len(X)), which draws every case alike")
        return [*found, "score the model on held-out rows, as the folds of validation.compare_boundaries do"]

    def note(self) -> str:
        """A sentence for a figure that is honest, but rests on few models for some of the cases."""
        noise = self._worst(self._noise(len(self.ensemble.members)))[0]
        if not self.averaged or noise <= NOTED_NOISE:
            return ""
        return "Unequal draws leave some cases few eligible models, so the figure may be high: more models would tell."

    @cached_property
    def _is_seldom(self) -> np.ndarray:
        return self.ensemble.omission_probabilities < SELDOM

    def _noise(self, n_models: int) -> np.ndarray:
        return 1 / np.maximum(n_models * self.ensemble.omission_probabilities, 1)

    def _worst(self, values: np.ndarray) -> tuple[float, int]:
        positions = None if self.ensemble.classes is None else self.truth
        return worst_mean(values * self._is_seldom, self.weights, positions)

    def _shortfall(self, n_models: int) -> tuple[float, int]:
        """The worst of the measures, as a multiple of its limit, and the class in which it is found."""
        uncovered = self._worst((1 - self.ensemble.omission_probabilities) ** n_models / MOST_UNCOVERED)
        return max(uncovered, self._worst(self._noise(n_models) / MOST_NOISE)) if self.averaged else uncovered
