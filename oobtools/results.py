"""What an OOB calculation returns."""

from dataclasses import KW_ONLY, dataclass
from html import escape
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from oobtools.bootstrap import as_numbers
from oobtools.losses import counted, in_words, weight_left_out, weights_of

if TYPE_CHECKING:
    import pandas as pd


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """OOB results, case by case, in the order in which the cases were given.

    Attributes:
        y: The n observed responses.
        counts: m_i, the number of models that omit each case.
        predictions: The OOB predictions. A case with m_i = 0 has NaN, or None for a class.
        losses: Each case's loss: by default its squared error, or 0 or 1 for a class. NaN where m_i = 0.
        error_curve: The OOB error after 1, 2, ..., B models, over the cases covered by then. If a forest's draws
            are unequal, it is NaN until there are enough models for an honest figure.
        loss: The name of the loss.
        weights: The n weights of the cases in the error, or None if they count equally.
        index: The labels of the table's rows, or None if the cases came as lists or arrays.
        note: What else a reader of the error should know, or an empty string.
    """

    y: np.ndarray
    counts: np.ndarray
    predictions: np.ndarray
    losses: np.ndarray
    error_curve: np.ndarray
    _: KW_ONLY
    loss: str
    weights: np.ndarray | None = None
    index: "pd.Index | None" = None
    note: str = ""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                frozen = value.copy()
                frozen.flags.writeable = False
                object.__setattr__(self, name, frozen)

    @property
    def covered(self) -> np.ndarray:
        """For each case, whether at least one model omits it."""
        return self.counts > 0

    @property
    def n_uncovered(self) -> int:
        """How many cases were never out of bag, and so are left out of the error."""
        return int(np.sum(~self.covered))

    @property
    def uncovered_weight(self) -> float:
        """The share of the total weight that was never out of bag. Without weights, the share of the cases."""
        return weight_left_out(self.covered, self.weights)

    @property
    def error(self) -> float:
        """The mean loss over the covered cases, weighted if there are weights; NaN if there are none."""
        return float(self.error_curve[-1])

    def to_frame(self, start: int | None = None) -> "pd.DataFrame":
        """A table with a row for each case. It has the index of the table that was given, so that the two join.

        If labels repeat in that index, a join multiplies their rows, so assign the columns with `to_numpy()` instead.
        Cases from lists or arrays are numbered from 0. Give `start` to number any cases from there.
        """
        import pandas as pd  # Python in the browser has none, and needs only the numbers.

        if start is None and self.index is not None:
            return pd.DataFrame(self._columns(), self.index.copy())
        return pd.DataFrame(self._columns(), pd.RangeIndex(len(self.y), name="case") + (start or 0))

    def _columns(self) -> dict[str, np.ndarray]:
        return {
            "y": self.y,
            "OOB count": self.counts,
            "OOB prediction": self.predictions,
            "loss": self.losses,
            **({} if self.weights is None else {"weight": self.weights}),
        }

    def _shown(self) -> "pd.DataFrame":
        """Cases that have no labels are counted from 1, as they are in the book."""
        return self.to_frame(start=1 if self.index is None else None)

    def _summary(self) -> str:
        n = len(self.y)
        measure = "error" if self.loss in ("squared_error", "error_rate") else in_words(self.loss)
        figure = f"OOB {measure} {self.error:.6g}, over {n - self.n_uncovered:,} of {n:,} cases"
        uncovered = f"{self.n_uncovered:,} never out of bag"
        if self.weights is not None:
            figure, uncovered = f"Weighted {figure}", f"{uncovered}, with {self.uncovered_weight:.1%} of the weight"
        return f"{figure}; {uncovered}. {self.note}".strip()

    def __repr__(self) -> str:
        return f"{self._shown().to_string(max_rows=12)}\n{self._summary()}"

    def _repr_html_(self) -> str:
        cases = self._shown().reset_index(allow_duplicates=True)
        table = cases.to_html(max_rows=12, index=False, float_format="{:.6g}".format)
        return f"{table}<p>{escape(self._summary())}</p>"


