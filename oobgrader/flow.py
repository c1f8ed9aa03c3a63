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
_EXAMPLE = re.compile(r"(?:>>>|\.\.\.) .*")  # which doctest may run
_SURE = (ast.Assign, *names.IMPORTS, *names.DEFINITIONS)
_AT_ONCE = ("<listcomp>", "<setcomp>", "<dictcomp>")


@dataclass(frozen=True)
class Flow:
    reads: frozenset[str]  # before it gives them values of its own
    may_read: frozenset[str]  # those, and any that its strings name, since code may be given as text
    in_functions: frozenset[str]  # which its functions read, whenever they are called
    binds: frozenset[str]  # for certain, unless it stops at an error
    may_bind: frozenset[str]
    is_unclear: bool  # then it may also read names that it doesn't spell out


@lru_cache(maxsize=2 * limits.NOTEBOOK_CELLS)
def of(source: str) -> Flow:
    found, binds, statements = _Reads(), frozenset[str](), names.parse(source)
    is_unclear = statements is None or bool(_MAGIC.search(source) or _BY_TEXT & names.words(source))
    try:
        binds = found.block(statements or [], frozenset())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        is_unclear = True
    if is_unclear:
        found.at_once |= names.words(source)
        found.later |= names.words(source) if statements is None else set()
    for function in names.functions(source) if is_unclear or ">>>" in source else ():
        found.later |= _read_by_text(function)
    reads = frozenset(found.at_once)
    return Flow(reads, reads | names.in_strings(source), frozenset(found.later), binds, names.bound(source), is_unclear)


def _read_by_text(function: ast.AST) -> set[str]:
    """The names in its doctest examples, and in all its strings if it has a way to look one up."""
    text = "\n".join(names.strings(function))
    attributes = {node.attr for node in ast.walk(function) if isinstance(node, ast.Attribute)}
    keywords = {node.arg for node in ast.walk(function) if isinstance(node, ast.keyword)}
    looks_up = _BY_TEXT & (names.variables_in(function) | attributes | keywords)
    return names.words(text if looks_up else " ".join(_EXAMPLE.findall(text)))


class _Reads:
    def __init__(self) -> None:
        self.at_once, self.later = set[str](), set[str]()

    def block(self, statements: list[ast.stmt], bound: frozenset[str]) -> frozenset[str]:
        """Returns the names that are sure to be bound after it."""
        for statement in statements:
            bound = self._statement(statement, bound)
        return bound

    def _statement(self, statement: ast.stmt, bound: frozenset[str]) -> frozenset[str]:
        """A branch may not be taken, so what it binds counts only inside it."""
        match statement:
            case ast.If(test, body, orelse) | ast.While(test, body, orelse):
                self._simple(ast.Expr(test), bound)
                self.block(body, bound)
                self.block(orelse, bound)
            case ast.For(target, items, body, orelse):
                self.block(body, self._simple(ast.Assign([target], items), bound))
                self.block(orelse, bound)
            case ast.With(items, body):
                entering = [
                    ast.Assign([it.optional_vars or ast.Name("_", ast.Store())], it.context_expr) for it in items
                ]
                self.block([*entering, *body], bound)
            case ast.Try(body, handlers, orelse, finalbody):
                self.block([*body, *orelse], bound)
                for handler in handlers:
                    caught = [ast.Expr(handler.type)] if handler.type else []
                    self.block([*caught, *handler.body], bound | set(filter(None, [handler.name])))
                self.block(finalbody, bound)
            case ast.Break() | ast.Continue():
                pass
            case _:
                return self._simple(statement, bound)
        return bound

    def _simple(self, statement: ast.stmt, bound: frozenset[str]) -> frozenset[str]:
        with warnings.catch_warnings(action="ignore"):
            module = ast.fix_missing_locations(ast.Module([statement], []))
            code = compile(module, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        self._note(code, bound)
        stored = {it.argval for it in dis.get_instructions(code) if it.opname == "STORE_NAME"}
        is_sure = isinstance(statement, _SURE) and not any(type(it) is ast.NamedExpr for it in ast.walk(statement))
        return bound | stored if is_sure else bound

    def _note(self, code: CodeType, bound: frozenset[str]) -> None:
        for instruction in dis.get_instructions(code):
            if instruction.opname in _LOADS and instruction.argval not in bound:
                self.at_once.add(instruction.argval)
            elif isinstance(inner := instruction.argval, CodeType):
                if inner.co_name in _AT_ONCE:
                    self._note(inner, bound)
                else:
                    self.later.update(_all_loads(inner))


def _all_loads(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in _LOADS:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _all_loads(instruction.argval)
