"""Whether a made-up row looks like the real ones."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from oobtools.bootstrap import require_count
from oobtools.forest.tables import TableLike, as_table, measure
from oobtools.interpret.features import Features, draw_cases, feature_groups, sample_cases, shuffled
from oobtools.interpret.neighbours import Neighbours
from oobtools.losses import weights_of

# A gap is usual if this share of the real cases have a gap no wider.
USUAL = 0.95
# The usual gap is estimated from the gaps of some cases: fewer in a large table, where each takes longer to find.
MOST_CASES, FEWEST_CASES, MOST_PAIRS = 2000, 400, 2 * 10**7
# The variance given to a direction in which the data don't vary, so that any step along it is far.
FLAT = 1e-6
# A column's rarer levels count as one, so that a column of names doesn't make an n x n table.
MOST_LEVELS = 50


class Support:
    """Measures a row's gap: its Mahalanobis distance to the nearest real case, other than its own source.

    Mahalanobis distance makes a step across a strong correlation long, and a step along it short.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        rng: np.random.Generator,
        coded: Collection[int] = (),
        weights: np.ndarray | None = None,
    ) -> None:
        """`coded` holds the positions of any columns whose numbers stand for categories.

        A row counts as many times as its weight, which must be above 0, but its copies are not its neighbours.
        """
        if len(table) < 3:
            raise ValueError(f"X needs at least 3 rows to show where the data are, not {len(table)}")
        self._scales = [_Scale(column, j in coded, weights) for j, (_, column) in enumerate(table.items())]
        standard = np.vstack([scale.standard for scale in self._scales]).T
        weighted = standard if weights is None else standard * (weights / weights.mean())[:, None]
        variances, axes = np.linalg.eigh(weighted.T @ standard / len(table))
        self._whiten = axes / np.sqrt(np.maximum(variances, FLAT))
        self._standard, self._real = standard, Neighbours(standard @ self._whiten)
        n_cases = int(np.clip(MOST_PAIRS // len(table), FEWEST_CASES, MOST_CASES))
        cases = sample_cases(len(table), n_cases, rng) if weights is None else draw_cases(weights, n_cases, rng)
        self._usual = self._usual_gap(cases)

    def gaps(self, rows: pd.DataFrame, sources: np.ndarray) -> np.ndarray:
        """The gap of each row, which was made from the real case at that position of `sources`."""
        return self._real.gaps(self._standardise(rows) @ self._whiten, sources)

    def real_gaps(self, cases: np.ndarray, enough: float = 0) -> np.ndarray:
        """The gaps of real cases. One of `enough` or less may be overstated, up to that much."""
        return self._real.gaps(self._real.points[cases], cases, enough)

    def limits(self, cases: np.ndarray) -> np.ndarray:
        """The widest gap that isn't far. An unusual case is allowed the gap that it really has."""
        return np.maximum(self._usual, self.real_gaps(cases, self._usual)) + 1e-5

    def near(self, cases: np.ndarray, settings: Mapping[int, pd.Series]) -> np.ndarray:
        """m x G: whether each case stays within its limit, when the columns at these positions take G settings."""
        owners = np.repeat(np.arange(len(self._scales)), [scale.width for scale in self._scales])
        varied = np.concatenate([np.flatnonzero(owners == j) for j in settings])
        directions = self._whiten[varied]
        starts = self._real.points[cases] - self._standard[cases][:, varied] @ directions
        steps = np.vstack([self._scales[j].standardise(values) for j, values in settings.items()]).T
        return self._real.near(starts, steps, directions, cases, self.limits(cases))

    def _usual_gap(self, cases: np.ndarray) -> float:
        # Only the widest gaps need be exact. A first few show how wide those are.
        enough = float(np.quantile(self.real_gaps(cases[:: min(20, len(cases) // 40 + 1)]), 0.85))
        gaps = self.real_gaps(cases, enough)
        if np.quantile(gaps, USUAL, method="lower") <= enough:
            gaps = self.real_gaps(cases)
        return float(np.quantile(gaps, USUAL))

    def _standardise(self, rows: pd.DataFrame) -> np.ndarray:
        return np.vstack([scale.standardise(rows.iloc[:, j]) for j, scale in enumerate(self._scales)]).T


class _Scale:
    """Turns one column into standardised numbers: a row of them for a measure, or a row for each level."""

    def __init__(self, column: pd.Series, is_coded: bool, weights: np.ndarray | None) -> None:
        self._levels, numbers = None, None if is_coded else measure(column)
        if numbers is None:
            codes, levels = pd.factorize(column)
            commonest = np.argsort(-np.bincount(codes + 1, weights)[1:], kind="stable")
            self._levels = pd.Index(levels[commonest], dtype=object)
            numbers = self._dummies(np.append(np.argsort(commonest), -1)[codes])
        numbers = np.ascontiguousarray(np.atleast_2d(numbers))
        self.width, is_known = len(numbers), np.isfinite(numbers[:1]).all(axis=0)
        known, shares = (numbers, weights) if is_known.all() else (numbers[:, is_known], weights_of(weights, is_known))
        if known.shape[1] < 2:
            known, shares = np.zeros((len(numbers), 2)), None
        spread = known.std(axis=1, ddof=1, keepdims=True)  # Only its order of size matters, since whitening follows.
        self._centre, self._spread = np.average(known, 1, shares, keepdims=True), np.where(spread > 0, spread, 1)
        self.standard = self._scaled(numbers)

    def standardise(self, values: pd.Series) -> np.ndarray:
        if self._levels is not None:
            return self._scaled(self._dummies(self._levels.get_indexer(values.astype(object))))
        numbers = measure(values)  # None, if these few rows hold nothing but gaps.
        return self._scaled(np.full((1, len(values)), np.nan) if numbers is None else numbers[None])

    def _dummies(self, codes: np.ndarray) -> np.ndarray:
        assert self._levels is not None
        return (np.minimum(codes, MOST_LEVELS) == np.arange(min(len(self._levels), MOST_LEVELS + 1))[:, None]) * 1.0

    def _scaled(self, numbers: np.ndarray) -> np.ndarray:
        standard = numbers - self._centre
        standard /= self._spread
        standard[~np.isfinite(standard)] = 0
        return standard


def extrapolation(
    X: TableLike, features: Features = None, *, n_cases: int = 1000, rng: np.random.Generator | int
) -> pd.DataFrame:
    """How far shuffling each feature, or group, carries rows away from the data.

    A row's gap is its Mahalanobis distance to the nearest other real case. A shuffled row is far if its
    gap is wider than it was, and wider than those of 95% of real cases. So up to about 5% of rows are far
    even when a feature is independent of the rest. Many unrelated columns blunt the measure, and near
    copies of a case (one person in several years) sharpen it. A missing number counts as its column's mean.

    Args:
        X: n x p real rows. A column that holds neither numbers nor dates is treated as categories, of
            which all but the 50 commonest count as one.
        features: As in `oob_permutation_importance`.
        n_cases: The most rows to test. They are compared with all n.
        rng: A NumPy generator, or a seed for one.

    Returns:
        A row for each feature or group: the `share far`, and the `mean gap` beside that of the same
        rows before the shuffle, the `real gap`.

    Examples:
        >>> drivers = X.assign(licensed=X["age"] - 18)
        >>> far = interpret.extrapolation(drivers, ["age", ["age", "licensed"]], rng=0)
        >>> (far["share far"] > 0.5).to_dict()
        {'age': True, 'age + licensed': False}
    """
    require_count(n_cases, "n_cases")
    table, generator = as_table(X), np.random.default_rng(rng)
    groups, support = feature_groups(table, features), Support(table, generator)
    cases, donors = sample_cases(len(table), n_cases, generator), generator.permutation(len(table))
    gaps = pd.DataFrame(
        {name: support.gaps(shuffled(table, group, donors).iloc[cases], cases) for name, group in groups.items()}
    )
    columns = {
        "share far": gaps.gt(support.limits(cases), axis=0).mean(),
        "mean gap": gaps.mean(),
        "real gap": support.real_gaps(cases).mean(),
    }
    return pd.DataFrame(columns).rename_axis("feature")