@dataclass(frozen=True, eq=False, repr=False)
class RegressionResult(Result):
    """OOB results for a numeric response. By default, `error` is the mean squared error."""

    @property
    def r_squared(self) -> float:
        """1 - MSE / variance of y, whatever the loss, both over the covered cases; NaN if y doesn't vary there."""
        cases = counted(self.covered, self.weights)
        y, weights = self.y[cases], weights_of(self.weights, cases)
        if not cases.size or y.min() == y.max():
            return np.nan
        variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return float(1 - np.average((y - self.predictions[cases]) ** 2, weights=weights) / variance)

    def prediction_intervals(self, predictions: ArrayLike, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Intervals for new cases: each prediction, plus a low and a high quantile of the OOB errors.

        The method is that of Zhang, Zimmerman, Nettleton and Nordman (2020). Every interval has the same width. So
        they hold about `level` of new cases like the training cases, or of their weight, but fewer of the cases
        that are hard to predict. Of n errors, the upper one has rank (n + 1)(1 + level)/2, rounded up, and the
        lower one has that rank from the top. With weights, n is the effective number of cases.

        Args:
            predictions: What the whole model predicts for the new cases.
            level: The share of new responses that the intervals should hold.

        Returns:
            The lower ends and the upper ends, in the order of `predictions`.

        Examples:
            >>> lower, upper = oob.from_forest(model, X, y).prediction_intervals(model.predict(X_test))
            >>> bool(np.mean((lower <= y_test) & (y_test <= upper)) > 0.8)
            True
        """
        centres = as_numbers(predictions, "predictions")
        if centres.ndim > 1 or not np.isfinite(centres).all():
            raise ValueError("predictions must be one number for each new case: pass model.predict(X_new)")
        if not 0 < level < 1:
            raise ValueError(f"level must be a share between 0 and 1, such as 0.9, not {level!r}")
        cases = counted(self.covered, self.weights)
        errors = (self.y - self.predictions)[cases]
        weights = np.ones(len(cases)) if self.weights is None else self.weights[cases]
        # The slack keeps a rank that is a whole number from being rounded up.
        n, slack = weights.sum() ** 2 / np.sum(weights**2) if cases.size else 0, 1e-9
        rank = (n + 1) * (1 + level) / 2 - slack
        if rank > n:
            raise ValueError(
                f"a level of {level:g} needs the OOB errors of {np.ceil((1 + level) / (1 - level) - slack):.0f} "
                f"cases, and these count as {int(n + slack)}: lower the level"
            )
        below, above = np.quantile([-errors, errors], rank / n, axis=1, weights=weights, method="inverted_cdf")
        return centres - below, centres + above


@dataclass(frozen=True, eq=False, repr=False)
class ClassificationResult(Result):
    """OOB results for classes. By default, `error` is the share of covered cases that are misclassified.

    Attributes:
        classes: The K labels, in the order of the columns of `shares`.
        shares: n x K shares of the eligible votes, or mean probabilities. NaN where m_i = 0.
        tied: For each case, whether the tie rule chose its prediction.
    """

    classes: np.ndarray
    shares: np.ndarray
    tied: np.ndarray

    def confusion_matrix(self) -> "pd.DataFrame":
        """The covered cases by true class and by OOB prediction, with each class's error, as R's randomForest has it.

        Returns:
            A row for each true class, a column for each predicted class, and a last column, `class error`. With
            weights, a cell holds its cases' total weight. A class with no covered case has an error of NaN.

        Examples:
            >>> result = oob.oob_classification(["A", "B", "B"], [[0], [0], [0]], [["A"], ["A"], ["B"]])
            >>> result.confusion_matrix().loc["B"].tolist()
            [1.0, 1.0, 0.5]
        """
        import pandas as pd

        classes = pd.Index(self.classes, dtype=object)
        cases, size = np.flatnonzero(self.covered), len(classes)
        true, predicted = classes.get_indexer(self.y[cases]), classes.get_indexer(self.predictions[cases])
        cells = np.bincount(true * size + predicted, weights_of(self.weights, cases), size**2).reshape(size, size)
        table = pd.DataFrame(cells, classes.rename("true class"), classes.rename("OOB prediction"))
        table["class error"] = 1 - cells.diagonal() / table.sum(axis=1)
        return table

    def _columns(self) -> dict[str, np.ndarray]:
        shares = {f"share {label}": self.shares[:, k] for k, label in enumerate(self.classes)}
        return {**super()._columns(), **shares, "tied": self.tied}
