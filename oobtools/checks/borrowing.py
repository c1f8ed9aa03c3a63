"""Notice an answer that comes from calling `oobtools`, which graded code can't import."""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from oobtools.audiences import graded_code_may_import
from oobtools.checks.verdict import WrongAnswer

CHECKS = "check"  # what the test cells call their module of checks


def refusal(name: str) -> WrongAnswer:
    return WrongAnswer(
        f"{name} relies on oobtools, so it earns no marks. Graded code can import only oobtools.problems and "
        "oobtools.datasets: work the answer out yourself, in a cell that uses nothing else from the package."
    )


@contextmanager
def watched(name: str) -> Iterator[None]:
    """Refuse `name` if the code run inside calls into the package."""
    if "OOBTOOLS_JUDGE" in os.environ:  # the student's code is in another process, which can't import the package
        yield
        return
    called = set()

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "call":
            called.add(frame.f_globals.get("__name__"))

    previous = sys.getprofile()
    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(previous)
    if any(_barred(m) and not m.startswith("oobtools.checks") for m in map(str, called)):
        raise refusal(name)


def require_own(name: str) -> None:
    """Refuse `name` if the notebook's history shows that it depends on the package."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and name in borrowed_names(shell.user_ns.get("In", [])):
        raise refusal(name)


def borrowed_names(cells: list[str]) -> set[str]:
    """The names that these cells, run in order, would leave unset or unusable without the package.

    As the grader does, this skips a statement that uses the package or `check`, and runs the rest of its cell.
    A statement that needs what a skipped one would have set takes the rest of its cell with it.
    """
    borrowed: set[str] = set()
    skippable = {CHECKS}
    package_names = {"oobtools"}
    for cell in cells:
        try:
            statements = ast.parse(cell).body
        except (SyntaxError, ValueError):
            continue
        stopped = False
        for statement in statements:
            nodes = list(ast.walk(statement))
            package_names |= {n.asname or n.name for n in nodes if isinstance(n, ast.alias) and n.name == "oobtools"}
            needed = borrowed & {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
            if isinstance(statement, ast.FunctionDef):
                bound = {statement.name}
                needed -= _local_names(nodes)
                skippable = skippable - bound if stopped or needed - skippable else skippable | bound
            else:
                bound = _bound_names(nodes)
                stopped |= bool(needed - skippable)
                skippable -= bound - {CHECKS}
            borrows = stopped or needed or any(_uses_package(node, package_names) for node in nodes)
            borrowed = borrowed | bound if borrows else borrowed - bound
    return borrowed


def _barred(module: str) -> bool:
    package, _, rest = module.partition(".")
    return package == "oobtools" and bool(rest) and not graded_code_may_import(rest.partition(".")[0])


def _uses_package(node: ast.AST, package_names: set[str]) -> bool:
    match node:
        case ast.Import(names):
            return any(_barred(alias.name) for alias in names)
        case ast.ImportFrom(module, names):
            return any(_barred(f"{module}.{alias.name}") for alias in names)
        case ast.Attribute(ast.Name(owner), attribute):
            return owner in package_names and not graded_code_may_import(attribute)
    return False


def _bound_names(nodes: list[ast.AST]) -> set[str]:
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return assigned | {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}


def _local_names(nodes: list[ast.AST]) -> set[str]:
    return _bound_names(nodes) | {node.arg for node in nodes if isinstance(node, ast.arg)}
