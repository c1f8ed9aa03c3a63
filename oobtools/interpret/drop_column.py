"""How much worse a model predicts when it is fitted again without a feature, or a group of features."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from oobtools.bootstrap import draw_seed, shared_index
from oobtools.forest import models, pipelines
from oobtools.forest.coverage import Coverage
from oobtools.forest.ensembles import Ensemble, require_bagged
from oobtools.forest.group_bagging import require_own_cases
from oobtools.forest.leaks import refuse_leak
from oobtools.forest.oob import oob_predictions
from oobtools.forest.tables import Rows, TableLike, as_table, replaced
from oobtools.forest.weights import weights_for
from oobtools.interpret.features import Features, feature_groups
from oobtools.interpret.importance import Importance, blind_spot, by_groups, never_out_of_bag
from oobtools.interpret.report import standard_error
from oobtools.losses import LossLike, as_weights, choose_loss, clipping_note, counted, weights_of
from oobtools.results import sentences

# Takes a table, and gives it without some of its information.
Removal = Callable[[pd.DataFrame], pd.DataFrame]


def drop_column_importance(
    model: models.Model,
    X: TableLike,
    y: ArrayLike,
    features: Features = None,
    *,
    loss: LossLike = None,
    sample_weight: ArrayLike | None = None,
    test: tuple[TableLike, ArrayLike] | tuple[TableLike, ArrayLike, ArrayLike] | None = None,
    n_jobs: int | None = None,
    rng: np.random.Generator | int,
) -> Importance:
    """The rise in loss when the model is fitted again without a feature, or without a group.

    It costs one fit with every column, and one for each feature or group. All share a seed, so a forest
    draws the same samples each time. Standard errors are over cases, or for a bag of groups over its groups.
    A pipeline that needs every column gets a constant in place of the dropped one, and the constant columns
    that its steps then make are kept from its last estimator.

    Args:
        model: The model whose settings to copy. It needn't be fitted, and it isn't changed. A fitted search
            lends its best settings.
        X: n x p training rows.
        y: Their n responses or classes.
        features: As in `oob_permutation_importance`.
        loss: As in `from_forest`.
        sample_weight: n weights, for every fit and for the mean of the OOB losses. The default is the weights
            of the model's own fit, if it had any.
        test: `(X_test, y_test)`, or for a weighted fit `(X_test, y_test, weights_test)`, on which to score each
            fit. The default is to score a bagged ensemble's OOB predictions, over the cases that every fit covers.
        n_jobs: How many fits to run at once. -1 uses every core. The result doesn't depend on it.
        rng: A NumPy generator, or a seed for one. It replaces the model's `random_state`.

    Returns:
        An `Importance`, with a row of `rises` for each scored case.

    Examples:
        >>> found = interpret.drop_column_importance(model, X, y, ["area", "paperless"], rng=0)
        >>> found.values.idxmax()
        'area'
    """
    shared_index(X=X, y=y, sample_weight=sample_weight)
    source, score = models.ModelAndTable(model, X), choose_loss(loss, models.for_classes(model))
    table, seed = source.table, draw_seed(rng)
    require_own_cases(model, X, y)
    groups, fit_weights = feature_groups(table, features), weights_for(model, source.as_given(table), y, sample_weight)
    for name, group in groups.items():
        if len(group) == table.shape[1]:
            raise ValueError(f"dropping {name!r} would leave no column to fit the model to")
    y, classes = pipelines.as_target(table, y, models.for_classes(model))
    if test is None:
        _require_oob(model)
        unseen, truth, weights = None, models.as_truth(y, classes), fit_weights
    else:
        models.require_probabilities(model, score)
        test_weights = test[2] if len(test) == 3 else None
        shared_index(X_test=test[0], y_test=test[1], weights_test=test_weights)
        if test_weights is None and fit_weights is not None:
            raise ValueError(
                "the fits are weighted, so the test rows need weights too: pass test=(X_test, y_test, weights_test), "
                "with ones to count the rows equally"
            )
        unseen = models.ModelAndTable(model, test[0], "X_test").table
        if not as_table(test[0]).columns.equals(columns := as_table(X).columns):
            raise ValueError(f"the test rows need the same columns as X, in order: {columns.tolist()}")
        truth = models.as_truth(test[1], classes, len(unseen))
        weights = as_weights(test_weights, len(unseen))

    def fit(remove: Removal, last_step: BaseEstimator | None = None) -> models.Model:
        return models.refit(model, source.as_given(remove(table)), y, fit_weights, seed=seed, last_step=last_step)

    def predictions(fitted: models.Model, remove: Removal) -> np.ndarray:
        if unseen is not None:
            return models.predict(fitted, source.as_given(remove(unseen)), classes, score)
        ensemble, rows = Ensemble.of(fitted), source.as_given(remove(table))
        refuse_leak(ensemble.parts, rows, y)
        return oob_predictions(ensemble, ensemble.prepare(rows), score)

    def without(group: np.ndarray) -> np.ndarray:
        def dropped(rows: pd.DataFrame) -> pd.DataFrame:
            return rows.drop(columns=rows.columns[group])

        def constant(rows: pd.DataFrame) -> pd.DataFrame:
            first_values = {j: table.iloc[[table.iloc[:, j].notna().argmax()], j] for j in group}
            return replaced(rows, {j: value.repeat(len(rows)) for j, value in first_values.items()})

        core_picks = _picks_columns(source.parts.core)
        if not core_picks and not any(_picks_columns(step) for _, step in source.parts.steps):
            with suppress(ValueError):  # A setting may count on every column, as a list of categories does.
                return predictions(fit(dropped), dropped)
        return predictions(fit(constant, None if core_picks else DropConstants()), constant)

    full = fit(lambda rows: rows)
    whole = predictions(full, lambda rows: rows)
    if unseen is None:
        ensemble = Ensemble.of(full)
        Coverage(ensemble, truth, weights).measured(ensemble.prepare(source.as_given(table))).require()
    reduced = Parallel(n_jobs, prefer="threads")(delayed(without)(group) for group in groups.values())
    covered = ~np.isnan(np.column_stack([whole, *reduced])).any(axis=1)
    cases = counted(covered, weights)
    if not cases.size:
        raise ValueError("no case is out of bag in every fit: fit more models")
    losses = np.column_stack([score.require_finite(score(truth[cases], p[cases])) for p in (whole, *reduced)])
    rises, case_weights = losses[:, 1:] - losses[:, :1], weights_of(weights, cases)
    units = models.groups_of(model, len(table)) if unseen is None else None
    errors = standard_error(rises, case_weights, None if units is None else units[cases])
    note = sentences(
        by_groups(units),
        clipping_note(score.clipped(losses)),
        never_out_of_bag(covered, weights) if unseen is None else "",
        blind_spot(score, rises, whole[cases], classes),
    )
    baseline = float(np.average(losses[:, 0], weights=case_weights))
    return Importance(tuple(groups), rises, errors, "cases", score.name, baseline, case_weights, note)


class DropConstants(TransformerMixin, BaseEstimator):
    """Drops the columns that don't vary, which would use up a forest's `max_features`. A gap counts as a value."""

    def fit(self, X: Rows, y: ArrayLike | None = None) -> "DropConstants":
        if sparse.issparse(X):
            matrix = sparse.csc_array(X)
            varies = np.ravel((matrix.max(axis=0) - matrix.min(axis=0)).toarray()) != 0
        else:
            varies = pd.DataFrame(X).nunique(dropna=False).to_numpy() > 1
        self.columns_ = np.flatnonzero(varies) if varies.any() else np.arange(len(varies))
        return self

    def transform(self, X: Rows) -> Rows:
        return _safe_indexing(sparse.csr_array(X) if sparse.issparse(X) else X, self.columns_, axis=1)


def _picks_columns(estimator: BaseEstimator) -> bool:
    """Whether it may find a column by its name or position, and so miss a dropped one or take its neighbour."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    by_column = [value for name, value in settings.items() if name.endswith(("monotonic_cst", "categorical_features"))]
    return any(is_list_like(value) for value in by_column) or any(
        isinstance(part, ColumnTransformer | FunctionTransformer) or _is_foreign_step(part)
        for part in (estimator, *settings.values())
    )


def _is_foreign_step(part: object) -> bool:
    is_step = hasattr(part, "transform") and hasattr(part, "fit")
    return is_step and not type(part).__module__.startswith("sklearn.")


def _require_oob(model: models.Model) -> None:
    try:
        require_bagged(pipelines.take_apart(model).core)
    except (TypeError, ValueError):
        raise ValueError("this model has no OOB predictions: pass test=(X_test, y_test)") from None
