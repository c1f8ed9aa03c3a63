"""Shuffle the user's columns among one model's OOB cases, whatever a pipeline has made of those columns."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from oobtools.forest.ensembles import Ensemble
from oobtools.forest.member import Member
from oobtools.forest.models import ModelAndTable
from oobtools.forest.origins import MIXED, origins
from oobtools.forest.tables import Rows, replaced, take_rows

# Which of a model's OOB cases may have a new prediction, and those predictions.
Changes = tuple[np.ndarray, np.ndarray]
# Takes a model's OOB cases in any order, and gives the training case that lends each its value.
Lenders = Callable[[np.ndarray], np.ndarray]


class Shuffler:
    """Shuffles the prepared columns that come from a group, if they come from nothing else.

    That gives the same rows as shuffling the table and running the pipeline's steps again for every tree, which
    is left for the groups that a step may mix with others, as principal components do.
    """

    def __init__(self, ensemble: Ensemble, source: ModelAndTable, rows: Rows, groups: Iterable[np.ndarray]) -> None:
        self._ensemble, self._source, self._rows = ensemble, source, rows
        self._groups = [(group, None if ensemble.reads_table else self._own_columns(group)) for group in groups]

    def shuffle(
        self, member: Member, cases: np.ndarray, lenders: Lenders
    ) -> tuple[np.ndarray, np.ndarray, Iterator[Changes]]:
        """The cases in a new order, the model's predictions for them, and what shuffling each group changes."""
        rows = take_rows(self._rows, cases)
        if not member.has_leaves:
            changes = ((np.arange(len(cases)), member.predict(a)) for a in self._altered(cases, rows, lenders(cases)))
            return cases, member.predict(rows), changes
        # Rows in leaf order take nearly the same turns one after another, which the processor does faster.
        leaves, order = np.divmod(np.sort(member.leaves(rows) * len(cases) + np.arange(len(cases))), len(cases))

        def moves() -> Iterator[Changes]:
            for altered in self._altered(cases[order], take_rows(rows, order), lenders(cases[order])):
                landed = member.leaves(altered)
                moved = np.flatnonzero(landed != leaves)
                yield moved, member.values(landed[moved])

        return cases[order], member.values(leaves), moves()

    def _altered(self, cases: np.ndarray, rows: Rows, lenders: np.ndarray) -> Iterator[Rows]:
        """The rows with each group shuffled in turn. Dense rows are changed in place, and then put back."""
        table, lent = self._source.table, take_rows(self._rows, lenders)
        for group, columns in self._groups:
            if columns is None:
                own = table.take(cases).reset_index(drop=True)
                yield self._prepare(replaced(own, {j: table.iloc[:, j].take(lenders) for j in group}))
            elif sparse.issparse(rows):
                yield _with_sparse_columns(rows, lent, columns)
            else:
                intact = rows[:, columns]
                rows[:, columns] = lent[:, columns]
                yield rows
                rows[:, columns] = intact

    def _own_columns(self, group: np.ndarray) -> np.ndarray | None:
        """The prepared columns that come from this group alone, or None if some column may come from it in part."""
        columns, steps = self._source.table.columns, (step for _, step in self._ensemble.parts.steps)
        is_member = np.isin(np.arange(len(columns)), group).astype(int)
        sides = np.broadcast_to(origins(steps, is_member, columns), self._rows.shape[1])
        return None if MIXED in sides else np.flatnonzero(sides)

    def _prepare(self, table: pd.DataFrame) -> Rows:
        return self._ensemble.prepare(self._source.as_given(table))


def _with_sparse_columns(rows: sparse.csr_array, lenders: sparse.csr_array, columns: np.ndarray) -> sparse.csr_array:
    is_lent = np.isin(np.arange(rows.shape[1]), columns)
    kept, lent = rows.copy(), lenders.copy()
    kept.data[is_lent[kept.indices]], lent.data[~is_lent[lent.indices]] = 0, 0
    return kept + lent
