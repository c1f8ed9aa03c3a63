"""Exact interventional Shapley values for a sum of trees, without trying every set of features.

Take a case and one background row down a tree together. Where they part on a player that isn't yet settled, the walk
forks: one branch gives that player the case's value, and the other the row's. A walk that reaches a leaf with a players
from the case and b from the row stands for every set that holds the a and none of the b. So its leaf adds
(a - 1)! b! / (a + b)! of its value to each of the a, and takes a! (b - 1)! / (a + b)! of it from each of the b.
This is the method of Lundberg and others (2020), with thousands of walks taking each step at once.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import beta

from oobtools.forest.member import Member
from oobtools.forest.splits import Splits

# About this many walks are made at a time, so that their arrays stay in the processor's cache.
WALKS = 2**15
# Whose value a walk has given to a player.
UNSETTLED, CASE, ROW = 0, 1, 2

# The forks of one step: the walks that forked, and for each the cell of the result that its row and player have.
# Each goes on with the case's value. The new walks, which take the row's, get the next numbers in the same order.
Forks = tuple[np.ndarray, np.ndarray]


def tree_shares(
    members: Sequence[Member], k: int | None, cases: np.ndarray, rows: np.ndarray, players: np.ndarray, n_players: int
) -> tuple[np.ndarray, np.ndarray]:
    """Share the sum of the trees' predictions for each case, against each background row alone.

    Args:
        k: The class whose probability to share, or None for regression.
        cases: Prepared rows to explain.
        rows: The prepared background.
        players: The player that each prepared column belongs to.

    Returns:
        Each case's sum, and cases x rows x players Shapley values.
    """
    sums, shares = np.zeros(len(cases)), np.zeros((len(cases), len(rows), n_players))
    # One case and one row can reach about this many of a tree's leaves.
    reach = int(np.sqrt(max(member.parts.core.tree_.node_count for member in members) / 2)) + 1
    n_trees, n_rows = max(1, WALKS // (reach * len(rows))), max(1, 2 * WALKS // reach)
    for first in range(0, len(members), n_trees):
        trees = _Trees(members[first : first + n_trees], k, players, n_players)
        for i, case in enumerate(cases):
            for start in range(0, len(rows), n_rows):
                total, found = trees.shares(case, rows[start : start + n_rows])
                shares[i, start : start + n_rows] += found
            sums[i] += total
    return sums, shares


class _Trees:
    """A few trees, with their nodes numbered in one run."""

    def __init__(self, members: Sequence[Member], k: int | None, players: np.ndarray, n_players: int) -> None:
        trees = [member.parts.core.tree_ for member in members]
        sizes = [tree.node_count for tree in trees]
        self._splits, self._roots = Splits(members), np.cumsum([0, *sizes[:-1]])
        self._players, self._n_players = players.take(self._splits.columns), n_players
        values = np.concatenate([member.values(slice(None)) for member in members])
        self._values = values if k is None else values[:, k]
        left = np.concatenate([tree.children_left for tree in trees])
        right = np.concatenate([tree.children_right for tree in trees])
        shift = np.repeat(self._roots, sizes)
        self._has_children, self._left, self._right = left >= 0, left + shift, right + shift
        self._rates = _rates(min(n_players, max(tree.max_depth for tree in trees)))

    def shares(self, case: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]:
        """The sum of the case's leaves, and rows x players Shapley values."""
        steps, leaves = self._walk(case, rows)
        values, n_walks = self._values.take(leaves), len(self._roots) * len(rows)
        total = values[: n_walks : len(rows)].sum()  # The first walks stay with the case all the way.
        # Each walk's place in the table of rates: a row down for a player from the case, and else a column along.
        places = np.zeros(len(leaves), dtype=np.intp)
        for forked, _ in steps:
            before = places.take(forked)
            places[forked] = before + len(self._rates)
            places[n_walks : n_walks + len(forked)] = before + 1
            n_walks += len(forked)
        added, taken = self._rates.take(places) * values, self._rates.T.take(places) * values
        # From the last fork back, each walk gathers the totals of the walks that left it later.
        gains = []
        for forked, _ in reversed(steps):
            new, own = slice(n_walks - len(forked), n_walks), added.take(forked)
            gains.append(own - taken[new])
            added[forked] = own + added[new]
            taken[forked] = taken.take(forked) + taken[new]
            n_walks -= len(forked)
        cells = np.concatenate([cells for _, cells in steps])
        found = np.bincount(cells, np.concatenate(gains[::-1]), len(rows) * self._n_players)
        return total, found.reshape(len(rows), self._n_players)

    def _walk(self, case: np.ndarray, rows: np.ndarray) -> tuple[list[Forks], np.ndarray]:
        """The forks of each step, and the leaf at which each walk ends. `take` is used as the quickest way to index."""
        splits, width, has_gaps = self._splits, self._n_players, bool(np.isnan(case).any() or np.isnan(rows).any())
        case_left = splits.go_left(np.arange(len(self._values)), case.take(splits.columns), has_gaps)
        swap = (self._left - self._right) * case_left
        with_case, against_case = self._right + swap, self._left - swap
        by_column, starts = rows.T.astype(float, order="C"), splits.columns * len(rows)

        nodes, row = np.repeat(self._roots, len(rows)), np.tile(np.arange(len(rows)), len(self._roots))
        walks, n_walks = np.arange(len(nodes)), len(nodes)
        settled = np.empty((2 * max(WALKS, n_walks), width), dtype=np.int8)
        settled[:n_walks] = UNSETTLED
        steps, visits = [], []
        while len(nodes):
            visits.append((walks, nodes))
            going = self._has_children.take(nodes).nonzero()[0]
            walks, row, nodes = walks.take(going), row.take(going), nodes.take(going)
            row_left = splits.go_left(nodes, by_column.take(starts.take(nodes) + row), has_gaps)
            parted = (case_left.take(nodes) != row_left).nonzero()[0]

            # Every walk follows the case, unless the two part on a player that it has given to the row.
            at, forked, nodes = nodes.take(parted), walks.take(parted), with_case.take(nodes)
            players, others = self._players.take(at), against_case.take(at)
            whose = settled.take(forked * width + players)
            bound, free = (whose == ROW).nonzero()[0], (whose == UNSETTLED).nonzero()[0]
            nodes[parted.take(bound)] = others.take(bound)

            # Where the player is unsettled, a new walk follows the row.
            players, forked, new_row = players.take(free), forked.take(free), row.take(parted.take(free))
            new = np.arange(n_walks, n_walks + len(forked))
            if n_walks + len(new) > len(settled):
                settled = np.concatenate([settled, settled])
            settled[:n_walks].take(forked, axis=0, out=settled[n_walks : n_walks + len(new)], mode="clip")
            settled.ravel()[forked * width + players] = CASE
            settled.ravel()[new * width + players] = ROW
            steps.append((forked, new_row * width + players))
            nodes, row = np.concatenate([nodes, others.take(free)]), np.concatenate([row, new_row])
            walks, n_walks = np.concatenate([walks, new]), n_walks + len(new)
        leaves = np.empty(n_walks, dtype=np.intp)
        for walks, nodes in visits:
            leaves[walks] = nodes
        return steps, leaves


@cache
def _rates(most: int) -> np.ndarray:
    """At [a, b], the part of a leaf's value that goes to each of the a players from the case."""
    a, b = np.indices((most + 1, most + 1))
    return np.where(a > 0, beta(np.maximum(a, 1), b + 1), 0)
