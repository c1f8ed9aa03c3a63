"""A case to explain, as a table that the model reads just as it would read the case itself."""

from collections.abc import Callable, Hashable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oobtools.forest.tables import as_table, is_named, replaced, typed_like

Case: TypeAlias = pd.Series | pd.DataFrame | Mapping[Hashable, object] | ArrayLike
Predict = Callable[[pd.DataFrame], np.ndarray]
# What a step raises when a column is of a type that it doesn't take.
WRONG_TYPE = (TypeError, ValueError, AttributeError)


def as_cases(case: Case) -> pd.DataFrame:
    """One case, given as a Series, a dict or a list of values, or a table of cases, as a table.

    Bare values take the types that they suggest. A gap suggests none, and stays as it is, because an encoder tells
    None from NaN.
    """
    if isinstance(case, pd.Series | Mapping):
        values = pd.DataFrame([[value for _, value in case.items()]], columns=list(case.keys()), dtype=object)
    elif np.ndim(case) == 1 or isinstance(case, list | tuple):
        values = np.atleast_2d(np.array(case, dtype=object))
    else:
        return as_table(case, "case")
    table = as_table(values, "case")
    gaps = np.flatnonzero(table.isna().to_numpy().any(axis=0)).tolist()
    return replaced(table.infer_objects(), {j: table.iloc[:, j] for j in gaps})


def alone(case: Case, cases: pd.DataFrame, predict: Predict) -> pd.DataFrame:
    """The case's own table, if there is no other to give it types. Its gaps become numbers if the model needs that."""
    gaps = [] if isinstance(case, pd.DataFrame) else np.flatnonzero(cases.isna().to_numpy()[0]).tolist()
    if not gaps:
        return cases
    typed = {j: pd.Series([pd.NaT if cases.iat[0, j] is pd.NaT else np.nan]) for j in gaps}
    for table in cases, replaced(cases, typed):
        try:
            predict(table)
            return table
        except WRONG_TYPE as error:
            fault = error
    raise ValueError(
        f"the model can't read this case, whose gaps don't show their columns' types ({fault}): "
        "pass X=, or the case as a table of one row, such as X.iloc[[0]]"
    ) from fault


def with_cases(table: pd.DataFrame, case: Case, cases: pd.DataFrame, predict: Predict) -> pd.DataFrame:
    """The table with the cases as its last rows. Their values take the types of the table's columns."""
    has_its_labels = isinstance(case, pd.Series | pd.DataFrame | Mapping) and set(cases.columns) == set(table.columns)
    by_name = has_its_labels or (is_named(cases) and is_named(table))
    if set(cases.columns) != set(table.columns) if by_name else cases.shape[1] != table.shape[1]:
        given, wanted = cases.columns.tolist(), table.columns.tolist()
        raise ValueError(f"the case has the columns {given}, but the table has {wanted}")
    cases = cases[table.columns] if by_name else cases.set_axis(table.columns, axis=1)
    unlike = [j for j, (ours, theirs) in enumerate(zip(table.dtypes, cases.dtypes, strict=True)) if ours != theirs]
    typed = {j: typed_like(table.iloc[:, j], cases.iloc[:, j]) for j in unlike}
    # A case may have added a level.
    widened = {j: table.iloc[:, j].astype(values.dtype) for j, values in typed.items() if values.dtype == "category"}
    pool = pd.concat([replaced(table, widened), replaced(cases, typed)], ignore_index=True)
    if unlike and isinstance(case, pd.DataFrame) and _differ(cases, pool.iloc[len(table) :], predict):
        raise ValueError(
            f"the case and the table have different types in {table.columns[unlike].tolist()}, and the model's "
            "prediction depends on which it is given: give both the types that it was fitted to"
        )
    return pool


def _differ(given: pd.DataFrame, typed: pd.DataFrame, predict: Predict) -> bool:
    try:
        own = predict(given)
    except WRONG_TYPE:  # Then only the table's types can be meant.
        return False
    return not np.allclose(own, predict(typed), atol=1e-6 * np.abs(own).max(), equal_nan=True)
