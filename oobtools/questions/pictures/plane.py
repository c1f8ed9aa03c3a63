"""A tree on two predictors, and its map with either of them across."""

from itertools import product

from oobtools.questions.drawing.plots import Axis, Plot, Point, Segment
from oobtools.questions.drawing.svg import FULL
from oobtools.questions.drawing.trees import draw_tree
from oobtools.questions.tree import Domain, Node

X1, X2 = "X1", "X2"
OTHER = {X1: X2, X2: X1}
# The plane is cut into squares of side 2, each known by its lowest corner. So every cut is an even number.
PLANE: Domain = {X1: range(0, 10, 2), X2: range(0, 10, 2)}
# A point is (X1, X2), however it is plotted.
CENTRES: list[Point] = list(product(range(1, 10, 2), range(1, 10, 2)))


def leaf_at(root: Node, point: Point) -> Node:
    return root.leaf({X1: int(point[0]), X2: int(point[1])})


def span(node: Node, name: str) -> tuple[int, int]:
    values = node.domain[name]
    return int(values[0]), int(values[-1]) + 2


def placed(point: Point, across: str) -> Point:
    """How far across a point is plotted, and how far up."""
    return point if across == X1 else (point[1], point[0])


def cuts(root: Node, across: str) -> list[Segment]:
    """The line that each split draws."""
    lines: list[Segment] = []
    for node, rule in zip(root.splits(), root.rules(), strict=True):
        start, end = span(node, OTHER[rule.name])
        vertical = rule.name == across
        lines.append(((rule.cut, start), (rule.cut, end)) if vertical else ((start, rule.cut), (end, rule.cut)))
    return lines


def plot_of(root: Node, across: str, width: int = FULL) -> Plot:
    """The tree's cuts, with nothing in its regions."""

    def axis(name: str) -> Axis:
        symbols = {float(rule.cut): rule.symbol for rule in root.rules() if rule.symbol and rule.name == name}
        return Axis(name, range(0, 11, 2), symbols)

    plot = Plot(axis(across), axis(OTHER[across]), width, height=200 if width == FULL else 130)
    plot.lines(sorted(cuts(root, across)))  # in the order of the splits, they would tell the tree
    return plot


def as_map(root: Node, across: str, width: int = FULL) -> str:
    boxes: dict[Segment, str] = {}
    for leaf in root.leaves():
        (left, right), (low, high) = span(leaf, across), span(leaf, OTHER[across])
        boxes[(left, low), (right, high)] = leaf.name
    plot = plot_of(root, across, width)
    plot.regions(dict(sorted(boxes.items())))
    return plot.svg()


def as_tree(root: Node, width: int = FULL) -> str:
    return draw_tree(root, {leaf: leaf.name for leaf in root.leaves()}, width)
