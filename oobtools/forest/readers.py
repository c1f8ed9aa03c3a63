"""A model's trees, each with the way from the user's table to the numbers that it asks about."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from oobtools.forest.ensembles import Ensemble
from oobtools.forest.member import Member, for_trees, require_columns
from oobtools.forest.models import ModelAndTable
from oobtools.forest.origins import among, origins
from oobtools.forest.pipelines import Step, in_order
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

    def origins(self, columns: pd.Index, groups: np.ndarray, width: int) -> np.ndarray:
        """For each of the `width` prepared columns, the one group of the table's `columns` behind it, or MIXED."""
        owners = origins((step for _, step in self.steps), groups, columns)
        owners = owners if self.picks is None else among(owners, self.picks)
        gets_table = not self.steps and self.picks is None
        owners = origins((step for _, step in self.own_steps), owners, columns if gets_table else None)
        return np.broadcast_to(owners, width)

    def names_out(self, names: list[str]) -> list[str] | None:
        """The names of the prepared columns, given those of the table's, or None if nothing gives any."""
        made = _names_after(self.steps, names)
        made = made if self.picks is None or made is None else [made[j] for j in self.picks]
        made = _names_after(self.own_steps, made)
        return made or list(getattr(self.encoder, "feature_names_in_", ())) or None


def _names_after(steps: tuple[Step, ...], names: list[str] | None) -> list[str] | None:
    """A step may give no names, though the next one knows those of the table that it made."""
    for step in in_order(step for _, step in steps):
        given, names = getattr(step, "feature_names_in_", names), None
        with suppress(AttributeError, ValueError):
            names = None if given is None else list(step.get_feature_names_out(given))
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
