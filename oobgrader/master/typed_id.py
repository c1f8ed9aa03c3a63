"""Where a master takes a student's ID from: the variable that it passes to a call which draws their own numbers."""

import ast
from dataclasses import dataclass
from functools import cache

from oobgrader import names
from oobgrader.master.notebooks import Master, MasterCell


@dataclass(frozen=True)
class Drawing:
    """A call that draws numbers."""

    function: str  # its full name
    cell: MasterCell
    typed: tuple[tuple[str, MasterCell], ...]  # the students' variables that it is given, each with its cell
    takes_the_id_alone: bool


@dataclass(frozen=True)
class TypedId:
    variable: str
    cell: MasterCell  # in which students type it
    drawn_in: MasterCell


@cache
def drawings(master: Master, draws: frozenset[str]) -> list[Drawing]:
    """In order, the calls of `draws` that are given any variable."""
    cells = [cell for cell in master.cells if cell.kind == "code"]
    found = []
    for index, node, function in names.full_names(cell.model for cell in cells):
        if function not in draws:
            continue
        calls = (it for it in names.nodes(cells[index].model) if isinstance(it, ast.Call))
        for call in (it for it in calls if _place(it.func) == _place(node)):
            if given := set().union(*map(names.variables_in, [*call.args, *call.keywords])):
                typed = _typed(cells[: index + 1], call, given)
                found.append(Drawing(function, cells[index], typed, len(call.args) + len(call.keywords) == 1))
    return found


def find(master: Master, draws: frozenset[str]) -> TypedId | None:
    """None unless the numbers rest on just one variable of the students'."""
    found = [drawing for drawing in drawings(master, draws) if drawing.typed]
    if len({variable for drawing in found for variable, _ in drawing.typed}) != 1:
        return None
    return TypedId(*found[0].typed[0], drawn_in=found[0].cell)


def _place(node: ast.expr) -> tuple[int | None, ...]:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _typed(cells: list[MasterCell], call: ast.Call, given: set[str]) -> tuple[tuple[str, MasterCell], ...]:
    """Follow the call's variables up through the master's own code, to the cells in which students set them."""
    wanted, found = set(given), []
    for cell in reversed(cells):
        above = [it for it in names.parse(cell.model) or () if cell is not cells[-1] or it.lineno < call.lineno]
        for statement in reversed(above):
            bound = wanted & names.bound_by(statement)
            wanted -= bound
            if not bound or isinstance(statement, names.IMPORTS + names.DEFINITIONS):
                continue
            if cell.role in ("answer", "plain"):
                found += [(name, cell) for name in sorted(bound)]
            else:
                wanted |= names.variables_in(getattr(statement, "value", None) or statement)
    return tuple(it for it in found if it[1].role == "answer") or tuple(found)
