"""An assignment's masters, prepared by the same preprocessors that make the student version."""

import ast
import copy
import fnmatch
import hashlib
import html
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from oobgrader import limits, names
from oobgrader.concerns import Concern, Kind, Label
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.keys import CellKey
from oobgrader.master import questions
from oobgrader.master.questions import QuestionFile

# isort: split
import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.converters import Autograde, GenerateAssignment
from traitlets.utils.importstring import import_item

SAME_PROCESS_TAG = "same-process"
SKIP_TAG = "skip-execution"  # nbgrader doesn't run such a cell

# Students fill in an answer, and may edit a plain cell. Tests and locked cells are always the master's.
CellRole = Literal["answer", "test", "locked", "plain"]


@dataclass(frozen=True, eq=False)
class MasterCell:
    number: int  # from 1
    role: CellRole
    kind: str  # code, markdown or raw
    grade_id: str | None
    points: float | None
    model: str  # with the solution
    released: str  # as students get it
    saved: NotebookNode  # as nbgrader records it: hidden tests, no solution, a checksum
    visible_part: str = ""  # of a test, the statements before the first hidden line
    hidden_part: str = ""  # and the rest

    @property
    def name(self) -> str:
        return self.grade_id or f"cell {self.number}"

    @property
    def label(self) -> Label:
        return self.grade_id or self.number

    @property
    def shown_attachments(self) -> dict[str, object]:
        """The pictures that the student version shows. Any other is the model answer's, or a mark scheme's."""
        return shown_attachments(self.released, self.saved.get("attachments", {}))

    @property
    def is_tagged_to_skip(self) -> bool:
        return SKIP_TAG in self.saved.metadata.get("tags", [])

    @property
    def has_hidden_code(self) -> bool:
        return self.kind == "code" and self.role in ("test", "locked") and self.saved.source != self.released


@dataclass(frozen=True, eq=False)
class Master:
    name: str
    cells: tuple[MasterCell, ...]
    released: NotebookNode  # the student version

    @cached_property
    def tests(self) -> list[MasterCell]:
        return [cell for cell in self.cells if cell.role == "test"]

    @property
    def language(self) -> str:
        return self.released.metadata.get("kernelspec", {}).get("language", "python")

    def key(self, cell: MasterCell) -> CellKey:
        return CellKey(self.name, cell.name)

    def concern(self, kind: Kind, cell: MasterCell, *facts: str | float, detail: str = "") -> Concern:
        return Concern(kind, (cell.label,), facts, detail=detail, notebook=self.name)


@dataclass(frozen=True)
class Assignment:
    name: str
    masters: tuple[Master, ...]
    files: dict[str, bytes]  # beside the masters
    notebook_files: dict[str, bytes]  # the masters themselves
    release_folder: Path
    students_files: frozenset[str]  # those of `files` that students edit and hand in
    timeout: float
    ignored_stderr: str
    markers: tuple[tuple[str, str], ...]  # as `markers` gives them
    digest: str
    questions: tuple[QuestionFile, ...]
    draws: frozenset[str]  # the full names of the calls that turn a student's ID into their own numbers

    def copies_for_students(self) -> dict[str, bytes]:
        return {question.name: question.for_students for question in self.questions}

    @cached_property
    def given(self) -> dict[str, bytes]:
        """The files that replace a student's own copies."""
        return {name: data for name, data in self.files.items() if name not in self.students_files}

    def has_markers(self, file: str) -> bool:
        """Whether a file beside the masters holds a solution or a hidden test, as an export of a master does."""
        return any(begin.encode() in self.files[file] for begin, _ in self.markers)

    def copies_an_answer(self, file: str) -> bool:
        """Whether a file has all the lines that some model answer adds, and they are too many for chance."""
        lines = {b"".join(line.split()) for line in self.files[file].splitlines()} if file.endswith(".py") else set()
        for cell in (cell for master in self.masters for cell in master.cells if cell.role == "answer"):
            own = (it for it in cell.model.split("\n") if not re.match(r"\s*(#|import |from )", it))
            added = {b"".join(it.encode().split()) for it in own if it not in cell.released.split("\n")} - {b""}
            if added <= lines and sum(map(len, added)) >= 12:
                return True
        return False

    def released(self, file: str) -> bytes | None:
        """A file as it is in the release folder, if it is there."""
        path = self.release_folder / file
        return path.read_bytes() if path.is_file() else None

    def edited(self, own: Mapping[str, bytes], given: Mapping[str, bytes]) -> tuple[str, ...]:
        """Those of the `given` files that a student has handed in, neither as they are nor as they were released."""

        def is_edited(name: str) -> bool:
            return own[name].splitlines() not in (given[name].splitlines(), (self.released(name) or b"").splitlines())

        return tuple(name for name in sorted(own.keys() & given.keys()) if own[name] != given[name] and is_edited(name))


