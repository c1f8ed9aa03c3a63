"""Which names the judge takes from the student, and which of the master's code it runs for itself."""

import ast
from functools import cache

from oobgrader import names
from oobgrader.answer_modules import AnswerModules
from oobgrader.master.notebooks import Master, MasterCell


@cache
def students_names(cell: MasterCell) -> frozenset[str]:
    """The names that the judge takes from the student after this cell, whatever they meant before."""
    if cell.role == "plain":
        return names.defined(cell.model) - names.bound(trusted_part(cell))
    return names.defined(cell.model)


@cache
def trusted_part(cell: MasterCell) -> str:
    """What the judge takes from the master's version of an editable cell: tests may use it, and trust it."""
    if cell.role == "plain":
        return names.only(cell.model, names.IMPORTS + names.DEFINITIONS)
    return "\n".join([names.only(cell.model, (ast.Import,)), names.only(cell.released, names.IMPORTS)]).strip()


@cache
def locked_part(master: Master, cell: MasterCell, source: str) -> str:
    """A locked cell runs in both processes, but only one of them needs to draw its figure."""
    later = [each for each in master.cells[cell.number :] if each.kind == "code"]
    trusted = [each.model for each in later if each.role == "test"]
    trusted += [locked_part(master, each, each.model) for each in later if each.role == "locked"]
    return names.without_last_figure(source, names.words("\n".join(trusted)))


@cache
def judges_imports(master: Master, answer_modules: AnswerModules) -> frozenset[str]:
    """What tests import from modules that hold answers. A student can use it in Jupyter, but not during grading."""
    statements = [node for test in master.tests for node in names.parse(test.visible_part) or ()]
    imports = [node for node in statements if isinstance(node, names.IMPORTS)]
    withheld = [node for node in imports if answer_modules.any_in(names.imported_by(node))]
    return frozenset().union(*map(names.bound_by, withheld))


@cache
def names_by_owner(master: Master, in_students_process: frozenset[MasterCell]) -> tuple[frozenset[str], frozenset[str]]:
    """The names that the judge fetches from the student, and those that the master gives it."""
    students, masters = set[str](), set[str]()
    for cell in (cell for cell in master.cells if cell.kind == "code"):
        if cell in in_students_process:
            students |= students_names(cell)
        elif cell.role in ("answer", "plain"):
            students |= students_names(cell)
            masters |= names.bound(trusted_part(cell))
        else:
            masters |= names.bound(cell.model)
    return frozenset(students), frozenset(masters)
