"""Which names the judge takes from the student, and which of the master's code it runs for itself."""

import ast
from functools import cache

from oobgrader import flow, names, side_effects
from oobgrader.answer_modules import AnswerModules
from oobgrader.master.notebooks import Master, MasterCell


@cache
def students_names(cell: MasterCell) -> frozenset[str]:
    """If the judge doesn't run this cell, the names that it then takes from the student, whatever they meant before."""
    if cell.role == "answer":
        return names.defined(cell.model)
    return names.defined(cell.model) - names.bound(trusted_part(cell))


@cache
def trusted_part(cell: MasterCell) -> str:
    """What the judge takes from the master's version of a cell that it doesn't run: tests may use it, and trust it."""
    if cell.role == "answer":
        return "\n".join([names.only(cell.model, (ast.Import,)), names.only(cell.released, names.IMPORTS)]).strip()
    return names.only(cell.released, names.IMPORTS + names.DEFINITIONS)


@cache
def reads(master: Master, cell: MasterCell, source: str) -> frozenset[str]:
    """The names that some of a cell may read, itself or through the master's functions above it."""
    above = [each for each in master.cells[: cell.number] if each.kind == "code" and each.role != "answer"]
    found, reached = set(flow.of(source).reads | flow.of(source).in_functions), 0
    while reached < len(found):
        reached = len(found)
        for each in above:
            found |= flow.of(each.model).in_functions if names.defined(each.model) & found else frozenset()
    return frozenset(found)


@cache
def libraries(master: Master) -> dict[str, str]:
    """The names that the master imports, each with its package."""
    code = (cell for cell in master.cells if cell.kind == "code")
    return {name: package for cell in code for name, package in side_effects.imported_names(cell.model).items()}


@cache
def changes_a_library(master: Master, test: MasterCell) -> bool:
    """Whether the hidden part plainly leaves a library otherwise than it found it."""
    source = _with_helpers(master, test)
    return side_effects.changes_any_setting(source) or bool(side_effects.patched(source, libraries(master)))


@cache
def may_change_a_library(master: Master, test: MasterCell) -> bool:
    source = _with_helpers(master, test)
    used = {*reads(master, test, source), *side_effects.imported_names(source)} & libraries(master).keys()
    packages = {libraries(master)[name] for name in used}
    return side_effects.runs_other_code(source) or not all(map(side_effects.is_stateless, packages))


def _with_helpers(master: Master, test: MasterCell) -> str:
    """The hidden part, and the master's functions that it may call."""
    read = reads(master, test, test.hidden_part)
    above = [cell.model for cell in master.cells[: test.number] if cell.kind == "code" and cell.role != "answer"]
    helpers = [names.only(source, names.DEFINITIONS, names.bound(source) - read) for source in above]
    return "\n".join([test.hidden_part, *helpers])


@cache
def needed_cells(master: Master, judged: frozenset[MasterCell]) -> frozenset[MasterCell]:
    """The locked cells that these tests rest on."""
    wanted, needed = set[str](), set[MasterCell]()
    locked = [cell.model for cell in master.cells if cell.kind == "code" and cell.role == "locked"]
    given_data = frozenset[str]().union(*map(names.defined, locked))
    for cell in (cell for cell in reversed(master.cells) if cell.kind == "code"):
        may_change = names.bound(cell.model) | (flow.of(cell.model).reads & given_data)
        matters = may_change & (wanted | {"*"}) or "ast_node_interactivity" in cell.model  # which value is the mark
        if cell in judged or (cell.role == "locked" and needed and matters):
            needed.add(cell)
            wanted |= reads(master, cell, cell.model)
    return frozenset(needed - judged)


@cache
def judges_imports(master: Master, answer_modules: AnswerModules) -> frozenset[str]:
    """What tests import from modules that hold answers. A student can use it in Jupyter, but not during grading."""
    return frozenset().union(*(imported_answers(test.visible_part, answer_modules) for test in master.tests))


def imported_answers(source: str, answer_modules: AnswerModules) -> frozenset[str]:
    imports = [node for node in names.parse(source) or () if isinstance(node, names.IMPORTS)]
    withheld = [node for node in imports if answer_modules.any_in(names.imported_by(node))]
    return frozenset().union(*map(names.bound_by, withheld))
