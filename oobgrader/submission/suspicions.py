"""What a person should look at in a submission, whatever its tests give."""

import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import PurePosixPath

from oobgrader import names
from oobgrader.concerns import Concern, Kind, Label
from oobgrader.master.notebooks import Assignment, Master, MasterCell
from oobgrader.submission.match import unfenced
from oobgrader.submission.reading import RECEIPTS, StudentCell
from oobgrader.submission.rebuild import Rebuilt

# isort: split
from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

_DOCUMENTS = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".txt", ".md", ".tex", ".html", ".htm", ".pptx"}
_DOCUMENTS |= {".xls", ".xlsx", ".ods", ".png", ".jpg", ".jpeg", ".heic", ".gif", ".webp", ".svg", ".tif", ".tiff"}
_PACKED_WITH_THE_NOTEBOOK = {"START-HERE.txt", "requirements.txt", *RECEIPTS}
_WORDS_IN_CODE = re.compile(r"""#[^\n]*|'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|"[^"\n]*\"""", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]{2,}")
# Fewer words than these, in the comments and strings of a cell, are a remark on the code.
_WORDS_IN_AN_ADDED_CELL, _WORDS_IN_AN_ANSWER = 4, 20
_UNMISTAKABLE = 40  # characters of hidden code, which a student's own test would not repeat by chance


def misplaced_writing(
    assignment: Assignment, notebook: Rebuilt, cells: list[StudentCell], files: Iterable[str]
) -> list[Concern]:
    """A concern for each blank written answer, if the student wrote somewhere else."""
    blank = [cell.master_cell for cell in notebook.cells if cell.is_blank_answer and cell.master_cell.points]
    if not blank:
        return []
    documents = tuple(name for name in files if _is_own_document(assignment, name))
    places = " and ".join(["another cell"] * _has_other_writing(notebook, cells) + list(documents[:3]))
    about = partial(Concern, Kind.WRITING_ELSEWHERE, files=documents, detail=places, notebook=notebook.master.name)
    return [about(cells=(cell.label,)) for cell in blank if places]


def _is_own_document(assignment: Assignment, name: str) -> bool:
    path = PurePosixPath(name)
    was_given = path.name in _PACKED_WITH_THE_NOTEBOOK or name in assignment.files
    return path.suffix.lower() in _DOCUMENTS and not was_given


def _has_other_writing(notebook: Rebuilt, cells: list[StudentCell]) -> bool:
    given = _given_lines(notebook.master)
    answers = {cell.source: cell.master_cell for cell in notebook.cells if cell.original and cell.is_students}
    for cell in cells:
        original = answers.get(cell.source) or answers.get(unfenced(cell.source))
        if original and original.role == "answer" and original.points is not None:
            continue  # a person reads it anyway
        if _is_as_handed_out(notebook.master, cell):
            continue
        text = "\n".join(line for line in cell.source.splitlines() if line.strip() not in given)
        if cell.kind != "code" and not (original and original.kind == "code"):
            is_writing = bool(text.strip())
        else:
            is_code = names.parse(cell.source) is not None or original is not None
            words = _WORD.findall(" ".join(_WORDS_IN_CODE.findall(text)) if is_code else text)
            is_writing = len(words) >= (_WORDS_IN_AN_ANSWER if original else _WORDS_IN_AN_ADDED_CELL)
        if is_writing:
            return True
    return False


def _is_as_handed_out(master: Master, cell: StudentCell) -> bool:
    """The master's wording may have been changed since, but the cell's own checksum still vouches for its text."""
    for original in (original for original in master.cells if cell.checksum and original.grade_id == cell.grade_id):
        if original.grade_id and compute_checksum(NotebookNode(original.saved, source=cell.source)) == cell.checksum:
            return True
    return False


@cache
def _given_lines(master: Master) -> set[str]:
    return {line.strip() for cell in master.cells for line in cell.released.splitlines()}


def hidden_tests_held(assignment: Assignment, master: Master, cells: list[StudentCell]) -> list[Concern]:
    """A concern if the notebook has code that only the master had."""
    hidden = {test: _hidden_code(master, test) for test in master.cells if test.has_hidden_code}
    marker = assignment.markers[1][0]
    held: dict[Label, None] = {}
    for cell in cells if hidden else ():
        held_lines = {"".join(line.split()) for line in cell.source.splitlines()}
        for test, lines in hidden.items():
            is_its_cell = cell.grade_id == test.grade_id
            is_telling = is_its_cell or marker in cell.source or sum(map(len, lines)) >= _UNMISTAKABLE
            if (is_its_cell and marker in cell.source) or (is_telling and lines and held_lines.issuperset(lines)):
                held[test.label] = None
    return [Concern(Kind.HOLDS_HIDDEN_TESTS, tuple(held), notebook=master.name)] if held else []


@cache
def _hidden_code(master: Master, test: MasterCell) -> list[str]:
    """Those of its lines that students are given nowhere, without their spaces."""
    hidden = [line for line in test.saved.source.splitlines() if line.strip() not in _given_lines(master)]
    lines = ["".join(line.split()) for line in hidden]
    return [line for line in lines if line and not line.startswith("#")]
