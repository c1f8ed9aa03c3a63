"""Mistakes in partial dependence and ICE.

The facts are `predict` (an n x p array to n predictions), the rows `X`, the column `feature` and the `value`
put into it. For a change along one case's ICE curve there are also the `case` and the `start` value.
"""

from collections.abc import Callable

import numpy as np

from oobtools.mistakes import Calculation, Mistake
from oobtools.mistakes.recurring import SUM_FOR_MEAN

Predict = Callable[[np.ndarray], np.ndarray]

AVERAGE_CASE = Mistake(
    "the average case for the average prediction",
    "pdp",
    "This predicts once, for a case with average features. Predict for every case, and average afterwards.",
)
MATCHING_ROWS_ONLY = Mistake(
    "only the rows that have the value",
    "pdp",
    "This uses only the cases that already have that value. Partial dependence gives the value to every case.",
)
ROWS_UNCHANGED = Mistake(
    "feature left at its own values",
    "pdp",
    "This averages the predictions for the data as they stand. Set the feature to the chosen value first.",
)
MEDIAN_FOR_MEAN = Mistake(
    "median prediction for the mean",
    "pdp",
    "This takes the middle prediction. Partial dependence takes the mean of them all.",
)
REPEATS_DROPPED = Mistake(
    "repeated rows counted once",
    "pdp",
    "This counts each combination of the other features once. Every case counts, so common ones weigh more.",
)
LEAVES_FOR_CASES = Mistake(
    "leaves averaged instead of cases",
    "pdp",
    "This averages all the tree's leaves, whatever the data. Partial dependence averages a prediction for each case.",
)
AVERAGE_FOR_CASE = Mistake(
    "partial dependence for one case's curve",
    "ice",
    "This follows the average curve. One case's ICE curve keeps that case's own values of the other features.",
)
LEVEL_FOR_CHANGE = Mistake(
    "a curve's height for its change",
    "ice",
    "This is the height of the curve at one point. A change needs the height at the start taken off.",
)
OWN_VALUE_AS_START = Mistake(
    "curve centred at the case's own value",
    "ice",
    "This measures from the value that the case really has. Measure from the stated starting value.",
)
INTERACTION_DROPPED = Mistake(
    "interaction left out of a curve",
    "ice",
    "This leaves out the other features. Where they interact with this one, they change the curve's slope.",
)
CHANGE_REVERSED = Mistake(
    "a curve's change reversed",
    "ice",
    "This subtracts the wrong way round. A change is the height at the end minus the height at the start.",
)
CENTRED_ON_MEAN = Mistake(
    "curves centred on their means",
    "ice",
    "This subtracts each curve's average height. Centred curves all start from zero at the left of the grid.",
)
ONE_SHIFT_FOR_ALL = Mistake(
    "all curves shifted alike",
    "ice",
    "This subtracts one number from every curve, so they stay apart. Each curve loses its own starting height.",
)


def with_value(X: np.ndarray, feature: int, value: float) -> np.ndarray:
    """A copy of the rows, with one column set to `value`."""
    return np.where(np.arange(X.shape[1]) == feature, value, X)


def _ice(predict: Predict, X: np.ndarray, feature: int, value: float) -> np.ndarray:
    return predict(with_value(X, feature, value))


def _changes(predict: Predict, X: np.ndarray, feature: int, start: float, value: float) -> np.ndarray:
    return _ice(predict, X, feature, value) - _ice(predict, X, feature, start)


def _matching_mean(predict: Predict, X: np.ndarray, feature: int, value: float) -> float:
    matching = X[:, feature] == value
    return predict(X)[matching].sum() / matching.sum()


PARTIAL_DEPENDENCE = Calculation(
    lambda predict, X, feature, value: _ice(predict, X, feature, value).mean(),
    {
        AVERAGE_CASE: lambda predict, X, feature, value: _ice(predict, X.mean(axis=0)[None], feature, value)[0],
        MATCHING_ROWS_ONLY: _matching_mean,
        ROWS_UNCHANGED: lambda predict, X: predict(X).mean(),
        MEDIAN_FOR_MEAN: lambda predict, X, feature, value: np.median(_ice(predict, X, feature, value)),
        SUM_FOR_MEAN: lambda predict, X, feature, value: _ice(predict, X, feature, value).sum(),
        REPEATS_DROPPED: lambda predict, X, feature, value: predict(
            np.unique(with_value(X, feature, value), axis=0)
        ).mean(),
    },
)
ICE_CHANGE = Calculation(
    lambda predict, X, feature, start, value, case: _changes(predict, X, feature, start, value)[case],
    {
        AVERAGE_FOR_CASE: lambda predict, X, feature, start, value: _changes(predict, X, feature, start, value).mean(),
        LEVEL_FOR_CHANGE: lambda predict, X, feature, value, case: _ice(predict, X, feature, value)[case],
        OWN_VALUE_AS_START: lambda predict, X, feature, value, case: _changes(
            predict, X, feature, X[case, feature], value
        )[case],
        INTERACTION_DROPPED: lambda predict, X, feature, start, value: _changes(predict, 0 * X, feature, start, value)[
            0
        ],
        CHANGE_REVERSED: lambda predict, X, feature, start, value, case: (
            -_changes(predict, X, feature, start, value)[case]
        ),
    },
)


def _curves(predict: Predict, X: np.ndarray, feature: int, grid: np.ndarray) -> np.ndarray:
    return np.column_stack([predict(with_value(X, feature, value)) for value in grid])


# A row for each case in `X` and a column for each value in the `grid` of a `feature`.
ICE_CURVES = Calculation(
    _curves,
    {
        AVERAGE_FOR_CASE: lambda predict, X, feature, grid: np.tile(
            _curves(predict, X, feature, grid).mean(axis=0), (len(X), 1)
        ),
        ROWS_UNCHANGED: lambda predict, X, grid: np.repeat(predict(X)[:, None], len(grid), axis=1),
    },
)
# Such `curves`, each moved to start from zero.
CENTRED_CURVES = Calculation(
    lambda curves: curves - curves[:, :1],
    {
        CENTRED_ON_MEAN: lambda curves: curves - curves.mean(axis=1, keepdims=True),
        ONE_SHIFT_FOR_ALL: lambda curves: curves - curves[:, 0].mean(),
        CHANGE_REVERSED: lambda curves: curves[:, :1] - curves,
    },
)
