"""A fitted ensemble with the table that it was fitted to, read and checked once for every OOB figure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oobtools.bootstrap import index_of, shared_index
from oobtools.forest.coverage import LEAST_SPREAD, Coverage
from oobtools.forest.ensembles import Ensemble, require_bagged
from oobtools.forest.leaks import refuse_leak
from oobtools.forest.models import as_truth
from oobtools.forest.tables import Rows, TableLike
from oobtools.forest.verify import NotTheTrainingData, verify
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
        rows, truth = checked_data(ensemble, X, y, given)
        # The models have vouched for the order of y, whatever its index.
        index = shared_index(X=X, y=y if index_of(X) is None else None, sample_weight=sample_weight)
        return cls(ensemble, rows, truth, training_weights(ensemble, truth, sample_weight), index)

    def coverage(self, spread: float = LEAST_SPREAD) -> Coverage:
        return Coverage(self.ensemble, self.truth, self.weights, spread)


def checked_data(ensemble: Ensemble, X: TableLike, y: ArrayLike, given: Rows | None = None) -> tuple[Rows, np.ndarray]:
    """The prepared rows and the truth, once both are known to have been fitted to."""
    require_bagged(ensemble.core)
    table = X if given is None else given
    rows, truth = ensemble.prepare(table), as_truth(y, ensemble.classes)
    if rows.shape[0] == len(truth):
        refuse_leak(ensemble.parts, table, y)
    try:
        verify(ensemble, table, rows, truth)
    except NotTheTrainingData as fault:
        own, other = index_of(X), index_of(y)
        if own is None or other is None or own.equals(other):
            raise
        raise NotTheTrainingData(f"{fault}. X and y have different indexes, which may be the cause") from None
    return rows, truth
