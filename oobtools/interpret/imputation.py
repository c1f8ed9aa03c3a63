"""Fill missing values from the cases that a forest finds alike."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from oobtools.bootstrap import draw_seed, require_count, shared_index
from oobtools.forest import models, pipelines
from oobtools.forest.coverage import Coverage
from oobtools.forest.ensembles import Ensemble, require_bagged
from oobtools.forest.group_bagging import require_own_cases
from oobtools.forest.tables import TableLike, as_table, holds_numbers, level_codes, replaced
from oobtools.forest.weights import weights_for
from oobtools.interpret.features import column_position
from oobtools.interpret.proximities import SharedLeaves
from oobtools.losses import median


def impute(
    model: models.Model,
    X: TableLike,
    y: ArrayLike,
    *,
    categorical: Hashable | Iterable[Hashable] = (),
    sample_weight: ArrayLike | None = None,
    n_rounds: int = 5,
    rng: np.random.Generator | int,
) -> pd.DataFrame:
    """Fill each gap with the mean of its column's observed values, weighted by OOB proximity.

    Gaps start at their column's median. Each round fits a forest to the filled table, and fills them
    again. The fills are made with the help of y, so the OOB error of a forest fitted to them can be
    optimistic: judge it on other cases, filled without their y.

    Where weights make the draws unequal, each proximity is first divided by the chance that some tree omits both
    cases. Otherwise a heavy case, which is seldom out of bag, would lend too little.

    Args:
        model: The forest, or any model that `from_forest` takes, whose settings to copy. It needn't be fitted,
            and it isn't changed.
        X: n x p rows, with gaps.
        y: The n responses or classes, with none missing.
        categorical: The columns whose numbers are codes. Their gaps, and those of every column that doesn't
            hold numbers, start at the commonest value, and take the value with the greatest total proximity.
        sample_weight: n weights, for the fits and for the values that fill the gaps. The default is the weights of
            the model's own fit, if it had any.
        n_rounds: How many forests to fit.
        rng: A NumPy generator, or a seed for one. It replaces the model's `random_state`.

    Returns:
        A filled copy of X, with X's index and columns. Numbers become floats, and other columns keep their type.

    Examples:
        >>> holed = X.assign(area=X["area"].mask(X.index < 10))
        >>> filled = interpret.impute(model, holed, y, n_rounds=1, rng=0)
        >>> int(holed["area"].count()), int(filled["area"].count())
        (290, 300)
    """
    require_count(n_rounds, "n_rounds")
    shared_index(X=X, y=y, sample_weight=sample_weight)
    source, generator = models.ModelAndTable(model, X), np.random.default_rng(rng)
    require_own_cases(model, X, y)
    table, weights = source.table, weights_for(model, source.as_given(source.table), y, sample_weight)
    missing, shares = table.isna().to_numpy(), np.ones(len(table)) if weights is None else weights
    if (is_empty := missing[shares > 0].all(axis=0)).any():
        raise ValueError(f"the column {table.columns[is_empty][0]!r} has no values to fill from")
    y, classes = pipelines.as_target(table, y, models.for_classes(model))
    named = {column_position(table, column) for column in np.atleast_1d(np.array(categorical, dtype=object))}
    numeric = [j for j, (_, column) in enumerate(table.items()) if holds_numbers(column)]
    fills = {
        j: _Fill(table.iloc[:, j], shares, is_coded=j in named or j not in numeric or source.is_coded(j))
        for j in np.flatnonzero(missing.any(axis=0)).tolist()
    }

    def filled() -> pd.DataFrame:
        return replaced(table, {j: fill.column() for j, fill in fills.items()})

    for _ in range(n_rounds if fills else 0):
        rows = source.as_given(filled())
        ensemble = Ensemble.of(models.refit(model, rows, y, weights, seed=draw_seed(generator)))
        require_bagged(ensemble.core)
        Coverage(ensemble, models.as_truth(y, classes), weights).require()
        shared = SharedLeaves(ensemble.leaves(ensemble.prepare(rows)), ensemble.inbag())
        for block, proximities in shared.blocks(np.flatnonzero(missing.any(axis=1))):
            if np.ptp(ensemble.omission_probabilities):
                proximities.data /= _chance_of_meeting(ensemble, block, proximities)
            proximities.data *= shares[proximities.indices]
            for fill in fills.values():
                fill.update(block, proximities)
    result, own = filled().astype(dict.fromkeys(table.columns[numeric], float)), as_table(X).columns
    result = result[own] if set(own) == set(table.columns) else result.set_axis(own, axis=1)
    return result.set_axis(X.index) if isinstance(X, pd.DataFrame) else result


def _chance_of_meeting(ensemble: Ensemble, block: np.ndarray, proximities: sparse.csr_array) -> np.ndarray:
    """For each pair, the chance that some tree omits both. Otherwise their proximity is 0, however alike they are."""
    omitted = ensemble.omission_probabilities
    both = np.repeat(omitted[block], np.diff(proximities.indptr)) * omitted[proximities.indices]
    return 1 - (1 - both) ** len(ensemble.members)


class _Fill:
    """One column's current guesses: numbers, or the codes of its levels."""

    def __init__(self, column: pd.Series, weights: np.ndarray, is_coded: bool) -> None:
        self._known, self._levels = column.notna().to_numpy(), None
        if is_coded:
            codes = level_codes(column)
            self._levels = column[self._known].take(np.unique(codes[self._known], return_index=True)[1])
            self._values = np.where(self._known, codes, np.bincount(codes[self._known], weights[self._known]).argmax())
        else:
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
            self._values = np.where(self._known, numbers, median(numbers[self._known], weights[self._known]))

    def column(self) -> pd.Series:
        return pd.Series(self._values) if self._levels is None else self._levels.take(self._values)

    def update(self, block: np.ndarray, proximities: sparse.csr_array) -> None:
        gaps = ~self._known[block]
        donors = proximities[gaps][:, self._known]
        found = donors.sum(axis=1) > 0  # With no close case that has a value, a gap keeps its guess.
        guess = _mean if self._levels is None else _commonest
        if found.any():
            self._values[block[gaps][found]] = guess(donors[found], self._values[self._known])


def _mean(weights: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    return weights @ values / weights.sum(axis=1)


def _commonest(weights: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    levels, codes = np.unique(values, return_inverse=True)
    votes = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    return levels[(weights @ votes).toarray().argmax(axis=1)]
