"""Decide which of a student's files is each of the assignment's notebooks. Marks play no part in it."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from oobgrader.concerns import Concern, Kind, Notes
from oobgrader.keys import CellKey
from oobgrader.master.notebooks import Assignment, Master, MasterCell, digest
from oobgrader.submission import reading, suspicions
from oobgrader.submission.reading import StudentCell, Submission, UnreadableSubmission
from oobgrader.submission.rebuild import Rebuilt, rebuild
from oobgrader.submission.unrepaired import as_handed_in, runs_alike


@dataclass
class Work:
    """One notebook, ready to run."""

    notebook: Rebuilt
    files: dict[str, bytes] = field(default_factory=dict)  # the student's own, beside it
    name: str = ""  # of the student's file
    handed_in: bool = True
    unrepaired: Rebuilt | None = None

    def digests(self, given: Container[str]) -> dict[CellKey, str]:
        """For each cell that can be marked by hand, a digest of the work that the mark would be for."""
        modules = {name: data for name, data in self.files.items() if name.endswith(".py") and name not in given}
        everything, code = [digest(modules)], hashlib.sha256(digest(modules).encode())
        parts: dict[MasterCell, list[str]] = {}
        answer: list[str] = []
        for cell in (cell for cell in self.notebook.cells if cell.original or cell.source.strip()):
            text = cell.source.rstrip() + repr(cell.attachments or "")
            if cell.original:  # a test rests on all the code above it
                parts[cell.original] = [text, code.hexdigest() if cell.original.role == "test" else ""]
                answer = parts[cell.original] if cell.original.role == "answer" else []
            else:  # an answer may run on into cells of the student's own
                answer.append(text)
            if cell.is_students:
                everything.append(text)
                code.update(text.encode() if cell.kind == "code" else b"")
        return {
            self.notebook.master.key(original): hashlib.sha256(
                repr([original.points, everything if original.role == "locked" else texts]).encode()  # a task
            ).hexdigest()[:16]
            for original, texts in parts.items()
            if original.grade_id and (original.role == "answer" or original.points is not None)
        }


def choose(assignment: Assignment, submission: Submission, ignore: list[str], notes: Notes) -> list[Work]:
    if submission.fault:
        raise UnreadableSubmission(submission.fault)
    reading.unpack(submission, notes)
    found, faults = reading.notebooks(submission)
    saved = {name: cells for name, cells in found.items() if reading.CHECKPOINTS not in name}
    works = []
    for master in assignment.masters:
        candidates = _candidates(assignment, master, saved)
        cells_in = dict(found)
        if not any(it.answers for it in candidates.values()):
            scripts = reading.scripts(submission, master.name)
            own = {name: cells for name, cells in scripts.items() if name not in assignment.files}
            alike = {name: cells for name, cells in own.items() if rebuild(master, cells).resemblance}
            cells_in |= alike
            candidates = _candidates(assignment, master, {**(saved if candidates else found), **alike})
        if not candidates:
            notes.concerns.append(Concern(Kind.NOT_HANDED_IN, facts=(master.name,)))
            works.append(Work(rebuild(master, []), handed_in=False))
            continue
        name = _best(master, candidates, notes)
        if name not in saved:
            notes.concerns.append(Concern(Kind.FOUND_ONLY_AS, facts=(master.name,), files=(name,)))
        unrepaired = as_handed_in(master, cells_in[name])
        if not (candidates[name].notes.repairs or runs_alike(unrepaired, candidates[name])):  # so that none goes untold
            candidates[name].notes.repairs.append("ran the cells as the student version has them, and not as handed in")
        _take_notes(notes, candidates[name], f"{master.name}: " * (len(assignment.masters) > 1))
        beside = reading.beside(submission, name, ignore)
        notes.concerns += suspicions.misplaced_writing(assignment, candidates[name], cells_in[name], beside)
        notes.concerns += suspicions.hidden_tests_held(assignment, master, cells_in[name])
        works.append(Work(candidates[name], beside, name, unrepaired=unrepaired))
    unread = {name: fault for name, fault in faults.items() if reading.CHECKPOINTS not in name}
    problems = [Concern(Kind.UNREADABLE_FILE, files=(name,), detail=fault) for name, fault in unread.items()]
    if not any(work.handed_in for work in works):
        reasons = [problem.in_words() for problem in problems[:5]]
        reasons += [f"{name} is not this assignment" for name in saved][:5]
        handed_in = ", ".join([name for name in submission.files if name not in reading.RECEIPTS][:5])
        raise UnreadableSubmission("; ".join(reasons) or f"there is no notebook, only: {handed_in or 'nothing'}")
    notes.concerns += problems
    return works


def extras_digest(assignment: Assignment, submission: Submission, works: list[Work]) -> str:
    """Of all that a marker can see besides the master's cells. Names don't count, since an LMS may change them."""
    passed_over = {*reading.RECEIPTS, reading.LMS_RECEIPT, *(work.name for work in works)}
    files = [
        data
        for name, data in submission.files.items()
        if name not in passed_over and reading.CHECKPOINTS not in name and assignment.files.get(name) != data
    ]
    added = [cell for work in works for cell in work.notebook.cells if not cell.original and cell.source.strip()]
    texts = [(cell.source.strip() + repr(cell.attachments or "")).encode() for cell in added]
    digests = sorted(hashlib.sha256(data).digest() for data in [*files, *texts])
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16] if digests else ""


def _candidates(assignment: Assignment, master: Master, notebooks: dict[str, list[StudentCell]]) -> dict[str, Rebuilt]:
    """The notebooks that are more like this master than like any other, with the likeliest first."""
    candidates = {}
    for name, cells in notebooks.items():
        versions = [rebuild(each, cells) for each in assignment.masters]
        closest = max(versions, key=lambda it: (it.resemblance, _is_named(it.master, name)))
        if closest.master is master and (closest.resemblance or (cells and _is_named(master, name))):
            candidates[name] = closest
    ours = {name: it for name, it in candidates.items() if not it.is_foreign} or candidates
    likelihood = {name: (it.attempted, len(it.answers), _is_named(master, name), name) for name, it in ours.items()}
    return {name: ours[name] for name in sorted(ours, key=likelihood.__getitem__, reverse=True)}


def _is_named(master: Master, name: str) -> bool:
    return PurePosixPath(name).name.lower() == f"{master.name}.ipynb".lower()


def _best(master: Master, candidates: dict[str, Rebuilt], notes: Notes) -> str:
    name, *others = candidates
    if name != f"{master.name}.ipynb":
        notes.repairs.append(f"marked {name} as {master.name}.ipynb")
    if candidates[name].is_foreign:
        notes.concerns.append(Concern(Kind.OTHER_ASSIGNMENT, files=(name,)))
    answers = set(candidates[name].answers)
    if rivals := [other for other in others if not answers.issuperset(candidates[other].answers)]:
        notes.concerns.append(Concern(Kind.RIVAL_FILES, files=(name, *rivals)))
    return name


def _take_notes(notes: Notes, notebook: Rebuilt, prefix: str) -> None:
    notes.repairs += [prefix + repair for repair in notebook.notes.repairs]
    notes.concerns += notebook.notes.concerns
    if any("\N{REPLACEMENT CHARACTER}" in answer for answer in notebook.answers):
        notes.repairs.append(f"{prefix}some characters were not saved as UTF-8, and were lost")
