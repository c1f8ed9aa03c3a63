"""Partial dependence and individual conditional expectation (ICE), with the support of each point."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oobtools.bootstrap import require_count, shared_index
from oobtools.forest import models
from oobtools.forest.tables import TableLike, batches, replaced
from oobtools.forest.weights import weights_for
from oobtools.interpret.features import column_position, group_name, sample_by_weight, unequal
from oobtools.interpret.grids import make_grid
from oobtools.interpret.report import Report, standard_error
from oobtools.interpret.support import Support
from oobtools.losses import counted, weights_of


class Curves(Report):
    """What one-way and two-way dependence share. The first axis of `curves` and of `supported` is the cases."""

    output: str
    cases: np.ndarray
    curves: np.ndarray
    supported: np.ndarray
    weights: np.ndarray | None

    @property
    def average(self) -> np.ndarray:
        """The partial dependence: the mean over all m cases, supported or not."""
        return np.average(self.curves, axis=0, weights=self.weights)

    @property
    def standard_errors(self) -> np.ndarray:
        """The standard errors of `average` over cases. They leave out all uncertainty in the model."""
        return standard_error(self.curves, self.weights)

    @property
    def support(self) -> np.ndarray:
        """At each point of the grid, the share of the made-up rows, or of their weight, that is near the data."""
        return np.average(self.supported, axis=0, weights=self.weights)

    def _frame(self, index: pd.Index) -> pd.DataFrame:
        columns = {"average": self.average, "standard error": self.standard_errors, "support": self.support}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)

    def _summary(self) -> str:
        mean = "Mean" if self.weights is None else "Weighted mean"
        return f"{mean} {self.output} over {len(self.cases):,} cases. Support is the share of rows near the data."


@dataclass(frozen=True, eq=False, repr=False)
class Dependence(Curves):
    """The predictions for m cases as one feature runs over a grid of G values.

    Attributes:
        feature: The feature's name.
        output: What the curves show: the prediction, or the probability of one class.
        grid: The G values: numbers or dates, rising and with any gap last, or the levels of a category.
        cases: The positions in X of the m cases.
        curves: m x G predictions. Each row is an ICE curve.
        supported: m x G. False where the made-up row is far from the data, as `extrapolation` defines
            it, or the grid value is outside the feature's range.
        observed: The feature's values in all the rows of X that have one, and some weight.
        categorical: Whether the values are levels, with nothing between them.
        weights: The m weights of the cases, or None if they count equally. If the cases were drawn by weight, these
            are the numbers of times that each was drawn.
        observed_weights: The weight of each observed value, or None if they count equally.
    """

    feature: str
    output: str
    grid: np.ndarray
    cases: np.ndarray
    curves: np.ndarray
    supported: np.ndarray
    observed: np.ndarray
    categorical: bool = False
    weights: np.ndarray | None = None
    observed_weights: np.ndarray | None = None

    def to_frame(self) -> pd.DataFrame:
        """A table with a row for each grid value."""
        return self._frame(pd.Index(self.grid, name=self.feature))


@dataclass(frozen=True, eq=False, repr=False)
class JointDependence(Curves):
    """The predictions for m cases as two features run over G and H values. `average` and `support` are G x H.

    Attributes:
        features: The two names.
        output: What is predicted: the response, or the probability of one class.
        grids: The G values of the first feature, and the H values of the second.
        cases: The positions in X of the m cases.
        curves: m x G x H predictions.
        supported: m x G x H, as in `Dependence`.
        categorical: For each feature, whether its values are levels.
        weights: The m weights of the cases, as in `Dependence`.
    """

    features: tuple[str, ...]
    output: str
    grids: tuple[np.ndarray, ...]
    cases: np.ndarray
    curves: np.ndarray
    supported: np.ndarray
    categorical: tuple[bool, ...]
    weights: np.ndarray | None = None

    def to_frame(self) -> pd.DataFrame:
        """A table with a row for each pair of values. `to_frame()["average"].unstack()` gives a two-way table."""
        codes = np.indices(self.average.shape).reshape(2, -1)
        return self._frame(pd.MultiIndex(list(self.grids), codes, names=self.features))


def dependence(
    fitted: models.Model,
    X: TableLike,
    feature: Hashable | Sequence[Hashable],
    *,
    grid: ArrayLike | Sequence[ArrayLike | None] | None = None,
    label: Hashable = None,
    sample_weight: ArrayLike | None = None,
    n_cases: int = 500,
    rng: np.random.Generator | int,
) -> Dependence | JointDependence:
    """ICE curves, their average (the partial dependence), and where they leave the data.

    The default grid holds only values that the feature can take. A column of text, categories or truth values
    gets each level that it has, and so does a column of numbers that the model encodes as categories. Any other
    gets each observed value if there are at most 20, and otherwise 20 even steps from its 1st to its 99th
    percentile. For whole numbers, dates and other discrete values, each step moves to the nearest observed value.
    If one step would hold over 15% of the cases, the feature is skewed, and the grid takes its quantiles instead.

    Args:
        fitted: Any fitted scikit-learn regressor, classifier, pipeline or search, or a bag of groups.
        X: n x p real rows, usually the training rows.
        feature: The column to vary, or a pair of columns for two-way dependence.
        grid: The values to give it. For a pair of columns, a pair of lists, either of which may be None.
            For a feature with gaps, a list may hold None, which gives the prediction for a gap.
        label: The class whose probability to follow. With two classes, the default is the second.
        sample_weight: n weights. A row of weight k counts as k rows in the grid, the average and the support, and a
            row of weight 0 as none. For a forest that was fitted with weights, the default is those, so any rows but
            its training rows need their own.
        n_cases: The most curves to compute. If X has more rows, a random sample is drawn, in proportion to
            any weights.
        rng: A NumPy generator, or a seed for one.

    Returns:
        A `Dependence` for one feature, or a `JointDependence` for two. `plots.dependence` draws either.

    Examples:
        >>> by_area = interpret.dependence(model, X, "area", rng=0)
        >>> by_area.to_frame().sort_values("average").index.tolist()
        ['farm', 'town', 'city']
        >>> both = interpret.dependence(model, X, ("age", "area"), grid=([25, 60], None), rng=0)
        >>> both.average.shape, both.support.shape
        ((2, 3), (2, 3))
    """
    require_count(n_cases, "n_cases")
    shared_index(X=X, sample_weight=sample_weight)
    k, output = models.chosen_output(fitted, label)
    source, generator = models.ModelAndTable(fitted, X), np.random.default_rng(rng)
    wanted = _wanted_grids(source.table, feature, grid)
    weights = weights_for(fitted, source.as_given(source.table), None, sample_weight)
    kept = counted(np.ones(len(source.table), dtype=bool), weights)
    if len(kept) < len(source.table):
        source, weights = (
            models.ModelAndTable(fitted, source.as_given(source.table.take(kept))),
            weights_of(weights, kept),
        )
    table, grids = source.table, {j: make_grid(source, j, values, weights) for j, values in wanted.items()}
    cases, case_weights = sample_by_weight(len(table), weights, n_cases, generator)

    shape = [len(each.values) for each in grids.values()]
    points = dict(zip(grids, np.indices(shape).reshape(len(shape), -1), strict=True))
    settings = {j: grids[j].values.take(points[j]) for j in grids}
    in_range = np.all([grids[j].in_range[points[j]] for j in grids], axis=0)
    coded = [j for j in range(table.shape[1]) if source.is_coded(j)]
    support = Support(table, generator, coded, unequal(weights))
    supported = (support.near(cases, settings) & in_range).reshape(-1, *shape)
    curves = _predictions(source, cases, settings, k).reshape(-1, *shape)

    names, cases = tuple(group_name(table, [j]) for j in grids), kept[cases]
    values = tuple(_plain(each.values) for each in grids.values())
    categorical = tuple(each.categorical for each in grids.values())
    if len(grids) == 2:
        return JointDependence(names, output, values, cases, curves, supported, categorical, case_weights)
    column = table.iloc[:, next(iter(grids))].dropna()
    observed, tallies = _plain(column), weights_of(weights, column.index.to_numpy())
    return Dependence(
        names[0], output, values[0], cases, curves, supported, observed, categorical[0], case_weights, tallies
    )


def _wanted_grids(
    table: pd.DataFrame,
    feature: Hashable | Sequence[Hashable],
    grid: ArrayLike | Sequence[ArrayLike | None] | None,
) -> dict[int, ArrayLike | None]:
    """The position of each column to vary, and any values asked for."""
    # A tuple may be one column's name.
    is_several = isinstance(feature, list | tuple) and feature not in list(table.columns)
    columns = feature if is_several and isinstance(feature, Sequence) else [feature]
    positions = [column_position(table, column) for column in columns]
    if len(positions) == 1:
        return {positions[0]: cast(ArrayLike | None, grid)}
    if len(positions) != 2 or positions[0] == positions[1]:
        raise ValueError(f"feature must be one column or a pair of different columns, not {feature!r}")
    grids = (None, None) if grid is None else grid
    if not isinstance(grids, list | tuple) or len(grids) != 2:
        raise ValueError("for a pair of features, grid must be a pair of lists, either of which may be None")
    return dict(zip(positions, grids, strict=True))


def _predictions(
    source: models.ModelAndTable, cases: np.ndarray, settings: dict[int, pd.Series], k: int | None
) -> np.ndarray:
    """The prediction for the first case at every setting, then for the second, and so on."""
    size = len(next(iter(settings.values())))
    found = []
    for batch in batches(cases, size * source.table.shape[1]):
        rows = source.table.take(batch.repeat(size)).reset_index(drop=True)
        points = np.tile(np.arange(size), len(batch))
        predictions = source.predict(replaced(rows, {j: values.take(points) for j, values in settings.items()}))
        found.append(predictions if k is None else predictions[:, k])
    return np.concatenate(found)


def _plain(values: pd.Series) -> np.ndarray:
    return np.array(values.infer_objects())
