"""Try each question file on many IDs, in a Python of its own. The course's library does the trying."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from oobgrader.errors import UsageError
from oobgrader.files import save
from oobgrader.library import OwnNumbers
from oobgrader.master import questions, typed_id
from oobgrader.master.notebooks import Assignment
from oobgrader.master.questions import QuestionFile

_MOST_SECONDS = 600


class _Swept(msgspec.Struct):
    fault: str = ""
    findings: list[str] = []
    sheets: str = ""  # a digest of all that were drawn


def sweep(assignment: Assignment, kit: OwnNumbers) -> Iterator[str]:
    """Yields what is worth knowing, and refuses a question that can't give every student a fair mark."""
    drawings = [it for master in assignment.masters for it in typed_id.drawings(master, assignment.draws)]
    code = [cell for master in assignment.masters for cell in master.cells if cell.kind == "code"]
    for cell in (cell for cell in code if questions.has_checks(cell.model, kit)):
        yield f"The check in {cell.name} was not tried on many IDs. Move it to a question file, where it would be."
    for drawing in (it for it in drawings if assignment.questions and not it.takes_the_id_alone):
        yield f"{drawing.cell.name} draws from more than an ID, so the checks were not tried on numbers drawn that way."
    for drawing in (it for it in drawings if assignment.questions and it.function not in kit.draws and it.typed):
        if drawing.cell.role not in ("locked", "test"):
            raise UsageError(
                f"{drawing.cell.name} draws each student's numbers, and students could change it. "
                "Make it a read-only cell, below the cell in which they type their ID."
            )
    for question in assignment.questions:
        own = [it for it in drawings if it.function.startswith(f"{question.module}.")]
        draws = sorted({it.function for it in own or drawings})
        as_graded = _run(kit, question, assignment.files, draws, hash_seed=1)
        as_handed_out = _run(kit, question, assignment.files | assignment.copies_for_students(), draws, hash_seed=2)
        if as_graded.sheets != as_handed_out.sheets:
            raise UsageError(
                f"{question.name} doesn't always give an ID the same numbers, so a student could be marked on others "
                "than they saw. Take every random choice from `Draws`, and none from `random`, `hash` or a set."
            )
        if question.shared:
            yield (
                f"{question.name}: a hidden check uses {', '.join(question.shared)}, which students get for their "
                "numbers or a visible check. See that this doesn't give its formula away."
            )
        yield from (f"{question.name}: {finding}" for finding in as_graded.findings)


def _run(kit: OwnNumbers, question: QuestionFile, files: dict[str, bytes], draws: list[str], hash_seed: int) -> _Swept:
    with tempfile.TemporaryDirectory() as scratch:
        folder, outcome = Path(scratch, "files"), Path(scratch, "outcome.json")
        for name, content in files.items():
            save(folder / name, content)
        asked = {"module": question.module, "draws": draws, "used": question.checks, "given": question.given}
        command = [sys.executable, "-m", kit.sweeper, str(outcome), json.dumps(asked)]
        environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed)}
        try:
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=_MOST_SECONDS)
        except subprocess.TimeoutExpired:
            raise UsageError(f"{question.name} took over {_MOST_SECONDS} seconds to try on many IDs.") from None
        if not outcome.is_file():
            raise UsageError(f"{question.name} can't be run.\n{done.stderr.decode(errors='replace')[-1000:]}")
        swept = msgspec.json.decode(outcome.read_bytes(), type=_Swept)
    if swept.fault:
        raise UsageError(f"{question.name}: {swept.fault} Nothing was released.")
    return swept
