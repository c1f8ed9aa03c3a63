"""Many masters leave some answers, or all, without a model. Their tests can't be proved, and are no worse for that."""

import ast
import builtins
from functools import cache

from oobgrader import flow, names
from oobgrader.master.notebooks import Master, MasterCell


def rests_on_one(master: Master, test: MasterCell) -> bool:
    """Whether a test that fails may do so only because an answer above it has no model."""
    above = [cell for cell in master.cells[: test.number - 1] if cell.kind == "code"]
    answers = [cell for cell in above if cell.role == "answer"]
    if not answers:  # students write their answer somewhere else
        return True
    unwritten = [cell for cell in answers if is_unwritten(cell)]
    tests_above = [cell.number for cell in above if cell.role == "test" and cell.number < answers[-1].number]
    if not unwritten or unwritten[-1].number > max(tests_above, default=0):
        return bool(unwritten)
    wanted = set(_reads(test))
    for cell in reversed(above):
        if made := names.bound(cell.model) & wanted:
            if cell in unwritten:
                return True
            wanted = (wanted - made) | _reads(cell)
    return bool(wanted - vars(builtins).keys() - {"In", "Out", "get_ipython", "display"})


def _reads(cell: MasterCell) -> frozenset[str]:
    own = flow.of(cell.model)
    return (own.reads | (own.in_functions - own.may_bind)) & names.variables(cell.model)


@cache
def is_unwritten(answer: MasterCell) -> bool:
    """Whether an answer is as students get it, or has a mere placeholder for something that they are to write."""
    statements = names.parse(answer.model)
    if statements is None:  # such as `total = # your code here`
        return True
    if _code_lines(answer.model) <= _code_lines(answer.released) or _is_empty(statements):
        return True
    functions = [node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.FunctionDef)]
    made = [node for node in statements if not isinstance(node, (*names.IMPORTS, ast.ClassDef, ast.FunctionDef))]
    stubs = [function for function in functions if _is_empty(function.body)]
    return any(map(_is_left_open, made)) or (
        bool(stubs) and (len(stubs) == len(functions) or _any_at_top(stubs, statements))
    )


def _any_at_top(functions: list[ast.FunctionDef], statements: list[ast.stmt]) -> bool:
    """A method with no body may be abstract."""
    return any(function in statements for function in functions)


def _code_lines(source: str) -> set[str]:
    return {line.rstrip() for line in source.split("\n") if line.strip() and not line.lstrip().startswith("#")}


def _is_empty(statements: list[ast.stmt]) -> bool:
    return all(map(_is_placeholder, statements))


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.Return(None):
            return True
        case ast.Return(ast.Constant(value)) | ast.Assign(value=ast.Constant(value)):
            return value is None or value is ...
    return _is_left_open(statement)


def _is_left_open(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
        case ast.Assign(value=ast.Constant(value)) | ast.Expr(ast.Constant(value)):
            return value is ...
    return False
