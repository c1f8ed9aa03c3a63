"""Exact distances from made-up points to the nearest real one, without visiting every pair when it needn't."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

# With more dimensions than this, a k-d tree is slower than a scan.
TREE_DIMENSIONS = 6
# A scan takes this many real points at a time, and never holds more than this many distances.
BLOCK, MOST_DISTANCES = 512, 2**23
# A squared distance in 32 bits is out by less than this, for each dimension and each unit of the points' squared sizes.
ROUNDING = 2e-7


class Neighbours:
    """The n real points. Each query has a source, the real point that it was made from, which doesn't count."""

    def __init__(self, points: np.ndarray) -> None:
        self.points, self._sizes = points, _sizes(points)
        self._tree = KDTree(points, balanced_tree=False) if points.shape[1] <= TREE_DIMENSIONS else None
        self._n_blocks = -(-len(points) // BLOCK)

    def gaps(self, queries: np.ndarray, sources: np.ndarray, enough: float = 0) -> np.ndarray:
        """Each query's distance to the nearest point. The search may stop at any point within `enough`."""
        if self._tree is not None:
            distances, nearest = self._tree.query(queries, k=2)
            return np.where(nearest[:, 0] == sources, distances[:, 1], distances[:, 0])
        least, sizes, doubled = np.full(len(queries), np.inf), _sizes(queries), -2 * queries
        for batch in _batches(len(queries), BLOCK):
            for block in self._blocks():
                batch = batch[least[batch] > enough**2]
                squares = doubled[batch] @ self.points[block].T
                squares += self._sizes[block].copy()  # A strided row is slow to broadcast.
                self._hide(squares, sources[batch], block)
                least[batch] = np.minimum(least[batch], squares.min(axis=1) + sizes[batch])
        return np.sqrt(np.maximum(least, 0))

    def near(
        self, starts: np.ndarray, steps: np.ndarray, directions: np.ndarray, sources: np.ndarray, limits: np.ndarray
    ) -> np.ndarray:
        """m x G: whether `starts[i] + steps[g] @ directions` is within `limits[i]` of some point.

        A step changes nothing of the distance across the directions. So that part is found once for each start, in
        32 bits for speed, and it rules out nearly every point. The few that are left are measured in full.
        """
        offsets = steps @ directions
        if self._tree is not None:
            return np.column_stack([self.gaps(starts + offset, sources) <= limits for offset in offsets])
        along, slack = np.linalg.qr(directions.T).Q, ROUNDING * (self.points.shape[1] + 2)
        across = starts - starts @ along @ along.T
        terms = np.empty((len(self.points), self.points.shape[1] + 2), dtype=np.float32)
        terms[:, :-2], terms[:, -1] = self.points, 1
        terms[:, -2] = (1 - slack) * self._sizes - _sizes(self.points @ along)
        # A product of these with the terms is the squared distance across, less the squared limit and some slack.
        spare = (1 - slack) * _sizes(across) - (1 + slack) * limits**2
        queries = np.column_stack([-2 * across, np.ones(len(starts)), spare]).astype(np.float32)
        found = np.zeros((len(starts), len(steps)), dtype=bool)
        for batch in _batches(len(starts), BLOCK * len(steps)):
            for block in self._blocks():
                batch = batch[~found[batch].all(axis=1)]
                excess = queries[batch] @ terms[block].T
                self._hide(excess, sources[batch], block)
                i, k = np.divmod(np.flatnonzero(excess <= 0), excess.shape[1])
                cases = batch[i]
                pair, g = np.nonzero(cdist(self.points[block][k] - starts[cases], offsets) <= limits[cases, None])
                found[cases[pair], g] = True
        return found

    def _blocks(self) -> Iterator[slice]:
        """Each takes points from all through the table, so that an early one is likely to settle a query."""
        return (slice(first, None, self._n_blocks) for first in range(self._n_blocks))

    def _hide(self, distances: np.ndarray, sources: np.ndarray, block: slice) -> None:
        """Put each query's source out of its reach."""
        own = np.flatnonzero(sources % self._n_blocks == block.start)
        distances[own, sources[own] // self._n_blocks] = np.inf


def _sizes(points: np.ndarray) -> np.ndarray:
    """Squared distances from the origin."""
    return np.einsum("ij,ij->i", points, points)


def _batches(n: int, width: int) -> list[np.ndarray]:
    return np.array_split(np.arange(n), min(n, n * width // MOST_DISTANCES + 1))
