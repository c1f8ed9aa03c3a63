"""Chapter 15: which partitions and class boundaries a tree can make."""

from collections.abc import Callable, Sequence
from functools import partial

from oobtools.questions.draw import Draw
from oobtools.questions.drawing.plots import Point, Segment, panel
from oobtools.questions.forms import NUMERALS, Claim, which_of
from oobtools.questions.pictures.plane import OTHER, PLANE, cuts
from oobtools.questions.question import Draft, family
from oobtools.questions.topics import TREES
from oobtools.questions.tree import grow


def turn(draw: Draw) -> Callable[[Point], Point]:
    """One of the eight ways to lay the square on itself."""
    mirror_x, mirror_y, swap = (draw.choice([True, False]) for _ in range(3))

    def turned(point: Point) -> Point:
        x, y = 10 - point[0] if mirror_x else point[0], 10 - point[1] if mirror_y else point[1]
        return (y, x) if swap else (x, y)

    return turned


def _corners(draw: Draw) -> tuple[int, int, int, int]:
    """The left, right, lower and upper edges of a box in the middle."""
    return draw.integer(2, 4), draw.integer(6, 8), draw.integer(2, 4), draw.integer(6, 8)


def _impossible_partition(draw: Draw) -> tuple[list[Segment], str]:
    a, b, c, d = _corners(draw)
    wall: Segment = ((a, 0), (a, 10))
    shelf: Segment = ((0, d), (a, d))
    kinds: list[tuple[list[Segment], str]] = [
        (
            [((0, c), (b, c)), ((b, 0), (b, d)), ((10, d), (a, d)), ((a, 10), (a, c))],
            "Its regions are all rectangles, but no line runs right across the plot, so there is no first split.",
        ),
        (
            [wall, shelf, ((b, 0), (b, c)), ((b, c), (10, c))],
            "One region is L-shaped. A split runs right across the region that it cuts, so every "
            "region is a rectangle.",
        ),
        (
            [wall, ((a, d), (b, d)), ((b, d), (b, c)), ((b, c), (10, c))],
            "One boundary turns corners, so the regions beside it aren't rectangles. Each split is one straight cut.",
        ),
        (
            [wall, shelf, ((a, c), (10, d))],
            "One line slopes. A split uses a single predictor, so its line is parallel to an axis.",
        ),
    ]
    lines, reason = draw.choice(kinds)
    turned = turn(draw)
    return [(turned(start), turned(end)) for start, end in lines], reason


def _partition(numeral: str, lines: Sequence[Segment], across: str) -> str:
    plot = panel(numeral, across, OTHER[across])
    plot.lines(sorted((min(line), max(line)) for line in lines))
    return plot.svg()


@family(TREES, conceptual=True)
def possible_partitions(draw: Draw) -> Draft:
    wanted, across = draw.angle([True, True, False]), draw.choice(PLANE)
    claims, figures = [], []
    for numeral in NUMERALS:
        if possible := draw.choice([True, False]):
            root = grow(draw, PLANE, draw.integer(4, 6))
            lines = cuts(root, across)
            reason = (
                f"Split first at {root.rule}. Each other line then runs right across a region that is already there."
            )
        else:
            lines, reason = _impossible_partition(draw)
        claims.append(Claim(possible == wanted, reason, "is possible" if possible else "is impossible"))
        figures.append(partial(_partition, numeral, lines, across))
    return which_of(
        "possible-regions",
        [
            "Each plot divides the values of two predictors into regions.",
            f"Determine which of them {'could' if wanted else 'could **not**'} be the leaves of a tree grown by "
            "recursive binary splitting on these two predictors.",
        ],
        claims,
        "Look for a line, parallel to an axis, that runs right across the plot. Then do the same on each side of it.",
        figures,
    )


Areas = list[list[Point]]


def _rectangle(left: int, right: int, low: int, high: int) -> list[Point]:
    return [(left, low), (right, low), (right, high), (left, high)]


def _square_cornered(draw: Draw) -> list[tuple[Areas, int]]:
    """Shaded areas, each with the fewest leaves that a tree needs for it."""
    a, b, c, d = _corners(draw)
    return [
        ([_rectangle(0, b, 0, 10)], 2),
        ([_rectangle(0, b, 0, d)], 3),
        ([_rectangle(a, b, 0, 10)], 3),
        ([[(0, 0), (10, 0), (10, c), (a, c), (a, 10), (0, 10)]], 3),
        ([_rectangle(0, a, 0, d), _rectangle(a, 10, d, 10)], 4),
        ([_rectangle(a, b, 0, d)], 4),
        ([_rectangle(a, b, c, d)], 5),
    ]


def _sloping(draw: Draw) -> list[Areas]:
    a, b, c, d = _corners(draw)
    return [
        [[(0, 0), (10, 0), (10, d + 1), (0, c - 1)]],
        [[(0, 0), (b + 2, 0), (0, d + 2)]],
        [[(a - 1, 5), (5, c - 1), (b + 1, 5), (5, d + 1)]],
        [[(0, 0), (b + 1, 0), (b + 1, c), (a, d + 1), (0, d + 1)]],
    ]


def _shaded(numeral: str, areas: Areas, turned: Callable[[Point], Point]) -> str:
    plot = panel(numeral)
    for corners in areas:
        plot.shade(list(map(turned, corners)))
    return plot.svg()


def _disc(numeral: str, centre: Point) -> str:
    plot = panel(numeral)
    plot.shade_disc(centre, 3)
    return plot.svg()


@family(TREES, conceptual=True)
def class_boundaries(draw: Draw) -> Draft:
    most = draw.angle([None, None, 3])
    boxes, slopes = draw.shuffled(_square_cornered(draw)), draw.shuffled([*_sloping(draw), []])
    claims, figures = [], []
    for numeral in NUMERALS:
        possible = draw.choice([True, False])
        if possible or most:
            areas, needed = next(kind for kind in boxes if not most or (kind[1] <= most) == possible)
            boxes.remove((areas, needed))
            reason = f"Every edge is parallel to an axis, and the smallest tree that follows them has {needed} leaves."
        else:
            areas = slopes.pop()
            shape = "has a sloping edge" if areas else "is curved"
            reason = f"The boundary {shape}. A tree can only imitate that with steps, so some error remains."
        claims.append(Claim(possible, reason, "can be done" if possible else "can't be done"))
        centre = (draw.integer(4, 6), draw.integer(4, 6))
        figures.append(partial(_shaded, numeral, areas, turn(draw)) if areas else partial(_disc, numeral, centre))
    return which_of(
        "possible-regions",
        [
            "In each plot, every point in the shaded area is in one class, and every other point is in a second class.",
            "Determine which of them can be classified with no error by a tree that splits on these two predictors"
            + (f", and has at most {most} leaves." if most else "."),
        ],
        claims,
        "A tree's leaves are rectangles with sides parallel to the axes. Several leaves may predict the same class.",
        figures,
    )
