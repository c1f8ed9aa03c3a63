"""Proximity, the share of trees in which two cases land in one leaf, and what is built on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import LinearOperator, eigsh

from oobtools.bootstrap import AMPLE_MODELS, as_inbag, as_numbers, index_of, require_count, shared_index
from oobtools.interpret.report import Report

# Pairs of cases handled at a time, which bounds the working memory whatever the leaves' sizes.
BLOCK_PAIRS = 2**22
# R's factor, which makes the median absolute deviation of normal data estimate their standard deviation.
MAD_FACTOR = 1.4826


class SharedLeaves:
    """Gives proximities a block of rows at a time, with no work for pairs that never share a leaf."""

    def __init__(self, leaves: ArrayLike, inbag: ArrayLike | None = None) -> None:
        leaves = np.asarray(leaves)
        if leaves.ndim != 2 or 0 in leaves.shape:
            raise ValueError(
                f"leaves must have a row for each case and a column for each tree, not shape {leaves.shape}"
            )
        self.n, self.n_trees = leaves.shape
        counted = np.ones(leaves.shape, dtype=bool) if inbag is None else as_inbag(inbag, self.n) == 0
        if counted.shape != leaves.shape:
            raise ValueError(f"inbag has shape {counted.shape}, but leaves has shape {leaves.shape}")
        if (missing := counted & pd.isna(leaves)).any():
            raise ValueError(f"leaves{np.argwhere(missing)[0].tolist()} is missing")
        # A row for each leaf of each tree, with a 1 for each case in it that counts.
        members = []
        for b in range(self.n_trees):
            cases = np.flatnonzero(counted[:, b])
            codes, names = pd.factorize(leaves[cases, b])
            ones = np.ones(len(cases), dtype=np.int32)
            members.append(sparse.csr_array((ones, (codes, cases)), shape=(len(names), self.n)))
        self._by_leaf = sparse.vstack(members, format="csr")
        self._by_case = self._by_leaf.T.tocsr()
        self.never_counted = ~counted.any(axis=1)
        self._omitted = None if inbag is None else np.ascontiguousarray(np.packbits(counted, axis=1).T)

    def blocks(self, cases: np.ndarray) -> Iterator[tuple[np.ndarray, sparse.csr_array]]:
        """Some of `cases`, and their proximities to all n. A case's proximity to itself is left out."""
        size = max(1, BLOCK_PAIRS // self.n)
        for start in range(0, len(cases), size):
            block = cases[start : start + size]
            shared = self._by_case[block] @ self._by_leaf
            first, second = np.repeat(block, np.diff(shared.indptr)), shared.indices
            shared.data = (first != second) * shared.data / self._chances(first, second)
            shared.eliminate_zeros()
            yield block, shared

    def _chances(self, first: np.ndarray, second: np.ndarray) -> int | np.ndarray:
        """For each pair, how many trees count both cases."""
        if self._omitted is None:
            return self.n_trees
        return sum(np.bitwise_count(bits[first] & bits[second]).astype(np.int32) for bits in self._omitted)


def proximity(leaves: ArrayLike, inbag: ArrayLike | None = None, *, max_gb: float = 2) -> np.ndarray:
    """For each pair of cases, the share of trees in which they land in the same leaf.

    Args:
        leaves: n x B leaf numbers or names, which are compared only within a column. `forest.leaf_matrix`
            gives them, as does a forest's `apply` method.
        inbag: n x B counts of draws. If given, a pair counts only the trees that omit both cases, and
            gets 0 if there are none. This OOB version is what R's `proximity=TRUE` gives.
        max_gb: The largest matrix to make, in gigabytes. The default allows about 15,800 cases.

    Returns:
        A symmetric n x n matrix, with 1 on the diagonal.

    Examples:
        >>> oob.proximity([["a", "c"], ["a", "d"], ["b", "d"]])
        array([[1. , 0.5, 0. ],
               [0.5, 1. , 0.5],
               [0. , 0.5, 1. ]])
    """
    shared = _read(leaves, inbag)
    if (size := 8 * shared.n**2 / 1e9) > max_gb:
        raise ValueError(
            f"a proximity matrix for {shared.n:,} cases would take {size:,.1f} GB, and the limit is {max_gb:g} GB: "
            "use nearest_neighbours, pass a sample of the cases, or raise max_gb"
        )
    matrix = np.empty((shared.n, shared.n))
    for block, values in shared.blocks(np.arange(shared.n)):
        matrix[block] = values.toarray()
    np.fill_diagonal(matrix, 1)
    return matrix


def nearest_neighbours(
    leaves: ArrayLike, inbag: ArrayLike | None = None, *, k: int = 10, cases: ArrayLike | None = None
) -> pd.DataFrame:
    """Each case's k closest other cases by proximity, found without an n x n matrix.

    Args:
        leaves: n x B leaves, as in `proximity`.
        inbag: n x B counts of draws, for the OOB version.
        k: How many neighbours. A case gets fewer if fewer ever share a leaf with it.
        cases: The positions of the cases whose neighbours to find. The default is all n.

    Returns:
        A row for each `case` and `rank` (1 is the closest), with the `neighbour` and its `proximity`.
        Cases and neighbours are positions, from 0. A tie goes to the earlier position.

    Examples:
        >>> interpret.nearest_neighbours([["a", "c"], ["a", "d"], ["b", "d"]], cases=[0])
           case  rank  neighbour  proximity
        0     0     1          1        0.5
    """
    require_count(k, "k")
    shared = _read(leaves, inbag)
    wanted = np.arange(shared.n) if cases is None else np.atleast_1d(cases)
    if wanted.ndim != 1 or wanted.dtype.kind not in "iu" or not np.isin(wanted, np.arange(shared.n)).all():
        raise ValueError(f"cases must be a list of row positions, from 0 to {shared.n - 1}")
    found = []
    for block, values in shared.blocks(wanted):
        for case, start, stop in zip(block, values.indptr[:-1], values.indptr[1:], strict=True):
            others, closeness = values.indices[start:stop], values.data[start:stop]
            if len(others) > k:
                contenders = closeness >= np.partition(closeness, -k)[-k]
                others, closeness = others[contenders], closeness[contenders]
            best = np.lexsort((others, -closeness))[:k]
            found.append((np.full(len(best), case), np.arange(len(best)) + 1, others[best], closeness[best]))
    columns = map(np.concatenate, zip(*found, strict=True))
    return pd.DataFrame(dict(zip(("case", "rank", "neighbour", "proximity"), columns, strict=True)))


def outlier_scores(proximity: ArrayLike, classes: ArrayLike | None = None) -> np.ndarray:
    """How far each case is from the rest of its class, as `outlier` in R's randomForest scores it.

    The raw score is n over the sum of a case's squared proximities to its own class, itself included.
    Within each class, the median is subtracted and the result divided by 1.4826 times the median absolute
    deviation.

    Args:
        proximity: An n x n proximity matrix.
        classes: The n true classes. The default is one class for all.

    Returns:
        n scores, where larger is more unusual. They are NaN throughout a class in which most raw scores
        are equal, since there is then no spread to divide by.

    Examples:
        >>> leaves = [[1, 1, 1], [1, 1, 1], [1, 1, 2], [1, 2, 2], [2, 3, 3]]
        >>> int(oob.outlier_scores(oob.proximity(leaves)).argmax())
        4
    """
    shared_index(proximity=proximity, classes=classes)
    matrix = _as_proximity(proximity)
    n = len(matrix)
    labels = np.zeros(n) if classes is None else np.asarray(classes, dtype=object)
    if labels.shape != (n,) or pd.isna(labels).any():
        raise ValueError(f"classes must give a label for each of the {n} cases, with none missing")
    codes, scores = pd.factorize(labels)[0], np.full(n, np.nan)
    for code in range(codes.max() + 1):
        own = np.flatnonzero(codes == code)
        closeness = np.array([np.sum(matrix[i, own] ** 2) for i in own])
        raw = n / np.where(closeness > 0, closeness, 1)
        centre = np.median(raw)
        spread = MAD_FACTOR * np.median(np.abs(raw - centre))
        if spread > 1e-12 * centre:  # Anything less is rounding in the sums.
            scores[own] = (raw - centre) / spread
    return scores


@dataclass(frozen=True, eq=False, repr=False)
class ProximityMap(Report):
    """Cases as points in a plane. The axes have no units, and either may be flipped.

    Attributes:
        coordinates: n x 2 positions.
        share: The share of the total squared distance between cases that the two axes show.
        index: The labels of the proximity matrix's rows, if it had any.
    """

    coordinates: np.ndarray
    share: float
    index: pd.Index | None = None

    def to_frame(self) -> pd.DataFrame:
        """A table with a row for each case, under its label or else its position."""
        index = pd.RangeIndex(len(self.coordinates), name="case") if self.index is None else self.index.copy()
        return pd.DataFrame(self.coordinates, index, ["axis 1", "axis 2"])

    def _summary(self) -> str:
        return f"The two axes show {self.share:.0%} of the squared distance between cases."


def proximity_map(proximity: ArrayLike) -> ProximityMap:
    """Place the cases in a plane by classical multidimensional scaling, with close cases together.

    The squared distance between two cases is taken as 1 - proximity. For the all-tree proximity, points
    with exactly those distances exist, in enough dimensions. For the OOB version they may not, and `share`
    is then only a guide. R's `MDSplot` takes 1 - proximity as the distance itself, so its map differs.

    Args:
        proximity: An n x n proximity matrix, for 3 cases or more.

    Returns:
        A `ProximityMap`, with each case's two `coordinates`.

    Examples:
        >>> chart = interpret.proximity_map(oob.proximity([[1, 1], [1, 2], [2, 2]]))
        >>> chart.coordinates.shape, round(chart.share, 2)
        ((3, 2), 1.0)
    """
    matrix = _as_proximity(proximity)
    n = len(matrix)
    if n < 3:
        raise ValueError(f"a map needs 3 cases or more, not {n}")
    probe = np.random.default_rng(0).normal(size=n)
    if not np.allclose(matrix @ probe, probe @ matrix):
        raise ValueError("proximity must be symmetric")
    squared_distance = n**2 - matrix.sum()
    if not squared_distance:
        raise ValueError("every proximity is 1, so there is nothing to map")
    spreads, axes = _leading_axes(matrix)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    points = axes * np.sqrt(np.maximum(spreads, 0))  # If the cases lie on a line, the second may round below 0.
    return ProximityMap(points, float(2 * n * np.sum(points**2) / squared_distance), index_of(proximity))


def _leading_axes(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two largest eigenvalues of half the matrix, with its rows and columns centred, and their vectors."""
    n = len(matrix)
    rng, known = np.random.default_rng(0), np.full((1, n), n**-0.5)

    def times(vector: np.ndarray) -> np.ndarray:
        """The product, with the mean and the axes found so far taken out. The shift keeps it from being 0."""
        product = dsymv(0.5, matrix.T, vector - known.T @ (known @ vector))
        return product - known.T @ (known @ product) + vector

    # One at a time, because a search from one start can miss the second of two equal eigenvalues.
    operator, found = LinearOperator((n, n), times, dtype=float), []
    for _ in range(2):
        value, vector = eigsh(operator, 1, which="LA", v0=rng.normal(size=n), tol=1e-9)
        found.append(value[0] - 1)
        known = np.vstack([known, vector.T])
    return np.array(found), known[1:].T


def _read(leaves: ArrayLike, inbag: ArrayLike | None) -> SharedLeaves:
    shared_index(leaves=leaves, inbag=inbag)
    shared = SharedLeaves(leaves, inbag)
    # Among fewer trees, chance alone leaves a case in every sample, and it gets 0, as it does in R.
    if shared.n_trees >= 2 * AMPLE_MODELS and shared.never_counted.any():
        raise ValueError(
            f"all {shared.n_trees:,} samples hold {shared.never_counted.sum():,} of the cases, as weights can make "
            f"them do, so those have no OOB proximity (the first is at position {shared.never_counted.argmax()}): "
            "leave out inbag, to count every tree"
        )
    return shared


def _as_proximity(proximity: ArrayLike) -> np.ndarray:
    is_ready = type(proximity) is np.ndarray and proximity.dtype == float  # It may be too large to copy.
    matrix = np.asarray(proximity) if is_ready else as_numbers(proximity, "proximity")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"proximity must be an n x n matrix, not of shape {matrix.shape}")
    if not (matrix.min() >= 0 and matrix.max() <= 1):
        raise ValueError("proximity must hold shares from 0 to 1, with none missing")
    return matrix
