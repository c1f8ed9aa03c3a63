"""A fitted ensemble with the table that it was fitted to, read and checked once for every OOB figure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oobtools.bootstrap import shared_index
from oobtools.forest.coverage import LEAST_SPREAD, Coverage
from oobtools.forest.ensembles import Ensemble, require_bagged
from oobtools.forest.leaks import refuse_leak
from oobtools.forest.models import as_truth
from oobtools.forest.tables import Rows, TableLike
from oobtools.forest.verify import verify
from oobtools.forest.weights import training_weights


@dataclass(frozen=True, eq=False)
class Training:
    """The training data, as OOB figures need them.

    Attributes:
        rows: X as the ensemble's models read it.
        truth: y as numbers, or as positions among the classes.
        weights: The weights with which to score the cases, or None if they count equally.
        index: The labels of the rows, if they have any.
    """

    ensemble: Ensemble
    rows: Rows
    truth: np.ndarray
    weights: np.ndarray | None
    index: pd.Index | None

    @classmethod
    def read(
        cls, ensemble: Ensemble, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None, given: Rows | None = None
    ) -> "Training":
        """`given` is X in the form that the model takes, if that is another."""
        index = shared_index(X=X, y=y, sample_weight=sample_weight)
        rows, truth = checked_data(ensemble, X if given is None else given, y)
        return cls(ensemble, rows, truth, training_weights(ensemble, truth, sample_weight), index)

    def coverage(self, spread: float = LEAST_SPREAD) -> Coverage:
        return Coverage(self.ensemble, self.truth, self.weights, spread)


def checked_data(ensemble: Ensemble, X: TableLike, y: ArrayLike) -> tuple[Rows, np.ndarray]:
    """The prepared rows and the truth, once both are known to have been fitted to."""
    require_bagged(ensemble.core)
    rows, truth = ensemble.prepare(X), as_truth(y, ensemble.classes)
    if rows.shape[0] == len(truth):
        refuse_leak(ensemble.parts, X, y)
    verify(ensemble, X, rows, truth)
    return rows, truth
