"""Which of the notebook's variables a cell may read as it finds them. Where that isn't clear, it may."""

import ast
import dis
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from oobgrader import limits, names

_LOADS = {"LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS", "DELETE_NAME", "DELETE_GLOBAL"}
_BY_TEXT = {"globals", "locals", "vars", "dir", "eval", "exec", "query", "get_ipython"}  # these look a name up by text
_MAGIC = re.compile(r"^\s*%|=\s*%", re.MULTILINE)
_SURE = (ast.Assign, *names.IMPORTS, *names.DEFINITIONS)


@dataclass(frozen=True)
class Flow:
    reads: frozenset[str]  # before it gives them values of its own
    in_functions: frozenset[str]  # which its functions read, whenever they are called
    binds: frozenset[str]  # for certain, unless it stops at an error
    may_bind: frozenset[str]


@lru_cache(maxsize=2 * limits.NOTEBOOK_CELLS)
def of(source: str) -> Flow:
    reads, in_functions, binds = set[str](), set[str](), set[str]()
    try:
        for statement in names.parse(source) or ():
            with warnings.catch_warnings(action="ignore"):
                code = compile(ast.Module([statement], []), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            at_once, later = _loads(code)
            reads |= at_once - binds
            in_functions |= later
            if isinstance(statement, _SURE):
                binds |= {it.argval for it in dis.get_instructions(code) if it.opname == "STORE_NAME"}
        is_unclear = bool(_MAGIC.search(source) or _BY_TEXT & names.words(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        is_unclear = True
    if is_unclear:
        reads |= names.words(source)
    return Flow(frozenset(reads), frozenset(in_functions), frozenset(binds), names.bound(source))


def _loads(code: CodeType, stored: frozenset[str] = frozenset()) -> tuple[set[str], set[str]]:
    """The globals that are read as this code runs, and those that the functions which it makes will read."""
    at_once, later, own = set[str](), set[str](), set(stored)
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME":
            own.add(instruction.argval)
        elif instruction.opname in _LOADS and instruction.argval not in own:
            at_once.add(instruction.argval)
        elif isinstance(inner := instruction.argval, CodeType):
            if inner.co_name in ("<listcomp>", "<setcomp>", "<dictcomp>"):
                inner_at_once, inner_later = _loads(inner, frozenset(own))
                at_once |= inner_at_once
                later |= inner_later
            else:
                later.update(_all_loads(inner))
    return at_once, later


def _all_loads(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in _LOADS:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _all_loads(instruction.argval)
