"""One model of an ensemble."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.tree import BaseDecisionTree
from sklearn.utils import check_array

from oobtools.forest import pipelines, private
from oobtools.forest.tables import Rows, TableLike
from oobtools.losses import one_hot


@dataclass(frozen=True, eq=False)
class Member:
    """One model of an ensemble. Its methods take rows that the ensemble has prepared.

    Attributes:
        model: The fitted estimator, which may be a pipeline of its own.
        features: The columns that it was given, or None for all of them.
        classes: The ensemble's classes, as this model names them, or None for regression.
    """

    model: BaseEstimator
    features: np.ndarray | None
    classes: np.ndarray | None

    @cached_property
    def parts(self) -> pipelines.Parts:
        return pipelines.take_apart(self.model)

    @property
    def is_tree(self) -> bool:
        """Whether it is a tree with nothing around it."""
        return isinstance(self.model, BaseDecisionTree)

    @cached_property
    def is_bare_tree(self) -> bool:
        """Whether it is a tree that takes numbers as they are."""
        return self.is_tree and private.encoder_of(self.model) is None

    @property
    def has_leaves(self) -> bool:
        return isinstance(self.parts.core, BaseDecisionTree)

    def columns(self, rows: Rows) -> Rows:
        """The part of `rows` that this model was given."""
        if self.features is None:
            return rows
        return rows[:, self.features] if sparse.issparse(rows) else np.ascontiguousarray(rows[:, self.features])

    def prepared_columns(self, positions: np.ndarray) -> np.ndarray:
        """Where the columns that this model numbers so stand among those of the ensemble."""
        return positions if self.features is None else self.features[positions]

    def tree_input(self, rows: Rows) -> Rows:
        """The numbers that this model's tree asks about."""
        if not self.has_leaves:
            raise TypeError(f"only trees have leaves, and this ensemble bags {type(self.parts.core).__name__}")
        given = self.columns(rows)
        return given if self.is_bare_tree else for_trees(self.parts.transform(given), self.parts.core)

    def leaves(self, rows: Rows) -> np.ndarray:
        """The node number of the leaf in which each row lands."""
        numbers = self.tree_input(rows)
        return self.parts.core.tree_.apply(numbers)

    def values(self, nodes: np.ndarray | slice) -> np.ndarray:
        """What the tree predicts at these nodes."""
        tree = self.parts.core
        every = tree.tree_.value[:, 0]
        values = every[nodes] if isinstance(nodes, slice) else every.take(nodes, axis=0)
        if self.classes is None:
            return self.parts.restore(values[:, 0])
        return pipelines.for_all_classes(values, tree.classes_, self.classes)

    def predict(self, rows: Rows) -> np.ndarray:
        """A number for each row or, for a classifier, a row of probabilities for the ensemble's classes."""
        if not rows.shape[0]:
            return np.empty(0 if self.classes is None else (0, len(self.classes)))
        if self.has_leaves:
            return self.values(self.leaves(rows))
        return pipelines.predict(self.model, self.columns(rows), self.classes)

    def vote(self, rows: Rows) -> np.ndarray:
        """For each row, 1 for the class that this model predicts and 0 for the others."""
        assert self.classes is not None
        if self.is_tree or not rows.shape[0]:
            return one_hot(self.predict(rows).argmax(axis=1), len(self.classes))
        return pipelines.decide(self.model, self.columns(rows), self.classes)


def require_columns(X: TableLike, fitted: BaseEstimator) -> None:
    """Trees find their columns by position, and check nothing."""
    names = getattr(fitted, "feature_names_in_", None)
    if names is not None and hasattr(X, "columns") and list(X.columns) != list(names):
        raise ValueError(f"X has the columns {list(X.columns)}, but the model was fitted to {list(names)}")
    shape = np.shape(X)
    if len(shape) == 2 and shape[1] != fitted.n_features_in_:
        raise ValueError(f"X has {shape[1]} columns, but the model was fitted to {fitted.n_features_in_}")


def for_trees(X: TableLike, model: BaseEstimator) -> Rows:
    """X as this tree, or the trees of this forest, read it."""
    X = private.encode(model, X)
    return check_array(
        X, accept_sparse="csr", dtype=np.float32, order="C", ensure_all_finite="allow-nan", input_name="X"
    )
