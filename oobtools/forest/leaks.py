"""Find the steps of a pipeline that learnt from y, and so have seen every tree's OOB cases."""

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from oobtools.bootstrap import index_of
from oobtools.forest.pipelines import Parts, resamples, seeded, transformers_in
from oobtools.forest.tables import TableLike, flat

SEARCHED = "A search chose the settings. If it used these cases, the error is a little optimistic."


def find_leak(parts: Parts, X: TableLike, y: ArrayLike) -> str | None:
    """A clause that names the first fitted step to have learnt from y, or None if none did.

    A frozen step keeps no record of its cases, so it is taken to have been fitted to these.
    """
    for position, (name, step) in enumerate(parts.steps):
        if resamples(step):
            raise ValueError(
                f"the step {name!r} ({type(step).__name__}) adds or drops rows, so the trees' OOB rows are not your "
                "cases: score the pipeline on held-out rows, or put it, ending in one tree, inside bag_groups"
            )
        culprits = [part for part in transformers_in(step) if _is_known(part) and _uses_y(part)]
        unknown = [part for part in transformers_in(step) if not _is_known(part)]
        if unknown and not culprits:
            given = Parts(parts.core, parts.steps[:position]).transform(X)
            culprits = unknown if _changes_with_y(step, given, y) else []
        if culprits:
            kinds = ", ".join(dict.fromkeys(type(part).__name__ for part in culprits))
            thaw = " (take it out of its FrozenEstimator, or no fold will refit it)" if _is_frozen(step) else ""
            return f"step {name!r} ({kinds}) learnt from y, OOB cases included{thaw}"
    return None


def refuse_leak(parts: Parts, X: TableLike, y: ArrayLike) -> None:
    if leak := find_leak(parts, X, y):
        raise ValueError(
            f"the {leak}, so an OOB figure would flatter the model: use the cross-validation folds of "
            "validation.compare_boundaries, which refit the step, or held-out rows, as in "
            "interpret.held_out_importance and drop_column_importance(..., test=...)"
        )


def _is_known(transformer: BaseEstimator) -> bool:
    return type(transformer).__module__.startswith(("sklearn.", "oobtools."))


def _uses_y(transformer: BaseEstimator) -> bool:
    """scikit-learn's tags miss most of its selectors, and its partial least squares."""
    if isinstance(transformer, SelectorMixin):
        return not isinstance(transformer, VarianceThreshold) and not transformer.get_support().all()
    return get_tags(transformer).target_tags.required or hasattr(transformer, "y_weights_")


def _changes_with_y(step: BaseEstimator, X: TableLike, y: ArrayLike) -> bool:
    """Anyone else's step is tried: does it give another table once y is shuffled?"""
    values = np.asarray(flat(y))
    outputs = set()
    for target in values, np.random.default_rng(0).permutation(values):
        twin = _fresh_copy(step)
        try:
            twin.fit(X, pd.Series(target, index_of(X), name=y.name) if isinstance(y, pd.Series) else target)
            outputs.add(joblib.hash(twin.transform(X)))
        except Exception:
            if _is_frozen(step):  # It was fitted in some other way, so the trial can't clear it.
                return True
            raise
    return len(outputs) > 1


def _fresh_copy(step: BaseEstimator) -> BaseEstimator:
    """An unfitted copy with a fixed seed, in which nothing is frozen."""
    if isinstance(step, FrozenEstimator):
        return _fresh_copy(step.estimator)
    if not hasattr(step, "get_params"):
        return clone(step, safe=False)
    twin = clone(step)
    # A clone shares its frozen parts with the original, so each is replaced whole, from the outside in.
    while frozen := _frozen_parts(twin):
        outermost = min(frozen, key=len)
        twin.set_params(**{outermost: _fresh_copy(frozen[outermost])})
    return seeded(twin, lambda: 0)


def _frozen_parts(step: BaseEstimator) -> dict[str, FrozenEstimator]:
    settings = step.get_params() if hasattr(step, "get_params") else {}
    return {name: part for name, part in settings.items() if isinstance(part, FrozenEstimator)}


def _is_frozen(step: BaseEstimator) -> bool:
    """Whether all or any of the step is."""
    return isinstance(step, FrozenEstimator) or bool(_frozen_parts(step))