def shown_attachments(markdown: str, attachments: Mapping[str, object]) -> dict[str, object]:
    text = html.unescape(unquote(markdown)).replace("\\", "")
    named = (name for name in attachments if re.search(rf"attachment:{re.escape(name)}(?![\w.-]*\w)", text))
    return {name: attachments[name] for name in named}


def load_assignment(course: Course, name: str, in_any_language: bool = False) -> Assignment:
    course.require_assignment(name)
    files = source_files(course, name)
    timeout = preprocessors.Execute(config=course.config).timeout or 0
    edited = Autograde(coursedir=course.directory, config=course.config).exclude_overwriting.get(name, [])
    ignoring = preprocessors.IgnorePattern(config=course.config)
    notebooks = {path: data for path, data in files.items() if path.endswith(".ipynb") and "/" not in path}
    masters = tuple(_prepare(course, path) for path in sorted(course.source(name).glob("[!.]*.ipynb")))
    for master in (master for master in masters if master.language.lower() != "python" and not in_any_language):
        path = course.source(name) / f"{master.name}.ipynb"
        raise UsageError(f"{path} is in {master.language}, and only Python can be graded: use `nbgrader autograde`")
    beside = {path: data for path, data in files.items() if path not in notebooks}
    code, kit = [cell for master in masters for cell in master.cells if cell.kind == "code"], course.library.own_numbers
    question_files = questions.find(beside, [cell.released for cell in code], [cell.model for cell in code], kit)
    return Assignment(
        name,
        masters=masters,
        files=beside,
        notebook_files=notebooks,
        release_folder=course.release(name),
        students_files=frozenset(Path(path).as_posix() for path in edited),
        timeout=timeout if timeout > 0 else limits.CELL_SECONDS,
        ignored_stderr=ignoring.pattern if ignoring.enabled else "",
        markers=markers(course),
        digest=digest(files),
        questions=question_files,
        draws=questions.draws(beside, kit),
    )


def markers(course: Course) -> tuple[tuple[str, str], ...]:
    """What begins and ends the course's solutions, hidden tests and mark schemes, in that order."""
    solution = preprocessors.ClearSolutions(config=course.config)
    hidden = preprocessors.ClearHiddenTests(config=course.config)
    scheme = preprocessors.ClearMarkScheme(config=course.config)
    return (
        (solution.begin_solution_delimeter, solution.end_solution_delimeter),
        (hidden.begin_test_delimeter, hidden.end_test_delimeter),
        (scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter),
    )


def source_files(course: Course, name: str) -> dict[str, bytes]:
    def wanted(entries: list[str]) -> list[str]:
        return [it for it in entries if not any(fnmatch.fnmatch(it, rule) for rule in course.directory.ignore)]

    files = {}
    for folder, inner, entries in os.walk(course.source(name), followlinks=True):
        inner[:] = wanted(inner)
        for path in filter(Path.is_file, (Path(folder, entry) for entry in wanted(entries))):
            files[path.relative_to(course.source(name)).as_posix()] = path.read_bytes()
    return files


def digest(files: dict[str, bytes]) -> str:
    total = hashlib.sha256()
    for name in sorted(files):
        total.update(os.fsencode(name) + b"\0" + hashlib.sha256(files[name]).digest())
    return total.hexdigest()


