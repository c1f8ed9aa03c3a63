"""The optimism of reporting the lowest of several error estimates."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import integrate, stats

from oobtools.bootstrap import as_numbers, draw_inbag, require_count, shared_index
from oobtools.losses import as_weights, counted, weights_of


@dataclass(frozen=True)
class Selection:
    """The setting with the lowest error, and how much that error flatters it.

    Attributes:
        best: The winner's column name, or its position if the columns have no names.
        error: Its mean loss, on the cases that chose it.
        corrected_error: The mean loss of winners on cases that took no part in choosing them.
        n_cases: The number of cases with a loss under every setting. Only these count.
    """

    best: Hashable
    error: float
    corrected_error: float
    n_cases: int

    @property
    def optimism(self) -> float:
        """The corrected error less the winner's own."""
        return self.corrected_error - self.error


def expected_optimism(k: int, standard_error: float = 1.0, correlation: float = 0.0) -> float:
    """How far the lowest of k estimates is expected to fall below the error that they all share.

    The estimates are taken to be unbiased and jointly normal, and the settings equally good. The optimism
    is less when some settings are really better than others.

    Args:
        k: The number of settings.
        standard_error: The standard deviation of each estimate.
        correlation: The correlation of each pair of estimates, from 0 to 1.

    Returns:
        The expected gap, in the units of `standard_error`.

    Examples:
        >>> round(validation.expected_optimism(20, standard_error=0.01), 4)
        0.0187
    """
    require_count(k, "k", 1)
    if not 0 <= standard_error < np.inf:
        raise ValueError(f"standard_error must be a number, at least 0, not {standard_error!r}")
    if not 0 <= correlation <= 1:
        raise ValueError(f"correlation must be from 0 to 1, not {correlation!r}")
    # The mean of the largest of k standard normals is the area above its distribution function to the
    # right of 0, less the area beneath it to the left.
    largest, _ = integrate.quad(
        lambda z: -np.expm1(k * stats.norm.logcdf(z)) - np.exp(k * stats.norm.logcdf(-z)), 0, 12
    )
    return float(standard_error * np.sqrt(1 - correlation) * largest) if k > 1 else 0.0


def best_setting(
    losses: ArrayLike, n_samples: int = 1000, *, sample_weight: ArrayLike | None = None, rng: np.random.Generator | int
) -> Selection:
    """Pick the setting with the lowest mean loss, and estimate the optimism of that loss without refitting.

    Each bootstrap sample of the cases picks a winner, which is then scored on the cases that the sample
    omits (Tsamardinos, Greasidou and Borboudakis, 2018). The cases are taken to be independent.
    OOB losses are not quite so, since each case helped to grow the trees that scored the others: an
    untouched test set or nested resampling is the stronger check.

    Args:
        losses: n x k OOB or cross-validated losses, with a column for each setting. A case that is NaN
            under any setting is left out.
        n_samples: The number of bootstrap samples.
        sample_weight: n weights for every mean of the losses.
        rng: A NumPy generator, or a seed for one.

    Returns:
        A `Selection`, with the winner, its error and the corrected error.

    Examples:
        >>> losses = pd.DataFrame({"deep": [4, 0, 5, 3], "shallow": [1, 2, 2, 3]})
        >>> pick = validation.best_setting(losses, rng=0)
        >>> pick.best, pick.error, pick.optimism > 0
        ('shallow', 2.0, True)
    """
    require_count(n_samples, "n_samples", 1)
    shared_index(losses=losses, sample_weight=sample_weight)
    table = as_numbers(losses, "losses")
    if table.ndim != 2 or not table.size:
        raise ValueError(f"losses must have a row for each case and a column for each setting, not shape {table.shape}")
    weights = as_weights(sample_weight, len(table))
    cases = counted(~np.isnan(table).any(axis=1), weights)
    table, weights = table[cases], weights_of(weights, cases)
    if len(table) < 2 or np.isinf(table).any():
        raise ValueError("losses must be finite, with at least two cases that have a loss under every setting")
    rng = np.random.default_rng(rng)
    held_out: list[float] = []
    while len(held_out) < n_samples:
        draws = draw_inbag(len(table), 1, rng)[:, 0]
        if not draws.all():
            winner = np.argmin((draws if weights is None else draws * weights) @ table)
            held_out.append(np.average(table[draws == 0, winner], weights=weights_of(weights, draws == 0)))
    errors = np.average(table, axis=0, weights=weights)
    best = int(errors.argmin())
    name = losses.columns[best] if isinstance(losses, pd.DataFrame) else best
    return Selection(name, float(errors[best]), float(np.mean(held_out)), len(table))
