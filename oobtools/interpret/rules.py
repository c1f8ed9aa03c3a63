"""Put a tree's questions about one case in the user's own columns, whatever a pipeline has made of them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from oobtools.forest import private
from oobtools.forest.models import ModelAndTable
from oobtools.forest.origins import MIXED
from oobtools.forest.readers import Reader, dense
from oobtools.forest.splits import Splits
from oobtools.forest.tables import holds_numbers, level_codes
from oobtools.interpret import wording
from oobtools.interpret.features import column_names

# 32 bits tell a half from the numbers near it only if it is about this small.
MOST_WHOLE = 2**12

# A feature's name, and a rule about it.
Rule = tuple[str, str]


class Rules:
    """The rules on the paths of the case in the last row of `table`, through one reader's trees.

    Every row of the table is prepared, which shows what values of a column go the case's way at each split. If the
    steps may have mixed that column with others, if the rows don't settle a rule, or if the case is the only row, the
    rule is about the number that the tree itself is given.

    Attributes:
        paths: For each tree, the nodes that the case visits.
    """

    def __init__(self, reader: Reader, source: ModelAndTable, table: pd.DataFrame) -> None:
        self._reader, self._source, self._table = reader, source, table
        self._names = column_names(table)
        self._prepared = reader.prepare(table)
        case = np.ascontiguousarray(dense(self._prepared[-1:]))
        self.paths = [member.parts.core.tree_.decision_path(member.columns(case)).indices for member in reader.members]
        self._splits = Splits(reader.members, [path[:-1] for path in self.paths])
        values = case[0, self._splits.columns]
        self._left = self._splits.go_left(np.arange(len(values)), values)
        self._columns: dict[int, _Column] = {}

    def by_tree(self) -> list[list[Rule]]:
        """For each tree, the rule that leads to each node after the root."""
        asked = np.unique(self._splits.columns)
        columns = np.ascontiguousarray(dense(self._prepared[:, asked]).T)
        owners, rules = self._owners(), dict[int, Rule]()
        for position, numbers in zip(asked.tolist(), columns, strict=True):
            splits = np.flatnonzero(self._splits.columns == position)
            found = self._in_own_values(owners[position], splits, numbers)
            if unsettled := [split for split in splits.tolist() if split not in found]:
                found |= self._as_prepared(position, unsettled, numbers)
            rules |= found
        ends = np.cumsum([0, *(len(path) - 1 for path in self.paths)]).tolist()
        return [[rules[split] for split in range(start, stop)] for start, stop in pairwise(ends)]

    def _owners(self) -> np.ndarray:
        """The table's column behind each prepared one."""
        (n, p), width = self._table.shape, self._prepared.shape[1]
        return np.full(width, MIXED) if n == 1 else self._reader.origins(self._table.columns, np.arange(p), width)

    def _in_own_values(self, j: int, splits: np.ndarray, numbers: np.ndarray) -> dict[int, Rule]:
        """The rules of those splits that part the values of column j."""
        if j == MIXED:
            return {}
        if j not in self._columns:
            self._columns[j] = _Column(self._table.iloc[:, j], self._source.is_coded(j))
        name, thresholds = self._names[j], self._splits.thresholds[splits]
        seen, rules = self._columns[j].as_seen(numbers, thresholds), {}
        if seen is None:
            return {}
        images, has_gaps = seen.images.astype(float), bool(np.isnan(seen.images).any())
        for split, threshold in zip(splits.tolist(), thresholds.tolist(), strict=True):
            if rule := seen.rule(self._splits.go_left(split, images, has_gaps) == self._left[split], threshold):
                rules[split] = name, f"{name} {rule}"
        return rules

    def _as_prepared(self, position: int, splits: list[int], numbers: np.ndarray) -> dict[int, Rule]:
        """Rules about the number that the tree itself is given, which hold for any row."""
        feature, subject = self._prepared_name(position)
        thresholds, levels = self._splits.thresholds[splits], self._levels(position)
        may_be_missing = np.isnan(numbers).any() or (len(numbers) == 1 and isinstance(self._prepared, np.ndarray))
        cuts = thresholds[np.isfinite(thresholds)]
        cuts_are_halves = not np.any(cuts % 0.5) and not np.any(np.abs(cuts) >= MOST_WHOLE)
        is_whole = cuts_are_halves and not np.any(np.floor(numbers) < numbers)
        rules = {}
        for split, threshold in zip(splits, thresholds.tolist(), strict=True):
            goes_left = bool(self._left[split])
            gaps_meet = self._splits.gaps_go_left[split] == goes_left if may_be_missing else None
            if levels is not None:
                meets = self._splits.go_left(split, np.arange(len(levels), dtype=float)) == goes_left
                listed = " or ".join(compress(levels, meets))
                rule = wording.with_gaps(f"is {listed}", gaps_meet) if meets.any() else "is missing"
            elif np.isinf(threshold):  # The split parts the missing values from all the others.
                rule = "is present" if goes_left else "is missing"
            else:
                rule = wording.with_gaps(wording.any_number(threshold, goes_left, is_whole), gaps_meet)
            rules[split] = feature, f"{subject} {rule}"
        return rules

    def _prepared_name(self, position: int) -> tuple[str, str]:
        """The feature, as far as names show it, and what to call the prepared column."""
        if self._prepared_names is None:
            return f"prepared column {position}", f"prepared column {position}"
        made = self._prepared_names[position]
        if not self._reader.has_steps:
            return made, made
        bare = made.rpartition("__")[2]
        matches = [name for name in self._names if bare == name or bare.startswith(f"{name}_")]
        is_shared = sum(other.rpartition("__")[2] == bare for other in self._prepared_names) > 1
        return max(matches, key=len, default=bare), f"prepared {made if is_shared else bare}"

    @cached_property
    def _prepared_names(self) -> list[str] | None:
        return self._reader.names_out(self._names)

    def _levels(self, position: int) -> list[str] | None:
        """The levels that the numbers stand for, if the trees take this column as categories."""
        known = private.categories(self._reader.encoder, position)
        return None if known is None else [wording.text(level) for level in known if not pd.isna(level)]