def _prepare(course: Course, path: Path) -> Master:
    try:
        model, saved, released = _versions(course, path)
    except Exception as error:
        raise UsageError(f"nbgrader can't prepare {path}: {error or type(error).__name__}") from error
    for cell in (cell for cell in released.cells if "attachments" in cell):
        cell.attachments = nbformat.from_dict(shown_attachments(cell.source, cell.attachments))
    versions = zip(model.cells, saved.cells, released.cells, strict=True)
    return Master(path.stem, tuple(_cell(number, *each) for number, each in enumerate(versions, 1)), released)


def _versions(course: Course, path: Path) -> tuple[NotebookNode, NotebookNode, NotebookNode]:
    """The notebook with its solutions and no hidden code, as nbgrader would save it, and as it would be released."""
    raw = json.loads(path.read_bytes())
    for number, cell in enumerate(raw["cells"] if raw.get("nbformat_minor", 0) >= 5 else ()):
        cell.setdefault("id", f"cell-{number}")  # nbformat would make up a different one each time
    notebook = nbformat.reads(json.dumps(raw), as_version=4)
    resources = {"metadata": {"path": str(path.parent)}, "nbgrader": {"notebook": path.stem}}
    model = saved = notebook
    for step in GenerateAssignment(coursedir=course.directory, config=course.config).preprocessors:
        step = import_item(step) if isinstance(step, str) else step
        if issubclass(step, preprocessors.SaveCells):
            saved = copy.deepcopy(notebook)
            continue
        if issubclass(step, preprocessors.ClearSolutions):
            model = copy.deepcopy(notebook)
        preprocessor = step(config=course.config)
        for part in ("header", "footer"):
            if getattr(preprocessor, part, ""):
                setattr(preprocessor, part, str(course.root / getattr(preprocessor, part)))
        notebook, resources = preprocessor(notebook, resources)
    hider = preprocessors.ClearHiddenTests(config=course.config, enforce_metadata=False)
    return hider.preprocess(copy.deepcopy(model), resources)[0], saved, notebook


def _cell(number: int, model: NotebookNode, saved: NotebookNode, released: NotebookNode) -> MasterCell:
    role = _role(model, saved, released)
    grading = saved.metadata.get("nbgrader", {})
    points = float(grading["points"]) if utils.is_grade(saved) or utils.is_task(saved) else None
    grade_id = grading["grade_id"] if role in ("test", "locked") or utils.is_solution(saved) else None
    is_masters_code = role in ("test", "locked") and saved.cell_type == "code"
    model_source = saved.source if is_masters_code else model.source
    parts = _split(saved.source, released.source) if role == "test" else ()
    return MasterCell(number, role, saved.cell_type, grade_id, points, model_source, released.source, saved, *parts)


def _role(model: NotebookNode, saved: NotebookNode, released: NotebookNode) -> CellRole:
    if utils.is_solution(saved):
        return "answer"
    if utils.is_grade(saved) and saved.cell_type == "code":
        return "test"
    if utils.is_locked(saved) or utils.is_task(saved):
        return "locked"
    # With ClearSolutions.enforce_metadata off, a cell with no label may hold a solution.
    return "answer" if saved.cell_type == "code" and model.source != released.source else "plain"


def _split(full: str, released: str) -> tuple[str, str]:
    """Cut a test before the first statement that has a hidden line. Line numbers are kept."""
    if full == released:
        return full, ""
    lines, statements = full.split("\n"), names.parse(full)
    if statements is None or full.lstrip().startswith("%%"):
        return "", full
    cut = len(os.path.commonprefix([lines, released.split("\n")]))
    later = [_first_line(node) for node in statements if (node.end_lineno or 0) > cut]
    if not later:
        return "\n".join(lines[:cut]), ""
    cut = min(cut, later[0] - 1)
    return "\n".join(lines[:cut]), "#\n" * cut + "\n".join(lines[cut:])


def _first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
