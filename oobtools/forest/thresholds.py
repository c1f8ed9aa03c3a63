"""Classifiers that predict a class when its probability reaches a threshold of their own."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from oobtools.forest import private
from oobtools.forest.tables import TableLike
from oobtools.losses import Threshold

Decider: TypeAlias = FixedThresholdClassifier | TunedThresholdClassifierCV


class Thresholded(FixedThresholdClassifier):
    """The same, but its fit passes weights on without scikit-learn's metadata routing, as a pipeline's does."""

    def fit(self, X: TableLike, y: ArrayLike, **arguments: np.ndarray) -> "Thresholded":
        self.estimator_ = clone(self.estimator).fit(X, y, **arguments)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self


def classifier_in(decider: Decider) -> BaseEstimator:
    """The model that gives the probabilities. It may have been fitted before it was wrapped."""
    return getattr(decider, "estimator_", decider.estimator)


def around(classifier: BaseEstimator, decider: Decider) -> Decider:
    """The classifier, under this decider's threshold. A threshold that is yet to be tuned stays so."""
    if _is_untuned(decider):
        return clone(decider).set_params(estimator=classifier)
    least, label = _settings(decider)
    return Thresholded(classifier, threshold=least, pos_label=label, response_method=decider.response_method)


def threshold_of(decider: Decider | None, classes: np.ndarray | None) -> Threshold | None:
    """The decider's rule, for probabilities of the sorted `classes`."""
    if decider is None or classes is None:
        return None
    if _is_untuned(decider):
        raise ValueError("the threshold is not tuned yet: fit the model first, or use a FixedThresholdClassifier")
    if len(classes) != 2:
        raise ValueError(f"a threshold needs two classes, not {len(classes)}")
    if decider.response_method == "decision_function" or not hasattr(decider, "predict_proba"):
        raise ValueError(
            "the threshold is on the decision function, and OOB predictions are probabilities: "
            'use response_method="predict_proba", or score the model on held-out rows'
        )
    least, label = _settings(decider)
    return Threshold(1 if label is None else classes.tolist().index(label), 0.5 if least == "auto" else float(least))


def _is_untuned(decider: Decider) -> bool:
    return isinstance(decider, TunedThresholdClassifierCV) and not hasattr(decider, "best_threshold_")


def _settings(decider: Decider) -> tuple[float | str, object]:
    if isinstance(decider, TunedThresholdClassifierCV):
        return float(decider.best_threshold_), private.tuned_label(decider)
    return decider.threshold, decider.pos_label
