"""In-bag matrices: `inbag[i, b]` is how often sample b drew case i, so 0 means out of bag."""

from collections.abc import Iterable
from itertools import combinations
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

# Among this many ordinary bootstrap samples, only about one case in a million is never out of bag.
AMPLE_MODELS = 30


def inbag_counts(samples: Iterable[ArrayLike], n: int, start: int = 0) -> np.ndarray:
    """Turn lists of case numbers into an n x B in-bag matrix.

    Args:
        samples: One list of case numbers for each sample. In a table, each row is a sample.
        n: The number of cases.
        start: The number of the first case: 1 for problems worked by hand, 0 for row positions.

    Returns:
        n x B counts of draws, with a column for each sample.

    Examples:
        >>> oob.inbag_counts([[1, 1, 2], [2, 3, 3]], n=3, start=1)
        array([[2, 0],
               [1, 1],
               [0, 2]])
    """
    require_count(n, "n")
    rows = samples.to_numpy() if hasattr(samples, "to_numpy") else samples
    columns = [_count_draws(sample, number, n, start) for number, sample in enumerate(rows, start)]
    if not columns:
        raise ValueError("samples is empty: give at least one list of case numbers")
    return np.column_stack(columns)


def draw_inbag(n: int, n_models: int, rng: np.random.Generator | int) -> np.ndarray:
    """Draw `n_models` bootstrap samples of n cases, as an n x B in-bag matrix.

    Args:
        n: The number of cases, and of draws in each sample.
        n_models: The number of samples, B.
        rng: A NumPy generator, or a seed for one.

    Returns:
        n x B counts of draws. Each column adds up to n.

    Examples:
        >>> oob.draw_inbag(10, 3, rng=0).sum(axis=0)
        array([10, 10, 10])
    """
    require_count(n, "n")
    require_count(n_models, "n_models")
    return np.random.default_rng(rng).multinomial(n, np.full(n, 1 / n), size=n_models).T


def as_inbag(inbag: ArrayLike, n: int | None = None) -> np.ndarray:
    """Check that `inbag` is a matrix of draw counts, for n cases if n is given, and return it as an array."""
    counts = as_numbers(inbag, "inbag")
    if counts.ndim != 2 or 0 in counts.shape:
        raise ValueError(f"inbag must have a row for each case and a column for each model, not shape {counts.shape}")
    if n is not None and len(counts) != n:
        advice = ": transpose it" if counts.shape[1] == n else ""
        raise ValueError(f"inbag has shape {counts.shape}, but it needs a row for each of the {n} cases{advice}")
    if not np.all(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))):
        raise ValueError("inbag must hold counts of draws: whole numbers, none negative or missing")
    return counts.astype(int)


def as_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """An array of floats, with NaN for whatever was missing or masked."""
    try:
        array: np.ndarray = np.ma.asarray(values)
        if array.dtype == object:
            array = np.ma.where(is_missing(np.ma.getdata(array)), np.nan, array)
        return np.ma.filled(array.astype(float), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers, in rows of equal length ({error})") from None


def shared_index(**arguments: object) -> "pd.Index | None":
    """The index of the first pandas object among these arguments, which each have a row for each case.

    scikit-learn pairs rows by position, and pandas by label. Where the two differ, either may be what was meant, so
    the indexes must agree. But a table that only counts its rows from 0, as one made from an array does, has no labels
    to go by, unless the others are those same numbers. The first argument is a table, and so is any DataFrame.
    """
    labelled = {name: index for name, values in arguments.items() if (index := index_of(values)) is not None}
    tables = [name for name in labelled if name == next(iter(arguments)) or hasattr(arguments[name], "columns")]
    for pair in combinations(labelled, 2):
        own, other = (labelled[name] for name in pair)
        # Another length is another fault, which the argument's own check describes.
        if len(own) != len(other) or own.equals(other):
            continue
        only_counts = any(name in tables and np.array_equal(labelled[name], range(len(own))) for name in pair)
        if not only_counts or set(own) == set(other):
            first, name = pair
            raise ValueError(
                f"{name} and {first} have different indexes, so their rows may be in different orders: pass "
                f"{name}.loc[{first}.index] to pair them by label, or {name}.to_numpy() to pair them by position"
            )
    return next(iter(labelled.values()), None)


def index_of(values: object) -> "pd.Index | None":
    """The row labels of a Series or a DataFrame. It needs no pandas."""
    return getattr(values, "index", None) if hasattr(values, "iloc") else None


def is_missing(values: np.ndarray) -> np.ndarray:
    """Where an array of objects holds None, NaN or one of pandas' marks for a gap. It needs no pandas."""
    try:
        return (values != values) | (values == np.array(None))
    except TypeError:  # pandas' NA is neither equal nor unequal to itself.
        return np.vectorize(lambda value: type(value).__name__ == "NAType" or value is None or value != value)(values)


def _count_draws(sample: ArrayLike, number: int, n: int, start: int) -> np.ndarray:
    draws = as_numbers(sample, f"sample {number}")
    if draws.ndim != 1 or not draws.size:
        raise ValueError(f"sample {number} must be a list of case numbers, not {sample!r}")
    outside = ~((draws >= start) & (draws < start + n) & (draws == np.floor(draws)))
    if outside.any():
        case = draws[outside][0]
        advice = ". If cases are numbered from 1, pass start=1" if start == 0 and case == n else ""
        raise ValueError(
            f"sample {number} holds case {case:g}, which is out of range: "
            f"cases are the whole numbers {start} to {start + n - 1}{advice}"
        )
    return np.bincount(draws.astype(int) - start, minlength=n)


def require_count(value: object, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}")


def draw_seed(rng: np.random.Generator | int) -> int:
    """A seed for scikit-learn, which takes no NumPy generator."""
    return int(np.random.default_rng(rng).integers(2**31))
