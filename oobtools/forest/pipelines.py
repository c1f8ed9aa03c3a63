"""Take a scikit-learn model apart, however its pipelines and searches are nested; copy it; fit it; ask it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, StratifiedKFold, TunedThresholdClassifierCV
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.validation import has_fit_parameter

from oobtools import estimates
from oobtools.forest import thresholds
from oobtools.forest.tables import Rows, TableLike, flat
from oobtools.losses import one_hot

Step = tuple[str, BaseEstimator]


@dataclass(frozen=True, eq=False)
class Parts:
    """A model as the estimator at its core, and what stands between that and the user's table.

    Attributes:
        core: The estimator that predicts.
        steps: The named steps that X passes through, in order.
        scales: The fitted transformers that y passes through, in order.
        prefix: What the model's `fit` needs before the name of an argument, to hand it to the core.
        searched: Whether a search chooses the settings, or the threshold.
        decider: The outermost wrapper that turns probabilities into classes by a threshold, if there is one.
    """

    core: BaseEstimator
    steps: tuple[Step, ...] = ()
    scales: tuple[BaseEstimator, ...] = ()
    prefix: str = ""
    searched: bool = False
    decider: thresholds.Decider | None = None

    def transform(self, X: TableLike) -> Rows:
        """X as the core sees it."""
        for _, step in self.steps:
            X = X if resamples(step) else step.transform(X)
        return X

    def rescale(self, y: np.ndarray) -> np.ndarray:
        """y as the core sees it."""
        for scale in self.scales:
            y = np.ravel(scale.transform(y[:, None]))
        return y

    def restore(self, predictions: np.ndarray) -> np.ndarray:
        """The core's predictions, on the scale of y."""
        for scale in reversed(self.scales if len(predictions) else ()):
            predictions = np.ravel(scale.inverse_transform(predictions[:, None]))
        return predictions

    def transformers(self) -> list[BaseEstimator]:
        """Every single transformer among the steps."""
        return [transformer for _, step in self.steps for transformer in transformers_in(step)]

    @property
    def takes_weights(self) -> bool:
        return has_fit_parameter(self.core, "sample_weight") and not any(resamples(step) for _, step in self.steps)


def take_apart(model: BaseEstimator) -> Parts:
    """The parts of a model, fitted or not. Of a fitted search, they are those of its best model."""
    if isinstance(model, Pipeline):
        *steps, (name, last) = model.steps
        inner, used = take_apart(last), [(name, step) for name, step in steps if _is_transformer(step)]
        return replace(inner, steps=(*used, *inner.steps), prefix=f"{name}__{inner.prefix}")
    if isinstance(model, TransformedTargetRegressor):
        if not hasattr(model, "regressor_"):
            return take_apart(model.regressor)
        inner = take_apart(model.regressor_)
        return replace(inner, scales=(model.transformer_, *inner.scales))
    if isinstance(model, FrozenEstimator):
        return take_apart(model.estimator)
    if _is_search(model):
        return replace(take_apart(_best_model(model)), searched=True)
    if isinstance(model, thresholds.Decider):
        inner = take_apart(thresholds.classifier_in(model))
        return replace(inner, decider=model, searched=inner.searched or isinstance(model, TunedThresholdClassifierCV))
    return Parts(model)


def transformers_in(step: BaseEstimator) -> Iterator[BaseEstimator]:
    """The single transformers inside a step, or the step itself if it is one."""
    if isinstance(step, Pipeline):
        inner = [part for _, part in step.steps]
    elif isinstance(step, FrozenEstimator):
        inner = [step.estimator]
    elif isinstance(step, FeatureUnion):
        inner = [part for _, part in step.transformer_list]
    elif isinstance(step, ColumnTransformer):
        inner = [part for _, part, _ in getattr(step, "transformers_", step.transformers)]
    else:
        yield step
        return
    for part in filter(_is_transformer, inner):
        yield from transformers_in(part)


def in_order(steps: Iterable[BaseEstimator]) -> Iterator[BaseEstimator]:
    """The steps that a table passes through, one after another, with nested pipelines opened."""
    for step in steps:
        if _is_transformer(step) and not resamples(step):
            yield from in_order(part for _, part in step.steps) if type(step) is Pipeline else [step]


def resamples(step: BaseEstimator) -> bool:
    """Whether this is a step like those of imbalanced-learn, which add or drop rows, and only during a fit."""
    return hasattr(step, "fit_resample")


def copy_settings(model: BaseEstimator, last_step: BaseEstimator | None = None) -> BaseEstimator:
    """An unfitted copy, in which a fitted search or tuning gives way to its choice. `last_step` precedes the core."""
    if isinstance(model, FrozenEstimator):
        return copy_settings(model.estimator, last_step)
    if _is_search(model):
        return copy_settings(_best_model(model), last_step) if hasattr(model, "cv_results_") else clone(model)
    if isinstance(model, thresholds.Decider):
        return thresholds.around(copy_settings(thresholds.classifier_in(model), last_step), model)
    twin = clone(model)
    if isinstance(model, Pipeline):
        twin.steps = [*twin.steps[:-1], (model.steps[-1][0], copy_settings(model[-1], last_step))]
    elif isinstance(model, TransformedTargetRegressor) and model.regressor is not None:
        twin.regressor = copy_settings(getattr(model, "regressor_", model.regressor), last_step)
    elif last_step is not None:
        return make_pipeline(clone(last_step), twin)
    return twin


