"""Work that is very like the model answers. The rest of the class plays no part, since all of it may have had them."""

import ast

from oobgrader import names
from oobgrader.concerns import Concern, Kind
from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.master.notebooks import Assignment
from oobgrader.similarity import runs
from oobgrader.similarity.writing import Piece, Pieces, Reader, Writing
from oobgrader.submission import rebuild
from oobgrader.submission.choose import Work

AUTHOR = "model answers"
_CODE_SHARE, _PROSE_SHARE = 0.9, 0.5  # of an answer's runs, for it to count as there
# In runs. Honest students often arrive at one or two of the model's short functions.
_PROSE, _WITH_ITS_NAMES, _MOST_OF_THE_CODE, _MUCH_CODE = 25, 20, 35, 80


class ModelAnswers:
    def __init__(self, assignment: Assignment) -> None:
        works = [Work(rebuild.model(master)) for master in assignment.masters]
        self.reader = Reader(assignment)
        self.writing = Writing(AUTHOR, self.reader.pieces(works), is_of_the_class=False)
        # Everyone writes a line of code alike.
        pieces = self.writing.pieces.items()
        self._telling = {it: digests for it, digests in pieces if not it.language or _is_longer_than_a_line(it)}

    def found_in(self, pieces: Pieces) -> list[str]:
        """The titles of the model answers that are in this work, if together they are too many for chance."""
        theirs = frozenset[int]().union(*pieces.values())
        found = {it: len(digests) for it, digests in self._telling.items() if _is_there(it, digests, theirs)}
        code = sum(size for piece, size in found.items() if piece.language)
        all_code = sum(len(digests) for piece, digests in self._telling.items() if piece.language)
        is_telling = code >= _MUCH_CODE or code >= max(_MOST_OF_THE_CODE, all_code * 2 / 3)
        for piece, size in found.items():
            if piece.language:
                is_telling |= size >= _WITH_ITS_NAMES and _has_its_names(piece, pieces)
            else:
                is_telling |= size >= _PROSE
        return [piece.title for piece in found] if is_telling else []

    def concerns(self, works: list[Work]) -> list[Concern]:
        titles = self.found_in(self.reader.pieces(works))
        return [Concern(Kind.LIKE_THE_MODEL, tuple(titles))] if titles else []


def are_public(course: Course, assignment: Assignment) -> bool:
    """A master that uses a shipped assignment's checks is that assignment, under whatever name."""
    if unknown := set(course.settings.public_masters) - set(course.assignments()):
        raise UsageError(f"Oobtools.public_masters lists {min(unknown)}, but this course has no such assignment.")
    tests = (test.model for master in assignment.masters for test in master.tests)
    is_shipped = any(course.library.public_checks & names.imported(test) for test in tests)
    return is_shipped or assignment.name in course.settings.public_masters


def _is_there(piece: Piece, digests: frozenset[int], theirs: frozenset[int]) -> bool:
    return len(digests & theirs) >= len(digests) * (_CODE_SHARE if piece.language else _PROSE_SHARE)


def _is_longer_than_a_line(piece: Piece) -> bool:
    return len(runs.own_lines(piece.text, piece.language, piece.given)) > 1


def _has_its_names(model: Piece, pieces: Pieces) -> bool:
    """Whether some piece has every name that the model answer chose for itself, and those are no mere letters."""
    variables = (node for node in names.nodes(model.text) if isinstance(node, ast.Name))
    chosen = {node.id for node in variables if isinstance(node.ctx, ast.Store)} - names.words(model.given)
    is_distinctive = sum(len(name) > 2 for name in chosen) > 1
    return is_distinctive and any(chosen <= names.words(piece.text) for piece in pieces if piece.language)
