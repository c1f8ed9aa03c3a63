"""What each student wrote, less what they were handed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from oobgrader.master.notebooks import Assignment
from oobgrader.similarity import runs
from oobgrader.similarity.runs import PROSE, Run
from oobgrader.submission.choose import Work
from oobgrader.submission.rebuild import Rebuilt

_OWN_ATTRIBUTE = re.compile(r"\b(?:self\.|def )(\w+)")
_TEXTS = (".py", ".md", ".txt", ".rst", ".tex", ".html")
_LONGEST = 200_000  # characters. A longer cell or script is pasted data.


@dataclass(frozen=True)
class Piece:
    """A cell, or a script."""

    title: str
    text: str
    language: str
    given: str = ""  # as it was handed out
    own_attributes: frozenset[str] = frozenset()

    def runs(self) -> list[Run]:
        return runs.of(self.text[:_LONGEST], self.language, self.given, self.own_attributes)


Pieces = dict[Piece, frozenset[int]]  # each with the digests of its runs


@dataclass(frozen=True)
class Writing:
    author: str
    pieces: Pieces
    team: str = ""
    is_of_the_class: bool = True  # and not the model's, or an earlier year's

    @property
    def digests(self) -> frozenset[int]:
        return frozenset[int]().union(*self.pieces.values())


class Reader:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self._files = _files_handed_out(assignment)
        texts = [(text, "python" if name.endswith(".py") else PROSE) for name, text in self._files.items()]
        texts += _texts_handed_out(assignment)
        self._handed_out = _digests(run for text, language in texts for run in runs.of(text, language))

    def pieces(self, works: Sequence[Work]) -> Pieces:
        found = [piece for work in works for piece in _cells(work.notebook)]
        scripts = {name: data for work in works for name, data in work.files.items() if name.endswith(".py")}
        for name in sorted(scripts.keys() - self.assignment.given.keys()):
            found.append(Piece(name, scripts[name].decode(errors="replace"), "python", self._files.get(name, "")))
        attributes = frozenset(name for it in found if it.language for name in _OWN_ATTRIBUTE.findall(it.text))
        pieces = (replace(piece, own_attributes=attributes) for piece in found)
        return {piece: digests for piece in pieces if (digests := _digests(piece.runs()) - self._handed_out)}


def _cells(notebook: Rebuilt) -> Iterator[Piece]:
    for cell in (cell for cell in notebook.cells if cell.is_students):
        given = cell.original.released if cell.original else ""
        if cell.source.strip() != given.strip():
            language = notebook.master.language if cell.kind == "code" else PROSE
            yield Piece(notebook.name_of(cell), cell.source, language, given)


def _files_handed_out(assignment: Assignment) -> dict[str, str]:
    """Scripts and readings. Without a release folder, any script may have been, and any reading that is named."""
    files = {name: data for name, data in assignment.files.items() if name.lower().endswith(_TEXTS)}
    if assignment.release_folder.is_dir():
        files = {name: assignment.released(name) or b"" for name in files}
    else:
        text = unquote("\n".join(cell.released for master in assignment.masters for cell in master.cells))
        files = {name: it for name, it in files.items() if name.endswith(".py") or name.rpartition("/")[2] in text}
    return {name: data[:_LONGEST].decode(errors="replace") for name, data in files.items()}


def _texts_handed_out(assignment: Assignment) -> Iterator[tuple[str, str]]:
    """Each with its language. The prose may hold examples in code."""
    for master in assignment.masters:
        for cell in master.cells:
            yield cell.released, PROSE
            code = [cell.released] if cell.kind == "code" else cell.released.split("```")[1::2]
            yield from ((text, master.language) for text in code)


def _digests(found: Iterable[Run]) -> frozenset[int]:
    return frozenset(run.digest for run in found)
