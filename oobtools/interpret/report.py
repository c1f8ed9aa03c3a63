"""What the results in this package share."""

from abc import ABC, abstractmethod
from html import escape

import numpy as np
import pandas as pd

from oobtools.losses import error_of_mean


class Report(ABC):
    """The base of a frozen dataclass with read-only arrays, which shows as a table and a sentence."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    @abstractmethod
    def _summary(self) -> str: ...

    def __repr__(self) -> str:
        return f"{self.to_frame().to_string(max_rows=30, float_format='{:.4g}'.format)}\n{self._summary()}"

    def _repr_html_(self) -> str:
        table = (
            self.to_frame()
            .reset_index(allow_duplicates=True)
            .to_html(max_rows=30, index=False, float_format="{:.4g}".format)
        )
        return f"{table}<p>{escape(self._summary())}</p>"


def standard_error(
    values: np.ndarray, weights: np.ndarray | None = None, groups: np.ndarray | None = None
) -> np.ndarray:
    """The standard error of each mean along the first axis. One row gives NaN."""
    return np.apply_along_axis(error_of_mean, 0, values, weights, groups)