@dataclass(frozen=True, eq=False)
class _Seen:
    """Values of one of the table's columns, in order, and what the trees see for each.

    Attributes:
        values: Measures or, if `is_coded`, the names of levels.
        images: The prepared number for each, after that for a gap if the column `has_gaps`.
        is_same: Whether the prepared numbers are just the values.
    """

    values: np.ndarray
    images: np.ndarray
    has_gaps: bool
    is_coded: bool = False
    is_same: bool = False

    def rule(self, meets: np.ndarray, threshold: float) -> str | None:
        """The values whose images meet a rule, in words. None if they all do, since that shows nothing of it."""
        gaps_meet, meets = (bool(meets[0]), meets[1:]) if self.has_gaps else (None, meets)
        count = np.count_nonzero(meets)
        if count == len(meets):
            return "is present" if gaps_meet is False else None
        if not count:
            return "is missing"
        if self.is_coded:
            return wording.with_gaps(wording.levels(self.values, meets), gaps_meet)
        return wording.with_gaps(wording.stretches(self.values, meets, threshold if self.is_same else None), gaps_meet)


class _Column:
    def __init__(self, column: pd.Series, is_coded: bool) -> None:
        self._column, self._is_coded = column, is_coded
        self._is_plain = not is_coded and isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"

    def as_seen(self, numbers: np.ndarray, thresholds: np.ndarray) -> _Seen | None:
        """How the column becomes these prepared numbers, or None if it doesn't settle them."""
        if self._is_plain and np.array_equal(self._column.to_numpy(np.float32), numbers, equal_nan=True):
            return self._beside(thresholds)
        codes, rows, values = self._distinct
        if not np.array_equal(numbers[rows][codes], numbers, equal_nan=True):
            return None
        return _Seen(values, numbers[rows], len(rows) > len(values), self._is_coded)

    def _beside(self, thresholds: np.ndarray) -> _Seen:
        """For a column that reaches the trees unchanged, only the values next to each threshold matter."""
        values = np.sort(self._column.to_numpy())
        has_gaps = bool(np.isnan(values[-1]))
        values = values[~np.isnan(values)] if has_gaps else values
        above = np.searchsorted(values.astype(np.float32), thresholds, side="right")
        values = values[np.unique([above - 1, above]).clip(0, len(values) - 1)] if len(values) else values
        return _Seen(values, np.append([np.nan] * has_gaps, values.astype(np.float32)), has_gaps, is_same=True)

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's place among the distinct values, a row that has each, and the values. A gap comes first."""
        codes = level_codes(self._column)
        has_gaps = bool(codes.min() < 0)
        rows = np.empty(codes.max() + 1 + has_gaps, dtype=int)
        rows[codes + has_gaps] = np.arange(len(codes))
        present = self._column.take(rows[has_gaps:])
        if self._is_coded:
            return codes + has_gaps, rows, np.array([wording.text(level) for level in present], dtype=object)
        return codes + has_gaps, rows, present.to_numpy(None if holds_numbers(present) else object)
