"""The losses that evaluations and importances can use, and the weights with which they are averaged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oobtools.bootstrap import as_numbers

# Takes responses and predictions, or class positions and probabilities, and gives each case's loss.
LossFunction = Callable[[np.ndarray, np.ndarray], ArrayLike]
LossLike = str | LossFunction | None

# Shares this close are tied. Otherwise rounding, and so the order of the models, would pick the winner.
TIE_TOLERANCE = 1e-12
# Log loss takes a smaller probability to be this one, as scikit-learn does.
LEAST_PROBABILITY = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Loss:
    """A loss function and its name. A loss of `ceiling` means that the model ruled out what happened."""

    name: str
    function: LossFunction
    ceiling: float = np.inf

    def __call__(self, truth: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        if not len(truth):
            return np.empty(0)
        losses = np.asarray(self.function(truth, predictions), dtype=float)
        if losses.shape != truth.shape:
            raise ValueError(
                f"the loss function gave shape {losses.shape} for {len(truth)} cases: pass a function that gives each "
                f"case's loss and not their mean, or one of the names {[*_REGRESSION, *_CLASSIFICATION]}"
            )
        return losses

    @property
    def judges_classes(self) -> bool:
        """Whether it scores the predicted class, and not the probabilities behind it."""
        return self.name == "error_rate"

    def clipped(self, losses: np.ndarray) -> np.ndarray:
        """Which of these losses would be infinite, if log loss didn't clip the probability."""
        return np.isfinite(losses) & (losses >= self.ceiling)

    def require_finite(self, losses: np.ndarray) -> np.ndarray:
        """The same losses, once it is known that they have a mean."""
        if np.isfinite(losses).all():
            return losses
        fault = f"the {in_words(self.name)} is not finite for {np.sum(~np.isfinite(losses)):,} of the predictions"
        if self.function in (_poisson_deviance, _gamma_deviance):
            raise ValueError(
                f'{fault}, because they are 0 or less: fit with criterion="poisson" or a larger min_samples_leaf, '
                'or use loss="squared_error"'
            )
        raise ValueError(f"{fault}: use a loss that gives a number for every prediction")


@dataclass(frozen=True)
class Threshold:
    """The rule of a classifier that predicts one of two classes whenever its probability is at least `least`."""

    position: int
    least: float

    def winners(self, shares: np.ndarray) -> np.ndarray:
        return np.where(shares[:, self.position] >= self.least - TIE_TOLERANCE, self.position, 1 - self.position)


def choose_loss(loss: LossLike, for_classes: bool) -> Loss:
    """The loss that a `loss` argument asks for. The default is squared error, or for classes the error rate."""
    if callable(loss):
        name = getattr(loss, "__name__", "")
        is_taken = name in _REGRESSION or name in _CLASSIFICATION
        return Loss(name if name.isidentifier() and not is_taken else "custom_loss", loss)
    choices = _CLASSIFICATION if for_classes else _REGRESSION
    name = next(iter(choices)) if loss is None else loss
    if name not in choices:
        raise ValueError(f"loss must be a function or one of {list(choices)} for this model, not {name!r}")
    return Loss(name, choices[name], -np.log(LEAST_PROBABILITY) if name == "log_loss" else np.inf)


def in_words(name: str) -> str:
    return name.replace("_", " ").replace("brier", "Brier").replace("poisson", "Poisson")


def clipping_note(clipped: np.ndarray, detail: str = "") -> str:
    """A sentence on how many cases log loss clipped. Any columns after the first are for altered features."""
    columns = clipped.reshape(len(clipped), -1) if clipped.size else np.zeros((0, 1), dtype=bool)
    count, ever = np.sum(columns[:, 0]), np.sum(columns.any(axis=1))
    if not ever:
        return ""
    besides = f", and {ever - count:,} more with a feature shuffled or dropped" if ever > count else ""
    return (
        f"Log loss clipped {count:,} of the cases{besides}{detail}: the true class had a probability of 0, which "
        f'counts as a loss of {-np.log(LEAST_PROBABILITY):.1f}. Nothing is clipped with loss="brier_score".'
    )


