"""Values as plain data, for the trip from the student's process to the judge.

A value becomes `[tag, *parts]`, with simpler values for parts, and only the builders named here turn it
back. So the sender chooses data, and never code.
"""

import builtins
import collections
import datetime
import decimal
import fractions
import pathlib
import re
import sys
from array import ArrayType
from collections.abc import Callable, Mapping, Sequence, Set
from importlib import import_module
from typing import Any

import numpy as np
from msgspec import msgpack

from oobgrader.running.inside import symbolic, tables

Flat = tuple[object, ...]
Unpacked = Any  # whatever the student's code gave

_CONTAINERS = (list, tuple, set, frozenset, collections.deque)
_MAPPINGS = (dict, collections.OrderedDict, collections.Counter)
_TYPES = (bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict)
_TIMES = (datetime.datetime, datetime.date, datetime.time)
_STANDS_FOR: dict[type, type] = {Mapping: dict, Set: set, tuple: tuple, Sequence: list, ArrayType: list}
# Two rows that are one list must arrive as one list, or `[[0] * 3] * 3` would pass for a grid.
_SENT_ONCE = {"list", "dict", "set", "deque", "defaultdict", "OrderedDict", "Counter", "array", "frame", "series"}
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def pack(value: object, otherwise: Callable[[object], Flat], is_exact: bool = False) -> bytes:
    """`otherwise` flattens what isn't plain data and, if this `is_exact`, what would not arrive just as it is."""
    sent: dict[int, tuple[int, object]] = {}  # each value is held, so that no other takes its id

    def encode(value: object) -> object:
        if _is_atom(value):
            return value
        if id(value) in sent:
            return ["again", sent[id(value)][0]]
        # An undefined sympy function belongs to no module.
        package = (type(value).__module__ or "sympy").partition(".")[0]
        library = _LIBRARIES.get(package)
        if is_exact and _would_lose_something(value, package):
            tag, *parts = otherwise(value)
        else:
            tag, *parts = (library and library(value)) or _flatten(value) or otherwise(value)
        tree = [tag, *map(encode, parts)]
        if tag in _SENT_ONCE:
            sent[id(value)] = (len(sent), value)
        return tree

    return msgpack.encode(encode(value))


def as_received(value: object, or_else: bytes | None = None) -> bytes:
    """A form in which two values can be compared. It raises TypeError for what isn't plain data."""

    def refuse(value: object) -> Flat:
        raise TypeError("not plain data")

    try:
        return pack(unpack(pack(value, refuse), {}), refuse)
    except TypeError:
        if or_else is None:
            raise
        return or_else


def unpack(packed: bytes, more_builders: Mapping[str, Callable[..., object]]) -> Unpacked:
    received: list[object] = []
    builders: dict[str, Callable[..., object]] = {**_BUILDERS, **more_builders, "again": received.__getitem__}

    def decode(tree: object) -> object:
        if not isinstance(tree, list):
            if not _is_atom(tree):
                raise TypeError("not plain data")
            return tree
        tag, *parts = tree
        value = builders[tag](*map(decode, parts))
        if tag in _SENT_ONCE:
            received.append(value)
        return value

    return decode(msgpack.decode(packed))


def _would_lose_something(value: object, package: str) -> bool:
    if type(value) is collections.defaultdict:
        return value.default_factory not in (*_TYPES, None)
    return package not in _LIBRARIES and package not in sys.stdlib_module_names and not hasattr(value, "_make")


def _is_atom(value: object) -> bool:
    """Whether MessagePack holds this as it is."""
    if type(value) is int:
        return value.bit_length() < 64
    if type(value) is str:
        return value.isascii() or not _HALF_CHARACTER.search(value)
    return value is None or type(value) in (bool, float, bytes)


def container_kind(value: object) -> type | None:
    """The ordinary container that this one, of another class, stands for."""
    return next((kind for abstract, kind in _STANDS_FOR.items() if isinstance(value, abstract)), None)


def flatten_container(value: object, kind: type) -> Flat:
    return _flatten(kind(value)) or ()


def overwrite(target: Unpacked, new: Unpacked) -> None:
    """Give an argument, in place, the contents that the student's function left in its copy."""
    if type(target) is not type(new):
        raise TypeError("an argument changed its type")
    if isinstance(target, np.ndarray):
        target[...] = new
    elif isinstance(target, np.random.Generator):
        target.bit_generator.state = new.bit_generator.state
    elif hasattr(target, "_update_inplace"):  # pandas
        target._update_inplace(new)
    else:
        target.clear()
        (target.update if isinstance(target, dict | set) else target.extend)(new)


def _flatten(value: Any) -> Flat | None:
    kind = type(value)
    if kind in _CONTAINERS:
        return (kind.__name__, *value)
    if kind in _MAPPINGS:
        return (kind.__name__, list(value), list(value.values()))
    if kind is collections.defaultdict:
        factory = value.default_factory
        return ("defaultdict", factory if factory in _TYPES else None, dict(value))
    if value is ...:
        return ("ellipsis",)
    if kind in _TIMES:
        return (kind.__name__, value.isoformat())
    if kind is type and value in _TYPES:
        return ("type", value.__name__)
    if isinstance(value, tuple) and hasattr(kind, "_make"):
        return ("namedtuple", kind.__name__, kind._fields, *value)
    # A subclass arrives as its base, without whatever it does to comparisons.
    return next((flatten(value) for base, flatten in _BY_BASE if isinstance(value, base)), None)


