"""A model's trees, each with the way from the user's table to the numbers that it asks about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from oobtools.forest.ensembles import Ensemble
from oobtools.forest.member import Member, for_trees, require_columns
from oobtools.forest.models import ModelAndTable
from oobtools.forest.origins import origins
from oobtools.forest.pipelines import Step
from oobtools.forest.tables import Rows


@dataclass(frozen=True, eq=False)
class Reader:
    """Trees that read the same prepared columns. A forest has one reader, and a bag of pipelines one for each tree.

    Attributes:
        members: The trees. Their `prepared_columns` are among those that `prepare` makes.
        prepare: Takes rows of the user's table.
        encoder: The tree or forest that numbers any categories which it takes as they are.
        steps: The steps that all the model's trees share.
        picks: The columns that go on from those steps, if these trees aren't given them all.
        own_steps: The steps that follow, for these trees alone.
    """

    members: Sequence[Member]
    prepare: Callable[[pd.DataFrame], Rows]
    encoder: BaseEstimator
    steps: tuple[Step, ...]
    picks: np.ndarray | None = None
    own_steps: tuple[Step, ...] = ()

    @property
    def has_steps(self) -> bool:
        return bool(self.steps or self.own_steps)

    def origins(
        self, table: pd.DataFrame, prepared: Rows, pairs: tuple[np.ndarray, np.ndarray], groups: np.ndarray
    ) -> np.ndarray:
        """The group of the table's columns that each prepared column follows, as `origins` gives it."""
        if self.has_steps:
            return origins(self.prepare, table, prepared, pairs, groups)
        return groups if self.picks is None else groups[self.picks]

    def names_out(self, names: list[str]) -> list[str] | None:
        """The names of the prepared columns, given those of the table's, or None if a step doesn't give any."""
        try:
            for _, step in self.steps:
                names = list(step.get_feature_names_out(getattr(step, "feature_names_in_", names)))
            names = names if self.picks is None else [names[j] for j in self.picks]
            for _, step in self.own_steps:
                names = list(step.get_feature_names_out(getattr(step, "feature_names_in_", names)))
        except (AttributeError, ValueError):
            return None
        return names


def readers_of(ensemble: Ensemble, source: ModelAndTable) -> list[Reader]:
    def shared(table: pd.DataFrame) -> Rows:
        return ensemble.prepare(source.as_given(table))

    def own_reader(member: Member) -> Reader:
        def prepare(table: pd.DataFrame) -> Rows:
            return member.tree_input(shared(table))

        tree = Member(member.model, None, member.classes)
        return Reader([tree], prepare, tree.parts.core, ensemble.parts.steps, member.features, tree.parts.steps)

    if ensemble.members[0].is_bare_tree:
        return [Reader(ensemble.members, shared, ensemble.core, ensemble.parts.steps)]
    return [own_reader(member) for member in ensemble.members]


def reader_of(trees: Sequence[Member], source: ModelAndTable) -> Reader:
    """The reader of a model that is one tree, or a sum of them, and no ensemble."""
    parts = source.parts

    def prepare(table: pd.DataFrame) -> Rows:
        rows = parts.transform(source.as_given(table))
        require_columns(rows, parts.core)
        return for_trees(rows, parts.core)

    return Reader(trees, prepare, parts.core, parts.steps)


def dense(prepared: Rows) -> np.ndarray:
    return prepared.toarray() if isinstance(prepared, sparse.sparray | sparse.spmatrix) else prepared