def as_weights(sample_weight: ArrayLike | None, n: int) -> np.ndarray | None:
    """Check that `sample_weight`, if it is given, is a weight for each of n cases."""
    if sample_weight is None:
        return None
    weights = as_numbers(sample_weight, "sample_weight")
    if weights.shape != (n,):
        raise ValueError(f"sample_weight must have one value for each of the {n} cases, not shape {weights.shape}")
    if not (is_weight := np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight[{np.argmin(is_weight)}] is missing, infinite or negative")
    if not weights.any():
        raise ValueError("sample_weight is 0 for every case")
    return weights


def weights_of(weights: np.ndarray | None, cases: np.ndarray) -> np.ndarray | None:
    return None if weights is None else weights[cases]


def counted(scored: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The positions of the cases that enter a mean: those that were scored, and have some weight."""
    return np.flatnonzero(scored if weights is None else scored & (weights > 0))


def weight_left_out(scored: np.ndarray, weights: np.ndarray | None) -> float:
    """The share of the total weight that belongs to the cases that weren't scored."""
    return float(np.average(~scored, weights=weights))


def class_means(
    values: np.ndarray, weights: np.ndarray | None, positions: np.ndarray | None, among: np.ndarray | None = None
) -> np.ndarray:
    """The weighted mean `among` each class's cases, or 0 if there are none. With no `positions`, there is one class."""
    classes = np.zeros(len(values), dtype=int) if positions is None else positions
    shares = (np.ones(len(values)) if weights is None else weights) * (True if among is None else among)
    totals = np.bincount(classes, shares)
    return np.bincount(classes, shares * values) / np.where(totals > 0, totals, 1)


def error_of_mean(values: np.ndarray, weights: np.ndarray | None = None, groups: np.ndarray | None = None) -> float:
    """The standard error of a weighted mean, over groups numbered from 0 or else over cases. One group gives NaN."""
    cases = counted(np.ones(len(values), dtype=bool), weights)
    values, shares = values[cases], np.ones(len(cases)) if weights is None else weights[cases]
    pulls = shares / shares.sum() * (values - np.average(values, weights=shares))
    if groups is not None:
        pulls = np.bincount(np.unique(groups[cases], return_inverse=True)[1], pulls)
    return float(np.sqrt(len(pulls) * pulls.var(ddof=1))) if len(pulls) > 1 else np.nan


def median(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The median that the values would have if each were repeated by its weight."""
    lower, upper = (sign * np.quantile(sign * values, 0.5, weights=weights, method="inverted_cdf") for sign in (1, -1))
    return (lower + upper) / 2


def one_hot(positions: np.ndarray, n_classes: int) -> np.ndarray:
    """Votes as rows of K numbers: 1 for the class voted for, and 0 for the others."""
    return (positions[:, None] == np.arange(n_classes)).astype(float)


def winners(shares: np.ndarray) -> np.ndarray:
    """The likeliest class, with ties going to the first as they do in an OOB result."""
    if shares.shape[1] == 2:  # NumPy's argmax is slow along so short an axis.
        return (shares[:, 1] - TIE_TOLERANCE > shares[:, 0]).astype(int)
    # A tiny handicap for each later class settles ties, rounding and all, in one pass.
    return (shares - TIE_TOLERANCE * np.arange(shares.shape[1])).argmax(axis=1)


def _poisson_deviance(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    if y.min() < 0:
        raise ValueError(f"Poisson deviance is for counts and rates, and y holds {y.min():g}: use another loss")
    with np.errstate(divide="ignore", invalid="ignore"):
        deviance = 2 * (np.where(y > 0, y * np.log(y / predictions), 0) - y + predictions)
    return np.where(predictions < 0, np.inf, deviance)


def _gamma_deviance(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    if y.min() <= 0:
        raise ValueError(
            f"gamma deviance is for amounts above 0, and y holds {y.min():g}: "
            'model only the cases that have an amount, or use loss="poisson_deviance"'
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        deviance = 2 * (np.log(predictions / y) + y / predictions - 1)
    return np.where(predictions <= 0, np.inf, deviance)


def _brier_score(truth: np.ndarray, shares: np.ndarray) -> np.ndarray:
    # Two classes give the same squared error twice. It is counted once, as in scikit-learn.
    n_classes = shares.shape[1]
    return ((shares - one_hot(truth, n_classes)) ** 2).sum(axis=1) / (2 if n_classes == 2 else 1)


def _log_loss(truth: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(shares[np.arange(len(truth)), truth], LEAST_PROBABILITY))


_REGRESSION: dict[str, LossFunction] = {
    "squared_error": lambda y, predictions: (y - predictions) ** 2,
    "absolute_error": lambda y, predictions: np.abs(y - predictions),
    "poisson_deviance": _poisson_deviance,
    "gamma_deviance": _gamma_deviance,
}
_CLASSIFICATION: dict[str, LossFunction] = {
    "error_rate": lambda truth, shares: winners(shares) != truth,
    "brier_score": _brier_score,
    "log_loss": _log_loss,
}
