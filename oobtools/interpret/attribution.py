"""What `shapley_values` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oobtools.interpret.report import Report, standard_error


@dataclass(frozen=True, eq=False, repr=False)
class Attribution(Report):
    """One prediction, shared among G features or groups. The shares add up to `prediction - base`.

    Attributes:
        names: The G names.
        shares: m x G Shapley values, against each of the m background rows alone.
        base: The mean prediction over the background.
        prediction: The prediction for the case.
        output: What was shared: the prediction, or the probability of one class.
    """

    names: tuple[str, ...]
    shares: np.ndarray
    base: float
    prediction: float
    output: str

    @property
    def values(self) -> pd.Series:
        """The Shapley values, by name: the column means of `shares`."""
        return pd.Series(self.shares.mean(axis=0), list(self.names), name="Shapley value")

    @property
    def standard_errors(self) -> pd.Series:
        """How much the values would move with another random background of this size from the same source.

        They say nothing of another kind of background, or of a refitted model.
        """
        return pd.Series(standard_error(self.shares), list(self.names), name="standard error")

    def to_frame(self) -> pd.DataFrame:
        """Values and standard errors, with the largest in size first."""
        table = pd.concat([self.values, self.standard_errors], axis=1).rename_axis("feature")
        return table.sort_values("Shapley value", key=abs, ascending=False, kind="stable")

    def _summary(self) -> str:
        return (
            f"The {self.output} is {self.prediction:.4g}, against a mean of {self.base:.4g} "
            f"over {len(self.shares):,} background rows."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Attributions(Report):
    """The predictions for N cases, each shared among G features or groups.

    Attributes:
        values: N x G Shapley values, under the cases' own index. Each row adds up to its prediction less `base`.
        base: The mean prediction over the background.
        predictions: The N predictions.
        output: What was shared: the prediction, or the probability of one class.
    """

    values: pd.DataFrame
    base: float
    predictions: np.ndarray
    output: str

    def to_frame(self) -> pd.DataFrame:
        """A copy of `values`."""
        return self.values.copy()

    def _summary(self) -> str:
        return f"Each row adds up to its case's {self.output}, less the background's mean of {self.base:.4g}."
