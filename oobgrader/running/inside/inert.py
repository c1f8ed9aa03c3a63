"""Tell a function that only computes. The judge can call one without a fork, which costs more than most tests."""

import builtins
import dis
import sys
from collections.abc import Mapping
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType

from oobgrader import names

_CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range)
_REACHING_OUT = {"breakpoint", "eval", "exec", "globals", "setattr", "delattr", "vars", "__import__"}
_CHANGES = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "IMPORT_NAME", "LOAD_NAME"}


def is_inert(value: object, namespace: Mapping[str, object], met: frozenset[int] = frozenset()) -> bool:
    """Whether this holds nothing of the notebook's that using it could change. If in doubt, it isn't."""
    if type(value) in _CONSTANTS or id(value) in met:
        return True
    if type(value) is tuple:
        return all(is_inert(item, namespace, met) for item in value)
    if type(value) is ModuleType:
        return (
            value.__name__.partition(".")[0] in names.COMPUTING_LIBRARIES and sys.modules.get(value.__name__) is value
        )
    if type(value) is not FunctionType or value.__globals__ is not namespace or value.__closure__ or vars(value):
        return False
    if (read := _globals_read(value.__code__)) is None:
        return False
    own = [namespace[name] for name in read if name in namespace]
    defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    is_plain = all(name in namespace or name in vars(builtins) for name in read)
    return is_plain and all(is_inert(each, namespace, met | {id(value)}) for each in [*own, *defaults])


@lru_cache(maxsize=256)
def _globals_read(code: CodeType) -> frozenset[str] | None:
    """None if the code may change anything but its own variables."""
    read: set[str] = set()
    for instruction in dis.get_instructions(code):
        inner = _globals_read(instruction.argval) if isinstance(instruction.argval, CodeType) else frozenset[str]()
        if instruction.opname in _CHANGES or inner is None:
            return None
        read |= inner | ({instruction.argval} if instruction.opname == "LOAD_GLOBAL" else set())
    return None if read & _REACHING_OUT else frozenset(read)