def seeded(model: BaseEstimator, next_seed: Callable[[], int]) -> BaseEstimator:
    """The same unfitted model, with every source of randomness in it set from `next_seed`."""
    parameters = model.get_params()
    for name in parameters:
        path, _, parameter = name.rpartition("__")
        if parameter != "random_state":
            continue
        owner, seed = parameters.get(path, model), next_seed()
        if not isinstance(owner, TargetEncoder):
            owner.set_params(random_state=seed)
        elif isinstance(owner.cv, int) and owner.shuffle:  # It takes its seed through its folds.
            folds = StratifiedKFold if is_classifier(model) else KFold
            owner.set_params(cv=folds(owner.cv, shuffle=True, random_state=seed))
    return model


def fit(model: BaseEstimator, X: TableLike, y: ArrayLike, weights: np.ndarray | None) -> BaseEstimator:
    """Fit the model, and hand any weights to its core."""
    if weights is None:
        return model.fit(X, y)
    parts = take_apart(model)
    if not parts.takes_weights:
        raise ValueError(
            f"this {type(parts.core).__name__} can't be fitted with weights: leave out sample_weight, "
            "or use a model that takes it"
        )
    if parts.decider is not None and not isinstance(parts.decider, thresholds.Thresholded):
        raise ValueError("a threshold can't be tuned with weights here: fit the model first, and pass it fitted")
    with config_context(enable_metadata_routing=False):
        return model.fit(X, y, **{f"{parts.prefix}sample_weight": weights})


def predict(fitted: BaseEstimator, X: TableLike, classes: np.ndarray | None) -> np.ndarray:
    """A number for each row or, for a classifier, a row of probabilities for the sorted `classes`."""
    if classes is None:
        return one_each(fitted.predict(X), np.shape(X)[0])
    if not hasattr(fitted, "predict_proba"):
        return decide(fitted, X, classes)
    return for_all_classes(fitted.predict_proba(X), fitted.classes_, classes)


def decide(fitted: BaseEstimator, X: TableLike, classes: np.ndarray) -> np.ndarray:
    """For each row, 1 for the class that the model itself predicts, whatever its rule, and 0 for the others."""
    return one_hot(np.searchsorted(classes, np.ravel(fitted.predict(X))), len(classes))


def for_all_classes(probabilities: np.ndarray, own: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A model fitted to rows that lacked a class has no column for it. This adds one, of zeros."""
    if len(own) == len(classes):
        return probabilities
    full = np.zeros((len(probabilities), len(classes)))
    full[:, np.searchsorted(classes, own)] = probabilities
    return full


def one_each(predictions: ArrayLike, n: int) -> np.ndarray:
    """Check that a model gave one number for each of n rows."""
    numbers = np.asarray(predictions, dtype=float)
    if numbers.shape not in ((n,), (n, 1)):
        advice = ": it has several outputs, so fit one model to each" if numbers.shape[:1] == (n,) else ""
        raise ValueError(f"the model must give one number for each of {n} rows, not {numbers.shape}{advice}")
    return numbers.ravel()


def as_target(X: TableLike, y: ArrayLike, for_classes: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """y as an array to which a model of X can be fitted, and its sorted classes (None for regression)."""
    target = np.array(estimates.as_labels(flat(y)).tolist()) if for_classes else estimates.as_response(flat(y))
    shape = np.shape(X)
    if len(shape) != 2 or shape[0] != len(target):
        raise ValueError(f"X must be a table with a row for each of the {len(target)} cases, not of shape {shape}")
    return target, np.unique(target) if for_classes else None


def has_own_rule(core: BaseEstimator) -> bool:
    """Whether a subclass has replaced the way in which scikit-learn gets a prediction from the trees."""
    methods = [getattr(type(core), name) for name in ("predict", "predict_proba") if hasattr(core, name)]
    return not all(method.__module__.startswith(("sklearn.", "oobtools.")) for method in methods)


def _is_transformer(step: BaseEstimator | str | None) -> bool:
    return step is not None and not isinstance(step, str)  # "passthrough" and "drop" stand in for one.


def _is_search(model: BaseEstimator) -> bool:
    # Searches have no public base class, and those of other libraries copy these two settings.
    return hasattr(model, "refit") and hasattr(model, "return_train_score")


def _best_model(search: BaseEstimator) -> BaseEstimator:
    if hasattr(search, "cv_results_") and not search.refit:
        raise ValueError("the search has refit=False, so it kept no model: search again with refit=True")
    return getattr(search, "best_estimator_", search.estimator)
