"""Each pair side by side, with the shared parts marked. The page is for the instructor alone."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from oobgrader.course import Course
from oobgrader.feedback import report
from oobgrader.files import save
from oobgrader.lms import roster
from oobgrader.similarity.compare import Comparison
from oobgrader.similarity.pairs import Pair
from oobgrader.similarity.writing import Piece, Pieces

MOST_SHOWN = 200  # pairs


class Side(NamedTuple):
    title: str
    is_code: bool
    parts: list[tuple[bool, str]]  # the text, with whether each part is shared


def write(course: Course, done: Comparison) -> Path:
    environment = Environment(loader=PackageLoader("oobgrader", "."), autoescape=True, trim_blocks=True)
    page = environment.get_template("similarity/page.html").render(
        done=done,
        written=datetime.now().astimezone(),
        names=roster.names(course, done.name),
        shown=[(pair, list(_rows(pair))) for pair in done.pairs[:MOST_SHOWN]],
    )
    save(target := report.of_similar_work(course, done.name), page.encode(errors="replace"))
    return target


def _rows(pair: Pair) -> Iterator[tuple[Side, Side]]:
    """Each piece that has something in common with the other work, beside the piece that has most of it."""
    ones, others, shared = pair.one.pieces, pair.other.pieces, pair.one.digests & pair.other.digests
    rows = [(piece, _nearest(digests, others)) for piece, digests in ones.items() if digests & shared]
    left = [piece for piece, digests in others.items() if digests & shared and all(piece is not it for _, it in rows)]
    rows += [(_nearest(others[piece], ones), piece) for piece in left]
    return ((_side(one, shared), _side(other, shared)) for one, other in rows)


def _nearest(digests: frozenset[int], pieces: Pieces) -> Piece:
    return max(pieces, key=lambda piece: len(pieces[piece] & digests))


def _side(piece: Piece, shared: frozenset[int]) -> Side:
    marked = set[int]()
    for one, next_one in {it for run in piece.runs() if run.digest in shared for it in pairwise(run.tokens)}:
        between = piece.text[one.end : next_one.start]
        gap = len(between) - len(between.lstrip("()")) if "\n" in between else len(between)  # no comment is marked
        marked.update(range(one.start, one.end + gap), range(next_one.start, next_one.end))
    parts = groupby(enumerate(piece.text), key=lambda it: it[0] in marked)
    return Side(piece.title, bool(piece.language), [(it, "".join(letter for _, letter in some)) for it, some in parts])
