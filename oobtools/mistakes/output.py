"""Mistakes in reading what R and scikit-learn report about a forest.

The facts are a `confusion` matrix with a row for each true class, and the `row` asked about; and the OOB
`mse`, its `r_squared` and the response's `variance` (with divisor n).
"""

import numpy as np

from oobtools.mistakes import Calculation, Mistake
from oobtools.mistakes.recurring import ACCURACY_FOR_ERROR, BY_PREDICTED_CLASS, OVER_ALL_CLASSES

CLASS_ERRORS_AVERAGED = Mistake(
    "class errors averaged",
    "r-output",
    "This gives each class the same weight. The overall error rate gives each case the same weight.",
)
ONE_CLASS_FOR_ALL = Mistake(
    "one class's error for the overall error",
    "r-output",
    "This is the error rate within one true class. The overall rate is taken over all the cases.",
)
ALL_FOR_ONE_CLASS = Mistake(
    "the overall error for one class's",
    "r-output",
    "This is the error rate over all the cases. A class's error uses only the cases that truly belong to it.",
)
ONE_CELL_ONLY = Mistake(
    "one kind of misclassification left out",
    "r-output",
    "This counts one cell off the diagonal and misses another. Each of them holds misclassified cases.",
)
ODDS_FOR_RATE = Mistake(
    "errors divided by correct cases",
    "r-output",
    "This divides the wrong cases by the right ones. A rate divides them by the right and the wrong together.",
)
EXPLAINED_FOR_UNEXPLAINED = Mistake(
    "explained and unexplained variance swapped",
    "r-output",
    "This swaps the two parts of the variance. The MSE is the part that the forest does not explain.",
)
SPREAD_FOR_VARIANCE = Mistake(
    "standard deviations for variances",
    "r-output",
    "This compares root mean squares. The share of variance explained compares the squares themselves.",
)
MSE_ADDED_TO_VARIANCE = Mistake(
    "MSE added to the total variance",
    "r-output",
    "This treats the response's variance as the explained part. It is the total, and already includes the MSE.",
)
SHARE_SQUARED = Mistake(
    "R-squared squared again",
    "r-output",
    "This squares a share of variance. It is already on the scale of squares.",
)
ROOT_OF_SHARE = Mistake(
    "a correlation for R-squared",
    "r-output",
    "This takes the root of the share explained, which gives a correlation. The share itself is what R prints.",
)
OVER_MSE = Mistake(
    "explained variance divided by the MSE",
    "r-output",
    "This divides the part explained by the part unexplained. A share of the variance divides by the whole of it.",
)
ROOT_FORGOTTEN = Mistake(
    "MSE for RMSE",
    "oob-score",
    "This is a mean squared error. The question asks for its square root, in the units of the response.",
)
SCORE_FOR_ERROR = Mistake(
    "a score for an error",
    "oob-score",
    "This is on the scale of the score, which has no units. An error needs the response's variance as well.",
)
NO_PREDICTOR_ERROR = Mistake(
    "the no-predictor error for the forest's",
    "oob-score",
    "This is the error from predicting the mean for every case. The score says how much better the forest does.",
)


def _error(confusion: np.ndarray) -> float:
    return 1 - np.trace(confusion) / confusion.sum()


def _class_errors(confusion: np.ndarray) -> np.ndarray:
    return 1 - np.diag(confusion) / confusion.sum(axis=1)


OVERALL_ERROR = Calculation(
    _error,
    {
        ACCURACY_FOR_ERROR: lambda confusion: 1 - _error(confusion),
        CLASS_ERRORS_AVERAGED: lambda confusion: _class_errors(confusion).mean(),
        ONE_CLASS_FOR_ALL: lambda confusion: _class_errors(confusion)[0],
        ONE_CELL_ONLY: lambda confusion: np.tril(confusion, -1).sum() / confusion.sum(),
        ODDS_FOR_RATE: lambda confusion: _error(confusion) / (1 - _error(confusion)),
    },
)
CLASS_ERROR = Calculation(
    lambda confusion, row: _class_errors(confusion)[row],
    {
        ACCURACY_FOR_ERROR: lambda confusion, row: 1 - _class_errors(confusion)[row],
        ALL_FOR_ONE_CLASS: _error,
        BY_PREDICTED_CLASS: lambda confusion, row: _class_errors(confusion.T)[row],
        OVER_ALL_CLASSES: lambda confusion, row: np.delete(confusion[row], row).sum() / confusion.sum(),
        ONE_CELL_ONLY: lambda confusion, row: np.delete(confusion[row], row).max() / confusion[row].sum(),
        ODDS_FOR_RATE: lambda confusion, row: np.delete(confusion[row], row).sum() / confusion[row, row],
    },
)
PERCENT_EXPLAINED = Calculation(
    lambda mse, variance: 100 * (1 - mse / variance),
    {
        EXPLAINED_FOR_UNEXPLAINED: lambda mse, variance: 100 * mse / variance,
        SPREAD_FOR_VARIANCE: lambda mse, variance: 100 * (1 - np.sqrt(mse / variance)),
        MSE_ADDED_TO_VARIANCE: lambda mse, variance: 100 * variance / (variance + mse),
        SHARE_SQUARED: lambda mse, variance: 100 * (1 - mse / variance) ** 2,
    },
)
RMSE_FROM_SCORE = Calculation(
    lambda r_squared, variance: np.sqrt((1 - r_squared) * variance),
    {
        EXPLAINED_FOR_UNEXPLAINED: lambda r_squared, variance: np.sqrt(r_squared * variance),
        SPREAD_FOR_VARIANCE: lambda r_squared, variance: (1 - r_squared) * np.sqrt(variance),
        SHARE_SQUARED: lambda r_squared, variance: np.sqrt((1 - r_squared**2) * variance),
        ROOT_FORGOTTEN: lambda r_squared, variance: (1 - r_squared) * variance,
        SCORE_FOR_ERROR: lambda r_squared: np.sqrt(1 - r_squared),
        NO_PREDICTOR_ERROR: lambda variance: np.sqrt(variance),
    },
)
