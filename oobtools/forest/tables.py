"""A user's table: how to read it, and how to change its values without changing its columns' types."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api import types
from scipy import sparse
from sklearn.utils import _safe_indexing, indexable

TableLike: TypeAlias = pd.DataFrame | ArrayLike | sparse.sparray | sparse.spmatrix
# A table in the form that an ensemble's models read.
Rows: TypeAlias = pd.DataFrame | np.ndarray | sparse.sparray | sparse.spmatrix

# Made-up rows go to a model about this many cells at a time.
BATCH_CELLS = 2**21

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_DATES = ("date", "datetime", "datetime64")


def as_table(X: TableLike, name: str = "X") -> pd.DataFrame:
    """X as a DataFrame with rows numbered from 0. An array's columns are numbered too."""
    if sparse.issparse(X):
        raise TypeError(f"{name} is sparse: pass {name}.toarray()")
    if np.ndim(X) != 2 or 0 in np.shape(X):
        raise ValueError(f"{name} must have a row for each case and a column for each feature, not shape {np.shape(X)}")
    if hasattr(X, "to_pandas"):  # Polars and Arrow
        X = X.to_pandas()
    table = pd.DataFrame(X, dtype=object if getattr(X, "dtype", None) == np.dtype(object) else None)
    if table.columns.has_duplicates:
        raise ValueError(f"{name} has two columns called {table.columns[table.columns.duplicated()][0]!r}")
    return table.reset_index(drop=True)


def is_named(table: pd.DataFrame) -> bool:
    """Whether the columns have names, and not just the numbers that an array gets."""
    return table.columns.tolist() != list(range(table.shape[1]))


def flat(y: ArrayLike) -> ArrayLike:
    """y without its second axis, if it is a table of one column, which scikit-learn also takes."""
    return np.asarray(y)[:, 0] if getattr(y, "shape", ())[1:] == (1,) else y


def take_rows(X: TableLike, cases: np.ndarray) -> Rows:
    """The rows at these positions, in the form that X has."""
    return X.take(cases, axis=0) if type(X) is np.ndarray else _safe_indexing(indexable(X)[0], cases)


def batches(items: np.ndarray, cells_each: int) -> list[np.ndarray]:
    """The items in runs of about `BATCH_CELLS` cells, and at least one item."""
    return np.array_split(items, min(len(items), len(items) * cells_each // BATCH_CELLS + 1))


def replaced(table: pd.DataFrame, columns: Mapping[int, pd.Series]) -> pd.DataFrame:
    """A copy with other columns at these positions. Their rows are matched by position."""
    altered = table.copy(deep=False)
    for j, values in columns.items():
        altered.isetitem(j, values.set_axis(table.index))
    return altered


def blended(table: pd.DataFrame, first: np.ndarray, second: np.ndarray, choices: np.ndarray) -> pd.DataFrame:
    """For each row of `choices`, a row for each pair of positions: the first's values where it is true."""
    columns = [
        column.take(np.where(from_first[:, None], first, second).ravel()).reset_index(drop=True)
        for (_, column), from_first in zip(table.items(), choices.T, strict=True)
    ]
    return pd.concat(columns, axis=1).set_axis(table.columns, axis=1)


def typed_like(column: pd.Series, values: Iterable[object]) -> pd.Series:
    """The values in the column's type or, if that type would change them, in a type of their own."""
    given, dtype = pd.Series(list(values), dtype=object), column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        new = [value for value in given.dropna().unique() if value not in dtype.categories]
        return given.astype(column.cat.add_categories(new).dtype if new else dtype)
    present = given.notna()
    with suppress(TypeError, ValueError, OverflowError):
        cast = given.astype(dtype) if types.is_object_dtype(dtype) else given.where(present, None).astype(dtype)
        is_rounded = types.is_numeric_dtype(dtype) or types.is_bool_dtype(dtype)
        is_rounded = is_rounded and cast[present].tolist() != given[present].tolist()
        if cast.notna().equals(present) and not is_rounded:
            return cast
    # Only numbers have one way to write a gap.
    return given.where(present, np.nan).infer_objects() if holds_numbers(column) or present.all() else given


def holds_numbers(column: pd.Series) -> bool:
    """Whether the column is of numbers, however they are stored. Truth values and categoricals are not."""
    return types.infer_dtype(column) in _NUMBERS


def measure(column: pd.Series) -> np.ndarray | None:
    """A column of numbers, dates or durations as floats, with NaN in the gaps. None for one of categories."""
    if holds_numbers(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    kind = types.infer_dtype(column)
    if kind == "period":
        column, kind = column.dt.to_timestamp(), "datetime"
    if kind in _DATES:
        column, kind = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC"), "timedelta"
    if kind in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column).dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    return None


def level_codes(column: pd.Series) -> np.ndarray:
    """Number the distinct values from 0: in the order of a categorical's categories, or else sorted. A gap is -1."""
    return pd.factorize(column, sort=True)[0]


def as_codes(values: ArrayLike, name: str, n: int | None = None, least: int = 2) -> np.ndarray:
    """Number the n labels of an argument such as `groups`. There must be `least` different ones or more."""
    shape = np.shape(values)
    if isinstance(values, str):
        raise ValueError(f"{name} must be the column itself and not its name: pass something like table[{values!r}]")
    if len(shape) != 1 or n not in (None, shape[0]):
        cases = "each case" if n is None else f"each of the {n} cases"
        raise ValueError(f"{name} must have one value for {cases}, not shape {shape}")
    codes = level_codes(pd.Series(values))
    if (codes < 0).any():
        raise ValueError(f"{name}[{np.argmin(codes)}] is missing")
    if codes.max(initial=-1) + 1 < least:
        raise ValueError(f"{name} needs at least {least} different values")
    return codes
