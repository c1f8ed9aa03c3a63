"""The questions at the nodes of fitted trees, in flat arrays, so that many can be asked at once."""

from collections.abc import Sequence

import numpy as np

from oobtools.forest import private
from oobtools.forest.member import Member

# scikit-learn's kind of split that lists the levels that go left. In its other split on a category, a hash picks them.
LISTED = 1


class Splits:
    """The nodes of several trees, numbered in one run. Given `nodes`, it holds only those of each tree.

    Attributes:
        columns: The prepared column that each node asks about. It means nothing at a leaf.
        thresholds: The most that goes left, for a split on a number.
        gaps_go_left: Where each node sends a missing value.
        kinds: 0 for a split on a number, or None if no tree has any other kind.
    """

    def __init__(self, members: Sequence[Member], nodes: Sequence[np.ndarray] | None = None) -> None:
        picks: Sequence[np.ndarray | slice] = [slice(None)] * len(members) if nodes is None else nodes
        trees = [(member.parts.core.tree_, pick) for member, pick in zip(members, picks, strict=True)]
        asked = [np.maximum(tree.feature[pick], 0) for tree, pick in trees]
        self.columns = np.concatenate(
            [member.prepared_columns(own) for member, own in zip(members, asked, strict=True)]
        )
        self.thresholds = np.concatenate([tree.threshold[pick] for tree, pick in trees])
        self.gaps_go_left = np.concatenate([tree.missing_go_to_left[pick] for tree, pick in trees]).astype(bool)
        self.kinds = None
        by_level = [private.category_splits(member.parts.core) for member in members]
        if known := [(each, pick) for each, pick in zip(by_level, picks, strict=True) if each is not None]:
            self.kinds = np.concatenate([kinds[pick] for (kinds, _), pick in known])
            self._words = np.concatenate([words[pick] for (_, words), pick in known])

    def go_left(self, nodes: np.ndarray | int, values: np.ndarray, has_gaps: bool = True) -> np.ndarray:
        """Whether each value goes left at its node. The two are broadcast together."""
        left = values <= self.thresholds.take(nodes)
        if self.kinds is not None:
            at = np.broadcast_to(nodes, values.shape)
            is_level = (self.kinds[at] > 0) & ~np.isnan(values)
            left[is_level] = self._level_goes_left(at[is_level], values[is_level].astype(np.uint32))
        return np.where(np.isnan(values), self.gaps_go_left.take(nodes), left) if has_gaps else left

    def _level_goes_left(self, nodes: np.ndarray, levels: np.ndarray) -> np.ndarray:
        assert self.kinds is not None
        listed = self._words[nodes, levels % 256 // 32] >> levels % 32
        hashed = self._words[nodes, 0] ^ levels
        for shift, factor in (16, 0x7FEB352D), (15, 0x846CA68B), (16, 1):  # Wellons's "lowbias32"
            hashed = (hashed ^ hashed >> shift) * np.uint32(factor)
        return np.where(self.kinds[nodes] == LISTED, listed, hashed) & 1 == 1
