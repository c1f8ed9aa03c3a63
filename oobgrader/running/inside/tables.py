"""pandas objects and sparse matrices as plain data. Neither library is loaded until a value needs it."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def _pandas() -> Any:
    return import_module("pandas")


def flatten(value: Any) -> tuple[Any, ...] | None:
    pd = _pandas()
    if value is pd.NA:
        return ("NA",)
    if value is pd.NaT:
        return ("NaT",)
    if isinstance(value, pd.DataFrame):
        return ("frame", value.index, value.columns, *(_column(column) for _, column in value.items()))
    if isinstance(value, pd.Series):
        return ("series", _column(value), value.index, value.name)
    if isinstance(value, pd.RangeIndex):
        return ("range index", value.start, value.stop, value.step, value.name)
    if isinstance(value, pd.MultiIndex):
        return ("multi-index", *map(value.get_level_values, range(value.nlevels)))
    if isinstance(value, pd.Index):
        step = value.freqstr if isinstance(value, pd.DatetimeIndex) else None
        return ("index", _column(value), value.name, step)
    if isinstance(value, pd.Categorical):
        return ("categorical", value.codes, value.categories, value.ordered)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return ("extension", list(value), str(value.dtype))
    if isinstance(value, pd.Timestamp):
        return ("timestamp", value.to_datetime64(), value.tz and str(value.tz))
    if isinstance(value, pd.Timedelta):
        return ("duration", value.to_timedelta64())
    if isinstance(value, pd.Period):
        return ("period", value.ordinal, value.freqstr)
    if isinstance(value, pd.Interval):
        return ("interval", value.left, value.right, value.closed)
    return None


def flatten_sparse(value: Any) -> tuple[Any, ...] | None:
    if not type(value).__module__.startswith("scipy.sparse._") or not hasattr(value, "tocoo"):
        return None
    entries = value.tocoo()
    is_matrix = type(value).__name__.endswith("matrix")
    return ("sparse", is_matrix, value.format, entries.data, tuple(entries.coords), value.shape)


def _column(column: Any) -> Any:
    is_extension = isinstance(column.dtype, _pandas().api.extensions.ExtensionDtype)
    return column.array if is_extension else column.to_numpy()


def _series(column: Any, index: Any = None, name: Any = None) -> Any:
    return _pandas().Series(column, index, dtype=column.dtype, name=name)


def _frame(index: Any, names: Any, *columns: Any) -> Any:
    frame = _pandas().DataFrame(dict(enumerate(map(_series, columns))), index=range(len(index)))
    frame.index, frame.columns = index, names
    return frame


def _index(column: Any, name: Any, step: str | None) -> Any:
    index = _pandas().Index(column, dtype=column.dtype, name=name, tupleize_cols=False)
    return _pandas().DatetimeIndex(index, freq=step) if step else index


def _timestamp(moment: Any, zone: str | None) -> Any:
    stamp = _pandas().Timestamp(moment)
    return stamp.tz_localize("UTC").tz_convert(zone) if zone else stamp


def _sparse(is_matrix: bool, layout: str, data: Any, coordinates: Any, shape: Any) -> Any:
    sparse = import_module("scipy.sparse")
    build = sparse.coo_matrix if is_matrix else sparse.coo_array
    return build((data, coordinates), shape=shape).asformat(layout[:3])


BUILDERS: dict[str, Callable[..., Any]] = {
    "NA": lambda: _pandas().NA,
    "NaT": lambda: _pandas().NaT,
    "frame": _frame,
    "series": _series,
    "range index": lambda start, stop, step, name: _pandas().RangeIndex(start, stop, step, name=name),
    "multi-index": lambda *levels: _pandas().MultiIndex.from_arrays(levels),
    "index": _index,
    "categorical": lambda codes, levels, ordered: _pandas().Categorical.from_codes(codes, levels, ordered),
    "extension": lambda items, dtype: _pandas().array(items, dtype=dtype),
    "timestamp": _timestamp,
    "duration": lambda length: _pandas().Timedelta(length),
    "period": lambda ordinal, step: _pandas().Period(ordinal=ordinal, freq=step),
    "interval": lambda left, right, closed: _pandas().Interval(left, right, closed),
    "sparse": _sparse,
}
