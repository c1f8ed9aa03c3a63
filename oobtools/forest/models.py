"""Any model with its table: what it predicts for altered rows, which columns it takes as categories, and refits."""

from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from oobtools import estimates
from oobtools.forest import pipelines, private
from oobtools.forest.group_bagging import GroupBag, bag_groups
from oobtools.forest.tables import Rows, TableLike, as_table, flat, is_named, measure
from oobtools.forest.thresholds import Decider, classifier_in
from oobtools.losses import Loss

Model: TypeAlias = BaseEstimator | GroupBag


class ModelAndTable:
    """A model, and a table of its columns. Rows made from `table` reach the model in the form that the user gave.

    If the model knows its columns' names, an array takes them, and a table takes their order.
    """

    def __init__(self, model: Model, X: TableLike, name: str = "X") -> None:
        self.model, self.parts = model, pipelines.take_apart(_one_model(model))
        # A threshold that was put around a fitted model has no names of its own.
        reader = classifier_in(model) if isinstance(model, Decider) else _one_model(model)
        table, names = as_table(X, name), list(getattr(reader, "feature_names_in_", ()))
        if len(names) == table.shape[1] and not is_named(table):
            table = table.set_axis(names, axis=1)
        self.table = table[names] if set(names) == set(table.columns) else table
        self._wants_frame = isinstance(X, pd.DataFrame) or is_named(table)

    def as_given(self, rows: pd.DataFrame) -> Rows:
        return rows if self._wants_frame else rows.to_numpy()

    def predict(self, rows: pd.DataFrame, loss: Loss | None = None) -> np.ndarray:
        return predict(self.model, self.as_given(rows), classes_of(self.model), loss)

    @cached_property
    def _encoders(self) -> list[BaseEstimator]:
        steps = [*self.parts.transformers(), private.encoder_of(self.parts.core)]
        return [step for step in steps if step is not None and hasattr(step, "categories_")]

    def is_coded(self, j: int) -> bool:
        """Whether column j holds categories, and doesn't measure something."""
        return measure(self.table.iloc[:, j]) is None or self.levels(j) is not None

    def levels(self, j: int) -> set[str] | None:
        """The `level_names` that column j can take, or None if it measures something.

        Numbers are categories too, if one of the model's encoders takes them as such.
        """
        column, encoders = self.table.iloc[:, j], self._encoders
        is_measure = measure(column) is not None
        most = max((len(known) for encoder in encoders for known in encoder.categories_), default=0)
        # The first rows usually settle it, and a large table is then spared a pass.
        if is_measure and (
            not encoders or any(rows.nunique() > 2 * most for rows in (column.iloc[: 9 * most], column))
        ):
            return None
        seen = level_names(column.unique())
        for encoder in encoders:
            names = getattr(encoder, "feature_names_in_", [None] * len(encoder.categories_))
            for name, known in zip(names, map(level_names, encoder.categories_), strict=True):
                # An earlier step may have banded the column, taken its name away, or given its gaps a level.
                by_name = name == column.name and len(seen & known) > len(seen) / 2
                by_values = name is None and seen <= known and len(known) <= len(seen) + 1
                if by_name or by_values:
                    return seen | known
        return None if is_measure else seen | level_names(getattr(column.dtype, "categories", ()))


def level_names(values: Iterable[object]) -> set[str]:
    """Levels as text, so that the code 3 is the same level after a step has made it 3.0 or "3"."""
    return {str(value).removesuffix(".0") for value in values if not pd.isna(value)}


def for_classes(model: Model) -> bool:
    return is_classifier(_one_model(model))


def classes_of(fitted: Model) -> np.ndarray | None:
    """A fitted model's sorted classes, or None for regression."""
    if isinstance(fitted, GroupBag):
        return fitted.classes
    check_is_fitted(pipelines.take_apart(fitted).core)
    return fitted.classes_ if is_classifier(fitted) else None


def as_truth(y: ArrayLike, classes: np.ndarray | None, n: int | None = None) -> np.ndarray:
    """y as a loss takes it: numbers, or positions among the classes. If n is given, there must be that many."""
    values = estimates.as_response(flat(y)) if classes is None else estimates.as_labels(flat(y))
    if n not in (None, len(values)):
        raise ValueError(f"there are {n} rows of features, but {len(values)} values of y")
    return values if classes is None else estimates.class_positions(values, classes, "y")


def predict(fitted: Model, X: TableLike, classes: np.ndarray | None, loss: Loss | None = None) -> np.ndarray:
    """A number for each row or, for a classifier, a row of probabilities for the sorted `classes`.

    For a loss that judges classes, the class that the model itself predicts gets all the probability.
    """
    if classes is not None and loss is not None and loss.judges_classes:
        return pipelines.decide(fitted, X, classes)
    if isinstance(fitted, GroupBag) and fitted.classes is not None and classes is not None:
        return pipelines.for_all_classes(fitted.predict_proba(X), fitted.classes, classes)
    return pipelines.predict(fitted, X, classes)


def chosen_output(fitted: Model, label: object) -> tuple[int | None, str]:
    """Which class's probability to explain (None for regression), and what to call that output."""
    classes = classes_of(fitted)
    if classes is None:
        if label is not None:
            raise ValueError("label is for classifiers, and this is a regression model")
        return None, "prediction"
    require_probabilities(fitted)
    if label is None and len(classes) != 2:
        raise ValueError(f"say which class to explain: pass label=, one of {classes.tolist()}")
    labels = np.array([classes[1] if label is None else label], dtype=object)
    k = int(estimates.class_positions(labels, classes, "label")[0])
    return k, f"probability of class {classes[k]}"


def require_probabilities(model: Model, loss: Loss | None = None) -> None:
    if loss is not None and loss.judges_classes:
        return
    if for_classes(model) and not hasattr(model, "predict_proba"):
        raise TypeError(f"{type(model).__name__} gives no probabilities: use a model with predict_proba")


def refit(
    model: Model,
    X: TableLike,
    y: ArrayLike,
    weights: np.ndarray | None,
    *,
    seed: int | None = None,
    cases: np.ndarray | None = None,
    last_step: BaseEstimator | None = None,
) -> Model:
    """A copy of the model, fitted to X and y.

    Args:
        seed: If given, it replaces every source of randomness in the model.
        cases: Where these rows stand among those of a bag of groups, if they are not all of them.
        last_step: A transformer to put just before the model's core.
    """
    if isinstance(model, GroupBag):
        recipe = model.recipe
        groups = recipe.groups if cases is None else recipe.groups[cases]
        rng = deepcopy(recipe.rng) if seed is None else seed
        base = pipelines.copy_settings(recipe.model, last_step)
        return bag_groups(base, X, y, groups, len(model.models), sample_weight=weights, rng=rng)
    twin = pipelines.copy_settings(model, last_step)
    return pipelines.fit(twin if seed is None else pipelines.seeded(twin, lambda: seed), X, y, weights)


def groups_of(model: Model, n: int) -> np.ndarray | None:
    """The group of each of the n training cases, for a bag of groups. Other models have none."""
    if not isinstance(model, GroupBag):
        return None
    if len(model.inbag) != n:
        raise ValueError(
            f"the bag knows the groups of {len(model.inbag)} cases, not {n}: pass the rows that it was fitted to"
        )
    return model.recipe.groups


def _one_model(model: Model) -> BaseEstimator:
    return model.models[0] if isinstance(model, GroupBag) else model
