"""Tell code that only computes, and values that can't change. They need no fork, which costs more than most tests.

Wherever there is doubt the answer is no, and a fork is made.
"""

import builtins
import dis
import re
import sys
import types
from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import lru_cache

import numpy as np

from oobgrader.names import COMPUTING_LIBRARIES, DRAWING_LIBRARIES

Namespace = Mapping[str, object]

REACHING_OUT = {"breakpoint", "delattr", "dir", "eval", "exec", "getattr", "globals", "locals", "setattr", "vars"}
_CONSTANTS = {type(None), bool, int, float, complex, str, bytes, range, Fraction}
_CALLABLES = (type, types.FunctionType, types.BuiltinFunctionType, np.ufunc)
_CHANGES = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "LOAD_BUILD_CLASS"}
# The name of something that changes a library's settings, or that leads to its insides
_SETTING = re.compile(r"(re)?set(?!default|diff|_index|_[xy]|_title).+|init_.+|options|register.*|_.+")
_MOST_ITEMS = 1000


def is_inert(value: object, namespace: Namespace, met: frozenset[int] = frozenset()) -> bool:
    """Whether this can't change, and using it can't change anything else."""
    kind = type(value)
    if kind in _CONSTANTS or id(value) in met or _is_a_library_constant(value):
        return True
    if isinstance(value, tuple | frozenset) and kind in (tuple, frozenset):
        return len(value) <= _MOST_ITEMS and all(is_inert(item, namespace, met) for item in value)
    if not (isinstance(value, types.FunctionType) and value.__globals__ is namespace):
        return _is_from(COMPUTING_LIBRARIES, value)
    read = _globals_read(value.__code__, frozenset(COMPUTING_LIBRARIES))
    if read is None or value.__closure__ or vars(value) or read - namespace.keys() - vars(builtins).keys():
        return False
    held = [*(namespace[name] for name in read & namespace.keys()), *(value.__defaults__ or ())]
    return all(is_inert(it, namespace, met | {id(value)}) for it in [*held, *(value.__kwdefaults__ or {}).values()])


def only_computes(cell: str, namespace: Namespace) -> bool:
    """Whether a cell can change nothing but the notebook's own variables and data, its files and its figures."""
    try:
        read = _globals_read(compile(cell, "", "exec", dont_inherit=True), frozenset(DRAWING_LIBRARIES))
    except Exception:
        return False
    return read is not None and all(_is_harmless(namespace[name], namespace) for name in read & namespace.keys())


def _is_harmless(value: object, namespace: Namespace, depth: int = 3) -> bool:
    if isinstance(value, list | tuple | set | dict):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        is_small = depth > 0 and len(items) <= _MOST_ITEMS and type(value).__module__ != "__main__"
        return is_small and all(_is_harmless(item, namespace, depth - 1) for item in items)
    if callable(value) or isinstance(value, types.ModuleType):
        return is_inert(value, namespace) or _is_from(DRAWING_LIBRARIES, value)
    return type(value) in _CONSTANTS or _package(type(value)) in ("numpy", "pandas", "sympy")


def _is_a_library_constant(value: object) -> bool:
    if _package(type(value)) == "sympy":
        return isinstance(value, sys.modules["sympy"].Basic)
    return isinstance(value, np.number | np.bool_) and _package(type(value)) == "numpy"


def _is_from(libraries: Collection[str], value: object) -> bool:
    """Whether this is one of their modules, functions or classes."""
    if type(value) is types.ModuleType:
        return value.__name__.partition(".")[0] in libraries
    is_a_method = not isinstance(getattr(value, "__self__", None), types.ModuleType | None) if callable(value) else True
    if is_a_method or not isinstance(value, _CALLABLES):
        return False
    return _package(value) in libraries and not _SETTING.fullmatch(value.__name__)


def _package(value: object) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


@lru_cache(maxsize=256)
def _globals_read(code: types.CodeType, libraries: frozenset[str]) -> frozenset[str] | None:
    """None if the code may change anything but its own variables, and what they hold."""
    read: set[str] = set()
    for instruction in dis.get_instructions(code):
        operation, argument = instruction.opname, instruction.argval
        if operation in _CHANGES or (operation == "IMPORT_NAME" and argument.partition(".")[0] not in libraries):
            return None
        if operation in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM") and _SETTING.fullmatch(argument):
            return None
        if operation in ("LOAD_GLOBAL", "LOAD_NAME"):
            read.add(argument)
        elif isinstance(argument, types.CodeType):
            if (inner := _globals_read(argument, libraries)) is None:
                return None
            read |= inner
    return None if any(name in REACHING_OUT or name.startswith("__") for name in read) else frozenset(read)
