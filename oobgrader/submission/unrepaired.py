"""A student's notebook as nbgrader would run it. It shows whether a repair has cost a mark."""

from oobgrader.master.notebooks import Master
from oobgrader.submission.reading import StudentCell
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell


def as_handed_in(master: Master, cells: list[StudentCell]) -> Rebuilt:
    """In the student's order, with the master's tests and locked cells. Of cells with one label, the last keeps it."""
    originals = {original.grade_id: original for original in master.cells if original.grade_id}
    last = {cell.grade_id: cell for cell in cells}
    found = []
    for cell in cells:
        original = originals.get(cell.grade_id or "") if last[cell.grade_id] is cell else None
        if original is None:
            found.append(RebuiltCell(cell.kind, cell.source, is_tagged_to_skip=cell.is_tagged_to_skip))
        else:
            source = original.saved.source if original.role in ("test", "locked") else cell.source
            is_skipped = cell.is_tagged_to_skip and original.role != "test"
            found.append(RebuiltCell(original.kind, source, original, is_tagged_to_skip=is_skipped))
    return Rebuilt(master, found, may_go_on=False)


def runs_alike(one: Rebuilt, other: Rebuilt) -> bool:
    return _code(one) == _code(other)


def _code(notebook: Rebuilt) -> list[tuple[str, frozenset[str]]]:
    run = (cell for cell in notebook.cells if cell.kind == "code" and not cell.is_skipped)
    return [(cell.source, cell.protected_names) for cell in run if cell.source.strip()]
