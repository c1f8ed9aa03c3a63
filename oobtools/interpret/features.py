"""Tables of features: their columns, groups of columns, and rows with some columns replaced."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from oobtools.forest.tables import TableLike, as_table, is_named, level_codes, measure, replaced
from oobtools.losses import weights_of

# A column or a group of them; a list of those, or a dict that names them; or None for each column alone.
Columns: TypeAlias = Hashable | Iterable[Hashable]
Features: TypeAlias = Columns | Iterable[Columns] | Mapping[str, Columns] | None


def correlated_groups(X: TableLike, threshold: float = 0.7) -> dict[str, list[Hashable]]:
    """Sort the features into groups, within which every pair has a strong rank correlation.

    This is complete-linkage clustering on Spearman's correlation, ignoring its sign. It looks at pairs,
    so it misses a feature that only several others together can replace, such as one level of a category.

    Args:
        X: n x p rows. Each pair of columns uses the rows in which both are present. Categories have ranks if they
            are ordered, are numbers, or have two levels. Any other column of them is a group of its own.
        threshold: The weakest correlation allowed within a group, from 0 to 1.

    Returns:
        Each group's name and its columns, ready to pass as `features`. Every column is in one group.

    Examples:
        >>> interpret.correlated_groups(X.assign(licensed=X["age"] - 18))
        {'age + licensed': ['age', 'licensed'], 'area': ['area'], 'paperless': ['paperless']}
    """
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be a correlation from 0 to 1, not {threshold!r}")
    table = as_table(X)
    clusters = np.ones(1)
    if table.shape[1] > 1:
        ranked = pd.DataFrame(np.column_stack([_rankable(column) for _, column in table.items()]))
        strength = ranked.corr("spearman").abs().fillna(0).to_numpy()
        tree = linkage(squareform(1 - strength.round(12), checks=False), "complete")
        clusters = fcluster(tree, 1 - threshold, "distance")
    groups = [np.flatnonzero(clusters == cluster) for cluster in pd.unique(clusters)]
    return {group_name(table, group): table.columns[group].tolist() for group in groups}


def column_position(table: pd.DataFrame, column: Hashable) -> int:
    """Where a column stands, given its name or, for an array, its number."""
    if not isinstance(column, Hashable) or column not in table.columns:
        raise ValueError(f"there is no column {column!r}: the columns are {table.columns.tolist()}")
    return table.columns.get_loc(column)


def feature_groups(table: pd.DataFrame, features: Features) -> dict[str, np.ndarray]:
    """The name and the column positions of each feature or group that `features` asks for."""

    def positions(columns: Columns) -> np.ndarray:
        found = [column_position(table, column) for column in _listed(columns)]
        if not found:
            raise ValueError("features holds an empty group")
        return np.array(list(dict.fromkeys(found)))

    if isinstance(features, Mapping):
        pairs = [(str(name), positions(columns)) for name, columns in features.items()]
    elif features is None:
        pairs = list(zip(column_names(table), np.arange(table.shape[1])[:, None], strict=True))
    else:
        groups = map(positions, _listed(features))
        pairs = [(group_name(table, group), group) for group in groups]
    if not pairs:
        raise ValueError("features is empty: name at least one column, or leave it out to use them all")
    if len(dict(pairs)) < len(pairs):
        raise ValueError("two entries of features have the same name: give a dict of names and columns")
    return dict(pairs)


def column_names(table: pd.DataFrame) -> list[str]:
    return list(map(str, table.columns)) if is_named(table) else [f"x{j}" for j in table.columns]


def group_name(table: pd.DataFrame, group: Iterable[int]) -> str:
    """A short name for the columns at these positions."""
    every = column_names(table)
    names = [every[j] for j in group]
    return " + ".join(names) if len(names) <= 2 else f"{names[0]} + {len(names) - 1} more"


def shuffled(table: pd.DataFrame, group: np.ndarray, donors: np.ndarray) -> pd.DataFrame:
    """A copy in which row i takes the group's columns, all together, from row `donors[i]`."""
    return replaced(table, {j: table.iloc[:, j].take(donors) for j in group})


def sample_cases(n: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """The positions of all n cases or, if there are more than `most`, of a random sample, in order."""
    return np.arange(n) if n <= most else np.sort(rng.choice(n, most, replace=False))


def sample_by_weight(
    n: int, weights: np.ndarray | None, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | None]:
    """The positions of at most so many cases, in order, and the weights with which they stand for all n."""
    if n <= most or (chances := unequal(weights)) is None:
        cases = sample_cases(n, most, rng)
        return cases, weights_of(weights, cases)
    cases, draws = np.unique(draw_cases(chances, most, rng), return_counts=True)
    return cases, draws.astype(float)


def draw_cases(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Positions drawn in proportion to the weights, in random order. Each comes up within one of its due count."""
    order = rng.permutation(len(weights))
    ends = np.cumsum(weights[order])
    points = (rng.random() + np.arange(size)) * (ends[-1] / size)
    return rng.permutation(order[np.searchsorted(ends[:-1], points, side="right")])


def unequal(weights: np.ndarray | None) -> np.ndarray | None:
    """The weights, or None if they are all alike, so that ones give just what no weights give."""
    return weights if weights is not None and np.ptp(weights) else None


def _listed(columns: object) -> list[Hashable]:
    return list(columns) if isinstance(columns, Iterable) and pd.api.types.is_list_like(columns) else [columns]


def _rankable(column: pd.Series) -> np.ndarray:
    """Numbers in the column's own order, or all NaN if it has no order."""
    is_ordered = getattr(column.dtype, "ordered", False)
    numbers = None if is_ordered else measure(column.astype(object) if column.dtype == "category" else column)
    if numbers is not None:
        return numbers
    codes = level_codes(column)
    return np.where((codes >= 0) & (is_ordered or codes.max() == 1), codes, np.nan)
