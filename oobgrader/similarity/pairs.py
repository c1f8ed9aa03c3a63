"""The pairs that deserve a look. A run that two works share counts for less, the more of the class has it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from oobgrader.similarity.writing import Writing

# Each is a share of the weight, and a weight in runs that nobody else has. A pair is listed if it reaches both.
_OF_THE_SHORTER_WORK = ((0.8, 12), (0.5, 150))
_OF_ONE_ANSWER_IN_CODE = (0.9, 45)
_OF_ONE_WRITTEN_ANSWER = (0.4, 25)


@dataclass(frozen=True)
class Pair:
    one: Writing
    other: Writing
    score: float  # the share of the shorter work that is also in the other, by weight
    weight: float


def alike(writings: Sequence[Writing], also: Collection[tuple[int, int]] = ()) -> list[Pair]:
    """Most alike first. `also` are pairs of positions to list whatever their weight, each with the lower first."""
    pieces = [(at, piece, digests) for at, it in enumerate(writings) for piece, digests in it.pieces.items()]
    columns, rarity = _rarities(writings)
    has_run = _matrix([it.digests for it in writings], columns)
    by_run, weighted = has_run.T.tocsr(), (has_run * rarity).tocsr()
    totals = weighted.sum(axis=1)
    listed = set(also)
    for at, shared in enumerate(_products(weighted, by_run)):
        shorter = np.minimum(totals, totals[at])
        for share, least in _OF_THE_SHORTER_WORK:
            listed.update(_pairs_of(at, shared >= np.maximum(share * shorter, least)))
    in_pieces = (_matrix([digests for _, _, digests in pieces], columns) * rarity).tocsr()
    for (at, piece, _), shared in zip(pieces, _products(in_pieces, by_run), strict=True):
        share, least = _OF_ONE_ANSWER_IN_CODE if piece.language else _OF_ONE_WRITTEN_ANSWER
        listed.update(_pairs_of(at, shared >= max(share * shared[at], least)))
    others = defaultdict(list)
    for at, other in sorted(it for it in listed if _could_be_listed(writings[it[0]], writings[it[1]])):
        others[at].append(other)
    found = [
        Pair(writings[at], writings[other], min(shared[other] / min(totals[at], totals[other]), 1), shared[other])
        for at, shared in enumerate(_products(weighted, by_run))
        for other in others[at]
    ]
    return sorted(found, key=lambda pair: (-round(pair.score, 2), -pair.weight))


def _rarities(writings: Sequence[Writing]) -> tuple[dict[int, int], np.ndarray]:
    """Each run's column, and its weight: 1 if at most two teams have it, and next to 0 if all do."""
    by_team = defaultdict[str | int, set[int]](set)
    for at, writing in enumerate(writings):
        by_team[writing.team or at] |= writing.digests
    counts = Counter(digest for digests in by_team.values() for digest in digests)
    size, having = len(by_team) + 2, np.maximum(np.array(list(counts.values()), dtype=float), 2)
    return {digest: at for at, digest in enumerate(counts)}, (np.log(size / having) / np.log(size / 2)) ** 2


def _matrix(rows: Sequence[frozenset[int]], columns: dict[int, int]) -> sparse.csr_array:
    places = np.fromiter((columns[digest] for row in rows for digest in row), dtype=np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(places)), places, starts), shape=(len(rows), len(columns)))


def _products(rows: sparse.csr_array, by_run: sparse.csr_array) -> Iterator[np.ndarray]:
    """The weight that each row shares with each work. A block at a time keeps the memory flat."""
    for start in range(0, rows.shape[0], 200):
        yield from (rows[start : start + 200] @ by_run).toarray()


def _pairs_of(at: int, is_alike: np.ndarray) -> Iterator[tuple[int, int]]:
    return ((min(at, other), max(at, other)) for other in np.flatnonzero(is_alike).tolist() if other != at)


def _could_be_listed(one: Writing, other: Writing) -> bool:
    are_teammates = bool(one.team) and one.team == other.team
    return (one.is_of_the_class or other.is_of_the_class) and not are_teammates
