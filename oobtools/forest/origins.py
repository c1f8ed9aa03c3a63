"""Which of the user's columns each prepared column comes from, found by trying a pipeline's steps."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from oobtools.forest.tables import Rows, batches, blended, take_rows

# A prepared column that no group accounts for alone.
MIXED = -1
# Besides the trials that part every two groups, this many part them at random, for steps that join three or more.
RANDOM_TRIALS = 6


def origins(
    prepare: Callable[[pd.DataFrame], Rows],
    table: pd.DataFrame,
    prepared: Rows,
    pairs: tuple[np.ndarray, np.ndarray],
    groups: np.ndarray,
) -> np.ndarray:
    """For each prepared column, the group that it follows, or MIXED. If it is alike in every pair, any group will do.

    A trial takes some groups from the first row of each pair, and the rest from the second. A prepared column follows
    a group if it always has the value of the row that gave that group.

    Args:
        prepare: The steps.
        prepared: What they make of `table`.
        pairs: The positions of the first rows, and of the second.
        groups: The group of each of the table's columns, numbered from 0.
    """
    if not groups.any():
        return np.zeros(prepared.shape[1], dtype=int)
    trials = _trials(groups.max() + 1)
    follows = np.ones((trials.shape[1], prepared.shape[1]), dtype=bool)
    for batch in batches(np.arange(len(pairs[0])), len(trials) * table.shape[1]):
        first, second = pairs[0][batch], pairs[1][batch]
        made = prepare(blended(table, first, second, trials[:, groups]))
        ends = take_rows(prepared, first), take_rows(prepared, second)
        for t, from_first in enumerate(trials):
            like_first, like_second = (_alike(made[t * len(batch) : (t + 1) * len(batch)], end) for end in ends)
            follows &= np.where(from_first[:, None], like_first, like_second)
    return np.where(follows.any(axis=0), follows.argmax(axis=0), MIXED)


def _trials(n_groups: int) -> np.ndarray:
    """For each trial, which groups come from the first row. The bits of their numbers part every two, both ways."""
    bits = np.arange(n_groups) >> np.arange(int(n_groups - 1).bit_length())[:, None] & 1 == 1
    at_random = np.random.default_rng(0).random((RANDOM_TRIALS if n_groups > 2 else 0, n_groups)) < 0.5
    return np.vstack([bits, ~bits, at_random])


def _alike(first: Rows, second: Rows) -> np.ndarray:
    """For each column, whether the two matrices agree in every row."""
    if sparse.issparse(first):
        return np.ravel((first != second).sum(axis=0)) == 0
    both_missing = (first != first) & (second != second)
    return ((first == second) | both_missing).all(axis=0)