def _flatten_array(array: np.ndarray) -> Flat:
    if isinstance(array, np.ma.MaskedArray):
        return ("masked", np.asarray(array.data), np.ma.getmaskarray(array))
    if isinstance(array, np.matrix):
        return ("matrix", np.asarray(array))
    array = np.asarray(array)
    if array.dtype.hasobject:
        return ("objects", array.shape, array.ravel().tolist())
    return ("array", array.shape, array.dtype, array.tobytes())


def _flatten_numpy(value: Any) -> Flat | None:
    if isinstance(value, np.generic):
        return ("scalar", np.asarray(value))
    if isinstance(value, np.dtype) and value.kind != "T":
        return ("dtype", np.lib.format.dtype_to_descr(value))
    if isinstance(value, np.random.Generator) and isinstance(value.bit_generator, np.random.PCG64):
        return ("generator", value.bit_generator.state)
    return None


def masked(data: np.ndarray, mask: np.ndarray) -> Any:
    return np.ma.array(data, mask=mask) if data.ndim or not mask else np.ma.masked


def _generator(state: Any) -> np.random.Generator:
    generator = np.random.Generator(np.random.PCG64(0))
    generator.bit_generator.state = state
    return generator


def _container(kind: type) -> Callable[..., Any]:
    return lambda *items: kind(items)


def _mapping(kind: type) -> Callable[..., Any]:
    return lambda keys, values: kind(dict(zip(keys, values, strict=True)))


_LIBRARIES: dict[str, Callable[[Any], Flat | None]] = {
    "mpmath": lambda value: ("mpf", *map(int, value._mpf_)) if type(value).__name__ == "mpf" else None,
    "numpy": _flatten_numpy,
    "pandas": tables.flatten,
    "scipy": tables.flatten_sparse,
    "sympy": symbolic.flatten,
}

_BY_BASE: list[tuple[Any, Callable[[Any], Flat]]] = [
    (np.ndarray, _flatten_array),
    (int, lambda value: ("int", hex(value))),
    (float, lambda value: ("same", float(value))),
    (str, lambda value: ("text", str.encode(value, errors="surrogatepass"))),
    (collections.UserString, lambda value: ("same", str(value))),
    (complex, lambda value: ("complex", value.real, value.imag)),
    (bytes, lambda value: ("same", bytes(value))),
    (bytearray, lambda value: ("bytearray", bytes(value))),
    (fractions.Fraction, lambda value: ("fraction", value.numerator, value.denominator)),
    (decimal.Decimal, lambda value: ("decimal", str(value))),
    (range, lambda value: ("range", value.start, value.stop, value.step)),
    (slice, lambda value: ("slice", value.start, value.stop, value.step)),
    (type({}.keys()), lambda value: ("keys", *value)),
    (type({}.values()), lambda value: ("values", *value)),
    (type({}.items()), lambda value: ("items", *value)),
    (datetime.timedelta, lambda value: ("timedelta", value.days, value.seconds, value.microseconds)),
    (pathlib.PurePath, lambda value: ("path", str(value))),
]

_BUILDERS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: _container(kind) for kind in _CONTAINERS},
    **{kind.__name__: _mapping(kind) for kind in _MAPPINGS},
    **{kind.__name__: kind.fromisoformat for kind in _TIMES},
    **tables.BUILDERS,
    **symbolic.BUILDERS,
    "ellipsis": lambda: ...,
    "same": lambda value: value,
    "int": lambda digits: int(digits, 16),
    "complex": complex,
    "text": lambda data: data.decode(errors="surrogatepass"),
    "bytearray": bytearray,
    "fraction": fractions.Fraction,
    "decimal": decimal.Decimal,
    "mpf": lambda *parts: import_module("mpmath").mp.make_mpf(tuple(map(int, parts))),
    "range": range,
    "slice": slice,
    "keys": lambda *keys: dict.fromkeys(keys).keys(),
    "values": lambda *values: dict(enumerate(values)).values(),
    "items": lambda *items: dict(items).items(),
    "defaultdict": collections.defaultdict,
    "namedtuple": lambda name, fields, *items: collections.namedtuple(name, fields, rename=True)(*items),
    "type": lambda name: _TYPES[_TYPES.index(getattr(builtins, name))],
    "timedelta": datetime.timedelta,
    "path": pathlib.Path,
    "dtype": np.lib.format.descr_to_dtype,
    "array": lambda shape, dtype, data: np.frombuffer(bytearray(data), dtype).reshape(shape),
    "objects": lambda shape, items: np.fromiter(items, object, len(items)).reshape(shape),
    "masked": masked,
    "matrix": np.asmatrix,
    "scalar": lambda array: array[()],
    "generator": _generator,
}
