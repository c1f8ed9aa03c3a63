"""The values over which to vary a feature. By default, they are all values that it can take."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oobtools.forest.models import ModelAndTable, level_names
from oobtools.forest.tables import holds_numbers, level_codes, measure, typed_like
from oobtools.losses import weights_of

GRID_POINTS = 20
MOST_LEVELS, MOST_LISTED = 1000, 30
# A feature is skewed if one step of an even grid would hold more than this share of the cases.
CROWDED = 0.15
# A feature is discrete if its values come up this often, on average.
REPEATS = 10


@dataclass(frozen=True, eq=False)
class Grid:
    """G values for one column, in that column's type, and whether each lies within what was observed."""

    values: pd.Series
    in_range: np.ndarray
    categorical: bool


def make_grid(source: ModelAndTable, j: int, wanted: ArrayLike | None, weights: np.ndarray | None) -> Grid:
    column, levels = source.table.iloc[:, j], source.levels(j)
    if column.isna().all():
        raise ValueError(f"the column {column.name!r} has no values")
    if wanted is not None and (np.ndim(wanted) != 1 or not np.size(wanted)):
        raise ValueError(f"grid must be a list of values for the feature, not {wanted!r}")
    given = None if wanted is None else typed_like(column, _with_own_gaps(column, pd.Series(wanted, dtype=object)))
    if levels is not None:
        values = _observed_levels(column) if given is None else _known_levels(column, given, levels)
        was_seen = values.isin(column.unique()) | values.isna()  # a gap is in the grid only if the column has one
        return Grid(values, was_seen.to_numpy(), categorical=True)
    observed = measure(column)
    assert observed is not None
    values = _spread(column, observed, weights) if given is None else given
    numbers = np.full(len(values), np.nan) if values.isna().all() else measure(values)
    if numbers is None or np.isinf(numbers).any():
        raise ValueError(f"grid must be a list of values for the feature, not {wanted!r}")
    numbers, firsts = np.unique(numbers, return_index=True)
    in_range = (np.nanmin(observed) <= numbers) & (numbers <= np.nanmax(observed)) | np.isnan(numbers)
    return Grid(values.take(firsts), in_range, categorical=False)


def _with_own_gaps(column: pd.Series, wanted: pd.Series) -> list[object]:
    """An encoder tells None from NaN, so a gap is written as the column writes it."""
    gaps = column[column.isna()]
    if gaps.empty and wanted.isna().any():
        raise ValueError(f"grid holds a missing value, and {column.name!r} has none: leave it out")
    return [gaps.iloc[0] if is_gap else value for value, is_gap in zip(wanted, wanted.isna(), strict=True)]


def _observed_levels(column: pd.Series) -> pd.Series:
    codes, firsts = np.unique(level_codes(column), return_index=True)
    if codes[-1] >= MOST_LEVELS:
        raise ValueError(
            f"the column {column.name!r} has {codes[-1] + 1:,} levels, and {MOST_LEVELS:,} is the limit: "
            "pass those that you want as grid="
        )
    return column.take(firsts[codes >= 0])


def _known_levels(column: pd.Series, given: pd.Series, levels: set[str]) -> pd.Series:
    unknown = [value for value in given.tolist() if level_names([value]) - levels]
    if not unknown:
        return given.drop_duplicates()
    if holds_numbers(column.dropna().astype(object)):
        # A step may have given the gaps a level of text, which the column can't hold.
        names = list(pd.to_numeric(pd.Series(list(levels), list(levels)), errors="coerce").dropna().sort_values().index)
    else:
        names = [name if pd.api.types.is_bool_dtype(column) else repr(name) for name in sorted(levels)]
    choices = ", ".join(names[:MOST_LISTED]) + (f" and {len(names) - MOST_LISTED:,} more" * (len(names) > MOST_LISTED))
    raise ValueError(f"grid holds {unknown[0]!r}, which is not a level of {column.name!r}: choose from {choices}")


def _spread(column: pd.Series, numbers: np.ndarray, weights: np.ndarray | None) -> pd.Series:
    present = np.flatnonzero(np.isfinite(numbers))
    distinct, firsts, places = np.unique(numbers[present], return_index=True, return_inverse=True)
    if len(distinct) <= GRID_POINTS:
        return column.take(present[firsts])
    counts = np.bincount(places, weights_of(weights, present))
    low, high = np.percentile(distinct, [1, 99], weights=counts, method="inverted_cdf")
    even = np.linspace(low, high, GRID_POINTS)
    repeats = len(present) / len(distinct)  # Weights don't change what values a feature can take.
    is_discrete = not pd.api.types.is_float_dtype(column) or not np.any(distinct % 1) or repeats >= REPEATS
    if np.histogram(distinct, even, weights=counts)[0].max() > CROWDED * counts.sum():
        chosen = _quantiles(counts)
    elif is_discrete:
        chosen = np.interp(even, distinct, np.arange(len(distinct))).round().astype(int)
    else:
        return pd.Series(even).astype(column.dtype)
    return column.take(present[firsts[chosen]])


def _quantiles(counts: np.ndarray) -> np.ndarray:
    """The positions of values with about as many cases between each pair of them."""
    shares = counts / counts.sum()
    for _ in range(5):  # A value that most cases share, such as 0, would take up most of the grid.
        shares = np.minimum(shares, 1 / GRID_POINTS)
        shares /= shares.sum()
    return np.searchsorted(np.cumsum(shares), np.linspace(0.01, 0.99, GRID_POINTS))
